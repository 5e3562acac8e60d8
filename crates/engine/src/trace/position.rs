//! A record's position in a load, as a type that cannot be mistaken for its index in the source.
//!
//! A load sends a selection of its source's records. A *position* counts those that it sends, and an *index* counts all
//! of the source's. [`super::Load::get_index`] is the only conversion from one to the other.

use std::ops::{Add, AddAssign, Sub};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoadPosition(u32);

impl LoadPosition {
    pub(crate) const FIRST: Self = Self(0);
    /// Greater than the position of every record.
    pub const MAX: Self = Self(u32::MAX);

    #[inline]
    pub fn new(offset: u32) -> Self {
        Self(offset)
    }

    /// The number of records that the load sends before this position.
    #[inline]
    pub fn offset(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn saturating_add(self, record_count: u32) -> Self {
        Self(self.0.saturating_add(record_count))
    }

    /// The positions from this one up to, but not including, `end`.
    #[inline]
    pub fn up_to(self, end: Self) -> PositionRange {
        PositionRange { start: self, end }
    }
}

impl Add<u32> for LoadPosition {
    type Output = Self;

    #[inline]
    fn add(self, record_count: u32) -> Self {
        Self(self.0 + record_count)
    }
}

impl AddAssign<u32> for LoadPosition {
    #[inline]
    fn add_assign(&mut self, record_count: u32) {
        self.0 += record_count;
    }
}

impl Sub<u32> for LoadPosition {
    type Output = Self;

    #[inline]
    fn sub(self, record_count: u32) -> Self {
        Self(self.0 - record_count)
    }
}

/// The number of records between two positions.
impl Sub for LoadPosition {
    type Output = u32;

    #[inline]
    fn sub(self, earlier: Self) -> u32 {
        self.0 - earlier.0
    }
}

/// A half-open range of positions. A `Range<LoadPosition>` cannot be iterated, because the `Step` trait is unstable.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PositionRange {
    pub start: LoadPosition,
    pub end: LoadPosition,
}

impl PositionRange {
    #[inline]
    pub(crate) fn from_single(position: LoadPosition) -> Self {
        position.up_to(position + 1)
    }

    #[inline]
    pub fn record_count(&self) -> u32 {
        self.end.0.saturating_sub(self.start.0)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start >= self.end
    }

    #[inline]
    pub fn contains(&self, position: LoadPosition) -> bool {
        (self.start..self.end).contains(&position)
    }
}

impl Iterator for PositionRange {
    type Item = LoadPosition;

    #[inline]
    fn next(&mut self) -> Option<LoadPosition> {
        let position = self.start;
        (position < self.end).then(|| {
            self.start += 1;
            position
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let length = self.record_count() as usize;
        (length, Some(length))
    }
}

impl ExactSizeIterator for PositionRange {}
