//! One lesson: the scenario that it starts from, and what may be changed.

use std::collections::BTreeMap;

use serde_json::Value;

use super::measure::{get_measure_title, list_measures};
use crate::text::format_suggestion;
use crate::{
    Challenge, Edit, Grammar, KeyPath, Prediction, Result, ScenarioError, apply_edits, parse_document, path, settings,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Task {
    Predict(Prediction),
    Solve(Challenge),
}

impl Task {
    pub fn get_minutes(&self) -> Option<u32> {
        match self {
            Self::Predict(prediction) => prediction.minutes,
            Self::Solve(challenge) => challenge.minutes,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Lesson {
    /// The key of its progress in browser storage: the file name of a built-in lesson, or else a hash of `text`.
    pub id: String,
    pub title: String,
    pub notes: String,
    pub task: Task,
    /// The whole file.
    pub text: String,
    /// The initial scenario: `text` without its `[lesson]`, `[challenge]` and `[expect]` tables.
    pub initial_text: String,
}

fn build_edits(values: &BTreeMap<String, Value>) -> Vec<Edit> {
    values.iter().map(|(key, value)| Edit::set(KeyPath::parse(key), value.clone())).collect()
}

/// Whether the two values at `path` differ only at or under `editable_paths`.
fn differ_only_in(documents: [&Value; 2], path: &KeyPath, editable_paths: &[KeyPath]) -> bool {
    if documents[0] == documents[1] || editable_paths.iter().any(|key| path.starts_with(key)) {
        return true;
    }
    match documents {
        [Value::Object(before), Value::Object(after)] => before
            .keys()
            .chain(after.keys())
            .all(|key| differ_only_in(documents.map(|document| &document[key]), &path.child(key), editable_paths)),
        [Value::Array(before), Value::Array(after)] if before.len() == after.len() => (0..before.len()).all(|index| {
            differ_only_in(documents.map(|document| &document[index]), &path.child(index), editable_paths)
        }),
        _ => false,
    }
}

impl Lesson {
    /// Returns `None` if `text` has neither a `[lesson]` nor a `[challenge]` table.
    pub fn parse(grammar: &dyn Grammar, text: &str) -> Result<Option<Self>> {
        let keys = parse_document(text)?;
        if keys["lesson"].is_null() && keys["challenge"].is_null() {
            return Ok(None);
        }
        settings::check_table(grammar.get_top_level_settings(), &keys, "at the top of a scenario")?;
        Self::from_keys(text, &keys).map(Some)
    }

    /// `keys` are those of `text`, and have passed validation.
    pub(super) fn from_keys(text: &str, keys: &Value) -> Result<Self> {
        let convert_error = |error: serde_json::Error| ScenarioError::new(error.to_string());
        let task = match (&keys["lesson"], &keys["challenge"]) {
            (prediction, Value::Null) => {
                Task::Predict(serde_json::from_value(prediction.clone()).map_err(convert_error)?)
            }
            (Value::Null, challenge) => Task::Solve(serde_json::from_value(challenge.clone()).map_err(convert_error)?),
            _ => {
                return Err(ScenarioError::with_path(
                    path!["challenge"],
                    "Give either [lesson] or [challenge], not both.",
                ));
            }
        };
        let measure_names: Vec<&String> = match &task {
            Task::Predict(prediction) => vec![&prediction.measure],
            Task::Solve(challenge) => [&challenge.at_most, &challenge.at_least, &challenge.target_metrics]
                .into_iter()
                .flat_map(BTreeMap::keys)
                .collect(),
        };
        if let Some(name) = measure_names.into_iter().find(|name| get_measure_title(name).is_empty()) {
            return Err(ScenarioError::new(format!(
                "There is no measure `{name}`.{}",
                format_suggestion(name, list_measures().map(|(name, _)| name))
            )));
        }
        Ok(Self {
            id: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes())),
            title: keys["title"].as_str().unwrap_or("Untitled lesson").into(),
            notes: keys["notes"].as_str().unwrap_or_default().into(),
            task,
            text: text.into(),
            initial_text: apply_edits(text, &["lesson", "challenge", "expect"].map(|key| Edit::remove(path![key])))?,
        })
    }

    /// Returns the initial scenario with the `change` of a prediction or the `solution` of a challenge applied. `None`
    /// if that table is empty.
    pub fn build_changed_text(&self) -> Option<String> {
        let edits = build_edits(match &self.task {
            Task::Predict(prediction) => &prediction.change,
            Task::Solve(challenge) => &challenge.solution,
        });
        apply_edits(&self.initial_text, &edits).ok().filter(|_| !edits.is_empty())
    }

    /// Returns `None` for a prediction, in which every key is editable.
    fn list_editable_paths(&self) -> Option<Vec<KeyPath>> {
        let Task::Solve(challenge) = &self.task else { return None };
        Some(challenge.editable_keys.iter().map(|key| KeyPath::parse(key)).collect())
    }

    pub fn is_locked(&self, key: &KeyPath) -> bool {
        self.list_editable_paths().is_some_and(|paths| !paths.iter().any(|editable| key.starts_with(editable)))
    }

    /// Whether the scenario `text` differs from the initial one only in editable keys.
    pub fn allows_scenario(&self, text: &str) -> bool {
        let parse_documents = || Some([parse_document(&self.initial_text).ok()?, parse_document(text).ok()?]);
        self.list_editable_paths().is_none_or(|editable_paths| {
            parse_documents()
                .is_some_and(|documents| differ_only_in(documents.each_ref(), &KeyPath::default(), &editable_paths))
        })
    }
}
