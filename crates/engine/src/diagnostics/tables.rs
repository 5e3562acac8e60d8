//! The outcome of a run for each table.

use std::collections::{BTreeMap, BTreeSet};

use dryload_protocol::view::TableOutcome;

use crate::runner::Run;
use crate::trace::{OutcomeKinds, RecordOutcome};
use crate::types::ViolationKind;

/// Lists the tables that exist at the end, and those that were loaded and then dropped, by name.
pub fn list_table_outcomes(run: &Run) -> Vec<TableOutcome> {
    let mut rows = BTreeMap::<String, TableOutcome>::new();
    for (_, table) in run.database.committed_tables() {
        rows.entry(table.definition().name.to_string()).or_default().row_count = Some(table.committed_row_count());
    }
    let mut loads =
        BTreeSet::from_iter(run.trace.loads.iter().map(|load| (load.definition().name.to_string(), load.source)));
    loads.extend(list_unreached_loads(run));
    for (name, source) in loads {
        let counts = run.get_outcome_counts(source);
        let row = rows.entry(name).or_default();
        row.record_count += u64::from(counts.records);
        row.stored_count += u64::from(counts.stored);
        row.rejected_count += u64::from(counts.rejected);
        row.lost_count += u64::from(counts.records.saturating_sub(counts.stored + counts.rejected + counts.filtered));
        row.altered_count += u64::from(counts.altered);
        row.filtered_count += u64::from(counts.filtered);
    }
    move_blocked_records(run, &mut rows);
    set_cascade_depths(run, &mut rows);
    rows.into_iter().map(|(name, row)| TableOutcome { name, ..row }).collect()
}

/// Counts a record that a failed statement kept out of its target as missing there, and as stored where it was loaded.
fn move_blocked_records(run: &Run, rows: &mut BTreeMap<String, TableOutcome>) {
    // By source and target, the numbers of rejected and of lost records.
    let mut counts = BTreeMap::<_, [u64; 2]>::new();
    for &(record, table_id) in run.staged_records.get_blocked_records() {
        let is_lost = !matches!(run.ledger.get_outcome(record), RecordOutcome::Rejected(_));
        counts.entry((run.plan.resolved.find_source(record).0, table_id)).or_default()[usize::from(is_lost)] += 1;
    }
    for ((source, table_id), [rejected_count, lost_count]) in counts {
        let Some(load) = run.trace.loads.iter().find(|load| load.source == source) else { continue };
        let staging = rows.entry(load.definition().name.to_string()).or_default();
        // A record that a later step sends again has the outcome of that copy.
        let rejected_count = rejected_count.min(staging.rejected_count);
        let lost_count = lost_count.min(staging.lost_count);
        staging.stored_count += rejected_count + lost_count;
        staging.rejected_count -= rejected_count;
        staging.lost_count -= lost_count;
        let target = rows.entry(run.database.table(table_id).definition().name.to_string()).or_default();
        target.record_count += rejected_count + lost_count;
        target.rejected_count += rejected_count;
        target.lost_count += lost_count;
    }
}

/// Sets each [`TableOutcome::cascade_depth`], in the order of the loads, in which parents come first.
fn set_cascade_depths(run: &Run, rows: &mut BTreeMap<String, TableOutcome>) {
    for load in run.trace.loads.iter().filter(|load| !load.definition().foreign_keys.is_empty()) {
        let name = load.definition().name.to_string();
        let find_parent_depth = |key_index: usize| {
            let parent_id = run.database.find_table(&load.definition().foreign_keys.get(key_index)?.parent)?;
            let parent_name = run.database.table(parent_id).definition().name.to_string();
            let parent = rows.get(&parent_name).filter(|parent| parent_name != name && parent.count_missing() > 0)?;
            Some(parent.cascade_depth)
        };
        let mut orphan_counts = BTreeMap::<usize, u32>::new();
        for (_, entry) in run.iter_outcomes_of(load.source, OutcomeKinds::REJECTED) {
            if let RecordOutcome::Rejected(violation) = entry.outcome
                && violation.kind == ViolationKind::ForeignKey
            {
                *orphan_counts.entry(violation.subject_index()).or_default() += 1;
            }
        }
        orphan_counts.retain(|key_index, _| find_parent_depth(*key_index).is_some());
        if 2 * orphan_counts.values().sum::<u32>() > run.get_outcome_counts(load.source).rejected
            && let Some(parent_depth) = orphan_counts.into_keys().filter_map(find_parent_depth).max()
        {
            rows.entry(name).or_default().cascade_depth = parent_depth + 1;
        }
    }
}

/// Lists the table and the source index of each load that never starts, and whose records are therefore missing.
fn list_unreached_loads(run: &Run) -> impl Iterator<Item = (String, usize)> {
    let loaded_sources = BTreeSet::from_iter(run.trace.loads.iter().map(|load| load.source));
    run.plan.resolved.iter_ledger_sources().filter_map(move |(source, resolved)| {
        let is_unreached = !loaded_sources.contains(&source)
            && run.get_outcome_counts(source).count_unread_unintentionally() > 0
            && !run.may_be_loaded_unchecked(source);
        let (target, _) = resolved.first_load.as_ref().filter(|_| is_unreached)?;
        let table = run.database.find_table(&target.table_name()).map(|id| run.database.table(id));
        Some((table.map_or_else(|| target.table_name(), |table| table.definition().name.clone()).to_string(), source))
    })
}
