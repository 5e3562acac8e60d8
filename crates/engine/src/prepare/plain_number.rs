//! Parses plain numbers eight digits at a time, since the end of a loop over a field's digits is unpredictable.
//!
//! A field is given as its length, and as the bytes from its start to at least 16 after its end.

use crate::types::FastTypeCheck;

const ONES: u64 = u64::from_ne_bytes([1; 8]);
const MAX_DIGITS: usize = i64::MAX.ilog10() as usize;
const POWERS_OF_TEN: [i64; MAX_DIGITS + 1] = {
    let mut powers = [1; MAX_DIGITS + 1];
    let mut exponent = 1;
    while exponent <= MAX_DIGITS {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

/// Parses the first `length` bytes of `word`, from 1 to 8, if all are digits.
#[inline(always)]
fn parse_word(word: u64, length: usize) -> Option<i64> {
    // The shift pads the digits with leading zeros.
    let digits = (word ^ (ONES * u64::from(b'0'))) << (8 * (8 - length));
    if (digits | digits.wrapping_add(ONES * (0x80 - 10))) & (ONES * 0x80) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let quads = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some(i64::from(quads as u32) * 10_000 + (quads >> 32) as i64)
}

/// Parses a field of up to `max_digits` digits, which must be at most 18.
#[inline(always)]
pub(super) fn parse_digits((length, padded): (usize, &[u8]), max_digits: usize) -> Option<i64> {
    if !(1..=max_digits).contains(&length) {
        return None;
    }
    let mut end = length.min(8);
    let mut number = parse_word(u64::from_le_bytes(*padded.first_chunk()?), end)?;
    while let count @ 1.. = (length - end).min(8) {
        number = number * POWERS_OF_TEN[count] + parse_word(u64::from_le_bytes(*padded[end..].first_chunk()?), count)?;
        end += count;
    }
    Some(number)
}

/// Returns a plain number in units of its `max_decimals`th decimal, if it certainly fits its column.
#[inline(always)]
pub(super) fn parse_units(
    (length, padded): (usize, &[u8]),
    max_integer_digits: usize,
    max_decimals: usize,
) -> Option<i64> {
    let (integer_digit_count, decimal_count) = FastTypeCheck::count_digits(length, padded)?;
    let missing_decimals = max_decimals.checked_sub(decimal_count)?;
    // The product below is then within 63 bits.
    let max_integer_digits = max_integer_digits.min(MAX_DIGITS.checked_sub(max_decimals)?);
    if !(1..=max_integer_digits).contains(&integer_digit_count) {
        return None;
    }
    let is_negative = padded[0] == b'-';
    let digits = &padded[usize::from(is_negative)..];
    let digit_count = integer_digit_count + decimal_count;
    let units = if digit_count < 8 {
        let word = u64::from_le_bytes(*digits.first_chunk()?);
        let integer_mask = (1 << (8 * integer_digit_count)) - 1;
        parse_word(word & integer_mask | word >> 8 & !integer_mask, digit_count)?
    } else {
        let fraction = parse_digits((decimal_count, &digits[integer_digit_count + 1..]), MAX_DIGITS).unwrap_or(0);
        parse_digits((integer_digit_count, digits), MAX_DIGITS)? * POWERS_OF_TEN[decimal_count] + fraction
    } * POWERS_OF_TEN[missing_decimals];
    Some(if is_negative { -units } else { units })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn digits_are_parsed_as_the_standard_library_does(field in "[0-9]{0,19}[/:x]?[0-9]?", padding in "[0-9.,]{16}") {
            let expected = field.parse().ok().filter(|_| field.len() <= 18);
            prop_assert_eq!(parse_digits((field.len(), (field + &padding).as_bytes()), 18), expected);
        }

        #[test]
        fn units_count_the_last_decimal(integer in "-?[0-9]{1,10}", fraction in "[0-9]{0,4}", padding in "[0-9.,]{16}") {
            let field = if fraction.is_empty() { integer.clone() } else { format!("{integer}.{fraction}") };
            let fits = integer.trim_start_matches('-').len() <= 9 && fraction.len() <= 3;
            let expected = format!("{integer}{fraction:0<3}").parse().ok().filter(|_| fits);
            prop_assert_eq!(parse_units((field.len(), (field + &padding).as_bytes()), 9, 3), expected);
        }
    }
}
