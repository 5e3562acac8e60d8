//! The crash test: interrupts a step at each point in turn, recovers, and compares the committed rows with those of an
//! uninterrupted run.
//!
//! 1. `scope` isolates the step, by removing its faults and all later steps. One run of that scenario is the baseline.
//! 2. `points` lists the interruption points in the baseline's trace. Consecutive points that leave the same durable
//!    state form an equivalence class, which has one result.
//! 3. `derivation` computes the results that follow exactly from the baseline and one replay. For most loads that is all.
//! 4. `replay` runs each remaining class as the isolated scenario with one fault and the recovery steps. If there are
//!    too many for the replay budget, they are sampled.
//! 5. `rows` compares the committed rows with the baseline's as multisets, and `report` summarizes the differences.
//!
//! A step is reported as safe only if every point has a result, none differs and no run has an
//! unchecked item. Each point is an ordinary scenario, so the user can open any tested point and get the same result.

mod derivation;
mod groups;
mod points;
mod replay;
mod report;
mod rows;
mod scope;

use std::collections::BTreeMap;

use dryload_engine::runner::{Engine, RerunModel, Run, ScenarioDocument};
use dryload_protocol::analysis::{Interruption, Progress, Recovery, RowDiff};
use dryload_protocol::view::UncheckedItem;
use dryload_scenario::{Edit, Result, ScenarioError};
use serde_json::Value;

use crate::{IncrementalAnalysis, TaskPool};
use points::{Batch, Point, Timing};
use replay::{CrashSpec, ReplayResult, ReplayTask, Replayer};

pub use scope::find_crash_scope;
pub(super) use scope::isolate_step;

#[derive(Debug)]
pub struct CrashTest {
    replayer: Replayer,
    /// The edits that turn the user's scenario into the base of `replayer`.
    isolation_edits: Vec<Edit>,
    /// The first unchecked item of the baseline or of any replay so far.
    unchecked: Option<UncheckedItem>,
    points: Vec<Point>,
    /// By point index, the difference from the baseline. Only the entry of a class's first point is read.
    diffs: Vec<Option<RowDiff>>,
    /// The recovery steps of each point that was replayed.
    recovery_steps: BTreeMap<usize, Vec<Value>>,
    /// A stack of the replays that remain.
    pending_tasks: Vec<ReplayTask>,
    task_count: u32,
    /// The worst result of a rerun with another batch size: that size, and the number of missing rows.
    changed_batch_result: Option<(u64, u32)>,
}

impl CrashTest {
    /// The step is tested without its own faults, and later steps are left out.
    pub fn new(engine: &mut Engine, run: &Run, step_index: usize, mode: (Interruption, Recovery)) -> Result<Self> {
        if step_index >= run.plan.scenario.steps.len() {
            return Err(ScenarioError::new(format!("There is no step {}.", step_index + 1)));
        }
        let rerun_steps =
            if mode.1 == Recovery::Scenario { scope::get_rerun_steps(run, step_index) } else { Vec::new() };
        if mode.1 == Recovery::Scenario && rerun_steps.is_empty() {
            return Err(ScenarioError::new(format!(
                "No later step loads the source and table of step {} again.",
                step_index + 1
            )));
        }
        let isolation_edits = isolate_step(run, step_index);
        let base = ScenarioDocument::parse(&run.plan.scenario.text)?.with_edits(&isolation_edits);
        let mut test = Self::from_isolated(engine, base, step_index, mode)?;
        test.replayer.spec.rerun_steps = rerun_steps;
        Ok(Self { isolation_edits, ..test })
    }

    /// `base` ends with the step to test, which has no faults.
    pub(super) fn from_isolated(
        engine: &mut Engine,
        base: ScenarioDocument,
        step_index: usize,
        (interruption, recovery): (Interruption, Recovery),
    ) -> Result<Self> {
        let replayer =
            Replayer::new(engine, CrashSpec { base, step_index, interruption, recovery, rerun_steps: Vec::new() })?;
        let baseline = &replayer.baseline;
        let loader = baseline.plan.scenario.steps[step_index].descriptor;
        let error_message = match () {
            _ if loader.dialect.is_none() => Some(format!("Step {} is not a load.", step_index + 1)),
            _ if !interruption.is_supported_by(loader.faults) => {
                Some(format!("{} cannot happen to {}.", Interruption::ALL[interruption as usize].2, loader.label))
            }
            _ if !recovery.is_supported_by(loader.capabilities) => {
                Some(format!("{} is not supported by {}.", Recovery::ALL[recovery as usize].2, loader.label))
            }
            _ => None,
        };
        error_message.map_or(Ok(()), |message| Err(ScenarioError::new(message)))?;
        let batches = points::list_batches(baseline, step_index);
        let points = points::list_points(baseline, step_index, &batches, interruption, recovery);
        let record_count = baseline.plan.resolved.record_count;
        let mut test = Self {
            unchecked: baseline.list_unchecked().into_iter().next(),
            replayer,
            isolation_edits: Vec::new(),
            diffs: Vec::new(),
            points,
            recovery_steps: BTreeMap::new(),
            pending_tasks: Vec::new(),
            task_count: 0,
            changed_batch_result: None,
        };
        if interruption == Interruption::Kill && recovery != Recovery::Scenario {
            test.derive_diffs(engine, &batches)?;
        }
        test.diffs.resize(test.points.len(), None);
        test.schedule_replays(points::select_replay_points(&test.points, &test.diffs, record_count));
        Ok(test)
    }

    /// Replays the last point, and derives from it as many of the others as possible.
    fn derive_diffs(&mut self, engine: &mut Engine, batches: &[Batch]) -> Result<()> {
        let Some(&last_point) = self.points.last().filter(|_| RerunModel::new(&self.replayer.baseline).is_some())
        else {
            return Ok(());
        };
        let (result, reference) = self.replayer.replay(engine, last_point, None)?;
        let Replayer { spec, baseline, rows } = &mut self.replayer;
        let diffs = RerunModel::new(baseline).and_then(|model| {
            derivation::derive_diffs(&model, batches, spec.recovery, &reference, rows.find_matcher(model.get_table())?)
        });
        self.diffs = diffs.unwrap_or_default();
        self.diffs.resize(self.points.len(), None);
        self.merge_result(
            ReplayTask { point_index: last_point.representative as usize, other_batch_size: None },
            result,
        );
        Ok(())
    }

    /// Disables the derivation, the equivalence classes and the sampling, so that tests can verify them against a replay
    /// of every point.
    pub fn with_all_points(mut self) -> Self {
        self.points.iter_mut().zip(0..).for_each(|(point, index)| point.representative = index);
        self.diffs.fill(None);
        self.schedule_replays((0..self.points.len()).rev().collect());
        self
    }

    /// `point_indexes` is a stack.
    fn schedule_replays(&mut self, point_indexes: Vec<usize>) {
        self.pending_tasks = self.list_other_batch_size_tasks();
        let tasks = point_indexes.into_iter().map(|point_index| ReplayTask { point_index, other_batch_size: None });
        self.pending_tasks.extend(tasks);
        self.task_count = self.pending_tasks.len() as u32;
    }

    /// Returns two points to replay with another batch size for the rerun. One batch can then contain both stored and
    /// missing records, so a duplicate key can make the missing ones fail.
    fn list_other_batch_size_tasks(&self) -> Vec<ReplayTask> {
        let Replayer { spec, baseline, .. } = &self.replayer;
        let loader = baseline.plan.scenario.steps[spec.step_index].descriptor;
        let is_plain_rerun = (spec.interruption, spec.recovery) == (Interruption::Kill, Recovery::Rerun);
        let Some(max_batch_size) = loader.capabilities.max_batch_size.filter(|_| is_plain_rerun) else {
            return Vec::new();
        };
        let default_size =
            loader.settings().iter().find(|setting| setting.key == "pack").map(|setting| &setting.default);
        let batch_size =
            spec.base.root["step"][spec.step_index].get("pack").or(default_size).and_then(Value::as_u64).unwrap_or(1);
        let other_size = if batch_size * 10 <= max_batch_size.into() { batch_size * 10 } else { batch_size / 3 };
        let candidates = (0..self.points.len()).filter(|&index| self.points[index].timing == Timing::AfterRequest);
        let positions = [candidates.clone().count() / 2, 0];
        let point_indexes = positions.into_iter().filter_map(|position| candidates.clone().nth(position));
        point_indexes.map(|point_index| ReplayTask { point_index, other_batch_size: Some(other_size) }).collect()
    }

    fn merge_result(&mut self, task: ReplayTask, result: ReplayResult) {
        if let Some(batch_size) = task.other_batch_size {
            self.changed_batch_result = self.changed_batch_result.max(Some((batch_size, result.diff.missing_count)));
            return;
        }
        self.diffs[task.point_index] = Some(result.diff);
        self.recovery_steps.insert(task.point_index, result.recovery_steps);
        self.unchecked = self.unchecked.take().or(result.unchecked);
    }
}

impl IncrementalAnalysis for CrashTest {
    fn get_progress(&self) -> Progress {
        Progress { done_count: self.task_count - self.pending_tasks.len() as u32, total_count: self.task_count }
    }

    fn advance_with(&mut self, engine: &mut Engine, pool: &TaskPool<'_>) -> Result<()> {
        let tasks = pool.take_tasks(&mut self.pending_tasks);
        let spec = self.replayer.spec.clone();
        let points = &self.points;
        let results = pool.run_tasks(
            &tasks,
            (engine, &mut self.replayer),
            |engine| Replayer::new(engine, spec.clone()).ok(),
            |engine, replayer, task| Ok(replayer.replay(engine, points[task.point_index], task.other_batch_size)?.0),
        );
        tasks.into_iter().zip(results).try_for_each(|(task, result): (_, Result<_>)| {
            self.merge_result(task, result?);
            Ok(())
        })
    }
}
