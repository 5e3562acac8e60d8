//! The run: which simulation was last requested from the worker, and its last response.
//!
//! Each request gets the next run id, and `completed_run_id <= requested_run_id` always holds. Moving the cursor
//! requests a run too, but only a change of the scenario makes the result stale.

use std::rc::Rc;

use dryload_protocol::view::Summary;
use dryload_scenario::{KeyPath, ScenarioError};

const REPEATED_CRASH_MESSAGE: &str = "The engine stopped again on this scenario, perhaps for lack of memory. The scenario is intact: change it, or undo.";

#[derive(Debug, Clone, Default)]
pub struct Run {
    /// The last successful result. It stays on screen, dimmed, while there is an error.
    pub summary: Option<Rc<Summary>>,
    pub error: Option<Rc<ScenarioError>>,
    pub requested_run_id: u32,
    pub completed_run_id: u32,
    /// The first run requested since the scenario last changed.
    pub edited_run_id: u32,
    /// Why the worker is not running, if it is not.
    pub stop_reason: Option<&'static str>,
    /// The first run requested since a scenario was opened.
    opened_run_id: u32,
    /// The first run requested since a file was supplied.
    supplied_run_id: u32,
    /// The run that produced `summary`.
    summary_run_id: u32,
    /// The last run whose result is ignored.
    discarded_run_id: u32,
    /// The scenario that last crashed the worker. It is retried once.
    crashed_text: Option<Rc<str>>,
}

impl Run {
    pub fn is_stopped(&self) -> bool {
        self.stop_reason.is_some()
    }

    pub fn has_crashed_repeatedly(&self) -> bool {
        self.stop_reason == Some(REPEATED_CRASH_MESSAGE)
    }

    pub fn is_busy(&self) -> bool {
        self.completed_run_id < self.requested_run_id && !self.is_stopped()
    }

    /// Whether `summary` and `error` are about an earlier version of the scenario.
    pub fn is_result_stale(&self) -> bool {
        self.completed_run_id < self.edited_run_id
    }

    /// Whether `summary` is not about the scenario and the files that are shown, and so must be dimmed.
    pub fn is_summary_outdated(&self) -> bool {
        self.error.is_some() || self.is_stopped() || self.summary_run_id < self.supplied_run_id
    }

    pub fn get_event_count(&self) -> u32 {
        self.summary.as_ref().map_or(0, |summary| summary.event_count)
    }

    /// The names of the last result's tables, without its text files.
    pub fn iter_table_names(&self) -> impl Iterator<Item = &String> + Clone {
        let tables = self.summary.iter().flat_map(|summary| &summary.tables);
        tables.filter(|table| !table.is_file).map(|table| &table.name)
    }

    /// The error, if it is about `path` or a key within it.
    pub fn get_error_under(&self, path: &KeyPath) -> Option<&Rc<ScenarioError>> {
        self.error.as_ref().filter(|error| error.path.starts_with(path))
    }

    pub(super) fn request(&mut self) {
        self.stop_reason = None;
        self.requested_run_id += 1;
    }

    /// Marks the result as stale and requests a new one.
    pub(super) fn invalidate(&mut self) {
        self.request();
        self.edited_run_id = self.requested_run_id;
    }

    pub(super) fn mark_opened(&mut self) {
        self.opened_run_id = self.requested_run_id;
    }

    pub(super) fn mark_files_supplied(&mut self) {
        self.supplied_run_id = self.requested_run_id;
    }

    /// Also discards the result of each run that is still in flight.
    pub(super) fn discard_result(&mut self) {
        self.summary = None;
        self.error = None;
        self.discarded_run_id = self.requested_run_id;
    }

    pub(super) fn complete(&mut self, run_id: u32, result: Result<Box<Summary>, Box<ScenarioError>>) {
        if run_id <= self.discarded_run_id {
            return;
        }
        self.completed_run_id = run_id;
        match result {
            Ok(summary) => {
                self.summary = Some(summary.into());
                self.error = None;
                self.summary_run_id = run_id;
            }
            Err(error) => {
                self.error = Some(error.into());
                // The previous scenario's result would be mistaken for this one's.
                self.summary.take_if(|_| self.summary_run_id < self.opened_run_id);
            }
        }
    }

    pub(super) fn stop(&mut self) {
        self.stop_reason = Some("Stopped. The scenario is as you left it.");
    }

    /// Requests the run again, unless the scenario `text` also caused the last crash. Returns whether it did.
    pub(super) fn retry_after_crash(&mut self, text: &Rc<str>) -> bool {
        if self.crashed_text.replace(text.clone()).as_ref() == Some(text) {
            self.stop_reason = Some(REPEATED_CRASH_MESSAGE);
            return false;
        }
        self.requested_run_id += 1;
        true
    }
}
