//! Splits a script into statements and client commands, in the order in which mysql executes them.
//!
//! mysql collects text in a buffer until its delimiter, outside strings and comments. A command is recognised by its name
//! only at the start of a statement, and by its backslash anywhere. The caller takes one item at a time, since each can
//! change how the next is read.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use super::commands::{ClientCommand, CommandKind};
use super::spans::{is_blank, measure_block_comment, measure_line, measure_quoted, starts_line_comment};

/// The state that mysql keeps across files.
#[derive(Debug, Clone)]
pub(super) struct SplitSettings {
    pub delimiter: String,
    pub has_commands: bool,
    /// False under NO_BACKSLASH_ESCAPES.
    pub has_escapes: bool,
}

impl SplitSettings {
    pub fn new(has_commands: bool) -> Self {
        Self { delimiter: ";".into(), has_commands, has_escapes: true }
    }
}

#[derive(Debug, PartialEq)]
pub(super) enum Item {
    Statement {
        /// The parts of the script that form it, from its first token on. Only a backslash command makes several.
        parts: Vec<Range<usize>>,
        /// Whether a semicolon separates it from the statement before it, in one request.
        continues_request: bool,
    },
    Command {
        command: &'static ClientCommand,
        argument: Range<usize>,
        /// Whether it is written with a backslash.
        is_short_form: bool,
    },
    UnknownCommand(char),
    /// The line has a NUL byte, after this text.
    NulByte(Range<usize>),
}

pub(super) struct Splitter {
    text: Rc<String>,
    offset: usize,
    /// The offset of the first line that has a NUL byte, or else the length of the text. mysql reads no further.
    end: usize,
    /// The buffer's parts before the one that starts at `part_start`.
    parts: Vec<Range<usize>>,
    /// `None` while the buffer has only blanks and comments.
    part_start: Option<usize>,
    is_buffer_empty: bool,
    /// Whether the buffer has a line comment, after which mysql recognises no command.
    has_line_comment: bool,
    continues_request: bool,
    /// The buffer's statements that a semicolon has ended.
    buffered_statements: VecDeque<Item>,
    /// The statements of the last request that have not been returned yet.
    sent_statements: VecDeque<Item>,
    /// The offset of the last line that was read with an empty buffer. mysql's messages name that line.
    pub message_offset: usize,
    /// The offset up to which commands have been looked for at the start of a line.
    checked_end: usize,
}

impl Splitter {
    pub fn new(text: Rc<String>) -> Self {
        let offset = if text.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
        let end = text.find('\0').map_or(text.len(), |nul| text[..nul].rfind('\n').map_or(offset, |end| end + 1));
        Self {
            text,
            offset,
            end,
            parts: Vec::new(),
            part_start: None,
            is_buffer_empty: true,
            has_line_comment: false,
            continues_request: false,
            buffered_statements: VecDeque::new(),
            sent_statements: VecDeque::new(),
            message_offset: 0,
            checked_end: 0,
        }
    }

    pub fn read_item(&mut self, settings: &SplitSettings) -> Option<Item> {
        if let Some(item) = self.sent_statements.pop_front() {
            return Some(item);
        }
        let text = self.text.clone();
        let bytes = &text.as_bytes()[..self.end];
        let delimiter = settings.delimiter.as_bytes();
        while let Some(&byte) = bytes.get(self.offset) {
            let rest = &bytes[self.offset..];
            if self.part_start.is_none()
                && let Some(item) = self.read_before_statement(settings)
            {
                return Some(item);
            }
            let length = match byte {
                b'\\' if !rest.starts_with(b"\\N") => match self.read_backslash(settings) {
                    Some(item) => return Some(item),
                    None => continue,
                },
                _ if byte == delimiter[0] && rest.starts_with(delimiter) => {
                    let item = self.take_buffer(settings);
                    self.skip_delimiter(delimiter.len());
                    match item {
                        Some(item) => return Some(item),
                        None => continue,
                    }
                }
                b';' if self.part_start.is_some() && !self.is_in_compound_statement() => {
                    let item = self.end_statement();
                    self.buffered_statements.extend(item);
                    self.offset += 1;
                    self.continues_request = true;
                    continue;
                }
                b'#' | b'-' if starts_line_comment(rest) => {
                    // mysql sends a comment by itself if nothing precedes it, not even a blank.
                    self.has_line_comment |= !self.is_buffer_empty;
                    self.offset += measure_line(rest);
                    continue;
                }
                b'/' if let Some(length) = measure_block_comment(rest) => {
                    self.is_buffer_empty = false;
                    self.offset += length;
                    continue;
                }
                _ if is_blank(byte) => {
                    self.is_buffer_empty &= byte == b'\n' || rest.starts_with(b"\r\n");
                    self.offset += 1;
                    continue;
                }
                b'\'' | b'"' | b'`' => measure_quoted(rest, settings.has_escapes).unwrap_or(rest.len()),
                b'\\' => 2,
                _ => 1,
            };
            self.extend_buffer(length);
        }
        if self.end < text.len() {
            let line = self.end..self.end + text[self.end..].find('\0')?;
            self.clear_buffer();
            self.offset = text.len();
            self.end = text.len();
            self.message_offset = 0;
            return Some(Item::NulByte(line));
        }
        self.take_statement()
    }

    #[inline]
    fn extend_buffer(&mut self, length: usize) {
        self.part_start.get_or_insert(self.offset);
        self.is_buffer_empty = false;
        self.offset += length;
    }

    /// Returns the command that takes the rest of the line, if the first token of a statement starts one.
    fn read_before_statement(&mut self, settings: &SplitSettings) -> Option<Item> {
        let text = &self.text[..self.end];
        let is_line_start = self.offset == 0 || text[..self.offset].ends_with('\n');
        if is_line_start && self.is_buffer_empty {
            self.message_offset = self.offset;
        }
        let is_word = text.as_bytes()[self.offset].is_ascii_alphabetic() || text[self.offset..].starts_with('?');
        if !is_word || self.offset < self.checked_end || self.has_line_comment || self.continues_request {
            return None;
        }
        let line = text[self.offset..][..measure_line(&text.as_bytes()[self.offset..])].trim_end();
        self.checked_end = self.offset + line.len();
        let (command, argument) = ClientCommand::find_by_name(line, settings.has_commands)?;
        if command.kind != CommandKind::Delimiter && (line.contains(&settings.delimiter) || line.contains("\\g")) {
            return None;
        }
        self.offset = self.checked_end;
        let argument = self.offset - argument.len()..self.offset;
        self.clear_buffer();
        Some(Item::Command { command, argument, is_short_form: false })
    }

    fn read_backslash(&mut self, settings: &SplitSettings) -> Option<Item> {
        let text = self.text.clone();
        let start = self.offset;
        let line = text[start + 1..self.end].lines().next().unwrap_or_default();
        let letter = line.chars().next();
        let command =
            letter.and_then(|letter| ClientCommand::find_by_letter(letter.try_into().ok()?, settings.has_commands));
        if let (Some(letter), None) = (letter, command) {
            self.extend_buffer(1 + letter.len_utf8());
            return Some(Item::UnknownCommand(letter));
        }
        // The command is no part of the statement, and neither is a backslash at the end of a line.
        let mut argument = start + 2..start + 2;
        self.offset += 1 + usize::from(letter.is_some());
        if command.is_some_and(|command| command.has_argument) {
            let length = line[1..].find(&settings.delimiter).unwrap_or(line.len() - 1);
            argument.end += length;
            self.offset = (argument.end + settings.delimiter.len()).min(start + 1 + line.len());
        }
        if let Some(part_start) = &mut self.part_start {
            self.parts.push(std::mem::replace(part_start, self.offset)..start);
        }
        Some(Item::Command { command: command?, argument, is_short_form: true })
    }

    /// Moves past the delimiter of `length` bytes, and past the blanks and the line comment after it.
    fn skip_delimiter(&mut self, length: usize) {
        let rest = &self.text.as_bytes()[self.offset + length..self.end];
        let blank_length = rest.iter().take_while(|&&byte| is_blank(byte) && byte != b'\n').count();
        let rest = &rest[blank_length..];
        self.offset += length + blank_length + if starts_line_comment(rest) { measure_line(rest) } else { 0 };
        // The rest of this line starts no command before the next delimiter.
        self.checked_end = self.checked_end.max(self.offset + 1);
    }

    /// Empties the buffer at a delimiter. It may hold a command, which the line did not show because it has the delimiter.
    fn take_buffer(&mut self, settings: &SplitSettings) -> Option<Item> {
        let may_be_command = self.parts.is_empty() && !self.has_line_comment && !self.continues_request;
        let text =
            self.part_start.filter(|_| may_be_command).map_or("", |start| self.text[start..self.offset].trim_end());
        match ClientCommand::find_by_name(text, settings.has_commands) {
            // The server has a USE of its own.
            Some((command, argument)) if command.kind != CommandKind::Use => {
                let end = self.part_start? + text.len();
                let argument = end - argument.len()..end;
                self.clear_buffer();
                Some(Item::Command { command, argument, is_short_form: false })
            }
            _ => self.take_statement(),
        }
    }

    /// Empties the buffer, and returns its first statement. `None` if it had only blanks and comments.
    pub fn take_statement(&mut self) -> Option<Item> {
        let last_statement = self.end_statement();
        let first_statement = self.buffered_statements.pop_front();
        self.sent_statements.append(&mut self.buffered_statements);
        self.clear_buffer();
        if first_statement.is_none() {
            return last_statement;
        }
        self.sent_statements.extend(last_statement);
        first_statement
    }

    fn end_statement(&mut self) -> Option<Item> {
        let mut parts = std::mem::take(&mut self.parts);
        parts.push(self.part_start.take()?..self.offset);
        Some(Item::Statement { parts, continues_request: self.continues_request })
    }

    pub fn clear_buffer(&mut self) {
        self.buffered_statements.clear();
        self.parts.clear();
        self.part_start = None;
        self.is_buffer_empty = true;
        self.has_line_comment = false;
        self.continues_request = false;
    }

    /// Whether the buffer has more than blanks and comments.
    pub fn has_unsent_text(&self) -> bool {
        self.part_start.is_some() || !self.buffered_statements.is_empty()
    }

    /// Whether the buffer defines a stored program, whose body has semicolons of its own.
    fn is_in_compound_statement(&self) -> bool {
        const MAX_HEADER_WORDS: usize = 20;
        let start = self.parts.first().map(|part| part.start).or(self.part_start).unwrap_or(self.offset);
        let words = self.text[start..self.offset].split(|character: char| !character.is_ascii_alphabetic());
        let mut words = words.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase).take(MAX_HEADER_WORDS);
        let is_program = |word: &str| ["procedure", "function", "trigger", "event"].contains(&word);
        let is_other_object = |word: &str| ["table", "view", "index", "database", "schema"].contains(&word);
        words.next().is_some_and(|word| word == "create" || word == "alter")
            && words.find(|word| is_program(word) || is_other_object(word)).is_some_and(|word| is_program(&word))
    }
}
