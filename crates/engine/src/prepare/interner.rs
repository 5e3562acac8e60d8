//! The key interner, which maps each distinct key value to a small integer id.
//!
//! A key value is first reduced to a 128-bit fingerprint. The interner then uses the cheapest of three strategies:
//!
//! 1. **Direct ids.** If the first key is a small integer, as in a file numbered from 1, every integer below
//!    `direct_id_limit` is its own id and nothing is stored.
//! 2. **Sorted keys.** While keys arrive in ascending order, each is new and is appended to `keys`. A repeated key is
//!    found by binary search.
//! 3. **Hashing.** A new key out of order, or too many binary searches, builds a hash table over `keys`.
//!
//! Invariants: two fingerprints have the same id if and only if they are equal; an id never changes; every id is below
//! [`Interner::id_limit`], so that an array of that length can serve as an index.

use wide::u8x16;

use super::KeyId;
use super::slot_table::SlotTable;

/// The number of keys whose cache misses are overlapped.
const PREFETCHED_KEY_COUNT: usize = 128;
const MIN_FREED_TABLE_KEYS: usize = if cfg!(test) { 101 } else { 10_000_000 };

#[derive(Debug, Clone, Default)]
pub struct Interner {
    expected_key_count: usize,
    /// Non-negative integers below this limit are their own ids. The first key determines it.
    direct_id_limit: Option<u32>,
    /// The fingerprints of all other keys. The id of `keys[index]` is `direct_id_limit + index`.
    keys: Vec<u128>,
    /// Indexes into `keys`. While this is `None`, `keys` is sorted unless `is_unsorted`.
    hash_table: Option<SlotTable>,
    is_unsorted: bool,
    binary_search_count: usize,
}

/// Stands for a key that is exempt from its constraint. No key has this fingerprint.
pub(super) const EXEMPT_FINGERPRINT: u128 = 0;
/// The low half of an integer's fingerprint. Other fingerprints end in a length below 16 or in `0xFF`.
const INTEGER_TAG: u64 = 0xFE;

/// Returns the fingerprint of an encoded key, and may append padding to `key`.
///
/// A key shorter than 16 bytes is stored exactly, which preserves its sort order. A longer key is reduced to a 120-bit
/// hash, for which the probability of a collision among 100 million keys is about 10^-20.
#[inline]
pub fn compute_fingerprint(key: &mut Vec<u8>) -> u128 {
    let length = key.len();
    key.extend_from_slice(&[0; 16]);
    compute_padded_fingerprint(length, key)
}

/// Returns the fingerprint of the key in the first `length` bytes of `padded`, which must have at least 16 more.
#[inline(always)]
pub(super) fn compute_padded_fingerprint(length: usize, padded: &[u8]) -> u128 {
    if length >= 16 {
        return hash_long_key(&padded[..length]) | 0xFF;
    }
    // A shift of 128 bits by a variable is a call in WebAssembly.
    let indexes = u8x16::from_array([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
    let bytes = u8x16::from_array(*padded.first_chunk().expect("the key is padded to 16 bytes"));
    u128::from_be_bytes((bytes & indexes.simd_lt(u8x16::splat(length as u8))).to_array()) | length as u128
}

#[inline(never)]
fn hash_long_key(key: &[u8]) -> u128 {
    xxhash_rust::xxh3::xxh3_128(key)
}

/// Returns the fingerprint of a single integer, the most common key, without encoding it. It preserves sort order.
#[inline]
pub(super) fn fingerprint_integer(integer: i64) -> u128 {
    u128::from(integer.abs_diff(i64::MIN)) << 64 | u128::from(INTEGER_TAG)
}

/// Returns the integer whose fingerprint is `key`, if there is one in `0..limit`.
#[inline]
fn decode_direct_id(key: u128, limit: u32) -> Option<u32> {
    let integer = (key >> 64) as u64 ^ 1 << 63;
    (key as u64 == INTEGER_TAG && integer < limit.into()).then_some(integer as u32)
}

impl Interner {
    /// An exclusive upper bound of the ids returned so far.
    pub fn id_limit(&self) -> usize {
        self.direct_id_limit.unwrap_or(0) as usize + self.keys.len()
    }

    /// Returns the integer that has `id`, if that is the id of an integer.
    #[inline]
    pub(super) fn find_integer(&self, id: usize) -> Option<i64> {
        let Some(index) = id.checked_sub(self.direct_id_limit? as usize) else { return Some(id as i64) };
        let key = *self.keys.get(index)?;
        (key as u64 == INTEGER_TAG).then(|| i64::MIN.wrapping_add_unsigned((key >> 64) as u64))
    }

    /// Sizes the interner for `key_count` keys in total. It takes effect only before the first key is interned.
    pub(crate) fn reserve(&mut self, key_count: usize) {
        self.expected_key_count = self.expected_key_count.max(key_count);
    }

    /// Returns the id of the fingerprint `key`, and assigns one if the key is new.
    #[inline(always)]
    pub fn intern(&mut self, key: u128) -> u32 {
        let direct_id_limit = self.direct_id_limit.unwrap_or_else(|| self.init_direct_id_limit(key));
        match decode_direct_id(key, direct_id_limit) {
            Some(id) => id,
            None => direct_id_limit + self.get_or_insert_index(key),
        }
    }

    #[cold]
    fn init_direct_id_limit(&mut self, first_key: u128) -> u32 {
        // The margin allows for gaps in a file's numbering.
        let limit = (self.expected_key_count + self.expected_key_count / 8 + 1_024) as u32;
        let uses_direct_ids = decode_direct_id(first_key, limit).is_some();
        self.keys.reserve_exact(if uses_direct_ids { 0 } else { self.expected_key_count });
        *self.direct_id_limit.insert(if uses_direct_ids { limit } else { 0 })
    }

    /// Returns the index of `key` in `self.keys`, and appends the key if it is new.
    #[inline(always)]
    fn get_or_insert_index(&mut self, key: u128) -> u32 {
        let Self { keys, hash_table, binary_search_count, .. } = self;
        if hash_table.is_none() && !self.is_unsorted {
            if keys.last().is_none_or(|&last| key > last) {
                keys.push(key);
                return keys.len() as u32 - 1;
            }
            *binary_search_count += 1;
            // A few binary searches for repeated keys cost less than building the hash table.
            if *binary_search_count <= keys.len() / 8
                && let Ok(index) = keys.binary_search(&key)
            {
                return index as u32;
            }
        }
        let table = match hash_table {
            Some(table) if table.has_room(keys.len()) => table,
            _ => hash_table.insert(SlotTable::new(keys, keys.capacity())),
        };
        table.get_or_insert(keys, key)
    }

    /// Frees a large hash table, which would be a tenth of a run's memory. The next key that needs it rebuilds it.
    pub(super) fn free_large_table(&mut self) {
        if self.keys.len() >= MIN_FREED_TABLE_KEYS && self.hash_table.take().is_some() {
            self.is_unsorted = true;
        }
    }

    /// Stores the id of every `stride`th of `keys` at the same index of `ids`, except for exempt keys.
    #[inline(never)]
    pub(super) fn intern_all(&mut self, keys: &[u128], stride: usize, ids: &mut [KeyId]) {
        let batch_length = PREFETCHED_KEY_COUNT * stride;
        for (keys, ids) in keys.chunks(batch_length).zip(ids.chunks_mut(batch_length)) {
            if let Some(table) = &self.hash_table {
                table.prefetch(keys, stride);
            }
            for (&key, id) in keys.iter().zip(ids).step_by(stride) {
                if key != EXEMPT_FINGERPRINT {
                    *id = KeyId::new(self.intern(key));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn intern_text(interner: &mut Interner, text: &str) -> u32 {
        interner.intern(compute_fingerprint(&mut text.as_bytes().to_vec()))
    }

    /// Returns an interner that holds `key-00` to `key-99`, inserted in ascending order.
    fn build_sorted_interner() -> Interner {
        let mut interner = Interner::default();
        for number in 0..100 {
            assert_eq!(intern_text(&mut interner, &format!("key-{number:02}")), number);
        }
        interner
    }

    #[test]
    fn equal_keys_share_an_id_and_new_keys_get_the_next_id() {
        let mut interner = Interner::default();
        let ids = ["pear", "apple", "pear", "fig", "apple"].map(|text| intern_text(&mut interner, text));
        assert_eq!(ids, [0, 1, 0, 2, 1]);
        assert_eq!(interner.id_limit(), 3);
    }

    #[test]
    fn small_integers_are_their_own_ids_and_are_not_stored() {
        let mut interner = Interner::default();
        let ids = [7, 1, 1_000, 7].map(|integer| interner.intern(fingerprint_integer(integer)));
        assert_eq!(ids, [7, 1, 1_000, 7]);
        assert!(interner.keys.is_empty());
    }

    #[test]
    fn integers_outside_the_direct_range_get_ids_after_it() {
        let mut interner = Interner::default();
        interner.intern(fingerprint_integer(1));
        let direct_id_limit = interner.id_limit() as u32;
        assert_eq!(interner.intern(fingerprint_integer(-1)), direct_id_limit);
        // Truncated to 32 bits, this integer would collide with 1.
        assert_eq!(interner.intern(fingerprint_integer((1 << 32) + 1)), direct_id_limit + 1);
    }

    #[test]
    fn a_large_first_integer_disables_direct_ids() {
        let mut interner = Interner::default();
        let ids = [5_000_000, 7].map(|integer| interner.intern(fingerprint_integer(integer)));
        assert_eq!(ids, [0, 1]);
    }

    #[test]
    fn sorted_keys_need_no_hash_table_even_with_a_duplicate() {
        let mut interner = build_sorted_interner();
        assert_eq!(intern_text(&mut interner, "key-42"), 42);
        assert!(interner.hash_table.is_none());
    }

    #[test]
    fn a_new_key_out_of_order_builds_the_hash_table_and_preserves_ids() {
        let mut interner = build_sorted_interner();
        assert_eq!(intern_text(&mut interner, "a"), 100);
        assert!(interner.hash_table.is_some());
        assert_eq!(intern_text(&mut interner, "key-42"), 42);
    }

    #[test]
    fn ids_survive_freeing_the_hash_table() {
        let mut interner = build_sorted_interner();
        assert_eq!(intern_text(&mut interner, "a"), 100);
        interner.free_large_table();
        assert!(interner.hash_table.is_none());
        assert_eq!(["key-42", "a", "z"].map(|text| intern_text(&mut interner, text)), [42, 100, 101]);
    }

    #[test]
    fn fingerprints_distinguish_padding_from_trailing_zero_bytes() {
        assert_ne!(compute_fingerprint(&mut b"a".to_vec()), compute_fingerprint(&mut b"a\0".to_vec()));
    }

    #[test]
    fn long_keys_are_compared_beyond_their_first_16_bytes() {
        let mut interner = Interner::default();
        let keys = ["customer-000000001", "customer-000000002", "customer-000000001"];
        assert_eq!(keys.map(|text| intern_text(&mut interner, text)), [0, 1, 0]);
    }
}
