//! The data of the charts, and of a loader's own diagram.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct QueueData {
    /// For each range of records: how many there are, and how many are queued, stored, uncommitted and in neither place.
    pub buckets: Vec<[u32; 5]>,
    pub queued_count: u32,
    pub stored_count: u32,
    pub pending_count: u32,
    /// Good records that have left the file and are not in the table.
    pub lost_count: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LockData {
    /// For each range of the step's events: the maximum and the minimum of locked rows.
    pub buckets: Vec<(u32, u32)>,
    pub peak_row_count: u32,
    pub log_write_count: u64,
    /// How much of the step is behind the cursor, from 0 to 1.
    pub progress: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Diagram {
    Bulk(Box<BulkDiagram>),
    /// The status of each component, in the order in which the job lists them.
    Job(Vec<ComponentStatus>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ComponentStatus {
    NotRun,
    Running,
    Pending,
    Committed,
    Undone,
    Failed,
    Hung,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BulkDiagram {
    pub sent_count: u32,
    pub record_count: u32,
    /// `Acquisition` or `Application`, if the job is in one or stopped there.
    pub phase: Option<String>,
    pub lock: Option<String>,
    pub target_table: BulkTable,
    pub work_table: Option<BulkTable>,
    pub error_table: BulkTable,
    pub violation_table: BulkTable,
    pub log_table: Option<BulkTable>,
    pub directory: Option<DirectoryUsage>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BulkTable {
    pub name: String,
    /// `None` if the table does not exist.
    pub row_count: Option<u32>,
}

/// The disk usage of the bulk directory.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DirectoryUsage {
    pub used_bytes: u64,
    pub capacity_bytes: u64,
}
