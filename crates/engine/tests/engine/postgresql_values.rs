//! PostgreSQL's extended types, date settings and user-defined types. The expected values and errors are those that a
//! real PostgreSQL 18 gave; `tests/postgres/input_syntax.rs` compares many more with a running server.

use dryload_engine::dialect::{postgresql, teradata, translate};
use dryload_engine::runner::Engine;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

/// Inserts each of `texts` by itself into the column `v`, which `column` declares. Returns each record's error code, and
/// then the stored rows.
fn load_texts(setup: &str, column: &str, texts: &[&str], keys: &str) -> Vec<String> {
    let lines = String::from_iter(texts.iter().map(|text| format!("\"{}\"\n", text.replace('"', "\"\""))));
    let run = ScenarioBuilder::new(&format!("{setup} CREATE TABLE t (v {column});"))
        .text(&format!("v\n{lines}"))
        .keys("delimiter = ','")
        .step("psql", keys)
        .run();
    [run.get_error_codes(), run.get_rows("t")].concat().into_iter().filter(|result| !result.is_empty()).collect()
}

#[test]
fn each_type_stores_canonical_text_or_reports_its_sqlstate() {
    let cases = [
        ("uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ("json", "[1e2 ]", "[1e2 ]"),
        ("jsonb", "[1e2 ]", "[100]"),
        ("jsonb", r#""\u0000""#, "22P05"),
        ("bytea", r"a\000", r"\x6100"),
        ("bytea", r"\x1", "22023"),
        ("inet", "010.0.0.1/32", "10.0.0.1"),
        ("cidr", "192.168", "192.168.0.0/24"),
        ("cidr", "10.0.0.1/8", "22P02"),
        ("macaddr", "0800.2B01.0203", "08:00:2b:01:02:03"),
        ("money", "($1,234.5)", "-1234.50"),
        ("bit(4)", "xA", "1010"),
        ("bit(4)", "1", "22026"),
        ("timetz", "4:05 pm PST", "16:05:00-08"),
        ("interval", "1.5 mons ago", "-1 mons -15 days"),
        ("interval", "2147483648 days", "22015"),
        ("interval hour", "P1DT2H3M", "1 day 02:00:00"),
        ("boolean[]", "[0:0]={ yes }", "[0:0]={t}"),
        ("varchar(2)[]", "{abc}", "22001"),
        ("int[]", "[2:1]={}", "2202E"),
        ("numeric(3,-2)", "150", "200"),
        ("numeric(5,2)", "Infinity", "22003"),
        ("date", "J0", "4714-11-24 BC"),
        ("date", "tomorrow", "2027-01-02"),
        ("timestamp", "294277-01-01", "22008"),
        ("timestamptz", "2024-10-27 02:30 Europe/Berlin", "2024-10-27 01:30:00"),
        ("timestamptz", "2024-01-05 10:00 UTC+3", "2024-01-05 13:00:00"),
        ("timestamptz", "2024-01-05 10:00 Mars/Olympus", "22023"),
        ("smallint CHECK (v + v > 0)", "20000", "22003"),
        ("int CHECK (v * 1000::bigint > 0)", "3000000", "3000000"),
        ("int[] CHECK (v || 2 || '{3}' = ARRAY[1, 2, 3])", "{1}", "{1}"),
        ("real", "9e9", "8999999000"),
        ("int CHECK (1 / v > 0)", "0", "22012"),
        ("timestamp CHECK (v + INTERVAL '1 mon' = '2024-02-29')", "2024-01-31", "2024-01-31 00:00:00"),
    ];
    for (column, text, expected) in cases {
        assert_eq!(load_texts("", column, &[text], ""), [expected], "{text} in {column}");
    }
}

#[test]
fn different_spellings_of_one_value_are_a_duplicate_key() {
    let many_zeros = format!("1.{}", "0".repeat(50));
    let cases = [
        ("jsonb", [r#"{"a":1,"b":2}"#, r#"{"b":2.0,"a":0,"a":1}"#]),
        ("interval", ["1 mon", "720 hours"]),
        ("numeric", ["1", &many_zeros]),
        ("numeric", ["NaN", "nan"]),
        ("numeric[]", ["{1,NULL}", "{1.0,null}"]),
        ("date", ["infinity", "+infinity"]),
    ];
    for (data_type, texts) in cases {
        assert_eq!(load_texts("", &format!("{data_type} UNIQUE"), &texts, "")[0], "23505", "{texts:?}");
    }
    assert_eq!(load_texts("", "timetz UNIQUE", &["10:00+00", "11:00+01"], ""), ["10:00:00+00", "11:00:00+01"]);
}

#[test]
fn deeply_nested_json_does_not_overflow_the_stack() {
    let text = "[".repeat(10_000) + &"]".repeat(10_000);
    assert_eq!(load_texts("", "jsonb UNIQUE", &[&text], ""), [text]);
}

#[test]
fn date_settings_last_for_their_session_and_transaction() {
    let load_date = |sql: &str| load_texts("", "date", &["01/02/03"], &format!("pre_sql = \"{sql}\"")).concat();
    assert_eq!(load_date("SET datestyle = ISO, DMY;"), "2003-02-01");
    assert_eq!(load_date("SET datestyle = YMD;SET datestyle = ISO;"), "2001-02-03");
    assert_eq!(load_date("SET datestyle = German;RESET datestyle;"), "2003-01-02");
    assert_eq!(load_date("BEGIN;SET datestyle = DMY;ROLLBACK;"), "2003-01-02");
    assert_eq!(load_texts("SET datestyle = DMY;", "date", &["01/02/03"], ""), ["2003-01-02"]);
    let zone_keys = "pre_sql = \"SET TIME ZONE 'America/New_York';\"";
    assert_eq!(load_texts("", "timestamptz", &["2024-07-01 08:00"], zone_keys), ["2024-07-01 12:00:00"]);
    let formatted =
        ScenarioBuilder::new("CREATE TABLE t (v timestamptz);").text("v\n01.07.2024 08:00\n02.07.2024 08:00+02\n");
    let run = formatted.keys("date_format = 'DD.MM.YYYY'").step("psql", zone_keys).run();
    assert_eq!(run.get_rows("t"), ["2024-07-01 12:00:00", "2024-07-02 06:00:00"]);
}

#[test]
fn a_changed_date_style_does_not_reuse_prepared_records() {
    let mut engine = Engine::default();
    let mut get_codes = |style: &str| {
        let scenario = ScenarioBuilder::new("CREATE TABLE t (v date UNIQUE);")
            .text("v\n01/02/2024\n2024-02-01\n01/13/2024\n")
            .step("psql", &format!("pre_sql = 'SET datestyle = {style};'"));
        engine.run(&scenario.toml).unwrap().get_error_codes()
    };
    assert_eq!(get_codes("MDY"), ["", "", ""]);
    assert_eq!(get_codes("DMY"), ["", "23505", "22008"]);
    assert_eq!(get_codes("MDY"), ["", "", ""]);
}

#[test]
fn an_invalid_setting_fails_and_an_unsimulated_one_is_unchecked() {
    let run_sql = |sql: &str| {
        ScenarioBuilder::new("CREATE TABLE t (v date);").text("v\n").step("psql", &format!("pre_sql = \"{sql}\"")).run()
    };
    assert_contains(&run_sql("SET datestyle = 'DMY, MDY';").get_log(), "Conflicting \"DateStyle\" specifications.");
    assert_contains(&run_sql("SET TIME ZONE 'Mars';").get_log(), "invalid value for parameter \"TimeZone\": \"Mars\"");
    assert_eq!(run_sql("SET intervalstyle = sql_standard;").build_report(false).unchecked.len(), 1);
    assert_eq!(run_sql("SET intervalstyle = postgres;").build_report(false).unchecked.len(), 0);
}

const ENUM_SQL: &str = "CREATE TYPE public.state AS ENUM ('open', 'paid', 'done');";

#[test]
fn an_enum_takes_its_labels_in_their_declared_order() {
    let texts = ["open", "done", "Paid"];
    assert_eq!(load_texts(ENUM_SQL, "state CHECK (v >= 'paid'::public.state)", &texts, ""), ["23514", "22P02", "done"]);
    assert_eq!(load_texts(ENUM_SQL, "state[]", &["{open}", "{x}"], ""), ["22P02", "{open}"]);
    let keys = "pre_sql = \"ALTER TYPE state ADD VALUE 'Paid' BEFORE 'paid';\"";
    assert_eq!(load_texts(ENUM_SQL, "state CHECK (v < 'paid')", &texts, keys), ["23514", "Paid", "open"]);
}

#[test]
fn a_type_that_is_not_simulated_is_unchecked_and_a_misspelled_one_is_an_error() {
    let load = |setup: &str| ScenarioBuilder::new(setup).text("v\n1\n").step("psql", "");
    let count_unchecked = |setup: &str| load(setup).run().build_report(false).unchecked.len();
    let checked_domain = "CREATE DOMAIN d AS int CHECK (VALUE > 5); CREATE TABLE t (v d);";
    assert_eq!((count_unchecked(checked_domain), load(checked_domain).run().get_outcomes()), (0, "B".into()));
    assert_eq!(count_unchecked("CREATE DOMAIN d AS int; CREATE TABLE t (v d);"), 0);
    assert_eq!(count_unchecked("CREATE TABLE t (v tsvector);"), 1);
    assert_contains(&load("CREATE TABLE t (v integr);").expect_error().to_string(), "type \"integr\" does not exist");
}

const ALL_TYPES: [&str; 25] = [
    "uuid",
    "jsonb",
    "bytea",
    "inet",
    "cidr",
    "macaddr",
    "money",
    "bit(12)",
    "varbit",
    "timetz",
    "interval",
    "interval year",
    "numeric(50,2)",
    "numeric(4,-2)",
    "numeric(4,9)",
    "int[]",
    "varchar(4)[]",
    "numeric(5,2)[]",
    "date[]",
    "time[]",
    "timestamptz[]",
    "real[]",
    "uuid[]",
    "jsonb[]",
    "bytea[]",
];

#[test]
fn generated_values_are_valid_and_follow_the_existing_keys() {
    for data_type in ALL_TYPES {
        let setup = format!("{ENUM_SQL} CREATE TABLE t (v {data_type} PRIMARY KEY, w {data_type}, j json, s state);");
        let run = ScenarioBuilder::new(&setup)
            .generate(30)
            .keys("[source.old]; generate = { table = 't', records = 20 }; [existing]; t = 'old'")
            .step("psql", "method = 'copy'")
            .run();
        assert_eq!(run.get_rows("t").len(), 50, "{data_type}");
    }
}

#[test]
fn defects_violate_the_constraints_of_extended_types() {
    let setup = "CREATE TABLE p (id uuid PRIMARY KEY); INSERT INTO p VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11');
        CREATE TABLE t (id uuid PRIMARY KEY, up uuid REFERENCES p, span interval CHECK (span > '200 days'));";
    let scenario = ScenarioBuilder::new(setup).generate(4).defect("check", &[2]).defect("orphan", &[3]);
    assert_eq!(scenario.step("psql", "").run().get_error_codes(), ["", "23514", "23503", ""]);
}

#[test]
fn extended_types_translate_to_ddl_that_teradata_parses() {
    let columns = ALL_TYPES.iter().enumerate().map(|(index, data_type)| format!("c{index} {data_type}"));
    let sql = format!("{ENUM_SQL} CREATE TABLE t (s state, {});", Vec::from_iter(columns).join(", "));
    let target = teradata::DEFINITION.dialect();
    let (translated, notes) = translate(&sql, postgresql::DEFINITION.dialect(), target).unwrap();
    assert_eq!(dryload_engine::sql::parse(&translated, target.default_mode()).err(), None);
    assert_contains(&translated, "s VARCHAR(32000)");
    assert_contains(&notes.concat(), "lost both");
}
