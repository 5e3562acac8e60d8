//! Regular expression functions. Each pattern is a constant, and is compiled once, by the parser.

use regex_lite::{Captures, Regex};

use super::array::build_text_array;
use super::regex_syntax::{convert_similar_pattern, translate_regex};
use super::{Arguments, Compiled, FunctionResult};
use crate::sql::evaluate::check_text_size;
use crate::types::Value;

/// Longer patterns are not simulated, which bounds the time of their translation.
const MAX_PATTERN_BYTES: usize = 4_096;

#[derive(Debug)]
pub struct Pattern {
    pub regex: Regex,
    /// Whether every match is replaced, and not only the first.
    is_global: bool,
}

/// Compiles `pattern` with `flags`, each of which must be in `allowed_flags`. `needs_extent` says whether the result
/// depends on where a match ends.
pub fn compile_pattern(pattern: &str, flags: &str, allowed_flags: &str, needs_extent: bool) -> Option<Compiled> {
    (pattern.len() <= MAX_PATTERN_BYTES && flags.chars().all(|flag| allowed_flags.contains(flag))).then_some(())?;
    let ignores_case = flags.chars().rfind(|flag| matches!(flag, 'i' | 'c')) == Some('i');
    let translation =
        translate_regex(pattern, ignores_case, needs_extent).filter(|translation| !translation.is_ambiguous)?;
    Some(Compiled::Pattern(Pattern { regex: Regex::new(&translation.syntax).ok()?, is_global: flags.contains('g') }))
}

/// The constant text at `index`, or `default` if the argument is omitted. `None` if it is anything else.
pub fn get_constant_text<'a>(constants: &'a [Option<Value<'_>>], index: usize, default: &'a str) -> Option<&'a str> {
    match constants.get(index) {
        None => Some(default),
        Some(Some(Value::Text(text))) => Some(text),
        Some(_) => None,
    }
}

/// For the arguments text, pattern and flags. The flags default to `i` if `IGNORES_CASE` is set.
pub fn compile_test<const IGNORES_CASE: bool>(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    let flags = get_constant_text(constants, 2, if IGNORES_CASE { "i" } else { "" })?;
    compile_pattern(get_constant_text(constants, 1, "")?, flags, "ic", false)
}

pub fn compile_search(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    compile_pattern(get_constant_text(constants, 1, "")?, get_constant_text(constants, 2, "")?, "ic", true)
}

pub fn compile_replacement(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    compile_pattern(get_constant_text(constants, 1, "")?, get_constant_text(constants, 3, "")?, "icg", true)
}

pub fn compile_similar(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    let escape = get_constant_text(constants, 2, "\\").filter(|escape| escape.chars().count() <= 1)?;
    compile_pattern(
        &convert_similar_pattern(get_constant_text(constants, 1, "")?, escape.chars().next())?,
        "",
        "",
        false,
    )
}

pub fn get_pattern<'a>(arguments: &'a Arguments<'_, '_>) -> &'a Pattern {
    let Compiled::Pattern(pattern) = arguments.get_compiled() else { unreachable!("the parser compiles each pattern") };
    pattern
}

/// Iterates over the matches in `text`. Unlike regex-lite's iterator, it yields an empty match right after another match.
pub fn iter_matches<'a>(regex: &'a Regex, text: &'a str) -> impl Iterator<Item = Captures<'a>> {
    let mut next_start = Some(0);
    std::iter::from_fn(move || {
        let captures = regex.captures_at(text, next_start?)?;
        let whole = captures.get(0)?;
        next_start = match whole.is_empty() {
            true => text[whole.end()..].chars().next().map(|skipped| whole.end() + skipped.len_utf8()),
            false => Some(whole.end()),
        };
        Some(captures)
    })
}

pub fn test_match<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    Ok(Value::Boolean(get_pattern(&arguments).regex.is_match(&text)))
}

pub fn count_matches<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    Ok(Value::Integer(iter_matches(&get_pattern(&arguments).regex, &text).count() as i64))
}

/// The first match. If `PREFERS_GROUP` is set and the pattern has groups, the first group.
pub fn extract_match<'a, const PREFERS_GROUP: bool>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let captures = get_pattern(&arguments).regex.captures(&text);
    let part = captures.and_then(|captures| captures.get(usize::from(PREFERS_GROUP && captures.len() > 1)));
    Ok(part.map_or_default(|part| Value::from_text(part.as_str().to_owned())))
}

/// The groups of the first match as an array, or the match itself if the pattern has none.
pub fn extract_groups<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let Some(captures) = get_pattern(&arguments).regex.captures(&text) else { return Ok(Value::Null) };
    let groups = captures.iter().skip(usize::from(captures.len() > 1));
    build_text_array(groups.map(|group| Some(group?.as_str())), &arguments)
}

pub fn replace_matches<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let replacement = arguments.take_text(2);
    let pattern = get_pattern(&arguments);
    let matches = iter_matches(&pattern.regex, &text).take(if pattern.is_global { usize::MAX } else { 1 });
    substitute_matches(&text, matches, &replacement)
}

/// Replaces each of `matches` in `text`. In `replacement`, `\1` to `\9` are groups and `\&` is the match.
pub fn substitute_matches<'a>(
    text: &str,
    matches: impl Iterator<Item = Captures<'a>>,
    replacement: &str,
) -> FunctionResult<'static> {
    let mut result = String::new();
    let mut copied_end = 0;
    for captures in matches {
        let range = captures.get(0).map_or_default(|whole| whole.range());
        result += &text[copied_end..range.start];
        copied_end = range.end;
        let mut characters = replacement.chars().peekable();
        while let Some(character) = characters.next() {
            match characters.next_if(|next| character == '\\' && matches!(next, '1'..='9' | '&' | '\\')) {
                None | Some('\\') => result.push(character),
                Some(marker) => {
                    let group = captures.get(marker.to_digit(10).unwrap_or(0) as usize);
                    result += group.map_or("", |group| group.as_str());
                }
            }
            check_text_size(result.len())?;
        }
    }
    Ok(Value::from_text(result + &text[copied_end..]))
}
