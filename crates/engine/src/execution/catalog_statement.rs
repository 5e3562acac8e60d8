//! Statements on databases, extensions, routines and the other objects that are not tables.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Rejection, SchemaRule, StatementError};
use crate::prepare::SchemaCache;
use crate::sql::{
    CatalogAction, CatalogStatement, ObjectKind, Strictness, TableName, Unchecked, UncheckedScope, UserType,
};
use crate::storage::{Dependency, NamespaceId, ObjectDefinition, ObjectId};

/// The extension whose type of the same name is simulated.
const CASE_INSENSITIVE_TEXT: &str = "citext";

impl Executor<'_> {
    pub(super) fn execute_catalog_action(
        &mut self,
        statement: &CatalogStatement,
        line: u32,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        // Elsewhere every database is taken to exist, and `setup` describes only one.
        let has_databases =
            self.sql_mode.names().schemas != SchemaRule::DefaultDatabase && self.strictness == Strictness::Strict;
        match &statement.action {
            CatalogAction::CreateDatabase(_)
            | CatalogAction::DropDatabase { .. }
            | CatalogAction::RenameDatabase { .. }
            | CatalogAction::SetDatabaseDefault { .. } => {
                if has_databases {
                    self.change_database(&statement.action, line)
                } else {
                    Ok(())
                }
            }
            CatalogAction::RenameSchema { name, new_name } => self.rename_schema(name, new_name, schemas),
            CatalogAction::CreateType { name, definition } => self.create_type(name, definition),
            CatalogAction::AlterType { name, change } => self.alter_type(name, change, schemas),
            CatalogAction::CreateView(view) => self.create_view(view, line),
            CatalogAction::CreateExtension { name, schema, if_not_exists } => {
                self.create_extension(name, schema, *if_not_exists)
            }
            CatalogAction::DefineSchema { name, collation_name, is_new, if_not_exists } => {
                self.define_schema(name.as_deref(), collation_name, *is_new, *if_not_exists)
            }
            CatalogAction::RenameTables(renames) => self.rename_tables(renames, schemas),
            CatalogAction::DropTrigger { name, if_exists } => self.drop_trigger(name, *if_exists),
            CatalogAction::CreateRoutine(name) => {
                let sql_name = if name.schema.as_deref() == Some(crate::storage::TEMPORARY_SCHEMA) {
                    name.clone()
                } else {
                    self.qualify_new_name(name)?
                };
                self.database.create_object(sql_name, ObjectDefinition::Recorded(ObjectKind::Routine), self.sql_mode);
                Ok(())
            }
            CatalogAction::Drop { kind, names, if_exists, cascades } => {
                self.drop_catalog_objects(*kind, names, *if_exists, *cascades, schemas)
            }
            CatalogAction::DropFromTable { kind, name, table, if_exists } => {
                let table_id = match self.resolve_table(table) {
                    Err(_) if *if_exists => return Ok(()),
                    Err(_) => return self.check_tables_exist(std::slice::from_ref(table), line),
                    Ok(table_id) => table_id,
                };
                let exists = self
                    .database
                    .change_table_objects(table_id, None, &|own_kind, own_name| own_kind == *kind && own_name == name);
                self.reject_if(
                    !exists && !if_exists && self.is_catalog_complete(),
                    Rejection::NoSuchTableObject,
                    &[kind.get_name(), name, &table.name],
                )
            }
            CatalogAction::Move { kind, name, if_exists, new_schema, new_name } => {
                let exists = self.move_object(*kind, name, new_schema.as_deref(), new_name.as_deref(), schemas)?;
                match kind {
                    _ if exists || *if_exists || !self.is_catalog_complete() => Ok(()),
                    ObjectKind::Type | ObjectKind::Routine => Err(self.build_missing_object_error(*kind, name)),
                    _ => Err(self.build_statement_error(StatementError::NoSuchTable(name.clone()))),
                }
            }
            CatalogAction::SetConstraints { names, is_deferred } => self.set_constraint_modes(names, *is_deferred),
            CatalogAction::RecordOnColumns { table, columns } => match self.resolve_table(table) {
                Ok(table_id) if self.is_catalog_complete() => {
                    columns.iter().try_for_each(|column| self.resolve_column(table_id, column).map(drop))
                }
                _ => self.check_tables_exist(std::slice::from_ref(table), line),
            },
            CatalogAction::Record(tables) => self.check_tables_exist(tables, line),
            // Where every database is taken to exist, the name of a relation may be that of a database or a macro.
            CatalogAction::Grant { .. } if !has_databases => Ok(()),
            CatalogAction::Grant { schemas, relations, columns } => self.check_grant(schemas, relations, columns, line),
            CatalogAction::Cluster { table, index } => self.cluster_table(table, index.as_deref(), line),
        }
    }

    /// Whether a statement that is not simulated has run, which may have created any object.
    pub(super) fn has_skipped_statement(&self) -> bool {
        self.database.get_reached_unchecked().iter().any(|(item, _)| item.scope == UncheckedScope::Run)
    }

    /// Whether an object that is unknown here is certainly missing in the real database.
    pub(super) fn is_catalog_complete(&self) -> bool {
        self.strictness == Strictness::Strict && !self.has_skipped_statement()
    }

    pub(super) fn qualify_new_name(&mut self, name: &TableName) -> Result<TableName, ExecutionError> {
        let sql_name = self.database.qualify_new_name(name, self.sql_mode.names(), self.strictness);
        sql_name.map_err(|error| match error {
            CatalogError::NoSuchSchema(schema) => self.build_missing_schema_error(schema),
            error => self.build_catalog_error(error),
        })
    }

    fn change_database(&mut self, action: &CatalogAction, line: u32) -> Result<(), ExecutionError> {
        match action {
            CatalogAction::CreateDatabase(name) => {
                self.reject_if(self.database.find_database(name).is_some(), Rejection::DatabaseExists, &[name])?;
                self.database.create_database(name);
            }
            CatalogAction::DropDatabase { name, if_exists: true } if self.database.find_database(name).is_none() => {}
            CatalogAction::DropDatabase { name, .. } => {
                let namespace_id = self.resolve_database(name)?;
                self.reject_if(namespace_id == self.database.get_namespace_id(), Rejection::DatabaseIsOpen, &[])?;
                for table_id in self.database.list_database_tables(namespace_id) {
                    self.lock_table_by_id(table_id, crate::catalog::TableAccess::Drop)?;
                    self.database.drop_table(table_id);
                }
                self.database.drop_database(namespace_id);
            }
            CatalogAction::RenameDatabase { name, new_name } => {
                let namespace_id = self.resolve_database(name)?;
                self.reject_if(
                    self.database.find_database(new_name).is_some(),
                    Rejection::DatabaseExists,
                    &[new_name],
                )?;
                self.reject_if(
                    namespace_id == self.database.get_namespace_id(),
                    Rejection::RenamedDatabaseIsOpen,
                    &[],
                )?;
                self.database.rename_database(namespace_id, new_name);
            }
            CatalogAction::SetDatabaseDefault { name, change } => {
                self.check_setting(change)?;
                if !self.sql_mode.is_setting_simulated(&change.name, change.values.as_deref().unwrap_or_default()) {
                    self.database.record_unchecked(
                        Unchecked::new(format!("The setting {} is not simulated.", change.name)).with_line(line),
                    );
                }
                self.database.set_database_default(self.resolve_database(name)?, &change.name, change.values.clone());
            }
            _ => {}
        }
        Ok(())
    }

    fn resolve_database(&self, name: &str) -> Result<NamespaceId, ExecutionError> {
        self.database.find_database(name).ok_or_else(|| self.build_rejection(Rejection::NoSuchDatabase, &[name]))
    }

    fn create_extension(
        &mut self,
        name: &str,
        schema: &Option<String>,
        if_not_exists: bool,
    ) -> Result<(), ExecutionError> {
        // The procedural language is installed in every database, and creates no table or type.
        if name == "plpgsql" || self.find_extension(name).is_some() {
            return self.reject_if(
                !if_not_exists && self.strictness == Strictness::Strict,
                Rejection::ExtensionExists,
                &[name],
            );
        }
        let sql_name = TableName { schema: schema.clone(), name: name.to_owned() };
        let sql_name =
            if schema.as_deref() == Some("pg_catalog") { sql_name } else { self.qualify_new_name(&sql_name)? };
        if name == CASE_INSENSITIVE_TEXT {
            self.database.create_object(
                sql_name.clone(),
                ObjectDefinition::Type(UserType::CaseInsensitiveText),
                self.sql_mode,
            );
        }
        self.database.create_object(sql_name, ObjectDefinition::Recorded(ObjectKind::Extension), self.sql_mode);
        Ok(())
    }

    /// An extension's name is unique in its database, whatever its schema.
    fn find_extension(&self, name: &str) -> Option<ObjectId> {
        let mut objects = self.database.iter_objects();
        objects
            .find(|(_, object)| object.get_kind() == ObjectKind::Extension && object.sql_name.name == name)
            .map(|(id, _)| id)
    }

    fn build_missing_object_error(&self, kind: ObjectKind, name: &TableName) -> ExecutionError {
        match kind {
            ObjectKind::Type => self.build_catalog_error(CatalogError::NoSuchType(name.to_string())),
            ObjectKind::Routine => self.build_rejection(Rejection::NoSuchRoutine, &[&name.to_string()]),
            ObjectKind::View if self.sql_mode.tables().tracks_view_dependencies => {
                self.build_catalog_error(CatalogError::NothingToDrop { kind: "view", name: name.name.clone() })
            }
            ObjectKind::View => self.build_statement_error(StatementError::NoSuchTable(name.clone())),
            _ => self.build_rejection(Rejection::NoSuchObject, &[kind.get_name(), &name.name]),
        }
    }

    fn drop_catalog_objects(
        &mut self,
        kind: ObjectKind,
        names: &[TableName],
        if_exists: bool,
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let mut object_ids = Vec::new();
        for name in names {
            let object_id = match kind {
                ObjectKind::Extension => self.find_extension(&name.name),
                _ => self.database.resolve_object(kind, name, self.strictness),
            };
            let is_table = kind == ObjectKind::View && object_id.is_none() && self.resolve_table(name).is_ok();
            self.reject_if(
                is_table && self.strictness == Strictness::Strict,
                Rejection::WrongObjectKind,
                &[&name.name, "view"],
            )?;
            if object_id.is_none() && !if_exists && self.is_catalog_complete() && name.name != "plpgsql" {
                return Err(self.build_missing_object_error(kind, name));
            }
            if object_id.is_none()
                && let ExecutionError::Database(error) = self.build_missing_object_error(kind, name)
            {
                crate::sql::warnings::add_note(error);
            }
            object_ids.extend(object_id.map(|object_id| (object_id, name)));
        }
        for &(object_id, name) in &object_ids {
            let is_unlisted = |view_id: &ObjectId| !object_ids.iter().any(|(other_id, _)| other_id == view_id);
            let has_dependents = match kind {
                ObjectKind::Type => self.is_type_used(object_id),
                _ => self.database.list_dependent_views(Dependency::View(object_id)).iter().any(is_unlisted),
            };
            let rejection = if names.len() > 1 { Rejection::ListHasDependents } else { Rejection::HasDependents };
            let is_strict = self.strictness == Strictness::Strict;
            self.reject_if(has_dependents && !cascades && is_strict, rejection, &[kind.get_name(), &name.to_string()])?;
            match has_dependents && !cascades {
                true => self.database.change_object(object_id, |object| object.is_dropped = true),
                false => self.drop_catalog_object(object_id, schemas)?,
            }
        }
        Ok(())
    }

    /// Drops an object with all that depends on it.
    pub(super) fn drop_catalog_object(
        &mut self,
        object_id: ObjectId,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let object = self.database.object(object_id);
        match object.get_kind() {
            ObjectKind::Type => return self.drop_type(object_id, schemas),
            ObjectKind::Extension
                if let Some(type_id) =
                    self.database.resolve_object(ObjectKind::Type, &object.sql_name, self.strictness) =>
            {
                self.drop_type(type_id, schemas)?;
            }
            _ => {}
        }
        self.drop_views(vec![object_id]);
        Ok(())
    }
}
