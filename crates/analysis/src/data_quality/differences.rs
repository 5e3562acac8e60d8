//! Compares the records that a loader reads from a file with those that it would read after cleaning.
//!
//! Cleaning keeps line numbers, so the two readings are aligned by line. Each difference is attributed to one cause.

use std::collections::BTreeMap;

use dryload_engine::prepare::{PreparedSource, ValidationResult};
use dryload_engine::source::{FieldMarker, Fields, ReadError, RecordCodec, Source};
use dryload_engine::types::ViolationKind;
use dryload_scenario::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    Workbook,
    /// The loader cannot be told the file's encoding, which has this name.
    Encoding(&'static str),
    /// A script expects another delimiter than this one, which the file has.
    Delimiter(u8),
    /// The statement declares a line terminator that the file does not have.
    LineTerminator,
    ByteOrderMark,
    /// The header is on this line, and the loader does not skip all lines up to it.
    Title(u32),
    MixedLineEnds,
    CarriageReturn,
    /// The lines end with CRLF, and the statement declares LF.
    UndeclaredCrlf,
    QuotesAsData,
    StrayQuote,
    TrailingDelimiter,
    /// The header has a trailing delimiter that the record lacks.
    HeaderDelimiter,
    /// The column at this index is not text, and gets an empty string where NULL is meant.
    EmptyText(usize),
    BlankLine,
    EmptyRow,
    Footer,
    Other,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Occurrences {
    pub count: u32,
    pub first_line: u32,
    /// The index of the first record, in the loader's reading.
    pub first_index: u32,
}

#[derive(Debug, Default)]
pub(super) struct Differences {
    pub by_cause: BTreeMap<Cause, Occurrences>,
    /// The indexes of the records that differ, in ascending order.
    pub record_indexes: Vec<u32>,
}

impl Differences {
    fn add(&mut self, cause: Cause, index: u32, line: u32) {
        self.by_cause.entry(cause).or_insert(Occurrences { count: 0, first_line: line, first_index: index }).count += 1;
        self.record_indexes.push(index);
    }

    /// For a cause that affects the whole of `source`.
    pub fn from_file_cause(cause: Cause, source: &Source) -> Self {
        let occurrences = Occurrences { count: 1, first_line: 1, first_index: 0 };
        Self { by_cause: [(cause, occurrences)].into(), record_indexes: (0..source.record_count()).collect() }
    }
}

/// Whether the readings are certain to be equal, by tests that are much faster than splitting every record twice.
fn is_plainly_equal(prepared: &PreparedSource, cleaned: &Source) -> bool {
    let source = &prepared.records.source;
    let delimiter = source.layout.format.delimiter();
    let quote = cleaned.layout.format.quote().unwrap_or(b'"');
    let is_plain = |block: &[u8]| {
        let may_be_blank = |offset: usize| {
            block
                .get(offset)
                .is_some_and(|&first| first.is_ascii_control() || first == b' ' || Some(first) == delimiter)
        };
        memchr::memchr3(quote, b'\\', b'\r', block).is_none()
            && !may_be_blank(0)
            && !memchr::memchr_iter(b'\n', block).any(|offset| may_be_blank(offset + 1))
    };
    // Under a NULL marker, an empty field is text and may fail its conversion.
    let has_null_marker = source.layout.format.has_bare_empty_text();
    let may_be_misread = |index: u32| match prepared.get_strict_result(index) {
        ValidationResult::Valid | ValidationResult::Warned => false,
        ValidationResult::Invalid(violation) => {
            violation.kind <= ViolationKind::FieldCount
                || has_null_marker && prepared.with_fields(index, |fields| fields.iter().any(str::is_empty))
        }
        _ => true,
    };
    !(0..prepared.record_count()).any(may_be_misread)
        && source.text == cleaned.text
        && delimiter == cleaned.layout.format.delimiter()
        && source.layout.body_start == cleaned.layout.body_start
        && source.layout.footer_length == cleaned.layout.footer_length
        && source.text.iter_blocks(0).all(|(_, block)| is_plain(&block))
}

/// Fails if `cleaned` cannot be split into records.
pub(super) fn find_differences(prepared: &PreparedSource, cleaned: &Source) -> Result<Differences> {
    let source = &prepared.records.source;
    let mut differences = Differences::default();
    if source.lacks_declared_terminator() {
        return Ok(Differences::from_file_cause(Cause::LineTerminator, source));
    }
    if is_plainly_equal(prepared, cleaned) {
        return Ok(differences);
    }
    cleaned.ensure_indexed()?;
    if let Some(cause) = find_file_cause(source, cleaned) {
        return Ok(Differences::from_file_cause(cause, source));
    }
    let mut comparison = Comparison {
        prepared,
        cleaned,
        codec: source.layout.create_codec(),
        cleaned_codec: cleaned.layout.create_codec(),
        header_line: cleaned.count_lines_before_records(),
    };
    let mut cleaned_indexes = (0..cleaned.record_count()).peekable();
    for index in 0..source.record_count() {
        let line = source.line_number(index);
        while cleaned_indexes.next_if(|&cleaned_index| cleaned.line_number(cleaned_index) < line).is_some() {}
        let cause = match cleaned_indexes.next_if(|&cleaned_index| cleaned.line_number(cleaned_index) == line) {
            Some(cleaned_index) => comparison.compare_records(index, cleaned_index),
            // The loader has split a quoted field at its line break, which the record before has reported.
            None if cleaned.find_record_on_line(line).is_some() => {
                differences.record_indexes.push(index);
                None
            }
            None => Some(comparison.classify_extra_record(index, line)),
        };
        cause.into_iter().for_each(|cause| differences.add(cause, index, line));
    }
    Ok(differences)
}

fn find_file_cause(source: &Source, cleaned: &Source) -> Option<Cause> {
    let encoding = cleaned.text.encoding();
    if encoding != source.text.encoding() && source.text != cleaned.text {
        return Some(Cause::Encoding(encoding.name()));
    }
    let delimiter = cleaned.layout.format.delimiter()?;
    (source.layout.format.delimiter()? != delimiter).then_some(Cause::Delimiter(delimiter))
}

struct Comparison<'a> {
    prepared: &'a PreparedSource,
    cleaned: &'a Source,
    codec: RecordCodec,
    cleaned_codec: RecordCodec,
    /// The last line before the cleaned records, or 0.
    header_line: u32,
}

impl Comparison<'_> {
    /// Returns why the record at `index` is no record after cleaning.
    fn classify_extra_record(&mut self, index: u32, line: u32) -> Cause {
        let bytes = self.prepared.records.source.read_raw_bytes(index, &mut self.codec);
        if bytes.trim_ascii_end().array_windows().any(|&[first, second]| first == b'\r' && second != b'\n') {
            return Cause::CarriageReturn;
        }
        if line <= self.header_line {
            return Cause::Title(self.header_line);
        }
        let is_split = self.cleaned_codec.split_record(&bytes).is_some();
        let fields = self.cleaned_codec.fields();
        match is_split && !fields.is_blank() {
            true => Cause::Footer,
            false if is_split && fields.field_count() > 1 => Cause::EmptyRow,
            false => Cause::BlankLine,
        }
    }

    /// Returns why the record at `index` is not the same as the cleaned one that starts on its line.
    fn compare_records(&mut self, index: u32, cleaned_index: u32) -> Option<Cause> {
        let source = &self.prepared.records.source;
        let bytes = source.read_raw_bytes(index, &mut self.codec);
        self.cleaned.split_record(cleaned_index, &mut self.cleaned_codec);
        let fields = self.codec.fields();
        let cleaned_fields = self.cleaned_codec.fields();
        let quote = self.cleaned.layout.format.quote();
        let has_quote = || quote.is_some_and(|quote| bytes.contains(&quote));
        let quote_cause = if source.layout.format.quote().is_some() { Cause::StrayQuote } else { Cause::QuotesAsData };
        match fields.error {
            None => {}
            // Cleaning does not change the encoding that the source declares.
            Some(ReadError::InvalidBytes) if !self.cleaned.text.is_valid() => return None,
            Some(ReadError::UnexpectedCarriageReturn | ReadError::UnexpectedLineFeed) => {
                return Some(Cause::MixedLineEnds);
            }
            Some(ReadError::UnclosedQuote) => return Some(Cause::StrayQuote),
            Some(_) => return Some(Cause::Other),
        }
        let Some(field) = self.find_differing_field(fields, cleaned_fields) else {
            return self.classify_violation(index, fields);
        };
        Some(match field {
            _ if field.starts_with('\u{FEFF}') => Cause::ByteOrderMark,
            _ if field.contains('\r') && bytes.ends_with(b"\r\n") && source.layout.format.declares_line_feed() => {
                Cause::UndeclaredCrlf
            }
            _ if field.contains('\r') && source.layout.format.quote().is_none() => Cause::CarriageReturn,
            _ if has_quote() => quote_cause,
            // Cleaning does not change the number of fields, which has a finding of its own.
            _ if cleaned_fields.field_count() != self.prepared.binding.field_count => return None,
            _ => Cause::Other,
        })
    }

    /// Returns the loader's text of the first field that differs. One that no column is loaded from may.
    fn find_differing_field<'a>(&self, fields: Fields<'a>, cleaned_fields: Fields<'_>) -> Option<&'a str> {
        let binding = &self.prepared.binding;
        let has_same_count = fields.field_count() == cleaned_fields.field_count();
        let is_null_marker = |field: &str| self.cleaned.layout.null_marker.as_deref() == Some(field);
        let differs = |&field_index: &usize| {
            let field = fields.get(field_index);
            let cleaned_field = cleaned_fields.get(field_index);
            field != cleaned_field
                && !(field.is_empty() && is_null_marker(cleaned_field))
                && (!has_same_count
                    || field_index >= binding.field_count
                    || binding.field_indexes.contains(&Some(field_index)))
        };
        let field_index = (0..fields.field_count().max(cleaned_fields.field_count())).find(differs)?;
        Some(fields.get(field_index))
    }

    /// Returns why a record whose fields are the same after cleaning is rejected only before it.
    fn classify_violation(&self, index: u32, fields: Fields<'_>) -> Option<Cause> {
        let ValidationResult::Invalid(violation) = self.prepared.validation_result(index) else { return None };
        let binding = &self.prepared.binding;
        if self.prepared.records.find_mutation(index).is_some() {
            return None;
        }
        if violation.kind == ViolationKind::FieldCount {
            let field_count = self.cleaned.layout.header.as_ref().map_or(binding.field_count, Vec::len);
            let header_cause = (fields.field_count() == field_count).then_some(Cause::HeaderDelimiter);
            return header_cause.or(fields.has_only_blanks_after(field_count).then_some(Cause::TrailingDelimiter));
        }
        let column = violation.column_index().filter(|_| violation.kind.is_conversion_error())?;
        (fields.get_marker(binding.field_indexes[column]?)? == FieldMarker::EmptyText)
            .then_some(Cause::EmptyText(column))
    }
}
