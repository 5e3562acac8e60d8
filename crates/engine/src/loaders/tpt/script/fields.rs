//! The fields of a reader's records: those of its schema, or those that are generated from a table.

use super::job::Obstacle;
use super::reader::Reader;
use super::syntax::{Column, ColumnType, Schema};
use crate::catalog::TableDefinition;
use crate::loaders::common::teradata_load::{Field, FileFormat};
use crate::source::InputEncoding;
use crate::types::DataType;

/// The length of a generated field whose column's type has no bound that is known here.
const MAX_FIELD_BYTES: u32 = 64_000;

impl Reader {
    /// `table` is the one that its schema is generated from. Without it, such a schema has one placeholder field.
    pub fn list_fields(&self, table: Option<&TableDefinition>) -> Result<Vec<Field>, Obstacle> {
        let is_delimited = matches!(self.format, FileFormat::Delimited(_));
        match (&self.schema, table) {
            (Schema::Columns { columns, adjusts_lengths }, _) => {
                let factor = if *adjusts_lengths { self.count_bytes_per_character() } else { 1 };
                columns.iter().map(|column| self.convert_column(column, factor)).collect()
            }
            (Schema::Table { .. }, Some(table)) if is_delimited => {
                let factor = self.count_bytes_per_character();
                let columns = table.columns.iter();
                Ok(columns
                    .map(|column| Field::new(column.name.clone(), measure_text_form(&column.domain.data_type, factor)))
                    .collect())
            }
            (Schema::Table { .. }, None) if is_delimited => Ok(vec![Field::new("field".into(), MAX_FIELD_BYTES)]),
            (Schema::Table { .. }, _) => {
                Err(Obstacle::Unchecked("A generated schema for fixed-width records is not simulated".into()))
            }
            (Schema::Query, _) => Err(Obstacle::Unchecked("A schema from a SELECT is not simulated".into())),
        }
    }

    fn convert_column(&self, column: &Column, factor: u32) -> Result<Field, Obstacle> {
        let name = &column.name;
        match (&column.column_type, &self.format) {
            (ColumnType::Unsupported(subject), _) => Err(Obstacle::Unchecked(format!("{subject} is not simulated"))),
            (ColumnType::Varying(length), FileFormat::Delimited(_))
            | (ColumnType::Fixed(length), FileFormat::Text { .. } | FileFormat::Unformatted) => {
                Ok(Field::new(name.clone(), length.saturating_mul(factor)))
            }
            (_, FileFormat::Delimited(_)) => Err(Obstacle::Refused(format!(
                "The operator {} reads delimited records, so the column {name} of its schema must be a VARCHAR",
                self.operator_name
            ))),
            _ => Err(Obstacle::Unchecked(format!("The column {name} is no CHAR, and binary fields are not simulated"))),
        }
    }

    /// The most bytes that a character takes in the job's character set.
    fn count_bytes_per_character(&self) -> u32 {
        match self.encoding {
            InputEncoding::Standard(encoding) if encoding == encoding_rs::UTF_8 => 3,
            InputEncoding::Standard(encoding) if !encoding.is_single_byte() => 2,
            _ => 1,
        }
    }
}

/// Returns the length in bytes of the VARCHAR that stands for a column of `data_type` in a delimited schema.
fn measure_text_form(data_type: &DataType, bytes_per_character: u32) -> u32 {
    let measure_fraction = |decimals: u8| u32::from(decimals) + u32::from(decimals > 0);
    let character_count = match *data_type {
        DataType::Char { length } | DataType::Varchar { length: Some(length) } => length,
        DataType::Integer { bytes: 1 } => 4,
        DataType::Integer { bytes: 2 } => 6,
        DataType::Integer { bytes: 4 } => 11,
        DataType::Integer { .. } => 20,
        DataType::Decimal { precision, .. } => u32::from(precision) + 2,
        DataType::Date => 10,
        DataType::Time { decimals } => 8 + measure_fraction(decimals),
        DataType::Timestamp { decimals, with_zone } => 19 + measure_fraction(decimals) + 6 * u32::from(with_zone),
        _ => return MAX_FIELD_BYTES,
    };
    character_count.saturating_mul(bytes_per_character)
}
