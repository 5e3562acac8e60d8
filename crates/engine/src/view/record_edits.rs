//! The edits that inject a defect into one record, or repair it.

use serde_json::json;

use super::RunView;
use crate::source::{DefectKind, SourceSpec, repair_record};
use crate::storage::RecordId;
use crate::trace::RecordOutcome;
use crate::{Edit, Fix, KeyPath, path};

impl RunView<'_> {
    fn get_source_spec(&self, source: usize) -> (&SourceSpec, KeyPath) {
        let name = &self.full_run.plan.resolved.sources[source].name;
        (&self.full_run.plan.scenario.keys.source[name], path!["source", name])
    }

    pub(super) fn get_edit_path(&self, source: usize, index: u32) -> KeyPath {
        let (spec, key) = self.get_source_spec(source);
        key.join(&path![
            "edits",
            spec.edits.iter().rposition(|edit| edit.record == index + 1).unwrap_or(spec.edits.len())
        ])
    }

    /// Removes a record from `edits` and from every defect that lists it. Later entries go first, so that indexes stay valid.
    fn build_removal_edits(&self, source: usize, index: u32) -> Vec<Edit> {
        let (spec, key) = self.get_source_spec(source);
        let edits = (0..spec.edits.len()).rev().filter(|&entry_index| spec.edits[entry_index].record == index + 1);
        let mut changes: Vec<Edit> =
            edits.map(|entry_index| Edit::remove(key.join(&path!["edits", entry_index]))).collect();
        for (entry_index, defect) in spec.defects.iter().enumerate().rev() {
            let number = self.full_run.plan.resolved.sources[source].source.get_defect_number(index, defect.kind);
            let Some(listed) = defect.records.as_ref().filter(|listed| listed.contains(&number)) else { continue };
            changes.push(match listed.iter().copied().filter(|&other| other != number).collect::<Vec<_>>() {
                remaining if remaining.is_empty() => Edit::remove(key.join(&path!["defects", entry_index])),
                remaining => Edit::set(key.join(&path!["defects", entry_index, "records"]), remaining),
            });
        }
        changes
    }

    pub(super) fn list_defect_edits(&self, source: usize, index: u32) -> Vec<Fix> {
        let (spec, key) = self.get_source_spec(source);
        let build_defect_edit = |kind: DefectKind| {
            let number = self.full_run.plan.resolved.sources[source].source.get_defect_number(index, kind);
            let mut edits = self.build_removal_edits(source, index);
            let last = spec
                .defects
                .last()
                .filter(|last| last.kind == kind && last.column.is_none() && last.until_step.is_none());
            edits.push(match last.and_then(|last| last.records.as_ref()).filter(|_| edits.is_empty()) {
                Some(listed) => {
                    Edit::set(key.join(&path!["defects", spec.defects.len() - 1, "records", listed.len()]), number)
                }
                None => Edit::set(
                    key.join(&path!["defects", spec.defects.len()]),
                    json!({ "kind": kind, "records": [number] }),
                ),
            });
            Fix { label: kind.label().into(), edits }
        };
        self.list_possible_defects(source, index).into_iter().map(build_defect_edit).collect()
    }

    pub(super) fn build_repair_edits(&self, record: RecordId) -> Option<Fix> {
        let (source, index) = self.full_run.plan.resolved.find_source(record);
        let (spec, _) = self.get_source_spec(source);
        let resolved = &self.full_run.plan.resolved.sources[source].source;
        let build_text_edit = |text: String| {
            vec![Edit::set(self.get_edit_path(source, index), json!({ "record": index + 1, "text": text }))]
        };
        let original = resolved.read_raw_text(index, &mut resolved.layout.create_codec());
        let mut rule_defects =
            spec.defects.iter().filter(|defect| defect.records.is_none() && !defect.kind.changes_file());
        let is_selected_by_rule = rule_defects.any(|defect| {
            defect.select_records(resolved.record_count()).is_ok_and(|selected| selected.contains(&index))
        });
        let is_edited = spec.edits.iter().any(|edit| edit.record == index + 1);
        let removals = self.build_removal_edits(source, index);
        let (label, edits) = match self.cursor_run.ledger.get_outcome(record) {
            _ if !is_edited && is_selected_by_rule => ("Mend it", build_text_edit(original)),
            _ if !is_edited && !removals.is_empty() => ("Mend it", removals),
            RecordOutcome::Rejected(violation) => {
                let (load, _) = self.find_sending_load(record)?;
                let fields = load.prepared.with_fields(index, |fields| fields.to_vec());
                let find_parent_key = |key: usize| self.cursor_run.database.list_parent_keys(load.table, key).next();
                let repaired = repair_record(
                    fields,
                    violation,
                    load.definition(),
                    &load.prepared.binding,
                    resolved.record_count() + index,
                    find_parent_key,
                )?;
                ("Mend it", build_text_edit(resolved.layout.create_codec().format_record(&repaired)))
            }
            _ if is_edited => ("Restore the original", removals),
            _ => return None,
        };
        Some(Fix { label: label.into(), edits })
    }
}
