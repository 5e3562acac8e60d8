//! Exact decimal arithmetic with up to 38 digits.
//!
//! A [`Decimal`] is an integer with a scale, and is what a column stores. A [`Numeral`] is a parsed number of any
//! magnitude. Text is parsed to a `Numeral` and rounded once, to the column's scale, so no digit is rounded twice.

use std::cmp::Ordering;
use std::fmt;

/// `units` × 10^−`scale`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Decimal {
    pub units: i128,
    pub scale: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    TowardZero,
    HalfEven,
    HalfAwayFromZero,
}

const POWERS_OF_TEN: [u128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

impl Decimal {
    pub(crate) const MAX_DIGITS: u8 = 38;

    pub(crate) fn from_integer(units: impl Into<i128>) -> Self {
        Self { units: units.into(), scale: 0 }
    }

    /// The largest value of a DECIMAL(precision, scale).
    pub(crate) fn max_value(precision: u8, scale: u8) -> Self {
        Self { units: POWERS_OF_TEN[usize::from(precision)] as i128 - 1, scale }
    }

    /// Parses the form `-123.45` with at most 18 characters after the sign, on which all dialects agree.
    #[inline(always)]
    pub fn parse_plain(text: &str) -> Option<Self> {
        let (is_negative, digits) = match text.as_bytes() {
            [b'-', digits @ ..] => (true, digits),
            digits => (false, digits),
        };
        if digits.len() > 18 || !digits.first()?.is_ascii_digit() {
            return None;
        }
        let mut units = 0_i64;
        let mut point_index = None;
        for (index, &byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' => units = units * 10 + i64::from(byte - b'0'),
                b'.' if point_index.is_none() => point_index = Some(index),
                _ => return None,
            }
        }
        let scale = point_index.map_or(0, |index| digits.len() - index - 1) as u8;
        Some(Self { units: if is_negative { -units } else { units }.into(), scale })
    }

    #[inline]
    pub fn fits_precision(self, precision: u8) -> bool {
        self.units.unsigned_abs() < POWERS_OF_TEN[usize::from(precision)]
    }

    /// The value at another scale, and whether digits were lost. `None` on overflow.
    #[inline]
    pub(crate) fn rescale(self, scale: u8, rounding: Rounding) -> Option<(Self, bool)> {
        if scale == self.scale { Some((self, false)) } else { Numeral::from(self).round_to_scale(scale, rounding) }
    }

    /// The same value without trailing zeros, so that equal numbers have equal fields.
    pub fn normalize(mut self) -> Self {
        while self.scale > 0 && self.units % 10 == 0 {
            self = Self { units: self.units / 10, scale: self.scale - 1 };
        }
        self
    }

    pub fn to_f64(self) -> f64 {
        self.to_string().parse().unwrap_or_default()
    }

    pub fn compare(self, other: Self) -> Ordering {
        match self.align_scales(other) {
            Some((left, right, _)) => left.cmp(&right),
            // Only the operand with the smaller scale can overflow, and it then has the larger magnitude.
            None if self.scale < other.scale => self.units.cmp(&0),
            None => 0.cmp(&other.units),
        }
    }

    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        let (left, right, scale) = self.align_scales(other)?;
        Self { units: left.checked_add(right)?, scale }.check_range()
    }

    pub(crate) fn negate(self) -> Self {
        Self { units: -self.units, ..self }
    }

    pub(crate) fn multiply(self, other: Self) -> Option<Self> {
        Self { units: self.units.checked_mul(other.units)?, scale: self.scale + other.scale }.check_range()
    }

    /// The quotient with `scale` decimals, or `None` on overflow. `other` must not be zero.
    pub(crate) fn divide(self, other: Self, scale: u8, rounding: Rounding) -> Option<Self> {
        let dividend = self.units.unsigned_abs();
        let divisor = other.units.unsigned_abs();
        let mut digits = dividend / divisor;
        let mut remainder = dividend % divisor;
        let mut exponent = i32::from(other.scale) - i32::from(self.scale);
        // Long division. One digit beyond `scale` and the remainder determine the rounding.
        while exponent >= -i32::from(scale) && remainder != 0 {
            let scaled_remainder = remainder.checked_mul(10)?;
            digits = digits.checked_mul(10)?.checked_add(scaled_remainder / divisor)?;
            remainder = scaled_remainder % divisor;
            exponent -= 1;
        }
        let quotient = Numeral {
            negative: (self.units < 0) != (other.units < 0),
            digits,
            exponent,
            has_dropped_digits: remainder != 0,
        };
        Some(quotient.round_to_scale(scale, rounding)?.0)
    }

    pub(crate) fn remainder(self, other: Self) -> Option<Self> {
        let (left, right, scale) = self.align_scales(other)?;
        Some(Self { units: left.checked_rem(right)?, scale })
    }

    fn align_scales(self, other: Self) -> Option<(i128, i128, u8)> {
        let scale = self.scale.max(other.scale);
        let rescale_units = |value: Self| Some(value.rescale(scale, Rounding::TowardZero)?.0.units);
        Some((rescale_units(self)?, rescale_units(other)?, scale))
    }

    fn check_range(self) -> Option<Self> {
        (self.scale <= Self::MAX_DIGITS && self.fits_precision(Self::MAX_DIGITS)).then_some(self)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.units < 0 { "-" } else { "" };
        let magnitude = self.units.unsigned_abs();
        let width = usize::from(self.scale);
        match POWERS_OF_TEN[width] {
            1 => write!(f, "{sign}{magnitude}"),
            divisor => write!(f, "{sign}{}.{:0width$}", magnitude / divisor, magnitude % divisor),
        }
    }
}

/// A number as it was written, of any size: `digits` × 10^`exponent`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Numeral {
    pub negative: bool,
    pub digits: u128,
    pub exponent: i32,
    /// Whether a nonzero digit was dropped because `digits` was full. It breaks ties in rounding.
    pub has_dropped_digits: bool,
}

impl Numeral {
    /// Parses the form `1.5e-3`, with an optional sign.
    pub fn parse(text: &str) -> Option<Self> {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.trim_prefix(['+', '-']);
        let (integer_part, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = || integer_part.bytes().chain(fraction.bytes());
        if digits().next().is_none() || !digits().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let mut numeral = Self { negative: mantissa.starts_with('-'), ..Self::default() };
        for digit in digits().map(|byte| u128::from(byte - b'0')) {
            match numeral.digits.checked_mul(10).and_then(|digits| digits.checked_add(digit)) {
                Some(digits) if !numeral.has_dropped_digits => numeral.digits = digits,
                _ => {
                    numeral.exponent += 1;
                    numeral.has_dropped_digits |= digit > 0;
                }
            }
        }
        let exponent = exponent.parse::<i32>().ok()?;
        numeral.exponent = (numeral.exponent - fraction.len() as i32).saturating_add(exponent);
        Some(numeral)
    }

    /// The value with `scale` decimals, and whether digits were lost. `None` if it exceeds 38 digits.
    pub fn round_to_scale(self, scale: u8, rounding: Rounding) -> Option<(Decimal, bool)> {
        let shift = self.exponent.saturating_add(i32::from(scale));
        let power = POWERS_OF_TEN.get(shift.unsigned_abs() as usize).copied();
        let (magnitude, is_rounded) = match power {
            _ if self.digits == 0 => (0, self.has_dropped_digits),
            Some(power) if shift >= 0 => (self.digits.checked_mul(power)?, self.has_dropped_digits),
            None if shift >= 0 => return None,
            None => (0, true),
            Some(power) => {
                let quotient = self.digits / power;
                let remainder = self.digits % power;
                let ordering_to_half = remainder.cmp(&(power / 2)).then(self.has_dropped_digits.cmp(&false));
                let rounds_up = match (rounding, ordering_to_half) {
                    (Rounding::TowardZero, _) | (_, Ordering::Less) => false,
                    (Rounding::HalfEven, Ordering::Equal) => quotient % 2 == 1,
                    _ => true,
                };
                (quotient + u128::from(rounds_up), remainder > 0 || self.has_dropped_digits)
            }
        };
        let units = i128::try_from(magnitude).ok()?;
        Some((Decimal { units: if self.negative { -units } else { units }, scale }.check_range()?, is_rounded))
    }

    /// Keeps as many of the written decimals as fit in 38 digits.
    pub fn round_to_written_scale(self, rounding: Rounding) -> Option<(Decimal, bool)> {
        let written_scale = self.exponent.saturating_neg().clamp(0, Decimal::MAX_DIGITS.into()) as u8;
        (0..=written_scale).rev().find_map(|scale| self.round_to_scale(scale, rounding))
    }

    pub fn to_f64(self) -> f64 {
        format!("{}{}e{}", if self.negative { "-" } else { "" }, self.digits, self.exponent).parse().unwrap_or_default()
    }
}

impl From<Decimal> for Numeral {
    fn from(Decimal { units, scale }: Decimal) -> Self {
        Self {
            negative: units < 0,
            digits: units.unsigned_abs(),
            exponent: -i32::from(scale),
            has_dropped_digits: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round(text: &str, rounding: Rounding) -> String {
        Numeral::parse(text).unwrap().round_to_scale(0, rounding).unwrap().0.to_string()
    }

    #[test]
    fn rounding_modes_differ_at_a_tie() {
        assert_eq!(round("-2.5", Rounding::HalfEven), "-2");
        assert_eq!(round("-3.5", Rounding::HalfEven), "-4");
        assert_eq!(round("-2.5", Rounding::HalfAwayFromZero), "-3");
        assert_eq!(round("-2.9", Rounding::TowardZero), "-2");
    }

    #[test]
    fn dropped_digit_breaks_a_tie() {
        let slightly_above_tie = format!("2.5{}1", "0".repeat(50));
        assert_eq!(round(&slightly_above_tie, Rounding::HalfEven), "3");
    }

    #[test]
    fn comparison_is_correct_when_aligning_the_scales_overflows() {
        let large = Decimal::max_value(38, 0);
        let small = Decimal { units: 1, scale: 10 };
        assert_eq!(large.compare(small), Ordering::Greater);
        assert_eq!(small.compare(large.negate()), Ordering::Greater);
    }
}
