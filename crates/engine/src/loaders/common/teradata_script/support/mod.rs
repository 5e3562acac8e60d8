//! The support environment of MultiLoad and TPump: variables, conditions, included files and SQL around their tasks.

mod dml;
mod field;
mod options;
mod task;
mod variables;

use dryload_scenario::build_missing_variables_error;

use super::{Action, Command, CommandReader, CommandStyle, Environment, Instruction, Interpreter, JobStatus};
use crate::loaders::common::teradata_cursor::Cursor;
use crate::sql::TableName;
use crate::{Position, Result, text};
use task::TaskBuilder;
use variables::VariableTable;

pub use options::{parse_error_limit, skip_session_option};
pub use task::TaskSyntax;

/// The commands that have no effect on a load.
const IGNORED_COMMANDS: [&str; 7] = ["LOGON", "LOGDATA", "LOGMECH", "DISPLAY", "ROUTE", "VERSION", "EOC"];
const TASK_COMMANDS: [&str; 8] = ["LAYOUT", "FIELD", "FILLER", "TABLE", "DML", "IMPORT", "PARTITION", "PAUSE"];
const OTHER_COMMANDS: [&str; 13] =
    ["ACCEPT", "BEGIN", "DATEFORM", "ELSE", "END", "ENDIF", "IF", "LOGOFF", "LOGTABLE", "NAME", "RUN", "SET", "SYSTEM"];
/// Without a period, these start SQL.
const SQL_WORDS: [&str; 3] = ["SET", "BEGIN TRANSACTION", "END TRANSACTION"];

/// An open `.IF`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    Taken,
    Skipped,
    /// It is inside a branch that is skipped, so its `.ELSE` is skipped too.
    Nested,
    /// It depends on a result, which planning does not know. Both branches are visited.
    Undecided,
}

pub struct SupportInterpreter<'a> {
    environment: &'a Environment<'a>,
    syntax: &'static TaskSyntax,
    reader: CommandReader<'a>,
    variables: VariableTable<'a>,
    branches: Vec<Branch>,
    log_table: Option<TableName>,
    has_ansi_dates: bool,
    task: Option<(Command, TaskBuilder<'a>)>,
    /// Where the first variable without a value is used.
    first_missing_position: Option<Position>,
    has_ended: bool,
}

impl<'a> SupportInterpreter<'a> {
    pub fn new(environment: &'a Environment<'a>, syntax: &'static TaskSyntax) -> Self {
        Self {
            environment,
            syntax,
            reader: CommandReader::new(environment, CommandStyle::Terminated),
            variables: VariableTable::new(environment),
            branches: Vec::new(),
            log_table: None,
            has_ansi_dates: false,
            task: None,
            first_missing_position: None,
            has_ended: false,
        }
    }

    /// Follows the nesting of `.IF` through `command`. Returns whether the command is in a branch that is skipped.
    fn skip_command(&mut self, command: &Command) -> bool {
        let cursor = command.create_cursor();
        match self.branches.last() {
            Some(Branch::Skipped) if cursor.peek_any(&["ELSE", "ENDIF"]) => return false,
            Some(Branch::Skipped | Branch::Nested) if cursor.peek_keywords("IF") => self.branches.push(Branch::Nested),
            Some(Branch::Nested) if cursor.peek_keywords("ENDIF") => _ = self.branches.pop(),
            Some(Branch::Skipped | Branch::Nested) => {}
            _ => return false,
        }
        true
    }

    /// `reads_result` says whether a variable in `command` depends on the result of earlier work.
    fn interpret(&mut self, command: &mut Command, reads_result: bool, status: &JobStatus) -> Result<Action> {
        let text = command.text.clone();
        let cursor = &mut Cursor::new(&text, command.line);
        let is_known =
            [&IGNORED_COMMANDS[..], &TASK_COMMANDS, &OTHER_COMMANDS].iter().any(|names| cursor.peek_any(names));
        let is_sql = match command.has_period {
            true => cursor.peek_keywords("RELEASE"),
            false => !is_known || cursor.peek_any(&SQL_WORDS),
        };
        let is_undecided = self.branches.contains(&Branch::Undecided);
        if let Some((_, task)) = self.task.as_mut().filter(|_| is_sql || cursor.peek_any(&TASK_COMMANDS)) {
            return match is_sql {
                true => task.add_statement(command),
                false => task.add_command(cursor, self.has_ansi_dates),
            }
            .map(|()| Action::None);
        }
        if is_sql {
            return Action::parse_sql(command);
        }
        if cursor.peek_any(&IGNORED_COMMANDS) {
            return Ok(Action::None);
        }
        let name = cursor.advance().to_ascii_uppercase();
        let mut action = Action::None;
        match name.as_str() {
            "LOGTABLE" => action = Action::OpenLogTable(self.log_table.insert(cursor.parse_table_name()?).clone()),
            "NAME" => self.variables.job_name = Some(cursor.parse_name("the job's name")?),
            "DATEFORM" => {
                let form = cursor.consume_one_of(&[("ANSIDATE", true), ("INTEGERDATE", false)]);
                self.has_ansi_dates = form.ok_or_else(|| cursor.build_syntax_error("ANSIDATE or INTEGERDATE"))?;
                action = Action::SetDateForm { has_ansi_dates: self.has_ansi_dates };
            }
            "SYSTEM" => return Ok(Action::skip(".SYSTEM is not simulated")),
            "RUN" => return Ok(self.reader.include_file(cursor)?.map_or(Action::None, Action::skip)),
            "SET" => return self.variables.set_variable(cursor, reads_result || is_undecided),
            "ACCEPT" => return self.variables.accept_variables(cursor, is_undecided),
            "IF" => action = self.open_branch(cursor, reads_result, status)?,
            "ELSE" | "ENDIF" => {
                let branch =
                    self.branches.pop().ok_or_else(|| command.build_error(format!("This .{name} has no .IF.")))?;
                self.branches.extend((name == "ELSE").then_some(match branch {
                    Branch::Taken => Branch::Skipped,
                    Branch::Skipped => Branch::Taken,
                    other => other,
                }));
            }
            "BEGIN" if self.task.is_some() => return Err(command.build_error("The previous task has no .END.")),
            "BEGIN" => action = self.begin_task(command, cursor)?,
            "END" => {
                cursor.expect_keywords(self.syntax.keyword)?;
                let (begin_command, task) =
                    self.task.take().ok_or_else(|| command.build_error("This .END has no .BEGIN."))?;
                command.line = begin_command.line;
                command.file = begin_command.file;
                action = task.finish();
            }
            "LOGOFF" => {
                self.has_ended = !is_undecided;
                self.check_task_ended()?;
                return variables::evaluate_exit_code(cursor);
            }
            _ if is_known => return Err(command.build_error(format!(".{name} must be between .BEGIN and .END."))),
            _ => {
                let names = IGNORED_COMMANDS.into_iter().chain(TASK_COMMANDS).chain(OTHER_COMMANDS);
                let suggestion = text::format_suggestion(&name, names);
                return Err(command.build_error(format!("{} has no command `.{name}`.{suggestion}", self.syntax.name)));
            }
        }
        cursor.expect_end().map(|()| action)
    }

    fn open_branch(&mut self, cursor: &mut Cursor<'_>, reads_result: bool, status: &JobStatus) -> Result<Action> {
        let line = cursor.get_position().line;
        let condition = cursor.take_until(&["THEN"]);
        cursor.expect_keywords("THEN")?;
        let value = variables::evaluate_condition(condition, line)?;
        self.branches.push(match value {
            _ if reads_result && status.is_planning => Branch::Undecided,
            Ok(true) => Branch::Taken,
            _ => Branch::Skipped,
        });
        Ok(match value {
            Err(cause) => Action::skip(format!("{cause}, and is taken to be false")),
            Ok(_) if self.variables.has_read_return_code => Action::TestReturnCode(self.variables.template.clone()),
            Ok(_) => Action::None,
        })
    }

    fn begin_task(&mut self, command: &Command, cursor: &mut Cursor<'_>) -> Result<Action> {
        let mut action = Action::None;
        let log_table = self.log_table.get_or_insert_with(|| {
            let name = TableName { schema: None, name: "dryload_log".into() };
            let cause = "The job is taken to have a log table, although no .LOGTABLE names one".to_owned();
            action = Action::PartlyChecked(cause, Box::new(Action::OpenLogTable(name.clone())));
            name
        });
        let task = (self.syntax.parse_begin)(cursor, log_table, self.variables.job_name.as_deref())?;
        self.task = Some((command.clone(), TaskBuilder::new(self.environment, self.syntax, task)));
        Ok(action)
    }

    fn check_task_ended(&self) -> Result<()> {
        let Some((command, _)) = self.task.as_ref().filter(|_| self.has_ended) else { return Ok(()) };
        Err(command.add_error_context(command.build_error(format!("This task has no .END {}.", self.syntax.keyword))))
    }
}

impl Interpreter for SupportInterpreter<'_> {
    fn read_instruction(&mut self, status: &JobStatus) -> Result<Option<Instruction>> {
        while !self.has_ended
            && let Some(mut command) = self.reader.read_command()
        {
            if self.skip_command(&command) {
                continue;
            }
            // A variable in a credential needs no value, and its value must not reach the log.
            let has_secret = command.create_cursor().peek_any(&["LOGON", "LOGDATA", "SYSTEM"]);
            let reads_result = !has_secret && self.variables.substitute(&mut command.text, status);
            let action = self.interpret(&mut command, reads_result, status);
            if !self.variables.missing_names.is_empty() {
                // The other commands are only searched for more such variables.
                self.first_missing_position.get_or_insert(command.get_position());
                continue;
            }
            let action = action.map_err(|error| command.add_error_context(error))?;
            if command.has_period && command.create_cursor().peek_keywords("SET") {
                // The value may be a password for a later LOGON.
                command.text = command.text.split_whitespace().take(2).collect::<Vec<_>>().join(" ") + " TO …";
            }
            return Ok(Some(Instruction { command, action }));
        }
        if !self.variables.missing_names.is_empty() {
            return Err(build_missing_variables_error(&self.variables.missing_names, self.first_missing_position));
        }
        self.has_ended = true;
        self.check_task_ended().map(|()| None)
    }
}
