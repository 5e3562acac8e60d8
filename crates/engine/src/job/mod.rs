//! Builds the scenario of a job that is given as its own files: DDL, scripts, shell wrappers and data.
//!
//! ```text
//!   files --classify--> units --link--> units with their sources --order--> steps --> scenario text
//! ```
//!
//! A *unit* is a file that runs: a script or SQL is one step, and a shell wrapper any number. *Linking* parses a unit's
//! scripts to find the files that they include and load. The module does no I/O: the caller supplies a [`FileStore`].

mod builder;
mod classify;
mod data_loads;
mod files;
mod inline;
mod link;
mod options;
mod order;
mod shell;

use std::collections::{BTreeMap, BTreeSet};

use dryload_scenario::credentials::{PLACEHOLDER, list_secret_variables};
use dryload_scenario::{build_missing_variables_error, redact_known_credentials};

use crate::scenario::{GRAMMAR, apply_edits, parse_document};
use crate::{Edit, Position, Result, ScenarioError, path, text};

pub use builder::{build_job, find_sql_client, format_scenario_keys};
pub use classify::{SAMPLE_BYTES, classify_file};
pub use files::{FileFinder, FileStore, get_directory, join_path};
pub(crate) use inline::build_inline_steps;
pub use options::JobOptions;

/// One of the things that the user gave.
#[derive(Debug, Clone)]
pub enum JobArgument {
    File(String),
    /// The files of a directory, a zip or a drop, whose order means nothing.
    Collection(Vec<String>),
}

#[derive(Debug, Default)]
pub struct Job {
    /// The scenario. It may hold credentials: see [`Self::format_scenario_file`].
    pub text: String,
    /// The scenario file that `text` is from, if one was given in place of scripts.
    pub scenario_file: Option<String>,
    /// What each file was taken for: the steps in order, then the files that they read, then the unused ones.
    pub files: Vec<FileUse>,
    /// The names of the data files and scripts that the job reads and that were not found.
    pub missing_files: Vec<String>,
    /// The tables that data files are loaded into and that no SQL creates.
    pub missing_tables: Vec<String>,
    /// The script files that hold records, as inline COPY data or INSERT rows.
    pub scripts_with_records: BTreeSet<String>,
    /// The paths of the files that a given scenario names relative to itself.
    paths_by_name: BTreeMap<String, String>,
    /// The scripts that were not found, and that the scenario therefore has no step for.
    pub missing_scripts: Vec<String>,
    /// Each use of a variable without a value: its name, file and position.
    pub missing_variables: Vec<(String, String, Position)>,
    /// The start of each script file, to tell which variables are passwords.
    script_samples: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FileUse {
    pub path: String,
    /// Such as "psql script", or for an unused file the reason.
    pub description: String,
    pub is_used: bool,
    /// Whether its content is data.
    pub has_records: bool,
}

fn format_names<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut distinct_names = Vec::new();
    for name in names.into_iter().map(|name| format!("`{}`", text::escape_invisible(name))) {
        distinct_names.extend((!distinct_names.contains(&name)).then_some(name));
    }
    text::join_list(distinct_names, "and")
}

impl Job {
    /// Returns an error if a variable, a script or a table is missing. A data file is missing only if a run opens it.
    pub fn check_complete(&self) -> Result<()> {
        if let Some((_, file, position)) = self.missing_variables.first() {
            let names = self.missing_variables.iter().map(|(name, ..)| name);
            return Err(build_missing_variables_error(names, Some(*position)).with_file(file));
        }
        if !self.missing_scripts.is_empty() {
            return Err(self.build_missing_files_error());
        }
        self.missing_tables.is_empty().ok_or_else(|| {
            ScenarioError::new(format!(
                "No table is named {}. Give the file with its CREATE TABLE, or choose a table with `--set table=NAME`.",
                format_names(&self.missing_tables)
            ))
        })
    }

    /// Records that the scenario reads the file at `path`, under `name`.
    pub fn mark_as_read(&mut self, name: &str, path: String) {
        self.files.retain(|file| file.path != path);
        let index = self.files.iter().take_while(|file| file.is_used).count();
        let description = "read by the scenario".into();
        self.files.insert(index, FileUse { path: path.clone(), description, is_used: true, has_records: true });
        self.paths_by_name.insert(name.to_owned(), path);
    }

    /// Returns the path of the file that the scenario calls `name`.
    pub fn get_path<'a>(&'a self, name: &'a str) -> &'a str {
        self.paths_by_name.get(name).map_or(name, String::as_str)
    }

    /// The error that lists every file that was not found.
    pub fn build_missing_files_error(&self) -> Box<ScenarioError> {
        let names = format_names(self.missing_scripts.iter().chain(&self.missing_files));
        ScenarioError::new(format!("Cannot find {names}, which the job reads. Give the path of each as an argument."))
    }

    /// The scenario without its credentials, under a comment on how each file was used and on what is missing.
    pub fn format_scenario_file(&self) -> Result<String> {
        let secret_names = list_secret_variables(self.script_samples.iter().map(String::as_str));
        let keys = parse_document(&self.text)?;
        let step_count = keys["step"].as_array().map_or(0, Vec::len);
        let tables = (0..step_count).map(|index| path!["step", index, "variables"]).chain([path!["variables"]]);
        let mut edits = Vec::new();
        for table in tables {
            let names = table.find_in(&keys).and_then(|value| value.as_object()).into_iter().flat_map(|map| map.keys());
            let names = names.filter(|name| secret_names.contains(&name.to_lowercase()));
            edits.extend(names.map(|name| Edit::set(table.child(name), PLACEHOLDER)));
        }
        let format_use = |file: &FileUse| {
            format!("{}: {}{}", file.path, if file.is_used { "" } else { "not used: " }, file.description)
        };
        let mut comments = Vec::from_iter(self.files.iter().map(format_use));
        let missing_lists = [
            ("files", format_names(self.missing_scripts.iter().chain(&self.missing_files))),
            ("tables", format_names(&self.missing_tables)),
            ("variables", format_names(self.missing_variables.iter().map(|(name, ..)| name))),
        ];
        let missing_lists = missing_lists.iter().filter(|(_, names)| !names.is_empty());
        comments.extend(missing_lists.map(|(kind, names)| format!("Missing {kind}: {names}")));
        let header = String::from_iter(comments.iter().map(|line| format!("# {}\n", text::escape_invisible(line))));
        Ok(header + &redact_known_credentials(GRAMMAR, &apply_edits(&self.text, &edits)?))
    }
}
