//! What a loader guarantees about a second run of its load, from which a crash test derives results without replays.

use super::common::CommitRate;

/// The guarantees hold for a step that opens one load, executes no SQL and has no fault. The crash test's property test
/// checks each loader's against a replay of every point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RerunBehavior {
    /// It sends its records in order, in groups of `batch_count` batches whose boundaries do not depend on the table's
    /// rows. No transaction spans two groups. What it does in a group depends only on the group's records, on the
    /// database's replies, and on whether the errors so far exceed `error_limit`.
    Grouped { batch_count: u32, error_limit: Option<u32> },
    /// After a kill it refuses a new job, and a restart completes the job exactly as if it had not been killed.
    Checkpointed,
}

impl RerunBehavior {
    /// That of a loader which commits at `commit_rate` and has no error limit.
    pub(super) fn from_commit_rate(commit_rate: CommitRate) -> Self {
        let batch_count = if let CommitRate::Every(rate @ 1..) = commit_rate { rate } else { u32::MAX };
        Self::Grouped { batch_count, error_limit: None }
    }
}
