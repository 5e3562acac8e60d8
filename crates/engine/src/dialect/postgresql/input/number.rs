//! Integers, NUMERIC and MONEY.

use super::{InputError, InputResult, WHITESPACE, consume_char, consume_digits, consume_while, skip_whitespace};
use crate::types::{DataType, Decimal, Domain, Numeral, TypeRules, Value, ViolationKind, WideDecimal, WideNumber};

const MAX_EXPONENT: i64 = i32::MAX as i64 / 2;
/// More bits than 131,072 decimal digits have. The limit bounds the time of a radix conversion.
const MAX_BIT_COUNT: usize = 440_000;
const FORMAT_OVERFLOW: &str = "value overflows numeric format";

/// Removes digits in base `radix` from the start of `rest`, and appends them to `digits`. An underscore may separate
/// any two. Returns their count.
fn consume_grouped_digits(rest: &mut &str, radix: u32, digits: &mut String) -> usize {
    let start_length = digits.len();
    loop {
        digits.push_str(consume_while(rest, |byte| char::from(byte).is_digit(radix)));
        match rest.strip_prefix('_') {
            Some(after) if digits.len() > start_length && after.starts_with(|next: char| next.is_digit(radix)) => {
                *rest = after;
            }
            _ => return digits.len() - start_length,
        }
    }
}

/// Removes a prefix such as `0x` from the start of `rest`, with an underscore after it. Returns 10 if there is none.
fn consume_radix(rest: &mut &str) -> u32 {
    let radix = match rest.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => return 10,
    };
    *rest = rest[2..].trim_prefix('_');
    radix
}

/// Parses an integer for a column of `bytes` bytes. The caller checks its exact range.
pub fn parse_integer(text: &str, bytes: u8) -> Result<Numeral, ViolationKind> {
    let text = text.trim_matches(WHITESPACE);
    let mut rest = text.trim_prefix(['+', '-']);
    let radix = consume_radix(&mut rest);
    let mut digits = String::new();
    (consume_grouped_digits(&mut rest, radix, &mut digits) > 0).ok_or(ViolationKind::InvalidNumber)?;
    let magnitude = u128::from_str_radix(&digits, radix).map_err(|_| ViolationKind::Overflow)?;
    // The server parses from the left, so it can overflow before it reaches an invalid character.
    (magnitude / u128::from(radix) <= (1 << (8 * bytes - 1)) / u128::from(radix)).ok_or(ViolationKind::Overflow)?;
    rest.is_empty().ok_or(ViolationKind::InvalidNumber)?;
    Ok(Numeral { negative: text.starts_with('-'), digits: magnitude, ..Numeral::default() })
}

pub fn parse_numeric(text: &str) -> Result<WideNumber, ViolationKind> {
    let text = text.trim_matches(WHITESPACE);
    let is_negative = text.starts_with('-');
    let mut rest = text.trim_prefix(['+', '-']);
    if text.eq_ignore_ascii_case("nan") {
        return Ok(WideNumber::NotANumber);
    }
    if rest.eq_ignore_ascii_case("infinity") || rest.eq_ignore_ascii_case("inf") {
        return Ok(if is_negative { WideNumber::NegativeInfinity } else { WideNumber::Infinity });
    }
    let radix = consume_radix(&mut rest);
    let mut digits = String::new();
    let decimal = if radix == 10 {
        consume_grouped_digits(&mut rest, 10, &mut digits);
        let decimal_count =
            if consume_char(&mut rest, '.') { consume_grouped_digits(&mut rest, 10, &mut digits) } else { 0 };
        (!digits.is_empty()).ok_or(ViolationKind::InvalidNumber)?;
        Some(WideDecimal::new(is_negative, &digits, consume_exponent(&mut rest)? - decimal_count as i64))
    } else {
        consume_grouped_digits(&mut rest, radix, &mut digits);
        let bit_count = digits.trim_start_matches('0').len() * radix.ilog2() as usize;
        (bit_count <= MAX_BIT_COUNT).ok_or(ViolationKind::Overflow)?;
        WideDecimal::from_radix(is_negative, &digits, radix)
    };
    decimal.filter(|_| rest.is_empty()).map(WideNumber::Finite).ok_or(ViolationKind::InvalidNumber)
}

/// Removes a suffix such as `e-3` from the start of `rest`. Returns 0 if there is none.
fn consume_exponent(rest: &mut &str) -> Result<i64, ViolationKind> {
    let Some(signed) = rest.strip_prefix(['e', 'E']) else { return Ok(0) };
    *rest = signed.trim_prefix(['+', '-']);
    let mut digits = String::new();
    (consume_grouped_digits(rest, 10, &mut digits) > 0).ok_or(ViolationKind::InvalidNumber)?;
    let exponent = digits.parse::<i64>().ok().filter(|exponent| *exponent <= MAX_EXPONENT);
    Ok(exponent.ok_or(ViolationKind::Overflow)? * if signed.starts_with('-') { -1 } else { 1 })
}

/// Converts `text` to the decimal type `data_type`, with the detail of an overflow.
pub fn parse_decimal(text: &str, data_type: &DataType, rules: &'static TypeRules) -> InputResult {
    let number = parse_numeric(text).map_err(|kind| match kind {
        ViolationKind::Overflow => InputError::new(kind, FORMAT_OVERFLOW),
        _ => kind.into(),
    })?;
    let is_finite = matches!(number, WideNumber::Finite(_));
    Domain::new(data_type.clone(), rules).fit_wide_number(number).map_err(|kind| {
        let Some((precision, scale)) = data_type.get_decimal_size() else {
            return InputError::new(kind, FORMAT_OVERFLOW);
        };
        let requirement = match precision - scale {
            _ if !is_finite => "cannot hold an infinite value".into(),
            0 => "must round to an absolute value less than 1".into(),
            power => format!("must round to an absolute value less than 10^{power}"),
        };
        InputError::from(kind).with_detail(format!("A field with precision {precision}, scale {scale} {requirement}."))
    })
}

/// Parses an amount such as `($1,234.50)`, as the C and US locales do.
pub fn parse_money(text: &str) -> InputResult {
    let skip_currency = |rest: &mut &str| {
        skip_whitespace(rest);
        consume_char(rest, '$');
        skip_whitespace(rest);
    };
    let mut rest = text;
    skip_currency(&mut rest);
    let has_leading_minus = rest.starts_with(['-', '(']);
    rest = rest.trim_prefix(['-', '(', '+']);
    skip_currency(&mut rest);
    let mut digits = consume_while(&mut rest, |byte| byte.is_ascii_digit() || byte == b',').replace(',', "");
    consume_char(&mut rest, '.');
    for _ in 0..2 {
        rest = rest.trim_start_matches(',');
        let digit = rest.chars().next().filter(char::is_ascii_digit);
        digits.push(digit.unwrap_or('0'));
        rest = rest[usize::from(digit.is_some())..].trim_start_matches(',');
    }
    let excess_digits = consume_digits(&mut rest);
    let magnitude = digits.parse::<u64>().ok().map(|cents| i128::from(cents) + i128::from(excess_digits >= "5"));
    let magnitude = magnitude.filter(|cents| *cents <= 1 << 63).ok_or(ViolationKind::Overflow)?;
    if !rest.trim_start_matches(|next| WHITESPACE.contains(&next) || ")-+$".contains(next)).is_empty() {
        return Err(ViolationKind::InvalidValue.into());
    }
    let units = if has_leading_minus || rest.contains('-') { -magnitude } else { magnitude };
    i64::try_from(units).map_err(|_| ViolationKind::Overflow)?;
    Ok((Value::Decimal(Decimal { units, scale: 2 }), excess_digits.contains(|digit| digit != '0')))
}
