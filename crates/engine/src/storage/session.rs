//! What lasts for one connection's session: its settings and its temporary tables.
//!
//! As in PostgreSQL, a rollback undoes a SET, and a SET LOCAL ends with its transaction. A temporary table's ON COMMIT
//! action is part of each commit. A row that either of them discards has *expired* if no query read it first: the job
//! then lost its record, rather than leaving it out on purpose.

use super::undo_log::CatalogUndo;
use super::{Database, NamespaceId, RecordId, RowId, RowState, Table, TableId};
use crate::catalog::{DATE_SETTING_NAMES, SqlMode};
use crate::sql::{CommitAction, Durability};

/// The state of one setting. `None` is the default.
#[derive(Debug, Clone, Default)]
pub(super) struct Setting {
    pub current: Option<Vec<String>>,
    /// What `current` becomes at the next commit. The two differ only after SET LOCAL.
    pub after_commit: Option<Vec<String>>,
}

impl Database {
    /// The items of the current connection's setting `name`, which is in lower case. `None` if it has its default.
    pub fn get_setting(&self, name: &str) -> Option<&[String]> {
        let setting = self.transactions[self.current_connection.index()].settings.get(name);
        setting.and_then(|setting| setting.current.as_deref()).or_else(|| self.session_defaults.get(name)?.as_deref())
    }

    /// Returns `mode` with the current connection's date and write settings.
    pub(crate) fn get_session_mode(&self, mode: SqlMode) -> SqlMode {
        let mode = self.get_session_state().write_settings.map_or(mode, |settings| mode.with_write_settings(settings));
        DATE_SETTING_NAMES.into_iter().fold(mode, |mode, name| {
            self.get_setting(name).and_then(|values| mode.apply_setting(name, values).ok()).unwrap_or(mode)
        })
    }

    /// Changes a setting for the session, or only for the transaction if `is_local`. `None` restores the default.
    pub(crate) fn change_setting(&mut self, name: &str, values: Option<Vec<String>>, is_local: bool) {
        let setting = self.transactions[self.current_connection.index()].settings.entry(name.to_owned()).or_default();
        let after_commit = if is_local { setting.after_commit.clone() } else { values.clone() };
        let previous = std::mem::replace(setting, Setting { current: values, after_commit });
        self.log_catalog_undo(CatalogUndo::Setting { name: name.to_owned(), previous });
    }

    /// Changes a setting for the session, whatever becomes of its transaction.
    pub(crate) fn set_permanent_setting(&mut self, name: &str, values: Option<Vec<String>>) {
        let setting = Setting { current: values.clone(), after_commit: values };
        self.transactions[self.current_connection.index()].settings.insert(name.to_owned(), setting);
    }

    pub(crate) fn reset_settings(&mut self) {
        for name in Vec::from_iter(self.transactions[self.current_connection.index()].settings.keys().cloned()) {
            self.change_setting(&name, None, false);
        }
    }

    /// Ends the current connection's session. Its transaction must have ended.
    pub(crate) fn end_session(&mut self) {
        let connection_id = self.current_connection;
        self.transactions[connection_id.index()].settings.clear();
        *self.get_session_state_mut() = Default::default();
        for table_id in (0..self.tables.len()).map(TableId::new) {
            let table = self.table(table_id);
            let is_own = table.exists && table.session == Some(connection_id);
            let has_session_rows =
                table.definition().declaration.durability == Durability::GlobalTemporary && table.live_row_count() > 0;
            if is_own || has_session_rows {
                self.table_mut(table_id).record_expired_rows(0);
            }
            if is_own && self.try_lock_table(table_id) {
                self.drop_table(table_id);
            } else if has_session_rows && self.try_lock_table(table_id) {
                self.delete_where(table_id, |_| true);
            }
        }
        let temporary_views = self.iter_objects().filter(|(_, object)| object.to_named_object().is_temporary);
        for object_id in Vec::from_iter(temporary_views.map(|(object_id, _)| object_id)) {
            self.change_object(object_id, |object| object.is_dropped = true);
        }
        self.commit();
        self.enter_namespace(NamespaceId::default());
    }

    /// Notes that a query has read the rows of `table_id`. `None` stands for a query that may have read any table.
    pub(crate) fn mark_queried(&mut self, table_id: Option<TableId>) {
        let indexes = table_id.map_or(0..self.tables.len(), |id| id.index()..id.index() + 1);
        self.tables[indexes].iter_mut().for_each(|table| table.queried_row_count = table.rows().len());
    }

    /// The records of the rows that have expired. Such a record may still have a row in another table.
    pub(crate) fn iter_expired_records(&self) -> impl Iterator<Item = RecordId> {
        self.tables.iter().flat_map(|table| table.expired_records.iter().copied())
    }

    /// Ends the session of `setup`. Its temporary tables stand for those that a job creates, so every step sees them.
    pub fn end_setup_session(&mut self) {
        self.transactions[self.current_connection.index()].settings.clear();
        *self.get_session_state_mut() = Default::default();
        self.has_finished_setup = true;
        self.tables.iter_mut().for_each(|table| table.session = None);
    }
}

impl Table {
    /// Notes the unqueried live rows from `first_row_index` on, which are about to be discarded.
    fn record_expired_rows(&mut self, first_row_index: usize) {
        let rows = self.rows().iter().skip(first_row_index.max(self.queried_row_count));
        let records = Vec::from_iter(rows.filter(|row| row.state == RowState::Live).filter_map(|row| row.record));
        self.expired_records.extend(records);
    }

    /// Applies ON COMMIT DELETE ROWS or DROP, just before the commit. Earlier commits have left no live row.
    #[cold]
    pub(super) fn apply_commit_action(&mut self) {
        self.record_expired_rows(self.first_uncommitted().index());
        self.exists &= self.commit_action != CommitAction::Drop;
        for row_id in (self.first_uncommitted().index()..self.rows().len()).map(RowId::new) {
            if self.row(row_id).state == RowState::Live {
                self.set_row_state(row_id, RowState::PendingDelete);
                self.set_row_state(row_id, RowState::Deleted);
            }
        }
    }
}
