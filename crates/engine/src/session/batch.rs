//! The requests that send a batch of records, and the state of the batch that was last sent.

use super::request::Request;
use super::transaction::UndoPosition;
use super::{Interrupt, Server, SingleStatement};
use crate::catalog::{Violation, ViolationFilter};
use crate::trace::{
    Attempt, EventId, FailureCause, FailureId, LoadId, LoadPosition, PositionRange, RecordResult, RecordResultKind,
};

/// How the database treats the errors within one batch.
#[derive(Debug, Clone, Copy)]
pub struct ErrorPolicy {
    /// Each is a pass over the whole batch that finds such errors before any record is written.
    pub(crate) prechecks: &'static [ViolationFilter],
    /// Selects the errors that reject only their own record.
    pub(crate) is_tolerated: ViolationFilter,
    /// Set if the batch is one PostgreSQL statement, which has its own order of checks and ignores `is_tolerated`.
    pub(crate) single_statement: Option<SingleStatement>,
    /// Whether the batch is one MySQL statement. See [`Self::for_row_statement`].
    pub(crate) is_row_statement: bool,
    /// Whether the records after the one that fails a batch are validated, so that the ledger knows which are bad.
    pub(crate) validates_remaining: bool,
}

impl ErrorPolicy {
    /// The first error fails the batch.
    pub const STRICT: Self = Self {
        prechecks: &[],
        is_tolerated: |_, _| false,
        single_statement: None,
        is_row_statement: false,
        validates_remaining: true,
    };
    /// No error fails the batch.
    pub(crate) const INDEPENDENT: Self = Self { is_tolerated: |_, _| true, ..Self::STRICT };
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BatchOutcome {
    Accepted {
        rejected_count: u32,
    },
    Failed(FailureId, FailureCause),
    /// It was not run, because its transaction block had been aborted.
    Refused,
}

#[derive(Debug)]
pub(super) struct OpenBatch {
    pub load: LoadId,
    pub positions: PositionRange,
    pub policy: ErrorPolicy,
    /// The state of the transaction when the batch arrived.
    pub start: UndoPosition,
    pub cursor: BatchCursor,
    /// By offset in the batch, whether a resubmission leaves the record out. Empty until one does.
    pub is_omitted: Vec<bool>,
    pub omitted_positions: Vec<LoadPosition>,
    /// No record from this position on is omitted.
    pub omissions_end: LoadPosition,
    pub has_succeeded: bool,
    /// The records that did not simply succeed.
    pub results: Vec<RecordResult>,
    /// Set while the batch has failed and its rollback is deferred.
    pub deferred_failure: Option<DeferredFailure>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct DeferredFailure {
    pub failure: FailureId,
    /// The event of the failed request. For a refused request it is later than that of `failure`.
    pub event: EventId,
}

/// How far the execution of a batch has come.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct BatchCursor {
    /// An index into the prechecks, or their number for the pass that writes.
    pub pass: usize,
    pub position: LoadPosition,
    /// The records that this pass has let through.
    pub passed_count: u32,
}

impl BatchCursor {
    #[inline]
    pub fn skip_records(&mut self, record_count: u32) {
        self.position += record_count;
        self.passed_count += record_count;
    }
}

impl Default for OpenBatch {
    fn default() -> Self {
        Self {
            load: LoadId::default(),
            positions: PositionRange::default(),
            policy: ErrorPolicy::STRICT,
            start: UndoPosition::default(),
            cursor: BatchCursor::default(),
            is_omitted: Vec::new(),
            omitted_positions: Vec::new(),
            omissions_end: LoadPosition::FIRST,
            has_succeeded: false,
            results: Vec::new(),
            deferred_failure: None,
        }
    }
}

impl OpenBatch {
    pub fn has_deferred_rollback_to(&self, position: UndoPosition) -> bool {
        self.deferred_failure.is_some() && self.start == position
    }

    #[inline]
    pub fn record_count(&self) -> u32 {
        self.positions.record_count() - self.omitted_positions.len() as u32
    }

    #[inline]
    pub fn start_pass(&mut self, pass: usize) {
        self.cursor = BatchCursor { pass, position: self.positions.start, passed_count: 0 };
    }

    #[inline]
    fn omit_record(&mut self, position: LoadPosition) {
        self.is_omitted.resize(self.positions.len(), false);
        self.is_omitted[(position - self.positions.start) as usize] = true;
        self.omitted_positions.push(position);
        self.omissions_end = self.omissions_end.max(position + 1);
    }

    /// Returns positions from the cursor on of which none is omitted.
    #[inline(always)]
    pub fn find_next_range(&self) -> PositionRange {
        /// Bounds the search, since the caller may write only the first record and then ask again.
        const MAX_SEARCH_LENGTH: usize = 256;
        let start = self.cursor.position;
        if start >= self.omissions_end {
            return start.up_to(self.positions.end);
        }
        let is_omitted = self.is_omitted[(start - self.positions.start) as usize..].iter().take(MAX_SEARCH_LENGTH);
        start.up_to(self.positions.end.min(start + is_omitted.take_while(|is_omitted| !**is_omitted).count() as u32))
    }

    /// Advances this pass to the next record that is not omitted.
    #[inline(always)]
    pub fn next_position(&mut self) -> Option<LoadPosition> {
        while self.cursor.position < self.positions.end {
            let position = self.cursor.position;
            self.cursor.position += 1;
            if self.omitted_positions.is_empty() || !self.is_omitted[(position - self.positions.start) as usize] {
                return Some(position);
            }
        }
        None
    }

    pub fn build_failure_cause(&self, position: LoadPosition, violation: Violation) -> FailureCause {
        FailureCause::Record { load: self.load, position, statement_number: self.cursor.passed_count + 1, violation }
    }
}

/// Sends these positions of a load as one request. Outside a transaction, it commits or rolls back by itself.
pub struct SendBatch {
    pub load: LoadId,
    pub positions: PositionRange,
    pub policy: ErrorPolicy,
}

impl Request for SendBatch {
    type Response = BatchOutcome;
    const STARTS_EVENT: bool = true;

    #[inline(always)]
    fn run(self, server: &mut Server<'_>) -> Result<BatchOutcome, Interrupt> {
        server.start_batch(self, &[], Attempt::First)
    }
}

/// Sends `batch` without the records at `omitted`, which are ascending and which the client has dealt with itself.
pub struct SendBatchWithout<'a> {
    pub batch: SendBatch,
    pub omitted: &'a [LoadPosition],
}

impl Request for SendBatchWithout<'_> {
    type Response = BatchOutcome;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<BatchOutcome, Interrupt> {
        server.start_batch(self.batch, self.omitted, Attempt::First)
    }
}

/// Sends some of the records of a batch that has failed.
pub struct SendSubBatch(pub SendBatch);

impl Request for SendSubBatch {
    type Response = BatchOutcome;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<BatchOutcome, Interrupt> {
        server.start_batch(self.0, &[], Attempt::SubBatch)
    }
}

/// Sends the failed batch again as it was.
pub struct ResendBatch;

impl Request for ResendBatch {
    type Response = BatchOutcome;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<BatchOutcome, Interrupt> {
        server.step.retry_count += 1;
        Ok(server.submit_batch(Attempt::Resent))
    }
}

/// Has the database run the failed batch again after a wait, without the client's knowledge.
pub struct RetryOnServer {
    pub wait_ms: u64,
}

impl Request for RetryOnServer {
    type Response = BatchOutcome;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<BatchOutcome, Interrupt> {
        server.step.cost.waited_ms += self.wait_ms;
        server.step.retry_count += 1;
        Ok(server.submit_batch(Attempt::RetriedOnServer))
    }
}

/// Sends the failed batch again without the record at `position`. The response is `None` if no other record is left.
pub struct ResubmitWithout {
    pub position: LoadPosition,
}

impl Request for ResubmitWithout {
    type Response = Option<BatchOutcome>;
    const STARTS_EVENT: bool = true;
    const KEEPS_FAILED_BATCH: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<Option<BatchOutcome>, Interrupt> {
        let batch = &mut server.connection.batch;
        if batch.record_count() == 1 {
            return Ok(None);
        }
        batch.omit_record(self.position);
        Ok(Some(server.submit_batch(Attempt::ResubmittedWithoutRecord)))
    }
}

/// Counts the failed batch as accepted, as a client does when an exception handler has swallowed the error.
pub struct ReportSuccess;

impl Request for ReportSuccess {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        let batch = &server.connection.batch;
        server.step.accepted_count += batch.record_count();
        server.trace.get_load_mut(batch.load).accepted_end = batch.positions.end;
        Ok(())
    }
}

impl Server<'_> {
    /// The errors of the records that the last batch rejected individually. Empty if the batch failed.
    pub(crate) fn iter_rejections(&self) -> impl Iterator<Item = Violation> {
        let batch = &self.connection.batch;
        batch.results.iter().filter(|_| batch.has_succeeded).filter_map(|result| match result.kind {
            RecordResultKind::Rejected(violation) => Some(violation),
            _ => None,
        })
    }

    #[inline(always)]
    fn start_batch(
        &mut self,
        SendBatch { load, positions, policy }: SendBatch,
        omitted: &[LoadPosition],
        attempt: Attempt,
    ) -> Result<BatchOutcome, Interrupt> {
        let sent_end = &mut self.trace.get_load_mut(load).sent_end;
        let new_record_count = positions.start.max(*sent_end).up_to(positions.end).record_count();
        *sent_end = positions.end.max(*sent_end);
        let batch = &mut self.connection.batch;
        batch.load = load;
        batch.positions = positions;
        batch.policy = policy;
        batch.is_omitted.clear();
        batch.omitted_positions.clear();
        batch.omissions_end = LoadPosition::FIRST;
        omitted.iter().for_each(|&position| batch.omit_record(position));
        self.step.cost.round_trip_count += self.count_savepoint_round_trips();
        let outcome = self.submit_batch(attempt);
        // A client counts a record only once it has a reply, so these are neither accepted nor rejected.
        if matches!(outcome, BatchOutcome::Failed(_, FailureCause::Killed)) {
            return Err(Interrupt::Killed);
        }
        self.step.sent_count += new_record_count - omitted.len() as u32;
        Ok(outcome)
    }

    /// The SAVEPOINT and RELEASE that a client with statement savepoints sends around each request in a block.
    #[inline]
    fn count_savepoint_round_trips(&self) -> u64 {
        2 * u64::from(self.connection.uses_statement_savepoints && self.is_in_transaction())
    }
}
