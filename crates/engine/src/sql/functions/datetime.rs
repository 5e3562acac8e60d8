//! Date and time functions. A timestamp with time zone is handled in UTC.

use super::regex::get_constant_text;
use super::{Arguments, Compiled, Failure, FunctionResult};
use crate::types::calendar::{
    CLOCK_START, CalendarDate, Instant, MICROSECONDS_PER_DAY, MICROSECONDS_PER_HOUR, MICROSECONDS_PER_MINUTE,
    MICROSECONDS_PER_SECOND,
};
use crate::types::{ArgumentError, DataType, Decimal, ExtendedValue, Interval, Value, ViolationKind, WideNumber};

/// The day number of 1970-01-01.
pub const UNIX_EPOCH_DAY: i64 = -10_957;

/// The fields that a value can be truncated to come first, from the smallest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
    Decade,
    IsoYear,
    DayOfWeek,
    IsoDayOfWeek,
    DayOfYear,
    Epoch,
}

const FIELD_NAMES: [(&str, Field); 16] = [
    ("microsecond microseconds", Field::Microsecond),
    ("millisecond milliseconds", Field::Millisecond),
    ("second seconds", Field::Second),
    ("minute minutes", Field::Minute),
    ("hour hours", Field::Hour),
    ("day days", Field::Day),
    ("week weeks", Field::Week),
    ("month months", Field::Month),
    ("quarter", Field::Quarter),
    ("year years", Field::Year),
    ("decade", Field::Decade),
    ("isoyear", Field::IsoYear),
    ("dow", Field::DayOfWeek),
    ("isodow", Field::IsoDayOfWeek),
    ("doy", Field::DayOfYear),
    ("epoch", Field::Epoch),
];

fn compile_field_if(constants: &[Option<Value<'static>>], is_allowed: fn(Field) -> bool) -> Option<Compiled> {
    let name = get_constant_text(constants, 0, "")?;
    let (_, field) =
        FIELD_NAMES.iter().find(|(names, _)| names.split(' ').any(|known| known.eq_ignore_ascii_case(name)))?;
    is_allowed(*field).then_some(Compiled::Field(*field))
}

pub fn compile_field(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    compile_field_if(constants, |_| true)
}

pub fn compile_truncation_field(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    compile_field_if(constants, |field| field <= Field::Year)
}

pub fn compile_standard_field(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    compile_field_if(constants, |field| {
        matches!(field, Field::Year | Field::Month) || (Field::Second..=Field::Day).contains(&field)
    })
}

fn get_field(arguments: &Arguments<'_, '_>) -> Field {
    let Compiled::Field(field) = arguments.get_compiled() else { unreachable!("the parser compiles each field") };
    *field
}

pub fn get_instant(value: &Value<'_>) -> Result<Instant, ViolationKind> {
    value.as_instant().ok_or(ViolationKind::InvalidDate)
}

pub fn build_timestamp(instant: Instant) -> FunctionResult<'static> {
    let timestamp = instant.is_valid_timestamp().then(|| Value::from_instant(instant));
    timestamp.ok_or_else(|| Failure::new(ViolationKind::DateOutOfRange, "timestamp out of range"))
}

pub fn find_first_day(year: i64, month: i8) -> i64 {
    CalendarDate { year, month, day: 1 }.to_day_number().unwrap_or_default()
}

pub fn count_days_in_month(CalendarDate { year, month, .. }: CalendarDate) -> i8 {
    (28..=31).rfind(|&day| CalendarDate { year, month, day }.to_day_number().is_some()).unwrap_or(28)
}

/// A calendar field of the day `day_number`. There is no year 0: 1 BC is -1.
pub fn get_day_field(day_number: i64, field: Field) -> i64 {
    let date = CalendarDate::from_day_number(day_number);
    // Day 0 is a Saturday. An ISO week belongs to the year of its Thursday.
    let days_since_monday = (day_number + 5).rem_euclid(7);
    let thursday = day_number - days_since_monday + 3;
    match field {
        Field::Day => date.day.into(),
        Field::Month => date.month.into(),
        Field::Quarter => i64::from(date.month + 2) / 3,
        Field::Decade => date.year.div_euclid(10),
        Field::DayOfWeek => (days_since_monday + 1) % 7,
        Field::IsoDayOfWeek => days_since_monday + 1,
        Field::DayOfYear => day_number - find_first_day(date.year, 1) + 1,
        Field::Week => (get_day_field(thursday, Field::DayOfYear) + 6) / 7,
        Field::IsoYear => get_day_field(thursday, Field::Year),
        _ => date.year - i64::from(date.year < 1),
    }
}

/// A field of a time of day or of an interval's time. `None` for a calendar field.
fn get_time_field(microseconds: i64, field: Field) -> Option<Decimal> {
    let within_minute = (microseconds % MICROSECONDS_PER_MINUTE).into();
    Some(match field {
        Field::Microsecond => Decimal { units: within_minute, scale: 0 },
        Field::Millisecond => Decimal { units: within_minute, scale: 3 },
        Field::Second => Decimal { units: within_minute, scale: 6 },
        Field::Minute => Decimal::from_integer(microseconds / MICROSECONDS_PER_MINUTE % 60),
        Field::Hour => Decimal::from_integer(microseconds / MICROSECONDS_PER_HOUR),
        Field::Epoch => Decimal { units: microseconds.into(), scale: 6 },
        _ => return None,
    })
}

fn get_interval_field(interval: Interval, field: Field) -> Option<Decimal> {
    let Interval { months, days, microseconds } = interval;
    Some(Decimal::from_integer(match field {
        Field::Day => days,
        Field::Week => days / 7,
        Field::Month => months % 12,
        Field::Quarter => months % 12 / 3 + if months < 0 { -1 } else { 1 },
        Field::Year => months / 12,
        Field::Decade => months / 120,
        Field::Epoch => {
            // A year has 365.25 days and a month 30.
            let hour_count = i128::from(months / 12) * 8_766 + (i128::from(months % 12) * 30 + i128::from(days)) * 24;
            return Some(Decimal {
                units: hour_count * i128::from(MICROSECONDS_PER_HOUR) + i128::from(microseconds),
                scale: 6,
            });
        }
        _ => return get_time_field(microseconds, field),
    }))
}

fn build_unit_error(arguments: &Arguments<'_, '_>, type_name: &str) -> Box<Failure> {
    let message =
        format!("unit \"{}\" not supported for type {type_name}", arguments.values[0].to_string().to_lowercase());
    Failure::new(ViolationKind::InvalidArgument(ArgumentError::Unsupported), message)
}

/// Returns the field as a decimal. A date has time fields only if `is_date_a_timestamp`.
fn extract_field(arguments: &Arguments<'_, '_>, is_date_a_timestamp: bool) -> FunctionResult<'static> {
    let field = get_field(arguments);
    let value = &arguments.values[1];
    // Only a field that grows with time has a value at infinity.
    let build_infinity = |is_monotonic: bool, is_positive: bool| {
        let is_monotonic = is_monotonic || matches!(field, Field::Year | Field::Decade | Field::IsoYear | Field::Epoch);
        let infinity = if is_positive { WideNumber::Infinity } else { WideNumber::NegativeInfinity };
        Ok(if is_monotonic { Value::from_wide_number(infinity) } else { Value::Null })
    };
    if let Some(interval) = value.as_interval() {
        let number = get_interval_field(interval, field).ok_or_else(|| build_unit_error(arguments, "interval"))?;
        return match interval.is_finite() {
            true => Ok(Value::Decimal(number)),
            false => build_infinity(matches!(field, Field::Hour | Field::Day), interval.months > 0),
        };
    }
    if let Some(time) = value.as_time_of_day() {
        let number =
            get_time_field(time, field).ok_or_else(|| build_unit_error(arguments, "time without time zone"))?;
        return Ok(Value::Decimal(number));
    }
    let instant = get_instant(value)?;
    let is_date = value.is_date() && !is_date_a_timestamp;
    if is_date && field < Field::Day {
        return Err(build_unit_error(arguments, "date"));
    }
    if !instant.is_finite() {
        return build_infinity(false, instant.0 > 0);
    }
    let (day_number, time) = instant.split_day();
    let since_epoch = instant.0 - Instant::new(UNIX_EPOCH_DAY, 0).0;
    Ok(Value::Decimal(match field {
        Field::Epoch if is_date => Decimal::from_integer(since_epoch / i128::from(MICROSECONDS_PER_SECOND)),
        Field::Epoch => Decimal { units: since_epoch, scale: 6 },
        _ => get_time_field(time, field).unwrap_or_else(|| Decimal::from_integer(get_day_field(day_number, field))),
    }))
}

pub fn extract_decimal<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    extract_field(&arguments, arguments.rules.types.has_oracle_semantics)
}

pub fn extract_float<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(extract_field(&arguments, true)?.as_f64().map_or_default(Value::Float))
}

/// As the standard defines it: an integer, except for SECOND.
pub fn extract_integer<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let value = extract_field(&arguments, true)?;
    Ok(value.as_integer().filter(|_| get_field(&arguments) != Field::Second).map_or(value, Value::Integer))
}

fn truncate_time(microseconds: i64, field: Field) -> i64 {
    let units = [1, 1_000, MICROSECONDS_PER_SECOND, MICROSECONDS_PER_MINUTE, MICROSECONDS_PER_HOUR];
    units.get(field as usize).map_or(0, |unit| microseconds / unit * unit)
}

pub fn truncate_instant(instant: Instant, field: Field) -> Instant {
    if !instant.is_finite() {
        return instant;
    }
    let (day_number, time) = instant.split_day();
    let CalendarDate { year, month, .. } = CalendarDate::from_day_number(day_number);
    let first_day = match field {
        Field::Week => day_number + 1 - get_day_field(day_number, Field::IsoDayOfWeek),
        Field::Month => find_first_day(year, month),
        Field::Quarter => find_first_day(year, (month - 1) / 3 * 3 + 1),
        Field::Year => find_first_day(year, 1),
        _ => day_number,
    };
    Instant::new(first_day, truncate_time(time, field))
}

pub fn truncate_to_field<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let field = get_field(&arguments);
    let value = &arguments.values[1];
    let from_time = || Some(Interval { microseconds: value.as_time_of_day()?, ..Interval::default() });
    let Some(interval) = value.as_interval().or_else(from_time) else {
        return build_timestamp(truncate_instant(get_instant(value)?, field));
    };
    let month_unit = match field {
        Field::Week => return Err(build_unit_error(&arguments, "interval")),
        Field::Quarter => 3,
        Field::Year => 12,
        _ => 1,
    };
    let truncated = Interval {
        months: interval.months / month_unit * month_unit,
        days: if field > Field::Day { 0 } else { interval.days },
        microseconds: truncate_time(interval.microseconds, field),
    };
    Ok(ExtendedValue::Interval(if interval.is_finite() { truncated } else { interval }).into())
}

/// The difference in years, months and days. With one argument, from it to the current date.
pub fn compute_age<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let (end, start) = match &*arguments.values {
        [end, start] => (get_instant(end)?, get_instant(start)?),
        values => (truncate_instant(CLOCK_START.into(), Field::Day), get_instant(&values[0])?),
    };
    let age = if end.is_finite() && start.is_finite() {
        let [(earlier, earlier_time), (later, later_time)] = [end.min(start), end.max(start)].map(|instant| {
            let (day_number, time) = instant.split_day();
            (CalendarDate::from_day_number(day_number), time)
        });
        let days = i32::from(later.day - earlier.day) - i32::from(later_time < earlier_time);
        let age = Interval {
            months: (later.year - earlier.year) as i32 * 12 + i32::from(later.month - earlier.month)
                - i32::from(days < 0),
            // A borrowed month has the length of the earlier date's month.
            days: if days < 0 { days + i32::from(count_days_in_month(earlier)) } else { days },
            microseconds: (later_time - earlier_time).rem_euclid(MICROSECONDS_PER_DAY),
        };
        if end < start { age.checked_negate() } else { Some(age) }
    } else {
        Interval::between(start, end)
    };
    let age = age.ok_or_else(|| Failure::new(ViolationKind::DateOutOfRange, "interval out of range"))?;
    Ok(ExtendedValue::Interval(age).into())
}

fn build_range_error(message: String) -> Box<Failure> {
    Failure::new(ViolationKind::DateOutOfRange, message)
}

/// `make_date(year, month, day)`. A negative year is BC.
pub fn build_date<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let [year, month, day] = [0, 1, 2].map(|index| arguments.get_integer(index).unwrap_or(0));
    let calendar_year = year + i64::from(year < 0 && year != i64::from(i32::MIN));
    let find_day_number = || {
        (year != 0 && year.unsigned_abs() <= i32::MAX as u64).then_some(())?;
        CalendarDate { year: calendar_year, month: month.try_into().ok()?, day: day.try_into().ok()? }.to_day_number()
    };
    let format_date = || format!("{calendar_year}-{month:02}-{day:02}");
    let day_number = find_day_number()
        .ok_or_else(|| build_range_error(format!("date field value out of range: {}", format_date())))?;
    let instant = Some(Instant::new(day_number, 0)).filter(|instant| instant.is_valid_date());
    Ok(Value::from_date_of(instant.ok_or_else(|| build_range_error(format!("date out of range: {}", format_date())))?))
}

/// The microseconds of the hour, minute and second that start at the argument `first_index`.
fn compute_time(arguments: &Arguments<'_, '_>, first_index: usize) -> FunctionResult<'static, i64> {
    let [hour, minute] = [0, 1].map(|offset| arguments.get_integer(first_index + offset).unwrap_or(0));
    let second = arguments.values[first_index + 2].as_f64().unwrap_or(f64::NAN);
    let is_valid = (0..=24).contains(&hour) && (0..60).contains(&minute) && (0.0..=60.0).contains(&second);
    let time =
        is_valid.then(|| (hour * 60 + minute) * MICROSECONDS_PER_MINUTE + (second * 1e6).round_ties_even() as i64);
    time.filter(|time| *time <= MICROSECONDS_PER_DAY)
        .ok_or_else(|| build_range_error(format!("time field value out of range: {hour}:{minute:02}:{second:02}")))
}

pub fn build_time<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::from_time_of_day(compute_time(&arguments, 0)?))
}

pub fn build_timestamp_from_fields<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let date = build_date(Arguments { values: &mut *arguments.values, call: arguments.call, rules: arguments.rules })?;
    build_timestamp(Instant(get_instant(&date)?.0 + i128::from(compute_time(&arguments, 3)?)))
}

pub fn convert_unix_time<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let seconds = arguments.convert(&arguments.values[0], DataType::Float { bytes: 8 })?.as_f64().unwrap_or(f64::NAN);
    if seconds.is_nan() {
        return Err(build_range_error("timestamp cannot be NaN".into()));
    }
    // The cast saturates to the representations of the infinities.
    let instant = Instant(((seconds + (UNIX_EPOCH_DAY * 86_400) as f64) * 1e6).round_ties_even() as i128);
    let timestamp = build_timestamp(instant).ok().filter(|_| instant.is_finite() == seconds.is_finite());
    timestamp.ok_or_else(|| build_range_error(format!("timestamp out of range: \"{seconds}\"")))
}
