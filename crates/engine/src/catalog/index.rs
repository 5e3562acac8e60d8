//! Indexes on expressions, partial indexes and NULLS NOT DISTINCT.
//!
//! A unique one becomes a key whose value is computed from the row. One whose expressions can fail, unique or not, also
//! becomes a check, since the failure depends on one row alone.

use super::{CatalogError, Check, CheckScope, DefinitionError, Key, KeyRole, TableDefinition};
use crate::Position;
use crate::sql::{Constraint, Expr, IndexSpec, Operator, Strictness, Unchecked};
use crate::types::{Collation, ExtendedType, Value};

/// What computes a key's value from a row.
#[derive(Debug, Clone, PartialEq)]
pub struct KeyExpressions {
    /// Each bound expression, with the collation under which its values are compared.
    pub terms: Vec<(Expr, Collation)>,
    /// A row for which it is not true is not in the index.
    pub predicate: Option<Expr>,
    /// The terms as they were written.
    pub text: String,
}

impl TableDefinition {
    /// A B-tree cannot hold a JSON column. If `columns` has one, a strict statement fails and a lenient one is unchecked.
    pub(crate) fn check_orderable(
        &self,
        columns: impl IntoIterator<Item = usize>,
        position: Position,
        strictness: Strictness,
    ) -> Result<Option<Unchecked>, DefinitionError> {
        let mut columns = columns.into_iter().map(|index| &self.columns[index]);
        let Some(column) = columns.find(|column| column.domain.data_type == ExtendedType::Json.into()) else {
            return Ok(None);
        };
        let reason = format!("The real database rejects a key or index on the JSON column {}. Use JSONB.", column.name);
        match strictness {
            Strictness::Strict => Err(DefinitionError::new(position, reason, CatalogError::JsonInIndex)),
            Strictness::Lenient => Ok(Some(Unchecked::new(reason).with_table(&self.name).with_line(position.line))),
        }
    }

    /// `suffix` ends the name that is generated if `name` is `None`.
    pub(super) fn add_index(
        &mut self,
        &Constraint { ref name, position, options, .. }: &Constraint,
        index: &IndexSpec,
        suffix: &str,
    ) -> Result<(), DefinitionError> {
        let mut bind = |expr| self.bind_constraint_expression(expr, position);
        let terms = index.terms.iter().map(|term| bind(&term.expr)).collect::<Result<Vec<_>, _>>()?;
        let predicate = index.predicate.as_ref().map(bind).transpose()?;
        let labels = Vec::from_iter(index.terms.iter().map(|term| term.label.as_str()));
        let name = name.clone().unwrap_or_else(|| self.generate_name(&labels, suffix));
        let text = Vec::from_iter(index.terms.iter().map(|term| term.text.as_str())).join(", ");
        if index.can_fail() {
            let condition = build_evaluating_condition(&terms, predicate.as_ref());
            self.checks.push(Check::new(name.clone(), condition, text.clone(), CheckScope::Index));
        }
        if !index.is_unique {
            return Ok(());
        }
        self.unchecked.extend(self.check_orderable(
            list_plain_columns(&terms),
            position,
            self.declaration.strictness,
        )?);
        let columns = Expr::Apply(Operator::And, terms.iter().chain(&predicate).cloned().collect()).collect_columns();
        let get_collation = |term: &Expr| match term {
            Expr::Column { index, .. } => self.columns[*index].domain.collation,
            _ if self.sql_mode.types().assignment.is_some() => {
                term.collect_columns().first().map_or_default(|&index| self.columns[index].domain.collation)
            }
            _ => Collation::default(),
        };
        let apply_prefix = |term: &Expr, length: Option<u32>| match length {
            Some(length) => term.clone().wrap_in_call("left", vec![Expr::Literal(Value::Integer(length.into()))]),
            None => term.clone(),
        };
        let terms = Vec::from_iter(
            terms
                .iter()
                .zip(&index.terms)
                .map(|(term, spec)| (apply_prefix(term, spec.prefix_length), get_collation(term))),
        );
        let is_computed = predicate.is_some() || terms.iter().any(|(term, _)| !matches!(term, Expr::Column { .. }));
        self.keys.push(Key {
            name,
            columns,
            role: KeyRole::Secondary,
            nulls_are_distinct: index.allows_distinct_nulls && self.sql_mode.tables().nulls_are_distinct,
            expressions: is_computed.then_some(KeyExpressions { terms, predicate, text }),
            deferral: options.deferral,
        });
        Ok(())
    }
}

/// Builds a condition that is never false, and that evaluates `terms` for each row that satisfies `predicate`.
pub(super) fn build_evaluating_condition(terms: &[Expr], predicate: Option<&Expr>) -> Expr {
    let build_tautology =
        |term: &Expr| term.clone().wrap_in(Operator::IsNull).wrap_in(Operator::IsNull).wrap_in(Operator::Not);
    let condition = Expr::Apply(Operator::And, terms.iter().map(build_tautology).collect());
    match predicate {
        Some(predicate) => Expr::Apply(Operator::Case, vec![predicate.clone(), condition, Expr::Literal(Value::Null)]),
        None => condition,
    }
}

/// Returns the index of each of the bound `terms` that is a column by itself.
pub(crate) fn list_plain_columns(terms: &[Expr]) -> impl Iterator<Item = usize> {
    terms.iter().filter_map(|term| if let Expr::Column { index, .. } = term { Some(*index) } else { None })
}
