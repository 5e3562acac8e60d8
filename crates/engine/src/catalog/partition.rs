//! A partitioned table's key, and the order of its values.

use std::cmp::Ordering;

use super::{DefinitionError, Key, Rejection, TableDefinition};
use crate::sql::{Bound, CreateTable, Expr, PartitionStrategy, RangeLimit, Unchecked};
use crate::types::{Domain, Value, ViolationKind};

/// A partition's bound, with its values converted to the types of the key.
pub type PartitionBound = Bound<Value<'static>>;

/// Hashes the values of a partition key. Returns `None` for a type whose hash is not simulated.
pub type PartitionHasher = fn(&[Value<'_>]) -> Option<u64>;

/// A column or expression of a partition key.
#[derive(Debug, Clone, PartialEq)]
pub struct PartitionTerm {
    pub expr: Expr,
    /// `None` for an expression whose type is not known.
    pub domain: Option<Domain>,
    pub text: String,
}

impl TableDefinition {
    /// Whether each of its rows is also a row of one of its partitions.
    pub fn is_partitioned(&self) -> bool {
        !self.partition_terms.is_empty()
    }

    pub(super) fn add_partition_key(&mut self, declaration: &CreateTable) -> Result<(), DefinitionError> {
        let Some(key) = &declaration.partition_key else { return Ok(()) };
        let position = declaration.position;
        if self.sql_mode.tables().hash_partition_key.is_none() {
            let reason = "Partitioning other than by RANGE_N, CASE_N or COLUMN is not simulated, so its constraint is not enforced.";
            self.unchecked.push(Unchecked::new(reason).with_line(position.line).limit_to_rows());
            return Ok(());
        }
        if key.strategy == PartitionStrategy::List && key.terms.len() > 1 {
            let rejection = Rejection::ListOfSeveralColumns.with_arguments(&[]);
            return Err(DefinitionError::new(position, "PARTITION BY LIST takes one column.", rejection));
        }
        for term in &key.terms {
            if let Expr::Column { name, .. } = &term.expr {
                let build_rejection = |name: String| Rejection::NoSuchPartitionColumn.with_arguments(&[&name]);
                self.resolve_columns(std::slice::from_ref(name), position, build_rejection)?;
            }
            let expr = self.bind_constraint_expression(&term.expr, position)?;
            let domain = match &expr {
                Expr::Column { index, .. } => Some(self.columns[*index].domain.clone()),
                _ => {
                    let find_column =
                        |name: &str| self.find_column(name).map(|index| (index, &self.columns[index].domain));
                    let data_type = term
                        .expr
                        .clone()
                        .bind_typed(&find_column, self.sql_mode)
                        .ok()
                        .and_then(|bound| bound.data_type);
                    data_type.map(|data_type| Domain::new(data_type.remove_limits(), self.sql_mode))
                }
            };
            self.partition_terms.push(PartitionTerm { expr, domain, text: term.text.clone() });
        }
        let has_term = |key: &Key, term: &PartitionTerm| match (&key.expressions, &term.expr) {
            (None, Expr::Column { index, .. }) => key.columns.contains(index),
            (Some(expressions), Expr::Column { .. }) => expressions.terms.iter().any(|(expr, _)| *expr == term.expr),
            _ => false,
        };
        let includes_partition_key = |key: &Key| self.partition_terms.iter().all(|term| has_term(key, term));
        self.keys.iter().all(includes_partition_key).ok_or_else(|| {
            let message = "A unique key of a partitioned table must include each column of the partition key.";
            DefinitionError::new(position, message, Rejection::KeyLacksPartitionColumn.with_arguments(&[]))
        })
    }

    /// The indexes of the columns that the partition key reads.
    pub(crate) fn list_partition_columns(&self) -> Vec<usize> {
        self.partition_terms.iter().flat_map(|term| term.expr.collect_columns()).collect()
    }

    pub(crate) fn compute_partition_key<'a>(&'a self, row: &'a [Value<'_>]) -> Result<Vec<Value<'a>>, ViolationKind> {
        self.partition_terms.iter().map(|term| term.expr.evaluate(row, self.sql_mode)).collect()
    }

    /// Compares two values of the key's term at `term_index`. NULL is the least value.
    pub(crate) fn compare_partition_values(&self, term_index: usize, left: &Value<'_>, right: &Value<'_>) -> Ordering {
        let domain = self.partition_terms[term_index].domain.as_ref();
        match (left, right, domain.and_then(|domain| domain.data_type.as_enum())) {
            (Value::Text(left), Value::Text(right), Some(labels)) => {
                labels.find_label(left).cmp(&labels.find_label(right))
            }
            _ => {
                let ordering = left.compare(right, domain.map_or_default(|domain| domain.collation));
                ordering.unwrap_or_else(|| right.is_null().cmp(&left.is_null()))
            }
        }
    }

    /// Compares two limits of range partitions. The terms after an infinite one do not count.
    pub(crate) fn compare_limits(&self, left: &[RangeLimit<Value<'_>>], right: &[RangeLimit<Value<'_>>]) -> Ordering {
        for (term_index, pair) in left.iter().zip(right).enumerate() {
            let ordering = match pair {
                (RangeLimit::Value(left), RangeLimit::Value(right)) => {
                    self.compare_partition_values(term_index, left, right)
                }
                (RangeLimit::Min, RangeLimit::Min) | (RangeLimit::Max, RangeLimit::Max) => break,
                (RangeLimit::Min, _) | (_, RangeLimit::Max) => Ordering::Less,
                _ => Ordering::Greater,
            };
            if ordering.is_ne() {
                return ordering;
            }
        }
        Ordering::Equal
    }

    /// Whether a row could belong to partitions with both bounds.
    pub(crate) fn do_bounds_overlap(&self, left: &PartitionBound, right: &PartitionBound) -> bool {
        match (left, right) {
            (Bound::Default, Bound::Default) => true,
            (Bound::List(left), Bound::List(right)) => left
                .iter()
                .any(|value| right.iter().any(|other| self.compare_partition_values(0, value, other).is_eq())),
            (Bound::Range { lower, upper }, Bound::Range { lower: other_lower, upper: other_upper }) => {
                self.compare_limits(lower, other_upper).is_lt() && self.compare_limits(other_lower, upper).is_lt()
            }
            (
                Bound::Hash { modulus, remainder },
                Bound::Hash { modulus: other_modulus, remainder: other_remainder },
            ) => {
                let divisor = modulus.min(other_modulus);
                remainder % divisor == other_remainder % divisor
            }
            _ => false,
        }
    }
}
