//! The state that a job is in, and what an operator can do about it.

use dryload_protocol::view::{BulkDiagram, DirectoryUsage};
use serde_json::json;

use super::FATAL_EXIT_CODE;
use super::event::TptEvent;
use super::settings::Tpt;
use super::state::TptState;
use crate::dialect::teradata::LockPhase;
use crate::loaders::common::teradata_load::RecoverySteps;
use crate::loaders::{NextStep, RecoveryAction, StepContext};
use crate::session::KILLED_EXIT_CODE;

impl Tpt {
    pub(super) fn build_bulk_diagram(&self, context: StepContext<'_>) -> BulkDiagram {
        let directory = context.trace.loader_states.get::<TptState>().and_then(|state| {
            Some(DirectoryUsage { used_bytes: state.directory_bytes, capacity_bytes: state.directory_capacity? })
        });
        BulkDiagram { directory, ..self.build_task(Some(context.database)).build_diagram(context) }
    }

    pub(super) fn build_recovery_actions(&self, context: StepContext<'_>) -> Vec<RecoveryAction> {
        let task = self.build_task(Some(context.database));
        if context.database.find_table(&task.tables[0].target).is_none() {
            return Vec::new();
        }
        let remaining_tables = task.list_remaining_tables(context);
        let has_failed =
            matches!(context.trace.steps[context.step].exit_code, Some(FATAL_EXIT_CODE | KILLED_EXIT_CODE));
        let build_rerun = |restart: bool, enabled_key: &str| {
            vec![NextStep::Rerun(json!({ "restart": restart.then_some(true), enabled_key: true }))]
        };
        let mut actions = Vec::new();
        if has_failed && matches!(context.trace.get_last_loader_event(), Some(TptEvent::DirectoryFull { .. })) {
            let effect = "Deletes earlier jobs' files, and runs the job again.";
            actions.push(RecoveryAction::new("Clear the directory", effect, build_rerun(false, "clear_directory")));
        }
        if let Some(lock) = task.find_lock(context) {
            let has_log = task.log_table.as_ref().is_some_and(|name| remaining_tables.contains(&name));
            let (label, steps) = match (has_log, lock.phase) {
                (false, LockPhase::Application) => ("Restart with OVERRIDE", build_rerun(true, "override_log")),
                _ => ("Restart", build_rerun(true, "restart")),
            };
            actions.push(RecoveryAction::new(label, "Asks to resume where the job stopped.", steps));
            if self.error_limit.is_some() && lock.phase == LockPhase::Acquisition {
                actions.push(RecoveryAction::new(
                    "Restart without the error limit",
                    "Bad records then go to ET, however many.",
                    vec![NextStep::Rerun(json!({ "restart": true, "error_limit": null }))],
                ));
            }
        }
        let new_job = NextStep::Rerun(json!({ "restart": null, "override_log": null }));
        let steps = RecoverySteps { new_job, has_failed };
        actions.extend(task.list_cleanup_actions(context, &steps));
        if has_failed || !remaining_tables.is_empty() {
            let effect = "As BODS does. It is refused while a lock or a helper table is left.";
            actions.push(RecoveryAction::new("Fresh job", effect, vec![steps.new_job]));
        }
        actions
    }
}
