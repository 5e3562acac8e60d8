//! Redacts the credentials that a MultiLoad or TPump script assigns to its variables with `.SET`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use regex_lite::Captures;

use super::{PLACEHOLDER, contains_ignoring_case, is_credential_name, regex};

/// Replaces the value of each variable that has a credential's name, or that supplies the password of a LOGON.
pub(super) fn redact_assignments(script: &str) -> Cow<'_, str> {
    if !contains_ignoring_case(script, ".set") {
        return script.into();
    }
    let list_references =
        |text: &str| Vec::from_iter(regex!(r"&(\w+)").captures_iter(text).map(|captures| captures[1].to_lowercase()));
    // Without a comma, a variable may hold the whole logon string.
    let secrets = regex!(r"(?i)\blog(?:on[ \t]+(?:[^,;\r\n]*,)?|data[ \t])([^;\r\n]*)").captures_iter(script);
    let secret_names = BTreeSet::from_iter(secrets.flat_map(|captures| list_references(&captures[1])));
    let assignment = regex!(r"(?i)(\.set[ \t]+(\w+)[ \t]+(?:to[ \t]*)?)'(?:[^'\r\n]|'')*'");
    assignment.replace_all(script, |captures: &Captures<'_>| {
        let is_secret = is_credential_name(&captures[2]) || secret_names.contains(&captures[2].to_lowercase());
        if is_secret { format!("{}'{PLACEHOLDER}'", &captures[1]) } else { captures[0].to_owned() }
    })
}
