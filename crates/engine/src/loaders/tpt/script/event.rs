//! What tbuild and its operators report, other than the progress of a load protocol.

use std::fmt;

use crate::trace::{LoaderEvent, LogLevel};

#[derive(Debug)]
pub(super) enum JobEvent {
    Restarting {
        step: String,
    },
    Connecting,
    SendingRequests,
    SendingData,
    /// The DDL operator's ErrorList has the code of the last error.
    ErrorIgnored,
    RowsInserted {
        sent_count: u32,
        applied_count: u32,
    },
    Disconnecting,
    NotSimulated,
    FileOpened {
        reader: String,
        path: String,
    },
    RecordsDiverted {
        reader: String,
        record_count: u32,
        path: String,
    },
    FilesProcessed {
        reader: String,
        record_count: u32,
        file_count: usize,
    },
    StepCompleted {
        step: String,
    },
    StepTerminated {
        step: String,
        exit_code: u8,
    },
}

impl LoaderEvent for JobEvent {}

impl JobEvent {
    pub fn get_log_level(&self) -> LogLevel {
        match self {
            Self::ErrorIgnored | Self::NotSimulated | Self::RecordsDiverted { .. } => LogLevel::Warning,
            Self::StepCompleted { .. } => LogLevel::Success,
            Self::StepTerminated { .. } => LogLevel::Error,
            _ => LogLevel::Plain,
        }
    }

    /// Whether the name of the consumer or standalone operator precedes each of its lines.
    pub fn is_from_operator(&self) -> bool {
        !matches!(
            self,
            Self::Restarting { .. }
                | Self::FileOpened { .. }
                | Self::RecordsDiverted { .. }
                | Self::FilesProcessed { .. }
                | Self::StepCompleted { .. }
                | Self::StepTerminated { .. }
        )
    }
}

impl fmt::Display for JobEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Restarting { step } => write!(formatter, "This is a restart job; it restarts at step {step}."),
            Self::Connecting => write!(formatter, "connecting sessions"),
            Self::SendingRequests => write!(formatter, "sending SQL requests"),
            Self::SendingData => write!(formatter, "sending data"),
            Self::ErrorIgnored => write!(formatter, "Warning: error is ignored as requested in ErrorList"),
            Self::RowsInserted { sent_count, applied_count } => {
                writeln!(formatter, "finished sending data")?;
                writeln!(formatter, "Total Rows Sent To RDBMS:      {sent_count}")?;
                write!(formatter, "Total Rows Applied:            {applied_count}")
            }
            Self::Disconnecting => write!(formatter, "disconnecting sessions"),
            Self::NotSimulated => write!(formatter, "(not simulated)"),
            Self::FileOpened { reader, path } => {
                write!(formatter, "{reader}[1]: Operator instance 1 processing file '{path}'.")
            }
            Self::RecordsDiverted { reader, record_count, path } => {
                write!(formatter, "{reader}[1]: TPT19229 {record_count} error rows sent to error file {path}")
            }
            Self::FilesProcessed { reader, record_count, file_count } => {
                writeln!(formatter, "{reader}[1]: Number of records processed: {record_count}")?;
                write!(formatter, "{reader}[1]: Total files processed: {file_count}.")
            }
            Self::StepCompleted { step } => write!(formatter, "Job step {step} completed successfully"),
            Self::StepTerminated { step, exit_code } => {
                write!(formatter, "Job step {step} terminated (status {exit_code})")
            }
        }
    }
}
