//! The script that BTEQ's form shows gives the form's result, or says why it does not.

use dryload_analysis::build_checked_script;
use dryload_engine::loaders::LoaderDescriptor;
use dryload_engine::runner::{Engine, Run};
use dryload_engine::scenario::convert_loader;
use dryload_protocol::analysis::CheckedScript;
use dryload_scenario::{Edit, apply_edits, parse_document, path};
use proptest::prelude::*;
use proptest::sample::select;

use crate::builder::{RunExt, ScenarioBuilder, assert_contains, make_proptest_config};
use crate::file_import::Page;
use crate::generators::{RECORD_COUNT, generate_bteq_keys, generate_defective_source, iter_form_examples};

const TABLE: &str = "CREATE TABLE t (id INTEGER NOT NULL PRIMARY KEY, \"order\" DECIMAL(7,2), day DATE, seen TIMESTAMP(0), note VARCHAR(6));
    INSERT INTO t (id) VALUES (2); INSERT INTO t (id) VALUES (5);";

/// Each line's number, fate and code from the first record that is sent, and the table's rows.
fn get_result(run: &Run, skipped_count: usize) -> (Vec<String>, Vec<String>) {
    let outcomes =
        run.iter_ledger_rows().skip(skipped_count).map(|row| format!("{} {} {}", row.line, row.fate, row.code));
    (outcomes.collect(), run.get_rows("t"))
}

/// Runs the form on `file`, and then drops its script on the page. Returns whether the two results are equal.
fn drop_script(file: &str, reading_keys: &str, step_keys: &str) -> (CheckedScript, bool) {
    let form = ScenarioBuilder::new(TABLE).keys("file = 'night.csv'").keys(reading_keys).bteq(step_keys);
    let mut page = Page::open(&form.toml);
    page.drop_files(&[("night.csv", file)]);
    let form_run = page.run();
    let checked = build_checked_script(&page.create_engine(), &form_run, 0).unwrap().unwrap();
    page.drop_files(&[("load.txt", &checked.script)]);
    let step = parse_document(&form.toml).unwrap()["step"][0].take();
    page.text = apply_edits(&page.text, &[Edit::set(path!["step", 0, "faults"], step["faults"].clone())]).unwrap();
    let skipped_count = step["skip_records"].as_u64().unwrap_or(0) as usize;
    let is_equal = get_result(&page.run(), 0) == get_result(&form_run, skipped_count);
    (checked, is_equal)
}

#[test]
fn a_declared_date_format_still_accepts_iso_dates() {
    let iso_records = String::from_iter((10..509).map(|id| format!("{id},2026-01-31\n")));
    let (checked, is_equal) =
        drop_script(&format!("id,day\n{iso_records}1,28/02/2026\n"), "date_format = 'DD/MM/YYYY'", "");
    assert!(is_equal, "{}", checked.script);
    assert_eq!(checked.difference, None);
}

#[test]
fn the_script_reads_quotes_and_blank_lines_as_the_form_does() {
    for file in ["id,note\n1,\"a,b\"\n", "id,note\n1,a\n3,\"a\nb\"\n", "id,note\n1,a\n,\n\n3,b\n"] {
        for reading_keys in ["", "clean = true"] {
            let (checked, _) = drop_script(file, reading_keys, "pack = 5");
            assert_eq!(checked.difference, None, "{file} with {reading_keys}");
        }
        assert!(drop_script(file, "", "pack = 5").1, "{file}");
    }
}

#[test]
fn differences_that_no_script_can_avoid_are_reported() {
    let (checked, is_equal) = drop_script("id,note\n1,NIL\n", "null = 'nil'", "pack = 5");
    assert!(!is_equal);
    assert_contains(
        &checked.difference.unwrap(),
        "Both store 1 record, but some outcomes or values differ. The script's SQL",
    );
    let rerun = ScenarioBuilder::new(TABLE).text("id\n1\n").bteq("").bteq("only = 'missing'").run();
    assert_contains(
        &build_checked_script(&Engine::default(), &rerun, 1).unwrap().unwrap_err(),
        "cannot select records",
    );
}

#[test]
fn the_script_equals_the_form_in_every_example() {
    let mut equal_count = 0;
    for example in iter_form_examples().filter(|example| example.name != "million") {
        let original = example.build_scenario();
        let form = ScenarioBuilder::from_toml(
            apply_edits(
                &original,
                &convert_loader(&original, 0, LoaderDescriptor::find_by_name("bteq").unwrap()).edits,
            )
            .unwrap(),
        );
        let run = form.run();
        for step_index in 0..run.plan.scenario.steps.len() {
            let Some(Ok(checked)) = build_checked_script(&Engine::default(), &run, step_index) else { continue };
            match checked.difference {
                Some(difference) => assert!(difference.contains("A fault occurs"), "{}: {difference}", example.name),
                None => equal_count += 1,
            }
        }
    }
    assert!(equal_count >= 40, "{equal_count}");
}

/// A file whose values a script can convert, with the reading keys that it needs.
fn generate_file() -> impl Strategy<Value = (String, String)> {
    let record = (
        select(&["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "x", ""][..]),
        select(&["1,5", "1.234,50", "1.234", "2.50", "1 234,5", "7", "-", "", "abc"][..]),
        select(
            &[
                "28.02.2026",
                "1.2.2026",
                "01.2.2026",
                " 28.02.2026",
                "28.02.26",
                "1.2.75",
                "2026-02-28",
                "31.02.2026",
                "-",
                "",
            ][..],
        ),
        select(&["28.02.2026 10:11:12", "28.02.2026", "2026-02-28 10:11:12", "1.2.26 10:11", ""][..]),
        select(&["a", "a \"b\"", "much too long", "-"][..]),
        prop::bool::weighted(0.05),
    );
    let layout = (
        Just(vec![0, 1, 2, 3, 4]).prop_shuffle(),
        2..=5_usize,
        select(&[";", "|", "\t"][..]),
        select(&["", "Title\n"][..]),
        select(&["\n", "\r\n", "\n\n"][..]),
    );
    let date_format = select(&["", "date_format = 'DD.MM.YYYY'", "date_format = 'DD.MM.YY'"][..]);
    (prop::collection::vec(record, 4..14), layout, date_format, any::<[bool; 4]>()).prop_map(
        |(records, (mut order, width, delimiter, title, line_end), date_format, [has_header, is_quoted, has_null, has_comma])| {
            if has_header {
                order.retain(|&column| column < width);
            } else {
                order.sort_unstable();
            }
            let write_line = |fields: [&str; 5], field_count: usize| {
                let write_field = |&column: &usize| match is_quoted {
                    true => format!("\"{}\"", fields[column].replace('"', "\"\"")),
                    false => fields[column].to_owned(),
                };
                let fields = Vec::from_iter(order.iter().take(field_count).map(write_field));
                // The last field is ignored, and keeps a record from being blank.
                format!("{}{delimiter}{}{line_end}", fields.join(delimiter), "extra")
            };
            let mut file = title.to_owned();
            if has_header {
                file += &write_line(["id", "order", "day", "seen", "note"], 5);
            }
            for (id, amount, day, seen, note, is_short) in records {
                let line = write_line([id, amount, day, seen, note], if is_short { 1 } else { 5 });
                file += &if has_header || is_short { line } else { line.replace(&format!("{delimiter}extra"), "") };
            }
            let null = if has_null { "null = '-'" } else { "" };
            let skip = title.lines().count();
            let keys = format!(
                "header = {has_header}; skip = {skip}; ignore_columns = ['extra']; decimal_comma = {has_comma}; {null}; {date_format}"
            );
            (file, keys)
        },
    )
}

fn generate_step_keys() -> impl Strategy<Value = String> {
    let operation = select(&["insert", "insert", "upsert", "update", "delete"][..]);
    (generate_bteq_keys(), operation, any::<bool>()).prop_map(|(keys, operation, retry)| {
        // With several transactions, REPEATSTOP has no script.
        let is_one_group = keys.contains("commit_rate = 0") || keys.contains("'end'");
        let keys = if is_one_group { keys } else { keys.replace("repeat_stop = true", "") };
        format!("{keys}; operation = '{operation}'; retry = {retry}")
    })
}

fn generate_fault(record_count: u32) -> impl Strategy<Value = String> {
    let kind =
        select(&["'kill', after", "'kill', at", "'deadlock', at", "'lost_reply', at", "'database_full', at"][..]);
    (kind, 1..=record_count).prop_map(|(kind, record)| format!("faults = [{{ kind = {kind}_record = {record} }}]"))
}

proptest! {
    #![proptest_config(make_proptest_config(128))]

    #[test]
    fn an_imported_script_equals_the_form((file, reading_keys) in generate_file(), keys in generate_step_keys(), skipped_count in 0..3_u32) {
        let (checked, is_equal) = drop_script(&file, &reading_keys, &format!("{keys}; skip_records = {skipped_count}"));
        prop_assert_eq!(checked.difference, None, "{}", checked.script);
        prop_assert!(is_equal, "{}", checked.script);
    }

    #[test]
    fn under_a_fault_a_script_is_called_equivalent_only_if_it_is((file, reading_keys) in generate_file(), keys in generate_step_keys(), fault in generate_fault(4)) {
        let (checked, is_equal) = drop_script(&file, &reading_keys, &format!("{keys}; {fault}"));
        prop_assert_eq!(checked.difference.is_none(), is_equal, "{:?}", checked);
    }

    #[test]
    fn defects_and_earlier_steps_make_no_difference(source in generate_defective_source(), first in generate_bteq_keys(), keys in generate_step_keys(), fault in generate_fault(RECORD_COUNT)) {
        let run = source.bteq(&format!("{first}; {fault}")).bteq(&format!("{keys}; request_buffer_bytes = 300")).run();
        let checked = build_checked_script(&Engine::default(), &run, 1).unwrap().unwrap();
        prop_assert_eq!(checked.difference, None, "{}", checked.script);
    }
}
