//! Recognises a psql script by its meta-commands, or by SQL that only PostgreSQL has.

use crate::loaders::ScriptEvidence;

const FILE_COMMANDS: [&str; 5] = ["\\COPY", "\\I", "\\IR", "\\INCLUDE", "\\INCLUDE_RELATIVE"];
const OTHER_COMMANDS: [&str; 9] =
    ["\\C", "\\CONNECT", "\\SET", "\\ECHO", "\\IF", "\\TIMING", "\\PSET", "\\ENCODING", "\\RESTRICT"];
const STATEMENT_PREFIXES: [&str; 8] = [
    "-- POSTGRESQL DATABASE",
    "CREATE EXTENSION ",
    "CREATE DOMAIN ",
    "DO $",
    "SET SEARCH_PATH",
    "SET CLIENT_",
    "SET STANDARD_CONFORMING_STRINGS",
    "SELECT PG_CATALOG.",
];

pub(super) fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
    let sample = sample.to_ascii_uppercase();
    let mut rest = sample.as_str();
    let recognize_line = |line: &str| {
        let statement = rest.trim_start_matches([' ', '\t']);
        rest = &rest[line.len()..];
        let first_word = line.split_whitespace().next()?;
        let has_argument = line.trim().len() > first_word.len();
        if (has_argument && FILE_COMMANDS.contains(&first_word)) || (first_word == "COPY" && is_copy_from(statement)) {
            return Some(ScriptEvidence::OwnCommand);
        }
        let has_prefix = STATEMENT_PREFIXES.iter().any(|prefix| statement.starts_with(prefix));
        (has_prefix || OTHER_COMMANDS.contains(&first_word)).then_some(ScriptEvidence::DialectSyntax)
    };
    sample.split_inclusive('\n').filter_map(recognize_line).max()
}

/// Whether the COPY at the start of `text`, which is in upper case and may span lines, reads a file or standard input.
fn is_copy_from(text: &str) -> bool {
    const MAX_WORD_COUNT: usize = 500;
    let words = text.split_whitespace().take(MAX_WORD_COUNT).take_while(|word| *word != "TO");
    let operand = words.skip_while(|word| *word != "FROM" && !word.ends_with(")FROM")).nth(1);
    operand.is_some_and(|word| ["'", "E'", ":", "STDIN", "PROGRAM"].iter().any(|prefix| word.starts_with(prefix)))
}
