//! The actions of ALTER TABLE.

use super::{
    BoundSpec, ColumnSpec, Constraint, Deferral, Durability, Expr, ObjectKind, SequenceOptions, TableName, TableOptions,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Alteration {
    AddColumn {
        column: Box<ColumnSpec>,
        constraints: Vec<Constraint>,
        if_not_exists: bool,
    },
    DropColumn {
        name: String,
        if_exists: bool,
        cascades: bool,
    },
    AlterColumn {
        name: String,
        change: ColumnChange,
    },
    RenameColumn {
        name: String,
        new_name: NewName,
    },
    AddConstraint(Constraint),
    /// ADD PRIMARY KEY or UNIQUE … USING INDEX. The constraint has no columns yet.
    AddKeyUsingIndex {
        constraint: Constraint,
        index_name: String,
    },
    DropConstraint {
        name: String,
        if_exists: bool,
        cascades: bool,
    },
    ValidateConstraint(String),
    SetDeferral {
        name: String,
        deferral: Deferral,
    },
    RenameConstraint {
        name: String,
        new_name: String,
    },
    Rename(NewName),
    SetSchema(String),
    /// A new name that is resolved as that of a new table would be.
    Move(TableName),
    SetDurability(Durability),
    AttachPartition {
        partition: TableName,
        bound: BoundSpec,
    },
    DetachPartition(TableName),
    Inherit(TableName),
    Disinherit(TableName),
    SetEnabled {
        target: TriggerTarget,
        is_enabled: bool,
    },
    /// CLUSTER ON the index of this name, or SET WITHOUT CLUSTER.
    SetClusteredIndex(Option<String>),
    /// All actions of one statement, in a dialect that builds a new table from the changed declaration.
    Rebuild(Vec<TableChange>),
    /// An action on storage, statistics or ownership, which cannot affect a load.
    Ignored,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NewName {
    /// As written, for display.
    pub name: String,
    /// With the dialect's case folding.
    pub sql_name: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ColumnChange {
    /// Takes the type of `column`. Without `conversion`, each value is assigned to that type.
    SetType {
        column: Box<ColumnSpec>,
        conversion: Option<Expr>,
    },
    /// Takes the default of this definition.
    SetDefault(Box<ColumnSpec>),
    DropDefault,
    SetNotNull {
        constraint_name: Option<String>,
        is_unvalidated: bool,
    },
    DropNotNull,
    /// Takes the identity of this definition.
    AddIdentity(Box<ColumnSpec>),
    AlterIdentity {
        is_always: Option<bool>,
        options: Box<SequenceOptions>,
    },
    DropIdentity {
        if_exists: bool,
    },
    /// Takes the generation expression of this definition.
    SetExpression(Box<ColumnSpec>),
    DropExpression {
        if_exists: bool,
    },
    Ignored,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TableChange {
    /// Adds `column`, or replaces the column `old_name` with it.
    DefineColumn {
        old_name: Option<String>,
        column: Box<ColumnSpec>,
        position: ColumnPosition,
    },
    DropColumn(String),
    RenameColumn {
        name: String,
        new_name: String,
    },
    /// Takes the default of this definition, which may have none, for the column of its name.
    SetDefault(Box<ColumnSpec>),
    AddConstraint(Constraint),
    DropConstraint(ConstraintClass, String),
    SetEnforced {
        name: String,
        is_enforced: bool,
    },
    RenameIndex {
        name: String,
        new_name: String,
    },
    SetOptions(TableOptions),
    /// Gives every text column the collation of this name.
    ConvertText(String),
}

#[derive(Debug, Clone, PartialEq)]
pub enum ColumnPosition {
    /// An added column is last.
    Unchanged,
    First,
    After(String),
}

/// Each class has names of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConstraintClass {
    Index,
    ForeignKey,
    Check,
    Any,
}

/// What ENABLE or DISABLE applies to.
#[derive(Debug, Clone, PartialEq)]
pub enum TriggerTarget {
    /// Every trigger, including those that enforce foreign keys.
    All,
    User,
    Named(ObjectKind, String),
}

impl Alteration {
    pub(crate) const LAST_PASS: u8 = 6;

    /// The actions of one statement run in ascending order of this number, whatever their order in its text.
    pub(crate) fn get_pass(&self) -> u8 {
        use ColumnChange::{DropDefault, DropExpression, DropIdentity, DropNotNull, SetNotNull, SetType};
        match self {
            Self::DropColumn { .. } | Self::DropConstraint { .. } => 0,
            Self::AlterColumn {
                change: DropDefault | DropNotNull | DropIdentity { .. } | DropExpression { .. },
                ..
            } => 0,
            Self::AlterColumn { change: SetType { .. }, .. } => 1,
            Self::AddColumn { .. } => 2,
            Self::AlterColumn { change: SetNotNull { .. }, .. } => 3,
            Self::AddConstraint(constraint) if constraint.kind.is_key() => 4,
            Self::AddKeyUsingIndex { .. } => 4,
            Self::AddConstraint(_) | Self::AlterColumn { .. } => 5,
            _ => Self::LAST_PASS,
        }
    }
}
