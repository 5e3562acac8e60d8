//! The application phase: writes the acquired records to their tables, in blocks that are each committed.

use super::job::{Job, JobStatement};
use super::state::{BulkState, StagedRecord};
use crate::catalog::Violation;
use crate::dialect::teradata::{LoadLock, LoadProtocol, LockPhase};
use crate::loaders::common::teradata_load::LoadEvent;
use crate::loaders::common::teradata_load::auxiliary_table::ErrorCause;
use crate::session::{ApplyBlock, Interrupt, LogEvent, Server, SetOutcome, StageRecords};
use crate::source::hash_seed;
use crate::storage::fingerprint_columns;
use crate::trace::{Load, LoadId, LoadPosition, Operation, RecordOutcome, RecordResultKind, RowLookup};
use crate::types::ViolationKind;

const HASH_BUCKET_COUNT: u64 = 16;

impl<'a> Job<'a> {
    /// `is_starting` is false if an earlier run has already sorted the records.
    pub fn run_application(&mut self, server: &mut Server<'_>, is_starting: bool) -> Result<(), Interrupt> {
        server.execute(LogEvent(LoadEvent::ApplicationStarted))?;
        if is_starting {
            let start_phase = |lock: Option<LoadLock>| Some(LoadLock { phase: LockPhase::Application, ..lock? });
            self.set_locks(server, &self.list_target_ids(), start_phase)?;
            let staged = self.get_restart_log(server).staged.clone();
            let mut sorted = Vec::with_capacity(staged.len());
            (0..self.targets.len()).for_each(|index| self.sort_by_row_hash(server, index, &staged, &mut sorted));
            self.get_restart_log(server).staged = sorted.into();
        }
        let staged = self.get_restart_log(server).staged.clone();
        let mut start = self.get_restart_log(server).applied_count;
        self.stage_records(server, start)?;
        let is_identical = self.find_identical_rows(server, &staged)?;
        let kill_end = server.get_application_kill_row_count().map(|count| start.saturating_add(count as usize));
        let kill_end = kill_end.filter(|&end| end <= staged.len());
        let end = kill_end.unwrap_or(staged.len());
        while start < end {
            let target_index = self.get_statement(staged[start]).target_index;
            let block = &staged[start..end.min(start + self.block_size as usize)];
            let block =
                &block[..block.partition_point(|&record| self.get_statement(record).target_index == target_index)];
            self.apply_block(server, block, is_identical.get(start..).unwrap_or_default())?;
            start += block.len();
            self.get_restart_log(server).applied_count = start;
            let mark_applied = |lock: Option<LoadLock>| Some(LoadLock { has_applied_rows: true, ..lock? });
            self.set_locks(server, &[self.targets[target_index].id], mark_applied)?;
        }
        if kill_end.is_some() { Err(Interrupt::Killed) } else { Ok(()) }
    }

    #[inline]
    fn get_statement(&self, record: StagedRecord) -> &JobStatement<'a> {
        &self.statements[record.statement_index as usize]
    }

    /// `None` for a record that the load of a restart does not select.
    #[inline]
    fn find_position(&self, server: &Server<'_>, record: StagedRecord) -> Option<(LoadId, LoadPosition)> {
        let load = self.get_statement(record).origin.load;
        Some((load, server.get_load(load).search_position(record.record_index)?))
    }

    /// Marks the staged records after the first `skip_count` as pending.
    pub fn stage_records(&self, server: &mut Server<'_>, skip_count: usize) -> Result<(), Interrupt> {
        let staged = self.get_restart_log(server).staged.clone();
        let mut positions = Vec::new();
        for records in staged[skip_count..].chunks(self.block_size as usize) {
            positions.extend(records.iter().filter_map(|&record| self.find_position(server, record)));
            server.execute(StageRecords(positions.drain(..)))?;
        }
        Ok(())
    }

    /// `is_identical` has a flag for each of `block`, or is empty.
    fn apply_block(
        &mut self,
        server: &mut Server<'_>,
        block: &[StagedRecord],
        is_identical: &[bool],
    ) -> Result<(), Interrupt> {
        let mut statement_indexes = Vec::with_capacity(block.len());
        let mut records = Vec::with_capacity(block.len());
        let mut discarded = Vec::new();
        for (offset, &record) in block.iter().enumerate() {
            let Some(position) = self.find_position(server, record) else { continue };
            if is_identical.get(offset) == Some(&true) {
                discarded.push(position);
            } else {
                records.push(position);
                statement_indexes.push(record.statement_index as usize);
            }
        }
        let results = server.execute(ApplyBlock { records: &records, discarded: &discarded })?;
        let target_index = self.get_statement(block[0]).target_index;
        self.targets[target_index].statistics.identical_count += discarded.len() as u32;
        let no_match = Violation::new(ViolationKind::NoMatch, 0);
        for ((&(load_id, position), statement_index), result) in records.iter().zip(statement_indexes).zip(results) {
            let statement = &self.statements[statement_index];
            let load = server.get_load(load_id);
            let violation = match result {
                Some(RecordResultKind::Rejected(violation)) => violation,
                Some(RecordResultKind::NoMatch) => no_match,
                _ => {
                    let target = &mut self.targets[target_index];
                    target.statistics.count_change(load, position, result.is_some());
                    if result.is_none()
                        && load.operation == Operation::Upsert
                        && statement.definition.marks.missing_upsert
                    {
                        let indexes = [load.get_index(position)];
                        let cause = Some(ErrorCause::Violation(no_match));
                        target.violations.insert_rows(server, statement.origin, cause, indexes)?;
                    }
                    continue;
                }
            };
            if statement.definition.marks.ignores(load, violation) {
                server.execute(SetOutcome { load: load_id, position, outcome: RecordOutcome::Dropped })?;
            } else {
                self.reject_record(server, LockPhase::Application, *statement, position, violation)?;
            }
        }
        Ok(())
    }

    /// Appends those of `staged` that belong to one target to `sorted`, in the order of a simulated row hash. Records
    /// with the same key keep their relative order.
    fn sort_by_row_hash(
        &self,
        server: &Server<'_>,
        target_index: usize,
        staged: &[StagedRecord],
        sorted: &mut Vec<StagedRecord>,
    ) {
        let records = staged.iter().filter(|&&record| self.get_statement(record).target_index == target_index);
        let table = server.database().table(self.targets[target_index].id).definition();
        if table.keys.len() > 1 || !table.foreign_keys.is_empty() {
            // The extended protocol sends ordinary SQL, in order.
            return sorted.extend(records);
        }
        let loads = Vec::from_iter(self.statements.iter().map(|statement| server.get_load(statement.origin.load)));
        let own_loads = Vec::from_iter(loads.iter().filter(|load| load.table == self.targets[target_index].id));
        // Key ids are comparable only if every record has its whole key, as those of an insert do.
        let hashed_columns = match &own_loads[..] {
            [Load { row_lookup: Some(RowLookup::Columns(columns)), .. }] => Some(columns),
            [_, _, ..] if own_loads.iter().any(|load| load.row_lookup.is_some()) => Some(&table.primary_index),
            _ => None,
        };
        let mut buckets = vec![Vec::new(); HASH_BUCKET_COUNT as usize];
        let mut buckets_by_key = Vec::new();
        for &record in records {
            let prepared = &loads[record.statement_index as usize].prepared;
            // Key ids depend on what was prepared before, so the hash is of the key's first record.
            let mut bucket = (hash_seed(&[record.record_index.into()]) % HASH_BUCKET_COUNT) as u8;
            if let Some(columns) = hashed_columns {
                let fingerprint = fingerprint_columns(table, columns, &prepared.read_row(record.record_index));
                bucket = (hash_seed(&[fingerprint as u64, (fingerprint >> 64) as u64]) % HASH_BUCKET_COUNT) as u8;
            } else if let Some(&key) = prepared.key_ids(record.record_index).first() {
                buckets_by_key.resize(buckets_by_key.len().max(key.index() + 1), None);
                bucket = *buckets_by_key[key.index()].get_or_insert(bucket);
            }
            buckets[usize::from(bucket)].push(record);
        }
        buckets.into_iter().for_each(|bucket| sorted.extend(bucket));
    }

    /// For each of `staged`, whether the Load protocol discards it as identical to an earlier record. Empty if the task
    /// discards no rows.
    fn find_identical_rows(&self, server: &mut Server<'_>, staged: &[StagedRecord]) -> Result<Vec<bool>, Interrupt> {
        let has_primary_index = !server.database().table(self.targets[0].id).definition().primary_index.is_empty();
        if self.task.protocol != LoadProtocol::FastLoad || !has_primary_index {
            return Ok(Vec::new());
        }
        let whole_rows = self.statements.iter().map(|statement| server.prepare_whole_rows(statement.origin.load));
        let whole_rows = whole_rows.collect::<Result<Vec<_>, _>>()?;
        server.get_loader_state_mut::<BulkState>().whole_rows.extend(whole_rows.iter().cloned());
        let get_row =
            |record: &StagedRecord| whole_rows[record.statement_index as usize].key_ids(record.record_index)[0].index();
        let no_record = StagedRecord { statement_index: u32::MAX, record_index: u32::MAX };
        let mut first_records = Vec::new();
        for record in staged {
            let row = get_row(record);
            first_records.resize(first_records.len().max(row + 1), no_record);
            first_records[row] = first_records[row].min(*record);
        }
        Ok(staged.iter().map(|record| first_records[get_row(record)] != *record).collect())
    }
}
