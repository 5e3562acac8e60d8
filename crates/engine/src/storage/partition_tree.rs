//! A snapshot of a partitioned table and all its partitions, which routes a row to its leaf.

use std::rc::Rc;

use super::{Database, TableId};
use crate::catalog::{DatabaseError, Key, TableDefinition, Violation, ViolationContext};
use crate::prepare::TableSchema;
use crate::sql::{Bound, RangeLimit};
use crate::types::{Value, ViolationKind};

type Limit = Vec<RangeLimit<Value<'static>>>;

#[derive(Debug)]
pub struct PartitionTree {
    /// The root is first.
    nodes: Vec<Node>,
    /// By column, whether a partition key, a unique key or a foreign key of any node reads it. `None` if a partition has
    /// another column order than the root, or may reject a row that the root accepts.
    pub(super) key_columns: Option<Vec<bool>>,
}

#[derive(Debug)]
pub(super) struct Node {
    pub table_id: TableId,
    schema: Rc<TableSchema>,
    /// For each of its columns, the index of the root's column of that name. `None` if the order is the root's.
    root_columns: Option<Vec<usize>>,
    /// The limits of its range or list partitions, each with a node's index, in ascending order. A list value is a
    /// range without an upper limit.
    ranges: Vec<(Limit, Option<Limit>, usize)>,
    /// The modulus, remainder and node index of each hash partition.
    hash_buckets: Vec<(u64, u64, usize)>,
    default_index: Option<usize>,
}

/// The way of one row through a tree.
pub(super) struct Route<'a> {
    /// From the root down to the leaf, or to the table at which routing failed.
    pub nodes: Vec<&'a Node>,
    pub root_row: Vec<Value<'static>>,
    pub error: Option<Violation>,
    /// False if a hash was taken of a type for which it is not simulated.
    pub is_exact: bool,
}

impl Node {
    pub fn definition(&self) -> &TableDefinition {
        &self.schema.definition
    }

    pub fn has_root_order(&self) -> bool {
        self.root_columns.is_none()
    }

    pub fn convert_from_root(&self, root_row: &[Value<'static>]) -> Vec<Value<'static>> {
        match &self.root_columns {
            Some(indexes) => indexes.iter().map(|&index| root_row[index].clone()).collect(),
            None => root_row.to_vec(),
        }
    }

    fn convert_to_root(&self, row: Vec<Value<'static>>) -> Vec<Value<'static>> {
        let Some(indexes) = &self.root_columns else { return row };
        let mut root_row = vec![Value::Null; row.len()];
        indexes.iter().zip(row).for_each(|(&index, value)| root_row[index] = value);
        root_row
    }

    /// Returns the node index of the partition for `key`, and clears `is_exact` if the choice is arbitrary.
    fn find_partition(&self, key: Vec<Value<'_>>, is_exact: &mut bool) -> Option<usize> {
        let definition = self.definition();
        if let (Some(&(.., first_index)), Some(hash_key)) =
            (self.hash_buckets.first(), definition.sql_mode.tables().hash_partition_key)
        {
            let is_hashable =
                |domain: &crate::types::Domain| domain.data_type.as_enum().is_none() && !domain.collation.ignores_case;
            let has_known_types = definition.partition_terms.iter().flat_map(|term| &term.domain).all(is_hashable);
            let Some(hash) = hash_key(&key).filter(|_| has_known_types) else {
                *is_exact = false;
                return Some(first_index);
            };
            return self
                .hash_buckets
                .iter()
                .find(|(modulus, remainder, _)| hash % modulus == *remainder)
                .map(|bucket| bucket.2);
        }
        let has_null = key.iter().any(Value::is_null);
        let key = Vec::from_iter(key.into_iter().map(RangeLimit::Value));
        let end_index = self.ranges.partition_point(|(lower, ..)| definition.compare_limits(lower, &key).is_le());
        let range = self.ranges[..end_index].last().filter(|(lower, upper, _)| match upper {
            Some(upper) => !has_null && definition.compare_limits(&key, upper).is_lt(),
            None => definition.compare_limits(&key, lower).is_eq(),
        });
        range.map(|range| range.2).or(self.default_index)
    }
}

impl PartitionTree {
    /// `table_ids` are a root and its descendants, in ascending order after the root.
    fn new(database: &Database, table_ids: &[TableId]) -> Self {
        let root = database.table(table_ids[0]).definition();
        let build_node = |&table_id: &TableId| {
            let schema = database.table(table_id).schema.clone();
            let find_in_root = |name: &String| root.columns.iter().position(|column| column.sql_name == *name);
            let indexes =
                Vec::from_iter(schema.definition.columns.iter().filter_map(|column| find_in_root(&column.sql_name)));
            let root_columns = (!indexes.is_sorted()).then_some(indexes);
            Node { table_id, schema, root_columns, ranges: Vec::new(), hash_buckets: Vec::new(), default_index: None }
        };
        let mut tree = Self { nodes: table_ids.iter().map(build_node).collect(), key_columns: None };
        tree.key_columns = tree.find_key_columns();
        for (index, &table_id) in table_ids.iter().enumerate().skip(1) {
            let state = database.get_relation_state(table_id);
            let parent_index = tree.find_index(database.get_table_id(state.parents[0]));
            let parent = &mut tree.nodes[parent_index];
            match state.bound.as_deref() {
                Some(Bound::Range { lower, upper }) => parent.ranges.push((lower.clone(), Some(upper.clone()), index)),
                Some(Bound::List(values)) => {
                    parent
                        .ranges
                        .extend(values.iter().map(|value| (vec![RangeLimit::Value(value.clone())], None, index)));
                }
                Some(&Bound::Hash { modulus, remainder }) => parent.hash_buckets.push((modulus, remainder, index)),
                Some(Bound::Default) | None => parent.default_index = Some(index),
            }
        }
        for Node { schema, ranges, .. } in &mut tree.nodes {
            ranges.sort_by(|left, right| schema.definition.compare_limits(&left.0, &right.0));
        }
        tree
    }

    fn find_key_columns(&self) -> Option<Vec<bool>> {
        let root = self.nodes[0].definition();
        let mut is_read = vec![false; root.columns.len()];
        for node in &self.nodes {
            let table = node.definition();
            let has_own_rule =
                table.columns.iter().zip(&root.columns).any(|(own, other)| own.not_null && !other.not_null)
                    || table.checks.iter().any(|own| root.checks.iter().all(|other| other.condition != own.condition));
            (node.root_columns.is_none() && table.columns.len() == is_read.len() && !has_own_rule).then_some(())?;
            let key_columns = table.keys.iter().flat_map(|key| key.columns.iter().copied());
            let referencing_columns = table.foreign_keys.iter().flat_map(|key| &key.columns).map(|(index, _)| *index);
            key_columns
                .chain(referencing_columns)
                .chain(table.list_partition_columns())
                .for_each(|index| is_read[index] = true);
        }
        Some(is_read)
    }

    pub(super) fn get_root_id(&self) -> TableId {
        self.nodes[0].table_id
    }

    /// The index of the node of `table_id`, which is in this tree.
    fn find_index(&self, table_id: TableId) -> usize {
        self.nodes[1..].binary_search_by_key(&table_id, |node| node.table_id).map_or(0, |index| index + 1)
    }

    pub(super) fn has_same_column_order(&self, table_id: TableId, node: &Node) -> bool {
        self.nodes[self.find_index(table_id)].root_columns == node.root_columns
    }

    pub(super) fn has_partitions(&self) -> bool {
        self.nodes.len() > 1
    }

    /// Routes `row`, which has the columns of `table_id`. It fails unless it reaches a leaf by way of that table.
    pub(super) fn route_row(&self, table_id: TableId, row: Vec<Value<'static>>) -> Route<'_> {
        let start = &self.nodes[self.find_index(table_id)];
        let mut route = Route { nodes: Vec::new(), root_row: start.convert_to_root(row), error: None, is_exact: true };
        let mut next_index = Some(0);
        while let Some(node) = next_index.take().map(|index| &self.nodes[index]) {
            route.nodes.push(node);
            if node.definition().is_partitioned() {
                let reordered = node.root_columns.as_ref().map(|_| node.convert_from_root(&route.root_row));
                let key = node.definition().compute_partition_key(reordered.as_ref().unwrap_or(&route.root_row));
                next_index = key.ok().and_then(|key| node.find_partition(key, &mut route.is_exact));
                route.error = next_index.is_none().then(|| Violation::new(ViolationKind::NoPartition, 0));
            }
        }
        if !route.nodes.iter().any(|node| node.table_id == table_id) {
            route.nodes = vec![start];
            route.error = route.is_exact.then(|| Violation::new(ViolationKind::OutsidePartition, 0));
        }
        route
    }

    /// Formats a `violation` by a row of `table_id` as the database reports it, which is in terms of the row's leaf.
    pub(crate) fn format_violation(
        &self,
        table_id: TableId,
        violation: Violation,
        mut context: ViolationContext,
        format: impl Fn(Violation, &TableDefinition, &ViolationContext) -> DatabaseError,
    ) -> DatabaseError {
        let definition = self.nodes[self.find_index(table_id)].definition();
        if !definition.is_partitioned()
            || violation.kind.is_parse_error()
            || context.row.len() != definition.columns.len()
        {
            return format(violation, definition, &context);
        }
        let route = self.route_row(table_id, context.row.clone());
        let last_node = route.nodes[route.nodes.len() - 1];
        let row = last_node.convert_from_root(&route.root_row);
        let leaf = last_node.definition();
        let index = violation.subject_index();
        let list_names = |table: &TableDefinition, key: &Key| table.join_column_names(key.columns.iter().copied());
        let find_leaf_violation = || match violation.kind {
            ViolationKind::PartitionConstraint => Some(Violation::new(violation.evaluation_error?, index)),
            ViolationKind::DuplicateKey => {
                let names = list_names(definition, &definition.keys[index]);
                Some(Violation::new(violation.kind, leaf.keys.iter().position(|key| list_names(leaf, key) == names)?))
            }
            ViolationKind::ForeignKey => {
                let name = &definition.foreign_keys[index].name;
                Some(Violation::new(violation.kind, leaf.foreign_keys.iter().position(|key| key.name == *name)?))
            }
            _ => None,
        };
        let Some(leaf_violation) = route.error.or_else(|| leaf.check_row(&row).err()).or_else(find_leaf_violation)
        else {
            return format(violation, definition, &context);
        };
        context.row = row;
        format(leaf_violation, leaf, &context)
    }
}

impl Database {
    /// Whether `table_id` is partitioned or is a partition.
    #[inline(always)]
    pub(crate) fn is_in_partition_tree(&self, table_id: TableId) -> bool {
        self.has_partitioned_tables
            && (self.table(table_id).definition().is_partitioned() || self.get_relation_state(table_id).bound.is_some())
    }

    /// Returns `table_id`, then each partitioned table that it is a direct or indirect partition of.
    pub(crate) fn list_partition_ancestors(&self, table_id: TableId) -> Vec<TableId> {
        self.iter_partition_ancestors(table_id).collect()
    }

    fn iter_partition_ancestors(&self, table_id: TableId) -> impl Iterator<Item = TableId> {
        let find_parent = |&table_id: &TableId| {
            let state = self.get_relation_state(table_id);
            state.bound.as_ref().map(|_| self.get_table_id(state.parents[0]))
        };
        std::iter::successors(Some(table_id), find_parent)
    }

    /// `None` unless `table_id` is in a partition tree.
    pub(crate) fn get_partition_tree(&self, table_id: TableId) -> Option<Rc<PartitionTree>> {
        let root_id = self.is_in_partition_tree(table_id).then(|| self.iter_partition_ancestors(table_id))?.last()?;
        let mut trees = self.partition_trees.borrow_mut();
        if let Some(tree) = trees.iter().find(|tree| tree.nodes[0].table_id == root_id) {
            return Some(tree.clone());
        }
        let mut table_ids = self.list_descendants(root_id);
        table_ids[1..].sort_unstable();
        Some(trees.push_mut(Rc::new(PartitionTree::new(self, &table_ids))).clone())
    }
}
