//! A scenario's sources and files: which it has, which loads read them, and the edits that replace them.

use serde_json::{Value, json};

use crate::text::{self, get_file_name};
use crate::{Edit, KeyPath, is_same_name, path};

/// Replaces the whole table of `source` with `key = value`, since its CSV options and defects applied to the old
/// records.
pub fn replace_data(source: &str, key: &str, value: Value) -> Vec<Edit> {
    vec![Edit::set(path!["source", source], json!({ key: value }))]
}

/// Removes the source `name`. Sources that resend it resend `successor` instead, or else count by themselves.
pub fn remove_source(keys: &Value, name: &str, successor: Option<&str>) -> Vec<Edit> {
    let copies = keys["source"].as_object().into_iter().flatten().filter(|(_, spec)| spec["resends"] == name);
    let redirections = copies.map(|(copy, _)| Edit::set(path!["source", copy, "resends"], successor));
    redirections.chain([Edit::remove(path!["source", name])]).collect()
}

/// Says what [`replace_data`] removes from the source `name`, whose keys are `spec`. `None` if that is nothing.
pub fn describe_replaced_data(name: &str, spec: &Value) -> Option<String> {
    let describe = |(key, value): (&String, &Value)| match key.as_str() {
        "generate" => None,
        "text" => (value != "").then(|| "its typed records".to_owned()),
        "file" => Some(format!("the file `{}`", value.as_str()?)),
        _ => Some(format!("`{key}`")),
    };
    let removed = Vec::from_iter(spec.as_object()?.iter().filter_map(describe));
    (!removed.is_empty()).then(|| format!("The source `{name}` no longer has {}.", text::join_list(removed, "or")))
}

/// Makes a file the rows that a table has before step 1.
pub fn add_existing_rows(table: &str, file: &str) -> Vec<Edit> {
    let source = format!("existing_{table}");
    [replace_data(&source, "file", file.into()), vec![Edit::set(path!["existing", table], source)]].concat()
}

/// Each step or ETL component that names a `source`, with its path.
pub fn list_loads(keys: &Value) -> Vec<(KeyPath, &Value)> {
    let mut parents = vec![(KeyPath::default(), keys)];
    let mut loads = Vec::new();
    for key in ["step", "group", "project", "components"] {
        for (path, parent) in std::mem::take(&mut parents) {
            let children = parent[key].as_array().into_iter().flatten().enumerate();
            parents.extend(children.map(|(index, child)| (path.child(key).child(index), child)));
        }
        loads.extend(parents.iter().filter(|(_, table)| table["source"].is_string()).cloned());
    }
    loads
}

/// The paths in the scenario's `file`, `setup_file` and `script_file` keys.
pub fn list_requested_files(keys: &Value) -> impl Iterator<Item = &str> {
    let scripts = keys["step"].as_array().into_iter().flatten().map(|step| &step["script_file"]);
    let data_files = list_sources(keys).map(|(_, spec)| &spec["file"]);
    data_files.chain([&keys["setup_file"]]).chain(scripts).filter_map(Value::as_str)
}

/// The path by which the scenario asks for the file named `file`.
pub fn find_requested_name<'a>(keys: &'a Value, file: &str) -> Option<&'a str> {
    list_requested_files(keys).find(|path| is_same_name(get_file_name(path), file))
}

pub fn list_sources(keys: &Value) -> impl Iterator<Item = (&String, &Value)> {
    keys["source"].as_object().into_iter().flatten()
}

/// The name under which a source's records are exported. `tag` is `missing` or `rejects`. It is numbered if a source
/// reads a file of that name already, so that dropping the export does not replace that file.
pub fn build_export_name(keys: &Value, source: &str, tag: &str) -> String {
    let name = get_data_name(keys, source);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "csv"));
    let format_name = |number: u32| match number {
        1 => format!("{stem}.{tag}.{extension}"),
        _ => format!("{stem}.{tag}-{number}.{extension}"),
    };
    (1..).map(format_name).find(|name| !reads_file(keys, name)).unwrap_or_default()
}

/// The name for the cleaned file of `source`, which is text even if the source's file is a workbook or compressed.
pub fn build_cleaned_name(keys: &Value, source: &str) -> String {
    let name = get_data_name(keys, source);
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "csv"));
    let is_workbook = ["xlsx", "xlsm"].iter().any(|other| extension.eq_ignore_ascii_case(other));
    format!("{stem}.cleaned.{}", if is_workbook { "csv" } else { extension })
}

pub fn get_data_name<'a>(keys: &'a Value, source: &'a str) -> &'a str {
    keys["source"][source]["file"].as_str().map_or(source, get_file_name)
}

pub fn reads_file(keys: &Value, file: &str) -> bool {
    list_sources(keys).any(|(source, _)| is_same_name(get_data_name(keys, source), file))
}
