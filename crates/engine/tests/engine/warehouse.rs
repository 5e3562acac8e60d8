//! Each statement of the Warehouse FAQ on transactions.

use dryload_engine::runner::Run;
use dryload_engine::session::RunOptions;
use dryload_engine::view::RunView;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains, assert_same_run};

fn build_six_records(bad_records: &[u32], keys: &str) -> ScenarioBuilder {
    ScenarioBuilder::new(KEYED_TABLE).generate(6).defect("bad_number", bad_records).step("warehouse", keys)
}

fn count_commits(run: &Run) -> u32 {
    run.trace.steps[0].commit_count
}

#[test]
fn by_default_each_record_is_a_transaction() {
    let run = build_six_records(&[4], "").run();
    assert_eq!(run.get_outcomes(), "SSSBUU");
    assert_eq!(count_commits(&run), 3);
    assert_eq!(run.get_exit_codes(), [1]);
}

#[test]
fn commitrate_n_commits_every_n_and_0_leaves_it_to_the_script() {
    assert_eq!(count_commits(&build_six_records(&[], "commit_rate = 4").run()), 2);
    assert_eq!(build_six_records(&[], "commit_rate = 0").run().get_outcomes(), "RRRRRR");
    assert_eq!(build_six_records(&[], "commit_rate = 0; final_commit = true").run().get_outcomes(), "SSSSSS");
}

#[test]
fn set_commitrate_applies_to_the_remaining_records_and_the_open_group() {
    for (first_rate, after_record, second_rate, outcomes, commit_count) in [
        (1, 2, 0, "SSRRRR", 2),
        (2, 3, 0, "SSRRRR", 1),
        (0, 3, 1, "SSSSSS", 3),
        (1, 1, 4, "SSSSSS", 3),
        (5, 3, 2, "SSSSSS", 2),
        (1, 0, 0, "RRRRRR", 0),
        (0, 6, 1, "RRRRRR", 0),
    ] {
        let keys = format!(
            "commit_rate = {first_rate}; set_commit_rate = {{ after_record = {after_record}, commit_rate = {second_rate} }}"
        );
        let scenario = build_six_records(&[], &keys);
        let run = scenario.run();
        assert_eq!(run.get_outcomes(), outcomes, "{keys}");
        assert_eq!(count_commits(&run), commit_count, "{keys}");
        assert_same_run(&run, &scenario.run_with(RunOptions { disable_fast_paths: true, ..RunOptions::default() }));
    }
}

#[test]
fn a_function_commits_only_explicitly() {
    assert_eq!(build_six_records(&[], "in_function = true; commit_rate = 2").run().get_outcomes(), "RRRRRR");
    assert_eq!(count_commits(&build_six_records(&[], "in_function = true; final_commit = true").run()), 1);
    assert_eq!(
        build_six_records(&[3], "in_function = true; on_error = 'commit_then_escape'").run().get_outcomes(),
        "SSBUUU"
    );
}

#[test]
fn a_higher_rate_waits_less_and_locks_more() {
    let measure_locks = |rate: u32| {
        let locks = RunView::at_end(&build_six_records(&[], &format!("commit_rate = {rate}")).run())
            .build_lock_chart(0, 100)
            .unwrap();
        (locks.log_write_count, locks.peak_row_count)
    };
    assert_eq!([1, 2, 6].map(measure_locks), [(6, 1), (3, 2), (1, 6)]);
}

#[test]
fn escape_rolls_back_unless_recover_commits_first() {
    let escape = "commit_rate = 3; faults = [{ kind = 'escape', after_record = 5 }]";
    for (on_error, fates) in [("escape", "SSSRRU"), ("skip", "SSSRRU"), ("commit_then_escape", "SSSSSU")] {
        let run = build_six_records(&[], &format!("on_error = '{on_error}'; {escape}")).run();
        assert_eq!(run.get_outcomes(), fates, "{on_error}");
        assert_eq!(run.get_exit_codes(), [1], "{on_error}");
        assert_contains(&run.get_log(), "WHERR 8007");
    }
}

#[test]
fn a_skipped_record_counts_towards_the_rate() {
    let run =
        build_six_records(&[2], "on_error = 'skip'; commit_rate = 2; faults = [{ kind = 'kill', after_record = 3 }]")
            .run();
    assert_eq!(run.get_outcomes(), "SBRUUU");
}

#[test]
fn a_deadlock_rolls_back_regardless_of_on_error() {
    let deadlock = "commit_rate = 4; faults = [{ kind = 'deadlock', at_record = 3 }]";
    assert_eq!(build_six_records(&[], &format!("on_error = 'skip'; {deadlock}")).run().get_outcomes(), "RRRSSS");
    assert_eq!(
        build_six_records(&[], &format!("on_error = 'commit_then_escape'; {deadlock}")).run().get_outcomes(),
        "RRRUUU"
    );
}

#[test]
fn a_lost_reply_always_escapes() {
    let run = build_six_records(&[], "on_error = 'skip'; faults = [{ kind = 'lost_reply', at_record = 3 }]").run();
    assert_eq!(run.get_outcomes(), "SSSUUU");
    assert_eq!(run.trace.steps[0].accepted_count, 2);
    assert_eq!(run.get_exit_codes(), [1]);
}

#[test]
fn a_nested_read_joins_the_parent_transaction() {
    let run_nested_read = |keys: &str| {
        ScenarioBuilder::new(&format!("{KEYED_TABLE} CREATE TABLE lines (id INT, n INT);"))
            .text("id,qty\n1,1\n2,x\n3,3\n4,4\n")
            .keys("[source.lines]")
            .text("id,n\n3,1\n01,1\n2,1\n9,1\n1,2\n3,x\n4,1\n")
            .step(
                "warehouse",
                &format!("detail = {{ source = 'lines', table = 'lines', key = 'id' }}; on_error = 'skip'; {keys}"),
            )
            .run()
    };
    // The details of a bad parent, and those with no parent, are never read.
    assert_eq!(run_nested_read("").get_outcomes(), "SBSS".to_owned() + "SSUUSBS");
    assert_eq!(count_commits(&run_nested_read("")), 3);
    assert_eq!(
        run_nested_read("commit_rate = 2; faults = [{ kind = 'kill', after_record = 3 }]").get_outcomes(),
        "SBRU".to_owned() + "RSUUSBU"
    );
}

#[test]
fn a_message_file_keeps_escaped_and_skipped_records() {
    let run = build_six_records(&[5], "source_kind = 'message_file'; skip_records = 1; commit_rate = 2")
        .step("warehouse", "on_error = 'skip'")
        .run();
    assert_eq!(run.get_outcomes(), "SSSCBS");
    assert_eq!(run.trace.steps[1].sent_count, 3);
}

#[test]
fn the_queue_view_counts_dequeued_records_that_were_never_committed() {
    let scenario = build_six_records(
        &[],
        "source_kind = 'message_file'; commit_rate = 3; faults = [{ kind = 'kill', after_record = 5 }]",
    );
    let full_run = scenario.run();
    let before_the_kill =
        scenario.run_with(RunOptions { cursor: Some(full_run.trace.event_count - 1), ..RunOptions::default() });
    let get_queue_counts = |cursor_run: &Run| {
        RunView { full_run: &full_run, cursor_run }
            .build_queue_chart(0, 100)
            .map(|queue| [queue.queued_count, queue.stored_count, queue.pending_count, queue.lost_count])
    };
    assert_eq!(get_queue_counts(&before_the_kill), Some([1, 3, 2, 0]));
    assert_eq!(get_queue_counts(&full_run), Some([1, 3, 0, 2]));
}
