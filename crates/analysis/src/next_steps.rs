//! The steps that an operator might run after the last one. A step is offered or recommended only after a replay.

use dryload_engine::loaders::{LOADERS, NextStep, RecoveryAction, StepContext};
use dryload_engine::runner::{Engine, Run, ScenarioDocument};
use dryload_engine::scenario::convert_step;
use dryload_engine::trace::Operation;
use dryload_engine::view::count_all_outcomes;
use dryload_protocol::analysis::RecoveryOffer;
use dryload_scenario::text::{format_count, format_thousands};
use dryload_scenario::{Edit, Fix, RunMetrics, parse_document, path};

use crate::compute_metrics;
use serde_json::{Value, json};

/// Returns the fixes that append one step, without those whose scenario fails to run.
pub fn list_next_steps(engine: &mut Engine, run: &Run) -> Vec<Fix> {
    let Ok(document) = ScenarioDocument::parse(&run.plan.scenario.text) else { return Vec::new() };
    let mut candidates = list_candidate_steps(run);
    candidates.retain(|fix| document.with_edits(&fix.edits).run(engine).is_ok());
    candidates
}

fn list_candidate_steps(run: &Run) -> Vec<Fix> {
    let scenario = &run.plan.scenario;
    let keys = parse_document(&scenario.text).unwrap_or_default();
    let next_index = scenario.steps.len();
    let build_fix =
        |label: &str, step: Value| Fix { label: label.into(), edits: vec![Edit::set(path!["step", next_index], step)] };
    let load = run.trace.loads.last().and_then(|last| run.trace.loads.iter().find(|load| load.step == last.step));
    let sql = load.map_or_default(|load| format!("DELETE FROM {};\n", load.definition().name.to_sql()));
    let sql_fix = build_fix("Run an operator's SQL", json!({ "tool": "sql", "sql": sql }));
    let Some(load) = load else { return vec![sql_fix] };
    let loader = scenario.steps[load.step].descriptor;
    let counts = run.get_outcome_counts(load.source);
    let rerun_with = |changes: Value| build_rerun_step(&keys, load.step, &changes);
    let consumes_source = scenario.steps[load.step].loader.consumes_source(load);
    let capabilities = loader.capabilities;
    let mut candidates = vec![build_fix("Run it again, unchanged", rerun_with(json!({})))];
    if capabilities.can_resume && !consumes_source && (1..load.record_count()).contains(&load.accepted_end.offset()) {
        let last_number = load.get_record_number(load.accepted_end - 1);
        candidates.push(build_fix(
            &format!("Resume after record {}", format_thousands(last_number)),
            rerun_with(json!({ "skip_records": last_number })),
        ));
    }
    if capabilities.can_select_records && !consumes_source && counts.stored < counts.records {
        let missing = rerun_with(json!({ "only": "missing", "skip_records": null }));
        candidates.push(build_fix("Load only the missing records", missing.clone()));
        let source = &run.plan.resolved.sources[load.source].name;
        let permanent_defects = scenario.keys.source[source]
            .defects
            .iter()
            .enumerate()
            .filter(|(_, defect)| defect.until_step.is_none() && !defect.kind.changes_file());
        let repair_edits: Vec<Edit> = permanent_defects
            .map(|(index, _)| Edit::set(path!["source", source, "defects", index, "until_step"], next_index))
            .collect();
        if !repair_edits.is_empty() {
            let Fix { label, edits } = build_fix("Mend the defects and load the missing records", missing);
            candidates.push(Fix { label, edits: [edits, repair_edits].concat() });
        }
    }
    if capabilities.can_change_operation
        && load.operation == Operation::Insert
        && load.definition().find_unique_key().is_some()
    {
        candidates.push(build_fix("Run it again as an upsert", rerun_with(json!({ "operation": "upsert" }))));
    }
    for other in LOADERS.iter().filter(|other| {
        other.has_form() && other.dialect == loader.dialect && other.name != loader.name && capabilities.has_single_load
    }) {
        candidates
            .push(build_fix(&format!("Load it with {}", other.label), convert_step(&rerun_with(json!({})), other).0));
    }
    candidates.push(sql_fix);
    candidates
}

/// Returns the step at `step_index` without its faults, and with the keys of `changes` set.
fn build_rerun_step(keys: &Value, step_index: usize, changes: &Value) -> Value {
    let mut step = keys["step"][step_index].clone();
    step["faults"] = Value::Null;
    changes.as_object().into_iter().flatten().for_each(|(key, value)| step[key] = value.clone());
    step
}

/// Returns the recovery actions that the loader of the last load step supports.
///
/// An action that reruns the job is replayed, and its result is stated. Of those that finish the job, the one that
/// leaves the fewest records lost or duplicated is recommended.
pub fn list_recovery_offers(engine: &mut Engine, run: &Run) -> Vec<RecoveryOffer> {
    let scenario = &run.plan.scenario;
    let Some(step) = scenario.steps.iter().rposition(|step| step.descriptor.dialect.is_some()) else {
        return Vec::new();
    };
    let keys = parse_document(&scenario.text).unwrap_or_default();
    let build_edit = |(added, index): (NextStep, usize)| match added {
        NextStep::Sql(sql) => Edit::set(path!["step", index], json!({ "tool": "sql", "sql": sql })),
        NextStep::Rerun(changes) => Edit::set(path!["step", index], build_rerun_step(&keys, step, &changes)),
    };
    let document = ScenarioDocument { root: keys.clone() };
    let current = compute_metrics(run);
    let mut offers = Vec::new();
    let mut recommended = None;
    let mut min_affected_count = current.count_lost_and_duplicated();
    for RecoveryAction { label, mut effect, next_steps: adds } in scenario.steps[step]
        .loader
        .list_recovery_actions(StepContext { trace: &run.trace, database: &run.database, step })
    {
        let runs_job = adds.iter().any(|added| matches!(added, NextStep::Rerun(_)));
        let edits: Vec<Edit> = adds.into_iter().zip(scenario.steps.len()..).map(build_edit).collect();
        if runs_job {
            let Ok(replayed) = document.with_edits(&edits).run(engine) else { continue };
            let metrics = compute_metrics(&replayed);
            let exit_code = replayed.trace.steps.last().and_then(|last| last.exit_code).unwrap_or_default();
            effect = format!("{effect} {}", describe_result(&replayed, &metrics, exit_code));
            if exit_code == 0
                && metrics.improves_on(&current)
                && metrics.count_lost_and_duplicated() < min_affected_count
            {
                recommended = Some(offers.len());
                min_affected_count = metrics.count_lost_and_duplicated();
            }
        }
        offers.push(RecoveryOffer { fix: Fix { label, edits }, effect, is_recommended: false });
    }
    if let Some(index) = recommended {
        offers[index].is_recommended = true;
    }
    offers
}

fn describe_result(run: &Run, metrics: &RunMetrics, exit_code: u8) -> String {
    let outcome = if exit_code == 0 { "finishes".to_owned() } else { format!("fails with exit code {exit_code}") };
    let copies = match metrics.extra_copies {
        0 => String::new(),
        copy_count => format!(", {}", format_count(copy_count, "extra copy")),
    };
    format!("Here it {outcome}: {}{copies}.", count_all_outcomes(run).format_counts_with_altered())
}
