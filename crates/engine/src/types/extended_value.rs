//! The values that need a heap allocation or a wider range than the plain variants of [`Value`] have.
//!
//! Invariant: a date, timestamp or number that a plain variant can hold exactly as it is displayed is never extended. The
//! constructors here choose the representation, so equal dates have equal keys.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use super::calendar::{CalendarDate, Instant, MICROSECONDS_PER_DAY, build_time, count_microseconds, format_clock};
use super::{Collation, DataType, ExtendedType, Interval, Value, WideNumber};

#[derive(Debug, Clone, PartialEq)]
pub enum ExtendedValue {
    Number(WideNumber),
    /// An infinity, or the start of a day outside the years 1 to 9999.
    Date(Instant),
    Timestamp(Instant),
    /// The time 24:00:00.
    EndOfDay,
    /// A date that no calendar has, such as `0000-00-00` or `2026-02-00`. A timestamp also has its microseconds since midnight.
    PartialDate {
        date: CalendarDate,
        time: Option<i64>,
    },
    /// A time that is negative or at least 24 hours, in microseconds.
    ElapsedTime(i64),
    Interval(Interval),
    Array(Array),
    /// A value that is only displayed and compared, such as JSONB or INET.
    Encoded {
        data_type: ExtendedType,
        text: String,
        /// Bytes that are equal, and sort, as the values do.
        sort_key: Vec<u8>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    pub(crate) element_type: DataType,
    /// In row-major order.
    pub(crate) elements: Vec<Value<'static>>,
    /// The length of each dimension. An empty array has no dimensions.
    pub(crate) lengths: Vec<i32>,
    pub(crate) lower_bounds: Vec<i32>,
    pub text: String,
}

/// Writes `text` as a quoted element of an array literal.
pub fn quote_array_element(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

impl From<ExtendedValue> for Value<'_> {
    fn from(value: ExtendedValue) -> Self {
        Self::Extended(Arc::new(value))
    }
}

impl Value<'_> {
    pub(crate) fn from_wide_number(number: WideNumber) -> Self {
        match &number {
            WideNumber::Finite(wide) if let Some(decimal) = wide.to_decimal() => Self::Decimal(decimal),
            _ => ExtendedValue::Number(number).into(),
        }
    }

    /// The date on which `instant` falls.
    pub(crate) fn from_date_of(instant: Instant) -> Self {
        match instant.to_datetime() {
            Some(timestamp) => Self::Date(timestamp.date()),
            None if instant.is_finite() => ExtendedValue::Date(Instant::new(instant.split_day().0, 0)).into(),
            None => ExtendedValue::Date(instant).into(),
        }
    }

    pub(crate) fn from_instant(instant: Instant) -> Self {
        instant.to_datetime().map_or_else(|| ExtendedValue::Timestamp(instant).into(), Self::Timestamp)
    }

    /// The time that is `microseconds` after midnight, up to 24:00:00.
    pub(crate) fn from_time_of_day(microseconds: i64) -> Self {
        build_time(microseconds).map_or_else(|| ExtendedValue::EndOfDay.into(), Self::Time)
    }

    pub(crate) fn as_extended(&self) -> Option<&ExtendedValue> {
        if let Self::Extended(extended) = self { Some(extended) } else { None }
    }

    pub(crate) fn is_date(&self) -> bool {
        matches!(self, Self::Date(_)) || matches!(self.as_extended(), Some(ExtendedValue::Date(_)))
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.as_integer() == Some(0) || matches!(self, Self::Float(0.0))
    }

    /// Any exact number.
    pub(crate) fn as_wide_number(&self) -> Option<WideNumber> {
        match self.as_extended() {
            Some(ExtendedValue::Number(number)) => Some(number.clone()),
            _ => Some(WideNumber::Finite(self.as_decimal()?.into())),
        }
    }

    /// Any date or timestamp.
    pub(crate) fn as_instant(&self) -> Option<Instant> {
        match (self, self.as_extended()) {
            (Self::Date(date), _) => Some(date.at(0, 0, 0, 0).into()),
            (Self::Timestamp(timestamp), _) => Some((*timestamp).into()),
            (_, Some(ExtendedValue::Date(instant) | ExtendedValue::Timestamp(instant))) => Some(*instant),
            _ => None,
        }
    }

    /// The microseconds since midnight of any time without a zone.
    pub(crate) fn as_time_of_day(&self) -> Option<i64> {
        match self {
            Self::Time(time) => Some(count_microseconds(*time)),
            _ if let Some(&ExtendedValue::ElapsedTime(microseconds)) = self.as_extended() => Some(microseconds),
            _ => matches!(self.as_extended()?, ExtendedValue::EndOfDay).then_some(MICROSECONDS_PER_DAY),
        }
    }

    /// The date and the microseconds since midnight of a plain or partial date or timestamp.
    pub(crate) fn as_calendar_parts(&self) -> Option<(CalendarDate, Option<i64>)> {
        let convert =
            |date: jiff::civil::Date| CalendarDate { year: date.year().into(), month: date.month(), day: date.day() };
        match (self, self.as_extended()) {
            (Self::Date(date), _) => Some((convert(*date), None)),
            (Self::Timestamp(timestamp), _) => {
                Some((convert(timestamp.date()), Some(count_microseconds(timestamp.time()))))
            }
            (_, Some(&ExtendedValue::PartialDate { date, time })) => Some((date, time)),
            _ => None,
        }
    }

    pub(crate) fn as_interval(&self) -> Option<Interval> {
        if let ExtendedValue::Interval(interval) = self.as_extended()? { Some(*interval) } else { None }
    }

    /// Compares two values of which at least one is extended. `None` if their types differ.
    #[cold]
    pub(super) fn compare_extended(&self, other: &Value<'_>) -> Option<Ordering> {
        use ExtendedValue::{Array, Encoded, Interval, PartialDate};
        match (self.as_extended(), other.as_extended()) {
            (Some(Interval(left)), Some(Interval(right))) => {
                Some(left.get_nominal_length().cmp(&right.get_nominal_length()))
            }
            (Some(PartialDate { .. }), _) | (_, Some(PartialDate { .. })) => {
                let get_sort_key = |value: &Value<'_>| {
                    value.as_calendar_parts().map(|(date, time)| (date.year, date.month, date.day, time.unwrap_or(0)))
                };
                Some(get_sort_key(self)?.cmp(&get_sort_key(other)?))
            }
            (Some(Array(left)), Some(Array(right))) => left.compare(right),
            (Some(Encoded { sort_key: left, .. }), Some(Encoded { sort_key: right, .. })) => Some(left.cmp(right)),
            _ if let Some(left) = self.as_instant() => Some(left.cmp(&other.as_instant()?)),
            _ if let Some(left) = self.as_time_of_day() => Some(left.cmp(&other.as_time_of_day()?)),
            _ => Some(self.as_wide_number()?.compare(&other.as_wide_number()?)),
        }
    }
}

impl Array {
    /// Compares the elements, among which NULL is the greatest, and then the shapes.
    fn compare(&self, other: &Self) -> Option<Ordering> {
        for (left, right) in self.elements.iter().zip(&other.elements) {
            let ordering = match (left.is_null(), right.is_null()) {
                (false, false) => left.compare(right, Collation::default())?,
                (is_left_null, is_right_null) => is_left_null.cmp(&is_right_null),
            };
            if ordering.is_ne() {
                return Some(ordering);
            }
        }
        let [left, right] =
            [self, other].map(|array| (array.elements.len(), array.lengths.len(), &array.lengths, &array.lower_bounds));
        Some(left.cmp(&right))
    }
}

impl ExtendedValue {
    /// The type to which text is converted for a comparison with this value.
    pub(crate) fn get_data_type(&self) -> DataType {
        match self {
            Self::Number(_) => DataType::AnyDecimal,
            Self::Date(_) | Self::PartialDate { time: None, .. } => DataType::Date,
            Self::PartialDate { .. } => DataType::Timestamp { decimals: 6, with_zone: false },
            Self::Timestamp(_) => DataType::Timestamp { decimals: 6, with_zone: true },
            Self::EndOfDay | Self::ElapsedTime(_) => DataType::Time { decimals: 6 },
            Self::Interval(_) => ExtendedType::INTERVAL.into(),
            Self::Array(array) => ExtendedType::Array(array.element_type.remove_limits().into()).into(),
            Self::Encoded { data_type, .. } => DataType::from(data_type.clone()).remove_limits(),
        }
    }

    /// The number as a plain decimal, if only its trailing zeros made it too wide for one.
    fn to_plain_number(&self) -> Option<Value<'static>> {
        let Self::Number(WideNumber::Finite(decimal)) = self else { return None };
        decimal.to_normalized_decimal().map(Value::Decimal)
    }

    #[cold]
    pub(super) fn to_plain_integer(&self) -> Option<i64> {
        self.to_plain_number()?.as_integer()
    }

    /// The approximate number of bytes on the heap.
    pub(super) fn estimate_size(&self) -> usize {
        let content_size = match self {
            Self::Array(array) => array.text.len() + Value::estimate_row_size(&array.elements),
            Self::Encoded { text, sort_key, .. } => text.len() + sort_key.len(),
            Self::Number(WideNumber::Finite(decimal)) => decimal.count_significant_digits(),
            _ => 0,
        };
        size_of::<Self>() + content_size
    }

    #[inline(never)]
    pub(super) fn write_key(&self, key: &mut Vec<u8>) {
        /// No key of a plain value starts with this byte.
        const EXTENDED: u8 = 0xFA;
        if let Some(number) = self.to_plain_number() {
            return number.write_key(Collation::default(), key);
        }
        key.push(EXTENDED);
        match self {
            Self::Number(number) => number.write_sort_key(key),
            Self::Date(instant) | Self::Timestamp(instant) => key.extend(instant.0.to_be_bytes()),
            Self::EndOfDay => {}
            Self::PartialDate { date, time } => {
                key.extend((date.year << 16 | i64::from(date.month) << 8 | i64::from(date.day)).to_be_bytes());
                key.extend(time.unwrap_or(0).to_be_bytes());
            }
            Self::ElapsedTime(microseconds) => key.extend(microseconds.to_be_bytes()),
            Self::Interval(interval) => key.extend(interval.get_nominal_length().to_be_bytes()),
            Self::Array(array) => {
                key.push(array.lengths.len() as u8);
                key.extend(array.lengths.iter().chain(&array.lower_bounds).flat_map(|number| number.to_be_bytes()));
                array.elements.iter().for_each(|element| element.write_key(Collation::default(), key));
            }
            Self::Encoded { sort_key, .. } => {
                key.extend((sort_key.len() as u32).to_be_bytes());
                key.extend(sort_key);
            }
        }
    }
}

impl fmt::Display for ExtendedValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Date(instant) => instant.write(false, formatter),
            Self::Timestamp(instant) => instant.write(true, formatter),
            Self::EndOfDay => formatter.write_str("24:00:00"),
            Self::PartialDate { date, time } => {
                write!(formatter, "{:04}-{:02}-{:02}", date.year, date.month, date.day)?;
                time.iter().try_for_each(|time| write!(formatter, " {}", format_clock(time.unsigned_abs())))
            }
            Self::ElapsedTime(microseconds) => {
                write!(
                    formatter,
                    "{}{}",
                    if *microseconds < 0 { "-" } else { "" },
                    format_clock(microseconds.unsigned_abs())
                )
            }
            Self::Interval(interval) => interval.fmt(formatter),
            Self::Array(Array { text, .. }) | Self::Encoded { text, .. } => formatter.write_str(text),
        }
    }
}
