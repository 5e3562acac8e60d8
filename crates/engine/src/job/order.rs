//! Orders the files of a directory, a zip or a drop: table definitions, then loads, then what works on the loaded rows.

use std::collections::{BTreeMap, BTreeSet};

use dryload_scenario::bteq::has_first_word;

use super::builder::Unit;
use crate::dialect::Dialect;
use crate::loaders::StepOperation;
use crate::sql::{self, FragmentKind, Statement, TableName};
use crate::text;

/// What a file does to tables. Names are in lower case and have no schema.
#[derive(Debug, Default)]
pub(super) struct TableUsage {
    /// Whether a script of it reads a data file, or may.
    pub has_scripted_load: bool,
    created: BTreeSet<String>,
    /// The tables that it loads records or inserts literal rows into.
    filled: BTreeSet<String>,
    /// The tables that must exist before it runs.
    needed: BTreeSet<String>,
    /// Each table with one that it refers to.
    references: Vec<(String, String)>,
    /// The names of the files that it exports.
    pub written_files: BTreeSet<String>,
    read_files: BTreeSet<String>,
    has_other_write: bool,
    has_drop: bool,
    has_other_ddl: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Drop,
    Define,
    Load,
    Transform,
}

fn normalize_name(table: &TableName) -> String {
    table.name.to_lowercase()
}

impl TableUsage {
    pub fn add_operations(&mut self, operations: &[StepOperation]) {
        for operation in operations {
            match operation {
                StepOperation::Sql { statements, .. } => statements.iter().for_each(|each| self.add_statement(each)),
                StepOperation::Load(load) => {
                    self.filled.insert(normalize_name(&load.table_name()));
                    self.read_files.insert(load.source.clone());
                }
                StepOperation::WriteFile(name) => drop(self.written_files.insert(name.clone())),
                StepOperation::Connect(_) => {}
            }
        }
    }

    fn add_statement(&mut self, statement: &Statement) {
        let starts_with = |words: &[&str]| words.iter().any(|word| has_first_word(&statement.text, word));
        let target = statement.kind.get_target_table().map(normalize_name);
        if starts_with(&["DROP"]) {
            self.has_drop = true;
        } else if statement.is_ddl() {
            self.has_other_ddl = true;
            for fragment in sql::split_statements(&statement.text, Dialect::default().default_mode()) {
                let Some(table) = fragment.table.as_ref().map(normalize_name) else { continue };
                self.needed.extend(fragment.references.iter().map(normalize_name));
                self.references
                    .extend(fragment.references.iter().map(|parent| (table.clone(), normalize_name(parent))));
                if fragment.kind == FragmentKind::Create { &mut self.created } else { &mut self.needed }.insert(table);
            }
        } else if starts_with(&["INSERT", "INS", "REPLACE"]) && !statement.text.to_ascii_uppercase().contains("SELECT")
        {
            self.filled.extend(target);
        } else {
            self.has_other_write |=
                starts_with(&["INSERT", "INS", "UPDATE", "UPD", "DELETE", "DEL", "MERGE", "REPLACE", "WITH", "CALL"]);
            self.needed.extend(target);
        }
    }

    fn get_phase(&self) -> Phase {
        match self {
            _ if self.has_scripted_load || (!self.filled.is_empty() && self.created.is_empty()) => Phase::Load,
            _ if !self.created.is_empty() && !self.has_other_write => Phase::Define,
            _ if self.has_other_write => Phase::Transform,
            _ if self.has_other_ddl => Phase::Define,
            _ if self.has_drop => Phase::Drop,
            _ => Phase::Transform,
        }
    }
}

/// Compares paths with their numbers by value, so that `2_a.sql` precedes `10_a.sql`.
pub(super) fn build_sort_key(path: &str) -> Vec<(usize, Vec<u8>)> {
    let lowercase = path.to_lowercase();
    let chunks = lowercase.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    let build_key = |chunk: &[u8]| match chunk[0].is_ascii_digit() {
        true => {
            let digits = Vec::from_iter(chunk.iter().copied().skip_while(|digit| *digit == b'0'));
            (digits.len(), digits)
        }
        false => (usize::MAX, chunk.to_vec()),
    };
    chunks.map(build_key).collect()
}

/// Sorts the units of each collection. The others keep their positions.
pub(super) fn sort_units(units: &mut [Unit]) {
    let references = Vec::from_iter(units.iter().flat_map(|unit| unit.usage.references.iter().cloned()));
    let collections = units.chunk_by_mut(|left, right| left.collection == right.collection);
    for units in collections.filter(|units| units[0].collection.is_some()) {
        units.sort_by_cached_key(|unit| build_sort_key(&unit.path));
        // Numbered files state their own order, as migrations do. Only a table that is needed earlier changes it.
        let is_numbered =
            |unit: &Unit| text::get_file_name(&unit.path).starts_with(|first: char| first.is_ascii_digit());
        let are_numbered = units.iter().all(is_numbered);
        if !are_numbered {
            units.sort_by_key(|unit| unit.usage.get_phase());
        }
        let mut creators = BTreeMap::new();
        let mut fillers = BTreeMap::new();
        let mut writers = BTreeMap::new();
        for (index, unit) in units.iter().enumerate().rev() {
            creators.extend(unit.usage.created.iter().map(|table| (table, index)));
            writers.extend(unit.usage.written_files.iter().map(|file| (file, index)));
            fillers.extend(unit.usage.filled.iter().map(|table| (table, index)));
        }
        let list_prerequisites = |unit: &Unit| {
            let TableUsage { needed, filled, created, read_files, .. } = &unit.usage;
            let tables = needed.iter().chain(filled).filter(|table| !created.contains(*table));
            let parents = references.iter().filter(|(child, _)| !are_numbered && filled.contains(child));
            let parent_fillers = parents.filter_map(|(_, parent)| fillers.get(parent));
            let file_writers = read_files.iter().filter_map(|file| writers.get(file));
            Vec::from_iter(
                tables.filter_map(|table| creators.get(table)).chain(parent_fillers).chain(file_writers).copied(),
            )
        };
        let order = sort_topologically(&Vec::from_iter(units.iter().map(list_prerequisites)));
        let ranks =
            BTreeMap::from_iter(order.iter().enumerate().map(|(rank, &index)| (units[index].path.clone(), rank)));
        units.sort_by_key(|unit| ranks[&unit.path]);
    }
}

/// Returns the indexes of `prerequisites` in their order, except that each follows those that it lists. A cycle is cut.
pub(super) fn sort_topologically(prerequisites: &[Vec<usize>]) -> Vec<usize> {
    let mut is_visited = vec![false; prerequisites.len()];
    let mut order = Vec::new();
    for root in 0..prerequisites.len() {
        let mut stack = Vec::from_iter((!is_visited[root]).then_some(root));
        while let Some(&index) = stack.last() {
            is_visited[index] = true;
            match prerequisites[index].iter().find(|&&other| !is_visited[other]) {
                Some(&other) => stack.push(other),
                None => order.extend(stack.pop()),
            }
        }
    }
    order
}
