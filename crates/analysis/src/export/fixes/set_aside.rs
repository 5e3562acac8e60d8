//! Moves the records that no fix makes loadable out of their file, so that they cannot fail the others.

use std::collections::BTreeSet;

use dryload_engine::catalog::summarize_violation;
use dryload_engine::prepare::ValidationResult;
use dryload_engine::runner::Run;
use dryload_engine::source::Records;
use dryload_engine::trace::{Load, RecordOutcome};
use dryload_engine::types::ViolationKind;

use crate::data_quality::list_format_errors;

/// The source keys that refer to records by number. The written file includes their effect.
pub(super) const OVERLAY_KEYS: [&str; 3] = ["defects", "overwrites", "edits"];

/// The records of one source, divided into those that stay in its file and those that are set aside.
#[derive(Clone)]
pub(super) struct Partition {
    records: Records,
    kept_indexes: Vec<u32>,
    pub rejected_indexes: BTreeSet<u32>,
    pub causes: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum RejectionScope {
    /// The record is invalid by itself.
    Record,
    /// It may also conflict with other rows, which depends on the loads before it.
    Table,
    /// It makes a statement fail that reads it from a staging table. Each replay reveals only one such record.
    Statement,
}

impl RejectionScope {
    /// The scope of a valid record that has `outcome`, or `None` if that is no rejection.
    pub fn from_outcome(outcome: RecordOutcome) -> Option<Self> {
        let RecordOutcome::Rejected(violation) = outcome else { return None };
        Some(if violation.kind == ViolationKind::RejectedByStatement { Self::Statement } else { Self::Table })
    }
}

impl Partition {
    /// Returns `previous`, or a new partition, with the records that `load` rejects set aside.
    ///
    /// Returns `None` if there is none, or if they would be most of the file: then the script or the table is wrong.
    /// Likewise if they have a format in which the other records would be misread.
    pub fn extend(previous: Option<&Self>, run: &Run, load: &Load, scope: RejectionScope) -> Option<Self> {
        let record_count = load.prepared.record_count();
        let mut indexes = BTreeSet::new();
        let mut causes = BTreeSet::new();
        for (record, outcome) in run.iter_outcomes(load.source) {
            let index = record.index() as u32 - load.first_record;
            let violation = match (outcome, load.prepared.validation_result(index)) {
                // Removing a record would shift the end of the script's record range.
                (RecordOutcome::Unread, _) if run.is_filtered(record) && !indexes.is_empty() => return None,
                (outcome, _) if outcome.is_stored() || run.is_filtered(record) => continue,
                (_, ValidationResult::Invalid(violation)) => violation,
                (RecordOutcome::Rejected(violation), _) if RejectionScope::from_outcome(outcome) == Some(scope) => {
                    violation
                }
                _ => continue,
            };
            indexes.insert(index);
            causes.insert(violation);
        }
        if indexes.is_empty() || list_format_errors(run, load).iter().any(|issue| issue.misread_count > 0) {
            return None;
        }
        let mut partition = previous.cloned().unwrap_or_else(|| Self {
            records: load.prepared.records.clone(),
            kept_indexes: (0..record_count).collect(),
            rejected_indexes: BTreeSet::new(),
            causes: BTreeSet::new(),
        });
        // The indexes are valid only if the reader still splits the file into the same records.
        if partition.kept_indexes.len() != record_count as usize {
            return None;
        }
        partition.rejected_indexes.extend(indexes.iter().map(|index| partition.kept_indexes[*index as usize]));
        partition.kept_indexes.retain(|index| !partition.rejected_indexes.contains(index));
        let field_count = load.prepared.binding.field_count;
        partition
            .causes
            .extend(causes.into_iter().map(|cause| summarize_violation(cause, load.definition(), field_count)));
        (partition.rejected_indexes.len() <= partition.kept_indexes.len()).then_some(partition)
    }

    pub fn write_kept_records(&self) -> Vec<u8> {
        self.write_records(self.kept_indexes.iter().copied())
    }

    pub fn write_rejected_records(&self) -> Vec<u8> {
        self.write_records(self.rejected_indexes.iter().copied())
    }

    fn write_records(&self, indexes: impl Iterator<Item = u32>) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.records.write_extract(indexes, &mut bytes).expect("a Vec accepts any write");
        bytes
    }
}

/// Lists the loads whose file can lose records: it is the user's data, and no other load or table reads it.
pub(super) fn list_separable_loads(run: &Run) -> Vec<&Load> {
    let sources = &run.plan.resolved.sources;
    let specs = &run.plan.scenario.keys.source;
    let is_separable = |load: &&Load| {
        let source = &sources[load.source];
        let spec = &specs[&source.name];
        let has_same_data =
            |name: &String| *name == source.name || spec.file.is_some() && specs[name].file == spec.file;
        (spec.file.is_some() || spec.text.is_some())
            && source.embedded_data.is_none()
            && spec.defects.is_empty()
            && run.plan.scenario.steps[load.step].faults.is_empty()
            && specs.values().all(|other| other.resends.is_none())
            && !run.plan.scenario.keys.existing.values().any(has_same_data)
            && sources.iter().filter(|other| has_same_data(&other.name)).count() == 1
            && run.trace.loads.iter().filter(|other| other.source == load.source).count() == 1
    };
    run.trace
        .loads
        .iter()
        .filter(|load| run.get_outcome_counts(load.source).stored < load.record_count())
        .filter(is_separable)
        .collect()
}
