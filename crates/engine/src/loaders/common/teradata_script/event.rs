//! What a script prints besides the database's responses and the progress of its tasks.

use std::fmt;

use crate::trace::{LoaderEvent, LogLevel};

#[derive(Debug)]
pub(super) enum ScriptEvent {
    /// A command, as it is echoed.
    Input(String),
    NotSimulated,
    /// A restart skips work that the log table notes as done.
    AlreadyDone,
    Refused(String),
}

impl LoaderEvent for ScriptEvent {}

impl ScriptEvent {
    pub fn get_log_level(&self) -> LogLevel {
        match self {
            Self::Input(_) => LogLevel::Input,
            Self::NotSimulated | Self::AlreadyDone => LogLevel::Plain,
            Self::Refused(_) => LogLevel::Error,
        }
    }
}

impl fmt::Display for ScriptEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(text) => formatter.write_str(text),
            Self::NotSimulated => formatter.write_str(" (not simulated)"),
            Self::AlreadyDone => formatter.write_str(" (skipped: it was completed before the restart)"),
            Self::Refused(message) => write!(formatter, "**** {message}."),
        }
    }
}
