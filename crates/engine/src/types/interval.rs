//! A length of time in months, days and microseconds, which do not convert into each other exactly.

use std::fmt;

use super::calendar::{CalendarDate, Instant, MICROSECONDS_PER_DAY, format_clock};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Interval {
    pub(crate) months: i32,
    pub(crate) days: i32,
    pub(crate) microseconds: i64,
}

/// A field that the declaration of an INTERVAL column can name, from the largest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum IntervalField {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

impl IntervalField {
    pub(crate) const KEYWORDS: [(&str, Self); 6] = [
        ("YEAR", Self::Year),
        ("MONTH", Self::Month),
        ("DAY", Self::Day),
        ("HOUR", Self::Hour),
        ("MINUTE", Self::Minute),
        ("SECOND", Self::Second),
    ];

    pub(crate) fn keyword(self) -> &'static str {
        Self::KEYWORDS[self as usize].0
    }
}

impl Interval {
    pub(crate) const INFINITY: Self = Self { months: i32::MAX, days: i32::MAX, microseconds: i64::MAX };
    pub(crate) const NEGATIVE_INFINITY: Self = Self { months: i32::MIN, days: i32::MIN, microseconds: i64::MIN };

    /// `count` times `field`. `None` if that is too long.
    pub(crate) fn from_field(count: i32, field: IntervalField) -> Option<Self> {
        let from_seconds = |unit: i64| Self { microseconds: i64::from(count) * unit * 1_000_000, ..Self::default() };
        Some(match field {
            IntervalField::Year => Self { months: count.checked_mul(12)?, ..Self::default() },
            IntervalField::Month => Self { months: count, ..Self::default() },
            IntervalField::Day => Self { days: count, ..Self::default() },
            IntervalField::Hour => from_seconds(3_600),
            IntervalField::Minute => from_seconds(60),
            IntervalField::Second => from_seconds(1),
        })
    }

    /// The time from `earlier` to `later` in days and microseconds. `None` if it is undefined or too long.
    pub(crate) fn between(earlier: Instant, later: Instant) -> Option<Self> {
        if !earlier.is_finite() || !later.is_finite() {
            return (earlier != later).then_some(if earlier < later {
                Self::INFINITY
            } else {
                Self::NEGATIVE_INFINITY
            });
        }
        let total = i64::try_from(later.0 - earlier.0).ok()?;
        Some(Self {
            months: 0,
            days: (total / MICROSECONDS_PER_DAY) as i32,
            microseconds: total % MICROSECONDS_PER_DAY,
        })
    }

    pub fn is_finite(self) -> bool {
        self != Self::INFINITY && self != Self::NEGATIVE_INFINITY
    }

    /// The length in microseconds by which intervals compare: a month has 30 days, and a day 24 hours.
    pub(crate) fn get_nominal_length(self) -> i128 {
        Instant::new(i64::from(self.months) * 30 + i64::from(self.days), self.microseconds).0
    }

    pub(crate) fn checked_negate(self) -> Option<Self> {
        Some(match self {
            Self::INFINITY => Self::NEGATIVE_INFINITY,
            Self::NEGATIVE_INFINITY => Self::INFINITY,
            _ => Self {
                months: self.months.checked_neg()?,
                days: self.days.checked_neg()?,
                microseconds: self.microseconds.checked_neg()?,
            },
        })
    }

    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        match (self.is_finite(), other.is_finite()) {
            (true, true) => Some(Self {
                months: self.months.checked_add(other.months)?,
                days: self.days.checked_add(other.days)?,
                microseconds: self.microseconds.checked_add(other.microseconds)?,
            }),
            (true, false) => Some(other),
            (false, true) => Some(self),
            (false, false) => (self == other).then_some(self),
        }
    }

    /// Multiplies each field by `factor`. A fraction of a month carries into days, and one of a day into microseconds.
    pub(crate) fn checked_multiply(self, factor: f64) -> Option<Self> {
        if !self.is_finite() {
            return match factor.partial_cmp(&0.0)? {
                std::cmp::Ordering::Less => self.checked_negate(),
                ordering => ordering.is_gt().then_some(self),
            };
        }
        let months = f64::from(self.months) * factor;
        let days = f64::from(self.days) * factor + (months.fract() * 30e6).round() / 1e6;
        let microseconds = self.microseconds as f64 * factor + days.fract() * MICROSECONDS_PER_DAY as f64;
        factor.is_finite().then_some(Self {
            months: (months as i64).try_into().ok()?,
            days: (days as i64).try_into().ok()?,
            microseconds: (microseconds.round_ties_even() as i128).try_into().ok()?,
        })
    }

    /// Adds the months to `instant`, ending no later than that month's last day, and then the rest.
    pub(crate) fn add_to(self, instant: Instant) -> Option<Instant> {
        if !self.is_finite() {
            let limit = if self == Self::INFINITY { Instant::INFINITY } else { Instant::NEGATIVE_INFINITY };
            return (instant.is_finite() || instant == limit).then_some(limit);
        }
        if !instant.is_finite() {
            return Some(instant);
        }
        let (day_number, microseconds) = instant.split_day();
        let start = CalendarDate::from_day_number(day_number);
        let month_index = start.year * 12 + i64::from(start.month) - 1 + i64::from(self.months);
        let year = month_index.div_euclid(12);
        let month = month_index.rem_euclid(12) as i8 + 1;
        let day_number = (1..=start.day).rev().find_map(|day| CalendarDate { year, month, day }.to_day_number())?;
        Some(Instant(Instant::new(day_number + i64::from(self.days), microseconds).0 + i128::from(self.microseconds)))
    }
}

/// For example, `-1 years -2 mons +3 days 04:05:06`.
impl fmt::Display for Interval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_finite() {
            return formatter.write_str(if self.months > 0 { "infinity" } else { "-infinity" });
        }
        let mut separator = "";
        // A positive field has a sign only after a negative one.
        let mut plus_sign = "";
        for (count, unit) in [(self.months / 12, "year"), (self.months % 12, "mon"), (self.days, "day")] {
            if count != 0 {
                let sign = if count > 0 { plus_sign } else { "" };
                write!(formatter, "{separator}{sign}{count} {unit}{}", if count == 1 { "" } else { "s" })?;
                separator = " ";
                plus_sign = if count < 0 { "+" } else { "" };
            }
        }
        if self.microseconds != 0 || separator.is_empty() {
            let sign = if self.microseconds < 0 { "-" } else { plus_sign };
            write!(formatter, "{separator}{sign}{}", format_clock(self.microseconds.unsigned_abs()))?;
        }
        Ok(())
    }
}
