//! The analyses that the worker runs in time slices.

use serde::{Deserialize, Serialize};

use super::{CrashReport, Interruption, OptimizerResult, Recovery, RowDiff, SweepView};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum AnalysisSpec {
    Sweep { step: usize, axes: Vec<String> },
    Crash { step: usize, trial: (Interruption, Recovery) },
    Best { step: usize, max_rows_locked: Option<u32> },
}

/// The result so far.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum AnalysisResult {
    Sweep(SweepView),
    /// With the worst point of each bucket of crash points, if one has been tested.
    Crash(CrashReport, Vec<Option<(u32, RowDiff)>>),
    Best(Option<OptimizerResult>),
}
