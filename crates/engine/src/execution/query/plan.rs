//! A query plan: a tree of operators that read and write the slots of one row buffer.

use std::cell::RefCell;
use std::rc::Rc;

use super::ordering::Comparator;
use super::runtime::{HashIndex, Rows};
use crate::prepare::PreparedSource;
use crate::sql::{AggregateFunction, CallFunction, Expr, Frame, MatchKind, SetFunction};
use crate::storage::{SegmentId, TableId};
use crate::types::{Collation, Domain, Value};

/// An index into the row buffer. Each column of each table, subquery and select list of a statement has its own.
pub type Slot = usize;

pub enum Node {
    /// One row without columns.
    Unit,
    Scan(Box<Scan>),
    /// Rows that are known already: a catalog view, or the last iteration of a recursive query.
    Buffer(Rc<RefCell<Rc<Rows>>>),
    Function(Box<FunctionScan>),
    /// A common table expression.
    Shared(Rc<SharedQuery>),
    Lookup(Box<Lookup>),
    Filter {
        input: Box<Node>,
        conditions: Vec<(Scalar, Clause)>,
        record_slots: Vec<Slot>,
    },
    Project {
        input: Box<Node>,
        assignments: Vec<(Slot, Scalar)>,
        /// Whether an error is raised only if its value is read, as if the expression were inlined where it is used.
        defers_errors: bool,
        /// The record that an error is attributed to.
        record_slot: Option<Slot>,
    },
    /// Attributes each row to the first of the records in `record_slots`.
    Attribute {
        input: Box<Node>,
        record_slots: Vec<Slot>,
        slot: Slot,
    },
    Join(Box<Join>),
    FullJoin(Box<FullJoin>),
    Aggregate(Box<Aggregate>),
    Window {
        input: Box<Node>,
        saved_slots: Vec<Slot>,
        calls: Vec<WindowCall>,
    },
    Sort {
        input: Box<Node>,
        saved_slots: Vec<Slot>,
        keys: Vec<SortKey>,
    },
    /// Keeps the first row of each key. `clause` is set if the others differ from it, and so are left out.
    Distinct {
        input: Box<Node>,
        keys: Vec<Key>,
        record_slot: Slot,
        clause: Option<Clause>,
    },
    Limit(Box<Limit>),
    Append(Vec<Node>),
    SetFilter(Box<SetFilter>),
    Recursion(Box<Recursion>),
    Write(Box<Write>),
}

/// A part of a statement, as the explanation of a record names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clause {
    pub name: &'static str,
    pub line: u32,
}

/// A bound expression, with the subqueries that must fill their slots before it is evaluated.
#[derive(Clone)]
pub struct Scalar {
    pub expr: Expr,
    pub subqueries: Vec<Rc<Subquery>>,
    /// `None` for NULL and for a text literal, which take the type that their context needs.
    pub domain: Option<Domain>,
    /// The operations that one evaluation is charged.
    pub cost: u64,
}

pub struct Subquery {
    /// The left side of IN or ANY, which is evaluated first.
    pub operands: Vec<(Slot, Scalar)>,
    pub node: Node,
    pub kind: SubqueryKind,
    pub slot: Slot,
    /// The slots of enclosing queries that `node` reads.
    pub parameters: Vec<Slot>,
    /// The last result of a subquery without parameters or operands, which never changes.
    pub cache: RefCell<Option<Value<'static>>>,
}

pub enum SubqueryKind {
    Scalar(Scalar),
    Exists,
    /// `nextval` of the sequence with this index. It has no query.
    NextValue(usize),
    /// With `is_hashed`, the rows that satisfy `condition` come before those for which it is unknown.
    Any {
        condition: Scalar,
        is_hashed: bool,
    },
}

/// A value that is hashed.
#[derive(Clone)]
pub struct Key {
    pub scalar: Scalar,
    pub collation: Collation,
    /// The type to convert it to, so that it has the encoding of the values that it is compared with.
    pub conversion: Option<Domain>,
}

#[derive(Clone)]
pub struct SortKey {
    pub scalar: Scalar,
    pub comparator: Comparator,
}

pub struct Scan {
    pub table_id: TableId,
    /// The slot of the first column. The others follow it.
    pub first_slot: Slot,
    pub row_slot: Slot,
    pub record_slot: Slot,
    /// Empty for a full scan. An IN list has one for each of its values.
    pub probes: Vec<IndexProbe>,
    /// What leaves out a row that no later operator accounts for.
    pub clause: Clause,
    /// Whether its rows flow into the rows that the statement writes.
    pub feeds_write: bool,
    /// Whether it finds the rows that the statement updates or deletes.
    pub is_target: bool,
    pub shared_write: Option<SharedWrite>,
}

/// How a scan writes a staged record to the statement's target directly.
pub struct SharedWrite {
    pub table_id: TableId,
    pub segments: Vec<SharedSegment>,
    /// The unique key by which a MERGE matches rows.
    pub matched_key: Option<usize>,
    /// The unique key by which the record replaces a row as a whole.
    pub replaced_key: Option<usize>,
    pub line: u32,
}

/// The same records, prepared for the staging table and for the target.
pub struct SharedSegment {
    pub source: Rc<PreparedSource>,
    pub target: Rc<PreparedSource>,
    pub segment_id: SegmentId,
}

pub struct IndexProbe {
    /// The unique key that the columns form. `None` uses the table's lookup index.
    pub key_index: Option<usize>,
    pub column_indexes: Vec<usize>,
    pub values: Vec<Key>,
}

pub struct FunctionScan {
    pub function: SetFunction,
    pub arguments: Vec<Scalar>,
    /// One for each result column.
    pub slots: Vec<Slot>,
    pub ordinal_slot: Slot,
}

pub struct SharedQuery {
    pub lookup: Lookup,
    /// Whether it runs to its end even if it has one reader.
    pub is_materialized: bool,
}

/// Buffers the rows of `input` once, and then returns those whose `build_keys` equal the current `probe_keys`.
pub struct Lookup {
    pub input: Node,
    pub saved_slots: Vec<Slot>,
    pub build_keys: Vec<Key>,
    pub probe_keys: Vec<Key>,
    /// Whether it also returns the rows for which a NULL makes the comparison unknown.
    pub returns_unknown: bool,
    /// The outer slots that `input` reads. The buffer is built again when one of them changes.
    pub parameters: Vec<Slot>,
    pub cache: RefCell<Option<Rc<HashIndex>>>,
}

/// Runs `right`, which is normally a lookup or an index probe, for each row of `left`.
pub struct Join {
    pub left: Node,
    pub right: Node,
    /// For a left join, the slots that are NULL in a row without a match.
    pub nullable_slots: Option<Vec<Slot>>,
    pub left_record_slots: Vec<Slot>,
    pub clause: Clause,
}

pub struct FullJoin {
    pub left: Node,
    pub left_slots: Vec<Slot>,
    pub right: Lookup,
    pub conditions: Vec<Scalar>,
}

pub struct Aggregate {
    pub input: Node,
    pub keys: Vec<Key>,
    /// Each group keeps these from its first row, so that grouped expressions can be evaluated again.
    pub saved_slots: Vec<Slot>,
    pub record_slot: Slot,
    pub calls: Vec<(AggregateFunction, Call)>,
}

pub struct Call {
    pub arguments: Vec<Scalar>,
    /// The order of the first argument's values.
    pub comparator: Comparator,
    pub is_distinct: bool,
    pub order_by: Vec<SortKey>,
    pub filter: Option<Scalar>,
    pub slot: Slot,
    pub domain: Domain,
}

pub struct WindowCall {
    pub function: CallFunction,
    pub call: Call,
    /// The keys of PARTITION BY, and then those of ORDER BY.
    pub keys: Vec<SortKey>,
    pub partition_key_count: usize,
    pub frame: Frame,
}

pub struct Limit {
    pub input: Node,
    pub count: Option<Scalar>,
    pub offset: Option<Scalar>,
    /// Empty without WITH TIES.
    pub tie_keys: Vec<Key>,
    /// Whether the real database chooses the rows at random, and more than their count matters.
    pub is_unchecked_sample: bool,
    pub line: u32,
}

/// INTERSECT or EXCEPT. Both sides write the slots that `keys` read.
pub struct SetFilter {
    pub left: Node,
    pub right: Node,
    pub keys: Vec<Key>,
    pub keeps_matches: bool,
    pub keeps_duplicates: bool,
}

pub struct Recursion {
    pub initial: Node,
    pub step: Node,
    /// What `step` reads: the rows that the previous iteration wrote to `slots`.
    pub working_table: Rc<RefCell<Rc<Rows>>>,
    pub slots: Vec<Slot>,
    /// Counts iterations, as a parameter of whatever buffers the working table.
    pub iteration_slot: Slot,
    /// Empty for UNION ALL.
    pub distinct_keys: Vec<Key>,
}

/// Applies the first matching clause to each row of `input`, and returns a row for each row written.
pub struct Write {
    pub input: Node,
    pub table_id: TableId,
    pub command: &'static str,
    /// The id of the target's row, which is NULL if there is none.
    pub row_slot: Slot,
    /// In a MERGE with WHEN NOT MATCHED BY SOURCE, a slot that is NULL if there is no source row.
    pub source_slot: Option<Slot>,
    pub record_slot: Slot,
    pub clauses: Vec<WriteClause>,
    /// Whether a second update of one row is an error. Otherwise it is skipped.
    pub rejects_repeated_update: bool,
    /// Whether an updated row is attributed to the source's record instead of its own.
    pub replaces_record: bool,
    /// Whether its rows differ from those that their records already have in the table, and so are no copies.
    pub adds_derived_rows: bool,
    pub ignores_errors: bool,
    /// The first slot of the row that an UPDATE of one table reads, where each assignment is visible to the next.
    pub assigned_slot: Option<Slot>,
    /// The first of the slots from which RETURNING reads the written row.
    pub returning_slot: Option<Slot>,
    /// Where RETURNING finds the record of that row.
    pub returned_record_slot: Slot,
    pub line: u32,
}

pub struct WriteClause {
    pub applies_to: MatchKind,
    pub condition: Option<Scalar>,
    pub action: Action,
}

pub enum Action {
    Insert(Box<Insert>),
    Update(Assignments),
    Delete,
    Nothing,
}

/// Each column's index, with its value. `None` is the column's default.
pub type Assignments = Vec<(usize, Option<Scalar>)>;

pub struct Insert {
    pub rows: Vec<Assignments>,
    pub on_conflict: Option<OnConflict>,
    /// Whether a row that equals one of the table's is discarded.
    pub discards_duplicates: bool,
}

pub struct OnConflict {
    pub key_indexes: Vec<usize>,
    /// Whether each conflicting row is deleted.
    pub replaces: bool,
    /// Empty for DO NOTHING.
    pub assignments: Assignments,
    pub filter: Option<Scalar>,
    /// The first slots of the table's row, and of the row that was proposed.
    pub existing_slot: Slot,
    pub excluded_slot: Slot,
    pub line: u32,
}

impl Scalar {
    /// The slot, if the expression only reads one.
    pub fn as_slot(&self) -> Option<Slot> {
        match self.expr {
            Expr::Column { index, .. } if self.subqueries.is_empty() => Some(index),
            _ => None,
        }
    }

    /// The slots that it reads, also through its subqueries.
    pub fn collect_slots(&self) -> Vec<Slot> {
        let mut slots = self.expr.collect_columns();
        slots.retain(|slot| self.subqueries.iter().all(|subquery| subquery.slot != *slot));
        for subquery in &self.subqueries {
            slots.extend(&subquery.parameters);
            slots.extend(subquery.operands.iter().flat_map(|(_, operand)| operand.collect_slots()));
        }
        slots
    }

    pub fn get_collation(&self) -> Collation {
        self.domain.as_ref().map_or_default(|domain| domain.collation)
    }
}

impl From<Scalar> for Key {
    fn from(scalar: Scalar) -> Self {
        Self { collation: scalar.get_collation(), scalar, conversion: None }
    }
}

impl Lookup {
    /// A lookup without keys, which returns every row.
    pub fn new(input: Node, saved_slots: Vec<Slot>, parameters: Vec<Slot>) -> Self {
        Self {
            input,
            saved_slots,
            build_keys: Vec::new(),
            probe_keys: Vec::new(),
            returns_unknown: false,
            parameters,
            cache: RefCell::default(),
        }
    }
}

impl Node {
    pub fn project(self, assignments: Vec<(Slot, Scalar)>) -> Self {
        if assignments.is_empty() {
            self
        } else {
            Self::Project { input: self.into(), assignments, defers_errors: false, record_slot: None }
        }
    }
}
