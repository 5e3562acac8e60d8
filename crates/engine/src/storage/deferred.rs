//! Constraints that are not checked as each row is written: deferrable ones, and foreign keys without their triggers.
//!
//! A deferred foreign key is checked against the transaction's inserted and deleted rows when it becomes due. A unique
//! index holds one row for each key, so a row that duplicates a deferrable key is stored as exempt from that key, and
//! enters the index when the key becomes due.

use super::undo_log::{CatalogUndo, UndoEntry};
use super::{Database, RecordId, RowDataRef, RowId, RowState, TableId};
use crate::catalog::{ForeignKey, Violation};
use crate::prepare::KeyId;
use crate::sql::Deferral;
use crate::types::ViolationKind;

/// The setting that holds the modes of SET CONSTRAINTS, as alternating names and modes. An empty name stands for ALL.
/// No SET can write it, since it has capital letters.
const CONSTRAINT_MODES_SETTING: &str = "CONSTRAINTS";
const DEFERRED: &str = "deferred";

/// A row that violates a constraint which has become due.
pub enum DeferredViolation {
    Row {
        table_id: TableId,
        row_id: RowId,
        violation: Violation,
    },
    /// The deleted row `row_id` is still referenced.
    Reference {
        table_id: TableId,
        row_id: RowId,
    },
}

impl Database {
    /// Sets whether the current transaction outlasts its statement. Only then can a constraint be deferred.
    #[inline]
    pub(crate) fn set_transaction_block(&mut self, is_block: bool) {
        self.current_transaction().is_block = is_block;
    }

    /// Sets the mode of the constraints `names`, or of all if that is empty, until the transaction ends.
    pub(crate) fn set_constraint_modes(&mut self, names: &[String], is_deferred: bool) {
        let mode = if is_deferred { DEFERRED } else { "immediate" };
        let mut modes =
            self.get_setting(CONSTRAINT_MODES_SETTING).filter(|_| !names.is_empty()).unwrap_or_default().to_vec();
        let names = if names.is_empty() { &[String::new()] } else { names };
        modes.extend(names.iter().flat_map(|name| [name.clone(), mode.to_owned()]));
        self.change_setting(CONSTRAINT_MODES_SETTING, Some(modes), true);
    }

    fn is_deferred(&self, name: &str, deferral: Deferral) -> bool {
        if deferral == Deferral::NotDeferrable || !self.transactions[self.current_connection.index()].is_block {
            return false;
        }
        let modes = self.get_setting(CONSTRAINT_MODES_SETTING).unwrap_or_default().as_chunks().0;
        let mode = modes.iter().rfind(|[other, _]| other.is_empty() || other == name);
        mode.map_or(deferral == Deferral::InitiallyDeferred, |[_, mode]| mode == DEFERRED)
    }

    pub(crate) fn is_foreign_key_deferred(&self, key: &ForeignKey) -> bool {
        self.is_deferred(&key.name, key.options.deferral)
    }

    /// Whether a write to `table_id` fires the triggers that enforce foreign keys.
    pub(crate) fn fires_triggers(&self, table_id: TableId) -> bool {
        let is_replica = |values: &[String]| values.iter().any(|role| role.eq_ignore_ascii_case("replica"));
        !self.get_relation_state(table_id).has_disabled_triggers
            && !self.get_session_state().skips_foreign_keys
            && !self.get_setting("session_replication_role").is_some_and(is_replica)
    }

    /// Whether a write to `written_id` must satisfy a foreign key of `child_id` by the end of its statement.
    #[cold]
    pub(crate) fn is_foreign_key_due(&self, child_id: TableId, foreign_key_index: usize, written_id: TableId) -> bool {
        let child = self.table(child_id).definition();
        child.enforces_foreign_keys()
            && self.fires_triggers(written_id)
            && !self.is_foreign_key_deferred(&child.foreign_keys[foreign_key_index])
    }

    /// Exempts the rows that were written without triggers from the deferred checks, before triggers may be enabled.
    pub(crate) fn exempt_untriggered_rows(&mut self) {
        for table_id in self.current_transaction().locked_tables.clone() {
            if !self.fires_triggers(table_id) {
                self.table_mut(table_id).exempt_row_count = self.table(table_id).rows().len();
            }
        }
    }

    /// Whether an insert into `table_id` has left a deferred foreign key to check, which rules out most DDL on it.
    pub(crate) fn has_pending_checks(&self, table_id: TableId) -> bool {
        let table = self.table(table_id);
        let first_index = table.first_uncommitted().index().max(table.exempt_row_count);
        table.definition().foreign_keys.iter().any(|key| self.is_foreign_key_deferred(key))
            && self.fires_triggers(table_id)
            && table.rows().len() > first_index + table.count_updates_since(first_index)
    }

    /// Inserts a row without checking its foreign keys. It may duplicate a key that is deferred, or one that is
    /// deferrable if `is_statement`: the caller then calls [`Self::find_deferred_violation`] when the statement ends.
    pub(super) fn insert_with_deferral(
        &mut self,
        table_id: TableId,
        mut data_ref: RowDataRef,
        record: Option<RecordId>,
        is_statement: bool,
    ) -> Result<(), Violation> {
        let mut is_indexed = true;
        while let Err(violation) = self.table(table_id).check_unique_keys(data_ref) {
            let key = &self.table(table_id).definition().keys[violation.subject_index()];
            if !(is_statement && key.deferral != Deferral::NotDeferrable || self.is_deferred(&key.name, key.deferral)) {
                return Err(violation);
            }
            data_ref = self.table_mut(table_id).exempt_from_key(data_ref, violation.subject_index());
            is_indexed = false;
        }
        let row_id = self.table(table_id).next_row_id();
        self.insert_unchecked(table_id, data_ref, record);
        self.table_mut(table_id).unindexed_rows.extend((!is_indexed).then_some(row_id));
        Ok(())
    }

    /// Inserts a row into a partitioned table. Its leaf decides whether the row may duplicate a key.
    pub(super) fn insert_ancestor_row(
        &mut self,
        table_id: TableId,
        mut data_ref: RowDataRef,
        record: Option<RecordId>,
    ) {
        while let Err(violation) = self.table(table_id).check_unique_keys(data_ref) {
            data_ref = self.table_mut(table_id).exempt_from_key(data_ref, violation.subject_index());
        }
        self.insert_unchecked(table_id, data_ref, record);
    }

    /// Checks the deferrable unique keys that are not deferred now, and such foreign keys if `includes_foreign_keys`.
    pub(crate) fn find_deferred_violation(&mut self, includes_foreign_keys: bool) -> Option<DeferredViolation> {
        if !self.has_deferrable_constraints {
            return None;
        }
        let mut table_ids = self.current_transaction().locked_tables.clone();
        table_ids.retain(|&table_id| self.table(table_id).exists);
        let key_violation = table_ids.iter().find_map(|&table_id| self.index_due_rows(table_id));
        if key_violation.is_some() || !includes_foreign_keys {
            return key_violation;
        }
        table_ids
            .iter()
            .find_map(|&table_id| self.find_orphan_row(table_id))
            .or_else(|| self.find_referenced_deletion())
    }

    fn index_due_rows(&mut self, table_id: TableId) -> Option<DeferredViolation> {
        let schema = self.table(table_id).schema.clone();
        let keys = schema.definition.keys.iter().enumerate();
        let due_keys = keys.filter(|(_, key)| !self.is_deferred(&key.name, key.deferral)).map(|(index, _)| index);
        for key_index in Vec::from_iter(due_keys) {
            for row_id in self.table(table_id).unindexed_rows.clone() {
                let table = self.table(table_id);
                let data_ref = table.row(row_id).data_ref();
                if table.row(row_id).state != RowState::Live || table.key_ids(data_ref)[key_index] != KeyId::EXEMPT {
                    continue;
                }
                let mut key_ids = Vec::new();
                schema.intern_row_keys(&table.read_values(data_ref), &mut key_ids);
                if table.find_row(key_index, key_ids[key_index]).is_some() {
                    let violation = Violation::new(ViolationKind::DuplicateKey, key_index);
                    return Some(DeferredViolation::Row { table_id, row_id, violation });
                }
                self.table_mut(table_id).set_key_id(row_id, key_index, key_ids[key_index]);
                self.log_catalog_undo(CatalogUndo::IndexedRow { table_id, row_id, key_index });
            }
        }
        None
    }

    fn find_orphan_row(&self, table_id: TableId) -> Option<DeferredViolation> {
        let table = self.table(table_id);
        let is_checked = |&index: &usize| {
            table.definition().foreign_keys[index].options.deferral != Deferral::NotDeferrable
                && !table.definition().is_partitioned()
                && self.is_foreign_key_due(table_id, index, table_id)
        };
        let foreign_key_indexes = Vec::from_iter((0..table.parents.len()).filter(is_checked));
        foreign_key_indexes.first()?;
        let row_ids =
            (table.first_uncommitted().index().max(table.exempt_row_count)..table.rows().len()).map(RowId::new);
        row_ids.filter(|&row_id| table.row(row_id).state == RowState::Live).find_map(|row_id| {
            let key_ids = table.key_ids(table.row(row_id).data_ref());
            let &index = foreign_key_indexes.iter().find(|&&index| self.lacks_parent_row(table_id, index, key_ids))?;
            Some(DeferredViolation::Row {
                table_id,
                row_id,
                violation: Violation::new(ViolationKind::ForeignKey, index),
            })
        })
    }

    fn find_referenced_deletion(&self) -> Option<DeferredViolation> {
        self.transactions[self.current_connection.index()].undo_log.iter().find_map(|entry| {
            let &UndoEntry::Delete { table_id, row_id } = entry else { return None };
            self.find_reference(table_id, row_id, |key| key.options.deferral != Deferral::NotDeferrable)?;
            Some(DeferredViolation::Reference { table_id, row_id })
        })
    }
}
