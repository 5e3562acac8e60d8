//! An axis of a sweep: a key, and the values to try for it.

use dryload_scenario::text::{format_thousands, split_number_list, truncate_for_display};
use dryload_scenario::{Result, ScenarioError, limits};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const RANGE_POINTS: usize = 20;

/// `1..1000` is 20 values, evenly spaced on a logarithmic scale unless it starts at 0. `1..1000/4` is four.
fn parse_range(text: &str) -> Option<Vec<Value>> {
    let (bounds, points) = text
        .split_once('/')
        .map_or(Some((text, RANGE_POINTS)), |(bounds, points)| Some((bounds, points.parse().ok()?)))?;
    let (first, last) = bounds.split_once("..")?;
    let low = first.parse::<f64>().ok()?;
    let high = last.parse::<f64>().ok()?;
    let steps = points.clamp(2, limits::MAX_SWEEP_CELLS + 1) - 1;
    let is_integer = !first.contains('.') && !last.contains('.');
    let mut values = Vec::new();
    if !(0.0..high).contains(&low) || high > 1e12 {
        return None;
    }
    for step in 0..=steps {
        let fraction = step as f64 / steps as f64;
        let exact = if low > 0.0 { low * (high / low).powf(fraction) } else { high * fraction };
        let rounded = if step == steps { high } else { format!("{exact:.2e}").parse().ok()? };
        // Whole numbers that would round to the same are moved apart.
        let integer =
            values.last().and_then(Value::as_u64).map_or(0, |previous| previous + 1).max(rounded.round() as u64);
        values.extend(if is_integer { (integer as f64 <= high).then(|| json!(integer)) } else { Some(json!(rounded)) });
    }
    Some(values)
}

#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    pub key: String,
    pub values: Vec<Value>,
}

impl Axis {
    /// Reads `pack=1,10,100` or `pack=1..1000`.
    pub fn parse(text: &str) -> Result<Self> {
        let build_syntax_error = || {
            ScenarioError::new(format!(
                "`{}` is not a key with its values, such as pack=1,10,100 or pack=1..1000.",
                truncate_for_display(text)
            ))
        };
        let (key, listed) = text.split_once('=').ok_or_else(build_syntax_error)?;
        let mut values = Vec::new();
        for item in split_number_list(listed).iter().map(String::as_str).take(limits::MAX_SWEEP_CELLS + 1) {
            match item {
                _ if values.len() > limits::MAX_SWEEP_CELLS => break,
                _ if item.contains("..") => values.extend(parse_range(item).ok_or_else(build_syntax_error)?),
                "on" | "off" => values.push(json!(item == "on")),
                _ => values.push(
                    serde_json::from_str(if key.trim() == "error_percent" {
                        item.trim_end_matches(['%', ' '])
                    } else {
                        item
                    })
                    .unwrap_or_else(|_| json!(item)),
                ),
            }
        }
        if values.is_empty() { Err(build_syntax_error()) } else { Ok(Self { key: key.trim().into(), values }) }
    }

    /// Whether a change along it means other records, which are expensive to prepare.
    pub fn changes_data(&self) -> bool {
        self.key == "records" || self.is_error_rate()
    }

    pub fn is_error_rate(&self) -> bool {
        ["error_rate", "error_percent"].contains(&self.key.as_str())
    }

    /// The values of an `error_rate` axis as those of `error_percent`, since stored links have the former.
    pub fn format_as_percentages(&self) -> String {
        let format_value = |value: &Value| match value.as_f64() {
            Some(rate) => shift_decimal_point(rate, 2).to_string(),
            None => format_value(value),
        };
        Vec::from_iter(self.values.iter().map(format_value)).join(",")
    }
}

/// A key that can be varied, with values worth trying as they would be typed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AxisChoice {
    pub key: String,
    pub title: String,
    pub values: String,
}

/// A value as it is shown.
pub fn format_value(value: &Value) -> String {
    match value {
        Value::Bool(on) => if *on { "on" } else { "off" }.into(),
        Value::String(text) => text.clone(),
        Value::Null => "not set".into(),
        Value::Array(items) => Vec::from_iter(items.iter().take(20).map(format_value)).join(", "),
        Value::Object(keys) => {
            Vec::from_iter(keys.iter().map(|(key, value)| format!("{key} {}", format_value(value)))).join("; ")
        }
        other => other.as_u64().map_or_else(|| other.to_string(), format_thousands),
    }
}

/// Multiplies by a power of ten without the rounding error of binary arithmetic, by which 0.07 would be 7.000000000000001%.
pub fn shift_decimal_point(number: f64, exponent: i32) -> f64 {
    format!("{number}e{exponent}").parse().unwrap_or(number)
}
