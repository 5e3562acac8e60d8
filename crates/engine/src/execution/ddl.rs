//! CREATE TABLE and CREATE TABLE … AS.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Rejection, SchemaRule, SequenceRule, StatementError};
use crate::prepare::SchemaCache;
use crate::sql::{ConstraintKind, CreateTable, Durability, ObjectKind, Strictness, TableName};
use crate::storage::TEMPORARY_SCHEMA;

impl Executor<'_> {
    pub(super) fn create_table(
        &mut self,
        declaration: &CreateTable,
        schemas: &mut SchemaCache,
    ) -> Result<usize, ExecutionError> {
        // The query is planned first, since the new table may hide one that it reads.
        let source = declaration
            .source
            .as_ref()
            .map(|source| self.plan_table_source(source, declaration.position))
            .transpose()?;
        let mut resolved = match (declaration.source.as_ref().and_then(|source| source.copied_table.as_ref()), &source)
        {
            (Some(name), _) => self.expand_declaration(declaration, name)?,
            (_, Some(source)) => CreateTable { source: None, columns: source.columns.clone(), ..declaration.clone() },
            _ => declaration.clone(),
        };
        self.qualify_declaration(&mut resolved)?;
        self.resolve_column_types(&mut resolved.columns)?;
        let is_locked =
            !self.database.get_session_state().table_locks.is_empty() && !resolved.durability.is_temporary();
        self.reject_if(is_locked, Rejection::TableIsNotLocked, &[&resolved.sql_name.name])?;
        if self.is_name_taken(declaration, &resolved) {
            if declaration.if_not_exists {
                let error = StatementError::TableExists(declaration.sql_name.clone());
                crate::sql::warnings::add_note(self.dialect.format_statement_error(&error));
                return Ok(0);
            }
            for clause in &declaration.derivation.like_clauses {
                if self.database.resolve_object(ObjectKind::Type, &clause.table, self.strictness).is_none() {
                    self.resolve_table(&clause.table)?;
                }
            }
            return Err(self.build_statement_error(StatementError::TableExists(declaration.sql_name.clone())));
        }
        if self.database.find_displayed_table(&resolved.name).is_some() {
            resolved.name = self.build_distinct_name(&resolved);
        }
        if let Some(rules) = self.sql_mode.declarations() {
            resolved
                .constraints
                .iter_mut()
                .for_each(|constraint| self.qualify_parent(&mut constraint.kind, &resolved.sql_name));
            self.complete_declaration(&mut resolved, None, rules)?;
        } else {
            self.resolve_parents(&mut resolved, 0)?;
        }
        let next_number = resolved.options.next_number.take();
        let lineage = self.expand_derivation(&mut resolved)?;
        self.name_keys(&mut resolved, 0)?;
        resolved.strictness = self.strictness;
        let new_sequences = self.bind_sequences(&mut resolved)?;
        let created = self.database.create_table(&resolved, self.sql_mode, schemas);
        let table_id = created.map_err(|error| self.build_definition_error(error))?;
        self.check_declared_types(table_id, &declaration.columns, &declaration.constraints)?;
        self.set_sequence_owners(table_id, new_sequences);
        next_number.into_iter().for_each(|number| self.restart_counter(table_id, number));
        if !resolved.durability.is_temporary() {
            self.relink_children(&resolved.sql_name, schemas)?;
        }
        let table_id = self.database.get_latest_version(table_id);
        self.copy_plain_indexes(table_id, declaration);
        self.link_parents(table_id, lineage)?;
        source.map_or(Ok(0), |source| self.fill_table(table_id, source))
    }

    /// Puts the schema in which the table is created into the `sql_name` of `declaration`.
    fn qualify_declaration(&mut self, declaration: &mut CreateTable) -> Result<(), ExecutionError> {
        let rules = self.sql_mode.names();
        let has_search_path = matches!(rules.schemas, SchemaRule::SearchPath { .. });
        let schema = declaration.sql_name.schema.as_deref();
        if has_search_path && schema == Some(TEMPORARY_SCHEMA) {
            declaration.durability = Durability::Temporary;
        } else if declaration.durability == Durability::Temporary {
            self.reject_if_strict(has_search_path && schema.is_some(), CatalogError::TemporaryTableInSchema)?;
            if rules.schemas == SchemaRule::SelectedDatabase {
                declaration.sql_name = self.qualify_new_name(&declaration.sql_name)?;
            }
        } else {
            let is_misplaced = declaration.commit_action.is_some() && !declaration.durability.is_temporary();
            self.reject_if_strict(is_misplaced, CatalogError::CommitActionOnPermanentTable)?;
            declaration.sql_name = self.qualify_new_name(&declaration.sql_name)?;
        }
        Ok(())
    }

    /// Whether the name of `resolved`, which is `written` after qualification, belongs to an existing table.
    fn is_name_taken(&self, written: &CreateTable, resolved: &CreateTable) -> bool {
        let rules = self.sql_mode.names();
        let is_temporary = resolved.durability == Durability::Temporary;
        let has_table = |name| self.database.has_table(name, is_temporary, rules);
        if self.strictness == Strictness::Strict && self.is_relation_name_taken(&resolved.sql_name, is_temporary) {
            return true;
        }
        // A table that was created before any DATABASE statement is taken to be in the default database.
        has_table(&resolved.sql_name) || (rules.schemas == SchemaRule::DefaultDatabase && has_table(&written.sql_name))
    }

    /// Whether the dialect names tables, sequences and indexes in one namespace, and `sql_name` is taken in it.
    pub(super) fn is_relation_name_taken(&self, sql_name: &TableName, is_temporary: bool) -> bool {
        let rules = self.sql_mode.names();
        self.sql_mode.tables().sequences == SequenceRule::Named
            && (self.database.has_table(sql_name, is_temporary, rules)
                || !is_temporary && self.database.has_object(ObjectKind::View, sql_name, rules)
                || self.database.has_sequence_or_index(sql_name, is_temporary, rules))
    }

    /// A display name for a table whose name as written already displays another table.
    pub(super) fn build_distinct_name(&self, declaration: &CreateTable) -> TableName {
        let schema = match self.sql_mode.names().schemas {
            _ if declaration.durability == Durability::Temporary => "temporary",
            SchemaRule::SearchPath { default_schema } => default_schema,
            SchemaRule::DefaultDatabase | SchemaRule::SelectedDatabase => "default",
        };
        let TableName { schema: own_schema, name } = declaration.sql_name.clone();
        let schema = own_schema.unwrap_or_else(|| schema.to_owned());
        let qualified = TableName { schema: Some(schema.clone()), name };
        match self.database.find_displayed_table(&qualified) {
            Some(_) => {
                TableName { schema: Some(format!("{}.{schema}", self.database.get_database_name())), ..qualified }
            }
            None => qualified,
        }
    }

    /// Replaces the parent's name with its `sql_name` in each foreign key from `first_constraint_index` on, so that a
    /// later search path cannot change its meaning.
    pub(super) fn resolve_parents(
        &self,
        declaration: &mut CreateTable,
        first_constraint_index: usize,
    ) -> Result<(), ExecutionError> {
        let rules = self.sql_mode.names();
        let own_name = &declaration.sql_name;
        for constraint in &mut declaration.constraints[first_constraint_index..] {
            let ConstraintKind::ForeignKey(key) = &mut constraint.kind else { continue };
            let is_own_name = (rules.matches_identifier)(&key.parent.name, &own_name.name);
            match self.database.resolve_table(&key.parent, self.strictness) {
                _ if is_own_name && key.parent.schema.is_none() => key.parent = own_name.clone(),
                Ok(parent_id) => key.parent = self.get_definition(parent_id).sql_name.clone(),
                Err(_) if own_name.matches(&key.parent) => key.parent = own_name.clone(),
                // Teradata allows a reference to a table that does not exist yet.
                Err(_) if self.strictness == Strictness::Lenient || rules.schemas == SchemaRule::DefaultDatabase => {}
                Err(error) => return Err(self.build_statement_error(error)),
            }
        }
        Ok(())
    }

    /// Completes the `declaration` of CREATE TABLE … AS with the columns, keys and CHECK constraints of `copied_table`.
    fn expand_declaration(
        &self,
        declaration: &CreateTable,
        copied_table: &TableName,
    ) -> Result<CreateTable, ExecutionError> {
        let source_table = &self.get_definition(self.resolve_table(copied_table)?).declaration;
        let mut expanded = CreateTable { source: None, ..declaration.clone() };
        let declares_primary_index = expanded
            .constraints
            .iter()
            .any(|constraint| matches!(constraint.kind, ConstraintKind::PrimaryIndex { .. }));
        let inherited = source_table.constraints.iter().filter(|constraint| match constraint.kind {
            ConstraintKind::ForeignKey(_) => false,
            ConstraintKind::PrimaryIndex { .. } => !declares_primary_index,
            _ => true,
        });
        expanded.constraints.extend(inherited.cloned());
        expanded.is_set = expanded.is_set.or(source_table.is_set);
        expanded.no_primary_index |= source_table.no_primary_index && !declares_primary_index;
        expanded.columns = source_table.columns.clone();
        expanded.options = source_table.options.clone();
        if self.sql_mode.declarations().is_some() {
            // The name of a CHECK is unique in its schema.
            let checks = expanded
                .constraints
                .iter_mut()
                .filter(|constraint| matches!(constraint.kind, ConstraintKind::Check { .. }));
            checks.for_each(|check| check.name = None);
        }
        // The copy numbers its rows by itself.
        expanded
            .columns
            .iter_mut()
            .flat_map(|column| &mut column.identity)
            .for_each(|identity| identity.binding = None);
        Ok(expanded)
    }
}
