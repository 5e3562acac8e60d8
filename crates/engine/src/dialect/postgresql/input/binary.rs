//! BYTEA and bit strings.

use super::{Encoding, InputError};
use crate::types::ViolationKind;

pub fn parse_bytea(text: &str) -> Result<Encoding, InputError> {
    let bytes = match text.strip_prefix("\\x") {
        Some(digits) => decode_hexadecimal(digits)?,
        None => decode_escapes(text.as_bytes())
            .ok_or_else(|| InputError::new(ViolationKind::InvalidValue, "invalid input syntax for type bytea"))?,
    };
    let mut canonical = String::from("\\x");
    canonical.extend(
        bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xF]).filter_map(|digit| char::from_digit(digit.into(), 16)),
    );
    Ok((canonical, bytes))
}

/// Whitespace may separate the pairs of digits.
fn decode_hexadecimal(digits: &str) -> Result<Vec<u8>, InputError> {
    let decode_digit = |character: Option<char>| {
        let build_error = |message: String| InputError::new(ViolationKind::InvalidHexadecimal, message);
        let digit = character.ok_or_else(|| build_error("invalid hexadecimal data: odd number of digits".into()))?;
        digit.to_digit(16).ok_or_else(|| build_error(format!("invalid hexadecimal digit: \"{digit}\"")))
    };
    let mut bytes = Vec::with_capacity(digits.len() / 2);
    let mut characters = digits.chars();
    while let Some(first) = characters.find(|character| !matches!(character, ' ' | '\t' | '\n' | '\r')) {
        bytes.push((decode_digit(Some(first))? << 4 | decode_digit(characters.next())?) as u8);
    }
    Ok(bytes)
}

/// A backslash must precede another backslash or three octal digits.
fn decode_escapes(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        let (byte, length) = match *rest {
            [] => return Some(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
            }
            [b'\\', ..] => return None,
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Parses binary digits, optionally after `b`, or hexadecimal digits after `x`.
pub fn parse_bits(text: &str, exact_length: Option<u32>, max_length: Option<u32>) -> Result<Encoding, InputError> {
    let (digits, digit_width, base_name) = match text.strip_prefix(['x', 'X']) {
        Some(digits) => (digits, 4, "hexadecimal"),
        None => (text.trim_prefix(['b', 'B']), 1, "binary"),
    };
    let bit_count = digits.len() * digit_width;
    if let Some(length) = exact_length.filter(|&length| bit_count != length as usize) {
        let message = format!("bit string length {bit_count} does not match type bit({length})");
        return Err(InputError::new(ViolationKind::WrongBitCount, message));
    }
    if let Some(length) = max_length.filter(|&length| bit_count > length as usize) {
        let message = format!("bit string too long for type bit varying({length})");
        return Err(InputError::new(ViolationKind::TooLong, message));
    }
    let mut bits = String::with_capacity(bit_count);
    for digit in digits.chars() {
        let number = digit.to_digit(1 << digit_width).ok_or_else(|| {
            InputError::new(ViolationKind::InvalidValue, format!("\"{digit}\" is not a valid {base_name} digit"))
        })?;
        bits.extend((0..digit_width).rev().map(|shift| if number >> shift & 1 == 1 { '1' } else { '0' }));
    }
    Ok((bits.clone(), bits.into_bytes()))
}
