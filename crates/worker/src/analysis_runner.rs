//! Runs a sweep, a crash test or the optimizer in time slices, so that other requests are served in between.

use dryload_analysis::{CrashTest, IncrementalAnalysis, SettingsOptimizer, Sweep};
use dryload_engine::runner::{Engine, Run};
use dryload_protocol::analysis::{AnalysisResult, AnalysisSpec, Axis, CellResult, Progress};
use dryload_protocol::request::{AddSweepCells, AdvanceSweepShare};
use dryload_scenario::{Edit, Result};
use js_sys::Date;

/// How long the worker replays before it responds. It has no effect on the final result.
const TIME_SLICE_MS: f64 = 40.0;
/// A helper reports more often, since the main worker repeats the cells that it has not been told of.
const SHARE_SLICE_MS: f64 = 20.0;
const CRASH_BUCKET_COUNT: usize = 200;

enum Analysis {
    Sweep(Box<Sweep>),
    Crash(Box<CrashTest>),
    Best(Box<SettingsOptimizer>),
}

struct ActiveAnalysis {
    spec: AnalysisSpec,
    scenario_text: String,
    analysis: Analysis,
}

#[derive(Default)]
pub struct AnalysisRunner(Option<ActiveAnalysis>);

impl AnalysisRunner {
    /// Returns the active analysis if it has the same `spec` and scenario, and otherwise starts a new one.
    fn get_or_start(&mut self, engine: &mut Engine, run: &Run, spec: &AnalysisSpec) -> Result<&mut Analysis> {
        let text = &run.plan.scenario.text;
        let active = match self.0.take() {
            Some(active) if active.spec == *spec && active.scenario_text == *text => active,
            previous => ActiveAnalysis {
                spec: spec.clone(),
                scenario_text: text.clone(),
                analysis: start_analysis(engine, run, spec, previous.map(|previous| previous.analysis))?,
            },
        };
        Ok(&mut self.0.insert(active).analysis)
    }

    pub fn advance_share(
        &mut self,
        engine: &mut Engine,
        run: &Run,
        request: &AdvanceSweepShare,
    ) -> Vec<(usize, CellResult)> {
        let start_ms = Date::now();
        let Ok(Analysis::Sweep(sweep)) = self.get_or_start(engine, run, &request.analysis) else { return Vec::new() };
        let mut cells = Vec::new();
        while cells.is_empty() || Date::now() - start_ms < SHARE_SLICE_MS {
            let Some(cell) = sweep.run_shared_cell(engine, request.share) else { break };
            cells.push(cell);
        }
        cells
    }

    pub fn add_cells(&mut self, request: &AddSweepCells) {
        if let Some(ActiveAnalysis { spec, scenario_text, analysis: Analysis::Sweep(sweep) }) = &mut self.0
            && (&*spec, &*scenario_text) == (&request.analysis, &request.text)
        {
            sweep.add_cells(&request.cells);
        }
    }

    pub fn advance(
        &mut self,
        engine: &mut Engine,
        run: &Run,
        spec: &AnalysisSpec,
    ) -> Result<(Progress, AnalysisResult)> {
        let start_ms = Date::now();
        let analysis = self.get_or_start(engine, run, spec)?;
        let steps: &mut dyn IncrementalAnalysis = match analysis {
            Analysis::Sweep(sweep) => &mut **sweep,
            Analysis::Crash(test) => &mut **test,
            Analysis::Best(optimizer) => &mut **optimizer,
        };
        while !steps.get_progress().is_complete() && Date::now() - start_ms < TIME_SLICE_MS {
            steps.advance(engine)?;
        }
        let progress = steps.get_progress();
        let result = match analysis {
            Analysis::Sweep(sweep) => AnalysisResult::Sweep(sweep.build_view()),
            Analysis::Crash(test) => {
                AnalysisResult::Crash(test.build_report(), test.bucket_results(CRASH_BUCKET_COUNT))
            }
            Analysis::Best(optimizer) => AnalysisResult::Best(optimizer.build_result()),
        };
        Ok((progress, result))
    }

    /// The edits that open the sweep's cell or the crash test's point at `index`. `None` if `run` is of another scenario.
    pub fn get_variant_edits(&self, run: &Run, index: usize) -> Option<Vec<Edit>> {
        match &self.0.as_ref().filter(|active| active.scenario_text == run.plan.scenario.text)?.analysis {
            Analysis::Sweep(sweep) => sweep.build_variant(index).ok().map(|(edits, _)| edits),
            Analysis::Crash(test) => test.get_point_edits(index).map(|fix| fix.edits),
            Analysis::Best(_) => None,
        }
    }

    /// Empty unless the active analysis is a sweep.
    pub fn format_sweep_csv(&self) -> Vec<u8> {
        match &self.0 {
            Some(ActiveAnalysis { analysis: Analysis::Sweep(sweep), .. }) => sweep.format_csv(),
            _ => Vec::new(),
        }
    }
}

/// A sweep reuses the cells of `previous` that are still valid.
fn start_analysis(engine: &mut Engine, run: &Run, spec: &AnalysisSpec, previous: Option<Analysis>) -> Result<Analysis> {
    Ok(match *spec {
        AnalysisSpec::Sweep { step, ref axes } => {
            let mut sweep = Sweep::new(run, step, axes.iter().map(|axis| Axis::parse(axis)).collect::<Result<_>>()?)?;
            if let Some(Analysis::Sweep(previous)) = previous {
                sweep.reuse_cells(*previous);
            }
            Analysis::Sweep(sweep.into())
        }
        AnalysisSpec::Crash { step, trial } => Analysis::Crash(CrashTest::new(engine, run, step, trial)?.into()),
        AnalysisSpec::Best { step, max_rows_locked } => {
            Analysis::Best(SettingsOptimizer::new(run, step, max_rows_locked)?.into())
        }
    })
}
