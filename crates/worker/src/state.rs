//! What the worker retains between requests.

use dryload_analysis::{FileChecker, compare_runs};
use dryload_engine::runner::{Engine, Plan, Run};
use dryload_engine::session::RunOptions;
use dryload_engine::view::RunView;
use dryload_protocol::analysis::Comparison;
use dryload_protocol::request::{CompareRuns, RunScenario};
use dryload_protocol::view::Summary;
use dryload_scenario::Result;
use web_sys::File;

use crate::analysis_runner::AnalysisRunner;
use crate::file_registry::FileRegistry;
use crate::helper::HelperState;
use crate::helper_pool::{HelperPool, MIN_SHARED_BYTES};

#[derive(Default)]
pub struct WorkerState {
    pub engine: Engine,
    pub file_checker: FileChecker,
    pub analysis_runner: AnalysisRunner,
    pub pinned_run: PinnedRun,
    /// The last run that succeeded.
    pub full_run: Option<Run>,
    /// `full_run` replayed up to the cursor. `None` if the cursor is at its end.
    pub cursor_run: Option<Run>,
    /// The name and the serial number of each file that `full_run` was given.
    full_run_files: Vec<(String, u32)>,
    file_registry: FileRegistry,
    pub helper: HelperState,
}

impl WorkerState {
    /// Reuses `full_run` if only the cursor has changed. On an error, `full_run` remains the last that succeeded.
    pub async fn run_scenario(&mut self, request: &RunScenario, handles: &[File]) -> Result<Box<Summary>> {
        let mut pool = HelperPool::default();
        let mut files = request.files.iter().zip(handles);
        // The helpers start while the file is being read.
        if files.any(|(file, handle)| handle.size() >= MIN_SHARED_BYTES as f64 && !self.file_registry.has_file(file)) {
            pool.start();
        }
        self.file_registry.synchronize(&request.files, handles, &mut self.engine).await?;
        let has_other_files = request.files != self.full_run_files;
        self.cursor_run = None;
        if has_other_files {
            self.analysis_runner = AnalysisRunner::default();
        }
        if has_other_files || self.full_run.as_ref().is_none_or(|run| run.plan.scenario.text != request.text) {
            let plan = pool.plan(&mut self.engine, request, handles, &self.file_registry).await?;
            self.replace_full_run(&plan)?;
            self.full_run_files.clone_from(&request.files);
        }
        let full_run = self.full_run.as_ref().expect("the scenario has just run");
        let cursor = request.cursor.or(full_run.get_default_cursor());
        if cursor.is_some_and(|cursor| cursor < full_run.trace.event_count) {
            let options = RunOptions { cursor, skip_events: true, ..RunOptions::default() };
            self.cursor_run = Some(self.engine.replay(&full_run.plan, options)?);
        }
        Ok(RunView { full_run, cursor_run: self.cursor_run.as_ref().unwrap_or(full_run) }.build_summary().into())
    }

    /// Discards all that the last request may have computed. `run_request` is that request, if it was for a run.
    pub fn discard_results(&mut self, run_request: Option<&RunScenario>) {
        self.engine = self.engine.fork();
        self.file_checker = FileChecker::default();
        self.helper = HelperState::default();
        self.analysis_runner = AnalysisRunner::default();
        self.pinned_run = PinnedRun::default();
        if let Some(request) = run_request {
            self.cursor_run = None;
            self.full_run.take_if(|run| run.plan.scenario.text == request.text);
        }
    }

    fn replace_full_run(&mut self, plan: &Plan) -> Result<()> {
        // The previous run is dropped before the replay to halve the peak memory, and is rebuilt if the replay fails.
        let previous_plan = self.full_run.take().map(|run| run.plan);
        let run = self.engine.replay(plan, RunOptions::default()).inspect_err(|_| {
            self.full_run = previous_plan.and_then(|plan| self.engine.replay(&plan, RunOptions::default()).ok())
        })?;
        self.full_run = Some(run);
        self.engine.evict_unused();
        Ok(())
    }
}

/// The run of the pinned scenario, with the id of its pin.
#[derive(Default)]
pub struct PinnedRun(Option<(u32, Run)>);

impl PinnedRun {
    pub fn compare_with(&mut self, engine: &mut Engine, run: &Run, request: &CompareRuns) -> Result<Comparison> {
        let CompareRuns { pinned_text, pin_id } = request;
        let pinned_run = match self.0.take().filter(|(id, run)| id == pin_id && run.plan.scenario.text == *pinned_text)
        {
            Some((_, cached_run)) => cached_run,
            None if *pinned_text == run.plan.scenario.text => engine.run_without_events(pinned_text)?,
            // Its data may differ, which would evict the engine's caches.
            None => engine.fork().run_without_events(pinned_text)?,
        };
        Ok(compare_runs(&self.0.insert((*pin_id, pinned_run)).1, run))
    }
}
