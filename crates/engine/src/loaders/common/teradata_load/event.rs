//! The progress of a task. `Display` gives TPT's wording, which also labels the timeline.

use std::fmt;

use super::{ErrorLimit, TaskEnd, TaskOutcome};
use crate::dialect::teradata::LoadProtocol;
use crate::text::format_count;
use crate::trace::{LoaderEvent, LogLevel};

#[derive(Debug)]
pub enum LoadEvent {
    Preparing {
        uses_extended_protocol: bool,
    },
    Restarting,
    /// An import starts at the record with the index `checkpoint`.
    AcquisitionStarted {
        checkpoint: u32,
    },
    /// The same in the Stream protocol.
    StreamStarted {
        checkpoint: u32,
    },
    ErrorLimitReached(ErrorLimit),
    /// A reader error ends the task. `record_number` counts a header too.
    ReaderStopped {
        record_number: u32,
        cause: String,
    },
    ApplicationStarted,
    /// The task has continued after this many reader errors.
    RecordsNotSent {
        record_count: u32,
    },
    /// The task has completed or paused. `protocol` is `None` for the Stream protocol.
    Finished {
        protocol: Option<LoadProtocol>,
        outcome: TaskOutcome,
    },
}

impl LoaderEvent for LoadEvent {}

impl LoadEvent {
    pub fn get_log_level(&self) -> LogLevel {
        match self {
            Self::ErrorLimitReached(_) | Self::ReaderStopped { .. } => LogLevel::Error,
            Self::RecordsNotSent { .. } => LogLevel::Warning,
            _ => LogLevel::Plain,
        }
    }
}

impl fmt::Display for LoadEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preparing { uses_extended_protocol: false } => write!(formatter, "preparing target table"),
            Self::Preparing { uses_extended_protocol: true } => {
                write!(formatter, "preparing target table\nusing the Extended MultiLoad Protocol")
            }
            Self::Restarting => write!(formatter, "restarting the job"),
            Self::AcquisitionStarted { checkpoint } => write_phase(formatter, "Acquisition", *checkpoint),
            Self::StreamStarted { checkpoint } => write_phase(formatter, "Load", *checkpoint),
            Self::ErrorLimitReached(limit) => limit.fmt(formatter),
            Self::ReaderStopped { record_number, cause } => {
                write!(formatter, "cannot read record {record_number}: {cause}")
            }
            Self::ApplicationStarted => write!(formatter, "entering Application Phase"),
            Self::RecordsNotSent { record_count } => {
                write!(formatter, "{} not sent", format_count(*record_count, "malformed record"))
            }
            Self::Finished { outcome, .. } if outcome.end == TaskEnd::Paused => write!(formatter, "the job is paused"),
            Self::Finished { protocol, outcome } => write_statistics(formatter, *protocol, outcome),
        }
    }
}

fn write_phase(formatter: &mut fmt::Formatter<'_>, phase: &str, checkpoint: u32) -> fmt::Result {
    write!(formatter, "entering {phase} Phase")?;
    if checkpoint > 0 { write!(formatter, "\nresuming at record {}", checkpoint + 1) } else { Ok(()) }
}

fn write_statistics(
    formatter: &mut fmt::Formatter<'_>,
    protocol: Option<LoadProtocol>,
    outcome: &TaskOutcome,
) -> fmt::Result {
    for table in &outcome.tables {
        writeln!(formatter, "Statistics for Target Table:  '{}'", table.name)?;
        if protocol == Some(LoadProtocol::FastLoad) {
            writeln!(formatter, "Total Rows Sent To RDBMS:      {}", outcome.count_sent_records())?;
            writeln!(formatter, "Total Rows Applied:            {}", table.inserted_count)?;
        } else {
            writeln!(formatter, "Rows Inserted: {}", table.inserted_count)?;
            writeln!(formatter, "Rows Updated:  {}", table.updated_count)?;
            writeln!(formatter, "Rows Deleted:  {}", table.deleted_count)?;
        }
    }
    match protocol {
        None => {
            writeln!(formatter, "Total Rows in Error Table:     {}", outcome.sum_tables(|table| table.error_count))?
        }
        Some(LoadProtocol::MultiLoad) => writeln!(formatter, "entering Cleanup Phase")?,
        Some(LoadProtocol::FastLoad) => {}
    }
    for table in outcome.tables.iter().filter(|_| protocol.is_some()) {
        if protocol == Some(LoadProtocol::MultiLoad) {
            writeln!(formatter, "Error Table Statistics for Target Table")?;
        }
        writeln!(formatter, "Total Rows in Error Table 1:   {}", table.error_count)?;
        writeln!(formatter, "Total Rows in Error Table 2:   {}", table.violation_count)?;
        if protocol == Some(LoadProtocol::FastLoad) {
            writeln!(formatter, "Total Duplicate Rows:          {}", table.identical_count)?;
        }
    }
    write!(formatter, "disconnecting sessions")
}
