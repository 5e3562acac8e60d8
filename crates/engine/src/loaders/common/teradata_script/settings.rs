//! The keys of a step that runs a utility's script, and its implementation of `Loader`.

use std::cell::OnceCell;
use std::marker::PhantomData;

use dryload_scenario::Variables;
use schemars::JsonSchema;
use serde::Deserialize;

use super::command::split_commands;
use super::plan::Plan;
use super::{CommandStyle, Environment, Program, log, recovery, run};
use crate::dialect::Dialect;
use crate::loaders::common::teradata_client::{ClientOs, find_encoding};
use crate::loaders::common::teradata_load::{self, find_started_task};
use crate::loaders::{
    Diagram, Loader, RecoveryAction, ScriptContext, ScriptEvidence, ScriptFile, StepContext, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::source::InputEncoding;
use crate::sql::Unchecked;
use crate::trace::{EventContext, FailureCause, Log, RecordOutcome, Trace};
use crate::{Result, ScenarioError, path};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(bound = "")]
#[schemars(bound = "", rename = "Script")]
pub struct Script<P> {
    /// The script. It finds a source by the last part of its path.
    script: Option<String>,
    /// A file that holds the script.
    #[expect(dead_code, reason = "the scenario reader replaces it with `script`")]
    script_file: Option<String>,
    /// The system that the utility runs on. By default Windows if a path has a drive letter, and otherwise unknown.
    #[schemars(title = "Client system")]
    client_os: Option<ClientOs>,
    /// The session character set, as the option -c gives it. By default ASCII.
    charset: Option<String>,
    #[serde(skip)]
    plan: OnceCell<Result<Plan>>,
    #[serde(skip)]
    program: PhantomData<P>,
}

impl<P: Program> Script<P> {
    fn build_environment<'a>(
        &'a self,
        variables: &'a Variables,
        read_include: &'a dyn Fn(&str) -> Result<ScriptFile>,
    ) -> Result<Environment<'a>> {
        let script = self.script.as_deref();
        let script =
            script.ok_or_else(|| ScenarioError::new(format!("{} needs a `script` or a `script_file`.", P::NAME)))?;
        let encoding = self.charset.as_deref().and_then(find_encoding).unwrap_or(InputEncoding::SingleBytes);
        Ok(Environment { script, variables, client_os: self.client_os, encoding, read_include })
    }

    fn build_plan(&self, variables: &Variables, read_include: &dyn Fn(&str) -> Result<ScriptFile>) -> Result<Plan> {
        let environment = self.build_environment(variables, read_include)?;
        Plan::new::<P>(&environment).map_err(|error| error.with_path_prefix(&path!["script"]))
    }

    /// A script without a context has neither variables nor files to include.
    fn get_plan(&self) -> Result<&Plan> {
        let read_include = |path: &str| {
            let mut error = ScenarioError::new(format!("The file `{path}` was not supplied."));
            error.missing_file = Some(path.to_owned());
            Err(error)
        };
        self.plan.get_or_init(|| self.build_plan(&Variables::default(), &read_include)).as_ref().map_err(Clone::clone)
    }
}

impl<P: Program> Loader for Script<P> {
    fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
        let commands = split_commands(sample, None, CommandStyle::OptionalSemicolon);
        let has_own_command = commands.iter().any(|command| command.create_cursor().peek_any(P::OWN_COMMANDS));
        has_own_command.then_some(ScriptEvidence::OwnCommand)
    }

    fn bind_context(&mut self, context: &ScriptContext<'_>) -> Result<()> {
        self.plan = self.build_plan(context.variables, context.read_include).into();
        Ok(())
    }

    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        Ok(self.get_plan()?.operations.clone())
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let plan = self.get_plan()?;
        if let Some(name) = self.charset.as_ref().filter(|name| find_encoding(name).is_none()) {
            server.record_unchecked(Unchecked::new(format!(
                "The character set {name} is not simulated, and is read as ASCII."
            )));
        }
        let read_include = |path: &str| {
            let build_error = || Err(ScenarioError::new(format!("The name of the file `{path}` depends on a result.")));
            plan.includes.get(path).map_or_else(build_error, Clone::clone)
        };
        let environment = self.build_environment(&plan.variables, &read_include)?;
        run::run_script(&|| P::create_interpreter(&environment), plan, P::STOPS_AT_SQL_ERROR, server)
            .map_err(|interrupt| interrupt.with_default_path(&path!["script"]))
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        log::write_event::<P>(context, log);
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        teradata_load::find_outcome_rule(outcome)
    }

    fn explain_failure(&self, cause: FailureCause, _: &Trace) -> Option<String> {
        teradata_load::explain_failure(cause)
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        vec!["script_file"]
    }

    fn build_diagram(&self, context: StepContext<'_>) -> Option<Diagram> {
        let task = find_started_task(context).or(self.get_plan().ok()?.first_bulk_task.as_ref())?;
        Some(Diagram::Bulk(Box::new(task.build_diagram(context))))
    }

    fn list_recovery_actions(&self, context: StepContext<'_>) -> Vec<RecoveryAction> {
        match find_started_task(context) {
            Some(task) => recovery::list_bulk_actions(task, context),
            None => self.get_plan().map_or_default(|plan| recovery::list_stream_actions(&plan.stream_tasks, context)),
        }
    }
}
