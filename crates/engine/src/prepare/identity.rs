//! The rows that consist of a record and a generated identity value, which preparation cannot know.

use super::interner::{EXEMPT_FINGERPRINT, fingerprint_integer};
use super::{KeyId, PreparedSource};
use crate::types::Value;

impl PreparedSource {
    /// Whether the table has identity columns, whose values are generated for every inserted record and are read by no
    /// constraint but plain unique keys. Each record's validation result then holds whatever value it gets.
    pub(crate) fn has_opaque_identities(&self) -> bool {
        let table = &self.schema.definition;
        self.are_identities_opaque(|index| {
            self.binding.field_indexes[index].is_none() || table.replaces_identity(index)
        })
    }

    fn are_identities_opaque(&self, is_generated: impl Fn(usize) -> bool) -> bool {
        let table = &self.schema.definition;
        // The expressions of generated columns and of indexes are among the checks.
        let checked_columns = table.checks.iter().flat_map(|check| check.condition.collect_columns());
        let referencing_columns = table.foreign_keys.iter().flat_map(|key| &key.columns).map(|(index, _)| *index);
        table.iter_identity_columns().next().is_some()
            && table
                .iter_identity_columns()
                .all(|(index, _)| is_generated(index) && table.columns[index].random_default.is_none())
            && !checked_columns.chain(referencing_columns).any(|index| table.columns[index].identity.is_some())
    }

    /// Returns the index of the table's identity column, if it has only one and that is opaque.
    pub(crate) fn find_numbered_column(&self) -> Option<usize> {
        let mut columns = self.schema.definition.iter_identity_columns();
        let (column_index, _) = columns.next()?;
        // A row statement decides for each record whether it is numbered.
        let is_opaque = || {
            self.has_opaque_identities()
                || self.binding.row_assignment.is_some() && self.are_identities_opaque(|_| true)
        };
        (columns.next().is_none() && is_opaque()).then_some(column_index)
    }

    /// Returns the values of the record at `index`, with `value` in the column at `column_index`.
    pub(crate) fn read_numbered_row(
        &self,
        index: u32,
        column_index: usize,
        value: &Value<'static>,
    ) -> Vec<Value<'static>> {
        let mut row = self.read_row(index);
        row[column_index] = value.clone();
        row
    }

    /// Appends the key ids of that row to `key_ids`. It converts the record only if a key has both `column_index` and
    /// another column. `fingerprints` is reused between calls.
    pub(crate) fn intern_numbered_keys(
        &self,
        (index, column_index, value): (u32, usize, &Value<'static>),
        fingerprints: &mut Vec<u128>,
        key_ids: &mut Vec<KeyId>,
    ) {
        fingerprints.clear();
        fingerprints.resize(self.schema.key_count(), EXEMPT_FINGERPRINT);
        for (fingerprint, key) in fingerprints.iter_mut().zip(&self.schema.definition.keys) {
            match value.as_integer() {
                _ if !key.columns.contains(&column_index) => {}
                Some(integer) if key.columns.len() == 1 => *fingerprint = fingerprint_integer(integer),
                _ => return self.schema.intern_row_keys(&self.read_numbered_row(index, column_index, value), key_ids),
            }
        }
        let start = key_ids.len();
        self.schema.intern_fingerprints(fingerprints, key_ids);
        for (key_id, &prepared_id) in key_ids[start..].iter_mut().zip(self.key_ids(index)) {
            if *key_id == KeyId::EXEMPT {
                *key_id = prepared_id;
            }
        }
    }
}
