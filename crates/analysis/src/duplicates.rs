//! Which records of a file repeat an earlier record's key, and the overwrites that reproduce that in synthetic data.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::synthetic_data::add_record_list;
use dryload_engine::prepare::{PreparedSource, ValidationResult};
use dryload_engine::source::Binding;

/// Which earlier record a synthetic duplicate copies its key from.
#[derive(Clone, Copy)]
pub(super) enum Donor {
    /// The first with that key in the file.
    Original,
    /// The last valid record that is no duplicate itself. This makes a link shorter, but may change outcomes.
    Nearest,
}

pub(super) struct Duplicate {
    pub index: u32,
    pub donor_index: u32,
    /// The indexes of the synthetic record's fields to copy, ascending.
    pub fields: Vec<usize>,
}

/// The indexes of the unique keys whose values come from the file. The database assigns an identity as it writes the
/// row, so until then all records have the same placeholder for it.
pub(super) fn list_file_keys(prepared: &PreparedSource) -> Vec<usize> {
    let table = &prepared.schema.definition;
    let is_assigned = |&column: &usize| {
        table.columns[column].identity.is_some()
            && (prepared.binding.field_indexes[column].is_none() || table.replaces_identity(column))
    };
    (0..table.keys.len()).filter(|&key| !table.keys[key].columns.iter().any(is_assigned)).collect()
}

/// The duplicates in `original`, by ascending index. A record has one entry for each of its donors.
pub(super) fn find_duplicates(original: &PreparedSource, synthetic: &Binding, donor: Donor) -> Vec<Duplicate> {
    let keys = list_file_keys(original);
    let mut first_indexes_by_key = vec![Vec::<Option<u32>>::new(); keys.len()];
    let mut nearest_index = None;
    let mut duplicates = Vec::new();
    for index in 0..original.record_count() {
        let mut fields_by_donor = BTreeMap::<u32, Vec<usize>>::new();
        for (&key, first_indexes) in keys.iter().zip(&mut first_indexes_by_key) {
            let Some(id) = original.key_id(index, key) else { continue };
            first_indexes.resize(first_indexes.len().max(id + 1), None);
            let original_index = *first_indexes[id].get_or_insert(index);
            if original_index == index {
                continue;
            }
            let donor_index = match donor {
                Donor::Original => original_index,
                Donor::Nearest => nearest_index.unwrap_or(original_index),
            };
            let fields = original.schema.definition.keys[key]
                .columns
                .iter()
                .filter_map(|&column| synthetic.field_indexes[column]);
            fields_by_donor.entry(donor_index).or_default().extend(fields);
        }
        if fields_by_donor.is_empty() && original.validation_result(index) == ValidationResult::Valid {
            nearest_index = Some(index);
        }
        for (donor_index, mut fields) in fields_by_donor {
            fields.sort_unstable();
            fields.dedup();
            duplicates.push(Duplicate { index, donor_index, fields });
        }
    }
    duplicates
}

/// One overwrite for each set of copied fields. `duplicates` ascend by index.
pub(super) fn encode_copies<'a>(duplicates: impl Iterator<Item = &'a Duplicate>) -> Vec<Json> {
    let mut groups = BTreeMap::<&[usize], Vec<&Duplicate>>::new();
    duplicates.for_each(|duplicate| groups.entry(&duplicate.fields).or_default().push(duplicate));
    let encode = |(fields, group): (&[usize], Vec<&Duplicate>)| {
        // Copying from the key's last copy, and not from its first occurrence, keeps the distances small and regular.
        let mut last_copies = BTreeMap::new();
        let get_distance = |duplicate: &&Duplicate| {
            duplicate.index
                - last_copies.insert(duplicate.donor_index, duplicate.index).unwrap_or(duplicate.donor_index)
        };
        let distances = Vec::from_iter(group.iter().map(get_distance));
        let fields = Vec::from_iter(fields.iter().map(|field| field + 1));
        let numbers = Vec::from_iter(group.iter().map(|duplicate| duplicate.index + 1));
        add_record_list(json!({ "copy": { "fields": fields, "distances": distances } }), &numbers)
    };
    groups.into_iter().map(encode).collect()
}
