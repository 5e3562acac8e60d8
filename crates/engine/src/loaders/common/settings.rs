//! The keys of every step that loads one source into one table, and helpers for settings structs.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::catalog::SqlMode;
use crate::session::{Interrupt, LoadKind, LoadSpec, OpenLoad, Server};
use crate::trace::{LoadId, Operation, RecordFilter};
use crate::{Edit, Fix, ScenarioError, path};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct LoadSettings {
    /// The name of the source to read.
    pub source: String,
    /// The table to load.
    pub table: String,
    /// What each record does to the table.
    #[serde(default)]
    #[schemars(extend("default" = "insert"))]
    pub operation: Operation,
    /// Skips this many records at the start, as a resumed load does.
    #[serde(default)]
    pub skip_records: u32,
    /// Sends just these records, as earlier steps left them.
    #[schemars(title = "Send only")]
    pub only: Option<RecordFilter>,
}

impl LoadSettings {
    pub fn build_spec(&self, mode: SqlMode) -> LoadSpec {
        LoadSpec::new(self.source.clone(), self.table.clone(), self.operation, mode)
    }

    /// Opens the load of `spec` with the records that these settings select. Returns `None` if the database rejects it.
    pub fn open(&self, server: &mut Server<'_>, spec: &LoadSpec, kind: LoadKind) -> Result<Option<LoadId>, Interrupt> {
        server.execute(OpenLoad { target: spec, kind, skip_count: self.skip_records, filter: self.only })
    }
}

pub fn default_one() -> u32 {
    1
}

pub fn default_true() -> bool {
    true
}

/// Builds a fix that sets the step's keys in `changes`. A null value removes its key.
pub fn build_fix<const N: usize>(label: &str, changes: [(&str, serde_json::Value); N]) -> Fix {
    Fix { label: label.into(), edits: changes.into_iter().map(|(key, value)| Edit::set(path![key], value)).collect() }
}

/// Each of `contradictions` is whether it applies, the key to remove, and a message. Fails with the first that applies.
pub fn reject_contradictions<'a>(
    contradictions: impl IntoIterator<Item = (bool, &'a str, &'a str)>,
) -> crate::Result<()> {
    let Some((_, key, message)) = contradictions.into_iter().find(|(applies, ..)| *applies) else { return Ok(()) };
    Err(ScenarioError::with_path(path![key], message).with_fix("Remove it", Edit::remove(path![key])))
}
