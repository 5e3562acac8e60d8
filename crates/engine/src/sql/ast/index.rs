//! CREATE INDEX … ON table (…).

use super::{Expr, Operator, TableName};
use crate::types::DataType;

#[derive(Debug, Clone, PartialEq)]
pub struct CreateIndex {
    pub name: Option<String>,
    pub(crate) if_not_exists: bool,
    pub table: TableName,
    /// Whether the table's partitions get no such index.
    pub(crate) is_only: bool,
    pub position: crate::Position,
    /// False for another access method, such as GIN or hash.
    pub(crate) is_btree: bool,
    /// `None` if an expression is not simulated.
    pub index: Option<IndexSpec>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct IndexSpec {
    pub(crate) terms: Vec<IndexTerm>,
    /// The WHERE clause of a partial index.
    pub(crate) predicate: Option<Expr>,
    pub(crate) is_unique: bool,
    /// False under NULLS NOT DISTINCT.
    pub(crate) allows_distinct_nulls: bool,
}

/// A column or an expression of an index.
#[derive(Debug, Clone, PartialEq)]
pub struct IndexTerm {
    pub expr: Expr,
    pub text: String,
    /// What it adds to a generated index name: the name of its column or function, or `expr`.
    pub label: String,
    /// The number of leading characters of the column that are indexed. `None` for the whole value.
    pub prefix_length: Option<u32>,
}

impl IndexTerm {
    pub fn from_column(name: String) -> Self {
        Self { text: name.clone(), label: name.clone(), expr: Expr::Column { name, index: 0 }, prefix_length: None }
    }
}

impl IndexSpec {
    pub(crate) fn iter_expressions(&self) -> impl Iterator<Item = &Expr> {
        self.terms.iter().map(|term| &term.expr).chain(&self.predicate)
    }

    /// Whether evaluating it can raise an error for some row.
    pub(crate) fn can_fail(&self) -> bool {
        let can_fail = |operator: &Operator| match operator {
            Operator::Cast(domain) => domain.data_type != DataType::Varchar { length: None },
            Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide | Operator::Modulo => true,
            Operator::Call(_) => !["lower", "upper", "trim", "ltrim", "rtrim", "btrim", "length"]
                .iter()
                .any(|name| operator.is_call_of(name)),
            Operator::Abs | Operator::Negate | Operator::Now(_) | Operator::Query(_) => true,
            _ => false,
        };
        self.iter_expressions().any(|expr| expr.contains_operator(can_fail))
    }
}
