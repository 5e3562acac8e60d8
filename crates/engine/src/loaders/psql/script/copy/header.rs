//! HEADER MATCH, which compares the header's fields with the names of the columns that they supply.

use crate::catalog::{DatabaseError, ReadError, UnreadableRecord, ViolationContext};
use crate::loaders::common::copy_data::CopyData;
use crate::loaders::psql::DIALECT;
use crate::source::{CopyFormat, CopySyntax, FieldSelection, RecordCodec, RecordFormat};
use crate::trace::{Load, LoadPosition};

/// Returns the error that HEADER MATCH raises for the file of `load`, unless the header is a record that raises it.
pub fn find_header_mismatch(load: &Load) -> Option<DatabaseError> {
    let data = CopyData::new(load);
    // Cleaning writes the columns' own names.
    if data.input.is_rewritten {
        return None;
    }
    let header_error = data.is_header_a_record().then(|| data.find_read_error(LoadPosition::new(0))).flatten();
    let source = &load.prepared.records.source;
    let sample = source.text.read_sample(0);
    let bytes = match header_error {
        None | Some(ReadError::UnclosedQuote | ReadError::InvalidEscape | ReadError::UnexpectedDefault) => {
            &sample[..sample.len().min(source.get_footer_start())]
        }
        Some(ReadError::EndMarker) => b"",
        Some(_) => return None,
    };
    let syntax = CopySyntax {
        default_marker: None,
        force_not_null: FieldSelection::NONE,
        force_null: FieldSelection::NONE,
        ..data.syntax.clone()
    };
    let mut codec = RecordCodec::for_format(&RecordFormat::Copy(syntax.clone()));
    if codec.split_record(bytes).is_none() {
        // An empty file has an empty header line.
        codec = RecordCodec::for_format(&RecordFormat::Copy(CopySyntax::new(syntax.format)));
        codec.set_marked_fields(&[String::new()], &[]);
    }
    let fields = codec.fields();
    let table = load.definition();
    let column_indexes = data.input.list_column_indexes(&load.prepared.binding);
    let names = Vec::from_iter(column_indexes.into_iter().flatten().map(|index| &table.columns[index].sql_name));
    let describe_mismatch = |(index, name): (usize, &&String)| {
        let is_null = fields.get(index).is_empty()
            && if bytes.is_empty() { syntax.null_marker.is_empty() } else { fields.get_marker(index).is_none() };
        let actual = match fields.get(index) {
            _ if is_null => format!("null value (\"{}\")", syntax.null_marker),
            field if field == *name => return None,
            field => format!("\"{field}\""),
        };
        Some(format!("column name mismatch in header line field {}: got {actual}, expected \"{name}\"", index + 1))
    };
    let error = match (fields.error, fields.field_count()) {
        (Some(error), _) => {
            let encoding = source.text.encoding();
            let invalid_bytes = syntax.find_invalid_bytes(bytes, error, encoding);
            let is_csv = syntax.format == CopyFormat::Csv;
            let unreadable_record =
                Some(UnreadableRecord { invalid_bytes, is_csv, encoding, column_name: String::new() });
            DIALECT.format_violation(
                error.to_violation(),
                table,
                &ViolationContext { unreadable_record, ..Default::default() },
            )
        }
        (None, field_count) if field_count != names.len() => {
            let text = format!("wrong number of fields in header line: got {field_count}, expected {}", names.len());
            DatabaseError::new("22P04", text)
        }
        _ => DatabaseError::new("22P04", names.iter().enumerate().find_map(describe_mismatch)?),
    };
    let line = syntax.get_bytes_read(bytes, fields.error);
    Some(DatabaseError {
        context: Some(data.format_line_context(line, 1 + data.count_quoted_lines(line, true))),
        ..error
    })
}
