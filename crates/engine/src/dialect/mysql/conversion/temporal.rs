//! DATE, DATETIME, TIMESTAMP and TIME.

use super::number::{convert_to_decimal, round_to_integer};
use super::temporal_text::{
    DateTimeParts, Defect, Deprecation, MAX_TIME, MICROSECONDS_PER_SECOND, Parsed, ParsedTime,
    convert_number_to_datetime, convert_number_to_time, count_days_in_month, parse_datetime, parse_time,
};
use super::{
    Assignment, AssignmentResult, DATA_TRUNCATED, DATETIME_OVERFLOW, DEPRECATED_DELIMITER, INCORRECT_TEMPORAL,
    OUT_OF_RANGE, SUPERFLUOUS_DELIMITER,
};
use crate::types::calendar::{CalendarDate, MICROSECONDS_PER_DAY, build_time};
use crate::types::{
    CLOCK_START, Condition, DataType, Decimal, ExtendedValue, Value, ViolationKind, WarningLevel, WideDecimal,
    WriteSettings,
};

const ZERO_DATE: CalendarDate = CalendarDate { year: 0, month: 0, day: 0 };

/// A DATE if `time` is `None`, and otherwise a DATETIME.
pub fn build_datetime(date: CalendarDate, time: Option<i64>) -> Value<'static> {
    match (jiff::civil::Date::new(date.year as i16, date.month, date.day), time.and_then(build_time)) {
        (Ok(date), Some(time)) => Value::Timestamp(date.to_datetime(time)),
        (Ok(date), None) => Value::Date(date),
        (Err(_), _) => ExtendedValue::PartialDate { date, time }.into(),
    }
}

pub fn build_zero_date(data_type: &DataType) -> Value<'static> {
    build_datetime(ZERO_DATE, (*data_type != DataType::Date).then_some(0))
}

pub fn build_time_value(microseconds: i64) -> Value<'static> {
    let time = (0..MICROSECONDS_PER_DAY).contains(&microseconds).then(|| build_time(microseconds)).flatten();
    time.map_or_else(|| ExtendedValue::ElapsedTime(microseconds).into(), Value::Time)
}

/// The microseconds since 1970. `None` for a date that no calendar has.
pub fn count_unix_microseconds(parts: DateTimeParts) -> Option<i64> {
    let date = jiff::civil::Date::new(parts.date.year as i16, parts.date.month, parts.date.day).ok()?;
    let day_count = crate::types::count_days_between(jiff::civil::date(1970, 1, 1), date);
    Some(day_count * MICROSECONDS_PER_DAY + parts.time.unwrap_or(0))
}

/// `None` if the date is not in a calendar, or the result is not in the years 0 to 9999.
pub fn add_microseconds(parts: DateTimeParts, microseconds: i64) -> Option<DateTimeParts> {
    let date = jiff::civil::Date::new(parts.date.year as i16, parts.date.month, parts.date.day).ok()?;
    let time = parts.time.unwrap_or(0).checked_add(microseconds)?;
    let date = date
        .checked_add(jiff::Span::new().try_days(time.div_euclid(MICROSECONDS_PER_DAY)).ok()?)
        .ok()
        .filter(|date| date.year() >= 0)?;
    let date = CalendarDate { year: date.year().into(), month: date.month(), day: date.day() };
    Some(DateTimeParts { date, time: Some(time.rem_euclid(MICROSECONDS_PER_DAY)), ..parts })
}

/// A time becomes that time of the current day. Any other value stays as it is.
pub fn add_current_date<'a>(value: &'a Value<'_>) -> Value<'a> {
    let midnight = CLOCK_START.date().at(0, 0, 0, 0);
    value.as_time_of_day().map_or_else(
        || value.to_borrowed(),
        |time| Value::Timestamp(midnight + jiff::SignedDuration::from_micros(time)),
    )
}

/// Returns the integer part of the absolute value, its microseconds, and whether `value` is negative.
fn split_number(value: &Value<'_>) -> (i128, i64, bool) {
    let decimal = convert_to_decimal(value);
    let (total, _) =
        round_to_integer(&decimal.multiply(&WideDecimal::from(Decimal::from_integer(MICROSECONDS_PER_SECOND))));
    let unit = i128::from(MICROSECONDS_PER_SECOND);
    (total.abs() / unit, (total.abs() % unit) as i64, decimal.get_sign() < 0)
}

pub fn read_datetime(value: &Value<'_>, settings: WriteSettings) -> Parsed<DateTimeParts> {
    match add_current_date(value).as_calendar_parts() {
        Some((date, time)) => {
            let result = DateTimeParts { date, time, has_half_microsecond: false }.check(settings);
            Parsed { value: result.ok(), defect: result.err(), deprecation: None }
        }
        None if let Value::Text(text) = value => parse_datetime(text, settings),
        None if value.as_f64().is_none() => parse_datetime(&value.to_string(), settings),
        None => {
            let (number, microseconds, is_negative) = split_number(value);
            convert_number_to_datetime(if is_negative { -1 } else { number }, microseconds, settings)
        }
    }
}

pub fn read_time(value: &Value<'_>) -> ParsedTime {
    let time = value.as_time_of_day().or_else(|| Some(value.as_calendar_parts()?.1.unwrap_or(0)));
    match time {
        Some(time) => Parsed { value: Some((time, false)), defect: None, deprecation: None },
        None if value.as_f64().is_none() => parse_time(&value.to_borrowed().into_text()),
        None => {
            let (number, microseconds, is_negative) = split_number(value);
            convert_number_to_time(number, microseconds, is_negative)
        }
    }
}

/// Reduces `microseconds` to `decimals` fractional digits.
pub fn round_seconds(microseconds: i64, decimals: u8, settings: WriteSettings) -> i64 {
    let unit = 10_i64.pow(6 - u32::from(decimals));
    let half = if settings.truncates_seconds { 0 } else { unit / 2 };
    (microseconds.abs() + half) / unit * unit * microseconds.signum()
}

impl Assignment<'_> {
    fn report_defect(&mut self, defect: Defect) -> Result<(), ViolationKind> {
        match defect {
            Defect::Truncated => self.adjust(ViolationKind::InvalidDate, DATA_TRUNCATED),
            Defect::OutOfRange => self.adjust(ViolationKind::DateOutOfRange, OUT_OF_RANGE),
        }
    }

    fn report_parse(&mut self, deprecation: Option<Deprecation>, defect: Option<Defect>) -> Result<(), ViolationKind> {
        if let Some(Deprecation { preferred, .. }) = deprecation {
            let code = if preferred.is_some() { DEPRECATED_DELIMITER } else { SUPERFLUOUS_DELIMITER };
            self.conditions.push(Condition { level: WarningLevel::Warning, code });
        }
        defect.map_or(Ok(()), |defect| self.report_defect(defect))
    }

    /// Notes that a DATE has lost a time, or a TIME a date.
    fn report_dropped_part(&mut self, has_defect: bool) {
        self.is_altered = true;
        if !has_defect {
            self.add_note(if self.context.is_strict { INCORRECT_TEMPORAL } else { DATA_TRUNCATED });
        }
    }

    pub(super) fn store_datetime(&mut self, value: &Value<'_>) -> AssignmentResult<'static> {
        let data_type = &self.domain.data_type;
        if let Value::Text(text) = value
            && let Some(plain) = self.domain.parse_plain(text)
        {
            return Ok(plain.into_owned());
        }
        let (decimals, is_instant) = match *data_type {
            DataType::Timestamp { decimals, with_zone } => (decimals, with_zone),
            _ => (0, false),
        };
        let allows_partial = |is_allowed: bool| is_allowed && !is_instant;
        let settings = WriteSettings {
            allows_zero_in_date: allows_partial(self.settings.allows_zero_in_date),
            allows_invalid_dates: allows_partial(self.settings.allows_invalid_dates),
            ..self.settings
        };
        let Parsed { value: parts, defect, deprecation } = read_datetime(value, settings);
        self.report_parse(deprecation, defect)?;
        let Some(mut parts) = parts else { return Ok(build_zero_date(data_type)) };

        let time = parts.time.unwrap_or(0);
        let rounded = round_seconds(
            time + i64::from(parts.has_half_microsecond && !settings.truncates_seconds),
            decimals,
            settings,
        );
        self.is_altered |= rounded != time;
        parts.time = Some(rounded);
        if rounded == MICROSECONDS_PER_DAY {
            let is_in_calendar =
                !parts.has_zero_part() && parts.date.day <= count_days_in_month(parts.date.year, parts.date.month);
            let Some(next_day) = add_microseconds(parts, 0).filter(|_| is_in_calendar) else {
                self.adjust(ViolationKind::IntervalOutOfRange, DATETIME_OVERFLOW)?;
                return self.report_defect(Defect::OutOfRange).map(|()| build_zero_date(data_type));
            };
            parts = next_day;
        }
        let is_in_range = |microseconds: i64| (1..=i32::MAX.into()).contains(&(microseconds / MICROSECONDS_PER_SECOND));
        if is_instant && !parts.is_zero() && !count_unix_microseconds(parts).is_some_and(is_in_range) {
            return self.report_defect(Defect::OutOfRange).map(|()| build_zero_date(data_type));
        }
        if *data_type == DataType::Date && parts.time.take() != Some(0) {
            self.report_dropped_part(defect.is_some());
        }
        Ok(build_datetime(parts.date, parts.time))
    }

    pub(super) fn store_time(&mut self, value: &Value<'_>, decimals: u8) -> AssignmentResult<'static> {
        let Parsed { value: time, defect, deprecation } = read_time(value);
        self.report_parse(deprecation, defect)?;
        let (time, has_date) = time.unwrap_or_default();
        if has_date {
            self.report_dropped_part(defect.is_some());
        }
        let rounded = round_seconds(time, decimals, self.settings).clamp(-MAX_TIME, MAX_TIME);
        self.is_altered |= rounded != time;
        Ok(build_time_value(rounded))
    }
}
