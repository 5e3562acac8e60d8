//! What the page must know about the engine without asking it. The build generates this as a JSON file.

use dryload_scenario::FaultKind;
use dryload_scenario::settings::Setting;
use serde::{Deserialize, Serialize};

use crate::Capabilities;

#[derive(Debug, Serialize, Deserialize)]
pub struct Descriptors {
    pub top_level_settings: Vec<Setting>,
    /// The keys of a source's `generate` table.
    pub generator_settings: Vec<Setting>,
    /// The keys that say how a source's text is read.
    pub reader_settings: Vec<Setting>,
    pub latency_settings: Vec<Setting>,
    pub loaders: Vec<LoaderInfo>,
    pub approximations: Vec<ApproximationInfo>,
}

/// The data of the engine's loader descriptor.
#[derive(Debug, Serialize, Deserialize)]
pub struct LoaderInfo {
    /// The value of a step's `tool` key.
    pub name: String,
    pub label: String,
    pub summary: String,
    /// The label of its database. `None` if it runs on any.
    pub database: Option<String>,
    /// False for a step that only runs SQL.
    pub loads_records: bool,
    pub capabilities: Capabilities,
    pub settings: Vec<Setting>,
    /// The keys of the settings that the page shows first, in order.
    pub primary_settings: Vec<String>,
    /// What the commit rate counts.
    pub commit_unit: String,
    pub faults: Vec<FaultKind>,
    /// The keys of a fault that only this loader takes.
    pub fault_keys: Vec<String>,
    /// What applies instead to a step that has a `script` or a `script_file`.
    pub script_variant: Option<Box<LoaderInfo>>,
}

/// A loader that is not simulated, and the simulated one that is most like it.
#[derive(Debug, Serialize, Deserialize)]
pub struct ApproximationInfo {
    pub name: String,
    /// The simulated loader and its settings, as a phrase.
    pub nearest: String,
    pub differences: String,
    pub scenario: String,
}
