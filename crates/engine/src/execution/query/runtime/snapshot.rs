//! The tables as they were when the statement began, which is how every part of it reads them.
//!
//! Rows are only appended, so a snapshot is a row count and the rows that the statement has deleted since.

use crate::execution::referential_action::RowChange;
use crate::prepare::{Interner, KeyId};
use crate::storage::{Database, RowId, RowState, Table, TableId};

/// Takes the place of a key's index in an entry that is found by its row's id.
const ROW_ID_KEY: u32 = u32::MAX;

pub struct Snapshot {
    pub tables: Vec<TableSnapshot>,
}

pub struct TableSnapshot {
    pub table_id: TableId,
    pub first_new_row: RowId,
    /// Whether another connection is writing the table, so that only its committed rows are visible.
    pub reads_committed: bool,
    /// The rows that the statement has deleted or updated.
    pub changes: Vec<RowChange>,
    /// How many of `changes` are known to keep the key by which a MERGE matches rows.
    replacement_count: usize,
    /// The first `indexed_change_count` of `changes`, by each key's index and id. It is filled only when a read needs it.
    deleted_rows: Vec<Option<RowId>>,
    /// Maps a key's index and id to an index into `deleted_rows`.
    interner: Interner,
    indexed_change_count: usize,
}

impl Snapshot {
    pub fn new(database: &Database, table_ids: &[TableId]) -> Self {
        let mut tables: Vec<TableSnapshot> = Vec::new();
        for &table_id in table_ids {
            if tables.iter().all(|table| table.table_id != table_id) {
                tables.push(TableSnapshot {
                    table_id,
                    first_new_row: database.table(table_id).next_row_id(),
                    reads_committed: database.is_locked_by_other(table_id),
                    changes: Vec::new(),
                    replacement_count: 0,
                    deleted_rows: Vec::new(),
                    interner: Interner::default(),
                    indexed_change_count: 0,
                });
            }
        }
        Self { tables }
    }

    pub fn get_table(&mut self, table_id: TableId) -> &mut TableSnapshot {
        self.tables.iter_mut().find(|table| table.table_id == table_id).expect("the planner lists every table")
    }
}

impl TableSnapshot {
    pub fn is_visible(&mut self, table: &Table, row_id: RowId) -> bool {
        match table.row(row_id).state {
            _ if row_id >= self.first_new_row => false,
            RowState::Deleted => false,
            _ if self.reads_committed => !table.is_uncommitted(row_id),
            RowState::Live => true,
            RowState::PendingDelete => self.find_deleted_row(table, [ROW_ID_KEY, row_id.index() as u32]).is_some(),
        }
    }

    /// Finds the row that had `key_id` for the unique key at `key_index`. The table must have no other writer.
    pub fn find_row(&mut self, table: &Table, key_index: usize, key_id: KeyId) -> Option<RowId> {
        let live_row = table.find_row(key_index, key_id).filter(|row_id| *row_id < self.first_new_row);
        live_row.or_else(|| self.find_deleted_row(table, [key_index as u32, key_id.index() as u32]))
    }

    /// Whether a row has or had `key_id` for the key by which a MERGE matches rows.
    pub fn has_matching_row(&mut self, table: &Table, key_index: usize, key_id: KeyId) -> bool {
        table.find_row(key_index, key_id).is_some()
            || (self.changes.len() > self.replacement_count && self.find_row(table, key_index, key_id).is_some())
    }

    pub fn add_replacement(&mut self, old_row_id: RowId, new_row_id: RowId) {
        self.changes.push((old_row_id, Some(new_row_id)));
        self.replacement_count += 1;
    }

    fn find_deleted_row(&mut self, table: &Table, key: [u32; 2]) -> Option<RowId> {
        if self.changes.is_empty() {
            return None;
        }
        let mut intern = |[key_index, id]: [u32; 2]| {
            self.interner.intern(u128::from(id) << 96 | u128::from(key_index) << 64 | 1) as usize
        };
        for &(row_id, _) in &self.changes[self.indexed_change_count..] {
            let key_ids = &table.key_ids(table.row(row_id).data_ref())[..table.definition().keys.len()];
            let keys = (0..).zip(key_ids).filter(|(_, key_id)| **key_id != KeyId::EXEMPT);
            let keys = keys.map(|(key_index, key_id)| [key_index, key_id.index() as u32]);
            for index in keys.chain([[ROW_ID_KEY, row_id.index() as u32]]).map(&mut intern) {
                self.deleted_rows.resize(self.deleted_rows.len().max(index + 1), None);
                self.deleted_rows[index] = Some(row_id);
            }
        }
        self.indexed_change_count = self.changes.len();
        *self.deleted_rows.get(intern(key))?
    }
}
