//! The verdict of a run, its problems, and the records that a job leaves out on purpose.

use dryload_analysis::{CrashTest, IncrementalAnalysis, SettingsOptimizer, Sweep};
use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::build_finding;
use dryload_protocol::analysis::{Axis, Interruption, Recovery};
use dryload_protocol::view::{OutcomeCategory, Verdict};
use serde_json::json;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains};

const PASS_HEADLINE: &str = "Every record was stored, exactly once.";

fn build_source() -> ScenarioBuilder {
    ScenarioBuilder::new(KEYED_TABLE).text("id,qty\n1,10\n2,20\n3,30\n")
}

#[track_caller]
fn assert_verdict(run: &Run, expected: Verdict) {
    let finding = build_finding(run);
    assert_eq!(run.get_verdict(), expected, "{}\n{}", finding.text, run.plan.scenario.text);
    assert!(
        expected == Verdict::Pass || (finding.category != OutcomeCategory::Stored && !finding.text.contains("Every"))
    );
}

#[test]
fn a_clean_load_passes() {
    let run = build_source().bteq("").run();
    assert_verdict(&run, Verdict::Pass);
    assert_eq!(build_finding(&run).text, PASS_HEADLINE);
    let report = json!(run.build_report(false));
    assert_eq!(
        [&report["verdict"], &report["unchecked"], &report["problems"]],
        [&json!("pass"), &json!([]), &json!([])]
    );
    assert_eq!(report["sources"]["s"]["filtered"], 0);
}

#[test]
fn each_way_of_harming_a_record_fails_even_with_exit_code_0() {
    let keyless = ScenarioBuilder::new("CREATE MULTISET TABLE t (id INTEGER, v VARCHAR(2));");
    let scenarios = [
        build_source().defect("key_clash", &[2]).step("pgloader", ""),
        build_source().bteq("commit_rate = 0"),
        build_source().bteq("operation = 'update'"),
        keyless.clone().text("id,v\n1,a\n").bteq("").bteq(""),
        keyless.clone().text("id,v\n1,a\n").defect("already_loaded", &[1]).bteq(""),
        keyless.clone().text("id,v\n1,abc\n").bteq(""),
        keyless.text("id;v\n1,5;a\n").bteq(""),
    ];
    for scenario in scenarios {
        let run = scenario.run();
        assert!(run.get_exit_codes().iter().all(|code| *code == 0), "{}", scenario.toml);
        assert_verdict(&run, Verdict::Fail);
    }
}

#[test]
fn a_failed_statement_or_an_exit_code_fails_although_every_record_is_stored() {
    let statement = build_source().bteq("").bteq_script("DELETE FROM missing;\n.QUIT 0").run();
    assert_verdict(&statement, Verdict::Fail);
    assert_eq!(
        build_finding(&statement).text,
        "“DELETE FROM missing” fails with error 3807. In the end, the tables hold 3 of 3 records."
    );
    let exit_code = build_source().bteq("").bteq_script(".QUIT 3").run();
    assert_verdict(&exit_code, Verdict::Fail);
    assert_eq!(
        build_finding(&exit_code).text,
        "Step 2 ends with exit code 3. In the end, the tables hold 3 of 3 records."
    );
}

#[test]
fn dropping_a_missing_table_is_expected_unless_the_real_program_exits_non_zero() {
    assert_verdict(&build_source().sql("DROP TABLE missing;").bteq("").run(), Verdict::Pass);
    assert_verdict(&build_source().bteq_script("DROP TABLE missing;\n.QUIT 0").bteq("").run(), Verdict::Pass);
    assert_verdict(&build_source().bteq_script("DROP TABLE missing;").bteq("").run(), Verdict::Fail);
}

#[test]
fn skipped_records_are_filtered_and_pass() {
    let run = build_source().bteq("skip_records = 2").run();
    assert_verdict(&run, Verdict::Pass);
    assert_eq!(run.get_outcomes(), "UUS");
    assert_eq!(run.get_outcome_counts(0).filtered, 2);
    assert_eq!(build_finding(&run).text, "1 record was stored, and the job's own conditions leave out the other 2.");
}

#[test]
fn records_that_a_resumed_load_skips_are_not_filtered() {
    let run = build_source().bteq("faults = [{ kind = 'kill', after_record = 1 }]").bteq("skip_records = 2").run();
    assert_eq!(run.get_outcomes(), "SUS");
    assert_eq!(run.get_outcome_counts(0).filtered, 0);
}

#[test]
fn a_detail_without_a_parent_is_filtered_by_the_join() {
    let run = ScenarioBuilder::new("CREATE TABLE t (id INTEGER); CREATE TABLE d (id INTEGER);")
        .text("id\n1\n")
        .keys("[source.d]; text = \"id\\n1\\n9\\n\"")
        .step("warehouse", "detail = { source = 'd', table = 'd', key = 'id' }")
        .run();
    assert_verdict(&run, Verdict::Pass);
    assert_eq!(run.build_report(false).sources["d"].filtered, 1);
}

#[test]
fn problems_group_rejected_and_altered_records_by_cause() {
    let run = ScenarioBuilder::new("CREATE MULTISET TABLE t (id INTEGER, v VARCHAR(2));")
        .text("id;v\n1;a\nx;a\n3;abc\ny;a\n5,5;a\n")
        .bteq("")
        .run();
    let build_problem = |column: &str, code: Option<&str>, message: &str, record_count: u32, first_line: u32| {
        json!({ "source": "s", "table": "t", "column": column, "code": code, "message": message,
                "record_count": record_count, "first_line": first_line })
    };
    assert_eq!(
        json!(run.build_report(false).problems),
        json!([
            build_problem("id", Some("2621"), "not a number in id", 2, 3),
            build_problem("v", None, "value altered in v", 1, 4),
            build_problem("id", None, "decimal comma ignored in id", 1, 6),
        ])
    );
}

#[test]
fn a_failure_takes_precedence_over_an_unchecked_item() {
    assert_verdict(&build_source().bteq("").sql("CALL p();").run(), Verdict::Inconclusive);
    let run = build_source().defect("malformed", &[2]).bteq("").sql("CALL p();").run();
    assert_verdict(&run, Verdict::Fail);
    assert_eq!(run.list_unchecked().len(), 1);
}

#[test]
fn the_verdict_can_be_expected() {
    let list_unmet = |verdict: &str| {
        build_source().bteq("").keys(&format!("[expect]; verdict = '{verdict}'")).run().list_unmet_expectations()
    };
    assert_eq!(list_unmet("pass"), [""; 0]);
    assert_eq!(list_unmet("fail"), [r#"verdict: expected "fail", found "pass""#]);
}

#[test]
fn no_analysis_claims_safety_for_an_inconclusive_run() {
    let mut engine = Engine::default();
    let run = engine.run(&build_source().sql("CALL p();").bteq("").toml).unwrap();
    let crash_test = CrashTest::new(&mut engine, &run, 1, (Interruption::Kill, Recovery::Rerun)).unwrap();
    let crash_report = crash_test.finish(&mut engine).unwrap().build_report();
    assert_eq!((crash_report.safe, crash_report.unsafe_points), (None, 0));
    let best = SettingsOptimizer::new(&run, 1, None).unwrap().finish(&mut engine).unwrap().build_result().unwrap();
    let sweep = Sweep::new(&run, 1, vec![Axis::parse("pack=1,2").unwrap()]).unwrap().finish(&mut engine).unwrap();
    let ticket = dryload_analysis::export::build_markdown_summary(&mut engine, &run, "http://localhost/").unwrap();
    for text in [crash_report.verdict, best.text, best.crash_verdict.unwrap(), sweep.list_notes().concat(), ticket] {
        assert_contains(&text, "nconclusive");
        assert_contains(&text, "CALL is not simulated");
        assert!(["Safe", "no good record", PASS_HEADLINE].iter().all(|claim| !text.contains(claim)), "{text}");
    }
}
