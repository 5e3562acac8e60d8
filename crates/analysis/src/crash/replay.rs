//! Replays one point of a crash test. A replay is a pure function of its task, so any thread can run it.

use dryload_engine::runner::{Engine, Run, ScenarioDocument};
use dryload_engine::session::RunOptions;
use dryload_protocol::analysis::{Interruption, Recovery, RowDiff};
use dryload_protocol::view::UncheckedItem;
use dryload_scenario::{Edit, Result, path};
use serde_json::{Value, json};

use super::points::Point;
use super::rows::BaselineRows;

/// What a crash test interrupts, and how it recovers.
#[derive(Debug, Clone)]
pub(super) struct CrashSpec {
    /// It ends with the step to test, which has no faults.
    pub base: ScenarioDocument,
    pub step_index: usize,
    pub interruption: Interruption,
    pub recovery: Recovery,
    /// The steps of [`Recovery::Scenario`].
    pub rerun_steps: Vec<Value>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct ReplayTask {
    pub point_index: usize,
    /// If set, the recovery is a rerun with this `pack`.
    pub other_batch_size: Option<u64>,
}

#[derive(Debug)]
pub(super) struct ReplayResult {
    pub diff: RowDiff,
    pub recovery_steps: Vec<Value>,
    pub unchecked: Option<UncheckedItem>,
}

/// The state that all replays with one engine share.
#[derive(Debug)]
pub(super) struct Replayer {
    pub spec: CrashSpec,
    pub baseline: Run,
    pub rows: BaselineRows,
}

impl CrashSpec {
    fn build_rerun_step(&self, key: &str, value: Value) -> Vec<Value> {
        let mut step = self.base.root["step"][self.step_index].clone();
        step[key] = value;
        vec![step]
    }

    /// `accepted_record` is the number of the last record that the interrupted step has reported as accepted.
    pub fn build_recovery_steps(&self, accepted_record: Option<u32>) -> Vec<Value> {
        match (self.recovery, accepted_record) {
            (Recovery::Scenario, _) => self.rerun_steps.clone(),
            (Recovery::Resume, Some(record)) => self.build_rerun_step("skip_records", record.into()),
            (recovery, _) => self.build_rerun_step("restart", (recovery == Recovery::Restart).then_some(true).into()),
        }
    }
}

impl Replayer {
    /// Runs the baseline of `spec`.
    pub fn new(engine: &mut Engine, spec: CrashSpec) -> Result<Self> {
        let baseline = spec.base.clone().run_with(engine, RunOptions::default())?;
        Ok(Self { spec, rows: BaselineRows::new(&baseline), baseline })
    }

    pub fn build_point_edits(&self, point: Point, recovery_steps: &[Value]) -> Vec<Edit> {
        let step_index = self.spec.step_index;
        let fault = point.build_fault(self.spec.interruption, &self.baseline);
        let step_edits =
            (step_index + 1..).zip(recovery_steps).map(|(index, step)| Edit::set(path!["step", index], step.clone()));
        [Edit::set(path!["step", step_index, "faults"], json!([fault]))].into_iter().chain(step_edits).collect()
    }

    fn run_point(&self, engine: &mut Engine, point: Point, recovery_steps: &[Value]) -> Result<Run> {
        self.spec.base.with_edits(&self.build_point_edits(point, recovery_steps)).run(engine)
    }

    /// Interrupts the step at `point` and recovers. Returns the result, and the run that it was computed from.
    pub fn replay(
        &mut self,
        engine: &mut Engine,
        point: Point,
        other_batch_size: Option<u64>,
    ) -> Result<(ReplayResult, Run)> {
        let CrashSpec { step_index, interruption, recovery, .. } = self.spec;
        let mut accepted_record = None;
        if interruption != Interruption::Kill || recovery == Recovery::Resume {
            let interrupted = self.run_point(engine, point, &[])?;
            // If the exit code equals the baseline's, an operator sees no failure and runs no recovery.
            if interrupted.trace.steps[step_index].exit_code == self.baseline.trace.steps[step_index].exit_code {
                let diff = self.rows.compute_diff(&self.baseline, &interrupted);
                return Ok((ReplayResult { diff, recovery_steps: Vec::new(), unchecked: None }, interrupted));
            }
            let loader = &interrupted.plan.scenario.steps[step_index].loader;
            let load = interrupted.trace.loads.iter().find(|load| load.step == step_index);
            accepted_record = load
                .filter(|load| load.accepted_end.offset() > 0 && !loader.consumes_source(load))
                .map(|load| load.get_record_number(load.accepted_end - 1));
        }
        let recovery_steps = match other_batch_size {
            Some(batch_size) => self.spec.build_rerun_step("pack", batch_size.into()),
            None => self.spec.build_recovery_steps(accepted_record),
        };
        let recovered = self.run_point(engine, point, &recovery_steps)?;
        let diff = self.rows.compute_diff(&self.baseline, &recovered);
        let unchecked = recovered.list_unchecked().into_iter().next();
        Ok((ReplayResult { diff, recovery_steps, unchecked }, recovered))
    }
}
