//! Reads and writes each chunk, and scans one that fails item by item.

use std::ops::ControlFlow;

use super::event::{ReadFailed, SkipLimitExceeded};
use super::mapping::is_read_error;
use super::settings::SpringBatch;
use super::state::{SkipCounts, SkipCountsByStep};
use crate::catalog::ReadError;
use crate::session::{
    BatchOutcome, ErrorPolicy, InjectFaults, Interrupt, LoadKind, LogEvent, LoseRecords, RejectInClient, SendBatch,
    SendBatchWithout, SendSubBatch, SendValidBatches, Server,
};
use crate::trace::{FailureCause, FailureId, LoadId, LoadPosition, PositionRange};

const FAILED_EXIT_CODE: u8 = 1;

impl SpringBatch {
    pub(super) fn run_load(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let Some(load) = self.load.open(server, &self.build_load_spec(), LoadKind::Transactional)? else {
            return Ok(FAILED_EXIT_CODE);
        };
        // JdbcBatchItemWriter's `assertUpdates` is on by default.
        server.require_matches(load);
        let mut step = ChunkStep {
            server,
            load,
            skip_limit: self.skip_limit,
            skip_counts: SkipCounts::default(),
            skipped: Vec::new(),
        };
        let has_failed = step.process_chunks(self.batch_size)?.is_break();
        let skip_counts = step.skip_counts;
        let step_index = server.get_step_index();
        server.get_loader_state_mut::<SkipCountsByStep>().set(step_index, skip_counts);
        Ok(if has_failed { FAILED_EXIT_CODE } else { 0 })
    }
}

/// Each method breaks if the step fails.
struct ChunkStep<'a, 'server> {
    server: &'a mut Server<'server>,
    load: LoadId,
    skip_limit: u32,
    skip_counts: SkipCounts,
    /// The records of the current chunk that yielded no item, in ascending order.
    skipped: Vec<LoadPosition>,
}

impl ChunkStep<'_, '_> {
    fn process_chunks(&mut self, batch_size: u32) -> Result<ControlFlow<()>, Interrupt> {
        let load = self.load;
        let load_end = self.server.get_load(load).end_position();
        let mut start = LoadPosition::FIRST;
        while start < load_end {
            let valid_batches = SendValidBatches { load, start, batch_size, max_batch_count: u32::MAX };
            start += batch_size * self.server.execute(valid_batches)?;
            let mut chunk = start.up_to(load_end.min(start.saturating_add(batch_size)));
            if self.read_chunk(&mut chunk)?.is_break() || self.write_chunk(chunk.clone())?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            self.server.poll_kill()?;
            start = chunk.end;
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Skips each record of `chunk` that yields no item, and lists it in `skipped`.
    ///
    /// A read error counts towards the chunk size. A comment does not, so each one extends `chunk`.
    fn read_chunk(&mut self, chunk: &mut PositionRange) -> Result<ControlFlow<()>, Interrupt> {
        self.skipped.clear();
        let mut start = chunk.start;
        loop {
            let load = self.server.get_load(self.load);
            let found = load
                .iter_invalid_records(start.up_to(chunk.end))
                .find(|(_, violation)| is_read_error(load.definition(), *violation));
            let Some((position, violation)) = found else { return Ok(ControlFlow::Continue(())) };
            start = position + 1;
            self.skipped.push(position);
            if violation == ReadError::Comment.to_violation() {
                chunk.end = load.end_position().min(chunk.end + 1);
                self.skip_comment(position)?;
                continue;
            }
            let event =
                ReadFailed { record: load.get_record_id(position), line_number: load.get_line_number(position) };
            self.server.execute(LogEvent(event))?;
            let failure =
                self.server.execute(RejectInClient { load: self.load, position, violation, is_counted: true })?;
            if self.skip_counts.get_total() == self.skip_limit {
                return self.exceed_skip_limit(chunk.start.up_to(position), failure);
            }
            self.skip_counts.read_count += 1;
        }
    }

    /// A comment is left out on purpose, unless it has as many fields as a record and so is probably one.
    fn skip_comment(&mut self, position: LoadPosition) -> Result<(), Interrupt> {
        let load = self.server.get_load(self.load);
        let index = load.get_index(position);
        if load.prepared.with_fields(index, |fields| fields.field_count()) == load.prepared.binding.field_count {
            let violation = ReadError::Comment.to_violation();
            self.server.execute(RejectInClient { load: self.load, position, violation, is_counted: false })?;
        } else {
            self.server.mark_filtered(self.load, [index]);
        }
        Ok(())
    }

    fn write_chunk(&mut self, chunk: PositionRange) -> Result<ControlFlow<()>, Interrupt> {
        if self.skipped.len() == chunk.len() {
            let fault = self.server.execute(InjectFaults { load: self.load, positions: chunk })?;
            return Ok(if fault.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) });
        }
        let batch = self.build_request(chunk.clone());
        match self.server.execute(SendBatchWithout { batch, omitted: &self.skipped })? {
            BatchOutcome::Accepted { .. } => Ok(ControlFlow::Continue(())),
            BatchOutcome::Failed(_, FailureCause::Record { .. }) => self.scan_chunk(chunk),
            _ => Ok(ControlFlow::Break(())),
        }
    }

    /// Writes each item of `chunk` in a transaction of its own.
    fn scan_chunk(&mut self, mut chunk: PositionRange) -> Result<ControlFlow<()>, Interrupt> {
        while let Some(position) = chunk.next() {
            if self.skipped.binary_search(&position).is_ok() {
                continue;
            }
            let item = self.build_request(PositionRange::from_single(position));
            let BatchOutcome::Failed(failure, cause) = self.server.execute(SendSubBatch(item))? else { continue };
            if !matches!(cause, FailureCause::Record { .. }) {
                self.server.execute(LoseRecords { load: self.load, positions: chunk, failure })?;
                return Ok(ControlFlow::Break(()));
            }
            if self.skip_counts.get_total() == self.skip_limit {
                return self.exceed_skip_limit(chunk, failure);
            }
            self.skip_counts.write_count += 1;
        }
        Ok(ControlFlow::Continue(()))
    }

    /// `unwritten` are the records that have been read and are lost to `failure`.
    fn exceed_skip_limit(
        &mut self,
        unwritten: PositionRange,
        failure: FailureId,
    ) -> Result<ControlFlow<()>, Interrupt> {
        self.server.execute(LoseRecords { load: self.load, positions: unwritten, failure })?;
        self.server.execute(LogEvent(SkipLimitExceeded { skip_limit: self.skip_limit }))?;
        Ok(ControlFlow::Break(()))
    }

    fn build_request(&self, positions: PositionRange) -> SendBatch {
        SendBatch { load: self.load, positions, policy: ErrorPolicy::STRICT }
    }
}
