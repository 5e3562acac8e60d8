//! Runs a plan. Each operator writes its row into the slots and calls the operator above it, so only a sort, a group, a
//! window or the inner side of a join buffers rows.

mod accumulator;
mod aggregate;
mod function;
mod join;
mod row_by_row;
mod rows;
mod scalar;
mod scan;
mod set_operation;
mod shared_write;
mod snapshot;
mod sort;
mod tracker;
mod window;
mod write;

use std::ops::ControlFlow;
use std::rc::Rc;

pub use self::join::HashIndex;
pub use self::rows::Rows;
use self::snapshot::Snapshot;
use self::tracker::Tracker;
use super::plan::{Clause, Node, Scalar, Slot};
use super::planner::Plan;
use crate::catalog::DatabaseError;
use crate::execution::execute::{ExecutionError, Executor};
use crate::types::Value;

/// `Break` asks the operators below for no more rows.
pub type Flow = Result<ControlFlow<()>, ExecutionError>;
const CONTINUE: Flow = Ok(ControlFlow::Continue(()));
const BREAK: Flow = Ok(ControlFlow::Break(()));

/// Receives each row of an operator, which is in the runtime's slots.
pub type Sink<'s> = &'s mut dyn FnMut(&mut Runtime<'_, '_>) -> Flow;

pub struct Runtime<'a, 'b> {
    executor: &'a mut Executor<'b>,
    slots: Vec<Value<'static>>,
    is_used: &'a [bool],
    snapshot: Snapshot,
    tracker: Tracker,
    /// The errors that slots hold in place of values.
    deferred_errors: Vec<DatabaseError>,
    key_buffer: Vec<u8>,
    /// The rows that were written without passing through the plan.
    shared_row_count: usize,
}

impl<'a, 'b> Runtime<'a, 'b> {
    pub fn new(executor: &'a mut Executor<'b>, plan: &'a Plan) -> Self {
        Self {
            snapshot: Snapshot::new(executor.database, &plan.tables),
            executor,
            slots: vec![Value::Null; plan.is_used.len()],
            is_used: &plan.is_used,
            tracker: Tracker::new(plan.target.is_some()),
            deferred_errors: Vec::new(),
            key_buffer: Vec::new(),
            shared_row_count: 0,
        }
    }

    /// Runs the statement, passing each row of its result to `sink`. Returns the number of shared rows besides.
    pub fn run_statement(mut self, plan: &Plan, sink: Sink<'_>) -> Result<usize, ExecutionError> {
        let mut result = self.run(&plan.root.node, sink).map(drop);
        for cte in &plan.writing_ctes {
            result = result.and_then(|()| self.run(cte, &mut |_| BREAK).map(drop));
        }
        let result = result.and_then(|()| self.finish_writes());
        self.tracker.finish(self.executor.database, plan, &result);
        result.map(|()| self.shared_row_count)
    }

    fn run(&mut self, node: &Node, sink: Sink<'_>) -> Flow {
        match node {
            Node::Unit => sink(self),
            Node::Scan(scan) => self.scan_table(scan, sink),
            Node::Buffer(rows) => {
                let rows = Rc::clone(&rows.borrow());
                self.emit_rows(&rows, &mut (0..rows.len()), sink)
            }
            Node::Function(scan) => self.scan_function(scan, sink),
            // With one reader, nothing needs to be kept.
            Node::Shared(query) if !query.is_materialized && Rc::strong_count(query) == 1 => {
                self.run(&query.lookup.input, sink)
            }
            Node::Shared(query) => self.read_materialized(&query.lookup, sink),
            Node::Lookup(lookup) => self.look_up(lookup, sink),
            Node::Filter { input, conditions, record_slots } => {
                self.check_filter_cost(input, conditions)?;
                self.run(input, &mut |runtime| runtime.filter_row(conditions, record_slots, sink))
            }
            Node::Project { input, assignments, defers_errors, record_slot } => self.run(input, &mut |runtime| {
                let result = runtime.project_row(assignments, *defers_errors);
                result.inspect_err(|_| runtime.blame(record_slot.as_slice()))?;
                sink(runtime)
            }),
            Node::Attribute { input, record_slots, slot } => self.run(input, &mut |runtime| {
                runtime.attribute_row(record_slots, *slot);
                sink(runtime)
            }),
            Node::Join(join) => self.join(join, sink),
            Node::FullJoin(join) => self.join_fully(join, sink),
            Node::Aggregate(aggregate) => self.aggregate_rows(aggregate, sink),
            Node::Window { input, saved_slots, calls } => self.compute_windows(input, saved_slots, calls, sink),
            Node::Sort { input, saved_slots, keys } => self.sort_rows(input, saved_slots, keys, sink),
            Node::Distinct { input, keys, record_slot, clause } => {
                self.remove_duplicates(input, keys, *record_slot, *clause, sink)
            }
            Node::Limit(limit) => self.limit_rows(limit, sink),
            Node::Append(inputs) => repeat(inputs, |input| self.run(input, sink)),
            Node::SetFilter(filter) => self.filter_set(filter, sink),
            Node::Recursion(recursion) => self.iterate_recursion(recursion, sink),
            Node::Write(write) => self.write_rows(write, sink),
        }
    }

    /// Runs `node` to its end.
    fn visit_rows(
        &mut self,
        node: &Node,
        visit: &mut dyn FnMut(&mut Runtime<'_, '_>) -> Result<(), ExecutionError>,
    ) -> Result<(), ExecutionError> {
        self.run(node, &mut |runtime| visit(runtime).and(CONTINUE)).map(drop)
    }

    /// Fails before a full scan of a statement's target if testing each of its rows would exceed the operation limit.
    fn check_filter_cost(&self, input: &Node, conditions: &[(Scalar, Clause)]) -> Result<(), ExecutionError> {
        if let (Node::Scan(scan), [(condition, _), ..]) = (input, conditions)
            && scan.is_target
            && scan.probes.is_empty()
        {
            let database = &self.executor.database;
            database.check_operation_limit(database.table(scan.table_id).live_row_count() as u64 * condition.cost)?;
        }
        Ok(())
    }

    fn filter_row(&mut self, conditions: &[(Scalar, Clause)], record_slots: &[Slot], sink: Sink<'_>) -> Flow {
        for (condition, clause) in conditions {
            if self.test(condition).inspect_err(|_| self.blame(record_slots))? != Some(true) {
                self.leave_out(record_slots, *clause);
                return CONTINUE;
            }
        }
        sink(self)
    }

    fn project_row(&mut self, assignments: &[(Slot, Scalar)], defers_errors: bool) -> Result<(), ExecutionError> {
        for (slot, scalar) in assignments.iter().filter(|(slot, _)| self.is_used[*slot]) {
            self.slots[*slot] = match self.evaluate(scalar) {
                Err(ExecutionError::Database(error)) if defers_errors => self.defer_error(error)?,
                result => result?,
            };
        }
        Ok(())
    }

    fn clear_slots(&mut self, slots: &[Slot]) {
        slots.iter().for_each(|&slot| self.slots[slot] = Value::Null);
    }
}

/// Calls `step` for each of `items`, until it breaks.
fn repeat<T>(items: impl IntoIterator<Item = T>, mut step: impl FnMut(T) -> Flow) -> Flow {
    for item in items {
        if step(item)?.is_break() {
            return BREAK;
        }
    }
    CONTINUE
}
