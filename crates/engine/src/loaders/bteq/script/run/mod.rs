//! The interpreter: executes a script's lines and maintains BTEQ's status values.
//!
//! BTEQ reads its input once, from start to end. `.RUN` switches the input to a file, and at the end of any run file BTEQ
//! returns to the script itself, never to another run file. A GOTO or a false IF discards lines of that same input.

mod branch;
mod import;
mod request;

use std::collections::BTreeMap;
use std::rc::Rc;

use self::branch::{BaselineFlow, SkipTarget, StatusValues, discard_command};
use super::command::{Command, Line, Repeat, RunCommand, RunFile, Status, Switch};
use super::event::ScriptEvent;
use super::output::Output;
use super::parse::parse_exported_script;
use super::verdict::VerdictTracker;
use crate::loaders::bteq::run::ERROR_EXIT_CODE;
use crate::loaders::bteq::settings::Import;
use crate::scenario::decode_script;
use crate::session::{Disconnect, Interrupt, LogEvent, Server};
use crate::sql::Unchecked;
use crate::text::get_file_name;

pub(super) use request::is_query;

/// The most exported files that one script runs. Such a file could otherwise run itself forever.
const MAX_EXPORTED_RUN_COUNT: u32 = 1_000;

#[derive(Default)]
struct Interpreter {
    import: Import,
    /// 0, the default, also switches off the line of pack statistics.
    pack: u32,
    repeat: Option<Repeat>,
    session_count: u32,
    is_logged_on: bool,
    has_logged_off: bool,
    /// The number of records already read from each `.IMPORT`, by its ordinal.
    read_counts: BTreeMap<usize, u32>,
    severities: BTreeMap<Option<u32>, u32>,
    max_error: Option<u32>,
    error_code: u32,
    error_level: u32,
    /// Whether a command or a probe has raised `error_level`, so that it is not 0 even without a rejected record.
    has_error_besides_records: bool,
    activity_count: u32,
    /// Set while lines are discarded.
    skip_target: Option<SkipTarget>,
    baseline: BaselineFlow,
    exported_run_count: u32,
    output: Output,
    verdict: VerdictTracker,
}

enum Flow {
    Next,
    Run(Rc<RunFile>),
    EndRunFile,
    Quit(u32),
}

pub(super) fn run_script(lines: &[Line], server: &mut Server<'_>) -> Result<u8, Interrupt> {
    let mut interpreter = Interpreter::default();
    let mut lines = lines.iter();
    let mut exit_code = None;
    while exit_code.is_none()
        && let Some(line) = lines.next()
    {
        let mut flow = interpreter.process_line(line, server)?;
        while let Flow::Run(file) = flow {
            let script_file = server.set_script_file(Some(file.name.clone()));
            let result = interpreter.run_file(&file, server);
            server.set_script_file(script_file);
            flow = result.map_err(|interrupt| match interrupt {
                Interrupt::Invalid(error) => error.with_file(&file.name).into(),
                other => other,
            })?;
        }
        if let Flow::Quit(code) = flow {
            exit_code = Some(code);
        }
    }
    let values = interpreter.get_baseline_values();
    lines.for_each(|line| interpreter.baseline.follow_command(&line.command, values));
    // A Unix exit code has only the low eight bits.
    if interpreter.baseline.exit_code.unwrap_or(values.error_level) as u8 != 0 {
        server.mark_exit_independent_of_records();
    }
    Ok(exit_code.unwrap_or(interpreter.error_level) as u8)
}

impl Interpreter {
    fn run_file(&mut self, file: &RunFile, server: &mut Server<'_>) -> Result<Flow, Interrupt> {
        for line in &file.lines {
            match self.process_line(line, server)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn process_line(&mut self, line: &Line, server: &mut Server<'_>) -> Result<Flow, Interrupt> {
        self.baseline.follow_command(&line.command, self.get_baseline_values());
        let values = self.get_status_values();
        let evaluate = |condition| {
            self.verdict.observe_condition(condition, line.number, server);
            values.evaluate_condition(condition)
        };
        if discard_command(&mut self.skip_target, &line.command, evaluate) {
            return Ok(Flow::Next);
        }
        server.set_script_line(line.number);
        if !line.text.is_empty() {
            server.execute(LogEvent(ScriptEvent::Input(line.text.clone())))?;
        }
        let flow = self.execute_command(&line.command, line.number, server)?;
        if !matches!(flow, Flow::Quit(_)) && self.max_error.is_some_and(|max| self.error_level > max) {
            server.execute(LogEvent(ScriptEvent::MaxErrorExceeded))?;
            if self.has_error_besides_records {
                server.mark_exit_independent_of_records();
            }
            return Ok(Flow::Quit(self.error_level));
        }
        Ok(flow)
    }

    fn get_status_values(&self) -> StatusValues {
        StatusValues { error_code: self.error_code, error_level: self.error_level, activity_count: self.activity_count }
    }

    /// The status values without the errors that a rejected record may have caused.
    fn get_baseline_values(&self) -> StatusValues {
        let error_level = if self.has_error_besides_records { self.error_level } else { 0 };
        match self.error_code != 0 && !self.verdict.has_failed_probe() {
            true => StatusValues { error_code: 0, error_level, activity_count: self.activity_count.max(1) },
            false => StatusValues { error_level, ..self.get_status_values() },
        }
    }

    fn execute_command(
        &mut self,
        command: &Command,
        line_number: u32,
        server: &mut Server<'_>,
    ) -> Result<Flow, Interrupt> {
        self.verdict.observe_command(command, line_number, server);
        match command {
            Command::Sql(_) | Command::Using(_) | Command::InvalidSql(..) if self.has_logged_off => {
                server.record_client_error("This request follows .LOGOFF, so it is not sent");
                server.execute(LogEvent(ScriptEvent::NotLoggedOn))?;
                self.error_level = self.error_level.max(2);
                self.has_error_besides_records = true;
            }
            Command::Sql(statements) => {
                let repeat_count = self.repeat.take().map_or(1, |repeat| repeat.max_request_count.unwrap_or(1));
                (0..repeat_count).try_for_each(|_| self.execute_request(statements, server))?;
            }
            Command::Using(request) => self.run_import(request, line_number, server)?,
            Command::InvalidSql(statement, error) => {
                server.set_script_line(statement.position.line);
                self.reject_request(&statement.text, error.clone(), server)?;
                self.verdict.observe_statement(statement, self.error_code, server);
            }
            Command::Invalid(message) => self.reject_command(message, server)?,
            Command::Logon => self.log_on(),
            Command::Logoff => {
                server.execute(Disconnect)?;
                self.is_logged_on = false;
                self.has_logged_off = true;
            }
            Command::Mode(_) if self.is_logged_on => self.reject_command(
                "You must not be logged on .logoff to change the SQLFLAG or TRANSACTION settings.",
                server,
            )?,
            Command::Mode(mode) => self.import.mode = *mode,
            Command::Import(import) if import.skip > 0 => {
                server.execute(LogEvent(ScriptEvent::RecordsSkipped { record_count: import.skip }))?
            }
            Command::Repeat(repeat) => self.repeat = Some(*repeat),
            Command::Pack(pack) => self.pack = *pack,
            Command::Switch(Switch::Independence, is_enabled) => self.import.statement_independence = *is_enabled,
            Command::Switch(Switch::Quiet, is_enabled) => self.import.quiet = *is_enabled,
            Command::Switch(Switch::Retry, is_enabled) => self.import.retry = *is_enabled,
            Command::Switch(Switch::RepeatStop, is_enabled) => self.import.repeat_stop = *is_enabled,
            Command::ErrorLevel(levels) => self.severities.extend(levels.iter().copied()),
            Command::MaxError(max) => self.max_error = Some(*max),
            // The count is unchecked, and to quit on a guess would end the job with an exit code that it may never have.
            Command::If(condition, then)
                if self.verdict.is_activity_count_unknown(*condition) && matches!(**then, Command::Quit(_)) => {}
            Command::If(condition, then) if self.get_status_values().evaluate_condition(*condition) => {
                return self.execute_command(then, line_number, server);
            }
            Command::IfBlock(_) | Command::ElseIf(_) | Command::Else | Command::Goto(_) => {
                self.skip_target = self.get_status_values().find_skip_target(command);
            }
            Command::Quit(status) => {
                return Ok(Flow::Quit(self.get_status_values().get_value(status.unwrap_or(Status::ErrorLevel))));
            }
            Command::UncheckedRequest(_) => self.skip_request(line_number, server)?,
            Command::Unchecked(_) | Command::UncheckedImport(_) => {
                server.execute(LogEvent(ScriptEvent::UncheckedCommandSkipped))?
            }
            Command::OperatingSystem => server.execute(LogEvent(ScriptEvent::ExternalCommandSkipped))?,
            Command::Run(run) => return self.open_run_file(run, line_number, server),
            Command::EndRunFile => return Ok(Flow::EndRunFile),
            Command::Export(export) => self.output.open_export(export, server),
            Command::ExportReset => self.output.close_export(),
            Command::Report(command) => self.output.settings.apply_command(command),
            Command::CharacterSet(encoding) => self.output.encoding = Some(*encoding),
            Command::Sessions(count) => self.session_count = *count,
            Command::Import(_)
            | Command::If(..)
            | Command::EndIf
            | Command::Label(_)
            | Command::MissingTerminator
            | Command::DisplayOnly => {}
        }
        Ok(Flow::Next)
    }

    /// Skips the request on line `line_number`, which is not simulated.
    fn skip_request(&mut self, line_number: u32, server: &mut Server<'_>) -> Result<(), Interrupt> {
        self.repeat = None;
        self.error_code = 0;
        self.activity_count = 0;
        self.verdict.observe_skipped_request(line_number);
        server.execute(LogEvent(ScriptEvent::UncheckedCommandSkipped))
    }

    fn reject_command(&mut self, message: &'static str, server: &mut Server<'_>) -> Result<(), Interrupt> {
        self.error_level = self.error_level.max(ERROR_EXIT_CODE.into());
        server.record_client_error(message);
        self.has_error_besides_records = true;
        server.execute(LogEvent(ScriptEvent::CommandRejected(message)))
    }

    fn log_on(&mut self) {
        self.is_logged_on = true;
        self.has_logged_off = false;
    }

    fn open_run_file(
        &mut self,
        run: &RunCommand,
        line_number: u32,
        server: &mut Server<'_>,
    ) -> Result<Flow, Interrupt> {
        let name = get_file_name(&run.path);
        let cause = match (self.parse_exported_file(run, server), &run.content) {
            (Some(Ok(lines)), _) => return Ok(Flow::Run(Rc::new(RunFile { name: name.to_owned(), lines }))),
            (Some(Err(cause)), _) => cause,
            (None, Some(file)) => return Ok(Flow::Run(file.clone())),
            (None, None) if run.names_logon_file() => {
                self.log_on();
                server.execute(LogEvent(ScriptEvent::LogonFileMissing))?;
                return Ok(Flow::Next);
            }
            (None, None) => "the file was not supplied".into(),
        };
        let reason = format!("The .RUN of `{name}` is skipped: {cause}.");
        server.record_unchecked(Unchecked::new(reason).with_line(line_number));
        server.execute(LogEvent(ScriptEvent::UncheckedCommandSkipped))?;
        Ok(Flow::Next)
    }

    /// `None` if the job has not exported the file of `run`. The error is the cause for which it cannot be run.
    fn parse_exported_file(&mut self, run: &RunCommand, server: &Server<'_>) -> Option<Result<Vec<Line>, String>> {
        let file = server.find_exported_file(get_file_name(&run.path))?;
        self.exported_run_count += 1;
        if self.exported_run_count > MAX_EXPORTED_RUN_COUNT {
            return Some(Err(format!("the limit on runs of exported files is {MAX_EXPORTED_RUN_COUNT}")));
        }
        if let Some(caveat) = file.find_caveat(run.skipped_line_count, false) {
            return Some(Err(caveat.to_owned()));
        }
        let lines = parse_exported_script(&decode_script(&file.bytes).0, run.skipped_line_count, self.import.mode);
        Some(
            lines
                .map_err(|error| format!("its exported text does not parse ({})", error.message.trim_end_matches('.'))),
        )
    }
}
