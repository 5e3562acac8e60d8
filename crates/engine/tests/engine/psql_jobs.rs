//! psql jobs of several files: includes, dumps, variables, the command line's options, and where their records are.

use std::io::Write;

use dryload_analysis::redact_scenario;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::session::RunOptions;
use dryload_protocol::analysis::Redaction;
use dryload_protocol::view::Verdict;
use dryload_scenario::{Position, ScenarioError};
use flate2::write::GzEncoder;

use crate::builder::{RunExt, assert_contains, assert_same_run};

const SETUP: &str = "format = 1\nsetup = 'CREATE TABLE t (id INTEGER PRIMARY KEY, v VARCHAR(4));'\n";

fn build_engine(files: &[(&str, &[u8])]) -> Engine {
    let mut engine = Engine::default();
    files.iter().for_each(|(name, bytes)| engine.register_file((*name).into(), bytes.to_vec()));
    engine
}

/// `keys` continues the step, whose script is the first of `files`.
fn format_scenario(files: &[(&str, &[u8])], keys: &str) -> String {
    format!("{SETUP}[[step]]\ntool = 'psql'\nscript_file = '{}'\n{keys}", files[0].0)
}

fn try_job(files: &[(&str, &[u8])], keys: &str) -> Result<Run, Box<ScenarioError>> {
    build_engine(files).run(&format_scenario(files, keys))
}

fn run_job(files: &[(&str, &[u8])], keys: &str) -> Run {
    try_job(files, keys).unwrap()
}

fn run_script(script: &str, keys: &str) -> Run {
    run_job(&[("load.sql", script.as_bytes())], keys)
}

fn compress(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn list_record_lines(run: &Run) -> Vec<String> {
    run.iter_ledger_rows().map(|row| format!("{}:{} {}", row.source, row.line, row.fate)).collect()
}

#[test]
fn inline_records_have_the_lines_of_their_script() {
    let script = "COPY t FROM stdin;\n1\ta\n\\.\nINSERT INTO t VALUES (2, 'b');\nINSERT INTO t VALUES\n  (3, 'c'),\n  (4, 'too long');\n\
        INSERT INTO t VALUES (5, upper('e'));\nCOPY t FROM stdin;\nx\ta\n\\.\n";
    let run = run_script(script, "");
    let expected = [
        "load.sql#t:2 stored",
        "load.sql#t#2:4 stored",
        "load.sql#t#2:6 collateral",
        "load.sql#t#2:7 rejected",
        "load.sql#t#2:8 stored",
        "load.sql#t#3:10 rejected",
    ];
    assert_eq!(list_record_lines(&run), expected);
    assert_eq!(run.get_rows("t"), ["1,a", "2,b", "5,E"]);
    assert_contains(&run.get_log(), "psql:load.sql:7: ERROR:  value too long for type character varying(4)");
    assert_contains(&run.get_log(), "psql:load.sql:11: ERROR:  invalid input syntax for type integer: \"x\"");
    let data = run.plan.resolved.sources[1].embedded_data.as_ref().unwrap();
    assert_eq!(data.find_field_position(2, 1), Some(Position { line: 7, column: 7 }));
}

#[test]
fn a_constant_is_assigned_as_sql_and_not_read_as_text() {
    let run =
        run_script("INSERT INTO t VALUES (1.5, 007);\nINSERT INTO t VALUES (3, 1e2);\nINSERT INTO t VALUES (4);", "");
    assert_eq!(run.get_rows("t"), ["2,7", "3,100", "4,"]);
    assert_eq!(run.get_outcomes(), "SSS");
}

#[test]
fn coalesced_inserts_equal_single_ones() {
    let inserts = String::from_iter([1, 2, 3, 2, 5, 6, 7].map(|id| format!("INSERT INTO t VALUES ({id}, 'a');\n")));
    for template in
        ["{}", "BEGIN;\n{}COMMIT;", "\\set ON_ERROR_STOP on\n{}", "\\set ON_ERROR_ROLLBACK on\nBEGIN;\n{}COMMIT;"]
    {
        let script = template.replace("{}", &inserts);
        let files = [("load.sql", script.as_bytes())];
        let mut engine = build_engine(&files);
        let plan =
            engine.plan_text(&format_scenario(&files, "faults = [{ kind = 'deadlock', at_record = 6 }]")).unwrap();
        let [fast, slow] = [false, true].map(|disable_fast_paths| {
            engine.replay(&plan, RunOptions { disable_fast_paths, ..Default::default() }).unwrap()
        });
        assert_same_run(&fast, &slow);
    }
}

#[test]
fn a_compressed_dump_and_a_decompressing_program_are_read() {
    let dump = compress(
        "COPY t FROM stdin;\n1\ta\n\\.\n\\copy t from program 'gzip -dc in/a.gz' csv\nCOPY t FROM PROGRAM 'zcat /in/b.gz';",
    );
    let run = run_job(&[("dump.sql.gz", &dump), ("a.gz", &compress("2,b\n")), ("b.gz", &compress("3\tc\n"))], "");
    assert_eq!((run.get_verdict(), run.get_rows("t").len()), (Verdict::Pass, 3));
}

#[test]
fn client_encoding_applies_to_statements_and_to_data() {
    let commands: &[u8] =
        b"INSERT INTO t VALUES (1, '\xE9');\nCOPY t FROM stdin;\n2\t\xE9\n\\.\n\\copy t from a.csv csv\n";
    let run_with =
        |preamble: &[u8]| run_job(&[("load.sql", &[preamble, commands].concat()), ("a.csv", b"3,\xE9\n")], "");
    assert_eq!(run_with(b"SET client_encoding = 'LATIN1';\n").get_rows("t"), ["1,é", "2,é", "3,é"]);
    assert_eq!(run_with(b"").get_log().matches("invalid byte sequence for encoding \"UTF8\": 0xe9").count(), 3);
    assert_eq!(run_with(b"BEGIN;\n\\encoding LATIN1\nROLLBACK;\n").list_unchecked()[0].line, Some(4));
    let utf16 = Vec::from_iter("\u{FEFF}INSERT INTO t VALUES (1);".encode_utf16().flat_map(u16::to_le_bytes));
    assert_contains(&run_job(&[("load.sql", &utf16)], "").list_unchecked()[0].reason, "UTF-16");
}

#[test]
fn a_backslash_escapes_if_standard_conforming_strings_is_off() {
    let run = run_script("SET standard_conforming_strings = off;\nINSERT INTO t VALUES (1, 'a\\';b');", "");
    assert_eq!((run.get_verdict(), run.get_rows("t")), (Verdict::Pass, vec!["1,a';b".to_owned()]));
}

#[test]
fn errors_and_unchecked_items_name_the_included_file() {
    let files: [(&str, &[u8]); 2] =
        [("job/load.sql", b"\n\\ir part.sql\n"), ("part.sql", b"\n\n\\! ls\nDROP TABLE t, t2;")];
    let run = run_job(&files, "");
    assert_contains(&run.get_log(), "psql:job/part.sql:4: ERROR:");
    assert_eq!((run.list_unchecked()[0].file.as_deref(), run.list_unchecked()[0].line), (Some("part.sql"), Some(3)));
    let error = try_job(&[files[0], ("part.sql", b"\n\\i deeper/other.sql")], "").unwrap_err();
    assert_eq!((error.missing_file.as_deref(), error.file.as_deref()), (Some("other.sql"), Some("part.sql")));
    assert_eq!(error.embedded_position.map(|position| position.line), Some(2));
}

#[test]
fn recursion_in_includes_and_variables_is_bounded() {
    assert_eq!(run_script("\\i load.sql\n\\i load.sql\n", "").get_verdict(), Verdict::Inconclusive);
    let doubling = "\\set a :a :a\n".repeat(60);
    assert_eq!(
        run_script(&format!("\\set a 1\n{doubling}DELETE FROM t WHERE id = :a;"), "").get_verdict(),
        Verdict::Inconclusive
    );
}

#[test]
fn a_changed_include_is_parsed_again() {
    let files: [(&str, &[u8]); 2] = [("load.sql", b"\\i part.sql"), ("part.sql", b"INSERT INTO t VALUES (1, 'a');")];
    let mut engine = build_engine(&files);
    assert_eq!(engine.run(&format_scenario(&files, "")).unwrap().get_rows("t"), ["1,a"]);
    engine.register_file("part.sql".into(), "INSERT INTO t VALUES (2, :'v');".into());
    assert_eq!(engine.run(&format_scenario(&files, "variables.v = 'b'")).unwrap().get_rows("t"), ["2,b"]);
    assert_eq!(engine.run(&format_scenario(&files, "variables.v = 'c'")).unwrap().get_rows("t"), ["2,c"]);
    assert_contains(&engine.run(&format_scenario(&files, "")).unwrap().get_log(), "syntax error at or near \":\"");
}

#[test]
fn records_that_the_job_leaves_out_do_not_fail_it() {
    let script = "COPY t FROM stdin WHERE id > 1;\n1\ta\n2\tb\n\\.\nSELECT count(*) = 0 AS is_empty FROM t \\gset\n\
        \\if :is_empty\nINSERT INTO t VALUES (3, 'c');\n\\else\nINSERT INTO t VALUES (4, 'd');\n\\endif";
    let run = run_script(script, "");
    assert_eq!((run.get_verdict(), run.get_outcomes()), (Verdict::Pass, "USUS".to_owned()));
}

#[test]
fn a_later_step_reads_what_copy_to_has_written() {
    let import = "[[step]]\ntool = 'psql'\nscript = '''CREATE TABLE u (id int, v varchar(1));\n\\copy u from 'out.csv' csv header'''";
    let run = run_script("INSERT INTO t VALUES (1, ''), (2, 'a,b');\nCOPY t TO '/tmp/out.csv' CSV HEADER;", import);
    assert_eq!(list_record_lines(&run)[2..], ["out.csv:2 collateral", "out.csv:3 rejected"]);
    assert_contains(&run_script("COPY t TO 'out.csv';", "").get_log(), "relative path not allowed for COPY to file");
}

#[test]
fn a_path_that_fails_on_linux_is_unchecked() {
    let cases = [
        ("\\copy t from 'in/Data.csv' csv", Some("is called `data.csv`")),
        ("COPY t FROM 'data.csv' CSV;", Some("its data directory")),
        ("COPY t FROM '/in/data.csv' CSV;", None),
        ("COPY t FROM 'C:\\in\\DATA.CSV' CSV;", None),
    ];
    for (command, expected) in cases {
        let run = run_job(&[("load.sql", command.as_bytes()), ("data.csv", b"1,a\n")], "[source.s]\nfile = 'data.csv'");
        assert_eq!(run.get_rows("t"), ["1,a"], "{command}");
        assert_eq!(run.list_unchecked().len(), usize::from(expected.is_some()), "{command}");
        expected.inspect(|fragment| assert_contains(&run.list_unchecked()[0].reason, fragment));
    }
}

#[test]
fn data_files_of_one_name_are_told_apart_by_their_paths() {
    let script = b"\\copy t from a/data.csv csv\n\\cd b\n\\copy t from data.csv csv";
    let run = run_job(&[("load.sql", script), ("a/data.csv", b"1,a\n"), ("b/data.csv", b"2,b\n")], "");
    assert_eq!(run.get_rows("t"), ["1,a", "2,b"]);
}

#[test]
fn the_options_of_the_command_line_apply() {
    let files: [(&str, &[u8]); 2] = [("load.sql", b""), ("in.csv", b"1,a\n")];
    let run = run_job(&files, "stdin = 'in.csv'\ndbname = 'shop'\ncommands = ['COPY t FROM STDIN CSV', '\\c shop']");
    assert_eq!((run.get_verdict(), run.get_rows("t").len()), (Verdict::Pass, 1));
    let run = run_job(&files, "commands = ['INSERT INTO t VALUES (1); INSERT INTO t VALUES (1)']");
    assert_eq!((run.get_exit_codes(), run.get_rows("t").len()), (vec![1], 0));
    let run = run_script("INSERT INTO t VALUES (1);\nINSERT INTO t VALUES (1);", "single_transaction = true");
    assert_eq!((run.get_exit_codes(), run.get_rows("t").len()), (vec![0], 0));
}

#[test]
fn faults_and_defects_apply_to_the_records_of_a_script() {
    let script =
        "INSERT INTO t VALUES (1, 'a');\nINSERT INTO t VALUES (2, upper('b'));\nINSERT INTO t VALUES (3, 'c');";
    let cases = [
        ("faults = [{ kind = 'kill', after_record = 1 }]", "SUU"),
        ("faults = [{ kind = 'kill', at_record = 2 }]", "SUU"),
        ("faults = [{ kind = 'deadlock', at_record = 3 }]", "SSR"),
        ("faults = [{ kind = 'lost_reply', at_record = 2 }]", "SSU"),
        ("[source.'load.sql#t']\ndefects = [{ kind = 'null', records = [3] }]", "SSB"),
    ];
    for (keys, expected) in cases {
        assert_eq!(run_script(script, keys).get_outcomes(), expected, "{keys}");
    }
}

#[test]
fn a_script_that_runs_twice_has_the_same_records() {
    let script = "CREATE TABLE IF NOT EXISTS u (id int);\nINSERT INTO u VALUES (1), (2);";
    let run = run_script(script, "[[step]]\ntool = 'psql'\nscript_file = 'load.sql'");
    assert_eq!((run.get_outcome_counts(0).records, run.get_outcome_counts(0).extra_copies), (2, 2));
}

#[test]
fn a_dump_goes_into_a_link_only_with_its_data() {
    let files: [(&str, &[u8]); 1] = [("dump.sql", b"COPY t FROM stdin;\n1\tmine\n\\.\n")];
    let mut engine = build_engine(&files);
    let run = engine.run(&format_scenario(&files, "")).unwrap();
    let is_shared = |redaction| redact_scenario(&engine, &run, redaction).unwrap().text.contains("mine");
    assert_eq!([Redaction::Files, Redaction::FilesAndText, Redaction::Nothing].map(is_shared), [false, false, true]);
}

#[test]
fn a_certain_syntax_error_fails_its_statement() {
    let cases = [
        ("CREATE TABLE u (id int,)", ")"),
        ("CREATE TABLE u (id int, FOREIGN KEY id REFERENCES t)", "id"),
        ("CREATE TABLE u (id int)\nCREATE TABLE w (id int)", "CREATE"),
        ("SELECT id, FROM t", "FROM"),
        ("DELETE FROM t WHERE (id = 1))", ")"),
    ];
    for (statement, token) in cases {
        assert_contains(&run_script(statement, "").get_log(), &format!("ERROR:  syntax error at or near \"{token}\""));
    }
}

#[test]
fn a_discrete_range_is_built_in_its_canonical_form() {
    let query =
        "SELECT daterange('2026-01-30', '2026-01-31', '(]') AS a, int4range(NULL, 3) AS b, int8range(1, 2, '()') AS c";
    let run = run_script(&format!("{query} \\gset\n\\echo :a :b :c"), "");
    assert_contains(&run.get_log(), "\n[2026-01-31,2026-02-01) (,3) empty\n");
}

#[test]
fn an_error_on_the_same_line_of_another_file_is_not_that_of_gset() {
    let script = b"INSERT INTO t VALUES (1, 'a') RETURNING id \\gset\n\\i part.sql\n";
    let run = run_job(&[("load.sql", script), ("part.sql", b"\\unset\n")], "");
    assert_contains(&run.get_log(), "INSERT 0 1\npsql:part.sql:1: error: \\unset");
}
