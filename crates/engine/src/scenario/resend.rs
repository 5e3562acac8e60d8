//! Loads a file of exported records as a next step.

use dryload_scenario::{get_data_name, reads_file};
use serde_json::{Value, json};

use super::{list_imported_files, parse_document};
use crate::loaders::build_resend_script;
use crate::sql::is_same_name;

use crate::{Edit, path};

/// What an export puts between the stem and the extension of its source's file name.
const EXPORT_TAGS: [&str; 2] = [".missing", ".rejects"];
/// The keys of a step that picked or disturbed the first load's records, or that would undo that load.
const FIRST_LOAD_KEYS: [&str; 6] = ["faults", "only", "skip_records", "restart", "override_log", "pre_sql"];
/// The keys of a source that the export has already applied.
const APPLIED_SOURCE_KEYS: [&str; 5] = ["text", "generate", "defects", "overwrites", "edits"];

fn iter_source_names(keys: &Value) -> impl Iterator<Item = &String> {
    keys["source"].as_object().into_iter().flatten().map(|(name, _)| name)
}

/// The edits that add a source for `file` and a step that loads only it, if `file` is named as an export of one of the
/// scenario's sources and no source reads it yet.
pub fn build_resend_edits(text: &str, file: &str) -> Option<Vec<Edit>> {
    let keys = parse_document(text).ok().filter(|keys| !reads_file(keys, file))?;
    let stem = &file[..EXPORT_TAGS.iter().filter_map(|tag| file.rfind(tag)).max()?];
    // A script's import needs no `[source]` table.
    let mut sources = iter_source_names(&keys).cloned().chain(list_imported_files(&keys));
    let original = sources.find(|source| {
        let name = get_data_name(&keys, source);
        is_same_name(name.rsplit_once('.').map_or(name, |(stem, _)| stem), stem)
    })?;
    let source = build_source_name(&keys, file);
    let mut spec = keys["source"].get(&original).cloned().unwrap_or_else(|| json!({}));
    APPLIED_SOURCE_KEYS.into_iter().for_each(|key| spec[key] = Value::Null);
    spec["file"] = file.into();
    spec["resends"] = original.as_str().into();
    let steps = keys["step"].as_array()?;
    let import_names = [original.clone(), get_data_name(&keys, &original).to_owned()];
    let step = steps.iter().rev().find_map(|step| match step["script"].as_str() {
        Some(_) if step["tool"] != "bteq" => None,
        Some(script) => {
            let mut resend_step =
                json!({ "tool": "bteq", "script": build_resend_script(script, &import_names, &source)? });
            if let Some(charset) = step.get("charset") {
                resend_step["charset"] = charset.clone();
            }
            Some(resend_step)
        }
        None => build_resend_step(step, &original, &source),
    });
    // A `script_file` cannot be read here. Its import is left for the user to add, and the source is still kept.
    let step = step.map(|step| Edit::set(path!["step", steps.len()], step));
    Some([Edit::set(path!["source", &source], spec)].into_iter().chain(step).collect())
}

/// An unused name for the source of `file`, which a script can import without quotes.
fn build_source_name(keys: &Value, file: &str) -> String {
    let mut name = file.replace(|character: char| !character.is_alphanumeric() && !".-".contains(character), "_");
    while iter_source_names(keys).any(|existing| is_same_name(existing, &name)) {
        name.push('_');
    }
    name
}

/// A step with the settings of `step` that loads `source` in place of `original`, if `step` loads `original`.
fn build_resend_step(step: &Value, original: &str, source: &str) -> Option<Value> {
    let mut step = step.clone();
    FIRST_LOAD_KEYS.into_iter().for_each(|key| step[key] = Value::Null);
    if step["group"].is_array() {
        step["group"] = json!([{ "project": [build_resend_project(&step["group"], original, source)?] }]);
        step["simulation"] = Value::Null;
        return Some(step);
    }
    if step["detail"]["source"] == original {
        step["table"] = step["detail"]["table"].take();
    } else if step["source"] != original {
        return None;
    }
    // Details are exported from their own source, so a parent does not bring them along again.
    step["detail"] = Value::Null;
    step["source"] = source.into();
    Some(step)
}

/// The ETL project that loads `original`, reduced to that one component without its SQL.
fn build_resend_project(groups: &Value, original: &str, source: &str) -> Option<Value> {
    let mut projects = groups.as_array()?.iter().filter_map(|group| group["project"].as_array()).flatten();
    projects.find_map(|project| {
        let mut component =
            project["components"].as_array()?.iter().find(|component| component["source"] == original)?.clone();
        component.as_object_mut()?.retain(|key, _| !key.ends_with("_sql"));
        component["source"] = source.into();
        let mut project = project.clone();
        project["components"] = json!([component]);
        Some(project)
    })
}
