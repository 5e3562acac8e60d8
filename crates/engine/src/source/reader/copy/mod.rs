//! The CSV and text formats of PostgreSQL's COPY.
//!
//! COPY reads in two passes, and so does this reader: it finds the end of a record (`line.rs`), and then splits that
//! record into fields (`fields.rs`). Every line is a record, even an empty one. The first line's terminator is the only
//! one allowed, and a NUL byte is invalid in every encoding.
//!
//! In CSV a quote opens a quoted section anywhere in a field, and a field with one is never NULL. In the text format a
//! backslash escapes the next character, and an empty field is an empty string.

mod diagnostics;
mod encoding;
mod fields;
mod line;
mod write;

use super::{Chunk, MarkedField, PlainSyntax, ReadError, RecordBuffer, RecordReader};
use crate::sql::is_same_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CopyFormat {
    Csv,
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineTerminator {
    /// Not known yet, or all are accepted, as in a cleaned file.
    Any,
    Lf,
    Cr,
    CrLf,
}

/// The fields to which an option applies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FieldSelection {
    All,
    Indexes(Vec<usize>),
    /// The fields of these columns. They select nothing until [`CopySyntax::resolve_columns`] is called.
    Columns(Vec<String>),
}

impl FieldSelection {
    pub const NONE: Self = Self::Indexes(Vec::new());

    #[inline]
    fn contains(&self, field_index: usize) -> bool {
        matches!(self, Self::All) || matches!(self, Self::Indexes(indexes) if indexes.contains(&field_index))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CopySyntax {
    pub format: CopyFormat,
    pub delimiter: u8,
    /// For CSV only, as are `escape`, `force_not_null` and `force_null`.
    pub quote: u8,
    pub escape: u8,
    pub null_marker: String,
    pub default_marker: Option<String>,
    /// The fields in which an unquoted `null_marker` is text.
    pub(crate) force_not_null: FieldSelection,
    /// The fields in which a quoted `null_marker` is NULL.
    pub(crate) force_null: FieldSelection,
    /// Whether psql's `\copy` reads the file, and not the server.
    pub(crate) is_sent_by_psql: bool,
    /// Detected when the source is opened, as are the two fields below.
    pub line_terminator: LineTerminator,
    /// Whether the file's encoding has one byte per character, and the file has a byte that is none.
    pub(crate) has_undefined_bytes: bool,
    /// The number of the first line of which psql drops the end, because it has a NUL byte.
    pub(crate) first_truncated_line: Option<u32>,
}

impl CopySyntax {
    /// Returns COPY's defaults for `format`.
    pub fn new(format: CopyFormat) -> Self {
        let is_csv = format == CopyFormat::Csv;
        Self {
            format,
            delimiter: if is_csv { b',' } else { b'\t' },
            quote: b'"',
            escape: b'"',
            null_marker: if is_csv { "" } else { "\\N" }.into(),
            default_marker: None,
            force_not_null: FieldSelection::NONE,
            force_null: FieldSelection::NONE,
            is_sent_by_psql: false,
            line_terminator: LineTerminator::Any,
            has_undefined_bytes: false,
            first_truncated_line: None,
        }
    }

    /// Whether a field's meaning depends on an option that the lenient reader does not have.
    pub(in crate::source) fn has_special_fields(&self) -> bool {
        self.default_marker.is_some() || [&self.force_not_null, &self.force_null] != [&FieldSelection::NONE; 2]
    }

    /// Replaces the column names in the options with field indexes. `field_names` are the columns in the file's order.
    pub(in crate::source) fn resolve_columns(&mut self, field_names: &[String]) {
        for selection in [&mut self.force_not_null, &mut self.force_null] {
            if let FieldSelection::Columns(names) = selection {
                let find_index = |name: &String| {
                    let exact_index = field_names.iter().position(|field_name| field_name == name);
                    exact_index.or_else(|| field_names.iter().position(|field_name| is_same_name(field_name, name)))
                };
                *selection = FieldSelection::Indexes(names.iter().filter_map(find_index).collect());
            }
        }
    }

    /// Returns `None` if a field without escapes may be a marker or an error.
    pub(super) fn restrict_plain_syntax(&self, plain: PlainSyntax) -> Option<PlainSyntax> {
        let is_csv = self.format == CopyFormat::Csv;
        let may_be_plain = |marker: &String| !marker.is_empty() && (is_csv || !marker.contains('\\'));
        (!may_be_plain(&self.null_marker) && self.default_marker.is_none() && !self.has_undefined_bytes).then_some(
            PlainSyntax {
                escape: Some(if is_csv { self.escape } else { b'\\' }),
                allows_doubled_quotes: is_csv && self.escape == self.quote,
                allows_lf: matches!(self.line_terminator, LineTerminator::Lf | LineTerminator::Any),
                allows_crlf: matches!(self.line_terminator, LineTerminator::CrLf | LineTerminator::Any),
                empty_field_mask: if self.null_marker.is_empty() && self.force_not_null == FieldSelection::NONE {
                    u64::MAX
                } else {
                    0
                },
                ..plain
            },
        )
    }

    pub(super) fn detect_line_terminator(&mut self, file: &[u8]) {
        self.line_terminator = LineTerminator::Any;
        let first_line = line::find_line(self, Chunk { bytes: file, is_last: true });
        self.line_terminator = match first_line.map(|line| &file[line.content_length..line.length]) {
            Some(b"\r\n") => LineTerminator::CrLf,
            Some(b"\r") => LineTerminator::Cr,
            _ => LineTerminator::Lf,
        };
    }
}

#[derive(Debug)]
pub(super) struct CopyReader {
    syntax: CopySyntax,
    /// Whether a field without quotes is NULL exactly if it is empty, which is the buffer's own convention.
    has_default_null_rules: bool,
    /// The current field, without its quotes and escapes.
    unescaped: Vec<u8>,
}

impl CopyReader {
    pub fn new(syntax: CopySyntax) -> Self {
        let has_default_null_rules = syntax.null_marker.is_empty()
            && syntax.default_marker.is_none()
            && syntax.force_not_null == FieldSelection::NONE;
        Self { syntax, has_default_null_rules, unescaped: Vec::new() }
    }
}

impl RecordReader for CopyReader {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        // For one record, the chunk may be far longer than that record, and so is not searched.
        let may_have_nul = max_record_count == 1 || memchr::memchr(0, chunk.bytes).is_some();
        let mut offset = 0;
        for _ in 0..max_record_count {
            let bytes = &chunk.bytes[offset..];
            let Some(line) = line::find_line(&self.syntax, Chunk { bytes, ..chunk }) else { break };
            let content = &bytes[..line.content_length];
            let field_error = if self.has_default_null_rules && !line.has_escapes {
                output.split_fields(content, self.syntax.delimiter);
                None
            } else {
                fields::split_fields(&self.syntax, content, &mut self.unescaped, output)
            };
            // The caller finds invalid UTF-8 in a record that has no other error.
            let may_have_invalid_byte = self.syntax.has_undefined_bytes || may_have_nul && content.contains(&0);
            let line_error = if line.error.is_some() || field_error.is_some() || may_have_invalid_byte {
                line::find_first_error(&self.syntax, bytes, &line)
            } else {
                None
            };
            output.finish_record(offset..offset + line.length, line_error.or(field_error));
            offset += line.length;
        }
        offset
    }

    fn write_record(&mut self, fields: &[String], markers: &[MarkedField], output: &mut Vec<u8>) {
        write::write_record(&self.syntax, fields, markers, output);
    }

    fn has_multiline_records(&self, _: &[u8]) -> bool {
        true
    }

    fn measure_end_marker(&self, body: &[u8]) -> usize {
        let terminator: &[u8] = match self.syntax.line_terminator {
            LineTerminator::CrLf => b"\r\n",
            LineTerminator::Cr => b"\r",
            LineTerminator::Lf | LineTerminator::Any => b"\n",
        };
        let Some(records) = body.strip_suffix(terminator).and_then(|body| body.strip_suffix(b"\\.")) else { return 0 };
        // After a backslash, the terminator may be escaped.
        let starts_record =
            records.is_empty() || records.strip_suffix(terminator).is_some_and(|text| !text.ends_with(b"\\"));
        if self.syntax.format == CopyFormat::Text && starts_record { body.len() - records.len() } else { 0 }
    }

    /// HEADER skips one record, whose fields are not split.
    fn skip_line(&mut self, bytes: &[u8]) -> Option<usize> {
        let Some(line) = line::find_line(&self.syntax, Chunk { bytes, is_last: true }) else { return Some(0) };
        let is_valid_text =
            |length: usize| std::str::from_utf8(&bytes[..length]).is_ok_and(|text| !text.contains('\0'));
        (line.error.is_none() && is_valid_text(line.length)).then_some(line.length)
    }
}
