//! The parameters and the result of a crash test.

use dryload_scenario::FaultKind;
use serde::{Deserialize, Serialize};

use crate::Capabilities;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Interruption {
    Kill,
    LostReply,
    Deadlock,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    /// Run the step again, unchanged.
    Rerun,
    /// Run it from the record after the last that its log calls accepted.
    Resume,
    /// Use the tool's own restart.
    Restart,
    /// Run the scenario's own later steps, up to its rerun of this load.
    Scenario,
}

impl Interruption {
    pub const ALL: [(Self, &'static str, &'static str); 3] = [
        (Self::Kill, "kill", "A kill"),
        (Self::LostReply, "lost_reply", "A lost reply"),
        (Self::Deadlock, "deadlock", "A deadlock"),
    ];

    pub fn kind(self) -> FaultKind {
        [FaultKind::Kill, FaultKind::LostReply, FaultKind::Deadlock][self as usize]
    }

    pub fn is_supported_by(self, faults: &[FaultKind]) -> bool {
        faults.contains(&self.kind())
    }
}

impl Recovery {
    pub const ALL: [(Self, &'static str, &'static str); 4] = [
        (Self::Rerun, "rerun", "An unchanged rerun"),
        (Self::Resume, "resume", "A resume after the last accepted record"),
        (Self::Restart, "restart", "The tool's own restart"),
        (Self::Scenario, "scenario", "The scenario's own rerun"),
    ];

    pub fn is_supported_by(self, capabilities: Capabilities) -> bool {
        match self {
            Self::Rerun | Self::Scenario => true,
            Self::Resume => capabilities.can_resume,
            Self::Restart => capabilities.can_restart,
        }
    }
}

/// The load that a step belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CrashScope {
    /// The first step that loads the same source into the same table. A rerun of it is a recovery, not the load.
    pub load_step: usize,
    pub has_rerun: bool,
    /// The scenario's rerun differs from the load and suits any point of failure, so it is the recovery to test.
    pub prefers_own_rerun: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CrashReport {
    /// False if a point differs. True if every point was tested, none differs, the uninterrupted run passes and no replay
    /// has an unchecked item. Otherwise `None`.
    pub safe: Option<bool>,
    pub max_missing: u32,
    pub max_extra_copies: u32,
    pub max_other_rows: u32,
    pub points: u32,
    pub tested: u32,
    pub unsafe_points: u32,
    pub verdict: String,
    pub warning: Option<String>,
    /// The point with the most rows different, counted from 1.
    pub worst_point: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RowDiff {
    pub missing_count: u32,
    pub extra_copy_count: u32,
    /// Rows that the uninterrupted run does not have at all.
    pub other_row_count: u32,
}

impl RowDiff {
    pub fn row_count(self) -> u32 {
        self.missing_count + self.extra_copy_count + self.other_row_count
    }
}

impl std::ops::AddAssign for RowDiff {
    fn add_assign(&mut self, other: Self) {
        self.missing_count += other.missing_count;
        self.extra_copy_count += other.extra_copy_count;
        self.other_row_count += other.other_row_count;
    }
}
