//! A lock that belongs to no transaction: a utility sets it on a table, and it remains after that utility has exited.
//!
//! The engine only stores such a lock and consults it before each statement. Its dialect decides what it permits.

use std::any::Any;
use std::fmt::Debug;
use std::rc::Rc;

use super::StatementError;
use crate::sql::{ConstraintKind, CreateTable, TableName};

pub trait PersistentLock: Any + Debug {
    /// Fails if the lock forbids `access` to `table`.
    fn check_access(&self, access: TableAccess, table: &TableName) -> Result<(), StatementError>;

    /// Applies an operator's request to release the lock. Returns the lock that replaces it, if any.
    fn release(&self, request: ReleaseRequest<'_>) -> Result<Option<Rc<dyn PersistentLock>>, StatementError>;
}

/// What a statement is about to do to a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableAccess {
    Write,
    DeleteAll,
    /// Drops one of its [`DependentStructures`].
    DropStructure,
    Redefine,
    Drop,
}

#[derive(Debug, Clone, Copy)]
pub struct ReleaseRequest<'a> {
    pub table: &'a TableName,
    pub(crate) is_table_empty: bool,
    pub(crate) structures: DependentStructures,
    /// Whether the operator accepts that the table stays partly written.
    pub(crate) is_forced: bool,
}

/// The structures that a table's rows are copied to. They enforce nothing, but an interrupted utility leaves them stale.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct DependentStructures {
    pub(crate) has_fallback: bool,
    pub(crate) has_journal: bool,
    pub(crate) non_unique_index_count: usize,
}

impl DependentStructures {
    pub(crate) fn from_declaration(table: &CreateTable) -> Self {
        let indexes = table
            .constraints
            .iter()
            .filter(|constraint| matches!(constraint.kind, ConstraintKind::SecondaryIndex { unique: false, .. }));
        Self {
            has_fallback: table.has_fallback,
            has_journal: table.has_journal,
            non_unique_index_count: indexes.count(),
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::default()
    }
}
