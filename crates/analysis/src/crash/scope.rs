//! Which steps a crash test covers: the load, and any later step that runs it again.

use dryload_engine::loaders::StepOperation;
use dryload_engine::runner::Run;
use dryload_engine::scenario::Step;
use dryload_protocol::analysis::CrashScope;
use dryload_scenario::{Edit, parse_document, path};

use serde_json::Value;

/// Returns the edits that remove the faults of the step at `step_index`, all later steps, and each `until_step` that
/// only affects those.
pub(crate) fn isolate_step(run: &Run, step_index: usize) -> Vec<Edit> {
    let scenario = &run.plan.scenario;
    let step_edits = (step_index + 1..scenario.steps.len()).rev().map(|later| Edit::remove(path!["step", later]));
    let defect_edits = scenario.keys.source.iter().flat_map(|(name, spec)| {
        let repaired_later = spec
            .defects
            .iter()
            .enumerate()
            .filter(|(_, defect)| defect.until_step.is_some_and(|last| last as usize > step_index));
        repaired_later.map(move |(index, _)| Edit::remove(path!["source", name, "defects", index, "until_step"]))
    });
    step_edits
        .chain(defect_edits)
        .chain([Edit::remove(path!["step", step_index, "faults"]), Edit::remove(path!["expect"])])
        .collect()
}

/// Whether both steps load the same source into the same table.
fn is_same_load(first: &Step, second: &Step) -> bool {
    first.operations.iter().filter_map(StepOperation::as_load_spec).any(|target| {
        let mut others = second.operations.iter().filter_map(StepOperation::as_load_spec);
        others.any(|other| other.source == target.source && other.table_name().matches(&target.table_name()))
    })
}

/// The steps after `step_index`, up to the first that loads the same source into the same table, without their faults.
/// Empty if there is no such rerun.
pub(super) fn get_rerun_steps(run: &Run, step_index: usize) -> Vec<Value> {
    let steps = &run.plan.scenario.steps;
    let Some(rerun) = (step_index + 1..steps.len()).find(|&later| is_same_load(&steps[step_index], &steps[later]))
    else {
        return Vec::new();
    };
    let keys = parse_document(&run.plan.scenario.text).unwrap_or_default();
    (step_index + 1..=rerun).map(|later| remove_faults(&keys["step"][later])).collect()
}

fn remove_faults(step: &Value) -> Value {
    let entries = step.as_object().into_iter().flatten().filter(|(key, _)| *key != "faults");
    entries.map(|(key, value)| (key.clone(), value.clone())).collect()
}

/// `None` if there is no such step.
pub fn find_crash_scope(run: &Run, step_index: usize) -> Option<CrashScope> {
    let steps = &run.plan.scenario.steps;
    let open_step = steps.get(step_index)?;
    let load_step =
        steps[..step_index].iter().position(|earlier| is_same_load(earlier, open_step)).unwrap_or(step_index);
    let rerun_steps = get_rerun_steps(run, load_step);
    let load = remove_faults(&parse_document(&run.plan.scenario.text).ok()?["step"][load_step]);
    // `skip_records` is right for one point of failure only.
    let is_general = rerun_steps.last().is_some_and(|rerun| rerun["skip_records"].is_null());
    Some(CrashScope {
        load_step,
        has_rerun: !rerun_steps.is_empty(),
        prefers_own_rerun: is_general && rerun_steps != [load],
    })
}
