//! Finds the unique keys that an ON CONFLICT clause names.

use crate::catalog::{CatalogError, Key, QueryError};
use crate::execution::execute::{ExecutionError, Executor};
use crate::sql::{ConflictTarget, Expr};
use crate::storage::TableId;

impl Executor<'_> {
    pub(super) fn find_conflict_keys(
        &mut self,
        table_id: TableId,
        target: &ConflictTarget,
    ) -> Result<Vec<usize>, ExecutionError> {
        let schema = self.database.table(table_id).schema.clone();
        let keys = &schema.definition.keys;
        let (terms, predicate) = match target {
            ConflictTarget::AnyKey | ConflictTarget::DuplicateKey(_) | ConflictTarget::Replace => {
                return Ok((0..keys.len()).collect());
            }
            ConflictTarget::Constraint(name) => {
                let table = schema.definition.sql_name.name.clone();
                let error = CatalogError::NoSuchConstraint { table, name: name.clone() };
                let index = keys.iter().position(|key| key.name == *name);
                return index.map(|index| vec![index]).ok_or_else(|| self.build_catalog_error(error));
            }
            ConflictTarget::Index { terms, predicate } => (terms, predicate),
        };
        let terms = terms.iter().map(|term| self.bind_expr(table_id, term)).collect::<Result<Vec<_>, _>>()?;
        let predicate = predicate.as_ref().map(|predicate| self.bind_expr(table_id, predicate)).transpose()?;
        let candidates = Vec::from_iter((0..keys.len()).filter(|&index| has_same_terms(&keys[index], &terms)));
        let is_implied = |&index: &usize| {
            let own_predicate = keys[index].expressions.as_ref().and_then(|expressions| expressions.predicate.as_ref());
            own_predicate.is_none_or(|own| Some(own) == predicate.as_ref())
        };
        let key_indexes = Vec::from_iter(candidates.iter().copied().filter(is_implied));
        // The predicate may imply a partial index's without being equal to it, and an index may be left out as unchecked.
        let may_match = (!candidates.is_empty() && predicate.is_some()) || self.database.has_unchecked_items(table_id);
        match key_indexes.is_empty() {
            true if may_match => Err(ExecutionError::Unsupported("This ON CONFLICT target".into())),
            true => Err(self.build_query_error(QueryError::NoConflictKey)),
            false => Ok(key_indexes),
        }
    }
}

/// Whether `key` consists of the bound `terms`, in any order.
fn has_same_terms(key: &Key, terms: &[Expr]) -> bool {
    let own_terms = match &key.expressions {
        Some(expressions) => Vec::from_iter(expressions.terms.iter().map(|(term, _)| term.clone())),
        None => Vec::from_iter(key.columns.iter().map(|&index| Expr::Column { name: String::new(), index })),
    };
    let is_same = |left: &Expr, right: &Expr| match (left, right) {
        (Expr::Column { index: left, .. }, Expr::Column { index: right, .. }) => left == right,
        _ => left == right,
    };
    let is_subset =
        |left: &[Expr], right: &[Expr]| left.iter().all(|term| right.iter().any(|other| is_same(term, other)));
    is_subset(&own_terms, terms) && is_subset(terms, &own_terms)
}
