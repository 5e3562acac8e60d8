//! Integers, decimals, floats, YEAR and BIT.

use std::borrow::Cow;

use super::{
    Assignment, AssignmentResult, DATA_TOO_LONG, DATA_TRUNCATED, INCORRECT_VALUE, OUT_OF_RANGE, as_bytes, temporal,
};
use crate::types::{Decimal, Value, ViolationKind, WideDecimal, WideNumber, count_leading_digits, unescape_bytes};

pub const WHITESPACE: [char; 6] = [' ', '\t', '\n', '\x0B', '\x0C', '\r'];
/// A decimal is parsed with at most this many digits on each side of its point.
const MAX_PARSED_DIGITS: i64 = 81;

/// The number at the start of a text.
pub struct NumberPrefix<'a> {
    is_negative: bool,
    integer_digits: &'a str,
    fraction_digits: &'a str,
    exponent: i64,
    pub rest: &'a str,
}

impl<'a> NumberPrefix<'a> {
    /// `None` if `text` does not start with a number.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (is_negative, rest) = split_sign(text);
        let (integer_digits, rest) = rest.split_at(count_leading_digits(rest));
        let (fraction_digits, mut rest) =
            rest.strip_prefix('.').map_or(("", rest), |rest| rest.split_at(count_leading_digits(rest)));
        (integer_digits.len() + fraction_digits.len() > 0).then_some(())?;
        let mut exponent = 0;
        if let Some((is_negative, after_sign)) = rest.strip_prefix(['e', 'E']).map(split_sign)
            && let length @ 1.. = count_leading_digits(after_sign)
        {
            let magnitude = after_sign[..length].parse().unwrap_or(i32::MAX);
            exponent = i64::from(if is_negative { -magnitude } else { magnitude });
            rest = &after_sign[length..];
        }
        Some(Self { is_negative, integer_digits, fraction_digits, exponent, rest })
    }

    pub fn is_whole_text(&self) -> bool {
        self.rest.trim_start_matches(WHITESPACE).is_empty()
    }

    pub fn to_decimal(&self) -> WideDecimal {
        let digits = [self.integer_digits, self.fraction_digits].concat();
        // Beyond these bounds a number overflows every type, or rounds to zero.
        let bound = 2 * MAX_PARSED_DIGITS + digits.len() as i64;
        WideDecimal::new(
            self.is_negative,
            &digits,
            self.exponent.clamp(-bound, bound) - self.fraction_digits.len() as i64,
        )
    }

    pub fn to_f64(&self) -> f64 {
        let sign = if self.is_negative { "-" } else { "" };
        format!("{sign}0{}.{}0e{}", self.integer_digits, self.fraction_digits, self.exponent)
            .parse()
            .unwrap_or_default()
    }
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.trim_prefix(['-', '+']))
}

/// Rounds half away from zero, and saturates.
pub fn round_to_integer(decimal: &WideDecimal) -> (i128, bool) {
    let (rounded, is_rounded) = decimal.round(0);
    (rounded.to_decimal().map_or(i128::MAX * i128::from(rounded.get_sign()), |integer| integer.units), is_rounded)
}

/// Returns the exact value of anything but text. A date or time is the number that has its digits.
pub fn convert_to_decimal(value: &Value<'_>) -> WideDecimal {
    let parse = |text: &str| {
        NumberPrefix::parse(text).map_or_else(|| WideDecimal::new(false, "", 0), |prefix| prefix.to_decimal())
    };
    match value.as_wide_number() {
        Some(WideNumber::Finite(decimal)) => decimal,
        _ if let Value::Float(float) = value => parse(&format!("{float:e}")),
        _ if let Some(bytes) = as_bytes(value) => Decimal::from_integer(read_big_endian(bytes)).into(),
        _ => {
            let text = value.to_string();
            parse(&[if text.starts_with('-') { "-" } else { "" }, &text.replace(['-', ':', ' '], "")].concat())
        }
    }
}

/// It saturates above 64 bits.
fn read_big_endian(bytes: &[u8]) -> i128 {
    bytes.iter().fold(0, |number, &byte| (number << 8 | i128::from(byte)).min(1 << 64))
}

/// Writes a float as the server does. A FLOAT column has 6 significant digits.
pub fn format_float(float: f64, significant_digit_count: Option<usize>) -> String {
    let round = |count: usize| format!("{float:.0$e}", count - 1).parse().unwrap_or(float);
    let float = significant_digit_count.map_or(float, round);
    let scientific = format!("{float:e}");
    let digit_count = scientific.split('e').next().unwrap_or_default().bytes().filter(u8::is_ascii_digit).count();
    let is_fixed = float == 0.0
        || (1e-15..1e15).contains(&float.abs())
        || float.fract() != 0.0 && float.abs() >= 1.0 && digit_count > 15;
    if is_fixed { float.to_string() } else { scientific }
}

/// The text of a value that is not NULL.
pub fn convert_to_text(value: Value<'_>) -> Cow<'_, str> {
    match value {
        Value::Float(float) => format_float(float, None).into(),
        value => value.into_text(),
    }
}

impl Assignment<'_> {
    /// Returns the integer that `text` starts with, and whether that is all of it. `None` if it has none.
    fn parse_integer(&mut self, text: &str) -> Option<(i128, bool)> {
        let mut prefix = NumberPrefix::parse(text.trim_start_matches([' ', '\t']))?;
        // An exponent needs no digits here.
        if let Some(rest) = prefix
            .rest
            .strip_prefix(['e', 'E'])
            .filter(|_| !text[..text.len() - prefix.rest.len()].contains(['e', 'E']))
        {
            prefix.rest = rest.trim_prefix(['-', '+']);
        }
        let (integer, is_rounded) = round_to_integer(&prefix.to_decimal());
        self.is_altered |= is_rounded;
        Some((integer, prefix.is_whole_text()))
    }

    /// Rounds a value that is not text. A float is rounded half to even.
    fn round_number(&mut self, value: &Value<'_>) -> i128 {
        let (integer, is_rounded) = match *value {
            Value::Integer(integer) => (integer.into(), false),
            Value::Float(float) => (float.round_ties_even() as i128, float.fract() != 0.0),
            _ => round_to_integer(&convert_to_decimal(value)),
        };
        self.is_altered |= is_rounded;
        integer
    }

    pub(super) fn store_integer(&mut self, value: &Value<'_>) -> AssignmentResult<'static> {
        let (min, max) = self.domain.find_integer_range().unwrap_or((i8::MIN.into(), i8::MAX.into()));
        let (integer, is_whole_text) = match value {
            Value::Text(text) if let Some(plain @ Value::Integer(_)) = self.domain.parse_plain(text) => {
                return Ok(plain.into_owned());
            }
            Value::Text(text) if let Some(parsed) = self.parse_integer(text) => parsed,
            Value::Text(_) => {
                return self.adjust(ViolationKind::InvalidNumber, INCORRECT_VALUE).map(|()| Value::Integer(0));
            }
            // A negative decimal is out of range even if it rounds to zero.
            Value::Decimal(decimal) if min == 0 && decimal.units < 0 => (-1, true),
            _ => (self.round_number(value), true),
        };
        // A decimal is converted to 64 bits first, which has a warning of its own.
        // An integer literal of up to 64 bits is no decimal.
        let is_integer = matches!(value, Value::Decimal(decimal) if decimal.scale == 0);
        let wide_max = if min == 0 || is_integer { u64::MAX.into() } else { i64::MAX.into() };
        let wide_range = if min == 0 { i128::MIN } else { i64::MIN.into() }..=wide_max;
        if !matches!(value, Value::Text(_) | Value::Float(_)) && !wide_range.contains(&integer) && max < i64::MAX.into()
        {
            self.adjust(ViolationKind::Overflow, OUT_OF_RANGE)?;
        }
        if !(min..=max).contains(&integer) {
            self.adjust(ViolationKind::Overflow, OUT_OF_RANGE)?;
        } else if !is_whole_text {
            self.adjust(ViolationKind::TrailingText, DATA_TRUNCATED)?;
        }
        Ok(Value::from_wide_integer(integer.clamp(min, max)))
    }

    pub(super) fn store_year(&mut self, value: &Value<'_>) -> AssignmentResult<'static> {
        let (year, is_whole_text) = match value {
            Value::Text(text) if let Some(parsed) = self.parse_integer(text) => parsed,
            Value::Text(_) => {
                return self.adjust(ViolationKind::InvalidNumber, INCORRECT_VALUE).map(|()| Value::Integer(0));
            }
            _ if let Some((date, _)) = temporal::add_current_date(value).as_calendar_parts() => {
                (date.year.into(), true)
            }
            Value::Float(float) if *float < 0.0 => (-1, true),
            Value::Float(float) => (*float as i128, true),
            _ => (self.round_number(value), true),
        };
        if !matches!(year, 0..=99 | 1901..=2155) {
            return self.adjust(ViolationKind::Overflow, OUT_OF_RANGE).map(|()| Value::Integer(0));
        }
        if !is_whole_text {
            self.adjust(ViolationKind::TrailingText, DATA_TRUNCATED)?;
        }
        Ok(Value::Integer(match year as i64 {
            0 if !matches!(value, Value::Text(text) if text.len() != 4) => 0,
            year @ 0..70 => year + 2000,
            year @ 70..100 => year + 1900,
            year => year,
        }))
    }

    pub(super) fn store_bits(&mut self, value: &Value<'_>, length: u32) -> AssignmentResult<'static> {
        let bits = match value {
            Value::Text(text) => read_big_endian(&unescape_bytes(text)),
            _ if value.as_calendar_parts().is_some() || value.as_time_of_day().is_some() => {
                read_big_endian(value.to_string().as_bytes())
            }
            Value::Float(float) => (*float as i64).cast_unsigned().into(),
            _ => match self.round_number(value) {
                negative @ ..0 => (negative as i64).cast_unsigned().into(),
                bits => bits,
            },
        };
        let max = (1 << length) - 1;
        if bits > max {
            self.adjust(
                ViolationKind::TooLong,
                if self.settings.is_strict(true, true) { DATA_TOO_LONG } else { OUT_OF_RANGE },
            )?;
        }
        Ok(Value::from_wide_integer(bits.min(max)))
    }

    pub(super) fn store_decimal(&mut self, value: &Value<'_>) -> AssignmentResult<'static> {
        let zero = || WideDecimal::new(false, "", 0);
        let mut decimal = match value {
            Value::Text(text) if let Some(plain) = self.domain.parse_plain(text) => return Ok(plain.into_owned()),
            Value::Text(text) if let Some(prefix) = NumberPrefix::parse(text.trim_start_matches(WHITESPACE)) => {
                let decimal = prefix.to_decimal();
                let is_too_small = prefix.exponent < -MAX_PARSED_DIGITS && decimal.get_sign() != 0;
                if !prefix.is_whole_text() || is_too_small || !decimal.is_below_power_of_ten(MAX_PARSED_DIGITS) {
                    if self.context.is_strict || self.has_downgraded_errors() {
                        return self.adjust(ViolationKind::InvalidNumber, INCORRECT_VALUE).map(|()| Value::Null);
                    }
                    self.is_altered = true;
                }
                if !prefix.is_whole_text() {
                    self.add_note(DATA_TRUNCATED);
                }
                decimal
            }
            Value::Text(_) => self.adjust(ViolationKind::InvalidNumber, INCORRECT_VALUE).map(|()| zero())?,
            _ => convert_to_decimal(value),
        };
        if self.domain.number_attributes.is_unsigned && decimal.get_sign() < 0 {
            self.adjust(ViolationKind::Overflow, OUT_OF_RANGE)?;
            decimal = zero();
        }
        let Some((precision, scale)) = self.domain.data_type.get_decimal_size() else {
            return Ok(Value::from_wide_number(WideNumber::Finite(decimal)));
        };
        let (mut rounded, is_rounded) = decimal.round(scale);
        if !rounded.is_below_power_of_ten(precision - scale) {
            self.adjust(ViolationKind::Overflow, OUT_OF_RANGE)?;
            rounded = WideDecimal::new(rounded.get_sign() < 0, &"9".repeat(precision as usize), -scale);
        } else if is_rounded {
            self.is_altered = true;
            self.add_note(DATA_TRUNCATED);
        }
        Ok(Value::from_wide_number(WideNumber::Finite(rounded)))
    }

    pub(super) fn store_float(&mut self, value: &Value<'_>, bytes: u8) -> AssignmentResult<'static> {
        let mut float = match value {
            Value::Text(text) if let Some(float) = text.parse::<f64>().ok().filter(|float| float.is_finite()) => float,
            Value::Text(text) => {
                let prefix = NumberPrefix::parse(text.trim_start_matches(WHITESPACE));
                let float = prefix.as_ref().map_or(0.0, NumberPrefix::to_f64);
                if float.is_infinite() {
                    self.adjust(ViolationKind::Overflow, OUT_OF_RANGE)?;
                } else if !prefix.is_some_and(|prefix| prefix.is_whole_text()) {
                    self.adjust(ViolationKind::InvalidNumber, INCORRECT_VALUE)?;
                }
                float.clamp(f64::MIN, f64::MAX)
            }
            _ => value.as_f64().unwrap_or_else(|| WideNumber::Finite(convert_to_decimal(value)).to_f64()),
        };
        let attributes = self.domain.number_attributes;
        let mut max = if bytes == 4 { f32::MAX.into() } else { f64::MAX };
        if attributes.is_unsigned && float < 0.0 {
            self.adjust(ViolationKind::Overflow, OUT_OF_RANGE)?;
            float = 0.0;
        }
        if let Some((precision, scale)) = attributes.float_size {
            let unit = 10_f64.powi(scale.into());
            max = max.min(10_f64.powi(i32::from(precision) - i32::from(scale)) - 1.0 / unit);
            let rounded = ((float - float.floor()) * unit).round_ties_even() / unit + float.floor();
            self.is_altered |= (rounded - float).abs() > float.abs() * 4.0 * f64::EPSILON;
            float = rounded;
        }
        if float.abs() > max {
            self.adjust(ViolationKind::Overflow, OUT_OF_RANGE)?;
            float = max.copysign(float);
        }
        // A FLOAT is held as the double that has its shortest spelling, so that it is displayed as it was written.
        Ok(Value::Float(if bytes == 4 { (float as f32).to_string().parse().unwrap_or(float) } else { float }))
    }
}
