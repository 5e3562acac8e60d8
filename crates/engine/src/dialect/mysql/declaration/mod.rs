//! Completes and checks a table's declaration, for CREATE TABLE and after each ALTER TABLE.

mod changes;
mod columns;
mod foreign_keys;
mod indexes;
mod partitions;

use super::charsets::DEFAULT_COLLATION_NAME;
use crate::catalog::{DatabaseError, DeclarationContext, DeclarationRules};
use crate::sql::{ColumnSpec, Constraint, ConstraintKind, CreateTable, Operator, is_same_name};

pub static RULES: DeclarationRules = DeclarationRules { complete, apply_changes: changes::apply_changes };

type Result<T> = std::result::Result<T, DatabaseError>;

/// Fails with the error `code` if `is_rejected` holds.
fn reject_if(is_rejected: bool, code: &'static str, format_text: impl FnOnce() -> String) -> Result<()> {
    (!is_rejected).ok_or_else(|| DatabaseError::new(code, format_text()))
}

fn find_column<'a>(table: &'a CreateTable, name: &str) -> Option<&'a ColumnSpec> {
    table.columns.iter().find(|column| is_same_name(&column.name, name))
}

fn has_name(constraint: &Constraint, name: &str) -> bool {
    constraint.name.as_ref().is_some_and(|own| is_same_name(own, name))
}

fn is_check(constraint: &Constraint) -> bool {
    matches!(constraint.kind, ConstraintKind::Check { .. })
}

fn complete(table: &mut CreateTable, context: &DeclarationContext<'_>) -> Result<()> {
    reject_if(table.columns.is_empty(), "1113", || "A table must have at least 1 column".into())?;
    table
        .options
        .collation_name
        .get_or_insert_with(|| context.default_collation.unwrap_or(DEFAULT_COLLATION_NAME).into());
    if table.options.is_transactional == Some(false) {
        // Such an engine parses a foreign key and keeps only its index.
        table.constraints.retain(|constraint| constraint.kind.as_foreign_key().is_none());
    }
    indexes::apply_primary_key(table)?;
    columns::complete_columns(table, context)?;
    indexes::complete_indexes(table, context.mode.write_settings().is_strict(true, true))?;
    columns::check_row_size(table)?;
    partitions::check_partitioning(table, context)?;
    generate_names(table, "chk", is_check);
    check_conditions(table, context)?;
    generate_names(table, "ibfk", |constraint| constraint.kind.as_foreign_key().is_some());
    foreign_keys::complete_foreign_keys(table, context)
}

/// Names each unnamed constraint that `is_match` selects, with the number after the highest so far.
fn generate_names(table: &mut CreateTable, suffix: &str, is_match: fn(&Constraint) -> bool) {
    let prefix = format!("{}_{suffix}_", table.sql_name.name);
    let parse_number = |constraint: &Constraint| constraint.name.as_ref()?.strip_prefix(&prefix)?.parse::<u32>().ok();
    let mut number = table
        .constraints
        .iter()
        .filter(|constraint| is_match(constraint))
        .filter_map(parse_number)
        .max()
        .map_or(0, u64::from);
    for constraint in
        table.constraints.iter_mut().filter(|constraint| is_match(constraint) && constraint.name.is_none())
    {
        number += 1;
        constraint.name = Some(format!("{prefix}{number}"));
    }
}

/// Whether another constraint of the same database that `is_match` selects has the name of the one at `index`.
fn is_name_taken(
    table: &CreateTable,
    index: usize,
    context: &DeclarationContext<'_>,
    is_match: fn(&Constraint) -> bool,
) -> bool {
    let name = table.constraints[index].name.as_deref().unwrap_or_default();
    let siblings = context
        .other_tables
        .iter()
        .filter(|other| other.sql_name.schema == table.sql_name.schema && !table.durability.is_temporary());
    let mut others = table.constraints[..index].iter().chain(siblings.flat_map(|other| &other.constraints));
    others.any(|other| is_match(other) && has_name(other, name))
}

fn check_conditions(table: &CreateTable, context: &DeclarationContext<'_>) -> Result<()> {
    for (index, constraint) in table.constraints.iter().enumerate() {
        let ConstraintKind::Check { condition, column: own_column, .. } = &constraint.kind else { continue };
        let name = constraint.name.as_deref().unwrap_or_default();
        reject_if(is_name_taken(table, index, context, is_check), "3822", || {
            format!("Duplicate check constraint name '{name}'.")
        })?;
        reject_if(condition.contains_operator(Operator::is_volatile), "3814", || {
            format!("An expression of a check constraint '{name}' contains disallowed function: now.")
        })?;
        for column_name in constraint.list_column_names() {
            let is_other_column = own_column.as_ref().is_some_and(|own| !is_same_name(own, &column_name));
            reject_if(is_other_column, "3813", || {
                format!("Column check constraint '{name}' references other column.")
            })?;
            let column = find_column(table, &column_name);
            reject_if(column.is_none(), "3820", || {
                format!("Check constraint '{name}' refers to non-existing column '{column_name}'.")
            })?;
            reject_if(column.is_some_and(columns::is_auto_increment), "3818", || {
                format!("Check constraint '{name}' cannot refer to an auto-increment column.")
            })?;
        }
    }
    Ok(())
}
