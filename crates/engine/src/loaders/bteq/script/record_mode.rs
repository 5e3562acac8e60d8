//! The binary records of DATA and INDICDATA files.
//!
//! Only a file that the job itself exports is simulated. It holds each record's values as escaped text, and an import
//! reads those if its USING variables have the binary layout of the exported columns.

use crate::dialect::teradata::FieldFormat;
use crate::session::BinaryLayout;
use crate::source::{CopyFormat, CopySyntax, FieldMarker, MarkedField, RecordCodec, RecordFormat};
use crate::storage::QueryResult;
use crate::types::{DataType, Value};

/// The format of the text that stands for the binary records. It tells NULL from empty text.
pub(super) fn build_record_format() -> RecordFormat {
    RecordFormat::Copy(CopySyntax::new(CopyFormat::Text))
}

/// Appends the rows of `result` to `output`. Returns the cause for which they differ from the real records, if any.
pub(super) fn write_records(result: &QueryResult, has_indicators: bool, output: &mut Vec<u8>) -> Option<String> {
    let mut codec = RecordCodec::for_format(&build_record_format());
    let mut caveat = None;
    for row in &result.rows {
        let mut fields = Vec::new();
        let mut markers = Vec::new();
        for (field_index, (value, column)) in row.iter().zip(&result.columns).enumerate() {
            let field = match (value, &column.data_type) {
                // Without indicators, NULL is written as zero or as blanks.
                (Value::Null, data_type) if !has_indicators && data_type.is_number() => "0".into(),
                (Value::Null, data_type) => {
                    if !has_indicators && !data_type.is_text() {
                        caveat =
                            Some(format!("the bytes of a NULL {data_type} without an indicator are not simulated"));
                    }
                    String::new()
                }
                (Value::Time(_) | Value::Timestamp(_), data_type) => {
                    FieldFormat::from_type(data_type).format_value(value)
                }
                _ => value.to_string(),
            };
            if field.is_empty() && !(has_indicators && value.is_null()) {
                markers.push(MarkedField { field_index, marker: FieldMarker::EmptyText });
            }
            fields.push(field);
        }
        codec.write_marked_record(&fields, &markers, output);
    }
    caveat
}

/// Whether an import that declares `declared` reads the values that were written in the layout `exported`.
pub(super) fn has_same_layout(exported: &BinaryLayout, declared: &BinaryLayout) -> bool {
    let get_decimal_size_class = |precision: u8| [2, 4, 9, 18].partition_point(|&limit| limit < precision);
    let is_same_field = |pair: (&DataType, &DataType)| match pair {
        (DataType::Varchar { .. }, DataType::Varchar { .. }) | (DataType::Float { .. }, DataType::Float { .. }) => true,
        (&DataType::Decimal { precision, scale }, &DataType::Decimal { precision: other, scale: other_scale }) => {
            scale == other_scale && get_decimal_size_class(precision) == get_decimal_size_class(other)
        }
        // A time or timestamp is sent as its text.
        (exported @ (DataType::Time { .. } | DataType::Timestamp { .. }), DataType::Char { length }) => {
            FieldFormat::from_type(exported).get_width() == Some(*length as usize)
        }
        (DataType::Opaque(_) | DataType::Extended(_), _) => false,
        (exported, declared) => exported == declared,
    };
    exported.has_indicators == declared.has_indicators
        && exported.field_types.len() == declared.field_types.len()
        && exported.field_types.iter().zip(&declared.field_types).all(is_same_field)
}
