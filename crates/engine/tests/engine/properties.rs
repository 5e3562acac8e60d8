//! Properties that hold for every scenario.

use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::GRAMMAR;
use dryload_engine::session::RunOptions;
use dryload_engine::view::{RunView, count_outcomes};
use dryload_scenario::{Edit, apply_edits, link, parse_document, path};
use proptest::prelude::*;

use crate::builder::{RunExt, ScenarioBuilder, assert_same_run, make_proptest_config};
use crate::generators::{
    RECORD_COUNT, add_fault, generate_base_scenario, generate_bteq_keys, generate_defective_source, generate_operation,
    generate_scenario, generate_scenario_with_rerun, has_bulk_load,
};

/// Counts the records whose outcome is one of `letters`, as `RunExt::get_outcomes` abbreviates them.
fn count_records(run: &Run, letters: &str) -> u32 {
    run.get_outcomes().chars().filter(|letter| letters.contains(*letter)).count() as u32
}

/// The rows that `t` must hold if exactly the records that the ledger calls stored were written to it, in order.
fn predict_rows(run: &Run, initial_rows: Vec<String>, is_upsert: bool) -> Vec<String> {
    let mut rows = initial_rows;
    for (index, _) in run.get_outcomes().match_indices('S') {
        let values = Vec::from_iter(run.trace.loads[0].prepared.read_row(index as u32).iter().map(ToString::to_string));
        rows.retain(|row| !(is_upsert && row.starts_with(&format!("{},", values[0]))));
        rows.push(values.join(","));
    }
    rows.sort();
    rows
}

fn assert_fast_paths_change_nothing(toml: &str, cursor: u32) {
    let mut engine = Engine::default();
    let plan = engine.plan_text(toml).unwrap();
    for cursor in [None, Some(cursor)] {
        let optimized = engine.replay(&plan, RunOptions { cursor, ..RunOptions::default() }).unwrap();
        let unoptimized =
            engine.replay(&plan, RunOptions { cursor, disable_fast_paths: true, ..RunOptions::default() }).unwrap();
        assert_same_run(&optimized, &unoptimized);
        assert_eq!(optimized.get_rows("t"), unoptimized.get_rows("t"));
        assert!(cursor.is_some() || count_records(&optimized, "P") == 0);
    }
}

#[test]
fn a_key_can_repeat_after_a_commit_has_emptied_the_table() {
    let toml = "format = 1\nsetup = 'CREATE VOLATILE TABLE t (id INTEGER NOT NULL PRIMARY KEY);'\nsource.s.text = \"id\\n1\\n1\\n1\\n1\\n2\\n\"
        [[step]]\ntool = 'bteq'\nsource = 's'\ntable = 't'\nstatement_independence = true\npack = 1";
    let step = &Engine::default().run(toml).unwrap().trace.steps[0];
    assert_eq!((step.accepted_count, step.exit_code), (5, Some(0)));
}

proptest! { #![proptest_config(make_proptest_config(128))]

    /// Each record is a duplicate, lacks its parent, breaks a CHECK or is malformed with a chance of up to a half.
    #[test]
    fn fast_paths_change_nothing_where_errors_are_frequent(
        kinds in (2..40_u32).prop_flat_map(|interval| prop::collection::vec(0..4 * interval, 1..300)),
        keys in crate::generators::generate_bteq_keys(),
        pack in prop::sample::select(&["", "", "1", "150"][..]),
        cursor in 0..200_u32,
    ) {
        let setup = "CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY); INSERT INTO p VALUES (1);
            CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, parent INTEGER REFERENCES p, qty INTEGER CHECK (qty > 0));";
        let format_record = |(id, kind): (usize, &u32)| match kind {
            0 => format!("{},1,1\n", id / 2),
            1 => format!("{id},2,1\n"),
            2 => format!("{id},1,0\n"),
            3 => format!("{id},1,x\n"),
            _ => format!("{id},1,1\n"),
        };
        let records = String::from_iter(kinds.iter().enumerate().map(format_record));
        let (own_pack, other_keys) = keys.split_once(';').unwrap();
        let pack = if pack.is_empty() { own_pack.to_owned() } else { format!("pack = {pack}") };
        let keys = format!("{pack};{}", other_keys.replace("independence = false", "independence = true"));
        assert_fast_paths_change_nothing(&ScenarioBuilder::new(setup).text(&format!("id,parent,qty\n{records}")).bteq(&keys).toml, cursor);
    }

    /// Two loads of overlapping records, with statements in between that need the indexes and the reference counts.
    #[test]
    fn fast_paths_change_nothing_across_loads_and_statements(
        kinds in (2..200_u32).prop_flat_map(|interval| prop::collection::vec(0..8 * interval, 1..300)),
        copy_count in prop::sample::select(&[1, 1, 1, 1, 1, 1, 1, 40][..]),
        loads in prop::array::uniform2(prop_oneof![
            generate_bteq_keys().prop_map(|keys| keys.replace("; ", "\n") + "\ntool = 'bteq'"),
            (1..9, 1..9).prop_map(|(pack, rate)| format!("tool = 'bteq'\nstatement_independence = true\npack = {pack}\ncommit_rate = {rate}")),
            (1..90).prop_map(|pack| format!("tool = 'bteq'\nstatement_independence = true\npack = {pack}")),
        ]),
        statement in prop::sample::select(&["SELECT 1", "DELETE FROM t WHERE id MOD 3 = 0", "DELETE FROM p WHERE id = 1", "INSERT INTO p VALUES (2)"][..]),
        cursor in 0..400_u32,
    ) {
        let format_record = |(id, kind): (usize, &u32)| match kind {
            0 => format!("{},c{id},1,1\n", id / 2),
            1 => format!("{id},c{},1,1\n", id + 2),
            2 => format!("{id},c{id},2,1\n"),
            3 => format!("{id},c{id},1,3\n"),
            4 => format!("{},c{id},2,3\n", id + 1),
            5 => format!("{id},c{id},x,1\n"),
            6 => format!("{id},c{id},1\n"),
            7 => format!("{id},,,1.5\n"),
            _ => format!("{id},c{id},1,1\n"),
        };
        let records = String::from_iter(kinds.repeat(copy_count).iter().enumerate().map(format_record));
        let [first_load, second_load] = loads.map(|keys| format!("[[step]]\nsource = 's'\ntable = 't'\n{keys}\n"));
        let toml = format!(
            "format = 1\nsetup = '''CREATE TABLE p (id INTEGER NOT NULL PRIMARY KEY); INSERT INTO p VALUES (1);
            CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, code VARCHAR(9) UNIQUE, a INTEGER REFERENCES p, b INTEGER REFERENCES p);'''
            source.s.text = '''id,code,a,b\n{records}'''
            {first_load}[[step]]\ntool = 'sql'\nsql = '{statement};'\n{second_load}"
        );
        assert_fast_paths_change_nothing(&toml, cursor);
    }

    /// The ledger, the tables and the loader's counters are updated separately, so each checks the others.
    #[test]
    fn outcomes_agree_with_the_table_and_the_loader_counters(scenario in generate_scenario()) {
        let mut engine = Engine::default();
        let run = engine.run(&scenario.toml).unwrap();
        let start = engine.replay(&run.plan, RunOptions { cursor: Some(0), ..RunOptions::default() }).unwrap();
        let has_key = |text: &str| scenario.toml.contains(text);
        prop_assert_eq!(run.get_rows("t"), predict_rows(&run, start.get_rows("t"), has_key("upsert")));

        let step = &run.trace.steps[0];
        let stored_count = count_records(&run, "S");
        let read_count = RECORD_COUNT - count_records(&run, "U");
        // A client does not count the batch that is in flight when it is killed, nor a bulk loader the records that it never applies.
        if has_key("'kill', at_record") || (has_bulk_load(&scenario) && step.exit_code != Some(0)) {
            prop_assert!(step.sent_count <= read_count);
        } else {
            // FastLoad counts the identical rows that it discards separately.
            let discarded_count = if has_key("'fastload'") { count_records(&run, "D") } else { 0 };
            prop_assert_eq!(step.sent_count + discarded_count, read_count);
        }
        // Only a lost reply stores a record that the loader does not count, and only a rollback does the opposite.
        if !has_key("lost_reply") {
            prop_assert!(stored_count <= step.accepted_count);
        }
        prop_assert!(step.accepted_count <= stored_count + count_records(&run, "CRD"));

        let counts = run.get_outcome_counts(0);
        let reported_counts = [counts.stored, counts.rejected, counts.collateral, counts.rolled_back, counts.dropped, counts.unread];
        prop_assert_eq!(reported_counts, ["S", "B", "C", "R", "D", "U"].map(|letter| count_records(&run, letter)));
        let actual_counts = count_outcomes(&run, 0);
        prop_assert_eq!(actual_counts.stored, stored_count);
        prop_assert_eq!(actual_counts.bad + actual_counts.lost + actual_counts.not_sent, RECORD_COUNT - stored_count);
    }

    #[test]
    fn each_stored_delete_removes_one_row(source in generate_defective_source(), keys in generate_bteq_keys()) {
        let scenario = source.keys("[[source.s.defects]]; kind = 'already_loaded'; every = 3");
        let run = scenario.bteq(&format!("{keys}; operation = 'delete'")).run();
        let initial_row_count = run.get_initial_row_count(run.trace.loads[0].table);
        prop_assert_eq!(count_records(&run, "S"), initial_row_count - run.get_rows("t").len() as u32);
    }

    #[test]
    fn fast_paths_change_nothing(scenario in generate_scenario_with_rerun(), cursor in 0..60_u32) {
        assert_fast_paths_change_nothing(&scenario.toml, cursor);
    }

    /// A kill is an independent way to stop: it goes through the loader's own loop and logs off.
    #[test]
    fn the_state_at_a_cursor_equals_that_of_a_run_killed_there(scenario in generate_base_scenario(), record in 1..=RECORD_COUNT) {
        let mut engine = Engine::default();
        let killed = engine.run(&add_fault(&scenario.toml, &format!("{{ kind = 'kill', after_record = {record} }}, "))).unwrap();
        // A kill changes where a bulk load ends its blocks, so only the killed scenario has the same events.
        let is_bulk_load = has_bulk_load(&scenario);
        let plan = if is_bulk_load { killed.plan.clone() } else { engine.plan_text(&scenario.toml).unwrap() };
        let cursor = Some(killed.trace.event_count - 1);
        let stopped = engine.replay(&plan, RunOptions { cursor, skip_events: true, ..RunOptions::default() }).unwrap();
        prop_assert_eq!(stopped.get_rows("t"), killed.get_rows("t"));
        // The kill rolls back the pending records. Those of a bulk load are validated only then, so some may be bad.
        let resolve_pending = |outcomes| match outcomes {
            ('P', 'B') if is_bulk_load => 'B',
            ('P', _) => 'R',
            (outcome, _) => outcome,
        };
        let expected: String = stopped.get_outcomes().chars().zip(killed.get_outcomes().chars()).map(resolve_pending).collect();
        prop_assert_eq!(killed.get_outcomes(), expected);
        let stopped_step = &stopped.trace.steps[0];
        let killed_step = &killed.trace.steps[0];
        prop_assert_eq!(stopped_step.accepted_count, killed_step.accepted_count);
        prop_assert_eq!(stopped_step.rejected_count(), killed_step.rejected_count());
        prop_assert_eq!(stopped_step.request_count, killed_step.request_count);
        prop_assert_eq!(stopped_step.commit_count, killed_step.commit_count);
    }
}

proptest! {
    #![proptest_config(make_proptest_config(96))]

    #[test]
    fn every_cursor_sees_a_prefix_of_the_full_run(scenario in generate_scenario_with_rerun()) {
        let mut engine = Engine::default();
        let full_run = engine.run(&scenario.toml).unwrap();
        for cursor in (0..full_run.trace.event_count).step_by(3) {
            let cursor_run = engine.replay(&full_run.plan, RunOptions { cursor: Some(cursor), ..RunOptions::default() }).unwrap();
            let expected_events = Vec::from_iter(full_run.trace.events.iter().take(cursor as usize));
            prop_assert_eq!(Vec::from_iter(cursor_run.trace.events.iter()), expected_events);
            let counts = &RunView { full_run: &full_run, cursor_run: &cursor_run }.build_summary().sources[0].counts;
            prop_assert_eq!(counts.stored + counts.bad + counts.lost + counts.pending + counts.not_sent, RECORD_COUNT);
        }
    }

    #[test]
    fn the_caches_change_no_answer(scenarios in prop::collection::vec(generate_scenario(), 2..5)) {
        let mut engine = Engine::default();
        for scenario in scenarios {
            let cached = engine.run(&scenario.toml).unwrap();
            let uncached = scenario.run();
            assert_same_run(&cached, &uncached);
            prop_assert_eq!(cached.get_rows("t"), uncached.get_rows("t"));
        }
    }

    /// This is the edit after which prepared records are updated incrementally.
    #[test]
    fn the_caches_change_no_answer_when_only_the_defects_change(scenario in generate_scenario(), records in prop::collection::vec(2..=RECORD_COUNT, 2)) {
        let mut engine = Engine::default();
        let mut toml = scenario.toml;
        engine.run(&toml).unwrap();
        for record in records {
            let defects = serde_json::json!([{ "kind": "malformed", "records": [record] }]);
            toml = apply_edits(&toml, &[Edit::set(path!["source", "s", "defects"], defects)]).unwrap();
            assert_same_run(&engine.run(&toml).unwrap(), &Engine::default().run(&toml).unwrap());
        }
    }

    #[test]
    fn a_rollback_restores_the_state_exactly(
        source in generate_defective_source(),
        first_keys in generate_bteq_keys(),
        last_keys in generate_bteq_keys(),
        operation in generate_operation(),
    ) {
        let mut engine = Engine::default();
        let mut run_scenario = |scenario: &ScenarioBuilder| engine.run(&scenario.toml).unwrap();
        let loaded = source.bteq(&first_keys);
        let rolled_back = loaded.clone().bteq(&format!("pack = 3; mode = 'ansi'; commit_rate = 0; operation = '{operation}'"));
        prop_assert_eq!(run_scenario(&rolled_back).get_rows("t"), run_scenario(&loaded).get_rows("t"));
        // A later load shows that the indexes are restored too.
        let actual = run_scenario(&rolled_back.bteq(&last_keys));
        let expected = run_scenario(&loaded.bteq(&last_keys));
        prop_assert_eq!(actual.get_rows("t"), expected.get_rows("t"));
        prop_assert_eq!(actual.trace.steps[2].accepted_count, expected.trace.steps[1].accepted_count);
    }

    #[test]
    fn with_independence_the_pack_does_not_matter(source in generate_defective_source(), pack in 2..50_u32) {
        let run_with_pack = |pack: u32| source.clone().bteq(&format!("pack = {pack}; statement_independence = true")).run();
        let actual = run_with_pack(pack);
        let expected = run_with_pack(1);
        prop_assert_eq!(actual.get_rows("t"), expected.get_rows("t"));
        prop_assert_eq!(actual.get_error_codes(), expected.get_error_codes());
    }

    #[test]
    fn continued_resubmission_equals_resubmission_from_the_first_record(
        source in generate_defective_source(),
        first_keys in generate_bteq_keys(),
        second_keys in generate_bteq_keys(),
        operation in generate_operation(),
        cursor in 0..40_u32,
    ) {
        let scenario = source.bteq(&first_keys).bteq(&format!("{second_keys}; operation = '{operation}'"));
        assert_fast_paths_change_nothing(&scenario.toml, cursor);
    }

    #[test]
    fn a_scenario_round_trips_through_a_link(
        source in generate_defective_source(),
        keys in generate_bteq_keys(),
        notes in any::<String>(),
        special_characters in "[a-z'\"\\\\\r\n\t\0 ]{0,20}",
    ) {
        let notes = notes + &special_characters;
        let text = apply_edits(&source.bteq(&keys).toml, &[Edit::set(path!["notes"], notes.as_str())]).unwrap();
        let decoded = link::decode(&format!("http://127.0.0.1/#{}", link::encode(GRAMMAR, &text))).unwrap().unwrap();
        prop_assert_eq!(&decoded, &text);
        prop_assert_eq!(&parse_document(&decoded).unwrap()["notes"], &notes);
    }
}
