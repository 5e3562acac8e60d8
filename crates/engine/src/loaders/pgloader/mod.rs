//! pgloader, which sends each batch as one COPY in a transaction of its own.
//!
//! When a COPY fails, the line number in the error identifies the bad record. pgloader commits the records before it,
//! skips it, and retries the rest. It loses valid records after a foreign key error, a read error or a deadlock, and
//! exits 0 in every case.

mod event;
mod input;
mod log;
mod retry;
mod rules;
mod run;
mod script;
mod script_export;
mod settings;

use serde_json::json;

use crate::dialect::{Dialect, postgresql};
use crate::loaders::common::build_fix;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RerunBehavior, RollbackScope, StepOperation,
};

use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Load, Log, Operation, RecordOutcome, Trace};
use crate::types::ViolationKind;

use crate::{Fix, Result, ScenarioError, path};
use retry::find_error_position;
use settings::Pgloader;

pub use script::check_command_file;

const DIALECT: Dialect = postgresql::DEFINITION.dialect();

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "pgloader",
    label: "pgloader",
    summary: "COPY in batches, rejecting each bad record.",
    dialect: Some(DIALECT),
    primary_settings: &["pack"],
    tunable_settings: &["pack"],
    capabilities: Capabilities { can_change_operation: false, ..Capabilities::BATCH_CLIENT },
    commit_unit: "batch",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: Some(&script::DESCRIPTOR),
    factory: LoaderFactory::new::<Pgloader>(),
};

impl Loader for Pgloader {
    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        if self.load.operation != Operation::Insert {
            return Err(ScenarioError::with_path(path!["operation"], "pgloader only inserts."));
        }
        Ok(vec![StepOperation::Load(self.build_load_spec())])
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        self.run_load(server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        log::write_event(context, log);
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        Some(RerunBehavior::Grouped { batch_count: 1, error_limit: None })
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        find_failure_rule(cause)
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        find_outcome_rule(outcome)
    }

    fn explain_failure(&self, cause: FailureCause, _: &Trace) -> Option<String> {
        let is_foreign_key_error = matches!(cause, FailureCause::Record { .. }) && find_error_position(cause).is_none();
        is_foreign_key_error
            .then(|| "pgloader 3.6.9 loses good records when it retries after a foreign key error.".into())
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        vec!["any_field_count"]
    }

    fn export_script(&self, load: &Load, file: &str) -> Option<Result<String, &'static str>> {
        Some(self.format_command(load, file))
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        // A batch of one record has no other record to lose.
        Vec::from_iter((self.batch_size > 1).then(|| build_fix("Send one record per batch", [("pack", json!(1))])))
    }
}

fn find_failure_rule(cause: FailureCause) -> Option<&'static Rule> {
    match cause {
        FailureCause::Record { statement_number: 0, .. } => Some(&rules::PGLOADER_READ_ERROR),
        FailureCause::Record { .. } if find_error_position(cause).is_none() => Some(&rules::PGLOADER_FOREIGN_KEYS),
        FailureCause::Record { .. } => Some(&rules::PGLOADER_RETRY),
        FailureCause::Deadlock => Some(&rules::PGLOADER_DEADLOCK),
        FailureCause::LostReply => Some(&rules::PGLOADER_RECONNECT),
        FailureCause::DatabaseFull => Some(&rules::PGLOADER_DATABASE_FULL),
        _ => None,
    }
}

fn find_outcome_rule(outcome: RecordOutcome) -> Option<&'static Rule> {
    match outcome {
        RecordOutcome::Rejected(violation) if violation.kind == ViolationKind::Unreadable => {
            Some(&rules::PGLOADER_READ_ERROR)
        }
        _ => None,
    }
}
