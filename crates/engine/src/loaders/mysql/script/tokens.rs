//! MySQL's lexical rules, as far as parsing LOAD DATA, scanning rows of constants and masking them need them.
//!
//! The SQL parser's tokenizer reads a whole text at once, whereas these need only the start of a statement of megabytes.

use std::borrow::Cow;

use super::spans::{measure_blanks, measure_quoted};
use crate::dialect::mysql::lexer::{CONCAT_OPERATOR, SERVER_VERSION, unquote};
use crate::loaders::mysql::script_export::quote_literal;
use crate::sql::TableName;
use crate::sql::script_lexer::{Token, TokenKind};
use crate::types::{escape_bytes, unescape_bytes};

/// The flags of `sql_mode` that change how a script is read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct LexicalMode {
    /// NO_BACKSLASH_ESCAPES
    pub lacks_escapes: bool,
    pub has_ansi_quotes: bool,
    pub has_concat_pipes: bool,
}

impl LexicalMode {
    pub fn is_string_quote(self, byte: u8) -> bool {
        byte == b'\'' || byte == b'"' && !self.has_ansi_quotes
    }

    /// Returns SQL that means under the default mode what `text` means under this one.
    pub fn convert_to_default(self, text: &str) -> Cow<'_, str> {
        if self == Self::default() {
            return text.into();
        }
        let mut converted = String::new();
        let mut copied_end = 0;
        for token in Lexer::new(text, self) {
            let (replacement, length) = match &token.kind {
                TokenKind::String(bytes) => (quote_literal(&escape_bytes(bytes)), token.text.len()),
                TokenKind::QuotedIdentifier(name) if token.text.starts_with('"') => {
                    (format!("`{}`", name.replace('`', "``")), token.text.len())
                }
                _ if self.has_concat_pipes && text[token.start..].starts_with("||") => (CONCAT_OPERATOR.into(), 2),
                _ => continue,
            };
            converted.extend([text.get(copied_end..token.start).unwrap_or_default(), &replacement]);
            copied_end = token.start + length;
        }
        (converted + &text[copied_end..]).into()
    }

    /// Returns the value of the string or identifier at the start of `text`, and its length with the quotes.
    pub fn unquote(self, text: &str) -> Option<(String, usize)> {
        let bytes = text.as_bytes();
        if self.is_string_quote(bytes[0]) && !self.lacks_escapes {
            return unquote(text);
        }
        let mut length = 0;
        while bytes.get(length) == Some(&bytes[0]) {
            length += measure_quoted(&bytes[length..], false)?;
        }
        let quote = &text[..1];
        Some((text[1..length - 1].replace(&quote.repeat(2), quote), length))
    }
}

/// Yields the tokens of `text` from `offset` on, without blanks, comments and the marks of a versioned comment.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub text: &'a str,
    pub offset: usize,
    mode: LexicalMode,
    is_in_versioned_comment: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, mode: LexicalMode) -> Self {
        Self { text, offset: 0, mode, is_in_versioned_comment: false }
    }

    pub fn peek_token(&self) -> Option<Token<'a>> {
        self.clone().next()
    }

    pub fn peek_matches(&self, text: &str) -> bool {
        self.peek_token().is_some_and(|token| token.matches(text))
    }

    /// Consumes the next token if it is the keyword or symbol `text`.
    pub fn consume(&mut self, text: &str) -> bool {
        self.peek_matches(text) && self.next().is_some()
    }

    pub fn consume_any(&mut self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.consume(text))
    }

    /// Consumes the next token if `convert` accepts it.
    pub fn parse_token<T>(&mut self, convert: impl FnOnce(Token<'a>) -> Option<T>) -> Option<T> {
        let value = convert(self.peek_token()?)?;
        self.next();
        Some(value)
    }

    /// Parses an identifier. After a qualifier, even a reserved word is one.
    pub fn parse_name(&mut self, is_qualified: bool) -> Option<String> {
        let is_reserved = super::DIALECT.default_mode().sql().grammar?.is_reserved;
        self.parse_token(|token| match token.kind {
            TokenKind::Word if is_qualified || !is_reserved(token.text) => Some(token.text.to_owned()),
            TokenKind::QuotedIdentifier(name) => Some(name),
            _ => None,
        })
    }

    pub fn parse_table_name(&mut self) -> Option<TableName> {
        let name = self.parse_name(false)?;
        Some(match self.consume(".") {
            true => TableName { schema: Some(name), name: self.parse_name(true)? },
            false => TableName { schema: None, name },
        })
    }

    /// Moves to the comma or closing parenthesis that ends an expression, or else to the end. Returns the offset there.
    pub fn skip_expression(&mut self) -> usize {
        let mut depth = 0;
        while let Some(token) = self.peek_token() {
            if depth == 0 && (token.matches(",") || token.matches(")")) {
                return token.start;
            }
            depth += i32::from(token.matches("(")) - i32::from(token.matches(")"));
            self.next();
        }
        self.text.len()
    }

    fn skip_blanks(&mut self) {
        loop {
            self.offset += measure_blanks(&self.text.as_bytes()[self.offset..]);
            let rest = &self.text[self.offset..];
            if let Some(content) = rest.strip_prefix("/*!") {
                let digit_count = content.bytes().take(6).take_while(u8::is_ascii_digit).count();
                let version = content[..digit_count].parse().ok().filter(|_| digit_count >= 5);
                self.is_in_versioned_comment = version.is_none_or(|version: u32| version <= SERVER_VERSION);
                self.offset += match self.is_in_versioned_comment {
                    true => 3 + version.map_or(0, |_| digit_count),
                    false => rest.find("*/").map_or(rest.len(), |length| length + 2),
                };
            } else if self.is_in_versioned_comment && rest.starts_with("*/") {
                self.is_in_versioned_comment = false;
                self.offset += 2;
            } else {
                return;
            }
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let start = self.offset;
        let text = &self.text[start..];
        let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte) || !byte.is_ascii();
        let (kind, length) = match *text.as_bytes().first()? {
            quote @ (b'\'' | b'"' | b'`') => match self.mode.unquote(text) {
                Some((value, length)) if self.mode.is_string_quote(quote) => {
                    (TokenKind::String(unescape_bytes(&value).into_owned()), length)
                }
                Some((name, length)) => (TokenKind::QuotedIdentifier(name), length),
                None => (TokenKind::Unterminated("quoted string"), text.len()),
            },
            first if is_word_byte(&first) => {
                let word = &text[..text.bytes().take_while(is_word_byte).count()];
                let is_number = word.bytes().all(|byte| byte.is_ascii_digit() || b"eE".contains(&byte));
                let fraction = text[word.len()..].strip_prefix('.').filter(|_| is_number && first.is_ascii_digit());
                match fraction {
                    Some(digits) => {
                        (TokenKind::Number, word.len() + 1 + digits.bytes().take_while(is_word_byte).count())
                    }
                    None if first.is_ascii_digit() && is_number || word.starts_with("0x") || word.starts_with("0b") => {
                        (TokenKind::Number, word.len())
                    }
                    None => (TokenKind::Word, word.len()),
                }
            }
            _ => (TokenKind::Symbol, 1),
        };
        self.offset += length;
        Some(Token { kind, text: &text[..length], start })
    }
}
