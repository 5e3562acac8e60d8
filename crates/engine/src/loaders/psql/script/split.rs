//! Splits a script into queries and meta-commands, in the order in which psql executes them.
//!
//! psql collects SQL in a query buffer until a semicolon outside parentheses. A meta-command is executed as soon as it
//! is read, and leaves the buffer as it is. The value of a variable is lexed in the place of its reference. The caller
//! takes one item at a time, since each can change how the next is read.

use std::ops::Range;
use std::rc::Rc;

use dryload_scenario::credentials::{Scope, redact_code};

use super::arguments::Arguments;
use super::text::{ClientSettings, DecodeError};
use super::variables::{Reference, VariableValue, Variables};
use crate::loaders::common::script_text::ScriptText;
use crate::sql::script_lexer::{Lexer, Token, TokenKind};

/// Bounds the work of one query whose variables refer to each other.
const MAX_EXPANDED_BYTES: usize = 1 << 22;
const MAX_EXPANSION_DEPTH: usize = 100;
/// The meta-commands whose argument is the rest of the line.
const LINE_COMMANDS: [&str; 10] = ["!", "copy", "ef", "ev", "h", "help", "sf", "sf+", "sv", "sv+"];

#[derive(Debug, PartialEq)]
pub(super) enum Item {
    Query(Query),
    MetaCommand {
        name: String,
        arguments: Arguments,
    },
    /// A variable refers to itself.
    RecursiveVariable(String),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Query {
    /// Without its terminator, and without the comments before it.
    pub text: String,
    pub first_line: u32,
    /// The offset of its first token in the script.
    pub offset: usize,
    /// The offset in `text` of each semicolon that separates two statements.
    pub separators: Vec<usize>,
    /// The first variable whose value is unknown. Its reference is still in `text`.
    pub unknown_variable: Option<String>,
    pub decode_error: Option<DecodeError>,
    /// Whether a part of `text` is in a branch whose condition depends on the run.
    pub spans_branches: bool,
    /// Whether a block comment precedes `text`. psql sends that even without a statement.
    pub has_comment: bool,
}

/// What the splitter needs to know of the commands before the next item.
#[derive(Clone, Copy)]
pub(super) struct SplitContext<'a> {
    pub variables: &'a Variables,
    pub settings: ClientSettings,
    /// False in a branch of an `\if` that is not taken, whose SQL is discarded.
    pub is_active: bool,
}

/// Decoded text that is read before the rest of the script.
struct Insertion {
    text: Rc<String>,
    offset: usize,
    /// The variable whose value it is.
    variable: Option<String>,
}

pub(super) struct Splitter {
    pub script: Rc<ScriptText>,
    /// Whether the text goes to the server as it is, as the argument of `-c` does: it has no meta-commands or variables.
    pub is_one_request: bool,
    offset: usize,
    insertions: Vec<Insertion>,
    query: Query,
    expanded_byte_count: usize,
    /// The open parentheses, and the open BEGIN and CASE of a routine's body.
    nesting_depth: u32,
    is_routine_definition: bool,
    /// An offset and its line number, from which later line numbers are counted.
    line_cursor: (usize, u32),
}

impl Splitter {
    pub fn new(script: Rc<ScriptText>, first_line: u32) -> Self {
        Self {
            offset: script.text.len() - script.text.trim_start_matches('\u{FEFF}').len(),
            script,
            is_one_request: false,
            insertions: Vec::new(),
            query: Query::default(),
            expanded_byte_count: 0,
            nesting_depth: 0,
            is_routine_definition: false,
            line_cursor: (0, first_line),
        }
    }

    /// The number of the line in which the last item ended. psql puts it in its messages.
    pub fn get_line_number(&mut self) -> u32 {
        self.count_lines_until(self.offset.saturating_sub(1))
    }

    /// Returns the number of the line that has `offset`. Offsets must not descend.
    pub fn count_lines_until(&mut self, offset: usize) -> u32 {
        let (start, line_number) = self.line_cursor;
        let end = offset.max(start);
        let line_count = memchr::memchr_iter(b'\n', &self.script.text.as_bytes()[start..end]).count() as u32;
        self.line_cursor = (end, line_number + line_count);
        line_number + line_count
    }

    /// The offset in the script from which the next statement is read, unless one has been begun.
    pub fn find_statement_offset(&self) -> Option<usize> {
        (self.is_buffer_empty() && self.insertions.is_empty() && !self.is_one_request).then_some(self.offset)
    }

    /// Notes that a branch whose condition depends on the run starts or ends here.
    pub fn mark_branch_boundary(&mut self) {
        self.query.spans_branches |= !self.is_buffer_empty();
    }

    fn is_buffer_empty(&self) -> bool {
        self.query.text.is_empty() && self.query.decode_error.is_none()
    }

    pub fn skip_to(&mut self, offset: usize) {
        self.offset = offset;
    }

    /// Takes the lines after the current one, up to the end-of-data marker `\.`. Returns their range without the marker.
    pub fn take_inline_data(&mut self, settings: ClientSettings) -> Range<usize> {
        let text = self.script.text.clone();
        let line_end = self.offset + measure_line(&text[self.offset..]);
        let is_after_data = text[..self.offset].ends_with('\n');
        let start = if is_after_data { self.offset } else { text.len().min(line_end + 1) };
        if !is_after_data && Lexer::new(&text[self.offset..line_end]).next().is_some() {
            // psql has read the whole line already, and goes on with its rest after the data.
            let rest = settings.decode(&self.script, self.offset..start).0.into_owned();
            self.insertions.insert(0, Insertion { text: Rc::new(rest), offset: 0, variable: None });
        }
        let find_marker_end = |offset: usize| {
            let terminator = ["\n", "\r\n"].into_iter().find(|terminator| text[offset + 2..].starts_with(terminator));
            text[..offset].ends_with('\n').then_some((offset, offset + 2 + terminator?.len()))
        };
        let marker = memchr::memmem::find_iter(&text.as_bytes()[start..], b"\\.")
            .find_map(|offset| find_marker_end(start + offset));
        let (end, next_offset) = marker.unwrap_or((text.len(), text.len()));
        self.offset = next_offset;
        start..end
    }

    /// Skips the rest of the line, as psql does after a meta-command that fails.
    pub fn discard_line(&mut self) {
        let (text, offset) = self.get_input();
        if !text[..*offset].ends_with('\n') {
            *offset += measure_line(&text[*offset..]);
        }
    }

    /// Empties the query buffer. Returns `None` if it was empty.
    pub fn take_query(&mut self) -> Option<Query> {
        let is_empty = self.is_buffer_empty();
        self.nesting_depth = 0;
        self.expanded_byte_count = 0;
        self.is_routine_definition = false;
        let query = std::mem::take(&mut self.query);
        (!is_empty).then_some(query)
    }

    pub fn read_item(&mut self, context: SplitContext<'_>) -> Option<Item> {
        loop {
            let (text, &mut start) = self.get_input();
            let mut lexer = Lexer::new(&text).with_escapes(context.settings.has_string_escapes);
            lexer.offset = start;
            let token = lexer.next();
            *self.get_input().1 = lexer.offset;
            self.append_blanks(&text, start..token.as_ref().map_or(text.len(), |token| token.start), context);
            let Some(token) = token else {
                if self.insertions.pop().is_some() {
                    continue;
                }
                // psql sends a last query that lacks its semicolon. Without AUTOCOMMIT, even a comment starts a transaction.
                let has_comment = self.query.has_comment && !self.is_one_request;
                let empty_query = has_comment.then(|| Query { first_line: self.get_line_number(), ..Query::default() });
                return self.take_query().or(empty_query).filter(|_| context.is_active).map(Item::Query);
            };
            let escaped_byte = text.as_bytes().get(lexer.offset).filter(|byte| b";:".contains(byte));
            match token.text {
                "\\" if self.is_one_request => self.append_token(&text, &token, context),
                "\\" if escaped_byte.is_none() => return Some(self.read_meta_command(context)),
                "\\" => {
                    *self.get_input().1 += 1;
                    self.append_separator(if escaped_byte == Some(&b';') { ';' } else { ':' }, context);
                }
                _ if !context.is_active => {}
                ";" if self.nesting_depth == 0 && self.is_one_request => self.append_separator(';', context),
                ";" if self.nesting_depth == 0 => {
                    if let Some(query) = self.take_query() {
                        return Some(Item::Query(query));
                    }
                }
                ":" if !self.is_one_request
                    && let Some(reference) = Reference::parse(&text[token.start..]) =>
                {
                    *self.get_input().1 = token.start + reference.text.len();
                    if let Some(item) = self.expand_reference(&reference, context) {
                        return Some(item);
                    }
                }
                _ => self.append_token(&text, &token, context),
            }
        }
    }

    fn get_input(&mut self) -> (Rc<String>, &mut usize) {
        match self.insertions.last_mut() {
            Some(insertion) => (insertion.text.clone(), &mut insertion.offset),
            None => (self.script.text.clone(), &mut self.offset),
        }
    }

    /// Decodes `range` of the current input `text`, and notes the first error in the query.
    fn decode(&mut self, text: &str, range: Range<usize>, settings: ClientSettings, is_appended: bool) {
        let (decoded, error) = match self.insertions.is_empty() {
            true => settings.decode(&self.script, range),
            false => (text[range].into(), None),
        };
        self.query.decode_error = self.query.decode_error.take().or(error);
        if is_appended {
            self.query.text += &decoded;
        }
    }

    fn append_blanks(&mut self, text: &str, range: Range<usize>, context: SplitContext<'_>) {
        let has_token = !self.query.text.is_empty();
        // psql sends the comments before a statement too, from the first block comment on.
        let mut blanks = &text[range.clone()];
        while !has_token && blanks.trim_ascii_start().starts_with("--") {
            blanks = blanks.trim_ascii_start();
            blanks = &blanks[measure_line(blanks)..];
        }
        if context.is_active {
            self.query.has_comment |= !has_token && !blanks.trim_ascii().is_empty();
            self.decode(text, range.end - blanks.len()..range.end, context.settings, has_token);
        }
    }

    fn append_separator(&mut self, separator: char, context: SplitContext<'_>) {
        if context.is_active && !self.query.text.is_empty() {
            if separator == ';' && self.nesting_depth == 0 {
                self.query.separators.push(self.query.text.len());
                self.is_routine_definition = false;
            }
            self.query.text.push(separator);
        }
    }

    /// `length` is that of the text that has just been read.
    fn start_query_unless_begun(&mut self, length: usize) {
        if self.query.text.is_empty() {
            let length = if self.insertions.is_empty() { length } else { 1 };
            self.query.offset = self.script.text.floor_char_boundary(self.offset.saturating_sub(length));
            self.query.first_line = self.count_lines_until(self.query.offset);
        }
    }

    fn append_token(&mut self, text: &str, token: &Token<'_>, context: SplitContext<'_>) {
        self.start_query_unless_begun(token.text.len());
        let is_any = |words: &[&str]| words.iter().any(|word| token.matches(word));
        let statement = self.query.text[self.query.separators.last().map_or(0, |offset| offset + 1)..].trim_start();
        self.is_routine_definition |= is_any(&["function", "procedure"])
            && statement.len() < 32
            && statement.get(..6).is_some_and(|word| word.eq_ignore_ascii_case("create"));
        if token.matches("(") || (self.is_routine_definition && is_any(&["begin", "case"])) {
            self.nesting_depth += 1;
        } else if token.matches(")") || (self.is_routine_definition && token.matches("end")) {
            self.nesting_depth = self.nesting_depth.saturating_sub(1);
        }
        // The SQL parser knows no setting, so the constant is given the syntax that always has escapes.
        if context.settings.has_string_escapes && token.text.starts_with('\'') && token.text.contains('\\') {
            self.query.text += " E";
        }
        // An unterminated token runs to the end of the script, but psql does not send the last line's end.
        let is_unterminated = matches!(token.kind, TokenKind::Unterminated(_));
        let length = if is_unterminated { token.text.trim_end_matches('\n').len() } else { token.text.len() };
        self.decode(text, token.start..token.start + length, context.settings, true);
    }

    fn expand_reference(&mut self, reference: &Reference<'_>, context: SplitContext<'_>) -> Option<Item> {
        let is_recursive = reference.is_plain()
            && self.insertions.iter().any(|insertion| insertion.variable.as_deref() == Some(reference.name));
        let is_within_limits =
            self.expanded_byte_count < MAX_EXPANDED_BYTES && self.insertions.len() < MAX_EXPANSION_DEPTH;
        match reference.expand(context.variables) {
            VariableValue::Known(value) if !is_recursive && is_within_limits => {
                self.expanded_byte_count += value.len() + reference.text.len();
                let variable = reference.is_plain().then(|| reference.name.to_owned());
                self.insertions.push(Insertion { text: Rc::new(value), offset: 0, variable });
                return None;
            }
            VariableValue::Unset => {}
            _ if is_recursive && is_within_limits => {}
            _ => drop(self.query.unknown_variable.get_or_insert_with(|| reference.name.to_owned())),
        }
        self.start_query_unless_begun(reference.text.len());
        self.query.text += reference.text;
        (is_recursive && is_within_limits).then(|| Item::RecursiveVariable(reference.name.to_owned()))
    }

    /// Reads the meta-command whose backslash has just been consumed.
    fn read_meta_command(&mut self, context: SplitContext<'_>) -> Item {
        let (text, &mut start) = self.get_input();
        let range = start - 1..start + text[start..][..measure_line(&text[start..])].trim_end_matches('\r').len();
        let line = match self.insertions.is_empty() {
            true => redact_code(&context.settings.decode(&self.script, range.clone()).0, Scope::Known),
            false => redact_code(&text[range.clone()], Scope::Known),
        };
        let command = line.get(1..).unwrap_or_default();
        let (name, rest) = command
            .split_at(command.find(|next: char| next.is_ascii_whitespace() || next == '\\').unwrap_or(command.len()));
        let name = if name.eq_ignore_ascii_case("copy") { "copy" } else { name };
        let arguments = match LINE_COMMANDS.contains(&name) {
            true => Arguments::from_line(rest),
            false => Arguments::split(rest, context.variables),
        };
        // Two backslashes end the arguments, and SQL may follow them.
        let rest = &rest[arguments.text.len()..];
        let rest = rest.strip_prefix("\\\\").unwrap_or(rest);
        let is_unchanged = text[range.clone()].ends_with(rest);
        *self.get_input().1 = range.end - if is_unchanged { rest.len() } else { 0 };
        if !is_unchanged {
            self.insertions.push(Insertion { text: Rc::new(rest.to_owned()), offset: 0, variable: None });
        }
        Item::MetaCommand { name: name.to_owned(), arguments }
    }
}

/// The length of the first line of `text`, without its line feed.
fn measure_line(text: &str) -> usize {
    memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())
}
