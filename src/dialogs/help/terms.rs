//! The words that the page uses.

use yew::prelude::*;

/// Each term, what it denotes, and how that behaves. The behaviour can answer a lesson, so it is hidden until the guess.
const TERMS: &[(&str, &str, &str)] = &[
    ("Record", "One entry of the source, usually a line of a file. Once it is in a table, it is a row.", ""),
    ("Request", "One message from the loader to the database.", "It usually succeeds or fails as a whole."),
    ("Pack", "The records sent in one request. Other tools call it a batch or a chunk.", ""),
    ("Batch", "pgloader's and JDBC's word for a pack.", ""),
    ("Chunk", "Spring Batch's word for a pack.", "Each is one transaction."),
    (
        "Transaction",
        "A group of statements that ends with a commit or a rollback. PostgreSQL calls an explicit one a block.",
        "Its work is kept or undone all together.",
    ),
    (
        "Commit",
        "Asks the database to make a transaction's work permanent.",
        "Until then, a crash or a rollback undoes it.",
    ),
    ("Commit rate", "How many packs, or for Warehouse records, go into one transaction.", ""),
    ("BT, ET", "Teradata's BEGIN TRANSACTION and END TRANSACTION.", ""),
    (
        "Teradata mode, ANSI mode",
        "A Teradata session's two sets of rules.",
        "They differ in what an error undoes, and for text that is too long.",
    ),
    ("Failure", "One of Teradata's two kinds of error.", "It undoes the whole transaction."),
    ("DDL", "Statements that define tables, such as CREATE TABLE.", ""),
    ("ESCAPE", "How a Warehouse script stops at an error.", ""),
    ("BODS, TPT", "SAP Data Services, and the Teradata bulk loader that it drives.", ""),
    (
        "Helper table",
        "A table that a bulk load creates for itself.",
        "It holds errors, waiting records or the progress.",
    ),
    (
        "RELEASE MLOAD",
        "Teradata's statement for a table that a stopped bulk load has locked.",
        "It removes only the lock. IN APPLY does so even after rows have been applied.",
    ),
    ("Coordinator", "The GaussDB node that the client talks to.", ""),
    ("GDS", "GaussDB's file server, from which the database reads a file by itself.", ""),
    ("Finding", "The sentence under the counts that says what matters most.", ""),
    ("Par", "The best score that the challenge's author reached.", ""),
    (
        "Statement independence",
        "A BTEQ setting for errors.",
        "With it, a bad record does not fail the rest of its pack.",
    ),
    ("Unique key", "Columns whose values no two rows may share.", ""),
    ("Upsert", "Updates the row that has the record's key, or else inserts one.", ""),
    ("Bulk load", "A load that first collects all the records and then applies them.", "It is no transaction."),
    ("COPY", "PostgreSQL's statement that loads a file.", "The whole file is one statement, which succeeds or fails."),
    ("Exit code", "The number that a program ends with.", "Schedulers take 0 for success, and show the job green."),
    ("Accepted, rejected", "What the loader says of a record.", "It may not be what happened."),
    (
        "Stored, bad, good but lost, not sent",
        "What happened: the record was committed, or breaks the table's rules, or was sent and is fine but still missing, or was never sent.",
        "",
    ),
    ("Byte order mark", "An invisible character, U+FEFF, that some programs put at the start of a file.", ""),
    ("NULL", "SQL's marker for a missing value.", "It is not the same as an empty string."),
    ("Staging table", "A table that takes the file as it is, from which a query then fills the target.", ""),
    (
        "Volatile table",
        "Teradata's temporary table, which belongs to one session.",
        "Each commit empties it, unless it has ON COMMIT PRESERVE ROWS.",
    ),
    (
        "LOAD DATA, LOCAL",
        "MySQL's statement that loads a file. With LOCAL, the client sends the file.",
        "LOCAL also turns errors in the data into warnings.",
    ),
    ("Defect", "Damage to a record, such as a missing field.", ""),
    ("Fault", "Something that goes wrong at a moment, such as a kill or a deadlock.", ""),
];

/// The definitions of the terms that `is_listed` accepts.
pub(super) fn render_terms(is_listed: impl Fn(&str) -> bool, hides_behavior: bool) -> Html {
    super::render_definitions(TERMS.iter().filter(|(term, ..)| is_listed(term)).map(|(term, definition, behavior)| {
        (*term, if hides_behavior { (*definition).to_owned() } else { format!("{definition} {behavior}") })
    }))
}

/// The definitions of the terms that `text` uses.
pub fn render_used_terms(text: &str, hides_behavior: bool) -> Html {
    let normalize_words =
        |text: &str| format!(" {} ", text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), " "));
    let text = normalize_words(text);
    let is_used =
        |term: &str| text.contains(&normalize_words(term)) || text.contains(&normalize_words(&format!("{term}s")));
    render_terms(|term| term.split(", ").any(is_used), hides_behavior)
}
