//! One description of each setting, taken from the JSON Schema of its struct.
//!
//! It drives validation, the page's forms and the reference in `docs/`.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{KeyPath, Result, ScenarioError, limits, text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    pub key: String,
    pub title: String,
    pub help: String,
    pub kind: SettingType,
    pub is_required: bool,
    /// `Null` if the setting has no default.
    pub default: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum SettingType {
    Boolean,
    Integer {
        min: u64,
        max: u64,
    },
    Float {
        min: f64,
        max: f64,
    },
    Text,
    /// Each choice with its explanation.
    Enum(Vec<(String, String)>),
    CommitRate,
    List {
        item_type: Box<SettingType>,
        max: usize,
    },
    Table(Vec<Setting>),
    /// A table with user-defined keys.
    Map(Box<SettingType>),
    Any,
}

/// The settings of a struct, in the order of its fields.
pub fn describe_settings<T: JsonSchema>() -> Vec<Setting> {
    let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    parse_settings(generator.into_root_schema_for::<T>().as_value())
}

fn parse_settings(schema: &Value) -> Vec<Setting> {
    let is_required =
        |key: &String| schema["required"].as_array().is_some_and(|keys| keys.iter().any(|entry| entry == key));
    let parse_setting = |(key, property): (&String, &Value)| Setting {
        key: key.clone(),
        title: property["title"].as_str().map_or_else(|| format_key_title(key), str::to_owned),
        help: parse_help(property),
        kind: parse_type(property),
        is_required: is_required(key),
        default: property["default"].clone(),
    };
    schema["properties"].as_object().into_iter().flatten().map(parse_setting).collect()
}

/// Formats a key as a title: `commit_rate` becomes `Commit rate`.
pub fn format_key_title(key: &str) -> String {
    let mut characters = key.chars().map(|character| if character == '_' { ' ' } else { character });
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// Formats the name of an enum's variant, in the vendor's own spelling, where it has one.
pub fn format_choice_title(name: &str) -> String {
    match name {
        "ansi" | "ascii" | "gds" | "copy" | "dn" | "cn" | "gtm" | "escape" => name.to_uppercase(),
        "meta_copy" => "\\copy".into(),
        "utf8" => "UTF-8".into(),
        "multi_project" => "Multi-Project".into(),
        "copy_manager" => "CopyManager".into(),
        "gds_export" => "GDS export".into(),
        "commit_then_escape" => "COMMIT, then ESCAPE".into(),
        _ => format_key_title(name),
    }
}

fn parse_help(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}

fn parse_type(schema: &Value) -> SettingType {
    // The schema of an optional value is `anyOf` the value and null, in that order.
    if let Some(inner) = schema["anyOf"].get(0) {
        return parse_type(inner);
    }
    if let Some(choices) = schema["oneOf"].as_array() {
        let parse_choice = |entry: &Value| (entry["const"].as_str().unwrap_or_default().to_owned(), parse_help(entry));
        return SettingType::Enum(choices.iter().map(parse_choice).collect());
    }
    if let Some(names) = schema["enum"].as_array() {
        return SettingType::Enum(
            names.iter().filter_map(|name| Some((name.as_str()?.to_owned(), String::new()))).collect(),
        );
    }
    let min = &schema["minimum"];
    let max = &schema["maximum"];
    match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
        _ if schema["format"] == "commit_rate" => SettingType::CommitRate,
        Some("boolean") => SettingType::Boolean,
        Some("integer") if schema["format"] == "uint64" => {
            SettingType::Integer { min: min.as_u64().unwrap_or(0), max: 1 << 53 }
        }
        Some("integer") => {
            SettingType::Integer { min: min.as_u64().unwrap_or(0), max: max.as_u64().unwrap_or(u32::MAX.into()) }
        }
        Some("number") => SettingType::Float { min: min.as_f64().unwrap_or(0.0), max: max.as_f64().unwrap_or(1e9) },
        Some("string") => SettingType::Text,
        Some("array") => SettingType::List {
            item_type: Box::new(parse_type(&schema["items"])),
            max: schema["maxItems"].as_u64().map_or(limits::MAX_LIST_ENTRIES, |max| max as usize),
        },
        Some("object") if schema["properties"].is_object() => SettingType::Table(parse_settings(schema)),
        Some("object") => SettingType::Map(Box::new(parse_type(&schema["additionalProperties"]))),
        _ => SettingType::Any,
    }
}

impl SettingType {
    /// Describes the valid values, to complete the message "This must be …".
    pub fn describe_expected(&self) -> String {
        match self {
            Self::Boolean => "true or false".into(),
            Self::Integer { min, max } if *max >= u32::MAX.into() => format!("a whole number from {min}"),
            Self::Integer { min, max } => format!("a whole number from {min} to {}", text::format_thousands(*max)),
            Self::Float { min, max } => format!("a number from {min} to {max}"),
            Self::Text => "text in quotes".into(),
            Self::Enum(choices) => text::join_list(choices.iter().map(|(name, _)| format!("\"{name}\"")), "or"),
            Self::CommitRate => "a whole number or \"end\"".into(),
            Self::List { .. } => "a list".into(),
            Self::Table(_) | Self::Map(_) | Self::Any => "a table of keys".into(),
        }
    }

    /// Validates `value`. The path of an error is relative to `value`.
    pub fn check(&self, value: &Value) -> Result<()> {
        let is_valid = match (self, value) {
            (Self::List { max, .. }, Value::Array(items)) if items.len() > *max => {
                return Err(build_entry_limit_error(*max, items.len()));
            }
            (Self::List { item_type, .. }, Value::Array(items)) => {
                return items.iter().enumerate().try_for_each(|(index, item)| item_type.check_child(index, item));
            }
            (Self::Map(_), Value::Object(items)) if items.len() > limits::MAX_LIST_ENTRIES => {
                return Err(build_entry_limit_error(limits::MAX_LIST_ENTRIES, items.len()));
            }
            (Self::Map(item_type), Value::Object(items)) => {
                return items.iter().try_for_each(|(key, item)| item_type.check_child(key, item));
            }
            (Self::Table(settings), Value::Object(_)) => return check_table(settings, value, "here"),
            (Self::Integer { min, max }, _) => value.as_u64().is_some_and(|integer| (*min..=*max).contains(&integer)),
            (Self::Float { min, max }, _) => value.as_f64().is_some_and(|number| (*min..=*max).contains(&number)),
            (Self::Enum(choices), _) => choices.iter().any(|(name, _)| value == name),
            (Self::CommitRate, _) => value == "end" || value.as_u64().is_some_and(|integer| integer <= u32::MAX.into()),
            (Self::Boolean, Value::Bool(_)) | (Self::Text, Value::String(_)) | (Self::Any, _) => true,
            _ => false,
        };
        if is_valid {
            return Ok(());
        }
        let actual = match value {
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "a table".to_owned(),
            other => text::truncate_for_display(&other.to_string()),
        };
        Err(ScenarioError::new(match (self, value.as_u64()) {
            (Self::Integer { max, .. }, Some(integer)) if integer > *max => {
                format!("This can be at most {}, not {actual}.", text::format_thousands(*max))
            }
            _ => format!("This must be {}, not {actual}.", self.describe_expected()),
        }))
    }

    fn check_child(&self, segment: impl Into<crate::Segment>, value: &Value) -> Result<()> {
        self.check(value).map_err(|error| error.with_path_prefix(&KeyPath(vec![segment.into()])))
    }
}

fn build_entry_limit_error(max_count: usize, entry_count: usize) -> Box<ScenarioError> {
    ScenarioError::new(format!(
        "This can have at most {} entries, and it has {}.",
        text::format_thousands(max_count as u64),
        text::format_thousands(entry_count as u64)
    ))
}

/// Validates `table` against `settings`. `location` completes the message "There is no key `x` …".
pub fn check_table(settings: &[Setting], table: &Value, location: &str) -> Result<()> {
    for (key, value) in table.as_object().into_iter().flatten() {
        let Some(setting) = settings.iter().find(|setting| &setting.key == key) else {
            let suggestion = text::format_suggestion(key, settings.iter().map(|setting| setting.key.as_str()));
            let message = format!("There is no key `{}` {location}.{suggestion}", text::truncate_for_display(key));
            return Err(ScenarioError::with_path(crate::path![key], message)
                .with_fix("Remove it", crate::Edit::remove(crate::path![key])));
        };
        setting.kind.check_child(key, value)?;
    }
    match settings.iter().find(|setting| setting.is_required && table.get(&setting.key).is_none()) {
        Some(missing) => {
            Err(ScenarioError::new(format!("The key `{}` is missing. Add it: {}", missing.key, missing.help)))
        }
        None => Ok(()),
    }
}
