//! Array functions and operators.

use super::{Arguments, FunctionResult};
use crate::sql::evaluate::{check_text_size, compare};
use crate::types::{Array, DataType, ExtendedValue, Value, ViolationKind, quote_array_element};

/// Writes the literal of a one-dimensional array. `None` is a NULL element.
pub fn format_array_literal(elements: impl Iterator<Item = Option<impl AsRef<str>>>) -> Result<String, ViolationKind> {
    let elements = Vec::from_iter(
        elements.map(|element| element.map_or("NULL".into(), |text| quote_array_element(text.as_ref()))),
    );
    check_text_size(elements.iter().map(String::len).sum())?;
    Ok(format!("{{{}}}", elements.join(",")))
}

pub fn build_text_array<'a>(
    elements: impl Iterator<Item = Option<&'a str>>,
    arguments: &Arguments<'_, '_>,
) -> FunctionResult<'static> {
    arguments.parse_text(&format_array_literal(elements)?, DataType::TEXT.into_array())
}

pub fn get_array<'a>(value: &'a Value<'_>) -> Result<&'a Array, ViolationKind> {
    if let Some(ExtendedValue::Array(array)) = value.as_extended() {
        Ok(array)
    } else {
        Err(ViolationKind::InvalidValue)
    }
}

pub fn count_elements<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Integer(get_array(&arguments.values[0])?.elements.len() as i64))
}

pub fn count_dimensions<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let dimension_count = get_array(&arguments.values[0])?.lengths.len();
    Ok(if dimension_count == 0 { Value::Null } else { Value::Integer(dimension_count as i64) })
}

/// Applies `select` to the lower bound and the length of the dimension that the second argument names.
pub fn measure_dimension<'a>(arguments: Arguments<'a, '_>, select: fn(i64, i64) -> i64) -> FunctionResult<'a> {
    let array = get_array(&arguments.values[0])?;
    let index = arguments.get_integer(1).and_then(|dimension| usize::try_from(dimension.checked_sub(1)?).ok());
    let index = index.filter(|index| *index < array.lengths.len());
    Ok(index
        .map_or_default(|index| Value::Integer(select(array.lower_bounds[index].into(), array.lengths[index].into()))))
}

/// `array[subscript]`, which is NULL outside the bounds and for an array with several dimensions.
pub fn get_element<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let array = get_array(&arguments.values[0])?;
    let (&[lower_bound], Some(subscript)) = (array.lower_bounds.as_slice(), arguments.get_integer(1)) else {
        return Ok(Value::Null);
    };
    let index = usize::try_from(subscript.saturating_sub(lower_bound.into())).ok();
    Ok(index.and_then(|index| array.elements.get(index)).cloned().unwrap_or_default())
}

/// Whether all, or else any, of the elements of `needles` are in `haystack`.
pub fn contains_elements(
    haystack: &Value<'_>,
    needles: &Value<'_>,
    needs_all: bool,
    arguments: &Arguments<'_, '_>,
) -> FunctionResult<'static> {
    let haystack = get_array(haystack)?;
    for needle in &get_array(needles)?.elements {
        let mut is_found = false;
        for element in &haystack.elements {
            is_found |= compare(element, needle, arguments.call.collation, arguments.rules)?
                .is_some_and(|ordering| ordering.is_eq());
        }
        if is_found != needs_all {
            return Ok(Value::Boolean(is_found));
        }
    }
    Ok(Value::Boolean(needs_all))
}

/// `string_to_array(text, delimiter, null_marker)`. A NULL delimiter splits into characters.
pub fn split_text<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let [text, delimiter, null_marker] =
        [0, 1, 2].map(|index| Some(arguments.take(index)).filter(|value| !value.is_null()).map(Value::into_text));
    let Some(text) = text else { return Ok(Value::Null) };
    let parts: Vec<&str> = match delimiter.as_deref() {
        _ if text.is_empty() => Vec::new(),
        None => text.split_inclusive(|_| true).collect(),
        Some("") => vec![&text],
        Some(delimiter) => text.split(delimiter).collect(),
    };
    build_text_array(
        parts.into_iter().map(|part| Some(part).filter(|part| Some(*part) != null_marker.as_deref())),
        &arguments,
    )
}
