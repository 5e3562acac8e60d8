//! INSERT, REPLACE, UPDATE and DELETE in a dialect that checks every constraint after each row.
//!
//! Under IGNORE a row that violates a constraint is undone by itself, and its error becomes a warning.

use super::tracker::encode_record;
use super::{CONTINUE, Flow, Runtime, Sink, repeat};
use crate::catalog::{Violation, Warning};
use crate::execution::InsertCounters;
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Action, Assignments, Insert, Node, Slot, Write};
use crate::sql::warnings::{add_warning, set_strict_evaluation};
use crate::storage::{Numbering, RecordId, RowId, RowState};
use crate::types::{AssignmentContext, CLOCK_START, Value, ViolationKind};

/// The variable that `LAST_INSERT_ID()` reads.
const LAST_INSERT_ID: &str = "@@last_insert_id";

struct StatementState {
    numbering: Numbering,
    context: AssignmentContext,
    /// Whether NULL in a NOT NULL column is an error even if the statement is not strict.
    rejects_null: bool,
    /// The violations that are reported only once for each statement.
    reported_violations: Vec<Violation>,
    first_number: Option<i64>,
    /// See [`InsertCounters::duplicate_count`].
    duplicate_count: u32,
}

/// Why a row is not written.
enum RowError {
    /// IGNORE skips the row, which has these values.
    Violation(Violation, Vec<Value<'static>>),
    /// IGNORE skips the row, which a child row references.
    Reference(ExecutionError),
    Fatal(ExecutionError),
}

impl From<ExecutionError> for RowError {
    fn from(error: ExecutionError) -> Self {
        Self::Fatal(error)
    }
}

/// The number of rows that a write counts as affected.
type RowResult = Result<u32, RowError>;

impl Runtime<'_, '_> {
    pub(super) fn write_rows_in_turn(&mut self, write: &Write, sink: Sink<'_>) -> Flow {
        let action = &write.clauses[0].action;
        let row_count = match (action, &write.input) {
            (Action::Insert(insert), Node::Unit) => Some(insert.rows.len() as u32),
            _ => None,
        };
        let mut state = StatementState {
            numbering: Numbering::new(row_count),
            context: AssignmentContext { is_strict: false, is_ignoring: write.ignores_errors, is_field: false },
            rejects_null: row_count == Some(1) && !write.ignores_errors,
            reported_violations: Vec::new(),
            first_number: None,
            duplicate_count: 0,
        };
        self.executor.row_number = 0;
        self.update_strictness(write, &mut state);
        let flow = self.run(&write.input, &mut |runtime| {
            let flow = match action {
                Action::Insert(insert) => repeat(insert.rows.iter().zip(0..), |(row, offset)| {
                    if let Some(first) = runtime.executor.database.first_values_record {
                        runtime.slots[write.record_slot] = encode_record(Some(first.offset_by(offset)));
                    }
                    runtime.write_atomically(write, &mut state, sink, &mut |runtime, state| {
                        runtime.insert_in_turn(write, insert, row, state)
                    })
                }),
                _ => runtime.write_atomically(write, &mut state, sink, &mut |runtime, state| {
                    runtime.change_in_turn(write, action, state)
                }),
            };
            flow.inspect_err(|_| runtime.blame(&[write.record_slot]))
        });
        set_strict_evaluation(false);
        if write.command == "INSERT" && row_count != Some(1) {
            let counters =
                InsertCounters { record_count: self.executor.row_number, duplicate_count: state.duplicate_count };
            self.executor.database.insert_counters = Some(counters);
        }
        state
            .first_number
            .into_iter()
            .for_each(|number| self.executor.database.set_variable(LAST_INSERT_ID, Value::Integer(number)));
        flow
    }

    fn update_strictness(&mut self, write: &Write, state: &mut StatementState) {
        let is_transactional = self.executor.get_definition(write.table_id).is_transactional();
        let settings = self.executor.sql_mode.write_settings();
        state.context.is_strict =
            !write.ignores_errors && settings.is_strict(is_transactional, self.executor.row_number <= 1);
        set_strict_evaluation(state.context.is_strict);
    }

    /// Runs `write_row`, undoes it if it fails, and calls `sink` once for each affected row.
    fn write_atomically(
        &mut self,
        write: &Write,
        state: &mut StatementState,
        sink: Sink<'_>,
        write_row: &mut dyn FnMut(&mut Self, &mut StatementState) -> RowResult,
    ) -> Flow {
        self.executor.row_number += 1;
        self.update_strictness(write, state);
        let savepoint = self.executor.database.create_savepoint();
        let change_count = self.snapshot.get_table(write.table_id).changes.len();
        let (violation, error) = match write_row(self, state) {
            Ok(row_count) => return repeat(0..row_count, |_| sink(self)),
            Err(RowError::Violation(violation, row)) => (
                Some(violation),
                ExecutionError::Database(self.executor.format_violation(write.table_id, violation, &row)),
            ),
            Err(RowError::Reference(error)) => (Some(Violation::new(ViolationKind::StillReferenced, 0)), error),
            Err(RowError::Fatal(error)) => (None, error),
        };
        self.executor.database.roll_back_to(savepoint);
        self.snapshot.get_table(write.table_id).changes.truncate(change_count);
        let (violation, error) = match (violation, error) {
            (Some(violation), ExecutionError::Database(error)) if write.ignores_errors => (violation, error),
            (_, error) => return Err(error),
        };
        add_warning(|| Warning::from_error(error));
        if write.command == "INSERT" {
            state.numbering.release_last();
            if violation.is_counted_when_skipped() {
                state.duplicate_count += 1
            } else {
                self.executor.row_number -= 1
            }
            match self.get_record(write.record_slot).filter(|_| self.executor.database.first_values_record.is_some()) {
                Some(record) => {
                    self.executor.database.unwritten_values_records.push(record);
                    self.executor.database.skipped_values_records.push((record, violation));
                }
                None => self.discard_record(write),
            }
        }
        CONTINUE
    }

    /// Stores `assignments` in `values`. If `first_slot` is set, each is visible there to those after it.
    fn assign_in_turn(
        &mut self,
        (write, record): (&Write, Option<RecordId>),
        assignments: &Assignments,
        (values, first_slot): (&mut [Value<'static>], Option<Slot>),
        state: &mut StatementState,
    ) -> Result<(), ExecutionError> {
        let schema = self.executor.database.table(write.table_id).schema.clone();
        let is_new_row = write.command == "INSERT" && first_slot.is_none();
        let numbered_index = schema.definition.find_auto_increment().filter(|_| is_new_row);
        for &(index, ref scalar) in assignments {
            let column = &schema.definition.columns[index];
            values[index] = match scalar {
                Some(scalar) => {
                    let value = self.evaluate(scalar)?;
                    self.executor.assign_to_column((write.table_id, index), value, state.context, record)?
                }
                None if numbered_index == Some(index) => Value::Integer(0),
                None => column.default.clone(),
            };
            if values[index].is_null() && column.not_null && !column.is_generated && numbered_index != Some(index) {
                let kind = if scalar.is_some() { ViolationKind::NotNull } else { ViolationKind::MissingValue };
                let is_repeated = scalar.is_none() || !is_new_row;
                values[index] = self.replace_null((write, record), Violation::new(kind, index), is_repeated, state)?;
            }
            if let Some(first_slot) = first_slot {
                self.slots[first_slot + index] = values[index].clone();
            }
        }
        Ok(())
    }

    /// Returns what the NOT NULL column of `violation` takes in place of NULL. `is_repeated` reports it for every row.
    fn replace_null(
        &mut self,
        (write, record): (&Write, Option<RecordId>),
        violation: Violation,
        is_repeated: bool,
        state: &mut StatementState,
    ) -> Result<Value<'static>, ExecutionError> {
        let index = violation.subject_index();
        let domain = &self.executor.get_definition(write.table_id).columns[index].domain;
        // The first label is the implicit default of an enum.
        if let Some(enumeration) = domain.data_type.as_enum().filter(|_| violation.kind == ViolationKind::MissingValue)
        {
            return Ok(Value::from_text(enumeration.labels[0].clone()));
        }
        let zero = domain.get_zero_value(self.executor.sql_mode);
        let error = || self.executor.format_violation(write.table_id, violation, &[]);
        if state.context.is_strict || state.rejects_null && violation.kind == ViolationKind::NotNull {
            return Err(ExecutionError::Database(error()));
        }
        if is_repeated || !state.reported_violations.contains(&violation) {
            add_warning(|| Warning::from_error(error()));
            state.reported_violations.extend((!is_repeated).then_some(violation));
        }
        self.executor.note_alteration((write.table_id, index), record, &Value::Null, &zero);
        Ok(zero)
    }

    fn insert_in_turn(
        &mut self,
        write: &Write,
        insert: &Insert,
        assignments: &Assignments,
        state: &mut StatementState,
    ) -> RowResult {
        let table_id = write.table_id;
        let schema = self.executor.database.table(table_id).schema.clone();
        let table = &schema.definition;
        let record = self.get_record(write.record_slot);
        let mut values = self.executor.build_default_row(table_id);
        self.assign_in_turn((write, record), assignments, (&mut values, None), state)?;
        for (index, column) in table.columns.iter().enumerate() {
            let has_no_value =
                column.not_null && column.default.is_null() && column.identity.is_none() && !column.is_generated;
            if has_no_value && assignments.iter().all(|(assigned, _)| *assigned != index) {
                values[index] = self.replace_null(
                    (write, record),
                    Violation::new(ViolationKind::MissingValue, index),
                    false,
                    state,
                )?;
            }
        }
        let is_random = |index: usize| {
            table.columns[index].random_default.is_some()
                && assignments.iter().all(|(assigned, value)| *assigned != index || value.is_none())
        };
        if (0..values.len()).any(is_random) {
            self.executor.generate_values(table_id, &mut values, &is_random)?;
        }

        // No CHECK can read the auto-increment column, which is numbered only after them.
        let numbered_index = table.find_auto_increment();
        let supplied_number = numbered_index.map(|index| std::mem::replace(&mut values[index], Value::Integer(1)));
        state.numbering.hold_next();
        self.check_in_turn(write, &mut values)?;
        if !table.foreign_keys.is_empty() {
            let mut unnumbered_values = values.clone();
            numbered_index
                .zip(supplied_number.clone())
                .into_iter()
                .for_each(|(index, value)| unnumbered_values[index] = value);
            let data_ref = self.executor.database.store_tuple(table_id, unnumbered_values);
            if let Some(violation) = self.executor.database.find_earlier_violation(table_id, data_ref) {
                return Err(RowError::Violation(violation, values));
            }
        }
        let mut number = None;
        if let Some((index, supplied)) = numbered_index.zip(supplied_number) {
            values[index] = supplied;
            let result = self.executor.database.number_row(
                table_id,
                &mut state.numbering,
                &mut values[index],
                self.executor.sql_mode,
            );
            let is_generated =
                result.map_err(|violation| self.executor.build_violation_error(table_id, violation, "", &[]))?;
            number = values[index].as_integer().filter(|_| is_generated);
        }

        let data_ref = self.executor.database.store_tuple(table_id, values.clone());
        let mut row_count = 1;
        match &insert.on_conflict {
            Some(on_conflict) if on_conflict.replaces => {
                let is_unchanged = self.executor.database.is_unchanged_by_replace(table_id, data_ref);
                row_count += self.executor.delete_conflicting_rows(table_id, data_ref)? - u32::from(is_unchanged);
                state.duplicate_count += row_count - 1;
            }
            Some(on_conflict) => {
                let stored = self.executor.database.table(table_id);
                let find_row = |&key_index: &usize| stored.find_row(key_index, stored.key_ids(data_ref)[key_index]);
                if let Some(row_id) = on_conflict.key_indexes.iter().find_map(find_row) {
                    state.numbering.release_last();
                    self.load_row(table_id, row_id, on_conflict.existing_slot)?;
                    self.slots[on_conflict.excluded_slot..]
                        .iter_mut()
                        .zip(values)
                        .for_each(|(slot, value)| *slot = value);
                    let changed_count = self.update_in_turn(
                        write,
                        row_id,
                        &on_conflict.assignments,
                        Some(on_conflict.existing_slot),
                        state,
                    )?;
                    state.duplicate_count += changed_count ^ u32::from(write.ignores_errors);
                    return Ok(2 * changed_count);
                }
            }
            None => {}
        }
        self.executor
            .database
            .check_insert(table_id, data_ref)
            .map_err(|violation| RowError::Violation(violation, values))?;
        let record = self.claim_record(write);
        self.executor.database.insert_unchecked(table_id, data_ref, record);
        state.first_number = state.first_number.or(number);
        Ok(row_count)
    }

    /// Computes the generated columns of `values`, and evaluates the table's CHECK constraints.
    fn check_in_turn(&mut self, write: &Write, values: &mut [Value<'static>]) -> Result<(), RowError> {
        let table = self.executor.get_definition(write.table_id);
        table.compute_generated_columns(values);
        let check_count = table.checks.len() as u64;
        table.check_row(values).map_err(|violation| RowError::Violation(violation, values.to_vec()))?;
        Ok(self.executor.charge_operations(1 + check_count)?)
    }

    fn change_in_turn(&mut self, write: &Write, action: &Action, state: &mut StatementState) -> RowResult {
        let row_id = self.slots[write.row_slot].as_integer().map(|index| RowId::new(index as usize));
        // A row that several joined rows match is changed once.
        let Some(row_id) =
            row_id.filter(|&id| self.executor.database.table(write.table_id).row(id).state == RowState::Live)
        else {
            return Ok(0);
        };
        if let Action::Update(assignments) = action {
            return self.update_in_turn(write, row_id, assignments, write.assigned_slot, state);
        }
        self.delete_row(write.table_id, row_id);
        self.executor.propagate_changes(write.table_id, vec![(row_id, None)]).map_err(RowError::Reference)?;
        self.note_deletion(write, row_id);
        Ok(1)
    }

    /// Returns 1 if a value has changed, and otherwise 0.
    fn update_in_turn(
        &mut self,
        write: &Write,
        row_id: RowId,
        assignments: &Assignments,
        first_slot: Option<Slot>,
        state: &mut StatementState,
    ) -> RowResult {
        let table_id = write.table_id;
        let table = self.executor.database.table(table_id);
        let schema = table.schema.clone();
        let old_row = table.row(row_id);
        let old_values = table.read_values(old_row.data_ref());
        let mut values = old_values.clone();
        let altered_record = if write.replaces_record { self.get_record(write.record_slot) } else { old_row.record };
        self.assign_in_turn((write, altered_record), assignments, (&mut values, first_slot), state)?;
        schema.definition.compute_generated_columns(&mut values);
        let is_changed = values != old_values;
        for (index, column) in schema.definition.declaration.columns.iter().enumerate() {
            if is_changed
                && column.attributes.takes_update_time
                && assignments.iter().all(|(assigned, _)| *assigned != index)
            {
                values[index] = Value::Timestamp(CLOCK_START);
            }
        }
        self.check_in_turn(write, &mut values)?;

        let change_index = self.delete_row(table_id, row_id);
        let data_ref = self.executor.database.store_tuple(table_id, values.clone());
        let table = self.executor.database.table(table_id);
        let new_id = table.next_row_id();
        let result = table.check_unique_keys(data_ref);
        let result = result
            .and_then(|()| self.executor.database.check_changed_foreign_keys(table_id, old_row.data_ref(), data_ref));
        result.map_err(|violation| RowError::Violation(violation, values))?;
        let record = match old_row.record {
            Some(_) if !write.replaces_record => {
                self.merge_record(write.record_slot, old_row.record);
                old_row.record
            }
            _ => self.claim_record(write).or(old_row.record),
        };
        self.executor.database.insert_unchecked(table_id, data_ref, record);
        self.executor.database.table_mut(table_id).link_next_version(row_id);
        self.snapshot.get_table(table_id).changes[change_index].1 = Some(new_id);
        if self.executor.database.find_child_tables(table_id).next().is_some() {
            self.executor.propagate_changes(table_id, vec![(row_id, Some(new_id))]).map_err(RowError::Reference)?;
        }
        Ok(is_changed.into())
    }
}
