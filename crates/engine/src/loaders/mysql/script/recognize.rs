//! Recognises a script for mysql by its commands, or by SQL that only MySQL has.

use crate::loaders::ScriptEvidence;

const STATEMENT_PREFIXES: [&str; 11] = [
    "-- MYSQL ",
    "-- MARIADB DUMP",
    "-- PHPMYADMIN SQL DUMP",
    "/*!",
    "CREATE TABLE `",
    "CREATE TABLE IF NOT EXISTS `",
    "INSERT INTO `",
    "INSERT IGNORE ",
    "REPLACE INTO ",
    "SET FOREIGN_KEY_CHECKS",
    "LOCK TABLES ",
];
const CLAUSES: [&str; 5] =
    [" AUTO_INCREMENT", ") ENGINE", "ENGINE=INNODB", "ENGINE = INNODB", "ON DUPLICATE KEY UPDATE"];

pub(super) fn recognize_script(sample: &str) -> Option<ScriptEvidence> {
    let sample = sample.to_ascii_uppercase();
    let mut rest = sample.as_str();
    let recognize_line = |line: &str| {
        let statement = rest.trim_start_matches([' ', '\t']);
        rest = &rest[line.len()..];
        let line = line.trim();
        let words = Vec::from_iter(line.split_whitespace().take(3));
        match words[..] {
            ["LOAD", ..] if is_load_data(statement) => Some(ScriptEvidence::OwnCommand),
            ["SOURCE" | "\\.", path, ..] if path.trim_end_matches(';').ends_with(".SQL") => {
                Some(ScriptEvidence::OwnCommand)
            }
            ["DELIMITER", "//" | "$$" | ";;"] => Some(ScriptEvidence::DialectSyntax),
            ["USE", name] if name.ends_with(';') => Some(ScriptEvidence::DialectSyntax),
            _ => {
                let has_prefix = STATEMENT_PREFIXES.iter().any(|prefix| line.starts_with(prefix));
                // A comment or a string may mention another database.
                let code = line.split(['\'', '#']).next()?.split("--").next()?;
                (has_prefix || CLAUSES.iter().any(|clause| code.contains(clause)))
                    .then_some(ScriptEvidence::DialectSyntax)
            }
        }
    };
    sample.split_inclusive('\n').filter_map(recognize_line).max()
}

/// Whether `text`, which is in upper case and may span lines, starts with a LOAD DATA. A control file of Oracle's
/// SQL*Loader starts alike, but has neither LOCAL nor a semicolon.
fn is_load_data(text: &str) -> bool {
    let words = Vec::from_iter(text.split_whitespace().take(5));
    let has_word = |word: &str| words.iter().any(|other| other.starts_with(word));
    words.get(1) == Some(&"DATA")
        && has_word("INFILE")
        && (has_word("LOCAL") || text.lines().take(200).any(|line| line.contains(';')))
}
