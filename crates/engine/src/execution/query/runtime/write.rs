//! Writes the rows of INSERT, UPDATE, DELETE and MERGE.

use std::collections::BTreeMap;

use super::tracker::encode_record;
use super::{CONTINUE, Flow, Runtime, Sink, repeat};
use crate::catalog::QueryError;
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Action, Assignments, Clause, Insert, OnConflict, Write};
use crate::sql::MatchKind;
use crate::storage::{RecordId, RowId, RowState, TableId};
use crate::types::Value;

/// The new version of an updated row.
struct RowUpdate {
    /// The index of the old row among the changes of its table's snapshot.
    change_index: usize,
    values: Vec<Value<'static>>,
    record: Option<RecordId>,
}

/// The row that an action wrote, if it wrote one.
type Written = Result<Option<RowId>, ExecutionError>;

impl Runtime<'_, '_> {
    pub(super) fn write_rows(&mut self, write: &Write, sink: Sink<'_>) -> Flow {
        if self.executor.sql_mode.tables().writes_row_by_row {
            return self.write_rows_in_turn(write, sink);
        }
        // `SET id = id + 1` succeeds if unique keys are checked at the end of the statement, which deleting all old
        // versions first simulates. PostgreSQL checks them after each row.
        let defers_updates = !self.executor.sql_mode.tables().checks_keys_per_row && write.returning_slot.is_none();
        let mut deferred_updates = defers_updates.then(Vec::new);
        let flow = self.run(&write.input, &mut |runtime| {
            runtime.write_row(write, &mut deferred_updates, sink).inspect_err(|_| runtime.blame(&[write.record_slot]))
        })?;
        for update in deferred_updates.into_iter().flatten() {
            let record = update.record.filter(|_| write.replaces_record);
            self.insert_version(write.table_id, update).inspect_err(|_| self.tracker.blame(record))?;
        }
        Ok(flow)
    }

    fn write_row(&mut self, write: &Write, deferred_updates: &mut Option<Vec<RowUpdate>>, sink: Sink<'_>) -> Flow {
        let row_id = self.slots[write.row_slot].as_integer().map(|index| RowId::new(index as usize));
        let match_kind = match (row_id, write.source_slot) {
            (None, _) => MatchKind::SourceOnly,
            (_, Some(slot)) if self.slots[slot].is_null() => MatchKind::TargetOnly,
            _ => MatchKind::Both,
        };
        let mut action = &Action::Nothing;
        for clause in write.clauses.iter().filter(|clause| clause.applies_to == match_kind) {
            if clause.condition.as_ref().map_or(Ok(Some(true)), |condition| self.test(condition))? == Some(true) {
                action = &clause.action;
                break;
            }
        }
        let mut emit = |runtime: &mut Self, written: Option<RowId>| {
            let Some(row_id) = written else { return CONTINUE };
            if let Some(first_slot) = write.returning_slot {
                runtime.load_row(write.table_id, row_id, first_slot)?;
                runtime.slots[write.returned_record_slot] =
                    encode_record(runtime.executor.database.table(write.table_id).row(row_id).record);
            }
            sink(runtime)
        };
        let written = match (action, row_id) {
            (Action::Insert(insert), _) => {
                let first_record = self.executor.database.first_values_record;
                return repeat(insert.rows.iter().zip(0..), |(row, offset)| {
                    let record = first_record.map(|first| first.offset_by(offset));
                    if record.is_some() {
                        self.slots[write.record_slot] = encode_record(record);
                    }
                    let written = self.insert_row(write, insert, row)?;
                    self.executor.database.unwritten_values_records.extend(record.filter(|_| written.is_none()));
                    emit(self, written)
                });
            }
            (Action::Nothing, _) | (_, None) => {
                self.leave_out(&[write.record_slot], Clause { name: write.command, line: write.line });
                None
            }
            (_, Some(row_id)) if self.executor.database.table(write.table_id).row(row_id).state != RowState::Live => {
                if write.rejects_repeated_update {
                    return Err(self.executor.build_query_error(QueryError::RowAffectedTwice(write.command)));
                }
                self.leave_out(&[write.record_slot], Clause { name: write.command, line: write.line });
                None
            }
            (Action::Delete, Some(row_id)) => {
                self.note_deletion(write, row_id);
                self.delete_row(write.table_id, row_id);
                Some(row_id)
            }
            (Action::Update(assignments), Some(row_id)) => {
                let update = self.prepare_update(write, row_id, assignments)?;
                match deferred_updates {
                    Some(updates) => {
                        updates.push(update);
                        Some(row_id)
                    }
                    None => Some(self.insert_version(write.table_id, update)?),
                }
            }
        };
        emit(self, written)
    }

    /// Returns the index of the change.
    pub(super) fn delete_row(&mut self, table_id: TableId, row_id: RowId) -> usize {
        self.executor.database.delete_unchecked(table_id, row_id);
        let changes = &mut self.snapshot.get_table(table_id).changes;
        changes.push((row_id, None));
        changes.len() - 1
    }

    fn assign_values(
        &mut self,
        table_id: TableId,
        assignments: &Assignments,
        values: &mut [Value<'static>],
    ) -> Result<(), ExecutionError> {
        for (column_index, scalar) in assignments {
            let value = match scalar {
                Some(scalar) => self.evaluate(scalar)?,
                None => self.executor.get_definition(table_id).columns[*column_index].default.clone(),
            };
            values[*column_index] = self.executor.convert_for_column(table_id, *column_index, value)?;
        }
        Ok(())
    }

    /// Computes the new version of a live row, and deletes the old one.
    fn prepare_update(
        &mut self,
        write: &Write,
        row_id: RowId,
        assignments: &Assignments,
    ) -> Result<RowUpdate, ExecutionError> {
        let table = self.executor.database.table(write.table_id);
        let old_row = table.row(row_id);
        let mut values = table.read_values(old_row.data_ref());
        self.assign_values(write.table_id, assignments, &mut values)?;
        if assignments.iter().any(|(_, value)| value.is_none()) {
            let takes_default =
                |column_index| assignments.iter().any(|(index, value)| *index == column_index && value.is_none());
            self.executor.generate_values(write.table_id, &mut values, &takes_default)?;
        }
        let record = match old_row.record {
            Some(_) if !write.replaces_record => {
                self.merge_record(write.record_slot, old_row.record);
                old_row.record
            }
            _ => self.claim_record(write).or(old_row.record),
        };
        Ok(RowUpdate { change_index: self.delete_row(write.table_id, row_id), values, record })
    }

    fn insert_version(&mut self, table_id: TableId, update: RowUpdate) -> Result<RowId, ExecutionError> {
        let row_id = self.executor.database.table(table_id).next_row_id();
        let (old_row_id, new_version) = &mut self.snapshot.get_table(table_id).changes[update.change_index];
        *new_version = Some(row_id);
        self.executor.insert_row(table_id, update.values, update.record, Some(*old_row_id))?;
        Ok(row_id)
    }

    fn insert_row(&mut self, write: &Write, insert: &Insert, assignments: &Assignments) -> Written {
        let table_id = write.table_id;
        let mut values = self.executor.build_default_row(table_id);
        self.assign_values(table_id, assignments, &mut values)?;
        let takes_default = |column_index| assignments.iter().all(|(index, _)| *index != column_index);
        self.executor.generate_values(table_id, &mut values, &takes_default)?;
        if let Some(on_conflict) = &insert.on_conflict
            && let Some(row_id) = self.find_conflict(table_id, &on_conflict.key_indexes, &mut values)
        {
            return self.resolve_conflict(write, on_conflict, row_id, values);
        }
        if insert.discards_duplicates && self.is_duplicate_row(table_id, &mut values) {
            self.discard_record(write);
            return Ok(None);
        }
        let row_id = self.executor.database.table(table_id).next_row_id();
        let record = self.claim_record(write);
        self.executor.insert_row(table_id, values, record, None)?;
        Ok(Some(row_id))
    }

    /// Finds the live row that has one of the unique keys at `key_indexes` in common with `values`. A row that violates
    /// NOT NULL or a CHECK has no conflict, since its error comes first.
    fn find_conflict(
        &mut self,
        table_id: TableId,
        key_indexes: &[usize],
        values: &mut [Value<'static>],
    ) -> Option<RowId> {
        let table = self.executor.database.table(table_id);
        table.definition().compute_generated_columns(values);
        let find_row = |&key_index: &usize| {
            table.find_row(key_index, table.schema.intern_key(key_index, values, &mut self.key_buffer))
        };
        key_indexes.iter().find_map(find_row).filter(|_| table.definition().check_row(values).is_ok())
    }

    fn is_duplicate_row(&mut self, table_id: TableId, values: &mut [Value<'static>]) -> bool {
        let Some(row_id) = self.find_conflict(table_id, &[0], values) else { return false };
        let table = self.executor.database.table(table_id);
        let columns = table.definition().columns.iter().zip(table.read_values(table.row(row_id).data_ref()));
        columns.zip(values).all(|((column, stored), value)| {
            stored == *value || stored.compare(value, column.domain.collation).is_some_and(|ordering| ordering.is_eq())
        })
    }

    fn resolve_conflict(
        &mut self,
        write: &Write,
        on_conflict: &OnConflict,
        row_id: RowId,
        values: Vec<Value<'static>>,
    ) -> Written {
        let mut is_updated = !on_conflict.assignments.is_empty();
        if is_updated {
            if row_id >= self.snapshot.get_table(write.table_id).first_new_row {
                return Err(self.executor.build_query_error(QueryError::RowAffectedTwice(write.command)));
            }
            self.load_row(write.table_id, row_id, on_conflict.existing_slot)?;
            self.slots[on_conflict.excluded_slot..].iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
            is_updated = on_conflict.filter.as_ref().map_or(Ok(Some(true)), |filter| self.test(filter))? == Some(true);
        }
        if !is_updated {
            self.leave_out(&[write.record_slot], Clause { name: "ON CONFLICT clause", line: on_conflict.line });
            return Ok(None);
        }
        let update = self.prepare_update(write, row_id, &on_conflict.assignments)?;
        self.insert_version(write.table_id, update).map(Some)
    }

    /// Applies referential actions and checks foreign keys, once every part of the statement has written its rows.
    pub(super) fn finish_writes(&mut self) -> Result<(), ExecutionError> {
        if self.executor.sql_mode.tables().writes_row_by_row {
            return Ok(());
        }
        for snapshot in std::mem::take(&mut self.snapshot.tables) {
            let table_id = snapshot.table_id;
            let first_new_index = snapshot.first_new_row.index();
            let end_index = self.executor.database.table(table_id).rows().len();
            let has_foreign_keys = !self.executor.get_definition(table_id).foreign_keys.is_empty();
            let has_children = self.executor.database.find_child_tables(table_id).next().is_some();
            let is_in_tree = self.executor.database.is_in_partition_tree(table_id);
            let changes = snapshot.changes;
            let updates = changes.iter().filter(|_| has_foreign_keys).filter_map(|&(old, new)| Some((new?, old)));
            let old_versions = BTreeMap::from_iter(updates);
            if (has_children || is_in_tree) && !changes.is_empty() {
                self.executor.propagate_changes(table_id, changes)?;
            }
            for index in (first_new_index..end_index).filter(|_| has_foreign_keys) {
                let row = self.executor.database.table(table_id).row(RowId::new(index));
                if row.state == RowState::Live {
                    let result = match old_versions.get(&RowId::new(index)) {
                        Some(&old_id) => self.executor.check_updated_row(table_id, old_id, RowId::new(index)),
                        None => self.executor.check_referential_integrity(table_id, &[row.data_ref()], &[]),
                    };
                    self.tracker.blame(row.record.filter(|&record| result.is_err() && self.tracker.is_claimed(record)));
                    result?;
                }
            }
        }
        Ok(())
    }
}
