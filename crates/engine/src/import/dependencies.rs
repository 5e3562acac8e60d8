//! Orders SQL statements so that each table is created and filled before another statement needs it.

use std::collections::{BTreeMap, VecDeque};

use crate::sql::{Fragment, FragmentKind, TableName};

/// Numbers the tables that some statements create.
pub(super) struct TableIndex {
    pub tables: Vec<TableName>,
    ids_by_name: BTreeMap<String, Vec<usize>>,
}

impl TableIndex {
    pub fn new<'a>(fragments: impl IntoIterator<Item = &'a Fragment>) -> Self {
        let mut index = Self { tables: Vec::new(), ids_by_name: BTreeMap::new() };
        let creations = fragments.into_iter().filter(|fragment| fragment.kind == FragmentKind::Create);
        for table in creations.filter_map(|fragment| fragment.table.as_ref()) {
            if index.find_id(table).is_none() {
                index.ids_by_name.entry(table.name.to_lowercase()).or_default().push(index.tables.len());
                index.tables.push(table.clone());
            }
        }
        index
    }

    pub fn find_id(&self, table: &TableName) -> Option<usize> {
        self.ids_by_name.get(&table.name.to_lowercase())?.iter().copied().find(|&id| self.tables[id].matches(table))
    }

    /// The id of the table that `fragment` creates or changes.
    pub fn find_owner(&self, fragment: &Fragment) -> Option<usize> {
        self.find_id(fragment.table.as_ref()?)
    }
}

/// Keeps the order of `fragments`, except that a table's definition moves up to the first statement that refers to it.
pub(super) fn sort_by_dependencies(fragments: &[Fragment]) -> Vec<&Fragment> {
    let index = TableIndex::new(fragments);
    let mut queues = vec![VecDeque::new(); index.tables.len()];
    for (position, fragment) in fragments.iter().enumerate() {
        if let Some(id) = index.find_owner(fragment) {
            queues[id].push_back(position);
        }
    }
    let mut is_created = vec![false; queues.len()];
    let mut is_in_progress = vec![false; queues.len()];
    let mut is_emitted = vec![false; fragments.len()];
    let mut sorted = Vec::new();
    for root in 0..fragments.len() {
        // A depth-first search, with an explicit stack since a chain of foreign keys can be long.
        let mut stack = Vec::from_iter((!is_emitted[root]).then_some(root));
        while let Some(&position) = stack.last() {
            let fragment = &fragments[position];
            let owner = index.find_owner(fragment);
            if let Some(id) = owner {
                is_in_progress[id] = true;
            }
            let list_parents = |fragment: &Fragment| {
                Vec::from_iter(fragment.references.iter().filter_map(|table| index.find_id(table)))
            };
            let find_prerequisite = |id: usize| {
                let next = *queues[id].front().filter(|_| !is_in_progress[id])?;
                let closes_cycle = list_parents(&fragments[next]).iter().any(|&parent| is_in_progress[parent]);
                (!is_created[id] || (fragments[next].kind == FragmentKind::Extend && !closes_cycle)).then_some(next)
            };
            if let Some(prerequisite) = list_parents(fragment).into_iter().find_map(find_prerequisite) {
                stack.push(prerequisite);
                continue;
            }
            if let Some(id) = owner {
                queues[id].pop_front();
                is_in_progress[id] = false;
                is_created[id] |= fragment.kind == FragmentKind::Create;
            }
            is_emitted[position] = true;
            sorted.push(fragment);
            stack.pop();
        }
    }
    sorted
}
