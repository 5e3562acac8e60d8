//! Teradata BTEQ's import, configured by keys or by a [`script`].
//!
//! BTEQ sends up to PACK records as one request, and by default one bad record fails the whole request. In Teradata
//! session mode that Failure also rolls back the transaction. In ANSI mode an Error rolls back only the request.
//!
//! Statement independence limits the damage in two ways. The database reports some errors, such as a duplicate key, for
//! the single record and executes the rest. Any other record error still fails the request, and BTEQ resubmits the pack
//! without that record.

mod field_sql;
mod log;
mod rules;
mod run;
mod script;
mod script_export;
mod settings;

use serde_json::json;

use crate::dialect::{Dialect, teradata};
use crate::loaders::common::build_fix;
use crate::loaders::common::teradata_client::check_carriage_returns;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RerunBehavior, RollbackScope, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, LoadKind, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Load, Log};
use crate::{Fix, Result};
use run::ERROR_EXIT_CODE;
use settings::Bteq;

pub use field_sql::{build_conversion, build_decimal_comma_conversion};
pub use script::{build_resend_script, check_script_syntax, edit_script_setting};

const DIALECT: Dialect = teradata::DEFINITION.dialect();

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "bteq",
    label: "BTEQ",
    summary: "Teradata's script client.",
    dialect: Some(DIALECT),
    primary_settings: &["pack", "statement_independence", "commit_rate"],
    tunable_settings: &["pack", "statement_independence", "commit_rate"],
    capabilities: Capabilities { max_batch_size: Some(999_900), ..Capabilities::BATCH_CLIENT },
    commit_unit: "pack",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: Some(&script::DESCRIPTOR),
    factory: LoaderFactory::new::<Bteq>(),
};

impl Loader for Bteq {
    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        Ok(vec![StepOperation::Load(self.build_load_spec())])
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let Some(load) = self.load.open(server, &self.build_load_spec(), LoadKind::Transactional)? else {
            return Ok(ERROR_EXIT_CODE);
        };
        if self.client_os.is_none() {
            check_carriage_returns(server, load);
        }
        self.import.send_records(server, load)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        self.import.write_event(context, log);
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        Some(RerunBehavior::from_commit_rate(self.import.commit_rate))
    }

    fn find_failure_rule(&self, cause: FailureCause, scope: RollbackScope) -> Option<&'static Rule> {
        Some(select_rule(cause, scope))
    }

    fn can_export_script(&self) -> bool {
        true
    }

    fn export_script(&self, load: &Load, file: &str) -> Option<Result<String, &'static str>> {
        Some(self.build_script(load, file))
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        let independence = ("statement_independence", json!(true));
        vec![
            build_fix("Turn independence on", [independence.clone()]),
            build_fix("Commit each pack", [("commit_rate", json!(1))]),
            build_fix("Turn independence on and commit each pack", [independence, ("commit_rate", json!(1))]),
            build_fix("Turn RETRY on", [("retry", json!(true))]),
            build_fix("Upsert instead", [("operation", json!("upsert"))]),
            build_fix("Turn RETRY off", [("retry", json!(false))]),
        ]
    }
}

pub(super) fn select_rule(cause: FailureCause, scope: RollbackScope) -> &'static Rule {
    match (cause, scope) {
        (FailureCause::NeverCommitted, _) => &rules::BTEQ_LOGOFF,
        (FailureCause::Killed, _) => &crate::rules::FAULT_DISCONNECT,
        (FailureCause::Deadlock | FailureCause::LostReply, _) => &rules::BTEQ_RETRY,
        (FailureCause::DatabaseFull, _) => &crate::rules::FAULT_DATABASE_FULL,
        (_, RollbackScope::SameRequest) => &rules::BTEQ_PACK_FAILS_WHOLE,
        _ => &rules::BTEQ_FAILURE_ENDS_BT,
    }
}
