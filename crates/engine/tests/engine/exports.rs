//! Users' text stays text in exports, and can be found in any case.

use dryload_analysis::export::{build_file, build_markdown_summary};
use dryload_engine::runner::Engine;
use dryload_engine::view::RunView;
use dryload_protocol::analysis::Export;
use dryload_protocol::view::LedgerFilter;

use crate::builder::{ScenarioBuilder, assert_contains};

const TABLE: &str = "CREATE MULTISET TABLE t (id INTEGER, name VARCHAR(40) CHARACTER SET UNICODE);";

fn export_rejects(encoding: &str, file: &[u8], keys: &str) -> Vec<u8> {
    let mut engine = Engine::default();
    engine.register_file("a.csv".into(), file.to_vec());
    let scenario = ScenarioBuilder::new(TABLE)
        .keys(&format!("file = 'a.csv'; clean = true; encoding = '{encoding}'; {keys}"))
        .bteq("");
    build_file(Export::Rejects(0), &engine.run(&scenario.toml).unwrap())
}

#[test]
fn exported_records_are_byte_for_byte_in_every_encoding() {
    // In each multibyte encoding, a character that the encoder would write differently, or not at all.
    let cases: [(&str, &[u8]); 8] = [
        ("Shift_JIS", b"\x87\x90\xED\x40\xF0\x40"),
        ("EUC-JP", b"\x8F\xB0\xA1"),
        ("ISO-2022-JP", b"\x1B$@\x30\x21\x1B(B"),
        ("Big5", b"\x87\x40"),
        ("GBK", b"\xA2\xE3\x81\x30\x81\x30"),
        ("gb18030", b"\x80"),
        ("EUC-KR", b"\xB0\xA1"),
        ("windows-1252", b"\x81\xFC"),
    ];
    for (encoding, name) in cases {
        let header = [b"Title ", name, b"\r\nid,name\r\n"].concat();
        let good = [b"1,", name, b"\r\n\r\n"].concat();
        let multiline = [b"x,\"", name, b"\n", name, b"\"\r\n"].concat();
        let unterminated = [b"y,", name].concat();
        let file = [&header[..], &good, &multiline, &good, &unterminated].concat();
        let expected = [header, multiline, unterminated].concat();
        assert_eq!(export_rejects(encoding, &file, ""), expected, "{encoding}");
    }
}

#[test]
fn exported_records_keep_the_shift_state_of_iso_2022_jp() {
    // After `ESC ( J`, the backslash's byte is a yen sign.
    let file = b"id,name\n1,\x1B(J\\\nx,\\\n2,\x1B(B\\\ny,\\\n";
    assert_eq!(export_rejects("ISO-2022-JP", file, ""), b"id,name\n\x1B(Jx,\\\n\x1B(By,\\\n");
}

#[test]
fn an_edited_record_is_exported_in_the_encoding_of_its_file() {
    let edits = "edits = [{ record = 1, text = 'z,漢' }]";
    let exported = export_rejects("Shift_JIS", b"id,name\r\n1,a\r\nx,\x87\x90\r\n", edits);
    assert_eq!(exported, b"id,name\r\nz,\x8A\xBF\r\nx,\x87\x90\r\n");
}

#[test]
fn no_part_of_a_ledger_cell_is_a_formula_whatever_the_separator() {
    let records = "id;name\n2;=1+1\n=2;@SUM(A1)\n3;\"=1\t+A1\n-A1\"\n-4;a\n";
    let run = ScenarioBuilder::new(TABLE).text(records).bteq("").run();
    let csv = String::from_utf8(build_file(Export::Ledger, &run)).unwrap();
    assert_contains(&csv, "\"2;'=1+1\"");
    for cell in csv.split([',', ';', '\t', '\n']) {
        assert!(!cell.trim_start_matches(['"', ' ']).starts_with(['=', '+', '-', '@']), "{cell} in {csv}");
    }
}

#[test]
fn a_backtick_does_not_turn_off_the_escaping_of_a_ticket() {
    let setup = "CREATE TABLE t (\"a`<img src=x>`[b](c)\" INTEGER);";
    let scenario = ScenarioBuilder::new(setup).keys("header = false").text("x\n").bteq("");
    let mut engine = Engine::default();
    let run = engine.run(&format!("title = 'a ` <img src=x> [b](http://c) www.d'\n{}", scenario.toml)).unwrap();
    let ticket = build_markdown_summary(&mut engine, &run, "").unwrap();
    assert_contains(&ticket, r"## Dry run: a \` \<img src=x\> \[b\](http\://c) www\.d");
    assert_contains(&ticket, r"a\`\<img src=x\>\`\[b\](c)");
    assert_eq!(ticket.matches("<img").count(), ticket.matches(r"\<img").count(), "{ticket}");
}

#[test]
fn exports_count_records_as_the_summary_does() {
    let scenario =
        ScenarioBuilder::new(TABLE).text("id,name\n1,a\nx,b\n3,c\n4,d\n5,e\n").keys("[source.again]; resends = 's'");
    let first_load = scenario.text("id,name\n1,a\n").bteq("pack = 2; faults = [{ kind = 'kill', after_record = 4 }]");
    let mut engine = Engine::default();
    let run = engine.run(&first_load.keys("[[step]]; tool = 'bteq'; source = 'again'; table = 't'").toml).unwrap();
    assert_eq!(build_file(Export::Missing(0), &run), b"id,name\n5,e\n");
    let ticket = build_markdown_summary(&mut engine, &run, "").unwrap();
    assert_contains(&ticket, "| s | 5 | 3 | 1 | 0 | 1 |\n\n");
}

#[test]
fn search_ignores_the_case_of_any_letter() {
    let records = "id,name\n1,Müller\n2,Straße\n3,Οδός\n4,İzmir\n5,x\n6,Muller\n";
    let run =
        ScenarioBuilder::new(TABLE).text(records).keys("edits = [{ record = 5, text = '5,MÜLLER' }]").bteq("").run();
    let cases: [(&str, &[u32]); 6] = [
        ("MÜLLER", &[1, 5]),
        ("müller", &[1, 5]),
        ("STRASSE", &[2]),
        ("ΟΔΌΣ", &[3]),
        ("izmir", &[4]),
        ("MULLER", &[6]),
    ];
    for (query, expected) in cases {
        let filter = LedgerFilter { search: query.into(), ..LedgerFilter::default() };
        let window = RunView::at_end(&run).get_ledger_window(0, &filter, 0..10);
        assert_eq!(Vec::from_iter(window.items.iter().map(|line| line.number)), expected, "{query}");
    }
}
