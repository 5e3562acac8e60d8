//! A TPT job script, run as tbuild runs it.
//!
//! ```text
//! script --syntax--> items --compile--> Job --bind--> imports --run--> SQL, or a load protocol
//! ```
//!
//! Compiling resolves includes, variables, templates and attributes. Binding joins a consumer's DML to its readers'
//! fields. It is repeated when the step runs, since a schema may be generated from a table. The job keeps a checkpoint
//! until its last step completes, so that running it again resumes at the step that failed.

mod bind;
mod compile;
mod consumer;
mod derived;
mod event;
mod fields;
mod job;
mod log;
mod operator;
mod reader;
mod rules;
mod run;
mod settings;
mod state;
mod syntax;

use serde_json::json;

use crate::dialect::Dialect;
use crate::loaders::common::teradata_load::{self, DIALECT, find_started_task, is_reader_error};
use crate::loaders::common::teradata_script::{list_bulk_actions, list_stream_actions};
use crate::loaders::{
    Capabilities, Diagram, Loader, LoaderDescriptor, LoaderFactory, NextStep, RecoveryAction, RollbackScope,
    ScriptContext, ScriptEvidence, StepContext, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Log, RecordOutcome, Trace};
use crate::{Result, path};
use consumer::Protocol;
use job::{Job, Work};
pub(crate) use rules::ALL as RULES;
use settings::Script;
use state::JobState;

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "tpt",
    label: "TPT",
    summary: "Teradata Parallel Transporter, running your own job script.",
    dialect: Some(DIALECT),
    primary_settings: &["script"],
    tunable_settings: &[],
    capabilities: Capabilities::NONE,
    commit_unit: "block",
    faults: &[FaultKind::Kill, FaultKind::LostReply, FaultKind::DatabaseFull],
    fault_keys: &["phase"],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Script>(),
};

impl Script {
    fn iter_protocols(&self) -> impl Iterator<Item = &Protocol> {
        self.get_job().into_iter().flat_map(Job::iter_loads).map(|work| &work.consumer.protocol)
    }
}

impl Loader for Script {
    fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
        syntax::has_job_header(sample).then_some(ScriptEvidence::OwnCommand)
    }

    fn bind_context(&mut self, context: &ScriptContext<'_>) -> Result<()> {
        self.job = self.compile(context).into();
        Ok(())
    }

    fn is_reserved_name(&self, name: &str) -> bool {
        operator::is_reserved_name(name)
    }

    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        let mut operations = Vec::new();
        for task in self.get_job()?.steps.iter().flat_map(|step| &step.tasks) {
            let mut statements = task.session_setup.clone();
            if let Work::Sql(work) = &task.work {
                statements.extend(work.requests.iter().flat_map(|(request, _)| request).cloned());
            }
            operations
                .extend((!statements.is_empty()).then(|| StepOperation::Sql { key: path!["script"], statements }));
            if let Work::Load(work) = &task.work {
                operations.extend(work.list_operations());
            }
        }
        Ok(operations)
    }

    fn list_data_paths(&self) -> Vec<String> {
        let readers = self.get_job().into_iter().flat_map(Job::iter_loads).flat_map(|work| &work.readers);
        readers.flat_map(|reader| reader.paths.clone()).collect()
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        run::run_job(self.get_job()?, self.remove_checkpoint, server)
            .map_err(|interrupt| interrupt.with_default_path(&path!["script"]))
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        let Ok(job) = self.get_job() else { return };
        let has_error_table = |name: &str| {
            let mut tasks = job.steps.iter().flat_map(|step| &step.tasks).filter(|task| task.operator_name == name);
            tasks.any(
                |task| matches!(&task.work, Work::Load(work) if matches!(work.consumer.protocol, Protocol::Stream(_))),
            )
        };
        log::write_event(&job.name, has_error_table, context, log);
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        match cause {
            FailureCause::Record { violation, .. } if is_reader_error(violation) => Some(&rules::TPT_BAD_RECORD),
            _ if self.iter_protocols().all(|protocol| matches!(protocol, Protocol::Insert)) => {
                Some(&rules::TPT_INSERTER)
            }
            _ => None,
        }
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        teradata_load::find_outcome_rule(outcome).map(|_| &rules::TPT_BAD_RECORD)
    }

    fn explain_failure(&self, cause: FailureCause, _: &Trace) -> Option<String> {
        // The Inserter has no error limit.
        teradata_load::explain_failure(cause)
            .filter(|_| !self.iter_protocols().any(|protocol| matches!(protocol, Protocol::Insert)))
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        vec!["script_file"]
    }

    fn build_diagram(&self, context: StepContext<'_>) -> Option<Diagram> {
        let mut planned_tasks = self
            .iter_protocols()
            .filter_map(|protocol| if let Protocol::Bulk(task) = protocol { Some(task) } else { None });
        let task = find_started_task(context).or_else(|| planned_tasks.next())?;
        Some(Diagram::Bulk(Box::new(task.build_diagram(context))))
    }

    fn list_recovery_actions(&self, context: StepContext<'_>) -> Vec<RecoveryAction> {
        let stream_tasks = self.iter_protocols().filter_map(|protocol| match protocol {
            Protocol::Stream(task) if context.database.find_table(&task.log_table).is_some() => Some(task.clone()),
            _ => None,
        });
        let mut actions = list_stream_actions(&Vec::from_iter(stream_tasks), context);
        if actions.is_empty() {
            actions.extend(find_started_task(context).map_or_default(|task| list_bulk_actions(task, context)));
        }
        let state = context.trace.loader_states.get::<JobState>();
        let checkpoint = state.zip(self.get_job().ok()).and_then(|(state, job)| state.checkpoints.get(&job.name));
        if checkpoint.is_some_and(|checkpoint| checkpoint.step_index > 0) {
            let effect = "As after twbrmcp, the job starts at its first step instead of the one that failed.";
            let next_steps = vec![NextStep::Rerun(json!({ "remove_checkpoint": true }))];
            actions.push(RecoveryAction::new("Remove the checkpoint and rerun", effect, next_steps));
        }
        actions
    }
}
