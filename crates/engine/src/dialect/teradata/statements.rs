//! The statements that dryload's parser accepts for all dialects, but that Teradata answers with an error.
//!
//! Only scripts are held to these rules. `setup` and `sql` steps are not.

use dryload_scenario::bteq::has_first_word;

use super::ddl::format_catalog_error;
use crate::catalog::{BeginRule, CatalogError, DatabaseError, SqlMode};
use crate::sql::{Statement, StatementKind};

/// The first words of valid statements that dryload's parser does not know, or would take for another statement.
const UNSIMULATED_PHRASES: [&str; 10] = [
    "DELETE USER",
    "DEL DATABASE",
    "CREATE ERROR TABLE",
    "DROP ERROR TABLE",
    "NONTEMPORAL",
    "CURRENT VALIDTIME",
    "SEQUENCED",
    "NONSEQUENCED",
    "VALIDTIME",
    "EXPLAIN",
];

/// Returns the phrase with which `request` starts, if that opens a statement that is not simulated.
pub fn find_unsimulated_phrase(request: &str) -> Option<&'static str> {
    UNSIMULATED_PHRASES.into_iter().find(|phrase| {
        let mut words = request.split_whitespace();
        phrase.split(' ').all(|expected| words.next().is_some_and(|word| has_first_word(word, expected)))
    })
}

/// Returns the error with which Teradata's parser rejects a request that contains `statement`, before running any of it.
pub fn find_syntax_error(statement: &Statement, mode: SqlMode) -> Option<DatabaseError> {
    let has_explicit_transactions = !matches!(mode.transactions().begin, BeginRule::Rejected(_));
    let is_commit_work = has_first_word(&statement.text, "COMMIT");
    let has_several_rows = |kind: &StatementKind| matches!(kind, StatementKind::Insert { rows, .. } if rows.len() > 1);
    let is_multi_row_insert = match &statement.kind {
        StatementKind::Using(using) => has_several_rows(using.else_statement.as_ref().unwrap_or(&using.statement)),
        kind => has_several_rows(kind),
    };
    Some(match statement.kind {
        StatementKind::Commit if is_commit_work && has_explicit_transactions => {
            DatabaseError::new("3706", "Syntax error: COMMIT WORK not allowed for a DBC/SQL session.")
        }
        StatementKind::Commit if !is_commit_work && !has_explicit_transactions => {
            DatabaseError::new("", "ET is not allowed in ANSI mode.")
        }
        _ if is_multi_row_insert => DatabaseError::new("3706", "Syntax error: expected something between ')' and ','."),
        _ => format_catalog_error(&CatalogError::Syntax(statement.foreign_token.clone()?)),
    })
}

/// Returns the failure response to an ABORT or ROLLBACK, which is the same whether or not a transaction is open.
pub fn build_abort_failure(statement: &Statement) -> DatabaseError {
    let message = statement.text.split_once('\'').and_then(|(_, rest)| rest.rsplit_once('\''));
    match message {
        Some((message, _)) => DatabaseError::new("3513", message.replace("''", "'")),
        None => DatabaseError::new("3514", "User-generated transaction ABORT."),
    }
}
