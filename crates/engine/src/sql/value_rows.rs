//! Scans the rows of an INSERT … VALUES, and writes them as the records of COPY's text format.
//!
//! A dump may have millions of such rows. Those of plain constants are never tokenized: they are prepared and written
//! as the records of a data file are.

use super::script_lexer::{Lexer, measure_blanks, unquote};
use crate::types::DataType;

/// A set of the kinds of value that an INSERT has for one column, other than strings and NULL, which suit any column.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ValueKinds(u8);

impl ValueKinds {
    pub const NONE: Self = Self(0);
    const SMALLINT: u8 = 1;
    const INTEGER: u8 = 1 << 1;
    const BIGINT: u8 = 1 << 2;
    /// Any other number that is written as the server prints it.
    const DECIMAL: u8 = 1 << 3;
    /// A number with an exponent, a leading zero, or no digit on one side of its point.
    const OTHER_NUMBER: u8 = 1 << 4;
    const BOOLEAN: u8 = 1 << 5;
    /// `N'…'`, whose type is CHAR.
    const NATIONAL: u8 = 1 << 6;
    const EXPRESSION: u8 = 1 << 7;

    pub fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn has_expression(self) -> bool {
        self.0 & Self::EXPRESSION != 0
    }

    /// Whether it has only numbers that are written as the server prints them.
    pub fn has_only_plain_numbers(self) -> bool {
        self.0 & !(Self::SMALLINT | Self::INTEGER | Self::BIGINT | Self::DECIMAL) == 0
    }

    /// Whether it has a number with a fraction, or beyond the range of BIGINT.
    pub fn has_decimal(self) -> bool {
        self.0 & Self::DECIMAL != 0
    }

    /// Whether assigning each such value to `data_type` has the result and the error of that type's input function.
    pub fn is_read_as_text(self, data_type: &DataType) -> bool {
        let plain_numbers = Self::SMALLINT | Self::INTEGER | Self::BIGINT | Self::DECIMAL;
        let accepted = match data_type {
            DataType::Integer { bytes: 8 } => Self::SMALLINT | Self::INTEGER | Self::BIGINT,
            DataType::Integer { bytes: 4 } => Self::SMALLINT | Self::INTEGER,
            DataType::Integer { .. } => Self::SMALLINT,
            DataType::Boolean => Self::BOOLEAN,
            _ if data_type.is_number() => plain_numbers | Self::OTHER_NUMBER,
            _ if data_type.is_text() => plain_numbers | Self::NATIONAL,
            _ => 0,
        };
        self.0 & !accepted == 0
    }
}

/// The lexical rules by which a client's rows are scanned.
pub trait ValueSyntax: Copy {
    /// Returns the length of the whitespace and the comments at the start of `bytes`.
    fn measure_blanks(self, bytes: &[u8]) -> usize;

    /// Writes the constant at the start of `text`, which is not a number, to `rows`, and returns its kind and length.
    fn scan_constant(self, text: &str, rows: &mut Rows) -> Option<(ValueKinds, usize)>;

    /// Returns the offset of the comma or parenthesis that ends the expression at `start`.
    fn find_expression_end(self, text: &str, start: usize) -> Option<usize>;
}

/// PostgreSQL's constants. Those without a backslash are also standard SQL's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PostgresValues;

/// The rows of one statement. It is reused, so that a statement allocates nothing.
#[derive(Debug, Default)]
pub struct Rows {
    pub records: Vec<u8>,
    /// The offset of each row's opening parenthesis.
    pub offsets: Vec<usize>,
    /// By field.
    pub kinds: Vec<ValueKinds>,
}

impl Rows {
    /// Scans the rows at `offset` of `text`, and returns the offset after the last. `None` if they are malformed, differ
    /// in length or have something that the client itself interprets. `visit_value` gets the offset of each value.
    pub fn scan(
        &mut self,
        syntax: impl ValueSyntax,
        text: &str,
        mut offset: usize,
        mut visit_value: impl FnMut(usize),
    ) -> Option<usize> {
        let bytes = text.as_bytes();
        let skip_blanks = |offset: usize| offset + syntax.measure_blanks(&bytes[offset..]);
        self.records.clear();
        self.offsets.clear();
        self.kinds.clear();
        loop {
            offset = self.scan_row(syntax, text, skip_blanks(offset), &mut visit_value)?;
            let separator = skip_blanks(offset);
            if bytes.get(separator) != Some(&b',') {
                return Some(offset);
            }
            offset = separator + 1;
        }
    }

    /// Adds the row at `offset`, and returns the offset after it.
    #[inline]
    pub fn scan_row(
        &mut self,
        syntax: impl ValueSyntax,
        text: &str,
        mut offset: usize,
        visit_value: &mut impl FnMut(usize),
    ) -> Option<usize> {
        let bytes = text.as_bytes();
        (bytes.get(offset) == Some(&b'(')).then_some(())?;
        self.offsets.push(offset);
        let mut field_count = 0;
        while bytes[offset] != b')' {
            let start = offset + 1 + syntax.measure_blanks(&bytes[offset + 1..]);
            visit_value(start);
            let (kinds, end) = self.scan_value(syntax, text, start)?;
            if self.offsets.len() == 1 {
                self.kinds.push(ValueKinds::default());
            }
            self.kinds.get_mut(field_count)?.merge(kinds);
            self.records.push(if bytes[end] == b',' { b'\t' } else { b'\n' });
            field_count += 1;
            offset = end;
        }
        (field_count == self.kinds.len()).then_some(offset + 1)
    }

    pub fn has_expression(&self) -> bool {
        self.kinds.iter().any(|kinds| kinds.has_expression())
    }

    /// Writes the value at `start` as a field. Returns the offset of the comma or parenthesis after it.
    #[inline]
    fn scan_value(&mut self, syntax: impl ValueSyntax, text: &str, start: usize) -> Option<(ValueKinds, usize)> {
        let field_start = self.records.len();
        let constant = match &text.as_bytes()[start..] {
            bytes @ [b'0'..=b'9' | b'-' | b'.', ..] => classify_number(bytes).map(|(kind, length)| {
                self.records.extend_from_slice(&bytes[..length]);
                (ValueKinds(kind), length)
            }),
            _ => syntax.scan_constant(&text[start..], self),
        };
        if let Some((kinds, length)) = constant {
            let end = start + length + syntax.measure_blanks(&text.as_bytes()[start + length..]);
            if matches!(text.as_bytes().get(end), Some(b',' | b')')) {
                return Some((kinds, end));
            }
        }
        self.records.truncate(field_start);
        let end = syntax.find_expression_end(text, start)?;
        self.write_field(text[start..end].trim_end().as_bytes());
        Some((ValueKinds(ValueKinds::EXPRESSION), end))
    }

    /// `text` starts with the opening quote. Returns the length with both quotes.
    #[inline]
    fn scan_string(&mut self, text: &str, has_escapes: bool) -> Option<usize> {
        let bytes = text.as_bytes();
        let end = 1 + bytes[1..].iter().position(|&byte| byte < b' ' || byte == b'\'' || byte == b'\\')?;
        if bytes[end] == b'\'' && bytes.get(end + 1) != Some(&b'\'') {
            self.records.extend_from_slice(&bytes[1..end]);
            return Some(end + 1);
        }
        let (value, length) = unquote(text, has_escapes)?;
        (!value.contains(&0) && std::str::from_utf8(&value).is_ok()).then_some(())?;
        self.write_field(&value);
        Some(length)
    }

    pub fn write_field(&mut self, value: &[u8]) {
        for &byte in value {
            match byte {
                b'\\' => self.records.extend_from_slice(b"\\\\"),
                b'\t' => self.records.extend_from_slice(b"\\t"),
                b'\n' => self.records.extend_from_slice(b"\\n"),
                b'\r' => self.records.extend_from_slice(b"\\r"),
                _ => self.records.push(byte),
            }
        }
    }
}

/// Returns the kind and the length of the number at the start of `bytes`.
#[inline]
fn classify_number(bytes: &[u8]) -> Option<(u8, usize)> {
    let skip_digits = |start: usize| start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let start = usize::from(bytes[0] == b'-');
    let integer_end = skip_digits(start);
    let has_point = bytes.get(integer_end) == Some(&b'.');
    let end = if has_point { skip_digits(integer_end + 1) } else { integer_end };
    let integer = &bytes[start..integer_end];
    // A constant has no negative zero, whereas the input of a float has.
    let is_negative_zero = start == 1 && bytes[start..end].iter().all(|byte| b"0.".contains(byte));
    if end - start == usize::from(has_point) || is_negative_zero {
        return None;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent_start = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
        let exponent_end = skip_digits(exponent_start);
        return (exponent_end > exponent_start).then_some((ValueKinds::OTHER_NUMBER, exponent_end));
    }
    let kind = match integer {
        [] | [b'0', _, ..] => ValueKinds::OTHER_NUMBER,
        _ if has_point && end == integer_end + 1 => ValueKinds::OTHER_NUMBER,
        _ if has_point => ValueKinds::DECIMAL,
        _ if (integer.len(), integer) <= (5, b"32767") => ValueKinds::SMALLINT,
        _ if (integer.len(), integer) <= (10, b"2147483647") => ValueKinds::INTEGER,
        _ if (integer.len(), integer) <= (19, b"9223372036854775807") => ValueKinds::BIGINT,
        _ => ValueKinds::DECIMAL,
    };
    Some((kind, end))
}

impl ValueSyntax for PostgresValues {
    #[inline]
    fn measure_blanks(self, bytes: &[u8]) -> usize {
        measure_blanks(bytes)
    }

    #[inline]
    fn scan_constant(self, text: &str, rows: &mut Rows) -> Option<(ValueKinds, usize)> {
        let bytes = text.as_bytes();
        let has_word =
            |word: &str| bytes.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        let (field, kind, length): (&[u8], _, _) = match bytes {
            [b'\'', ..] => return Some((ValueKinds::NONE, rows.scan_string(text, false)?)),
            [b'E' | b'e', b'\'', ..] => return Some((ValueKinds::NONE, 1 + rows.scan_string(&text[1..], true)?)),
            [b'N' | b'n', b'\'', ..] => {
                let length = 1 + rows.scan_string(&text[1..], false)?;
                // The cast from CHAR would drop trailing spaces.
                return (!rows.records.ends_with(b" ")).then_some((ValueKinds(ValueKinds::NATIONAL), length));
            }
            _ if has_word("null") => (b"\\N", 0, 4),
            _ if has_word("true") => (b"true", ValueKinds::BOOLEAN, 4),
            _ if has_word("false") => (b"false", ValueKinds::BOOLEAN, 5),
            _ => return None,
        };
        rows.records.extend_from_slice(field);
        Some((ValueKinds(kind), length))
    }

    #[cold]
    fn find_expression_end(self, text: &str, start: usize) -> Option<usize> {
        let mut lexer = Lexer::new(text);
        lexer.offset = start;
        let mut depth = 0;
        for token in lexer {
            match token.text {
                "," | ")" if depth == 0 => return (token.start > start).then_some(token.start),
                "(" | "[" => depth += 1,
                ")" | "]" => depth -= 1,
                "\\" | ";" => return None,
                _ => {}
            }
        }
        None
    }
}
