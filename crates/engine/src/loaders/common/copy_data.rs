//! A load's records as the data of a COPY: where COPY stops reading, how it numbers lines, and its CONTEXT messages.
//!
//! The data is the file that the program is given: the rewritten one, if there is a rewrite, with only the selected
//! records.

use crate::catalog::{ReadError, Violation};
use crate::dialect::postgresql::truncate_quoted_text;
use crate::prepare::ValidationResult;
use crate::source::{CopyFormat, CopySyntax, LineTerminator, ProgramInput, RecordFormat};
use crate::trace::{Load, LoadPosition, Selection};
use crate::types::ViolationKind;

/// The most bytes of a line or a field that a message quotes.
const MAX_QUOTED_BYTES: usize = 100;

pub struct CopyData<'a> {
    load: &'a Load,
    pub input: ProgramInput,
    pub syntax: CopySyntax,
}

impl<'a> CopyData<'a> {
    /// `load` must have a COPY reader.
    pub fn new(load: &'a Load) -> Self {
        let input = load.derive_program_input();
        let layout = &load.prepared.records.source.layout;
        // The source's own syntax has what was detected in its file.
        let syntax = match if input.is_rewritten && layout.is_cleaned { &input.format } else { &layout.format } {
            RecordFormat::Copy(syntax) => syntax.clone(),
            _ if let RecordFormat::Copy(syntax) = &input.format => syntax.clone(),
            other => unreachable!("a COPY cannot read {other:?}"),
        };
        Self { load, input, syntax }
    }

    /// Whether the header has an error or takes the whole file, and is therefore the source's first record.
    pub fn is_header_a_record(&self) -> bool {
        let source = &self.load.prepared.records.source;
        let title_line_count = if source.layout.is_scripted { 0 } else { source.layout.title_line_count };
        self.input.skipped_line_count > 0
            && !source.layout.is_cleaned
            && source.count_lines_before_records() == title_line_count
            && self.load.find_position(0).is_some()
    }

    pub fn find_read_error(&self, position: LoadPosition) -> Option<ReadError> {
        match self.load.prepared.validation_result(self.load.get_index(position)) {
            ValidationResult::Invalid(violation) => ReadError::from_violation(violation),
            _ => None,
        }
    }

    /// The position at which COPY's data ends without an error: at an end-of-data marker, or after the last record.
    pub fn find_end_position(&self) -> LoadPosition {
        let start = LoadPosition::new(0);
        // A skipped header is not split into fields, so it silently takes the whole file if its quote is not closed.
        if self.is_header_a_record() && matches!(self.find_read_error(start), None | Some(ReadError::UnclosedQuote)) {
            return start;
        }
        let mut positions = self.load.positions().take_while(|_| self.syntax.format == CopyFormat::Text);
        let is_end_marker = |&position: &LoadPosition| self.find_read_error(position) == Some(ReadError::EndMarker);
        positions.find(is_end_marker).unwrap_or(self.load.end_position())
    }

    /// Yields, for each position, the line number that COPY has reached when it starts to read that record.
    fn iter_start_lines(&self) -> impl Iterator<Item = u32> {
        let records = &self.load.prepared.records;
        let source = &records.source;
        let mut codec = records.create_codec();
        let mut line_number = 1;
        if self.has_skipped_header() {
            let sample = source.text.read_sample(0);
            let header = if self.input.is_rewritten { &[] } else { self.syntax.get_bytes_read(&sample, None) };
            line_number += 1 + self.count_quoted_lines(header, true);
        }
        // A script's WHERE leaves records out after COPY has read them.
        let reads_unselected =
            self.load.input.as_script().is_some() && matches!(self.load.selection, Selection::Listed(_));
        let mut next_index = 0;
        self.load.positions().map(move |position| {
            let own_index = self.load.get_index(position);
            let mut start_line = line_number;
            for index in if reads_unselected { next_index } else { own_index }..=own_index {
                start_line = line_number;
                line_number += 1;
                if index + 1 < source.record_count() && source.line_number(index + 1) > source.line_number(index) + 1 {
                    let fields = records.read_fields(index, &mut codec);
                    line_number += fields
                        .iter()
                        .map(|field| self.count_quoted_lines(field.as_bytes(), start_line == 1))
                        .sum::<u32>();
                }
            }
            next_index = own_index + 1;
            start_line
        })
    }

    fn has_skipped_header(&self) -> bool {
        self.input.skipped_line_count > 0 && !self.is_header_a_record()
    }

    /// Counts the line breaks in `bytes`, part of one record, as COPY does. It counts none in the text format, and in
    /// CSV it counts CR unless it knows from the first line that lines end with LF.
    pub fn count_quoted_lines(&self, bytes: &[u8], is_first_line: bool) -> u32 {
        let ends_with_lf = matches!(self.syntax.line_terminator, LineTerminator::Lf | LineTerminator::Any);
        let counted_byte = if ends_with_lf && !is_first_line { b'\n' } else { b'\r' };
        if self.syntax.format == CopyFormat::Csv { memchr::memchr_iter(counted_byte, bytes).count() as u32 } else { 0 }
    }

    /// Passes the bytes that COPY reads of the record at `position`, and the line number that it then has, to `visit`.
    fn with_line<T>(&self, position: LoadPosition, start_line: u32, visit: impl FnOnce(&[u8], u32) -> T) -> T {
        let prepared = &self.load.prepared;
        let index = self.load.get_index(position);
        let error = self.find_read_error(position);
        let bytes = match self.input.is_rewritten && error.is_none() {
            true => {
                let table = self.load.definition();
                self.input.rewrite_records(&prepared.records, &prepared.binding, table, false, index..index + 1).into()
            }
            false if error == Some(ReadError::UnclosedQuote) => prepared.records.read_bytes_to_end(index),
            false => prepared.records.read_bytes_from(index),
        };
        let line = self.syntax.get_bytes_read(&bytes, error);
        let mut line_number = start_line + self.count_quoted_lines(line, start_line == 1);
        // COPY reads the byte after a CR before it counts that CR, so an invalid byte there belongs to the line before.
        if matches!(error, Some(ReadError::InvalidBytes | ReadError::UndefinedByte)) && line_number > 1 {
            let is_csv = self.syntax.format == CopyFormat::Csv;
            let follows_counted_cr = match line {
                [] => self.syntax.line_terminator == LineTerminator::Cr && (is_csv || start_line == 2),
                [.., last] => *last == b'\r' && self.count_quoted_lines(b"\r", start_line == 1) == 1,
            };
            line_number -= u32::from(follows_counted_cr);
        }
        visit(line, line_number)
    }

    /// Returns the text of the field that `violation`, a conversion error, is about, with its column's name.
    fn read_invalid_field(&self, position: LoadPosition, violation: Violation) -> (&str, String) {
        let column_index = violation.column_index().unwrap_or_default();
        let column = &self.load.definition().columns[column_index];
        let field = self.load.prepared.read_field(self.load.get_index(position), column_index);
        let field = self.load.prepared.binding.rewrite_field(&field, Some(&column.domain));
        (&column.sql_name, truncate_quoted_text(&field, MAX_QUOTED_BYTES))
    }

    /// Formats where COPY is when it reports `violation`. `None` for a foreign key, which is checked after COPY ends.
    pub fn format_context(&self, position: LoadPosition, violation: Violation) -> Option<String> {
        let start_line = self.iter_start_lines().nth(position.offset() as usize)?;
        let is_line_complete = matches!(
            ReadError::from_violation(violation),
            None | Some(ReadError::UnclosedQuote | ReadError::InvalidEscape | ReadError::UnexpectedDefault)
        );
        let format_field = |(position, violation): (LoadPosition, Violation)| {
            let (column, field) = self.read_invalid_field(position, violation);
            format!(", column {column}: \"{field}\"")
        };
        // PostgreSQL 18 goes on naming the field for which it skipped a record, until it converts another field.
        let format_stale_field = |read_end: LoadPosition| {
            let last_position = LoadPosition::new(read_end.offset().checked_sub(1)?);
            // A record that WHERE leaves out has no position, but its fields are converted.
            let is_at_end = read_end >= self.load.end_position();
            let next_index = if is_at_end { self.load.prepared.record_count() } else { self.load.get_index(read_end) };
            (next_index == self.load.get_index(last_position) + 1).then_some(())?;
            Some(format_field((last_position, find_skipped_violation(self.load, last_position)?)))
        };
        self.with_line(position, start_line, |line, line_number| {
            let suffix = match violation.kind {
                ViolationKind::ForeignKey => return None,
                // A key is checked when the buffered rows are flushed, and their text is gone by then.
                ViolationKind::DuplicateKey => format_stale_field(self.load.copy_read_end),
                ViolationKind::Untranslatable => None,
                _ if !is_line_complete => format_stale_field(position),
                kind if kind.is_conversion_error() => Some(format_field((position, violation))),
                _ => return Some(self.format_line_context(line, line_number)),
            };
            let table_name = &self.load.definition().sql_name.name;
            Some(format!("COPY {table_name}, line {line_number}{}", suffix.unwrap_or_default()))
        })
    }

    pub fn format_line_context(&self, line: &[u8], line_number: u32) -> String {
        let text = truncate_quoted_text(
            &String::from_utf8_lossy(&line[..line.len().min(MAX_QUOTED_BYTES + 4)]),
            MAX_QUOTED_BYTES,
        );
        format!("COPY {}, line {line_number}: \"{text}\"", self.load.definition().sql_name.name)
    }

    /// Yields each position before `end` whose record ON_ERROR skips, with a function that formats its notice.
    pub fn iter_skipped_records(
        &self,
        end: LoadPosition,
    ) -> impl Iterator<Item = (LoadPosition, impl FnOnce() -> String)> {
        let positions = LoadPosition::new(0).up_to(end).zip(self.iter_start_lines());
        positions.filter_map(move |(position, start_line)| {
            let violation = find_skipped_violation(self.load, position)?;
            Some((position, move || {
                let line_number = self.with_line(position, start_line, |_, line_number| line_number);
                let (column, field) = self.read_invalid_field(position, violation);
                format!("skipping row due to data type incompatibility at line {line_number} for column \"{column}\": \"{field}\"")
            }))
        })
    }
}

/// Returns the violation of the record at `position`, if ON_ERROR ignore skips that record.
pub fn find_skipped_violation(load: &Load, position: LoadPosition) -> Option<Violation> {
    match load.prepared.validation_result(load.get_index(position)) {
        ValidationResult::Invalid(violation) if violation.kind.is_skipped_by_copy() => Some(violation),
        _ => None,
    }
}
