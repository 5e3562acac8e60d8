//! Field mode, in which the database returns each value as text under its column's FORMAT or its type's default.

use jiff::civil::Time;

use super::functions::justify_number;
use crate::sql::FormatPhrase;
use crate::storage::ResultColumn;
use crate::types::{DataType, Value};

/// The width of FLOAT's default format, `-9.99999999999999E-999`.
const FLOAT_WIDTH: usize = 22;

pub struct FieldFormat<'a> {
    data_type: &'a DataType,
    phrase: Option<FormatPhrase>,
}

impl<'a> FieldFormat<'a> {
    /// `has_ansi_dates` is the session's DATEFORM, which selects the format of a DATE that declares none.
    pub fn new(column: &'a ResultColumn, has_ansi_dates: bool) -> Self {
        let has_integer_date = column.data_type == DataType::Date && !has_ansi_dates;
        let phrase = column.format.clone().or_else(|| FormatPhrase::parse("YY/MM/DD").filter(|_| has_integer_date));
        Self { data_type: &column.data_type, phrase }
    }

    /// The format that ignores the column's FORMAT, and so loses no digit of a date or time.
    pub fn from_type(data_type: &'a DataType) -> Self {
        Self { data_type, phrase: None }
    }

    /// Returns the number of characters that the database reserves for the column. `None` if it is not known.
    pub fn get_width(&self) -> Option<usize> {
        // The longest names of a month and a weekday.
        let timestamp = jiff::civil::date(2000, 9, 27).to_datetime(Time::midnight());
        let sample = match self.data_type {
            DataType::Integer { .. } | DataType::Decimal { .. } => Value::Integer(0),
            DataType::AnyDecimal | DataType::Float { .. } if self.phrase.is_some() => Value::Integer(0),
            // It also stands for the result of arithmetic, whose precision is not inferred.
            DataType::AnyDecimal => return None,
            DataType::Float { .. } => return Some(FLOAT_WIDTH),
            DataType::Date => Value::Date(timestamp.date()),
            DataType::Time { .. } => Value::Time(timestamp.time()),
            DataType::Timestamp { with_zone: false, .. } => Value::Timestamp(timestamp),
            data_type => return data_type.max_chars().map(|length| length as usize),
        };
        Some(self.format_value(&sample).chars().count())
    }

    /// Formats a `value` that is not NULL.
    pub fn format_value(&self, value: &Value<'_>) -> String {
        if let Some(text) = self.phrase.as_ref().and_then(|phrase| phrase.format_value(value, Some(self.data_type))) {
            return text;
        }
        match (value, self.data_type) {
            (Value::Float(float), _) => format_float(*float),
            (Value::Time(time), DataType::Time { decimals }) => format_time(*time, *decimals),
            (Value::Timestamp(timestamp), DataType::Timestamp { decimals, with_zone: false }) => {
                format!("{} {}", timestamp.date(), format_time(timestamp.time(), *decimals))
            }
            _ => justify_number(value, self.data_type),
        }
    }
}

fn format_time(time: Time, decimals: u8) -> String {
    let fraction = format!(".{:09}", time.subsec_nanosecond());
    let fraction = if decimals == 0 { "" } else { &fraction[..=usize::from(decimals.min(9))] };
    format!("{:02}:{:02}:{:02}{fraction}", time.hour(), time.minute(), time.second())
}

/// A positive exponent has a blank in place of its sign.
fn format_float(float: f64) -> String {
    let text = format!("{float:.14E}");
    let Some((mantissa, exponent)) = text.split_once('E') else { return text };
    let sign = if exponent.starts_with('-') { '-' } else { ' ' };
    format!("{mantissa}E{sign}{:0>3}", exponent.trim_prefix('-'))
}
