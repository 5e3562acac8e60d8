//! What is wrong with a run, by cause and by table.

use dryload_scenario::Position;
use serde::{Deserialize, Serialize};

use super::{Problem, Verdict};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JobReport {
    pub verdict: Verdict,
    pub tables: Vec<TableOutcome>,
    /// The errors. What is unchecked is in the summary.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Severity {
    #[default]
    Error,
    /// An error that the tolerance accepts, or an accepted record that seems to be misread.
    Tolerated,
    Unchecked,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// `None` for the scenario file.
    pub file: Option<String>,
    pub position: Option<Position>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub location: Location,
    pub table: Option<String>,
    pub message: String,
    /// The line at `location`, split into the text before the culprit, the culprit and the text after it.
    pub excerpt: Option<[String; 3]>,
    pub notes: Vec<String>,
    pub fixes: Vec<String>,
    /// The ledger index of its first record.
    pub record: Option<u32>,
    /// Set if it describes records that were rejected or altered.
    pub problem: Option<Problem>,
}

/// The records of the sources that are loaded into a table, and its rows at the end.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TableOutcome {
    pub name: String,
    pub record_count: u64,
    pub stored_count: u64,
    pub rejected_count: u64,
    /// Good records that are undone, discarded or never sent, and not left out on purpose.
    pub lost_count: u64,
    pub altered_count: u64,
    /// Records that the job leaves out on purpose.
    pub filtered_count: u64,
    /// `None` if the table does not exist at the end.
    pub row_count: Option<u32>,
    /// If most of its rejected records lack a row of parents that miss records too, 1 more than those have. Otherwise 0.
    pub cascade_depth: u32,
}

impl TableOutcome {
    /// What to show in place of a missing `row_count`. A table that got no record may never have been created.
    pub fn describe_absence(&self) -> &'static str {
        if self.stored_count + self.rejected_count == 0 { "no table" } else { "dropped" }
    }

    pub fn count_missing(&self) -> u64 {
        self.rejected_count + self.lost_count
    }
}
