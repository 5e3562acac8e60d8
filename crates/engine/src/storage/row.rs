//! One version of a row, and its life cycle.
//!
//! ```text
//! insert --> Live --delete--> PendingDelete --commit--> Deleted
//!             ^                     |
//!             +------rollback-------+
//! ```
//!
//! An update is a delete followed by an insert. Rolling back an insert removes the row from its table.

use super::{RecordId, RowDataRef};

#[derive(Debug, Clone, Copy)]
pub struct Row {
    /// The record that the row was loaded from, if the ledger tracks that record.
    pub record: Option<RecordId>,
    data_ref: RowDataRef,
    pub state: RowState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowState {
    Live,
    /// Deleted or replaced by a transaction that is still open.
    PendingDelete,
    /// Deleted or replaced by a committed transaction.
    Deleted,
}

impl Row {
    #[inline(always)]
    pub(super) fn new(data_ref: RowDataRef, record: Option<RecordId>, state: RowState) -> Self {
        Self { record, data_ref, state }
    }

    #[inline]
    pub fn data_ref(self) -> RowDataRef {
        self.data_ref
    }
}
