//! Computes the metrics by which runs are compared, and the cost model behind the estimated time.

use dryload_engine::prepare::ValidationResult;
use dryload_engine::runner::Run;
use dryload_engine::trace::{CostCounters, Load};
use dryload_engine::view::count_all_outcomes;
use dryload_protocol::analysis::Cost;
use dryload_scenario::{Latencies, RunMetrics};

/// Returns the terms of the estimated time, each an operation count and its latency. A bulk load has a fixed startup
/// cost and a small cost for each row.
pub fn compute_costs(run: &Run) -> Vec<Cost> {
    let latency: Latencies = run.plan.scenario.keys.latency;
    let is_bulk = |step_index: usize| run.trace.loads.iter().any(|load| load.step == step_index && load.is_bulk);
    let sum_counter =
        |bulk_filter: Option<bool>, get_counter: fn(&CostCounters) -> u64| {
            let steps =
                run.trace.steps.iter().enumerate().filter(|(step_index, _)| {
                    bulk_filter.is_none_or(|bulk_filter| is_bulk(*step_index) == bulk_filter)
                });
            steps.map(|(_, step_trace)| get_counter(&step_trace.cost)).sum::<u64>() as f64
        };
    let terms = [
        ("Round trips", sum_counter(None, |work| work.round_trip_count), latency.round_trip_ms),
        ("Log writes", sum_counter(Some(false), |work| work.log_write_count), latency.log_write_ms),
        ("Rows sent", sum_counter(Some(false), |work| work.sent_row_count), latency.row_ms),
        ("Rows undone", sum_counter(Some(false), |work| work.undone_row_count), latency.row_ms),
        ("Seconds waited to retry", sum_counter(None, |work| work.waited_ms) / 1000.0, 1000.0),
        ("Bulk jobs started", sum_counter(Some(true), |_| 1), latency.bulk_start_ms),
        ("Rows loaded in bulk", sum_counter(Some(true), |work| work.sent_row_count), latency.bulk_row_ms),
    ];
    terms
        .into_iter()
        .filter(|(_, count, _)| *count > 0.0)
        .map(|(work, count, each_ms)| Cost { work: work.into(), count, unit_ms: each_ms })
        .collect()
}

pub fn compute_metrics(run: &Run) -> RunMetrics {
    let counts = count_all_outcomes(run);
    let iter_steps = || run.trace.steps.iter();
    RunMetrics {
        stored: counts.stored,
        bad: counts.count_invalid(),
        lost: counts.count_missing(),
        not_sent: counts.not_sent,
        extra_copies: run
            .plan
            .resolved
            .iter_ledger_sources()
            .map(|(source, _)| run.get_outcome_counts(source).extra_copies)
            .sum(),
        requests: iter_steps().map(|step| step.request_count).sum(),
        commits: iter_steps().map(|step| step.commit_count).sum(),
        peak_rows_locked: iter_steps().map(|step| step.peak_locked_row_count).max().unwrap_or(0),
        estimated_ms: compute_costs(run).iter().map(|cost| cost.count * cost.unit_ms).sum(),
    }
}

/// Whether `fixed`, a replay of `run` with a fix, is at least as good.
///
/// A corrected record may still be lost to another bad one. That fix is a necessary step, so it counts. So does one that
/// stores fewer rows only because it drops lines that are not records.
pub(crate) fn is_no_worse(run: &Run, fixed: &Run) -> bool {
    let count_failed = |run: &Run| {
        let counts = count_all_outcomes(run);
        counts.bad + counts.lost + counts.not_sent
    };
    let current_metrics = compute_metrics(run);
    let fixed_metrics = compute_metrics(fixed);
    (fixed_metrics.stored >= current_metrics.stored || count_failed(fixed) <= count_failed(run))
        && fixed_metrics.extra_copies <= current_metrics.extra_copies
        && find_line_rejected_by_cleaning(run, fixed).is_none()
}

/// Returns the first line whose record is valid in `run`, and invalid in `fixed`, which cleans its file.
pub(crate) fn find_line_rejected_by_cleaning(run: &Run, fixed: &Run) -> Option<u32> {
    let is_cleaned = |load: &Load| load.prepared.records.source.layout.is_cleaned;
    fixed.trace.loads.iter().filter(|load| is_cleaned(load)).find_map(|cleaned| {
        let name = &fixed.plan.resolved.sources[cleaned.source].name;
        let mut loads = run.trace.loads.iter().filter(|load| load.step == cleaned.step && !is_cleaned(load));
        let original = loads.find(|load| {
            run.plan.resolved.sources[load.source].name == *name && load.definition().name == cleaned.definition().name
        })?;
        let source = &original.prepared.records.source;
        let was_valid = |line: &u32| {
            source.find_record_on_line(*line).is_some_and(|index| {
                source.line_number(index) == *line
                    && original.prepared.validation_result(index) == ValidationResult::Valid
            })
        };
        (0..cleaned.prepared.record_count())
            .filter(|&index| matches!(cleaned.prepared.validation_result(index), ValidationResult::Invalid(_)))
            .map(|index| cleaned.prepared.records.source.line_number(index))
            .find(was_valid)
    })
}
