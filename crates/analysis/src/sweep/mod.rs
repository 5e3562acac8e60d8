//! Runs a scenario once for each combination of the values of some settings.
//!
//! Each `Axis` is a key with a list of values, and each cell is one element of their Cartesian product. Cells are
//! stored in row-major order, so a cell's index is a mixed-radix number with one digit for each axis. Each cell is an
//! independent task, which applies its values to the scenario as edits and runs the result.
//!
//! - A cell has the same result as a single run of the scenario with its edits, so the user can open any cell.
//! - Cells run in an order that groups those with the same records, so that the engine's caches are reused. That order
//!   does not affect any result.
//! - Invalid settings are an error of their cell, and the sweep continues.

mod share;

use dryload_engine::runner::{Engine, Report, Run, ScenarioDocument};
use dryload_engine::session::RunOptions;
use dryload_engine::source::RecordCodec;
use dryload_protocol::analysis::{Axis, CellResult, Progress, SweepView, format_value};
use dryload_scenario::{Edit, METRICS, Result, ScenarioError, limits, text};

use crate::{IncrementalAnalysis, TaskPool, compute_metrics};
use serde_json::{Map, Value};

use crate::axis::{build_axis_edits, find_first_source};
use crate::fault_baseline::FaultBaseline;

#[derive(Debug, Clone, PartialEq)]
pub struct SweepCell {
    pub settings: Map<String, Value>,
    pub result: CellResult,
    /// `None` unless the sweep is [`Sweep::with_reports`].
    pub report: Option<Report>,
    /// The run was stopped at its first lost record, so its outcome is only an error that says so.
    pub is_pruned: bool,
}

#[derive(Debug)]
pub struct Sweep {
    base: ScenarioDocument,
    step_index: usize,
    source: String,
    faults: FaultBaseline,
    pub axes: Vec<Axis>,
    /// In row-major order: the last axis varies fastest. `None` until the cell has run.
    pub cells: Vec<Option<SweepCell>>,
    /// A stack of the indexes of the cells that remain to be run.
    pending_cells: Vec<usize>,
    /// Whether to stop each cell at its first lost record.
    pub(crate) prunes_losses: bool,
    builds_reports: bool,
}

impl Sweep {
    pub fn new(run: &Run, step_index: usize, axes: Vec<Axis>) -> Result<Self> {
        let base = ScenarioDocument::parse(&run.plan.scenario.text)?.with_edits(&run.build_inline_code_edits());
        let source = find_first_source(run, step_index)
            .ok_or_else(|| ScenarioError::new(format!("Step {} is not a load.", step_index + 1)))?
            .to_owned();
        let cell_count = axes.iter().fold(1_usize, |cell_count, axis| cell_count.saturating_mul(axis.values.len()));
        if cell_count > limits::MAX_SWEEP_CELLS {
            // `Axis::parse` truncates a list just above the limit, and the product saturates.
            let is_lower_bound =
                cell_count == usize::MAX || axes.iter().any(|axis| axis.values.len() > limits::MAX_SWEEP_CELLS);
            return Err(ScenarioError::new(format!(
                "A sweep can have at most {} cells, and this one has {}{}.",
                text::format_thousands(limits::MAX_SWEEP_CELLS as u64),
                if is_lower_bound { "at least " } else { "" },
                text::format_thousands(cell_count as u64)
            )));
        }
        if let Some(axis) = axes.iter().find(|axis| axes.iter().filter(|other| other.key == axis.key).count() > 1) {
            return Err(ScenarioError::new(format!("`{}` is varied twice.", text::truncate_for_display(&axis.key))));
        }
        let mut sweep = Self {
            base,
            step_index,
            source,
            faults: FaultBaseline::from_run(run),
            axes,
            cells: vec![None; cell_count],
            pending_cells: Vec::new(),
            prunes_losses: false,
            builds_reports: false,
        };
        // Cells that share their records run together.
        let get_data_indexes = |cell: &usize| {
            Vec::from_iter(
                sweep
                    .get_value_indexes(*cell)
                    .into_iter()
                    .zip(&sweep.axes)
                    .filter(|(_, axis)| axis.changes_data())
                    .map(|(value_index, _)| value_index),
            )
        };
        let mut order: Vec<usize> = (0..cell_count).collect();
        order.sort_by_cached_key(get_data_indexes);
        sweep.pending_cells = order.into_iter().rev().collect();
        Ok(sweep)
    }

    /// Keeps each cell's whole report, which takes a pass over its records.
    pub fn with_reports(self) -> Self {
        Self { builds_reports: true, ..self }
    }

    /// Returns the index of the cell's value on each axis.
    fn get_value_indexes(&self, mut cell_index: usize) -> Vec<usize> {
        let mut value_indexes = vec![0; self.axes.len()];
        for (value_index, axis) in value_indexes.iter_mut().zip(&self.axes).rev() {
            *value_index = cell_index % axis.values.len();
            cell_index /= axis.values.len();
        }
        value_indexes
    }

    fn get_settings(&self, cell_index: usize) -> Map<String, Value> {
        self.axes
            .iter()
            .zip(self.get_value_indexes(cell_index))
            .map(|(axis, value_index)| (axis.key.clone(), axis.values[value_index].clone()))
            .collect()
    }

    /// The edits that give the scenario a cell's settings, and the scenario with them.
    pub fn build_variant(&self, cell_index: usize) -> Result<(Vec<Edit>, ScenarioDocument)> {
        let mut edits = Vec::new();
        let mut variant = None::<ScenarioDocument>;
        let mut settings = Vec::from_iter(self.get_settings(cell_index));
        // The loader is changed last, because the conversion drops the settings that the new loader lacks.
        settings.sort_by_key(|(key, _)| key == "tool");
        for (key, value) in &settings {
            let previous = variant.as_ref().unwrap_or(&self.base);
            let axis_edits = build_axis_edits(&previous.root, self.step_index, &self.source, key, value)?;
            variant = Some(previous.with_edits(&axis_edits));
            edits.extend(axis_edits);
        }
        Ok((edits, variant.unwrap_or_else(|| self.base.clone())))
    }

    fn run_cell(&self, engine: &mut Engine, cell_index: usize) -> SweepCell {
        let engine =
            if self.axes.iter().any(|axis| axis.key == "records") { engine.get_or_create_fork() } else { engine };
        let options = RunOptions { skip_events: true, stop_at_first_loss: self.prunes_losses, ..RunOptions::default() };
        let run = self.build_variant(cell_index).and_then(|(_, variant)| variant.run_with(engine, options));
        let moves_fault = run.as_ref().is_ok_and(|run| self.faults.is_moved_in(run));
        let is_pruned = run.as_ref().is_ok_and(|run| !run.is_finished);
        let finished = run.as_ref().ok().filter(|_| !is_pruned);
        let first_unchecked = finished.and_then(|run| run.list_unchecked().into_iter().next());
        let report = finished.filter(|_| self.builds_reports).map(|run| run.build_report(false));
        let outcome = run.map_err(|error| error.to_string()).and_then(|run| match is_pruned {
            true => Err("These settings lose a good record.".into()),
            false => Ok((run.get_verdict(), compute_metrics(&run))),
        });
        engine.evict_unused_mutations();
        let result = CellResult { outcome, moves_fault, first_unchecked };
        SweepCell { settings: self.get_settings(cell_index), result, report, is_pruned }
    }

    /// Reuses the cells of `previous` if the two scenarios differ only in the varied settings.
    pub fn reuse_cells(&mut self, previous: Self) {
        let build_first_variant = |sweep: &Self| sweep.build_variant(0).ok().map(|(_, variant)| variant);
        if previous.axes == self.axes
            && previous.step_index == self.step_index
            && self.axes.iter().all(|axis| axis.key != "tool")
            && build_first_variant(&previous) == build_first_variant(self)
            && previous.faults == self.faults
        {
            self.cells = previous.cells;
            self.pending_cells = previous.pending_cells;
        }
    }

    pub fn build_view(&self) -> SweepView {
        let describe_axis = |axis: &Axis| {
            (axis.key.clone(), axis.values.iter().map(|value| (format_value(value), value.as_f64())).collect())
        };
        let get_metrics = |cell: &Option<SweepCell>| {
            Some(cell.as_ref()?.result.outcome.as_ref().map(|(_, measures)| *measures).map_err(String::clone))
        };
        let step_keys = &self.base.root["step"][self.step_index];
        let get_current_value = |key: &str| {
            let setting = dryload_engine::loaders::LoaderDescriptor::find_for_step(step_keys)?
                .settings()
                .iter()
                .find(|setting| setting.key == key);
            step_keys.get(key).or(setting.map(|setting| &setting.default))
        };
        let append_digit = |cell: usize, axis: &Axis| {
            Some(
                cell * axis.values.len()
                    + axis.values.iter().position(|value| Some(value) == get_current_value(&axis.key))?,
            )
        };
        SweepView {
            axes: self.axes.iter().map(describe_axis).collect(),
            cells: self.cells.iter().map(get_metrics).collect(),
            current: self.axes.iter().try_fold(0, append_digit),
            notes: self.list_notes(),
        }
    }

    /// What a reader needs to know to interpret the cells.
    pub fn list_notes(&self) -> Vec<String> {
        let mut notes = Vec::from_iter(self.axes.iter().any(Axis::is_error_rate).then(|| self.describe_error_rate()));
        let moved_count = self.cells.iter().flatten().filter(|cell| cell.result.moves_fault).count() as u64;
        if moved_count > 0 {
            notes.push(format!("In {}, a fault fires later than in the scenario or not at all, so a smaller loss there is no gain. A kill with `at_record` does not move.", text::format_count(moved_count, "cell")));
        }
        if let Some(item) = self.cells.iter().flatten().find_map(|cell| cell.result.first_unchecked.as_ref()) {
            notes.push(format!("These counts are inconclusive. {}", item.format_with_location()));
        }
        notes
    }

    /// Names the defect that the error rate controls, and the errors that remain at a rate of 0.
    fn describe_error_rate(&self) -> String {
        let spec = &self.base.root["source"][&self.source];
        let get_entries = |key: &str| spec[key].as_array().map_or(&[][..], Vec::as_slice);
        let varied = get_entries("defects").iter().find(|defect| !defect["rate"].is_null());
        let kind = varied.and_then(|defect| defect["kind"].as_str()).unwrap_or("malformed");
        let entry_counts = [
            (get_entries("defects").len() - usize::from(varied.is_some()), "other defect"),
            (get_entries("overwrites").len(), "overwrite"),
            (get_entries("edits").len(), "edited record"),
        ];
        let entries = entry_counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| text::format_count(count as u64, noun));
        let data_errors = spec["generate"].is_null().then(|| "the bad records of the data itself".to_owned());
        match text::join_list(entries.chain(data_errors), "and") {
            retained if retained.is_empty() => format!("The error rate is that of the defect `{kind}`."),
            retained => format!("The error rate is that of the defect `{kind}`. Every rate, even 0, keeps {retained}."),
        }
    }

    pub fn format_csv(&self) -> Vec<u8> {
        let mut csv = Vec::new();
        let mut codec = RecordCodec::for_csv(b',', Some(b'"'));
        let header = self.axes.iter().map(|axis| axis.key.as_str()).chain(METRICS.iter().map(|metric| metric.name));
        codec.write_record(&Vec::from_iter(header.map(str::to_owned)), &mut csv);
        for SweepCell { settings, result, .. } in self.cells.iter().flatten() {
            let Ok((_, measures)) = &result.outcome else { continue };
            let settings =
                settings.values().map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            codec.write_record(
                &Vec::from_iter(settings.chain(METRICS.iter().map(|metric| metric.get_value(measures).to_string()))),
                &mut csv,
            );
        }
        csv
    }
}

impl IncrementalAnalysis for Sweep {
    fn get_progress(&self) -> Progress {
        Progress {
            done_count: (self.cells.len() - self.pending_cells.len()) as u32,
            total_count: self.cells.len() as u32,
        }
    }

    fn advance_with(&mut self, engine: &mut Engine, pool: &TaskPool<'_>) -> Result<()> {
        let cell_indexes = pool.take_tasks(&mut self.pending_cells);
        let run_cell = |engine: &mut Engine, (): &mut (), &cell_index: &usize| self.run_cell(engine, cell_index);
        let cells = pool.run_tasks(&cell_indexes, (engine, &mut ()), |_| Some(()), run_cell);
        for (cell_index, cell) in cell_indexes.into_iter().zip(cells) {
            self.cells[cell_index] = Some(cell);
        }
        Ok(())
    }
}
