//! Evaluates expressions and their subqueries.
//!
//! The real database evaluates a subquery, or a column of an inlined derived table, only if its value is needed. Here it
//! is evaluated beforehand, so an error takes the place of the value and is raised only if an expression reads it.

use super::{BREAK, CONTINUE, Runtime};
use crate::catalog::{DatabaseError, QueryError};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Scalar, Slot, Subquery, SubqueryKind};
use crate::sql::{Expr, Operator};
use crate::types::{Domain, ExtendedType, ExtendedValue, TypeName, Value};

/// A deferred error is charged for about the memory that it takes.
const OPERATIONS_PER_DEFERRED_ERROR: u64 = 50;

impl Runtime<'_, '_> {
    pub fn evaluate(&mut self, scalar: &Scalar) -> Result<Value<'static>, ExecutionError> {
        self.executor.database.add_operations(scalar.cost);
        if !scalar.subqueries.is_empty() || !self.deferred_errors.is_empty() {
            return self.evaluate_with_deferred_errors(scalar);
        }
        self.evaluate_expr(&scalar.expr)
    }

    fn evaluate_expr(&self, expr: &Expr) -> Result<Value<'static>, ExecutionError> {
        match expr.evaluate(&self.slots, self.executor.sql_mode) {
            Ok(value) => Ok(value.into_owned()),
            Err(kind) => Err(self.executor.build_expression_error(expr, kind, &self.slots)),
        }
    }

    /// `None` is UNKNOWN.
    pub(super) fn test(&mut self, condition: &Scalar) -> Result<Option<bool>, ExecutionError> {
        self.executor.database.add_operations(condition.cost);
        if !condition.subqueries.is_empty() || !self.deferred_errors.is_empty() {
            let value = self.evaluate_with_deferred_errors(condition)?;
            return Ok((!value.is_null()).then_some(value == Value::Boolean(true)));
        }
        let result = condition.expr.evaluate_condition(&self.slots, self.executor.sql_mode);
        result.map_err(|kind| self.executor.build_expression_error(&condition.expr, kind, &self.slots))
    }

    pub(super) fn convert_value(
        &self,
        value: Value<'static>,
        domain: &Domain,
    ) -> Result<Value<'static>, ExecutionError> {
        match domain.convert_value(value.to_borrowed(), self.executor.sql_mode) {
            Ok((converted, _)) => Ok(converted.into_owned()),
            Err(_) => self.apply_operator(Operator::Assign(domain.clone().into()), [value]),
        }
    }

    /// Applies a scalar operator to computed values.
    pub(super) fn apply_operator<const COUNT: usize>(
        &self,
        operator: Operator,
        operands: [Value<'static>; COUNT],
    ) -> Result<Value<'static>, ExecutionError> {
        self.evaluate_expr(&Expr::Apply(operator, operands.map(Expr::Literal).into()))
    }

    pub(super) fn evaluate_integer(&mut self, scalar: &Scalar) -> Result<Option<i64>, ExecutionError> {
        match self.evaluate(scalar)? {
            Value::Null => Ok(None),
            value => {
                value.as_integer().map(Some).ok_or_else(|| ExecutionError::Unsupported(format!("The count {value}")))
            }
        }
    }

    /// Returns the value that stands for `error`. No other value has the type `Named`.
    pub(super) fn defer_error(&mut self, error: DatabaseError) -> Result<Value<'static>, ExecutionError> {
        self.executor.charge_operations(OPERATIONS_PER_DEFERRED_ERROR)?;
        let sort_key = self.deferred_errors.len().to_le_bytes().into();
        self.deferred_errors.push(error);
        let data_type = ExtendedType::Named(TypeName { schema: None, name: String::new() });
        Ok(ExtendedValue::Encoded { data_type, text: String::new(), sort_key }.into())
    }

    pub(super) fn find_deferred_error(&self, value: &Value<'_>) -> Option<&DatabaseError> {
        let ExtendedValue::Encoded { data_type: ExtendedType::Named(_), sort_key, .. } = value.as_extended()? else {
            return None;
        };
        self.deferred_errors.get(usize::from_le_bytes(sort_key[..].try_into().ok()?))
    }

    #[inline(never)]
    fn evaluate_with_deferred_errors(&mut self, scalar: &Scalar) -> Result<Value<'static>, ExecutionError> {
        for subquery in scalar.subqueries.iter().filter(|subquery| !matches!(subquery.kind, SubqueryKind::NextValue(_)))
        {
            let is_constant = subquery.parameters.is_empty() && subquery.operands.is_empty();
            let cached = subquery.cache.borrow().clone();
            let value = match cached.map_or_else(|| self.run_subquery(subquery), Ok) {
                Err(ExecutionError::Database(error)) => self.defer_error(error)?,
                result => result?,
            };
            *subquery.cache.borrow_mut() = is_constant.then(|| value.clone());
            self.slots[subquery.slot] = value;
        }
        self.generate_sequence_values(scalar)?;
        let mut error = None;
        scalar.expr.walk(&mut |term| {
            if let Expr::Column { index, .. } = term {
                error = error.or(self.find_deferred_error(&self.slots[*index]));
            }
        });
        let Some(error) = error else { return self.evaluate_expr(&scalar.expr) };
        let expr = replace_with_failure(&scalar.expr, &|slot| self.find_deferred_error(&self.slots[slot]).is_some());
        expr.evaluate(&self.slots, self.executor.sql_mode)
            .map(Value::into_owned)
            .map_err(|_| ExecutionError::Database(error.clone()))
    }

    /// Advances the sequence of each `nextval` that is evaluated, as that of `COALESCE(id, nextval(…))` may not be.
    fn generate_sequence_values(&mut self, scalar: &Scalar) -> Result<(), ExecutionError> {
        for subquery in &scalar.subqueries {
            let SubqueryKind::NextValue(sequence_index) = subquery.kind else { continue };
            let probe = replace_with_failure(&scalar.expr, &|slot| slot == subquery.slot);
            if probe.evaluate(&self.slots, self.executor.sql_mode).is_err() {
                let value = self.executor.database.generate_sequence_value(sequence_index);
                let value =
                    value.ok_or_else(|| ExecutionError::Unsupported("A sequence that has reached its limit".into()))?;
                self.slots[subquery.slot] = Value::Integer(value);
            }
        }
        Ok(())
    }

    fn run_subquery(&mut self, subquery: &Subquery) -> Result<Value<'static>, ExecutionError> {
        self.project_row(&subquery.operands, false)?;
        // A subquery decides about the outer row. Its own rows are not left out of anything.
        let was_tracking = self.tracker.set_tracking(false);
        let mut result = None;
        let flow = self.run(&subquery.node, &mut |runtime| match &subquery.kind {
            SubqueryKind::Scalar(_) if result.is_some() => {
                Err(runtime.executor.build_query_error(QueryError::TooManyRows))
            }
            SubqueryKind::Scalar(value) => {
                result = Some(runtime.evaluate(value)?);
                CONTINUE
            }
            SubqueryKind::NextValue(_) => BREAK,
            SubqueryKind::Exists => {
                result = Some(Value::Boolean(true));
                BREAK
            }
            SubqueryKind::Any { condition, is_hashed } => {
                let outcome = runtime.test(condition)?;
                if outcome != Some(false) {
                    result = Some(outcome.map_or(Value::Null, Value::Boolean));
                }
                if outcome == Some(true) || (outcome.is_none() && *is_hashed) { BREAK } else { CONTINUE }
            }
        });
        self.tracker.set_tracking(was_tracking);
        let default =
            if matches!(subquery.kind, SubqueryKind::Scalar(_)) { Value::Null } else { Value::Boolean(false) };
        flow.map(|_| result.unwrap_or(default))
    }
}

/// Replaces each column for which `is_replaced` holds with an expression that fails if it is evaluated.
fn replace_with_failure(expr: &Expr, is_replaced: &dyn Fn(Slot) -> bool) -> Expr {
    match expr {
        Expr::Column { index, .. } if is_replaced(*index) => {
            Expr::Apply(Operator::Divide, [1, 0].map(|number| Expr::Literal(Value::Integer(number))).into())
        }
        Expr::Apply(operator, operands) => Expr::Apply(
            operator.clone(),
            operands.iter().map(|operand| replace_with_failure(operand, is_replaced)).collect(),
        ),
        _ => expr.clone(),
    }
}
