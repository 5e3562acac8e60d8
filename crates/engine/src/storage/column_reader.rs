//! Reads some of a row's columns, for a query that does not need the others.

use std::rc::Rc;

use super::{RowDataRef, SegmentId, Table};
use crate::prepare::PreparedSource;
use crate::types::Value;

impl Table {
    /// Writes the value of each column for which `is_needed` holds to its index in `row`.
    pub(crate) fn read_columns(&self, data_ref: RowDataRef, is_needed: &[bool], row: &mut [Value<'static>]) {
        let mut store_values = |values: &mut dyn Iterator<Item = Value<'_>>| {
            for ((slot, is_needed), value) in row.iter_mut().zip(is_needed).zip(values) {
                if *is_needed {
                    *slot = value.into_owned();
                }
            }
        };
        if data_ref.segment_id() == SegmentId::TUPLES && self.row_data.find_record(data_ref).is_none() {
            return store_values(&mut self.row_data.get_segments_and_tuples().1.iter_values(data_ref.index() as usize));
        }
        let Some(prepared) = self.find_converted_source(data_ref).filter(|_| self.definition().generations.is_empty())
        else {
            return store_values(&mut self.read_values(data_ref).into_iter());
        };
        prepared.with_fields(data_ref.index(), |fields| {
            let mut values = vec![Value::Null; is_needed.len()];
            let column_indexes = (0..is_needed.len()).filter(|&index| is_needed[index]);
            prepared.binding.convert_columns(&prepared.schema.definition, fields, column_indexes, &mut values).ok();
            store_values(&mut values.into_iter());
        });
    }

    /// Returns the prepared source whose record, once converted, is the row.
    pub(crate) fn find_converted_source(&self, data_ref: RowDataRef) -> Option<&Rc<PreparedSource>> {
        self.find_prepared_source(data_ref).filter(|_| !self.row_data.has_views())
    }

    pub(crate) fn get_segments(&self) -> &[Rc<PreparedSource>] {
        self.row_data.get_segments_and_tuples().0
    }
}
