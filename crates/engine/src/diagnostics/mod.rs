//! What is wrong with a run, as a compiler would report it: each cause once, at a position in the user's own file.

mod records;
mod tables;

use dryload_protocol::view::JobReport;
use dryload_scenario::credentials::{Scope, redact_code};

pub use records::{describe_file_issue, find_record_excerpt};

use crate::runner::{Run, Tolerance};
use crate::scenario::locate_error;
use crate::text::{format_count, format_thousands};
use crate::trace::StatementTrace;
use crate::{KeyPath, Position, ScenarioError, path};

pub use dryload_protocol::view::{Diagnostic, Location, Severity};
pub use tables::list_table_outcomes;

pub fn build_job_report(run: &Run) -> JobReport {
    let mut diagnostics = list_diagnostics(run, Tolerance::default());
    diagnostics.retain(|diagnostic| diagnostic.severity == Severity::Error);
    JobReport { verdict: run.get_verdict(), tables: list_table_outcomes(run), diagnostics }
}

/// Lists the failed statements, the problems with records, the failed steps and what is unchecked, in that order.
pub fn list_diagnostics(run: &Run, tolerance: Tolerance) -> Vec<Diagnostic> {
    let is_within_bound = run.is_within_bound(tolerance);
    let mut diagnostics = list_statement_diagnostics(run, is_within_bound);
    diagnostics.extend(records::list_record_diagnostics(run, is_within_bound, tolerance.allows_altered));
    let is_explained = |step: usize| {
        run.is_exit_caused_by_records(step) || run.iter_failed_statements().any(|statement| statement.step == step)
    };
    let needs_diagnostic = |step: &usize| run.trace.steps[*step].client_error.is_some() || !is_explained(*step);
    diagnostics.extend(run.iter_failed_steps().filter(needs_diagnostic).map(|step| describe_failed_step(run, step)));
    diagnostics.extend(run.list_unchecked().into_iter().map(|item| {
        // Without a file, the line counts from the start of a text in the scenario, and the item does not say which.
        let note =
            item.line.filter(|_| item.file.is_none()).map(|line| format!("It is on line {line} of its SQL or script."));
        let position = item.line.filter(|_| item.file.is_some()).map(|line| Position { line, column: 1 });
        Diagnostic {
            severity: Severity::Unchecked,
            location: Location { file: item.file, position },
            message: item.table.as_ref().map_or_default(|table| format!("{table}: ")) + &item.reason,
            table: item.table,
            notes: Vec::from_iter(note),
            ..Diagnostic::default()
        }
    }));
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    diagnostics
}

fn describe_failed_step(run: &Run, step: usize) -> Diagnostic {
    let trace = &run.trace.steps[step];
    let label = run.plan.scenario.steps[step].descriptor.label;
    let message = format!("{label} exits with code {}", trace.exit_code.unwrap_or_default());
    if let Some(error) = &trace.client_error {
        return Diagnostic {
            location: locate_in_step(run, step, error.file.as_ref(), error.line),
            message: format!("{message}: {}", error.message.trim_end_matches('.')),
            ..Diagnostic::default()
        };
    }
    match run.find_last_error(step).and_then(|statement| describe_failed_statement(run, statement)) {
        Some(diagnostic) => Diagnostic {
            message: format!("{message}: {}", diagnostic.message),
            notes: vec![
                "A statement failed with an error that the job expects, and that still sets the exit code.".into(),
            ],
            ..diagnostic
        },
        None => Diagnostic { location: locate_in_step(run, step, None, None), message, ..Diagnostic::default() },
    }
}

/// Returns `None` if `statement` succeeded.
fn describe_failed_statement(run: &Run, statement: &StatementTrace) -> Option<Diagnostic> {
    let error = statement.result.as_ref().err()?;
    let code = if error.code.is_empty() { String::new() } else { format!(" ({})", error.code) };
    let start = &statement.text[..statement.text.floor_char_boundary(1_000)];
    let joined_lines = Vec::from_iter(redact_code(start, Scope::Known).lines().map(str::trim)).join(" ");
    Some(Diagnostic {
        location: locate_in_step(run, statement.step, statement.file.as_ref(), statement.line),
        message: format!("{}{code}", error.text.trim_end_matches('.')),
        excerpt: (!joined_lines.is_empty()).then(|| [joined_lines, String::new(), String::new()]),
        notes: Vec::from_iter(error.detail.clone()),
        fixes: Vec::from_iter(error.hint.clone()),
        ..Diagnostic::default()
    })
}

fn select_severity(is_tolerated: bool) -> Severity {
    if is_tolerated { Severity::Tolerated } else { Severity::Error }
}

/// Reports the statements of a step that fail with the same error once, at the first.
fn list_statement_diagnostics(run: &Run, is_within_bound: bool) -> Vec<Diagnostic> {
    let mut groups: Vec<(&StatementTrace, u32)> = Vec::new();
    let mut group_indexes = std::collections::BTreeMap::new();
    for statement in run.iter_failed_statements() {
        let Err(error) = &statement.result else { continue };
        let index = *group_indexes.entry((statement.step, &error.text)).or_insert(groups.len());
        groups.extend((index == groups.len()).then_some((statement, 0)));
        groups[index].1 += 1;
    }
    // An error that only follows from another comes last.
    groups.sort_by_cached_key(|(statement, _)| run.is_follow_up_error(statement));
    let build_diagnostic =
        |(statement, statement_count): (&StatementTrace, u32)| {
            let mut diagnostic = describe_failed_statement(run, statement)?;
            diagnostic.severity = select_severity(is_within_bound && run.is_caused_by_records(statement));
            diagnostic.notes.extend((statement_count > 1).then(|| {
                format!("It is the first of {} with this error.", format_count(statement_count, "statement"))
            }));
            Some(diagnostic)
        };
    groups.into_iter().filter_map(build_diagnostic).collect()
}

/// Locates `line` of a step's script, or of `file` if the script includes that.
fn locate_in_step(run: &Run, step: usize, file: Option<&String>, line: Option<u32>) -> Location {
    let position = line.map(|line| Position { line, column: 1 });
    let descriptor = run.plan.scenario.steps[step].descriptor;
    if let Some(file) = file.or(run.plan.scenario.steps[step].script_file.as_ref()) {
        return Location { file: Some(file.clone()), position };
    }
    let key = descriptor.primary_settings.iter().find(|key| dryload_scenario::is_code_key(key));
    locate_in_scenario(run, path!["step", step, *key.unwrap_or(&"tool")], position.filter(|_| key.is_some()))
}

/// Locates `position` in the text of the scenario's key at `path`, or else the key.
fn locate_in_scenario(run: &Run, path: KeyPath, position: Option<Position>) -> Location {
    let mut error = ScenarioError::with_path(path, "");
    error.embedded_position = position;
    Location { file: None, position: locate_error(&run.plan.scenario.text, error).position }
}

/// `3 records, the first on this line`.
fn format_record_count(record_count: u32) -> String {
    match record_count {
        1 => "1 record".into(),
        _ => format!("{} records, the first here", format_thousands(record_count)),
    }
}
