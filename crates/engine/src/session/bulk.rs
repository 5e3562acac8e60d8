//! The two phases of a bulk load. Records are first only *acquired*, and later *applied* one block at a time, each
//! block with its own commit.

use std::rc::Rc;

use super::request::Request;
use super::{Interrupt, Server};
use crate::catalog::Violation;
use crate::prepare::{PreparedSource, ValidationResult};
use crate::storage::Database;
use crate::trace::{
    self, Attempt, EventKind, FailureCause, FailureId, LoadId, LoadPosition, PositionRange, RecordOutcome,
    RecordResult, RecordResultKind, Reply,
};

/// Sends a block of records without validating them. The response is the fault that failed the block, if one did.
pub struct AcquireBlock<'a> {
    pub load: LoadId,
    pub positions: PositionRange,
    /// By position, whether the load takes the record. `None` if it takes all.
    pub is_selected: Option<&'a [bool]>,
}

impl Request for AcquireBlock<'_> {
    type Response = Option<FailureId>;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<Option<FailureId>, Interrupt> {
        let Self { load, positions, is_selected } = self;
        server.step.request_count += 1;
        server.step.cost.round_trip_count += 1;
        let is_taken = |position: &LoadPosition| is_selected.is_none_or(|flags| flags[position.offset() as usize]);
        server.mark_staged(positions.clone().filter(is_taken).map(|position| (load, position)));
        server.trace.get_load_mut(load).sent_end = positions.end;
        let fault = server.inject_fault(load, positions.clone());
        let reply = match fault {
            None => Reply::Done { first_result: 0, result_count: 0 },
            Some(_) => Reply::Failed(server.get_next_failure_id()),
        };
        let request = trace::BatchRequest {
            load,
            attempt: Attempt::First,
            number: server.step.request_count,
            start: positions.start,
            end: positions.end,
            reply,
        };
        server.record_event(EventKind::Request(request));
        let failure = fault.map(|cause| server.record_failure(cause));
        if fault == Some(FailureCause::Killed) { Err(Interrupt::Killed) } else { Ok(failure) }
    }
}

/// Marks as pending the records that an earlier step acquired, when a job restarts.
pub struct StageRecords<I>(pub I);

impl<I: Iterator<Item = (LoadId, LoadPosition)>> Request for StageRecords<I> {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.mark_staged(self.0);
        Ok(())
    }
}

/// Writes and commits `records`, each independently, and discards `discarded`. All belong to loads of one table.
///
/// The response has the result of each of `records`, which is `None` if it simply succeeded. The loader gives those
/// that were rejected or matched no row their outcome with [`SetOutcome`].
pub struct ApplyBlock<'a> {
    pub records: &'a [(LoadId, LoadPosition)],
    pub discarded: &'a [(LoadId, LoadPosition)],
}

impl Request for ApplyBlock<'_> {
    type Response = Vec<Option<RecordResultKind>>;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<Self::Response, Interrupt> {
        let event = server.trace.get_next_event_id();
        if let Some(&(load, _)) = self.records.first() {
            server.database.try_lock_table(server.get_load(load).table);
        }
        let mut results = Vec::with_capacity(self.records.len());
        for &(load, position) in self.records {
            results.push(server.write_record(load, position, event));
            server.attribute_record(load, position);
        }
        for &(load, position) in self.discarded {
            server.ledger.set_outcome(server.get_load(load).get_record_id(position), RecordOutcome::Dropped);
        }
        let is_applied = |result: &&Option<RecordResultKind>| matches!(result, None | Some(RecordResultKind::Updated));
        let applied_count = results.iter().filter(is_applied).count() as u32;
        server.step.sent_count += applied_count;
        server.step.accepted_count += applied_count;
        server.step.cost.sent_row_count += u64::from(applied_count);
        server.record_event(EventKind::Applied { record_count: (self.records.len() + self.discarded.len()) as u32 });
        server.commit_transaction();
        Ok(results)
    }
}

/// Gives an acquired record the outcome that the loader decided: rejected to an error table, or dropped.
pub struct SetOutcome {
    pub load: LoadId,
    pub position: LoadPosition,
    pub outcome: RecordOutcome,
}

impl Request for SetOutcome {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.step.sent_count += u32::from(matches!(self.outcome, RecordOutcome::Rejected(_)));
        server.ledger.set_outcome(server.get_load(self.load).get_record_id(self.position), self.outcome);
        server.attribute_record(self.load, self.position);
        Ok(())
    }
}

/// Rejects a record that the last batch accepted although it matched no row.
pub struct RejectUnmatched {
    pub load: LoadId,
    pub position: LoadPosition,
    pub violation: Violation,
}

impl Request for RejectUnmatched {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.step.accepted_count -= 1;
        let record = server.get_load(self.load).get_record_id(self.position);
        server.ledger.set_outcome(record, RecordOutcome::Rejected(self.violation));
        Ok(())
    }
}

/// Gives an outcome to the records that are still pending when `failure` stops the job.
pub struct AbandonStaged {
    pub failure: FailureId,
}

impl Request for AbandonStaged {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.abandon_staged(self.failure);
        Ok(())
    }
}

/// Changes the database on the loader's own behalf and commits that: its auxiliary tables, a load lock, or a server
/// setting. No record gets an outcome by it. The connection must have no uncommitted work.
pub struct UtilityWrite<F>(pub F);

impl<T, F: FnOnce(&mut Database) -> T> Request for UtilityWrite<F> {
    type Response = T;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<T, Interrupt> {
        debug_assert!(server.connection.transaction.pending.is_empty(), "a utility write would commit pending records");
        let response = self.0(&mut server.database);
        server.database.commit();
        Ok(response)
    }
}

impl Server<'_> {
    /// Shortens a block so that the next fault fires at exactly its record.
    pub(crate) fn clamp_block_end(&self, block: PositionRange) -> LoadPosition {
        self.faults.get_next_fault_position().clamp(block.start + 1, block.end)
    }

    /// Prepares the load's records with the whole row as their only key, to find identical rows.
    pub(crate) fn prepare_whole_rows(&mut self, load: LoadId) -> Result<Rc<PreparedSource>, Interrupt> {
        let load = self.trace.get_load(load);
        let schema = self.cache.schemas.get_whole_row_schema(load.definition());
        Ok(self.cache.prepare_source(&load.prepared.records, &schema, load.prepared.binding.clone())?)
    }

    /// The records of the last batch that did not simply succeed. The batch must have run to its end.
    pub(crate) fn get_batch_results(&self) -> &[RecordResult] {
        &self.connection.batch.results
    }

    /// Records `statement` as failed if it rejected a record that the ledger counts as stored, since another statement
    /// stored it. The verdict would otherwise not see the rejection. Returns whether it did.
    pub(crate) fn record_hidden_rejection(
        &mut self,
        statement: &str,
        load: LoadId,
        position: LoadPosition,
        violation: Violation,
    ) -> bool {
        let load = self.trace.get_load(load);
        let is_hidden = self.ledger.get_outcome(load.get_record_id(position)).is_stored();
        if is_hidden {
            let result = Err(load.build_error(self.trace.dialect, position, violation));
            self.add_statement_trace(statement.to_owned(), result);
        }
        is_hidden
    }

    /// Rejects a record for a reader error that another load of the same file counts and logs.
    pub(crate) fn reject_unsent_record(&mut self, load: LoadId, position: LoadPosition, violation: Violation) {
        let record = self.get_load(load).get_record_id(position);
        self.ledger.mark_sent(record, RecordOutcome::Rejected(violation), self.trace.get_next_event_id());
        self.attribute_record(load, position);
    }

    /// Notes that `load` decided the outcome of a record, unless it is the step's first load, which is the default.
    #[inline]
    fn attribute_record(&mut self, load: LoadId, position: LoadPosition) {
        let is_first = load.0 == 0 || self.get_load(LoadId(load.0 - 1)).step != self.get_step_index();
        if is_first && self.trace.deciding_loads.is_empty() {
            return;
        }
        let record = self.get_load(load).get_record_id(position);
        let entry = self.ledger.get_entry(record);
        if !entry.outcome.is_stored() {
            self.trace.deciding_loads.insert((record.index(), entry.event), load);
        }
    }

    fn mark_staged(&mut self, records: impl Iterator<Item = (LoadId, LoadPosition)>) {
        let event = self.trace.get_next_event_id();
        for (load, position) in records {
            self.ledger.mark_sent(self.trace.get_load(load).get_record_id(position), RecordOutcome::Pending, event);
        }
    }

    fn abandon_staged(&mut self, failure: FailureId) {
        let lost = RecordOutcome::from_failure(failure, self.trace.get_failure(failure).cause);
        let step = self.get_step_index();
        let loads = Vec::from_iter(self.trace.loads.iter().filter(|load| load.is_bulk && load.step == step));
        for load in &loads {
            // Where several loads read a source, the record may be pending for one in which it is valid.
            let is_only_load = loads.iter().filter(|other| other.source == load.source).count() == 1;
            for position in load.positions() {
                let record = load.get_record_id(position);
                let outcome = match load.prepared.validation_result(load.get_index(position)) {
                    _ if self.ledger.get_outcome(record) != RecordOutcome::Pending => continue,
                    ValidationResult::Invalid(violation) if is_only_load => RecordOutcome::Rejected(violation),
                    _ => lost,
                };
                self.ledger.set_outcome(record, outcome);
            }
        }
    }

    /// The bulk load of the current step, if it has one.
    pub(super) fn find_running_bulk_load(&self) -> Option<LoadId> {
        let index = self.trace.loads.iter().rposition(|load| load.is_bulk && load.step == self.get_step_index())?;
        Some(LoadId(index as u16))
    }

    /// A killed loader cannot send [`AbandonStaged`], so the server does it.
    pub(super) fn abandon_killed_bulk_load(&mut self) {
        if self.find_running_bulk_load().is_some() {
            let failure = self.record_failure(FailureCause::Killed);
            self.abandon_staged(failure);
        }
    }
}
