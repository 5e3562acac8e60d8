//! Describes the loaders, settings and rules as data, which the page loads in place of the engine.

use dryload_engine::source::{Generate, ReadOptions};

use dryload_engine::loaders::{LOADERS, LoaderDescriptor, list_rules};
use dryload_engine::scenario::get_top_level_settings;
use dryload_protocol::descriptors::{ApproximationInfo, Descriptors, LoaderInfo};
use dryload_protocol::view::RuleView;
use dryload_scenario::Latencies;
use dryload_scenario::settings::describe_settings;
use serde_json::json;

use crate::LOADER_APPROXIMATIONS;

fn capitalize(label: &str) -> String {
    let (first, rest) = label.split_at(label.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

fn describe_loader(loader: &LoaderDescriptor) -> LoaderInfo {
    let copy_keys = |keys: &[&str]| keys.iter().map(|key| key.to_string()).collect();
    let script_variant = LoaderDescriptor::find_for_step(&json!({ "tool": loader.name, "script": "" }));
    LoaderInfo {
        name: loader.name.into(),
        label: loader.label.into(),
        summary: loader.summary.into(),
        database: loader.dialect.map(|dialect| capitalize(dialect.label())),
        loads_records: loader.dialect.is_some(),
        capabilities: loader.capabilities,
        settings: loader.settings().into(),
        primary_settings: copy_keys(loader.primary_settings),
        commit_unit: loader.commit_unit.into(),
        faults: loader.faults.into(),
        fault_keys: copy_keys(loader.fault_keys),
        script_variant: script_variant
            .filter(|variant| !std::ptr::eq(*variant, loader))
            .map(|variant| describe_loader(variant).into()),
    }
}

pub fn group_rules_by_topic() -> Vec<(String, Vec<RuleView>)> {
    let all_rules = list_rules();
    let topics = all_rules.chunk_by(|left, right| left.topic == right.topic);
    topics.map(|rules| (rules[0].topic.into(), rules.iter().map(|&rule| rule.into()).collect())).collect()
}

pub fn build_descriptors() -> Descriptors {
    let approximations = LOADER_APPROXIMATIONS.iter().map(|approximation| ApproximationInfo {
        name: approximation.name.into(),
        nearest: approximation.describe(),
        differences: approximation.differences.into(),
        scenario: approximation.build_scenario().expect("each approximation names a simulated loader"),
    });
    Descriptors {
        top_level_settings: get_top_level_settings().into(),
        generator_settings: describe_settings::<Generate>(),
        reader_settings: describe_settings::<ReadOptions>(),
        latency_settings: describe_settings::<Latencies>(),
        loaders: LOADERS.iter().map(|loader| describe_loader(loader)).collect(),
        approximations: approximations.collect(),
    }
}
