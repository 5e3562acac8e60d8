//! Sweep, crash test, best settings, compare and the cost model.

use dryload_analysis::{
    CrashTest, IncrementalAnalysis, SettingsOptimizer, Sweep, compare_runs, compute_metrics, list_axis_choices,
    suggest_fix,
};
use dryload_engine::runner::Engine;
use dryload_protocol::analysis::{Axis, CrashReport, Interruption, Recovery, SweepShare};
use dryload_protocol::view::OutcomeCategory;
use dryload_scenario::{RunMetrics, apply_edits, examples};
use proptest::prelude::*;

use crate::builder::{KEYED_TABLE, ScenarioBuilder, assert_contains, make_proptest_config};
use crate::generators::{generate_base_scenario, generate_defective_source, generate_step};

const KEYLESS_TABLE: &str = "CREATE MULTISET TABLE t (id INTEGER, qty INTEGER);";
const RERUN: (Interruption, Recovery) = (Interruption::Kill, Recovery::Rerun);

fn run_crash_test(scenario: &ScenarioBuilder, crash_mode: (Interruption, Recovery)) -> CrashTest {
    let mut engine = Engine::default();
    let run = engine.run(&scenario.toml).unwrap();
    CrashTest::new(&mut engine, &run, 0, crash_mode).unwrap().finish(&mut engine).unwrap()
}

#[derive(Debug, PartialEq)]
enum CrashVerdict {
    Safe,
    Unsafe { max_missing: u32, max_extra_copies: u32 },
}

fn summarize_crash_test(scenario: &ScenarioBuilder, crash_mode: (Interruption, Recovery)) -> CrashVerdict {
    match run_crash_test(scenario, crash_mode).build_report() {
        CrashReport { safe: Some(true), max_missing: 0, max_extra_copies: 0, .. } => CrashVerdict::Safe,
        CrashReport { safe: Some(false), max_missing, max_extra_copies, .. } => {
            CrashVerdict::Unsafe { max_missing, max_extra_copies }
        }
        report => panic!("the report is incomplete or inconsistent: {report:?}"),
    }
}

fn run_sweep(scenario: &ScenarioBuilder, axes: &[&str]) -> Sweep {
    let mut engine = Engine::default();
    let run = engine.run(&scenario.toml).unwrap();
    Sweep::new(&run, 0, axes.iter().map(|axis| Axis::parse(axis).unwrap()).collect())
        .unwrap()
        .with_reports()
        .finish(&mut engine)
        .unwrap()
}

fn list_metrics(sweep: &Sweep) -> Vec<RunMetrics> {
    sweep.build_view().cells.into_iter().map(|cell| cell.unwrap().unwrap()).collect()
}

#[test]
fn a_rerun_is_safe_with_a_key_and_only_at_the_same_pack() {
    let keyless = ScenarioBuilder::new(KEYLESS_TABLE).generate(1_000).bteq("pack = 100");
    let keyed = ScenarioBuilder::new(KEYED_TABLE).generate(1_000).defect("malformed", &[150]);
    assert_eq!(summarize_crash_test(&keyless, RERUN), CrashVerdict::Unsafe { max_missing: 0, max_extra_copies: 1_000 });
    assert_eq!(summarize_crash_test(&keyless, (Interruption::Kill, Recovery::Resume)), CrashVerdict::Safe);
    let report = run_crash_test(&keyed.bteq("pack = 100"), RERUN).build_report();
    assert_eq!(
        report.verdict,
        "Safe at all 21 points: after a kill, an unchanged rerun ends as an uninterrupted run would, which still lacks 99 good records."
    );
    assert_contains(&report.warning.unwrap(), "at pack 1,000, it would leave 800 rows missing");
}

#[test]
fn a_message_file_loses_what_was_not_committed() {
    let test_commit_rate = |rate: u32| {
        summarize_crash_test(
            &ScenarioBuilder::new(KEYED_TABLE)
                .generate(50)
                .step("warehouse", &format!("source_kind = 'message_file'; commit_rate = {rate}")),
            RERUN,
        )
    };
    assert_eq!(test_commit_rate(10), CrashVerdict::Unsafe { max_missing: 9, max_extra_copies: 0 });
    assert_eq!(test_commit_rate(1), CrashVerdict::Safe);
}

#[test]
fn faults_with_exit_code_0_trigger_no_recovery() {
    let build_source = |table| ScenarioBuilder::new(table).generate(40);
    assert_eq!(
        summarize_crash_test(
            &build_source(KEYLESS_TABLE).bteq("pack = 10"),
            (Interruption::LostReply, Recovery::Rerun)
        ),
        CrashVerdict::Unsafe { max_missing: 0, max_extra_copies: 10 }
    );
    assert_eq!(
        summarize_crash_test(
            &build_source(KEYED_TABLE).step("gsql", "pack = 10"),
            (Interruption::Deadlock, Recovery::Rerun)
        ),
        CrashVerdict::Unsafe { max_missing: 10, max_extra_copies: 0 }
    );
    assert_eq!(
        summarize_crash_test(
            &build_source(KEYED_TABLE).step("gsql", "pack = 10; on_error_stop = true"),
            (Interruption::Deadlock, Recovery::Resume)
        ),
        CrashVerdict::Safe
    );
}

#[test]
fn a_bulk_load_needs_its_own_restart() {
    let bulk = ScenarioBuilder::new(KEYLESS_TABLE).generate(40).step("tpt", "");
    assert_eq!(summarize_crash_test(&bulk, RERUN), CrashVerdict::Unsafe { max_missing: 40, max_extra_copies: 0 });
    assert_eq!(summarize_crash_test(&bulk, (Interruption::Kill, Recovery::Restart)), CrashVerdict::Safe);
    assert_eq!(run_crash_test(&bulk, RERUN).build_report().points, 24);
}

#[test]
fn the_worst_point_opens_as_a_scenario() {
    let scenario = ScenarioBuilder::new(KEYLESS_TABLE)
        .generate(30)
        .bteq("pack = 10; faults = [{ kind = 'kill', after_record = 1 }]")
        .sql("DELETE FROM t;");
    let test = run_crash_test(&scenario, RERUN);
    let point_edits = test.get_point_edits(test.build_report().worst_point.unwrap() as usize - 1).unwrap();
    assert_eq!(point_edits.label, "after record 30");
    assert_eq!(
        ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &point_edits.edits).unwrap())
            .run()
            .get_outcome_counts(0)
            .extra_copies,
        30
    );
}

#[test]
fn a_partial_crash_test_never_reports_safe_and_tests_endpoints_first() {
    let mut engine = Engine::default();
    // No result is derived for a load that consumes its source.
    let scenario = ScenarioBuilder::new(KEYED_TABLE).generate(100).step("warehouse", "source_kind = 'message_file'");
    let run = engine.run(&scenario.toml).unwrap();
    let mut test = CrashTest::new(&mut engine, &run, 0, RERUN).unwrap();
    (0..2).for_each(|_| test.advance(&mut engine).unwrap());
    assert_eq!(
        Vec::from_iter(
            test.iter_diffs().enumerate().filter(|(_, difference)| difference.is_some()).map(|(point, _)| point)
        ),
        [0, 200]
    );
    assert_eq!(test.build_report().safe, None);
    assert!(test.build_report().verdict.starts_with("No unsafe point in 2 of 201 points"));
}

#[test]
fn every_small_example_can_be_swept_crash_tested_and_tuned() {
    for example in examples::ALL {
        let mut engine = Engine::default();
        let Some(run) = (example.name != "million")
            .then(|| engine.run(&example.build_scenario()).unwrap())
            .filter(|run| run.plan.resolved.record_count <= 200)
        else {
            continue;
        };
        let step = dryload_analysis::find_first_load_step(&run).unwrap();
        let first = &list_axis_choices(&run, step)[0];
        let sweep = Sweep::new(&run, step, vec![Axis::parse(&format!("{}={}", first.key, first.values)).unwrap()])
            .unwrap()
            .finish(&mut engine)
            .unwrap();
        assert!(sweep.cells.iter().flatten().any(|cell| cell.result.outcome.is_ok()), "{}", example.name);
        let report =
            CrashTest::new(&mut engine, &run, step, RERUN).unwrap().finish(&mut engine).unwrap().build_report();
        assert_eq!(report.tested, report.points, "{}", example.name);
        assert!(
            SettingsOptimizer::new(&run, step, None).unwrap().finish(&mut engine).unwrap().build_result().is_some()
        );
    }
}

#[test]
fn values_are_listed_or_spread_over_a_range() {
    let format_values = |text: &str| serde_json::to_string(&Axis::parse(text).unwrap().values).unwrap();
    assert_eq!(format_values("k=1..1000/4"), "[1,10,100,1000]");
    assert_eq!(format_values("k=0..3"), "[0,1,2,3]");
    assert_eq!(format_values("k=0.001..0.1/3, on,end"), "[0.001,0.01,0.1,true,\"end\"]");
    assert!(["k", "k=", "k=9..1", "k=a..b"].iter().all(|text| Axis::parse(text).is_err()));
}

#[test]
fn thousands_separator_does_not_split_an_axis_value() {
    let parse_values = |text: &str| Axis::parse(text).unwrap().values;
    assert_eq!(parse_values("pack=1,000"), [1000]);
    assert_eq!(parse_values("pack=1,10,100,1,000"), [1, 10, 100, 1000]);
    assert_eq!(parse_values("pack=1,500, 2,500"), [1500, 2500]);
    assert_eq!(parse_values("pack=1,500"), [1, 500]);
    assert_eq!(parse_values("pack=1..1,000/4"), [1, 10, 100, 1000]);
}

#[test]
fn sweep_limit_error_states_the_limit_and_the_cell_count() {
    let run = ScenarioBuilder::from_toml(dryload_scenario::examples::ALL[0].build_scenario()).run();
    let axes = ["pack=1..1000/200", "error_percent=0.1..10.0/100"].map(|text| Axis::parse(text).unwrap());
    let error = Sweep::new(&run, 0, axes.into()).unwrap_err();
    assert_eq!(error.message, "A sweep can have at most 10,000 cells, and this one has 20,000.");
}

#[test]
fn a_script_is_swept_in_its_own_text() {
    let script = ".IMPORT VARTEXT ',' FILE=s\n.REPEAT * pack 9\nUSING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO t VALUES (:a, :b);";
    let scenario = ScenarioBuilder::new(KEYED_TABLE).text("1,1\n2,x\n3,3\n4,4\n").bteq_script(script);
    let stored: Vec<u32> = list_metrics(&run_sweep(&scenario, &["pack=2,4", "statement_independence=off,on"]))
        .iter()
        .map(|cell| cell.stored)
        .collect();
    assert_eq!(stored, [2, 3, 0, 3]);
}

#[test]
fn estimated_time_depends_on_error_rate_batch_size_and_record_count() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE).generate(2_000).bteq("statement_independence = true");
    let times: Vec<f64> = list_metrics(&run_sweep(&scenario, &["error_rate=0,0.02", "pack=1,50,2000"]))
        .iter()
        .map(|cell| cell.estimated_ms)
        .collect();
    assert!(times[0] > times[1] && times[1] > times[2] && times[4] < times[3].min(times[5]), "{times:?}");
    let times: Vec<f64> = list_metrics(&run_sweep(&scenario, &["pack=100", "records=100,20000", "tool=bteq,tpt"]))
        .iter()
        .map(|cell| cell.estimated_ms)
        .collect();
    assert!(times[0] < times[1] && times[2] > times[3], "{times:?}");
}

#[test]
fn the_best_settings_lose_nothing_and_respect_max_rows_locked() {
    let scenario = ScenarioBuilder::new(KEYED_TABLE)
        .generate(1_000)
        .keys("defects = [{ kind = 'malformed', every = 100 }]")
        .bteq("pack = 500");
    let mut engine = Engine::default();
    let run = engine.run(&scenario.toml).unwrap();
    for max_rows_locked in [None, Some(10)] {
        let best = SettingsOptimizer::new(&run, 0, max_rows_locked)
            .unwrap()
            .finish(&mut engine)
            .unwrap()
            .build_result()
            .unwrap();
        let tuned = compute_metrics(
            &ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &best.fix.unwrap().edits).unwrap()).run(),
        );
        assert_eq!(tuned.lost, 0);
        assert_eq!(best.settings[0].1, if max_rows_locked.is_some() { "10" } else { "50" });
        assert!(tuned.peak_rows_locked <= max_rows_locked.unwrap_or(1_000));
        assert_contains(&best.crash_verdict.unwrap(), "Safe at all");
    }
}

#[test]
fn a_comparison_names_the_settings_and_the_records_that_differ() {
    let data = ScenarioBuilder::new(KEYED_TABLE).generate(6).defect("malformed", &[2]);
    let comparison =
        compare_runs(&data.clone().bteq("pack = 3").run(), &data.bteq("pack = 3; statement_independence = true").run());
    assert_eq!(comparison.settings, [("Statement independence".into(), ["off".into(), "on".into()])]);
    let change = &comparison.changes[0];
    assert_eq!(change.categories, [OutcomeCategory::Lost, OutcomeCategory::Stored]);
    assert_eq!(Vec::from_iter(change.listed.iter().map(|(_, number, _)| *number)), [1, 3]);
}

#[test]
fn each_kind_of_finding_has_a_fix_that_was_replayed() {
    for (name, gain) in [
        ("deadlock-in-bt", "saves"),
        ("failure-in-bt", "saves"),
        ("no-commit", "saves"),
        ("no-retry-in-a-block", "saves"),
        ("lost-reply", "avoids"),
        ("rerun-without-a-key", "avoids"),
    ] {
        let mut engine = Engine::default();
        let run = engine.run(&examples::find_by_name(name).unwrap().build_scenario()).unwrap();
        assert_contains(&suggest_fix(&mut engine, &run).expect(name).gain, gain);
    }
}

proptest! {
    #![proptest_config(make_proptest_config(32))]

    #[test]
    fn each_cell_equals_the_single_run_with_its_settings(scenario in generate_base_scenario()) {
        let first_axis = match &scenario.toml {
            toml if toml.contains("LOGTABLE") || toml.contains("BEGIN LOADING") => "client_os=unix,windows",
            toml if toml.contains("commit_rate") => "commit_rate=1,3,end",
            toml if toml.contains("pack =") || toml.contains("PACK") => "pack=1,7",
            _ => "records=40,50",
        };
        let sweep = run_sweep(&scenario, &[first_axis, "error_rate=0,0.1"]);
        for (index, cell) in sweep.cells.iter().enumerate() {
            let single = ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &sweep.build_variant(index).unwrap().0).unwrap()).run();
            let cell = cell.clone().unwrap();
            prop_assert_eq!(cell.report, Some(single.build_report(false)));
            prop_assert_eq!(cell.result.outcome, Ok((single.get_verdict(), compute_metrics(&single))));
        }
    }

    #[test]
    fn the_optimized_crash_test_equals_brute_force(source in generate_defective_source(), step in generate_step(), is_keyless: bool) {
        let keyless_source = ScenarioBuilder::new("CREATE TABLE t (id INTEGER NOT NULL, qty INTEGER)").generate(30).defect("null", &[9]);
        let scenario = if is_keyless && !step.contains("upsert") { keyless_source } else { source }.keys(&format!("[[step]]; {step}"));
        let mut engine = Engine::default();
        let run = engine.run(&scenario.toml).unwrap();
        let exhaustive_test = CrashTest::new(&mut engine, &run, 0, RERUN).unwrap().with_all_points().finish(&mut engine).unwrap();
        prop_assert_eq!(Vec::from_iter(run_crash_test(&scenario, RERUN).iter_diffs()), Vec::from_iter(exhaustive_test.iter_diffs()));
    }
}

#[test]
fn the_optimizer_tries_the_skip_setting_of_each_loader() {
    for (tool, keys) in [("spring_batch", ""), ("psql", "method = 'copy'")] {
        let scenario = ScenarioBuilder::new(KEYED_TABLE)
            .generate(60)
            .keys("defects = [{ kind = 'bad_number', every = 5 }]")
            .step(tool, keys);
        let mut engine = Engine::default();
        let run = engine.run(&scenario.toml).unwrap();
        assert!(
            SettingsOptimizer::new(&run, 0, None)
                .unwrap()
                .finish(&mut engine)
                .unwrap()
                .build_result()
                .unwrap()
                .fix
                .is_some(),
            "{tool}"
        );
    }
}

#[test]
fn a_sweep_that_is_shared_gives_the_same_cells() {
    let mut engine = Engine::default();
    let run = engine.run(&ScenarioBuilder::new(KEYED_TABLE).text("id\n1\nx\n2\n2\n3\n").bteq("").toml).unwrap();
    let create_sweep = || Sweep::new(&run, 0, vec![Axis::parse("pack=1,2,3,4,5,6,7").unwrap()]).unwrap();
    let expected = create_sweep().finish(&mut engine).unwrap();
    let mut main = create_sweep();
    main.advance(&mut engine).unwrap();
    for index in 0..2 {
        let mut helper = create_sweep();
        let share = SweepShare { index, count: 2 };
        main.add_cells(&Vec::from_iter(std::iter::from_fn(|| helper.run_shared_cell(&mut engine, share))));
    }
    assert!(main.get_progress().is_complete());
    assert_eq!(main.cells, expected.cells);
}
