//! A record's outcome as one byte, so that a pass over the ledger handles 16 records at a time.
//!
//! Those passes are written with vectors, since the page's build does not vectorize loops.

use std::hash::BuildHasher;
use std::mem::discriminant;

use rustc_hash::FxBuildHasher;
use wide::u8x16;

use super::{FailureId, OutcomeCounts, RecordOutcome};
use crate::catalog::Violation;

const UNREAD: u8 = 0;
pub(super) const PENDING: u8 = 1;
const COLLATERAL: u8 = 2;
const ROLLED_BACK: u8 = 3;
/// It differs from `ALTERED` only in the lowest bit.
const STORED: u8 = 4;
const ALTERED: u8 = 5;
const DROPPED: u8 = 6;
/// The id of the violation is added to it.
const FIRST_REJECTED: u8 = 7;
/// Rejected with a violation whose id is too large for a code.
const OTHER_REJECTED: u8 = u8::MAX;

/// Converts between an outcome and its code, with an id for what the code cannot hold.
#[derive(Debug, Clone, Default)]
pub(super) struct OutcomeCodec {
    violations: Vec<Violation>,
    ids_by_subject: Vec<Vec<u32>>,
    /// By hash, the id that was last looked up. Unlike a search, a hit takes no unpredictable branch.
    recent_ids: [u32; 32],
}

/// A set of outcomes that a search of the ledger selects: the codes from the first to the second.
#[derive(Debug, Clone, Copy)]
pub struct OutcomeKinds(u8, u8);

impl OutcomeKinds {
    pub const UNREAD: Self = Self(UNREAD, UNREAD);
    pub const SENT: Self = Self(PENDING, OTHER_REJECTED);
    pub const REJECTED: Self = Self(FIRST_REJECTED, OTHER_REJECTED);
    pub const DROPPED: Self = Self(DROPPED, DROPPED);
    /// Collateral or rolled back.
    pub const UNDONE: Self = Self(COLLATERAL, ROLLED_BACK);
    pub const STORED: Self = Self(STORED, ALTERED);
    pub const ALTERED: Self = Self(ALTERED, ALTERED);

    /// Returns a bit for each of up to 64 `codes` that is in this set.
    #[inline]
    pub(super) fn find_matches(self, codes: &[u8]) -> u64 {
        let find_in_vector = |vector: u8x16| {
            u64::from((vector - u8x16::splat(self.0)).simd_le(u8x16::splat(self.1 - self.0)).to_bitmask())
        };
        let (vectors, remainder) = codes.as_chunks();
        let last_matches =
            remainder.iter().rfold(0, |matches, &code| matches << 1 | find_in_vector(u8x16::splat(code)) & 1);
        vectors.iter().rfold(last_matches, |matches, &vector| matches << 16 | find_in_vector(vector.into()))
    }
}

impl OutcomeCodec {
    #[inline(always)]
    pub fn encode(&mut self, outcome: RecordOutcome) -> (u8, Option<u32>) {
        match outcome {
            RecordOutcome::Unread => (UNREAD, None),
            RecordOutcome::Pending => (PENDING, None),
            RecordOutcome::Stored { is_altered } => (STORED + u8::from(is_altered), None),
            RecordOutcome::Rejected(violation) => match self.get_or_insert(violation) {
                id if id < u32::from(OTHER_REJECTED - FIRST_REJECTED) => (FIRST_REJECTED + id as u8, None),
                id => (OTHER_REJECTED, Some(id)),
            },
            RecordOutcome::Collateral(failure) => (COLLATERAL, Some(failure.0)),
            RecordOutcome::RolledBack(failure) => (ROLLED_BACK, Some(failure.0)),
            RecordOutcome::Dropped => (DROPPED, None),
        }
    }

    #[inline(always)]
    pub fn decode(&self, code: u8, get_id: impl Fn() -> u32) -> RecordOutcome {
        match code {
            UNREAD => RecordOutcome::Unread,
            PENDING => RecordOutcome::Pending,
            STORED | ALTERED => RecordOutcome::Stored { is_altered: code == ALTERED },
            DROPPED => RecordOutcome::Dropped,
            COLLATERAL => RecordOutcome::Collateral(FailureId(get_id())),
            ROLLED_BACK => RecordOutcome::RolledBack(FailureId(get_id())),
            OTHER_REJECTED => RecordOutcome::Rejected(self.violations[get_id() as usize]),
            _ => RecordOutcome::Rejected(self.violations[usize::from(code - FIRST_REJECTED)]),
        }
    }

    /// Returns the offset of the first of `codes` that has each violation, ascending, with how many have it.
    pub fn group_rejections(&self, codes: &[u8], get_id: &dyn Fn(u32) -> u32) -> Vec<(u32, u32)> {
        let mut groups = vec![(0, 0); self.violations.len()];
        for (code, group) in (FIRST_REJECTED..OTHER_REJECTED).zip(&mut groups) {
            *group = memchr::memchr(code, codes)
                .map_or_default(|offset| (offset as u32, count_code(&codes[offset..], code)));
        }
        for offset in memchr::memchr_iter(OTHER_REJECTED, codes).map(|offset| offset as u32) {
            let (first_offset, count) = &mut groups[get_id(offset) as usize];
            *first_offset = if *count == 0 { offset } else { *first_offset };
            *count += 1;
        }
        groups.retain(|(_, count)| *count > 0);
        groups.sort_unstable();
        groups
    }

    #[inline(always)]
    fn get_or_insert(&mut self, violation: Violation) -> u32 {
        let slot = FxBuildHasher.hash_one((discriminant(&violation.kind), violation.subject_index())) as usize
            % self.recent_ids.len();
        if self.violations.get(self.recent_ids[slot] as usize) != Some(&violation) {
            self.recent_ids[slot] = self.search_or_insert(violation);
        }
        self.recent_ids[slot]
    }

    #[inline(never)]
    fn search_or_insert(&mut self, violation: Violation) -> u32 {
        let mut ids = self.ids_by_subject.get(violation.subject_index()).into_iter().flatten();
        ids.find(|&&id| self.violations[id as usize] == violation).copied().unwrap_or_else(|| self.insert(violation))
    }

    #[cold]
    fn insert(&mut self, violation: Violation) -> u32 {
        let id = self.violations.len() as u32;
        self.violations.push(violation);
        self.ids_by_subject.resize(self.ids_by_subject.len().max(violation.subject_index() + 1), Vec::new());
        self.ids_by_subject[violation.subject_index()].push(id);
        id
    }
}

#[inline(always)]
pub(super) fn is_stored(code: u8) -> bool {
    code | 1 == ALTERED
}

/// The last vector is read first, since it may overlap the one before it.
#[inline(always)]
fn update_codes(codes: &mut [u8], mut update: impl FnMut(u8x16) -> u8x16) {
    let Some(&last_vector) = codes.last_chunk() else {
        return codes.iter_mut().for_each(|code| *code = update(u8x16::splat(*code)).to_array()[0]);
    };
    codes.as_chunks_mut().0.iter_mut().for_each(|vector| *vector = update((*vector).into()).into());
    *codes.last_chunk_mut().expect("it has just been read") = update(u8x16::from_array(last_vector)).to_array();
}

/// Sets each of `codes` that is not stored to `code`. Returns whether any was stored.
#[inline(never)]
pub(super) fn set_unless_stored(codes: &mut [u8], code: u8) -> bool {
    let mut all_stored = u8x16::splat(0);
    update_codes(codes, |vector| {
        let stored = (vector | u8x16::splat(1)).simd_eq(u8x16::splat(ALTERED));
        all_stored |= stored;
        stored.select(vector, u8x16::splat(code))
    });
    all_stored.any()
}

#[inline(always)]
pub(super) fn store_pending(codes: &mut [u8]) {
    update_codes(codes, |vector| vector.simd_eq(u8x16::splat(PENDING)).select(u8x16::splat(STORED), vector));
}

#[inline(never)]
fn count_code(codes: &[u8], code: u8) -> u32 {
    memchr::memchr_iter(code, codes).count() as u32
}

pub(super) fn count_outcome_codes(codes: &[u8]) -> OutcomeCounts {
    let counts: [u32; FIRST_REJECTED as usize] = std::array::from_fn(|code| count_code(codes, code as u8));
    let get_count = |code: u8| counts[usize::from(code)];
    OutcomeCounts {
        records: codes.len() as u32,
        stored: get_count(STORED) + get_count(ALTERED),
        altered: get_count(ALTERED),
        rejected: codes.len() as u32 - counts.iter().sum::<u32>(),
        collateral: get_count(COLLATERAL),
        rolled_back: get_count(ROLLED_BACK),
        dropped: get_count(DROPPED),
        unread: get_count(UNREAD),
        pending: get_count(PENDING),
        ..OutcomeCounts::default()
    }
}
