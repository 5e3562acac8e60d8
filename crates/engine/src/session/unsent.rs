//! Records that a client reads but never sends, or never sends again.

use super::request::Request;
use super::{Interrupt, Server};
use crate::catalog::Violation;
use crate::prepare::ValidationResult;
use crate::trace::{FailureCause, FailureId, LoadId, LoadPosition, PositionRange, RecordOutcome};

/// Rejects the record at `position` in the client, as a consequence of the last event.
pub struct RejectInClient {
    pub load: LoadId,
    pub position: LoadPosition,
    pub violation: Violation,
    /// Whether the step counts the record as rejected. It does not if it takes it for no record at all.
    pub is_counted: bool,
}

impl Request for RejectInClient {
    type Response = FailureId;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<FailureId, Interrupt> {
        let Self { load, position, violation, is_counted } = self;
        let record = server.get_load(load).get_record_id(position);
        server.ledger.mark_sent(record, RecordOutcome::Rejected(violation), server.trace.get_last_event_id());
        server.step.sent_count += u32::from(is_counted);
        Ok(server.record_failure(FailureCause::Record { load, position, statement_number: 0, violation }))
    }
}

/// Declares that the records at `positions` are lost to `failure`, and marks as rejected those that would have failed.
///
/// The connection must have no uncommitted work.
pub struct LoseRecords {
    pub load: LoadId,
    pub positions: PositionRange,
    pub failure: FailureId,
}

impl Request for LoseRecords {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        let failure = server.trace.get_failure(self.failure);
        let start = server.get_undo_position();
        server.database.try_lock_table(server.get_load(self.load).table);
        for position in self.positions {
            let load = server.get_load(self.load);
            // A trial write finds key violations. It is left out where it could consume an identity value.
            if load.is_whole_row {
                server.write_record(self.load, position, failure.event);
                continue;
            }
            let outcome = match load.prepared.validation_result(load.get_index(position)) {
                ValidationResult::Invalid(violation) => RecordOutcome::Rejected(violation),
                _ => RecordOutcome::from_failure(self.failure, failure.cause),
            };
            server.ledger.mark_sent(load.get_record_id(position), outcome, failure.event);
        }
        server.roll_back_to(start, self.failure);
        server.database.roll_back();
        Ok(())
    }
}

/// Injects the faults at `positions`, for which the client sends no request. The response is the fault that occurred.
pub struct InjectFaults {
    pub load: LoadId,
    pub positions: PositionRange,
}

impl Request for InjectFaults {
    type Response = Option<FailureCause>;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<Option<FailureCause>, Interrupt> {
        match server.inject_fault(self.load, self.positions) {
            Some(FailureCause::Killed) => Err(Interrupt::Killed),
            fault => Ok(fault),
        }
    }
}
