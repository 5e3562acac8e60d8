//! JSON, as MySQL validates and prints it: keys are sorted by length, and the last of two equal keys wins.

use std::fmt::Write;

use serde_json::Value as Json;
use serde_json::error::Category;

use super::number::format_float;
use crate::types::unescape_byte;

const MAX_DEPTH: usize = 100;

/// Why a text is not JSON, in the server's words.
pub struct JsonError {
    pub reason: &'static str,
    pub offset: usize,
}

pub fn parse(text: &str) -> Result<Json, JsonError> {
    if let Some(offset) = text.find(|character| unescape_byte(character).is_some()) {
        return Err(JsonError { reason: "Invalid encoding in string.", offset });
    }
    let document = serde_json::from_str(text).map_err(|error| describe_error(text, &error))?;
    (measure_depth(&document) <= MAX_DEPTH).then_some(document).ok_or(JsonError { reason: TOO_DEEP, offset: 0 })
}

pub const TOO_DEEP: &str = "The JSON document exceeds the maximum depth.";

pub fn normalize(text: &str) -> Result<String, JsonError> {
    parse(text).map(|document| format(&document))
}

fn measure_depth(document: &Json) -> usize {
    match document {
        Json::Array(items) => 1 + items.iter().map(measure_depth).max().unwrap_or(0),
        Json::Object(members) => 1 + members.values().map(measure_depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn describe_error(text: &str, error: &serde_json::Error) -> JsonError {
    const REASONS: &[(&str, &str)] = &[
        ("expected `:`", "Missing a colon after a name of object member."),
        ("expected `,` or `]`", "Missing a comma or ']' after an array element."),
        ("EOF while parsing a list", "Missing a comma or ']' after an array element."),
        ("expected `,` or `}`", "Missing a comma or '}' after an object member."),
        ("EOF while parsing an object", "Missing a comma or '}' after an object member."),
        ("key must be a string", "Missing a name for object member."),
        ("EOF while parsing a string", "Missing a closing quotation mark in string."),
        ("invalid escape", "Invalid escape character in string."),
        ("control character", "Invalid encoding in string."),
        ("number out of range", "Number too big to be stored in double."),
        ("trailing characters", "The document root must not be followed by other values."),
        ("recursion limit", TOO_DEEP),
    ];
    let message = error.to_string();
    let reason =
        REASONS.iter().find(|(start, _)| message.starts_with(start)).map_or("Invalid value.", |(_, reason)| reason);
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset =
        if error.classify() == Category::Eof { text.len() } else { (line_start + error.column()).saturating_sub(1) };
    JsonError { reason: if text.trim().is_empty() { "The document is empty." } else { reason }, offset }
}

pub fn format(document: &Json) -> String {
    let mut text = String::new();
    write_document(document, &mut text);
    text
}

fn write_document(document: &Json, text: &mut String) {
    match document {
        Json::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                *text += if index == 0 { "" } else { ", " };
                write_document(item, text);
            }
            text.push(']');
        }
        Json::Object(members) => {
            let mut members = Vec::from_iter(members);
            members.sort_by_key(|(key, _)| (key.len(), key.as_str()));
            text.push('{');
            for (index, (key, member)) in members.into_iter().enumerate() {
                let _ = write!(text, "{}{}: ", if index == 0 { "" } else { ", " }, Json::from(key.as_str()));
                write_document(member, text);
            }
            text.push('}');
        }
        Json::Number(number) if let Some(float) = number.as_f64().filter(|_| number.is_f64()) => {
            let digits = format_float(float, None);
            *text += &digits;
            *text += if digits.contains(['.', 'e']) { "" } else { ".0" };
        }
        _ => drop(write!(text, "{document}")),
    }
}
