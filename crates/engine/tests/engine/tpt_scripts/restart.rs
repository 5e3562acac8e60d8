//! Faults, checkpoints and recovery.

use dryload_analysis::list_recovery_offers;

use super::*;

const KEYLESS_TABLE: &str =
    "CREATE MULTISET TABLE t (id INTEGER, qty INTEGER); CREATE MULTISET TABLE runs (a INTEGER);";

fn format_two_steps(consumer: &str) -> String {
    let count_run = "APPLY 'INSERT INTO runs VALUES (1);' TO OPERATOR ($DDL);";
    format_job(&format!("STEP a ({count_run}); STEP b ({});", format_apply(INSERT, consumer)))
}

fn build_failed_job(job: &str, fault: &str) -> ScenarioBuilder {
    let text = String::from_iter((1..=50).map(|id| format!("{id}|1\n")));
    ScenarioBuilder::new(KEYLESS_TABLE).text(&text).script("tpt", job).keys(&format!("faults = [{{ {fault} }}]"))
}

#[test]
fn a_rerun_resumes_at_the_failed_step_and_stores_each_record_once() {
    for consumer in [LOAD, UPDATE, "$STREAM", "$INSERTER"] {
        for fault in [
            "kind = 'kill', after_record = 20",
            "kind = 'kill', at_record = 45",
            "kind = 'database_full', at_record = 23",
        ] {
            let job = format_two_steps(consumer);
            let run = build_failed_job(&job, fault).script("tpt", &job).run();
            assert_eq!(run.get_exit_codes(), [if fault.contains("kill") { 137 } else { 12 }, 0], "{consumer} {fault}");
            assert_eq!([run.get_rows("t").len(), run.get_rows("runs").len()], [50, 1], "{consumer} {fault}");
            assert_contains(&run.get_log(), "restarts at step b");
        }
    }
}

#[test]
fn a_job_starts_at_its_first_step_after_success_or_without_its_checkpoint() {
    let job = format_two_steps("$INSERTER");
    let failed = build_failed_job(&job, "kind = 'kill', after_record = 20");
    assert_eq!(failed.clone().script("tpt", &job).keys("remove_checkpoint = true").run().get_rows("runs").len(), 2);
    let run = failed.script("tpt", &job).script("tpt", &job).run();
    assert_eq!([run.get_rows("t").len(), run.get_rows("runs").len()], [100, 2]);
}

#[test]
fn a_stream_that_is_not_robust_repeats_its_records() {
    let job = format_two_steps("$STREAM ATTR (Robust = 'No')");
    assert_eq!(
        build_failed_job(&job, "kind = 'kill', after_record = 20").script("tpt", &job).run().get_rows("t").len(),
        70
    );
}

#[test]
fn the_ddl_operator_resumes_at_the_group_that_failed() {
    let job = format_job("APPLY 'INSERT INTO runs VALUES (1);', 'INSERT INTO u VALUES (1);' TO OPERATOR ($DDL);");
    let scenario = ScenarioBuilder::new(KEYLESS_TABLE).text("").script("tpt", &job);
    let run = scenario.sql("CREATE TABLE u (a INT);").script("tpt", &job).run();
    assert_eq!((run.get_exit_codes(), run.get_rows("runs").len(), run.get_rows("u").len()), (vec![12, 0, 0], 1, 1));
}

#[test]
fn a_kill_in_the_application_phase_recommends_a_restart() {
    let failed =
        build_failed_job(&format_two_steps(UPDATE), "kind = 'kill', phase = 'application', after_record = 10").run();
    assert_eq!(failed.get_rows("t").len(), 10);
    let offers = list_recovery_offers(&mut Default::default(), &failed);
    assert_eq!(offers.iter().find(|offer| offer.is_recommended).unwrap().fix.label, "Restart");
    assert!(offers.iter().any(|offer| offer.fix.label == "Remove the checkpoint and rerun"));
}
