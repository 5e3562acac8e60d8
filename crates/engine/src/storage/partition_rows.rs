//! The rows of a partition tree. Each is stored in its leaf and in every ancestor of that leaf, so that reading any of
//! these tables, or looking up one of its keys, needs no knowledge of partitions. The copies of a row share a *tag*.

use std::borrow::Cow;

use super::{Database, RowId, RowState, Table, TableId};
use crate::catalog::Violation;
use crate::sql::{Strictness, Unchecked};
use crate::types::{Value, ViolationKind};

impl Table {
    /// Whether each of its rows is a copy of a row in one of its partitions.
    pub(crate) fn holds_only_copies(&self) -> bool {
        self.definition().is_partitioned() && !self.row_tags.is_empty()
    }

    pub(super) fn get_row_tag(&self, row_id: RowId) -> Option<u32> {
        self.row_tags.get(row_id.index()).copied()
    }

    /// Earlier rows without a tag repeat the previous one, which keeps the tags sorted.
    pub(super) fn tag_last_row(&mut self, tag: u32) {
        self.row_tags.resize(self.rows().len() - 1, self.row_tags.last().copied().unwrap_or(0));
        self.row_tags.push(tag);
    }

    fn find_tagged_row(&self, tag: u32) -> Option<RowId> {
        let index = self.row_tags.partition_point(|&other| other < tag);
        (self.row_tags.get(index) == Some(&tag)).then(|| RowId::new(index))
    }
}

impl Database {
    /// Copies the last row of `table_id` to the other tables on its route. After a failure, the caller must roll back.
    #[inline(never)]
    pub(super) fn distribute_last_row(&mut self, table_id: TableId, is_statement: bool) -> Result<(), Violation> {
        let Some(tree) = self.get_partition_tree(table_id) else { return Ok(()) };
        let table = self.table(table_id);
        let row = table.rows().get(table.rows().len() - 1);
        if !tree.has_partitions() && table.definition().declaration.strictness == Strictness::Lenient {
            self.record_once(
                table_id,
                "The table has no partitions, so its rows are not checked against their bounds.",
            );
            return Ok(());
        }
        // The copies of a record reference that record, so they need only the values of their keys.
        let is_root_record = table_id == tree.get_root_id() && table.row_data.find_record(row.data_ref()).is_some();
        let key_columns = tree.key_columns.as_ref().filter(|_| is_root_record);
        let values = match key_columns {
            Some(is_needed) => {
                let mut values = vec![Value::Null; is_needed.len()];
                table.read_columns(row.data_ref(), is_needed, &mut values);
                values
            }
            None => table.read_values(row.data_ref()),
        };
        let route = tree.route_row(table_id, values);
        route.error.map_or(Ok(()), Err)?;
        if !route.is_exact {
            self.record_once(table_id, "Hash partitioning by a key of this type is not simulated.");
        }
        self.last_row_tag += 1;
        let tag = self.last_row_tag;
        self.table_mut(table_id).tag_last_row(tag);
        for node in route.nodes.iter().filter(|node| node.table_id != table_id) {
            if !self.try_lock_table(node.table_id) {
                self.record_once(table_id, "Two connections that write to one partitioned table are not simulated.");
                continue;
            }
            let values = match node.has_root_order() {
                true => Cow::Borrowed(&route.root_row[..]),
                false => Cow::Owned(node.convert_from_root(&route.root_row)),
            };
            let original = tree.has_same_column_order(table_id, node).then_some((table_id, row.data_ref()));
            if node.definition().is_partitioned() {
                let data_ref = self.store_copy(node.table_id, &values, original);
                self.insert_ancestor_row(node.table_id, data_ref, row.record);
            } else {
                let wrap = |violation: Violation| violation.wrap_in(ViolationKind::PartitionConstraint);
                if key_columns.is_none() {
                    node.definition().check_row(&values).map_err(wrap)?;
                }
                let data_ref = self.store_copy(node.table_id, &values, original);
                self.insert_with_deferral(node.table_id, data_ref, row.record, is_statement).map_err(wrap)?;
                self.check_own_foreign_keys(node.table_id, table_id, data_ref).map_err(wrap)?;
            }
            self.table_mut(node.table_id).tag_last_row(tag);
        }
        Ok(())
    }

    /// Checks the foreign keys that a leaf does not share with `written_id`, which checks its own when the statement ends.
    fn check_own_foreign_keys(
        &mut self,
        leaf_id: TableId,
        written_id: TableId,
        data_ref: super::RowDataRef,
    ) -> Result<(), Violation> {
        let leaf = self.table(leaf_id);
        let is_violated = |&index: &usize| {
            let key = &leaf.definition().foreign_keys[index];
            let is_shared = || {
                key.options.is_inherited
                    && self.table(written_id).definition().foreign_keys.iter().any(|other| other.name == key.name)
            };
            self.lacks_parent_row(leaf_id, index, leaf.key_ids(data_ref))
                && !is_shared()
                && self.is_foreign_key_due(leaf_id, index, leaf_id)
        };
        let Some(index) = (0..leaf.parents.len()).find(is_violated) else { return Ok(()) };
        let find_root = |table_id| self.list_partition_ancestors(table_id).pop();
        if find_root(leaf.parents[index].0) != find_root(leaf_id) {
            return Err(Violation::new(ViolationKind::ForeignKey, index));
        }
        self.record_once(
            leaf_id,
            "A partition's reference to a later row of its own partitioned table is not checked.",
        );
        Ok(())
    }

    /// Records an unchecked item for `table_id`, unless it is the last one that was recorded.
    fn record_once(&mut self, table_id: TableId, reason: &str) {
        if self.get_reached_unchecked().last().is_none_or(|(item, _)| item.reason != reason) {
            self.record_unchecked(Unchecked::new(reason).with_table(&self.table(table_id).definition().name));
        }
    }

    /// Returns the copies of a row in the other tables of its partition tree, whatever their state.
    pub(crate) fn list_row_copies(&self, table_id: TableId, row_id: RowId) -> Vec<(TableId, RowId)> {
        let table = self.table(table_id);
        let (Some(tag), Some(tree)) = (table.get_row_tag(row_id), self.get_partition_tree(table_id)) else {
            return Vec::new();
        };
        let route = tree.route_row(table_id, table.read_values(table.row(row_id).data_ref()));
        let other_ids = route.nodes.iter().map(|node| node.table_id).filter(|&other_id| other_id != table_id);
        other_ids.filter_map(|other_id| Some((other_id, self.table(other_id).find_tagged_row(tag)?))).collect()
    }

    #[inline(never)]
    pub(super) fn delete_row_copies(&mut self, table_id: TableId, row_id: RowId) {
        for (other_id, copy_id) in self.list_row_copies(table_id, row_id) {
            if self.table(other_id).row(copy_id).state == RowState::Live && self.try_lock_table(other_id) {
                self.delete_single_row(other_id, copy_id);
            }
        }
    }

    /// Deletes the copies of the rows of `partition_id` from its ancestors, which must be locked, and returns them.
    pub(crate) fn delete_from_ancestors(&mut self, partition_id: TableId) -> Vec<(TableId, RowId)> {
        let partition = self.table(partition_id);
        let tags = Vec::from_iter(partition.iter_live_rows().filter_map(|(row_id, _)| partition.get_row_tag(row_id)));
        let mut copies = Vec::new();
        for &ancestor_id in &self.list_partition_ancestors(partition_id)[1..] {
            let row_ids = tags.iter().filter_map(|&tag| self.table(ancestor_id).find_tagged_row(tag));
            copies.extend(row_ids.map(|row_id| (ancestor_id, row_id)));
        }
        copies.iter().for_each(|&(ancestor_id, row_id)| self.delete_single_row(ancestor_id, row_id));
        copies
    }

    /// Replaces each live row of the leaf `leaf_id`, and its copies, with an equal row that is routed anew.
    pub(crate) fn redistribute_rows(&mut self, leaf_id: TableId) -> Result<(), Violation> {
        let rows = Vec::from_iter(self.table(leaf_id).iter_live_rows());
        for (row_id, row) in rows {
            self.delete_unchecked(leaf_id, row_id);
            self.insert_unchecked(leaf_id, row.data_ref(), row.record);
            self.table_mut(leaf_id).link_next_version(row_id);
            self.distribute_last_row(leaf_id, true)?;
        }
        for table_id in self.list_partition_ancestors(leaf_id) {
            self.table_mut(table_id).exempt_row_count = self.table(table_id).rows().len();
        }
        Ok(())
    }

    /// Whether a live row of the partition `table_id` is outside its bound.
    pub(crate) fn has_misplaced_row(&self, table_id: TableId) -> bool {
        let table = self.table(table_id);
        let mut rows = table.iter_live_rows().map(|(_, row)| table.read_values(row.data_ref()));
        rows.any(|row| {
            self.get_partition_tree(table_id).is_some_and(|tree| tree.route_row(table_id, row).error.is_some())
        })
    }
}
