//! The interpreter: executes a script's commands in order.
//!
//! An INSERT whose constants the table's columns read as they would read text is sent as a batch of prepared records. Any
//! other is parsed and executed as SQL, and its rows are attributed to the same records.

use std::ops::{ControlFlow, Range};

use super::DIALECT;
use super::load_data::LoadData;
use super::parse::parse_statement;
use super::program::{Command, InsertGroup, InsertRun, Line, Severity};
use super::settings::Script;
use crate::catalog::DatabaseError;
use crate::execution::CommandTag;
use crate::loaders::common::insert_groups::GroupLoads;
use crate::loaders::common::script_files::is_absolute_path;
use crate::loaders::describe_case_mismatch;
use crate::loaders::mysql::client::{self, ERROR_EXIT_CODE, Outcome};
use crate::loaders::mysql::log::Remark;
use crate::session::{
    AnswerStatement, ExecuteInsert, ExecuteStatement, InjectFaults, Interrupt, LogEvent, OpenLoad, SendValidBatches,
    Server, StatementStage,
};
use crate::sql::{Statement, StatementKind, Strictness, TableName, Unchecked};
use crate::trace::{EventId, FailureCause, LoadId, LoadPosition};

type CommandResult = Result<Outcome, Interrupt>;

/// The state that the log needs.
#[derive(Debug, Default)]
pub(super) struct ScriptState {
    /// In ascending order of events.
    command_starts: Vec<CommandStart>,
}

#[derive(Debug)]
pub(super) struct CommandStart {
    /// The first event of the command.
    event: EventId,
    /// Its index in the program.
    pub line_index: usize,
    pub message_line: u32,
}

impl ScriptState {
    /// Returns the command that caused `event`.
    pub fn find_command(&self, event: EventId) -> Option<&CommandStart> {
        self.command_starts[..self.command_starts.partition_point(|start| start.event <= event)].last()
    }
}

struct Interpreter<'a, 'b> {
    server: &'a mut Server<'b>,
    step: &'a Script,
    insert_loads: GroupLoads,
    /// Whether a command that is not simulated has run. It may have created any table.
    has_unchecked_command: bool,
    /// The index of the current command, and the line of its current statement.
    line_index: usize,
    line_number: u32,
}

pub(super) fn run_script(step: &Script, server: &mut Server<'_>) -> Result<u8, Interrupt> {
    let insert_loads = GroupLoads::default();
    let mut interpreter =
        Interpreter { server, step, insert_loads, has_unchecked_command: false, line_index: 0, line_number: 1 };
    interpreter.run_program().map_err(|interrupt| match interrupt {
        Interrupt::Invalid(error) => {
            step.program.lines[interpreter.line_index].script.locate_error(error, interpreter.line_number).into()
        }
        other => other,
    })
}

impl<'a> Interpreter<'a, '_> {
    fn run_program(&mut self) -> Result<u8, Interrupt> {
        let mut outcome = Outcome::Succeeded;
        for (index, line) in self.step.program.lines.iter().enumerate() {
            if line.continues_request && outcome == Outcome::Failed {
                continue;
            }
            self.line_index = index;
            if self.server.database().get_script_file() != line.script.file_name.as_deref() {
                self.server.set_script_file(line.script.file_name.clone());
            }
            self.start_statement(line.first_line, line.message_line);
            let statement_count = self.server.trace().statements.len();
            outcome = self.execute_line(line)?;
            let stops = matches!(line.command, Command::ClientError { severity: Severity::Stops, .. });
            let flow =
                if stops { ControlFlow::Break(ERROR_EXIT_CODE) } else { outcome.to_control_flow(self.step.force) };
            if let ControlFlow::Break(exit_code) = flow {
                if self.server.trace().statements[statement_count..].last().is_some_and(|last| last.is_error_expected) {
                    self.server.mark_exit_independent_of_records();
                }
                return Ok(exit_code);
            }
        }
        Ok(0)
    }

    /// Sets the lines that later events, errors and unchecked items belong to.
    fn start_statement(&mut self, first_line: u32, message_line: u32) {
        self.line_number = first_line;
        self.server.set_script_line(first_line);
        let start =
            CommandStart { event: self.server.trace().get_next_event_id(), line_index: self.line_index, message_line };
        self.server.get_loader_state_mut::<ScriptState>().command_starts.push(start);
    }

    fn execute_line(&mut self, line: &'a Line) -> CommandResult {
        match &line.command {
            Command::SelectDatabase(statement) if !self.has_database(statement) => Ok(Outcome::Succeeded),
            Command::Sql(statement) | Command::SelectDatabase(statement) => self.execute_sql(statement),
            Command::Insert(run) => self.execute_inserts(run),
            Command::Load(load) => self.execute_load(load),
            Command::Rejected { text, error } => client::answer_statement(self.server, text, Err(error.clone())),
            Command::ClientError { message, severity } => {
                let result = Err(DatabaseError::new("", message));
                let stage = StatementStage::Client;
                self.server.execute(AnswerStatement { text: "", result, stage, mode: DIALECT.default_mode() })?;
                Ok(if *severity == Severity::Continues { Outcome::Succeeded } else { Outcome::Failed })
            }
            Command::Unchecked(reason) => self.report_unchecked(reason.clone()),
            Command::Caveat(reason) => {
                self.record_caveat(reason.clone());
                Ok(Outcome::Succeeded)
            }
        }
    }

    fn has_database(&self, statement: &Statement) -> bool {
        matches!(&statement.kind, StatementKind::SetDefaultDatabase(name) if self.server.database().has_schema(name, DIALECT.default_mode().names()))
    }

    fn execute_sql(&mut self, statement: &Statement) -> CommandResult {
        if let Some(table) = statement.kind.get_target_table().filter(|table| self.may_be_created_unchecked(table)) {
            return self.report_unknown_table(table);
        }
        let outcome = self.server.execute(ExecuteStatement(statement, DIALECT.default_mode()))?;
        let last_result = self.server.trace().statements.last().map(|trace| &trace.result);
        let is_skipped = matches!(last_result, Some(Ok(result)) if result.tag == CommandTag::Unchecked);
        self.has_unchecked_command |= statement.kind == StatementKind::Unchecked || is_skipped && statement.is_ddl();
        self.insert_loads.note_statement(statement);
        Ok(outcome.into())
    }

    fn execute_load(&mut self, load: &LoadData) -> CommandResult {
        let LoadData { text, statement, .. } = load;
        if self.may_be_created_unchecked(&statement.table) {
            self.server.mark_source_filtered(&load.spec, 0..u32::MAX);
            return self.report_unknown_table(&statement.table);
        }
        if let Some(outcome) = client::check_write(self.server, &statement.table, text)? {
            return Ok(outcome);
        }
        let database = self.server.database();
        let spec = load.spec.complete(database).expect("the table exists");
        let table = database.table(spec.resolve_table(database).expect("the table exists")).definition();
        if let Some(error) = spec.find_unknown_column(table) {
            return client::answer_statement(self.server, text, Err(DIALECT.format_statement_error(&error)));
        }
        let character_set = statement.get_character_set(database);
        let Some(id) = self.server.execute(OpenLoad::new(&spec))? else { return Ok(Outcome::Failed) };
        let file = self.server.get_source(&spec).file.as_deref();
        let path = &statement.path;
        let caveats = [
            statement.find_conversion_caveat(character_set, self.server.get_load(id)),
            file.and_then(|file| describe_case_mismatch(path, file)),
            (file.is_some() && !statement.is_local && !is_absolute_path(path)).then(|| {
                format!("The server looks for `{path}` in its data directory, and not in the job's. Use LOCAL or an absolute path.")
            }),
        ];
        caveats.into_iter().flatten().for_each(|reason| self.record_caveat(reason));
        let outcome = client::send_file(self.server, id, text)?;
        self.server.poll_kill().map(|()| outcome)
    }

    fn execute_inserts(&mut self, run: &InsertRun) -> CommandResult {
        let group = &self.step.program.insert_groups[run.group_index];
        let table_name = group.header.get_table_name();
        if self.may_be_created_unchecked(&table_name) {
            self.server.mark_source_filtered(&group.spec, run.get_all_records(&group.statements));
            return self.report_unknown_table(&table_name);
        }
        let load = self.insert_loads.get_or_open(self.server, run.group_index, &group.spec)?;
        let is_writable = run.parsed.is_none() && self.server.database().find_write_error(&table_name).is_none();
        let select_load = |server: &Server<'_>, kinds: &[_]| {
            load.filter(|&load| {
                is_writable && group.header.can_send_as_records(server.get_load(load).definition(), kinds)
            })
        };
        let uniform_load = select_load(self.server, &run.kinds);
        let mut indexes = run.statement_indexes.clone();
        let mut outcome = Outcome::Succeeded;
        while outcome.to_control_flow(self.step.force).is_continue() {
            if let Some(load) = uniform_load.filter(|_| indexes.len() > 1) {
                indexes.start += self.server.execute(SendValidBatches {
                    load,
                    start: LoadPosition::new(group.statements.list[indexes.start].first_record),
                    batch_size: run.row_count,
                    max_batch_count: indexes.len() as u32 - 1,
                })? as usize;
            }
            let Some(index) = indexes.next() else { break };
            let statement = &group.statements.list[index];
            let records = run.get_records(&group.statements, index);
            let find_own_load = || select_load(self.server, &group.statements.scan_rows(index, |_| {})?.kinds);
            outcome = match uniform_load.or_else(|| is_writable.then(find_own_load).flatten()) {
                Some(load) => {
                    let positions = LoadPosition::new(records.start).up_to(LoadPosition::new(records.end));
                    client::send_records(self.server, load, positions)?
                }
                None => {
                    self.start_statement(statement.first_line, statement.message_line);
                    let text = group.statements.get_text(index);
                    let parsed = run
                        .parsed
                        .is_none()
                        .then(|| parse_statement(text, statement.first_line, group.statements.grammar))
                        .flatten();
                    let parsed = run.parsed.as_deref().or(parsed.as_ref()).expect("an INSERT is a statement");
                    self.execute_parsed_insert(parsed, group, load, records)?
                }
            };
            self.server.poll_kill()?;
        }
        Ok(outcome)
    }

    fn execute_parsed_insert(
        &mut self,
        statement: &Statement,
        group: &InsertGroup,
        load: Option<LoadId>,
        records: Range<u32>,
    ) -> CommandResult {
        if statement.kind == StatementKind::Unchecked {
            self.server.mark_source_filtered(&group.spec, records);
            return self.execute_sql(statement);
        }
        let positions = LoadPosition::new(records.start).up_to(LoadPosition::new(records.end));
        let fault = load.map(|load| self.server.execute(InjectFaults { load, positions })).transpose()?.flatten();
        if fault.is_none_or(|fault| fault == FailureCause::LostReply) {
            let request = ExecuteInsert { statement, spec: &group.spec, load, records, max_row_count: 0 };
            let outcome = self.server.execute(request)?.outcome.into();
            if fault.is_none() {
                return Ok(outcome);
            }
        }
        let cause = fault.expect("a statement without a fault has returned");
        client::answer_statement(
            self.server,
            &statement.text,
            Err(cause.fault_message(DIALECT).expect("it is an error")),
        )?;
        let failure = self.server.record_failure(cause);
        client::handle_failure(self.server, failure, cause)
    }

    /// Whether `table` is missing here but may exist in the real run. Failing its statement would then invent an error.
    fn may_be_created_unchecked(&self, table: &TableName) -> bool {
        self.has_unchecked_command && self.server.database().resolve_table(table, Strictness::Strict).is_err()
    }

    fn report_unknown_table(&mut self, table: &TableName) -> CommandResult {
        self.report_unchecked(format!("The table `{table}` exists only if a command that is not simulated creates it."))
    }

    fn record_caveat(&mut self, reason: String) {
        self.server.record_unchecked(Unchecked::new(reason).with_line(self.line_number));
    }

    /// Skips the current command, which is not simulated.
    fn report_unchecked(&mut self, reason: String) -> CommandResult {
        self.has_unchecked_command = true;
        self.server.mark_rows_uncertain();
        self.server.execute(LogEvent(Remark(reason.clone())))?;
        self.record_caveat(reason);
        Ok(Outcome::Succeeded)
    }
}
