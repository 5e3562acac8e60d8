//! Compares the committed rows of a run with the baseline's, as multisets of values. Identity columns are ignored, since
//! a rollback consumes identity values.
//!
//! Converting a million rows costs many replays, so each row is matched to an equal baseline row in the cheapest way:
//! by its record, or else by a unique key, or else by a fingerprint of all its values.

use std::collections::BTreeMap;
use std::rc::Rc;

use dryload_engine::prepare::{Interner, PreparedSource, compute_fingerprint};
use dryload_engine::runner::Run;
use dryload_engine::storage::{KeyMatch, RowDataRef, Table};
use dryload_engine::types::Collation;
use dryload_protocol::analysis::RowDiff;

/// No baseline row equals the record's row.
const NO_ROW: u32 = u32::MAX;
/// The record has not been compared yet.
const UNKNOWN_ROW: u32 = u32::MAX - 1;

/// A matcher for each table of the baseline, by table name.
#[derive(Debug)]
pub(super) struct BaselineRows(BTreeMap<String, RowMatcher>);

/// Finds rows in one table of the baseline. Each method takes that table as `baseline`.
#[derive(Debug, Default)]
pub(super) struct RowMatcher {
    /// For each prepared source, the index of a baseline row that equals each record's row.
    rows_by_source: Vec<(Rc<PreparedSource>, Vec<u32>)>,
    /// Built on first use.
    value_index: Option<ValueIndex>,
}

#[derive(Debug, Default)]
struct ValueIndex {
    interner: Interner,
    /// By the id of a row's values, the index of the first baseline row that has them.
    first_rows: Vec<u32>,
    /// Each baseline row that equals an earlier one, with the first such row.
    repeated_rows: Vec<(usize, usize)>,
}

fn fingerprint_row(table: &Table, data_ref: RowDataRef) -> u128 {
    let mut key = Vec::with_capacity(128);
    let values = table.read_values(data_ref);
    let compared = values.iter().zip(&table.definition().columns).filter(|(_, column)| column.identity.is_none());
    compared.for_each(|(value, _)| value.write_key(Collation::default(), &mut key));
    compute_fingerprint(&mut key)
}

impl ValueIndex {
    fn new(baseline: &Table) -> Self {
        let mut index = Self::default();
        for (row_id, row) in baseline.iter_committed_rows() {
            match index.get_slot(fingerprint_row(baseline, row.data_ref())) {
                slot @ &mut NO_ROW => *slot = row_id.index() as u32,
                &mut first_row => index.repeated_rows.push((row_id.index(), first_row as usize)),
            }
        }
        index
    }

    fn get_slot(&mut self, fingerprint: u128) -> &mut u32 {
        let value_id = self.interner.intern(fingerprint) as usize;
        self.first_rows.resize(self.first_rows.len().max(value_id + 1), NO_ROW);
        &mut self.first_rows[value_id]
    }
}

impl RowMatcher {
    fn new(baseline: &Table) -> Self {
        let mut matcher = Self::default();
        for (row_id, row) in baseline.iter_committed_rows() {
            if let Some(slot) = matcher.find_record_slot(baseline, row.data_ref()) {
                *slot = row_id.index() as u32;
            }
        }
        matcher
    }

    /// Returns `None` if the row's values are not those of a record.
    #[inline]
    fn find_record_slot(&mut self, table: &Table, data_ref: RowDataRef) -> Option<&mut u32> {
        let (prepared, index) = table.find_source_record(data_ref)?;
        let position = self.rows_by_source.iter().position(|(cached, _)| Rc::ptr_eq(cached, prepared));
        let position = position.unwrap_or_else(|| {
            self.rows_by_source.push((prepared.clone(), vec![UNKNOWN_ROW; prepared.record_count() as usize]));
            self.rows_by_source.len() - 1
        });
        Some(&mut self.rows_by_source[position].1[index as usize])
    }

    /// Returns the index of a row of `baseline` that equals the row at `data_ref` of `table`.
    #[inline]
    pub fn find_equal_row(&mut self, baseline: &Table, table: &Table, data_ref: RowDataRef) -> Option<usize> {
        let row_index = match self.find_record_slot(table, data_ref) {
            Some(&mut row_index) if row_index != UNKNOWN_ROW => row_index,
            _ => self.compare_values(baseline, table, data_ref),
        };
        (row_index != NO_ROW).then_some(row_index as usize)
    }

    #[inline(never)]
    fn compare_values(&mut self, baseline: &Table, table: &Table, data_ref: RowDataRef) -> u32 {
        let row_index = match baseline.find_row_with_same_key(table, data_ref) {
            KeyMatch::Row(index)
                if fingerprint_row(baseline, baseline.rows().get(index).data_ref())
                    == fingerprint_row(table, data_ref) =>
            {
                index as u32
            }
            KeyMatch::Row(_) | KeyMatch::Absent => NO_ROW,
            KeyMatch::NoKey => *self.get_value_index(baseline).get_slot(fingerprint_row(table, data_ref)),
        };
        if let Some(slot) = self.find_record_slot(table, data_ref) {
            *slot = row_index;
        }
        row_index
    }

    fn get_value_index(&mut self, baseline: &Table) -> &mut ValueIndex {
        self.value_index.get_or_insert_with(|| ValueIndex::new(baseline))
    }

    fn compute_diff(&mut self, baseline: &Table, table: &Table) -> RowDiff {
        // For each baseline row, the number of rows that match it, minus 1.
        let mut surpluses = vec![0_i32; baseline.rows().len()];
        baseline.iter_committed_rows().for_each(|(row_id, _)| surpluses[row_id.index()] = -1);
        let mut other_row_count = 0;
        for (_, row) in table.iter_committed_rows() {
            match self.find_equal_row(baseline, table, row.data_ref()) {
                Some(row_index) => surpluses[row_index] += 1,
                None => other_row_count += 1,
            }
        }
        // A surplus of one row makes up for the absence of an equal row.
        if surpluses.iter().any(|&surplus| surplus > 0) && surpluses.contains(&-1) {
            for &(row_index, first_row) in &self.get_value_index(baseline).repeated_rows {
                surpluses[first_row] += std::mem::take(&mut surpluses[row_index]);
            }
        }
        RowDiff {
            missing_count: surpluses.iter().map(|&surplus| surplus.min(0).unsigned_abs()).sum(),
            extra_copy_count: surpluses.iter().map(|&surplus| surplus.max(0).unsigned_abs()).sum(),
            other_row_count,
        }
    }
}

/// Returns the scenario's tables and files by name, without the auxiliary tables that a loader creates.
fn index_user_tables(run: &Run) -> BTreeMap<String, &Table> {
    let is_user_table =
        |table: &&Table| table.is_client_side || run.plan.resolved.declares_table(&table.definition().name);
    let tables = run.database.committed_tables().map(|(_, table)| table).filter(is_user_table);
    tables.map(|table| (table.definition().name.to_string(), table)).collect()
}

impl BaselineRows {
    pub fn new(baseline: &Run) -> Self {
        Self(index_user_tables(baseline).into_iter().map(|(name, table)| (name, RowMatcher::new(table))).collect())
    }

    /// Returns `None` if `table` is not compared.
    pub fn find_matcher(&mut self, table: &Table) -> Option<&mut RowMatcher> {
        self.0.get_mut(&table.definition().name.to_string())
    }

    /// `baseline` is the run that was passed to [`Self::new`].
    pub fn compute_diff(&mut self, baseline: &Run, run: &Run) -> RowDiff {
        let mut tables = index_user_tables(run);
        let mut total = RowDiff::default();
        for ((name, matcher), expected) in self.0.iter_mut().zip(index_user_tables(baseline).into_values()) {
            total += match tables.remove(name) {
                Some(table) => matcher.compute_diff(expected, table),
                None => RowDiff { missing_count: expected.committed_row_count(), ..RowDiff::default() },
            };
        }
        total.other_row_count += tables.values().map(|table| table.committed_row_count()).sum::<u32>();
        total
    }
}
