//! Constructs that could change the outcome of a run and are not simulated.

use super::{ObjectKind, TableName};
use crate::types::TypeName;

/// A construct that is not simulated. It makes the verdict inconclusive if its `scope` is reached.
#[derive(Debug, Clone, PartialEq)]
pub struct Unchecked {
    /// One sentence that names the construct.
    pub reason: String,
    /// In a statement, `None` stands for the table that the statement creates or changes.
    pub table: Option<TableName>,
    /// `None` stands for the file of the running script.
    pub file: Option<String>,
    /// The line in that file, or in the text of the key that holds the SQL or script.
    pub line: Option<u32>,
    pub(crate) scope: UncheckedScope,
    /// The trigger, rule or policy that it stands for, which a later statement may drop or disable.
    pub(crate) object: Option<(ObjectKind, String)>,
}

/// When a construct could change the outcome.
#[derive(Debug, Clone, PartialEq)]
pub enum UncheckedScope {
    /// In any run that executes it.
    Run,
    /// Once its table gets one of these writes.
    Writes(Vec<WriteKind>),
    /// Once its table receives a row while the session checks foreign keys.
    CheckedWrites,
    /// Once this column of its table receives a value other than NULL.
    Column(String),
    /// Once its table has or receives a row, as for a constraint.
    Rows,
    /// Once this column of its table takes its default, for which NULL stands in. The column must therefore accept NULL,
    /// so if it `is_not_null`, any other NULL counts too.
    Default { column: String, is_not_null: bool },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteKind {
    Insert,
    Update,
    Delete,
}

impl WriteKind {
    pub const ALL: &[Self] = &[Self::Insert, Self::Update, Self::Delete];
    /// The writes that store a row, and so evaluate its constraints.
    pub const STORING: &[Self] = &[Self::Insert, Self::Update];
}

impl Unchecked {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), table: None, file: None, line: None, scope: UncheckedScope::Run, object: None }
    }

    pub(crate) fn with_table(self, table: &TableName) -> Self {
        Self { table: Some(table.clone()), ..self }
    }

    pub(crate) fn with_line(self, line: u32) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn limit_to_writes(self, kinds: &[WriteKind]) -> Self {
        Self { scope: UncheckedScope::Writes(kinds.to_vec()), ..self }
    }

    pub(crate) fn limit_to_rows(self) -> Self {
        Self { scope: UncheckedScope::Rows, ..self }
    }

    pub(crate) fn limit_to_column(self, column: impl Into<String>) -> Self {
        Self { scope: UncheckedScope::Column(column.into()), ..self }
    }
}

/// It counts even if no column of the type gets a value, since a misspelled name fails the real statement.
pub fn build_unknown_type_item(name: &TypeName) -> Unchecked {
    Unchecked::new(format!("The type {name} is unknown. The statement fails unless the real database defines it."))
}
