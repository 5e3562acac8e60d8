//! BTEQ scripts with queries, run files, exports and several sessions.

use dryload_engine::diagnostics::list_diagnostics;
use dryload_engine::runner::{Engine, Run};
use dryload_protocol::view::Verdict;

use crate::builder::{RunExt, assert_contains};

const SETUP: &str = "CREATE MULTISET TABLE a (id INTEGER, name VARCHAR(6), price DECIMAL(5,2), day DATE FORMAT 'YYYY-MM-DD');
INSERT INTO a VALUES (1, 'ann', 1.50, DATE '2026-01-31'), (2, '', -0.25, DATE '1999-12-01'), (3, NULL, NULL, DATE '2000-02-29');
CREATE MULTISET TABLE b (id INTEGER, name VARCHAR(6), price DECIMAL(5,2), day DATE FORMAT 'YYYY-MM-DD');
CREATE TABLE t (id INTEGER NOT NULL, name VARCHAR(30)) UNIQUE PRIMARY INDEX (id);";
const IMPORT: &str = ".IMPORT VARTEXT '|' FILE = out.txt\n.REPEAT *\nUSING (id VARCHAR(11), name VARCHAR(30)) INSERT INTO t VALUES (:id, :name);";

/// Runs each of `scripts` as a step. Each of `files` is a name with its content.
fn run_job(scripts: &[&str], files: &[(&str, &[u8])]) -> Run {
    let mut engine = Engine::default();
    let mut scenario = format!("format = 1\nsetup = {SETUP:?}\n");
    for (name, bytes) in files {
        engine.register_file((*name).into(), bytes.to_vec());
    }
    for (index, script) in scripts.iter().enumerate() {
        engine.register_file(format!("{index}.btq"), script.to_string().into());
        let tool = if script.contains("BEGIN LOADING") { "fastload" } else { "bteq" };
        scenario += &format!("[[step]]\ntool = '{tool}'\nscript_file = '{index}.btq'\n");
    }
    engine.run(&scenario).unwrap()
}

fn run_script(script: &str) -> Run {
    run_job(&[script], &[])
}

#[track_caller]
fn assert_passes(run: &Run) {
    assert_eq!(run.get_verdict(), Verdict::Pass, "{:?}\n{}", run.list_unchecked(), run.get_log());
}

#[track_caller]
fn assert_unchecked(run: &Run, fragment: &str) {
    assert_contains(&Vec::from_iter(run.list_unchecked().into_iter().map(|item| item.reason)).join("\n"), fragment);
}

/// Lists the file and line of each failed statement.
fn list_failure_locations(run: &Run) -> Vec<String> {
    let failures = list_diagnostics(run, Default::default()).into_iter().map(|diagnostic| diagnostic.location);
    failures.filter_map(|location| Some(format!("{}:{}", location.file?, location.position?.line))).collect()
}

#[test]
fn a_query_prints_its_report_and_sets_the_activity_count() {
    let run = run_script("SEL * FROM a ORDER BY id;\n.QUIT ACTIVITYCOUNT");
    let expected = [
        " *** Query completed. 3 rows found.",
        "         id  name      price         day",
        "-----------  ------  -------  ----------",
        "          1  ann        1.50  2026-01-31",
        "          2             -.25  1999-12-01",
        "          3  ?             ?  2000-02-29",
    ];
    assert_contains(&run.get_log(), &expected.join("\n"));
    assert_eq!(run.get_exit_codes(), [3]);
}

#[test]
fn formatting_commands_and_phrases_change_the_report() {
    let query = "SEL id (FORMAT '999', TITLE 'No'), day (FORMAT 'DD.MM.YYYY') AS d, name FROM a WHERE id = 3;";
    let log = run_script(&format!(".SET SEPARATOR ','\n.SET TITLEDASHES OFF\n.SET NULL AS 'nil'\n{query}")).get_log();
    assert_contains(&log, "\n No,         d,name\n003,29.02.2000,nil\n");
    assert!(!run_script(".QUIET ON\nSEL * FROM a;").get_log().contains("ann"));
}

#[test]
fn a_sample_that_is_only_counted_is_not_unchecked() {
    assert_passes(&run_script("SEL * FROM a SAMPLE 1;\n.IF ACTIVITYCOUNT <> 1 THEN .QUIT 8"));
}

#[test]
fn the_dictionary_has_a_table_under_the_database_that_the_script_names() {
    let probe = |name: &str| {
        let query = format!("SEL 1 FROM DBC.TablesV WHERE DatabaseName = 'Sales' AND TableName = '{name}';");
        run_script(&format!("DATABASE sales;\nCT c (x INT);\n{query}\n.QUIT ACTIVITYCOUNT")).get_exit_codes()[0]
    };
    assert_eq!(["C", "a", "missing"].map(probe), [1, 1, 0]);
}

#[test]
fn a_table_without_a_database_is_listed_under_the_probed_one() {
    let query = "SEL 1 FROM DBC.TablesV WHERE TRIM(DatabaseName) = 'stage' AND TableName = 'a';";
    assert_eq!(run_script(&format!("{query}\n.QUIT ACTIVITYCOUNT")).get_exit_codes(), [1]);
}

#[test]
fn a_multi_statement_request_fails_as_one_at_the_line_of_its_failed_statement() {
    let request = "INS t (1, 'x')\n;SEL '7|y' (TITLE '')\n;INS t (1, 'z');";
    let run = run_script(&format!(".EXPORT REPORT FILE = out.txt\n{request}\n.EXPORT RESET\n{IMPORT}"));
    assert!(run.get_rows("t").is_empty());
    assert_eq!(list_failure_locations(&run), ["0.btq:4"]);
}

#[test]
fn a_syntax_error_fails_its_whole_request() {
    let run = run_script("DEL a\n;TRUNCATE TABLE b;");
    assert_contains(&run.get_log(), "3706");
    assert_eq!(run.get_rows("a").len(), 3);
    assert_eq!(list_failure_locations(&run), ["0.btq:2"]);
}

#[test]
fn statements_that_change_no_rows_pass() {
    let requests = [
        "SEL DATE, TIME;",
        "DROP STATS ON a;",
        "HELP TABLE a;\n.IF ERRORCODE <> 0 THEN .QUIT 8",
        "SHOW TABLE u;\n.IF ERRORCODE = 3807 THEN .QUIT 0\n.QUIT 8",
        "REPLACE MACRO m AS (\nDEL a;\nDEL a WHERE name = ')';\n);",
    ];
    for request in requests {
        let run = run_script(request);
        assert_passes(&run);
        assert_eq!(run.get_rows("a").len(), 3, "{request}");
    }
}

#[test]
fn run_files_chain_and_return_to_the_script() {
    let files: [(&str, &[u8]); 2] = [
        (
            "first.btq",
            b"INS t (9, 'skipped');\n-- caf\xE9\nINS t (1, 'a');\n.RUN FILE = second.btq\nINS t (8, 'never');",
        ),
        ("second.btq", b"INS t (2, 'b');\nINS t (2, 'c');"),
    ];
    let run = run_job(&[".RUN FILE = '/jobs/first.btq', SKIP = 1\nINS t (3, 'd');\nDEL u;"], &files);
    assert_eq!(run.get_rows("t"), ["1,a", "2,b", "3,d"]);
    assert_eq!(list_failure_locations(&run), ["second.btq:2", "0.btq:3"]);
}

#[test]
fn a_goto_leaves_a_run_file_but_does_not_enter_one() {
    let files: [(&str, &[u8]); 2] =
        [("jump.btq", b".GOTO done\nINS t (1, 'a');"), ("label.btq", b".LABEL done\nINS t (2, 'b');")];
    let run = run_job(&[".RUN FILE = jump.btq\n.RUN FILE = label.btq\n.LABEL done\nINS t (3, 'c');"], &files);
    assert_eq!(run.get_rows("t"), ["3,c"]);
}

#[test]
fn a_run_file_that_runs_itself_terminates() {
    let run_loop = |condition: &str| {
        let text =
            format!("UPD a SET id = id + 1;\nSEL * FROM a WHERE id < 5;\n.IF {condition} THEN .RUN FILE = loop.btq");
        run_job(&[".RUN FILE = loop.btq"], &[("loop.btq", text.as_bytes())])
    };
    assert_passes(&run_loop("ACTIVITYCOUNT > 0"));
    assert_unchecked(&run_loop("1 = 1"), "16 chained files");
}

#[test]
fn a_missing_run_file_is_unchecked_unless_it_is_a_logon_file() {
    assert_passes(&run_script(".RUN FILE = /secure/td_logon.txt;\nINS t (1, 'a');"));
    let run = run_script(".RUN FILE = more.btq\nINS t (1, 'a');");
    assert_unchecked(&run, "`more.btq` is skipped");
    assert_eq!(run.get_rows("t"), ["1,a"]);
}

#[test]
fn the_log_has_no_password_of_a_run_file() {
    let run = run_job(&[".RUN FILE = logon.txt"], &[("logon.txt", b".LOGON td/me,hunter2;")]);
    assert_contains(&run.get_log(), ".LOGON");
    assert!(!run.get_log().contains("hunter2"));
}

#[test]
fn an_exported_script_is_run() {
    let export =
        ".EXPORT REPORT FILE = gen.sql\nSEL 'INS t (' || TRIM(id) || ', NULL);' (TITLE '') FROM a;\n.EXPORT RESET";
    let run = run_script(&format!("{export}\n.RUN FILE = gen.sql"));
    assert_passes(&run);
    assert_eq!(run.get_rows("t"), ["1,", "2,", "3,"]);
    let looping =
        ".EXPORT REPORT FILE = gen.sql\nSEL '.RUN FILE = gen.sql' (TITLE '');\n.EXPORT RESET\n.RUN FILE = gen.sql";
    assert_unchecked(&run_script(looping), "the limit on runs");
}

#[test]
fn a_later_step_imports_a_report_with_all_its_appended_answers() {
    let export = |id: u32| {
        format!(
            ".EXPORT REPORT FILE = /tmp/out.txt\nSEL TRIM(id) || '|x' (TITLE '') FROM a WHERE id = {id};\n.EXPORT RESET"
        )
    };
    let run = run_job(&[&export(1), &export(3), IMPORT], &[]);
    assert_passes(&run);
    assert_eq!(run.get_rows("t"), ["1,x", "3,x"]);
}

#[test]
fn another_tool_loads_an_exported_report() {
    let export = ".EXPORT REPORT FILE = out.txt\nSEL TRIM(id) || '|x' (TITLE '') FROM a;";
    let load = "LOGON td/me,;\nSET RECORD VARTEXT \"|\";\nDEFINE id (VARCHAR(9)), name (VARCHAR(9)) FILE = out.txt;
BEGIN LOADING t ERRORFILES e1, e2;\nINSERT INTO t VALUES (:id, :name);\nEND LOADING;\nLOGOFF;";
    let run = run_job(&[export, load], &[]);
    assert_passes(&run);
    assert_eq!(run.get_rows("t"), ["1,x", "2,x", "3,x"]);
}

#[test]
fn a_report_has_its_heading_and_is_truncated_to_the_width() {
    let export = ".EXPORT REPORT FILE = out.txt, LIMIT = 1\n.SET SEPARATOR '|'\n.SET TITLEDASHES OFF\n.SET WIDTH 20
SEL id, 'abcdefghijklm' AS name FROM a ORDER BY id;\n.EXPORT RESET";
    let run = run_script(&format!("{export}\n{IMPORT}"));
    assert_eq!(run.get_outcomes(), "BS");
    assert_eq!(run.get_rows("t"), ["1,abcdefgh"]);
    assert_passes(&run_script(&format!("{export}\n{}", IMPORT.replace("out.txt", "out.txt, SKIP = 1"))));
}

#[test]
fn a_data_export_without_record_mode_is_text_without_a_heading() {
    let export = ".EXPORT DATA FILE = out.txt\n.SET RECORDMODE OFF\nSEL TRIM(id) || '|x' FROM a;\n.EXPORT RESET";
    let run = run_script(&format!("{export}\n{IMPORT}"));
    assert_passes(&run);
    assert_eq!(run.get_rows("t").len(), 3);
}

#[test]
fn indicdata_keeps_nulls_and_data_does_not() {
    let copy_table = |export_format: &str, import_format: &str, id_type: &str| {
        let using = format!("USING (i {id_type}, n VARCHAR(6), p DECIMAL(5,2), d DATE) INS b (:i, :n, :p, :d);");
        let export = format!(".EXPORT {export_format} FILE = out.bin\nSEL * FROM a;");
        let check = "SEL * FROM b WHERE name IS NULL;";
        run_job(&[&export, &format!(".IMPORT {import_format} FILE = out.bin\n.REPEAT *\n{using}\n{check}")], &[])
    };
    let run = copy_table("INDICDATA", "INDICDATA", "INTEGER");
    assert_passes(&run);
    assert_eq!(run.get_rows("b"), run.get_rows("a"));
    assert_contains(&run.get_log(), "3 rows found");
    assert_contains(&run.get_log(), "One row found");
    let run = copy_table("DATA", "DATA", "INTEGER");
    assert_passes(&run);
    assert_contains(&run.get_rows("b")[2], ",0.00,2000-02-29");
    assert_contains(&run.get_log(), "No rows found");
    assert_unchecked(&copy_table("DATA", "INDICDATA", "INTEGER"), "binary layout");
    assert_unchecked(&copy_table("DATA", "DATA", "BIGINT"), "binary layout");
}

#[test]
fn an_export_that_is_not_exact_is_unchecked_only_if_it_is_read() {
    let query = "SEL TRIM(id) || '|x' (TITLE '') FROM a;";
    let cases = [
        (format!(".EXPORT REPORT FILE = out.txt\n.SET FOLDLINE ON\n{query}"), "FOLDLINE"),
        (format!(".EXPORT DIF FILE = out.txt\n{query}"), "an option"),
        (format!(".EXPORT DATA FILE = out.txt\n{query}"), "another format"),
        (".EXPORT REPORT FILE = out.txt\nHELP TABLE a;".into(), "its query on line 2"),
        (".EXPORT REPORT FILE = out.txt\nSEL TRIM(id) || '|x' FROM a;".into(), "heading"),
        (".EXPORT REPORT FILE = out.txt\nSEL TRIM(name), id FROM a;".into(), "column 1"),
        (".EXPORT REPORT FILE = out.txt\nSEL COUNT(*) AS n FROM a;".into(), "column 1"),
        (format!(".GOTO next\n.EXPORT REPORT FILE = out.txt\n{query}\n.LABEL next"), "has not run"),
    ];
    for (export, fragment) in cases {
        assert_passes(&run_script(&export));
        assert_unchecked(&run_job(&[&export, IMPORT], &[]), fragment);
    }
    let export = format!(".EXPORT REPORT FILE = out.txt\n{query}");
    assert_unchecked(&run_job(&[&export, IMPORT, &export, IMPORT], &[]), "changes after its first import");
}

#[test]
fn several_sessions_are_unchecked_only_if_the_order_of_records_matters() {
    let is_unchecked = |script: &str, records: &str| {
        let run = run_job(&[&format!(".SET SESSIONS 4\n{script}")], &[("out.txt", records.as_bytes())]);
        !run.list_unchecked().is_empty()
    };
    let update = IMPORT.replace("INSERT INTO t VALUES (:id, :name)", "UPDATE a SET name = :name WHERE id = :id");
    assert!(!is_unchecked(IMPORT, "1|a\n2|b\nx|c\n"));
    assert!(!is_unchecked(IMPORT, "1|a\n1|a\n"));
    assert!(is_unchecked(IMPORT, "1|a\n1|b\n"));
    assert!(!is_unchecked(&update, "1|a\n2|b\n"));
    assert!(is_unchecked(&update, "1|a\n1|b\n"));
    assert!(is_unchecked(&format!("BT;\n{IMPORT}\nET;"), "1|a\n2|b\n"));
}

#[test]
fn a_command_that_is_not_understood_is_unchecked_and_the_script_continues() {
    let commands = [
        ".IMPORT CSV FILE = s",
        ".IMPORT VARTEXT '|' FILE = s, DEFERCOLS = 1",
        ".IF ERRORCODE IN (1, 2) THEN .QUIT 8",
        ".IF RETURNCODE = 0 THEN\n.QUIT 8\n.ENDIF",
        ".SET RETRY SOMETIMES",
        ".SET SESSION TRANSACTION OTHER",
        ".SET ERRORLEVEL OFF",
        ".SET NOSUCHOPTION ON",
        ".REPEAT many",
        ".RUN",
        "=2",
        "NONTEMPORAL DEL a;",
        ".IMPORT VARTEXT FILE = s\nUSING (b BLOB(9) AS DEFERRED BY NAME) INS t (1, :b);",
    ];
    for command in commands {
        let run = run_script(&format!("{command}\nINS t (1, 'a');"));
        assert_eq!(run.get_verdict(), Verdict::Inconclusive, "{command}");
        assert_eq!(run.get_rows("t"), ["1,a"], "{command}");
    }
    let run = run_script(".PACK 1000000");
    assert_contains(&run.get_log(), " *** Error: Pack factor value");
    assert_eq!(run.get_exit_codes(), [8]);
}

#[test]
fn a_dash_continues_a_command_and_an_asterisk_starts_a_comment() {
    assert_eq!(run_script("* It's a comment\n.IF ERRORCODE = 0 -\n  THEN .QUIT 3").get_exit_codes(), [3]);
}

#[test]
fn a_using_request_for_a_missing_table_or_column_fails_in_the_database() {
    for (target, code) in [("INTO u", 3807), ("INTO t (id, nosuch)", 5628)] {
        let script = format!("{}\n.IF ERRORCODE = {code} THEN .QUIT 3", IMPORT.replace("INTO t", target));
        assert_eq!(run_job(&[&script], &[("out.txt", b"1|a\n")]).get_exit_codes(), [3], "{target}");
    }
}

#[test]
fn a_last_request_without_a_semicolon_is_unchecked_unless_the_file_is_plain_sql() {
    assert_unchecked(&run_script(".LOGON h/u,p\nINSERT INTO t VALUES (1, 'a')\n"), "no final semicolon");
    assert_passes(&run_script("INSERT INTO t VALUES (1, 'a')\n"));
}

#[test]
fn a_using_request_without_an_import_fails_at_its_line() {
    let run = run_script("DELETE FROM t;\nUSING (id VARCHAR(5)) INSERT INTO t (id) VALUES (:id);");
    assert_eq!(list_failure_locations(&run), ["0.btq:2"]);
    assert_eq!(run.get_exit_codes(), [8]);
}

#[test]
fn a_fastexport_script_is_unchecked() {
    let script =
        ".LOGTABLE l;\n.BEGIN EXPORT\nSESSIONS 2;\n.EXPORT OUTFILE f\nMODE RECORD;\nSELECT * FROM a;\n.END EXPORT;";
    let run = run_script(script);
    assert_unchecked(&run, "FastExport");
    assert_eq!(run.get_verdict(), Verdict::Inconclusive);
    assert_passes(&run_script(&format!("/*\n{script}\n*/\nDELETE FROM t;")));
}

#[test]
fn an_error_of_the_client_is_reported_at_its_line() {
    for (script, expected_message) in [
        (".LOGON h/u,p\n.SET SESSION TRANSACTION ANSI", "BTEQ exits with code 8: You must not be logged on"),
        (".LOGOFF\nDELETE FROM t;", "BTEQ exits with code 2: This request follows .LOGOFF"),
        (
            "LOGON h/u,p;\nBEGIN LOADING t ERRORFILES e, e;\nEND LOADING;",
            "FastLoad exits with code 8: e is the name of two",
        ),
    ] {
        let diagnostics = list_diagnostics(&run_script(script), Default::default());
        assert_contains(&diagnostics[0].message, expected_message);
        assert!(diagnostics[0].location.position.is_some_and(|position| position.line > 1), "{script}");
    }
}
