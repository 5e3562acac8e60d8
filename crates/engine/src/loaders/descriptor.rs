//! The static description of a loader, and how a step is deserialized into one.

use std::fmt;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::loader::Loader;
use super::{Capabilities, ScriptEvidence, ScriptLexer};
use crate::dialect::Dialect;
use crate::rules::Rule;
use crate::settings::Setting;
use crate::trace::{Fault, FaultKind};
use crate::{Result, ScenarioError, path};

/// A loader as the scenario file and the page know it.
pub struct LoaderDescriptor {
    /// The value of a step's `tool` key.
    pub name: &'static str,
    pub label: &'static str,
    pub summary: &'static str,
    /// `None` for a loader that runs on any database and loads no source.
    pub dialect: Option<Dialect>,
    pub capabilities: Capabilities,
    /// The keys that the page shows first, in order.
    pub primary_settings: &'static [&'static str],
    /// The keys that the settings optimizer may change.
    pub tunable_settings: &'static [&'static str],
    /// What `commit_rate` counts, as a singular noun.
    pub commit_unit: &'static str,
    /// The kinds of fault that a step can inject.
    pub faults: &'static [FaultKind],
    /// The keys of a fault that only this loader accepts.
    pub fault_keys: &'static [&'static str],
    pub(super) rules: &'static [&'static Rule],
    /// The descriptor that replaces this one for a step with a `script` or a `script_file`.
    pub(super) script_variant: Option<&'static LoaderDescriptor>,
    pub(super) factory: LoaderFactory,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct FaultKeys {
    /// The faults to inject, and when. Faults occur before data errors, in the order listed.
    faults: Option<Vec<Fault>>,
}

/// The schema and the deserializer of a loader's settings struct, with its type erased.
pub(super) struct LoaderFactory {
    describe: fn() -> Vec<Setting>,
    deserialize: fn(serde_json::Value) -> serde_json::Result<Box<dyn Loader>>,
    recognize_script: fn(&str) -> Option<ScriptEvidence>,
    get_script_lexer: fn() -> Option<&'static ScriptLexer>,
    cached_settings: OnceLock<Vec<Setting>>,
}

impl LoaderFactory {
    pub const fn new<T: Loader + JsonSchema + DeserializeOwned + 'static>() -> Self {
        Self {
            describe: crate::settings::describe_settings::<T>,
            deserialize: |table| Ok(Box::new(serde_json::from_value::<T>(table)?)),
            recognize_script: T::recognize_script,
            get_script_lexer: T::get_script_lexer,
            cached_settings: OnceLock::new(),
        }
    }
}

impl LoaderDescriptor {
    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        super::LOADERS.iter().copied().find(|descriptor| descriptor.name == name)
    }

    /// Returns the descriptor that `step` names, or its script variant if `step` has a script.
    pub fn find_for_step(step: &serde_json::Value) -> Option<&'static Self> {
        let descriptor = Self::find_by_name(step["tool"].as_str()?)?;
        let has_script = !step["script"].is_null() || !step["script_file"].is_null();
        Some(descriptor.script_variant.filter(|_| has_script).unwrap_or(descriptor))
    }

    /// Returns the evidence that `sample`, the start of a file, is a script for this loader.
    pub(crate) fn recognize_script(&self, sample: &str) -> Option<ScriptEvidence> {
        (self.script_variant.unwrap_or(self).factory.recognize_script)(sample)
    }

    /// See [`Loader::get_script_lexer`].
    pub(crate) fn get_script_lexer(&self) -> Option<&'static ScriptLexer> {
        (self.script_variant.unwrap_or(self).factory.get_script_lexer)()
    }

    /// The descriptor of this loader's steps with a script. `None` if it takes no script.
    pub(crate) fn find_script_variant(&self) -> Option<&Self> {
        self.script_variant.or_else(|| self.settings().iter().any(|setting| setting.key == "script").then_some(self))
    }

    /// Whether a step can load a source with keys alone. It cannot if the loader needs a script, or loads nothing.
    pub fn has_form(&self) -> bool {
        self.dialect.is_some() && self.primary_settings != ["script"]
    }

    /// The keys of a step, other than `tool`.
    pub fn settings(&self) -> &[Setting] {
        self.factory.cached_settings.get_or_init(|| {
            let mut settings = (self.factory.describe)();
            if !self.faults.is_empty() {
                settings.extend(crate::settings::describe_settings::<FaultKeys>());
            }
            settings
        })
    }

    /// Validates `table`, which is a step without its `tool` key, and returns its loader and its faults.
    pub(crate) fn parse_step(&self, table: serde_json::Value) -> Result<(Box<dyn Loader>, Vec<Fault>)> {
        crate::settings::check_table(self.settings(), &table, &format!("for the tool `{}`", self.name))?;
        let faults = self.parse_faults(&table["faults"])?;
        let loader = (self.factory.deserialize)(table).map_err(|error| ScenarioError::new(error.to_string()))?;
        Ok((loader, faults))
    }

    /// Validates `list`, which is the value of a step's `faults` key or null.
    pub(crate) fn parse_faults(&self, list: &serde_json::Value) -> Result<Vec<Fault>> {
        if !list.is_null() {
            let table = serde_json::json!({ "faults": list });
            let settings = Vec::from_iter(self.settings().iter().filter(|setting| setting.key == "faults").cloned());
            crate::settings::check_table(&settings, &table, &format!("for the tool `{}`", self.name))?;
        }
        let parse_fault = |(index, entry): (usize, _)| {
            Fault::read(entry, self.name, self.faults, self.fault_keys)
                .map_err(|error| error.with_path_prefix(&path!["faults", index]))
        };
        list.as_array().into_iter().flatten().enumerate().map(parse_fault).collect()
    }
}

impl fmt::Debug for LoaderDescriptor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

impl PartialEq for LoaderDescriptor {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

#[cfg(test)]
mod tests;
