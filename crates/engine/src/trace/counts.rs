//! Counts the outcomes of a source's records, and the rows that each record has left.

use serde::{Deserialize, Serialize};

use super::RecordOutcome;
use crate::storage::{Database, RecordId, RowState};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutcomeCounts {
    pub records: u32,
    pub stored: u32,
    pub rejected: u32,
    pub collateral: u32,
    pub rolled_back: u32,
    pub dropped: u32,
    pub unread: u32,
    pub extra_copies: u32,
    pub altered: u32,
    pub removed: u32,
    /// The unread and dropped records that the job leaves out on purpose.
    #[serde(default)]
    pub filtered: u32,
    /// Those of `filtered` that are unread.
    #[serde(skip)]
    pub filtered_unread: u32,
    /// Non-zero only in a run that is stopped at a cursor.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub pending: u32,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

/// For each record, what has become of its committed rows.
#[derive(Debug, Clone)]
pub struct RowCountsByRecord(Vec<RecordRows>);

#[derive(Debug, Clone, Copy, Default)]
struct RecordRows {
    live_count: u16,
    /// The live rows beyond the first in each table.
    extra_count: u16,
    /// The number, from 1, of the last table in which a row was counted.
    last_table: u16,
    /// Whether a row, or a later version of it, is still live. `None` if the record never had a row.
    has_live_version: Option<bool>,
}

impl RowCountsByRecord {
    /// True only if no record has an extra row or a removed one. It is much faster than counting them.
    pub fn has_only_single_rows(database: &Database) -> bool {
        let mut ranges = Vec::new();
        for (_, table) in database.all_tables() {
            let Some(records) = table.find_distinct_records() else { return false };
            ranges.extend((!records.is_empty()).then_some((records.start, records.end)));
        }
        ranges.sort_unstable();
        ranges.is_sorted_by(|(_, end), (next_start, _)| end <= next_start)
    }

    pub fn from_database(database: &Database, record_count: u32) -> Self {
        let mut copies = vec![RecordRows::default(); record_count as usize];
        for (table_number, (_, table)) in
            (1..).zip(database.all_tables().filter(|(_, table)| !table.rows().is_empty() && !table.holds_only_copies()))
        {
            for (row, has_live_version) in table.rows().iter().zip(table.compute_live_versions()) {
                let Some(rows) = row.record.map(|record| &mut copies[record.index()]) else { continue };
                rows.has_live_version = rows.has_live_version.max(Some(has_live_version));
                if has_live_version && row.state != RowState::Deleted {
                    rows.live_count = rows.live_count.saturating_add(1);
                    rows.extra_count = rows
                        .extra_count
                        .saturating_add((std::mem::replace(&mut rows.last_table, table_number) == table_number).into());
                }
            }
        }
        Self(copies)
    }

    /// Keeps `records`, which are stored as parts of other records' rows, from counting as removed.
    pub(crate) fn with_merged_records(mut self, records: impl Iterator<Item = RecordId>) -> Self {
        records.for_each(|record| self.0[record.index()].has_live_version = None);
        self
    }

    pub fn live_count(&self, record: RecordId) -> u32 {
        self.0[record.index()].live_count.into()
    }

    pub fn extra_count(&self, record: RecordId) -> u32 {
        self.0[record.index()].extra_count.into()
    }

    /// Whether another record has since updated its row.
    pub fn is_overwritten(&self, record: RecordId) -> bool {
        self.0[record.index()].has_live_version == Some(true) && self.live_count(record) == 0
    }

    pub fn is_removed(&self, record: RecordId) -> bool {
        self.0[record.index()].has_live_version == Some(false)
    }
}

impl OutcomeCounts {
    /// The unread records that the job meant to load.
    pub(crate) fn count_unread_unintentionally(&self) -> u32 {
        self.unread - self.filtered_unread
    }

    /// The dropped records that the job meant to load.
    pub(crate) fn count_dropped_unintentionally(&self) -> u32 {
        self.dropped - (self.filtered - self.filtered_unread)
    }

    pub(crate) fn from_outcomes(
        outcomes: impl Iterator<Item = (RecordId, RecordOutcome)>,
        copies: &RowCountsByRecord,
    ) -> Self {
        let mut counts = Self::default();
        for (record, outcome) in outcomes {
            counts.records += 1;
            match outcome {
                RecordOutcome::Stored { is_altered: altered } => {
                    counts.stored += 1;
                    counts.altered += u32::from(altered);
                    counts.extra_copies += copies.extra_count(record);
                    counts.removed += u32::from(copies.is_removed(record));
                }
                RecordOutcome::Unread => counts.unread += 1,
                RecordOutcome::Pending => counts.pending += 1,
                RecordOutcome::Rejected(_) => counts.rejected += 1,
                RecordOutcome::Collateral(_) => counts.collateral += 1,
                RecordOutcome::RolledBack(_) => counts.rolled_back += 1,
                RecordOutcome::Dropped => counts.dropped += 1,
            }
        }
        counts
    }
}
