//! A psql script, run unchanged as by `psql -X -f`.
//!
//! `split.rs` cuts the script into queries and meta-commands, `parse/` turns those into a `Program`, and `run/` executes
//! it. A COPY becomes a load, and is sent with the same code as a step without a script. So are the rows of INSERT
//! statements (`insert/`). Whatever could change the outcome and is not simulated becomes an unchecked item when the
//! interpreter reaches it.

mod arguments;
mod copy;
mod event;
mod insert;
mod log;
mod parse;
mod program;
mod recognize;
mod requests;
mod run;
mod settings;
mod split;
mod state;
mod text;
mod variables;
mod verification;

use super::{DIALECT, rules, select_rule};
use crate::dialect::Dialect;
use crate::loaders::common::build_fix;
use crate::loaders::{
    Capabilities, Loader, LoaderDescriptor, LoaderFactory, RollbackScope, ScriptContext, ScriptEvidence, ScriptFile,
    StepOperation,
};
use crate::rules::Rule;
use crate::server_script::{ClientSession, ServerScriptWriter};
use crate::session::{Interrupt, Server};
use crate::sql::Statement;
use crate::trace::{EventContext, FailureCause, FaultKind, Log};
use crate::{Edit, Fix, Position, Result, ScenarioError, path};
use program::Command;
pub(crate) use requests::write_script_requests;
use settings::Script;
use variables::{VariableValue, parse_boolean};

pub static DESCRIPTOR: LoaderDescriptor = LoaderDescriptor {
    name: "psql",
    label: "psql",
    summary: "PostgreSQL's client, running your own script.",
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
/// `variables` has the values of psql's `-v`.
pub fn check_psql_script(script: &str, variables: &dryload_scenario::Variables) -> Result<()> {
    let step = Script { script: Some(script.to_owned()), ..Script::default() };
    // An included script is checked by itself.
    let read_include = |path: &str| Ok(ScriptFile::from_typed_text(path.to_owned(), String::new()));
    let context = ScriptContext { variables, ..ScriptContext::from_include_reader(&read_include) };
    parse::parse_step(&step, &context)?.iter_lines().try_for_each(|line| {
        let message = match &line.command {
            Command::SyntaxError { error, .. } => format!("PostgreSQL rejects this statement: {}.", error.text),
            Command::ClientError(message) => format!("psql rejects this command: {message}."),
            Command::Unchecked(reason) => reason.clone(),
            _ => return Ok(()),
        };
        Err(ScenarioError::with_embedded_position(Position { line: line.first_line, column: 1 }, message))
    })
}

impl Loader for Script {
    fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
        recognize::recognize_script(sample)
    }

    fn bind_context(&mut self, context: &ScriptContext<'_>) -> Result<()> {
        // The context has the same text, which may be hundreds of megabytes.
        self.script.take_if(|_| context.file.is_some());
        self.program = parse::parse_step(self, context)?;
        Ok(())
    }

    fn plan_operations(&self, _: Dialect) -> Result<Vec<StepOperation>> {
        let mut operations = Vec::from_iter(self.dbname.clone().map(StepOperation::Connect));
        let build_sql =
            |statement: &Statement| StepOperation::Sql { key: path!["script"], statements: vec![statement.clone()] };
        for line in self.program.iter_lines() {
            match &line.command {
                Command::Sql(statement, _) => operations.push(build_sql(statement)),
                Command::Insert(run) => {
                    let spec = &self.program.insert_groups[run.group_index].spec;
                    operations.extend(run.parsed.as_deref().map(|(statement, _)| build_sql(statement)));
                    operations.extend((run.statement_indexes.start == 0).then(|| StepOperation::Load(spec.clone())));
                }
                Command::CopyFrom(copy) => {
                    operations.extend(copy.load.iter().map(|load| StepOperation::Load(load.spec.clone())))
                }
                Command::CopyTo(copy) => {
                    operations.extend(copy.output.iter().map(|(_, source)| StepOperation::WriteFile(source.clone())))
                }
                Command::Connect(Some(name)) => operations.push(StepOperation::Connect(name.clone())),
                _ => {}
            }
        }
        Ok(operations)
    }

    fn run(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        run::run_script(self, server)
    }

    fn write_log(&self, context: EventContext<'_>, log: &mut Log) {
        self.write_event(context, log);
    }

    fn write_requests(&self, writer: &mut ServerScriptWriter<'_>) -> Option<Result<ClientSession, String>> {
        Some(self.write_session(writer))
    }

    fn find_failure_rule(&self, cause: FailureCause, scope: RollbackScope) -> Option<&'static Rule> {
        let list_copies = self.program.iter_lines().filter_map(|line| match &line.command {
            Command::CopyFrom(copy) => Some(copy.get_error_handling()),
            _ => None,
        });
        // A failure does not name its command, so options explain it only if every COPY has the same ones.
        let handling = list_copies.reduce(|left, right| if left == right { left } else { Default::default() });
        Some(select_rule(cause, scope, handling.unwrap_or_default(), self.uses_savepoints()))
    }

    fn suggest_fixes(&self) -> Vec<Fix> {
        let fix = match &self.script {
            Some(script) => {
                let script = format!("\\set ON_ERROR_ROLLBACK on\n{}", script.trim_start_matches('\u{FEFF}'));
                build_fix("Add \\set ON_ERROR_ROLLBACK on", [("script", script.into())])
            }
            None => Fix {
                label: "Pass -v ON_ERROR_ROLLBACK=on".into(),
                edits: vec![Edit::set(path!["variables", "ON_ERROR_ROLLBACK"], "on")],
            },
        };
        Vec::from_iter((!self.uses_savepoints()).then_some(fix))
    }

    fn list_hidden_settings(&self) -> Vec<&'static str> {
        vec!["script_file"]
    }
}

impl Script {
    fn uses_savepoints(&self) -> bool {
        let enables_savepoints = |command: &Command| {
            matches!(command, Command::SetVariable(name, VariableValue::Known(value))
                if name == "ON_ERROR_ROLLBACK" && parse_boolean(value) == Some(true))
        };
        self.program.initial_variables.is_enabled("ON_ERROR_ROLLBACK")
            || self.program.iter_lines().any(|line| enables_savepoints(&line.command))
    }
}
