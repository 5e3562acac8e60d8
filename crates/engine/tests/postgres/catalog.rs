//! Names, settings, temporary tables, sequences, indexes and DDL errors, compared with the real server.

use dryload_engine::dialect::Dialect;
use dryload_engine::prepare::PreparationCache;
use dryload_engine::runner::Engine;
use dryload_engine::session::{self, ConnectToDatabase, Disconnect, ExecuteStatement, Interrupt, RunOptions};
use dryload_engine::sql::{self, Strictness, TableName};
use dryload_engine::storage::{Database, Table};
use serde_json::json;

use crate::get_case_count;
use crate::schema_scripts::generate_script;
use crate::server::Server;

const RESET_DATABASE: &str = "DROP SCHEMA IF EXISTS public, s, r CASCADE; CREATE SCHEMA public;";

/// The committed rows, sorted, as psql prints them.
fn format_rows(table: &Table) -> String {
    let format_row = |values: Vec<_>| Vec::from_iter(values.iter().map(ToString::to_string)).join("|");
    sort_rows(table.iter_committed_rows().map(|(_, row)| format_row(table.read_values(row.data_ref()))))
}

fn sort_rows(rows: impl Iterator<Item = String>) -> String {
    // psql prints nothing for a row without columns.
    let mut rows = Vec::from_iter(rows.filter(|row| !row.is_empty()));
    rows.sort();
    rows.join("; ")
}

/// For each line: its error with the SQLSTATE, the rows of a TABLE command, or else nothing.
fn run_on_server(server: &Server, lines: &[&str]) -> Vec<String> {
    const END_MARKER: &str = "end of output";
    let script =
        String::from_iter(lines.iter().map(|line| format!("{line}\n\\echo {END_MARKER}\n\\warn {END_MARKER}\n")));
    let output = server.psql(&script);
    let outputs = output.stdout.split(END_MARKER).zip(output.stderr.split(END_MARKER));
    let format_result = |(line, (stdout, stderr)): (&&str, (&str, &str))| match stderr.split_once("ERROR:  ") {
        Some((_, error)) => error.lines().next().unwrap().to_owned(),
        None if line.starts_with("TABLE") => sort_rows(stdout.trim_start_matches('\n').lines().map(str::to_owned)),
        None => String::new(),
    };
    lines.iter().zip(outputs).map(format_result).collect()
}

fn run_line(server: &mut session::Server<'_>, line: &str) -> Result<String, Interrupt> {
    if line == "\\connect" {
        return server.execute(Disconnect).map(|()| String::new());
    }
    if let Some(name) = line.strip_prefix("\\connect ") {
        return server.execute(ConnectToDatabase(name)).map(|result| result.err().map_or_default(|error| error.text));
    }
    if let Some(name) = line.strip_prefix("TABLE ") {
        let name = TableName::from_setting(name.trim_start_matches("ONLY ").trim_end_matches(';'));
        return Ok(match server.database().resolve_table(&name, Strictness::Strict) {
            Ok(table_id) => format_rows(server.database().table(table_id)),
            Err(_) => format!("42P01: relation \"{name}\" does not exist"),
        });
    }
    let mode = server.dialect().default_mode();
    server.execute(ExecuteStatement(&sql::parse_from(line, mode, 1)?[0], mode))?;
    let error = server.trace().statements.last().unwrap().result.as_ref().err();
    Ok(error.map_or_default(|error| format!("{}: {}", error.code, error.text)))
}

/// The same as [`run_on_server`], with the strictness of a script.
fn run_on_engine(lines: &[&str]) -> Vec<String> {
    let dialect: Dialect = serde_json::from_value(json!("postgresql")).unwrap();
    let mut cache = PreparationCache::default();
    let mut database = Database::default();
    database.end_setup_session();
    let mut server = session::Server::new(database, dialect, 0, &mut cache, RunOptions::default());
    Vec::from_iter(lines.iter().map(|line| match run_line(&mut server, line) {
        Err(Interrupt::Invalid(error)) => format!("refused: {error}"),
        result => result.ok().unwrap(),
    }))
}

#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn statements_give_the_servers_errors_and_rows() {
    let server = Server::start("");
    let mut differences = Vec::new();
    for case in [include_str!("catalog.sql"), include_str!("schemas.sql")].join("\n").split("\n\n") {
        let lines = Vec::from_iter(case.lines().filter(|line| !line.starts_with("--")));
        server.psql(RESET_DATABASE);
        let expected = run_on_server(&server, &lines);
        assert_eq!(expected.len(), lines.len());
        assert!(lines.is_empty() || expected.iter().any(|result| !result.is_empty()), "{case}");
        for ((line, expected), actual) in lines.iter().zip(expected).zip(run_on_engine(&lines)) {
            if actual != expected {
                differences.push(format!("{line}\n  server: {expected}\n  engine: {actual}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn each_parameter_accepts_its_current_value_as_on_the_server() {
    let server = Server::start("");
    let query = "SELECT format('SET %I = %L;', name, setting) FROM pg_settings WHERE name <> 'search_path';";
    let script = server.psql(query).stdout;
    let lines = Vec::from_iter(script.lines());
    assert!(lines.len() > 300, "{script}");
    for ((line, expected), actual) in lines.iter().zip(run_on_server(&server, &lines)).zip(run_on_engine(&lines)) {
        assert_eq!(actual, expected, "{line}");
    }
}

/// A statement with several faults may report any of them, so one in 1,000 may have another SQLSTATE.
/// Failures and rows are compared in full.
#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn random_schema_scripts_give_the_servers_failures_and_rows() {
    const SCRIPTS_PER_BATCH: usize = 50;
    let server = Server::start("");
    let first_seed = std::env::var("SEED").map_or(0, |seed| seed.parse().expect("SEED is a number"));
    let scripts =
        Vec::from_iter((first_seed..first_seed + get_case_count(100)).map(|seed| (seed, generate_script(seed))));
    let mut differences = Vec::new();
    let mut success_count = 0;
    let mut code_differences = Vec::new();
    for batch in scripts.chunks(SCRIPTS_PER_BATCH) {
        let lines = batch.iter().flat_map(|(_, script)| script.iter().map(String::as_str).chain([RESET_DATABASE]));
        let mut results = run_on_server(&server, &Vec::from_iter(lines)).into_iter();
        for (seed, script) in batch {
            let lines = Vec::from_iter(script.iter().map(String::as_str));
            let expected = Vec::from_iter(results.by_ref().take(lines.len() + 1));
            let actual = run_on_engine(&lines);
            let is_different = |&index: &usize| match lines[index].starts_with("TABLE") {
                true => expected[index] != actual[index],
                false => expected[index].is_empty() != actual[index].is_empty() || actual[index].starts_with("refused"),
            };
            if let Some(index) = (0..lines.len()).find(is_different) {
                let earlier_lines = lines[..index].iter().zip(&expected).filter(|(_, result)| result.is_empty());
                let context = String::from_iter(earlier_lines.map(|(line, _)| format!("  {line}\n")));
                let outcomes = format!("server: {}\nengine: {}", expected[index], actual[index]);
                differences.push(format!("seed {seed}\n{context}{}\n{outcomes}", lines[index]));
            }
            success_count += actual.iter().filter(|result| result.is_empty()).count();
            let results = lines.iter().zip(expected.iter().zip(&actual));
            let other_codes = results.filter(|(_, (expected, actual))| expected.get(..5) != actual.get(..5));
            code_differences.extend(other_codes.map(|(line, (expected, actual))| {
                format!("seed {seed}: {line}\n  server: {expected}\n  engine: {actual}")
            }));
        }
    }
    let other_code_count = code_differences.len();
    let line_count: usize = scripts.iter().map(|(_, script)| script.len()).sum();
    println!(
        "{line_count} statements, of which {other_code_count} fail with another SQLSTATE:\n{}",
        code_differences.join("\n")
    );
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n\n"));
    assert!(success_count * 3 > line_count, "only {success_count} of {line_count} statements succeed");
    assert!(other_code_count * 1_000 <= line_count, "{other_code_count} of {line_count} SQLSTATEs differ");
}

#[test]
#[ignore = "needs PostgreSQL 18: run ./dev test"]
fn a_copy_stores_the_servers_rows_and_leaves_its_gap_in_the_sequence() {
    let server = Server::start("");
    const PARTITIONED_TABLE: &str = "DROP TABLE t; \
        CREATE TABLE t (id int DEFAULT 0, v text CHECK (v <> 'bad'), n int) PARTITION BY RANGE (n); \
        CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (5); \
        CREATE TABLE t2 PARTITION OF t (UNIQUE (v)) FOR VALUES FROM (5) TO (10);";
    let table = "CREATE TABLE t (id serial PRIMARY KEY, v text CHECK (v <> 'bad'), n int);";
    let cases = [
        ("", "a,1\nb,2\n"),
        ("", "a,1\nb,x\nc,3\n"),
        ("", "a,1\nbad,2\nc,3\n"),
        ("INSERT INTO t VALUES (2, 'old', 0);", "a,1\nb,2\nc,3\nd,4\n"),
        ("CREATE UNIQUE INDEX ON t (lower(v));", "a,1\nA,2\nc,3\n"),
        ("CREATE UNIQUE INDEX ON t (v) WHERE n > 1;", "a,1\na,1\na,2\n"),
        ("CREATE UNIQUE INDEX ON t (n) NULLS NOT DISTINCT;", "a,\nb,\n"),
        ("CREATE INDEX ON t ((6 / n));", "a,1\nb,0\n"),
        ("ALTER TABLE t ADD g int GENERATED ALWAYS AS (id * 10 + n) STORED UNIQUE;", "a,1\nb,2\nc,\n"),
        ("ALTER TABLE t ADD g int GENERATED ALWAYS AS (n / 2) STORED UNIQUE;", "a,2\nb,3\n"),
        ("ALTER TABLE t ADD g int GENERATED ALWAYS AS (9 / n) STORED NOT NULL;", "a,1\nb,0\n"),
        ("ALTER SEQUENCE t_id_seq MAXVALUE 3;", "a,1\nb,2\n"),
        ("CREATE DOMAIN d AS int CHECK (VALUE <> 2); ALTER TABLE t ALTER n TYPE d;", "a,1\nb,2\nc,3\n"),
        (PARTITIONED_TABLE, "a,1\nb,5\nc,2\n"),
        (PARTITIONED_TABLE, "a,1\nb,20\n"),
        (PARTITIONED_TABLE, "a,1\nbad,5\n"),
        (PARTITIONED_TABLE, "a,5\na,6\n"),
        (&format!("{PARTITIONED_TABLE} ALTER TABLE t1 ADD CHECK (v <> 'c');"), "a,1\nc,5\nc,2\n"),
        (&format!("{PARTITIONED_TABLE} ALTER TABLE t1 ALTER v SET NOT NULL;"), "a,1\n,5\n,2\n"),
        ("ALTER SEQUENCE t_id_seq MAXVALUE 3;", "a,1\nb,2\nc,3\nd,4\n"),
    ];
    for (ddl, records) in cases {
        let setup = format!("{table} {ddl}");
        let insert = "INSERT INTO t (v, n) VALUES ('last', 9);";
        let scenario = format!(
            "format = 1\nsetup = {}\nsource.s.text = {}\n\
             step = [{{ tool = 'psql', method = 'copy', source = 's', table = 't' }}, {{ tool = 'sql', sql = {} }}]",
            json!(setup),
            json!(format!("v,n\n{records}")),
            json!(insert)
        );
        let run = Engine::default().run(&scenario).unwrap();
        server.psql(RESET_DATABASE);
        let copy = format!("\\copy t (v, n) FROM stdin WITH (FORMAT csv)\n{records}\\.");
        let expected = run_on_server(&server, &[&setup, &copy, insert, "TABLE t;"]);
        assert_eq!(format_rows(run.find_table("t").unwrap()), expected[3], "{scenario}");
        let log = run.format_step_log(0).join("\n");
        let error_text = expected[1].split_once(": ").map(|(_, text)| text);
        assert_eq!(log.split_once("ERROR:  ").and_then(|(_, rest)| rest.lines().next()), error_text, "{scenario}");
    }
}
