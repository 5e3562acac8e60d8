//! What the full conversion must check again in a record, and a cache of its results by that cause.
//!
//! If one field needs a recheck and all else is certainly valid, the record's result depends on that field alone. Bad files
//! repeat their bad values, such as `N/A` or `0`, so most of their records then need no conversion.

use super::ValidationResult;
use crate::source::{ChunkRecord, RecordChunk};

const CACHE_INDEX_BITS: u32 = 7;

/// What the fast path could not verify in a record: no field, one field, or anything else.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct RecheckScope(u16);

impl RecheckScope {
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self(u16::MAX);

    pub fn from_field(field_index: usize) -> Self {
        u16::try_from(field_index + 1).map_or(Self::ANY, Self)
    }

    #[inline(always)]
    pub fn field_index(self) -> Option<usize> {
        usize::from(self.0).checked_sub(1).filter(|_| self != Self::ANY)
    }

    /// Whether adding `other` would change nothing.
    #[inline(always)]
    pub fn includes(self, other: Self) -> bool {
        (self == Self::ANY) | (self == other)
    }

    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        *self = if *self == Self::NONE { other } else { Self::ANY };
    }
}

/// Adds `subject` to the recheck scope of each record of `chunk` that fails `passes`.
///
/// Each call site gets a function of its own, with `passes` inlined into the loop.
#[inline(never)]
pub(super) fn check_records<'a>(
    chunk: &'a RecordChunk,
    scopes: &mut [RecheckScope],
    subject: RecheckScope,
    mut passes: impl FnMut(ChunkRecord<'a>) -> bool,
) {
    for (record, scope) in chunk.iter_records().zip(scopes) {
        if !scope.includes(subject) && !passes(record) {
            scope.add(subject);
        }
    }
}

/// A short field that needs a recheck, with its index.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ResultKey {
    bytes: [u64; 2],
    scope: RecheckScope,
}

impl ResultKey {
    #[inline(always)]
    pub fn new(record: ChunkRecord<'_>, scope: RecheckScope) -> Option<Self> {
        Some(Self { bytes: record.pack_field(scope.field_index()?)?, scope })
    }

    #[inline(always)]
    fn get_cache_index(self) -> usize {
        let [low, high] = self.bytes;
        hash_packed_field([low, high ^ u64::from(self.scope.0) << 32], CACHE_INDEX_BITS)
    }
}

#[derive(Clone, Copy)]
pub(super) struct KnownResult {
    pub result: ValidationResult,
    /// A record that cannot be converted has no keys.
    pub is_converted: bool,
}

/// The results of recent records in which one field needed a recheck. It is empty until there is one.
#[derive(Default)]
pub(super) struct ResultCache(Vec<Option<(ResultKey, KnownResult)>>);

impl ResultCache {
    #[inline(always)]
    pub fn get(&self, field: ResultKey) -> Option<KnownResult> {
        let (cached_field, known) = self.0.get(field.get_cache_index())?.as_ref()?;
        (*cached_field == field).then_some(*known)
    }

    pub fn insert(&mut self, field: ResultKey, known: KnownResult) {
        self.0.resize(1 << CACHE_INDEX_BITS, None);
        self.0[field.get_cache_index()] = Some((field, known));
    }
}

/// Returns a hash of `bit_count` bits for the result of [`ChunkRecord::pack_field`].
#[inline(always)]
pub(super) fn hash_packed_field([low, high]: [u64; 2], bit_count: u32) -> usize {
    ((low ^ high.rotate_left(5)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - bit_count)) as usize
}
