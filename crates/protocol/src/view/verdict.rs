//! The verdict of a run, and its reasons. The serialized names are part of the report.

use dryload_scenario::text::{format_count, format_thousands};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    /// Nothing fails, but a construct that could change the outcome is not simulated.
    Inconclusive,
    Fail,
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "Pass",
            Self::Inconclusive => "Inconclusive",
            Self::Fail => "Fail",
        }
    }
}

/// A construct that could change the outcome of this run and is not simulated.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UncheckedItem {
    pub reason: String,
    pub table: Option<String>,
    /// `None` for SQL or a script that is written in the scenario.
    pub file: Option<String>,
    pub line: Option<u32>,
}

impl UncheckedItem {
    /// `orders; load.sql, line 3`, without the parts that are unknown.
    pub fn format_location(&self) -> String {
        let line = self.line.map(|line| format!("line {}", format_thousands(line)));
        let position = Vec::from_iter(self.file.clone().into_iter().chain(line)).join(", ");
        Vec::from_iter(self.table.clone().into_iter().chain((!position.is_empty()).then_some(position))).join("; ")
    }

    /// The reason, followed by the location in parentheses.
    pub fn format_with_location(&self) -> String {
        match self.format_location() {
            location if location.is_empty() => self.reason.clone(),
            location => format!("{} ({location})", self.reason),
        }
    }
}

/// The records of one source that were rejected or altered for one cause. It holds no value of any record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub source: String,
    pub table: String,
    /// The columns involved, separated by commas. `None` if the cause is the record as a whole.
    pub column: Option<String>,
    /// The database's error code. `None` for altered records, which raise no error.
    pub code: Option<String>,
    pub message: String,
    pub record_count: u32,
    /// The line of the source on which the first of these records starts.
    pub first_line: u32,
}

impl Problem {
    /// `orders: not a number in qty (2621): 3 records, the first at line 7 of input`.
    pub fn format_line(&self) -> String {
        format!(
            "{}: {}: {}{} at line {} of {}",
            self.table,
            self.format_cause(),
            format_count(self.record_count, "record"),
            if self.record_count > 1 { ", the first" } else { "" },
            format_thousands(self.first_line),
            self.source
        )
    }

    /// The message, followed by the code in parentheses.
    pub fn format_cause(&self) -> String {
        self.code.as_ref().map_or_else(|| self.message.clone(), |code| format!("{} ({code})", self.message))
    }
}
