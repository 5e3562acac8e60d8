//! Binds an expression to one table and scans its rows, for the statements that need no query plan.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Violation};
use crate::sql::Expr;
use crate::storage::{RowId, RowState, TableId};
use crate::types::ViolationKind;

/// Reading a row's values takes about as long as this many writes, and is charged accordingly.
pub(super) const OPERATIONS_PER_ROW_READ: u64 = 10;

impl Executor<'_> {
    /// Resolves the column names in `expr` against `table_id`.
    pub(super) fn bind_expr(&mut self, table_id: TableId, expr: &Expr) -> Result<Expr, ExecutionError> {
        let result = self.get_definition(table_id).bind_with_strictness(expr, self.sql_mode, self.strictness);
        let (bound, expr_type) =
            result.map_err(|name| self.build_catalog_error(CatalogError::NoSuchColumnInExpression(name)))?;
        self.check_operand_types(expr_type.type_error).map(|()| bound)
    }

    /// Returns the rows that are visible to the current connection and satisfy `filter`.
    pub(super) fn find_matching_rows(
        &mut self,
        table_id: TableId,
        filter: &Option<Expr>,
    ) -> Result<Vec<RowId>, ExecutionError> {
        let filter = filter.as_ref().map(|filter| self.bind_expr(table_id, filter)).transpose()?;
        self.charge_operations(OPERATIONS_PER_ROW_READ * self.database.table(table_id).rows().len() as u64)?;
        let table = self.database.table(table_id);
        let reads_committed = self.database.is_locked_by_other(table_id);
        let is_visible = |row_id: RowId, state: RowState| match reads_committed {
            true => state != RowState::Deleted && !table.is_uncommitted(row_id),
            false => state == RowState::Live,
        };
        let mut row_ids = Vec::new();
        for (row_id, row) in table.rows_with_ids().filter(|(row_id, row)| is_visible(*row_id, row.state)) {
            let result = filter.as_ref().map_or(Ok(Some(true)), |filter| {
                filter.evaluate_condition(&table.read_values(row.data_ref()), self.sql_mode)
            });
            if result.map_err(|kind| self.build_evaluation_error(table_id, kind))? == Some(true) {
                row_ids.push(row_id);
            }
        }
        Ok(row_ids)
    }

    /// Builds the error for an expression that failed, which concerns no particular column.
    pub(super) fn build_evaluation_error(&self, table_id: TableId, kind: ViolationKind) -> ExecutionError {
        self.build_violation_error(table_id, Violation::new(kind, usize::MAX), "", &[])
    }
}
