//! Date and time parsing for the source reader, which must give one answer whatever the scenario's database.

use jiff::civil::Time;

use super::{generic, teradata};
use crate::types::{DataType, Domain, Value};

/// Parses a time of day in any common spelling, such as `9:30`, `09:30:00.5` or `9:30 pm`.
pub fn parse_lenient_time(text: &str) -> Option<Time> {
    let rules = generic::DEFINITION.default_mode();
    match Domain::new(DataType::Time { decimals: 6 }, rules).parse_text(text, rules) {
        Ok((Value::Time(time), _)) if text.contains(':') => Some(time),
        _ => None,
    }
}

/// Whether `text` is a `data_type` in year, month, day order with two-digit parts, which is the strictest spelling.
pub fn is_strict_temporal(text: &str, data_type: &DataType) -> bool {
    let domain = Domain::new(data_type.clone(), &teradata::TERADATA_MODE.sql.types);
    domain.parse_text(text, &teradata::TERADATA_MODE.sql).is_ok()
}
