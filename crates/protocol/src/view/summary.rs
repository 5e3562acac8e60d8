//! The summary of a run: what each loader reports, beside the actual counts.

use dryload_scenario::{DefectKind, Edit};
use serde::{Deserialize, Serialize};

use super::{ActualCounts, OutcomeCategory, UncheckedItem, Verdict};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub event_count: u32,
    pub cursor: u32,
    /// The last event before the cursor, in words.
    pub cursor_label: String,
    /// The load and the position that were last sent before the cursor.
    pub last_sent: Option<(usize, u32)>,
    pub steps: Vec<StepSummary>,
    pub sources: Vec<SourceSummary>,
    pub tables: Vec<TableSummary>,
    pub loads: Vec<LoadSummary>,
    /// About the whole run, wherever the cursor is.
    pub finding: Finding,
    pub verdict: Verdict,
    pub unchecked: Vec<UncheckedItem>,
    pub notices: Vec<String>,

    /// The edits that write the detected reading options into the scenario.
    pub detected_format_edits: Vec<Edit>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepSummary {
    pub label: String,
    /// Whether it sends records.
    pub is_load: bool,
    pub first_event: u32,
    pub exit_code: Option<u8>,
    pub accepted_count: u32,
    pub rejected_count: u32,
    pub request_count: u32,
    pub commit_count: u32,
    pub retry_count: u32,
    /// Spent waiting to retry, on the virtual clock.
    pub waited_seconds: u32,
    pub shows_locks: bool,
    /// Whether its settings can be shown as a script.
    pub has_script: bool,
    /// The settings that have no effect, given the others.
    pub hidden_settings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceSummary {
    pub name: String,
    /// All its records are counted as those of the source that it `resends`.
    pub is_resent: bool,
    /// Its index among all sources.
    pub index: usize,
    pub record_count: u32,
    pub counts: ActualCounts,
    pub delimiter: char,
    pub title_lines: u32,
    /// The defects that its table has a column for.
    pub possible_defects: Vec<DefectKind>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TableSummary {
    pub name: String,
    pub initial_row_count: u32,
    pub committed_row_count: u32,
    /// As the connection that is writing it sees it.
    pub live_row_count: u32,
    pub is_target: bool,
    pub is_file: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoadSummary {
    pub step: usize,
    pub source: String,
    pub table: String,
    pub record_count: u32,
    pub is_queue: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub text: String,
    /// `Stored` only if the verdict is a pass.
    pub category: OutcomeCategory,
    /// The record to look at first.
    pub record: Option<u32>,
}
