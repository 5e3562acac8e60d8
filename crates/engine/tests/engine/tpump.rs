//! TPump by keys and by script: packs, the error table, SERIALIZE and ROBUST.

use dryload_engine::runner::Run;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const KEYLESS_TABLE: &str = "CREATE MULTISET TABLE t (id INTEGER NOT NULL, qty INTEGER);";

fn format_script(options: &str, key: &str, labels: &str, applies: &str) -> String {
    format!(
        ".LOGTABLE l;\n.BEGIN LOAD {options} ERRORTABLE e;\n.LAYOUT r;\n.FIELD id * VARCHAR(9) {key};\n\
         .FIELD qty * VARCHAR(9);\n{labels}\n.IMPORT INFILE s FORMAT VARTEXT LAYOUT r {applies};\n.END LOAD;\n.LOGOFF;"
    )
}

/// Lists the SourceSeq and ErrorCode of each row of an error table.
fn list_errors(run: &Run, table: &str) -> Vec<String> {
    let format_error = |row: &String| {
        let values = Vec::from_iter(row.split(','));
        format!("{} {}", values[4], values[6])
    };
    run.get_rows(table).iter().map(format_error).collect()
}

#[test]
fn a_bad_record_costs_one_more_request_and_no_other_record() {
    let run =
        ScenarioBuilder::new(KEYED_TABLE).text("id,qty\n1,1\n2,x\n1,3\n4\n5,5\n6,6\n").step("tpump", "pack = 4").run();
    assert_eq!(run.get_outcomes(), "SBBBSS");
    assert_eq!(list_errors(&run, "t_ET"), ["2 2621", "3 2801"]);
    assert_eq!((run.trace.steps[0].request_count, run.trace.steps[0].commit_count), (4, 2));
    assert_eq!(run.get_exit_codes(), [0]);
}

#[test]
fn duplicate_missing_and_extra_rows_are_marked_or_ignored() {
    let describe_load = |keys: &str| {
        let setup = "CREATE SET TABLE t (id INT, qty INT); INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (1, 2);";
        let run = ScenarioBuilder::new(setup).text("id,qty\n1,1\n2,2\n").step("tpump", keys).run();
        let has_errors = run.build_report(false).tables.contains_key("t_ET");
        format!(
            "{} {}",
            run.get_outcomes(),
            if has_errors { list_errors(&run, "t_ET").join(", ") } else { String::new() }
        )
    };
    assert_eq!(describe_load(""), "BS 1 2816");
    assert_eq!(describe_load("mark_rows = false"), "DS ");
    assert_eq!(describe_load("operation = 'delete'"), "SB 1 2817, 2 2818");
    assert_eq!(describe_load("operation = 'delete'; mark_rows = false"), "SD ");
}

#[test]
fn the_error_limit_stops_after_its_pack_and_a_rerun_continues() {
    let stopped = ScenarioBuilder::new(KEYED_TABLE)
        .generate(9)
        .defect("bad_number", &[1, 4])
        .step("tpump", "pack = 3; error_limit = 1; robust = false");
    assert_eq!(stopped.run().get_outcomes(), "BSSBSSUUU");
    let run = stopped.step("tpump", "").run();
    assert_eq!(run.get_outcomes(), "BSSBSSSSS");
    assert_eq!(run.get_exit_codes(), [12, 0]);
    assert_eq!(run.get_rows("t_ET").len(), 2);
}

#[test]
fn only_robust_keeps_a_restart_or_a_lost_reply_from_storing_rows_twice() {
    let count_rows = |keys: &str, fault: &str| {
        let scenario = ScenarioBuilder::new(KEYLESS_TABLE).generate(50);
        let scenario = scenario.step("tpump", &format!("pack = 5; {keys}; faults = [{{ {fault} }}]"));
        let scenario = if fault.contains("lost_reply") { scenario } else { scenario.step("tpump", keys) };
        scenario.run().get_rows("t").len()
    };
    let faults = [
        "kind = 'kill', after_record = 20",
        "kind = 'kill', at_record = 23",
        "kind = 'database_full', at_record = 23",
        "kind = 'lost_reply', at_record = 7",
    ];
    assert_eq!(faults.map(|fault| count_rows("", fault)), [50; 4]);
    assert_eq!(faults.map(|fault| count_rows("robust = false", fault)), [70, 70, 70, 55]);
    assert_eq!(count_rows("restart = false", faults[0]), 70);
}

#[test]
fn a_restart_without_robust_resumes_at_a_timed_checkpoint() {
    let keys = "pack = 1; robust = false; checkpoint_minutes = 1";
    let scenario = ScenarioBuilder::new(KEYLESS_TABLE).generate(9_000);
    let run = scenario
        .step("tpump", &format!("{keys}; faults = [{{ kind = 'kill', after_record = 8000 }}]"))
        .step("tpump", keys)
        .run();
    assert!((1..8_000).contains(&run.get_outcome_counts(0).extra_copies), "{:?}", run.get_outcome_counts(0));
}

#[test]
fn a_deadlock_is_retried_16_times() {
    let get_exit_code = |times: u32| {
        let faults = format!("faults = [{{ kind = 'deadlock', at_record = 2, times = {times} }}]");
        ScenarioBuilder::new(KEYED_TABLE).generate(3).step("tpump", &faults).run().get_exit_codes()[0]
    };
    assert_eq!([16, 17].map(get_exit_code), [0, 12]);
}

#[test]
fn an_existing_error_table_needs_append() {
    let first = ScenarioBuilder::new(KEYLESS_TABLE).generate(3).defect("bad_number", &[2]).step("tpump", "");
    assert_contains(&first.clone().step("tpump", "").run().get_log(), "3803");
    assert_eq!(first.step("tpump", "append_errors = true").run().get_rows("t_ET").len(), 2);
}

#[test]
fn the_order_of_one_rows_records_is_unchecked_unless_they_are_serialized() {
    let upsert = ".DML LABEL u;\nUPDATE t SET qty = :qty WHERE id = :id ELSE INSERT INTO t VALUES (:id, :qty);";
    let is_unchecked = |options: &str, key: &str, text: &str| {
        let script = format_script(options, key, upsert, "APPLY u");
        !ScenarioBuilder::new(KEYED_TABLE).text(text).script("tpump", &script).run().list_unchecked().is_empty()
    };
    let same_row = "1|1\n1|2\n";
    assert!(!is_unchecked("SESSIONS 4", "KEY", same_row));
    assert!(!is_unchecked("SESSIONS 1", "", same_row));
    assert!(!is_unchecked("SESSIONS 4", "", "1|1\n2|2\n"));
    assert!(is_unchecked("SESSIONS 4", "", same_row));
    assert!(is_unchecked("SESSIONS 4 SERIALIZE OFF", "KEY", same_row));
    assert!(is_unchecked("SESSIONS 4", "KEY", "1|1\n01|2\n"));
}

#[test]
fn a_pack_with_several_statements_keeps_their_order_and_is_restarted_whole() {
    let labels = ".DML LABEL i;\nINSERT INTO t.*;\n.DML LABEL d;\nDELETE FROM t WHERE id = :id;";
    let script =
        format_script("SESSIONS 1 PACK 3", "", labels, "APPLY i WHERE qty IS NOT NULL APPLY d WHERE qty IS NULL");
    let source = ScenarioBuilder::new(KEYLESS_TABLE).text("1|1\n1|\n1|2\n2|1\n3|\n2|2\n").script("tpump", &script);
    for record in 1..=6 {
        let killed = source.clone().keys(&format!("faults = [{{ kind = 'kill', at_record = {record} }}]"));
        let run = killed.script("tpump", &script).run();
        assert_eq!(run.get_exit_codes(), [137, 0]);
        assert_eq!(run.get_rows("t"), ["1,2", "2,1", "2,2"], "{record}");
        assert_eq!(list_errors(&run, "e"), ["5 2818"], "{record}");
    }
}

#[test]
fn the_exported_script_gives_the_same_result_as_its_form() {
    let setup = format!("{KEYED_TABLE} INSERT INTO t VALUES (1, 0);");
    let source = ScenarioBuilder::new(&setup).text("qty,id\n1,1\nx,2\n3\n4,4\n5,4\n");
    for keys in [
        "pack = 2",
        "operation = 'upsert'; sessions = 2",
        "operation = 'delete'; mark_rows = false",
        "skip_records = 2",
    ] {
        let form = source.clone().step("tpump", keys).run();
        let script = form.plan.scenario.steps[0].loader.export_script(&form.trace.loads[0], "s").unwrap().unwrap();
        let run = source.clone().script("tpump", &script).run();
        // A range that skips more than the header makes that a record too.
        assert!(run.get_outcomes().ends_with(&form.get_outcomes()), "{script}");
        assert_eq!(run.build_report(false).tables, form.build_report(false).tables, "{script}");
        assert_eq!(run.get_rows("t"), form.get_rows("t"), "{script}");
    }
}
