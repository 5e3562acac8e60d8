//! Merges a dropped SQL file into `setup`, table by table.
//!
//! A table's *definition* is all the statements on it in the file that creates it. `imported.tables` holds the hash and
//! the length of each definition, so a new version replaces just those statements and not what other files added.
//! `imported.statements` holds, under the hash of a file's name, the hashes of its other statements.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::dependencies::{TableIndex, sort_by_dependencies};
use super::{DroppedFile, has_built_in_setup, hash_text};
use crate::dialect::Dialect;
use crate::scenario::{Conversion, GRAMMAR, find_single_target, list_loads, redact_for_storage};
use crate::sql::{self, Fragment, FragmentKind, StatementKind, TableName, is_same_name, split_statements};
use crate::{Edit, path, text};

/// `has_error` is whether the scenario does not run as it is.
pub(super) fn import_sql(keys: &Value, file: &DroppedFile, has_error: bool) -> Conversion {
    let mut new_fragments = split_statements(&file.text, Dialect::default().default_mode());
    let new_index = TableIndex::new(&new_fragments);
    // A valid file that creates nothing, such as a list of INSERTs, needs the tables that are there.
    let is_addition = new_index.tables.is_empty() && sql::parse(&file.text, Dialect::default().default_mode()).is_ok();
    let old_setup = keys["setup"].as_str().filter(|_| is_addition || !has_built_in_setup(keys));
    let mut old_fragments = split_statements(old_setup.unwrap_or_default(), Dialect::default().default_mode());
    let is_first_file = old_fragments.is_empty();
    let mut conversion = update_other_statements(keys, &file.name, &new_index, &mut old_fragments, &mut new_fragments);
    let replaced_counts = compare_definitions(keys, &file.name, &old_fragments, &new_fragments, &mut conversion);
    if conversion.edits.is_empty() && !is_first_file {
        return conversion;
    }
    if let Some(setup_file) = keys["setup_file"].as_str() {
        conversion.notes.push(format!("`{}` replaced the `setup_file` `{setup_file}`.", file.name));
        conversion.edits.push(Edit::remove(path!["setup_file"]));
    }
    if is_first_file {
        conversion.edits.push(Edit::set(path!["setup"], file.text.as_str()));
        return conversion;
    }
    let merged = merge_fragments(&old_fragments, &new_fragments, &new_index, replaced_counts);
    let setup = String::from_iter(sort_by_dependencies(&merged).into_iter().flat_map(|each| [&each.text, "\n"]));
    conversion.edits.push(Edit::set(path!["setup"], setup));
    let old_index = TableIndex::new(&old_fragments);
    if let Some(table) = new_index.tables.iter().rfind(|table| old_index.find_id(table).is_none()) {
        conversion.extend(retarget_load(keys, &merged, table, has_error).unwrap_or_default());
    }
    conversion
}

/// Handles a file's statements outside its definitions. Removes from `old_fragments` those that its last version had and
/// this one lacks, and from `new_fragments` those that both have, since the user may have edited them.
fn update_other_statements(
    keys: &Value,
    file_name: &str,
    new_index: &TableIndex,
    old_fragments: &mut Vec<Fragment>,
    new_fragments: &mut Vec<Fragment>,
) -> Conversion {
    let key = path!["imported", "statements", &hash_text(&file_name.to_lowercase())];
    let is_tracked =
        |fragment: &Fragment| fragment.kind != FragmentKind::Skipped && new_index.find_owner(fragment).is_none();
    // The hashes are shared, and a statement such as CREATE USER may hold a password.
    let get_hash = |fragment: &Fragment| match fragment.table {
        Some(_) => hash_text(&fragment.normalized),
        None => hash_text(&redact_for_storage(GRAMMAR, &fragment.normalized)),
    };
    let old_hashes = key.find_in(keys).and_then(|hashes| serde_json::from_value(hashes.clone()).ok());
    let old_hashes: BTreeSet<String> = old_hashes.unwrap_or_default();
    let new_hashes = BTreeSet::from_iter(new_fragments.iter().filter(|each| is_tracked(each)).map(get_hash));
    let is_obsolete = |hash: String| old_hashes.contains(&hash) && !new_hashes.contains(&hash);
    let removed_count = old_fragments.extract_if(.., |fragment| is_obsolete(get_hash(fragment))).count();
    new_fragments.retain(|fragment| !is_tracked(fragment) || !old_hashes.contains(&get_hash(fragment)));
    let mut conversion = Conversion::default();
    if removed_count > 0 {
        let statements = text::format_count(removed_count as u64, "statement");
        conversion.notes.push(format!("Removed {statements} that `{file_name}` no longer has."));
    }
    if new_hashes != old_hashes {
        conversion.edits.push(Edit::set(key, (!new_hashes.is_empty()).then(|| json!(new_hashes))));
    }
    conversion
}

/// For each table that the file creates: how many old statements its definition replaces, or `None` if it is unchanged.
fn compare_definitions(
    keys: &Value,
    file_name: &str,
    old_fragments: &[Fragment],
    new_fragments: &[Fragment],
    conversion: &mut Conversion,
) -> Vec<Option<usize>> {
    let index = TableIndex::new(new_fragments);
    let old_statements = group_by_table(old_fragments, &index);
    let definitions = group_by_table(new_fragments, &index);
    let mut edited_tables = Vec::new();
    let mut replaced_tables = Vec::new();
    let mut replaced_counts = vec![None; definitions.len()];
    for (id, table) in index.tables.iter().enumerate() {
        let key = table.to_string().to_lowercase();
        let record = &keys["imported"]["tables"][&key];
        let hash = hash_fragments(&definitions[id]);
        let statements = &old_statements[id];
        let old_length = match statements.iter().position(|each| each.kind == FragmentKind::Create) {
            None => 0,
            // Statements may have been added by hand above the CREATE, which is always part of the definition.
            Some(create_index) => record["statements"]
                .as_u64()
                .map_or(statements.len(), |count| (count as usize).clamp(create_index + 1, statements.len())),
        };
        let differs = old_length > 0 && hash_fragments(&statements[..old_length]) != hash;
        if old_length > 0 && record["hash"] == hash {
            edited_tables.extend(differs.then(|| format!("`{table}`")));
            continue;
        }
        replaced_tables.extend(differs.then(|| format!("`{table}`")));
        replaced_counts[id] = Some(old_length);
        let record = json!({ "hash": hash, "statements": definitions[id].len() });
        conversion.edits.push(Edit::set(path!["imported", "tables", &key], record));
    }
    if !edited_tables.is_empty() {
        let tables = text::join_list(edited_tables, "and");
        conversion.notes.push(format!("{tables} did not change in `{file_name}`, so your edits were kept."));
    }
    if !replaced_tables.is_empty() {
        let tables = text::join_list(replaced_tables, "and");
        conversion.notes.push(format!("`{file_name}` replaced the earlier SQL of {tables}, including any edits."));
    }
    replaced_counts
}

/// For each table of `index`, the statements on it.
fn group_by_table<'a>(fragments: &'a [Fragment], index: &TableIndex) -> Vec<Vec<&'a Fragment>> {
    let mut groups = vec![Vec::new(); index.tables.len()];
    for fragment in fragments {
        if let Some(id) = index.find_owner(fragment) {
            groups[id].push(fragment);
        }
    }
    groups
}

fn hash_fragments(fragments: &[&Fragment]) -> String {
    hash_text(&String::from_iter(fragments.iter().flat_map(|fragment| [&fragment.normalized, ";"])))
}

/// Puts each definition that has a `replaced_counts` entry at the first old statement on its table, or else at the end.
fn merge_fragments(
    old_fragments: &[Fragment],
    new_fragments: &[Fragment],
    new_index: &TableIndex,
    mut replaced_counts: Vec<Option<usize>>,
) -> Vec<Fragment> {
    let definitions = group_by_table(new_fragments, new_index);
    let mut is_pending = Vec::from_iter(replaced_counts.iter().map(Option::is_some));
    let mut merged = Vec::new();
    for fragment in old_fragments {
        if let Some(id) = new_index.find_owner(fragment)
            && let Some(replaced_count) = &mut replaced_counts[id]
        {
            if fragment.kind != FragmentKind::Drop && std::mem::take(&mut is_pending[id]) {
                merged.extend(definitions[id].iter().copied().cloned());
            }
            if *replaced_count > 0 {
                *replaced_count -= 1;
                continue;
            }
        }
        merged.push(fragment.clone());
    }
    let old_statements = BTreeSet::from_iter(old_fragments.iter().map(|fragment| &fragment.normalized));
    let mut leading_drops = Vec::new();
    for fragment in new_fragments {
        match new_index.find_owner(fragment) {
            Some(id) if !is_pending[id] => {}
            None if old_statements.contains(&fragment.normalized) => {}
            // A file often starts by dropping the tables of other files, which must not undo their CREATE.
            None if fragment.kind == FragmentKind::Drop => leading_drops.push(fragment.clone()),
            _ => merged.push(fragment.clone()),
        }
    }
    [leading_drops, merged].concat()
}

/// Aims the scenario's one load at `new_table`, if that is more likely to be meant than the table that it has.
fn retarget_load(keys: &Value, fragments: &[Fragment], new_table: &TableName, has_error: bool) -> Option<Conversion> {
    let (old_table, paths) = find_single_target(keys)?;
    let is_on = |fragment: &Fragment, table: &TableName| {
        fragment.table.as_ref().is_some_and(|existing| existing.matches(table))
    };
    let has_reference = |child: &TableName, parent: &TableName| {
        let mut on_child = fragments.iter().filter(|fragment| is_on(fragment, child));
        on_child.any(|fragment| fragment.references.iter().any(|table| table.matches(parent)))
    };
    let find_definition = |table: &TableName| {
        let fragment = fragments.iter().find(|each| each.kind == FragmentKind::Create && is_on(each, table))?;
        let StatementKind::CreateTable(definition) =
            sql::parse(&fragment.text, Dialect::default().default_mode()).ok()?.pop()?.kind
        else {
            return None;
        };
        Some(definition)
    };
    let old_definition = find_definition(&old_table)?;
    let new_definition = find_definition(new_table)?;
    // A proposed table was never dropped, and gives way to a real one that has its columns.
    let is_placeholder = keys["imported"]["tables"][old_table.to_string().to_lowercase()].is_null()
        && old_definition.constraints.is_empty()
        && old_definition
            .columns
            .iter()
            .all(|old| new_definition.columns.iter().any(|new| is_same_name(&old.name, &new.name)));
    let spec = &keys["source"][list_loads(keys).first()?.1["source"].as_str()?];
    let file = spec["file"].as_str().map(text::get_file_name);
    let is_named_by_file = file.is_some_and(|file| is_same_name(super::data::get_stem(file), &old_table.name));
    let is_child = TableIndex::new(fragments).tables.iter().any(|parent| has_reference(&old_table, parent));
    let is_loading_own_data = !has_error && (file.is_some() || super::data::has_own_text(spec));
    let is_better = has_reference(new_table, &old_table) || !(is_child || is_loading_own_data);
    (is_placeholder || (is_better && !is_named_by_file)).then(|| Conversion {
        edits: paths.into_iter().map(|path| Edit::set(path, new_table.to_string())).collect(),
        notes: Vec::from_iter(
            is_loading_own_data.then(|| format!("The load now goes into `{new_table}`, and no longer `{old_table}`.")),
        ),
    })
}
