//! Taurus Warehouse, whose script copies one record at a time.
//!
//! One pass of the outermost READ loop, with any nested READ, is a logical transaction. COMMITRATE is the number of
//! logical transactions in one physical transaction. A higher rate waits for fewer log writes, but holds more rows
//! locked and loses more in a rollback. Reading from a message file is destructive and is not rolled back, so any rate
//! other than 1 can lose records permanently.

mod event;
mod log;
mod rules;
mod run;
mod settings;

use serde_json::json;

use crate::dialect::{Dialect, generic};
use crate::loaders::common::{CommitRate, build_fix};
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RerunBehavior, RollbackScope, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Load, Log, Trace};
use crate::{Fix, Result};
use settings::{SourceKind, Warehouse};

const DIALECT: Dialect = generic::DEFINITION.dialect();

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "warehouse",
    label: "Warehouse",
    summary: "Taurus Warehouse, copying one record at a time.",
    dialect: Some(DIALECT),
    primary_settings: &["commit_rate", "source_kind", "on_error"],
    tunable_settings: &["commit_rate", "on_error"],
    capabilities: Capabilities { max_batch_size: None, ..Capabilities::BATCH_CLIENT },
    commit_unit: "record",
    faults: &[FaultKind::Kill, FaultKind::Escape, FaultKind::Deadlock, FaultKind::LostReply, FaultKind::DatabaseFull],
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Warehouse>(),
};

impl Loader for Warehouse {
    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        let details = self.detail.iter().map(|detail| self.build_detail_spec(detail));
        Ok([self.load.build_spec(DIALECT.default_mode())].into_iter().chain(details).map(StepOperation::Load).collect())
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        self.run_script(server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        self.write_event(context, log);
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        let commit_rate = if self.in_function { CommitRate::Every(0) } else { self.commit_rate };
        self.set_commit_rate.is_none().then(|| RerunBehavior::from_commit_rate(commit_rate))
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        Some(match cause {
            FailureCause::NeverCommitted if self.in_function => &rules::WAREHOUSE_FUNCTION,
            FailureCause::NeverCommitted => &rules::WAREHOUSE_COMMITRATE,
            _ if self.source_kind == SourceKind::MessageFile => &rules::WAREHOUSE_DESTRUCTIVE_READ,
            FailureCause::Killed | FailureCause::LostReply => &crate::rules::FAULT_DISCONNECT,
            FailureCause::Deadlock => &crate::rules::FAULT_DEADLOCK,
            _ => &rules::WAREHOUSE_ESCAPE,
        })
    }

    fn explain_failure(&self, cause: FailureCause, _: &Trace) -> Option<String> {
        let mut commit_rates = self.set_commit_rate.iter().map(|change| change.commit_rate).chain([self.commit_rate]);
        let can_lose_dequeued_records =
            self.source_kind == SourceKind::MessageFile && commit_rates.any(|rate| rate != CommitRate::EACH);
        match cause {
            _ if can_lose_dequeued_records => Some("No rollback puts a record back in the message file.".into()),
            FailureCause::NeverCommitted if self.in_function => Some("A function makes no implicit commit.".into()),
            _ => None,
        }
    }

    fn consumes_source(&self, load: &Load) -> bool {
        self.source_kind == SourceKind::MessageFile && !load.is_nested
    }

    fn shows_locks(&self) -> bool {
        true
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        vec![
            build_fix("Add a final COMMIT", [("final_commit", json!(true))]),
            build_fix("Skip bad records", [("on_error", json!("skip"))]),
            build_fix("Set COMMITRATE to 1", [("commit_rate", json!(1)), ("set_commit_rate", json!(null))]),
            build_fix("COMMIT in RECOVER", [("on_error", json!("commit_then_escape"))]),
        ]
    }
}
