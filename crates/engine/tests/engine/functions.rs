//! Scalar functions in whole runs, and Teradata's functions. `tests/postgres/functions.rs` compares PostgreSQL's with a
//! real server.

use std::collections::BTreeSet;

use dryload_engine::catalog::SqlMode;
use dryload_engine::dialect::{postgresql, teradata};
use dryload_engine::sql::parse_scalar;
use dryload_engine::types::Value;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

/// Returns the value of a constant expression, or the kind of its error.
fn evaluate(text: &str, mode: SqlMode) -> String {
    let mut expr = match parse_scalar(text, mode) {
        Ok(expr) => expr,
        Err(error) => return error.to_string(),
    };
    expr.bind(&|_| None, mode).unwrap();
    match expr.evaluate(&[], mode) {
        Ok(Value::Null) => "NULL".into(),
        Ok(value) => value.to_string(),
        Err(kind) => format!("{kind:?}"),
    }
}

fn load_lines(setup: &str, lines: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(setup).text(lines).keys("delimiter = '|'").step("psql", "method = 'insert'; pack = 1")
}

#[test]
fn teradata_functions_and_casts_give_the_expected_values() {
    let cases = [
        ("'20260131' (DATE, FORMAT 'YYYYMMDD')", "2026-01-31"),
        ("'31/01/2026' (FORMAT 'DD/MM/YYYY')", "2026-01-31"),
        ("'20260231' (DATE, FORMAT 'YYYYMMDD')", "InvalidDate"),
        ("DATE (FORMAT 'YY/MM') (CHAR(5))", "27/01"),
        ("CAST(CAST(DATE '2026-01-31' AS DATE FORMAT 'DDMMMYYYY') AS VARCHAR(9))", "31Jan2026"),
        ("CAST(CAST(42 AS FORMAT '9(5)') AS CHAR(5))", "00042"),
        ("(-1234.5) (FORMAT '---,--9.99') (VARCHAR(12))", " -1,234.50"),
        ("CAST(DATE '2026-01-31' AS INTEGER)", "1260131"),
        ("7 (TITLE 'seven', NAMED n) MOD 4", "3"),
        ("'x' || CAST(5 AS INTEGER)", "x          5"),
        ("'x' || TRIM(5)", "x5"),
        ("CAST(CAST(0.5 AS DECIMAL(3,2)) AS VARCHAR(5))", ".50"),
        ("CAST('a' AS CHAR(3)) || 'b'", "a  b"),
        ("'a' (CASESPECIFIC) = 'A'", "false"),
        ("'a' EQ 'A' AND 1 NE 2 AND 1 ^= 2", "true"),
        ("'abc' LIKE ANY ('x%', 'A%')", "true"),
        ("'abc' LIKE ALL ('x%', 'a%')", "false"),
        ("TRYCAST('x' AS INTEGER)", "NULL"),
        ("OREPLACE('a-b', '-')", "ab"),
        ("OTRANSLATE('a-b.c', '-.', '+')", "a+bc"),
        ("STRTOK('a,,b;c', ',;', 2)", "b"),
        ("STRTOK('a', ',', 2)", "NULL"),
        ("INDEX('abc', 'C')", "3"),
        ("INSTR('abab', 'ab', -1)", "3"),
        ("CHARACTERS(CAST('a' AS CHAR(4)))", "4"),
        ("ZEROIFNULL(NULLIFZERO(0)) + NVL(NULL, 2)", "2"),
        ("DECODE(NULL, 1, 'one', NULL, 'none', 'other')", "none"),
        ("ADD_MONTHS(DATE '2026-01-31', 1)", "2026-02-28"),
        ("ADD_MONTHS(DATE, -1)", "2026-12-01"),
        ("DATE '2026-01-31' + INTERVAL '1' MONTH", "InvalidDate"),
        ("DATE '2026-01-31' - INTERVAL '1' DAY", "2026-01-30"),
        ("MONTHS_BETWEEN(DATE '2026-02-28', DATE '2025-12-31')", "2"),
        ("LAST_DAY(DATE '2024-02-03')", "2024-02-29"),
        ("TRUNC(DATE '2026-05-09', 'MM')", "2026-05-01"),
        ("EXTRACT(MONTH FROM DATE '2026-05-09') / 2", "2"),
        ("TO_DATE('09-MAY-26', 'DD-MON-YY')", "2026-05-09"),
        ("TO_DATE('2026-05-09 x', 'YYYY-MM-DD')", "InvalidDate"),
        ("TO_CHAR(DATE '2026-05-09', 'YYYYMM')", "202605"),
        ("TO_NUMBER('1,234.50', '9,999.99')", "1234.5"),
        ("TO_NUMBER('12x')", "NULL"),
        ("REGEXP_SIMILAR('ab1', '[a-z]+')", "0"),
        ("REGEXP_SUBSTR('a1b22', '[0-9]+', 1, 2, 'i')", "22"),
        ("REGEXP_INSTR('a1b22', '[0-9]+', 3)", "4"),
        ("REGEXP_REPLACE('a1b22', '[0-9]', '', 1, 0, 'i')", "ab"),
        ("2 ** 3", "8"),
    ];
    let results = cases.map(|(text, expected)| (text, evaluate(text, teradata::DEFINITION.default_mode()), expected));
    let differences = Vec::from_iter(results.iter().filter(|(_, actual, expected)| actual != expected));
    assert!(differences.is_empty(), "{differences:?}");
}

#[test]
fn regular_expressions_know_letters_beyond_ascii() {
    let mode = postgresql::DEFINITION.default_mode();
    assert_eq!(evaluate(r"'Émile' ~ '^\w+$' AND 'É' ~* 'é' AND '€' !~ '[[:alpha:]]'", mode), "true");
}

#[test]
fn a_regular_expression_in_a_check_rejects_records() {
    let run = load_lines(r"CREATE TABLE t (v TEXT CHECK (v ~* '^[a-z]+@\w+$'));", "v\nAl@x\nal@\n").run();
    assert_eq!(run.get_rows("t"), ["Al@x"]);
    assert!(run.get_error_codes().contains(&"23514".into()));
    assert_eq!(run.list_unchecked().len(), 0);
}

#[test]
fn a_call_that_is_not_simulated_is_unchecked() {
    for condition in
        [r"v ~ '(a)\1'", "v ~ v", "v ~ '('", "substring(v from 'a|ab') = 'ab'", "soundex(v) = 'A'", "nope.f(v)"]
    {
        let run = load_lines(&format!("CREATE TABLE t (v TEXT CHECK ({condition}));"), "v\nb\n").run();
        assert_eq!(run.get_rows("t"), ["b"], "{condition}");
        assert_contains(&run.list_unchecked()[0].reason, "not simulated");
    }
}

#[test]
fn a_long_in_list_finds_each_of_its_constants() {
    let list = Vec::from_iter((0..1_000).rev().map(|number| (number * 2).to_string())).join(", ");
    let run = load_lines(&format!("CREATE TABLE t (v INTEGER CHECK (v IN ({list})));"), "v\n0\n1\n1998\n2000\n").run();
    assert_eq!(run.get_rows("t"), ["0", "1998"]);
}

#[test]
fn a_random_default_differs_for_each_row_and_repeats_in_each_run() {
    for function in ["gen_random_uuid()", "public.uuid_generate_v4()", "uuidv7()"] {
        let scenario =
            load_lines(&format!("CREATE TABLE t (id UUID PRIMARY KEY DEFAULT {function}, v TEXT);"), "v\na\na\n").sql(
                &format!(
                    "INSERT INTO t (v) VALUES ('a'), ('a'); INSERT INTO t VALUES ({function}, 'a'), ({function}, 'a');"
                ),
            );
        let run = scenario.run();
        assert_eq!(BTreeSet::from_iter(run.get_rows("t")).len(), 6, "{function}");
        assert_eq!(run.get_rows("t"), scenario.run().get_rows("t"));
        assert_eq!(run.list_unchecked().len(), 0);
    }
}

#[test]
fn insert_checks_the_syntax_of_an_array_before_the_length_of_its_elements() {
    let run = load_lines("CREATE TABLE t (v VARCHAR(3)[]);", "v\n{abcd,,}\n{abcd}\n")
        .sql("INSERT INTO t VALUES ('{abcd,');")
        .run();
    assert_eq!(run.get_error_codes(), ["22P02", "22001"]);
    assert_contains(&run.get_log(), "malformed array literal: \"{abcd,\"");
}

#[test]
fn an_approximated_conversion_is_unchecked() {
    let count_unchecked = |day: &str| {
        let scenario = ScenarioBuilder::new("CREATE TABLE t (day DATE, amount DECIMAL(5,2));")
            .text(&format!("day,amount\n{day},1.5\n"))
            .keys("[[step]]; tool = 'sybase_etl'; [[step.group]]; [[step.group.project]]; name = 'p'")
            .keys("components = [{ source = 's', table = 't' }]");
        scenario.run().list_unchecked().len()
    };
    assert_eq!(["2026-01-31", "", "Jan 31 2026", "2026-02-31"].map(count_unchecked), [0, 0, 1, 1]);
}

#[test]
fn an_operator_on_a_type_that_is_not_simulated_rejects_no_record() {
    let run = load_lines("CREATE TABLE t (v INT4RANGE CHECK (v @> 3));", "v\n[1,5)\n").run();
    assert_eq!(run.get_rows("t").len(), 1);
    assert_contains(&run.list_unchecked()[0].reason, "INT4RANGE");
}
