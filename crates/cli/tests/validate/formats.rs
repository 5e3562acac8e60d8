//! What each format prints.

use std::io::Read;

use crate::*;

#[test]
fn the_text_has_the_verdict_the_tables_and_each_problem_at_its_field() {
    let expected = "
fail: 1 good record was lost with record 2. The loader exits 0 regardless.

table   rows  records  stored  rejected  lost  altered
orders     0        2       0         1     1        0

orders.csv:3:8: error: orders: not a number in price (22P02): 1 record
  | 2,bolt,abc
  |        ^^^
  note: The record has “abc” in price, which is not a number.
  fix: Correct the value, or change price from DECIMAL(5,2) to a type that accepts it.
";
    assert_contains(&create_psql_job(BAD_ORDERS).expect_status("validate schema.sql load.sql", 1), expected);
}

#[test]
fn a_field_is_located_after_a_quoted_line_break() {
    let directory = create_psql_job("id,item,price\n1,\"a,\"\"b\nc\",abc\n");
    assert_contains(&directory.expect_status("validate .", 1), "orders.csv:3:4: error: ");
}

#[test]
fn a_failed_statement_is_reported_once_at_its_line() {
    let directory = create_psql_job(GOOD_ORDERS);
    directory.write("more.sql", "-- Clean up\n\nDELETE FROM absent;\nDELETE FROM absent;\n");
    let expected = "more.sql:3:1: error: relation \"absent\" does not exist (42P01)\n  | DELETE FROM absent\n  \
        note: It is the first of 2 statements with this error.\n";
    assert_contains(&directory.expect_status("validate schema.sql more.sql", 1), expected);
}

#[test]
fn a_problem_in_inline_text_is_located_in_the_scenario() {
    let scenario = format!(
        "format = 1\nsetup = '''{SCHEMA}'''\n[source.s]\ntext = '''\n{BAD_ORDERS}'''\n\
         [[step]]\ntool = 'psql'\nsource = 's'\ntable = 'orders'\n"
    );
    assert_contains(
        &TestDirectory::with_files(&[("s.toml", &scenario)]).expect_status("validate s.toml", 1),
        "s.toml:8:8: error: ",
    );
}

#[test]
fn an_unchecked_construct_gives_status_3() {
    let directory = create_psql_job(GOOD_ORDERS);
    directory.write("load.sql", format!("{LOAD}\\! ./refresh.sh\n"));
    assert_contains(&directory.expect_status("validate .", 3), "load.sql:2:1: unchecked: ");
}

#[test]
fn json_is_the_report_of_run_without_logs() {
    let directory = create_psql_job(BAD_ORDERS);
    let mut expected: Value = serde_json::from_str(&directory.expect_status("run . --json", 0)).unwrap();
    for step in expected["steps"].as_array_mut().unwrap() {
        step.as_object_mut().unwrap().remove("log");
    }
    assert_eq!(directory.expect_report(".", 1), expected);
}

#[test]
fn junit_has_a_case_for_each_table_and_reports_an_unreadable_job() {
    let directory = create_psql_job(&BAD_ORDERS.replace("abc", "<a&b>"));
    directory.write("schema.sql", format!("{SCHEMA}CREATE TABLE shops (id integer);\n"));
    let xml = directory.expect_status("validate . --format junit", 1);
    assert_contains(&xml, r#"<testsuite name="dryload" tests="2" failures="1" errors="0" skipped="0">"#);
    assert_contains(&xml, r#"<testcase classname="dryload" name="shops"/>"#);
    assert_contains(&xml, "2,bolt,&lt;a&amp;b&gt;");
    assert_contains(&directory.expect_status("validate absent.sql --format junit", 2), r#"errors="1""#);
}

#[test]
fn github_annotations_escape_their_properties() {
    let directory =
        TestDirectory::with_files(&[("schema.sql", SCHEMA), ("a,b.csv", &BAD_ORDERS.replace("abc", "5%0A"))]);
    let output = directory.expect_status("validate . --format github", 1);
    assert_contains(&output, "\n::error file=a%2Cb.csv,line=3,col=8,title=dryload::orders: not a number in price");
    assert_contains(&output, "“5%250A”");
}

#[test]
fn a_value_is_never_a_control_sequence_or_a_workflow_command() {
    let value = "\"\u{1b}[2J##[group]\n::notice::x\"";
    let directory = create_psql_job(&BAD_ORDERS.replace("abc", value));
    for arguments in ["validate .", "validate . --format github", "validate . --format junit", "run ."] {
        let (_, stdout, _) = directory.run_command(&Vec::from_iter(arguments.split(' ')));
        assert_contains(&stdout, "‹U+001B›[2J");
        assert!(!stdout.contains('\u{1b}') && !stdout.contains("##["), "{stdout}");
        assert!(stdout.lines().all(|line| !line.trim_start().starts_with("::notice")), "{stdout}");
    }
}

#[test]
fn colour_is_written_only_where_it_is_asked_for() {
    let directory = create_psql_job(GOOD_ORDERS);
    assert!(!directory.expect_status("validate .", 0).contains('\u{1b}'));
    let output = directory.build_command(&["validate", "."]).env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1").output();
    assert_contains(&String::from_utf8(output.unwrap().stdout).unwrap(), "\u{1b}[32mpass");
}

#[test]
fn completions_name_the_options() {
    assert_contains(&TestDirectory::with_files(&[]).expect_status("completions bash", 0), "--max-rejected");
}

#[test]
fn the_fixes_archive_has_the_patched_script_and_the_rejected_records() {
    let directory = create_bteq_job(&BTEQ_LOAD.replace("REPEAT *", "REPEAT * PACK 5"), "1,nut\nx,bolt\n");
    let output = directory.build_command(&["export", ".", "fixes"]).output().unwrap();
    let mut archive = zip::ZipArchive::new(std::io::Cursor::new(output.stdout)).unwrap();
    let mut read_entry = |path: &str| {
        let mut text = String::new();
        archive.by_name(path).expect(path).read_to_string(&mut text).unwrap();
        text
    };
    assert_eq!(read_entry("rejects/parts.rejects.txt"), "x,bolt\n");
    let patched_script = read_entry("fixed/load.btq");
    assert!(
        patched_script.contains("STATEMENTINDEPENDENCE ON") && !patched_script.contains("hunter2"),
        "{patched_script}"
    );
    assert_contains(&read_entry("README.txt"), "saves 1 record");
}

#[test]
fn exports_are_complete_across_their_chunks() {
    const RECORD_COUNT: usize = 20_000;
    let text = format!("id,name\n{}", String::from_iter((1..=RECORD_COUNT).map(|id| format!("x{id},nut\n"))));
    let directory = TestDirectory::with_files(&[("schema.sql", TERADATA_SCHEMA), ("parts.csv", &text)]);
    assert!(directory.expect_status("export . rejects", 0) == text);
    assert!(directory.expect_status("export . cleaned --set clean=true", 0) == text);
    assert_eq!(directory.expect_status("ledger .", 0).lines().count(), RECORD_COUNT + 1);
    assert_eq!(directory.expect_status("export . log", 0).matches("Failure 2621").count(), RECORD_COUNT);
}

#[test]
fn the_sources_after_a_stop_are_reported_once() {
    let script = "\\set ON_ERROR_STOP on\nCREATE TABLE a (id int);\nCREATE TABLE b (id int);\nCREATE TABLE a (id int);\n\
        INSERT INTO a VALUES (1);\nINSERT INTO b VALUES (1), (2);\n";
    let output = TestDirectory::with_files(&[("load.sql", script)]).expect_status("validate load.sql", 1);
    assert_eq!(output.matches("error: never sent").count(), 1, "{output}");
    assert_contains(&output, "The same holds for 2 more records in 1 other source.");
}

#[test]
fn the_table_counts_filtered_records_in_their_own_column() {
    let script = "CREATE TEMP TABLE staging (LIKE orders);\n\\copy staging FROM 'orders.csv' CSV HEADER\n\
        INSERT INTO orders SELECT * FROM staging WHERE id = 1;\n";
    let directory =
        TestDirectory::with_files(&[("schema.sql", SCHEMA), ("load.sql", script), ("orders.csv", GOOD_ORDERS)]);
    let output = directory.expect_status("validate schema.sql load.sql", 0);
    assert_contains(&output, "  records  stored  rejected  lost  altered  left out on purpose\n");
    assert_contains(&output, "        2       1         0     0        0                    1\n");
}
