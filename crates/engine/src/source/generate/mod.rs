//! Synthetic records that satisfy every constraint of a table.
//!
//! Each foreign key, and each column outside one, has a *column generator*. Enough generators are made sequential to
//! keep every unique key distinct. The others draw pseudo-random values, and draw again while a CHECK fails.
//!
//! Invariant: a value depends only on the seed, the column's name and the record's index, given the table. Saved
//! scenarios store the request and not the data, so no change here may alter the output.

mod boundary_values;
mod check_bounds;
mod column_generator;
mod extended_samples;
mod import_format;
mod random;
mod repair;
mod row_generator;
mod value_range;

pub use boundary_values::list_violating_candidates;
pub(super) use boundary_values::{list_check_boundaries, list_outliers};
pub use import_format::{format_for_import, format_for_input};
pub use random::hash_seed;
pub(super) use random::{hash_name, sample_indexes};
pub use repair::repair_record;

use self::column_generator::{build_column_generators, ensure_distinct_values};
use self::row_generator::RowGenerator;
use super::{Binding, FileLayout, Generate, ReadOptions, RecordCodec, Source, Text};
use crate::catalog::{KeyRole, TableDefinition};
use crate::types::Value;
use crate::{Result, ScenarioError, limits, text};

/// The existing rows that generated records must be consistent with.
#[derive(Debug, Clone, PartialEq)]
pub struct GeneratorContext {
    /// For each foreign key, the key values in its parent table.
    pub parent_keys: Vec<Vec<Vec<Value<'static>>>>,
    /// The rows already in the table, whose unique keys must not be repeated.
    pub rows: Vec<Vec<Value<'static>>>,
}

/// Generates the records that `request` describes, as CSV with a header.
pub fn generate_source(request: &Generate, table: &TableDefinition, context: &GeneratorContext) -> Result<Source> {
    let mut generators = build_column_generators(request, table, context)?;
    for key in &table.keys {
        if !ensure_distinct_values(&mut generators, &key.columns, request.records, context) {
            let constraint = match key.role {
                KeyRole::WholeRow => "a SET table's rows".to_owned(),
                _ => format!("the unique key on ({})", table.join_column_names(key.columns.iter().copied())),
            };
            let records = text::format_count(request.records, "record");
            return Err(ScenarioError::new(format!(
                "There are too few values for {constraint} to generate {records}."
            )));
        }
    }
    let all_columns = Vec::from_iter(0..table.columns.len());
    if table.keys.is_empty() {
        // Distinct rows are preferable but not required.
        ensure_distinct_values(&mut generators, &all_columns, request.records, context);
    }
    let has_field = |&index: &usize| {
        !table.columns[index].is_generated
            && table.columns[index]
                .identity
                .filter(|_| table.columns[index].random_default.is_none())
                .is_none_or(|identity| request.identity_fields.unwrap_or(!identity.is_always))
    };
    let written_columns: Vec<usize> = all_columns.into_iter().filter(has_field).collect();
    let mut fields: Vec<String> = written_columns.iter().map(|&index| table.columns[index].name.clone()).collect();
    let mut file = Vec::new();
    let mut codec = RecordCodec::for_csv(b',', Some(b'"'));
    codec.write_record(&fields, &mut file);
    let options = ReadOptions { delimiter: Some(",".into()), ..ReadOptions::default() };
    let layout = FileLayout::detect(&convert_to_text(file.clone()), &options, fields.len(), &fields)?;
    let binding = Binding::new(&layout, table, table.sql_mode);
    let mut row_generator = RowGenerator::new(table, &generators);
    for record_index in 0..request.records {
        let row = row_generator.generate_row(record_index.into())?;
        for (field, &column_index) in fields.iter_mut().zip(&written_columns) {
            binding.format_value(&row[column_index], &table.columns[column_index].domain, field);
        }
        let record_start = file.len();
        codec.write_record(&fields, &mut file);
        if record_index == 0 {
            check_file_size((file.len() - record_start) as u64 * u64::from(request.records))?;
        }
    }
    file.shrink_to_fit();
    Ok(Source::new(convert_to_text(file), layout))
}

fn check_file_size(estimated_bytes: u64) -> Result<()> {
    (estimated_bytes <= limits::MAX_HELD_BYTES as u64).ok_or_else(|| {
        ScenarioError::new(format!(
            "These records would take more than 1 GB, which is the limit for a source: about {} bytes. Generate fewer.",
            text::format_thousands(estimated_bytes)
        ))
    })
}

fn convert_to_text(bytes: Vec<u8>) -> Text {
    String::from_utf8(bytes).expect("generated fields are UTF-8").into()
}
