//! Makes dropped scripts the scenario's steps.

use serde_json::{Value, json};

use super::{DroppedFile, get_steps, has_built_in_setup, hash_text};
use crate::job::build_inline_steps;
use crate::scenario::{
    Conversion, GRAMMAR, apply_edits, list_step_imports, redact_for_storage, remove_source, replace_data,
};
use crate::sql::is_same_name;
use crate::{Edit, Result, path, text};

/// A script's step, with the hash of the script as it was dropped. The hash is empty if the script was typed.
struct ScriptStep {
    step: Value,
    hash: String,
    imports: Vec<String>,
}

impl ScriptStep {
    fn new(step: Value, hash: String) -> Self {
        Self { imports: list_step_imports(&step), step, hash }
    }

    /// Whether it is a valid script that only runs SQL, such as the CREATE TABLE that another script needs.
    fn is_preparation(&self) -> bool {
        self.imports.is_empty()
            && !self.step["script"].as_str().unwrap_or_default().to_ascii_uppercase().contains(".IMPORT")
    }
}

/// Replaces the steps with the scripts in `files`. `held_files` are the data files that were dropped before.
pub(super) fn import_scripts(keys: &Value, files: &[&DroppedFile], held_files: &[String]) -> Result<Conversion> {
    let mut conversion = Conversion::default();
    let mut old_scripts = Vec::new();
    for (index, step) in get_steps(keys).iter().enumerate().filter(|(_, step)| step["script"].is_string()) {
        let hash = keys["imported"]["scripts"][index].as_str().unwrap_or_default();
        old_scripts.push(ScriptStep::new(step.clone(), hash.to_owned()));
    }
    let other_step_count = get_steps(keys).len() - old_scripts.len();
    let mut scripts = Vec::new();
    let mut changed_names = Vec::new();
    let variables = serde_json::from_value(keys["variables"].clone()).unwrap_or_default();
    let mut unchecked = Vec::new();
    for file in files {
        let inline = build_inline_steps(&file.name, &file.text, &variables)?;
        conversion.notes.extend(inline.notes);
        unchecked.extend(inline.unchecked);
        for step in inline.steps {
            let hash = hash_step(&step);
            let Some(index) = old_scripts.iter().position(|old| old.hash == hash) else {
                changed_names.push(format!("`{}`", file.name));
                scripts.push(ScriptStep::new(step, hash));
                continue;
            };
            if hash_step(&old_scripts[index].step) != hash {
                conversion
                    .notes
                    .push(format!("`{}` has not changed, so the edits to its script were kept.", file.name));
            }
            scripts.push(old_scripts.remove(index));
        }
    }
    if changed_names.is_empty() {
        return Ok(conversion);
    }
    // A script that loads replaces only those that load, and one that prepares only those that prepare.
    let has_new_peer = |old: &mut ScriptStep| scripts.iter().any(|new| new.is_preparation() == old.is_preparation());
    let replaced_count = old_scripts.extract_if(.., has_new_peer).count();
    scripts.append(&mut old_scripts);
    scripts.sort_by_key(|script| !script.is_preparation());
    changed_names.dedup();
    let has_own_data = keys["source"].as_object().into_iter().flatten().any(|(_, spec)| !spec["file"].is_null());
    if replaced_count > 0 || (other_step_count > 0 && has_own_data) {
        conversion.notes.push(format!(
            "{} replaced {}, including any edits and faults.",
            text::join_list(changed_names, "and"),
            text::format_count((replaced_count + other_step_count) as u64, "step")
        ));
    }
    conversion.edits.extend([
        Edit::set(path!["step"], Value::from_iter(scripts.iter().map(|script| script.step.clone()))),
        Edit::set(path!["imported", "scripts"], Value::from_iter(scripts.iter().map(|script| script.hash.clone()))),
    ]);
    // A wrapper's items stay for as long as one of its steps does.
    let has_step = |item: &&Value| {
        files.iter().all(|file| item["file"] != file.name)
            && scripts.iter().any(|script| script.step["origin"]["file"] == item["file"])
    };
    let kept_items = keys["unchecked"].as_array().into_iter().flatten().filter(has_step).cloned();
    let items = Vec::from_iter(kept_items.chain(unchecked));
    conversion.edits.push(Edit::set(path!["unchecked"], (!items.is_empty()).then_some(items)));
    conversion.edits.extend(["title", "notes", "database"].map(|key| Edit::remove(path![key])));
    let imports = Vec::from_iter(scripts.into_iter().flat_map(|script| script.imports));
    conversion.extend(update_sources(keys, &imports, held_files));
    Ok(conversion)
}

/// Keeps the user's sources that are imported or hold existing rows, and adds one for each held file that is imported.
fn update_sources(keys: &Value, imports: &[String], held_files: &[String]) -> Conversion {
    let mut conversion = Conversion::default();
    // An example's tables could pass for the script's own.
    let is_built_in = has_built_in_setup(keys);
    if is_built_in {
        conversion.edits.extend([Edit::remove(path!["setup"]), Edit::remove(path!["existing"])]);
    }
    let mut unfilled_imports = Vec::from_iter(imports);
    for (name, spec) in keys["source"].as_object().into_iter().flatten() {
        let file = spec["file"].as_str();
        let is_source_of = |import: &String| {
            is_same_name(import, name) || file.is_some_and(|file| is_same_name(import, text::get_file_name(file)))
        };
        let is_own = !is_built_in || file.is_some();
        let holds_rows = keys["existing"].as_object().into_iter().flatten().any(|(_, source)| source == name);
        if (is_own && imports.iter().any(is_source_of)) || (holds_rows && !is_built_in) {
            unfilled_imports.retain(|import| !is_source_of(import));
            continue;
        }
        conversion.edits.extend(remove_source(keys, name, None));
        if file.is_some() || (is_own && super::data::has_own_text(spec)) {
            conversion.notes.push(format!("The source `{name}` was removed, since no script imports it."));
        }
    }
    for import in unfilled_imports {
        if let Some(file) = held_files.iter().find(|file| is_same_name(text::get_file_name(file), import)) {
            conversion.edits.extend(replace_data(import, "file", file.as_str().into()));
        }
    }
    conversion
}

/// The hash is stored and shared, so it is taken without the credentials.
fn hash_step(step: &Value) -> String {
    let script = step["script"].as_str().unwrap_or_default().replace("\r\n", "\n");
    let edit = Edit::set(path!["step"], json!([{ "tool": "bteq", "script": script }]));
    hash_text(&redact_for_storage(GRAMMAR, &apply_edits("", &[edit]).unwrap_or_default()))
}
