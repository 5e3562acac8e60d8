//! Moves a table's rows and references to its next version.

use std::rc::Rc;

use super::undo_log::CatalogUndo;
use super::{Database, RowDataRef, RowId, SegmentId, TableId};
use crate::Result;
use crate::catalog::Violation;
use crate::prepare::{PreparedSource, ValidationResult};
use crate::types::Value;

/// For each segment of an old version that has been prepared again, the new version's segment.
#[derive(Default)]
pub struct SegmentMap(Vec<(SegmentId, SegmentId)>);

impl Database {
    /// Returns a reference by which `new_id` can share the record of a row of `old_id`, whose columns it converts in
    /// the same way. That costs no memory for values. `None` if the row is a tuple, or violates a new constraint.
    pub(crate) fn share_row_data(
        &mut self,
        (old_id, new_id): (TableId, TableId),
        data_ref: RowDataRef,
        segments: &mut SegmentMap,
    ) -> Result<Option<RowDataRef>> {
        let Some(old) = self.table(old_id).find_prepared_source(data_ref) else { return Ok(None) };
        let segment_id = match segments.0.iter().rfind(|(old_segment_id, _)| *old_segment_id == data_ref.segment_id()) {
            Some(&(_, segment_id)) => segment_id,
            None => {
                let prepared =
                    PreparedSource::new(&old.records, self.table(new_id).schema.clone(), old.binding.clone())?;
                let segment_id = self.table_mut(new_id).attach_segment(&Rc::new(prepared));
                segments.0.push_mut((data_ref.segment_id(), segment_id)).1
            }
        };
        let result = self.table(new_id).row_data.segment(segment_id).validation_result(data_ref.index());
        Ok((!matches!(result, ValidationResult::Invalid(_))).then(|| RowDataRef::new(segment_id, data_ref.index())))
    }

    /// Stores `values` as a tuple of `table_id`. `original` is a row of another table that has the same values: if
    /// that row is a record, the tuple references the record instead of holding them.
    pub(crate) fn store_copy(
        &mut self,
        table_id: TableId,
        values: &[Value<'static>],
        original: Option<(TableId, RowDataRef)>,
    ) -> RowDataRef {
        let record = original.and_then(|(other_id, data_ref)| self.table(other_id).row_data.find_record(data_ref));
        let Some((prepared, index)) = record.map(|(prepared, index)| (prepared.clone(), index)) else {
            return self.store_tuple(table_id, values.to_vec());
        };
        let table = self.table_mut(table_id);
        table.row_data.add_record_tuple(&table.schema, values, (&prepared, index))
    }

    /// Inserts the successor of the row `row_id` of `old_id` into `new_id`. Only unique keys are checked.
    pub(crate) fn insert_copied_row(
        &mut self,
        (old_id, new_id): (TableId, TableId),
        row_id: RowId,
        data_ref: RowDataRef,
    ) -> Result<(), Violation> {
        let record = self.table(old_id).row(row_id).record;
        let table = self.table(new_id);
        if table.definition().is_partitioned() {
            self.insert_ancestor_row(new_id, data_ref, record);
        } else {
            table.check_unique_keys(data_ref)?;
            self.insert_unchecked(new_id, data_ref, record);
        }
        if let Some(tag) = self.table(old_id).get_row_tag(row_id) {
            self.table_mut(new_id).tag_last_row(tag);
        }
        self.table_mut(new_id).exempt_row_count += 1;
        Ok(())
    }

    /// Makes a foreign key of `table_id` reference `parent_id`, the next version of its parent, in which the
    /// referenced key has the same index and key ids.
    pub(crate) fn retarget_foreign_key(&mut self, table_id: TableId, foreign_key_index: usize, parent_id: TableId) {
        let previous = std::mem::replace(&mut self.table_mut(table_id).parents[foreign_key_index].0, parent_id);
        self.log_catalog_undo(CatalogUndo::ForeignKeyParent { table_id, foreign_key_index, previous });
    }
}
