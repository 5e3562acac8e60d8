//! The parser's cursor over tokens, and the primitives that the grammar is written in.
//!
//! `peek_*` methods never move the cursor. `consume_*` methods move it only on a match. `expect_*` and `parse_*`
//! methods return an error at the cursor's position if nothing matches. The last token is always EOF, and the cursor
//! never passes it.

use std::cell::Cell;

use sqlparser::ast::DollarQuotedString;
use sqlparser::tokenizer::{Location, Token, Tokenizer};

use super::{SqlRules, TableName, Unchecked};
use crate::{Position, Result, ScenarioError, limits, text};

pub struct Parser<'a> {
    text: &'a str,
    lexemes: Vec<Lexeme>,
    pub token_index: usize,
    pub depth: usize,
    pub rules: &'static SqlRules,
    pub strictness: super::Strictness,
    /// The parts of the current statement that are not simulated.
    pub unchecked: Vec<Unchecked>,
    /// The feature that the last call of [`Self::build_unsupported_error`] named, for a caller that can do without it.
    pub unsupported_feature: Cell<Option<String>>,
    /// The first token of the current statement that belongs to another dialect's grammar.
    pub foreign_token: Option<String>,
    /// The tables that subqueries have read so far, while the arguments of `setval` are parsed.
    pub aggregated_tables: Option<Vec<TableName>>,
    /// Whether the cursor is in a query or a write, where expressions may have subqueries and aggregates.
    pub is_in_query: bool,
    /// Whether it is in the statement of a USING clause.
    pub is_in_using: bool,
    /// Whether the current statement calls a function that is not known, and so may have any effect.
    pub calls_unknown_function: bool,
    /// The warnings that the syntax of the current statement raises.
    pub warnings: Vec<crate::catalog::Warning>,
    /// The error of the current statement, if the database rejects what has been parsed of it.
    pub rejection: Option<crate::catalog::DatabaseError>,
}

struct Lexeme {
    token: Token,
    position: Position,
    bytes: std::ops::Range<usize>,
}

fn read_lexemes(text: &str, rules: &SqlRules, first_line: u32) -> Result<Vec<Lexeme>> {
    let to_position =
        |location: Location| Position { line: location.line as u32 + first_line - 1, column: location.column as u32 };
    let tokens = Tokenizer::new(rules.lexer, text).tokenize_with_location().map_err(|error| {
        ScenarioError::with_embedded_position(to_position(error.location), format!("{}.", error.message))
    })?;
    // The tokenizer gives lines and columns, but statements are sliced from `text` by byte offset.
    let mut current_position = Position { line: first_line, column: 1 };
    let mut offset = 0;
    let mut lexemes = Vec::new();
    for spanned in tokens {
        let position = current_position;
        let start_offset = offset;
        for character in text[start_offset..].chars() {
            if current_position == to_position(spanned.span.end) {
                break;
            }
            offset += character.len_utf8();
            current_position = match character {
                '\n' => Position { line: current_position.line + 1, column: 1 },
                _ => Position { column: current_position.column + 1, ..current_position },
            };
        }
        if !matches!(spanned.token, Token::Whitespace(_)) {
            lexemes.push(Lexeme { token: spanned.token, position, bytes: start_offset..offset });
        }
    }
    lexemes.push(Lexeme { token: Token::EOF, position: current_position, bytes: offset..offset });
    Ok(lexemes)
}

fn read_own_lexemes(text: &str, grammar: &super::Grammar, first_line: u32) -> Result<Vec<Lexeme>> {
    let mut position = Position { line: first_line, column: 1 };
    let mut offset = 0;
    let mut advance_to = |target: usize| {
        for character in text[std::mem::replace(&mut offset, target)..target].chars() {
            position = match character {
                '\n' => Position { line: position.line + 1, column: 1 },
                _ => Position { column: position.column + 1, ..position },
            };
        }
        position
    };
    let tokens = (grammar.tokenize)(text).map_err(|offset| {
        ScenarioError::with_embedded_position(advance_to(offset), "This quote or comment is never closed.")
    })?;
    let tokens = tokens.into_iter().chain([(Token::EOF, text.len()..text.len())]);
    Ok(tokens.map(|(token, bytes)| Lexeme { token, position: advance_to(bytes.start), bytes }).collect())
}

impl<'a> Parser<'a> {
    /// Tokenizes `text`. Positions in errors count its first line as `first_line`.
    pub fn new(text: &'a str, rules: &'static SqlRules, first_line: u32) -> Result<Self> {
        let text = text.trim_start_matches('\u{FEFF}');
        let lexemes = match rules.grammar {
            Some(grammar) => read_own_lexemes(text, grammar, first_line)?,
            None => read_lexemes(text, rules, first_line)?,
        };
        Ok(Self {
            text,
            lexemes,
            token_index: 0,
            depth: 0,
            rules,
            strictness: super::Strictness::Lenient,
            unchecked: Vec::new(),
            unsupported_feature: Cell::new(None),
            foreign_token: None,
            aggregated_tables: None,
            is_in_query: false,
            is_in_using: false,
            calls_unknown_function: false,
            warnings: Vec::new(),
            rejection: None,
        })
    }

    fn get_lexeme(&self, lookahead: usize) -> &Lexeme {
        &self.lexemes[(self.token_index + lookahead).min(self.lexemes.len() - 1)]
    }

    pub fn peek(&self) -> &Token {
        self.peek_ahead(0)
    }

    pub fn peek_ahead(&self, lookahead: usize) -> &Token {
        &self.get_lexeme(lookahead).token
    }

    pub fn position(&self) -> Position {
        self.get_lexeme(0).position
    }

    pub fn advance(&mut self) {
        self.token_index = (self.token_index + 1).min(self.lexemes.len() - 1);
    }

    /// The source text from the token at `start_index` up to the cursor.
    pub fn get_text_since(&self, start_index: usize) -> String {
        let end = self.lexemes[self.token_index.saturating_sub(1).max(start_index)].bytes.end;
        self.text[self.lexemes[start_index].bytes.start..end].to_owned()
    }

    /// Removes the tokens from `start_index` up to the cursor, which moves to the token after them.
    pub fn remove_tokens_since(&mut self, start_index: usize) {
        self.lexemes.drain(start_index..self.token_index);
        self.token_index = start_index;
    }

    /// The source text from the cursor on.
    pub fn get_remaining_text(&self) -> &str {
        &self.text[self.get_lexeme(0).bytes.start..]
    }

    /// Converts `expr` to one that yields a truth value, in a dialect where any value can be a condition.
    pub fn convert_to_condition(&self, expr: super::Expr) -> super::Expr {
        match self.rules.grammar {
            Some(grammar) => (grammar.convert_to_condition)(expr),
            None => expr,
        }
    }

    pub fn is_at_statement_end(&self) -> bool {
        matches!(self.peek(), Token::SemiColon | Token::EOF)
    }

    /// Whether the next tokens are the space-separated words or symbols of `phrase`, ignoring case.
    pub fn peek_keywords(&self, phrase: &str) -> bool {
        // Most phrases that are tried differ in their first letter.
        let first_byte = self.text.as_bytes().get(self.get_lexeme(0).bytes.start).map(u8::to_ascii_uppercase);
        phrase.bytes().next().is_none_or(|byte| Some(byte.to_ascii_uppercase()) == first_byte)
            && phrase
                .split(' ')
                .enumerate()
                .all(|(lookahead, word)| self.text[self.get_lexeme(lookahead).bytes.clone()].eq_ignore_ascii_case(word))
    }

    pub fn peek_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.peek_keywords(phrase))
    }

    pub fn consume_keywords(&mut self, phrase: &str) -> bool {
        let is_match = self.peek_keywords(phrase);
        if is_match {
            self.record_foreign_phrase(phrase);
            self.token_index += phrase.split(' ').count();
        }
        is_match
    }

    /// Notes the token at the cursor if the dialect lacks `phrase`, which names the syntax that starts there.
    pub fn record_foreign_phrase(&mut self, phrase: &str) {
        if self.foreign_token.is_none() && self.rules.foreign_phrases.contains(&phrase) {
            self.foreign_token = Some(self.peek().to_string());
        }
    }

    /// Notes the token at the cursor if it is one of the dialect's reserved words, without quotes.
    pub fn record_reserved_word(&mut self) {
        if self.foreign_token.is_none()
            && self.rules.reserved_words.split_whitespace().any(|word| self.peek_keywords(word))
        {
            self.foreign_token = Some(self.peek().to_string());
        }
    }

    pub fn consume_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.consume_keywords(phrase))
    }

    /// Consumes the first phrase of `choices` that matches, and returns its value.
    pub fn consume_one_of<T: Clone>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.consume_keywords(phrase)).map(|(_, value)| value.clone())
    }

    pub fn expect_keywords(&mut self, phrase: &str) -> Result<()> {
        self.consume_keywords(phrase).ok_or_else(|| self.build_syntax_error(&format!("`{phrase}`")))
    }

    pub fn build_error(&self, message: impl Into<String>) -> Box<ScenarioError> {
        ScenarioError::with_embedded_position(self.position(), message)
    }

    pub fn build_syntax_error(&self, expected: &str) -> Box<ScenarioError> {
        let actual = match self.peek() {
            Token::EOF => "the end of the text".to_owned(),
            _ => format!("`{}`", text::truncate_for_display(&self.text[self.get_lexeme(0).bytes.clone()])),
        };
        self.build_error(format!("Expected {expected}, but found {actual}."))
    }

    /// Adds `item` to the current statement. Its line defaults to the cursor's.
    pub fn record_unchecked(&mut self, mut item: Unchecked) {
        item.line.get_or_insert(self.position().line);
        self.unchecked.push(item);
    }

    pub fn build_unsupported_error(&self, feature: &str) -> Box<ScenarioError> {
        self.unsupported_feature.set(Some(feature.into()));
        self.build_error(format!(
            "{feature} is not simulated, and it could change the outcome. Remove it to continue without it."
        ))
    }

    /// Parses an identifier, and returns it as the database stores it.
    pub fn parse_identifier(&mut self, expected: &str) -> Result<String> {
        let Token::Word(word) = self.peek() else { return Err(self.build_syntax_error(expected)) };
        let name = (self.rules.fold_identifier)(&word.value, word.quote_style.is_some());
        self.advance();
        Ok(name)
    }

    /// The spelling of the identifier `lookahead` tokens ahead, without case folding. Empty for another kind of token.
    pub fn peek_spelling(&self, lookahead: usize) -> String {
        if let Token::Word(word) = self.peek_ahead(lookahead) { word.value.clone() } else { String::new() }
    }

    /// The spelling of the table name at the cursor, without case folding.
    pub fn peek_table_spelling(&self) -> TableName {
        match self.peek_ahead(1) {
            Token::Period => TableName { schema: Some(self.peek_spelling(0)), name: self.peek_spelling(2) },
            _ => TableName { schema: None, name: self.peek_spelling(0) },
        }
    }

    pub fn parse_table_name(&mut self) -> Result<TableName> {
        let first = self.parse_identifier("a table's name")?;
        Ok(match self.consume_keywords(".") {
            true => TableName { schema: Some(first), name: self.parse_identifier("a table's name")? },
            false => TableName { schema: None, name: first },
        })
    }

    /// Runs `parse_statement`. If it fails or stops before the end of the statement, the cursor is put back.
    pub fn try_parse_statement<T>(&mut self, parse_statement: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start_index = self.token_index;
        let depth = self.depth;
        let foreign_token = self.foreign_token.clone();
        let unchecked_count = self.unchecked.len();
        let statement = parse_statement(self).ok().filter(|_| self.is_at_statement_end());
        if statement.is_none() {
            self.token_index = start_index;
            self.depth = depth;
            self.foreign_token = foreign_token;
            self.unsupported_feature.take();
            self.unchecked.truncate(unchecked_count);
        }
        statement
    }

    pub fn parse_string(&mut self) -> Result<String> {
        let (Token::SingleQuotedString(text)
        | Token::NationalStringLiteral(text)
        | Token::EscapedStringLiteral(text)
        | Token::DollarQuotedString(DollarQuotedString { value: text, .. })) = self.peek()
        else {
            return Err(self.build_syntax_error("text in single quotes"));
        };
        let text = text.clone();
        self.advance();
        Ok(text)
    }

    pub fn parse_integer(&mut self, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
        let sign = if self.consume_keywords("-") { -1 } else { 1 };
        let number = match self.peek() {
            Token::Number(digits, _) => digits.parse::<i64>().ok().map(|number| number * sign),
            _ => None,
        };
        let number = number.filter(|number| range.contains(number));
        let number = number.ok_or_else(|| {
            self.build_syntax_error(&format!("a whole number from {} to {}", range.start(), range.end()))
        })?;
        self.advance();
        Ok(number)
    }

    pub fn parse_comma_separated<T>(&mut self, mut parse_item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.consume_keywords(",") {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    pub fn parse_parenthesized<T>(&mut self, parse_inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect_keywords("(")?;
        let value = parse_inner(self)?;
        self.expect_keywords(")")?;
        Ok(value)
    }

    pub fn parse_column_list(&mut self) -> Result<Vec<String>> {
        self.parse_parenthesized(|parser| {
            parser.parse_comma_separated(|parser| parser.parse_identifier("a column's name"))
        })
    }

    /// Skips one token, or a whole parenthesized group.
    pub fn skip_item(&mut self) -> Result<()> {
        let mut open_count = 0_usize;
        loop {
            match self.peek() {
                Token::LParen => open_count += 1,
                Token::RParen => open_count = open_count.saturating_sub(1),
                Token::EOF if open_count > 0 => return Err(self.build_syntax_error("`)`")),
                _ => {}
            }
            self.advance();
            if open_count == 0 {
                return Ok(());
            }
        }
    }

    /// Enters one more nesting level. The limit keeps any input from overflowing the stack.
    pub fn increment_depth(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > limits::MAX_SQL_NESTING {
            let message = format!(
                "This expression is at least {} levels deep. The nesting limit is {}.",
                self.depth,
                limits::MAX_SQL_NESTING
            );
            return Err(self.build_error(message));
        }
        Ok(())
    }
}
