//! The forms of a credential that are the same in any language: URIs, assignments and SQL clauses.

use regex_lite::{Captures, Regex};

use super::{PLACEHOLDER, regex};

/// Each pattern of [`redact_patterns`] contains one of these. Searching for them is much faster than matching.
const REQUIRED_SUBSTRINGS: [&str; 10] =
    ["pass", "pw", "secret", "token", "credential", "key", "identified", "@", "logon", "mysql"];

/// Matches the names of variables and options that hold a credential, such as `PGPASSWORD` and `UserPassword`.
macro_rules! credential_name {
    () => {
        r"(?:(?:password|passwd|passphrase|pwd|secret|token|credential|(?:api|access|private)[_-]?key)\w*|pass|pw)"
    };
}

/// Matches a quoted value, as group 2, or an unquoted one without its trailing punctuation, as group 3.
macro_rules! credential_value {
    () => {
        r#"(?:[en]?('(?:[^'\r\n]|'')*'?|"[^"\r\n]*"?)|([^\s'"]*[^\s'",;)]))"#
    };
}

pub fn is_credential_name(name: &str) -> bool {
    regex!(concat!("(?i)", credential_name!(), "$")).is_match(name)
}

pub(super) fn may_contain_credential(text: &str) -> bool {
    let lowercase = text.to_ascii_lowercase();
    REQUIRED_SUBSTRINGS.iter().any(|substring| lowercase.contains(substring))
}

/// Redacts the credentials in `text`, which must not span the end of a block comment. Quotes stay balanced.
pub fn redact_patterns(text: &str) -> String {
    if !may_contain_credential(text) {
        return text.to_owned();
    }
    // Group 1 is the prefix, which is kept.
    let value_patterns: [&Regex; 9] = [
        regex!(concat!("(?i)(", credential_name!(), r#"["']?\s*(?:=>|:=|=)\s*)"#, credential_value!())),
        regex!(concat!(r#"(?i)((?:password|passwd|passphrase|pwd)["']?:[ \t]*)"#, credential_value!())),
        regex!(concat!(r"(?i)(\bidentified\s+(?:with\s+\w+\s+)?by\s+(?:password\s+|values\s+)?)", credential_value!())),
        regex!(concat!(
            r"(?i)((?:#|\.remark\b)[^\r\n]*?\b(?:password|passwd|passphrase|pwd)[ \t]+(?:is|was)[ \t]+)",
            credential_value!()
        )),
        regex!(concat!(r"(?i)(\bset\s+password\s+for\s[^=;]+=\s*(?:password\s*\(\s*)?)", credential_value!())),
        regex!(concat!(r"(?i)(--password[ \t]+|\bsshpass[ \t]+-p[ \t]*)", credential_value!())),
        regex!(concat!(r"(\bmysql\w*[ \t](?:[^\r\n]*?[ \t])?-p)", credential_value!())),
        regex!(concat!(r"(?i)(\.logon[ \t]+[^\s,]+[ \t]*,[ \t]*)", credential_value!())),
        regex!(r#"(?i)((?:password|\bsecret|\bcredentials|_key|_token)\s+)[en]?('(?:[^'\r\n]|'')+'|"[^"\r\n]+")"#),
    ];
    let redacted = value_patterns
        .iter()
        .fold(text.to_owned(), |text, pattern| pattern.replace_all(&text, replace_value).into_owned());
    // `scheme://user:password@host`, and Oracle's `user/password@service`.
    let connection = regex!(r#"(://[^\s/:@'"]*:|(?:^|[\s=:'"])\w+/)[^\s'"]+@"#);
    connection.replace_all(&redacted, format!("${{1}}{PLACEHOLDER}@")).into_owned()
}

/// Redacts one line of a SQL comment. In a comment, "password is x" is prose that states a credential, not a predicate.
pub(super) fn redact_comment_line(line: &str) -> String {
    let statement =
        regex!(concat!(r"(?i)(\b(?:password|passwd|passphrase|pwd)[ \t]+(?:is|was)[ \t]+)", credential_value!()));
    statement.replace_all(&redact_patterns(line), replace_value).into_owned()
}

fn replace_value(captures: &Captures<'_>) -> String {
    let prefix = &captures[1];
    let Some(quoted) = captures.get(2).map(|quoted| quoted.as_str()) else {
        let is_sql_operand = regex!(r"(?i)^(?::\w+|null)$").is_match(&captures[3]);
        return if is_sql_operand { captures[0].to_owned() } else { format!("{prefix}{PLACEHOLDER}") };
    };
    let quote = &quoted[..1];
    match &quoted[1..] {
        // This quote closes the literal that contains the prefix.
        "" => captures[0].to_owned(),
        rest if rest.ends_with(quote) => format!("{prefix}{quote}{PLACEHOLDER}{quote}"),
        _ => format!("{prefix}{quote}{PLACEHOLDER}"),
    }
}

/// Redacts all that follows a word such as "password" in one line of a comment or of an unknown language.
pub(super) fn redact_after_credential_word(line: &str) -> String {
    let pattern = regex!(r"(?i)((?:password|passwd|passphrase|\bpwd?|\bsecret|\bcredentials?)\b[ \t:=]+)\S(?:.*\S)?");
    pattern.replace(line, format!("${{1}}{PLACEHOLDER}")).into_owned()
}
