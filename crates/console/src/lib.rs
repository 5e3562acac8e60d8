//! SQLite over a run's tables. It reads them in the format that `TableDump` writes, so it does not link the engine.

#[cfg(target_arch = "wasm32")]
mod web;

use std::ops::ControlFlow;

use rusqlite::limits::Limit;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, MAIN_DB, params_from_iter};
use serde::Deserialize;

/// The error is a message for the user.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// `None` is NULL.
pub type Row = Vec<Option<String>>;

pub struct Console(Connection);

#[derive(Deserialize)]
struct TableHeader {
    table: String,
    columns: Vec<(String, String)>,
}

fn quote_identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn convert_to_sqlite(cell: serde_json::Value) -> Value {
    match cell {
        serde_json::Value::String(text) => Value::Text(text),
        other => other.as_i64().map(Value::Integer).or(other.as_f64().map(Value::Real)).unwrap_or(Value::Null),
    }
}

fn format_value(value: ValueRef<'_>) -> Option<String> {
    Some(match value {
        ValueRef::Null => return None,
        ValueRef::Integer(integer) => integer.to_string(),
        // To 15 digits, as SQLite prints them, so that a sum of prices shows no floating-point error.
        ValueRef::Real(real) => format!("{real:.14e}").parse().unwrap_or(real).to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    })
}

impl Console {
    pub fn new() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        // ATTACH would reach the file system.
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        Ok(Self(connection))
    }

    /// Creates the dumped tables, replacing any of the same name. Each is a JSON header line, then one JSON array per row.
    pub fn load(&mut self, table_dumps: &[u8]) -> Result<()> {
        let transaction = self.0.transaction()?;
        let mut lines = table_dumps.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).peekable();
        while let Some(header) = lines.next() {
            let TableHeader { table, columns } = serde_json::from_slice(header)?;
            let table = quote_identifier(&table);
            let placeholders = vec!["?"; columns.len()].join(", ");
            let columns: Vec<String> =
                columns.iter().map(|(name, data_type)| format!("{} {data_type}", quote_identifier(name))).collect();
            transaction.execute_batch(&format!(
                "DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({});",
                columns.join(", ")
            ))?;
            let mut insert = transaction.prepare(&format!("INSERT INTO {table} VALUES ({placeholders})"))?;
            while let Some(row) = lines.next_if(|line| line.starts_with(b"[")) {
                insert.execute(params_from_iter(
                    serde_json::from_slice::<Vec<_>>(row)?.into_iter().map(convert_to_sqlite),
                ))?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// Calls `on_row` with the column names, and then with each row until it returns `Break`.
    pub fn query(&self, sql: &str, mut on_row: impl FnMut(Row) -> Result<ControlFlow<()>>) -> Result<()> {
        let mut statement = self.0.prepare(sql).map_err(|error| match error {
            rusqlite::Error::SqlInputError { msg, .. } => msg,
            rusqlite::Error::MultipleStatement => "Run one statement at a time.".into(),
            other => other.to_string(),
        })?;
        let column_count = statement.column_count();
        if !statement.readonly() || column_count == 0 {
            return Err("The console takes a query, and only reads. To change a table, add an SQL step.".into());
        }
        let mut flow = on_row(statement.column_names().map(|name| Some(name.to_owned())).collect())?;
        let mut rows = statement.query([])?;
        while let (ControlFlow::Continue(()), Some(row)) = (flow, rows.next()?) {
            flow = on_row((0..column_count).map(|column| format_value(row.get_ref_unwrap(column))).collect())?;
        }
        Ok(())
    }

    /// The bytes of a `.sqlite` file.
    pub fn serialize_database(&mut self) -> Result<Vec<u8>> {
        Ok(self.0.serialize(MAIN_DB)?.to_vec())
    }
}
