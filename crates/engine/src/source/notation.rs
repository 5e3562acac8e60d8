//! The notations in which people and spreadsheets write numbers and dates, and their conversion to the database's own.

use jiff::civil::{DateTime, date};
use jiff::{SignedDuration, Span};

use crate::dialect::parse_lenient_time;
use crate::types::{DateFormat, Value};

/// The characters that group digits whatever the decimal mark: three kinds of space, and two of apostrophe.
pub const GROUP_SEPARATORS: [char; 5] = [' ', '\u{A0}', '\u{202F}', '\'', '\u{2019}'];
/// From 1900-03-01 to 9999-12-31. Spreadsheets disagree on earlier days, since Excel takes 1900 for a leap year.
const SERIAL_DAYS: std::ops::RangeInclusive<u32> = 61..=2_958_465;
const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;

/// Returns `field` with a point for its `decimal_mark`, and without the separators of its integer part.
///
/// `decimal_mark` is a point or a comma, and the other may be a separator. `None` unless three characters follow each.
pub fn remove_separators(field: &str, decimal_mark: char) -> Option<String> {
    let (integer_part, fraction) = field.trim().split_once(decimal_mark).unwrap_or((field.trim(), ""));
    let mut groups =
        integer_part.split(|character| matches!(character, '.' | ',') || GROUP_SEPARATORS.contains(&character));
    let mut number = groups.next()?.to_owned();
    for group in groups {
        (group.len() == 3).then(|| number.push_str(group))?;
    }
    Some(if fraction.is_empty() { number } else { format!("{number}.{fraction}") })
}

/// Like [`remove_separators`], but `None` unless `field` is a well-formed number, such as `1,250.50` or `1'250`.
pub fn normalize_number(field: &str, decimal_mark: char) -> Option<String> {
    let number = remove_separators(field, decimal_mark)?;
    let unsigned = number.strip_prefix(['+', '-']).unwrap_or(&number);
    let (digits, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let first_group_length = field.trim().trim_start_matches(['+', '-']).bytes().take_while(u8::is_ascii_digit).count();
    // `0,250` and `1250,500` are fractions, whatever the file's other numbers are.
    let has_valid_groups =
        first_group_length == digits.len() || (1..=3).contains(&first_group_length) && !digits.starts_with('0');
    (has_valid_groups && !unsigned.is_empty() && is_digits(digits) && is_digits(fraction)).then_some(number)
}

/// Parses a date in `format`, which a time of day in any common spelling may follow.
pub fn parse_formatted_date(field: &str, format: &DateFormat) -> Option<DateTime> {
    let parsed = format.parse_lenient(field.trim())?;
    match parsed.remaining_text.trim_start_matches([' ', 'T']) {
        "" => Some(parsed.timestamp),
        time => Some(parsed.timestamp.date().to_datetime(parse_lenient_time(time)?)),
    }
}

/// Rewrites the start of `field`, which is in `format`, in ISO form. The rest, such as a time and its zone, is kept.
pub fn rewrite_date_prefix(field: &str, format: &DateFormat) -> Option<String> {
    let parsed = format.parse_lenient(field.trim())?;
    let prefix =
        if format.has_time() { Value::Timestamp(parsed.timestamp) } else { Value::Date(parsed.timestamp.date()) };
    Some(format!("{prefix}{}", parsed.remaining_text))
}

/// Returns `12` for `12.0` or `12.00`. `None` unless `field` is an integer followed by a fraction of zeros.
pub fn strip_zero_fraction(field: &str) -> Option<&str> {
    let (integer_part, fraction) = field.trim().split_once('.')?;
    let digits = integer_part.strip_prefix(['+', '-']).unwrap_or(integer_part);
    (!digits.is_empty() && is_digits(digits) && fraction.bytes().all(|byte| byte == b'0')).then_some(integer_part)
}

/// Parses a spreadsheet's count of days since 1899-12-30. Its fraction, after a point or a comma, is the time of day.
pub fn parse_serial_date(field: &str) -> Option<DateTime> {
    let field = field.trim();
    let (days, fraction) = field.split_once(['.', ',']).unwrap_or((field, ""));
    let days: u32 = days.parse().ok().filter(|days| SERIAL_DAYS.contains(days) && is_digits(fraction))?;
    let day_fraction: f64 = format!("0.{fraction}").parse().ok()?;
    // An export rounds the fraction, typically to five places. Only nine or more resolve a millisecond.
    let unit = if fraction.len() < 9 { 1000.0 } else { 1.0 };
    let time = SignedDuration::from_millis(((day_fraction * MILLISECONDS_PER_DAY / unit).round() * unit) as i64);
    date(1899, 12, 30).at(0, 0, 0, 0).checked_add(Span::new().days(days)).ok()?.checked_add(time).ok()
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The format of a date that names its month, such as `31 Jan 2026`, `January 31, 2026` or `31JAN26`.
fn detect_month_name_format(field: &str) -> Option<String> {
    let is_same_class = |left: &u8, right: &u8| {
        (left.is_ascii_digit() && right.is_ascii_digit()) || (left.is_ascii_alphabetic() && right.is_ascii_alphabetic())
    };
    let mut format = String::new();
    let mut part_count = 0;
    for token in field.trim().as_bytes().chunk_by(is_same_class) {
        match (token[0], token.len()) {
            (b'0'..=b'9', 4) => format += "YYYY",
            (b'0'..=b'9', _) => format += if format.contains("DD") { "YY" } else { "DD" },
            (b'A'..=b'Z' | b'a'..=b'z', letter_count) => format += if letter_count > 3 { "MMMM" } else { "MMM" },
            (b' ', _) => format.push('B'),
            (separator, _) => format.push(separator.into()),
        }
        part_count += u8::from(token[0].is_ascii_alphanumeric());
        if part_count == 3 {
            break;
        }
    }
    DateFormat::parse(&format).is_some_and(|parsed| parsed.has_complete_date()).then_some(format)
}

/// The formats that a date could be in, unless it is all digits and starts with its year.
pub fn detect_date_formats(field: &str) -> Vec<String> {
    if let Some(format) = detect_month_name_format(field) {
        return vec![format];
    }
    let day = field.split_whitespace().next().unwrap_or_default();
    let Some(separator) = day.chars().find(char::is_ascii_punctuation) else {
        return if day.len() == 8 { vec!["YYYYMMDD".into(), "DDMMYYYY".into()] } else { Vec::new() };
    };
    let &[first, _, year] = &day.split(separator).collect::<Vec<_>>()[..] else { return Vec::new() };
    let orders: &[[&str; 2]] = if first.len() > 2 { &[] } else { &[["DD", "MM"], ["MM", "DD"]] };
    let year = if year.len() == 4 { "YYYY" } else { "YY" };
    orders.iter().map(|[first, second]| format!("{first}{separator}{second}{separator}{year}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_groups_of_three_digits_are_joined() {
        for field in ["1,250.50", "1 250.50", "1'250.50", "1\u{A0}250.50", " 1250.50 "] {
            assert_eq!(normalize_number(field, '.').as_deref(), Some("1250.50"), "{field}");
        }
        assert_eq!(normalize_number("-1.250.000,5", ',').as_deref(), Some("-1250000.5"));
        for field in ["12,5", "0,250", "1250,500", ",250", "1,250,", "1.250,5", "1,2x0", "-", ""] {
            assert_eq!(normalize_number(field, '.'), None, "{field}");
        }
    }

    #[test]
    fn only_a_fraction_of_zeros_is_stripped() {
        let stripped = ["12.0", "-3.00", "12.5", "12.05", ".0", "12"].map(strip_zero_fraction);
        assert_eq!(stripped, [Some("12"), Some("-3"), None, None, None, None]);
    }

    #[test]
    fn serial_dates_are_those_of_spreadsheets() {
        assert_eq!(parse_serial_date("45688"), Some(date(2025, 1, 31).at(0, 0, 0, 0)));
        assert_eq!(parse_serial_date("45688,75"), Some(date(2025, 1, 31).at(18, 0, 0, 0)));
        assert_eq!(parse_serial_date("45688.333333"), Some(date(2025, 1, 31).at(8, 0, 0, 0)));
        assert_eq!(["60", "20250131", "-45688", "45688.x"].map(parse_serial_date), [None; 4]);
    }
}
