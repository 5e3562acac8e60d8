//! JSON and JSONB.
//!
//! serde_json cannot report the server's DETAIL lines, which quote the offending token, so this file has its own
//! tokenizer. Nothing here recurses, so no nesting depth can overflow the stack.

use super::number::parse_numeric;
use super::{Encoding, InputError, consume_char, consume_digits, consume_while};
use crate::types::{ViolationKind, WideNumber};

/// JSON is stored as it was written.
pub fn parse_json(text: &str) -> Result<Encoding, InputError> {
    Parser { rest: text, document: None }.parse_with_context()?;
    Ok((text.into(), text.into()))
}

pub fn parse_jsonb(text: &str) -> Result<Encoding, InputError> {
    let mut parser = Parser { rest: text, document: Some(Document::default()) };
    parser.parse_with_context()?;
    Ok(parser.document.unwrap_or_default().encode())
}

fn build_syntax_error(detail: impl Into<String>) -> InputError {
    InputError::new(ViolationKind::InvalidValue, "invalid input syntax for type json").with_detail(detail)
}

fn build_token_error(token: &str) -> InputError {
    build_syntax_error(format!("Token \"{token}\" is invalid."))
}

/// Quotes the line of `text` up to the offset `end`, shortened to fewer than 50 bytes unless that saves at most three.
fn format_context(text: &str, end: usize) -> String {
    let (before, after) = text.split_at(end);
    let line = before.rsplit('\n').next().unwrap_or_default();
    let start = Some(line.ceil_char_boundary(line.len().saturating_sub(49))).filter(|&start| start > 3);
    let prefix = if start.is_some() { "..." } else { "" };
    let suffix = if after.is_empty() || after.starts_with(['\r', '\n']) { "" } else { "..." };
    format!("JSON data, line {}: {prefix}{}{suffix}", before.split('\n').count(), &line[start.unwrap_or(0)..])
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// What the grammar allows next.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Value,
    FirstElement,
    FirstKey,
    Key,
    Colon,
    AfterValue,
}

struct Parser<'a> {
    rest: &'a str,
    /// `None` for JSON, which does not decode strings or numbers.
    document: Option<Document>,
}

impl<'a> Parser<'a> {
    fn parse_with_context(&mut self) -> Result<(), InputError> {
        let text = self.rest;
        self.parse().map_err(|error| match error.kind {
            ViolationKind::Overflow => error,
            _ => InputError { context: Some(format_context(text, text.len() - self.rest.len())), ..error },
        })
    }

    /// After an error, `rest` follows the invalid token or character.
    fn parse(&mut self) -> Result<(), InputError> {
        let mut closing_brackets = Vec::new();
        let mut state = State::Value;
        loop {
            let token = self.read_token()?;
            let closing_bracket = closing_brackets.last().copied();
            let is_scalar = !matches!(token, "" | "{" | "}" | "[" | "]" | "," | ":");
            state = match (state, token) {
                (State::AfterValue, "") if closing_bracket.is_none() => return Ok(()),
                (_, "") => return Err(build_syntax_error("The input string ended unexpectedly.")),
                (State::AfterValue | State::FirstElement | State::FirstKey, _) if closing_bracket == Some(token) => {
                    closing_brackets.pop();
                    self.document.iter_mut().for_each(Document::close_container);
                    State::AfterValue
                }
                (State::AfterValue, ",") if closing_bracket == Some("]") => State::Value,
                (State::AfterValue, ",") if closing_bracket == Some("}") => State::Key,
                (State::Colon, ":") => State::Value,
                (State::FirstKey | State::Key, _) if token.starts_with('"') => {
                    self.add_node(token)?;
                    State::Colon
                }
                (State::Value | State::FirstElement, "[" | "{") => {
                    self.add_node(token)?;
                    closing_brackets.push(if token == "[" { "]" } else { "}" });
                    if token == "[" { State::FirstElement } else { State::FirstKey }
                }
                (State::Value | State::FirstElement, _) if is_scalar => {
                    self.add_node(token)?;
                    State::AfterValue
                }
                _ => {
                    let expected = match (state, closing_bracket) {
                        (State::Value | State::FirstElement, _) => "JSON value".into(),
                        (State::FirstKey, _) => "string or \"}\"".into(),
                        (State::Key, _) => "string".into(),
                        (State::Colon, _) => "\":\"".into(),
                        (State::AfterValue, Some(bracket)) => format!("\",\" or \"{bracket}\""),
                        (State::AfterValue, None) => "end of input".into(),
                    };
                    return Err(build_syntax_error(format!("Expected {expected}, but found \"{token}\".")));
                }
            };
        }
    }

    fn add_node(&mut self, token: &str) -> Result<(), InputError> {
        let Some(document) = &mut self.document else { return Ok(()) };
        let node = match token {
            "[" => Node::Array(Vec::new()),
            "{" => Node::Object(Vec::new()),
            "null" => Node::Null,
            "true" | "false" => Node::Boolean(token == "true"),
            // The tokenizer has validated the escape sequences.
            _ if token.starts_with('"') => Node::String(serde_json::from_str(token).unwrap_or_default()),
            _ => match parse_numeric(token) {
                Ok(WideNumber::Finite(decimal)) if decimal.is_storable() => Node::Number(WideNumber::Finite(decimal)),
                _ => {
                    // The server reads one token ahead, so an invalid token after the number is reported first.
                    self.read_token()?;
                    return Err(InputError::new(ViolationKind::Overflow, "value overflows numeric format"));
                }
            },
        };
        document.add_node(node);
        Ok(())
    }

    /// Returns the text of the next token, which is empty at the end of the input.
    fn read_token(&mut self) -> Result<&'a str, InputError> {
        let start = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
        self.rest = start;
        let is_valid = match start.bytes().next() {
            None => true,
            Some(b'"') => self.consume_string()?,
            Some(b'-' | b'0'..=b'9') => self.consume_number(),
            Some(byte) if is_word_byte(byte) => {
                matches!(consume_while(&mut self.rest, is_word_byte), "true" | "false" | "null")
            }
            Some(byte) => {
                self.rest = &start[1..];
                b"{}[],:".contains(&byte)
            }
        };
        let token = &start[..start.len() - self.rest.len()];
        if is_valid { Ok(token) } else { Err(build_token_error(token)) }
    }

    /// Returns whether the number is valid. An invalid one extends to the end of the word.
    fn consume_number(&mut self) -> bool {
        let rest = &mut self.rest;
        consume_char(rest, '-');
        let mut is_valid = consume_char(rest, '0') || !consume_digits(rest).is_empty();
        if consume_char(rest, '.') {
            is_valid &= !consume_digits(rest).is_empty();
        }
        if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
            *rest = exponent.trim_prefix(['+', '-']);
            is_valid &= !consume_digits(rest).is_empty();
        }
        consume_while(rest, is_word_byte).is_empty() && is_valid
    }

    /// Returns whether the string is terminated.
    fn consume_string(&mut self) -> Result<bool, InputError> {
        const UNPAIRED_SURROGATE: &str = "Unicode low surrogate must follow a high surrogate.";
        let mut characters = self.rest[1..].chars();
        let mut expects_low_surrogate = false;
        loop {
            self.rest = characters.as_str();
            let Some(character) = characters.next() else { return Ok(false) };
            // A control character is left out of the error's context.
            if character >= ' ' {
                self.rest = characters.as_str();
            }
            let escaped = match character {
                '\\' if let Some(escaped) = characters.next() => {
                    self.rest = characters.as_str();
                    Some(escaped)
                }
                '\\' => return Ok(false),
                _ => None,
            };
            match (character, escaped) {
                (_, Some('u')) => {
                    let mut code_unit = 0;
                    for _ in 0..4 {
                        let Some(digit) = characters.next() else { return Ok(false) };
                        self.rest = characters.as_str();
                        let detail = "\"\\u\" must be followed by four hexadecimal digits.";
                        code_unit = code_unit << 4 | digit.to_digit(16).ok_or_else(|| build_syntax_error(detail))?;
                    }
                    expects_low_surrogate = match (code_unit, expects_low_surrogate) {
                        _ if self.document.is_none() => false,
                        (0xD800..0xDC00, false) => true,
                        (0xDC00..0xE000, true) => false,
                        (0xD800..0xDC00, true) => {
                            return Err(build_syntax_error("Unicode high surrogate must not follow a high surrogate."));
                        }
                        (0xDC00..0xE000, false) | (_, true) => return Err(build_syntax_error(UNPAIRED_SURROGATE)),
                        (0, _) => {
                            let error = InputError::from(ViolationKind::UnsupportedEscape);
                            return Err(error.with_detail("\\u0000 cannot be converted to text."));
                        }
                        _ => false,
                    };
                }
                _ if expects_low_surrogate => return Err(build_syntax_error(UNPAIRED_SURROGATE)),
                (_, Some(escaped)) if !"\"\\/bfnrt".contains(escaped) => {
                    return Err(build_syntax_error(format!("Escape sequence \"\\{escaped}\" is invalid.")));
                }
                ('"', _) => return Ok(true),
                (..' ', _) => {
                    let code = u32::from(character);
                    return Err(build_syntax_error(format!("Character with value 0x{code:02x} must be escaped.")));
                }
                _ => {}
            }
        }
    }
}

/// A JSONB value. A container holds the indexes of its children; those of an object alternate between key and value.
enum Node {
    Null,
    String(String),
    Number(WideNumber),
    Boolean(bool),
    Array(Vec<usize>),
    Object(Vec<usize>),
}

#[derive(Default)]
struct Document {
    /// The first node is the root.
    nodes: Vec<Node>,
    open_containers: Vec<usize>,
}

/// What remains to be written.
enum Output {
    Node(usize),
    Punctuation(&'static str),
}

impl Document {
    fn add_node(&mut self, node: Node) {
        let index = self.nodes.len();
        if let Some(&parent_index) = self.open_containers.last()
            && let Node::Array(children) | Node::Object(children) = &mut self.nodes[parent_index]
        {
            children.push(index);
        }
        if matches!(node, Node::Array(_) | Node::Object(_)) {
            self.open_containers.push(index);
        }
        self.nodes.push(node);
    }

    /// Sorts an object's keys by length and then by bytes. Of duplicate keys, the last is kept.
    fn close_container(&mut self) {
        let Some(index) = self.open_containers.pop() else { return };
        let Node::Object(children) = &self.nodes[index] else { return };
        let get_key = |[key_index, _]: &[usize; 2]| match &self.nodes[*key_index] {
            Node::String(key) => (key.len(), key.as_str()),
            _ => (0, ""),
        };
        let mut members = Vec::from_iter(children.as_chunks::<2>().0.iter().rev().copied());
        members.sort_by_key(get_key);
        members.dedup_by_key(|member| get_key(member));
        self.nodes[index] = Node::Object(members.into_flattened());
    }

    /// The sort key orders values by type, containers then by size, and then by their children.
    fn encode(&self) -> Encoding {
        let mut text = String::new();
        // At the root, an empty array is less than every scalar.
        let is_empty_array = matches!(self.nodes.first(), Some(Node::Array(children)) if children.is_empty());
        let mut sort_key = vec![u8::from(!is_empty_array)];
        let mut pending = vec![Output::Node(0)];
        while let Some(output) = pending.pop() {
            let node = match output {
                Output::Node(index) => &self.nodes[index],
                Output::Punctuation(punctuation) => {
                    text += punctuation;
                    continue;
                }
            };
            match node {
                Node::Null => {
                    text += "null";
                    sort_key.push(0);
                }
                Node::String(string) => {
                    text += &serde_json::to_string(string).unwrap_or_default();
                    sort_key.extend([1].into_iter().chain(string.bytes()).chain([0]));
                }
                Node::Number(number) => {
                    text += &number.to_string();
                    sort_key.push(2);
                    number.write_sort_key(&mut sort_key);
                }
                Node::Boolean(boolean) => {
                    text += if *boolean { "true" } else { "false" };
                    sort_key.extend([3, u8::from(*boolean)]);
                }
                Node::Array(children) | Node::Object(children) => {
                    let is_object = matches!(node, Node::Object(_));
                    text += if is_object { "{" } else { "[" };
                    sort_key.push(4 + u8::from(is_object));
                    sort_key.extend((children.len() as u32).to_be_bytes());
                    pending.push(Output::Punctuation(if is_object { "}" } else { "]" }));
                    for (position, &child_index) in children.iter().enumerate().rev() {
                        pending.push(Output::Node(child_index));
                        let separator = if is_object && position % 2 == 1 { ": " } else { ", " };
                        pending.extend((position > 0).then_some(Output::Punctuation(separator)));
                    }
                }
            }
        }
        (text, sort_key)
    }
}
