//! The bulk loader of SAP BODS: Teradata Parallel Transporter, with its Update (MultiLoad) and Load (FastLoad) operators.
//!
//! The protocols are in `common/teradata_load`. A job exits 0 however many records went to ET and UV, unless it reaches
//! `error_limit`. A step with a job script is in `script/`.

mod event;
mod log;
mod recovery;
mod rules;
mod run;
mod script;
mod settings;
mod state;

use serde_json::json;

use crate::dialect::Dialect;
use crate::loaders::common::build_fix;
use crate::loaders::common::teradata_load::{DIALECT, is_reader_error};
use crate::loaders::{
    Capabilities, Diagram, Loader, LoaderDescriptor, LoaderFactory, RecoveryAction, RerunBehavior, RollbackScope,
    StepContext, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Log, Operation, RecordOutcome, Trace};
use crate::{Fix, Result, ScenarioError, path};
use settings::{CharacterSet, Operator, Tpt};

pub(super) use script::RULES as SCRIPT_RULES;
pub use state::TptState;

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "tpt",
    label: "TPT",
    summary: "The BODS bulk loader: Teradata Parallel Transporter.",
    dialect: Some(DIALECT),
    primary_settings: &["operator", "error_limit", "restart"],
    tunable_settings: &["operator"],
    capabilities: Capabilities {
        can_resume: false,
        can_restart: true,
        max_batch_size: None,
        ..Capabilities::BATCH_CLIENT
    },
    commit_unit: "block",
    faults: &[FaultKind::Kill, FaultKind::LostReply, FaultKind::DatabaseFull],
    fault_keys: &["phase"],
    rules: rules::ALL,
    script_variant: Some(&script::DESCRIPTOR),
    factory: LoaderFactory::new::<Tpt>(),
};

/// The exit code of any job that does not finish.
pub(super) const FATAL_EXIT_CODE: u8 = 12;

impl Loader for Tpt {
    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        if self.operator == Operator::Load && self.load.operation != Operation::Insert {
            return Err(ScenarioError::with_path(
                path!["operation"],
                "The Load operator only inserts. Choose `operator = \"update\"`.",
            ));
        }
        if let Some(name) = self.build_task(None).find_repeated_name() {
            return Err(ScenarioError::new(format!(
                "`{name}` is the name of two of this job's tables. Give each its own."
            )));
        }
        Ok(vec![StepOperation::Load(self.build_load_spec())])
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        self.run_job(server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        self.write_event(context, log);
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        (!self.restart).then_some(RerunBehavior::Checkpointed)
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        Some(if matches!(cause, FailureCause::Record { .. }) { &rules::TPT_ERROR_LIMIT } else { &rules::TPT_RESTART })
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        match outcome {
            RecordOutcome::Rejected(violation) if is_reader_error(violation) => Some(&rules::TPT_FIELD_COUNT),
            RecordOutcome::Rejected(_) => Some(&rules::TPT_ROUTING),
            RecordOutcome::Dropped => Some(&rules::TPT_DUPLICATES),
            RecordOutcome::Stored { is_altered: true } if self.character_set == CharacterSet::Ascii => {
                Some(&rules::TPT_CHARACTER_SET)
            }
            _ => None,
        }
    }

    fn explain_failure(&self, cause: FailureCause, _: &Trace) -> Option<String> {
        matches!(cause, FailureCause::Record { .. }).then(|| "That one reached the error limit.".into())
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        let update_keys =
            ["duplicates", "extended_protocol", "work_table"].into_iter().filter(|_| self.operator == Operator::Load);
        update_keys.chain((!self.restart).then_some("override_log")).collect()
    }

    fn build_diagram(&self, context: StepContext<'_>) -> Option<Diagram> {
        Some(Diagram::Bulk(Box::new(self.build_bulk_diagram(context))))
    }

    fn list_recovery_actions(&self, context: StepContext<'_>) -> Vec<RecoveryAction> {
        self.build_recovery_actions(context)
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        vec![
            build_fix("Restart instead", [("restart", json!(true))]),
            build_fix("Remove the error limit", [("error_limit", json!(null))]),
            build_fix("Clear the directory first", [("clear_directory", json!(true))]),
            build_fix("Cap the sessions at 16", [("max_sessions", json!(16))]),
        ]
    }
}
