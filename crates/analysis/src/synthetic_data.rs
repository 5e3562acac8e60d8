//! Generates synthetic records with the same outcomes as the user's, so that a link can reproduce a run without
//! disclosing its data.
//!
//! 1. Each private source is replaced by a generated one with as many records, all of them valid.
//! 2. Each invalid record is reproduced at the same index, by overwriting one field with a value that fails validation
//!    in the same way. The candidates are the original value masked to its length and punctuation ("99/99/9999"), the
//!    column's boundary values, and a few constants.
//! 3. Each duplicate key is reproduced by copying the key's fields from an earlier synthetic record, and each conflict
//!    with an existing row by an `already_loaded` defect.
//! 4. The result is run. It is used only if the step reports and the outcome of every record equal the original's.
//!
//! Apart from NULL markers, no letter or digit of the user's records is copied. The number of records, the indexes of
//! the invalid ones and the masked values are disclosed.

use std::collections::BTreeMap;

use dryload_engine::catalog::Violation;
use dryload_engine::prepare::{PreparedSource, ValidationResult};
use dryload_engine::runner::{Engine, ResolvedSource, Run};
use dryload_engine::scenario::GRAMMAR;
use dryload_engine::source::{SourceSpec, encode_gaps, list_violating_candidates};
use dryload_engine::storage::RecordId;
use dryload_engine::trace::{LedgerEntry, Load, RecordOutcome};
use dryload_engine::types::ViolationKind;
use dryload_scenario::{Edit, apply_edits, link, path};
use serde_json::{Value as Json, json};

use super::data_quality::NULL_MARKERS;
use super::duplicates::{Donor, Duplicate, encode_copies, find_duplicates, list_file_keys};

/// Above this many records, a list is written as `gaps`, which compress much better.
const MAX_LISTED_RECORDS: usize = 50;
/// Above this length of a link, `Donor::Nearest` is tried first. Chat programs truncate links near 2,000 characters.
const MAX_EXACT_LINK_CHARS: usize = 1_800;

/// Returns the edits that replace each source for which `is_private` holds. `None` if no synthetic data gives the same
/// outcomes and counts.
pub(super) fn generate_synthetic_data(
    engine: &Engine,
    run: &Run,
    is_private: &dyn Fn(&SourceSpec) -> bool,
) -> Option<Vec<Edit>> {
    let scenario = &run.plan.scenario;
    let mut engine = engine.fork();
    let sources = run.plan.resolved.sources.iter().enumerate();
    let private_sources: Vec<(usize, &ResolvedSource)> =
        sources.filter(|(_, resolved)| is_private(&scenario.keys.source[&resolved.name])).collect();
    let find_first_load = |run: &'_ Run, source: usize| run.trace.loads.iter().position(|load| load.source == source);
    let mut edits = Vec::new();
    for &(_, resolved) in &private_sources {
        edits.extend([
            Edit::remove(path!["source", &resolved.name]),
            Edit::set(path!["source", &run.get_inlined_source_name(resolved)], build_generated_source(run, resolved)?),
        ]);
    }
    let valid_run = engine.run_without_events(&apply_edits(&scenario.text, &edits).ok()?).ok()?;
    let build_edits = |donor: Donor| {
        let mut edits = edits.clone();
        for &(source, resolved) in &private_sources {
            let Some(load) = find_first_load(run, source).map(|load_index| &run.trace.loads[load_index]) else {
                continue;
            };
            let synthetic = &valid_run.trace.loads[find_first_load(&valid_run, source)?].prepared;
            let name = run.get_inlined_source_name(resolved);
            let mutations = SyntheticDataGenerator { run, load, synthetic }
                .build_mutations(donor)?
                .into_iter()
                .filter(|(_, list)| !list.is_empty());
            edits.extend(mutations.map(|(key, list)| Edit::set(path!["source", &name, key], list)));
        }
        Some(edits)
    };
    let exact_edits = build_edits(Donor::Original)?;
    let is_long =
        link::encode_value(GRAMMAR, &apply_edits(&scenario.text, &exact_edits).ok()?).len() > MAX_EXACT_LINK_CHARS;
    let compact_edits =
        is_long.then(|| build_edits(Donor::Nearest)).flatten().filter(|compact_edits| *compact_edits != exact_edits);
    drop(valid_run);
    compact_edits.into_iter().chain([exact_edits]).find(|edits| {
        let synthetic = apply_edits(&scenario.text, edits).and_then(|text| engine.run_without_events(&text));
        synthetic.is_ok_and(|synthetic| has_same_results(run, &synthetic))
    })
}

/// Adds the record `numbers`, which ascend, to a defect or an overwrite.
pub(super) fn add_record_list(mut entry: Json, numbers: &[u32]) -> Json {
    match numbers.len() {
        ..=MAX_LISTED_RECORDS => entry["records"] = numbers.into(),
        _ => entry["gaps"] = encode_gaps(numbers).into(),
    }
    entry
}

fn has_same_results(original: &Run, synthetic: &Run) -> bool {
    let list_sources = |run: &'_ Run| Vec::from_iter(run.plan.resolved.iter_ledger_sources().map(|(source, _)| source));
    let has_same_outcomes = |source: usize| {
        let [original_entries, synthetic_entries] =
            [original, synthetic].map(|run| run.ledger.iter_entries(run.plan.resolved.sources[source].record_range()));
        let get_outcome_name = |entry: LedgerEntry| entry.outcome.name();
        original.get_outcome_counts(source) == synthetic.get_outcome_counts(source)
            && original_entries.map(get_outcome_name).eq(synthetic_entries.map(get_outcome_name))
    };
    original.build_report(false).steps == synthetic.build_report(false).steps
        && list_sources(original) == list_sources(synthetic)
        && list_sources(original).into_iter().all(has_same_outcomes)
}

fn build_generated_source(run: &Run, resolved: &ResolvedSource) -> Option<Json> {
    if let Some((target, _)) = &resolved.first_load {
        let as_imported = target.script.is_some().then_some(true);
        let load = run.trace.loads.iter().find(|load| run.plan.resolved.sources[load.source].name == resolved.name);
        return Some(json!({ "generate": {
            "table": target.table,
            "records": resolved.source.record_count(),
            "as_imported": as_imported,
            "identity_fields": load.and_then(find_identity_fields),
        } }));
    }
    let (table, _) = run.plan.scenario.keys.existing.iter().find(|(_, source)| **source == resolved.name)?;
    // The existing rows that conflict with a load are recreated by its `already_loaded` defect.
    let load = run
        .trace
        .loads
        .iter()
        .find(|load| run.find_table(table).is_ok_and(|existing| existing.definition() == load.definition()));
    let conflict_count = load.map_or(0, |load| find_already_loaded(run, load).len() as u32);
    Some(
        json!({ "generate": { "table": table, "records": resolved.source.record_count().saturating_sub(conflict_count) } }),
    )
}

/// Returns whether the file has fields for its identity columns, if that differs from the generator's default.
fn find_identity_fields(load: &Load) -> Option<bool> {
    let mut identities = load.definition().iter_identity_columns();
    identities.find_map(|(column, identity)| {
        let has_field = load.prepared.binding.field_indexes[column].is_some();
        (has_field == identity.is_always).then_some(has_field)
    })
}

/// For each row that exists before step 1, returns the index of the first record that has one of its keys.
fn find_already_loaded(run: &Run, load: &Load) -> Vec<u32> {
    let database = &run.plan.resolved.initial_database;
    let Some(table) = database
        .find_table(&load.definition().name)
        .map(|id| database.table(id))
        .filter(|table| table.definition() == load.definition())
    else {
        return Vec::new();
    };
    let mut is_matched = vec![false; table.rows().len()];
    let keys = list_file_keys(&load.prepared);
    let matches_new_row = |&index: &u32| {
        let row = keys.iter().find_map(|&key| table.find_row(key, load.prepared.key_ids(index)[key]));
        row.is_some_and(|row| !std::mem::replace(&mut is_matched[row.index()], true))
    };
    (0..load.prepared.record_count()).filter(matches_new_row).collect()
}

/// Keeps a value's length and punctuation, and nothing else.
fn mask_value(text: &str, digit: char) -> String {
    let mask_character = |character: char| match character {
        _ if character.is_numeric() => digit,
        _ if character.is_ascii_punctuation() || character.is_whitespace() => character,
        _ => 'x',
    };
    if NULL_MARKERS.contains(&text) { text.into() } else { text.chars().map(mask_character).collect() }
}

struct SyntheticDataGenerator<'a> {
    run: &'a Run,
    load: &'a Load,
    synthetic: &'a PreparedSource,
}

/// A field index, and the text that replaces that field.
type Overwrite = (usize, String);

impl SyntheticDataGenerator<'_> {
    /// Returns the `defects`, `overwrites` and `edits` of the synthetic source. `None` if a record cannot be
    /// reproduced.
    fn build_mutations(&self, donor: Donor) -> Option<[(&'static str, Vec<Json>); 3]> {
        let original = &self.load.prepared;
        let mut malformed_numbers = Vec::new();
        let mut overwrites = BTreeMap::<Overwrite, Vec<u32>>::new();
        // The fields of each record that differs from the generated one by more than one overwrite.
        let mut edits = BTreeMap::new();
        // The records whose only change is a copy of fields from one unchanged record.
        let mut copies = BTreeMap::<u32, Duplicate>::new();
        let mut overwrite_cache: Vec<(ValidationResult, Option<Violation>, Overwrite)> = Vec::new();
        let get_fields = |index: u32, edits: &BTreeMap<u32, Vec<String>>| {
            edits.get(&index).cloned().unwrap_or_else(|| self.synthetic.with_fields(index, |fields| fields.to_vec()))
        };
        let mut duplicates = find_duplicates(original, &self.synthetic.binding, donor).into_iter().peekable();
        for index in 0..original.record_count() {
            while let Some(duplicate) = duplicates.next_if(|duplicate| duplicate.index == index) {
                let donor_fields = get_fields(duplicate.donor_index, &edits);
                let mut fields = get_fields(index, &edits);
                duplicate.fields.iter().for_each(|&field| fields[field].clone_from(&donor_fields[field]));
                let is_donor_unchanged = !edits.contains_key(&duplicate.donor_index);
                if edits.insert(index, fields).is_none() && is_donor_unchanged {
                    copies.insert(index, duplicate);
                } else {
                    copies.remove(&index);
                }
            }
            let result = original.validation_result(index);
            let foreign_key_violation = self.find_foreign_key_violation(index);
            let overwrite = match result {
                ValidationResult::Valid if foreign_key_violation.is_none() => continue,
                ValidationResult::Invalid(violation)
                    if violation.kind == ViolationKind::FieldCount
                        && violation.subject_index() < original.binding.field_count =>
                {
                    malformed_numbers.push(index + 1);
                    continue;
                }
                ValidationResult::Invalid(violation) if violation.kind == ViolationKind::FieldCount => {
                    (self.synthetic.binding.field_count, "x".into())
                }
                _ => {
                    let fields = get_fields(index, &edits);
                    let is_equivalent = |overwrite: &Overwrite| self.produces_result(&fields, overwrite, result);
                    let reused = overwrite_cache.iter().find(|(cached_result, cached_violation, overwrite)| {
                        (*cached_result, *cached_violation) == (result, foreign_key_violation)
                            && is_equivalent(overwrite)
                    });
                    if let Some((.., overwrite)) = reused {
                        overwrite.clone()
                    } else {
                        let found =
                            self.list_candidates(index, foreign_key_violation).into_iter().find(is_equivalent)?;
                        overwrite_cache.push((result, foreign_key_violation, found.clone()));
                        found
                    }
                }
            };
            copies.remove(&index);
            match edits.get_mut(&index) {
                Some(fields) if overwrite.0 == fields.len() => fields.push(overwrite.1),
                Some(fields) => fields[overwrite.0] = overwrite.1,
                None => overwrites.entry(overwrite).or_default().push(index + 1),
            }
        }
        let conflict_numbers: Vec<u32> =
            find_already_loaded(self.run, self.load).into_iter().map(|index| index + 1).collect();
        let defects = [("already_loaded", conflict_numbers), ("malformed", malformed_numbers)]
            .into_iter()
            .filter(|(_, records)| !records.is_empty());
        let encode_overwrite = |((field, text), records): (Overwrite, Vec<u32>)| {
            let entry = json!({ "field": field + 1, "text": text });
            if records.len() < original.record_count() as usize { add_record_list(entry, &records) } else { entry }
        };
        edits.retain(|index, _| !copies.contains_key(index));
        let mut splitter = self.synthetic.records.create_codec();
        Some([
            ("defects", defects.map(|(kind, records)| add_record_list(json!({ "kind": kind }), &records)).collect()),
            (
                "overwrites",
                overwrites.into_iter().map(encode_overwrite).chain(encode_copies(copies.values())).collect(),
            ),
            (
                "edits",
                edits
                    .iter()
                    .map(|(index, fields)| json!({ "record": index + 1, "text": splitter.format_record(fields) }))
                    .collect(),
            ),
        ])
    }

    fn find_foreign_key_violation(&self, index: u32) -> Option<Violation> {
        match self.run.ledger.get_outcome(RecordId::new(self.load.first_record + index)) {
            RecordOutcome::Rejected(violation) if violation.kind == ViolationKind::ForeignKey => Some(violation),
            _ => None,
        }
    }

    fn produces_result(&self, fields: &[String], (field, text): &Overwrite, expected: ValidationResult) -> bool {
        let mut fields = fields.to_vec();
        fields[*field].clone_from(text);
        match (self.synthetic.validate_fields(&fields), expected) {
            (ValidationResult::Invalid(actual), ValidationResult::Invalid(expected))
                if expected.kind == ViolationKind::MissingValue =>
            {
                actual.kind == ViolationKind::NotNull
            }
            (actual, expected) => actual == expected,
        }
    }

    /// Returns the overwrites that may reproduce the validation result of the record at `index`. None contains a value
    /// of the user's.
    fn list_candidates(&self, index: u32, foreign_key_violation: Option<Violation>) -> Vec<Overwrite> {
        let original = &self.load.prepared;
        let table = self.load.definition();
        let binding = &self.synthetic.binding;
        let columns = match (foreign_key_violation, original.validation_result(index)) {
            (_, ValidationResult::Invalid(violation)) if violation.kind == ViolationKind::FieldTooLong => {
                return vec![(
                    violation.subject_index(),
                    original.with_fields(index, |fields| "x".repeat(fields.get(violation.subject_index()).len())),
                )];
            }
            (Some(violation), _) | (_, ValidationResult::Invalid(violation)) => table.list_violation_columns(violation),
            _ => {
                // Altering another column than the original's could break a key that the original satisfies.
                let is_intact = |&column: &usize| {
                    let field = original.read_field(index, column);
                    !original
                        .binding
                        .parse_field(&field, &table.columns[column].domain)
                        .is_ok_and(|(_, is_altered)| is_altered)
                };
                let mut columns = Vec::from_iter(0..table.columns.len());
                columns.sort_by_cached_key(is_intact);
                columns
            }
        };
        let list_column_candidates = |column: usize| {
            let original_text = original.read_field(index, column);
            let masks = [
                mask_value(&original_text, '9'),
                mask_value(&original_text, '1'),
                mask_value(&original_text, '9').replace('.', "").replace(',', "."),
            ]
            .into_iter()
            .filter(|_| foreign_key_violation.is_none());
            let boundary_texts =
                list_violating_candidates(table, column, foreign_key_violation.is_some()).into_iter().map(|value| {
                    let mut text = String::new();
                    binding.format_value(&value, &table.columns[column].domain, &mut text);
                    text
                });
            let texts: Vec<String> = masks
                .chain(boundary_texts)
                .chain(["x", "漢", ""].map(String::from))
                .filter(|text| text.is_ascii() || !original_text.is_ascii())
                .collect();
            binding.field_indexes[column]
                .into_iter()
                .flat_map(move |field| texts.clone().into_iter().map(move |text| (field, text)))
        };
        columns.into_iter().flat_map(list_column_candidates).collect()
    }
}
