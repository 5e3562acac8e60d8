//! Serializes the tables and the ledger for the SQL console as JSON Lines: a header object, and then an array for each
//! row.

use serde_json::json;

use dryload_engine::sql::is_same_name;
use dryload_engine::storage::Table;
use dryload_engine::types::{DataType, ExtendedType, Value};
use dryload_engine::view::RunView;

/// An `f64` preserves any decimal with at most this many digits.
const EXACT_DIGITS: u8 = 15;

pub struct TableDump<'a> {
    /// The name of the table in the console.
    pub name: String,
    view: RunView<'a>,
    /// `None` for the ledger.
    table: Option<&'a Table>,
}

/// The ledger comes last. A name keeps its schema, or the ledger gains a prefix, only if it would otherwise clash.
pub fn list_table_dumps(view: RunView<'_>) -> Vec<TableDump<'_>> {
    let iter_tables = || view.cursor_run.database.committed_tables().map(|(_, table)| table);
    let count_tables_named =
        |name: &str| iter_tables().filter(|table| is_same_name(&table.definition().name.name, name)).count();
    let mut dumps: Vec<TableDump<'_>> = iter_tables()
        .map(|table| {
            let table_name = &table.definition().name;
            TableDump {
                name: if count_tables_named(&table_name.name) > 1 {
                    table_name.to_string()
                } else {
                    table_name.name.clone()
                },
                view,
                table: Some(table),
            }
        })
        .collect();
    dumps.push(TableDump {
        name: if count_tables_named("ledger") > 0 { "dryload_ledger" } else { "ledger" }.into(),
        view,
        table: None,
    });
    dumps
}

fn get_sqlite_affinity(data_type: &DataType) -> &'static str {
    match data_type {
        DataType::Integer { .. } | DataType::Boolean => "INTEGER",
        DataType::Extended(ExtendedType::Money) => "",
        _ if data_type.is_decimal() => "",
        DataType::Float { .. } => "REAL",
        _ => "TEXT",
    }
}

fn convert_to_json(value: &Value<'_>) -> serde_json::Value {
    match value {
        Value::Null => json!(null),
        Value::Integer(integer) => json!(integer),
        Value::Boolean(boolean) => json!(u8::from(*boolean)),
        Value::Decimal(decimal) if decimal.fits_precision(EXACT_DIGITS) => json!(decimal.to_f64()),
        Value::Float(float) if float.is_finite() => json!(float),
        other => json!(other.to_string()),
    }
}

fn write_line(line: impl serde::Serialize, dump: &mut Vec<u8>) {
    serde_json::to_writer(&mut *dump, &line).expect("rows are plain data");
    dump.push(b'\n');
}

impl TableDump<'_> {
    /// The indexes of the columns that `sql` may read: none if it cannot refer to this table, and all without `sql`.
    /// Loading a large table is slow, so only these are sent to the console.
    pub fn find_referenced_columns(&self, sql: Option<&str>) -> Vec<usize> {
        let columns = self.list_columns();
        let sql = sql.map(str::to_lowercase).filter(|sql| !sql.contains("sqlite_") && !sql.contains("pragma"));
        let Some(sql) = sql else { return (0..columns.len()).collect() };
        // A quote in a name is doubled in `sql`.
        let is_named = |name: &str| name.to_lowercase().split(['"', '\'', '`']).all(|part| sql.contains(part));
        if !is_named(&self.name) {
            return Vec::new();
        }
        let reads_all = may_read_unnamed_columns(&sql);
        let indexes = Vec::from_iter((0..columns.len()).filter(|&index| reads_all || is_named(columns[index].0)));
        // A table needs a column, even for `count(*)`.
        if indexes.is_empty() && !columns.is_empty() { vec![0] } else { indexes }
    }

    /// Returns the name and the SQLite type of each column.
    pub fn list_columns(&self) -> Vec<(&str, &'static str)> {
        let Some(table) = self.table else {
            let add_type = |name| (name, if ["record", "line", "copies"].contains(&name) { "INTEGER" } else { "TEXT" });
            return ["source", "record", "line", "fate", "code", "culprit", "copies", "text"].map(add_type).into();
        };
        table
            .definition()
            .columns
            .iter()
            .map(|column| (column.name.as_str(), get_sqlite_affinity(&column.domain.data_type)))
            .collect()
    }

    /// Writes the columns at `column_indexes`.
    pub fn write(&self, column_indexes: &[usize], dump: &mut Vec<u8>) {
        let columns = self.list_columns();
        let columns = Vec::from_iter(column_indexes.iter().map(|&index| columns[index]));
        write_line(json!({ "table": self.name, "columns": columns }), dump);
        let mut cells = Vec::new();
        if let Some(table) = self.table {
            for (_, row) in table.iter_committed_rows() {
                let values = table.read_values(row.data_ref());
                cells.clear();
                cells.extend(column_indexes.iter().map(|&index| convert_to_json(&values[index])));
                write_line(&cells, dump);
            }
            return;
        }

        for record in self.view.full_run.iter_ledger_records() {
            let row = self.view.full_run.build_ledger_row(record, self.view.cursor_run);
            let convert_optional = |text: &str| json!(Some(text).filter(|text| !text.is_empty()));
            cells.clear();
            cells.extend(columns.iter().map(|(name, _)| match *name {
                "source" => json!(row.source),
                "record" => json!(row.record),
                "line" => json!(row.line),
                "fate" => json!(row.fate),
                "code" => convert_optional(&row.code),
                "culprit" => convert_optional(&row.culprit),
                "copies" => json!(row.copies),
                _ => json!(self.view.get_record_text(record)),
            }));
            write_line(&cells, dump);
        }
    }
}

/// Whether the lowercase query `sql` may have a `*` result column, a NATURAL join or `IN table`.
fn may_read_unnamed_columns(sql: &str) -> bool {
    // A comment may hide what follows the `*`.
    let is_wildcard = |rest: &str| rest.starts_with("from") || rest.starts_with([',', '/', '-']);
    let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
    let is_in_table = |(position, _): (usize, &str)| {
        let rest = &sql[position + "in".len()..];
        !sql[..position].ends_with(char::is_alphabetic)
            && !rest.starts_with(is_word_character)
            && !rest.trim_start().starts_with('(')
    };
    sql.split('*').skip(1).any(|rest| is_wildcard(rest.trim_start()))
        || sql.contains("natural")
        || sql.match_indices("in").any(is_in_table)
}
