//! Applies the actions of ALTER TABLE to a declaration.
//!
//! Each action names what the table had before the statement, so drops come first, then columns, and then additions.

use super::columns::{has_collation, is_auto_increment};
use super::foreign_keys::{check_reference, is_referable};
use super::indexes::{is_unique, list_terms, starts_with_columns};
use super::{Result, has_name, is_check, reject_if};
use crate::catalog::{ColumnOrigins, DatabaseError, DeclarationContext};
use crate::dialect::mysql::statement_messages::build_unknown_column_error;
use crate::sql::{
    ColumnPosition, ColumnSpec, Constraint, ConstraintClass, ConstraintKind, CreateTable, Expr, ForeignKeySpec,
    TableChange, is_same_name,
};

struct Alteration<'a> {
    table: &'a mut CreateTable,
    old: CreateTable,
    origins: ColumnOrigins,
    /// Each foreign key that references the table, with its own table and its name.
    references: Vec<(&'a CreateTable, &'a str, &'a ForeignKeySpec)>,
}

fn build_drop_error(name: &str) -> DatabaseError {
    DatabaseError::new("1091", format!("Can't DROP '{name}'; check that column/key exists"))
}

pub fn apply_changes(
    table: &mut CreateTable,
    changes: &[TableChange],
    context: &DeclarationContext<'_>,
) -> Result<ColumnOrigins> {
    let mut references = Vec::new();
    for &child in &context.other_tables {
        let keys = child
            .constraints
            .iter()
            .filter_map(|constraint| Some((child, constraint.name.as_deref()?, constraint.kind.as_foreign_key()?)));
        references.extend(keys.filter(|(.., key)| key.parent == table.sql_name));
    }
    let origins = (0..table.columns.len()).map(Some).collect();
    let mut alteration = Alteration { old: table.clone(), table, origins, references };
    let get_pass = |change: &&TableChange| match change {
        TableChange::DropConstraint(..) | TableChange::SetOptions(_) => 0,
        TableChange::DropColumn(_) => 1,
        TableChange::AddConstraint(_) | TableChange::ConvertText(_) => 3,
        _ => 2,
    };
    for pass in 0..=3 {
        if pass == 3 {
            alteration.rename_references();
        }
        changes.iter().filter(|change| get_pass(change) == pass).try_for_each(|change| alteration.apply(change))?;
    }
    alteration.check_foreign_keys(context)?;
    Ok(alteration.origins)
}

impl Alteration<'_> {
    /// The current index of the column that was called `name` before the statement.
    fn find_old_column(&self, name: &str) -> Option<usize> {
        let old_index = self.old.columns.iter().position(|column| is_same_name(&column.name, name))?;
        self.origins.iter().position(|origin| *origin == Some(old_index))
    }

    fn find_new_column(&self, name: &str) -> Option<usize> {
        self.table.columns.iter().position(|column| is_same_name(&column.name, name))
    }

    fn resolve_column(&self, name: &str) -> Result<usize> {
        let added_index = || self.find_new_column(name).filter(|&index| self.origins[index].is_none());
        self.find_old_column(name)
            .or_else(added_index)
            .ok_or_else(|| build_unknown_column_error(name, &self.old.sql_name.name))
    }

    fn apply(&mut self, change: &TableChange) -> Result<()> {
        match change {
            TableChange::DefineColumn { old_name, column, position } => {
                self.define_column(old_name.as_deref(), column, position)?
            }
            TableChange::DropColumn(name) => self.drop_column(name)?,
            TableChange::DropConstraint(class, name) => self.drop_constraint(*class, name)?,
            TableChange::AddConstraint(constraint) => self.table.constraints.push(constraint.clone()),
            TableChange::RenameColumn { name, new_name } => {
                let index = self.resolve_column(name)?;
                self.table.columns[index].name.clone_from(new_name);
                self.table.columns[index].sql_name.clone_from(new_name);
            }
            TableChange::SetDefault(source) => {
                let index = self.resolve_column(&source.name)?;
                let column = &mut self.table.columns[index];
                let identity =
                    column.identity.take().filter(|identity| identity.source == crate::sql::SequenceSource::Serial);
                column.copy_default(Some(source));
                column.identity = identity;
                column.attributes.has_default_expression = source.attributes.has_default_expression;
            }
            TableChange::SetEnforced { name, is_enforced } => {
                let check = self
                    .table
                    .constraints
                    .iter_mut()
                    .find(|constraint| is_check(constraint) && has_name(constraint, name));
                let error =
                    || DatabaseError::new("3821", format!("Check constraint '{name}' is not found in the table."));
                check.ok_or_else(error)?.options.is_unenforced = !is_enforced;
            }
            TableChange::RenameIndex { name, new_name } => {
                let index = self
                    .table
                    .constraints
                    .iter_mut()
                    .find(|constraint| constraint.kind.is_key() && has_name(constraint, name));
                let error = || {
                    DatabaseError::new(
                        "1176",
                        format!("Key '{name}' doesn't exist in table '{}'", self.old.sql_name.name),
                    )
                };
                index.ok_or_else(error)?.name = Some(new_name.clone());
            }
            TableChange::SetOptions(options) => {
                let own = &mut self.table.options;
                own.collation_name = options.collation_name.clone().or(own.collation_name.take());
                own.is_transactional = options.is_transactional.or(own.is_transactional);
                own.next_number = options.next_number.or(own.next_number);
                own.partition_columns = options.partition_columns.clone().or(own.partition_columns.take());
            }
            TableChange::ConvertText(name) => {
                self.table.options.collation_name = Some(name.clone());
                let is_text = |column: &&mut ColumnSpec| {
                    has_collation(&column.data_type) && column.attributes.collation_name.as_deref() != Some("binary")
                };
                self.table
                    .columns
                    .iter_mut()
                    .filter(is_text)
                    .for_each(|column| column.attributes.collation_name = Some(name.clone()));
            }
        }
        Ok(())
    }

    fn define_column(&mut self, old_name: Option<&str>, column: &ColumnSpec, position: &ColumnPosition) -> Result<()> {
        let mut column = column.clone();
        let mut index = self.table.columns.len();
        let mut origin = None;
        if let Some(name) = old_name {
            index = self.resolve_column(name)?;
            origin = self.origins.remove(index);
            let old_column = self.table.columns.remove(index);
            if is_auto_increment(&old_column) && is_auto_increment(&column) {
                column.identity = old_column.identity;
            }
        }
        let index = match position {
            ColumnPosition::Unchanged => index,
            ColumnPosition::First => 0,
            ColumnPosition::After(name) => {
                1 + self
                    .find_new_column(name)
                    .ok_or_else(|| build_unknown_column_error(name, &self.old.sql_name.name))?
            }
        };
        self.table.columns.insert(index, column);
        self.origins.insert(index, origin);
        Ok(())
    }

    /// Indexes lose the column, and a CHECK that reads no other goes with it.
    fn drop_column(&mut self, name: &str) -> Result<()> {
        let index = self.find_old_column(name).ok_or_else(|| build_drop_error(name))?;
        let is_listed = |names: &[String]| names.iter().any(|other| is_same_name(other, name));
        for (child, key_name, key) in &self.references {
            reject_if(is_listed(&key.parent_columns), "1829", || {
                format!(
                    "Cannot drop column '{name}': needed in a foreign key constraint '{key_name}' of table '{}'",
                    child.sql_name.name
                )
            })?;
        }
        for constraint in self.table.constraints.iter().filter(|constraint| is_listed(&constraint.list_column_names()))
        {
            let own_name = constraint.name.as_deref().unwrap_or_default();
            reject_if(constraint.kind.as_foreign_key().is_some(), "1828", || {
                format!("Cannot drop column '{name}': needed in a foreign key constraint '{own_name}'")
            })?;
            reject_if(
                is_check(constraint) && constraint.list_column_names().iter().any(|other| !is_same_name(other, name)),
                "3959",
                || {
                    format!(
                        "Check constraint '{own_name}' uses column '{name}', hence column cannot be dropped or renamed."
                    )
                },
            )?;
        }
        self.table.constraints.retain_mut(|constraint| match &mut constraint.kind {
            ConstraintKind::PrimaryKey(columns) | ConstraintKind::Unique(columns) => {
                columns.retain(|other| !is_same_name(other, name));
                !columns.is_empty()
            }
            ConstraintKind::Index { index, .. } => {
                index.terms.retain(|term| {
                    !matches!(term.expr, Expr::Column { .. } | Expr::Literal(_)) || !is_same_name(&term.label, name)
                });
                !index.terms.is_empty()
            }
            _ => !is_listed(&constraint.list_column_names()),
        });
        self.table.columns.remove(index);
        self.origins.remove(index);
        reject_if(self.table.columns.is_empty(), "1090", || {
            "You can't delete all columns with ALTER TABLE; use DROP TABLE instead".into()
        })
    }

    fn drop_constraint(&mut self, class: ConstraintClass, name: &str) -> Result<()> {
        let is_in_class = |constraint: &Constraint| match class {
            _ if matches!(constraint.kind, ConstraintKind::Unchecked(_)) => true,
            ConstraintClass::Index => constraint.kind.is_key(),
            ConstraintClass::ForeignKey => constraint.kind.as_foreign_key().is_some(),
            ConstraintClass::Check => is_check(constraint),
            ConstraintClass::Any => !constraint.kind.is_key() || is_unique(constraint),
        };
        let index =
            self.table.constraints.iter().position(|constraint| is_in_class(constraint) && has_name(constraint, name));
        self.table.constraints.remove(index.ok_or_else(|| match class {
            ConstraintClass::Check => {
                DatabaseError::new("3821", format!("Check constraint '{name}' is not found in the table."))
            }
            ConstraintClass::Any => DatabaseError::new("3940", format!("Constraint '{name}' does not exist.")),
            ConstraintClass::Index | ConstraintClass::ForeignKey => build_drop_error(name),
        })?);
        Ok(())
    }

    fn translate_name(&self, name: &str) -> String {
        self.find_old_column(name).map_or(name, |index| &self.table.columns[index].name).to_owned()
    }

    /// Gives the existing constraints the new names of their columns.
    fn rename_references(&mut self) {
        let mut constraints = std::mem::take(&mut self.table.constraints);
        for constraint in &mut constraints {
            constraint.visit_column_names(&mut |name| *name = self.translate_name(name));
            if let ConstraintKind::ForeignKey(key) = &mut constraint.kind
                && key.parent == self.old.sql_name
            {
                key.parent_columns.iter_mut().for_each(|name| *name = self.translate_name(name));
            }
        }
        self.table.constraints = constraints;
    }

    /// Fails if a foreign key from or to the table has lost its index, or no longer fits the columns that it references.
    fn check_foreign_keys(&self, context: &DeclarationContext<'_>) -> Result<()> {
        let check_index = |old_columns: &[String], is_usable: fn(&Constraint, &[String]) -> bool| {
            let columns = Vec::from_iter(old_columns.iter().map(|name| self.translate_name(name)));
            let old_index =
                self.old.constraints.iter().find(|index| list_terms(index).is_some() && is_usable(index, old_columns));
            let lost_index =
                old_index.filter(|_| !self.table.constraints.iter().any(|index| is_usable(index, &columns)));
            let name = lost_index.and_then(|index| index.name.as_deref());
            reject_if(name.is_some(), "1553", || {
                format!("Cannot drop index '{}': needed in a foreign key constraint", name.unwrap_or_default())
            })
        };
        for key in self.table.constraints.iter().filter_map(|constraint| constraint.kind.as_foreign_key()) {
            check_index(&key.columns, starts_with_columns)?;
        }
        if self.references.is_empty() {
            return Ok(());
        }
        // Collations are resolved only in a complete declaration.
        let mut completed = self.table.clone();
        let (result, _) = crate::sql::collect_warnings(|| super::complete(&mut completed, context));
        for &(child, name, key) in &self.references {
            check_index(&key.parent_columns, is_referable)?;
            result.clone()?;
            let parent_columns = key.parent_columns.iter().map(|name| self.translate_name(name)).collect();
            check_reference(child, name, &ForeignKeySpec { parent_columns, ..key.clone() }, &completed)?;
        }
        Ok(())
    }
}
