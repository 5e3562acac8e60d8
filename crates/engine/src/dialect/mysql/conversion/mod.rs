//! Stores a value in a column as MySQL does: exactly, adjusted with a warning, or not at all.
//!
//! A strict statement fails where any other gets a warning, and the two often have different codes.

pub mod json;
pub mod number;
pub mod temporal;
pub mod temporal_text;
mod text;

use super::charsets::DEFAULT_COLLATION;
use crate::types::{
    AssignmentContext, AssignmentRules, Condition, ConversionResult, DataType, Domain, ExtendedType, ExtendedValue,
    TypeRules, Value, ViolationKind, WarningLevel, WriteSettings, escape_bytes,
};

pub const OUT_OF_RANGE: u16 = 1264;
pub const DATA_TRUNCATED: u16 = 1265;
pub const INCORRECT_TEMPORAL: u16 = 1292;
pub const INCORRECT_VALUE: u16 = 1366;
pub const DATA_TOO_LONG: u16 = 1406;
pub const DATETIME_OVERFLOW: u16 = 1441;
pub const DEPRECATED_DELIMITER: u16 = 4095;
pub const SUPERFLUOUS_DELIMITER: u16 = 4096;

pub static RULES: AssignmentRules = AssignmentRules {
    assign,
    get_zero_value,
    default_collation: DEFAULT_COLLATION,
    format_type: super::ddl::format_type,
};

/// One assignment in progress.
struct Assignment<'a> {
    domain: &'a Domain,
    context: AssignmentContext,
    settings: WriteSettings,
    conditions: &'a mut Vec<Condition>,
    is_altered: bool,
}

type AssignmentResult<'a> = Result<Value<'a>, ViolationKind>;

impl Assignment<'_> {
    /// Fails with `kind` if the statement is strict. Otherwise the value is adjusted, with the warning `code`.
    fn adjust(&mut self, kind: ViolationKind, code: u16) -> Result<(), ViolationKind> {
        if self.context.is_strict {
            return Err(kind);
        }
        self.is_altered = true;
        self.conditions.push(Condition { level: WarningLevel::Warning, code });
        Ok(())
    }

    /// Whether the mode is strict, but cannot fail a statement that has written to a table without transactions. Two errors
    /// then keep their own codes as warnings.
    fn has_downgraded_errors(&self) -> bool {
        !self.context.is_strict && !self.context.is_ignoring && self.settings.is_strict(true, true)
    }

    fn adjust_long_value(&mut self) -> Result<(), ViolationKind> {
        self.adjust(ViolationKind::TooLong, if self.has_downgraded_errors() { DATA_TOO_LONG } else { DATA_TRUNCATED })
    }

    fn add_note(&mut self, code: u16) {
        self.conditions.push(Condition { level: WarningLevel::Note, code });
    }
}

fn assign<'a>(
    value: Value<'a>,
    domain: &Domain,
    rules: &TypeRules,
    context: AssignmentContext,
    conditions: &mut Vec<Condition>,
) -> ConversionResult<'a> {
    let value = match value {
        Value::Null => return Ok((Value::Null, false)),
        Value::Boolean(boolean) => Value::Integer(boolean.into()),
        value => value,
    };
    let settings = rules.extensions.write_settings;
    let mut assignment = Assignment { domain, context, settings, conditions, is_altered: false };
    let stored = match &domain.data_type {
        DataType::Integer { .. } | DataType::Boolean => assignment.store_integer(&value)?,
        DataType::Float { bytes } => assignment.store_float(&value, *bytes)?,
        data_type if data_type.is_decimal() => assignment.store_decimal(&value)?,
        DataType::Date | DataType::Timestamp { .. } => assignment.store_datetime(&value)?,
        DataType::Time { decimals } => assignment.store_time(&value, *decimals)?,
        DataType::Extended(ExtendedType::Year) => assignment.store_year(&value)?,
        DataType::Extended(ExtendedType::BitField { length }) => assignment.store_bits(&value, *length)?,
        DataType::Extended(ExtendedType::Binary { length }) => {
            assignment.store_padded_bytes(&value, *length as usize)?
        }
        DataType::Extended(ExtendedType::Enum(enumeration)) => assignment.store_label(&value, &enumeration.labels)?,
        DataType::Extended(ExtendedType::Set(enumeration)) => assignment.store_labels(&value, &enumeration.labels)?,
        DataType::Extended(ExtendedType::Document) => match &value {
            Value::Text(text) => Value::from_text(json::normalize(text).map_err(|_| ViolationKind::InvalidValue)?),
            _ if as_bytes(&value).is_some() => return Err(ViolationKind::BinaryText),
            _ => return Err(ViolationKind::InvalidValue),
        },
        _ => assignment.store_text(value)?,
    };
    Ok((stored, assignment.is_altered))
}

fn get_zero_value(domain: &Domain) -> Value<'static> {
    let text = match &domain.data_type {
        DataType::Date | DataType::Timestamp { .. } => return temporal::build_zero_date(&domain.data_type),
        DataType::Extended(ExtendedType::Enum(_)) => return Value::from_text(""),
        DataType::Extended(ExtendedType::Document) => "null",
        DataType::Extended(ExtendedType::Year) => "0000",
        data_type if data_type.is_number() => "0",
        _ => "",
    };
    domain.parse_text(text, &super::MODE.sql).map_or_default(|(value, _)| value)
}

/// A hexadecimal or bit literal, which is a number for a numeric column and bytes for any other.
pub fn build_binary_literal(bytes: Vec<u8>) -> Value<'static> {
    ExtendedValue::Encoded { data_type: ExtendedType::Bytea, text: escape_bytes(&bytes), sort_key: bytes }.into()
}

pub fn as_bytes<'a>(value: &'a Value<'_>) -> Option<&'a [u8]> {
    if let ExtendedValue::Encoded { sort_key, .. } = value.as_extended()? { Some(sort_key) } else { None }
}

/// Whether a plain number and its text have the same result and the same warnings in a column of `domain`.
/// `is_decimal` tells that the number has a fraction or exceeds 64 bits.
pub fn reads_number_as_text(domain: &Domain, is_decimal: bool) -> bool {
    let is_integer_column = matches!(domain.data_type, DataType::Integer { .. });
    domain.data_type.is_number() && !(is_decimal && is_integer_column) || domain.data_type.is_text()
}
