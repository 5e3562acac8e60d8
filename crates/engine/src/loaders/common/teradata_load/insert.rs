//! The protocol of TPT's Inserter: plain INSERTs in one transaction, which any error rolls back.

use std::ops::RangeInclusive;

use super::open_import::{OpenImport, check_statements};
use super::{Import, TableStatistics, TaskEnd, TaskOutcome};
use crate::session::{
    BatchOutcome, Begin, Commit, CommitOutcome, ErrorPolicy, Interrupt, LoadKind, RejectInClient, Rollback, SendBatch,
    SendBatchWithout, Server,
};
use crate::trace::{FailureId, LoadPosition};

/// The size of a request does not change the outcome. These sizes give a small job some requests to step through.
const TARGET_BATCH_COUNT: u32 = 8;
const BATCH_SIZE_RANGE: RangeInclusive<u32> = 1..=1_000;

/// Each of `imports` must have one statement, an INSERT.
pub fn run_insert_task(imports: &[Import], server: &mut Server<'_>) -> Result<TaskOutcome, Interrupt> {
    if let Some(end) = check_statements(server, imports)? {
        return Ok(TaskOutcome::from_end(end));
    }
    let mut open_imports = Vec::new();
    for import in imports {
        let Some(import) = OpenImport::open(server, import, LoadKind::Transactional)? else {
            return Ok(TaskOutcome::from_end(TaskEnd::Rejected));
        };
        open_imports.push(import);
    }
    server.execute(Begin)?;
    let mut outcome = TaskOutcome::default();
    for import in &open_imports {
        if let Some(failure) = send_import(import, server)? {
            if server.is_in_transaction() {
                server.execute(Rollback(failure))?;
            }
            return Ok(TaskOutcome::from_end(TaskEnd::Stopped));
        }
        outcome.imports.push(import.collect_statistics(server, import.end));
    }
    if server.execute(Commit)? != CommitOutcome::Committed {
        return Ok(TaskOutcome::from_end(TaskEnd::Stopped));
    }
    outcome.tables.push(TableStatistics { inserted_count: outcome.count_sent_records(), ..TableStatistics::default() });
    Ok(outcome)
}

/// Returns the failure that ends the task, if there is one.
fn send_import(import: &OpenImport<'_>, server: &mut Server<'_>) -> Result<Option<FailureId>, Interrupt> {
    let load = import.loads[0];
    let batch_size =
        (import.end.offset() / TARGET_BATCH_COUNT).clamp(*BATCH_SIZE_RANGE.start(), *BATCH_SIZE_RANGE.end());
    let selection = import.get_selection(0);
    let mut omitted = Vec::new();
    let mut reader_errors = Vec::new();
    let mut start = LoadPosition::FIRST;
    while start < import.end {
        let mut end = import.end.min(start.saturating_add(batch_size));
        let mut fatal_reader_error = None;
        omitted.clear();
        for position in start.up_to(end) {
            match import.find_reader_error(server.get_load(load).get_index(position)) {
                Some(violation) if import.import.stops_at_reader_error => {
                    fatal_reader_error = Some(violation);
                    end = position;
                    break;
                }
                Some(violation) => reader_errors.push((position, violation)),
                None if selection.is_none_or(|flags| flags[position.offset() as usize]) => continue,
                None => {}
            }
            omitted.push(position);
        }
        let positions = start.up_to(end);
        if omitted.len() < positions.len() {
            let batch = SendBatch { load, positions, policy: ErrorPolicy::STRICT };
            if let BatchOutcome::Failed(failure, _) = server.execute(SendBatchWithout { batch, omitted: &omitted })? {
                return Ok(Some(failure));
            }
        }
        for (position, violation) in reader_errors.drain(..) {
            server.execute(RejectInClient { load, position, violation, is_counted: true })?;
        }
        server.poll_kill()?;
        if let Some(violation) = fatal_reader_error {
            return import.stop_at_reader_error(server, end, violation).map(Some);
        }
        start = end;
    }
    Ok(None)
}
