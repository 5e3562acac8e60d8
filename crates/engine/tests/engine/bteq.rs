//! Each statement of the manual's page on statement independence, then the rest of BTEQ's rules.

use dryload_engine::session::RunOptions;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const INDEPENDENCE_ON: &str = "statement_independence = true";

fn load_three_records(table: &str, second_record: &str, keys: &str) -> dryload_engine::runner::Run {
    let setup = format!(
        "CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY); INSERT INTO p VALUES (1); INSERT INTO p VALUES (3); {table};"
    );
    ScenarioBuilder::new(&setup)
        .text(&format!("a,b\n1,1\n{second_record}\n3,3\n"))
        .bteq(&format!("pack = 3; {keys}"))
        .run()
}

#[test]
fn independence_is_off_by_default_and_a_failed_pack_gets_one_response() {
    let run = ScenarioBuilder::new(KEYED_TABLE).generate(4).defect("repeat", &[2, 4]).bteq("pack = 4").run();
    assert_eq!(run.get_outcomes(), "CBCB");
    assert_eq!(run.get_log().matches("*** Failure").count(), 1);
    assert_contains(&run.get_log(), "Accepted : 0,  Rejected : 4");
}

#[test]
fn each_statement_of_a_good_pack_gets_its_own_response() {
    let log = ScenarioBuilder::new(KEYED_TABLE).generate(3).bteq("pack = 3").run().get_log();
    assert_eq!(log.matches("Insert completed. One row added.").count(), 3);
    assert_contains(&log, "Total requests sent to the DBC = 1");
}

#[test]
fn the_listed_errors_become_statement_errors() {
    let errors = [
        ("CREATE TABLE t (a INTEGER, b INTEGER CHECK (b > 0))", "2,0", "5317"),
        ("CREATE SET TABLE t (a INTEGER, b INTEGER)", "1,1", "2802"),
        ("CREATE TABLE t (a INTEGER, b INTEGER) UNIQUE PRIMARY INDEX (a)", "1,2", "2801"),
        ("CREATE TABLE t (a INTEGER, b INTEGER) PRIMARY INDEX (a) UNIQUE INDEX (b)", "2,1", "2803"),
        ("CREATE TABLE t (a INTEGER, b INTEGER REFERENCES p (id))", "2,9", "2700"),
        ("CREATE TABLE t (a INTEGER, b VARCHAR(5))", "2,日本", "6706"),
    ];
    for (table, record, code) in errors {
        let run = load_three_records(table, record, INDEPENDENCE_ON);
        assert_eq!(run.get_outcomes(), "SBS", "{table}");
        assert_eq!(run.trace.steps[0].request_count, 1, "{table}");
        assert_contains(&run.get_log(), &format!("*** Statement Error {code} "));
        assert_eq!(load_three_records(table, record, "").get_outcomes(), "CBC", "{table}");
    }
}

#[test]
fn other_errors_still_fail_the_request_and_cost_a_resubmission() {
    let errors = [
        ("CREATE TABLE t (a INTEGER, b INTEGER, CHECK (b > 0))", "2,0", "5317"),
        ("CREATE TABLE t (a INTEGER, b INTEGER NOT NULL)", "2,", "3604"),
        ("CREATE TABLE t (a INTEGER, b INTEGER)", "2,x", "2621"),
        ("CREATE TABLE t (a INTEGER, b INTEGER)", "2,2,2", "2673"),
    ];
    for (table, record, code) in errors {
        let run = load_three_records(table, record, INDEPENDENCE_ON);
        assert_eq!(run.get_outcomes(), "SBS", "{table}");
        assert_eq!(run.trace.steps[0].request_count, 2, "{table}");
        assert_contains(&run.get_log(), &format!("*** Failure {code} "));
    }
}

#[test]
fn statement_errors_are_for_inserts_only() {
    let run = load_three_records(
        "CREATE TABLE t (a INTEGER NOT NULL PRIMARY KEY, b INTEGER CHECK (b > 0))",
        "2,0",
        &format!("{INDEPENDENCE_ON}; operation = 'upsert'"),
    );
    assert_eq!(run.get_outcomes(), "SBS");
    assert_eq!(run.trace.steps[0].request_count, 2);
}

#[test]
fn a_single_record_is_not_resubmitted() {
    let run = ScenarioBuilder::new(KEYED_TABLE).generate(2).defect("malformed", &[1]).bteq(INDEPENDENCE_ON).run();
    assert_eq!(run.trace.steps[0].request_count, 2);
    assert!(!run.get_log().contains("Resubmitting"));
    let all_bad = ScenarioBuilder::new(KEYED_TABLE)
        .generate(3)
        .defect("bad_number", &[1, 2, 3])
        .bteq(&format!("pack = 3; {INDEPENDENCE_ON}"))
        .run();
    assert_eq!(all_bad.trace.steps[0].request_count, 3);
    assert_eq!(all_bad.get_log().matches("Resubmitting").count(), 2);
}

#[test]
fn wrong_field_counts_are_found_before_other_errors() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(4)
        .defect("bad_number", &[1])
        .defect("malformed", &[3])
        .bteq(&format!("pack = 4; {INDEPENDENCE_ON}"))
        .run();
    let log = run.get_log();
    assert!(log.find("2673") < log.find("2621"), "{log}");
    assert_eq!(run.get_outcomes(), "BSBS");
}

#[test]
fn a_statement_error_reads_the_same_and_undoes_nothing_in_every_kind_of_transaction() {
    for keys in ["", "commit_rate = 'end'", "mode = 'ansi'", "mode = 'ansi'; commit_rate = 'end'"] {
        let run = ScenarioBuilder::new(KEYED_TABLE)
            .generate(6)
            .defect("repeat", &[5])
            .bteq(&format!("pack = 3; {INDEPENDENCE_ON}; {keys}"))
            .run();
        assert_eq!(run.get_outcomes(), "SSSSBS", "{keys}");
        assert_contains(
            &run.get_log(),
            " *** Statement Error 2801 Duplicate unique prime key error in dryload.t.\n                Statement# 2, Info =0",
        );
    }
}

#[test]
fn a_failed_request_undoes_the_transaction_in_teradata_mode_and_only_itself_in_ansi_mode() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE).generate(6).defect("bad_number", &[5]);
    let keys = format!("pack = 3; {INDEPENDENCE_ON}; commit_rate = 'end'");
    let teradata = scenario.clone().bteq(&keys).run();
    let ansi = scenario.bteq(&format!("{keys}; mode = 'ansi'")).run();
    assert_eq!(teradata.get_outcomes(), "CCCSBS");
    assert_eq!(ansi.get_outcomes(), "SSSSBS");
    assert_contains(&teradata.get_log(), "*** Failure 2621");
    assert_contains(&ansi.get_log(), "*** Error 2621");
}

#[test]
fn a_duplicate_of_a_row_that_the_failure_undid_is_stored_on_resubmission() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .text("id,qty\n1,1\n2,2\n1,9\n4,x\n")
        .bteq(&format!("pack = 2; {INDEPENDENCE_ON}; commit_rate = 2"))
        .run();
    assert_eq!(run.get_outcomes(), "CCSB");
    assert_eq!(run.get_rows("t"), ["1,9"]);
}

#[test]
fn repeat_stop_ends_the_load_and_still_commits() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(9)
        .defect("repeat", &[5])
        .bteq(&format!("pack = 3; {INDEPENDENCE_ON}; commit_rate = 'end'; repeat_stop = true"))
        .run();
    assert_eq!(run.get_outcomes(), "SSSSBSUUU");
    assert_eq!(run.get_exit_codes(), [8]);
}

#[test]
fn a_pack_is_capped_by_the_database_limit_and_the_request_buffer() {
    let run = ScenarioBuilder::new(KEYED_TABLE).generate(20_000).bteq("pack = 20000").run();
    assert_contains(&run.get_log(), "Pack Maximum: 20000, Average : 10000, Largest used : 16383");
    // Each record fills 3 + 2 × 2 bytes, however its line ends.
    for line_ending in ["\n", "\r\n"] {
        let run = ScenarioBuilder::new(KEYED_TABLE)
            .text(&"id,qty\n1,1\n2,2\n3,3\n4,4\n5,5\n".replace('\n', line_ending))
            .bteq("pack = 5; request_buffer_bytes = 14")
            .run();
        assert_eq!(run.trace.steps[0].request_count, 3);
        assert_contains(&run.get_log(), "cut to fit the request buffer");
    }
}

#[test]
fn resubmission_takes_linear_work_and_equals_the_unoptimized_result() {
    let build_scenario = |records: u32| {
        let defects = "defects = [{ kind = 'bad_number', rate = 0.25 }, { kind = 'malformed', every = 4 }, { kind = 'null', every = 14 }]";
        ScenarioBuilder::new(KEYED_TABLE)
            .generate(records)
            .keys(defects)
            .bteq(&format!("pack = {records}; {INDEPENDENCE_ON}"))
    };
    for records in [2_500, 10_000] {
        let run = build_scenario(records).run();
        assert!(run.get_outcome_counts(0).rejected > records * 45 / 100);
        assert!(run.database.operation_count() <= u64::from(records), "{} operations", run.database.operation_count());
    }
    let optimized = build_scenario(600).run();
    let literal = build_scenario(600).run_with(RunOptions { disable_fast_paths: true, ..RunOptions::default() });
    assert_eq!(optimized.build_report(true), literal.build_report(true));
    assert!(literal.database.operation_count() > 100 * optimized.database.operation_count());
}

#[test]
fn a_load_into_a_dropped_table_fails_with_3807() {
    let run = ScenarioBuilder::new(KEYED_TABLE).generate(2).sql("DROP TABLE t;").bteq("").run();
    assert_eq!(run.get_outcomes(), "UU");
    assert_eq!(run.get_exit_codes(), [0, 8]);
    assert_contains(&run.get_log(), "*** Failure 3807 Object 't' does not exist.");
}
