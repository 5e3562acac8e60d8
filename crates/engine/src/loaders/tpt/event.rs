//! What happens before the operator starts its task.

use std::fmt;

use crate::trace::{LoaderEvent, LogLevel};

#[derive(Debug)]
pub(super) enum TptEvent {
    DirectoryFull { file_bytes: u64 },
    ServerStalled { session_count: u32, free_count: u32 },
    Connected { session_count: u32 },
}

impl LoaderEvent for TptEvent {}

impl TptEvent {
    pub fn get_log_level(&self) -> LogLevel {
        if matches!(self, Self::Connected { .. }) { LogLevel::Plain } else { LogLevel::Error }
    }
}

impl fmt::Display for TptEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DirectoryFull { file_bytes } => write!(
                formatter,
                "cannot write {file_bytes} bytes to the bulk directory: No more space left on the Device"
            ),
            Self::ServerStalled { session_count, free_count } => {
                write!(formatter, "the server stalls: this job takes {session_count} sessions, and it has {free_count}")
            }
            Self::Connected { session_count } => {
                write!(formatter, "connecting sessions\n{session_count} sessions connected")
            }
        }
    }
}
