//! Each descriptor must agree with the schema of its settings struct, because callers trust it and edit keys by name.

use serde_json::{Value, json};

use crate::loaders::{LOADERS, LoaderDescriptor};
use crate::settings::{Setting, SettingType};

fn iter_descriptors() -> impl Iterator<Item = &'static LoaderDescriptor> {
    LOADERS.iter().flat_map(|descriptor| [Some(*descriptor), descriptor.script_variant]).flatten()
}

fn find_setting(descriptor: &'static LoaderDescriptor, key: &str) -> Option<&'static Setting> {
    descriptor.settings().iter().find(|setting| setting.key == key)
}

fn accepts_step(descriptor: &LoaderDescriptor, step: Value) -> bool {
    let Some(dialect) = descriptor.dialect else { return false };
    descriptor.parse_step(step).is_ok_and(|(loader, _)| loader.plan_operations(dialect).is_ok())
}

#[test]
fn capabilities_match_the_keys_of_the_schema() {
    for descriptor in iter_descriptors() {
        let capabilities = descriptor.capabilities;
        let has_key = |key| find_setting(descriptor, key).is_some();
        assert_eq!(capabilities.has_single_load, has_key("source") && has_key("table"), "{descriptor:?}");
        assert_eq!(capabilities.can_select_records, has_key("only"), "{descriptor:?}");
        assert_eq!(capabilities.can_restart, has_key("restart"), "{descriptor:?}");
        // A loader that restarts from a checkpoint reports no count of accepted records to resume from.
        assert_eq!(capabilities.can_resume, has_key("skip_records") && !has_key("restart"), "{descriptor:?}");
    }
}

#[test]
fn max_batch_size_is_the_upper_bound_of_pack() {
    for descriptor in iter_descriptors() {
        let expected = find_setting(descriptor, "pack").map(|setting| match setting.kind {
            SettingType::Integer { max, .. } => max,
            ref other => panic!("`pack` of {descriptor:?} must be an integer, but is {other:?}"),
        });
        assert_eq!(descriptor.capabilities.max_batch_size.map(u64::from), expected, "{descriptor:?}");
    }
}

#[test]
fn can_change_operation_matches_step_validation() {
    for descriptor in iter_descriptors() {
        let is_accepted = accepts_step(descriptor, json!({ "source": "s", "table": "t", "operation": "upsert" }));
        assert_eq!(descriptor.capabilities.can_change_operation, is_accepted, "{descriptor:?}");
    }
}

#[test]
fn primary_and_tunable_keys_exist_in_the_schema() {
    for descriptor in LOADERS {
        for key in descriptor.primary_settings.iter().chain(descriptor.tunable_settings) {
            assert!(find_setting(descriptor, key).is_some(), "{descriptor:?} has no key `{key}`");
        }
    }
}
