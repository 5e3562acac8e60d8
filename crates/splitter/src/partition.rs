//! Assigns each function to a chunk.
//!
//! Functions that the same scenarios ran start as one group. Groups are then merged, best pair first, while that lowers
//! the total cost of all scenarios. A function that no scenario ran stays with its callers and its Rust module.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use anyhow::{Context, Result, ensure};
use fixedbitset::FixedBitSet;

use crate::module::Module;
use crate::relocations::DataGraph;

// All sizes are uncompressed bytes. Lower values give a smaller first download, in more sequential requests.

/// The cost of a request's round trip.
const REQUEST_COST: usize = 2_500;
/// Limits what a scenario wastes if it needs only one function of a profiled chunk.
const MAX_CHUNK_SIZE: usize = 24_000;
/// A group that this share of the scenarios runs has no such limit. What follows every first result has a share of one half.
const MIN_COMMON_PERCENT: usize = 45;
/// The same limit for a chunk of unprofiled functions.
const MAX_COLD_CHUNK_SIZE: usize = 6_000;
/// A profiled function up to this size goes in the core. Most are generic helpers, which any scenario may call.
const MAX_HELPER_SIZE: usize = 50;

struct Group {
    /// The scenarios that run any of `functions`.
    scenarios: FixedBitSet,
    functions: Vec<usize>,
    byte_count: usize,
}

impl Group {
    fn can_merge(&self, other: &Self) -> bool {
        let is_common =
            |group: &Self| group.scenarios.count_ones(..) * 100 >= group.scenarios.len() * MIN_COMMON_PERCENT;
        self.byte_count + other.byte_count <= MAX_CHUNK_SIZE || is_common(self) || is_common(other)
    }

    fn merge(&mut self, other: Self) {
        self.scenarios.union_with(&other.scenarios);
        self.functions.extend(other.functions);
        self.byte_count += other.byte_count;
    }
}

/// Returns the function indexes of each chunk. The first is the core, which has all exported functions.
pub fn partition_functions(module: &Module<'_>, data_graph: &DataGraph, profile: &str) -> Result<Vec<Vec<usize>>> {
    let mut scenarios_by_function = parse_profile(module, profile)?;
    for (function, scenarios) in module.functions.iter().zip(&mut scenarios_by_function) {
        if function.body.len() <= MAX_HELPER_SIZE && !scenarios.is_clear() {
            scenarios.insert_range(..);
        }
    }
    let mut functions = Vec::from_iter(module.list_defined_functions());
    functions.sort_by_key(|&index| data_graph.link_order[index]);
    let (cold_functions, hot_functions): (Vec<_>, Vec<_>) =
        functions.into_iter().partition(|&index| scenarios_by_function[index].is_clear());

    let mut functions_by_scenarios: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for index in hot_functions {
        let scenarios = &scenarios_by_function[index];
        functions_by_scenarios.entry((Reverse(scenarios.count_ones(..)), scenarios)).or_default().push(index);
    }
    // Shared data counts towards the most frequent group that reaches it.
    let mut symbols = data_graph.shell_symbols.clone();
    let mut groups: Vec<Group> = Vec::new();
    for ((_, scenarios), functions) in functions_by_scenarios {
        for index in functions {
            let byte_count = measure_function(module, data_graph, index, &mut symbols);
            let group = Group { scenarios: scenarios.clone(), functions: vec![index], byte_count };
            match groups.last_mut() {
                Some(last) if last.scenarios == *scenarios && last.can_merge(&group) => last.merge(group),
                _ => groups.push(group),
            }
        }
    }
    let mut chunks = merge_groups(groups);

    let mut core_symbols = data_graph.shell_symbols.clone();
    for &index in &chunks[0] {
        data_graph.add_reachable_symbols(index, &mut core_symbols);
    }
    chunks.extend(partition_cold_functions(module, data_graph, &cold_functions, &core_symbols));
    Ok(chunks)
}

/// Returns a line for each scenario of `profile`, with the indexes of those of `chunks` that it ran.
pub fn format_chunk_usage(module: &Module<'_>, profile: &str, chunks: &[Vec<usize>]) -> Result<String> {
    let scenarios_by_function = parse_profile(module, profile)?;
    let format_line = |scenario: usize| {
        let is_used = |&index: &usize| chunks[index].iter().any(|&function| scenarios_by_function[function][scenario]);
        Vec::from_iter((1..chunks.len()).filter(is_used).map(|index| index.to_string())).join(" ") + "\n"
    };
    Ok((0..profile.lines().count()).map(format_line).collect())
}

/// Returns the scenarios that ran each function. An exported function counts as run by all.
fn parse_profile(module: &Module<'_>, profile: &str) -> Result<Vec<FixedBitSet>> {
    let scenario_count = profile.lines().count();
    ensure!(scenario_count > 0, "the profile is empty");
    let mut scenarios_by_function = vec![FixedBitSet::with_capacity(scenario_count); module.functions.len()];
    for (scenario, line) in profile.lines().enumerate() {
        for word in line.split_whitespace() {
            let index = word.parse::<usize>().ok().map(|body_index| module.imports.len() + body_index);
            index
                .and_then(|index| scenarios_by_function.get_mut(index))
                .with_context(|| format!("line {} of the profile: `{word}` is not a function index", scenario + 1))?
                .insert(scenario);
        }
    }
    module.list_exported_functions().for_each(|index| scenarios_by_function[index].insert_range(..));
    Ok(scenarios_by_function)
}

/// The size of the function at `index`, with that of the data that it adds to `symbols`.
fn measure_function(module: &Module<'_>, data_graph: &DataGraph, index: usize, symbols: &mut FixedBitSet) -> usize {
    module.functions[index].body.len() + data_graph.add_reachable_symbols(index, symbols)
}

/// Returns the functions of each merged group, starting with the group that all scenarios need.
fn merge_groups(initial_groups: Vec<Group>) -> Vec<Vec<usize>> {
    // A merge takes two groups and appends a new one, so a candidate is stale if either of its groups is `None`.
    let mut groups = Vec::new();
    let mut candidates = BinaryHeap::new();
    let add_group = |group: Group, groups: &mut Vec<Option<Group>>, candidates: &mut BinaryHeap<_>| {
        for (index, other) in groups.iter().enumerate() {
            let saving = other.as_ref().and_then(|other| compute_merge_saving(&group, other));
            candidates.extend(saving.map(|saving| (saving, index, groups.len())));
        }
        groups.push(Some(group));
    };
    initial_groups.into_iter().for_each(|group| add_group(group, &mut groups, &mut candidates));
    while let Some((_, left_index, right_index)) = candidates.pop() {
        if let Ok([left @ Some(_), right @ Some(_)]) = groups.get_disjoint_mut([left_index, right_index])
            && let Some((mut merged, other)) = left.take().zip(right.take())
        {
            merged.merge(other);
            add_group(merged, &mut groups, &mut candidates);
        }
    }
    // Two groups that all scenarios need always merge, so the first is unique and has the exported functions.
    let mut groups = Vec::from_iter(groups.into_iter().flatten());
    groups.sort_by_key(|group| Reverse(group.scenarios.count_ones(..)));
    groups.into_iter().map(|group| group.functions).collect()
}

/// `None` if merging would raise the cost.
fn compute_merge_saving(left: &Group, right: &Group) -> Option<usize> {
    let compute_cost = |scenario_count: usize, byte_count: usize| scenario_count * (byte_count + REQUEST_COST);
    let separate_cost = compute_cost(left.scenarios.count_ones(..), left.byte_count)
        + compute_cost(right.scenarios.count_ones(..), right.byte_count);
    let merged_cost = compute_cost(left.scenarios.union_count(&right.scenarios), left.byte_count + right.byte_count);
    separate_cost.checked_sub(merged_cost).filter(|_| left.can_merge(right))
}

/// Cuts a depth-first traversal of the call graph of `functions` into chunks.
fn partition_cold_functions(
    module: &Module<'_>,
    data_graph: &DataGraph,
    functions: &[usize],
    core_symbols: &FixedBitSet,
) -> Vec<Vec<usize>> {
    let mut is_unassigned = vec![false; module.functions.len()];
    functions.iter().for_each(|&index| is_unassigned[index] = true);
    let mut chunks = Vec::new();
    let mut chunk = Vec::new();
    let mut byte_count = 0;
    let mut symbols = core_symbols.clone();
    let mut stack = Vec::from_iter(functions.iter().rev().copied());
    while let Some(index) = stack.pop() {
        if !std::mem::take(&mut is_unassigned[index]) {
            continue;
        }
        let size = measure_function(module, data_graph, index, &mut symbols);
        if byte_count + size > MAX_COLD_CHUNK_SIZE && !chunk.is_empty() {
            chunks.push(std::mem::take(&mut chunk));
            symbols.clone_from(core_symbols);
            byte_count = measure_function(module, data_graph, index, &mut symbols);
        } else {
            byte_count += size;
        }
        chunk.push(index);
        stack.extend(module.functions[index].calls.iter().rev().filter_map(|call| call.callee));
    }
    chunks.extend((!chunk.is_empty()).then_some(chunk));
    chunks
}
