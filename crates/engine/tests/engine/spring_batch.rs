//! Spring Batch, by the source of its release 6.1.

use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::RunView;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

fn run_step(setup: &str, text: &str, keys: &str) -> Run {
    ScenarioBuilder::new(setup).text(text).step("spring_batch", keys).run()
}

#[test]
fn a_read_error_is_skipped_without_a_rollback_and_counts_towards_the_chunk_size() {
    let run = run_step(KEYED_TABLE, "id,qty\n1,1\n2\n3,x\n4,4\n5,5\n", "pack = 4");
    let step = &run.trace.steps[0];
    assert_eq!(run.get_outcomes(), "SBBSS");
    assert_eq!([step.request_count, step.commit_count, step.accepted_count, step.rejected_count()], [2, 2, 3, 2]);
    assert_contains(&run.get_log(), "Parsing error at line: 3\n");
    assert_contains(&run.get_log(), "status=COMPLETED, writeCount=3, readSkipCount=2, writeSkipCount=0");
}

#[test]
fn a_chunk_without_items_sends_no_request_but_can_still_be_killed() {
    let text = "id,qty\n1,1\nx,2\n3,3\n";
    assert_eq!(run_step(KEYED_TABLE, text, "").trace.steps[0].request_count, 2);
    for timing in ["at_record", "after_record"] {
        let run = run_step(KEYED_TABLE, text, &format!("faults = [{{ kind = 'kill', {timing} = 2 }}]"));
        assert_eq!(run.get_outcomes(), "SBU");
        assert_eq!(run.get_exit_codes(), [137]);
    }
}

#[test]
fn a_length_or_precision_is_checked_only_when_the_item_is_written() {
    let table = "CREATE TABLE t (name VARCHAR(2), price DECIMAL(3,1), qty SMALLINT);";
    let run = run_step(table, "name,price,qty\nabc,1,1\na,100,1\na,1,99999\nabc,1,x\n", "");
    assert_contains(&run.get_log(), "readSkipCount=2, writeSkipCount=2");
}

#[test]
fn the_scan_leaves_out_the_records_that_were_skipped_while_reading() {
    let run = run_step(KEYED_TABLE, "id,qty\n1,1\nx,2\n1,3\n4,4\n", "pack = 4");
    assert_eq!(run.get_outcomes(), "SBBS");
    assert_eq!(run.trace.steps[0].request_count, 4);
    assert_eq!(run.trace.steps[0].rejected_count(), 2);
}

#[test]
fn read_and_write_skips_share_the_limit() {
    let run = run_step(KEYED_TABLE, "id,qty\n1,1\n1,2\n3,3\nx,4\n5,5\n6,6\n7,7\n", "pack = 6; skip_limit = 1");
    assert_eq!(run.get_outcomes(), "SBCBCCU");
    assert_eq!(run.iter_ledger_rows().nth(4).unwrap().culprit, "2");
    assert_eq!(run.get_exit_codes(), [1]);
}

#[test]
fn a_read_error_past_the_limit_loses_the_items_that_its_chunk_has_read() {
    let run = run_step(KEYED_TABLE, "id,qty\n1,1\nx,2\n3,3\ny,4\n5,5\n", "pack = 6; skip_limit = 1");
    assert_eq!(run.get_outcomes(), "CBCBU");
    assert_eq!(run.trace.steps[0].request_count, 0);
    assert_contains(&run.get_log(), "Skip limit of '1' exceeded");
}

#[test]
fn an_update_or_delete_that_matches_no_row_is_a_write_error() {
    let setup = format!("{KEYED_TABLE} INSERT INTO t VALUES (1, 1);");
    for (operation, expected_rows) in [("update", vec!["1,7"]), ("delete", vec![])] {
        let run = run_step(&setup, "id,qty\n1,7\n2,7\n", &format!("pack = 2; operation = '{operation}'"));
        assert_eq!(run.get_outcomes(), "SB");
        assert_eq!(run.get_rows("t"), expected_rows);
        assert_contains(&run.get_log(), "did not update any rows");
    }
}

#[test]
fn a_deadlock_fails_the_step() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(9)
        .defect("bad_number", &[2])
        .step("spring_batch", "pack = 3; faults = [{ kind = 'deadlock', at_record = 5 }]")
        .run();
    assert_eq!(run.get_outcomes(), "SBSRRRUUU");
    assert_eq!(run.get_exit_codes(), [1]);
}

const TEXT_TABLE: &str = "CREATE TABLE t (v VARCHAR(3) NOT NULL, qty INTEGER);";

#[test]
fn values_are_trimmed_and_empty_text_is_not_null_even_after_cleaning() {
    for keys in ["clean = false", "clean = true"] {
        let run =
            ScenarioBuilder::new(TEXT_TABLE).text("v,qty\n,1\n\"  a  \", \n").keys(keys).step("spring_batch", "").run();
        assert_eq!(run.get_outcomes(), "SS", "{keys}");
        assert_eq!(run.get_rows("t")[1], "a,", "{keys}");
    }
    let with_marker = ScenarioBuilder::new(TEXT_TABLE).text("v,qty\n,1\n").keys("null = ''").step("spring_batch", "");
    assert_eq!(with_marker.run().get_error_codes(), ["23502"]);
}

#[test]
fn a_blank_line_and_a_quoted_line_break_are_read_errors_until_the_file_is_cleaned() {
    let scenario = || ScenarioBuilder::new(TEXT_TABLE).text("v,qty\n\"a\nb\",1\n\n");
    assert_eq!(scenario().step("spring_batch", "").run().get_outcomes(), "BBB");
    let cleaned = scenario().keys("clean = true").step("spring_batch", "").run();
    assert_eq!(cleaned.get_rows("t"), ["a b,1"]);
    assert_eq!(cleaned.get_outcome_counts(0).altered, 1);
}

#[test]
fn a_comment_is_no_skip_but_one_with_the_fields_of_a_record_is_rejected() {
    let run = run_step(TEXT_TABLE, "v,qty\na,1\n# note\n#1,2\nb,3\n", "pack = 2; skip_limit = 0");
    let step = &run.trace.steps[0];
    assert_eq!(run.get_outcomes(), "SUBS");
    assert_eq!([step.request_count, step.rejected_count()], [1, 0]);
    assert_eq!(run.get_outcome_counts(0).filtered, 1);
}

#[test]
fn an_invalid_byte_is_replaced_and_alters_its_record() {
    for keys in ["", ", clean = true"] {
        let mut engine = Engine::default();
        engine.register_file("t.csv".into(), b"v,qty\n\xE9,1\nb,2\n".to_vec());
        let step = "{ tool = 'spring_batch', source = 's', table = 't' }";
        let toml =
            format!("format = 1\nsetup = '{TEXT_TABLE}'\nsource.s = {{ file = 't.csv'{keys} }}\nstep = [{step}]");
        let run = engine.run(&toml).unwrap();
        assert_eq!(run.get_rows("t"), ["b,2", "\u{FFFD},1"]);
        assert_eq!(run.get_outcome_counts(0).altered, 1);
    }
}

#[test]
fn a_null_defect_needs_a_column_in_which_an_empty_field_is_null() {
    let scenario = |table: &str| ScenarioBuilder::new(table).generate(2).defect("null", &[2]).step("spring_batch", "");
    let run = scenario("CREATE TABLE t (id INTEGER NOT NULL, v TEXT NOT NULL);").run();
    assert_eq!(run.get_error_codes(), ["", "23502"]);
    assert_contains(&scenario(TEXT_TABLE).expect_error().message, "in which an empty field is NULL");
}

#[test]
fn the_exported_reader_does_not_count_comments_among_the_lines_to_skip() {
    let run = run_step(TEXT_TABLE, "# Export\nqty;v\n1;a\n", "");
    let reader = RunView::at_end(&run).build_script(0).unwrap().unwrap();
    for call in [".linesToSkip(1)", ".delimiter(\";\")", ".names(\"qty\", \"v\")"] {
        assert_contains(&reader, call);
    }
}
