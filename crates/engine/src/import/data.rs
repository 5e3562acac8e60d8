//! Decides what a data file is for, from its name and what the scenario lacks.

use dryload_protocol::import::Purpose;
use dryload_scenario::{find_requested_name, list_sources};
use serde_json::{Value, json};

use super::{ImportContext, get_steps};
use crate::scenario::{
    Conversion, add_existing_rows, build_resend_edits, describe_replaced_data, examples, list_declared_tables,
    list_imported_files, list_loads, replace_data,
};
use crate::sql::{TableName, is_same_name};

use crate::{Edit, KeyPath, course, path};

/// The edits that put `file` to use, and the name under which the scenario then reads it.
pub(super) fn import_data(text: &str, keys: &Value, file: &str, context: &ImportContext) -> (Conversion, String) {
    let requested_name = find_requested_name(keys, file);
    let conversion = match (&context.purpose, requested_name) {
        (Purpose::RowsOf(table), _) => {
            let name = requested_name.unwrap_or(file);
            return (set_existing_rows(keys, table, name), name.to_owned());
        }
        (_, Some(name)) => return (Conversion::default(), name.to_owned()),
        (Purpose::Source(source), None) => {
            let is_waiting = keys["source"][source].is_null() || find_waiting_source(keys, context) == Some(source);
            if is_waiting { fill_source(keys, source, file) } else { replace_source(keys, source, file) }
        }
        (Purpose::Any | Purpose::NewJob | Purpose::OpenJob, None) => match build_resend_edits(text, file) {
            Some(edits) => edits.into(),
            None => choose_source(keys, file, context),
        },
    };
    (conversion, file.to_owned())
}

/// Sets `clean` in each source that reads `file`, since no loader reads a workbook as it is.
pub(super) fn enable_cleaning(keys: &Value, file: &str) -> Conversion {
    let sources = list_sources(keys).filter(|(_, spec)| spec["file"] == file);
    Vec::from_iter(sources.map(|(name, _)| Edit::set(path!["source", name, "clean"], true))).into()
}

pub(super) fn get_stem(file: &str) -> &str {
    file.split('.').next().unwrap_or(file)
}

/// Whether a source has typed records other than those of an example or a lesson.
pub(super) fn has_own_text(spec: &Value) -> bool {
    let mut built_in_files =
        examples::ALL.iter().map(|example| example.file_text).chain(course::BUILT_IN.iter().map(|(_, lesson)| *lesson));
    spec["text"].as_str().is_some_and(|text| !built_in_files.any(|file| file.contains(text)))
}

fn find_waiting_source<'a>(keys: &'a Value, context: &ImportContext) -> Option<&'a String> {
    let missing_file = context.missing_file.as_deref()?;
    list_sources(keys).find(|(_, spec)| spec["file"] == missing_file).map(|(name, _)| name)
}

/// Tries the import, the source and the table of the file's name, then a source that lacks a file, then the open step's.
fn choose_source(keys: &Value, file: &str, context: &ImportContext) -> Conversion {
    let imports = list_imported_files(keys);
    if let Some(import) = imports.iter().find(|import| is_same_name(import, file)) {
        return fill_source(keys, import, file);
    }
    if let Some((name, _)) = list_sources(keys).find(|(name, _)| is_same_name(name, get_stem(file))) {
        return replace_source(keys, name, file);
    }
    if let Some(conversion) = load_into_named_table(keys, file, context.step_index) {
        return conversion;
    }
    let is_unfilled =
        |import: &&String| keys["source"][import].is_null() && find_requested_name(keys, import).is_none();
    if let Some(source) = find_waiting_source(keys, context).or_else(|| imports.iter().find(is_unfilled)) {
        return fill_source(keys, source, file);
    }
    let open_source = find_open_load(keys, context.step_index).and_then(|(_, load)| load["source"].as_str());
    let other_source = || imports.first().or(list_sources(keys).next().map(|(name, _)| name)).map(String::as_str);
    replace_source(keys, open_source.or_else(other_source).unwrap_or("data"), file)
}

/// For a source that was waiting for its file, and may say how to read it.
fn fill_source(keys: &Value, source: &str, file: &str) -> Conversion {
    if !keys["source"][source]["file"].is_null() {
        return vec![Edit::set(path!["source", source, "file"], file)].into();
    }
    let mut conversion = replace_records(keys, source, file);
    if keys["title"].is_null() {
        conversion.edits.push(Edit::set(path!["title"], file));
    }
    conversion
}

/// Also replaces the title and the notes, which were about other data.
fn replace_source(keys: &Value, source: &str, file: &str) -> Conversion {
    let mut conversion = replace_records(keys, source, file);
    conversion.edits.extend([Edit::set(path!["title"], file), Edit::remove(path!["notes"])]);
    conversion
}

fn replace_records(keys: &Value, source: &str, file: &str) -> Conversion {
    Conversion { edits: replace_data(source, "file", file.into()), notes: describe_own_loss(keys, source, file) }
}

fn set_existing_rows(keys: &Value, table: &str, file: &str) -> Conversion {
    let source = keys["existing"][table].as_str().unwrap_or_default();
    if keys["source"][source]["file"] == file {
        return Conversion::default();
    }
    Conversion { edits: add_existing_rows(table, file), notes: describe_own_loss(keys, source, file) }
}

/// Says what `file` replaces in `source`, if that is the user's own data.
fn describe_own_loss(keys: &Value, source: &str, file: &str) -> Vec<String> {
    let spec = &keys["source"][source];
    let loss = describe_replaced_data(source, spec).filter(|_| !spec["file"].is_null() || has_own_text(spec));
    Vec::from_iter(loss.map(|loss| format!("`{file}` replaced other data. {loss}")))
}

/// A file named after a table holds a parent's existing rows, or else is loaded into that table.
fn load_into_named_table(keys: &Value, file: &str, step_index: usize) -> Option<Conversion> {
    let stem = get_stem(file);
    let is_same_table =
        |left: &str, right: &str| TableName::from_setting(left).matches(&TableName::from_setting(right));
    let (table, is_parent) = list_declared_tables(keys).into_iter().find(|(table, _)| is_same_table(table, stem))?;
    let loads_table =
        |(_, load): &(_, &Value)| load["table"].as_str().is_some_and(|existing| is_same_table(existing, &table));
    if let Some((_, load)) = list_loads(keys).into_iter().find(loads_table) {
        return Some(replace_source(keys, load["source"].as_str()?, file));
    }
    if is_parent {
        return Some(set_existing_rows(keys, &table, file));
    }
    let (load_path, load) = find_open_load(keys, step_index)?;
    let source = load["source"].as_str()?;
    if keys["source"][source]["file"].is_null() {
        let mut conversion = replace_source(keys, source, file);
        conversion.edits.push(Edit::set(load_path.child("table"), table));
        return Some(conversion);
    }
    let mut step = keys["step"][step_index].clone();
    let new_load = json!({ "source": stem, "table": table });
    if step["group"].is_null() {
        step.as_object_mut()?.extend(new_load.as_object()?.clone());
    } else {
        step["group"] = json!([{ "project": [{ "name": "load", "components": [new_load] }] }]);
        step["simulation"] = Value::Null;
    }
    Some(append_step(keys, step, stem, json!({ "file": file })).into())
}

fn find_open_load(keys: &Value, step_index: usize) -> Option<(KeyPath, &Value)> {
    list_loads(keys).into_iter().find(|(path, _)| path.starts_with(&path!["step", step_index]))
}

fn append_step(keys: &Value, mut step: Value, source: &str, spec: Value) -> Vec<Edit> {
    ["faults", "only", "skip_records"].into_iter().for_each(|key| step[key] = Value::Null);
    vec![Edit::set(path!["source", source], spec), Edit::set(path!["step", get_steps(keys).len()], step)]
}
