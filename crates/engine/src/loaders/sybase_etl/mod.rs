//! Sybase ETL 4.9, loading Sybase IQ.
//!
//! A job contains groups, a group contains projects, and a project contains components. Each component writes on its
//! own connection and in its own transaction, unless its project shares one connection. By default a component commits
//! as soon as it succeeds. Propagate Rollback on its project, group or job defers that commit until the end of that
//! level, so that a later failure can still roll it back.
//!
//! The components whose commit is deferred form a stack. Each level notes the stack's length when it starts, and
//! commits or rolls back the entries above that length when it ends. Uncommitted work holds its table's lock, so a
//! component that writes the same table on another connection would hang.

mod component;
mod event;
mod log;
mod plan;
mod rules;
mod run;
mod settings;
mod simulation;
mod state;
mod text_file;

use serde_json::json;

use crate::dialect::{Dialect, sybase_iq};
use crate::loaders::common::build_fix;
use crate::loaders::{
    Capabilities, Diagram, Loader, LoaderDescriptor, LoaderFactory, RollbackScope, StepContext, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Log};
use crate::{Edit, Fix, Result};
use run::{Execution, JobOutcome};
use settings::Job;
use state::list_statuses;

const DIALECT: Dialect = sybase_iq::DEFINITION.dialect();

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "sybase_etl",
    label: "Sybase ETL",
    summary: "A job of several projects, loading Sybase IQ.",
    dialect: Some(DIALECT),
    primary_settings: &["propagate_rollback"],
    tunable_settings: &["propagate_rollback", "transactional"],
    capabilities: Capabilities::NONE,
    commit_unit: "record",
    faults: &[FaultKind::Stop, FaultKind::Kill, FaultKind::Deadlock, FaultKind::LostReply, FaultKind::DatabaseFull],
    fault_keys: &["source"],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Job>(),
};

impl Loader for Job {
    fn plan_operations(&self, dialect: Dialect) -> Result<Vec<StepOperation>> {
        self.list_operations(dialect)
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let mut execution = Execution::new(self, server);
        let outcome = match &self.simulation {
            Some(simulation) => execution.run_simulation(simulation)?,
            None => execution.run_job()?,
        };
        Ok(match outcome {
            JobOutcome::Succeeded => 0,
            JobOutcome::Failed => 1,
        })
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        log::write_event(context, log);
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        Some(match cause {
            FailureCause::Stopped => &rules::ETL_STOP,
            FailureCause::Blocked => &rules::ETL_HANG,
            FailureCause::ManualRollback | FailureCause::NeverCommitted => &rules::ETL_SIMULATION,
            FailureCause::Killed | FailureCause::LostReply => &crate::rules::FAULT_DISCONNECT,
            _ => &rules::ETL_PROPAGATE,
        })
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        // The page edits these keys in the diagram.
        vec!["group", "simulation"]
    }

    fn build_diagram(&self, context: StepContext<'_>) -> Option<Diagram> {
        Some(Diagram::Job(list_statuses(context, self.count_components())))
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        let enable_in_every_project = |label: &str, key: &str| Fix {
            label: label.into(),
            edits: self.list_projects().iter().map(|project| Edit::set(project.key.child(key), true)).collect(),
        };
        vec![
            enable_in_every_project("Share each project's connection", "shared_connection"),
            enable_in_every_project("Continue on write errors", "continue_on_write_errors"),
            build_fix("Do not propagate rollback", [("propagate_rollback", json!(false))]),
        ]
    }
}
