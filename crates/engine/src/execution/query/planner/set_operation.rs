//! Plans UNION, INTERSECT, EXCEPT and VALUES, whose branches all write the same slots in their common types.

use super::{Column, Planner, RecordSource, Subplan, convert_scalar};
use crate::catalog::QueryError;
use crate::execution::execute::ExecutionError;
use crate::execution::query::coercion::{are_incompatible, find_common_type};
use crate::execution::query::plan::{Node, Scalar, SetFilter, Slot};
use crate::sql::{Expr, QueryBody, SetOperator};
use crate::types::{DataType, Domain, Value};

struct Branch {
    node: Node,
    values: Vec<Scalar>,
}

impl Planner<'_, '_> {
    pub(super) fn plan_values(&mut self, rows: &[Vec<Expr>]) -> Result<Subplan, ExecutionError> {
        let mut branches = Vec::new();
        for row in rows {
            let values = self.plan_in_scope(Vec::new(), "VALUES", |planner| {
                row.iter().map(|expr| planner.plan_scalar(expr)).collect()
            })?;
            branches.push(Branch { node: Node::Unit, values });
        }
        let (nodes, slots) = self.unify_branches(branches, "VALUES")?;
        let columns = (1..).zip(slots).map(|(number, slot)| Column::new(format!("column{number}"), slot)).collect();
        Ok(Subplan { node: Node::Append(nodes), columns, record: self.add_empty_record() })
    }

    pub(super) fn plan_set_operation(
        &mut self,
        operator: SetOperator,
        keeps_duplicates: bool,
        operands: &[QueryBody],
    ) -> Result<Subplan, ExecutionError> {
        let mut branches = Vec::new();
        let mut names = None;
        let mut row_count = 0;
        let feeds_write = self.feeds_write;
        for operand in operands {
            let plan = self.plan_body(operand)?;
            self.feeds_write &= operator == SetOperator::Union;
            let mut values = Vec::from_iter(plan.list_slots().into_iter().map(|slot| self.read_slot(slot)));
            if names.is_none() && self.rules.has_first_branch_types {
                self.size_text_literals(&plan.node, &mut values);
            }
            names.get_or_insert_with(|| Vec::from_iter(plan.columns.iter().map(|column| column.name.clone())));
            row_count = plan.record.row_count.max(row_count);
            branches.push(Branch { node: plan.node, values });
        }
        self.feeds_write = feeds_write;
        let keyword = match operator {
            SetOperator::Union => "UNION",
            SetOperator::Intersect => "INTERSECT",
            SetOperator::Except => "EXCEPT",
        };
        let (mut nodes, mut slots) = self.unify_branches(branches, keyword)?;
        let record = RecordSource { slot: slots.pop().unwrap_or_default(), row_count };
        self.is_used[record.slot] = true;
        let columns = names.into_iter().flatten().zip(&slots).map(|(name, &slot)| Column::new(name, slot)).collect();
        if operator == SetOperator::Union && keeps_duplicates {
            return Ok(Subplan { node: Node::Append(nodes), columns, record });
        }
        let keys = slots.into_iter().map(|slot| self.read_slot(slot).into()).collect();
        let node = match operator {
            SetOperator::Union => {
                Node::Distinct { input: Node::Append(nodes).into(), keys, record_slot: record.slot, clause: None }
            }
            _ => {
                let right = Node::Append(nodes.split_off(1));
                let keeps_matches = operator == SetOperator::Intersect;
                Node::SetFilter(
                    SetFilter { left: Node::Append(nodes), right, keys, keeps_matches, keeps_duplicates }.into(),
                )
            }
        };
        Ok(Subplan { node, columns, record })
    }

    /// Gives each text literal that `node` selects the type VARCHAR of its own length.
    fn size_text_literals(&self, node: &Node, values: &mut [Scalar]) {
        let Node::Project { assignments, .. } = node else { return };
        for value in values.iter_mut().filter(|value| value.domain.is_none()) {
            if let Some((_, Scalar { expr: Expr::Literal(Value::Text(text)), .. })) =
                assignments.iter().find(|(slot, _)| Some(*slot) == value.as_slot())
            {
                value.domain = Some(self.build_domain(DataType::Varchar { length: Some(text.chars().count() as u32) }));
            }
        }
    }

    /// Returns an operator for each branch, and the slots that all of them write.
    fn unify_branches(
        &mut self,
        branches: Vec<Branch>,
        keyword: &'static str,
    ) -> Result<(Vec<Node>, Vec<Slot>), ExecutionError> {
        let column_count = branches.first().map_or(0, |branch| branch.values.len());
        if branches.iter().any(|branch| branch.values.len() != column_count) {
            return Err(self.build_error(QueryError::SetOperationColumnCount(keyword)));
        }
        let mut domains = Vec::new();
        for index in 0..column_count {
            domains.push(self.find_common_domain(branches.iter().map(|branch| &branch.values[index]), keyword)?);
        }
        let slots = Vec::from_iter(domains.iter().map(|domain| self.add_slot(Some(domain.clone()))));
        let nodes = branches.into_iter().map(|Branch { node, values }| {
            let values = values.into_iter().zip(&domains).map(|(value, domain)| convert_scalar(value, domain));
            node.project(slots.iter().copied().zip(values).collect())
        });
        Ok((nodes.collect(), slots))
    }

    fn find_common_domain<'s>(
        &self,
        values: impl Iterator<Item = &'s Scalar>,
        keyword: &'static str,
    ) -> Result<Domain, ExecutionError> {
        let mut common: Option<Domain> = None;
        let mut has_literal = false;
        for value in values {
            has_literal |= value.domain.is_none();
            let Some(domain) = &value.domain else { continue };
            let common = common.get_or_insert_with(|| domain.clone());
            if self.executor.checks_types() && are_incompatible(&common.data_type, &domain.data_type) {
                let types = [common.data_type.clone(), domain.data_type.clone()];
                return Err(self.build_error(QueryError::TypeMismatch { keyword, types }));
            }
            let keeps_first_type = self.rules.has_first_branch_types && common.data_type.is_text();
            if common.data_type != domain.data_type && !keeps_first_type {
                *common = self.build_domain(find_common_type(&common.data_type, &domain.data_type));
            }
        }
        Ok(match common {
            None => self.build_domain(DataType::Varchar { length: None }),
            Some(common) if !has_literal || self.rules.has_first_branch_types => common,
            Some(common) if common.data_type.is_text() => self.build_domain(DataType::Varchar { length: None }),
            Some(common) => self.build_domain(common.data_type.remove_limits()),
        })
    }
}
