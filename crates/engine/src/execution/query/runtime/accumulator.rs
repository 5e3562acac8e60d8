//! The running state of an aggregate function, and its result.

use num_bigint::BigUint;

use super::Runtime;
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::Call;
use crate::limits;
use crate::sql::{AggregateFunction, Operator};
use crate::types::{DataType, Decimal, Value, quote_array_element};

#[derive(Default)]
pub struct Accumulator {
    count: i64,
    /// The sum, the extreme value or the text so far.
    value: Value<'static>,
    /// For a variance: the sum of the squares of exact numbers, or of the squared deviations of floats.
    squares: Value<'static>,
}

type ValueResult = Result<Value<'static>, ExecutionError>;

impl Runtime<'_, '_> {
    /// Adds two values that are not NULL. A sum of integers that overflows continues as a decimal.
    pub(super) fn add_values(&self, left: Value<'static>, right: Value<'static>) -> ValueResult {
        if let (Value::Integer(left), Value::Integer(right)) = (&left, &right)
            && let Some(sum) = left.checked_add(*right)
        {
            return Ok(Value::Integer(sum));
        }
        match left.as_decimal().zip(right.as_decimal()).and_then(|(left, right)| left.checked_add(right)) {
            Some(sum) => Ok(Value::Decimal(sum)),
            None => self.apply_operator(Operator::Add, [left, right]),
        }
    }

    fn add_to_sum(&self, sum: &mut Value<'static>, value: Value<'static>) -> Result<(), ExecutionError> {
        *sum = if sum.is_null() { value } else { self.add_values(std::mem::take(sum), value)? };
        Ok(())
    }

    pub(super) fn accumulate(
        &self,
        function: AggregateFunction,
        call: &Call,
        state: &mut Accumulator,
        arguments: &[Value<'static>],
    ) -> Result<(), ExecutionError> {
        use AggregateFunction::*;
        let value = &arguments[0];
        if value.is_null() && function != ArrayAgg {
            return Ok(());
        }
        state.count += 1;
        match function {
            Sum | Average => self.add_to_sum(&mut state.value, value.clone())?,
            Variance { .. } | StandardDeviation { .. } => self.accumulate_squares(call, state, value)?,
            StringAgg => append_text(&mut state.value, &arguments[1].to_string(), &value.to_string())?,
            ArrayAgg if value.is_null() => append_text(&mut state.value, ",", "NULL")?,
            ArrayAgg => append_text(&mut state.value, ",", &quote_array_element(&value.to_string()))?,
            Count | PercentileContinuous | PercentileDiscrete | Mode => {}
            _ if state.count == 1 => state.value = value.clone(),
            Min | BoolAnd if call.comparator.compare(value, &state.value).is_le() => state.value = value.clone(),
            Max | BoolOr if call.comparator.compare(value, &state.value).is_ge() => state.value = value.clone(),
            Min | Max | BoolAnd | BoolOr | AnyValue => {}
        }
        Ok(())
    }

    fn accumulate_squares(
        &self,
        call: &Call,
        state: &mut Accumulator,
        value: &Value<'static>,
    ) -> Result<(), ExecutionError> {
        if let (DataType::Float { .. }, Some(float)) = (&call.domain.data_type, value.as_f64()) {
            // The Youngs-Cramer update, which does not lose the digits that a sum of squares would.
            let count = state.count as f64;
            let sum = state.value.as_f64().unwrap_or(0.0) + float;
            let deviation = float * count - sum;
            let increase = if state.count > 1 { deviation * deviation * (1.0 / (count * (count - 1.0))) } else { 0.0 };
            state.value = Value::Float(sum);
            state.squares = Value::Float(state.squares.as_f64().unwrap_or(0.0) + increase);
            return Ok(());
        }
        let value = widen_integer(value.clone());
        self.add_to_sum(&mut state.squares, self.apply_operator(Operator::Multiply, [value.clone(), value.clone()])?)?;
        self.add_to_sum(&mut state.value, value)
    }

    pub(super) fn compute_result(&self, function: AggregateFunction, call: &Call, state: &Accumulator) -> ValueResult {
        let value = state.value.clone();
        match function {
            AggregateFunction::Count => Ok(Value::Integer(state.count)),
            _ if state.count == 0 => Ok(Value::Null),
            AggregateFunction::Sum if call.domain.data_type.is_number() => self.convert_value(value, &call.domain),
            AggregateFunction::Average => {
                let sum =
                    if call.domain.data_type.is_number() { self.convert_value(value, &call.domain)? } else { value };
                self.apply_operator(Operator::Divide, [widen_integer(sum), Value::Integer(state.count)])
            }
            AggregateFunction::ArrayAgg => self.convert_value(Value::from_text(format!("{{{value}}}")), &call.domain),
            AggregateFunction::Variance { is_sample } => self.compute_variance(state, is_sample),
            AggregateFunction::StandardDeviation { is_sample } => {
                compute_square_root(self.compute_variance(state, is_sample)?)
            }
            _ => Ok(value),
        }
    }

    fn compute_variance(&self, state: &Accumulator, is_sample: bool) -> ValueResult {
        let degree_count = state.count - i64::from(is_sample);
        match state.squares {
            _ if degree_count == 0 => return Ok(Value::Null),
            Value::Float(squares) => return Ok(Value::Float(squares / degree_count as f64)),
            _ => {}
        }
        let scaled_squares =
            self.apply_operator(Operator::Multiply, [state.squares.clone(), Value::Integer(state.count)])?;
        let squared_sum = self.apply_operator(Operator::Multiply, [state.value.clone(), state.value.clone()])?;
        match self.apply_operator(Operator::Subtract, [scaled_squares, squared_sum])? {
            numerator if numerator.as_integer() == Some(0) => Ok(widen_integer(Value::Integer(0))),
            numerator => self.apply_operator(Operator::Divide, [numerator, Value::Integer(state.count * degree_count)]),
        }
    }
}

fn widen_integer(value: Value<'static>) -> Value<'static> {
    if let Value::Integer(integer) = value { Value::Decimal(Decimal::from_integer(integer)) } else { value }
}

/// Appends `item` to the text in `list`, after `separator` unless `list` is NULL.
fn append_text(list: &mut Value<'static>, separator: &str, item: &str) -> Result<(), ExecutionError> {
    match list {
        Value::Text(text) if text.len() > limits::MAX_TEXT_CHARS as usize => {
            return Err(ExecutionError::Unsupported(format!(
                "An aggregate of more than {} bytes",
                limits::MAX_TEXT_CHARS
            )));
        }
        Value::Text(text) => text.to_mut().extend([separator, item]),
        _ => *list = Value::from_text(item.to_owned()),
    }
    Ok(())
}

/// The root of a decimal is rounded to that decimal's scale.
fn compute_square_root(variance: Value<'static>) -> ValueResult {
    match variance {
        Value::Null => Ok(Value::Null),
        Value::Float(float) => Ok(Value::Float(float.sqrt())),
        Value::Decimal(Decimal { units, scale }) => {
            let root = (BigUint::from(units.unsigned_abs()) * BigUint::from(10_u8).pow(u32::from(scale) + 2)).sqrt();
            let units =
                i128::try_from((root + 5_u8) / 10_u8).expect("a root has no more digits than the scale or the square");
            Ok(Value::Decimal(Decimal { units, scale }))
        }
        _ => Err(ExecutionError::Unsupported("A standard deviation of more than 38 digits".into())),
    }
}
