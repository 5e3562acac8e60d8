//! Finds the best settings for a load step.
//!
//! The optimizer sweeps the loader's tunable settings over their default values, and then selects a cell:
//!
//! 1. It discards the cells that move a fault, exceed the limit on locked rows, store more extra copies than the
//!    current settings, or lose a good record. If the scenario has faults, a cell may lose as many as the current
//!    settings do.
//! 2. It keeps the cells with the fewest lost records, and among those the fewest extra copies.
//! 3. Of the cells within `TIME_TOLERANCE` of the fastest, it takes the one with the smallest batch size.
//!
//! In a scenario with one load and no faults, a lost record stays lost, so a cell stops at its first.
//!
//! Finally it runs a crash test on that cell. Each cell is the whole scenario, with its faults and later steps, so
//! applying the result gives exactly the reported counts.

use dryload_engine::loaders::StepOperation;
use dryload_engine::runner::{Engine, Run};
use dryload_protocol::analysis::{Axis, Interruption, OptimizerResult, Progress, Recovery, format_value};
use dryload_protocol::view::Verdict;
use dryload_scenario::text::{format_count, format_duration, format_thousands, join_list};
use dryload_scenario::{Edit, Fix, Result, RunMetrics, ScenarioError};

use crate::{CrashTest, IncrementalAnalysis, Sweep, SweepCell, TaskPool, compute_metrics};

use super::axis::list_axis_choices;
use super::crash::isolate_step;

/// A smaller batch is preferred up to this multiple of the fastest time, since it holds fewer locks and loses fewer
/// records in a failure.
const TIME_TOLERANCE: f64 = 1.1;

#[derive(Debug)]
pub struct SettingsOptimizer {
    sweep: Sweep,
    step_index: usize,
    max_rows_locked: Option<u32>,
    recovery: Recovery,
    titles: Vec<String>,
    current_metrics: RunMetrics,
    has_faults: bool,
    /// The edits that isolate the step for the crash test.
    isolation_edits: Vec<Edit>,
    crash_test: Option<CrashTest>,
}

impl SettingsOptimizer {
    pub fn new(run: &Run, step_index: usize, max_rows_locked: Option<u32>) -> Result<Self> {
        let mut choices = list_axis_choices(run, step_index);
        let load_step = run
            .plan
            .scenario
            .steps
            .get(step_index)
            .ok_or_else(|| ScenarioError::new(format!("There is no step {}.", step_index + 1)))?;
        let recovery = if Recovery::Restart.is_supported_by(load_step.descriptor.capabilities) {
            Recovery::Restart
        } else {
            Recovery::Rerun
        };
        choices.retain(|choice| {
            load_step.descriptor.tunable_settings.contains(&choice.key.as_str())
                && !load_step.loader.list_hidden_settings().contains(&choice.key.as_str())
        });
        let axes = choices
            .iter()
            .map(|choice| Axis::parse(&format!("{}={}", choice.key, choice.values)))
            .collect::<Result<_>>()?;
        let titles = choices.into_iter().map(|choice| choice.title).collect();
        let steps = &run.plan.scenario.steps;
        let has_faults = steps.iter().any(|step| !step.faults.is_empty());
        let load_specs = steps.iter().flat_map(|step| &step.operations).filter_map(StepOperation::as_load_spec);
        let mut sweep = Sweep::new(run, step_index, axes)?;
        sweep.prunes_losses = !has_faults && load_specs.count() == 1;
        Ok(Self {
            sweep,
            step_index,
            max_rows_locked,
            recovery,
            titles,
            current_metrics: compute_metrics(run),
            has_faults,
            isolation_edits: isolate_step(run, step_index),
            crash_test: None,
        })
    }

    /// Runs each cell to its end, so that tests can verify the pruning.
    pub fn without_pruning(mut self) -> Self {
        self.sweep.prunes_losses = false;
        self
    }

    fn iter_completed_cells(&self) -> impl Iterator<Item = (usize, &SweepCell, &RunMetrics)> + Clone {
        self.sweep.cells.iter().enumerate().filter_map(|(index, cell)| {
            let cell = cell.as_ref()?;
            Some((index, cell, &cell.result.outcome.as_ref().ok()?.1))
        })
    }

    fn find_best_cell(&self) -> Option<(usize, &SweepCell, &RunMetrics)> {
        let is_within_limit =
            |metrics: &RunMetrics| self.max_rows_locked.is_none_or(|lock_limit| metrics.peak_rows_locked <= lock_limit);
        let eligible = self.iter_completed_cells().filter(|(_, cell, metrics)| {
            !cell.result.moves_fault
                && metrics.extra_copies <= self.current_metrics.extra_copies
                && is_within_limit(metrics)
        });
        // A fault may lose records under all settings. The smallest loss is then accepted, unless it exceeds the
        // current one.
        let max_lost = if self.has_faults { self.current_metrics.lost } else { 0 };
        let eligible = eligible.filter(|(.., metrics)| metrics.lost <= max_lost);
        let min_losses = eligible.clone().map(|(.., metrics)| (metrics.lost, metrics.extra_copies)).min()?;
        let safest = eligible.filter(|(.., metrics)| (metrics.lost, metrics.extra_copies) == min_losses);
        let min_time_ms = safest.clone().map(|(.., metrics)| metrics.estimated_ms).reduce(f64::min)?;
        safest.filter(|(.., metrics)| metrics.estimated_ms <= min_time_ms * TIME_TOLERANCE).min_by_key(
            |(_, cell, metrics)| {
                (
                    cell.settings.get("pack").and_then(|batch_size| batch_size.as_u64()),
                    metrics.peak_rows_locked,
                    metrics.estimated_ms as u64,
                )
            },
        )
    }

    /// Returns `None` until the sweep is complete.
    pub fn build_result(&self) -> Option<OptimizerResult> {
        if !self.sweep.get_progress().is_complete() {
            return None;
        }
        let valid_cells =
            self.sweep.cells.iter().flatten().filter(|cell| cell.is_pruned || cell.result.outcome.is_ok());
        let combinations = format_count(valid_cells.count() as u64, "combination");
        let Some((index, cell, metrics)) = self.find_best_cell() else {
            let lock_limit = self
                .max_rows_locked
                .map_or_default(|lock_limit| format!(" and lock at most {}", format_count(lock_limit, "row")));
            let text = format!(
                "None of {combinations} of {} would keep every good record{lock_limit}.",
                join_list(&self.titles, "and")
            );
            return Some(OptimizerResult { text, settings: Vec::new(), fix: None, crash_verdict: None });
        };
        let (verdict, _) = cell.result.outcome.as_ref().ok()?;
        let loss = match metrics.lost {
            0 if *verdict == Verdict::Pass => "lose no good record".to_owned(),
            0 => {
                format!("store {} and reject {}", format_count(metrics.stored, "record"), format_thousands(metrics.bad))
            }
            lost => format!("leave {} lost or not sent, the fewest possible", format_count(lost, "good record")),
        };
        let copies = match metrics.extra_copies {
            0 => String::new(),
            copy_count => format!(" store {},", format_count(copy_count, "extra copy")),
        };
        let verdict = match (*verdict, cell.result.first_unchecked.as_ref()) {
            (Verdict::Pass, _) => String::new(),
            (Verdict::Inconclusive, Some(item)) => {
                format!(" The result is inconclusive. {}", item.format_with_location())
            }
            _ => " The load still fails with these settings.".into(),
        };
        let text = format!(
            "With this data{} they {loss},{copies} lock at most {}, and take an estimated {}. Your settings leave {} lost or not sent, lock {} and take {}. {combinations} were run.{verdict}",
            if self.has_faults { " and these faults" } else { "" },
            format_count(metrics.peak_rows_locked, "row"),
            format_duration(metrics.estimated_ms),
            format_thousands(self.current_metrics.lost),
            format_thousands(self.current_metrics.peak_rows_locked),
            format_duration(self.current_metrics.estimated_ms)
        );
        Some(OptimizerResult {
            text,
            settings: self.titles.iter().cloned().zip(cell.settings.values().map(format_value)).collect(),
            fix: self
                .sweep
                .build_variant(index)
                .ok()
                .map(|(edits, _)| Fix { label: "Use these settings".into(), edits }),
            crash_verdict: self
                .crash_test
                .as_ref()
                .filter(|test| test.get_progress().is_complete())
                .map(|test| test.build_report().verdict),
        })
    }
}

impl IncrementalAnalysis for SettingsOptimizer {
    fn get_progress(&self) -> Progress {
        let sweep = self.sweep.get_progress();
        let pending_test =
            Progress { done_count: 0, total_count: (!sweep.is_complete() || self.find_best_cell().is_some()).into() };
        let test = self.crash_test.as_ref().map_or(pending_test, IncrementalAnalysis::get_progress);
        Progress { done_count: sweep.done_count + test.done_count, total_count: sweep.total_count + test.total_count }
    }

    fn advance_with(&mut self, engine: &mut Engine, pool: &TaskPool<'_>) -> Result<()> {
        if let Some(test) = &mut self.crash_test {
            return test.advance_with(engine, pool);
        }
        if !self.sweep.get_progress().is_complete() {
            return self.sweep.advance_with(engine, pool);
        }
        if let Some((index, ..)) = self.find_best_cell() {
            let (_, variant) = self.sweep.build_variant(index)?;
            self.crash_test = Some(CrashTest::from_isolated(
                engine,
                variant.with_edits(&self.isolation_edits),
                self.step_index,
                (Interruption::Kill, self.recovery),
            )?);
        }
        Ok(())
    }
}
