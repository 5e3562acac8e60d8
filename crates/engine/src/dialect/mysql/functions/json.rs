//! JSON functions. A document is held as its normalized text.

use serde_json::Value as Json;

use crate::dialect::mysql::conversion::json::{format, parse};
use crate::sql::functions::regex::get_constant_text;
use crate::sql::functions::{Arguments, Compiled, Failure, FunctionResult};
use crate::types::{DataType, ExtendedType, Value, ViolationKind};

pub fn infer_document_type(_: &[Option<DataType>]) -> Option<DataType> {
    Some(ExtendedType::Document.into())
}

fn get_document(arguments: &mut Arguments<'_, '_>) -> FunctionResult<'static, Json> {
    let name = arguments.call.name.replace("::", "cast_as_");
    parse(&arguments.take_text(0)).map_err(|error| {
        let text = format!(
            "Invalid JSON text in argument 1 to function {name}: \"{}\" at position {}.",
            error.reason, error.offset
        );
        Failure::new(ViolationKind::InvalidValue, text)
    })
}

pub fn test_validity<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Integer(matches!(&arguments.values[0], Value::Text(text) if parse(text).is_ok()).into()))
}

pub fn cast_to_json<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::from_text(format(&get_document(&mut arguments)?)))
}

enum PathStep<'a> {
    Member(&'a str),
    Element(usize),
}

/// `None` for a path with a wildcard, a range or an escape.
fn parse_path(path: &str) -> Option<Vec<PathStep<'_>>> {
    let mut rest = path.strip_prefix('$')?;
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (step, after) = if let Some(quoted) = rest.strip_prefix(".\"") {
            quoted
                .split_once('"')
                .filter(|(name, _)| !name.contains('\\'))
                .map(|(name, after)| (PathStep::Member(name), after))?
        } else if let Some(name) = rest.strip_prefix('.') {
            let (name, after) = name.split_at(
                name.find(|character: char| !character.is_alphanumeric() && character != '_').unwrap_or(name.len()),
            );
            (!name.is_empty()).then_some((PathStep::Member(name), after))?
        } else {
            let (index, after) = rest.strip_prefix('[')?.split_once(']')?;
            (PathStep::Element(index.parse().ok()?), after)
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

pub fn compile_path(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    parse_path(get_constant_text(constants, 1, "")?).map(|_| Compiled::Validated)
}

pub fn extract_member<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let document = get_document(&mut arguments)?;
    let path = arguments.take_text(1);
    let member = parse_path(&path).unwrap_or_default().into_iter().try_fold(&document, |document, step| match step {
        PathStep::Member(name) => document.get(name),
        // Anything but an array is its own first element.
        PathStep::Element(0) if !document.is_array() => Some(document),
        PathStep::Element(index) => document.get(index),
    });
    Ok(member.map_or_default(|member| Value::from_text(format(member))))
}

pub fn unquote<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    Ok(Value::Text(serde_json::from_str::<String>(&text).map_or(text, Into::into)))
}

pub fn count_members<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Integer(match get_document(&mut arguments)? {
        Json::Array(items) => items.len() as i64,
        Json::Object(members) => members.len() as i64,
        _ => 1,
    }))
}

/// JSON_ARRAY and JSON_OBJECT.
pub fn build_document<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let convert = |(index, value): (usize, &Value<'_>)| {
        let is_document = arguments.get_type(index) == Some(&ExtendedType::Document.into());
        match value {
            Value::Null => Json::Null,
            _ if is_document || value.as_f64().is_some() => parse(&value.to_string()).unwrap_or_default(),
            _ => Json::String(value.to_string()),
        }
    };
    let items = Vec::from_iter(arguments.values.iter().enumerate().map(convert));
    if arguments.call.name == "json_array" {
        return Ok(Value::from_text(format(&Json::Array(items))));
    }
    if items.len() % 2 == 1 || items.iter().step_by(2).any(Json::is_null) {
        return Err(Failure::new(ViolationKind::InvalidValue, "JSON documents may not contain NULL member names."));
    }
    let keys = arguments.values.iter().step_by(2).map(Value::to_string);
    Ok(Value::from_text(format(&Json::Object(keys.zip(items.into_iter().skip(1).step_by(2)).collect()))))
}
