//! The requirements of partitioning on a table's engine and keys.

use super::indexes::{is_primary, is_unique, list_terms};
use super::{Result, find_column, reject_if};
use crate::catalog::{DatabaseError, DeclarationContext};
use crate::dialect::mysql::statement_messages::build_unknown_column_error;
use crate::sql::{CreateTable, is_same_name};
use crate::types::{DataType, ExtendedType};

pub fn check_partitioning(table: &CreateTable, context: &DeclarationContext<'_>) -> Result<()> {
    let is_partitioned = |table: &CreateTable| table.options.partition_columns.is_some();
    let mut foreign_keys = table.constraints.iter().filter_map(|constraint| constraint.kind.as_foreign_key());
    reject_if(
        foreign_keys.any(|key| is_partitioned(table) || context.find_table(&key.parent).is_some_and(is_partitioned)),
        "1506",
        || "Foreign keys are not yet supported in conjunction with partitioning".into(),
    )?;
    let Some(columns) = &table.options.partition_columns else { return Ok(()) };
    reject_if(table.options.is_transactional == Some(false), "1178", || {
        "The storage engine for the table doesn't support native partitioning".into()
    })?;
    let unique_keys = Vec::from_iter(table.constraints.iter().filter(|constraint| is_unique(constraint)));
    let names = match (columns.names.is_empty(), unique_keys.first()) {
        (false, _) => columns.names.clone(),
        (true, Some(key)) => key.list_column_names(),
        (true, None) => {
            return Err(DatabaseError::new(
                "1488",
                "Field in list of fields for partition function not found in table",
            ));
        }
    };
    for name in &names {
        let column = find_column(table, name).ok_or_else(|| build_unknown_column_error(name, "partition function"))?;
        let is_integer = matches!(
            column.data_type,
            DataType::Integer { .. } | DataType::Extended(ExtendedType::Year | ExtendedType::BitField { .. })
        );
        reject_if(columns.needs_integer && !is_integer, "1659", || {
            format!("Field '{name}' is of a not allowed type for this type of partitioning")
        })?;
        for key in &unique_keys {
            let terms = list_terms(key).unwrap_or_default();
            let has_column = terms.iter().any(|term| term.prefix_length.is_none() && is_same_name(&term.label, name));
            reject_if(!has_column, "1503", || {
                let kind = if is_primary(key) { "PRIMARY KEY" } else { "UNIQUE INDEX" };
                format!(
                    "A {kind} must include all columns in the table's partitioning function (prefixed columns are not considered)."
                )
            })?;
        }
    }
    Ok(())
}
