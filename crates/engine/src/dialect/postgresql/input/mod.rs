//! PostgreSQL's input syntax for dates, times, NUMERIC and the extended types, one file for each family.
//!
//! For text with several errors, the order of the checks decides the SQLSTATE, so it is the server's order.
//! `tests/postgres/input_syntax.rs` compares acceptance, messages, stored text and ordering with a real server.

mod array;
mod binary;
mod datetime;
mod error;
mod float;
mod interval;
mod json;
mod network;
mod number;
mod tokens;
mod zones;

pub use datetime::{parse_temporal, shift_time_with_zone};
pub use error::{explain_conversion_error, format_type_name};
pub use float::parse_float;
pub use number::{parse_integer, parse_numeric};
pub use zones::{convert_time_zone, find_zone};

use error::InputError;

use crate::types::{ConversionResult, ExtendedType, ExtendedValue, TypeRules, Value, ViolationKind, parse_uuid};

/// The converted value, and whether it was rounded or truncated.
type InputResult = Result<(Value<'static>, bool), InputError>;

pub const WHITESPACE: [char; 6] = [' ', '\t', '\n', '\r', '\x0B', '\x0C'];

pub fn parse_extended(text: &str, data_type: &ExtendedType, rules: &'static TypeRules) -> ConversionResult<'static> {
    parse_with_message(text, data_type, rules).map_err(|error| error.kind)
}

fn parse_with_message(text: &str, data_type: &ExtendedType, rules: &'static TypeRules) -> InputResult {
    if text.as_bytes().contains(&0) {
        return Err(ViolationKind::Untranslatable.into());
    }
    let (text, sort_key) = match *data_type {
        ExtendedType::Uuid => {
            return Ok((Value::Uuid(parse_uuid(text.as_bytes()).ok_or(ViolationKind::InvalidValue)?), false));
        }
        ExtendedType::Money => return number::parse_money(text),
        ExtendedType::WideDecimal { .. } => return number::parse_decimal(text, &data_type.clone().into(), rules),
        ExtendedType::Interval { fields, decimals } => return interval::parse_interval(text, fields, decimals),
        ExtendedType::TimeWithZone { decimals } => {
            return datetime::parse_time_with_zone(text, decimals, rules.extensions.date_settings);
        }
        ExtendedType::Array(ref element_type) => return array::parse_array(text, element_type, rules),
        // `Domain` checks the labels of an enum, which needs no allocation.
        ExtendedType::Enum(_) | ExtendedType::Named(_) => return Ok((Value::from_text(text.to_owned()), false)),
        // These have no name in PostgreSQL.
        ExtendedType::Set(_)
        | ExtendedType::Year
        | ExtendedType::BitField { .. }
        | ExtendedType::Binary { .. }
        | ExtendedType::Document => return Ok((Value::from_text(text.to_owned()), false)),
        ExtendedType::Json => json::parse_json(text)?,
        ExtendedType::Jsonb => json::parse_jsonb(text)?,
        ExtendedType::Bytea => binary::parse_bytea(text)?,
        ExtendedType::Bit { length } => binary::parse_bits(text, Some(length), None)?,
        ExtendedType::VaryingBit { length } => binary::parse_bits(text, None, length)?,
        ExtendedType::Inet | ExtendedType::Cidr => network::parse_address(text, *data_type == ExtendedType::Cidr)?,
        ExtendedType::MacAddress => network::parse_mac_address(text)?,
    };
    Ok((ExtendedValue::Encoded { data_type: data_type.clone(), text, sort_key }.into(), false))
}

/// The canonical text and the sort key of an [`ExtendedValue::Encoded`].
type Encoding = (String, Vec<u8>);

/// Removes `prefix` from the start of `rest`, and returns whether it was there.
fn consume_char(rest: &mut &str, prefix: char) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

/// Removes and returns the longest prefix of `rest` whose bytes satisfy `predicate`, which must treat all non-ASCII
/// bytes alike.
fn consume_while<'a>(rest: &mut &'a str, predicate: impl Fn(u8) -> bool) -> &'a str {
    let (prefix, after) = rest.split_at(rest.bytes().take_while(|&byte| predicate(byte)).count());
    *rest = after;
    prefix
}

fn consume_digits<'a>(rest: &mut &'a str) -> &'a str {
    consume_while(rest, |byte| byte.is_ascii_digit())
}

fn skip_whitespace(rest: &mut &str) {
    *rest = rest.trim_start_matches(WHITESPACE);
}

/// Removes an integer with an optional sign from the start of `rest`. Without digits, it removes nothing and returns 0.
/// `None` if the integer does not fit `T`.
fn consume_integer<T: TryFrom<i64>>(rest: &mut &str) -> Option<T> {
    let mut after = rest.trim_prefix(['+', '-']);
    if consume_digits(&mut after).is_empty() {
        return 0.try_into().ok();
    }
    let integer = rest[..rest.len() - after.len()].parse::<i64>();
    *rest = after;
    integer.ok()?.try_into().ok()
}
