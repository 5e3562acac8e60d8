//! Index newtypes, so that the compiler rejects an index into the wrong array.

use std::num::NonZeroU32;

/// A table's index in its database. Tables are only appended, so a greater id is a newer table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableId(u32);

impl TableId {
    pub(super) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A connection's index in its database. The default is the connection that every database starts with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ConnectionId(u32);

impl ConnectionId {
    pub(super) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A record's index among the records of all sources. It stores `index + 1`, so that `Option<RecordId>` takes 4 bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordId(NonZeroU32);

impl RecordId {
    #[inline]
    pub fn new(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    /// Returns the id of the record that is `record_count` records after this one.
    #[inline]
    pub(crate) fn offset_by(self, record_count: u32) -> Self {
        Self(self.0.saturating_add(record_count))
    }
}

/// A row's index in its table. Rows are only appended, so a greater id is a newer row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowId(u32);

impl RowId {
    pub(super) const FIRST: Self = Self(0);
    /// Greater than the id of every row.
    pub(super) const MAX: Self = Self(u32::MAX);

    #[inline]
    pub(crate) fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Identifies one of a table's segments: the prepared sources that hold its rows' values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SegmentId(u16);

impl SegmentId {
    /// The pseudo-segment of computed rows. It is out of bounds for every table's list of segments.
    pub(super) const TUPLES: Self = Self(u16::MAX);
    /// The pseudo-segment of rows that consist of a record and an identity value. It is out of bounds too.
    pub(super) const NUMBERED: Self = Self(u16::MAX - 1);

    pub(super) fn new(index: usize) -> Self {
        Self(index as u16)
    }

    #[inline]
    pub(super) fn index(self) -> usize {
        usize::from(self.0)
    }
}
