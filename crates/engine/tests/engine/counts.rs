//! The summary, the record list, the record grid, the exports and the report use one classification.

use dryload_analysis::export::build_file;
use dryload_analysis::{IncrementalAnalysis, Sweep, compare_runs, compute_metrics};
use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::build_resend_edits;
use dryload_engine::view::{RunView, count_all_outcomes, count_outcomes};
use dryload_protocol::analysis::{Axis, Export};
use dryload_protocol::view::{LedgerFilter, OutcomeCategory, RequestStatus};
use dryload_scenario::course::Course;
use dryload_scenario::{apply_edits, build_export_name, parse_document};
use proptest::prelude::*;

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains, make_proptest_config};
use crate::generators::generate_scenario;

fn format_counts(run: &Run) -> String {
    count_all_outcomes(run).format_counts()
}

/// No stored record is drawn as stored under a request that was not sent or was rolled back.
fn check_record_grid(run: &Run) {
    for (index, load) in run.trace.loads.iter().enumerate() {
        let groups = RunView::at_end(run).build_record_grid(index, 0..load.record_count());
        let mut cell_count = 0;
        for (group, pack) in groups.iter().flat_map(|group| group.batches.iter().map(move |pack| (group, pack))) {
            let is_undone = group.status == RequestStatus::Failed && load.definition().is_transactional();
            let stores_nothing = is_undone || (pack.requests.is_none() && !pack.is_staged);
            let has_stored_cell =
                pack.cells.iter().any(|cell| cell.category == OutcomeCategory::Stored && cell.decided_by.is_none());
            assert!(!(stores_nothing && has_stored_cell), "{pack:?}");
            cell_count += pack.cells.len() as u32;
        }
        assert_eq!(cell_count, load.record_count());
    }
}

fn check_record_list(run: &Run) {
    let view = RunView::at_end(run);
    for source in view.build_summary().sources {
        for category in OutcomeCategory::ALL {
            let filter = LedgerFilter { category: Some(category), ..LedgerFilter::default() };
            assert_eq!(
                view.get_ledger_window(source.index, &filter, 0..u32::MAX).total_count,
                source.counts.get_count(category)
            );
        }
    }
}

/// Exports the first source's records under `tag`, edits the file, and adds it to the scenario as a drop does.
pub fn resend_export(engine: &mut Engine, run: &Run, tag: &str, edit_file: impl Fn(String) -> String) -> Run {
    let text = &run.plan.scenario.text;
    let export = if tag == "missing" { Export::Missing(0) } else { Export::Rejects(0) };
    let name = build_export_name(&parse_document(text).unwrap(), &run.plan.resolved.sources[0].name, tag);
    engine.register_file(name.clone(), edit_file(String::from_utf8(build_file(export, run)).unwrap()).into());
    engine.run(&apply_edits(text, &build_resend_edits(text, &name).unwrap()).unwrap()).unwrap()
}

proptest! {
    #![proptest_config(make_proptest_config(64))]

    #[test]
    fn every_view_agrees_before_and_after_a_resend(scenario in generate_scenario()) {
        let mut engine = Engine::default();
        let run = engine.run(&scenario.toml).unwrap();
        let resent = resend_export(&mut engine, &run, "missing", |file| file);
        for run in [&run, &resent] {
            check_record_list(run);
            check_record_grid(run);
            prop_assert_eq!(run.iter_ledger_rows().count(), 40);
            prop_assert_eq!(run.get_outcomes().matches('S').count() as u32, count_all_outcomes(run).stored);
        }
        // An upsert can store a record without adding a row.
        if !scenario.toml.contains("upsert") {
            let stored_gain = count_all_outcomes(&resent).stored - count_all_outcomes(&run).stored;
            prop_assert_eq!(stored_gain as usize, resent.get_rows("t").len() - run.get_rows("t").len());
        }
    }
}

#[test]
fn unsent_records_are_counted_separately_except_in_metrics() {
    let defects = "defects = [{ kind = 'bad_number', every = 50 }]";
    let run = ScenarioBuilder::new(KEYED_TABLE)
        .generate(1_000)
        .keys(defects)
        .bteq("pack = 100; faults = [{ kind = 'kill', after_record = 800 }]")
        .run();
    assert_eq!(format_counts(&run), "0 stored, 16 bad, 784 good but lost, 200 not sent");
    assert_eq!(compute_metrics(&run).bad, 20);
    assert_eq!(compute_metrics(&run).lost, 980);
}

#[test]
fn message_file_counts_separate_lost_from_unsent_records() {
    let run_with_rate = |rate: u32| {
        let keys = format!(
            "source_kind = 'message_file'; commit_rate = {rate}; faults = [{{ kind = 'kill', after_record = 15 }}]"
        );
        format_counts(&ScenarioBuilder::new(KEYED_TABLE).generate(24).step("warehouse", &keys).run())
    };
    assert_eq!(run_with_rate(10), "10 stored, 0 bad, 5 good but lost, 9 not sent");
    assert_eq!(run_with_rate(1), "15 stored, 0 bad, 0 good but lost, 9 not sent");
}

#[test]
fn details_separate_existing_rows_from_duplicate_records() {
    let list_details = |setup: &str| {
        let run = ScenarioBuilder::new(&format!("{KEYED_TABLE}{setup}")).text("id,qty\n1,1\n2,2\n2,3\n").bteq("").run();
        Vec::from_iter(
            count_outcomes(&run, 0).details.iter().map(|detail| format!("{} {}", detail.record_count, detail.text)),
        )
    };
    assert_eq!(list_details(""), ["1 duplicating another record"]);
    assert_eq!(list_details("INSERT INTO t VALUES (1, 9);"), ["1 already there", "1 duplicating another record"]);
}

#[test]
fn the_finding_names_the_first_lost_record() {
    let run = ScenarioBuilder::new(KEYED_TABLE).generate(30).defect("bad_number", &[17, 25]).bteq("pack = 10").run();
    let finding = RunView::at_end(&run).build_summary().finding;
    assert_eq!(finding.text, "18 good records were lost with bad ones. The first is record 11, lost with record 17.");
    assert_eq!(finding.record, Some(10));
}

#[test]
fn no_lesson_draws_a_stored_record_under_a_request_that_stored_nothing() {
    for lesson in &Course::built_in().lessons {
        for text in [lesson.initial_text.clone()].into_iter().chain(lesson.build_changed_text()) {
            check_record_grid(&ScenarioBuilder::from_toml(text).run());
        }
    }
}

const DIRTY_FILE: &str = "id,qty\n1,1\n2,x\n3,3\n4,4\n5,5\n6,6\n7,7\n8,y\n";

#[test]
fn resent_and_corrected_records_are_the_same_records() {
    let mut engine = Engine::default();
    let run = engine.run(&ScenarioBuilder::new(KEYED_TABLE).text(DIRTY_FILE).bteq("pack = 3").toml).unwrap();
    assert_eq!(format_counts(&run), "3 stored, 2 bad, 3 good but lost");
    let resent = resend_export(&mut engine, &run, "missing", |file| file);
    assert_eq!(format_counts(&resent), "6 stored, 2 bad, 0 good but lost");

    assert_eq!(build_file(Export::Missing(0), &resent), b"id,qty\n");
    assert_contains(
        &RunView::at_end(&resent).build_record_view(2).unwrap().explanation,
        "Record 3 was sent again as record 2 of s.missing.csv. Record 2 was stored",
    );
    let corrected = resend_export(&mut engine, &resent, "rejects", |file| file.replace("x", "2").replace(",y", ",8"));
    assert_eq!(
        RunView::at_end(&corrected).build_summary().finding.text,
        "Step 1 ends with exit code 8. In the end, the tables hold 8 of 8 records."
    );
    assert_eq!(corrected.get_outcomes(), "SSSSSSSS");
    let partly_corrected = resend_export(&mut engine, &resent, "rejects", |_| "id,qty\n8,8\n".into());
    assert_eq!(partly_corrected.get_outcomes(), "SBSSSSSS");
}

#[test]
fn a_resent_record_that_was_stored_anyway_is_an_extra_copy() {
    let mut engine = Engine::default();
    let run = engine
        .run(&ScenarioBuilder::new("CREATE MULTISET TABLE t (id INT, qty INT);").text(DIRTY_FILE).bteq("pack = 3").toml)
        .unwrap();
    let resent = resend_export(&mut engine, &run, "missing", |file| file);
    let unpacked = engine.run(&resent.plan.scenario.text.replace("pack = 3", "pack = 1")).unwrap();
    assert_eq!(unpacked.get_outcome_counts(0).stored, 6);
    assert_eq!(unpacked.get_outcome_counts(0).extra_copies, 3);
    assert_eq!(unpacked.get_rows("t").len(), 9);
}

#[test]
fn a_resend_repeats_only_the_import_of_a_script() {
    let script = ".LOGON tdp/user\nDELETE FROM t;\n.IMPORT VARTEXT ',' FILE=/data/EMP.TXT, SKIP=1\n.REPEAT * PACK 3\n\
        USING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO t VALUES (:a, :b);\n.LOGOFF";
    for source in ["", "[source.'EMP.TXT']\nfile = 'emp.txt'\n"] {
        let mut engine = Engine::default();
        ["emp.txt", "EMP.TXT"].into_iter().for_each(|name| engine.register_file(name.into(), DIRTY_FILE.into()));
        let text =
            format!("format = 1\nsetup = '{KEYED_TABLE}'\n{source}[[step]]\ntool = 'bteq'\nscript = '''{script}'''\n");
        let run = engine.run(&text).unwrap();
        let resent = resend_export(&mut engine, &run, "missing", |file| file);
        assert_eq!(format_counts(&resent), "6 stored, 2 bad, 0 good but lost");
        assert_eq!(resent.get_rows("t").len(), 6);
    }
}

#[test]
fn a_second_export_does_not_take_the_name_of_the_first() {
    let keys = parse_document("[source.a]\nfile = 'data/routes.dat'\n[source.b]\nfile = 'routes.missing.dat'").unwrap();
    assert_eq!(build_export_name(&keys, "a", "missing"), "routes.missing-2.dat");
}

#[test]
fn a_comparison_lists_changed_values_and_rows_that_sql_made() {
    let run_with = |data_type: &str, value: u32| {
        let setup = format!(
            "CREATE TABLE t (id INT, qty {data_type}); CREATE TABLE u (n INT); INSERT INTO u VALUES ({value});"
        );
        ScenarioBuilder::new(&setup).text("id,qty\n1,7\n2,48.1\n").bteq("").run()
    };
    let comparison = compare_runs(&run_with("DECIMAL(5,0)", 1), &run_with("DECIMAL(5,1)", 2));
    assert_eq!(comparison.changes, []);
    assert_eq!(comparison.rows.changed_record_count, 1);
    assert_eq!(comparison.rows.values[0].values, [Some("48".into()), Some("48.1".into())]);
    assert_eq!(comparison.rows.other_row_counts, [("u".into(), [1, 1])]);
}

#[test]
fn a_sweep_takes_the_error_rate_in_percent_and_names_the_defects_that_stay() {
    let mut engine = Engine::default();
    let run = ScenarioBuilder::new(KEYED_TABLE).generate(1_000).defect("bad_number", &[7]).bteq("").run();
    let axes = vec![Axis::parse("error_percent=0,0.1,10%").unwrap()];
    let view = Sweep::new(&run, 0, axes).unwrap().finish(&mut engine).unwrap().build_view();
    assert_eq!(Vec::from_iter(view.cells.iter().map(|cell| cell.clone().unwrap().unwrap().bad)), [1, 2, 101]);
    assert_contains(&view.notes[0], "Every rate, even 0, keeps 1 other defect.");
    assert_eq!(Axis::parse("error_rate=0,0.001,0.07").unwrap().format_as_percentages(), "0,0.1,7");
}

#[test]
fn a_record_filtered_in_staging_is_not_sent() {
    let run_with_predicate = |predicate: &str| {
        let scenario = ScenarioBuilder::new("CREATE TABLE t (id INTEGER);").text("1\n2\n3\n").toml;
        let script = format!(
            "CREATE TEMP TABLE staging (id INTEGER);\n\\copy staging FROM 's'\n\
             INSERT INTO t SELECT id FROM staging WHERE {predicate};"
        );
        ScenarioBuilder::from_toml(format!("{scenario}[[step]]\ntool = 'psql'\nscript = '''{script}'''\n")).run()
    };
    let run = run_with_predicate("id <> 2");
    assert_eq!(format_counts(&run), "2 stored, 0 bad, 0 good but lost, 1 not sent");
    let details = count_outcomes(&run, 0).details;
    let details = Vec::from_iter(details.iter().map(|detail| (detail.category, detail.record_count, &*detail.text)));
    assert_eq!(details, [(OutcomeCategory::NotSent, 1, "left out on purpose")]);
    let view = RunView::at_end(&run);
    let expected = [OutcomeCategory::Stored, OutcomeCategory::NotSent, OutcomeCategory::Stored];
    assert_eq!([0, 1, 2].map(|record| view.build_record_view(record).unwrap().category), expected);
    assert_eq!(view.build_overview(0, 0..3, 1).unwrap().buckets, [[2, 0, 0, 0, 1]]);
    let changes = compare_runs(&run_with_predicate("id > 0"), &run).changes;
    let categories = Vec::from_iter(changes.iter().map(|change| change.categories));
    assert_eq!(categories, [[OutcomeCategory::Stored, OutcomeCategory::NotSent]]);
}
