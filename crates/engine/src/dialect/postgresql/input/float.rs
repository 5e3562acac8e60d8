//! REAL and DOUBLE PRECISION, which the server parses with C's `strtod`.

use super::{InputError, WHITESPACE, consume_char, consume_digits, consume_while};
use crate::types::ViolationKind;

/// Parses a float of `bytes` bytes.
pub fn parse_float(text: &str, bytes: u8) -> Result<f64, InputError> {
    let trimmed = text.trim_matches(WHITESPACE);
    let mut rest = trimmed;
    match consume_float(&mut rest, bytes) {
        Ok(float) if rest.is_empty() => Ok(float),
        Err(ViolationKind::Overflow) => {
            let number = &trimmed[..trimmed.len() - rest.len()];
            let type_name = if bytes == 4 { "real" } else { "double precision" };
            Err(InputError::new(ViolationKind::Overflow, format!("\"{number}\" is out of range for type {type_name}")))
        }
        _ => Err(ViolationKind::InvalidNumber.into()),
    }
}

/// Removes the longest decimal or hexadecimal float from the start of `rest`. It is an overflow if a finite number
/// other than zero rounds to infinity or to zero.
pub fn consume_float(rest: &mut &str, bytes: u8) -> Result<f64, ViolationKind> {
    let sign = if rest.starts_with('-') { -1.0 } else { 1.0 };
    *rest = rest.trim_prefix(['+', '-']);
    if let Some(special) = consume_special_value(rest) {
        return Ok(sign * special);
    }
    let start = *rest;
    let hexadecimal = start.strip_prefix("0x").or(start.strip_prefix("0X"));
    let hexadecimal =
        hexadecimal.filter(|digits| digits.trim_prefix('.').starts_with(|first: char| first.is_ascii_hexdigit()));
    let radix = if hexadecimal.is_some() { 16 } else { 10 };
    *rest = hexadecimal.unwrap_or(start);
    let is_digit = |byte: u8| char::from(byte).is_digit(radix);
    let integer_part = consume_while(rest, is_digit);
    let fraction = if consume_char(rest, '.') { consume_while(rest, is_digit) } else { "" };
    let exponent = consume_exponent(rest, if radix == 16 { ['p', 'P'] } else { ['e', 'E'] });
    let digits = integer_part.chars().chain(fraction.chars()).filter_map(|digit| digit.to_digit(radix));
    let number = &start[..start.len() - rest.len()];
    let magnitude = if radix == 16 {
        let mantissa = digits.clone().fold(0.0, |mantissa, digit| mantissa * 16.0 + f64::from(digit));
        let half_power = (exponent - 4.0 * fraction.len() as f64).clamp(-2_000.0, 2_000.0) / 2.0;
        // Two factors, since the whole power of two can be out of range while the product is not.
        mantissa * 2_f64.powi(half_power.floor() as i32) * 2_f64.powi(half_power.ceil() as i32)
    } else {
        number.parse().map_err(|_| ViolationKind::InvalidNumber)?
    };
    let magnitude = if bytes == 4 { widen_single(number.parse().unwrap_or(magnitude as f32)) } else { magnitude };
    let is_out_of_range = magnitude.is_infinite() || magnitude == 0.0 && digits.clone().any(|digit| digit > 0);
    if is_out_of_range { Err(ViolationKind::Overflow) } else { Ok(sign * magnitude) }
}

/// Returns the double with the digits that the server prints for `single`, so that 0.1 still prints as 0.1. They are the
/// fewest that identify it, and are never exactly halfway to its neighbor.
fn widen_single(single: f32) -> f64 {
    let is_inside = |double: &f64| [double.next_down(), double.next_up()].iter().all(|near| *near as f32 == single);
    let longer_forms = (0..9).map(|decimals| format!("{single:.decimals$e}"));
    let mut doubles = [format!("{single:e}")].into_iter().chain(longer_forms).filter_map(|text| text.parse().ok());
    doubles.find(is_inside).unwrap_or(single.into())
}

/// Removes an infinity or NaN. The latter may have a payload in parentheses.
fn consume_special_value(rest: &mut &str) -> Option<f64> {
    let is_prefix = |word: &&str| rest.get(..word.len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case(word));
    let word = ["infinity", "inf", "nan"].into_iter().find(is_prefix)?;
    *rest = &rest[word.len()..];
    if word != "nan" {
        return Some(f64::INFINITY);
    }
    let payload_end = rest
        .strip_prefix('(')
        .map(|payload| payload.trim_start_matches(|next: char| next.is_ascii_alphanumeric() || next == '_'));
    *rest = payload_end.and_then(|end| end.strip_prefix(')')).unwrap_or(rest);
    Some(f64::NAN)
}

/// Removes one of `markers` and a signed integer. Without digits, it removes nothing and returns 0.
fn consume_exponent(rest: &mut &str, markers: [char; 2]) -> f64 {
    let Some(signed) = rest.strip_prefix(markers) else { return 0.0 };
    let mut after = signed.trim_prefix(['+', '-']);
    if consume_digits(&mut after).is_empty() {
        return 0.0;
    }
    *rest = after;
    signed[..signed.len() - after.len()].parse().unwrap_or_default()
}
