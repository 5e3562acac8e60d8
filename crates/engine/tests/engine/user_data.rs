//! A user's own data file: data quality checks, record search, exports and proposed tables.

use dryload_analysis::export::build_file;
use dryload_analysis::{FileChecker, build_proposal_edits, suggest_fix};
use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::{RunView, build_finding};
use dryload_protocol::analysis::{Export, FileCheck};
use dryload_protocol::view::{LedgerFilter, OutcomeCategory};
use dryload_scenario::{apply_edits, parse_document};

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

fn check_file(run: &Run) -> FileCheck {
    FileChecker::default().check(run)
}

fn run_with_file(bytes: &[u8], scenario: &ScenarioBuilder) -> Run {
    let mut engine = Engine::default();
    engine.register_file("f".into(), bytes.to_vec());
    engine.run(&scenario.toml).unwrap()
}

/// The text of the only pattern, and the rows after its first fix.
fn apply_first_fix(scenario: &ScenarioBuilder) -> (String, Vec<String>) {
    let patterns = check_file(&scenario.run()).issues;
    assert_eq!(patterns.len(), 1, "{patterns:#?}");
    let fixed = ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &patterns[0].fixes[0].edits).unwrap()).run();
    assert_eq!(check_file(&fixed).issues, []);
    (format!("{} {}", patterns[0].text, patterns[0].recommendation), fixed.get_rows("t"))
}

#[test]
fn each_value_format_is_named_counted_and_fixed() {
    let cases = [
        (
            "bteq",
            "DATE",
            "31/12/2026|01/02/2026",
            "2 records have a date that could be DD/MM/YYYY in v, and it is rejected",
            "2026-02-01|2026-12-31",
        ),
        ("bteq", "DATE", "31.12.26|01.02.26", "it is read in another order", "2026-02-01|2026-12-31"),
        (
            "gsql",
            "DATE",
            "31/12/2026|01/02/2026",
            "in 1 it is rejected and in 1 it is read in another order",
            "2026-02-01|2026-12-31",
        ),
        ("bteq", "DATE", "31 Jan 2026|1 May 2026", "FORMAT 'DDBMMMBYYYY'", "2026-01-31|2026-05-01"),
        ("bteq", "DATE", "January 31, 2026|May 1, 2026", "FORMAT 'MMMMBDD,BYYYY'", "2026-01-31|2026-05-01"),
        ("bteq", "DATE", "31JAN26", "FORMAT 'DDMMMYY'", "2026-01-31"),
        ("bteq", "DATE", "05-Jan-2026", "CAST(:v AS DATE FORMAT 'DD-MMM-YYYY')", "2026-01-05"),
        (
            "bteq",
            "DECIMAL(6,1)",
            "127,2|3",
            "1 record has a decimal comma in v, and it is read as another number",
            "127.2|3.0",
        ),
        ("gsql", "DECIMAL(6,1)", "127,2|3", "Export numbers with a decimal point", "127.2|3.0"),
        ("bteq", "INTEGER", "\\N|3", "NULLIF(:v, '\\N')", "|3"),
        ("gsql", "VARCHAR(9)", "\\N|a", "taken for a value", "|a"),
        (
            "bteq",
            "VARCHAR(3)",
            "abcdef|ab",
            "up to 6 characters in v, which is VARCHAR(3). The rest is cut",
            "ab|abcdef",
        ),
    ];
    for (tool, data_type, values, text, rows) in cases {
        let records: String = values.split('|').map(|value| format!("1;{value}\n")).collect();
        let scenario = ScenarioBuilder::new(&format!("CREATE TABLE t (id INTEGER, v {data_type});"))
            .text(&format!("id;v\n{records}"))
            .step(tool, "");
        let (description, fixed) = apply_first_fix(&scenario);
        assert_contains(&description, text);
        assert_eq!(fixed, Vec::from_iter(rows.split('|').map(|value| format!("1,{value}"))));
    }
}

#[test]
fn harmful_formats_are_not_offered_and_ambiguous_ones_are_offered_both_ways() {
    let find_patterns = |tool, data_type: &str, text| {
        check_file(
            &ScenarioBuilder::new(&format!("CREATE TABLE t (v {data_type});"))
                .text(text)
                .keys("delimiter = ';'")
                .step(tool, "")
                .run(),
        )
        .issues
    };
    assert_eq!(find_patterns("gsql", "DATE", "v\n12/31/2026\n01/02/2026\n"), []);
    assert_eq!(find_patterns("bteq", "DECIMAL(9,2)", "v\n1,234.50\n12,5\n"), []);
    assert_eq!(find_patterns("bteq", "DATE", "v\n2026-02-30\n"), []);
    assert_eq!(find_patterns("bteq", "DATE", "v\n01/02/2026\n")[0].fixes.len(), 2);
    assert_contains(&find_patterns("bteq", "INTEGER", "v\n1\u{A0}0\n")[0].text, "invisible character U+00A0 in v");
}

fn build_script_scenario(text: &str, values: &str) -> ScenarioBuilder {
    let script = format!(
        ".IMPORT VARTEXT ';' FILE=s\n.REPEAT * PACK 9\nUSING (id VARCHAR(9), day VARCHAR(12)) INSERT INTO t VALUES ({values});"
    );
    ScenarioBuilder::new("CREATE TABLE t (id INTEGER, day DATE);").text(text).bteq_script(&script)
}

#[test]
fn a_script_gets_its_fixes_in_its_own_text() {
    assert_eq!(apply_first_fix(&build_script_scenario("1;31/12/2026\n", ":id, :DAY")).1, ["1,2026-12-31"]);
    let scenario = build_script_scenario("1;2026-01-01\n\"2;3\";2026-01-01\n", ":id, :day");
    let mut engine = Engine::default();
    let run = engine.run(&scenario.toml).unwrap();
    assert_contains(&check_file(&run).issues[0].text, "1 record has the delimiter inside quotes");
    assert_eq!(
        ScenarioBuilder::from_toml(
            apply_edits(&scenario.toml, &suggest_fix(&mut engine, &run).unwrap().fix.edits).unwrap()
        )
        .run()
        .get_outcomes(),
        "SB"
    );
}

#[test]
fn an_empty_parent_is_reported_and_an_undeclared_parent_is_not_checked() {
    let child = "CREATE TABLE t (id INTEGER REFERENCES p (id));";
    let run = ScenarioBuilder::new(&format!("CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY); {child}"))
        .text("id\n1\n")
        .bteq("")
        .run();
    assert_eq!(check_file(&run).issues[0].missing_parent.as_deref(), Some("p"));
    let run = ScenarioBuilder::new(child).text("id\n1\n").bteq("").run();
    assert_eq!(run.get_outcomes(), "S");
    assert_contains(&run.list_unchecked()[0].reason, "p is not declared");
}

#[test]
fn every_line_is_accounted_for() {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (id INTEGER, item VARCHAR(20));")
        .keys("file = 'f'; clean = true")
        .bteq("");
    let run = run_with_file(b"Title\r\n\r\nid,item\r\n\r\n1,\"a\r\n\r\nb\"\r\n,\r\n2,\"c\r\nd\"", &scenario);
    assert_eq!(check_file(&run).lines, ["f has 10 lines: 2 records, 1 header, 2 skipped, 2 blank, 3 continued."]);
}

#[test]
fn the_ledger_is_searched_and_its_rejects_are_grouped() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .text("id,qty\n\n1,77\n2,X7\n1,5\n3,x\n4,4\n")
        .keys("clean = true")
        .defect("malformed", &[5])
        .bteq("")
        .run();
    let view = RunView::at_end(&run);
    let find_records = |search: &str, category, cause: Option<&str>| {
        let filter = LedgerFilter { search: search.into(), category, cause: cause.map(Into::into) };
        Vec::from_iter(view.get_ledger_window(0, &filter, 0..9).items.iter().map(|line| line.number))
    };
    let groups = Vec::from_iter(
        view.group_rejected_records(0).into_iter().map(|group| format!("{} {}", group.record_count, group.cause)),
    );
    assert_eq!(groups, ["2 not a number in qty (2621)", "1 duplicate key in id (2801)", "1 too few fields (2673)"]);
    assert_eq!(find_records("7", None, None), [1, 2]);
    assert_eq!(find_records("x", None, None), [2, 4]);
    assert_eq!(find_records("7", Some(OutcomeCategory::Bad), None), [2]);
    assert_eq!(find_records("Line 5", None, None), [3]);
    assert_eq!(find_records("record 5", None, None), [5]);
    assert_eq!(find_records("", None, Some("duplicate key in id (2801)")), [3]);
    assert_eq!(
        [find_records("line 2", None, None), find_records("qty", None, None), find_records("4,4", None, None)],
        [[0; 0]; 3]
    );
}

#[test]
fn records_are_exported_byte_for_byte_and_load_as_a_next_step() {
    let encode_utf16 =
        |text: &str| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let encode_latin1 = |text: &str| text.chars().map(|letter| letter as u8).collect::<Vec<u8>>();
    for (encode, keys) in
        [(&encode_utf16 as &dyn Fn(&str) -> Vec<u8>, ""), (&encode_latin1, "encoding = 'windows-1252'")]
    {
        let scenario = ScenarioBuilder::new("CREATE TABLE t (id INTEGER, item VARCHAR(9));")
            .keys("file = 'f'; clean = true")
            .keys(keys)
            .step("psql", "pack = 2");
        let run = run_with_file(
            &encode("Title\r\nid;item\r\n 1 ;\"ø\r\n\"\r\nx;b\r\n\r\n3;c\r\n4;d\r\ny;e\r\n6;f"),
            &scenario,
        );
        assert_eq!(build_file(Export::Rejects(0), &run), encode("Title\r\nid;item\r\nx;b\r\ny;e\r\n"));
        assert_eq!(build_file(Export::Missing(0), &run), encode("Title\r\nid;item\r\n 1 ;\"ø\r\n\"\r\n6;f"));
        assert_eq!(run_with_file(&build_file(Export::Missing(0), &run), &scenario).get_outcomes(), "SS");
    }
}

#[test]
fn no_cell_of_the_ledger_can_be_taken_for_a_formula() {
    let run = ScenarioBuilder::new(KEYED_TABLE).text("id,qty\n=1+1,2\n-1,2\n").bteq("").run();
    let csv = String::from_utf8(build_file(Export::Ledger, &run)).unwrap();
    assert_contains(&csv, "s,1,2,rejected,2621,,0,\"'=1+1,2\",\"Record 1 is bad.");
    assert_contains(&csv, "s,2,3,stored,,,1,\"'-1,2\",\n");
}

#[test]
fn a_proposed_table_takes_every_record_unchanged() {
    let files = [
        (
            "Report\n\nId;Order date;price;zip;note\n1;2026-01-31;1.5;01234;漢\n3000000000;;-20.25;9;\n",
            "Id BIGINT,\n  \"Order date\" DATE FORMAT 'YYYY-MM-DD',\n  price DECIMAL(18,2),\n  zip VARCHAR(10),\n  note VARCHAR(10) CHARACTER SET UNICODE",
        ),
        ("2026-01-01 10:00:00\n2026-01-02 11:00:00\n", "field_1 TIMESTAMP(6)"),
        ("at\n2026-01-01 10:00:00\n2026-01-02 11:00:00\n", "TIMESTAMP(6)"),
        ("a:b\n1:x\n2:y\n", "a INTEGER"),
        ("1|a\n2|b\n", "field_1 INTEGER,\n  field_2 VARCHAR(10)"),
        ("Ann,ann@example.org\nBo,bo@example.org\n", "field_1 VARCHAR(10),\n  field_2 VARCHAR(20)"),
        ("a,a,\n1,2026-01-01 10:00:00,\n2,,\n", "a INTEGER,\n  field_2 TIMESTAMP(6)\n)"),
    ];
    for (text, columns) in files {
        let before = ScenarioBuilder::new(KEYED_TABLE).text(text).bteq("").toml;
        let after = apply_edits(&before, &build_proposal_edits(&Engine::default(), &before, "s").unwrap()).unwrap();
        assert_contains(parse_document(&after).unwrap()["setup"].as_str().unwrap(), columns);
        let run = ScenarioBuilder::from_toml(after).run();
        assert_eq!(run.get_outcomes(), "SS");
        assert_eq!(run.get_outcome_counts(0).altered, 0);
    }
}

#[test]
fn the_generated_script_equals_the_form() {
    let table = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, \"order\" DECIMAL(5,1), day DATE);";
    let data = ScenarioBuilder::new(table)
        .text("Title\nday;id;order\n31.01.2026;1;1,5\n-;2;-\nx;3;3\n;4;4\n;1;5\n;6;6\n;7;7\n")
        .keys("null = '-'; date_format = 'DD.MM.YYYY'; decimal_comma = true");
    for rate in ["1", "2", "0", "'end'"] {
        for keys in [
            "",
            "mode = 'ansi'",
            "statement_independence = true",
            "operation = 'upsert'",
            "skip_records = 2",
            "operation = 'delete'",
        ] {
            let form = data.clone().bteq(&format!("pack = 2; commit_rate = {rate}; {keys}")).run();
            let script = RunView::at_end(&form).build_script(0).unwrap().unwrap();
            let run = data.clone().bteq_script(&script).run();
            assert_eq!(run.get_rows("t"), form.get_rows("t"), "{script}");
            assert_eq!(run.trace.steps[0].accepted_count, form.trace.steps[0].accepted_count, "{script}");
        }
    }
}

#[test]
fn converting_decimal_commas_in_a_script_preserves_valid_numbers() {
    let script = ".IMPORT VARTEXT FILE=s\n.REPEAT *\nUSING (v VARCHAR(9)) INSERT INTO t VALUES (:v);";
    let data = ScenarioBuilder::new("CREATE MULTISET TABLE t (v DECIMAL(9,2));").text("1.001,50\n1,5\n2.50\n");
    let scenario = data.bteq_script(script);
    let fixed = ScenarioBuilder::from_toml(
        apply_edits(&scenario.toml, &check_file(&scenario.run()).issues[0].fixes[0].edits).unwrap(),
    )
    .run();
    assert_eq!(fixed.get_rows("t").join(" "), "1.50 1001.50 2.50");
    assert_eq!(build_finding(&fixed).category, OutcomeCategory::Stored);
}

#[test]
fn a_header_without_skip_and_a_trailing_delimiter_are_named() {
    let patterns = check_file(&build_script_scenario("id;day\n1;2026-01-01;\n", ":id, :day").run()).issues;
    assert_eq!(
        Vec::from_iter(patterns.iter().map(|pattern| &pattern.text)),
        ["1 record has the columns' names for values.", "1 record has a delimiter after the last field."]
    );
}

#[test]
fn the_finding_reports_unacknowledged_rows_and_a_shrunken_table() {
    let lost_reply = ScenarioBuilder::new(KEYED_TABLE)
        .generate(30)
        .step("spring_batch", "pack = 10; faults = [{ kind = 'lost_reply', at_record = 15 }]");
    assert_contains(
        &build_finding(&lost_reply.run()).text,
        "10 records that the tool does not count as accepted were stored",
    );
    let emptied = ScenarioBuilder::new(&format!("{KEYED_TABLE} INSERT INTO t VALUES (1, 1);"))
        .text("id,qty\nx,1\n")
        .step("psql", "pre_sql = 'TRUNCATE t;'");
    assert_contains(&build_finding(&emptied.run()).text, "t had 1 row, and now has 0.");
}
