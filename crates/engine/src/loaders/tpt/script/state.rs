//! What persists between jobs outside the database, and what the log needs to attribute an event.

use std::collections::BTreeMap;

use crate::trace::EventId;

#[derive(Debug, Default)]
pub(super) struct JobState {
    /// By job name, where each unfinished job resumes.
    pub checkpoints: BTreeMap<String, Checkpoint>,
    /// The first event of each task, with its operator's name, in ascending order.
    pub operator_starts: Vec<(EventId, String)>,
}

/// The content of tbuild's checkpoint files.
#[derive(Debug, Clone, Default)]
pub(super) struct Checkpoint {
    /// The names of the job's steps. A job with other steps does not resume.
    pub step_names: Vec<String>,
    pub step_index: usize,
    pub task_index: usize,
    pub request_index: usize,
}

impl JobState {
    pub fn find_operator_name(&self, event: EventId) -> Option<&str> {
        let count = self.operator_starts.partition_point(|(start, _)| *start <= event);
        Some(&self.operator_starts[..count].last()?.1)
    }
}
