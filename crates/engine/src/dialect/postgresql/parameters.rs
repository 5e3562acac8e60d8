//! The names and values that SET accepts.
//!
//! Each line of `parameters.txt` has a parameter's name, and either its type with the valid values or the context that
//! keeps a session from changing it. A differential test compares the file with `pg_settings`.

use crate::catalog::DatabaseError;
use crate::sql::SettingChange;

/// Each memory unit with its size in bytes. `8kB` is only a base unit.
const MEMORY_UNITS: &[(&str, f64)] = &[
    ("B", 1.0),
    ("kB", 1_024.0),
    ("MB", 1_048_576.0),
    ("GB", 1_073_741_824.0),
    ("TB", 1_099_511_627_776.0),
    ("8kB", 8_192.0),
];
/// Each time unit with its duration in microseconds.
const TIME_UNITS: &[(&str, f64)] = &[("us", 1.0), ("ms", 1e3), ("s", 1e6), ("min", 6e7), ("h", 3.6e9), ("d", 8.64e10)];

/// Whether the server is known to accept a SET that is not known to fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verification {
    Verified,
    Unverified,
}

impl From<bool> for Verification {
    fn from(is_verified: bool) -> Self {
        if is_verified { Self::Verified } else { Self::Unverified }
    }
}

/// Returns the server's error for `change`, or else whether it certainly succeeds.
pub fn verify_setting(change: &SettingChange) -> Result<Verification, DatabaseError> {
    let name = change.name.as_str();
    match name {
        // Their values are validated where they are applied.
        "search_path" | "datestyle" | "timezone" | "client_encoding" => return Ok(Verification::Verified),
        // An extension may define it.
        _ if name.contains('.') => return Ok(Verification::Unverified),
        _ => {}
    }
    let description =
        include_str!("parameters.txt").lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    let description = description
        .ok_or_else(|| DatabaseError::new("42704", format!("unrecognized configuration parameter \"{name}\"")))?;
    let (kind, valid_values) = description.split_once(' ').unwrap_or((description, ""));
    let reject_change = |reason: &str| Err(DatabaseError::new("55P02", format!("parameter \"{name}\" {reason}")));
    match (kind, change.values.as_deref()) {
        ("restart", _) => reject_change("cannot be changed without restarting the server"),
        ("reload", _) => reject_change("cannot be changed now"),
        ("internal", _) => reject_change("cannot be changed"),
        ("connection", _) => reject_change("cannot be set after connection start"),
        (_, None) => Ok(Verification::Verified),
        ("string", Some(values)) => Ok(is_known_string(name, values).into()),
        ("bool", Some([value])) => match is_boolean(value) {
            true => Ok(Verification::Verified),
            false => Err(DatabaseError::new("22023", format!("parameter \"{name}\" requires a Boolean value"))),
        },
        ("enum", Some([value])) => verify_label(name, value, valid_values),
        (_, Some([value])) => verify_number(name, value, kind == "integer", valid_values),
        _ => Err(DatabaseError::new("22023", format!("SET {name} takes only one argument"))),
    }
}

fn build_invalid_value_error(name: &str, value: &str) -> DatabaseError {
    DatabaseError::new("22023", format!("invalid value for parameter \"{name}\": \"{value}\""))
}

fn is_boolean(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    ["true", "false", "yes", "no", "1", "0", "on", "off"].iter().filter(|word| word.starts_with(&value)).count() == 1
}

fn is_known_string(name: &str, values: &[String]) -> bool {
    let [value] = values else { return false };
    match name {
        "application_name" => true,
        "default_table_access_method" => value == "heap",
        "default_tablespace" => value.is_empty(),
        "default_with_oids" => matches!(value.as_str(), "off" | "false"),
        _ => false,
    }
}

/// `labels` are separated by commas.
fn verify_label(name: &str, value: &str, labels: &str) -> Result<Verification, DatabaseError> {
    let label = value.to_ascii_lowercase();
    let has_label = |label: &str| labels.split(',').any(|other| other == label);
    match label.as_str() {
        _ if has_label(&label) => Ok(Verification::Verified),
        "true" | "false" | "yes" | "no" | "1" | "0" if has_label("on") => Ok(Verification::Verified),
        "debug" if has_label("debug2") => Ok(Verification::Verified),
        // Some parameters have these as hidden aliases.
        "on" | "off" | "true" | "false" | "yes" | "no" | "1" | "0" | "info" | "fatal" | "panic" => {
            Ok(Verification::Unverified)
        }
        _ => Err(build_invalid_value_error(name, value)),
    }
}

/// `limits` has the minimum, the maximum and an optional base unit.
fn verify_number(name: &str, value: &str, is_integer: bool, limits: &str) -> Result<Verification, DatabaseError> {
    let mut limits = limits.split(' ');
    let [minimum, maximum, base_unit] = std::array::from_fn(|_| limits.next().unwrap_or_default());
    let text = value.trim();
    let digits = text.trim_end_matches(|last: char| last.is_ascii_alphabetic());
    let unit = &text[digits.len()..];
    let is_octal_or_hexadecimal =
        matches!(text.trim_start_matches(['+', '-']).as_bytes(), [b'0', b'0'..=b'9' | b'x' | b'X', ..]);
    if is_octal_or_hexadecimal {
        return Ok(Verification::Unverified);
    }
    let find_factor = |units: &[(&str, f64)]| {
        let find_size = |unit: &str| units.iter().find(|(other, _)| *other == unit).map(|(_, size)| *size);
        Some(find_size(unit)? / find_size(base_unit)?)
    };
    let factor =
        if unit.is_empty() { Some(1.0) } else { find_factor(MEMORY_UNITS).or_else(|| find_factor(TIME_UNITS)) };
    let number = digits.trim_end().parse::<f64>().ok().zip(factor).map(|(count, factor)| count * factor);
    let number = number.map(|number| if is_integer { number.round_ties_even() } else { number });
    let number = number.filter(|number| !is_integer || (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(number));
    let number = number.ok_or_else(|| build_invalid_value_error(name, value))?;
    if minimum.parse().is_ok_and(|limit: f64| limit <= number)
        && maximum.parse().is_ok_and(|limit: f64| number <= limit)
    {
        return Ok(Verification::Verified);
    }
    let suffix = if base_unit.is_empty() { String::new() } else { format!(" {base_unit}") };
    let range = format!("{minimum}{suffix} .. {maximum}{suffix}");
    Err(DatabaseError::new(
        "22023",
        format!("{number}{suffix} is outside the valid range for parameter \"{name}\" ({range})"),
    ))
}
