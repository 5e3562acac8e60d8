//! DATE_FORMAT and STR_TO_DATE. The specifiers of week numbers are not simulated.

use super::coercion::{warn, warn_of_truncation};
use super::datetime::{convert_to_civil_date, get_partial_datetime};
use crate::dialect::mysql::conversion::number::WHITESPACE;
use crate::dialect::mysql::conversion::temporal::{build_datetime, build_time_value};
use crate::dialect::mysql::conversion::temporal_text::{DateTimeParts, MICROSECONDS_PER_SECOND};
use crate::sql::functions::regex::get_constant_text;
use crate::sql::functions::{Arguments, Compiled, FunctionResult};
use crate::types::{ArgumentError, MONTH_NAMES, Value, ViolationKind, WriteSettings, count_leading_digits};

const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

const DATE_SPECIFIERS: &str = "YymcMbdeDjWaw";
const TIME_SPECIFIERS: &str = "HkhIliSsfprT";

fn iter_specifiers(format: &str) -> impl Iterator<Item = char> {
    let mut characters = format.chars();
    std::iter::from_fn(move || characters.find(|&character| character == '%').and_then(|_| characters.next()))
}

fn has_specifier(format: &str, specifiers: &str) -> bool {
    iter_specifiers(format).any(|specifier| specifiers.contains(specifier))
}

pub fn compile_format(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    (!has_specifier(get_constant_text(constants, 1, "")?, "UuVvXx")).then_some(Compiled::Validated)
}

/// The name of the form of STR_TO_DATE that has the result type of `format`.
pub fn select_parsing_function(format: &str) -> &'static str {
    match [DATE_SPECIFIERS, TIME_SPECIFIERS].map(|specifiers| has_specifier(format, specifiers)) {
        [true, true] => "str_to_date",
        [false, true] => "::str_to_time",
        [_, false] => "::str_to_date",
    }
}

fn expand_format(format: &str) -> String {
    let parts = format.split("%%").map(|part| part.replace("%r", "%I:%i:%S %p").replace("%T", "%H:%i:%S"));
    Vec::from_iter(parts).join("%%")
}

/// DATE_FORMAT, DAYNAME and MONTHNAME.
pub fn format_date<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let format = expand_format(&arguments.take_text_or(1, if arguments.call.name == "dayname" { "%W" } else { "%M" }));
    Ok(get_partial_datetime(&arguments)?.and_then(|parts| write_date(parts, &format)).map_or_default(Value::from_text))
}

/// `None` if `format` needs a part that is zero.
fn write_date(DateTimeParts { date, time, .. }: DateTimeParts, format: &str) -> Option<String> {
    let seconds = time.unwrap_or(0) / MICROSECONDS_PER_SECOND;
    let hour = seconds / 3_600;
    let get_month_name = || MONTH_NAMES.get(usize::try_from(date.month - 1).ok()?);
    let get_weekday = || Some(convert_to_civil_date(date)?.weekday().to_sunday_zero_offset() as usize);
    let mut text = String::new();
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        text += &match if character == '%' { characters.next() } else { None } {
            None => character.to_string(),
            Some('Y') => format!("{:04}", date.year),
            Some('y') => format!("{:02}", date.year % 100),
            Some('m') => format!("{:02}", date.month),
            Some('c') => date.month.to_string(),
            Some('M') => get_month_name()?.to_string(),
            Some('b') => get_month_name()?[..3].to_owned(),
            Some('d') => format!("{:02}", date.day),
            Some('e') => date.day.to_string(),
            Some('D') => {
                let suffix = ["th", "st", "nd", "rd"].get(date.day as usize % 10).filter(|_| date.day / 10 != 1);
                format!("{}{}", date.day, suffix.unwrap_or(&"th"))
            }
            Some('j') => format!("{:03}", convert_to_civil_date(date)?.day_of_year()),
            Some('W') => WEEKDAYS[get_weekday()?].to_owned(),
            Some('a') => WEEKDAYS[get_weekday()?][..3].to_owned(),
            Some('w') => get_weekday()?.to_string(),
            Some('H') => format!("{hour:02}"),
            Some('k') => hour.to_string(),
            Some('h' | 'I') => format!("{:02}", (hour + 11) % 12 + 1),
            Some('l') => ((hour + 11) % 12 + 1).to_string(),
            Some('i') => format!("{:02}", seconds / 60 % 60),
            Some('s' | 'S') => format!("{:02}", seconds % 60),
            Some('f') => format!("{:06}", time.unwrap_or(0) % MICROSECONDS_PER_SECOND),
            Some('p') => (if hour < 12 { "AM" } else { "PM" }).to_owned(),
            Some(other) => other.to_string(),
        };
    }
    (!text.is_empty()).then_some(text)
}

pub fn parse_date<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let format = arguments.take_text(1);
    let name = arguments.call.name.as_str();
    let settings = arguments.rules.types.extensions.write_settings;
    let parsed = read_date(&text, &expand_format(&format));
    if parsed.is_some_and(|(_, rest)| !rest.trim_start_matches(WHITESPACE).is_empty()) {
        let type_name = match name {
            "::str_to_time" => "time",
            "::str_to_date" => "date",
            _ => "datetime",
        };
        warn_of_truncation(type_name, &Value::from_text(&*text))?;
    }
    // NO_ZERO_DATE also rejects a date of which only some parts are zero.
    let settings =
        WriteSettings { allows_zero_in_date: settings.allows_zero_in_date && settings.allows_zero_date, ..settings };
    let is_valid = |parts: &DateTimeParts| {
        name == "::str_to_time" || parts.check(settings).is_ok() && (settings.allows_zero_date || parts.date.year > 0)
    };
    let Some(DateTimeParts { date, time, .. }) = parsed.map(|(parts, _)| parts).filter(is_valid) else {
        warn(ViolationKind::InvalidArgument(ArgumentError::Value), || {
            format!("Incorrect datetime value: '{text}' for function str_to_date")
        })?;
        return Ok(Value::Null);
    };
    Ok(match name {
        "::str_to_time" => build_time_value(time.unwrap_or(0)),
        "::str_to_date" => build_datetime(date, None),
        _ => build_datetime(date, time),
    })
}

/// Reads up to `max_length` digits, and returns their value and their number.
fn read_number(rest: &mut &str, max_length: usize) -> Option<(i64, usize)> {
    let (digits, after) = rest.split_at(count_leading_digits(rest).min(max_length));
    *rest = after;
    Some((digits.parse().ok()?, digits.len()))
}

/// Reads a word that is one of `names`, or the start of only one, and returns its index.
fn read_name(rest: &mut &str, names: &[&str], max_length: usize) -> Option<i64> {
    let (word, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_alphabetic).count());
    *rest = after;
    let is_match = |name: &str| {
        word.len() <= max_length && name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let mut indexes = (0..names.len()).filter(|&index| is_match(names[index]));
    indexes.next().filter(|_| indexes.next().is_none()).map(|index| index as i64)
}

/// Returns the parts and the text after them. The text may end before `format` does.
fn read_date<'a>(mut rest: &'a str, format: &str) -> Option<(DateTimeParts, &'a str)> {
    let mut fields = [0; 7];
    let mut day_of_year = 0;
    let mut is_twelve_hour_clock = false;
    let mut is_afternoon = false;
    let add_century = |year: i64| year + if year < 70 { 2000 } else { 1900 };
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        rest = rest.trim_start_matches(WHITESPACE);
        if rest.is_empty() {
            break;
        }
        match if character == '%' { characters.next() } else { None } {
            None if WHITESPACE.contains(&character) => {}
            None => rest = rest.strip_prefix(character)?,
            Some('Y') => {
                fields[0] = read_number(&mut rest, 4)
                    .map(|(year, length)| if length <= 2 { add_century(year) } else { year })?
            }
            Some('y') => fields[0] = add_century(read_number(&mut rest, 2)?.0),
            Some('m' | 'c') => fields[1] = read_number(&mut rest, 2)?.0,
            Some('M') => fields[1] = read_name(&mut rest, &MONTH_NAMES, usize::MAX)? + 1,
            Some('b') => fields[1] = read_name(&mut rest, &MONTH_NAMES, 3)? + 1,
            Some('d' | 'e') => fields[2] = read_number(&mut rest, 2)?.0,
            Some('D') => {
                fields[2] = read_number(&mut rest, 2)?.0;
                rest = rest.get(rest.len().min(2)..)?;
            }
            Some('j') => day_of_year = read_number(&mut rest, 3)?.0,
            Some('W') => drop(read_name(&mut rest, &WEEKDAYS, usize::MAX)?),
            Some('a') => drop(read_name(&mut rest, &WEEKDAYS, 3)?),
            Some('w') => drop(read_number(&mut rest, 1).filter(|(weekday, _)| *weekday < 7)?),
            Some(specifier @ ('H' | 'k' | 'h' | 'I' | 'l')) => {
                is_twelve_hour_clock |= !matches!(specifier, 'H' | 'k');
                fields[3] = read_number(&mut rest, 2)?.0;
            }
            Some('i') => fields[4] = read_number(&mut rest, 2)?.0,
            Some('s' | 'S') => fields[5] = read_number(&mut rest, 2)?.0,
            Some('f') => {
                fields[6] = read_number(&mut rest, 6).map(|(digits, length)| digits * 10_i64.pow(6 - length as u32))?
            }
            Some('p') => {
                let (marker, after) = rest.split_at_checked(2).filter(|_| is_twelve_hour_clock)?;
                is_afternoon = marker.eq_ignore_ascii_case("PM");
                rest = (is_afternoon || marker.eq_ignore_ascii_case("AM")).then_some(after)?;
            }
            Some('.') => rest = rest.trim_start_matches(|character: char| character.is_ascii_punctuation()),
            Some('@') => rest = rest.trim_start_matches(|character: char| character.is_ascii_alphabetic()),
            Some('#') => rest = &rest[count_leading_digits(rest)..],
            Some(_) => return None,
        }
    }
    if is_twelve_hour_clock {
        (1..=12).contains(&fields[3]).then_some(())?;
        fields[3] = fields[3] % 12 + if is_afternoon { 12 } else { 0 };
    }
    if day_of_year > 0 {
        let date = crate::types::add_days(jiff::civil::Date::new(fields[0] as i16, 1, 1).ok()?, day_of_year - 1)?;
        fields[..3].copy_from_slice(&[date.year().into(), date.month().into(), date.day().into()]);
    }
    Some((DateTimeParts::from_fields(fields, true).ok()?, rest))
}
