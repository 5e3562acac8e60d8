//! Teradata TPump, configured by keys or by a [`script`].
//!
//! TPump sends packs of ordinary SQL statements with the Stream protocol. Each request commits by itself, a bad record
//! goes to the error table without its neighbours, and a rerun restarts a job whose log table still exists.

mod log;
mod rules;
mod script;
mod script_export;
mod settings;

use serde_json::json;

use crate::dialect::Dialect;
use crate::loaders::common::build_fix;
use crate::loaders::common::teradata_load::{self, DIALECT, TaskEnd};
use crate::loaders::common::teradata_script::{SEVERE_EXIT_CODE, list_stream_actions, write_event};
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RecoveryAction, RollbackScope, StepContext, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Load, Log, RecordOutcome};
use crate::{Fix, Result, ScenarioError};
use settings::{MAX_PACK, Tpump};

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "tpump",
    label: "TPump",
    summary: "Teradata's continuous loader, which sends packs of SQL statements.",
    dialect: Some(DIALECT),
    primary_settings: &["pack", "robust", "error_limit"],
    tunable_settings: &["pack"],
    capabilities: Capabilities {
        can_resume: false,
        can_restart: true,
        max_batch_size: Some(MAX_PACK),
        ..Capabilities::BATCH_CLIENT
    },
    commit_unit: "pack",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: Some(&script::DESCRIPTOR),
    factory: LoaderFactory::new::<Tpump>(),
};

impl Loader for Tpump {
    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        let task = self.build_task();
        let names = [&task.error_table, &task.log_table, &self.build_load_spec().table_name()];
        if let Some(index) =
            (0..names.len()).find(|&index| names[index].matches_exactly(names[(index + 1) % names.len()]))
        {
            let message = format!("`{}` is the name of two of this job's tables. Give each its own.", names[index]);
            return Err(ScenarioError::new(message));
        }
        Ok(vec![StepOperation::Load(self.build_load_spec())])
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let task = self.build_task();
        if !self.restart {
            task.drop_tables(server)?;
        }
        Ok(if task.run(server)?.end == TaskEnd::Completed { 0 } else { SEVERE_EXIT_CODE })
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        write_event::<script::TpumpProgram>(context, log);
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        matches!(cause, FailureCause::Deadlock | FailureCause::LostReply).then_some(&rules::TPUMP_RETRY)
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        let own_rule =
            matches!(outcome, RecordOutcome::Rejected(_) | RecordOutcome::Dropped).then_some(&rules::TPUMP_ERRORS);
        teradata_load::find_outcome_rule(outcome).or(own_rule)
    }

    fn export_script(&self, load: &Load, file: &str) -> Option<Result<String, &'static str>> {
        Some(self.build_script(load, file))
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        Vec::from_iter((self.sessions == 1).then_some("serialize"))
    }

    fn list_recovery_actions(&self, context: StepContext<'_>) -> Vec<RecoveryAction> {
        list_stream_actions(&[self.build_task()], context)
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        vec![
            build_fix("Turn ROBUST on", [("robust", json!(true))]),
            build_fix("Restart instead", [("restart", json!(true))]),
            build_fix("Remove the error limit", [("error_limit", json!(null))]),
            build_fix("Append to the error table", [("append_errors", json!(true))]),
        ]
    }
}
