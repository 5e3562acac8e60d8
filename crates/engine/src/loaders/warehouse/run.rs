//! The script's READ loop.

use std::ops::ControlFlow;

use super::DIALECT;
use super::event::Escaped;
use super::settings::{OnError, SourceKind, Warehouse};
use crate::loaders::common::CommitRate;
use crate::session::{
    BatchOutcome, BeginImplicitly, Commit, ConsumeRecord, ErrorPolicy, Interrupt, LoadKind, LogEvent, OpenNestedLoad,
    Rollback, SendBatch, SendValidBatches, Server,
};
use crate::trace::{FailureCause, FailureId, LoadId, LoadPosition, PositionRange};

const ESCAPED_EXIT_CODE: u8 = 1;

impl Warehouse {
    pub(super) fn run_script(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let is_queue = self.source_kind == SourceKind::MessageFile;
        let Some(load) =
            self.load.open(server, &self.load.build_spec(DIALECT.default_mode()), LoadKind::Transactional)?
        else {
            return Ok(ESCAPED_EXIT_CODE);
        };
        let nested = match &self.detail {
            None => None,
            Some(detail) => match server.execute(OpenNestedLoad {
                parent: load,
                target: &self.build_detail_spec(detail),
                key: &detail.key,
            })? {
                None => return Ok(ESCAPED_EXIT_CODE),
                opened => opened,
            },
        };
        let load_end = server.get_load(load).end_position();
        server.reserve_events(load, load_end.offset() + 2);
        let mut commit_rate = self.commit_rate;
        let mut pending_change = self.set_commit_rate;
        let mut position = LoadPosition::FIRST;
        // The position after the last implicit commit, from which COMMITRATE counts.
        let mut group_start = position;
        while position < load_end {
            if let Some(change) = pending_change.take_if(|change| change.after_record <= position.offset()) {
                commit_rate = change.commit_rate;
            }
            let commit_rate = if self.in_function { CommitRate::Every(0) } else { commit_rate };
            let autocommits = commit_rate == CommitRate::EACH && nested.is_none() && !server.is_in_transaction();
            if !autocommits {
                server.execute(BeginImplicitly)?;
            }
            let max_batch_count = match commit_rate {
                _ if nested.is_some() || is_queue => 0,
                CommitRate::Every(rate @ 1..) if !autocommits => (rate - 1).saturating_sub(position - group_start),
                _ => u32::MAX,
            };
            let max_batch_count = pending_change
                .map_or(max_batch_count, |change| max_batch_count.min(change.after_record - position.offset() - 1));
            position += server.execute(SendValidBatches { load, start: position, batch_size: 1, max_batch_count })?;
            let details = nested.iter().flat_map(|nested| {
                let offset = position.offset() as usize;
                nested.starts[offset].up_to(nested.starts[offset + 1]).map(|detail| (nested.load, detail))
            });
            if let ControlFlow::Break(failure) = self.run_logical_transaction(server, load, position, details)? {
                return self.run_escape(server, Some(failure));
            }
            if is_queue {
                server.execute(ConsumeRecord { load, position })?;
            }
            position += 1;
            // A SET may have lowered the rate below the size of the open group.
            let is_group_full = matches!(commit_rate, CommitRate::Every(rate @ 1..) if position - group_start >= rate);
            if is_group_full || commit_rate.is_commit_due(position - group_start, position == load_end) {
                group_start = position;
                if !autocommits {
                    server.execute(Commit)?;
                }
            }
            if server.poll_stop_request()?.is_break() {
                return self.run_escape(server, None);
            }
        }
        if self.final_commit {
            server.execute(Commit)?;
        }
        Ok(0)
    }

    /// Runs one pass of the outermost loop. Breaks with the failure if the script must ESCAPE.
    #[inline]
    fn run_logical_transaction(
        &self,
        server: &mut Server<'_>,
        parent_load: LoadId,
        parent_position: LoadPosition,
        details: impl Iterator<Item = (LoadId, LoadPosition)>,
    ) -> Result<ControlFlow<FailureId>, Interrupt> {
        for (load, position) in [(parent_load, parent_position)].into_iter().chain(details) {
            if load != parent_load {
                server.execute(BeginImplicitly)?;
            }
            let BatchOutcome::Failed(failure, cause) = server.execute(SendBatch {
                load,
                positions: PositionRange::from_single(position),
                policy: ErrorPolicy::STRICT,
            })?
            else {
                continue;
            };
            if matches!(cause, FailureCause::Deadlock | FailureCause::LostReply) {
                server.execute(Rollback(failure))?;
            }
            if self.on_error != OnError::Skip || cause == FailureCause::LostReply {
                return Ok(ControlFlow::Break(failure));
            }
            if load == parent_load {
                break;
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Ends the script and returns its exit code. `failure` is the error that caused the ESCAPE, if any.
    fn run_escape(&self, server: &mut Server<'_>, failure: Option<FailureId>) -> Result<u8, Interrupt> {
        if self.on_error == OnError::CommitThenEscape && server.is_in_transaction() {
            server.execute(Commit)?;
        }
        server.execute(LogEvent(Escaped))?;
        if server.is_in_transaction() {
            let failure = failure.unwrap_or_else(|| server.record_failure(FailureCause::Escape));
            server.execute(Rollback(failure))?;
        }
        Ok(ESCAPED_EXIT_CODE)
    }
}
