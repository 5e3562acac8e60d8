//! Each loader reads a file's bytes as its program does, and the exported script and file give the same result.

use dryload_analysis::export::build_file;
use dryload_analysis::{FileChecker, build_checked_script};
use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::{RunView, build_finding};
use dryload_protocol::analysis::Export;
use dryload_scenario::apply_edits;
use proptest::prelude::*;
use proptest::sample::select;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains, make_proptest_config};
use crate::file_import::Page;

const TABLE: &str = "CREATE TABLE t (id INTEGER, item VARCHAR(6));";
const COPY: &str = "method = 'copy'";
const IMPORT: &str = ".IMPORT VARTEXT ',' FILE = f, SKIP = 1\n.REPEAT *\nUSING (a VARCHAR(9), b VARCHAR(6)) INSERT INTO t VALUES (:a, :b);";

fn build_source(keys: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(TABLE).keys("file = 'f'").keys(keys)
}

fn create_engine(file: impl AsRef<[u8]>) -> Engine {
    let mut engine = Engine::default();
    engine.register_file("f".into(), file.as_ref().to_vec());
    engine
}

fn load(file: impl AsRef<[u8]>, scenario: &ScenarioBuilder) -> Run {
    create_engine(file).run(&scenario.toml).unwrap_or_else(|error| panic!("{error}"))
}

fn export_cleaned(run: &Run) -> String {
    String::from_utf8(build_file(Export::Cleaned(0), run)).unwrap()
}

fn list_unchecked(run: &Run) -> Vec<String> {
    run.build_report(false).unchecked.into_iter().map(|item| item.reason).collect()
}

#[test]
fn invalid_bytes_are_an_error_at_their_line_and_later_records_are_still_judged() {
    let file = b"id,item\n1,a\n2,b\xF8lt\nx,c\n4,d\n";
    let copy = load(file, &build_source("").step("psql", COPY));
    assert_eq!(copy.get_outcomes(), "CBBC");
    assert_contains(&copy.get_log(), "invalid byte sequence for encoding \"UTF8\": 0xf8");
    assert_eq!(load(file, &build_source("").bteq("")).get_error_codes(), ["", "6705", "2621", ""]);
    assert_eq!(load(file, &build_source("encoding = 'windows-1252'").bteq("")).get_rows("t"), ["1,a", "2,bølt", "4,d"]);
    assert_eq!(build_file(Export::Rejects(0), &copy), b"id,item\n2,b\xF8lt\nx,c\n");
}

#[test]
fn a_header_in_an_undeclared_encoding_is_recognized_and_fails_the_copy() {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (größe INTEGER);").keys("file = 'f'").step("psql", COPY);
    assert_eq!(load(b"gr\xF6\xDFe\n1\n", &scenario).get_outcomes(), "BC");
}

#[test]
fn copy_cannot_read_utf16_and_bteq_can() {
    let file = Vec::from_iter("\u{FEFF}id,item\n1,ø\n".encode_utf16().flat_map(u16::to_le_bytes));
    let copy = load(&file, &build_source("").step("psql", COPY));
    assert_contains(&copy.get_log(), "invalid byte sequence for encoding \"UTF8\": 0xff");
    assert_eq!(load(&file, &build_source("").bteq("")).get_rows("t"), ["1,ø"]);
    assert_eq!(export_cleaned(&load(&file, &build_source("clean = true").step("psql", COPY))), "id,item\n1,ø\n");
}

#[test]
fn a_script_reads_bytes_in_its_session_character_set() {
    let run_script = |character_set: &str, file: &[u8]| {
        let run = load(file, &build_source("").bteq_script(&format!("{character_set}\n{IMPORT}")));
        (run.get_rows("t"), run.get_outcome_counts(0).altered)
    };
    let utf8 = "id,item\n1,café\n".as_bytes();
    let latin1 = b"id,item\n1,\xE9\xE9\xE9\xE9\xE9\xE9\n";
    assert_eq!(run_script("", utf8), (vec!["1,cafÃ©".into()], 1));
    assert_eq!(run_script(".SET SESSION CHARSET 'UTF8'", utf8), (vec!["1,café".into()], 0));
    assert_eq!(run_script("", latin1), (vec!["1,éééééé".into()], 0));
    assert_eq!(run_script(".SET SESSION CHARSET 'UTF8'", latin1), (vec![], 0));
}

#[test]
fn crlf_depends_on_the_system_of_bteq() {
    let file = "item,id\r\na,1\r\n";
    let unknown = load(file, &build_source("").bteq(""));
    assert_eq!(unknown.get_outcomes(), "S");
    assert_contains(&list_unchecked(&unknown)[0], "Line 2 of the data ends with CRLF");
    assert_eq!(load(file, &build_source("").bteq("client_os = 'unix'")).get_outcomes(), "B");
    let unambiguous_scenarios = [
        build_source("").bteq("client_os = 'windows'"),
        build_source("clean = true").bteq(""),
        build_source("").bteq_script(&IMPORT.replace("= f", "= C:\\data\\f")),
        build_source("").bteq_script(&IMPORT.replace(":b)", "'z')")),
    ];
    for scenario in unambiguous_scenarios {
        assert_eq!(list_unchecked(&load("id,item\r\n1,a\r\n", &scenario)), [""; 0], "{}", scenario.toml);
    }
}

#[test]
fn an_explicit_option_rewrites_only_what_it_names() {
    let table = "CREATE TABLE t (price NUMERIC(7,2), day DATE);";
    let scenario = ScenarioBuilder::new(table)
        .text("Title\nprice;note;day\n1.234,5;a;01.02.2026\n\n7;b;Feb 1 2026\n")
        .keys("skip = 1; decimal_comma = true; date_format = 'DD.MM.YYYY'; ignore_columns = ['note']");
    let run = scenario.step("psql", COPY).run();
    assert_eq!(run.get_outcomes(), "CBB");
    assert_eq!(export_cleaned(&run), "price;day\n1234.5;2026-02-01\n\n7;wrong format: Feb 1 2026\n");
}

#[test]
fn a_file_for_bteq_is_cleaned_to_a_delimiter_that_no_field_has() {
    let run = load("id,item\n1,\"a,b|\"\n2,\"c\nd\"\n", &build_source("clean = true").bteq(""));
    assert_eq!(export_cleaned(&run), "id\titem\n1\ta,b|\n2\tc d\n");
    assert_eq!(run.get_rows("t"), ["1,\"a,b|\"", "2,c d"]);
    assert_eq!(run.get_outcome_counts(0).altered, 1);
}

#[test]
fn a_file_is_cleaned_into_the_format_of_a_script() {
    let run = load("Title;\n\nid;item\n\"1\";a;\n\nTotal;\n", &build_source("clean = true").bteq_script(IMPORT));
    assert_eq!(run.get_rows("t"), ["1,a"]);
    assert_eq!(export_cleaned(&run), "id,item\n1,a\n");
}

#[test]
fn each_step_reads_a_shared_source_with_its_own_reader() {
    let scenario = build_source("").step("psql", "").step("psql", COPY);
    let same_records = load("id,item\n1,a\"b\"\n", &scenario);
    assert_eq!(same_records.get_rows("t"), ["1,\"a\"\"b\"\"\"", "1,ab"]);
    assert_eq!(list_unchecked(&same_records), [""; 0]);
    assert_contains(&list_unchecked(&load("id,item\n1,a\n\n", &scenario))[0], "into other records");
}

#[test]
fn sharing_does_not_remove_a_title_that_copy_cannot_skip() {
    let scenario = ScenarioBuilder::new(TABLE).text("Title\nid,item\n1,a\n").step("psql", COPY);
    let run = scenario.run();
    let shared = ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &run.get_detected_format_edits()).unwrap());
    assert_eq!(run.get_outcomes(), "BC");
    assert_eq!(shared.run().get_outcomes(), "BC");
}

#[test]
fn a_null_marker_is_not_taken_for_a_header() {
    let error = ScenarioBuilder::new("CREATE TABLE t (n INTEGER);").text("1\n\\N\n3\n").bteq("").expect_error();
    assert_contains(&error.message, "No line names the table's columns");
}

#[test]
fn a_pass_and_its_script_say_if_they_need_the_cleaned_file() {
    for (keys, needs_file) in [("", false), ("skip = 1", true), ("clean = true", true)] {
        let title = if needs_file { "Title\n" } else { "" };
        let run = load(format!("{title}id,item\n1,a\n"), &build_source(keys).step("psql", COPY));
        assert_eq!(
            build_finding(&run).text.contains("given the exported cleaned file in place of f."),
            needs_file,
            "{keys}"
        );
        assert_eq!(
            RunView::at_end(&run).build_script(0).unwrap().unwrap().contains("FILE cleaned"),
            needs_file,
            "{keys}"
        );
    }
}

#[test]
fn three_decimals_beside_two_are_not_taken_for_thousands() {
    let list_fixes = |amounts: &str| {
        let run = ScenarioBuilder::new("CREATE TABLE t (amount NUMERIC(9,2));")
            .text(&format!("amount\n{amounts}"))
            .step("psql", COPY)
            .run();
        let issues = FileChecker::default().check(&run).issues;
        Vec::from_iter(issues.into_iter().flat_map(|issue| issue.fixes).map(|fix| fix.label))
    };
    assert_eq!(list_fixes("1.00\n2.005\n"), [""; 0]);
    assert_eq!(list_fixes("17\n2.005\n"), ["Convert decimal commas"]);
}

fn generate_untidy_file() -> impl Strategy<Value = String> {
    let id = select(&["1", "2", "\"3\"", "", "\"\"", "x", "NA"][..]);
    let item =
        select(&["a", "", "\"\"", "\"b,c\"", "\"d\ne\"", "f\"g\"", "NA", "\"NA\"", "é", "h,", "i,j", "too long"][..]);
    let record = (id, item, select(&["\n", "\n", "\n", "\n", "\r\n", "\n\n"][..]));
    let title = select(&["", "", "\u{FEFF}", "Title\n"][..]);
    (title, prop::collection::vec(record, 1..5), select(&["", "", "Total\n"][..])).prop_map(
        |(title, records, footer)| {
            let records =
                String::from_iter(records.iter().map(|(id, item, terminator)| format!("{id},{item}{terminator}")));
            format!("{title}id,item\n{records}{footer}")
        },
    )
}

proptest! {
    #![proptest_config(make_proptest_config(256))]

    #[test]
    fn the_script_on_the_exported_file_gives_the_result_of_the_keys(
        file in generate_untidy_file(),
        is_cleaned in any::<bool>(),
        keys in select(&["", "null = 'NA'", "quote = '\"'", "quote = ''", "ignore_columns = ['item']"][..]),
        (tool, step_keys) in select(&[("bteq", ""), ("bteq", "client_os = 'unix'"), ("psql", COPY)][..]),
    ) {
        let mut engine = create_engine(&file);
        let run = engine.run(&build_source(&format!("clean = {is_cleaned}; {keys}")).step(tool, step_keys).toml).unwrap();
        let checked = build_checked_script(&engine, &run, 0).unwrap().unwrap();
        prop_assert_eq!(checked.difference, None, "{}{:?}", checked.script, export_cleaned(&run));
    }
}

#[test]
fn a_dropped_psql_script_becomes_the_step() {
    let mut page = Page::open(&dryload_scenario::examples::ALL[0].build_scenario());
    page.drop_files(&[
        ("schema.sql", "CREATE TABLE t (id int, tags text[]);"),
        ("load.sql", "\\copy t FROM 'data/night.csv' WITH (FORMAT csv)\n"),
        ("night.csv", "1,{a}\n2,{}\n"),
    ]);
    let run = page.run();
    assert_contains(&run.get_log(), "COPY 2");
    assert_eq!(run.get_rows("t"), ["1,{a}", "2,{}"]);
}
