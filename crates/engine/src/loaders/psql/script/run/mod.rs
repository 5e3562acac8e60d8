//! The interpreter: executes a script's commands in order.

mod copy;
mod insert;
mod query;
mod statement;

use std::ops::Range;
use std::rc::Rc;

use super::arguments::Arguments;
use super::event::ScriptEvent;
use super::parse::parse_at_run_time;
use super::program::{Command, Line, Program, flatten_requests, format_encoding_error};
use super::settings::Script;
use super::state::{CommandStart, ScriptState};
use super::text::ClientSettings;
use super::variables::{VariableValue, Variables, format_boolean_error, parse_boolean};
use crate::catalog::DatabaseError;
use crate::loaders::common::insert_groups::GroupLoads;
use crate::loaders::common::postgres_client::{DISCONNECTED_EXIT_CODE, STOPPED_EXIT_CODE};
use crate::loaders::psql::DIALECT;
use crate::loaders::psql::client::{Client, Outcome};
use crate::session::{
    AnswerStatement, ConnectToDatabase, Interrupt, LogEvent, Server, StatementStage, UseStatementSavepoints,
};
use crate::sql::{Strictness, Unchecked};
use crate::storage::TableId;

/// The exit code after an error in the argument of `-c`.
const FAILED_COMMAND_EXIT_CODE: u8 = 1;

type CommandResult = Result<Outcome, Interrupt>;

struct Interpreter<'a, 'b> {
    server: &'a mut Server<'b>,
    step: &'a Script,
    program: &'a Program,
    /// The database in which each step starts.
    initial_database: String,
    variables: Variables,
    client: Client,
    is_autocommit_off: bool,
    /// Whether the open transaction is that of a request of several statements.
    is_transaction_implicit: bool,
    /// The tables that the transaction has created or truncated, each with the number of savepoints at the time. COPY may
    /// FREEZE rows only into those of the current subtransaction.
    new_tables: Vec<(TableId, usize)>,
    insert_loads: GroupLoads,
    /// Whether a command that is not simulated has run. It may have created any table.
    has_unchecked_command: bool,
    /// The current command.
    line: Rc<Line>,
}

pub(super) fn run_script(step: &Script, server: &mut Server<'_>) -> Result<u8, Interrupt> {
    let program = &step.program;
    let Some(first_line) = program.lines.first() else { return Ok(0) };
    let mut interpreter = Interpreter {
        initial_database: server.database().get_database_name().to_owned(),
        server,
        step,
        program,
        variables: program.initial_variables.clone(),
        client: Client::default(),
        is_autocommit_off: false,
        is_transaction_implicit: false,
        new_tables: Vec::new(),
        insert_loads: GroupLoads::default(),
        has_unchecked_command: false,
        line: first_line.clone(),
    };
    interpreter.run_program().map_err(|interrupt| match interrupt {
        Interrupt::Invalid(error) => interpreter.line.script.locate_error(error, interpreter.line.first_line).into(),
        other => other,
    })
}

impl Interpreter<'_, '_> {
    fn run_program(&mut self) -> Result<u8, Interrupt> {
        let step = self.step;
        self.apply_control_variables()?;
        self.reset_status(step.dbname.as_deref())?;
        self.start_line(&self.line.clone());
        if step.single_transaction {
            self.execute_single_transaction_statement("BEGIN")?;
        }
        let lines = &self.program.lines;
        let mut exit_code = 0;
        let mut index = 0;
        // The last command before which ON_ERROR_STOP was off.
        let mut enabling_index = None;
        while let Some(line) = lines.get(index) {
            if !self.client.on_error_stop {
                enabling_index = Some(index);
            }
            let statement_count = self.server.trace().statements.len();
            let outcome = self.execute_line(line)?;
            let statements = &self.server.trace().statements[statement_count..];
            let has_expected_error = statements.last().is_some_and(|statement| statement.is_error_expected);
            if has_expected_error && (self.client.on_error_stop || index + 1 == lines.len()) {
                self.server.mark_exit_independent_of_records();
            }
            let is_option_argument = line.script.path.is_none();
            exit_code = match outcome {
                Outcome::Failed if is_option_argument => FAILED_COMMAND_EXIT_CODE,
                Outcome::Failed if self.client.on_error_stop => STOPPED_EXIT_CODE,
                Outcome::Disconnected => return Ok(DISCONNECTED_EXIT_CODE),
                _ => 0,
            };
            if outcome == Outcome::Failed && self.client.on_error_stop {
                self.check_stop_in_include(enabling_index, index);
                if step.single_transaction && !self.server.is_in_transaction() {
                    self.execute_single_transaction_statement("ROLLBACK")?;
                }
                return Ok(exit_code);
            }
            let next_index = self.find_next_index(line)?.unwrap_or(index + 1);
            self.skip_lines(index + 1..next_index);
            index = next_index;
        }
        if step.single_transaction
            && self.execute_single_transaction_statement("COMMIT")? == Outcome::Failed
            && self.client.on_error_stop
        {
            return Ok(STOPPED_EXIT_CODE);
        }
        // The last of `-c` and `-f` decides the exit code, even if that is a script without a command.
        Ok(if self.program.has_script { 0 } else { exit_code })
    }

    /// Records an unchecked item if the command at `failed_index` stops only an included script. psql reads
    /// ON_ERROR_STOP before each line, so the value that the included script sets does not apply to the `\i` itself.
    fn check_stop_in_include(&mut self, enabling_index: Option<usize>, failed_index: usize) {
        let Some(enabling_index) = enabling_index else { return };
        let mut ranges = self.program.include_ranges.iter();
        if ranges.any(|range| range.contains(&enabling_index) && range.contains(&failed_index)) {
            self.record_caveat(
                "ON_ERROR_STOP is set in an included script, so psql continues after the `\\i`. That is not simulated."
                    .into(),
            );
        }
    }

    /// Makes `line` the command that later events, errors and unchecked items belong to.
    fn start_line(&mut self, line: &Rc<Line>) {
        self.line = line.clone();
        if self.server.database().get_script_file() != line.script.file_name.as_deref() {
            self.server.set_script_file(line.script.file_name.clone());
        }
        self.server.set_script_line(line.first_line);
        self.set_message_line(line.last_line);
    }

    /// Sets the line number in the messages of later events.
    fn set_message_line(&mut self, line_number: u32) {
        let start =
            CommandStart { event: self.server.trace().get_next_event_id(), line: self.line.clone(), line_number };
        self.server.get_loader_state_mut::<ScriptState>().command_starts.push(start);
    }

    fn execute_line(&mut self, line: &Rc<Line>) -> CommandResult {
        self.start_line(line);
        match &line.command {
            Command::Sql(statement, result_use) => return self.execute_sql(statement, result_use),
            Command::Insert(run) => return self.execute_inserts(run),
            Command::CopyFrom(copy) => return self.execute_copy_from(copy),
            Command::CopyTo(copy) => return self.execute_copy_to(copy),
            Command::Request(statements) => return self.execute_request(statements),
            Command::SyntaxError { text, error } => {
                self.begin_unless_autocommit()?;
                if !text.is_ascii() {
                    self.check_client_settings(|| false);
                }
                return self.fail_statement(text, error.clone(), StatementStage::Parser);
            }
            Command::ClientError(message) => return self.fail_in_client(message),
            Command::Warning(message) => self.log_event(ScriptEvent::Warning(message.clone()))?,
            Command::InvalidEncoding(name) => {
                if self.server.is_in_transaction() && !self.server.is_in_aborted_transaction() {
                    self.record_caveat("This `\\encoding` aborts the transaction. That is not simulated.".into());
                }
                self.log_event(ScriptEvent::Warning(format_encoding_error(name)))?
            }
            Command::Echo(text) => self.log_event(ScriptEvent::Echo(text.clone()))?,
            Command::SetVariable(name, value) => {
                self.variables.set(name, value.clone());
                self.apply_control_variables()?;
            }
            Command::Connect(name) => return self.connect(name.as_deref()),
            Command::Branch { .. } | Command::Jump(_) => {}
            Command::Deferred(text) => {
                return self.execute_lines(&parse_at_run_time(text.clone(), line, Some(&self.variables))?);
            }
            Command::Describe(name) => {
                if self.client.on_error_stop && self.server.database().resolve_table(name, Strictness::Strict).is_err()
                {
                    self.record_caveat(format!("`\\d` stops the script unless a relation matches `{name}`."));
                }
            }
            Command::Unchecked(reason) => return self.report_unchecked(reason.clone()),
            Command::Caveat(reason) => self.record_caveat(reason.clone()),
        }
        Ok(Outcome::Succeeded)
    }

    /// Executes the commands that stand for the current one. It fails if any does.
    fn execute_lines(&mut self, lines: &[Rc<Line>]) -> CommandResult {
        let mut result = Outcome::Succeeded;
        for line in lines {
            match self.execute_line(line)? {
                Outcome::Succeeded => {}
                Outcome::Failed if !self.client.on_error_stop => result = Outcome::Failed,
                outcome => return Ok(outcome),
            }
        }
        Ok(result)
    }

    /// Returns the index at which execution continues after `line`, unless that is the next.
    fn find_next_index(&mut self, line: &Line) -> Result<Option<usize>, Interrupt> {
        let (name, condition, next_index, end_index) = match &line.command {
            Command::Jump(index) => return Ok(Some(*index)),
            Command::Branch { name, condition, next_index, end_index } => (name, condition, *next_index, *end_index),
            _ => return Ok(None),
        };
        let arguments = Arguments::split(condition, &self.variables);
        if arguments.is_unknown {
            self.report_unchecked(format!(
                "The condition of this `\\{name}` is not known, so its block is not simulated."
            ))?;
            for line in &self.program.lines[..end_index] {
                if let Command::SetVariable(name, _) = &line.command
                    && *self.variables.get(name) == VariableValue::Unset
                {
                    self.variables.set(name, VariableValue::Unknown);
                }
            }
            return Ok(Some(end_index));
        }
        let value = arguments.values.join(" ");
        let is_true = parse_boolean(&value);
        if is_true.is_none() {
            let message = format_boolean_error(&value, &format!("\\{name} expression"));
            self.log_event(ScriptEvent::Warning(format!("error: {message}")))?;
        }
        Ok((is_true != Some(true)).then_some(next_index))
    }

    /// Notes that the job leaves out the records of the commands at `indexes` on purpose.
    fn skip_lines(&mut self, indexes: Range<usize>) {
        for line in flatten_requests(&self.program.lines[indexes]) {
            match &line.command {
                Command::Insert(run) => self.skip_inserts(run),
                Command::CopyFrom(copy) => self.skip_copy(copy),
                _ => {}
            }
        }
    }

    fn apply_control_variables(&mut self) -> Result<(), Interrupt> {
        self.client.on_error_stop = self.variables.is_enabled("ON_ERROR_STOP");
        self.client.on_error_rollback = self.variables.is_enabled("ON_ERROR_ROLLBACK");
        self.is_autocommit_off = !self.variables.is_enabled("AUTOCOMMIT");
        self.server.execute(UseStatementSavepoints(self.client.on_error_rollback))
    }

    /// Sets the variables as they are before the first statement. `database` is the argument of `-d`.
    fn reset_status(&mut self, database: Option<&str>) -> Result<(), Interrupt> {
        // A database that the job has not created is the one that the scenario stands for.
        if let Some(name) = database {
            self.server.execute(ConnectToDatabase(name))?.ok();
        }
        let name = database.unwrap_or(self.server.database().get_database_name()).to_owned();
        self.set_known_variable("DBNAME", name);
        self.set_known_variable("ENCODING", "UTF8");
        self.set_known_variable("LAST_ERROR_MESSAGE", "");
        self.set_known_variable("LAST_ERROR_SQLSTATE", "00000");
        ["ERROR", "SQLSTATE", "ROW_COUNT"].into_iter().for_each(|name| self.variables.set(name, VariableValue::Unset));
        Ok(())
    }

    fn set_known_variable(&mut self, name: &str, value: impl Into<String>) {
        self.variables.set(name, VariableValue::Known(value.into()));
    }

    fn connect(&mut self, name: Option<&str>) -> CommandResult {
        let name = match (name, self.variables.get("DBNAME")) {
            (Some(name), _) => name.to_owned(),
            (None, VariableValue::Known(name)) => name.clone(),
            (None, _) => self.initial_database.clone(),
        };
        if self.server.execute(ConnectToDatabase(&name))?.is_err() {
            self.server.execute(ConnectToDatabase(&self.initial_database))?.ok();
            if self.step.dbname.as_ref() != Some(&name) {
                self.record_caveat(format!(
                    "psql exits here unless the database `{name}` exists. It is taken to be the initial database."
                ));
            }
        }
        self.new_tables.clear();
        self.set_known_variable("DBNAME", &name);
        self.set_known_variable("ENCODING", "UTF8");
        self.log_event(ScriptEvent::Connected(name))?;
        Ok(Outcome::Succeeded)
    }

    /// Records an unchecked item if the session's settings are not those under which the current command was parsed.
    /// In an aborted transaction, the command's error depends on the encoding only if `is_ascii` returns false.
    fn check_client_settings(&mut self, is_ascii: impl FnOnce() -> bool) {
        if self.get_client_settings() != self.line.settings && !(self.server.is_in_aborted_transaction() && is_ascii())
        {
            self.record_caveat(
                "This command is read under a client_encoding or standard_conforming_strings that is no longer in force."
                    .into(),
            );
        }
    }

    fn get_client_settings(&self) -> ClientSettings {
        let mut settings = ClientSettings::default();
        for name in ClientSettings::NAMES {
            let value = self.server.database().get_setting(name).and_then(<[String]>::first);
            settings.apply_setting(name, value.map(String::as_str)).ok();
        }
        settings
    }

    fn log_event(&mut self, event: ScriptEvent) -> Result<(), Interrupt> {
        self.server.execute(LogEvent(event))
    }

    fn fail_in_client(&mut self, message: &str) -> CommandResult {
        let result = Err(DatabaseError::new("", message));
        let stage = StatementStage::Client;
        Ok(self.server.execute(AnswerStatement { text: "", result, stage, mode: DIALECT.default_mode() })?.into())
    }

    fn record_caveat(&mut self, reason: String) {
        self.server.record_unchecked(Unchecked::new(reason).with_line(self.line.first_line));
    }

    /// Skips the current command, which is not simulated.
    fn report_unchecked(&mut self, reason: String) -> CommandResult {
        self.has_unchecked_command = true;
        self.server.mark_rows_uncertain();
        self.forget_status();
        self.log_event(ScriptEvent::Unchecked(reason.clone()))?;
        self.record_caveat(reason);
        Ok(Outcome::Succeeded)
    }
}
