//! Day and time arithmetic for any year, and the start time of the virtual clock.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date, datetime};

/// Every run starts at this time, so that CURRENT_DATE and the logs are the same on every machine.
pub const CLOCK_START: DateTime = datetime(2027, 1, 1, 2, 0, 0, 0);

/// `None` if the result is outside the years 1 to 9999.
pub fn add_days(date: Date, day_count: i64) -> Option<Date> {
    let sum = date.checked_add(SignedDuration::from_secs(day_count.checked_mul(86_400)?)).ok()?;
    (sum.year() >= 1).then_some(sum)
}

pub fn count_days_between(earlier: Date, later: Date) -> i64 {
    later.duration_since(earlier).as_hours() / 24
}

pub const MICROSECONDS_PER_SECOND: i64 = 1_000_000;
pub const MICROSECONDS_PER_MINUTE: i64 = 60 * MICROSECONDS_PER_SECOND;
pub const MICROSECONDS_PER_HOUR: i64 = 60 * MICROSECONDS_PER_MINUTE;
pub const MICROSECONDS_PER_DAY: i64 = 24 * MICROSECONDS_PER_HOUR;

/// The Gregorian calendar repeats every 400 years, which extends jiff's years to any year.
pub const DAYS_PER_CYCLE: i64 = 146_097;
const YEARS_PER_CYCLE: i64 = 400;

/// Day number 0.
const EPOCH: Date = date(2000, 1, 1);

/// A day of the proleptic Gregorian calendar in any year. Year 0 is 1 BC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CalendarDate {
    pub year: i64,
    pub month: i8,
    pub day: i8,
}

impl CalendarDate {
    /// The date that is `day_number` days after 2000-01-01.
    pub fn from_day_number(day_number: i64) -> Self {
        let in_cycle = add_days(EPOCH, day_number.rem_euclid(DAYS_PER_CYCLE)).unwrap_or(EPOCH);
        let year = i64::from(in_cycle.year()) + day_number.div_euclid(DAYS_PER_CYCLE) * YEARS_PER_CYCLE;
        Self { year, month: in_cycle.month(), day: in_cycle.day() }
    }

    /// The number of days since 2000-01-01. `None` if the month or the day does not exist.
    pub fn to_day_number(self) -> Option<i64> {
        let years = self.year - i64::from(EPOCH.year());
        let in_cycle = Date::new(EPOCH.year() + years.rem_euclid(YEARS_PER_CYCLE) as i16, self.month, self.day).ok()?;
        Some(count_days_between(EPOCH, in_cycle) + years.div_euclid(YEARS_PER_CYCLE) * DAYS_PER_CYCLE)
    }
}

/// A point in time as microseconds since 2000-01-01 00:00, or one of the two infinities.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instant(pub i128);

impl Instant {
    pub(crate) const NEGATIVE_INFINITY: Self = Self(i128::MIN);
    pub(crate) const INFINITY: Self = Self(i128::MAX);
    /// 24 November 4714 BC, which is Julian day 0 and the first date and timestamp.
    pub(crate) const FIRST_DAY_NUMBER: i64 = -2_451_545;
    /// The days after the last date, in the year 5874897, and after the last timestamp, in 294276.
    const DATE_END: i64 = 2_145_031_949;
    const TIMESTAMP_END: i64 = 106_751_983;

    pub fn new(day_number: i64, microseconds: i64) -> Self {
        Self(i128::from(day_number) * i128::from(MICROSECONDS_PER_DAY) + i128::from(microseconds))
    }

    pub fn is_finite(self) -> bool {
        self != Self::INFINITY && self != Self::NEGATIVE_INFINITY
    }

    /// The day number and the microseconds since midnight of a finite instant.
    pub(crate) fn split_day(self) -> (i64, i64) {
        match i64::try_from(self.0) {
            // 128-bit division is slow, and only dates beyond the last timestamp need it.
            Ok(narrow) => (narrow.div_euclid(MICROSECONDS_PER_DAY), narrow.rem_euclid(MICROSECONDS_PER_DAY)),
            Err(_) => {
                let day = i128::from(MICROSECONDS_PER_DAY);
                (self.0.div_euclid(day) as i64, self.0.rem_euclid(day) as i64)
            }
        }
    }

    /// Rounds a valid timestamp to `decimals` fractional digits of a second. Ties round away from the year 2000.
    pub fn round(self, decimals: u8) -> Self {
        let rounded = i64::try_from(self.0).ok().and_then(|microseconds| round_microseconds(microseconds, decimals));
        rounded.map_or(self, |microseconds| Self(microseconds.into()))
    }

    pub(crate) fn is_valid_date(self) -> bool {
        self.is_before_day(Self::DATE_END)
    }

    pub(crate) fn is_valid_timestamp(self) -> bool {
        self.is_before_day(Self::TIMESTAMP_END)
    }

    fn is_before_day(self, end_day_number: i64) -> bool {
        !self.is_finite() || (Self::new(Self::FIRST_DAY_NUMBER, 0)..Self::new(end_day_number, 0)).contains(&self)
    }

    /// `None` outside the years 1 to 9999.
    pub(crate) fn to_datetime(self) -> Option<DateTime> {
        let (day_number, microseconds) = Some(self).filter(|instant| instant.is_finite())?.split_day();
        Some(add_days(EPOCH, day_number)?.to_datetime(build_time(microseconds)?))
    }

    /// Writes the ISO form, with the time if `has_time` is set.
    pub(super) fn write(self, has_time: bool, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_finite() {
            return formatter.write_str(if self.0 > 0 { "infinity" } else { "-infinity" });
        }
        let (day_number, microseconds) = self.split_day();
        let CalendarDate { year, month, day } = CalendarDate::from_day_number(day_number);
        write!(formatter, "{:04}-{month:02}-{day:02}", if year >= 1 { year } else { 1 - year })?;
        if has_time {
            write!(formatter, " {}", format_clock(microseconds as u64))?;
        }
        formatter.write_str(if year >= 1 { "" } else { " BC" })
    }
}

impl From<DateTime> for Instant {
    fn from(timestamp: DateTime) -> Self {
        Self::new(count_days_between(EPOCH, timestamp.date()), count_microseconds(timestamp.time()))
    }
}

/// The time that is `microseconds` after midnight. `None` for 24:00 and later.
pub fn build_time(microseconds: i64) -> Option<Time> {
    Time::midnight().checked_add(SignedDuration::from_micros(microseconds)).ok()
}

/// The microseconds from midnight to `time`.
pub fn count_microseconds(time: Time) -> i64 {
    let seconds = (i64::from(time.hour()) * 60 + i64::from(time.minute())) * 60 + i64::from(time.second());
    seconds * MICROSECONDS_PER_SECOND + i64::from(time.subsec_nanosecond() / 1_000)
}

/// Rounds `microseconds` half away from zero to `decimals` fractional digits of a second. `None` on overflow.
pub fn round_microseconds(microseconds: i64, decimals: u8) -> Option<i64> {
    let unit = 10_i64.pow(6 - u32::from(decimals));
    Some(microseconds.checked_add(unit / 2 * microseconds.signum())? / unit * unit)
}

/// Displays a duration as `HH:MM:SS`, with any number of hours and without trailing zeros in the fraction.
pub fn format_clock(microseconds: u64) -> impl fmt::Display {
    fmt::from_fn(move |formatter| {
        let seconds = microseconds / 1_000_000;
        write!(formatter, "{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60)?;
        match microseconds % 1_000_000 {
            0 => Ok(()),
            fraction => write!(formatter, ".{}", format!("{fraction:06}").trim_end_matches('0')),
        }
    })
}
