//! Writes a record so that COPY reads the same fields back.

use super::{CopyFormat, CopySyntax};
use crate::source::{FieldMarker, MarkedField};

pub(super) fn write_record(syntax: &CopySyntax, fields: &[String], markers: &[MarkedField], output: &mut Vec<u8>) {
    for (index, field) in fields.iter().enumerate() {
        output.extend((index > 0).then_some(syntax.delimiter));
        match MarkedField::find(markers, index) {
            None if field.is_empty() => output.extend(syntax.null_marker.as_bytes()),
            Some(FieldMarker::Default) => output.extend(syntax.default_marker.iter().flat_map(|marker| marker.bytes())),
            _ if syntax.format == CopyFormat::Csv => write_csv_field(syntax, field, output),
            _ => write_text_field(syntax, field, output),
        }
    }
    output.push(b'\n');
}

fn is_marker(syntax: &CopySyntax, field: &str) -> bool {
    field == syntax.null_marker || Some(field) == syntax.default_marker.as_deref()
}

fn write_csv_field(syntax: &CopySyntax, field: &str, output: &mut Vec<u8>) {
    let is_special = |byte: u8| [syntax.delimiter, syntax.quote, b'\r', b'\n'].contains(&byte);
    // Before PostgreSQL 18, an unquoted `\.` ended the data in CSV too.
    if !is_marker(syntax, field) && field != "\\." && !field.bytes().any(is_special) {
        return output.extend(field.as_bytes());
    }
    output.push(syntax.quote);
    for byte in field.bytes() {
        output.extend((byte == syntax.quote || byte == syntax.escape).then_some(syntax.escape));
        output.push(byte);
    }
    output.push(syntax.quote);
}

fn write_text_field(syntax: &CopySyntax, field: &str, output: &mut Vec<u8>) {
    for (offset, byte) in field.bytes().enumerate() {
        match byte {
            b'\n' => output.extend(b"\\n"),
            b'\r' => output.extend(b"\\r"),
            _ if byte == b'\\' || byte == syntax.delimiter => output.extend([b'\\', byte]),
            // Markers are compared before escapes are replaced.
            _ if offset == 0 && is_marker(syntax, field) => output.extend(format!("\\{byte:03o}").bytes()),
            _ => output.push(byte),
        }
    }
}
