//! Parsing and running BTEQ scripts.

use dryload_engine::scenario::GRAMMAR;
use dryload_scenario::{link, redact_for_storage};

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const IMPORT: &str = ".IMPORT VARTEXT ',' FILE = s";
const USING: &str = "USING (id VARCHAR(3), qty VARCHAR(3))";
const INSERT: &str = "USING (id VARCHAR(3), qty VARCHAR(3)) INSERT INTO t VALUES (:id, :qty);";

fn build_scenario(records: &str, lines: &[&str]) -> ScenarioBuilder {
    let start = ScenarioBuilder::new(KEYED_TABLE).text(records).toml;
    ScenarioBuilder::from_toml(format!(
        "{start}[[step]]\ntool = 'bteq'\nscript = \"\"\"\n{}\n\"\"\"\n",
        lines.join("\n")
    ))
}

#[test]
fn every_syntax_of_a_packed_import_equals_the_form() {
    let records = "1,1\n2,2\n2,3\n4,4\n5,5\n";
    let form = ScenarioBuilder::new(KEYED_TABLE).text(&format!("id,qty\n{records}")).bteq("pack = 2").run();
    let syntax_variants: [&[&str]; 3] = [
        &[IMPORT, ".REPEAT * PACK 2", INSERT],
        &[".set pack 2;", ".import vartext \",\" file='/data/in/s';", ".repeat *;", &INSERT.to_lowercase()],
        &[
            "/* nightly */",
            ".PACK 2",
            ".IMPORT VARTEXT ',' FILE=/data/*/s -- all",
            ".REPEAT *",
            USING,
            "INS t (:id, :qty)",
            ";",
        ],
    ];
    for lines in syntax_variants {
        let run = build_scenario(records, lines).run();
        assert_eq!(run.get_outcomes(), form.get_outcomes(), "{lines:?}");
        assert_eq!(run.get_rows("t"), form.get_rows("t"), "{lines:?}");
        assert_eq!(run.get_exit_codes(), [8], "{lines:?}");
    }
    assert_eq!(form.get_outcomes(), "SSBCS");
}

#[test]
fn conditions_and_labels_choose_the_exit_code() {
    let get_exit_code = |lines: &[&str]| build_scenario("unused\n", lines).run().get_exit_codes()[0];
    let good = "INSERT INTO t VALUES (1, 1);";
    let bad = "INSERT INTO t VALUES (NULL, 1);";
    let run_goto =
        |sql| get_exit_code(&[sql, ".IF ERRORCODE <> 0 THEN .GOTO failed", ".QUIT 1", ".LABEL failed", ".QUIT 2"]);
    assert_eq!(run_goto(good), 1);
    assert_eq!(run_goto(bad), 2);
    let run_if_block = |sql| {
        get_exit_code(&[
            sql,
            ".IF ACTIVITYCOUNT = 1 THEN",
            ".QUIT 3",
            ".ELSEIF ERRORLEVEL = 8 THEN",
            ".QUIT 4",
            ".ELSE",
            ".QUIT 5",
            ".ENDIF",
        ])
    };
    assert_eq!(run_if_block(good), 3);
    assert_eq!(run_if_block(bad), 4);
    assert_eq!(run_if_block("DELETE FROM t;"), 5);
    assert_eq!(get_exit_code(&[good, good, ".QUIT ERRORCODE"]), (2801 % 256) as u8);
    assert_eq!(get_exit_code(&[".SET ERRORLEVEL 2801 SEVERITY 0", good, good]), 0);
    assert_eq!(get_exit_code(&[".SET MAXERROR 4", bad, ".QUIT 0"]), 8);
}

#[test]
fn a_request_may_update_upsert_or_delete() {
    let load_rows = |dml: &str| {
        let lines = ["INSERT INTO t VALUES (1, 10);", "INSERT INTO t VALUES (3, 30);", IMPORT, ".REPEAT *", USING, dml];
        build_scenario("1,1\n2,2\n1,4\n", &lines).run().get_rows("t")
    };
    assert_eq!(load_rows("UPDATE t SET qty = qty + :qty WHERE id = :id;"), ["1,15", "3,30"]);
    assert_eq!(
        load_rows("UPDATE t SET qty = :qty WHERE id = :id ELSE INSERT INTO t VALUES (:id, :qty);"),
        ["1,4", "2,2", "3,30"]
    );
    assert_eq!(load_rows("DELETE FROM t WHERE id = :id;"), ["3,30"]);
}

#[test]
fn the_using_clause_determines_field_splitting() {
    let run = build_scenario("1,1\n2,2222\n3,3\n", &[IMPORT, ".REPEAT *", INSERT]).run();
    assert_eq!(run.get_error_codes(), ["", "2673", ""]);
    let fixed = "USING (id CHAR(2), qty CHAR(3)) INSERT INTO t VALUES (:id, :qty);";
    let run = build_scenario("01 10\n02200\n", &[".IMPORT REPORT FILE = s", ".REPEAT *", fixed]).run();
    assert_eq!(run.get_rows("t"), ["1,10", "2,200"]);
}

#[test]
fn ansi_mode_keeps_only_what_is_committed() {
    let load_rows = |last| {
        let lines = [".SET SESSION TRANSACTION ANSI", ".LOGON td/me,x", IMPORT, ".REPEAT *", INSERT, last, ".LOGOFF"];
        build_scenario("1,1\n2,2\n", &lines).run().get_rows("t").len()
    };
    assert_eq!(load_rows("COMMIT;"), 2);
    assert_eq!(load_rows(""), 0);
}

#[test]
fn a_password_reaches_neither_the_log_nor_a_link() {
    for logon in [".LOGON td/me,hunter2;", "  logon td/me, 'hunter2', 'account'", ".LOGDATA me@@hunter2"] {
        let scenario = build_scenario("1,1\n", &[logon, IMPORT, INSERT]);
        let log = scenario.run().get_log();
        assert!(log.contains("Insert completed") && !log.contains("hunter2"), "{log}");
        let shared = link::decode(&link::encode(GRAMMAR, &scenario.toml)).unwrap().unwrap();
        assert!(
            !shared.contains("hunter2") && ScenarioBuilder::from_toml(shared).run().get_rows("t") == ["1,1"],
            "{logon}"
        );
    }
    let one_line = "format = 1\n[[step]]\ntool = 'bteq'\nscript = \".LOGON td/me,hunter2\\n.QUIT 3\"\n";
    let redacted = redact_for_storage(GRAMMAR, one_line).to_string();
    assert!(!redacted.contains("hunter2") && ScenarioBuilder::from_toml(redacted).run().get_exit_codes() == [3]);
}

#[test]
fn a_using_without_an_import_is_an_error() {
    assert_contains(&build_scenario("1,1\n", &[INSERT]).run().get_log(), "No .IMPORT comes before this USING");
}

#[test]
fn a_fault_applies_to_a_record_that_a_later_repeat_sends() {
    let lines = [IMPORT, ".REPEAT 2", INSERT, ".REPEAT *", INSERT];
    let scenario =
        build_scenario("1,1\n2,2\n3,3\n4,4\n", &lines).keys("faults = [{ kind = 'kill', after_record = 3 }]");
    assert_eq!(scenario.run().get_outcomes(), "SSSU");
}

#[test]
fn only_logon_commands_are_redacted_after_the_comma() {
    let setup = "CREATE TABLE t (\nlogon_fee DECIMAL(10,2),\nlogon DATE, b INT,\nlogdata VARCHAR(9),\nc INT);\n-- logon times, by day\n/*\nLogon to the box, then load\n*/";
    let harmless_text =
        ScenarioBuilder::new(setup).keys("text = '''\nlogon_id,user\nLOGON,alice\nlogon failed/denied,bob'''").toml;
    assert_eq!(redact_for_storage(GRAMMAR, &harmless_text), harmless_text);
    let scripts = [
        ".IF ERRORCODE = 0 THEN .LOGON td/me,hunter2",
        "SELECT 1;\nlogon me,hunter2",
        "-- logon me, hunter2",
        "SELECT 1\n-- logon me,hunter2\n;",
        "/*\nLOGDATA authcid=me password=hunter2\n*/",
        "..LOGON td/me,hunter2",
        ".SET LOGON td/me,hunter2",
        "-- old: .LOGON td/me,hunter2",
    ];
    for text in scripts.map(|line| build_scenario("", &[line]).toml).into_iter().chain(
        ["broken = \nlogon td/me,hunter2", "# LOGON td/me,hunter2", "notes = 'logon td/me,hunter2'"].map(String::from),
    ) {
        assert!(!redact_for_storage(GRAMMAR, &text).contains("hunter2"), "{text}");
    }
}

#[test]
fn a_command_may_end_in_a_comment_with_an_apostrophe() {
    assert_eq!(
        build_scenario("1,1\n2,2\n", &[IMPORT, ".REPEAT * /* don't stop */", INSERT]).run().get_outcomes(),
        "SS"
    );
}

#[test]
fn ifs_cannot_be_chained() {
    let line = format!(".{}QUIT", "SET IF 1 = 1 THEN .".repeat(10_000));
    assert_contains(&build_scenario("", &[&line]).run().list_unchecked()[0].reason, "An IF after THEN");
}

#[test]
fn a_comma_in_a_text_field_is_not_reported_as_a_decimal_comma() {
    let request = "USING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO t VALUES (:b, 5);";
    let run = build_scenario("Doe, J|1\n", &[".IMPORT VARTEXT '|' FILE = s", request]).run();
    assert!(dryload_analysis::FileChecker::default().check(&run).issues.is_empty());
    assert_eq!(run.get_error_codes(), [""]);
}
