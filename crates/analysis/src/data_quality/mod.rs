//! Finds the issues in the user's data that make the database reject or silently change values.

mod cleaning;
mod column_list;
mod column_types;
mod conversion;
mod differences;
mod encoding;
mod reading;
mod splitting;
mod structure;
mod value_formats;

use std::rc::{Rc, Weak};

use dryload_engine::prepare::PreparedSource;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::source::LineCounts;
use dryload_engine::storage::RecordId;
use dryload_engine::trace::Load;
use dryload_engine::view::count_all_outcomes;
use dryload_protocol::analysis::{DataIssue, FileCheck};
use dryload_scenario::text::{format_thousands, get_file_name};
use dryload_scenario::{Edit, KeyPath, apply_edits, extract_sql_and_scripts, path};

use crate::metrics::{find_line_rejected_by_cleaning, is_no_worse};
use cleaning::ReadingIssues;
pub(crate) use encoding::list_likely_encodings;
pub use encoding::{EncodingGuesser, set_encoding_guesser};
use reading::ReadingCheck;
pub(super) use value_formats::NULL_MARKERS;

/// The engines that replay fixes are cached only up to this total number of records.
const MAX_CACHED_FIX_RECORDS: u64 = 4_000_000;

/// A replay costs the whole job, and a job may have an issue in each load. This bounds the replays times the loads.
const MAX_REPLAYED_LOADS: usize = 2_500;

/// One load of the user's data, with the SQL and scripts that a fix may edit.
struct CheckContext<'a> {
    run: &'a Run,
    load: &'a Load,
    source: &'a str,
    code: &'a [(KeyPath, String)],
}

impl CheckContext<'_> {
    /// Whether a later step has sent this record again, so that the values of that copy are the ones that count.
    fn is_resent(&self, index: u32) -> bool {
        let record = RecordId::new(self.load.first_record + index);
        self.run.get_outcome_record(record) != record
    }
}

/// Caches its last result, since a check takes a pass over the data and does not depend on the settings of a load.
#[derive(Default)]
pub struct FileChecker {
    prepared: Vec<Weak<PreparedSource>>,
    code: Vec<(KeyPath, String)>,
    result: FileCheck,
    /// For each of `prepared`. `None` until a check has had an engine to read the files with.
    reading_issues: Option<Vec<ReadingIssues>>,
    /// One for each replay, since each reads the data in its own way and would evict the others from a shared cache.
    replay_engines: Vec<Engine>,
}

/// Replays a run's scenario with edits, and reuses the engine that the same replay of the last check had.
struct Replayer<'a> {
    engine: &'a Engine,
    run: &'a Run,
    previous_engines: std::vec::IntoIter<Engine>,
    used_engines: Vec<Engine>,
    /// Once this is 0, an issue has only its recommendation.
    remaining_count: usize,
}

impl Replayer<'_> {
    fn replay(&mut self, edits: &[Edit]) -> Option<Run> {
        self.remaining_count = self.remaining_count.checked_sub(1)?;
        let mut engine = self.previous_engines.next().unwrap_or_else(|| self.engine.fork());
        let replayed =
            apply_edits(&self.run.plan.scenario.text, edits).and_then(|text| engine.run_without_events(&text));
        let cached_record_count = (self.used_engines.len() as u64 + 1) * u64::from(self.run.plan.resolved.record_count);
        if cached_record_count <= MAX_CACHED_FIX_RECORDS {
            self.used_engines.push(engine);
        }
        replayed.ok()
    }

    /// Records the counts of each fix of `issue`, and removes one that does not run or makes the result worse.
    fn replay_fixes(&mut self, issue: &mut DataIssue) {
        let run = self.run;
        issue.fixes.retain(|fix| {
            let Some(fixed) = self.replay(&fix.edits) else { return false };
            let is_offered = is_no_worse(run, &fixed);
            if is_offered {
                issue.fix_results.push(count_all_outcomes(&fixed).format_counts_with_altered());
            } else if let Some(line) = issue.cleaned_source.as_ref().and(find_line_rejected_by_cleaning(run, &fixed)) {
                let line = format_thousands(line);
                issue.recommendation = format!("Correct that in the file. Cleaning would make line {line} invalid.");
            }
            is_offered
        });
        issue.cleaned_source.take_if(|_| issue.fixes.is_empty());
    }
}

impl FileChecker {
    /// Returns the issues in how each file is read, and then those of [`Self::check`] in the records that they do not
    /// explain. Each fix has been replayed.
    pub fn check_and_replay_fixes(&mut self, engine: &Engine, run: &Run) -> FileCheck {
        let FileCheck { issues: mut value_issues, lines } = self.check(run);
        let loads = list_user_loads(run);
        let reading_issues = self.reading_issues.get_or_insert_with(|| {
            let find_issues =
                |load: &&Load| ReadingCheck::new(engine, run, load).map_or_default(|check| check.find_reading_issues());
            loads.iter().map(find_issues).collect()
        });
        let previous_engines = std::mem::take(&mut self.replay_engines).into_iter();
        let remaining_count = MAX_REPLAYED_LOADS / loads.len().max(1);
        let mut replayer = Replayer { engine, run, previous_engines, used_engines: Vec::new(), remaining_count };
        let mut issues = Vec::new();
        for (load, reading) in loads.iter().zip(reading_issues) {
            let source = &run.plan.resolved.sources[load.source].name;
            let mut load_issues = reading.issues.clone();
            load_issues.iter_mut().for_each(|issue| replayer.replay_fixes(issue));
            if load_issues.iter().any(|issue| !issue.fixes.is_empty()) {
                let is_explained = |record: u32| {
                    record
                        .checked_sub(load.first_record)
                        .is_some_and(|index| reading.record_indexes.binary_search(&index).is_ok())
                };
                value_issues.retain(|issue| !issue.record.is_some_and(is_explained));
            } else {
                let context = CheckContext { run, load, source, code: &self.code };
                load_issues.extend(context.find_column_list_issue(|edits| replayer.replay(edits)));
            }
            if loads.len() > 1 {
                load_issues.iter_mut().for_each(|issue| issue.text = format!("{source}: {}", issue.text));
            }
            issues.extend(load_issues);
        }
        value_issues.iter_mut().for_each(|issue| replayer.replay_fixes(issue));
        issues.extend(value_issues);
        self.replay_engines = replayer.used_engines;
        FileCheck { issues, lines }
    }

    /// Like [`Self::check_and_replay_fixes`], for a caller that replays the fixes together. While a file's reading can
    /// be fixed, the issues in its values are omitted, since that fix may change them.
    pub(crate) fn list_issues_without_replay(engine: &Engine, run: &Run) -> Vec<DataIssue> {
        let mut value_issues = Self::default().check(run).issues;
        let loads = list_user_loads(run);
        let mut issues = Vec::new();
        for load in &loads {
            let source = &run.plan.resolved.sources[load.source];
            let mut load_issues =
                ReadingCheck::new(engine, run, load).map_or_default(|check| check.find_reading_issues()).issues;
            let is_in_source =
                |issue: &mut DataIssue| issue.record.is_some_and(|record| source.record_range().contains(&record));
            let source_issues = Vec::from_iter(value_issues.extract_if(.., is_in_source));
            if load_issues.iter().all(|issue| issue.fixes.len() != 1) {
                load_issues.extend(source_issues);
            }
            let file_name = get_file_name(&source.name);
            load_issues.iter_mut().for_each(|issue| issue.text = format!("{file_name}: {}", issue.text));
            issues.extend(load_issues);
        }
        issues.extend(value_issues);
        issues
    }

    /// Returns the issues in the records as the loader reads them.
    pub fn check(&mut self, run: &Run) -> FileCheck {
        let scenario = &run.plan.scenario;
        let sources = &run.plan.resolved.sources;
        let loads = list_user_loads(run);
        let prepared = Vec::from_iter(loads.iter().map(|load| Rc::downgrade(&load.prepared)));
        let mut code = extract_sql_and_scripts(&scenario.text);
        let inline_includes = scenario.steps.iter().flat_map(|step| &step.includes).filter(|each| each.file.is_none());
        code.extend(inline_includes.filter_map(|include| {
            Some((path!["source", include.source.as_ref()?, "text"], include.text.as_deref()?.clone()))
        }));
        if code != self.code || !prepared.iter().map(Weak::as_ptr).eq(self.prepared.iter().map(Weak::as_ptr)) {
            let contexts =
                loads.iter().map(|load| CheckContext { run, load, source: &sources[load.source].name, code: &code });
            let issues = contexts
                .flat_map(|context| {
                    [
                        Vec::from_iter(context.find_misplaced_field_issue()),
                        context.find_format_issues(),
                        context.find_structure_issues(),
                    ]
                    .concat()
                })
                .collect();
            let describe_line_count = |load: &&Load| {
                let resolved = &sources[load.source];
                let file = scenario.keys.source[&resolved.name].file.as_ref()?;
                Some(format!("{file} has {}.", LineCounts::from_source(&resolved.source).format_summary()))
            };
            let result = FileCheck { issues, lines: loads.iter().filter_map(describe_line_count).collect() };
            *self = Self { prepared, code, result, ..Self::default() };
        }
        let mut result = self.result.clone();
        result.issues.extend(loads.iter().flat_map(|load| find_empty_parents(run, load)));
        result
    }
}

/// Returns the first load of each source that is neither generated nor part of a script.
fn list_user_loads(run: &Run) -> Vec<&Load> {
    let sources = run.plan.resolved.sources.iter().enumerate();
    let user_sources = sources.filter(|(_, source)| {
        run.plan.scenario.keys.source[&source.name].generate.is_none() && source.embedded_data.is_none()
    });
    user_sources.filter_map(|(index, _)| run.trace.loads.iter().find(|load| load.source == index)).collect()
}

/// Whether cleaning would change the records that the first load of `source` reads.
pub(crate) fn needs_cleaning(engine: &Engine, run: &Run, source: &str) -> bool {
    let load = list_user_loads(run).into_iter().find(|load| run.plan.resolved.sources[load.source].name == source);
    let differences = load.and_then(|load| ReadingCheck::new(engine, run, load)?.compare_with_cleaned().ok());
    differences.is_some_and(|differences| !differences.by_cause.is_empty())
}

/// Lists the value formats that explain why records of `load` are rejected.
pub(crate) fn list_format_errors(run: &Run, load: &Load) -> Vec<DataIssue> {
    let is_user_load = || list_user_loads(run).into_iter().any(|other| std::ptr::eq(other, load));
    if run.get_outcome_counts(load.source).stored >= load.record_count() || !is_user_load() {
        return Vec::new();
    }
    let context = CheckContext { run, load, source: &run.plan.resolved.sources[load.source].name, code: &[] };
    context.find_format_issues().into_iter().filter(DataIssue::explains_errors).collect()
}

fn find_empty_parents<'a>(run: &'a Run, load: &'a Load) -> impl Iterator<Item = DataIssue> + 'a {
    let lacks_rows = |name: &String| {
        run.find_table(name).is_ok_and(|parent| {
            parent.rows().is_empty()
                && run.trace.loads.iter().all(|other| other.definition().name != parent.definition().name)
        })
    };
    let parents = load.definition().foreign_keys.iter().map(|key| key.parent.to_string());
    parents.filter(lacks_rows).map(|name| DataIssue {
        text: format!("{name} has no rows here, so every record that refers to it is rejected."),
        recommendation: "Supply the rows that the real table has.".into(),
        missing_parent: Some(name),
        ..DataIssue::default()
    })
}
