//! CREATE TABLE, with its columns and constraints.

use super::{
    CreateTableSource, Derivation, Expr, IdentitySpec, IndexSpec, PartitionKey, SequenceSource, Strictness, TableName,
};
use crate::Position;
use crate::types::{Collation, DataType, NumberAttributes};

#[derive(Debug, Clone, PartialEq)]
pub struct CreateTable {
    /// As written, for display.
    pub name: TableName,
    /// As the database stores it: with the dialect's case folding and, once the statement runs, the session's schema.
    pub(crate) sql_name: TableName,
    pub position: Position,
    /// `Some(true)` for SET and `Some(false)` for MULTISET. `None` takes the default of the SQL mode.
    pub(crate) is_set: Option<bool>,
    pub(crate) durability: Durability,
    /// `None` takes the default of the SQL mode.
    pub(crate) commit_action: Option<CommitAction>,
    pub(crate) has_fallback: bool,
    pub(crate) has_journal: bool,
    pub(crate) is_column_partitioned: bool,
    pub(crate) if_not_exists: bool,
    pub(crate) no_primary_index: bool,
    /// How the names of columns in its constraints are resolved. It is set when the statement runs.
    pub(crate) strictness: Strictness,
    pub source: Option<CreateTableSource>,
    pub(crate) derivation: Derivation,
    /// The index among the database's objects of a typed table's type. It is set when the statement runs.
    pub(crate) row_type_index: Option<usize>,
    pub(crate) partition_key: Option<PartitionKey>,
    pub columns: Vec<ColumnSpec>,
    pub(crate) constraints: Vec<Constraint>,
    pub(crate) options: TableOptions,
}

/// The options after a table's column list. `None` is an option left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TableOptions {
    /// The name of the collation of each text column that declares none.
    pub collation_name: Option<String>,
    /// Whether its storage engine has transactions and foreign keys.
    pub is_transactional: Option<bool>,
    /// The least value that the auto-increment column generates next.
    pub next_number: Option<i64>,
    pub partition_columns: Option<PartitionColumns>,
}

/// The columns that assign a row to its partition. Without names, they are those of the first unique key.
#[derive(Debug, Clone, PartialEq)]
pub struct PartitionColumns {
    pub names: Vec<String>,
    /// The method takes the value of its only column as a number.
    pub needs_integer: bool,
}

/// What a column declares in a dialect with [`crate::catalog::DeclarationRules`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColumnAttributes {
    pub number: NumberAttributes,
    /// Set once the declaration is complete.
    pub collation: Option<Collation>,
    pub collation_name: Option<String>,
    /// Whether it takes the binary collation of its character set.
    pub compares_code_points: bool,
    /// TEXT or BLOB, whose length counts bytes.
    pub is_large_object: bool,
    /// Whether it says NULL, as opposed to nothing.
    pub is_declared_nullable: bool,
    /// Whether its default is in parentheses.
    pub has_default_expression: bool,
    /// ON UPDATE CURRENT_TIMESTAMP.
    pub takes_update_time: bool,
    /// The text after its name, without its constraints.
    pub definition_text: String,
}

impl CreateTable {
    /// A MULTISET table with `columns` and no constraints.
    pub(crate) fn from_columns(name: TableName, columns: Vec<(String, DataType)>) -> Self {
        let position = Position { line: 1, column: 1 };
        Self {
            sql_name: name.clone(),
            name,
            position,
            commit_action: None,
            is_set: Some(false),
            durability: Durability::Ordinary,
            has_fallback: false,
            has_journal: false,
            is_column_partitioned: false,
            if_not_exists: false,
            no_primary_index: false,
            strictness: Strictness::Lenient,
            source: None,
            derivation: Derivation::default(),
            row_type_index: None,
            partition_key: None,
            columns: columns.into_iter().map(|(name, data_type)| ColumnSpec::new(name, data_type, position)).collect(),
            constraints: Vec::new(),
            options: TableOptions::default(),
        }
    }
}

impl ColumnSpec {
    pub fn new(name: String, data_type: DataType, position: Position) -> Self {
        Self {
            sql_name: name.clone(),
            name,
            position,
            data_type,
            not_null: false,
            not_null_name: None,
            is_not_null_unvalidated: false,
            is_inherited: false,
            user_type: None,
            has_character_length: false,
            default: None,
            unchecked_default: None,
            may_have_domain: false,
            is_generated: false,
            identity: None,
            is_case_specific: None,
            is_unicode: true,
            upper_case: false,
            format: None,
            attributes: ColumnAttributes::default(),
        }
    }

    /// Whether it is GENERATED … AS IDENTITY, rather than having a sequence as its default.
    pub(crate) fn is_identity(&self) -> bool {
        self.identity.as_ref().is_some_and(|identity| matches!(identity.source, SequenceSource::Identity(_)))
    }

    pub(crate) fn has_default(&self) -> bool {
        self.default.is_some() || self.unchecked_default.is_some() || self.identity.is_some()
    }

    /// Replaces its default with that of `source`, or removes it.
    pub(crate) fn copy_default(&mut self, source: Option<&Self>) {
        self.default = source.and_then(|source| source.default.clone());
        self.unchecked_default = source.and_then(|source| source.unchecked_default.clone());
        self.identity = source.and_then(|source| source.identity.clone());
        self.user_type.iter_mut().for_each(|user_type| user_type.supplies_default = false);
    }

    /// The column as a child table gets it. Only a partition shares an identity.
    pub(crate) fn to_inherited(&self, is_partition: bool) -> Self {
        let identity = self.identity.clone().filter(|_| is_partition || !self.is_identity());
        Self { is_inherited: true, identity, ..self.clone() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    Ordinary,
    Unlogged,
    /// VOLATILE or TEMPORARY: it is dropped when its session ends.
    Temporary,
    /// Its definition is permanent, and its rows are deleted when their session ends.
    GlobalTemporary,
}

impl Durability {
    pub fn is_temporary(self) -> bool {
        matches!(self, Self::Temporary | Self::GlobalTemporary)
    }
}

/// The ON COMMIT clause of a temporary table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommitAction {
    PreserveRows,
    DeleteRows,
    Drop,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ColumnSpec {
    /// As written, for display.
    pub name: String,
    /// With the dialect's case folding.
    pub(crate) sql_name: String,
    pub position: Position,
    pub data_type: DataType,
    pub not_null: bool,
    /// The name of its NOT NULL constraint. `None` stands for the generated name.
    pub(crate) not_null_name: Option<String>,
    /// NOT NULL … NOT VALID, which exempts the rows that the table already has.
    pub(crate) is_not_null_unvalidated: bool,
    /// Whether only a parent table declares it.
    pub(crate) is_inherited: bool,
    /// Set when the statement runs, if `data_type` was written as the name of a user-defined type.
    pub(crate) user_type: Option<Box<UserTypeBinding>>,
    pub default: Option<Expr>,
    /// The text of a DEFAULT expression that is not simulated.
    pub(crate) unchecked_default: Option<String>,
    /// Whether its type is user-defined and not simulated. Such a type may be a domain, which can reject or replace NULL.
    pub(crate) may_have_domain: bool,
    /// GENERATED ALWAYS AS (…). The default is then the expression, which may read other columns.
    pub(crate) is_generated: bool,
    pub identity: Option<IdentitySpec>,
    pub(crate) is_case_specific: Option<bool>,
    pub(crate) is_unicode: bool,
    /// NVARCHAR, whose length counts characters even in a dialect where other lengths count bytes.
    pub(crate) has_character_length: bool,
    pub(crate) upper_case: bool,
    pub format: Option<String>,
    pub(crate) attributes: ColumnAttributes,
}

/// A column's user-defined type, and what the column takes from it.
#[derive(Debug, Clone, PartialEq)]
pub struct UserTypeBinding {
    /// As written.
    pub name: TableName,
    /// The index of the type among the database's objects, then that of each type on which it is based.
    pub object_indexes: Vec<usize>,
    pub is_array: bool,
    /// The CHECK constraints of its domains, in the order in which they are evaluated.
    pub constraints: Vec<Constraint>,
    pub not_null: bool,
    /// Whether the column's default is that of a domain.
    pub supplies_default: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Constraint {
    pub name: Option<String>,
    pub position: Position,
    pub kind: ConstraintKind,
    pub(crate) options: ConstraintOptions,
}

impl Constraint {
    pub fn new(name: Option<String>, position: Position, kind: ConstraintKind) -> Self {
        Self { name, position, kind, options: ConstraintOptions::default() }
    }

    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ConstraintOptions {
    pub deferral: Deferral,
    /// NOT VALID, which exempts the rows that the table already has.
    pub is_unvalidated: bool,
    /// NOT ENFORCED.
    pub is_unenforced: bool,
    /// NO INHERIT.
    pub is_uninheritable: bool,
    /// Whether only a parent table declares it.
    pub is_inherited: bool,
    /// Whether it is an index that exists only because a foreign key needs it.
    pub is_implicit: bool,
}

/// When a constraint is checked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deferral {
    #[default]
    NotDeferrable,
    /// At the end of each statement, until SET CONSTRAINTS defers it.
    InitiallyImmediate,
    /// At the commit, until SET CONSTRAINTS makes it immediate.
    InitiallyDeferred,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ConstraintKind {
    PrimaryKey(Vec<String>),
    Unique(Vec<String>),
    PrimaryIndex {
        columns: Vec<String>,
        unique: bool,
    },
    SecondaryIndex {
        columns: Vec<String>,
        unique: bool,
    },
    /// `column` is set if the CHECK was written inside a column's definition.
    Check {
        condition: Expr,
        text: String,
        column: Option<String>,
    },
    /// A row must belong to some partition.
    Partition {
        condition: Expr,
        text: String,
    },
    ForeignKey(ForeignKeySpec),
    /// A constraint that is not enforced because it is not simulated, with the reason.
    Unchecked(String),
    /// An index that more than its columns define: by an expression, a predicate or NULLS NOT DISTINCT.
    Index {
        index: IndexSpec,
        /// Whether it was declared as a UNIQUE constraint.
        is_constraint: bool,
    },
}

impl ConstraintKind {
    /// Whether an index enforces it.
    pub(crate) fn is_key(&self) -> bool {
        matches!(self, Self::PrimaryKey(_) | Self::Unique(_) | Self::Index { .. })
    }

    pub(crate) fn as_foreign_key(&self) -> Option<&ForeignKeySpec> {
        if let Self::ForeignKey(key) = self { Some(key) } else { None }
    }

    pub(crate) fn unique_columns(&self) -> Option<&[String]> {
        match self {
            Self::PrimaryKey(columns) | Self::Unique(columns) => Some(columns),
            Self::PrimaryIndex { columns, unique: true } | Self::SecondaryIndex { columns, unique: true } => {
                Some(columns)
            }
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct ForeignKeySpec {
    pub columns: Vec<String>,
    pub parent: TableName,
    pub(crate) parent_columns: Vec<String>,
    /// The columns that ON DELETE SET NULL or SET DEFAULT changes. Empty means all.
    pub(crate) cleared_columns: Vec<String>,
    /// False under WITH NO CHECK OPTION.
    pub(crate) is_enforced: bool,
    pub(crate) on_delete: ReferentialAction,
    pub(crate) on_update: ReferentialAction,
}

/// What happens to child rows when their parent row is deleted or its key changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReferentialAction {
    NoAction,
    /// Unlike NO ACTION, it is never deferred.
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

impl ReferentialAction {
    pub(crate) fn changes_children(self) -> bool {
        !matches!(self, Self::NoAction | Self::Restrict)
    }
}

impl ForeignKeySpec {
    /// Whether ON DELETE or ON UPDATE changes the child rows.
    pub(crate) fn has_action(&self) -> bool {
        self.on_delete.changes_children() || self.on_update.changes_children()
    }
}
