//! Checks that a grouped query reads only values that are the same for all rows of a group.

use super::scope::Scope;
use super::{Column, Planner};
use crate::catalog::{KeyRole, QueryError};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Scalar, Slot};
use crate::sql::Expr;

struct Grouping<'a> {
    columns: &'a [Column],
    keys: &'a [Scalar],
    /// The columns that are keys, or that a grouped primary key determines.
    grouped_slots: Vec<Slot>,
}

impl Planner<'_, '_> {
    pub(super) fn check_grouping<'s>(
        &self,
        scope: &'s Scope,
        keys: &[Scalar],
        scalars: impl Iterator<Item = &'s Scalar>,
    ) -> Result<(), ExecutionError> {
        let key_slots = Vec::from_iter(keys.iter().filter_map(Scalar::as_slot));
        let is_grouped = |column: &&Column| key_slots.contains(&column.slot) || self.is_determined(column, &key_slots);
        let grouped_slots = scope.columns.iter().filter(is_grouped).map(|column| column.slot).collect();
        let grouping = Grouping { columns: &scope.columns, keys, grouped_slots };
        let window_inputs = scope.windows.iter().flat_map(|(_, window)| {
            window.call.arguments.iter().chain(&window.call.filter).chain(window.keys.iter().map(|key| &key.scalar))
        });
        let function_inputs = scope.set_function.iter().flat_map(|scan| &scan.arguments);
        let mut scalars = scalars.chain(window_inputs).chain(function_inputs);
        let Some((column, scalar)) =
            scalars.find_map(|scalar| Some((grouping.find_ungrouped_column(&scalar.expr, scalar)?, scalar)))
        else {
            return Ok(());
        };
        if self.executor.sql_mode.write_settings().allows_ungrouped_columns {
            return Err(ExecutionError::Unsupported(format!("The ungrouped column {}", column.name)));
        }
        let table = column.table.as_ref().map_or_default(|table| table.name.clone());
        let is_in_subquery = scalar.subqueries.iter().any(|subquery| subquery.parameters.contains(&column.slot));
        Err(self.build_error(QueryError::UngroupedColumn { is_in_subquery, table, name: column.name.clone() }))
    }

    /// Whether the primary key of the table of `column` is among `key_slots`.
    fn is_determined(&self, column: &Column, key_slots: &[Slot]) -> bool {
        let Some((table_id, column_index)) = column.origin.filter(|_| self.rules.groups_by_primary_key) else {
            return false;
        };
        let primary_key = self.executor.get_definition(table_id).keys.iter().find(|key| key.role == KeyRole::Primary);
        let is_grouped = |index: &usize| key_slots.iter().any(|slot| slot + column_index == column.slot + index);
        primary_key.is_some_and(|key| key.columns.iter().all(is_grouped))
    }
}

impl Grouping<'_> {
    /// `expr` is a part of `scalar`.
    fn find_ungrouped_column(&self, expr: &Expr, scalar: &Scalar) -> Option<&Column> {
        match expr {
            _ if self.keys.iter().any(|key| key.expr == *expr) => None,
            Expr::Literal(_) => None,
            Expr::Apply(_, operands) => operands.iter().find_map(|operand| self.find_ungrouped_column(operand, scalar)),
            Expr::Column { index, .. } => match scalar.subqueries.iter().find(|subquery| subquery.slot == *index) {
                Some(subquery) => {
                    subquery.parameters.iter().find_map(|&slot| self.find_ungrouped_slot(slot)).or_else(|| {
                        subquery
                            .operands
                            .iter()
                            .find_map(|(_, operand)| self.find_ungrouped_column(&operand.expr, operand))
                    })
                }
                None => self.find_ungrouped_slot(*index),
            },
        }
    }

    fn find_ungrouped_slot(&self, slot: Slot) -> Option<&Column> {
        self.columns.iter().rfind(|column| column.slot == slot && !self.grouped_slots.contains(&slot))
    }
}
