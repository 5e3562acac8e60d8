//! COPY's errors for a record that violates its format.

use super::encoding::PostgresEncoding;
use crate::catalog::{DatabaseError, ReadError, UnreadableRecord, Violation};

pub(super) fn format_read_error(violation: Violation, record: Option<&UnreadableRecord>) -> DatabaseError {
    let is_csv = record.is_none_or(|record| record.is_csv);
    let invalid_bytes = format_first_character(record.map_or(&[], |record| &record.invalid_bytes));
    let encoding = record.and_then(|record| PostgresEncoding::from_standard(record.encoding));
    let encoding = encoding.map_or("UTF8", |encoding| encoding.name);
    let build_format_error = |text: &str| DatabaseError::new("22P04", text);
    let build_line_break_error = |name: &str, escape: &str| {
        let (adjective, remedy) = if is_csv { ("unquoted", "quoted CSV field") } else { ("literal", escape) };
        let hint = Some(format!("Use {remedy} to represent {name}."));
        DatabaseError { hint, ..build_format_error(&format!("{adjective} {name} found in data")) }
    };
    let build_invalid_bytes_error = |encoding: &str| {
        let separator = if invalid_bytes.is_empty() { "" } else { ": " };
        DatabaseError::new(
            "22021",
            format!("invalid byte sequence for encoding \"{encoding}\"{separator}{invalid_bytes}"),
        )
    };
    match ReadError::from_violation(violation) {
        Some(ReadError::UndefinedByte) => {
            let text = format!(
                "character with byte sequence {:.4} in encoding \"{encoding}\" has no equivalent in encoding \"UTF8\"",
                invalid_bytes
            );
            DatabaseError::new("22P05", text)
        }
        // Escapes are replaced after the conversion to the server's encoding.
        Some(ReadError::InvalidEscape) => build_invalid_bytes_error("UTF8"),
        Some(ReadError::UnclosedQuote) => build_format_error("unterminated CSV quoted field"),
        Some(ReadError::UnexpectedCarriageReturn) => build_line_break_error("carriage return", "\"\\r\""),
        Some(ReadError::UnexpectedLineFeed) => build_line_break_error("newline", "\"\\n\""),
        Some(ReadError::EndMarker | ReadError::EndMarkerNotAlone) => {
            build_format_error("end-of-copy marker is not alone on its line")
        }
        Some(ReadError::EndMarkerTerminator) => {
            build_format_error("end-of-copy marker does not match previous newline style")
        }
        Some(ReadError::UnexpectedDefault) => DatabaseError {
            detail: record.map(|record| format!("Column \"{}\" has no default value.", record.column_name)),
            ..build_format_error("unexpected default marker in COPY data")
        },
        // Only a client's own reader has these, so there is no SQLSTATE.
        Some(
            error @ (ReadError::TextAfterQuote | ReadError::Comment | ReadError::MissingQuote | ReadError::WrongLength),
        ) => DatabaseError::new("", error.describe()),
        Some(ReadError::InvalidBytes) | None => build_invalid_bytes_error(encoding),
    }
}

/// Lists as many of `bytes` as the first one announces for its character.
fn format_first_character(bytes: &[u8]) -> String {
    let length = match bytes.first().map_or(0, |first| first.leading_ones()) {
        length @ 2..=4 => length as usize,
        _ => 1,
    };
    Vec::from_iter(bytes.iter().take(length).map(|byte| format!("{byte:#04x}"))).join(" ")
}
