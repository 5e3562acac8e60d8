//! A non-unique index, by which a load finds the rows to update or delete if no unique key identifies them.
//!
//! A table builds it on the first lookup, and each lookup first indexes the rows appended since, so inserts pay nothing.
//! A bucket may contain rows that are no longer live or no longer exist. A lookup removes those, and the rollback of a
//! delete adds its row again. Invariant: each live row below `row_buckets.len()` is in its bucket.

use super::{RowId, RowState, Table};
use crate::catalog::TableDefinition;
use crate::prepare::{Interner, compute_fingerprint};
use crate::types::Value;

#[derive(Debug, Clone, Default)]
pub(super) struct LookupIndex {
    column_indexes: Vec<usize>,
    /// Maps the fingerprint of a row's values in those columns to an index into `buckets`.
    interner: Interner,
    buckets: Vec<Vec<RowId>>,
    /// The bucket of each row that has been indexed.
    row_buckets: Vec<u32>,
}

impl LookupIndex {
    pub fn truncate(&mut self, row_count: usize) {
        self.row_buckets.truncate(row_count);
    }

    pub fn restore_row(&mut self, row_id: RowId) {
        if let Some(&bucket) = self.row_buckets.get(row_id.index()) {
            self.buckets[bucket as usize].push(row_id);
        }
    }

    fn get_or_add_bucket(&mut self, definition: &TableDefinition, row: &[Value<'_>]) -> u32 {
        let bucket = self.interner.intern(fingerprint_columns(definition, &self.column_indexes, row));
        self.buckets.resize_with(self.buckets.len().max(bucket as usize + 1), Vec::new);
        bucket
    }
}

/// Returns the fingerprint of the values of `row` at `column_indexes`, each under its column's collation.
pub fn fingerprint_columns(definition: &TableDefinition, column_indexes: &[usize], row: &[Value<'_>]) -> u128 {
    let mut key = Vec::new();
    for &index in column_indexes {
        row.get(index).unwrap_or(&Value::Null).write_key(definition.columns[index].domain.collation, &mut key);
    }
    compute_fingerprint(&mut key)
}

impl Table {
    /// Returns the live rows that equal `row` in each of `column_indexes`, oldest first. NULL equals nothing.
    pub(crate) fn find_matching_rows(&mut self, column_indexes: &[usize], row: &[Value<'_>]) -> Vec<RowId> {
        if column_indexes.iter().any(|&index| row.get(index).is_none_or(Value::is_null)) {
            return Vec::new();
        }
        let existing = self.lookup_index.take().filter(|index| index.column_indexes == column_indexes);
        let mut index = existing
            .unwrap_or_else(|| Box::new(LookupIndex { column_indexes: column_indexes.to_vec(), ..Default::default() }));
        for row_id in (index.row_buckets.len()..self.rows().len()).map(RowId::new) {
            let bucket = index.get_or_add_bucket(self.definition(), &self.read_values(self.row(row_id).data_ref()));
            index.row_buckets.push(bucket);
            index.buckets[bucket as usize].push(row_id);
        }
        let bucket = index.get_or_add_bucket(self.definition(), row);
        let row_ids = &mut index.buckets[bucket as usize];
        row_ids.retain(|&row_id| {
            index.row_buckets.get(row_id.index()) == Some(&bucket) && self.row(row_id).state == RowState::Live
        });
        row_ids.sort_unstable();
        row_ids.dedup();
        let matching_rows = row_ids.clone();
        self.lookup_index = Some(index);
        matching_rows
    }
}
