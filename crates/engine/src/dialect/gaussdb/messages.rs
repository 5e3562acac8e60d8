//! The errors that GaussDB adds to PostgreSQL's.

use crate::catalog::DatabaseError;
use crate::dialect::{ServerFault, postgresql};

/// The SQLSTATE and name of each error that GaussDB(DWS) retries by default: table 1 of its page on CN retry.
pub const RETRIED_ERRORS: [(&str, &str); 28] = [
    ("YY001", "CONNECTION_RESET_BY_PEER"),
    ("YY002", "STREAM_CONNECTION_RESET_BY_PEER"),
    ("YY003", "LOCK_WAIT_TIMEOUT"),
    ("YY004", "CONNECTION_TIMED_OUT"),
    ("YY005", "SET_QUERY_ERROR"),
    ("YY006", "OUT_OF_LOGICAL_MEMORY"),
    ("YY007", "SCTP_MEMORY_ALLOC"),
    ("YY008", "SCTP_NO_DATA_IN_BUFFER"),
    ("YY009", "SCTP_RELEASE_MEMORY_CLOSE"),
    ("YY010", "SCTP_TCP_DISCONNECT"),
    ("YY011", "SCTP_DISCONNECT"),
    ("YY012", "SCTP_REMOTE_CLOSE"),
    ("YY013", "SCTP_WAIT_POLL_UNKNOW"),
    ("YY014", "SNAPSHOT_INVALID"),
    ("YY015", "ERRCODE_CONNECTION_RECEIVE_WRONG"),
    ("YY016", "ERRCODE_STREAM_CONCURRENT_UPDATE"),
    ("53200", "OUT_OF_MEMORY"),
    ("08006", "CONNECTION_FAILURE"),
    ("08000", "CONNECTION_EXCEPTION"),
    ("57P01", "ADMIN_SHUTDOWN"),
    ("XX003", "STREAM_REMOTE_CLOSE_SOCKET"),
    ("XX009", "ERRCODE_STREAM_DUPLICATE_QUERY_ID"),
    ("CG003", "ERRCODE_LLVM_BAD_ALLOC_ERROR"),
    ("CG004", "ERRCODE_LLVM_FATAL_ERROR"),
    ("F0011", "ERRCODE_HASHJOIN_TEMP_FILE_ERROR"),
    ("F0012", "ERRCODE_BUFFER_FILE_ERROR"),
    ("45003", "ERRCODE_PARTITION_NUM_CHANGED"),
    ("42P30", "ERRCODE_UNMATCH_OBJECT_SCHEMA"),
];

pub fn format_fault(fault: ServerFault<'_>) -> Option<DatabaseError> {
    match fault {
        ServerFault::Transient { sql_state } => Some(format_transient_error(sql_state)),
        ServerFault::Deadlock | ServerFault::LostReply | ServerFault::DatabaseFull => {
            postgresql::messages::format_fault(fault)
        }
    }
}

/// The text is the server's where that is documented, and otherwise the error's name.
fn format_transient_error(code: &str) -> DatabaseError {
    let text = match code {
        "YY001" | "YY002" => "Connection reset by peer",
        "YY003" => "Lock wait timeout",
        "YY004" => "Connection timed out",
        "YY006" => "memory is temporarily unavailable",
        "40P01" => "deadlock detected",
        _ => RETRIED_ERRORS.iter().find(|(listed, _)| *listed == code).map_or("the statement failed", |(_, name)| name),
    };
    DatabaseError::new(code.to_owned(), format!("{text} (SQLSTATE {code})"))
}
