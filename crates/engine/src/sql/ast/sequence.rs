//! Sequences, and the columns that take their default from one.

use super::{Expr, TableName};
use crate::types::DataType;

/// The options of CREATE SEQUENCE, ALTER SEQUENCE or an identity column. An outer `None` is an option left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SequenceOptions {
    pub data_type: Option<DataType>,
    pub(crate) increment: Option<i64>,
    /// `Some(None)` is NO MINVALUE.
    pub(crate) min: Option<Option<i64>>,
    /// `Some(None)` is NO MAXVALUE.
    pub(crate) max: Option<Option<i64>>,
    pub start: Option<i64>,
    /// `Some(None)` is RESTART without a value.
    pub(crate) restart: Option<Option<i64>>,
    pub(crate) cycles: Option<bool>,
    /// The table and column of OWNED BY. `Some(None)` is OWNED BY NONE.
    pub(crate) owner: Option<Option<(TableName, String)>>,
    /// An identity column's SEQUENCE NAME.
    pub name: Option<TableName>,
}

/// How a column's default is generated.
#[derive(Debug, Clone, PartialEq)]
pub struct IdentitySpec {
    /// GENERATED ALWAYS, as opposed to BY DEFAULT.
    pub is_always: bool,
    pub source: SequenceSource,
    /// Set when the statement runs.
    pub binding: Option<SequenceBinding>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SequenceSource {
    /// GENERATED … AS IDENTITY, which creates a sequence.
    Identity(Box<SequenceOptions>),
    /// SERIAL, which creates a sequence.
    Serial,
    /// DEFAULT nextval(…).
    Default(TableName),
    /// A default that calls a random function. The values of a private sequence seed it.
    Random,
}

/// A column's sequence, with the values that a table's definition needs of it.
#[derive(Debug, Clone, PartialEq)]
pub struct SequenceBinding {
    /// The index among the database's sequences.
    pub(crate) sequence_index: usize,
    pub name: String,
    pub start: i64,
    pub(crate) is_ascending: bool,
    /// The last value that the sequence can generate.
    pub(crate) limit: i64,
}

impl IdentitySpec {
    pub fn new(source: SequenceSource) -> Self {
        Self { is_always: false, source, binding: None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum SequenceStatement {
    Create { name: TableName, if_not_exists: bool, options: SequenceOptions },
    Alter { sequence: SequenceReference, if_exists: bool, options: SequenceOptions },
    Drop { name: TableName, if_exists: bool, cascades: bool },
    SetValue(SetSequenceValue),
}

#[derive(Debug, Clone, PartialEq)]
pub enum SequenceReference {
    Named(TableName),
    /// The sequence that a column owns.
    OwnedBy {
        table: TableName,
        column: String,
    },
}

/// `SELECT setval(sequence, value, is_called)`. In both expressions, a column stands for its maximum in `table`.
#[derive(Debug, Clone, PartialEq)]
pub struct SetSequenceValue {
    pub(crate) sequence: SequenceReference,
    pub value: Expr,
    /// Whether `value` counts as generated already.
    pub(crate) is_called: Expr,
    pub table: Option<TableName>,
}
