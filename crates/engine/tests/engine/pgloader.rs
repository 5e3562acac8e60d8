//! pgloader. The rows and summaries here are those that Debian's pgloader 3.6.9 gave, except under a fault.

use dryload_engine::runner::Run;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const CHILD_TABLE: &str = "CREATE TABLE p (id INTEGER PRIMARY KEY); INSERT INTO p VALUES (1);
    CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER REFERENCES p);";

fn run_pgloader(setup: &str, text: &str, keys: &str) -> Run {
    let run = ScenarioBuilder::new(setup).text(text).step("pgloader", keys).run();
    assert_eq!(run.get_exit_codes(), [0]);
    run
}

/// Returns the errors and the rows in the summary.
fn get_summary_counts(run: &Run) -> Vec<u32> {
    run.get_log().lines().last().unwrap().split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

fn run_with_fault(fault: &str) -> Run {
    ScenarioBuilder::new(KEYED_TABLE)
        .generate(9)
        .defect("bad_number", &[2])
        .step("pgloader", &format!("pack = 3; faults = [{{ {fault} }}]"))
        .run()
}

#[test]
fn an_error_with_a_line_number_loses_no_good_record() {
    let run = run_pgloader(CHILD_TABLE, "id,v\n1,\n1,\nx,\n3,1\n", "");
    assert_eq!(run.get_outcomes(), "SBBS");
    assert_eq!(get_summary_counts(&run), [4, 2]);
}

#[test]
fn a_foreign_key_error_loses_the_record_after_each_stored_one() {
    let run = run_pgloader(CHILD_TABLE, "id,v\n1,1\n2,1\n3,9\n4,1\n5,1\n6,1\n", "");
    assert_eq!(run.get_outcomes(), "SCBSCS");
    assert_eq!(get_summary_counts(&run), [7, 0]);
    assert_contains(&run.get_log(), "BUG: failed to retry-batch");
    assert_eq!(run_pgloader(CHILD_TABLE, "id,v\n1,1\n2,9\n3,1\n4,1\n5,1\n", "").get_outcomes(), "SBSCS");
    assert_eq!(run_pgloader(CHILD_TABLE, "id,v\n1,1\n2,9\n3,1\n4,1\n", "pack = 1").get_outcomes(), "SBSS");
}

#[test]
fn a_foreign_key_error_in_a_retry_loses_the_rest_of_the_batch() {
    let run = run_pgloader(CHILD_TABLE, "id,v\n1,1\nx,1\n3,1\ny,1\n4,9\n5,1\n", "");
    assert_eq!(run.get_outcomes(), "SBSBBC");
    assert_eq!(get_summary_counts(&run), [8, 0]);
}

#[test]
fn a_deadlock_loses_one_batch_and_the_summary_counts_it_as_loaded() {
    let run = run_with_fault("kind = 'deadlock', at_record = 5");
    assert_eq!(run.get_outcomes(), "SBSRRRSSS");
    assert_eq!(run.get_exit_codes(), [0]);
    assert_eq!(get_summary_counts(&run), [2, 8]);
}

#[test]
fn a_full_database_sets_aside_every_later_record() {
    let run = run_with_fault("kind = 'database_full', at_record = 5");
    assert_eq!(run.get_outcomes(), "SBSRRRRRR");
    assert_eq!(run.get_exit_codes(), [0]);
    assert_eq!(get_summary_counts(&run), [14, 2]);
}

#[test]
fn a_batch_whose_reply_is_lost_is_stored_twice() {
    let keys = "pack = 2; faults = [{ kind = 'lost_reply', at_record = 3 }]";
    assert_eq!(run_pgloader("CREATE TABLE t (id INTEGER);", "id\n1\n2\n3\n", keys).get_rows("t"), ["1", "2", "3", "3"]);
}

#[test]
fn a_kill_comes_after_the_retries_of_its_batch() {
    let run = run_with_fault("kind = 'kill', after_record = 1");
    assert_eq!(run.get_outcomes(), "SBSUUUUUU");
    assert_eq!(run.get_exit_codes(), [137]);
}

#[test]
fn a_missing_table_is_fatal_but_the_exit_code_is_zero() {
    let run = ScenarioBuilder::new(KEYED_TABLE).generate(2).sql("DROP TABLE t;").step("pgloader", "").run();
    assert_eq!(run.get_exit_codes(), [0, 0]);
    assert_contains(&run.get_log(), "FATAL Failed to prepare target PostgreSQL table.");
}

const TEXT_TABLE: &str = "CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT);";

#[test]
fn a_read_error_ends_the_file_and_the_ledger_judges_the_rest() {
    let run = run_pgloader(TEXT_TABLE, "id,v\n1,a\n2,\"x\"y\n3,c\nx,d\n1,e\n", "");
    assert_eq!(run.get_outcomes(), "SBCBB");
    assert_eq!(get_summary_counts(&run), [2, 1]);
    assert_contains(&run.get_log(), "FATAL non whitespace after quoted data (line 3)");
}

#[test]
fn a_record_is_altered_only_if_a_dropped_field_has_a_value() {
    let run = run_pgloader(TEXT_TABLE, "id,v\n1\n2,b,\n3,c,extra\n", "any_field_count = false");
    assert_eq!(run.get_rows("t"), ["1,", "2,b", "3,c"]);
    assert_eq!(run.get_outcome_counts(0).altered, 1);
    assert_eq!(run.list_problems()[0].0.message, "extra fields dropped");
}

#[test]
fn a_forward_reference_is_unchecked_if_a_batch_could_end_before_its_parent() {
    let table = "CREATE TABLE t (id INTEGER PRIMARY KEY, up INTEGER REFERENCES t);";
    let count_unchecked = |text: &str, keys: &str| run_pgloader(table, text, keys).build_report(false).unchecked.len();
    assert_eq!(count_unchecked("id,up\n1,\n2,3\n3,\n", "pack = 3"), 1);
    assert_eq!(count_unchecked("id,up\n1,\n2,3\n3,\n", ""), 0);
    assert_eq!(count_unchecked("id,up\n1,\n2,1\n3,3\n", "pack = 3"), 0);
}

#[test]
fn a_column_name_that_pgloader_cannot_handle_loads_nothing() {
    for (columns, header) in [(r#""a\b" TEXT"#, r"a\b"), (r#""a" TEXT, "A" TEXT"#, "a,A")] {
        let run = run_pgloader(&format!("CREATE TABLE t ({columns});"), &format!("{header}\n1\n"), "");
        assert_eq!(run.get_outcomes(), "U");
        assert_eq!(serde_json::json!(run.build_report(false))["verdict"], "fail");
    }
}
