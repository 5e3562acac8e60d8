//! The points at which dialects run the same query differently, and the errors of queries.

use super::{DatabaseError, TableDefinition};
use crate::sql::TableName;
use crate::types::{DataType, Domain, Value};

#[derive(Debug)]
pub struct QueryRules {
    /// Whether a script is rejected where types need an explicit cast, as for text that is stored in an integer column.
    pub is_strictly_typed: bool,
    /// Whether NULL sorts before every value. Otherwise it sorts after.
    pub sorts_nulls_low: bool,
    /// Whether WHERE, HAVING, QUALIFY and other select items can use a select item's alias.
    pub has_global_aliases: bool,
    /// Whether HAVING and the expressions of GROUP BY and ORDER BY can use one, even if WHERE cannot.
    pub has_late_aliases: bool,
    /// Whether a table that qualifies a column is joined even if FROM does not list it.
    pub joins_unlisted_tables: bool,
    /// Whether the first SELECT of a set operation gives each text column its length, to which the others are cut.
    pub has_first_branch_types: bool,
    /// Whether SUM widens its type, and AVG and variances of exact numbers are exact. Otherwise those are floats.
    pub has_exact_aggregates: bool,
    /// Whether a window without a frame ends at the current row's last peer. Otherwise it is the whole partition.
    pub has_running_default_frame: bool,
    /// Whether grouping by a primary key allows the other columns of its table.
    pub groups_by_primary_key: bool,
    /// Whether a joined UPDATE fails if several source rows match one target row. Otherwise one of them applies.
    pub rejects_repeated_update: bool,
    /// The system column that identifies a row, and that orders rows by their age.
    pub row_id_column: Option<&'static str>,
    /// The system columns and built-in values that are not simulated.
    pub built_in_columns: &'static [&'static str],
    /// Returns the catalog view with this name, or `None` if there is none or it is not simulated.
    pub read_catalog_view: fn(&TableName, &CatalogSnapshot<'_>) -> Option<VirtualTable>,
    /// `None` if the database is not known to reject the statement, which is then unchecked.
    pub format_error: fn(&QueryError) -> Option<DatabaseError>,
}

/// What a dialect builds its catalog views from.
pub struct CatalogSnapshot<'a> {
    pub tables: Vec<&'a TableDefinition>,
    pub views: Vec<&'a TableName>,
    pub default_database: Option<&'a str>,
    /// The statement that reads the view.
    pub statement_text: &'a str,
}

/// The simulated columns of a catalog view, and its rows. A query that names another column is not evaluated.
pub struct VirtualTable {
    pub columns: Vec<(&'static str, Domain)>,
    pub rows: Vec<Vec<Value<'static>>>,
}

/// The clause of a call that is nested in another.
pub const CALL_ARGUMENTS: &str = "the arguments of another call";

#[derive(Debug, Clone, PartialEq)]
pub enum QueryError {
    /// A qualifier names no item of the FROM clause.
    UnknownTable(String),
    UnknownColumn {
        table: String,
        name: String,
    },
    UnknownUsingColumn {
        name: String,
        side: &'static str,
    },
    UnknownWindow(String),
    AmbiguousColumn(String),
    DuplicateAlias(String),
    TooManyAliases {
        table: String,
        available_count: usize,
        count: usize,
    },
    UngroupedColumn {
        is_in_subquery: bool,
        table: String,
        name: String,
    },
    MisplacedCall {
        is_window: bool,
        clause: &'static str,
    },
    NoSuchAggregate {
        name: &'static str,
        data_type: DataType,
    },
    /// The message of the [`crate::sql::TypeError`] of this name, as is `NoCommonType`.
    UndefinedOperator(String),
    NoCommonType(String),
    NotBoolean {
        clause: &'static str,
        data_type: DataType,
    },
    PositionOutOfRange {
        clause: &'static str,
        position: i64,
    },
    /// SELECT DISTINCT is ordered by a value that it does not select.
    SortKeyNotSelected,
    DistinctOnMismatch,
    SubqueryColumnCount {
        is_scalar: bool,
        has_too_many: bool,
    },
    /// A scalar subquery has several rows.
    TooManyRows,
    /// SELECT … INTO variables has this number of rows, which is not 1.
    IntoRowCount(usize),
    SetOperationColumnCount(&'static str),
    TypeMismatch {
        keyword: &'static str,
        types: [DataType; 2],
    },
    /// The types are the column's, and then the value's.
    AssignmentMismatch {
        column: String,
        types: [DataType; 2],
    },
    DuplicateAssignment(String),
    NegativeCount(&'static str),
    ZeroStep,
    ConflictTargetRequired,
    NoConflictKey,
    /// The ON clause of a MERGE does not give each column of the target's primary index.
    IncompletePrimaryIndex,
    /// A MERGE clause follows one of its kind that has no condition.
    UnreachableClause,
    /// This command would write one row a second time.
    RowAffectedTwice(&'static str),
}
