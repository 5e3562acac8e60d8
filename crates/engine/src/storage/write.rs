//! Insert, update and delete of single rows. The current connection must hold the table's lock.
//!
//! Preparation has already checked types, NOT NULL and CHECK. What remains are the constraints that depend on other
//! rows: unique keys first, then foreign keys. Each change appends its inverse to the undo log.

use super::undo_log::UndoEntry;
use super::{Database, RecordId, Row, RowDataRef, RowId, RowState, TableId};
use crate::catalog::Violation;
use crate::limits;
use crate::types::Value;

/// A row's new values, and the record that it is attributed to.
type RowVersion = (RowDataRef, Option<RecordId>);

impl Database {
    /// Stores computed values, so that a row can reference them. It inserts no row.
    pub(crate) fn store_tuple(&mut self, table_id: TableId, values: Vec<Value<'static>>) -> RowDataRef {
        let (data_ref, byte_count) = self.table_mut(table_id).store_tuple(&values);
        self.add_operations((values.len() + byte_count / limits::BYTES_PER_OPERATION) as u64);
        data_ref
    }

    /// Inserts a row, or fails without a change on a duplicate key or a foreign key violation.
    #[inline(always)]
    pub fn insert(
        &mut self,
        table_id: TableId,
        data_ref: RowDataRef,
        record: Option<RecordId>,
    ) -> Result<(), Violation> {
        self.add_operations(1);
        if self.has_partitioned_tables || self.has_deferrable_constraints {
            return self.insert_atomically(table_id, data_ref, record);
        }
        let table = self.table(table_id);
        table
            .check_unique_keys(data_ref)
            .map_err(|duplicate| self.find_earlier_violation(table_id, data_ref).unwrap_or(duplicate))?;
        if !self.defers_foreign_keys {
            self.check_foreign_keys(table_id, table.key_ids(data_ref))?;
        }
        self.insert_unchecked(table_id, data_ref, record);
        Ok(())
    }

    /// Returns the foreign key that `data_ref` violates, in a dialect that checks those before it numbers or writes a row.
    #[inline]
    pub(crate) fn find_earlier_violation(&self, table_id: TableId, data_ref: RowDataRef) -> Option<Violation> {
        let table = self.table(table_id);
        (!table.parents.is_empty() && table.definition().sql_mode.tables().writes_row_by_row).then_some(())?;
        self.check_foreign_keys(table_id, table.key_ids(data_ref)).err()
    }

    /// Fails if a row with `data_ref` would have a duplicate key, or would lack a parent row.
    pub(crate) fn check_insert(&self, table_id: TableId, data_ref: RowDataRef) -> Result<(), Violation> {
        let key_ids = self.table(table_id).key_ids(data_ref);
        self.table(table_id).check_unique_keys(data_ref)?;
        self.check_foreign_keys(table_id, key_ids)
    }

    /// Fails if a foreign key that differs between the two versions of a row has no parent row.
    pub(crate) fn check_changed_foreign_keys(
        &self,
        table_id: TableId,
        old_ref: RowDataRef,
        new_ref: RowDataRef,
    ) -> Result<(), Violation> {
        let table = self.table(table_id);
        let mut key_ids = table.key_ids(new_ref).to_vec();
        for (key_id, old_id) in key_ids.iter_mut().zip(table.key_ids(old_ref)).skip(table.definition().keys.len()) {
            if key_id == old_id {
                *key_id = crate::prepare::KeyId::EXEMPT;
            }
        }
        self.check_foreign_keys(table_id, &key_ids)
    }

    /// The general form of [`Self::insert`], for a table that may be in a partition tree or have a deferred key.
    #[inline(never)]
    fn insert_atomically(
        &mut self,
        table_id: TableId,
        data_ref: RowDataRef,
        record: Option<RecordId>,
    ) -> Result<(), Violation> {
        let savepoint = self.create_savepoint();
        let result = self.insert_and_distribute(table_id, data_ref, record, false).and_then(|()| {
            match self.defers_foreign_keys {
                true => Ok(()),
                false => self.check_foreign_keys(table_id, self.table(table_id).key_ids(data_ref)),
            }
        });
        result.inspect_err(|_| self.roll_back_to(savepoint))
    }

    /// Inserts a row, and its copies if the table is in a partition tree, without checking the table's foreign keys.
    /// After a failure, the caller must roll back. See [`Self::insert_with_deferral`] for `is_statement`.
    pub(crate) fn insert_and_distribute(
        &mut self,
        table_id: TableId,
        data_ref: RowDataRef,
        record: Option<RecordId>,
        is_statement: bool,
    ) -> Result<(), Violation> {
        self.insert_with_deferral(table_id, data_ref, record, is_statement)?;
        if self.is_in_partition_tree(table_id) { self.distribute_last_row(table_id, is_statement) } else { Ok(()) }
    }

    /// Inserts a row without checking any constraint. It must not have a duplicate key.
    #[inline(always)]
    pub(crate) fn insert_unchecked(&mut self, table_id: TableId, data_ref: RowDataRef, record: Option<RecordId>) {
        self.log_undo(UndoEntry::Insert { table_id, row_count: 1 });
        self.table_mut(table_id).append_row(data_ref, record);
    }

    /// Deletes a live row, and its copies in a partition tree, without checking the foreign keys that reference it.
    pub(crate) fn delete_unchecked(&mut self, table_id: TableId, row_id: RowId) {
        self.delete_single_row(table_id, row_id);
        if self.is_in_partition_tree(table_id) {
            self.delete_row_copies(table_id, row_id);
        }
    }

    pub(super) fn delete_single_row(&mut self, table_id: TableId, row_id: RowId) {
        self.add_operations(1);
        self.table_mut(table_id).set_row_state(row_id, RowState::PendingDelete);
        self.log_undo(UndoEntry::Delete { table_id, row_id });
    }

    /// Deletes the live rows that satisfy `predicate`, without checking the foreign keys that reference them.
    pub(crate) fn delete_where(&mut self, table_id: TableId, predicate: impl Fn(&Row) -> bool) {
        let matching_rows = self.table(table_id).iter_live_rows().filter(|(_, row)| predicate(row));
        for row_id in Vec::from_iter(matching_rows.map(|(row_id, _)| row_id)) {
            self.delete_unchecked(table_id, row_id);
        }
    }

    /// Updates each row to its new version, or deletes it if that is `None`. A violation leaves the table unchanged.
    ///
    /// A new version does not conflict with the old version of another of these rows.
    pub(crate) fn replace_rows(
        &mut self,
        table_id: TableId,
        changes: &[(RowId, Option<RowVersion>)],
    ) -> Result<(), Violation> {
        let savepoint = self.create_savepoint();
        for &(row_id, _) in changes {
            self.delete_unchecked(table_id, row_id);
        }
        let insertion = changes.iter().try_for_each(|&(row_id, new_version)| {
            if let Some((data_ref, record)) = new_version {
                self.insert(table_id, data_ref, record)?;
                self.table_mut(table_id).link_next_version(row_id);
            }
            Ok(())
        });
        // A load that could cascade is unchecked, and leaves the child rows as they are.
        let check_children = |&(row_id, new_version): &(RowId, Option<RowVersion>)| {
            self.check_not_referenced(table_id, row_id, |key| !key.get_action(new_version.is_none()).changes_children())
        };
        insertion
            .and_then(|()| changes.iter().try_for_each(check_children))
            .inspect_err(|_| self.roll_back_to(savepoint))
    }
}
