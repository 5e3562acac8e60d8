//! Finds the SQL and the scripts in a scenario.

use crate::{KeyPath, Segment, parse_document};

/// Whether `key` holds SQL or a script. It may be a whole path, as in a lesson's `change`.
pub fn is_code_key(key: &str) -> bool {
    ["sql", "setup", "script"].iter().any(|suffix| key.ends_with(suffix))
}

/// Returns each SQL or script value in the scenario `text`, with its key path.
pub fn extract_sql_and_scripts(text: &str) -> Vec<(KeyPath, String)> {
    fn collect_code(value: &serde_json::Value, path: KeyPath, entries: &mut Vec<(KeyPath, String)>) {
        match (value, path.0.last()) {
            (serde_json::Value::String(code), Some(Segment::Key(key))) if is_code_key(key) => {
                entries.push((path, code.clone()))
            }
            (serde_json::Value::Array(items), _) => {
                items.iter().enumerate().for_each(|(index, item)| collect_code(item, path.child(index), entries))
            }
            // These tables hold no code, whatever their keys are called.
            (_, Some(Segment::Key(key))) if key == "variables" => {}
            (_, Some(Segment::Key(key)))
                if path.0.len() == 1 && ["existing", "expect", "imported"].contains(&key.as_str()) => {}
            (serde_json::Value::Object(keys), _) => {
                keys.iter().for_each(|(key, item)| collect_code(item, path.child(key), entries))
            }
            _ => {}
        }
    }
    let mut entries = Vec::new();
    collect_code(&parse_document(text).unwrap_or_default(), KeyPath::default(), &mut entries);
    entries
}
