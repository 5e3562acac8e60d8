//! Finds the statements that succeed in the simulation but may fail on the server.

use crate::dialect::postgresql::parameters::{Verification, verify_setting};
use crate::sql::{Statement, StatementKind, Strictness};
use crate::storage::Database;
use crate::text;

/// Returns the reason for an unchecked item if the success of `statement` has not been verified.
pub(super) fn describe_unverified_statement(statement: &Statement, database: &Database) -> Option<String> {
    let is_verified = match &statement.kind {
        // A view's query is not evaluated, so only a table counts.
        StatementKind::Skipped => {
            statement.is_trivial
                && statement.iter_queried_tables().all(|name| database.resolve_table(name, Strictness::Strict).is_ok())
        }
        StatementKind::Set(change) => verify_setting(change) == Ok(Verification::Verified),
        _ => true,
    };
    (!is_verified).then(|| {
        let text = text::truncate_for_display(&statement.text);
        format!("`{text}` is not verified. If it fails, it aborts the transaction or stops the script.")
    })
}
