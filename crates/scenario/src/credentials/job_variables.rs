//! Redacts the credentials in a TPT job script and in its job variables file.

use std::borrow::Cow;
use std::collections::BTreeSet;

use regex_lite::Captures;

use super::{PLACEHOLDER, contains_ignoring_case, is_credential_name, regex};
use crate::parse_variable_file;

/// The longest chain of variables that is followed from a password to its value.
const MAX_INDIRECTION_COUNT: usize = 8;

/// Matches a string, a variable or an unquoted word.
macro_rules! term {
    () => {
        r#"(?:'(?:[^']|'')*'|"[^"\r\n]*"|@\w+|[^\s,;()'"|\[\]/]+(?:\([^()\r\n]*\))?)"#
    };
}

/// Matches white space and comments.
macro_rules! gap {
    () => {
        r"(?:\s|/\*(?:[^*]|\*+[^*/])*\*+/)*"
    };
}

/// Whether `name` is a TPT attribute that holds a credential, or a template's variable for one.
pub(super) fn is_secret_attribute(name: &str) -> bool {
    regex!("(?i)(?:userpassword|logonmechdata|accessmoduleinitstr|connectstring)$").is_match(name)
}

fn has_job_definition(text: &str) -> bool {
    contains_ignoring_case(text, "define") && regex!(r"(?i)\bdefine\s+(?:job|operator)\s+[^\s(]").is_match(text)
}

fn list_references(text: &str) -> BTreeSet<String> {
    regex!(r"@(\w+)").captures_iter(text).map(|captures| captures[1].to_lowercase()).collect()
}

/// Replaces each term of the values of secret attributes and of `secret_names`, which are in lower case.
fn redact_values(text: &str, secret_names: &BTreeSet<String>) -> String {
    // A comment, a string and the start of a condition match too, so that no assignment is found inside one.
    let pattern = regex!(concat!(
        r"(?is)/\*.*?\*/|--[^\n]*|'[^']*'|\b(?:when|where|and|or)[\s(]+\w+|(\w+)(",
        concat!(gap!(), "=", gap!()),
        concat!(")(", term!(), r"(?:\s*\|\|\s*", term!(), ")*)")
    ));
    let redact_term = |term: &Captures<'_>| format!("'{PLACEHOLDER}'{}", "\n".repeat(term[0].matches('\n').count()));
    let redact_assignment = |captures: &Captures<'_>| match captures.get(1).map(|name| name.as_str()) {
        Some(name)
            if is_credential_name(name) || is_secret_attribute(name) || secret_names.contains(&name.to_lowercase()) =>
        {
            format!("{name}{}{}", &captures[2], regex!(term!()).replace_all(&captures[3], redact_term))
        }
        _ => captures[0].to_owned(),
    };
    pattern.replace_all(text, redact_assignment).into_owned()
}

/// Also redacts the variables that only secret values read.
fn redact_transitively(text: &str, secret_names: &BTreeSet<String>) -> String {
    let references = list_references(text);
    let mut redacted = redact_values(text, secret_names);
    let mut indirect_names = BTreeSet::new();
    for _ in 0..MAX_INDIRECTION_COUNT {
        let names = &references - &list_references(&redacted);
        if names == indirect_names {
            break;
        }
        redacted = redact_values(&redacted, &names);
        indirect_names = names;
    }
    redacted
}

/// Returns `script` unchanged unless it defines a TPT job or operator.
pub(super) fn redact_job_script(script: &str) -> Cow<'_, str> {
    if has_job_definition(script) { redact_transitively(script, &BTreeSet::new()).into() } else { script.into() }
}

/// Redacts the text of a source if it is part of a TPT job. `secret_names` are the variables that the scenario's scripts
/// use as credentials, in lower case. Returns `None` if `text` is data.
pub(crate) fn redact_job_file(text: &str, secret_names: &BTreeSet<String>) -> Option<String> {
    let is_secret =
        |(name, _): &(String, String)| is_secret_attribute(name) || secret_names.contains(&name.to_lowercase());
    let has_secret_variable = || parse_variable_file(text).is_some_and(|variables| variables.iter().any(is_secret));
    (has_job_definition(text) || has_secret_variable()).then(|| redact_transitively(text, secret_names))
}
