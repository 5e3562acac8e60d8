//! CREATE SCHEMA and DROP SCHEMA.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, SchemaRule, StatementError};
use crate::prepare::SchemaCache;
use crate::sql::Strictness;
use crate::sql::warnings::add_note;
use crate::storage::DEFAULT_DATABASE_SETTING;

impl Executor<'_> {
    pub(super) fn create_schema(&mut self, name: &str, if_not_exists: bool) -> Result<usize, ExecutionError> {
        let exists = self.database.has_schema(name, self.sql_mode.names());
        self.reject_if_strict(exists && !if_not_exists, CatalogError::SchemaExists(name.to_owned()))?;
        self.database.set_schema_exists(name, true);
        Ok(0)
    }

    pub(super) fn drop_schema(
        &mut self,
        name: &str,
        if_exists: bool,
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<usize, ExecutionError> {
        let exists = self.database.has_schema(name, self.sql_mode.names());
        let is_database = self.sql_mode.names().schemas == SchemaRule::SelectedDatabase;
        let error = match is_database {
            true => CatalogError::NothingToDrop { kind: "database", name: name.to_owned() },
            false => CatalogError::NoSuchSchema(name.to_owned()),
        };
        self.reject_if_strict(!exists && !if_exists, error.clone())?;
        if is_database && !exists {
            add_note(self.dialect.format_statement_error(&StatementError::Catalog(error)));
            return Ok(0);
        }
        let table_ids = self.database.list_schema_tables(name);
        let sequence_indexes = self.database.list_schema_sequences(name);
        let object_ids = self.database.list_schema_objects(name);
        let has_objects = !object_ids.is_empty() && self.strictness == Strictness::Strict;
        if !cascades && (!table_ids.is_empty() || !sequence_indexes.is_empty() || has_objects) {
            return Err(self.build_catalog_error(CatalogError::SchemaIsNotEmpty(name.to_owned())));
        }
        self.drop_tables(&table_ids, !is_database, schemas)?;
        for object_id in object_ids {
            self.drop_catalog_object(object_id, schemas)?;
        }
        for sequence_index in sequence_indexes {
            self.drop_sequence_with_defaults(sequence_index, schemas)?;
        }
        self.database.set_schema_exists(name, false);
        if is_database && self.database.get_default_database() == Some(name) {
            // No database has an empty name, so none is selected.
            self.database.set_permanent_setting(DEFAULT_DATABASE_SETTING, Some(vec![String::new()]));
        }
        Ok(0)
    }
}
