//! Reads dates and times from text and from numbers. Almost any punctuation separates their parts.

use super::number::WHITESPACE;
use crate::types::calendar::CalendarDate;
use crate::types::{WriteSettings, count_leading_digits};

pub const MICROSECONDS_PER_SECOND: i64 = 1_000_000;
/// 838:59:59.
pub const MAX_TIME: i64 = 3_020_399 * MICROSECONDS_PER_SECOND;

/// Why text is not exactly a date or time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Defect {
    /// It is malformed, or has more text after a valid value.
    Truncated,
    /// It is well-formed, but no such value exists or the session forbids it.
    OutOfRange,
}

/// The first delimiter that the server accepts but deprecates.
#[derive(Debug, Clone, Copy)]
pub struct Deprecation {
    pub offset: usize,
    /// `None` if the delimiter is superfluous.
    pub preferred: Option<char>,
}

#[derive(Debug, Clone, Copy)]
pub struct DateTimeParts {
    pub date: CalendarDate,
    /// In microseconds since midnight. `None` if only a date was given.
    pub time: Option<i64>,
    /// Whether the seventh fractional digit rounds up.
    pub has_half_microsecond: bool,
}

/// A value that may have been read despite a defect.
pub struct Parsed<T> {
    pub value: Option<T>,
    pub defect: Option<Defect>,
    pub deprecation: Option<Deprecation>,
}

impl<T> Parsed<T> {
    fn from_result(result: Result<T, Defect>) -> Self {
        Self { defect: result.as_ref().err().copied(), value: result.ok(), deprecation: None }
    }
}

pub fn count_days_in_month(year: i64, month: i8) -> i8 {
    // The year 0 is not a leap year.
    jiff::civil::Date::new(year.max(1) as i16, month, 1).map_or(31, |date| date.days_in_month())
}

impl DateTimeParts {
    /// `fields` are the year, month, day, hour, minute, second and microsecond.
    pub fn from_fields(
        [year, month, day, hour, minute, second, microsecond]: [i64; 7],
        has_time: bool,
    ) -> Result<Self, Defect> {
        (year <= 9999 && month <= 12 && day <= 31 && hour < 24 && minute < 60 && second < 60)
            .ok_or(Defect::Truncated)?;
        let time = ((hour * 60 + minute) * 60 + second) * MICROSECONDS_PER_SECOND + microsecond;
        let date = CalendarDate { year, month: month as i8, day: day as i8 };
        Ok(Self { date, time: has_time.then_some(time), has_half_microsecond: false })
    }

    pub fn is_zero(&self) -> bool {
        self.date == CalendarDate { year: 0, month: 0, day: 0 } && self.time.unwrap_or(0) == 0
    }

    pub fn has_zero_part(&self) -> bool {
        self.date.month == 0 || self.date.day == 0
    }

    pub fn check(self, settings: WriteSettings) -> Result<Self, Defect> {
        let CalendarDate { year, month, day } = self.date;
        let is_allowed = match self.is_zero() {
            true => settings.allows_zero_date,
            false => {
                (settings.allows_zero_in_date || !self.has_zero_part())
                    && (settings.allows_invalid_dates || day <= count_days_in_month(year, month))
            }
        };
        is_allowed.then_some(self).ok_or(Defect::OutOfRange)
    }
}

struct Scanner<'a> {
    text: &'a str,
    offset: usize,
    deprecation: Option<Deprecation>,
    has_delimiter: bool,
    has_space: bool,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str) -> Self {
        let mut scanner = Self { text, offset: 0, deprecation: None, has_delimiter: false, has_space: false };
        scanner.skip_superfluous_whitespace();
        scanner
    }

    fn get_rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn peek(&self, lookahead: usize) -> u8 {
        self.text.as_bytes().get(self.offset + lookahead).copied().unwrap_or_default()
    }

    fn consume(&mut self, byte: u8) -> bool {
        let is_match = self.peek(0) == byte;
        self.offset += usize::from(is_match);
        is_match
    }

    fn deprecate(&mut self, preferred: Option<char>) {
        self.deprecation.get_or_insert(Deprecation { offset: self.offset, preferred });
    }

    fn skip_superfluous_whitespace(&mut self) {
        while self.get_rest().starts_with(WHITESPACE) {
            self.deprecate(None);
            self.offset += 1;
        }
    }

    /// Returns the value, which saturates, and the length of up to `max_length` digits.
    fn read_digits(&mut self, max_length: usize) -> (i64, usize) {
        let length = count_leading_digits(self.get_rest()).min(max_length);
        let digits = &self.get_rest()[..length];
        self.offset += length;
        (digits.bytes().fold(0, |number: i64, digit| (number * 10 + i64::from(digit - b'0')).min(1 << 40)), length)
    }

    /// Returns the microseconds, and whether the next digit rounds them up.
    fn read_fraction(&mut self) -> (i64, bool) {
        let (digits, length) = self.read_digits(6);
        let is_rounded_up = matches!(self.peek(0), b'5'..=b'9');
        self.read_digits(usize::MAX);
        (digits * 10_i64.pow(6 - length as u32), is_rounded_up)
    }

    /// Skips the delimiters after the part at `index`. Only the day may be followed by whitespace.
    fn skip_delimiters(&mut self, index: usize, is_exempt: bool) -> Result<(), Defect> {
        let start = self.offset;
        while self.peek(0).is_ascii_punctuation() || self.get_rest().starts_with(WHITESPACE) {
            let is_space = !self.peek(0).is_ascii_punctuation();
            let preferred = b"-- ::"[index];
            if self.offset > start {
                self.deprecate(None);
            }
            (!is_space || index == 2).ok_or(Defect::Truncated)?;
            if self.peek(0) != preferred && (index == 2 || !is_exempt) {
                self.deprecate(Some(preferred.into()));
            }
            self.has_delimiter = true;
            self.has_space |= is_space;
            self.offset += 1;
        }
        Ok(())
    }

    /// Reads `+02:00`, in microseconds. Only whitespace may follow it.
    fn read_utc_offset(&mut self) -> Result<i64, Defect> {
        let sign = if self.peek(0) == b'-' { -1 } else { 1 };
        self.offset += 1;
        let (hours, hour_length) = self.read_digits(2);
        let has_colon = self.consume(b':');
        let (minutes, minute_length) = self.read_digits(2);
        let total = hours * 60 + minutes;
        let is_valid = has_colon
            && hour_length + minute_length == 4
            && minutes < 60
            && total <= 14 * 60
            && (sign > 0 || total > 0);
        (is_valid && self.get_rest().trim_start_matches(WHITESPACE).is_empty()).ok_or(Defect::Truncated)?;
        self.offset = self.text.len();
        Ok(sign * total * 60 * MICROSECONDS_PER_SECOND)
    }

    /// Returns the parts, and their offset from UTC if they have one.
    fn read_datetime(&mut self) -> Result<(DateTimeParts, Option<i64>), Defect> {
        self.peek(0).is_ascii_digit().ok_or(Defect::Truncated)?;
        let leading_length = self.get_rest().bytes().take_while(|&byte| byte.is_ascii_digit() || byte == b'T').count();
        // Without delimiters, each part has a fixed width.
        let is_compact = matches!(self.get_rest().as_bytes().get(leading_length), None | Some(b'.'));
        let compact_year_length = if matches!(leading_length, 4 | 8 | 14..) { 4 } else { 2 };
        let mut fields = [0; 7];
        let mut year_length = 0;
        let mut field_count = 0;
        let mut has_half_microsecond = false;
        let mut value_end = self.offset;
        while field_count < 6 && self.peek(0).is_ascii_digit() {
            let index = field_count;
            let width = if index == 0 { compact_year_length } else { 2 };
            let (number, length) = self.read_digits(if is_compact { width } else { usize::MAX });
            (number <= 999_999).ok_or(Defect::Truncated)?;
            fields[index] = number;
            year_length = if index == 0 { length } else { year_length };
            field_count += 1;
            value_end = self.offset;
            if index < 5 && !(index == 2 && self.consume(b'T')) {
                self.skip_delimiters(index, is_compact && year_length == 1)?;
                value_end = self.offset;
            }
        }
        self.offset = value_end;
        if field_count == 3 && value_end == self.text.len() && self.text.ends_with(' ') {
            self.deprecation.get_or_insert(Deprecation { offset: value_end - 1, preferred: None });
        }
        if field_count == 6 && self.consume(b'.') {
            (fields[6], has_half_microsecond) = self.read_fraction();
            while self.peek(0).is_ascii_punctuation() && !b":+-".contains(&self.peek(0)) {
                self.deprecate(Some(':'));
                self.offset += 1;
            }
        }
        let has_offset = field_count == 6 && matches!(self.peek(0), b'+' | b'-');
        let utc_offset = has_offset.then(|| self.read_utc_offset()).transpose()?;
        let is_zero = fields == [0; 7];
        if (if is_compact { compact_year_length } else { year_length }) == 2 && !is_zero {
            fields[0] += if fields[0] < 70 { 2000 } else { 1900 };
        }
        if field_count < 3 {
            let is_blank = self.get_rest().trim_start_matches(WHITESPACE).is_empty();
            return Err(if is_zero && is_blank { Defect::OutOfRange } else { Defect::Truncated });
        }
        Ok((DateTimeParts { has_half_microsecond, ..DateTimeParts::from_fields(fields, field_count > 3)? }, utc_offset))
    }

    fn finish<T>(mut self, value: T, defect: Option<Defect>) -> Parsed<T> {
        self.skip_superfluous_whitespace();
        let trailing_defect = (self.offset < self.text.len()).then_some(Defect::Truncated);
        Parsed { value: Some(value), defect: trailing_defect.or(defect), deprecation: self.deprecation }
    }
}

pub fn parse_datetime(text: &str, settings: WriteSettings) -> Parsed<DateTimeParts> {
    let mut scanner = Scanner::new(text);
    let result = scanner.read_datetime().and_then(|(parts, utc_offset)| match utc_offset {
        Some(offset) => super::temporal::add_microseconds(parts.check(settings)?, -offset).ok_or(Defect::OutOfRange),
        None => parts.check(settings),
    });
    match result {
        Ok(parts) => scanner.finish(parts, None),
        Err(defect) => Parsed::from_result(Err(defect)),
    }
}

/// Reads the digits of `number` as YYYYMMDD or YYYYMMDDhhmmss, whose year may have two digits.
pub fn convert_number_to_datetime(number: i128, microseconds: i64, settings: WriteSettings) -> Parsed<DateTimeParts> {
    const TIME_DIGITS: i128 = 1_000_000;
    let (digits, has_time) = match number {
        ..0 | 100_000_000_000_000.. => return Parsed::from_result(Err(Defect::OutOfRange)),
        0 | 10_000_101_000_000.. => (number, true),
        101..=691_231 => ((number + 20_000_000) * TIME_DIGITS, false),
        700_101..=991_231 => ((number + 19_000_000) * TIME_DIGITS, false),
        991_232..=99_991_231 => (number * TIME_DIGITS, false),
        101_000_000..=691_231_235_959 => (number + 20_000_000 * TIME_DIGITS, true),
        700_101_000_000..=991_231_235_959 => (number + 19_000_000 * TIME_DIGITS, true),
        991_231_235_960.. => (number, true),
        _ => return Parsed::from_result(Err(Defect::Truncated)),
    };
    let [month, day, hour, minute, second] = [4, 3, 2, 1, 0].map(|power| (digits / 100_i128.pow(power) % 100) as i64);
    let year = (digits / 10_000_000_000) as i64;
    let parts = DateTimeParts::from_fields([year, month, day, hour, minute, second, microseconds], has_time);
    let result = parts
        .and_then(|parts| parts.check(settings))
        .map_err(|defect| if number == 0 { defect } else { Defect::Truncated });
    let parsed = Parsed::from_result(result);
    Parsed { defect: parsed.defect.or((!has_time && microseconds != 0).then_some(Defect::Truncated)), ..parsed }
}

/// A time in microseconds, and whether a date was left out of it.
pub type ParsedTime = Parsed<(i64, bool)>;

fn drop_date(parts: DateTimeParts) -> (i64, bool) {
    (
        parts.time.unwrap_or(0) + i64::from(parts.has_half_microsecond),
        parts.date != CalendarDate { year: 0, month: 0, day: 0 },
    )
}

/// Returns the time, which is limited to the range of TIME, and whether that was necessary.
fn build_time(
    [hours, minutes, seconds, microseconds]: [i64; 4],
    is_negative: bool,
) -> Result<(i64, Option<Defect>), Defect> {
    (minutes < 60 && seconds < 60).ok_or(Defect::OutOfRange)?;
    let time = ((hours.min(1_000) * 60 + minutes) * 60 + seconds) * MICROSECONDS_PER_SECOND + microseconds;
    Ok((time.min(MAX_TIME) * if is_negative { -1 } else { 1 }, (time > MAX_TIME).then_some(Defect::OutOfRange)))
}

pub fn parse_time(text: &str) -> ParsedTime {
    let mut scanner = Scanner::new(text);
    let is_negative = scanner.consume(b'-');
    if scanner.get_rest().is_empty() {
        return Parsed::from_result(Ok((0, false)));
    }
    if scanner.get_rest().len() >= 12 {
        let mut datetime_scanner = Scanner { text, offset: scanner.offset, ..Scanner::new("") };
        let result = datetime_scanner.read_datetime();
        if !datetime_scanner.has_delimiter || datetime_scanner.has_space {
            match result {
                Ok((parts, _)) if parts.date.day > count_days_in_month(parts.date.year, parts.date.month) => {
                    return Parsed::from_result(Err(Defect::OutOfRange));
                }
                Ok((parts, utc_offset)) => {
                    let parts = utc_offset
                        .and_then(|offset| super::temporal::add_microseconds(parts, -offset))
                        .unwrap_or(parts);
                    return datetime_scanner.finish(drop_date(parts), None);
                }
                Err(defect) if datetime_scanner.has_space || datetime_scanner.offset == text.len() => {
                    return Parsed::from_result(Err(defect));
                }
                Err(_) => {}
            }
        }
    }

    let (first, _) = scanner.read_digits(usize::MAX);
    let first_end = scanner.offset;
    let space_count = scanner.get_rest().len() - scanner.get_rest().trim_start_matches(WHITESPACE).len();
    scanner.offset += space_count;
    let has_days = space_count > 0 && scanner.peek(0).is_ascii_digit() && scanner.get_rest().len() > 1;
    let is_at_part = |scanner: &Scanner<'_>| scanner.peek(0) == b':' && scanner.peek(1).is_ascii_digit();
    let mut fields = [first / 10_000, first / 100 % 100, first % 100, 0];
    if space_count > usize::from(has_days) {
        scanner.deprecation.get_or_insert(Deprecation { offset: first_end, preferred: None });
    }
    if has_days || is_at_part(&scanner) {
        fields = [if has_days { first * 24 + scanner.read_digits(usize::MAX).0 } else { first }, 0, 0, 0];
        for field in &mut fields[1..3] {
            if is_at_part(&scanner) {
                scanner.offset += 1;
                *field = scanner.read_digits(usize::MAX).0;
            }
        }
    }
    if scanner.peek(0) == b'.' && (scanner.peek(1).is_ascii_digit() || scanner.get_rest() == ".") {
        scanner.offset += 1;
        let (microseconds, is_rounded_up) = scanner.read_fraction();
        fields[3] = microseconds + i64::from(is_rounded_up);
    }
    let has_exponent = scanner
        .get_rest()
        .strip_prefix(['e', 'E'])
        .is_some_and(|rest| count_leading_digits(rest.trim_prefix(['-', '+'])) > 0);
    match build_time(fields, is_negative) {
        _ if has_exponent || first > u32::MAX.into() => Parsed::from_result(Err(Defect::OutOfRange)),
        Ok((time, defect)) => scanner.finish((time, false), defect),
        Err(defect) => Parsed::from_result(Err(defect)),
    }
}

/// Reads the digits of `number` as hhmmss, or as a date and time if it has enough.
pub fn convert_number_to_time(number: i128, microseconds: i64, is_negative: bool) -> ParsedTime {
    let settings = WriteSettings { allows_zero_in_date: true, ..WriteSettings::DEFAULT };
    if number >= 10_000_000_000
        && !is_negative
        && let Some(parts) = convert_number_to_datetime(number, microseconds, settings).value
    {
        return Parsed::from_result(Ok(drop_date(parts)));
    }
    let digits = if number > 8_385_959 { 10_000_000 } else { number as i64 };
    match build_time([digits / 10_000, digits / 100 % 100, digits % 100, microseconds], is_negative) {
        Ok((time, defect)) => Parsed { value: Some((time, false)), defect, deprecation: None },
        Err(defect) => Parsed::from_result(Err(defect)),
    }
}
