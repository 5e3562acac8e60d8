//! Parses a shell word: quotes, escapes and expansions.

use super::parse::{Parser, is_metacharacter};
use super::syntax::{PartKind, Word, WordPart, is_name_character};
use crate::Result;

/// The operators of `${name…}` that are evaluated. A longer one precedes its prefix.
const PARAMETER_OPERATORS: [&str; 16] =
    [":-", ":=", ":?", ":+", "-", "=", "?", "+", "##", "#", "%%", "%", "^^", ",,", "[@]", "[*]"];

fn push_literal(word: &mut Word, text: &str, is_quoted: bool) {
    match word.last_mut() {
        Some(WordPart { kind: PartKind::Literal(last), is_quoted: was_quoted }) if *was_quoted == is_quoted => {
            last.push_str(text)
        }
        _ => word.push(WordPart { kind: PartKind::Literal(text.into()), is_quoted }),
    }
}

impl<'a> Parser<'a> {
    pub(super) fn parse_word(&mut self) -> Result<Word> {
        if self.is_at_process_substitution() {
            self.advance(1);
            let line = self.line;
            self.skip_balanced('(', ')')?;
            return Ok(vec![WordPart { kind: PartKind::Unknown(line), is_quoted: true }]);
        }
        let mut word = self.parse_word_until(is_metacharacter)?;
        let is_assignment = word.last().and_then(WordPart::as_unquoted_literal).is_some_and(|text| text.ends_with('='));
        if is_assignment && self.accept("(") {
            word.push(WordPart { kind: PartKind::Array(self.parse_nested(Self::parse_array)?), is_quoted: false });
        }
        Ok(word)
    }

    fn parse_array(&mut self) -> Result<Vec<Word>> {
        let mut items = self.parse_words()?;
        while self.rest.starts_with('\n') {
            self.skip_line_breaks()?;
            items.extend(self.parse_words()?);
        }
        self.expect(")").map(|()| items)
    }

    fn take_character(&mut self) -> &'a str {
        self.advance(self.rest.chars().next().map_or(0, char::len_utf8))
    }

    fn parse_word_until(&mut self, is_end: fn(char) -> bool) -> Result<Word> {
        let mut word = Vec::new();
        while self.rest.starts_with(|next| !is_end(next)) {
            if self.accept("\\\n") {
                continue;
            }
            if self.accept("\\") {
                push_literal(&mut word, self.take_character(), true);
            } else if self.accept("'") {
                push_literal(&mut word, self.take_while(|next| next != '\''), true);
                self.expect("'")?;
            } else if self.accept("$'") {
                push_literal(&mut word, &self.parse_escaped_text()?, true);
            } else if self.accept("\"") || self.accept("$\"") {
                let parts = self.parse_quoted_text(Some('"'))?;
                self.expect("\"")?;
                if parts.is_empty() {
                    push_literal(&mut word, "", true);
                }
                word.extend(parts);
            } else if let Some(kind) = self.parse_expansion()? {
                word.push(WordPart { kind, is_quoted: false });
            } else {
                push_literal(&mut word, self.take_character(), false);
            }
        }
        Ok(word)
    }

    /// Parses what follows `$'`.
    fn parse_escaped_text(&mut self) -> Result<String> {
        let mut text = String::new();
        while !self.rest.is_empty() && !self.rest.starts_with('\'') {
            let is_escape = self.accept("\\");
            let unescaped = match (is_escape, self.take_character()) {
                (true, "t") => "\t",
                (true, "n") => "\n",
                (true, "r") => "\r",
                (false, character) | (true, character @ ("\\" | "'" | "\"")) => character,
                (true, character) => {
                    text.push('\\');
                    character
                }
            };
            text += unescaped;
        }
        self.expect("'").map(|()| text)
    }

    /// Parses text in double quotes up to `quote`, or without one the body of a here-document.
    pub(super) fn parse_quoted_text(&mut self, quote: Option<char>) -> Result<Word> {
        let is_special = |character: char| "$`\\".contains(character) || Some(character) == quote;
        let mut word = Vec::new();
        while self.rest.starts_with(|next| Some(next) != quote) {
            if self.accept("\\\n") {
                continue;
            }
            if let Some(kind) = self.parse_expansion()? {
                word.push(WordPart { kind, is_quoted: true });
                continue;
            }
            if self.rest.strip_prefix('\\').is_some_and(|rest| rest.starts_with(is_special)) {
                self.advance(1);
            }
            push_literal(&mut word, self.take_character(), true);
            push_literal(&mut word, self.take_while(|next| !is_special(next)), true);
        }
        Ok(word)
    }

    /// Returns `None`, and consumes nothing, if no expansion starts here.
    fn parse_expansion(&mut self) -> Result<Option<PartKind>> {
        let line = self.line;
        let is_parameter_start = |next: char| is_name_character(next) || "@*#?$!".contains(next);
        Ok(Some(if self.rest.starts_with("$((") {
            self.advance(1);
            self.skip_balanced('(', ')')?;
            PartKind::Unknown(line)
        } else if self.accept("$(") {
            let list = self.parse_nested(Self::parse_list)?;
            self.expect(")")?;
            PartKind::Substitution(list, line)
        } else if self.accept("`") {
            self.parse_backquotes()?
        } else if self.accept("${") {
            self.parse_nested(Self::parse_braced_parameter)?
        } else if self.rest.strip_prefix('$').is_some_and(|rest| rest.starts_with(is_parameter_start)) {
            self.advance(1);
            let is_identifier = self.rest.starts_with(|next: char| next.is_ascii_alphabetic() || next == '_');
            let name = if is_identifier { self.take_while(is_name_character) } else { self.take_character() };
            PartKind::Parameter { name: name.into(), operator: "", operand: Vec::new() }
        } else {
            return Ok(None);
        }))
    }

    fn parse_backquotes(&mut self) -> Result<PartKind> {
        let line = self.line;
        let mut text = String::new();
        while self.rest.starts_with(|next| next != '`') {
            if ["\\`", "\\$", "\\\\"].iter().any(|escape| self.rest.starts_with(escape)) {
                self.advance(1);
            }
            text += self.take_character();
        }
        self.expect("`")?;
        let list = self.parse_nested(|parser| Parser::new(&text, line, parser.depth).parse_to_end())?;
        Ok(PartKind::Substitution(list, line))
    }

    /// Parses what follows `${`.
    fn parse_braced_parameter(&mut self) -> Result<PartKind> {
        let line = self.line;
        let name = match self.take_while(is_name_character) {
            "" if !self.rest.starts_with('}') => self.take_character(),
            name => name,
        };
        self.accept("[0]");
        let operator = PARAMETER_OPERATORS.into_iter().find(|operator| self.accept(operator)).unwrap_or_default();
        let operand = self.parse_word_until(|next| next == '}')?;
        self.expect("}")?;
        Ok(match operator.is_empty() && !operand.is_empty() {
            true => PartKind::Unknown(line),
            false => PartKind::Parameter { name: name.into(), operator, operand },
        })
    }

    /// Skips from `opener` through its matching `closer`.
    pub(super) fn skip_balanced(&mut self, opener: char, closer: char) -> Result<()> {
        let mut depth = 0;
        let end = self.rest.find(|next| {
            depth += i32::from(next == opener) - i32::from(next == closer);
            depth == 0
        });
        let end = end.ok_or_else(|| self.build_error(&format!("`{closer}`")))?;
        self.advance(end + 1);
        Ok(())
    }
}
