//! The templates of `to_char`, `to_date` and `to_timestamp`, such as `DD Mon YYYY HH24:MI`.

use super::datetime::{Field, find_first_day, get_day_field};
use super::{Failure, FunctionResult};
use crate::types::calendar::{CLOCK_START, CalendarDate, Instant, MICROSECONDS_PER_HOUR, MICROSECONDS_PER_SECOND};
use crate::types::{MONTH_NAMES, Value, ViolationKind, count_leading_digits};

const DAY_NAMES: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Part {
    Calendar(Field),
    Hour12,
    Hour24,
    Minute,
    Second,
    Fraction,
    MonthName,
    DayName,
    Meridiem,
}

/// Each keyword with its width. Longer keywords precede their prefixes, and `None` is a keyword that is not simulated.
const KEYWORDS: &[(&str, Option<(Part, usize)>)] = &[
    ("Y,YYY", None),
    ("YYYY", Some((Part::Calendar(Field::Year), 4))),
    ("YYY", None),
    ("YY", Some((Part::Calendar(Field::Year), 2))),
    ("IYYY", Some((Part::Calendar(Field::IsoYear), 4))),
    ("IW", Some((Part::Calendar(Field::Week), 2))),
    ("IDDD", None),
    ("ID", Some((Part::Calendar(Field::IsoDayOfWeek), 1))),
    ("Q", Some((Part::Calendar(Field::Quarter), 1))),
    ("MONTH", Some((Part::MonthName, 9))),
    ("MON", Some((Part::MonthName, 3))),
    ("MM", Some((Part::Calendar(Field::Month), 2))),
    ("MI", Some((Part::Minute, 2))),
    ("MS", Some((Part::Fraction, 3))),
    ("US", Some((Part::Fraction, 6))),
    ("FF3", Some((Part::Fraction, 3))),
    ("FF6", Some((Part::Fraction, 6))),
    ("DAY", Some((Part::DayName, 9))),
    ("DY", Some((Part::DayName, 3))),
    ("DDD", Some((Part::Calendar(Field::DayOfYear), 3))),
    ("DD", Some((Part::Calendar(Field::Day), 2))),
    ("D", Some((Part::Calendar(Field::DayOfWeek), 1))),
    ("HH24", Some((Part::Hour24, 2))),
    ("HH12", Some((Part::Hour12, 2))),
    ("HH", Some((Part::Hour12, 2))),
    ("SSSS", None),
    ("SS", Some((Part::Second, 2))),
    ("AM", Some((Part::Meridiem, 2))),
    ("PM", Some((Part::Meridiem, 2))),
    ("TH", None),
    ("TM", None),
    ("TZ", None),
];

#[derive(Debug)]
enum Element {
    Keyword {
        part: Part,
        width: usize,
        spelling: String,
        is_padded: bool,
    },
    /// A space or an ASCII punctuation character, outside quotes.
    Separator(char),
    Literal(char),
}

#[derive(Debug)]
pub struct DateTemplate {
    elements: Vec<Element>,
}

fn is_separator(character: char) -> bool {
    character.is_ascii_punctuation() || character.is_ascii_whitespace()
}

/// The fields that a text supplies. Zero stands for a missing month or day.
#[derive(Default)]
struct ParsedFields {
    year: i64,
    month: i64,
    day: i64,
    day_of_year: i64,
    hour: i64,
    minute: i64,
    second: i64,
    microsecond: i64,
    /// `Some` on a 12-hour clock.
    is_afternoon: Option<bool>,
}

impl DateTemplate {
    /// `None` if `template` has a keyword that is not simulated, or another letter outside quotes than T or Z.
    pub fn parse(template: &str) -> Option<Self> {
        let mut rest = template;
        let mut elements = Vec::new();
        let mut is_padded = true;
        while let Some(first) = rest.chars().next() {
            let starts_with =
                |keyword: &str| rest.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword));
            let length = if starts_with("FM") {
                is_padded = false;
                2
            } else if let Some((keyword, meaning)) = KEYWORDS.iter().find(|(keyword, _)| starts_with(keyword)) {
                let (part, width) = (*meaning)?;
                let spelling = rest[..keyword.len()].to_owned();
                let is_name = matches!(part, Part::MonthName | Part::DayName);
                (spelling == *keyword
                    || spelling == keyword.to_lowercase()
                    || is_name && spelling[1..] == keyword[1..].to_lowercase())
                .then_some(())?;
                elements.push(Element::Keyword {
                    part,
                    width,
                    spelling,
                    is_padded: std::mem::replace(&mut is_padded, true),
                });
                keyword.len()
            } else if first == '"' {
                let (quoted, _) = rest[1..].split_once('"').filter(|(quoted, _)| !quoted.contains('\\'))?;
                elements.extend(quoted.chars().map(Element::Literal));
                quoted.len() + 2
            } else {
                (is_padded && first != '\\' && (!first.is_ascii_alphabetic() || matches!(first, 'T' | 'Z')))
                    .then_some(())?;
                elements.push(if is_separator(first) { Element::Separator(first) } else { Element::Literal(first) });
                first.len_utf8()
            };
            rest = &rest[length..];
        }
        Some(Self { elements })
    }

    fn iter_parts(&self) -> impl Iterator<Item = Part> {
        self.elements
            .iter()
            .filter_map(|element| if let Element::Keyword { part, .. } = element { Some(*part) } else { None })
    }

    pub fn has_keyword(&self) -> bool {
        self.iter_parts().next().is_some()
    }

    /// Whether [`Self::parse_text`] simulates it: it has no field of the week, and none twice.
    pub fn is_parsable(&self) -> bool {
        let normalize = |part| match part {
            Part::MonthName => Part::Calendar(Field::Month),
            Part::Hour12 => Part::Hour24,
            other => other,
        };
        let parts = Vec::from_iter(self.iter_parts().map(normalize));
        parts.iter().enumerate().all(|(index, part)| {
            !parts[..index].contains(part)
                && !matches!(part, Part::Calendar(field) if !matches!(field, Field::Year | Field::Month | Field::Day | Field::DayOfYear))
        })
    }

    /// Formats a date, timestamp, time or interval. An infinity gives NULL.
    pub fn format_value(&self, value: &Value<'_>) -> FunctionResult<'static> {
        let interval = value.as_interval();
        let (day_number, time) = match (value.as_instant(), interval) {
            (Some(instant), _) if !instant.is_finite() => return Ok(Value::Null),
            (_, Some(interval)) if !interval.is_finite() => return Ok(Value::Null),
            (Some(instant), _) => (Some(instant.split_day().0), instant.split_day().1),
            (_, Some(interval)) => (None, interval.microseconds),
            _ => (None, value.as_time_of_day().ok_or(ViolationKind::InvalidDate)?),
        };
        let get_calendar_field = |field| {
            let interval = interval.unwrap_or_default();
            match (day_number, field) {
                (Some(day_number), Field::Year | Field::IsoYear) => Ok(get_day_field(day_number, field).abs()),
                (Some(day_number), _) => Ok(get_day_field(day_number, field)),
                (None, Field::Year) => Ok((interval.months / 12).into()),
                (None, Field::Month) => Ok((interval.months % 12).into()),
                (None, Field::Day) => Ok(interval.days.into()),
                _ => {
                    Err(Failure::new(ViolationKind::InvalidDate, "invalid format specification for an interval value"))
                }
            }
        };
        let hour = time / MICROSECONDS_PER_HOUR;
        let mut text = String::new();
        for element in &self.elements {
            let (part, width, spelling, is_padded) = match element {
                Element::Separator(character) | Element::Literal(character) => {
                    text.push(*character);
                    continue;
                }
                Element::Keyword { part, width, spelling, is_padded } => (*part, *width, spelling, *is_padded),
            };
            let padded_width = if is_padded || part == Part::Fraction { width } else { 0 };
            let format_name = |name: &str| {
                let name = format!("{:padded_width$}", &name[..width.min(name.len())]);
                match spelling.as_bytes() {
                    [b'a'..=b'z', ..] => name.to_lowercase(),
                    [_, b'A'..=b'Z', ..] => name.to_uppercase(),
                    _ => name,
                }
            };
            let format_number =
                |number: i64| format!("{}{:0padded_width$}", if number < 0 { "-" } else { "" }, number.unsigned_abs());
            text += &match part {
                Part::MonthName => {
                    // An interval has months, but no month with a name.
                    get_calendar_field(Field::DayOfWeek)?;
                    format_name(MONTH_NAMES[get_calendar_field(Field::Month)? as usize - 1])
                }
                Part::DayName => format_name(DAY_NAMES[get_calendar_field(Field::DayOfWeek)? as usize]),
                Part::Meridiem => format_name(if hour % 24 >= 12 { "PM" } else { "AM" }),
                Part::Calendar(Field::Year) if width == 2 => format_number(get_calendar_field(Field::Year)? % 100),
                Part::Calendar(Field::DayOfWeek) => format_number(get_calendar_field(Field::DayOfWeek)? + 1),
                Part::Calendar(Field::Day) => format!("{:0padded_width$}", get_calendar_field(Field::Day)?),
                Part::Calendar(field) => format_number(get_calendar_field(field)?),
                Part::Hour12 => format_number(if hour % 12 == 0 { 12 } else { hour % 12 }),
                Part::Hour24 => format_number(hour),
                Part::Minute => format_number(time / MICROSECONDS_PER_SECOND / 60 % 60),
                Part::Second => format_number(time / MICROSECONDS_PER_SECOND % 60),
                Part::Fraction => format_number(time % MICROSECONDS_PER_SECOND / 10_i64.pow(6 - width as u32)),
            };
        }
        Ok(Value::from_text(text))
    }

    /// Parses `text`. If `is_strict`, the text must end with the template, and a two-digit year is in the current century.
    /// Otherwise either may end first, and such a year is the one nearest to 2020.
    pub fn parse_text(&self, text: &str, is_strict: bool) -> FunctionResult<'static, Instant> {
        let mut fields = ParsedFields::default();
        let mut rest = text;
        // The spaces that were skipped beyond the template's separators. Each stands in for one literal character.
        let mut surplus_count = skip_spaces(&mut rest);
        for (index, element) in self.elements.iter().enumerate() {
            let Some(first) = rest.chars().next() else {
                let lacks_date_field = |element: &Element| {
                    matches!(element, Element::Keyword { part: Part::Calendar(_) | Part::MonthName, .. })
                };
                (!is_strict || !self.elements[index..].iter().any(lacks_date_field))
                    .ok_or(ViolationKind::InvalidDate)?;
                break;
            };
            match element {
                Element::Separator(_) if is_separator(first) => rest = &rest[1..],
                Element::Separator(_) => surplus_count -= 1,
                Element::Literal(_) if surplus_count > 0 => surplus_count -= 1,
                Element::Literal(_) => rest = &rest[first.len_utf8()..],
                Element::Keyword { part, width, spelling, is_padded } => {
                    skip_spaces(&mut rest);
                    let is_before_digit = match self.elements.get(index + 1) {
                        Some(Element::Keyword { part, .. }) => {
                            !matches!(part, Part::MonthName | Part::DayName | Part::Meridiem)
                        }
                        Some(Element::Literal(next)) => next.is_ascii_digit(),
                        _ => false,
                    };
                    let mut reader = FieldReader {
                        rest: &mut rest,
                        spelling,
                        width: *width,
                        is_fixed: *is_padded && is_before_digit,
                    };
                    reader.read_into(*part, is_strict, &mut fields)?;
                    surplus_count = skip_spaces(&mut rest);
                }
            }
        }
        let is_complete =
            rest.is_empty() && (fields.year > 0 || !self.iter_parts().any(|part| part == Part::Calendar(Field::Year)));
        (is_complete || !is_strict).ok_or(ViolationKind::InvalidDate)?;
        if is_strict && fields.year == 0 {
            fields.year = CLOCK_START.year().into();
        }
        fields.build_instant(text)
    }
}

fn skip_spaces(rest: &mut &str) -> i64 {
    let length = rest.len();
    *rest = rest.trim_ascii_start();
    (length - rest.len()) as i64
}

struct FieldReader<'a, 'b> {
    rest: &'b mut &'a str,
    spelling: &'b str,
    width: usize,
    /// Whether a number has exactly `width` characters, because another follows it directly.
    is_fixed: bool,
}

impl FieldReader<'_, '_> {
    fn build_error(&self, value: &str) -> Box<Failure> {
        Failure::new(ViolationKind::InvalidDate, format!("invalid value \"{value}\" for \"{}\"", self.spelling))
    }

    /// Returns the index of the name that is next.
    fn read_name(&mut self, names: &[&str]) -> FunctionResult<'static, i64> {
        for (index, name) in (0..).zip(names) {
            let name = &name[..self.width.min(name.len())];
            if self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)) {
                *self.rest = &self.rest[name.len()..];
                return Ok(index);
            }
        }
        Err(self.build_error(self.rest.split_ascii_whitespace().next().unwrap_or_default()))
    }

    /// Returns the number that is next, and its length.
    fn read_number(&mut self) -> FunctionResult<'static, (i64, usize)> {
        let prefix = &self.rest[..self.rest.floor_char_boundary(self.width)];
        if self.is_fixed && self.rest.len() < self.width {
            let message = format!("source string too short for \"{}\" formatting field", self.spelling);
            return Err(Failure::new(ViolationKind::InvalidDate, message));
        }
        let text = if self.is_fixed { prefix } else { *self.rest };
        let sign_length = usize::from(text.starts_with(['+', '-']));
        let length = sign_length + count_leading_digits(&text[sign_length..]);
        if length == sign_length || self.is_fixed && length < self.width {
            return Err(self.build_error(prefix));
        }
        let number = text[..length].parse::<i32>().map_err(|_| {
            Failure::new(
                ViolationKind::DateOutOfRange,
                format!("value for \"{}\" in source string is out of range", self.spelling),
            )
        })?;
        *self.rest = &self.rest[length..];
        Ok((number.into(), length))
    }

    fn read_into(&mut self, part: Part, is_strict: bool, fields: &mut ParsedFields) -> FunctionResult<'static, ()> {
        let (number, length) = match part {
            Part::MonthName => (self.read_name(&MONTH_NAMES)? + 1, 0),
            Part::DayName => (self.read_name(&DAY_NAMES)?, 0),
            Part::Meridiem => (self.read_name(&["AM", "PM"])?, 0),
            _ => self.read_number()?,
        };
        (!is_strict || number > 0 || !matches!(part, Part::Calendar(_))).ok_or(ViolationKind::InvalidDate)?;
        match part {
            Part::Calendar(Field::Year) if self.width == 2 && length < 4 => {
                let is_last_century = !is_strict && (70..100).contains(&number);
                fields.year = number
                    + if is_last_century {
                        1_900
                    } else if number < 520 {
                        2_000
                    } else {
                        1_000
                    };
            }
            Part::Calendar(Field::Year) => fields.year = number + i64::from(number < 0),
            Part::Calendar(Field::Month) | Part::MonthName => fields.month = number,
            Part::Calendar(Field::Day) => fields.day = number,
            Part::Calendar(_) => fields.day_of_year = number,
            Part::Hour12 => {
                fields.hour = number;
                fields.is_afternoon.get_or_insert(false);
            }
            Part::Hour24 => fields.hour = number,
            Part::Minute => fields.minute = number,
            Part::Second => fields.second = number,
            Part::Fraction => fields.microsecond = number * 10_i64.pow(6 - length.min(self.width) as u32),
            Part::Meridiem => fields.is_afternoon = Some(number == 1),
            Part::DayName => {}
        }
        Ok(())
    }
}

impl ParsedFields {
    fn build_instant(mut self, text: &str) -> FunctionResult<'static, Instant> {
        if let Some(is_afternoon) = self.is_afternoon {
            if !(1..=12).contains(&self.hour) {
                let message = format!("hour \"{}\" is invalid for the 12-hour clock", self.hour);
                return Err(Failure::new(ViolationKind::InvalidDate, message));
            }
            self.hour = self.hour % 12 + 12 * i64::from(is_afternoon);
        }
        let find_day_number = || {
            let [month, day] = [self.month, self.day].map(|number| i8::try_from(number + i64::from(number == 0)).ok());
            let day_number = CalendarDate { year: self.year, month: month?, day: day? }.to_day_number()?;
            let ordinal_day = find_first_day(self.year, 1) + self.day_of_year - 1;
            let is_in_year = self.day_of_year > 0 && ordinal_day < find_first_day(self.year + 1, 1);
            if self.day_of_year == 0 { Some(day_number) } else { is_in_year.then_some(ordinal_day) }
        };
        let limits =
            [(self.hour, 24), (self.minute, 60), (self.second, 60), (self.microsecond, MICROSECONDS_PER_SECOND)];
        let day_number =
            find_day_number().filter(|_| limits.iter().all(|(number, limit)| (0..*limit).contains(number)));
        let day_number = day_number.ok_or_else(|| {
            Failure::new(ViolationKind::DateOutOfRange, format!("date/time field value out of range: \"{text}\""))
        })?;
        Ok(Instant::new(
            day_number,
            ((self.hour * 60 + self.minute) * 60 + self.second) * MICROSECONDS_PER_SECOND + self.microsecond,
        ))
    }
}
