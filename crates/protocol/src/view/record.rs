//! The details of one record.

use dryload_scenario::{Fix, KeyPath};
use serde::{Deserialize, Serialize};

use super::OutcomeCategory;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordView {
    pub record: u32,
    pub source: usize,
    pub number: u32,
    pub line: u32,
    pub category: OutcomeCategory,
    pub explanation: String,
    pub text: String,
    pub fields: Vec<FieldView>,
    /// The record whose error it was lost to: its index in the ledger, and its number.
    pub caused_by_record: Option<(u32, u32)>,
    pub rule: Option<RuleView>,
    /// Its position in each load.
    pub positions: Vec<Option<u32>>,
    /// The event in which it was last sent, and its first line in the log.
    pub event: Option<u32>,
    pub log_line: Option<u32>,
    pub table_row: Option<(String, u32)>,
    pub defect_edits: Vec<Fix>,
    pub repair: Option<Fix>,
    /// Where an entry of `edits` for it goes.
    pub edit_path: KeyPath,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldView {
    pub column: String,
    /// `None` if the record has no such field.
    pub text: Option<String>,
    pub is_invalid: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuleView {
    pub text: String,
    pub evidence: String,
    pub source: String,
}
