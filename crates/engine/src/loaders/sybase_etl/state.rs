//! The status of each component, which the diagram shows.

use std::collections::BTreeMap;

use crate::loaders::{ComponentStatus, StepContext};

/// The status of each component that has started, by step index and component index.
#[derive(Debug, Default)]
pub(super) struct JobState {
    pub statuses: BTreeMap<(usize, usize), ComponentStatus>,
}

/// Returns the status of each of the step's `component_count` components at the cursor.
pub(super) fn list_statuses(context: StepContext<'_>, component_count: usize) -> Vec<ComponentStatus> {
    let state = context.trace.loader_states.get::<JobState>();
    let has_exited = context.trace.steps.get(context.step).is_some_and(|step| step.exit_code.is_some());
    let get_status =
        |component_index| match state.and_then(|state| state.statuses.get(&(context.step, component_index))) {
            None => ComponentStatus::NotRun,
            // The server rolls back the open transactions of a client that exits.
            Some(ComponentStatus::Running | ComponentStatus::Pending) if has_exited => ComponentStatus::Undone,
            Some(status) => *status,
        };
    (0..component_count).map(get_status).collect()
}
