//! Cleaning delimited files: encodings, line endings, headers, footers and quoting.

use dryload_engine::runner::{Engine, Run};
use dryload_scenario::{Result, apply_edits};

use crate::builder::{RunExt, ScenarioBuilder, assert_contains};

const TABLE: &str = "CREATE TABLE t (id INTEGER, item VARCHAR(20));";

fn load_file(bytes: impl AsRef<[u8]>, keys: &str) -> Result<Run> {
    let mut engine = Engine::default();
    engine.register_file("f".into(), bytes.as_ref().to_vec());
    engine.run(
        &ScenarioBuilder::new(TABLE).keys("file = 'f'; clean = true").keys(keys).step("psql", "method = 'copy'").toml,
    )
}

#[test]
fn every_csv_variant_gives_the_same_rows() {
    let utf16: Vec<u8> =
        "\u{FEFF}id\titem\r\n1\tbolt\r\n2\tmøtrik\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [&[u8]; 14] = [
        "id,item\n1,bolt\n2,møtrik".as_bytes(),
        "\u{FEFF}id,item\r\n1,bolt\r\n2,møtrik\r\n".as_bytes(),
        "id,item\r1,bolt\r2,møtrik\r".as_bytes(),
        "sep=;\nid;item\n1;bolt\n;\n  \n2;møtrik\n;\n\x1A".as_bytes(),
        "Items, by id\n\n\" ITEM \"|\"Id\"\n\"bolt\"|\"1\"\nmøtrik|2\n".as_bytes(),
        "id,item,\n1,bolt,\n2,møtrik,\n".as_bytes(),
        "\n\nid~item\n\n1~bolt\n\n\n2~møtrik\n\n".as_bytes(),
        "The \"March report\n id , item \n 1 ,bolt\n2,møtrik\n".as_bytes(),
        &utf16,
        &utf16[2..],
        "id,item\r\n1,bolt,\n2,møtrik\r\nTotal,2\r\n".as_bytes(),
        "Items;;\n;;\nI.D.;Item;\n1;bolt;\n2;møtrik;\n;;\nExported on Monday;;\n".as_bytes(),
        "id|item\n1|bolt\n2|møtrik\n(2 rows)\n\n".as_bytes(),
        "id,item\n1,bolt\n2,møtrik\nStrictly confidential\n".as_bytes(),
    ];
    for file in files {
        let run = load_file(file, "").unwrap();
        assert_eq!(run.get_rows("t"), ["1,bolt", "2,møtrik"], "{file:?}");
        assert_eq!(run.get_outcomes(), "SS", "{file:?}");
    }
}

#[test]
fn a_crlf_file_with_one_column_has_one_record_per_line() {
    for tool in ["bteq", "psql", "pgloader", "spring_batch"] {
        let run =
            ScenarioBuilder::new("CREATE TABLE t (id INTEGER);").text("id\r\n1\r\n2\r\n3\r\n").step(tool, "").run();
        assert_eq!(run.get_outcomes(), "SSS", "{tool}");
        assert_eq!(run.get_rows("t"), ["1", "2", "3"], "{tool}");
    }
}

#[test]
fn a_last_record_that_is_only_damaged_is_not_taken_for_a_footer() {
    for (last_line, outcomes) in [("3", "CCB"), ("x,nut", "CCB"), (",nut", "SSS"), ("3,Total", "SSS"), ("3,", "SSS")] {
        let run = load_file(format!("id,item\n1,bolt\n2,pin\n{last_line}\n"), "").unwrap();
        assert_eq!(run.get_outcomes(), outcomes, "{last_line}");
    }
    assert_eq!(load_file("item,id\nShell,1\nTotal,2\n", "").unwrap().get_outcomes(), "SS");
}

#[test]
fn widths_cut_a_line_into_trimmed_fields() {
    let run = load_file("id item  \n 1 bolt\n22 møtrik\n", "widths = [3, 6]").unwrap();
    assert_eq!(run.get_rows("t"), ["1,bolt", "22,møtrik"]);
    assert_eq!(load_file("id item\n 1 bolt  extra\n", "widths = [3, 6]").unwrap().get_outcomes(), "B");
}

#[test]
fn a_header_name_matches_by_its_letters_only_if_that_is_unique() {
    let load = |table: &str| ScenarioBuilder::new(table).text("Part ID,n\n1,2\n").bteq("");
    assert_eq!(load("CREATE TABLE t (n INTEGER, part_id INTEGER);").run().get_rows("t"), ["2,1"]);
    let error = load("CREATE TABLE t (n INTEGER, part_id INTEGER, partid INTEGER);").expect_error();
    assert_contains(&error.message, "`Part ID`, which is not a column");
}

#[test]
fn records_keep_their_lines() {
    let run = load_file("Title\r\nid,item\r\n\r\n1,\"two\r\nlines\"\r\n2,5\" nail\r\n", "").unwrap();
    assert_eq!(run.iter_ledger_rows().map(|row| (row.record, row.line)).collect::<Vec<_>>(), [(1, 4), (2, 6)]);
    assert_eq!(run.get_rows("t"), ["1,\"two\r\nlines\"", "2,\"5\"\" nail\""]);
}

#[test]
fn an_ambiguous_file_is_rejected_with_a_fix_that_resolves_it() {
    let files: [(&[u8], &str, &str); 3] = [
        (b"1;bolt\n2;nut\n", "No line names the table's columns (id, item)", "1,bolt"),
        (b"id,item\n1,\"bolt\n2,nut\n", "line 2 opens a quote that is never closed", "1,\"\"\"bolt\""),
        (b"id,iten\n1,bolt\n", "Did you mean `item`?", "1,"),
    ];
    for (file, cause, first_row) in files {
        let mut engine = Engine::default();
        engine.register_file("f".into(), file.to_vec());
        let text = ScenarioBuilder::new(TABLE).keys("file = 'f'; clean = true").bteq("").toml;
        let error = engine.run(&text).unwrap_err();
        assert_contains(&error.message, cause);
        assert_eq!(
            engine.run(&apply_edits(&text, &error.fix.unwrap().edits).unwrap()).unwrap().get_rows("t")[0],
            first_row
        );
    }
}

#[test]
fn other_kinds_of_file_are_named() {
    assert_contains(&load_file(b"PK\x03\x04\x14\x00", "").unwrap_err().message, "zip archive");
    assert_contains(&load_file(b"PAR1", "").unwrap_err().message, "Parquet");
}

#[test]
fn an_empty_file_has_no_records() {
    for file in ["", "\n\n", "id,item", "id,item\r\n"] {
        assert_eq!(load_file(file, "").unwrap().get_outcome_counts(0).records, 0);
    }
}

#[test]
fn declared_formats_are_converted_and_others_passed_to_the_database() {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (price DECIMAL(9,2), at TIMESTAMP(0));")
        .text("price;at\n1.234,5;1.2.26 9:05\n12.50;31.01.2026\nNA;2026-01-31 10:00:00\n")
        .keys("decimal_comma = true; date_format = 'DD.MM.YY'; null = 'NA'");
    assert_eq!(
        scenario.bteq("").run().get_rows("t"),
        [",2026-01-31 10:00:00", "12.50,2026-01-31 00:00:00", "1234.50,2026-02-01 09:05:00"]
    );
}

#[test]
fn existing_rows_are_in_the_table_and_not_in_the_ledger() {
    let scenario = ScenarioBuilder::new(TABLE)
        .text("id,item\n1,bolt\n2,nut\n")
        .keys("[source.old]")
        .text("id,item\n1,BOLT\n")
        .keys("[existing]; t = 'old'");
    let run = scenario.bteq("").run();
    assert_eq!(run.get_outcomes(), "BS");
    assert_eq!(run.build_report(false).sources.len(), 1);
    assert_eq!(run.get_rows("t").len(), 2);
}

#[test]
fn a_date_that_misses_the_declared_format_is_not_read_in_another() {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (day DATE);")
        .text("day\n01.02.24\n2024-02-01\n")
        .keys("date_format = 'DD.MM.YYYY'");
    assert_eq!(scenario.bteq("").run().get_error_codes(), ["2666", ""]);
}

#[test]
fn skipping_past_the_header_is_rejected() {
    assert_contains(&load_file("id,item\n1,bolt\n", "skip = 50").unwrap_err().message, "skips every line");
}

#[test]
fn cleaning_keeps_an_extra_field_that_may_be_a_shifted_one() {
    let mut engine = Engine::default();
    engine.register_file("f".into(), b"id,name,note\n1,Smith, John,\n2,Lee,\n3,Kim,x\n".to_vec());
    let scenario = "format = 1\nsetup = 'CREATE TABLE t (id INTEGER, name VARCHAR(20), note VARCHAR(20));'
source.s = { file = 'f', clean = true }\nstep = [{ tool = 'bteq', source = 's', table = 't' }]";
    let counts = engine.run(scenario).unwrap().get_outcome_counts(0);
    assert_eq!(counts.rejected, 1);
    assert_eq!(counts.stored, 2);
}
