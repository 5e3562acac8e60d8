//! Scripts for mysql, beyond what the comparison with the real server covers.

use dryload_analysis::redact_scenario;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::session::RunOptions;
use dryload_engine::storage::RecordId;
use dryload_engine::view::RunView;
use dryload_protocol::analysis::Redaction;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains, assert_same_run};

const TABLE: &str = "CREATE TABLE t (id INT PRIMARY KEY AUTO_INCREMENT, v VARCHAR(4));";
const LOAD: &str = "LOAD DATA LOCAL INFILE '/srv/s' INTO TABLE t FIELDS TERMINATED BY ',';\n";

fn build_job(data: &str, script: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(TABLE).text(data).script("mysql", script)
}

/// Runs `script` from the file `load.sql`.
fn run_script_file(script: &str) -> (Engine, Run) {
    let mut engine = Engine::default();
    engine.register_file("load.sql".into(), script.into());
    let run =
        engine.run(&format!("format = 1\nsetup = '{TABLE}'\nstep = [{{ tool = 'mysql', script_file = 'load.sql' }}]"));
    (engine, run.unwrap())
}

fn list_unchecked(run: &Run) -> Vec<String> {
    run.build_report(false).unchecked.into_iter().map(|item| item.reason).collect()
}

#[test]
fn the_log_has_the_counters_and_warnings_of_the_real_client() {
    let run = build_job("1,a\n1,b\nx,longer\n4\n", LOAD).keys("show_warnings = true").run();
    let expected = "Query OK, 3 rows affected, 4 warnings\nRecords: 4  Deleted: 0  Skipped: 1  Warnings: 4\n\
        Warning (Code 1062): Duplicate entry '1' for key 't.PRIMARY'\n\
        Warning (Code 1366): Incorrect integer value: 'x' for column 'id' at row 3\n\
        Warning (Code 1265): Data truncated for column 'v' at row 3\n\
        Warning (Code 1261): Row 4 doesn't contain data for all columns\n";
    assert_contains(&run.get_log(), expected);
    assert_eq!(run.get_rows("t"), ["1,a", "2,long", "4,"]);
    assert_eq!((run.get_outcomes(), run.get_exit_codes()), ("SBSS".into(), vec![0]));
}

#[test]
fn the_rows_of_inserts_are_records_with_the_lines_of_their_script() {
    let (_, run) = run_script_file(
        "INSERT INTO t VALUES (1,'a');\n\nINSERT INTO t VALUES (2,'b'),\n(3,'longer');\nINSERT INTO t VALUES (4,'d');",
    );
    let records = Vec::from_iter(run.iter_ledger_rows().map(|row| format!("{} {}", row.line, row.fate)));
    assert_eq!(records, ["1 stored", "3 collateral", "4 rejected", "5 unread"]);
    assert_contains(&run.get_log(), "ERROR 1406 (22001) at line 3: Data too long for column 'v' at row 2");
}

#[test]
fn fast_paths_change_nothing_in_a_long_load() {
    let format_record = |id: u32| {
        format!(
            "{},{}",
            if id.is_multiple_of(700) { id - 1 } else { id },
            if id.is_multiple_of(450) { "'longer'" } else { "'a'" }
        )
    };
    let data = String::from_iter((1..2_000).map(|id| format_record(id) + "\n"));
    let inserts = String::from_iter((1..2_000).map(|id| format!("INSERT INTO t VALUES ({});\n", format_record(id))));
    for script in [LOAD, &LOAD.replace("INTO", "REPLACE INTO"), &inserts, &inserts.replace("INSERT", "INSERT IGNORE")] {
        let scenario = build_job(&data, script).keys("force = true; show_warnings = true");
        assert_same_run(
            &scenario.run(),
            &scenario.run_with(RunOptions { disable_fast_paths: true, ..RunOptions::default() }),
        );
    }
}

#[test]
fn a_misread_line_end_or_a_warning_in_set_alters_its_record() {
    let set_clause = LOAD.replace(';', " (id, @v) SET v = STR_TO_DATE(@v, '%m/%d/%Y');");
    let enclosure = LOAD.replace(';', " ENCLOSED BY '\"';");
    for (data, script) in [("1,a\r\n", LOAD), ("1,\"a\n", &enclosure), ("1,2020-01-05\n", &set_clause)] {
        assert_eq!(build_job(data, script).run().build_report(false).problems.len(), 1, "{data:?}");
    }
}

#[test]
fn a_zero_in_a_long_setup_takes_the_next_number() {
    let rows = Vec::from_iter((1..=200).map(|id| format!("({}, 'a')", id % 200)));
    let setup = format!("{TABLE}\nINSERT INTO t VALUES {};\n", rows.join(","));
    let run = ScenarioBuilder::new(&setup).text("200,b\n").script("mysql", LOAD).run();
    assert_eq!(run.get_outcomes(), "B");
}

#[test]
fn a_killed_load_keeps_rows_only_without_transactions() {
    for (engine, expected_rows) in [("InnoDB", &[][..]), ("MyISAM", &["1,a", "2,b"])] {
        let setup = TABLE.replace(';', &format!(" ENGINE={engine};"));
        let scenario = ScenarioBuilder::new(&setup).text("1,a\n2,b\n3,c\n").script("mysql", LOAD);
        assert_eq!(scenario.keys("faults = [{ kind = 'kill', at_record = 3 }]").run().get_rows("t"), expected_rows);
    }
}

#[test]
fn what_is_not_simulated_is_unchecked() {
    let cases = [
        ("LOAD XML LOCAL INFILE 's' INTO TABLE t;", "XML"),
        ("LOAD DATA LOCAL INFILE 's' INTO TABLE t FIELDS TERMINATED BY '';", "fixed-row"),
        ("system rm s\n", "--commands"),
        ("SELECT 1 INTO OUTFILE '/tmp/o'; LOAD DATA INFILE '/tmp/o' INTO TABLE t;", "that the script writes"),
    ];
    for (script, expected_reason) in cases {
        assert_contains(&list_unchecked(&build_job("1,a\n", script).run()).join("\n"), expected_reason);
    }
}

#[test]
fn a_dump_goes_into_a_link_only_with_its_data() {
    let (engine, run) = run_script_file("INSERT INTO `t` VALUES (1,'\\'x'),(2,\"mine\");\n");
    let is_shared = |redaction| redact_scenario(&engine, &run, redaction).unwrap().text.contains("mine");
    assert_eq!([Redaction::Files, Redaction::FilesAndText, Redaction::Nothing].map(is_shared), [false, false, true]);
}

#[test]
fn a_password_reaches_neither_the_log_nor_a_link() {
    let (engine, run) = run_script_file("CREATE USER u IDENTIFIED BY 'hunter2';\nSET PASSWORD FOR u = 'hunter2';\n");
    let shared_text = redact_scenario(&engine, &run, Redaction::Nothing).map_or_default(|shared| shared.text);
    assert!(!(run.get_log() + &shared_text).contains("hunter2"), "{}{shared_text}", run.get_log());
}

#[test]
fn a_statement_that_changes_no_row_still_fails_as_on_the_server() {
    let partitioned = "CREATE TABLE p (id INT PRIMARY KEY, a INT) PARTITION BY";
    let cases = [
        ("DESCRIBE t; SHOW FULL COLUMNS FROM t; SHOW TABLES; GRANT SELECT ON t TO u; GRANT ALL ON d.* TO u", None),
        ("EXPLAIN FORMAT=TREE SELECT 1; GRANT SELECT (id), INSERT ON d.* TO u; GRANT CREATE ON other TO u", None),
        ("CREATE TRIGGER x BEFORE UPDATE ON t FOR EACH ROW SET NEW.v = OLD.`v`", None),
        (&format!("{partitioned} HASH (id DIV 10)"), None),
        (&format!("{partitioned} LINEAR KEY ALGORITHM = 2 ()"), None),
        ("DESCRIBE other", Some("1146")),
        ("SHOW TABLE", Some("1064")),
        ("CREATE TABLE p (a INT DEFAULT NULL, PRIMARY KEY (a))", Some("1171")),
        ("GRANT SELECT ON other TO u", Some("1146")),
        ("CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET NEW.other = 1", Some("1054")),
        ("CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW SET @v = OLD.v", Some("1363")),
        ("CREATE TRIGGER x AFTER INSERT ON t FOR EACH ROW SET NEW.v = 1", Some("1362")),
        (&format!("{partitioned} HASH (a)"), Some("1503")),
        (&format!("{partitioned} KEY (); CREATE TABLE c (id INT, FOREIGN KEY (id) REFERENCES p (id))"), Some("1506")),
        (
            &format!("{partitioned} RANGE (id) (PARTITION x VALUES LESS THAN (5), PARTITION y VALUES LESS THAN (4))"),
            Some("1493"),
        ),
    ];
    for (script, expected_code) in cases {
        let log = run_script_file(script).1.get_log();
        assert_eq!(log.split_once("ERROR ").map(|(_, rest)| &rest[..4]), expected_code, "{script}\n{log}");
    }
}

#[test]
fn a_stored_record_is_explained_with_what_was_adjusted_or_not_undone() {
    let explain = |run: &Run| RunView::at_end(run).explain_outcome(RecordId::new(0));
    assert_contains(
        &explain(&build_job("1x,longer\n", LOAD).run()),
        "id “1x” became “1”. Its v “longer” became “long”.",
    );
    let myisam = ScenarioBuilder::new(&TABLE.replace(';', " ENGINE=MyISAM;")).text("id,v\n1,a\n1,b\n");
    assert_contains(&explain(&myisam.step("mysql", "local = false").run()), "the table has no rollback");
}
