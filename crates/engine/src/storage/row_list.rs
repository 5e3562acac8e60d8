//! A table's rows, in four or five bytes each.
//!
//! Consecutive rows nearly always have the same *origin*: their segment, and the distance from a row's index in that
//! segment to its record's id. So an origin is stored once, and a row's *tag* holds its state and the low bits of its
//! origin's index. The rows after the last tag are live and have the last origin, so a plain load stores no tag.

use std::ops::Range;

use wide::u32x4;

use super::{RecordId, Row, RowDataRef, RowState, SegmentId};

const ORIGIN_BITS: u32 = 6;
/// A block has at most one origin for each row, so the low bits tell its origins apart.
const BLOCK_LENGTH: usize = 1 << ORIGIN_BITS;
const ORIGIN_MASK: u8 = (1 << ORIGIN_BITS) - 1;

#[derive(Debug, Clone, Default)]
pub struct RowList {
    data_indexes: Vec<u32>,
    tags: Vec<u8>,
    /// For each block of `tags`, the index in `origins` for its first row.
    block_origins: Vec<u32>,
    origins: Vec<Origin>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Origin {
    segment_id: SegmentId,
    has_record: bool,
    /// Added to a data index, with wrapping, it gives the record's index.
    record_distance: u32,
}

impl RowList {
    #[inline]
    pub fn len(&self) -> usize {
        self.data_indexes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.data_indexes.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Row {
        let data_index = self.data_indexes[index];
        let origin = self.origins[self.get_origin_index(index)];
        let state = match self.tags.get(index).map_or(0, |tag| tag >> ORIGIN_BITS) {
            0 => RowState::Live,
            1 => RowState::PendingDelete,
            _ => RowState::Deleted,
        };
        let record = origin.has_record.then(|| RecordId::new(data_index.wrapping_add(origin.record_distance)));
        Row::new(RowDataRef::new(origin.segment_id, data_index), record, state)
    }

    #[inline]
    pub fn last(&self) -> Option<Row> {
        Some(self.get(self.len().checked_sub(1)?))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Row> + ExactSizeIterator + Clone {
        self.iter_from(0)
    }

    pub fn iter_from(&self, first_index: usize) -> impl DoubleEndedIterator<Item = Row> + ExactSizeIterator + Clone {
        (first_index..self.len()).map(|index| self.get(index))
    }

    #[inline]
    pub(super) fn get_data_indexes(&self) -> &[u32] {
        &self.data_indexes
    }

    /// Returns the indexes from the first record with a row to the last, if each has one row, which is live. It may be `None` even then.
    pub(super) fn find_distinct_records(&self) -> Option<Range<u32>> {
        let Some(origin_index) = self.origins.iter().position(|origin| origin.has_record) else { return Some(0..0) };
        let tagged_origin_count = self.tags.len().checked_sub(1).map_or(0, |last| self.get_origin_index(last) + 1);
        let indexes = &self.data_indexes[self.tags.len()..];
        (origin_index == tagged_origin_count && indexes.is_sorted_by(|left, right| left < right)).then_some(())?;
        let get_record = |index: &u32| index.wrapping_add(self.origins[origin_index].record_distance);
        Some(get_record(indexes.first()?)..get_record(indexes.last()?) + 1)
    }

    pub(crate) fn has_row_without_record(&self) -> bool {
        self.origins.iter().any(|origin| !origin.has_record)
    }

    /// Whether the last row references an entry of the segment of `data_ref`, before that one.
    #[inline(always)]
    pub(super) fn ends_before(&self, data_ref: RowDataRef) -> bool {
        self.origins.last().is_some_and(|origin| origin.segment_id == data_ref.segment_id())
            && self.data_indexes.last().is_some_and(|&index| index < data_ref.index())
    }

    pub(super) fn reserve(&mut self, row_count: usize) {
        // `push_selected` writes whole vectors.
        self.data_indexes.reserve_exact(row_count + 3);
    }

    /// Appends a live row.
    #[inline(always)]
    pub(super) fn push(&mut self, data_ref: RowDataRef, record: Option<RecordId>) {
        self.set_next_origin(data_ref, record);
        self.data_indexes.push(data_ref.index());
    }

    /// Appends a live row for each bit of `mask`, whose index is the row's offset from `first` and from `first_record`.
    #[inline(always)]
    pub(super) fn push_selected(&mut self, first: RowDataRef, first_record: RecordId, mut mask: u64) {
        if mask == 0 {
            return;
        }
        self.set_next_origin(first, Some(first_record));
        let first_index = first.index();
        if mask & mask.wrapping_add(1) == 0 {
            let row_count = self.len() + mask.count_ones() as usize;
            let mut indexes = u32x4::splat(first_index) + u32x4::from_array([0, 1, 2, 3]);
            while self.len() < row_count {
                self.data_indexes.extend_from_slice(&indexes.to_array());
                indexes += u32x4::splat(4);
            }
            return self.data_indexes.truncate(row_count);
        }
        self.data_indexes.extend((0..mask.count_ones()).map(move |_| {
            let offset = mask.trailing_zeros();
            mask &= mask.wrapping_sub(1);
            first_index + offset
        }));
    }

    pub(super) fn set_state(&mut self, index: usize, state: RowState) {
        self.tag_all_rows();
        self.tags[index] = self.tags[index] & ORIGIN_MASK | (state as u8) << ORIGIN_BITS;
    }

    #[inline]
    pub(super) fn truncate(&mut self, row_count: usize) {
        self.data_indexes.truncate(row_count);
        if row_count <= self.tags.len() {
            let origin_count = row_count.checked_sub(1).map_or(0, |last| self.get_origin_index(last) + 1);
            self.origins.truncate(origin_count);
            self.tags.truncate(row_count);
            self.block_origins.truncate(row_count.div_ceil(BLOCK_LENGTH));
        }
    }

    #[inline(always)]
    fn get_origin_index(&self, index: usize) -> usize {
        let Some(tag) = self.tags.get(index) else { return self.origins.len() - 1 };
        let first = self.block_origins[index / BLOCK_LENGTH];
        first as usize + usize::from(tag.wrapping_sub(first as u8) & ORIGIN_MASK)
    }

    #[inline(always)]
    fn set_next_origin(&mut self, data_ref: RowDataRef, record: Option<RecordId>) {
        let origin = Origin {
            segment_id: data_ref.segment_id(),
            has_record: record.is_some(),
            record_distance: record.map_or(0, |record| (record.index() as u32).wrapping_sub(data_ref.index())),
        };
        if self.origins.last() != Some(&origin) {
            self.tag_all_rows();
            self.origins.push(origin);
        }
    }

    #[inline(never)]
    fn tag_all_rows(&mut self) {
        let last_origin = self.origins.len().saturating_sub(1);
        self.tags.resize(self.len(), last_origin as u8 & ORIGIN_MASK);
        self.block_origins.resize(self.len().div_ceil(BLOCK_LENGTH), last_origin as u32);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn describe_row(row: Row) -> (SegmentId, u32, Option<RecordId>, RowState) {
        (row.data_ref().segment_id(), row.data_ref().index(), row.record, row.state)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn it_behaves_like_a_vector_of_rows(
            operations in prop::collection::vec((0..40_u32, 0..2_usize, 0..3_u32, any::<u64>()), 0..400),
        ) {
            let mut list = RowList::default();
            let mut expected = Vec::new();
            for (kind, segment, index, bits) in operations {
                let data_ref = RowDataRef::new(SegmentId::new(segment), index);
                let record = RecordId::new(bits as u32 % 3);
                let row_index = bits as usize % expected.len().max(1);
                match kind {
                    0 => {
                        list.truncate(row_index);
                        expected.truncate(row_index);
                    }
                    1 | 2 => {
                        let mask = if kind == 1 { bits } else { u64::MAX >> (bits % 64) };
                        list.push_selected(data_ref, record, mask);
                        expected.extend((0..64).filter(|offset| mask >> offset & 1 == 1).map(|offset| {
                            (data_ref.segment_id(), index + offset, Some(record.offset_by(offset)), RowState::Live)
                        }));
                    }
                    3..6 if !expected.is_empty() => {
                        let state = [RowState::Live, RowState::PendingDelete, RowState::Deleted][index as usize];
                        list.set_state(row_index, state);
                        expected[row_index].3 = state;
                    }
                    _ => {
                        let record = (kind % 4 > 0).then_some(record);
                        list.push(data_ref, record);
                        expected.push((data_ref.segment_id(), index, record, RowState::Live));
                    }
                }
                prop_assert_eq!(list.last().map(describe_row), expected.last().copied());
                prop_assert_eq!(list.has_row_without_record(), expected.iter().any(|row| row.2.is_none()));
                if let Some(range) = list.find_distinct_records() {
                    let rows = Vec::from_iter(expected.iter().filter_map(|row| Some((row.2?.index() as u32, row.3))));
                    prop_assert!(rows.iter().all(|(record, state)| range.contains(record) && *state == RowState::Live));
                    prop_assert!(rows.is_sorted_by(|left, right| left.0 < right.0));
                }
            }
            prop_assert_eq!(Vec::from_iter(list.iter().map(describe_row)), expected);
        }
    }
}
