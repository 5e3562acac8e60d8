//! What a task's log and work tables hold for a restart, and which task a step is at.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::{BulkTask, Import};
use crate::loaders::StepContext;
use crate::prepare::PreparedSource;
use crate::storage::TableId;

#[derive(Debug, Default)]
pub(super) struct BulkState {
    /// By a task's first target. An entry is valid only while that table has a load lock.
    pub restart_logs: BTreeMap<TableId, RestartLog>,
    /// The sources prepared to find identical rows. These references keep them in the cache for the next replay.
    pub whole_rows: Vec<Rc<PreparedSource>>,
    /// By step, the last task that it has started.
    pub started_tasks: BTreeMap<usize, StartedTask>,
}

#[derive(Debug)]
pub(super) struct StartedTask {
    /// Without its imports.
    pub task: BulkTask,
    /// The index in the trace of its first load.
    pub first_load: usize,
}

#[derive(Debug, Default)]
pub(super) struct RestartLog {
    pub target_count: usize,
    pub imports: Vec<Import>,
    /// How many of `imports` belong to tasks that have paused, and so are not repeated by a restart.
    pub paused_import_count: usize,
    pub checkpoint: Checkpoint,
    /// In the application phase they are in the order in which they are applied.
    pub staged: Rc<Vec<StagedRecord>>,
    /// How many of `staged` have been applied.
    pub applied_count: usize,
}

/// Where acquisition resumes.
#[derive(Debug, Clone, Default)]
pub(super) struct Checkpoint {
    pub import_index: usize,
    pub record_index: u32,
    pub staged_count: usize,
    /// For each target, the rows in WT and in ET. Empty at the start.
    pub row_counts: Vec<[u32; 2]>,
}

/// A record that has been acquired for one statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StagedRecord {
    /// It counts the statements of all imports.
    pub statement_index: u32,
    pub record_index: u32,
}

/// Returns the last task that the step has started before the cursor, without its imports.
pub fn find_started_task<'a>(context: StepContext<'a>) -> Option<&'a BulkTask> {
    Some(&context.trace.loader_states.get::<BulkState>()?.started_tasks.get(&context.step)?.task)
}
