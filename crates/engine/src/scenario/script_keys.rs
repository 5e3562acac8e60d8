//! The keys that every step with a script takes, whatever its loader.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use dryload_scenario::Variables;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::settings::{self, Setting};
use crate::{Result, ScenarioError};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct ScriptKeys {
    /// Values that override `[variables]` for this step, as psql's `-v` and tbuild's `-u` do.
    #[serde(default)]
    pub variables: Variables,
    /// For a file that the script names, the source that supplies it. Needed only if several sources have that file name.
    #[serde(default)]
    pub sources: BTreeMap<String, String>,
    /// Where `script` was taken from, such as a here-document. Errors are reported at that file's lines.
    pub origin: Option<ScriptOrigin>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct ScriptOrigin {
    /// The name of the file. It is not read.
    pub file: String,
    /// The line of that file on which the script starts.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub line: u32,
}

pub fn get_script_settings() -> &'static [Setting] {
    static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(settings::describe_settings::<ScriptKeys>);
    &SETTINGS
}

impl ScriptKeys {
    /// Removes these keys from `step`, which leaves those of its loader.
    pub fn take_from_step(step: &mut Map<String, Value>) -> Result<Self> {
        let entries = get_script_settings().iter().filter_map(|setting| step.shift_remove_entry(&setting.key));
        let table = Value::Object(entries.collect());
        settings::check_table(get_script_settings(), &table, "in a step with a script")?;
        serde_json::from_value(table).map_err(|error| ScenarioError::new(error.to_string()))
    }
}
