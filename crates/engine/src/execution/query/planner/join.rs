//! Orders the relations of a FROM clause, and applies each condition as early as it can be.
//!
//! Relations are joined from left to right, except that one with an equality to those before it goes first. Its rows are
//! then found by one of the table's indexes or by a hash table, so only a join without an equality is quadratic.

use super::scalar::Resolved;
use super::{Planner, RecordSource};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Clause, FullJoin, IndexProbe, Join, Key, Lookup, Node, Scalar, Scan, Slot};
use crate::sql::{Comparison, Expr, Operator};
use crate::types::Value;

/// Stands for a subquery in the estimate of a condition's cost.
const SUBQUERY_COST: usize = 1_000;

/// Planning and probing one value of an IN list takes about as long as scanning this many rows.
const ROWS_PER_PROBE: usize = 8;

pub struct Relation {
    pub node: Node,
    /// The slots that operators above it may read.
    pub outputs: Vec<Slot>,
    pub parameters: Vec<Slot>,
    pub records: Vec<RecordSource>,
}

/// One conjunct of a WHERE or ON clause.
pub struct Predicate {
    scalar: Scalar,
    slots: Vec<Slot>,
    /// The two sides, if it is an equality.
    keys: Option<[Key; 2]>,
    /// The column and the constants before binding, if it is an IN list of those.
    in_operands: Option<Vec<Expr>>,
    clause: Clause,
}

#[derive(Default)]
pub struct JoinGraph {
    members: Vec<Member>,
    /// The conditions of WHERE and of inner joins.
    pub predicates: Vec<Predicate>,
}

struct Member {
    relation: Relation,
    /// The ON clause, if the relation is the nullable side of an outer join.
    outer_predicates: Option<Vec<Predicate>>,
}

impl From<Relation> for JoinGraph {
    fn from(relation: Relation) -> Self {
        Self { members: vec![Member { relation, outer_predicates: None }], predicates: Vec::new() }
    }
}

impl JoinGraph {
    pub fn append(&mut self, other: Self) {
        self.members.extend(other.members);
        self.predicates.extend(other.predicates);
    }

    /// Keeps rows from being attributed to the records of these relations.
    pub fn remove_records(&mut self) {
        self.members.iter_mut().for_each(|member| member.relation.records.clear());
    }

    pub fn add_outer_relation(&mut self, relation: Relation, predicates: Vec<Predicate>) {
        self.members.push(Member { relation, outer_predicates: Some(predicates) });
    }

    /// Whether any relation other than that at `own_index` supplies one of `slots`.
    fn is_waiting(&self, slots: &[Slot], own_index: Option<usize>) -> bool {
        let mut others = self.members.iter().enumerate().filter(|(index, _)| Some(*index) != own_index);
        others.any(|(_, member)| member.relation.supplies_any(slots))
    }

    /// The index of the relation to join to `joined` next.
    fn choose_next(&self, joined: Option<&Relation>) -> usize {
        let is_ready = |&index: &usize| {
            let member = &self.members[index];
            let is_applicable = |predicate: &Predicate| !self.is_waiting(&predicate.slots, Some(index));
            !self.is_waiting(&member.relation.parameters, Some(index))
                && member.outer_predicates.as_ref().is_none_or(|on| joined.is_some() && on.iter().all(is_applicable))
        };
        let is_connected = |&index: &usize| {
            let member = &self.members[index];
            member.outer_predicates.as_ref().unwrap_or(&self.predicates).iter().any(|predicate| {
                !self.is_waiting(&predicate.slots, Some(index))
                    && predicate.split_keys(&member.relation).is_some()
                    && joined.is_some_and(|joined| joined.supplies_any(&predicate.slots))
            })
        };
        let ready_indexes = Vec::from_iter((0..self.members.len()).filter(is_ready));
        ready_indexes.iter().copied().find(is_connected).or(ready_indexes.first().copied()).unwrap_or(0)
    }

    /// Removes the predicates that need no relation which is still to be joined.
    fn take_applicable_predicates(&mut self) -> Vec<Predicate> {
        let predicates = std::mem::take(&mut self.predicates).into_iter();
        let (waiting, applicable) = predicates.partition(|predicate| self.is_waiting(&predicate.slots, None));
        self.predicates = waiting;
        applicable
    }
}

impl Relation {
    fn supplies_any(&self, slots: &[Slot]) -> bool {
        slots.iter().any(|slot| self.outputs.contains(slot))
    }

    fn supplies_all(&self, slots: &[Slot]) -> bool {
        slots.iter().all(|slot| self.outputs.contains(slot))
    }

    fn list_record_slots(&self) -> Vec<Slot> {
        self.records.iter().map(|record| record.slot).collect()
    }

    /// Adds the slots that `predicates` read from outside this relation to its parameters.
    fn add_parameters(&mut self, predicates: &[Predicate]) {
        for &slot in predicates.iter().flat_map(|predicate| &predicate.slots) {
            if !self.outputs.contains(&slot) && !self.parameters.contains(&slot) {
                self.parameters.push(slot);
            }
        }
    }

    /// Cheap conditions go first, as in PostgreSQL, so a test of a value's format usually guards its cast.
    fn filter(mut self, predicates: Vec<Predicate>) -> Self {
        if predicates.is_empty() {
            return self;
        }
        self.add_parameters(&predicates);
        let mut conditions: Vec<(Scalar, Clause)> = Vec::new();
        let mut costs = Vec::new();
        for Predicate { scalar, clause, .. } in predicates {
            let cost = estimate_cost(&scalar);
            let index = costs.partition_point(|&other| other <= cost);
            costs.insert(index, cost);
            conditions.insert(index, (scalar, clause));
        }
        let record_slots = self.list_record_slots();
        Self { node: Node::Filter { input: self.node.into(), conditions, record_slots }, ..self }
    }

    /// Combines the slots of two relations into those of a relation whose operator `build_node` returns.
    fn combine(mut self, other: Self, build_node: impl FnOnce(Node, Node) -> Node) -> Self {
        self.outputs.extend(other.outputs);
        self.parameters.extend(other.parameters);
        self.parameters.retain(|slot| !self.outputs.contains(slot));
        self.records.extend(other.records);
        Self { node: build_node(self.node, other.node), ..self }
    }
}

fn is_constant(expr: &Expr) -> bool {
    expr.collect_columns().is_empty() && !expr.contains_operator(Operator::is_volatile)
}

fn estimate_cost(scalar: &Scalar) -> usize {
    let mut cost = SUBQUERY_COST * scalar.subqueries.len();
    scalar.expr.walk(&mut |term| {
        cost += match term {
            Expr::Apply(Operator::Cast(_), _) => 2,
            Expr::Apply(
                Operator::And | Operator::Or | Operator::Not | Operator::IsNull | Operator::FitInteger { .. },
                _,
            ) => 0,
            Expr::Apply(..) => 1,
            _ => 0,
        }
    });
    cost
}

impl Predicate {
    /// Whether it is an equality with the column in `slot` on one side.
    pub fn equates(&self, slot: Slot) -> bool {
        self.keys.iter().flatten().any(|key| key.scalar.as_slot() == Some(slot))
    }

    /// If it equates a value of `relation` with one that is known without it, returns the two in that order.
    fn split_keys(&self, relation: &Relation) -> Option<(&Key, &Key)> {
        let [left, right] = self.keys.as_ref()?;
        [(left, right), (right, left)].into_iter().find(|(build, probe)| {
            let build_slots = build.scalar.collect_slots();
            !build_slots.is_empty()
                && relation.supplies_all(&build_slots)
                && !relation.supplies_any(&probe.scalar.collect_slots())
        })
    }
}

impl Planner<'_, '_> {
    pub(super) fn bind_predicate(&mut self, resolved: Resolved, clause: Clause) -> Result<Predicate, ExecutionError> {
        let expr = resolved.expr.clone();
        let scalar = self.bind_scalar(resolved)?;
        let scalar = self.check_condition(scalar)?;
        let keys = self.extract_keys(&expr, &scalar)?;
        let in_operands = match expr {
            Expr::Apply(Operator::In(_), operands)
                if matches!(operands[0], Expr::Column { .. }) && operands[1..].iter().all(is_constant) =>
            {
                Some(operands)
            }
            _ => None,
        };
        Ok(Predicate { slots: scalar.collect_slots(), scalar, keys, in_operands, clause })
    }

    pub(super) fn order_joins(&mut self, mut graph: JoinGraph) -> Relation {
        if graph.members.is_empty() {
            let unit = Relation { node: Node::Unit, outputs: Vec::new(), parameters: Vec::new(), records: Vec::new() };
            return unit.filter(graph.predicates);
        }
        let first = graph.members.remove(graph.choose_next(None)).relation;
        let mut joined = self.plan_access(first, graph.take_applicable_predicates(), false);
        while !graph.members.is_empty() {
            let Member { relation, outer_predicates } = graph.members.remove(graph.choose_next(Some(&joined)));
            let mut predicates = graph.take_applicable_predicates();
            let nullable_slots = outer_predicates.is_some().then(|| relation.outputs.clone());
            let join_predicates = outer_predicates.unwrap_or_else(|| std::mem::take(&mut predicates));
            let connection = join_predicates.iter().find(|predicate| joined.supplies_any(&predicate.slots));
            let clause = connection.map_or(Clause { name: "join", line: self.line }, |predicate| predicate.clause);
            let mut relation = relation;
            if let Node::Scan(scan) = &mut relation.node {
                scan.clause = clause;
            }
            let right = self.plan_access(relation, join_predicates, true);
            let left_record_slots = joined.list_record_slots();
            let build_join =
                |left, right| Node::Join(Join { left, right, nullable_slots, left_record_slots, clause }.into());
            joined = joined.combine(right, build_join).filter(predicates);
        }
        joined
    }

    /// Chooses how to find the rows of `relation` that satisfy `predicates`. With `is_repeated`, that happens many times.
    fn plan_access(&mut self, mut relation: Relation, predicates: Vec<Predicate>, is_repeated: bool) -> Relation {
        let keys = Vec::from_iter(predicates.iter().filter_map(|predicate| predicate.split_keys(&relation)));
        let is_correlated = keys.iter().any(|(_, probe)| !probe.scalar.collect_slots().is_empty());
        if let Node::Scan(scan) = &mut relation.node
            && let Some(probe) = self.find_index(scan, &keys, !is_repeated && !is_correlated)
        {
            scan.probes = vec![probe];
            if !is_repeated {
                scan.clause = predicates[0].clause;
            }
            return relation.filter(predicates);
        }
        if !is_repeated && !is_correlated {
            if let Node::Scan(scan) = &mut relation.node
                && let Some((probes, clause)) = predicates
                    .iter()
                    .find_map(|predicate| Some((self.plan_list_probes(scan, predicate, &keys)?, predicate.clause)))
            {
                scan.probes = probes;
                scan.clause = clause;
            }
            return relation.filter(predicates);
        }
        let (local, mut remaining): (Vec<_>, Vec<_>) =
            predicates.into_iter().partition(|predicate| relation.supplies_all(&predicate.slots));
        let relation = relation.filter(local);
        let (build_keys, probe_keys) = list_key_pairs(&remaining, &relation);
        // The lookup has found the equal rows, so their equalities need no second evaluation.
        let mut relation = Relation {
            node: Node::Lookup(Box::new(Lookup {
                build_keys,
                probe_keys,
                ..Lookup::new(relation.node, relation.outputs.clone(), relation.parameters.clone())
            })),
            ..relation
        };
        relation.add_parameters(&remaining);
        remaining.retain(|predicate| predicate.split_keys(&relation).is_none());
        relation.filter(remaining)
    }

    /// Returns a probe for each constant of `predicate`, if it is an IN list on a column that forms an index with `keys`.
    fn plan_list_probes(
        &mut self,
        scan: &Scan,
        predicate: &Predicate,
        keys: &[(&Key, &Key)],
    ) -> Option<Vec<IndexProbe>> {
        let (column, constants) = predicate.in_operands.as_ref()?.split_first()?;
        let row_count = self.executor.database.table(scan.table_id).live_row_count() as usize;
        (constants.len() * ROWS_PER_PROBE < row_count).then_some(())?;
        let plan_probe = |constant: &Expr| {
            let equality = Expr::compare(Comparison::Equal, column.clone(), constant.clone());
            let bound = self.bind_scalar(equality.clone().into()).ok()?;
            let [build, probe] = self.extract_keys(&equality, &bound).ok()??;
            self.find_index(scan, &[&[(&build, &probe)], keys].concat(), true)
        };
        let probes =
            constants.iter().filter(|constant| !matches!(constant, Expr::Literal(Value::Null))).map(plan_probe);
        probes
            .collect::<Option<Vec<_>>>()
            .filter(|probes| probes.iter().all(|probe| probe.key_index == probes[0].key_index))
    }

    /// Finds an index of the scanned table whose columns `keys` all give. A non-unique one is used only if
    /// `allows_non_unique`, since a hash table serves repeated lookups as well.
    fn find_index(&self, scan: &Scan, keys: &[(&Key, &Key)], allows_non_unique: bool) -> Option<IndexProbe> {
        let table = self.executor.database.table(scan.table_id);
        let definition = table.definition();
        let find_value = |&column_index: &usize| {
            let own = definition.columns[column_index].domain.collation;
            let (_, probe) = keys.iter().find(|(build, _)| {
                // The index must not tell apart two values that the comparison equates.
                build.scalar.as_slot() == Some(scan.first_slot + column_index)
                    && build.conversion.is_none()
                    && own.ignores_case >= build.collation.ignores_case
                    && own.ignores_trailing_blanks >= build.collation.ignores_trailing_blanks
            })?;
            Some((*probe).clone())
        };
        let unique_keys = definition.keys.iter().enumerate().filter(|(_, key)| key.identifies_rows());
        let other_indexes = table.plain_index_columns.iter().chain([&definition.primary_index]);
        let mut candidates = unique_keys.map(|(key_index, key)| (Some(key_index), &key.columns)).chain(
            other_indexes.filter(|columns| allows_non_unique && !columns.is_empty()).map(|columns| (None, columns)),
        );
        candidates.find_map(|(key_index, columns)| {
            let values = columns.iter().map(find_value).collect::<Option<_>>()?;
            Some(IndexProbe { key_index, column_indexes: columns.clone(), values })
        })
    }

    pub(super) fn plan_full_join(&mut self, left: JoinGraph, right: JoinGraph, predicates: Vec<Predicate>) -> Relation {
        let left = self.order_joins(left);
        let right = self.order_joins(right);
        let (build_keys, probe_keys) = list_key_pairs(&predicates, &right);
        let left_slots = left.outputs.clone();
        let saved_slots = right.outputs.clone();
        let parameters = right.parameters.clone();
        let conditions = predicates.iter().map(|predicate| predicate.scalar.clone()).collect();
        let mut relation = left.combine(right, |left, right| {
            let right = Lookup { build_keys, probe_keys, ..Lookup::new(right, saved_slots, parameters) };
            Node::FullJoin(FullJoin { left, left_slots, right, conditions }.into())
        });
        relation.add_parameters(&predicates);
        relation
    }

    /// Attributes each row of `relation` to one of the records that it joins.
    pub(super) fn attribute_rows(&mut self, relation: &mut Relation) -> RecordSource {
        if let [record] = relation.records[..] {
            return record;
        }
        let mut record = self.add_empty_record();
        let mut record_slots = Vec::new();
        for source in &relation.records {
            record_slots.insert(if source.row_count > record.row_count { 0 } else { record_slots.len() }, source.slot);
            record.row_count = record.row_count.max(source.row_count);
        }
        let input = std::mem::replace(&mut relation.node, Node::Unit).into();
        relation.node = Node::Attribute { input, record_slots, slot: record.slot };
        relation.outputs.push(record.slot);
        record
    }
}

fn list_key_pairs(predicates: &[Predicate], relation: &Relation) -> (Vec<Key>, Vec<Key>) {
    let pairs = predicates.iter().filter_map(|predicate| predicate.split_keys(relation));
    pairs.map(|(build, probe)| (build.clone(), probe.clone())).unzip()
}
