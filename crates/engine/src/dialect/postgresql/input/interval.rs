//! INTERVAL, in PostgreSQL's form (`1 day 02:00 ago`), the SQL form (`1-2 3 4:05`) and ISO 8601's (`P1DT2H`).

use super::float::consume_float;
use super::tokens::{
    Clock, Keyword, Prefix, Shape, Token, TokenBuffer, find_keyword, fold_word, parse_fraction, split_tokens,
};
use super::{InputError, InputResult, consume_char, consume_digits, consume_integer};
use crate::types::ViolationKind::{DateOutOfRange, IntervalOutOfRange, InvalidDate};
use crate::types::calendar::{
    MICROSECONDS_PER_DAY, MICROSECONDS_PER_HOUR, MICROSECONDS_PER_MINUTE, MICROSECONDS_PER_SECOND, round_microseconds,
};
use crate::types::{ExtendedValue, Interval, IntervalField, ViolationKind, count_leading_digits};

/// The limit on the length of all tokens.
const MAX_LENGTH: usize = 256;

type Fields = Option<(IntervalField, IntervalField)>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Unit {
    Microsecond,
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Month,
    Year,
    Week,
    Decade,
    Century,
    Millennium,
}

impl Unit {
    /// The set of the units from microseconds up to this one.
    fn to_set_with_smaller(self) -> u16 {
        (2 << self as u16) - 1
    }

    fn find(word: &str) -> Option<Self> {
        Some(match fold_word(word, &mut [0; 10]) {
            "us" | "usec" | "usecs" | "usecond" | "useconds" | "microsecon" => Self::Microsecond,
            "ms" | "msec" | "msecs" | "msecond" | "mseconds" | "millisecon" => Self::Millisecond,
            "s" | "sec" | "secs" | "second" | "seconds" => Self::Second,
            "m" | "mm" | "min" | "mins" | "minute" | "minutes" => Self::Minute,
            "h" | "hr" | "hrs" | "hour" | "hours" => Self::Hour,
            "d" | "day" | "days" => Self::Day,
            "w" | "week" | "weeks" => Self::Week,
            "mon" | "mons" | "month" | "months" => Self::Month,
            "y" | "yr" | "yrs" | "year" | "years" => Self::Year,
            "dec" | "decs" | "decade" | "decades" => Self::Decade,
            "c" | "cent" | "century" | "centuries" => Self::Century,
            "mil" | "mils" | "millennium" | "millennia" => Self::Millennium,
            _ => return None,
        })
    }
}

/// A whole number and a fraction with the same sign.
type Amount = (i64, f64);

/// The sum of the amounts so far. Years are apart from months, since each has its own overflow.
#[derive(Default)]
struct Sum {
    years: i32,
    months: i32,
    days: i32,
    microseconds: i64,
    /// Replaces the sum.
    infinity: Option<Interval>,
}

pub fn parse_interval(text: &str, fields: Fields, decimals: u8) -> InputResult {
    let sum = match parse_tokens(text, fields) {
        Err(InvalidDate) => parse_iso_8601(text),
        result => result,
    };
    let sum = sum.map_err(|kind| if kind == DateOutOfRange { IntervalOutOfRange } else { kind })?;
    let build_range_error = || InputError::new(DateOutOfRange, "interval out of range");
    let months = i32::try_from(i64::from(sum.years) * 12 + i64::from(sum.months));
    let exact = match sum.infinity {
        Some(infinity) => infinity,
        None => Interval {
            months: months.map_err(|_| build_range_error())?,
            days: sum.days,
            microseconds: sum.microseconds,
        },
    };
    let fitted = fit_interval(exact, fields, decimals).ok_or_else(build_range_error)?;
    Ok((ExtendedValue::Interval(fitted).into(), fitted != exact))
}

/// Truncates `interval` after the last of `fields`, and rounds its seconds. `None` on overflow.
fn fit_interval(interval: Interval, fields: Fields, decimals: u8) -> Option<Interval> {
    let Interval { months, days, microseconds } = interval;
    let truncate = |unit: i64| Interval { months, days, microseconds: microseconds / unit * unit };
    Some(match fields.map_or(IntervalField::Second, |(_, last)| last) {
        _ if !interval.is_finite() => interval,
        IntervalField::Year => Interval { months: months / 12 * 12, days: 0, microseconds: 0 },
        IntervalField::Month => Interval { months, days: 0, microseconds: 0 },
        IntervalField::Day => Interval { months, days, microseconds: 0 },
        IntervalField::Hour => truncate(MICROSECONDS_PER_HOUR),
        IntervalField::Minute => truncate(MICROSECONDS_PER_MINUTE),
        IntervalField::Second => Interval { months, days, microseconds: round_microseconds(microseconds, decimals)? },
    })
}

impl Sum {
    /// Adds `amount` of `unit`. A fraction carries into smaller units, except that years round to whole months.
    fn add(&mut self, (whole, fraction): Amount, unit: Unit) -> Result<(), ViolationKind> {
        let add_multiple = |total: &mut i32, count: i64, factor: i32| {
            let product = i32::try_from(count).ok().and_then(|count| count.checked_mul(factor));
            *total = product.and_then(|product| total.checked_add(product)).ok_or(DateOutOfRange)?;
            Ok(())
        };
        let size: i64 = match unit {
            Unit::Microsecond | Unit::Day | Unit::Year => 1,
            Unit::Millisecond | Unit::Millennium => 1_000,
            Unit::Second => MICROSECONDS_PER_SECOND,
            Unit::Minute => MICROSECONDS_PER_MINUTE,
            Unit::Hour => MICROSECONDS_PER_HOUR,
            Unit::Week => 7,
            Unit::Month => 30,
            Unit::Decade => 10,
            Unit::Century => 100,
        };
        let scaled_fraction = fraction * size as f64;
        let fractional_microseconds = match unit {
            Unit::Year | Unit::Decade | Unit::Century | Unit::Millennium => {
                add_multiple(&mut self.years, whole, size as i32)?;
                return add_multiple(&mut self.months, (scaled_fraction * 12.0).round_ties_even() as i64, 1);
            }
            Unit::Month | Unit::Week | Unit::Day => {
                match unit {
                    Unit::Month => add_multiple(&mut self.months, whole, 1)?,
                    _ => add_multiple(&mut self.days, whole, size as i32)?,
                }
                add_multiple(&mut self.days, scaled_fraction as i64, 1)?;
                scaled_fraction.fract() * MICROSECONDS_PER_DAY as f64
            }
            _ => {
                let total = whole.checked_mul(size).and_then(|product| self.microseconds.checked_add(product));
                self.microseconds = total.ok_or(DateOutOfRange)?;
                scaled_fraction
            }
        };
        // Half a microsecond rounds toward zero.
        let rounded = (fractional_microseconds.abs() - 0.5).ceil().copysign(fractional_microseconds);
        self.microseconds = self.microseconds.checked_add(rounded as i64).ok_or(DateOutOfRange)?;
        Ok(())
    }

    fn checked_negate(self) -> Option<Self> {
        Some(Self {
            years: self.years.checked_neg()?,
            months: self.months.checked_neg()?,
            days: self.days.checked_neg()?,
            microseconds: self.microseconds.checked_neg()?,
            infinity: self.infinity,
        })
    }
}

/// Reads the tokens from the last, since a unit follows its amount. No unit may have two amounts.
fn parse_tokens(text: &str, fields: Fields) -> Result<Sum, ViolationKind> {
    let mut buffer = TokenBuffer::default();
    let tokens = split_tokens(text, MAX_LENGTH, &mut buffer)?;
    let default_unit = match fields.map_or(IntervalField::Second, |(_, last)| last) {
        IntervalField::Year => Unit::Year,
        IntervalField::Month => Unit::Month,
        IntervalField::Day => Unit::Day,
        IntervalField::Hour => Unit::Hour,
        IntervalField::Minute => Unit::Minute,
        IntervalField::Second => Unit::Second,
    };
    let omits_hours = fields == Some((IntervalField::Minute, IntervalField::Second));
    let mut sum = Sum::default();
    let mut used_units = 0;
    // The unit of the next amount. `None` where an amount is invalid.
    let mut next_unit = Some(default_unit);
    let mut expects_amount = false;
    let mut is_ago = false;
    for (index, token) in tokens.iter().rev().enumerate() {
        let is_negative = token.sign == Some('-');
        let parse_clock = || Clock::parse(token.text, omits_hours)?.to_microseconds().ok_or(DateOutOfRange);
        let clock = match token.shape {
            Shape::Clock => Some(parse_clock()?),
            Shape::Signed => parse_clock().ok(),
            _ => None,
        };
        let mut units = 0;
        if token.shape == Shape::Word {
            (!expects_amount).ok_or(InvalidDate)?;
            next_unit = None;
            match find_keyword(token.text) {
                Some(Keyword::Infinity) if index == 0 => {
                    sum.infinity = Some(if is_negative { Interval::NEGATIVE_INFINITY } else { Interval::INFINITY });
                    units = Unit::Year.to_set_with_smaller();
                }
                _ if token.sign.is_some() => return Err(InvalidDate),
                Some(Keyword::Ignored) => next_unit = Some(default_unit),
                _ if index == 0 && token.text.eq_ignore_ascii_case("ago") => is_ago = true,
                keyword => {
                    next_unit = Unit::find(token.text);
                    // These name a unit that no amount can have, but a clock may precede them.
                    let is_reserved = matches!(keyword, Some(Keyword::Prefix(Prefix::JulianDay | Prefix::Unusable)))
                        || matches!(fold_word(token.text, &mut [0; 10]), "qtr" | "quarter" | "timezone");
                    (next_unit.is_some() || is_reserved).ok_or(InvalidDate)?;
                    expects_amount = true;
                }
            }
        } else if let Some(microseconds) = clock {
            // The server overwrites the microseconds, and so loses the fraction in `02:00 1.5 days`.
            sum.microseconds = if is_negative { -microseconds } else { microseconds };
            units = Unit::Hour.to_set_with_smaller();
            next_unit = Some(Unit::Day);
            expects_amount = false;
        } else {
            let (amount, is_month_count) = parse_amount(token)?;
            let unit = if is_month_count { Unit::Month } else { next_unit.ok_or(InvalidDate)? };
            sum.add(amount, unit)?;
            units = if unit == Unit::Second && amount.1 != 0.0 { unit.to_set_with_smaller() } else { 1 << unit as u16 };
            next_unit = Some(if unit == Unit::Hour { Unit::Day } else { unit });
            expects_amount = false;
        }
        (used_units & units == 0).ok_or(InvalidDate)?;
        used_units |= units;
    }
    (used_units != 0 && !expects_amount).ok_or(InvalidDate)?;
    if is_ago { sum.checked_negate().ok_or(DateOutOfRange) } else { Ok(sum) }
}

/// Parses a decimal number, or `years-months`. Also returns whether it was the latter, whose amount is in months.
fn parse_amount(token: &Token<'_>) -> Result<(Amount, bool), ViolationKind> {
    let sign: i8 = if token.sign == Some('-') { -1 } else { 1 };
    let mut rest = token.text;
    let digits = consume_digits(&mut rest);
    let magnitude = if digits.is_empty() { Some(0) } else { digits.parse::<i128>().ok() };
    let whole = magnitude.and_then(|whole| i64::try_from(whole * i128::from(sign)).ok()).ok_or(DateOutOfRange)?;
    if !consume_char(&mut rest, '-') {
        return Ok(((whole, parse_fraction(rest)? * f64::from(sign)), false));
    }
    let months = consume_integer::<i64>(&mut rest).filter(|months| (0..12).contains(months)).ok_or(DateOutOfRange)?;
    rest.is_empty().ok_or(InvalidDate)?;
    let total = whole.checked_mul(12).and_then(|total| total.checked_add(months * i64::from(sign)));
    Ok(((total.ok_or(DateOutOfRange)?, 0.0), true))
}

/// The syntax of the part of an ISO 8601 duration before its `T`, or after it.
struct IsoSection {
    designators: &'static [(char, Unit)],
    /// The units of the positional forms, such as `0001-02-03` and `00010203`.
    positional_units: [Unit; 3],
    separator: char,
    compact_length: usize,
    /// The unit of a fraction after the compact form.
    compact_fraction_unit: Unit,
}

const ISO_DATE: IsoSection = IsoSection {
    designators: &[('Y', Unit::Year), ('M', Unit::Month), ('W', Unit::Week), ('D', Unit::Day)],
    positional_units: [Unit::Year, Unit::Month, Unit::Day],
    separator: '-',
    compact_length: 8,
    compact_fraction_unit: Unit::Day,
};

const ISO_TIME: IsoSection = IsoSection {
    designators: &[('H', Unit::Hour), ('M', Unit::Minute), ('S', Unit::Second)],
    positional_units: [Unit::Hour, Unit::Minute, Unit::Second],
    separator: ':',
    compact_length: 6,
    compact_fraction_unit: Unit::Microsecond,
};

fn parse_iso_8601(text: &str) -> Result<Sum, ViolationKind> {
    let body = text.strip_prefix('P').filter(|body| !body.is_empty()).ok_or(InvalidDate)?;
    let mut sum = Sum::default();
    let section_count = body.split('T').count();
    for (index, section) in body.split('T').enumerate() {
        // A positional time must end the text.
        let allows_positional = index == 0 || index + 1 == section_count;
        (if index == 0 { ISO_DATE } else { ISO_TIME }).add_to(&mut sum, section, allows_positional)?;
    }
    Ok(sum)
}

impl IsoSection {
    fn add_to(&self, sum: &mut Sum, text: &str, allows_positional: bool) -> Result<(), ViolationKind> {
        let mut rest = text;
        while !rest.is_empty() {
            let is_first = rest.len() == text.len();
            let amount = consume_iso_amount(&mut rest)?;
            match self.designators.iter().find(|(designator, _)| consume_char(&mut rest, *designator)) {
                Some((_, unit)) => sum.add(amount, *unit)?,
                None if !is_first || !allows_positional => return Err(InvalidDate),
                None if rest.is_empty() && count_leading_digits(text.trim_prefix('-')) == self.compact_length => {
                    let (whole, fraction) = amount;
                    for (count, unit) in
                        [whole / 10_000, whole / 100 % 100, whole % 100].into_iter().zip(self.positional_units)
                    {
                        sum.add((count, 0.0), unit)?;
                    }
                    sum.add((0, fraction), self.compact_fraction_unit)?;
                }
                None => {
                    (rest.is_empty() || rest.starts_with(self.separator)).ok_or(InvalidDate)?;
                    sum.add(amount, self.positional_units[0])?;
                    for unit in &self.positional_units[1..] {
                        if consume_char(&mut rest, self.separator) {
                            sum.add(consume_iso_amount(&mut rest)?, *unit)?;
                        }
                    }
                    rest.is_empty().ok_or(InvalidDate)?;
                }
            }
        }
        Ok(())
    }
}

/// Removes a floating-point number from the start of `rest`.
fn consume_iso_amount(rest: &mut &str) -> Result<Amount, ViolationKind> {
    rest.starts_with(|first: char| first.is_ascii_digit() || "-.".contains(first)).ok_or(InvalidDate)?;
    let number = consume_float(rest, 8).map_err(|_| InvalidDate)?;
    (number.abs() <= 1e15).then_some((number as i64, number.fract())).ok_or(DateOutOfRange)
}
