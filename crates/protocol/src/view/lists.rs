//! Windows on long lists: the log, a table and the ledger.

use serde::{Deserialize, Serialize};

use super::OutcomeCategory;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Window<T> {
    pub total_count: u32,
    pub first: u32,
    pub items: Vec<T>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogWindow {
    pub lines: Window<LogLine>,
    /// The line at which each step begins.
    pub step_starts: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableWindow {
    /// Each with its type.
    pub columns: Vec<(String, String)>,
    pub rows: Window<TableLine>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableLine {
    pub record: Option<u32>,
    /// The number of the record that it came from.
    pub number: Option<u32>,
    /// `None` is NULL.
    pub values: Vec<Option<String>>,
    /// Written, or deleted, by a transaction that is still open.
    pub is_uncommitted: bool,
    pub is_being_deleted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum LogLevel {
    Plain,
    /// An echo of the script.
    Input,
    Success,
    Warning,
    Error,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    pub text: String,
    pub level: LogLevel,
    pub event: u32,
    /// The ledger's index of the record that the line is about.
    pub record: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LedgerLine {
    pub record: u32,
    pub number: u32,
    pub line: u32,
    pub category: OutcomeCategory,
    pub code: String,
    pub text: String,
    pub explanation: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LedgerFilter {
    pub category: Option<OutcomeCategory>,
    /// Part of a record's text in any case, or `line 12`, or `record 12`.
    pub search: String,
    /// Only the records with this [`RejectGroup::cause`].
    pub cause: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RejectGroup {
    /// The kind of violation, its column or constraint, and its code. It holds no value.
    pub cause: String,
    pub record_count: u32,
}
