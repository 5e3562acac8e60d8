//! Splits a script into dot commands and SQL requests. This must precede SQL lexing, in which `FILE = /data/*.txt`
//! would open a comment. Each `.RUN` is given the parsed lines of its file.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use dryload_scenario::bteq::{Scanner, has_first_word};
use dryload_scenario::credentials::{Scope, redact_code};

use super::command::{Command, ImportCommand, Line, RunCommand, RunFile};
use super::parse_command::{build_character_set_command, parse_command};
use super::using;
use crate::catalog::DatabaseError;
use crate::dialect::teradata::{find_syntax_error, find_unsimulated_phrase};
use crate::loaders::ScriptFile;
use crate::loaders::bteq::settings::Mode;
use crate::loaders::common::teradata_client::{ClientOs, find_encoding};
use crate::source::InputEncoding;
use crate::sql::{self, StatementKind};
use crate::text::get_file_name;
use crate::{Position, Result, ScenarioError};

/// The longest chain of run files that is followed. A file that runs itself is unrolled this many times.
const MAX_RUN_DEPTH: usize = 16;
/// The most bytes that are parsed for all `.RUN` commands together. Each counts as at least [`MIN_RUN_BYTES`].
const MAX_RUN_BYTES: usize = 64 << 20;
const MIN_RUN_BYTES: usize = 64 << 10;

/// The longest open body of a macro or trigger. It is scanned again after each of its statements.
const MAX_BODY_BYTES: usize = 64 << 10;

/// Reads a run file by its path as written.
pub(super) type ReadInclude<'a> = &'a dyn Fn(&str) -> Result<ScriptFile>;

/// Removes the comment at the end of a command. A path can contain `/*`, so a comment must follow a space.
fn strip_trailing_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let starts_comment = |&(offset, character): &(usize, char)| {
        is_quoted ^= character == '\'';
        !is_quoted && [" /*", " --"].iter().any(|marker| line[offset..].starts_with(marker))
    };
    line.char_indices().find(starts_comment).map_or(line, |(end, _)| &line[..end])
}

/// What a step supplies besides its script.
#[derive(Default)]
pub(super) struct ClientOptions<'a> {
    pub client_os: Option<ClientOs>,
    /// The session character set of the option -c.
    pub charset: Option<&'a str>,
    /// Without it, every run file is missing.
    pub read_include: Option<ReadInclude<'a>>,
}

pub(super) fn parse_script(script: &str, options: ClientOptions<'_>) -> Result<Vec<Line>> {
    let ClientOptions { client_os, charset, read_include } = options;
    if let Some(number) = find_fastexport_line(script) {
        let command = Command::Unchecked("This is a FastExport script, which is not simulated and is skipped.".into());
        return Ok(vec![Line { command, number, text: ".BEGIN EXPORT".into() }]);
    }
    let encoding = charset.and_then(find_encoding);
    let mut lines =
        ScriptParser { client_os, encoding, read_include, ..ScriptParser::default() }.parse_lines(script, 0)?;
    if let Some(name) = charset {
        lines.insert(0, Line { command: build_character_set_command(name), number: 1, text: String::new() });
    }
    Ok(lines)
}

/// Returns the line of the first `.BEGIN EXPORT`. FastExport has no loader, and its other commands are recognised as BTEQ's.
fn find_fastexport_line(script: &str) -> Option<u32> {
    let is_begin_export = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().is_some_and(|word| word.eq_ignore_ascii_case(".BEGIN"))
            && words.next().is_some_and(|word| has_first_word(word, "EXPORT"))
    };
    let index = script.lines().position(is_begin_export)?;
    let mut scanner = Scanner::default();
    script.lines().take(index).for_each(|line| drop(scanner.blank_comments(line)));
    (!scanner.is_in_comment).then_some(index as u32 + 1)
}

/// Parses a run file that the job has exported. It is not known before the run, so it cannot import.
pub(super) fn parse_exported_script(script: &str, skipped_line_count: u32, mode: Mode) -> Result<Vec<Line>> {
    let mut parser = ScriptParser { mode, has_logged_on: true, is_exported: true, ..ScriptParser::default() };
    parser.parse_lines(script, skipped_line_count)
}

/// Returns `command` without its last character if that is a dash, which continues it on the next line.
fn strip_continuation(command: &str) -> Option<&str> {
    command.trim_end().strip_suffix('-').filter(|start| !start.ends_with('-'))
}

/// Returns how many of `next_lines` continue the string of the REMARK or report title in `command`. It is 0 unless that
/// string is still open, and one of these lines ends with its closing quote.
fn count_string_continuations<'a>(command: &str, next_lines: impl Iterator<Item = &'a str>) -> usize {
    /// A string has at most ten lines.
    const MAX_CONTINUATION_COUNT: usize = 9;
    let Some(quote_offset) = command.find(['\'', '"']) else { return 0 };
    let keyword = command[..quote_offset].trim_end().rsplit(['.', ' ', '\t']).next().unwrap_or_default();
    let quote = &command[quote_offset..=quote_offset];
    let remove_escaped_quotes = |text: &str| text.replace(&quote.repeat(2), "");
    let takes_string = ["REMARK", "HEADING", "FOOTING", "RTITLE"].iter().any(|name| name.eq_ignore_ascii_case(keyword));
    if !takes_string || remove_escaped_quotes(&command[quote_offset + 1..]).contains(quote) {
        return 0;
    }
    for (line, line_count) in
        next_lines.take_while(|line| !line.trim_start().starts_with('.')).zip(1..=MAX_CONTINUATION_COUNT)
    {
        if let Some((_, suffix)) = remove_escaped_quotes(line).split_once(quote) {
            return if matches!(suffix.trim(), "" | ";") { line_count } else { 0 };
        }
    }
    0
}

/// Whether `request` is the definition of a macro or trigger whose parenthesized body is still open.
fn is_inside_body(request: &str) -> bool {
    let mut words = request.split_whitespace();
    let mut is_next = |choices: [&str; 2]| {
        words.next().is_some_and(|word| choices.iter().any(|choice| choice.eq_ignore_ascii_case(word)))
    };
    if !is_next(["CREATE", "REPLACE"]) || !is_next(["MACRO", "TRIGGER"]) || request.len() > MAX_BODY_BYTES {
        return false;
    }
    let unquoted_parts = request.split('\'').step_by(2);
    unquoted_parts.map(|part| part.matches('(').count() as isize - part.matches(')').count() as isize).sum::<isize>()
        > 0
}

/// A USING request takes its file, mode and character set from the last commands above it.
#[derive(Default)]
struct ScriptParser<'a> {
    /// The last `.IMPORT`.
    import: Option<ImportCommand>,
    import_count: usize,
    /// The table of the first USING request since the last `.IMPORT`.
    first_import_table: OnceCell<String>,
    /// Whether the last `.IMPORT` is not simulated, so that no USING request is.
    is_import_unchecked: bool,
    mode: Mode,
    has_logged_on: bool,
    /// `None` is the default, ASCII.
    encoding: Option<InputEncoding>,
    client_os: Option<ClientOs>,
    /// The names of the files that the `.EXPORT` commands so far write.
    exported_files: BTreeSet<String>,
    read_include: Option<ReadInclude<'a>>,
    run_depth: usize,
    run_byte_count: usize,
    /// Whether the script is itself an exported file.
    is_exported: bool,
}

impl ScriptParser<'_> {
    fn parse_lines(&mut self, script: &str, skipped_line_count: u32) -> Result<Vec<Line>> {
        let script = redact_code(script.trim_start_matches('\u{FEFF}'), Scope::Known);
        let mut scanner = Scanner::default();
        let mut parsed_lines = Vec::new();
        let mut request = String::new();
        let mut request_line = 0;
        let mut lines = script.lines().zip(1..).skip(skipped_line_count as usize).peekable();
        while let Some((line, line_number)) = lines.next() {
            if request.is_empty() && scanner.is_comment_line(line) {
                continue;
            }
            if request.is_empty() && scanner.is_command(line) {
                let mut command = line.trim_start().to_owned();
                while let Some(start) = strip_continuation(&command)
                    && let Some((next_line, _)) = lines.next()
                {
                    command.truncate(start.len());
                    command += next_line;
                }
                let continuation_count = count_string_continuations(&command, lines.clone().map(|(line, _)| line));
                command.extend(lines.by_ref().take(continuation_count).map(|(next_line, _)| next_line));
                parsed_lines.push(self.parse_command_line(&command, line_number)?);
                continue;
            }
            let text = scanner.blank_comments(line);
            if request.is_empty() && text.trim().is_empty() {
                continue;
            }
            if request.is_empty() && text.trim_start().starts_with('=') {
                let reason = "The command `=`, which repeats a request, is not simulated.";
                let command = Command::UncheckedRequest(reason.into());
                parsed_lines.push(Line { command, number: line_number, text: "= …".into() });
                continue;
            }
            request_line = if request.is_empty() { line_number } else { request_line };
            request += &text;
            request.push('\n');
            let continues = lines.peek().is_some_and(|(next_line, _)| next_line.trim_start().starts_with(';'));
            let is_complete = text.trim_end().ends_with(';')
                && scanner.open_quote.is_none()
                && !continues
                && !is_inside_body(&request);
            if is_complete || lines.peek().is_none() {
                let command = self.parse_request(&std::mem::take(&mut request), request_line)?;
                // Plain SQL, which has no commands, is not necessarily meant for BTEQ.
                if !is_complete && parsed_lines.iter().any(|line| !line.text.is_empty()) {
                    parsed_lines.push(Line {
                        command: Command::MissingTerminator,
                        number: request_line,
                        text: String::new(),
                    });
                }
                parsed_lines.push(Line { command, number: request_line, text: String::new() });
            }
        }
        Ok(parsed_lines)
    }

    /// Parses the file of `run`, if it is supplied. Returns false if a limit on run files is exceeded.
    fn read_run_file(&mut self, run: &mut RunCommand) -> Result<bool> {
        let is_exported = self.exported_files.contains(get_file_name(&run.path));
        let file = match self.read_include.filter(|_| !is_exported).map(|read_include| read_include(&run.path)) {
            Some(Ok(file)) => file,
            Some(Err(error)) if error.missing_file.is_none() => return Err(error),
            _ if run.names_logon_file() => {
                self.has_logged_on = true;
                return Ok(true);
            }
            _ => {
                // The file may hold the `.IMPORT` of a later request.
                self.is_import_unchecked |= self.import.is_none();
                return Ok(true);
            }
        };
        self.run_byte_count += file.text.len().max(MIN_RUN_BYTES);
        if self.run_depth >= MAX_RUN_DEPTH || self.run_byte_count > MAX_RUN_BYTES {
            return Ok(false);
        }
        self.run_depth += 1;
        let lines =
            self.parse_lines(&file.text, run.skipped_line_count).map_err(|error| error.with_file(&file.name))?;
        self.run_depth -= 1;
        run.content = Some(Rc::new(RunFile { name: file.name, lines }));
        Ok(true)
    }

    fn parse_command_line(&mut self, line: &str, line_number: u32) -> Result<Line> {
        let text = strip_trailing_comment(line).trim_start_matches('.').trim_end().trim_end_matches(';');
        let mut command = parse_command(text, &|text: &str| self.parse_request(text, line_number))?;
        let is_conditional = matches!(command, Command::If(..));
        let inner_command = command.unwrap_conditional_mut();
        match inner_command {
            Command::Import(import) => {
                self.import = Some(import.clone());
                self.import_count += 1;
                self.first_import_table.take();
                self.is_import_unchecked = false;
            }
            Command::UncheckedImport(_) => self.is_import_unchecked = true,
            Command::CharacterSet(encoding) => self.encoding = Some(*encoding),
            Command::Export(export) => {
                export.client_os = self.client_os.or(export.client_os);
                self.exported_files.insert(export.file.clone());
            }
            Command::Run(run) => {
                if !self.read_run_file(run)? {
                    let limits = format!("{MAX_RUN_DEPTH} chained files or {MAX_RUN_BYTES} bytes");
                    *inner_command = Command::Unchecked(format!("A .RUN beyond {limits} is not simulated."));
                }
            }
            _ if is_conditional => {}
            Command::Mode(mode) if !self.has_logged_on => self.mode = *mode,
            Command::Logon => self.has_logged_on = true,
            Command::Logoff => self.has_logged_on = false,
            _ => {}
        }
        // The arguments of an unknown command could be a password.
        let text = match command.unwrap_conditional() {
            Command::Unchecked(_) => format!(
                "{} …",
                line.split(|character: char| character != '.' && !character.is_alphabetic()).next().unwrap_or_default()
            ),
            _ => line.to_owned(),
        };
        let reason = match command.unwrap_conditional() {
            Command::Import(_) | Command::CharacterSet(_) => {
                Some("The condition of an import or character set is not simulated, and is taken to hold.")
            }
            Command::Mode(_) => Some("A conditional session mode is not simulated, and is skipped."),
            _ => None,
        };
        let command = reason.filter(|_| is_conditional).map_or(command, |reason| Command::Unchecked(reason.into()));
        Ok(Line { command, number: line_number, text })
    }

    fn parse_request(&self, text: &str, first_line: u32) -> Result<Command> {
        let position = Position { line: first_line, column: 1 };
        if has_first_word(text.trim_start(), "ECHO") {
            if text.to_uppercase().contains("STATEMENTINDEPENDENCE") {
                let message = "STATEMENTINDEPENDENCE cannot be used in an ECHO statement. Write it as a command.";
                return Err(ScenarioError::with_embedded_position(position, message));
            }
            return Ok(Command::UncheckedRequest("ECHO is not simulated.".into()));
        }
        if let Some(phrase) = find_unsimulated_phrase(text) {
            return Ok(Command::UncheckedRequest(format!("{phrase} is not simulated.")));
        }
        let statements = sql::parse_from(text, self.mode.get_sql_mode(), first_line)?;
        for statement in &statements {
            if let Some(error) = find_syntax_error(statement, self.mode.get_sql_mode()) {
                return Ok(Command::InvalidSql(statement.clone().into(), error));
            }
        }
        if let Some(first) = statements.first().filter(|first| first.kind == StatementKind::Unchecked)
            && has_first_word(&first.text, "USING")
        {
            return Ok(Command::UncheckedRequest(first.unchecked.first().map_or_default(|item| item.reason.clone())));
        }
        let Some(request) = statements.iter().find(|statement| matches!(statement.kind, StatementKind::Using(_)))
        else {
            return Ok(Command::Sql(statements));
        };
        if self.is_import_unchecked || self.is_exported {
            return Ok(using::skip_request("Its import is not simulated"));
        }
        let Some(import) = &self.import else {
            let error = DatabaseError::new("", "No .IMPORT comes before this USING, so the request has no data.");
            return Ok(Command::InvalidSql(request.clone().into(), error));
        };
        if statements.len() > 1 {
            return Ok(using::skip_request("Several statements under USING are not simulated"));
        }
        let session = using::SessionSettings {
            mode: self.mode,
            encoding: self.encoding.unwrap_or(InputEncoding::SingleBytes),
            client_os: self.client_os.or(import.has_windows_path.then_some(ClientOs::Windows)),
        };
        using::build_using_request(request, import, self.import_count, &self.first_import_table, session)
    }
}
