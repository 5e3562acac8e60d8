//! Converts a step to another tool, keeping all that the new one can use and reporting the rest.
//!
//! The user's SQL is never rewritten here: one grammar reads every dialect, so the result depends only on the text and
//! on the final tool, and not on the order in which they were chosen.

use serde_json::{Map, Value, json};

use super::{Conversion, examples, find_setup, parse_document};
use crate::dialect::{Dialect, detect_dialect, generic, translate};
use crate::loaders::LoaderDescriptor;
use crate::settings::{Setting, SettingType};
use crate::trace::Fault;
use crate::{Edit, Segment, path, text};

fn get_step_dialect(step: &Value) -> Option<Dialect> {
    LoaderDescriptor::find_by_name(step["tool"].as_str()?)?.dialect
}

/// The database that a scenario's keys name, or that its first load implies.
pub fn get_dialect(keys: &Value) -> Option<Dialect> {
    serde_json::from_value(keys["database"].clone())
        .ok()
        .or_else(|| keys["step"].as_array()?.iter().find_map(get_step_dialect))
}

/// Gives the step at `step_index` the loader `descriptor`, along with every step whose tool cannot reach `descriptor`'s database.
pub fn convert_loader(text: &str, step_index: usize, descriptor: &LoaderDescriptor) -> Conversion {
    let keys = parse_document(text).unwrap_or_default();
    let steps = get_items(&keys["step"]);
    let old_dialect = get_dialect(&keys).unwrap_or_default();
    let new_dialect = descriptor.dialect.unwrap_or(old_dialect);
    let mut conversion = Conversion::default();
    if descriptor.dialect.is_some() {
        conversion.edits.push(Edit::remove(path!["database"]));
    }
    // An example's title and notes describe the old tool.
    let has_example_title = examples::ALL.iter().any(|example| {
        keys["title"].as_str().is_some_and(|title| example.file_text.contains(&format!("title = \"{title}\"")))
    });
    if has_example_title {
        conversion.edits.extend([Edit::remove(path!["title"]), Edit::remove(path!["notes"])]);
    }
    if let Some(setup) = keys["setup"].as_str().filter(|_| !old_dialect.shares_syntax_with(new_dialect)) {
        conversion.extend(convert_setup(setup, new_dialect));
    }
    for (index, old_step) in steps.iter().enumerate() {
        if index != step_index && get_step_dialect(old_step).is_none_or(|dialect| dialect == new_dialect) {
            continue;
        }
        let (new_step, losses) = convert_step(old_step, descriptor);
        conversion.edits.push(Edit::set(path!["step", index], new_step));
        if index != step_index {
            conversion.notes.push(format!("Step {} changed too, since all steps share one database.", index + 1));
        }
        if steps.len() > 1 && !losses.is_empty() {
            conversion.notes.push(format!("In step {}:", index + 1));
        }
        conversion.notes.extend(losses);
    }
    conversion
}

/// Translates an example's `setup`, always from its original text so that no loss accumulates.
fn convert_setup(setup: &str, dialect: Dialect) -> Conversion {
    let Some(example) = find_setup(setup) else {
        let mut note = format!("Your SQL is unchanged, and is now read by the rules of {}.", dialect.label());
        if translate_setup(setup, dialect).is_some() {
            note += " It has another database's syntax, which can be rewritten under Table.";
        }
        return Conversion { edits: Vec::new(), notes: vec![note] };
    };
    let (sql, notes) = translate(&example.sql, example.dialect, dialect).unwrap_or((example.sql.clone(), Vec::new()));
    Conversion { edits: vec![Edit::set(path!["setup"], sql)], notes }
}

/// Translates `setup` on the user's request. `None` unless its syntax is specific to another database than `dialect`.
pub fn translate_setup(setup: &str, dialect: Dialect) -> Option<Conversion> {
    let (sql, notes) = translate(setup, detect_dialect(setup)?, dialect)?;
    (sql != setup).then(|| Conversion { edits: vec![Edit::set(path!["setup"], sql)], notes })
}

/// The step for another tool, and a sentence for each thing that was not carried over.
pub fn convert_step(old_step: &Value, descriptor: &LoaderDescriptor) -> (Value, Vec<String>) {
    let mut step = old_step.as_object().cloned().unwrap_or_default();
    step.retain(|key, value| key != "tool" && !value.is_null());
    let mut losses = Vec::new();
    let component_settings = find_nested_settings(descriptor.settings(), &["group", "project", "components"]);
    match (component_settings, step.contains_key("group")) {
        (Some(settings), false) => wrap_in_job(&mut step, settings),
        (None, true) => extract_first_component(&mut step, descriptor, &mut losses),
        _ => {}
    }
    let faults = step.shift_remove("faults").unwrap_or_default();
    remove_unsupported_settings(&mut step, descriptor, &mut losses);
    let faults =
        Vec::from_iter(get_items(&faults).iter().filter_map(|fault| convert_fault(fault, descriptor, &mut losses)));
    if !faults.is_empty() {
        step.insert("faults".into(), faults.into());
    }
    step.shift_insert(0, "tool".into(), descriptor.name.into());
    losses.dedup();
    (step.into(), losses)
}

fn get_items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The settings of the tables in the nested lists that `keys` lead to.
fn find_nested_settings<'a>(settings: &'a [Setting], keys: &[&str]) -> Option<&'a [Setting]> {
    keys.iter().try_fold(settings, |settings, key| {
        let SettingType::List { item_type, .. } = &settings.iter().find(|setting| setting.key == *key)?.kind else {
            return None;
        };
        if let SettingType::Table(nested) = &**item_type { Some(nested.as_slice()) } else { None }
    })
}

/// Moves the keys that an ETL component takes into a job of one component.
fn wrap_in_job(step: &mut Map<String, Value>, component_settings: &[Setting]) {
    let take_entry = |setting: &Setting| step.shift_remove_entry(&setting.key);
    let component = Map::from_iter(component_settings.iter().filter_map(take_entry));
    step.insert("group".into(), json!([{ "project": [{ "name": "load", "components": [component] }] }]));
}

/// Replaces an ETL job with the keys of its first component that loads a table, and of that one's project and group.
fn extract_first_component(step: &mut Map<String, Value>, descriptor: &LoaderDescriptor, losses: &mut Vec<String>) {
    let groups = step.shift_remove("group").unwrap_or_default();
    let mut components = Vec::new();
    for group in get_items(&groups) {
        for project in get_items(&group["project"]) {
            components.extend(get_items(&project["components"]).iter().map(|component| [group, project, component]));
        }
    }
    let first_source = components.first().map_or(&Value::Null, |[.., component]| &component["source"]);
    if components.is_empty() {
        return;
    }
    let retained =
        components.remove(components.iter().position(|[.., component]| !component["table"].is_null()).unwrap_or(0));
    for (key, value) in retained.iter().filter_map(|level| level.as_object()).flatten() {
        if !["project", "components", "name"].contains(&key.as_str()) {
            step.insert(key.clone(), value.clone());
        }
    }
    if !components.is_empty() {
        let describe = |[.., component]: &[&Value; 3]| {
            let target = component["table"].as_str().or(component["text_file"].as_str()).unwrap_or_default();
            format!("`{}` to `{target}`", component["source"].as_str().unwrap_or_default())
        };
        losses.push(format!(
            "{} runs one load, so these components were removed with their settings and SQL: {}.",
            descriptor.label,
            text::join_list(components.iter().map(describe), "and")
        ));
    }
    let Some(Value::Array(faults)) = step.get_mut("faults") else { return };
    faults.retain(|fault| {
        let source = fault.get("source").unwrap_or(first_source);
        let is_retained = *source == retained[2]["source"];
        if !is_retained {
            let fault_kind = fault["kind"].as_str().unwrap_or_default();
            losses.push(format!("The `{fault_kind}` fault on `{}` was removed.", source.as_str().unwrap_or_default()));
        }
        is_retained
    });
}

fn remove_unsupported_settings(step: &mut Map<String, Value>, descriptor: &LoaderDescriptor, losses: &mut Vec<String>) {
    let describe_value = |key: &str, value: &Value| format!("{} does not take `{key} = {value}`.", descriptor.label);
    let mut unknown_keys = Vec::new();
    step.retain(|key, value| match descriptor.settings().iter().find(|setting| setting.key == *key) {
        Some(setting) if setting.kind.check(value).is_ok() => true,
        Some(_) => {
            losses.push(describe_value(key, value));
            false
        }
        None => {
            unknown_keys.push(format!("`{key}`"));
            false
        }
    });
    if !unknown_keys.is_empty() {
        losses.push(format!("{} has no {}.", descriptor.label, text::join_list(unknown_keys, "or")));
    }
    // A value can pass its key's schema and still be refused by the tool.
    let dialect = descriptor.dialect.unwrap_or(generic::DEFINITION.dialect());
    while let Err(error) =
        descriptor.parse_step(step.clone().into()).and_then(|(loader, _)| loader.plan_operations(dialect))
        && let [Segment::Key(key)] = &error.path.0[..]
        && error.embedded_position.is_none()
        && key != "group"
        && let Some(value) = step.shift_remove(key)
    {
        losses.push(describe_value(key, &value));
    }
}

/// The fault without the keys that `descriptor` lacks, or `None` if it cannot happen to that tool at all.
fn convert_fault(fault: &Value, descriptor: &LoaderDescriptor, losses: &mut Vec<String>) -> Option<Value> {
    let fault_kind = fault["kind"].as_str().unwrap_or_default();
    let mut converted = fault.clone();
    while let Err(error) = Fault::read(&converted, descriptor.name, descriptor.faults, descriptor.fault_keys) {
        match &error.path.0[..] {
            [Segment::Key(key)] if key == "kind" => {
                losses.push(format!("{} has no `{fault_kind}` fault.", descriptor.label));
                return None;
            }
            [Segment::Key(key)] if let Some(value) = converted.as_object_mut()?.shift_remove(key) => {
                losses.push(format!("The `{fault_kind}` fault stays, without `{key} = {value}`."));
            }
            // The fault was already invalid, and the run reports why.
            _ => break,
        }
    }
    Some(converted)
}
