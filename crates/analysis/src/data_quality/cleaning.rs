//! Reports what cleaning would change in a file, in terms of its lines and of the loader that reads them.

use dryload_engine::source::{ReadOptions, is_workbook_file};
use dryload_scenario::Result;
use dryload_scenario::text::{format_count, format_thousands};

use super::DataIssue;
use super::differences::{Cause, Differences, Occurrences, find_differences};
use super::reading::ReadingCheck;

/// The issues in how a loader reads its file.
#[derive(Default)]
pub(super) struct ReadingIssues {
    pub issues: Vec<DataIssue>,
    /// The indexes, in ascending order, of the records that these issues explain.
    pub record_indexes: Vec<u32>,
}

impl ReadingCheck<'_> {
    pub(super) fn find_reading_issues(&self) -> ReadingIssues {
        if let Some(issue) = self.find_fixed_width_issue() {
            return ReadingIssues {
                issues: vec![issue],
                record_indexes: (0..self.get_source().record_count()).collect(),
            };
        }
        // This fails only at a quote that is never closed, which is reported as a stray one.
        let differences = self.compare_with_cleaned().unwrap_or_default();
        let mut by_cause = differences.by_cause;
        let mut issues = Vec::new();
        if !by_cause.contains_key(&Cause::Workbook) && !by_cause.keys().any(|cause| matches!(cause, Cause::Encoding(_)))
        {
            issues.extend(self.find_encoding_issue());
            issues.extend(self.find_backslash_issue());
            if let Some(issue) = self.find_stray_quote_issue(by_cause.get(&Cause::StrayQuote)) {
                by_cause.remove(&Cause::StrayQuote);
                issues.push(issue);
            }
        }
        let sentences =
            Vec::from_iter(by_cause.iter().map(|(cause, occurrences)| self.describe_cause(*cause, occurrences)));
        if let Some(first) = by_cause.values().next() {
            issues.push(DataIssue {
                text: sentences.join(" "),
                recommendation: "Load the cleaned file instead.".into(),
                record: (first.first_index < self.get_source().record_count())
                    .then_some(self.load.first_record + first.first_index),
                fixes: vec![self.build_source_fix("Clean the file".into(), &[("clean", true.into())])],
                cleaned_source: Some(self.source.to_owned()),
                ..DataIssue::default()
            });
        }
        ReadingIssues { issues, record_indexes: differences.record_indexes }
    }

    pub(super) fn compare_with_cleaned(&self) -> Result<Differences> {
        if self.get_source().layout.is_cleaned {
            return Ok(Differences::default());
        }
        if self.data.as_file().is_some_and(is_workbook_file) {
            return Ok(Differences::from_file_cause(Cause::Workbook, self.get_source()));
        }
        let cleaned = self.open_source(&ReadOptions { clean: true, ..self.get_read_options().clone() })?;
        find_differences(&self.load.prepared, &cleaned)
    }

    fn describe_cause(&self, cause: Cause, occurrences: &Occurrences) -> String {
        let reader = self.get_reader_name();
        let lines = LineSubject::new(occurrences);
        let (is, has, it) = (lines.select("is", "are"), lines.select("has", "have"), lines.select("it", "each"));
        match cause {
            Cause::Workbook => format!("The file is a workbook, and {reader} reads only text."),
            Cause::Encoding(name) => {
                format!("The file is {name}, and {reader} reads it as {}.", self.get_source().text.encoding().name())
            }
            Cause::Delimiter(delimiter) => {
                format!(
                    "The file's delimiter is `{}`, and the script gives {reader} another.",
                    delimiter.escape_ascii()
                )
            }
            Cause::LineTerminator => {
                format!("The file lacks the line end of LINES TERMINATED BY, so {reader} takes it for one line.")
            }
            Cause::ByteOrderMark => format!("Line 1 starts with a byte order mark, and {reader} takes it for data."),
            Cause::Title(header_line) => format!(
                "The header is on line {}, below a title, and {reader} takes it for a record.",
                format_thousands(header_line)
            ),
            Cause::MixedLineEnds => {
                format!("{lines} {has} another line end than the first line, and {reader} accepts only one kind.")
            }
            Cause::CarriageReturn => {
                format!("{lines} {has} a carriage return as a line end, and {reader} takes it for data.")
            }
            Cause::UndeclaredCrlf => format!(
                "{lines} {has} CRLF as a line end. Without LINES TERMINATED BY '\\r\\n', {reader} takes the carriage return for \
                 data, and does not close a quote before it."
            ),
            Cause::QuotesAsData => format!("{lines} {has} a field in quotes, and {reader} takes the quotes for data."),
            Cause::StrayQuote => self.describe_stray_quote(&lines),
            Cause::TrailingDelimiter => {
                format!("{lines} {has} a delimiter at the end, and {reader} takes it for the start of another field.")
            }
            Cause::HeaderDelimiter => {
                format!("The header has a delimiter at the end, so {reader} is given one field too many.")
            }
            Cause::EmptyText(column) => format!(
                "{lines} {has} {} in {}, and {reader} takes it for empty text, not for NULL.",
                if self.get_source().layout.format.null_marker().is_none_or(str::is_empty) {
                    "`\"\"`"
                } else {
                    "an empty field"
                },
                self.load.definition().columns[column].name
            ),
            Cause::BlankLine => format!("{lines} {is} blank, and {reader} takes {it} for a record."),
            Cause::EmptyRow => format!("{lines} {has} only delimiters, and {reader} takes {it} for a record."),
            Cause::Footer => format!("{lines} {is} a footer, and {reader} takes {it} for a record."),
            Cause::Other => format!("{lines} {has} characters that are special to {reader}."),
        }
    }

    pub(super) fn describe_stray_quote(&self, lines: &LineSubject) -> String {
        let reader = self.get_reader_name();
        format!(
            "{lines} {} a stray quote, and {reader} takes it for the start of a quoted field.",
            lines.select("has", "have")
        )
    }
}

/// The subject of a sentence about some lines, such as `Line 5 and 2 other lines`.
pub(super) struct LineSubject {
    first_line: u32,
    other_count: u32,
}

impl LineSubject {
    pub fn new(occurrences: &Occurrences) -> Self {
        Self { first_line: occurrences.first_line, other_count: occurrences.count - 1 }
    }

    pub fn select<'a>(&self, singular: &'a str, plural: &'a str) -> &'a str {
        if self.other_count == 0 { singular } else { plural }
    }
}

impl std::fmt::Display for LineSubject {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Line {}", format_thousands(self.first_line))?;
        match self.other_count {
            0 => Ok(()),
            other_count => write!(formatter, " and {}", format_count(other_count, "other line")),
        }
    }
}
