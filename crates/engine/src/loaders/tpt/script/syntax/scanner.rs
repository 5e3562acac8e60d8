//! The token stream of a job script, after INCLUDE and the substitution of job variables.
//!
//! A variable where a value is expected is that value. Anywhere else its text is spliced into the stream, so it can
//! stand for a name, a number or a whole clause. `peek*` and `consume*` methods splice; `parse_value` does not.

use std::collections::BTreeMap;

use dryload_scenario::Variables;

use super::token::{Token, tokenize};
use super::{Location, Value};
use crate::loaders::ScriptFile;
use crate::loaders::common::teradata_cursor::{is_word_character, unquote};
use crate::text::truncate_for_display;
use crate::{Result, ScenarioError};

const MAX_DEPTH: u32 = 16;
/// The most text that includes and variables may add to a script.
const MAX_EXPANDED_BYTES: usize = 8 << 20;
/// The value of the keyword `$JOBID`.
const JOB_ID: &str = "dryload-1";

/// What a script gets from its caller.
pub struct Environment<'a> {
    /// The strongest first. Each overrides the script's SET.
    pub variables: &'a [&'a Variables],
    pub read_include: &'a dyn Fn(&str) -> Result<ScriptFile>,
    /// Lists the names of the data files that match a pattern with `*` or `?`.
    pub list_matching_files: &'a dyn Fn(&str) -> Vec<String>,
}

pub struct Scanner<'a> {
    pub environment: &'a Environment<'a>,
    /// The next token is the last.
    tokens: Vec<Token>,
    /// That of the last token that was consumed.
    last_location: Location,
    /// The script's own assignments, by lower-case name.
    assigned_variables: BTreeMap<String, Value>,
    expanded_byte_count: usize,
    /// The variables that the job depends on and that have no value.
    pub missing_variables: Vec<(String, Location)>,
}

impl<'a> Scanner<'a> {
    pub fn new(script: &str, environment: &'a Environment<'a>) -> Self {
        let mut tokens = tokenize(script, None, 0);
        tokens.reverse();
        Self {
            environment,
            tokens,
            last_location: Location::START,
            assigned_variables: BTreeMap::new(),
            expanded_byte_count: 0,
            missing_variables: Vec::new(),
        }
    }

    /// Returns the value of the variable `name`, which is used at `location`. It may be unassigned.
    pub fn read_variable(&mut self, name: &str, location: &Location) -> Result<Value> {
        let supplied_text = self.environment.variables.iter().find_map(|variables| variables.get_ignoring_case(name));
        let value = match supplied_text {
            Some(text) => parse_supplied_value(text),
            None => self.assigned_variables.get(&name.to_lowercase()).cloned().unwrap_or_else(|| Value {
                items: Vec::new(),
                missing_variables: vec![(name.to_owned(), location.clone())],
            }),
        };
        self.charge_expansion(value.count_bytes(), location).map(|()| value)
    }

    pub(super) fn assign_variable(&mut self, name: &str, value: Value) {
        self.assigned_variables.insert(name.to_lowercase(), value);
    }

    /// Notes that the job depends on `value`, and returns its text.
    pub fn require_text(&mut self, value: &Value) -> String {
        self.missing_variables.extend(value.missing_variables.iter().cloned());
        value.get_text().to_owned()
    }

    /// Counts `byte_count` bytes that a reference at `location` stands for.
    pub fn charge_expansion(&mut self, byte_count: usize, location: &Location) -> Result<()> {
        self.expanded_byte_count += byte_count;
        (self.expanded_byte_count <= MAX_EXPANDED_BYTES).ok_or_else(|| {
            location.build_error(format!("The script expands to more than {} MB.", MAX_EXPANDED_BYTES >> 20))
        })
    }

    /// The token `lookahead` tokens after the cursor, without splicing. Empty past the end.
    pub(super) fn peek_raw(&self, lookahead: usize) -> &str {
        self.tokens.iter().rev().nth(lookahead).map_or("", |token| &token.text)
    }

    pub(super) fn is_at_variable(&self) -> bool {
        self.peek_raw(0).len() > 1 && self.peek_raw(0).starts_with('@')
    }

    /// Whether a string or a variable is next.
    pub(super) fn is_at_value(&mut self) -> Result<bool> {
        self.expand_includes()?;
        Ok(self.is_at_variable() || self.peek_raw(0).starts_with('\''))
    }

    fn expand_includes(&mut self) -> Result<()> {
        while self.peek_raw(0).eq_ignore_ascii_case("INCLUDE") && self.peek_raw(1).starts_with(['\'', '@']) {
            let Some(directive) = self.pop_token() else { break };
            let value = self.parse_concatenation()?;
            let path = self.require_text(&value);
            self.tokens.pop_if(|token| token.text == ";");
            if !value.missing_variables.is_empty() {
                return Err(directive.location.build_error("The name of this file needs a variable."));
            }
            let file = (self.environment.read_include)(&path)?;
            self.charge_expansion(file.text.len(), &directive.location)?;
            self.splice(tokenize(&file.text, Some(file.name.as_str().into()), directive.depth + 1), &directive)?;
        }
        Ok(())
    }

    /// Replaces the variable at the cursor with the tokens of its text.
    pub(super) fn splice_variable(&mut self) -> Result<()> {
        let Some(variable) = self.pop_token() else { return Ok(()) };
        let value = self.read_variable(&variable.text[1..], &variable.location)?;
        let mut tokens = tokenize(&self.require_text(&value), None, variable.depth + 1);
        if !value.is_assigned() {
            // Parsing goes on, so that the error lists the other missing variables too.
            tokens = tokenize("1", None, variable.depth);
        }
        tokens.iter_mut().for_each(|token| token.location = variable.location.clone());
        self.splice(tokens, &variable)
    }

    fn splice(&mut self, tokens: Vec<Token>, origin: &Token) -> Result<()> {
        if origin.depth >= MAX_DEPTH {
            let message = format!("Includes and job variables are nested more than {MAX_DEPTH} deep.");
            return Err(origin.location.build_error(message));
        }
        self.tokens.extend(tokens.into_iter().rev());
        Ok(())
    }

    fn expand(&mut self) -> Result<()> {
        self.expand_includes()?;
        while self.is_at_variable() {
            self.splice_variable()?;
            self.expand_includes()?;
        }
        Ok(())
    }

    pub(super) fn pop_token(&mut self) -> Option<Token> {
        self.tokens.pop().inspect(|token| self.last_location = token.location.clone())
    }

    pub(super) fn is_at_end(&mut self) -> Result<bool> {
        self.expand().map(|()| self.tokens.is_empty())
    }

    /// Whether the next tokens are the space-separated words or symbols of `phrase`, ignoring case. It does not splice.
    pub(super) fn peek_raw_keywords(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(lookahead, word)| self.peek_raw(lookahead).eq_ignore_ascii_case(word))
    }

    pub(super) fn peek_keywords(&mut self, phrase: &str) -> Result<bool> {
        self.expand().map(|()| self.peek_raw_keywords(phrase))
    }

    pub(super) fn consume_raw_keywords(&mut self, phrase: &str) -> bool {
        let is_match = self.peek_raw_keywords(phrase);
        phrase.split(' ').filter(|_| is_match).for_each(|_| drop(self.pop_token()));
        is_match
    }

    pub(super) fn consume_keywords(&mut self, phrase: &str) -> Result<bool> {
        self.expand().map(|()| self.consume_raw_keywords(phrase))
    }

    /// Consumes the first of `phrases` that matches, and returns it.
    pub(super) fn consume_any(&mut self, phrases: &[&'static str]) -> Result<Option<&'static str>> {
        self.expand()?;
        Ok(phrases.iter().copied().find(|phrase| self.consume_raw_keywords(phrase)))
    }

    pub(super) fn expect_keywords(&mut self, phrase: &str) -> Result<()> {
        self.consume_keywords(phrase)?.ok_or_else(|| self.build_syntax_error(&format!("`{phrase}`")))
    }

    /// Parses a word or a name in double quotes. `expected` describes it for the error.
    pub(super) fn parse_name(&mut self, expected: &str) -> Result<String> {
        self.expand()?;
        let text = self.peek_raw(0);
        let quoted_name = unquote(text).filter(|_| text.starts_with('"'));
        let name = quoted_name.or_else(|| text.starts_with(is_word_character).then(|| text.to_owned()));
        name.ok_or_else(|| self.build_syntax_error(expected)).inspect(|_| drop(self.pop_token()))
    }

    pub(super) fn parse_integer(&mut self) -> Result<u32> {
        self.expand()?;
        let integer = self.peek_raw(0).parse::<u64>().map_err(|_| self.build_syntax_error("a whole number"))?;
        self.pop_token();
        Ok(integer.try_into().unwrap_or(u32::MAX))
    }

    /// Parses items up to and including `closer`. The list may be empty.
    pub(super) fn parse_list<T>(
        &mut self,
        closer: &str,
        mut parse_item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.consume_raw_keywords(closer) {
            if !items.is_empty() && !self.consume_keywords(",")? {
                let error = self.build_syntax_error(&format!("`,` or `{closer}`"));
                return if self.consume_keywords(closer)? { Ok(items) } else { Err(error) };
            }
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    /// Parses an array or a concatenation.
    pub(super) fn parse_value(&mut self) -> Result<Value> {
        self.expand_includes()?;
        if !self.consume_raw_keywords("[") {
            return self.parse_concatenation();
        }
        let mut array = Value::default();
        for element in self.parse_list("]", Self::parse_concatenation)? {
            array.items.extend(element.items);
            array.missing_variables.extend(element.missing_variables);
        }
        Ok(array)
    }

    /// Parses a value that the job depends on.
    pub(super) fn parse_text(&mut self) -> Result<String> {
        let value = self.parse_value()?;
        Ok(self.require_text(&value))
    }

    fn parse_concatenation(&mut self) -> Result<Value> {
        let mut value = self.parse_term()?;
        while self.consume_raw_keywords("||") {
            let term = self.parse_term()?;
            value.items.resize(1, String::new());
            value.items[0] += term.get_text();
            value.missing_variables.extend(term.missing_variables);
        }
        Ok(value)
    }

    pub(super) fn parse_term(&mut self) -> Result<Value> {
        let sign = if self.consume_raw_keywords("-") { "-" } else { "" };
        let text = self.peek_raw(0).to_owned();
        let value = match unquote(&text) {
            Some(content) => Value::from_text(content),
            None if self.is_at_variable() => self.read_variable(&text[1..], &self.get_location())?,
            None if text.trim_start_matches('$').eq_ignore_ascii_case("JOBID") => Value::from_text(JOB_ID),
            None if text.starts_with(is_word_character) => Value::from_text(format!("{sign}{text}")),
            None if text.starts_with(['\'', '"']) => {
                return Err(self.get_location().build_error("This string has no closing quote."));
            }
            None => return Err(self.build_syntax_error("a string, a number or a job variable")),
        };
        self.pop_token();
        Ok(value)
    }

    pub(super) fn get_location(&self) -> Location {
        self.tokens.last().map_or(&self.last_location, |token| &token.location).clone()
    }

    pub(super) fn build_syntax_error(&self, expected: &str) -> Box<ScenarioError> {
        // A string may be a password.
        let actual = match self.peek_raw(0) {
            "" => "the end of the script".to_owned(),
            token if token.starts_with('\'') => "a string".to_owned(),
            token => format!("`{}`", truncate_for_display(token)),
        };
        self.get_location().build_error(format!("Expected {expected}, but found {actual}."))
    }
}

/// The caller's values have no quotes, except within an array such as `['3807', '3803']`.
fn parse_supplied_value(text: &str) -> Value {
    let Some(elements) = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return Value::from_text(text);
    };
    let tokens = tokenize(elements, None, 0).into_iter().filter(|token| token.text != ",");
    Value { items: tokens.map(|token| unquote(&token.text).unwrap_or(token.text)).collect(), ..Value::default() }
}
