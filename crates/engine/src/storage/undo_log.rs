//! Transactions: table locks, the undo log, savepoints, rollback and commit.
//!
//! A write changes its table immediately and appends an entry to the connection's undo log. A savepoint is a length of
//! that log. A rollback pops entries down to the savepoint and reverses each; a commit discards the log.
//!
//! ```text
//! INSERT 1; INSERT 2     [Insert, Insert]
//! SAVEPOINT s            s = 2
//! UPDATE 1               [Insert, Insert, Delete, Insert]
//! ROLLBACK TO s          [Insert, Insert]    the new version is truncated, and the old one is live again
//! COMMIT                 []                  other connections now see both rows
//! ```
//!
//! A connection locks a table before it writes, and holds the lock until its transaction ends. Hence all uncommitted
//! changes to a table are in one undo log, and an `Insert` entry on top of that log describes the table's last rows.

use std::collections::BTreeMap;

use super::session::Setting;
use super::unchecked::AttachedItem;
use super::{
    CatalogObject, Database, ObjectId, PlainIndex, RelationId, RelationState, RowId, RowState, Sequence, TableId,
};
use crate::prepare::KeyId;

/// A position in the undo log of the connection that created it. The default is the start of the transaction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Savepoint(usize);

/// One connection's uncommitted changes and locks, which are empty between transactions, and its settings.
#[derive(Debug, Clone, Default)]
pub(super) struct TransactionState {
    pub undo_log: Vec<UndoEntry>,
    /// The details of each `UndoEntry::Catalog` in `undo_log`, which keeps its entries small.
    catalog_undo_log: Vec<CatalogUndo>,
    pub locked_tables: Vec<TableId>,
    pub settings: BTreeMap<String, Setting>,
    pub session_state: crate::catalog::SessionState,
    /// Whether the transaction outlasts its current statement, so that a constraint can be deferred.
    pub is_block: bool,
}

/// A change that a rollback must reverse.
#[derive(Debug, Clone, Copy)]
pub(super) enum UndoEntry {
    Insert { table_id: TableId, row_count: u32 },
    Delete { table_id: TableId, row_id: RowId },
    CreateTable { table_id: TableId },
    DropTable { table_id: TableId },
    Catalog,
}

/// The state that a rollback restores for an object other than a table.
#[derive(Debug, Clone)]
pub(super) enum CatalogUndo {
    Schema { name: String, previous: Option<bool> },
    Setting { name: String, previous: Setting },
    Object { object_id: ObjectId, previous: Box<CatalogObject> },
    Relation { relation_id: RelationId, previous: RelationState },
    ForeignKeyParent { table_id: TableId, foreign_key_index: usize, previous: TableId },
    IndexedRow { table_id: TableId, row_id: RowId, key_index: usize },
    Unchecked { table_id: TableId, previous: Vec<AttachedItem> },
    Sequence { sequence_index: usize, previous: Box<Sequence>, restores_state: bool },
    PlainIndexes { table_id: TableId, previous: Vec<PlainIndex> },
}

impl TransactionState {
    /// Ends each SET LOCAL, and discards the catalog's undo log. Returns how many of its entries changed a setting.
    #[cold]
    fn commit_catalog_changes(&mut self) -> usize {
        let mut setting_count = 0;
        for entry in self.catalog_undo_log.drain(..) {
            if let CatalogUndo::Setting { name, .. } = entry {
                self.settings.entry(name).and_modify(|setting| setting.current = setting.after_commit.clone());
                setting_count += 1;
            }
        }
        setting_count
    }
}

impl Database {
    #[inline]
    pub(super) fn current_transaction(&mut self) -> &mut TransactionState {
        &mut self.transactions[self.current_connection.index()]
    }

    #[inline(always)]
    pub(super) fn log_undo(&mut self, entry: UndoEntry) {
        self.current_transaction().undo_log.push(entry);
    }

    pub(super) fn log_catalog_undo(&mut self, entry: CatalogUndo) {
        self.log_undo(UndoEntry::Catalog);
        self.current_transaction().catalog_undo_log.push(entry);
    }

    #[cold]
    fn undo_table_creation(&mut self, table_id: TableId) {
        let table = &mut self.tables[table_id.index()];
        table.exists = false;
        self.relations[table.relation_id.0].table_id = table.previous_version.unwrap_or(table_id);
        self.partition_trees.get_mut().clear();
    }

    #[cold]
    fn undo_catalog_change(&mut self) {
        self.partition_trees.get_mut().clear();
        match self.current_transaction().catalog_undo_log.pop().expect("each `UndoEntry::Catalog` has its details") {
            CatalogUndo::Schema { name, previous: Some(exists) } => drop(self.get_schemas_mut().insert(name, exists)),
            CatalogUndo::Schema { name, previous: None } => drop(self.get_schemas_mut().remove(&name)),
            CatalogUndo::Object { object_id, previous } => *self.object_mut(object_id) = *previous,
            CatalogUndo::Relation { relation_id, previous } => self.relations[relation_id.0].state = previous,
            CatalogUndo::ForeignKeyParent { table_id, foreign_key_index, previous } => {
                self.table_mut(table_id).parents[foreign_key_index].0 = previous;
            }
            CatalogUndo::IndexedRow { table_id, row_id, key_index } => {
                self.table_mut(table_id).set_key_id(row_id, key_index, KeyId::EXEMPT);
            }
            CatalogUndo::Unchecked { table_id, previous } => self.table_mut(table_id).unchecked = previous,
            CatalogUndo::PlainIndexes { table_id, previous } => self.table_mut(table_id).plain_indexes = previous,
            CatalogUndo::Sequence { sequence_index, previous, restores_state } => {
                let sequence = &mut self.sequences[sequence_index];
                let state = if restores_state { previous.state } else { sequence.state };
                *sequence = Sequence { state, ..*previous };
            }
            CatalogUndo::Setting { name, previous } => drop(self.current_transaction().settings.insert(name, previous)),
        }
    }

    /// Locks the table for the current connection until its transaction ends. Returns false if another holds the lock.
    #[inline]
    pub(crate) fn try_lock_table(&mut self, table_id: TableId) -> bool {
        let connection_id = self.current_connection;
        match self.table(table_id).lock_owner {
            Some(owner) => owner == connection_id,
            None => {
                self.table_mut(table_id).lock_owner = Some(connection_id);
                self.current_transaction().locked_tables.push(table_id);
                true
            }
        }
    }

    pub(crate) fn is_locked_by_other(&self, table_id: TableId) -> bool {
        self.table(table_id).lock_owner.is_some_and(|owner| owner != self.current_connection)
    }

    #[inline]
    pub fn create_savepoint(&self) -> Savepoint {
        Savepoint(self.transactions[self.current_connection.index()].undo_log.len())
    }

    /// Performs a rollback to `savepoint`. The transaction stays open and retains its locks.
    pub fn roll_back_to(&mut self, savepoint: Savepoint) {
        while self.create_savepoint().0 > savepoint.0
            && let Some(entry) = self.current_transaction().undo_log.pop()
        {
            self.add_operations(1);
            match entry {
                UndoEntry::Insert { table_id, row_count } => {
                    if self.table(table_id).auto_increment.is_some() {
                        self.sync_counter(table_id);
                    }
                    self.table_mut(table_id).remove_last_rows(row_count);
                }
                UndoEntry::Delete { table_id, row_id } => {
                    self.table_mut(table_id).set_row_state(row_id, RowState::Live);
                }
                UndoEntry::CreateTable { table_id } => self.undo_table_creation(table_id),
                UndoEntry::DropTable { table_id } => {
                    self.table_mut(table_id).exists = true;
                    self.partition_trees.get_mut().clear();
                }
                UndoEntry::Catalog => self.undo_catalog_change(),
            }
        }
    }

    /// Commits the changes since `savepoint`, which must concern only `table_id`, and leaves the rest of the transaction open.
    /// The transaction must have no earlier change to that table.
    pub(crate) fn keep_changes_since(&mut self, savepoint: Savepoint, table_id: TableId) {
        for entry in self.current_transaction().undo_log.split_off(savepoint.0) {
            match entry {
                UndoEntry::Delete { table_id, row_id } => {
                    self.table_mut(table_id).set_row_state(row_id, RowState::Deleted)
                }
                UndoEntry::Catalog => drop(self.current_transaction().catalog_undo_log.pop()),
                _ => {}
            }
        }
        self.current_transaction().locked_tables.retain(|&locked_id| locked_id != table_id);
        self.table_mut(table_id).commit_and_unlock();
    }

    /// Whether the current transaction has inserted or deleted a row of a permanent table.
    pub(super) fn has_uncommitted_rows(&self) -> bool {
        self.transactions[self.current_connection.index()].undo_log.iter().any(|entry| {
            matches!(*entry, UndoEntry::Insert { table_id, .. } | UndoEntry::Delete { table_id, .. }
if !self.table(table_id).definition().declaration.durability.is_temporary())
        })
    }

    /// Performs a rollback of the current connection's whole transaction, and releases its locks.
    pub fn roll_back(&mut self) {
        self.roll_back_to(Savepoint::default());
        self.commit();
    }

    /// Commits the current connection's transaction and releases its locks. Returns whether it had changed anything.
    #[inline(always)]
    pub fn commit(&mut self) -> bool {
        let transaction = &mut self.transactions[self.current_connection.index()];
        let setting_count =
            if transaction.catalog_undo_log.is_empty() { 0 } else { transaction.commit_catalog_changes() };
        let TransactionState { undo_log, locked_tables, is_block, .. } = transaction;
        *is_block = false;
        let has_changes = undo_log.len() > setting_count;
        for entry in undo_log.iter() {
            if let &UndoEntry::Delete { table_id, row_id } = entry {
                self.tables[table_id.index()].set_row_state(row_id, RowState::Deleted);
            }
        }
        for table_id in locked_tables.iter() {
            self.tables[table_id.index()].commit_and_unlock();
        }
        undo_log.clear();
        locked_tables.clear();
        has_changes
    }
}

#[cfg(test)]
mod tests;
