//! RENAME and SET SCHEMA, for tables, columns, indexes, sequences, schemas and the other objects.

use super::alter_table::Target;
use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Rejection, StatementError};
use crate::prepare::SchemaCache;
use crate::sql::{Durability, NewName, ObjectKind, Strictness, TableName};
use crate::storage::TableId;

impl Executor<'_> {
    /// Returns `sql_name` with the parts that are given replaced. Fails if a relation has that name.
    fn build_moved_name(
        &mut self,
        sql_name: &TableName,
        is_temporary: bool,
        schema: Option<&str>,
        name: Option<&str>,
    ) -> Result<TableName, ExecutionError> {
        let mut moved = TableName { schema: sql_name.schema.clone(), name: name.unwrap_or(&sql_name.name).to_owned() };
        if let Some(schema) = schema {
            moved = self.qualify_new_name(&TableName { schema: Some(schema.to_owned()), ..moved })?;
        }
        let is_taken = self.is_relation_name_taken(&moved, is_temporary)
            || self.database.has_table(&moved, is_temporary, self.sql_mode.names());
        if is_taken && (name.is_some() || moved != *sql_name) {
            return Err(self.build_statement_error(StatementError::TableExists(moved)));
        }
        Ok(moved)
    }

    pub(super) fn move_table(
        &mut self,
        table_id: TableId,
        schema: Option<&str>,
        new_name: Option<&NewName>,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let mut table = self.get_definition(table_id).pin_declaration();
        let is_temporary = table.durability == Durability::Temporary;
        table.sql_name =
            self.build_moved_name(&table.sql_name, is_temporary, schema, new_name.map(|name| name.sql_name.as_str()))?;
        table.name.schema = schema.map(str::to_owned).or(table.name.schema);
        table.name.name = new_name.map_or(table.name.name, |name| name.name.clone());
        if self.database.find_displayed_table(&table.name).is_some_and(|other_id| other_id != table_id) {
            table.name = self.build_distinct_name(&table);
        }
        for sequence_index in self.database.list_owned_sequences(table_id) {
            self.database
                .change_sequence(sequence_index, |sequence| sequence.sql_name.schema = table.sql_name.schema.clone());
        }
        self.mark_views_stale(table_id);
        self.redefine_table(table_id, table, schemas).map(drop)
    }

    pub(super) fn rename_column(
        &mut self,
        target: Target,
        name: &str,
        new_name: &NewName,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.check_untyped(target.table_id, "rename column of")?;
        let definition = self.get_definition(target.table_id);
        let index = definition.resolve_column(name, self.strictness);
        let index =
            index.ok_or_else(|| self.build_catalog_error(CatalogError::NoSuchColumnInExpression(name.to_owned())))?;
        let name = definition.columns[index].sql_name.clone();
        self.reject_if(self.omits_children(target), Rejection::MustRenameInChildren, &[&name])?;
        let is_inherited = self.is_column_inherited(target.table_id, &name);
        // The database renames the column in the descendants first.
        let mut table_ids = self.list_targets(target);
        table_ids.rotate_left(1);
        for table_id in table_ids {
            self.reject_if(
                is_inherited && table_id == target.table_id,
                Rejection::InheritedColumn,
                &["rename", &name],
            )?;
            let table_id = self.database.get_latest_version(table_id);
            let index = self.resolve_column(table_id, &name)?;
            let definition = self.get_definition(table_id);
            let mut table = definition.pin_declaration();
            if definition.resolve_column(&new_name.sql_name, Strictness::Strict).is_some() {
                return Err(self.build_catalog_error(CatalogError::ColumnExists {
                    table: table.sql_name.name,
                    column: new_name.sql_name.clone(),
                }));
            }
            let mut rename = |name: &mut String| {
                if definition.find_column(name) == Some(index) {
                    name.clone_from(&new_name.sql_name);
                }
            };
            table.visit_column_names(&mut rename);
            table.columns[index].name = new_name.name.clone();
            table.columns[index].sql_name = new_name.sql_name.clone();
            let mut plain_indexes = self.database.table(table_id).plain_indexes.clone();
            plain_indexes.iter_mut().flat_map(|index| &mut index.columns).for_each(rename);
            self.database.change_plain_indexes(table_id, |indexes| *indexes = plain_indexes);
            for sequence_index in self.database.list_owned_sequences(table_id) {
                self.database.change_sequence(sequence_index, |sequence| {
                    sequence
                        .owner
                        .iter_mut()
                        .filter(|(_, column)| *column == name)
                        .for_each(|(_, column)| column.clone_from(&new_name.sql_name));
                });
            }
            self.mark_views_stale(table_id);
            self.redefine_table(table_id, table, schemas)?;
        }
        Ok(())
    }

    /// Renames an index of `table_id`, and the constraint that it enforces.
    pub(super) fn rename_index(
        &mut self,
        table_id: TableId,
        name: &str,
        new_name: &str,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let table = &self.get_definition(table_id).declaration;
        self.build_moved_name(
            &table.sql_name.clone(),
            table.durability == Durability::Temporary,
            None,
            Some(new_name),
        )?;
        self.database.change_plain_indexes(table_id, |indexes| {
            indexes.iter_mut().filter(|index| index.name == name).for_each(|index| index.name = new_name.to_owned());
        });
        self.edit_table(table_id, schemas, &mut |_, table| {
            let constraints = table.constraints.iter_mut().filter(|constraint| constraint.has_name(name));
            constraints.for_each(|constraint| constraint.name = Some(new_name.to_owned()));
            Ok(())
        })
    }

    /// Moves an object other than a table. Returns false if it does not exist.
    pub(super) fn move_object(
        &mut self,
        kind: ObjectKind,
        name: &TableName,
        schema: Option<&str>,
        new_name: Option<&str>,
        schemas: &mut SchemaCache,
    ) -> Result<bool, ExecutionError> {
        match kind {
            ObjectKind::Index => {
                let Some((table_id, name)) = self.database.resolve_index(name, self.strictness) else {
                    return Ok(false);
                };
                self.rename_index(table_id, &name, new_name.unwrap_or(&name), schemas)?;
            }
            ObjectKind::Sequence => {
                let Some(index) = self.database.resolve_sequence(name, self.strictness) else { return Ok(false) };
                let moved =
                    self.build_moved_name(&self.database.sequence(index).sql_name.clone(), false, schema, new_name)?;
                self.database.change_sequence(index, |sequence| sequence.sql_name = moved);
            }
            _ => {
                let Some(object_id) = self.database.resolve_object(kind, name, self.strictness) else {
                    return Ok(false);
                };
                let moved =
                    self.build_moved_name(&self.database.object(object_id).sql_name.clone(), false, schema, new_name)?;
                let is_taken =
                    kind == ObjectKind::Type && self.database.has_object(kind, &moved, self.sql_mode.names());
                self.reject_if_strict(is_taken, CatalogError::TypeExists(moved.name.clone()))?;
                self.mark_stale(self.database.list_dependent_views(crate::storage::Dependency::View(object_id)));
                self.database.change_object(object_id, |object| object.sql_name = moved);
            }
        }
        Ok(true)
    }

    pub(super) fn rename_schema(
        &mut self,
        name: &str,
        new_name: &str,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.reject_if_strict(
            !self.database.has_schema(name, self.sql_mode.names()),
            CatalogError::NoSuchSchema(name.to_owned()),
        )?;
        self.create_schema(new_name, false)?;
        for sequence_index in self.database.list_schema_sequences(name) {
            self.database
                .change_sequence(sequence_index, |sequence| sequence.sql_name.schema = Some(new_name.to_owned()));
        }
        for object_id in self.database.list_schema_objects(name) {
            self.database.change_object(object_id, |object| object.sql_name.schema = Some(new_name.to_owned()));
        }
        for table_id in self.database.list_schema_tables(name) {
            self.move_table(self.database.get_latest_version(table_id), Some(new_name), None, schemas)?;
        }
        self.database.set_schema_exists(name, false);
        Ok(())
    }
}
