//! Plans a write as a stream of rows, and a list of clauses that act on them. `insert.rs` plans an INSERT's own parts.

use std::rc::Rc;

use super::join::JoinGraph;
use super::{Column, Planner, RecordSource, Subplan};
use crate::catalog::{CatalogError, QueryError, Rejection, TableAccess};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Action, Assignments, Clause, Insert, Node, Scalar, Slot, Write, WriteClause};
use crate::sql::{
    self, Assignment, Condition, Expr, FromItem, MatchKind, MergeAction, MergeClause, QueryExpr, Strictness, TableName,
    TableReference, WriteBody, WriteKind,
};
use crate::storage::TableId;
use crate::types::Value;

/// The table that a statement writes.
pub struct Target {
    pub table_id: TableId,
    /// Its alias, or else its name.
    pub name: TableName,
}

/// The rows that a write acts on, and what it does with each.
pub struct WriteInput {
    pub node: Node,
    pub row_slot: Slot,
    pub source_slot: Option<Slot>,
    pub assigned_slot: Option<Slot>,
    pub record: RecordSource,
    /// The columns other than the target's that RETURNING can read.
    pub source_columns: Vec<Column>,
    pub clauses: Vec<WriteClause>,
}

impl Planner<'_, '_> {
    pub(super) fn plan_write(&mut self, write: &sql::Write, line: u32) -> Result<Subplan, ExecutionError> {
        let first_slot = self.domains.len();
        let (target, from) = self.resolve_target(write)?;
        let (command, input) = match &write.body {
            WriteBody::Insert { insertion, query, on_conflict } => {
                ("INSERT", self.plan_insert(&target, insertion, query.as_deref(), on_conflict.as_deref())?)
            }
            WriteBody::Update { assignments, filter, .. } => {
                ("UPDATE", self.plan_change(&target, &from, filter, Some(assignments))?)
            }
            WriteBody::Delete { filter, .. } => ("DELETE", self.plan_change(&target, &from, filter, None)?),
            WriteBody::Merge { source, condition, clauses } => {
                ("MERGE", self.plan_merge(&target, source, condition, clauses)?)
            }
        };
        let mut columns = input.source_columns;
        let returning_slot = (!write.returning.is_empty()).then(|| {
            let slot = self.domains.len();
            let position = if command == "MERGE" { columns.len() } else { 0 };
            columns.splice(position..position, self.add_named_columns(target.table_id, &target.name));
            slot
        });
        let outputs =
            self.plan_in_scope(columns.clone(), "RETURNING", |planner| planner.plan_items(&write.returning))?;
        let record = RecordSource { slot: self.add_internal_slot(), ..input.record };
        let reads_target = self.tables.iter().filter(|&&table_id| table_id == target.table_id).count() > 1;
        let is_joined = write.target.alias.as_ref().is_some_and(|alias| alias.name == sql::JOINED_TARGET);
        if self.executor.sql_mode.tables().writes_row_by_row && reads_target && !is_joined && command != "INSERT" {
            self.check_target_subqueries(write)?;
        }
        let adds_derived_rows = match &write.body {
            WriteBody::Insert { query: Some(query), on_conflict: None, .. }
                if input.record.row_count > 0
                    && let sql::QueryBody::Select(select) = &query.body =>
            {
                self.executor.database.add_select_list(target.table_id, &select.items, reads_target)
            }
            _ => false,
        };
        let node = Node::Write(Box::new(Write {
            input: input.node,
            table_id: target.table_id,
            command,
            row_slot: input.row_slot,
            source_slot: input.source_slot,
            record_slot: input.record.slot,
            clauses: input.clauses,
            rejects_repeated_update: command == "MERGE" || (command == "UPDATE" && self.rules.rejects_repeated_update),
            replaces_record: command != "UPDATE",
            adds_derived_rows,
            ignores_errors: write.ignores_errors,
            assigned_slot: input.assigned_slot,
            returning_slot,
            returned_record_slot: record.slot,
            line,
        }));
        let (node, columns) = self.project_outputs(node, &outputs, &columns, first_slot, record, false);
        Ok(Subplan { node, columns, record })
    }

    /// Fails if a subquery of an UPDATE or DELETE has the target in its own FROM clause.
    fn check_target_subqueries(&self, write: &sql::Write) -> Result<(), ExecutionError> {
        let (filter, assignments) = match &write.body {
            WriteBody::Update { filter, assignments, .. } => (filter, &assignments[..]),
            WriteBody::Delete { filter, .. } => (filter, &[][..]),
            _ => return Ok(()),
        };
        let mut reads_target = false;
        for expr in filter.iter().map(|filter| &filter.expr).chain(assignments.iter().flat_map(|set| &set.value)) {
            expr.walk(&mut |term| {
                let query = match term.as_query_expr() {
                    Some(QueryExpr::Scalar { query, .. }) => &**query,
                    Some(QueryExpr::Exists(query) | QueryExpr::Any { query, .. }) => query,
                    _ => return,
                };
                let sql::QueryBody::Select(select) = &query.body else { return };
                reads_target |= select.from.iter().any(|item| lists_table(item, &write.target.name));
            });
        }
        self.executor.reject_if(reads_target, Rejection::TargetInSubquery, &[&get_exposed_name(&write.target).name])
    }

    /// Locks the target, and returns it with the other tables that an UPDATE or DELETE joins.
    fn resolve_target(&mut self, write: &sql::Write) -> Result<(Target, Vec<FromItem>), ExecutionError> {
        let mut reference = write.target.clone();
        let (mut from, filter, assignments) = match &write.body {
            WriteBody::Update { from, filter, assignments, .. } => (from.clone(), filter.as_ref(), &assignments[..]),
            WriteBody::Delete { from, filter } => (from.clone(), filter.as_ref(), &[][..]),
            WriteBody::Insert { .. } | WriteBody::Merge { .. } => (Vec::new(), None, &[][..]),
        };
        if self.rules.joins_unlisted_tables {
            let is_target = |item: &FromItem| matches!(item, FromItem::Table(table) if get_exposed_name(table).matches(&reference.name));
            if let Some(index) = from.iter().position(is_target).filter(|_| reference.alias.is_none())
                && let FromItem::Table(table) = from.remove(index)
            {
                reference = table;
            }
            let exprs =
                filter.map(|filter| &filter.expr).into_iter().chain(assignments.iter().flat_map(|set| &set.value));
            exprs.for_each(|expr| self.add_unlisted_tables(expr, &reference, &mut from));
        }
        let table_id = self.executor.resolve_table(&reference.name);
        let table_id = table_id.map_err(|error| self.executor.explain_missing_table(&reference.name, error))?;
        self.executor.fail_on(
            self.executor
                .database
                .find_write_error(&reference.name)
                .filter(|_| self.executor.strictness == Strictness::Strict),
        )?;
        let changes_rows = !matches!(write.body, WriteBody::Insert { .. });
        if changes_rows && !reference.is_only && self.executor.database.has_inherited_rows(table_id) {
            return Err(ExecutionError::Unsupported("This change of the tables that inherit from its target".into()));
        }
        let deletes_all = matches!(write.body, WriteBody::Delete { filter: None, .. }) && from.is_empty();
        self.executor
            .lock_table_by_id(table_id, if deletes_all { TableAccess::DeleteAll } else { TableAccess::Write })?;
        self.tables.push(table_id);
        self.target = Some(table_id);
        Ok((Target { table_id, name: get_exposed_name(&reference) }, from))
    }

    /// Adds each table that qualifies a column of `expr` to `from`, unless it is there or is the target.
    fn add_unlisted_tables(&self, expr: &Expr, target: &TableReference, from: &mut Vec<FromItem>) {
        expr.walk(&mut |term| {
            if let Some(QueryExpr::QualifiedColumn { qualifier, .. }) = term.as_query_expr()
                && !get_exposed_name(target).matches(qualifier)
                && !from.iter().any(|item| exposes_name(item, qualifier))
                && self.executor.resolve_table(qualifier).is_ok()
            {
                from.push(FromItem::Table(TableReference::new(qualifier.clone())));
            }
        });
    }

    pub(super) fn add_named_columns(&mut self, table_id: TableId, name: &TableName) -> Vec<Column> {
        let table = Some(Rc::new(name.clone()));
        self.add_table_columns(table_id).into_iter().map(|column| Column { table: table.clone(), ..column }).collect()
    }

    /// Returns the target's graph and columns, and the slot of its rows' ids.
    fn plan_target_scan(&mut self, target: &Target) -> Result<(JoinGraph, Vec<Column>, Slot), ExecutionError> {
        let checkpoint = self.create_checkpoint();
        let mut plan = self.plan_scan(target.table_id)?;
        let Node::Scan(scan) = &mut plan.node else { unreachable!("a table is read by a scan") };
        scan.is_target = true;
        let row_slot = scan.row_slot;
        let (mut graph, columns) = self.build_graph(plan, Some(target.name.clone()), None, checkpoint)?;
        graph.remove_records();
        Ok((graph, columns, row_slot))
    }

    /// Plans UPDATE, or DELETE if there are no `assignments`.
    fn plan_change(
        &mut self,
        target: &Target,
        from: &[FromItem],
        filter: &Option<Condition>,
        assignments: Option<&[Assignment]>,
    ) -> Result<WriteInput, ExecutionError> {
        let mut graph = JoinGraph::default();
        let mut source_columns = Vec::new();
        let feeds_write = std::mem::replace(&mut self.feeds_write, assignments.is_some());
        self.plan_from_list(from, &mut graph, &mut source_columns)?;
        self.feeds_write = feeds_write;
        // The target comes last, so that its rows can be found by its index.
        let (target_graph, mut target_columns, row_slot) = self.plan_target_scan(target)?;
        self.check_table_names(&target_columns, &source_columns)?;
        let assigned_slot = target_columns.first().filter(|_| from.is_empty()).map(|column| column.slot);
        if target.name.name == sql::JOINED_TARGET {
            target_columns.iter_mut().for_each(|column| column.visibility = super::scope::Visibility::Qualified);
            // An unqualified column may belong to any of the joined tables.
            if assignments
                .into_iter()
                .flatten()
                .any(|set| self.executor.resolve_column(target.table_id, &set.column).is_err())
            {
                return Err(ExecutionError::Unsupported("This UPDATE of several tables".into()));
            }
        }
        graph.append(target_graph);
        let columns = [target_columns, source_columns.clone()].concat();
        if let Some(Condition { expr, line }) = filter {
            let clause = Clause { name: "WHERE clause", line: *line };
            graph
                .predicates
                .extend(self.plan_in_scope(columns.clone(), "WHERE", |planner| planner.plan_predicates(expr, clause))?);
        }
        let action = self.plan_in_scope(columns, "UPDATE", |planner| match assignments {
            Some(assignments) => planner.plan_update(target, assignments),
            None => Ok(planner.plan_delete(target)),
        })?;
        let mut relation = self.order_joins(graph);
        let record = self.attribute_rows(&mut relation);
        let clauses = vec![WriteClause { applies_to: MatchKind::Both, condition: None, action }];
        Ok(WriteInput {
            node: relation.node,
            row_slot,
            source_slot: None,
            assigned_slot,
            record,
            source_columns,
            clauses,
        })
    }

    fn plan_update(&mut self, target: &Target, assignments: &[Assignment]) -> Result<Action, ExecutionError> {
        self.plan_assignments(target.table_id, assignments).map(Action::Update)
    }

    fn plan_delete(&mut self, target: &Target) -> Action {
        self.executor.database.reach_unchecked(target.table_id, &[WriteKind::Delete]);
        Action::Delete
    }

    pub(super) fn plan_assignments(
        &mut self,
        table_id: TableId,
        assignments: &[Assignment],
    ) -> Result<Assignments, ExecutionError> {
        self.executor.database.reach_unchecked(table_id, &[WriteKind::Update]);
        let mut planned = Assignments::new();
        for Assignment { column, value } in assignments {
            let column_index = self.executor.resolve_column(table_id, column)?;
            if self.executor.checks_types() && planned.iter().any(|(index, _)| *index == column_index) {
                return Err(self.build_error(QueryError::DuplicateAssignment(column.clone())));
            }
            let is_generated =
                self.executor.get_definition(table_id).find_identity_error(|index| index == column_index).is_some();
            self.executor.reject_if_strict(
                is_generated && value.is_some(),
                CatalogError::UpdateOfGeneratedColumn(column.clone()),
            )?;
            let mut value = value.as_ref().map(|expr| self.plan_scalar(expr)).transpose()?;
            value.iter_mut().try_for_each(|value| self.bind_assignment(table_id, column_index, value))?;
            planned.push((column_index, value));
        }
        Ok(planned)
    }

    /// Checks that `value` can be stored in the column at `column_index`, and adds the conversion that this implies.
    pub(super) fn bind_assignment(
        &self,
        table_id: TableId,
        column_index: usize,
        value: &mut Scalar,
    ) -> Result<(), ExecutionError> {
        let column = &self.executor.get_definition(table_id).columns[column_index];
        let Some(source) = &value.domain else { return Ok(()) };
        self.check_zone_dependence(&value.expr, Some(&column.domain.data_type));
        let format = sql::FormatPhrase::from_domain(source);
        value.expr.format_for_column(Some(&source.data_type), format, &column.domain, self.executor.sql_mode.sql());
        self.executor.check_assignment_type(table_id, column_index, &source.data_type)
    }

    fn plan_merge(
        &mut self,
        target: &Target,
        source: &FromItem,
        condition: &Condition,
        clauses: &[MergeClause],
    ) -> Result<WriteInput, ExecutionError> {
        let (mut graph, source_columns) = self.plan_from_item(source, &[])?;
        let (target_graph, target_columns, row_slot) = self.plan_target_scan(target)?;
        self.check_table_names(&source_columns, &target_columns)?;
        let columns = [&source_columns[..], &target_columns].concat();
        let clause = Clause { name: "MERGE", line: condition.line };
        let predicates = self.plan_in_scope(columns.clone(), "JOIN conditions", |planner| {
            planner.plan_predicates(&condition.expr, clause)
        })?;
        let is_equated =
            |index: &usize| predicates.iter().any(|predicate| predicate.equates(target_columns[*index].slot));
        let primary_index = &self.executor.get_definition(target.table_id).primary_index;
        if self.executor.strictness == Strictness::Strict && !primary_index.iter().all(is_equated) {
            return Err(self.build_error(QueryError::IncompletePrimaryIndex));
        }
        let mut source_slot = None;
        let mut relation = if clauses.iter().any(|clause| clause.applies_to == MatchKind::TargetOnly) {
            let mut source = self.order_joins(graph);
            let slot = *source_slot.insert(self.add_internal_slot());
            let marker = self.bind_scalar(Expr::Literal(Value::Boolean(true)).into())?;
            source.node = source.node.project(vec![(slot, marker)]);
            source.outputs.push(slot);
            self.plan_full_join(source.into(), target_graph, predicates)
        } else {
            graph.add_outer_relation(self.order_joins(target_graph), predicates);
            self.order_joins(graph)
        };
        let record = self.attribute_rows(&mut relation);
        let mut planned_clauses: Vec<WriteClause> = Vec::new();
        for clause in clauses {
            if planned_clauses
                .iter()
                .any(|earlier| earlier.applies_to == clause.applies_to && earlier.condition.is_none())
            {
                return Err(self.build_error(QueryError::UnreachableClause));
            }
            let visible = match clause.applies_to {
                MatchKind::Both => &columns,
                MatchKind::SourceOnly => &source_columns,
                MatchKind::TargetOnly => &target_columns,
            };
            planned_clauses.push(self.plan_in_scope(visible.clone(), "MERGE WHEN conditions", |planner| {
                planner.plan_merge_clause(target, clause)
            })?);
        }
        Ok(WriteInput {
            node: relation.node,
            row_slot,
            source_slot,
            assigned_slot: None,
            record,
            source_columns,
            clauses: planned_clauses,
        })
    }

    fn plan_merge_clause(&mut self, target: &Target, clause: &MergeClause) -> Result<WriteClause, ExecutionError> {
        let condition = clause.condition.as_ref().map(|condition| self.plan_condition(condition)).transpose()?;
        let action = match &clause.action {
            MergeAction::Insert(insertion) => {
                let rows = self.plan_value_rows(insertion)?;
                let rows = self.assign_rows(target.table_id, insertion, rows)?;
                Action::Insert(Insert { rows, on_conflict: None, discards_duplicates: false }.into())
            }
            MergeAction::Update(assignments) => self.plan_update(target, assignments)?,
            MergeAction::Delete => self.plan_delete(target),
            MergeAction::Nothing => Action::Nothing,
        };
        Ok(WriteClause { applies_to: clause.applies_to, condition, action })
    }
}

fn get_exposed_name(table: &TableReference) -> TableName {
    table
        .alias
        .as_ref()
        .map_or_else(|| table.name.clone(), |alias| TableName { schema: None, name: alias.name.clone() })
}

fn exposes_name(item: &FromItem, name: &TableName) -> bool {
    match item {
        FromItem::Table(table) => get_exposed_name(table).matches(name),
        FromItem::Derived { alias, .. } | FromItem::Function { alias, .. } => {
            alias.as_ref().is_some_and(|alias| sql::is_same_name(&alias.name, &name.name))
        }
        FromItem::Join(join) => exposes_name(&join.left, name) || exposes_name(&join.right, name),
    }
}

fn lists_table(item: &FromItem, name: &TableName) -> bool {
    match item {
        FromItem::Table(table) => table.name == *name,
        FromItem::Join(join) => lists_table(&join.left, name) || lists_table(&join.right, name),
        FromItem::Derived { .. } | FromItem::Function { .. } => false,
    }
}
