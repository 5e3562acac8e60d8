//! The views that the page renders: summary, log, record grid and record details.

use dryload_analysis::suggest_fix;
use dryload_engine::runner::Engine;
use dryload_engine::view::RunView;
use dryload_protocol::view::RequestStatus;
use dryload_scenario::{DefectKind, apply_edits, examples};

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder};
use crate::data_generation::CONSTRAINED_TABLES;

#[test]
fn the_manual_example_is_explained() {
    let run = ScenarioBuilder::from_toml(examples::ALL[0].build_scenario()).run();
    let view = RunView::at_end(&run);
    assert_eq!(view.build_summary().finding.text, "2 good records were lost with record 3.");
    assert_eq!(
        view.build_record_view(3).unwrap().explanation,
        "Record 4 was good. It shared request 1 with record 3, which has one field too few."
    );
    assert_eq!(
        view.build_record_view(0).unwrap().explanation,
        "Record 1 is bad. It is identical to a row already in this SET table."
    );
    assert_eq!(view.build_record_view(3).unwrap().rule.unwrap().evidence, "documented");
    assert_eq!(run.iter_ledger_rows().map(|row| row.culprit).collect::<Vec<_>>(), ["", "3", "", "3", ""]);
}

#[test]
fn each_log_window_is_a_slice_of_the_full_log() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(400)
        .keys("defects = [{ kind = 'malformed', rate = 0.1 }]")
        .bteq("pack = 2")
        .sql("DROP TABLE t")
        .run();
    let log = run.get_log();
    let view = RunView::at_end(&run);
    let all_lines: Vec<&str> = log.lines().collect();
    for start in (0..all_lines.len()).step_by(37) {
        let window = view.get_log_window(start as u32..start as u32 + 50).lines;
        assert_eq!(window.total_count as usize, all_lines.len());
        assert_eq!(
            window.items.iter().map(|line| &line.text).collect::<Vec<_>>(),
            all_lines[start..].iter().take(50).collect::<Vec<_>>()
        );
    }
    let line = view.build_record_view(299).unwrap().log_line.unwrap() as usize;
    assert_eq!(view.get_log_window(line as u32..line as u32 + 1).lines.items[0].record, Some(299));
}

#[test]
fn the_record_grid_groups_records_by_request_and_transaction() {
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(10)
        .defect("malformed", &[4])
        .bteq("pack = 2; commit_rate = 3; statement_independence = true")
        .run();
    let groups = RunView::at_end(&run).build_record_grid(0, 0..10);
    let actual: Vec<_> = groups
        .iter()
        .map(|group| (group.status, group.batches.iter().filter_map(|pack| pack.requests).collect::<Vec<_>>()))
        .collect();
    let expected = [
        (RequestStatus::Failed, vec![(1, 1)]),
        (RequestStatus::Succeeded, vec![(2, 3)]),
        (RequestStatus::Succeeded, vec![(4, 4)]),
        (RequestStatus::Succeeded, vec![(5, 5), (6, 6)]),
    ];
    assert_eq!(actual, expected);
}

#[test]
fn every_offered_defect_takes_effect_and_can_be_repaired() {
    let clean = ScenarioBuilder::new(CONSTRAINED_TABLES).generate(3).bteq("");
    let defect_edits = RunView::at_end(&clean.run()).build_record_view(1).unwrap().defect_edits;
    assert_eq!(defect_edits.len(), DefectKind::ALL.len());
    for fix in defect_edits {
        let defective = ScenarioBuilder::from_toml(apply_edits(&clean.toml, &fix.edits).unwrap());
        let run = defective.run();
        let counts = run.get_outcome_counts(0);
        let has_other_rows = run.get_rows("t") != clean.run().get_rows("t");
        // VARTEXT stores a quote or a space as data.
        let is_stored_as_data = ["Stray quote", "Trailing space"].contains(&fix.label.as_str()) && has_other_rows;
        assert!(counts.rejected + counts.altered == 1 || is_stored_as_data, "{}", fix.label);
        let repair = RunView::at_end(&run).build_record_view(1).unwrap().repair.unwrap();
        assert_eq!(apply_edits(&defective.toml, &repair.edits).unwrap(), clean.toml, "{}", fix.label);
    }
}

#[test]
fn an_invalid_source_record_can_be_repaired() {
    let mut scenario = ScenarioBuilder::from_toml(examples::find_by_name("every-constraint").unwrap().build_scenario());
    for record in 1..=5 {
        let repair = RunView::at_end(&scenario.run()).build_record_view(record).unwrap().repair.unwrap();
        scenario.toml = apply_edits(&scenario.toml, &repair.edits).unwrap();
    }
    assert_eq!(scenario.run().get_outcomes(), "SSSSSSS");
}

#[test]
fn advice_is_verified_by_a_replay() {
    let get_advice = |name: &str| {
        let mut engine = Engine::default();
        let run = engine.run(&examples::find_by_name(name).unwrap().build_scenario()).unwrap();
        suggest_fix(&mut engine, &run).map(|advice| format!("{}: {}", advice.fix.label, advice.gain))
    };
    assert_eq!(get_advice("manual").unwrap(), "Turn independence on: saves 2 records");
    assert_eq!(get_advice("failure-in-bt").unwrap(), "Commit each pack: saves 5 records");
    assert_eq!(get_advice("resubmissions"), None);
}

#[test]
fn advice_counts_only_good_records_as_saved() {
    let mut engine = Engine::default();
    let run = engine
        .run(
            &ScenarioBuilder::new(KEYED_TABLE).generate(10).defect("bad_number", &[3, 6, 9]).step("warehouse", "").toml,
        )
        .unwrap();
    assert_eq!(suggest_fix(&mut engine, &run).unwrap().gain, "saves 5 records");
}

#[test]
fn the_finding_reports_misparsed_overwritten_and_duplicated_rows() {
    let get_finding = |scenario: ScenarioBuilder| RunView::at_end(&scenario.run()).build_summary().finding;
    let decimal_commas = ScenarioBuilder::new("CREATE TABLE t (n INT, price DECIMAL(9,2));")
        .text("n;price\n1;1,250.00\n2;12,50\n")
        .bteq("");
    assert_eq!(
        get_finding(decimal_commas.clone()).text,
        "Teradata ignores commas in numbers, so 1 record was stored with a wrong number."
    );
    let upsert = ScenarioBuilder::new(KEYED_TABLE).generate(4).defect("key_clash", &[4]).bteq("operation = 'upsert'");
    assert_eq!(get_finding(upsert).text, "1 record was overwritten by a later one with the same key.");
    let duplicated =
        ScenarioBuilder::new("CREATE MULTISET TABLE t (n INT);").generate(4).defect("already_loaded", &[2]).bteq("");
    assert_eq!(get_finding(duplicated).text, "1 record duplicated a row that was already in the table.");
}

#[test]
fn a_failed_request_keeps_its_own_rows_in_a_table_without_transactions() {
    let setup = "CREATE TABLE t (id INTEGER PRIMARY KEY) ENGINE = MyISAM;";
    let run = ScenarioBuilder::new(setup).text("id\n1\n1\n").step("mysql", "local = false").run();
    let groups = RunView::at_end(&run).build_record_grid(0, 0..2);
    assert_eq!((run.get_outcomes(), &groups[0].batches[0].cells[0].decided_by), ("SB".into(), &None));
}
