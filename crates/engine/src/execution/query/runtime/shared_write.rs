//! Writes a staged record to the target without reading its values. `shared_rows.rs` decides where that applies.

use super::Runtime;
use crate::execution::query::plan::SharedWrite;
use crate::prepare::ValidationResult;
use crate::storage::{RowDataRef, RowId, StagingEvent, TableId};
use std::rc::Rc;

impl Runtime<'_, '_> {
    /// Returns `None`, without a change, if the row must take the general path.
    pub(super) fn write_shared_row(
        &mut self,
        shared: &SharedWrite,
        source_id: TableId,
        source_row_id: RowId,
    ) -> Option<()> {
        let database = &mut *self.executor.database;
        let source_table = database.table(source_id);
        let row = source_table.row(source_row_id);
        let index = row.data_ref().index();
        let source = source_table.find_converted_source(row.data_ref())?;
        let segment = shared.segments.iter().find(|segment| Rc::ptr_eq(&segment.source, source))?;
        [source, &segment.target]
            .iter()
            .all(|prepared| prepared.validation_result(index) == ValidationResult::Valid)
            .then_some(())?;

        let data_ref = RowDataRef::new(segment.segment_id, index);
        let key_ids = segment.target.key_ids(index);
        let table = database.table(shared.table_id);
        let snapshot = self.snapshot.get_table(shared.table_id);
        let new_row_id = table.next_row_id();
        let replaced_row = shared.replaced_key.and_then(|key_index| table.find_row(key_index, key_ids[key_index]));
        match replaced_row.filter(|row_id| *row_id < snapshot.first_new_row) {
            Some(row_id) => {
                let record = row.record.or(table.row(row_id).record);
                database.replace_rows(shared.table_id, &[(row_id, Some((data_ref, record)))]).ok()?;
                snapshot.add_replacement(row_id, new_row_id);
            }
            None => {
                let is_matched = shared
                    .matched_key
                    .is_some_and(|key_index| snapshot.has_matching_row(table, key_index, key_ids[key_index]));
                (!is_matched).then_some(())?;
                database.insert(shared.table_id, data_ref, row.record).ok()?;
            }
        }
        self.tracker.add_event(row.record, StagingEvent::Written, shared.line);
        self.shared_row_count += 1;
        Some(())
    }
}
