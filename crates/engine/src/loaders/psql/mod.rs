//! PostgreSQL's client psql, running INSERTs or one COPY from a step's keys, or a [`script`].
//!
//! Each batch is one statement, and one bad record fails the whole statement. Inside a transaction block the error also
//! aborts the block: its earlier work is rolled back, its later statements fail, and its COMMIT acts as ROLLBACK. psql
//! continues regardless and exits 0.
//!
//! `ON_ERROR_STOP` makes it exit at the first error. `ON_ERROR_ROLLBACK` sets a savepoint before each statement, which
//! limits the rollback to that statement.

mod client;
mod log;
pub mod rules;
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
use crate::server_script::{ClientSession, ServerScriptWriter};
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Load, Log, RecordOutcome};
use crate::types::ViolationKind;
use crate::{Fix, Result, path};
use client::CopyErrorHandling;
use settings::{Method, OnError, Psql};

pub use script::check_psql_script;
pub(crate) use script::write_script_requests;

const DIALECT: Dialect = postgresql::DEFINITION.dialect();

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "psql",
    label: "psql",
    summary: "PostgreSQL's client, running INSERTs or a COPY.",
    dialect: Some(DIALECT),
    primary_settings: &["method", "pack", "commit_rate", "on_error", "on_error_rollback"],
    tunable_settings: &["pack", "commit_rate", "on_error", "on_error_rollback"],
    capabilities: Capabilities::BATCH_CLIENT,
    commit_unit: "statement",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: Some(&script::DESCRIPTOR),
    factory: LoaderFactory::new::<Psql>(),
};

impl Loader for Psql {
    fn plan_operations(&self, dialect: Dialect) -> Result<Vec<StepOperation>> {
        self.check_settings()?;
        let pre_sql = self.pre_sql.iter().map(|text| StepOperation::parse_sql(path!["pre_sql"], text, dialect));
        pre_sql.chain([Ok(StepOperation::Load(self.build_load_spec()))]).collect()
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        self.run_load(server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        self.write_event(context, log);
    }

    fn write_requests(&self, writer: &mut ServerScriptWriter<'_>) -> Option<Result<ClientSession, String>> {
        let script = crate::view::RunView::at_end(writer.run).build_script(writer.step);
        let script =
            script.unwrap_or(Err("A step with keys has no script unless the dry run gets as far as its load."));
        Some(script.map_err(str::to_owned).and_then(|script| write_script_requests(&script, writer)))
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        Some(RerunBehavior::from_commit_rate(self.commit_rate))
    }

    fn find_failure_rule(&self, cause: FailureCause, scope: RollbackScope) -> Option<&'static Rule> {
        Some(select_rule(cause, scope, self.get_error_handling(), self.on_error_rollback))
    }

    /// The INSERTs hold every record, which is too much for the page.
    fn can_export_script(&self) -> bool {
        self.method == Method::Copy
    }

    fn export_script(&self, load: &Load, file: &str) -> Option<Result<String, &'static str>> {
        Some(self.build_script(load, file))
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        matches!(outcome, RecordOutcome::Rejected(violation) if violation.kind == ViolationKind::UpsertedTwice)
            .then_some(&rules::PSQL_UPSERT)
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        let candidates = [
            ("pack", self.method == Method::Copy),
            ("on_error", self.method == Method::Insert),
            ("reject_limit", self.on_error == OnError::Stop),
        ];
        candidates.into_iter().filter_map(|(key, is_hidden)| is_hidden.then_some(key)).collect()
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        let single_record_changes = [
            ("method", json!(null)),
            ("on_error", json!(null)),
            ("reject_limit", json!(null)),
            ("pack", json!(1)),
            ("on_error_rollback", json!(true)),
        ];
        vec![
            build_fix("Turn ON_ERROR_ROLLBACK on", [("on_error_rollback", json!(true))]),
            build_fix("Commit at the end", [("commit_rate", json!("end"))]),
            build_fix(
                "COPY with ON_ERROR ignore",
                [("method", json!("copy")), ("on_error", json!("ignore")), ("reject_limit", json!(null))],
            ),
            build_fix("Insert one record at a time", single_record_changes),
        ]
    }
}

fn select_rule(
    cause: FailureCause,
    scope: RollbackScope,
    handling: CopyErrorHandling,
    uses_savepoints: bool,
) -> &'static Rule {
    match (cause, scope) {
        (FailureCause::Record { violation, .. }, _)
            if violation.kind.is_skipped_by_copy() && handling.reject_limit.is_some() =>
        {
            &rules::PSQL_REJECT_LIMIT
        }
        (FailureCause::Record { .. }, _) if handling.ignores_errors => &rules::PSQL_COPY_IGNORE,
        (FailureCause::Record { .. }, RollbackScope::SameRequest) => &crate::rules::POSTGRES_STATEMENT,
        (FailureCause::Record { .. } | FailureCause::Statement, _) => &crate::rules::POSTGRES_BLOCK,
        (FailureCause::Deadlock, _) if uses_savepoints => &rules::PSQL_DEADLOCK,
        (FailureCause::Deadlock, _) => &crate::rules::FAULT_DEADLOCK,
        (FailureCause::DatabaseFull, _) => &crate::rules::FAULT_DATABASE_FULL,
        _ => &crate::rules::FAULT_DISCONNECT,
    }
}
