//! Replaces a table with its next version. A definition is immutable, so every change of one comes here.
//!
//! The old version is dropped, the new one is created and refilled, and the foreign keys that reference it follow.
//! All of that is in the undo log, so a rollback restores the old version.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{Column, TableAccess, TableDefinition, Violation};
use crate::prepare::SchemaCache;
use crate::sql::{ConstraintKind, CreateTable, Expr};
use crate::storage::{Numbering, SegmentMap, TableId};
use crate::types::{Value, ViolationKind};

/// A column's index, and the bound expression that computes its new value from the old row.
pub(super) type Conversion = (usize, Expr);

/// How the rows of a table become those of its next version.
#[derive(Clone, Copy, Default)]
pub(super) struct RowMapping<'a> {
    /// Set if the dialect has derived the new columns. Each value is then assigned to its column again.
    pub origins: Option<&'a [Option<usize>]>,
    pub conversion: Option<&'a Conversion>,
    /// The value at which the table's counter restarts.
    pub next_number: Option<i64>,
}

impl Executor<'_> {
    /// Applies `edit` to the declaration of the latest version of `table_id`, and redefines the table if it changes.
    pub(super) fn edit_table(
        &mut self,
        table_id: TableId,
        schemas: &mut SchemaCache,
        edit: &mut dyn FnMut(&mut Self, &mut CreateTable) -> Result<(), ExecutionError>,
    ) -> Result<(), ExecutionError> {
        let table_id = self.database.get_latest_version(table_id);
        let original = self.get_definition(table_id).pin_declaration();
        let mut declaration = original.clone();
        edit(self, &mut declaration)?;
        if declaration == original { Ok(()) } else { self.redefine_table(table_id, declaration, schemas).map(drop) }
    }

    /// Replaces `table_id` with a version that has the same rows and `declaration`, and returns the latest version.
    ///
    /// If the number of columns stays the same, they correspond by index, and otherwise by name.
    pub(super) fn redefine_table(
        &mut self,
        table_id: TableId,
        declaration: CreateTable,
        schemas: &mut SchemaCache,
    ) -> Result<TableId, ExecutionError> {
        self.convert_table(table_id, declaration, None, schemas)
    }

    /// The same, with the values of one column computed anew.
    pub(super) fn convert_table(
        &mut self,
        old_id: TableId,
        declaration: CreateTable,
        conversion: Option<Conversion>,
        schemas: &mut SchemaCache,
    ) -> Result<TableId, ExecutionError> {
        self.convert_table_rows(
            old_id,
            declaration,
            RowMapping { conversion: conversion.as_ref(), ..RowMapping::default() },
            schemas,
        )
    }

    pub(super) fn convert_table_rows(
        &mut self,
        old_id: TableId,
        mut declaration: CreateTable,
        mapping: RowMapping<'_>,
        schemas: &mut SchemaCache,
    ) -> Result<TableId, ExecutionError> {
        let old_schema = self.database.table(old_id).schema.clone();
        let old = &old_schema.definition;
        let own_declaration = declaration.clone();
        rename_references(&mut declaration, old, &own_declaration, mapping.origins);
        let new_id = self.replace_version(old_id, &declaration, mapping, schemas)?;
        let converted_column = mapping.conversion.map(|(column_index, _)| *column_index);
        let mut stale_children = Vec::new();
        for (child_id, foreign_key_index) in Vec::from_iter(self.database.find_child_tables(old_id)) {
            let key_index = self.get_definition(child_id).foreign_keys[foreign_key_index].parent_key_index;
            let is_converted = converted_column.is_some_and(|index| old.keys[key_index].columns.contains(&index));
            if is_converted || !is_key_unchanged(old, self.get_definition(new_id), key_index) {
                stale_children.push(child_id);
            }
            self.database.retarget_foreign_key(child_id, foreign_key_index, new_id);
        }
        stale_children.dedup();
        for child_id in stale_children {
            let child_id = self.database.get_latest_version(child_id);
            let mut child = self.get_definition(child_id).pin_declaration();
            rename_references(&mut child, old, &declaration, mapping.origins);
            // Its own keys stay as they are, so the foreign keys that reference them only need its new id.
            let new_child_id = self.replace_version(child_id, &child, RowMapping::default(), schemas)?;
            for (table_id, foreign_key_index) in Vec::from_iter(self.database.find_child_tables(child_id)) {
                self.database.retarget_foreign_key(table_id, foreign_key_index, new_child_id);
            }
            self.validate_foreign_keys(new_child_id, &|_| converted_column.is_some())?;
        }
        let was_validated =
            |name: &str| old.foreign_keys.iter().any(|key| key.name == name && !key.options.is_unvalidated);
        self.validate_foreign_keys(new_id, &|name| converted_column.is_some() || !was_validated(name))?;
        Ok(new_id)
    }

    fn replace_version(
        &mut self,
        old_id: TableId,
        declaration: &CreateTable,
        mapping: RowMapping<'_>,
        schemas: &mut SchemaCache,
    ) -> Result<TableId, ExecutionError> {
        if !self.database.try_lock_table(old_id) {
            self.lock_table_by_id(old_id, TableAccess::Redefine)?;
        }
        let created = self.database.replace_table(old_id, declaration, schemas);
        let new_id = created.map_err(|error| self.build_definition_error(error))?;
        mapping.next_number.into_iter().for_each(|number| self.restart_counter(new_id, number));
        self.is_copying_rows = true;
        let result = self.copy_rows(old_id, new_id, mapping);
        self.is_copying_rows = false;
        match result {
            Err(ExecutionError::Database(_)) if self.database.may_have_changed_rows(new_id) => {
                Err(build_uncertain_rows_error())
            }
            result => result.map(|()| new_id),
        }
    }

    /// Copies the live rows of `old_id` to `new_id`, and fills an added column with its default or identity values.
    fn copy_rows(
        &mut self,
        old_id: TableId,
        new_id: TableId,
        RowMapping { origins, conversion, .. }: RowMapping<'_>,
    ) -> Result<(), ExecutionError> {
        let [old_schema, new_schema] = [old_id, new_id].map(|id| self.database.table(id).schema.clone());
        let (old, new) = (&old_schema.definition, &new_schema.definition);
        let find_old_index = |(index, column): (usize, &Column)| match old.columns.len() == new.columns.len() {
            true => Some(index),
            false => old.columns.iter().position(|other| other.sql_name == column.sql_name),
        };
        let old_indexes =
            origins.map_or_else(|| new.columns.iter().enumerate().map(find_old_index).collect(), <[_]>::to_vec);
        let remap = |columns: &Vec<usize>| {
            columns.iter().map(|&old| old_indexes.iter().position(|&index| index == Some(old))).collect()
        };
        self.database.table_mut(new_id).plain_index_columns =
            self.database.table(old_id).plain_index_columns.iter().filter_map(remap).collect();
        let keeps_order = old_indexes.iter().enumerate().all(|(index, old_index)| *old_index == Some(index));
        // A load that adjusts values would replace NULL instead of failing.
        let has_same_nulls = |(old, new): (&Column, &Column)| old.not_null == new.not_null;
        let keeps_nulls = origins.is_none() || old.columns.iter().zip(&new.columns).all(has_same_nulls);
        let can_share_records = conversion.is_none() && keeps_order && keeps_nulls && converts_records_alike(old, new);
        let mut numbering = Numbering::new(Some(self.database.table(old_id).iter_live_rows().count() as u32));
        self.row_number = 0;
        let mut segments = SegmentMap::default();
        for (row_id, row) in Vec::from_iter(self.database.table(old_id).iter_live_rows()) {
            self.charge_operations(1)?;
            self.row_number += 1;
            let mut data_ref = None;
            if can_share_records {
                data_ref = self.database.share_row_data((old_id, new_id), row.data_ref(), &mut segments)?;
            }
            let data_ref = match data_ref {
                Some(data_ref) => data_ref,
                None => {
                    let old_row = self.database.table(old_id).read_values(row.data_ref());
                    let values = match origins {
                        Some(origins) => {
                            self.reassign_row((old_id, new_id), (old_row, row.record), origins, &mut numbering)?
                        }
                        None => self.convert_row(new_id, &old_row, &old_indexes, conversion)?,
                    };
                    self.database.store_copy(new_id, &values, can_share_records.then_some((old_id, row.data_ref())))
                }
            };
            let result = self.database.insert_copied_row((old_id, new_id), row_id, data_ref);
            result.map_err(|violation| self.build_row_violation_error(new_id, violation, data_ref))?;
        }
        Ok(())
    }

    /// Builds and checks the row of `table_id` whose columns are those at `old_indexes` in `old_row`.
    fn convert_row(
        &mut self,
        table_id: TableId,
        old_row: &[Value<'static>],
        old_indexes: &[Option<usize>],
        conversion: Option<&Conversion>,
    ) -> Result<Vec<Value<'static>>, ExecutionError> {
        let get_value = |(old_index, column): (&Option<usize>, &Column)| {
            old_index.map_or(&column.default, |index| &old_row[index]).clone()
        };
        let mut values = Vec::from_iter(old_indexes.iter().zip(&self.get_definition(table_id).columns).map(get_value));
        if let Some((column_index, expr)) = conversion {
            // An error in the expression is not one of a constraint.
            self.is_copying_rows = false;
            values[*column_index] = self.evaluate_for_column(table_id, *column_index, expr, old_row)?;
            self.is_copying_rows = true;
        }
        // Its leaves number and check the rows of a partitioned table.
        let is_leaf = !self.get_definition(table_id).is_partitioned();
        if is_leaf && old_indexes.contains(&None) {
            let result = self.database.assign_identities(table_id, &mut values, |index| old_indexes[index].is_none());
            result.map_err(|violation| self.build_violation_error(table_id, violation, "", &[]))?;
        }
        let definition = self.get_definition(table_id);
        definition.compute_generated_columns(&mut values);
        match definition.check_constraints(&values, true) {
            Err(violation) if is_leaf => Err(self.build_violation_error(table_id, violation, "", &values)),
            _ => Ok(values),
        }
    }

    /// Checks each row of `table_id` against its foreign keys that are not NOT VALID and whose names `is_new` accepts.
    fn validate_foreign_keys(&self, table_id: TableId, is_new: &dyn Fn(&str) -> bool) -> Result<(), ExecutionError> {
        let table = self.database.table(table_id);
        for (index, key) in table.definition().foreign_keys.iter().enumerate() {
            if key.options.is_unvalidated
                || !is_new(&key.name)
                || !table.definition().enforces_foreign_keys()
                || self.database.get_session_state().skips_foreign_keys
            {
                continue;
            }
            let mut data_refs = table.iter_live_rows().map(|(_, row)| row.data_ref());
            if let Some(data_ref) =
                data_refs.find(|&data_ref| self.database.lacks_parent_row(table_id, index, table.key_ids(data_ref)))
            {
                if self.database.may_have_changed_rows(table_id)
                    || self.database.may_have_other_rows(table.get_parent_id(index))
                {
                    return Err(build_uncertain_rows_error());
                }
                return Err(self.build_row_violation_error(
                    table_id,
                    Violation::new(ViolationKind::ForeignKey, index),
                    data_ref,
                ));
            }
        }
        Ok(())
    }
}

fn build_uncertain_rows_error() -> ExecutionError {
    ExecutionError::Unsupported("Validating rows that a skipped statement may have changed".into())
}

/// Whether a record yields the same row in both tables.
fn converts_records_alike(old: &TableDefinition, new: &TableDefinition) -> bool {
    let is_alike = |(old, new): (&Column, &Column)| {
        (&old.domain, &old.default, old.identity.is_some()) == (&new.domain, &new.default, new.identity.is_some())
    };
    old.columns.len() == new.columns.len()
        && old.generations == new.generations
        && old.columns.iter().zip(&new.columns).all(is_alike)
}

/// Whether a foreign key that references the key at `key_index` of `old` would be resolved to the same in `new`.
fn is_key_unchanged(old: &TableDefinition, new: &TableDefinition, key_index: usize) -> bool {
    let describe = |table: &TableDefinition| {
        let key = table.keys.get(key_index)?;
        let columns = key
            .columns
            .iter()
            .map(|&index| (table.columns[index].sql_name.clone(), table.columns[index].domain.clone()));
        Some((table.sql_name.clone(), key.name.clone(), Vec::from_iter(columns)))
    };
    describe(old) == describe(new)
}

/// Updates the names in each foreign key of `child` that references `old_parent`, which becomes `new_parent`.
fn rename_references(
    child: &mut CreateTable,
    old_parent: &TableDefinition,
    new_parent: &CreateTable,
    origins: Option<&[Option<usize>]>,
) {
    for constraint in &mut child.constraints {
        let ConstraintKind::ForeignKey(key) = &mut constraint.kind else { continue };
        if key.parent != old_parent.sql_name {
            continue;
        }
        key.parent = new_parent.sql_name.clone();
        let find_new_index = |old_index: usize| match origins {
            Some(origins) => origins.iter().position(|origin| *origin == Some(old_index)),
            None => (old_parent.columns.len() == new_parent.columns.len()).then_some(old_index),
        };
        for name in &mut key.parent_columns {
            if let Some(index) = old_parent.find_column(name).and_then(find_new_index) {
                name.clone_from(&new_parent.columns[index].sql_name);
            }
        }
    }
}
