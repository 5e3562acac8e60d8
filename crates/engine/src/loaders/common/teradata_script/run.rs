//! The second pass over a script: executes its instructions, and keeps the restart log of a job that has a log table.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::event::ScriptEvent;
use super::plan::Plan;
use super::{Action, Command, Instruction, Interpreter, JobStatus, Obstacle, Task};
use crate::catalog::FailureRule;
use crate::loaders::StepOperation;
use crate::loaders::common::teradata_load::{
    DIALECT, Import, Restart, TableStatistics, TaskEnd, TaskOutcome, drop_auxiliary_table, open_log_table,
};
use crate::session::{ExecuteStatement, FailStatement, Interrupt, LogEvent, Server};
use crate::sql::{Statement, StatementKind, TableName, Unchecked};

pub const WARNING_EXIT_CODE: u8 = 4;
const USER_ERROR_EXIT_CODE: u8 = 8;
pub const SEVERE_EXIT_CODE: u8 = 12;
/// The return code of an error without a number. No script tests for it.
const UNKNOWN_ERROR_CODE: u32 = 9_999;
/// RELEASE MLOAD found no lock. Scripts begin with it as they do with the DROP of a table that may not exist.
const NOT_LOCKED_ERROR_CODE: u32 = 2_580;

/// By the lower-case name of its log table, what an unfinished job has done.
#[derive(Debug, Default)]
struct JobLogs(BTreeMap<String, JobLog>);

#[derive(Debug, Default)]
struct JobLog {
    /// The description of each completed statement or task, with the status after it.
    completed: Vec<(String, JobStatus)>,
    /// Whether the task after those has locked its tables.
    is_in_task: bool,
}

/// Breaks with the exit code of a job that ends.
type Flow = ControlFlow<u8>;

struct Runner<'a> {
    plan: &'a Plan,
    stops_at_sql_error: bool,
    status: JobStatus,
    log_table: Option<TableName>,
    /// The number of statements and tasks since the log table was opened.
    logged_count: usize,
    /// Whether the last statement is one that scripts run to find out whether it fails.
    is_probe: bool,
    /// By the file and line of its command, the status after each statement or task.
    statuses: Vec<((Option<String>, u32), JobStatus)>,
    /// Whether a command has ended the job with its own exit code.
    has_explicit_exit: bool,
}

pub(super) fn run_script<'a>(
    create_interpreter: &dyn Fn() -> Box<dyn Interpreter + 'a>,
    plan: &Plan,
    stops_at_sql_error: bool,
    server: &mut Server<'_>,
) -> Result<u8, Interrupt> {
    let mut interpreter = create_interpreter();
    let mut runner = Runner {
        plan,
        stops_at_sql_error,
        status: JobStatus::default(),
        log_table: None,
        logged_count: 0,
        is_probe: false,
        statuses: Vec::new(),
        has_explicit_exit: false,
    };
    let script_file = server.set_script_file(None);
    while let Some(Instruction { command, action }) = interpreter.read_instruction(&runner.status)? {
        server.set_script_file(command.file.clone().or(script_file.clone()));
        server.set_script_line(command.line);
        if !matches!(action, Action::Sql(_) | Action::InvalidSql(_) | Action::PartlyChecked(..)) {
            runner.echo_command(&command, server)?;
        }
        if let Flow::Break(exit_code) = runner.execute_action(&command, action, server)? {
            if runner.has_explicit_exit && exit_code != 0 && runner.fails_without_rejections(&mut *create_interpreter())
            {
                server.mark_exit_independent_of_records();
            }
            return Ok(exit_code);
        }
    }
    runner.drop_log_table(server)?;
    Ok(0)
}

impl Runner<'_> {
    /// Interprets the script again as if no task had rejected a record, and returns whether its exit code is still not 0.
    /// A statement or task that the job has not run is taken to succeed.
    fn fails_without_rejections(&self, interpreter: &mut dyn Interpreter) -> bool {
        let mut status = JobStatus::default();
        loop {
            match interpreter.read_instruction(&status) {
                Ok(None) => return false,
                Ok(Some(Instruction { action: Action::Exit(code), .. })) => return code as u8 != 0,
                Ok(Some(Instruction { action: Action::Blocked(Obstacle::UserError(_)), .. })) | Err(_) => return true,
                Ok(Some(Instruction { command, action })) => {
                    let location = (command.file, command.line);
                    match self.statuses.iter().find(|(other, _)| *other == location) {
                        Some((_, actual)) => {
                            status = JobStatus { last_task: actual.last_task.clone().without_rejections(), ..*actual }
                        }
                        None if matches!(action, Action::Sql(_) | Action::Task(_)) => status.return_code = 0,
                        None => {}
                    }
                }
            }
        }
    }

    fn echo_command(&self, command: &Command, server: &mut Server<'_>) -> Result<(), Interrupt> {
        // The end of a script can run a task without a command.
        if command.text.is_empty() {
            Ok(())
        } else {
            server.execute(LogEvent(ScriptEvent::Input(command.format_echo())))
        }
    }

    fn execute_action(
        &mut self,
        command: &Command,
        action: Action,
        server: &mut Server<'_>,
    ) -> Result<Flow, Interrupt> {
        let record_unchecked = |server: &mut Server<'_>, cause: &str| {
            server.record_unchecked(Unchecked::new(format!("{cause}.")).with_line(command.line))
        };
        match action {
            Action::None => {}
            Action::SetDateForm { has_ansi_dates } => server.set_date_form(has_ansi_dates),
            Action::OpenLogTable(name) => {
                let is_restart = server.database().find_table(&name).is_some();
                open_log_table(server, &name)?;
                self.log_table = Some(name);
                self.get_job_log(server).filter(|_| !is_restart).map(std::mem::take);
            }
            Action::Task(task) if !self.plan.includes_task(&task) => {
                return self.execute_action(
                    command,
                    Action::skip("A file that depends on a result is not simulated"),
                    server,
                );
            }
            Action::Sql(_) | Action::InvalidSql(_) | Action::Task(_) => {
                let flow = self.execute_logged(command, action, server)?;
                self.statuses.push(((command.file.clone(), command.line), self.status.clone()));
                return Ok(flow);
            }
            Action::TestReturnCode(condition) => {
                let code = self.status.return_code;
                if code != 0 && (self.is_probe || condition.contains(&code.to_string())) {
                    server.mark_last_error_expected();
                }
            }
            Action::PartlyChecked(cause, action) => {
                record_unchecked(server, &cause);
                if !matches!(*action, Action::Sql(_) | Action::InvalidSql(_)) {
                    self.echo_command(command, server)?;
                }
                return self.execute_action(command, *action, server);
            }
            Action::Blocked(Obstacle::Unchecked(cause)) => {
                record_unchecked(server, &cause);
                server.execute(LogEvent(ScriptEvent::NotSimulated))?;
            }
            Action::Blocked(Obstacle::UserError(message)) => {
                server.record_client_error(&message);
                server.execute(LogEvent(ScriptEvent::Refused(message)))?;
                server.mark_exit_independent_of_records();
                return Ok(Flow::Break(USER_ERROR_EXIT_CODE));
            }
            Action::Exit(code) => {
                self.drop_log_table(server)?;
                self.has_explicit_exit = true;
                // A Unix exit code has only the low eight bits.
                return Ok(Flow::Break(code as u8));
            }
        }
        Ok(Flow::Continue(()))
    }

    /// Executes SQL or a task, unless the job that this one restarts has completed it.
    fn execute_logged(
        &mut self,
        command: &Command,
        action: Action,
        server: &mut Server<'_>,
    ) -> Result<Flow, Interrupt> {
        let index = self.logged_count;
        let description = describe_work(command, &action);
        let sets_database = matches!(&action, Action::Sql(statements) if statements.iter().any(|statement| {
            matches!(statement.kind, StatementKind::SetDefaultDatabase(_))
        }));
        self.logged_count += usize::from(self.log_table.is_some() && !sets_database);
        let completed = self.get_job_log(server).and_then(|log| log.completed.get(index).cloned());
        if let Some((text, status)) = completed.filter(|_| !sets_database) {
            if text != description {
                let message = "The log table belongs to a stopped job with another script".to_owned();
                return self.execute_action(command, Action::refuse(message), server);
            }
            if !matches!(action, Action::Task(_)) {
                self.echo_command(command, server)?;
            }
            self.status = status;
            self.is_probe = false;
            return server.execute(LogEvent(ScriptEvent::AlreadyDone)).map(Flow::Continue);
        }
        let flow = match action {
            Action::Task(task) => self.run_task(*task, server)?,
            Action::InvalidSql(error) => {
                server.execute(FailStatement {
                    text: &command.text,
                    error,
                    failure_rule: FailureRule::RollBackTransaction,
                })?;
                self.observe_statement(server, self.stops_at_sql_error)
            }
            Action::Sql(statements) => self.run_sql(&statements, self.stops_at_sql_error, server)?,
            _ => Flow::Continue(()),
        };
        let status = self.status.clone();
        if let Some(log) = self.get_job_log(server).filter(|_| flow.is_continue() && !sets_database) {
            log.completed.push((description, status));
        }
        Ok(flow)
    }

    fn run_sql(
        &mut self,
        statements: &[Statement],
        is_required: bool,
        server: &mut Server<'_>,
    ) -> Result<Flow, Interrupt> {
        for statement in statements {
            server.execute(ExecuteStatement(statement, DIALECT.default_mode()))?;
            let is_release = matches!(statement.kind, StatementKind::ReleaseMload { .. });
            self.is_probe = is_release || statement.is_ddl();
            let flow = self.observe_statement(server, is_required);
            if is_release && self.status.return_code == NOT_LOCKED_ERROR_CODE {
                server.mark_last_error_expected();
            }
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(Flow::Continue(()))
    }

    /// Takes the return code from the last statement. If that `is_required`, an unexpected error ends the job.
    fn observe_statement(&mut self, server: &Server<'_>, is_required: bool) -> Flow {
        let statement = server.trace().statements.last().expect("a statement has just run");
        let error = statement.result.as_ref().err();
        self.status.return_code = error.map_or(0, |error| error.code.parse().unwrap_or(UNKNOWN_ERROR_CODE));
        if is_required && error.is_some() && !statement.is_error_expected {
            return Flow::Break(SEVERE_EXIT_CODE);
        }
        Flow::Continue(())
    }

    fn run_task(&mut self, task: Task, server: &mut Server<'_>) -> Result<Flow, Interrupt> {
        let outcome = match task {
            Task::Delete(statements) => {
                let flow = self.run_sql(&statements, true, server)?;
                let result = server.trace().statements.last().and_then(|statement| statement.result.as_ref().ok());
                let deleted_count = result.map_or(0, |result| result.row_count);
                let tables = vec![TableStatistics { deleted_count, ..TableStatistics::default() }];
                self.status.last_task = TaskOutcome { tables, ..TaskOutcome::default() };
                return Ok(flow);
            }
            Task::Stream(task) => task.run(server)?,
            Task::Bulk(mut task) => {
                let was_in_task = self.get_job_log(server).map(|log| std::mem::replace(&mut log.is_in_task, true));
                if was_in_task == Some(false) {
                    task.restart = Restart::Never;
                }
                let outcome = task.run(server)?;
                if let Some(log) = self.get_job_log(server) {
                    log.is_in_task = match outcome.end {
                        TaskEnd::Completed => false,
                        TaskEnd::Paused | TaskEnd::Stopped => true,
                        TaskEnd::Rejected | TaskEnd::Unchecked => was_in_task == Some(true),
                    };
                }
                outcome
            }
        };
        let flow = match outcome.end {
            TaskEnd::Completed | TaskEnd::Unchecked => Flow::Continue(()),
            TaskEnd::Paused => Flow::Break(WARNING_EXIT_CODE),
            TaskEnd::Rejected | TaskEnd::Stopped => Flow::Break(SEVERE_EXIT_CODE),
        };
        self.status = JobStatus { last_task: outcome, ..JobStatus::default() };
        Ok(flow)
    }

    /// `None` until the script has named its log table.
    fn get_job_log<'s>(&self, server: &'s mut Server<'_>) -> Option<&'s mut JobLog> {
        let name = self.log_table.as_ref()?.to_string().to_lowercase();
        Some(server.get_loader_state_mut::<JobLogs>().0.entry(name).or_default())
    }

    fn drop_log_table(&self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        // Dropping it would commit a transaction that the script has left open.
        let name = self.log_table.as_ref().filter(|_| !server.is_in_transaction());
        name.map_or(Ok(()), |name| drop_auxiliary_table(server, name))
    }
}

/// Identifies the work of `action`, so that a restart can tell whether it runs the same script.
fn describe_work(command: &Command, action: &Action) -> String {
    let Action::Task(task) = action else { return command.text.clone() };
    let operations = Vec::from_iter(task.get_imports().iter().flat_map(Import::iter_operations));
    let specs = operations.iter().filter_map(StepOperation::as_load_spec);
    specs.map(|spec| format!("{} {}\n", spec.source, spec.table)).collect()
}
