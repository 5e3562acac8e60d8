//! The caller's choices for a job, and the edits that `--set` stands for.

use std::collections::BTreeMap;

use dryload_protocol::job::FileRole;
use dryload_scenario::{Variables, list_sources};
use serde_json::Value;

use crate::loaders::{LOADERS, LoaderDescriptor};
use crate::scenario::{get_top_level_settings, parse_document};
use crate::settings::{Setting, SettingType};
use crate::{Edit, KeyPath, Result, ScenarioError, path, text};

#[derive(Debug, Clone, Default)]
pub struct JobOptions {
    /// The name of the loader for plain SQL and for data files without a script.
    pub tool: Option<String>,
    /// Step and source keys, or whole paths such as `step[2].pack`, each with its value as the user typed it.
    pub settings: Vec<(String, String)>,
    pub variables: Variables,
    /// Overrides the detection, by path. The caller omits a file whose role is `Unused`.
    pub roles: BTreeMap<String, FileRole>,
    /// Leaves a script's syntax error for the run to report, and lists data without DDL in `Job::missing_tables`.
    pub is_lenient: bool,
}

impl JobOptions {
    pub fn find_tool(&self) -> Result<Option<&'static LoaderDescriptor>> {
        let find_descriptor = |name: &String| {
            LoaderDescriptor::find_by_name(name).ok_or_else(|| {
                let suggestion = text::format_suggestion(name, LOADERS.iter().map(|tool| tool.name));
                ScenarioError::new(format!("There is no tool `{name}`.{suggestion}"))
            })
        };
        self.tool.as_ref().map(find_descriptor).transpose()
    }

    pub(super) fn get_setting(&self, key: &str) -> Option<&str> {
        self.settings.iter().rfind(|(other, _)| other == key).map(|(_, value)| value.as_str())
    }

    /// Returns the edits that set the variables, and each key in every step and source of `keys` that has it.
    /// `is_data_source` tells a source of records from one that supplies an included script.
    pub fn build_edits(&self, keys: &Value, is_data_source: impl Fn(&str) -> bool) -> Result<Vec<Edit>> {
        let mut tables: Vec<(KeyPath, &[Setting])> = Vec::new();
        for (index, step) in keys["step"].as_array().into_iter().flatten().enumerate() {
            tables.extend(LoaderDescriptor::find_for_step(step).map(|tool| (path!["step", index], tool.settings())));
        }
        let sources = list_sources(keys).filter(|(name, _)| is_data_source(name));
        tables.extend(sources.map(|(name, _)| (path!["source", name], get_source_settings())));
        let mut edits =
            Vec::from_iter(self.variables.iter().map(|(name, value)| Edit::set(path!["variables", name], value)));
        for (key, text) in &self.settings {
            let settings =
                tables.iter().flat_map(|(table, settings)| settings.iter().map(move |setting| (table, setting)));
            let is_match = |(table, setting): &(&KeyPath, &Setting)| {
                setting.key == *key || table.child(&setting.key).to_string() == *key
            };
            let edit_count = edits.len();
            for (table, setting) in settings.clone().filter(is_match) {
                let value = parse_value(text, &setting.kind);
                setting.kind.check(&value).map_err(|error| ScenarioError::new(format!("--set {key}: {error}")))?;
                edits.push(Edit::set(table.child(&setting.key), value));
            }
            if edits.len() == edit_count {
                let mut names = Vec::from_iter(settings.map(|(_, setting)| setting.key.as_str()));
                names.sort_unstable();
                names.dedup();
                let suggestion = text::format_suggestion(key, names);
                return Err(ScenarioError::new(format!(
                    "No step or source of this job has the key `{key}`.{suggestion}"
                )));
            }
        }
        Ok(edits)
    }
}

fn get_source_settings() -> &'static [Setting] {
    let source = get_top_level_settings().iter().find(|setting| setting.key == "source");
    match source.map(|setting| &setting.kind) {
        Some(SettingType::Map(entry)) if let SettingType::Table(settings) = &**entry => settings,
        _ => &[],
    }
}

/// Reads `text` as a TOML value, unless the setting takes text. `\t` stands for a tab, which is hard to type in a shell.
fn parse_value(text: &str, kind: &SettingType) -> Value {
    let parse_toml = |text: &str| parse_document(&format!("value = {text}")).ok().map(|mut keys| keys["value"].take());
    match kind {
        SettingType::Text if text == "\\t" => "\t".into(),
        SettingType::Text | SettingType::Enum(_) => text.into(),
        SettingType::List { item_type, .. } if !text.starts_with('[') => {
            text.split(',').map(|item| parse_value(item, item_type)).collect()
        }
        _ => parse_toml(text).unwrap_or_else(|| text.into()),
    }
}
