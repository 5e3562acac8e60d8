//! Date and time functions. An argument that is no date makes the result NULL, with a warning.

use jiff::civil::Date;

use super::DATETIME;
use super::coercion::{ANY_DATE, convert_to_number, warn, warn_of_truncation};
use super::number::get_integer;
use crate::dialect::mysql::conversion::temporal::{
    add_microseconds, build_datetime, build_time_value, count_unix_microseconds, read_datetime, read_time,
    round_seconds,
};
use crate::dialect::mysql::conversion::temporal_text::{
    DateTimeParts, MAX_TIME, MICROSECONDS_PER_SECOND, count_days_in_month,
};
use crate::sql::functions::{Arguments, FunctionResult};
use crate::types::calendar::{CalendarDate, MICROSECONDS_PER_DAY};
use crate::types::{CLOCK_START, DataType, Decimal, Value, ViolationKind, WriteSettings};

/// The last second that UNIX_TIMESTAMP and FROM_UNIXTIME take, in the year 3001.
const MAX_UNIX_TIME: i64 = 32_536_771_199;

/// Reads the argument at `index`. Text is held to `settings`, and a stored date is taken as it is.
pub fn get_datetime(
    arguments: &Arguments<'_, '_>,
    index: usize,
    settings: WriteSettings,
) -> FunctionResult<'static, Option<DateTimeParts>> {
    let value = &arguments.values[index];
    let is_stored = value.as_calendar_parts().is_some();
    let parsed = read_datetime(
        value,
        if is_stored { WriteSettings { allows_invalid_dates: true, ..ANY_DATE } } else { settings },
    );
    match (&parsed.value, parsed.defect) {
        (_, None) => {}
        (Some(parts), _) => warn_of_truncation(if parts.time.is_some() { "datetime" } else { "date" }, value)?,
        (None, _) => warn(ViolationKind::InvalidDate, || format!("Incorrect datetime value: '{value}'"))?,
    }
    Ok(parsed.value)
}

/// The same under the session's settings, with a zero month or day allowed.
pub fn get_partial_datetime(arguments: &Arguments<'_, '_>) -> FunctionResult<'static, Option<DateTimeParts>> {
    get_datetime(
        arguments,
        0,
        WriteSettings { allows_zero_in_date: true, ..arguments.rules.types.extensions.write_settings },
    )
}

/// The same for a date that must be in a calendar.
fn get_calendar_datetime(
    arguments: &Arguments<'_, '_>,
    index: usize,
) -> FunctionResult<'static, Option<(DateTimeParts, i64)>> {
    Ok(get_datetime(arguments, index, WriteSettings::DEFAULT)?
        .and_then(|parts| Some((parts, count_unix_microseconds(parts)?))))
}

pub fn convert_to_civil_date(date: CalendarDate) -> Option<Date> {
    Date::new(date.year as i16, date.month, date.day).ok()
}

fn get_decimals(arguments: &Arguments<'_, '_>) -> u8 {
    arguments.get_integer(1).unwrap_or(6) as u8
}

pub fn cast_to_date<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let parts = get_datetime(&arguments, 0, arguments.rules.types.extensions.write_settings)?;
    Ok(parts.map_or_default(|parts| build_datetime(parts.date, None)))
}

pub fn cast_to_datetime<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let settings = arguments.rules.types.extensions.write_settings;
    let Some(parts) = get_datetime(&arguments, 0, settings)? else { return Ok(Value::Null) };
    let parts = DateTimeParts {
        time: Some(round_seconds(parts.time.unwrap_or(0), get_decimals(&arguments), settings)),
        ..parts
    };
    let parts = if parts.time == Some(MICROSECONDS_PER_DAY) { add_microseconds(parts, 0) } else { Some(parts) };
    Ok(parts.map_or_default(|parts| build_datetime(parts.date, parts.time)))
}

fn get_time(arguments: &Arguments<'_, '_>) -> FunctionResult<'static, Option<i64>> {
    let parsed = read_time(&arguments.values[0]);
    if parsed.defect.is_some() {
        warn_of_truncation("time", &arguments.values[0])?;
    }
    Ok(parsed.value.map(|(time, _)| time))
}

pub fn cast_to_time<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let round =
        |time: i64| round_seconds(time, get_decimals(&arguments), arguments.rules.types.extensions.write_settings);
    Ok(get_time(&arguments)?.map_or_default(|time| build_time_value(round(time).clamp(-MAX_TIME, MAX_TIME))))
}

pub fn extract_date_part<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let Some(DateTimeParts { date, .. }) = get_partial_datetime(&arguments)? else { return Ok(Value::Null) };
    Ok(Value::Integer(match arguments.call.name.as_str() {
        "year" => date.year,
        "quarter" => (i64::from(date.month) + 2) / 3,
        "month" => date.month.into(),
        _ => date.day.into(),
    }))
}

pub fn extract_calendar_part<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    /// The day number of 1970-01-01.
    const UNIX_EPOCH_DAY: i64 = 719_528;
    let Some((parts, microseconds)) = get_calendar_datetime(&arguments, 0)? else { return Ok(Value::Null) };
    Ok(convert_to_civil_date(parts.date).map_or_default(|date| {
        Value::Integer(match arguments.call.name.as_str() {
            "dayofweek" => date.weekday().to_sunday_one_offset().into(),
            "weekday" => date.weekday().to_monday_zero_offset().into(),
            "dayofyear" => date.day_of_year().into(),
            _ => UNIX_EPOCH_DAY + microseconds.div_euclid(MICROSECONDS_PER_DAY),
        })
    }))
}

pub fn extract_time_part<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let Some(time) = get_time(&arguments)?.map(i64::abs) else { return Ok(Value::Null) };
    let seconds = time / MICROSECONDS_PER_SECOND;
    Ok(Value::Integer(match arguments.call.name.as_str() {
        "hour" => seconds / 3_600,
        "minute" => seconds / 60 % 60,
        "second" => seconds % 60,
        _ => time % MICROSECONDS_PER_SECOND,
    }))
}

pub fn get_last_day<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let date = get_partial_datetime(&arguments)?.map(|parts| parts.date).filter(|date| date.month > 0);
    Ok(date.map_or_default(|date| {
        build_datetime(CalendarDate { day: count_days_in_month(date.year, date.month), ..date }, None)
    }))
}

enum UnitLength {
    Months(i64),
    Microseconds(i64),
}

fn get_unit_length(unit: &Value<'_>) -> UnitLength {
    let seconds = match &*unit.to_borrowed().into_text() {
        "YEAR" => return UnitLength::Months(12),
        "QUARTER" => return UnitLength::Months(3),
        "MONTH" => return UnitLength::Months(1),
        "MICROSECOND" => return UnitLength::Microseconds(1),
        "WEEK" => 7 * 86_400,
        "DAY" => 86_400,
        "HOUR" => 3_600,
        "MINUTE" => 60,
        _ => 1,
    };
    UnitLength::Microseconds(seconds * MICROSECONDS_PER_SECOND)
}

pub fn infer_sum_type(types: &[Option<DataType>], adds_time: bool) -> Option<DataType> {
    Some(match &types[0] {
        Some(DataType::Date) if adds_time => DATETIME,
        Some(data_type) if data_type.is_temporal() => data_type.clone(),
        _ => DataType::TEXT,
    })
}

/// The arguments are the date, the count, the unit and the sign. A day that the new month lacks becomes its last.
pub fn add_interval<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let sign = get_integer(&arguments, 3)?;
    let unit_length = get_unit_length(&arguments.values[2]);
    let get_count = || get_integer(&arguments, 1).map(|count| count.saturating_mul(sign));
    let get_microseconds = |length: i64| match length {
        MICROSECONDS_PER_SECOND => {
            let seconds = convert_to_number(&arguments.values[1])?.as_f64().unwrap_or_default();
            Ok((seconds * (sign * MICROSECONDS_PER_SECOND) as f64).round() as i64)
        }
        _ => get_count().map(|count| count.saturating_mul(length)),
    };
    if let (Some(time), UnitLength::Microseconds(length)) = (arguments.values[0].as_time_of_day(), &unit_length) {
        let sum = time.saturating_add(get_microseconds(*length)?);
        return Ok(if sum.unsigned_abs() <= MAX_TIME.unsigned_abs() { build_time_value(sum) } else { Value::Null });
    }
    let Some((parts, _)) = get_calendar_datetime(&arguments, 0)? else { return Ok(Value::Null) };
    let sum = match unit_length {
        UnitLength::Microseconds(length) => add_microseconds(parts, get_microseconds(length)?),
        UnitLength::Months(length) => {
            let months = (parts.date.year * 12 + i64::from(parts.date.month) - 1)
                .saturating_add(get_count()?.saturating_mul(length));
            let (year, month) = (months / 12, (months % 12) as i8 + 1);
            (0..120_000).contains(&months).then(|| DateTimeParts {
                date: CalendarDate { year, month, day: parts.date.day.min(count_days_in_month(year, month)) },
                ..parts
            })
        }
    };
    let Some(sum) = sum else {
        warn(ViolationKind::IntervalOutOfRange, || "Datetime function: datetime field overflow".into())?;
        return Ok(Value::Null);
    };
    Ok(build_datetime(sum.date, sum.time.filter(|_| parts.time.is_some() || arguments.call.name == "+time")))
}

pub fn count_days_between<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let get_day = |index: usize| {
        get_calendar_datetime(&arguments, index)
            .map(|found| found.map(|(_, time)| time.div_euclid(MICROSECONDS_PER_DAY)))
    };
    Ok(get_day(0)?.zip(get_day(1)?).map_or_default(|(later, earlier)| Value::Integer(later - earlier)))
}

/// The arguments are the start, the end and the unit. Only whole units count.
pub fn count_units_between<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let Some((start, end)) = get_calendar_datetime(&arguments, 0)?.zip(get_calendar_datetime(&arguments, 1)?) else {
        return Ok(Value::Null);
    };
    Ok(Value::Integer(match get_unit_length(&arguments.values[2]) {
        UnitLength::Microseconds(length) => (end.1 - start.1) / length,
        UnitLength::Months(length) => {
            let (sign, [earlier, later]) = if end.1 < start.1 { (-1, [end.0, start.0]) } else { (1, [start.0, end.0]) };
            let count_months = |parts: DateTimeParts| parts.date.year * 12 + i64::from(parts.date.month);
            let is_incomplete =
                (later.date.day, later.time.unwrap_or(0)) < (earlier.date.day, earlier.time.unwrap_or(0));
            sign * (count_months(later) - count_months(earlier) - i64::from(is_incomplete)) / length
        }
    }))
}

pub fn convert_to_unix_time<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let microseconds = match arguments.values {
        [] => CLOCK_START.duration_since(jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0)).as_micros() as i64,
        _ => get_calendar_datetime(&arguments, 0)?.map_or(0, |(_, microseconds)| microseconds),
    };
    Ok(match microseconds / MICROSECONDS_PER_SECOND {
        seconds if !(1..=MAX_UNIX_TIME).contains(&seconds) => Value::Integer(0),
        seconds if microseconds % MICROSECONDS_PER_SECOND == 0 => Value::Integer(seconds),
        _ => Value::Decimal(Decimal { units: microseconds.into(), scale: 6 }),
    })
}

pub fn convert_from_unix_time<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let seconds = convert_to_number(&arguments.values[0])?
        .as_f64()
        .filter(|seconds| (0.0..=MAX_UNIX_TIME as f64).contains(seconds));
    let epoch =
        DateTimeParts { date: CalendarDate { year: 1970, month: 1, day: 1 }, time: None, has_half_microsecond: false };
    let count_microseconds =
        |seconds: f64| seconds as i64 * MICROSECONDS_PER_SECOND + (seconds.fract() * 1e6).round() as i64;
    Ok(seconds
        .and_then(|seconds| add_microseconds(epoch, count_microseconds(seconds)))
        .map_or_default(|parts| build_datetime(parts.date, parts.time)))
}
