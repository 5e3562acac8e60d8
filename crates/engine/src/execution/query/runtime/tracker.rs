//! Follows records through a statement: which row each is attributed to, and what became of those without a row.

use super::Runtime;
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Clause, Scan, Slot, Write};
use crate::execution::query::planner::Plan;
use crate::storage::{Database, RecordId, RowId, StagingEvent, StatementNotes};
use crate::types::Value;

pub struct Tracker {
    /// False in a statement that writes nothing, and within a subquery.
    is_tracking: bool,
    notes: StatementNotes,
    /// For each write of the statement, by its `row_slot`, a bit for each record that has a row.
    claimed_records: Vec<(Slot, Vec<u64>)>,
    /// The record that the statement failed on.
    failed_record: Option<RecordId>,
}

pub fn encode_record(record: Option<RecordId>) -> Value<'static> {
    record.map_or(Value::Null, |record| Value::Integer(record.index() as i64))
}

impl Tracker {
    pub fn new(is_tracking: bool) -> Self {
        Self { is_tracking, notes: StatementNotes::default(), claimed_records: Vec::new(), failed_record: None }
    }

    /// Returns the previous setting.
    pub fn set_tracking(&mut self, is_tracking: bool) -> bool {
        std::mem::replace(&mut self.is_tracking, is_tracking)
    }

    pub fn record_read(&mut self, scan: &Scan) {
        let Clause { name, line } = scan.clause;
        let event = if scan.feeds_write { StagingEvent::LeftOut(name) } else { StagingEvent::Read };
        self.notes.add_table_note(scan.table_id, event, line);
    }

    /// Whether the statement has given `record` a row, as opposed to updating a row that it had.
    pub fn is_claimed(&self, record: RecordId) -> bool {
        let has_bit =
            |words: &[u64]| words.get(record.index() / 64).is_some_and(|word| word >> (record.index() % 64) & 1 == 1);
        self.claimed_records.iter().any(|(_, words)| has_bit(words))
    }

    /// The first call wins, since it comes from the operator that failed.
    pub fn blame(&mut self, record: Option<RecordId>) {
        self.failed_record = self.failed_record.or(record.filter(|_| self.is_tracking));
    }

    pub fn add_event(&mut self, record: Option<RecordId>, event: StagingEvent, line: u32) {
        if let Some(record) = record.filter(|_| self.is_tracking) {
            self.notes.add_record_note(record, event, line);
        }
    }

    /// Adds the notes to the database's log. If the statement failed, they are replaced by that failure.
    pub fn finish(mut self, database: &mut Database, plan: &Plan, result: &Result<(), ExecutionError>) {
        match result {
            Ok(()) => {}
            Err(ExecutionError::Database(error)) => {
                self.notes.replace_with_failure(self.failed_record, error, plan.line)
            }
            Err(_) => return,
        }
        database.record_staging_notes(self.notes, plan.target);
    }
}

impl Runtime<'_, '_> {
    pub(super) fn get_record(&self, slot: Slot) -> Option<RecordId> {
        self.slots[slot].as_integer().map(|index| RecordId::new(index as u32))
    }

    pub(super) fn blame(&mut self, record_slots: &[Slot]) {
        self.tracker.blame(record_slots.iter().find_map(|&slot| self.get_record(slot)));
    }

    pub(super) fn leave_out(&mut self, record_slots: &[Slot], Clause { name, line }: Clause) {
        for &slot in record_slots {
            // A join may pair a record that it has written with further rows.
            let record = self.get_record(slot).filter(|&record| !self.tracker.is_claimed(record));
            self.tracker.add_event(record, StagingEvent::LeftOut(name), line);
        }
    }

    /// Notes that `write` deletes the row `row_id`, unless that only clears a staging table whose rows were passed on.
    pub(super) fn note_deletion(&mut self, write: &Write, row_id: RowId) {
        let database = &*self.executor.database;
        if write.returning_slot.is_none() && !database.is_passed_on(write.table_id, row_id.index()) {
            self.tracker.add_event(
                database.table(write.table_id).row(row_id).record,
                StagingEvent::Deleted,
                write.line,
            );
        }
    }

    /// Notes that the target has discarded the current row as a duplicate.
    pub(super) fn discard_record(&mut self, write: &Write) {
        self.tracker.add_event(self.get_record(write.record_slot), StagingEvent::Discarded, write.line);
    }

    /// Notes that the record in `slot` shares the row, and so the outcome, of `leader`.
    pub(super) fn merge_record(&mut self, slot: Slot, leader: Option<RecordId>) {
        if let Some((record, leader)) = self.get_record(slot).zip(leader)
            && self.tracker.is_tracking
            && record != leader
        {
            self.tracker.notes.add_leader(record, leader);
        }
    }

    pub(super) fn attribute_row(&mut self, record_slots: &[Slot], slot: Slot) {
        let leader = record_slots.iter().find_map(|&slot| self.get_record(slot));
        record_slots.iter().for_each(|&slot| self.merge_record(slot, leader));
        self.slots[slot] = encode_record(leader);
    }

    /// Returns the current record, unless `write` has given it a row already: a join or a UNION that makes several rows
    /// of one record does not store it twice.
    pub(super) fn claim_record(&mut self, write: &Write) -> Option<RecordId> {
        let record = self.get_record(write.record_slot)?;
        let claims = &mut self.tracker.claimed_records;
        let index = claims.iter().position(|(slot, _)| *slot == write.row_slot).unwrap_or_else(|| {
            let mut words = Vec::new();
            if write.adds_derived_rows {
                let rows = self.executor.database.table(write.table_id).iter_live_rows();
                rows.filter_map(|(_, row)| row.record).for_each(|record| _ = set_bit(&mut words, record));
            }
            claims.push((write.row_slot, words));
            claims.len() - 1
        });
        let is_new = set_bit(&mut claims[index].1, record);
        self.tracker.add_event(Some(record), StagingEvent::Written, write.line);
        is_new.then_some(record)
    }
}

/// Sets the bit of `record`, and returns whether it was clear.
fn set_bit(words: &mut Vec<u64>, record: RecordId) -> bool {
    words.resize(words.len().max(record.index() / 64 + 1), 0);
    let word = &mut words[record.index() / 64];
    let bit = 1 << (record.index() % 64);
    std::mem::replace(word, *word | bit) & bit == 0
}
