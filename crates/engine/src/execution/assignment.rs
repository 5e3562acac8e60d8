//! Stores values in a dialect that writes row by row, where one that does not fit is rejected or adjusted.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{Column, DatabaseError, Rejection, SqlMode, Violation, ViolationContext, Warning};
use crate::dialect::Dialect;
use crate::sql::warnings::add_warning;
use crate::storage::{AlteredValue, Database, Numbering, RecordId, RowDataRef, TableId};
use crate::types::{AssignmentContext, Condition, Value, ViolationKind};

impl Executor<'_> {
    /// Converts `value` for the column at `column_index`, and notes it if that alters a value of `record`.
    pub(super) fn assign_to_column(
        &mut self,
        (table_id, column_index): (TableId, usize),
        value: Value<'static>,
        context: AssignmentContext,
        record: Option<RecordId>,
    ) -> Result<Value<'static>, ExecutionError> {
        let table = self.get_definition(table_id);
        let mut conditions = Vec::new();
        let result = table.columns[column_index].assign(value.to_borrowed(), self.sql_mode, context, &mut conditions);
        for condition in conditions {
            add_warning(|| {
                let context = ViolationContext {
                    field: value.to_string(),
                    row_number: self.row_number,
                    ..ViolationContext::default()
                };
                self.dialect.format_condition(condition, table, column_index, &context)
            });
        }
        let (stored, is_altered) = result.map_err(|kind| {
            self.build_violation_error(table_id, Violation::new(kind, column_index), &value.to_string(), &[])
        })?;
        if is_altered {
            self.note_alteration((table_id, column_index), record, &value, &stored);
        }
        Ok(stored.into_owned())
    }

    pub(super) fn note_alteration(
        &mut self,
        (table_id, column_index): (TableId, usize),
        record: Option<RecordId>,
        before: &Value<'_>,
        after: &Value<'_>,
    ) {
        let Some(record) = record else { return };
        let format = |value: &Value<'_>| {
            crate::text::truncate_for_display(&if value.is_null() { "NULL".into() } else { value.to_string() })
                .to_string()
        };
        let column_name = self.get_definition(table_id).columns[column_index].name.clone();
        self.database.altered_values.push(AlteredValue {
            record,
            column_name,
            before: format(before),
            after: format(after),
        });
    }

    pub(super) fn format_violation(&self, table_id: TableId, violation: Violation, row: &[Value<'_>]) -> DatabaseError {
        let row = row.iter().map(|value| value.clone().into_owned()).collect();
        let context = ViolationContext { row, row_number: self.row_number, ..ViolationContext::default() };
        self.dialect.format_violation(violation, self.get_definition(table_id), &context)
    }

    /// Builds and checks the row of `new_id` whose columns are those at `origins` in `old_row`.
    pub(super) fn reassign_row(
        &mut self,
        (old_id, new_id): (TableId, TableId),
        (old_row, record): (Vec<Value<'static>>, Option<RecordId>),
        origins: &[Option<usize>],
        numbering: &mut Numbering,
    ) -> Result<Vec<Value<'static>>, ExecutionError> {
        let [old_schema, schema] = [old_id, new_id].map(|id| self.database.table(id).schema.clone());
        let (old, table) = (&old_schema.definition, &schema.definition);
        let is_strict = self.sql_mode.write_settings().is_strict(true, true);
        let context = AssignmentContext { is_strict, ..AssignmentContext::STRICT };
        let mut values = Vec::new();
        for (index, (origin, column)) in origins.iter().zip(&table.columns).enumerate() {
            let value = origin.map_or(&column.default, |old_index| &old_row[old_index]).clone();
            let is_unchanged = origin.is_some_and(|old_index| old.columns[old_index].domain == column.domain);
            let mut value =
                if is_unchanged { value } else { self.assign_to_column((new_id, index), value, context, record)? };
            let was_numbered = origin.is_some() && *origin == old.find_auto_increment();
            if table.find_auto_increment() == Some(index) && !was_numbered {
                let result = self.database.number_row(new_id, numbering, &mut value, self.sql_mode);
                result.map_err(|violation| self.build_violation_error(new_id, violation, "", &[]))?;
            } else if origin.is_none() && column.random_default.is_some() {
                let mut row = vec![Value::Null; origins.len()];
                self.generate_values(new_id, &mut row, &|other| other == index)?;
                value = row.swap_remove(index);
            } else if value.is_null() && column.not_null && !column.is_generated {
                self.reject_if(is_unchanged && is_strict, Rejection::NullInExistingRow, &[])?;
                value = column.domain.get_zero_value(self.sql_mode);
                if origin.is_some() {
                    let error = self.format_violation(new_id, Violation::new(ViolationKind::TrailingText, index), &[]);
                    if is_strict {
                        return Err(ExecutionError::Database(error));
                    }
                    self.note_alteration((new_id, index), record, &Value::Null, &value);
                    add_warning(|| Warning::from_error(error));
                } else if column.domain.data_type.is_temporal() {
                    // The session may not allow a zero date.
                    value = self.assign_to_column((new_id, index), value, context, None)?;
                }
            }
            values.push(value);
        }
        table.compute_generated_columns(&mut values);
        table.check_row(&values).map_err(|violation| self.build_violation_error(new_id, violation, "", &values))?;
        Ok(values)
    }

    /// Deletes each row that has a unique key in common with `data_ref`, with its ON DELETE actions. Returns their number.
    pub(super) fn delete_conflicting_rows(
        &mut self,
        table_id: TableId,
        data_ref: RowDataRef,
    ) -> Result<u32, ExecutionError> {
        let mut row_count = 0;
        for key_index in 0..self.get_definition(table_id).keys.len() {
            let table = self.database.table(table_id);
            if let Some(row_id) = table.find_row(key_index, table.key_ids(data_ref)[key_index]) {
                self.database.delete_unchecked(table_id, row_id);
                if self.database.find_child_tables(table_id).next().is_some() {
                    self.propagate_changes(table_id, vec![(row_id, None)])?;
                }
                row_count += 1;
            }
        }
        Ok(row_count)
    }
}

impl Column {
    /// As [`crate::types::Domain::assign`], except that a value which is not stored at all leaves the default.
    pub(crate) fn assign<'a>(
        &self,
        value: Value<'a>,
        mode: SqlMode,
        context: AssignmentContext,
        conditions: &mut Vec<Condition>,
    ) -> Result<(Value<'a>, bool), ViolationKind> {
        Ok(match self.domain.assign(value, mode, context, conditions)? {
            (Value::Null, true) if self.default.is_null() => (self.domain.get_zero_value(mode), true),
            (Value::Null, true) => (self.default.clone(), true),
            assigned => assigned,
        })
    }
}

impl Violation {
    /// The server moves on from a row that violates a CHECK or a foreign key without counting it.
    pub(crate) fn is_counted_when_skipped(self) -> bool {
        !matches!(self.kind, ViolationKind::Check | ViolationKind::ForeignKey)
    }
}

impl Database {
    /// REPLACE updates a row in place if only the last unique key conflicts and no foreign key references the table.
    /// If that changes nothing, it counts no deleted row.
    pub(crate) fn is_unchanged_by_replace(&self, table_id: TableId, data_ref: RowDataRef) -> bool {
        let table = self.table(table_id);
        let find_row = |key_index: usize| table.find_row(key_index, table.key_ids(data_ref)[key_index]);
        let Some(last_index) = table.definition().keys.len().checked_sub(1) else { return false };
        (0..last_index).all(|key_index| find_row(key_index).is_none())
            && self.find_child_tables(table_id).next().is_none()
            && find_row(last_index)
                .is_some_and(|row_id| table.read_values(table.row(row_id).data_ref()) == table.read_values(data_ref))
    }

    /// Makes room for the row `data_ref` of a REPLACE. Returns the number of rows deleted, or fails without a change.
    pub(crate) fn delete_conflicting_rows(
        &mut self,
        table_id: TableId,
        data_ref: RowDataRef,
        dialect: Dialect,
        sql_mode: SqlMode,
    ) -> Result<u32, Violation> {
        let savepoint = self.create_savepoint();
        let mut executor = Executor::outside_statement(self, dialect, sql_mode);
        executor.delete_conflicting_rows(table_id, data_ref).map_err(|_| {
            self.roll_back_to(savepoint);
            Violation::new(ViolationKind::StillReferenced, 0)
        })
    }
}
