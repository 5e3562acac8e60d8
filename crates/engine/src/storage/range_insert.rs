//! The fast path for inserting consecutive records.
//!
//! It checks a block of up to 64 records at a time (`block_check.rs`). The rows join the table's backlog (`backlog.rs`), and one undo entry covers the whole range.

use std::ops::Range;

use super::block_check::Block;
use super::undo_log::UndoEntry;
use super::{Database, RecordId, RowDataRef, SegmentId, TableId};
use crate::catalog::{Violation, ViolationFilter};

/// Shorter than the others, so that little work is wasted on the records after an early stop.
const FIRST_BLOCK_LENGTH: u32 = 16;

/// Consecutive records of one segment.
#[derive(Debug, Clone)]
pub struct RecordRange {
    pub segment_id: SegmentId,
    /// The records' indexes in their source.
    pub indexes: Range<u32>,
    /// The id of the record at `indexes.start`.
    pub first_record: RecordId,
}

/// A record that a range insert has passed over.
#[derive(Debug, Clone, Copy)]
pub struct Rejection {
    /// From the start of the range.
    pub offset: u32,
    pub violation: Violation,
    /// If not, it is only survivable.
    pub is_tolerated: bool,
}

/// Selects the errors that a range insert passes over.
#[derive(Clone, Copy)]
pub struct RejectionPolicy {
    /// Selects the errors that reject only their own record.
    pub is_tolerated: ViolationFilter,
    /// Selects those of the others after which the same rows are written anyway.
    pub is_survivable: Option<ViolationFilter>,
}

impl Database {
    /// Has the effect of [`Self::insert`] on the valid records among whole batches of `batch_size` from the start of
    /// `range`, and sets `rejections` to the others. Returns the number of records in those batches.
    ///
    /// It stops before a batch with a record that is altered, that has an error which `policy` does not select, or whose
    /// result depends on a rule that only [`Self::insert`] knows.
    #[inline(never)]
    pub(crate) fn insert_range(
        &mut self,
        table_id: TableId,
        range: &RecordRange,
        batch_size: u32,
        policy: RejectionPolicy,
        rejections: &mut Vec<Rejection>,
    ) -> u32 {
        rejections.clear();
        if self.is_in_partition_tree(table_id) {
            return 0;
        }
        let mut record_count = 0;
        let mut max_length = FIRST_BLOCK_LENGTH;
        while let length @ 1.. = max_length.min(range.indexes.len() as u32 - record_count) {
            let first = RowDataRef::new(range.segment_id, range.indexes.start + record_count);
            let block = Block { table_id, first, offset: record_count, length, policy };
            let (accepted, checked_count) = self.check_block(block, rejections);
            self.table_mut(table_id).append_to_backlog(first, range.first_record.offset_by(record_count), accepted);
            record_count += checked_count;
            if checked_count < length {
                break;
            }
            max_length = u64::BITS;
        }
        let mut row_count = record_count - rejections.len() as u32;
        if record_count < range.indexes.len() as u32 && batch_size > 1 {
            record_count -= record_count % batch_size;
            while rejections.pop_if(|rejection| rejection.offset >= record_count).is_some() {}
            let excess_count = row_count - (record_count - rejections.len() as u32);
            if excess_count > 0 {
                self.table_mut(table_id).remove_last_rows(excess_count);
                row_count -= excess_count;
            }
        }
        self.add_operations(record_count.into());
        if row_count > 0 {
            self.log_undo(UndoEntry::Insert { table_id, row_count });
        }
        record_count
    }
}
