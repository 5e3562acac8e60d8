//! Ascending sequences of sample values for the extended types and for the elements of arrays.

use std::net::Ipv4Addr;

use super::value_range::convert_from_ordinal;
use crate::types::{DataType, Decimal, ExtendedType, IntervalField, quote_array_element};

/// The number of distinct samples of `data_type`.
pub fn count_samples(data_type: &DataType) -> u64 {
    const MAX_COUNT: u64 = 100_000_000;
    let count_digit_strings = |radix: u64, length: i64| radix.saturating_pow(length as u32).min(MAX_COUNT);
    match data_type {
        _ if let Some((precision, _)) = data_type.get_decimal_size() => count_digit_strings(10, precision) - 1,
        _ if let Some(length) = data_type.max_chars() => count_digit_strings(10, length.into()) - 1,
        DataType::Integer { bytes } => count_digit_strings(2, 8 * i64::from(*bytes) - 1) - 1,
        DataType::Boolean => 2,
        DataType::Extended(ExtendedType::Year) => 155,
        DataType::Extended(ExtendedType::BitField { length }) => count_digit_strings(2, (*length).into()),
        DataType::Extended(ExtendedType::Binary { length }) => count_digit_strings(10, (*length).into()),
        DataType::Extended(ExtendedType::Enum(enumeration) | ExtendedType::Set(enumeration)) => {
            enumeration.labels.len().max(1) as u64
        }
        DataType::Float { .. } | DataType::Date => 1_000_000,
        DataType::Time { .. } | DataType::Extended(ExtendedType::TimeWithZone { .. }) => 86_399,
        DataType::Extended(ExtendedType::Inet | ExtendedType::Cidr) => (1 << 24) - 1,
        DataType::Extended(ExtendedType::Bit { length } | ExtendedType::VaryingBit { length: Some(length) }) => {
            count_digit_strings(2, (*length).into())
        }
        DataType::Extended(ExtendedType::Array(element_type)) => count_samples(element_type),
        _ => MAX_COUNT,
    }
}

/// The text of the sample at `index`, which is less than `count_samples(data_type)`.
pub fn format_sample(data_type: &DataType, index: u64) -> String {
    let number = index + 1;
    let DataType::Extended(extended_type) = data_type else {
        return match *data_type {
            DataType::Boolean => (index > 0).to_string(),
            DataType::Decimal { scale, .. } => Decimal { units: number.into(), scale }.to_string(),
            _ if data_type.is_text() => {
                format!("{number:0width$}", width = data_type.max_chars().unwrap_or(8).min(8) as usize)
            }
            _ => convert_from_ordinal(data_type, number as i64).to_string(),
        };
    };
    match extended_type {
        ExtendedType::Uuid => format!("00000000-0000-4000-8000-{number:012}"),
        ExtendedType::Year => (2000 + number).to_string(),
        ExtendedType::BitField { .. } => index.to_string(),
        ExtendedType::Binary { length } => format!("{index:0width$}", width = *length as usize),
        ExtendedType::Json | ExtendedType::Jsonb | ExtendedType::Document => format!("{{\"id\": {number}}}"),
        ExtendedType::Bytea => format!("{number:09}"),
        ExtendedType::Inet | ExtendedType::Cidr => Ipv4Addr::from_bits(10 << 24 | number as u32).to_string(),
        ExtendedType::MacAddress => format!("02{number:010x}"),
        ExtendedType::Enum(enumeration) | ExtendedType::Set(enumeration) => {
            enumeration.labels.get(index as usize).cloned().unwrap_or_default()
        }
        ExtendedType::Money | ExtendedType::Named(_) => number.to_string(),
        ExtendedType::Bit { length } => {
            format!("{}{index:b}", "0".repeat(*length as usize - index.max(1).bit_width() as usize))
        }
        ExtendedType::VaryingBit { length } => {
            format!("{index:0width$b}", width = length.unwrap_or(32).min(32) as usize)
        }
        ExtendedType::TimeWithZone { .. } => format!("{}+00", format_sample(&DataType::Time { decimals: 0 }, index)),
        ExtendedType::Interval { fields, .. } => {
            format!("{number} {}", fields.map_or(IntervalField::Day, |(_, last)| last).keyword())
        }
        ExtendedType::WideDecimal { precision, scale } => {
            let exponent = if i32::from(*precision) - i32::from(*scale) > 8 { (-scale).max(0) } else { -scale };
            format!("{number}e{exponent}")
        }
        ExtendedType::Array(element_type) => {
            format!("{{{}}}", quote_array_element(&format_sample(element_type, index)))
        }
    }
}
