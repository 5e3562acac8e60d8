//! Decides which bad records fail in the reader, before any of their values reaches the database.

use crate::catalog::{TableDefinition, Violation};
use crate::types::ViolationKind;

/// Whether `violation` keeps a record from being mapped to an item.
///
/// An item has a typed property for each number, date, time and boolean. Lengths, precisions and the syntax of all
/// other types are left to the database.
pub(super) fn is_read_error(table: &TableDefinition, violation: Violation) -> bool {
    match violation.kind {
        ViolationKind::Unreadable
        | ViolationKind::FieldCount
        | ViolationKind::InvalidNumber
        | ViolationKind::InvalidDate
        | ViolationKind::DateOutOfRange
        | ViolationKind::ZoneOutOfRange
        | ViolationKind::InvalidBoolean => true,
        ViolationKind::Overflow => !table.exceeds_column_size(violation),
        _ => false,
    }
}
