//! Decides whether an import's outcome depends on the order of its records, which several sessions do not preserve.

use std::collections::BTreeMap;

use crate::loaders::bteq::settings::Import;
use crate::prepare::ValidationResult;
use crate::session::Server;
use crate::trace::{Load, LoadId, LoadPosition, Operation, RowLookup};
use crate::types::Value;

/// Returns the cause for which the finished `load` could end otherwise in several sessions, as a clause.
pub(super) fn find_order_dependence(
    server: &Server<'_>,
    load: LoadId,
    import: &Import,
    has_rejections: bool,
) -> Option<&'static str> {
    let load = server.get_load(load);
    let table = load.definition();
    if load.sent_end.offset() <= import.pack && !import.repeat_stop {
        return None;
    }
    if server.is_in_transaction() || !import.mode.autocommits() {
        return Some("each has a transaction of its own");
    }
    if table.declaration.durability.is_temporary() {
        return Some("each has its own instance of a temporary table");
    }
    if has_rejections && import.repeat_stop {
        return Some("the others may send more records before REPEATSTOP ends the import");
    }
    if table.foreign_keys.iter().any(|key| key.parent.matches(&table.sql_name)) {
        return Some("a record may arrive before the record that it references");
    }
    let is_insert = load.operation == Operation::Insert;
    // Inserts that all succeed have no key in common.
    if is_insert && !has_rejections {
        return None;
    }
    // It does not matter which of two identical inserts is rejected, unless that rejects the rest of its pack.
    let ignores_identical = is_insert && (import.pack == 1 || import.statement_independence);
    let lookup_columns = match &load.row_lookup {
        Some(RowLookup::Columns(columns)) => Some(columns),
        _ => None,
    };
    let mut keys = table.keys.iter().map(|key| &key.columns).chain(lookup_columns);
    keys.any(|columns| has_repeated_key(load, columns, ignores_identical))
        .then_some("two records have the same key, and may arrive in either order")
}

/// Whether two of the valid records that `load` has sent are equal in `columns`.
fn has_repeated_key(load: &Load, columns: &[usize], ignores_identical: bool) -> bool {
    let prepared = &load.prepared;
    let table = load.definition();
    // An UPDATE or DELETE supplies no value for a key that it neither sets nor searches by.
    if columns.iter().all(|&column| prepared.binding.field_indexes[column].is_none()) {
        return false;
    }
    let build_key = |row: &[Value<'_>]| {
        let fold_value = |&column: &usize| {
            (!row[column].is_null())
                .then(|| table.columns[column].domain.collation.fold(&row[column].to_string()).into_owned())
        };
        Vec::from_iter(columns.iter().map(fold_value))
    };
    let mut first_indexes = BTreeMap::new();
    let indexes = LoadPosition::FIRST.up_to(load.sent_end).map(|position| load.get_index(position));
    indexes.filter(|&index| !matches!(prepared.validation_result(index), ValidationResult::Invalid(_))).any(|index| {
        let row = prepared.read_row(index);
        let first_index = *first_indexes.entry(build_key(&row)).or_insert(index);
        first_index != index && !(ignores_identical && prepared.read_row(first_index) == row)
    })
}
