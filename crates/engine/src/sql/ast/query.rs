//! Queries, and the expressions that only a query can evaluate.

use std::sync::Arc;

use super::{Comparison, Durability, Expr, Operator, SequenceReference, TableName, Write};

#[derive(Debug, Clone, PartialEq)]
pub struct Query {
    pub(crate) ctes: Vec<Cte>,
    pub(crate) is_recursive: bool,
    pub(crate) body: QueryBody,
    pub(crate) order_by: Vec<SortKey>,
    pub(crate) limit: Limit,
    pub(crate) line: u32,
}

/// A common table expression.
#[derive(Debug, Clone, PartialEq)]
pub struct Cte {
    pub alias: Alias,
    pub query: Query,
    pub is_materialized: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Limit {
    pub count: Option<Expr>,
    pub offset: Option<Expr>,
    pub with_ties: bool,
    /// SAMPLE, whose rows the database chooses at random.
    pub is_random: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum QueryBody {
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    /// One operator applied from left to right, so that a long chain of UNIONs needs no recursion.
    SetOperation {
        operator: SetOperator,
        keeps_duplicates: bool,
        operands: Vec<QueryBody>,
    },
    Nested(Box<Query>),
    Write(Box<Write>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Select {
    /// An empty list is DISTINCT, and any other is DISTINCT ON.
    pub distinct: Option<Vec<Expr>>,
    pub items: Vec<SelectItem>,
    pub into: Option<IntoClause>,
    pub from: Vec<FromItem>,
    pub filter: Option<Condition>,
    pub group_by: Vec<Expr>,
    pub having: Option<Condition>,
    pub windows: Vec<(String, Window)>,
    pub qualify: Option<Condition>,
    /// TOP or SAMPLE.
    pub limit: Limit,
    pub line: u32,
}

/// The table that SELECT … INTO creates.
#[derive(Debug, Clone, PartialEq)]
pub struct IntoClause {
    pub spelling: TableName,
    pub name: TableName,
    pub durability: Durability,
}

/// A condition, with the line of its keyword for the explanation of a record that it leaves out.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    pub expr: Expr,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SelectItem {
    /// `*` or `table.*`.
    Wildcard(Option<TableName>),
    /// `name` is the alias, or else the name that the database derives from the expression.
    Expr { expr: Expr, name: String },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Alias {
    pub name: String,
    /// New names for the leading columns.
    pub columns: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TableReference {
    pub name: TableName,
    pub alias: Option<Alias>,
    /// ONLY, which excludes the tables that inherit from it.
    pub is_only: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FromItem {
    Table(TableReference),
    Derived { query: Box<Query>, alias: Option<Alias>, is_lateral: bool },
    Function { function: SetFunction, arguments: Vec<Expr>, has_ordinality: bool, alias: Option<Alias> },
    Join(Box<Join>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub left: FromItem,
    pub right: FromItem,
    pub constraint: JoinConstraint,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Debug, Clone, PartialEq)]
pub enum JoinConstraint {
    On(Expr),
    /// An empty list is a cross join.
    Using(Vec<String>),
    Natural,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub is_descending: bool,
    /// `None` leaves the position of NULL to the dialect.
    pub nulls_first: Option<bool>,
}

/// An expression that the query planner replaces with a column before it binds the expression around it.
#[derive(Debug, Clone, PartialEq)]
pub enum QueryExpr {
    QualifiedColumn {
        qualifier: TableName,
        name: String,
    },
    /// One column of a subquery's only row. `SET (a, b) = (SELECT …)` has one of these for each column.
    Scalar {
        query: Arc<Query>,
        column_index: usize,
        column_count: usize,
    },
    Exists(Query),
    /// Whether the operands compare so with any row of `query`. IN is `= ANY`, and ALL is a negated ANY.
    Any {
        comparison: Comparison,
        query: Query,
    },
    NextValue(SequenceReference),
    /// The operands are the call's arguments.
    Call(Call),
    /// A function in a select list that returns several rows. The operands are its arguments.
    SetFunction(SetFunction),
}

/// A call of an aggregate or window function.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub function: CallFunction,
    pub is_distinct: bool,
    /// The ORDER BY among the arguments, or that of WITHIN GROUP.
    pub order_by: Vec<SortKey>,
    pub filter: Option<Expr>,
    pub window: Option<Window>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallFunction {
    Aggregate(AggregateFunction),
    Window(WindowFunction),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AggregateFunction {
    Count,
    Sum,
    Average,
    Min,
    Max,
    BoolAnd,
    BoolOr,
    AnyValue,
    StringAgg,
    ArrayAgg,
    Variance { is_sample: bool },
    StandardDeviation { is_sample: bool },
    PercentileContinuous,
    PercentileDiscrete,
    Mode,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumulativeDistribution,
    Ntile,
    Lag,
    Lead,
    FirstValue,
    LastValue,
    NthValue,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetFunction {
    GenerateSeries,
    Unnest,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Window {
    /// The window of the WINDOW clause that this one extends.
    pub base: Option<String>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    pub frame: Option<Frame>,
}

/// The rows of a partition that a window function sees. Each bound is an offset from the current row, and an unbounded
/// one is `i64::MIN` or `i64::MAX`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Frame {
    /// Whether the offsets count groups of peers, as in RANGE and GROUPS, instead of rows.
    pub counts_peer_groups: bool,
    pub start: i64,
    pub end: i64,
}

impl Query {
    pub(crate) fn from_body(body: QueryBody, line: u32) -> Self {
        Self { ctes: Vec::new(), is_recursive: false, body, order_by: Vec::new(), limit: Limit::default(), line }
    }

    /// `SELECT * FROM name`.
    pub(crate) fn from_table(name: TableName, line: u32) -> Self {
        let from = vec![FromItem::Table(TableReference::new(name))];
        let select = Select { items: vec![SelectItem::Wildcard(None)], from, line, ..Select::default() };
        Self::from_body(QueryBody::Select(select.into()), line)
    }

    pub(crate) fn as_write(&self) -> Option<&Write> {
        if let QueryBody::Write(write) = &self.body { Some(write) } else { None }
    }

    /// The statement's own write, and those of its common table expressions.
    pub(crate) fn iter_writes(&self) -> impl Iterator<Item = &Write> {
        self.as_write().into_iter().chain(self.ctes.iter().filter_map(|cte| cte.query.as_write()))
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.iter_writes().next().is_none()
    }
}

impl TableReference {
    pub(crate) fn new(name: TableName) -> Self {
        Self { name, alias: None, is_only: false }
    }
}

impl QueryExpr {
    pub(crate) fn apply_to(self, operands: Vec<Expr>) -> Expr {
        Expr::Apply(Operator::Query(self.into()), operands)
    }
}

impl Expr {
    pub(crate) fn as_query_expr(&self) -> Option<&QueryExpr> {
        if let Self::Apply(Operator::Query(expr), _) = self { Some(expr) } else { None }
    }
}

impl AggregateFunction {
    /// Whether it takes its values from WITHIN GROUP.
    pub(crate) fn is_ordered_set(self) -> bool {
        matches!(self, Self::PercentileContinuous | Self::PercentileDiscrete | Self::Mode)
    }
}
