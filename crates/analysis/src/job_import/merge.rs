//! Carries the user's edits over from a job's previous scenario to the one that was just built.

use std::collections::BTreeMap;

use dryload_engine::loaders::LoaderDescriptor;
use dryload_engine::scenario::convert_step;
use dryload_protocol::job::JobManifest;
use dryload_scenario::credentials::{Scope, redact_code};
use dryload_scenario::list_sources;
use serde_json::Value;

/// The top-level keys that only the user sets.
const USER_KEYS: [&str; 5] = ["notes", "existing", "latency", "bulk_directory_bytes", "expect"];

pub(super) fn hash_text(text: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
}

fn get_script_path(step: &Value) -> Option<&str> {
    step["origin"]["file"].as_str().or(step["script_file"].as_str())
}

/// Pairs each step of `keys` with an id: the position of its script or else its source, and a number for repetitions.
fn list_steps(keys: &Value) -> Vec<(String, Value)> {
    let mut counts = BTreeMap::<String, u32>::new();
    let identify = |step: &Value| {
        let name = match get_script_path(step) {
            Some(path) => format!("{path}:{}", step["origin"]["line"].as_u64().unwrap_or(1)),
            None => step["source"].as_str().or(step["tool"].as_str()).unwrap_or_default().to_owned(),
        };
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        (format!("{name}#{count}"), step.clone())
    };
    keys["step"].as_array().into_iter().flatten().map(identify).collect()
}

/// The hash is stored, so it covers no credential. The hash of a script's file stands for its text, which may be edited.
fn hash_step(step: &Value, manifest: &JobManifest) -> String {
    let file_hash = get_script_path(step).and_then(|path| manifest.find_file(path)?.hash.as_deref());
    let mut text = file_hash.unwrap_or_default().to_owned();
    for (key, value) in step.as_object().into_iter().flatten() {
        match (key.as_str(), value) {
            ("script" | "script_file" | "origin", _) if file_hash.is_some() => {}
            ("variables" | "commands", _) => {}
            (_, Value::String(code)) => text += &redact_code(code, Scope::Known),
            _ => text += &value.to_string(),
        }
    }
    hash_text(&text)
}

/// Gives a data file's new loader the settings that the user has edited for its old one, as far as it has them.
fn carry_over_settings(edited_step: &Value, step: &mut Value, notes: &mut Vec<String>) {
    let is_same_load = step["source"].is_string() && step["table"] == edited_step["table"];
    let Some(loader) = step["tool"].as_str().and_then(LoaderDescriptor::find_by_name).filter(|_| is_same_load) else {
        return;
    };
    let (converted_step, losses) = convert_step(edited_step, loader);
    for (key, value) in converted_step.as_object().into_iter().flatten() {
        step[key] = value.clone();
    }
    notes.extend(losses.into_iter().filter(|loss| !notes.contains(loss)).collect::<Vec<_>>());
}

/// Keeps each step of `previous` that was built the same way as its counterpart in `keys`, the steps that the user added,
/// and the options of each source that still reads the same file.
pub(super) fn merge_edits(
    keys: &mut Value,
    previous: &Value,
    previous_manifest: &JobManifest,
    next: &mut JobManifest,
    notes: &mut Vec<String>,
) {
    let previous_steps = list_steps(previous);
    let mut steps = Vec::new();
    for (id, mut step) in list_steps(keys) {
        let hash = hash_step(&step, next);
        let previous_step = previous_steps.iter().find(|(other, _)| *other == id).map(|(_, step)| step);
        let previous_hash = previous_manifest.step_hashes.get(&id);
        if let Some(previous_step) = previous_step.filter(|_| previous_hash == Some(&hash)) {
            let mut built_step = std::mem::replace(&mut step, previous_step.clone());
            for key in ["variables", "commands"] {
                if !built_step[key].is_null() {
                    step[key] = built_step[key].take();
                }
            }
        } else if let Some(previous_step) = previous_step
            && previous_hash != Some(&hash_step(previous_step, previous_manifest))
        {
            carry_over_settings(previous_step, &mut step, notes);
        }
        next.step_hashes.insert(id, hash);
        steps.push(step);
    }
    let has_same_database = keys["database"] == previous["database"];
    let is_added = |id: &String| has_same_database && !previous_manifest.step_hashes.contains_key(id);
    steps.extend(previous_steps.into_iter().filter(|(id, _)| is_added(id)).map(|(_, step)| step));
    for (name, spec) in list_sources(previous) {
        let built_file = &keys["source"][name]["file"];
        let is_kept = match keys["source"].get(name) {
            Some(_) => built_file.is_string() && (*built_file == spec["file"] || spec["file"].is_null()),
            None => {
                let holds_rows =
                    previous["existing"].as_object().is_some_and(|tables| tables.values().any(|source| source == name));
                holds_rows
                    || steps.iter().any(|step| step["source"] == *name)
                    || (has_same_database
                        && spec["resends"].as_str().is_some_and(|original| !keys["source"][original].is_null()))
            }
        };
        if is_kept {
            keys["source"][name] = spec.clone();
        }
    }
    keys["step"] = steps.into();
    for key in USER_KEYS {
        keys[key] = previous[key].clone();
    }
}
