//! What a child table shares with its parents, under INHERITS and as a partition.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{Rejection, TableAccess};
use crate::prepare::SchemaCache;
use crate::sql::{Constraint, ConstraintKind, CreateTable, Strictness, TableName};
use crate::storage::TableId;

/// Returns the index of the constraint of `table` that corresponds to `constraint` of its parent or child.
pub(super) fn find_equivalent(table: &CreateTable, constraint: &Constraint) -> Option<usize> {
    table.constraints.iter().position(|other| match (&other.kind, &constraint.kind) {
        (ConstraintKind::Check { .. }, ConstraintKind::Check { .. }) => other.name == constraint.name,
        (own_kind, kind) => own_kind == kind,
    })
}

/// Gives `table` a parent's `constraint`, unless it has the like. A partition's own constraint becomes inherited.
pub(super) fn inherit_constraint(table: &mut CreateTable, constraint: &Constraint, is_partition: bool) {
    if let Some(index) = find_equivalent(table, constraint) {
        table.constraints[index].options.is_inherited |= is_partition;
        return;
    }
    let name = constraint
        .name
        .clone()
        .filter(|name| !constraint.kind.is_key() && !table.constraints.iter().any(|other| other.has_name(name)));
    table.constraints.push_mut(Constraint { name, ..constraint.clone() }).options.is_inherited = true;
}

/// Whether a child table gets `constraint` from its parent.
pub(super) fn is_inheritable(constraint: &Constraint, is_partition: bool) -> bool {
    let is_check = matches!(constraint.kind, ConstraintKind::Check { .. } | ConstraintKind::Unchecked(_));
    (is_partition || is_check) && !constraint.options.is_uninheritable
}

impl Executor<'_> {
    pub(super) fn is_column_inherited(&self, table_id: TableId, name: &str) -> bool {
        let has_column =
            |&parent_id: &TableId| self.get_definition(parent_id).resolve_column(name, Strictness::Strict).is_some();
        self.database.list_inheritance_parents(table_id).iter().any(has_column)
    }

    pub(super) fn is_constraint_inherited(&self, table_id: TableId, constraint: &Constraint) -> bool {
        let is_partition = self.database.get_relation_state(table_id).bound.is_some();
        self.database.list_inheritance_parents(table_id).into_iter().any(|parent_id| {
            let parent = self.get_definition(parent_id).pin_declaration();
            let is_same = |index: usize| is_inheritable(&parent.constraints[index], is_partition);
            find_equivalent(&parent, constraint).is_some_and(is_same)
                && (constraint.options.is_inherited || !is_partition)
        })
    }

    /// Fails if a parent of `table_id` makes its column `name` NOT NULL.
    pub(super) fn check_not_null_is_local(&self, table_id: TableId, name: &str) -> Result<(), ExecutionError> {
        let is_not_null = |&parent_id: &TableId| {
            self.get_definition(parent_id).columns.iter().any(|column| column.sql_name == name && column.not_null)
        };
        if !self.database.list_inheritance_parents(table_id).iter().any(is_not_null) {
            return Ok(());
        }
        self.reject_if(
            self.database.get_relation_state(table_id).bound.is_some(),
            Rejection::NotNullInParent,
            &[name],
        )?;
        let table = self.get_definition(table_id).pin_declaration();
        let constraint_name =
            table.columns[self.resolve_column(table_id, name)?].not_null_name.clone().unwrap_or_default();
        Err(self.build_rejection(Rejection::InheritedConstraint, &["drop", &constraint_name, &table.sql_name.name]))
    }

    /// Fails unless a table can inherit from `parent_id` without being its partition.
    pub(super) fn check_inheritable(&self, parent_id: TableId) -> Result<(), ExecutionError> {
        let noun = if self.get_definition(parent_id).is_partitioned() { "partitioned table" } else { "partition" };
        self.reject_if(
            self.database.is_in_partition_tree(parent_id),
            Rejection::InheritsFromPartitioned,
            &[noun, self.get_table_name(parent_id)],
        )
    }

    /// Fails unless `child_id` has each column, NOT NULL and CHECK constraint of `parent_id`, and is not its ancestor.
    pub(super) fn check_compatible(&self, child_id: TableId, parent_id: TableId) -> Result<(), ExecutionError> {
        self.reject_if(
            self.database.list_descendants(child_id).contains(&parent_id),
            Rejection::CircularInheritance,
            &[],
        )?;
        let [child, parent] = [child_id, parent_id].map(|id| self.get_definition(id).pin_declaration());
        for parent_column in &parent.columns {
            let name = &parent_column.sql_name;
            let column = child.columns.iter().find(|column| column.sql_name == *name);
            let column = column.ok_or_else(|| self.build_rejection(Rejection::ChildLacksColumn, &[name]))?;
            self.check_same_type(&child.sql_name.name, column, parent_column)?;
            self.reject_if(
                parent_column.not_null && !column.not_null,
                Rejection::ChildColumnIsNullable,
                &[name, &child.sql_name.name],
            )?;
        }
        for constraint in parent.constraints.iter().filter(|constraint| !constraint.options.is_uninheritable) {
            let is_missing = matches!(constraint.kind, ConstraintKind::Check { .. })
                && find_equivalent(&child, constraint).is_none();
            self.reject_if(
                is_missing,
                Rejection::ChildLacksConstraint,
                &[constraint.name.as_deref().unwrap_or_default()],
            )?;
        }
        Ok(())
    }

    /// ALTER TABLE … INHERIT.
    pub(super) fn add_parent(&mut self, table_id: TableId, name: &TableName) -> Result<(), ExecutionError> {
        self.reject_if(self.database.is_in_partition_tree(table_id), Rejection::InheritanceOfPartition, &[])?;
        let parent_id = self.lock_table(name, TableAccess::Redefine)?;
        self.check_inheritable(parent_id)?;
        let is_parent = self.database.list_inheritance_parents(table_id).contains(&parent_id);
        self.reject_if(is_parent, Rejection::InheritedTwice, &[self.get_table_name(parent_id)])?;
        self.check_compatible(table_id, parent_id)?;
        let relation_id = self.database.table(parent_id).relation_id;
        self.database.change_relation_state(table_id, |state| state.parents.push(relation_id));
        Ok(())
    }

    /// ALTER TABLE … NO INHERIT.
    pub(super) fn remove_parent(
        &mut self,
        table_id: TableId,
        name: &TableName,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.reject_if(
            self.database.get_relation_state(table_id).bound.is_some(),
            Rejection::InheritanceOfPartition,
            &[],
        )?;
        let parent_id = self.resolve_table(name)?;
        let is_parent = self.database.list_inheritance_parents(table_id).contains(&parent_id);
        self.reject_if(
            !is_parent,
            Rejection::NotAParent,
            &[self.get_table_name(parent_id), self.get_table_name(table_id)],
        )?;
        self.unlink_parent(table_id, parent_id, schemas)
    }

    /// Separates `table_id` from `parent_id`. What no other parent gives it becomes its own, except for an identity.
    pub(super) fn unlink_parent(
        &mut self,
        table_id: TableId,
        parent_id: TableId,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let was_partition = self.database.get_relation_state(table_id).bound.is_some();
        let relation_id = self.database.table(parent_id).relation_id;
        self.database.change_relation_state(table_id, |state| {
            state.parents.retain(|&other| other != relation_id);
            state.bound = None;
        });
        self.edit_table(table_id, schemas, &mut |executor, table| {
            for column in &mut table.columns {
                column.is_inherited &= executor.is_column_inherited(table_id, &column.sql_name);
                if was_partition && column.is_identity() {
                    column.identity = None;
                }
            }
            for constraint in &mut table.constraints {
                constraint.options.is_inherited &= executor.is_constraint_inherited(table_id, constraint);
            }
            Ok(())
        })
    }
}
