//! Checks that the redundant state in a [`Database`] is consistent, by recomputing it from the rows.

use super::undo_log::UndoEntry;
use super::{ConnectionId, Database, RowState, Table, TableId};

impl Database {
    /// Panics unless row counts, row states, unique indexes, foreign-key reference counts, undo logs and table locks
    /// agree with each other. It takes time linear in the size of the database, so it is meant for tests.
    pub(crate) fn check_invariants(&self) {
        for (table_id, table) in self.all_tables() {
            let name = table.definition().name.to_string();
            check_row_counts(&name, table);
            table.clone_complete_indexes().check_invariants(
                &name,
                table.iter_live_rows().map(|(row_id, row)| (row_id, table.key_ids(row.data_ref()))),
            );
            self.check_table_lock(&name, table_id);
            self.check_undo_entries(&name, table_id);
        }
    }

    /// The lock owner, and no other connection, must list the table exactly once.
    fn check_table_lock(&self, name: &str, table_id: TableId) {
        let owner = self.table(table_id).lock_owner;
        for connection_id in self.connection_ids() {
            let locked_tables = &self.transactions[connection_id.index()].locked_tables;
            assert_eq!(
                locked_tables.iter().filter(|&&locked| locked == table_id).count(),
                usize::from(owner == Some(connection_id)),
                "table {name}: {connection_id:?} must list the lock once if it owns it, else never; owner is {owner:?}"
            );
        }
    }

    /// The lock owner's undo log must describe exactly the table's uncommitted changes.
    fn check_undo_entries(&self, name: &str, table_id: TableId) {
        let table = self.table(table_id);
        let mut inserted_row_count = 0;
        let mut deleted_rows = Vec::new();
        let mut exists = table.exists_committed;
        let list_entries =
            |id: ConnectionId| self.transactions[id.index()].undo_log.iter().map(move |&entry| (id, entry));
        for (connection_id, entry) in self.connection_ids().flat_map(list_entries) {
            match entry {
                UndoEntry::Insert { table_id: id, row_count } if id == table_id => {
                    inserted_row_count += row_count as usize
                }
                UndoEntry::Delete { table_id: id, row_id } if id == table_id => deleted_rows.push(row_id),
                UndoEntry::CreateTable { table_id: id } if id == table_id => exists = true,
                UndoEntry::DropTable { table_id: id } if id == table_id => exists = false,
                _ => continue,
            }
            assert_eq!(
                table.lock_owner,
                Some(connection_id),
                "table {name}: logging {entry:?} requires the table lock"
            );
        }
        assert_eq!(
            inserted_row_count,
            table.rows().len() - table.first_uncommitted().index(),
            "table {name}: the undo log must record each uncommitted row"
        );
        deleted_rows.sort_unstable();
        let pending_deletes = table.rows_with_ids().filter(|(_, row)| row.state == RowState::PendingDelete);
        assert_eq!(
            deleted_rows,
            Vec::from_iter(pending_deletes.map(|(row_id, _)| row_id)),
            "table {name}: the undo log must record each pending delete once"
        );
        assert_eq!(table.exists, exists, "table {name}: the undo log must record an uncommitted CREATE or DROP");
    }
}

fn check_row_counts(name: &str, table: &Table) {
    assert!(
        table.first_uncommitted() <= table.next_row_id(),
        "table {name}: the first uncommitted row is {:?}, but the next row is {:?}",
        table.first_uncommitted(),
        table.next_row_id()
    );
    assert_eq!(table.live_row_count() as usize, table.iter_live_rows().count(), "table {name}: wrong live row count");
    assert_eq!(
        table.committed_row_count() as usize,
        table.iter_committed_rows().count(),
        "table {name}: wrong committed row count"
    );
    for (row_id, row) in table.rows_with_ids().skip(table.first_uncommitted().index()) {
        assert_ne!(
            row.state,
            RowState::Deleted,
            "table {name}: {row_id:?} has a committed delete but no committed insert"
        );
    }
}
