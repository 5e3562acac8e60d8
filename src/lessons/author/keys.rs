//! The keys of a scenario that a lesson can change or unlock, and their values as text.

use dryload_scenario::settings::{SettingType, format_key_title};
use dryload_scenario::text::{parse_grouped_integer, split_number_list};
use dryload_scenario::{KeyPath, Segment, is_code_key, list_sources, parse_float, path};
use serde_json::{Value, json};

use crate::descriptors::find_step_loader;

#[derive(Clone, PartialEq)]
pub struct EditableKey {
    /// In its displayed form, which is also the name of its checkbox's field.
    pub path: String,
    pub title: String,
    /// The step that it is a setting of. `None` for a key that is offered whichever step is open.
    pub step_index: Option<usize>,
}

/// Lists the keys of `scenario`, and then those of `extra_paths` that are not among them.
pub fn list_editable_keys<'a>(scenario: &Value, extra_paths: impl Iterator<Item = &'a str>) -> Vec<EditableKey> {
    let mut keys = Vec::new();
    let mut add_key =
        |path: KeyPath, title: String, step_index| keys.push(EditableKey { path: path.to_string(), title, step_index });
    let steps = scenario["step"].as_array().map_or(&[][..], Vec::as_slice);
    for (index, step) in steps.iter().enumerate() {
        let prefix = if steps.len() > 1 { format!("Step {}: ", index + 1) } else { String::new() };
        for setting in find_step_loader(step).iter().flat_map(|loader| &loader.settings) {
            let is_offered = match setting.kind {
                SettingType::Boolean | SettingType::Integer { .. } | SettingType::Enum(_) | SettingType::CommitRate => {
                    true
                }
                _ => is_code_key(&setting.key) && step[&setting.key].is_string(),
            };
            if is_offered {
                add_key(path!["step", index, &setting.key], format!("{prefix}{}", setting.title), Some(index));
            }
        }
    }
    add_key(path!["setup"], "The tables' SQL".into(), None);
    // The displayed form of a path cannot hold a name with a dot.
    for (name, _) in list_sources(scenario).filter(|(name, _)| !name.contains(['.', '['])) {
        add_key(path!["source", name, "defects"], format!("Which records of {name} are bad"), None);
    }
    for path in extra_paths {
        if keys.iter().all(|key| key.path != path) {
            keys.push(EditableKey { path: path.into(), title: format_path_title(path), step_index: None });
        }
    }
    keys
}

/// Formats `step[1].pre_sql` as `Step 1, Pre sql`.
fn format_path_title(path: &str) -> String {
    let format_segment = |segment: &Segment| match segment {
        Segment::Key(key) => format!(", {}", format_key_title(key)),
        Segment::Index(index) => format!(" {}", index + 1),
    };
    KeyPath::parse(path).0.iter().map(format_segment).collect::<String>().trim_start_matches([',', ' ']).into()
}

/// Whether the value at `path` is SQL, a script or records, which are edited as they are.
pub fn is_multiline_key(path: &str) -> bool {
    is_code_key(path) || path.ends_with(".text")
}

/// Parses a list of whole numbers, and sorts it. A comma is a thousands separator only as in `1,000` or `500 1,500`.
pub fn parse_numbers(text: &str) -> Result<Vec<u32>, String> {
    let words = Vec::from_iter(text.split_whitespace().map(|word| word.trim_end_matches(',')));
    let split_word = |word: &&str| match parse_grouped_integer::<u32>(word) {
        Some(_) if words.len() > 1 => vec![(*word).to_owned()],
        _ => split_number_list(word),
    };
    let mut numbers =
        words.iter().flat_map(split_word).map(|word| parse_number(&word)).collect::<Result<Vec<_>, _>>()?;
    numbers.sort_unstable();
    numbers.dedup();
    Ok(numbers)
}

pub fn parse_number(text: &str) -> Result<u32, String> {
    parse_grouped_integer(text).ok_or_else(|| format!("`{text}` is not a whole number."))
}

pub fn format_numbers(numbers: &Value) -> String {
    Vec::from_iter(numbers.as_array().into_iter().flatten().map(Value::to_string)).join(" ")
}

/// Parses `text` as the value at `path`. A list, a table or a quoted string is JSON.
pub fn parse_value(path: &str, text: &str) -> Result<Value, String> {
    match text.trim() {
        "\"\"" => Ok("".into()),
        _ if is_multiline_key(path) => Ok(text.into()),
        json if json.starts_with(['[', '{', '"']) => {
            serde_json::from_str(json).map_err(|error| format!("This is not valid JSON: {error}."))
        }
        numbers if path.ends_with("defects") => {
            Ok(json!([{ "kind": "malformed", "records": parse_numbers(numbers)? }]))
        }
        "on" | "true" => Ok(true.into()),
        "off" | "false" => Ok(false.into()),
        other => Ok(parse_float(other)),
    }
}

/// Returns the plainest text that [`parse_value`] reads as `value`.
pub fn format_value(path: &str, value: &Value) -> String {
    let text = match value {
        Value::Bool(is_on) => if *is_on { "on" } else { "off" }.into(),
        Value::String(text) => text.clone(),
        _ => format_numbers(&value[0]["records"]),
    };
    if !text.is_empty() && parse_value(path, &text).as_ref() == Ok(value) { text } else { value.to_string() }
}
