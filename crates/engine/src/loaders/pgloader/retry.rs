//! Sends one batch as a COPY, and retries it after an error as release 3.6.9 does, defects included.

use super::event::{RetryFailed, Summary};
use crate::session::{
    BatchOutcome, ErrorPolicy, Interrupt, LogEvent, LoseRecords, ReportSuccess, ResendBatch, SendBatch, SendSubBatch,
    Server, SingleStatement,
};
use crate::trace::{FailureCause, FailureId, LoadId, LoadPosition, PositionRange};
use crate::types::ViolationKind;

/// The rest of a failed batch is sent again, so the server need not validate it for the ledger.
const COPY_POLICY: ErrorPolicy = ErrorPolicy {
    single_statement: Some(SingleStatement::Copy { max_skip_count: 0 }),
    validates_remaining: false,
    ..ErrorPolicy::STRICT
};

pub(super) struct BatchSender<'a, 'server> {
    pub server: &'a mut Server<'server>,
    pub load: LoadId,
    pub summary: &'a mut Summary,
}

/// How the retry of a batch ended.
struct RetryResult {
    /// The records that were written to the reject file.
    reject_count: u32,
    error: Option<RetryFailed>,
}

impl BatchSender<'_, '_> {
    /// Sends `batch` until each of its records is stored, rejected or lost.
    pub fn send_batch(&mut self, batch: PositionRange) -> Result<(), Interrupt> {
        let record_count = batch.record_count();
        let mut outcome = self.server.execute(self.build_request(batch.clone()))?;
        while matches!(outcome, BatchOutcome::Failed(_, FailureCause::LostReply)) {
            self.summary.row_count = self.summary.row_count.saturating_add(record_count);
            outcome = self.server.execute(ResendBatch)?;
        }
        let retry = match outcome {
            BatchOutcome::Failed(failure, cause @ FailureCause::Record { .. }) => match find_error_position(cause) {
                Some(position) => self.retry_around_errors(batch, position)?,
                None => self.retry_row_by_row(batch, failure)?,
            },
            BatchOutcome::Failed(_, FailureCause::DatabaseFull) => self.reject_all(batch)?,
            // Any other error is logged, and the batch is counted as if it had been stored.
            BatchOutcome::Failed(..) => {
                self.server.execute(ReportSuccess)?;
                RetryResult { reject_count: 0, error: None }
            }
            _ => RetryResult { reject_count: 0, error: None },
        };
        // A retry that fails reports its whole batch as errors. Each reject is counted once more when it is written.
        let failed_count = if retry.error.is_some() { record_count } else { retry.reject_count };
        self.summary.error_count += failed_count + retry.reject_count;
        self.summary.row_count = self.summary.row_count.saturating_add(record_count - failed_count);
        retry.error.map_or(Ok(()), |error| self.server.execute(LogEvent(error)))
    }

    /// Sends `batch` once, as `on error stop` does with the whole file.
    pub fn send_without_retry(&mut self, batch: PositionRange) -> Result<(), Interrupt> {
        let record_count = batch.record_count();
        let policy = ErrorPolicy { validates_remaining: true, ..COPY_POLICY };
        match self.server.execute(SendBatch { load: self.load, positions: batch, policy })? {
            BatchOutcome::Accepted { .. } => self.summary.row_count = record_count,
            _ => self.summary.error_count += 1,
        }
        Ok(())
    }

    /// Sends the records before `error_position`, skips that one, and sends the rest, until no record is left.
    fn retry_around_errors(
        &mut self,
        mut remaining: PositionRange,
        error_position: LoadPosition,
    ) -> Result<RetryResult, Interrupt> {
        let mut error_position = Some(error_position);
        let mut reject_count = 0;
        loop {
            if error_position.take_if(|position| *position == remaining.start).is_some() {
                remaining.start += 1;
                reject_count += 1;
            }
            if remaining.is_empty() {
                return Ok(RetryResult { reject_count, error: None });
            }
            let end = error_position.unwrap_or(remaining.end);
            let BatchOutcome::Failed(failure, cause) = self.send_sub_batch(remaining.start.up_to(end))? else {
                remaining.start = end;
                continue;
            };
            error_position = find_error_position(cause);
            if error_position.is_none() {
                self.server.execute(LoseRecords { load: self.load, positions: remaining, failure })?;
                return Ok(RetryResult { reject_count, error: Some(RetryFailed::NoLineNumber) });
            }
        }
    }

    /// Sends one record at a time, and skips the record after each one that is stored.
    fn retry_row_by_row(&mut self, mut remaining: PositionRange, failure: FailureId) -> Result<RetryResult, Interrupt> {
        let mut result = RetryResult { reject_count: 0, error: None };
        while let Some(position) = remaining.next() {
            if matches!(self.send_sub_batch(PositionRange::from_single(position))?, BatchOutcome::Failed(..)) {
                result.reject_count += 1;
            } else if let Some(positions) = remaining.next().map(PositionRange::from_single) {
                self.server.execute(LoseRecords { load: self.load, positions, failure })?;
                // The loop makes one attempt for each record, so a record that it skips leaves one too many.
                result.error = Some(RetryFailed::PastEndOfBatch);
            }
        }
        Ok(result)
    }

    /// Rejects each record of a batch that found the database full, since every retry fails at its first line.
    ///
    /// A real retry holds all remaining records. Sending only its first has the same effect at linear cost.
    fn reject_all(&mut self, batch: PositionRange) -> Result<RetryResult, Interrupt> {
        for position in batch.clone().skip(1) {
            self.send_sub_batch(PositionRange::from_single(position))?;
        }
        Ok(RetryResult { reject_count: batch.record_count(), error: None })
    }

    fn send_sub_batch(&mut self, positions: PositionRange) -> Result<BatchOutcome, Interrupt> {
        self.server.execute(SendSubBatch(self.build_request(positions)))
    }

    fn build_request(&self, positions: PositionRange) -> SendBatch {
        SendBatch { load: self.load, positions, policy: COPY_POLICY }
    }
}

/// Returns the record that the CONTEXT of the error names. A foreign key is checked after the last line, and has none.
pub(super) fn find_error_position(cause: FailureCause) -> Option<LoadPosition> {
    match cause {
        FailureCause::Record { position, violation, .. } if violation.kind != ViolationKind::ForeignKey => {
            Some(position)
        }
        _ => None,
    }
}
