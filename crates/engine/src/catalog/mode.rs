//! A SQL mode: every rule that decides what a statement does.
//!
//! Each mode is defined in its dialect's directory and belongs to that dialect alone. Teradata has two, which a
//! session chooses at logon; the other dialects have one. A table keeps the mode in which it was created, for its
//! constraints, while a load converts its fields in the mode of its own session.

use std::fmt;

use super::{
    DatabaseError, DateSettingParser, DeclarationRules, PartitionHasher, QueryRules, StatementError, VariableRules,
};
use crate::sql::{CommitAction, SettingChange, SqlRules};
use crate::types::{TypeRules, WriteSettings};

/// The rules of one SQL mode. It has no default, so a new mode does not compile until it states each rule.
#[derive(Clone)]
pub struct ModeDefinition {
    pub sql: SqlRules,
    pub names: NameRules,
    pub tables: TableRules,
    pub(crate) queries: &'static QueryRules,
    pub(crate) transactions: TransactionRules,
    /// `None` if a session cannot change how dates are parsed.
    pub(crate) parse_date_setting: Option<DateSettingParser>,
    /// Returns the error for a SET of an invalid name or value. `None` if the parameters are not known.
    pub(crate) find_setting_error: Option<fn(&SettingChange) -> Option<DatabaseError>>,
    /// `None` if there are no variables.
    pub(crate) variables: Option<&'static VariableRules>,
    /// `None` if each action of ALTER TABLE runs by itself, and a declaration needs only the common checks.
    pub(crate) declarations: Option<&'static DeclarationRules>,
}

/// How names are resolved and generated.
#[derive(Debug, Clone)]
pub struct NameRules {
    /// Whether two identifiers, each after `SqlRules::fold_identifier`, name the same object.
    pub(crate) matches_identifier: fn(&str, &str) -> bool,
    /// The same for the names of tables and schemas.
    pub(crate) matches_table_name: fn(&str, &str) -> bool,
    pub schemas: SchemaRule,
    /// Whether the database itself provides the table with this schema, if that is known, and this name.
    pub(crate) is_system_table: fn(Option<&str>, &str) -> bool,
    /// Names an unnamed constraint from its table, its columns and a suffix for its kind, such as `pkey`.
    pub(crate) build_constraint_name: fn(&str, &[&str], &str) -> String,
}

impl NameRules {
    /// Builds a name as `build_constraint_name` does, with the first number after `suffix` that makes it free.
    pub(crate) fn generate_name(
        &self,
        table: &str,
        labels: &[&str],
        suffix: &str,
        is_taken: impl Fn(&str) -> bool,
    ) -> String {
        let suffixes = std::iter::once(suffix.to_owned()).chain((1..).map(|number| format!("{suffix}{number}")));
        let mut names = suffixes.map(|suffix| (self.build_constraint_name)(table, labels, &suffix));
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }
}

/// Where a name without a qualifier is looked up and created.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemaRule {
    /// In the schemas that the setting `search_path` lists, by default `default_schema`. Others must be created first.
    SearchPath { default_schema: &'static str },
    /// In the database that DATABASE selected. Until then a name resolves to its only match. Every database exists.
    DefaultDatabase,
    /// In the database that USE selected, or else in the initial one, whose name is not known. Others must be created first.
    SelectedDatabase,
}

/// What a table definition implies, and how constraints are checked.
#[derive(Debug, Clone)]
pub struct TableRules {
    /// Whether a table has a primary index, which defaults to its primary key, first UNIQUE or first column.
    pub(crate) has_primary_index: bool,
    /// Whether a table that declares neither SET nor MULTISET rejects duplicate rows.
    pub(crate) is_set_by_default: bool,
    /// Whether a unique key admits any number of rows with a NULL in it. Otherwise NULL equals NULL there.
    pub(crate) nulls_are_distinct: bool,
    /// Whether foreign keys are checked. Otherwise they only describe the data.
    pub(crate) enforces_foreign_keys: bool,
    /// Whether CHECK constraints are evaluated in the order of their names. Otherwise in declaration order.
    pub(crate) sorts_checks_by_name: bool,
    pub(crate) explicit_identity_value: IdentityRule,
    /// Whether INSERT … SELECT into a SET table discards duplicate rows without an error.
    pub(crate) discards_selected_duplicates: bool,
    /// Whether an INSERT without a column list may omit trailing columns, which then take their defaults.
    pub(crate) allows_short_rows: bool,
    /// Whether UPDATE checks unique keys after each row, so that `SET id = id + 1` can fail.
    /// Otherwise it checks them at the end of the statement.
    pub(crate) checks_keys_per_row: bool,
    /// Whether a statement checks every constraint after each row, and can skip, replace or adjust a row.
    pub(crate) writes_row_by_row: bool,
    /// What a commit does to a temporary table without an ON COMMIT clause.
    pub(crate) default_commit_action: CommitAction,
    pub(crate) sequences: SequenceRule,
    /// Whether TRUNCATE fails for a table that a foreign key references. Otherwise it acts as DELETE does.
    pub(crate) rejects_referenced_truncate: bool,
    /// Whether a view prevents dropping a table that it reads. Otherwise the view fails once it is used.
    pub(crate) tracks_view_dependencies: bool,
    /// `None` if partitions are not tables of their own, so that PARTITION BY RANGE, LIST or HASH is unchecked.
    pub(crate) hash_partition_key: Option<PartitionHasher>,
    /// The size in bytes past which a B-tree entry is rejected unless it compresses. `None` if there is no such limit.
    pub(crate) max_index_entry_bytes: Option<usize>,
}

/// Where an identity column's numbers come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SequenceRule {
    /// From a named sequence that is bounded by its type, and that knows nothing of the values in any table.
    Named,
    /// From a counter of the table's own, which is taken to have numbered the rows of `[existing]`.
    Internal,
    /// From a counter of the table's own, which stays above every value that the column has had.
    AutoIncrement,
}

/// What happens to a value that is supplied for a GENERATED ALWAYS AS IDENTITY column.
#[derive(Debug, Clone)]
pub enum IdentityRule {
    /// The next generated number replaces it.
    Replaced,
    /// INSERT fails with the error that the function builds from the column's name. COPY stores the value.
    RejectedByInsert(fn(&str) -> DatabaseError),
}

/// How statements start and end transactions. Outside a transaction, every statement commits by itself.
#[derive(Debug, Clone)]
pub struct TransactionRules {
    pub begin: BeginRule,
    /// The error for COMMIT without an open transaction. `None` if it succeeds.
    pub commit_without_transaction: Option<StatementError>,
    pub ddl: DdlRule,
    /// What a statement that fails inside a transaction undoes.
    pub statement_failure: FailureRule,
}

/// What BEGIN does.
#[derive(Debug, Clone, PartialEq)]
pub enum BeginRule {
    /// It opens a transaction, and has no effect inside one.
    Flat,
    /// Inside a transaction it adds a nesting level, and only the outermost COMMIT commits.
    Nested,
    /// It fails with this error.
    Rejected(StatementError),
}

/// What a DDL statement does to the open transaction.
#[derive(Debug, Clone, PartialEq)]
pub enum DdlRule {
    /// It is part of the transaction, like any other statement.
    Transactional,
    /// It commits the transaction.
    Commits,
    /// It commits the transaction before it runs, as do BEGIN and LOCK TABLES. A temporary table is outside transactions.
    CommitsFirst,
    /// Every later statement except COMMIT and ROLLBACK fails with this error.
    MustEndTransaction(StatementError),
}

/// What a statement that fails inside a transaction undoes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureRule {
    /// Only its own changes. The transaction continues.
    RollBackStatement,
    /// The whole transaction, which ends.
    RollBackTransaction,
    /// The transaction stays open but aborted: later statements fail, and COMMIT rolls back.
    /// A client that sets a savepoint before each statement avoids this.
    AbortTransaction,
}

/// A reference to a SQL mode's rules. It has no variants to match on: read the rule that you need.
#[derive(Clone, Copy)]
pub struct SqlMode(&'static ModeDefinition);

impl SqlMode {
    pub const fn new(definition: &'static ModeDefinition) -> Self {
        Self(definition)
    }

    pub(super) fn definition(self) -> &'static ModeDefinition {
        self.0
    }

    #[inline(always)]
    pub fn types(self) -> &'static TypeRules {
        &self.0.sql.types
    }

    #[inline(always)]
    pub fn sql(self) -> &'static SqlRules {
        &self.0.sql
    }

    pub fn names(self) -> &'static NameRules {
        &self.0.names
    }

    #[inline]
    pub(crate) fn tables(self) -> &'static TableRules {
        &self.0.tables
    }

    pub(crate) fn queries(self) -> &'static QueryRules {
        self.0.queries
    }

    pub(crate) fn find_setting_error(self, change: &SettingChange) -> Option<DatabaseError> {
        self.0.find_setting_error?(change)
    }

    pub(crate) fn variables(self) -> Option<&'static VariableRules> {
        self.0.variables
    }

    pub(crate) fn declarations(self) -> Option<&'static DeclarationRules> {
        self.0.declarations
    }

    #[inline]
    pub fn write_settings(self) -> WriteSettings {
        self.types().extensions.write_settings
    }

    pub(crate) fn transactions(self) -> &'static TransactionRules {
        &self.0.transactions
    }
}

/// Identity, for cache keys.
impl PartialEq for SqlMode {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for SqlMode {}

impl fmt::Debug for SqlMode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("SqlMode").finish_non_exhaustive()
    }
}

impl From<SqlMode> for &'static TypeRules {
    #[inline(always)]
    fn from(mode: SqlMode) -> Self {
        mode.types()
    }
}

impl From<SqlMode> for &'static SqlRules {
    #[inline(always)]
    fn from(mode: SqlMode) -> Self {
        mode.sql()
    }
}
