//! What an operator can do after a utility has stopped. Running its script again is what restarts it.

use serde_json::json;

use crate::loaders::common::teradata_load::{BulkTask, RecoverySteps, StreamTask};
use crate::loaders::{NextStep, RecoveryAction, StepContext};

fn has_failed(context: StepContext<'_>) -> bool {
    context.trace.steps[context.step].exit_code != Some(0)
}

fn build_restart_action() -> RecoveryAction {
    RecoveryAction::new(
        "Restart",
        "Runs the job again, which resumes where it stopped.",
        vec![NextStep::Rerun(json!({}))],
    )
}

pub fn list_bulk_actions(task: &BulkTask, context: StepContext<'_>) -> Vec<RecoveryAction> {
    let steps = RecoverySteps { new_job: NextStep::Rerun(json!({})), has_failed: has_failed(context) };
    let restart = task.find_lock(context).map(|_| build_restart_action());
    restart.into_iter().chain(task.list_cleanup_actions(context, &steps)).collect()
}

pub fn list_stream_actions(tasks: &[StreamTask], context: StepContext<'_>) -> Vec<RecoveryAction> {
    let exists = |name: &&_| context.database.find_table(name).is_some();
    let Some(log_table) = tasks.first().map(|task| &task.log_table).filter(exists).filter(|_| has_failed(context))
    else {
        return Vec::new();
    };
    let mut names = Vec::from_iter(tasks.iter().map(|task| &task.error_table).filter(exists).chain([log_table]));
    names.dedup();
    let sql = String::from_iter(names.iter().map(|name| format!("DROP TABLE {};\n", name.to_sql())));
    let effect = "Without its log table, the job sends every record again.";
    let next_steps = vec![NextStep::Sql(sql), NextStep::Rerun(json!({}))];
    vec![build_restart_action(), RecoveryAction::new("Drop all and rerun", effect, next_steps)]
}
