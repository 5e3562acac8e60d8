//! Foreign key checks, in both directions.
//!
//! A foreign key shares its interner with the unique key that it references, so one id addresses both the parent's
//! unique index and the child's reference counts. Inserting a child row requires a visible parent row with that id.
//! Deleting a parent row requires a reference count of zero, unless another row has taken over its key.

use super::relations::list_reachable;
use super::{Database, RecordId, RowId, RowState, Table, TableId};
use crate::catalog::{ForeignKey, Violation};
use crate::prepare::KeyId;
use crate::types::{Value, ViolationKind};

impl Database {
    /// While foreign keys are deferred, [`Self::insert`] does not check them, and the caller must call
    /// [`Self::find_foreign_key_violation`] at the end of the statement.
    #[inline]
    pub(crate) fn set_foreign_keys_deferred(&mut self, is_deferred: bool) {
        self.defers_foreign_keys = is_deferred;
    }

    /// Returns each table that references `parent_id`, with the index of the foreign key by which it does.
    pub(crate) fn find_child_tables(&self, parent_id: TableId) -> impl Iterator<Item = (TableId, usize)> {
        let child_ids =
            self.get_relation(parent_id).referencing.iter().map(|&relation_id| self.get_table_id(relation_id));
        child_ids.filter(|&child_id| self.table(child_id).exists).flat_map(move |child_id| {
            let child = self.table(child_id);
            let foreign_keys = child.parents.iter().enumerate().filter(move |(_, (id, _))| *id == parent_id);
            foreign_keys.map(move |(foreign_key_index, _)| (child_id, foreign_key_index))
        })
    }

    /// Returns `table_id`, and every table that references it or is its partition, directly or transitively.
    pub(crate) fn list_dependent_tables(&self, table_id: TableId) -> Vec<TableId> {
        list_reachable(table_id, |table_id| {
            let ancestor_ids = self.list_partition_ancestors(table_id).into_iter();
            let children = ancestor_ids.flat_map(|id| self.find_child_tables(id)).map(|(child_id, _)| child_id);
            let is_partitioned = self.table(table_id).definition().is_partitioned();
            children.chain(self.list_inheritance_children(table_id).into_iter().filter(|_| is_partitioned)).collect()
        })
    }

    /// Counts the tables that `table_id` references, directly or transitively. Outside a cycle, a parent has fewer than
    /// its child.
    pub(crate) fn count_referenced_tables(&self, table_id: TableId) -> usize {
        list_reachable(table_id, |id| self.table(id).parents.iter().map(|(parent_id, _)| *parent_id).collect()).len()
            - 1
    }

    /// Returns the table that a foreign key references, and the index of the referenced key in it.
    fn get_referenced_key(&self, child_id: TableId, foreign_key_index: usize) -> (&Table, usize) {
        let (parent_id, key_index) = self.table(child_id).parents[foreign_key_index];
        (self.table(parent_id), key_index)
    }

    /// Returns all non-NULL values that would satisfy the foreign key at `foreign_key_index`.
    pub(crate) fn list_parent_keys(
        &self,
        child_id: TableId,
        foreign_key_index: usize,
    ) -> impl Iterator<Item = Vec<Value<'static>>> {
        let (parent, key_index) = self.get_referenced_key(child_id, foreign_key_index);
        let column_indexes = &parent.definition().keys[key_index].columns;
        let rows = parent.iter_live_rows().map(|(_, row)| parent.read_values(row.data_ref()));
        rows.map(|row| column_indexes.iter().map(|&index| row[index].clone()).collect::<Vec<_>>())
            .filter(|key| !key.contains(&Value::Null))
    }

    /// Whether a row with the values `row` would satisfy the foreign key at `foreign_key_index`.
    pub(crate) fn has_parent(&self, table_id: TableId, foreign_key_index: usize, row: &[Value<'_>]) -> bool {
        let table = self.table(table_id);
        let mut key_ids = Vec::new();
        table.schema.intern_row_keys(row, &mut key_ids);
        let key_id = key_ids[table.definition().keys.len() + foreign_key_index];
        let (parent, key_index) = self.get_referenced_key(table_id, foreign_key_index);
        key_id == KeyId::EXEMPT || parent.find_row(key_index, key_id).is_some()
    }

    /// Whether a live row of `table_id` references a row of the same table that was inserted after it.
    pub(crate) fn has_forward_reference(&self, table_id: TableId) -> bool {
        let table = self.table(table_id);
        let unique_key_count = table.definition().keys.len();
        let mut self_references = table.parents.iter().enumerate().filter(|(_, (parent_id, _))| *parent_id == table_id);
        self_references.any(|(foreign_key_index, &(_, key_index))| {
            table.iter_live_rows().any(|(row_id, row)| {
                let key_id = table.key_ids(row.data_ref())[unique_key_count + foreign_key_index];
                key_id != KeyId::EXEMPT && table.find_row(key_index, key_id).is_some_and(|parent| parent > row_id)
            })
        })
    }

    /// Returns the record and the violation of the first live row from `first_row_index` on that has no parent row.
    pub fn find_foreign_key_violation(
        &self,
        table_id: TableId,
        first_row_index: usize,
    ) -> Option<(Option<RecordId>, Violation)> {
        let table = self.table(table_id);
        if table.parents.is_empty() {
            return None;
        }
        let mut rows = table.rows().iter_from(first_row_index).filter(|row| row.state == RowState::Live);
        rows.find_map(|row| Some((row.record, self.check_foreign_keys(table_id, table.key_ids(row.data_ref())).err()?)))
    }

    /// Fails unless each foreign key in `key_ids` is exempt, references a visible row or references the row itself.
    #[inline(always)]
    pub(crate) fn check_foreign_keys(&self, table_id: TableId, key_ids: &[KeyId]) -> Result<(), Violation> {
        let parents = &self.table(table_id).parents;
        let (unique_key_ids, foreign_key_ids) = key_ids.split_at(key_ids.len() - parents.len());
        for (foreign_key_index, (&key_id, &(parent_id, key_index))) in foreign_key_ids.iter().zip(parents).enumerate() {
            let is_visible = |row_id: RowId| row_id < self.get_visibility_limit(parent_id);
            let references_itself = || parent_id == table_id && unique_key_ids[key_index] == key_id;
            let has_parent = self.table(parent_id).find_row(key_index, key_id).is_some_and(is_visible);
            if !has_parent
                && key_id != KeyId::EXEMPT
                && !references_itself()
                && self.is_foreign_key_due(table_id, foreign_key_index, table_id)
            {
                return Err(Violation::new(ViolationKind::ForeignKey, foreign_key_index));
            }
        }
        Ok(())
    }

    /// Whether a stored row with `key_ids` has no parent row for the foreign key at `foreign_key_index`.
    pub(crate) fn lacks_parent_row(&self, table_id: TableId, foreign_key_index: usize, key_ids: &[KeyId]) -> bool {
        let key_id = key_ids[self.table(table_id).definition().keys.len() + foreign_key_index];
        let (parent, key_index) = self.get_referenced_key(table_id, foreign_key_index);
        key_id != KeyId::EXEMPT && parent.find_row(key_index, key_id).is_none()
    }

    /// Whether a live row of `child_id` references `key_id` through the foreign key at `foreign_key_index`.
    pub(crate) fn has_references(&self, child_id: TableId, foreign_key_index: usize, key_id: KeyId) -> bool {
        self.table(child_id).get_indexes().has_references(foreign_key_index, key_id)
    }

    /// Finds a child table and foreign key that reference a key of the deleted row `row_id` which no live row has any
    /// more. Only the foreign keys that satisfy `is_checked` and are not deferred count.
    pub(crate) fn find_reference(
        &self,
        table_id: TableId,
        row_id: RowId,
        is_checked: impl Fn(&ForeignKey) -> bool,
    ) -> Option<(TableId, usize)> {
        let table = self.table(table_id);
        let key_ids = table.key_ids(table.row(row_id).data_ref());
        self.find_child_tables(table_id).find(|&(child_id, foreign_key_index)| {
            let key = &self.table(child_id).definition().foreign_keys[foreign_key_index];
            let key_id = key_ids[key.parent_key_index];
            self.has_references(child_id, foreign_key_index, key_id)
                && table.find_row(key.parent_key_index, key_id).is_none()
                && is_checked(key)
                && self.is_foreign_key_due(child_id, foreign_key_index, table_id)
        })
    }

    /// Fails if [`Self::find_reference`] finds one, for the row or for a copy of it in its partition tree.
    pub(crate) fn check_not_referenced(
        &self,
        table_id: TableId,
        row_id: RowId,
        is_checked: impl Fn(&ForeignKey) -> bool,
    ) -> Result<(), Violation> {
        let key_index = match self.find_reference(table_id, row_id, &is_checked) {
            Some((child_id, foreign_key_index)) => Some(self.table(child_id).parents[foreign_key_index].1),
            None => {
                let mut copies = self.list_row_copies(table_id, row_id).into_iter();
                copies
                    .any(|(id, copy_id)| self.find_reference(id, copy_id, &is_checked).is_some())
                    .then_some(usize::MAX)
            }
        };
        key_index.map_or(Ok(()), |key_index| Err(Violation::new(ViolationKind::StillReferenced, key_index)))
    }

    /// The current connection sees the inserts of the rows whose ids are below the returned one.
    #[inline(always)]
    pub(super) fn get_visibility_limit(&self, table_id: TableId) -> RowId {
        let table = self.table(table_id);
        if table.lock_owner == Some(self.current_connection) { RowId::MAX } else { table.first_uncommitted() }
    }
}
