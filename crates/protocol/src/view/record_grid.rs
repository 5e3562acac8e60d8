//! The records of one load, grouped by request and by transaction.

use std::ops::Range;

use dryload_scenario::FaultKind;
use serde::{Deserialize, Serialize};

use super::OutcomeCategory;

/// Consecutive batches that shared a transaction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TransactionGroup {
    /// From 1 within the step. `None` for records that were never sent.
    pub transaction: Option<u32>,
    pub status: RequestStatus,
    pub batches: Vec<BatchView>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RequestStatus {
    Waiting,
    Open,
    Succeeded,
    Failed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BatchView {
    /// A bulk load sent none of these records, because it restarted with them in its work table.
    pub is_staged: bool,
    /// The numbers of its first and last submissions.
    pub requests: Option<(u32, u32)>,
    pub last_event: u32,
    /// How often the database ran it again by itself.
    pub retry_count: u32,
    /// The faults on its records, each with its index in the step's list.
    pub faults: Vec<(usize, FaultKind)>,
    pub status: RequestStatus,
    /// The numbers of its first and last records, on screen or not.
    pub records: (u32, u32),
    pub cells: Vec<RecordCell>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordCell {
    /// Its index in the ledger.
    pub record: u32,
    pub number: u32,
    pub category: OutcomeCategory,
    /// Set if the request that it is drawn under did not decide its outcome. It names the step or request that did.
    pub decided_by: Option<String>,
    /// It is stored with a value other than its own.
    pub is_altered: bool,
    /// The table has more than one row of it.
    pub is_duplicated: bool,
    pub text: String,
}

/// For each range of records, how many have each [`OutcomeCategory`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub positions: Range<u32>,
    pub buckets: Vec<[u32; 5]>,
}
