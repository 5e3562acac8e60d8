//! Derives the failures of batches that the client resubmits without the record that failed them.
//!
//! Outside a transaction, such a batch ends with the same rows as if the record had been rejected by itself. So the rows
//! are written once (`coalesce.rs`), and the failures follow from the list of rejections:
//!
//! ```text
//! batch      1 2 x 4 y     x and y fail it
//! requests   1 2 x         failed, and 2 rows are undone
//!            1 2   4 y     failed, and 3 rows are undone
//!            1 2   4       committed
//! ```

use super::Server;
use super::coalesce::WrittenBatches;
use super::write::build_result;
use crate::storage::Rejection;
use crate::trace::{EventId, EventSequence, Failure, FailureCause, RecordResult, RecordResultKind};

impl Server<'_> {
    /// Adds the results and failures of `batches`, and the work of their resubmissions, and marks their records as
    /// pending. Returns the number of resubmissions, and that of the batches up to the last that was accepted.
    #[inline(never)]
    pub(super) fn record_resubmissions(&mut self, batches: &WrittenBatches<'_>) -> (u32, u32) {
        let &WrittenBatches { load, start, batch_size, batch_count, mut rejections, .. } = batches;
        let first_record = self.get_load(load).get_record_id(start);
        let first_failure = self.trace.events.failures.len();
        let mut resubmission_count = 0;
        // The last consecutive batches that failed with each of their records.
        let mut unaccepted = 0..0;
        while let Some(first) = rejections.first() {
            let batch = first.offset / batch_size;
            let count = rejections.iter().take_while(|rejection| rejection.offset < (batch + 1) * batch_size).count();
            let first_event = self.trace.event_count + batch + resubmission_count;
            let failure_count = self.record_batch_failures(batches, batch, &rejections[..count], first_event);
            rejections = &rejections[count..];
            if failure_count == batch_size {
                unaccepted = if unaccepted.end == batch { unaccepted.start } else { batch }..batch + 1;
            }
            resubmission_count += failure_count.min(batch_size - 1);
        }
        let get_offset = |failure: &Failure| match failure.cause {
            FailureCause::Record { position, .. } => position - start,
            _ => unreachable!("only a record's error leads to a resubmission"),
        };
        let omitted_offsets = self.trace.events.failures[first_failure..].iter().map(get_offset).collect();
        let sequence = EventSequence::new(first_record, self.trace.get_next_event_id(), batch_size);
        self.ledger.mark_batches_pending(EventSequence { omitted_offsets, ..sequence }, batch_count * batch_size);
        (resubmission_count, if unaccepted.end == batch_count { unaccepted.start } else { batch_count })
    }

    /// Does that for the `rejections` of one batch, whose first request has the index `first_event`. Returns the number
    /// of its failures.
    #[inline(always)]
    fn record_batch_failures(
        &mut self,
        batches: &WrittenBatches<'_>,
        batch: u32,
        rejections: &[Rejection],
        first_event: u32,
    ) -> u32 {
        let &WrittenBatches { load, start, batch_size, .. } = batches;
        let events = &mut self.trace.events;
        let first_result = events.record_results.len();
        let mut failure_count = 0;
        for (earlier_count, rejection) in (0..).zip(rejections) {
            let result @ RecordResult { position, .. } = build_result(start, rejection);
            if rejection.is_tolerated {
                events.record_results.push(result);
                continue;
            }
            let offset = rejection.offset - batch * batch_size;
            let statement_number = offset - failure_count + 1;
            let cause = FailureCause::Record { load, position, statement_number, violation: rejection.violation };
            events.failures.push(Failure { cause, event: EventId::new(first_event + failure_count) });
            events.record_results.push(RecordResult { position, kind: RecordResultKind::Omitted });
            failure_count += 1;
            self.step.cost.undone_row_count += u64::from(offset - earlier_count);
            self.step.cost.sent_row_count += u64::from(batch_size - failure_count);
        }
        if failure_count == batch_size || self.options.skip_events {
            events.record_results.truncate(first_result);
        }
        failure_count
    }
}
