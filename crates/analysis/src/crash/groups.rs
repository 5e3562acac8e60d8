//! Derives the result of an unchanged rerun of an insert load for every crash state, in one forward pass.
//!
//! A *state* is the number of the baseline's rows that are committed at the crash. The loader handles each *group* of
//! records independently, so a group's result depends only on which of its keys the table holds. In the rerun:
//!
//! ```text
//!   groups     | complete | complete | partial | pending | pending |
//!   rows       ##########################^ state
//! ```
//!
//! - A *complete* group has all its rows committed. It behaves as in the *reference*, which is the rerun after a kill at
//!   the end of the step, unless one of its records has the key of a row that is not committed yet. It is then executed
//!   again, once for each state in which another of those rows appears.
//! - The *partial* group has only some committed, and is executed again.
//! - A *pending* group has none committed, and behaves as in the baseline.
//!
//! That holds only while each row that the rerun adds or omits shares no key with a record of a later group. A state in
//! which one does has no derived result, and is replayed.

use std::cell::OnceCell;
use std::ops::Range;

use dryload_engine::prepare::ValidationResult;
use dryload_engine::runner::{RerunModel, Run};
use dryload_engine::session::RecordWindow;
use dryload_engine::storage::Table;
use dryload_protocol::analysis::RowDiff;

use super::rows::RowMatcher;

/// The maximum number of records that are executed again.
const WINDOW_BUDGET_RECORDS: usize = 200_000_000;
/// The fixed cost of executing a group, as an equivalent number of records.
const WINDOW_OVERHEAD_RECORDS: usize = 100;

/// The baseline of an insert load, divided into groups.
pub(super) struct GroupedLoad<'a> {
    model: &'a RerunModel<'a>,
    /// The record index of each row that the baseline has added, in ascending order.
    stored_indexes: &'a [u32],
    /// The index of each group's first record and first row. A last entry has the totals.
    starts: Vec<(u32, u32)>,
    /// For each key of `model.key_indexes`, by key id, the index of the last valid record that has it.
    last_indexes: OnceCell<Vec<Vec<u32>>>,
}

/// A group that is executed again, and the indexes of the states that take its result.
struct Execution {
    group: usize,
    state_indexes: Range<usize>,
}

/// For each state, the change from the previous state in the sum over all groups: missing rows, extra copies, other rows
/// and groups without a result. The arithmetic wraps, since a change may be negative.
struct StateChanges(Vec<[u32; 4]>);

impl StateChanges {
    fn add(&mut self, state_indexes: Range<usize>, diff: Option<RowDiff>) {
        let terms =
            diff.map_or([0, 0, 0, 1], |diff| [diff.missing_count, diff.extra_copy_count, diff.other_row_count, 0]);
        for (index, term) in terms.into_iter().enumerate() {
            self.0[state_indexes.start][index] = self.0[state_indexes.start][index].wrapping_add(term);
            self.0[state_indexes.end][index] = self.0[state_indexes.end][index].wrapping_sub(term);
        }
    }

    fn iter_sums(&self) -> impl Iterator<Item = Option<RowDiff>> {
        self.0.iter().scan([0_u32; 4], |sums, change| {
            *sums = std::array::from_fn(|index| sums[index].wrapping_add(change[index]));
            let [missing_count, extra_copy_count, other_row_count, unknown_count] = *sums;
            // An extra copy might equal a missing row, and only a replay compares them.
            let is_exact = unknown_count == 0 && (missing_count == 0 || extra_copy_count == 0);
            Some(is_exact.then_some(RowDiff { missing_count, extra_copy_count, other_row_count }))
        })
    }
}

/// Returns the record index of each row of `table` from `first_row` on, or `None` unless they are ascending.
pub(super) fn list_record_indexes(model: &RerunModel<'_>, table: &Table, first_row: usize) -> Option<Vec<u32>> {
    let rows = table.rows().iter_from(first_row);
    let mut indexes = Vec::with_capacity(rows.len());
    for row in rows {
        indexes.push((row.record?.index() as u32).checked_sub(model.load.first_record)?);
    }
    indexes.is_sorted_by(|first, second| first < second).then_some(indexes)
}

impl<'a> GroupedLoad<'a> {
    /// `first_indexes` has the index of each group's first record.
    pub fn new(model: &'a RerunModel<'a>, stored_indexes: &'a [u32], first_indexes: impl Iterator<Item = u32>) -> Self {
        let mut row_count = 0;
        let starts = first_indexes.chain([model.load.prepared.record_count()]).map(|first_index| {
            row_count += stored_indexes[row_count..].iter().take_while(|&&index| index < first_index).count();
            (first_index, row_count as u32)
        });
        Self { model, stored_indexes, starts: starts.collect(), last_indexes: OnceCell::new() }
    }

    fn get_record_indexes(&self, group: usize) -> Range<u32> {
        self.starts[group].0..self.starts[group + 1].0
    }

    fn get_row_range(&self, group: usize) -> Range<u32> {
        self.starts[group].1..self.starts[group + 1].1
    }

    /// Iterates over the position in `model.key_indexes` and the id of each key that the record at `index` can conflict on.
    fn iter_keys(&self, index: u32) -> impl Iterator<Item = (usize, usize)> {
        let prepared = &self.model.load.prepared;
        let is_valid = !matches!(prepared.validation_result(index), ValidationResult::Invalid(_));
        let keys = self.model.key_indexes.iter().enumerate().filter(move |_| is_valid);
        keys.filter_map(move |(position, &key_index)| Some((position, prepared.key_id(index, key_index)?)))
    }

    /// Whether a record of a group after `group` has a key of the record at `index`.
    fn affects_later_group(&self, index: u32, group: usize) -> bool {
        let build_last_indexes = || {
            let mut last_indexes = vec![Vec::new(); self.model.key_indexes.len()];
            for index in 0..self.model.load.prepared.record_count() {
                for (position, key_id) in self.iter_keys(index) {
                    let slots = &mut last_indexes[position];
                    slots.resize(slots.len().max(key_id + 1), 0);
                    slots[key_id] = index;
                }
            }
            last_indexes
        };
        self.iter_keys(index).any(|(position, key_id)| {
            self.last_indexes.get_or_init(build_last_indexes)[position][key_id] >= self.starts[group + 1].0
        })
    }

    /// Lists the states from which the table has another key of `group`, apart from the keys of that group's rows.
    fn list_key_appearances(&self, group: usize) -> Vec<u32> {
        let Range { start: first_row, end: end_row } = self.get_row_range(group);
        let mut stored_indexes = self.stored_indexes[first_row as usize..end_row as usize].iter().peekable();
        let load = self.model.load;
        let mut states = Vec::new();
        for index in self.get_record_indexes(group).filter(|index| stored_indexes.next_if_eq(&index).is_none()) {
            for (position, _) in self.iter_keys(index) {
                let key_index = self.model.key_indexes[position];
                let row_id = self.model.get_table().find_row(key_index, load.prepared.key_ids(index)[key_index]);
                let state = row_id.map(|row_id| (row_id.index() + 1).saturating_sub(load.initial_row_count) as u32);
                states.extend(state.filter(|&state| state > end_row));
            }
        }
        states
    }

    /// Compares the rows that `group` has added in a rerun with those that the baseline has after `state`.
    ///
    /// `added` has the record index and the index in `table` of each. Returns `None` if a later group is affected.
    fn compare_group(
        &self,
        group: usize,
        state: u32,
        table: &Table,
        added: impl Iterator<Item = (u32, usize)>,
        matcher: &mut RowMatcher,
    ) -> Option<RowDiff> {
        let end_row = self.get_row_range(group).end;
        let mut expected =
            self.stored_indexes[state.min(end_row) as usize..end_row as usize].iter().copied().peekable();
        let mut diff = RowDiff::default();
        for (index, row_index) in added.chain([(u32::MAX, 0)]) {
            while let Some(missing_index) = expected.next_if(|&expected_index| expected_index < index) {
                diff.missing_count += 1;
                if self.affects_later_group(missing_index, group) {
                    return None;
                }
            }
            if index == u32::MAX || expected.next_if_eq(&index).is_some() {
                continue;
            }
            if self.affects_later_group(index, group) {
                return None;
            }
            match matcher.find_equal_row(self.model.get_table(), table, table.rows().get(row_index).data_ref()) {
                Some(_) => diff.extra_copy_count += 1,
                None => diff.other_row_count += 1,
            }
        }
        Some(diff)
    }

    /// Returns the difference from the baseline for each of `states`, which ascend strictly up to the baseline's row count.
    ///
    /// If `counts_errors`, the loader's behaviour in a group depends on the errors in earlier ones, so only the states in
    /// which the rerun exits exactly as `reference` does have a result.
    pub fn derive_diffs(
        &self,
        states: &[u32],
        reference: &Run,
        counts_errors: bool,
        matcher: &mut RowMatcher,
    ) -> Option<Vec<Option<RowDiff>>> {
        let find_state = |row_count: u32| states.partition_point(|&state| state < row_count);
        let row_count = self.stored_indexes.len() as u32;
        let rerun = reference.trace.loads.last().filter(|load| load.step > self.model.load.step)?;
        let reference_table = reference.database.table(rerun.table);
        let added_indexes = list_record_indexes(self.model, reference_table, rerun.initial_row_count)?;
        let mut added = added_indexes.into_iter().zip(rerun.initial_row_count..).peekable();
        // The reference exits in this group, so no rerun in which it is complete reaches a later one.
        let group_count = self.starts.len() - 1;
        let sent_end = rerun.get_index(rerun.sent_end);
        let last_group = self.starts[..group_count].partition_point(|start| start.0 < sent_end).checked_sub(1)?;
        let first_exit_state = find_state(self.get_row_range(last_group).end);

        let mut changes = StateChanges(vec![[0; 4]; states.len() + 1]);
        let mut executions = Vec::new();
        let mut remaining_budget = if counts_errors { 0 } else { WINDOW_BUDGET_RECORDS };
        let mut is_reference_valid = true;
        let mut end_state = 0;
        for group in 0..=last_group {
            let rows = self.get_row_range(group);
            let record_indexes = self.get_record_indexes(group);
            let first_partial_state = end_state + usize::from(states[end_state] == rows.start);
            end_state += states[end_state..].iter().take_while(|&&state| state < rows.end).count();
            let mut version_starts = Vec::from_iter(self.list_key_appearances(group).into_iter().map(find_state));
            version_starts.sort_unstable();
            version_starts.dedup();
            let mut version_start = end_state;
            let versions = version_starts.into_iter().map(|end| std::mem::replace(&mut version_start, end)..end);
            let partial_states = (first_partial_state..end_state).map(|state_index| state_index..state_index + 1);
            for state_indexes in partial_states.chain(versions).filter(|state_indexes| !state_indexes.is_empty()) {
                remaining_budget = remaining_budget.saturating_sub(record_indexes.len() + WINDOW_OVERHEAD_RECORDS);
                if remaining_budget == 0 {
                    changes.add(state_indexes, None);
                } else {
                    executions.push(Execution { group, state_indexes });
                }
            }
            let group_rows = std::iter::from_fn(|| added.next_if(|(index, _)| *index < record_indexes.end));
            let diff = is_reference_valid
                .then(|| self.compare_group(group, row_count, reference_table, group_rows, matcher))
                .flatten();
            is_reference_valid = diff.is_some();
            if diff != Some(RowDiff::default()) {
                changes.add(version_start..states.len(), diff);
            }
        }
        if counts_errors {
            changes.add(0..first_exit_state, None);
        }
        for (state_index, &state) in states.iter().enumerate().skip(first_exit_state) {
            let diff = RowDiff { missing_count: row_count - state, ..RowDiff::default() };
            changes.add(state_index..state_index + 1, Some(diff));
        }
        let is_valid = self.execute_groups(executions, states, last_group, &mut changes, matcher);
        (is_valid && self.model.has_spare_identity_values(&reference.database))
            .then(|| changes.iter_sums().take(states.len()).collect())
    }

    /// Adds the result of each of `executions` to `changes`. Returns false if they exceed a limit of the engine.
    fn execute_groups(
        &self,
        mut executions: Vec<Execution>,
        states: &[u32],
        last_group: usize,
        changes: &mut StateChanges,
        matcher: &mut RowMatcher,
    ) -> bool {
        executions.sort_by_key(|execution| std::cmp::Reverse(execution.state_indexes.start));
        let windows = Vec::from_iter(executions.iter().map(|execution| RecordWindow {
            committed_row_count: states[execution.state_indexes.start],
            indexes: self.get_record_indexes(execution.group),
        }));
        self.model.run_windows(&windows, |window_index, table, has_exited| {
            let Execution { group, state_indexes } = &executions[window_index];
            let state = states[state_indexes.start];
            let first_row = self.model.load.initial_row_count + state as usize;
            let diff = list_record_indexes(self.model, table, first_row).and_then(|indexes| {
                self.compare_group(*group, state, table, indexes.into_iter().zip(first_row..), matcher)
            });
            let end_row = self.get_row_range(*group).end;
            let exits_in_reference = *group == last_group && last_group + 2 < self.starts.len();
            let diff = if state < end_row {
                let unsent_count = if has_exited { self.stored_indexes.len() as u32 - end_row } else { 0 };
                diff.map(|diff| RowDiff { missing_count: diff.missing_count + unsent_count, ..diff })
            } else {
                diff.filter(|_| has_exited == exits_in_reference)
            };
            changes.add(state_indexes.clone(), diff);
        })
    }
}
