//! Small charts: a message file beside its table, the rows held locked over time, and a tool's own diagram.

use dryload_protocol::view::{LockData, QueueData};

use super::{OutcomeCategory, RunView};
use crate::loaders::{Diagram, StepContext};
use crate::storage::RecordId;
use crate::trace::{EventId, RecordOutcome};

/// Cuts `0..total` into at most this many nearly equal ranges.
pub(super) fn split_into_buckets(total: u32, buckets: u32) -> impl Iterator<Item = std::ops::Range<u32>> {
    let buckets = u64::from(buckets.min(total));
    let get_boundary = move |bucket: u64| (u64::from(total) * bucket / buckets) as u32;
    (0..buckets).map(move |bucket| get_boundary(bucket)..get_boundary(bucket + 1))
}

impl RunView<'_> {
    pub fn build_queue_chart(&self, load: usize, buckets: u32) -> Option<QueueData> {
        let load = self.full_run.trace.loads.get(load)?;
        let count = |indexes: std::ops::Range<u32>| {
            let mut counts = [indexes.len() as u32, 0, 0, 0, 0];
            for record in indexes.map(|index| RecordId::new(load.first_record + index)) {
                let outcome = self.cursor_run.ledger.get_outcome(record);
                let is_consumed = self.cursor_run.ledger.is_consumed(record);
                let bucket_flags = [
                    !is_consumed,
                    outcome.is_stored(),
                    outcome == RecordOutcome::Pending,
                    is_consumed
                        && OutcomeCategory::from(outcome) == OutcomeCategory::Lost
                        && !self.cursor_run.ledger.is_filtered(record),
                ];
                counts[1..].iter_mut().zip(bucket_flags).for_each(|(count, is_true)| *count += u32::from(is_true));
            }
            counts
        };
        let buckets: Vec<[u32; 5]> = split_into_buckets(load.prepared.record_count(), buckets).map(count).collect();
        let [queued, stored, pending, in_neither] =
            [1, 2, 3, 4].map(|category| buckets.iter().map(|counts| counts[category]).sum());
        Some(QueueData {
            buckets,
            queued_count: queued,
            stored_count: stored,
            pending_count: pending,
            lost_count: in_neither,
        })
    }

    /// The diagram of this step, or of the last load step before it, with that step's index.
    pub fn build_diagram(&self, step: usize) -> Option<(usize, Diagram)> {
        let steps = &self.full_run.plan.scenario.steps;
        let step = steps.iter().take(step + 1).rposition(|step| step.descriptor.dialect.is_some())?;
        Some((
            step,
            steps[step].loader.build_diagram(StepContext {
                trace: &self.cursor_run.trace,
                database: &self.cursor_run.database,
                step,
            })?,
        ))
    }

    pub fn build_lock_chart(&self, step: usize, buckets: u32) -> Option<LockData> {
        let totals = self.full_run.trace.steps.get(step)?;
        let start = totals.first_event.index();
        let events = &self.full_run.trace.events;
        let count = self.full_run.trace.iter_step_events(step).len() as u32;
        let find_extremes = |bucket: std::ops::Range<u32>| {
            bucket.map(|index| events.get_recorded(EventId::new(start + index))).fold(
                (0, u32::MAX),
                |(max_count, min_count), event| {
                    (
                        max_count.max(event.locked_row_count),
                        min_count.min(if event.transaction_end.is_some() { 0 } else { event.locked_row_count }),
                    )
                },
            )
        };
        Some(LockData {
            buckets: split_into_buckets(count, buckets).map(find_extremes).collect(),
            peak_row_count: totals.peak_locked_row_count,
            log_write_count: totals.cost.log_write_count,
            progress: (f64::from(self.cursor().saturating_sub(start)) / f64::from(count)).min(1.0),
        })
    }
}
