//! MySQL's client mysql, running one LOAD DATA or multi-row INSERTs from a step's keys, or a [`script`].
//!
//! The server writes a statement's rows one by one. A bad value or a duplicate key fails a strict statement, which InnoDB
//! then undoes. IGNORE, which LOCAL implies, turns both into warnings: the value is adjusted, and the duplicate skipped.
//!
//! The client prints no warning unless it is asked to. It exits 1 at the first error, or with `--force` continues and exits 0.

mod character_sets;
mod client;
mod input;
mod log;
pub mod rules;
mod run;
mod script;
mod script_export;
mod settings;
mod transcoding;

use serde_json::json;

use crate::dialect::{Dialect, mysql};
use crate::loaders::common::build_fix;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RerunBehavior, RollbackScope, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Load, Log, RecordOutcome};
use crate::{Fix, Result, path};
pub use script::check_mysql_script;
use settings::{Method, Modifier, Mysql};

const DIALECT: Dialect = mysql::DEFINITION.dialect();

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "mysql",
    label: "mysql",
    summary: "MySQL's client, running a LOAD DATA or INSERTs.",
    dialect: Some(DIALECT),
    primary_settings: &["method", "local", "modifier", "pack", "commit_rate", "force", "show_warnings"],
    tunable_settings: &["pack", "commit_rate", "force"],
    // LOAD DATA, the default method, has no upsert.
    capabilities: Capabilities { can_change_operation: false, ..Capabilities::BATCH_CLIENT },
    commit_unit: "statement",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: Some(&script::DESCRIPTOR),
    factory: LoaderFactory::new::<Mysql>(),
};

impl Loader for Mysql {
    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        self.check_settings()?;
        let sql = self.parse_initial_sql()?.into_iter();
        let sql = sql.map(|(key, statements)| StepOperation::Sql { key: path![key], statements });
        Ok(sql.chain([StepOperation::Load(self.build_load_spec())]).collect())
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        self.run_load(server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        log::Printer { context, location: &String::new, shows_warnings: self.show_warnings, parser_warning: None }
            .write_event(log);
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        // A record that replaces or updates a row may do so by any unique key, so a rerun need not be idempotent.
        (!self.overwrites_rows()).then(|| RerunBehavior::from_commit_rate(self.commit_rate))
    }

    fn find_failure_rule(&self, cause: FailureCause, scope: RollbackScope) -> Option<&'static Rule> {
        Some(select_rule(cause, scope))
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        let is_rejected = matches!(outcome, RecordOutcome::Rejected(violation) if !violation.kind.is_parse_error());
        let is_altered = outcome == RecordOutcome::Stored { is_altered: true };
        let rule = if self.modifier == Modifier::Ignore { &rules::MYSQL_IGNORE } else { &rules::MYSQL_LOCAL };
        (self.is_ignoring() && (is_rejected || is_altered)).then_some(rule)
    }

    /// The INSERTs hold every record, which is too much for the page.
    fn can_export_script(&self) -> bool {
        self.method == Method::LoadData
    }

    fn export_script(&self, load: &Load, file: &str) -> Option<Result<String, &'static str>> {
        Some(self.build_script(load, file))
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        vec![if self.method == Method::LoadData { "pack" } else { "local" }]
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        let single_record_changes = [("method", json!("insert")), ("pack", json!(1)), ("force", json!(true))];
        vec![
            build_fix("Commit at the end", [("commit_rate", json!("end"))]),
            build_fix("Insert one record at a time, with --force", single_record_changes),
        ]
    }
}

fn select_rule(cause: FailureCause, scope: RollbackScope) -> &'static Rule {
    match (cause, scope) {
        (FailureCause::Record { .. }, RollbackScope::SameRequest) => &rules::MYSQL_STATEMENT,
        (FailureCause::Record { .. } | FailureCause::Statement | FailureCause::NeverCommitted, _) => {
            &rules::MYSQL_EXIT_CODE
        }
        (FailureCause::Deadlock, _) => &rules::MYSQL_DEADLOCK,
        (FailureCause::DatabaseFull, _) => &crate::rules::FAULT_DATABASE_FULL,
        _ => &crate::rules::FAULT_DISCONNECT,
    }
}
