//! What `dryload validate` reports, whatever the format.

use std::collections::BTreeSet;

use dryload_analysis::{FileChecker, suggest_fix};
use dryload_engine::diagnostics::{
    Diagnostic, Location, Severity, describe_file_issue, list_diagnostics, list_table_outcomes,
};
use dryload_engine::job::FileUse;
use dryload_engine::runner::{Run, Tolerance};
use dryload_engine::view::build_finding;
use dryload_protocol::analysis::DataIssue;
use dryload_protocol::view::{TableOutcome, Verdict};
use dryload_scenario::text::{format_count, join_list};
use dryload_scenario::{Fix, Segment};

use crate::job::OpenJob;
use crate::progress;

/// Each suggested fix costs a run of the job, so a larger job gets only the fixes that need no run.
const MAX_REPLAYED_RECORDS: u32 = 2_000_000;

/// A job that passes is checked for misread files only up to this size, since that may split each file again.
const MAX_CHECKED_PASSING_RECORDS: u32 = 200_000;

pub struct Outcome {
    pub files: Vec<FileUse>,
    /// The verdict within the tolerance.
    pub verdict: Verdict,
    pub headline: String,
    pub tables: Vec<TableOutcome>,
    pub diagnostics: Vec<Diagnostic>,
    /// Fixes that belong to no single diagnostic.
    pub advice: Vec<String>,
}

impl Outcome {
    pub fn new(job: &mut OpenJob, run: &Run, tolerance: Tolerance) -> Self {
        let verdict = run.get_verdict_within(tolerance);
        let mut outcome = Self {
            files: job.job.files.clone(),
            verdict,
            headline: build_headline(run, verdict),
            tables: list_table_outcomes(run),
            diagnostics: list_diagnostics(run, tolerance),
            advice: Vec::new(),
        };
        if verdict == Verdict::Fail {
            outcome.add_fixes(job, run);
            if outcome.diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error) {
                outcome
                    .diagnostics
                    .insert(0, Diagnostic { message: outcome.headline.clone(), ..Diagnostic::default() });
            }
        } else if verdict == run.get_verdict() && run.plan.resolved.record_count <= MAX_CHECKED_PASSING_RECORDS {
            let issues = FileChecker::default().check_and_replay_fixes(&job.engine, run).issues;
            outcome.diagnostics.extend(issues.iter().filter_map(|issue| describe_file_issue(run, issue)));
        }
        for Diagnostic { location, .. } in &mut outcome.diagnostics {
            *location = match (&location.file, &job.job.scenario_file) {
                (Some(name), _) => Location { file: Some(job.job.get_path(name).to_owned()), ..*location },
                // A position in a generated scenario means nothing to the user.
                (None, file) => Location { file: file.clone(), position: location.position.filter(|_| file.is_some()) },
            };
        }
        outcome
    }

    /// Replaces a diagnostic's general fix with the one that the checks of its file have found.
    fn add_fixes(&mut self, job: &mut OpenJob, run: &Run) {
        if run.count_missing_records() == 0 && self.tables.iter().all(|table| table.altered_count == 0) {
            return;
        }
        let _spinner = progress::start_spinner("Looking for fixes");
        let can_replay = run.plan.resolved.record_count <= MAX_REPLAYED_RECORDS;
        let mut checker = FileChecker::default();
        let check = if can_replay { checker.check_and_replay_fixes(&job.engine, run) } else { checker.check(run) };
        let mut replaced_records = BTreeSet::new();
        for issue in &check.issues {
            let has_record = |diagnostic: &Diagnostic| {
                issue.record.is_some() && diagnostic.record == issue.record && diagnostic.excerpt.is_some()
            };
            match self.diagnostics.iter().position(has_record) {
                Some(index) => {
                    let diagnostic = &mut self.diagnostics[index];
                    if replaced_records.insert(issue.record) {
                        diagnostic.fixes.clear();
                    }
                    diagnostic.fixes.push(format_issue(issue));
                    if issue.explains_errors() {
                        self.move_to_front_of_table(index);
                    }
                }
                None => self.advice.push(format_issue(issue)),
            }
        }
        if let Some(advice) = can_replay.then(|| suggest_fix(&mut job.engine, run)).flatten() {
            self.advice.push(format!("{}{}: it {}.", advice.fix.label, format_options(&advice.fix), advice.gain));
        }
    }

    /// Moves the diagnostic at `index` before the adjacent ones of the same table and severity.
    fn move_to_front_of_table(&mut self, index: usize) {
        let Diagnostic { table, severity, .. } = &self.diagnostics[index];
        let is_other = |other: &Diagnostic| (&other.table, &other.severity) != (table, severity);
        let start = self.diagnostics[..index].iter().rposition(is_other).map_or(0, |other_index| other_index + 1);
        self.diagnostics[start..=index].rotate_right(1);
    }
}

fn build_headline(run: &Run, verdict: Verdict) -> String {
    if verdict == run.get_verdict() {
        return build_finding(run).text;
    }
    let altered_count: u64 = list_table_outcomes(run).iter().map(|table| table.altered_count).sum();
    let counts = [(run.count_missing_records(), "missing record"), (altered_count, "altered record")];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| format_count(count, noun));
    let suffix = if verdict == Verdict::Pass { "" } else { " What is unchecked could change the outcome." };
    format!(
        "The options accept {}.{suffix}",
        Some(join_list(counts, "and")).filter(|list| !list.is_empty()).unwrap_or("the altered values".into())
    )
}

fn format_issue(issue: &DataIssue) -> String {
    let replay = issue.fixes.first().zip(issue.fix_results.first());
    let result = replay.map_or_default(|(fix, counts)| format!(" With that{}: {counts}.", format_options(fix)));
    format!("{} {}{result}", issue.text, issue.recommendation)
}

/// Formats the options that try `fix`, in parentheses after a space. Empty unless it only sets plain keys.
fn format_options(fix: &Fix) -> String {
    let format_option = |edit: &dryload_scenario::Edit| match &edit.path.0[..] {
        [_, _, Segment::Key(key)]
            if !dryload_scenario::is_code_key(key) && !edit.value.is_array() && !edit.value.is_null() =>
        {
            let value = edit.value.as_str().map_or_else(|| edit.value.to_string(), |text| text.replace('\t', "\\t"));
            let is_plain =
                value.chars().all(|character| character.is_ascii_alphanumeric() || "-_./".contains(character));
            Some(if is_plain {
                format!("--set {key}={value}")
            } else {
                format!("--set {key}='{}'", value.replace('\'', "'\\''"))
            })
        }
        _ => None,
    };
    let options: Option<Vec<String>> = fix.edits.iter().map(format_option).collect();
    options.filter(|options| !options.is_empty()).map_or_default(|options| format!(" ({})", options.join(" ")))
}
