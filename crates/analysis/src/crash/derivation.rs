//! Derives the results of kills from the baseline, where the loader's [`RerunBehavior`] determines them exactly.
//!
//! Each function returns an entry for each point, which is `None` if that point needs a replay. A kill has two points for
//! each batch, in flight and after it, followed by those at the end of the step.

use std::rc::Rc;

use dryload_engine::loaders::RerunBehavior;
use dryload_engine::runner::{RerunModel, Run};
use dryload_engine::trace::Operation;
use dryload_protocol::analysis::{Recovery, RowDiff};

use super::groups::{GroupedLoad, list_record_indexes};
use super::points::Batch;
use super::rows::RowMatcher;

const NO_DIFF: Option<RowDiff> = Some(RowDiff { missing_count: 0, extra_copy_count: 0, other_row_count: 0 });

/// `reference` is the baseline with a kill at its last point, followed by `recovery`. Returns `None` if no point can be
/// derived.
pub(super) fn derive_diffs(
    model: &RerunModel<'_>,
    batches: &[Batch],
    recovery: Recovery,
    reference: &Run,
    matcher: &mut RowMatcher,
) -> Option<Vec<Option<RowDiff>>> {
    // A generated source can depend on the steps that load it, so the recovery may change its records.
    let mut loads = reference.trace.loads.iter().filter(|load| load.step >= model.load.step);
    let has_same_records = loads.all(|load| Rc::ptr_eq(&load.prepared, &model.load.prepared));
    if !has_same_records || !model.has_spare_identity_values(&reference.database) {
        return None;
    }
    let is_insert = model.load.operation == Operation::Insert;
    let RerunBehavior::Grouped { batch_count, error_limit } = model.behavior else {
        return match recovery {
            Recovery::Restart => Some(vec![NO_DIFF; 2 * batches.len() + model.iter_applied_row_counts().count()]),
            Recovery::Rerun if is_insert => Some(derive_refused_reruns(model, batches)),
            _ => None,
        };
    };
    // A limit of 0 is exceeded by any error, wherever the earlier ones were.
    let can_reach_limit = error_limit.is_some_and(|limit| (1..model.load.record_count()).contains(&limit));
    match recovery {
        Recovery::Rerun if is_insert => {
            let counts_errors = can_reach_limit && !model.key_indexes.is_empty();
            derive_insert_reruns(model, batches, batch_count, counts_errors, reference, matcher)
        }
        Recovery::Rerun => model.is_idempotent().then(|| vec![NO_DIFF; 2 * batches.len()]),
        Recovery::Resume if !can_reach_limit => Some(derive_resumes(batches, batch_count)),
        _ => None,
    }
}

/// A rerun that is refused leaves the rows of the remaining blocks missing.
fn derive_refused_reruns(model: &RerunModel<'_>, batches: &[Batch]) -> Vec<Option<RowDiff>> {
    let mut missing_count: u32 = model.iter_applied_row_counts().sum();
    let mut diffs = vec![Some(RowDiff { missing_count, ..RowDiff::default() }); 2 * batches.len()];
    for row_count in model.iter_applied_row_counts() {
        missing_count -= row_count;
        diffs.push(Some(RowDiff { missing_count, ..RowDiff::default() }));
    }
    diffs
}

/// A resume that starts with the first record of the next group continues exactly as the baseline did.
fn derive_resumes(batches: &[Batch], batch_count: u32) -> Vec<Option<RowDiff>> {
    let mut diffs = vec![NO_DIFF];
    for (number, [batch, next]) in (1_u32..).zip(batches.array_windows()) {
        let continues_baseline = number.is_multiple_of(batch_count) && batch.is_accepted && batch.end == next.start;
        diffs.extend([NO_DIFF.filter(|_| continues_baseline); 2]);
    }
    diffs
}

fn derive_insert_reruns(
    model: &RerunModel<'_>,
    batches: &[Batch],
    batch_count: u32,
    counts_errors: bool,
    reference: &Run,
    matcher: &mut RowMatcher,
) -> Option<Vec<Option<RowDiff>>> {
    let load = model.load;
    let stored_indexes = list_record_indexes(model, model.get_table(), load.initial_row_count)?;
    // The distinct numbers of committed rows, and the index of the one that each batch leaves.
    let mut states = vec![0];
    let mut state_indexes = Vec::with_capacity(batches.len());
    for batch in batches {
        let row_count = states[states.len() - 1];
        let end_index = load.get_index(batch.end);
        let uncommitted_indexes = stored_indexes[row_count as usize..].iter();
        let new_row_count = uncommitted_indexes.take_while(|&&index| batch.commits && index < end_index).count();
        states.extend((new_row_count > 0).then_some(row_count + new_row_count as u32));
        state_indexes.push(states.len() as u32 - 1);
    }
    if states.last() != Some(&(stored_indexes.len() as u32)) {
        return None;
    }
    let first_indexes = batches.iter().step_by(batch_count as usize).map(|batch| load.get_index(batch.start));
    let mut state_diffs = GroupedLoad::new(model, &stored_indexes, first_indexes).derive_diffs(
        &states,
        reference,
        counts_errors,
        matcher,
    )?;
    // Without a committed row, the rerun is the baseline.
    state_diffs[0] = NO_DIFF;
    let mut diffs = Vec::with_capacity(2 * batches.len() + 1);
    diffs.push(NO_DIFF);
    diffs.extend(state_indexes.iter().flat_map(|&state_index| [state_diffs[state_index as usize]; 2]));
    diffs.pop();
    // The trace does not show whether a kill after the last batch comes before a final COMMIT.
    if batches.last()?.sends_commit {
        diffs.pop();
    }
    Some(diffs)
}
