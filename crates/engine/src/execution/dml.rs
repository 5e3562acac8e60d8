//! INSERT … VALUES, and the steps by which any statement completes, checks and stores a row.

use super::execute::{ExecutionError, Executor};
use crate::Result;
use crate::catalog::{CatalogError, StatementError, TableAccess, Violation};
use crate::sql::{Expr, TableName, WriteKind};
use crate::storage::{Database, RecordId, RowDataRef, RowId, TableId};
use crate::types::{DataType, Value, ViolationKind};

impl Database {
    /// Returns the reason if a load that updates or deletes rows of `table_id` could cascade, which only a statement does here.
    pub(crate) fn find_cascade(&self, table_id: TableId, is_delete: bool) -> Option<String> {
        let may_cascade = |&(child_id, foreign_key_index): &(TableId, usize)| {
            let child = self.table(child_id);
            let key = &child.definition().foreign_keys[foreign_key_index];
            key.get_action(is_delete).changes_children() && child.live_row_count() > 0
        };
        let (child_id, _) = self.find_child_tables(table_id).find(may_cascade)?;
        Some(format!(
            "Changing rows of {} could cascade to {}, which is not simulated.",
            self.table(table_id).definition().name,
            self.table(child_id).definition().name
        ))
    }
}

impl Executor<'_> {
    /// INSERT … VALUES. In `rows`, `None` is the keyword DEFAULT.
    pub(super) fn insert_values(
        &mut self,
        name: &TableName,
        column_names: &[String],
        rows: &[Vec<Option<Expr>>],
    ) -> Result<usize, ExecutionError> {
        let table_id = self.lock_table(name, TableAccess::Write)?;
        self.database.reach_unchecked(table_id, &[WriteKind::Insert]);
        let column_indexes = self.resolve_column_list(table_id, column_names)?;
        let mut inserted_rows = Vec::new();
        for (exprs, offset) in rows.iter().zip(0..) {
            let record = self.database.first_values_record.map(|first| RecordId::new(first.index() as u32 + offset));
            let values = self.build_row(table_id, &column_indexes, column_names.is_empty(), exprs)?;
            inserted_rows.push(self.insert_row(table_id, values, record, None)?);
        }
        self.check_referential_integrity(table_id, &inserted_rows, &[])?;
        Ok(inserted_rows.len())
    }

    /// Returns the indexes of the columns `names`, or of all columns if `names` is empty.
    pub(super) fn resolve_column_list(
        &self,
        table_id: TableId,
        names: &[String],
    ) -> Result<Vec<usize>, ExecutionError> {
        for (index, name) in names.iter().enumerate() {
            self.reject_if_strict(names[..index].contains(name), CatalogError::DuplicateColumn(name.clone()))?;
        }
        match names {
            [] => Ok((0..self.get_definition(table_id).columns.len()).collect()),
            names => names.iter().map(|name| self.resolve_column(table_id, name)).collect(),
        }
    }

    /// Evaluates the bound `expr` over `row`, and converts the result to the type of the column at `column_index`.
    pub(super) fn evaluate_for_column(
        &self,
        table_id: TableId,
        column_index: usize,
        expr: &Expr,
        row: &[Value<'_>],
    ) -> Result<Value<'static>, ExecutionError> {
        let value = expr.evaluate(row, self.sql_mode).map_err(|kind| self.build_expression_error(expr, kind, row))?;
        self.convert_for_column(table_id, column_index, value)
    }

    pub(super) fn convert_for_column(
        &self,
        table_id: TableId,
        column_index: usize,
        value: Value<'_>,
    ) -> Result<Value<'static>, ExecutionError> {
        let domain = &self.get_definition(table_id).columns[column_index].domain;
        let converted = domain.convert_value(value.to_borrowed(), self.sql_mode).map(|(value, _)| value.into_owned());
        converted.map_err(|kind| {
            // Only the input function of an integer type quotes a value that is out of range.
            let is_cast = matches!(domain.data_type, DataType::Integer { .. }) && !matches!(value, Value::Text(_));
            let field = if is_cast && kind == ViolationKind::Overflow { String::new() } else { value.to_string() };
            self.build_violation_error(table_id, Violation::new(kind, column_index), &field, &[])
        })
    }

    pub(super) fn build_default_row(&self, table_id: TableId) -> Vec<Value<'static>> {
        self.get_definition(table_id).columns.iter().map(|column| column.default.clone()).collect()
    }

    /// Writes the defaults that differ from row to row into the columns for which `takes_default(column_index)` holds.
    pub(super) fn generate_values(
        &mut self,
        table_id: TableId,
        values: &mut [Value<'static>],
        takes_default: &dyn Fn(usize) -> bool,
    ) -> Result<(), ExecutionError> {
        let result = self.database.assign_identities(table_id, values, takes_default);
        result.map_err(|violation| self.build_violation_error(table_id, violation, "", &[]))
    }

    /// Builds a row in which `exprs` supply the columns at `column_indexes`, and defaults and identities the others.
    fn build_row(
        &mut self,
        table_id: TableId,
        column_indexes: &[usize],
        omits_column_list: bool,
        exprs: &[Option<Expr>],
    ) -> Result<Vec<Value<'static>>, ExecutionError> {
        // Without a column list, PostgreSQL gives trailing columns their defaults.
        let allows_short_row = omits_column_list && self.sql_mode.tables().allows_short_rows;
        if exprs.len() > column_indexes.len() {
            return Err(self.build_statement_error(StatementError::TooManyValues));
        }
        if exprs.len() < column_indexes.len() && !allows_short_row {
            return Err(self.build_statement_error(StatementError::TooFewValues));
        }
        let mut values = self.build_default_row(table_id);
        let supplied: Vec<_> =
            column_indexes.iter().zip(exprs).filter_map(|(&index, expr)| Some((index, expr.as_ref()?))).collect();
        for &(column_index, expr) in &supplied {
            let mut expr = expr.clone();
            let bound = expr.bind_typed(&|_| None, self.sql_mode);
            let expr_type =
                bound.map_err(|name| self.build_catalog_error(CatalogError::NoSuchColumnInExpression(name)))?;
            self.check_operand_types(expr_type.type_error)?;
            expr_type
                .data_type
                .iter()
                .try_for_each(|data_type| self.check_assignment_type(table_id, column_index, data_type))?;
            let target = &self.get_definition(table_id).columns[column_index].domain;
            expr.format_for_column(expr_type.data_type.as_ref(), expr_type.format, target, self.sql_mode.sql());
            values[column_index] = self.evaluate_for_column(table_id, column_index, &expr, &[])?;
        }
        let is_supplied = |column_index: usize| supplied.iter().any(|(index, _)| *index == column_index);
        if let Some(message) = self.get_definition(table_id).find_identity_error(is_supplied) {
            return Err(ExecutionError::Database(message));
        }
        self.generate_values(table_id, &mut values, &|index| !is_supplied(index))?;
        Ok(values)
    }

    /// Inserts a row after checking NOT NULL, CHECK and duplicate keys. The caller checks foreign keys at the end of the
    /// statement. `old_version` is the deleted row that this one updates.
    pub(super) fn insert_row(
        &mut self,
        table_id: TableId,
        mut values: Vec<Value<'static>>,
        record: Option<RecordId>,
        old_version: Option<RowId>,
    ) -> Result<RowDataRef, ExecutionError> {
        self.get_definition(table_id).compute_generated_columns(&mut values);
        self.get_definition(table_id).check_row(&values).map_err(|violation| {
            let is_inserted_null = violation.kind == ViolationKind::NotNull && old_version.is_none();
            let violation = if is_inserted_null {
                Violation::new(ViolationKind::MissingValue, violation.subject_index())
            } else {
                violation
            };
            self.build_violation_error(table_id, violation, "", &values)
        })?;
        self.charge_operations(self.get_definition(table_id).checks.len() as u64)?;
        let data_ref = self.database.store_tuple(table_id, values);
        let result = self.database.insert_and_distribute(table_id, data_ref, record, true);
        result.map_err(|violation| self.build_row_violation_error(table_id, violation, data_ref))?;
        if let Some(old_version) = old_version {
            self.database.table_mut(table_id).link_next_version(old_version);
        }
        Ok(data_ref)
    }

    pub(super) fn build_row_violation_error(
        &self,
        table_id: TableId,
        violation: Violation,
        data_ref: RowDataRef,
    ) -> ExecutionError {
        self.build_violation_error(table_id, violation, "", &self.database.table(table_id).read_values(data_ref))
    }

    /// Fails if any of `inserted_rows` has no parent row, or any of `deleted_rows` still has a child row.
    pub(super) fn check_referential_integrity(
        &self,
        table_id: TableId,
        inserted_rows: &[RowDataRef],
        deleted_rows: &[RowId],
    ) -> Result<(), ExecutionError> {
        for &data_ref in inserted_rows {
            self.database
                .check_foreign_keys(table_id, self.database.table(table_id).key_ids(data_ref))
                .map_err(|violation| self.build_row_violation_error(table_id, violation, data_ref))?;
        }
        deleted_rows.iter().try_for_each(|&row_id| self.check_not_referenced(table_id, row_id, None))
    }
}
