//! Finds the shell variables in a script whose values could change the outcome of a run.

use dryload_scenario::bteq::has_first_word;
use dryload_scenario::iter_shell_references;

use crate::Position;
use crate::credentials::is_credential_name;

/// Whether the variable `name` only says where to connect or as whom, which no simulation depends on.
pub fn is_connection_variable(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    is_credential_name(&name)
        || ["tdpid", "host", "username", "logmech", "accountid"].iter().any(|word| name.ends_with(word))
}

/// Yields each `$NAME` and `${NAME}` with its position, except those in a comment, a logon or the directory of a path.
pub fn iter_variable_uses(script: &str) -> impl Iterator<Item = (&str, Position)> {
    /// The number of bytes of a line that are searched, which bounds the cost of counting columns.
    const MAX_LINE_BYTES: usize = 4096;
    let is_relevant = |line: &str| {
        let command = line.trim_start().trim_start_matches('.');
        !["--", "/*"].iter().any(|opener| command.starts_with(opener))
            && !["LOGON", "LOGDATA", "LOGMECH"].iter().any(|word| has_first_word(command, word))
    };
    let lines = script.lines().zip(1..).filter(move |(line, _)| line.contains('$') && is_relevant(line));
    lines.flat_map(|(line, line_number)| {
        let line = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
        iter_shell_references(line).filter_map(move |reference| {
            let suffix = line[reference.span.end..].split([' ', '\t', '\'', '"', ',', ';']).next().unwrap_or_default();
            let column = line[..reference.span.start].chars().count() as u32 + 1;
            let is_needed = !suffix.contains('/') && !is_connection_variable(reference.name);
            is_needed.then_some((reference.name, Position { line: line_number, column }))
        })
    })
}
