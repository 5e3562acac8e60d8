//! A table's *backlog*: its last rows, which enter its indexes only when something looks a key up.
//!
//! Filling indexes would be most of a replay, and a plain load never reads most of their entries. An uncontended record
//! (`prepare/record_masks.rs`) cannot be a duplicate of another record of its source, so the check of those others does not
//! need its entries.
//!
//! Invariants: the rows of the backlog are live, and reference ascending records of one segment. The indexes contain
//! exactly the live rows, except the uncontended ones in the backlog.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use super::indexes::Indexes;
use super::{Database, RowDataRef, RowId, Table};

impl Database {
    /// Does the work that each replay on a clone would repeat. No transaction may be open.
    pub(crate) fn prepare_for_cloning(&self) {
        for table in &self.tables {
            table.index_backlog();
            table.indexes.borrow_mut().take_snapshot();
        }
    }
}

impl Table {
    /// Returns the indexes with all live rows in them.
    #[inline(always)]
    pub(super) fn get_indexes(&self) -> Ref<'_, Indexes> {
        self.index_backlog();
        self.indexes.borrow()
    }

    /// Returns indexes that suffice to check a row with `data_ref`, and rows with later records of its segment.
    #[inline(always)]
    pub(super) fn get_indexes_for(&self, data_ref: RowDataRef) -> &RefCell<Indexes> {
        if !self.can_extend_backlog(data_ref) {
            self.index_backlog();
        }
        &self.indexes
    }

    #[inline(always)]
    pub(super) fn can_extend_backlog(&self, data_ref: RowDataRef) -> bool {
        self.backlog_start.get() < self.rows().len() && self.rows().ends_before(data_ref)
    }

    /// Whether a single row with `data_ref` starts a backlog. The first does, since an indexed row before a backlog
    /// makes each range insert search the indexes.
    #[inline(always)]
    pub(super) fn can_start_backlog(&self, data_ref: RowDataRef) -> bool {
        self.rows().is_empty()
            && self.row_data.find_segment(data_ref).is_some_and(|prepared| Rc::ptr_eq(&prepared.schema, &self.schema))
    }

    /// Empties the backlog.
    #[inline(always)]
    pub(super) fn index_backlog(&self) {
        if self.backlog_start.get() < self.rows().len() {
            self.insert_backlog(&mut self.indexes.borrow_mut());
            self.backlog_start.set(self.rows().len());
        }
    }

    #[inline(never)]
    fn insert_backlog(&self, indexes: &mut Indexes) {
        let Some(last_row) = self.rows().last().filter(|_| self.schema.key_count() > 0) else { return };
        let prepared = self.row_data.segment(last_row.data_ref().segment_id());
        let start = self.backlog_start.get();
        for (row_index, &index) in (start..).zip(&self.rows().get_data_indexes()[start..]) {
            if prepared.is_uncontended(index) {
                indexes.insert(prepared.key_ids(index), RowId::new(row_index), &self.schema);
            }
        }
    }

    /// Removes the entries of the rows from `first_index` on, which must be live, and ends the backlog before them.
    #[inline]
    pub(super) fn remove_index_entries(&self, first_index: usize) {
        let backlog_start = self.backlog_start.replace(self.backlog_start.get().min(first_index));
        let Some(last_row) = self.rows().last().filter(|_| self.schema.key_count() > 0) else { return };
        let indexes = &mut *self.indexes.borrow_mut();
        for index in first_index..backlog_start {
            indexes.remove(self.key_ids(self.rows().get(index).data_ref()));
        }
        let row_limit = indexes.row_limit;
        indexes.row_limit = first_index.min(row_limit);
        let Some(prepared) = self.row_data.find_segment(last_row.data_ref()) else { return };
        for &index in self.rows().get_data_indexes().get(backlog_start.max(first_index)..row_limit).unwrap_or_default()
        {
            if !prepared.is_uncontended(index) {
                indexes.remove(prepared.key_ids(index));
            }
        }
    }

    /// Returns a copy of the indexes with the backlog in it, and leaves the backlog as it is.
    pub(super) fn clone_complete_indexes(&self) -> Indexes {
        let mut indexes = self.indexes.borrow().clone();
        if self.backlog_start.get() < self.rows().len() {
            self.insert_backlog(&mut indexes);
        }
        indexes
    }
}
