//! The values of a job's variables, and the substitution of shell variables (`$NAME`, `${NAME}`) in its scripts.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Position, ScenarioError, text};

/// Maps each name, without its sigil, to its value.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Variables(pub BTreeMap<String, String>);

/// One `$NAME` or `${NAME}` in a script.
#[derive(Debug, Clone, PartialEq)]
pub struct ShellReference<'a> {
    pub name: &'a str,
    pub span: Range<usize>,
    pub has_braces: bool,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// For the languages whose names are case-insensitive. An exact match wins.
    pub fn get_ignoring_case(&self, name: &str) -> Option<&str> {
        self.get(name).or_else(|| Some(self.iter().find(|(other, _)| other.eq_ignore_ascii_case(name))?.1))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Replaces each `$NAME` and `${NAME}` that has a value. The others stay, since `$` is also syntax in SQL and TPT.
    pub fn substitute<'a>(&self, script: &'a str) -> Cow<'a, str> {
        if self.0.is_empty() {
            return script.into();
        }
        let mut substituted = String::new();
        let mut offset = 0;
        for reference in iter_shell_references(script) {
            let Some(value) = self.get(reference.name) else { continue };
            substituted.extend([&script[offset..reference.span.start], value]);
            offset = reference.span.end;
        }
        if offset == 0 { script.into() } else { (substituted + &script[offset..]).into() }
    }
}

/// Finds each `$NAME` and `${NAME}`. It skips dollar quotes (`$body$`) and numbered parameters (`$1`), which are SQL.
pub fn iter_shell_references(script: &str) -> impl Iterator<Item = ShellReference<'_>> {
    let mut dollar_quote_end = 0;
    script.match_indices('$').filter_map(move |(start, _)| {
        if start < dollar_quote_end {
            return None;
        }
        let has_braces = script[start + 1..].starts_with('{');
        let name_start = start + 1 + usize::from(has_braces);
        let rest = &script[name_start..];
        let name_length = rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let (name, suffix) = rest.split_at(name_length);
        let end = name_start + name_length + usize::from(has_braces);
        if !has_braces && suffix.starts_with('$') {
            dollar_quote_end = end + 1;
            return None;
        }
        let is_reference = match has_braces {
            true => !name.is_empty() && suffix.starts_with('}'),
            false => name.starts_with(|first: char| !first.is_ascii_digit()),
        };
        is_reference.then_some(ShellReference { name, span: start..end, has_braces })
    })
}

/// Builds the error that lists every variable without a value. `names` have no sigil, and may repeat.
///
/// `position` is that of the first use in the script.
pub fn build_missing_variables_error<T: AsRef<str>>(
    names: impl IntoIterator<Item = T>,
    position: Option<Position>,
) -> Box<ScenarioError> {
    let mut distinct_names: Vec<String> = Vec::new();
    for name in names {
        if !distinct_names.iter().any(|other| other == name.as_ref()) {
            distinct_names.push(name.as_ref().to_owned());
        }
    }
    let list = text::join_list(distinct_names.iter().map(|name| format!("`{}`", text::escape_invisible(name))), "and");
    let mut error = ScenarioError::new(match distinct_names.len() {
        1 => format!("The variable {list} has no value. Set it under `[variables]`, or with `--var NAME=VALUE`."),
        _ => format!("The variables {list} have no value. Set them under `[variables]`, or with `--var NAME=VALUE`."),
    });
    error.embedded_position = position;
    error.missing_variables = distinct_names;
    error
}
