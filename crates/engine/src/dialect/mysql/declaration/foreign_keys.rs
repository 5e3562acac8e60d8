//! The requirements of a foreign key on both of its tables.

use super::columns::has_collation;
use super::indexes::{is_unique, list_terms, starts_with_columns};
use super::{Result, find_column, is_name_taken, reject_if};
use crate::catalog::{DatabaseError, DeclarationContext};
use crate::dialect::mysql::grammar::PRIMARY_KEY_NAME;
use crate::sql::{ColumnSpec, Constraint, ConstraintKind, CreateTable, ForeignKeySpec, ReferentialAction};

pub fn complete_foreign_keys(table: &mut CreateTable, context: &DeclarationContext<'_>) -> Result<()> {
    for index in 0..table.constraints.len() {
        let constraint = &table.constraints[index];
        let Some(mut key) = constraint.kind.as_foreign_key().cloned() else { continue };
        let name = constraint.name.as_deref().unwrap_or_default();
        reject_if(table.durability.is_temporary(), "1215", || "Cannot add foreign key constraint".into())?;
        let is_taken = is_name_taken(table, index, context, |other| other.kind.as_foreign_key().is_some());
        reject_if(is_taken, "1826", || format!("Duplicate foreign key constraint name '{name}'"))?;
        let parent = if key.parent == table.sql_name { Some(&*table) } else { context.find_table(&key.parent) };
        let parent = parent.filter(|parent| parent.options.is_transactional != Some(false));
        if key.parent_columns.is_empty() {
            let primary_key =
                parent.and_then(|parent| parent.constraints.iter().find(|other| other.has_name(PRIMARY_KEY_NAME)));
            key.parent_columns = primary_key.map_or_default(Constraint::list_column_names);
        }
        check_child_columns(table, name, &key)?;
        match parent {
            Some(parent) => check_reference(table, name, &key, parent)?,
            None => reject_if(context.checks_foreign_keys, "1824", || {
                format!("Failed to open the referenced table '{}'", key.parent.name)
            })?,
        }
        table.constraints[index].kind = ConstraintKind::ForeignKey(key);
    }
    Ok(())
}

fn check_child_columns(table: &CreateTable, name: &str, key: &ForeignKeySpec) -> Result<()> {
    reject_if(!key.parent_columns.is_empty() && key.columns.len() != key.parent_columns.len(), "1239", || {
        format!("Incorrect foreign key definition for '{name}': Key reference and table reference don't match")
    })?;
    for column in key.columns.iter().filter_map(|column_name| find_column(table, column_name)) {
        reject_if(
            column.not_null && [key.on_delete, key.on_update].contains(&ReferentialAction::SetNull),
            "1830",
            || {
                format!(
                    "Column '{}' cannot be NOT NULL: needed in a foreign key constraint '{name}' SET NULL",
                    column.name
                )
            },
        )?;
        let changes_column = key.on_update.changes_children() || key.on_delete == ReferentialAction::SetNull;
        let reads_column = |check: &&Constraint| {
            super::is_check(check)
                && check.list_column_names().iter().any(|other| other.eq_ignore_ascii_case(&column.name))
        };
        if let Some(check) = table.constraints.iter().find(reads_column).filter(|_| changes_column) {
            let check_name = check.name.as_deref().unwrap_or_default();
            let text = format!(
                "Column '{}' cannot be used in a check constraint '{check_name}': needed in a foreign key constraint '{name}' referential action.",
                column.name
            );
            return Err(DatabaseError::new("3823", text));
        }
    }
    Ok(())
}

/// Whether `constraint` is a unique key of exactly `columns`, in that order.
pub fn is_referable(constraint: &Constraint, columns: &[String]) -> bool {
    is_unique(constraint)
        && starts_with_columns(constraint, columns)
        && list_terms(constraint).is_some_and(|terms| terms.len() == columns.len())
}

/// Checks the foreign key `name` of `child` against `parent`.
pub fn check_reference(child: &CreateTable, name: &str, key: &ForeignKeySpec, parent: &CreateTable) -> Result<()> {
    let parent_name = &parent.sql_name.name;
    for (child_name, referenced_name) in key.columns.iter().zip(&key.parent_columns) {
        let referenced = find_column(parent, referenced_name).ok_or_else(|| {
            let text = format!(
                "Failed to add the foreign key constraint. Missing column '{referenced_name}' for constraint '{name}' in the referenced table '{parent_name}'"
            );
            DatabaseError::new("3734", text)
        })?;
        reject_if(
            find_column(child, child_name).is_some_and(|column| !are_compatible(column, referenced)),
            "3780",
            || {
                format!(
                    "Referencing column '{child_name}' and referenced column '{referenced_name}' in foreign key constraint '{name}' are incompatible."
                )
            },
        )?;
    }
    reject_if(!parent.constraints.iter().any(|index| is_referable(index, &key.parent_columns)), "6125", || {
        format!(
            "Failed to add the foreign key constraint. Missing unique key for constraint '{name}' in the referenced table '{parent_name}'"
        )
    })
}

fn are_compatible(left: &ColumnSpec, right: &ColumnSpec) -> bool {
    let (left_type, right_type) = (&left.data_type, &right.data_type);
    if has_collation(left_type) && has_collation(right_type) {
        return left_type.is_text() == right_type.is_text()
            && left.attributes.collation_name == right.attributes.collation_name;
    }
    let is_integer = left.data_type.is_number() && !left_type.is_decimal();
    match is_integer {
        true => left_type == right_type && left.attributes.number.is_unsigned == right.attributes.number.is_unsigned,
        false => left_type.remove_limits() == right_type.remove_limits(),
    }
}
