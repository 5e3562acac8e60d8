//! Switches an ETL component between a table and a Text Data Sink.

use serde_json::Value;

use crate::sql::TableName;
use crate::{Edit, KeyPath};

/// The edits that give the component at `path` the other kind of destination.
///
/// `previous` is the component before its last switch, or `Null`. Without it, the file is named after the table, so
/// that switching back finds the table among `table_names` again.
pub fn switch_destination(keys: &Value, path: &KeyPath, previous: &Value, table_names: &[String]) -> Vec<Edit> {
    let component = path.find_in(keys).unwrap_or(&Value::Null);
    let set_key = |key: &str, value: Value| Edit::set(path.child(key), value);
    let Some(file_name) = component["text_file"].as_str() else {
        let default_name = format!("{}.txt", component["table"].as_str().unwrap_or("copy"));
        let file_name = previous["text_file"].as_str().unwrap_or(&default_name);
        return vec![
            set_key("text_file", file_name.into()),
            set_key("table", Value::Null),
            set_key("operation", Value::Null),
        ];
    };
    let source = component["source"].as_str().unwrap_or_default();
    let candidates = [
        previous["table"].as_str(),
        file_name.strip_suffix(".txt"),
        keys["source"][source]["generate"]["table"].as_str(),
        Some(source),
    ];
    let is_table = |candidate: &&str| {
        let candidate = TableName::from_setting(candidate);
        table_names.iter().any(|name| TableName::from_setting(name).matches(&candidate))
    };
    // With no match, validation asks for a table. Guessing one would load it unasked.
    let table = candidates.into_iter().flatten().find(is_table).or(previous["table"].as_str());
    vec![
        set_key("text_file", Value::Null),
        set_key("table", table.into()),
        set_key("operation", previous["operation"].clone()),
    ]
}
