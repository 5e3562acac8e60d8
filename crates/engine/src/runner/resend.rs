//! Pairs the records of a source that has `resends` with their originals, so that each record is counted once.
//!
//! An exported file is a source of its own, with its own ledger entries: the *copies*. A copy is left out of all
//! counts, and its original takes the outcome of whichever of the two was stored, or else was sent last.
//!
//! A copy is paired with an original that has the same fields. What remains has been corrected by hand, and is paired by
//! position if the numbers agree, and otherwise by similarity. A record with no original counts as a new one.

use std::collections::VecDeque;

use super::Run;
use crate::prepare::{Interner, compute_fingerprint};
use crate::source::{RecordCodec, Records};
use crate::storage::RecordId;
use crate::trace::{LedgerEntry, OutcomeKinds, RecordOutcome};

/// How many unpaired originals are compared with each corrected record. It keeps the cost linear.
const SIMILARITY_WINDOW: usize = 64;

#[derive(Debug)]
pub(super) struct ResendIndex {
    /// By record: the original that it is a copy of.
    originals: Vec<Option<RecordId>>,
    /// By record: the record whose ledger entry holds its outcome.
    outcomes: Vec<RecordId>,
}

/// One source's records, as its last load read them.
struct SourceReader {
    records: Records,
    first_record: u32,
    splitter: RecordCodec,
}

impl SourceReader {
    fn new(run: &Run, source: usize) -> Self {
        let load = run.trace.loads.iter().rfind(|load| load.source == source);
        let records = load.map_or_else(|| run.plan.get_records(0, source), |load| load.prepared.records.clone());
        Self { splitter: records.create_codec(), records, first_record: run.plan.resolved.sources[source].first_record }
    }

    fn get_record_id(&self, index: u32) -> RecordId {
        RecordId::new(self.first_record + index)
    }

    fn read_fields(&mut self, index: u32) -> Vec<String> {
        self.records.read_fields(index, &mut self.splitter).to_vec()
    }

    /// Records with equal fields get the same id.
    fn intern_fields(&mut self, index: u32, interner: &mut Interner) -> usize {
        let mut key = Vec::new();
        for field in self.records.read_fields(index, &mut self.splitter).iter() {
            key.extend(field.as_bytes());
            // This byte never occurs in UTF-8.
            key.push(0xFF);
        }
        interner.intern(compute_fingerprint(&mut key)) as usize
    }
}

impl ResendIndex {
    /// `None` if no source has `resends`.
    pub(super) fn build(run: &Run) -> Option<Self> {
        let sources = &run.plan.resolved.sources;
        let find_original = |copy: usize| {
            let name = run.plan.scenario.keys.source[&sources[copy].name].resends.as_ref()?;
            // Sources are in the order of their first loads, so looking back rules out cycles.
            Some((sources[..copy].iter().position(|source| source.name == *name)?, copy))
        };
        let pairs: Vec<(usize, usize)> = (0..sources.len()).filter_map(find_original).collect();
        if pairs.is_empty() {
            return None;
        }
        let record_count = run.plan.resolved.record_count;
        let mut index = Self {
            originals: vec![None; record_count as usize],
            outcomes: (0..record_count).map(RecordId::new).collect(),
        };
        for (original, copy) in pairs {
            index.pair_sources(run, SourceReader::new(run, original), SourceReader::new(run, copy));
        }
        Some(index)
    }

    fn get_root(&self, record: RecordId) -> RecordId {
        self.originals[record.index()].unwrap_or(record)
    }

    fn get_outcome(&self, run: &Run, record: RecordId) -> RecordOutcome {
        run.ledger.get_outcome(self.outcomes[self.get_root(record).index()])
    }

    fn link_records(&mut self, run: &Run, original: RecordId, copy: RecordId) {
        let root = self.get_root(original);
        if !self.get_outcome(run, root).is_stored() && run.ledger.get_outcome(copy) != RecordOutcome::Unread {
            self.outcomes[root.index()] = copy;
        }
        self.originals[copy.index()] = Some(root);
    }

    fn pair_sources(&mut self, run: &Run, mut originals: SourceReader, mut copies: SourceReader) {
        let mut interner = Interner::default();
        let mut copies_by_id: Vec<VecDeque<u32>> = Vec::new();
        for index in 0..copies.records.record_count() {
            let id = copies.intern_fields(index, &mut interner);
            copies_by_id.resize_with(copies_by_id.len().max(id + 1), VecDeque::new);
            copies_by_id[id].push_back(index);
        }
        // An export holds no stored record, so of identical records those that are not stored are meant.
        let (stored, not_stored): (Vec<u32>, Vec<u32>) = (0..originals.records.record_count())
            .partition(|&index| self.get_outcome(run, originals.get_record_id(index)).is_stored());
        let mut unpaired_count = copies.records.record_count();
        let mut unpaired_originals = Vec::new();
        for &index in not_stored.iter().chain(&stored) {
            if unpaired_count == 0 {
                return;
            }
            let original = originals.get_record_id(index);
            match copies_by_id.get_mut(originals.intern_fields(index, &mut interner)).and_then(VecDeque::pop_front) {
                Some(copy) => {
                    self.link_records(run, original, copies.get_record_id(copy));
                    unpaired_count -= 1;
                }
                None if self.get_outcome(run, original).is_stored() => {}
                None => unpaired_originals.push(index),
            }
        }
        let mut corrected: Vec<u32> = copies_by_id.into_iter().flatten().collect();
        corrected.sort_unstable();
        let is_rejected =
            |index: &u32| matches!(self.get_outcome(run, originals.get_record_id(*index)), RecordOutcome::Rejected(_));
        let (rejected, missing): (Vec<u32>, Vec<u32>) = unpaired_originals.iter().copied().partition(is_rejected);
        let pairs = match [rejected, missing].into_iter().find(|exported| exported.len() == corrected.len()) {
            Some(exported) => exported.into_iter().zip(corrected).collect(),
            None => pair_by_similarity(&mut originals, &unpaired_originals, &mut copies, &corrected),
        };
        for (original, copy) in pairs {
            self.link_records(run, originals.get_record_id(original), copies.get_record_id(copy));
        }
    }
}

/// Pairs each corrected record with the nearby original that shares the most fields with it, if that is at least half.
fn pair_by_similarity(
    originals: &mut SourceReader,
    candidates: &[u32],
    copies: &mut SourceReader,
    corrected: &[u32],
) -> Vec<(u32, u32)> {
    let mut remaining = candidates.iter();
    let mut window = VecDeque::new();
    let mut pairs = Vec::new();
    for &copy in corrected {
        let refill = remaining.by_ref().take(SIMILARITY_WINDOW - window.len());
        window.extend(refill.map(|&index| (index, originals.read_fields(index))));
        let fields = copies.read_fields(copy);
        let count_equal = |other: &[String]| fields.iter().zip(other).filter(|(left, right)| left == right).count();
        // Reversed, because `max_by_key` returns the last of equals and the earliest original is meant.
        let best = (0..window.len()).rev().max_by_key(|&offset| count_equal(&window[offset].1));
        if let Some(offset) = best.filter(|&offset| 2 * count_equal(&window[offset].1) >= fields.len()) {
            pairs.push((window[offset].0, copy));
            window.drain(..=offset);
        }
    }
    pairs
}

impl Run {
    pub(crate) fn has_resent_records(&self) -> bool {
        self.get_resend_index().is_some()
    }

    /// The record whose ledger entry holds this record's outcome: itself, or a copy that was sent later.
    pub fn get_outcome_record(&self, record: RecordId) -> RecordId {
        self.get_resend_index().map_or(record, |index| index.outcomes[record.index()])
    }

    /// Each record of a source that is not a copy, with its outcome.
    pub fn iter_outcomes(&self, source: usize) -> impl Iterator<Item = (RecordId, RecordOutcome)> + Clone {
        let records = self.plan.resolved.sources.get(source).map_or(0..0, |source| source.record_range());
        let index = self.get_resend_index();
        records.map(RecordId::new).filter_map(move |record| match index {
            None => Some((record, self.ledger.get_outcome(record))),
            Some(index) if index.originals[record.index()].is_some() => None,
            Some(index) => Some((record, self.ledger.get_outcome(index.outcomes[record.index()]))),
        })
    }

    /// The records of [`Self::iter_outcomes`] that have one of `kinds`, each with the ledger entry that holds its outcome.
    /// It is much faster than a filter.
    pub fn iter_outcomes_of(
        &self,
        source: usize,
        kinds: OutcomeKinds,
    ) -> impl Iterator<Item = (RecordId, LedgerEntry)> + Clone {
        let is_resent = self.has_resent_records();
        let records = self.plan.resolved.sources[source].record_range();
        let direct = self.ledger.iter_records_of(if is_resent { 0..0 } else { records }, kinds);
        let find_entry = move |(record, _)| {
            let index = self.get_outcome_record(record).index() as u32;
            Some((record, self.ledger.get_entry(self.ledger.iter_records_of(index..index + 1, kinds).next()?)))
        };
        let resent = self.iter_outcomes(source).take(if is_resent { usize::MAX } else { 0 }).filter_map(find_entry);
        direct.map(|record| (record, self.ledger.get_entry(record))).chain(resent)
    }

    /// Returns the first record of `source` with each violation, and how many have it. `None` if records were resent.
    pub(crate) fn group_rejections(&self, source: usize) -> Option<impl Iterator<Item = (RecordId, LedgerEntry, u32)>> {
        self.get_resend_index().is_none().then_some(())?;
        let groups = self.ledger.group_rejections(self.plan.resolved.sources[source].record_range());
        Some(groups.into_iter().map(|(record, count)| (record, self.ledger.get_entry(record), count)))
    }

    /// The rows of copies whose originals, in this source, have a row already.
    pub(super) fn count_duplicated_by_resend(&self, source: usize) -> u32 {
        let Some(index) = self.get_resend_index() else { return 0 };
        let records = self.plan.resolved.sources[source].record_range();
        let count_rows = |(copy, original): (u32, &Option<RecordId>)| {
            let outcome =
                index.outcomes[original.filter(|original| records.contains(&(original.index() as u32)))?.index()];
            let is_duplicate = outcome != RecordId::new(copy) && self.get_row_counts().live_count(outcome) > 0;
            is_duplicate.then(|| self.get_row_counts().live_count(RecordId::new(copy)))
        };
        (0..).zip(&index.originals).filter_map(count_rows).sum()
    }
}
