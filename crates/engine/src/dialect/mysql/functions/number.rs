//! Arithmetic, rounding and casts to numbers.

use super::BIGINT;
use super::coercion::{convert_to_number, warn, warn_of_truncation};
use crate::dialect::mysql::conversion::number::{self, NumberPrefix, WHITESPACE, convert_to_decimal};
use crate::sql::Operator;
use crate::sql::arithmetic::apply_arithmetic;
use crate::sql::evaluate::compare;
use crate::sql::functions::{Arguments, Failure, FunctionResult};
use crate::types::{
    DataType, Decimal, ExtendedType, Value, ViolationKind, WideDecimal, WideNumber, count_leading_digits,
};

pub fn infer_sum_type(types: &[Option<DataType>]) -> Option<DataType> {
    let is_integer = |data_type: &DataType| {
        matches!(
            data_type,
            DataType::Integer { .. }
                | DataType::Date
                | DataType::Extended(ExtendedType::Year | ExtendedType::BitField { .. })
        )
    };
    let are_all =
        |predicate: &dyn Fn(&DataType) -> bool| types.iter().all(|data_type| data_type.as_ref().is_some_and(predicate));
    Some(match are_all(&is_integer) {
        true => BIGINT,
        false if are_all(&|data_type| is_integer(data_type) || data_type.is_decimal() || data_type.is_temporal()) => {
            DataType::AnyDecimal
        }
        false => DataType::Float { bytes: 8 },
    })
}

pub fn infer_quotient_type(types: &[Option<DataType>]) -> Option<DataType> {
    infer_sum_type(types).map(|data_type| if data_type == BIGINT { DataType::AnyDecimal } else { data_type })
}

fn build_decimal(decimal: WideDecimal) -> Value<'static> {
    Value::from_wide_number(WideNumber::Finite(decimal))
}

fn get_number(arguments: &Arguments<'_, '_>, index: usize) -> FunctionResult<'static> {
    Ok(convert_to_number(&arguments.values[index])?)
}

/// The argument at `index` as an integer, which saturates. Of text, only leading digits count.
pub fn get_integer(arguments: &Arguments<'_, '_>, index: usize) -> FunctionResult<'static, i64> {
    Ok(convert_to_integer(&arguments.values[index])?.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
}

fn convert_to_integer(value: &Value<'_>) -> Result<i128, ViolationKind> {
    Ok(match value {
        Value::Integer(integer) => (*integer).into(),
        Value::Float(float) => float.round_ties_even() as i128,
        Value::Text(text) => {
            let text = text.trim_start_matches([' ', '\t']);
            let digits = text.trim_prefix(['-', '+']);
            let (digits, rest) = digits.split_at(count_leading_digits(digits));
            let magnitude = digits.parse::<u64>();
            if magnitude.is_err() || !rest.trim_end_matches(' ').is_empty() {
                warn_of_truncation("INTEGER", value)?;
            }
            let magnitude = i128::from(magnitude.unwrap_or(if digits.is_empty() { 0 } else { u64::MAX }));
            if text.starts_with('-') { (-magnitude).max(i64::MIN.into()) } else { magnitude }
        }
        _ => number::round_to_integer(&convert_to_decimal(value)).0,
    })
}

fn build_range_error(type_name: &str, arguments: &Arguments<'_, '_>) -> Box<Failure> {
    let operands =
        Vec::from_iter(arguments.values.iter().map(Value::to_string)).join(&format!(" {} ", arguments.call.name));
    Failure::new(ViolationKind::Overflow, format!("{type_name} value is out of range in '({operands})'"))
}

/// Returns NULL, after the warning if the session asks for it.
fn handle_division_by_zero(arguments: &Arguments<'_, '_>) -> FunctionResult<'static> {
    if arguments.rules.types.extensions.write_settings.reports_division_by_zero {
        warn(ViolationKind::DivisionByZero, || "Division by 0".into())?;
    }
    Ok(Value::Null)
}

fn fit_integer(integer: i128, arguments: &Arguments<'_, '_>) -> FunctionResult<'static> {
    let is_unsigned = arguments.call.has_unsigned_argument;
    let is_in_range = if is_unsigned { u64::try_from(integer).is_ok() } else { i64::try_from(integer).is_ok() };
    is_in_range
        .then(|| Value::from_wide_integer(integer))
        .ok_or_else(|| build_range_error(if is_unsigned { "BIGINT UNSIGNED" } else { "BIGINT" }, arguments))
}

pub fn apply_operator<'a>(arguments: Arguments<'a, '_>, operator: Operator) -> FunctionResult<'a> {
    let [left, right] = [get_number(&arguments, 0)?, get_number(&arguments, 1)?];
    if matches!(operator, Operator::Divide | Operator::Modulo) && right.is_zero() {
        return handle_division_by_zero(&arguments);
    }
    let left = match (&operator, left, &right) {
        (Operator::Divide, Value::Integer(integer), _) => Value::Decimal(Decimal::from_integer(integer)),
        (_, Value::Integer(left), &Value::Integer(right)) => {
            let [left, right] = [left, right].map(i128::from);
            return match operator {
                Operator::Add => fit_integer(left + right, &arguments),
                Operator::Subtract => fit_integer(left - right, &arguments),
                Operator::Multiply => fit_integer(left * right, &arguments),
                _ => Ok(Value::from_wide_integer(left % right)),
            };
        }
        (_, left, _) => left,
    };
    apply_arithmetic(&operator, &left, &right, arguments.rules).map_err(|_| build_range_error("DOUBLE", &arguments))
}

pub fn divide_to_integer<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let [left, right] =
        [convert_to_exact_number(&arguments.values[0])?, convert_to_exact_number(&arguments.values[1])?];
    if right.get_sign() == 0 {
        return handle_division_by_zero(&arguments);
    }
    let multiple = left.combine(&left.combine(&right, |left, right| left % right), |left, remainder| left - remainder);
    fit_integer(number::round_to_integer(&multiple.divide(&right, 0)).0, &arguments)
}

fn negate_number(number: Value<'static>) -> Value<'static> {
    match number {
        Value::Integer(integer) => Value::from_wide_integer(-i128::from(integer)),
        Value::Float(float) => Value::Float(-float),
        _ => build_decimal(convert_to_decimal(&number).multiply(&Decimal::from_integer(-1).into())),
    }
}

pub fn negate<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    get_number(&arguments, 0).map(negate_number)
}

pub fn get_absolute_value<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let number = get_number(&arguments, 0)?;
    Ok(if number.as_f64().is_some_and(f64::is_sign_negative) { negate_number(number) } else { number })
}

pub fn get_sign<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Integer(convert_to_decimal(&get_number(&arguments, 0)?).get_sign().into()))
}

pub fn test_truth<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Boolean(get_number(&arguments, 0)?.as_f64() != Some(0.0)))
}

pub fn apply_bit_operator<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let get_bits = |value: &Value<'_>| {
        convert_to_integer(value).map(|integer| integer.clamp(i64::MIN.into(), u64::MAX.into()) as u64)
    };
    let left = get_bits(&arguments.values[0])?;
    let right = arguments.values.get(1).map_or(Ok(0), get_bits)?;
    let shift = right.min(64) as u32;
    let bits = match arguments.call.name.as_str() {
        "|" => left | right,
        "&" => left & right,
        "^" => left ^ right,
        "<<" => left.unbounded_shl(shift),
        ">>" => left.unbounded_shr(shift),
        _ => !left,
    };
    Ok(Value::from_wide_integer(bits.into()))
}

/// ROUND and TRUNCATE. A float is rounded half to even, and any other number half away from zero.
pub fn round<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let number = get_number(&arguments, 0)?;
    let scale = if arguments.values.len() > 1 { get_integer(&arguments, 1)?.clamp(-100, 30) } else { 0 };
    let truncates = arguments.call.name == "truncate";
    if let Value::Float(float) = number {
        let unit = 10_f64.powi(scale.abs() as i32);
        let scaled = if scale < 0 { float / unit } else { float * unit };
        let whole = if truncates { scaled.trunc() } else { scaled.round_ties_even() };
        return Ok(Value::Float(if scale < 0 {
            whole * unit
        } else if scaled.is_finite() {
            whole / unit
        } else {
            float
        }));
    }
    let decimal = convert_to_decimal(&number);
    let scale = scale.min(decimal.get_scale());
    let rounded = if truncates { decimal.truncate(scale) } else { decimal.round(scale).0 };
    Ok(if matches!(number, Value::Integer(_)) {
        Value::from_wide_integer(number::round_to_integer(&rounded).0)
    } else {
        build_decimal(rounded)
    })
}

pub fn round_to_integer<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let rounds_up = arguments.call.name != "floor";
    let decimal = match get_number(&arguments, 0)? {
        Value::Float(float) => return Ok(Value::Float(if rounds_up { float.ceil() } else { float.floor() })),
        number => convert_to_decimal(&number),
    };
    let whole = decimal.truncate(0);
    let direction = if rounds_up { 1 } else { -1 };
    let has_fraction = decimal.combine(&whole, |left, right| left - right).get_sign() == direction;
    Ok(Value::from_wide_integer(number::round_to_integer(&whole).0.saturating_add(if has_fraction {
        direction.into()
    } else {
        0
    })))
}

pub fn apply_float_function<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let get_float = |index: usize| get_number(&arguments, index).map(|number| number.as_f64().unwrap_or_default());
    let float = match (arguments.call.name.as_str(), get_float(0)?) {
        ("sqrt", ..0.0) => return Ok(Value::Null),
        ("sqrt", float) => float.sqrt(),
        ("exp", float) => float.exp(),
        (_, float) => float.powf(get_float(1)?),
    };
    float.is_finite().then_some(Value::Float(float)).ok_or_else(|| build_range_error("DOUBLE", &arguments))
}

/// GREATEST and LEAST. Text beside a number is compared as text.
pub fn select_extreme<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let is_text = |value: &Value<'_>| matches!(value, Value::Text(_));
    if arguments.values.iter().any(is_text)
        && arguments.values.iter().all(|value| is_text(value) || value.as_f64().is_some())
    {
        arguments
            .values
            .iter_mut()
            .for_each(|value| *value = Value::Text(number::convert_to_text(std::mem::take(value))));
    }
    let mut best_index = 0;
    for (index, value) in arguments.values.iter().enumerate().skip(1) {
        let ordering = compare(value, &arguments.values[best_index], arguments.call.collation, arguments.rules)?;
        if ordering
            .is_some_and(|ordering| if arguments.call.name == "least" { ordering.is_lt() } else { ordering.is_ge() })
        {
            best_index = index;
        }
    }
    Ok(arguments.take(best_index))
}

pub fn cast_to_integer<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let is_unsigned = arguments.call.name == "::unsigned";
    let is_text = matches!(arguments.values[0], Value::Text(_));
    let max = if is_unsigned || is_text { u64::MAX.into() } else { i64::MAX.into() };
    let bits = convert_to_integer(&arguments.values[0])?.clamp(i64::MIN.into(), max) as u64;
    Ok(Value::from_wide_integer(if is_unsigned { bits.into() } else { bits.cast_signed().into() }))
}

fn convert_to_exact_number(value: &Value<'_>) -> Result<WideDecimal, ViolationKind> {
    let Value::Text(text) = value else { return Ok(convert_to_decimal(value)) };
    let prefix = NumberPrefix::parse(text.trim_start_matches(WHITESPACE));
    if !prefix.as_ref().is_some_and(NumberPrefix::is_whole_text) {
        warn_of_truncation("DECIMAL", value)?;
    }
    Ok(prefix.map_or(Decimal::from_integer(0).into(), |prefix| prefix.to_decimal()))
}

pub fn cast_to_decimal<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let [precision, scale] = [get_integer(&arguments, 1)?, get_integer(&arguments, 2)?];
    let (rounded, _) = convert_to_exact_number(&arguments.values[0])?.round(scale);
    if rounded.is_below_power_of_ten(precision - scale) {
        return Ok(build_decimal(rounded));
    }
    warn(ViolationKind::DateOutOfRange, || "Out of range value for column '(null)' at row 1".into())?;
    Ok(build_decimal(WideDecimal::new(rounded.get_sign() < 0, &"9".repeat(precision as usize), -scale)))
}

pub fn cast_to_double<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(get_number(&arguments, 0)?.as_f64().map_or_default(Value::Float))
}
