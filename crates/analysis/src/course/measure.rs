//! Computes the number that a lesson asks about.

use dryload_engine::runner::Run;
use dryload_scenario::Metric;

use crate::compute_metrics;

/// Returns the value of the measure `name` in `run`. `accepted` and `exit_code` refer to the last step.
pub(super) fn compute_measure(run: &Run, name: &str) -> u32 {
    let last_step = run.trace.steps.last().cloned().unwrap_or_default();
    let is_loaded = |id| run.trace.loads.iter().any(|load| load.table == id);
    match name {
        "rows" => run
            .database
            .committed_tables()
            .filter(|(id, _)| is_loaded(*id))
            .map(|(_, table)| table.committed_row_count())
            .sum(),
        "accepted" => last_step.accepted_count,
        "exit_code" => last_step.exit_code.unwrap_or_default().into(),
        "altered" => {
            run.plan.resolved.iter_ledger_sources().map(|(source, _)| run.get_outcome_counts(source).altered).sum()
        }
        _ => Metric::find_by_name(name).map_or(0, |metric| metric.get_value(&compute_metrics(run)) as u32),
    }
}
