//! The server's errors for statements and queries. The name of the initial database is not known, so they omit it.

use super::messages::REFERENCED_PARENT;
use crate::catalog::{CatalogError, DatabaseError, QueryError, QueryRules, Rejection, StatementError};
use crate::sql::ROW_ID_COLUMN;

pub static QUERY_RULES: QueryRules = QueryRules {
    is_strictly_typed: false,
    sorts_nulls_low: true,
    has_global_aliases: false,
    has_late_aliases: true,
    joins_unlisted_tables: false,
    has_first_branch_types: false,
    has_exact_aggregates: true,
    has_running_default_frame: true,
    groups_by_primary_key: true,
    rejects_repeated_update: false,
    row_id_column: Some(ROW_ID_COLUMN),
    built_in_columns: &["_rowid"],
    read_catalog_view: |_, _| None,
    format_error: format_query_error,
};

/// `rest` is the statement from the offending token on, which is on its line `line_number`.
pub fn build_syntax_error(rest: &str, line_number: u32) -> DatabaseError {
    let rest = String::from_iter(rest.trim_end().chars().take(80));
    let text = format!(
        "You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the right syntax to use \
         near '{rest}' at line {line_number}"
    );
    DatabaseError::new("1064", text)
}

pub fn build_unknown_column_error(name: &str, clause: &str) -> DatabaseError {
    DatabaseError::new("1054", format!("Unknown column '{name}' in '{clause}'"))
}

pub fn format_statement_error(error: &StatementError) -> DatabaseError {
    let (code, text) = match error {
        StatementError::NoSuchTable(name) => ("1146", format!("Table '{name}' doesn't exist")),
        StatementError::TableExists(name) => ("1050", format!("Table '{}' already exists", name.name)),
        StatementError::NoSuchColumn { column, .. } => return build_unknown_column_error(column, "field list"),
        StatementError::TooFewValues | StatementError::TooManyValues => {
            ("1136", "Column count doesn't match value count at row 1".into())
        }
        StatementError::Blocked(table) => return DatabaseError::from_blocked_table(table),
        StatementError::Catalog(error) => return format_catalog_error(error),
        _ => return format_generic_error(error),
    };
    DatabaseError::new(code, text)
}

/// An error that MySQL's own grammar cannot lead to.
fn format_generic_error(error: &StatementError) -> DatabaseError {
    DatabaseError { code: "".into(), ..crate::dialect::generic::DEFINITION.dialect().format_statement_error(error) }
}

fn format_catalog_error(error: &CatalogError) -> DatabaseError {
    let (code, text) = match error {
        CatalogError::Syntax(token) => return build_syntax_error(token, 1),
        CatalogError::NoSuchSchema(name) => ("1049", format!("Unknown database '{name}'")),
        CatalogError::SchemaExists(name) => ("1007", format!("Can't create database '{name}'; database exists")),
        CatalogError::NoSchemaSelected => ("1046", "No database selected".into()),
        CatalogError::NothingToDrop { kind: "database", name } => {
            ("1008", format!("Can't drop database '{name}'; database doesn't exist"))
        }
        CatalogError::NothingToDrop { name, .. } => ("1051", format!("Unknown table '{name}'")),
        CatalogError::DuplicateColumn(name) => ("1110", format!("Column '{name}' specified twice")),
        CatalogError::NoSuchColumnInExpression(name) => return build_unknown_column_error(name, "field list"),
        CatalogError::TruncateIsReferenced { child, .. } => {
            ("1701", format!("Cannot truncate a table referenced in a foreign key constraint (`{child}`)"))
        }
        CatalogError::ViolatedByExistingRow { error, .. } => return (**error).clone(),
        CatalogError::UpdateOfGeneratedColumn(column) => return format_generated_column_error(column),
        CatalogError::SubqueryInCheck => {
            ("3815", "An expression of a check constraint contains disallowed function.".into())
        }
        CatalogError::Rejected(rejection, arguments) if let Some(message) = format_rejection(*rejection, arguments) => {
            message
        }
        _ => return format_generic_error(&StatementError::Catalog(error.clone())),
    };
    DatabaseError::new(code, text)
}

pub fn format_generated_column_error(column: &str) -> DatabaseError {
    DatabaseError::new("3105", format!("The value specified for generated column '{column}' is not allowed."))
}

fn format_rejection(rejection: Rejection, arguments: &[String]) -> Option<(&'static str, String)> {
    Some(match (rejection, arguments) {
        (Rejection::StillReferenced | Rejection::Restricted, [_, key, child]) => ("1451", format!("{REFERENCED_PARENT} (`{child}`, CONSTRAINT `{key}`)")),
        (Rejection::DroppedTableIsReferenced, [table, key, child]) => {
            ("3730", format!("Cannot drop table '{table}' referenced by a foreign key constraint '{key}' on table '{child}'."))
        }
        (Rejection::TableIsNotLocked, [table]) => ("1100", format!("Table '{table}' was not locked with LOCK TABLES")),
        (Rejection::TableIsReadLocked, [table]) => ("1099", format!("Table '{table}' was locked with a READ lock and can't be updated")),
        (Rejection::IncompleteRollback, _) => ("1196", "Some non-transactional changed tables couldn't be rolled back".into()),
        (Rejection::MixedTransaction, _) => (
            "1785",
            "Statement violates GTID consistency: Updates to non-transactional tables can only be done in either autocommitted statements or \
             single-statement transactions, and never in the same statement as updates to transactional tables."
                .into(),
        ),
        (Rejection::TargetInSubquery, [table]) => ("1093", format!("You can't specify target table '{table}' for update in FROM clause")),
        (Rejection::NullInExistingRow, _) => ("1138", "Invalid use of NULL value".into()),
        (Rejection::NoSuchSavepoint, [name]) => ("1305", format!("SAVEPOINT {name} does not exist")),
        (Rejection::OutsideTransactionBlock, _) => ("1305", "SAVEPOINT does not exist".into()),
        (Rejection::NoSuchRoutine, [.., name]) => ("1305", format!("PROCEDURE or FUNCTION {name} does not exist")),
        (Rejection::NoSuchTableObject, _) => ("1360", "Trigger does not exist".into()),
        (Rejection::WrongObjectKind, [name, kind]) if kind == "view" => ("1347", format!("'{name}' is not VIEW")),
        (Rejection::NoSuchObject, [.., name]) | (Rejection::WrongObjectKind, [name, _]) => ("1051", format!("Unknown table '{name}'")),
        _ => return None,
    })
}

fn format_query_error(error: &QueryError) -> Option<DatabaseError> {
    let (code, text) = match error {
        QueryError::UnknownTable(table) => {
            return Some(build_unknown_column_error(&format!("{table}.*"), "field list"));
        }
        QueryError::UnknownColumn { table, name } => {
            return Some(build_unknown_column_error(&format!("{table}.{name}"), "field list"));
        }
        QueryError::UnknownUsingColumn { name, .. } => return Some(build_unknown_column_error(name, "from clause")),
        QueryError::PositionOutOfRange { position, .. } => {
            return Some(build_unknown_column_error(&position.to_string(), "order clause"));
        }
        QueryError::AmbiguousColumn(name) => ("1052", format!("Column '{name}' in field list is ambiguous")),
        QueryError::DuplicateAlias(name) => ("1066", format!("Not unique table/alias: '{name}'")),
        QueryError::MisplacedCall { is_window: false, .. } => ("1111", "Invalid use of group function".into()),
        QueryError::SubqueryColumnCount { .. } => ("1241", "Operand should contain 1 column(s)".into()),
        QueryError::TooManyRows => ("1242", "Subquery returns more than 1 row".into()),
        QueryError::IntoRowCount(0) => ("1329", "No data - zero rows fetched, selected, or processed".into()),
        QueryError::IntoRowCount(_) => ("1172", "Result consisted of more than one row".into()),
        QueryError::SetOperationColumnCount(_) => {
            ("1222", "The used SELECT statements have a different number of columns".into())
        }
        // The server also accepts an ungrouped column that a join or a filter determines.
        _ => return None,
    };
    Some(DatabaseError::new(code, text))
}
