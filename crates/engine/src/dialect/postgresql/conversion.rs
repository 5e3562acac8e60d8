//! PostgreSQL's conversion of text to the plain types. The syntax of NUMERIC, dates and times is in `input`.
//!
//! For text with several errors, the order of the checks decides the SQLSTATE, so it follows the server's.

use jiff::civil::{DateTime, Time};

use super::input::{self, WHITESPACE};
use crate::types::calendar::{MICROSECONDS_PER_DAY, round_microseconds};
use crate::types::{
    ConversionResult, DataType, Domain, ExtendedValue, Numeral, TypeRules, Value, ViolationKind, WideNumber,
    consume_number, parse_iso_date,
};

fn trim_whitespace(text: &str) -> &str {
    text.trim_matches(WHITESPACE)
}

pub fn parse_number(text: &str, domain: &Domain) -> Result<Numeral, ViolationKind> {
    match domain.data_type {
        DataType::Integer { bytes } => input::parse_integer(text, bytes),
        _ if let WideNumber::Finite(decimal) = input::parse_numeric(text)? => Ok(decimal.to_numeral()),
        _ => Err(ViolationKind::InvalidNumber),
    }
}

pub fn parse_float(text: &str, domain: &Domain) -> Result<f64, ViolationKind> {
    let bytes = if let DataType::Float { bytes } = domain.data_type { bytes } else { 8 };
    match text.parse::<f64>() {
        Ok(float) if bytes == 8 && float.is_normal() => Ok(float),
        _ => input::parse_float(text, bytes).map_err(|error| error.kind),
    }
}

/// Accepts any unambiguous prefix of the keywords.
pub fn parse_boolean(text: &str) -> Result<bool, ViolationKind> {
    let text = trim_whitespace(text).to_ascii_lowercase();
    let is_prefix_of_any = |words: [&str; 4]| words.iter().any(|word| word.starts_with(&text));
    match (is_prefix_of_any(["true", "yes", "on", "1"]), is_prefix_of_any(["false", "no", "off", "0"])) {
        (true, false) => Ok(true),
        (false, true) => Ok(false),
        _ => Err(ViolationKind::InvalidBoolean),
    }
}

/// A text value can hold any character except NUL.
pub fn is_storable_text(text: &str, _: &Domain) -> bool {
    !text.as_bytes().contains(&0)
}

/// Converts a date, time or timestamp to the temporal type of `domain`.
pub fn round_temporal(value: &Value<'_>, domain: &Domain, rules: &TypeRules) -> ConversionResult<'static> {
    let result = match (&domain.data_type, value.as_instant()) {
        (&DataType::Timestamp { decimals, .. }, Some(instant)) => {
            instant.is_valid_timestamp().ok_or(ViolationKind::DateOutOfRange)?;
            (Value::from_instant(instant.round(decimals)), instant.round(decimals) != instant)
        }
        (DataType::Date, Some(instant)) => {
            let date = Value::from_date_of(instant);
            let is_truncated = date.as_instant() != Some(instant);
            (date, is_truncated)
        }
        (&DataType::Time { decimals }, _) if let Some(time) = value.as_time_of_day() => {
            let rounded = round_microseconds(time, decimals).ok_or(ViolationKind::DateOutOfRange)?;
            (Value::from_time_of_day(rounded), rounded != time)
        }
        _ => return parse_temporal(&value.to_string(), domain, rules),
    };
    limit_to_dialect(result, rules)
}

pub fn parse_temporal(text: &str, domain: &Domain, rules: &TypeRules) -> ConversionResult<'static> {
    if let Some(timestamp) = parse_plain_timestamp(text, domain, rules) {
        return Ok((Value::Timestamp(timestamp), false));
    }
    match input::parse_temporal(text, &domain.data_type, rules.extensions.date_settings) {
        Ok(result) => limit_to_dialect(result, rules),
        Err(_) if text.as_bytes().contains(&0) => Err(ViolationKind::Untranslatable),
        Err(error) => Err(error.kind),
    }
}

/// The fast path for an ISO timestamp in UTC that needs no rounding. `None` if `text` needs the full conversion.
fn parse_plain_timestamp(text: &str, domain: &Domain, rules: &TypeRules) -> Option<DateTime> {
    let DataType::Timestamp { decimals, .. } = domain.data_type else { return None };
    let (date, time) = text.split_at_checked("YYYY-MM-DD".len())?;
    let mut rest = time.strip_prefix([' ', 'T'])?;
    let hour = consume_number(&mut rest, 2, 2)?;
    rest = rest.strip_prefix(':')?;
    let minute = consume_number(&mut rest, 2, 2)?;
    rest = rest.strip_prefix(':')?;
    let second = consume_number(&mut rest, 2, 2)?;
    let mut nanoseconds = 0;
    if let Some(digits) = rest.strip_prefix('.') {
        rest = digits;
        nanoseconds =
            consume_number(&mut rest, 1, decimals.into())? * 10_i32.pow((9 + rest.len() - digits.len()) as u32);
    }
    (matches!(rest, "Z" | "+00" | "+00:00") || rest.is_empty() && !domain.uses_session_zone(rules)).then_some(())?;
    let time = Time::new(hour as i8, minute as i8, second as i8, nanoseconds).ok()?;
    Some(parse_iso_date(date.as_bytes())?.to_datetime(time))
}

/// Applies the narrower range of a dialect that only borrows PostgreSQL's syntax.
fn limit_to_dialect((value, is_altered): (Value<'static>, bool), rules: &TypeRules) -> ConversionResult<'static> {
    match value.as_extended().filter(|_| !rules.extensions.has_wide_dates) {
        None => Ok((value, is_altered)),
        Some(ExtendedValue::EndOfDay) => Ok((Value::from_time_of_day(MICROSECONDS_PER_DAY - 1), is_altered)),
        Some(_) if value.as_instant().is_some_and(|instant| instant.is_finite()) => Err(ViolationKind::DateOutOfRange),
        Some(_) => Err(ViolationKind::InvalidDate),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::postgresql::MODE;

    fn convert(text: &str, data_type: DataType) -> Result<String, ViolationKind> {
        Ok(Domain::new(data_type, &MODE.sql).parse_text(text, &MODE.sql)?.0.to_string())
    }

    #[test]
    fn integer_overflow_is_reported_before_a_later_invalid_character() {
        assert_eq!(convert("12x", DataType::Integer { bytes: 2 }), Err(ViolationKind::InvalidNumber));
        assert_eq!(convert("999999x", DataType::Integer { bytes: 2 }), Err(ViolationKind::Overflow));
    }

    #[test]
    fn boolean_prefix_must_be_unambiguous() {
        assert_eq!(parse_boolean("of"), Ok(false));
        assert_eq!(parse_boolean("o"), Err(ViolationKind::InvalidBoolean));
    }

    #[test]
    fn timestamp_ties_round_away_from_the_year_2000() {
        let timestamp = || DataType::Timestamp { decimals: 0, with_zone: false };
        assert_eq!(convert("2001-01-01 00:00:00.5", timestamp()), Ok("2001-01-01 00:00:01".into()));
        assert_eq!(convert("1999-01-01 00:00:00.5", timestamp()), Ok("1999-01-01 00:00:00".into()));
    }
}
