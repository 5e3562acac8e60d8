//! Standard output and standard error, which must neither pass control sequences to a terminal nor panic.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, StdoutLock, Write};

use dryload_scenario::text;

/// What a command writes to standard output.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Text for people. It is escaped even when redirected, since a pager or a CI log shows it on a terminal later.
    Message,
    /// Data for programs. It is exact unless it goes straight to a terminal.
    Data,
}

pub struct Output {
    stdout: BufWriter<StdoutLock<'static>>,
    escapes_controls: bool,
}

impl Output {
    pub fn new(content: Content) -> Self {
        let stdout = io::stdout().lock();
        Self { escapes_controls: content == Content::Message || stdout.is_terminal(), stdout: BufWriter::new(stdout) }
    }
}

impl Write for Output {
    /// Takes all of `bytes` in one call, so that no character is split.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = match self.escapes_controls {
            true => self.stdout.write_all(escape_message(&String::from_utf8_lossy(bytes)).as_bytes()),
            false => self.stdout.write_all(bytes),
        };
        result.map(|()| bytes.len()).map_err(add_stdout_context)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush().map_err(add_stdout_context)
    }
}

pub fn add_stdout_context(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("Cannot write to standard output: {error}"))
}

/// A reader that stops early, as `head` does, is not a failure.
pub fn ignore_broken_pipe(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// Writes one line to standard error. A failure cannot be reported anywhere, and leaves the exit status as it is.
pub fn write_stderr(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", escape_message(&message.to_string()));
}

/// Escapes `text` for a terminal, and for GitHub Actions, whose commands start a line with `::` or contain `##[`.
pub fn escape_message(text: &str) -> Cow<'_, str> {
    let text = escape_controls(text);
    if !text.contains("::") && !text.contains("##[") {
        return text;
    }
    let escape_line = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen(':', "‹U+003A›", 1),
        false => line.to_owned(),
    };
    String::from_iter(text.replace("##[", "##‹U+005B›").split_inclusive('\n').map(escape_line)).into()
}

/// Replaces the characters that move the cursor, start an escape sequence or reorder text with their code points.
fn escape_controls(text: &str) -> Cow<'_, str> {
    let is_unsafe = |character: char| {
        let is_bidi_control = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        is_bidi_control || (character.is_control() && !matches!(character, '\n' | '\t'))
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if is_unsafe(character) {
            escaped += &text::escape_invisible(&character.to_string());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}
