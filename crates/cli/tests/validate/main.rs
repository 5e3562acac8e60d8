//! `dryload validate` and `dryload init`, as a user runs them.

#[path = "../common/mod.rs"]
mod common;
mod files;
mod fixes;
mod formats;
mod mysql;
mod options;
mod psql;
mod teradata;
mod tpt;
mod wrappers;

use common::TestDirectory;
use serde_json::Value;

const SCHEMA: &str = "CREATE TABLE orders (id integer PRIMARY KEY, item text, price numeric(5,2));\n";
const LOAD: &str = "\\copy orders FROM '/srv/in/orders.csv' CSV HEADER\n";
const GOOD_ORDERS: &str = "id,item,price\n1,nut,1.50\n2,bolt,2\n";
const BAD_ORDERS: &str = "id,item,price\n1,nut,1.50\n2,bolt,abc\n";
const TERADATA_SCHEMA: &str =
    "CREATE SET TABLE parts (id INTEGER NOT NULL, name VARCHAR(4)) UNIQUE PRIMARY INDEX (id);\n";
const BTEQ_LOAD: &str = ".LOGON td/me,hunter2\n.IMPORT VARTEXT ',' FILE = /data/parts.txt\n.REPEAT *\n\
    USING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO parts VALUES (:a, :b);\n";

fn create_psql_job(orders: &str) -> TestDirectory {
    TestDirectory::with_files(&[("schema.sql", SCHEMA), ("load.sql", LOAD), ("orders.csv", orders)])
}

fn create_bteq_job(script: &str, parts: &str) -> TestDirectory {
    TestDirectory::with_files(&[("schema.sql", TERADATA_SCHEMA), ("load.btq", script), ("parts.txt", parts)])
}

impl TestDirectory {
    /// Runs the command with `arguments`, which are separated by spaces. Returns standard output and standard error.
    #[track_caller]
    fn expect_status(&self, arguments: &str, expected_status: i32) -> String {
        let (status, stdout, stderr) = self.run_command(&Vec::from_iter(arguments.split(' ')));
        assert_eq!(status, expected_status, "dryload {arguments}\n{stdout}{stderr}");
        stdout + &stderr
    }

    /// Returns the JSON report of `dryload validate`.
    #[track_caller]
    fn expect_report(&self, arguments: &str, expected_status: i32) -> Value {
        let output = self.expect_status(&format!("validate {arguments} --format json"), expected_status);
        serde_json::Deserializer::from_str(&output).into_iter().next().unwrap().unwrap()
    }
}

#[track_caller]
fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}
