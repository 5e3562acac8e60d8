//! pgloader's command files. `tests/postgres/pgloader_commands.rs` compares random ones with the real program.

use dryload_engine::runner::Run;
use dryload_engine::scenario::GRAMMAR;
use dryload_protocol::view::Verdict;
use dryload_scenario::redact_for_storage;
use serde_json::json;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TARGET: &str = "INTO postgresql://me:hunter2@db/shop?t";

fn build_scenario(data: &str, script: &str) -> ScenarioBuilder {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT);").text(data).toml;
    ScenarioBuilder::from_toml(format!("{scenario}[[step]]\ntool = 'pgloader'\nscript = {}\n", json!(script)))
}

fn run_command(data: &str, fields: &str, clauses: &str) -> Run {
    build_scenario(data, &format!("LOAD CSV FROM 'in/s' {fields}\n{TARGET} {clauses};")).run()
}

#[test]
fn fields_supply_the_columns_of_their_names() {
    let clauses = "(id, v text using \"label\") WITH skip header = 1, fields terminated by '0x7c'";
    let run = run_command("title\n-|x|1\nb|y|2\nc|z|bad\n", "(label [null if '-'], unused, id)", clauses);
    assert_eq!(run.get_rows("t"), ["1,", "2,b"]);
    assert_eq!(run.get_outcomes(), "SSB");
    let run = run_command("id\n1\n", "", "WITH csv header, fields terminated by ','");
    assert_contains(&run.get_log(), "USER-SYMBOLS::V is unbound");
    assert_eq!((run.get_verdict(), run.get_exit_codes()), (Verdict::Fail, vec![0]));
}

#[test]
fn an_error_in_a_block_rolls_it_back_and_ends_pgloader() {
    let block = "BEFORE LOAD DO $$ INSERT INTO t VALUES (7); $$, $$ INSERT INTO t VALUES (7); $$";
    let run = run_command("1,a\n", "", &format!("WITH fields terminated by ',' {block}"));
    assert_eq!((run.get_exit_codes(), run.get_rows("t").len()), (vec![1], 0));
}

#[test]
fn inline_data_has_the_lines_of_the_command_file() {
    let script = format!("LOAD CSV FROM inline\n{TARGET}\nWITH fields terminated by ',', on error stop;\n\n1,a\nx,b\n");
    let run = build_scenario("", &script).run();
    assert_eq!(
        Vec::from_iter(run.iter_ledger_rows().map(|row| (row.line, row.fate))),
        [(5, "collateral"), (6, "rejected")]
    );
}

#[test]
fn what_is_not_simulated_is_unchecked() {
    let cases = [
        ("", "WITH truncate", "Guessing the delimiter"),
        ("(id, v [date format 'YYYY'])", "WITH fields terminated by ','", "date format"),
        ("(id, v)", "(id, v text using (format nil \"~a)\" v)) WITH fields terminated by ','", "USING"),
        ("", "WITH fields terminated by ',', fields escaped by backslash-quote", "escape"),
    ];
    for (fields, clauses, fragment) in cases {
        let run = run_command("1,\"a\\\"\"\n", fields, clauses);
        assert_eq!(run.get_verdict(), Verdict::Inconclusive, "{clauses}");
        assert_contains(&run.list_unchecked()[0].reason, fragment);
    }
    let run = build_scenario("", "LOAD DATABASE FROM mysql://db/a INTO postgresql:///b BEFORE LOAD DO $$ a; $$;").run();
    assert_contains(&run.list_unchecked()[0].reason, "LOAD DATABASE");
}

#[test]
fn a_syntax_error_and_a_missing_variable_name_their_line() {
    let error = build_scenario("", &format!("LOAD CSV FROM s\n{TARGET}\nWITH trunkate;")).expect_error();
    assert_contains(&error.message, "expects an option of LOAD CSV here, and finds `trunkate`");
    assert_eq!(error.embedded_position.map(|position| position.line), Some(3));
    let error = build_scenario("", "LOAD CSV FROM '{{FILE}}' INTO {{URL}} TARGET TABLE t;").expect_error();
    assert_eq!(error.missing_variables, ["FILE"]);
}

#[test]
fn a_stored_command_loses_its_password_and_keeps_its_result() {
    let scenario = build_scenario("1,a\n", &format!("LOAD CSV FROM s {TARGET} WITH fields terminated by ',';"));
    let stored = redact_for_storage(GRAMMAR, &scenario.toml);
    assert!(!stored.contains("hunter2"), "{stored}");
    assert_eq!(ScenarioBuilder::from_toml(stored).run().get_verdict(), Verdict::Pass);
}
