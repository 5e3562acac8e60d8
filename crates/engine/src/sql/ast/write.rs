//! INSERT, UPDATE, DELETE and MERGE in their general forms.

use super::{Condition, Expr, FromItem, Query, SelectItem, TableReference};

#[derive(Debug, Clone, PartialEq)]
pub struct Write {
    pub target: TableReference,
    pub body: WriteBody,
    pub returning: Vec<SelectItem>,
    /// IGNORE: a value that does not fit is adjusted, and a row that violates a constraint is skipped.
    pub ignores_errors: bool,
}

/// The column that identifies a row where [`JOINED_TARGET`] is used. No identifier can have this name.
pub const ROW_ID_COLUMN: &str = "\0row";

/// The alias of the target of an UPDATE or DELETE that lists it among joined tables. The statement joins the two by row id.
pub const JOINED_TARGET: &str = "\0target";

#[derive(Debug, Clone, PartialEq)]
pub enum WriteBody {
    Insert {
        insertion: Insertion,
        /// It takes the place of `insertion.rows`.
        query: Option<Box<Query>>,
        on_conflict: Option<Box<OnConflict>>,
    },
    Update {
        assignments: Vec<Assignment>,
        from: Vec<FromItem>,
        filter: Option<Condition>,
        /// Teradata's ELSE INSERT, which runs if no row is updated.
        else_insertion: Option<Insertion>,
    },
    Delete {
        from: Vec<FromItem>,
        filter: Option<Condition>,
    },
    Merge {
        source: FromItem,
        condition: Condition,
        clauses: Vec<MergeClause>,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Insertion {
    /// Empty means all columns.
    pub columns: Vec<String>,
    pub overriding: Option<Overriding>,
    /// `None` is the keyword DEFAULT, and an empty row is DEFAULT VALUES.
    pub rows: Vec<Vec<Option<Expr>>>,
}

/// Which value of an identity column is discarded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overriding {
    SystemValue,
    UserValue,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Assignment {
    pub column: String,
    /// `None` is the keyword DEFAULT.
    pub value: Option<Expr>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct OnConflict {
    pub target: ConflictTarget,
    /// Empty for DO NOTHING.
    pub assignments: Vec<Assignment>,
    pub filter: Option<Expr>,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ConflictTarget {
    AnyKey,
    Constraint(String),
    Index {
        terms: Vec<Expr>,
        predicate: Option<Expr>,
    },
    /// Any key. The proposed row has this alias, and its columns may have other names.
    DuplicateKey(super::Alias),
    /// Any key. Each conflicting row is deleted.
    Replace,
}

#[derive(Debug, Clone, PartialEq)]
pub struct MergeClause {
    pub applies_to: MatchKind,
    pub condition: Option<Expr>,
    pub action: MergeAction,
}

/// Which sides of a MERGE's join have a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MatchKind {
    Both,
    SourceOnly,
    TargetOnly,
}

#[derive(Debug, Clone, PartialEq)]
pub enum MergeAction {
    Insert(Insertion),
    Update(Vec<Assignment>),
    Delete,
    Nothing,
}
