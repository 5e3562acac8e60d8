//! An indexed range of plausible values for one column, within the simple bounds of its CHECK constraints.
//!
//! Numbers, dates and times are mapped to *ordinals*: integers that count the last decimal place, days or seconds.

use std::cmp::Ordering;

use jiff::SignedDuration;
use jiff::civil::{Date, Time, date};

use super::check_bounds::CheckBounds;
use super::extended_samples::{count_samples, format_sample};
use crate::catalog::{SqlMode, TableDefinition};
use crate::types::{
    DataType, Decimal, Domain, ExtendedType, ExtendedValue, Rounding, Value, add_days, count_days_between,
};

const EPOCH: Date = date(2026, 1, 1);
const SECONDS_PER_DAY: i64 = 86_400;
const TYPICAL_SAMPLE_COUNT: u64 = 100;

/// Pairs of substrings of a column name and the words for such a column. Saved scenarios depend on these exact lists.
const VOCABULARIES: [(&[&str], &[&str]); 6] = [
    (&["city", "town", "region"], &["Oslo", "Lima", "Cairo", "Osaka", "Perth", "Quito", "Porto", "Delhi"]),
    (&["country"], &["NO", "PE", "EG", "JP", "AU", "EC", "PT", "IN"]),
    (&["currency"], &["EUR", "USD", "JPY", "GBP"]),
    (&["status", "state"], &["open", "paid", "sent", "done"]),
    (&["flag"], &["Y", "N"]),
    (
        &[""],
        &["bolt", "nut", "cog", "washer", "rivet", "spring", "hinge", "clamp", "gasket", "pulley", "valve", "lever"],
    ),
];

pub(super) enum ValueRange {
    /// `total_count` consecutive ordinals from `first_ordinal`. Random samples use only the first `typical_count`.
    Ordinals {
        data_type: DataType,
        first_ordinal: i64,
        typical_count: u64,
        total_count: u64,
    },
    OneOf(Vec<Value<'static>>),
    /// The samples of an extended type.
    Samples {
        domain: Domain,
        sql_mode: SqlMode,
    },
    /// Text: a number of `width` digits between `prefix` and `suffix`. Random samples use `words`, if there are any.
    Codes {
        prefix: String,
        width: usize,
        suffix: String,
        words: Vec<Value<'static>>,
    },
}

impl ValueRange {
    pub fn new(table: &TableDefinition, column_index: usize) -> Self {
        let mut bounds = CheckBounds::extract(table, column_index);
        let name = table.columns[column_index].name.to_lowercase();
        let data_type = &table.columns[column_index].domain.data_type;
        if table.columns[column_index].domain.number_attributes.is_unsigned {
            bounds.min = bounds.min.max(Some(0));
        }
        match (bounds.allowed_values.take(), data_type) {
            (Some(list), _) if !list.is_empty() => Self::OneOf(list),
            (_, DataType::Boolean) => Self::OneOf([true, false].map(Value::Boolean).into()),
            (
                _,
                DataType::Char { .. }
                | DataType::Varchar { .. }
                | DataType::Opaque(_)
                | DataType::Extended(ExtendedType::Bytea),
            ) => Self::for_text(&name, data_type, &bounds),
            (_, DataType::Extended(ExtendedType::Enum(enumeration))) if !enumeration.labels.is_empty() => {
                Self::OneOf(enumeration.labels.iter().cloned().map(Value::from_text).collect())
            }
            (_, DataType::Extended(_)) => {
                Self::Samples { domain: table.columns[column_index].domain.clone(), sql_mode: table.sql_mode }
            }
            _ => Self::for_ordinals(&name, data_type, &bounds),
        }
    }

    fn for_ordinals(name: &str, data_type: &DataType, bounds: &CheckBounds<'_>) -> Self {
        let ordinals_per_unit = 10_i64.pow(choose_scale(data_type).into());
        let (type_min, type_max, typical_min, typical_max) = match *data_type {
            DataType::Date => (-700_000, 2_900_000, 0, 364),
            DataType::Time { .. } => (0, SECONDS_PER_DAY - 1, 0, SECONDS_PER_DAY - 1),
            DataType::Timestamp { .. } => {
                (-700_000 * SECONDS_PER_DAY, 2_900_000 * SECONDS_PER_DAY, 0, 365 * SECONDS_PER_DAY - 1)
            }
            DataType::Integer { bytes } => {
                let type_max = (i64::MAX >> (64 - 8 * bytes)).min(i64::MAX / 4);
                let (typical_min, typical_max) = if name.contains("year") { (2000, 2026) } else { (1, 100) };
                (-type_max, type_max, typical_min, typical_max)
            }
            DataType::Decimal { precision, scale } => {
                let type_max =
                    Decimal::max_value((precision - scale + choose_scale(data_type)).min(18), 0).units as i64;
                (-type_max, type_max, ordinals_per_unit, 500 * ordinals_per_unit)
            }
            _ => (-i64::MAX / 4, i64::MAX / 4, ordinals_per_unit, 500 * ordinals_per_unit),
        };
        let min = bounds.min.unwrap_or(type_min).max(type_min);
        let max = bounds.max.unwrap_or(type_max).min(type_max);
        let span = typical_max - typical_min;
        let first_ordinal = if typical_min <= max { typical_min.max(min) } else { (max - span).max(min) };
        let total_count = (max - first_ordinal).max(0) as u64 + 1;
        Self::Ordinals {
            data_type: data_type.clone(),
            first_ordinal,
            typical_count: total_count.min(span as u64 + 1),
            total_count,
        }
    }

    fn for_text(name: &str, data_type: &DataType, bounds: &CheckBounds<'_>) -> Self {
        let declared_length = data_type.max_chars().map_or(i64::MAX, i64::from);
        let max_chars = bounds.max.unwrap_or(declared_length).clamp(1, declared_length).min(1_000) as usize;
        let min_chars = bounds.min.unwrap_or(0).clamp(0, max_chars as i64) as usize;
        let name_prefix: String = name.chars().filter(char::is_ascii_alphabetic).take(3).collect();
        let (prefix, suffix) = match &bounds.pattern {
            Some(pattern) => match pattern.split_once('%') {
                Some((prefix, suffix)) => (prefix.replace('_', "0"), suffix.replace('_', "0").replace('%', "x")),
                None => return Self::OneOf(vec![Value::from_text(pattern.replace('_', "0"))]),
            },
            None if name.contains("mail") && max_chars >= 24 => ("user".into(), "@example.com".into()),
            None if max_chars >= 12 => (format!("{}-", name_prefix.to_uppercase()), String::new()),
            None => Default::default(),
        };
        let affix_length = prefix.chars().count() + suffix.chars().count();
        let width = max_chars.saturating_sub(affix_length).min(8).max(min_chars.saturating_sub(affix_length));
        let is_code = ["id", "code", "ref", "key", "no", "number", "mail"].iter().any(|hint| name.ends_with(hint));
        let vocabulary = VOCABULARIES.iter().find(|(hints, _)| hints.iter().any(|hint| name.contains(hint)));
        let words =
            vocabulary.into_iter().flat_map(|(_, words)| *words).filter(|_| !is_code && bounds.pattern.is_none());
        let words =
            words.filter(|word| (min_chars..=max_chars).contains(&word.len())).map(|word| Value::from_text(*word));
        Self::Codes { prefix, width, suffix, words: words.collect() }
    }

    /// The number of distinct values in the range.
    pub fn capacity(&self) -> u64 {
        match self {
            Self::Ordinals { total_count, .. } => *total_count,
            Self::OneOf(values) => values.len() as u64,
            Self::Samples { domain, .. } => count_samples(&domain.data_type),
            Self::Codes { width, .. } => choose_radix(*width).saturating_pow(*width as u32).saturating_sub(1).max(1),
        }
    }

    /// Returns the value at `index`, modulo the capacity.
    pub fn get_value(&self, index: u64) -> Value<'_> {
        let index = index % self.capacity();
        match self {
            Self::Ordinals { data_type, first_ordinal, .. } => {
                convert_from_ordinal(data_type, first_ordinal + index as i64)
            }
            Self::OneOf(values) => values[index as usize].to_borrowed(),
            Self::Samples { domain, sql_mode } => {
                let text = format_sample(&domain.data_type, index);
                domain.parse_text(&text, *sql_mode).map_or_default(|(value, _)| value.into_owned())
            }
            Self::Codes { prefix, width, suffix, .. } => {
                let radix = choose_radix(*width);
                let mut remainder = index + 1;
                let mut digits = vec![b'0'; *width];
                for digit in digits.iter_mut().rev() {
                    *digit = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(remainder % radix) as usize];
                    remainder /= radix;
                }
                Value::from_text([prefix, &*String::from_utf8_lossy(&digits), suffix].concat())
            }
        }
    }

    /// Returns the typical value that the pseudo-random number `random` selects.
    pub fn sample_value(&self, random: u64) -> Value<'_> {
        match self {
            Self::Ordinals { typical_count, .. } => self.get_value(random % typical_count),
            Self::Codes { words, .. } if !words.is_empty() => {
                words[(random % words.len() as u64) as usize].to_borrowed()
            }
            Self::Codes { .. } => self.get_value(random % 100_000),
            Self::Samples { .. } => self.get_value(random % TYPICAL_SAMPLE_COUNT),
            Self::OneOf(_) => self.get_value(random),
        }
    }

    /// Returns the index that follows that of `value`, or 0 if the range has no order that includes `value`.
    pub fn find_index_after(&self, value: &Value<'_>) -> u64 {
        match (self, value) {
            (Self::Ordinals { data_type, first_ordinal, .. }, _) => convert_to_ordinal(data_type, value)
                .map_or(0, |ordinal| ordinal.saturating_sub(*first_ordinal).saturating_add(1).max(0) as u64),
            (Self::Codes { prefix, width, suffix, .. }, Value::Text(text)) => {
                let digits = text
                    .strip_prefix(prefix)
                    .and_then(|remainder| remainder.strip_suffix(suffix))
                    .filter(|remainder| remainder.len() == *width);
                digits.and_then(|digits| u64::from_str_radix(digits, choose_radix(*width) as u32).ok()).unwrap_or(0)
            }
            (Self::Codes { .. }, _)
                if let Some(ExtendedValue::Encoded { sort_key: bytes, .. }) = value.as_extended() =>
            {
                self.find_index_after(&Value::Text(String::from_utf8_lossy(bytes)))
            }
            (Self::Samples { domain, .. }, _) => {
                let mut candidates = 0..self.capacity();
                while !candidates.is_empty() {
                    let middle = candidates.start.midpoint(candidates.end);
                    match self.get_value(middle).compare(value, domain.collation) {
                        Some(Ordering::Equal) => return middle + 1,
                        Some(Ordering::Less) => candidates.start = middle + 1,
                        _ => candidates.end = middle,
                    }
                }
                0
            }
            _ => 0,
        }
    }
}

/// Short codes use letters as well as digits, in order to have enough distinct values.
fn choose_radix(width: usize) -> u64 {
    if width >= 8 { 10 } else { 36 }
}

/// Generated numbers have at most two decimals, unless the column has no integer digits.
fn choose_scale(data_type: &DataType) -> u8 {
    match *data_type {
        DataType::Decimal { precision, scale } if precision == scale => scale.min(9),
        DataType::Decimal { scale, .. } => scale.min(2),
        DataType::AnyDecimal | DataType::Float { .. } => 2,
        _ => 0,
    }
}

pub(super) fn convert_from_ordinal(data_type: &DataType, ordinal: i64) -> Value<'static> {
    let day = |days: i64| add_days(EPOCH, days).unwrap_or(EPOCH);
    let time = || Time::midnight().wrapping_add(SignedDuration::from_secs(ordinal.rem_euclid(SECONDS_PER_DAY)));
    match data_type {
        DataType::Date => Value::Date(day(ordinal)),
        DataType::Time { .. } => Value::Time(time()),
        DataType::Timestamp { .. } => Value::Timestamp(day(ordinal.div_euclid(SECONDS_PER_DAY)).to_datetime(time())),
        DataType::Integer { .. } => Value::Integer(ordinal),
        _ => Value::Decimal(Decimal { units: ordinal.into(), scale: choose_scale(data_type) }),
    }
}

pub(super) fn convert_to_ordinal(data_type: &DataType, value: &Value<'_>) -> Option<i64> {
    let count_seconds = |time: Time| time.duration_since(Time::midnight()).as_secs();
    match value {
        Value::Date(day) => Some(count_days_between(EPOCH, *day)),
        Value::Time(time) => Some(count_seconds(*time)),
        Value::Timestamp(timestamp) => {
            Some(count_days_between(EPOCH, timestamp.date()) * SECONDS_PER_DAY + count_seconds(timestamp.time()))
        }
        Value::Float(float) => Some((float * 100.0) as i64),
        _ => value.as_decimal()?.rescale(choose_scale(data_type), Rounding::TowardZero)?.0.units.try_into().ok(),
    }
}
