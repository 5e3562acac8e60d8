//! The records of one load, by request and transaction, and an overview for large loads.

use std::ops::Range;

use dryload_protocol::view::{BatchView, Overview, RecordCell, RequestStatus, TransactionGroup};

use super::charts::split_into_buckets;
use super::{OutcomeCategory, RunView};
use crate::text;
use crate::trace::{
    Attempt, EventKind, Fault, FaultKind, LedgerEntry, Load, LoadId, LoadPosition, PositionRange, RecordOutcome, Reply,
    Selection, TransactionEnd,
};

/// Neighbouring records that share their last submission, with its transaction.
#[derive(Clone)]
struct SentBatch {
    positions: PositionRange,
    requests: (u32, u32),
    events: (u32, u32),
    has_succeeded: bool,
    transaction: u32,
    transaction_end: Option<(TransactionEnd, u32)>,
}

impl RunView<'_> {
    fn get_category(&self, load: &Load, position: LoadPosition) -> OutcomeCategory {
        self.cursor_run.get_record_category(load.get_record_id(position))
    }

    fn get_outcome_entry(&self, load: &Load, position: LoadPosition) -> LedgerEntry {
        self.cursor_run.ledger.get_entry(self.cursor_run.get_outcome_record(load.get_record_id(position)))
    }

    /// Names the step or request that gave a record its outcome, if that outcome contradicts the request in `sent`.
    fn find_deciding_request(&self, load: &Load, position: LoadPosition, sent: Option<&SentBatch>) -> Option<String> {
        let entry = self.get_outcome_entry(load, position);
        let step = self.full_run.trace.find_step(entry.event);
        let is_contradiction = match sent.filter(|sent| sent.events.0 < self.cursor()) {
            _ if entry.outcome == RecordOutcome::Unread || (load.is_bulk && step == load.step) => false,
            None => true,
            Some(_) if load.is_bulk => true,
            Some(sent) => {
                // A table without transactions keeps what the request itself stored.
                let is_retained = !load.definition().is_transactional()
                    && (sent.events.0..=sent.events.1).contains(&entry.event.index());
                entry.outcome.is_stored()
                    && !is_retained
                    && matches!(sent.transaction_end, Some((TransactionEnd::RolledBack, _)))
            }
        };
        is_contradiction.then(|| {
            if step == load.step { self.format_request_name(entry.event) } else { format!("step {}", step + 1) }
        })
    }

    pub fn build_overview(&self, load: usize, offsets: Range<u32>, buckets: u32) -> Option<Overview> {
        let load = self.full_run.trace.loads.get(load)?;
        let offsets = offsets.start.min(load.record_count())..offsets.end.min(load.record_count());
        let start = LoadPosition::new(offsets.start);
        let count = |bucket: Range<u32>| {
            if let Selection::From(_) = load.selection {
                let first = load.get_record_id(start + bucket.start).index() as u32;
                if let Some(counts) = self.cursor_run.count_range_categories(first..first + bucket.len() as u32) {
                    return counts;
                }
            }
            let mut counts = [0; 5];
            bucket.for_each(|offset| counts[self.get_category(load, start + offset) as usize] += 1);
            counts
        };
        Some(Overview {
            buckets: split_into_buckets(offsets.len() as u32, buckets).map(count).collect(),
            positions: offsets,
        })
    }

    pub fn build_record_grid(&self, load_index: usize, window: Range<u32>) -> Vec<TransactionGroup> {
        let Some(load) = self.full_run.trace.loads.get(load_index) else { return Vec::new() };
        let clamp_offset = |offset: u32| LoadPosition::new(offset).min(load.end_position());
        let window = clamp_offset(window.start).up_to(clamp_offset(window.end));
        let mut groups: Vec<TransactionGroup> = Vec::new();
        let mut add_batch = |sent: Option<&SentBatch>, positions: PositionRange| {
            let batch = self.build_batch_view(load, sent, positions, &window);
            let transaction = sent.filter(|_| !load.is_bulk).map(|sent| sent.transaction);
            let ending = sent.and_then(|sent| sent.transaction_end).filter(|(_, event)| *event < self.cursor());
            let progress = match ending {
                _ if transaction.is_none() => RequestStatus::Waiting,
                Some((TransactionEnd::Committed, _)) => RequestStatus::Succeeded,
                Some((TransactionEnd::RolledBack, _)) => RequestStatus::Failed,
                None if batch.status == RequestStatus::Waiting => RequestStatus::Waiting,
                None => RequestStatus::Open,
            };
            match groups.last_mut().filter(|group| group.transaction == transaction) {
                Some(group) => group.batches.push(batch),
                None => groups.push(TransactionGroup { transaction, status: progress, batches: vec![batch] }),
            }
        };
        let mut next = window.start;
        for sent in self.list_sent_batches(LoadId(load_index as u16), &window) {
            if next < sent.positions.start {
                add_batch(None, next.up_to(sent.positions.start));
            }
            add_batch(Some(&sent), sent.positions.clone());
            next = sent.positions.end;
        }
        if next < window.end {
            add_batch(None, next.up_to(window.end));
        }
        groups
    }

    fn build_batch_view(
        &self,
        load: &Load,
        sent: Option<&SentBatch>,
        positions: PositionRange,
        window: &PositionRange,
    ) -> BatchView {
        // The row counts cost a pass over the tables, which a run with extra copies has already made.
        let has_copies = self.cursor_run.get_outcome_counts(load.source).extra_copies > 0;
        let cell = |position: LoadPosition| RecordCell {
            record: load.get_record_id(position).index() as u32,
            number: load.get_record_number(position),
            category: self.get_category(load, position),
            decided_by: self.find_deciding_request(load, position, sent),
            is_altered: self.get_outcome_entry(load, position).outcome == RecordOutcome::Stored { is_altered: true },
            is_duplicated: has_copies && self.cursor_run.get_row_counts().extra_count(load.get_record_id(position)) > 0,
            text: text::truncate_for_display(&load.prepared.read_text(load.get_index(position))),
        };
        let progress = match sent {
            Some(sent) if sent.events.1 < self.cursor() && sent.has_succeeded => RequestStatus::Succeeded,
            Some(sent) if sent.events.1 < self.cursor() => RequestStatus::Failed,
            Some(sent) if sent.events.0 < self.cursor() => RequestStatus::Open,
            _ => RequestStatus::Waiting,
        };
        let first = self.get_outcome_entry(load, positions.start);
        let is_applied_here =
            first.outcome != RecordOutcome::Unread && self.full_run.trace.find_step(first.event) == load.step;
        BatchView {
            is_staged: load.is_bulk && sent.is_none() && is_applied_here,
            requests: sent.map(|sent| sent.requests),
            last_event: sent.map_or(0, |sent| sent.events.1),
            retry_count: sent.map_or(0, |sent| (sent.events.1 - sent.events.0) - (sent.requests.1 - sent.requests.0)),
            faults: self.list_faults(load, &positions),
            status: progress,
            records: (load.get_record_number(positions.start), load.get_record_number(positions.end - 1)),
            cells: positions.start.max(window.start).up_to(positions.end.min(window.end)).map(cell).collect(),
        }
    }

    fn list_faults(&self, load: &Load, positions: &PositionRange) -> Vec<(usize, FaultKind)> {
        let plan = &self.full_run.plan;
        let numbers = load.get_record_number(positions.start)..=load.get_record_number(positions.end - 1);
        let first_source =
            self.full_run.trace.loads.iter().find(|first| first.step == load.step).map(|first| first.source);
        let is_for_load = |fault: &Fault| match &fault.source {
            Some(name) => *name == plan.resolved.sources[load.source].name,
            None => first_source == Some(load.source),
        };
        let faults = plan.scenario.steps[load.step].faults.iter().enumerate();
        faults
            .filter(|(_, fault)| {
                is_for_load(fault) && fault.is_triggered_by_request() && numbers.contains(&fault.record_number())
            })
            .map(|(index, fault)| (index, fault.kind))
            .collect()
    }

    /// In the order of their positions.
    fn list_sent_batches(&self, load: LoadId, window: &PositionRange) -> Vec<SentBatch> {
        let trace = &self.full_run.trace;
        let overlaps_window = |positions: &PositionRange| positions.start < window.end && positions.end > window.start;
        let mut batches = Vec::<SentBatch>::new();
        let mut transaction = 1;
        let mut has_open_batch = false;
        for index in trace.iter_step_events(trace.get_load(load).step) {
            let event = trace.events.get_recorded(index);
            if let EventKind::Request(request) = event.kind
                && request.load == load
            {
                if request.attempt == Attempt::First && request.start >= window.end && !has_open_batch {
                    break;
                }
                if overlaps_window(&request.positions()) {
                    let succeeded = matches!(request.reply, Reply::Done { .. });
                    let requests = (request.number, request.number);
                    let mut sent = SentBatch {
                        positions: request.positions(),
                        requests,
                        events: (index.index(), index.index()),
                        has_succeeded: succeeded,
                        transaction,
                        transaction_end: None,
                    };
                    match request.attempt {
                        Attempt::First => {}
                        Attempt::SubBatch => {
                            remove_positions(&mut batches, &sent.positions);
                            batches.retain(|batch| overlaps_window(&batch.positions));
                        }
                        Attempt::Resent | Attempt::ResubmittedWithoutRecord | Attempt::RetriedOnServer => {
                            let earlier =
                                batches.pop().expect("a resubmission follows a request for the same positions");
                            sent.requests.0 = earlier.requests.0;
                            sent.events.0 = earlier.events.0;
                        }
                    }
                    batches.push(sent);
                    has_open_batch = true;
                }
            }
            if let Some(ending) = event.transaction_end {
                if std::mem::take(&mut has_open_batch) {
                    batches.iter_mut().for_each(|batch| {
                        batch.transaction_end = batch.transaction_end.or(Some((ending, index.index())))
                    });
                }
                transaction += 1;
            }
        }
        batches.sort_by_key(|batch| batch.positions.start);
        batches
    }
}

/// Takes `positions` out of the failed batches, because a later request sends them in a transaction of their own.
fn remove_positions(batches: &mut Vec<SentBatch>, positions: &PositionRange) {
    let split_batch = |batch: SentBatch| {
        let PositionRange { start, end } = batch.positions;
        let remainders = [start.up_to(end.min(positions.start)), start.max(positions.end).up_to(end)];
        remainders
            .into_iter()
            .filter(|remainder| !remainder.is_empty())
            .map(move |positions| SentBatch { positions, ..batch.clone() })
    };
    *batches = std::mem::take(batches).into_iter().flat_map(split_batch).collect();
}
