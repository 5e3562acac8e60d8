//! Finds the issues that no CSV option can fix: values too large for their column, stray delimiters and invisible characters.

use std::collections::BTreeMap;

use dryload_engine::catalog::Column;
use dryload_engine::prepare::ValidationResult;
use dryload_engine::source::normalize_number;
use dryload_engine::types::{DataType, Domain, ViolationKind};
use dryload_scenario::text::{format_count, format_thousands, is_invisible, select_plural};

use super::{CheckContext, DataIssue};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum StructureIssue {
    HeaderLine,
    TrailingDelimiter,
    QuotedDelimiter,
    StrayDelimiter,
    LongerThanVariable(usize),
    TooLong(usize),
    NeedsBigint(usize),
    Invisible(usize, char),
}

struct Occurrences {
    record_count: u32,
    first_index: u32,
    max_length: usize,
}

impl CheckContext<'_> {
    /// Returns the issues of the record at `index`, each with the length of the value if that is too long.
    fn find_record_issues(&self, index: u32) -> Vec<(StructureIssue, usize)> {
        let prepared = &self.load.prepared;
        let columns = &self.load.definition().columns;
        let read_field = |column: usize| prepared.read_field(index, column);
        let check_length = |column: usize| {
            prepared.binding.find_direct_field(column)?;
            let length = columns[column].domain.measure_text(read_field(column).trim_end_matches(' '));
            (length > columns[column].domain.data_type.max_chars()? as usize)
                .then_some((StructureIssue::TooLong(column), length))
        };
        // A no-break space between groups of digits is reported as a thousands separator.
        let is_grouped_number = |column: usize| {
            let field = read_field(column);
            columns[column].domain.data_type.is_number()
                && field.trim() == field
                && ['.', ','].into_iter().any(|decimal_mark| normalize_number(&field, decimal_mark).is_some())
        };
        match prepared.get_strict_result(index) {
            ValidationResult::Coerced => (0..columns.len())
                .filter(|&column| columns[column].domain.data_type.is_text())
                .filter_map(check_length)
                .collect(),
            ValidationResult::Invalid(violation) => Vec::from_iter(match violation.kind {
                _ if index == 0
                    && prepared.with_fields(0, |fields| {
                        fields
                            .iter()
                            .any(|name| self.load.definition().find_column(name.trim_matches([' ', '"'])).is_some())
                    })
                    && prepared.records.source.layout.header.is_none() =>
                {
                    Some((StructureIssue::HeaderLine, 0))
                }
                ViolationKind::FieldCount
                    if violation.subject_index() == prepared.binding.field_count + 1
                        && prepared
                            .with_fields(index, |fields| fields.get(violation.subject_index() - 1).is_empty()) =>
                {
                    Some((StructureIssue::TrailingDelimiter, 0))
                }
                ViolationKind::FieldCount if violation.subject_index() > prepared.binding.field_count => {
                    let is_quoted = prepared.records.source.layout.format.quote().is_none()
                        && prepared.read_text(index).contains('"');
                    Some((if is_quoted { StructureIssue::QuotedDelimiter } else { StructureIssue::StrayDelimiter }, 0))
                }
                ViolationKind::FieldTooLong => {
                    let byte_count = prepared.with_fields(index, |fields| fields.get(violation.subject_index()).len());
                    Some((StructureIssue::LongerThanVariable(violation.subject_index()), byte_count))
                }
                ViolationKind::TooLong => check_length(violation.subject_index()),
                ViolationKind::Overflow => {
                    let column = violation.subject_index();
                    let is_narrow =
                        |column: &Column| matches!(column.domain.data_type, DataType::Integer { bytes: ..8 });
                    let fits_bigint = || {
                        let domain = Domain::new(DataType::Integer { bytes: 8 }, prepared.binding.sql_mode.types());
                        prepared.binding.find_direct_field(column).is_some()
                            && prepared.binding.parse_field(&read_field(column), &domain).is_ok()
                    };
                    (columns.get(column).is_some_and(is_narrow) && fits_bigint())
                        .then_some((StructureIssue::NeedsBigint(column), 0))
                }
                violation_kind if violation_kind.is_conversion_error() => read_field(violation.subject_index())
                    .chars()
                    .find(|&character| is_invisible(character))
                    .filter(|_| !is_grouped_number(violation.subject_index()))
                    .map(|character| (StructureIssue::Invisible(violation.subject_index(), character), 0)),
                _ => None,
            }),
            ValidationResult::Valid | ValidationResult::Misparsed | ValidationResult::Warned => Vec::new(),
        }
    }

    pub(super) fn find_structure_issues(&self) -> Vec<DataIssue> {
        let prepared = &self.load.prepared;
        let mut occurrences_by_issue = BTreeMap::new();
        let is_invalid_in_file = |&index: &u32| {
            prepared.validation_result(index) != ValidationResult::Valid
                && prepared.records.find_mutation(index).is_none()
                && !self.is_resent(index)
        };
        for index in (0..prepared.record_count()).filter(is_invalid_in_file) {
            for (issue, length) in self.find_record_issues(index) {
                let occurrences = occurrences_by_issue.entry(issue).or_insert(Occurrences {
                    record_count: 0,
                    first_index: index,
                    max_length: 0,
                });
                occurrences.record_count += 1;
                occurrences.max_length = occurrences.max_length.max(length);
            }
        }
        occurrences_by_issue
            .iter()
            .map(|(issue, occurrences)| self.describe_structure_issue(*issue, occurrences))
            .collect()
    }

    fn describe_structure_issue(
        &self,
        issue: StructureIssue,
        &Occurrences { record_count, first_index, max_length }: &Occurrences,
    ) -> DataIssue {
        let columns = &self.load.definition().columns;
        let binding = &self.load.prepared.binding;
        let suggest_other_delimiter = || "Export the file with a delimiter that the data does not hold.".to_owned();
        let (description, recommendation) = match issue {
            StructureIssue::HeaderLine => {
                ("the columns' names for values".into(), "It is the header: skip one more line.".into())
            }
            StructureIssue::TrailingDelimiter => (
                "a delimiter after the last field".into(),
                "Remove it from the file, or in a script declare one more variable.".into(),
            ),
            StructureIssue::QuotedDelimiter => {
                ("the delimiter inside quotes, which this reading takes for data".into(), suggest_other_delimiter())
            }
            StructureIssue::StrayDelimiter if record_count > 1 && record_count == self.load.prepared.record_count() => (
                format!("more fields than the {} that the load takes", binding.field_count),
                "That is every record, so the file has a column that the load lacks. Add it to the load, or remove it from the file.".into(),
            ),
            StructureIssue::StrayDelimiter => {
                ("too many fields, as when a value holds the delimiter".into(), suggest_other_delimiter())
            }
            StructureIssue::LongerThanVariable(field) => (
                format!("more in field {} than its variable takes", field + 1),
                format!("In the script, declare it `VARCHAR({max_length})` or longer."),
            ),
            StructureIssue::TooLong(column) => (
                format!(
                    "up to {} {} in {}, which is {}{}",
                    format_thousands(max_length as u64),
                    if columns[column].domain.has_byte_length { "bytes" } else { "characters" },
                    columns[column].name,
                    columns[column].domain.data_type,
                    if binding.sql_mode.types().truncates_long_text {
                        ". The rest is cut off without a message"
                    } else {
                        ""
                    }
                ),
                "Widen the column in the real table, or shorten the values.".into(),
            ),
            StructureIssue::NeedsBigint(column) => (
                format!(
                    "a number in {} that is too large for {}",
                    columns[column].name,
                    columns[column].domain.format_type(binding.sql_mode)
                ),
                "Make the column BIGINT in the real table.".into(),
            ),
            StructureIssue::Invisible(column, character) => (
                format!("the invisible character U+{:04X} in {}", u32::from(character), columns[column].name),
                "Remove it from the file.".into(),
            ),
        };
        DataIssue {
            text: format!(
                "{} {} {description}.",
                format_count(record_count, "record"),
                select_plural(record_count, "has", "have")
            ),
            recommendation,
            record: Some(self.load.first_record + first_index),
            fixes: Vec::from_iter(match issue {
                StructureIssue::TooLong(column) => self.build_length_fix(column, max_length),
                StructureIssue::NeedsBigint(column) => self.build_bigint_fix(column),
                StructureIssue::LongerThanVariable(field) => self.build_variable_fix(field, max_length),
                _ => None,
            }),
            ..DataIssue::default()
        }
    }
}
