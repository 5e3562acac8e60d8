//! What the page shows, derived from a run: a summary, or one window of cells, lines or rows.
//!
//! Every result is sized by the screen and not by the data. A [`RunView`] pairs the full run, which has the events, with the
//! run stopped at the cursor, which has the outcomes and the rows. The second needs no events of its own, since the ids in
//! its ledger are valid in the full run's trace.

mod anomalies;
mod charts;
mod counts;
mod cursor;
mod explanation;
mod finding;
mod ledger;
mod lists;
mod record;
mod record_edits;
mod record_grid;
mod staging;
mod statements;
mod summary;

pub use counts::{count_all_outcomes, count_outcomes};
use dryload_protocol::view::{Finding, OutcomeCategory, Window};
pub use finding::build_finding;

use crate::runner::Run;

#[derive(Debug, Clone, Copy)]
pub struct RunView<'a> {
    pub full_run: &'a Run,
    pub cursor_run: &'a Run,
}

impl<'a> RunView<'a> {
    pub fn at_end(run: &'a Run) -> Self {
        Self { full_run: run, cursor_run: run }
    }

    /// How many events have happened.
    pub(crate) fn cursor(&self) -> u32 {
        self.cursor_run.trace.event_count
    }
}
