//! The points at which a step can be interrupted, and which of them need a replay.

use serde_json::{Value, json};

use super::{Interruption, Recovery, RowDiff};
use dryload_engine::runner::Run;
use dryload_engine::trace::{Attempt, BatchRequest, EventKind, LoadId, LoadPosition, Reply, TransactionEnd};

/// The maximum number of records that one test replays, apart from the points that have an error.
const REPLAY_BUDGET_RECORDS: usize = 200_000_000;
/// The budget of the points that have an error, as a multiple of `REPLAY_BUDGET_RECORDS`.
const ERROR_BUDGET_FACTOR: usize = 10;
/// The fixed cost of a replay, as an equivalent number of records.
const OVERHEAD_RECORDS: usize = 2_000;

/// When a fault fires.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    InFlight,
    /// After the request's reply and any commit that is then due.
    AfterRequest,
    /// After a block of a bulk load's application phase.
    AfterApply,
    /// After the step's last statement and final commit.
    AtEnd,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Point {
    load: LoadId,
    pub timing: Timing,
    /// The number of the record that the fault names, or how many rows a bulk load has applied.
    pub record: u32,
    has_error: bool,
    /// The index of the first point that leaves the same durable state. Only that point needs a result.
    pub representative: u32,
}

impl Point {
    pub fn build_fault(&self, interruption: Interruption, run: &Run) -> Value {
        let mut fault = match self.timing {
            Timing::InFlight => json!({ "kind": interruption.kind(), "at_record": self.record }),
            Timing::AfterRequest => json!({ "kind": "kill", "after_record": self.record }),
            Timing::AfterApply => json!({ "kind": "kill", "after_record": self.record, "phase": "application" }),
            Timing::AtEnd => return json!({ "kind": "kill", "at_end": true }),
        };
        let load = run.trace.get_load(self.load);
        if run.trace.loads.iter().any(|other| other.step == load.step && other.source != load.source) {
            fault["source"] = json!(run.plan.resolved.sources[load.source].name);
        }
        fault
    }
}

/// The first request of a batch, with its resubmissions and all other events up to the next batch.
pub(super) struct Batch {
    load: LoadId,
    pub start: LoadPosition,
    pub end: LoadPosition,
    has_error: bool,
    /// Whether a request that ends with the batch's last record has succeeded.
    pub is_accepted: bool,
    /// Whether a transaction was committed, by a request or by COMMIT.
    pub commits: bool,
    /// Whether the loader has sent COMMIT.
    pub sends_commit: bool,
    /// Whether it changes durable state by other means than a commit.
    has_side_effect: bool,
}

pub(super) fn list_batches(run: &Run, step_index: usize) -> Vec<Batch> {
    let trace = &run.trace;
    let loader = &run.plan.scenario.steps[step_index].loader;
    let has_rerun_behavior = loader.get_rerun_behavior().is_some();
    let mut batches = Vec::<Batch>::new();
    for event in trace.iter_step_events(step_index).map(|index| trace.events.get_recorded(index)) {
        if let EventKind::Request(BatchRequest { attempt: Attempt::First, load, start, end, .. }) = event.kind {
            let opened = trace.get_load(load);
            batches.push(Batch {
                load,
                start,
                end,
                has_error: false,
                is_accepted: false,
                commits: false,
                sends_commit: false,
                // No rollback returns an identity value, so a rerun may exhaust or duplicate them.
                has_side_effect: loader.consumes_source(opened) || opened.is_bulk || !opened.is_whole_row,
            });
        }
        let Some(batch) = batches.last_mut() else { continue };
        if let EventKind::Request(request) = event.kind {
            batch.has_error |= matches!(request.reply, Reply::Failed(_)) || trace.count_rejections(&request) > 0;
            batch.is_accepted |= matches!(request.reply, Reply::Done { .. }) && request.end == batch.end;
        }
        // A loader that guarantees nothing about a rerun may write an error to a table, outside any transaction.
        batch.has_side_effect |= batch.has_error && !has_rerun_behavior;
        batch.commits |= event.transaction_end == Some(TransactionEnd::Committed);
        batch.sends_commit |= matches!(event.kind, EventKind::Commit);
        batch.has_side_effect |= matches!(event.kind, EventKind::Statement(_));
    }
    batches
}

/// Returns one point for each batch. A kill also has one after each batch, and then one after each block that a bulk
/// load applies, or else one at the end of the step.
pub(super) fn list_points(
    run: &Run,
    step_index: usize,
    batches: &[Batch],
    interruption: Interruption,
    recovery: Recovery,
) -> Vec<Point> {
    let trace = &run.trace;
    let mut points = Vec::<Point>::with_capacity(2 * batches.len() + 1);
    let mut add_point = |batch: &Batch, timing: Timing, record: u32, is_same_as_previous: bool| {
        let representative = points
            .last()
            .filter(|_| is_same_as_previous)
            .map_or(points.len() as u32, |previous| previous.representative);
        points.push(Point { load: batch.load, timing, record, has_error: batch.has_error, representative });
    };
    let is_kill = interruption == Interruption::Kill;
    let has_nested_load = trace.loads.iter().any(|load| load.step == step_index && load.is_nested);
    let mut previous_load = None;
    for batch in batches {
        let load = trace.get_load(batch.load);
        // Within one load, nothing durable happens between a kill after one batch and the next request. That does not
        // hold for a nested load, in which a kill waits for the commit of the parent record.
        let follows_same_load = previous_load.replace(batch.load) == Some(batch.load) && !load.is_nested;
        add_point(batch, Timing::InFlight, load.get_record_number(batch.start), is_kill && follows_same_load);
        if is_kill {
            // A resume starts after the last accepted record, which differs for each batch.
            let is_same = !batch.commits && !batch.has_side_effect && recovery != Recovery::Resume && !has_nested_load;
            add_point(batch, Timing::AfterRequest, load.get_record_number(batch.end - 1), is_same);
        }
    }
    let Some(last_batch) = batches.last().filter(|_| is_kill) else { return points };
    let load = trace.get_load(last_batch.load);
    if load.is_bulk {
        let mut applied_count = 0;
        for event in trace.iter_step_events(step_index).map(|index| trace.events.get_recorded(index)) {
            if let EventKind::Applied { record_count } = event.kind {
                applied_count += record_count;
                add_point(last_batch, Timing::AfterApply, applied_count, false);
            }
        }
    } else {
        add_point(last_batch, Timing::AtEnd, 0, false);
    }
    points
}

/// Returns at most `max_count` evenly spaced `items`, including the first and the last.
fn sample_evenly(items: Vec<usize>, max_count: usize) -> Vec<usize> {
    if items.len() <= max_count {
        return items;
    }
    (0..max_count as u64)
        .map(|position| items[(position * (items.len() as u64 - 1) / (max_count as u64 - 1)) as usize])
        .collect()
}

/// Returns a stack of the indexes of the points to replay, among those without a result in `diffs`. The first and last
/// are on top, followed by ever finer subdivisions, so that a partial result covers the whole step.
pub(super) fn select_replay_points(points: &[Point], diffs: &[Option<RowDiff>], record_count: u32) -> Vec<usize> {
    let max_count = (REPLAY_BUDGET_RECORDS / (2 * record_count as usize + OVERHEAD_RECORDS)).max(2);
    let list_classes = |predicate: fn(&Point) -> bool| {
        let representatives = points.iter().filter(|point| predicate(point)).map(|point| point.representative as usize);
        let mut representatives = Vec::from_iter(representatives.filter(|&index| diffs[index].is_none()));
        representatives.dedup();
        representatives
    };
    let mut selected = [
        sample_evenly(list_classes(|_| true), max_count),
        sample_evenly(list_classes(|point| point.has_error), max_count * ERROR_BUDGET_FACTOR),
    ]
    .concat();
    selected.sort_unstable();
    selected.dedup();
    let last_position = selected.len().saturating_sub(1);
    let mut ranked: Vec<(usize, usize)> = selected.into_iter().enumerate().collect();
    ranked.sort_by_key(|(position, _)| if *position == last_position { u32::MAX } else { position.trailing_zeros() });
    ranked.into_iter().map(|(_, point)| point).collect()
}
