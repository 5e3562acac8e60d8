//! The diagnostics of records: those that are rejected, altered, lost or stored twice.

use std::ops::Range;

use dryload_protocol::analysis::DataIssue;
use dryload_protocol::view::{OutcomeCategory, Problem};

use super::{Diagnostic, Location, Severity, format_record_count, locate_in_scenario, select_severity};
use crate::catalog::{Violation, explain_violation};
use crate::prepare::ValidationResult;
use crate::runner::Run;
use crate::storage::RecordId;
use crate::text::{format_count, format_thousands, select_plural, truncate_for_display};
use crate::trace::{Load, RecordOutcome};
use crate::types::{ViolationKind, unescape_bytes};
use crate::view::{RunView, count_outcomes};
use crate::{Position, path};

pub(super) fn list_record_diagnostics(run: &Run, is_within_bound: bool, allows_altered: bool) -> Vec<Diagnostic> {
    let describe = |(problem, record): &(Problem, u32)| {
        let is_rejected = matches!(get_outcome(run, RecordId::new(*record)), RecordOutcome::Rejected(_));
        let severity = select_severity(if is_rejected { is_within_bound } else { allows_altered });
        Diagnostic { severity, ..describe_problem(run, problem, RecordId::new(*record)) }
    };
    let mut diagnostics = Vec::from_iter(run.list_problems().iter().map(describe));
    let sources = run.plan.resolved.iter_ledger_sources().map(|(source, _)| source);
    let (loaded, unreached): (Vec<_>, Vec<_>) =
        sources.partition(|&source| run.trace.loads.iter().any(|load| load.source == source));
    let severity = select_severity(is_within_bound);
    diagnostics.extend(describe_unreached(run, &unreached).map(|diagnostic| Diagnostic { severity, ..diagnostic }));
    for source in loaded {
        let losses = describe_losses(run, source).into_iter();
        diagnostics.extend(losses.map(|diagnostic| Diagnostic { severity, ..diagnostic }));
        diagnostics.extend(describe_copies(run, source));
    }
    // In the order of the loads, a parent's problem precedes those that it causes in its children.
    diagnostics.sort_by_cached_key(|diagnostic| {
        let source = diagnostic.record.map(|record| run.plan.resolved.find_source(RecordId::new(record)).0);
        let load_index = run.trace.loads.iter().position(|load| Some(load.source) == source);
        let is_consequence = diagnostic.fixes.is_empty() && diagnostic.excerpt.is_none();
        (load_index.unwrap_or(usize::MAX), is_consequence, diagnostic.record)
    });
    diagnostics
}

fn get_outcome(run: &Run, record: RecordId) -> RecordOutcome {
    run.ledger.get_outcome(run.get_outcome_record(record))
}

fn locate_record(run: &Run, record: RecordId, line_offset: u32, column: u32) -> Location {
    let (source, index) = run.plan.resolved.find_source(record);
    let resolved = &run.plan.resolved.sources[source];
    let position = Some(Position { line: resolved.get_line_number(index) + line_offset, column });
    let spec = run.plan.scenario.keys.source.get(&resolved.name);
    let script_file = resolved.embedded_data.as_ref().map(|data| data.file_name.clone());
    match script_file.unwrap_or_else(|| spec?.file.clone()) {
        Some(file) => Location { file: Some(file), position },
        None if resolved.embedded_data.is_some()
            && let Some(load) = run.trace.loads.iter().find(|load| load.source == source) =>
        {
            locate_in_scenario(run, path!["step", load.step, "script"], position)
        }
        None if spec.is_some_and(|spec| spec.text.is_some()) => {
            locate_in_scenario(run, path!["source", &resolved.name, "text"], position)
        }
        None => locate_in_scenario(run, path!["source", &resolved.name], None),
    }
}

/// Returns the [`Diagnostic::excerpt`] of the record at `index_in_ledger`, if one of its fields is rejected or altered.
pub fn find_record_excerpt(run: &Run, index_in_ledger: u32) -> Option<[String; 3]> {
    let record = (index_in_ledger < run.plan.resolved.record_count).then(|| RecordId::new(index_in_ledger))?;
    let has_problem =
        matches!(get_outcome(run, record), RecordOutcome::Rejected(_) | RecordOutcome::Stored { is_altered: true });
    let excerpt = has_problem.then(|| describe_problem(run, &Problem::default(), record).excerpt).flatten();
    excerpt.filter(|[before, field, _]| !(before.is_empty() && field.is_empty()))
}

/// Returns a warning for `issue`, in a file whose records are all accepted. `None` if it concerns no record.
pub fn describe_file_issue(run: &Run, issue: &DataIssue) -> Option<Diagnostic> {
    Some(Diagnostic {
        severity: Severity::Tolerated,
        location: locate_record(run, RecordId::new(issue.record?), 0, 1),
        message: issue.text.trim_end_matches('.').into(),
        fixes: vec![issue.recommendation.clone()],
        ..Diagnostic::default()
    })
}

fn describe_problem(run: &Run, problem: &Problem, record: RecordId) -> Diagnostic {
    let mut diagnostic = Diagnostic {
        location: locate_record(run, record, 0, 1),
        table: Some(problem.table.clone()),
        message: format!(
            "{}: {}: {}",
            problem.table,
            problem.format_cause(),
            format_record_count(problem.record_count)
        ),
        record: Some(record.index() as u32),
        problem: Some(problem.clone()),
        ..Diagnostic::default()
    };
    let sent_record = run.get_outcome_record(record);
    let entry = run.ledger.get_entry(sent_record);
    let Some(load) = run.find_load(entry.event, sent_record) else { return diagnostic };
    let index = sent_record.index() as u32 - load.first_record;
    let table = load.definition();
    let is_misparsed = load.prepared.validation_result(index) == ValidationResult::Misparsed;
    let column = match entry.outcome {
        RecordOutcome::Rejected(violation) => {
            let context = load.prepared.build_violation_context(index, violation);
            diagnostic.notes.push(format!("The record {}.", explain_violation(violation, table, &context)));
            diagnostic.fixes.extend(suggest_fix(load, violation, problem.column.as_deref().unwrap_or("the column")));
            table.list_violation_columns(violation).into_iter().find(|column| *column < table.columns.len())
        }
        _ if !is_misparsed && load.prepared.drops_values(index) => {
            let field_count = format_count(load.prepared.binding.field_count as u64, "field");
            diagnostic.notes.push(format!("The load reads {field_count}, and drops the rest of the record."));
            diagnostic.fixes.push("Check the values for a stray delimiter, or declare the extra fields.".into());
            None
        }
        _ => load.prepared.find_altered_column(index).inspect(|&column| {
            let field = load.prepared.read_field(index, column);
            let is_misread = load.prepared.binding.may_be_misread(&field);
            let stored = load.prepared.read_row(index).get(column).map_or_default(ToString::to_string);
            let definition = &table.columns[column];
            diagnostic.notes.push(match is_misread {
                true => "The stored value includes a line end of the file.".into(),
                false => describe_alteration(&String::from_utf8_lossy(&unescape_bytes(&field)), &stored),
            });
            let other_columns = load.prepared.list_coerced_columns(index).into_iter().filter(|other| *other != column);
            let other_names = table.join_column_names(other_columns);
            diagnostic
                .notes
                .extend((!other_names.is_empty()).then(|| format!("This record is also altered in {other_names}.")));
            let data_type = definition.domain.format_type(load.prepared.binding.sql_mode);
            diagnostic.fixes.extend(match load.prepared.get_strict_result(index) {
                _ if is_misread => {
                    Some("Declare the file's line end with LINES TERMINATED BY, and close each quote.".into())
                }
                ValidationResult::Misparsed => Some("Write the number with a decimal point.".into()),
                ValidationResult::Invalid(violation) => suggest_fix(load, violation, &definition.name),
                _ => Some(format!("Correct the value, or make {} wider than {data_type}.", definition.name)),
            });
        }),
    };
    // The text of a record that was translated from SQL is not what the script has.
    if let Some(data) =
        run.plan.resolved.sources[load.source].embedded_data.as_ref().filter(|data| data.is_translated())
    {
        let field_index = column.and_then(|column| *load.prepared.binding.field_indexes.get(column)?);
        if let Some(position) = data.find_field_position(index, field_index.unwrap_or(0)) {
            let line_offset =
                position.line.saturating_sub(run.plan.resolved.sources[load.source].get_line_number(index));
            diagnostic.location = locate_record(run, record, line_offset, position.column);
        }
        return diagnostic;
    }
    let text = load.prepared.read_text(index);
    let span = column.and_then(|column| find_field_span(load, index, column, &text)).unwrap_or(0..0);
    let line_start = text[..span.start].rfind('\n').map_or(0, |offset| offset + 1);
    let line_end = text[span.start..].find(['\r', '\n']).map_or(text.len(), |length| span.start + length);
    let span_end = span.end.min(line_end);
    let position = Position::from_offset(&text, span.start);
    diagnostic.location = locate_record(run, record, position.line - 1, position.column);
    diagnostic.excerpt =
        Some([line_start..span.start, span.start..span_end, span_end..line_end].map(|range| text[range].to_owned()));
    diagnostic
}

/// Finds the field of `column` in `text`, the record at `index`, by searching for each field after the one before it.
fn find_field_span(load: &Load, index: u32, column: usize, text: &str) -> Option<Range<usize>> {
    let field_index = (*load.prepared.binding.field_indexes.get(column)?)?;
    let delimiter = load.prepared.records.source.layout.format.delimiter().map(char::from);
    let fields = load.prepared.with_fields(index, |fields| fields.to_vec());
    let mut span = 0..0;
    for (position, field) in fields.get(..=field_index)?.iter().enumerate() {
        let start = match delimiter.filter(|_| position > 0) {
            Some(delimiter) => span.end + text[span.end..].find(delimiter)? + delimiter.len_utf8(),
            None => span.end,
        };
        // A field with an escape or a doubled quote is not in the text as it is, and then only its start is known.
        let quoted_field = field.replace('"', "\"\"");
        let rest = &text[start..];
        let offset = rest.len() - rest.trim_start_matches(['"', '\'', ' ']).len();
        span = [0, offset.min(1), offset]
            .into_iter()
            .flat_map(|offset| [(offset, field), (offset, &quoted_field)])
            .find(|(offset, field)| rest[*offset..].starts_with(field.as_str()))
            .map_or(start..start, |(offset, field)| start + offset..start + offset + field.len());
    }
    Some(span)
}

fn describe_alteration(field: &str, stored: &str) -> String {
    let [shown_field, shown_stored] = [field, stored].map(truncate_for_display);
    let [field_length, stored_length] = [field, stored].map(|text| text.chars().count() as u64);
    if shown_field == shown_stored && stored_length < field_length {
        return format!(
            "“{shown_field}” is cut from {} to {} characters.",
            format_thousands(field_length),
            format_thousands(stored_length)
        );
    }
    format!("“{shown_field}” is stored as “{shown_stored}”.")
}

fn suggest_fix(load: &Load, violation: Violation, columns: &str) -> Option<String> {
    let table = load.definition();
    let data_type = violation
        .column_index()
        .and_then(|index| table.columns.get(index))
        .map(|column| column.domain.format_type(load.prepared.binding.sql_mode));
    Some(match violation.kind {
        ViolationKind::Unreadable => "Correct the record, or the load's quote and encoding.".into(),
        ViolationKind::FieldCount => format!(
            "The load expects {}. Check its delimiter, and quote each value that contains one.",
            format_count(load.prepared.binding.field_count as u64, "field")
        ),
        ViolationKind::FieldTooLong => "Declare that field longer in the script.".into(),
        ViolationKind::NotNull | ViolationKind::MissingValue => format!("Supply a value, or let {columns} be NULL."),
        ViolationKind::DuplicateKey | ViolationKind::UpsertedTwice => {
            "Remove the repeated records, or load with an upsert.".into()
        }
        ViolationKind::ForeignKey => {
            let parent = &table.foreign_keys.get(violation.subject_index())?.parent;
            format!("Load the matching row of {parent} first, or correct {columns}.")
        }
        ViolationKind::Check => "Correct the value, or relax the constraint.".into(),
        ViolationKind::TooLong | ViolationKind::Overflow => {
            format!("Correct the value, or make {columns} wider than {}.", data_type?)
        }
        _ => format!("Correct the value, or change {columns} from {} to a type that accepts it.", data_type?),
    })
}

fn build_source_diagnostic(run: &Run, record: RecordId, message: String) -> Diagnostic {
    let (source, _) = run.plan.resolved.find_source(record);
    let blocked_table = run.staged_records.find_blocked_table(record).map(|id| run.database.table(id).definition());
    let loaded_table = run.trace.loads.iter().find(|load| load.source == source).map(Load::definition);
    let table =
        blocked_table.map(|table| &table.name).or(loaded_table.map(|table| &table.name)).map(ToString::to_string);
    Diagnostic {
        location: locate_record(run, record, 0, 1),
        message: table.as_ref().map_or_default(|table| format!("{table}: ")) + &message,
        table,
        record: Some(record.index() as u32),
        notes: vec![RunView::at_end(run).explain_outcome(record)],
        ..Diagnostic::default()
    }
}

/// Describes the good records of `source` that are lost, and those that are never sent.
fn describe_losses(run: &Run, source: usize) -> Vec<Diagnostic> {
    let counts = run.get_outcome_counts(source);
    let lost_count = counts.collateral + counts.rolled_back + counts.count_dropped_unintentionally();
    let unread_count = counts.count_unread_unintentionally();
    let find_first = |category: OutcomeCategory| {
        let mut records = run.iter_outcomes(source).filter(|(_, outcome)| OutcomeCategory::from(*outcome) == category);
        records.find(|(record, _)| !run.is_filtered(*record)).map(|(record, _)| record)
    };
    let mut diagnostics = Vec::new();
    if let Some(record) = (lost_count > 0).then(|| find_first(OutcomeCategory::Lost)).flatten() {
        let details = count_outcomes(run, source).details;
        let causes = details.iter().filter(|detail| detail.category == OutcomeCategory::Lost);
        let causes =
            Vec::from_iter(causes.map(|detail| format!("{} {}", format_thousands(detail.record_count), detail.text)));
        let message = format!(
            "{} {} lost: {}",
            format_count(lost_count, "good record"),
            select_plural(lost_count, "is", "are"),
            causes.join(", ")
        );
        diagnostics.push(build_source_diagnostic(run, record, message));
    }
    if unread_count > 0
        && !run.may_be_loaded_unchecked(source)
        && let Some(record) = find_first(OutcomeCategory::NotSent)
    {
        diagnostics.push(build_source_diagnostic(
            run,
            record,
            format!("never sent: {}", format_record_count(unread_count)),
        ));
    }
    diagnostics
}

/// Describes `sources`, which no load has opened, at the first of them. One error that stops a script is usually their cause.
fn describe_unreached(run: &Run, sources: &[usize]) -> Option<Diagnostic> {
    let mut diagnostics = sources.iter().flat_map(|&source| describe_losses(run, source).pop().zip(Some(source)));
    let (mut first, _) = diagnostics.next()?;
    let other_counts =
        Vec::from_iter(diagnostics.map(|(_, source)| run.get_outcome_counts(source).count_unread_unintentionally()));
    if !other_counts.is_empty() {
        first.notes.push(format!(
            "The same holds for {} in {}.",
            format_count(other_counts.iter().sum::<u32>(), "more record"),
            format_count(other_counts.len() as u32, "other source")
        ));
    }
    Some(first)
}

fn describe_copies(run: &Run, source: usize) -> Option<Diagnostic> {
    let copy_count = Some(run.get_outcome_counts(source).extra_copies).filter(|count| *count > 0)?;
    let (record, _) = run.iter_outcomes(source).find(|(record, _)| run.get_row_counts().extra_count(*record) > 0)?;
    let message = format!("records are stored more than once: {} too many", format_count(copy_count, "row"));
    Some(build_source_diagnostic(run, record, message))
}
