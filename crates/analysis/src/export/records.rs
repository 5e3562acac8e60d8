//! Extracts some of a source's records into a file that loads with the same script and settings.

use std::io;

use dryload_engine::prepare::ValidationResult;
use dryload_engine::runner::Run;
use dryload_engine::trace::RecordOutcome;
use dryload_protocol::view::OutcomeCategory;

/// Writes the records in `category` byte for byte, after the source's title and header lines. A record that was never
/// sent is categorized by its validation result, and one that was resent by its last outcome.
pub(super) fn write_by_category(
    run: &Run,
    source_index: usize,
    category: OutcomeCategory,
    output: &mut dyn io::Write,
) -> io::Result<()> {
    let Some(resolved) = run.plan.resolved.sources.get(source_index) else { return Ok(()) };
    let load = run.trace.loads.iter().rfind(|load| load.source == source_index);
    let records = load.map_or_else(|| run.plan.get_records(0, source_index), |load| load.prepared.records.clone());
    let categorize =
        |index: u32, outcome: RecordOutcome| match (outcome, load.map(|load| load.prepared.validation_result(index))) {
            (RecordOutcome::Unread, Some(ValidationResult::Invalid(_))) => OutcomeCategory::Bad,
            (RecordOutcome::Unread, _) => OutcomeCategory::Lost,
            _ => OutcomeCategory::from(outcome),
        };
    let outcomes = run
        .iter_outcomes(source_index)
        .map(|(record, outcome)| (record.index() as u32 - resolved.first_record, outcome));
    records.write_extract(
        outcomes.filter(|(index, outcome)| categorize(*index, *outcome) == category).map(|(index, _)| index),
        output,
    )
}
