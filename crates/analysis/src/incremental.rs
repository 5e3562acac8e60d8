//! The interface of an analysis that runs a few replays at a time, so that its caller can report progress and cancel it.

use dryload_engine::runner::Engine;
use dryload_protocol::analysis::Progress;
use dryload_scenario::Result;

use crate::TaskPool;

pub trait IncrementalAnalysis {
    fn get_progress(&self) -> Progress;

    /// Runs the next replays, as many as `pool` takes. Does nothing if the analysis is complete.
    fn advance_with(&mut self, engine: &mut Engine, pool: &TaskPool<'_>) -> Result<()>;

    /// Runs the next replay on the current thread.
    fn advance(&mut self, engine: &mut Engine) -> Result<()> {
        self.advance_with(engine, &TaskPool::SERIAL)
    }

    /// Runs all remaining replays on the current thread.
    fn finish(self, engine: &mut Engine) -> Result<Self>
    where
        Self: Sized,
    {
        self.finish_with(engine, &TaskPool::SERIAL)
    }

    /// Runs all remaining replays on the threads of `pool`.
    fn finish_with(mut self, engine: &mut Engine, pool: &TaskPool<'_>) -> Result<Self>
    where
        Self: Sized,
    {
        while !self.get_progress().is_complete() {
            self.advance_with(engine, pool)?;
        }
        Ok(self)
    }
}
