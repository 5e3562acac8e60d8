//! The SQLSTATE, message and detail of a value that cannot be converted.
//!
//! Validation keeps only a `ViolationKind` for each record. When a message is shown, the field is parsed again.

use super::{datetime, float, number, parse_with_message};
use crate::catalog::DatabaseError;
use crate::dialect::postgresql::ddl::quote_name;
use crate::types::{DataType, ExtendedType, TypeRules, Value, ViolationKind};

#[derive(Debug)]
pub struct InputError {
    pub kind: ViolationKind,
    /// `None` for the standard message of `kind`.
    pub message: Option<String>,
    pub detail: Option<String>,
    pub hint: Option<String>,
    pub context: Option<String>,
}

impl InputError {
    pub(super) fn new(kind: ViolationKind, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..kind.into() }
    }

    pub(super) fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}

impl From<ViolationKind> for InputError {
    fn from(kind: ViolationKind) -> Self {
        Self { kind, message: None, detail: None, hint: None, context: None }
    }
}

/// Returns the error for `field`, whose conversion to `data_type` under `rules` failed with `kind`.
pub fn explain_conversion_error(
    kind: ViolationKind,
    field: &str,
    data_type: &DataType,
    rules: &'static TypeRules,
) -> DatabaseError {
    let result = match data_type {
        _ if data_type.is_decimal() => number::parse_decimal(field, data_type, rules),
        _ if data_type.is_temporal() => datetime::parse_temporal(field, data_type, rules.extensions.date_settings),
        DataType::Float { bytes } => float::parse_float(field, *bytes).map(|float| (Value::Float(float), false)),
        _ if !matches!(kind, ViolationKind::TooLong | ViolationKind::Overflow)
            && let Some(DataType::Extended(unlimited_type)) = data_type.find_unlimited_array()
            && let Err(error) = parse_with_message(field, &unlimited_type, rules)
            && error.kind == kind =>
        {
            Err(error)
        }
        DataType::Extended(extended_type) => parse_with_message(field, extended_type, rules),
        _ => Err(kind.into()),
    };
    let InputError { message, detail, hint, context, .. } =
        result.err().filter(|error| error.kind == kind).unwrap_or(kind.into());
    let (code, standard_message) = format_standard_error(kind, field, data_type);
    DatabaseError { detail, hint, context, ..DatabaseError::new(code, message.unwrap_or(standard_message)) }
}

fn format_standard_error(kind: ViolationKind, field: &str, data_type: &DataType) -> (&'static str, String) {
    let type_name = format_type_name(data_type);
    let invalid_syntax = format!("invalid input syntax for type {type_name}: \"{field}\"");
    match kind {
        ViolationKind::Overflow => {
            let message = match data_type {
                DataType::AnyDecimal => "value overflows numeric format".into(),
                _ if data_type.is_decimal() => "numeric field overflow".into(),
                // An expression overflowed, so there is no field to quote.
                DataType::Float { .. } if field.is_empty() => "value out of range: overflow".into(),
                _ if field.is_empty() => format!("{type_name} out of range"),
                _ => format!("value \"{field}\" is out of range for type {type_name}"),
            };
            ("22003", message)
        }
        ViolationKind::InvalidArgument(error) => (error.get_sql_state(), "invalid argument for function".into()),
        ViolationKind::DivisionByZero => ("22012", "division by zero".into()),
        ViolationKind::InvalidDate => ("22007", invalid_syntax),
        ViolationKind::DateOutOfRange if field.is_empty() => ("22008", format!("{type_name} out of range")),
        ViolationKind::DateOutOfRange => ("22008", format!("date/time field value out of range: \"{field}\"")),
        ViolationKind::ZoneOutOfRange => ("22009", format!("time zone displacement out of range: \"{field}\"")),
        ViolationKind::IntervalOutOfRange => ("22015", format!("interval field value out of range: \"{field}\"")),
        ViolationKind::TooLong => ("22001", format!("value too long for type {type_name}")),
        ViolationKind::Untranslatable => ("22021", "invalid byte sequence for encoding \"UTF8\": 0x00".into()),
        ViolationKind::UnknownZone | ViolationKind::InvalidHexadecimal => ("22023", invalid_syntax),
        ViolationKind::UnsupportedEscape => ("22P05", "unsupported Unicode escape sequence".into()),
        ViolationKind::InvalidArrayBounds => ("2202E", "upper bound cannot be less than lower bound".into()),
        ViolationKind::ArrayTooLarge => ("54000", invalid_syntax),
        ViolationKind::WrongBitCount => ("22026", invalid_syntax),
        _ if let Some(enumeration) = data_type.as_enum() => {
            ("22P02", format!("invalid input value for enum {}: \"{field}\"", quote_name(&enumeration.name.name)))
        }
        _ => ("22P02", invalid_syntax),
    }
}

pub fn format_type_name(data_type: &DataType) -> String {
    match data_type {
        DataType::Integer { bytes: 1 } => "smallint".into(),
        _ if data_type.is_decimal() => "numeric".into(),
        DataType::Float { bytes: 8 } => "double precision".into(),
        DataType::Char { length } => format!("character({length})"),
        DataType::Varchar { length: Some(length) } => format!("character varying({length})"),
        DataType::Time { .. } => "time".into(),
        DataType::Timestamp { with_zone: false, .. } => "timestamp".into(),
        DataType::Timestamp { with_zone: true, .. } => "timestamp with time zone".into(),
        DataType::Extended(ExtendedType::TimeWithZone { .. }) => "time with time zone".into(),
        DataType::Extended(ExtendedType::Interval { .. }) => "interval".into(),
        other => other.to_string().to_lowercase(),
    }
}
