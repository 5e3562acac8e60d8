//! The headline of a run: its worst problem, or that it has none.

use std::mem::discriminant;

use dryload_protocol::view::{Finding, Verdict};

use super::OutcomeCategory;
use super::counts::describe_loss;
use crate::loaders::RollbackScope;
use crate::runner::Run;
use crate::storage::RecordId;
use crate::text::{format_count, format_thousands, select_plural, truncate_for_display};
use crate::trace::{FailureCause, LedgerEntry, OutcomeCounts, OutcomeKinds, Reply, StatementTrace};

pub fn build_finding(run: &Run) -> Finding {
    let verdict = run.get_verdict();
    let mut finding = build_main_finding(run, verdict);
    finding.text.extend(describe_exported_file(run).filter(|_| verdict != Verdict::Fail));
    let warnings = super::anomalies::collect_warnings(run);
    if warnings.is_empty() {
        finding
    } else {
        Finding { text: format!("{} {}", finding.text, warnings.join(" ")), category: OutcomeCategory::Lost, ..finding }
    }
}

/// A result that holds only for a rewritten file must not be taken for that of the user's own.
fn describe_exported_file(run: &Run) -> Option<String> {
    run.trace.loads.iter().filter(|load| load.needs_exported_file()).find_map(|load| {
        let name = &run.plan.resolved.sources[load.source].name;
        let spec = &run.plan.scenario.keys.source[name];
        let file = spec.file.as_ref().or(spec.read_options.clean.then_some(name).filter(|_| spec.text.is_some()))?;
        let reader = load.input.get_reader_name()?;
        Some(format!(
            " This holds if {reader} is given the exported cleaned file in place of {}.",
            truncate_for_display(file)
        ))
    })
}

fn build_main_finding(run: &Run, verdict: Verdict) -> Finding {
    let loaded: Vec<usize> = run.plan.resolved.iter_ledger_sources().map(|(source, _)| source).collect();
    let sum_counts = |get_count: fn(OutcomeCounts) -> u32| {
        loaded.iter().map(|&source| get_count(run.get_outcome_counts(source))).sum::<u32>()
    };
    let iter_entries = |kinds| loaded.iter().flat_map(move |&source| run.iter_outcomes_of(source, kinds));
    let first = |kinds: OutcomeKinds, is_match: &dyn Fn(RecordId) -> bool| {
        iter_entries(kinds)
            .map(|(record, _)| record)
            .find(|&record| is_match(record))
            .map(|record| record.index() as u32)
    };
    let finding = |category, text, record| Finding { text, category, record };
    let format_count_with_verb =
        |records: u32, noun: &str| format!("{} {}", format_count(records, noun), select_plural(records, "was", "were"));
    let undone_count = sum_counts(|counts| counts.collateral + counts.rolled_back);
    let unread_count = sum_counts(|counts| counts.count_unread_unintentionally());
    let dropped_count = sum_counts(|counts| counts.count_dropped_unintentionally());
    let copies = sum_counts(|counts| counts.extra_copies);
    let altered_count = sum_counts(|counts| counts.altered);
    let bad = sum_counts(|counts| counts.rejected);
    let expiry_note = match run.has_expired_record() {
        true => " A temporary table loses its rows at a commit or at the end of its session.",
        false => "",
    };
    let rejection_note = match bad {
        0 => String::new(),
        _ => format!(" {} rejected.", format_count_with_verb(bad, "bad record")),
    };

    if undone_count > 0 {
        let (text, record, names_bad_record) = describe_lost_records(run, iter_entries(OutcomeKinds::UNDONE));
        let text = if names_bad_record { text } else { text + &rejection_note };
        let suffix = if unread_count > 0 {
            format!(" Another {} never sent.", format_count_with_verb(unread_count, "record"))
        } else {
            String::new()
        };
        let suffix = if dropped_count > 0 {
            format!(" Another {} dropped without a trace.{suffix}", format_count_with_verb(dropped_count, "record"))
        } else {
            suffix
        };
        let has_only_zero_exit_codes =
            run.trace.steps.iter().all(|step| step.exit_code == Some(0) && !step.is_left_open);
        let exit_code_note = if has_only_zero_exit_codes { " The loader exits 0 regardless." } else { "" };
        finding(
            OutcomeCategory::Lost,
            format!("{} {text}{suffix}{exit_code_note}", format_count_with_verb(undone_count, "good record")),
            Some(record),
        )
    } else if unread_count > 0 {
        finding(
            OutcomeCategory::Lost,
            format!("{} never sent.{rejection_note}", format_count_with_verb(unread_count, "record")),
            first(OutcomeKinds::UNREAD, &|record| !run.is_filtered(record)),
        )
    } else if copies > 0 {
        let text = format!(
            "The table holds {} too many: records were stored more than once.{rejection_note}",
            format_count(copies, "row")
        );
        finding(
            OutcomeCategory::Lost,
            text,
            first(OutcomeKinds::STORED, &|record| run.get_row_counts().extra_count(record) > 0),
        )
    } else if dropped_count > 0 {
        let text = format!(
            "{} dropped without a trace.{expiry_note}{rejection_note}",
            format_count_with_verb(dropped_count, "record")
        );
        finding(OutcomeCategory::Lost, text, first(OutcomeKinds::DROPPED, &|record| !run.is_filtered(record)))
    } else if bad + altered_count == 0
        && let Some(text) = describe_job_failure(run)
    {
        let suffix = match sum_counts(|counts| counts.records) {
            0 => String::new(),
            record_count => format!(
                " In the end, the tables hold {} of {}.",
                format_thousands(sum_counts(|counts| counts.stored - counts.removed)),
                format_count(record_count, "record")
            ),
        };
        finding(OutcomeCategory::Bad, text + &suffix, None)
    } else if let removed @ 1.. = sum_counts(|counts| counts.removed) {
        let text = format!(
            "{} stored, but {} since been removed.{expiry_note}{rejection_note}",
            format_count_with_verb(removed, "record"),
            select_plural(removed, "has", "have")
        );
        finding(
            OutcomeCategory::Lost,
            text,
            first(OutcomeKinds::STORED, &|record| run.get_row_counts().is_removed(record)),
        )
    } else if let Some(anomaly) = super::anomalies::find_anomaly(run) {
        Finding { text: anomaly.text + &rejection_note, ..anomaly }
    } else if altered_count > 0 {
        let has_warnings = run.trace.dialect.default_mode().types().assignment.is_some();
        let log_note = if has_warnings { "has at most a warning" } else { "does not say so" };
        let text = format!(
            "{} stored with a value altered, and the log {log_note}.{rejection_note}",
            format_count_with_verb(altered_count, "record")
        );
        finding(OutcomeCategory::Lost, text, first(OutcomeKinds::ALTERED, &|_| true))
    } else if bad > 0 {
        let stored_clause = match sum_counts(|counts| counts.stored) {
            0 => "nothing was stored".into(),
            stored_count => format!("{} stored", format_count_with_verb(stored_count, "record")),
        };
        let text = format!("{} rejected, and {stored_clause}.", format_count_with_verb(bad, "bad record"));
        finding(OutcomeCategory::Bad, text, first(OutcomeKinds::REJECTED, &|_| true))
    } else if verdict != Verdict::Pass {
        let text = "Nothing fails in the simulation, but what it does not check could change the outcome.";
        finding(OutcomeCategory::NotSent, text.into(), None)
    } else if let filtered_count @ 1.. = sum_counts(|counts| counts.filtered) {
        let text = format!(
            "{} stored, and the job's own conditions leave out the other {}.",
            format_count_with_verb(sum_counts(|counts| counts.stored), "record"),
            format_thousands(filtered_count)
        );
        finding(OutcomeCategory::Stored, text, None)
    } else if sum_counts(|counts| counts.records) > 0 {
        finding(OutcomeCategory::Stored, "Every record was stored, exactly once.".into(), None)
    } else {
        finding(OutcomeCategory::NotSent, "There are no records to load.".into(), None)
    }
}

/// Names the first statement that fails unexpectedly, or else the first step that exits non-zero.
fn describe_job_failure(run: &Run) -> Option<String> {
    let mut statements = run.iter_failed_statements();
    if let Some(StatementTrace { text, result: Err(error), .. }) = statements.next() {
        let code = if error.code.is_empty() { String::new() } else { format!(" with error {}", error.code) };
        let statement =
            text.lines().next().map_or("A request".into(), |line| format!("“{}”", truncate_for_display(line)));
        return Some(match statements.count() as u64 {
            0 => format!("{statement} fails{code}."),
            other_count => format!(
                "{statement} fails{code}, and so {} {}.",
                select_plural(other_count, "does", "do"),
                format_count(other_count, "other statement")
            ),
        });
    }
    let step = run.iter_failed_steps().next()?;
    Some(format!("Step {} ends with exit code {}.", step + 1, run.trace.steps[step].exit_code?))
}

/// Names the table that a failed statement kept `records` out of. `None` unless that holds for all of them.
fn describe_blocked_records(run: &Run, mut records: impl Iterator<Item = RecordId>) -> Option<String> {
    let first = records.next()?;
    let table_id = run.staged_records.find_blocked_table(first)?;
    records.all(|record| run.staged_records.find_blocked_table(record) == Some(table_id)).then_some(())?;
    Some(format!(
        "staged, but not written to {}, because the statement on line {} failed.",
        run.database.table(table_id).definition().name,
        run.staged_records.find_event(&run.database, first)?.line
    ))
}

/// Why the records were lost and whether the loader reported them as accepted, with the record to show and whether the
/// text names a rejected record. `lost` is not empty.
fn describe_lost_records(
    run: &Run,
    mut lost: impl Iterator<Item = (RecordId, LedgerEntry)> + Clone,
) -> (String, u32, bool) {
    let (first_lost, first) = lost.next().expect("some records were undone");
    if let Some(text) =
        describe_blocked_records(run, std::iter::once(first_lost).chain(lost.clone().map(|(record, _)| record)))
    {
        return (text, first_lost.index() as u32, false);
    }
    let id = first.outcome.failure().expect("it was undone");
    let failure = run.trace.get_failure(id);
    let was_accepted = |entry: LedgerEntry| {
        run.trace.get_request(entry.event).is_some_and(|sent| matches!(sent.reply, Reply::Done { .. }))
    };
    let get_cause_kind =
        |entry: LedgerEntry| entry.outcome.failure().map(|id| discriminant(&run.trace.get_failure(id).cause));
    let mut lost_count = 1;
    let mut accepted_count = u32::from(was_accepted(first));
    let mut has_one_failure = true;
    let mut has_one_cause_kind = true;
    for (_, entry) in lost {
        lost_count += 1;
        accepted_count += u32::from(was_accepted(entry));
        if entry.outcome != first.outcome {
            has_one_failure = false;
            has_one_cause_kind = has_one_cause_kind && get_cause_kind(entry) == get_cause_kind(first);
        }
    }
    let mut record = first_lost;
    let mut names_bad_record = false;
    let first_name = super::explanation::format_record_name(run, first_lost);
    let mut text = match failure.cause {
        FailureCause::Record { load, position, .. } => {
            let failed_record = run.trace.get_load(load).get_record_id(position);
            let failed_record_name = super::explanation::format_record_name(run, failed_record);
            let is_stored = run.ledger.get_outcome(failed_record).is_stored();
            names_bad_record = !is_stored;
            if has_one_failure {
                record = failed_record;

                format!(
                    "lost with {failed_record_name}{}.",
                    if is_stored { ", which was already in the table" } else { "" }
                )
            } else {
                let loss_description = if has_one_cause_kind { "with bad ones" } else { "in several ways" };
                format!("lost {loss_description}. The first is {first_name}, lost with {failed_record_name}.")
            }
        }
        cause if has_one_cause_kind => {
            format!("{}.", describe_loss(cause, RollbackScope::from_events(&first, &failure)))
        }
        cause => format!(
            "lost in several ways. The first is {first_name}, {}.",
            describe_loss(cause, RollbackScope::from_events(&first, &failure))
        ),
    };
    if accepted_count > 0 && !run.trace.is_in_bulk_step(first.event) {
        let loader = run.plan.scenario.steps[run.trace.find_step(first.event)].descriptor.label;
        let subject = if accepted_count == lost_count {
            select_plural(lost_count, "it", "them all").to_owned()
        } else {
            format!("{} of them", format_thousands(accepted_count))
        };
        text += &format!(" {loader} counts {subject} as accepted.");
    }
    (text + &super::explanation::format_failure_explanation(run, id), record.index() as u32, names_bad_record)
}
