//! Splits a record of COPY into fields, removes their quotes and escapes, and applies the NULL and DEFAULT markers.

use memchr::memchr2;

use super::{CopyFormat, CopySyntax, ReadError, RecordBuffer};
use crate::source::FieldMarker;

/// Appends the fields of `line`, which has no terminator, to `output`. `unescaped` is a reusable buffer.
pub(super) fn split_fields(
    syntax: &CopySyntax,
    mut line: &[u8],
    unescaped: &mut Vec<u8>,
    output: &mut RecordBuffer,
) -> Option<ReadError> {
    let is_csv = syntax.format == CopyFormat::Csv;
    let mut error = None;
    for index in 0.. {
        unescaped.clear();
        let length = if is_csv {
            read_csv_field(syntax, line, unescaped).unwrap_or_else(|| {
                error = Some(ReadError::UnclosedQuote);
                line.len()
            })
        } else {
            read_text_field(syntax.delimiter, line, unescaped)
        };
        let written = &line[..length];
        // Only removing quotes shortens a CSV field.
        let is_quoted = is_csv && unescaped.len() < written.len();
        let is_null = if is_quoted {
            unescaped == syntax.null_marker.as_bytes() && syntax.force_null.contains(index)
        } else {
            written == syntax.null_marker.as_bytes() && !syntax.force_not_null.contains(index)
        };
        if is_null {
            output.push_field(b"");
        } else if syntax.default_marker.as_ref().is_some_and(|marker| marker.as_bytes() == written) {
            output.push_marked_field(FieldMarker::Default);
        } else if unescaped.is_empty() {
            output.push_marked_field(FieldMarker::EmptyText);
        } else if !is_csv && unescaped.len() < written.len() && !is_valid_text(unescaped) {
            // An octal or hexadecimal escape can give any byte.
            error = Some(ReadError::InvalidEscape);
            output.push_field(written);
        } else {
            output.push_field(unescaped);
        }
        let Some(remaining) = line.get(length + 1..) else { break };
        line = remaining;
    }
    error
}

fn is_valid_text(bytes: &[u8]) -> bool {
    std::str::from_utf8(bytes).is_ok_and(|text| !text.contains('\0'))
}

/// Appends the first field of `line` to `value`. Returns its length as written, or `None` if a quote is not closed.
#[inline]
fn read_csv_field(syntax: &CopySyntax, line: &[u8], value: &mut Vec<u8>) -> Option<usize> {
    let mut offset = 0;
    let mut is_in_quotes = false;
    while let Some(&byte) = line.get(offset) {
        let next = line.get(offset + 1).copied();
        let escaped = next.filter(|&next| next == syntax.quote || next == syntax.escape);
        match escaped {
            Some(escaped) if is_in_quotes && byte == syntax.escape => {
                value.push(escaped);
                offset += 1;
            }
            _ if byte == syntax.delimiter && !is_in_quotes => break,
            _ if byte == syntax.quote => is_in_quotes = !is_in_quotes,
            _ => value.push(byte),
        }
        offset += 1;
    }
    (!is_in_quotes).then_some(offset)
}

/// Appends the first field of `line` to `value`, and returns its length as written.
#[inline]
pub(super) fn read_text_field(delimiter: u8, line: &[u8], value: &mut Vec<u8>) -> usize {
    let mut offset = 0;
    loop {
        let end = memchr2(delimiter, b'\\', &line[offset..]).map_or(line.len(), |distance| offset + distance);
        value.extend(&line[offset..end]);
        if line.get(end) != Some(&b'\\') {
            return end;
        }
        offset = end + 1 + read_escape(&line[end + 1..], value);
    }
}

/// Appends the byte that `escape`, the text after a backslash, stands for. Returns the number of bytes that it used.
fn read_escape(escape: &[u8], value: &mut Vec<u8>) -> usize {
    let read_number = |digits: &[u8], radix: u32, max_length: usize| {
        let digits = digits.iter().take(max_length).map_while(|&digit| char::from(digit).to_digit(radix));
        digits.fold((0u8, 0), |(number, length), digit| {
            (number.wrapping_mul(radix as u8).wrapping_add(digit as u8), length + 1)
        })
    };
    let (byte, length) = match escape {
        [] => return 0,
        [b'0'..=b'7', ..] => read_number(escape, 8, 3),
        [b'x', digit, ..] if digit.is_ascii_hexdigit() => {
            let (byte, digit_count) = read_number(&escape[1..], 16, 2);
            (byte, digit_count + 1)
        }
        [b'b', ..] => (0x08, 1),
        [b'f', ..] => (0x0C, 1),
        [b'n', ..] => (b'\n', 1),
        [b'r', ..] => (b'\r', 1),
        [b't', ..] => (b'\t', 1),
        [b'v', ..] => (0x0B, 1),
        [other, ..] => (*other, 1),
    };
    value.push(byte);
    length
}
