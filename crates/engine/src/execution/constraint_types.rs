//! The type errors in the expressions of a new constraint, index, generated column or domain.
//!
//! They are raised only by the statement that declares the expression. The database stores it with its implicit casts, so a
//! later change of a column's type may leave it valid.

use super::execute::{ExecutionError, Executor};
use crate::catalog::QueryError;
use crate::sql::{ColumnSpec, Constraint, ConstraintKind, Expr, Operator, TypeError};
use crate::storage::TableId;
use crate::types::{DataType, Domain, Value};

/// Returns the index and the domain of a column.
type ColumnFinder<'a> = &'a dyn Fn(&str) -> Option<(usize, &'a Domain)>;

impl Executor<'_> {
    /// Checks the expressions of `columns` and `constraints`, which read the columns of `table_id`.
    pub(super) fn check_declared_types(
        &self,
        table_id: TableId,
        columns: &[ColumnSpec],
        constraints: &[Constraint],
    ) -> Result<(), ExecutionError> {
        let table = self.get_definition(table_id);
        let find_column =
            |name: &str| table.resolve_column(name, self.strictness).map(|index| (index, &table.columns[index].domain));
        for expr in columns.iter().filter(|column| column.is_generated).flat_map(|column| &column.default) {
            self.check_expression_types(expr, &find_column)?;
        }
        constraints.iter().try_for_each(|constraint| self.check_constraint_types(constraint, &find_column))
    }

    /// Checks `constraint` of a domain over `data_type`.
    pub(super) fn check_domain_types(
        &self,
        constraint: &Constraint,
        data_type: &DataType,
    ) -> Result<(), ExecutionError> {
        let domain = Domain::new(data_type.clone(), self.sql_mode);
        self.check_constraint_types(constraint, &|_| Some((0, &domain)))
    }

    fn check_constraint_types(
        &self,
        constraint: &Constraint,
        find_column: ColumnFinder<'_>,
    ) -> Result<(), ExecutionError> {
        match &constraint.kind {
            ConstraintKind::Check { condition, .. } => match self.check_expression_types(condition, find_column)? {
                Some(data_type) if data_type.is_text() || data_type.is_number() || data_type.is_temporal() => {
                    Err(self.build_query_error(QueryError::NotBoolean { clause: "CHECK", data_type }))
                }
                _ => Ok(()),
            },
            ConstraintKind::Index { index, .. } => {
                index.iter_expressions().try_for_each(|expr| self.check_expression_types(expr, find_column).map(drop))
            }
            _ => Ok(()),
        }
    }

    /// Returns the type of `expr`. The table's definition reports an unknown column and an overload that is not simulated.
    fn check_expression_types(
        &self,
        expr: &Expr,
        find_column: ColumnFinder<'_>,
    ) -> Result<Option<DataType>, ExecutionError> {
        let Some(mut bound) = self.checks_types().then(|| expr.clone()) else { return Ok(None) };
        let Ok(expr_type) = bound.bind_typed(&find_column, self.sql_mode) else { return Ok(None) };
        self.check_operand_types(expr_type.type_error.filter(|error| !matches!(error, TypeError::Unsupported(_))))?;
        self.check_literals(&bound).map(|()| expr_type.data_type)
    }

    /// Fails if `bound` casts an invalid literal. Binding leaves that cast in place, whereas the database parses each
    /// literal before it reads any row.
    pub(super) fn check_literals(&self, bound: &Expr) -> Result<(), ExecutionError> {
        let mut result = Ok(());
        bound.walk(&mut |term| {
            if let Expr::Apply(Operator::Cast(_), operands) = term
                && let [Expr::Literal(Value::Text(_))] = &operands[..]
                && result.is_ok()
                && let Err(kind) = term.evaluate(&[], self.sql_mode)
            {
                result = Err(self.build_expression_error(term, kind, &[]));
            }
        });
        result
    }
}
