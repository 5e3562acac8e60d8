//! The Stream (TPump) protocol: ordinary SQL, with a pack of statements in each request.
//!
//! Each request commits by itself, and no lock outlives the task. A bad record fails its request, which the client
//! sends again without it. The record goes to the task's one error table.
//!
//! The log table makes a task restartable. With ROBUST it notes every request, so a restart repeats none. Without, it
//! notes only checkpoints, and a restart sends all records after the last one again.

mod job;
mod order;
mod pack;

use super::{ErrorLimit, Import, TaskOutcome, drop_auxiliary_table};
use crate::session::{Interrupt, Server};
use crate::sql::TableName;

#[derive(Debug, Clone)]
pub struct StreamTask {
    pub imports: Vec<Import>,
    pub error_table: TableName,
    /// Whether an existing error table is used. Otherwise the task is refused, unless it is a restart.
    pub appends_errors: bool,
    pub keeps_empty_error_table: bool,
    /// If it exists and notes an unfinished task, this one restarts it.
    pub log_table: TableName,
    /// Whether the caller drops the log table, as a job with several tasks must.
    pub shares_log_table: bool,
    /// The most statements in one request. It is at least 1.
    pub pack: u32,
    pub session_count: u32,
    pub serialization: Serialization,
    pub is_robust: bool,
    /// The time between two checkpoints on the virtual clock. 0 takes them only at the start of each import.
    pub checkpoint_seconds: u32,
    /// It counts the error rows of this run.
    pub error_limit: ErrorLimit,
}

/// Which records go through the same session, and so keep their order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Serialization {
    Off,
    /// For each import, the indexes of the fields that make a record's key.
    ByFields(Vec<Vec<usize>>),
    /// Those that change the same row.
    ByRow,
}

impl StreamTask {
    pub const DEFAULT_PACK: u32 = 20;

    /// A task with one session and the vendor's defaults.
    pub fn new(error_table: TableName, log_table: TableName) -> Self {
        Self {
            imports: Vec::new(),
            error_table,
            appends_errors: false,
            keeps_empty_error_table: false,
            log_table,
            shares_log_table: false,
            pack: Self::DEFAULT_PACK,
            session_count: 1,
            serialization: Serialization::Off,
            is_robust: true,
            checkpoint_seconds: 15 * 60,
            error_limit: ErrorLimit::Unlimited,
        }
    }

    /// Drops the error table and the log table if they exist, so that the task starts afresh.
    pub fn drop_tables(&self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        [&self.error_table, &self.log_table].into_iter().try_for_each(|name| drop_auxiliary_table(server, name))
    }

    /// Sends all imports. The step must have planned their loads.
    pub fn run(&self, server: &mut Server<'_>) -> Result<TaskOutcome, Interrupt> {
        job::run_task(self, server)
    }
}
