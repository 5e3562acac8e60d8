//! Tracks which rows are in the write-ahead log and therefore reach a standby server.
//!
//! Rows of unlogged and temporary tables normally do not. GaussDB logs them too while CN retry is enabled.

use super::{Database, RowId, Table};
use crate::sql::Durability;

#[derive(Debug, Clone, Default)]
pub(super) struct LoggingHistory {
    /// Each value of `logs_all_tables`, with the first row that it applies to. The first is from the table's creation.
    changes: Vec<(RowId, bool)>,
}

impl LoggingHistory {
    pub fn new(logs_all_tables: Option<bool>) -> Self {
        Self { changes: logs_all_tables.map(|is_enabled| (RowId::FIRST, is_enabled)).into_iter().collect() }
    }
}

impl Table {
    fn is_logged(&self, row_id: RowId) -> bool {
        let changes = &self.logging_history.changes;
        let effective_change = match self.definition().declaration.durability {
            Durability::Ordinary => None,
            // UNLOGGED is applied or ignored once, when the table is created.
            Durability::Unlogged => changes.first(),
            Durability::Temporary | Durability::GlobalTemporary => {
                changes.iter().rfind(|(first_row_id, _)| *first_row_id <= row_id)
            }
        };
        effective_change.is_none_or(|(_, logs_all_tables)| *logs_all_tables)
    }
}

impl Database {
    /// Sets whether unlogged and temporary tables are logged too. The first call also applies to all existing rows.
    pub(crate) fn set_logs_all_tables(&mut self, is_enabled: bool) {
        let is_first_call = self.logs_all_tables.replace(is_enabled).is_none();
        for table in &mut self.tables {
            let first_row_id = if is_first_call { RowId::FIRST } else { table.next_row_id() };
            table.logging_history.changes.push((first_row_id, is_enabled));
        }
    }

    /// Deletes the rows that never reached the standby. No transaction may be open.
    pub(crate) fn fail_over_to_standby(&mut self) {
        let mut unlogged_rows = Vec::new();
        for (table_id, table) in self.tables() {
            let row_ids = table.iter_live_rows().map(|(row_id, _)| row_id).filter(|&row_id| !table.is_logged(row_id));
            unlogged_rows.extend(row_ids.map(|row_id| (table_id, row_id)));
        }
        for (table_id, row_id) in unlogged_rows {
            self.try_lock_table(table_id);
            self.delete_unchecked(table_id, row_id);
        }
        self.commit();
    }
}
