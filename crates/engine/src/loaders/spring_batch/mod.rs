//! Spring Batch's fault-tolerant step, writing to PostgreSQL.
//!
//! Each chunk is one transaction. A record that cannot be mapped to an item is skipped while the chunk is read. A write
//! error rolls the chunk back without identifying the bad item, so the step scans the chunk: it writes each item in a
//! transaction of its own, and skips those that fail. One more skip than `skip_limit`, or any fault, fails the step.

mod event;
mod input;
mod log;
mod mapping;
mod rules;
mod run;
mod script_export;
mod settings;
mod state;

use serde_json::json;

use crate::dialect::{Dialect, postgresql};
use crate::loaders::common::build_fix;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RerunBehavior, RollbackScope, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Load, Log, RecordOutcome, Trace};
use crate::types::ViolationKind;
use crate::{Fix, Result};
use settings::SpringBatch;

const DIALECT: Dialect = postgresql::DEFINITION.dialect();

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "spring_batch",
    label: "Spring Batch",
    summary: "A fault-tolerant step that writes chunks to PostgreSQL.",
    dialect: Some(DIALECT),
    primary_settings: &["pack", "skip_limit"],
    tunable_settings: &["pack", "skip_limit"],
    capabilities: Capabilities::BATCH_CLIENT,
    commit_unit: "chunk",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<SpringBatch>(),
};

impl Loader for SpringBatch {
    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        Ok(vec![StepOperation::Load(self.build_load_spec())])
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        self.run_load(server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        log::write_event(context, log);
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        Some(RerunBehavior::Grouped { batch_count: 1, error_limit: Some(self.skip_limit) })
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        Some(if matches!(cause, FailureCause::Record { .. }) {
            &rules::SPRING_SKIP_LIMIT
        } else {
            &rules::SPRING_FAULTS
        })
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        match outcome {
            RecordOutcome::Rejected(violation) if violation.kind == ViolationKind::FieldCount => {
                Some(&rules::SPRING_READ_SKIP)
            }
            RecordOutcome::Rejected(violation) if violation.kind == ViolationKind::NoMatch => {
                Some(&rules::SPRING_ASSERT_UPDATES)
            }
            RecordOutcome::Rejected(violation) if violation.kind == ViolationKind::Unreadable => {
                Some(&rules::SPRING_LINES)
            }
            _ => None,
        }
    }

    fn explain_failure(&self, cause: FailureCause, _: &Trace) -> Option<String> {
        matches!(cause, FailureCause::Record { .. }).then(|| "That one passed the skip limit.".into())
    }

    fn export_script(&self, load: &Load, file: &str) -> Option<Result<String, &'static str>> {
        Some(self.format_reader(load, file))
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        let raise_limit = |limit: u32| {
            build_fix(
                &format!("Raise the skip limit to {}", crate::text::format_thousands(limit)),
                [("skip_limit", json!(limit))],
            )
        };
        [100, 10_000, 10_000_000].into_iter().filter(|limit| *limit > self.skip_limit).map(raise_limit).collect()
    }
}
