//! The record ledger: one outcome for each record, whatever the loader reports about it.

use std::ops::Range;

use super::lazy_column::{LazyColumn, RangeValues};
use super::outcome_code::{OutcomeCodec, PENDING, count_outcome_codes, is_stored, set_unless_stored, store_pending};
use super::{EventId, EventSequence, FailureCause, FailureId, OutcomeCounts, OutcomeKinds};
use crate::catalog::Violation;
use crate::storage::{RecordId, Rejection};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum RecordOutcome {
    #[default]
    Unread,
    /// Written, in a transaction that is still open. A finished run has no such record.
    Pending,
    Stored {
        is_altered: bool,
    },
    Rejected(Violation),
    /// Good, but refused or undone because of another record.
    Collateral(FailureId),
    /// Good, but refused or undone for another reason.
    RolledBack(FailureId),
    Dropped,
}

impl RecordOutcome {
    /// As the report and `dryload ledger` name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unread => "unread",
            Self::Pending => "pending",
            Self::Stored { .. } => "stored",
            Self::Rejected(_) => "rejected",
            Self::Collateral(_) => "collateral",
            Self::RolledBack(_) => "rolled_back",
            Self::Dropped => "dropped",
        }
    }

    #[inline]
    pub fn is_stored(self) -> bool {
        matches!(self, Self::Stored { .. })
    }

    pub(crate) fn from_failure(failure: FailureId, cause: FailureCause) -> Self {
        if matches!(cause, FailureCause::Record { .. }) { Self::Collateral(failure) } else { Self::RolledBack(failure) }
    }

    pub(crate) fn failure(self) -> Option<FailureId> {
        match self {
            Self::Collateral(failure) | Self::RolledBack(failure) => Some(failure),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct LedgerEntry {
    pub outcome: RecordOutcome,
    /// The event in which the record was last sent, or in which it was stored.
    pub event: EventId,
}

#[derive(Debug, Clone)]
pub struct RecordLedger {
    codes: Vec<u8>,
    /// The failure or violation of each record whose code needs one.
    ids: LazyColumn,
    events: LazyColumn,
    codec: OutcomeCodec,
    /// The records that a load has removed from their source. Empty until one has.
    consumed: Vec<bool>,
    /// The records that the job has left out on purpose. Empty until it has left out one.
    filtered: Vec<bool>,
}

impl PartialEq for RecordLedger {
    fn eq(&self, other: &Self) -> bool {
        self.iter_entries(0..self.record_count()).eq(other.iter_entries(0..other.record_count()))
            && self.consumed == other.consumed
            && self.filtered == other.filtered
    }
}

impl RecordLedger {
    pub fn new(record_count: u32) -> Self {
        Self {
            codes: vec![0; record_count as usize],
            ids: LazyColumn::new(record_count),
            events: LazyColumn::new(record_count),
            codec: OutcomeCodec::default(),
            consumed: Vec::new(),
            filtered: Vec::new(),
        }
    }

    #[inline]
    pub fn get_outcome(&self, record: RecordId) -> RecordOutcome {
        self.codec.decode(self.codes[record.index()], || self.get_id(record))
    }

    #[inline(never)]
    fn get_id(&self, record: RecordId) -> u32 {
        self.ids.get(record.index() as u32)
    }

    /// It may have to derive the events of nearby records, which [`Self::get_outcome`] avoids.
    #[inline]
    pub fn get_entry(&self, record: RecordId) -> LedgerEntry {
        LedgerEntry { outcome: self.get_outcome(record), event: EventId::new(self.events.get(record.index() as u32)) }
    }

    pub fn record_count(&self) -> u32 {
        self.codes.len() as u32
    }

    pub fn iter_entries(&self, records: Range<u32>) -> impl Iterator<Item = LedgerEntry> {
        records.map(|index| self.get_entry(RecordId::new(index)))
    }

    /// Iterates over those of `records` that have one of `kinds`. It skips the others without decoding them.
    pub(crate) fn iter_records_of(
        &self,
        records: Range<u32>,
        kinds: OutcomeKinds,
    ) -> impl Iterator<Item = RecordId> + Clone {
        const BLOCK_LENGTH: usize = u64::BITS as usize;
        let blocks = self.codes[records.start as usize..records.end as usize].chunks(BLOCK_LENGTH);
        blocks.zip((records.start..).step_by(BLOCK_LENGTH)).flat_map(move |(block, first_index)| {
            let mut matches = kinds.find_matches(block);
            std::iter::from_fn(move || {
                let offset = matches.lowest_one()?;
                matches &= matches - 1;
                Some(RecordId::new(first_index + offset))
            })
        })
    }

    /// Counts the outcomes of `records`, without what needs the tables' rows.
    pub(crate) fn count_outcomes(&self, records: Range<u32>) -> OutcomeCounts {
        count_outcome_codes(&self.codes[records.start as usize..records.end as usize])
    }

    /// Sets the outcome of a record that `event` sent, unless the record is stored already.
    #[inline]
    pub(crate) fn mark_sent(&mut self, record: RecordId, outcome: RecordOutcome, event: EventId) {
        if !is_stored(self.codes[record.index()]) {
            self.replace_outcome(record, outcome);
            self.events.set(record.index() as u32, event.index());
        }
    }

    /// Marks consecutive records that `event` sent as pending, except those that are stored already.
    #[inline]
    pub(crate) fn mark_range_pending(&mut self, first: RecordId, record_count: u32, event: EventId) {
        self.mark_pending(first, record_count, RangeValues::Constant(event.index()));
    }

    /// The same for the first `record_count` records of `sequence`.
    #[inline]
    pub(crate) fn mark_batches_pending(&mut self, sequence: EventSequence, record_count: u32) {
        self.mark_pending(sequence.first_record, record_count, RangeValues::Events(sequence.into()));
    }

    #[inline(never)]
    fn mark_pending(&mut self, first: RecordId, record_count: u32, events: RangeValues) {
        let records = first.index() as u32..first.index() as u32 + record_count;
        if set_unless_stored(&mut self.codes[first.index()..][..record_count as usize], PENDING) {
            self.set_events_unless_stored(records, events);
        } else {
            self.events.set_range(records, events);
        }
    }

    #[inline(never)]
    fn set_events_unless_stored(&mut self, records: Range<u32>, events: RangeValues) {
        let stored = self.iter_records_of(records.clone(), OutcomeKinds::STORED).map(|record| record.index() as u32);
        let kept_events = Vec::from_iter(stored.map(|record| (record, self.events.get(record))));
        self.events.set_range(records, events);
        kept_events.into_iter().for_each(|(record, event)| self.events.set(record, event));
    }

    /// Ends the wait of consecutive pending records: those in `rejections` are rejected, and the others are stored.
    #[inline(never)]
    pub(crate) fn store_range(&mut self, first: RecordId, record_count: u32, rejections: &[Rejection]) {
        for &Rejection { offset, violation, .. } in rejections {
            self.set_outcome(first.offset_by(offset), RecordOutcome::Rejected(violation));
        }
        store_pending(&mut self.codes[first.index()..][..record_count as usize]);
    }

    /// Returns the first of `records` that has each violation, with how many have it, in the order of those records.
    pub(crate) fn group_rejections(&self, records: Range<u32>) -> Vec<(RecordId, u32)> {
        let get_record = |offset: u32| RecordId::new(records.start + offset);
        let codes = &self.codes[records.start as usize..records.end as usize];
        let groups = self.codec.group_rejections(codes, &|offset| self.get_id(get_record(offset)));
        Vec::from_iter(groups.into_iter().map(|(offset, count)| (get_record(offset), count)))
    }

    /// Attributes the records from `first` to `event`, except those that are stored or that `is_omitted` marks.
    #[inline]
    pub(crate) fn set_last_events(&mut self, first: RecordId, is_omitted: &[bool], event: EventId) {
        let first_index = first.index() as u32;
        let mut run_start = first_index;
        for ((record, &code), &is_omitted) in (first_index..).zip(&self.codes[first.index()..]).zip(is_omitted) {
            if is_stored(code) | is_omitted {
                self.events.set_range(run_start..record, RangeValues::Constant(event.index()));
                run_start = record + 1;
            }
        }
        self.events.set_range(run_start..first_index + is_omitted.len() as u32, RangeValues::Constant(event.index()));
    }

    pub(crate) fn mark_consumed(&mut self, record: RecordId) {
        self.consumed.resize(self.codes.len(), false);
        self.consumed[record.index()] = true;
    }

    pub(crate) fn mark_filtered(&mut self, record: RecordId) {
        self.filtered.resize(self.codes.len(), false);
        self.filtered[record.index()] = true;
    }

    pub(crate) fn has_filtered_records(&self) -> bool {
        !self.filtered.is_empty()
    }

    /// Whether the job left the record out on purpose, and no load has stored, rejected or lost it.
    pub(crate) fn is_filtered(&self, record: RecordId) -> bool {
        self.filtered.get(record.index()) == Some(&true)
            && matches!(self.get_outcome(record), RecordOutcome::Unread | RecordOutcome::Dropped)
    }

    pub(crate) fn has_consumed_records(&self) -> bool {
        !self.consumed.is_empty()
    }

    pub(crate) fn is_consumed(&self, record: RecordId) -> bool {
        self.consumed.get(record.index()) == Some(&true)
    }

    /// Sets a record's outcome even if it is stored, for one whose only rows were staged.
    #[inline(always)]
    pub(crate) fn replace_outcome(&mut self, record: RecordId, outcome: RecordOutcome) {
        let (code, id) = self.codec.encode(outcome);
        self.codes[record.index()] = code;
        if let Some(id) = id {
            self.ids.set(record.index() as u32, id);
        }
    }

    /// Sets a record's outcome when its transaction ends, unless it is stored already. Its event stays.
    #[inline(always)]
    pub(crate) fn set_outcome(&mut self, record: RecordId, outcome: RecordOutcome) {
        if !is_stored(self.codes[record.index()]) {
            self.replace_outcome(record, outcome);
        }
    }

    /// Has no effect unless `record` is stored.
    pub(crate) fn mark_altered(&mut self, record: RecordId) {
        if is_stored(self.codes[record.index()]) {
            self.replace_outcome(record, RecordOutcome::Stored { is_altered: true });
        }
    }

    #[inline(always)]
    pub(crate) fn set_outcome_range(&mut self, first: RecordId, record_count: u32, outcome: RecordOutcome) {
        let (code, id) = self.codec.encode(outcome);
        set_unless_stored(&mut self.codes[first.index()..][..record_count as usize], code);
        // The id of a stored record is never read.
        if let Some(id) = id {
            self.ids.set_range(first.index() as u32..first.index() as u32 + record_count, RangeValues::Constant(id));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::ViolationKind;

    #[test]
    fn more_violations_than_codes_are_restored_and_grouped() {
        let build_outcome =
            |index: u32| RecordOutcome::Rejected(Violation::new(ViolationKind::TooLong, index as usize % 300));
        let mut ledger = RecordLedger::new(700);
        (0..700).rev().for_each(|index| ledger.set_outcome(RecordId::new(index), build_outcome(index)));

        assert!((0..700).all(|index| ledger.get_outcome(RecordId::new(index)) == build_outcome(index)));
        assert_eq!(ledger.count_outcomes(0..700).rejected, 700);
        assert_eq!(ledger.iter_records_of(5..700, OutcomeKinds::REJECTED).count(), 695);
        let expected = (5..305).map(|index| (RecordId::new(index), if index < 100 { 3 } else { 2 }));
        assert_eq!(ledger.group_rejections(5..700), Vec::from_iter(expected));
    }

    #[test]
    fn a_stored_record_keeps_its_entry_when_it_is_sent_again() {
        let stored = RecordOutcome::Stored { is_altered: false };
        let lost = RecordOutcome::Collateral(FailureId(9));
        let mut ledger = RecordLedger::new(40);
        ledger.mark_sent(RecordId::new(35), stored, EventId::new(1));
        ledger.mark_batches_pending(EventSequence::new(RecordId::new(0), EventId::new(2), 20), 40);
        ledger.set_outcome_range(RecordId::new(0), 40, lost);

        let entries = ledger.iter_entries(34..37).map(|entry| (entry.outcome, entry.event.index()));
        assert_eq!(Vec::from_iter(entries), [(lost, 3), (stored, 1), (lost, 3)]);
    }
}
