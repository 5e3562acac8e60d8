//! Errors as the engine detects them and as a client receives them. Each dialect supplies the codes and texts.

use std::borrow::Cow;

use super::Rejection;
use crate::sql::TableName;
use crate::types::{DataType, DateSettings, Value, ViolationKind, WarningLevel};
use crate::{Position, ScenarioError};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DatabaseError {
    /// The vendor's error number, or an SQLSTATE.
    pub code: Cow<'static, str>,
    pub text: String,
    pub detail: Option<String>,
    pub(crate) hint: Option<String>,
    /// Where the server was when it raised the error, such as a line of JSON text. The innermost place is first.
    pub context: Option<String>,
}

/// The values that an error message quotes for a violation.
#[derive(Debug, Clone, Default)]
pub struct ViolationContext {
    /// The text of the invalid field, or the name of the first column whose field is missing.
    pub field: String,
    /// Empty unless every field of the record was converted.
    pub row: Vec<Value<'static>>,
    pub expected_field_count: usize,
    /// The settings of the session that converted `field`.
    pub date_settings: DateSettings,

    pub unreadable_record: Option<UnreadableRecord>,
    /// The number of the row in its statement, from 1.
    pub row_number: u32,
    /// Whether the row comes from a data file.
    pub is_load: bool,
}

/// A condition that a statement reports without failing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Warning {
    pub level: WarningLevel,
    pub code: Cow<'static, str>,
    pub text: String,
}

impl Warning {
    /// The warning that replaces `error` when a statement ignores it.
    pub fn from_error(error: DatabaseError) -> Self {
        Self { level: WarningLevel::Warning, code: error.code, text: error.text }
    }
}

#[derive(Debug, Clone)]
pub struct UnreadableRecord {
    /// The bytes from the first invalid one on, up to the length of the longest character.
    pub(crate) invalid_bytes: Vec<u8>,
    /// Whether its format has quotes, and not escapes.
    pub is_csv: bool,
    pub(crate) encoding: &'static encoding_rs::Encoding,
    /// The first column that has the DEFAULT marker and no default.
    pub(crate) column_name: String,
}

/// Why a statement fails, other than by a violation in a row.
#[derive(Debug, Clone, PartialEq)]
pub enum StatementError {
    NoSuchTable(TableName),
    TableExists(TableName),
    TableIsReferenced {
        table: TableName,
        child: TableName,
    },
    NoSuchColumn {
        table: TableName,
        column: String,
    },
    TooFewValues,
    TooManyValues,
    NoTransactionToEnd,
    /// BEGIN in a mode whose transactions start implicitly.
    BeginNotAllowed,
    /// A statement follows DDL, after which only COMMIT WORK is allowed.
    CommitRequiredAfterDdl,
    /// A statement follows DDL, after which only END TRANSACTION is allowed.
    EndTransactionRequiredAfterDdl,
    TransactionIsAborted,
    /// Another connection holds a lock on the table and will never release it.
    Blocked(TableName),
    BeingMultiLoaded(TableName),
    BeingFastLoaded(TableName),
    NotBeingMultiLoaded(TableName),
    CannotBeReleased(TableName),
    /// RELEASE MLOAD … IN APPLY for a job that has not reached its application phase.
    NotInApplicationPhase,
    /// A MultiLoad restart lacks a work table or an error table.
    AuxiliaryTableMissing,
    Catalog(CatalogError),
    /// An error for which no server's text is known.
    Other(String),
}

/// Why a statement's syntax, names or definitions are rejected.
#[derive(Debug, Clone, PartialEq)]
pub enum CatalogError {
    /// The token belongs to another dialect's grammar.
    Syntax(String),
    AmbiguousTable(TableName),
    NoSuchSchema(String),
    SchemaExists(String),
    SchemaIsNotEmpty(String),
    /// No schema of the search path exists, so an unqualified name cannot be created.
    NoSchemaSelected,
    TemporaryTableInSchema,
    CommitActionOnPermanentTable,
    NoSuchType(String),
    TypeExists(String),
    NoSuchLabel(String),
    LabelExists(String),
    /// DROP names a table or sequence that does not exist.
    NothingToDrop {
        kind: &'static str,
        name: String,
    },
    DuplicateColumn(String),
    ColumnExists {
        table: String,
        column: String,
    },
    NoSuchColumnInExpression(String),
    NoSuchColumnInKey(String),
    NoSuchColumnInForeignKey(String),
    MultiplePrimaryKeys(String),
    SubqueryInCheck,
    JsonInIndex,
    ConstraintExists {
        table: String,
        name: String,
    },
    /// A foreign key without a column list references this table, which has no primary key.
    NoPrimaryKey(String),
    /// A foreign key's columns are no unique key of this table.
    NoMatchingKey(String),
    ForeignKeyColumnCount,
    /// The types of this foreign key's columns differ from those of the key that it references.
    IncompatibleForeignKey(String),
    TruncateIsReferenced {
        table: String,
        child: String,
    },
    /// A new constraint of `table`, or a NOT NULL column, is violated by a row that the table holds.
    ViolatedByExistingRow {
        kind: ViolationKind,
        table: String,
        subject: String,
        error: Box<DatabaseError>,
    },
    NoSuchConstraint {
        table: String,
        name: String,
    },
    NoSuchIndex(String),
    /// A foreign key references the key that this constraint or index enforces. `table` is `None` for an index.
    KeyIsReferenced {
        table: Option<String>,
        name: String,
    },
    /// DROP INDEX names the index of a constraint.
    IndexOfConstraint {
        table: String,
        name: String,
    },
    NullablePrimaryKey(String),
    /// DROP DEFAULT or DROP NOT NULL names an identity column.
    IsIdentity {
        table: String,
        column: String,
    },
    UpdateOfGeneratedColumn(String),
    Sequence(SequenceError),
    /// ALTER COLUMN … TYPE has no USING for the column's values, or cannot convert its default.
    NoAssignmentCast {
        column: String,
        data_type: DataType,
        is_default: bool,
    },
    /// `text` in a definition is no value of `data_type`.
    InvalidLiteral {
        kind: ViolationKind,
        text: String,
        data_type: DataType,
    },
    Rejected(Rejection, Vec<String>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum SequenceError {
    ZeroIncrement,
    NotAnIntegerType {
        is_identity: bool,
    },
    /// The `option` MINVALUE or MAXVALUE exceeds the sequence's type.
    BoundExceedsType {
        option: &'static str,
        value: i64,
        data_type: DataType,
    },
    EmptyRange {
        min: i64,
        max: i64,
    },
    /// The `option` START or RESTART is outside the bounds.
    StartOutOfBounds {
        option: &'static str,
        value: i64,
        min: i64,
        max: i64,
    },
    ValueOutOfBounds {
        name: String,
        value: i64,
        min: i64,
        max: i64,
    },
    NotAnIdentity {
        table: String,
        column: String,
    },
    /// A column's default needs this sequence.
    IsInUse(String),
}

/// Why a table's declaration is invalid.
#[derive(Debug)]
pub struct DefinitionError {
    /// In dryload's words and with its position, for `setup` and `sql` steps.
    pub explanation: Box<ScenarioError>,
    /// The real database's reason, for a script. `None` if the database might accept the declaration.
    pub rejection: Option<Box<CatalogError>>,
}

impl DefinitionError {
    pub fn new(position: Position, message: impl Into<String>, rejection: CatalogError) -> Self {
        Self {
            explanation: ScenarioError::with_embedded_position(position, message),
            rejection: Some(rejection.into()),
        }
    }
}

impl From<Box<ScenarioError>> for DefinitionError {
    fn from(explanation: Box<ScenarioError>) -> Self {
        Self { explanation, rejection: None }
    }
}

impl DatabaseError {
    pub fn new(code: impl Into<Cow<'static, str>>, text: impl Into<String>) -> Self {
        Self { code: code.into(), text: text.into(), detail: None, hint: None, context: None }
    }

    /// A real server would wait for the lock on `table` forever, so no dialect has an error text for this.
    pub(crate) fn from_blocked_table(table: &TableName) -> Self {
        Self::new("", format!("The job would hang: another connection holds {table}."))
    }
}
