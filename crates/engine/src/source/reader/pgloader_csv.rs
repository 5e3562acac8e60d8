//! pgloader's CSV, with its default escapes.
//!
//! Only a line feed outside quotes ends a record, and a blank line is none. Whitespace around a field is dropped by
//! default, which is what removes the CR of a CRLF. A quote opens a quoted part anywhere in a field, and that part must end the field.
//! An empty field is NULL unless it is quoted. A backslash is data.

use memchr::{memchr, memchr2};

use super::{Chunk, CsvSyntax, FieldMarker, MarkedField, ReadError, RecordBuffer, RecordReader};
use crate::source::ReaderRules;

#[derive(Debug, Clone, PartialEq)]
pub struct PgloaderSyntax {
    pub csv: CsvSyntax,
    /// `keep unquoted blanks`
    pub keeps_blanks: bool,
    /// By field index. It may be shorter than a record.
    pub fields: Vec<FieldOptions>,
    /// Set if the last skipped line names the fields. Unless the list is empty, only those in it are loaded.
    pub header_columns: Option<Vec<String>>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FieldOptions {
    pub null_marker: Option<NullMarker>,
    /// Spaces are trimmed after the field has been compared with its marker.
    pub trims_start: bool,
    pub trims_end: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum NullMarker {
    Text(String),
    /// Any number of spaces.
    Blanks,
}

impl PgloaderSyntax {
    pub const RULES: ReaderRules =
        ReaderRules { accepts_any_field_count: true, rejects_unassigned_bytes: true, ..ReaderRules::DEFAULT };

    pub const fn new(csv: CsvSyntax) -> Self {
        Self { csv, keeps_blanks: false, fields: Vec::new(), header_columns: None }
    }

    /// Whether a field without quotes or padding is its own value.
    pub(super) fn has_plain_fields(&self) -> bool {
        !self.keeps_blanks && self.fields.iter().all(|options| *options == FieldOptions::default())
    }

    #[inline]
    fn trim_blanks<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        if self.keeps_blanks { bytes.strip_suffix(b"\n").unwrap_or(bytes) } else { trim(bytes) }
    }

    /// Appends the field at `index`. An empty one is NULL unless it `is_quoted`.
    #[inline]
    fn push_field(&self, index: usize, mut field: &[u8], is_quoted: bool, output: &mut RecordBuffer) {
        let mut is_null = field.is_empty() && !is_quoted;
        if let Some(options) = self.fields.get(index) {
            is_null |= match &options.null_marker {
                Some(NullMarker::Text(marker)) => field == marker.as_bytes(),
                Some(NullMarker::Blanks) => field.iter().all(|&byte| byte == b' '),
                None => false,
            };
            while let (true, [b' ', rest @ ..], _) | (_, [rest @ .., b' '], true) =
                (options.trims_start, field, options.trims_end)
            {
                field = rest;
            }
        }
        match field {
            _ if is_null => output.push_field(b""),
            [] => output.push_marked_field(FieldMarker::EmptyText),
            _ => output.push_field(field),
        }
    }
}

#[derive(Debug)]
pub(super) struct PgloaderCsvReader {
    syntax: PgloaderSyntax,
    /// The text of the quoted field that is being read.
    field: Vec<u8>,
}

/// Where a record ends, and why it cannot be read.
type RecordEnd = (usize, Option<ReadError>);

fn is_whitespace(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

#[inline]
fn trim_start(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|&&byte| is_whitespace(byte)).count()..]
}

#[inline]
fn trim(bytes: &[u8]) -> &[u8] {
    let bytes = trim_start(bytes);
    &bytes[..bytes.len() - bytes.iter().rev().take_while(|&&byte| is_whitespace(byte)).count()]
}

impl PgloaderCsvReader {
    pub fn new(syntax: PgloaderSyntax) -> Self {
        Self { syntax, field: Vec::new() }
    }

    /// Splits the record at `offset`, which has a `quote`. Returns `None` if it continues in the next chunk.
    fn split_quoted_record(
        &mut self,
        chunk: Chunk<'_>,
        mut offset: usize,
        quote: u8,
        output: &mut RecordBuffer,
    ) -> Option<RecordEnd> {
        let bytes = chunk.bytes;
        let delimiter = self.syntax.csv.delimiter;
        let find_line_end = |offset: usize| match memchr(b'\n', &bytes[offset..]) {
            Some(length) => Some(offset + length + 1),
            None => chunk.is_last.then_some(bytes.len()),
        };
        let keeps_blanks = self.syntax.keeps_blanks;
        let mut index = 0;
        loop {
            let is_text = |&&byte: &&u8| byte != delimiter && byte != quote && byte != b'\n';
            let text_end = offset + bytes[offset..].iter().take_while(is_text).count();
            let text = &bytes[offset..text_end];
            offset = text_end;
            if bytes.get(text_end) == Some(&quote) {
                self.field.clear();
                self.field.extend(if keeps_blanks { text } else { trim_start(text) });
                let Some(quoted_end) = self.read_quoted_part(bytes, text_end + 1, quote) else {
                    // The real reader takes the rest of the file with it. Ending here lets the ledger judge that rest.
                    output.push_field(trim(text));
                    return Some((find_line_end(text_end).filter(|_| chunk.is_last)?, Some(ReadError::UnclosedQuote)));
                };
                self.syntax.push_field(index, &self.field, true, output);
                let is_padding =
                    |&&byte: &&u8| !keeps_blanks && is_whitespace(byte) && byte != delimiter && byte != b'\n';
                offset = quoted_end + bytes[quoted_end..].iter().take_while(is_padding).count();
            } else {
                self.syntax.push_field(index, self.syntax.trim_blanks(text), false, output);
            }
            index += 1;
            match bytes.get(offset) {
                Some(&byte) if byte == delimiter => offset += 1,
                Some(b'\n') | None => return Some((find_line_end(offset)?, None)),
                Some(_) => return Some((find_line_end(offset)?, Some(ReadError::TextAfterQuote))),
            }
        }
    }

    /// Appends the quoted text at `offset` to `self.field`. Returns the offset after its closing quote, if it has one.
    fn read_quoted_part(&mut self, bytes: &[u8], mut offset: usize, quote: u8) -> Option<usize> {
        loop {
            let quote_offset = offset + memchr(quote, &bytes[offset..])?;
            self.field.extend(&bytes[offset..quote_offset]);
            if bytes.get(quote_offset + 1) != Some(&quote) {
                return Some(quote_offset + 1);
            }
            self.field.push(quote);
            offset = quote_offset + 2;
        }
    }

    /// Whether `line` yields no record. At the end of the file, an empty quoted field is not noticed either.
    #[inline]
    fn is_skipped(&self, line: &[u8]) -> bool {
        let is_empty = match self.syntax.trim_blanks(line) {
            [] => true,
            &[first, second] => first == second && Some(first) == self.syntax.csv.quote && !line.ends_with(b"\n"),
            _ => false,
        };
        is_empty && !line.contains(&self.syntax.csv.delimiter)
    }
}

impl RecordReader for PgloaderCsvReader {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        let delimiter = self.syntax.csv.delimiter;
        let mut offset = 0;
        let mut record_count = 0;
        while record_count < max_record_count
            && let Some(line) = chunk.get_line(offset)
        {
            if self.is_skipped(line) {
                offset += line.len();
                continue;
            }
            let (end, error) = match self.syntax.csv.quote.filter(|&quote| memchr(quote, line).is_some()) {
                None => {
                    for (index, field) in line.split(|&byte| byte == delimiter).enumerate() {
                        self.syntax.push_field(index, self.syntax.trim_blanks(field), false, output);
                    }
                    (offset + line.len(), None)
                }
                Some(quote) => match self.split_quoted_record(chunk, offset, quote, output) {
                    Some(record_end) => record_end,
                    None => break,
                },
            };
            output.finish_record(offset..end, error);
            offset = end;
            record_count += 1;
        }
        offset
    }

    fn write_record(&mut self, fields: &[String], markers: &[MarkedField], output: &mut Vec<u8>) {
        let CsvSyntax { delimiter, quote } = self.syntax.csv;
        let start = output.len();
        for (index, field) in fields.iter().map(String::as_bytes).enumerate() {
            output.extend((index > 0).then_some(delimiter));
            let needs_quotes = |&quote: &u8| {
                MarkedField::find(markers, index) == Some(FieldMarker::EmptyText)
                    || trim(field).len() < field.len()
                    || field.iter().any(|byte| [delimiter, quote, b'\n'].contains(byte))
            };
            super::write_csv_field(field, quote.filter(needs_quotes), output);
        }
        // A single NULL would be a blank line. The extra field keeps it a record, and is dropped.
        if output.len() == start {
            output.push(delimiter);
        }
        output.push(b'\n');
    }

    fn has_multiline_records(&self, bytes: &[u8]) -> bool {
        memchr2(self.syntax.csv.quote.unwrap_or(b'\r'), b'\r', bytes).is_some()
    }

    /// Invalid bytes in a skipped line make pgloader hang, and a lone CR would hide the record that follows it.
    fn skip_line(&mut self, bytes: &[u8]) -> Option<usize> {
        let line = Chunk { bytes, is_last: true }.get_line(0).unwrap_or_default();
        (std::str::from_utf8(line).is_ok() && !trim(line).contains(&b'\r')).then_some(line.len())
    }
}
