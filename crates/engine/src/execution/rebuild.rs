//! DDL in a dialect with [`DeclarationRules`], where the dialect edits and checks a table's declaration as a whole.
//!
//! There a foreign key may outlive its parent, or precede it, while the session does not check foreign keys. Such a key is
//! in its table's declaration but not in its definition, so the table is redefined whenever the parent comes or goes.

use super::execute::{ExecutionError, Executor};
use super::redefine::RowMapping;
use crate::catalog::{CatalogError, DeclarationContext, DeclarationRules, Rejection, StatementError};
use crate::prepare::SchemaCache;
use crate::sql::warnings::add_note;
use crate::sql::{ConstraintKind, CreateTable, Durability, ObjectKind, Strictness, TableChange, TableName};
use crate::storage::{SequenceState, TableId};

impl Executor<'_> {
    fn build_declaration_context(&self, table: &CreateTable, own_id: Option<TableId>) -> DeclarationContext<'_> {
        let other_tables = self.database.list_database_tables(self.database.get_namespace_id()).into_iter();
        let other_tables = other_tables.filter(|&id| Some(id) != own_id).map(|id| &self.get_definition(id).declaration);
        DeclarationContext {
            mode: self.sql_mode,
            default_collation: self.database.get_schema_collation(table.sql_name.schema.as_deref()),
            checks_foreign_keys: !self.database.get_session_state().skips_foreign_keys && self.is_catalog_complete(),
            other_tables: other_tables.filter(|other| other.durability != Durability::Temporary).collect(),
        }
    }

    /// `own_id` is the table that `declaration` will replace.
    pub(super) fn complete_declaration(
        &self,
        declaration: &mut CreateTable,
        own_id: Option<TableId>,
        rules: &DeclarationRules,
    ) -> Result<(), ExecutionError> {
        let context = self.build_declaration_context(declaration, own_id);
        (rules.complete)(declaration, &context).map_err(ExecutionError::Database)
    }

    /// Gives the parent of a foreign key of the table `child` its stored name. Without a schema it is in that of `child`.
    pub(super) fn qualify_parent(&self, kind: &mut ConstraintKind, child: &TableName) {
        let ConstraintKind::ForeignKey(key) = kind else { return };
        key.parent.schema = match key.parent.schema.take() {
            Some(schema) => Some(schema).filter(|schema| !self.database.is_initial_schema(schema)),
            None => child.schema.clone(),
        };
        if let Some(parent_id) =
            self.database.find_table(&key.parent).filter(|_| self.strictness == Strictness::Lenient)
        {
            key.parent = self.get_definition(parent_id).sql_name.clone();
        }
    }

    pub(super) fn rebuild_table(
        &mut self,
        table_id: TableId,
        changes: &[TableChange],
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let rules = self.sql_mode.declarations().expect("only a dialect with these rules parses such changes");
        let mut declaration = self.get_definition(table_id).declaration.clone();
        let mut changes = changes.to_vec();
        for change in &mut changes {
            if let TableChange::AddConstraint(constraint) = change {
                self.qualify_parent(&mut constraint.kind, &declaration.sql_name);
            }
        }
        let context = self.build_declaration_context(&declaration, Some(table_id));
        let origins = (rules.apply_changes)(&mut declaration, &changes, &context).map_err(ExecutionError::Database)?;
        self.complete_declaration(&mut declaration, Some(table_id), rules)?;
        let next_number = declaration.options.next_number.take();
        let new_sequences = self.bind_sequences(&mut declaration)?;
        self.mark_views_stale(table_id);
        let mapping = RowMapping { origins: Some(&origins), conversion: None, next_number };
        let new_id = self.convert_table_rows(table_id, declaration, mapping, schemas)?;
        self.set_sequence_owners(new_id, new_sequences);
        Ok(())
    }

    /// Makes `next_number` the next value of the counter of `table_id`, unless a row that is still to be counted exceeds it.
    pub(super) fn restart_counter(&mut self, table_id: TableId, next_number: i64) {
        let definition = self.get_definition(table_id);
        if let Some(identity) = definition.find_auto_increment().and_then(|index| definition.columns[index].identity) {
            let state = SequenceState { last_value: next_number.max(1), is_called: false };
            self.database.change_sequence(identity.sequence_index, |sequence| sequence.state = state);
        }
    }

    /// Redefines each table that declares a foreign key to `parent`, which has just been created or dropped.
    pub(super) fn relink_children(
        &mut self,
        parent: &TableName,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let Some(rules) = self.sql_mode.declarations() else { return Ok(()) };
        let is_reference =
            |kind: &ConstraintKind| matches!(kind, ConstraintKind::ForeignKey(key) if key.parent == *parent);
        let mut child_ids = self.database.list_database_tables(self.database.get_namespace_id());
        child_ids.retain(|&id| {
            let child = &self.get_definition(id).declaration;
            child.sql_name != *parent && child.constraints.iter().any(|constraint| is_reference(&constraint.kind))
        });
        // Existing rows are not checked.
        let skips_foreign_keys = std::mem::replace(&mut self.database.get_session_state_mut().skips_foreign_keys, true);
        let result = child_ids.into_iter().try_for_each(|child_id| {
            let child_id = self.database.get_latest_version(child_id);
            let mut child = self.get_definition(child_id).declaration.clone();
            let mode = self.get_definition(child_id).sql_mode;
            let context = DeclarationContext { mode, ..self.build_declaration_context(&child, Some(child_id)) };
            let (result, _) = crate::sql::collect_warnings(|| (rules.complete)(&mut child, &context));
            result.map_err(ExecutionError::Database)?;
            self.redefine_table(child_id, child, schemas).map(drop)
        });
        self.database.get_session_state_mut().skips_foreign_keys = skips_foreign_keys;
        result
    }

    pub(super) fn rename_tables(
        &mut self,
        renames: &[(TableName, TableName)],
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        for (name, new_name) in renames {
            let table_id = self.resolve_table(name).map_err(|error| self.explain_missing_table(name, error))?;
            self.rename_table(table_id, new_name, schemas)?;
        }
        Ok(())
    }

    pub(super) fn rename_table(
        &mut self,
        table_id: TableId,
        new_name: &TableName,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let mut table = self.get_definition(table_id).declaration.clone();
        let sql_name = self.qualify_new_name(new_name)?;
        if self.database.has_table(&sql_name, table.durability.is_temporary(), self.sql_mode.names()) {
            return Err(self.build_statement_error(StatementError::TableExists(sql_name)));
        }
        // A generated name starts with that of its table, and follows it.
        let prefixes = ["ibfk", "chk"].map(|suffix| (self.sql_mode.names().build_constraint_name)("", &[], suffix));
        for name in table.constraints.iter_mut().flat_map(|constraint| &mut constraint.name) {
            if let Some(rest) = name
                .strip_prefix(&table.sql_name.name)
                .filter(|rest| prefixes.iter().any(|prefix| rest.starts_with(prefix)))
            {
                *name = format!("{}{rest}", sql_name.name);
            }
        }
        table.name = new_name.clone();
        table.sql_name = sql_name.clone();
        if self.database.find_displayed_table(new_name).is_some_and(|other_id| other_id != table_id) {
            table.name = self.build_distinct_name(&table);
        }
        self.mark_views_stale(table_id);
        let skips_foreign_keys = std::mem::replace(&mut self.database.get_session_state_mut().skips_foreign_keys, true);
        let result = self.redefine_table(table_id, table, schemas);
        self.database.get_session_state_mut().skips_foreign_keys = skips_foreign_keys;
        result?;
        self.relink_children(&sql_name, schemas)
    }

    /// CREATE DATABASE if `is_new`, and otherwise ALTER DATABASE.
    pub(super) fn define_schema(
        &mut self,
        name: Option<&str>,
        collation_name: &Option<String>,
        is_new: bool,
        if_not_exists: bool,
    ) -> Result<(), ExecutionError> {
        let rules = self.sql_mode.names();
        let name = name.or(self.database.get_default_database()).map(str::to_owned);
        let schema = match name {
            Some(name) if is_new && self.database.has_schema(&name, rules) => {
                let error = CatalogError::SchemaExists(name);
                self.reject_if_strict(!if_not_exists, error.clone())?;
                add_note(self.dialect.format_statement_error(&StatementError::Catalog(error)));
                return Ok(());
            }
            Some(name) if is_new => {
                self.database.set_schema_exists(&name, true);
                Some(name)
            }
            Some(name) => {
                self.database.resolve_schema(&name, rules).map_err(|error| self.build_catalog_error(error))?
            }
            None => None,
        };
        if is_new || collation_name.is_some() {
            self.database.set_schema_collation(schema.as_deref(), collation_name.clone());
        }
        Ok(())
    }

    pub(super) fn drop_trigger(&mut self, name: &TableName, if_exists: bool) -> Result<(), ExecutionError> {
        let schema = self.qualify_new_name(name)?.schema;
        let mut table_ids = self.database.list_database_tables(self.database.get_namespace_id());
        table_ids
            .retain(|&id| self.get_definition(id).sql_name.schema == schema && self.database.has_unchecked_items(id));
        let is_match = |kind: ObjectKind, other: &str| kind == ObjectKind::Trigger && other == name.name;
        if table_ids.into_iter().any(|id| self.database.change_table_objects(id, None, &is_match)) {
            return Ok(());
        }
        let error = Rejection::NoSuchTableObject.with_arguments(&["trigger", &name.name]);
        self.reject_if_strict(!if_exists && self.is_catalog_complete(), error.clone())?;
        add_note(self.dialect.format_statement_error(&StatementError::Catalog(error)));
        Ok(())
    }
}
