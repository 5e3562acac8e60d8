//! Applies fixes to a working copy of a scenario, and replays it after each round.
//!
//! One fix can reveal the need for another: a cleaned file has values that are too long, or a script gets past the load
//! that used to stop it. So each round looks at the last replay.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use dryload_engine::dialect::ColumnTypes;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::storage::RecordId;
use dryload_protocol::analysis::DataIssue;
use dryload_scenario::text::{format_count, get_file_name, join_list};
use dryload_scenario::{Edit, Fix, Result, Segment, Variables, apply_edits, parse_document, path};
use serde_json::Value;

use super::code_file::{CodeFile, find_replacement, list_code_files, restore_unchanged_lines};
use super::set_aside::{OVERLAY_KEYS, Partition, RejectionScope, list_separable_loads};
use crate::metrics::is_no_worse;
use crate::{FileChecker, compute_metrics, suggest_fix};

/// The search ends after replays of this many records in total. The result is then incomplete, and its verdict says so.
const MAX_REPLAYED_RECORDS: u64 = 50_000_000;
/// What a replay costs apart from its records, so that a small job has at most 500.
const REPLAY_OVERHEAD_RECORDS: u64 = 100_000;
/// Each record that fails a statement costs a replay to find.
const MAX_STATEMENT_REJECTIONS: u32 = 50;

pub(super) struct Repair {
    /// Has the files without the records that are set aside.
    pub engine: Engine,
    /// The last accepted replay. Its scenario has all code inline, since a fix is an edit of the scenario.
    pub run: Run,
    pub code_files: Vec<CodeFile>,
    /// By source name.
    pub partitions: BTreeMap<String, Partition>,
    pub column_types: ColumnTypes,
    pub manual_fixes: Vec<String>,
    /// The accepted edits, other than those of `code_files`.
    edits: Vec<Edit>,
    changes: Vec<String>,
    /// The description of each fix that has been tried.
    attempted_fixes: BTreeSet<String>,
    replayed_record_count: u64,
}

impl Repair {
    fn new(engine: &Engine, run: &Run) -> Result<Self> {
        let keys = parse_document(&run.plan.scenario.text)?;
        let code_files = list_code_files(run, &keys);
        // A script finds a file by its name, but a source that gets a key must also declare its file.
        let declarations = Vec::from_iter(run.plan.scenario.keys.source.iter().filter_map(|(name, spec)| {
            let is_implicit = keys["source"][name].is_null() && spec.copied_source.is_none();
            Some(Edit::set(path!["source", name, "file"], spec.file.as_deref().filter(|_| is_implicit)?))
        }));
        let mut edits = [declarations.clone(), run.build_inline_code_edits()].concat();
        // A fix finds a column by its position, which `origin` would offset.
        edits.extend((0..run.plan.scenario.steps.len()).map(|index| Edit::remove(path!["step", index, "origin"])));
        edits.extend(code_files.iter().flat_map(build_text_edits));
        let mut engine = engine.fork();
        let run = engine.run(&apply_edits(&run.plan.scenario.text, &edits)?)?;
        let mut column_types = ColumnTypes::default();
        column_types.add_new_columns(&run);
        Ok(Self {
            engine,
            run,
            code_files,
            partitions: BTreeMap::new(),
            column_types,
            manual_fixes: Vec::new(),
            edits: declarations,
            changes: Vec::new(),
            attempted_fixes: BTreeSet::new(),
            replayed_record_count: 0,
        })
    }

    /// Returns the repair of `run` with all fixes applied.
    pub fn from_run(engine: &Engine, run: &Run) -> Result<Self> {
        let mut repair = Self::new(engine, run)?;
        let statement_rejection_count = repair.apply_all_fixes(MAX_STATEMENT_REJECTIONS);
        // A statement that still fails is itself at fault, and no record is set aside for it.
        if statement_rejection_count > 0 && repair.has_statement_rejection() {
            repair = Self::new(engine, run)?;
            repair.apply_all_fixes(0);
        }
        Ok(repair)
    }

    fn has_statement_rejection(&self) -> bool {
        let sources = self.run.plan.resolved.iter_ledger_sources();
        let mut outcomes = sources.flat_map(|(source, _)| self.run.iter_outcomes(source));
        outcomes.any(|(_, outcome)| RejectionScope::from_outcome(outcome) == Some(RejectionScope::Statement))
    }

    /// Prefers a fix that keeps every record to setting records aside. Returns the number of rounds that set aside a
    /// record which fails a statement, at most `max_statement_rejections`.
    fn apply_all_fixes(&mut self, max_statement_rejections: u32) -> u32 {
        self.apply_data_fixes();
        self.apply_loader_fix(true);
        let mut statement_rejection_count = 0;
        while self.has_budget() {
            if self.set_aside(RejectionScope::Record) || self.set_aside(RejectionScope::Table) {
                self.apply_data_fixes();
            } else if statement_rejection_count < max_statement_rejections && self.set_aside(RejectionScope::Statement)
            {
                statement_rejection_count += 1;
            } else {
                break;
            }
        }
        if statement_rejection_count > 0 {
            self.apply_data_fixes();
        }
        self.apply_loader_fix(false);
        let issues =
            self.list_issues().into_iter().filter(|issue| !self.changes.iter().any(|each| each.ends_with(&issue.text)));
        let manual_fixes = Vec::from_iter(issues.map(|issue| format_manual_fix(&issue)));
        self.manual_fixes.extend(manual_fixes);
        let mut seen = BTreeSet::new();
        self.manual_fixes.retain(|text| seen.insert(text.clone()));
        statement_rejection_count
    }

    /// The edits that give the original scenario these fixes, once the engine has the patched files.
    pub fn list_scenario_edits(&self) -> Vec<Edit> {
        let inline_files = self.code_files.iter().filter(|file| file.is_changed() && !file.is_registered);
        self.edits.iter().cloned().chain(inline_files.flat_map(build_text_edits)).collect()
    }

    pub fn list_changes(&self) -> Vec<String> {
        let set_aside = self.partitions.iter().map(|(source, partition)| {
            let records = format_count(partition.rejected_indexes.len() as u64, "record");
            format!("Set aside {records} of {}: {}.", get_file_name(source), join_list(&partition.causes, "and"))
        });
        self.changes.iter().cloned().chain(set_aside).collect()
    }

    fn has_budget(&self) -> bool {
        self.replayed_record_count < MAX_REPLAYED_RECORDS
    }

    fn list_issues(&self) -> Vec<DataIssue> {
        FileChecker::list_issues_without_replay(&self.engine, &self.run)
    }

    /// Applies the fix of each issue that has exactly one. With several, only the user knows which is right.
    fn apply_data_fixes(&mut self) {
        while self.has_budget() {
            let list_fixes = |issue: DataIssue| match <[Fix; 1]>::try_from(issue.fixes) {
                Ok([fix]) => Some(Fix { label: format!("{}. {}", fix.label, issue.text), ..fix }),
                Err(_) => None,
            };
            let mut fixes = Vec::from_iter(self.list_issues().into_iter().filter_map(list_fixes));
            fixes.retain(|fix| !self.attempted_fixes.contains(&format_fix_key(fix)));
            // If the fixes fail together, the first is tried alone, and the next round has the others again.
            if fixes.is_empty() {
                return;
            } else if !self.try_fixes(&fixes) && (fixes.len() == 1 || !self.try_fixes(&fixes[..1])) {
                self.attempted_fixes.insert(format_fix_key(&fixes[0]));
            }
        }
    }

    /// Applies the loader's own remedy for lost records. With `must_save_all`, only if none is lost afterwards.
    fn apply_loader_fix(&mut self, must_save_all: bool) {
        let Some(advice) = suggest_fix(&mut self.engine, &self.run) else { return };
        let edits = advice.fix.edits.iter().filter_map(|edit| self.restore_variables(edit)).collect();
        let fixes = [Fix { label: format!("{}, which {}.", advice.fix.label, advice.gain), edits }];
        self.try_fixes_if(&fixes, |run| !must_save_all || compute_metrics(run).count_lost_and_duplicated() == 0);
    }

    /// A loader edits its script after substitution. The patched script must keep its variables, and not their values.
    fn restore_variables(&self, edit: &Edit) -> Option<Edit> {
        let [_, Segment::Index(step), Segment::Key(key), ..] = &edit.path.0[..] else { return Some(edit.clone()) };
        let file = self.code_files.iter().find(|file| file.paths.contains(&edit.path));
        let Some((file, edited)) = file.zip(edit.value.as_str()) else {
            return (key != "script_file").then(|| edit.clone());
        };
        let keys = parse_document(&self.run.plan.scenario.text).ok()?;
        let mut variables = self.run.plan.scenario.keys.variables.clone();
        let step_variables = serde_json::from_value::<Variables>(keys["step"][step]["variables"].clone());
        variables.0.extend(step_variables.unwrap_or_default().0);
        let bytes = restore_unchanged_lines(file.text.as_bytes(), &variables.substitute(&file.text), edited);
        Some(Edit::set(edit.path.clone(), String::from_utf8_lossy_owned(bytes)))
    }

    fn try_fixes(&mut self, fixes: &[Fix]) -> bool {
        self.try_fixes_if(fixes, |_| true)
    }

    /// Applies those of `fixes` whose edits do not overlap, if the replay is no worse and satisfies `is_acceptable`.
    fn try_fixes_if(&mut self, fixes: &[Fix], is_acceptable: impl Fn(&Run) -> bool) -> bool {
        let mut replacements: Vec<(usize, Range<usize>, &str)> = Vec::new();
        let mut edits = Vec::new();
        let mut merged_fixes = Vec::new();
        for fix in fixes {
            let find_file = |edit: &Edit| self.code_files.iter().position(|file| file.paths.contains(&edit.path));
            let new_replacements = Vec::from_iter(fix.edits.iter().filter_map(|edit| {
                let file_index = find_file(edit)?;
                let (range, text) = find_replacement(&self.code_files[file_index].text, edit.value.as_str()?);
                Some((file_index, range, text))
            }));
            let has_overlap = new_replacements.iter().any(|(file_index, range, _)| {
                let mut others = replacements.iter().filter(|(other_index, ..)| other_index == file_index);
                others.any(|(_, other, _)| other.start <= range.end && range.start <= other.end)
            });
            if !has_overlap {
                replacements.extend(new_replacements);
                edits.extend(fix.edits.iter().filter(|edit| find_file(edit).is_none()).cloned());
                merged_fixes.push(fix);
            }
        }
        let mut code_files = self.code_files.clone();
        replacements.sort_by_key(|(_, range, _)| std::cmp::Reverse(range.start));
        for (file_index, range, text) in replacements {
            code_files[file_index].text.replace_range(range, text);
        }
        let text_edits = code_files.iter().filter(|file| file.is_changed()).flat_map(build_text_edits);
        let all_edits = Vec::from_iter(edits.iter().cloned().chain(text_edits));
        let replayed = self.replay(self.engine.fork(), &all_edits);
        let Some((engine, run)) = replayed.filter(|(_, run)| is_no_worse(&self.run, run) && is_acceptable(run)) else {
            return false;
        };
        self.attempted_fixes.extend(merged_fixes.iter().map(|fix| format_fix_key(fix)));
        self.changes.extend(merged_fixes.iter().map(|fix| fix.label.clone()));
        self.code_files = code_files;
        self.accept_run(engine, run, edits);
        true
    }

    /// Returns whether any record was set aside.
    fn set_aside(&mut self, scope: RejectionScope) -> bool {
        let partitions = list_separable_loads(&self.run).into_iter().filter_map(|load| {
            let name = &self.run.plan.resolved.sources[load.source].name;
            Some((name.clone(), Partition::extend(self.partitions.get(name), &self.run, load, scope)?))
        });
        // A later load may reject records only because their parents were lost with an earlier one.
        let partitions = Vec::from_iter(partitions.take(if scope == RejectionScope::Table { 1 } else { usize::MAX }));
        if partitions.is_empty() {
            return false;
        }
        let mut engine = self.engine.fork();
        let mut edits = Vec::new();
        for (name, partition) in &partitions {
            let file = self.run.plan.scenario.keys.source[name].file.as_ref().unwrap_or(name);
            engine.register_file(file.clone(), partition.write_kept_records());
            edits.push(Edit::set(path!["source", name, "file"], file.as_str()));
            let keys = ["text", "sheet"].into_iter().chain(OVERLAY_KEYS);
            edits.extend(keys.map(|key| Edit::remove(path!["source", name, key])));
        }
        let stored_count = compute_metrics(&self.run).stored;
        let replayed = self.replay(engine, &edits).filter(|(_, run)| compute_metrics(run).stored >= stored_count);
        let Some((engine, run)) = replayed else { return false };
        // The advice for these records is lost with them.
        let issues = self.list_issues().into_iter().filter(|issue| {
            let source = issue.record.map(|record| self.run.plan.resolved.find_source(RecordId::new(record)).0);
            source.is_some_and(|index| {
                partitions.iter().any(|(name, _)| *name == self.run.plan.resolved.sources[index].name)
            })
        });
        let manual_fixes = Vec::from_iter(issues.map(|issue| format_manual_fix(&issue)));
        self.manual_fixes.extend(manual_fixes);
        self.partitions.extend(partitions);
        self.accept_run(engine, run, edits);
        true
    }

    fn replay(&mut self, mut engine: Engine, edits: &[Edit]) -> Option<(Engine, Run)> {
        self.replayed_record_count += u64::from(self.run.plan.resolved.record_count) + REPLAY_OVERHEAD_RECORDS;
        let run = apply_edits(&self.run.plan.scenario.text, edits).and_then(|text| engine.run(&text)).ok()?;
        Some((engine, run))
    }

    fn accept_run(&mut self, engine: Engine, run: Run, edits: Vec<Edit>) {
        self.column_types.add_new_columns(&run);
        self.engine = engine;
        self.run = run;
        self.edits.extend(edits);
    }
}

fn build_text_edits(file: &CodeFile) -> impl Iterator<Item = Edit> {
    file.paths.iter().map(|path| Edit::set(path.clone(), Value::from(file.text.as_str())))
}

/// Identifies a fix across rounds, in which the rest of its script changes.
fn format_fix_key(fix: &Fix) -> String {
    fix.edits.iter().fold(fix.label.clone(), |key, edit| format!("{key} {:?}", edit.path))
}

fn format_manual_fix(issue: &DataIssue) -> String {
    format!("{} {}", issue.text, issue.recommendation)
}
