//! Reads a table's rows, in full or through an index.

use super::tracker::encode_record;
use super::{CONTINUE, Flow, Runtime, Sink, repeat};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{IndexProbe, Scan, Slot};
use crate::execution::row_filter::OPERATIONS_PER_ROW_READ;
use crate::storage::{RowId, TableId};
use crate::types::Value;

impl Runtime<'_, '_> {
    pub(super) fn scan_table(&mut self, scan: &Scan, sink: Sink<'_>) -> Flow {
        let snapshot = self.snapshot.get_table(scan.table_id);
        let row_count = snapshot.first_new_row.index();
        let is_changed = !snapshot.changes.is_empty();
        let probes = if snapshot.reads_committed || row_count == 0 { &[][..] } else { &scan.probes };
        if !scan.is_target {
            self.tracker.record_read(scan);
        }
        let row_ids = match probes {
            [probe @ IndexProbe { key_index: Some(key_index), .. }] => {
                let row_id = self.find_row_by_key(scan.table_id, *key_index, probe)?;
                return row_id.map_or(CONTINUE, |row_id| self.emit_table_row(scan, row_id, sink));
            }
            // The lookup index holds only live rows.
            [probe, ..] if probe.key_index.is_some() || !is_changed => {
                Some(self.find_rows_by_probes(scan.table_id, probes)?)
            }
            _ if scan.is_target => self.sort_rows_by_key(scan.table_id, row_count)?,
            _ => None,
        };
        let mut emit_if_visible = |row_id: RowId| {
            let table = self.executor.database.table(scan.table_id);
            match self.snapshot.get_table(scan.table_id).is_visible(table, row_id) {
                true => self.emit_table_row(scan, row_id, sink),
                false => self.executor.charge_operations(1).and(CONTINUE),
            }
        };
        match row_ids {
            Some(row_ids) => repeat(row_ids, emit_if_visible),
            None => repeat(0..row_count, |index| emit_if_visible(RowId::new(index))),
        }
    }

    /// The first `row_count` rows in the order of the primary key, if the table is written row by row in that order.
    fn sort_rows_by_key(&mut self, table_id: TableId, row_count: usize) -> Result<Option<Vec<RowId>>, ExecutionError> {
        let table = self.executor.database.table(table_id);
        let definition = table.definition();
        let is_clustered = definition.sql_mode.tables().writes_row_by_row && definition.is_transactional();
        let key = definition
            .keys
            .first()
            .filter(|key| is_clustered && key.columns.iter().all(|&index| definition.columns[index].not_null));
        let Some(key) = key else { return Ok(None) };
        let read_key = |data_ref| {
            let mut values = table.read_values(data_ref);
            Vec::from_iter(key.columns.iter().map(|&index| std::mem::replace(&mut values[index], Value::Null)))
        };
        let live_rows = table.iter_live_rows().filter(|(row_id, _)| row_id.index() < row_count);
        let mut rows = Vec::from_iter(live_rows.map(|(row_id, row)| (read_key(row.data_ref()), row_id)));
        rows.sort_by(|(left, _), (right, _)| {
            let collations = key.columns.iter().map(|&index| definition.columns[index].domain.collation);
            let mut orderings = left
                .iter()
                .zip(right)
                .zip(collations)
                .filter_map(|((left, right), collation)| left.compare(right, collation));
            orderings.find(|ordering| ordering.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        });
        self.executor.charge_operations(rows.len() as u64)?;
        Ok(Some(rows.into_iter().map(|(_, row_id)| row_id).collect()))
    }

    /// The rows of several `probes` are returned once each, in the order of a scan.
    fn find_rows_by_probes(&mut self, table_id: TableId, probes: &[IndexProbe]) -> Result<Vec<RowId>, ExecutionError> {
        let mut row_ids = Vec::new();
        for probe in probes {
            if let Some(key_index) = probe.key_index {
                row_ids.extend(self.find_row_by_key(table_id, key_index, probe)?);
            } else {
                let row = self.build_probe_row(table_id, probe)?;
                row_ids
                    .extend(self.executor.database.table_mut(table_id).find_matching_rows(&probe.column_indexes, &row));
            }
        }
        if probes.len() > 1 {
            row_ids.sort_unstable();
            row_ids.dedup();
        }
        Ok(row_ids)
    }

    /// Returns a row of the table that has the probe's values in the index's columns, and NULL in the others.
    fn build_probe_row(
        &mut self,
        table_id: TableId,
        probe: &IndexProbe,
    ) -> Result<Vec<Value<'static>>, ExecutionError> {
        let mut row = vec![Value::Null; self.executor.get_definition(table_id).columns.len()];
        for (&column_index, key) in probe.column_indexes.iter().zip(&probe.values) {
            row[column_index] = self.evaluate_key(key)?;
        }
        Ok(row)
    }

    fn find_row_by_key(
        &mut self,
        table_id: TableId,
        key_index: usize,
        probe: &IndexProbe,
    ) -> Result<Option<RowId>, ExecutionError> {
        self.executor.charge_operations(1)?;
        let row = self.build_probe_row(table_id, probe)?;
        if probe.column_indexes.iter().any(|&index| row[index].is_null()) {
            return Ok(None);
        }
        let table = self.executor.database.table(table_id);
        let key_id = table.schema.intern_key(key_index, &row, &mut self.key_buffer);
        Ok(self.snapshot.get_table(table_id).find_row(table, key_index, key_id))
    }

    fn emit_table_row(&mut self, scan: &Scan, row_id: RowId, sink: Sink<'_>) -> Flow {
        if scan.shared_write.as_ref().and_then(|shared| self.write_shared_row(shared, scan.table_id, row_id)).is_some()
        {
            return CONTINUE;
        }
        self.load_row(scan.table_id, row_id, scan.first_slot)?;
        self.slots[scan.row_slot] = Value::Integer(row_id.index() as i64);
        self.slots[scan.record_slot] = encode_record(self.executor.database.table(scan.table_id).row(row_id).record);
        sink(self)
    }

    /// Reads the columns that some operator needs into the slots from `first_slot` on.
    pub(super) fn load_row(
        &mut self,
        table_id: TableId,
        row_id: RowId,
        first_slot: Slot,
    ) -> Result<(), ExecutionError> {
        let table = self.executor.database.table(table_id);
        let slots = first_slot..first_slot + table.definition().columns.len();
        let is_used = &self.is_used[slots.clone()];
        if !is_used.contains(&true) {
            return self.executor.charge_operations(1);
        }
        table.read_columns(table.row(row_id).data_ref(), is_used, &mut self.slots[slots]);
        self.executor.charge_operations(OPERATIONS_PER_ROW_READ)
    }
}
