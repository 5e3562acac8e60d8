//! A table's indexes, which detect duplicate keys and count foreign key references.
//!
//! Key values are interned as dense integers, so an index is an array addressed by key id:
//!
//! ```text
//! key id              0      1        2
//! unique index        row 4  NO_ROW   row 0    inserting key 0 or 2 is a duplicate key violation
//! reference counts    2      0        1        the parent rows with keys 0 and 2 cannot be deleted
//! ```
//!
//! A row's `key_ids` are those of its unique keys followed by those of its foreign keys. An array grows only when a row
//! needs it to, and a lookup past its end misses. [`KeyId::EXEMPT`] is past the end of every array, so a NULL key is never
//! a duplicate and is never counted.

use std::num::NonZeroU64;
use std::sync::atomic::{AtomicU64, Ordering};

use super::RowId;
use crate::prepare::{KeyId, TableSchema};

const NO_ROW: u32 = 0;

/// A slot holds the complement of its row's index, so that an empty one is zero and stands for [`RowId::MAX`].
#[inline(always)]
fn decode_slot(slot: u32) -> RowId {
    RowId::new(!slot as usize)
}

#[derive(Debug, Clone)]
pub(super) struct Indexes {
    /// For each unique key, the live row that has each key id, or `NO_ROW`.
    unique_indexes: Vec<Vec<u32>>,
    /// For each foreign key, the number of live rows that reference each key id.
    reference_counts: Vec<Vec<u32>>,
    /// No row from this index on has an entry.
    pub row_limit: usize,
    /// Set while it is unchanged since [`Self::take_snapshot`]. Only clones have the same id.
    pub snapshot_id: Option<NonZeroU64>,
}

impl Indexes {
    pub fn new(unique_key_count: usize, foreign_key_count: usize) -> Self {
        Self {
            unique_indexes: vec![Vec::new(); unique_key_count],
            reference_counts: vec![Vec::new(); foreign_key_count],
            row_limit: 0,
            snapshot_id: None,
        }
    }

    pub fn take_snapshot(&mut self) {
        static SNAPSHOT_COUNT: AtomicU64 = AtomicU64::new(0);
        self.snapshot_id =
            self.snapshot_id.or_else(|| NonZeroU64::new(SNAPSHOT_COUNT.fetch_add(1, Ordering::Relaxed) + 1));
    }

    #[inline]
    pub fn find_row(&self, key_index: usize, key_id: KeyId) -> Option<RowId> {
        self.unique_indexes[key_index].get(key_id.index()).copied().filter(|&slot| slot != NO_ROW).map(decode_slot)
    }

    /// Returns the index of the first unique key for which a row with `key_ids` would be a duplicate.
    #[inline(always)]
    pub fn find_duplicate_key(&self, key_ids: &[KeyId]) -> Option<usize> {
        let is_duplicate =
            |(slots, key_id): (&Vec<u32>, &KeyId)| slots.get(key_id.index()).is_some_and(|&slot| slot != NO_ROW);
        self.unique_indexes.iter().zip(key_ids).position(is_duplicate)
    }

    /// Whether any live row references `key_id` through the foreign key at `foreign_key_index`.
    pub fn has_references(&self, foreign_key_index: usize, key_id: KeyId) -> bool {
        self.reference_counts[foreign_key_index].get(key_id.index()).is_some_and(|&count| count > 0)
    }

    /// Returns a bit for every `stride`th of `key_ids` that is exempt, or that a row before `row_limit` has for the
    /// unique key at `key_index`.
    #[inline(never)]
    pub fn find_satisfied_references(
        &self,
        key_index: usize,
        key_ids: &[KeyId],
        stride: usize,
        row_limit: RowId,
    ) -> u64 {
        let slots = self.unique_indexes[key_index].as_slice();
        KeyId::build_mask(key_ids, stride, |key_id| match slots.get(key_id.index()) {
            Some(&slot) => decode_slot(slot) < row_limit,
            None => key_id == KeyId::EXEMPT,
        })
    }

    /// Returns a bit for each of up to 64 rows, whose `key_ids` are concatenated, that would have a duplicate key.
    #[inline(never)]
    pub fn find_duplicates(&self, key_ids: &[KeyId]) -> u64 {
        let stride = self.unique_indexes.len() + self.reference_counts.len();
        self.unique_indexes.iter().enumerate().fold(0, |mask, (key_index, slots)| {
            let is_taken = |key_id: KeyId| slots.get(key_id.index()).is_some_and(|&slot| slot != NO_ROW);
            mask | KeyId::build_mask(&key_ids[key_index..], stride, is_taken)
        })
    }

    /// Inserts one row of a table with `schema`. The caller has checked that it has no duplicate key.
    #[inline(always)]
    pub fn insert(&mut self, key_ids: &[KeyId], row_id: RowId, schema: &TableSchema) {
        self.insert_with(key_ids, row_id, &|key_index| schema.key_id_limit(key_index));
    }

    #[inline(always)]
    fn insert_with(&mut self, key_ids: &[KeyId], row_id: RowId, get_id_limit: &dyn Fn(usize) -> usize) {
        self.snapshot_id = None;
        self.row_limit = self.row_limit.max(row_id.index() + 1);
        for (key_index, (slots, &key_id)) in self.unique_indexes.iter_mut().zip(key_ids).enumerate() {
            if let Some(slot) = get_or_grow(slots, key_id, || get_id_limit(key_index)) {
                *slot = !(row_id.index() as u32);
            }
        }
        for (key_index, counts) in (self.unique_indexes.len()..).zip(&mut self.reference_counts) {
            if let Some(count) = get_or_grow(counts, key_ids[key_index], || get_id_limit(key_index)) {
                *count += 1;
            }
        }
    }

    /// Removes one row.
    #[inline(always)]
    pub fn remove(&mut self, key_ids: &[KeyId]) {
        self.snapshot_id = None;
        for (slots, key_id) in self.unique_indexes.iter_mut().zip(key_ids) {
            if let Some(slot) = slots.get_mut(key_id.index()) {
                *slot = NO_ROW;
            }
        }
        for (counts, key_id) in self.reference_counts.iter_mut().zip(&key_ids[self.unique_indexes.len()..]) {
            if let Some(count) = counts.get_mut(key_id.index()) {
                *count -= 1;
            }
        }
    }

    /// Panics unless the indexes contain exactly `live_rows`.
    pub fn check_invariants<'a>(&self, table_name: &str, live_rows: impl Iterator<Item = (RowId, &'a [KeyId])>) {
        let mut expected_entry_counts = vec![0; self.unique_indexes.len()];
        let mut expected_counts = Vec::from_iter(self.reference_counts.iter().map(|counts| vec![0; counts.len()]));
        for (row_id, key_ids) in live_rows {
            for (key_index, &key_id) in key_ids.iter().enumerate().filter(|(_, key_id)| **key_id != KeyId::EXEMPT) {
                if let Some(foreign_key_index) = key_index.checked_sub(self.unique_indexes.len()) {
                    let Some(count) = expected_counts[foreign_key_index].get_mut(key_id.index()) else {
                        panic!("table {table_name}: foreign key {foreign_key_index} has no slot for {key_id:?}")
                    };
                    *count += 1;
                } else {
                    assert_eq!(
                        self.find_row(key_index, key_id),
                        Some(row_id),
                        "table {table_name}: unique index {key_index} must map {key_id:?} to its live row"
                    );
                    expected_entry_counts[key_index] += 1;
                }
            }
        }
        for (key_index, slots) in self.unique_indexes.iter().enumerate() {
            assert_eq!(
                slots.iter().filter(|&&slot| slot != NO_ROW).count(),
                expected_entry_counts[key_index],
                "table {table_name}: unique index {key_index} must have one entry per live row"
            );
        }
        for (foreign_key_index, counts) in self.reference_counts.iter().enumerate() {
            for (key_id, count) in counts.iter().enumerate() {
                assert_eq!(
                    *count, expected_counts[foreign_key_index][key_id],
                    "table {table_name}: foreign key {foreign_key_index} must count the live rows with key id {key_id}"
                );
            }
        }
    }
}

/// Returns the slot of `key_id`, after growing `slots` to `get_id_limit()` if it has none. `None` if it is exempt.
#[inline(always)]
fn get_or_grow(slots: &mut Vec<u32>, key_id: KeyId, get_id_limit: impl Fn() -> usize) -> Option<&mut u32> {
    if key_id.index() >= slots.len() && key_id != KeyId::EXEMPT {
        grow_slots(slots, get_id_limit());
    }
    slots.get_mut(key_id.index())
}

#[cold]
fn grow_slots(slots: &mut Vec<u32>, length: usize) {
    // Zeroed memory from the allocator costs nothing until it is used.
    if slots.is_empty() { *slots = vec![0; length] } else { slots.resize(length, 0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn insert_row(indexes: &mut Indexes, key_ids: &[KeyId], row_id: RowId) {
        indexes.insert_with(key_ids, row_id, &|_| 100);
    }

    fn make_key_ids(ids: &[u32]) -> Vec<KeyId> {
        ids.iter().copied().map(KeyId::new).collect()
    }

    #[test]
    fn a_duplicate_key_is_reported_for_the_first_conflicting_index() {
        let mut indexes = Indexes::new(2, 0);
        insert_row(&mut indexes, &make_key_ids(&[1, 10]), RowId::FIRST);
        assert_eq!(indexes.find_duplicate_key(&make_key_ids(&[2, 20])), None);
        assert_eq!(indexes.find_duplicate_key(&make_key_ids(&[2, 10])), Some(1));
        assert_eq!(indexes.find_duplicate_key(&make_key_ids(&[1, 10])), Some(0));
    }

    #[test]
    fn removing_a_row_frees_its_key() {
        let mut indexes = Indexes::new(1, 0);
        let key_id = KeyId::new(7);
        insert_row(&mut indexes, &[key_id], RowId::new(3));
        assert_eq!(indexes.find_row(0, key_id), Some(RowId::new(3)));
        indexes.remove(&[key_id]);
        assert_eq!(indexes.find_duplicate_key(&[key_id]), None);
    }

    #[test]
    fn a_null_key_is_never_a_duplicate_or_a_reference() {
        let mut indexes = Indexes::new(1, 1);
        insert_row(&mut indexes, &[KeyId::EXEMPT; 2], RowId::FIRST);
        assert_eq!(indexes.find_duplicate_key(&[KeyId::EXEMPT; 2]), None);
        assert!(!indexes.has_references(0, KeyId::EXEMPT));
    }

    #[test]
    fn a_parent_key_is_referenced_until_its_last_child_is_removed() {
        let mut indexes = Indexes::new(0, 1);
        let parent_key = KeyId::new(5);
        insert_row(&mut indexes, &[parent_key], RowId::new(0));
        insert_row(&mut indexes, &[parent_key], RowId::new(1));
        indexes.remove(&[parent_key]);
        assert!(indexes.has_references(0, parent_key));
        indexes.remove(&[parent_key]);
        assert!(!indexes.has_references(0, parent_key));
    }

    #[test]
    fn several_rows_are_checked_at_once() {
        // Each row has two unique keys and a foreign key.
        let mut indexes = Indexes::new(2, 1);
        insert_row(&mut indexes, &make_key_ids(&[1, 10, 50]), RowId::FIRST);
        insert_row(&mut indexes, &make_key_ids(&[2, 20, 50]), RowId::new(1));
        let key_ids =
            make_key_ids([[3, 30, 50], [2, 40, 50], [4, 10, 50], [u32::MAX, 500, 50], [1, 60, 50]].as_flattened());
        assert_eq!(indexes.find_duplicates(&key_ids), 0b10110);
        assert_eq!(indexes.find_satisfied_references(0, &key_ids, 3, RowId::MAX), 0b11010);
        assert_eq!(indexes.find_satisfied_references(0, &key_ids, 3, RowId::new(1)), 0b11000);
    }

    #[test]
    #[should_panic(expected = "unique index 0 must have one entry per live row")]
    fn the_invariant_check_detects_an_entry_without_a_row() {
        let mut indexes = Indexes::new(1, 0);
        insert_row(&mut indexes, &[KeyId::new(1)], RowId::FIRST);
        indexes.check_invariants("t", std::iter::empty());
    }
}
