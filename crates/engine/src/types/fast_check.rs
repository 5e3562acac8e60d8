//! A test of a field's bytes that proves, without converting it, that it fits its column unaltered in every dialect.

use serde::de::IgnoredAny;
use wide::u8x16;

use super::{DataType, DateFormat, Domain, ExtendedType, NumberAttributes, parse_uuid};

#[derive(Debug, Clone, Copy)]
pub enum FastTypeCheck {
    Text { max_chars: usize },
    Number { max_integer_digits: usize, max_decimals: usize },
    UnsignedNumber { max_integer_digits: usize, max_decimals: usize },
    IsoDate,
    IsoTimestamp { max_decimals: usize },
    Uuid,
    Json,
}

impl FastTypeCheck {
    /// `None` if every field of this `domain` needs a full conversion.
    pub fn from_domain(domain: &Domain) -> Option<Self> {
        Some(match domain.data_type {
            DataType::Char { .. } | DataType::Varchar { .. } | DataType::Opaque(_) => {
                Self::Text { max_chars: domain.data_type.max_chars().unwrap_or(u32::MAX) as usize }
            }
            DataType::Extended(ExtendedType::Uuid) => Self::Uuid,
            DataType::Extended(ExtendedType::Json | ExtendedType::Jsonb) => Self::Json,
            _ if domain.implied_decimals > 0 => return None,
            DataType::Integer { bytes } if domain.number_attributes.is_unsigned => {
                // The limit of 18 digits keeps a key within 63 bits.
                let max_integer_digits = (1_u128 << (8 * bytes)).ilog10().min(18) as usize;
                Self::UnsignedNumber { max_integer_digits, max_decimals: 0 }
            }
            DataType::Decimal { precision, scale } if domain.number_attributes.is_unsigned => {
                Self::UnsignedNumber { max_integer_digits: (precision - scale).into(), max_decimals: scale.into() }
            }
            DataType::Integer { bytes } => {
                Self::Number { max_integer_digits: (1_u64 << (8 * bytes - 1)).ilog10() as usize, max_decimals: 0 }
            }
            DataType::Decimal { precision, scale } => {
                Self::Number { max_integer_digits: precision.saturating_sub(scale).into(), max_decimals: scale.into() }
            }
            DataType::Date if domain.date_format.as_ref().is_none_or(DateFormat::accepts_iso_date) => Self::IsoDate,
            DataType::Timestamp { with_zone: false, decimals } if domain.date_format.is_none() => {
                Self::IsoTimestamp { max_decimals: decimals.min(6).into() }
            }
            // Rounding to the nearest float alters no value, and these are far from its limits.
            DataType::Float { .. }
                if domain.number_attributes == NumberAttributes::default() && domain.number_format.is_none() =>
            {
                Self::Number { max_integer_digits: 9, max_decimals: 9 }
            }
            _ => return None,
        })
    }

    /// `true` if the field, which must be printable ASCII, certainly fits. `false` means only that it needs a conversion.
    ///
    /// The field is the first `length` bytes of `padded`, which must have at least 16 more.
    #[inline(always)]
    pub fn accepts(self, length: usize, padded: &[u8]) -> bool {
        let field = &padded[..length];
        match self {
            Self::Text { max_chars } => length <= max_chars,
            Self::Number { max_integer_digits, max_decimals } => {
                Self::has_digits(max_integer_digits, max_decimals, length, padded)
            }
            Self::UnsignedNumber { max_integer_digits, max_decimals } => {
                padded[0] != b'-' && Self::has_digits(max_integer_digits, max_decimals, length, padded)
            }
            Self::IsoDate => Self::read_date(length, padded).is_some(),
            Self::IsoTimestamp { max_decimals } => Self::read_timestamp(length, padded, max_decimals).is_some(),
            Self::Uuid => is_uuid(field),
            Self::Json => is_plain_json(field),
        }
    }

    #[inline(always)]
    fn has_digits(max_integer_digits: usize, max_decimals: usize, length: usize, padded: &[u8]) -> bool {
        let Some((integer_digit_count, decimal_count)) = Self::count_digits(length, padded) else { return false };
        (1..=max_integer_digits).contains(&integer_digit_count) && decimal_count <= max_decimals
    }

    /// Returns the year, month and day of a field that is certainly a valid `YYYY-MM-DD`.
    #[inline(always)]
    pub(crate) fn read_date(length: usize, padded: &[u8]) -> Option<(i16, u8, u8)> {
        read_date_prefix(10, padded).filter(|_| length == 10).map(|(date, _)| date)
    }

    /// Returns the date and the microsecond of the day of a field that is certainly a valid `YYYY-MM-DD HH:MM:SS`, with up
    /// to `max_decimals` decimals, which must be at most 6.
    #[inline(always)]
    pub(crate) fn read_timestamp(length: usize, padded: &[u8], max_decimals: usize) -> Option<((i16, u8, u8), i64)> {
        let &[b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9', ref fraction @ ..] = padded.get(16..length)? else {
            return None;
        };
        let microseconds = match fraction {
            [] => 0,
            [b'.', digits @ ..] if (1..=max_decimals).contains(&digits.len()) => {
                let add_digit = |sum: i64, (digit, unit): (&u8, &i64)| {
                    digit.is_ascii_digit().then(|| sum + i64::from(digit - b'0') * unit)
                };
                digits.iter().zip(&[100_000, 10_000, 1_000, 100, 10, 1]).try_fold(0, add_digit)?
            }
            _ => return None,
        };
        let (date, [hour @ ..24, minute]) = read_date_prefix(16, padded)? else { return None };
        let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from((tens - b'0') * 10 + (ones - b'0'));
        Some((date, seconds * 1_000_000 + microseconds))
    }

    /// Returns the numbers of digits before and after the point, if the field is a plain number of up to 16 bytes.
    ///
    /// It has no loop, since the varying lengths of numbers would make the end of one unpredictable.
    #[inline(always)]
    pub(crate) fn count_digits(length: usize, padded: &[u8]) -> Option<(usize, usize)> {
        let bytes = padded.first_chunk::<16>().filter(|_| length <= 16)?;
        let values = u8x16::from_array(*bytes) - u8x16::splat(b'0');
        let sign_length = usize::from(bytes[0] == b'-');
        let non_digits =
            !values.min(u8x16::splat(9)).simd_eq(values).to_bitmask() & ((1 << length) - 1) & !(sign_length as u32);
        if non_digits == 0 {
            return Some((length.saturating_sub(sign_length), 0));
        }
        let point_index = non_digits.trailing_zeros() as usize;
        let is_decimal = non_digits.is_power_of_two() && bytes[point_index] == b'.' && point_index + 1 < length;
        is_decimal.then(|| (point_index - sign_length, length - point_index - 1))
    }
}

/// Returns the year, month and day in `padded`, and its hour and minute, if its first `length` bytes have the form of
/// `YYYY-MM-DD HH:MM` and the date exists in every year.
#[inline(always)]
fn read_date_prefix(length: usize, padded: &[u8]) -> Option<((i16, u8, u8), [u8; 2])> {
    const DAY_COUNTS: [u8; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let min_bytes = u8x16::from_array(*b"0000-00-00 00:00");
    let max_digits = u8x16::from_array(*b"9999-19-39 29:59") - min_bytes;
    let digits = u8x16::from_array(*padded.first_chunk()?) - min_bytes;
    let has_form = digits.min(max_digits).simd_eq(digits).to_bitmask().trailing_ones() as usize >= length;
    let digits = digits.to_array();
    let read_pair = |index: usize| digits[index].wrapping_mul(10).wrapping_add(digits[index + 1]);
    let year = i16::from(read_pair(0)) * 100 + i16::from(read_pair(2));
    let month = read_pair(5);
    let day = read_pair(8);
    let exists = year > 0 && day.wrapping_sub(1) < *DAY_COUNTS.get(usize::from(month))?;
    (has_form && exists).then_some(((year, month, day), [read_pair(11), read_pair(14)]))
}

#[inline(never)]
fn is_uuid(field: &[u8]) -> bool {
    parse_uuid(field).is_some()
}

/// Whether `field` is JSON without a Unicode escape or a huge number, which JSONB may reject.
#[inline(never)]
fn is_plain_json(field: &[u8]) -> bool {
    const MAX_LENGTH: usize = 8_192;
    let is_long_exponent = |index: usize| {
        let exponent = field[index + 1..].trim_prefix(b"+").trim_prefix(b"-");
        exponent.first_chunk::<4>().is_some_and(|digits| digits.iter().all(u8::is_ascii_digit))
    };
    field.len() <= MAX_LENGTH
        && !memchr::memchr_iter(b'\\', field).any(|index| field.get(index + 1) == Some(&b'u'))
        && !memchr::memchr2_iter(b'e', b'E', field).any(is_long_exponent)
        && serde_json::from_slice::<IgnoredAny>(field).is_ok()
}
