//! A cursor over the tokens of one command of a Teradata load utility.
//!
//! A token is a word, a quoted string or one symbol. Comments are skipped. `peek*` methods never move the cursor,
//! `consume*` methods move it only on a match, and the others return an error at its position.

use std::ops::Range;

use crate::sql::TableName;
use crate::text::truncate_for_display;
use crate::{Position, Result, ScenarioError};

pub struct Cursor<'a> {
    text: &'a str,
    tokens: Vec<Range<usize>>,
    index: usize,
    first_line: u32,
}

pub fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$' | '#')
}

/// Returns the length of the comment at the start of `text`, if there is one. An unclosed comment ends with `text`.
pub fn measure_comment(text: &str) -> Option<usize> {
    if let Some(content) = text.strip_prefix("/*") {
        return Some(content.find("*/").map_or(text.len(), |offset| offset + 4));
    }
    text.starts_with("--").then(|| text.find('\n').unwrap_or(text.len()))
}

/// Returns the length of the token at the start of `text`. An unclosed string ends with `text`.
pub fn measure_token(text: &str) -> usize {
    match text.chars().next() {
        Some(quote @ ('\'' | '"')) => {
            let mut length = 0;
            while text[length..].starts_with(quote) {
                length = text[length + 1..].find(quote).map_or(text.len(), |offset| length + offset + 2);
            }
            length
        }
        Some(first) if is_word_character(first) => text.find(|other| !is_word_character(other)).unwrap_or(text.len()),
        first => first.map_or(0, char::len_utf8),
    }
}

/// Returns the content of a quoted `token`, or `None` if it has no quotes or is not closed.
pub fn unquote(token: &str) -> Option<String> {
    let quote = token.get(..1).filter(|first| ["'", "\""].contains(first))?;
    Some(token[1..].strip_suffix(quote)?.replace(&quote.repeat(2), quote))
}

impl<'a> Cursor<'a> {
    /// Positions in errors count the first line of `text` as `first_line`.
    pub fn new(text: &'a str, first_line: u32) -> Self {
        let mut tokens = Vec::new();
        let mut offset = 0;
        loop {
            let remaining = text[offset..].trim_start();
            offset = text.len() - remaining.len();
            if remaining.is_empty() {
                return Self { text, tokens, index: 0, first_line };
            }
            offset += measure_comment(remaining).unwrap_or_else(|| {
                let length = measure_token(remaining);
                tokens.push(offset..offset + length);
                length
            });
        }
    }

    /// The token `lookahead` tokens after the cursor. Empty past the end.
    pub fn peek_ahead(&self, lookahead: usize) -> &'a str {
        self.tokens.get(self.index + lookahead).map_or("", |range| &self.text[range.clone()])
    }

    pub fn peek(&self) -> &'a str {
        self.peek_ahead(0)
    }

    pub fn is_at_end(&self) -> bool {
        self.index >= self.tokens.len()
    }

    /// The byte offset of the next token.
    pub fn get_offset(&self) -> usize {
        self.tokens.get(self.index).map_or(self.text.len(), |range| range.start)
    }

    /// Returns the next token, and moves past it.
    pub fn advance(&mut self) -> &'a str {
        let token = self.peek();
        self.index = self.tokens.len().min(self.index + 1);
        token
    }

    /// Whether the next tokens are the space-separated words or symbols of `phrase`, ignoring case.
    pub fn peek_keywords(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(lookahead, word)| self.peek_ahead(lookahead).eq_ignore_ascii_case(word))
    }

    pub fn peek_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.peek_keywords(phrase))
    }

    pub fn consume_keywords(&mut self, phrase: &str) -> bool {
        let is_match = self.peek_keywords(phrase);
        self.index += if is_match { phrase.split(' ').count() } else { 0 };
        is_match
    }

    pub fn consume_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.consume_keywords(phrase))
    }

    /// Consumes the first phrase of `choices` that matches, and returns its value.
    pub fn consume_one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.consume_keywords(phrase)).map(|(_, value)| *value)
    }

    pub fn consume_integer(&mut self) -> Option<u32> {
        let integer = self.peek().parse::<u64>().ok()?;
        self.advance();
        Some(integer.try_into().unwrap_or(u32::MAX))
    }

    /// Consumes a string in either kind of quotes, and returns its content.
    pub fn consume_string(&mut self) -> Option<String> {
        let content = unquote(self.peek())?;
        self.advance();
        Some(content)
    }

    pub fn expect_keywords(&mut self, phrase: &str) -> Result<()> {
        self.consume_keywords(phrase).ok_or_else(|| self.build_syntax_error(&format!("`{phrase}`")))
    }

    pub fn expect_end(&self) -> Result<()> {
        self.is_at_end().ok_or_else(|| self.build_syntax_error("`;` to end the command"))
    }

    pub fn parse_integer(&mut self) -> Result<u32> {
        self.consume_integer().ok_or_else(|| self.build_syntax_error("a whole number"))
    }

    /// Parses a word or a quoted name. `expected` describes it for the error.
    pub fn parse_name(&mut self, expected: &str) -> Result<String> {
        if self.peek().starts_with(is_word_character) {
            return Ok(self.advance().to_owned());
        }
        self.consume_string().ok_or_else(|| self.build_syntax_error(expected))
    }

    /// Parses `table` or `database.table`, and stops before a `.*`.
    pub fn parse_table_name(&mut self) -> Result<TableName> {
        let first = self.parse_name("a table's name")?;
        Ok(match !self.peek_keywords(". *") && self.consume_keywords(".") {
            true => TableName { schema: Some(first), name: self.parse_name("a table's name")? },
            false => TableName { schema: None, name: first },
        })
    }

    /// Moves to the first of `phrases` or the first `)` outside parentheses, and returns the text before it.
    pub fn take_until(&mut self, phrases: &[&str]) -> &'a str {
        let start = self.get_offset();
        let mut end = start;
        let mut depth = 0;
        while !self.is_at_end() && (depth > 0 || !(self.peek() == ")" || self.peek_any(phrases))) {
            end = self.tokens[self.index].end;
            match self.advance() {
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
        }
        &self.text[start..end]
    }

    /// Moves to the end, and returns the text from the cursor on, with its comments.
    pub fn take_remaining(&mut self) -> &'a str {
        let start = self.get_offset();
        self.index = self.tokens.len();
        self.text[start..].trim_end()
    }

    /// Parses a file name, which is quoted or ends at whitespace.
    pub fn parse_path(&mut self) -> Result<String> {
        if let Some(path) = self.consume_string() {
            return Ok(path);
        }
        let start = self.get_offset();
        let path =
            self.text[start..].split_whitespace().next().ok_or_else(|| self.build_syntax_error("a file name"))?;
        // A path may contain `--` or `/*`, so the text after it is split again.
        let end = start + path.len();
        let later_tokens = Self::new(&self.text[end..], self.first_line).tokens;
        self.tokens.truncate(self.index);
        self.tokens.extend(later_tokens.into_iter().map(|range| end + range.start..end + range.end));
        Ok(path.to_owned())
    }

    pub fn get_position(&self) -> Position {
        let preceding_text = &self.text[..self.get_offset()];
        let column = preceding_text.chars().rev().take_while(|&character| character != '\n').count();
        Position { line: self.first_line + preceding_text.matches('\n').count() as u32, column: column as u32 + 1 }
    }

    pub fn build_error(&self, message: impl Into<String>) -> Box<ScenarioError> {
        ScenarioError::with_embedded_position(self.get_position(), message)
    }

    pub fn build_syntax_error(&self, expected: &str) -> Box<ScenarioError> {
        let actual = match self.peek() {
            "" => "the end of the command".to_owned(),
            token => format!("`{}`", truncate_for_display(token)),
        };
        self.build_error(format!("Expected {expected}, but found {actual}."))
    }
}
