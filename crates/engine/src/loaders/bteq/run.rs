//! BTEQ's loop over the records of an import.

use super::settings::Import;
use crate::catalog::{CheckScope, TableDefinition, Violation};
use crate::loaders::common::CommitRate;
use crate::session::{
    BatchOutcome, Begin, BeginImplicitly, Commit, CommitOutcome, ErrorPolicy, Interrupt, ResendBatch, ResubmitWithout,
    Rollback, SendBatch, SendIndependentBatches, SendValidBatches, Server,
};
use crate::trace::{FailureCause, Load, LoadId, LoadPosition, Operation, PositionRange};
use crate::types::ViolationKind;

/// The database's limit on the records in one iterated request.
pub(super) const MAX_PACK: u32 = 16_383;
/// The severity of an error, which BTEQ returns as its exit code.
pub(super) const ERROR_EXIT_CODE: u8 = 8;

/// What BTEQ does after a request fails.
enum Recovery {
    RejectPack,
    Resend,
    ResubmitWithout { position: LoadPosition },
}

/// The result of one pack, after all its resubmissions.
pub(super) struct PackOutcome {
    /// The position after its last record.
    pub end: LoadPosition,
    pub has_rejections: bool,
}

impl Import {
    /// Sends all records of `load` and returns the exit code.
    pub(super) fn send_records(&self, server: &mut Server<'_>, load: LoadId) -> Result<u8, Interrupt> {
        let load_end = server.get_load(load).end_position();
        let sends_commits = !self.mode.autocommits() || self.commit_rate != CommitRate::EACH;
        server.reserve_events(load, load_end.offset().div_ceil(self.pack) + 2);
        let mut start = LoadPosition::FIRST;
        let mut pack_count = 0;
        let mut has_errors = false;
        while start < load_end {
            let transactions =
                self.commit_rate.find_transactions(pack_count, self.mode.autocommits()).filter(|_| sends_commits);
            let is_within_group = sends_commits && transactions.is_none();
            let max_pack_count =
                if is_within_group { self.commit_rate.count_units_within_group(pack_count) } else { u32::MAX };
            let batches = SendValidBatches { load, start, batch_size: self.pack, max_batch_count: max_pack_count };
            let (valid_pack_count, has_rejections) =
                self.send_independent_packs(server, batches.in_transactions(transactions))?;
            has_errors |= has_rejections;
            start += valid_pack_count * self.pack;
            pack_count += valid_pack_count;
            if self.mode.autocommits() && sends_commits && self.commit_rate.begins_group(pack_count) {
                server.execute(Begin)?;
            }
            let outcome = self.send_pack(server, load, start.up_to(load_end), &mut |_, _| {})?;
            start = outcome.end;
            pack_count += 1;
            has_errors |= outcome.has_rejections;
            let must_stop = self.repeat_stop && outcome.has_rejections;
            if sends_commits && self.commit_rate.is_commit_due(pack_count, start == load_end || must_stop) {
                // An ET fails if a Failure has already ended its transaction. A COMMIT never does.
                has_errors |= server.execute(Commit)? == CommitOutcome::NoTransaction && self.mode.autocommits();
            }
            if must_stop {
                break;
            }
            server.poll_kill()?;
        }
        Ok(if has_errors { ERROR_EXIT_CODE } else { 0 })
    }

    /// The fast path: sends up to `max_pack_count` full packs that cannot fail, and returns how many it sent.
    #[inline]
    pub(super) fn send_valid_packs(
        &self,
        server: &mut Server<'_>,
        load: LoadId,
        start: LoadPosition,
        max_pack_count: u32,
    ) -> Result<u32, Interrupt> {
        let batches = SendValidBatches { load, start, batch_size: self.pack, max_batch_count: max_pack_count };
        if self.can_coalesce(server, batches.in_transactions(None)) { server.execute(batches) } else { Ok(0) }
    }

    /// Like [`Self::send_valid_packs`], but also sends packs with errors if those change nothing for later ones. Returns
    /// whether there were any, too.
    #[inline]
    fn send_independent_packs(
        &self,
        server: &mut Server<'_>,
        mut request: SendIndependentBatches,
    ) -> Result<(u32, bool), Interrupt> {
        if self.statement_independence && !self.repeat_stop {
            request.policy.is_tolerated = is_statement_error;
            request.policy.is_survivable = Some(|table, violation| !is_format_error(table, violation));
        }
        if self.can_coalesce(server, request) { server.execute(request) } else { Ok((0, false)) }
    }

    #[inline(always)]
    fn can_coalesce(&self, server: &Server<'_>, request: SendIndependentBatches) -> bool {
        let needs_begin = !self.mode.autocommits() && !server.is_in_transaction() && request.transactions.is_none();
        !needs_begin && self.pack <= MAX_PACK && self.fits_buffer(server.get_load(request.batches.load), self.pack)
    }

    /// Sends the first pack of `remaining`, with all its resubmissions.
    ///
    /// `observe` receives the outcome of each request, except one that RETRY resends unchanged.
    #[inline]
    pub(super) fn send_pack(
        &self,
        server: &mut Server<'_>,
        load: LoadId,
        remaining: PositionRange,
        observe: &mut impl FnMut(&Server<'_>, BatchOutcome),
    ) -> Result<PackOutcome, Interrupt> {
        if !self.mode.autocommits() {
            server.execute(BeginImplicitly)?;
        }
        let end = self.find_pack_end(server.get_load(load), remaining.clone());
        let policy = self.get_error_policy(server.get_load(load).operation);
        let mut outcome = server.execute(SendBatch { load, positions: remaining.start.up_to(end), policy })?;
        let mut has_omitted_records = false;
        loop {
            let BatchOutcome::Failed(failure, cause) = outcome else {
                observe(server, outcome);
                let has_rejections = has_omitted_records || outcome != BatchOutcome::Accepted { rejected_count: 0 };
                return Ok(PackOutcome { end, has_rejections });
            };
            let recovery = self.select_recovery(cause);
            if !matches!(recovery, Recovery::Resend) {
                observe(server, outcome);
            }
            if self.is_failure(cause) {
                server.execute(Rollback(failure))?;
            }
            outcome = match recovery {
                Recovery::RejectPack => break,
                Recovery::Resend => {
                    if !self.mode.autocommits() {
                        server.execute(BeginImplicitly)?;
                    }
                    server.execute(ResendBatch)?
                }
                Recovery::ResubmitWithout { position } => {
                    has_omitted_records = true;
                    let Some(outcome) = server.execute(ResubmitWithout { position })? else { break };
                    outcome
                }
            };
        }
        Ok(PackOutcome { end, has_rejections: true })
    }

    /// Whether `cause` gets a Failure response, which rolls back the transaction. An Error rolls back only its request.
    pub(super) fn is_failure(&self, cause: FailureCause) -> bool {
        self.mode.error_ends_transaction() || matches!(cause, FailureCause::Deadlock | FailureCause::LostReply)
    }

    fn select_recovery(&self, cause: FailureCause) -> Recovery {
        match cause {
            FailureCause::Record { position, .. } if self.statement_independence => {
                Recovery::ResubmitWithout { position }
            }
            FailureCause::Deadlock | FailureCause::LostReply if self.retry => Recovery::Resend,
            _ => Recovery::RejectPack,
        }
    }

    fn get_error_policy(&self, operation: Operation) -> ErrorPolicy {
        let is_independent = self.statement_independence && operation == Operation::Insert;
        ErrorPolicy {
            prechecks: &[is_format_error],
            is_tolerated: if is_independent { is_statement_error } else { ErrorPolicy::STRICT.is_tolerated },
            ..ErrorPolicy::STRICT
        }
    }

    /// Whether `record_count` records of the largest size in `load` fit in the request buffer.
    #[inline]
    fn fits_buffer(&self, load: &Load, record_count: u32) -> bool {
        u64::from(record_count) * u64::from(load.prepared.max_record_size()) <= self.request_buffer_bytes.into()
    }

    /// Returns the end of the first pack in a range of positions. A pack has at least one record.
    #[inline]
    pub(super) fn find_pack_end(&self, load: &Load, PositionRange { start, end }: PositionRange) -> LoadPosition {
        let end = end.min(start + self.pack.min(MAX_PACK));
        if self.fits_buffer(load, end - start) {
            return end;
        }
        let mut byte_count = 0;
        let exceeds_buffer = |&position: &LoadPosition| {
            byte_count += u64::from(load.prepared.record_size(load.get_index(position)));
            byte_count > self.request_buffer_bytes.into()
        };
        start.up_to(end).find(exceeds_buffer).unwrap_or(end).max(start + 1)
    }
}

/// Whether `violation` is found before any record of its request is written.
fn is_format_error(_: &TableDefinition, violation: Violation) -> bool {
    matches!(violation.kind, ViolationKind::FieldCount | ViolationKind::FieldTooLong)
}

/// Whether the database reports `violation` for its INSERT alone:
/// 2801, 2802, 2803, 2700, 6706 and a column's 5317.
fn is_statement_error(table: &TableDefinition, violation: Violation) -> bool {
    match violation.kind {
        ViolationKind::DuplicateKey | ViolationKind::ForeignKey | ViolationKind::Untranslatable => true,
        ViolationKind::Check => matches!(table.checks[violation.subject_index()].scope, CheckScope::Column(_)),
        _ => false,
    }
}
