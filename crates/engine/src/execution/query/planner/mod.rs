//! Resolves a query's names and types, and chooses its operators. It writes no rows.
//!
//! Slots are allocated in the order in which the syntax is visited, so those of a FROM item or subquery form a range. Any
//! lower slot that it reads is a *parameter*: a column of an enclosing query, or of an earlier item under LATERAL.

mod call;
mod cte;
mod from;
mod grouping;
mod insert;
mod join;
mod scalar;
mod scope;
mod select;
mod set_operation;
mod table;
mod write;

use std::cell::Cell;

use self::cte::CteBinding;
pub use self::scope::Column;
use self::scope::Scope;
use super::coercion::build_unknown_type;
use super::plan::{Limit, Node, Scalar, Slot, SortKey};
use crate::catalog::{QueryError, QueryRules};
use crate::execution::execute::{ExecutionError, Executor};
use crate::execution::zone_dependence::build_zone_item;
use crate::sql::{self, Expr, Operator, Query, QueryBody};
use crate::storage::TableId;
use crate::types::{DataType, Domain};

/// Bounds the work of planning, which views and aliases can make exponential in the length of the text.
const MAX_PLANNED_TERMS: usize = 5_000_000;
/// Bounds the recursion of planning and of running, to which views and aliases add levels that the parser cannot count.
const MAX_PLAN_DEPTH: usize = 500;
const LEVELS_PER_QUERY: usize = 15;

pub struct Planner<'a, 'b> {
    executor: &'a mut Executor<'b>,
    rules: &'static QueryRules,
    /// The type of each slot. `None` is that of an untyped literal.
    domains: Vec<Option<Domain>>,
    /// Whether any operator reads each slot. One that none reads is never computed or buffered.
    is_used: Vec<bool>,
    /// Each read of a slot, in the order of planning.
    reads: Vec<Slot>,
    scopes: Vec<Scope>,
    ctes: Vec<CteBinding>,
    /// The common table expressions that write, which run whether or not they are read.
    writing_ctes: Vec<Node>,
    tables: Vec<TableId>,
    target: Option<TableId>,
    /// Whether the rows being planned flow into a write, as those of an expression's subquery do not.
    feeds_write: bool,
    /// Whether anything but the number of the statement's rows is used.
    needs_values: bool,
    /// Whether the statement reads a catalog view, of which only some columns are simulated.
    reads_catalog: bool,
    depends_on_zone: Cell<bool>,
    line: u32,
    term_count: usize,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    CountRows,
    ReturnRows,
    FillTable,
}

/// A planned query.
pub struct Subplan {
    pub node: Node,
    pub columns: Vec<Column>,
    /// The record that each row is attributed to.
    pub record: RecordSource,
}

#[derive(Clone, Copy)]
pub struct RecordSource {
    pub slot: Slot,
    /// A joined row is attributed to the table with the most rows, since the others usually serve as lookups.
    pub row_count: u32,
}

pub struct Plan {
    pub root: Subplan,
    /// The type of each of the root's columns.
    pub domains: Vec<Option<Domain>>,
    /// Reads those of them that are needed or can fail.
    pub outputs: Vec<Scalar>,
    pub writing_ctes: Vec<Node>,
    pub is_used: Vec<bool>,
    /// The tables that it reads or writes.
    pub tables: Vec<TableId>,
    /// The table that it writes, or the last of them.
    pub target: Option<TableId>,
    pub line: u32,
}

/// A point in planning, from which the parameters of what follows are computed.
#[derive(Clone, Copy)]
struct Checkpoint {
    first_slot: Slot,
    read_count: usize,
}

impl<'a, 'b> Planner<'a, 'b> {
    pub fn new(executor: &'a mut Executor<'b>, query: &Query, purpose: Purpose) -> Self {
        let is_write = purpose == Purpose::FillTable || !query.is_read_only();
        Self {
            rules: executor.sql_mode.queries(),
            executor,
            domains: Vec::new(),
            is_used: Vec::new(),
            reads: Vec::new(),
            scopes: Vec::new(),
            ctes: Vec::new(),
            writing_ctes: Vec::new(),
            tables: Vec::new(),
            target: None,
            feeds_write: is_write,
            needs_values: is_write || purpose == Purpose::ReturnRows,
            reads_catalog: false,
            depends_on_zone: Cell::new(false),
            line: query.line,
            term_count: 0,
            depth: 0,
        }
    }

    pub fn plan_statement(mut self, query: &Query) -> Result<Plan, ExecutionError> {
        let root = self.plan_query(query, false)?;
        if let Some(zone_name) = self.executor.sql_mode.date_settings().zone_name.filter(|_| self.depends_on_zone.get())
        {
            let table = self.target.map(|table_id| self.executor.get_definition(table_id).name.clone());
            self.executor
                .database
                .record_unchecked(sql::Unchecked { table, ..build_zone_item(zone_name).with_line(self.line) });
        }
        // A stored value cannot fail, so it need not be read for a result that is only counted.
        let columns = root.columns.iter().filter(|column| self.needs_values || column.origin.is_none());
        let slots = Vec::from_iter(columns.map(|column| column.slot));
        let outputs = Vec::from_iter(slots.into_iter().map(|slot| self.read_slot(slot)));
        let domains = root.columns.iter().map(|column| self.domains[column.slot].clone()).collect();
        let Self { writing_ctes, is_used, tables, target, line, .. } = self;
        Ok(Plan { root, domains, outputs, writing_ctes, is_used, tables, target, line })
    }

    /// `is_inlined` says that the real planner may merge the query into the one around it.
    fn plan_query(&mut self, query: &Query, is_inlined: bool) -> Result<Subplan, ExecutionError> {
        let depth = self.depth;
        self.add_depth(LEVELS_PER_QUERY)?;
        let cte_count = self.ctes.len();
        for cte in &query.ctes {
            self.plan_cte(cte, query.is_recursive, depth == 0)?;
        }
        let plan = match &query.body {
            QueryBody::Select(select) => self.plan_select(select, &query.order_by, &query.limit, is_inlined)?,
            QueryBody::Write(write) if depth == 0 => self.plan_write(write, query.line)?,
            body => {
                let plan = self.plan_body(body)?;
                self.plan_trailing_clauses(plan, query)?
            }
        };
        self.ctes.truncate(cte_count);
        self.depth = depth;
        Ok(plan)
    }

    fn plan_body(&mut self, body: &QueryBody) -> Result<Subplan, ExecutionError> {
        match body {
            QueryBody::Select(select) => self.plan_select(select, &[], &sql::Limit::default(), false),
            QueryBody::Values(rows) => self.plan_values(rows),
            QueryBody::SetOperation { operator, keeps_duplicates, operands } => {
                self.plan_set_operation(*operator, *keeps_duplicates, operands)
            }
            QueryBody::Nested(query) => self.plan_query(query, false),
            QueryBody::Write(_) => Err(ExecutionError::Unsupported("A write inside a subquery".into())),
        }
    }

    /// Applies the ORDER BY and LIMIT of `query` to the result of a set operation, VALUES or a nested query.
    fn plan_trailing_clauses(&mut self, mut plan: Subplan, query: &Query) -> Result<Subplan, ExecutionError> {
        let mut keys = Vec::new();
        for key in &query.order_by {
            let scalar =
                match self.find_output_index(&key.expr, plan.columns.iter().map(|column| &column.name), "ORDER BY")? {
                    Some(index) => self.read_slot(plan.columns[index].slot),
                    None => {
                        let result = self
                            .plan_in_scope(plan.columns.clone(), "ORDER BY", |planner| planner.plan_scalar(&key.expr));
                        result.map_err(|_| ExecutionError::Unsupported("This ORDER BY".into()))?
                    }
                };
            keys.push(self.build_sort_key(scalar, key));
        }
        if !keys.is_empty() {
            plan.node = Node::Sort { saved_slots: plan.list_slots(), input: plan.node.into(), keys: keys.clone() };
        }
        plan.node = self.plan_limit(plan.node, &query.limit, &keys)?;
        Ok(plan)
    }

    fn plan_limit(&mut self, input: Node, limit: &sql::Limit, sort_keys: &[SortKey]) -> Result<Node, ExecutionError> {
        if limit.count.is_none() && limit.offset.is_none() {
            return Ok(input);
        }
        if limit.with_ties && sort_keys.is_empty() {
            return Err(ExecutionError::Unsupported("WITH TIES without ORDER BY".into()));
        }
        let mut plan_count = |expr: &Option<Expr>| {
            let Some(expr) = expr else { return Ok(None) };
            let count = self.plan_in_scope(Vec::new(), "LIMIT", |planner| planner.plan_scalar(expr))?;
            Ok::<_, ExecutionError>(Some(convert_scalar(count, &self.build_domain(DataType::Integer { bytes: 8 }))))
        };
        let count = plan_count(&limit.count)?;
        let offset = plan_count(&limit.offset)?;
        let tie_keys = sort_keys.iter().filter(|_| limit.with_ties).map(|key| key.scalar.clone().into()).collect();
        let is_unchecked_sample = limit.is_random && (self.needs_values || self.depth > LEVELS_PER_QUERY);
        Ok(Node::Limit(Limit { input, count, offset, tie_keys, is_unchecked_sample, line: self.line }.into()))
    }

    fn add_depth(&mut self, level_count: usize) -> Result<(), ExecutionError> {
        self.depth += level_count;
        self.term_count += level_count;
        let is_within_limits =
            self.depth <= MAX_PLAN_DEPTH && self.term_count + self.domains.len() <= MAX_PLANNED_TERMS;
        is_within_limits.ok_or_else(|| ExecutionError::Unsupported("A query this large or this deeply nested".into()))
    }

    fn build_error(&self, error: QueryError) -> ExecutionError {
        self.executor.build_query_error(error)
    }

    fn build_domain(&self, data_type: DataType) -> Domain {
        Domain::new(data_type, self.executor.sql_mode)
    }

    fn add_slot(&mut self, domain: Option<Domain>) -> Slot {
        self.domains.push(domain);
        self.is_used.push(false);
        self.domains.len() - 1
    }

    /// Adds a slot for the executor's own use, such as a row's id.
    fn add_internal_slot(&mut self) -> Slot {
        let slot = self.add_slot(Some(self.build_domain(build_unknown_type())));
        self.is_used[slot] = true;
        slot
    }

    /// A record source for rows that come from no record.
    fn add_empty_record(&mut self) -> RecordSource {
        RecordSource { slot: self.add_internal_slot(), row_count: 0 }
    }

    fn mark_read(&mut self, slot: Slot) {
        self.is_used[slot] = true;
        self.reads.push(slot);
    }

    fn read_slot(&mut self, slot: Slot) -> Scalar {
        self.mark_read(slot);
        self.build_slot_scalar(slot)
    }

    fn build_slot_scalar(&self, slot: Slot) -> Scalar {
        Scalar { expr: build_slot_expr(slot), subqueries: Vec::new(), domain: self.domains[slot].clone(), cost: 0 }
    }

    fn create_checkpoint(&self) -> Checkpoint {
        Checkpoint { first_slot: self.domains.len(), read_count: self.reads.len() }
    }

    /// The slots from before `checkpoint` that have been read since.
    fn list_parameters(&self, checkpoint: Checkpoint) -> Vec<Slot> {
        let mut parameters = Vec::new();
        for &slot in &self.reads[checkpoint.read_count..] {
            if slot < checkpoint.first_slot && !parameters.contains(&slot) {
                parameters.push(slot);
            }
        }
        parameters
    }
}

impl Subplan {
    fn list_slots(&self) -> Vec<Slot> {
        self.columns.iter().map(|column| column.slot).chain([self.record.slot]).collect()
    }
}

/// `Expr::bind` resolves columns by name, so a slot's name is its number.
fn build_slot_expr(slot: Slot) -> Expr {
    Expr::Column { name: slot.to_string(), index: slot }
}

/// Converts `scalar` to `domain`, unless it has that type or the type is not known.
fn convert_scalar(mut scalar: Scalar, domain: &Domain) -> Scalar {
    let is_converted = scalar.domain.as_ref().is_some_and(|own| own.data_type == domain.data_type);
    if !is_converted && !matches!(domain.data_type, DataType::Opaque(_)) {
        scalar.expr = scalar.expr.wrap_in(Operator::Cast(domain.clone().into()));
    }
    Scalar { domain: Some(domain.clone()), ..scalar }
}
