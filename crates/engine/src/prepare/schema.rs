//! A table's definition together with the dictionaries that map its key values to ids.
//!
//! A schema outlives any one replay, so the key ids of a prepared source stay valid. A row has one key id for each
//! unique key, followed by one for each foreign key; a *key index* is a position in that list.

use std::cell::RefCell;
use std::rc::Rc;

use super::interner::{EXEMPT_FINGERPRINT, Interner, compute_fingerprint, fingerprint_integer};
use crate::catalog::TableDefinition;
use crate::types::{Collation, Value};

/// The interned value of a unique key or foreign key. Within one key, equal values have equal ids.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KeyId(u32);

impl KeyId {
    /// The id of a value that the constraint does not apply to, because it contains a NULL or could not be parsed.
    /// It is out of bounds for every index array, so lookups miss and updates skip it without a separate test.
    pub(crate) const EXEMPT: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn new(index: u32) -> Self {
        Self(index)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Returns a bit for every `stride`th of `key_ids`, of which there are at most 64, that satisfies `predicate`.
    #[inline(always)]
    pub(crate) fn build_mask(key_ids: &[Self], stride: usize, predicate: impl Fn(Self) -> bool) -> u64 {
        let mut mask = 0;
        let mut bit_index = 0;
        // `step_by` would cost a division.
        while let Some(&key_id) = key_ids.get(bit_index * stride) {
            mask |= u64::from(predicate(key_id)) << bit_index;
            bit_index += 1;
        }
        mask
    }
}

#[derive(Debug)]
pub struct TableSchema {
    pub definition: TableDefinition,
    /// For each unique key and then each foreign key, as is `interners`.
    pub(super) key_encodings: Vec<KeyEncoding>,
    /// A foreign key shares the interner of the key that it references, so that equal values have equal ids.
    pub(super) interners: Vec<Rc<RefCell<Interner>>>,
}

/// How a key's value is reduced to a fingerprint.
#[derive(Debug)]
pub(super) struct KeyEncoding {
    /// The index of each key column, and the collation under which it is compared. Empty for a key that has expressions.
    pub columns: Vec<(usize, Collation)>,
    /// Whether a NULL in any key column exempts the row from the constraint.
    pub null_is_exempt: bool,
}

impl TableSchema {
    /// The number of key ids in a row.
    #[inline]
    pub(crate) fn key_count(&self) -> usize {
        self.interners.len()
    }

    /// An exclusive upper bound of the ids assigned so far for the key at `key_index`.
    pub(crate) fn key_id_limit(&self, key_index: usize) -> usize {
        self.interners[key_index].borrow().id_limit()
    }

    /// Returns the value that `key_id` stands for, if the key at `key_index` is one integer.
    #[inline]
    pub(crate) fn find_key_integer(&self, key_index: usize, key_id: KeyId) -> Option<i64> {
        self.interners[key_index].borrow().find_integer(key_id.index())
    }

    /// Sizes the unique keys' interners for `row_count` rows.
    pub(super) fn reserve_rows(&self, row_count: usize) {
        for interner in &self.interners[..self.definition.keys.len()] {
            interner.borrow_mut().reserve(row_count);
        }
    }

    /// Appends an id to `key_ids` for each of `fingerprints`, which holds all keys of any number of rows.
    pub(super) fn intern_fingerprints(&self, fingerprints: &[u128], key_ids: &mut Vec<KeyId>) {
        let start = key_ids.len();
        key_ids.resize(start + fingerprints.len(), KeyId::EXEMPT);
        for (key_index, interner) in self.interners.iter().enumerate().take(fingerprints.len()) {
            interner.borrow_mut().intern_all(
                &fingerprints[key_index..],
                self.key_count(),
                &mut key_ids[start + key_index..],
            );
        }
    }

    /// Returns the id of the key at `key_index` in `row`. `buffer` is reused between calls.
    pub(crate) fn intern_key(&self, key_index: usize, row: &[Value<'_>], buffer: &mut Vec<u8>) -> KeyId {
        match self.key_encodings[key_index].compute_fingerprint(&self.definition, key_index, row, buffer) {
            EXEMPT_FINGERPRINT => KeyId::EXEMPT,
            fingerprint => KeyId::new(self.interners[key_index].borrow_mut().intern(fingerprint)),
        }
    }

    /// Appends the ids of all keys of `row` to `key_ids`.
    pub(crate) fn intern_row_keys(&self, row: &[Value<'_>], key_ids: &mut Vec<KeyId>) {
        let mut buffer = Vec::new();
        let fingerprints =
            self.key_encodings.iter().enumerate().map(|(key_index, encoding)| {
                encoding.compute_fingerprint(&self.definition, key_index, row, &mut buffer)
            });
        self.intern_fingerprints(&Vec::from_iter(fingerprints), key_ids);
    }
}

impl KeyEncoding {
    /// Returns the fingerprint of the key at `key_index` of `table` in `row`. `buffer` is reused between calls.
    #[inline(always)]
    pub fn compute_fingerprint(
        &self,
        table: &TableDefinition,
        key_index: usize,
        row: &[Value<'_>],
        buffer: &mut Vec<u8>,
    ) -> u128 {
        if let [(column_index, _)] = self.columns[..]
            && let Some(integer) = row[column_index].as_integer()
        {
            return fingerprint_integer(integer);
        }
        buffer.clear();
        if self.columns.is_empty() {
            return Self::fingerprint_expressions(table, key_index, row, buffer).unwrap_or(EXEMPT_FINGERPRINT);
        }
        for &(column_index, collation) in &self.columns {
            if self.null_is_exempt && row[column_index].is_null() {
                return EXEMPT_FINGERPRINT;
            }
            row[column_index].write_key(collation, buffer);
        }
        compute_fingerprint(buffer)
    }

    /// `None` if the row is not in the index, or if an expression fails, for which a check rejects the row.
    #[inline(never)]
    fn fingerprint_expressions(
        table: &TableDefinition,
        key_index: usize,
        row: &[Value<'_>],
        buffer: &mut Vec<u8>,
    ) -> Option<u128> {
        let mode = table.sql_mode;
        let key = &table.keys[key_index];
        let expressions = key.expressions.as_ref()?;
        if expressions.predicate.as_ref().is_some_and(|filter| filter.evaluate_condition(row, mode) != Ok(Some(true))) {
            return None;
        }
        for (term, collation) in &expressions.terms {
            let value = term.evaluate(row, mode).ok().filter(|value| !value.is_null() || !key.nulls_are_distinct)?;
            value.write_key(*collation, buffer);
        }
        Some(compute_fingerprint(buffer))
    }
}
