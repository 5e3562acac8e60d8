//! The loop that the SQL clients share: one statement for each batch, grouped into transaction blocks by the commit rate.

use std::ops::ControlFlow;

use super::CommitRate;
use crate::session::{Begin, Commit, Interrupt, SendValidBatches, Server};
use crate::trace::{LoadId, LoadPosition, PositionRange};

/// Sends all records of `load` and returns the exit code. A transaction block may already be open.
///
/// `send_statement` sends one batch, and breaks with an exit code if the client exits there.
#[inline]
pub fn send_statements(
    server: &mut Server<'_>,
    load: LoadId,
    batch_size: u32,
    commit_rate: CommitRate,
    mut send_statement: impl FnMut(&mut Server<'_>, PositionRange) -> Result<ControlFlow<u8>, Interrupt>,
) -> Result<u8, Interrupt> {
    let load_end = server.get_load(load).end_position();
    let statement_count = load_end.offset().div_ceil(batch_size);
    let uses_blocks = commit_rate != CommitRate::EACH;
    let mut sent_count = 0;
    server.reserve_events(load, statement_count + 2);
    while sent_count < statement_count {
        let transactions = commit_rate.find_transactions(sent_count, true).filter(|_| uses_blocks);
        let is_within_block = uses_blocks && transactions.is_none();
        let max_batch_count = if is_within_block { commit_rate.count_units_within_group(sent_count) } else { u32::MAX };
        let batches =
            SendValidBatches { load, start: LoadPosition::new(sent_count * batch_size), batch_size, max_batch_count };
        sent_count += server.execute(batches.in_transactions(transactions))?.0;
        let start = LoadPosition::new(sent_count * batch_size);
        let end = load_end.min(start.saturating_add(batch_size));
        if uses_blocks && !server.is_in_transaction() && commit_rate.begins_group(sent_count) {
            server.execute(Begin)?;
        }
        if let ControlFlow::Break(exit_code) = send_statement(server, start.up_to(end))? {
            return Ok(exit_code);
        }
        sent_count += 1;
        if uses_blocks && commit_rate.is_commit_due(sent_count, end == load_end) {
            server.execute(Commit)?;
        }
        server.poll_kill()?;
    }
    Ok(0)
}
