//! Statements.

use dryload_scenario::bteq::has_first_word;

use super::{
    Alteration, CatalogStatement, CreateIndex, CreateTable, Expr, Query, SequenceStatement, TableName, Unchecked,
};
use crate::Position;
use crate::catalog::{DatabaseError, Warning};
use crate::credentials::{Scope, redact_statements};
use crate::types::DataType;

#[derive(Debug, Clone, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub text: String,
    pub position: Position,
    pub(crate) strictness: Strictness,
    /// The first word or symbol that belongs to another dialect's grammar.
    pub(crate) foreign_token: Option<String>,
    /// The parts of the statement that are not simulated.
    pub unchecked: Vec<Unchecked>,
    /// The tables that a [`StatementKind::Skipped`] statement reads.
    pub(crate) references: Vec<TableName>,
    /// Whether it is a skipped statement that succeeds whenever the tables in `references` exist.
    pub(crate) is_trivial: bool,
    /// The name of its command, if that cannot run inside a transaction block.
    pub(crate) non_transactional_command: Option<&'static str>,
    /// The warnings that its syntax raises.
    pub(crate) warnings: Vec<Warning>,
}

/// Whether a statement may do what the real database would reject.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// In `setup` and `sql` steps: any dialect's syntax is accepted, a name also finds its only match in any schema and
    /// any case, and a schema is created on first use.
    Lenient,
    /// In a script.
    Strict,
}

#[derive(Debug, Clone, PartialEq)]
pub enum StatementKind {
    CreateTable(Box<CreateTable>),
    DropTable {
        table: TableName,
        if_exists: bool,
        /// Whether the foreign keys that reference it are dropped too.
        cascades: bool,
    },
    CreateIndex(Box<CreateIndex>),
    /// DROP INDEX without ON, for which the index's name is that of a relation.
    DropNamedIndex {
        name: TableName,
        if_exists: bool,
        cascades: bool,
    },
    Sequence(Box<SequenceStatement>),
    Truncate {
        tables: Vec<TableName>,
        /// Those of `tables` that are written with ONLY.
        only_tables: Vec<TableName>,
        restarts_identity: bool,
        cascades: bool,
    },
    AlterTable {
        table: TableName,
        if_exists: bool,
        /// Whether partitions and inheriting tables are left as they are.
        is_only: bool,
        changes: Vec<Alteration>,
    },
    Using(Box<Using>),
    /// Empty `columns` means all columns. A value of `None` is the column's default.
    Insert {
        table: TableName,
        columns: Vec<String>,
        rows: Vec<Vec<Option<Expr>>>,
    },
    /// A query, or a write that is more than the one-table forms `Insert`, `Update` and `Delete`.
    Query(Box<Query>),
    ReleaseMload {
        table: TableName,
        in_apply: bool,
    },
    DropFallback {
        table: TableName,
    },
    /// A DROP of several objects of one kind, as the statement that drops each.
    DropObjects(Vec<StatementKind>),
    /// DROP TEMPORARY TABLE, which ignores a permanent table of the same name.
    DropTemporaryTables(Vec<StatementKind>),
    /// DROP INDEX … ON, for the secondary index with this name, or else with these columns.
    DropIndex {
        table: TableName,
        name: Option<String>,
        columns: Vec<String>,
    },
    Update {
        table: TableName,
        assignments: Vec<(String, Expr)>,
        filter: Option<Expr>,
    },
    Delete {
        table: TableName,
        filter: Option<Expr>,
    },
    CreateSchema {
        name: String,
        if_not_exists: bool,
    },
    DropSchema {
        name: String,
        if_exists: bool,
        cascades: bool,
    },
    Catalog(Box<CatalogStatement>),
    Set(SettingChange),
    ResetAll,
    /// Each variable's name and value. `None` is its default.
    SetVariables(Vec<(String, Option<Expr>)>),
    /// SELECT … INTO the user variables with these names.
    SelectIntoVariables(Box<Query>, Vec<String>),
    /// Replaces the session's table locks. An empty list is UNLOCK TABLES.
    LockTables(Vec<TableLock>),
    /// A statement that fails with `error`, unless the variable `waiver` is set to 1.
    Rejected {
        error: Box<DatabaseError>,
        waiver: Option<&'static str>,
    },
    /// Teradata's DATABASE, or USE.
    SetDefaultDatabase(String),
    Begin,
    Commit,
    RollBack,
    /// A command on the savepoint with this name.
    Savepoint(SavepointCommand, String),
    /// COMMENT, GRANT and other statements that cannot affect a load.
    Skipped,
    /// A statement that is not simulated at all. [`Statement::unchecked`] says when it could change the outcome.
    Unchecked,
}

impl Statement {
    /// A statement of a script that is not parsed from `text`.
    pub(crate) fn from_kind(kind: StatementKind, text: &str, position: Position) -> Self {
        Self {
            kind,
            text: redact_statements(text.trim(), Scope::Known),
            position,
            strictness: Strictness::Strict,
            foreign_token: None,
            unchecked: Vec::new(),
            references: Vec::new(),
            is_trivial: false,
            non_transactional_command: None,
            warnings: Vec::new(),
        }
    }

    /// Whether it is DDL of any kind, including that on objects which are not simulated, such as views.
    pub(crate) fn is_ddl(&self) -> bool {
        starts_with_ddl_keyword(&self.text) && !matches!(self.kind, StatementKind::Query(_))
    }

    pub(crate) fn iter_queried_tables(&self) -> impl Iterator<Item = &TableName> {
        self.references.iter()
    }

    /// Whether it can change nothing but the rows of existing tables.
    pub(crate) fn only_changes_rows(&self) -> bool {
        ["INSERT", "UPDATE", "DELETE", "MERGE"].iter().any(|keyword| has_first_word(&self.text, keyword))
            || has_first_word(&self.text, "REPLACE") && !self.is_ddl()
    }

    /// Whether it may write the rows of an existing table, by itself or through a routine.
    pub(crate) fn may_write_rows(&self) -> bool {
        (!self.is_ddl() || has_first_word(&self.text, "ALTER")) && !has_first_word(&self.text, "SET")
    }

    pub(crate) fn is_truncate(&self) -> bool {
        has_first_word(&self.text, "TRUNCATE")
    }
}

pub fn starts_with_ddl_keyword(text: &str) -> bool {
    const KEYWORDS: [&str; 9] = ["CREATE", "CT", "DROP", "ALTER", "REPLACE", "RENAME", "COMMENT", "GRANT", "REVOKE"];
    KEYWORDS.iter().any(|keyword| has_first_word(text, keyword))
}

impl StatementKind {
    /// Whether it is an INSERT … VALUES, with or without ON CONFLICT and RETURNING.
    pub(crate) fn inserts_value_rows(&self) -> bool {
        match self {
            Self::Query(query) => {
                query.ctes.is_empty()
                    && query
                        .as_write()
                        .is_some_and(|write| matches!(write.body, super::WriteBody::Insert { query: None, .. }))
            }
            _ => matches!(self, Self::Insert { .. }),
        }
    }

    /// The existing table that the statement changes.
    pub(crate) fn get_target_table(&self) -> Option<&TableName> {
        match self {
            Self::DropTable { table, .. }
            | Self::AlterTable { table, .. }
            | Self::Insert { table, .. }
            | Self::ReleaseMload { table, .. }
            | Self::DropFallback { table }
            | Self::DropIndex { table, .. }
            | Self::Update { table, .. }
            | Self::Delete { table, .. } => Some(table),
            Self::Query(query) => query.iter_writes().next().map(|write| &write.target.name),
            Self::CreateIndex(statement) => Some(&statement.table),
            Self::Truncate { tables, .. } => tables.first(),
            Self::CreateTable(_)
            | Self::DropNamedIndex { .. }
            | Self::DropObjects(_)
            | Self::Sequence(_)
            | Self::Using(_)
            | Self::CreateSchema { .. }
            | Self::DropSchema { .. }
            | Self::Catalog(_)
            | Self::Set(_)
            | Self::SetVariables(_)
            | Self::DropTemporaryTables(_)
            | Self::SelectIntoVariables(..)
            | Self::LockTables(_)
            | Self::Rejected { .. }
            | Self::ResetAll
            | Self::SetDefaultDatabase(_)
            | Self::Begin
            | Self::Commit
            | Self::RollBack
            | Self::Savepoint(..)
            | Self::Skipped
            | Self::Unchecked => None,
        }
    }

    pub(crate) fn is_ddl(&self) -> bool {
        matches!(
            self,
            Self::CreateTable(_)
                | Self::AlterTable { .. }
                | Self::DropTable { .. }
                | Self::DropFallback { .. }
                | Self::DropIndex { .. }
                | Self::DropObjects(_)
                | Self::CreateIndex(_)
                | Self::DropNamedIndex { .. }
                | Self::CreateSchema { .. }
                | Self::DropSchema { .. }
                | Self::Catalog(_)
                | Self::SetDefaultDatabase(_)
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SavepointCommand {
    Define,
    Release,
    RollBack,
}

impl SavepointCommand {
    pub(crate) fn get_name(self) -> &'static str {
        match self {
            Self::Define => "SAVEPOINT",
            Self::Release => "RELEASE SAVEPOINT",
            Self::RollBack => "ROLLBACK TO SAVEPOINT",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct TableLock {
    pub table: TableName,
    pub allows_writes: bool,
}

/// SET, RESET or a call of `set_config`.
#[derive(Debug, Clone, PartialEq)]
pub struct SettingChange {
    /// In lower case.
    pub name: String,
    /// The items of the comma-separated value, without their quotes. `None` restores the default.
    pub values: Option<Vec<String>>,
    /// Whether the change ends with the transaction.
    pub(crate) is_local: bool,
    /// The statement's first word, which is also its command tag.
    pub keyword: &'static str,
}

/// A statement that takes its values from an imported record. A variable is a column whose name starts with a colon.
#[derive(Debug, Clone, PartialEq)]
pub struct Using {
    pub(crate) variables: Vec<(String, DataType)>,
    pub(crate) statement: StatementKind,
    /// The INSERT of an upsert.
    pub(crate) else_statement: Option<StatementKind>,
}

/// The table or query that CREATE TABLE … AS copies.
#[derive(Debug, Clone, PartialEq)]
pub struct CreateTableSource {
    pub(crate) query: Query,
    /// The table after AS, which also supplies its indexes and CHECK constraints. `query` then selects all of it.
    pub(crate) copied_table: Option<TableName>,
    /// New names for the leading columns.
    pub(crate) column_names: Vec<String>,
    pub(crate) with_data: bool,
}

impl CreateTableSource {
    pub(crate) fn from_query(query: Query) -> Self {
        Self { query, copied_table: None, column_names: Vec::new(), with_data: true }
    }
}
