//! Finds the records whose outcome depends on which of several sessions runs first.

use super::{Serialization, StreamTask};
use crate::catalog::KeyRole;
use crate::loaders::common::teradata_load::open_import::OpenImport;
use crate::prepare::{Interner, ValidationResult};
use crate::session::Server;
use crate::sql::Unchecked;
use crate::storage::fingerprint_columns;
use crate::trace::{Load, LoadPosition, Operation};

/// Records it as unchecked if two records of `import` change the same row and may go through different sessions.
pub(super) fn check_record_order(
    server: &mut Server<'_>,
    task: &StreamTask,
    import_index: usize,
    import: &OpenImport<'_>,
) {
    let key_fields = match &task.serialization {
        _ if task.session_count <= 1 => return,
        Serialization::ByRow => return,
        Serialization::ByFields(fields) => fields.get(import_index).map_or(&[][..], Vec::as_slice),
        Serialization::Off => &[],
    };
    let loads = Vec::from_iter(import.loads.iter().map(|&load| server.get_load(load)));
    let read_key = |index: u32| {
        loads[0]
            .prepared
            .with_fields(index, |fields| Vec::from_iter(key_fields.iter().map(|&field| fields.get(field).to_owned())))
    };
    let may_be_reordered = |first: u32, second: u32| {
        let read_text = |index: u32| loads[0].prepared.read_text(index);
        (key_fields.is_empty() || read_key(first) != read_key(second)) && read_text(first) != read_text(second)
    };
    let find_conflict = |load: &&Load| {
        let mut own_loads = loads.iter().filter(|other| other.table == load.table);
        let is_insert_only = own_loads.all(|other| other.operation == Operation::Insert);
        let keys = &load.definition().keys;
        let unique_keys = (0..keys.len()).filter(|&key| is_insert_only && keys[key].role != KeyRole::WholeRow);
        let mut row_keys = unique_keys.map(Some).chain((!is_insert_only).then_some(None));
        let records =
            row_keys.find_map(|key| find_records_of_same_row(&loads, import, load, key, &may_be_reordered))?;
        Some((load.definition().name.clone(), records))
    };
    let mut distinct_loads = loads.clone();
    distinct_loads.sort_by_key(|load| load.table);
    distinct_loads.dedup_by_key(|load| load.table);
    if let Some((table, (first, second))) = distinct_loads.iter().find_map(find_conflict) {
        let reason = format!(
            "Records {} and {} are for the same row, and {} sessions may apply them in either order. Serialize by the row's key.",
            first + 1,
            second + 1,
            task.session_count
        );
        server.record_unchecked(Unchecked::new(reason).with_table(&table));
    }
}

/// Returns the indexes of the first two records for the table of `target` that `may_be_reordered` and are equal in the
/// unique key at `key_index`. Without that, they are compared in the columns by which the table's rows are found.
fn find_records_of_same_row(
    loads: &[&Load],
    import: &OpenImport<'_>,
    target: &Load,
    key_index: Option<usize>,
    may_be_reordered: &impl Fn(u32, u32) -> bool,
) -> Option<(u32, u32)> {
    let table = target.definition();
    let mut interner = Interner::default();
    let mut first_indexes = Vec::new();
    for position in LoadPosition::FIRST.up_to(import.end) {
        for load in import.iter_statements(position).map(|index| loads[index]).filter(|load| load.table == target.table)
        {
            let index = load.get_index(position);
            let key = match (key_index, load.prepared.validation_result(index)) {
                (_, ValidationResult::Invalid(violation)) if violation.kind.is_parse_error() => None,
                (Some(key_index), _) => load.prepared.key_id(index, key_index),
                (None, _) => {
                    let fingerprint =
                        fingerprint_columns(table, table.get_match_columns(), &load.prepared.read_row(index));
                    Some(interner.intern(fingerprint) as usize)
                }
            };
            let Some(key) = key else { continue };
            first_indexes.resize(first_indexes.len().max(key + 1), u32::MAX);
            first_indexes[key] = first_indexes[key].min(index);
            if first_indexes[key] != index && may_be_reordered(first_indexes[key], index) {
                return Some((first_indexes[key], index));
            }
        }
    }
    None
}
