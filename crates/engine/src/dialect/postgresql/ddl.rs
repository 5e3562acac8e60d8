//! PostgreSQL's spelling of DDL and of names.

use crate::dialect::definition::{Confidence, TypeSubstitute};
use crate::sql::{ColumnSpec, CreateTable, Durability};
use crate::types::{DataType, ExtendedType};

const MAX_NAME_BYTES: usize = 63;

/// The syntax and the type names of other databases that the shared grammar accepts.
#[rustfmt::skip]
pub const FOREIGN_PHRASES: &[&str] = &[
    "BT", "ET", "CT", "INS", "UPD", "DEL", "DATABASE", "SET SESSION DATABASE", "RELEASE MLOAD", "SET TABLE", "MULTISET",
    "VOLATILE", "UNIQUE PRIMARY INDEX", "PRIMARY INDEX", "NO PRIMARY INDEX", "UNIQUE INDEX", "INDEX", "CASESPECIFIC",
    "NOT CASESPECIFIC", "CS", "NOT CS", "UPPERCASE", "UC", "FORMAT", "TITLE", "NAMED", "COMPRESS", "WITH DEFAULT",
    "WITH NO CHECK OPTION", "MOD", "DELETE DATABASE", "RENAME TABLE", "PRIMARY AMP INDEX", "PRIMARY AMP",
    "table options",
    "index columns before ON", "INSERT without VALUES", "DELETE without FROM", "FROM before SET", "USING VALUES",
    "CREATE AUTHORIZATION", "REPLACE AUTHORIZATION", "DROP AUTHORIZATION", "BEGIN QUERY LOGGING", "END QUERY LOGGING",
    "REPLACE QUERY LOGGING", "FLUSH QUERY LOGGING", "BEGIN LOGGING", "END LOGGING",
    "SEL", "TOP", "QUALIFY", "MINUS", "SAMPLE", "LOCKING", "DROP STATS", "DIAGNOSTIC", "INSERT without INTO",
    "type BLOB", "type BYTE", "type BYTEINT", "type CLOB", "type DATETIME", "type GRAPHIC", "type NUMBER", "type NVARCHAR",
    "type NVARCHAR2", "type VARBYTE", "type VARCHAR2", "type VARGRAPHIC",
];

pub const TEXT_COLUMN_NOTE: &str = "Text that is too long is now refused, and case and trailing blanks count.";

pub fn substitute_type(data_type: &DataType) -> Option<TypeSubstitute> {
    let is_byteint = *data_type == DataType::Integer { bytes: 1 };
    is_byteint.then_some(TypeSubstitute { spelling: "SMALLINT", note: Some("BYTEINT became SMALLINT.") })
}

/// SERIAL, UNLOGGED, TEXT, BOOLEAN, UUID, JSONB, BYTEA and arrays suggest PostgreSQL, although other databases have some of them.
pub fn recognize_table(table: &CreateTable, text: &str) -> Option<Confidence> {
    let has_identity = table.columns.iter().any(|column| column.identity.is_some());
    let has_serial = has_identity && !text.to_ascii_uppercase().contains("IDENTITY");
    let has_specific_type = |column: &ColumnSpec| {
        matches!(
            column.data_type,
            DataType::Varchar { length: None }
                | DataType::Boolean
                | DataType::Extended(
                    ExtendedType::Uuid | ExtendedType::Jsonb | ExtendedType::Bytea | ExtendedType::Array(_)
                )
        )
    };
    let is_match =
        has_serial || table.durability == Durability::Unlogged || table.columns.iter().any(has_specific_type);
    is_match.then_some(Confidence::Likely)
}

/// Unquoted ASCII letters become lower case, and a long name is truncated.
pub fn fold_identifier(name: &str, is_quoted: bool) -> String {
    let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
    if is_quoted { name.to_owned() } else { name.to_ascii_lowercase() }
}

/// Writes a stored `name` as an identifier, in quotes unless folding would leave it unchanged.
pub fn quote_name(name: &str) -> String {
    let is_plain = !name.starts_with(|first: char| first.is_ascii_digit())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    if is_plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// For example, `orders_customer_id_fkey`. A name that is too long loses the end of the longer of its first two parts.
pub fn build_constraint_name(table: &str, columns: &[&str], suffix: &str) -> String {
    let columns = columns.join("_");
    let available_bytes = MAX_NAME_BYTES - suffix.len() - if columns.is_empty() { 1 } else { 2 };
    let column_bytes = columns.len().min((available_bytes / 2).max(available_bytes.saturating_sub(table.len())));
    let table = &table[..table.floor_char_boundary(available_bytes - column_bytes)];
    match &columns[..columns.floor_char_boundary(column_bytes)] {
        "" => format!("{table}_{suffix}"),
        columns => format!("{table}_{columns}_{suffix}"),
    }
}

pub fn is_system_table(schema: Option<&str>, name: &str) -> bool {
    schema.unwrap_or(name).starts_with("pg_") && schema != Some("pg_temp") || schema == Some("information_schema")
}
