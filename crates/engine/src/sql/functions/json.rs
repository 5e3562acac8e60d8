//! JSON and JSONB functions and operators. A document is stored as valid text, of which each call reads one level.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::array::get_array;
use super::{Arguments, Failure, FunctionResult};
use crate::types::{ArgumentError, Collation, DataType, ExtendedType, Value, ViolationKind};

/// The nesting depth at which a containment test fails, as the server's does when its stack is full.
const MAX_CONTAINMENT_DEPTH: usize = 500;

fn parse_array(json: &str) -> Option<Vec<&str>> {
    let elements: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(elements.into_iter().map(RawValue::get).collect())
}

/// Of duplicate keys, the last is kept.
fn parse_object(json: &str) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_str(json).ok()
}

fn parse_string(json: &str) -> Option<String> {
    serde_json::from_str(json).ok()
}

fn get_type_name(json: &str) -> &'static str {
    match json.trim_start().as_bytes().first() {
        Some(b'{') => "object",
        Some(b'[') => "array",
        Some(b'"') => "string",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ => "number",
    }
}

fn is_jsonb(value: &Value<'_>) -> bool {
    value.as_extended().is_some_and(|extended| extended.get_data_type() == ExtendedType::Jsonb.into())
}

fn find_member<'a>(json: &'a str, key: &str) -> Option<&'a str> {
    Some(parse_object(json)?.get(key)?.get())
}

/// A negative `index` counts from the end.
fn find_element(json: &str, index: i64) -> Option<&str> {
    let elements = parse_array(json)?;
    elements.get(usize::try_from(if index < 0 { elements.len() as i64 + index } else { index }).ok()?).copied()
}

/// Returns `part` as text, or else as a document of the first argument's type.
fn build_result(part: Option<&str>, is_text: bool, arguments: &Arguments<'_, '_>) -> FunctionResult<'static> {
    match part {
        None => Ok(Value::Null),
        Some("null") if is_text => Ok(Value::Null),
        Some(part) if is_text => Ok(Value::from_text(parse_string(part).unwrap_or_else(|| part.into()))),
        Some(part) if is_jsonb(&arguments.values[0]) => arguments.parse_text(part, ExtendedType::Jsonb),
        Some(part) => arguments.parse_text(part, ExtendedType::Json),
    }
}

/// The operators `->` and `->>`.
pub fn extract_member<'a, const IS_TEXT: bool>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let json = arguments.values[0].to_string();
    let is_scalar = !matches!(get_type_name(&json), "object" | "array");
    let part = match &arguments.values[1] {
        // JSONB stores a scalar as an array of one element.
        Value::Integer(0 | -1) if is_scalar && is_jsonb(&arguments.values[0]) => Some(json.as_str()),
        Value::Integer(index) => find_element(&json, *index),
        key => find_member(&json, &key.to_string()),
    };
    build_result(part, IS_TEXT, &arguments)
}

/// The operators `#>` and `#>>`.
pub fn extract_path<'a, const IS_TEXT: bool>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let json = arguments.values[0].to_string();
    let part = get_array(&arguments.values[1])?.elements.iter().try_fold(json.trim(), |part, step| {
        let Value::Text(step) = step else { return None };
        find_member(part, step).or_else(|| find_element(part, step.parse().ok()?))
    });
    build_result(part, IS_TEXT, &arguments)
}

/// The operator `-` on JSONB: removes a key or a string element, each of an array of those, or an element by its index.
pub fn delete_members<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let json = arguments.values[0].to_string();
    let selector = &arguments.values[1];
    let is_selected = |key: &str| {
        let keys = get_array(selector).map_or(std::slice::from_ref(selector), |array| &array.elements);
        keys.iter().any(|other| matches!(other, Value::Text(text) if **text == *key))
    };
    let remaining = match (parse_array(&json), parse_object(&json), selector) {
        (Some(mut elements), _, Value::Integer(index)) => {
            let index = if *index < 0 { elements.len() as i64 + index } else { *index };
            if (0..elements.len() as i64).contains(&index) {
                elements.remove(index as usize);
            }
            format!("[{}]", elements.join(","))
        }
        (Some(mut elements), ..) => {
            elements.retain(|element| !parse_string(element).is_some_and(|text| is_selected(&text)));
            format!("[{}]", elements.join(","))
        }
        (_, Some(_), Value::Integer(_)) => {
            return Err(Failure::from_argument("cannot delete from object using integer index"));
        }
        (_, Some(members), _) => {
            let members = members.into_iter().filter(|(key, _)| !is_selected(key));
            let members = members.map(|(key, part)| format!("{}:{}", serde_json::Value::String(key), part.get()));
            format!("{{{}}}", Vec::from_iter(members).join(","))
        }
        _ => return Err(Failure::from_argument("cannot delete from scalar")),
    };
    arguments.parse_text(&remaining, ExtendedType::Jsonb)
}

pub fn get_type<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::from_text(get_type_name(&arguments.take_text(0))))
}

pub fn count_elements<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let json = arguments.take_text(0);
    let noun = if get_type_name(&json) == "object" { "non-array" } else { "scalar" };
    let elements =
        parse_array(&json).ok_or_else(|| Failure::from_argument(format!("cannot get array length of a {noun}")))?;
    Ok(Value::Integer(elements.len() as i64))
}

/// The operator `?`: whether the text is a key, a string element or the string itself.
pub fn test_key<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let json = arguments.take_text(0);
    let key = arguments.take_text(1);
    let elements = parse_array(&json).unwrap_or_else(|| vec![&json]);
    let is_element = elements.into_iter().any(|element| parse_string(element).as_deref() == Some(&key));
    Ok(Value::Boolean(is_element || find_member(&json, &key).is_some()))
}

/// The operator `@>` on JSONB. At the top level, an array also contains each of its scalars.
pub fn contains_document(outer: &str, inner: &str, arguments: &Arguments<'_, '_>) -> FunctionResult<'static> {
    let is_scalar_in_array = outer.starts_with('[') && !inner.starts_with(['[', '{']);
    let inner = if is_scalar_in_array { format!("[{inner}]") } else { inner.into() };
    Ok(Value::Boolean(contains_recursively(outer, &inner, 0, arguments)?))
}

fn contains_recursively(
    outer: &str,
    inner: &str,
    depth: usize,
    arguments: &Arguments<'_, '_>,
) -> FunctionResult<'static, bool> {
    if depth > MAX_CONTAINMENT_DEPTH {
        return Err(Failure::new(ViolationKind::InvalidArgument(ArgumentError::Limit), "stack depth limit exceeded"));
    }
    // Each part of `inner`, with the parts of `outer` of which one must contain it.
    let requirements: Vec<(&str, Vec<&str>)> = match (get_type_name(outer), get_type_name(inner)) {
        ("object", "object") => {
            let members = parse_object(outer).unwrap_or_default();
            let list_candidates = |key: &String| Vec::from_iter(members.get(key).map(|member| member.get()));
            parse_object(inner)
                .unwrap_or_default()
                .iter()
                .map(|(key, part)| (part.get(), list_candidates(key)))
                .collect()
        }
        ("array", "array") => {
            let elements = parse_array(outer).unwrap_or_default();
            parse_array(inner).unwrap_or_default().into_iter().map(|part| (part, elements.clone())).collect()
        }
        ("number", "number") => {
            let outer = arguments.parse_text(outer, DataType::AnyDecimal)?;
            let ordering = outer.compare(&arguments.parse_text(inner, DataType::AnyDecimal)?, Collation::default());
            return Ok(ordering.is_some_and(|ordering| ordering.is_eq()));
        }
        _ => return Ok(outer == inner),
    };
    'requirements: for (part, candidates) in requirements {
        for candidate in candidates {
            if contains_recursively(candidate, part, depth + 1, arguments)? {
                continue 'requirements;
            }
        }
        return Ok(false);
    }
    Ok(true)
}
