//! Keeps the steps that have a script, so that a script is parsed once however often its scenario is read.

use std::rc::Rc;

use dryload_scenario::Variables;
use serde_json::Value;

use super::read::{Step, TopLevel};
use super::script::Include;
use crate::dialect::Dialect;

#[derive(Default, Clone)]
pub struct ScriptCache {
    entries: Vec<(StepKey, Step)>,
}

/// All that a parsed script depends on, apart from the contents of files.
#[derive(Clone, PartialEq)]
pub(super) struct StepKey {
    /// The step without its faults.
    table: Value,
    variables: Variables,
    dialect: Dialect,
}

impl StepKey {
    /// Returns `None` for a step without a script.
    pub fn new(table: &Value, dialect: Dialect, keys: &TopLevel) -> Option<Self> {
        (!table["script"].is_null() || !table["script_file"].is_null()).then(|| {
            let mut table = table.clone();
            table.as_object_mut().map(|table| table.shift_remove("faults"));
            Self { table, variables: keys.variables.clone(), dialect }
        })
    }
}

impl ScriptCache {
    pub(super) fn find_step(&self, key: &StepKey, keys: &TopLevel) -> Option<&Step> {
        let is_current =
            |step: &Step| step.includes.iter().all(|include| include.is_current(&step.source_aliases, keys));
        self.entries.iter().find(|(other, step)| other == key && is_current(step)).map(|(_, step)| step)
    }

    pub(super) fn insert_step(&mut self, key: StepKey, step: Step) {
        self.entries.retain(|(other, _)| *other != key);
        self.entries.drain(..self.entries.len().saturating_sub(crate::limits::MAX_STEPS));
        self.entries.push((key, step));
    }

    /// Evicts all but the scripts of `steps`.
    pub(super) fn retain_steps(&mut self, steps: &[Step]) {
        self.entries.retain(|(_, cached)| steps.iter().any(|step| Rc::ptr_eq(&step.loader, &cached.loader)));
    }

    /// Evicts the scripts that were read from a file for which `is_changed` holds, or that include one.
    pub fn evict_files(&mut self, is_changed: impl Fn(&str) -> bool) {
        self.entries.retain(|(_, step)| {
            let included_files = step.includes.iter().filter_map(|Include { file, .. }| file.as_ref());
            !step.script_file.iter().chain(included_files).any(|name| is_changed(name))
        });
    }
}
