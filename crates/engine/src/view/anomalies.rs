//! Ways in which records that count as stored are not in the table as their author meant.

use super::{Finding, OutcomeCategory};
use crate::runner::Run;
use crate::storage::RecordId;
use crate::text::{format_count, format_thousands, select_plural};
use crate::trace::{Attempt, FailureCause, Load, Operation, TransactionEnd};

pub(super) fn find_anomaly(run: &Run) -> Option<Finding> {
    let loads = || run.trace.loads.iter();
    loads()
        .find_map(|load| find_misparsed_numbers(run, load))
        .or_else(|| loads().find_map(|load| find_overwritten_rows(run, load)))
        .or_else(|| loads().find_map(|load| find_duplicated_rows(run, load)))
}

/// Returns the number of `indexes`, and the first of them.
fn count_indexes(mut indexes: impl Iterator<Item = u32>) -> Option<(u32, u32)> {
    let first = indexes.next()?;
    Some((1 + indexes.count() as u32, first))
}

fn build_anomaly(load: &Load, first: u32, text: String) -> Finding {
    Finding { text, category: OutcomeCategory::Lost, record: Some(load.first_record + first) }
}

fn find_misparsed_numbers(run: &Run, load: &Load) -> Option<Finding> {
    let (record_count, first) = count_indexes(run.iter_misparsed_indexes(load))?;
    let text = format!(
        "Teradata ignores commas in numbers, so {} stored with a wrong number.",
        match record_count {
            1 => "1 record was".into(),
            _ => format!("{} were", format_count(record_count, "record")),
        }
    );
    Some(build_anomaly(load, first, text))
}

fn find_overwritten_rows(run: &Run, load: &Load) -> Option<Finding> {
    let indexes = (0..load.prepared.record_count())
        .take_while(|_| matches!(load.operation, Operation::Upsert | Operation::Update));
    let (record_count, first) = count_indexes(indexes.filter(|&index| {
        run.is_stored(load, index) && run.get_row_counts().is_overwritten(RecordId::new(load.first_record + index))
    }))?;
    let text = format!(
        "{} {} overwritten by a later one with the same key.",
        format_count(record_count, "record"),
        select_plural(record_count, "was", "were")
    );
    Some(build_anomaly(load, first, text))
}

fn find_duplicated_rows(run: &Run, load: &Load) -> Option<Finding> {
    let (record_count, first) = count_indexes(run.iter_reloaded_indexes(load))?;
    let text = format!("{} duplicated a row that was already in the table.", format_count(record_count, "record"));
    Some(build_anomaly(load, first, text))
}

/// The warnings that are added to any headline.
pub(super) fn collect_warnings(run: &Run) -> Vec<String> {
    let trace = &run.trace;
    let lost_replies =
        trace.events.failures.iter().filter(|failure| failure.cause == FailureCause::LostReply).filter_map(|failure| {
            let is_resent = trace.get_request(failure.event.next()).is_some_and(|next| next.attempt == Attempt::Resent);
            let has_committed = trace.events.get(failure.event)?.transaction_end == Some(TransactionEnd::Committed);
            let record_count =
                trace.get_request(failure.event).filter(|_| has_committed && !is_resent)?.positions().record_count();
            Some(format!(
                "{} that the tool does not count as accepted {} stored: only the reply was lost.",
                format_count(record_count, "record"),
                select_plural(record_count, "was", "were")
            ))
        });
    let shrunk_tables = run.database.committed_tables().filter_map(|(id, table)| {
        let is_insert_target = trace.loads.iter().any(|load| load.table == id && load.operation == Operation::Insert);
        let before = run.get_initial_row_count(id);
        let after = table.committed_row_count();
        let has_lost = run
            .plan
            .resolved
            .iter_ledger_sources()
            .any(|(source, _)| run.get_outcome_counts(source).stored < run.get_outcome_counts(source).records);
        (is_insert_target && has_lost && after < before).then(|| {
            format!(
                "{} had {}, and now has {}.",
                table.definition().name,
                format_count(before, "row"),
                format_thousands(after)
            )
        })
    });
    lost_replies.take(1).chain(shrunk_tables).collect()
}
