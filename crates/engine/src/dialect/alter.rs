//! Writes the ALTER statements that give existing tables the column types of changed DDL.

use std::collections::BTreeMap;

use crate::Position;
use crate::runner::Run;
use crate::sql::ColumnSpec;

/// The type of each column, by its table's and its own name as SQL.
#[derive(Default)]
pub struct ColumnTypes(BTreeMap<(String, String), ColumnSpec>);

impl ColumnTypes {
    /// Includes dropped and rolled back tables. An inherited column is omitted, since it is altered with its parent's.
    fn from_run(run: &Run) -> Self {
        let mut types = BTreeMap::new();
        let quote_name = |name: &str| quote_always(name, run.trace.dialect);
        for (_, table) in run.database.all_tables() {
            let declaration = &table.definition().declaration;
            let name = &table.definition().sql_name;
            let table_name =
                Vec::from_iter(name.schema.iter().chain([&name.name]).map(|part| quote_name(part))).join(".");
            let is_permanent = !declaration.durability.is_temporary();
            // A column that no DDL declares, such as one of a loader's error table, has the position 1:1.
            let is_declared =
                |column: &&ColumnSpec| !column.is_inherited && column.position != Position { line: 1, column: 1 };
            for column in declaration.columns.iter().filter(is_declared).filter(|_| is_permanent) {
                types.insert((table_name.clone(), quote_name(&column.sql_name)), column.clone());
            }
        }
        Self(types)
    }

    /// Adds the columns of `run` that no earlier run had.
    pub fn add_new_columns(&mut self, run: &Run) {
        for (key, column) in Self::from_run(run).0 {
            self.0.entry(key).or_insert(column);
        }
    }

    /// Returns a line for each column that has another type in `run`.
    pub fn format_alter_statements(&self, run: &Run) -> String {
        let format_widening = run.trace.dialect.ddl_syntax().format_column_widening;
        let format_line = |(key, spec): (&(String, String), &ColumnSpec)| {
            let new_type = &spec.data_type;
            let old_type = &self.0.get(key).filter(|old| old.data_type != *new_type)?.data_type;
            let (table, column) = key;
            Some(match format_widening(column, old_type, spec) {
                Some(action) => format!("ALTER TABLE {table} {action};\n"),
                None => {
                    let names = format!("{table}.{column}").replace(['\r', '\n'], " ");
                    format!(
                        "-- {names}: to change {old_type} to {new_type}, recreate the table with the patched DDL.\n"
                    )
                }
            })
        };
        Self::from_run(run).0.iter().filter_map(format_line).collect()
    }
}

/// Quotes every name, since a stored name may be in any case or be a reserved word.
fn quote_always(name: &str, dialect: super::Dialect) -> String {
    // A leading space makes any name need its quotes.
    (dialect.ddl_syntax().quote_name)(&format!(" {name}")).replacen(' ', "", 1)
}
