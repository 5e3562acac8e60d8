//! The arithmetic operators on numbers, dates, timestamps and intervals.

use super::{Operator, QuotientScale, SqlRules};
use crate::types::calendar::{Instant, MICROSECONDS_PER_DAY};
use crate::types::{
    DataType, Decimal, Domain, ExtendedType, ExtendedValue, Interval, Value, ViolationKind, WideDecimal, WideNumber,
    add_days, count_days_between,
};

type ArithmeticResult = Result<Value<'static>, ViolationKind>;

pub(crate) fn apply_arithmetic(
    operator: &Operator,
    left: &Value<'_>,
    right: &Value<'_>,
    rules: &'static SqlRules,
) -> ArithmeticResult {
    let shift_date = |date, day_count| add_days(date, day_count).map(Value::Date);
    let plain_result = match (operator, left, right) {
        (_, Value::Text(text), _) => {
            return apply_arithmetic(operator, &parse_operand(text, right, rules)?, right, rules);
        }
        (_, _, Value::Text(text)) => {
            return apply_arithmetic(operator, left, &parse_operand(text, left, rules)?, rules);
        }
        (Operator::Add | Operator::Subtract, Value::Timestamp(_), &Value::Integer(day_count))
            if rules.types.has_oracle_semantics =>
        {
            return apply_arithmetic(operator, left, &convert_days_to_interval(day_count)?, rules);
        }
        (Operator::Divide | Operator::Modulo, ..) if right.is_zero() && !left.as_f64().is_some_and(f64::is_nan) => {
            return Err(ViolationKind::DivisionByZero);
        }
        (_, &Value::Integer(left), &Value::Integer(right)) => {
            let result = match operator {
                Operator::Add => left.checked_add(right),
                Operator::Subtract => left.checked_sub(right),
                Operator::Multiply => left.checked_mul(right),
                Operator::Divide => left.checked_div(right),
                _ => Some(left.wrapping_rem(right)),
            };
            return result.map(Value::Integer).ok_or(ViolationKind::Overflow);
        }
        (Operator::Add, &Value::Date(date), &Value::Integer(days))
        | (Operator::Add, &Value::Integer(days), &Value::Date(date)) => shift_date(date, days),
        (Operator::Subtract, &Value::Date(date), &Value::Integer(days)) => shift_date(date, days.saturating_neg()),
        (Operator::Subtract, &Value::Date(later), &Value::Date(earlier)) => {
            Some(Value::Integer(count_days_between(earlier, later)))
        }
        _ => left
            .as_decimal()
            .zip(right.as_decimal())
            .and_then(|(left, right)| apply_to_decimals(operator, left, right, rules).map(Value::Decimal)),
    };
    plain_result.map_or_else(|| apply_to_other_values(operator, left, right, rules), Ok)
}

pub(super) fn convert_days_to_interval(day_count: i64) -> ArithmeticResult {
    let days = day_count.try_into().map_err(|_| ViolationKind::DateOutOfRange)?;
    Ok(ExtendedValue::Interval(Interval { days, ..Interval::default() }).into())
}

pub(super) fn negate_value(value: &Value<'_>, rules: &'static SqlRules) -> ArithmeticResult {
    match value {
        Value::Float(float) => Ok(Value::Float(-float)),
        _ if let Some(interval) = value.as_interval() => {
            Ok(ExtendedValue::Interval(interval.checked_negate().ok_or(ViolationKind::DateOutOfRange)?).into())
        }
        _ => apply_arithmetic(&Operator::Subtract, &Value::Integer(0), value, rules),
    }
}

/// Text is an interval beside a timestamp or an interval, and otherwise a number.
fn parse_operand(text: &str, other: &Value<'_>, rules: &'static SqlRules) -> ArithmeticResult {
    let is_interval = rules.types.extensions.parse_extended.is_some()
        && (other.as_interval().is_some() || other.as_instant().is_some() && !other.is_date());
    let data_type = if is_interval { ExtendedType::INTERVAL.into() } else { DataType::AnyDecimal };
    Ok(Domain::new(data_type, rules).parse_text(text, rules)?.0.into_owned())
}

/// `None` if the result needs more than 38 digits.
fn apply_to_decimals(operator: &Operator, left: Decimal, right: Decimal, rules: &SqlRules) -> Option<Decimal> {
    match operator {
        Operator::Add => left.checked_add(right),
        Operator::Subtract => left.checked_add(right.negate()),
        Operator::Multiply => left.multiply(right),
        Operator::Divide => {
            let scale = match rules.quotient_scale {
                QuotientScale::SignificantDigits => {
                    let scale = WideDecimal::from(left).select_quotient_scale(&right.into());
                    u8::try_from(scale).ok().filter(|scale| *scale <= Decimal::MAX_DIGITS)?
                }
                QuotientScale::LargestOperand => left.scale.max(right.scale),
                QuotientScale::FourMoreDecimals => (left.scale + 4).min(30),
            };
            left.divide(right, scale, rules.types.decimal_rounding)
        }
        _ => left.remainder(right),
    }
}

fn apply_to_floats(operator: &Operator, left: f64, right: f64) -> f64 {
    match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left / right,
        _ => left % right,
    }
}

/// Handles floats, extended values, and plain values whose result is not plain.
#[inline(never)]
fn apply_to_other_values(
    operator: &Operator,
    left: &Value<'_>,
    right: &Value<'_>,
    rules: &'static SqlRules,
) -> ArithmeticResult {
    let extensions = &rules.types.extensions;
    if matches!(left, Value::Float(_)) || matches!(right, Value::Float(_)) {
        if let Some((left, right)) = left.as_f64().zip(right.as_f64()) {
            let result = apply_to_floats(operator, left, right);
            let has_overflowed = !result.is_finite() && left.is_finite() && right.is_finite();
            return if has_overflowed { Err(ViolationKind::Overflow) } else { Ok(Value::Float(result)) };
        }
    } else if let Some((left, right)) = left.as_wide_number().zip(right.as_wide_number()) {
        let result = extensions.parse_wide_number.and_then(|_| apply_to_wide_numbers(operator, &left, &right, rules));
        return result.map(Value::from_wide_number).ok_or(ViolationKind::Overflow);
    }
    if extensions.has_wide_dates {
        let is_commutative = matches!(operator, Operator::Add | Operator::Multiply);
        let result = apply_to_temporal(operator, left, right)
            .or_else(|| is_commutative.then(|| apply_to_temporal(operator, right, left))?);
        return result.ok_or(ViolationKind::InvalidNumber)?.ok_or(ViolationKind::DateOutOfRange);
    }
    if let Some(interval) = right.as_interval().or(left.as_interval()) {
        return shift_plain_temporal(operator, left, right, interval).ok_or(ViolationKind::InvalidDate);
    }
    let shifts_date = matches!(
        (operator, left, right),
        (Operator::Add | Operator::Subtract, Value::Date(_), Value::Integer(_))
            | (Operator::Add, Value::Integer(_), Value::Date(_))
    );
    Err(if shifts_date { ViolationKind::DateOutOfRange } else { ViolationKind::InvalidNumber })
}

/// Adds or subtracts an interval as the SQL standard does: a date stays a date, and a day that the new month lacks is an error.
fn shift_plain_temporal(
    operator: &Operator,
    left: &Value<'_>,
    right: &Value<'_>,
    interval: Interval,
) -> Option<Value<'static>> {
    let temporal = if right.as_interval().is_some() { left } else { right };
    let sum = apply_to_temporal(operator, temporal, &ExtendedValue::Interval(interval).into())??;
    let get_day = |value: &Value<'_>| Some(value.as_instant()?.to_datetime()?.day());
    let is_in_range = sum.as_extended().is_none() || sum.as_interval().is_some();
    (is_in_range && (interval.months == 0 || get_day(&sum) == get_day(temporal))).then_some(())?;
    Some(if temporal.is_date() { Value::from_date_of(sum.as_instant()?) } else { sum })
}

/// `None` if the result is too large to store.
fn apply_to_wide_numbers(
    operator: &Operator,
    left: &WideNumber,
    right: &WideNumber,
    rules: &SqlRules,
) -> Option<WideNumber> {
    let (WideNumber::Finite(left), WideNumber::Finite(right)) = (left, right) else {
        if let (Operator::Modulo, WideNumber::Finite(_), false) = (operator, left, *right == WideNumber::NotANumber) {
            return Some(left.clone());
        }
        // Beside an infinity or NaN, only the sign of a finite number matters.
        let [left, right] = [left, right].map(|number| match number {
            WideNumber::Finite(_) => f64::from(number.compare(&WideNumber::from_f64(0.0)) as i8),
            _ => number.to_f64(),
        });
        return Some(WideNumber::from_f64(apply_to_floats(operator, left, right)));
    };
    let result = match (operator, rules.quotient_scale) {
        (Operator::Add, _) => left.combine(right, |left, right| left + right),
        (Operator::Subtract, _) => left.combine(right, |left, right| left - right),
        (Operator::Multiply, _) => left.multiply(right),
        (Operator::Divide, QuotientScale::SignificantDigits) => left.divide(right, left.select_quotient_scale(right)),
        (Operator::Divide, QuotientScale::LargestOperand) => left.divide(right, 0),
        (Operator::Divide, QuotientScale::FourMoreDecimals) => left.divide(right, (left.get_scale() + 4).min(30)),
        _ => left.combine(right, |left, right| left % right),
    };
    result.is_storable().then_some(WideNumber::Finite(result))
}

/// The outer `None` means that `operator` does not apply to these types, and the inner one that the result is out of
/// range.
fn apply_to_temporal(operator: &Operator, left: &Value<'_>, right: &Value<'_>) -> Option<Option<Value<'static>>> {
    let to_value = |interval: Option<Interval>| interval.map(|interval| ExtendedValue::Interval(interval).into());
    let is_subtraction = *operator == Operator::Subtract;
    if !is_subtraction && *operator != Operator::Add {
        let (interval, number) = left.as_interval().zip(right.as_f64())?;
        return match operator {
            Operator::Multiply => Some(to_value(interval.checked_multiply(number))),
            Operator::Divide => Some(to_value(interval.checked_multiply(number.recip()))),
            _ => None,
        };
    }
    if let Some(interval) = right.as_interval() {
        let Some(addend) = (if is_subtraction { interval.checked_negate() } else { Some(interval) }) else {
            return Some(None);
        };
        return Some(match left {
            _ if let Some(instant) = left.as_instant() => {
                addend.add_to(instant).filter(|sum| sum.is_valid_timestamp()).map(Value::from_instant)
            }
            _ if let Some(time) = left.as_time_of_day() => {
                let sum = (time + addend.microseconds % MICROSECONDS_PER_DAY).rem_euclid(MICROSECONDS_PER_DAY);
                addend.is_finite().then(|| Value::from_time_of_day(sum))
            }
            _ => to_value(left.as_interval()?.checked_add(addend)),
        });
    }
    if is_subtraction && let Some((later, earlier)) = left.as_time_of_day().zip(right.as_time_of_day()) {
        return Some(to_value(Some(Interval { microseconds: later - earlier, ..Interval::default() })));
    }
    let instant = left.as_instant()?;
    let shift = |microseconds: i128| if instant.is_finite() { Instant(instant.0 + microseconds) } else { instant };
    Some(match (right, right.as_instant()) {
        (Value::Integer(day_count), _) if left.is_date() => {
            let sum = shift(Instant::new(*day_count, 0).0 * if is_subtraction { -1 } else { 1 });
            sum.is_valid_date().then(|| Value::from_date_of(sum))
        }
        (_, Some(earlier)) if is_subtraction && left.is_date() && right.is_date() => {
            let are_finite = instant.is_finite() && earlier.is_finite();
            are_finite.then(|| Value::Integer(instant.split_day().0 - earlier.split_day().0))
        }
        (_, Some(earlier)) if is_subtraction => to_value(Interval::between(earlier, instant)),
        _ => {
            let sum = shift(right.as_time_of_day().filter(|_| left.is_date() && !is_subtraction)?.into());
            sum.is_valid_timestamp().then(|| Value::from_instant(sum))
        }
    })
}

/// Fails if `value` is an integer that does not fit in `bytes` bytes.
pub(super) fn check_integer_width(value: Value<'_>, bytes: u8) -> Result<Value<'_>, ViolationKind> {
    match value {
        Value::Integer(integer) if !matches!(integer >> (8 * bytes - 1), 0 | -1) => Err(ViolationKind::Overflow),
        _ => Ok(value),
    }
}
