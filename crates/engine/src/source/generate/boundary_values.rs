//! Boundary values, which are likely to satisfy or to violate a CHECK: its literals and the values adjacent to them.

use jiff::civil::{Time, date};

use super::extended_samples::{count_samples, format_sample};
use crate::catalog::TableDefinition;
use crate::sql::Expr;
use crate::types::{DataType, Decimal, ExtendedType, ExtendedValue, Interval, Value, add_days};

/// Returns the boundary values of the CHECKs on `column_index`, followed by outliers, all converted to its type.
pub fn list_check_boundaries(table: &TableDefinition, column_index: usize) -> Vec<Value<'static>> {
    let domain = &table.columns[column_index].domain;
    let mut values = Vec::new();
    for check in table.checks.iter().filter(|check| check.condition.collect_columns().contains(&column_index)) {
        check.condition.walk(&mut |expr| {
            if let Expr::Literal(literal) = expr {
                values.extend(list_adjacent_values(literal, table, column_index));
            }
        });
    }
    values.extend(list_outliers(&domain.data_type));
    let converted =
        values.into_iter().filter_map(|value| Some(domain.convert_value(value, table.sql_mode).ok()?.0.into_owned()));
    // An empty field would be read as NULL.
    converted.filter(|value| !value.to_string().is_empty()).collect()
}

fn list_adjacent_values(literal: &Value<'static>, table: &TableDefinition, column_index: usize) -> Vec<Value<'static>> {
    let domain = &table.columns[column_index].domain;
    if let Value::Integer(length @ 0..=1_000) = literal
        && domain.data_type.is_text()
    {
        return [*length, length + 1, (length - 1).max(0)]
            .map(|char_count| Value::from_text("x".repeat(char_count as usize)))
            .into();
    }
    let Ok((value, _)) = domain.convert_value(literal.clone(), table.sql_mode) else { return Vec::new() };
    let shift_value = |offset: i64| match &value {
        Value::Text(text) => Some(Value::from_text(text.replace(['%', '_'], if offset > 0 { "x" } else { "1" }))),
        Value::Date(day) => add_days(*day, offset).map(Value::Date),
        Value::Timestamp(timestamp) => {
            add_days(timestamp.date(), offset).map(|day| Value::Timestamp(day.to_datetime(timestamp.time())))
        }
        _ if let Some(interval) = value.as_interval() => {
            let shifted = interval.checked_add(Interval { days: offset as i32, ..Interval::default() })?;
            Some(ExtendedValue::Interval(shifted).into())
        }
        Value::Float(float) => Some(Value::Float(float + offset as f64)),
        other => other.as_decimal()?.checked_add(Decimal::from_integer(offset)).map(Value::Decimal),
    };
    [Some(value.clone()), shift_value(-1), shift_value(1)].into_iter().flatten().collect()
}

/// Returns values that real rows are unlikely to have, with the most plausible first.
pub fn list_outliers(data_type: &DataType) -> Vec<Value<'static>> {
    match *data_type {
        DataType::Date | DataType::Timestamp { .. } => [date(9999, 12, 31), date(1900, 1, 1)].map(Value::Date).into(),
        DataType::Time { .. } => [Time::constant(23, 59, 59, 0), Time::midnight()].map(Value::Time).into(),
        DataType::Boolean => [true, false].map(Value::Boolean).into(),
        _ if data_type.is_number() => [-1, 999_999_999, 999_999, 9_999, 99, 9, 0, 1].map(Value::Integer).into(),
        DataType::Extended(ref extended_type) if *extended_type != ExtendedType::Bytea => {
            [count_samples(data_type) - 1, 0].map(|index| Value::from_text(format_sample(data_type, index))).into()
        }
        _ => ["unknown", "?", " x", "X", "0"].map(Value::from_text).into(),
    }
}

/// Returns values that are likely to violate a foreign key if `is_for_foreign_key` is set, and otherwise a CHECK.
pub fn list_violating_candidates(
    table: &TableDefinition,
    column_index: usize,
    is_for_foreign_key: bool,
) -> Vec<Value<'static>> {
    if is_for_foreign_key {
        list_outliers(&table.columns[column_index].domain.data_type)
    } else {
        list_check_boundaries(table, column_index)
    }
}
