//! The state that a task has left, and what an operator can do about it.

use dryload_protocol::view::{BulkDiagram, BulkTable};

use super::BulkTask;
use super::state::BulkState;
use crate::dialect::teradata::{LoadLock, LoadProtocol, LockPhase};
use crate::loaders::{NextStep, RecoveryAction, StepContext};
use crate::sql::TableName;
use crate::storage::Table;

/// What a loader contributes to the recovery actions of its task.
pub struct RecoverySteps {
    /// The step that runs the task as a new one.
    pub new_job: NextStep,
    /// Whether the step ended before its task did.
    pub has_failed: bool,
}

fn find_table<'a>(context: StepContext<'a>, name: &TableName) -> Option<&'a Table> {
    context.database.find_table(name).map(|id| context.database.table(id))
}

impl BulkTask {
    /// The lock on its first target.
    pub fn find_lock(&self, context: StepContext<'_>) -> Option<LoadLock> {
        find_table(context, &self.tables[0].target)?.get_persistent_lock::<LoadLock>().copied()
    }

    /// Lists the auxiliary tables that exist.
    pub fn list_remaining_tables(&self, context: StepContext<'_>) -> Vec<&TableName> {
        self.iter_auxiliary().filter(|name| find_table(context, name).is_some()).collect()
    }

    /// Builds the diagram of its first target.
    pub fn build_diagram(&self, context: StepContext<'_>) -> BulkDiagram {
        let get_table_state = |name: &TableName| BulkTable {
            name: name.to_string(),
            row_count: find_table(context, name).map(Table::live_row_count),
        };
        let names = &self.tables[0];
        let lock = self.find_lock(context);
        let state = context.trace.loader_states.get::<BulkState>();
        let first_load =
            state.and_then(|state| state.started_tasks.get(&context.step)).map_or(0, |task| task.first_load);
        let mut loads =
            Vec::from_iter(context.trace.loads[first_load..].iter().filter(|load| load.step == context.step));
        loads.dedup_by_key(|load| load.source);
        let record_count = loads.iter().map(|load| load.record_count()).sum();
        let has_skipped_acquisition =
            context.trace.steps.get(context.step).is_some_and(|step| step.request_count == 0 && step.sent_count > 0);
        let sent_count = loads.iter().map(|load| load.sent_end.offset()).sum();
        BulkDiagram {
            sent_count: if has_skipped_acquisition { record_count } else { sent_count },
            record_count,
            phase: lock
                .map(|lock| if lock.phase == LockPhase::Acquisition { "Acquisition" } else { "Application" }.into()),
            lock: lock.map(describe_lock),
            target_table: get_table_state(&names.target),
            work_table: names.work.as_ref().map(get_table_state),
            error_table: get_table_state(&names.errors),
            violation_table: get_table_state(&names.violations),
            log_table: self.log_table.as_ref().map(get_table_state),
            directory: None,
        }
    }

    /// Lists the ways to release the locks and drop the auxiliary tables. The loader adds its own ways to restart.
    pub fn list_cleanup_actions(&self, context: StepContext<'_>, steps: &RecoverySteps) -> Vec<RecoveryAction> {
        let lock = self.find_lock(context);
        let remaining_tables = self.list_remaining_tables(context);
        let format_drop = |name: &&TableName| format!("DROP TABLE {};\n", name.to_sql());
        let drop_all = String::from_iter(remaining_tables.iter().map(format_drop));
        let format_release = |clause: &str| {
            let targets = self.tables.iter().map(|tables| tables.target.to_sql());
            String::from_iter(targets.map(|name| format!("RELEASE MLOAD {name}{clause};\n")))
        };
        let phase = lock.filter(|lock| lock.protocol == LoadProtocol::MultiLoad).map(|lock| lock.phase);
        let mut actions = Vec::new();
        if phase.is_some() {
            actions.push(RecoveryAction::new(
                "Release",
                "Works only before the application phase. The job can then no longer be restarted.",
                vec![NextStep::Sql(format_release(""))],
            ));
            actions.push(RecoveryAction::new(
                "Release in apply",
                "A last resort: it undoes nothing, so the table stays half loaded.",
                vec![NextStep::Sql(format_release(" IN APPLY"))],
            ));
        }
        actions.extend(remaining_tables.iter().map(|name| {
            let effect = match lock.map(|lock| lock.phase) {
                None => "Its rows are lost. A fresh job is refused while it exists.",
                Some(LockPhase::Application) if Some(*name) == self.log_table.as_ref() => {
                    "The stopped job can then be restarted only with OVERRIDE."
                }
                Some(_) => "The stopped job can then no longer be restarted.",
            };
            RecoveryAction::new(&format!("Drop {}", name.name), effect, vec![NextStep::Sql(format_drop(name))])
        }));
        if let (Some(phase), LoadProtocol::MultiLoad) = (phase, self.protocol) {
            let (clause, effect) = match phase {
                LockPhase::Acquisition => ("", "Nothing has been applied yet."),
                _ => (" IN APPLY", "The rows already applied stay, and are applied a second time."),
            };
            let next_steps = vec![NextStep::Sql(format_release(clause) + &drop_all), steps.new_job.clone()];
            actions.push(RecoveryAction::new("Release, drop all and rerun", effect, next_steps));
        }
        if steps.has_failed && lock.is_none() && !remaining_tables.is_empty() {
            let next_steps = vec![NextStep::Sql(drop_all), steps.new_job.clone()];
            actions.push(RecoveryAction::new(
                "Drop all and rerun",
                "The rows in the helper tables are lost.",
                next_steps,
            ));
        }
        actions
    }
}

fn describe_lock(lock: LoadLock) -> String {
    match lock.phase {
        _ if lock.protocol == LoadProtocol::FastLoad => "FastLoad lock",
        LockPhase::Acquisition => "Acquisition lock",
        LockPhase::Application => "Application lock",
        LockPhase::Restoration => "Restoration lock",
    }
    .into()
}
