//! The fast path for a write that computes each row from one row of a staging table.
//!
//! The staged records are prepared a second time, for the target table. A record that is valid for both tables then
//! becomes a row of the target as it would in a load, without being converted or copied. Any other row, and any row that
//! meets a conflict which is more than a replacement, takes the general path.

use std::rc::Rc;

use super::plan::{Action, Assignments, Insert, Node, Scalar, Scan, SharedSegment, SharedWrite, Slot, Write};
use super::planner::Plan;
use crate::catalog::TableDefinition;
use crate::execution::execute::{ExecutionError, Executor};
use crate::prepare::PreparedSource;
use crate::sql::{Expr, MatchKind, Operator};
use crate::types::DataType;

/// With fewer rows, the general path takes no longer.
const MIN_SHARED_ROW_COUNT: u32 = 1_000;
/// Leaves most of a table's segment ids to its loads.
const MAX_SEGMENT_COUNT: usize = 1_000;

/// Bounds an expression in which each reference to a subquery's column is replaced with that column's expression.
const MAX_TERM_COUNT: usize = 200;

/// For each column of the target, its value as an expression over the scanned columns.
type ColumnValues = Vec<Option<Expr>>;

/// A scan, and the select lists that are computed from it.
struct Source<'a> {
    scan: &'a Scan,
    column_count: usize,
    projections: Vec<&'a (Slot, Scalar)>,
}

impl Source<'_> {
    /// Returns `scalar` as an expression over the scanned columns. `None` if it depends on anything else.
    fn inline_scalar(&self, scalar: &Scalar) -> Option<Expr> {
        self.inline_term(&scalar.expr, &mut 0)
    }

    fn inline_term(&self, term: &Expr, term_count: &mut usize) -> Option<Expr> {
        *term_count += 1;
        match term {
            _ if *term_count > MAX_TERM_COUNT => None,
            Expr::Literal(_) => Some(term.clone()),
            Expr::Column { index: slot, .. } => match slot
                .checked_sub(self.scan.first_slot)
                .filter(|index| *index < self.column_count)
            {
                Some(index) => Some(Expr::Column { name: String::new(), index }),
                None => self.inline_term(&self.projections.iter().find(|(other, _)| other == slot)?.1.expr, term_count),
            },
            // Only the general path counts the size of a value against the operation limit.
            Expr::Apply(operator @ Operator::Call(_), _) if operator.is_volatile() || operator.is_call_of("repeat") => {
                None
            }
            Expr::Apply(operator, operands) => {
                let operands =
                    operands.iter().map(|operand| self.inline_term(operand, term_count)).collect::<Option<_>>()?;
                Some(Expr::Apply(operator.clone(), operands))
            }
        }
    }

    fn map_columns(&self, assignments: &Assignments, target: &TableDefinition) -> Option<ColumnValues> {
        let mut values = vec![None; target.columns.len()];
        for (column_index, scalar) in assignments {
            values[*column_index] = Some(self.inline_scalar(scalar.as_ref()?)?);
        }
        Some(values)
    }
}

fn find_scan(node: &mut Node) -> Option<&mut Scan> {
    match node {
        Node::Scan(scan) => Some(scan),
        Node::Project { input, .. } => find_scan(input),
        Node::Join(join) => find_scan(&mut join.left),
        _ => None,
    }
}

impl Executor<'_> {
    /// Adds the fast path to `plan` if it applies.
    pub(super) fn share_source_rows(&mut self, plan: &mut Plan) -> Result<(), ExecutionError> {
        let Node::Write(write) = &mut plan.root.node else { return Ok(()) };
        let is_plain = plan.writing_ctes.is_empty()
            && !write.adds_derived_rows
            && write.returning_slot.is_none()
            && !self.database.has_unchecked_items(write.table_id);
        let Some((mut shared, values)) = self.analyze_write(write).filter(|_| is_plain) else { return Ok(()) };
        let Some(scan) = find_scan(&mut write.input) else { return Ok(()) };
        let schema = self.database.table(write.table_id).schema.clone();
        for source in self.database.table(scan.table_id).get_segments().to_vec() {
            let key_columns =
                shared.matched_key.map_or(&[][..], |key_index| &schema.definition.keys[key_index].columns);
            let binding = self.bind_staged_records(&source, &values, &schema.definition, key_columns);
            let Some(binding) = binding.filter(|_| !source.may_generate_field_values()) else { continue };
            let term_count: usize = values.iter().flatten().map(Expr::count_terms).sum();
            self.charge_operations(u64::from(source.record_count()) * (1 + term_count as u64 / 4))?;
            let target = Rc::new(PreparedSource::new(&source.records, schema.clone(), binding)?);
            let segment_id = self.database.table_mut(write.table_id).attach_segment(&target);
            shared.segments.push(SharedSegment { source, target, segment_id });
        }
        scan.shared_write = Some(shared);
        Ok(())
    }

    /// Returns the fast path without its segments, and the values that it inserts.
    fn analyze_write(&self, write: &Write) -> Option<(SharedWrite, ColumnValues)> {
        let (mut input, matching) = match &write.input {
            Node::Join(join) if write.command == "MERGE" => (&join.left, Some(&join.right)),
            input => (input, None),
        };
        let mut projections = Vec::new();
        while let Node::Project { input: inner, assignments, .. } = input {
            projections.extend(assignments);
            input = inner;
        }
        let Node::Scan(scan) = input else { return None };
        let source_table = self.database.table(scan.table_id);
        let target_table = self.database.table(write.table_id);
        let target = target_table.definition();
        let record_count =
            source_table.get_segments().iter().map(|segment| u64::from(segment.record_count())).sum::<u64>();
        let is_worthwhile = source_table.live_row_count() >= MIN_SHARED_ROW_COUNT
            && record_count <= 2 * u64::from(source_table.live_row_count())
            && source_table.get_segments().len() + target_table.get_segments().len() < MAX_SEGMENT_COUNT;
        (is_worthwhile && scan.table_id != write.table_id && scan.probes.is_empty()).then_some(())?;
        let source = Source { scan, column_count: source_table.definition().columns.len(), projections };

        let find_action = |kind: MatchKind| {
            let clause = write.clauses.iter().find(|clause| clause.applies_to == kind)?;
            clause.condition.is_none().then_some(&clause.action)
        };
        let Some(Action::Insert(insert)) = find_action(MatchKind::SourceOnly) else { return None };
        let [row] = &insert.rows[..] else { return None };
        let values = source.map_columns(row, target)?;
        let is_supplied = |(index, _): (usize, _)| values[index].is_some() && !target.replaces_identity(index);
        target.iter_identity_columns().all(is_supplied).then_some(())?;
        let (matched_key, replaced_key) = match matching {
            None => (None, find_upsert_key(insert, target)),
            Some(matching) => {
                let key_index = find_matched_key(matching, &source, &values, target)?;
                let updated_columns = match find_action(MatchKind::Both) {
                    Some(Action::Update(assignments)) => source.map_columns(assignments, target),
                    _ => None,
                };
                let is_replacement = updated_columns.is_some_and(|columns| {
                    is_replacement(
                        target,
                        key_index,
                        |index| columns[index].is_some() && columns[index] == values[index],
                        |index| columns[index].is_none(),
                    )
                });
                (Some(key_index), is_replacement.then_some(key_index))
            }
        };
        let shared =
            SharedWrite { table_id: write.table_id, segments: Vec::new(), matched_key, replaced_key, line: write.line };
        Some((shared, values))
    }
}

/// Whether an update of the row with the key at `key_index` yields the row that would have been inserted.
fn is_replacement(
    table: &TableDefinition,
    key_index: usize,
    is_copied: impl Fn(usize) -> bool,
    is_kept: impl Fn(usize) -> bool,
) -> bool {
    table.columns.iter().enumerate().all(|(index, column)| {
        // Equal keys are the same value, unless they can differ in case, blanks, scale or the like.
        let has_one_spelling = match column.domain.data_type {
            DataType::Varchar { .. } => column.domain.collation == Default::default(),
            DataType::Char { .. } => !column.domain.collation.ignores_case,
            ref other => other.is_temporal() || matches!(other, DataType::Integer { .. } | DataType::Decimal { .. }),
        };
        is_copied(index)
            || (is_kept(index)
                && (column.is_generated || (has_one_spelling && table.keys[key_index].columns.contains(&index))))
    })
}

/// The key of an ON CONFLICT clause that replaces the whole row.
fn find_upsert_key(insert: &Insert, table: &TableDefinition) -> Option<usize> {
    let clause =
        insert.on_conflict.as_ref().filter(|clause| clause.filter.is_none() && !clause.assignments.is_empty())?;
    let [key_index] = clause.key_indexes[..] else { return None };
    let find_value = |column_index: usize| clause.assignments.iter().find(|(index, _)| *index == column_index);
    let is_copied = |index: usize| {
        find_value(index).and_then(|(_, value)| value.as_ref()?.as_slot()) == Some(clause.excluded_slot + index)
    };
    (table.keys[key_index].identifies_rows()
        && is_replacement(table, key_index, is_copied, |index| find_value(index).is_none()))
    .then_some(key_index)
}

/// The unique key by which a MERGE finds its target row, if it is matched by just the values that would be inserted.
fn find_matched_key(
    matching: &Node,
    source: &Source<'_>,
    values: &[Option<Expr>],
    table: &TableDefinition,
) -> Option<usize> {
    let Node::Filter { input, conditions, .. } = matching else { return None };
    let Node::Scan(scan) = &**input else { return None };
    let [probe] = &scan.probes[..] else { return None };
    (probe.values.len() == conditions.len()).then_some(())?;
    let key_index = probe.key_index?;
    let is_inserted = probe.column_indexes.iter().zip(&probe.values).all(|(&index, key)| {
        let domain = &table.columns[index].domain;
        source.inline_scalar(&key.scalar).is_some_and(|expr| {
            Some(expr) == values[index]
&& key.conversion.is_none()
                && (!domain.data_type.is_text() || key.collation == domain.collation)
                // A NULL matches no row, even where it is a duplicate key.
                && (table.columns[index].not_null || table.keys[key_index].nulls_are_distinct)
        })
    });
    is_inserted.then_some(key_index)
}
