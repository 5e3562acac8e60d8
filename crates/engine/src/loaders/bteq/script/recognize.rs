//! Recognises a BTEQ script by its commands.

use crate::loaders::ScriptEvidence;

/// FastLoad, MultiLoad and TPump accept most of these too.
const COMMANDS: [&str; 15] = [
    "LOGON", "LOGDATA", "LOGMECH", "LOGOFF", "IMPORT", "EXPORT", "REPEAT", "PACK", "SET", "IF", "LABEL", "RUN", "OS",
    "QUIT", "EXIT",
];

/// The evidence is never `OwnCommand`: BTEQ is the default among Teradata's clients, and wins each tie.
pub(super) fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
    sample.lines().any(is_command).then_some(ScriptEvidence::SharedCommand)
}

/// Whether `line` is a dot command, or a LOGON without its dot.
fn is_command(line: &str) -> bool {
    let mut words = line.trim_end().trim_end_matches(';').split_whitespace();
    let first_word = words.next().unwrap_or_default();
    match first_word.strip_prefix('.') {
        Some(name) => COMMANDS.iter().any(|command| command.eq_ignore_ascii_case(name)),
        None => first_word.eq_ignore_ascii_case("LOGON") && words.next().is_some_and(|word| word.contains('/')),
    }
}
