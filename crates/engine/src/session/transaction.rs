//! Begin, commit, rollback and savepoints, and what each means for the records in the transaction.
//!
//! The database's undo log restores rows. A transaction keeps a second list beside it, of the records written so far,
//! so that the same commit or rollback also gives each of those records its outcome in the ledger. A savepoint is a
//! position in both.

use super::request::Request;
use super::{FailStatement, Interrupt, Server};
use crate::catalog::FailureRule;
use crate::storage::{ConnectionId, RecordId, Savepoint, TableId};
use crate::trace::{EventKind, FailureId, RecordOutcome, TransactionEnd};

#[derive(Debug, Default)]
pub(super) struct Transaction {
    /// If not, each request commits by itself.
    pub is_open: bool,
    pub pending: Vec<PendingRecords>,
    /// The number of records in `pending`.
    pub locked_row_count: u32,
    /// Whether it has run DDL, after which some databases allow only the end of the transaction.
    pub has_ddl: bool,
    /// The nested BEGINs that no COMMIT has ended yet.
    pub nesting_depth: u32,
    /// How many transactions its connection has ended. It tells whether a savepoint is of this transaction.
    sequence_number: u32,
    /// Set while a block is aborted: it stays open, and refuses all but its end.
    pub aborted_by: Option<FailureId>,
    /// Whether it opens again as soon as it ends.
    pub is_autocommit_off: bool,
    /// Whether it has written rows that no rollback undoes.
    pub has_kept_writes: bool,
    /// The records of which a statement has altered a value, each with the end of that statement.
    pub altered_records: Vec<(Savepoint, RecordId)>,
    /// The named savepoints, oldest first.
    pub savepoints: Vec<(String, UndoPosition)>,
}

/// Consecutive records that a transaction has written.
#[derive(Debug, Clone, Copy)]
pub(super) struct PendingRecords {
    pub first: RecordId,
    pub record_count: u32,
    pub effect: WriteEffect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum WriteEffect {
    Written {
        is_altered: bool,
    },
    /// An update or delete that matched no row. A commit leaves its outcome as it is.
    NoMatch,
}

/// A position in both the undo log and the pending records. The default is the start of the transaction.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct UndoPosition {
    savepoint: Savepoint,
    pending_length: usize,
    locked_row_count: u32,
}

impl Transaction {
    #[inline]
    pub fn add_pending_records(&mut self, first: RecordId, record_count: u32, effect: WriteEffect) {
        if record_count > 0 {
            self.pending.push(PendingRecords { first, record_count, effect });
            self.locked_row_count += record_count;
        }
    }
}

/// Sends BEGIN, or Teradata's BT.
pub struct Begin;

impl Request for Begin {
    type Response = ();
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.connection.transaction.is_open = true;
        server.database.set_transaction_block(true);
        server.step.cost.round_trip_count += 1;
        server.record_event(EventKind::Begin);
        Ok(())
    }
}

/// Opens a transaction unless one is open, for the modes in which the first request starts one.
pub struct BeginImplicitly;

impl Request for BeginImplicitly {
    type Response = ();
    const STARTS_EVENT: bool = false;

    #[inline]
    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.connection.transaction.is_open = true;
        server.database.set_transaction_block(true);
        Ok(())
    }
}

/// Sends COMMIT, or Teradata's ET.
pub struct Commit;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommitOutcome {
    Committed,
    /// PostgreSQL answers COMMIT in an aborted block with ROLLBACK. A deferred constraint may also fail it.
    RolledBack,
    NoTransaction,
}

impl Request for Commit {
    type Response = CommitOutcome;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<CommitOutcome, Interrupt> {
        server.discard_savepoints_if_aborted();
        if let Some(error) = server.database.find_commit_error(server.dialect()) {
            server.execute(FailStatement { text: "COMMIT", error, failure_rule: FailureRule::RollBackTransaction })?;
            return Ok(CommitOutcome::RolledBack);
        }
        server.step.cost.round_trip_count += 1;
        server.record_event(EventKind::Commit);
        if let Some(failure) = server.connection.transaction.aborted_by {
            server.roll_back_transaction(failure);
            return Ok(CommitOutcome::RolledBack);
        }
        if !server.is_in_transaction() {
            return Ok(CommitOutcome::NoTransaction);
        }
        server.commit_transaction();
        Ok(CommitOutcome::Committed)
    }
}

/// Commits these connections as one distributed transaction. The last becomes the current connection.
pub struct CommitTogether<'a>(pub &'a [ConnectionId]);

impl Request for CommitTogether<'_> {
    type Response = ();
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.record_event(EventKind::Commit);
        let earlier_commit_count = server.step.commit_count;
        for &connection in self.0 {
            server.select_connection(connection);
            server.step.cost.round_trip_count += 1;
            server.commit_transaction();
        }
        server.step.commit_count = server.step.commit_count.min(earlier_commit_count + 1);
        Ok(())
    }
}

/// Rolls back the whole transaction, as a consequence of the failure in the last event.
pub struct Rollback(pub FailureId);

impl Request for Rollback {
    type Response = ();
    const STARTS_EVENT: bool = false;
    const KEEPS_FAILED_BATCH: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.roll_back_transaction(self.0);
        Ok(())
    }
}

/// Rolls back the open transactions of these connections. The last becomes the current connection.
pub struct RollbackTogether<'a>(pub &'a [ConnectionId], pub FailureId);

impl Request for RollbackTogether<'_> {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.roll_back_connections(self.0, self.1);
        Ok(())
    }
}

/// Rolls back an open block to its last named savepoint, or else wholly, but leaves it open,
/// so that it refuses every request until it ends.
pub struct AbortTransaction(pub FailureId);

impl Request for AbortTransaction {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.abort_transaction(self.0);
        Ok(())
    }
}

pub struct SetSavepoint;

#[derive(Debug, Clone, Copy)]
pub struct TransactionSavepoint {
    position: UndoPosition,
    sequence_number: u32,
}

impl Request for SetSavepoint {
    type Response = TransactionSavepoint;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<TransactionSavepoint, Interrupt> {
        let sequence_number = server.connection.transaction.sequence_number;
        Ok(TransactionSavepoint { position: server.get_undo_position(), sequence_number })
    }
}

/// Rolls back to a savepoint. If the savepoint's transaction has ended, it rolls back all of the current one.
pub struct RollbackToSavepoint(pub TransactionSavepoint, pub FailureId);

impl Request for RollbackToSavepoint {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        let Self(savepoint, failure) = self;
        let is_current = savepoint.sequence_number == server.connection.transaction.sequence_number;
        if is_current && savepoint.position != UndoPosition::default() {
            server.charge_rollback(savepoint.position);
            server.roll_back_to(savepoint.position, failure);
        } else {
            server.roll_back_transaction(failure);
        }
        Ok(())
    }
}

impl Server<'_> {
    #[inline]
    pub(crate) fn is_in_transaction(&self) -> bool {
        self.connection.transaction.is_open
    }

    pub(crate) fn is_in_aborted_transaction(&self) -> bool {
        self.connection.transaction.aborted_by.is_some()
    }

    #[inline(always)]
    pub(super) fn store_pending_records(&mut self) {
        let transaction = &mut self.connection.transaction;
        for records in &transaction.pending {
            if let WriteEffect::Written { is_altered } = records.effect {
                self.ledger.set_outcome_range(
                    records.first,
                    records.record_count,
                    RecordOutcome::Stored { is_altered },
                );
            }
        }
        transaction.pending.clear();
        transaction.locked_row_count = 0;
        if !transaction.altered_records.is_empty() {
            self.store_altered_records(Savepoint::default());
        }
    }

    /// Marks the stored records that statements have altered since `savepoint`.
    #[cold]
    fn store_altered_records(&mut self, savepoint: Savepoint) {
        let records = &mut self.connection.transaction.altered_records;
        for (_, record) in records.extract_if(.., |(end, _)| *end >= savepoint) {
            self.ledger.mark_altered(record);
        }
    }

    /// Commits the rows and the records that were written since `position`, all to `table_id`, which has no transactions.
    pub(super) fn keep_writes_since(&mut self, position: UndoPosition, table_id: TableId) {
        self.database.has_kept_changes |= self.database.create_savepoint() != position.savepoint;
        self.note_kept_changes();
        self.database.keep_changes_since(position.savepoint, table_id);
        let transaction = &mut self.connection.transaction;
        let pending_length = position.pending_length.min(transaction.pending.len());
        for records in transaction.pending.drain(pending_length..) {
            if let WriteEffect::Written { is_altered } = records.effect {
                self.ledger.set_outcome_range(
                    records.first,
                    records.record_count,
                    RecordOutcome::Stored { is_altered },
                );
            }
        }
        transaction.locked_row_count = transaction.locked_row_count.min(position.locked_row_count);
        self.store_altered_records(position.savepoint);
    }

    /// Remembers that the open transaction has changed a table without transactions, if the last statement did.
    pub(super) fn note_kept_changes(&mut self) {
        let has_kept_changes = std::mem::take(&mut self.database.has_kept_changes);
        self.connection.transaction.has_kept_writes |= has_kept_changes && self.is_in_transaction();
    }

    #[inline(always)]
    pub(super) fn commit_transaction(&mut self) {
        self.store_pending_records();
        if self.database.commit() {
            self.step.commit_count += 1;
            self.step.cost.log_write_count += 1;
        }
        self.end_transaction(TransactionEnd::Committed);
    }

    pub(super) fn roll_back_transaction(&mut self, failure: FailureId) {
        // If a failed batch is all that there is to roll back, that stays deferred, since it may yet be resubmitted.
        if !self.connection.batch.has_deferred_rollback_to(UndoPosition::default()) {
            self.finish_failed_batch();
            self.charge_rollback(UndoPosition::default());
            self.roll_back_to(UndoPosition::default(), failure);
            self.database.roll_back();
        }
        self.end_transaction(TransactionEnd::RolledBack);
    }

    pub(super) fn roll_back_connections(&mut self, connections: &[ConnectionId], failure: FailureId) {
        for &connection in connections {
            self.select_connection(connection);
            self.connection.transaction.is_autocommit_off = false;
            if self.is_in_transaction() {
                self.roll_back_transaction(failure);
            }
        }
    }

    pub(super) fn abort_transaction(&mut self, failure: FailureId) {
        if self.is_in_transaction() {
            let savepoints = &mut self.connection.transaction.savepoints;
            if self.is_switchover_due {
                savepoints.clear();
            }
            let position = savepoints.last().map_or_default(|(_, position)| *position);
            self.charge_rollback(position);
            self.roll_back_to(position, failure);
            self.connection.transaction.aborted_by = Some(failure);
            self.switch_over_if_due();
        }
    }

    /// No uncommitted work may be left.
    pub(super) fn switch_over_if_due(&mut self) {
        if std::mem::take(&mut self.is_switchover_due) {
            self.database.fail_over_to_standby();
        }
    }

    #[inline]
    fn end_transaction(&mut self, ending: TransactionEnd) {
        let transaction = &mut self.connection.transaction;
        transaction.is_open = transaction.is_autocommit_off;
        transaction.has_ddl = false;
        transaction.has_kept_writes = false;
        transaction.aborted_by = None;
        transaction.savepoints.clear();
        transaction.nesting_depth = 0;
        transaction.sequence_number += 1;
        if let Some(event) = self.trace.events.last_mut() {
            // A request that committed and then lost its reply keeps that first ending.
            event.transaction_end.get_or_insert(ending);
        }
    }

    #[inline]
    pub(super) fn get_undo_position(&self) -> UndoPosition {
        let transaction = &self.connection.transaction;
        UndoPosition {
            savepoint: self.database.create_savepoint(),
            pending_length: transaction.pending.len(),
            locked_row_count: transaction.locked_row_count,
        }
    }

    /// Counts the rows written since `position` as undone, for the cost model.
    pub(super) fn charge_rollback(&mut self, position: UndoPosition) {
        self.step.cost.undone_row_count +=
            u64::from(self.connection.transaction.locked_row_count - position.locked_row_count);
    }

    /// Restores the rows as of `position`, and marks the records written since as lost to `failure`.
    pub(super) fn roll_back_to(&mut self, position: UndoPosition, failure: FailureId) {
        let outcome = RecordOutcome::from_failure(failure, self.trace.get_failure(failure).cause);
        self.database.roll_back_to(position.savepoint);
        let transaction = &mut self.connection.transaction;
        for records in transaction.pending.drain(position.pending_length..) {
            self.ledger.set_outcome_range(records.first, records.record_count, outcome);
        }
        transaction.locked_row_count = position.locked_row_count;
        transaction.altered_records.retain(|(end, _)| *end <= position.savepoint);
    }
}
