//! Array literals, such as `{1,NULL}` and `[0:1][1:1]={{"a b"},{c}}`.

use super::{
    InputError, InputResult, WHITESPACE, consume_char, consume_integer, explain_conversion_error, skip_whitespace,
};
use crate::dialect::postgresql::output::format_output;
use crate::types::{Array, DataType, Domain, ExtendedValue, TypeRules, Value, ViolationKind, quote_array_element};

const MAX_DIMENSIONS: usize = 6;

pub fn parse_array(text: &str, element_type: &DataType, rules: &'static TypeRules) -> InputResult {
    let mut parser = Parser {
        text,
        rest: text,
        domain: Domain::new(element_type.clone(), rules),
        rules,
        lower_bounds: Vec::new(),
        lengths: Vec::new(),
        elements: Vec::new(),
        is_altered: false,
    };
    parser.parse_literal()?;
    let Parser { mut lower_bounds, lengths, elements, is_altered, .. } = parser;
    let lengths = Vec::from_iter(lengths.into_iter().flatten().filter(|_| !elements.is_empty()));
    lower_bounds.resize(lengths.len(), 1);
    let mut text = String::new();
    if lower_bounds.iter().any(|bound| *bound != 1) {
        let format_bounds = |(bound, length): (&i32, &i32)| format!("[{bound}:{}]", bound + (length - 1));
        text.extend(lower_bounds.iter().zip(&lengths).map(format_bounds));
        text.push('=');
    }
    write_elements(&elements, &lengths, element_type, &mut text);
    let array = Array { element_type: element_type.clone(), elements, lengths, lower_bounds, text };
    Ok((ExtendedValue::Array(array).into(), is_altered))
}

/// Appends `elements` in one level of braces for each of `lengths`.
fn write_elements(elements: &[Value<'_>], lengths: &[i32], element_type: &DataType, text: &mut String) {
    let inner_lengths = lengths.get(1..).unwrap_or_default();
    text.push('{');
    for (index, item) in elements.chunks(inner_lengths.iter().product::<i32>() as usize).enumerate() {
        text.extend((index > 0).then_some(','));
        match item {
            _ if !inner_lengths.is_empty() => write_elements(item, inner_lengths, element_type, text),
            [Value::Null] => text.push_str("NULL"),
            _ => {
                let output = format_output(&item[0], element_type);
                let has_special_character = output.contains(['{', '}', ',', '"', '\\']) || output.contains(WHITESPACE);
                if has_special_character || output.is_empty() || output.eq_ignore_ascii_case("NULL") {
                    text.push_str(&quote_array_element(&output));
                } else {
                    text.push_str(&output);
                }
            }
        }
    }
    text.push('}');
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    domain: Domain,
    rules: &'static TypeRules,
    /// Empty unless the literal declares its bounds.
    lower_bounds: Vec<i32>,
    /// One entry for each dimension so far. It is `None` until the bounds or a closing brace give the length.
    lengths: Vec<Option<i32>>,
    elements: Vec<Value<'static>>,
    is_altered: bool,
}

impl Parser<'_> {
    fn build_error(&self, detail: impl Into<String>) -> InputError {
        let message = format!("malformed array literal: \"{}\"", self.text);
        InputError::new(ViolationKind::InvalidValue, message).with_detail(detail)
    }

    fn build_character_error(&self, character: char) -> InputError {
        self.build_error(format!("Unexpected \"{character}\" character."))
    }

    fn build_shape_error(&self) -> InputError {
        self.build_error(if self.lower_bounds.is_empty() {
            "Multidimensional arrays must have sub-arrays with matching dimensions."
        } else {
            "Specified array dimensions do not match array contents."
        })
    }

    fn expect_char(&mut self, expected: char, detail: &str) -> Result<(), InputError> {
        consume_char(&mut self.rest, expected).ok_or_else(|| self.build_error(detail))
    }

    fn peek_char(&self) -> Result<char, InputError> {
        self.rest.chars().next().ok_or_else(|| self.build_error("Unexpected end of input."))
    }

    fn read_char(&mut self) -> Result<char, InputError> {
        self.peek_char().inspect(|character| self.rest = &self.rest[character.len_utf8()..])
    }

    fn parse_literal(&mut self) -> Result<(), InputError> {
        skip_whitespace(&mut self.rest);
        while consume_char(&mut self.rest, '[') {
            self.parse_bounds()?;
            skip_whitespace(&mut self.rest);
        }
        if self.lower_bounds.is_empty() {
            self.expect_char('{', "Array value must start with \"{\" or dimension information.")?;
        } else {
            self.expect_char('=', "Missing \"=\" after array dimensions.")?;
            skip_whitespace(&mut self.rest);
            self.expect_char('{', "Array contents must start with \"{\".")?;
        }
        self.parse_items(0)?;
        skip_whitespace(&mut self.rest);
        self.rest.is_empty().ok_or_else(|| self.build_error("Junk after closing right brace."))
    }

    /// Parses `upper]` or `lower:upper]`.
    fn parse_bounds(&mut self) -> Result<(), InputError> {
        check_depth(self.lengths.len())?;
        let first = self.parse_bound("\"[\" must introduce explicitly-specified array dimensions.")?;
        let (lower, upper) = match consume_char(&mut self.rest, ':') {
            true => (first, self.parse_bound("Missing array dimension value.")?),
            false => (1, first),
        };
        self.expect_char(']', "Missing \"]\" after array dimensions.")?;
        (lower <= upper).ok_or(ViolationKind::InvalidArrayBounds)?;
        (upper < i32::MAX).ok_or_else(|| build_size_error(format!("array upper bound is too large: {upper}")))?;
        let length = (upper + 1).checked_sub(lower);
        let length = length.ok_or_else(|| build_size_error("array size exceeds the maximum allowed (134217727)"))?;
        self.lengths.push(Some(length));
        self.lower_bounds.push(lower);
        Ok(())
    }

    fn parse_bound(&mut self, missing_detail: &str) -> Result<i32, InputError> {
        let start_length = self.rest.len();
        let bound = consume_integer(&mut self.rest);
        (self.rest.len() < start_length).ok_or_else(|| self.build_error(missing_detail))?;
        bound.ok_or_else(|| build_size_error("array bound is out of integer range"))
    }

    /// Parses the items of the dimension at index `depth`, up to and including their closing brace.
    fn parse_items(&mut self, depth: usize) -> Result<(), InputError> {
        check_depth(depth)?;
        if depth == self.lengths.len() {
            // The bounds or the first element fix the number of dimensions.
            (self.lower_bounds.is_empty() && self.elements.is_empty()).ok_or_else(|| self.build_shape_error())?;
            self.lengths.push(None);
        }
        let mut item_count = 0;
        let mut is_after_item = false;
        loop {
            skip_whitespace(&mut self.rest);
            match self.peek_char()? {
                '}' if is_after_item || item_count == 0 => break,
                ',' if is_after_item => self.rest = &self.rest[1..],
                '{' if !is_after_item => {
                    self.rest = &self.rest[1..];
                    self.parse_items(depth + 1)?;
                }
                character @ ('}' | ',' | '{') => return Err(self.build_character_error(character)),
                _ => {
                    let element = self.read_element()?;
                    (!is_after_item).ok_or_else(|| self.build_error("Unexpected array element."))?;
                    self.add_element(element.as_deref())?;
                    (depth + 1 == self.lengths.len()).ok_or_else(|| self.build_shape_error())?;
                }
            }
            is_after_item = !is_after_item;
            item_count += i32::from(is_after_item);
        }
        self.rest = &self.rest[1..];
        (*self.lengths[depth].get_or_insert(item_count) == item_count).ok_or_else(|| self.build_shape_error())
    }

    /// Returns the element without its quotes and escapes, or `None` for NULL.
    fn read_element(&mut self) -> Result<Option<String>, InputError> {
        const MISQUOTED: &str = "Incorrectly quoted array element.";
        let mut element = String::new();
        if consume_char(&mut self.rest, '"') {
            while !consume_char(&mut self.rest, '"') {
                consume_char(&mut self.rest, '\\');
                element.push(self.read_char()?);
            }
            skip_whitespace(&mut self.rest);
            matches!(self.peek_char()?, ',' | '{' | '}').ok_or_else(|| self.build_error(MISQUOTED))?;
            return Ok(Some(element));
        }
        // Trailing whitespace is dropped, unless it is escaped.
        let mut escaped_length = 0;
        while !matches!(self.peek_char()?, ',' | '}') {
            match self.read_char()? {
                '{' => return Err(self.build_character_error('{')),
                '"' => return Err(self.build_error(MISQUOTED)),
                '\\' => {
                    element.push(self.read_char()?);
                    escaped_length = element.len();
                }
                character => element.push(character),
            }
        }
        element.truncate(element.trim_end_matches(WHITESPACE).len().max(escaped_length));
        Ok((escaped_length > 0 || !element.eq_ignore_ascii_case("NULL")).then_some(element))
    }

    fn add_element(&mut self, element: Option<&str>) -> Result<(), InputError> {
        let result = element.map_or(Ok((Value::Null, false)), |text| self.domain.parse_text(text, self.rules));
        let (value, is_altered) = result.map_err(|kind| {
            let error = explain_conversion_error(kind, element.unwrap_or_default(), &self.domain.data_type, self.rules);
            InputError {
                kind,
                message: Some(error.text),
                detail: error.detail,
                hint: error.hint,
                context: error.context,
            }
        })?;
        self.elements.push(value.into_owned());
        self.is_altered |= is_altered;
        Ok(())
    }
}

fn build_size_error(message: impl Into<String>) -> InputError {
    InputError::new(ViolationKind::ArrayTooLarge, message)
}

fn check_depth(depth: usize) -> Result<(), InputError> {
    (depth < MAX_DIMENSIONS).ok_or_else(|| {
        build_size_error(format!("number of array dimensions exceeds the maximum allowed ({MAX_DIMENSIONS})"))
    })
}
