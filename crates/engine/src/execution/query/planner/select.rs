//! Plans one SELECT. Its clauses run in the order FROM, WHERE, GROUP BY, HAVING, windows, QUALIFY, select list, ORDER BY,
//! DISTINCT, LIMIT.

use super::join::JoinGraph;
use super::scope::{Scope, Visibility};
use super::{Column, Planner, RecordSource, Subplan};
use crate::catalog::QueryError;
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Aggregate, Clause, Join, Key, Node, Scalar, Slot};
use crate::sql::{self, Condition, Expr, Select, SelectItem};
use crate::types::{Domain, Value};

/// A select item, or a value that only ORDER BY or DISTINCT ON needs.
pub struct Output {
    pub name: String,
    pub scalar: Scalar,
}

/// The outputs of a SELECT, with the index among them of each key.
struct OutputList {
    outputs: Vec<Output>,
    item_count: usize,
    sort_indexes: Vec<usize>,
    distinct_indexes: Option<Vec<usize>>,
}

impl Planner<'_, '_> {
    pub(super) fn plan_select(
        &mut self,
        select: &Select,
        order_by: &[sql::SortKey],
        limit: &sql::Limit,
        is_inlined: bool,
    ) -> Result<Subplan, ExecutionError> {
        if select.into.is_some() {
            return Err(ExecutionError::Unsupported("INTO in this position".into()));
        }
        let first_slot = self.domains.len();
        let mut graph = JoinGraph::default();
        let mut columns = Vec::new();
        self.plan_from_list(&select.from, &mut graph, &mut columns)?;
        let aliases = select.items.iter().filter(|_| self.rules.has_late_aliases).filter_map(|item| match item {
            SelectItem::Expr { expr, name } => Some((name.clone(), expr.clone())),
            SelectItem::Wildcard(_) => None,
        });
        let named_windows = select.windows.clone();
        let (aliases, late_aliases) = match self.rules.has_global_aliases {
            true => (aliases.collect(), Vec::new()),
            false => (Vec::new(), aliases.collect()),
        };
        self.scopes.push(Scope { aliases, named_windows, ..Scope::new(columns, "WHERE") });
        if let Some(filter) = &select.filter {
            graph
                .predicates
                .extend(self.plan_predicates(&filter.expr, Clause { name: "WHERE clause", line: filter.line })?);
        }
        let mut relation = self.order_joins(graph);
        let record = self.attribute_rows(&mut relation);

        self.get_scope().aliases.extend(late_aliases);
        let having = self.plan_late_condition(&select.having, "HAVING", "HAVING clause", false)?;
        let qualify = self.plan_late_condition(&select.qualify, "QUALIFY", "QUALIFY clause", true)?;
        let list = self.plan_outputs(select, order_by)?;
        let group_keys = self.plan_group_keys(&select.group_by, &list.outputs[..list.item_count])?;
        let scope = self.scopes.pop().unwrap_or_default();
        let is_grouped = !group_keys.is_empty() || !scope.aggregates.is_empty() || having.is_some();
        if is_grouped {
            let conditions = having.iter().chain(&qualify).map(|(scalar, _)| scalar);
            self.check_grouping(
                &scope,
                &group_keys,
                list.outputs.iter().map(|output| &output.scalar).chain(conditions),
            )?;
        }
        let is_simple = !is_grouped && scope.windows.is_empty() && scope.set_function.is_none();

        let mut node = relation.node;
        let mut slots = relation.outputs;
        let filter = |input: Node, condition: Option<(Scalar, Clause)>| match condition {
            Some(condition) => {
                Node::Filter { input: input.into(), conditions: vec![condition], record_slots: vec![record.slot] }
            }
            None => input,
        };
        if is_grouped {
            let calls = Vec::from_iter(scope.aggregates.into_iter().map(|(_, function, call)| (function, call)));
            let saved_slots = slots.clone();
            slots.extend(calls.iter().map(|(_, call)| call.slot));
            let keys = group_keys.into_iter().map(Key::from).collect();
            let aggregate = Aggregate { input: node, keys, saved_slots, record_slot: record.slot, calls };
            node = filter(Node::Aggregate(aggregate.into()), having);
        }
        if !scope.windows.is_empty() {
            let calls = scope.windows.into_iter().map(|(_, call)| call).collect();
            node = Node::Window { input: node.into(), saved_slots: slots, calls };
        }
        node = filter(node, qualify);
        if let Some(scan) = scope.set_function {
            let join = Join {
                left: node,
                right: Node::Function(scan.into()),
                nullable_slots: None,
                left_record_slots: vec![record.slot],
                clause: Clause { name: "query", line: select.line },
            };
            node = Node::Join(join.into());
        }
        let has_limit = *limit != sql::Limit::default() || select.limit.count.is_some();
        let defers_errors = is_inlined && is_simple && order_by.is_empty() && select.distinct.is_none() && !has_limit;
        let (node, mut columns) =
            self.project_outputs(node, &list.outputs, &scope.columns, first_slot, record, defers_errors);
        let output_slots = Vec::from_iter(columns.iter().map(|column| column.slot));
        columns.truncate(list.item_count);
        let plan = Subplan { node, columns, record };
        self.plan_result_order(plan, select, &list, &output_slots, order_by, limit)
    }

    /// Adds ORDER BY, DISTINCT and the limits. DISTINCT follows the sort, so that DISTINCT ON keeps the first row.
    fn plan_result_order(
        &mut self,
        mut plan: Subplan,
        select: &Select,
        list: &OutputList,
        output_slots: &[Slot],
        order_by: &[sql::SortKey],
        limit: &sql::Limit,
    ) -> Result<Subplan, ExecutionError> {
        let mut sort_keys = Vec::new();
        for (&index, key) in list.sort_indexes.iter().zip(order_by) {
            let scalar = self.read_slot(output_slots[index]);
            sort_keys.push(self.build_sort_key(scalar, key));
        }
        if !sort_keys.is_empty() {
            let saved_slots = [output_slots, &[plan.record.slot]].concat();
            plan.node = Node::Sort { input: plan.node.into(), saved_slots, keys: sort_keys.clone() };
        }
        if let Some(indexes) = &list.distinct_indexes {
            let keys = indexes.iter().map(|&index| self.read_slot(output_slots[index]).into()).collect();
            let is_distinct_on = select.distinct.as_ref().is_some_and(|keys| !keys.is_empty());
            let clause = is_distinct_on.then_some(Clause { name: "DISTINCT ON clause", line: select.line });
            plan.node = Node::Distinct { input: plan.node.into(), keys, record_slot: plan.record.slot, clause };
        }
        plan.node = self.plan_limit(plan.node, &select.limit, &sort_keys)?;
        plan.node = self.plan_limit(plan.node, limit, &sort_keys)?;
        Ok(plan)
    }

    /// Gives each of `outputs` a slot. One that only reads a slot from `first_slot` on shares it, unless it changes the format.
    pub(super) fn project_outputs(
        &mut self,
        input: Node,
        outputs: &[Output],
        input_columns: &[Column],
        first_slot: Slot,
        record: RecordSource,
        defers_errors: bool,
    ) -> (Node, Vec<Column>) {
        let mut assignments = Vec::new();
        let mut columns = Vec::new();
        for Output { name, scalar } in outputs {
            let get_format = |domain: &Option<Domain>| domain.as_ref().and_then(sql::FormatPhrase::from_domain);
            let is_shared =
                |&slot: &Slot| slot >= first_slot && get_format(&self.domains[slot]) == get_format(&scalar.domain);
            let slot = scalar.as_slot().filter(is_shared).unwrap_or_else(|| {
                let slot = self.add_slot(scalar.domain.clone());
                scalar.as_slot().into_iter().for_each(|source| self.mark_read(source));
                assignments.push((slot, scalar.clone()));
                slot
            });
            let origin = input_columns.iter().find(|column| column.slot == slot).and_then(|column| column.origin);
            columns.push(Column { origin, ..Column::new(name, slot) });
        }
        let node = if assignments.is_empty() {
            input
        } else {
            Node::Project { input: input.into(), assignments, defers_errors, record_slot: Some(record.slot) }
        };
        (node, columns)
    }

    fn enter_clause(&mut self, name: &'static str, allows_aggregates: bool, allows_windows: bool) {
        let scope = self.get_scope();
        scope.clause_name = name;
        scope.allows_aggregates = allows_aggregates;
        scope.allows_windows = allows_windows;
    }

    /// Plans HAVING or QUALIFY.
    fn plan_late_condition(
        &mut self,
        condition: &Option<Condition>,
        keyword: &'static str,
        name: &'static str,
        allows_windows: bool,
    ) -> Result<Option<(Scalar, Clause)>, ExecutionError> {
        let Some(Condition { expr, line }) = condition else { return Ok(None) };
        self.enter_clause(keyword, true, allows_windows);
        Ok(Some((self.plan_condition(expr)?, Clause { name, line: *line })))
    }

    pub(super) fn plan_items(&mut self, items: &[SelectItem]) -> Result<Vec<Output>, ExecutionError> {
        let mut outputs = Vec::new();
        for item in items {
            let qualifier = match item {
                SelectItem::Wildcard(qualifier) => qualifier,
                SelectItem::Expr { expr, name } => {
                    outputs.push(Output { name: name.clone(), scalar: self.plan_scalar(expr)? });
                    continue;
                }
            };
            let is_included = |column: &&Column| match qualifier {
                Some(table) => column.visibility != Visibility::Named && self.is_qualified_by(column, table),
                None => column.visibility == Visibility::Visible,
            };
            let scopes = self.scopes.iter().rev().take(if qualifier.is_some() { usize::MAX } else { 1 });
            let mut candidates = scopes.map(|scope| Vec::from_iter(scope.columns.iter().filter(is_included)));
            let columns = candidates.find(|columns| !columns.is_empty()).ok_or_else(|| match qualifier {
                Some(table) => self.build_unknown_table_error(table),
                None => ExecutionError::Unsupported("`*` without columns".into()),
            })?;
            if self.reads_catalog && self.needs_values && columns.iter().any(|column| column.origin.is_none()) {
                return Err(ExecutionError::UnknownCatalogView("`*` of a catalog view".into()));
            }
            // The slot is not marked as read, so a column that no outer query needs is never converted.
            outputs.extend(
                columns
                    .into_iter()
                    .map(|column| Output { name: column.name.clone(), scalar: self.build_slot_scalar(column.slot) }),
            );
        }
        Ok(outputs)
    }

    fn plan_outputs(&mut self, select: &Select, order_by: &[sql::SortKey]) -> Result<OutputList, ExecutionError> {
        self.enter_clause("SELECT", true, true);
        let mut outputs = self.plan_items(&select.items)?;
        let item_count = outputs.len();
        let mut find_or_add = |planner: &mut Self, expr: &Expr, clause: &'static str| {
            planner.enter_clause(clause, true, true);
            if let Some(index) =
                planner.find_output_index(expr, outputs[..item_count].iter().map(|output| &output.name), clause)?
            {
                return Ok(index);
            }
            let scalar = planner.plan_scalar(expr)?;
            Ok::<_, ExecutionError>(outputs.iter().position(|output| output.scalar.expr == scalar.expr).unwrap_or_else(
                || {
                    outputs.push(Output { name: String::new(), scalar });
                    outputs.len() - 1
                },
            ))
        };
        let sort_indexes =
            order_by.iter().map(|key| find_or_add(self, &key.expr, "ORDER BY")).collect::<Result<Vec<_>, _>>()?;
        let distinct_indexes = match select.distinct.as_deref() {
            None => None,
            Some([]) if sort_indexes.iter().any(|&index| index >= item_count) => {
                return Err(self.build_error(QueryError::SortKeyNotSelected));
            }
            Some([]) => Some((0..item_count).collect()),
            Some(keys) => {
                let indexes =
                    keys.iter().map(|key| find_or_add(self, key, "DISTINCT ON")).collect::<Result<Vec<_>, _>>()?;
                let leading_count = sort_indexes.iter().take_while(|index| indexes.contains(index)).count();
                let is_leading = |&index: &usize| {
                    sort_indexes[..leading_count]
                        .iter()
                        .any(|&other| outputs[other].scalar.expr == outputs[index].scalar.expr)
                };
                let has_other_key = sort_indexes[leading_count..].iter().any(|&other| {
                    indexes.iter().all(|&index| outputs[other].scalar.expr != outputs[index].scalar.expr)
                });
                if has_other_key && !indexes.iter().all(is_leading) {
                    return Err(self.build_error(QueryError::DistinctOnMismatch));
                }
                Some(indexes)
            }
        };
        Ok(OutputList { outputs, item_count, sort_indexes, distinct_indexes })
    }

    /// Returns the index of the select item that `expr` gives by position or by name.
    pub(super) fn find_output_index<'n>(
        &self,
        expr: &Expr,
        mut names: impl ExactSizeIterator<Item = &'n String>,
        clause: &'static str,
    ) -> Result<Option<usize>, ExecutionError> {
        match *expr {
            Expr::Literal(Value::Integer(position)) if (1..=names.len() as i64).contains(&position) => {
                Ok(Some(position as usize - 1))
            }
            Expr::Literal(Value::Integer(position)) => {
                Err(self.build_error(QueryError::PositionOutOfRange { clause, position }))
            }
            Expr::Column { ref name, .. } => Ok(names.position(|other| self.is_same_identifier(other, name))),
            _ => Ok(None),
        }
    }

    /// In GROUP BY, a name is that of an input column before it is that of a select item.
    fn plan_group_keys(&mut self, exprs: &[Expr], items: &[Output]) -> Result<Vec<Scalar>, ExecutionError> {
        self.enter_clause("GROUP BY", false, false);
        let mut keys = Vec::new();
        for expr in exprs {
            let scope = self.scopes.last().expect("GROUP BY is planned inside its query's scope");
            let is_input =
                matches!(expr, Expr::Column { name, .. } if self.find_column(&scope.columns, None, name)?.is_some());
            let index = self.find_output_index(expr, items.iter().map(|item| &item.name), "GROUP BY")?;
            let Some(item) = index.filter(|_| !is_input).map(|index| &items[index].scalar) else {
                keys.push(self.plan_scalar(expr)?);
                continue;
            };
            let slots = item.collect_slots();
            let is_window = scope.windows.iter().any(|(_, window)| slots.contains(&window.call.slot));
            if is_window || scope.aggregates.iter().any(|(.., call)| slots.contains(&call.slot)) {
                return Err(self.build_error(QueryError::MisplacedCall { is_window, clause: "GROUP BY" }));
            }
            if scope.set_function.as_ref().is_some_and(|scan| slots.contains(&scan.slots[0])) {
                return Err(ExecutionError::Unsupported("A set-returning function in GROUP BY".into()));
            }
            slots.into_iter().for_each(|slot| self.mark_read(slot));
            keys.push(item.clone());
        }
        Ok(keys)
    }
}
