//! The values of the session settings DateStyle and TimeZone. Only their effect on input is simulated.

use std::cell::RefCell;

use super::input::{WHITESPACE, find_zone};
use crate::catalog::DatabaseError;
use crate::types::calendar::format_clock;
use crate::types::{DateOrder, DateSettings};

/// A POSIX offset must be less than a week.
const MAX_OFFSET_HOURS: f64 = 168.0;

thread_local! {
    /// A mode refers to its zone by a static name, so each name is allocated once and never freed.
    static ZONE_NAMES: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

pub fn parse_date_setting(settings: &mut DateSettings, name: &str, values: &[String]) -> Result<(), DatabaseError> {
    let value = values.join(", ");
    let build_error = |parameter: &str, detail| DatabaseError {
        detail,
        ..DatabaseError::new("22023", format!("invalid value for parameter \"{parameter}\": \"{value}\""))
    };
    if name == "datestyle" {
        let order = parse_date_order(&value).map_err(|detail| build_error("DateStyle", Some(detail)))?;
        settings.order = order.unwrap_or(settings.order);
    } else if value.eq_ignore_ascii_case("UTC") {
        settings.zone_name = None;
    } else {
        settings.zone_name = Some(intern_zone_name(parse_zone(&value).ok_or_else(|| build_error("TimeZone", None))?));
    }
    Ok(())
}

/// Returns `None` if `value` only chooses an output style. The error is the detail of the server's message.
fn parse_date_order(value: &str) -> Result<Option<DateOrder>, String> {
    let mut orders = Vec::new();
    let mut styles = Vec::new();
    let mut implied_order = None;
    for word in value.split(',').map(|word| word.trim_matches(WHITESPACE).to_ascii_lowercase()) {
        match word.as_str() {
            "" if value.is_empty() => {}
            _ if word.is_empty() || word.contains(WHITESPACE) => return Err("List syntax is invalid.".into()),
            "ymd" => orders.push(DateOrder::YearMonthDay),
            _ if word == "dmy" || word.starts_with("euro") => orders.push(DateOrder::DayMonthYear),
            _ if word == "mdy" || word == "us" || word.starts_with("noneuro") => orders.push(DateOrder::MonthDayYear),
            "default" => implied_order = Some(DateOrder::default()),
            "german" => {
                implied_order = Some(DateOrder::DayMonthYear);
                styles.push(word);
            }
            "iso" | "sql" => styles.push(word),
            _ if word.starts_with("postgres") => styles.push("postgres".into()),
            _ => return Err(format!("Unrecognized key word: \"{word}\".")),
        }
    }
    orders.dedup();
    styles.dedup();
    (orders.len() <= 1 && styles.len() <= 1).ok_or("Conflicting \"DateStyle\" specifications.")?;
    Ok(orders.pop().or(implied_order))
}

/// Returns a name that `find_zone` accepts. A plain number is hours east of UTC, unlike a POSIX offset.
fn parse_zone(value: &str) -> Option<String> {
    let name = match value.parse::<f64>() {
        Ok(hours) if hours.abs() < MAX_OFFSET_HOURS => {
            let seconds = (hours.abs() * 3_600.0) as u64;
            format!("<>{}{}", if hours < 0.0 { '+' } else { '-' }, format_clock(seconds * 1_000_000))
        }
        _ => value.into(),
    };
    find_zone(&name).map(|_| name)
}

fn intern_zone_name(name: String) -> &'static str {
    ZONE_NAMES.with_borrow_mut(|names| {
        names.iter().copied().find(|interned| *interned == name).unwrap_or_else(|| names.push_mut(name.leak()))
    })
}
