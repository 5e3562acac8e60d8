//! Converting a step to another loader, and translating its DDL.

use dryload_engine::dialect::{Dialect, gaussdb, postgresql, teradata};
use dryload_engine::loaders::{LOADERS, LoaderDescriptor};
use dryload_engine::scenario::{convert_loader, sync_tables_with_setup, translate_setup};
use dryload_scenario::{Edit, apply_edits, examples, parse_document, path};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use crate::builder::{KEYED_TABLE, RunExt, ScenarioBuilder, assert_contains, make_proptest_config};
use crate::file_import::Page;
use crate::generators::iter_form_examples;

fn switch_loader(text: &str, tool: &str) -> (ScenarioBuilder, String) {
    let conversion = convert_loader(text, 0, LoaderDescriptor::find_by_name(tool).unwrap());
    (ScenarioBuilder::from_toml(apply_edits(text, &conversion.edits).unwrap()), conversion.notes.join(" "))
}

fn get_setup(text: &str) -> String {
    parse_document(text).unwrap()["setup"].as_str().unwrap().to_owned()
}

fn rewrite_setup(scenario: &ScenarioBuilder, dialect: Dialect) -> (ScenarioBuilder, String) {
    let conversion = translate_setup(&get_setup(&scenario.toml), dialect).unwrap();
    (ScenarioBuilder::from_toml(apply_edits(&scenario.toml, &conversion.edits).unwrap()), conversion.notes.join(" "))
}

#[test]
fn every_small_example_runs_under_every_tool_with_the_same_records() {
    for example in iter_form_examples().filter(|example| example.name != "million") {
        let records = ScenarioBuilder::from_toml(example.build_scenario()).run().plan.resolved.record_count;
        for tool in LOADERS.iter().filter(|tool| tool.has_form()) {
            assert_eq!(
                switch_loader(&example.build_scenario(), tool.name).0.run().plan.resolved.record_count,
                records,
                "{} as {}",
                example.name,
                tool.name
            );
        }
    }
}

#[test]
fn shared_settings_carry_over_and_dropped_ones_are_reported() {
    let setup = "-- kept\nCREATE SET TABLE t (id BYTEINT NOT NULL, \"order\" VARCHAR(4) DEFAULT 'o''k' CHECK (\"order\" <> 'x'), day DATE FORMAT 'DD/MM/YYYY')
                 UNIQUE PRIMARY INDEX (id); INSERT INTO t (id) VALUES (1);";
    let faults = "faults = [{ kind = 'kill', after_record = 3 }]";
    let before = ScenarioBuilder::new(setup)
        .text("id,order\n1,a\n2,x\n3,b\n4,c\n")
        .bteq(&format!("pack = 1; statement_independence = true; {faults}"));
    let (unchanged_sql, lost_settings) = switch_loader(&before.toml, "gsql");
    assert_eq!(get_setup(&unchanged_sql.toml), setup);
    let (after, lost_syntax) = rewrite_setup(&unchanged_sql, gaussdb::DEFINITION.dialect());
    let notes = lost_settings + &lost_syntax;
    let expected = "-- kept\nCREATE TABLE t (\n  id SMALLINT NOT NULL,\n  \"order\" VARCHAR(4) DEFAULT 'o''k' CHECK (\"order\" <> 'x'),\n  day DATE,\n  \
                  PRIMARY KEY (id)\n); INSERT INTO t (id) VALUES (1);";
    assert_eq!(parse_document(&after.toml).unwrap()["setup"], expected);
    assert_eq!(after.run().get_outcomes(), "BBSU");
    assert_eq!(before.run().get_outcomes(), "BBSU");
    for sentence in
        ["BYTEINT became SMALLINT.", "FORMAT and UPPERCASE were dropped.", "gsql has no `statement_independence`."]
    {
        assert_contains(&notes, sentence);
    }
    assert_eq!(switch_loader(&after.toml, "bteq").0.run().get_rows("t"), before.run().get_rows("t"));
}

#[test]
fn postgresql_ddl_is_unchanged_by_conversion_to_psql() {
    let before = ScenarioBuilder::new("CREATE TABLE t (id integer PRIMARY KEY, n numeric);")
        .text("id,n\n1,123456.78\n")
        .bteq("");
    assert_eq!(switch_loader(&before.toml, "psql").0.run().get_rows("t"), ["1,123456.78"]);
}

#[test]
fn a_vendor_specific_default_is_an_error_after_translation() {
    let scenario =
        ScenarioBuilder::new("CREATE MULTISET TABLE t (a INT, b TIMESTAMP DEFAULT SYSDATE, c INT DEFAULT TIME);")
            .text("a\n1\n")
            .bteq("");
    let translated = rewrite_setup(&switch_loader(&scenario.toml, "psql").0, postgresql::DEFINITION.dialect()).0;
    assert_contains(&translated.toml, "DEFAULT CURRENT_TIMESTAMP");
    assert_contains(&translated.expect_error().message, "The default of `c`");
}

#[test]
fn a_rewrite_is_offered_only_for_foreign_syntax() {
    assert_eq!(translate_setup("CREATE TABLE t (n numeric); -- MULTISET", postgresql::DEFINITION.dialect()), None);
    assert_eq!(translate_setup("CREATE TABLE t (n numeric, note text);", postgresql::DEFINITION.dialect()), None);
    let scenario =
        ScenarioBuilder::new("-- CREATE TABLE t (n numeric, note text)\nCREATE TABLE t (n numeric, note text);");
    assert_contains(
        &get_setup(&rewrite_setup(&scenario, teradata::DEFINITION.dialect()).0.toml),
        "text)\nCREATE MULTISET TABLE t (\n  n NUMBER,",
    );
}

#[test]
fn example_tables_round_trip_through_translation() {
    let original = examples::find_by_name("manual").unwrap().build_scenario();
    let (translated, notes) = switch_loader(&original, "psql");
    assert_contains(&notes, "The SET table became one with a UNIQUE constraint");
    assert_eq!(get_setup(&switch_loader(&translated.toml, "bteq").0.toml), get_setup(&original));
}

#[test]
fn a_kill_loses_only_its_phase() {
    let faults = "faults = [{ kind = 'kill', after_record = 2, phase = 'application' }]";
    let (after, notes) = switch_loader(&ScenarioBuilder::new(KEYED_TABLE).generate(4).step("tpt", faults).toml, "bteq");
    assert_eq!(notes, "The `kill` fault stays, without `phase = \"application\"`.");
    assert_eq!(after.run().get_outcomes(), "SSUU");
}

#[test]
fn job_sql_components_and_faults_are_kept_or_reported() {
    let job = ScenarioBuilder::new(&format!("{KEYED_TABLE} INSERT INTO t VALUES (9, 9);")).text("id,qty\n1,1\n").keys(
        "[source.other]; text = 'a'; [[step]]; tool = 'sybase_etl'; faults = [{ kind = 'kill', after_record = 1 }]
        [[step.group]]; [[step.group.project]]; continue_on_write_errors = true
        components = [{ source = 'other', text_file = 'out.txt' },
          { source = 's', table = 't', pre_sql = 'DELETE FROM t', post_sql = 'DROP TABLE t' }]",
    );
    let (after, notes) = switch_loader(&job.toml, "psql");
    assert_eq!(after.run().get_rows("t"), ["1,1"]);
    for sentence in [
        "removed with their settings and SQL: `other` to `out.txt`.",
        "The `kill` fault on `other` was removed.",
        "psql has no `continue_on_write_errors` or `post_sql`.",
    ] {
        assert_contains(&notes, sentence);
    }
    assert_contains(&switch_loader(&job.toml, "bteq").1, "`pre_sql`");
    let (job_again, notes) = switch_loader(&after.toml, "sybase_etl");
    assert_eq!(notes, "");
    assert_eq!(job_again.run().get_rows("t"), ["1,1"]);
}

#[test]
fn every_setting_of_every_example_is_kept_or_named() {
    for example in iter_form_examples() {
        let old_keys = parse_document(example.file_text).unwrap();
        for tool in LOADERS.iter().filter(|tool| tool.has_form()) {
            let (after, notes) = switch_loader(&example.build_scenario(), tool.name);
            let new_step = parse_document(&after.toml).unwrap()["step"][0].to_string();
            for (key, value) in old_keys["step"][0].as_object().unwrap() {
                let is_kept = new_step.contains(&format!("\"{key}\":{value}"));
                let is_named = notes.contains(&format!("`{key}")) || (key == "faults" && notes.contains("fault"));
                assert!(
                    is_kept || is_named || key == "tool" || key == "group",
                    "{key} of {} as {tool:?}",
                    example.name
                );
            }
        }
    }
}

fn generate_ddl() -> impl Strategy<Value = String> {
    let columns = vec![
        "a numeric",
        "b DECIMAL",
        "c text",
        "d BYTEINT",
        "e DATE FORMAT 'DD/MM/YYYY'",
        "f boolean",
        "g VARCHAR(5) NOT CASESPECIFIC",
        "h real",
    ];
    let index = select(&["", " UNIQUE PRIMARY INDEX (id)"][..]);
    (select(&["", "SET ", "MULTISET ", "UNLOGGED "][..]), subsequence(columns, 1..5), index).prop_map(
        |(kind, columns, index)| {
            format!("CREATE {kind}TABLE own (id INTEGER NOT NULL, {}){index};", columns.join(", "))
        },
    )
}

fn generate_tool_name() -> impl Strategy<Value = &'static str> {
    select(Vec::from_iter(LOADERS.iter().filter(|tool| tool.has_form()).map(|tool| tool.name)))
}

proptest! {
    #![proptest_config(make_proptest_config(64))]

    #[test]
    fn the_order_of_ddl_and_tools_does_not_matter(ddl in generate_ddl(), is_pasted: bool, first in generate_tool_name(), last in generate_tool_name()) {
        let add_ddl = |text: &str| {
            if is_pasted {
                let pasted = apply_edits(text, &[Edit::set(path!["setup"], ddl.as_str())]).unwrap();
                return apply_edits(&pasted, &sync_tables_with_setup(&pasted)).unwrap();
            }
            let mut page = Page::open(text);
            page.drop_files(&[("own.sql", &ddl)]);
            page.text
        };
        let start = ScenarioBuilder::new(&get_setup(examples::find_by_name("position").unwrap().file_text))
            .keys("generate = { table = 'orders', records = 9 }; [[step]]; tool = 'bteq'; source = 's'; table = 'orders'");
        let ddl_first = switch_loader(&add_ddl(&start.toml), last).0;
        let tool_first = ScenarioBuilder::from_toml(add_ddl(&switch_loader(&start.toml, last).0.toml));
        let via_other_tool = switch_loader(&switch_loader(&add_ddl(&start.toml), first).0.toml, last).0;
        for scenario in [&ddl_first, &tool_first, &via_other_tool] {
            prop_assert_eq!(&get_setup(&scenario.toml), &ddl);
            prop_assert_eq!(scenario.run().get_rows("own"), ddl_first.run().get_rows("own"));
        }
    }
}
