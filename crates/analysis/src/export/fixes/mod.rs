//! The fixes of a job as files: patched scripts with their diff, ALTER statements, cleaned data and rejected records.
//!
//! `repair.rs` applies fixes to a working copy of the scenario until none is left. The result is then written as files,
//! and the original scenario is replayed on those. The report states the verdict of that last replay.

mod archive;
mod code_file;
mod repair;
mod set_aside;

use std::collections::BTreeMap;

use dryload_engine::diagnostics::list_diagnostics;
use dryload_engine::loaders::EXPORTED_FILE_COMMENT;
use dryload_engine::runner::{Engine, Run, Tolerance};
use dryload_engine::view::count_all_outcomes;
use dryload_protocol::analysis::{Export, FixReport};
use dryload_scenario::{
    Edit, Result, Segment, apply_edits, build_cleaned_name, build_export_name, parse_document, path,
};

use super::{build_file, format_scripts, is_rewritten};
use archive::Archive;
use repair::Repair;

const MAX_REMAINING_PROBLEMS: usize = 20;
/// The source keys that a cleaned file makes unnecessary for a script.
const REWRITE_KEYS: [&str; 11] = [
    "clean",
    "delimiter",
    "header",
    "skip",
    "quote",
    "null",
    "encoding",
    "widths",
    "sheet",
    "date_format",
    "ignore_columns",
];

/// Returns the report and the zip archive. The archive has no credentials, and the same run always gives the same bytes.
pub fn build_fixes(engine: &Engine, run: &Run) -> Result<(FixReport, Vec<u8>)> {
    let repair = Repair::from_run(engine, run)?;
    let mut builder = FixesBuilder {
        archive: Archive::new(run),
        engine: repair.engine.fork(),
        edits: repair.list_scenario_edits(),
        diff: String::new(),
    };
    builder.add_code_files(&repair)?;
    builder.add_data_files(&repair)?;
    let is_unchanged = repair.list_changes().is_empty() && builder.archive.is_empty();
    let replay = || builder.engine.run(&apply_edits(&run.plan.scenario.text, &builder.edits)?);
    let replayed_run = (!is_unchanged).then(replay).transpose()?;
    let fixed_run = replayed_run.as_ref().unwrap_or(run);
    builder.add_derived_scripts(&repair, fixed_run);
    builder.add_rejected_records(&repair, fixed_run)?;
    let diagnostics = list_diagnostics(fixed_run, Tolerance::default());
    let mut report = FixReport {
        verdicts: [run, fixed_run].map(Run::get_verdict),
        counts: [run, fixed_run].map(count_all_outcomes),
        set_aside_count: repair.partitions.values().map(|partition| partition.rejected_indexes.len() as u32).sum(),
        changes: repair.list_changes(),
        manual_fixes: repair.manual_fixes.clone(),
        unlisted_problem_count: diagnostics.len().saturating_sub(MAX_REMAINING_PROBLEMS) as u32,
        remaining_problems: diagnostics.into_iter().take(MAX_REMAINING_PROBLEMS).map(|each| each.message).collect(),
        diff: builder.diff,
        alter_statements: repair.column_types.format_alter_statements(&repair.run),
        files: Vec::new(),
    };
    let bytes = builder.archive.write_zip(&mut report)?;
    Ok((report, bytes))
}

struct FixesBuilder {
    archive: Archive,
    /// Has the archive's files in place of the originals.
    engine: Engine,
    /// The changes to the original scenario that no file holds.
    edits: Vec<Edit>,
    diff: String,
}

impl FixesBuilder {
    fn add_code_files(&mut self, repair: &Repair) -> Result<()> {
        for file in repair.code_files.iter().filter(|file| file.is_changed() || file.is_edited_by_user) {
            let patch = file.build_patch(&repair.engine, self.archive.get_relative_path(&file.name))?;
            if file.is_registered {
                self.engine.register_file(file.name.clone(), patch.bytes.clone());
            }
            self.diff += &patch.diff;
            self.archive.add_fixed_file(&file.name, patch.bytes, patch.description)?;
        }
        Ok(())
    }

    /// Adds each data file that is rewritten or has lost its rejected records. A file that several sources read is added once.
    fn add_data_files(&mut self, repair: &Repair) -> Result<()> {
        let run = &repair.run;
        let keys = parse_document(&run.plan.scenario.text)?;
        let mut files = BTreeMap::new();
        for (index, source) in run.plan.resolved.iter_ledger_sources() {
            let spec = &run.plan.scenario.keys.source[&source.name];
            let is_rewritten = is_rewritten(run, index);
            if source.embedded_data.is_some() || !(is_rewritten || repair.partitions.contains_key(&source.name)) {
                continue;
            }
            let name = spec.file.as_ref().unwrap_or(&source.name);
            let bytes = files.entry(name).or_insert_with(|| build_file(Export::Cleaned(index), run));
            // A step with keys has no script whose options the file must match. It is replayed with the source's options.
            if is_rewritten && spec.file.is_some() && source.source.layout.is_scripted {
                self.engine.register_file(name.clone(), bytes.clone());
                let keys = REWRITE_KEYS.into_iter().chain(set_aside::OVERLAY_KEYS);
                self.edits.extend(keys.map(|key| Edit::remove(path!["source", &source.name, key])));
            }
        }
        for (name, bytes) in files {
            let is_workbook = [".xlsx", ".xlsm"].iter().any(|extension| name.to_lowercase().ends_with(extension));
            let name = if is_workbook { build_cleaned_name(&keys, name) } else { name.clone() };
            self.archive.add_fixed_file(&name, bytes, "the data to load in place of the original".into())?;
        }
        Ok(())
    }

    /// Adds the real program's script for each step with keys whose settings or data have changed.
    fn add_derived_scripts(&mut self, repair: &Repair, fixed_run: &Run) {
        for (index, step) in fixed_run.plan.scenario.steps.iter().enumerate() {
            let has_new_setting = self.edits.iter().any(|edit| edit.path.0.get(1) == Some(&Segment::Index(index)));
            let has_new_data = fixed_run.trace.loads.iter().filter(|load| load.step == index).any(|load| {
                let name = &fixed_run.plan.resolved.sources[load.source].name;
                is_rewritten(fixed_run, load.source) || repair.partitions.contains_key(name)
            });
            if (has_new_setting || has_new_data)
                && let Ok(script) = format_scripts(fixed_run, Some(index))
            {
                // The archive has the cleaned file already. Only a compressed one must still be exported.
                let mut loads = fixed_run.trace.loads.iter().filter(|load| load.step == index);
                let is_compressed = loads.any(|load| load.prepared.records.source.layout.is_compressed);
                let lines = script.split_inclusive('\n');
                let script =
                    String::from_iter(lines.filter(|line| is_compressed || !line.contains(EXPORTED_FILE_COMMENT)));
                let path = format!("fixed/step-{}.{}", index + 1, step.descriptor.name);
                self.archive.add_file(path, script.into_bytes(), format!("the script for step {}", index + 1));
            }
        }
    }

    fn add_rejected_records(&mut self, repair: &Repair, fixed_run: &Run) -> Result<()> {
        let keys = parse_document(&fixed_run.plan.scenario.text)?;
        for (index, source) in fixed_run.plan.resolved.iter_ledger_sources() {
            let name = build_export_name(&keys, &source.name, "rejects");
            if let Some(partition) = repair.partitions.get(&source.name) {
                self.archive.add_rejects(&name, partition.write_rejected_records(), "the records that were set aside");
            }
            if fixed_run.get_outcome_counts(index).rejected > 0 {
                let bytes = build_file(Export::Rejects(index), fixed_run);
                self.archive.add_rejects(&name, bytes, "the records that the fixed job still rejects");
            }
        }
        Ok(())
    }
}
