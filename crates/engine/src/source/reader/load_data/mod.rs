//! The delimited format of MySQL's LOAD DATA.
//!
//! The server reads one field for each entry of the statement's column list, and then skips to the next line terminator
//! without regard to quotes. The records therefore depend on the expected field count. No syntax is an error: a quote
//! opens only at the start of a field, closes only before a terminator, and is data if it never closes.
//!
//! A byte that is not UTF-8 reaches the column as [`escape_byte`](crate::types::escape_byte) of it.

mod scanner;
#[cfg(test)]
mod tests;

use super::{Chunk, FieldMarker, MarkedField, PlainSyntax, RecordBuffer, RecordReader};
use crate::source::Text;
use crate::source::lines::count_lines;
use scanner::{Scanner, SpecialBytes};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LoadDataSyntax {
    /// FIELDS TERMINATED BY.
    pub field_terminator: Vec<u8>,
    /// ENCLOSED BY.
    pub quote: Option<u8>,
    /// ESCAPED BY.
    pub escape: Option<u8>,
    /// LINES STARTING BY.
    pub line_prefix: Vec<u8>,
    /// LINES TERMINATED BY. If it is empty or equals `field_terminator`, a record ends with its last field.
    pub line_terminator: Vec<u8>,
    /// The length of the column list, or 0 until that is known. With 0, every field up to the terminator is read.
    pub(crate) field_count: usize,
    /// The longest UTF-8 sequence of the file's character set. With 1, no byte starts a sequence or is an error.
    pub(crate) max_character_bytes: u8,
    /// Set when the source is opened, if IGNORE n LINES skips the whole file because it lacks the line terminator. The
    /// file's own lines are then the records, so that the ledger shows them as unread.
    pub(crate) is_skipped_entirely: bool,
}

impl Default for LoadDataSyntax {
    fn default() -> Self {
        Self {
            field_terminator: b"\t".into(),
            quote: None,
            escape: Some(b'\\'),
            line_prefix: Vec::new(),
            line_terminator: b"\n".into(),
            field_count: 0,
            max_character_bytes: 4,
            is_skipped_entirely: false,
        }
    }
}

impl LoadDataSyntax {
    pub(in crate::source) fn get_delimiter_byte(&self) -> Option<u8> {
        if let [byte @ 0..0x80] = self.field_terminator[..] { Some(byte) } else { None }
    }

    /// The line terminator that the server searches for. It is empty if there is none.
    fn get_effective_line_terminator(&self) -> &[u8] {
        if self.line_terminator == self.field_terminator { &[] } else { &self.line_terminator }
    }

    /// The bytes that end a record when it is written.
    pub(super) fn get_record_terminator(&self) -> &[u8] {
        if self.line_terminator.is_empty() { &self.field_terminator } else { &self.line_terminator }
    }

    pub(super) fn restrict_plain_syntax(&self, plain: PlainSyntax) -> Option<PlainSyntax> {
        let is_ordinary = |byte: u8| byte.is_ascii() && !byte.is_ascii_alphabetic() && !matches!(byte, b'\r' | b'\n');
        let has_plain_records = [Some(plain.delimiter), self.quote, self.escape].into_iter().flatten().all(is_ordinary)
            && self.escape != Some(plain.delimiter)
            && self.line_prefix.is_empty()
            && self.max_character_bytes != 3;
        has_plain_records.then(|| PlainSyntax {
            escape: self.escape,
            allows_lf: self.line_terminator == b"\n",
            allows_crlf: self.line_terminator == b"\r\n",
            empty_field_mask: 0,
            allows_doubled_quotes: self.escape != self.quote,
            null_word: self.quote.map(|_| NULL_WORD),
            ..plain
        })
    }

    /// Replaces a line terminator of CR or LF with the one that ends the first line of `sample`.
    pub(in crate::source) fn adopt_line_terminator(&mut self, sample: &[u8]) {
        if matches!(&self.line_terminator[..], b"\n" | b"\r" | b"\r\n")
            && let Some(offset) = memchr::memchr2(b'\r', b'\n', sample)
        {
            let length = if sample[offset..].starts_with(b"\r\n") { 2 } else { 1 };
            self.line_terminator = sample[offset..][..length].into();
        }
    }

    /// Completes the options that depend on `text`, and returns the offset of its first record after `line_count` lines.
    pub(in crate::source) fn skip_lines(&mut self, text: &Text, line_count: u32) -> usize {
        if self.max_character_bytes == 3 && text.is_ascii() {
            self.max_character_bytes = 4;
        }
        let reader = LoadDataReader::new(self.clone());
        let mut offset = 0;
        for _ in 0..line_count {
            let remaining = text.read_until(offset, |bytes| reader.measure_skipped_line(bytes) < bytes.len());
            let length = reader.measure_skipped_line(&remaining);
            if length == remaining.len() && count_lines(&remaining) > 1 {
                self.is_skipped_entirely = true;
                self.line_prefix.clear();
                self.line_terminator = if remaining.contains(&b'\n') { b"\n" } else { b"\r" }.into();
                return offset + memchr::memchr(self.line_terminator[0], &remaining).map_or(0, |end| end + 1);
            }
            offset += length;
            if offset == text.byte_count() {
                break;
            }
        }
        offset
    }
}

/// With ENCLOSED BY, this field is NULL unless it has quotes.
const NULL_WORD: &[u8] = b"NULL";

#[derive(Debug)]
pub(super) struct LoadDataReader {
    syntax: LoadDataSyntax,
    special_bytes: SpecialBytes,
    /// The current field, without its quotes and escapes.
    field: Vec<u8>,
}

impl LoadDataReader {
    pub fn new(syntax: LoadDataSyntax) -> Self {
        Self { special_bytes: SpecialBytes::new(&syntax), syntax, field: Vec::new() }
    }

    /// Returns the length of what IGNORE 1 LINES skips at the start of `bytes`.
    fn measure_skipped_line(&self, bytes: &[u8]) -> usize {
        let mut scanner = Scanner::new(&self.syntax, &self.special_bytes, bytes);
        if !self.syntax.line_terminator.is_empty() {
            scanner.skip_rest_of_line();
        } else {
            scanner.read_record(&mut Vec::new(), &mut RecordBuffer::default());
        }
        scanner.offset
    }

    fn write_field(&self, field: &str, output: &mut Vec<u8>) {
        let LoadDataSyntax { field_terminator, quote, escape, line_terminator, .. } = &self.syntax;
        let starts_terminator = |byte: &u8| [field_terminator.first(), line_terminator.first()].contains(&Some(byte));
        let needs_quotes =
            field.as_bytes() == NULL_WORD || field.bytes().any(|byte| starts_terminator(&byte) || Some(byte) == *quote);
        let enclosure = quote.filter(|_| needs_quotes);
        output.extend(enclosure);
        for byte in field.bytes() {
            if Some(byte) == enclosure {
                output.push(byte);
            } else if Some(byte) == *escape || enclosure.is_none() && starts_terminator(&byte) {
                output.extend(*escape);
            }
            output.push(byte);
        }
        output.extend(enclosure);
    }
}

impl RecordReader for LoadDataReader {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        let mut scanner = Scanner::new(&self.syntax, &self.special_bytes, chunk.bytes);
        let mut consumed_length = 0;
        for _ in 0..max_record_count {
            let Some((start, error)) = scanner.read_record(&mut self.field, output) else { break };
            if scanner.has_reached_end && !chunk.is_last {
                break;
            }
            output.finish_escaped_record(start..scanner.offset, error);
            consumed_length = scanner.offset;
        }
        consumed_length
    }

    fn write_record(&mut self, fields: &[String], markers: &[MarkedField], output: &mut Vec<u8>) {
        let syntax = &self.syntax;
        output.extend(&syntax.line_prefix);
        for (index, field) in fields.iter().enumerate() {
            if index > 0 {
                output.extend(&syntax.field_terminator);
            }
            match (syntax.escape.filter(|_| syntax.escape != syntax.quote), syntax.quote) {
                _ if !field.is_empty() || MarkedField::find(markers, index) == Some(FieldMarker::EmptyText) => {
                    self.write_field(field, output)
                }
                (Some(escape), _) => output.extend([escape, b'N']),
                (None, Some(_)) => output.extend(NULL_WORD),
                // This format has no NULL.
                (None, None) => {}
            }
        }
        output.push(b'\n');
    }

    fn has_multiline_records(&self, _: &[u8]) -> bool {
        true
    }
}
