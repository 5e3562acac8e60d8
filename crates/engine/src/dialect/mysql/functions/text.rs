//! Text functions and regular expressions.

use regex_lite::{Regex, RegexBuilder};

use super::coercion::warn_of_truncation;
use super::number::get_integer;
use crate::dialect::mysql::grammar::decode_digits;
use crate::sql::evaluate::check_text_size;
use crate::sql::functions::regex::get_constant_text;
use crate::sql::functions::text::{count_chars, find_offset};
use crate::sql::functions::{Arguments, Compiled, FunctionResult};
use crate::types::{CharacterSet, Collation, Value, escape_bytes, unescape_bytes};

fn build_text(text: &str) -> FunctionResult<'static> {
    Ok(Value::from_text(text.to_owned()))
}

pub fn cast_to_text<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let length = get_integer(&arguments, 1)?;
    let text = arguments.take_text(0);
    let end = find_offset(&text, length);
    if end < text.len() {
        warn_of_truncation(&format!("CHAR({length})"), &Value::from_text(&*text))?;
    }
    build_text(&text[..end])
}

pub fn count_bytes<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let is_single_byte = arguments.call.collation.character_set == CharacterSet::Windows1252;
    Ok(Value::Integer(if is_single_byte { count_chars(&text) } else { unescape_bytes(&text).len() as i64 }))
}

/// Removes repetitions of a whole string, not any of its characters.
pub fn trim<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let affix = arguments.take_text_or(1, " ");
    let trimmed = if arguments.call.name == "rtrim" { &text } else { text.trim_start_matches(&*affix) };
    build_text(if arguments.call.name == "ltrim" { trimmed } else { trimmed.trim_end_matches(&*affix) })
}

pub fn pad<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let Ok(length) = usize::try_from(get_integer(&arguments, 1)?) else { return Ok(Value::Null) };
    let [text, filler] = [arguments.take_text(0), arguments.take_text(2)];
    check_text_size(length)?;
    let padding = String::from_iter(filler.chars().cycle().take(length.saturating_sub(text.chars().count())));
    let text = &text[..find_offset(&text, length as i64)];
    if filler.is_empty() && text.chars().count() < length {
        return build_text("");
    }
    Ok(Value::from_text(if arguments.call.name == "lpad" { padding + text } else { text.to_owned() + &padding }))
}

/// LEFT and RIGHT.
pub fn take_end<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let length = get_integer(&arguments, 1)?.max(0);
    let text = arguments.take_text(0);
    match arguments.call.name.as_str() {
        "left" => build_text(&text[..find_offset(&text, length)]),
        _ => build_text(&text[find_offset(&text, (count_chars(&text) - length).max(0))..]),
    }
}

/// A negative start counts from the end.
pub fn take_substring<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let start = get_integer(&arguments, 1)?;
    let length = if arguments.values.len() > 2 { get_integer(&arguments, 2)?.max(0) } else { i64::MAX };
    let text = arguments.take_text(0);
    let skipped_count = if start < 0 { count_chars(&text) + start } else { start - 1 };
    let rest = if skipped_count < 0 { "" } else { &text[find_offset(&text, skipped_count)..] };
    build_text(&rest[..find_offset(rest, length)])
}

pub fn take_before_delimiter<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let count = get_integer(&arguments, 2)?;
    let [text, delimiter] = [arguments.take_text(0), arguments.take_text(1)];
    if count == 0 || delimiter.is_empty() {
        return build_text("");
    }
    let offsets = Vec::from_iter(text.match_indices(&*delimiter).map(|(offset, _)| offset));
    build_text(match usize::try_from(count.unsigned_abs()).ok().filter(|&magnitude| magnitude <= offsets.len()) {
        None => &text,
        Some(magnitude) if count > 0 => &text[..offsets[magnitude - 1]],
        Some(magnitude) => &text[offsets[offsets.len() - magnitude] + delimiter.len()..],
    })
}

/// LOCATE and INSTR, which compare by the collation.
pub fn find_position<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let start = if arguments.values.len() > 2 { get_integer(&arguments, 2)? } else { 1 };
    let text_index = usize::from(arguments.call.name == "locate");
    let [text, needle] = [arguments.take_text(text_index), arguments.take_text(1 - text_index)];
    let collation = Collation { ignores_trailing_blanks: false, ..arguments.call.collation };
    let needle = collation.fold(&needle);
    let mut folded = String::new();
    let mut offsets = Vec::new();
    for character in text.chars() {
        offsets.push(folded.len());
        folded += &collation.fold(character.encode_utf8(&mut [0; 4]));
    }
    offsets.push(folded.len());
    let is_match =
        |&(position, offset): &(i64, usize)| start > 0 && position >= start && folded[offset..].starts_with(&*needle);
    Ok(Value::Integer((1..).zip(offsets).find(is_match).map_or(0, |(position, _)| position)))
}

pub fn find_in_set<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let [member, list] = [arguments.take_text(0), arguments.take_text(1)];
    let collation = arguments.call.collation;
    let index =
        list.split(',').position(|item| collation.fold(item) == collation.fold(&member)).filter(|_| !list.is_empty());
    Ok(Value::Integer(index.map_or(0, |index| index as i64 + 1)))
}

pub fn select_by_index<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let index = if arguments.values[0].is_null() { 0 } else { get_integer(&arguments, 0)? };
    let value = usize::try_from(index).ok().filter(|&index| index > 0).map_or_default(|index| arguments.take(index));
    Ok(if value.is_null() { value } else { Value::Text(value.into_text()) })
}

pub fn repeat<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let count = usize::try_from(get_integer(&arguments, 1)?.max(0)).unwrap_or(usize::MAX);
    let text = arguments.take_text(0);
    check_text_size(text.len().saturating_mul(count))?;
    Ok(Value::from_text(text.repeat(count)))
}

pub fn get_first_byte<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Integer(unescape_bytes(&arguments.take_text(0)).first().copied().unwrap_or(0).into()))
}

pub fn build_from_codes<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let mut bytes = Vec::new();
    for index in (0..arguments.values.len()).filter(|&index| !arguments.values[index].is_null()) {
        let code = get_integer(&arguments, index)? as u32;
        bytes.extend(&code.to_be_bytes()[(code.leading_zeros() as usize / 8).min(3)..]);
    }
    Ok(Value::from_text(escape_bytes(&bytes)))
}

pub fn encode_hexadecimal<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    if arguments.values[0].as_f64().is_some() {
        return Ok(Value::from_text(format!("{:X}", get_integer(&arguments, 0)?)));
    }
    let text = arguments.take_text(0);
    let is_single_byte = arguments.call.collation.character_set == CharacterSet::Windows1252;
    let bytes = if is_single_byte { encoding_rs::WINDOWS_1252.encode(&text).0 } else { unescape_bytes(&text) };
    Ok(Value::from_text(String::from_iter(bytes.iter().map(|byte| format!("{byte:02X}")))))
}

pub fn decode_hexadecimal<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let bytes = decode_digits(&text, 16);
    if bytes.is_none() {
        let kind = crate::types::ViolationKind::InvalidArgument(crate::types::ArgumentError::Value);
        super::coercion::warn(kind, || format!("Incorrect string value: '{text}' for function unhex"))?;
    }
    Ok(bytes.map_or_default(|bytes| Value::from_text(escape_bytes(&bytes))))
}

/// The server's classes of letters are Unicode's, and those of regex-lite are ASCII, so a pattern with one is not simulated.
fn compile_pattern(pattern: &str) -> Option<Compiled> {
    const UNICODE_CLASSES: &[&str] =
        &["\\w", "\\W", "\\b", "\\B", "\\p", "\\P", "[:alpha:]", "[:alnum:]", "[:upper:]", "[:lower:]"];
    (!pattern.is_empty() && pattern.is_ascii() && !UNICODE_CLASSES.iter().any(|class| pattern.contains(class)))
        .then_some(())?;
    let build = |ignores_case: bool| RegexBuilder::new(pattern).case_insensitive(ignores_case).crlf(true).build().ok();
    Some(Compiled::CaseVariants([build(false)?, build(true)?]))
}

/// A final `$` also matches before a line terminator at the end of the text.
pub fn compile_test(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    let pattern = get_constant_text(constants, 1, "")?;
    match pattern.strip_suffix('$').filter(|start| !start.ends_with('\\')) {
        Some(start) => compile_pattern(&format!("{start}(?:\r\n|\r|\n)?$")),
        None => compile_pattern(pattern),
    }
}

pub fn compile_search(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    compile_pattern(get_constant_text(constants, 1, "")?)
}

fn get_regex<'a>(arguments: &'a Arguments<'_, '_>) -> &'a Regex {
    let Compiled::CaseVariants(variants) = arguments.get_compiled() else {
        unreachable!("the parser compiles each pattern")
    };
    &variants[usize::from(arguments.call.collation.ignores_case)]
}

pub fn test_pattern<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    Ok(Value::Integer(get_regex(&arguments).is_match(&text).into()))
}

pub fn extract_match<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    get_regex(&arguments).find(&text).map_or(Ok(Value::Null), |found| build_text(found.as_str()))
}

/// In the replacement, `$1` is a group and a backslash escapes any character.
pub fn replace_matches<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let [text, replacement] = [arguments.take_text(0), arguments.take_text(2)];
    check_text_size((text.len() + 1).saturating_mul(replacement.len()))?;
    let expand = |captures: &regex_lite::Captures<'_>| {
        let mut expanded = String::new();
        let mut characters = replacement.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => expanded.extend(characters.next()),
                '$' => expanded.extend(
                    characters.next().and_then(|digit| Some(captures.get(digit.to_digit(10)? as usize)?.as_str())),
                ),
                _ => expanded.push(character),
            }
        }
        expanded
    };
    build_text(&get_regex(&arguments).replace_all(&text, expand))
}
