//! Shell commands, in which any argument or variable may be a credential whatever its name.

use super::patterns::redact_after_credential_word;
use super::{PLACEHOLDER, redact_patterns, regex, split_terminator};

/// Returns the operator that opens a here-document in `line`, and its delimiter.
fn find_here_document(line: &str) -> Option<(&str, &str)> {
    let pattern = regex!(r#"(<<-?[ \t]*['"\\]?([A-Za-z_!][\w!]*)['"]?)[ \t]*(?:$|\d?[>|&])"#);
    let captures = line.contains("<<").then(|| pattern.captures(line.trim_end()))??;
    Some((captures.get(1)?.as_str(), captures.get(2)?.as_str()))
}

/// If `script` is a shell script, redacts the arguments and variable values outside its here-documents.
pub fn redact_shell_wrapper(script: &str) -> String {
    if !script.starts_with("#!") && !script.lines().any(|line| find_here_document(line).is_some()) {
        return script.to_owned();
    }
    let mut redacted = String::new();
    let mut open_delimiter = None;
    let mut is_continuation = false;
    for (line, terminator) in script.split_inclusive('\n').map(split_terminator) {
        if open_delimiter.is_some() || line.starts_with("#!") {
            open_delimiter.take_if(|delimiter| *delimiter == line.trim());
            redacted += line;
        } else {
            let here_document = find_here_document(line);
            let command = here_document.map_or(line, |(operator, _)| line.split(operator).next().unwrap_or_default());
            redacted += &if is_continuation { PLACEHOLDER.to_owned() } else { redact_arguments(command) };
            if let Some((operator, delimiter)) = here_document {
                redacted = format!("{} {operator}", redacted.trim_end_matches(' '));
                open_delimiter = Some(delimiter);
            }
            is_continuation = line.ends_with('\\');
        }
        redacted += terminator;
    }
    redacted
}

/// Returns `line` with its value redacted, if it is an assignment in sh, csh, cmd, PowerShell or MultiLoad.
fn redact_assignment(line: &str) -> Option<String> {
    let pattern = regex!(
        r#"(?i)^(\s*(?:(?:(?:export|set|local|readonly|declare|typeset|env)\s+(?:-\w+\s+)*)?"?\$?[\w:]+\s*=\s*|(?:setenv|\\set)\s+\w+\s+|\.set\s+\w+\s+to\s+))\S"#
    );
    let prefix = pattern.captures(line)?.get(1)?.as_str();
    let semicolon = if line.trim_end().ends_with(';') { ";" } else { "" };
    Some(format!("{prefix}{PLACEHOLDER}{semicolon}"))
}

/// Keeps only the name of the command or variable in `line`.
fn redact_arguments(line: &str) -> String {
    redact_assignment(line).unwrap_or_else(|| {
        let arguments = regex!(r"^(\s*(?:#+|[^\s#]\S*\s))\s*\S.*");
        redact_patterns(&arguments.replace(line, format!("${{1}}{PLACEHOLDER}")))
    })
}

/// Redacts a line that is not SQL. It may be a shell command, part of another loader's script or a record.
pub(super) fn redact_unknown_line(line: &str) -> String {
    let command = regex!(
        r"(?i)^\s*(?:(?:echo|printf|sqlplus|sqlldr|conn|connect|\\c|\\connect|\\!)\s|[\w./\\-]+\s(?:.*\s)?--?[a-z])"
    );
    if command.is_match(line) {
        return redact_arguments(line);
    }
    redact_assignment(line).unwrap_or_else(|| {
        // A line of `.pgpass`, or a BTEQ command inside a string.
        let prefix = regex!(
            r#"(?i)(^[\w.*-]+:(?:\d{4,5}|\*):[^:]+:[^:]+:|['"]\.(?:os|logdata)\s+|['"]\.logon\s+[^\s,]+[\s,]+)\S.*"#
        );
        redact_after_credential_word(&redact_patterns(&prefix.replace(line, format!("${{1}}{PLACEHOLDER}"))))
    })
}
