//! Rows that consist of a record and one generated identity value. Unlike a tuple, one is stored without converting
//! its record.

use std::rc::Rc;

use super::{Database, RowDataRef, SegmentId, Table, TableId};
use crate::catalog::Violation;
use crate::prepare::{KeyId, PreparedSource};
use crate::types::Value;

#[derive(Debug, Clone, Default)]
pub(super) struct NumberedRows {
    /// The record and the identity value of each row.
    entries: Vec<(RowDataRef, Value<'static>)>,
    /// The ids of all keys of each row.
    pub key_ids: Vec<KeyId>,
    /// The index of the identity column.
    column_index: usize,
    /// Allocations that are reused from one row to the next.
    value_buffer: Vec<Value<'static>>,
    fingerprint_buffer: Vec<u128>,
}

impl NumberedRows {
    /// Returns the record and the identity value at `data_ref`, or `None` if that is not a numbered row.
    #[inline]
    fn get_entry(&self, data_ref: RowDataRef) -> Option<&(RowDataRef, Value<'static>)> {
        (data_ref.segment_id() == SegmentId::NUMBERED).then(|| &self.entries[data_ref.index() as usize])
    }

    /// Returns `None` if `data_ref` is not a numbered row.
    pub fn read_values(&self, segments: &[Rc<PreparedSource>], data_ref: RowDataRef) -> Option<Vec<Value<'static>>> {
        let (record, value) = self.get_entry(data_ref)?;
        Some(segments[record.segment_id().index()].read_numbered_row(record.index(), self.column_index, value))
    }

    pub fn add_row(&mut self, prepared: &PreparedSource, record: RowDataRef, value: Value<'static>) -> RowDataRef {
        let row = (record.index(), self.column_index, &value);
        prepared.intern_numbered_keys(row, &mut self.fingerprint_buffer, &mut self.key_ids);
        self.entries.push((record, value));
        RowDataRef::new(SegmentId::NUMBERED, self.entries.len() as u32 - 1)
    }
}

impl Table {
    /// Returns the source and the index of the record that has all of a row's values but a generated identity.
    #[inline]
    pub fn find_source_record(&self, data_ref: RowDataRef) -> Option<(&Rc<PreparedSource>, u32)> {
        let record = self.row_data.numbered_rows.get_entry(data_ref).map_or(data_ref, |(record, _)| *record);
        Some((self.find_prepared_source(record)?, record.index()))
    }

    /// Stores `record` with the identity value of the row at `old_ref`. Returns `None` if that is not a numbered row.
    pub(crate) fn store_renumbered_row(&mut self, record: RowDataRef, old_ref: RowDataRef) -> Option<RowDataRef> {
        let value = self.row_data.numbered_rows.get_entry(old_ref)?.1.clone();
        Some(self.store_numbered_row(record, value))
    }

    fn store_numbered_row(&mut self, record: RowDataRef, value: Value<'static>) -> RowDataRef {
        self.row_data.add_numbered_row(record, value)
    }
}

impl Database {
    /// Stores `record` with the next value of the identity column at `column_index`, which
    /// [`PreparedSource::find_numbered_column`] has returned. It inserts no row.
    pub(crate) fn number_record(
        &mut self,
        table_id: TableId,
        record: RowDataRef,
        column_index: usize,
    ) -> Result<RowDataRef, Violation> {
        let mut values = std::mem::take(&mut self.table_mut(table_id).row_data.numbered_rows.value_buffer);
        values.resize(column_index + 1, Value::Null);
        self.assign_identities(table_id, &mut values, |_| true)?;
        let value = values[column_index].clone();
        self.table_mut(table_id).row_data.numbered_rows.value_buffer = values;
        Ok(self.store_numbered_record(table_id, record, column_index, value))
    }

    /// Stores `record` with `value` in the identity column at `column_index`. It inserts no row.
    pub(crate) fn store_numbered_record(
        &mut self,
        table_id: TableId,
        record: RowDataRef,
        column_index: usize,
        value: Value<'static>,
    ) -> RowDataRef {
        let table = self.table_mut(table_id);
        table.row_data.numbered_rows.column_index = column_index;
        table.store_numbered_row(record, value)
    }
}
