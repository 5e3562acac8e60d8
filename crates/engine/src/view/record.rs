//! The details of one record: its values, its outcome, where other views show it, and the edits that apply to it.

use dryload_protocol::view::{FieldView, RecordView, RuleView};

use super::RunView;
use super::lists::iter_listed_rows;
use crate::rules::Rule;
use crate::storage::RecordId;
use crate::text;
use crate::trace::{FailureCause, Load, RecordOutcome};

impl From<&Rule> for RuleView {
    fn from(rule: &Rule) -> Self {
        Self { text: rule.text.into(), evidence: rule.evidence.label().into(), source: rule.evidence.source().into() }
    }
}

impl RunView<'_> {
    pub fn build_record_view(&self, index_in_ledger: u32) -> Option<RecordView> {
        let resolved = &self.full_run.plan.resolved;
        let trace = &self.full_run.trace;
        let record = (index_in_ledger < resolved.record_count).then(|| RecordId::new(index_in_ledger))?;
        let (source, index) = resolved.find_source(record);
        let outcome = self.cursor_run.get_outcome_record(record);
        let entry = self.cursor_run.ledger.get_entry(outcome);
        let failed_record = entry.outcome.failure().and_then(|failure| match trace.get_failure(failure).cause {
            FailureCause::Record { load, position, .. } => Some((
                trace.get_load(load).get_record_id(position).index() as u32,
                trace.get_load(load).get_record_number(position),
            )),
            _ => None,
        });
        let table_row = self.cursor_run.database.tables().find_map(|(_, table)| {
            Some((
                table.definition().name.to_string(),
                iter_listed_rows(table).position(|(_, row)| row.record == Some(outcome))? as u32,
            ))
        });
        Some(RecordView {
            record: index_in_ledger,
            source,
            number: index + 1,
            line: resolved.sources[source].get_line_number(index),
            category: self.cursor_run.get_record_category(record),
            explanation: self.explain_outcome(record),
            text: self.get_record_text(record),
            fields: self
                .find_sending_load(record)
                .map_or_default(|(load, _)| build_field_views(load, index, self.cursor_run.ledger.get_outcome(record))),
            caused_by_record: failed_record,
            rule: self.find_rule(outcome).map(RuleView::from),
            positions: trace
                .loads
                .iter()
                .map(|load| {
                    load.find_position(index).filter(|_| load.source == source).map(|position| position.offset())
                })
                .collect(),
            event: (entry.outcome != RecordOutcome::Unread).then_some(entry.event.index()),
            log_line: (entry.outcome != RecordOutcome::Unread)
                .then(|| self.full_run.find_log_line(outcome, entry.event)),
            table_row,
            defect_edits: self.list_defect_edits(source, index),
            repair: self.build_repair_edits(record),
            edit_path: self.get_edit_path(source, index),
        })
    }
}

fn build_field_views(load: &Load, index: u32, fate: RecordOutcome) -> Vec<FieldView> {
    let binding = &load.prepared.binding;
    let texts = load.prepared.with_fields(index, |fields| fields.to_vec());
    let invalid_columns = if let RecordOutcome::Rejected(violation) = fate {
        load.definition().list_violation_columns(violation)
    } else {
        Vec::new()
    };
    let build_field_view = |field: usize| {
        let column = binding.field_indexes.iter().position(|bound| *bound == Some(field));
        FieldView {
            column: column.map_or_else(
                || format!("field {}", field + 1),
                |column| load.definition().columns[column].name.clone(),
            ),
            text: texts.get(field).map(|text| text::truncate_for_display(text)),
            is_invalid: field >= texts.len().min(binding.field_count)
                || column.is_some_and(|column| invalid_columns.contains(&column)),
        }
    };
    (0..texts.len().max(binding.field_count).min(crate::limits::MAX_COLUMNS)).map(build_field_view).collect()
}
