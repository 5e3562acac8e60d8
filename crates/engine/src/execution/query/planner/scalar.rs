//! Plans an expression: replaces its columns, subqueries and calls with slots, and binds the rest.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Planner, Subplan, build_slot_expr};
use crate::catalog::QueryError;
use crate::execution::execute::ExecutionError;
use crate::execution::query::coercion::{build_unknown_type, find_key_conversion};
use crate::execution::query::ordering::Comparator;
use crate::execution::query::plan::{Key, Lookup, Node, Scalar, Slot, SortKey, Subquery, SubqueryKind};
use crate::execution::zone_dependence::is_zone_dependent;
use crate::sql::{self, Comparison, Expr, ExprType, Operator, Query, QueryExpr};
use crate::types::{DataType, Domain, Value};

/// Evaluating this many terms of an expression takes about as long as one write.
const TERMS_PER_OPERATION: u64 = 4;

/// An expression whose names are slots, and that is not bound yet.
#[derive(Clone)]
pub struct Resolved {
    pub expr: Expr,
    pub subqueries: Vec<Rc<Subquery>>,
}

impl From<Expr> for Resolved {
    fn from(expr: Expr) -> Self {
        Self { expr, subqueries: Vec::new() }
    }
}

impl Planner<'_, '_> {
    pub(super) fn plan_scalar(&mut self, expr: &Expr) -> Result<Scalar, ExecutionError> {
        let resolved = self.resolve_expr(expr)?;
        self.bind_scalar(resolved)
    }

    pub(super) fn plan_condition(&mut self, expr: &Expr) -> Result<Scalar, ExecutionError> {
        let scalar = self.plan_scalar(expr)?;
        self.check_condition(scalar)
    }

    /// Fails if `scalar` is known not to be a Boolean.
    pub(super) fn check_condition(&mut self, scalar: Scalar) -> Result<Scalar, ExecutionError> {
        match scalar.domain.as_ref().map(|domain| &domain.data_type) {
            None => Ok(super::convert_scalar(scalar, &self.build_domain(DataType::Boolean))),
            Some(DataType::Boolean | DataType::Opaque(_)) => Ok(scalar),
            Some(data_type) => {
                let clause = self.get_scope().clause_name;
                Err(self.build_error(QueryError::NotBoolean { clause, data_type: data_type.clone() }))
            }
        }
    }

    pub(super) fn resolve_expr(&mut self, expr: &Expr) -> Result<Resolved, ExecutionError> {
        let mut subqueries = Vec::new();
        let expr = self.resolve_term(expr, &mut subqueries)?;
        Ok(Resolved { expr, subqueries })
    }

    fn resolve_term(&mut self, expr: &Expr, subqueries: &mut Vec<Rc<Subquery>>) -> Result<Expr, ExecutionError> {
        self.add_depth(1)?;
        let resolved = match expr {
            Expr::Literal(_) => expr.clone(),
            Expr::Column { name, .. } => self.resolve_name(name, subqueries)?,
            Expr::Apply(Operator::Query(query_expr), operands) => {
                let slot = self.plan_query_expr(expr, query_expr, operands, subqueries)?;
                self.mark_read(slot);
                build_slot_expr(slot)
            }
            Expr::Apply(Operator::Row, _) => return Err(ExecutionError::Unsupported("A row value".into())),
            Expr::Apply(operator, operands) => {
                let mut resolved_operands = Vec::with_capacity(operands.len());
                for operand in operands {
                    resolved_operands.push(self.resolve_term(operand, subqueries)?);
                }
                Expr::Apply(operator.clone(), resolved_operands)
            }
        };
        self.depth -= 1;
        Ok(resolved)
    }

    /// A column of the current query comes first, then an alias of its select list, and then an outer column.
    fn resolve_name(&mut self, name: &str, subqueries: &mut Vec<Rc<Subquery>>) -> Result<Expr, ExecutionError> {
        if let Some(value) = self.executor.read_variable(name) {
            return value.map(Expr::Literal);
        }
        let scope = self.scopes.last().expect("an expression is planned inside a scope");
        if let Some(index) = scope.aliases.iter().position(|(alias, _)| self.is_same_identifier(alias, name))
            && self.find_column(&scope.columns, None, name)?.is_none()
        {
            // The alias is hidden from its own expression.
            let alias = self.get_scope().aliases.remove(index);
            let resolved = self.resolve_term(&alias.1, subqueries);
            self.get_scope().aliases.insert(index, alias);
            return resolved;
        }
        let slot = self.resolve_column(None, name)?.slot;
        self.mark_read(slot);
        Ok(build_slot_expr(slot))
    }

    #[inline(never)]
    fn plan_query_expr(
        &mut self,
        expr: &Expr,
        query_expr: &QueryExpr,
        operands: &[Expr],
        subqueries: &mut Vec<Rc<Subquery>>,
    ) -> Result<Slot, ExecutionError> {
        let query = match query_expr {
            QueryExpr::QualifiedColumn { qualifier, name } => {
                return Ok(self.resolve_column(Some(qualifier), name)?.slot);
            }
            QueryExpr::NextValue(sequence) => {
                let sequence_index = self.executor.find_sequence(sequence)?;
                let kind = SubqueryKind::NextValue(
                    sequence_index.ok_or_else(|| ExecutionError::Unsupported("This call of nextval".into()))?,
                );
                let slot = self.add_slot(Some(self.build_domain(DataType::Integer { bytes: 8 })));
                let cache = RefCell::default();
                subqueries.push(
                    Subquery { operands: Vec::new(), node: Node::Unit, kind, slot, parameters: Vec::new(), cache }
                        .into(),
                );
                return Ok(slot);
            }
            QueryExpr::Call(call) => return self.plan_call(expr, call, operands),
            QueryExpr::SetFunction(function) => return self.plan_selected_function(*function, operands),
            QueryExpr::Scalar { query, .. } => &**query,
            QueryExpr::Exists(query) | QueryExpr::Any { query, .. } => query,
        };
        let subquery = match self.get_scope().subqueries.iter().find(|(known, _)| known == expr) {
            Some((_, subquery)) => subquery.clone(),
            None => {
                let subquery = Rc::new(self.plan_subquery(query_expr, query, operands)?);
                self.get_scope().subqueries.push((expr.clone(), subquery.clone()));
                subquery
            }
        };
        subqueries.push(subquery.clone());
        Ok(subquery.slot)
    }

    fn plan_subquery(
        &mut self,
        expr: &QueryExpr,
        query: &Query,
        operands: &[Expr],
    ) -> Result<Subquery, ExecutionError> {
        let mut planned_operands = Vec::new();
        for operand in operands {
            let scalar = self.plan_scalar(operand)?;
            planned_operands.push((self.add_slot(scalar.domain.clone()), scalar));
        }
        let checkpoint = self.create_checkpoint();
        let feeds_write = std::mem::replace(&mut self.feeds_write, false);
        let plan = self.plan_query(query, false)?;
        self.feeds_write = feeds_write;
        self.type_untyped_columns(&plan.columns);
        let parameters = self.list_parameters(checkpoint);
        let mut domain = Some(self.build_domain(DataType::Boolean));
        let (node, kind) = match *expr {
            QueryExpr::Scalar { column_index, column_count, .. } if plan.columns.len() == column_count => {
                let value = self.read_slot(plan.columns[column_index].slot);
                domain = value.domain.clone();
                (plan.node, SubqueryKind::Scalar(value))
            }
            QueryExpr::Any { comparison, .. } if plan.columns.len() == operands.len() => {
                self.plan_quantified_comparison(comparison, &planned_operands, plan, &parameters)?
            }
            QueryExpr::Exists(_) => (plan.node, SubqueryKind::Exists),
            _ => {
                let has_too_many = plan.columns.len() > operands.len();
                let is_scalar = operands.is_empty();
                return Err(self.build_error(QueryError::SubqueryColumnCount { is_scalar, has_too_many }));
            }
        };
        let slot = self.add_slot(domain);
        Ok(Subquery { operands: planned_operands, node, kind, slot, parameters, cache: RefCell::default() })
    }

    /// A subquery that does not depend on the outer row is buffered once, and hashed if the comparison is an equality.
    fn plan_quantified_comparison(
        &mut self,
        comparison: Comparison,
        operands: &[(Slot, Scalar)],
        plan: Subplan,
        parameters: &[Slot],
    ) -> Result<(Node, SubqueryKind), ExecutionError> {
        if operands.len() > 1 && comparison != Comparison::Equal {
            return Err(ExecutionError::Unsupported("This comparison of rows".into()));
        }
        let mut comparisons = Vec::new();
        let mut build_keys = Vec::new();
        let mut probe_keys = Vec::new();
        for ((slot, operand), column) in operands.iter().zip(&plan.columns) {
            self.mark_read(column.slot);
            // A literal stays in place, so that binding gives it the column's type.
            let left = if operand.domain.is_none() { operand.expr.clone() } else { self.read_slot(*slot).expr };
            let term = Expr::compare(comparison, left, build_slot_expr(column.slot));
            let bound = self.bind_scalar(term.clone().into())?;
            if let Some([probe_key, build_key]) = self.extract_keys(&term, &bound)? {
                probe_keys.push(probe_key);
                build_keys.push(build_key);
            }
            comparisons.push(term);
        }
        let condition =
            if comparisons.len() == 1 { comparisons.remove(0) } else { Expr::Apply(Operator::And, comparisons) };
        let condition = self.bind_scalar(condition.into())?;
        if !parameters.is_empty() {
            return Ok((plan.node, SubqueryKind::Any { condition, is_hashed: false }));
        }
        let is_hashed = build_keys.len() == operands.len();
        let saved_slots = plan.columns.iter().map(|column| column.slot).collect();
        let lookup = Lookup::new(plan.node, saved_slots, Vec::new());
        let lookup = Lookup { build_keys, probe_keys, returns_unknown: true, ..lookup };
        Ok((Node::Lookup(lookup.into()), SubqueryKind::Any { condition, is_hashed }))
    }

    /// Returns the two sides of `resolved` as keys, if it is an equality. `bound` is the same expression after binding.
    pub(super) fn extract_keys(&mut self, resolved: &Expr, bound: &Scalar) -> Result<Option<[Key; 2]>, ExecutionError> {
        let (
            Expr::Apply(Operator::Compare(..), sides),
            &Expr::Apply(Operator::Compare(Comparison::Equal, collation), _),
        ) = (resolved, &bound.expr)
        else {
            return Ok(None);
        };
        if !bound.subqueries.is_empty() {
            return Ok(None);
        }
        let sides = [self.bind_scalar(sides[0].clone().into())?, self.bind_scalar(sides[1].clone().into())?];
        let get_type = |index: usize| sides[index].domain.as_ref().map(|domain| &domain.data_type);
        let needs_conversion = |index: usize| find_key_conversion(get_type(index), get_type(1 - index)).is_some();
        // A conversion that warns, or that depends on the value, yields no key.
        if self.executor.sql_mode.sql().coercion.is_some() && (needs_conversion(0) || needs_conversion(1)) {
            return Ok(None);
        }
        Ok(Some([0, 1].map(|index| {
            let conversion = find_key_conversion(get_type(index), get_type(1 - index));
            Key {
                scalar: sides[index].clone(),
                collation,
                conversion: conversion.map(|target| self.build_domain(target)),
            }
        })))
    }

    pub(super) fn bind_scalar(
        &mut self,
        Resolved { mut expr, subqueries }: Resolved,
    ) -> Result<Scalar, ExecutionError> {
        let domain = match expr {
            Expr::Literal(Value::Null | Value::Text(_)) => None,
            Expr::Column { index, .. } => self.domains[index].clone(),
            _ => {
                self.check_zone_dependence(&expr, None);
                let text_domain = self.build_domain(DataType::Varchar { length: None });
                let find_column = |name: &str| {
                    let slot: Slot = name.parse().ok()?;
                    Some((slot, self.domains[slot].as_ref().unwrap_or(&text_domain)))
                };
                let ExprType { data_type, collation, type_error, format } =
                    expr.bind_typed(&find_column, self.executor.sql_mode).unwrap_or_default();
                self.executor.check_operand_types(type_error)?;
                if self.executor.checks_types() {
                    self.executor.check_literals(&expr)?;
                }
                let mut domain = self.build_domain(data_type.unwrap_or_else(build_unknown_type));
                format.into_iter().for_each(|format| format.assign_to(&mut domain));
                Some(Domain { collation: collation.unwrap_or(domain.collation), ..domain })
            }
        };
        Ok(Scalar { cost: expr.count_terms() as u64 / TERMS_PER_OPERATION, expr, subqueries, domain })
    }

    /// Notes whether `expr`, or its assignment to `target_type`, converts between the session's time zone and UTC.
    pub(super) fn check_zone_dependence(&self, expr: &Expr, target_type: Option<&DataType>) {
        let find_type = |name: &str| Some(&self.domains[name.parse::<Slot>().ok()?].as_ref()?.data_type);
        if self.executor.sql_mode.date_settings().zone_name.is_some()
            && is_zone_dependent(expr, &find_type, target_type)
        {
            self.depends_on_zone.set(true);
        }
    }

    pub(super) fn build_sort_key(&self, scalar: Scalar, key: &sql::SortKey) -> SortKey {
        let mut comparator = Comparator::new(scalar.domain.as_ref());
        comparator.is_descending = key.is_descending;
        comparator.nulls_first = key.nulls_first.unwrap_or(self.rules.sorts_nulls_low != key.is_descending);
        SortKey { scalar, comparator }
    }
}
