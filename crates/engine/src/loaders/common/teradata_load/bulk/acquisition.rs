//! The acquisition phase: sends the records of each import in blocks, and takes checkpoints.

use std::rc::Rc;

use super::job::Job;
use super::state::{Checkpoint, StagedRecord};
use crate::catalog::Violation;
use crate::dialect::teradata::{LoadProtocol, LockPhase};
use crate::loaders::common::teradata_load::LoadEvent;
use crate::loaders::common::teradata_load::open_import::OpenImport;
use crate::prepare::ValidationResult;
use crate::session::{AcquireBlock, Interrupt, LogEvent, Server, SetOutcome};
use crate::trace::{FailureCause, FailureId, LoadPosition, PositionRange, RecordOutcome};

/// What the client and the database do with the records of one block.
#[derive(Default)]
struct Block {
    end: LoadPosition,
    staged: Vec<StagedRecord>,
    /// The records for ET, each after the index of its statement in the import.
    errors: Vec<(usize, LoadPosition, Violation)>,
    /// The records with a reader error that does not end the task.
    unsent: Vec<(LoadPosition, Violation)>,
    stop: Option<Stop>,
}

#[derive(Clone, Copy)]
enum Stop {
    ErrorLimit,
    /// The record after the block has this reader error.
    ReaderError(Violation),
}

impl Job<'_> {
    /// Returns the failure that stopped the task, if there is one.
    pub fn run_acquisition(&mut self, server: &mut Server<'_>) -> Result<Option<FailureId>, Interrupt> {
        let checkpoint = self.get_restart_log(server).checkpoint.clone();
        let mut first_statement = 0;
        for (import_index, import) in self.imports.iter().enumerate() {
            self.read_ends.push(import.end);
            if import_index >= checkpoint.import_index {
                let is_first = import_index == checkpoint.import_index;
                let record_index = if is_first { checkpoint.record_index } else { 0 };
                server.execute(LogEvent(LoadEvent::AcquisitionStarted { checkpoint: record_index }))?;
                if is_first {
                    self.restore_checkpoint(server, &checkpoint)?;
                } else {
                    self.save_checkpoint(server, import_index, 0);
                }
                let start = import.find_start(server, record_index);
                if let Some(failure) = self.acquire_import(server, import_index, first_statement, start)? {
                    return Ok(Some(failure));
                }
            }
            first_statement += import.loads.len();
        }
        Ok(None)
    }

    /// Discards what was acquired after `checkpoint`, since it will be sent again.
    fn restore_checkpoint(&self, server: &mut Server<'_>, checkpoint: &Checkpoint) -> Result<(), Interrupt> {
        Rc::make_mut(&mut self.get_restart_log(server).staged).truncate(checkpoint.staged_count);
        for (index, target) in self.targets.iter().enumerate() {
            let [work_count, error_count] = checkpoint.row_counts.get(index).copied().unwrap_or_default();
            target.work.iter().try_for_each(|table| table.truncate(server, work_count))?;
            target.errors.truncate(server, error_count)?;
        }
        self.stage_records(server, 0)
    }

    pub fn save_checkpoint(&self, server: &mut Server<'_>, import_index: usize, record_index: u32) {
        let row_counts = self.targets.iter().map(|target| {
            [target.work.as_ref().map_or(0, |table| table.count_rows(server)), target.errors.count_rows(server)]
        });
        let row_counts = row_counts.collect();
        let log = self.get_restart_log(server);
        log.checkpoint = Checkpoint { import_index, record_index, staged_count: log.staged.len(), row_counts };
    }

    /// `first_statement` is the index of the import's first statement in the task.
    fn acquire_import(
        &mut self,
        server: &mut Server<'_>,
        import_index: usize,
        first_statement: usize,
        mut start: LoadPosition,
    ) -> Result<Option<FailureId>, Interrupt> {
        let import = &self.imports[import_index];
        let mut last_error = None;
        while start < import.end {
            let interval = self.task.checkpoint_interval.filter(|&interval| interval > 0);
            let records_to_checkpoint = interval.map_or(u32::MAX, |interval| interval - start.offset() % interval);
            let max_end = import.end.min(start + self.block_size.min(records_to_checkpoint));
            let positions = start.up_to(server.clamp_block_end(start.up_to(max_end)));
            let block = self.read_block(server, import, first_statement, positions);
            self.read_ends[import_index] = block.end;
            if start < block.end
                && let Some(failure) = self.send_block(server, import, first_statement, start, &block)?
            {
                return Ok(Some(failure));
            }
            last_error = block.errors.last().copied().or(last_error);
            match block.stop {
                Some(Stop::ReaderError(violation)) => {
                    self.read_ends[import_index] += 1;
                    return import.stop_at_reader_error(server, block.end, violation).map(Some);
                }
                Some(Stop::ErrorLimit) => {
                    server.execute(LogEvent(LoadEvent::ErrorLimitReached(self.task.error_limit)))?;
                    let cause = last_error.map_or(FailureCause::Stopped, |(index, position, violation)| {
                        FailureCause::Record { load: import.loads[index], position, statement_number: 1, violation }
                    });
                    return Ok(Some(server.record_failure(cause)));
                }
                None => {}
            }
            if self.task.is_checkpoint(block.end.offset()) {
                let last_index = server.get_load(import.loads[0]).get_index(block.end - 1);
                self.save_checkpoint(server, import_index, last_index + 1);
                if let Some(table) = &mut self.log_table {
                    table.insert_rows(server, self.statements[first_statement].origin, None, [last_index])?;
                }
            }
            server.poll_kill()?;
            start = block.end;
        }
        Ok(None)
    }

    /// Routes the records at `positions`, up to the one that stops the task. The Update protocol checks constraints
    /// only in the application phase.
    fn read_block(
        &self,
        server: &Server<'_>,
        import: &OpenImport<'_>,
        first_statement: usize,
        positions: PositionRange,
    ) -> Block {
        let loads = Vec::from_iter(import.loads.iter().map(|&load| server.get_load(load)));
        let checks_constraints = self.task.protocol == LoadProtocol::FastLoad;
        let earlier_error_count: u32 = self.targets.iter().map(|target| target.errors.count_rows(server)).sum();
        let earlier_sent_count: u32 = self.read_ends.iter().rev().skip(1).map(|end| end.offset()).sum();
        let min_sent_count = self.task.error_limit.get_min_sent_count();
        let mut block = Block { end: positions.end, staged: Vec::with_capacity(positions.len()), ..Block::default() };
        for position in positions {
            let record_index = loads[0].get_index(position);
            if let Some(violation) = import.find_reader_error(record_index) {
                if import.import.stops_at_reader_error {
                    return Block { end: position, stop: Some(Stop::ReaderError(violation)), ..block };
                }
                block.unsent.push((position, violation));
                continue;
            }
            let sent_count = earlier_sent_count + position.offset() + 1;
            let mut may_stop = min_sent_count == Some(sent_count);
            for index in import.iter_statements(position) {
                match loads[index].prepared.validation_result(record_index) {
                    ValidationResult::Invalid(violation) if checks_constraints || violation.kind.is_parse_error() => {
                        block.errors.push((index, position, violation));
                        may_stop = true;
                    }
                    _ => block
                        .staged
                        .push(StagedRecord { statement_index: (first_statement + index) as u32, record_index }),
                }
            }
            if may_stop && self.task.error_limit.stops_task(earlier_error_count + block.errors.len() as u32, sent_count)
            {
                return Block { end: position + 1, stop: Some(Stop::ErrorLimit), ..block };
            }
        }
        block
    }

    /// Returns the fault that failed the block, if one did.
    fn send_block(
        &mut self,
        server: &mut Server<'_>,
        import: &OpenImport<'_>,
        first_statement: usize,
        start: LoadPosition,
        block: &Block,
    ) -> Result<Option<FailureId>, Interrupt> {
        for (index, &load) in import.loads.iter().enumerate() {
            let request =
                AcquireBlock { load, positions: start.up_to(block.end), is_selected: import.get_selection(index) };
            if let Some(failure) = server.execute(request)? {
                return Ok(Some(failure));
            }
            let statement_index = first_statement + index;
            let statement = self.statements[statement_index];
            for &(_, position, violation) in block.errors.iter().filter(|(error_index, ..)| *error_index == index) {
                self.reject_record(server, LockPhase::Acquisition, statement, position, violation)?;
            }
            if let Some(table) = &mut self.targets[statement.target_index].work {
                let records = block.staged.iter().filter(|record| record.statement_index as usize == statement_index);
                table.insert_rows(server, statement.origin, None, records.map(|record| record.record_index))?;
            }
        }
        for &(position, violation) in &block.unsent {
            import.reject_in_copies(server, position, violation);
            server.execute(SetOutcome {
                load: import.loads[0],
                position,
                outcome: RecordOutcome::Rejected(violation),
            })?;
        }
        Rc::make_mut(&mut self.get_restart_log(server).staged).extend(&block.staged);
        Ok(None)
    }
}
