//! No credential reaches storage, a link, the log or a ticket, and redaction changes nothing else.

use dryload_analysis::export::build_markdown_summary;
use dryload_analysis::{redact_pinned_scenario, replace_records_with_file_names};
use dryload_engine::runner::Engine;
use dryload_engine::scenario::{GRAMMAR, check_syntax};
use dryload_protocol::analysis::Redaction;
use dryload_scenario::course::{BUILT_IN, Course};
use dryload_scenario::{
    Edit, apply_edits, examples, link, parse_document, path, redact_for_storage, redact_known_credentials,
};
use proptest::prelude::*;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains, make_proptest_config};

const INSERT: &str = "INSERT INTO t VALUES (1, 2);";

/// The start of a script that still runs once its credential is redacted.
const VALID_SCRIPTS: [&str; 22] = [
    ".LOGON td/me\nhunter2",
    ".LOGON td/me,\nhunter2;",
    ".LOGON td/me\r\n\r\n  hunter2\r",
    ".LOGON td/me\n, 'hunter2 and more', 'account'",
    ".LOGON td\nme\nhunter2",
    ".LOGON td/me\n#hunter2",
    ".LOGON td/me\nSelect!hunter2",
    "logon td/me\nhunter2",
    ".LOGON td/me hunter2",
    "/* .LOGON td/me\nhunter2 */",
    "-- .LOGON td/me\n-- hunter2",
    ".OS mysql -phunter2",
    ".IF ERRORCODE = 0 THEN .OS echo hunter2",
    ".REMARK 'PGPASSWORD=hunter2'",
    "-- PGPASSWORD=hunter2 psql -f load.sql",
    "/* postgres://me:hunter2@db/sales */",
    "/* sqlplus me/hunter2@db; UserPassword = 'hunter2' */",
    "-- password: hunter2",
    "GRANT CONNECT TO me IDENTIFIED BY hunter2;",
    "CREATE DATABASE d AS PASSWORD = \"hunter2\", PERM = 0;",
    "CREATE USER me AS PERM = 0, PASSWORD = hunter2;",
    "SELECT dblink_connect('host=db password=hunter2', 'x');",
];

/// The start of a script that does not parse.
const INVALID_SCRIPTS: [&str; 24] = [
    "#!/bin/sh\nX=hunter2\nbteq <<EOF\n.LOGON td/me,$X",
    "export A='hunter2 b'; B=hunter2\nbteq <<-'END' > log\n.LOGON td/me,${A}",
    "login me \\\n  hunter2\n# it is hunter2\nPGPASSWORD=hunter2 psql <<EOF",
    "bteq <<!\nlogon me,hunter2",
    "X=hunter2",
    "set X=hunter2",
    "setenv X hunter2",
    "$env:X = \"hunter2\"",
    "echo \".LOGON td/me,hunter2\" | bteq",
    "gsql -d sales -U me -W hunter2",
    "isql -Ume -Phunter2",
    "\\connect postgresql://me:hunter2@db/sales",
    "LOAD CSV FROM 'a.csv' INTO pgsql://me:p@ss/hunter2@db/sales;",
    "db:5432:sales:me:hunter2",
    "DEFINE OPERATOR o ATTRIBUTES (VARCHAR UserName = 'me', VARCHAR UserPassword = 'it''s hunter2');",
    "spring.datasource.password=hunter2",
    "CRAETE USER me AS PERM = 0, PASSWORD = hunter2;",
    "CRAETE ROLE me LOGIN PASSWORD\n  'hunter2';",
    "ALTR USER me IDENTIFIED BY \"hunter2\";",
    "INSERT INTO t VALUES ('unclosed);\nALTER ROLE me PASSWORD 'hunter2';",
    ".SET X TO 'hunter2';",
    ".LOGON td/me\nmy long hunter2 phrase",
    ".LOGON td/me\n.hunter2",
    "-- the password is hunter2\n.COMPILE x",
];

fn build_scenario(script_start: &str) -> String {
    let script = format!("{script_start}\n{INSERT}\n.QUIT 3\n");
    let text = ScenarioBuilder::new(KEYED_TABLE).text("id,qty\n").keys("[[step]]; tool = 'bteq'").toml;
    apply_edits(&text, &[Edit::set(path!["step", 0, "script"], script)]).unwrap()
}

/// Returns `text` as it is stored, having asserted that neither that nor its packed form has the credential.
#[track_caller]
fn assert_redacted(text: &str) -> String {
    let stored = redact_for_storage(GRAMMAR, text);
    assert!(!stored.contains("hunter2"), "{stored}");
    assert_eq!(redact_for_storage(GRAMMAR, &stored), stored, "redaction is not idempotent");
    assert_eq!(link::decode_value(&link::encode_value(GRAMMAR, text)).unwrap(), stored);
    stored
}

#[test]
fn a_valid_script_loses_its_credential_and_gives_the_same_result() {
    for start in VALID_SCRIPTS {
        let text = build_scenario(start);
        for text in [assert_redacted(&text), redact_known_credentials(GRAMMAR, &text), text] {
            let mut engine = Engine::default();
            let run = engine.run(&text).unwrap_or_else(|error| panic!("{start}: {error}"));
            assert_eq!(run.get_rows("t"), ["1,2"], "{start}");
            assert_eq!(run.get_exit_codes(), [3], "{start}");
            let output = serde_json::to_string(&run.build_report(true)).unwrap()
                + &build_markdown_summary(&mut engine, &run, "").unwrap();
            assert!(!output.contains("hunter2"), "{output}");
        }
    }
}

#[test]
fn an_invalid_script_is_stored_without_its_credential_and_is_not_shared() {
    for start in INVALID_SCRIPTS {
        let text = build_scenario(start);
        assert_contains(&assert_redacted(&text), INSERT);
        assert_contains(
            &replace_records_with_file_names(&text, Redaction::FilesAndText).unwrap_err().message,
            "does not parse",
        );
        let valid = build_scenario("");
        assert_eq!(redact_pinned_scenario(&text, &valid, &valid), None);
    }
}

#[test]
fn a_role_statement_is_shared_without_its_password() {
    for statement in ["CREATE ROLE me LOGIN PASSWORD\n  'hunter2';", "ALTER USER me IDENTIFIED BY \"hunter2\";"] {
        let shared = replace_records_with_file_names(&build_scenario(statement), Redaction::FilesAndText).unwrap();
        assert_contains(&shared.text, "REDACTED");
        assert_eq!(shared.text, assert_redacted(&build_scenario(statement)));
    }
}

#[test]
fn a_credential_is_redacted_wherever_its_script_is() {
    for start in VALID_SCRIPTS.into_iter().chain(INVALID_SCRIPTS) {
        let text = build_scenario(start);
        let literal = serde_json::json!(start).to_string();
        let variants = [
            start.to_owned(),
            format!("unterminated = [\n{text}"),
            format!("format = 1\n[[step]]\nscript = '''\n{start}\n"),
            format!("format = 1\n[[step]]\nscript =\n{start}\n'''\n"),
            format!("format = 1\n[source.s]\ntext = '''\n1,2\n[[step]]\nscript = '''{start}\n'''"),
            format!("format = \n[[step]]\nscript = {literal}"),
            format!("[[step]]\nscirpt = {}", serde_json::json!(format!("{start}\n"))),
            format!("setup = {}", serde_json::json!(format!("{start}\nnot SQL"))),
            apply_edits("", &[Edit::set(path!["course"], vec![text])]).unwrap(),
        ];
        for variant in variants {
            assert_redacted(&variant);
        }
    }
}

#[test]
fn a_credential_is_redacted_outside_scripts() {
    let texts = [
        "title = 'postgres://me:hunter2@db/sales'",
        "notes = 'Run with PGPASSWORD=hunter2'",
        "format = 1 # password=hunter2",
        "# .LOGON td/me\n# hunter2\nformat = 1",
        "[[step]]\npassword = 'hunter2'",
        "[source.s]\nfile = 'ftp://me:hunter2@host/a.csv'",
        "[source.s]\ntext = \"X=hunter2\\nbteq <<EOF\\n.LOGON td/me\\nhunter2\\n\"",
        "[[step]]\nscript = \".LOGON td/me\\nhunter2\\n.QUIT",
        "step = [{ script = \".LOGON td/me,hunter2\"",
    ];
    for text in texts {
        assert_redacted(text);
    }
}

#[test]
fn sql_steps_leak_no_credential_to_the_log_or_a_ticket() {
    const GRANT: &str = "GRANT CONNECT TO me IDENTIFIED BY hunter2;";
    let scenario = ScenarioBuilder::new(&format!("{KEYED_TABLE}\n{GRANT}"))
        .generate(1)
        .step("psql", &format!("pre_sql = '{GRANT}'"));
    let mut engine = Engine::default();
    let run = engine.run(&format!("title = 'PGPASSWORD=hunter2'\n{}", scenario.sql(GRANT).toml)).unwrap();
    let output = serde_json::to_string(&run.build_report(true)).unwrap()
        + &build_markdown_summary(&mut engine, &run, "").unwrap();
    assert_contains(&output, "IDENTIFIED BY REDACTED");
    assert!(!output.contains("hunter2"), "{output}");
}

#[test]
fn data_that_resembles_a_credential_is_kept() {
    let setup = "CREATE TABLE t (password VARCHAR(40) CHECK (password <> 'x'), token INTEGER);
        INSERT INTO t VALUES ('ftp://a:b@c', 1); UPDATE t SET password = 'abc', token = token + 1 WHERE password = 'x';
        SELECT * FROM t WHERE password = 'abc';";
    let records = "password,token\npassword=abc,1\nftp://a:b@c,2\n# logon a,3\n.OS X,4\nX=1,5\n";
    let valid = format!("{}text = '''\n{records}'''\n", ScenarioBuilder::new(setup).toml);
    assert_eq!(redact_for_storage(GRAMMAR, &valid), valid);
    assert_contains(&redact_for_storage(GRAMMAR, &format!("{valid}unterminated = [")), records);
    let query = "SELECT * FROM t WHERE password = 'abc'";
    assert_eq!(link::decode_value(&link::encode_value(GRAMMAR, query)).unwrap(), query);
}

#[test]
fn invalid_text_without_a_credential_is_stored_whole() {
    let script = ".LOGON td/me,\nCRATE TABLE u (\n  password VARCHAR(9),\n  a INT);\n.SET SESSIONS 4\n\
        .IMPORT VARTEXT '|' FILE=/in/a.txt, SKIP=1\nUSING (a VARCHAR(9)) UPDATE u SET\na=1,\npassword = :a;\n-- done";
    let text = build_scenario(script);
    assert!(check_syntax(&text).is_err());
    assert_eq!(redact_for_storage(GRAMMAR, &text), text);
}

#[test]
fn examples_and_lessons_parse_and_are_stored_whole_even_with_a_toml_error() {
    let lessons = BUILT_IN.iter().map(|(_, text)| text.to_string());
    for text in examples::ALL.iter().map(|example| example.build_scenario()).chain(lessons) {
        check_syntax(&text).unwrap();
        assert_eq!(redact_for_storage(GRAMMAR, &text), text);
        let invalid = format!("format = \n{text}");
        assert_eq!(redact_for_storage(GRAMMAR, &invalid), invalid);
    }
    let course = Course::built_in().to_toml();
    assert_eq!(redact_for_storage(GRAMMAR, &course), course);
}

proptest! {
    #![proptest_config(make_proptest_config(300))]

    #[test]
    fn redaction_keeps_toml_valid_and_line_numbers_unchanged(fragments in prop::collection::vec(prop::sample::select(vec![
        ".LOGON a/b", ".OS ", ",", "\n", "\r\n", " ", "'", "\"", "/*", "*/", "--", ";", "é", "x", "password", "=", "GRANT ",
        "SELECT ", "<<EOF", "EOF", "#", "a://b:c@d", "\\",
    ]), 0..25)) {
        let script = fragments.concat();
        let text = apply_edits("", &[Edit::set(path!["script"], script.as_str())]).unwrap();
        let stored = parse_document(&redact_for_storage(GRAMMAR, &text)).unwrap();
        prop_assert_eq!(stored["script"].as_str().unwrap().matches('\n').count(), script.matches('\n').count());
        prop_assert_eq!(redact_for_storage(GRAMMAR, &format!("=\n{script}")).matches('\n').count(), script.matches('\n').count() + 1);
    }
}

#[test]
fn a_password_that_a_comment_states_is_redacted() {
    let text = "format = 1\nsetup = '''\n-- the password is Sekr1t\nDELETE FROM t WHERE password IS NULL;'''\n";
    let redacted = dryload_scenario::redact_for_storage(dryload_engine::scenario::GRAMMAR, text);
    assert!(!redacted.contains("Sekr1t"), "{redacted}");
    assert!(redacted.contains("password IS NULL"), "{redacted}");
}
