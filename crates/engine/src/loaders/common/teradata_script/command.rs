//! Splits a script, and the scripts that it includes, into commands.

use dryload_scenario::bteq::has_first_word;
use dryload_scenario::credentials::{Scope, is_sql_keyword, redact_code};

use super::Environment;
use crate::loaders::common::teradata_cursor::{Cursor, measure_comment, measure_token};
use crate::{Position, Result, ScenarioError};

const MAX_INCLUDE_DEPTH: usize = 16;
/// Bounds a script whose files include each other several times.
const MAX_INCLUDE_COUNT: usize = 1_000;
/// These end with their line, since redaction removes their arguments along with the semicolon.
const LINE_COMMANDS: [&str; 4] = ["LOGON", "LOGDATA", "OS", "SYSTEM"];

/// One command or SQL statement.
#[derive(Debug, Clone)]
pub struct Command {
    /// Without its leading period and its semicolon.
    pub text: String,
    pub has_period: bool,
    pub line: u32,
    /// The included file that holds it.
    pub file: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommandStyle {
    /// Every command ends with a semicolon.
    Terminated,
    /// A short command with a period may also end with its line, as in FastLoad.
    OptionalSemicolon,
}

impl Command {
    pub fn create_cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.text, self.line)
    }

    pub fn get_position(&self) -> Position {
        Position { line: self.line, column: 1 }
    }

    /// The command as the log repeats it, without credentials.
    pub fn format_echo(&self) -> String {
        redact_code(&format!("{}{};", if self.has_period { "." } else { "" }, self.text), Scope::Known)
    }

    pub fn add_error_context(&self, error: Box<ScenarioError>) -> Box<ScenarioError> {
        match &self.file {
            Some(file) => error.with_file(file),
            None => error,
        }
    }
}

pub struct CommandReader<'a> {
    environment: &'a Environment<'a>,
    style: CommandStyle,
    /// The remaining commands of the script and of each open include.
    stack: Vec<std::vec::IntoIter<Command>>,
    include_count: usize,
}

impl<'a> CommandReader<'a> {
    pub fn new(environment: &'a Environment<'a>, style: CommandStyle) -> Self {
        let commands = split_commands(environment.script, None, style);
        Self { environment, style, stack: vec![commands.into_iter()], include_count: 0 }
    }

    pub fn read_command(&mut self) -> Option<Command> {
        loop {
            if let Some(command) = self.stack.last_mut()?.next() {
                return Some(command);
            }
            self.stack.pop();
        }
    }

    /// Runs the RUN FILE command whose arguments are at `cursor`. Returns the cause if it is not simulated.
    pub fn include_file(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<String>> {
        cursor.consume_keywords("FILE");
        cursor.consume_keywords("=");
        let path = cursor.parse_path()?;
        self.include_count += 1;
        if self.stack.len() > MAX_INCLUDE_DEPTH || self.include_count > MAX_INCLUDE_COUNT {
            return Err(cursor.build_error(format!(
                "RUN FILE may nest {MAX_INCLUDE_DEPTH} deep and run {MAX_INCLUDE_COUNT} files, and `{path}` exceeds that."
            )));
        }
        if !cursor.is_at_end() {
            return Ok(Some("RUN FILE with options is not simulated".into()));
        }
        match (self.environment.read_include)(&path) {
            Ok(file) => self.stack.push(split_commands(&file.text, Some(&file.name), self.style).into_iter()),
            // It usually holds only the LOGON.
            Err(error) if error.missing_file.is_some() => return Ok(Some(format!("The file {path} was not supplied"))),
            Err(error) => return Err(error),
        }
        Ok(None)
    }
}

/// Returns `text` without its leading whitespace, comments and semicolons.
fn skip_separators(mut text: &str) -> &str {
    loop {
        text =
            text.trim_start_matches(|next: char| next.is_whitespace() || matches!(next, ';' | '\u{FEFF}' | '\u{1A}'));
        let Some(length) = measure_comment(text) else { return text };
        text = &text[length..];
    }
}

pub(super) fn split_commands(script: &str, file: Option<&str>, style: CommandStyle) -> Vec<Command> {
    let mut commands = Vec::new();
    let mut line = 1;
    let mut counted_end = 0;
    let mut remaining = skip_separators(script);
    while !remaining.is_empty() {
        let has_period = remaining.starts_with('.');
        let body = remaining[usize::from(has_period)..].trim_start();
        let start = script.len() - body.len();
        line += script[counted_end..start].matches('\n').count() as u32;
        counted_end = start;
        let starts_with = |words: &[&str]| words.iter().any(|word| has_first_word(body, word));
        let is_short = style == CommandStyle::OptionalSemicolon
            && has_period
            && !starts_with(&["BEGIN", "DEF", "DEFINE"])
            && !(is_sql_keyword(&body[..measure_token(body)]) && !starts_with(&["SET", "SHOW", "HELP", "END"]));
        let length = match starts_with(&LINE_COMMANDS) {
            true => measure_line_command(body),
            false => measure_command(body, is_short),
        };
        let text = body[..length].trim_end().to_owned();
        commands.push(Command { text, has_period, line, file: file.map(str::to_owned) });
        remaining = skip_separators(&body[length..]);
        if starts_with(&["LOGON"]) && !body[length..].starts_with(';') {
            remaining = skip_password(remaining);
        }
    }
    commands
}

/// A password may contain an apostrophe or a comment mark, so only double quotes protect a semicolon.
fn measure_line_command(text: &str) -> usize {
    let mut is_quoted = false;
    let is_end = |next: char| {
        is_quoted ^= next == '"';
        next == '\n' || (next == ';' && !is_quoted)
    };
    let line = text.lines().next().unwrap_or_default();
    let has_shell_command = ["OS", "SYSTEM"].iter().any(|word| has_first_word(text, word));
    if has_shell_command { line.len() } else { text.find(is_end).unwrap_or(text.len()) }
}

/// Skips the first line of `text` if it answers the prompt of a LOGON without a password.
fn skip_password(text: &str) -> &str {
    let line = text.lines().next().unwrap_or_default();
    let word = line.trim_end().trim_end_matches(';');
    let is_command = word.starts_with('.')
        || is_sql_keyword(word)
        || ["DEFINE", "DEF", "CLEAR", "LOGOFF", "QUIT"].iter().any(|name| name.eq_ignore_ascii_case(word));
    if is_command || word.contains(char::is_whitespace) { text } else { skip_separators(&text[line.len()..]) }
}

/// Returns the length of the command at the start of `text`, without its semicolon.
fn measure_command(text: &str, ends_with_line: bool) -> usize {
    let mut offset = 0;
    let mut expects_path = false;
    loop {
        let rest = &text[offset..];
        let Some(next) = rest.chars().next().filter(|&next| next != ';' && !(next == '\n' && ends_with_line)) else {
            return offset;
        };
        let is_blank = next.is_whitespace();
        // An unquoted path may contain an apostrophe, `--` or `/*`.
        let length = if expects_path && !is_blank && !matches!(next, '=' | '\'' | '"') {
            rest.find(|next: char| next.is_whitespace() || next == ';').unwrap_or(rest.len())
        } else {
            measure_comment(rest).unwrap_or_else(|| measure_token(rest))
        };
        if !is_blank && next != '=' {
            expects_path = ["FILE", "INFILE"].iter().any(|word| rest[..length].eq_ignore_ascii_case(word));
        }
        offset += length;
    }
}
