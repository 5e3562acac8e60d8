//! Implicit conversion between the operands of a comparison, and of text to a number.

use std::cmp::Ordering;

use crate::catalog::DatabaseError;
use crate::dialect::mysql::charsets::format_collation_name;
use crate::dialect::mysql::conversion::as_bytes;
use crate::dialect::mysql::conversion::number::{NumberPrefix, WHITESPACE, convert_to_decimal};
use crate::dialect::mysql::conversion::temporal::{build_datetime, build_time_value, read_datetime, read_time};
use crate::dialect::mysql::messages::build_evaluation_error;
use crate::sql::functions::Call;
use crate::sql::warnings::raise_warning;
use crate::sql::{CoercionRules, Expr, OperandType, Operator, SqlRules};
use crate::types::{Collation, DataType, Value, ViolationKind, Weights, WideNumber, WriteSettings};

pub static RULES: CoercionRules = CoercionRules { compare, bind_operands };

/// The settings under which every date that a column can hold is read.
pub const ANY_DATE: WriteSettings =
    WriteSettings { allows_zero_date: true, allows_zero_in_date: true, ..WriteSettings::DEFAULT };

/// Adds the warning `text`, or fails with `kind` in a strict write.
pub fn warn(kind: ViolationKind, format_text: impl FnOnce() -> String) -> Result<(), ViolationKind> {
    raise_warning(kind, || build_evaluation_error(kind, format_text()))
}

pub fn warn_of_truncation(type_name: &str, value: &Value<'_>) -> Result<(), ViolationKind> {
    warn(ViolationKind::InvalidNumber, || {
        format!("Truncated incorrect {type_name} value: '{}'", String::from_iter(value.to_string().chars().take(128)))
    })
}

/// Text becomes the float that it starts with, and a date or time the number that has its digits.
pub fn convert_to_number(value: &Value<'_>) -> Result<Value<'static>, ViolationKind> {
    Ok(match value {
        Value::Text(text) => {
            let text = text.trim_start_matches(WHITESPACE);
            let prefix = NumberPrefix::parse(text);
            let float = prefix.as_ref().map_or(0.0, NumberPrefix::to_f64);
            if !prefix.map_or(text, |prefix| prefix.rest).trim_end_matches(WHITESPACE).is_empty() || float.is_infinite()
            {
                warn_of_truncation("DOUBLE", value)?;
            }
            Value::Float(float.clamp(f64::MIN, f64::MAX))
        }
        Value::Boolean(boolean) => Value::Integer((*boolean).into()),
        _ if value.as_f64().is_some() => value.clone().into_owned(),
        _ => {
            let number = Value::from_wide_number(WideNumber::Finite(convert_to_decimal(value)));
            number.as_integer().map_or(number, Value::Integer)
        }
    })
}

fn compare(left: &Value<'_>, right: &Value<'_>, collation: Collation) -> Result<Option<Ordering>, ViolationKind> {
    let is_text = |value: &Value<'_>| matches!(value, Value::Text(_)) || as_bytes(value).is_some();
    let is_either = |predicate: &dyn Fn(&Value<'_>) -> bool| predicate(left) || predicate(right);
    let convert: fn(&Value<'_>) -> Result<Value<'static>, ViolationKind> = if is_text(left) && is_text(right) {
        |value| Ok(Value::from_text(value.to_string()))
    } else if is_either(&|value| value.as_f64().is_some()) {
        convert_to_number
    } else if is_either(&|value| value.as_calendar_parts().is_some()) {
        convert_to_datetime
    } else if is_either(&|value| value.as_time_of_day().is_some()) {
        |value| Ok(build_time_value(read_time(value).value.unwrap_or_default().0))
    } else {
        convert_to_number
    };
    Ok(convert(left)?.compare(&convert(right)?, collation))
}

/// Text that is no date is compared as the zero date.
fn convert_to_datetime(value: &Value<'_>) -> Result<Value<'static>, ViolationKind> {
    let parsed = read_datetime(value, ANY_DATE);
    if parsed.defect.is_some() {
        warn(ViolationKind::InvalidDate, || format!("Incorrect datetime value: '{value}'"))?;
    }
    let zero_date = || crate::dialect::mysql::conversion::temporal::build_zero_date(&DataType::Date);
    Ok(parsed.value.map_or_else(zero_date, |parts| build_datetime(parts.date, parts.time)))
}

fn bind_operands(
    operator: &Operator,
    operands: &mut [Expr],
    types: &[OperandType],
    rules: &'static SqlRules,
) -> Result<(), DatabaseError> {
    let is_comparison = matches!(operator, Operator::Compare(..) | Operator::In(_) | Operator::NullIf(_));
    let is_arithmetic = matches!(operator, Operator::Call(call) if ["+", "-", "*", "/", "round", "::double", "::decimal"].contains(&call.name.as_str()));
    if let Some(function) = super::FUNCTIONS
        .iter()
        .find(|function| function.has_name("::single"))
        .filter(|_| is_comparison || is_arithmetic)
    {
        // A FLOAT is held as its shortest spelling, and takes part with its exact value.
        for (operand, _) in operands
            .iter_mut()
            .zip(types)
            .filter(|(_, (data_type, _))| *data_type == Some(DataType::Float { bytes: 4 }))
        {
            *operand = operand.take().wrap_in(Operator::Call(Call::new(function, "::single", None).into()));
        }
    }
    if is_comparison || matches!(operator, Operator::Like(_)) {
        check_collations(operator, types)?;
    }
    let temporal_type =
        types.iter().filter_map(|(data_type, _)| data_type.as_ref()).find(|data_type| data_type.is_temporal());
    let Some(data_type) =
        temporal_type.filter(|data_type| is_comparison && !matches!(data_type, DataType::Time { .. }))
    else {
        return Ok(());
    };
    let kept_count = usize::from(matches!(operator, Operator::NullIf(_)));
    for operand in &mut operands[kept_count..] {
        let Expr::Literal(literal @ (Value::Text(_) | Value::Integer(_))) = operand else { continue };
        match read_datetime(literal, rules.types.extensions.write_settings) {
            parsed if let Some(parts) = parsed.value.filter(|_| parsed.defect.is_none()) => {
                *literal = build_datetime(parts.date, parts.time)
            }
            parsed
                if parsed.value.is_none()
                    && matches!((operator, &*literal), (Operator::Compare(..), Value::Text(_))) =>
            {
                let type_name = match data_type {
                    DataType::Date => "DATE",
                    DataType::Timestamp { with_zone: true, .. } => "TIMESTAMP",
                    _ => "DATETIME",
                };
                return Err(DatabaseError::new("1525", format!("Incorrect {type_name} value: '{literal}'")));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Two columns of one character set cannot be compared if their collations differ, unless one orders by code point.
fn check_collations(operator: &Operator, types: &[OperandType]) -> Result<(), DatabaseError> {
    let [(Some(left_type), Some(left)), (Some(right_type), Some(right))] = types else { return Ok(()) };
    let is_illegal = left_type.is_text()
        && right_type.is_text()
        && left != right
        && left.character_set == right.character_set
        && ![left, right].iter().any(|collation| collation.weights == Weights::CodePoint && !collation.ignores_case);
    (!is_illegal).ok_or_else(|| {
        let symbol = if let Operator::Compare(comparison, _) = operator { comparison.get_symbol() } else { "like" };
        let [left, right] = [*left, *right].map(format_collation_name);
        DatabaseError::new(
            "1267",
            format!("Illegal mix of collations ({left},IMPLICIT) and ({right},IMPLICIT) for operation '{symbol}'"),
        )
    })
}
