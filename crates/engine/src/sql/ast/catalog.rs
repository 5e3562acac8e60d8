//! Statements on databases, types, views, routines and the other objects that are not tables.

use super::{ColumnSpec, Constraint, SettingChange, TableName};
use crate::types::DataType;

#[derive(Debug, Clone, PartialEq)]
pub struct CatalogStatement {
    /// Its command tag, such as `CREATE VIEW`.
    pub tag: &'static str,
    pub action: CatalogAction,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CatalogAction {
    CreateDatabase(String),
    DropDatabase {
        name: String,
        if_exists: bool,
    },
    RenameDatabase {
        name: String,
        new_name: String,
    },
    SetDatabaseDefault {
        name: String,
        change: SettingChange,
    },
    /// CREATE DATABASE where a database is a schema, or ALTER DATABASE if not `is_new`. Without a name it is the selected one.
    DefineSchema {
        name: Option<String>,
        collation_name: Option<String>,
        is_new: bool,
        if_not_exists: bool,
    },
    /// Each table's name and new name.
    RenameTables(Vec<(TableName, TableName)>),
    /// Drops a trigger whose name is unique in its schema.
    DropTrigger {
        name: TableName,
        if_exists: bool,
    },
    RenameSchema {
        name: String,
        new_name: String,
    },
    CreateType {
        name: TableName,
        definition: UserType,
    },
    AlterType {
        name: TableName,
        change: TypeChange,
    },
    CreateView(CreateView),
    CreateExtension {
        name: String,
        schema: Option<String>,
        if_not_exists: bool,
    },
    CreateRoutine(TableName),
    Drop {
        kind: ObjectKind,
        names: Vec<TableName>,
        if_exists: bool,
        cascades: bool,
    },
    /// Drops a trigger, rule or policy.
    DropFromTable {
        kind: ObjectKind,
        name: String,
        table: TableName,
        if_exists: bool,
    },
    /// RENAME TO or SET SCHEMA: the parts of the name that are `Some` change.
    Move {
        kind: ObjectKind,
        name: TableName,
        if_exists: bool,
        new_schema: Option<String>,
        new_name: Option<String>,
    },
    /// Empty `names` means ALL.
    SetConstraints {
        names: Vec<String>,
        is_deferred: bool,
    },
    /// A statement that changes nothing that a load depends on. It fails unless each of these tables exists.
    Record(Vec<TableName>),
    /// GRANT or REVOKE on `relations`, or on `schemas` or their contents.
    Grant {
        schemas: Vec<String>,
        relations: Vec<TableName>,
        /// The columns that the privileges are limited to.
        columns: Vec<String>,
    },
    /// Without `index`, it uses the index that the table was last clustered on.
    Cluster {
        table: TableName,
        index: Option<String>,
    },
    /// A statement that changes nothing that a load depends on. It fails unless `table` has each of `columns`.
    RecordOnColumns {
        table: TableName,
        columns: Vec<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ObjectKind {
    Type,
    View,
    Routine,
    Extension,
    Index,
    Sequence,
    Trigger,
    Rule,
    Policy,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CreateView {
    pub name: TableName,
    pub columns: Vec<String>,
    pub query: String,
    /// The tables and views that `query` reads.
    pub sources: Vec<TableName>,
    pub is_materialized: bool,
    pub is_temporary: bool,
    pub replaces: bool,
    pub if_not_exists: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum UserType {
    Enum(DataType),
    /// A domain is declared like a column called [`DOMAIN_VALUE`].
    Domain {
        column: Box<ColumnSpec>,
        constraints: Vec<Constraint>,
    },
    Composite(Vec<ColumnSpec>),
    CaseInsensitiveText,
    /// A type whose input is not simulated.
    Opaque,
}

/// The name by which a domain's constraints refer to the value.
pub const DOMAIN_VALUE: &str = "value";

#[derive(Debug, Clone, PartialEq)]
pub enum TypeChange {
    AddLabel {
        label: String,
        if_not_exists: bool,
        /// An existing label, and the new label's index relative to it. `None` appends.
        position: Option<(String, usize)>,
    },
    RenameLabel {
        label: String,
        new_label: String,
    },
    /// Takes the default of this definition, which may have none.
    SetDefault(Box<ColumnSpec>),
    SetNotNull(bool),
    AddConstraint(Constraint),
    DropConstraint {
        name: String,
        if_exists: bool,
    },
    ValidateConstraint(String),
}

impl ObjectKind {
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Type => "type",
            Self::View => "view",
            Self::Routine => "function",
            Self::Extension => "extension",
            Self::Index => "index",
            Self::Sequence => "sequence",
            Self::Trigger => "trigger",
            Self::Rule => "rule",
            Self::Policy => "policy",
        }
    }
}

impl CatalogAction {
    pub(crate) fn changes_type(&self) -> bool {
        matches!(self, Self::CreateType { .. } | Self::AlterType { .. } | Self::Drop { kind: ObjectKind::Type, .. })
    }

    /// Whether it is at most recorded, and changes neither rows nor the rules for storing them.
    pub(crate) fn is_only_recorded(&self) -> bool {
        match self {
            Self::CreateView(_) | Self::CreateExtension { .. } | Self::CreateRoutine(_) | Self::Record(_) => true,
            Self::RecordOnColumns { .. } | Self::Grant { .. } | Self::Cluster { .. } => true,
            Self::Drop { kind, .. } => matches!(kind, ObjectKind::View | ObjectKind::Routine),
            _ => false,
        }
    }
}
