//! Resolves a foreign key to a unique key of its parent table.

use super::{CatalogError, DefinitionError, ForeignKey, Key, KeyRole, Rejection, TableDefinition};
use crate::ScenarioError;
use crate::sql::{
    Constraint, ConstraintKind, Deferral, ForeignKeySpec, Strictness, TableName, Unchecked, UncheckedScope,
};
use crate::types::DataType;

impl TableDefinition {
    pub(super) fn add_foreign_key<'a>(
        &mut self,
        &Constraint { ref name, position, options, .. }: &Constraint,
        spec: &ForeignKeySpec,
        find_table: impl Fn(&TableName) -> Option<&'a TableDefinition>,
    ) -> Result<(), DefinitionError> {
        let child_columns = self.resolve_columns(&spec.columns, position, CatalogError::NoSuchColumnInForeignKey)?;
        if !self.enforces_foreign_keys() {
            let columns = self.join_column_names(child_columns.clone());
            self.notices.push(format!(
                "The database does not check the foreign key from {} ({columns}) to {}.",
                self.name, spec.parent
            ));
        }
        if !spec.is_enforced {
            self.notices.push(format!(
                "The foreign key from {} ({}) to {} is WITH NO CHECK OPTION, so the database does not enforce it.",
                self.name,
                self.join_column_names(child_columns),
                spec.parent
            ));
            return Ok(());
        }
        let name = name.clone().unwrap_or_else(|| self.generate_constraint_name(&child_columns, "fkey"));
        let parent: &TableDefinition = match find_table(&spec.parent) {
            _ if spec.parent == self.sql_name => self,
            Some(parent) => parent,
            None if !self.enforces_foreign_keys() => return Ok(()),
            // The key is resolved once its parent is created.
            None if self.sql_mode.declarations().is_some() => {
                let reason = format!(
                    "The foreign key {name} is not enforced, because its table {} does not exist.",
                    spec.parent
                );
                self.unchecked.push(Unchecked {
                    scope: UncheckedScope::CheckedWrites,
                    ..Unchecked::new(reason).with_line(position.line)
                });
                return Ok(());
            }
            None => {
                let first_column = self.columns[child_columns[0]].name.clone();
                let reason = format!(
                    "The foreign key ({}) is not enforced, because {} is not declared above it. Add that table and its rows.",
                    self.join_column_names(child_columns),
                    spec.parent
                );
                self.unchecked.push(Unchecked::new(reason).with_line(position.line).limit_to_column(first_column));
                return Ok(());
            }
        };
        let primary_key = parent.declaration.constraints.iter().find_map(|constraint| match &constraint.kind {
            ConstraintKind::PrimaryKey(names) if spec.parent_columns.is_empty() => Some(names),
            _ => None,
        });
        let accepts_any_unique_key =
            self.declaration.strictness == Strictness::Lenient || self.sql_mode.tables().has_primary_index;
        let referenced_columns = match (primary_key.unwrap_or(&spec.parent_columns), parent.find_unique_key()) {
            (names, Some(key)) if names.is_empty() && accepts_any_unique_key => parent.keys[key].columns.clone(),
            (names, _) => parent.resolve_columns(names, position, CatalogError::NoSuchColumnInForeignKey)?,
        };
        let is_referenced = |key: &Key| {
            let has_same_columns = key.columns.len() == referenced_columns.len()
                && key.columns.iter().all(|column| referenced_columns.contains(column));
            has_same_columns && key.identifies_rows()
        };
        let is_usable = |key: &Key| is_referenced(key) && key.deferral == Deferral::NotDeferrable;
        let Some(parent_key) =
            parent.keys.iter().position(is_usable).filter(|_| child_columns.len() == referenced_columns.len())
        else {
            let rejection = match referenced_columns.len() {
                0 => CatalogError::NoPrimaryKey(parent.sql_name.name.clone()),
                _ if let Some(key) = parent.keys.iter().find(|key| is_referenced(key) && !is_usable(key)) => {
                    let is_implicit = key.role == KeyRole::Primary && spec.parent_columns.is_empty();
                    let noun = if is_implicit { "primary key" } else { "unique constraint" };
                    Rejection::DeferrableKeyIsReferenced.with_arguments(&[noun, &parent.sql_name.name])
                }
                _ if parent.keys.iter().any(is_referenced) => CatalogError::ForeignKeyColumnCount,
                _ => CatalogError::NoMatchingKey(parent.sql_name.name.clone()),
            };
            let message = format!("A foreign key must refer to a whole unique key of `{}`.", parent.name);
            return Err(DefinitionError::new(position, message, rejection));
        };
        let mut columns = Vec::new();
        for parent_index in &parent.keys[parent_key].columns {
            let child_index =
                child_columns[referenced_columns.iter().position(|column| column == parent_index).unwrap_or_default()];
            let child_column = &self.columns[child_index];
            let parent_column = &parent.columns[*parent_index];
            if !are_key_compatible(&child_column.domain.data_type, &parent_column.domain.data_type) {
                let child_type = &child_column.domain.data_type;
                let parent_type = &parent_column.domain.data_type;
                if [child_type, parent_type].iter().any(|data_type| matches!(data_type, DataType::Opaque(_))) {
                    let reason = format!("The foreign key {name} is not enforced, since one side is stored as text.");
                    let item = Unchecked::new(reason).with_line(position.line).limit_to_column(&child_column.name);
                    self.unchecked.push(item);
                    return Ok(());
                }
                let message = format!(
                    "`{}` is {child_type}, but the `{}` it refers to is {parent_type}.",
                    child_column.name, parent_column.name
                );
                // A database may compare two kinds of number or of time, although their keys differ here.
                return Err(if child_type.is_text() == parent_type.is_text() {
                    ScenarioError::with_embedded_position(position, message).into()
                } else {
                    DefinitionError::new(position, message, CatalogError::IncompatibleForeignKey(name))
                });
            }
            columns.push((child_index, parent_column.domain.collation));
        }
        let parent = parent.sql_name.clone();
        self.foreign_keys.push(ForeignKey {
            name,
            columns,
            parent,
            parent_key_index: parent_key,
            on_delete: spec.on_delete,
            on_update: spec.on_update,
            cleared_columns: self.resolve_columns(
                &spec.cleared_columns,
                position,
                CatalogError::NoSuchColumnInForeignKey,
            )?,
            options,
        });
        Ok(())
    }
}

/// Whether equal values of the two types have the same key encoding.
fn are_key_compatible(left: &DataType, right: &DataType) -> bool {
    let is_exact_number = |data_type: &DataType| data_type.is_number() && !matches!(data_type, DataType::Float { .. });
    (is_exact_number(left) && is_exact_number(right))
        || (left.is_text() && right.is_text())
        || match (left, right) {
            (DataType::Extended(_), _) => left.remove_limits() == right.remove_limits(),
            _ => std::mem::discriminant(left) == std::mem::discriminant(right),
        }
}
