//! Splits the arguments of a meta-command, and substitutes their variables.

use super::variables::{Reference, VariableValue, Variables};
use crate::sql::script_lexer::unquote;

/// Bounds a value that `\set` doubles repeatedly.
const MAX_ARGUMENT_BYTES: usize = 1 << 20;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Arguments {
    pub values: Vec<String>,
    /// The arguments as written.
    pub text: String,
    /// Whether a value depends on an unknown variable or a shell command. `values` then has that as written.
    pub is_unknown: bool,
    /// Whether the line ends inside quotes. `values` lacks that argument.
    pub has_open_quote: bool,
}

impl Arguments {
    /// The arguments end with `line` or at a backslash outside quotes.
    pub fn split(line: &str, variables: &Variables) -> Self {
        let mut arguments = Self::default();
        let mut values: Vec<Vec<u8>> = Vec::new();
        let mut offset = 0;
        let mut byte_count = 0;
        let mut is_in_argument = false;
        while let Some(character) = line[offset..].chars().next().filter(|&character| character != '\\') {
            let is_blank = character.is_ascii_whitespace();
            if !is_blank && !is_in_argument {
                values.push(Vec::new());
            }
            is_in_argument = !is_blank;
            let Some((part, length)) = arguments.read_part(&line[offset..], variables) else {
                arguments.has_open_quote = true;
                values.pop();
                offset = line.len();
                break;
            };
            offset += length;
            byte_count += part.len();
            arguments.is_unknown |= byte_count > MAX_ARGUMENT_BYTES;
            if let Some(value) = values.last_mut().filter(|_| !is_blank && byte_count <= MAX_ARGUMENT_BYTES) {
                value.extend(part);
            }
        }
        let values = values.into_iter().map(String::from_utf8_lossy_owned).collect();
        Self { values, text: line[..offset].to_owned(), ..arguments }
    }

    /// The whole of `line` as one argument, without substitution.
    pub fn from_line(line: &str) -> Self {
        Self { values: vec![line.trim().to_owned()], text: line.to_owned(), ..Self::default() }
    }

    /// Returns the value and the length of the quoted text, reference or character at the start of `text`.
    fn read_part(&mut self, text: &str, variables: &Variables) -> Option<(Vec<u8>, usize)> {
        let length = match text.as_bytes()[0] {
            b'\'' => return unquote(text, true),
            b'"' => unquote(text, false)?.1,
            b'`' => {
                self.is_unknown = true;
                // Redaction removes the closing backquote.
                text[1..].find('`').map_or(text.len(), |length| length + 2)
            }
            b':' if let Some(reference) = Reference::parse(text) => {
                match reference.expand(variables) {
                    VariableValue::Known(value) => return Some((value.into(), reference.text.len())),
                    value => self.is_unknown |= value == VariableValue::Unknown,
                }
                reference.text.len()
            }
            _ => text.ceil_char_boundary(1),
        };
        Some((text[..length].into(), length))
    }
}
