//! One table's rows, and which of them each connection sees.
//!
//! A table has one writer at a time and rows are only appended, so the uncommitted rows are a suffix of the list:
//!
//! ```text
//!                                                     first_uncommitted
//!                                                     v
//! state              Live   Deleted   PendingDelete | Live   PendingDelete
//! the writer sees    yes    no        no            | yes    no
//! others see         yes    no        yes           | no     no
//! ```
//!
//! A commit moves `first_uncommitted` to the end, and the rollback of an insert truncates the list.
//! The indexes contain the `Live` rows, committed or not, although some enter them late: see `backlog.rs`.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::indexes::Indexes;
use super::lookup_index::LookupIndex;
use super::replication::LoggingHistory;
use super::row_data::RowData;
use super::unchecked::AttachedItem;
use super::{
    ConnectionId, PlainIndex, RecordId, RelationId, Row, RowDataRef, RowId, RowList, RowState, SegmentId, TableId,
};
use crate::catalog::{DependentStructures, PersistentLock, StatementError, TableAccess, TableDefinition, Violation};
use crate::prepare::{KeyId, PreparedSource, TableSchema};
use crate::sql::CommitAction;
use crate::types::{Value, ViolationKind};

#[derive(Debug, Clone)]
pub struct Table {
    pub schema: Rc<TableSchema>,
    pub(crate) relation_id: RelationId,
    /// The table that ALTER TABLE replaced with this one.
    pub(super) previous_version: Option<TableId>,
    /// For each foreign key, the parent table and the index of the referenced key in that table.
    pub(super) parents: Vec<(TableId, usize)>,
    /// Whether the table exists, counting an uncommitted CREATE or DROP.
    pub(super) exists: bool,
    /// Whether the table existed at its last commit.
    pub(super) exists_committed: bool,
    /// The connection that holds the table's write lock.
    pub(super) lock_owner: Option<ConnectionId>,
    /// The connection whose session owns this temporary table. `None` if every session sees the table.
    pub(crate) session: Option<ConnectionId>,
    pub(super) commit_action: CommitAction,
    /// The number of leading rows that a query may have read.
    pub(super) queried_row_count: usize,
    /// The records whose rows a commit or the end of a session discarded before any query had read them.
    pub(super) expired_records: Vec<RecordId>,
    pub(super) logging_history: LoggingHistory,
    pub persistent_lock: Option<Rc<dyn PersistentLock>>,
    pub dependent_structures: DependentStructures,
    /// Whether it models an output of the client, such as a file. It is transactional, but SQL cannot name it.
    pub is_client_side: bool,
    /// Its triggers, constraints and column types that are not simulated.
    pub(super) unchecked: Vec<AttachedItem>,
    rows: RowList,
    pub(super) row_data: RowData,
    pub(super) indexes: RefCell<Indexes>,
    /// The index of the first row of the backlog.
    pub(super) backlog_start: Cell<usize>,
    pub(super) lookup_index: Option<Box<LookupIndex>>,
    /// Each updated row with its next version, in the order of the updates.
    version_links: Vec<(RowId, RowId)>,
    live_row_count: u32,
    committed_row_count: u32,
    first_uncommitted: RowId,
    /// The number of leading rows that no deferred check applies to, such as those from its previous version.
    pub(super) exempt_row_count: usize,
    /// In a partition tree, the tag that each row shares with its copies in the other tables. They never decrease.
    pub(super) row_tags: Vec<u32>,
    /// The rows that duplicated a deferrable key when they were inserted, and so are missing from its index.
    pub(super) unindexed_rows: Vec<RowId>,
    pub(crate) plain_indexes: Vec<PlainIndex>,
    /// The index of its auto-increment column, and that of the sequence that is its counter.
    pub(super) auto_increment: Option<(usize, usize)>,
    /// The number of leading rows that the counter is known to be above.
    pub(super) counted_row_count: usize,
    /// The columns of each non-unique B-tree index that it has ever had.
    pub(crate) plain_index_columns: Vec<Vec<usize>>,
}

impl Table {
    pub(super) fn new(
        relation_id: RelationId,
        schema: Rc<TableSchema>,
        parents: Vec<(TableId, usize)>,
        logging_history: LoggingHistory,
    ) -> Self {
        Self {
            relation_id,
            previous_version: None,
            parents,
            exists: true,
            exists_committed: false,
            lock_owner: None,
            session: None,
            queried_row_count: 0,
            expired_records: Vec::new(),
            commit_action: schema.definition.get_commit_action(),
            logging_history,
            persistent_lock: None,
            dependent_structures: DependentStructures::from_declaration(&schema.definition.declaration),
            is_client_side: false,
            unchecked: Vec::new(),
            rows: RowList::default(),
            row_data: RowData::new(schema.key_count()),
            indexes: Indexes::new(schema.definition.keys.len(), schema.definition.foreign_keys.len()).into(),
            backlog_start: Cell::new(0),
            lookup_index: None,
            version_links: Vec::new(),
            live_row_count: 0,
            committed_row_count: 0,
            first_uncommitted: RowId::FIRST,
            exempt_row_count: 0,
            row_tags: Vec::new(),
            unindexed_rows: Vec::new(),
            plain_indexes: Vec::new(),
            auto_increment: schema
                .definition
                .find_auto_increment()
                .and_then(|index| Some((index, schema.definition.columns[index].identity?.sequence_index))),
            counted_row_count: 0,
            plain_index_columns: Vec::new(),
            schema,
        }
    }

    pub fn definition(&self) -> &TableDefinition {
        &self.schema.definition
    }

    /// Returns the table's persistent lock, if it has one of type `L`.
    pub(crate) fn get_persistent_lock<L: PersistentLock>(&self) -> Option<&L> {
        let lock: &dyn Any = &**self.persistent_lock.as_ref()?;
        lock.downcast_ref()
    }

    /// Fails if a persistent lock forbids `access`.
    pub(crate) fn check_access(&self, access: TableAccess) -> Result<(), StatementError> {
        self.persistent_lock.as_ref().map_or(Ok(()), |lock| lock.check_access(access, &self.definition().name))
    }

    /// Adds `prepared` as a segment, so that rows can reference its records. It inserts no row.
    pub(crate) fn attach_segment(&mut self, prepared: &Rc<PreparedSource>) -> SegmentId {
        self.rows.reserve(prepared.record_count() as usize);
        self.row_data.add_segment(prepared)
    }

    /// Adds a segment whose rows `compute_row` derives lazily from a record's index. The table must have no keys.
    pub(crate) fn attach_view_segment(
        &mut self,
        prepared: &Rc<PreparedSource>,
        compute_row: impl Fn(u32) -> Vec<Value<'static>> + 'static,
    ) -> SegmentId {
        self.row_data.add_view_segment(prepared, compute_row)
    }

    pub(super) fn store_tuple(&mut self, values: &[Value<'static>]) -> (RowDataRef, usize) {
        self.row_data.add_tuple(&self.schema, values)
    }

    /// Returns a tuple with the values and key ids of `data_ref`, except that it is exempt from the key at `key_index`.
    pub(super) fn exempt_from_key(&mut self, data_ref: RowDataRef, key_index: usize) -> RowDataRef {
        let is_tuple = data_ref.segment_id() == SegmentId::TUPLES;
        let data_ref = if is_tuple { data_ref } else { self.store_tuple(&self.read_values(data_ref)).0 };
        self.row_data.set_tuple_key_id(data_ref, key_index, KeyId::EXEMPT);
        data_ref
    }

    /// Changes one key id of a live row that is a tuple, and updates the indexes to match.
    pub(super) fn set_key_id(&mut self, row_id: RowId, key_index: usize, key_id: KeyId) {
        let data_ref = self.row(row_id).data_ref();
        self.index_backlog();
        self.indexes.get_mut().remove(self.row_data.key_ids(data_ref));
        self.row_data.set_tuple_key_id(data_ref, key_index, key_id);
        self.indexes.get_mut().insert(self.row_data.key_ids(data_ref), row_id, &self.schema);
    }

    /// The number of rows from `first_index` on that are new versions of other rows.
    pub(super) fn count_updates_since(&self, first_index: usize) -> usize {
        self.version_links.iter().rev().take_while(|(_, new)| new.index() >= first_index).count()
    }

    #[inline]
    pub fn key_ids(&self, data_ref: RowDataRef) -> &[KeyId] {
        self.row_data.key_ids(data_ref)
    }

    /// Returns the live row that has `key_id` for the unique key at `key_index`.
    #[inline]
    pub fn find_row(&self, key_index: usize, key_id: KeyId) -> Option<RowId> {
        self.get_indexes().find_row(key_index, key_id)
    }

    /// Fails with a duplicate key violation if a live row has any of the unique keys of `data_ref`.
    #[inline(always)]
    pub(crate) fn check_unique_keys(&self, data_ref: RowDataRef) -> Result<(), Violation> {
        let duplicate_key = self.get_indexes_for(data_ref).borrow().find_duplicate_key(self.key_ids(data_ref));
        duplicate_key.map_or(Ok(()), |key_index| Err(Violation::new(ViolationKind::DuplicateKey, key_index)))
    }

    /// Returns a row's values, which may require splitting and converting its record again.
    pub fn read_values(&self, data_ref: RowDataRef) -> Vec<Value<'static>> {
        self.row_data.read_values(data_ref)
    }

    /// Returns the prepared source that holds a row's values, or `None` if any of them was computed.
    #[inline]
    pub fn find_prepared_source(&self, data_ref: RowDataRef) -> Option<&Rc<PreparedSource>> {
        self.row_data.find_segment(data_ref)
    }

    /// All row versions in any state. Rows whose insert was rolled back are not among them.
    pub fn rows(&self) -> &RowList {
        &self.rows
    }

    pub(crate) fn rows_with_ids(&self) -> impl Iterator<Item = (RowId, Row)> {
        self.rows.iter().enumerate().map(|(index, row)| (RowId::new(index), row))
    }

    #[inline]
    pub(crate) fn row(&self, row_id: RowId) -> Row {
        self.rows.get(row_id.index())
    }

    /// The id that the next inserted row will have.
    #[inline]
    pub(crate) fn next_row_id(&self) -> RowId {
        RowId::new(self.rows.len())
    }

    pub(crate) fn live_row_count(&self) -> u32 {
        self.live_row_count
    }

    pub fn committed_row_count(&self) -> u32 {
        self.committed_row_count
    }

    #[inline]
    pub(super) fn first_uncommitted(&self) -> RowId {
        self.first_uncommitted
    }

    /// Whether the row was inserted by a transaction that is still open.
    pub(crate) fn is_uncommitted(&self, row_id: RowId) -> bool {
        row_id >= self.first_uncommitted
    }

    /// Iterates over the rows that connections other than the writer see.
    pub fn iter_committed_rows(&self) -> impl Iterator<Item = (RowId, Row)> {
        self.rows_with_ids().take(self.first_uncommitted.index()).filter(|(_, row)| row.state != RowState::Deleted)
    }

    /// Iterates over the rows that the writer sees.
    pub fn iter_live_rows(&self) -> impl Iterator<Item = (RowId, Row)> {
        self.rows_with_ids().filter(|(_, row)| row.state == RowState::Live)
    }

    /// Returns, for each row whose insert is committed, whether it or a later version is in the committed table.
    pub(crate) fn compute_live_versions(&self) -> Vec<bool> {
        let committed_rows = self.rows.iter().take(self.first_uncommitted.index());
        let mut has_live_version: Vec<bool> =
            committed_rows.map(|row| self.exists_committed && row.state != RowState::Deleted).collect();
        for &(old, new) in self.version_links.iter().rev().filter(|(_, new)| !self.is_uncommitted(*new)) {
            has_live_version[old.index()] = has_live_version[new.index()];
        }
        has_live_version
    }

    /// See [`RowList::find_distinct_records`]. The table must also exist, and have no updated row.
    pub(crate) fn find_distinct_records(&self) -> Option<std::ops::Range<u32>> {
        let is_settled = self.exists_committed && self.version_links.is_empty();
        self.rows.find_distinct_records().filter(|records| records.is_empty() || is_settled)
    }

    /// Appends a row whose unique keys are known not to be duplicates.
    #[inline(always)]
    pub(super) fn append_row(&mut self, data_ref: RowDataRef, record: Option<RecordId>) {
        let row_id = self.next_row_id();
        let extends_backlog = self.can_extend_backlog(data_ref) || self.can_start_backlog(data_ref);
        if !extends_backlog {
            self.index_backlog();
            self.backlog_start.set(row_id.index() + 1);
        }
        if !(extends_backlog && self.row_data.segment(data_ref.segment_id()).is_uncontended(data_ref.index())) {
            self.indexes.get_mut().insert(self.row_data.key_ids(data_ref), row_id, &self.schema);
        }
        self.rows.push(data_ref, record);
        self.live_row_count += 1;
    }

    /// Extends the backlog as [`RowList::push_selected`] does. The caller has indexed the rows that are contended.
    #[inline(always)]
    pub(super) fn append_to_backlog(&mut self, first: RowDataRef, first_record: RecordId, mask: u64) {
        self.rows.push_selected(first, first_record, mask);
        self.live_row_count += mask.count_ones();
    }

    /// Records that the last row is the next version of the row `old`.
    pub(crate) fn link_next_version(&mut self, old: RowId) {
        self.version_links.push((old, RowId::new(self.rows.len() - 1)));
    }

    /// Removes the last `row_count` rows, which must be live.
    #[inline]
    pub(super) fn remove_last_rows(&mut self, row_count: u32) {
        let first_index = self.rows.len() - row_count as usize;
        self.remove_index_entries(first_index);
        self.rows.truncate(first_index);
        self.row_tags.truncate(first_index);
        self.counted_row_count = self.counted_row_count.min(first_index);
        self.exempt_row_count = self.exempt_row_count.min(first_index);
        self.unindexed_rows.pop_if(|row_id| row_id.index() == first_index);
        if let Some(index) = &mut self.lookup_index {
            index.truncate(first_index);
        }
        self.live_row_count -= row_count;
        self.version_links.pop_if(|(_, new)| new.index() == first_index);
    }

    /// Makes one transition of the row life cycle, and updates the indexes to match.
    pub(super) fn set_row_state(&mut self, row_id: RowId, state: RowState) {
        self.index_backlog();
        self.rows.set_state(row_id.index(), state);
        let key_ids = self.row_data.key_ids(self.row(row_id).data_ref());
        match state {
            RowState::Live => {
                self.indexes.get_mut().insert(key_ids, row_id, &self.schema);
                if let Some(index) = &mut self.lookup_index {
                    index.restore_row(row_id);
                }
                self.live_row_count += 1;
            }
            RowState::PendingDelete => {
                self.indexes.get_mut().remove(key_ids);
                self.live_row_count -= 1;
            }
            RowState::Deleted => {}
        }
    }

    pub(crate) fn keeps_rows_at_commit(&self) -> bool {
        self.commit_action == CommitAction::PreserveRows
    }

    /// Makes the current state visible to all connections, and releases the write lock.
    #[inline]
    pub(super) fn commit_and_unlock(&mut self) {
        if !self.keeps_rows_at_commit() {
            self.apply_commit_action();
        }
        self.exists_committed = self.exists;
        self.unindexed_rows.clear();
        self.committed_row_count = self.live_row_count;
        self.first_uncommitted = self.next_row_id();
        self.lock_owner = None;
    }
}
