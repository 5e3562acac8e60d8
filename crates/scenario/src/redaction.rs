//! Keeps a scenario's credentials out of storage, links and saved files.
//!
//! Each string is redacted by the rules for its [`Role`]. SQL or a script that parses loses only its known credentials,
//! and gives the same result as before. Text that does not parse loses every possible one, and goes into no link.

use std::ops::Range;

use toml_edit::Item;

use crate::credentials::{
    PLACEHOLDER, Scope, is_credential_name, is_sql_keyword, list_secret_variables, redact_code, redact_job_file,
    redact_prose, redact_records, redact_variable, regex, split_terminator,
};
use crate::settings::{Setting, SettingType};
use crate::{Grammar, document, is_code_key};

/// Redacts what is certainly a credential. For text that is being opened, which must stay whole otherwise.
pub fn redact_known_credentials(grammar: &dyn Grammar, text: &str) -> String {
    Redactor { grammar, scope: Scope::Known, is_nested: false }.redact_document(text)
}

/// Redacts a scenario, a course or a console query for storage or a saved file, whether or not it parses.
pub fn redact_for_storage(grammar: &dyn Grammar, text: &str) -> String {
    Redactor { grammar, scope: Scope::Possible, is_nested: false }.redact_document(text)
}

/// What a string in a scenario is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Code,
    /// The user's data, in which `password=x` is a value like any other.
    Records,
    Prose,
    /// A scenario within a course.
    Lesson,
    Variable,
    Setting,
}

impl Role {
    /// `path` has the keys from the root to the string, without array indexes.
    fn from_path(path: &[&str]) -> Self {
        match path {
            ["course"] => Self::Lesson,
            ["variables", _] | ["step", "variables", _] => Self::Variable,
            ["expect" | "existing" | "imported", ..] => Self::Records,
            [.., key] if is_code_key(key) || *key == "commands" => Self::Code,
            [.., key] if key.ends_with("text") => Self::Records,
            ["title" | "notes" | "lesson" | "challenge", ..] => Self::Prose,
            _ => Self::Setting,
        }
    }
}

/// Whether `key` is one of `settings`, at any depth, or a misspelling of one.
fn resembles_setting(key: &str, settings: &[Setting]) -> bool {
    settings.iter().any(|setting| {
        let mut kind = &setting.kind;
        while let SettingType::List { item_type: inner, .. } | SettingType::Map(inner) = kind {
            kind = inner;
        }
        strsim::osa_distance(key, &setting.key) <= 1
            || matches!(kind, SettingType::Table(inner) if resembles_setting(key, inner))
    })
}

/// Tells a scenario's key from a shell variable, since `P="x"` is valid in both languages.
fn is_scenario_key(grammar: &dyn Grammar, key: &str) -> bool {
    is_code_key(key)
        || ["tool", "course", "script_file"].contains(&key)
        || resembles_setting(key, grammar.get_top_level_settings())
        || grammar.list_loader_settings().into_iter().any(|settings| resembles_setting(key, settings))
}

#[derive(Clone, Copy)]
struct Redactor<'a> {
    grammar: &'a dyn Grammar,
    scope: Scope,
    /// Set within a course's lesson, which cannot be a course itself.
    is_nested: bool,
}

impl Redactor<'_> {
    fn redact_document(self, text: &str) -> String {
        let Some(first_word) = text.split_whitespace().next() else { return text.to_owned() };
        match self.redact_toml(text, true) {
            Some(redacted) => redacted,
            None if is_sql_keyword(first_word) => self.redact_string(&["sql"], text),
            None => self.redact_invalid_toml(text),
        }
    }

    /// Returns `None` if `text` is not TOML. `is_document` is false for one line, whose table is unknown.
    fn redact_toml(self, text: &str, is_document: bool) -> Option<String> {
        let document = document::parse(text).ok()?;
        let mut scripts = Vec::new();
        if text.contains("variables") || text.contains("variable_file") {
            visit_strings(document.as_item(), &mut Vec::new(), &mut |path, value, _| {
                scripts.extend((Role::from_path(path) == Role::Code).then(|| value.to_owned()));
            });
        }
        let secret_names = list_secret_variables(scripts.iter().map(String::as_str));
        let mut literals = Vec::new();
        visit_strings(document.as_item(), &mut Vec::new(), &mut |path, value, span| {
            let is_variable = is_document
                && self.scope == Scope::Possible
                && matches!(path, [key] if !is_top_level_key(self.grammar, key));
            let is_secret = Role::from_path(path) == Role::Variable
                && path.last().is_some_and(|name| secret_names.contains(&name.to_lowercase()));
            let redacted = if is_secret || (is_variable && !value.contains('\n')) {
                PLACEHOLDER.into()
            } else if let ["source", _, "text"] = path
                && let Some(redacted) = redact_job_file(value, &secret_names)
            {
                redacted
            } else {
                self.redact_string(path, value)
            };
            let replacement = (redacted != value).then(|| toml_edit::Value::from(redacted).to_string());
            literals.push((span, replacement));
        });
        literals.sort_by_key(|(span, _)| span.start);
        let mut redacted = String::with_capacity(text.len());
        let mut offset = 0;
        for (span, replacement) in literals {
            redacted += &redact_toml_comments(&text[offset..span.start]);
            offset = span.end;
            redacted += replacement.as_deref().unwrap_or(&text[span]);
        }
        Some(redacted + &redact_toml_comments(&text[offset..]))
    }

    fn redact_string(self, path: &[&str], value: &str) -> String {
        let key = path.last().copied().unwrap_or_default();
        match Role::from_path(path) {
            Role::Code => {
                let redacted = redact_code(value, self.scope);
                // The grammar is consulted last, because the page has to ask its worker.
                let is_syntax_relevant = self.scope == Scope::Possible && redacted != value;
                if is_syntax_relevant && self.grammar.is_valid_code(key, value) {
                    redact_code(value, Scope::Known)
                } else {
                    redacted
                }
            }
            Role::Records => redact_records(value, self.scope),
            Role::Prose => redact_prose(value),
            Role::Lesson if !self.is_nested => Self { is_nested: true, ..self }.redact_document(value),
            Role::Variable => redact_variable(key, value),
            Role::Setting if is_credential_name(key) => PLACEHOLDER.into(),
            Role::Setting if key.ends_with("file") && !value.contains("://") => value.into(),
            Role::Setting if !value.contains([' ', '\n', ':']) => value.into(),
            Role::Setting if !value.contains('\n') => redact_prose(value),
            // No setting has several lines, so this may be a script under a misspelt key.
            Role::Lesson | Role::Setting => redact_code(value, self.scope),
        }
    }

    /// Works line by line, because one missing quote inverts what a TOML lexer takes for a string.
    fn redact_invalid_toml(self, text: &str) -> String {
        let mut redacted = String::new();
        // The lines since the last one that is certainly TOML, and the key and delimiter of the string they are in.
        let mut block = String::new();
        let mut open_string: Option<(&str, &str)> = None;
        let flush = |block: &mut String, open_string: Option<(&str, &str)>| {
            self.redact_fragment(open_string.map_or("script", |(key, _)| key), &std::mem::take(block))
        };
        let mut is_in_variables = false;
        for mut line in text.split_inclusive('\n') {
            if line.starts_with('[') {
                is_in_variables = line.contains("variables]");
            }
            // Without a syntax tree, nothing tells which variables the scripts use as passwords.
            if let Some((prefix, value)) = line.split_once('=')
                && (is_in_variables || prefix.trim_start().starts_with("variables"))
            {
                redacted += &flush(&mut block, open_string.take());
                redacted += &format!("{prefix}= \"{PLACEHOLDER}\"{}", split_terminator(value).1);
                continue;
            }
            if let Some((_, [prefix, key, delimiter])) = capture(regex!(r#"^(\s*([\w.-]+)\s*=\s*('''|"""))"#), line)
                && is_scenario_key(self.grammar, key.rsplit('.').next().unwrap_or(key))
            {
                redacted += &flush(&mut block, open_string.replace((key, delimiter)));
                redacted += prefix;
                line = &line[prefix.len()..];
            }
            if regex!(r#"^\[\[?[a-z_]+(?:\.(?:[\w-]+|"[^"]*"))*\]\]?\s*$"#).is_match(line) {
                redacted += &flush(&mut block, open_string.take());
                redacted += line;
            } else if let Some((_, delimiter)) = open_string {
                let (inside, after) = line.split_at(line.find(delimiter).unwrap_or(line.len()));
                block += inside;
                if let Some(after) = after.strip_prefix(delimiter) {
                    redacted += &flush(&mut block, open_string.take());
                    redacted += delimiter;
                    block += after;
                }
            } else if let Some(setting) = self.redact_toml_line(line) {
                redacted += &flush(&mut block, None);
                redacted += &setting;
            } else {
                block += line;
            }
        }
        redacted + &flush(&mut block, open_string)
    }

    /// Returns `None` unless `line` sets a scenario's key.
    fn redact_toml_line(self, line: &str) -> Option<String> {
        let (content, terminator) = split_terminator(line);
        let (value, [prefix, key]) = capture(regex!(r#"^(\s*(?:[\w.-]+\.)?(\w+)\s*=\s*['"]?)"#), content)?;
        // A shell allows no space before the `=` of an assignment.
        if is_credential_name(key) || !(prefix.contains(" =") || is_scenario_key(self.grammar, key)) {
            return None;
        }
        Some(self.redact_toml(line, false).unwrap_or_else(|| {
            let redacted = self.redact_fragment(key, &value.replace("\\n", "\n")).replace('\n', "\\n");
            format!("{prefix}{redacted}{terminator}")
        }))
    }

    /// Redacts part of a string of invalid TOML. It may have run on past the end of what `key` was meant to hold.
    fn redact_fragment(self, key: &str, fragment: &str) -> String {
        // A basic string escapes the CR of each CRLF, which would otherwise look like part of the line.
        let has_escaped_returns = fragment.contains("\\r\n") && !fragment.contains('\r');
        let unescaped = match has_escaped_returns {
            true => regex!(r"(?m)\\r$").replace_all(fragment, "\r"),
            false => fragment.into(),
        };
        let redacted = match Role::from_path(&[key]) {
            Role::Records => redact_job_file(&unescaped, &Default::default())
                .unwrap_or_else(|| redact_records(&unescaped, self.scope)),
            Role::Prose => redact_prose(&unescaped),
            _ => redact_code(&unescaped, self.scope),
        };
        if has_escaped_returns { redacted.replace('\r', "\\r") } else { redacted }
    }
}

fn is_top_level_key(grammar: &dyn Grammar, key: &str) -> bool {
    key == "course" || resembles_setting(key, grammar.get_top_level_settings())
}

/// Returns the text after the match of `pattern` in `text`, and the first `N` groups.
fn capture<'a, const N: usize>(pattern: &regex_lite::Regex, text: &'a str) -> Option<(&'a str, [&'a str; N])> {
    let captures = pattern.captures(text)?;
    let groups = std::array::from_fn(|index| captures.get(index + 1).map_or("", |group| group.as_str()));
    Some((&text[captures.get(0)?.end()..], groups))
}

/// Calls `visit` with the path, the value and the span of each string in `item`.
fn visit_strings<'a>(item: &'a Item, path: &mut Vec<&'a str>, visit: &mut impl FnMut(&[&str], &str, Range<usize>)) {
    if let Some((value, span)) = item.as_str().zip(item.span()) {
        visit(path, value, span);
    } else if let Some(table) = item.as_table_like() {
        for (key, child) in table.iter() {
            path.push(key);
            visit_strings(child, path, visit);
            path.pop();
        }
    } else {
        (0..).map_while(|index: usize| item.get(index)).for_each(|child| visit_strings(child, path, visit));
    }
}

/// `toml` contains no string value, so each `#` outside a quoted key starts a comment.
fn redact_toml_comments(toml: &str) -> String {
    let Some(start) = toml.find('#') else { return toml.to_owned() };
    // Consecutive comments are redacted together, for a password on the line after its LOGON.
    let comments = regex!(r"(?:#.*\n[ \t]*)*#.*");
    let redacted =
        comments.replace_all(&toml[start..], |captures: &regex_lite::Captures<'_>| redact_prose(&captures[0]));
    format!("{}{redacted}", &toml[..start])
}
