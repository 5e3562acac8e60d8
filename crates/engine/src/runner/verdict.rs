//! The verdict of a run: whether anything fails, and otherwise whether anything is unchecked.

use std::collections::BTreeSet;

use dryload_protocol::view::{UncheckedItem, Verdict};

use super::Run;
use crate::catalog::StatementError;
use crate::prepare::ValidationResult;
use crate::sql::UncheckedScope;
use crate::storage::{RecordId, TableId};
use crate::trace::{Load, Operation, OutcomeCounts, StatementTrace};

/// What a pipeline accepts although it fails the verdict.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tolerance {
    /// A bound on the records that fail to arrive, over the whole job.
    pub max_missing: Option<RecordBound>,
    pub allows_altered: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RecordBound {
    Count(u64),
    /// Of the records that the job does not leave out on purpose.
    Percentage(f64),
}

impl Run {
    pub fn get_verdict(&self) -> Verdict {
        self.get_verdict_within(Tolerance::default())
    }

    /// The verdict without the records that `tolerance` accepts, and without the errors and exit codes that they cause.
    pub fn get_verdict_within(&self, tolerance: Tolerance) -> Verdict {
        let missing_count = self.count_missing_records();
        let is_tolerated = self.is_within_bound(tolerance);
        if (missing_count > 0 && !is_tolerated)
            || self.has_duplicated_record()
            || (!tolerance.allows_altered && self.has_altered_record())
            || self.iter_failed_statements().any(|statement| !(is_tolerated && self.is_caused_by_records(statement)))
            || self.iter_failed_steps().any(|step| !(is_tolerated && self.is_exit_caused_by_records(step)))
        {
            Verdict::Fail
        } else if self.list_unchecked().is_empty() {
            Verdict::Pass
        } else {
            Verdict::Inconclusive
        }
    }

    fn iter_source_counts(&self) -> impl Iterator<Item = (usize, OutcomeCounts)> {
        self.plan.resolved.iter_ledger_sources().map(|(source, _)| (source, self.get_outcome_counts(source)))
    }

    /// Whether a command that is not simulated may be what loads `source`.
    pub(crate) fn may_be_loaded_unchecked(&self, source: usize) -> bool {
        self.trace.loads.iter().all(|load| load.source != source) && !self.list_unchecked().is_empty()
    }

    /// The number of records that are rejected, lost or discarded, and not left out on purpose.
    pub fn count_missing_records(&self) -> u64 {
        // A statement removes rows on purpose, whereas a switchover loses them.
        let has_switchover = self.trace.injected_faults.iter().any(|injected| {
            self.plan.scenario.steps[injected.step].faults[injected.fault_index].switchover == Some(true)
        });
        let count_missing = |(source, counts): (usize, OutcomeCounts)| {
            let unstored_count = counts.records.saturating_sub(counts.stored + counts.filtered);
            let unstored_count =
                if unstored_count > 0 && self.may_be_loaded_unchecked(source) { 0 } else { unstored_count };
            u64::from(unstored_count + if has_switchover { counts.removed } else { 0 })
        };
        let expired_records =
            self.database.iter_expired_records().filter(|record| self.get_row_counts().is_removed(*record));
        self.iter_source_counts().map(count_missing).sum::<u64>() + expired_records.count() as u64
    }

    /// Whether `tolerance` has a bound on the missing records, and they are within it.
    pub(crate) fn is_within_bound(&self, tolerance: Tolerance) -> bool {
        tolerance.max_missing.is_some_and(|bound| match bound {
            RecordBound::Count(max_count) => self.count_missing_records() <= max_count,
            RecordBound::Percentage(percentage) => {
                let record_count: u64 =
                    self.iter_source_counts().map(|(_, counts)| u64::from(counts.records - counts.filtered)).sum();
                // The margin absorbs the rounding of a percentage such as 0.7.
                self.count_missing_records() as f64 * 100.0 <= percentage * record_count as f64 * (1.0 + 1e-12)
            }
        })
    }

    fn has_duplicated_record(&self) -> bool {
        self.iter_source_counts().any(|(_, counts)| counts.extra_copies > 0)
            || self.trace.loads.iter().any(|load| self.iter_reloaded_indexes(load).next().is_some())
    }

    fn has_altered_record(&self) -> bool {
        self.iter_source_counts().any(|(_, counts)| counts.altered > 0)
            || self.trace.loads.iter().any(|load| self.iter_misparsed_indexes(load).next().is_some())
    }

    fn has_refused_record(&self, step: usize) -> bool {
        self.trace.loads.iter().filter(|load| load.step == step).any(|load| {
            let counts = self.get_outcome_counts(load.source);
            counts.rejected + counts.count_dropped_unintentionally() > 0
        })
    }

    /// Whether the error of `statement` only says that an earlier one ended its transaction.
    pub(crate) fn is_follow_up_error(&self, statement: &StatementTrace) -> bool {
        let dialect = self.trace.dialect;
        let end_error = dialect.default_mode().transactions().commit_without_transaction.as_ref();
        let mut errors = [&StatementError::TransactionIsAborted].into_iter().chain(end_error);
        statement
            .result
            .as_ref()
            .is_err_and(|actual| errors.any(|error| dialect.format_statement_error(error).text == actual.text))
    }

    pub(crate) fn is_caused_by_records(&self, statement: &StatementTrace) -> bool {
        self.is_follow_up_error(statement) && self.has_refused_record(statement.step)
    }

    /// Whether the exit code of `step` is put down to its records. Its failed statements are judged separately.
    pub(crate) fn is_exit_caused_by_records(&self, step: usize) -> bool {
        let trace = &self.trace.steps[step];
        let last_failure =
            self.trace.events.failures.iter().rfind(|failure| self.trace.find_step(failure.event) == step);
        let ends_with_fault =
            last_failure.is_some_and(|failure| failure.cause.fault_message(self.trace.dialect).is_some());
        !trace.is_killed && !trace.is_exit_independent_of_records && !ends_with_fault && self.has_refused_record(step)
    }

    /// Whether a record's only rows were in a temporary table, which discarded them before any query read them.
    pub(crate) fn has_expired_record(&self) -> bool {
        self.database.iter_expired_records().any(|record| self.get_row_counts().is_removed(record))
    }

    pub(crate) fn is_stored(&self, load: &Load, index: u32) -> bool {
        self.ledger.get_outcome(RecordId::new(load.first_record + index)).is_stored()
    }

    /// The stored records of `load` that hold a wrong number, because a comma in it was ignored.
    pub(crate) fn iter_misparsed_indexes(&self, load: &Load) -> impl Iterator<Item = u32> {
        let has_misparsed = load.prepared.has_misparsed_record();
        (0..if has_misparsed { load.prepared.record_count() } else { 0 }).filter(move |&index| {
            load.prepared.validation_result(index) == ValidationResult::Misparsed && self.is_stored(load, index)
        })
    }

    /// The records of `load` that were stored although the table had an identical row before step 1.
    pub(crate) fn iter_reloaded_indexes(&self, load: &Load) -> impl Iterator<Item = u32> {
        let can_duplicate = load.operation == Operation::Insert && load.definition().keys.is_empty();
        let indexes = if can_duplicate { self.plan.get_already_loaded_indexes(load.source) } else { &[] };
        indexes.iter().copied().filter(move |&index| self.is_stored(load, index))
    }

    /// The statements that fail with an error that the job does not expect.
    pub(crate) fn iter_failed_statements(&self) -> impl Iterator<Item = &StatementTrace> {
        self.trace.statements.iter().filter(|statement| statement.result.is_err() && !statement.is_error_expected)
    }

    /// The indexes of the steps that exit non-zero.
    ///
    /// A `sql` step stands for no real program, and its exit code only repeats that a statement failed. It is therefore
    /// judged by its statements, of which some may be expected to fail.
    pub(crate) fn iter_failed_steps(&self) -> impl Iterator<Item = usize> {
        let steps = self.trace.steps.iter().zip(&self.plan.scenario.steps).enumerate();
        steps.filter_map(|(index, (trace, step))| {
            let is_judged = step.descriptor.dialect.is_some() || trace.is_killed;
            (is_judged && trace.exit_code.is_some_and(|code| code != 0) && !self.is_guarded_cleanup(index))
                .then_some(index)
        })
    }

    /// Whether `step` fails only by expected errors, under a condition that is not evaluated and may well prevent them.
    fn is_guarded_cleanup(&self, step: usize) -> bool {
        let scenario = &self.plan.scenario;
        let trace = &self.trace.steps[step];
        scenario.keys.unchecked.iter().any(|item| item.conditional_step == Some(step as u32 + 1))
            && scenario.steps[step].operations.iter().all(|operation| operation.as_load_spec().is_none())
            && !trace.is_killed
            && trace.client_error.is_none()
            && self.find_last_error(step).is_some()
            && self.iter_failed_statements().all(|statement| statement.step != step)
    }

    /// The last statement of `step` that fails, whether or not the job expects that.
    pub(crate) fn find_last_error(&self, step: usize) -> Option<&StatementTrace> {
        self.trace.statements.iter().rfind(|statement| statement.step == step && statement.result.is_err())
    }

    /// Each construct that could change this run's outcome and is not simulated, in the order reached.
    pub fn list_unchecked(&self) -> Vec<UncheckedItem> {
        let mut seen = BTreeSet::new();
        let reached = self
            .database
            .get_reached_unchecked()
            .iter()
            .filter(|(item, table)| table.is_none_or(|table| self.is_column_scope_met(table, &item.scope)));
        let long_entries = self.database.all_tables().filter_map(|(_, table)| table.find_long_index_entry());
        let found = long_entries.chain(self.iter_approximated_conversions());
        let items = reached.map(|(item, _)| item.clone()).chain(found).map(|item| UncheckedItem {
            reason: item.reason,
            table: item.table.as_ref().map(ToString::to_string),
            file: item.file,
            line: item.line,
        });
        let declared = self.plan.scenario.keys.unchecked.iter().filter(|item| {
            item.if_step_fails.is_none_or(|number| self.iter_failed_steps().any(|index| index + 1 == number as usize))
        });
        let declared = declared.map(|item| UncheckedItem {
            reason: item.reason.clone(),
            table: None,
            file: item.file.clone(),
            line: item.line,
        });
        declared.chain(items).filter(|item| seen.insert(item.clone())).collect()
    }

    /// Whether a load or a statement gave the column of `scope` a value that it applies to. True for any other scope.
    fn is_column_scope_met(&self, table_id: TableId, scope: &UncheckedScope) -> bool {
        let (UncheckedScope::Column(column) | UncheckedScope::Default { column, .. }) = scope else { return true };
        let table = self.database.table(table_id);
        let Some(column_index) = table.definition().find_column(column) else { return true };
        let is_met_by_load = |load: &Load| match scope {
            UncheckedScope::Default { is_not_null, .. } => {
                load.prepared.binding.field_indexes[column_index].is_none()
                    || (*is_not_null && load.prepared.has_value_in_column(column_index, true))
            }
            _ => load.prepared.has_value_in_column(column_index, false),
        };
        let applies_to_null = matches!(scope, UncheckedScope::Default { .. });
        let mut tuples = table.rows().iter().filter(|row| table.find_prepared_source(row.data_ref()).is_none());
        self.trace.loads.iter().filter(|load| load.table == table_id).any(is_met_by_load)
            || tuples.any(|row| table.read_values(row.data_ref())[column_index].is_null() == applies_to_null)
    }
}
