//! Faults, the other operations, and reruns.

use dryload_analysis::list_next_steps;
use dryload_scenario::apply_edits;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const KEYLESS_TABLE: &str = "CREATE MULTISET TABLE t (id INTEGER, qty INTEGER);";

fn load_six_records(keys: &str, faults: &str) -> dryload_engine::runner::Run {
    ScenarioBuilder::new(KEYED_TABLE).generate(6).bteq(&format!("pack = 2; {keys}; faults = [{faults}]")).run()
}

#[test]
fn kill_fault_waits_for_resends_and_pending_commit() {
    assert_eq!(load_six_records("commit_rate = 2", "{ kind = 'kill', after_record = 3 }").get_outcomes(), "SSSSUU");
    assert_eq!(load_six_records("commit_rate = 3", "{ kind = 'kill', after_record = 3 }").get_outcomes(), "RRRRUU");
    assert_eq!(
        load_six_records("", "{ kind = 'kill', after_record = 3 }, { kind = 'deadlock', at_record = 4, times = 2 }")
            .get_outcomes(),
        "SSSSUU"
    );
    let killed_at_end = load_six_records("commit_rate = 'end'", "{ kind = 'kill', after_record = 6 }");
    assert_eq!(killed_at_end.get_outcomes(), "SSSSSS");
    assert_eq!(killed_at_end.get_exit_codes(), [137]);
    assert!(killed_at_end.get_log().ends_with("End transaction accepted.\nKilled\n"));
}

#[test]
fn an_error_that_stops_the_step_comes_before_the_kill() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE).generate(4).defect("bad_number", &[2]);
    assert_eq!(
        scenario.bteq("repeat_stop = true; faults = [{ kind = 'kill', after_record = 2 }]").run().get_exit_codes(),
        [8]
    );
}

#[test]
fn a_fault_whose_record_is_not_sent_does_nothing() {
    let run = load_six_records(
        "skip_records = 2",
        "{ kind = 'kill', after_record = 1 }, { kind = 'deadlock', at_record = 99 }",
    );
    assert_eq!(run.get_outcomes(), "UUSSSS");
    assert_eq!(run.get_exit_codes(), [0]);
}

#[test]
fn retry_resends_a_deadlocked_request_and_without_it_the_pack_is_rejected() {
    let deadlock = "{ kind = 'deadlock', at_record = 3, times = 3 }";
    let with_retry = load_six_records("", deadlock);
    let without_retry = load_six_records("retry = false", deadlock);
    assert_eq!(with_retry.get_outcomes(), "SSSSSS");
    assert_eq!(with_retry.trace.steps[0].retry_count, 3);
    assert_eq!(with_retry.trace.steps[0].request_count, 6);
    assert_eq!(with_retry.get_exit_codes(), [0]);
    assert_eq!(without_retry.get_outcomes(), "SSRRSS");
    assert_eq!(without_retry.trace.steps[0].rejected_count(), 2);
    assert_eq!(without_retry.get_exit_codes(), [8]);
    assert_eq!(without_retry.get_error_codes()[2], "2631");
}

#[test]
fn in_ansi_mode_a_deadlock_or_a_restart_undoes_the_transaction() {
    for kind in ["deadlock", "lost_reply"] {
        let run =
            load_six_records("mode = 'ansi'; commit_rate = 'end'", &format!("{{ kind = '{kind}', at_record = 3 }}"));
        assert_eq!(run.get_outcomes(), "RRSSSS", "{kind}");
        assert_eq!(run.get_exit_codes(), [0], "{kind}");
    }
}

#[test]
fn faults_precede_data_errors_in_the_order_listed() {
    let faults = "faults = [{ kind = 'lost_reply', at_record = 2 }, { kind = 'deadlock', at_record = 1 }]";
    let log = ScenarioBuilder::new(KEYED_TABLE)
        .generate(2)
        .defect("malformed", &[1])
        .bteq(&format!("pack = 2; {faults}"))
        .run()
        .get_log();
    let codes: Vec<&str> = log.lines().filter_map(|line| line.strip_prefix(" *** Failure ")?.get(..4)).collect();
    assert_eq!(codes, ["2825", "2631", "2673"]);
}

#[test]
fn a_full_database_fails_the_rest_of_its_step_only() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE).generate(6).defect("bad_number", &[6]);
    let full =
        scenario.bteq("pack = 2; statement_independence = true; faults = [{ kind = 'database_full', at_record = 3 }]");
    assert_eq!(full.run().get_outcomes(), "SSRRRB");
    assert_eq!(full.run().trace.steps[0].request_count, 3);
    assert_contains(&full.run().get_log(), "Failure 2644");
    assert_eq!(full.bteq("only = 'missing'").run().get_outcomes(), "SSSSSB");
}

#[test]
fn an_unsupported_fault_is_rejected() {
    let format_error = |fault: &str| {
        ScenarioBuilder::new(KEYED_TABLE)
            .generate(1)
            .bteq(&format!("faults = [{{ {fault} }}]"))
            .expect_error()
            .to_string()
    };
    assert_contains(
        &format_error("kind = 'escape', after_record = 1"),
        "step[1].faults[1].kind: A \"escape\" fault cannot happen to `bteq`",
    );
    assert_contains(&format_error("kind = 'deadlock', after_record = 1"), "has no `after_record`");
    assert_contains(&format_error("kind = 'kill'"), "needs `after_record`");
}

#[test]
fn updates_and_deletes_match_on_the_unique_key() {
    let setup =
        "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, qty INT CHECK (qty > 0), note CHAR(4) NOT NULL DEFAULT 'new');
                 INSERT INTO t VALUES (1, 1, 'old'); INSERT INTO t VALUES (2, 2, 'old');";
    let run_operation = |operation: &str| {
        ScenarioBuilder::new(setup)
            .text("id,qty\n1,10\n2,0\n3,30\n4,0\n")
            .bteq(&format!("operation = '{operation}'"))
            .run()
    };
    assert_eq!(run_operation("update").get_outcomes(), "SBDD");
    assert_eq!(run_operation("update").get_rows("t").join(" "), "1,10,old 2,2,old");
    assert_eq!(run_operation("upsert").get_outcomes(), "SBSB");
    assert_eq!(run_operation("upsert").get_rows("t").join(" "), "1,10,old 2,2,old 3,30,new");
    assert_eq!(run_operation("delete").get_outcomes(), "SSDD");
    assert_eq!(run_operation("delete").get_rows("t").len(), 0);
    assert_contains(
        &run_operation("update").get_log(),
        "Update completed. No rows changed.\n *** Accepted Import Record# 3",
    );
    assert_contains(
        &ScenarioBuilder::new("CREATE TABLE t (id INTEGER) NO PRIMARY INDEX")
            .generate(1)
            .bteq("operation = 'upsert'")
            .expect_error()
            .message,
        "unique key",
    );
}

#[test]
fn a_record_whose_row_was_updated_is_not_removed_until_that_row_is() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE).text("id,qty\n1,1\n1,2\n2,2\n").bteq("operation = 'upsert'");
    assert_eq!(scenario.run().get_outcome_counts(0).removed, 0);
    assert_eq!(scenario.run().get_rows("t").len(), 2);
    assert_eq!(scenario.sql("DELETE FROM t WHERE id = 1;").run().get_outcome_counts(0).removed, 2);
}

#[test]
fn repaired_records_can_be_reloaded_alone() {
    let scenario = ScenarioBuilder::new(KEYLESS_TABLE)
        .generate(6)
        .defect("malformed", &[3])
        .keys("until_step = 1")
        .bteq("pack = 2");
    assert_eq!(scenario.clone().bteq("only = 'rejected'").run().get_outcomes(), "SSSCSS");
    let run = scenario.bteq("only = 'missing'").run();
    assert_eq!(run.get_outcomes(), "SSSSSS");
    assert_eq!(run.trace.steps[1].accepted_count, 2);
    assert_eq!(run.get_outcome_counts(0).extra_copies, 0);
}

#[test]
fn each_recovery_step_matches_its_label() {
    let scenario = ScenarioBuilder::new(KEYLESS_TABLE)
        .generate(6)
        .defect("malformed", &[1])
        .bteq("commit_rate = 3; faults = [{ kind = 'kill', after_record = 4 }]");
    let describe_recovery = |fix: dryload_scenario::Fix| {
        let run = ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &fix.edits).unwrap()).run();
        format!("{}: {} {}", fix.label, run.get_outcomes(), run.get_rows("t").len())
    };
    let outcomes: Vec<String> =
        list_next_steps(&mut Default::default(), &scenario.run()).into_iter().map(describe_recovery).collect();
    for expected in [
        "Run it again, unchanged: BSSSSS 7",
        "Resume after record 4: BSSRSS 4",
        "Load only the missing records: BSSSSS 5",
        "Mend the defects and load the missing records: SSSSSS 6",
        "Run an operator's SQL: BSSRUU 0",
    ] {
        assert!(outcomes.iter().any(|actual| actual == expected), "{expected} is not in {outcomes:#?}");
    }
}

#[test]
fn records_whose_rows_were_deleted_are_missing() {
    let run = ScenarioBuilder::new(KEYLESS_TABLE)
        .generate(4)
        .bteq("")
        .sql("DELETE FROM t WHERE id > 1;")
        .bteq("only = 'missing'")
        .run();
    assert_eq!(run.trace.steps[2].accepted_count, 3);
    assert_eq!(run.get_rows("t").len(), 4);
}

#[test]
fn kill_at_record_undoes_the_request_in_flight() {
    let run_with = |tool: &str, keys: &str| {
        ScenarioBuilder::new(KEYED_TABLE)
            .generate(6)
            .step(tool, &format!("{keys}; faults = [{{ kind = 'kill', at_record = 4 }}]"))
            .run()
    };
    for (tool, keys, expected_fates) in [
        ("bteq", "pack = 2", "SSRRUU"),
        ("bteq", "pack = 2; commit_rate = 3", "RRRRUU"),
        ("psql", "method = 'copy'", "RRRRRR"),
        ("gsql", "pack = 3", "SSSRRR"),
        ("pgloader", "pack = 2", "SSRRUU"),
        ("spring_batch", "pack = 2", "SSRRUU"),
        ("warehouse", "commit_rate = 2", "SSRRUU"),
        ("tpt", "", "RRRRUU"),
    ] {
        let run = run_with(tool, keys);
        assert_eq!(run.get_outcomes(), expected_fates, "{tool}");
        assert_eq!(run.get_exit_codes(), [137]);
        assert_eq!(run.trace.steps[0].rejected_count(), 0, "{tool}");
    }
    assert!(run_with("bteq", "pack = 2").get_log().ends_with("Accepted Import Record# 2\nKilled\n"));
}

#[test]
fn kill_takes_exactly_one_timing() {
    for keys in ["", ", at_record = 1, after_record = 1", ", at_end = false"] {
        let error = ScenarioBuilder::new(KEYED_TABLE)
            .generate(1)
            .bteq(&format!("faults = [{{ kind = 'kill'{keys} }}]"))
            .expect_error();
        assert!(error.message.contains("only one of them"), "{error}");
    }
}
