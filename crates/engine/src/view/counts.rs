//! The one classification of records that every count, list and picture uses: stored, bad, good but lost, or not sent.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use dryload_protocol::view::{ActualCounts, CountDetail, OutcomeCategory};

use crate::catalog::Violation;
use crate::loaders::RollbackScope;
use crate::prepare::ValidationResult;
use crate::runner::Run;
use crate::storage::RecordId;
use crate::text::select_plural;
use crate::trace::{Failure, FailureCause, LedgerEntry, OutcomeKinds, RecordOutcome};
use crate::types::ViolationKind;

impl From<RecordOutcome> for OutcomeCategory {
    #[inline]
    fn from(fate: RecordOutcome) -> Self {
        match fate {
            RecordOutcome::Stored { .. } => Self::Stored,
            RecordOutcome::Pending => Self::Pending,
            RecordOutcome::Rejected(_) => Self::Bad,
            RecordOutcome::Collateral(_) | RecordOutcome::RolledBack(_) | RecordOutcome::Dropped => Self::Lost,
            RecordOutcome::Unread => Self::NotSent,
        }
    }
}

impl Run {
    /// Classifies the final outcome of `record`. One that the job filters out of a staging table is not sent.
    pub fn get_record_category(&self, record: RecordId) -> OutcomeCategory {
        match self.ledger.get_outcome(self.get_outcome_record(record)) {
            RecordOutcome::Dropped if self.is_filtered(record) => OutcomeCategory::NotSent,
            outcome => outcome.into(),
        }
    }

    /// Counts `records` by category, in one pass. `None` if their own ledger entries may not decide that.
    pub(super) fn count_range_categories(&self, records: Range<u32>) -> Option<[u32; OutcomeCategory::ALL.len()]> {
        (!self.has_resent_records() && !self.ledger.has_filtered_records()).then_some(())?;
        let counts = self.ledger.count_outcomes(records);
        let lost_count = counts.collateral + counts.rolled_back + counts.dropped;
        Some([counts.stored, counts.pending, counts.rejected, lost_count, counts.unread])
    }
}

impl RollbackScope {
    pub(crate) fn from_events(entry: &LedgerEntry, failure: &Failure) -> Self {
        match entry.event.cmp(&failure.event) {
            std::cmp::Ordering::Equal => Self::SameRequest,
            std::cmp::Ordering::Less => Self::EarlierInTransaction,
            std::cmp::Ordering::Greater => Self::LaterInTransaction,
        }
    }
}

/// Why records were lost, as a phrase that follows their count.
pub(super) fn describe_loss(cause: FailureCause, loss: RollbackScope) -> &'static str {
    match (cause, loss) {
        (FailureCause::Record { statement_number: 0, .. }, _) => "lost to a record that could not be read",
        (FailureCause::Record { .. }, RollbackScope::SameRequest) => "in a request with a rejected record",
        (FailureCause::Record { .. }, RollbackScope::EarlierInTransaction) => "lost to a later rejected record",
        (FailureCause::Record { .. }, RollbackScope::LaterInTransaction) => "refused after a rejected record",
        (FailureCause::Statement, _) => "undone by an SQL statement",
        (FailureCause::NeverCommitted, _) => "never committed",
        (FailureCause::Killed, _) => "lost to the kill",
        (FailureCause::Deadlock, _) => "undone by a deadlock",
        (FailureCause::LostReply, _) => "undone by a restart",
        (FailureCause::DatabaseFull, _) => "lost to a full database",
        (FailureCause::Transient { .. }, _) => "lost to a transient error",
        (FailureCause::Escape, _) => "undone by the ESCAPE",
        (FailureCause::Stopped, _) => "undone when the job was stopped",
        (FailureCause::Blocked, _) => "undone after a hang",
        (FailureCause::ManualRollback, _) => "rolled back by hand",
    }
}

/// Of all sources together, without the details.
pub fn count_all_outcomes(run: &Run) -> ActualCounts {
    let counts_by_source = run.plan.resolved.iter_ledger_sources().map(|(source, _)| count_categories(run, source));
    counts_by_source.fold(ActualCounts::default(), |sum, counts| ActualCounts {
        stored: sum.stored + counts.stored,
        bad: sum.bad + counts.bad,
        lost: sum.lost + counts.lost,
        pending: sum.pending + counts.pending,
        not_sent: sum.not_sent + counts.not_sent,
        invalid_not_sent: sum.invalid_not_sent + counts.invalid_not_sent,
        altered: sum.altered + counts.altered,
        details: Vec::new(),
    })
}

fn count_categories(run: &Run, source: usize) -> ActualCounts {
    let outcome_counts = run.get_outcome_counts(source);
    let first_record = run.plan.resolved.sources[source].first_record;
    let load = run
        .trace
        .loads
        .iter()
        .rfind(|load| load.source == source)
        .filter(|_| run.is_finished && outcome_counts.unread > 0);
    let invalid_not_sent = load.map_or(0, |load| {
        let is_invalid = |(record, _): &(RecordId, LedgerEntry)| {
            matches!(
                load.prepared.validation_result(record.index() as u32 - first_record),
                ValidationResult::Invalid(_)
            )
        };
        run.iter_outcomes_of(source, OutcomeKinds::UNREAD).filter(is_invalid).count() as u32
    });
    let first_load = run.trace.loads.iter().find(|load| load.source == source);
    let misparsed_count = first_load.map_or(0, |load| {
        let get_outcome = |index: u32| run.ledger.get_outcome(RecordId::new(first_record + index));
        let indexes = run.iter_misparsed_indexes(load);
        indexes.filter(|&index| get_outcome(index) == RecordOutcome::Stored { is_altered: false }).count() as u32
    });
    ActualCounts {
        stored: outcome_counts.stored,
        bad: outcome_counts.rejected,
        lost: outcome_counts.collateral + outcome_counts.rolled_back + outcome_counts.count_dropped_unintentionally(),
        pending: outcome_counts.pending,
        not_sent: outcome_counts.count_unread_unintentionally() + outcome_counts.filtered,
        invalid_not_sent,
        altered: outcome_counts.altered + misparsed_count,
        details: Vec::new(),
    }
}

pub fn count_outcomes(run: &Run, source: usize) -> ActualCounts {
    let counts = count_categories(run, source);
    let outcome_counts = run.get_outcome_counts(source);
    let [existing_row_duplicates, record_duplicates] =
        if outcome_counts.rejected > 0 { count_duplicates(run, source) } else { [0, 0] };
    let details = [
        (OutcomeCategory::Stored, outcome_counts.altered, "with altered values"),
        (
            OutcomeCategory::Stored,
            outcome_counts.extra_copies,
            select_plural(outcome_counts.extra_copies, "extra copy", "extra copies"),
        ),
        (OutcomeCategory::Stored, outcome_counts.removed, "since removed"),
        (OutcomeCategory::Bad, existing_row_duplicates, "already there"),
        (OutcomeCategory::Bad, record_duplicates, "duplicating another record"),
        (OutcomeCategory::NotSent, outcome_counts.filtered, "left out on purpose"),
        (OutcomeCategory::NotSent, counts.invalid_not_sent, "of those not sent would be bad"),
    ];
    let undone = if outcome_counts.collateral + outcome_counts.rolled_back > 0 {
        count_lost_by_cause(run, source)
    } else {
        BTreeMap::new()
    };
    let losses =
        undone.into_iter().chain([("dropped without a trace", outcome_counts.count_dropped_unintentionally())]);
    let details = details.into_iter().chain(losses.map(|(text, records)| (OutcomeCategory::Lost, records, text)));
    let details = details.filter(|(_, records, _)| *records > 0);
    ActualCounts {
        details: details
            .map(|(category, records, text)| CountDetail { category, record_count: records, text: text.into() })
            .collect(),
        ..counts
    }
}

/// The records that were rejected as duplicates: of a row that no record made, and of another record.
fn count_duplicates(run: &Run, source: usize) -> [u32; 2] {
    let has_existing_rows =
        run.trace.loads.iter().any(|load| run.database.table(load.table).rows().has_row_without_record());
    let is_duplicate = |entry: &LedgerEntry| {
        matches!(entry.outcome, RecordOutcome::Rejected(Violation { kind: ViolationKind::DuplicateKey, .. }))
    };
    if !has_existing_rows && let Some(groups) = run.group_rejections(source) {
        return [0, groups.filter(|(_, entry, _)| is_duplicate(entry)).map(|(.., count)| count).sum()];
    }
    let mut counts = [0, 0];
    run.iter_outcomes_of(source, OutcomeKinds::REJECTED).for_each(|(record, entry)| {
        if let RecordOutcome::Rejected(violation @ Violation { kind: ViolationKind::DuplicateKey, .. }) = entry.outcome
        {
            let is_existing = has_existing_rows
                && is_key_of_existing_row(run, run.get_outcome_record(record), violation.subject_index());
            counts[usize::from(!is_existing)] += 1;
        }
    });
    counts
}

/// Whether a row that no record made has this record's value of the unique key with index `key`.
fn is_key_of_existing_row(run: &Run, record: RecordId, key: usize) -> bool {
    let Some(load) = run.find_load(run.ledger.get_entry(record).event, record) else { return false };
    let table = run.database.table(load.table);
    let index = record.index() as u32 - load.first_record;
    // Key ids mean nothing in a table that has since been altered.
    let key_id = load.prepared.key_ids(index).get(key).filter(|_| Rc::ptr_eq(&table.schema, &load.prepared.schema));
    key_id.and_then(|key_id| table.find_row(key, *key_id)).is_some_and(|row| table.row(row).record.is_none())
}

fn count_lost_by_cause(run: &Run, source: usize) -> BTreeMap<&'static str, u32> {
    let mut losses = BTreeMap::new();
    let mut entries = run.iter_outcomes_of(source, OutcomeKinds::UNDONE).map(|(_, entry)| entry).peekable();
    // Neighbours nearly always share their fate, so they are counted in runs.
    while let Some(first) = entries.next() {
        let Some(failure) = first.outcome.failure().map(|failure| run.trace.get_failure(failure)) else { continue };
        let run_length = 1 + std::iter::from_fn(|| entries.next_if_eq(&first)).count() as u32;
        *losses.entry(describe_loss(failure.cause, RollbackScope::from_events(&first, &failure))).or_default() +=
            run_length;
    }
    losses
}
