//! The engine's loaders and settings, from the JSON that the build generates.

use std::sync::OnceLock;

use dryload_protocol::descriptors::{Descriptors, LoaderInfo};
use serde_json::Value;

static DESCRIPTORS: OnceLock<Descriptors> = OnceLock::new();

pub fn load_descriptors(json: &str) {
    DESCRIPTORS.get_or_init(|| serde_json::from_str(json).expect("the page and its descriptors are one build"));
}

pub fn get_descriptors() -> &'static Descriptors {
    #[cfg(test)]
    DESCRIPTORS.get_or_init(dryload_analysis::build_descriptors);
    DESCRIPTORS.get().expect("the descriptors are loaded before the page renders")
}

pub fn find_loader(name: &str) -> Option<&'static LoaderInfo> {
    get_descriptors().loaders.iter().find(|loader| loader.name == name)
}

/// The loader of `step`, or its script variant if `step` has a script.
pub fn find_step_loader(step: &Value) -> Option<&'static LoaderInfo> {
    let loader = find_loader(step["tool"].as_str()?)?;
    let has_script = !(step["script"].is_null() && step["script_file"].is_null());
    Some(loader.script_variant.as_deref().filter(|_| has_script).unwrap_or(loader))
}

/// Groups `loaders` by the label of their database, in the order of first appearance.
pub fn group_by_database(
    loaders: impl IntoIterator<Item = &'static LoaderInfo>,
) -> Vec<(&'static str, Vec<&'static LoaderInfo>)> {
    let mut groups: Vec<(&str, Vec<_>)> = Vec::new();
    for loader in loaders {
        let database = loader.database.as_deref().unwrap_or("Any database");
        match groups.iter_mut().find(|(other, _)| *other == database) {
            Some((_, group)) => group.push(loader),
            None => groups.push((database, vec![loader])),
        }
    }
    groups
}
