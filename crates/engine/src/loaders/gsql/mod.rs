//! GaussDB(DWS) through gsql, with the coordinator's automatic retry.
//!
//! gsql treats errors and transaction blocks as psql does. In addition, the coordinator node (CN) can retry a failed
//! statement with linear backoff, and the client then sees only the last attempt. It retries only if none of the
//! restrictions in [`retry`] applies. A routine's EXCEPTION clause can also catch the error, in which case the call
//! reports success although its records are lost.

mod event;
mod log;
mod retry;
mod rules;
mod run;
mod settings;

use serde_json::json;

use crate::dialect::gaussdb::RETRIED_ERRORS;
use crate::dialect::{Dialect, gaussdb};
use crate::loaders::common::build_fix;
use crate::loaders::common::format_transactions;
use crate::loaders::common::postgres_sql::format_copy_command;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RerunBehavior, RollbackScope, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Load, Log, Operation, SqlState, Trace};
use crate::{Fix, Result, ScenarioError, path};
use retry::Restriction;
use settings::{Gsql, Method};

const DIALECT: Dialect = gaussdb::DEFINITION.dialect();

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "gsql",
    label: "gsql",
    summary: "GaussDB(DWS), whose coordinator retries some failures by itself.",
    dialect: Some(DIALECT),
    primary_settings: &["method", "pack", "commit_rate", "max_query_retry_times"],
    tunable_settings: &["pack", "commit_rate"],
    capabilities: Capabilities::BATCH_CLIENT,
    commit_unit: "statement",
    faults: &[
        FaultKind::Transient,
        FaultKind::Kill,
        FaultKind::Deadlock,
        FaultKind::LostReply,
        FaultKind::DatabaseFull,
    ],
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Gsql>(),
};

impl Loader for Gsql {
    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        if !self.method.sends_batches() && self.load.operation != Operation::Insert {
            return Err(ScenarioError::with_path(
                path!["operation"],
                "COPY and GDS only insert. Choose another method.",
            ));
        }
        if let Some(index) = self.retry_ecode_list.iter().flatten().position(|code| SqlState::parse(code).is_none()) {
            let message =
                format!("This must be an SQLSTATE: five letters or digits, such as \"{}\".", RETRIED_ERRORS[0].0);
            return Err(ScenarioError::with_path(path!["retry_ecode_list", index], message));
        }
        Ok(vec![StepOperation::Load(self.build_load_spec())])
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        self.run_load(server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        self.write_event(context, log);
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        // An export deletes the files of an earlier one.
        (self.method != Method::GdsExport).then(|| RerunBehavior::from_commit_rate(self.commit_rate))
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        Some(match cause {
            FailureCause::Killed | FailureCause::NeverCommitted | FailureCause::LostReply => {
                &crate::rules::FAULT_DISCONNECT
            }
            FailureCause::Record { .. } => &rules::GAUSSDB_ERRORS,
            _ => self
                .find_restriction(cause, cause.fault_message(DIALECT)?.code.as_ref())
                .map_or(&rules::GAUSSDB_RETRY_LIMIT, Restriction::get_rule),
        })
    }

    fn explain_failure(&self, cause: FailureCause, trace: &Trace) -> Option<String> {
        let is_fault =
            matches!(cause, FailureCause::Transient { .. } | FailureCause::Deadlock | FailureCause::DatabaseFull);
        (is_fault || self.catches(cause)).then(|| self.explain_no_retry(cause, trace))
    }

    fn export_script(&self, load: &Load, file: &str) -> Option<Result<String, &'static str>> {
        let stop_command = if self.on_error_stop { "\\set ON_ERROR_STOP on\n" } else { "" };
        let format_script = |copy| format!("{stop_command}{}", format_transactions("", &[copy], self.commit_rate));
        self.method.is_copy().then(|| format_copy_command(load, file, &[]).map(format_script))
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        let routine_keys = ["exception", "prints", "package_globals", "dbms_job", "utl_file"]
            .into_iter()
            .filter(|_| !self.method.is_routine());
        routine_keys.chain((!self.method.sends_batches()).then_some("pack")).collect()
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        vec![
            build_fix("Commit each statement", [("commit_rate", json!(1))]),
            build_fix("Allow 20 retries", [("max_query_retry_times", json!(20))]),
            build_fix("Import through GDS", [("method", json!("gds"))]),
            build_fix("Remove the EXCEPTION clause", [("exception", json!("none"))]),
            build_fix(
                "Send one record at a time",
                [("method", json!("insert")), ("pack", json!(1)), ("commit_rate", json!(1))],
            ),
        ]
    }
}
