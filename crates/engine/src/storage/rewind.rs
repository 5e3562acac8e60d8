//! What a crash test needs to know about committed rows, and the removal of those that a load committed after a crash.

use std::rc::Rc;

use super::{Database, RowDataRef, SequenceState, Table, TableId};
use crate::catalog::Key;
use crate::prepare::KeyId;
use crate::types::Value;

/// The result of searching a table by a unique key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyMatch {
    /// The index in [`Table::rows`] of the only row that has the key.
    Row(usize),
    Absent,
    /// No unique key applies to the row, so any number of rows may equal it.
    NoKey,
}

impl Table {
    /// Searches for the row at `data_ref` of `other`, by a unique key that has no identity column and no expression.
    pub fn find_row_with_same_key(&self, other: &Self, data_ref: RowDataRef) -> KeyMatch {
        if !Rc::ptr_eq(&self.schema, &other.schema) {
            return KeyMatch::NoKey;
        }
        let is_usable = |key: &Key| key.expressions.is_none() && !self.has_identity_column(key);
        let mut keys = self.definition().keys.iter().zip(other.key_ids(data_ref)).enumerate();
        match keys.find(|(_, (key, key_id))| **key_id != KeyId::EXEMPT && is_usable(key)) {
            None => KeyMatch::NoKey,
            Some((key_index, (_, &key_id))) => {
                self.find_row(key_index, key_id).map_or(KeyMatch::Absent, |row_id| KeyMatch::Row(row_id.index()))
            }
        }
    }

    pub(crate) fn has_identity_column(&self, key: &Key) -> bool {
        key.columns.iter().any(|&column_index| self.definition().columns[column_index].identity.is_some())
    }
}

impl Database {
    /// Returns a copy with only the first connection, as a new server expects. No transaction may be open.
    pub(crate) fn clone_without_connections(&self) -> Self {
        let mut database = self.clone();
        database.transactions.truncate(1);
        database.current_connection = Default::default();
        database
    }

    /// Removes the rows of `table_id` after the first `row_count`. They must be live, and no transaction may be open.
    pub(crate) fn truncate_committed_rows(&mut self, table_id: TableId, row_count: usize) {
        let table = self.table_mut(table_id);
        while table.rows().len() > row_count {
            table.remove_last_rows(1);
        }
        table.commit_and_unlock();
    }

    /// Whether `table_id` has a foreign key that references itself.
    pub(crate) fn has_self_reference(&self, table_id: TableId) -> bool {
        self.table(table_id).parents.iter().any(|(parent_id, _)| *parent_id == table_id)
    }

    /// Whether a foreign key references a key of `table_id` other than the one at `key_index`.
    pub(crate) fn has_reference_to_other_key(&self, table_id: TableId, key_index: usize) -> bool {
        self.find_child_tables(table_id)
            .any(|(child_id, foreign_key_index)| self.table(child_id).parents[foreign_key_index].1 != key_index)
    }

    /// Whether each identity column of `table_id` could take `factor` times as many values as it has since
    /// `initial_states`, without reaching a limit or a value in the table's first `initial_row_count` rows.
    pub(crate) fn has_spare_identity_values(
        &self,
        table_id: TableId,
        initial_states: &[(usize, SequenceState)],
        initial_row_count: usize,
        factor: i64,
    ) -> bool {
        let table = self.table(table_id);
        let definition = table.definition();
        definition.iter_identity_columns().zip(initial_states).all(|((column_index, _), &(index, initial))| {
            let sequence = self.sequence(index);
            let distance = sequence.state.last_value.saturating_sub(initial.last_value);
            let reserve = distance.saturating_add(sequence.increment).saturating_mul(factor);
            let fits = |value: i64| {
                let domain = &definition.columns[column_index].domain;
                (sequence.min..=sequence.max).contains(&value)
                    && domain.convert_value(Value::Integer(value), definition.sql_mode).is_ok()
            };
            let is_behind = |value: i64| match value.cmp(&initial.last_value) {
                std::cmp::Ordering::Equal => initial.is_called,
                ordering => ordering.is_lt() == (sequence.increment > 0),
            };
            let mut initial_values = table
                .rows()
                .iter()
                .take(initial_row_count)
                .map(|row| table.read_values(row.data_ref()).swap_remove(column_index));
            !sequence.cycles
                && fits(initial.last_value)
                && initial.last_value.checked_add(reserve).is_some_and(fits)
                && initial_values.all(|value| value.as_integer().is_some_and(is_behind))
        })
    }
}
