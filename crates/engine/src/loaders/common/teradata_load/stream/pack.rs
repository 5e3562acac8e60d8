//! Reads and sends one pack, and routes its errors.
//!
//! A batch belongs to one load, so a pack with several statements is sent as several batches. Its faults are injected
//! before the first, which keeps the pack atomic.

use std::collections::BTreeMap;

use super::job::Job;
use crate::catalog::{FailureRule, Violation};
use crate::loaders::common::teradata_load::auxiliary_table::{ErrorCause, RowOrigin};
use crate::loaders::common::teradata_load::open_import::{OpenImport, Rejection};
use crate::session::{
    BatchOutcome, ErrorPolicy, FailStatement, InjectFaults, Interrupt, RejectUnmatched, ReportSuccess, ResendBatch,
    ResubmitWithout, SendBatch, SendBatchWithout, Server, SetOutcome,
};
use crate::trace::{FailureCause, LoadId, LoadPosition, Operation, PositionRange, RecordOutcome, RecordResultKind};
use crate::types::ViolationKind;

/// How often a request that failed with a retryable error is sent again.
const MAX_RETRY_COUNT: u32 = 16;

pub(super) struct Pack {
    start: LoadPosition,
    pub end: LoadPosition,
    /// Each statement to run: its index in the import, and its record.
    statements: Vec<(usize, LoadPosition)>,
    /// The records with a reader error that does not end the task.
    unsent: Vec<(LoadPosition, Violation)>,
    /// The reader error of the record at `end`, if that ends the task.
    pub fatal_reader_error: Option<Violation>,
}

/// The records of a batch that did not simply succeed.
type BatchResults = BTreeMap<LoadPosition, RecordResultKind>;

impl<'a> Job<'a> {
    pub fn read_pack(&self, server: &Server<'_>, import: &OpenImport<'_>, start: LoadPosition) -> Pack {
        let load = server.get_load(import.loads[0]);
        let statements = Vec::with_capacity(self.task.pack.min(import.end - start) as usize);
        let mut pack = Pack { start, end: start, statements, unsent: Vec::new(), fatal_reader_error: None };
        while pack.end < import.end && pack.statements.len() < self.task.pack as usize {
            let position = pack.end;
            match import.find_reader_error(load.get_index(position)) {
                Some(violation) if import.import.stops_at_reader_error => {
                    return Pack { fatal_reader_error: Some(violation), ..pack };
                }
                Some(violation) => pack.unsent.push((position, violation)),
                None => pack.statements.extend(import.iter_statements(position).map(|index| (index, position))),
            }
            pack.end += 1;
        }
        // Statements on unrelated tables commute, and grouping them by table makes fewer batches.
        let mut loads = import.loads.iter().map(|&load| server.get_load(load));
        if import.loads.len() > 1 && loads.all(|load| load.definition().foreign_keys.is_empty()) {
            pack.statements.sort_by_key(|&(index, _)| server.get_load(import.loads[index]).table);
        }
        pack
    }

    /// Returns false if a fault ends the task.
    pub fn send_pack(
        &mut self,
        server: &mut Server<'_>,
        import_index: usize,
        import: &OpenImport<'a>,
        pack: &Pack,
    ) -> Result<bool, Interrupt> {
        let positions = pack.start.up_to(pack.end);
        let is_one_batch = import.has_single_statement() && !pack.statements.is_empty();
        let mut send_count = 1;
        if !is_one_batch {
            for &load in &import.source_loads {
                let Some(lost_reply_count) = inject_faults(server, load, positions.clone())? else { return Ok(false) };
                send_count += if self.task.is_robust { 0 } else { lost_reply_count };
            }
        }
        for _ in 0..send_count {
            for batch in pack.statements.chunk_by(|left, right| left.0 == right.0) {
                let range =
                    if is_one_batch { positions.clone() } else { batch[0].1.up_to(batch[batch.len() - 1].1 + 1) };
                let Some(results) = self.send_batch(server, import.loads[batch[0].0], range, batch)? else {
                    return Ok(false);
                };
                self.route_results(server, import_index, import, batch, &results)?;
            }
        }
        for &(position, violation) in &pack.unsent {
            import.reject_unreadable_record(server, position, violation)?;
        }
        Ok(true)
    }

    /// Sends the records of `batch`, which lie in `positions`. Returns `None` if a fault ends the task.
    fn send_batch(
        &self,
        server: &mut Server<'_>,
        load: LoadId,
        positions: PositionRange,
        batch: &[(usize, LoadPosition)],
    ) -> Result<Option<BatchResults>, Interrupt> {
        let is_omitted = |position: &LoadPosition| batch.binary_search_by_key(position, |(_, sent)| *sent).is_err();
        let has_gaps = batch.len() < positions.len();
        let omitted: Vec<_> = if has_gaps { positions.clone().filter(is_omitted).collect() } else { Vec::new() };
        let commit_count = server.get_step_counters().commit_count;
        let batch = SendBatch { load, positions, policy: ErrorPolicy::STRICT };
        let mut outcome = server.execute(SendBatchWithout { batch, omitted: &omitted })?;
        let mut results = BatchResults::new();
        let mut retry_count = 0;
        while let BatchOutcome::Failed(_, cause) = outcome {
            let has_committed = server.get_step_counters().commit_count > commit_count;
            outcome = match cause {
                FailureCause::Record { position, violation, .. } => {
                    results.insert(position, RecordResultKind::Rejected(violation));
                    let Some(outcome) = server.execute(ResubmitWithout { position })? else { return Ok(Some(results)) };
                    outcome
                }
                // The log table shows that the request has run.
                FailureCause::LostReply if self.task.is_robust && has_committed => {
                    server.execute(ReportSuccess)?;
                    break;
                }
                FailureCause::Deadlock | FailureCause::LostReply if retry_count < MAX_RETRY_COUNT => {
                    retry_count += 1;
                    server.execute(ResendBatch)?
                }
                _ => return Ok(None),
            };
        }
        let sent_results = server.get_batch_results().iter().filter(|result| result.kind != RecordResultKind::Omitted);
        results.extend(sent_results.map(|result| (result.position, result.kind)));
        Ok(Some(results))
    }

    /// Counts the changes of `batch`, and writes its marked errors to the error table.
    fn route_results(
        &mut self,
        server: &mut Server<'_>,
        import_index: usize,
        import: &OpenImport<'a>,
        batch: &[(usize, LoadPosition)],
        results: &BatchResults,
    ) -> Result<(), Interrupt> {
        let statement = &import.import.statements[batch[0].0];
        let load = import.loads[batch[0].0];
        let operation = statement.spec.operation;
        if operation == Operation::Insert && results.is_empty() {
            self.get_statistics(server, load).inserted_count += batch.len() as u32;
            return Ok(());
        }
        let marks = statement.marks;
        let marks_extra_rows = if operation == Operation::Delete { marks.extra_delete } else { marks.extra_update };
        let no_match = Violation::new(ViolationKind::NoMatch, 0);
        for &(_, position) in batch {
            let result = results.get(&position).copied();
            let violation = match result {
                Some(RecordResultKind::Rejected(violation)) => Some(violation),
                Some(RecordResultKind::NoMatch) => Some(no_match),
                _ => None,
            };
            let cause = match violation {
                Some(violation) if marks.ignores(server.get_load(load), violation) => {
                    server.execute(SetOutcome { load, position, outcome: RecordOutcome::Dropped })?;
                    continue;
                }
                Some(violation) => {
                    if violation == no_match {
                        server.execute(RejectUnmatched { load, position, violation })?;
                    }
                    self.rejections.push(Rejection { statement, load, position, violation });
                    ErrorCause::Violation(violation)
                }
                None => match self.get_statistics(server, load).count_change(
                    server.get_load(load),
                    position,
                    result.is_some(),
                ) {
                    2.. if marks_extra_rows => ErrorCause::ExtraRows,
                    _ if result.is_none() && operation == Operation::Upsert && marks.missing_upsert => {
                        ErrorCause::Violation(no_match)
                    }
                    _ => continue,
                },
            };
            self.get_statistics(server, load).error_count += 1;
            let origin = RowOrigin::new(load, import_index, statement.sequence_numbers);
            let index = server.get_load(load).get_index(position);
            self.error_table.insert_rows(server, origin, Some(cause), [index])?;
        }
        Ok(())
    }
}

/// Injects the faults of the records at `positions`. Returns how many replies were lost, or `None` if the task ends.
fn inject_faults(server: &mut Server<'_>, load: LoadId, positions: PositionRange) -> Result<Option<u32>, Interrupt> {
    let mut lost_reply_count = 0;
    let mut retry_count = 0;
    while let Some(cause) = server.execute(InjectFaults { load, positions: positions.clone() })? {
        if cause == FailureCause::DatabaseFull || retry_count == MAX_RETRY_COUNT {
            if let Some(error) = server.trace().build_error(cause) {
                server.execute(FailStatement { text: "", error, failure_rule: FailureRule::RollBackStatement })?;
            }
            return Ok(None);
        }
        retry_count += 1;
        lost_reply_count += u32::from(cause == FailureCause::LostReply);
    }
    Ok(Some(lost_reply_count))
}
