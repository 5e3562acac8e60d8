//! The operator `||` on arrays, JSONB and BYTEA. Each result is built as text and parsed again.

use super::SqlRules;
use crate::types::{DataType, Domain, ExtendedType, Value, ViolationKind, quote_array_element};

/// Returns the type of an operand that is not concatenated as text.
pub(super) fn find_structured_type(operands: [&Value<'_>; 2]) -> Option<DataType> {
    operands.into_iter().filter_map(Value::as_extended).map(|operand| operand.get_data_type()).find(|data_type| {
        matches!(data_type, DataType::Extended(ExtendedType::Array(_) | ExtendedType::Jsonb | ExtendedType::Bytea))
    })
}

pub(super) fn concatenate_structured(
    operands: [&Value<'_>; 2],
    data_type: DataType,
    rules: &'static SqlRules,
) -> Result<Value<'static>, ViolationKind> {
    let domain = Domain::new(data_type, rules);
    let is_array = matches!(domain.data_type, DataType::Extended(ExtendedType::Array(_)));
    let [left, right] = operands.map(|operand| match domain.convert_value(operand.to_borrowed(), rules) {
        // An operand that is no array is one element.
        Err(_) if is_array => Ok(format!("{{{}}}", quote_array_element(&operand.to_string()))),
        result => result.map(|(value, _)| value.to_string()),
    });
    let texts = [left?, right?];
    let join_items = |open: char, close: char| {
        let items = texts.iter().map(|text| {
            // Explicit bounds precede an array's first brace.
            let text = if is_array { &text[text.find(open).unwrap_or(0)..] } else { text };
            text.strip_circumfix(open, close).unwrap_or(text)
        });
        format!("{open}{}{close}", Vec::from_iter(items.filter(|items| !items.is_empty())).join(","))
    };
    let text = match domain.data_type {
        DataType::Extended(ExtendedType::Bytea) => format!("{}{}", texts[0], texts[1].trim_prefix("\\x")),
        // Two JSONB objects merge. Any other JSONB values form an array.
        _ if texts.iter().all(|text| text.starts_with('{')) || is_array => join_items('{', '}'),
        _ => join_items('[', ']'),
    };
    Ok(domain.parse_text(&text, rules)?.0.into_owned())
}
