//! Advice and sharing for a scenario in which exported records have been loaded again.

use dryload_analysis::export::build_markdown_summary;
use dryload_analysis::{FileChecker, redact_scenario};
use dryload_engine::runner::{Engine, Run};
use dryload_engine::view::count_all_outcomes;
use dryload_protocol::analysis::{Redaction, SharedData};

use crate::builder::{ScenarioBuilder, assert_contains};
use crate::counts::resend_export;

/// Loads six records in packs of three. Record 2 has a date in another format.
fn run_first_load(engine: &mut Engine, key: &str) -> Run {
    let records = (1..=6).map(|id| format!("{id},{}\n", if id == 2 { "28/02/2026" } else { "2026-01-31" }));
    let scenario = ScenarioBuilder::new(&format!("CREATE MULTISET TABLE t (id INTEGER NOT NULL {key}, day DATE);"));
    engine.run(&scenario.text(&format!("id,day\n{}", records.collect::<String>())).bteq("pack = 3").toml).unwrap()
}

#[test]
fn a_data_fix_is_not_offered_if_the_resend_would_then_duplicate_rows() {
    let mut engine = Engine::default();
    let run = run_first_load(&mut engine, "");
    let count_fixes =
        |engine: &Engine, run: &Run| FileChecker::default().check_and_replay_fixes(engine, run).issues[0].fixes.len();
    assert_eq!(count_fixes(&engine, &run), 1);
    let resent = resend_export(&mut engine, &run, "missing", |file| file);
    assert_eq!(count_fixes(&engine, &resent), 0);
}

#[test]
fn a_corrected_record_is_no_longer_reported() {
    let mut engine = Engine::default();
    let run = run_first_load(&mut engine, "PRIMARY KEY");
    let corrected = resend_export(&mut engine, &run, "rejects", |file| file.replace("28/02/2026", "2026-02-28"));
    assert_eq!(FileChecker::default().check(&corrected).issues, []);
}

#[test]
fn a_resend_is_shared_with_synthetic_data() {
    let mut engine = Engine::default();
    let run = run_first_load(&mut engine, "PRIMARY KEY");
    let resent = resend_export(&mut engine, &run, "missing", |file| file);
    let shared = redact_scenario(&engine, &resent, Redaction::FilesAndText).unwrap();
    assert_eq!(shared.data, SharedData::Synthetic);
    assert_eq!(
        count_all_outcomes(&ScenarioBuilder { toml: shared.text }.run()).format_counts(),
        "5 stored, 1 bad, 0 good but lost"
    );
}

#[test]
fn a_ticket_keeps_advised_sql_as_code() {
    let mut engine = Engine::default();
    let run = run_first_load(&mut engine, "");
    assert_contains(
        &build_markdown_summary(&mut engine, &run, "https://example.org/").unwrap(),
        "write `CASE   WHEN :day LIKE '____-__-__'",
    );
}
