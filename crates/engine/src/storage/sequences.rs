//! Sequences, which number identity and SERIAL columns.
//!
//! Creating, altering and dropping a sequence are part of a transaction. Generating a value and `setval` are not: as in
//! the real databases, a rollback leaves a gap. A sequence that a table owns exists only as long as that table does.

use super::names::{NameOwner, NamedObject};
use super::undo_log::CatalogUndo;
use super::{Database, NamespaceId, RelationId, TableId};
use crate::catalog::{SequenceRule, SqlMode, Violation};
use crate::sql::functions::random::set_default_seed;
use crate::sql::{Strictness, TableName};
use crate::types::{DataType, Value, ViolationKind};

#[derive(Debug, Clone)]
pub struct Sequence {
    pub(crate) sql_name: TableName,
    pub(crate) namespace_id: NamespaceId,
    pub sql_mode: SqlMode,
    pub data_type: DataType,
    pub(crate) increment: i64,
    pub(crate) min: i64,
    pub(crate) max: i64,
    pub start: i64,
    pub(crate) cycles: bool,
    /// The table and the `sql_name` of the column that it belongs to.
    pub(crate) owner: Option<(RelationId, String)>,
    /// Each relation that has ever had a column which it numbers.
    pub(crate) users: Vec<RelationId>,
    pub(crate) is_dropped: bool,
    pub state: SequenceState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SequenceState {
    pub(crate) last_value: i64,
    /// Whether `last_value` has been generated. Otherwise it is the next value.
    pub(crate) is_called: bool,
}

impl Sequence {
    /// `None` if the sequence has reached its limit.
    fn generate_value(&mut self) -> Option<i64> {
        let SequenceState { last_value, is_called } = self.state;
        let successor = last_value.checked_add(self.increment).filter(|value| (self.min..=self.max).contains(value));
        let first_value = if self.increment > 0 { self.min } else { self.max };
        let value = if is_called { successor.or(self.cycles.then_some(first_value))? } else { last_value };
        self.state = SequenceState { last_value: value, is_called: true };
        Some(value)
    }
}

impl Database {
    pub(crate) fn sequence(&self, sequence_index: usize) -> &Sequence {
        &self.sequences[sequence_index]
    }

    /// The sequences that exist in the current database, each with its index.
    pub(crate) fn iter_sequences(&self) -> impl Iterator<Item = (usize, &Sequence)> {
        let sequences = self.sequences.iter().enumerate();
        sequences.filter(|(_, sequence)| sequence.namespace_id == self.namespace_id && self.is_live_sequence(sequence))
    }

    fn is_live_sequence(&self, sequence: &Sequence) -> bool {
        !sequence.is_dropped && sequence.owner.as_ref().is_none_or(|(id, _)| self.table(self.get_table_id(*id)).exists)
    }

    pub(super) fn describe_sequence(&self, sequence_index: usize) -> NamedObject<'_> {
        let &Sequence { ref sql_name, namespace_id, sql_mode, ref owner, .. } = self.sequence(sequence_index);
        let is_temporary =
            owner.as_ref().is_some_and(|(id, _)| self.describe_table(self.get_table_id(*id)).is_temporary);
        NamedObject { sql_name, namespace_id, is_temporary, rules: sql_mode.names() }
    }

    /// The existing sequences that may be called `name`, in any database and schema.
    pub(super) fn list_named_sequences(&self, name: &str) -> Vec<(usize, NamedObject<'_>)> {
        let describe = |owner: &NameOwner| match *owner {
            NameOwner::Sequence(index) if self.is_live_sequence(self.sequence(index)) => {
                Some((index, self.describe_sequence(index)))
            }
            _ => None,
        };
        self.name_index.get(name).iter().filter_map(describe).collect()
    }

    pub(crate) fn resolve_sequence(&self, name: &TableName, strictness: Strictness) -> Option<usize> {
        self.resolve_name(name, strictness, self.list_named_sequences(&name.name)).first().copied()
    }

    /// Returns the new sequence's index.
    pub(crate) fn create_sequence(&mut self, sequence: Sequence) -> usize {
        self.sequences.push(Sequence { is_dropped: true, ..sequence });
        self.change_sequence(self.sequences.len() - 1, |sequence| sequence.is_dropped = false);
        self.sequences.len() - 1
    }

    /// Applies `change` as part of the current transaction. A rollback restores the state only if `change` set it.
    pub(crate) fn change_sequence(&mut self, sequence_index: usize, change: impl FnOnce(&mut Sequence)) {
        let previous = Box::new(self.sequences[sequence_index].clone());
        change(&mut self.sequences[sequence_index]);
        self.name_index.insert(&self.sequences[sequence_index].sql_name.name, NameOwner::Sequence(sequence_index));
        let restores_state = previous.state != self.sequences[sequence_index].state;
        self.log_catalog_undo(CatalogUndo::Sequence { sequence_index, previous, restores_state });
    }

    /// The indexes of the sequences that `table_id` owns, even if the table has been dropped.
    pub(crate) fn list_owned_sequences(&self, table_id: TableId) -> Vec<usize> {
        let relation_id = self.table(table_id).relation_id;
        let is_owned = |sequence: &Sequence| sequence.owner.as_ref().is_some_and(|(id, _)| *id == relation_id);
        (0..self.sequences.len())
            .filter(|&index| !self.sequences[index].is_dropped && is_owned(&self.sequences[index]))
            .collect()
    }

    /// The tables that have a column which the sequence numbers.
    pub(crate) fn list_numbered_tables(&self, sequence_index: usize) -> Vec<TableId> {
        let is_numbered = |&table_id: &TableId| {
            let mut identities = self.table(table_id).definition().iter_identity_columns();
            self.table(table_id).exists && identities.any(|(_, identity)| identity.sequence_index == sequence_index)
        };
        self.sequence(sequence_index).users.iter().map(|&id| self.get_table_id(id)).filter(is_numbered).collect()
    }

    /// Sets a sequence's state, which no rollback restores.
    pub(crate) fn set_sequence_state(&mut self, sequence_index: usize, state: SequenceState) {
        self.sequences[sequence_index].state = state;
    }

    /// The index and state of the sequence of each identity column of `table_id`.
    pub(crate) fn list_sequence_states(&self, table_id: TableId) -> Vec<(usize, SequenceState)> {
        let indexes =
            self.table(table_id).definition().iter_identity_columns().map(|(_, identity)| identity.sequence_index);
        indexes.map(|index| (index, self.sequences[index].state)).collect()
    }

    /// `None` if the sequence has reached its limit.
    pub(crate) fn generate_sequence_value(&mut self, sequence_index: usize) -> Option<i64> {
        self.sequences[sequence_index].generate_value()
    }

    /// Writes the next value of its sequence into each identity column for which `needs_value(column_index)` holds,
    /// and into each one that overrides supplied values.
    pub(crate) fn assign_identities(
        &mut self,
        table_id: TableId,
        values: &mut [Value<'static>],
        needs_value: impl Fn(usize) -> bool,
    ) -> Result<(), Violation> {
        self.sync_counter(table_id);
        let definition = self.tables[table_id.index()].definition();
        for (column_index, identity) in definition.iter_identity_columns() {
            if definition.replaces_identity(column_index) || needs_value(column_index) {
                let number = self.sequences[identity.sequence_index].generate_value();
                let column = &definition.columns[column_index];
                let converted = number.ok_or(ViolationKind::SequenceExhausted).and_then(|number| {
                    let value = match &column.random_default {
                        Some(expr) => {
                            set_default_seed(identity.sequence_index, number);
                            expr.evaluate(&[], definition.sql_mode)?.into_owned()
                        }
                        None => Value::Integer(number),
                    };
                    column.domain.convert_value(value, definition.sql_mode)
                });
                values[column_index] = converted.map_err(|kind| Violation::new(kind, column_index))?.0;
            }
        }
        Ok(())
    }

    /// Generates and discards the values of a row that is numbered but not stored. Only a named sequence is known to
    /// number a row before its constraints are checked.
    pub(crate) fn discard_identities(&mut self, table_id: TableId, needs_value: impl Fn(usize) -> bool) {
        let definition = self.tables[table_id.index()].definition();
        if definition.sql_mode.tables().sequences == SequenceRule::Named {
            for (_, identity) in definition.iter_identity_columns().filter(|(index, _)| needs_value(*index)) {
                self.sequences[identity.sequence_index].generate_value();
            }
        }
    }

    /// Advances each internal counter of `table_id` past the identity values of an existing row.
    pub(crate) fn advance_identities_past(&mut self, table_id: TableId, values: &[Value<'_>]) {
        let definition = self.tables[table_id.index()].definition();
        if definition.sql_mode.tables().sequences != SequenceRule::Internal {
            return;
        }
        for (column_index, identity) in definition.iter_identity_columns() {
            let Sequence { start, increment, state, .. } = &mut self.sequences[identity.sequence_index];
            // A type's maximum value is taken for a sentinel that was inserted explicitly, and is ignored.
            let has_successor = |number: &i64| {
                let successor = Value::Integer(number.saturating_add(*increment));
                definition.columns[column_index].domain.convert_value(successor, definition.sql_mode).is_ok()
            };
            let is_ahead =
                |number: &i64| if *increment > 0 { *number >= state.last_value } else { *number <= state.last_value };
            if let Some(number) = values[column_index].as_integer().filter(has_successor).filter(is_ahead)
                && let Some(remainder) = number.checked_sub(*start).and_then(|offset| offset.checked_rem(*increment))
            {
                *state = SequenceState { last_value: number - remainder, is_called: true };
            }
        }
    }
}
