//! Evaluates a bound expression for one row.
//!
//! Evaluation uses SQL's three-valued logic, with `None` for UNKNOWN, and borrows text from the row wherever it can.

use std::cmp::Ordering;

use super::arithmetic::{apply_arithmetic, check_integer_width, convert_days_to_interval, negate_value};
use super::concatenate::{concatenate_structured, find_structured_type};
use super::functions::array::{format_array_literal, get_array};
use super::like::matches_like_pattern;
use super::{Comparison, Expr, Operator, SqlRules, TextFormat};
use crate::types::{CLOCK_START, Collation, DataType, Domain, ExtendedType, Value, ViolationKind};

type ConditionResult = Result<Option<bool>, ViolationKind>;

impl Expr {
    /// Evaluates a condition. `None` is UNKNOWN.
    #[inline]
    pub(crate) fn evaluate_condition(&self, row: &[Value<'_>], rules: impl Into<&'static SqlRules>) -> ConditionResult {
        let rules = rules.into();
        match self {
            // Most CHECK constraints compare a column with a constant, which needs no call and copies no value.
            Self::Apply(Operator::Compare(comparison, collation), operands)
                if let [Self::Column { index, .. }, Self::Literal(literal)] = operands.as_slice()
                    && let Some(ordering) = row[*index].compare(literal, *collation) =>
            {
                Ok(Some(comparison.is_satisfied_by(ordering)))
            }
            Self::Apply(operator, operands) => apply_predicate(operator, operands, row, rules),
            _ => self.read_value(row, rules, to_condition),
        }
    }

    /// Passes the value to `read`, without copying that of a column or a literal.
    #[inline]
    fn read_value(
        &self,
        row: &[Value<'_>],
        rules: &'static SqlRules,
        read: impl FnOnce(&Value<'_>) -> ConditionResult,
    ) -> ConditionResult {
        let computed;
        read(match self {
            Self::Literal(value) => value,
            Self::Column { index, .. } => &row[*index],
            Self::Apply(operator, operands) => {
                computed = apply_operator(operator, operands, row, rules)?;
                &computed
            }
        })
    }

    #[inline]
    pub fn evaluate<'a>(
        &'a self,
        row: &'a [Value<'_>],
        rules: impl Into<&'static SqlRules>,
    ) -> Result<Value<'a>, ViolationKind> {
        match self {
            Self::Literal(value) => Ok(value.to_borrowed()),
            Self::Column { index, .. } => Ok(row[*index].to_borrowed()),
            Self::Apply(operator, operands) => apply_operator(operator, operands, row, rules.into()),
        }
    }
}

/// Returns NULL for an empty string in a dialect that does not distinguish the two.
#[inline]
pub(super) fn replace_empty_text<'a>(value: Value<'a>, rules: &SqlRules) -> Value<'a> {
    match value {
        Value::Text(text) if text.is_empty() && rules.types.has_oracle_semantics => Value::Null,
        other => other,
    }
}

pub(crate) fn check_text_size(byte_count: usize) -> Result<(), ViolationKind> {
    (byte_count <= crate::limits::MAX_TEXT_CHARS as usize).ok_or(ViolationKind::TooLong)
}

fn to_condition(value: &Value<'_>) -> ConditionResult {
    match value {
        Value::Boolean(is_true) => Ok(Some(*is_true)),
        Value::Null => Ok(None),
        _ => Err(ViolationKind::InvalidBoolean),
    }
}

/// Evaluates the operators that yield a truth value, and passes the others to `apply_operator`.
fn apply_predicate(
    operator: &Operator,
    operands: &[Expr],
    row: &[Value<'_>],
    rules: &'static SqlRules,
) -> ConditionResult {
    let test = |comparison: Comparison, collation, left: &Value<'_>, right: &Value<'_>| {
        Ok(match compare(left, right, collation, rules)? {
            None if comparison == Comparison::NotDistinct => Some(left.is_null() && right.is_null()),
            ordering => ordering.map(|ordering| comparison.is_satisfied_by(ordering)),
        })
    };
    match operator {
        Operator::And | Operator::Or => combine_conditions(
            matches!(operator, Operator::Or),
            operands.iter().map(|operand| operand.evaluate_condition(row, rules)),
        ),
        Operator::Not => Ok(operands[0].evaluate_condition(row, rules)?.map(|is_true| !is_true)),
        Operator::IsNull => operands[0].read_value(row, rules, |value| Ok(Some(value.is_null()))),
        Operator::Compare(comparison, collation) => operands[0].read_value(row, rules, |left| {
            operands[1].read_value(row, rules, |right| test(*comparison, *collation, left, right))
        }),
        Operator::In(collation) => operands[0].read_value(row, rules, |value| {
            let equals =
                |item: &Expr| item.read_value(row, rules, |item| test(Comparison::Equal, *collation, value, item));
            combine_conditions(true, operands[1..].iter().map(equals))
        }),
        Operator::InList(list) => operands[0].read_value(row, rules, |value| list.contains(value, rules)),
        Operator::CompareAny(comparison, collation) => operands[0].read_value(row, rules, |value| {
            let array = match operands[1].evaluate(row, rules)? {
                Value::Null => return Ok(None),
                text @ Value::Text(_) => Domain::new(DataType::TEXT.into_array(), rules).convert_value(text, rules)?.0,
                array => array,
            };
            combine_conditions(
                true,
                get_array(&array)?.elements.iter().map(|element| test(*comparison, *collation, value, element)),
            )
        }),
        _ => to_condition(&apply_operator(operator, operands, row, rules)?),
    }
}

/// Evaluates the operators that have their own NULL handling, and passes the others to `apply_strict_operator`.
fn apply_operator<'a>(
    operator: &Operator,
    operands: &'a [Expr],
    row: &'a [Value<'_>],
    rules: &'static SqlRules,
) -> Result<Value<'a>, ViolationKind> {
    let evaluate_operand = |index: usize| operands[index].evaluate(row, rules);
    match operator {
        Operator::And
        | Operator::Or
        | Operator::Not
        | Operator::IsNull
        | Operator::Compare(..)
        | Operator::CompareAny(..)
        | Operator::In(_)
        | Operator::InList(_) => Ok(apply_predicate(operator, operands, row, rules)?.map_or_default(Value::Boolean)),
        // A statement replaces each subquery before evaluation. One remains only where none is allowed, as in a
        // DEFAULT.
        Operator::Query(_) => Err(ViolationKind::InvalidBoolean),
        Operator::Call(call) => match call.evaluate(operands, row, rules) {
            Ok(value) => Ok(replace_empty_text(value, rules)),
            Err(failure) => Err(failure.kind),
        },
        Operator::FitInteger { bytes } => check_integer_width(evaluate_operand(0)?, *bytes),
        Operator::WithFormat(_) | Operator::Collate { .. } | Operator::WithCollation(_) => evaluate_operand(0),
        Operator::Array | Operator::Row => {
            let elements = (0..operands.len()).map(evaluate_operand).collect::<Result<Vec<_>, _>>()?;
            let texts = elements.into_iter().map(|element| (!element.is_null()).then(|| element.into_text()));
            format_array_literal(texts).map(Value::from_text)
        }
        Operator::Case => {
            for when_index in (0..operands.len() - 1).step_by(2) {
                if operands[when_index].evaluate_condition(row, rules)? == Some(true) {
                    return evaluate_operand(when_index + 1);
                }
            }
            evaluate_operand(operands.len() - 1)
        }
        Operator::Coalesce => (0..operands.len())
            .map(evaluate_operand)
            .find(|result| result != &Ok(Value::Null))
            .unwrap_or(Ok(Value::Null)),
        Operator::NullIf(collation) => {
            let first = evaluate_operand(0)?;
            let is_equal = compare(&first, &evaluate_operand(1)?, *collation, rules)? == Some(Ordering::Equal);
            Ok(if is_equal { Value::Null } else { first })
        }
        Operator::Concat => match [evaluate_operand(0)?, evaluate_operand(1)?] {
            [Value::Null, array] | [array, Value::Null] if get_array(&array).is_ok() => Ok(array),
            [Value::Null, other] | [other, Value::Null] if rules.types.has_oracle_semantics && !other.is_null() => {
                Ok(Value::Text(other.into_text()))
            }
            [Value::Null, _] | [_, Value::Null] => Ok(Value::Null),
            [first, second] => apply_strict_operator(operator, [first, second, Value::Null], rules),
        },
        Operator::Now(DataType::Date) => Ok(Value::Date(CLOCK_START.date())),
        Operator::Now(data_type) => {
            Ok(Domain::new(data_type.clone(), rules).convert_value(Value::Timestamp(CLOCK_START), rules)?.0)
        }
        _ => {
            let mut values = [Value::Null, Value::Null, Value::Null];
            for (index, slot) in values.iter_mut().enumerate().take(operands.len()) {
                *slot = evaluate_operand(index)?;
            }
            if values[..operands.len()].iter().any(Value::is_null) {
                return Ok(Value::Null);
            }
            apply_strict_operator(operator, values, rules).map(|result| replace_empty_text(result, rules))
        }
    }
}

/// Three-valued AND (`short_circuit_value` is false) and OR (it is true).
pub(super) fn combine_conditions(
    short_circuit_value: bool,
    operands: impl Iterator<Item = Result<Option<bool>, ViolationKind>>,
) -> Result<Option<bool>, ViolationKind> {
    let mut result = Some(!short_circuit_value);
    for operand in operands {
        match operand? {
            Some(is_true) if is_true == short_circuit_value => return Ok(Some(short_circuit_value)),
            Some(_) => {}
            None => result = None,
        }
    }
    Ok(result)
}

/// Evaluates an operator that yields NULL for any NULL operand. Only omitted operands are NULL here.
#[inline(never)]
fn apply_strict_operator<'a>(
    operator: &Operator,
    [first, second, third]: [Value<'a>; 3],
    rules: &'static SqlRules,
) -> Result<Value<'a>, ViolationKind> {
    Ok(match operator {
        Operator::Concat if let Some(data_type) = find_structured_type([&first, &second]) => {
            check_text_size(first.to_string().len() + second.to_string().len())?;
            concatenate_structured([&first, &second], data_type, rules)?
        }
        Operator::Concat => {
            let first = first.into_text();
            let second = second.into_text();
            check_text_size(first.len() + second.len())?;
            Value::from_text(first.into_owned() + &second)
        }
        Operator::LabelIndex(enumeration) => {
            Value::Integer(enumeration.find_label(&first.into_text()).ok_or(ViolationKind::InvalidValue)? as i64)
        }
        Operator::Like(collation) => {
            let collation = Collation { ignores_trailing_blanks: false, ..*collation };
            let escape = if third.is_null() { rules.default_like_escape } else { third.into_text().chars().next() };
            Value::Boolean(matches_like_pattern(
                &collation.fold(&first.into_text()),
                &collation.fold(&second.into_text()),
                escape,
            ))
        }
        Operator::Format(format) => format_text(first, format, rules),
        Operator::Negate => negate_value(&first, rules)?,
        Operator::TryCast(domain) => domain.cast(first, &rules.types).unwrap_or_default(),
        Operator::Cast(domain) => domain.cast(first, &rules.types)?,
        Operator::Assign(domain) => domain.convert_value(first, &rules.types)?.0,
        Operator::Abs => match compare(&first, &Value::Integer(0), Collation::default(), rules)? {
            Some(Ordering::Less) => negate_value(&first, rules)?,
            _ => first,
        },
        _ => apply_arithmetic(operator, &first, &second, rules)?,
    })
}

fn format_text<'a>(value: Value<'a>, format: &TextFormat, rules: &SqlRules) -> Value<'a> {
    let data_type = format.data_type.as_ref();
    let format_by_type = || Some((rules.functions.find_formatter)(data_type?, format.text_use)?(&value, data_type?));
    let text = format.phrase.as_ref().and_then(|phrase| phrase.format_value(&value, data_type)).or_else(format_by_type);
    text.map_or(value, Value::from_text)
}

/// Compares two values, after converting one to the type of the other if necessary. `None` if either is NULL.
#[inline]
pub(crate) fn compare(
    left: &Value<'_>,
    right: &Value<'_>,
    collation: Collation,
    rules: &'static SqlRules,
) -> Result<Option<Ordering>, ViolationKind> {
    match left.compare(right, collation) {
        None if !left.is_null() && !right.is_null() => {
            if let Some(coercion) = rules.coercion {
                return (coercion.compare)(left, right, collation);
            }
            let ordering =
                coerce_to_type_of(left, right, rules)?.compare(&coerce_to_type_of(right, left, rules)?, collation);
            ordering.map(Some).ok_or(ViolationKind::InvalidNumber)
        }
        ordering => Ok(ordering),
    }
}

/// Implicit conversion: text, or an integer beside a date, is converted to the type of `other`.
pub(super) fn coerce_to_type_of<'a>(
    value: &'a Value<'_>,
    other: &Value<'_>,
    rules: &'static SqlRules,
) -> Result<Value<'a>, ViolationKind> {
    let data_type = match (value, other) {
        (Value::Text(_) | Value::Integer(_), Value::Date(_)) => DataType::Date,
        (Value::Integer(day_count), _) if rules.types.has_oracle_semantics && other.as_interval().is_some() => {
            return convert_days_to_interval(*day_count);
        }
        (Value::Text(_), Value::Time(_)) => DataType::Time { decimals: 6 },
        (Value::Text(_), Value::Timestamp(_)) => DataType::Timestamp { decimals: 6, with_zone: true },
        (Value::Text(_), Value::Boolean(_)) => DataType::Boolean,
        (Value::Text(_), Value::Uuid(_)) => ExtendedType::Uuid.into(),
        (Value::Text(_), Value::Extended(extended)) => extended.get_data_type(),
        (Value::Text(_), _) => DataType::AnyDecimal,
        _ => return Ok(value.to_borrowed()),
    };
    Ok(Domain::new(data_type, rules).convert_value(value.to_borrowed(), rules)?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_operand_matters_only_if_no_operand_short_circuits() {
        let evaluate_and = |operands: [Option<bool>; 2]| combine_conditions(false, operands.into_iter().map(Ok));
        assert_eq!(evaluate_and([None, Some(false)]), Ok(Some(false)));
        assert_eq!(evaluate_and([None, Some(true)]), Ok(None));
    }
}
