//! The values and key ids that a table's rows reference.
//!
//! Most rows reference a record in a *segment*, which is a prepared source attached to the table. A row that was
//! computed during the replay (by SQL or a partial update) references a *tuple* instead, and one with a generated
//! identity a *numbered row*.
//! Segments and tuples are never removed, so a reference stays valid after a rollback.

use std::rc::Rc;

use super::SegmentId;
use super::numbered_rows::NumberedRows;
use super::tuples::Tuples;
use crate::prepare::{KeyId, PreparedSource, TableSchema};
use crate::types::Value;

/// The location of a row's values: a record in a segment, or a tuple.
#[derive(Debug, Clone, Copy)]
pub struct RowDataRef {
    segment_id: SegmentId,
    index: u32,
}

impl RowDataRef {
    /// References the entry at `index` of a segment. `Table::attach_segment` returns `segment_id`.
    #[inline]
    pub fn new(segment_id: SegmentId, index: u32) -> Self {
        Self { segment_id, index }
    }

    /// The index of the record in its source, or of the tuple.
    #[inline]
    pub fn index(self) -> u32 {
        self.index
    }

    #[inline]
    pub(super) fn segment_id(self) -> SegmentId {
        self.segment_id
    }
}

#[derive(Debug, Clone)]
pub(super) struct RowData {
    segments: Vec<Rc<PreparedSource>>,
    /// The segments whose rows are computed from their records, and not simply converted.
    views: Vec<(SegmentId, RowView)>,
    tuples: Tuples,
    /// `key_count` ids for each tuple.
    tuple_key_ids: Vec<KeyId>,
    /// For each tuple that is left empty because a record has its values, its index and that record, by index.
    tuple_records: Vec<(u32, RowDataRef)>,
    key_count: usize,
    pub numbered_rows: NumberedRows,
}

/// Computes a row's values from a record's index.
#[derive(Clone)]
struct RowView(Rc<dyn Fn(u32) -> Vec<Value<'static>>>);

impl std::fmt::Debug for RowView {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("RowView")
    }
}

impl RowData {
    pub fn new(key_count: usize) -> Self {
        Self {
            segments: Vec::new(),
            views: Vec::new(),
            tuples: Tuples::default(),
            tuple_key_ids: Vec::new(),
            tuple_records: Vec::new(),
            key_count,
            numbered_rows: NumberedRows::default(),
        }
    }

    pub fn add_segment(&mut self, prepared: &Rc<PreparedSource>) -> SegmentId {
        self.segments.push(prepared.clone());
        SegmentId::new(self.segments.len() - 1)
    }

    pub fn add_view_segment(
        &mut self,
        prepared: &Rc<PreparedSource>,
        compute_row: impl Fn(u32) -> Vec<Value<'static>> + 'static,
    ) -> SegmentId {
        let segment_id = self.add_segment(prepared);
        self.views.push((segment_id, RowView(Rc::new(compute_row))));
        segment_id
    }

    /// Also returns about how many bytes the tuple takes.
    pub fn add_tuple(&mut self, schema: &TableSchema, values: &[Value<'static>]) -> (RowDataRef, usize) {
        schema.intern_row_keys(values, &mut self.tuple_key_ids);
        (RowDataRef { segment_id: SegmentId::TUPLES, index: self.tuples.len() as u32 }, self.tuples.push(values))
    }

    pub fn has_views(&self) -> bool {
        !self.views.is_empty()
    }

    /// Adds a tuple that keeps only its key ids, since its `values` are those of the record at `index` of `prepared`.
    /// That source may have been prepared for another table.
    pub fn add_record_tuple(
        &mut self,
        schema: &TableSchema,
        values: &[Value<'_>],
        (prepared, index): (&Rc<PreparedSource>, u32),
    ) -> RowDataRef {
        let segment_index = self.segments.iter().rposition(|other| Rc::ptr_eq(other, prepared));
        let segment_id = segment_index.map_or_else(|| self.add_segment(prepared), SegmentId::new);
        schema.intern_row_keys(values, &mut self.tuple_key_ids);
        let tuple_index = self.tuples.len() as u32;
        self.tuples.push(&[]);
        self.tuple_records.push((tuple_index, RowDataRef { segment_id, index }));
        RowDataRef { segment_id: SegmentId::TUPLES, index: tuple_index }
    }

    /// Returns the source and the index of the record that has exactly the values at `data_ref`, if there is one.
    pub fn find_record(&self, mut data_ref: RowDataRef) -> Option<(&Rc<PreparedSource>, u32)> {
        if data_ref.segment_id == SegmentId::TUPLES {
            let position = self.tuple_records.binary_search_by_key(&data_ref.index, |(index, _)| *index).ok()?;
            data_ref = self.tuple_records[position].1;
        }
        Some((self.find_segment(data_ref)?, data_ref.index))
    }

    pub fn add_numbered_row(&mut self, record: RowDataRef, value: Value<'static>) -> RowDataRef {
        self.numbered_rows.add_row(&self.segments[record.segment_id.index()], record, value)
    }

    pub fn set_tuple_key_id(&mut self, data_ref: RowDataRef, key_index: usize, key_id: KeyId) {
        self.tuple_key_ids[data_ref.index as usize * self.key_count + key_index] = key_id;
    }

    #[inline]
    pub fn segment(&self, segment_id: SegmentId) -> &PreparedSource {
        &self.segments[segment_id.index()]
    }

    pub fn get_segments_and_tuples(&self) -> (&[Rc<PreparedSource>], &Tuples) {
        (&self.segments, &self.tuples)
    }

    /// Returns `None` if `data_ref` references a tuple or a numbered row.
    #[inline(always)]
    pub fn find_segment(&self, data_ref: RowDataRef) -> Option<&Rc<PreparedSource>> {
        self.segments.get(data_ref.segment_id.index())
    }

    #[inline(always)]
    pub fn key_ids(&self, data_ref: RowDataRef) -> &[KeyId] {
        self.get_range_key_ids(data_ref, 1)
    }

    /// Returns the key ids of `row_count` consecutive records or tuples from `first`, concatenated.
    #[inline(always)]
    pub fn get_range_key_ids(&self, first: RowDataRef, row_count: u32) -> &[KeyId] {
        let length = row_count as usize * self.key_count;
        match self.find_segment(first) {
            // A table with view segments has no keys, although the source may have been prepared with some.
            Some(prepared) => &prepared.get_range_key_ids(first.index, row_count)[..length],
            None if first.segment_id == SegmentId::NUMBERED => {
                &self.numbered_rows.key_ids[first.index as usize * self.key_count..][..length]
            }
            None => &self.tuple_key_ids[first.index as usize * self.key_count..][..length],
        }
    }

    pub fn read_values(&self, data_ref: RowDataRef) -> Vec<Value<'static>> {
        if let Some((_, RowView(compute_row))) = self.views.iter().find(|(id, _)| *id == data_ref.segment_id) {
            return compute_row(data_ref.index);
        }
        match self.find_record(data_ref) {
            Some((prepared, index)) => prepared.read_row(index),
            None => self
                .numbered_rows
                .read_values(&self.segments, data_ref)
                .unwrap_or_else(|| self.tuples.iter_values(data_ref.index as usize).map(Value::into_owned).collect()),
        }
    }
}
