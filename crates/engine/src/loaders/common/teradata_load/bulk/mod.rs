//! The Load (FastLoad) and Update (MultiLoad) protocols.
//!
//! A task uses no transactions. It runs in four phases:
//!
//! 1. Preliminary: check the preconditions, create the auxiliary tables and put a load lock on each target.
//! 2. Acquisition: send the records in blocks. Those that cannot be converted go to the error table (ET).
//! 3. Application: write the acquired records to the target in row-hash order. Key violations go to the UV table.
//! 4. Cleanup: release the locks and drop the auxiliary tables, except an error table that has rows.
//!
//! Nothing is rolled back when a task stops: its locks and auxiliary tables remain. A restart needs them, and they make
//! a new task fail.

mod acquisition;
mod application;
mod job;
mod preconditions;
mod recovery;
mod state;

use super::{ErrorLimit, Import, TaskOutcome};
use crate::dialect::teradata::LoadProtocol;
use crate::session::{Interrupt, Server};
use crate::sql::TableName;

pub use recovery::RecoverySteps;
pub use state::find_started_task;

#[derive(Debug, Clone)]
pub struct BulkTask {
    pub protocol: LoadProtocol,
    /// The subject of a sentence about the task, such as `The Load operator`.
    pub program_name: &'static str,
    /// At least one. The Load protocol takes only one.
    pub tables: Vec<TargetTables>,
    /// FastLoad has none: it restarts whenever its target is still locked.
    pub log_table: Option<TableName>,
    /// Whether the caller creates and drops the log table, as a job with several tasks must.
    pub shares_log_table: bool,
    /// If there are none, the task only finishes the one that it restarts.
    pub imports: Vec<Import>,
    pub restart: Restart,
    /// It counts the rows in ET only.
    pub error_limit: ErrorLimit,
    /// The records between two checkpoints.
    pub checkpoint_interval: Option<u32>,
    pub keeps_empty_error_tables: bool,
    /// Whether the task ends after acquisition. In the Load protocol, the task that restarts it adds its own imports.
    pub pauses: bool,
    /// Whether the Update protocol accepts unique secondary indexes, foreign keys and NoPI tables.
    pub has_extended_protocol: bool,
}

/// A target table, and the auxiliary tables for it.
#[derive(Debug, Clone)]
pub struct TargetTables {
    pub target: TableName,
    /// The Load protocol has none.
    pub work: Option<TableName>,
    pub errors: TableName,
    pub violations: TableName,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Restart {
    /// The task is new, and is refused if an earlier one has left anything.
    Never,
    /// It resumes an earlier task if the log table exists.
    IfLogged,
    /// It also resumes an application phase whose log table is gone.
    Override,
}

impl TargetTables {
    /// Lists the auxiliary tables in the order in which the vendor says to drop them.
    pub fn iter_auxiliary(&self) -> impl Iterator<Item = &TableName> + Clone {
        self.work.iter().chain([&self.errors, &self.violations])
    }
}

impl BulkTask {
    /// A task without a log table, error limit or checkpoints, which restarts an earlier one if it can.
    pub fn new(protocol: LoadProtocol, program_name: &'static str, tables: Vec<TargetTables>) -> Self {
        Self {
            protocol,
            program_name,
            tables,
            log_table: None,
            shares_log_table: false,
            imports: Vec::new(),
            restart: Restart::IfLogged,
            error_limit: ErrorLimit::Unlimited,
            checkpoint_interval: None,
            keeps_empty_error_tables: false,
            pauses: false,
            has_extended_protocol: false,
        }
    }

    /// Runs all phases. The step must have planned the loads of each import.
    pub fn run(&self, server: &mut Server<'_>) -> Result<TaskOutcome, Interrupt> {
        job::run_task(self, server)
    }

    /// Returns a name that two of the task's tables have.
    pub fn find_repeated_name(&self) -> Option<&TableName> {
        let names = Vec::from_iter(self.iter_auxiliary().chain(self.tables.iter().map(|tables| &tables.target)));
        names.iter().copied().find(|name| names.iter().filter(|other| other.matches_exactly(name)).count() > 1)
    }

    /// Whether a checkpoint follows the first `sent_count` records of an import.
    pub fn is_checkpoint(&self, sent_count: u32) -> bool {
        self.checkpoint_interval.is_some_and(|interval| interval > 0 && sent_count.is_multiple_of(interval))
    }

    fn iter_auxiliary(&self) -> impl Iterator<Item = &TableName> {
        self.tables.iter().flat_map(TargetTables::iter_auxiliary).chain(&self.log_table)
    }
}
