//! The statements that Teradata rejects in a script, and that `setup` and `sql` steps accept.

use dryload_engine::runner::Run;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TABLE: &str = "CREATE MULTISET TABLE t (id INTEGER)";
const ANSI: &str = ".SET SESSION TRANSACTION ANSI\n";

fn run_script(script: &str) -> Run {
    ScenarioBuilder::new(TABLE).text("1\n").bteq_script(script).run()
}

#[test]
fn commit_in_teradata_mode_fails_and_rolls_back_only_an_open_transaction() {
    let run = run_script("INS t (1);\nCOMMIT;\nBT;\nINS t (2);\nCOMMIT WORK;\nINS t (3);\n");
    assert_eq!(run.get_rows("t"), ["1", "3"]);
    assert_eq!(run.get_log().matches("Failure 3706").count(), 2);
    assert_eq!(run.get_exit_codes(), [8]);
}

#[test]
fn et_in_ansi_mode_fails_and_leaves_the_transaction_open() {
    for statement in ["ET", "END TRANSACTION"] {
        assert!(run_script(&format!("{ANSI}INS t (1);\n{statement};\n")).get_rows("t").is_empty());
        let run = run_script(&format!("{ANSI}INS t (1);\n{statement};\nCOMMIT;\n"));
        assert_eq!(run.get_rows("t"), ["1"]);
        assert_eq!(run.get_exit_codes(), [8]);
    }
}

#[test]
fn abort_and_rollback_are_failures_in_both_modes() {
    for (prefix, statement, expected_line) in [
        ("BT;\n", "ABORT", "Failure 3514"),
        (ANSI, "ROLLBACK WORK", "Failure 3514"),
        ("BT;\n", "ABORT 'it''s empty'", "Failure 3513 it's empty"),
    ] {
        let run = run_script(&format!("{prefix}INS t (1);\n{statement};\nCOMMIT;\n"));
        assert!(run.get_rows("t").is_empty(), "{statement}");
        assert_contains(&run.get_log(), expected_line);
    }
}

#[test]
fn a_syntax_error_fails_its_whole_request_before_any_of_it_runs() {
    for request in [
        "INS t (1)\n;INSERT INTO t VALUES (2), (3);",
        "INS t (1)\n;TRUNCATE TABLE t;",
        "DROP TABLE IF EXISTS t;",
        "START TRANSACTION;",
        "ALTER USER me IDENTIFIED BY x;",
        ".IMPORT VARTEXT FILE = s\n.REPEAT *\nUSING (id VARCHAR(5)) INSERT INTO t VALUES (:id), (0);",
    ] {
        let run = run_script(request);
        assert!(run.get_rows("t").is_empty(), "{request}");
        assert_eq!(run.get_log().matches("Failure 3706").count(), 1, "{request}");
    }
}

#[test]
fn an_error_in_ansi_mode_undoes_its_whole_request_and_no_earlier_one() {
    let run = run_script(&format!("{ANSI}INS t (1);\nINS t (2)\n;INS t ('x');\nCOMMIT;\n"));
    assert_eq!(run.get_rows("t"), ["1"]);
}

#[test]
fn a_sql_step_accepts_the_syntax_of_other_dialects() {
    let sql = "BT; INSERT INTO t VALUES (1), (2); COMMIT; BT; INS t (3); ROLLBACK";
    let run = ScenarioBuilder::new(TABLE).text("1\n").sql(sql).run();
    assert_eq!(run.get_rows("t"), ["1", "2"]);
    assert_eq!(run.get_exit_codes(), [0]);
}

#[test]
fn foreign_types_and_reserved_column_names_are_syntax_errors() {
    for column in ["a TEXT", "a BOOLEAN", "a DATETIME", "a VARCHAR", "date DATE", "Title CHAR(5)", "year INTEGER"] {
        assert_contains(&run_script(&format!("CREATE TABLE u ({column});")).get_log(), "Failure 3706");
    }
    assert_contains(&run_script("DELETE FROM t WHERE id ILIKE 'a';").get_log(), "Failure 3706");
    let run = run_script("CREATE TABLE u (\"date\" DATE, text LONG VARCHAR, year_id INTEGER, name VARCHAR(5));");
    assert_eq!(run.get_exit_codes(), [0]);
}

#[test]
fn a_lock_request_without_a_statement_only_needs_its_table() {
    let run =
        run_script("BT;\nLOCKING t FOR WRITE;\nLOCK TABLE t WRITE NOWAIT LOCK DATABASE d FOR READ;\nINS t (1);\nET;\n");
    assert_eq!(run.get_rows("t"), ["1"]);
    assert_eq!(run.get_exit_codes(), [0]);
    assert!(run.list_unchecked().is_empty());
    assert_contains(&run_script("LOCKING missing FOR WRITE;").get_log(), "Failure 3807");
}

#[test]
fn administrative_statements_are_recorded_or_unchecked() {
    for (statement, unchecked_count) in [
        ("REPLACE AUTHORIZATION a AS DEFINER TRUSTED USER 'u' PASSWORD 'hunter2'", 0),
        ("BEGIN QUERY LOGGING WITH SQL ON ALL", 0),
        ("DROP JOIN INDEX j", 1),
        ("CREATE FOREIGN TABLE f USING (LOCATION ('/s3/bucket'))", 1),
    ] {
        let run = run_script(&format!("{statement};\nINS t (1);"));
        assert_eq!(run.get_rows("t"), ["1"], "{statement}");
        assert_eq!(run.list_unchecked().len(), unchecked_count, "{statement}");
        assert!(!run.get_log().contains("hunter2"));
    }
}

#[test]
fn a_date_becomes_text_under_its_format_or_the_default() {
    let setup = "CREATE TABLE t (plain DATE, iso DATE FORMAT 'YYYY-MM-DD'); CREATE TABLE u (a VARCHAR(20));
        INSERT INTO t VALUES (DATE '2026-01-31', DATE '2026-01-31')";
    for (expression, expected_text) in [
        ("TRIM(plain)", "26/01/31"),
        ("CAST(plain AS VARCHAR(10))", "26/01/31"),
        ("'x' || CURRENT_DATE", "x27/01/01"),
        ("TRIM(iso)", "2026-01-31"),
        ("TRIM(COALESCE(iso, DATE '2000-01-01'))", "2026-01-31"),
        ("TRIM(MAX(iso))", "2026-01-31"),
        ("TRIM(plain (FORMAT 'YYYYMMDD'))", "20260131"),
    ] {
        let script = format!("INSERT INTO u SELECT {expression} FROM (SELECT * FROM t) AS d;");
        let run = ScenarioBuilder::new(setup).text("1\n").bteq_script(&script).run();
        assert_eq!(run.get_rows("u"), [expected_text], "{expression}");
    }
}
