//! Parses TOML text into JSON values, and maps a key path back to its line and column.

use serde_json::Value;
use toml_edit::{Document, Item};

use crate::{Position, Result, ScenarioError, Segment, limits, text};

/// The version of the file format that this release writes.
pub const FORMAT_VERSION: u64 = 1;

pub(crate) fn parse(text: &str) -> Result<Document<&str>> {
    if text.len() > limits::MAX_SCENARIO_BYTES {
        return Err(ScenarioError::new(format!(
            "A scenario can be at most {} MB, and this one is {}. Keep its data in a file.",
            limits::MAX_SCENARIO_BYTES >> 20,
            text::format_count(text.len() as u64, "byte")
        )));
    }
    Document::parse(text).map_err(|cause| {
        let mut error =
            ScenarioError::new(format!("This is not valid TOML: {}.", cause.message().trim().replace('\n', "; ")));
        error.position = cause.span().map(|span| Position::from_offset(text, span.start));
        error
    })
}

/// Returns the keys and values of the TOML `text`, without validating them as a scenario.
pub fn parse_document(text: &str) -> Result<Value> {
    Ok(convert_to_json(parse(text)?.as_item()))
}

fn convert_to_json(item: &Item) -> Value {
    use toml_edit::Value as Toml;
    if let Some(table) = item.as_table_like() {
        return Value::Object(table.iter().map(|(key, item)| (key.to_owned(), convert_to_json(item))).collect());
    }
    match item.as_value() {
        Some(Toml::String(text)) => text.value().as_str().into(),
        Some(Toml::Integer(integer)) => (*integer.value()).into(),
        Some(Toml::Float(float)) if !float.value().is_finite() => float.value().to_string().into(),
        Some(Toml::Float(float)) => (*float.value()).into(),
        Some(Toml::Boolean(boolean)) => (*boolean.value()).into(),
        Some(Toml::Datetime(datetime)) => datetime.value().to_string().into(),
        _ => (0..).map_while(|index: usize| item.get(index)).map(convert_to_json).collect(),
    }
}

/// Sets `error.position` to the position in `text` of the key `error.path`, or else of its nearest ancestor that
/// exists.
pub fn locate_error(text: &str, mut error: Box<ScenarioError>) -> Box<ScenarioError> {
    let Ok(document) = parse(text) else { return error };
    let mut item = document.as_item();
    let mut start = None;
    for segment in &error.path.0 {
        let (child, key_span) = match segment {
            Segment::Key(key) => (item.get(key), item.as_table_like().and_then(|table| table.key(key)?.span())),
            Segment::Index(index) => (item.get(index), None),
        };
        let Some(child) = child else { break };
        item = child;
        start = key_span.or(child.span()).map(|span| span.start).or(start);
    }
    error.position = start.map(|offset| Position::from_offset(text, offset));
    let is_inline_text =
        error.file.is_none() && !matches!(error.path.0.last(), Some(Segment::Key(key)) if key.ends_with("file"));
    if let (Some(embedded), Some(span), true) = (error.embedded_position, item.span(), item.is_str() && is_inline_text)
    {
        error.position = Some(find_position_in_string(text, span, embedded));
    }
    error
}

/// Converts `embedded`, a position in the value of the string literal at `span`, to a position in `text`.
fn find_position_in_string(text: &str, span: std::ops::Range<usize>, embedded: Position) -> Position {
    let literal = &text[span.clone()];
    let is_multi_line = literal.starts_with("'''") || literal.starts_with("\"\"\"");
    let quote_length = if is_multi_line { 3 } else { 1 };
    // A line break right after the opening quotes is not part of the string.
    let line_break_length =
        ["\n", "\r\n"].iter().find(|end| literal[quote_length..].starts_with(**end)).map_or(0, |end| end.len());
    let start = Position::from_offset(text, span.start + quote_length + line_break_length);
    match embedded.line {
        1 => Position { line: start.line, column: start.column + embedded.column - 1 },
        _ if is_multi_line => Position { line: start.line + embedded.line - 1, column: embedded.column },
        _ => start,
    }
}
