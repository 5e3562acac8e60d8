//! A table's identity across ALTER TABLE, and its links to other tables.
//!
//! A [`Table`](super::Table) has one definition for life, so ALTER TABLE replaces it with a new *version*. All versions
//! belong to one *relation*. Views, sequences and inheritance reference the relation, so only foreign keys, which hold
//! table ids for speed, are updated when a version is replaced.

use std::rc::Rc;

use super::undo_log::CatalogUndo;
use super::{Database, NamespaceId, TableId};
use crate::catalog::PartitionBound;

/// A relation's index in its database.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RelationId(pub(super) usize);

#[derive(Debug, Clone)]
pub(super) struct Relation {
    /// The latest version, which has been dropped if the relation has.
    pub table_id: TableId,
    pub namespace_id: NamespaceId,
    /// Each relation that has ever had a foreign key to this one.
    pub referencing: Vec<RelationId>,
    /// Each relation that has ever been its partition or has inherited from it.
    pub children: Vec<RelationId>,
    pub state: RelationState,
}

/// The part of a relation that a rollback restores.
#[derive(Debug, Clone, Default)]
pub struct RelationState {
    /// The tables that it inherits from, or the one of which it is a partition.
    pub parents: Vec<RelationId>,
    /// Set for a partition.
    pub bound: Option<Rc<PartitionBound>>,
    /// Whether DISABLE TRIGGER ALL has turned off the triggers that enforce its side of each foreign key.
    pub has_disabled_triggers: bool,
    /// Whether CLUSTER or ALTER TABLE has chosen an index to cluster it on.
    pub has_clustered_index: bool,
}

impl Database {
    /// The latest version of a relation.
    pub(crate) fn get_table_id(&self, relation_id: RelationId) -> TableId {
        self.relations[relation_id.0].table_id
    }

    /// The latest version of the relation that `table_id` is a version of.
    pub(crate) fn get_latest_version(&self, table_id: TableId) -> TableId {
        self.get_relation(table_id).table_id
    }

    pub(super) fn get_relation(&self, table_id: TableId) -> &Relation {
        &self.relations[self.table(table_id).relation_id.0]
    }

    pub(crate) fn get_relation_state(&self, table_id: TableId) -> &RelationState {
        &self.get_relation(table_id).state
    }

    /// Applies `change` as part of the current transaction.
    pub(crate) fn change_relation_state(&mut self, table_id: TableId, change: impl FnOnce(&mut RelationState)) {
        let relation_id = self.table(table_id).relation_id;
        let previous = self.relations[relation_id.0].state.clone();
        change(&mut self.relations[relation_id.0].state);
        for parent_id in self.relations[relation_id.0].state.parents.clone() {
            insert_sorted(&mut self.relations[parent_id.0].children, relation_id);
        }
        self.partition_trees.get_mut().clear();
        self.log_catalog_undo(CatalogUndo::Relation { relation_id, previous });
    }

    /// The tables that `table_id` inherits from, or of which it is a partition.
    pub(crate) fn list_inheritance_parents(&self, table_id: TableId) -> Vec<TableId> {
        self.get_relation_state(table_id).parents.iter().map(|&parent_id| self.get_table_id(parent_id)).collect()
    }

    /// The direct partitions of `table_id`, or the tables that inherit from it directly, oldest first.
    pub(crate) fn list_inheritance_children(&self, table_id: TableId) -> Vec<TableId> {
        let parent_id = self.table(table_id).relation_id;
        let is_child =
            |&id: &TableId| self.table(id).exists && self.get_relation_state(id).parents.contains(&parent_id);
        self.get_relation(table_id).children.iter().map(|&id| self.get_table_id(id)).filter(is_child).collect()
    }

    /// Returns `table_id`, then its direct and indirect partitions or inheriting tables, breadth first.
    pub(crate) fn list_descendants(&self, table_id: TableId) -> Vec<TableId> {
        list_reachable(table_id, |id| self.list_inheritance_children(id))
    }

    /// Whether a table that inherits from `table_id` has rows, which a query of `table_id` also reads.
    pub(crate) fn has_inherited_rows(&self, table_id: TableId) -> bool {
        !self.get_relation(table_id).children.is_empty()
            && !self.table(table_id).definition().is_partitioned()
            && self.list_descendants(table_id)[1..].iter().any(|&id| self.table(id).live_row_count() > 0)
    }

    /// The tables that exist in a database.
    pub(crate) fn list_database_tables(&self, namespace_id: NamespaceId) -> Vec<TableId> {
        let relations = self.relations.iter().filter(|relation| relation.namespace_id == namespace_id);
        let table_ids = relations.map(|relation| relation.table_id);
        table_ids.filter(|&id| self.table(id).exists && !self.table(id).is_client_side).collect()
    }
}

pub(super) fn insert_sorted(relation_ids: &mut Vec<RelationId>, relation_id: RelationId) {
    if let Err(index) = relation_ids.binary_search(&relation_id) {
        relation_ids.insert(index, relation_id);
    }
}

/// Returns `start_id` and each table that `list_successors` leads to, breadth first and once each.
pub(super) fn list_reachable(start_id: TableId, list_successors: impl Fn(TableId) -> Vec<TableId>) -> Vec<TableId> {
    let mut table_ids = vec![start_id];
    let mut visited = std::collections::BTreeSet::from([start_id]);
    let mut next_index = 0;
    while let Some(&table_id) = table_ids.get(next_index) {
        table_ids.extend(list_successors(table_id).into_iter().filter(|&id| visited.insert(id)));
        next_index += 1;
    }
    table_ids
}
