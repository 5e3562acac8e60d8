//! Decides the outcome of each record that a load stored and SQL then took further.
//!
//! A record stays stored while it, or the record that it was merged with, has a row. Otherwise the last statement that
//! handled it decides. Even if its staging row remains, a record on which a statement fails is rejected, and the others
//! that the statement should have written are lost.

use std::collections::BTreeMap;

use crate::catalog::{DatabaseError, Violation};
use crate::storage::{Database, LocatedEvent, RecordHistory, RecordId, StagingEvent, TableId};
use crate::trace::{Failure, FailureCause, FailureId, RecordLedger, RecordOutcome, Trace};
use crate::types::ViolationKind;

/// Ends a chain of merges, which a self-join can make circular.
const MAX_MERGE_DEPTH: usize = 16;

#[derive(Debug, Default)]
pub struct StagedRecords {
    /// Empty if no record was staged.
    histories: Vec<RecordHistory>,
    /// The event of each [`ViolationKind::RejectedByStatement`], by its subject index.
    rejections: Vec<u32>,
    /// Each record that a failed statement kept out of its target, with that target, in ascending order.
    blocked_records: Vec<(RecordId, TableId)>,
}

impl StagedRecords {
    /// Updates `ledger` for a finished run.
    pub fn from_run(database: &Database, ledger: &mut RecordLedger, trace: &mut Trace) -> Self {
        let mut staged = Self { histories: database.list_record_histories(ledger.record_count()), ..Self::default() };
        let mut is_expired = vec![false; staged.histories.len()];
        database
            .iter_expired_records()
            .filter(|_| !staged.histories.is_empty())
            .for_each(|record| is_expired[record.index()] = true);
        let mut failure = None;
        // For each target of a failed statement, whether each record has ever had a row in it.
        let mut target_records = BTreeMap::<TableId, Vec<bool>>::new();
        for record in (0..staged.histories.len() as u32).map(RecordId::new) {
            let entry = ledger.get_entry(record);
            let history = staged.histories[record.index()];
            if !entry.outcome.is_stored() || !(history.has_permanent_row || history.has_temporary_row) {
                continue;
            }
            let mut get_failure = || {
                *failure.get_or_insert_with(|| {
                    trace.events.failures.push(Failure { cause: FailureCause::Statement, event: entry.event });
                    FailureId(trace.events.failures.len() as u32 - 1)
                })
            };
            let located = staged.find_event(database, record);
            let is_permanent = |table_id| !database.table(table_id).definition().declaration.durability.is_temporary();
            // A failed UPDATE of the record's own table loses no record.
            let mut lacks_row = |table_id: &TableId| {
                let has_row = target_records.entry(*table_id).or_insert_with(|| {
                    let mut has_row = vec![false; is_expired.len()];
                    let records = database.table(*table_id).rows().iter().filter_map(|row| row.record);
                    records.for_each(|record| has_row[record.index()] = true);
                    has_row
                });
                !has_row[record.index()]
            };
            let blocked_table = located
                .filter(|each| matches!(each.event, StagingEvent::Rejected(_) | StagingEvent::StatementFailed { .. }))
                .and_then(|located| located.target.filter(&mut lacks_row));
            staged.blocked_records.extend(blocked_table.map(|table_id| (record, table_id)));
            let (outcome, is_filtered) = match located.map(|located| &located.event) {
                Some(StagingEvent::Rejected(_)) if staged.find_event_index(record) == history.event_index => {
                    staged.rejections.extend(history.event_index);
                    let violation = Violation::new(ViolationKind::RejectedByStatement, staged.rejections.len() - 1);
                    (RecordOutcome::Rejected(violation), false)
                }
                _ if blocked_table.is_none() && staged.iter_merged(record).any(|history| history.has_live_row) => {
                    continue;
                }
                Some(StagingEvent::LeftOut(_)) => (RecordOutcome::Dropped, true),
                Some(StagingEvent::Discarded) => (RecordOutcome::Dropped, false),
                Some(StagingEvent::Rejected(_) | StagingEvent::StatementFailed { has_rejected_record: true }) => {
                    (RecordOutcome::Collateral(get_failure()), false)
                }
                Some(StagingEvent::StatementFailed { .. }) => (RecordOutcome::RolledBack(get_failure()), false),
                _ if staged.iter_merged(record).any(|history| history.has_permanent_row) => continue,
                Some(StagingEvent::Written) if located.and_then(|located| located.target).is_some_and(is_permanent) => {
                    (RecordOutcome::RolledBack(get_failure()), false)
                }
                _ => (RecordOutcome::Dropped, !is_expired[record.index()]),
            };
            ledger.replace_outcome(record, outcome);
            if is_filtered {
                ledger.mark_filtered(record);
            }
        }
        staged
    }

    pub fn get_history(&self, record: RecordId) -> RecordHistory {
        self.histories.get(record.index()).copied().unwrap_or_default()
    }

    pub fn get_blocked_records(&self) -> &[(RecordId, TableId)] {
        &self.blocked_records
    }

    /// Returns the table that a failed statement should have written `record` to.
    pub fn find_blocked_table(&self, record: RecordId) -> Option<TableId> {
        let index = self.blocked_records.binary_search_by_key(&record.index(), |(each, _)| each.index()).ok()?;
        Some(self.blocked_records[index].1)
    }

    /// The histories of `record`, of the record that it was merged with, and so on.
    fn iter_merged(&self, record: RecordId) -> impl Iterator<Item = RecordHistory> {
        let get_leader = |history: &RecordHistory| Some(self.get_history(history.leader?));
        std::iter::successors(Some(self.get_history(record)), get_leader).take(MAX_MERGE_DEPTH)
    }

    fn find_event_index(&self, record: RecordId) -> Option<u32> {
        self.iter_merged(record).filter_map(|history| history.event_index).max()
    }

    /// What the last statement that handled `record`, or the row that it was merged into, did with it.
    pub fn find_event<'a>(&self, database: &'a Database, record: RecordId) -> Option<&'a LocatedEvent> {
        Some(database.get_staging_event(self.find_event_index(record)?))
    }

    /// The records that have no row of their own, and are stored as part of another record's.
    pub fn iter_merged_records(&self) -> impl Iterator<Item = RecordId> {
        let records = (0..self.histories.len() as u32).map(RecordId::new);
        records.filter(|&record| self.is_merged(record))
    }

    pub fn is_merged(&self, record: RecordId) -> bool {
        !self.get_history(record).has_live_row && self.iter_merged(record).any(|history| history.has_live_row)
    }

    /// The error and the statement, if `violation` stands for a statement's failure.
    pub fn find_rejection<'a>(
        &self,
        database: &'a Database,
        violation: Violation,
    ) -> Option<(&'a DatabaseError, &'a LocatedEvent)> {
        let index = self
            .rejections
            .get(violation.subject_index())
            .filter(|_| violation.kind == ViolationKind::RejectedByStatement)?;
        let located = database.get_staging_event(*index);
        if let StagingEvent::Rejected(error) = &located.event { Some((error, located)) } else { None }
    }
}
