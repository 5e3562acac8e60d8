//! Prepares a scenario for sharing. By default, the result contains none of the user's records.

use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::{GRAMMAR, check_syntax};
use dryload_engine::source::SourceSpec;
use dryload_protocol::analysis::{Redaction, SharedData, SharedScenario};
use dryload_protocol::job::JobManifest;
use dryload_scenario::{Edit, Result, ScenarioError, apply_edits, examples, parse_document, path, redact_for_storage};
use serde_json::json;

use super::script_sharing::{build_masking_edits, list_private_code, partition_code_edits, run_with_masked_scripts};
use super::synthetic_data::generate_synthetic_data;

fn is_redacted(redaction: Redaction, spec: &SourceSpec) -> bool {
    let is_user_data = |text: &String| !examples::ALL.iter().any(|example| example.file_text.contains(text.as_str()));
    spec.file.is_some() || (redaction != Redaction::Files && spec.text.as_ref().is_some_and(is_user_data))
}

pub fn redact_scenario(engine: &Engine, run: &Run, redaction: Redaction) -> Result<SharedScenario> {
    let (public_edits, private_edits) = match redaction {
        Redaction::Nothing => (list_code_edits(run), Vec::new()),
        _ => partition_code_edits(run, list_code_edits(run)),
    };
    let text = apply_edits(&run.plan.scenario.text, &[run.get_detected_format_edits(), public_edits].concat())?;
    if private_edits.is_empty() && list_private_code(&text, redaction).is_empty() {
        return redact_sources(engine, run, &text, redaction);
    }
    for keeps_data_inline in [false, true] {
        let masked = run_with_masked_scripts(engine, run, &text, &private_edits, redaction, keeps_data_inline);
        let Some((engine, masked_run)) = masked else { continue };
        let has_new_files = masked_run
            .plan
            .scenario
            .keys
            .source
            .iter()
            .any(|(name, spec)| spec.file.is_some() && !run.plan.scenario.keys.source.contains_key(name));
        match redact_sources(&engine, &masked_run, &masked_run.plan.scenario.text, redaction)? {
            // The user has no file for inline data, so it cannot be named.
            SharedScenario { data: SharedData::Named, .. } if has_new_files => {}
            shared @ SharedScenario { data: SharedData::Named, .. } => return Ok(shared),
            shared => return Ok(SharedScenario { data: SharedData::Synthetic, ..shared }),
        }
    }
    let text = apply_edits(&text, &build_masking_edits(&text, redaction))?;
    build_shared_scenario(&text, SharedData::Named, build_file_name_edits(&text, redaction)?)
}

/// The edits that inline the scripts of `run`. In a job, each keeps the name of its file.
fn list_code_edits(run: &Run) -> Vec<Edit> {
    let scenario = &run.plan.scenario;
    let is_job = scenario.keys.imported.as_ref().is_some_and(|imported| imported["job"].is_object());
    let files = scenario.steps.iter().enumerate().filter(|(_, step)| is_job && step.script_from_file.is_some());
    let origins = files
        .map(|(index, step)| Edit::set(path!["step", index, "origin"], json!({ "file": step.script_file, "line": 1 })));
    run.build_inline_code_edits().into_iter().chain(origins).collect()
}

/// `text` is the scenario of `run`, and has no records in its code.
fn redact_sources(engine: &Engine, run: &Run, text: &str, redaction: Redaction) -> Result<SharedScenario> {
    let (data, edits) = match redaction {
        _ if !run.plan.scenario.keys.source.values().any(|spec| is_redacted(redaction, spec)) => {
            let has_script_records =
                redaction == Redaction::Nothing && !list_private_code(text, Redaction::FilesAndText).is_empty();
            (if has_script_records { SharedData::Included } else { SharedData::None }, Vec::new())
        }
        Redaction::Nothing => (SharedData::Included, run.build_inline_file_edits(text)?),
        _ => match generate_synthetic_data(engine, run, &|spec| is_redacted(redaction, spec)) {
            Some(edits) => (SharedData::Synthetic, edits),
            None if let Some(equivalent) = replace_resend_by_filter(engine, run) => {
                let edits = [equivalent.get_detected_format_edits(), list_code_edits(&equivalent)].concat();
                return redact_sources(
                    engine,
                    &equivalent,
                    &apply_edits(&equivalent.plan.scenario.text, &edits)?,
                    redaction,
                );
            }
            None => (SharedData::Named, build_file_name_edits(text, redaction)?),
        },
    };
    build_shared_scenario(text, data, edits)
}

/// The same run without its last resent file, whose step selects those records from their own source by `only`.
///
/// Synthetic data for a file of copies would have to repeat each original. `None` if no filter gives the same report.
fn replace_resend_by_filter(engine: &Engine, run: &Run) -> Option<Run> {
    let scenario = &run.plan.scenario;
    let (load, name, original) = run.trace.loads.iter().rev().find_map(|load| {
        let name = &run.plan.resolved.sources[load.source].name;
        Some((load, name, scenario.keys.source[name].resends.as_ref()?))
    })?;
    let mut expected = run.build_report(false);
    expected.sources.remove(name);
    ["lost", "rejected"].into_iter().find_map(|filter| {
        let edits = [
            Edit::remove(path!["source", name]),
            Edit::set(path!["step", load.step, "source"], original.as_str()),
            Edit::set(path!["step", load.step, "only"], filter),
        ];
        let equivalent = engine.fork().run(&apply_edits(&scenario.text, &edits).ok()?).ok()?;
        (equivalent.build_report(false) == expected).then_some(equivalent)
    })
}

/// Replaces inline records with a file name, and masks those in scripts. This is the fallback if the scenario does not run.
pub fn replace_records_with_file_names(text: &str, redaction: Redaction) -> Result<SharedScenario> {
    match [build_masking_edits(text, redaction), build_file_name_edits(text, redaction)?].concat() {
        edits if edits.is_empty() => build_shared_scenario(text, SharedData::None, edits),
        _ if redaction == Redaction::Nothing => build_shared_scenario(text, SharedData::Included, Vec::new()),
        edits => build_shared_scenario(text, SharedData::Named, edits),
    }
}

fn build_file_name_edits(text: &str, redaction: Redaction) -> Result<Vec<Edit>> {
    let keys = parse_document(text)?;
    let is_private = |spec: &serde_json::Value| {
        serde_json::from_value(spec.clone()).ok().is_none_or(|spec| is_redacted(redaction, &spec))
    };
    let private_sources = keys["source"].as_object().into_iter().flatten().filter(|(_, spec)| is_private(spec));
    let file_edits = private_sources.flat_map(|(name, spec)| {
        let build_path = |key: &str| path!["source", name, key];
        let file = spec["file"].as_str().map_or_else(|| format!("{name}.csv"), str::to_owned);
        [
            Edit::remove(build_path("text")),
            Edit::remove(build_path("edits")),
            Edit::remove(build_path("overwrites")),
            Edit::set(build_path("file"), file),
        ]
    });
    Ok(file_edits.collect())
}

fn build_shared_scenario(text: &str, data: SharedData, mut edits: Vec<Edit>) -> Result<SharedScenario> {
    // Expectations can quote rows and log lines.
    edits.extend(matches!(data, SharedData::Synthetic | SharedData::Named).then(|| Edit::remove(path!["expect"])));
    // The names of a job's unused files and the hashes of its scripts are not part of the scenario.
    if let Some(JobManifest { proposed_sources, .. }) = JobManifest::from_keys(&parse_document(text)?) {
        edits.push(Edit::set(path!["imported"], json!({ "job": { "proposed_sources": proposed_sources } })));
    }
    let text = apply_edits(text, &edits)?;
    Ok(SharedScenario { text: redact_for_link(&text)?, data })
}

/// Refuses a scenario that does not parse, since its credentials cannot be told from the rest of it.
fn redact_for_link(text: &str) -> Result<String> {
    check_syntax(text).map_err(|error| {
        ScenarioError::new(format!(
            "Text that does not parse could hide a credential, so it is not shared. Correct this error first: {error}"
        ))
    })?;
    Ok(redact_for_storage(GRAMMAR, text))
}

/// Returns the scenario `shared` with the steps of `pinned`. `None` if `pinned` and `current` differ in their sources,
/// setup or existing rows, or if its scripts have records, since those could be data that `shared` omits.
pub fn redact_pinned_scenario(pinned: &str, current: &str, shared: &str) -> Option<String> {
    list_private_code(pinned, Redaction::FilesAndText).is_empty().then_some(())?;
    let mut pinned = parse_document(pinned).ok()?;
    let mut current = parse_document(current).ok()?;
    let steps = pinned["step"].take();
    current["step"].take();
    (pinned["source"] == current["source"]
        && pinned["setup"] == current["setup"]
        && pinned["existing"] == current["existing"])
        .then(|| redact_for_link(&apply_edits(shared, &[Edit::set(path!["step"], steps)]).ok()?).ok())?
}
