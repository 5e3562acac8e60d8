//! Exact numbers beyond [`Decimal`]: more than 38 digits, the infinities and NaN.
//!
//! Digits are kept as text with an exponent, so parsing, rounding and comparison take linear time, and `1e100000` is
//! small. Only arithmetic converts them to big integers.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigInt;

use super::{Decimal, Numeral};

/// The variants are in ascending order. NaN equals itself.
#[derive(Debug, Clone, PartialEq)]
pub enum WideNumber {
    NegativeInfinity,
    Finite(WideDecimal),
    Infinity,
    NotANumber,
}

/// `digits` × 10^`exponent`, displayed with `scale` decimals.
#[derive(Debug, Clone, PartialEq)]
pub struct WideDecimal {
    is_negative: bool,
    /// Without leading or trailing zeros, and so empty for zero.
    digits: String,
    exponent: i64,
    /// At least `-exponent`, and never negative.
    scale: i64,
}

impl WideDecimal {
    /// The limits of a NUMERIC without a precision.
    const MAX_INTEGER_DIGITS: i64 = 131_072;
    pub(crate) const MAX_SCALE: i64 = 16_383;
    /// An inexact result has at least this many significant digits, but no more decimals than the second constant.
    const MIN_SIGNIFICANT_DIGITS: i64 = 16;
    const MAX_INEXACT_SCALE: i64 = 1_000;

    /// The number `digits` × 10^`exponent`, with as many decimals as that spelling has. `digits` are ASCII digits.
    pub fn new(is_negative: bool, digits: &str, exponent: i64) -> Self {
        let without_leading = digits.trim_start_matches('0');
        let significant = without_leading.trim_end_matches('0');
        let trailing_zero_count = (without_leading.len() - significant.len()) as i64;
        Self {
            is_negative: is_negative && !significant.is_empty(),
            digits: significant.into(),
            exponent: if significant.is_empty() { 0 } else { exponent + trailing_zero_count },
            scale: (-exponent).max(0),
        }
    }

    /// Parses an unsigned integer in base `radix`. `None` if `digits` has another character.
    pub(crate) fn from_radix(is_negative: bool, digits: &str, radix: u32) -> Option<Self> {
        let magnitude = BigInt::parse_bytes(digits.as_bytes(), radix)?;
        Some(Self::from_units(&if is_negative { -magnitude } else { magnitude }, 0))
    }

    /// The position of the first digit: 3 for 123.4, 0 for 0.5 and -1 for 0.05.
    fn get_magnitude(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }

    pub(crate) fn get_scale(&self) -> i64 {
        self.scale
    }

    pub(crate) fn count_significant_digits(&self) -> usize {
        self.digits.len()
    }

    /// Whether the absolute value is less than 10^`power`.
    pub(crate) fn is_below_power_of_ten(&self, power: i64) -> bool {
        self.digits.is_empty() || self.get_magnitude() <= power
    }

    pub(crate) fn is_storable(&self) -> bool {
        self.is_below_power_of_ten(Self::MAX_INTEGER_DIGITS) && self.scale <= Self::MAX_SCALE
    }

    /// Rounds half away from zero to `scale` decimals, which may be negative. Also returns whether digits were lost.
    pub fn round(&self, scale: i64) -> (Self, bool) {
        let is_rounded = !self.digits.is_empty() && self.exponent < -scale;
        let mut rounded = match usize::try_from(self.get_magnitude() + scale) {
            _ if !is_rounded => self.clone(),
            Err(_) => Self::new(false, "", 0),
            Ok(kept_count) if self.digits.as_bytes()[kept_count] < b'5' => {
                Self::new(self.is_negative, &self.digits[..kept_count], -scale)
            }
            Ok(kept_count) => {
                let mut digits = self.digits[..kept_count].trim_end_matches('9').to_owned();
                let carry_count = (kept_count - digits.len()) as i64;
                let incremented = digits.pop().map_or('1', |last| char::from(last as u8 + 1));
                digits.push(incremented);
                Self::new(self.is_negative, &digits, carry_count - scale)
            }
        };
        rounded.scale = scale.max(0);
        (rounded, is_rounded)
    }

    /// The same number with the same scale. `None` if that needs more than 38 digits.
    pub(crate) fn to_decimal(&self) -> Option<Decimal> {
        self.to_decimal_with_scale(self.scale)
    }

    /// The same number without trailing zeros. `None` if that needs more than 38 digits.
    pub(crate) fn to_normalized_decimal(&self) -> Option<Decimal> {
        self.to_decimal_with_scale((-self.exponent).max(0))
    }

    fn to_decimal_with_scale(&self, scale: i64) -> Option<Decimal> {
        let max_digits = i64::from(Decimal::MAX_DIGITS);
        if scale > max_digits || !self.is_below_power_of_ten(max_digits - scale) {
            return None;
        }
        let units = self.digits.parse::<i128>().unwrap_or(0) * 10_i128.pow((self.exponent + scale) as u32);
        Some(Decimal { units: if self.is_negative { -units } else { units }, scale: scale as u8 })
    }

    /// Keeps the leading digits that a `Numeral` can hold, and as many of the written decimals.
    pub(crate) fn to_numeral(&self) -> Numeral {
        let padding = "0".repeat((self.exponent + self.scale).min(Decimal::MAX_DIGITS.into()) as usize);
        let text = format!("0{}{padding}e{}", self.digits, self.exponent - padding.len() as i64);
        Numeral { negative: self.is_negative, ..Numeral::parse(&text).unwrap_or_default() }
    }

    /// This number × 10^`scale`, where `scale` is at least its own.
    fn to_units(&self, scale: i64) -> BigInt {
        let digits = BigInt::parse_bytes(self.digits.as_bytes(), 10).unwrap_or_default();
        let magnitude = digits * BigInt::from(10).pow((self.exponent + scale) as u32);
        if self.is_negative { -magnitude } else { magnitude }
    }

    fn from_units(units: &BigInt, scale: i64) -> Self {
        let text = units.to_string();
        Self::new(text.starts_with('-'), text.trim_prefix('-'), -scale)
    }

    /// Applies `operation`, such as addition, to the two numbers at their larger scale.
    pub(crate) fn combine(&self, other: &Self, operation: fn(BigInt, BigInt) -> BigInt) -> Self {
        let scale = self.scale.max(other.scale);
        Self::from_units(&operation(self.to_units(scale), other.to_units(scale)), scale)
    }

    pub(crate) fn multiply(&self, other: &Self) -> Self {
        let scale = self.scale + other.scale;
        let product = Self::from_units(&(self.to_units(self.scale) * other.to_units(other.scale)), scale);
        product.round(scale.min(Self::MAX_SCALE)).0
    }

    pub(crate) fn get_sign(&self) -> i8 {
        if self.is_negative { -1 } else { (!self.digits.is_empty()).into() }
    }

    /// Drops the digits after `scale` decimals, which may be negative.
    pub(crate) fn truncate(&self, scale: i64) -> Self {
        let kept_count = (self.get_magnitude() + scale).clamp(0, self.digits.len() as i64);
        let truncated =
            Self::new(self.is_negative, &self.digits[..kept_count as usize], self.get_magnitude() - kept_count);
        Self { scale: scale.max(0), ..truncated }
    }

    /// The position and the value of the first group of four digits, counted from the point. PostgreSQL estimates sizes by them.
    fn get_leading_group(&self) -> (i64, u32) {
        if self.digits.is_empty() {
            return (0, 0);
        }
        let first_position = self.get_magnitude() - 1;
        let digits = self.digits.bytes().chain([b'0'; 3]).take(first_position.rem_euclid(4) as usize + 1);
        (first_position.div_euclid(4), digits.fold(0, |group, digit| group * 10 + u32::from(digit - b'0')))
    }

    /// The decimals of an inexact result that has about `integer_digit_count` digits before the point.
    fn select_inexact_scale(&self, integer_digit_count: i64) -> i64 {
        (Self::MIN_SIGNIFICANT_DIGITS - integer_digit_count).max(self.scale).min(Self::MAX_INEXACT_SCALE)
    }

    pub(crate) fn select_quotient_scale(&self, divisor: &Self) -> i64 {
        let (position, group) = self.get_leading_group();
        let (divisor_position, divisor_group) = divisor.get_leading_group();
        self.select_inexact_scale(4 * (position - divisor_position - i64::from(group <= divisor_group)))
            .max(divisor.scale)
    }

    /// This number must not be negative.
    pub(crate) fn compute_square_root(&self) -> Self {
        let scale = self.select_inexact_scale(2 * self.get_leading_group().0 + 1);
        // At least one more digit than `scale` decides the rounding.
        let exact_scale = scale.max(self.scale) + 1;
        Self::from_units(&self.to_units(2 * exact_scale).sqrt(), exact_scale).round(scale).0
    }

    /// `None` if the power has too many digits. This number must not be zero if `exponent` is negative.
    pub(crate) fn raise(&self, exponent: i64) -> Option<Self> {
        let factor_count = exponent.abs();
        ((self.get_magnitude().abs() + self.scale) * factor_count <= Self::MAX_INTEGER_DIGITS).then_some(())?;
        let power = Self::from_units(&self.to_units(self.scale).pow(factor_count as u32), self.scale * factor_count);
        let logarithm =
            if self.digits.is_empty() { 0.0 } else { self.to_numeral().to_f64().abs().log10() * exponent as f64 };
        let scale = self.select_inexact_scale((logarithm as i32).into());
        let one = Self::from(Decimal::from_integer(1));
        Some(if exponent < 0 { one.divide(&power, scale + Self::MIN_SIGNIFICANT_DIGITS) } else { power }.round(scale).0)
    }

    /// The quotient with at least `min_scale` decimals. `other` must not be zero.
    pub(crate) fn divide(&self, other: &Self, min_scale: i64) -> Self {
        let scale = min_scale.max(self.scale).max(other.scale);
        // One more digit than `scale` decides the rounding.
        let quotient = self.to_units(scale + 1 + other.scale) / other.to_units(other.scale);
        Self::from_units(&quotient, scale + 1).round(scale).0
    }
}

impl From<Decimal> for WideDecimal {
    fn from(Decimal { units, scale }: Decimal) -> Self {
        Self::new(units < 0, &units.unsigned_abs().to_string(), -i64::from(scale))
    }
}

impl fmt::Display for WideDecimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = self.scale as usize;
        let leading_zeros = "0".repeat((1 - self.get_magnitude()).max(0) as usize);
        let trailing_zeros = "0".repeat((self.exponent + self.scale) as usize);
        let digits = [&leading_zeros, self.digits.as_str(), &trailing_zeros].concat();
        let (integer_part, fraction) = digits.split_at(digits.len() - scale);
        let sign = if self.is_negative { "-" } else { "" };
        write!(formatter, "{sign}{integer_part}{}{fraction}", if scale == 0 { "" } else { "." })
    }
}

impl WideNumber {
    pub(crate) fn from_f64(float: f64) -> Self {
        match float {
            f64::INFINITY => Self::Infinity,
            f64::NEG_INFINITY => Self::NegativeInfinity,
            _ => Numeral::parse(&format!("{float:e}")).map_or(Self::NotANumber, |numeral| {
                Self::Finite(WideDecimal::new(numeral.negative, &numeral.digits.to_string(), numeral.exponent.into()))
            }),
        }
    }

    pub fn to_f64(&self) -> f64 {
        match self {
            Self::NegativeInfinity => f64::NEG_INFINITY,
            Self::Finite(decimal) => decimal.to_numeral().to_f64(),
            Self::Infinity => f64::INFINITY,
            Self::NotANumber => f64::NAN,
        }
    }

    /// Appends bytes that sort as the numbers do, and that are no prefix of another number's.
    pub(crate) fn write_sort_key(&self, key: &mut Vec<u8>) {
        match self {
            Self::NegativeInfinity => key.push(0),
            Self::Finite(decimal) if decimal.digits.is_empty() => key.push(2),
            Self::Finite(decimal) => {
                let (class, inversion) = if decimal.is_negative { (1, 0xFF) } else { (3, 0) };
                let magnitude = (decimal.get_magnitude() as i32).wrapping_sub(i32::MIN).to_be_bytes();
                key.push(class);
                key.extend(magnitude.into_iter().chain(decimal.digits.bytes()).chain([0]).map(|byte| byte ^ inversion));
            }
            Self::Infinity => key.push(4),
            Self::NotANumber => key.push(5),
        }
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let [left, right] = [self, other].map(|number| {
            let mut key = Vec::new();
            number.write_sort_key(&mut key);
            key
        });
        left.cmp(&right)
    }
}

impl fmt::Display for WideNumber {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NegativeInfinity => formatter.write_str("-Infinity"),
            Self::Finite(decimal) => decimal.fmt(formatter),
            Self::Infinity => formatter.write_str("Infinity"),
            Self::NotANumber => formatter.write_str("NaN"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_through_nines() {
        let round = |digits, exponent, scale| WideDecimal::new(true, digits, exponent).round(scale).0.to_string();
        assert_eq!(round("9995", -3, 2), "-10.00");
        assert_eq!(round("5", -3, 2), "-0.01");
        assert_eq!(round("4", -3, 2), "0.00");
        assert_eq!(round("150", 0, -2), "-200");
    }

    #[test]
    fn numbers_compare_by_sign_then_magnitude_then_digits() {
        let numbers = [(true, "2", 50), (true, "15", -1), (true, "1", 0), (false, "0", 0), (false, "1", -60)]
            .map(|(is_negative, digits, exponent)| WideNumber::Finite(WideDecimal::new(is_negative, digits, exponent)));
        assert!(numbers.array_windows().all(|[lower, higher]| lower.compare(higher).is_lt()));
    }
}
