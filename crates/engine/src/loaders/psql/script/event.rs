//! What a script prints besides the server's response to a statement.

use std::fmt;

use crate::trace::LoaderEvent;

#[derive(Debug)]
pub(super) enum ScriptEvent {
    Echo(String),
    Warning(String),
    /// `\connect` has opened a connection to this database.
    Connected(String),
    /// BEGIN inside a transaction block.
    TransactionInProgress,
    /// COMMIT or ROLLBACK outside a transaction block.
    NoTransaction,
    Unchecked(String),
}

impl LoaderEvent for ScriptEvent {}

impl fmt::Display for ScriptEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Echo(text) | Self::Warning(text) => formatter.write_str(text),
            Self::Connected(name) => {
                write!(formatter, "You are now connected to database \"{name}\" as user \"postgres\".")
            }
            Self::TransactionInProgress => formatter.write_str("WARNING:  there is already a transaction in progress"),
            Self::NoTransaction => formatter.write_str("WARNING:  there is no transaction in progress"),
            Self::Unchecked(reason) => write!(formatter, "({reason})"),
        }
    }
}
