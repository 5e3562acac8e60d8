//! The manifest of a job that was opened in the page from its own files. It is the scenario's `imported.job` table.
//!
//! Stored drafts contain it, so a field may be added but never changed. It holds no content of any file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobManifest {
    /// A random name, by which the page keeps the files of two jobs apart.
    pub id: String,
    /// The loader that the user chose for plain SQL and for data files without a script.
    pub tool: Option<String>,
    /// Whether the files fit several databases, so that there are no steps until `tool` is set.
    pub needs_tool: bool,
    /// Why no step could be built.
    pub error: Option<String>,
    /// The names of the `[variables]` that the user set. The others come from a file.
    pub variables: Vec<String>,
    pub missing_variables: Vec<String>,
    /// The scripts that a shell wrapper runs and that were not supplied. The scenario has no step for them.
    pub missing_scripts: Vec<String>,
    /// The other files that a script names and that were not supplied. A run may not need all of them.
    pub missing_files: Vec<String>,
    /// The sources for which `setup` has a proposed table.
    pub proposed_sources: Vec<String>,
    /// The hash of each step as it was built, by step id. A rebuild keeps the edits to a step whose hash is unchanged.
    pub step_hashes: BTreeMap<String, String>,
    /// Empty in a shared scenario, which therefore cannot be rebuilt.
    pub inputs: Vec<JobFile>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JobFile {
    pub path: String,
    /// What it was taken for, or why it is not used.
    pub description: String,
    pub is_used: bool,
    pub has_records: bool,
    /// Set if the user has overridden the detection.
    pub role: Option<FileRole>,
    /// For a file that is the whole script of a step: the hash of its content as it was supplied.
    pub hash: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileRole {
    Unused,
    Sql,
    /// A script of the loader with this name.
    Script(String),
    Data,
    /// Data that is loaded into this table.
    Table(String),
    /// Data that replaces the missing file with this name.
    Substitute(String),
}

/// A change to a job, after which its scenario is built again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum JobChange {
    /// Starts a job that inherits nothing from the open scenario. `title` is the name of its directory or archive.
    Open {
        id: String,
        paths: Vec<String>,
        title: Option<String>,
    },
    /// Adds files or new versions of them. `role` applies to each.
    AddFiles {
        paths: Vec<String>,
        role: Option<FileRole>,
    },
    /// `None` restores the detected role.
    SetRole {
        path: String,
        role: Option<FileRole>,
    },
    SetTool(String),
    SetVariables(Vec<(String, String)>),
    /// Finds the files that the edited scripts now name.
    Relink,
}

impl JobManifest {
    /// Returns `None` unless the scenario with `keys` is a job.
    pub fn from_keys(keys: &Value) -> Option<Self> {
        let table = &keys["imported"]["job"];
        table.is_object().then(|| Self::deserialize(table).unwrap_or_default())
    }

    pub fn find_file(&self, path: &str) -> Option<&JobFile> {
        self.inputs.iter().find(|file| file.path == path)
    }

    /// Whether the scenario has every step of the job. If not, its result says nothing about the job.
    pub fn is_complete(&self) -> bool {
        !self.needs_tool && self.error.is_none() && self.missing_variables.is_empty() && self.missing_scripts.is_empty()
    }
}
