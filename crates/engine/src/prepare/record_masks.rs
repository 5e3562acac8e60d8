//! Facts with which a range insert checks 64 records at a time. Each is a bit for each record, computed on first use.
//!
//! A record is *uncontended* if it is valid and shares no unique key value with another record of its source. Most are, and
//! inserting one needs no check against the others. See `storage/backlog.rs`.

use std::cell::{OnceCell, RefCell};
use std::num::NonZeroU64;

use super::{KeyId, PreparedSource};

const WORD_BITS: usize = u64::BITS as usize;

#[derive(Debug, Clone, Default)]
pub(super) struct RecordMasks {
    uncontended: OnceCell<Vec<u64>>,
    /// By foreign key, the records that satisfy it, with the id of the parent's snapshot in which they do.
    children: RefCell<Vec<(Option<NonZeroU64>, Vec<u64>)>>,
}

/// Returns the 64 bits of `words` from `first_index`. Those past the end are zero.
#[inline(always)]
fn read_bits(words: &[u64], first_index: u32) -> u64 {
    let word_index = first_index as usize / WORD_BITS;
    let shift = first_index % u64::BITS;
    words[word_index] >> shift | words.get(word_index + 1).unwrap_or(&0) << 1 << (u64::BITS - 1 - shift)
}

impl PreparedSource {
    /// Returns a bit for each of the 64 records from `first_index` that satisfies a foreign key in a snapshot of its parent.
    ///
    /// `check_records` returns that for a first index and up to 64 records. It is called only for a new snapshot.
    #[inline(always)]
    pub(crate) fn get_child_mask(
        &self,
        foreign_key_index: usize,
        snapshot_id: NonZeroU64,
        first_index: u32,
        check_records: &dyn Fn(u32, u32) -> u64,
    ) -> u64 {
        let children = &mut *self.masks.children.borrow_mut();
        if children.get(foreign_key_index).is_none_or(|(cached_id, _)| *cached_id != Some(snapshot_id)) {
            std::hint::cold_path();
            let check_word = |first: u32| check_records(first, u64::BITS.min(self.record_count() - first));
            children.resize(children.len().max(foreign_key_index + 1), Default::default());
            children[foreign_key_index] =
                (Some(snapshot_id), (0..self.record_count()).step_by(WORD_BITS).map(check_word).collect());
        }
        read_bits(&children[foreign_key_index].1, first_index)
    }

    /// Returns a bit for each of the 64 records from `first_index` that is uncontended.
    #[inline(always)]
    pub(crate) fn get_uncontended_mask(&self, first_index: u32) -> u64 {
        read_bits(self.masks.uncontended.get_or_init(|| self.find_uncontended_records()), first_index)
    }

    #[inline(always)]
    pub(crate) fn is_uncontended(&self, index: u32) -> bool {
        self.get_uncontended_mask(index) & 1 == 1
    }

    #[cold]
    fn find_uncontended_records(&self) -> Vec<u64> {
        let mut words = self.facts.build_valid_bits();
        let key_count = self.schema.key_count();
        let all_key_ids = self.get_range_key_ids(0, self.record_count());
        for key_index in 0..self.schema.definition.keys.len() {
            let word_count = self.schema.key_id_limit(key_index).div_ceil(WORD_BITS);
            // A few records for a large table are faster to insert one by one than to find in sets of its size.
            if word_count > 16 * (self.record_count() as usize + WORD_BITS) {
                words.fill(0);
                break;
            }
            let mut ids = IdSets(vec![[0; 2]; word_count]);
            let blocks = all_key_ids.chunks(WORD_BITS * key_count).map(|block| &block[key_index..]);
            if blocks.clone().fold(false, |has_repeat, block| ids.insert_all(block, key_count) | has_repeat) {
                words.iter_mut().zip(blocks).for_each(|(word, block)| *word &= !ids.find_repeated(block, key_count));
            }
        }
        words
    }
}

/// For each 64 key ids, a bit for those that have been inserted, and one for those that have been inserted again.
struct IdSets(Vec<[u64; 2]>);

impl IdSets {
    /// Inserts every `stride`th of `key_ids` that is not exempt. Returns whether any was present.
    #[inline(never)]
    fn insert_all(&mut self, key_ids: &[KeyId], stride: usize) -> bool {
        let mut all_repeats = 0;
        for key_id in key_ids.iter().step_by(stride) {
            if let Some([seen, repeated]) = self.0.get_mut(key_id.index() / WORD_BITS) {
                let bit = 1 << (key_id.index() % WORD_BITS);
                all_repeats |= *seen & bit;
                *repeated |= *seen & bit;
                *seen |= bit;
            }
        }
        all_repeats != 0
    }

    /// Returns a bit for every `stride`th of `key_ids` that was inserted more than once.
    #[inline(never)]
    fn find_repeated(&self, key_ids: &[KeyId], stride: usize) -> u64 {
        KeyId::build_mask(key_ids, stride, |key_id| {
            let repeated = self.0.get(key_id.index() / WORD_BITS).map_or(0, |&[_, repeated]| repeated);
            repeated >> (key_id.index() % WORD_BITS) & 1 == 1
        })
    }
}
