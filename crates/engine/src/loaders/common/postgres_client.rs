//! The behaviour that gsql inherits from psql.

use std::ops::ControlFlow;

use crate::session::ErrorPolicy;

/// The exit code after an error under `ON_ERROR_STOP`.
pub const STOPPED_EXIT_CODE: u8 = 3;
/// The exit code after the connection is lost.
pub const DISCONNECTED_EXIT_CODE: u8 = 2;

/// The server parses all literals of an INSERT and then coerces them to their columns, before it inserts any row.
pub const INSERT_POLICY: ErrorPolicy = ErrorPolicy {
    prechecks: &[
        |table, violation| violation.kind.is_parse_error() && !table.exceeds_column_size(violation),
        |table, violation| table.exceeds_column_size(violation),
    ],
    ..ErrorPolicy::STRICT
};

/// Decides whether the client exits after a failed statement.
#[inline]
pub fn handle_error(on_error_stop: bool) -> ControlFlow<u8> {
    if on_error_stop { ControlFlow::Break(STOPPED_EXIT_CODE) } else { ControlFlow::Continue(()) }
}
