//! A SQL value: its comparison, its text form and its key encoding.
//!
//! Unique indexes and foreign keys compare encoded keys and never values. Two values of one column therefore have the
//! same encoding exactly when they are equal under the column's collation.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::civil::{Date, DateTime, Time};

use super::decimal::{Decimal, Numeral, Rounding};
use super::{Collation, ExtendedValue};

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Value<'a> {
    #[default]
    Null,
    Integer(i64),
    Decimal(Decimal),
    Float(f64),
    /// A CHAR value is stored without its padding.
    Text(Cow<'a, str>),
    Date(Date),
    Time(Time),
    Timestamp(DateTime),
    Boolean(bool),
    Uuid(u128),
    Extended(Arc<ExtendedValue>),
}

impl<'a> Value<'a> {
    pub(crate) fn from_text(text: impl Into<Cow<'a, str>>) -> Self {
        Self::Text(text.into())
    }

    /// An integer, or a decimal without a fraction if it exceeds 64 bits.
    pub(crate) fn from_wide_integer(integer: i128) -> Self {
        integer.try_into().map_or(Self::Decimal(Decimal::from_integer(integer)), Self::Integer)
    }

    /// Parses a numeric SQL literal. `None` if `literal` is not a number or exceeds 38 digits.
    pub(crate) fn parse_number(literal: &str) -> Option<Self> {
        let (decimal, _) = Numeral::parse(literal)?.round_to_written_scale(Rounding::HalfEven)?;
        Some(match i64::try_from(decimal.units) {
            Ok(integer) if !literal.contains(['.', 'e', 'E']) => Self::Integer(integer),
            _ => Self::Decimal(decimal),
        })
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn to_borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(value) => Value::Integer(value),
            Self::Decimal(value) => Value::Decimal(value),
            Self::Float(value) => Value::Float(value),
            Self::Text(value) => Value::Text(value.into_owned().into()),
            Self::Date(value) => Value::Date(value),
            Self::Time(value) => Value::Time(value),
            Self::Timestamp(value) => Value::Timestamp(value),
            Self::Boolean(value) => Value::Boolean(value),
            Self::Uuid(value) => Value::Uuid(value),
            Self::Extended(value) => Value::Extended(value),
        }
    }

    pub(crate) fn into_text(self) -> Cow<'a, str> {
        match self {
            Self::Text(text) => text,
            other => other.to_string().into(),
        }
    }

    /// The approximate memory use of `row`, in bytes.
    pub(crate) fn estimate_row_size(row: &[Self]) -> usize {
        let estimate_heap_size = |value: &Self| match value {
            Self::Text(text) => text.len(),
            Self::Extended(extended) => extended.estimate_size(),
            _ => 0,
        };
        size_of::<Self>() + size_of_val(row) + row.iter().map(estimate_heap_size).sum::<usize>()
    }

    #[inline]
    pub(crate) fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(integer) => Some(*integer),
            Self::Decimal(decimal) => {
                Some(decimal.normalize()).filter(|normalized| normalized.scale == 0)?.units.try_into().ok()
            }
            Self::Extended(extended) => extended.to_plain_integer(),
            _ => None,
        }
    }

    pub(crate) fn as_decimal(&self) -> Option<Decimal> {
        match *self {
            Self::Integer(integer) => Some(Decimal::from_integer(integer)),
            Self::Decimal(decimal) => Some(decimal),
            _ => None,
        }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(float) => Some(float),
            Self::Extended(_) => self.as_wide_number().map(|number| number.to_f64()),
            _ => self.as_decimal().map(Decimal::to_f64),
        }
    }

    /// `None` if either value is NULL, or if their types differ so that one must be converted first.
    #[inline]
    pub fn compare(&self, other: &Value<'_>, collation: Collation) -> Option<Ordering> {
        Some(match (self, other) {
            (Self::Integer(left), Value::Integer(right)) => left.cmp(right),
            (Self::Text(left), Value::Text(right)) => collation.compare(left, right),
            (Self::Date(left), Value::Date(right)) => left.cmp(right),
            (Self::Time(left), Value::Time(right)) => left.cmp(right),
            (Self::Timestamp(left), Value::Timestamp(right)) => left.cmp(right),
            (Self::Timestamp(left), Value::Date(right)) => left.cmp(&right.to_datetime(Time::midnight())),
            (Self::Date(left), Value::Timestamp(right)) => left.to_datetime(Time::midnight()).cmp(right),
            (Self::Boolean(left), Value::Boolean(right)) => left.cmp(right),
            (Self::Float(_), _) | (_, Value::Float(_)) => {
                let left = self.as_f64()?;
                let right = other.as_f64()?;
                // NaN equals itself and is above every number, as in PostgreSQL.
                left.partial_cmp(&right).unwrap_or(left.is_nan().cmp(&right.is_nan()))
            }
            (Self::Uuid(left), Value::Uuid(right)) => left.cmp(right),
            (Self::Extended(_), _) | (_, Value::Extended(_)) => self.compare_extended(other)?,
            _ => self.as_decimal()?.compare(other.as_decimal()?),
        })
    }

    pub fn encode_key(&self, collation: Collation) -> Vec<u8> {
        let mut key = Vec::new();
        self.write_key(collation, &mut key);
        key
    }

    /// Appends the key encoding. It preserves the order of small integers and of text, so that sorted input gives
    /// ascending keys.
    #[inline]
    pub fn write_key(&self, collation: Collation, key: &mut Vec<u8>) {
        let split_date = |date: Date| (date.year(), date.month() as u8, date.day() as u8);
        let encode_time = |time: Time| {
            let seconds = (i64::from(time.hour()) * 60 + i64::from(time.minute())) * 60 + i64::from(time.second());
            seconds * 1_000_000 + i64::from(time.subsec_nanosecond() / 1_000)
        };
        match self {
            Self::Null => key.push(NULL),
            Self::Integer(integer) => write_integer_key(*integer, key),
            Self::Decimal(_) if let Some(integer) = self.as_integer() => write_integer_key(integer, key),
            Self::Boolean(boolean) => key.push(u8::from(*boolean)),
            Self::Decimal(decimal) => {
                let Decimal { units, scale } = decimal.normalize();
                key.extend([2, scale]);
                key.extend(units.to_be_bytes());
            }
            Self::Float(float) => {
                key.push(3);
                key.extend(if float.is_nan() { f64::NAN } else { float + 0.0 }.to_bits().to_be_bytes());
            }
            Self::Uuid(uuid) => {
                key.push(4);
                key.extend(uuid.to_be_bytes());
            }
            Self::Extended(extended) => extended.write_key(key),
            Self::Text(text) if collation.folds_as_ascii(text) => {
                write_ascii_key(collation.trim(text).as_bytes(), collation, key)
            }
            Self::Text(text) => {
                key.extend_from_slice(collation.fold(text).as_bytes());
                key.push(END_OF_TEXT);
            }
            Self::Date(date) => write_date_key(split_date(*date), key),
            Self::Time(time) => write_integer_key(encode_time(*time), key),
            Self::Timestamp(timestamp) => {
                write_timestamp_key(split_date(timestamp.date()), encode_time(timestamp.time()), key)
            }
        }
    }
}

// These bytes of a key never occur in UTF-8, so text needs no length prefix.
const NULL: u8 = 0xF8;
pub(crate) const END_OF_TEXT: u8 = 0xF9;

/// Appends the key of ASCII `text`, whose trailing blanks are already removed if `collation` ignores them.
#[inline]
fn write_ascii_key(text: &[u8], collation: Collation, key: &mut Vec<u8>) {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    // Adding sets a byte's high bit if it is at least `a`, or past `z`. Shifted, that bit is the one that makes it lowercase.
    let to_uppercase = |word: &mut [u8; 8]| {
        let bytes = u64::from_ne_bytes(*word);
        let is_lowercase = (bytes + ONES * (0x80 - u64::from(b'a'))) & !(bytes + ONES * (0x7F - u64::from(b'z')));
        *word = (bytes ^ (is_lowercase & (ONES * 0x80)) >> 2).to_ne_bytes();
    };
    let start = key.len();
    key.extend_from_slice(text);
    if collation.ignores_case {
        let copy = &mut key[start..];
        copy.as_chunks_mut().0.iter_mut().for_each(to_uppercase);
        match copy.last_chunk_mut() {
            Some(last_word) => to_uppercase(last_word),
            None => copy.make_ascii_uppercase(),
        }
    }
    key.push(END_OF_TEXT);
}

#[inline]
pub(crate) fn write_integer_key(integer: i64, key: &mut Vec<u8>) {
    match u32::try_from(integer) {
        Ok(small_integer) => {
            let [a, b, c, d] = small_integer.to_be_bytes();
            key.extend_from_slice(&[0, a, b, c, d]);
        }
        Err(_) => {
            key.push(1);
            key.extend_from_slice(&integer.to_be_bytes());
        }
    }
}

#[inline(always)]
pub(crate) fn write_date_key((year, month, day): (i16, u8, u8), key: &mut Vec<u8>) {
    let [high_byte, low_byte] = year.to_be_bytes();
    key.extend_from_slice(&[high_byte, low_byte, month, day]);
}

/// It takes nine bytes, so that a key of an integer and a timestamp is short enough not to be hashed.
#[inline(always)]
pub(crate) fn write_timestamp_key(date: (i16, u8, u8), microseconds: i64, key: &mut Vec<u8>) {
    let [_, _, _, time @ ..] = microseconds.to_be_bytes();
    write_date_key(date, key);
    key.extend_from_slice(&time);
}

/// Parses 32 hexadecimal digits, optionally in braces. A hyphen may separate any two groups of four.
pub fn parse_uuid(text: &[u8]) -> Option<u128> {
    let mut rest = text.strip_circumfix(b"{", b"}").unwrap_or(text);
    let mut uuid = 0;
    for group_index in 0..8 {
        let (group, after) = if group_index == 0 { rest } else { rest.trim_prefix(b"-") }.split_first_chunk::<4>()?;
        let number = group.iter().try_fold(0, |number, &digit| Some(number << 4 | char::from(digit).to_digit(16)?))?;
        uuid = uuid << 16 | u128::from(number);
        rest = after;
    }
    rest.is_empty().then_some(uuid)
}

/// As `dryload table` prints it: NULL empty, decimals at their scale, ISO dates.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Integer(integer) => integer.fmt(f),
            Self::Decimal(decimal) => decimal.fmt(f),
            Self::Float(float) if float.is_infinite() => {
                f.write_str(if *float > 0.0 { "Infinity" } else { "-Infinity" })
            }
            Self::Float(float) if *float == 0.0 || (1e-4..1e15).contains(&float.abs()) => float.fmt(f),
            Self::Float(float) => write!(f, "{float:e}"),
            Self::Text(text) => f.write_str(text),
            Self::Boolean(boolean) => boolean.fmt(f),
            Self::Uuid(uuid) => {
                let digits = format!("{uuid:032x}");
                write!(
                    f,
                    "{}-{}-{}-{}-{}",
                    &digits[..8],
                    &digits[8..12],
                    &digits[12..16],
                    &digits[16..20],
                    &digits[20..]
                )
            }
            Self::Extended(extended) => extended.fmt(f),
            Self::Date(date) => write!(f, "{:04}-{:02}-{:02}", date.year(), date.month(), date.day()),
            Self::Timestamp(timestamp) => {
                write!(f, "{} {}", Self::Date(timestamp.date()), Self::Time(timestamp.time()))
            }
            Self::Time(time) => {
                write!(f, "{:02}:{:02}:{:02}", time.hour(), time.minute(), time.second())?;
                match time.subsec_nanosecond() {
                    0 => Ok(()),
                    nanoseconds => write!(f, ".{}", format!("{nanoseconds:09}").trim_end_matches('0')),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extended_values_do_not_enlarge_a_value() {
        assert_eq!(size_of::<Value<'_>>(), size_of::<Option<Decimal>>());
    }

    #[test]
    fn equal_numbers_have_one_key_whatever_their_scale() {
        let encode = |literal| Value::parse_number(literal).unwrap().encode_key(Collation::default());
        assert_eq!(encode("7"), encode("7.00"));
        assert_eq!(encode("7.5"), encode("7.50"));
        assert_ne!(encode("7.5"), encode("75"));
    }

    #[test]
    fn text_keys_follow_the_collation() {
        let lenient = Collation { ignores_case: true, ignores_trailing_blanks: true, ..Collation::default() };
        assert_eq!(Value::from_text("café ").encode_key(lenient), Value::from_text("CAFÉ").encode_key(lenient));
        assert_ne!(
            Value::from_text("a ").encode_key(Collation::default()),
            Value::from_text("a").encode_key(Collation::default())
        );
    }

    #[test]
    fn composite_keys_preserve_column_boundaries() {
        let encode =
            |columns: [&str; 2]| columns.map(|text| Value::from_text(text).encode_key(Collation::default())).concat();
        assert_ne!(encode(["ab", "c"]), encode(["a", "bc"]));
    }
}
