//! The types of expressions. `None` is the type of NULL and of a text literal, which take that of their context.

use super::functions::{Call, Parameter, ResultType};
use super::{Operator, SqlRules};
use crate::types::{DataType, ExtendedType, Value};

const INTEGER: DataType = DataType::Integer { bytes: 4 };
const FLOAT: DataType = DataType::Float { bytes: 8 };
const TIMESTAMP: DataType = DataType::Timestamp { decimals: 6, with_zone: false };
const TIMESTAMP_WITH_ZONE: DataType = DataType::Timestamp { decimals: 6, with_zone: true };

pub(super) fn infer_literal_type(value: &Value<'_>, rules: &SqlRules) -> Option<DataType> {
    Some(match value {
        Value::Null | Value::Text(_) => return None,
        Value::Integer(integer) => {
            let fits = |bytes: &u8| {
                *bytes >= rules.functions.min_literal_bytes && matches!(integer >> (8 * bytes - 1), 0 | -1)
            };
            DataType::Integer { bytes: [1, 2, 4].into_iter().find(fits).unwrap_or(8) }
        }
        Value::Decimal(_) => DataType::AnyDecimal,
        Value::Float(_) => FLOAT,
        Value::Date(_) => DataType::Date,
        Value::Time(_) => DataType::Time { decimals: 6 },
        Value::Timestamp(_) => TIMESTAMP,
        Value::Boolean(_) => DataType::Boolean,
        Value::Uuid(_) => ExtendedType::Uuid.into(),
        Value::Extended(extended) => extended.get_data_type(),
    })
}

/// The type that holds the values of both `left` and `right`. `None` if they are of different kinds.
pub fn find_common_type(left: &DataType, right: &DataType) -> Option<DataType> {
    Some(match (left, right) {
        _ if left == right => left.clone(),
        (DataType::Integer { bytes }, DataType::Integer { bytes: other }) => {
            DataType::Integer { bytes: *bytes.max(other) }
        }
        (DataType::Float { .. }, DataType::Float { .. }) => FLOAT,
        (float @ DataType::Float { .. }, other) | (other, float @ DataType::Float { .. }) if other.is_number() => {
            float.clone()
        }
        _ if left.is_number() && right.is_number() => DataType::AnyDecimal,
        _ if left.is_text() && right.is_text() => DataType::TEXT,
        (DataType::Date | DataType::Timestamp { .. }, DataType::Date | DataType::Timestamp { .. }) => {
            DataType::Timestamp { decimals: 6, with_zone: has_zone(left) || has_zone(right) }
        }
        _ if left.remove_limits() == right.remove_limits() => left.remove_limits(),
        _ => return None,
    })
}

/// The common type of those of `types` that are known.
pub(super) fn unify_types<'a>(types: impl Iterator<Item = &'a Option<DataType>>) -> Option<DataType> {
    let mut known_types = types.flatten();
    let first = known_types.next()?.clone();
    known_types.try_fold(first, |common, next| find_common_type(&common, next))
}

fn has_zone(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Timestamp { with_zone: true, .. })
}

pub fn is_time_of_day(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Time { .. } | DataType::Extended(ExtendedType::TimeWithZone { .. }))
}

fn is_interval(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Extended(ExtendedType::Interval { .. }))
}

/// Whether the operand at `index`, of `operand_count`, can become the result of `operator`, or an element of it.
pub(super) fn is_alternative(operator: &Operator, index: usize, operand_count: usize) -> bool {
    match operator {
        Operator::Case => index % 2 == 1 || index + 1 == operand_count,
        Operator::Coalesce | Operator::Array => true,
        Operator::Call(call) => call.function.get_parameter(index) == Parameter::Common,
        _ => false,
    }
}

/// `common_type` is that of the operands for which [`is_alternative`] holds.
pub(super) fn infer_type(
    operator: &Operator,
    types: &[Option<DataType>],
    common_type: Option<DataType>,
    rules: &SqlRules,
) -> Option<DataType> {
    match operator {
        Operator::Cast(domain) | Operator::TryCast(domain) | Operator::Assign(domain) => Some(domain.data_type.clone()),
        Operator::Now(data_type) => Some(data_type.clone()),
        Operator::Call(call) if let Some(infer) = call.function.infer_type => infer(types),
        Operator::Call(call) => infer_call_type(call, types, common_type, rules),
        Operator::Case | Operator::Coalesce => common_type,
        Operator::Array => Some(common_type?.remove_limits().into_array()),
        Operator::Negate
        | Operator::Abs
        | Operator::NullIf(_)
        | Operator::WithFormat(_)
        | Operator::Collate { .. }
        | Operator::WithCollation(_) => types[0].clone(),
        Operator::Concat => {
            let is_structured = |data_type: &&DataType| {
                matches!(
                    data_type,
                    DataType::Extended(ExtendedType::Array(_) | ExtendedType::Jsonb | ExtendedType::Bytea)
                )
            };
            Some(types.iter().flatten().find(is_structured).map_or(DataType::TEXT, DataType::remove_limits))
        }
        _ if operator.is_arithmetic() => infer_arithmetic_type(operator, types[0].as_ref(), types[1].as_ref(), rules),
        Operator::Row | Operator::FitInteger { .. } | Operator::LabelIndex(_) | Operator::Format(_) => None,
        _ => Some(DataType::Boolean),
    }
}

fn infer_arithmetic_type(
    operator: &Operator,
    left: Option<&DataType>,
    right: Option<&DataType>,
    rules: &SqlRules,
) -> Option<DataType> {
    let interval = DataType::from(ExtendedType::INTERVAL);
    let (left, right) = match (left, right) {
        (Some(left), Some(right)) => (left, right),
        (Some(known @ DataType::Timestamp { .. }), None) | (None, Some(known @ DataType::Timestamp { .. })) => {
            (known, &interval)
        }
        (Some(known), None) | (None, Some(known)) => (known, known),
        (None, None) => return None,
    };
    Some(match (left, right) {
        (DataType::Integer { bytes }, DataType::Integer { bytes: other }) => DataType::Integer {
            bytes: *bytes.max(other).max(if rules.types.extensions.checks_integer_width { &2 } else { &4 }),
        },
        (DataType::Float { bytes: 4 }, DataType::Float { bytes: 4 }) => left.clone(),
        (DataType::Float { .. }, other) | (other, DataType::Float { .. }) if other.is_number() => FLOAT,
        _ if [left, right].iter().all(|operand| operand.is_number() || operand.is_text()) => DataType::AnyDecimal,
        (DataType::Date, DataType::Date) => INTEGER,
        (DataType::Date, DataType::Integer { .. }) | (DataType::Integer { .. }, DataType::Date) => DataType::Date,
        _ if left.is_temporal() && right.is_temporal() && *operator == Operator::Subtract => interval,
        (DataType::Date, other) | (other, DataType::Date)
            if is_interval(other) && !rules.types.extensions.has_wide_dates =>
        {
            DataType::Date
        }
        (DataType::Date, _) | (_, DataType::Date) => TIMESTAMP,
        (other, _) | (_, other) if other.is_temporal() => other.remove_limits(),
        (other, _) | (_, other) if !other.is_number() => other.remove_limits(),
        _ => return None,
    })
}

fn infer_call_type(
    call: &Call,
    types: &[Option<DataType>],
    common_type: Option<DataType>,
    rules: &SqlRules,
) -> Option<DataType> {
    let first = types.first().and_then(Option::as_ref);
    let last = types.last().and_then(Option::as_ref);
    Some(match call.function.result_type {
        ResultType::Text => DataType::TEXT,
        ResultType::TextArray => DataType::TEXT.into_array(),
        ResultType::Opaque(name) => DataType::Opaque(name.into()),
        ResultType::Integer => INTEGER,
        ResultType::Decimal => DataType::AnyDecimal,
        ResultType::Float => FLOAT,
        ResultType::Boolean => DataType::Boolean,
        ResultType::Date => DataType::Date,
        ResultType::Time => DataType::Time { decimals: 6 },
        ResultType::Timestamp => TIMESTAMP,
        ResultType::TimestampWithZone => TIMESTAMP_WITH_ZONE,
        ResultType::Interval => ExtendedType::INTERVAL.into(),
        ResultType::Uuid => ExtendedType::Uuid.into(),
        ResultType::First => first.filter(|data_type| !data_type.is_text())?.remove_limits(),
        ResultType::Common => common_type?,
        ResultType::Element => first?.get_element_type().clone(),
        ResultType::Rounded | ResultType::Inexact if matches!(first, Some(DataType::Float { .. })) => FLOAT,
        ResultType::Rounded if types.len() > 1 || rules.types.extensions.parse_wide_number.is_none() => {
            DataType::AnyDecimal
        }
        ResultType::Rounded | ResultType::Inexact if matches!(first, Some(DataType::Integer { .. })) => FLOAT,
        ResultType::Rounded | ResultType::Inexact => DataType::AnyDecimal,
        ResultType::Truncated => match last? {
            DataType::Date => TIMESTAMP_WITH_ZONE,
            DataType::Time { .. } => ExtendedType::INTERVAL.into(),
            other => other.remove_limits(),
        },
        ResultType::OppositeZone if last.is_some_and(is_time_of_day) => {
            ExtendedType::TimeWithZone { decimals: 6 }.into()
        }
        ResultType::OppositeZone => DataType::Timestamp {
            decimals: 6,
            with_zone: matches!(last, Some(DataType::Timestamp { with_zone: false, .. })),
        },
    })
}

/// The families of plain types, between which a strictly typed dialect converts nothing implicitly.
#[derive(PartialEq)]
enum Family {
    Text,
    Number,
    Temporal,
    Boolean,
    Uuid,
}

fn find_family(data_type: &Option<DataType>) -> Option<Family> {
    Some(match data_type.as_ref()? {
        data_type if data_type.is_text() => Family::Text,
        data_type if data_type.is_number() => Family::Number,
        data_type if data_type.is_temporal() => Family::Temporal,
        DataType::Boolean => Family::Boolean,
        DataType::Extended(ExtendedType::Uuid) => Family::Uuid,
        _ => return None,
    })
}

/// Why a strictly typed dialect does not evaluate an operator on the types of its operands.
#[derive(Debug, Clone, PartialEq)]
pub enum TypeError {
    /// No operator or function takes these types. It holds the database's message, as does `NoCommonType`.
    UndefinedOperator(String),
    NoCommonType(String),
    /// The types select an overload that is not simulated, named as the subject of a sentence.
    Unsupported(&'static str),
    /// The dialect's coercion rules reject the operands, however strict its typing is.
    Rejected(Box<crate::catalog::DatabaseError>),
}

/// The error for `operator` on operands of `types`, if that is certain.
pub(super) fn find_type_error(operator: &Operator, types: &[Option<DataType>], rules: &SqlRules) -> Option<TypeError> {
    let format_type_name = rules.functions.format_type_name?;
    let is_text = |data_type: &Option<DataType>| data_type.as_ref().is_some_and(DataType::is_text);
    match operator {
        Operator::Case | Operator::Coalesce => {
            let indexes = (0..types.len()).filter(|&index| is_alternative(operator, index, types.len()));
            let mut alternatives = Vec::from_iter(indexes.map(|index| &types[index]));
            let is_case = *operator == Operator::Case;
            // The server starts with the type of ELSE.
            alternatives.rotate_right(usize::from(is_case));
            let mut known = alternatives.into_iter().filter_map(|each| Some((each.as_ref()?, find_family(each)?)));
            let (first, family) = known.next()?;
            let (other, _) = known.find(|(_, other_family)| *other_family != family)?;
            let construct = if is_case { "CASE" } else { "COALESCE" };
            let [first, other] = [first, other].map(format_type_name);
            Some(TypeError::NoCommonType(format!("{construct} types {first} and {other} cannot be matched")))
        }
        Operator::Call(call)
            if call.name == "substring"
                && call.function.get_parameter(1) == Parameter::Integer
                && types[1..].iter().all(|data_type| data_type.is_none() || is_text(data_type))
                && (is_text(&types[1]) || types.len() == 3) =>
        {
            Some(TypeError::Unsupported("SUBSTRING with this pattern"))
        }
        _ => describe_undefined_operator(operator, types, format_type_name).map(TypeError::UndefinedOperator),
    }
}

fn describe_undefined_operator(
    operator: &Operator,
    types: &[Option<DataType>],
    format_type_name: fn(&DataType) -> String,
) -> Option<String> {
    let format_type = |data_type: &Option<DataType>| data_type.as_ref().map_or("unknown".into(), format_type_name);
    let format_operator = |symbol: &str, right| {
        format!("operator does not exist: {} {symbol} {}", format_type(&types[0]), format_type(right))
    };
    let find_mismatch = || {
        let family = find_family(&types[0])?;
        types[1..].iter().find(|other| find_family(other).is_some_and(|other| other != family))
    };
    let is_text = |data_type| find_family(data_type) == Some(Family::Text);
    match operator {
        Operator::Compare(comparison, _) => Some(format_operator(comparison.get_symbol(), find_mismatch()?)),
        Operator::In(_) | Operator::NullIf(_) => Some(format_operator("=", find_mismatch()?)),
        Operator::Like(_) => (find_family(&types[0])? != Family::Text).then(|| format_operator("~~", &types[1])),
        Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide if types.iter().any(is_text) => {
            let symbols =
                [(Operator::Add, "+"), (Operator::Subtract, "-"), (Operator::Multiply, "*"), (Operator::Divide, "/")];
            types.iter().all(|data_type| find_family(data_type).is_some()).then_some(())?;
            Some(format_operator(symbols.iter().find(|(other, _)| other == operator)?.1, &types[1]))
        }
        Operator::Call(call) => {
            let is_rejected = |(index, data_type): (usize, &Option<DataType>)| match (
                call.function.get_parameter(index),
                find_family(data_type),
            ) {
                (Parameter::Text, Some(family)) => family != Family::Text,
                (Parameter::Number, Some(family)) => {
                    let has_scale = call.function.result_type == ResultType::Rounded && types.len() > 1;
                    family != Family::Number || has_scale && matches!(data_type, Some(DataType::Float { .. }))
                }
                (Parameter::Integer, Some(Family::Number)) => !matches!(data_type, Some(DataType::Integer { .. })),
                (Parameter::Integer, Some(_)) => true,
                (Parameter::Temporal, Some(family)) => family != Family::Temporal,
                _ => false,
            };
            types.iter().enumerate().any(is_rejected).then(|| match call.name.starts_with(char::is_alphabetic) {
                true => format!(
                    "function {}({}) does not exist",
                    call.name,
                    Vec::from_iter(types.iter().map(format_type)).join(", ")
                ),
                false => format_operator(call.name.trim_suffix("similar"), &types[1]),
            })
        }
        _ => None,
    }
}
