//! The interner's hash table, with open addressing in buckets of eight slots.
//!
//! A general-purpose table cannot be prefetched, and with a million keys most of its time goes to cache misses. Here a
//! lookup usually touches one bucket, and compares all its slots at once, so that it takes no unpredictable branch. A slot
//! has four bytes: an index into the interner's keys, with some bits of the hash above it.

use wide::u32x8;

const BUCKET_LENGTH: usize = 8;
const EMPTY_SLOT: u32 = 0;

#[derive(Debug, Clone)]
pub(super) struct SlotTable {
    buckets: Vec<u32x8>,
    /// Selects the bits of a slot that hold its key's index plus 1.
    index_mask: u32,
    max_key_count: usize,
}

#[inline(always)]
fn hash_fingerprint(key: u128) -> u64 {
    // General-purpose hashers need 128-bit multiplication, which WebAssembly lacks. 64-bit multiplications suffice.
    let mix = |half: u64| (half ^ half >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    mix(mix((key >> 64) as u64).rotate_left(29) ^ key as u64)
}

impl SlotTable {
    /// Indexes `keys`, which must be distinct, with room for `expected_key_count` keys or else for as many again.
    #[cold]
    pub fn new(keys: &[u128], expected_key_count: usize) -> Self {
        let max_key_count = if expected_key_count > keys.len() { expected_key_count } else { 2 * keys.len() + 1 };
        let mut table = Self {
            buckets: vec![u32x8::splat(EMPTY_SLOT); (max_key_count + max_key_count / 2) / BUCKET_LENGTH + 1],
            index_mask: u32::MAX >> (max_key_count as u32).leading_zeros(),
            max_key_count,
        };
        for (index, &key) in keys.iter().enumerate() {
            let (slot, tag) = table.find_slot(keys, key);
            *slot = tag | (index as u32 + 1);
        }
        table
    }

    #[inline(always)]
    pub fn has_room(&self, key_count: usize) -> bool {
        key_count < self.max_key_count
    }

    /// Loads the first bucket of every `stride`th key. The loads are independent, so the processor overlaps their cache misses.
    pub fn prefetch(&self, keys: &[u128], stride: usize) {
        let mut sum = 0_u32;
        for group in keys.chunks(stride) {
            sum = sum.wrapping_add(self.buckets[self.get_first_bucket_index(hash_fingerprint(group[0]))].as_array()[0]);
        }
        std::hint::black_box(sum);
    }

    /// Returns the index of `key` in `keys`, and appends the key if it is new.
    #[inline(always)]
    pub fn get_or_insert(&mut self, keys: &mut Vec<u128>, key: u128) -> u32 {
        let index_mask = self.index_mask;
        let (slot, tag) = self.find_slot(keys, key);
        if *slot == EMPTY_SLOT {
            keys.push(key);
            *slot = tag | keys.len() as u32;
        }
        (*slot & index_mask) - 1
    }

    #[inline(always)]
    fn get_first_bucket_index(&self, hash: u64) -> usize {
        (((hash >> 32) * self.buckets.len() as u64) >> 32) as usize
    }

    /// Returns the slot that has `key` or else would take it, and the hash bits of that slot.
    #[inline(always)]
    fn find_slot(&mut self, keys: &[u128], key: u128) -> (&mut u32, u32) {
        let hash = hash_fingerprint(key);
        let tag = hash as u32 & !self.index_mask;
        let mut bucket_index = self.get_first_bucket_index(hash);
        let slot_index = 'search: loop {
            let bucket = &self.buckets[bucket_index];
            let empty_slots = bucket.simd_eq(u32x8::splat(EMPTY_SLOT)).to_bitmask();
            let mut candidates =
                (*bucket & u32x8::splat(!self.index_mask)).simd_eq(u32x8::splat(tag)).to_bitmask() & !empty_slots;
            while let Some(slot_index) = candidates.lowest_one() {
                if keys[(bucket.as_array()[slot_index as usize] & self.index_mask) as usize - 1] == key {
                    break 'search slot_index;
                }
                candidates &= candidates - 1;
            }
            if let Some(slot_index) = empty_slots.lowest_one() {
                break slot_index;
            }
            bucket_index = if bucket_index + 1 == self.buckets.len() { 0 } else { bucket_index + 1 };
        };
        (&mut self.buckets[bucket_index].as_mut_array()[slot_index as usize], tag)
    }
}
