//! The lexical rules of a command file. What a token is depends on where it stands, so the parser asks for each kind.

use crate::{Position, Result, ScenarioError, text};

#[derive(Clone)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    pub offset: usize,
    /// An offset and its line number, from which later line numbers are counted.
    line_cursor: (usize, u32),
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line_cursor: (0, 1) }
    }

    /// Skips whitespace and comments, and returns the text after them.
    pub fn peek(&mut self) -> &'a str {
        loop {
            let rest = self.text[self.offset..].trim_start();
            let rest_after_comment = match rest.get(..2) {
                Some("--") => Some(rest.split_once('\n').map_or("", |(_, rest)| rest)),
                Some("/*") => rest[2..].split_once("*/").map(|(_, rest)| rest),
                _ => None,
            };
            self.offset = self.text.len() - rest_after_comment.unwrap_or(rest).len();
            if rest_after_comment.is_none() {
                return rest;
            }
        }
    }

    pub fn get_line_number(&mut self) -> u32 {
        let (start, line_number) = self.line_cursor;
        self.line_cursor = (self.offset, line_number + self.text[start..self.offset].matches('\n').count() as u32);
        self.line_cursor.1
    }

    /// Consumes `phrase`, whose keywords and symbols are separated by spaces, if all of it is next.
    pub fn consume(&mut self, phrase: &str) -> bool {
        let mut scanner = self.clone();
        let is_next = phrase.split(' ').all(|word| {
            let rest = scanner.peek();
            let is_word_part = |character: char| character.is_alphanumeric() || character == '_';
            let is_match = rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
                && !(word.ends_with(is_word_part) && rest[word.len()..].starts_with(is_word_part));
            scanner.offset += if is_match { word.len() } else { 0 };
            is_match
        });
        if is_next {
            *self = scanner;
        }
        is_next
    }

    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        self.consume(phrase).ok_or_else(|| self.build_error(&format!("`{phrase}`")))
    }

    /// The error names no more than the next word, which cannot be a password in a URL.
    pub fn build_error(&mut self, expected: &str) -> Box<ScenarioError> {
        let rest = self.peek();
        let length =
            rest.find(|next: char| !next.is_alphanumeric()).unwrap_or(rest.len()).max(rest.ceil_char_boundary(1));
        let found = if rest.is_empty() {
            "the end of the file".into()
        } else {
            format!("`{}`", text::truncate_for_display(&rest[..length]))
        };
        let message = format!("pgloader expects {expected} here, and finds {found}.");
        ScenarioError::with_embedded_position(Position::from_offset(self.text, self.offset), message)
    }

    /// Takes the next characters for which `is_part` holds. `None` if there is none.
    pub fn take_while(&mut self, is_part: impl Fn(char) -> bool) -> Option<&'a str> {
        let rest = self.peek();
        let length = rest.find(|next| !is_part(next)).unwrap_or(rest.len());
        self.offset += length;
        Some(&rest[..length]).filter(|word| !word.is_empty())
    }

    /// Takes the text between two `quote`s, which has no escapes.
    pub fn take_quoted(&mut self, quote: &str) -> Option<&'a str> {
        let (value, _) = self.peek().strip_prefix(quote)?.split_once(quote)?;
        self.offset += value.len() + 2 * quote.len();
        Some(value)
    }

    pub fn take_string(&mut self) -> Option<&'a str> {
        self.take_quoted("'").or_else(|| self.take_quoted("\""))
    }

    pub fn parse_string(&mut self) -> Result<&'a str> {
        self.take_string().ok_or_else(|| self.build_error("a quoted string"))
    }

    /// A name is folded to lower case unless it is quoted.
    pub fn parse_name(&mut self) -> Result<String> {
        let quoted = self.take_string().map(str::to_owned);
        let name = quoted
            .or_else(|| Some(self.take_while(|next| next.is_alphanumeric() || "_.$".contains(next))?.to_lowercase()));
        name.ok_or_else(|| self.build_error("a name"))
    }

    pub fn parse_path(&mut self) -> Result<&'a str> {
        let path =
            self.take_quoted("'").or_else(|| self.take_while(|next| !next.is_whitespace() && !";(,".contains(next)));
        path.ok_or_else(|| self.build_error("a file name"))
    }

    pub fn parse_number(&mut self) -> Result<u32> {
        let digits = self.take_while(|next| next.is_ascii_digit()).ok_or_else(|| self.build_error("a number"))?;
        Ok(digits.parse().unwrap_or(u32::MAX))
    }

    /// Parses one character in single quotes.
    pub fn parse_character(&mut self) -> Result<char> {
        let spellings = [("''''", '\''), ("'\\''", '\''), ("'\\'", '\\'), ("'\\t'", '\t')];
        let rest = self.peek();
        if let Some((spelling, character)) = spellings.into_iter().find(|(spelling, _)| rest.starts_with(spelling)) {
            self.offset += spelling.len();
            return Ok(character);
        }
        let mut scanner = self.clone();
        let character = scanner.take_quoted("'").and_then(|value| match value.strip_prefix("0x") {
            Some(digits) => char::from_u32(u32::from_str_radix(digits, 16).ok()?),
            None => value.parse().ok(),
        });
        let character = character.ok_or_else(|| self.build_error("one character in single quotes"))?;
        *self = scanner;
        Ok(character)
    }

    /// Skips one string, parenthesized list, SQL block or other character.
    pub fn skip_item(&mut self) {
        let mut depth = 0;
        loop {
            if self.take_quoted("$$").or_else(|| self.take_string()).is_none() {
                let Some(character) = self.peek().chars().next() else { return };
                depth += i32::from(character == '(') - i32::from(character == ')');
                self.offset += character.len_utf8();
            }
            if depth <= 0 {
                return;
            }
        }
    }
}
