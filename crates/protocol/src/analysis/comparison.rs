//! The differences between two runs.

use dryload_scenario::RunMetrics;
use serde::{Deserialize, Serialize};

use crate::view::{ActualCounts, OutcomeCategory};

/// In each pair, the pinned run comes first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub settings: Vec<(String, [String; 2])>,
    pub measures: [RunMetrics; 2],
    pub counts: [ActualCounts; 2],
    pub changes: Vec<OutcomeChange>,
    pub rows: RowChanges,
    /// The records that only one run has.
    pub unpaired_record_counts: [u32; 2],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OutcomeChange {
    pub categories: [OutcomeCategory; 2],
    pub record_count: u32,
    /// The first few: each one's index in the present ledger, its number and its text.
    pub listed: Vec<(u32, u32, String)>,
}

/// In each pair, the pinned run comes first.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RowChanges {
    /// The records whose row has another value in some column.
    pub changed_record_count: u32,
    /// The first few of those values.
    pub values: Vec<ValueChange>,
    /// For each table in which they differ, the other rows that only one of the runs has.
    pub other_row_counts: Vec<(String, [u32; 2])>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ValueChange {
    /// The record's index in the present ledger, and its number.
    pub record: (u32, u32),
    pub column: String,
    /// `None` is NULL.
    pub values: [Option<String>; 2],
}
