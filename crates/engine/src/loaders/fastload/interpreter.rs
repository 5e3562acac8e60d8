//! Interprets the commands of a FastLoad script.

use dryload_scenario::credentials::is_sql_keyword;

use super::FastLoad;
use super::define::Definition;
use crate::dialect::teradata::LoadProtocol;
use crate::loaders::common::teradata_client::find_encoding;
use crate::loaders::common::teradata_cursor::Cursor;
use crate::loaders::common::teradata_dml::RecordStatement;
use crate::loaders::common::teradata_load::{Apply, BulkTask, DIALECT, ErrorLimit, Import, Marks, TargetTables};
use crate::loaders::common::teradata_script::{
    Action, Command, CommandReader, CommandStyle, Environment, Instruction, Interpreter, JobStatus, Obstacle, Program,
    RecordSyntax, Task,
};
use crate::source::InputEncoding;
use crate::sql::{Expr, Operator};
use crate::{Result, text};

const DEFAULT_ERROR_LIMIT: u32 = 1_000_000;
/// The commands that have no effect on a load.
const IGNORED_COMMANDS: [&str; 9] =
    ["LOGON", "LOGDATA", "LOGMECH", "SESSIONS", "TENACITY", "SLEEP", "SHOW", "HELP", "NOTIFY"];
const OTHER_COMMANDS: [&str; 13] = [
    "AXSMOD", "BEGIN", "CLEAR", "DATEFORM", "DEFINE", "END", "ERRLIMIT", "LOGOFF", "OS", "QUIT", "RECORD", "RUN", "SET",
];
/// The SQL that FastLoad is documented to accept.
const SUPPORTED_SQL: [&str; 7] = ["CREATE", "CT", "DATABASE", "DELETE", "DEL", "DROP TABLE", "SET QUERY_BAND"];

pub(super) struct FastLoadInterpreter<'a> {
    environment: &'a Environment<'a>,
    reader: CommandReader<'a>,
    format: RecordSyntax,
    definition: Definition,
    encoding: InputEncoding,
    has_ansi_dates: bool,
    first_record: u32,
    last_record: Option<u32>,
    error_limit: u32,
    /// Why no load of the job is simulated.
    unchecked_cause: Option<String>,
    loading: Option<Loading>,
    has_ended: bool,
}

/// The task since BEGIN LOADING.
struct Loading {
    task: BulkTask,
    begin_command: Command,
    unchecked_cause: Option<String>,
}

impl<'a> FastLoadInterpreter<'a> {
    pub fn new(environment: &'a Environment<'a>) -> Self {
        Self {
            environment,
            reader: CommandReader::new(environment, CommandStyle::OptionalSemicolon),
            format: RecordSyntax::default(),
            definition: Definition::default(),
            encoding: environment.encoding,
            has_ansi_dates: false,
            first_record: 1,
            last_record: None,
            error_limit: DEFAULT_ERROR_LIMIT,
            unchecked_cause: None,
            loading: None,
            has_ended: false,
        }
    }

    fn interpret(&mut self, command: &mut Command) -> Result<Action> {
        let text = command.text.clone();
        let cursor = &mut Cursor::new(&text, command.line);
        if cursor.peek_any(&IGNORED_COMMANDS) {
            return Ok(Action::None);
        } else if cursor.peek_any(&["LOGOFF", "QUIT", "EXIT"]) {
            self.has_ended = true;
            return Ok(self.end_loading(command, true).unwrap_or(Action::None));
        } else if cursor.consume_keywords("END LOADING") {
            cursor.expect_end()?;
            return Ok(self.end_loading(command, false).unwrap_or(Action::refuse("END LOADING has no BEGIN LOADING")));
        } else if cursor.peek_any(&["INSERT", "INS"]) {
            return self.add_insert(command);
        } else if cursor.consume_keywords("OS") {
            return Ok(Action::skip("OS is not simulated"));
        } else if cursor.consume_keywords("RUN") {
            return Ok(self.reader.include_file(cursor)?.map_or(Action::None, Action::skip));
        } else if cursor.consume_keywords("DATEFORM") {
            let form = cursor.consume_one_of(&[("ANSIDATE", true), ("INTEGERDATE", false)]);
            self.has_ansi_dates = form.ok_or_else(|| cursor.build_syntax_error("ANSIDATE or INTEGERDATE"))?;
            return cursor.expect_end().map(|()| Action::SetDateForm { has_ansi_dates: self.has_ansi_dates });
        } else if cursor.consume_keywords("BEGIN LOADING") {
            if self.loading.is_some() {
                return Ok(Action::refuse("The previous BEGIN LOADING has no END LOADING"));
            }
            self.loading = Some(parse_begin_loading(cursor, command)?);
        } else if !self.apply_setting(cursor)? {
            return parse_sql(command);
        }
        cursor.expect_end().map(|()| Action::None)
    }

    /// Applies a command that affects later loads. Returns false if the command is no such one.
    fn apply_setting(&mut self, cursor: &mut Cursor<'_>) -> Result<bool> {
        if cursor.consume_any(&["DEFINE", "DEF"]) {
            self.definition.parse_command(cursor, self.has_ansi_dates)?;
        } else if cursor.consume_keywords("CLEAR") {
            self.definition = Definition::default();
        } else if cursor.consume_keywords("SET RECORD") {
            self.format = RecordSyntax::parse(cursor)?;
        } else if cursor.consume_keywords("SET SESSION CHARSET") {
            let name = cursor.parse_name("a character set")?;
            match find_encoding(&name) {
                Some(encoding) => self.encoding = encoding,
                None => self.unchecked_cause = Some(format!("The character set {name} is not simulated")),
            }
        } else if cursor.consume_keywords("RECORD") {
            self.first_record = cursor.consume_integer().unwrap_or(1);
            self.last_record = cursor.consume_keywords("THRU").then(|| cursor.parse_integer()).transpose()?;
        } else if cursor.consume_keywords("ERRLIMIT") {
            self.error_limit = cursor.parse_integer()?;
        } else if cursor.consume_keywords("AXSMOD") {
            cursor.take_remaining();
            self.unchecked_cause = Some("AXSMOD is not simulated".into());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn add_insert(&mut self, command: &Command) -> Result<Action> {
        let import = self.build_import(command)?;
        self.definition.is_used = true;
        let Some(loading) = &mut self.loading else { return Ok(Action::refuse("An INSERT must follow BEGIN LOADING")) };
        match import {
            Ok((import, has_expression)) => {
                loading.task.imports.push(import);
                loading.task.error_limit = ErrorLimit::Reached(self.error_limit);
                if has_expression {
                    let cause = "FastLoad may refuse an expression in its INSERT, which is evaluated here".to_owned();
                    return Ok(Action::PartlyChecked(cause, Box::new(Action::None)));
                }
            }
            Err(Obstacle::Unchecked(cause)) => _ = loading.unchecked_cause.get_or_insert(cause),
            Err(obstacle) => return Ok(Action::Blocked(obstacle)),
        }
        Ok(Action::None)
    }

    /// Also returns whether a value of the INSERT is more than a field with a format.
    fn build_import(&self, command: &Command) -> Result<Result<(Import, bool), Obstacle>> {
        let Some(path) = &self.definition.path else {
            return Ok(Err(Obstacle::UserError("No DEFINE names a file".into())));
        };
        if self.first_record == 0 || self.last_record.is_some_and(|last| last < self.first_record) {
            return Ok(Err(Obstacle::UserError("The range of RECORD is empty, or starts at 0".into())));
        }
        let input = self.format.build_input(FastLoad::NAME, path, &self.definition.layout, false, self.environment);
        let mut input = match (input, &self.unchecked_cause) {
            (_, Some(cause)) => return Ok(Err(Obstacle::Unchecked(cause.clone()))),
            (Err(obstacle), _) => return Ok(Err(obstacle)),
            (Ok(input), None) => input,
        };
        input.encoding = self.encoding;
        input.select_range(self.first_record, self.last_record);
        let mode = DIALECT.default_mode();
        let statement = match RecordStatement::parse(&[(command.line, &command.text)], &input.list_field_names(), mode)?
        {
            Ok(statement) => statement,
            Err(cause) => return Ok(Err(Obstacle::Unchecked(cause))),
        };
        let has_expression = !statement.load.values.iter().flatten().all(is_plain_value);
        let apply = Apply { label_number: 1, statements: vec![statement], marks: Marks::default(), condition: None };
        let import = Import::new(&input, &[apply], mode, command.get_position())?;
        Ok(import.map(|import| (import, has_expression)).map_err(Obstacle::Unchecked))
    }

    /// Returns the action that runs the open task, if there is one. Its messages refer to the line of BEGIN LOADING.
    fn end_loading(&mut self, command: &mut Command, pauses: bool) -> Option<Action> {
        let Loading { task, begin_command, unchecked_cause } = self.loading.take()?;
        command.line = begin_command.line;
        command.file = begin_command.file;
        if let Some(name) = task.find_repeated_name() {
            return Some(Action::refuse(format!("{name} is the name of two of this job's tables")));
        }
        Some(unchecked_cause.map_or(Action::Task(Box::new(Task::Bulk(BulkTask { pauses, ..task }))), Action::skip))
    }
}

impl Interpreter for FastLoadInterpreter<'_> {
    fn read_instruction(&mut self, _: &JobStatus) -> Result<Option<Instruction>> {
        if self.has_ended {
            return Ok(None);
        }
        let Some(mut command) = self.reader.read_command() else {
            let mut command = Command { text: String::new(), has_period: false, line: 1, file: None };
            return Ok(self.end_loading(&mut command, true).map(|action| Instruction { command, action }));
        };
        let action = self.interpret(&mut command).map_err(|error| command.add_error_context(error))?;
        Ok(Some(Instruction { command, action }))
    }
}

fn is_plain_value(value: &Expr) -> bool {
    match value {
        Expr::Apply(Operator::Cast(_) | Operator::WithFormat(_), operands) => operands.iter().all(is_plain_value),
        Expr::Apply(_, operands) => operands.is_empty(),
        _ => true,
    }
}

/// Parses `table ERRORFILES first, second` and its options.
fn parse_begin_loading(cursor: &mut Cursor<'_>, command: &Command) -> Result<Loading> {
    let target = cursor.parse_table_name()?;
    cursor.expect_keywords("ERRORFILES")?;
    let errors = cursor.parse_table_name()?;
    cursor.consume_keywords(",");
    let tables = TargetTables { target, work: None, errors, violations: cursor.parse_table_name()? };
    let task = BulkTask::new(LoadProtocol::FastLoad, FastLoad::NAME, vec![tables]);
    let mut loading = Loading { task, begin_command: command.clone(), unchecked_cause: None };
    loop {
        if cursor.consume_keywords("CHECKPOINT") {
            loading.task.checkpoint_interval = Some(cursor.parse_integer()?);
        } else if cursor.consume_keywords("INDICATORS") {
            loading.unchecked_cause = Some("INDICATORS is not simulated".into());
        } else if cursor.consume_keywords("NODROP") {
            loading.task.keeps_empty_error_tables = true;
        } else if !cursor.consume_any(&["DATAENCRYPTION ON", "DATAENCRYPTION OFF"]) {
            return Ok(loading);
        }
    }
}

fn parse_sql(command: &Command) -> Result<Action> {
    let cursor = command.create_cursor();
    let word = cursor.peek();
    if !is_sql_keyword(word) {
        let suggestion = text::format_suggestion(word, IGNORED_COMMANDS.into_iter().chain(OTHER_COMMANDS));
        return Err(
            command.build_error(format!("FastLoad has no command `{}`.{suggestion}", text::truncate_for_display(word)))
        );
    }
    let action = Action::parse_sql(command)?;
    if cursor.peek_any(&SUPPORTED_SQL) {
        return Ok(action);
    }
    let cause = format!("FastLoad may refuse this {} statement, which is run here", word.to_ascii_uppercase());
    Ok(Action::PartlyChecked(cause, Box::new(action)))
}
