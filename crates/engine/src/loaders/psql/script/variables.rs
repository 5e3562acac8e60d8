//! psql's variables, and the references to them.
//!
//! The parser and the interpreter each have a set. To the parser, a value that depends on the run is unknown. To the
//! interpreter, only one that comes from something that is not simulated is, such as a shell command.

use std::collections::{BTreeMap, BTreeSet};

use crate::sql::script_lexer::{Lexer, TokenKind, is_identifier_start};

/// The variables that psql sets after a statement or when it connects.
const STATUS_NAMES: &str =
    "DBNAME ENCODING ERROR LAST_ERROR_MESSAGE LAST_ERROR_SQLSTATE ROW_COUNT SHELL_ERROR SHELL_EXIT_CODE SQLSTATE";
const CONSTANTS: [(&str, &str); 7] = [
    ("HOST", "localhost"),
    ("PORT", "5432"),
    ("USER", "postgres"),
    ("SERVER_VERSION_NAME", "18.0"),
    ("SERVER_VERSION_NUM", "180000"),
    ("VERSION_NAME", "18.0"),
    ("VERSION_NUM", "180000"),
];

/// The values that a variable which controls psql accepts.
#[derive(Clone, Copy)]
enum Syntax {
    Boolean,
    /// A Boolean, or the last of these words.
    BooleanOr(&'static str),
    OneOf(&'static str),
    Integer,
}

/// Each variable that controls psql, with its syntax and the value that `\unset` gives it.
const CONTROL_VARIABLES: [(&str, Syntax, &str); 13] = [
    ("AUTOCOMMIT", Syntax::Boolean, "off"),
    ("ECHO", Syntax::OneOf("none, errors, queries, all"), "none"),
    ("ECHO_HIDDEN", Syntax::BooleanOr("on, off, noexec"), "off"),
    ("FETCH_COUNT", Syntax::Integer, "0"),
    ("HIDE_TABLEAM", Syntax::Boolean, "off"),
    ("ON_ERROR_ROLLBACK", Syntax::BooleanOr("on, off, interactive"), "off"),
    ("ON_ERROR_STOP", Syntax::Boolean, "off"),
    ("QUIET", Syntax::Boolean, "off"),
    ("SHOW_ALL_RESULTS", Syntax::Boolean, "off"),
    ("SHOW_CONTEXT", Syntax::OneOf("never, errors, always"), "errors"),
    ("SINGLELINE", Syntax::Boolean, "off"),
    ("SINGLESTEP", Syntax::Boolean, "off"),
    ("VERBOSITY", Syntax::OneOf("default, verbose, terse, sqlstate"), "default"),
];

#[derive(Debug, Clone, PartialEq)]
pub(super) enum VariableValue {
    Unset,
    Unknown,
    Known(String),
}

#[derive(Debug, Clone)]
pub(super) struct Variables {
    values: BTreeMap<String, VariableValue>,
    /// A variable that starts with one of these and is not in `values` is unknown.
    unknown_prefixes: BTreeSet<String>,
}

impl Default for Variables {
    fn default() -> Self {
        let switches = [("AUTOCOMMIT", "on"), ("SHOW_ALL_RESULTS", "on")];
        let defaults = CONTROL_VARIABLES.map(|(name, _, value)| (name, value));
        let known = defaults.into_iter().chain(switches).chain(CONSTANTS);
        let known = known.map(|(name, value)| (name.to_owned(), VariableValue::Known(value.into())));
        let unknown = STATUS_NAMES.split(' ').map(|name| (name.to_owned(), VariableValue::Unknown));
        Self { values: known.chain(unknown).collect(), unknown_prefixes: BTreeSet::new() }
    }
}

impl Variables {
    pub fn get(&self, name: &str) -> &VariableValue {
        self.values.get(name).unwrap_or_else(|| {
            let is_unknown = self.unknown_prefixes.iter().any(|prefix| name.starts_with(prefix));
            if is_unknown { &VariableValue::Unknown } else { &VariableValue::Unset }
        })
    }

    pub fn set(&mut self, name: &str, value: VariableValue) {
        self.values.insert(name.to_owned(), value);
    }

    /// Whether the Boolean variable `name` is on.
    pub fn is_enabled(&self, name: &str) -> bool {
        matches!(self.get(name), VariableValue::Known(value) if parse_boolean(value) == Some(true))
    }

    /// Makes each variable unknown that has another value in `other`, the set at the end of another path of execution.
    pub fn merge(&mut self, other: &Self) {
        let names = self.values.keys().chain(other.values.keys());
        for name in Vec::from_iter(names.filter(|name| self.get(name) != other.get(name)).cloned()) {
            self.set(&name, VariableValue::Unknown);
        }
        self.unknown_prefixes.extend(other.unknown_prefixes.iter().cloned());
    }

    /// Makes each variable that `columns` may set unknown.
    pub fn forget_columns(&mut self, columns: &ColumnVariables) {
        let prefix = &columns.prefix;
        let mut names = Vec::from_iter(columns.names.iter().map(|name| format!("{prefix}{name}")));
        if columns.has_wildcard {
            names.extend(self.values.keys().filter(|name| name.starts_with(prefix)).cloned());
            self.unknown_prefixes.insert(prefix.clone());
        }
        names.iter().filter(|name| !is_control_variable(name)).for_each(|name| self.set(name, VariableValue::Unknown));
    }
}

/// An upper bound of the variables that a `\gset` sets.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct ColumnVariables {
    pub prefix: String,
    names: Vec<String>,
    has_wildcard: bool,
}

impl ColumnVariables {
    /// A column takes its name from a word of `query`, unless `*` selects it.
    pub fn new(prefix: String, query: &str) -> Self {
        let mut columns = Self { prefix, names: Vec::new(), has_wildcard: false };
        let mut may_start_item = false;
        for token in Lexer::new(query) {
            columns.has_wildcard |= may_start_item && token.matches("*") || token.matches("table");
            may_start_item = [",", ".", "select", "distinct", "returning"].iter().any(|text| token.matches(text));
            match token.kind {
                TokenKind::Word => columns.names.push(token.text.to_ascii_lowercase()),
                TokenKind::QuotedIdentifier(name) => columns.names.push(name),
                _ => {}
            }
        }
        columns
    }
}

pub(super) fn is_control_variable(name: &str) -> bool {
    CONTROL_VARIABLES.iter().any(|(other, ..)| *other == name)
}

fn measure_name(text: &str) -> usize {
    text.bytes().take_while(|&byte| is_identifier_start(byte) || byte.is_ascii_digit()).count()
}

/// Returns the value that assigning `value` gives the variable `name`, or psql's error.
pub(super) fn check_assignment(name: &str, value: VariableValue) -> Result<VariableValue, String> {
    if value != VariableValue::Unset && (name.is_empty() || measure_name(name) < name.len()) {
        return Err(format!("invalid variable name: \"{name}\""));
    }
    let Some(&(_, syntax, default)) = CONTROL_VARIABLES.iter().find(|(other, ..)| *other == name) else {
        return Ok(value);
    };
    let text = match (&value, syntax) {
        (VariableValue::Unknown, _) => return Ok(value),
        (VariableValue::Unset, _) => default,
        (VariableValue::Known(text), Syntax::Boolean | Syntax::BooleanOr(_)) if text.is_empty() => "on",
        (VariableValue::Known(text), _) => text,
    };
    let is_listed = |choices: &str| choices.split(", ").any(|choice| choice.eq_ignore_ascii_case(text));
    match syntax {
        Syntax::Boolean | Syntax::BooleanOr(_) if parse_boolean(text).is_some() => {}
        Syntax::BooleanOr(choices) | Syntax::OneOf(choices) if is_listed(choices) => {}
        Syntax::Integer if text.trim_start().parse::<i32>().is_ok() => {}
        Syntax::Boolean => return Err(format_boolean_error(text, name)),
        Syntax::Integer => return Err(format!("invalid value \"{text}\" for \"{name}\": integer expected")),
        Syntax::BooleanOr(choices) | Syntax::OneOf(choices) => {
            return Err(format!("unrecognized value \"{text}\" for \"{name}\"\nAvailable values are: {choices}."));
        }
    }
    Ok(VariableValue::Known(text.to_owned()))
}

pub(super) fn format_boolean_error(value: &str, subject: &str) -> String {
    format!("unrecognized value \"{value}\" for \"{subject}\": Boolean expected")
}

/// psql accepts any unambiguous prefix of these words.
pub(super) fn parse_boolean(value: &str) -> Option<bool> {
    let value = value.to_ascii_lowercase();
    let is_prefix =
        |words: [&str; 4]| !["", "o"].contains(&&*value) && words.iter().any(|word| word.starts_with(&value));
    if is_prefix(["true", "yes", "on", "1"]) {
        Some(true)
    } else {
        is_prefix(["false", "no", "off", "0"]).then_some(false)
    }
}

/// `:name`, `:'name'`, `:"name"` or `:{?name}`.
pub(super) struct Reference<'a> {
    pub name: &'a str,
    /// The whole reference as written.
    pub text: &'a str,
}

impl<'a> Reference<'a> {
    /// Parses the reference at the start of `text`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let forms = [(":'", "'"), (":\"", "\""), (":{?", "}"), (":", "")];
        let (opener, closer) = forms.into_iter().find(|(opener, _)| text.starts_with(opener))?;
        let name_end = opener.len() + measure_name(&text[opener.len()..]);
        let is_complete = name_end > opener.len() && text[name_end..].starts_with(closer);
        is_complete.then(|| Self { name: &text[opener.len()..name_end], text: &text[..name_end + closer.len()] })
    }

    /// Whether its value is inserted as it is, and so is lexed again in SQL.
    pub fn is_plain(&self) -> bool {
        self.text.len() == self.name.len() + 1
    }

    /// Returns the text that replaces it. psql leaves a reference that is `Unset` as it is.
    pub fn expand(&self, variables: &Variables) -> VariableValue {
        VariableValue::Known(match (self.text.as_bytes()[1], variables.get(self.name)) {
            (b'{', VariableValue::Unset) => "FALSE".into(),
            (b'{', VariableValue::Known(_)) => "TRUE".into(),
            (b'\'', VariableValue::Known(value)) => quote_literal(value),
            (b'"', VariableValue::Known(value)) => format!("\"{}\"", value.replace('"', "\"\"")),
            (_, value) => return value.clone(),
        })
    }
}

pub(super) fn quote_literal(value: &str) -> String {
    let prefix = if value.contains('\\') { " E" } else { "" };
    format!("{prefix}'{}'", value.replace('\\', "\\\\").replace('\'', "''"))
}
