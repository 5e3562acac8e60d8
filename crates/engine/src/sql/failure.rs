//! Finds what an error message says about a failed evaluation. Evaluation itself returns only the kind of error.

use super::functions::Failure;
use super::{Expr, Operator, SqlRules};
use crate::types::{DataType, ExtendedType, Value, ViolationKind};

impl Expr {
    /// Describes the innermost operator that fails on `row` with `kind`.
    pub(crate) fn describe_failure(
        &self,
        kind: ViolationKind,
        row: &[Value<'_>],
        rules: &'static SqlRules,
    ) -> Box<Failure> {
        let Self::Apply(operator, operands) = self else { return kind.into() };
        let is_reached = |&(index, _): &(usize, &Expr)| {
            let is_result = *operator == Operator::Case && index % 2 == 1;
            !is_result || operands[index - 1].evaluate_condition(row, rules) == Ok(Some(true))
        };
        let mut reached_operands = operands.iter().enumerate().filter(is_reached).map(|(_, operand)| operand);
        if let Some(failing) = reached_operands.find(|operand| operand.evaluate(row, rules) == Err(kind)) {
            return failing.describe_failure(kind, row, rules);
        }
        if let Some(warning) = super::collect_warnings(|| self.evaluate(row, rules).map(drop)).1.into_iter().next() {
            return Failure::new(kind, warning.text);
        }
        let values = Vec::from_iter(operands.iter().flat_map(|operand| operand.evaluate(row, rules)));
        let has_operand = |predicate: fn(&Value<'_>) -> bool| values.iter().any(predicate);
        let data_type = match (operator, values.as_slice()) {
            (Operator::Call(call), _) if let Err(failure) = call.evaluate(operands, row, rules) => return failure,
            (Operator::Cast(domain) | Operator::Assign(domain), [Value::Text(text)]) => {
                return Failure::from_conversion(kind, domain.data_type.clone(), text);
            }
            (Operator::Cast(domain) | Operator::Assign(domain), _) => domain.data_type.clone(),
            (Operator::FitInteger { bytes }, _) => DataType::Integer { bytes: *bytes },
            _ if values.iter().all(|value| matches!(value, Value::Integer(_))) => DataType::Integer { bytes: 8 },
            (_, [left, right]) if left.as_instant().is_some() != right.as_instant().is_some() => {
                let has_day_count = has_operand(|value| matches!(value, Value::Integer(_)));
                if has_day_count { DataType::Date } else { DataType::Timestamp { decimals: 6, with_zone: false } }
            }
            (Operator::Subtract, [left, right]) if left.is_date() && right.is_date() => {
                return Failure::new(kind, "cannot subtract infinite dates");
            }
            _ if kind == ViolationKind::DateOutOfRange => ExtendedType::INTERVAL.into(),
            _ if has_operand(|value| matches!(value, Value::Float(_))) => DataType::Float { bytes: 8 },
            _ => DataType::AnyDecimal,
        };
        Failure::from_conversion(kind, data_type, "")
    }
}
