//! Redacts the credentials in psql's meta-commands, and the shell command of COPY's PROGRAM clause.

use super::patterns::{is_credential_name, redact_comment_line};
use super::shell::redact_unknown_line;
use super::{PLACEHOLDER, Scope, contains_ignoring_case, redact_patterns, regex};

/// Redacts `line`, which starts with a backslash.
pub(super) fn redact_meta_command(line: &str, scope: Scope) -> String {
    // The run depends on these variables, and their values are no secret.
    if regex!(r"^\\set\s+(?:ON_ERROR_STOP|ON_ERROR_ROLLBACK|AUTOCOMMIT)\s+\w{1,11}\s*$").is_match(line) {
        return line.to_owned();
    }
    let is_copy = regex!(r"(?i)^\\copy\s").is_match(line);
    let line = match find_secret_start(line) {
        Some(start) if !is_copy => format!("{}{PLACEHOLDER}", &line[..start]),
        _ => redact_program(line),
    };
    match scope {
        // A path or a NULL marker may look like a credential, but the run depends on it.
        Scope::Known if is_copy && !line.contains("://") => {
            let (command, comment) = line.split_at(line.find(" --").or(line.find(" /*")).unwrap_or(line.len()));
            format!("{command}{}", redact_comment_line(comment))
        }
        Scope::Known => redact_patterns(&line),
        Scope::Possible => redact_unknown_line(&line),
    }
}

/// Returns the offset of the first shell command, environment variable's value or credential variable's value.
fn find_secret_start(line: &str) -> Option<usize> {
    let secret_assignment = regex!(r"\\(set|setenv)\s+(\w+)\s+\S")
        .captures_iter(line)
        .find(|captures| &captures[1] == "setenv" || is_credential_name(&captures[2]));
    let shell_command = regex!(r"(?:\\!|\\(?:o|out|g|w|write)\s+\||`)\s*\S").captures(line);
    // Each match ends with the first character of the secret.
    let match_ends = secret_assignment.iter().chain(&shell_command).filter_map(|captures| Some(captures.get(0)?.end()));
    match_ends.min().map(|end| line.floor_char_boundary(end - 1))
}

/// Returns the file that the shell `command` prints, if all that it does is to decompress one.
pub fn find_decompressed_file(command: &str) -> Option<&str> {
    let pattern = regex!(
        r#"^\s*(?:/usr)?(?:/bin/)?(?:zcat|gzcat|gunzip\s+-c|gzip\s+-(?:dc|cd|d\s+-c|c\s+-d))\s+(?:<\s*)?(?:"([^"`]+)"|([^\s"'`;|&<>*?()-][^\s"'`;|&<>*?()]*))\s*$"#
    );
    let captures = pattern.captures(command)?;
    Some(captures.get(1).or(captures.get(2))?.as_str())
}

/// Redacts the shell command after `FROM PROGRAM` or `TO PROGRAM` in `sql`. The number of lines does not change.
pub(super) fn redact_program(sql: &str) -> String {
    if !contains_ignoring_case(sql, "program") {
        return sql.to_owned();
    }
    let pattern = regex!(r"(?i)(\b(?:from|to)\s+program\s+)e?'((?:[^']|'')*)'?");
    let replace = |captures: &regex_lite::Captures<'_>| {
        if find_decompressed_file(&captures[2]).is_some() {
            return captures[0].to_owned();
        }
        format!("{}'{PLACEHOLDER}'{}", &captures[1], "\n".repeat(captures[2].matches('\n').count()))
    };
    pattern.replace_all(sql, replace).into_owned()
}
