//! DROP TABLE, a DROP of several objects, and DROP INDEX … ON.

use std::collections::BTreeSet;

use super::CommandTag;
use super::alter_table::Target;
use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Rejection, SchemaRule, StatementError, TableAccess};
use crate::prepare::SchemaCache;
use crate::sql::{
    Constraint, ConstraintKind, Statement, StatementKind, Strictness, TableName, Unchecked, is_same_name,
};
use crate::storage::TableId;

impl Executor<'_> {
    /// Executes each of `drops`, which are of one kind. A dependency between two of their tables does not prevent it.
    pub(super) fn drop_objects(
        &mut self,
        statement: &Statement,
        drops: &[StatementKind],
        schemas: &mut SchemaCache,
    ) -> (CommandTag, Result<usize, ExecutionError>) {
        let is_missing = |executor: &Self, kind| {
            executor.database.is_drop_of_missing_object(kind, executor.strictness, executor.sql_mode)
        };
        let were_missing = Vec::from_iter(drops.iter().map(|kind| is_missing(self, kind)));
        let mut tag = CommandTag::Drop;
        let mut table_ids = Vec::new();
        for (kind, was_missing) in drops.iter().zip(were_missing) {
            // An object may be listed twice, and a list in lenient SQL may have what is not there.
            if drops.len() > 1 && is_missing(self, kind) && (!was_missing || self.strictness == Strictness::Lenient) {
                continue;
            }
            let result = match kind {
                StatementKind::DropTable { table, if_exists, .. } => {
                    self.find_dropped_table(table, *if_exists).map(|table_id| table_ids.extend(table_id))
                }
                _ => {
                    let (own_tag, result) = self.dispatch_statement(statement, kind, schemas);
                    tag = own_tag;
                    result.map(drop)
                }
            };
            if let Err(error) = result {
                return (tag, Err(error));
            }
        }
        let cascades = matches!(drops, [StatementKind::DropTable { cascades: true, .. }, ..]);
        (tag, self.drop_tables(&table_ids, cascades, schemas).map(|()| 0))
    }

    pub(super) fn drop_temporary_tables(
        &mut self,
        drops: &[StatementKind],
        schemas: &mut SchemaCache,
    ) -> Result<usize, ExecutionError> {
        let mut table_ids = Vec::new();
        for kind in drops {
            let StatementKind::DropTable { table, if_exists, .. } = kind else { continue };
            let is_temporary =
                |&table_id: &TableId| self.get_definition(table_id).declaration.durability.is_temporary();
            let table_id = self.resolve_table(table).ok().filter(is_temporary);
            let error = CatalogError::NothingToDrop { kind: "table", name: table.name.clone() };
            self.reject_if_strict(table_id.is_none() && !if_exists, error)?;
            table_ids.extend(table_id);
        }
        self.drop_tables(&table_ids, false, schemas).map(|()| 0)
    }

    fn find_dropped_table(&self, name: &TableName, if_exists: bool) -> Result<Option<TableId>, ExecutionError> {
        match self.database.resolve_table(name, self.strictness) {
            Ok(table_id) => self.fail_on(self.database.find_lock_error(table_id, true)).map(|()| Some(table_id)),
            Err(_) if if_exists => {
                let error = CatalogError::NothingToDrop { kind: "table", name: name.name.clone() };
                crate::sql::warnings::add_note(self.dialect.format_statement_error(&StatementError::Catalog(error)));
                Ok(None)
            }
            Err(StatementError::NoSuchTable(_)) if self.sql_mode.names().schemas != SchemaRule::DefaultDatabase => {
                self.check_schema_exists(name)?;
                Err(self.build_catalog_error(CatalogError::NothingToDrop { kind: "table", name: name.name.clone() }))
            }
            Err(error) => Err(self.build_statement_error(error)),
        }
    }

    /// Drops `listed_ids` and their partitions. If `cascades`, it also drops the inheriting tables, foreign keys, views
    /// and defaults that depend on them, and otherwise fails if there is any.
    pub(super) fn drop_tables(
        &mut self,
        listed_ids: &[TableId],
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let mut table_ids = BTreeSet::new();
        for &table_id in listed_ids {
            let is_recursive = cascades || self.get_definition(table_id).is_partitioned();
            table_ids.extend(self.list_targets(Target { table_id, is_only: !is_recursive }));
        }
        let mut references = Vec::new();
        let mut sequence_indexes = Vec::new();
        for &table_id in &table_ids {
            self.lock_table_by_id(table_id, TableAccess::Drop)?;
            self.check_no_pending_checks(table_id, "DROP TABLE")?;
            let is_kept = |other_id: &TableId| !table_ids.contains(other_id);
            let keeps_references = self.database.get_session_state().skips_foreign_keys;
            for ancestor_id in
                self.database.list_partition_ancestors(table_id).into_iter().filter(|_| !keeps_references)
            {
                references.extend(self.list_references(ancestor_id, &|child_id, _| is_kept(&child_id)));
            }
            // The sequence that seeds a random default is not one of the real database.
            let is_real = |&index: &usize| !self.database.sequence(index).sql_name.name.starts_with('\0');
            let owned_sequences = self.database.list_owned_sequences(table_id).into_iter().filter(is_real);
            sequence_indexes
                .extend(owned_sequences.filter(|&index| self.database.list_numbered_tables(index).iter().any(is_kept)));
            let view_ids = self.list_table_views(table_id);
            let child_id = references.first().map(|(child_id, _)| *child_id).or(self
                .database
                .list_inheritance_children(table_id)
                .into_iter()
                .find(is_kept));
            let has_other_dependents =
                self.strictness == Strictness::Strict && !(view_ids.is_empty() && sequence_indexes.is_empty());
            if !cascades && (child_id.is_some() || has_other_dependents) {
                if let Some((child_id, key_name)) =
                    references.first().filter(|_| self.sql_mode.declarations().is_some())
                {
                    let arguments = [self.get_table_name(table_id), key_name, self.get_table_name(*child_id)];
                    return Err(self.build_rejection(Rejection::DroppedTableIsReferenced, &arguments));
                }
                self.reject_if(listed_ids.len() > 1, Rejection::ListHasDependents, &[])?;
                let [table, child] =
                    [listed_ids[0], child_id.unwrap_or(table_id)].map(|id| self.get_definition(id).name.clone());
                return Err(self.build_statement_error(StatementError::TableIsReferenced { table, child }));
            }
            self.drop_views(view_ids);
        }
        self.drop_foreign_keys(references, schemas)?;
        for &table_id in &table_ids {
            if self
                .database
                .list_partition_ancestors(table_id)
                .get(1)
                .is_some_and(|parent_id| !table_ids.contains(parent_id))
            {
                self.delete_from_ancestors(table_id)?;
            }
        }
        table_ids.iter().for_each(|&table_id| self.database.drop_table(table_id));
        for table_id in table_ids {
            let definition = self.get_definition(table_id);
            if !definition.declaration.durability.is_temporary() {
                let sql_name = definition.sql_name.clone();
                self.database.get_session_state_mut().table_locks.retain(|lock| lock.table != sql_name);
                self.relink_children(&sql_name, schemas)?;
            }
        }
        sequence_indexes
            .into_iter()
            .filter(|_| cascades)
            .try_for_each(|index| self.drop_sequence_with_defaults(index, schemas))
    }

    /// Drops the secondary index of `table` that is called `name`, or else has `columns`.
    pub(super) fn drop_index(
        &mut self,
        table: &TableName,
        name: Option<&str>,
        columns: &[String],
        schemas: &mut SchemaCache,
    ) -> Result<usize, ExecutionError> {
        let table_id = self.lock_table(table, TableAccess::DropStructure)?;
        let altered = self.get_definition(table_id).pin_declaration();
        let is_requested = |constraint: &Constraint| match (&constraint.kind, name) {
            (ConstraintKind::SecondaryIndex { unique: true, .. }, Some(name)) => {
                constraint.name.as_ref().is_some_and(|other| is_same_name(other, name))
            }
            (ConstraintKind::SecondaryIndex { unique: true, columns: indexed }, None) => {
                indexed.len() == columns.len()
                    && columns.iter().all(|column| indexed.iter().any(|other| is_same_name(other, column)))
            }
            _ => false,
        };
        let mut structures = self.database.table(table_id).dependent_structures;
        let Some(index) = altered.constraints.iter().position(is_requested) else {
            let build_error =
                || self.build_statement_error(StatementError::Other(format!("{table} has no such index.")));
            structures.non_unique_index_count =
                structures.non_unique_index_count.checked_sub(1).ok_or_else(build_error)?;
            self.database.table_mut(table_id).dependent_structures = structures;
            return Ok(0);
        };
        if self.database.table(table_id).persistent_lock.is_some() {
            let item =
                Unchecked::new("Dropping a unique index of a table that a bulk load has locked is not simulated.");
            self.database.record_unchecked(item.with_table(table));
            return Ok(0);
        }
        self.remove_constraint(Target { table_id, is_only: true }, &altered.constraints[index], false, schemas)?;
        let new_id = self.database.get_latest_version(table_id);
        self.database.table_mut(new_id).dependent_structures = structures;
        Ok(0)
    }
}
