//! Parses a script and those that it includes into one list of commands.
//!
//! The parser executes each client command itself, and each SET on a database of its own, since `sql_mode` and the
//! client's character set decide how the next statement is read. An invalid command is no error of the parser: it becomes
//! a command that fails when it is executed.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use dryload_scenario::credentials::{Scope, redact_code};

use super::DIALECT;
use super::commands::{ClientCommand, CommandKind, read_first_argument};
use super::load_data::LoadData;
use super::load_syntax::{LoadError, parse_load};
use super::program::{Command, Line, Program, Severity};
use super::settings::Script;
use super::split::{Item, SplitSettings, Splitter};
use super::tokens::{Lexer, LexicalMode};
use crate::dialect::mysql::lexer::CONCAT_OPERATOR;
use crate::dialect::mysql::{parse_script_statement, quote_name};
use crate::loaders::common::insert_groups::{InsertGroups, InsertStatement};
use crate::loaders::common::script_files::{IncludeBudget, list_ambiguous_names};
use crate::loaders::common::script_text::ScriptText;
use crate::loaders::mysql::character_sets::CharacterSet;
use crate::loaders::{ScriptContext, ScriptFile, describe_case_mismatch};
use crate::prepare::SchemaCache;
use crate::sql::script_lexer::TokenKind;
use crate::sql::{Statement, StatementKind};
use crate::storage::Database;
use crate::text::get_file_name;
use crate::types::escape_bytes;
use crate::{Result, ScenarioError, path};

/// The default of the server's `max_allowed_packet`.
const MAX_STATEMENT_BYTES: usize = 64 << 20;

struct Parser<'a> {
    step: &'a Script,
    context: &'a ScriptContext<'a>,
    settings: SplitSettings,
    mode: LexicalMode,
    character_set: CharacterSet,
    shows_warnings: bool,
    /// It has no tables, and only follows the session's variables.
    session: Database,
    lines: Vec<Line>,
    inserts: InsertGroups<LexicalMode>,
    includes: IncludeBudget,
    /// The names of the files that SELECT … INTO OUTFILE writes.
    written_files: Vec<String>,
    has_command_caveat: bool,
}

/// The state of one file.
struct Frame {
    script: Rc<ScriptText>,
    splitter: Splitter,
    /// An offset and its line number, from which later line numbers are counted.
    line_cursor: (usize, u32),
    /// The lines of the current command.
    first_line: u32,
    message_line: u32,
}

impl Frame {
    fn get_line_number(&mut self, offset: usize) -> u32 {
        let (known_offset, known_line) = self.line_cursor;
        let bytes = &self.script.text.as_bytes()[known_offset.min(offset)..known_offset.max(offset)];
        let distance = memchr::memchr_iter(b'\n', bytes).count() as u32;
        self.line_cursor = (offset, if offset < known_offset { known_line - distance } else { known_line + distance });
        self.line_cursor.1
    }
}

pub(super) fn parse_step(step: &Script, context: &ScriptContext<'_>) -> Result<Program> {
    let mut parser = Parser {
        step,
        context,
        settings: SplitSettings::new(step.client_commands != Some(false)),
        mode: LexicalMode::default(),
        character_set: CharacterSet::DEFAULT,
        shows_warnings: step.show_warnings,
        session: Database::default(),
        lines: Vec::new(),
        inserts: InsertGroups::default(),
        includes: IncludeBudget::default(),
        written_files: Vec::new(),
        has_command_caveat: false,
    };
    if let Some(name) = &step.default_character_set {
        let build_error = || {
            ScenarioError::with_path(path!["default_character_set"], format!("MySQL has no character set `{name}`."))
        };
        parser.set_character_set(name).ok_or_else(build_error)?;
    }
    let mut script = match context.file {
        Some(file) => ScriptText::from_file(file, String::new()),
        None => ScriptText::from_characters(step.script.clone().unwrap_or_default(), None),
    };
    script.path = None;
    let frame = &mut parser.open_frame(script, context.file);
    if let Some(name) = &step.dbname {
        let statement =
            parse_statement(&format!("USE {}", quote_name(&context.variables.substitute(name))), 1, parser.mode);
        statement
            .into_iter()
            .for_each(|statement| parser.add_command(frame, Command::SelectDatabase(statement.into())));
    }
    parser.parse_frame(frame)?;
    parser.distinguish_data_files();
    Ok(Program { lines: parser.lines, insert_groups: parser.inserts.finish() })
}

/// Parses one statement with the engine's SQL parser. `None` if it has only comments.
pub(super) fn parse_statement(text: &str, first_line: u32, mode: LexicalMode) -> Option<Statement> {
    let statement = parse_script_statement(&mode.convert_to_default(text), first_line)?;
    Some(Statement {
        text: redact_statement(&statement.text.replace(CONCAT_OPERATOR, "||"), is_understood(&statement)),
        ..statement
    })
}

/// Whether the parser knows the role of every part of `statement`.
pub(super) fn is_understood(statement: &Statement) -> bool {
    !matches!(statement.kind, StatementKind::Rejected { .. } | StatementKind::Unchecked)
}

fn redact_statement(text: &str, is_understood: bool) -> String {
    // Without its terminator, a SET would be taken for that of a batch file.
    let redacted = redact_code(&format!("{text};"), if is_understood { Scope::Known } else { Scope::Possible });
    redacted.trim_suffix(';').to_owned()
}

impl Parser<'_> {
    fn open_frame(&mut self, script: ScriptText, file: Option<&ScriptFile>) -> Frame {
        let splitter = Splitter::new(script.text.clone());
        let frame = Frame { script: Rc::new(script), splitter, line_cursor: (0, 1), first_line: 1, message_line: 1 };
        if file.is_some_and(|file| file.is_utf16) {
            let reason = "The script is in UTF-16, which mysql cannot read. It is simulated as if it were in UTF-8.";
            self.add_command(&frame, Command::Caveat(reason.into()));
        }
        frame
    }

    fn parse_frame(&mut self, frame: &mut Frame) -> Result<()> {
        while let Some(item) = frame.splitter.read_item(&self.settings) {
            frame.message_line = frame.get_line_number(frame.splitter.message_offset);
            frame.first_line = frame.message_line;
            match item {
                Item::Command { command, argument, is_short_form } => {
                    frame.first_line = frame.get_line_number(argument.start);
                    self.check_command_option(frame, command, is_short_form);
                    if command.kind == CommandKind::Quit {
                        break;
                    }
                    let argument = self.decode_text(&frame.script, argument).into_owned();
                    self.execute_command(frame, command, argument.trim())?;
                }
                other => self.parse_item(frame, other),
            }
        }
        Ok(())
    }

    fn parse_item(&mut self, frame: &mut Frame, item: Item) {
        match item {
            Item::Statement { parts, continues_request } => {
                let first_index = self.lines.len();
                self.parse_sql(frame, &parts, continues_request);
                self.lines[first_index..].iter_mut().for_each(|line| line.continues_request = continues_request);
            }
            Item::UnknownCommand(letter) => {
                self.reject_command(frame, format!("Unknown command '\\{letter}'."), Severity::StopsUnlessForced)
            }
            Item::NulByte(range) => {
                frame.first_line = frame.get_line_number(range.start);
                let message = format!(
                    "ASCII '\\0' appeared in the statement, but this is not allowed unless option --binary-mode is enabled \
                     and mysql is run in non-interactive mode. Set --binary-mode to 1 if ASCII '\\0' is expected. Query: '{}'.",
                    redact_statement(&crate::text::truncate_for_display(&frame.script.text[range]), false)
                );
                self.reject_command(frame, message, Severity::Stops);
            }
            Item::Command { .. } => {}
        }
    }

    fn add_command(&mut self, frame: &Frame, command: Command) {
        self.lines.push(Line {
            command,
            script: frame.script.clone(),
            first_line: frame.first_line,
            message_line: frame.message_line,
            continues_request: false,
            shows_warnings: self.shows_warnings,
        });
    }

    fn reject_command(&mut self, frame: &Frame, message: impl Into<String>, severity: Severity) {
        self.add_command(frame, Command::ClientError { message: message.into(), severity });
    }

    /// Adds a caveat at the first command that only some versions of mysql run by default.
    fn check_command_option(&mut self, frame: &Frame, command: &ClientCommand, is_short_form: bool) {
        let always_runs = command.kind == if is_short_form { CommandKind::Charset } else { CommandKind::Delimiter };
        if !always_runs && self.step.client_commands.is_none() && !std::mem::replace(&mut self.has_command_caveat, true)
        {
            let reason = format!(
                "From 9.4 on, mysql runs its command `{}` only with --commands. Set `client_commands` to tell whether yours does.",
                command.name
            );
            self.add_command(frame, Command::Caveat(reason));
        }
    }

    fn execute_command(&mut self, frame: &mut Frame, command: &ClientCommand, argument: &str) -> Result<()> {
        match (command.kind, read_first_argument(argument)) {
            (CommandKind::Delimiter, "") => {
                let message = "DELIMITER must be followed by a 'delimiter' character or string";
                self.reject_command(frame, message, Severity::Continues)
            }
            (CommandKind::Delimiter, delimiter) if delimiter.contains('\\') => {
                self.reject_command(frame, "DELIMITER cannot contain a backslash character", Severity::Continues)
            }
            (CommandKind::Delimiter, delimiter) => self.settings.delimiter = delimiter.to_owned(),
            (CommandKind::Source, _) if argument.is_empty() => {
                self.reject_command(frame, "Usage: \\. <filename> | source <filename>", Severity::StopsUnlessForced)
            }
            (CommandKind::Source, _) => {
                // The file's first statement takes whatever the buffer holds.
                if frame.splitter.has_unsent_text() {
                    let reason = "A statement has no delimiter before `\\.`, so mysql joins it to the file's first. That is not simulated.";
                    self.add_command(frame, Command::Caveat(reason.into()));
                }
                frame.splitter.clear_buffer();
                self.include_file(frame, argument)?
            }
            (CommandKind::Use, "") => {
                self.reject_command(frame, "USE must be followed by a database name", Severity::Continues)
            }
            (CommandKind::Use, name) => self.add_statement(frame, &format!("USE {}", quote_name(name))),
            (CommandKind::Charset, name) if CharacterSet::find_by_name(name).is_some() => {
                self.add_statement(frame, &format!("SET NAMES {name}"))
            }
            (CommandKind::Go, _) => {
                frame.splitter.take_statement().into_iter().for_each(|item| self.parse_item(frame, item))
            }
            (CommandKind::Clear, _) => frame.splitter.clear_buffer(),
            (CommandKind::ShowWarnings(shows_warnings), _) => self.shows_warnings = shows_warnings,
            (CommandKind::Unsupported, _) => {
                self.add_command(frame, Command::from_unsupported(&format!("mysql's command `{}`", command.name)))
            }
            (CommandKind::Charset | CommandKind::Display | CommandKind::Quit, _) => {}
        }
        Ok(())
    }

    fn include_file(&mut self, frame: &Frame, path: &str) -> Result<()> {
        let is_written = self.written_files.iter().any(|name| name == get_file_name(path));
        let obstacle =
            self.includes.find_exceeded_limit().or(is_written.then_some("Including a file that the script writes"));
        if let Some(construct) = obstacle {
            self.add_command(frame, Command::from_unsupported(construct));
            return Ok(());
        }
        let file =
            (self.context.read_include)(path).map_err(|error| frame.script.locate_error(error, frame.first_line))?;
        if let Some(reason) = describe_case_mismatch(path, &file.name) {
            self.add_command(frame, Command::Caveat(reason));
        }
        self.includes.enter_file(&file);
        let frame = &mut self.open_frame(ScriptText::from_file(&file, path.to_owned()), Some(&file));
        self.parse_frame(frame)?;
        self.includes.leave_file();
        Ok(())
    }

    /// Returns the characters that the server reads for `range` of `script`. mysql drops the CR of each CRLF.
    fn decode_text<'t>(&self, script: &'t ScriptText, range: Range<usize>) -> Cow<'t, str> {
        let text: Cow<'_, str> = match self.character_set.encoding.filter(|_| !self.character_set.is_utf8()) {
            _ if script.is_decoded(range.clone(), self.character_set.is_utf8()) => script.text[range].into(),
            Some(encoding) => encoding.decode_without_bom_handling(&script.get_bytes(range)).0.into_owned().into(),
            None => escape_bytes(&script.get_bytes(range)).into(),
        };
        if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text }
    }

    fn parse_sql(&mut self, frame: &mut Frame, parts: &[Range<usize>], continues_request: bool) {
        let script = frame.script.clone();
        let start = parts[0].start;
        let text = match parts {
            [range] => self.decode_text(&script, start..start + script.text[range.clone()].trim_ascii_end().len()),
            _ => String::from_iter(parts.iter().map(|range| self.decode_text(&script, range.clone()))).into(),
        };
        frame.first_line = frame.get_line_number(start);
        if self.character_set.encoding.is_none() && script.has_encoding() && !text.is_ascii() {
            let reason = format!("The conversion from the character set {} is not simulated.", self.character_set.name);
            self.add_command(frame, Command::Caveat(reason));
        }
        if text.len() > MAX_STATEMENT_BYTES {
            let reason = "This statement fails unless the server's max_allowed_packet is above its default of 64 MB.";
            self.add_command(frame, Command::Caveat(reason.into()));
        }
        let Some(length) = self.inserts.scan_statement(self.mode, &text) else {
            return self.add_statement(frame, &text);
        };
        let has_only_constants =
            !self.inserts.rows.has_expression() && Lexer::new(&text[length..], self.mode).next().is_none();
        let parsed = match (!has_only_constants).then(|| parse_statement(&text, frame.first_line, self.mode)).flatten()
        {
            Some(statement) if !statement.kind.inserts_value_rows() => {
                return self.add_command(frame, Command::Sql(statement.into()));
            }
            parsed => parsed.map(Box::new),
        };
        let statement = InsertStatement {
            range: start as u32..(start + text.len()) as u32,
            rewritten_text: matches!(text, Cow::Owned(_)).then(|| text.as_ref().into()),
            first_line: frame.first_line,
            last_line: frame.get_line_number(parts[parts.len() - 1].end),
            message_line: frame.message_line,
            first_record: 0,
        };
        let group_index = self.inserts.add_statement(&script, &text, statement);
        // A failure skips the rest of a request, so a statement that may share one stays a command of its own.
        let may_merge = parsed.is_none() && !continues_request && self.settings.delimiter == ";";
        let is_merged = match self.lines.last_mut().filter(|_| may_merge) {
            Some(Line { command: Command::Insert(run), shows_warnings, continues_request: false, .. }) => {
                *shows_warnings == self.shows_warnings && self.inserts.try_extend_run(group_index, run)
            }
            _ => false,
        };
        if !is_merged {
            self.add_command(frame, Command::Insert(self.inserts.build_run(group_index, parsed)));
        }
    }

    /// Adds a statement that has no rows of constants.
    fn add_statement(&mut self, frame: &Frame, text: &str) {
        let mut lexer = Lexer::new(text, self.mode);
        if lexer.consume("load") && !lexer.peek_matches("index") {
            let command = self.parse_load(text);
            return self.add_command(frame, command);
        }
        if lexer.any(|token| token.matches("outfile") || token.matches("dumpfile"))
            && let Some(TokenKind::String(path)) = lexer.next().map(|token| token.kind)
        {
            self.written_files.push(get_file_name(&String::from_utf8_lossy(&path)).to_owned());
        }
        let Some(statement) = parse_statement(text, frame.first_line, self.mode) else { return };
        if matches!(statement.kind, StatementKind::SetVariables(_)) {
            self.apply_set(&statement);
        }
        self.add_command(frame, Command::Sql(statement.into()));
    }

    fn parse_load(&self, text: &str) -> Command {
        match parse_load(text, self.mode) {
            Ok(mut statement) => {
                if statement.path == "/dev/stdin" {
                    let Some(path) = &self.step.stdin else {
                        return Command::from_unsupported(
                            "LOAD DATA from a standard input that the step does not name",
                        );
                    };
                    statement.path = self.context.variables.substitute(path).into_owned();
                }
                match self.written_files.iter().any(|name| name == get_file_name(&statement.path)) {
                    true => Command::from_unsupported("Loading a file that the script writes"),
                    false => Command::Load(Box::new(LoadData::new(redact_statement(text, true), statement))),
                }
            }
            Err(LoadError::Rejected(error)) => Command::Rejected { text: redact_statement(text, false), error },
            Err(LoadError::Unsupported(construct)) => Command::from_unsupported(&construct),
        }
    }

    /// Executes a SET on the parser's own session, and takes from that how to read the next statement.
    fn apply_set(&mut self, statement: &Statement) {
        self.session.execute(statement, DIALECT, DIALECT.default_mode(), &mut SchemaCache::default()).ok();
        let flags = self.session.get_variable("@@sql_mode").to_string();
        let has_flag = |flag: &str| flags.split(',').any(|other| other == flag);
        self.mode = LexicalMode {
            lacks_escapes: has_flag("NO_BACKSLASH_ESCAPES"),
            has_ansi_quotes: has_flag("ANSI_QUOTES") || has_flag("ANSI"),
            has_concat_pipes: has_flag("PIPES_AS_CONCAT") || has_flag("ANSI"),
        };
        self.settings.has_escapes = !self.mode.lacks_escapes;
        let name = self.session.get_variable("@@character_set_client").to_string();
        self.character_set = CharacterSet::find_by_name(&name).unwrap_or(self.character_set);
    }

    /// Returns `None` if there is no character set `name`.
    fn set_character_set(&mut self, name: &str) -> Option<()> {
        self.apply_set(&parse_statement(
            &format!("SET NAMES {}", CharacterSet::find_by_name(name)?.name),
            1,
            self.mode,
        )?);
        Some(())
    }

    /// A data file is found by its name. Where several have the same name, each is found by its whole path instead.
    fn distinguish_data_files(&mut self) {
        let loads = self.lines.iter().filter_map(|line| line.command.as_load());
        let ambiguous_names = list_ambiguous_names(loads.map(|load| &load.statement.path));
        for line in &mut self.lines {
            if let Command::Load(load) = &mut line.command
                && ambiguous_names.contains(&load.spec.source)
            {
                load.spec.source.clone_from(&load.statement.path);
            }
        }
    }
}
