//! The store against SQLite, on random operations over keys, foreign keys and CHECKs.

use dryload_engine::dialect::generic;
use dryload_engine::prepare::SchemaCache;
use dryload_engine::sql::{self, TableName};
use dryload_engine::storage::{Database, Savepoint};
use dryload_engine::types::Value;
use proptest::prelude::*;
use proptest::sample::select;
use rusqlite::Connection;

use crate::builder::make_proptest_config;

// INT, since SQLite fills an INTEGER PRIMARY KEY that is given NULL.
const SCHEMA: &str = "
    CREATE TABLE p (id INT NOT NULL PRIMARY KEY, a INT UNIQUE, b INT CHECK (b <> 3));
    CREATE TABLE c (id INT NOT NULL PRIMARY KEY, a INT REFERENCES p (id), b INT REFERENCES p (a), CHECK (a IS NULL OR a + 2 >= b));
    CREATE TABLE s (id INT NOT NULL PRIMARY KEY, a INT REFERENCES s (id), b INT NOT NULL, UNIQUE (a, b));";

#[derive(Debug, Clone)]
enum Operation {
    Sql(String),
    Savepoint,
    RollBackToSavepoint,
    Commit,
    RollBack,
}

fn generate_operation() -> impl Strategy<Value = Operation> {
    let generate_table = || select(&["p", "p", "c", "s"][..]);
    let generate_column = || select(&["id", "a", "b"][..]);
    let generate_value = || select(&["0", "1", "2", "3", "4", "5", "NULL"][..]);
    let generate_row = move || {
        (generate_value(), generate_value(), generate_value()).prop_map(|(id, a, b)| format!("({id}, {a}, {b})"))
    };
    prop_oneof![
        8 => (generate_table(), prop::collection::vec(generate_row(), 1..3)).prop_map(|(table, rows)| Operation::Sql(format!("INSERT INTO {table} VALUES {}", rows.join(", ")))),
        3 => (generate_table(), generate_column(), generate_value(), generate_column(), generate_value())
            .prop_map(|(table, column, new_value, filter_column, old_value)| Operation::Sql(format!("UPDATE {table} SET {column} = {new_value} WHERE {filter_column} = {old_value}"))),
        1 => (generate_table(), generate_column(), generate_value()).prop_map(|(table, column, id)| Operation::Sql(format!("UPDATE {table} SET {column} = {column} + 1 WHERE id = {id}"))),
        2 => (generate_table(), generate_column(), select(&["=", "<", ">="][..]), generate_value())
            .prop_map(|(table, column, operator, value)| Operation::Sql(format!("DELETE FROM {table} WHERE {column} {operator} {value}"))),
        3 => select(vec![Operation::Savepoint, Operation::Savepoint, Operation::RollBackToSavepoint, Operation::Commit, Operation::RollBack]),
    ]
}

#[derive(Default)]
struct Store {
    database: Database,
    schemas: SchemaCache,
    savepoints: Vec<Savepoint>,
}

impl Store {
    fn execute(&mut self, text: &str) -> Option<usize> {
        let statements = sql::parse(text, generic::DEFINITION.default_mode()).unwrap();
        let outcomes = statements.iter().map(|statement| {
            self.database
                .execute(
                    statement,
                    generic::DEFINITION.dialect(),
                    generic::DEFINITION.default_mode(),
                    &mut self.schemas,
                )
                .unwrap()
        });
        outcomes.map(|outcome| outcome.ok().map(|result| result.row_count as usize)).sum()
    }

    fn get_rows(&self, name: &str) -> Vec<Vec<Option<i64>>> {
        let table = self.database.table(self.database.find_table(&TableName::from_setting(name)).unwrap());
        let to_integer = |value: Value| if let Value::Integer(integer) = value { Some(integer) } else { None };
        let mut rows: Vec<Vec<_>> = table
            .iter_live_rows()
            .map(|(_, row)| table.read_values(row.data_ref()).into_iter().map(to_integer).collect())
            .collect();
        rows.sort();
        rows
    }
}

fn get_sqlite_rows(sqlite: &Connection, name: &str) -> Vec<Vec<Option<i64>>> {
    let mut query = sqlite.prepare_cached(&format!("SELECT id, a, b FROM {name} ORDER BY id")).unwrap();
    query.query_map([], |row| (0..3).map(|column| row.get(column)).collect()).unwrap().map(Result::unwrap).collect()
}

proptest! {
    #![proptest_config(make_proptest_config(std::env::var("TRIALS").map_or(150, |trials| trials.parse().unwrap())))]

    #[test]
    fn the_store_agrees_with_sqlite(operations in prop::collection::vec(generate_operation(), 50..120)) {
        let sqlite = Connection::open_in_memory().unwrap();
        let mut store = Store::default();
        sqlite.execute_batch(&format!("PRAGMA foreign_keys = ON; {SCHEMA} BEGIN;")).unwrap();
        store.execute(SCHEMA).unwrap();
        store.database.commit();
        for operation in &operations {
            match operation {
                Operation::Sql(text) => prop_assert_eq!(store.execute(text), sqlite.execute(text, []).ok(), "{}", text),
                Operation::Savepoint => {
                    store.savepoints.push(store.database.create_savepoint());
                    sqlite.execute_batch("SAVEPOINT x").unwrap();
                }
                Operation::RollBackToSavepoint => {
                    let Some(savepoint) = store.savepoints.pop() else { continue };
                    store.database.roll_back_to(savepoint);
                    sqlite.execute_batch("ROLLBACK TO x; RELEASE x").unwrap();
                }
                Operation::Commit => {
                    store.database.commit();
                    store.savepoints.clear();
                    sqlite.execute_batch("COMMIT; BEGIN").unwrap();
                }
                Operation::RollBack => {
                    store.database.roll_back();
                    store.savepoints.clear();
                    sqlite.execute_batch("ROLLBACK; BEGIN").unwrap();
                }
            }
            for table in ["p", "c", "s"] {
                prop_assert_eq!(store.get_rows(table), get_sqlite_rows(&sqlite, table), "{} after {:?}", table, operation);
            }
        }
    }
}
