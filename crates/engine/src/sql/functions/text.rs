//! Text functions. Positions count characters from 1.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Arguments, Failure, FunctionResult};
use crate::sql::evaluate::{check_text_size, compare};
use crate::types::{ArgumentError, Collation, ExtendedType, ExtendedValue, Value, ViolationKind, to_upper_case};

/// Returns a part of `text`, which stays borrowed if `text` is.
fn slice_text<'a>(text: Cow<'a, str>, select_range: impl Fn(&str) -> &str) -> FunctionResult<'a> {
    Ok(Value::Text(match text {
        Cow::Borrowed(text) => select_range(text).into(),
        Cow::Owned(text) => select_range(&text).to_owned().into(),
    }))
}

/// The byte offset after `char_count` characters, clamped to `text`.
pub fn find_offset(text: &str, char_count: i64) -> usize {
    let char_count = usize::try_from(char_count.max(0)).unwrap_or(usize::MAX);
    if char_count >= text.len() {
        return text.len();
    }
    text.char_indices().nth(char_count).map_or(text.len(), |(offset, _)| offset)
}

pub fn count_chars(text: &str) -> i64 {
    text.chars().count() as i64
}

fn get_bytes<'a>(value: &'a Value<'_>) -> Option<&'a [u8]> {
    match value.as_extended()? {
        ExtendedValue::Encoded { data_type: ExtendedType::Bytea, sort_key: bytes, .. } => Some(bytes),
        _ => None,
    }
}

/// Maps one character to one, as databases do.
pub fn to_lower_case(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn map_characters(text: Cow<'_, str>, map: fn(char) -> char) -> FunctionResult<'_> {
    let is_unchanged = text.chars().all(|character| map(character) == character);
    Ok(Value::Text(if is_unchanged { text } else { text.chars().map(map).collect() }))
}

pub fn convert_to_upper_case<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    map_characters(arguments.take_text(0), to_upper_case)
}

pub fn convert_to_lower_case<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    map_characters(arguments.take_text(0), to_lower_case)
}

pub fn capitalize_words<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let mut is_in_word = false;
    let convert = |character: char| match std::mem::replace(&mut is_in_word, character.is_alphanumeric()) {
        true => to_lower_case(character),
        false => to_upper_case(character),
    };
    Ok(Value::Text(arguments.take_text(0).chars().map(convert).collect()))
}

pub fn count_characters<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let byte_count = get_bytes(&arguments.values[0]).map(|bytes| bytes.len() as i64);
    Ok(Value::Integer(byte_count.unwrap_or_else(|| count_chars(&arguments.take_text(0)))))
}

pub fn count_bytes<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let byte_count = get_bytes(&arguments.values[0]).map(<[u8]>::len);
    Ok(Value::Integer(byte_count.unwrap_or_else(|| arguments.take_text(0).len()) as i64))
}

pub fn trim<'a, const LEADING: bool, const TRAILING: bool>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let characters = arguments.take_text_or(1, " ");
    let is_trimmed = |character| characters.chars().any(|trimmed| trimmed == character);
    slice_text(arguments.take_text(0), |text| {
        let text = if LEADING { text.trim_start_matches(is_trimmed) } else { text };
        if TRAILING { text.trim_end_matches(is_trimmed) } else { text }
    })
}

pub fn pad<'a, const IS_LEFT: bool>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let length = arguments.get_integer(1).unwrap_or(0).max(0);
    check_text_size(usize::try_from(length).unwrap_or(usize::MAX))?;
    let text = arguments.take_text(0);
    let text = &text[..find_offset(&text, length)];
    let fill = arguments.take_text_or(2, " ");
    let padding = String::from_iter(fill.chars().cycle().take((length - count_chars(text)) as usize));
    Ok(Value::from_text(if IS_LEFT { padding + text } else { text.to_owned() + &padding }))
}

/// A negative count means all but that many characters, here and in [`take_right`].
pub fn take_left<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let count = arguments.get_integer(1).unwrap_or(0);
    slice_text(arguments.take_text(0), |text| {
        &text[..find_offset(text, if count < 0 { count_chars(text) + count } else { count })]
    })
}

pub fn take_right<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let count = arguments.get_integer(1).unwrap_or(0);
    slice_text(arguments.take_text(0), |text| {
        &text[find_offset(text, if count < 0 { count.saturating_neg() } else { count_chars(text) - count })..]
    })
}

pub fn take_substring<'a, const REJECTS_NEGATIVE: bool>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let start = arguments.get_integer(1).unwrap_or(1).saturating_sub(1);
    let length = arguments.get_integer(2);
    if REJECTS_NEGATIVE && length.is_some_and(i64::is_negative) {
        let kind = ViolationKind::InvalidArgument(ArgumentError::Substring);
        return Err(Failure::new(kind, "negative substring length not allowed"));
    }
    let end = length.map_or(i64::MAX, |length| start.saturating_add(length.max(0)));
    slice_text(arguments.take_text(0), |text| &text[find_offset(text, start)..find_offset(text, end)])
}

/// The position of the argument at `NEEDLE` in the one at `HAYSTACK`, or 0.
pub fn find_position<'a, const HAYSTACK: usize, const NEEDLE: usize>(
    mut arguments: Arguments<'a, '_>,
) -> FunctionResult<'a> {
    let collation = Collation { ignores_trailing_blanks: false, ..arguments.call.collation };
    let haystack = arguments.take_text(HAYSTACK);
    let haystack = collation.fold(&haystack);
    let offset = haystack.find(&*collation.fold(&arguments.take_text(NEEDLE)));
    Ok(Value::Integer(offset.map_or(0, |offset| count_chars(&haystack[..offset]) + 1)))
}

/// A NULL or omitted pattern or replacement is the empty string.
pub fn replace<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let pattern = arguments.take_text(1);
    if pattern.is_empty() || arguments.values[0].is_null() {
        return Ok(arguments.take(0));
    }
    let text = arguments.take_text(0);
    let replacement = arguments.take_text(2);
    let match_count = text.matches(&*pattern).count();
    check_text_size(match_count.saturating_mul(replacement.len()))?;
    Ok(Value::Text(if match_count == 0 { text } else { text.replace(&*pattern, &replacement).into() }))
}

pub fn translate<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    if arguments.values[0].is_null() {
        return Ok(Value::Null);
    }
    let sources = arguments.take_text(1);
    let targets = arguments.take_text(2);
    let map = |character| match sources.chars().position(|source| source == character) {
        Some(index) => targets.chars().nth(index),
        None => Some(character),
    };
    Ok(Value::Text(arguments.take_text(0).chars().filter_map(map).collect()))
}

pub fn split_part<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let position = arguments.get_integer(2).filter(|position| *position != 0);
    let position = position.ok_or_else(|| Failure::from_argument("field position must not be zero"))?;
    let delimiter = arguments.take_text(1);
    slice_text(arguments.take_text(0), |text| {
        if delimiter.is_empty() {
            return if position.unsigned_abs() == 1 { text } else { "" };
        }
        let mut parts = text.split(&*delimiter);
        let index = if position > 0 { position - 1 } else { parts.clone().count() as i64 + position };
        usize::try_from(index).ok().and_then(|index| parts.nth(index)).unwrap_or_default()
    })
}

pub fn reverse<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Text(arguments.take_text(0).chars().rev().collect()))
}

pub fn repeat<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let count = usize::try_from(arguments.get_integer(1).unwrap_or(0).max(0)).unwrap_or(usize::MAX);
    let text = arguments.take_text(0);
    check_text_size(text.len().saturating_mul(count))?;
    Ok(Value::from_text(text.repeat(count)))
}

pub fn test_prefix<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Boolean(arguments.take_text(0).starts_with(&*arguments.take_text(1))))
}

pub fn get_code_point<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Integer(arguments.take_text(0).chars().next().map_or(0, u32::from).into()))
}

pub fn build_character<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let code = arguments.get_integer(0).unwrap_or(0);
    let message = match u32::try_from(code).ok().and_then(char::from_u32) {
        _ if code < 0 => return Err(Failure::from_argument("character number must be positive")),
        Some('\0') => "null character not permitted".into(),
        Some(character) => return Ok(Value::from_text(character.to_string())),
        None if code > 0x10_FFFF => format!("requested character too large for encoding: {code}"),
        None => format!("requested character not valid for encoding: {code}"),
    };
    Err(Failure::new(ViolationKind::InvalidArgument(ArgumentError::Limit), message))
}

fn join_values(values: &[Value<'_>], separator: &str) -> FunctionResult<'static> {
    let parts = values.iter().filter(|value| !value.is_null()).map(|value| value.to_borrowed().into_text());
    let parts = Vec::from_iter(parts);
    check_text_size(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(Value::from_text(parts.join(separator)))
}

pub fn concatenate<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    join_values(arguments.values, "")
}

pub fn concatenate_with_separator<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    match arguments.take(0) {
        Value::Null => Ok(Value::Null),
        separator => join_values(arguments.values, &separator.into_text()),
    }
}

pub fn compute_md5<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let digest = get_bytes(&arguments.values[0]).map(md5::compute);
    let digest = digest.unwrap_or_else(|| md5::compute(arguments.take_text(0).as_bytes()));
    Ok(Value::from_text(format!("{:032x}", u128::from_be_bytes(digest.0))))
}

/// The greatest or the least of the arguments that are not NULL.
pub fn select_extreme<'a, const IS_GREATEST: bool>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let expected = if IS_GREATEST { Ordering::Greater } else { Ordering::Less };
    let mut extreme = Value::Null;
    for index in 0..arguments.values.len() {
        let value = arguments.take(index);
        if extreme.is_null() || compare(&value, &extreme, arguments.call.collation, arguments.rules)? == Some(expected)
        {
            extreme = value;
        }
    }
    Ok(extreme)
}
