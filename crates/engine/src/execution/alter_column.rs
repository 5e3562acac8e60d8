//! ADD COLUMN, DROP COLUMN and ALTER COLUMN.

use super::alter_table::Target;
use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Rejection, SequenceError};
use crate::prepare::SchemaCache;
use crate::sql::{ColumnChange, ColumnSpec, Constraint, ConstraintKind, CreateTable, SequenceReference, Strictness};
use crate::storage::TableId;

impl Executor<'_> {
    pub(super) fn add_column(
        &mut self,
        target: Target,
        column: &ColumnSpec,
        constraints: &[Constraint],
        if_not_exists: bool,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let table_id = target.table_id;
        self.check_untyped(table_id, "add column to")?;
        self.reject_if(self.database.get_relation_state(table_id).bound.is_some(), Rejection::ColumnOfPartition, &[])?;
        let exists = self.get_definition(table_id).resolve_column(&column.sql_name, Strictness::Strict).is_some();
        if exists && if_not_exists {
            return Ok(());
        }
        let table = self.get_table_name(table_id).to_owned();
        self.reject_if_strict(exists, CatalogError::ColumnExists { table, column: column.sql_name.clone() })?;
        self.reject_if(self.omits_children(target), Rejection::MustAlterChildren, &["column"])?;
        let mut declaration = self.get_definition(table_id).pin_declaration();
        self.resolve_column_types(std::slice::from_mut(declaration.columns.push_mut(column.clone())))?;
        let new_sequences = self.bind_sequences(&mut declaration)?;
        let new_id = self.redefine_table(table_id, declaration, schemas)?;
        self.check_declared_types(new_id, std::slice::from_ref(column), &[])?;
        self.set_sequence_owners(new_id, new_sequences);
        self.mark_wildcard_views_stale(new_id);
        let added = self.get_definition(new_id).pin_declaration().columns.pop().expect("a column was just added");
        let is_partitioned = self.get_definition(new_id).is_partitioned();
        let descendant_ids = self.database.list_descendants(new_id);
        for &descendant_id in &descendant_ids[1..] {
            self.edit_table(descendant_id, schemas, &mut |executor, table| match table
                .columns
                .iter()
                .find(|other| other.sql_name == added.sql_name)
            {
                Some(other) => executor.check_same_type(&table.sql_name.name, other, &added),
                None => {
                    table.columns.push(added.to_inherited(is_partitioned));
                    Ok(())
                }
            })?;
        }
        // Each leaf has generated values of its own, which the copies in its ancestors must get.
        if is_partitioned && (added.identity.is_some() || added.default.is_some()) {
            self.redistribute_rows(new_id)?;
        }
        constraints.iter().try_for_each(|constraint| {
            let target = Target { table_id: self.database.get_latest_version(table_id), ..target };
            self.add_constraint(target, constraint.clone(), schemas)
        })
    }

    pub(super) fn drop_column(
        &mut self,
        target: Target,
        name: &str,
        if_exists: bool,
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.check_untyped(target.table_id, "drop column from")?;
        let name = match self.resolve_column(target.table_id, name) {
            Err(_) if if_exists => return Ok(()),
            result => self.get_definition(target.table_id).columns[result?].sql_name.clone(),
        };
        self.reject_if(self.is_column_inherited(target.table_id, &name), Rejection::InheritedColumn, &["drop", &name])?;
        let is_partitioned = self.get_definition(target.table_id).is_partitioned();
        self.reject_if(
            is_partitioned && self.omits_children(target),
            Rejection::OnlyPartitioned,
            &["drop column from"],
        )?;
        for table_id in self.database.list_descendants(target.table_id) {
            let is_named = table_id == target.table_id;
            let table_id = self.database.get_latest_version(table_id);
            let Some(index) = self.get_definition(table_id).resolve_column(&name, Strictness::Strict) else { continue };
            let is_local = !self.get_definition(table_id).declaration.columns[index].is_inherited;
            if is_named || !(target.is_only || is_local || self.is_column_inherited(table_id, &name)) {
                self.remove_column(table_id, &name, cascades, schemas)?;
            } else if !self.is_column_inherited(table_id, &name) {
                self.edit_table(table_id, schemas, &mut |_, table| {
                    table.columns[index].is_inherited = false;
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// Removes the column `name` from one table, with its constraints, indexes and sequences.
    pub(super) fn remove_column(
        &mut self,
        table_id: TableId,
        name: &str,
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let index = self.resolve_column(table_id, name)?;
        self.check_outside_partition_key(table_id, index, "drop")?;
        let definition = self.get_definition(table_id);
        let generations = definition.generations.iter().filter(|(_, expr)| expr.collect_columns().contains(&index));
        let mut names = Vec::from_iter(generations.map(|(index, _)| definition.columns[*index].sql_name.clone()));
        let is_dependent = |child_id: TableId, foreign_key_index: usize| {
            let key = &self.get_definition(child_id).foreign_keys[foreign_key_index];
            let is_dropped_too = child_id == table_id && key.columns.iter().any(|(other, _)| *other == index);
            definition.keys[key.parent_key_index].columns.contains(&index) && !is_dropped_too
        };
        let references = self.list_references(table_id, &is_dependent);
        let is_rejected = !(cascades || names.is_empty() && references.is_empty());
        self.reject_if(is_rejected, Rejection::ColumnHasDependents, &[name, self.get_table_name(table_id)])?;
        self.record_dependent_views(table_id, name);
        self.drop_foreign_keys(references, schemas)?;
        names.push(name.to_owned());
        let table_id = self.database.get_latest_version(table_id);
        for sequence_index in self.database.list_owned_sequences(table_id) {
            if self.database.sequence(sequence_index).owner.as_ref().is_some_and(|(_, column)| names.contains(column)) {
                self.database.change_sequence(sequence_index, |sequence| sequence.is_dropped = true);
            }
        }
        self.database.change_plain_indexes(table_id, |indexes| {
            indexes.retain(|index| !index.columns.iter().any(|name| names.contains(name)))
        });
        self.edit_table(table_id, schemas, &mut |executor, table| {
            let definition = executor.get_definition(table_id);
            let is_dropped = |name: &String| {
                definition.find_column(name).is_some_and(|index| names.contains(&definition.columns[index].sql_name))
            };
            table.constraints.retain(|constraint| !constraint.list_column_names().iter().any(is_dropped));
            table.columns.retain(|column| !names.contains(&column.sql_name));
            Ok(())
        })
    }

    pub(super) fn alter_column(
        &mut self,
        target: Target,
        name: &str,
        change: &ColumnChange,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let table_id = target.table_id;
        let name = self.get_definition(table_id).columns[self.resolve_column(table_id, name)?].sql_name.clone();
        let is_partitioned = self.get_definition(table_id).is_partitioned();
        let mut is_only = target.is_only;
        match change {
            ColumnChange::SetType { column, conversion } => {
                return self.set_column_type(target, &name, column, conversion, schemas);
            }
            ColumnChange::SetNotNull { .. } => {
                self.reject_if(self.omits_children(target), Rejection::MustAlterChildren, &["constraint"])?
            }
            ColumnChange::DropNotNull
                if !self.get_definition(table_id).columns[self.resolve_column(table_id, &name)?].not_null =>
            {
                is_only = true
            }
            ColumnChange::DropNotNull => self.check_not_null_is_local(table_id, &name)?,
            ColumnChange::AddIdentity(_) | ColumnChange::AlterIdentity { .. } | ColumnChange::DropIdentity { .. } => {
                is_only = !is_partitioned
            }
            _ => {}
        }
        // The descendants share the sequence that the table's new default is bound to.
        let mut identity = None;
        for other_id in self.list_targets(Target { is_only, ..target }) {
            let mut new_sequences = Vec::new();
            self.edit_table(other_id, schemas, &mut |executor, table| {
                let Some(index) = table.columns.iter().position(|column| column.sql_name == name) else {
                    return Ok(());
                };
                executor.change_column(table, index, change)?;
                if other_id == table_id {
                    new_sequences = executor.bind_sequences(table)?;
                    identity = table.columns[index].identity.clone();
                } else if table.columns[index].identity.as_ref().is_some_and(|identity| identity.binding.is_none()) {
                    table.columns[index].identity = identity.clone();
                }
                Ok(())
            })?;
            self.set_sequence_owners(other_id, new_sequences);
        }
        match change {
            ColumnChange::AlterIdentity { options, .. } => {
                let table = self.get_definition(table_id).sql_name.clone();
                self.alter_sequence(&SequenceReference::OwnedBy { table, column: name }, false, options, schemas)
            }
            _ => Ok(()),
        }
    }

    /// Applies `change` to the column at `index` of one table.
    fn change_column(
        &mut self,
        table: &mut CreateTable,
        index: usize,
        change: &ColumnChange,
    ) -> Result<(), ExecutionError> {
        let column = &mut table.columns[index];
        let column_name = column.sql_name.clone();
        let names = [column_name.as_str(), &table.sql_name.name];
        let build_identity_error =
            || CatalogError::IsIdentity { table: names[1].to_owned(), column: names[0].to_owned() };
        let build_missing_identity_error = || {
            CatalogError::Sequence(SequenceError::NotAnIdentity {
                table: names[1].to_owned(),
                column: names[0].to_owned(),
            })
        };
        match change {
            ColumnChange::SetDefault(_) | ColumnChange::DropDefault | ColumnChange::DropNotNull
                if column.is_identity() =>
            {
                return Err(self.build_catalog_error(build_identity_error()));
            }
            ColumnChange::SetDefault(_) | ColumnChange::DropDefault if column.is_generated => {
                return Err(self.build_rejection(Rejection::IsGenerated, &names));
            }
            ColumnChange::SetDefault(source) => column.copy_default(Some(source)),
            ColumnChange::DropDefault => {
                column.copy_default(None);
                self.refresh_user_type(column);
            }
            ColumnChange::SetNotNull { constraint_name, is_unvalidated } => {
                column.is_not_null_unvalidated =
                    *is_unvalidated && (column.is_not_null_unvalidated || !column.not_null);
                column.not_null_name = column.not_null_name.take().or(constraint_name.clone());
                column.not_null = true;
            }
            ColumnChange::DropNotNull => {
                let has_column =
                    |names: &[String]| names.iter().any(|name| crate::sql::is_same_name(name, &column_name));
                if table
                    .constraints
                    .iter()
                    .any(|key| matches!(&key.kind, ConstraintKind::PrimaryKey(names) if has_column(names)))
                {
                    return Err(self.build_catalog_error(CatalogError::NullablePrimaryKey(column_name)));
                }
                *column = ColumnSpec {
                    not_null: false,
                    not_null_name: None,
                    is_not_null_unvalidated: false,
                    ..column.clone()
                };
            }
            ColumnChange::AddIdentity(source) => {
                let is_strict = self.strictness == Strictness::Strict;
                self.reject_if(is_strict && !column.not_null, Rejection::IdentityIsNullable, &names)?;
                self.reject_if(is_strict && column.is_identity(), Rejection::AlreadyIdentity, &names)?;
                self.reject_if(
                    is_strict && (column.default.is_some() || column.identity.is_some()),
                    Rejection::AlreadyHasDefault,
                    &names,
                )?;
                column.copy_default(Some(source));
            }
            ColumnChange::DropIdentity { if_exists: true } if !column.is_identity() => {}
            ColumnChange::AlterIdentity { .. } | ColumnChange::DropIdentity { .. } if !column.is_identity() => {
                return Err(self.build_catalog_error(build_missing_identity_error()));
            }
            ColumnChange::AlterIdentity { is_always, .. } => {
                column
                    .identity
                    .iter_mut()
                    .for_each(|identity| identity.is_always = is_always.unwrap_or(identity.is_always));
            }
            ColumnChange::DropIdentity { .. } => {
                if let Some(binding) = column.identity.take().and_then(|identity| identity.binding) {
                    self.database.change_sequence(binding.sequence_index, |sequence| sequence.is_dropped = true);
                }
            }
            ColumnChange::DropExpression { if_exists: true } if !column.is_generated => {}
            ColumnChange::SetExpression(_) | ColumnChange::DropExpression { .. } if !column.is_generated => {
                return Err(self.build_rejection(Rejection::NotGenerated, &names));
            }
            ColumnChange::SetExpression(source) => column.copy_default(Some(source)),
            ColumnChange::DropExpression { .. } => {
                column.copy_default(None);
                column.is_generated = false;
            }
            ColumnChange::SetType { .. } | ColumnChange::Ignored => {}
        }
        Ok(())
    }

    /// Fails if `table_id` is a typed table. `action` completes the error.
    pub(super) fn check_untyped(&self, table_id: TableId, action: &str) -> Result<(), ExecutionError> {
        self.reject_if(
            self.get_definition(table_id).declaration.row_type_index.is_some(),
            Rejection::TypedTableColumn,
            &[action],
        )
    }
}
