//! Suggests a fix for a run that loses or duplicates records. A fix is suggested only after a replay confirms its
//! effect.

use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::count_all_outcomes;
use dryload_protocol::analysis::Advice;
use dryload_scenario::text::{format_count, format_thousands};
use dryload_scenario::{Edit, Fix, apply_edits, path};

use crate::compute_metrics;
use crate::data_quality::list_format_errors;

use super::fault_baseline::FaultBaseline;

/// Returns the first fix that leaves no record lost or duplicated, or else the one that leaves the fewest.
///
/// A step gets none while a format of values explains its errors. Getting past them would leave out good records, and
/// may store the others misread.
pub fn suggest_fix(engine: &mut Engine, run: &Run) -> Option<Advice> {
    let scenario = &run.plan.scenario;
    let current = compute_metrics(run);
    let faults = FaultBaseline::from_run(run);
    let mut best_advice = None;
    let mut min_affected_count = current.count_lost_and_duplicated();
    let candidates = scenario.steps.iter().enumerate().rev().flat_map(|(index, step)| {
        let can_select_records = index > 0 && step.descriptor.capabilities.can_select_records;
        let only_missing = Fix {
            label: "Send only the missing records".into(),
            edits: vec![Edit::set(path!["only"], "missing"), Edit::remove(path!["skip_records"])],
        };
        step.loader
            .suggest_fixes()
            .into_iter()
            .chain(can_select_records.then_some(only_missing))
            .map(move |fix| (index, fix))
    });
    for (index, Fix { label, edits }) in candidates {
        if min_affected_count == 0 {
            break;
        }
        let edits: Vec<Edit> =
            edits.into_iter().map(|edit| Edit { path: path!["step", index].join(&edit.path), ..edit }).collect();
        let Ok(replayed) = apply_edits(&scenario.text, &edits).and_then(|text| engine.run_without_events(&text)) else {
            continue;
        };
        let metrics = compute_metrics(&replayed);
        let affected_count = metrics.count_lost_and_duplicated();
        if affected_count >= min_affected_count || !metrics.improves_on(&current) || faults.is_moved_in(&replayed) {
            continue;
        }
        if run.trace.loads.iter().any(|load| load.step == index && !list_format_errors(run, load).is_empty()) {
            continue;
        }
        // A lost record can turn out to be a duplicate, so only records that end up stored count as saved.
        let gain = match metrics.stored - current.stored {
            0 => format!("avoids {}", format_count(current.extra_copies - metrics.extra_copies, "extra row")),
            saved_count => format!("saves {}", format_count(saved_count, "record")),
        };
        let gain = match count_all_outcomes(&replayed).altered.saturating_sub(count_all_outcomes(run).altered) {
            0 => gain,
            altered_count => format!("{gain}, {} altered", format_thousands(altered_count)),
        };
        let gain = if replayed.list_unchecked().is_empty() { gain } else { gain + ", unchecked parts aside" };
        let label = if scenario.steps.len() > 1 { format!("{label} in step {}", index + 1) } else { label };
        best_advice = Some(Advice { fix: Fix { label, edits }, gain });
        min_affected_count = affected_count;
    }
    best_advice
}
