//! MultiLoad scripts: layouts, labels, several tables and imports, variables and restarts.

use dryload_analysis::list_recovery_offers;
use dryload_protocol::view::Verdict;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const LAYOUT: &str = ".LAYOUT r;\n.FIELD id * VARCHAR(9);\n.FIELD qty * VARCHAR(9);\n";
const INSERT: &str = ".DML LABEL i;\nINSERT INTO t.*;\n";
const IMPORT: &str = ".IMPORT INFILE s FORMAT VARTEXT LAYOUT r APPLY i;\n";
const TWO_TABLES: &str = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER);
    CREATE TABLE u (note VARCHAR(3), id INTEGER NOT NULL PRIMARY KEY, qty INTEGER CHECK (qty < 5));";

fn format_task(options: &str, body: &str) -> String {
    format!(".BEGIN IMPORT MLOAD TABLES {options};\n{body}.END MLOAD;\n")
}

fn format_insert_task(options: &str) -> String {
    format_task(options, &format!("{LAYOUT}{INSERT}{IMPORT}"))
}

fn build_job(setup: &str, text: &str, script: &str) -> ScenarioBuilder {
    add_job(ScenarioBuilder::new(setup).text(text), script)
}

fn add_job(scenario: ScenarioBuilder, script: &str) -> ScenarioBuilder {
    scenario.script("multiload", &format!(".LOGTABLE l;\n.LOGON host/user,password;\n{script}"))
}

#[test]
fn a_layout_has_positions_fillers_null_conditions_and_dropped_blanks() {
    let layout = ".LAYOUT r;\n.FIELD id 3 CHAR(2);\n.FILLER flag 1 CHAR(1);\n\
                  .FIELD qty 5 CHAR(4) NULLIF flag = 'N' DROP LEADING BLANKS AND TRAILING BLANKS;\n";
    let body = format!("{layout}{INSERT}.IMPORT INFILE s FORMAT TEXT LAYOUT r APPLY i;\n");
    let run =
        build_job("CREATE TABLE t (id INTEGER, qty VARCHAR(9));", "Y 01 ab \nN 02 cd \n", &format_task("t", &body))
            .run();
    assert_eq!(run.get_rows("t"), ["1,ab", "2,"]);
    assert_eq!(run.get_verdict(), Verdict::Pass);
}

#[test]
fn changes_to_one_row_are_applied_in_input_order() {
    let body = ".LAYOUT r;\n.FILLER c * VARCHAR(1);\n.FIELD id * VARCHAR(9);\n.FIELD n * VARCHAR(9);\n\
        .DML LABEL d;\nDELETE FROM t WHERE id = :id;\n.DML LABEL u;\nUPDATE t SET qty = qty * :n WHERE id = :id;\n\
        .DML LABEL i;\nINSERT INTO t (id = :id, qty = :n);\n\
        .IMPORT INFILE s FORMAT VARTEXT LAYOUT r APPLY d WHERE c = 'D' APPLY u WHERE c = 'U' APPLY i WHERE c = 'I';\n";
    let text = String::from_iter((1..=20).map(|id| format!("I|{id}|2\nD|{id}|\nI|0{id}|3\nU|{id}|5\nu|{id}|7\n")));
    let run = build_job(KEYED_TABLE, &text, &format_task("t", body)).run();
    assert_eq!(run.get_outcomes(), "SSSSU".repeat(20));
    assert!(run.get_rows("t").iter().all(|row| row.ends_with(",15")));
    assert_eq!(run.get_verdict(), Verdict::Pass);
    let log = run.get_log().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_contains(&log, "considered: 100 Apply conditions satisfied: 80 Candidate records not applied: 20");
    assert_contains(&log, "Inserts: 40 Updates: 20 Deletes: 20");
}

#[test]
fn each_table_has_its_own_error_tables_and_a_partly_stored_record_fails_the_verdict() {
    let body = format!("{LAYOUT}{INSERT}INSERT INTO u (id, qty) VALUES (:id, :qty);\n{IMPORT}");
    let run = build_job(TWO_TABLES, "1|1\n2|9\n", &format_task("t, u", &body)).run();
    assert_eq!(run.get_rows("t"), ["1,1", "2,9"]);
    assert_eq!(run.get_rows("UV_u"), [",2,9,1,1,2,1,2,0,5317,qty"]);
    assert_eq!((run.get_verdict(), run.get_exit_codes()[0]), (Verdict::Fail, 0));
}

#[test]
fn a_problem_names_the_table_that_rejected_the_record() {
    let body = format!(
        "{LAYOUT}{INSERT}.DML LABEL j;\nINSERT INTO u (id, qty) VALUES (:id, :qty);\n\
         .IMPORT INFILE s FORMAT VARTEXT LAYOUT r APPLY i WHERE id = '1' APPLY j WHERE id <> '1';\n"
    );
    let run = build_job(TWO_TABLES, "1|1\n2|9\n3|x\n", &format_task("t, u", &body)).run();
    let problems = run.list_problems();
    let causes = problems.iter().map(|(problem, _)| (problem.table.as_str(), problem.code.as_deref().unwrap()));
    assert_eq!(Vec::from_iter(causes), [("u", "5317"), ("u", "2621")]);
}

#[test]
fn marks_decide_which_missing_and_duplicate_rows_reach_uv() {
    let count_violations = |options: &str, statements: &str| {
        let body = format!("{LAYOUT}.DML LABEL i {options};\n{statements}\n{IMPORT}");
        let run = build_job("CREATE SET TABLE t (id INT, qty INT);", "1|1\n1|1\n", &format_task("t", &body)).run();
        run.build_report(false).tables.get("UV_t").copied().unwrap_or(0)
    };
    let insert = "INSERT INTO t.*;";
    let update = "UPDATE t SET qty = :qty WHERE id = :id;";
    let upsert = format!("{update}\n{insert}");
    assert_eq!(count_violations("", insert), 1);
    assert_eq!(count_violations("IGNORE DUPLICATE INSERT ROWS", insert), 0);
    assert_eq!(count_violations("IGNORE DUPLICATE UPDATE ROWS", insert), 1);
    assert_eq!(count_violations("IGNORE MISSING DELETE ROWS", update), 2);
    assert_eq!(count_violations("IGNORE MISSING ROWS", update), 0);
    assert_eq!(count_violations("DO INSERT FOR MISSING UPDATE ROWS", &upsert), 0);
    assert_eq!(count_violations("MARK MISSING UPDATE ROWS DO INSERT FOR ROWS", &upsert), 1);
}

#[test]
fn a_where_clause_may_restrict_the_rows_of_a_key_but_must_name_the_primary_index() {
    let run_update = |filter: &str| {
        let setup = "CREATE TABLE t (id INT, qty INT); INSERT INTO t VALUES (1, 2); INSERT INTO t VALUES (1, 8);";
        let body = format!("{LAYOUT}.DML LABEL i;\nUPDATE t SET qty = :qty WHERE {filter};\n{IMPORT}");
        build_job(setup, "1|5\n", &format_task("t", &body)).run()
    };
    assert_eq!(run_update("id = :id AND qty < :qty").get_rows("t"), ["1,5", "1,8"]);
    assert_eq!(run_update("qty = :qty").get_exit_codes(), [12]);
}

#[test]
fn a_statement_that_does_not_fit_its_table_is_a_simulated_failure() {
    let cases = [
        ("t", "INSERT INTO t (id, amount) VALUES (:id, :qty);", "5628"),
        ("t", "INSERT INTO t VALUES (:id);", "3812"),
        ("v", "INSERT INTO v VALUES (:id);", "3807"),
        ("t", "INSERT INTO u (id) VALUES (:id);", "is not among its targets"),
        ("u", "INSERT INTO u.*;", "no field for the column note"),
    ];
    for (target, statement, expected_error) in cases {
        let body = format!("{LAYOUT}.DML LABEL i;\n{statement}\n{IMPORT}");
        let run = build_job(TWO_TABLES, "1|1\n", &format_task(target, &body)).run();
        assert_eq!(run.get_exit_codes(), [12], "{statement}");
        assert_contains(&run.get_log(), expected_error);
    }
}

#[test]
fn the_error_limit_is_a_count_or_a_percentage() {
    let get_outcomes = |limit: &str| {
        build_job(KEYED_TABLE, "1|x\n2|2\n3|x\n4|4\n5|5\n", &format_insert_task(&format!("t ERRLIMIT {limit}")))
            .run()
            .get_outcomes()
    };
    assert_eq!(["2", "1", "4 50", "4 49"].map(get_outcomes), ["BSBSS", "BCBUU", "BSBSS", "BCBCU"]);
}

#[test]
fn conditions_read_the_results_of_sql_and_tasks() {
    let script = format!(
        "DELETE FROM missing;\n.IF &SYSRC = 3807 THEN;\n.SET target TO 't';\n.ELSE;\n.LOGOFF 9;\n.ENDIF;\n{}\
         .SET code TO 0;\n.IF &SYSETCNT > 0 THEN;\n.IF '&region' = 'emea' THEN;\n.SET code TO &SYSINSCNT1 + 20;\n.ENDIF;\n\
         .ELSE;\nDELETE FROM t;\n.ENDIF;\n.LOGOFF &code;",
        format_insert_task("&TARGET ERRORTABLES e_&target. &target._uv")
    );
    let run_job = |text: &str| build_job(KEYED_TABLE, text, &script).keys("variables = { REGION = 'emea' }").run();
    let run = run_job("1|1\n2|x\n");
    assert_eq!((run.get_exit_codes()[0], run.get_rows("e_t").len()), (21, 1));
    let run = run_job("1|1\n");
    assert!(run.get_rows("t").is_empty());
    assert_eq!(run.get_verdict(), Verdict::Pass);
}

#[test]
fn accept_reads_a_file_or_a_variable_and_missing_variables_are_listed() {
    let script = ".ACCEPT a, b FROM FILE values.txt;\n.ACCEPT c FROM ENVIRONMENT VARIABLE THIRD;\n.RUN FILE more.ml;";
    let scenario = ScenarioBuilder::new("CREATE TABLE t (id INT, qty VARCHAR(9));")
        .text("")
        .keys("[source.'values.txt']; text = \"7 'x y'\"; [source.'more.ml']")
        .keys("text = \"INSERT INTO t VALUES (&a, '&b.&c&&');\"");
    let run = add_job(scenario, script).keys("variables = { THIRD = 'z' }").run();
    assert_eq!(run.get_rows("t"), ["7,x yz&"]);
    let error = build_job(KEYED_TABLE, "", "DELETE FROM &db..t;\n/* &no */ DELETE FROM &other;").expect_error();
    assert_eq!(error.missing_variables, ["db", "other"]);
}

#[test]
fn a_restart_skips_completed_work_and_ends_as_an_uninterrupted_job_would() {
    let imports = format!("{IMPORT}.IMPORT INFILE second FORMAT VARTEXT LAYOUT r APPLY i;\n");
    let task = format_task("t CHECKPOINT 60", &format!("{LAYOUT}{INSERT}{imports}"));
    let script = format!("DROP TABLE ET_t;\nINSERT INTO t VALUES (0, 0);\n{task}UPDATE t SET qty = qty + 1;\n.LOGOFF;");
    let text = String::from_iter((1..=70).map(|id| format!("{id}|{}\n", if id % 9 == 0 { "x" } else { "1" })));
    let source = ScenarioBuilder::new("CREATE MULTISET TABLE t (id INT, qty INT);")
        .text(&text)
        .keys("[source.second]; text = \"71|x\\n72|1\\n73|1\\n\"");
    let expected = add_job(source.clone(), &script).run();
    for timing in [
        "after_record = 65",
        "at_record = 3",
        "source = 'second', after_record = 2",
        "phase = 'application', after_record = 30",
    ] {
        let killed = add_job(source.clone(), &script).keys(&format!("faults = [{{ kind = 'kill', {timing} }}]"));
        let run = add_job(killed.clone(), &script).run();
        assert_eq!(run.get_exit_codes(), [137, 0], "{timing}");
        assert_eq!(run.build_report(false).tables, expected.build_report(false).tables, "{timing}");
        assert_eq!(run.get_rows("t"), expected.get_rows("t"), "{timing}");
        assert_eq!(run.get_rows("ET_t"), expected.get_rows("ET_t"), "{timing}");
        assert_eq!(add_job(killed.clone(), &format!("DELETE FROM t;\n{task}")).run().get_exit_codes(), [137, 8]);
        let offers = list_recovery_offers(&mut Default::default(), &killed.run());
        assert_eq!(offers.iter().find(|offer| offer.is_recommended).unwrap().fix.label, "Restart", "{timing}");
    }
}

#[test]
fn a_paused_acquisition_is_applied_once() {
    let paused = format_task("t", &format!("{LAYOUT}{INSERT}{IMPORT}.PAUSE ACQUISITION;\n"));
    let scenario = build_job("CREATE MULTISET TABLE t (id INT, qty INT);", "1|1\n", &paused);
    let run = add_job(scenario, &format_insert_task("t")).run();
    assert_eq!(run.get_exit_codes(), [4, 0]);
    assert_eq!(run.get_rows("t"), ["1,1"]);
}

#[test]
fn a_delete_task_runs_its_statement() {
    let script = format!(
        "{}.BEGIN DELETE MLOAD TABLES t;\nDELETE FROM t WHERE qty > 1;\n.END MLOAD;\n.LOGOFF &SYSDELCNT;",
        format_insert_task("t")
    );
    let run = build_job(KEYED_TABLE, "1|1\n2|2\n3|3\n", &script).run();
    assert_eq!((run.get_rows("t").len(), run.get_exit_codes()[0]), (1, 2));
}

#[test]
fn options_that_are_not_simulated_parse_and_are_unchecked() {
    let replacements = [
        ("FORMAT VARTEXT", ""),
        ("FORMAT VARTEXT", "FORMAT BINARY"),
        ("INFILE s", "INFILE s AXSMOD np_axsmod.so 'block_size=1'"),
        ("INFILE s", "INMOD reader USING ('x')"),
        (".LAYOUT r;", ".LAYOUT r INDICATORS;"),
        (".LAYOUT r;", ".LAYOUT r CONTINUEIF 1 = '+';"),
        (".DML", ".FIELD pair id || qty;\n.DML"),
        (".FIELD id * VARCHAR(9);\n.FIELD qty * VARCHAR(9);", ".TABLE t;"),
    ];
    for (old_text, new_text) in replacements {
        let run = build_job(KEYED_TABLE, "1|1\n", &format_insert_task("t").replace(old_text, new_text)).run();
        assert_eq!(run.get_verdict(), Verdict::Inconclusive, "{new_text}");
    }
}

#[test]
fn a_syntax_error_names_its_cause_and_line() {
    let cases = [
        ("APPLY i", "APPLY j", "no label `j`", 9),
        ("INSERT INTO t.*", "INSERT INTO t VALUES (:id, :qyt)", "no field `qyt`", 8),
        (".FIELD id", ".FEILD id", "no command `.FEILD`", 5),
        ("TABLES t;", "TABLES t", "`;` to end the command", 4),
        ("TABLES t;", "TABLES t ERRORTABLES e, v;", "no comma between them", 3),
        (".END MLOAD;", "", "has no .END MLOAD", 3),
    ];
    for (old_text, new_text, expected_message, expected_line) in cases {
        let error = build_job(KEYED_TABLE, "", &format_insert_task("t").replace(old_text, new_text)).expect_error();
        assert_contains(&error.message, expected_message);
        assert_eq!(error.embedded_position.unwrap().line, expected_line, "{expected_message}");
    }
}
