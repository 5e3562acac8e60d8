//! Expressions and their operators.

use std::cmp::Ordering;
use std::sync::Arc;

use super::QueryExpr;
use crate::sql::format_phrase::FormatPhrase;
use crate::sql::functions::{Call, TextUse};
use crate::sql::value_list::ValueList;
use crate::types::{Collation, DataType, Domain, EnumType, Value};

/// A placeholder that [`Expr::bind`] replaces.
pub const UNBOUND_COLLATION: Collation = Collation::CODE_POINT;

#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    Literal(Value<'static>),
    /// `index` is filled in by [`Expr::bind`].
    Column {
        name: String,
        index: usize,
    },
    Apply(Operator, Vec<Expr>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Operator {
    And,
    Or,
    Not,
    IsNull,
    Compare(Comparison, Collation),
    /// The operands are the value, then the list.
    In(Collation),
    /// The form of [`Self::In`] with many constants, whose only operand is the value. Binding builds it.
    InList(Arc<ValueList>),
    /// Whether the comparison holds for some element of the second operand, an array.
    CompareAny(Comparison, Collation),
    /// `(a, b)`. The parser rewrites each comparison of rows as comparisons of their fields.
    Row,
    /// An expression that the query planner replaces before binding.
    Query(Arc<QueryExpr>),
    /// The operands are the text, the pattern and an optional escape character.
    Like(Collation),
    /// The operands are alternating conditions and results, then the ELSE result.
    Case,
    Coalesce,
    NullIf(Collation),
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Negate,
    Abs,
    /// Fails if its operand, which is integer arithmetic, does not fit in this many bytes. Binding adds it.
    FitInteger {
        bytes: u8,
    },
    /// The position of a label in an enum type, by which labels compare. Binding adds it.
    LabelIndex(Arc<EnumType>),
    /// `ARRAY[…]`. It yields the text of an array literal, which takes the type of its column or cast.
    Array,
    Concat,
    Call(Box<Call>),
    Cast(Box<Domain>),
    /// A cast that yields NULL instead of an error.
    TryCast(Box<Domain>),
    /// Declares the format under which its operand is converted to text. Binding removes it.
    WithFormat(Box<FormatPhrase>),
    /// Declares how the enclosing comparison treats case. Binding removes it.
    Collate {
        ignores_case: bool,
    },
    /// Declares the collation of its operand. Binding removes it.
    WithCollation(Collation),
    /// A conversion to text that depends on the operand's type or format. Binding adds it.
    Format(Box<TextFormat>),
    /// The conversion for storing a value in a column. Unlike a cast, it may reject text that is too long.
    Assign(Box<Domain>),
    /// The virtual clock, as a value of this type.
    Now(DataType),
}

#[derive(Debug, Clone, PartialEq)]
pub struct TextFormat {
    pub(crate) data_type: Option<DataType>,
    pub(crate) phrase: Option<FormatPhrase>,
    pub(crate) text_use: TextUse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Equality under which NULL equals NULL, and which is never UNKNOWN.
    NotDistinct,
}

impl Operator {
    pub(crate) fn is_arithmetic(&self) -> bool {
        matches!(
            self,
            Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Modulo | Self::Negate | Self::Abs
        )
    }

    /// Whether its value depends on the clock or on chance, and not only on its operands.
    pub(crate) fn is_volatile(&self) -> bool {
        matches!(self, Self::Now(_)) || matches!(self, Self::Call(call) if call.function.is_volatile)
    }

    /// Whether it can yield another value each time, even though the clock stands still.
    pub(crate) fn is_random(&self) -> bool {
        ["random", "gen_random_uuid", "uuidv7", "rand", "uuid"].iter().any(|name| self.is_call_of(name))
    }

    pub(crate) fn is_foldable(&self) -> bool {
        !self.is_volatile() && !matches!(self, Self::Query(_))
    }

    /// Whether it calls a function that has `name` among its names.
    pub(crate) fn is_call_of(&self, name: &str) -> bool {
        matches!(self, Self::Call(call) if call.function.has_name(name))
    }

    /// The collation of an operator that compares text.
    pub(crate) fn get_collation_mut(&mut self) -> Option<&mut Collation> {
        match self {
            Self::Compare(_, collation)
            | Self::CompareAny(_, collation)
            | Self::In(collation)
            | Self::Like(collation)
            | Self::NullIf(collation) => Some(collation),
            Self::Call(call) => Some(&mut call.collation),
            _ => None,
        }
    }
}

impl Comparison {
    pub(crate) fn is_satisfied_by(self, ordering: Ordering) -> bool {
        match self {
            Self::Equal | Self::NotDistinct => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
        }
    }

    /// The comparison that holds for exactly the other orderings.
    pub(crate) fn negate(self) -> Self {
        match self {
            Self::Equal | Self::NotDistinct => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
        }
    }

    pub(crate) fn get_symbol(self) -> &'static str {
        ["=", "<>", "<", "<=", ">", ">=", "="][self as usize]
    }
}

impl Expr {
    pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Self {
        Self::Apply(Operator::Compare(comparison, Collation::default()), vec![left, right])
    }

    pub(crate) fn between(value: Expr, low: Expr, high: Expr) -> Self {
        let bounds = vec![
            Self::compare(Comparison::GreaterOrEqual, value.clone(), low),
            Self::compare(Comparison::LessOrEqual, value, high),
        ];
        Self::Apply(Operator::And, bounds)
    }

    pub(crate) fn count_terms(&self) -> usize {
        let mut term_count = 0;
        self.walk(&mut |_| term_count += 1);
        term_count
    }

    pub(crate) fn compute_height(&self) -> usize {
        let Self::Apply(_, operands) = self else { return 1 };
        1 + operands.iter().map(Self::compute_height).max().unwrap_or(0)
    }

    /// Moves this expression out, and leaves NULL.
    pub(crate) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Literal(Value::Null))
    }

    pub(crate) fn wrap_in(self, operator: Operator) -> Self {
        Self::Apply(operator, vec![self])
    }

    /// Visits this expression and its subexpressions, in preorder.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        if let Self::Apply(_, operands) = self {
            operands.iter().for_each(|operand| operand.walk(visit));
        }
    }

    /// The distinct indexes of the columns that a bound expression reads.
    pub(crate) fn collect_columns(&self) -> Vec<usize> {
        let mut indexes = Vec::new();
        self.walk(&mut |expr| match expr {
            Self::Column { index, .. } if !indexes.contains(index) => indexes.push(*index),
            _ => {}
        });
        indexes
    }

    /// Replaces the index of each column of `expr` with its index in `column_indexes`.
    pub(crate) fn renumber_columns(&mut self, column_indexes: &[usize]) {
        match self {
            Expr::Column { index, .. } => {
                *index = column_indexes.iter().position(|other| other == index).unwrap_or_default()
            }
            Expr::Apply(_, operands) => {
                operands.iter_mut().for_each(|operand| operand.renumber_columns(column_indexes))
            }
            Expr::Literal(_) => {}
        }
    }

    pub(crate) fn contains_operator(&self, predicate: fn(&Operator) -> bool) -> bool {
        let mut is_used = false;
        self.walk(&mut |expr| is_used |= matches!(expr, Self::Apply(operator, _) if predicate(operator)));
        is_used
    }
}
