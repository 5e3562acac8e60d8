//! Changes that need several edits to keep a scenario consistent.

use dryload_scenario::{Conversion, describe_replaced_data, list_loads, remove_source, replace_data};
use serde_json::{Value, json};

use super::parse_document;
use crate::dialect::Dialect;
use crate::loaders::LoaderDescriptor;
use crate::sql::{self, Alteration, ConstraintKind, StatementKind, TableName};
use crate::{Edit, KeyPath, path, text};

/// Replaces the records of the source `name` with 100 that are generated for `table`.
pub fn convert_source_to_generated(keys: &Value, name: &str, table: &str) -> Conversion {
    let spec = &keys["source"][name];
    let is_same_source = |import: &String| {
        sql::is_same_name(import, name)
            || spec["file"].as_str().is_some_and(|file| sql::is_same_name(import, text::get_file_name(file)))
    };
    let import = list_imported_files(keys).into_iter().find(is_same_source);
    let generate = json!({ "table": table, "records": 100, "as_imported": import.is_some().then_some(true) });
    // Without its `file`, a script finds a source only by its name.
    let new_name = import.as_deref().filter(|import| !sql::is_same_name(import, name)).unwrap_or(name);
    let mut edits = if new_name == name { Vec::new() } else { remove_source(keys, name, Some(new_name)) };
    edits.extend(replace_data(new_name, "generate", generate));
    edits.push(Edit::remove(path!["notes"]));
    Conversion { edits, notes: Vec::from_iter(describe_replaced_data(name, spec)) }
}

fn parse_statements(sql: &Value) -> impl DoubleEndedIterator<Item = StatementKind> + use<> {
    sql::parse(sql.as_str().unwrap_or_default(), Dialect::default().default_mode())
        .unwrap_or_default()
        .into_iter()
        .map(|statement| statement.kind)
}

fn list_created_tables(sql: &Value) -> impl DoubleEndedIterator<Item = TableName> + use<> {
    parse_statements(sql)
        .filter_map(|action| if let StatementKind::CreateTable(table) = action { Some(table.name) } else { None })
}

/// The tables that `setup` creates, whether or not the scenario runs, each with whether a foreign key refers to it.
pub fn list_declared_tables(keys: &Value) -> Vec<(String, bool)> {
    let setup = &keys["setup"];
    let constraints = parse_statements(setup).flat_map(|action| match action {
        StatementKind::CreateTable(table) => table.constraints,
        StatementKind::AlterTable { changes, .. } => changes
            .into_iter()
            .flat_map(|change| match change {
                Alteration::AddConstraint(added) => vec![added],
                Alteration::AddColumn { constraints, .. } => constraints,
                _ => Vec::new(),
            })
            .collect(),
        _ => Vec::new(),
    });
    let parents: Vec<TableName> = constraints
        .filter_map(
            |constraint| if let ConstraintKind::ForeignKey(key) = constraint.kind { Some(key.parent) } else { None },
        )
        .collect();
    list_created_tables(setup)
        .map(|table| (table.to_string(), parents.iter().any(|parent| parent.matches(&table))))
        .collect()
}

/// The files that the scenario's scripts import, whether or not the scenario runs.
pub fn list_imported_files(keys: &Value) -> Vec<String> {
    keys["step"].as_array().into_iter().flatten().flat_map(list_step_imports).collect()
}

/// The files that a step's script imports. Empty for a step without a valid script.
pub fn list_step_imports(step: &Value) -> Vec<String> {
    let read_parts = || {
        let script = step["script"].as_str()?;
        LoaderDescriptor::find_for_step(step)?
            .parse_step(json!({ "script": script }))
            .ok()?
            .0
            .plan_operations(Dialect::default())
            .ok()
    };
    read_parts().into_iter().flatten().filter_map(|part| Some(part.as_load_spec()?.source.clone())).collect()
}

/// After `setup` has changed: if the one table that the steps load is no longer created, points them at its last table.
pub fn sync_tables_with_setup(text: &str) -> Vec<Edit> {
    let keys = parse_document(text).unwrap_or_default();
    let Some((old_table, paths)) = find_single_target(&keys) else { return Vec::new() };
    let Some(new_table) = list_created_tables(&keys["setup"]).next_back() else { return Vec::new() };
    let step_sql = keys["step"].as_array().into_iter().flatten().map(|step| &step["sql"]);
    if [&keys["setup"]].into_iter().chain(step_sql).flat_map(list_created_tables).any(|table| table.matches(&old_table))
    {
        return Vec::new();
    }
    paths.into_iter().map(|path| Edit::set(path, new_table.to_string())).collect()
}

/// The table that all loads and generators name, with the keys that name it. `None` if they name several.
pub fn find_single_target(keys: &Value) -> Option<(TableName, Vec<KeyPath>)> {
    let source_names = keys["source"].as_object().into_iter().flat_map(|sources| sources.keys());
    let mut paths = Vec::from_iter(list_loads(keys).into_iter().map(|(path, _)| path.child("table")));
    paths.extend(source_names.map(|name| path!["source", name, "generate", "table"]));
    let get_table = |path: &KeyPath| Some(TableName::from_setting(path.find_in(keys)?.as_str()?));
    paths.retain(|path| get_table(path).is_some());
    let table = get_table(paths.first()?)?;
    paths.iter().filter_map(get_table).all(|other| other.matches(&table)).then_some((table, paths))
}
