//! The lexing, parsing and evaluation options that a SQL mode supplies.

use std::ops::Range;

use sqlparser::tokenizer::Token;

use super::functions::FunctionRules;
use super::parser::Parser;
use super::{Expr, Operator, StatementKind, Write};
use crate::Result;
use crate::catalog::DatabaseError;
use crate::types::{Collation, DataType, TypeRules, Value, ViolationKind};

/// The points at which dialects read the same SQL differently. The grammar itself is the union of all dialects.
#[derive(Debug, Clone)]
pub struct SqlRules {
    /// The configuration of sqlparser's tokenizer: quoting, escapes, comments and identifier characters.
    pub(crate) lexer: &'static (dyn sqlparser::dialect::Dialect + Sync),
    /// Converts an identifier, given with whether it is quoted, to the name that the database stores.
    pub(crate) fold_identifier: fn(&str, bool) -> String,
    /// The keywords and symbols of the shared grammar that this dialect lacks. In a script, each is a syntax error.
    pub(crate) foreign_phrases: &'static [&'static str],
    /// The words, separated by spaces, that a script must quote to use as a column name.
    pub(crate) reserved_words: &'static str,
    /// Whether a GLOBAL TEMPORARY table's definition outlives its session. Otherwise GLOBAL has no effect.
    pub(crate) has_global_temporary_tables: bool,
    /// The type of DECIMAL or NUMERIC without a precision.
    pub(crate) unsized_decimal: DataType,
    /// Whether REAL and FLOAT(1) to FLOAT(24) have 4 bytes. Otherwise every float has 8.
    pub(crate) has_single_precision_float: bool,
    /// Whether the word DATE in an expression means CURRENT_DATE. Otherwise it is a column name.
    pub(crate) has_date_keyword: bool,
    /// Whether a loader can pass fields through USING variables, so that advice may suggest an expression on one.
    pub has_using_variables: bool,
    /// The escape character of LIKE without an ESCAPE clause.
    pub(crate) default_like_escape: Option<char>,
    pub(crate) quotient_scale: QuotientScale,
    /// `None` if the shared grammar covers the dialect.
    pub(crate) grammar: Option<&'static Grammar>,
    /// `None` if only text converts implicitly, to the type of the other operand.
    pub(crate) coercion: Option<&'static CoercionRules>,
    pub functions: &'static FunctionRules,
    /// The rules for literals, casts and implicit conversions, and for the fields of a load.
    pub types: TypeRules,
}

/// A dialect's own productions, which replace those of the shared grammar. It still supplies that of queries.
#[derive(Debug)]
pub struct Grammar {
    /// Returns each token with its range of bytes, or else the offset of a quote or comment that is never closed.
    pub tokenize: fn(&str) -> Result<Vec<SpannedToken>, usize>,
    pub parse_statement: fn(&mut Parser<'_>) -> Result<StatementKind>,
    /// Returns `None`, without moving, at any other statement.
    pub parse_write: fn(&mut Parser<'_>) -> Result<Option<Write>>,
    pub parse_expression: fn(&mut Parser<'_>) -> Result<Expr>,
    /// Converts an expression to one that yields a truth value.
    pub convert_to_condition: fn(Expr) -> Expr,
    /// Whether a word needs quotes to be an identifier.
    pub is_reserved: fn(&str) -> bool,
}

pub type SpannedToken = (Token, Range<usize>);

/// The rules of a dialect in which values of any two types can be compared.
#[derive(Debug)]
pub struct CoercionRules {
    /// Compares two values that have different types and are not NULL.
    pub compare: fn(&Value<'_>, &Value<'_>, Collation) -> Result<Option<std::cmp::Ordering>, ViolationKind>,
    /// Converts the bound operands of an operator, given with their types. Fails if the database rejects them before it runs.
    pub bind_operands: OperandBinder,
}

type OperandBinder = fn(&Operator, &mut [Expr], &[OperandType], &'static SqlRules) -> Result<(), DatabaseError>;

/// An operand's type, and its collation if that comes from a column.
pub type OperandType = (Option<DataType>, Option<Collation>);

/// The number of decimals in the result of a decimal division.
#[derive(Debug, Clone, Copy)]
pub enum QuotientScale {
    /// Enough for about 16 significant digits, and no fewer than either operand has.
    SignificantDigits,
    /// The larger of the two operands' scales.
    LargestOperand,
    /// Four more than the dividend has.
    FourMoreDecimals,
}

impl From<&'static SqlRules> for &'static TypeRules {
    #[inline(always)]
    fn from(rules: &'static SqlRules) -> Self {
        &rules.types
    }
}
