//! ON DELETE and ON UPDATE actions, for the rows that a statement deletes or updates.
//!
//! An action changes child rows, which may have children of their own. The changes form a queue, so a long chain of
//! self-references needs no recursion. Foreign keys are checked once the queue is empty.

use std::collections::BTreeMap;

use super::execute::{ExecutionError, Executor};
use crate::catalog::{DatabaseError, Rejection, TableAccess, Violation};
use crate::sql::{Expr, ReferentialAction, WriteKind};
use crate::storage::{RowId, RowState, TableId};
use crate::types::{Value, ViolationKind};

/// A deleted row, and the version that replaces it.
pub(super) type RowChange = (RowId, Option<RowId>);

impl Executor<'_> {
    /// Applies the actions that `changes` to `table_id` trigger, and then checks every foreign key involved.
    pub(super) fn propagate_changes(
        &mut self,
        table_id: TableId,
        changes: Vec<RowChange>,
    ) -> Result<(), ExecutionError> {
        let mut queue = self.add_row_copies(table_id, changes);
        let mut next_index = 0;
        while let Some((parent_id, changes)) = queue.get(next_index).cloned() {
            for (child_id, foreign_key_index) in Vec::from_iter(self.database.find_child_tables(parent_id)) {
                let child_changes = self.apply_actions(parent_id, &changes, child_id, foreign_key_index)?;
                if !child_changes.is_empty() {
                    queue.extend(self.add_row_copies(child_id, child_changes));
                }
            }
            next_index += 1;
        }
        for (table_id, changes) in queue {
            for &(row_id, new) in &changes {
                self.check_not_referenced(table_id, row_id, new)?;
            }
            for (row_id, new_id) in changes.into_iter().filter_map(|(row_id, new)| Some((row_id, new?))) {
                self.check_updated_row(table_id, row_id, new_id)?;
            }
        }
        Ok(())
    }

    /// Returns `changes`, and the same for the copies of those rows in each other table of a partition tree.
    fn add_row_copies(&self, table_id: TableId, changes: Vec<RowChange>) -> Vec<(TableId, Vec<RowChange>)> {
        let mut copies = BTreeMap::<TableId, Vec<RowChange>>::new();
        for &(row_id, new) in changes.iter().filter(|_| self.database.is_in_partition_tree(table_id)) {
            let new_copies = new.map_or_default(|new_id| self.database.list_row_copies(table_id, new_id));
            for (other_id, copy_id) in self.database.list_row_copies(table_id, row_id) {
                let new_copy = new_copies.iter().find(|(id, _)| *id == other_id).map(|(_, new_id)| *new_id);
                copies.entry(other_id).or_default().push((copy_id, new_copy));
            }
        }
        std::iter::once((table_id, changes)).chain(copies).collect()
    }

    /// Checks the foreign keys of `new_id`, the next version of `row_id`. A committed value that stays is not checked.
    pub(super) fn check_updated_row(
        &self,
        table_id: TableId,
        row_id: RowId,
        new_id: RowId,
    ) -> Result<(), ExecutionError> {
        let table = self.database.table(table_id);
        let [old_key_ids, key_ids] = [row_id, new_id].map(|id| table.key_ids(table.row(id).data_ref()));
        let key_count = table.definition().keys.len();
        let is_violated = |&index: &usize| {
            self.database.lacks_parent_row(table_id, index, key_ids)
                && (old_key_ids[key_count + index] != key_ids[key_count + index] || table.is_uncommitted(row_id))
                && self.database.is_foreign_key_due(table_id, index, table_id)
        };
        // An action may have replaced the new version again.
        match (0..key_ids.len() - key_count).find(is_violated).filter(|_| table.row(new_id).state == RowState::Live) {
            Some(index) => {
                let violation = Violation::new(ViolationKind::ForeignKey, index);
                Err(self.build_row_violation_error(table_id, violation, table.row(new_id).data_ref()))
            }
            None => Ok(()),
        }
    }

    /// Fails if a child row references a key that the deleted row `row_id` took away. `new` is its next version.
    pub(super) fn check_not_referenced(
        &self,
        table_id: TableId,
        row_id: RowId,
        new: Option<RowId>,
    ) -> Result<(), ExecutionError> {
        match self.database.find_reference(table_id, row_id, |_| true) {
            Some(reference) => Err(self.build_reference_error(table_id, row_id, reference, new.is_none())),
            None => Ok(()),
        }
    }

    fn build_reference_error(
        &self,
        table_id: TableId,
        row_id: RowId,
        (child_id, foreign_key_index): (TableId, usize),
        is_delete: bool,
    ) -> ExecutionError {
        let key = &self.get_definition(child_id).foreign_keys[foreign_key_index];
        let is_restricted = key.get_action(is_delete) == ReferentialAction::Restrict;
        let rejection = if is_restricted { Rejection::Restricted } else { Rejection::StillReferenced };
        let child_name = self.get_table_name(child_id);
        let ExecutionError::Database(error) =
            self.build_rejection(rejection, &[self.get_table_name(table_id), &key.name, child_name])
        else {
            unreachable!("a rejection is a database error")
        };
        // A dialect without a code for it has its own text for the violation.
        if error.code.is_empty() {
            return self.build_violation_error(
                table_id,
                Violation::new(ViolationKind::StillReferenced, key.parent_key_index),
                "",
                &[],
            );
        }
        let table = self.database.table(table_id);
        let columns = &table.definition().keys[key.parent_key_index].columns;
        let row = table.read_values(table.row(row_id).data_ref());
        let names = table.definition().join_column_names(columns.iter().copied());
        let values = Vec::from_iter(columns.iter().map(|&index| row[index].to_string())).join(", ");
        let adverb = if is_restricted { "" } else { "still " };
        let detail = format!("Key ({names})=({values}) is {adverb}referenced from table \"{child_name}\".");
        ExecutionError::Database(DatabaseError { detail: Some(detail), ..error })
    }

    /// Applies one foreign key's actions to the rows of `child_id` that reference a key which `changes` took away.
    fn apply_actions(
        &mut self,
        parent_id: TableId,
        changes: &[RowChange],
        child_id: TableId,
        foreign_key_index: usize,
    ) -> Result<Vec<RowChange>, ExecutionError> {
        let foreign_key = self.get_definition(child_id).foreign_keys[foreign_key_index].clone();
        // A partitioned table applies the action to the rows of its partitions.
        if foreign_key.options.is_inherited || !self.database.fires_triggers(parent_id) {
            return Ok(Vec::new());
        }
        let get_action = |new: Option<RowId>| if new.is_some() { foreign_key.on_update } else { foreign_key.on_delete };
        let parent = self.database.table(parent_id);
        let get_key_id = |row_id: RowId| parent.key_ids(parent.row(row_id).data_ref())[foreign_key.parent_key_index];
        let mut new_parents = BTreeMap::new();
        for &(row_id, new) in changes.iter().filter(|(_, new)| get_action(*new) != ReferentialAction::NoAction) {
            let key_id = get_key_id(row_id);
            if new.map(get_key_id) == Some(key_id) || !self.database.has_references(child_id, foreign_key_index, key_id)
            {
                continue;
            }
            if get_action(new).changes_children() {
                new_parents.insert(key_id.index(), new);
            } else if self.get_definition(child_id).enforces_foreign_keys() {
                return Err(self.build_reference_error(
                    parent_id,
                    row_id,
                    (child_id, foreign_key_index),
                    new.is_none(),
                ));
            }
        }
        if new_parents.is_empty() {
            return Ok(Vec::new());
        }
        self.lock_table_by_id(child_id, TableAccess::Write)?;
        let key_index = self.get_definition(child_id).keys.len() + foreign_key_index;
        let mut child_changes = Vec::new();
        for row_id in self.find_matching_rows(child_id, &None)? {
            let child = self.database.table(child_id);
            let row = child.row(row_id);
            let Some(&new_parent) = new_parents.get(&child.key_ids(row.data_ref())[key_index].index()) else {
                continue;
            };
            let mut values = child.read_values(row.data_ref());
            self.database.delete_unchecked(child_id, row_id);
            let action = get_action(new_parent);
            if action == ReferentialAction::Cascade && new_parent.is_none() {
                self.database.reach_unchecked(child_id, &[WriteKind::Delete]);
                child_changes.push((row_id, None));
                continue;
            }
            let parent = self.database.table(parent_id);
            let parent_values = new_parent.map_or_default(|row_id| parent.read_values(parent.row(row_id).data_ref()));
            let parent_columns = &parent.definition().keys[foreign_key.parent_key_index].columns;
            for (&(column_index, _), &parent_index) in foreign_key.columns.iter().zip(parent_columns) {
                let cleared_columns = &foreign_key.cleared_columns;
                let value = match action {
                    _ if new_parent.is_none()
                        && !cleared_columns.is_empty()
                        && !cleared_columns.contains(&column_index) =>
                    {
                        continue;
                    }
                    ReferentialAction::Cascade => parent_values[parent_index].clone(),
                    ReferentialAction::SetDefault => {
                        self.get_definition(child_id).columns[column_index].default.clone()
                    }
                    _ => Value::Null,
                };
                values[column_index] = self.evaluate_for_column(child_id, column_index, &Expr::Literal(value), &[])?;
            }
            self.database.reach_unchecked(child_id, &[WriteKind::Update]);
            child_changes.push((row_id, Some(self.database.table(child_id).next_row_id())));
            self.insert_row(child_id, values, row.record, Some(row_id))?;
        }
        Ok(child_changes)
    }
}
