//! Finds the differences between the committed rows of two runs that the record outcomes do not show.
//!
//! Tables and columns are paired by name, and rows by their source record. Rows without one, such as those that `setup`
//! or an SQL step inserted, are compared as a multiset.

use std::collections::BTreeMap;
use std::rc::Rc;

use dryload_engine::runner::Run;
use dryload_engine::storage::{RecordId, RowDataRef, Table};
use dryload_engine::types::Value;
use dryload_protocol::analysis::{RowChanges, ValueChange};
use dryload_scenario::text::truncate_for_display;

const MAX_LISTED_VALUES: usize = 100;

/// A value as text, without the trailing zeros by which equal decimals of different scales would differ.
pub(crate) fn format_value(value: &Value<'_>) -> Option<String> {
    let text = (!value.is_null()).then(|| value.to_string())?;
    let has_fraction = matches!(value, Value::Decimal(_)) && text.contains('.');
    Some(if has_fraction { text.trim_end_matches('0').trim_end_matches('.').to_owned() } else { text })
}

fn format_row(table: &Table, data_ref: RowDataRef) -> Vec<Option<String>> {
    table.read_values(data_ref).iter().map(format_value).collect()
}

/// A table's committed rows: the first of each record, by its index in the ledger of the current run, and all others.
struct PartitionedRows {
    by_record: Vec<Option<RowDataRef>>,
    others: Vec<RowDataRef>,
}

impl PartitionedRows {
    fn new(table: Option<&Table>, record_count: u32, map_record: impl Fn(RecordId) -> Option<usize>) -> Self {
        let mut rows = Self { by_record: Vec::new(), others: Vec::new() };
        for (_, row) in table.into_iter().flat_map(Table::iter_committed_rows) {
            match row.record.and_then(&map_record) {
                Some(index) => {
                    rows.by_record.resize(record_count as usize, None);
                    rows.by_record[index].get_or_insert(row.data_ref());
                }
                None => rows.others.push(row.data_ref()),
            }
        }
        rows
    }
}

pub(super) fn compare_rows(pinned: &Run, current: &Run) -> RowChanges {
    let resolved = &current.plan.resolved;
    let find_source = |name: &str| resolved.sources.iter().find(|source| source.name == name);
    let current_sources = Vec::from_iter(pinned.plan.resolved.sources.iter().map(|source| find_source(&source.name)));
    let map_pinned_record = |record: RecordId| {
        let (source, index) = pinned.plan.resolved.find_source(record);
        current_sources[source]
            .filter(|source| index < source.source.record_count())
            .map(|source| (source.first_record + index) as usize)
    };
    let mut tables = BTreeMap::<String, [Option<&Table>; 2]>::new();
    for (side, run) in [pinned, current].into_iter().enumerate() {
        for (_, table) in run.database.committed_tables() {
            tables.entry(table.definition().name.to_string().to_lowercase()).or_default()[side] = Some(table);
        }
    }
    let mut changes = RowChanges::default();
    for pair in tables.into_values() {
        let before = PartitionedRows::new(pair[0], resolved.record_count, map_pinned_record);
        let after = PartitionedRows::new(pair[1], resolved.record_count, |record| Some(record.index()));
        let counts = match pair {
            [Some(old), Some(new)] => {
                for (record, data_refs) in (0..).zip(before.by_record.iter().zip(&after.by_record)) {
                    if let (Some(old_ref), Some(new_ref)) = data_refs {
                        compare_record(&mut changes, current, record, [(old, *old_ref), (new, *new_ref)]);
                    }
                }
                count_unmatched_rows([(old, before.others), (new, after.others)])
            }
            _ => pair.map(|table| table.map_or(0, Table::committed_row_count)),
        };
        if let Some(table) = pair[1].or(pair[0]).filter(|_| counts != [0, 0]) {
            changes.other_row_counts.push((table.definition().name.to_string(), counts));
        }
    }
    changes
}

/// Rows from the same prepared record are equal, so no value is converted if the runs differ only in a setting of a
/// step.
fn is_same_prepared_row([(old, old_ref), (new, new_ref)]: [(&Table, RowDataRef); 2]) -> bool {
    let prepared = old.find_prepared_source(old_ref).zip(new.find_prepared_source(new_ref));
    old_ref.index() == new_ref.index() && prepared.is_some_and(|(old, new)| Rc::ptr_eq(old, new))
}

fn count_unmatched_rows([(old, old_refs), (new, new_refs)]: [(&Table, Vec<RowDataRef>); 2]) -> [u32; 2] {
    let pairs = old_refs.iter().zip(&new_refs);
    let equal_count =
        pairs.take_while(|(old_ref, new_ref)| is_same_prepared_row([(old, **old_ref), (new, **new_ref)])).count();
    let mut surpluses = BTreeMap::<_, i64>::new();
    for (table, data_refs, sign) in [(old, old_refs, 1), (new, new_refs, -1)] {
        data_refs[equal_count..]
            .iter()
            .for_each(|data_ref| *surpluses.entry(format_row(table, *data_ref)).or_default() += sign);
    }
    [1, -1].map(|sign| surpluses.values().map(|surplus| (surplus * sign).max(0) as u32).sum())
}

fn compare_record(changes: &mut RowChanges, current: &Run, record: u32, rows: [(&Table, RowDataRef); 2]) {
    if is_same_prepared_row(rows) {
        return;
    }
    let [old_values, new_values] = rows.map(|(table, data_ref)| format_row(table, data_ref));
    let mut is_changed = false;
    for (column, new_value) in rows[1].0.definition().column_names().zip(&new_values) {
        let old_value = rows[0].0.definition().find_column(column).map(|index| &old_values[index]);
        let Some(old_value) = old_value.filter(|old_value| *old_value != new_value) else { continue };
        is_changed = true;
        if changes.values.len() < MAX_LISTED_VALUES {
            let number = current.plan.resolved.find_source(RecordId::new(record)).1 + 1;
            let values = [old_value, new_value].map(|value| value.as_deref().map(truncate_for_display));
            changes.values.push(ValueChange { record: (record, number), column: column.into(), values });
        }
    }
    changes.changed_record_count += u32::from(is_changed);
}
