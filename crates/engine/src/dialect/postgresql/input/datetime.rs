//! DATE, TIME and TIMESTAMP, with or without a time zone.
//!
//! Tokens may come in almost any order. Each supplies some *parts* (year, time, zone and so on), chosen by its shape
//! and by the parts that are still missing. Text is invalid if it supplies a part twice or leaves a required one out.

use super::tokens::{
    Clock, Keyword, Prefix, Shape, Token, TokenBuffer, find_keyword, parse_fraction, parse_microseconds, split_tokens,
};
use super::zones::{Abbreviation, ZoneReference, convert_time_zone, find_abbreviation, find_zone, parse_offset};
use super::{InputError, InputResult, consume_integer, consume_while};
use crate::types::ViolationKind::{DateOutOfRange, InvalidDate, UnknownZone};
use crate::types::calendar::{
    CalendarDate, Instant, MICROSECONDS_PER_DAY, MICROSECONDS_PER_SECOND, format_clock, round_microseconds,
};
use crate::types::{CLOCK_START, DataType, DateOrder, DateSettings, ExtendedType, ExtendedValue, Value, ViolationKind};

/// A set of parts.
type Parts = u16;
const YEAR: Parts = 1;
const MONTH: Parts = 1 << 1;
const DAY: Parts = 1 << 2;
const TIME: Parts = 1 << 3;
const ZONE: Parts = 1 << 4;
const WEEKDAY: Parts = 1 << 5;
const MERIDIEM: Parts = 1 << 6;
const ERA: Parts = 1 << 7;
/// The keyword `dst`.
const DAYLIGHT_MODIFIER: Parts = 1 << 8;
/// That keyword, or the abbreviation of a daylight saving time.
const DAYLIGHT: Parts = 1 << 9;
const DATE: Parts = YEAR | MONTH | DAY;

/// The limits on the length of all tokens.
const MAX_LENGTH: usize = 129;
const MAX_TIMESTAMP_LENGTH: usize = 153;

const UNIX_EPOCH_DAY_NUMBER: i64 = -10_957;

/// Converts `text` to `data_type`, which is DATE, TIME or TIMESTAMP.
pub fn parse_temporal(text: &str, data_type: &DataType, settings: DateSettings) -> InputResult {
    let build_range_error = |name: &str| InputError::new(DateOutOfRange, format!("{name} out of range: \"{text}\""));
    match *data_type {
        DataType::Time { decimals } => {
            let (time, _) = Decoder::decode(text, MAX_LENGTH, true, settings)?.resolve_time()?;
            let rounded = round_microseconds(time, decimals).ok_or(DateOutOfRange)?;
            Ok((Value::from_time_of_day(rounded), rounded != time))
        }
        DataType::Timestamp { decimals, with_zone } => {
            let mut decoder = Decoder::decode(text, MAX_TIMESTAMP_LENGTH, false, settings)?;
            let instant = match decoder.constant {
                Some(constant) => constant,
                None => {
                    let (day_number, time) = decoder.resolve_timestamp()?;
                    let offset = if with_zone { decoder.get_offset(Instant::new(day_number, time)) } else { 0 };
                    Instant::new(day_number, time - offset * MICROSECONDS_PER_SECOND)
                }
            };
            instant.is_valid_timestamp().ok_or_else(|| build_range_error("timestamp"))?;
            let rounded = instant.round(decimals);
            Ok((Value::from_instant(rounded), rounded != instant))
        }
        _ => {
            let mut decoder = Decoder::decode(text, MAX_LENGTH, false, settings)?;
            let (start_of_day, time) = match decoder.constant {
                Some(constant) => (constant, 0),
                None => decoder.resolve_timestamp().map(|(day_number, time)| (Instant::new(day_number, 0), time))?,
            };
            start_of_day.is_valid_date().ok_or_else(|| build_range_error("date"))?;
            Ok((Value::from_date_of(start_of_day), time != 0))
        }
    }
}

pub fn parse_time_with_zone(text: &str, decimals: u8, settings: DateSettings) -> InputResult {
    let mut decoder = Decoder::decode(text, MAX_LENGTH, true, settings)?;
    let (time, day_number) = decoder.resolve_time()?;
    let offset = decoder.get_offset(Instant::new(day_number, time));
    let rounded = round_microseconds(time, decimals).ok_or(DateOutOfRange)?;
    Ok((build_time_with_zone(rounded, offset, decimals), rounded != time))
}

/// Returns the TIMETZ `value` with the offset that `zone` has now. `None` if there is no such zone.
pub fn shift_time_with_zone(value: &Value<'_>, zone: &Value<'_>, settings: DateSettings) -> Option<Value<'static>> {
    let ExtendedValue::Encoded { sort_key, .. } = value.as_extended()? else { return None };
    let utc_time = i64::from_be_bytes(*sort_key.first_chunk()?).wrapping_add(i64::MIN);
    let now = Value::Timestamp(CLOCK_START).as_instant()?;
    let (local_day, local_time) = convert_time_zone(now, zone, false, settings)?.split_day();
    let (day, time) = now.split_day();
    let offset = (local_day - day) * MICROSECONDS_PER_DAY + local_time - time;
    Some(build_time_with_zone(
        (utc_time + offset).rem_euclid(MICROSECONDS_PER_DAY),
        offset / MICROSECONDS_PER_SECOND,
        6,
    ))
}

/// `time` is in microseconds, and `offset` in seconds east of UTC. Values are ordered by UTC time and then by offset, so
/// two that differ in their offsets are never equal.
fn build_time_with_zone(time: i64, offset: i64, decimals: u8) -> Value<'static> {
    let offset_clock = format_clock(offset.unsigned_abs() * 1_000_000).to_string();
    let sign = if offset < 0 { '-' } else { '+' };
    let text = format!("{}{sign}{}", format_clock(time as u64), offset_clock.trim_suffix(":00").trim_suffix(":00"));
    let encode = |number: i64| number.wrapping_sub(i64::MIN).to_be_bytes();
    let sort_key = [time - offset * MICROSECONDS_PER_SECOND, -offset].map(encode).concat();
    let data_type = ExtendedType::TimeWithZone { decimals };
    ExtendedValue::Encoded { data_type, text, sort_key }.into()
}

#[derive(Default)]
struct Decoder<'a> {
    settings: DateSettings,
    /// Whether the target is a time, for which a date only selects a zone's offset.
    is_time_only: bool,
    supplied: Parts,
    year: i64,
    month: i64,
    day: i64,
    day_of_year: Option<i64>,
    /// Whether the year had at most two digits, and so means one from 1970 to 2069.
    has_short_year: bool,
    /// Whether the date was computed, so that its year is already astronomical.
    is_julian: bool,
    has_month_name: bool,
    is_before_christ: bool,
    clock: Clock,
    is_afternoon: bool,
    /// In seconds east of UTC. It applies if a zone was supplied and `zone` is `None`.
    offset: i64,
    zone: Option<ZoneReference<'a>>,
    prefix: Option<Prefix>,
    /// The value of `epoch` or an infinity.
    constant: Option<Instant>,
}

impl<'a> Decoder<'a> {
    fn decode(
        text: &'a str,
        max_length: usize,
        is_time_only: bool,
        settings: DateSettings,
    ) -> Result<Self, InputError> {
        let mut buffer = TokenBuffer::default();
        let tokens = split_tokens(text, max_length, &mut buffer)?;
        let mut decoder = Self { settings, is_time_only, ..Self::default() };
        // A time may start with a date, but only before a clock or in text that ends like a zone's name.
        let has_leading_date = match tokens {
            _ if !is_time_only => false,
            [first, second, ..] if (first.shape, second.shape) == (Shape::Compound, Shape::Clock) => true,
            [first, .., last] if last.shape == Shape::Compound => {
                first.shape == Shape::Compound || first.shape == Shape::Number && first.text.contains('.')
            }
            _ => false,
        };
        for (index, token) in tokens.iter().enumerate() {
            match token.shape {
                _ if index == 0 && has_leading_date => decoder.read_date(token.text)?,
                Shape::Compound => decoder.read_compound(token.text)?,
                Shape::Clock => decoder.read_clock(token.text)?,
                Shape::Number => decoder.read_number(token.text)?,
                Shape::Word => decoder.read_word(token)?,
                Shape::Signed => decoder.set_offset(parse_offset(token.sign == Some('-'), token.text)?, ZONE)?,
            }
        }
        decoder.prefix.is_none().ok_or(InvalidDate)?;
        Ok(decoder)
    }

    fn has_all(&self, parts: Parts) -> bool {
        self.supplied & parts == parts
    }

    /// Marks `parts` as supplied. Fails if one already was.
    fn supply(&mut self, parts: Parts) -> Result<(), ViolationKind> {
        (self.supplied & parts == 0).ok_or(InvalidDate)?;
        self.supplied |= parts;
        Ok(())
    }

    fn set_offset(&mut self, offset: i64, parts: Parts) -> Result<(), ViolationKind> {
        self.offset = offset;
        self.supply(parts)
    }

    fn set_zone(&mut self, zone: ZoneReference<'a>) -> Result<(), ViolationKind> {
        self.zone = Some(zone);
        self.supply(ZONE)
    }

    fn set_day_number(&mut self, day_number: i64) {
        let date = CalendarDate::from_day_number(day_number);
        self.year = date.year;
        self.month = date.month.into();
        self.day = date.day.into();
    }

    /// Removes a Julian day from the start of `rest`.
    fn consume_julian_day(&mut self, rest: &mut &str) -> Result<(), ViolationKind> {
        let julian_day = consume_integer::<i32>(rest).ok_or(DateOutOfRange)?;
        self.set_day_number(i64::from(julian_day) + Instant::FIRST_DAY_NUMBER);
        self.is_julian = true;
        Ok(())
    }

    fn read_compound(&mut self, text: &'a str) -> Result<(), InputError> {
        let prefix = if self.is_time_only { None } else { self.prefix.take() };
        let parse_signed_offset = |text: &str| match text.strip_prefix(['+', '-']) {
            Some(unsigned) => parse_offset(text.starts_with('-'), unsigned),
            None => Err(InvalidDate),
        };
        match prefix {
            Some(Prefix::JulianDay) => {
                let mut rest = text;
                self.consume_julian_day(&mut rest)?;
                self.set_offset(parse_signed_offset(rest)?, DATE | TIME | ZONE)?;
            }
            Some(Prefix::Unusable) => return Err(InvalidDate.into()),
            None if !self.is_time_only && !self.has_all(MONTH | DAY) => self.read_date(text)?,
            None if text.starts_with(|first: char| first.is_ascii_alphabetic()) => {
                let zone = find_zone(text).ok_or_else(|| {
                    InputError::new(UnknownZone, format!("time zone \"{}\" not recognized", text.to_lowercase()))
                })?;
                self.set_zone(ZoneReference::from(zone))?;
            }
            // A compact time and its offset, such as `040506-08`.
            _ => {
                let sign_index = text.find('-').filter(|_| !self.has_all(TIME)).ok_or(InvalidDate)?;
                let offset = parse_signed_offset(&text[sign_index..])?;
                self.read_compact(&text[..sign_index], !self.is_time_only)?;
                self.set_offset(offset, ZONE)?;
            }
        }
        Ok(())
    }

    /// Reads a token that completes the date, such as `2024-01-05` or `5-Jan-24`.
    fn read_date(&mut self, text: &str) -> Result<(), ViolationKind> {
        let mut has_month_name = false;
        // A month's name decides what the numbers mean, wherever it is.
        for piece in split_date(text) {
            if piece?.starts_with(|first: char| first.is_ascii_alphabetic()) {
                let Some(Keyword::Month(month)) = find_keyword(piece?) else { return Err(InvalidDate) };
                self.month = month;
                self.supply(MONTH)?;
                has_month_name = true;
            }
        }
        for piece in split_date(text).flatten().filter(|piece| piece.as_bytes()[0].is_ascii_digit()) {
            self.read_date_part(piece, has_month_name)?;
        }
        (self.supplied & !ZONE == DATE).ok_or(InvalidDate)
    }

    /// Assigns the number `text` to the first part that can follow those which are already supplied.
    fn read_date_part(&mut self, text: &str, has_month_name: bool) -> Result<(), ViolationKind> {
        const YEAR_AND_MONTH: Parts = YEAR | MONTH;
        const MONTH_AND_DAY: Parts = MONTH | DAY;
        let mut fraction = text;
        let number = i64::from(consume_integer::<i32>(&mut fraction).ok_or(DateOutOfRange)?);
        if !fraction.is_empty() {
            (fraction != text).ok_or(InvalidDate)?;
            self.clock.microseconds = parse_microseconds(fraction)?;
        }
        let is_long = text.len() > 2;
        let is_year_first = is_long || self.settings.order == DateOrder::YearMonthDay;
        let part = match self.supplied & DATE {
            YEAR if text.len() == 3 && (1..=366).contains(&number) => {
                self.day_of_year = Some(number);
                return self.supply(MONTH_AND_DAY);
            }
            // The short number before the month's name was the day after all, as in `08-Jan-1999`.
            YEAR_AND_MONTH if has_month_name && is_long && self.has_short_year => {
                self.day = std::mem::replace(&mut self.year, number);
                self.has_short_year = false;
                return self.supply(DAY);
            }
            DATE => return self.read_compact(text, false),
            0 if is_year_first => YEAR,
            0 if self.settings.order == DateOrder::DayMonthYear => DAY,
            0 | YEAR | DAY => MONTH,
            MONTH if has_month_name && is_year_first => YEAR,
            MONTH | YEAR_AND_MONTH => DAY,
            MONTH_AND_DAY => YEAR,
            _ => return Err(InvalidDate),
        };
        match part {
            YEAR => {
                self.year = number;
                self.has_short_year = !is_long;
            }
            MONTH => self.month = number,
            _ => self.day = number,
        }
        self.supply(part)
    }

    /// Reads digits without separators: `YYYYMMDD` if `allows_date` is set and the date is incomplete, and otherwise
    /// `HHMM` or `HHMMSS`. The server checks the range of such a time only for a TIME column.
    fn read_compact(&mut self, text: &str, allows_date: bool) -> Result<(), ViolationKind> {
        let (digits, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
        digits.bytes().all(|byte| byte.is_ascii_digit()).ok_or(InvalidDate)?;
        if !fraction.is_empty() {
            self.clock.microseconds = parse_microseconds(fraction)?;
        }
        let parse_pair = |start: usize| digits.get(start..start + 2).and_then(|pair| pair.parse().ok()).unwrap_or(0);
        if allows_date && fraction.is_empty() && digits.len() >= 6 && !self.has_all(DATE) {
            let year_length = digits.len() - 4;
            // The server keeps the low 32 bits of the year.
            self.year = (digits[..year_length].parse().unwrap_or(i64::MAX) as i32).into();
            self.month = parse_pair(year_length);
            self.day = parse_pair(year_length + 2);
            self.has_short_year |= year_length == 2;
            return self.supply(DATE);
        }
        matches!(digits.len(), 4 | 6).ok_or(InvalidDate)?;
        self.clock = Clock { hours: parse_pair(0), minutes: parse_pair(2), seconds: parse_pair(4), ..self.clock };
        self.supply(TIME)
    }

    fn read_clock(&mut self, text: &str) -> Result<(), ViolationKind> {
        matches!(self.prefix.take(), None | Some(Prefix::Time)).ok_or(InvalidDate)?;
        self.clock = Clock::parse(text, false)?;
        // For a time, the hour is checked last.
        let is_deferred = self.is_time_only && self.clock.hours <= i32::MAX.into();
        (is_deferred || self.is_time_of_day()).ok_or(DateOutOfRange)?;
        self.supply(TIME)
    }

    fn is_time_of_day(&self) -> bool {
        self.clock.has_valid_parts() && self.clock.to_microseconds().is_some_and(|time| time <= MICROSECONDS_PER_DAY)
    }

    fn read_number(&mut self, text: &str) -> Result<(), ViolationKind> {
        let mut fraction = text;
        match (self.prefix.take(), text.find('.')) {
            (Some(Prefix::JulianDay), None) => self.consume_julian_day(&mut fraction).and_then(|()| self.supply(DATE)),
            (Some(Prefix::JulianDay), Some(_)) => {
                self.consume_julian_day(&mut fraction)?;
                self.clock = Clock::from_microseconds((parse_fraction(fraction)? * MICROSECONDS_PER_DAY as f64) as i64);
                self.supply(DATE | TIME)
            }
            (Some(prefix), _) => {
                consume_integer::<i32>(&mut fraction).ok_or(DateOutOfRange)?;
                (prefix == Prefix::Time).ok_or(InvalidDate)?;
                self.read_compact(text, false)
            }
            _ if self.is_time_only => self.read_compact(text, false),
            // A year and a day of the year, such as `1999.008`.
            (_, Some(_)) if self.supplied & DATE == 0 => self.read_date(text),
            (_, Some(3..)) => self.read_compact(text, false),
            _ if text.len() >= 6 && (self.supplied & DATE == 0 || !self.has_all(TIME)) => self.read_compact(text, true),
            _ => self.read_date_part(text, self.has_month_name),
        }
    }

    fn read_word(&mut self, token: &Token<'a>) -> Result<(), ViolationKind> {
        let keyword = find_keyword(token.text);
        (token.sign.is_none() || keyword == Some(Keyword::Infinity)).ok_or(InvalidDate)?;
        let Some(keyword) = keyword else { return self.read_zone_word(token.text) };
        match keyword {
            Keyword::Ignored => Ok(()),
            Keyword::Prefix(prefix) => {
                let follows_date = prefix != Prefix::Time || self.is_time_only || self.has_all(DATE);
                (follows_date && self.prefix.replace(prefix).is_none()).ok_or(InvalidDate)
            }
            Keyword::Meridiem { is_afternoon } => {
                self.is_afternoon = is_afternoon;
                self.supply(MERIDIEM)
            }
            Keyword::Era { is_before_christ } => {
                self.is_before_christ = is_before_christ;
                self.supply(ERA)
            }
            Keyword::DaylightSaving => self.set_offset(self.offset + 3_600, DAYLIGHT | DAYLIGHT_MODIFIER),
            Keyword::Midnight => self.set_offset(0, TIME | ZONE),
            Keyword::Now => {
                let (day_number, time, offset) = self.get_local_now();
                self.clock = Clock::from_microseconds(time);
                if self.is_time_only {
                    return self.supply(TIME);
                }
                self.set_day_number(day_number);
                self.set_offset(offset, DATE | TIME | ZONE)
            }
            _ if self.is_time_only => Err(InvalidDate),
            Keyword::Weekday => self.supply(WEEKDAY),
            Keyword::RelativeDay(day_count) => {
                self.set_day_number(self.get_local_now().0 + day_count);
                self.supply(DATE)
            }
            Keyword::Epoch | Keyword::Infinity => {
                self.constant = Some(match (keyword, token.sign) {
                    (Keyword::Epoch, _) => Instant::new(UNIX_EPOCH_DAY_NUMBER, 0),
                    (_, Some('-')) => Instant::NEGATIVE_INFINITY,
                    _ => Instant::INFINITY,
                });
                self.supply(DATE | TIME | ZONE)
            }
            Keyword::Month(month) => {
                // A number that was taken for the month is the day, as in `5 Jan`.
                let earlier_month = std::mem::replace(&mut self.month, month);
                let follows_day = self.supplied & (MONTH | DAY) == MONTH && (1..=31).contains(&earlier_month);
                if !std::mem::replace(&mut self.has_month_name, true) && follows_day {
                    self.day = earlier_month;
                    return self.supply(DAY);
                }
                self.supply(MONTH)
            }
        }
    }

    fn read_zone_word(&mut self, word: &'a str) -> Result<(), ViolationKind> {
        match find_abbreviation(word, self.settings) {
            Some(Abbreviation::Standard(offset)) => self.set_offset(offset, ZONE),
            Some(Abbreviation::Daylight(offset)) => self.set_offset(offset, ZONE | DAYLIGHT),
            Some(Abbreviation::Historical(zone)) => self.set_zone(zone),
            None => self.set_zone(find_zone(word).ok_or(InvalidDate)?.into()),
        }
    }

    /// The day number, the time and the offset of the virtual clock in the session's zone.
    fn get_local_now(&self) -> (i64, i64, i64) {
        let now = Instant::from(CLOCK_START);
        let offset = self.settings.zone_name.and_then(find_zone).map_or(0, |zone| zone.get_offset_at(now));
        let (day_number, time) = Instant(now.0 + i128::from(offset * MICROSECONDS_PER_SECOND)).split_day();
        (day_number, time, offset)
    }

    /// Checks the ranges of the supplied parts of the date and applies AM or PM. Returns the day number of a complete
    /// date.
    fn validate(&mut self) -> Result<Option<i64>, InputError> {
        let year = match self.year {
            year if !self.has_all(YEAR) || self.is_julian => year,
            year @ 1.. if self.is_before_christ => 1 - year,
            year @ 0..70 if self.has_short_year && !self.is_before_christ => year + 2000,
            year @ 70..100 if self.has_short_year => year + 1900,
            year @ 1.. => year,
            _ => return Err(DateOutOfRange.into()),
        };
        let day_number = if let Some(day_of_year) = self.day_of_year {
            CalendarDate { year, month: 1, day: 1 }.to_day_number().map(|first| first + day_of_year - 1)
        } else {
            let is_valid = |part, number, max_value| !self.has_all(part) || (1..=max_value).contains(&number);
            let hint = "Perhaps you need a different \"DateStyle\" setting.";
            (is_valid(MONTH, self.month, 12) && is_valid(DAY, self.day, 31))
                .ok_or_else(|| InputError { hint: Some(hint.into()), ..DateOutOfRange.into() })?;
            let date = CalendarDate { year, month: self.month as i8, day: self.day as i8 };
            self.has_all(DATE).then(|| date.to_day_number().ok_or(DateOutOfRange)).transpose()?
        };
        if self.has_all(MERIDIEM) {
            (self.clock.hours <= 12).ok_or(DateOutOfRange)?;
            self.clock.hours = self.clock.hours % 12 + if self.is_afternoon { 12 } else { 0 };
        }
        Ok(day_number)
    }

    /// `dst` can modify only a fixed offset.
    fn check_daylight_modifier(&self) -> Result<(), ViolationKind> {
        (!self.has_all(DAYLIGHT_MODIFIER) || self.has_all(ZONE) && self.zone.is_none()).ok_or(InvalidDate)
    }

    /// Returns the day number and the local time.
    fn resolve_timestamp(&mut self) -> Result<(i64, i64), InputError> {
        let day_number = self.validate()?.ok_or(InvalidDate)?;
        self.check_daylight_modifier()?;
        Ok((day_number, self.clock.to_microseconds().ok_or(DateOutOfRange)?))
    }

    /// Returns the local time, and the number of the day that selects its offset.
    fn resolve_time(&mut self) -> Result<(i64, i64), InputError> {
        let day_number = self.validate()?;
        self.is_time_of_day().ok_or(DateOutOfRange)?;
        let needs_date = self.zone.as_ref().is_some_and(ZoneReference::needs_date);
        (self.has_all(TIME) && (day_number.is_some() || !needs_date)).ok_or(InvalidDate)?;
        self.check_daylight_modifier()?;
        Ok((self.clock.to_microseconds().ok_or(DateOutOfRange)?, day_number.unwrap_or_else(|| self.get_local_now().0)))
    }

    /// The offset in seconds east of UTC at the local time `local`.
    fn get_offset(&self, local: Instant) -> i64 {
        match &self.zone {
            None if self.has_all(ZONE) => self.offset,
            // A time is accepted with a date in any year, but the server then cannot look up its offset.
            _ if self.is_time_only
                && !local.is_valid_date()
                && self.zone.as_ref().is_none_or(ZoneReference::needs_date) =>
            {
                0
            }
            Some(zone) => zone.get_offset(local),
            None => self.settings.zone_name.and_then(find_zone).map_or(0, |zone| zone.get_offset(local)),
        }
    }
}

/// Splits a compound token into runs of digits and of letters. The server takes the character after each run for a
/// separator, whatever it is.
fn split_date(mut rest: &str) -> impl Iterator<Item = Result<&str, ViolationKind>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        consume_while(&mut rest, |byte| !byte.is_ascii_alphanumeric());
        let is_number = rest.starts_with(|first: char| first.is_ascii_digit());
        let piece = consume_while(&mut rest, |byte| byte.is_ascii_alphanumeric() && byte.is_ascii_digit() == is_number);
        rest = rest.get(1..).unwrap_or_default();
        Some(if piece.is_empty() { Err(InvalidDate) } else { Ok(piece) })
    })
}
