//! Executes the open batch: faults first, then the prechecks, then the writes.
//!
//! A batch that fails keeps its writes and its cursor. If it is resubmitted without the bad record, execution continues
//! from that cursor. Any other request first calls `finish_failed_batch`, which rolls the batch back.

use super::batch::DeferredFailure;

use super::{BatchOutcome, ErrorPolicy, Server};
use crate::prepare::ValidationResult;
use crate::trace::{
    Attempt, BatchRequest, EventId, EventKind, FailureCause, RecordOutcome, RecordResult, RecordResultKind, Reply,
    Selection,
};

impl Server<'_> {
    #[inline(never)]
    pub(super) fn submit_batch(&mut self, attempt: Attempt) -> BatchOutcome {
        if self.connection.batch.deferred_failure.take().is_none() {
            self.connection.batch.start = self.get_undo_position();
            self.connection.batch.start_pass(0);
            self.connection.batch.results.clear();
        }
        let batch = &self.connection.batch;
        let is_from_client = attempt != Attempt::RetriedOnServer;
        self.step.request_count += u32::from(is_from_client);
        self.step.cost.round_trip_count += u64::from(is_from_client);
        self.step.cost.sent_row_count += u64::from(batch.record_count());
        self.database.try_lock_table(self.trace.get_load(batch.load).table);
        let fault_position = self.faults.get_next_fault_position();
        let fault = self.inject_fault(batch.load, batch.positions.clone());
        if fault.is_some() || self.connection.transaction.aborted_by.is_some() {
            self.keep_rows_before_fault(fault, fault_position);
            return self.handle_fault_or_aborted_block(attempt, fault);
        }
        match self.execute_batch() {
            Ok(()) => self.accept_batch(attempt),
            Err(cause) => self.fail_batch(attempt, cause),
        }
    }

    #[inline(never)]
    fn handle_fault_or_aborted_block(&mut self, attempt: Attempt, fault: Option<FailureCause>) -> BatchOutcome {
        match (fault, self.connection.transaction.aborted_by) {
            // The batch runs and commits, and only its reply is lost.
            (Some(FailureCause::LostReply), None) if self.execute_batch().is_ok() && !self.is_in_transaction() => {
                self.record_request(attempt, Reply::Failed(self.get_next_failure_id()));
                self.commit_transaction();
                BatchOutcome::Failed(self.record_failure(FailureCause::LostReply), FailureCause::LostReply)
            }
            (Some(cause @ (FailureCause::LostReply | FailureCause::Killed)), _) | (Some(cause), None) => {
                self.fail_batch(attempt, cause)
            }
            (_, aborted_by) => {
                let failure = aborted_by.expect("a batch without a fault gets here only in an aborted block");
                self.connection.batch.deferred_failure =
                    Some(DeferredFailure { failure, event: self.trace.get_next_event_id() });
                self.record_request(attempt, Reply::Refused(failure));
                BatchOutcome::Refused
            }
        }
    }

    #[inline(always)]
    fn execute_batch(&mut self) -> Result<(), FailureCause> {
        self.run_prechecks()?;
        match self.connection.batch.policy.single_statement {
            Some(statement) => self.execute_single_statement(statement),
            None if self.connection.batch.policy.is_row_statement => {
                self.execute_row_statement(self.connection.batch.positions.end)
            }
            None => self.write_remaining_records(self.connection.batch.policy, self.trace.get_next_event_id()),
        }
    }

    #[inline(always)]
    fn run_prechecks(&mut self) -> Result<(), FailureCause> {
        let batch = &mut self.connection.batch;
        let load = self.trace.get_load(batch.load);
        while let Some(is_detected) = batch.policy.prechecks.get(batch.cursor.pass) {
            loop {
                if batch.cursor.position >= batch.omissions_end {
                    batch
                        .cursor
                        .skip_records(load.count_valid_records(batch.cursor.position.up_to(batch.positions.end)));
                }
                let Some(position) = batch.next_position() else { break };
                match load.prepared.validation_result(load.get_index(position)) {
                    ValidationResult::Invalid(violation) if is_detected(load.definition(), violation) => {
                        self.ledger.mark_sent(
                            load.get_record_id(position),
                            RecordOutcome::Rejected(violation),
                            self.trace.get_next_event_id(),
                        );
                        return Err(batch.build_failure_cause(position, violation));
                    }
                    _ => batch.cursor.passed_count += 1,
                }
            }
            batch.start_pass(batch.cursor.pass + 1);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn write_remaining_records(&mut self, policy: ErrorPolicy, event: EventId) -> Result<(), FailureCause> {
        let load = self.connection.batch.load;
        loop {
            if self.can_insert_range(load) {
                let written_count =
                    self.write_range(load, self.connection.batch.find_next_range(), event, policy.is_tolerated);
                self.connection.batch.cursor.skip_records(written_count);
            }
            let Some(position) = self.connection.batch.next_position() else { return Ok(()) };
            match self.write_record(load, position, event) {
                None => {}
                Some(RecordResultKind::Rejected(violation))
                    if !(policy.is_tolerated)(self.trace.get_load(load).definition(), violation) =>
                {
                    return Err(self.connection.batch.build_failure_cause(position, violation));
                }
                Some(kind) => self.connection.batch.results.push(RecordResult { position, kind }),
            }
            self.connection.batch.cursor.passed_count += 1;
        }
    }

    #[inline(always)]
    fn accept_batch(&mut self, attempt: Attempt) -> BatchOutcome {
        let first_result = self.trace.events.record_results.len() as u32;
        let batch = &self.connection.batch;
        let rejected_count = if batch.results.is_empty() && batch.omitted_positions.is_empty() {
            0
        } else {
            self.store_record_results()
        };
        let batch = &self.connection.batch;
        self.step.accepted_count += batch.record_count() - rejected_count;
        self.trace.get_load_mut(batch.load).accepted_end = batch.positions.end;
        let result_count = self.trace.events.record_results.len() as u32 - first_result;
        // An empty range starts at 0, so that this event equals one that was coalesced.
        let first_result = if result_count > 0 { first_result } else { 0 };
        self.record_request(attempt, Reply::Done { first_result, result_count });
        if !self.is_in_transaction() {
            self.commit_transaction();
        }
        BatchOutcome::Accepted { rejected_count }
    }

    /// Copies the results of a successful batch to the trace. Returns how many are rejections.
    #[inline(never)]
    fn store_record_results(&mut self) -> u32 {
        let batch = &mut self.connection.batch;
        let rejected_count =
            batch.results.iter().filter(|result| matches!(result.kind, RecordResultKind::Rejected(_))).count();
        let omitted = batch.omitted_positions.iter();
        batch.results.extend(omitted.map(|&position| RecordResult { position, kind: RecordResultKind::Omitted }));
        batch.results.sort_by_key(|result| result.position);
        if !self.options.skip_events {
            self.trace.events.record_results.extend(&batch.results);
        }
        self.attribute_records_to_event(self.trace.get_next_event_id());
        rejected_count as u32
    }

    /// A record may have been written during an earlier submission, but the ledger names the last one that held it.
    fn attribute_records_to_event(&mut self, event: EventId) {
        let batch = &self.connection.batch;
        let load = self.trace.get_load(batch.load);
        if batch.is_omitted.is_empty() {
            return;
        }
        if let Selection::From(_) = load.selection {
            return self.ledger.set_last_events(load.get_record_id(batch.positions.start), &batch.is_omitted, event);
        }
        for (position, is_omitted) in batch.positions.clone().zip(&batch.is_omitted) {
            self.ledger.set_last_events(load.get_record_id(position), &[*is_omitted], event);
        }
    }

    #[inline(never)]
    fn fail_batch(&mut self, attempt: Attempt, cause: FailureCause) -> BatchOutcome {
        self.record_request(attempt, Reply::Failed(self.get_next_failure_id()));
        let failure = self.record_failure(cause);
        self.charge_rollback(self.connection.batch.start);
        self.connection.batch.deferred_failure =
            Some(DeferredFailure { failure, event: self.trace.get_last_event_id() });
        if self.options.disable_fast_paths {
            self.finish_failed_batch();
        }
        if !self.is_in_transaction() {
            self.roll_back_transaction(failure);
        }
        BatchOutcome::Failed(failure, cause)
    }

    #[inline(always)]
    fn record_request(&mut self, attempt: Attempt, reply: Reply) {
        let batch = &mut self.connection.batch;
        batch.has_succeeded = matches!(reply, Reply::Done { .. });
        let request = BatchRequest {
            load: batch.load,
            attempt,
            number: self.step.request_count,
            start: batch.positions.start,
            end: batch.positions.end,
            reply,
        };
        self.record_event(EventKind::Request(request));
    }

    /// Performs the deferred rollback of a failed batch, if there is one.
    #[inline]
    pub(super) fn finish_failed_batch(&mut self) {
        if let Some(deferred) = self.connection.batch.deferred_failure {
            self.connection.batch.deferred_failure = None;
            self.validate_and_roll_back(deferred);
        }
    }

    /// Writes the rest of the failed batch, only so that the ledger learns which records are bad, and rolls it all back.
    #[inline(never)]
    fn validate_and_roll_back(&mut self, DeferredFailure { failure, event }: DeferredFailure) {
        let policy = self.connection.batch.policy;
        let start = self.connection.batch.start;
        let cause = self.trace.get_failure(failure).cause;
        let sequence_states = self.database.list_sequence_states(self.get_load(self.connection.batch.load).table);
        if policy.single_statement.is_some() {
            self.roll_back_to(start, failure);
        }
        if self.connection.batch.cursor.pass < policy.prechecks.len() || policy.single_statement.is_some() {
            self.connection.batch.start_pass(policy.prechecks.len());
        }
        if policy.validates_remaining || !matches!(cause, FailureCause::Record { .. }) {
            self.write_remaining_records(ErrorPolicy::INDEPENDENT, event).expect("this policy tolerates every error");
            self.attribute_records_to_event(event);
            self.roll_back_to(start, failure);
        }
        // The real server never numbered the records that were written only for the ledger.
        for (sequence_index, state) in sequence_states {
            self.database.set_sequence_state(sequence_index, state);
        }
        // The record that failed a single statement may be valid by itself, as a key that is upserted twice is.
        if let (Some(_), FailureCause::Record { load, position, violation, .. }) = (policy.single_statement, cause)
            && self.trace.get_failure(failure).event == event
        {
            self.ledger.mark_sent(
                self.get_load(load).get_record_id(position),
                RecordOutcome::Rejected(violation),
                event,
            );
        }
        if !self.is_in_transaction() {
            self.database.roll_back();
            self.switch_over_if_due();
        }
    }
}
