//! The fast path for long runs of INSERTs in `setup`, against the SQL executor.

use dryload_engine::runner::Engine;
use serde_json::json;

use crate::builder::RunExt;

/// Each column type with constants for it.
const COLUMNS: [(&str, &[&str]); 8] = [
    ("INTEGER", &["1", "-7", "'12'", "NULL", "1.5", "3000000000", "''"]),
    ("DECIMAL(5,2)", &["1.25", "2.555", "'3'", ".5", "1e1", "1000"]),
    ("FLOAT", &["0.1", "1e30", "7", "'2.5'"]),
    ("VARCHAR(4)", &["'a'", "'it''s'", "''", "'a\tb'", "'é'", "'too long'", "12", "'a\\b'", "NULL", "'a '"]),
    ("CHAR(3)", &["'a'", "'abc '", "''"]),
    ("DATE", &["'2026-01-31'", "'2026-02-30'", "DATE '2026-01-01'", "''"]),
    ("INTEGER DEFAULT 5", &["DEFAULT", "NULL"]),
    ("INTEGER UNIQUE", &["1", "NULL"]),
];

/// The fast path takes only statements that start a line, so `separator` selects it.
fn run_setup(database: &str, statements: &[String], separator: &str) -> Result<Vec<String>, String> {
    let scenario = format!("format = 1\ndatabase = '{database}'\nsetup = {}", json!(statements.join(separator)));
    Engine::default().run(&scenario).map(|run| run.get_rows("t")).map_err(|error| error.message)
}

#[test]
fn a_long_run_of_inserts_gives_the_rows_or_the_error_of_the_executor() {
    for database in ["postgresql", "gaussdb", "teradata"] {
        for (data_type, constant) in COLUMNS
            .iter()
            .flat_map(|(data_type, constants)| constants.iter().map(move |constant| (data_type, constant)))
        {
            let mut statements =
                vec![format!("CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, v {data_type}, n INTEGER DEFAULT 9);")];
            let format_insert =
                |id| format!("INSERT INTO t (id, v) VALUES ({id}, {});", if id < 101 { "NULL" } else { constant });
            statements.extend((0..103).map(format_insert));
            statements
                .push("INSERT INTO t (id, v) VALUES (500, NULL), (501, NULL); DELETE FROM t WHERE id = 5;".into());
            let [fast, slow] = ["\n", " "].map(|separator| run_setup(database, &statements, separator));
            assert_eq!(fast, slow, "{database}: {constant} as {data_type}");
        }
    }
}

#[test]
fn inserts_in_a_comment_or_a_function_are_not_executed() {
    let inserts = String::from_iter((0..200).map(|id| format!("\nINSERT INTO t VALUES ({id});")));
    for template in ["/* {} */", "CREATE FUNCTION f() RETURNS void AS $$ {} $$ LANGUAGE sql;"] {
        let statements = ["CREATE TABLE t (id INTEGER);".to_owned(), template.replace("{}", &inserts)];
        assert_eq!(run_setup("postgresql", &statements, "\n"), Ok(Vec::new()), "{template}");
    }
}
