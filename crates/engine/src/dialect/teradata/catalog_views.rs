//! The views of the database DBC that scripts probe before they drop or create a table.

use crate::catalog::{CatalogSnapshot, VirtualTable};
use crate::sql::{Durability, TableName, is_same_name};
use crate::types::{DataType, Domain, Value};

/// The database of a table that was created without one, if neither the statement nor the session names any.
const DEFAULT_DATABASE: &str = "dryload";

/// Returns the first string that `statement_text` tests DatabaseName for equality with.
fn find_compared_database(statement_text: &str) -> Option<&str> {
    statement_text.to_ascii_uppercase().match_indices("DATABASENAME").find_map(|(offset, column)| {
        let (operator, rest) = statement_text[offset + column.len()..].split_once('\'')?;
        let operator =
            operator.to_ascii_uppercase().replace(|next: char| next.is_whitespace() || "()".contains(next), "");
        ["=", "IN", "=UPPER", "=LOWER", "=TRIM"].contains(&&*operator).then_some(rest.split_once('\'')?.0)
    })
}

pub fn read_catalog_view(name: &TableName, catalog: &CatalogSnapshot<'_>) -> Option<VirtualTable> {
    is_same_name(name.schema.as_deref().or(catalog.default_database)?, "DBC").then_some(())?;
    let is_view =
        |base: &str| ["", "V", "X", "VX"].iter().any(|suffix| is_same_name(&name.name, &format!("{base}{suffix}")));
    // A table that was created without a database is found under any, so it is listed under the one that is probed.
    let assumed_database = find_compared_database(catalog.statement_text).or(catalog.default_database);
    let build_row = |table: &TableName, last_value: &str| {
        let database = table.schema.as_deref().or(assumed_database).unwrap_or(DEFAULT_DATABASE);
        Vec::from([database, &table.name, last_value].map(|text| Value::from_text(text.to_owned())))
    };
    // A volatile table has no entry in the data dictionary.
    let tables = catalog.tables.iter().filter(|table| table.declaration.durability != Durability::Temporary);
    let (last_column, rows) = if is_view("Tables") {
        let tables =
            tables.map(|table| build_row(&table.sql_name, if table.declaration.no_primary_index { "O" } else { "T" }));
        ("TableKind", tables.chain(catalog.views.iter().map(|view| build_row(view, "V"))).collect())
    } else if is_view("Columns") {
        let columns =
            tables.flat_map(|table| table.columns.iter().map(|column| build_row(&table.sql_name, &column.sql_name)));
        ("ColumnName", columns.collect())
    } else {
        return None;
    };
    let domain = Domain::new(DataType::Varchar { length: Some(128) }, super::DEFINITION.default_mode());
    Some(VirtualTable {
        columns: ["DatabaseName", "TableName", last_column].map(|name| (name, domain.clone())).into(),
        rows,
    })
}
