//! A file that is loaded into several tables has a source for each, and a script's branch may load only some of them.

use super::Plan;
use crate::loaders::StepOperation;
use crate::storage::RecordId;
use crate::trace::{RecordLedger, Trace};

/// Marks the records of a source as filtered if a step that exits with code 0 has skipped its load, and another source of
/// the same file is loaded.
pub(super) fn mark_skipped_copies_as_filtered(plan: &Plan, trace: &Trace, ledger: &mut RecordLedger) {
    let specs = &plan.scenario.keys.source;
    if specs.values().all(|spec| spec.copied_source.is_none()) {
        return;
    }
    let sources = &plan.resolved.sources;
    let get_original =
        |index: usize| specs[&sources[index].name].copied_source.as_ref().unwrap_or(&sources[index].name);
    let steps = plan.scenario.steps.iter().zip(&trace.steps).filter(|(_, trace)| trace.exit_code == Some(0));
    for spec in steps.flat_map(|(step, _)| &step.operations).filter_map(StepOperation::as_load_spec) {
        let Some(index) = sources.iter().position(|source| source.name == spec.source) else { continue };
        if trace.loads.iter().all(|load| load.source != index)
            && trace.loads.iter().any(|load| get_original(load.source) == get_original(index))
        {
            let source = &sources[index];
            let records = source.first_record..source.first_record + source.source.record_count();
            records.for_each(|record| ledger.mark_filtered(RecordId::new(record)));
        }
    }
}
