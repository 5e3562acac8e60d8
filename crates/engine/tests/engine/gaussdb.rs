//! Each statement of the vendor's page on CN retry.

use dryload_engine::dialect::gaussdb::RETRIED_ERRORS;
use dryload_engine::runner::Run;
use dryload_engine::view::RunView;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const RESET: &str = "code = 'YY001'";

fn run_with_transient_fault(keys: &str, fault: &str) -> Run {
    ScenarioBuilder::new(KEYED_TABLE)
        .generate(6)
        .step("gsql", &format!("pack = 2; {keys}; faults = [{{ kind = 'transient', at_record = 3, {fault} }}]"))
        .run()
}

#[track_caller]
fn assert_retried(keys: &str, fault: &str) {
    let run = run_with_transient_fault(keys, fault);
    assert_eq!(run.get_outcomes(), "SSSSSS", "{keys} {fault}");
    assert_eq!(run.trace.steps[0].retry_count, 1, "{keys} {fault}");
    assert_eq!(run.trace.steps[0].rejected_count(), 0, "{keys} {fault}");
}

#[track_caller]
fn assert_not_retried(keys: &str, fault: &str, reason: &str) {
    let run = run_with_transient_fault(keys, fault);
    assert_eq!(run.trace.steps[0].retry_count, 0, "{keys} {fault}");
    assert_eq!(&run.get_outcomes()[2..4], "RR", "{keys} {fault}");
    assert_contains(
        &RunView::at_end(&run).build_summary().finding.text,
        &format!("There was no retry, because {reason}."),
    );
    assert_eq!(RunView::at_end(&run).build_record_view(2).unwrap().rule.unwrap().evidence, "documented");
}

#[test]
fn all_28_codes_are_retried_by_default_and_no_other() {
    RETRIED_ERRORS.iter().for_each(|(code, _)| assert_retried("", &format!("code = '{code}'")));
    assert_not_retried("", "code = '40001'", "40001 is not in retry_ecode_list");
}

#[test]
fn the_retry_code_list_is_configurable() {
    assert_retried("retry_ecode_list = ['40001']", "code = '40001'");
    assert_not_retried("retry_ecode_list = []", RESET, "YY001 is not in retry_ecode_list");
}

#[test]
fn statements_procedures_functions_anonymous_blocks_and_gds_are_retried() {
    for method in ["insert", "procedure", "function", "anonymous_block", "gds", "gds_export"] {
        assert_retried(&format!("method = '{method}'"), RESET);
    }
    assert_retried("", "code = '08006', node = 'gtm'");
}

#[test]
fn each_restriction_stops_the_retry_and_is_named() {
    assert_not_retried("max_query_retry_times = 0", RESET, "max_query_retry_times is 0");
    assert_not_retried("commit_rate = 2", RESET, "the statement is in a transaction block");
    assert_not_retried("method = 'copy'", RESET, "the statement is a COPY FROM STDIN");
    assert_not_retried("method = 'meta_copy'", RESET, "the statement is a \\copy");
    assert_not_retried("method = 'copy_manager'", RESET, "the statement came through CopyManager");
    assert_not_retried("scaling_out = true", RESET, "the cluster is scaling out");
    assert_not_retried("", "code = 'YY001', node = 'cn'", "the fault is in the coordinator itself");
    assert_not_retried(
        "method = 'procedure'; package_globals = true",
        RESET,
        "the routine uses a package's global variables",
    );
    assert_not_retried("method = 'procedure'; dbms_job = true", RESET, "the routine uses DBMS_JOB");
    assert_not_retried("method = 'function'; utl_file = true", RESET, "the routine uses UTL_FILE");
}

#[test]
fn an_exception_clause_stops_the_retry_only_if_it_catches_the_error() {
    assert_retried("method = 'procedure'; exception = 'data_errors'", RESET);
    assert_not_retried(
        "method = 'procedure'; exception = 'all_errors'",
        RESET,
        "the EXCEPTION clause caught the error",
    );
    let caught = run_with_transient_fault("method = 'procedure'; exception = 'all_errors'; commit_rate = 'end'", RESET);
    assert_eq!(caught.get_outcomes(), "SSRRSS");
    assert_eq!(caught.trace.steps[0].accepted_count, 6);
    assert!(!caught.get_log().contains("ERROR"));
}

#[test]
fn a_retried_routine_prints_again_after_a_notice() {
    let expected_log = "NOTICE:  loading records 3 to 4\n[CN log] Try to wait for cluster recovery in 10 s.\n\
                 Notice: Retry triggered, some message may be duplicated. \nNOTICE:  loading records 3 to 4\n";
    assert_contains(&run_with_transient_fault("method = 'procedure'", RESET).get_log(), expected_log);
    assert!(!run_with_transient_fault("method = 'procedure'; prints = false", RESET).get_log().contains("Notice"));
}

#[test]
fn the_cluster_must_recover_before_the_retries_run_out() {
    let in_time = run_with_transient_fault("", "code = 'YY001', outage_seconds = 209");
    assert_eq!(in_time.get_outcomes(), "SSSSSS");
    assert_eq!(in_time.trace.steps[0].cost.waited_ms, 210_000);
    assert_eq!(in_time.trace.steps[0].request_count, 3);
    let too_late = run_with_transient_fault("", "code = 'YY001', outage_seconds = 999");
    assert_eq!(too_late.get_outcomes(), "SSRRRR");
    assert_eq!(too_late.trace.steps[0].retry_count, 12);
    assert_contains(
        &RunView::at_end(&too_late).build_summary().finding.text,
        "The cluster did not recover within 6 retries.",
    );
}

/// The rows left after three loads of two records, with retry as given and a switchover in the last.
fn count_rows_after_switchover(kind: &str, retries: [u32; 3]) -> usize {
    let add_step = |scenario: ScenarioBuilder, (index, retries): (usize, u32)| {
        let switchover = "{ kind = 'transient', code = '57P01', at_record = 5, switchover = true }";
        let faults = format!("faults = [{{ kind = 'kill', after_record = {} }}, {switchover}]", 2 * index + 2);
        scenario.step(
            "gsql",
            &format!("pack = 2; skip_records = {}; max_query_retry_times = {retries}; {faults}", 2 * index),
        )
    };
    retries
        .into_iter()
        .enumerate()
        .fold(ScenarioBuilder::new(&format!("CREATE {kind} TABLE t (id INT);")).generate(6), add_step)
        .run()
        .get_rows("t")
        .len()
}

#[test]
fn unlogged_is_ignored_while_retry_is_on() {
    assert_eq!(count_rows_after_switchover("UNLOGGED", [6, 6, 6]), 6);
    assert_eq!(count_rows_after_switchover("UNLOGGED", [6, 0, 6]), 6);
    assert_eq!(count_rows_after_switchover("UNLOGGED", [0, 0, 0]), 0);
    assert_eq!(count_rows_after_switchover("UNLOGGED", [0, 6, 6]), 2);
    assert_eq!(count_rows_after_switchover("", [0, 0, 6]), 6);
}

#[test]
fn a_temporary_table_loses_the_rows_written_while_retry_was_off() {
    assert_eq!(count_rows_after_switchover("TEMPORARY", [6, 6, 6]), 6);
    assert_eq!(count_rows_after_switchover("TEMPORARY", [6, 0, 6]), 4);
    assert_eq!(count_rows_after_switchover("TEMPORARY", [0, 0, 0]), 0);
}

#[test]
fn a_gds_export_deletes_files_of_the_same_name() {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (id INT);").generate(6).step("gsql", "method = 'gds_export'");
    let run = scenario.step("gsql", "method = 'gds_export'; skip_records = 4").run();
    assert_eq!(run.get_rows("t").len(), 2);
    assert_eq!(run.get_outcome_counts(0).removed, 4);
    assert_contains(&run.get_log(), "Files of the same name");
}

#[test]
fn an_error_aborts_its_block_and_no_other() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE).generate(6).defect("repeat", &[2]);
    let run = scenario.clone().step("gsql", "commit_rate = 3").run();
    assert_eq!(run.get_outcomes(), "CBCSSS");
    assert_eq!(run.trace.steps[0].accepted_count, 4);
    assert_eq!(run.get_exit_codes(), [0]);
    assert_contains(
        &run.get_log(),
        "ERROR:  duplicate key value violates unique constraint \"t_pkey\"\nDETAIL:  Key (id)=(1) already exists.\nERROR:  current transaction is aborted",
    );
    let stopped = scenario.step("gsql", "commit_rate = 3; on_error_stop = true").run();
    assert_eq!(stopped.get_outcomes(), "CBUUUU");
    assert_eq!(stopped.get_exit_codes(), [3]);
}

#[test]
fn a_lost_reply_ends_the_step() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(6)
        .step("gsql", "pack = 2; faults = [{ kind = 'lost_reply', at_record = 3 }]")
        .run();
    assert_eq!(run.get_outcomes(), "SSSSUU");
    assert_eq!(run.trace.steps[0].accepted_count, 2);
    assert_eq!(run.get_exit_codes(), [2]);
}

fn load_text(setup: &str, text: &str) -> Run {
    ScenarioBuilder::new(setup).text(text).step("gsql", "method = 'insert'; pack = 1").run()
}

#[test]
fn text_lengths_count_bytes_except_in_nvarchar2() {
    let run = load_text(
        "CREATE TABLE t (v VARCHAR(4), c CHAR(2), n NVARCHAR2(2))",
        "v,c,n\néé,é,数据\ncafé,a,a\na,数,a\na,a,abc\n",
    );
    assert_eq!(run.get_outcomes(), "SBBB");
}

#[test]
fn a_date_keeps_its_time_and_equals_the_same_day_only_at_midnight() {
    let run = load_text(
        "CREATE TABLE t (d DATE PRIMARY KEY CHECK (d + 1 > DATE '2024-01-01' AND d - DATE '2024-01-01' < 30))",
        "d\n2024-01-05\n2024-01-05 10:00:00\n2024-01-05 00:00:00\n2024-01-05 10:00:00.2\n2024-03-01 10:00:00\n",
    );
    assert_eq!(run.get_error_codes(), ["", "", "23505", "23505", "23514"]);
    assert_eq!(run.get_rows("t"), ["2024-01-05", "2024-01-05 10:00:00"]);
}

#[test]
fn an_empty_string_is_null() {
    let get_outcomes = |column: &str| {
        load_text(&format!("CREATE TABLE t (id INT, {column})"), "id,v\n1,\" \"\n2,a\n3,\n").get_outcomes()
    };
    assert_eq!(get_outcomes("v TEXT CHECK (TRIM(v) IS NOT NULL)"), "BSB");
    assert_eq!(get_outcomes("v TEXT CHECK (TRIM(v) <> '')"), "SSS");
    assert_eq!(get_outcomes("v TEXT CHECK (v || 'x' <> 'x')"), "SSB");
    assert_eq!(get_outcomes("v TEXT CHECK (REPLACE(v, ' ', '') IS NOT NULL)"), "BSB");
}

#[test]
fn foreign_keys_restrict_neither_a_child_nor_its_parent() {
    let setup = "CREATE TABLE p (id INT PRIMARY KEY); INSERT INTO p VALUES (1); CREATE TABLE t (id INT REFERENCES p)";
    let run = ScenarioBuilder::new(setup).text("id\n1\n2\n").step("gsql", "").sql("DELETE FROM p").run();
    assert_eq!(run.get_outcomes(), "SS");
    assert!(run.get_rows("p").is_empty());
}
