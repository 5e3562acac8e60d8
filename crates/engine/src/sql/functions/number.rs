//! Number functions. An exact argument gives an exact result.

use std::cmp::Ordering;

use super::{Arguments, Compiled, Failure, FunctionResult};
use crate::types::{ArgumentError, DataType, Decimal, Value, ViolationKind, WideDecimal, WideNumber};

/// The largest constant exponent of `power`. It bounds the digits of an exact result.
const MAX_EXPONENT: i64 = 100;
/// No stored number has a digit beyond this many places on either side of the point.
const MAX_SCALE: i64 = 140_000;

/// Applies `on_exact` to a finite decimal, and `on_float` to a float or a decimal that is not finite. An integer
/// counts as a float if it is the only argument and the dialect casts it implicitly.
fn map_number(
    arguments: &Arguments<'_, '_>,
    on_float: impl Fn(f64) -> f64,
    on_exact: impl Fn(&WideDecimal) -> WideDecimal,
) -> FunctionResult<'static> {
    let value = &arguments.values[0];
    let prefers_float = arguments.values.len() == 1 && arguments.rules.types.extensions.parse_wide_number.is_some();
    let number = match value {
        Value::Float(float) => return Ok(Value::Float(on_float(*float))),
        Value::Integer(integer) if prefers_float => return Ok(Value::Float(on_float(*integer as f64))),
        _ => value.as_wide_number().ok_or(ViolationKind::InvalidNumber)?,
    };
    Ok(Value::from_wide_number(match number {
        WideNumber::Finite(decimal) => WideNumber::Finite(
            Some(on_exact(&decimal)).filter(WideDecimal::is_storable).ok_or(ViolationKind::Overflow)?,
        ),
        special => WideNumber::from_f64(on_float(special.to_f64())),
    }))
}

fn get_scale(arguments: &Arguments<'_, '_>) -> i64 {
    arguments.get_integer(1).unwrap_or(0).clamp(-MAX_SCALE, WideDecimal::MAX_SCALE)
}

/// A float without a scale rounds half to even. Everything else rounds half away from zero.
pub fn round<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let scale = get_scale(&arguments);
    let round_float = |float: f64| match WideNumber::from_f64(float) {
        WideNumber::Finite(decimal) if arguments.values.len() > 1 => {
            WideNumber::Finite(decimal.round(scale).0).to_f64()
        }
        _ => float.round_ties_even(),
    };
    map_number(&arguments, round_float, |decimal| decimal.round(scale).0)
}

pub fn truncate<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let scale = get_scale(&arguments);
    let truncate_float = |float: f64| match WideNumber::from_f64(float) {
        WideNumber::Finite(decimal) if scale != 0 => WideNumber::Finite(decimal.truncate(scale)).to_f64(),
        _ => float.trunc(),
    };
    map_number(&arguments, truncate_float, |decimal| decimal.truncate(scale))
}

pub fn round_to_integer<'a, const IS_UPWARD: bool>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    map_number(&arguments, if IS_UPWARD { f64::ceil } else { f64::floor }, |decimal| {
        let truncated = decimal.truncate(0);
        let step = match WideNumber::Finite(decimal.clone()).compare(&WideNumber::Finite(truncated.clone())) {
            Ordering::Greater if IS_UPWARD => 1,
            Ordering::Less if !IS_UPWARD => -1,
            _ => return truncated,
        };
        truncated.combine(&Decimal::from_integer(step).into(), |left, right| left + right)
    })
}

pub fn get_sign<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    map_number(
        &arguments,
        |float| if float == 0.0 { 0.0 } else { float.signum() },
        |decimal| Decimal::from_integer(decimal.get_sign()).into(),
    )
}

fn build_power_error(message: &str) -> Box<Failure> {
    Failure::new(ViolationKind::InvalidArgument(ArgumentError::Power), message)
}

pub fn compute_square_root<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    if arguments.values[0].as_f64().is_some_and(|float| float < 0.0) {
        return Err(build_power_error("cannot take square root of a negative number"));
    }
    map_number(&arguments, f64::sqrt, WideDecimal::compute_square_root)
}

/// Accepts a small constant integer as the exponent. Another one would need logarithms of arbitrary precision.
pub fn compile_exponent(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    matches!(constants[1], Some(Value::Integer(exponent)) if exponent.unsigned_abs() <= MAX_EXPONENT as u64)
        .then_some(Compiled::Validated)
}

pub fn compute_power<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let exponent = arguments.get_integer(1).unwrap_or(0);
    let base = arguments.values[0].as_f64().ok_or(ViolationKind::InvalidNumber)?;
    if base == 0.0 && exponent < 0 {
        return Err(build_power_error("zero raised to a negative power is undefined"));
    }
    if let Value::Integer(_) = arguments.values[0] {
        arguments.values[0] = Value::Float(base);
    }
    if let Some(WideNumber::Finite(decimal)) = arguments.values[0].as_wide_number() {
        return Ok(Value::from_wide_number(WideNumber::Finite(
            decimal.raise(exponent).ok_or(ViolationKind::Overflow)?,
        )));
    }
    match map_number(&arguments, |float| float.powf(exponent as f64), Clone::clone)? {
        Value::Float(float) if float.is_infinite() && base.is_finite() => {
            Err(Failure::from_conversion(ViolationKind::Overflow, DataType::Float { bytes: 8 }, ""))
        }
        Value::Float(0.0) if base != 0.0 && base.is_finite() => {
            Err(Failure::new(ViolationKind::Overflow, "value out of range: underflow"))
        }
        power => Ok(power),
    }
}
