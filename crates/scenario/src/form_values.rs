//! Converts what is typed in a form's input to a scenario value.
//!
//! Blank text is `Null`. Text that is not a value of the expected type is returned as a string, so that validation
//! rejects it and quotes it; it is never read as some other number.

use serde_json::Value;

use crate::text::parse_grouped_integer;

pub fn parse_integer(text: &str) -> Value {
    match parse_grouped_integer::<i64>(text) {
        Some(integer) => integer.into(),
        None if text.trim().is_empty() => Value::Null,
        None => text.trim().into(),
    }
}

/// A comma that does not separate thousands is a decimal comma.
pub fn parse_float(text: &str) -> Value {
    match parse_integer(text) {
        Value::String(text) => parse_decimal(&text).map_or(text.into(), Value::from),
        other => other,
    }
}

/// A percentage from 0 to 100 as a rate from 0 to 1. Blank text is 0.
pub fn parse_percentage(text: &str) -> Value {
    let number = text.trim().trim_end_matches('%');
    let percentage = if number.is_empty() { Some(0.0) } else { parse_float(number).as_f64() };
    match percentage.filter(|percentage| (0.0..=100.0).contains(percentage)) {
        Some(percentage) => ((percentage * 1e8).round() / 1e10).into(),
        None => format!("{number}%").into(),
    }
}

fn parse_decimal(text: &str) -> Option<f64> {
    let number = match text.split_once('.') {
        Some((integer, fraction)) if integer.contains(',') => {
            format!("{}.{fraction}", parse_grouped_integer::<i64>(integer)?)
        }
        _ => text.replace(',', "."),
    };
    number.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Splits `text` at its commas, except those inside one of `current_names`.
pub fn parse_name_list(text: &str, current_names: &[Value]) -> Value {
    let names_with_comma: Vec<&str> =
        current_names.iter().filter_map(Value::as_str).filter(|name| name.contains(',')).collect();
    let mut names = Vec::new();
    let mut remaining = text.trim_start();
    while !remaining.is_empty() {
        let current_name = names_with_comma.iter().find(|name| remaining.starts_with(**name));
        let start = current_name.map_or(0, |name| name.len());
        let end = remaining[start..].find(',').map_or(remaining.len(), |offset| start + offset);
        names.push(remaining[..end].trim_end());
        remaining = remaining.get(end + 1..).unwrap_or_default().trim_start();
    }
    names.into_iter().filter(|name| !name.is_empty()).collect()
}
