//! A BTEQ script, run unchanged.
//!
//! The script is parsed once into a list of dot commands and SQL requests. An interpreter then executes that list and
//! maintains BTEQ's status values, which `.IF` and `.QUIT` read. A USING request becomes a load, and sends its packs
//! with the same code as a step without a script. Control only moves forwards, so every script terminates.

mod arguments;
mod command;
mod edit;
mod event;
mod log;
mod output;
mod parse;
mod parse_command;
mod recognize;
mod record_mode;
mod report;
mod resend;
mod run;
mod sessions;
mod settings;
mod state;
mod titles;
mod using;
mod verdict;

use crate::dialect::Dialect;
use crate::loaders::bteq::DIALECT;
use crate::loaders::bteq::select_rule;
use crate::loaders::common::build_fix;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RerunBehavior, RollbackScope, ScriptContext, ScriptEvidence,
    StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::trace::{EventContext, FailureCause, FaultKind, Log};
use crate::{Fix, Position, Result, ScenarioError, path};
use command::{Command, Line, flatten_lines};
use parse::parse_script;
use run::run_script;
use settings::Script;

pub use edit::edit_script_setting;
pub use resend::build_resend_script;

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    summary: "Teradata's script client, running your own script.",
    primary_settings: &["script"],
    rules: super::rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Script>(),
    name: "bteq",
    label: "BTEQ",
    dialect: Some(DIALECT),
    tunable_settings: &["pack", "statement_independence"],
    capabilities: Capabilities::NONE,
    commit_unit: "pack",
    faults: FaultKind::COMMON,
    fault_keys: &[],
};

/// Returns the first syntax error or command that is not simulated in `script`. Either may hide a credential.
pub fn check_script_syntax(script: &str) -> Result<()> {
    parse_script(script, Default::default())?.iter().try_for_each(|line| {
        let message = match line.command.unwrap_conditional() {
            Command::Invalid(message) => Some(*message),
            _ if matches!(line.command, Command::If(condition, _) if condition.left == command::Status::Unknown) => {
                Some("This condition is not simulated.")
            }
            command => command.get_unchecked_reason(),
        };
        let position = Position { line: line.number, column: 1 };
        message.map_or(Ok(()), |message| Err(ScenarioError::with_embedded_position(position, message)))
    })
}

impl Loader for Script {
    fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
        recognize::recognize_script(sample)
    }

    fn bind_context(&mut self, context: &ScriptContext<'_>) -> Result<()> {
        self.parse_lines(Some(context.read_include)).map(drop)
    }

    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        let mut imported_files = std::collections::BTreeSet::new();
        let get_operation = |line: &Line| match line.command.unwrap_conditional() {
            Command::Sql(statements) => {
                Some(StepOperation::Sql { key: path!["script"], statements: statements.clone() })
            }
            Command::Using(request) => {
                imported_files.insert(request.spec.source.clone());
                Some(StepOperation::Load(request.spec.clone()))
            }
            // A file that is imported first keeps its own data.
            Command::Export(export) if !imported_files.contains(&export.file) => {
                Some(StepOperation::WriteFile(export.file.clone()))
            }
            _ => None,
        };
        Ok(flatten_lines(self.get_lines()?).into_iter().filter_map(get_operation).collect())
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        run_script(self.get_lines()?, server).map_err(|interrupt| interrupt.with_default_path(&path!["script"]))
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        self.write_event(context, log);
    }

    fn get_rerun_behavior(&self) -> Option<RerunBehavior> {
        let lines = self.get_lines().ok()?;
        let is_pack_independent = |line: &Line| match line.command.unwrap_conditional() {
            // A limit counts from the first record.
            Command::Repeat(repeat) => repeat.max_request_count.is_none() && repeat.max_record_count.is_none(),
            Command::Mode(mode) => mode.autocommits(),
            // The errors of a rerun may decide whether these are reached.
            Command::OperatingSystem | Command::Export(_) | Command::InvalidSql(..) | Command::Invalid(_) => false,
            Command::Run(run) => run.content.is_some() || run.names_logon_file(),
            Command::Using(request) => request.binary_layout.is_none(),
            command => command.get_unchecked_reason().is_none(),
        };
        flatten_lines(lines)
            .into_iter()
            .all(is_pack_independent)
            .then_some(RerunBehavior::Grouped { batch_count: 1, error_limit: None })
    }

    fn find_failure_rule(&self, cause: FailureCause, scope: RollbackScope) -> Option<&'static Rule> {
        Some(select_rule(cause, scope))
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        let script =
            edit_script_setting(self.script.as_deref().unwrap_or_default(), "statement_independence", &true.into());
        let changes = script.map(|script| [("script", script.into()), ("script_file", serde_json::Value::Null)]);
        Vec::from_iter(changes.map(|changes| build_fix("Add .SET STATEMENTINDEPENDENCE ON", changes)))
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        vec!["script_file"]
    }
}
