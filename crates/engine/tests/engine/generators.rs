//! Random scenarios that cover every loader, with the faults that each supports.
//!
//! Steps are TOML keys separated by `; `. Each loads the source `s` into the table `t`, and has a `faults` list.

use std::collections::BTreeSet;

use dryload_engine::loaders::LOADERS;
use dryload_engine::scenario::convert_loader;
use dryload_scenario::{DefectKind, apply_edits, examples, parse_document};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::builder::{KEYED_TABLE, ScenarioBuilder};
use crate::data_generation::CONSTRAINED_TABLES;

pub const RECORD_COUNT: u32 = 40;
const COMMON_FAULTS: &[&str] = &["deadlock", "lost_reply", "database_full"];

pub fn generate_defective_source() -> impl Strategy<Value = ScenarioBuilder> {
    // These two change the number of records, which the properties take as known.
    let keeps_records =
        |(kind, _): &(DefectKind, &str)| !matches!(kind, DefectKind::BlankLine | DefectKind::StrayQuote);
    let defect = (select(Vec::from_iter(DefectKind::ALL.into_iter().filter(keeps_records))), 2..=RECORD_COUNT);
    prop::collection::vec(defect, 0..12).prop_map(|defects| {
        let source = ScenarioBuilder::new(CONSTRAINED_TABLES).generate(RECORD_COUNT);
        defects.iter().fold(source, |scenario, ((_, kind), record)| scenario.defect(kind, &[*record]))
    })
}

fn generate_commit_rate() -> impl Strategy<Value = &'static str> {
    select(&["0", "1", "1", "2", "3", "7", "'end'"][..])
}

pub fn generate_operation() -> impl Strategy<Value = &'static str> {
    select(&["insert", "upsert", "update", "delete"][..])
}

/// The settings of a BTEQ form, without faults.
pub fn generate_bteq_keys() -> impl Strategy<Value = String> {
    let mode = select(&["teradata", "ansi"][..]);
    (1..15_u32, any::<bool>(), generate_commit_rate(), mode, prop::bool::weighted(0.1)).prop_map(
        |(pack, is_independent, rate, mode, stops_on_error)| {
            format!(
                "pack = {pack}; statement_independence = {is_independent}; commit_rate = {rate}; mode = '{mode}'; \
                 repeat_stop = {stops_on_error}"
            )
        },
    )
}

/// Up to two faults of these kinds, as items of a `faults` list.
fn generate_faults(kinds: &'static [&'static str]) -> impl Strategy<Value = String> {
    let fault = (select(kinds), 1..=RECORD_COUNT).prop_map(|(kind, record)| match kind {
        "escape" | "stop" => format!("{{ kind = '{kind}', after_record = {record} }}, "),
        _ => format!("{{ kind = '{kind}', at_record = {record} }}, "),
    });
    prop::collection::vec(fault, 0..3).prop_map(|faults| faults.concat())
}

/// At most one kill, with any timing, as an item of a `faults` list.
fn generate_kill() -> impl Strategy<Value = String> {
    prop_oneof![
        5 => Just(String::new()),
        2 => (1..=RECORD_COUNT).prop_map(|record| format!("{{ kind = 'kill', after_record = {record} }}, ")),
        2 => (1..=RECORD_COUNT).prop_map(|record| format!("{{ kind = 'kill', at_record = {record} }}, ")),
        1 => Just("{ kind = 'kill', at_end = true }, ".to_owned()),
    ]
}

/// Adds `fault`, an item of a `faults` list with its comma, to the first such list in `toml`.
pub fn add_fault(toml: &str, fault: &str) -> String {
    toml.replacen("faults = [", &format!("faults = [{fault}"), 1)
}

fn combine_form_step(
    loader_name: &'static str,
    keys: impl Strategy<Value = String>,
    faults: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    (keys, faults).prop_map(move |(keys, faults)| {
        format!("tool = '{loader_name}'; source = 's'; table = 't'; {keys}; faults = [{faults}]")
    })
}

fn generate_warehouse_step() -> impl Strategy<Value = String> {
    let on_error = select(&["skip", "skip", "escape", "commit_then_escape"][..]);
    let keys = (generate_commit_rate(), on_error, select(&["table", "message_file"][..])).prop_map(
        |(rate, on_error, kind)| format!("commit_rate = {rate}; on_error = '{on_error}'; source_kind = '{kind}'"),
    );
    combine_form_step("warehouse", keys, generate_faults(&["deadlock", "lost_reply", "database_full", "escape"]))
}

fn generate_gsql_step() -> impl Strategy<Value = String> {
    let keys = (1..12_u32, generate_commit_rate())
        .prop_map(|(pack, rate)| format!("pack = {pack}; commit_rate = {rate}; retry_ecode_list = ['40P01', 'YY001']"));
    let outage = (1..=RECORD_COUNT, 1..300_u32).prop_map(|(record, seconds)| {
        format!("{{ kind = 'transient', code = 'YY001', at_record = {record}, outage_seconds = {seconds} }}")
    });
    combine_form_step("gsql", keys, prop_oneof![generate_faults(COMMON_FAULTS), outage])
}

fn generate_psql_step() -> impl Strategy<Value = String> {
    let method = select(&["", "", "", "method = 'copy'", "method = 'copy'; on_error = 'ignore'"][..]);
    let keys =
        (1..12_u32, generate_commit_rate(), any::<bool>(), method).prop_map(|(pack, rate, uses_savepoints, method)| {
            format!("pack = {pack}; commit_rate = {rate}; on_error_rollback = {uses_savepoints}; {method}")
        });
    combine_form_step("psql", keys, generate_faults(COMMON_FAULTS))
}

fn generate_mysql_step() -> impl Strategy<Value = String> {
    let method = select(&["method = 'insert'", "method = 'insert'", "local = true", "local = false"][..]);
    let modifier = select(&["none", "none", "ignore", "replace"][..]);
    let keys = (1..12_u32, generate_commit_rate(), any::<bool>(), method, modifier).prop_map(
        |(pack, rate, is_forced, method, modifier)| {
            format!("pack = {pack}; commit_rate = {rate}; force = {is_forced}; {method}; modifier = '{modifier}'")
        },
    );
    combine_form_step("mysql", keys, generate_faults(COMMON_FAULTS))
}

fn generate_batch_step(loader_name: &'static str) -> impl Strategy<Value = String> {
    combine_form_step(
        loader_name,
        (1..12_u32).prop_map(|pack| format!("pack = {pack}")),
        generate_faults(COMMON_FAULTS),
    )
}

fn generate_tpt_step() -> impl Strategy<Value = String> {
    let keys = select(&["", "error_limit = 2", "checkpoint = 7", "duplicates = 'ignore'; operation = 'upsert'"][..]);
    let application_kill = Just("{ kind = 'kill', phase = 'application', after_record = 9 }".to_owned());
    let faults = prop_oneof![3 => generate_faults(&["lost_reply", "database_full"]), 1 => application_kill];
    combine_form_step("tpt", keys.prop_map(String::from), faults)
}

fn generate_tpump_step() -> impl Strategy<Value = String> {
    let keys = select(
        &["", "robust = false", "error_limit = 2", "mark_rows = false; operation = 'upsert'", "sessions = 3"][..],
    );
    let keys = (1..12_u32, keys).prop_map(|(pack, keys)| format!("pack = {pack}; append_errors = true; {keys}"));
    combine_form_step("tpump", keys, generate_faults(COMMON_FAULTS))
}

fn generate_etl_step() -> impl Strategy<Value = String> {
    let faults = generate_faults(&["deadlock", "lost_reply", "database_full", "stop"]);
    (any::<[bool; 3]>(), faults).prop_map(|([continues, is_transactional, propagates], faults)| {
        let component = format!("{{ source = 's', table = 't', transactional = {is_transactional} }}");
        let keys = format!("continue_on_write_errors = {continues}, propagate_rollback = {propagates}");
        format!("tool = 'sybase_etl'; group = [{{ project = [{{ {keys}, components = [{component}] }}] }}]; faults = [{faults}]")
    })
}

/// A step of any loader, with any faults but those of [`generate_kill`].
pub fn generate_step() -> impl Strategy<Value = String> {
    prop_oneof![
        3 => combine_form_step("bteq", generate_bteq_keys(), generate_faults(COMMON_FAULTS)),
        2 => generate_warehouse_step(),
        2 => generate_gsql_step(),
        2 => generate_psql_step(),
        2 => generate_mysql_step(),
        1 => generate_batch_step("pgloader"),
        1 => generate_batch_step("spring_batch"),
        2 => generate_tpt_step(),
        2 => generate_tpump_step(),
        2 => generate_etl_step(),
    ]
}

/// A BTEQ script that empties its table and then imports a file with some bad and duplicate records.
fn generate_script_scenario() -> impl Strategy<Value = ScenarioBuilder> {
    let records = prop::collection::vec((1..60_u32, prop::bool::weighted(0.1)), RECORD_COUNT as usize);
    (records, 1..12_u32, any::<bool>(), generate_faults(COMMON_FAULTS)).prop_map(
        |(records, pack, uses_transaction, faults)| {
            let text: String =
                records.iter().map(|(id, is_bad)| format!("{id},{}\n", if *is_bad { "x" } else { "1" })).collect();
            let [begin, end] = if uses_transaction { ["BT;", "ET;"] } else { ["", ""] };
            let script = format!(
                "DELETE FROM t;\n{begin}\n.IMPORT VARTEXT ',' FILE=s\n.REPEAT * PACK {pack}\n\
             USING (a VARCHAR(9), b VARCHAR(9)) INSERT INTO t VALUES (:a, :b);\n{end}\n"
            );
            ScenarioBuilder::new(KEYED_TABLE).text(&text).bteq_script(&script).keys(&format!("faults = [{faults}]"))
        },
    )
}

/// A FastLoad, MultiLoad or TPump script for a file with some bad, malformed and duplicate records.
fn generate_utility_scenario() -> impl Strategy<Value = ScenarioBuilder> {
    let quantity = prop_oneof![17 => Just(",1"), 2 => Just(",x"), 1 => Just("")];
    let records =
        prop::collection::vec((select(&["I", "I", "J", "X"][..]), 1..60_u32, quantity), RECORD_COUNT as usize);
    let applies = select(&["APPLY i", "APPLY i WHERE c = 'I' APPLY j WHERE c = 'J'"][..]);
    let bulk_faults = || generate_faults(&["lost_reply", "database_full"]);
    let step = prop_oneof![
        (Just("fastload"), bulk_faults()),
        (Just("multiload"), bulk_faults()),
        (Just("tpump"), generate_faults(COMMON_FAULTS))
    ];
    (records, step, applies, 1..12_u32).prop_map(|(records, (tool, faults), applies, size)| {
        let text = String::from_iter(records.iter().map(|(code, id, quantity)| format!("{code},{id}{quantity}\n")));
        let build_task = |begin: &str, end: &str| {
            format!(
                ".LOGTABLE l;\n.BEGIN {begin};\n.LAYOUT r;\n.FILLER c * VARCHAR(1);\n.FIELD a * VARCHAR(9);\n\
                 .FIELD b * VARCHAR(9);\n.DML LABEL i;\nINSERT INTO t VALUES (:a, :b);\n.DML LABEL j;\n\
                 INSERT INTO t (qty = :b, id = :a);\n\
                 .IMPORT INFILE s FORMAT VARTEXT ',' NOSTOP LAYOUT r {applies};\n.END {end};\n"
            )
        };
        let script = match tool {
            "fastload" => format!(
                "SET RECORD VARTEXT ',' NOSTOP;\nDEFINE c (VARCHAR(1)), a (VARCHAR(9)), b (VARCHAR(9)) FILE = s;\n\
                 BEGIN LOADING t ERRORFILES e1, e2 CHECKPOINT {size};\nINSERT INTO t VALUES (:a, :b);\nEND LOADING;\n"
            ),
            "multiload" => build_task(&format!("MLOAD TABLES t ERRLIMIT {size}"), "MLOAD"),
            _ => build_task(&format!("LOAD SESSIONS 1 PACK {size}"), "LOAD"),
        };
        ScenarioBuilder::new(KEYED_TABLE).text(&text).script(tool, &script).keys(&format!("faults = [{faults}]"))
    })
}

/// A scenario of one step, a form or a script, to which [`add_fault`] can add a kill.
pub fn generate_base_scenario() -> impl Strategy<Value = ScenarioBuilder> {
    let form = (generate_defective_source(), generate_step())
        .prop_map(|(source, step)| source.keys(&format!("[[step]]; {step}")));
    prop_oneof![6 => form, 1 => generate_script_scenario(), 2 => generate_utility_scenario()]
}

/// Whether a step of `scenario` acquires all its records before it applies any.
pub fn has_bulk_load(scenario: &ScenarioBuilder) -> bool {
    ["'tpt'", "'fastload'", "'multiload'"].iter().any(|tool| scenario.toml.contains(tool))
}

/// A scenario of one step, with defects and faults.
pub fn generate_scenario() -> impl Strategy<Value = ScenarioBuilder> {
    (generate_base_scenario(), generate_kill())
        .prop_map(|(scenario, kill)| ScenarioBuilder::from_toml(add_fault(&scenario.toml, &kill)))
}

/// A scenario whose step runs again without faults: on all records, on the missing ones, or as TPT's restart.
pub fn generate_scenario_with_rerun() -> impl Strategy<Value = ScenarioBuilder> {
    (generate_scenario(), any::<bool>()).prop_map(|(scenario, resumes)| {
        let step = &scenario.toml[scenario.toml.find("[[step]]").unwrap()..scenario.toml.find("faults = [").unwrap()];
        let resume_key = match step {
            _ if !resumes || step.contains("sybase_etl") || step.contains("script =") => "",
            _ if step.contains("'tpt'") => "restart = true",
            _ => "only = 'missing'",
        };
        ScenarioBuilder::from_toml(format!("{}{step}{resume_key}\n", scenario.toml))
    })
}

#[test]
fn generated_scenarios_cover_every_loader_with_every_fault_that_it_supports() {
    let mut runner = TestRunner::deterministic();
    let strategy = generate_scenario();
    let mut covered = BTreeSet::new();
    for _ in 0..1_000 {
        let step = parse_document(&strategy.new_tree(&mut runner).unwrap().current().toml).unwrap()["step"][0].take();
        let loader_name =
            step["tool"].as_str().filter(|&tool| tool != "bteq" || step["script"].is_null()).unwrap_or("script");
        covered
            .extend(step["faults"].as_array().unwrap().iter().map(|fault| format!("{loader_name} {}", fault["kind"])));
    }
    for loader in LOADERS {
        for kind in loader.faults {
            let combination = format!("{} {}", loader.name, serde_json::json!(kind));
            assert!(covered.contains(&combination), "no scenario has {combination}");
        }
    }
    assert!(covered.iter().any(|combination| combination.starts_with("script")));
}

/// The examples whose first step has keys, and so can be changed to another loader.
pub fn iter_form_examples() -> impl Iterator<Item = &'static examples::Example> {
    examples::ALL.iter().filter(|example| parse_document(example.file_text).unwrap()["step"][0]["script"].is_null())
}

/// Each small example, as it is and with its first step changed to each other loader, with a name for messages.
pub fn list_example_scenarios() -> Vec<(String, String)> {
    let mut scenarios = Vec::new();
    for example in examples::ALL.iter().filter(|example| example.name != "million") {
        let text = example.build_scenario();
        for loader in LOADERS.iter().filter(|loader| loader.has_form()) {
            let converted = apply_edits(&text, &convert_loader(&text, 0, loader).edits).unwrap();
            if converted != text {
                scenarios.push((format!("{} with {}", example.name, loader.name), converted));
            }
        }
        scenarios.push((example.name.to_owned(), text));
    }
    scenarios
}
