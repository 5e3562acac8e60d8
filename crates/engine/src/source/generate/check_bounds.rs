//! Extracts from a table's CHECK constraints the simple restrictions on one column: a range, a list or a LIKE pattern.
//! Other conditions are ignored here, and are satisfied by rejection sampling.

use super::value_range::convert_to_ordinal;
use crate::catalog::TableDefinition;
use crate::sql::{Comparison, Expr, Operator};
use crate::types::Value;

/// `min` and `max` are inclusive ordinals. For a text column, they bound its length.
pub(super) struct CheckBounds<'a> {
    table: &'a TableDefinition,
    column_index: usize,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub allowed_values: Option<Vec<Value<'static>>>,
    pub pattern: Option<String>,
}

impl<'a> CheckBounds<'a> {
    pub fn extract(table: &'a TableDefinition, column_index: usize) -> Self {
        let mut bounds = Self { table, column_index, min: None, max: None, allowed_values: None, pattern: None };
        table.checks.iter().for_each(|check| bounds.apply_condition(&check.condition));
        bounds
    }

    fn apply_condition(&mut self, condition: &Expr) {
        let Expr::Apply(operator, operands) = condition else { return };
        let column_index = self.column_index;
        let is_column = |expr: &Expr| match expr {
            Expr::Apply(Operator::Cast(_) | Operator::Format(_), _) => expr.collect_columns() == [column_index],
            other => matches!(other, Expr::Column { index, .. } if *index == column_index),
        };
        match (operator, operands.as_slice()) {
            (Operator::And, conjuncts) => conjuncts.iter().for_each(|operand| self.apply_condition(operand)),
            // Satisfying the first alternative is sufficient.
            (Operator::Or | Operator::Coalesce, [first, ..]) if condition.collect_columns() == [column_index] => {
                self.apply_condition(first)
            }
            (Operator::In(_), [operand, allowed_values @ ..]) if is_column(operand) => {
                self.allowed_values =
                    Some(allowed_values.iter().filter_map(|item| self.convert_literal(item)).collect());
            }
            (Operator::InList(list), [operand]) if is_column(operand) => {
                let convert = |value: &Value<'static>| self.convert_literal(&Expr::Literal(value.clone()));
                self.allowed_values = Some(list.values.iter().filter_map(convert).collect());
            }
            (Operator::Like(_), [operand, Expr::Literal(pattern)]) if is_column(operand) => {
                self.pattern = Some(pattern.to_string())
            }
            (
                Operator::Compare(comparison, _),
                [Expr::Apply(function, arguments), Expr::Literal(Value::Integer(length))],
            ) if function.is_call_of("length") || function.is_call_of("characters") => {
                if is_column(&arguments[0]) {
                    self.apply_comparison(*comparison, *length);
                }
            }
            (Operator::Compare(comparison, _), [operand, limit]) if is_column(operand) => {
                let ordinal = self
                    .convert_literal(limit)
                    .and_then(|limit| convert_to_ordinal(&self.table.columns[column_index].domain.data_type, &limit));
                ordinal.into_iter().for_each(|ordinal| self.apply_comparison(*comparison, ordinal));
            }
            _ => {}
        }
    }

    fn convert_literal(&self, expr: &Expr) -> Option<Value<'static>> {
        let Expr::Literal(literal) = expr else { return None };
        let (value, _) = self.table.columns[self.column_index]
            .domain
            .convert_value(literal.to_borrowed(), self.table.sql_mode)
            .ok()?;
        (!value.is_null()).then(|| value.into_owned())
    }

    fn apply_comparison(&mut self, comparison: Comparison, ordinal: i64) {
        let ordinal = ordinal.clamp(-i64::MAX / 4, i64::MAX / 4);
        let (min, max) = match comparison {
            Comparison::Equal | Comparison::NotDistinct => (Some(ordinal), Some(ordinal)),
            Comparison::Greater => (Some(ordinal + 1), None),
            Comparison::GreaterOrEqual => (Some(ordinal), None),
            Comparison::Less => (None, Some(ordinal - 1)),
            Comparison::LessOrEqual => (None, Some(ordinal)),
            Comparison::NotEqual => (None, None),
        };
        self.min = self.min.max(min);
        self.max = self.max.into_iter().chain(max).min();
    }
}
