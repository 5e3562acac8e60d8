//! Runs a loader on a few records of a load that an earlier run has opened, at a cost that does not depend on the size
//! of the source.

use std::ops::Range;

use serde_json::json;

use super::{Interrupt, Server, SourceHandle};
use crate::trace::{Fault, Load, LoadId, LoadPosition, Selection, Trace};

/// A rerun of some consecutive records of a load.
#[derive(Debug, Clone)]
pub struct RecordWindow {
    /// The number of the load's rows that are committed when the rerun starts.
    pub committed_row_count: u32,
    /// The records' indexes in their source.
    pub indexes: Range<u32>,
}

impl Server<'_> {
    /// Runs `run_loader` as if `load` had only the records of `window`, and kills it when it sends the next record.
    /// Returns whether it exited before that.
    ///
    /// The server must have the database of `load`'s run. The `committed_row_count` of successive windows must not
    /// increase, since the rows after it are removed.
    pub(crate) fn run_window(
        &mut self,
        load: &Load,
        window: &RecordWindow,
        sources: Vec<SourceHandle>,
        run_loader: impl FnOnce(&mut Self) -> Result<u8, Interrupt>,
    ) -> Result<bool, Interrupt> {
        self.database.truncate_committed_rows(load.table, load.initial_row_count + window.committed_row_count as usize);
        self.trace = Trace::new(self.trace.dialect);
        let has_next_record = window.indexes.end < load.prepared.record_count();
        let end = window.indexes.end + u32::from(has_next_record);
        self.reopened_load = Some(Load {
            step: 0,
            selection: Selection::Listed(Vec::from_iter(window.indexes.start..end)),
            sent_end: LoadPosition::FIRST,
            accepted_end: LoadPosition::FIRST,
            ..load.clone()
        });
        let kill = has_next_record.then(|| {
            serde_json::from_value::<Fault>(json!({ "kind": "kill", "at_record": end })).expect("this is a valid fault")
        });
        self.run_step(sources, kill.as_slice(), run_loader)?;
        Ok(has_next_record && !self.trace.steps[0].is_killed)
    }

    /// Opens the load that [`Self::run_window`] has supplied, if there is one.
    pub(super) fn take_reopened_load(&mut self) -> Option<LoadId> {
        self.trace.loads.push(self.reopened_load.take()?);
        self.arm_faults(LoadId(0));
        Some(LoadId(0))
    }
}
