//! Record readers, which split bytes into records and records into fields.
//!
//! A [`RecordReader`] knows one file format. It turns a chunk of bytes into field offsets and read errors:
//!
//! ```text
//! chunk         1,"a,b"\n2,c\n3,"d          the last record may continue in the next chunk
//! field data    1a,b2c                      quotes and delimiters are removed
//! field ends    1 4 | 1 2                   relative to the start of each record's data
//! byte ranges   0..8 | 8..12                12 bytes are consumed, so the next chunk starts at `3,"d`
//! ```
//!
//! A full scan calls the reader once per chunk and random access once per record, so no call is made per field.
//! Invariant: the records do not depend on where the chunks are cut. So a reader keeps no state between records, and
//! whatever the real program learns from the start of the file, such as its line terminator, is part of the format.
//!
//! A reader never stops at an error, even where the real program does: the ledger judges every record, and it is the
//! loader that ends the load.
//!
//! To add a format, implement the trait in a new file here and add a variant to [`RecordFormat`].

mod codec;
mod copy;
mod fields;
mod fixed_width;
mod lenient_csv;

mod load_data;
mod pgloader_csv;
mod plain;
mod record_buffer;
mod spring_flat_file;
#[cfg(test)]
mod tests;
mod utility_delimited;
mod utility_positional;
mod vartext;

use super::ReaderRules;

pub use crate::catalog::ReadError;
pub use codec::RecordCodec;
pub use copy::{CopyFormat, CopySyntax, FieldSelection, LineTerminator};
pub use fields::{FieldMarker, Fields, MarkedField};
pub use fixed_width::FixedWidthSyntax;
pub use lenient_csv::CsvSyntax;
pub use load_data::LoadDataSyntax;
pub use pgloader_csv::{FieldOptions, NullMarker, PgloaderSyntax};
pub(super) use plain::{FieldBounds, PlainSplitter, PlainSyntax};
pub(super) use record_buffer::RecordBuffer;
pub use utility_delimited::{DelimitedSyntax, Quoting, Trimming};
pub use utility_positional::PositionalSyntax;
pub use vartext::VartextSyntax;

/// The registry of file formats. Each variant holds its reader's options.
#[derive(Debug, Clone, PartialEq)]
pub enum RecordFormat {
    /// dryload's own reading, which is that of a cleaned file.
    LenientCsv(CsvSyntax),
    Copy(CopySyntax),
    Vartext(VartextSyntax),
    FixedWidth(FixedWidthSyntax),
    UtilityDelimited(DelimitedSyntax),
    UtilityPositional(PositionalSyntax),
    PgloaderCsv(PgloaderSyntax),
    SpringFlatFile(CsvSyntax),
    LoadData(LoadDataSyntax),
}

impl RecordFormat {
    pub(super) fn create_reader(&self) -> Box<dyn RecordReader> {
        match self {
            Self::LenientCsv(syntax) => Box::new(lenient_csv::LenientCsvReader::new(*syntax)),
            Self::Copy(syntax) => Box::new(copy::CopyReader::new(syntax.clone())),
            Self::Vartext(syntax) => Box::new(*syntax),
            Self::FixedWidth(syntax) => Box::new(syntax.clone()),
            Self::UtilityDelimited(syntax) => Box::new(utility_delimited::DelimitedReader::new(syntax.clone())),
            Self::UtilityPositional(syntax) => Box::new(syntax.clone()),
            Self::PgloaderCsv(syntax) => Box::new(pgloader_csv::PgloaderCsvReader::new(syntax.clone())),
            Self::SpringFlatFile(syntax) => Box::new(spring_flat_file::SpringFlatFileReader::new(*syntax)),
            Self::LoadData(syntax) => Box::new(load_data::LoadDataReader::new(syntax.clone())),
        }
    }

    pub fn delimiter(&self) -> Option<u8> {
        match self {
            Self::LenientCsv(syntax)
            | Self::PgloaderCsv(PgloaderSyntax { csv: syntax, .. })
            | Self::SpringFlatFile(syntax) => Some(syntax.delimiter),
            Self::Copy(syntax) => Some(syntax.delimiter),
            Self::Vartext(syntax) => Some(syntax.delimiter),
            Self::UtilityDelimited(syntax) => syntax.get_delimiter_byte(),
            Self::LoadData(syntax) => syntax.get_delimiter_byte(),
            Self::FixedWidth(_) | Self::UtilityPositional(_) => None,
        }
    }

    pub fn quote(&self) -> Option<u8> {
        match self {
            Self::LenientCsv(syntax)
            | Self::PgloaderCsv(PgloaderSyntax { csv: syntax, .. })
            | Self::SpringFlatFile(syntax) => syntax.quote,
            Self::Copy(syntax) => (syntax.format == CopyFormat::Csv).then_some(syntax.quote),
            Self::UtilityDelimited(syntax) => syntax.quoting.map(|quoting| quoting.open),
            Self::LoadData(syntax) => syntax.quote,
            Self::Vartext(_) | Self::FixedWidth(_) | Self::UtilityPositional(_) => None,
        }
    }

    /// The NULL marker, if the reader applies it itself. Otherwise the binding does.
    pub fn null_marker(&self) -> Option<&str> {
        match self {
            Self::Copy(syntax) => Some(&syntax.null_marker),
            Self::LenientCsv(_)
            | Self::Vartext(_)
            | Self::FixedWidth(_)
            | Self::UtilityDelimited(_)
            | Self::UtilityPositional(_)
            | Self::PgloaderCsv(_)
            | Self::SpringFlatFile(_)
            | Self::LoadData(_) => None,
        }
    }

    /// How a file writes NULL, if an empty field does not mean that.
    pub fn get_null_spelling(&self) -> Option<&str> {
        match self {
            Self::LoadData(syntax) => (syntax.escape == Some(b'\\')).then_some("\\N"),
            _ => self.null_marker().filter(|marker| !marker.is_empty()),
        }
    }

    /// Whether a backslash escapes the next character, even outside quotes.
    pub fn has_backslash_escapes(&self) -> bool {
        matches!(
            self,
            Self::LoadData(LoadDataSyntax { escape: Some(b'\\'), .. })
                | Self::Copy(CopySyntax { format: CopyFormat::Text, .. })
        )
    }

    /// Whether the line terminator is an option, whose value is LF.
    pub fn declares_line_feed(&self) -> bool {
        matches!(self, Self::LoadData(syntax) if syntax.line_terminator == b"\n")
    }

    /// Whether an empty field without quotes is an empty string, and not NULL.
    pub fn has_bare_empty_text(&self) -> bool {
        matches!(self, Self::LoadData(_)) || self.null_marker().is_some_and(|marker| !marker.is_empty())
    }

    /// Returns the records that the fast path may split, or `None` if it may split none.
    pub(super) fn get_plain_syntax(&self) -> Option<PlainSyntax> {
        let plain = PlainSyntax::new(self.delimiter()?, self.quote());
        match self {
            Self::LenientCsv(_) => Some(PlainSyntax {
                skips_some_lines: true,
                allows_doubled_quotes: true,
                empty_quoted_field_mask: u64::MAX,
                ..plain
            }),
            Self::SpringFlatFile(_) => Some(PlainSyntax { skips_some_lines: true, ..plain }),
            Self::PgloaderCsv(syntax) => syntax.has_plain_fields().then_some(PlainSyntax {
                skips_some_lines: true,
                allows_padding: false,
                allows_doubled_quotes: true,
                ..plain
            }),
            Self::Copy(syntax) => syntax.restrict_plain_syntax(plain),
            Self::Vartext(syntax) => Some(PlainSyntax { allows_crlf: !syntax.keeps_carriage_return, ..plain }),
            Self::UtilityDelimited(syntax) => syntax.restrict_plain_syntax(plain),
            Self::LoadData(syntax) => syntax.restrict_plain_syntax(plain),
            Self::FixedWidth(_) | Self::UtilityPositional(_) => None,
        }
        .filter(|plain| plain.delimiter != b' ' && plain.quote != Some(plain.delimiter))
    }

    /// The rules for fields that the format's own options select.
    pub(super) fn get_reader_rules(&self) -> ReaderRules {
        let (accepts_extra_fields, truncates_fields) = match self {
            Self::PgloaderCsv(_) => return PgloaderSyntax::RULES,
            Self::UtilityDelimited(syntax) => (syntax.accepts_extra_fields, syntax.truncates_fields),
            Self::UtilityPositional(syntax) => (syntax.accepts_extra_text, false),
            _ => (false, false),
        };
        ReaderRules { accepts_extra_fields, truncates_fields, ..ReaderRules::DEFAULT }
    }

    /// Whether a field can contain the delimiter.
    pub(crate) fn can_escape(&self) -> bool {
        matches!(self, Self::Copy(_) | Self::LoadData(LoadDataSyntax { escape: Some(_), .. })) || self.quote().is_some()
    }

    pub(crate) fn can_escape_line_breaks(&self) -> bool {
        self.can_escape() && !matches!(self, Self::SpringFlatFile(_) | Self::UtilityDelimited(_))
    }

    /// The terminator that each record must have, if the program is told one and does not detect it.
    pub(crate) fn get_declared_terminator(&self) -> Option<&[u8]> {
        if let Self::LoadData(syntax) = self { Some(syntax.get_record_terminator()) } else { None }
    }

    /// Completes the options that the real program takes from the first line of `file`.
    pub(super) fn adapt_to_file(&mut self, file: &[u8]) {
        if let Self::Copy(syntax) = self {
            syntax.detect_line_terminator(file);
        }
    }
}

pub(super) trait RecordReader: std::fmt::Debug {
    /// Splits up to `max_record_count` complete records of `chunk` into fields, and appends them to `output`.
    ///
    /// Returns the number of bytes consumed, where the next chunk must start. An incomplete record is not consumed.
    /// A malformed record is appended too, with its [`ReadError`]. Each field must be valid UTF-8 if its record is:
    /// the caller then applies [`RecordBuffer::reject_invalid_utf8`] to the others.
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize;

    /// Appends `fields` to `output` as one record, followed by a line feed. An empty field without a marker is NULL.
    fn write_record(&mut self, fields: &[String], markers: &[MarkedField], output: &mut Vec<u8>);

    /// Whether a record in `bytes`, which starts at a record, may span several lines.
    fn has_multiline_records(&self, bytes: &[u8]) -> bool;

    /// Returns the length of the line at the start of `bytes` if the program is told to skip it, or `None` if the
    /// program reports an error in it.
    fn skip_line(&mut self, bytes: &[u8]) -> Option<usize> {
        Some(memchr::memchr(b'\n', bytes).map_or(bytes.len(), |offset| offset + 1))
    }

    /// Returns the length of the last line of `body` if that only marks the end of the data, and otherwise 0.
    fn measure_end_marker(&self, _body: &[u8]) -> usize {
        0
    }
}

/// Appends `field` to `output`. If there is a `quote`, it encloses the field and is doubled inside it.
fn write_csv_field(field: &[u8], quote: Option<u8>, output: &mut Vec<u8>) {
    output.extend(quote);
    for &byte in field {
        output.extend(quote.filter(|&quote| quote == byte));
        output.push(byte);
    }
    output.extend(quote);
}

/// Consecutive bytes of a file, starting at a record boundary.
#[derive(Debug, Clone, Copy)]
pub(super) struct Chunk<'a> {
    pub bytes: &'a [u8],
    /// Whether the file ends here, which completes a record that has no terminator.
    pub is_last: bool,
}

impl<'a> Chunk<'a> {
    /// Returns the line that starts at `offset`, with its line feed, or `None` if no complete line does.
    #[inline]
    fn get_line(self, offset: usize) -> Option<&'a [u8]> {
        let remaining = &self.bytes[offset..];
        match memchr::memchr(b'\n', remaining) {
            Some(length) => Some(&remaining[..=length]),
            None => (self.is_last && !remaining.is_empty()).then_some(remaining),
        }
    }
}
