//! Groups the rejected and altered records of a run by their cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dryload_protocol::view::Problem;

use super::Run;
use crate::catalog::{Violation, summarize_violation};
use crate::prepare::ValidationResult;
use crate::trace::{Load, OutcomeKinds, RecordOutcome};

/// Each altered cause has the index of its column, if that is known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Rejected(Violation),
    DroppedFields,
    Coerced(Option<usize>),
    Misparsed(Option<usize>),
}

impl Run {
    /// Returns each problem with the ledger index of its first record. The problem with the most records comes first.
    pub fn list_problems(&self) -> Vec<(Problem, u32)> {
        let sources = self.plan.resolved.iter_ledger_sources();
        let mut problems = Vec::from_iter(sources.flat_map(|(source, _)| self.list_source_problems(source)));
        problems.sort_by_key(|(problem, first_record)| (Reverse(problem.record_count), *first_record));
        problems
    }

    fn list_source_problems(&self, source: usize) -> Vec<(Problem, u32)> {
        let counts = self.get_outcome_counts(source);
        let has_misparsed = self.trace.loads.iter().any(|load| self.iter_misparsed_indexes(load).next().is_some());
        if counts.rejected + counts.altered == 0 && !has_misparsed {
            return Vec::new();
        }
        let resolved = &self.plan.resolved.sources[source];
        let mut problems: Vec<(Problem, u32)> = Vec::new();
        let mut problem_indexes = BTreeMap::new();
        let may_have_cause = |outcome: RecordOutcome| match outcome {
            RecordOutcome::Rejected(_) => true,
            RecordOutcome::Stored { is_altered } => is_altered || has_misparsed,
            _ => false,
        };
        let kinds = if counts.altered > 0 || has_misparsed { OutcomeKinds::SENT } else { OutcomeKinds::REJECTED };
        // With one load, the first record that has a violation stands for all of them.
        let has_one_load = self.trace.loads.len() == 1 && self.trace.steps.len() == 1;
        let groups =
            (has_one_load && counts.altered == 0 && !has_misparsed).then(|| self.group_rejections(source)).flatten();
        let singles =
            groups.is_none().then(|| self.iter_outcomes_of(source, kinds).map(|(record, entry)| (record, entry, 1)));
        let entries = groups.into_iter().flatten().chain(singles.into_iter().flatten());
        for (record, entry, record_count) in entries.filter(|(_, entry, _)| may_have_cause(entry.outcome)) {
            let sent_record = self.get_outcome_record(record);
            let Some(load) = self.find_load(entry.event, sent_record) else { continue };
            let Some(cause) = find_cause(load, sent_record.index() as u32 - load.first_record, entry.outcome) else {
                continue;
            };
            let problem_index = *problem_indexes.entry((load.table, cause)).or_insert_with(|| {
                let first_line = resolved.get_line_number(record.index() as u32 - resolved.first_record);
                let problem = self.build_problem(&resolved.name, load, cause, first_line);
                // Different causes can read the same, as records with one and with two fields too few do.
                let is_same = |(other, _): &(Problem, u32)| {
                    (&other.table, &other.code, &other.message) == (&problem.table, &problem.code, &problem.message)
                };
                problems.iter().position(is_same).unwrap_or_else(|| {
                    problems.push((problem, record.index() as u32));
                    problems.len() - 1
                })
            });
            problems[problem_index].0.record_count += record_count;
        }
        problems
    }

    /// Returns a problem with a `record_count` of 0.
    fn build_problem(&self, source: &str, load: &Load, cause: Cause, first_line: u32) -> Problem {
        if let Cause::Rejected(violation) = cause
            && let Some((error, located)) = self.staged_records.find_rejection(&self.database, violation)
        {
            return Problem {
                source: source.into(),
                table: self.database.table(located.target.unwrap_or(load.table)).definition().name.to_string(),
                column: None,
                code: (!error.code.is_empty()).then(|| error.code.to_string()),
                message: error.text.clone(),
                record_count: 0,
                first_line,
            };
        }
        let table = load.definition();
        let (column_indexes, code) = match cause {
            Cause::Rejected(violation) => {
                (table.list_violation_columns(violation), load.get_error_code(self.trace.dialect, violation))
            }
            Cause::DroppedFields => (Vec::new(), "".into()),
            Cause::Coerced(column) | Cause::Misparsed(column) => (Vec::from_iter(column), "".into()),
        };
        let columns = table.join_column_names(column_indexes.into_iter().filter(|&index| index < table.columns.len()));
        let column = (!columns.is_empty()).then_some(columns);
        let suffix = column.as_ref().map_or_default(|column| format!(" in {column}"));
        let message = match cause {
            Cause::Rejected(violation) => summarize_violation(violation, table, load.prepared.binding.field_count),
            Cause::DroppedFields => "extra fields dropped".into(),
            Cause::Coerced(_) => format!("value altered{suffix}"),
            Cause::Misparsed(_) => format!("decimal comma ignored{suffix}"),
        };
        Problem {
            source: source.into(),
            table: table.name.to_string(),
            column,
            code: (!code.is_empty()).then(|| code.into_owned()),
            message,
            record_count: 0,
            first_line,
        }
    }
}

/// Returns why the record at `index` of `load` is rejected or altered, or `None` if it is neither.
fn find_cause(load: &Load, index: u32, outcome: RecordOutcome) -> Option<Cause> {
    match outcome {
        RecordOutcome::Rejected(violation) => Some(Cause::Rejected(violation)),
        _ if load.prepared.validation_result(index) == ValidationResult::Misparsed => {
            Some(Cause::Misparsed(load.prepared.find_altered_column(index)))
        }
        RecordOutcome::Stored { is_altered: true } if load.prepared.drops_values(index) => Some(Cause::DroppedFields),
        RecordOutcome::Stored { is_altered: true } => Some(Cause::Coerced(load.prepared.find_altered_column(index))),
        _ => None,
    }
}
