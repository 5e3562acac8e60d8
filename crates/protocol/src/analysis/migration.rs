//! How a job's records would fare in another database.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MigrationReport {
    /// The labels of the job's database and of the other one.
    pub databases: [String; 2],
    /// The other database's loader.
    pub loader: String,
    pub ddl: String,
    /// What the translation changes, and what is not compared.
    pub notes: Vec<String>,
    pub compared_count: u32,
    /// The records with at least one difference.
    pub different_count: u32,
    /// The one with the most records comes first.
    pub differences: Vec<MigrationDifference>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MigrationDifference {
    pub table: String,
    pub description: String,
    pub record_count: u32,
    pub examples: Vec<MigrationExample>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MigrationExample {
    /// Its index in the ledger of the job's run.
    pub record: u32,
    pub line: u32,
    /// In the order of `databases`.
    pub results: [RecordResult; 2],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum RecordResult {
    /// The value of the column concerned. `None` is NULL.
    Accepted(Option<String>),
    Rejected,
}
