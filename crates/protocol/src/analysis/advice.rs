//! Suggested fixes, and the checks of a data file and of a script.

use dryload_scenario::Fix;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub fix: Fix,
    pub gain: String,
}

/// A recovery action of a loader, as edits.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecoveryOffer {
    pub fix: Fix,
    pub effect: String,
    pub is_recommended: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DataIssue {
    /// It holds none of the data, so it can go in a ticket.
    pub text: String,
    /// What to change in the real script, file or table.
    pub recommendation: String,
    /// The first record that shows it, by its index in the ledger.
    pub record: Option<u32>,
    /// More than one if the data does not say which is right.
    pub fixes: Vec<Fix>,
    /// For each of `fixes`, the counts that it gives. Empty unless the fixes were replayed.
    pub fix_results: Vec<String>,
    /// The source that its fix cleans, whose cleaned file can be exported.
    pub cleaned_source: Option<String>,
    /// A parent table whose rows must be supplied to resolve it.
    pub missing_parent: Option<String>,
    /// For a format of values, the numbers of records that are rejected because of it, and that are only misread.
    pub rejected_count: u32,
    pub misread_count: u32,
}

impl DataIssue {
    /// Whether it is a format of values that makes the load reject records. It is then the first thing to fix.
    pub fn explains_errors(&self) -> bool {
        self.rejected_count > 0
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FileCheck {
    pub issues: Vec<DataIssue>,
    /// For each file, what its lines are.
    pub lines: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckedScript {
    pub script: String,
    /// What differs from the form's result, and why. `None` if every record's outcome and every row is the same.
    pub difference: Option<String>,
}
