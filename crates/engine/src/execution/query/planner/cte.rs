//! Plans common table expressions, including recursive ones and those that write.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Column, Planner, RecordSource, Subplan, convert_scalar};
use crate::catalog::QueryError;
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Lookup, Node, Recursion, SharedQuery, Slot};
use crate::execution::query::runtime::Rows;
use crate::sql::{Cte, QueryBody, SetOperator, TableName};

#[derive(Clone)]
pub struct CteBinding {
    name: String,
    source: CteSource,
    columns: Vec<Column>,
    record: RecordSource,
    parameters: Vec<Slot>,
}

#[derive(Clone)]
enum CteSource {
    Query(Rc<SharedQuery>),
    WorkingTable(Rc<RefCell<Rc<Rows>>>),
    /// A recursive query that is not a UNION, or a write without RETURNING.
    Unreadable,
}

impl Planner<'_, '_> {
    /// Plans `cte`, and makes its name visible.
    pub(super) fn plan_cte(&mut self, cte: &Cte, is_recursive: bool, is_top_level: bool) -> Result<(), ExecutionError> {
        let checkpoint = self.create_checkpoint();
        let write = cte.query.as_write().filter(|_| is_top_level && cte.query.ctes.is_empty());
        let recursive_plan = if is_recursive { self.plan_recursion(cte)? } else { None };
        let mut plan = match (recursive_plan, write) {
            (Some(plan), _) => plan,
            (None, Some(write)) => self.plan_write(write, cte.query.line)?,
            (None, None) if is_recursive => {
                let record = self.add_empty_record();
                let source = CteSource::Unreadable;
                let name = cte.alias.name.clone();
                self.ctes.push(CteBinding { name, source, columns: Vec::new(), record, parameters: Vec::new() });
                let plan = self.plan_query(&cte.query, !cte.is_materialized)?;
                self.ctes.pop();
                plan
            }
            (None, None) => self.plan_query(&cte.query, !cte.is_materialized)?,
        };
        self.rename_columns(&mut plan.columns, &cte.alias)?;
        self.type_untyped_columns(&plan.columns);
        let parameters = self.list_parameters(checkpoint);
        let saved_slots = plan.list_slots();
        let lookup = Lookup::new(plan.node, saved_slots, parameters.clone());
        let query = Rc::new(SharedQuery { lookup, is_materialized: cte.is_materialized || write.is_some() });
        if write.is_some() {
            self.writing_ctes.push(Node::Shared(query.clone()));
        }
        let source =
            if write.is_some() && plan.columns.is_empty() { CteSource::Unreadable } else { CteSource::Query(query) };
        let name = cte.alias.name.clone();
        self.ctes.push(CteBinding { name, source, columns: plan.columns, record: plan.record, parameters });
        Ok(())
    }

    /// Returns `None` if `cte` is not a UNION whose last operand reads `cte` itself.
    fn plan_recursion(&mut self, cte: &Cte) -> Result<Option<Subplan>, ExecutionError> {
        let query = &cte.query;
        let QueryBody::SetOperation { operator: SetOperator::Union, keeps_duplicates, operands } = &query.body else {
            return Ok(None);
        };
        let has_other_clauses =
            !query.ctes.is_empty() || !query.order_by.is_empty() || query.limit != Default::default();
        let Some((step, initial)) = operands.split_last().filter(|_| !has_other_clauses) else { return Ok(None) };
        let mut initial = self.plan_set_operation(SetOperator::Union, true, initial)?;
        self.rename_columns(&mut initial.columns, &cte.alias)?;
        let iteration_slot = self.add_internal_slot();
        let working_table = Rc::new(RefCell::default());
        self.ctes.push(CteBinding {
            name: cte.alias.name.clone(),
            source: CteSource::WorkingTable(Rc::clone(&working_table)),
            columns: initial.columns.clone(),
            record: initial.record,
            parameters: vec![iteration_slot],
        });
        let step = self.plan_body(step)?;
        self.ctes.pop();
        if Rc::strong_count(&working_table) == 1 {
            return Ok(None);
        }
        if step.columns.len() != initial.columns.len() {
            return Err(self.build_error(QueryError::SetOperationColumnCount("UNION")));
        }
        let mut assignments = vec![(initial.record.slot, self.read_slot(step.record.slot))];
        let mut distinct_keys = Vec::new();
        for (column, step_column) in initial.columns.iter().zip(&step.columns) {
            let key = self.read_slot(column.slot);
            let value = self.read_slot(step_column.slot);
            assignments.push((column.slot, key.domain.iter().fold(value, convert_scalar)));
            distinct_keys.extend((!keeps_duplicates).then(|| key.into()));
        }
        let slots = initial.list_slots();
        let step = step.node.project(assignments);
        let recursion = Recursion { initial: initial.node, step, working_table, slots, iteration_slot, distinct_keys };
        Ok(Some(Subplan { node: Node::Recursion(recursion.into()), ..initial }))
    }

    /// Each reference copies the rows to slots of its own, so that a query can join two references.
    pub(super) fn plan_cte_reference(&mut self, name: &TableName) -> Result<Option<Subplan>, ExecutionError> {
        let is_match = |cte: &&CteBinding| name.schema.is_none() && self.is_same_identifier(&cte.name, &name.name);
        let Some(cte) = self.ctes.iter().rev().find(is_match).cloned() else { return Ok(None) };
        let input = match cte.source {
            CteSource::Query(query) => Node::Shared(query),
            CteSource::WorkingTable(rows) => Node::Buffer(rows),
            CteSource::Unreadable => return Err(ExecutionError::Unsupported(format!("This use of {name}"))),
        };
        let read_count = self.reads.len();
        let record = RecordSource { slot: self.add_internal_slot(), ..cte.record };
        let mut assignments = vec![(record.slot, self.read_slot(cte.record.slot))];
        let mut columns = cte.columns;
        for column in &mut columns {
            let value = self.read_slot(column.slot);
            column.slot = self.add_slot(value.domain.clone());
            assignments.push((column.slot, value));
        }
        // The copied slots are written by `input`, and so are no parameters.
        self.reads.truncate(read_count);
        self.reads.extend(cte.parameters);
        let node = Node::Project { input: input.into(), assignments, defers_errors: true, record_slot: None };
        Ok(Some(Subplan { node, columns, record }))
    }
}
