//! Runs a job's steps in order, and keeps its checkpoint.

use std::ops::ControlFlow;

use super::consumer::Protocol;
use super::event::JobEvent;
use super::job::{Job, JobStep, LoadWork, Obstacle, SqlWork, Task, Work};
use super::reader::Reader;
use super::state::{Checkpoint, JobState};
use super::syntax::{Location, Schema};
use crate::catalog::{FailureRule, StatementError};
use crate::dialect::teradata::find_syntax_error;
use crate::loaders::common::teradata_load::{BulkTask, DIALECT, StreamTask, TaskEnd, TaskOutcome, run_insert_task};
use crate::loaders::tpt::FATAL_EXIT_CODE;
use crate::session::{
    Begin, Commit, Disconnect, ExecuteStatement, FailStatement, Interrupt, LogEvent, RejectStep, Server,
    StatementOutcome,
};
use crate::sql::{Statement, StatementKind, TableName, Unchecked};
use crate::types::DataType;

const USER_ERROR_EXIT_CODE: u8 = 8;

/// Breaks with the exit code of a job that ends.
type Flow = ControlFlow<u8>;

struct Runner<'a, 'server> {
    job: &'a Job,
    server: &'a mut Server<'server>,
    /// The file of the step's own script.
    script_file: Option<String>,
    line: u32,
    checkpoint: Checkpoint,
    /// The tables that a schema is generated from, and that did not exist when the job started.
    late_tables: Vec<&'a TableName>,
}

pub(super) fn run_job(job: &Job, removes_checkpoint: bool, server: &mut Server<'_>) -> Result<u8, Interrupt> {
    let step_names = Vec::from_iter(job.steps.iter().map(|step| step.name.clone()));
    let saved_checkpoint = server.get_loader_state_mut::<JobState>().checkpoints.remove(&job.name);
    let saved_checkpoint = saved_checkpoint.filter(|saved| !removes_checkpoint && saved.step_names == step_names);
    let readers = job.iter_loads().flat_map(|work| &work.readers);
    let late_readers = readers.filter(|reader| reader.find_schema_definition(server.database()).is_none());
    let mut runner = Runner {
        job,
        late_tables: late_readers.filter_map(Reader::get_schema_table).collect(),
        script_file: server.set_script_file(None),
        server,
        line: 1,
        checkpoint: saved_checkpoint.clone().unwrap_or(Checkpoint { step_names, ..Checkpoint::default() }),
    };
    if let Some((message, location)) = &job.refusal {
        runner.set_location(location);
        return runner.refuse(message).map(|_| USER_ERROR_EXIT_CODE);
    }
    if let Some(checkpoint) = saved_checkpoint {
        runner.log_event(JobEvent::Restarting { step: job.steps[checkpoint.step_index].name.clone() })?;
    }
    while let Some(step) = job.steps.get(runner.checkpoint.step_index) {
        if let Flow::Break(exit_code) = runner.run_step(step)? {
            runner.log_event(JobEvent::StepTerminated { step: step.name.clone(), exit_code })?;
            return Ok(exit_code);
        }
        runner.log_event(JobEvent::StepCompleted { step: step.name.clone() })?;
        runner.checkpoint.step_index += 1;
        runner.checkpoint.task_index = 0;
    }
    runner.server.get_loader_state_mut::<JobState>().checkpoints.remove(&job.name);
    Ok(0)
}

impl Runner<'_, '_> {
    fn log_event(&mut self, event: JobEvent) -> Result<(), Interrupt> {
        self.server.execute(LogEvent(event))
    }

    fn set_location(&mut self, location: &Location) {
        self.line = location.position.line;
        self.server.set_script_file(location.file.as_deref().map(str::to_owned).or(self.script_file.clone()));
        self.server.set_script_line(self.line);
    }

    fn save_checkpoint(&mut self) {
        let Checkpoint { step_index, task_index, request_index, .. } = self.checkpoint;
        let checkpoints = &mut self.server.get_loader_state_mut::<JobState>().checkpoints;
        let saved = checkpoints.entry(self.job.name.clone()).or_insert_with(|| self.checkpoint.clone());
        saved.step_index = step_index;
        saved.task_index = task_index;
        saved.request_index = request_index;
    }

    fn record_unchecked(&mut self, cause: &str) {
        self.server.record_unchecked(Unchecked::new(format!("{cause}.")).with_line(self.line));
    }

    fn skip_task(&mut self, cause: &str) -> Result<Flow, Interrupt> {
        self.record_unchecked(cause);
        self.log_event(JobEvent::NotSimulated).map(Flow::Continue)
    }

    fn refuse(&mut self, message: &str) -> Result<Flow, Interrupt> {
        let terminator = if message.ends_with('?') { "" } else { "." };
        self.server.execute(RejectStep(&StatementError::Other(format!("{message}{terminator}"))))?;
        Ok(Flow::Break(USER_ERROR_EXIT_CODE))
    }

    fn run_step(&mut self, step: &JobStep) -> Result<Flow, Interrupt> {
        let first_task_index = self.checkpoint.task_index;
        while let Some(task) = step.tasks.get(self.checkpoint.task_index) {
            self.save_checkpoint();
            self.set_location(&step.location);
            let flow = self.run_task(task)?;
            // Each operator has its own sessions, so neither a default database nor a volatile table outlives it.
            self.server.execute(Disconnect)?;
            if flow.is_break() {
                if self.checkpoint.task_index > first_task_index {
                    self.record_unchecked("The consumers of a step ran in turn. A real failure stops them all");
                }
                return Ok(flow);
            }
            self.checkpoint.task_index += 1;
            self.checkpoint.request_index = 0;
        }
        Ok(Flow::Continue(()))
    }

    fn run_task(&mut self, task: &Task) -> Result<Flow, Interrupt> {
        let first_event = self.server.trace().get_next_event_id();
        self.server.get_loader_state_mut::<JobState>().operator_starts.push((first_event, task.operator_name.clone()));
        if !matches!(task.work, Work::Unchecked(_)) {
            self.log_event(JobEvent::Connecting)?;
        }
        if self.run_request(&task.session_setup)? == StatementOutcome::Failed {
            return Ok(Flow::Break(FATAL_EXIT_CODE));
        }
        match &task.work {
            Work::Unchecked(cause) => self.skip_task(cause),
            Work::Sql(work) => self.run_requests(work),
            Work::Load(work) => self.run_load(work),
        }
    }

    fn run_requests(&mut self, work: &SqlWork) -> Result<Flow, Interrupt> {
        self.log_event(JobEvent::SendingRequests)?;
        while let Some((statements, location)) = work.requests.get(self.checkpoint.request_index) {
            self.save_checkpoint();
            self.set_location(location);
            if statements
                .iter()
                .any(|statement| matches!(&statement.kind, StatementKind::Query(query) if query.is_read_only()))
            {
                return self.refuse("The DDL operator cannot run a statement that returns rows");
            }
            if self.run_request(statements)? == StatementOutcome::Failed {
                let error = self.server.trace().statements.last().and_then(|statement| statement.result.as_ref().err());
                if !error.is_some_and(|error| work.ignored_codes.iter().any(|code| *code == error.code)) {
                    self.server.mark_exit_independent_of_records();
                    return Ok(Flow::Break(FATAL_EXIT_CODE));
                }
                self.server.mark_last_error_expected();
                self.log_event(JobEvent::ErrorIgnored)?;
            }
            self.checkpoint.request_index += 1;
        }
        self.save_checkpoint();
        self.log_event(JobEvent::Disconnecting).map(Flow::Continue)
    }

    /// Runs `statements` as one transaction. If it fails, the last statement in the trace has the error.
    fn run_request(&mut self, statements: &[Statement]) -> Result<StatementOutcome, Interrupt> {
        let mode = DIALECT.default_mode();
        let mut errors =
            statements.iter().filter_map(|statement| Some((statement, find_syntax_error(statement, mode)?)));
        if let Some((statement, error)) = errors.next() {
            let failure_rule = FailureRule::RollBackTransaction;
            self.server.execute(FailStatement { text: &statement.text, error, failure_rule })?;
            return Ok(StatementOutcome::Failed);
        }
        let has_own_transaction = statements.iter().any(|statement| statement.kind == StatementKind::Begin);
        let opens_transaction = statements.len() > 1 && !has_own_transaction && !self.server.is_in_transaction();
        if opens_transaction {
            self.server.execute(Begin)?;
        }
        for statement in statements {
            if self.server.execute(ExecuteStatement(statement, mode))? == StatementOutcome::Failed {
                return Ok(StatementOutcome::Failed);
            }
        }
        if opens_transaction {
            self.server.execute(Commit)?;
        }
        Ok(StatementOutcome::Succeeded)
    }

    fn run_load(&mut self, work: &LoadWork) -> Result<Flow, Interrupt> {
        for reader in &work.readers {
            if let flow @ Flow::Break(_) = self.open_reader(reader)? {
                return Ok(flow);
            }
            for (name, length) in work.list_truncated_columns(reader, self.server.database()) {
                self.record_unchecked(&format!(
                    "The derived column {name} can exceed its schema length of {length}. \
                    A longer value is truncated, and is not counted as altered"
                ));
            }
        }
        let (protocol, imports) = match work.bind(self.server.database()) {
            Ok(bound) => bound,
            Err(Obstacle::Unchecked(cause)) => return self.skip_task(&cause),
            Err(Obstacle::Refused(message)) => return self.refuse(&message),
            Err(Obstacle::Invalid(error)) => return Err(error.into()),
        };
        let outcome = match protocol {
            Protocol::Bulk(task) => BulkTask { imports, ..task }.run(self.server)?,
            Protocol::Stream(task) => StreamTask { imports, ..task }.run(self.server)?,
            Protocol::Insert => {
                self.log_event(JobEvent::SendingData)?;
                let outcome = run_insert_task(&imports, self.server)?;
                if outcome.end == TaskEnd::Completed {
                    let applied_count = outcome.sum_tables(|table| table.inserted_count);
                    self.log_event(JobEvent::RowsInserted { sent_count: outcome.count_sent_records(), applied_count })?;
                    self.log_event(JobEvent::Disconnecting)?;
                }
                outcome
            }
        };
        match outcome.end {
            TaskEnd::Completed | TaskEnd::Paused => self.close_readers(&work.readers, &outcome).map(Flow::Continue),
            TaskEnd::Unchecked => self.log_event(JobEvent::NotSimulated).map(Flow::Continue),
            TaskEnd::Rejected | TaskEnd::Stopped => Ok(Flow::Break(FATAL_EXIT_CODE)),
        }
    }

    fn open_reader(&mut self, reader: &Reader) -> Result<Flow, Interrupt> {
        if let Schema::Table { name, is_delimited } = &reader.schema {
            let Some(table) = reader.find_schema_definition(self.server.database()) else {
                self.server.execute(RejectStep(&StatementError::NoSuchTable(name.clone())))?;
                return Ok(Flow::Break(USER_ERROR_EXIT_CODE));
            };
            let mut types = table.columns.iter().map(|column| &column.domain.data_type);
            if !is_delimited && !types.all(|data_type| matches!(data_type, DataType::Varchar { .. })) {
                self.record_unchecked("The schema was taken as FROM TABLE DELIMITED. Without that, TPT may refuse it");
            }
            if self.late_tables.contains(&name) {
                let cause = format!("TPT may refuse to generate a schema from {name}, which the same job creates");
                self.record_unchecked(&cause);
            }
        }
        for name in &reader.ignored_attributes {
            self.record_unchecked(&format!("The DataConnector attribute {name} is not simulated"));
        }
        for path in &reader.paths {
            self.log_event(JobEvent::FileOpened { reader: reader.operator_name.clone(), path: path.clone() })?;
        }
        Ok(Flow::Continue(()))
    }

    fn close_readers(&mut self, readers: &[Reader], outcome: &TaskOutcome) -> Result<(), Interrupt> {
        let mut imports = outcome.imports.iter();
        for reader in readers {
            let file_count = reader.paths.len();
            let own_imports = Vec::from_iter(imports.by_ref().take(file_count));
            let record_count = own_imports.iter().map(|import| import.read_count).sum();
            let rejected_count = own_imports.iter().map(|import| import.rejected_count).sum();
            let name = &reader.operator_name;
            if let Some(path) = reader.error_file.clone().filter(|_| rejected_count > 0) {
                self.log_event(JobEvent::RecordsDiverted { reader: name.clone(), record_count: rejected_count, path })?;
            }
            if reader.error_limit.is_some_and(|limit| rejected_count >= limit) {
                self.record_unchecked("DataConnector reached its ErrorLimit, which is not simulated");
            }
            self.log_event(JobEvent::FilesProcessed { reader: name.clone(), record_count, file_count })?;
        }
        Ok(())
    }
}
