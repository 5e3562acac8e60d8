//! A script, run unchanged as by `mysql --local-infile < SCRIPT`.
//!
//! `split.rs` cuts the script into statements and client commands, `parse.rs` turns those into a `Program`, and `run.rs`
//! executes it. A LOAD DATA becomes a load, and is sent with the same code as a step without a script. So are the rows
//! of INSERT statements. Whatever could change the outcome and is not simulated becomes an unchecked item when the
//! interpreter reaches it.

mod commands;
mod insert;
mod load_data;
mod load_syntax;
mod masking;
mod parse;
mod program;
mod recognize;
mod run;
mod settings;
mod spans;
mod split;
mod tokens;

use super::log::Printer;
use super::{DIALECT, rules, select_rule};
use crate::dialect::Dialect;
use crate::loaders::common::build_fix;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RollbackScope, ScriptContext, ScriptEvidence, ScriptFile,
    ScriptLexer, StepOperation,
};
use crate::rules::Rule;
use crate::session::{Interrupt, Server};
use crate::sql::Statement;
use crate::trace::{EventContext, EventKind, FailureCause, FaultKind, Log};
use crate::{Fix, Position, Result, ScenarioError, path};
use program::Command;
use run::ScriptState;
use settings::Script;

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "mysql",
    label: "mysql",
    summary: "MySQL's client, running your own script.",
    dialect: Some(DIALECT),
    primary_settings: &["script"],
    tunable_settings: &[],
    capabilities: Capabilities::NONE,
    commit_unit: "statement",
    faults: FaultKind::COMMON,
    fault_keys: &[],
    rules: rules::ALL,
    script_variant: None,
    factory: LoaderFactory::new::<Script>(),
};

/// Returns an error for the first command in `script` that is invalid or not simulated, and so may hide a credential.
pub fn check_mysql_script(script: &str) -> Result<()> {
    let step = Script { script: Some(script.to_owned()), client_commands: Some(true), ..Script::default() };
    // An included script is checked by itself.
    let read_include = |path: &str| Ok(ScriptFile::from_typed_text(path.to_owned(), String::new()));
    let program = parse::parse_step(&step, &ScriptContext::from_include_reader(&read_include))?;
    program.lines.iter().try_for_each(|line| {
        let message = match &line.command {
            Command::Rejected { error, .. } => format!("MySQL rejects this statement: {}", error.text),
            Command::ClientError { message, .. } => format!("mysql rejects this command: {message}"),
            Command::Unchecked(reason) => reason.clone(),
            Command::Sql(statement) if !parse::is_understood(statement) => "This statement is not simulated.".into(),
            _ => return Ok(()),
        };
        Err(ScenarioError::with_embedded_position(Position { line: line.first_line, column: 1 }, message))
    })
}

impl Loader for Script {
    fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
        recognize::recognize_script(sample)
    }

    fn get_script_lexer() -> Option<&'static ScriptLexer> {
        Some(&masking::SCRIPT_LEXER)
    }

    fn bind_context(&mut self, context: &ScriptContext<'_>) -> Result<()> {
        // The context has the same text, which may be hundreds of megabytes.
        self.script.take_if(|_| context.file.is_some());
        self.program = parse::parse_step(self, context)?;
        Ok(())
    }

    fn list_data_paths(&self) -> Vec<String> {
        let loads = self.program.lines.iter().filter_map(|line| line.command.as_load());
        loads.map(|load| load.statement.path.clone()).collect()
    }

    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        let mut operations = Vec::new();
        let build_sql =
            |statement: &Statement| StepOperation::Sql { key: path!["script"], statements: vec![statement.clone()] };
        for line in &self.program.lines {
            match &line.command {
                Command::Sql(statement) | Command::SelectDatabase(statement) => operations.push(build_sql(statement)),
                Command::Insert(run) => {
                    let spec = &self.program.insert_groups[run.group_index].spec;
                    operations.extend(run.parsed.as_deref().map(build_sql));
                    operations.extend((run.statement_indexes.start == 0).then(|| StepOperation::Load(spec.clone())));
                }
                Command::Load(load) => operations.push(StepOperation::Load(load.spec.clone())),
                _ => {}
            }
        }
        Ok(operations)
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        run::run_script(self, server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        let state = context.trace.loader_states.get::<ScriptState>();
        let start = state.and_then(|state| state.find_command(context.event_id));
        let Some(start) = start.filter(|_| !matches!(context.event().kind, EventKind::Started | EventKind::Finished))
        else {
            return;
        };
        let line = &self.program.lines[start.line_index];
        let mut message_line = start.message_line;
        match (&context.event().kind, &line.command) {
            (EventKind::Request(request), Command::Insert(run)) => {
                let statements = &self.program.insert_groups[run.group_index].statements;
                let index = statements.find_statement(request.start.offset());
                message_line = statements.list[index].message_line;
                log.echo_statement(statements.get_text(index));
            }
            (EventKind::Request(_), Command::Load(load)) => log.echo_statement(&load.text),
            _ => {}
        }
        let location = &|| {
            let file = line.script.path.as_ref().map_or_default(|path| format!(" in file: '{path}'"));
            format!(" at line {message_line}{file}")
        };
        let parser_warning =
            line.command.as_load().and_then(|load| load.statement.character_set?.build_deprecation_warning());
        Printer { context, location, shows_warnings: line.shows_warnings, parser_warning }.write_event(log);
    }

    fn find_failure_rule(&self, cause: FailureCause, scope: RollbackScope) -> Option<&'static Rule> {
        Some(select_rule(cause, scope))
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        Vec::from_iter((!self.force).then(|| build_fix("Pass --force", [("force", true.into())])))
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        vec!["script_file"]
    }
}
