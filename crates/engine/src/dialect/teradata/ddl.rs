//! Teradata's spelling of DDL.

use crate::catalog::{CatalogError, DatabaseError};
use crate::dialect::definition::{Confidence, TypeSubstitute};
use crate::dialect::postgresql;
use crate::sql::{ColumnSpec, ConstraintKind, CreateTable};
use crate::types::DataType;

/// The PostgreSQL syntax that the shared grammar accepts.
#[rustfmt::skip]
pub const FOREIGN_PHRASES: &[&str] = &[
    "TRUNCATE", "IF EXISTS", "IF NOT EXISTS", "TEMPORARY", "TEMP", "UNLOGGED", "ON COMMIT DROP", "SMALLSERIAL", "SERIAL",
    "BIGSERIAL", "::", "CREATE SCHEMA", "DROP SCHEMA", "CREATE SEQUENCE", "START", "index columns after ON",
    "DROP of several objects", "VACUUM", "CREATE MATERIALIZED VIEW", "DROP MATERIALIZED VIEW", "CREATE STATISTICS",
    "LIMIT", "RETURNING", "ON CONFLICT", "DISTINCT ON", "FROM after SET", "ALTER USER", "ALTER ROLE", "CREATE GROUP",
    "ALTER GROUP", "DROP GROUP", "ALTER DEFAULT PRIVILEGES", "REASSIGN OWNED", "REFRESH MATERIALIZED VIEW", "CLUSTER",
    "REINDEX", "ILIKE", "NOT ILIKE", "!=", "SAVEPOINT", "RELEASE", "ROLLBACK TO",
    "TEXT", "BOOLEAN", "BOOL", "DATETIME", "TIMESTAMPTZ", "TIMETZ", "INT2", "INT4", "INT8", "FLOAT4", "FLOAT8", "BPCHAR",
    "VARCHAR2", "NVARCHAR", "NVARCHAR2", "VARCHAR without a length",
];

/// Those of Teradata's reserved words that are plausible column names.
pub const RESERVED_WORDS: &str = "ACCOUNT CLASS COLUMN COMMENT COUNT CURRENT DATE DAY DEFAULT FORMAT FROM GROUP HOUR INDEX \
    LOG MAX MIN MINUTE MONTH ORDER PASSWORD PERCENT POSITION PROFILE RANK ROLE ROW SAMPLE SECOND START SUM SUMMARY TABLE \
    TIME TIMESTAMP TITLE TO USER VALUE VALUES YEAR ZONE";

pub fn substitute_type(data_type: &DataType) -> Option<TypeSubstitute> {
    let (spelling, note) = match data_type {
        DataType::Varchar { length: None } => ("VARCHAR(32000)", Some("TEXT became VARCHAR(32000).")),
        DataType::Boolean => ("VARCHAR(5)", Some("BOOLEAN became VARCHAR(5).")),
        DataType::Float { bytes: 4 } => ("FLOAT", Some("REAL became FLOAT, which has twice the precision.")),
        DataType::AnyDecimal => ("NUMBER", None),
        _ => return None,
    };
    Some(TypeSubstitute { spelling, note })
}

pub fn list_source_column_notes(column: &ColumnSpec) -> Vec<&'static str> {
    let mut notes = Vec::new();
    if column.data_type == (DataType::Decimal { precision: 5, scale: 0 }) {
        notes.push("To Teradata, a DECIMAL or NUMERIC without a size was DECIMAL(5,0), and it stays so.");
    }
    if column.data_type.is_text() && !column.is_unicode {
        notes.push("Text is no longer limited to the LATIN character set.");
    }
    notes
}

/// SET, MULTISET, PRIMARY INDEX, FORMAT, CASESPECIFIC and BYTEINT exist in no other simulated database.
pub fn recognize_table(table: &CreateTable, _text: &str) -> Option<Confidence> {
    let is_specific_column = |column: &ColumnSpec| {
        column.format.is_some()
            || column.is_case_specific.is_some()
            || column.data_type == DataType::Integer { bytes: 1 }
    };
    let is_match = table.is_set.is_some()
        || table.no_primary_index
        || table.columns.iter().any(is_specific_column)
        || table.constraints.iter().any(|constraint| matches!(constraint.kind, ConstraintKind::PrimaryIndex { .. }));
    is_match.then_some(Confidence::Certain)
}

/// An error whose number is not known has none, and PostgreSQL's text.
pub fn format_catalog_error(error: &CatalogError) -> DatabaseError {
    let (code, text) = match error {
        CatalogError::Syntax(token) => ("3706", format!("Syntax error: '{token}' is not expected here.")),
        CatalogError::AmbiguousTable(table) => ("3806", format!("Table/view/trigger name '{table}' is ambiguous.")),
        CatalogError::ViolatedByExistingRow { error, .. } => return (**error).clone(),
        CatalogError::NoSuchColumnInExpression(name)
        | CatalogError::NoSuchColumnInKey(name)
        | CatalogError::NoSuchColumnInForeignKey(name) => ("5628", format!("Column {name} not found.")),
        _ => ("", postgresql::catalog_messages::format_catalog_error(error).text),
    };
    DatabaseError::new(code, text)
}

pub fn is_system_table(schema: Option<&str>, _name: &str) -> bool {
    const DATABASES: [&str; 8] =
        ["DBC", "Sys_Calendar", "SYSLIB", "SYSUDTLIB", "SYSSPATIAL", "SystemFE", "TD_SYSFNLIB", "TDStats"];
    schema.is_some_and(|schema| DATABASES.iter().any(|name| name.eq_ignore_ascii_case(schema)))
}

/// ADD with the name of an existing column can lengthen a VARCHAR. It cannot change a type of fixed size.
pub fn format_column_widening(column: &str, old_type: &DataType, new_type: &DataType) -> Option<String> {
    matches!(old_type, DataType::Varchar { .. }).then(|| format!("ADD {column} {new_type}"))
}
