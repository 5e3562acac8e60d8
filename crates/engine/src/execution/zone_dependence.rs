//! Finds conversions to or from TIMESTAMP WITH TIME ZONE. They are evaluated in UTC, so another session zone is unchecked.

use crate::catalog::{SqlMode, TableDefinition};
use crate::sql::{ConstraintKind, Expr, Operator, Statement, StatementKind, Unchecked};
use crate::storage::{Database, TableId};
use crate::types::{DataType, Value};

/// Which kinds of value an expression mixes.
#[derive(Default)]
struct TemporalKinds {
    has_instant: bool,
    has_local_value: bool,
}

impl TemporalKinds {
    fn add_type(&mut self, data_type: &DataType) {
        let is_instant = matches!(data_type, DataType::Timestamp { with_zone: true, .. });
        self.has_instant |= is_instant;
        self.has_local_value |= data_type.is_temporal() && !is_instant;
    }
}

/// Whether the unbound `expr` over a row of `table` depends on the zone, counting its assignment to `target_type`.
fn depends_on_zone(expr: &Expr, table: &TableDefinition, target_type: Option<&DataType>) -> bool {
    let find_type = |name: &str| table.find_column(name).map(|index| &table.columns[index].domain.data_type);
    is_zone_dependent(expr, &find_type, target_type)
}

/// The same for any columns, whose types `find_type` returns.
pub(super) fn is_zone_dependent<'a>(
    expr: &Expr,
    find_type: &dyn Fn(&str) -> Option<&'a DataType>,
    target_type: Option<&DataType>,
) -> bool {
    if let Expr::Apply(Operator::And | Operator::Or | Operator::Not, operands) = expr {
        return operands.iter().any(|operand| is_zone_dependent(operand, find_type, None));
    }
    let mut kinds = TemporalKinds::default();
    let mut yields_text = target_type.is_some_and(DataType::is_text);
    expr.walk(&mut |term| match term {
        Expr::Column { name, .. } if let Some(data_type) = find_type(name) => kinds.add_type(data_type),
        Expr::Apply(Operator::Cast(domain), _) => {
            kinds.add_type(&domain.data_type);
            yields_text |= domain.data_type.is_text();
        }
        Expr::Apply(operator, _) if operator.is_call_of("to_timestamp") => {
            kinds = TemporalKinds { has_instant: true, has_local_value: true };
        }
        Expr::Apply(Operator::Call(_) | Operator::Concat, _) => yields_text = true,
        Expr::Literal(Value::Date(_) | Value::Timestamp(_)) => kinds.has_local_value = true,
        _ => {}
    });
    kinds.has_local_value |= yields_text && kinds.has_instant;
    target_type.into_iter().for_each(|data_type| kinds.add_type(data_type));
    kinds.has_instant && kinds.has_local_value
}

pub(super) fn build_zone_item(zone_name: &str) -> Unchecked {
    Unchecked::new(format!(
        "A conversion to or from TIMESTAMP WITH TIME ZONE in the zone {zone_name} is not simulated."
    ))
}

impl Database {
    /// Records an item if a CHECK or a default of `table_id`, which is being written, depends on the zone of `mode`.
    pub(crate) fn record_zone_dependent_table(&mut self, table_id: TableId, mode: SqlMode) {
        let table = self.table(table_id).definition();
        let Some(zone_name) = mode.date_settings().zone_name.or(table.sql_mode.date_settings().zone_name) else {
            return;
        };
        let has_dependent_check = table.declaration.constraints.iter().any(|constraint| {
            matches!(&constraint.kind, ConstraintKind::Check { condition, .. } if depends_on_zone(condition, table, None))
        });
        let has_dependent_default = table.declaration.columns.iter().any(|column| {
            column.default.as_ref().is_some_and(|expr| depends_on_zone(expr, table, Some(&column.data_type)))
        });
        if has_dependent_check || has_dependent_default {
            self.record_unchecked(build_zone_item(zone_name).with_table(&table.name));
        }
    }

    /// Records an item if `statement`, or the table that it writes, depends on the zone of `mode`.
    pub(super) fn record_zone_dependent_statement(&mut self, statement: &Statement, mode: SqlMode) {
        let Some(zone_name) = mode.date_settings().zone_name else { return };
        let find_table = |name| self.resolve_table(name, statement.strictness).ok();
        let Some(table_id) = statement.kind.get_target_table().and_then(find_table) else { return };
        let table = self.table(table_id).definition();
        let get_named_type =
            |name: &String| table.find_column(name).map(|index| &table.columns[index].domain.data_type);
        let get_listed_type = |names: &[String], index: usize| match names {
            [] => table.columns.get(index).map(|column| &column.domain.data_type),
            names => names.get(index).and_then(get_named_type),
        };
        let is_dependent = match &statement.kind {
            StatementKind::Insert { columns, rows, .. } => {
                rows.iter().flat_map(|row| row.iter().enumerate()).any(|(index, expr)| {
                    expr.as_ref().is_some_and(|expr| depends_on_zone(expr, table, get_listed_type(columns, index)))
                })
            }
            // The query planner checks the expressions of these.
            StatementKind::Query(_) | StatementKind::Update { .. } | StatementKind::Delete { .. } => false,
            StatementKind::AlterTable { .. } => false,
            _ => return,
        };
        if is_dependent {
            self.record_unchecked(
                build_zone_item(zone_name).with_table(&table.name).with_line(statement.position.line),
            );
        } else if self.table(table_id).live_row_count() > 0 {
            self.record_zone_dependent_table(table_id, mode);
        }
    }
}
