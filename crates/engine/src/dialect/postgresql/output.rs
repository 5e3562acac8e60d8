//! Values as the server writes them in an array or in an error's detail, in the time zone UTC.

use crate::types::{DataType, ExtendedType, Value};

/// The text of `value`, which is not NULL, in a column of `data_type`.
pub fn format_output(value: &Value<'_>, data_type: &DataType) -> String {
    let text = value.to_string();
    match (data_type, value) {
        (_, Value::Boolean(_)) => text[..1].into(),
        (DataType::Char { length }, _) => {
            let padding = " ".repeat((*length as usize).saturating_sub(text.chars().count()));
            text + &padding
        }
        (DataType::Timestamp { with_zone: true, .. }, _) if !text.ends_with("infinity") => {
            let without_era = text.trim_suffix(" BC");
            format!("{without_era}+00{}", &text[without_era.len()..])
        }
        (DataType::Float { bytes }, Value::Float(float)) if float.is_normal() || float.is_subnormal() => {
            // A REAL already has the digits that the server prints.
            let scientific = if *bytes == 4 { format!("{float:e}") } else { format_scientific(*float) };
            let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
            match exponent.parse::<i32>().unwrap_or_default() {
                exponent if (-4..if *bytes == 4 { 6 } else { 15 }).contains(&exponent) => text,
                exponent => format!("{mantissa}e{exponent:+03}"),
            }
        }
        (DataType::Extended(ExtendedType::Money), _) => {
            let mut amount = text.trim_prefix('-').to_owned();
            let integer_length = amount.len().saturating_sub(".00".len());
            (1..integer_length).rev().skip(2).step_by(3).for_each(|index| amount.insert(index, ','));
            format!("{}${amount}", if text.starts_with('-') { "-" } else { "" })
        }
        _ => text,
    }
}

/// Formats `float` with the fewest digits that identify it. Unlike Rust, the server avoids digits that are exactly
/// halfway to a neighboring float, such as `1e23`.
fn format_scientific(float: f64) -> String {
    const EXTRA_DIGIT_COUNT: u32 = 20;
    let is_inside = |text: &String| {
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        let decimal_count = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len()) as i32;
        let exponent = exponent.parse::<i32>().unwrap_or_default() - decimal_count - EXTRA_DIGIT_COUNT as i32;
        let digits = mantissa.replace('.', "").parse::<i128>().unwrap_or_default() * 10_i128.pow(EXTRA_DIGIT_COUNT);
        [digits - 1, digits + 1].iter().all(|near| format!("{near}e{exponent}").parse() == Ok(float))
    };
    let longer_forms = (0..17).map(|decimals| format!("{float:.decimals$e}"));
    [format!("{float:e}")].into_iter().chain(longer_forms).find(is_inside).unwrap_or_else(|| format!("{float:e}"))
}
