//! Teradata's rules and errors for queries.

use super::catalog_views::read_catalog_view;
use crate::catalog::{DatabaseError, QueryError, QueryRules};

pub static QUERY_RULES: QueryRules = QueryRules {
    is_strictly_typed: false,
    sorts_nulls_low: true,
    has_global_aliases: true,
    has_late_aliases: true,
    joins_unlisted_tables: true,
    has_first_branch_types: true,
    has_exact_aggregates: false,
    has_running_default_frame: false,
    groups_by_primary_key: false,
    rejects_repeated_update: true,
    row_id_column: None,
    built_in_columns: &[
        "ROWID",
        "PARTITION",
        "SESSION",
        "TIME",
        "DATABASE",
        "ACCOUNT",
        "PROFILE",
        "ROLE",
        "CURRENT_ROLE",
    ],
    read_catalog_view,
    format_error,
};

fn format_error(error: &QueryError) -> Option<DatabaseError> {
    let (code, text) = match error {
        QueryError::UnknownTable(table) => ("3807", format!("Object '{table}' does not exist.")),
        QueryError::UnknownColumn { table, name } => ("5628", format!("Column {name} not found in {table}.")),
        QueryError::AmbiguousColumn(name) => ("3809", format!("Column '{name}' is ambiguous.")),
        QueryError::UngroupedColumn { .. } => {
            ("3504", "Selected non-aggregate values must be part of the associated group.".into())
        }
        QueryError::MisplacedCall { is_window: false, clause: "WHERE" } => {
            ("3569", "Improper use of an aggregate function in a WHERE Clause.".into())
        }
        QueryError::MisplacedCall { is_window: true, clause: "WHERE" } => {
            ("5479", "Ordered Analytical Functions not allowed in WHERE Clause.".into())
        }
        QueryError::TooManyRows => ("3669", "More than one value was returned by a subquery.".into()),
        QueryError::SetOperationColumnCount("UNION" | "INTERSECT" | "EXCEPT") => {
            ("3653", "All select-lists do not contain the same number of expressions.".into())
        }
        QueryError::IncompletePrimaryIndex => {
            ("5977", "Invalid MERGE-INTO statement: ON must equate the primary index of the target table.".into())
        }
        QueryError::RowAffectedTwice(_) => ("7547", "Target row updated by multiple source rows.".into()),
        _ => return None,
    };
    Some(DatabaseError::new(code, text))
}
