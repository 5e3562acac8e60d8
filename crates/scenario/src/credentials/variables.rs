//! Variables that hold a credential, as their name, their value or their use in a script shows.

use std::collections::BTreeSet;

use super::job_variables::is_secret_attribute;
use super::{PLACEHOLDER, Scope, is_credential_name, redact_code, redact_prose, regex};

/// Returns `value` without the credentials that it or `name` reveals.
pub fn redact_variable(name: &str, value: &str) -> String {
    if is_credential_name(name) || is_secret_attribute(name) {
        return PLACEHOLDER.into();
    }
    // The argument of a LOGON: `host/user,password`, or `user,password` under a name that says so.
    let logon = match regex!("(?i)log[oi]n|conn|auth").is_match(name) {
        true => regex!(r"^([^,]+,).+$"),
        false => regex!(r"^([\w.-]+/\w+ *,)[^/]+$"),
    };
    redact_prose(&logon.replace(value, format!("${{1}}{PLACEHOLDER}")))
}

/// Lists, in lower case, the variables that `scripts` use only where a credential belongs, as in `.LOGON host/user,$P`.
pub fn list_secret_variables<'a>(scripts: impl IntoIterator<Item = &'a str>) -> BTreeSet<String> {
    let list_references = |code: &str| {
        let references = regex!(r#"(?:\$\{?|[@&]|:['"]?)(\w+)"#).captures_iter(code);
        Vec::from_iter(references.map(|captures| captures[1].to_lowercase()))
    };
    let mut names = BTreeSet::new();
    let mut public_names = BTreeSet::new();
    for script in scripts {
        names.extend(list_references(script));
        // Redaction keeps a psql variable, as in `PASSWORD :'x'`, since it is not the password itself.
        let password_operand = regex!(r#"(?i)(?:password|passwd|pwd)\s*=?\s*:['"]?\w+"#);
        public_names.extend(list_references(&password_operand.replace_all(&redact_code(script, Scope::Known), "")));
    }
    &names - &public_names
}
