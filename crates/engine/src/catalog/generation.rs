//! Stored generated columns.
//!
//! Each also has a check that evaluates its expression. That check comes before all others, and rejects a row for
//! which the expression fails.

use super::index::build_evaluating_condition;
use super::{Check, CheckScope, DefinitionError, TableDefinition};
use crate::sql::{ColumnSpec, Operator};
use crate::types::Value;

impl TableDefinition {
    /// Binds the expression of the column at `column_index`, if `spec` declares one that is simulated.
    pub(super) fn add_generation(&mut self, column_index: usize, spec: &ColumnSpec) -> Result<(), DefinitionError> {
        let Some(expr) = spec.default.as_ref().filter(|_| spec.is_generated) else { return Ok(()) };
        let expr = self.bind_constraint_expression(expr, spec.position)?;
        let expr = expr.wrap_in(Operator::Assign(self.columns[column_index].domain.clone().into()));
        let condition = build_evaluating_condition(std::slice::from_ref(&expr), None);
        self.checks.push(Check::new(String::new(), condition, spec.name.clone(), CheckScope::Generation(column_index)));
        self.generations.push((column_index, expr));
        Ok(())
    }

    /// The number of columns that are not generated.
    pub(crate) fn count_supplied_columns(&self) -> usize {
        self.columns.iter().filter(|column| !column.is_generated).count()
    }

    /// Writes the value of each generated column into `row`.
    #[inline]
    pub(crate) fn compute_generated_columns(&self, row: &mut [Value<'_>]) {
        for (column_index, expr) in &self.generations {
            // After a failure, any value but NULL leaves the error to the expression's check rather than to NOT NULL.
            row[*column_index] = expr.evaluate(row, self.sql_mode).map_or(Value::Integer(0), Value::into_owned);
        }
    }
}
