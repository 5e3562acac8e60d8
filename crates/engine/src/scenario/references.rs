//! Updates the keys that refer by name to a table when an edit renames it.

use std::collections::BTreeSet;

use dryload_scenario::{list_item_paths, list_projects};
use serde_json::Value;

use super::{list_declared_tables, parse_document};
use crate::sql::TableName;
use crate::{Edit, path};

/// The tables that `setup` creates. `None` if it does not parse or creates one twice, as happens while a name is typed.
pub fn list_table_names(keys: &Value) -> Option<Vec<String>> {
    let names: Vec<String> = list_declared_tables(keys).into_iter().map(|(name, _)| name).collect();
    let distinct_names: BTreeSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
    (!names.is_empty() && distinct_names.len() == names.len()).then_some(names)
}

/// The edits that follow the rename of one table, given the result of [`list_table_names`] before it.
pub fn update_table_references(previous_names: &[String], text: &str) -> Vec<Edit> {
    let keys = parse_document(text).unwrap_or_default();
    let names = list_table_names(&keys).filter(|names| names.len() == previous_names.len()).unwrap_or_default();
    let renames: Vec<_> = previous_names.iter().zip(&names).filter(|(previous, name)| previous != name).collect();
    let [(previous_name, name)] = renames[..] else { return Vec::new() };
    let parse_name = |name: &String| TableName::from_setting(name);
    let other_tables: Vec<TableName> = names.iter().filter(|other| *other != name).map(parse_name).collect();
    let is_renamed = |reference: &str| {
        let reference = TableName::from_setting(reference);
        reference.matches(&parse_name(previous_name))
            && !other_tables.iter().any(|other| other.matches_exactly(&reference))
    };
    let mut owner_paths = Vec::new();
    for step_path in list_item_paths(&keys, path!["step"]) {
        for (project_path, _) in list_projects(&keys, &step_path) {
            owner_paths.extend(list_item_paths(&keys, project_path.child("components")));
        }
        owner_paths.push(step_path);
    }
    let list_entries = |key: &str| keys[key].as_object().into_iter().flatten();
    owner_paths.extend(list_entries("source").map(|(source, _)| path!["source", source, "generate"]));
    let mut edits: Vec<Edit> = owner_paths
        .into_iter()
        .map(|owner_path| owner_path.child("table"))
        .filter(|path| path.find_in(&keys).and_then(Value::as_str).is_some_and(is_renamed))
        .map(|path| Edit::set(path, name.as_str()))
        .collect();
    for (table, source) in list_entries("existing").filter(|(table, _)| is_renamed(table)) {
        edits.push(Edit::remove(path!["existing", table]));
        edits.push(Edit::set(path!["existing", name], source.clone()));
    }
    edits
}
