//! Splits a job script into tokens: words, `@variables`, quoted strings and single symbols.

use std::rc::Rc;

use crate::loaders::common::teradata_cursor::{is_word_character, measure_comment, measure_token};
use crate::{Position, ScenarioError};

#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    /// `None` in the step's own script.
    pub file: Option<Rc<str>>,
    pub position: Position,
}

impl Location {
    pub const START: Self = Self { file: None, position: Position { line: 1, column: 1 } };

    pub fn build_error(&self, message: impl Into<String>) -> Box<ScenarioError> {
        self.add_file(ScenarioError::with_embedded_position(self.position, message))
    }

    pub fn add_file(&self, error: Box<ScenarioError>) -> Box<ScenarioError> {
        match &self.file {
            Some(file) => error.with_file(file),
            None => error,
        }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Token {
    pub text: String,
    pub location: Location,
    /// Whether white space or a comment precedes it.
    pub has_leading_space: bool,
    /// The number of includes and variables that it is nested in.
    pub depth: u32,
}

/// Yields the byte offset and the text of each token.
fn iter_tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        while let Some(length) = measure_comment(rest) {
            rest = rest[length..].trim_start();
        }
        let offset = text.len() - rest.len();
        let length = match rest.strip_prefix('@').filter(|name| name.starts_with(is_word_character)) {
            Some(name) => 1 + measure_token(name),
            None if rest.starts_with("||") => 2,
            None => measure_token(rest),
        };
        let token = rest.split_at(length).0;
        rest = &rest[length..];
        (length > 0).then_some((offset, token))
    })
}

pub(super) fn tokenize(text: &str, file: Option<Rc<str>>, depth: u32) -> Vec<Token> {
    let mut position = Location::START.position;
    let mut previous_range = 0..0;
    let build_token = |(offset, token): (usize, &str)| {
        for character in text[previous_range.start..offset].chars() {
            position = match character {
                '\n' => Position { line: position.line + 1, column: 1 },
                _ => Position { column: position.column + 1, ..position },
            };
        }
        let has_leading_space = offset == 0 || offset > previous_range.end;
        previous_range = offset..offset + token.len();
        Token { text: token.to_owned(), location: Location { file: file.clone(), position }, has_leading_space, depth }
    };
    iter_tokens(text).map(build_token).collect()
}

/// Whether `text` starts as a job script does, and has `DEFINE JOB` with a name.
pub fn has_job_header(text: &str) -> bool {
    let is_any = |token: &str, words: &[&str]| words.iter().any(|word| token.eq_ignore_ascii_case(word));
    let mut tokens = iter_tokens(text).map(|(_, token)| token).peekable();
    if !tokens.peek().is_some_and(|first| is_any(first, &["DEFINE", "USING", "SET", "INCLUDE"])) {
        return false;
    }
    // In FastLoad's DEFINE, a field named `job` is followed by its type in parentheses.
    Vec::from_iter(tokens)
        .array_windows()
        .any(|[first, second, name]| is_any(first, &["DEFINE"]) && is_any(second, &["JOB"]) && *name != "(")
}
