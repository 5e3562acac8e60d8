//! One sample file as people and spreadsheets save it. Each variant either loads as the sample does, or gets a finding
//! that names its cause, and fixes that lead to the sample's table.

use std::io::Read;

use dryload_analysis::export::write_file_with_cleaning;
use dryload_analysis::{FileChecker, build_checked_script, build_proposal_edits};
use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::count_all_outcomes;
use dryload_protocol::analysis::DataIssue;
use dryload_protocol::view::Verdict;
use dryload_scenario::{apply_edits, parse_document};

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TABLE: &str = "CREATE TABLE t (id INTEGER, amount DECIMAL(9,2), qty INTEGER, sold DATE, name VARCHAR(20));";
const SAMPLE: &str = "id,amount,qty,sold,name
1,1250.50,3,2025-01-31,Müller
2,7.25,1250,2025-02-01,Ann Lee
3,12000.00,40,2025-03-15,García
";
const TOOLS: [&str; 2] = ["psql", "bteq"];
const MAX_FIX_COUNT: usize = 4;

fn create_engine(file: &[u8]) -> Engine {
    let mut engine = Engine::default();
    engine.register_file("f".into(), file.to_vec());
    engine
}

fn build_scenario(table: &str, source_keys: &str, tool: &str) -> String {
    let step_keys = match tool {
        "psql" => "method = 'copy'",
        "bteq" => "client_os = 'unix'",
        _ => "",
    };
    ScenarioBuilder::new(table).keys("file = 'f'").keys(source_keys).step(tool, step_keys).toml
}

fn list_issues(engine: &Engine, run: &Run) -> Vec<DataIssue> {
    FileChecker::default().check_and_replay_fixes(engine, run).issues
}

/// Applies the first fix that is offered until none is. Returns the texts that came with them, and the last run.
fn follow_fixes(file: &[u8], mut scenario: String) -> (String, Run) {
    let mut engine = create_engine(file);
    let mut texts = String::new();
    let mut predicted_counts = None;
    for _ in 0..=MAX_FIX_COUNT {
        let fix = match engine.run(&scenario) {
            Err(error) => {
                texts += &error.message;
                error.fix.clone().unwrap_or_else(|| panic!("no fix for: {error}"))
            }
            Ok(run) => {
                predicted_counts
                    .take()
                    .inspect(|counts| assert_eq!(*counts, count_all_outcomes(&run).format_counts_with_altered()));
                let issues = list_issues(&engine, &run);
                let Some(mut issue) = issues.into_iter().find(|issue| !issue.fixes.is_empty()) else {
                    return (texts, run);
                };
                texts += &issue.text;
                predicted_counts = Some(issue.fix_results.remove(0));
                issue.fixes.remove(0)
            }
        };
        scenario = apply_edits(&scenario, &fix.edits).unwrap();
    }
    panic!("more than {MAX_FIX_COUNT} fixes: {texts}");
}

/// `causes` has, for each of [`TOOLS`], a part of the expected findings, or nothing if the file loads as it is.
#[track_caller]
fn assert_variant(file: impl AsRef<[u8]>, source_keys: &str, causes: [&str; 2]) {
    for (tool, cause) in TOOLS.into_iter().zip(causes) {
        let expected = create_engine(SAMPLE.as_bytes()).run(&build_scenario(TABLE, "", tool)).unwrap().get_rows("t");
        let (texts, run) = follow_fixes(file.as_ref(), build_scenario(TABLE, source_keys, tool));
        assert_eq!((run.get_rows("t"), run.build_report(false).verdict), (expected, Verdict::Pass), "{tool}: {texts}");
        assert_eq!(texts.is_empty(), cause.is_empty(), "{tool}: {texts}");
        assert_contains(&texts, cause);
    }
}

/// Returns the sample with `delimiter`, and with each pair of `replacements` applied after that.
fn vary_sample(delimiter: &str, replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(SAMPLE.replace(',', delimiter), |text, (old, new)| text.replace(old, new))
}

fn strip_header(text: &str) -> &str {
    text.split_once('\n').unwrap().1
}

#[test]
fn separators_and_line_ends() {
    for delimiter in [",", ";", "\t", "|"] {
        assert_variant(vary_sample(delimiter, &[]), "", ["", ""]);
    }
    assert_variant(vary_sample(", ", &[]), "", ["3 records have a space after the delimiter in name"; 2]);
    assert_variant(SAMPLE.trim_end(), "", ["", ""]);
    assert_variant(SAMPLE.replace('\n', "\r\n"), "", ["", "Line 2 and 2 other lines have a carriage return"]);
    assert_variant(SAMPLE.replace('\n', "\r"), "", ["", "carriage return"]);
    assert_variant(
        SAMPLE.replace("Lee\n", "Lee\r\n"),
        "",
        ["Line 3 has another line end than the first line", "Line 3 has a carriage return"],
    );
    assert_variant(SAMPLE.replace('\n', ",\n"), "", ["Line 2 and 2 other lines have a delimiter at the end", ""]);
    assert_variant(SAMPLE.replace("Lee", "Lee,"), "", ["Line 3 has a delimiter at the end"; 2]);
}

#[test]
fn lines_that_are_not_records() {
    assert_variant(
        format!("{SAMPLE}\n"),
        "",
        ["Line 5 is blank, and COPY takes it for a record.", "Line 5 is blank, and BTEQ"],
    );
    assert_variant(SAMPLE.replace("Lee\n", "Lee\n  \n"), "", ["Line 4 is blank"; 2]);
    assert_variant(format!("{SAMPLE},,,,\n,,,,\n"), "", ["Line 5 and 1 other line have only delimiters"; 2]);
    assert_variant(format!("Orders,,,,\n,,,,\n{SAMPLE}"), "", ["The header is on line 3, below a title", ""]);
    assert_variant(format!("sep=,\n{SAMPLE}"), "", ["The header is on line 2", ""]);
    assert_variant(format!("{SAMPLE}Total,13257.75,1293,,\n"), "", ["Line 5 is a footer"; 2]);
    assert_variant(format!("{SAMPLE}\n(3 rows)\n"), "", ["Line 6 is a footer"; 2]);
}

#[test]
fn encodings_and_containers() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    assert_variant(format!("\u{FEFF}{SAMPLE}"), "", ["", ""]);
    assert_variant(
        format!("\u{FEFF}{}", strip_header(SAMPLE)),
        "header = false",
        ["Line 1 starts with a byte order mark", ""],
    );
    assert_variant(utf16(&format!("\u{FEFF}{SAMPLE}")), "", ["The file is UTF-16LE", ""]);
    assert_variant(utf16(SAMPLE), "", ["The file is UTF-16LE"; 2]);
    let legacy = encoding_rs::WINDOWS_1252.encode(SAMPLE).0;
    assert_variant(legacy, "", ["Line 2 and 1 other line have bytes that are not valid UTF-8"; 2]);
    let mut compressed = Vec::new();
    flate2::read::GzEncoder::new(SAMPLE.as_bytes(), flate2::Compression::fast()).read_to_end(&mut compressed).unwrap();
    assert_variant(compressed, "", ["", ""]);
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, line) in (0..).zip(SAMPLE.lines()) {
        sheet.write_row(row, 0, line.split(',')).unwrap();
    }
    assert_variant(workbook.save_to_buffer().unwrap(), "", ["The file is a workbook"; 2]);
}

#[test]
fn quotes_and_fixed_widths() {
    let quoted = String::from_iter(SAMPLE.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))));
    assert_variant(quoted, "", ["", "Line 2 and 2 other lines have a field in quotes"]);
    assert_variant(SAMPLE.replace("Ann Lee", "\"Ann Lee\""), "", ["", "Line 3 has a field in quotes"]);
    let pad_fields = |line: &str| String::from_iter(line.split(',').map(|field| format!("{field:12}"))) + "\n";
    let padded = String::from_iter(SAMPLE.lines().map(pad_fields));
    assert_variant(&padded, "", ["The fields have fixed widths"; 2]);
    assert_variant(strip_header(&padded), "header = false", ["The fields have fixed widths"; 2]);
}

#[test]
fn notations_of_numbers() {
    let group = |separator: &str| {
        let thousands = [("1250", format!("1{separator}250")), ("12000", format!("12{separator}000"))];
        vary_sample(";", &thousands.each_ref().map(|(old, new)| (*old, new.as_str())))
    };
    assert_variant(group(","), "", ["3 records have a thousands separator in amount, qty", ""]);
    for separator in [" ", "\u{A0}", "'", "\u{2019}"] {
        assert_variant(group(separator), "", ["3 records have a thousands separator"; 2]);
    }
    assert_variant(vary_sample(";", &[(".", ",")]), "", ["3 records have a decimal comma in amount"; 2]);
    assert_variant(vary_sample(";", &[(".", ","), ("1250", "1.250")]), "", ["a decimal comma"; 2]);
    assert_variant(vary_sample(";", &[(".", ","), ("1250", "1\u{A0}250")]), "", ["a decimal comma"; 2]);
    assert_variant(
        vary_sample(",", &[(",40,", ",40.0,")]),
        "",
        ["1 record has an integer written like 12.0 in qty", ""],
    );
}

#[test]
fn notations_of_dates() {
    let vary_dates = |dates: [&str; 3]| {
        vary_sample(";", &[("2025-01-31", dates[0]), ("2025-02-01", dates[1]), ("2025-03-15", dates[2])])
    };
    assert_variant(vary_dates(["31.01.2025", "01.02.2025", "15.03.2025"]), "", ["could be DD.MM.YYYY"; 2]);
    assert_variant(vary_dates(["31/01/2025", "01/02/2025", "15/03/2025"]), "", ["could be DD/MM/YYYY"; 2]);
    assert_variant(vary_dates(["1/31/2025", "2/1/2025", "3/15/2025"]), "", ["", "could be MM/DD/YYYY"]);
    assert_variant(vary_dates(["31 Jan 2025", "1 Feb 2025", "15 Mar 2025"]), "", ["", "could be DDBMMMBYYYY"]);
    assert_variant(vary_dates(["45688", "45689", "45731"]), "", ["3 records have a spreadsheet's serial number"; 2]);
}

/// Returns the texts of the findings, and the rows after their fixes.
fn fix_copy(columns: &str, file: impl AsRef<[u8]>) -> (String, Vec<String>) {
    let (texts, run) = follow_fixes(file.as_ref(), build_scenario(&format!("CREATE TABLE t ({columns});"), "", "psql"));
    (texts, run.get_rows("t"))
}

#[test]
fn stray_quotes_are_found_even_if_the_load_succeeds() {
    for (file, first_row) in [
        ("id,item\n1,5\" nail\n2,bolt\n3,7\" nail\n", "1,\"5\"\" nail\""),
        ("id,item\n1,5\" nail\n2,bolt\n3,nut\n", "1,\"5\"\" nail\""),
        ("id,item\n1,\"nail\n2,bolt\n3,\"nut\n", "1,\"\"\"nail\""),
        ("id,item\n1,5\" nail\n2,\"bolt, long\"\n3,7\" nail\n", "1,\"5\"\" nail\""),
    ] {
        let (texts, rows) = fix_copy("id INTEGER, item TEXT", file);
        assert_contains(&texts, "Line 2");
        assert_contains(&texts, "a stray quote");
        assert_eq!((rows.len(), rows[0].as_str()), (3, first_row), "{file}");
    }
}

#[test]
fn a_well_formed_file_gets_no_finding() {
    let (texts, rows) =
        fix_copy("id INTEGER, item TEXT", "id,item\r\n1,\"a\r\n\r\nb\"\r\n2,\"\"\r\n3,\"c \"\"d\"\"\"\r\n4,e\\f\r\n");
    assert_eq!((texts.as_str(), rows.len()), ("", 4));
}

#[test]
fn empty_text_in_a_number_becomes_null() {
    let (texts, rows) = fix_copy("id INTEGER, qty INTEGER", "id,qty\n1,\"\"\n");
    assert_eq!(texts, "Line 2 has `\"\"` in qty, and COPY takes it for empty text, not for NULL.");
    assert_eq!(rows, ["1,"]);
}

#[test]
fn an_integer_that_needs_bigint_gets_it() {
    let (texts, rows) = fix_copy("id SERIAL, \"Qty\" int NOT NULL", "id,Qty\n3000000000,1\n2,-3000000000\n");
    assert_contains(&texts, "1 record has a number in id that is too large for INTEGER.");
    assert_eq!(rows, ["2,-3000000000", "3000000000,1"]);
    assert_eq!(fix_copy("id INTEGER", "id\n30000000000000000000\n").0, "");
}

#[test]
fn the_likely_encoding_is_offered_first() {
    let file = encoding_rs::WINDOWS_1251.encode("id,city\n1,Нижний Новгород\n2,Екатеринбург\n").0;
    assert_eq!(fix_copy("id INTEGER, city TEXT", file).1, ["1,Нижний Новгород", "2,Екатеринбург"]);
    let damaged_file = ["id,city\n1,Köln\n2,Zürich\n3,".as_bytes(), b"\xFF\n"].concat();
    assert_eq!(fix_copy("id INTEGER, city TEXT", damaged_file).0, "");
}

#[test]
fn the_other_readers_reach_the_same_table() {
    let text = format!("Orders,,,,\n{},,,,\nTotal,13257.75,1293,,\n", SAMPLE.replace("Lee\n", "Lee,\r\n\n"));
    for tool in ["pgloader", "spring_batch"] {
        let (texts, run) = follow_fixes(&encoding_rs::WINDOWS_1252.encode(&text).0, build_scenario(TABLE, "", tool));
        assert_contains(&texts, "not valid UTF-8");
        assert_contains(&texts, "Line 8 is a footer");
        assert_eq!(run.get_rows("t"), Vec::from_iter(strip_header(SAMPLE).lines()), "{tool}");
    }
}

#[test]
fn an_ambiguous_separator_is_offered_both_ways() {
    for (data_type, value, expected) in
        [("NUMERIC", "1,250", ["1,1250", "1,1.250"]), ("INTEGER", "2.000", ["1,2", "1,2000"])]
    {
        let scenario = build_scenario(&format!("CREATE TABLE t (id INTEGER, v {data_type});"), "", "psql");
        let mut engine = create_engine(format!("id;v\n1;{value}\n").as_bytes());
        let run = engine.run(&scenario).unwrap();
        let [issue] = &list_issues(&engine, &run)[..] else { panic!("expected one issue for {value}") };
        assert_contains(&issue.text, "could as well be");
        let apply_fix = |edits| engine.run(&apply_edits(&scenario, edits).unwrap()).unwrap().get_rows("t").concat();
        assert_eq!(Vec::from_iter(issue.fixes.iter().map(|fix| &fix.edits[..]).map(apply_fix)), expected);
    }
}

#[test]
fn a_derived_column_list_is_compared_with_none() {
    let cases = [
        (
            "b,a\nx,y\n",
            "another order than the table",
            "1 stored, 0 bad, 0 good but lost, with values in the wrong columns.",
        ),
        ("a\nx\n", "The header lacks b", "0 stored, 1 bad, 0 good but lost."),
    ];
    for (file, cause, counts) in cases {
        for tool in TOOLS {
            let mut engine = create_engine(file.as_bytes());
            let run = engine.run(&build_scenario("CREATE TABLE t (a VARCHAR(9), b VARCHAR(9));", "", tool)).unwrap();
            let text = &list_issues(&engine, &run)[0].text;
            assert_contains(text, cause);
            assert_contains(text, counts);
        }
    }
}

#[test]
fn value_rewrites_are_in_the_cleaned_file() {
    let file = "id;amount;qty;sold;name\n1.0;1'250.50;1 250;45688; 1'250 \n2; ;;01.02.2025;\n\n";
    let keys = "thousands_separators = true; zero_fractions = true; serial_dates = true; trim_spaces = true; \
        date_format = 'DD.MM.YYYY'";
    for tool in TOOLS {
        let mut engine = create_engine(file.as_bytes());
        let run = engine.run(&build_scenario(TABLE, keys, tool)).unwrap();
        let cleaned = String::from_utf8(write_file_with_cleaning(&engine, &run, "s").unwrap()).unwrap();
        assert_eq!(cleaned, "id;amount;qty;sold;name\n1;1250.50;1250;2025-01-31;1'250\n2;;;2025-02-01;\n");
        if tool == "bteq" {
            assert_eq!(build_checked_script(&engine, &run, 0).unwrap().unwrap().difference, None);
        }
    }
}

#[test]
fn a_script_is_fixed_by_cleaning_and_by_its_own_sql() {
    let script = ".IMPORT VARTEXT '|' FILE=f, SKIP=1\n.REPEAT *\n\
        USING (qty VARCHAR(9), sold VARCHAR(10)) INSERT INTO t VALUES (:qty, :sold);";
    let scenario =
        ScenarioBuilder::new("CREATE TABLE t (qty INTEGER, sold DATE);").keys("file = 'f'").bteq_script(script);
    let (texts, run) = follow_fixes(b"qty;sold\n1'250;45688\n7;45689\n", scenario.toml);
    for cause in ["The file's delimiter is `;`", "a thousands separator in qty", "serial number for a date in sold"] {
        assert_contains(&texts, cause);
    }
    assert_eq!(run.get_rows("t"), ["1250,2025-01-31", "7,2025-02-01"]);
}

/// Returns the scenario after the proposal, and its run.
fn propose_table(file: &[u8], tool: &str) -> (serde_json::Value, Run) {
    let mut engine = create_engine(file);
    let scenario = build_scenario(TABLE, "", tool);
    let proposed = apply_edits(&scenario, &build_proposal_edits(&engine, &scenario, "s").unwrap()).unwrap();
    (parse_document(&proposed).unwrap(), engine.run(&proposed).unwrap())
}

#[test]
fn a_proposed_length_counts_bytes_where_the_database_does() {
    let name = "数".repeat(40);
    let (_, run) = propose_table(format!("id,name\n1,{name}\n2,a\n").as_bytes(), "gsql");
    assert_eq!(run.get_rows("f"), [format!("1,{name}"), "2,a".into()]);
}

#[test]
fn a_table_is_proposed_for_a_european_spreadsheet() {
    let text = "Umsatzliste 2025;;;;;\r\n;;;;;\r\nNr;Kunde;Datum;Menge;Betrag;PLZ\r\n\
        1;Müller GmbH;31.01.2025;1.250;1.234,50;01067\r\n2;\"Schäfer; Söhne\";01.02.2025;980;-7,5;80331\r\n;;;;;\r\n\
        3;Weiß;03.02.2025;12.000;;10115\r\n;;;;;\r\nSumme;;;14.230;1.227,00;\r\n;;;;;\r\n";
    for file in [text.as_bytes(), &encoding_rs::WINDOWS_1252.encode(text).0] {
        for tool in TOOLS {
            let (_, run) = propose_table(file, tool);
            let expected = [
                "1,Müller GmbH,2025-01-31,1250,1234.50,01067",
                "2,Schäfer; Söhne,2025-02-01,980,-7.50,80331",
                "3,Weiß,2025-02-03,12000,,10115",
            ];
            assert_eq!(run.get_rows("f"), expected, "{tool}");
            assert_eq!(run.build_report(false).verdict, Verdict::Pass, "{tool}");
        }
    }
}

#[test]
fn a_proposal_converts_only_what_the_values_determine() {
    let cases = [
        ("id,total\n1,\"1,250.50\"\n2,7\n", "1,1250.50", None),
        ("1;12,5\n2;7,25\n", "1,12.50", None),
        ("id;lat;lon\n1;52.520;13.405\n", "1,52.520,13.405", Some("1.250 is read as 1.25")),
        ("id,day\n1,01/02/2025\n2,03/04/2025\n", "1,01/02/2025", Some("DD/MM/YYYY or MM/DD/YYYY")),
        ("id,day\n1,01/02/2025 9:30\n2,13/04/2025\n", "1,2025-02-01 09:30:00", None),
        ("id,phone,version\n1,555 123 456,1.2.10\n2,555 654 321,1.3.11\n", "1,555 123 456,1.2.10", None),
        ("Ann,,\nBo,Oslo,31\nCy,Lima,45\n", "Ann,,", None),
    ];
    for (file, first_row, ambiguity) in cases {
        let (keys, run) = propose_table(file.as_bytes(), "psql");
        let setup = keys["setup"].as_str().unwrap();
        assert_eq!(run.get_rows("f")[0], first_row, "{setup}");
        assert_eq!(
            setup.matches("--").count(),
            1 + usize::from(ambiguity.is_some()) + usize::from(file.starts_with("Ann")),
            "{setup}"
        );
        assert_contains(setup, ambiguity.unwrap_or_default());
        assert!(keys["source"]["s"]["clean"].is_null(), "{file}");
    }
}

#[test]
fn cleaning_is_not_offered_if_it_would_reject_a_valid_record() {
    for (columns, file) in [
        ("id INTEGER, qty INTEGER", "id,qty\n1,7\"00\"\n2,\"5\"\n"),
        ("id INTEGER, item TEXT NOT NULL", "id,item\n1,\"\"\n\n2,nut\n"),
    ] {
        let mut engine = create_engine(file.as_bytes());
        let run = engine.run(&build_scenario(&format!("CREATE TABLE t ({columns});"), "", "psql")).unwrap();
        let issue = list_issues(&engine, &run).remove(0);
        assert_eq!((issue.fixes, issue.cleaned_source), (Vec::new(), None), "{file}");
        assert_contains(&issue.recommendation, "Cleaning would make line 2 invalid.");
    }
}

#[test]
fn a_file_that_ends_within_a_quoted_field_is_reported_as_truncated() {
    for (file, expected) in [
        ("id,item\n1,\"nut\"\n2,\"bo", "looks truncated"),
        ("id,item\n1,\"nut\"\n2,\"bolt\nlo", "looks truncated"),
        ("id,item\n1,nut\n2,5\" nail", "a stray quote"),
    ] {
        let mut engine = create_engine(file.as_bytes());
        let run = engine.run(&build_scenario("CREATE TABLE t (id INTEGER, item TEXT);", "", "psql")).unwrap();
        assert_contains(&list_issues(&engine, &run)[0].text, expected);
    }
}
