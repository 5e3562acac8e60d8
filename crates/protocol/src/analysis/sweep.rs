//! The results of a sweep and of the search for the best settings.

use dryload_scenario::{Fix, RunMetrics};
use serde::{Deserialize, Serialize};

use crate::view::{UncheckedItem, Verdict};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub done_count: u32,
    pub total_count: u32,
}

impl Progress {
    pub fn is_complete(self) -> bool {
        self.done_count == self.total_count
    }
}

/// What one cell of a sweep gives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CellResult {
    /// The error says why these settings do not run.
    pub outcome: Result<(Verdict, RunMetrics), String>,
    /// Under these settings a fault fires later than in the scenario, or not at all.
    pub moves_fault: bool,
    pub first_unchecked: Option<UncheckedItem>,
}

/// Every `count`th cell of a sweep from `index`, which one helper worker runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SweepShare {
    pub index: usize,
    pub count: usize,
}

/// A value as text and, if it is one, as a number.
type Tick = (String, Option<f64>);

/// A sweep as the page draws it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepView {
    /// Each key with its values.
    pub axes: Vec<(String, Vec<Tick>)>,
    pub cells: Vec<Option<Result<RunMetrics, String>>>,
    /// The cell that has the scenario's own settings.
    pub current: Option<usize>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OptimizerResult {
    pub text: String,
    /// Each setting's title and value.
    pub settings: Vec<(String, String)>,
    pub fix: Option<Fix>,
    pub crash_verdict: Option<String>,
}

/// One term of an estimate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub work: String,
    pub count: f64,
    pub unit_ms: f64,
}
