//! A pgloader command file, run unchanged.
//!
//! Each `LOAD CSV` runs its BEFORE LOAD block, loads its file with the same code as a step without a script, and runs its
//! AFTER LOAD block. Each of the three has a session of its own. Any other kind of command is unchecked.

mod command;
mod parse;
mod run;
mod scanner;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{DIALECT, find_failure_rule, find_outcome_rule, log, rules};
use crate::dialect::Dialect;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RollbackScope, ScriptContext, ScriptEvidence, ScriptFile,
    StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Log, RecordOutcome};
use crate::{Position, Result, ScenarioError, path};
use command::{Command, SqlItem};
use scanner::Scanner;

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "pgloader",
    label: "pgloader",
    summary: "COPY in batches, running your own command file.",
    dialect: Some(DIALECT),
    primary_settings: &["script"],
    tunable_settings: &[],
    capabilities: Capabilities::NONE,
    commit_unit: "batch",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Script>(),
};

#[derive(Debug, Default, Deserialize, JsonSchema)]
struct Script {
    /// The command file. A `LOAD CSV` finds its source by the last part of its file's path.
    script: Option<String>,
    /// A file that holds the commands.
    #[expect(dead_code, reason = "the scenario reader replaces it with `script`")]
    script_file: Option<String>,
    /// The data file on pgloader's standard input.
    #[schemars(title = "Standard input")]
    stdin: Option<String>,
    /// Empty until the step has its context.
    #[serde(skip)]
    commands: Vec<Command>,
}

/// Returns `None` unless `script` is a command file. Otherwise it returns the first syntax error or command that is not
/// simulated, either of which may hide a credential.
pub fn check_command_file(script: &str) -> Option<Result<()>> {
    Script::recognize_script(script)?;
    let step = Script { script: Some(script.to_owned()), stdin: Some("stdin".into()), ..Script::default() };
    let read_include = |path: &str| Ok(ScriptFile::from_typed_text(path.to_owned(), String::new()));
    let context = ScriptContext::from_include_reader(&read_include);
    Some(parse::parse_commands(&step, &context, false).and_then(|commands| {
        commands.iter().try_for_each(|command| match &command.load {
            Err(reason) => {
                Err(ScenarioError::with_embedded_position(Position { line: command.line, column: 1 }, reason))
            }
            Ok(_) => Ok(()),
        })
    }))
}

impl Loader for Script {
    fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
        let mut scanner = Scanner::new(sample);
        (scanner.consume("load") && parse::LOAD_KINDS.iter().any(|kind| scanner.consume(kind)))
            .then_some(ScriptEvidence::OwnCommand)
    }

    fn bind_context(&mut self, context: &ScriptContext<'_>) -> Result<()> {
        self.commands =
            parse::parse_commands(self, context, true).map_err(|error| error.with_path_prefix(&path!["script"]))?;
        Ok(())
    }

    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        let build_sql = |items: &[SqlItem]| StepOperation::Sql {
            key: path!["script"],
            statements: items.iter().filter_map(|item| item.statement.clone().ok()).collect(),
        };
        let mut operations = Vec::new();
        for command in &self.commands {
            operations.extend(command.database.clone().map(StepOperation::Connect));
            operations.extend([&command.settings, &command.before_load].map(|items| build_sql(items)));
            operations.extend(command.load.iter().map(|load| StepOperation::Load(load.spec.clone())));
            operations.push(build_sql(&command.after_load));
        }
        Ok(operations)
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        run::run_commands(&self.commands, server).map_err(|interrupt| interrupt.with_default_path(&path!["script"]))
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        log::write_event(context, log);
    }

    fn find_failure_rule(&self, cause: FailureCause, _: RollbackScope) -> Option<&'static Rule> {
        let stops_on_error =
            self.commands.iter().all(|command| command.load.as_ref().is_ok_and(|load| load.stops_on_error));
        match cause {
            FailureCause::Record { statement_number: 1.., .. } if stops_on_error => Some(&rules::PGLOADER_STOP),
            _ => find_failure_rule(cause),
        }
    }

    fn find_outcome_rule(&self, outcome: RecordOutcome) -> Option<&'static Rule> {
        find_outcome_rule(outcome)
    }
}
