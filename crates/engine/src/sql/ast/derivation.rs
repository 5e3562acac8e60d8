//! The clauses by which a table takes its definition from a type or from other tables, and partitioning.

use super::{ColumnSpec, Expr, IndexTerm, TableName};

/// CREATE TABLE expands these clauses into columns and constraints when it runs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Derivation {
    /// The tables of INHERITS, or the one of PARTITION OF.
    pub parents: Vec<TableName>,
    /// Set for PARTITION OF.
    pub bound: Option<BoundSpec>,
    /// The composite type of a typed table.
    pub row_type: Option<TableName>,
    /// The attributes that a partition or typed table adds to its columns. Their data types are placeholders.
    pub column_options: Vec<ColumnSpec>,
    pub like_clauses: Vec<LikeClause>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LikeClause {
    pub table: TableName,
    /// The number of columns that are declared before it.
    pub column_index: usize,
    pub options: Vec<LikeOption>,
}

/// What LIKE copies besides the columns and their NOT NULL constraints.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LikeOption {
    Constraints,
    Defaults,
    Generated,
    Identity,
    Indexes,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PartitionKey {
    pub strategy: PartitionStrategy,
    pub terms: Vec<IndexTerm>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartitionStrategy {
    Range,
    List,
    Hash,
}

/// The FOR VALUES clause of a partition, with values of type `V`.
#[derive(Debug, Clone, PartialEq)]
pub enum Bound<V> {
    Default,
    List(Vec<V>),
    /// `lower` is inclusive and `upper` is exclusive.
    Range {
        lower: Vec<RangeLimit<V>>,
        upper: Vec<RangeLimit<V>>,
    },
    Hash {
        modulus: u64,
        remainder: u64,
    },
}

pub type BoundSpec = Bound<Expr>;

#[derive(Debug, Clone, PartialEq)]
pub enum RangeLimit<V> {
    Min,
    Value(V),
    Max,
}

impl PartitionStrategy {
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Range => "range",
            Self::List => "list",
            Self::Hash => "hash",
        }
    }
}
