//! A partition's bound, ATTACH PARTITION and DETACH PARTITION.

use super::execute::{ExecutionError, Executor};
use super::inheritance::inherit_constraint;
use crate::catalog::{CatalogError, PartitionBound, Rejection, TableAccess};
use crate::prepare::SchemaCache;
use crate::sql::{Bound, BoundSpec, Expr, PartitionStrategy, RangeLimit, Strictness, TableName};
use crate::storage::TableId;
use crate::types::{Value, ViolationKind};

impl Executor<'_> {
    pub(super) fn attach_partition(
        &mut self,
        parent_id: TableId,
        name: &TableName,
        bound: &BoundSpec,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.check_partitioned(parent_id, "ATTACH")?;
        let bound = self.evaluate_bound(parent_id, bound)?;
        let table_id = self.lock_table(name, TableAccess::Redefine)?;
        let state = self.database.get_relation_state(table_id);
        let definition = self.get_definition(table_id);
        let names = [table_id, parent_id].map(|id| self.get_table_name(id));
        self.reject_if(state.bound.is_some(), Rejection::AlreadyPartition, &names)?;
        self.reject_if(!state.parents.is_empty(), Rejection::AttachesInheritance, &["child"])?;
        let has_children = !self.database.list_inheritance_children(table_id).is_empty();
        self.reject_if(has_children && !definition.is_partitioned(), Rejection::AttachesInheritance, &["parent"])?;
        for column in &definition.columns {
            let is_extra =
                self.get_definition(parent_id).resolve_column(&column.sql_name, Strictness::Strict).is_none();
            self.reject_if(is_extra, Rejection::PartitionHasExtraColumn, &[names[0], &column.sql_name, names[1]])?;
        }
        self.check_bound(parent_id, table_id, &bound)?;
        self.check_compatible(table_id, parent_id)?;
        let parent = self.get_definition(parent_id).pin_declaration();
        for descendant_id in self.database.list_descendants(table_id) {
            self.edit_table(descendant_id, schemas, &mut |executor, table| {
                for column in &mut table.columns {
                    let source =
                        parent.columns.iter().find(|other| other.sql_name == column.sql_name && other.is_identity());
                    source.into_iter().for_each(|source| column.copy_default(Some(source)));
                    column.is_inherited = true;
                }
                let index = table.constraints.len();
                parent.constraints.iter().for_each(|constraint| inherit_constraint(table, constraint, true));
                executor.name_keys(table, index)
            })?;
        }
        let [parent_id, table_id] = [parent_id, table_id].map(|id| self.database.get_latest_version(id));
        self.set_bound(parent_id, table_id, bound)?;
        self.redistribute_rows(table_id)
    }

    pub(super) fn detach_partition(
        &mut self,
        parent_id: TableId,
        name: &TableName,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.check_partitioned(parent_id, "DETACH")?;
        let table_id = self.lock_table(name, TableAccess::Redefine)?;
        let is_partition = self.database.list_inheritance_parents(table_id) == [parent_id];
        self.reject_if(
            !is_partition,
            Rejection::NotAPartition,
            &[table_id, parent_id].map(|id| self.get_table_name(id)),
        )?;
        self.delete_from_ancestors(table_id)?;
        self.unlink_parent(table_id, parent_id, schemas)
    }

    /// Removes the rows of the partition `table_id` from its ancestors. Fails if a foreign key references one there.
    pub(super) fn delete_from_ancestors(&mut self, table_id: TableId) -> Result<(), ExecutionError> {
        for ancestor_id in self.database.list_partition_ancestors(table_id) {
            self.lock_table_by_id(ancestor_id, TableAccess::Redefine)?;
        }
        for (ancestor_id, row_id) in self.database.delete_from_ancestors(table_id) {
            if let Some((child_id, index)) = self.database.find_reference(ancestor_id, row_id, |_| true) {
                let key_name = &self.get_definition(child_id).foreign_keys[index].name;
                return Err(self
                    .build_rejection(Rejection::DetachedRowIsReferenced, &[self.get_table_name(table_id), key_name]));
            }
        }
        Ok(())
    }

    fn check_partitioned(&self, table_id: TableId, action: &str) -> Result<(), ExecutionError> {
        self.reject_if(
            !self.get_definition(table_id).is_partitioned(),
            Rejection::CannotAlterPartitions,
            &[action, self.get_table_name(table_id)],
        )
    }

    /// Fails if the partition key of `table_id` reads the column at `column_index`. `verb` names the action in the error.
    pub(super) fn check_outside_partition_key(
        &self,
        table_id: TableId,
        column_index: usize,
        verb: &str,
    ) -> Result<(), ExecutionError> {
        let table = self.get_definition(table_id);
        let arguments = [verb, &table.columns[column_index].sql_name, &table.sql_name.name];
        self.reject_if(table.list_partition_columns().contains(&column_index), Rejection::InPartitionKey, &arguments)
    }

    /// Routes the rows of each leaf under `table_id` again, which replaces their copies in its ancestors.
    pub(super) fn redistribute_rows(&mut self, table_id: TableId) -> Result<(), ExecutionError> {
        for leaf_id in self.database.list_descendants(table_id) {
            if !self.get_definition(leaf_id).is_partitioned() {
                self.lock_table_by_id(leaf_id, TableAccess::Redefine)?;
                let is_outside = self.database.redistribute_rows(leaf_id).is_err();
                self.reject_if(is_outside, Rejection::PartitionHasOutsideRow, &[self.get_table_name(leaf_id)])?;
            }
        }
        Ok(())
    }

    /// Makes the new table `table_id` a partition of `parent_id`.
    pub(super) fn link_partition(
        &mut self,
        parent_id: TableId,
        table_id: TableId,
        bound: &BoundSpec,
    ) -> Result<(), ExecutionError> {
        let bound = self.evaluate_bound(parent_id, bound)?;
        self.check_bound(parent_id, table_id, &bound)?;
        self.set_bound(parent_id, table_id, bound)
    }

    fn set_bound(
        &mut self,
        parent_id: TableId,
        table_id: TableId,
        bound: PartitionBound,
    ) -> Result<(), ExecutionError> {
        let is_default = |&id: &TableId| self.database.get_relation_state(id).bound.as_deref() == Some(&Bound::Default);
        let default_id = self.database.list_inheritance_children(parent_id).into_iter().find(is_default);
        let relation_id = self.database.table(parent_id).relation_id;
        self.database.change_relation_state(table_id, |state| {
            state.parents = vec![relation_id];
            state.bound = Some(bound.into());
        });
        default_id.map_or(Ok(()), |id| {
            self.reject_if(
                self.database.has_misplaced_row(id),
                Rejection::DefaultPartitionHasRow,
                &[self.get_table_name(id)],
            )
        })
    }

    /// Converts the values of the bound for `table_id`, and checks it against the other partitions of `parent_id`.
    fn evaluate_bound(&self, parent_id: TableId, spec: &BoundSpec) -> Result<PartitionBound, ExecutionError> {
        let parent = self.get_definition(parent_id);
        let strategy = parent.declaration.partition_key.as_ref().map_or(PartitionStrategy::Range, |key| key.strategy);
        Ok(match (spec, strategy) {
            (Bound::Default, PartitionStrategy::Hash) => {
                return Err(self.build_rejection(Rejection::DefaultHashPartition, &[]));
            }
            (Bound::Default, _) => Bound::Default,
            (Bound::List(values), PartitionStrategy::List) => Bound::List(
                values.iter().map(|expr| self.evaluate_bound_value(parent_id, 0, expr)).collect::<Result<_, _>>()?,
            ),
            (Bound::Range { lower, upper }, PartitionStrategy::Range) => {
                let lower = self.evaluate_limit(parent_id, lower, "FROM")?;
                let upper = self.evaluate_limit(parent_id, upper, "TO")?;

                Bound::Range { lower, upper }
            }
            (&Bound::Hash { modulus, remainder }, PartitionStrategy::Hash) => {
                self.reject_if(remainder >= modulus, Rejection::InvalidRemainder, &[])?;
                Bound::Hash { modulus, remainder }
            }
            _ => return Err(self.build_rejection(Rejection::InvalidBound, &[strategy.get_name()])),
        })
    }

    /// Fails if `bound`, of the new partition `table_id`, is empty or conflicts with that of another partition of `parent_id`.
    fn check_bound(&self, parent_id: TableId, table_id: TableId, bound: &PartitionBound) -> Result<(), ExecutionError> {
        let parent = self.get_definition(parent_id);
        let name = self.get_table_name(table_id);
        let is_empty = matches!(bound, Bound::Range { lower, upper } if parent.compare_limits(lower, upper).is_ge());
        self.reject_if(is_empty, Rejection::EmptyRange, &[name])?;
        let sibling_ids = self.database.list_inheritance_children(parent_id);
        let siblings =
            sibling_ids.iter().filter_map(|&id| Some((id, self.database.get_relation_state(id).bound.as_deref()?)));
        let is_incompatible = siblings.clone().any(|(_, other)| match (bound, other) {
            (Bound::Hash { modulus, .. }, Bound::Hash { modulus: other, .. }) => {
                modulus.max(other) % modulus.min(other) != 0
            }
            _ => false,
        });
        self.reject_if(is_incompatible, Rejection::IncompatibleModulus, &[])?;
        match siblings.clone().find(|(_, other)| parent.do_bounds_overlap(bound, other)) {
            Some((id, Bound::Default)) => {
                Err(self.build_rejection(Rejection::SecondDefaultPartition, &[name, self.get_table_name(id)]))
            }
            Some((id, _)) => Err(self.build_rejection(Rejection::PartitionsOverlap, &[name, self.get_table_name(id)])),
            None => Ok(()),
        }
    }

    /// `keyword` is the one that precedes `limit`.
    fn evaluate_limit(
        &self,
        parent_id: TableId,
        limit: &[RangeLimit<Expr>],
        keyword: &str,
    ) -> Result<Vec<RangeLimit<Value<'static>>>, ExecutionError> {
        self.reject_if(
            limit.len() != self.get_definition(parent_id).partition_terms.len(),
            Rejection::BoundValueCount,
            &[keyword],
        )?;
        let evaluate = |(term_index, item): (usize, &RangeLimit<Expr>)| match item {
            RangeLimit::Min => Ok(RangeLimit::Min),
            RangeLimit::Max => Ok(RangeLimit::Max),
            RangeLimit::Value(expr) => {
                let value = self.evaluate_bound_value(parent_id, term_index, expr)?;
                self.reject_if(value.is_null(), Rejection::NullInRangeBound, &[]).map(|()| RangeLimit::Value(value))
            }
        };
        limit.iter().enumerate().map(evaluate).collect()
    }

    fn evaluate_bound_value(
        &self,
        parent_id: TableId,
        term_index: usize,
        expr: &Expr,
    ) -> Result<Value<'static>, ExecutionError> {
        let mut expr = expr.clone();
        expr.bind(&|_| None, self.sql_mode)
            .map_err(|name| self.build_catalog_error(CatalogError::NoSuchColumnInExpression(name)))?;
        let value = expr.evaluate(&[], self.sql_mode).map_err(|kind| self.build_evaluation_error(parent_id, kind))?;
        let Some(domain) = &self.get_definition(parent_id).partition_terms[term_index].domain else {
            return Ok(value.into_owned());
        };
        let build_error = |kind: ViolationKind| {
            self.build_catalog_error(CatalogError::InvalidLiteral {
                kind,
                text: value.to_string(),
                data_type: domain.data_type.clone(),
            })
        };
        Ok(domain.convert_value(value.to_borrowed(), self.sql_mode).map_err(build_error)?.0.into_owned())
    }
}
