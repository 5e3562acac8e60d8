//! What a script prints besides the database's responses.

use std::fmt;

use crate::text::format_count;
use crate::trace::{LoaderEvent, LogLevel};

#[derive(Debug)]
pub(super) enum ScriptEvent {
    /// A dot command or a USING request, as it is echoed.
    Input(String),
    NotLoggedOn,
    /// BTEQ's own error for a command.
    CommandRejected(&'static str),
    LogonFileMissing,
    /// The report of a query, and the number of further rows that the log leaves out.
    Answer {
        lines: Vec<String>,
        omitted_count: usize,
    },
    RecordsSkipped {
        record_count: u32,
    },
    ExternalCommandSkipped,
    UncheckedCommandSkipped,
    /// The line that starts an import, or the statistics that end it.
    ImportProgress(String),
    OutOfData,
    MaxErrorExceeded,
}

impl LoaderEvent for ScriptEvent {}

impl ScriptEvent {
    pub fn get_log_level(&self) -> LogLevel {
        match self {
            Self::Input(_) => LogLevel::Input,
            Self::NotLoggedOn | Self::OutOfData => LogLevel::Warning,
            Self::CommandRejected(_) | Self::MaxErrorExceeded => LogLevel::Error,
            Self::RecordsSkipped { .. }
            | Self::LogonFileMissing
            | Self::Answer { .. }
            | Self::ExternalCommandSkipped
            | Self::UncheckedCommandSkipped
            | Self::ImportProgress(_) => LogLevel::Plain,
        }
    }
}

impl fmt::Display for ScriptEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Input(text) | Self::ImportProgress(text) => text,
            Self::NotLoggedOn => " *** Warning: You must log on before sending SQL requests.",
            Self::CommandRejected(message) => return write!(formatter, " *** Error: {message}"),
            Self::LogonFileMissing => " (the file was not supplied, and is taken to log on)",
            Self::Answer { lines, omitted_count } => {
                lines.iter().try_for_each(|line| writeln!(formatter, "{line}"))?;
                return match *omitted_count {
                    0 => Ok(()),
                    row_count => write!(formatter, " ({} not shown)", format_count(row_count as u32, "row")),
                };
            }
            Self::RecordsSkipped { record_count } => {
                return write!(formatter, " *** {} skipped.", format_count(*record_count, "record"));
            }
            Self::ExternalCommandSkipped => " (not run: it would reach outside the database)",
            Self::UncheckedCommandSkipped => " (not simulated)",
            Self::OutOfData => " *** Warning: Out of data.",
            Self::MaxErrorExceeded => " *** Exiting because of MAXERROR.",
        })
    }
}
