//! The rules of a dialect that checks a table's declaration as a whole, and whose ALTER TABLE builds a new table from it.

use super::{DatabaseError, SqlMode};
use crate::sql::{CreateTable, TableChange, TableName};

#[derive(Debug)]
pub struct DeclarationRules {
    /// Applies defaults, names the constraints and checks the result. A complete declaration stays as it is.
    pub complete: fn(&mut CreateTable, &DeclarationContext<'_>) -> Result<(), DatabaseError>,
    pub apply_changes:
        fn(&mut CreateTable, &[TableChange], &DeclarationContext<'_>) -> Result<ColumnOrigins, DatabaseError>,
}

/// For each column of an altered table, the index that it had before. `None` for an added column.
pub type ColumnOrigins = Vec<Option<usize>>;

pub struct DeclarationContext<'a> {
    pub mode: SqlMode,
    /// The name of the default collation of the table's database, if it has declared one.
    pub default_collation: Option<&'a str>,
    pub checks_foreign_keys: bool,
    /// Every existing table except the declared one.
    pub other_tables: Vec<&'a CreateTable>,
}

impl DeclarationContext<'_> {
    pub fn find_table(&self, sql_name: &TableName) -> Option<&CreateTable> {
        self.other_tables.iter().copied().find(|table| table.sql_name == *sql_name)
    }
}
