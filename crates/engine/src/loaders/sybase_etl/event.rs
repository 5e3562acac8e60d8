//! The progress messages of a job.

use std::fmt;

use crate::trace::{LoaderEvent, LogLevel};

#[derive(Debug)]
pub(super) enum JobEvent {
    GroupStarted {
        kind: &'static str,
        number: usize,
    },
    ProjectStarted {
        project: String,
    },
    ComponentStarted {
        source: String,
        table: String,
    },
    ProjectFailed {
        project: String,
    },
    /// `scope` is the job, the group, the simulation or a project's name.
    RollingBack {
        scope: String,
    },
    Blocked {
        table: String,
    },
    Stopped,
    SimulationStarted {
        project: String,
    },
    SimulationReset,
    ManualRollback,
    EndedAsFailure,
}

impl LoaderEvent for JobEvent {}

impl JobEvent {
    pub fn get_log_level(&self) -> LogLevel {
        match self {
            Self::ProjectFailed { .. } | Self::RollingBack { .. } | Self::Blocked { .. } | Self::Stopped => {
                LogLevel::Error
            }
            Self::GroupStarted { .. }
            | Self::ProjectStarted { .. }
            | Self::ComponentStarted { .. }
            | Self::SimulationStarted { .. }
            | Self::SimulationReset
            | Self::ManualRollback
            | Self::EndedAsFailure => LogLevel::Input,
        }
    }
}

impl fmt::Display for JobEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GroupStarted { kind, number } => write!(formatter, "{kind} {number} starts"),
            Self::ProjectStarted { project } => write!(formatter, "Project {project} starts"),
            Self::ComponentStarted { source, table } => write!(formatter, "  {source} to {table}"),
            Self::ProjectFailed { project } => write!(formatter, "Project {project} failed"),
            Self::RollingBack { scope } => write!(formatter, "Rolling back the work of {scope}"),
            Self::Blocked { table } => write!(formatter, "  The job would hang: another connection holds {table}"),
            Self::Stopped => write!(formatter, "The job is stopped"),
            Self::SimulationStarted { project } => write!(formatter, "Simulating {project}"),
            Self::SimulationReset => write!(formatter, "Reset"),
            Self::ManualRollback => write!(formatter, "Rollback by hand"),
            Self::EndedAsFailure => write!(formatter, "Ended as a failure"),
        }
    }
}
