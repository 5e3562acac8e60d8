//! Checks that the tables exist which a script's skipped or recorded statement names.

use super::execute::{ExecutionError, Executor};
use crate::catalog::StatementError;
use crate::sql::{Strictness, TableName, Unchecked};
use crate::storage::DEFAULT_DATABASE_SETTING;

impl Executor<'_> {
    pub(super) fn check_tables_exist(&mut self, names: &[TableName], line: u32) -> Result<(), ExecutionError> {
        names.iter().try_for_each(|name| self.check_queried_table(name, line))
    }

    /// Checks that the objects of a GRANT or REVOKE exist. Its roles are taken to exist.
    pub(super) fn check_grant(
        &mut self,
        schemas: &[String],
        relations: &[TableName],
        columns: &[String],
        line: u32,
    ) -> Result<(), ExecutionError> {
        for schema in schemas.iter().chain(relations.iter().flat_map(|name| &name.schema)) {
            if (self.sql_mode.names().is_system_table)(Some(schema), "") {
                continue;
            }
            match self.check_schema_exists(&TableName { schema: Some(schema.clone()), name: String::new() }) {
                Err(_) if self.database.has_extension() => {
                    return Err(ExecutionError::Unsupported(format!(
                        "The schema {schema}, which only an extension can have created,"
                    )));
                }
                result => result?,
            }
        }
        self.check_tables_exist(relations, line)?;
        let mut table_ids =
            relations.iter().filter_map(|name| self.resolve_table(name).ok()).filter(|_| self.is_catalog_complete());
        table_ids
            .try_for_each(|table_id| columns.iter().try_for_each(|name| self.resolve_column(table_id, name).map(drop)))
    }

    fn check_queried_table(&mut self, name: &TableName, line: u32) -> Result<(), ExecutionError> {
        let error = match self.database.resolve_table(name, self.strictness) {
            Err(error @ StatementError::NoSuchTable(_)) if self.strictness == Strictness::Strict => error,
            _ => return Ok(()),
        };
        let default_database = self.database.get_setting(DEFAULT_DATABASE_SETTING).and_then(<[_]>::first);
        let schema = name.schema.as_ref().or(default_database).map(String::as_str);
        if (self.sql_mode.names().is_system_table)(schema, &name.name)
            || self.database.find_view(name, self.strictness).is_some()
            || self.database.resolve_sequence(name, self.strictness).is_some()
        {
            return Ok(());
        }
        if !self.database.has_extension() && self.database.get_reached_unchecked().is_empty() {
            return Err(self.build_statement_error(error));
        }
        let reason =
            format!("A statement names {name}, which exists only if something that is not simulated creates it.");
        self.database.record_unchecked(Unchecked::new(reason).with_line(line));
        Ok(())
    }
}
