//! A parsed scenario document, for analyses that run many variants and cannot afford to print and parse each.

use serde_json::Value;

use super::{Engine, Run};
use crate::scenario::parse_document;
use crate::session::RunOptions;
use crate::{Edit, Result, Segment};

#[derive(Debug, Clone, PartialEq)]
pub struct ScenarioDocument {
    pub root: Value,
}

fn set_value(parent: &mut Value, path: &[Segment], value: &Value) {
    let Some((segment, rest)) = path.split_first() else { return *parent = remove_nulls(value) };
    let removes = value.is_null();
    match (segment, parent) {
        (Segment::Key(key), Value::Object(keys)) if removes && rest.is_empty() => drop(keys.shift_remove(key)),
        (Segment::Index(index), Value::Array(items)) if removes && rest.is_empty() && *index < items.len() => {
            drop(items.remove(*index))
        }
        (Segment::Key(key), parent) if !removes || parent.get(key).is_some() => {
            if let Value::Object(_) | Value::Null = parent {
                set_value(&mut parent[key], rest, value)
            }
        }
        (Segment::Index(index), parent) if !removes || parent.get(index).is_some() => {
            let mut items = if let Value::Array(items) = parent.take() { items } else { Vec::new() };
            let index = items.len().min(*index);
            items.resize(items.len().max(index + 1), Value::Null);
            set_value(&mut items[index], rest, value);
            *parent = items.into();
        }
        _ => {}
    }
}

fn remove_nulls(value: &Value) -> Value {
    match value {
        Value::Object(keys) => keys
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.clone(), remove_nulls(value)))
            .collect(),
        Value::Array(items) => items.iter().map(remove_nulls).collect(),
        plain => plain.clone(),
    }
}

impl ScenarioDocument {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { root: parse_document(text)? })
    }

    /// The same as [`dryload_scenario::apply_edits`] does to the text.
    pub fn with_edits(&self, edits: &[Edit]) -> Self {
        let mut keys = self.root.clone();
        edits.iter().for_each(|Edit { path, value }| set_value(&mut keys, &path.0, value));
        Self { root: keys }
    }

    /// Its run has no events, and its scenario no text.
    pub fn run(self, engine: &mut Engine) -> Result<Run> {
        self.run_with(engine, RunOptions { skip_events: true, ..RunOptions::default() })
    }

    pub fn run_with(self, engine: &mut Engine, options: RunOptions) -> Result<Run> {
        let plan = engine.plan_keys(self.root)?;
        engine.replay(&plan, options)
    }
}
