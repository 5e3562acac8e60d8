//! Finds the source settings that split a file wrongly, and that cleaning keeps: quotes, and delimiters for fixed widths.

use dryload_engine::prepare::ValidationResult;
use dryload_engine::source::{ReadError, detect_widths};
use dryload_engine::types::ViolationKind;

use super::DataIssue;
use super::cleaning::LineSubject;
use super::differences::Occurrences;
use super::reading::ReadingCheck;

impl ReadingCheck<'_> {
    /// Counts the records whose index satisfies `predicate`. `None` if there is none.
    pub(super) fn count_occurrences(&self, mut predicate: impl FnMut(u32) -> bool) -> Option<Occurrences> {
        let source = self.get_source();
        let mut indexes = (0..source.record_count()).filter(|&index| predicate(index));
        let first_index = indexes.next()?;
        Some(Occurrences {
            count: 1 + indexes.count() as u32,
            first_line: source.line_number(first_index),
            first_index,
        })
    }

    pub(super) fn find_fixed_width_issue(&self) -> Option<DataIssue> {
        let prepared = &self.load.prepared;
        let source = self.get_source();
        let has_one_field = || {
            let ValidationResult::Invalid(violation) = prepared.validation_result(0) else { return false };
            violation.kind != ViolationKind::Unreadable && prepared.with_fields(0, |fields| fields.field_count() == 1)
        };
        if source.layout.format.delimiter().is_none() || source.record_count() == 0 || !has_one_field() {
            return None;
        }
        let widths = detect_widths(&source.text.read_sample(source.layout.body_start), prepared.binding.field_count)?;
        let mut settings = vec![("widths", widths.as_slice().into())];
        settings.extend(source.layout.is_scripted.then(|| ("clean", true.into())));
        Some(DataIssue {
            text: format!(
                "The fields have fixed widths, and {} finds no delimiter between them.",
                self.get_reader_name()
            ),
            recommendation: format!("Set `widths = {widths:?}`, and load the cleaned file."),
            record: Some(self.load.first_record),
            fixes: vec![self.build_source_fix("Read it with fixed widths".into(), &settings)],
            ..DataIssue::default()
        })
    }

    pub(super) fn find_backslash_issue(&self) -> Option<DataIssue> {
        let source = self.get_source();
        source.layout.format.has_backslash_escapes().then(|| source.text.find(b"\\", 0))??;
        let mut codec = source.layout.create_codec();
        let occurrences =
            self.count_occurrences(|index| has_literal_backslash(&source.read_raw_bytes(index, &mut codec)))?;
        let lines = LineSubject::new(&occurrences);
        Some(DataIssue {
            text: format!(
                "{lines} {} a backslash that looks like data, and {} takes it for an escape.",
                lines.select("has", "have"),
                self.get_reader_name()
            ),
            recommendation: "Double each such backslash in the file, or load it without escapes.".into(),
            record: Some(self.load.first_record + occurrences.first_index),
            ..DataIssue::default()
        })
    }

    /// `known` are the stray quotes that the cleaned reading takes for data. They are left to cleaning if other fields
    /// are properly quoted, since those need quoting to stay on.
    pub(super) fn find_stray_quote_issue(&self, known: Option<&Occurrences>) -> Option<DataIssue> {
        let source = self.get_source();
        let quote = source.layout.format.quote()?;
        let delimiter = source.layout.format.delimiter()?;
        source.text.find(&[quote], 0)?;
        let field_count = self.load.prepared.binding.field_count;
        let mut codec = source.layout.create_codec();
        let is_whole_record = |line: &[u8]| memchr::memchr_iter(delimiter, line).count() + 1 == field_count;
        // Two stray quotes make one record of all lines between them, each of which has the fields of a record.
        let swallows_records = |index: u32| {
            if index + 1 < source.record_count() && source.line_number(index + 1) == source.line_number(index) + 1 {
                // A reader may resume at the line after a quote that never closes.
                let ValidationResult::Invalid(violation) = self.load.prepared.validation_result(index) else {
                    return false;
                };
                return ReadError::from_violation(violation) == Some(ReadError::UnclosedQuote);
            }
            let record = source.read_raw_bytes(index, &mut codec);
            let bytes = record.trim_ascii_end();
            codec.fields().error == Some(ReadError::UnclosedQuote)
                || field_count > 1 && bytes.contains(&b'\n') && bytes.split(|&byte| byte == b'\n').all(is_whole_record)
        };
        let swallowing = self.count_occurrences(swallows_records);
        let occurrences = known.copied().or(swallowing)?;
        let needs_quotes = source.text.iter_blocks(source.layout.body_start).any(|(_, block)| {
            block.split(|byte| matches!(byte, b'\r' | b'\n')).any(|line| has_quoted_field(line, delimiter, quote))
        });
        if needs_quotes && known.is_some() {
            return None;
        }
        if known.is_none() && self.is_truncated_at(occurrences.first_index, needs_quotes) {
            return Some(DataIssue {
                text: format!(
                    "{} has a quoted field within which the file ends, so the file looks truncated.",
                    LineSubject::new(&occurrences)
                ),
                recommendation: "Export or transfer the file again, since records after this one may be missing."
                    .into(),
                record: Some(self.load.first_record + occurrences.first_index),
                ..DataIssue::default()
            });
        }
        let mut settings = vec![("quote", "".into())];
        settings.extend(source.layout.is_scripted.then(|| ("clean", true.into())));
        Some(DataIssue {
            text: self.describe_stray_quote(&LineSubject::new(&occurrences)),
            recommendation: match needs_quotes {
                true => "Put that field in quotes, and double the quote in it.".into(),
                false => "No field is in quotes, so turn quoting off.".into(),
            },
            record: Some(self.load.first_record + occurrences.first_index),
            fixes: Vec::from_iter(
                (!needs_quotes).then(|| self.build_source_fix("Treat quotes as data".into(), &settings)),
            ),
            ..DataIssue::default()
        })
    }

    /// Whether the record at `index` opens the file's last quoted field, and the file is cut off within that field.
    fn is_truncated_at(&self, index: u32, has_quoted_fields: bool) -> bool {
        let source = self.get_source();
        let mut codec = source.layout.create_codec();
        source.read_raw_bytes(index, &mut codec);
        let is_unclosed = codec.fields().error == Some(ReadError::UnclosedQuote);
        let byte_count = source.text.byte_count();
        let has_terminator = matches!(source.text.read(byte_count.saturating_sub(1)..byte_count)[..], [b'\r' | b'\n']);
        let has_quote = |later| {
            source.read_raw_bytes(later, &mut codec).iter().any(|byte| Some(*byte) == source.layout.format.quote())
        };
        is_unclosed
            && match index + 1 == source.record_count() {
                true => has_quoted_fields || !has_terminator,
                false => has_quoted_fields && !has_terminator && !(index + 1..source.record_count()).any(has_quote),
            }
    }
}

/// Whether `line` has a quote at the start of a field, and a later one at the end of a field.
fn has_quoted_field(line: &[u8], delimiter: u8, quote: u8) -> bool {
    let is_boundary = |offset: usize| line.get(offset).is_none_or(|&byte| byte == delimiter);
    let mut offsets = memchr::memchr_iter(quote, line);
    offsets.any(|offset| is_boundary(offset.wrapping_sub(1))) && offsets.any(|offset| is_boundary(offset + 1))
}

/// Whether `record` has a single backslash that no program writes as an escape: after a drive, or before most letters.
fn has_literal_backslash(record: &[u8]) -> bool {
    let mut offsets = memchr::memchr_iter(b'\\', record);
    while let Some(offset) = offsets.next() {
        let follows_drive = matches!(
            record[..offset],
            [b'A'..=b'Z', b':'] | [.., b' '..=b'/' | b';' | b'|' | b'\t', b'A'..=b'Z', b':']
        );
        match record.get(offset + 1) {
            Some(b'\\') => _ = offsets.next(),
            Some(next) if next.is_ascii_alphabetic() && (follows_drive || !b"bfnrtvxNZ".contains(next)) => return true,
            _ => {}
        }
    }
    false
}
