//! The actions of ALTER TABLE on constraints.

use super::alter_table::Target;
use super::execute::{ExecutionError, Executor};
use super::inheritance::{find_equivalent, inherit_constraint};
use crate::catalog::{CatalogError, Rejection, SequenceRule, StatementError};
use crate::prepare::SchemaCache;
use crate::sql::{
    ColumnChange, Constraint, ConstraintKind, CreateTable, Deferral, Durability, Expr, Strictness, TableName, Unchecked,
};
use crate::storage::TableId;

/// A table, and the name of one of its foreign keys.
pub(super) type ForeignKeyName = (TableId, String);

impl Executor<'_> {
    /// Adds a constraint or an index that can reject a row.
    pub(super) fn add_constraint(
        &mut self,
        target: Target,
        mut constraint: Constraint,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.check_declared_types(target.table_id, &[], std::slice::from_ref(&constraint))?;
        let mut declaration = self.get_definition(target.table_id).pin_declaration();
        let index = declaration.constraints.len();
        let is_partitioned = self.get_definition(target.table_id).is_partitioned();
        let is_check = matches!(constraint.kind, ConstraintKind::Check { .. });
        let is_inheritable = (is_check || is_partitioned) && !constraint.options.is_uninheritable;
        self.reject_if(
            is_check && is_inheritable && self.omits_children(target),
            Rejection::MustAlterChildren,
            &["constraint"],
        )?;
        if let Some(name) = constraint.name.clone().filter(|_| !constraint.kind.is_key()) {
            let is_taken = declaration.constraints.iter().any(|other| other.has_name(&name));
            self.reject_if_strict(
                is_taken,
                CatalogError::ConstraintExists { table: declaration.sql_name.name.clone(), name },
            )?;
        }
        declaration.constraints.push(constraint);
        self.resolve_parents(&mut declaration, index)?;
        self.name_keys(&mut declaration, index)?;
        let table_id = self.redefine_table(target.table_id, declaration, schemas)?;
        constraint = self.get_definition(table_id).pin_declaration().constraints.swap_remove(index);
        for &descendant_id in &self.list_targets(Target { table_id, is_only: target.is_only })[1..] {
            self.edit_table(descendant_id, schemas, &mut |executor, table| {
                if let ConstraintKind::PrimaryKey(names) = &constraint.kind {
                    table
                        .columns
                        .iter_mut()
                        .filter(|column| names.contains(&column.sql_name))
                        .for_each(|column| column.not_null = true);
                }
                let conflicts = |other: &Constraint| match (&other.kind, &constraint.kind) {
                    (ConstraintKind::Check { condition: left, .. }, ConstraintKind::Check { condition: right, .. }) => {
                        left != right
                    }
                    _ => is_check,
                };
                let has_conflict =
                    table.constraints.iter().any(|other| other.name == constraint.name && conflicts(other));
                let name = constraint.name.clone().unwrap_or_default();
                executor.reject_if_strict(
                    is_inheritable && has_conflict,
                    CatalogError::ConstraintExists { table: table.sql_name.name.clone(), name },
                )?;
                let index = table.constraints.len();
                if is_inheritable {
                    inherit_constraint(table, &constraint, is_partitioned);
                }
                executor.name_keys(table, index)
            })?;
        }
        Ok(())
    }

    /// Makes sure that the index of each key of `table`, from `first_index` on, has a name that no relation has.
    pub(super) fn name_keys(&self, table: &mut CreateTable, first_index: usize) -> Result<(), ExecutionError> {
        if self.sql_mode.tables().sequences != SequenceRule::Named {
            return Ok(());
        }
        for index in first_index..table.constraints.len() {
            let qualify = |name: &str| TableName { schema: table.sql_name.schema.clone(), name: name.to_owned() };
            let is_taken = |name: &str| {
                self.is_relation_name_taken(&qualify(name), table.durability == Durability::Temporary)
                    || table.constraints[..index].iter().any(|other| other.has_name(name))
            };
            let (labels, suffix) = match &table.constraints[index].kind {
                ConstraintKind::PrimaryKey(columns) => (Vec::from_iter(columns.iter().map(String::as_str)), "pkey"),
                ConstraintKind::Unique(columns) => (columns.iter().map(String::as_str).collect(), "key"),
                ConstraintKind::Index { index, is_constraint } => (
                    index.terms.iter().map(|term| term.label.as_str()).collect(),
                    if *is_constraint { "key" } else { "idx" },
                ),
                _ => continue,
            };
            if let Some((_, label)) = labels.iter().enumerate().find(|(index, label)| labels[..*index].contains(label))
            {
                let noun = if suffix == "pkey" { "primary key" } else { "unique" };
                self.reject_if(
                    suffix != "idx" && self.strictness == Strictness::Strict,
                    Rejection::RepeatedKeyColumn,
                    &[label, noun],
                )?;
            }
            let labels = if suffix == "pkey" { Vec::new() } else { labels };
            let name = match table.constraints[index].name.clone() {
                // The definition reports an invalid key, and the database finds that error first.
                Some(name)
                    if self.strictness == Strictness::Strict && is_taken(&name) && is_valid_key(table, index) =>
                {
                    let is_key_name =
                        table.constraints[..index].iter().any(|other| other.has_name(&name) && other.kind.is_key());
                    let is_relation_name = is_key_name
                        || self.is_relation_name_taken(&qualify(&name), table.durability == Durability::Temporary);
                    return Err(match is_relation_name || suffix == "idx" {
                        true => self.build_statement_error(StatementError::TableExists(qualify(&name))),
                        false => self.build_catalog_error(CatalogError::ConstraintExists {
                            table: table.sql_name.name.clone(),
                            name,
                        }),
                    });
                }
                Some(name) => name,
                None => self.sql_mode.names().generate_name(&table.sql_name.name, &labels, suffix, is_taken),
            };
            table.constraints[index].name = Some(name);
        }
        Ok(())
    }

    pub(super) fn add_key_using_index(
        &mut self,
        table_id: TableId,
        key: &Constraint,
        index_name: &str,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let exists = self.database.table(table_id).iter_index_names().any(|name| name == index_name);
        self.reject_if(!exists, Rejection::NoSuchObject, &["index", index_name])?;
        self.edit_table(table_id, schemas, &mut |executor, table| {
            let build_error = || executor.build_rejection(Rejection::IndexIsUnsuitable, &[index_name]);
            let constraint = table
                .constraints
                .iter_mut()
                .find(|constraint| constraint.has_name(index_name))
                .ok_or_else(build_error)?;
            let columns = constraint.list_column_names();
            let is_plain = |index: &crate::sql::IndexSpec| {
                index.predicate.is_none() && index.terms.iter().all(|term| matches!(term.expr, Expr::Column { .. }))
            };
            match (&mut constraint.kind, &key.kind) {
                (ConstraintKind::Index { index, .. }, _) if !index.is_unique || !is_plain(index) => {
                    return Err(build_error());
                }
                (ConstraintKind::Index { is_constraint: false, .. }, ConstraintKind::PrimaryKey(_)) => {
                    constraint.kind = ConstraintKind::PrimaryKey(columns)
                }
                (ConstraintKind::Index { is_constraint, .. }, _) => *is_constraint = true,
                _ => return Err(build_error()),
            }
            constraint.name = Some(key.name.clone().unwrap_or_else(|| index_name.to_owned()));
            constraint.options = key.options;
            Ok(())
        })
    }

    /// Finds the constraint `name` of `table_id`, with its generated name filled in. An index is no constraint.
    fn find_constraint(&self, table_id: TableId, name: &str) -> Option<Constraint> {
        let matches_identifier = self.sql_mode.names().matches_identifier;
        self.get_definition(table_id).pin_declaration().constraints.into_iter().find(|constraint| {
            !matches!(constraint.kind, ConstraintKind::Index { is_constraint: false, .. })
                && constraint.name.as_ref().is_some_and(|other| matches_identifier(other, name))
        })
    }

    /// Returns the name of the column whose NOT NULL constraint is called `name`.
    fn find_not_null_column(&self, table_id: TableId, name: &str) -> Option<String> {
        let mut columns = self.get_definition(table_id).pin_declaration().columns.into_iter();
        columns.find(|column| column.not_null_name.as_deref() == Some(name)).map(|column| column.sql_name)
    }

    /// Fails for the missing constraint `name`, unless it may be one that is not enforced and so has no generated name.
    fn report_missing_constraint(
        &mut self,
        table_id: TableId,
        name: &str,
        if_exists: bool,
    ) -> Result<(), ExecutionError> {
        let definition = self.get_definition(table_id);
        if definition.constraint_names.contains(&None) {
            let item = Unchecked::new(format!("Changing the constraint {name} is not simulated."))
                .with_table(&definition.name);
            self.database.record_unchecked(item);
        } else if !if_exists {
            return Err(self.build_catalog_error(CatalogError::NoSuchConstraint {
                table: definition.sql_name.name.clone(),
                name: name.to_owned(),
            }));
        }
        Ok(())
    }

    pub(super) fn drop_constraint(
        &mut self,
        target: Target,
        name: &str,
        if_exists: bool,
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let Some(constraint) = self.find_constraint(target.table_id, name) else {
            return match self.find_not_null_column(target.table_id, name) {
                Some(column) => self.alter_column(target, &column, &ColumnChange::DropNotNull, schemas),
                None => self.report_missing_constraint(target.table_id, name, if_exists),
            };
        };
        let arguments = ["drop", name, self.get_table_name(target.table_id)];
        self.reject_if(
            self.is_constraint_inherited(target.table_id, &constraint),
            Rejection::InheritedConstraint,
            &arguments,
        )?;
        self.remove_constraint(target, &constraint, cascades, schemas)
    }

    /// Removes a constraint or an index from the table of `target`, and from each descendant that only inherits it.
    pub(super) fn remove_constraint(
        &mut self,
        target: Target,
        constraint: &Constraint,
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let keeps_descendants = target.is_only && matches!(constraint.kind, ConstraintKind::Check { .. });
        for table_id in self.database.list_descendants(target.table_id) {
            let is_named = table_id == target.table_id;
            let table_id = self.database.get_latest_version(table_id);
            let table = self.get_definition(table_id).pin_declaration();
            let own = match is_named {
                true => Some(constraint),
                false => find_equivalent(&table, constraint).map(|index| &table.constraints[index]),
            };
            let Some(own) =
                own.filter(|own| is_named || own.options.is_inherited && !self.is_constraint_inherited(table_id, own))
            else {
                continue;
            };
            let name = own.name.clone().unwrap_or_default();
            let references = self.list_references(table_id, &|child_id, foreign_key_index| {
                let key_index = self.get_definition(child_id).foreign_keys[foreign_key_index].parent_key_index;
                self.get_definition(table_id).keys[key_index].name == name
            });
            if !cascades && !references.is_empty() {
                let is_index = matches!(own.kind, ConstraintKind::Index { is_constraint: false, .. });
                return Err(self.build_catalog_error(CatalogError::KeyIsReferenced {
                    table: (!is_index).then(|| self.get_visible_name(table_id).to_string()),
                    name,
                }));
            }
            self.drop_foreign_keys(references, schemas)?;
            self.edit_table(table_id, schemas, &mut |_, table| {
                table.constraints.retain_mut(|other| {
                    other.options.is_inherited &= !other.has_name(&name);
                    !other.has_name(&name) || keeps_descendants && !is_named
                });
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Lists the foreign keys that reference `table_id` and that `is_match` accepts by their table and index.
    pub(super) fn list_references(
        &self,
        table_id: TableId,
        is_match: &dyn Fn(TableId, usize) -> bool,
    ) -> Vec<ForeignKeyName> {
        let references =
            self.database.find_child_tables(table_id).filter(|&(child_id, index)| is_match(child_id, index));
        references
            .map(|(child_id, index)| (child_id, self.get_definition(child_id).foreign_keys[index].name.clone()))
            .collect()
    }

    pub(super) fn drop_foreign_keys(
        &mut self,
        references: Vec<ForeignKeyName>,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        references.into_iter().try_for_each(|(table_id, name)| {
            self.edit_table(table_id, schemas, &mut |_, table| {
                table.constraints.retain(|other| !other.has_name(&name));
                Ok(())
            })
        })
    }

    /// Applies `change` to `constraint` in `table_id`, and in each descendant that inherits it.
    fn change_constraint(
        &mut self,
        table_id: TableId,
        constraint: &Constraint,
        schemas: &mut SchemaCache,
        change: &dyn Fn(&mut Constraint),
    ) -> Result<(), ExecutionError> {
        let is_inheritable = self.get_definition(table_id).is_partitioned() && !constraint.kind.is_key()
            || matches!(constraint.kind, ConstraintKind::Check { .. });
        self.list_targets(Target { table_id, is_only: !is_inheritable }).into_iter().try_for_each(|table_id| {
            self.edit_table(table_id, schemas, &mut |_, table| {
                table.constraints.iter_mut().filter(|other| other.name == constraint.name).for_each(change);
                Ok(())
            })
        })
    }

    pub(super) fn validate_constraint(
        &mut self,
        table_id: TableId,
        name: &str,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        match (self.find_constraint(table_id, name), self.find_not_null_column(table_id, name)) {
            (Some(constraint), _) => {
                self.reject_if(
                    constraint.kind.is_key(),
                    Rejection::CannotValidate,
                    &[name, self.get_table_name(table_id)],
                )?;
                self.change_constraint(table_id, &constraint, schemas, &|constraint| {
                    constraint.options.is_unvalidated = false
                })
            }
            (None, Some(column)) => {
                let change = ColumnChange::SetNotNull { constraint_name: None, is_unvalidated: false };
                self.alter_column(Target { table_id, is_only: false }, &column, &change, schemas)
            }
            (None, None) => self.report_missing_constraint(table_id, name, false),
        }
    }

    pub(super) fn set_deferral(
        &mut self,
        table_id: TableId,
        name: &str,
        deferral: Deferral,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let Some(constraint) = self.find_constraint(table_id, name) else {
            return self.report_missing_constraint(table_id, name, false);
        };
        let is_foreign_key = matches!(constraint.kind, ConstraintKind::ForeignKey(_));
        self.reject_if(!is_foreign_key, Rejection::NotAForeignKey, &[name, self.get_table_name(table_id)])?;
        self.change_constraint(table_id, &constraint, schemas, &|constraint| constraint.options.deferral = deferral)
    }

    pub(super) fn rename_constraint(
        &mut self,
        table_id: TableId,
        name: &str,
        new_name: &str,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let table = self.get_table_name(table_id).to_owned();
        let Some(constraint) = self.find_constraint(table_id, name) else {
            let column = self.find_not_null_column(table_id, name);
            let column =
                column.ok_or_else(|| self.build_rejection(Rejection::NoSuchConstraintToRename, &[name, &table]))?;
            let index = self.resolve_column(table_id, &column)?;
            return self.edit_table(table_id, schemas, &mut |_, table| {
                table.columns[index].not_null_name = Some(new_name.to_owned());
                Ok(())
            });
        };
        if constraint.kind.is_key() {
            return self.rename_index(table_id, name, new_name, schemas);
        }
        self.reject_if_strict(
            self.find_constraint(table_id, new_name).is_some(),
            CatalogError::ConstraintExists { table, name: new_name.to_owned() },
        )?;
        self.change_constraint(table_id, &constraint, schemas, &|constraint| {
            constraint.name = Some(new_name.to_owned())
        })
    }
}

/// Whether the key at `index` of the constraints of `table` names only existing columns, and is no second primary key.
fn is_valid_key(table: &CreateTable, index: usize) -> bool {
    let is_primary = |constraint: &Constraint| matches!(constraint.kind, ConstraintKind::PrimaryKey(_));
    let has_column = |name: &String| table.columns.iter().any(|column| column.sql_name == *name);
    let key = &table.constraints[index];
    key.list_column_names().iter().all(has_column)
        && !(is_primary(key) && table.constraints[..index].iter().any(is_primary))
}
