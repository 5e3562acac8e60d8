//! Plans the items of a FROM clause into a join graph, and lists the columns that they supply.

use std::rc::Rc;

use super::join::{JoinGraph, Predicate, Relation};
use super::scope::Visibility;
use super::{Checkpoint, Column, Planner, Subplan, build_slot_expr};
use crate::catalog::QueryError;
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Clause, Node};
use crate::sql::{Alias, Comparison, Expr, FromItem, Join, JoinConstraint, JoinKind, Operator, SetFunction, TableName};
use crate::types::DataType;

impl Planner<'_, '_> {
    /// Adds `items` to `graph`, and their columns to `columns`.
    pub(super) fn plan_from_list(
        &mut self,
        items: &[FromItem],
        graph: &mut JoinGraph,
        columns: &mut Vec<Column>,
    ) -> Result<(), ExecutionError> {
        for item in items {
            let (item_graph, item_columns) = self.plan_from_item(item, columns)?;
            self.check_table_names(columns, &item_columns)?;
            graph.append(item_graph);
            columns.extend(item_columns);
        }
        Ok(())
    }

    pub(super) fn check_table_names(&self, left: &[Column], right: &[Column]) -> Result<(), ExecutionError> {
        let mut tables = Vec::from_iter(right.iter().filter_map(|column| column.table.as_ref()));
        tables.dedup();
        let is_repeated = |table: &&Rc<TableName>| {
            let is_same_schema =
                |column: &Column| column.table.as_ref().is_some_and(|other| other.schema == table.schema);
            left.iter().any(|column| self.is_qualified_by(column, table) && is_same_schema(column))
        };
        let repeated = tables.into_iter().find(is_repeated);
        repeated.map_or(Ok(()), |table| Err(self.build_error(QueryError::DuplicateAlias(table.name.clone()))))
    }

    /// `preceding` are the columns that a lateral item may read.
    pub(super) fn plan_from_item(
        &mut self,
        item: &FromItem,
        preceding: &[Column],
    ) -> Result<(JoinGraph, Vec<Column>), ExecutionError> {
        let checkpoint = self.create_checkpoint();
        let (plan, name, alias) = match item {
            FromItem::Join(join) => return self.plan_join(join, preceding),
            FromItem::Table(table) => (self.plan_table(table)?, Some(table.name.clone()), &table.alias),
            FromItem::Derived { query, alias, is_lateral } => {
                let visible = if *is_lateral { preceding.to_vec() } else { Vec::new() };
                (self.plan_in_scope(visible, "FROM", |planner| planner.plan_query(query, true))?, None, alias)
            }
            FromItem::Function { function, arguments, has_ordinality, alias } => {
                let scan = self.plan_in_scope(preceding.to_vec(), "functions in FROM", |planner| {
                    planner.plan_function(*function, arguments)
                })?;
                let name = if *function == SetFunction::Unnest { "unnest" } else { "generate_series" };
                let column_name = alias.as_ref().filter(|_| scan.slots.len() == 1).map_or(name, |alias| &alias.name);
                let mut columns = Vec::from_iter(scan.slots.iter().map(|&slot| Column::new(column_name, slot)));
                columns.extend(has_ordinality.then(|| Column::new("ordinality", scan.ordinal_slot)));
                let plan = Subplan { node: Node::Function(scan.into()), columns, record: self.add_empty_record() };
                (plan, Some(TableName { schema: None, name: name.into() }), alias)
            }
        };
        self.build_graph(plan, name, alias.as_ref(), checkpoint)
    }

    /// Makes `plan`, which was planned since `checkpoint`, the only relation of a graph.
    pub(super) fn build_graph(
        &mut self,
        mut plan: Subplan,
        mut name: Option<TableName>,
        alias: Option<&Alias>,
        checkpoint: Checkpoint,
    ) -> Result<(JoinGraph, Vec<Column>), ExecutionError> {
        if let Some(alias) = alias {
            self.rename_columns(&mut plan.columns, alias)?;
            name = Some(TableName { schema: None, name: alias.name.clone() });
        }
        self.type_untyped_columns(&plan.columns);
        let mut outputs = plan.list_slots();
        if let Node::Scan(scan) = &plan.node {
            outputs.push(scan.row_slot);
        }
        let table = name.map(Rc::new);
        plan.columns.iter_mut().for_each(|column| column.table = table.clone());
        let relation = Relation {
            node: plan.node,
            outputs,
            parameters: self.list_parameters(checkpoint),
            records: vec![plan.record],
        };
        Ok((relation.into(), plan.columns))
    }

    pub(super) fn rename_columns(&self, columns: &mut [Column], alias: &Alias) -> Result<(), ExecutionError> {
        let available_count = columns.iter().filter(|column| column.visibility == Visibility::Visible).count();
        if alias.columns.len() > available_count {
            let table = alias.name.clone();
            return Err(self.build_error(QueryError::TooManyAliases {
                table,
                available_count,
                count: alias.columns.len(),
            }));
        }
        columns.iter_mut().zip(&alias.columns).for_each(|(column, name)| column.name = name.clone());
        Ok(())
    }

    /// An untyped literal is text once another query reads it.
    pub(super) fn type_untyped_columns(&mut self, columns: &[Column]) {
        let domain = self.build_domain(DataType::Varchar { length: None });
        for column in columns {
            self.domains[column.slot].get_or_insert_with(|| domain.clone());
        }
    }

    fn plan_join(&mut self, join: &Join, preceding: &[Column]) -> Result<(JoinGraph, Vec<Column>), ExecutionError> {
        let (mut left, mut left_columns) = self.plan_from_item(&join.left, preceding)?;
        let allows_lateral = matches!(join.kind, JoinKind::Inner | JoinKind::Left);
        let visible = [preceding, if allows_lateral { &left_columns } else { &[] }].concat();
        let (mut right, mut right_columns) = self.plan_from_item(&join.right, &visible)?;
        self.check_table_names(&left_columns, &right_columns)?;
        let clause = Clause { name: "join", line: join.line };
        let mut predicates = Vec::new();
        let mut merged_columns = Vec::new();
        let mut merged_values = Vec::new();
        for name in self.list_merged_names(&join.constraint, &left_columns, &right_columns) {
            let left_column = self.hide_column(&mut left_columns, &name, "left")?;
            let right_column = self.hide_column(&mut right_columns, &name, "right")?;
            let sides = [left_column.slot, right_column.slot].map(|slot| self.read_slot(slot).expr);
            let equality = Expr::compare(Comparison::Equal, sides[0].clone(), sides[1].clone());
            predicates.push(self.bind_predicate(equality.into(), clause)?);
            let slot = match join.kind {
                JoinKind::Inner | JoinKind::Left => left_column.slot,
                JoinKind::Right => right_column.slot,
                JoinKind::Full => {
                    let sides = [left_column.slot, right_column.slot].map(build_slot_expr);
                    let value = self.bind_scalar(Expr::Apply(Operator::Coalesce, sides.into()).into())?;
                    let slot = self.add_slot(value.domain.clone());
                    merged_values.push((slot, value));
                    slot
                }
            };
            merged_columns.push(Column::new(left_column.name, slot));
        }
        let columns = [merged_columns, left_columns, right_columns].concat();
        if let JoinConstraint::On(condition) = &join.constraint {
            predicates = self.plan_in_scope(columns.clone(), "JOIN conditions", |planner| {
                planner.plan_predicates(condition, clause)
            })?;
        }
        let graph = match join.kind {
            JoinKind::Inner => {
                left.append(right);
                left.predicates.extend(predicates);
                left
            }
            JoinKind::Left => {
                left.add_outer_relation(self.order_joins(right), predicates);
                left
            }
            JoinKind::Right => {
                right.add_outer_relation(self.order_joins(left), predicates);
                right
            }
            JoinKind::Full => {
                let mut relation = self.plan_full_join(left, right, predicates);
                relation.outputs.extend(merged_values.iter().map(|(slot, _)| slot));
                Relation { node: relation.node.project(merged_values), ..relation }.into()
            }
        };
        Ok((graph, columns))
    }

    fn list_merged_names(&self, constraint: &JoinConstraint, left: &[Column], right: &[Column]) -> Vec<String> {
        let is_visible = |column: &&Column| column.visibility == Visibility::Visible;
        let is_shared =
            |name: &String| right.iter().filter(is_visible).any(|column| self.is_same_identifier(&column.name, name));
        match constraint {
            JoinConstraint::On(_) => Vec::new(),
            JoinConstraint::Using(names) => names.clone(),
            JoinConstraint::Natural => {
                left.iter().filter(is_visible).map(|column| column.name.clone()).filter(is_shared).collect()
            }
        }
    }

    /// Finds the column that USING names on one `side` of a join, and leaves it to qualified names alone.
    fn hide_column(&self, columns: &mut [Column], name: &str, side: &'static str) -> Result<Column, ExecutionError> {
        let column = self.find_column(columns, None, name)?.cloned();
        let column =
            column.ok_or_else(|| self.build_error(QueryError::UnknownUsingColumn { name: name.into(), side }))?;
        let is_same = |other: &&mut Column| other.slot == column.slot && other.name == column.name;
        columns.iter_mut().filter(is_same).for_each(|other| other.visibility = Visibility::Qualified);
        Ok(column)
    }

    /// Splits `condition` at each AND, so that each part can be applied as early as possible.
    pub(super) fn plan_predicates(
        &mut self,
        condition: &Expr,
        clause: Clause,
    ) -> Result<Vec<Predicate>, ExecutionError> {
        let mut pending = vec![condition];
        let mut predicates = Vec::new();
        while let Some(expr) = pending.pop() {
            if let Expr::Apply(Operator::And, operands) = expr {
                pending.extend(operands.iter().rev());
            } else {
                let resolved = self.resolve_expr(expr)?;
                predicates.push(self.bind_predicate(resolved, clause)?);
            }
        }
        Ok(predicates)
    }
}
