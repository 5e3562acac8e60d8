//! The fast path through consecutive batches that do not affect each other.
//!
//! With small batches, most of a replay would be the bookkeeping of a million requests. Batches that each succeed leave
//! the same rows as one large batch, so they are written as one range and recorded as one repeated event. So are whole
//! transactions, if they are short. A *unit* is such a transaction, or else a batch.

use super::request::Request;
use super::write::{MAX_RANGE_LENGTH, build_result};
use super::{ErrorPolicy, Interrupt, Server};
use crate::storage::{Rejection, RejectionPolicy};
use crate::trace::{
    self, Attempt, Event, EventId, EventKind, EventSequence, LoadId, LoadPosition, Reply, TransactionEnd,
    TransactionShape,
};

/// A batch that fails here is tried again by [`super::SendBatch`], which for larger batches would cost more than is saved.
const MAX_BATCH_SIZE: u32 = 20;
/// The same for a transaction, in records.
const MAX_TRANSACTION_SIZE: u32 = 128;

/// Sends at most `max_batch_count` full batches from position `start`, up to the first that has an error or a fault.
///
/// The response is how many were sent, with exactly the effect of a [`super::SendBatch`] for each. The load's last batch
/// is never among them.
#[derive(Clone, Copy)]
pub struct SendValidBatches {
    pub load: LoadId,
    pub start: LoadPosition,
    pub batch_size: u32,
    pub max_batch_count: u32,
}

impl Request for SendValidBatches {
    type Response = u32;
    // It may send nothing, so it stops at the cursor by itself.
    const STARTS_EVENT: bool = false;

    #[inline]
    fn run(self, server: &mut Server<'_>) -> Result<u32, Interrupt> {
        Ok(self.in_transactions(None).run(server)?.0)
    }
}

impl SendValidBatches {
    #[inline]
    pub fn in_transactions(self, transactions: Option<TransactionShape>) -> SendIndependentBatches {
        let policy = RejectionPolicy { is_tolerated: ErrorPolicy::STRICT.is_tolerated, is_survivable: None };
        SendIndependentBatches { batches: self, policy, transactions }
    }
}

/// Like [`SendValidBatches`], but it also sends the batches whose only errors `policy` tolerates. Outside a transaction,
/// it sends those with survivable errors too, as a client does that answers each with [`super::ResubmitWithout`].
///
/// The response is how many were sent, and whether any had an error.
#[derive(Clone, Copy)]
pub struct SendIndependentBatches {
    pub batches: SendValidBatches,
    pub policy: RejectionPolicy,
    /// If set, the batches are sent in whole transactions of their own, and none is sent while one is open.
    pub transactions: Option<TransactionShape>,
}

impl SendIndependentBatches {
    /// The number of batches that are sent together or not at all.
    #[inline(always)]
    fn count_batches_per_unit(&self) -> u32 {
        self.transactions.map_or(1, |shape| shape.request_count.into())
    }
}

impl Request for SendIndependentBatches {
    type Response = (u32, bool);
    const STARTS_EVENT: bool = false;

    #[inline]
    fn run(mut self, server: &mut Server<'_>) -> Result<(u32, bool), Interrupt> {
        let SendValidBatches { batch_size, max_batch_count, .. } = self.batches;
        self.policy.is_survivable.take_if(|_| server.is_in_transaction() || self.transactions.is_some());
        if max_batch_count == 0 || !server.can_coalesce(&self) {
            return Ok((0, false));
        }
        let mut has_errors = false;
        while let batch_count @ 1.. = server.count_available_batches(&self) {
            let sent_count = server.send_window(&self, batch_count);
            has_errors |= !server.rejections.is_empty();
            self.batches.start += sent_count * batch_size;
            self.batches.max_batch_count -= sent_count;
            if sent_count < batch_count || self.batches.max_batch_count == 0 {
                break;
            }
        }
        Ok((max_batch_count - self.batches.max_batch_count, has_errors))
    }
}

/// Consecutive batches whose rows have been written.
pub(super) struct WrittenBatches<'a> {
    pub load: LoadId,
    pub start: LoadPosition,
    pub batch_size: u32,
    pub batch_count: u32,
    pub rejections: &'a [Rejection],
    pub transactions: Option<TransactionShape>,
}

impl Server<'_> {
    #[inline(always)]
    fn can_coalesce(&self, request: &SendIndependentBatches) -> bool {
        let SendValidBatches { load, batch_size, .. } = request.batches;
        let is_short = match request.transactions {
            Some(shape) => {
                !self.is_in_transaction() && batch_size <= MAX_TRANSACTION_SIZE / u32::from(shape.request_count)
            }
            None => batch_size <= MAX_BATCH_SIZE || request.policy.is_survivable.is_some(),
        };
        if !is_short || !self.can_insert_range(load) || self.is_in_aborted_transaction() {
            return false;
        }
        let table = self.database.table(self.get_load(load).table);
        let is_autocommit = !self.is_in_transaction() && request.transactions.is_none();
        (is_autocommit || table.definition().is_transactional())
            && (self.is_in_transaction() || table.keeps_rows_at_commit())
    }

    /// Counts the batches of the next window of `request`, which ends before the cursor, the next fault and the load's
    /// last record.
    #[inline(always)]
    fn count_available_batches(&self, request: &SendIndependentBatches) -> u32 {
        let SendValidBatches { load, start, batch_size, max_batch_count } = request.batches;
        let end = (self.get_load(load).end_position() - 1).min(self.faults.get_next_fault_position());
        let record_count = start.up_to(end).record_count().min(MAX_RANGE_LENGTH.max(batch_size));
        let max_events_per_unit = match request.transactions {
            Some(shape) => shape.event_count(),
            None if request.policy.is_survivable.is_some() => batch_size,
            None => 1,
        };
        let count_before = |cursor: u32| (cursor - self.trace.event_count) / max_events_per_unit;
        let unit_count = (record_count / batch_size).min(max_batch_count) / request.count_batches_per_unit();
        unit_count.min(self.options.cursor.map_or(u32::MAX, count_before)) * request.count_batches_per_unit()
    }

    /// Sends up to `max_batch_count` batches, and returns their number.
    #[inline(never)]
    fn send_window(&mut self, request: &SendIndependentBatches, max_batch_count: u32) -> u32 {
        let SendValidBatches { load, start, batch_size, .. } = request.batches;
        let table = self.get_load(load).table;
        let range = self.get_load(load).get_record_range(start.up_to(start + max_batch_count * batch_size));
        let unit_size = batch_size * request.count_batches_per_unit();
        self.database.try_lock_table(table);
        let rejections = &mut std::mem::take(&mut self.rejections);
        let record_count = self.database.insert_range(table, &range, unit_size, request.policy, rejections);
        let batch_count = record_count / batch_size;
        let transactions = request.transactions;
        if batch_count > 0 {
            self.record_coalesced(&WrittenBatches { load, start, batch_size, batch_count, rejections, transactions });
        }
        self.rejections = std::mem::take(rejections);
        if self.is_in_transaction() {
            self.note_pending_range(range.first_record, record_count);
            self.step.peak_locked_row_count =
                self.step.peak_locked_row_count.max(self.connection.transaction.locked_row_count);
        } else {
            self.ledger.store_range(range.first_record, record_count, &self.rejections);
            self.database.commit();
        }
        batch_count
    }

    /// Adds the events and counters of `batches`, and marks their records as pending.
    #[inline(always)]
    fn record_coalesced(&mut self, batches: &WrittenBatches<'_>) {
        let &WrittenBatches { load, start, batch_size, batch_count, rejections, transactions } = batches;
        let record_count = batch_count * batch_size;
        let batches_per_unit = transactions.map_or(1, |shape| shape.request_count.into());
        let unit_size = batch_size * batches_per_unit;
        let unit_count = batch_count / batches_per_unit;
        let gap = transactions.map_or(0, |shape| shape.event_count() - batches_per_unit);
        let first_entries = [self.trace.events.record_results.len(), self.trace.events.failures.len()];
        let (resubmission_count, accepted_batch_count) = if rejections.iter().all(|rejection| rejection.is_tolerated) {
            let first_event =
                EventId::new(self.trace.event_count + u32::from(transactions.is_some_and(|shape| shape.sends_begin)));
            let sequence = EventSequence::new(self.get_load(load).get_record_id(start), first_event, batch_size);
            self.ledger.mark_batches_pending(
                EventSequence { batches_per_group: batches_per_unit, gap, ..sequence },
                record_count,
            );
            if !self.options.skip_events {
                self.trace
                    .events
                    .record_results
                    .extend(rejections.iter().map(|rejection| build_result(start, rejection)));
            }
            (0, batch_count)
        } else {
            self.record_resubmissions(batches)
        };
        let event_count = batch_count + unit_count * gap + resubmission_count;
        let is_autocommit = !self.is_in_transaction() && transactions.is_none();
        if !self.options.skip_events {
            let reply = Reply::Done { first_result: 0, result_count: 0 };
            let first_request = trace::BatchRequest {
                load,
                attempt: Attempt::First,
                number: self.step.request_count + 1,
                start,
                end: start + batch_size,
                reply,
            };
            let first_event = Event {
                kind: EventKind::Request(first_request),
                connection: self.connection.id,
                transaction_end: is_autocommit.then_some(TransactionEnd::Committed),
                locked_row_count: self.connection.transaction.locked_row_count + batch_size,
            };
            self.trace.events.push_repeated(first_event, event_count, transactions, first_entries);
        }
        self.trace.event_count += event_count;
        let load = self.trace.get_load_mut(load);
        load.sent_end = start + record_count;
        if accepted_batch_count > 0 {
            load.accepted_end = start + accepted_batch_count * batch_size;
        }
        let (failing_count, empty_count, min_error_count) = count_failing_units(rejections, unit_size);
        let max_row_count = if failing_count < unit_count { unit_size } else { unit_size - min_error_count };
        // A unit that stores nothing has nothing to commit.
        let commit_count = if self.is_in_transaction() { 0 } else { unit_count - empty_count };
        let savepoint_count = 2 * u32::from(self.connection.uses_statement_savepoints && !is_autocommit) * batch_count;
        self.step.cost.round_trip_count += u64::from(event_count + savepoint_count);
        let step = &mut self.step;
        step.request_count += batch_count + resubmission_count;
        step.commit_count += commit_count;
        step.sent_count += record_count;
        step.accepted_count += record_count - rejections.len() as u32;
        step.peak_locked_row_count = step.peak_locked_row_count.max(max_row_count);
        step.cost.log_write_count += u64::from(commit_count);
        step.cost.sent_row_count += u64::from(record_count);
    }
}

/// Returns the number of units with a rejection, that of those with nothing else, and the fewest that any of them has.
#[inline(always)]
fn count_failing_units(rejections: &[Rejection], unit_size: u32) -> (u32, u32, u32) {
    if unit_size == 1 {
        return (rejections.len() as u32, rejections.len() as u32, 1);
    }
    let mut failing_count = 0;
    let mut empty_count = 0;
    let mut min_error_count = unit_size;
    for errors in rejections.chunk_by(|left, right| left.offset / unit_size == right.offset / unit_size) {
        failing_count += 1;
        empty_count += u32::from(errors.len() as u32 == unit_size);
        min_error_count = min_error_count.min(errors.len() as u32);
    }
    (failing_count, empty_count, min_error_count)
}
