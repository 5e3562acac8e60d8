//! The constructors of discrete ranges. A range is an opaque value, so they return the text that PostgreSQL prints.

use super::{Arguments, Failure, FunctionResult};
use crate::types::{DataType, Value, ViolationKind};

pub fn build_date_range<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    build_range(arguments, DataType::Date)
}

pub fn build_integer_range<'a, const BYTES: u8>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    build_range(arguments, DataType::Integer { bytes: BYTES })
}

/// The canonical form includes its lower bound and excludes its upper one. A NULL bound is infinite.
fn build_range<'a>(mut arguments: Arguments<'a, '_>, element_type: DataType) -> FunctionResult<'a> {
    let flags = arguments.take_text_or(2, "[)");
    let [opener @ (b'[' | b'('), closer @ (b']' | b')')] = *flags.as_bytes() else {
        return Err(Failure::from_argument("invalid range bound flags"));
    };
    let [lower, upper] = [0, 1].map(|index| arguments.take(index));
    let lower = arguments.convert(&lower, element_type.clone())?;
    let upper = arguments.convert(&upper, element_type.clone())?;
    let is_bounded = !lower.is_null() && !upper.is_null();
    let compare = |left: &Value<'_>, right: &Value<'_>| left.compare(right, Default::default());
    if is_bounded && compare(&lower, &upper).is_some_and(|order| order.is_gt()) {
        let message = "range lower bound must be less than or equal to range upper bound";
        return Err(Failure::new(ViolationKind::InvalidValue, message));
    }
    let advance = |bound: Value<'static>, is_advanced: bool| {
        let next_date = || Some(bound.to_string().parse::<jiff::civil::Date>().ok()?.tomorrow().ok()?.to_string());
        let next = bound.as_integer().map(|integer| (i128::from(integer) + 1).to_string()).or_else(next_date);
        next.filter(|_| is_advanced).map_or(Ok(bound), |text| arguments.parse_text(&text, element_type.clone()))
    };
    let lower = advance(lower, opener == b'(')?;
    let upper = advance(upper, closer == b']')?;
    Ok(Value::from_text(match lower.is_null() {
        _ if is_bounded && compare(&lower, &upper).is_some_and(|order| order.is_ge()) => "empty".into(),
        true => format!("(,{upper})"),
        false => format!("[{lower},{upper})"),
    }))
}
