//! Mistakes in psql jobs. Each expectation is what PostgreSQL 18 does.

use crate::files::compress;
use crate::*;

const STAGING: &str = "CREATE SCHEMA staging; CREATE TABLE staging.orders (id text, item text, price text);\n";
const STAGING_LOAD: &str = "\\copy staging.orders FROM orders.csv CSV HEADER\n";

#[track_caller]
fn validate_script(script: &str, expected_status: i32) -> String {
    let directory = create_psql_job(GOOD_ORDERS);
    directory.write("load.sql", format!("{LOAD}{script}"));
    directory.expect_status("validate schema.sql load.sql", expected_status)
}

#[test]
fn file_has_separate_outcomes_for_each_table() {
    let directory = create_psql_job(BAD_ORDERS);
    for script in [format!("{STAGING}{STAGING_LOAD}{LOAD}"), format!("{STAGING}{LOAD}{STAGING_LOAD}")] {
        directory.write("both.sql", script);
        let output = directory.expect_status("validate schema.sql both.sql", 1);
        assert_contains(&output, "orders.csv:3:8: error: orders: not a number in price");
    }
    directory.write("staging.sql", format!("{STAGING}{STAGING_LOAD}"));
    let report = directory.expect_report("schema.sql staging.sql load.sql", 1);
    assert_eq!(report["sources"]["orders.csv"]["stored"], 2);
    assert_eq!(report["sources"]["orders.csv#orders"]["rejected"], 1);
    directory.write("orders.csv", GOOD_ORDERS);
    directory.expect_status("validate schema.sql staging.sql load.sql", 0);
}

#[test]
fn second_table_may_split_a_file_differently() {
    validate_script("CREATE TABLE lines (line text);\n\\copy lines FROM '/srv/in/orders.csv'\n", 0);
}

#[test]
fn link_includes_a_file_that_only_the_script_names() {
    let directory = create_psql_job(BAD_ORDERS);
    let script = format!("{SCHEMA}{STAGING}{STAGING_LOAD}\\copy orders FROM orders.csv CSV HEADER\n");
    directory.write("job.toml", format!("format = 1\n[[step]]\ntool = 'psql'\nscript = '''\n{script}'''\n"));
    let link = directory.expect_status("link job.toml --with-data", 0);
    assert_eq!(directory.expect_report(link.trim(), 1)["sources"], directory.expect_report("job.toml", 1)["sources"]);
}

#[test]
fn missing_semicolon_is_a_syntax_error() {
    for statement in [
        "CREATE SCHEMA other",
        "CREATE EXTENSION IF NOT EXISTS citext",
        "ALTER TABLE orders OWNER TO postgres",
        "CREATE FUNCTION one() RETURNS int AS $$ SELECT 1 $$ LANGUAGE sql",
        "BEGIN",
    ] {
        let output = validate_script(&format!("{statement}\n  INSERT INTO orders VALUES (3);\n"), 1);
        assert_contains(&output, "load.sql:2:1: error: syntax error at or near \"INSERT\" (42601)");
    }
    validate_script("WITH ids AS (SELECT 3 AS id)\nINSERT INTO orders SELECT id FROM ids;\n", 0);
    validate_script("CREATE FUNCTION clear() RETURNS void LANGUAGE sql BEGIN ATOMIC\nDELETE FROM orders;\nEND;\n", 0);
}

#[test]
fn invalid_statements_fail() {
    for (statement, message) in [
        ("CREATE TABLE t (id int, user text)", "syntax error at or near \"user\""),
        ("CREATE TABLE IF NOT EXISTS order (id int)", "syntax error at or near \"order\""),
        ("CREATE TABLE t (created datetime)", "type \"datetime\" does not exist"),
        ("CREATE TABLE t (name nvarchar(5))", "type \"nvarchar\" does not exist"),
        ("INSERT orders VALUES (3)", "syntax error at or near \"orders\""),
        ("UPDATE orders SET price = coalesce(item, 0)", "COALESCE types text and integer cannot be matched (42804)"),
        ("UPDATE orders SET item = substr(item, item)", "function substr(text, text) does not exist"),
        ("REFRESH MATERIALIZED VIEW totals", "relation \"totals\" does not exist"),
        ("REINDEX TABLE totals", "relation \"totals\" does not exist"),
    ] {
        assert_contains(&validate_script(&format!("{statement};\n"), 1), message);
    }
    validate_script(
        "CREATE DOMAIN datetime AS timestamp; CREATE TABLE public.order (\"user\" datetime, UNIQUE (\"user\"));",
        0,
    );
}

#[test]
fn queries_that_are_not_simulated_are_unchecked() {
    for statement in ["SELECT 1 +", "SELECT absent(1)", "UPDATE orders SET item = substring(item, item)"] {
        assert_contains(&validate_script(&format!("{statement};\n"), 3), "load.sql:2:1: unchecked: ");
    }
}

#[test]
fn jsonb_deletion_and_zoned_times_are_evaluated() {
    let script = r#"CREATE TABLE t (document jsonb CHECK (document = '{"b": 2}'), time_text text CHECK (time_text = '08:00:00+00'));
        INSERT INTO t SELECT '{"a": 1, "b": 2}'::jsonb - 'a', ('10:00+02'::timetz AT TIME ZONE 'UTC')::text;"#;
    validate_script(script, 0);
}

#[test]
fn create_schema_creates_its_tables() {
    let definition = "CREATE SCHEMA shop\n  CREATE TABLE parents (id int PRIMARY KEY)\n  CREATE TABLE children (id int REFERENCES parents);\n\
        INSERT INTO shop.parents VALUES (1);\n";
    validate_script(&format!("{definition}INSERT INTO shop.children VALUES (1);"), 0);
    assert_contains(&validate_script(&format!("{definition}INSERT INTO shop.children VALUES (2);"), 1), "23503");
    validate_script("CREATE SCHEMA shop CREATE VIEW one AS SELECT 1;\nCREATE TABLE shop.t (id int);", 3);
}

#[test]
fn setting_without_spaces_is_not_taken_for_a_credential() {
    validate_script(
        &format!("{STAGING}SET CLIENT_ENCODING=latin1;\nSET search_path=staging;\nSELECT * FROM orders;"),
        0,
    );
    let directory = create_psql_job(GOOD_ORDERS);
    directory.write("load.sh", "#!/bin/sh\npsql -c 'SET search_path=public' -f load.sql\n");
    directory.expect_status("validate schema.sql load.sh", 0);
    assert_contains(&directory.expect_status("init schema.sql load.sh", 0), "SET search_path=public");
}

#[test]
fn wrapper_mistakes_do_not_pass() {
    let directory = create_psql_job(GOOD_ORDERS);
    for (command, status, message) in [
        (r#"psql -c "TRUNCATE orders; \copy orders FROM orders.csv CSV HEADER""#, 1, r#"syntax error at or near "\""#),
        ("docker exec db psql < load.sql", 3, "Without the option -i"),
        ("sudo docker exec -i db psql < load.sql", 0, "Every record was stored"),
        ("docker compose exec -T db psql < load.sql", 0, "Every record was stored"),
    ] {
        directory.write("load.sh", format!("#!/bin/sh\n{command}\n"));
        assert_contains(&directory.expect_status("validate schema.sql load.sh", status), message);
    }
}

#[test]
fn statements_on_unknown_parameters_and_objects_fail() {
    for (statement, message) in [
        ("SET wrok_mem = '1GB'", "unrecognized configuration parameter \"wrok_mem\" (42704)"),
        ("SET work_mem = '1G'", "invalid value for parameter \"work_mem\": \"1G\" (22023)"),
        ("SET fsync = off", "cannot be changed now (55P02)"),
        ("GRANT SELECT ON ordres TO PUBLIC", "relation \"ordres\" does not exist (42P01)"),
        ("GRANT USAGE ON SCHEMA absent TO PUBLIC", "schema \"absent\" does not exist (3F000)"),
        ("CLUSTER orders USING absent", "index \"absent\" for table \"orders\" does not exist (42704)"),
        (
            "CREATE TABLE t (id int); DELETE FROM t WHERE id = 'x'",
            "invalid input syntax for type integer: \"x\" (22P02)",
        ),
        ("CLUSTER orders", "no previously clustered index"),
        ("BEGIN; CLUSTER", "CLUSTER cannot run inside a transaction block (25001)"),
        ("CREATE TABLE t (code text CHECK (code > 0))", "operator does not exist: text > integer (42883)"),
    ] {
        assert_contains(&validate_script(&format!("{statement};\n"), 1), message);
    }
    validate_script(
        "\\set ON_ERROR_STOP on\nSET enable_seqscan = off; GRANT ALL ON orders TO reader; CLUSTER orders USING orders_pkey; CLUSTER orders;",
        0,
    );
}

#[test]
fn check_with_a_pattern_from_a_column_is_unchecked() {
    let script = "CREATE TABLE t (code text, pattern text, CHECK (substring(code, pattern) <> ''));\nINSERT INTO t VALUES ('abc', 'b');";
    assert_contains(&validate_script(script, 3), "SUBSTRING with this pattern is not simulated");
}

#[test]
fn copy_of_a_named_gzip_file_is_unchecked() {
    let directory = TestDirectory::with_files(&[("schema.sql", SCHEMA)]);
    directory.write("orders.csv.gz", compress(GOOD_ORDERS));
    for (location, status) in [("'orders.csv.gz'", 3), ("'orders.csv'", 0), ("PROGRAM 'zcat orders.csv.gz'", 0)] {
        directory.write("load.sql", format!("\\copy orders FROM {location} CSV HEADER\n"));
        let output = directory.expect_status("validate schema.sql load.sql", status);
        assert_eq!(output.contains("reads without decompressing it"), status == 3, "{output}");
    }
}

#[test]
fn constraint_on_rows_that_a_skipped_statement_may_change_is_unchecked() {
    let table = "CREATE TABLE t (id int); CREATE TABLE u (id int);\n";
    let rows = "INSERT INTO t VALUES (1), (1); INSERT INTO u VALUES (5);\n";
    let constraints = "ALTER TABLE t ADD PRIMARY KEY (id); ALTER TABLE u ADD FOREIGN KEY (id) REFERENCES t;\n";
    let call = "SELECT renumber();\n";
    assert_contains(
        &validate_script(&format!("{table}{rows}{call}{constraints}"), 3),
        "a skipped statement may have changed",
    );
    assert_contains(&validate_script(&format!("{table}{call}{rows}{constraints}"), 1), "23505");
}

#[test]
fn upsert_and_returning_rows_are_records() {
    let directory = TestDirectory::with_files(&[("schema.sql", SCHEMA)]);
    let script = "INSERT INTO orders VALUES (1, 'a', 1), (1, 'b', 1), (2, 'c', 1) ON CONFLICT DO NOTHING;\n\
INSERT INTO orders VALUES (2, 'd', 1) ON CONFLICT (id) DO UPDATE SET item = excluded.item;\n\
INSERT INTO orders VALUES (3, 'e', 1) RETURNING id;\n\
INSERT INTO orders VALUES (4, 'f', 1) RETURNING id \\gset\nDELETE FROM orders WHERE id = :id + 1;\n";
    for script in [script.to_owned(), format!("BEGIN;\n{script}COMMIT;\n")] {
        directory.write("load.sql", script);
        let report = directory.expect_report("schema.sql load.sql", 0);
        let counts = report["sources"].as_object().unwrap().values().next().unwrap();
        assert_eq!([&counts["records"], &counts["stored"], &counts["filtered"]], [6, 5, 1], "{counts}");
        assert_eq!(report["tables"]["orders"], 4);
    }
}

#[test]
fn rollback_to_a_savepoint_keeps_earlier_rows() {
    let directory = create_psql_job(BAD_ORDERS);
    directory.write("load.sql", format!("BEGIN; INSERT INTO orders VALUES (7); SAVEPOINT before_copy;\n{LOAD}ROLLBACK TO before_copy; RELEASE before_copy; INSERT INTO orders VALUES (8); COMMIT;"));
    let report = directory.expect_report("schema.sql load.sql", 1);
    assert_eq!(report["tables"]["orders"], 2);
    assert_eq!(report["unchecked"], serde_json::json!([]));
    validate_script("BEGIN; SAVEPOINT a; DELETE FROM orders; ROLLBACK TO SAVEPOINT a; COMMIT;", 0);
}

#[test]
fn syntax_that_only_postgresql_accepts_selects_psql() {
    let directory = TestDirectory::with_files(&[(
        "dump.sql",
        "CREATE TABLE t (id INT);\nCREATE INDEX i ON t (id);\nINSERT INTO t VALUES (1);\n",
    )]);
    assert_contains(&directory.expect_status("validate dump.sql", 0), "SQL, run by psql");
}

#[test]
fn a_dump_without_its_trailer_is_inconclusive() {
    let start = "--\n-- PostgreSQL database dump\n--\n\nCREATE TABLE t (id int);\nINSERT INTO t VALUES (1);\n";
    let complete = format!("{start}--\n-- PostgreSQL database dump complete\n--\n");
    let directory = TestDirectory::with_files(&[("cut.sql", start), ("complete.sql", &complete)]);
    assert_contains(
        &directory.expect_status("validate cut.sql", 3),
        "cut.sql:6:1: unchecked: The dump looks truncated",
    );
    directory.expect_status("validate complete.sql", 0);
}
