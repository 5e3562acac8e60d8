//! Shares a sweep's cells with helper workers, which have their own engines and copies of the sweep.
//!
//! The main worker takes its cells from one end of the list and the helpers from the other, so no cell needs an owner:
//! the sweep is complete when they meet, and it still completes if a helper fails.

use dryload_engine::runner::Engine;
use dryload_protocol::analysis::{CellResult, SweepShare};

use super::{Sweep, SweepCell};

impl Sweep {
    /// Runs the next cell of `share`, and returns it with its index. `None` if none is left.
    pub fn run_shared_cell(&mut self, engine: &mut Engine, share: SweepShare) -> Option<(usize, CellResult)> {
        let position = self.pending_cells.iter().position(|cell_index| cell_index % share.count == share.index)?;
        let cell_index = self.pending_cells.remove(position);
        let cell = self.run_cell(engine, cell_index);
        Some((cell_index, self.cells[cell_index].insert(cell).result.clone()))
    }

    /// Adds the results of [`Self::run_shared_cell`] on a sweep of the same scenario and axes.
    pub fn add_cells(&mut self, results: &[(usize, CellResult)]) {
        for (cell_index, result) in results {
            let settings = self.get_settings(*cell_index);
            self.cells[*cell_index].get_or_insert(SweepCell {
                settings,
                result: result.clone(),
                report: None,
                is_pruned: false,
            });
        }
        self.pending_cells.retain(|&cell_index| self.cells[cell_index].is_none());
    }
}
