//! Date and time formats in the syntax of Teradata's FORMAT phrase, such as `DD/MM/YYYY`.
//!
//! A column's FORMAT is parsed strictly, as the database does. A source's `date_format` has the same syntax and is
//! parsed leniently.

use std::fmt::Write;

use jiff::civil::{Date, DateTime, Time};

#[derive(Debug, Clone, PartialEq)]
pub struct DateFormat {
    elements: Vec<Element>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Element {
    Year,
    ShortYear,
    Month,
    ShortMonthName,
    MonthName,
    Day,
    DayOfYear,
    Hour,
    Minute,
    Second,
    Fraction,
    Meridiem,
    Separator(char),
}

/// Longer tokens precede their prefixes, because the first match is taken.
const TOKENS: [(&str, Element); 19] = [
    ("YYYY", Element::Year),
    ("Y4", Element::Year),
    ("YY", Element::ShortYear),
    ("MMMM", Element::MonthName),
    ("M4", Element::MonthName),
    ("MMM", Element::ShortMonthName),
    ("M3", Element::ShortMonthName),
    ("MON", Element::ShortMonthName),
    ("MM", Element::Month),
    ("MI", Element::Minute),
    ("DDD", Element::DayOfYear),
    ("D3", Element::DayOfYear),
    ("DD", Element::Day),
    ("HH", Element::Hour),
    ("SS", Element::Second),
    ("DS(", Element::Fraction),
    (".S(", Element::Fraction),
    ("T", Element::Meridiem),
    ("B", Element::Separator(' ')),
];

pub(crate) const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The result of parsing a prefix of a text.
pub struct ParsedTimestamp<'a> {
    pub timestamp: DateTime,
    /// The number of fractional digits of the seconds.
    pub fraction_digit_count: usize,
    /// The text after the last element of the format.
    pub remaining_text: &'a str,
}

impl DateFormat {
    /// `None` if `phrase` has a token that is not simulated.
    pub fn parse(phrase: &str) -> Option<Self> {
        let phrase = phrase.to_ascii_uppercase();
        let mut rest = phrase.as_str();
        let mut elements = Vec::new();
        while let Some(first) = rest.chars().next() {
            let (token, element) = match TOKENS.iter().find(|(token, _)| rest.starts_with(token)) {
                Some(&(_, Element::Fraction)) => (&rest[..=rest.find(')')?], Element::Fraction),
                Some(&entry) => entry,
                None if first.is_ascii_punctuation() || first == ' ' => (&rest[..1], Element::Separator(first)),
                None => return None,
            };
            elements.push(element);
            rest = &rest[token.len()..];
        }
        Some(Self { elements })
    }

    pub(crate) fn has_complete_date(&self) -> bool {
        let has_any = |expected: &[Element]| self.elements.iter().any(|element| expected.contains(element));
        let has_month_and_day =
            has_any(&[Element::Month, Element::ShortMonthName, Element::MonthName]) && has_any(&[Element::Day]);
        has_any(&[Element::Year, Element::ShortYear]) && (has_month_and_day || has_any(&[Element::DayOfYear]))
    }

    #[inline]
    pub(super) fn accepts_iso_date(&self) -> bool {
        matches!(
            self.elements[..],
            [
                Element::Year | Element::ShortYear,
                Element::Separator(_),
                Element::Month,
                Element::Separator(_),
                Element::Day
            ]
        )
    }

    pub(crate) fn has_time(&self) -> bool {
        self.elements.contains(&Element::Hour)
    }

    /// Parses by Teradata's rules: any separator matches, month and day need two digits, and the year `26` is 1926.
    pub(crate) fn parse_strict<'a>(&self, text: &'a str) -> Option<ParsedTimestamp<'a>> {
        self.parse_prefix(text, 2, |short_year| 1900 + short_year)
    }

    /// Parses with one-digit months and days, and with two-digit years from 1969 to 2068: `1.2.26` is in 2026.
    pub(crate) fn parse_lenient<'a>(&self, text: &'a str) -> Option<ParsedTimestamp<'a>> {
        self.parse_prefix(text, 1, |short_year| short_year + if short_year < 69 { 2000 } else { 1900 })
    }

    fn parse_prefix<'a>(
        &self,
        text: &'a str,
        min_digits: usize,
        expand_year: fn(i32) -> i32,
    ) -> Option<ParsedTimestamp<'a>> {
        let mut rest = text;
        let mut year = 1;
        let mut month = 1;
        let mut day = 1;
        let mut day_of_year = 1;
        let mut hour = 0;
        let mut minute = 0;
        let mut second = 0;
        let mut nanoseconds = 0;
        let mut decimals = 0;
        for element in &self.elements {
            match *element {
                Element::Year => year = consume_number(&mut rest, 4, 4)?,
                // A run of exactly four digits is a full year. In YYMMDD the run has six.
                Element::ShortYear if count_leading_digits(rest) == 4 => year = consume_number(&mut rest, 4, 4)?,
                Element::ShortYear => year = expand_year(consume_number(&mut rest, 2, 2)?),
                Element::Month => month = consume_number(&mut rest, min_digits, 2)?,
                Element::ShortMonthName => month = consume_month(&mut rest, 3)?,
                Element::MonthName => month = consume_month(&mut rest, usize::MAX)?,
                Element::Day => day = consume_number(&mut rest, min_digits, 2)?,
                Element::DayOfYear => day_of_year = consume_number(&mut rest, 3, 3)?,
                Element::Hour => hour = consume_number(&mut rest, min_digits, 2)?,
                Element::Minute => minute = consume_number(&mut rest, 2, 2)?,
                Element::Second => second = consume_number(&mut rest, 2, 2)?,
                Element::Fraction => {
                    let Some(digits) = rest.strip_prefix('.') else { continue };
                    rest = digits;
                    decimals = count_leading_digits(digits);
                    nanoseconds = consume_number(&mut rest, 0, 9)? * 10_i32.pow(9 - decimals.min(9) as u32);
                }
                Element::Meridiem => {
                    let half_day_index = ["AM", "PM"].iter().position(|token| consume_word(&mut rest, token))?;
                    hour = (1..=12).contains(&hour).then_some(hour % 12 + 12 * half_day_index as i32)?;
                }
                Element::Separator(_) => {
                    rest = rest.strip_prefix(|character: char| character.is_ascii_punctuation() || character == ' ')?;
                }
            }
        }
        let mut date = Date::new(year as i16, month as i8, day as i8).ok().filter(|_| year >= 1)?;
        if day_of_year != 1 {
            date = super::add_days(date, i64::from(day_of_year) - 1).filter(|sum| sum.year() == date.year())?;
        }
        let time = Time::new(hour as i8, minute as i8, second as i8, nanoseconds).ok()?;
        Some(ParsedTimestamp {
            timestamp: date.to_datetime(time),
            fraction_digit_count: decimals,
            remaining_text: rest,
        })
    }

    /// Appends `timestamp` in a form that this format parses back. The year has four digits wherever that is allowed.
    pub(crate) fn write_timestamp(&self, timestamp: DateTime, text: &mut String) {
        self.write_elements(timestamp, None, text);
    }

    /// Formats `timestamp` as the database does, with `decimals` fractional digits.
    pub(crate) fn format_for_display(&self, timestamp: DateTime, decimals: u8) -> String {
        let mut text = String::new();
        self.write_elements(timestamp, Some(decimals.into()), &mut text);
        text
    }

    fn write_elements(&self, timestamp: DateTime, display_decimals: Option<usize>, text: &mut String) {
        let is_twelve_hour = self.elements.contains(&Element::Meridiem);
        let has_separator = self.elements.iter().any(|element| matches!(element, Element::Separator(_)));
        let month_name = MONTH_NAMES[timestamp.month() as usize - 1];
        for element in &self.elements {
            // Writing to a string cannot fail.
            let _ = match *element {
                Element::ShortYear if !has_separator || display_decimals.is_some() => {
                    write!(text, "{:02}", timestamp.year() % 100)
                }
                Element::Year | Element::ShortYear => write!(text, "{:04}", timestamp.year()),
                Element::Month => write!(text, "{:02}", timestamp.month()),
                Element::ShortMonthName => text.write_str(&month_name[..3]),
                Element::MonthName => text.write_str(month_name),
                Element::Day => write!(text, "{:02}", timestamp.day()),
                Element::DayOfYear => write!(text, "{:03}", timestamp.day_of_year()),
                Element::Hour if is_twelve_hour => write!(text, "{:02}", (timestamp.hour() + 11) % 12 + 1),
                Element::Hour => write!(text, "{:02}", timestamp.hour()),
                Element::Minute => write!(text, "{:02}", timestamp.minute()),
                Element::Second => write!(text, "{:02}", timestamp.second()),
                Element::Fraction if let Some(decimals @ 1..) = display_decimals => {
                    let digits = format!("{:09}", timestamp.subsec_nanosecond());
                    write!(text, ".{digits:.decimals$}")
                }
                Element::Fraction if timestamp.subsec_nanosecond() == 0 => Ok(()),
                Element::Fraction => {
                    write!(text, ".{}", format!("{:09}", timestamp.subsec_nanosecond()).trim_end_matches('0'))
                }
                Element::Meridiem => text.write_str(if timestamp.hour() < 12 { "AM" } else { "PM" }),
                Element::Separator(separator) => text.write_char(separator),
            };
        }
    }
}

/// Parses exactly `YYYY-MM-DD`.
#[inline(always)]
pub(crate) fn parse_iso_date(text: &[u8]) -> Option<Date> {
    let &[y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2] = text else { return None };
    let year = i16::from(parse_digit_pair(y1, y2)?) * 100 + i16::from(parse_digit_pair(y3, y4)?);
    Date::new(year, parse_digit_pair(m1, m2)?, parse_digit_pair(d1, d2)?).ok().filter(|_| year >= 1)
}

/// Parses exactly `YYYY-MM-DD HH:MM:SS`, without a leap second or the hour 24.
#[inline(always)]
pub(super) fn parse_iso_timestamp(text: &[u8]) -> Option<DateTime> {
    let (date, &[b' ', h1, h2, b':', m1, m2, b':', s1, s2]) = text.split_last_chunk()? else { return None };
    let time = Time::new(parse_digit_pair(h1, h2)?, parse_digit_pair(m1, m2)?, parse_digit_pair(s1, s2)?, 0).ok()?;
    Some(parse_iso_date(date)?.to_datetime(time))
}

#[inline(always)]
fn parse_digit_pair(tens: u8, ones: u8) -> Option<i8> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| ((tens - b'0') * 10 + ones - b'0') as i8)
}

pub(crate) fn count_leading_digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

#[inline]
pub(crate) fn consume_number(rest: &mut &str, min_digits: usize, max_digits: usize) -> Option<i32> {
    let mut length = 0;
    let mut number = 0;
    for digit in rest.bytes().take(max_digits).take_while(u8::is_ascii_digit) {
        length += 1;
        number = number * 10 + i32::from(digit - b'0');
    }
    *rest = &rest[length..];
    (length >= min_digits).then_some(number)
}

fn consume_month(rest: &mut &str, max_length: usize) -> Option<i32> {
    MONTH_NAMES
        .iter()
        .position(|name| consume_word(rest, &name[..max_length.min(name.len())]))
        .map(|index| index as i32 + 1)
}

fn consume_word(rest: &mut &str, word: &str) -> bool {
    let is_match = rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    if is_match {
        *rest = &rest[word.len()..];
    }
    is_match
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_digit_year_has_another_century_in_strict_and_lenient_parsing() {
        let format = DateFormat::parse("DD/MM/YY").unwrap();
        assert_eq!(format.parse_strict("01.02.26").unwrap().timestamp.year(), 1926);
        assert_eq!(format.parse_lenient("1.2.26").unwrap().timestamp.year(), 2026);
        assert!(format.parse_strict("1.2.26").is_none());
    }
}
