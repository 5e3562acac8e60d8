//! The events of consecutive batches of one size, which are derived when they are read.
//!
//! Only the first request is stored, as it would be without an error. The others follow from it, from the records that
//! were rejected, and from the failures after which a batch was resubmitted (`session/resubmission.rs`).

use std::ops::Range;

use super::search_hint::SearchHint;
use super::{
    Attempt, BatchRequest, Event, EventId, EventKind, Events, FailureCause, FailureId, RecordResult, Reply,
    TransactionEnd,
};

#[derive(Debug)]
pub(super) struct RepeatedEvent {
    pub first: EventId,
    pub event_count: u32,
    pub stored_index: u32,
    /// Of the run's record results.
    pub results: Range<u32>,
    /// Of the run's failures. It is empty unless each request commits by itself.
    pub failures: Range<u32>,
    pub transactions: Option<TransactionShape>,
}

/// The events of each of consecutive transactions: perhaps a BEGIN, then its requests, and a COMMIT.
#[derive(Debug, Clone, Copy)]
pub struct TransactionShape {
    pub request_count: u8,
    pub sends_begin: bool,
}

impl TransactionShape {
    #[inline]
    pub(crate) fn event_count(self) -> u32 {
        u32::from(self.sends_begin) + u32::from(self.request_count) + 1
    }
}

/// The stored event, and the results of all its batches.
struct Batches<'a> {
    first: Event,
    request: BatchRequest,
    results: &'a [RecordResult],
    first_result: u32,
    hint: &'a SearchHint,
}

impl Batches<'_> {
    #[inline(always)]
    fn batch_size(&self) -> u32 {
        self.request.end - self.request.start
    }

    /// Counts the results among the first `record_count` records.
    fn count_results(&self, record_count: u32) -> u32 {
        self.hint.partition_point(self.results, |result| result.position < self.request.start + record_count) as u32
    }

    /// Returns a request for `batch` that has the reply of the stored one, and is `request_offset` requests after it.
    #[inline(always)]
    fn build_bare_request(&self, batch: u32, request_offset: u32, attempt: Attempt) -> BatchRequest {
        let start = self.request.start + batch * self.batch_size();
        BatchRequest {
            number: self.request.number + request_offset,
            attempt,
            start,
            end: start + self.batch_size(),
            ..self.request
        }
    }

    /// Returns the request of `batch` that succeeds, and the rows that are then locked.
    /// Its transaction began with `first_batch`, or else before all batches.
    #[inline(always)]
    fn build_request(
        &self,
        first_batch: u32,
        batch: u32,
        request_offset: u32,
        attempt: Attempt,
    ) -> (BatchRequest, u32) {
        let size = self.batch_size();
        let earlier_count = self.count_results(batch * size);
        let total_count = self.count_results((batch + 1) * size);
        let committed_count = match first_batch {
            _ if first_batch == batch => earlier_count,
            0 => 0,
            _ => self.count_results(first_batch * size),
        };
        let reply = match total_count - earlier_count {
            0 => self.request.reply,
            result_count => Reply::Done { first_result: self.first_result + earlier_count, result_count },
        };
        let locked_row_count =
            self.first.locked_row_count + (batch - first_batch) * size - (total_count - committed_count);
        (BatchRequest { reply, ..self.build_bare_request(batch, request_offset, attempt) }, locked_row_count)
    }

    #[inline(always)]
    fn build_event(&self, (request, locked_row_count): (BatchRequest, u32)) -> Event {
        Event { kind: EventKind::Request(request), locked_row_count, ..self.first }
    }

    fn derive_in_transactions(&self, offset: u32, shape: TransactionShape) -> Event {
        let first_batch = offset / shape.event_count() * u32::from(shape.request_count);
        let Some(index) = (offset % shape.event_count()).checked_sub(shape.sends_begin.into()) else {
            return Event { kind: EventKind::Begin, locked_row_count: 0, ..self.first };
        };
        let is_commit = index == u32::from(shape.request_count);
        let batch = first_batch + index - u32::from(is_commit);
        let event = self.build_event(self.build_request(first_batch, batch, batch, Attempt::First));
        if is_commit {
            Event { kind: EventKind::Commit, transaction_end: Some(TransactionEnd::Committed), ..event }
        } else {
            event
        }
    }

    /// `failure` is the last up to the event at `offset`, and `distance` events before that.
    fn derive_after_failure(&self, offset: u32, (id, failure): (FailureId, FailureCause), distance: u32) -> Event {
        let FailureCause::Record { position, statement_number, .. } = failure else {
            unreachable!("only a record's error leads to a resubmission")
        };
        let size = self.batch_size();
        let record_offset = position - self.request.start;
        let failed_batch = record_offset / size;
        let omitted_count = record_offset % size + 1 - statement_number;
        let select_attempt =
            |is_resubmitted| if is_resubmitted { Attempt::ResubmittedWithoutRecord } else { Attempt::First };
        if distance > 0 {
            // A batch whose every record fails it has no request that succeeds.
            let batch = failed_batch + distance - u32::from(omitted_count + 1 < size);
            return self.build_event(self.build_request(batch, batch, offset, select_attempt(batch == failed_batch)));
        }
        // A batch whose every record fails it has no results, and then only omitted records precede this one.
        let earlier_count = self.count_results(failed_batch * size);
        let unwritten_count = omitted_count.max(self.count_results(record_offset) - earlier_count);
        let request = self.build_bare_request(failed_batch, offset, select_attempt(omitted_count > 0));
        let event = self.build_event((
            BatchRequest { reply: Reply::Failed(id), ..request },
            record_offset % size - unwritten_count,
        ));
        Event { transaction_end: Some(TransactionEnd::RolledBack), ..event }
    }
}

impl RepeatedEvent {
    /// Returns the event at `offset`. `first` is the stored event.
    #[inline]
    pub fn derive_event(&self, first: Event, offset: u32, events: &Events) -> Event {
        let EventKind::Request(request) = first.kind else { unreachable!("only requests are repeated") };
        let results = &events.record_results[self.results.start as usize..self.results.end as usize];
        let batches = Batches { first, request, results, first_result: self.results.start, hint: &events.result_hint };
        if let Some(shape) = self.transactions {
            return batches.derive_in_transactions(offset, shape);
        }
        let event_index = self.first.index() + offset;
        let failures = &events.failures[self.failures.start as usize..self.failures.end as usize];
        let failure_count =
            events.failure_hint.partition_point(failures, |failure| failure.event.index() <= event_index);
        if let Some(index) = failure_count.checked_sub(1) {
            let failure = (FailureId(self.failures.start + index as u32), failures[index].cause);
            return batches.derive_after_failure(offset, failure, event_index - failures[index].event.index());
        }
        let first_batch = if first.transaction_end.is_some() { offset } else { 0 };
        batches.build_event(batches.build_request(first_batch, offset, offset, Attempt::First))
    }
}
