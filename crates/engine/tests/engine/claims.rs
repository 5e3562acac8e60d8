//! Each offered fix, recovery and recommendation gives exactly the counts that it states.

use dryload_analysis::{
    CrashTest, FileChecker, IncrementalAnalysis, SettingsOptimizer, compute_metrics, find_crash_scope,
    find_first_load_step, list_next_steps, list_recovery_offers, suggest_fix,
};
use dryload_engine::loaders::LoaderDescriptor;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::{GRAMMAR, convert_loader};
use dryload_engine::view::{RunView, count_all_outcomes};
use dryload_protocol::analysis::{Interruption, Recovery};
use dryload_scenario::text::{format_count, format_duration};
use dryload_scenario::{Edit, apply_edits, examples, redact_for_storage};
use proptest::prelude::*;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains, make_proptest_config};
use crate::generators::{generate_scenario, list_example_scenarios};

/// Edits the text as the page does, and runs it on an engine without caches.
fn apply_and_run(run: &Run, edits: &[Edit]) -> Run {
    ScenarioBuilder::from_toml(redact_for_storage(GRAMMAR, &apply_edits(&run.plan.scenario.text, edits).unwrap())).run()
}

fn run_example(name: &str) -> Run {
    ScenarioBuilder::from_toml(examples::find_by_name(name).unwrap().build_scenario()).run()
}

fn check_advice(engine: &mut Engine, run: &Run) {
    let Some(advice) = suggest_fix(engine, run) else { return };
    let before = compute_metrics(run);
    let fixed = apply_and_run(run, &advice.fix.edits);
    let after = compute_metrics(&fixed);
    let expected = match after.stored - before.stored {
        0 => format!("avoids {}", format_count(before.extra_copies - after.extra_copies, "extra row")),
        saved_count => format!("saves {}", format_count(saved_count, "record")),
    };
    let expected = match count_all_outcomes(&fixed).altered.saturating_sub(count_all_outcomes(run).altered) {
        0 => expected,
        altered_count => format!("{expected}, {altered_count} altered"),
    };
    let caveat = if fixed.list_unchecked().is_empty() { "" } else { ", unchecked parts aside" };
    assert_eq!(advice.gain, expected + caveat);
    assert!(after.lost <= before.lost && after.extra_copies <= before.extra_copies);
}

fn check_recoveries(engine: &mut Engine, run: &Run) {
    for fix in list_next_steps(engine, run) {
        assert_eq!(apply_and_run(run, &fix.edits).trace.steps.len(), run.trace.steps.len() + 1);
    }
    for offer in list_recovery_offers(engine, run) {
        let recovered = apply_and_run(run, &offer.fix.edits);
        let exit_code = *recovered.get_exit_codes().last().unwrap();
        if recovered.plan.scenario.steps.last().unwrap().descriptor.name == "tpt" {
            assert_contains(&offer.effect, &count_all_outcomes(&recovered).format_counts_with_altered());
            assert_eq!(offer.effect.contains("finishes"), exit_code == 0, "{}", offer.effect);
        }
        assert!(
            !offer.is_recommended || (exit_code == 0 && compute_metrics(&recovered).lost < compute_metrics(run).lost)
        );
    }
}

fn check_best_settings(engine: &mut Engine, run: &Run, max_rows_locked: Option<u32>) {
    let search = SettingsOptimizer::new(run, find_first_load_step(run).unwrap(), max_rows_locked).unwrap();
    let best = search.finish(engine).unwrap().build_result().unwrap();
    let Some(fix) = best.fix else { return assert_contains(&best.text, "None of") };
    let tuned = apply_and_run(run, &fix.edits);
    let measures = compute_metrics(&tuned);
    let loss = match measures.lost {
        0 if tuned.get_verdict() == dryload_protocol::view::Verdict::Pass => "they lose no good record".to_owned(),
        0 => format!("they store {}", format_count(measures.stored, "record")),
        lost => format!("they leave {} lost", format_count(lost, "good record")),
    };
    assert_contains(&best.text, &loss);
    assert_contains(
        &best.text,
        &format!(
            "lock at most {}, and take an estimated {}.",
            format_count(measures.peak_rows_locked, "row"),
            format_duration(measures.estimated_ms)
        ),
    );
    assert!(
        measures.lost <= compute_metrics(run).lost && measures.peak_rows_locked <= max_rows_locked.unwrap_or(u32::MAX)
    );
}

/// The optimized test equals brute force, and the worst point opens as a scenario that gives the same verdict.
fn check_crash_test(engine: &mut Engine, run: &Run) {
    let crash_mode = (Interruption::Kill, Recovery::Rerun);
    let test = CrashTest::new(engine, run, 0, crash_mode).unwrap().finish(engine).unwrap();
    let exhaustive_test = CrashTest::new(engine, run, 0, crash_mode).unwrap().with_all_points().finish(engine).unwrap();
    assert_eq!(Vec::from_iter(test.iter_diffs()), Vec::from_iter(exhaustive_test.iter_diffs()));
    let Some(worst_point) = test.build_report().worst_point else { return };
    let opened = apply_and_run(run, &test.get_point_edits(worst_point as usize - 1).unwrap().edits);
    let scope = find_crash_scope(&opened, 1).unwrap();
    assert_eq!(scope.load_step, 0);
    assert!(!scope.prefers_own_rerun);
    assert_eq!(
        CrashTest::new(engine, &opened, 0, crash_mode).unwrap().finish(engine).unwrap().build_report(),
        test.build_report()
    );
}

#[test]
fn claims_hold_for_every_example_with_every_loader() {
    let mut checked_count = 0;
    for (name, text) in list_example_scenarios() {
        println!("{name}");
        let mut engine = Engine::default();
        let is_converted = name.contains(" with ");
        // Each claim replays the run many times.
        let max_record_count = if is_converted { 50 } else { 300 };
        let is_small = |run: &Run| run.plan.resolved.record_count <= max_record_count;
        let Some(run) = engine.run(&text).ok().filter(is_small) else { continue };
        check_advice(&mut engine, &run);
        check_recoveries(&mut engine, &run);
        if !is_converted {
            check_best_settings(&mut engine, &run, Some(20));
        }
        checked_count += 1;
    }
    assert!(checked_count > 5 * examples::ALL.len(), "only {checked_count} scenarios ran");
}

proptest! {
    #![proptest_config(make_proptest_config(48))]

    #[test]
    fn claims_hold_for_random_scenarios(scenario in generate_scenario(), max_rows_locked in prop::option::of(1..30_u32)) {
        let mut engine = Engine::default();
        let run = engine.run(&scenario.toml).unwrap();
        check_advice(&mut engine, &run);
        check_recoveries(&mut engine, &run);
        check_best_settings(&mut engine, &run, max_rows_locked);
        check_crash_test(&mut engine, &run);
    }
}

#[test]
fn advice_gets_no_credit_for_moving_a_kill() {
    let text = examples::find_by_name("kill").unwrap().build_scenario();
    let run = ScenarioBuilder::from_toml(
        apply_edits(&text, &convert_loader(&text, 0, LoaderDescriptor::find_by_name("psql").unwrap()).edits).unwrap(),
    )
    .run();
    let advice = suggest_fix(&mut Engine::default(), &run);
    // One COPY would store all 40 records, but only by delaying the kill until after its commit.
    assert_eq!(
        advice.map(|advice| format!("{}: {}", advice.fix.label, advice.gain)).unwrap(),
        "Insert one record at a time: saves 9 records"
    );
}

#[test]
fn advice_does_not_count_a_duplicate_as_saved() {
    let run = ScenarioBuilder::new(KEYED_TABLE).text("id,qty\n1,1\n2,x\n1,2\n3,3\n4,x\n").bteq("pack = 2").run();
    assert_eq!(run.get_outcomes(), "CBSSB");
    assert_eq!(suggest_fix(&mut Engine::default(), &run), None);
}

#[test]
fn best_settings_are_judged_with_the_faults() {
    let mut engine = Engine::default();
    for (name, expected_loss) in [("retries-run-out", 1), ("kill", 15)] {
        let run = run_example(name);
        let best =
            SettingsOptimizer::new(&run, 0, Some(20)).unwrap().finish(&mut engine).unwrap().build_result().unwrap();
        assert_contains(&best.text, &format!("leave {} lost or not sent", format_count(expected_loss, "good record")));
        assert_eq!(compute_metrics(&apply_and_run(&run, &best.fix.unwrap().edits)).lost, expected_loss);
    }
}

fn find_recommendation(run: &Run) -> Option<String> {
    list_recovery_offers(&mut Engine::default(), run)
        .into_iter()
        .find(|offer| offer.is_recommended)
        .map(|offer| offer.fix.label)
}

#[test]
fn a_restart_is_recommended_only_if_it_finishes() {
    assert_eq!(find_recommendation(&run_example("bulk-error-limit")).unwrap(), "Restart without the error limit");
    let killed = run_example("bulk-killed");
    assert_eq!(find_recommendation(&killed).unwrap(), "Restart");
    for label in ["Drop orders_WT", "Release in apply"] {
        let offer =
            list_recovery_offers(&mut Engine::default(), &killed).into_iter().find(|offer| offer.fix.label == label);
        let damaged = apply_and_run(&killed, &offer.unwrap().fix.edits);
        let view = RunView::at_end(&damaged);
        let finding = view.build_summary().finding;
        assert_eq!(find_recommendation(&damaged), None);
        assert!(
            !finding.text.contains("restart")
                && !view.build_record_view(finding.record.unwrap()).unwrap().explanation.contains("restart")
        );
    }
}

#[test]
fn an_upsert_is_not_offered_if_a_nested_table_has_no_key() {
    let labels = Vec::from_iter(
        list_next_steps(&mut Engine::default(), &run_example("nested-read")).into_iter().map(|fix| fix.label),
    );
    assert!(
        labels.contains(&"Run it again, unchanged".into()) && !labels.contains(&"Run it again as an upsert".into()),
        "{labels:?}"
    );
}

#[test]
fn the_crash_test_interrupts_the_load_and_recovers_with_the_scenario_rerun() {
    let mut engine = Engine::default();
    let mut run_crash_test = |name: &str| {
        let run = run_example(name);
        let scope = find_crash_scope(&run, 1).unwrap();
        let recovery = if scope.prefers_own_rerun { Recovery::Scenario } else { Recovery::Rerun };
        let test = CrashTest::new(&mut engine, &run, scope.load_step, (Interruption::Kill, recovery)).unwrap();
        let test = test.finish(&mut engine).unwrap();
        let report = test.build_report();
        let opened = compute_metrics(&apply_and_run(
            &run,
            &test.get_point_edits(report.worst_point.unwrap() as usize - 1).unwrap().edits,
        ));
        assert_eq!(opened.lost, report.max_missing);
        assert_eq!(opened.extra_copies, report.max_extra_copies);
        report
    };
    let with_key = run_crash_test("rerun-with-a-key");
    assert_eq!(with_key.max_missing, 5);
    assert_eq!(with_key.max_extra_copies, 0);
    let without_key = run_crash_test("rerun-without-a-key");
    assert_eq!(without_key.max_missing, 0);
    assert_eq!(without_key.max_extra_copies, 40);
}

#[test]
fn a_crash_test_of_a_rerun_states_the_copies_that_precede_it() {
    let mut engine = Engine::default();
    let test =
        CrashTest::new(&mut engine, &run_example("rerun-without-a-key"), 1, (Interruption::Kill, Recovery::Rerun));
    assert_contains(
        &test.unwrap().finish(&mut engine).unwrap().build_report().verdict,
        "on top of an uninterrupted run, which has 25 extra copies",
    );
}

#[test]
fn the_crash_test_covers_a_final_commit_that_follows_the_last_request() {
    let scenario = ScenarioBuilder::new("CREATE TABLE t (id INTEGER);")
        .generate(5)
        .step("warehouse", "in_function = true; final_commit = true");
    let mut engine = Engine::default();
    let test = CrashTest::new(&mut engine, &scenario.run(), 0, (Interruption::Kill, Recovery::Rerun)).unwrap();
    assert_eq!(
        test.finish(&mut engine).unwrap().build_report().verdict,
        "Unsafe at 1 of 11 points: after a kill, an unchanged rerun leaves up to 5 extra copies. The worst is at the end of the step."
    );
}

/// Replays the fixes of the first pattern, checks their stated counts, and returns the pattern with the first fixed run.
fn check_pattern_fixes(scenario: &ScenarioBuilder) -> (dryload_protocol::analysis::DataIssue, Option<Run>) {
    let run = scenario.run();
    let pattern = FileChecker::default().check_and_replay_fixes(&Engine::default(), &run).issues.remove(0);
    let fixed_runs = Vec::from_iter(pattern.fixes.iter().map(|fix| apply_and_run(&run, &fix.edits)));
    assert_eq!(
        pattern.fix_results,
        Vec::from_iter(fixed_runs.iter().map(|fixed| count_all_outcomes(fixed).format_counts_with_altered()))
    );
    (pattern, fixed_runs.into_iter().next())
}

#[test]
fn advice_for_one_odd_value_keeps_the_other_values() {
    for (data_type, common_value, outlier_value) in
        [("DATE", "2026-01-31", "28/02/2026"), ("DATE", "31.01.2026", "1.2.2026"), ("INTEGER", "7", "N/A")]
    {
        let setup = format!("CREATE MULTISET TABLE t (id INTEGER, v {data_type});");
        let source = ScenarioBuilder::new(&setup)
            .text(&format!("id;v\n{}2;{outlier_value}\n", format!("1;{common_value}\n").repeat(499)));
        let build_script_step = |value: &str| {
            let script = format!(
                ".IMPORT VARTEXT ';' FILE=s, SKIP=1\n.REPEAT * PACK 50\nUSING (id VARCHAR(9), v VARCHAR(12)) INSERT INTO t VALUES (:id, {value});"
            );
            ScenarioBuilder::from_toml(format!(
                "{}[[step]]\ntool = 'bteq'\nscript = {}",
                source.toml,
                serde_json::Value::from(script)
            ))
        };
        for scenario in [build_script_step(":v"), source.clone().bteq("pack = 50")] {
            let (pattern, fixed) = check_pattern_fixes(&scenario);
            assert_eq!(fixed.unwrap().get_outcome_counts(0).stored, 500, "{outlier_value}");
            let advised_sql = pattern.recommendation.split('`').nth(1).unwrap();
            assert_eq!(build_script_step(advised_sql).run().get_outcome_counts(0).stored, 500, "{advised_sql}");
        }
    }
}

#[test]
fn a_null_marker_is_not_advised_where_it_would_reject_records() {
    let run_with = |column: &str, text: &str| {
        ScenarioBuilder::new(&format!("CREATE TABLE t (id INTEGER, v {column});")).text(text).step("psql", "")
    };
    let (pattern, fixed) = check_pattern_fixes(&run_with("TEXT NOT NULL", "id,v\n1,\\N\n2,a\n"));
    assert_eq!(pattern.recommendation, "v is NOT NULL, so those records need a value there.");
    assert!(fixed.is_none());
    let (pattern, _) = check_pattern_fixes(&run_with("INTEGER", "id,v\n1,\\N\n2,\n"));
    assert_eq!(pattern.recommendation, "Leave those fields empty in the file.");
}
