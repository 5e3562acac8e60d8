//! What holds between any two requests.

use super::Server;
use super::connection::Connection;
use crate::storage::RecordId;
use crate::trace::RecordOutcome;

/// A check reads every record and row, so for larger runs checking after each request would be quadratic.
const MAX_CHECKED_RECORDS: u32 = 100;
const MAX_CHECKED_STATEMENTS: usize = 100;

impl Server<'_> {
    /// Analyses replay thousands of variants without events, and are exempt for the same reason.
    pub(super) fn should_check_invariants(&self) -> bool {
        !self.options.skip_events
            && self.ledger.record_count() <= MAX_CHECKED_RECORDS
            && self.trace.statements.len() <= MAX_CHECKED_STATEMENTS
    }

    /// # Panics
    ///
    /// If the connections, the ledger, the step's counters or the database contradict each other.
    pub(crate) fn check_invariants(&self) {
        assert!(
            self.step.accepted_count <= self.step.sent_count,
            "the step has accepted more records than it has sent"
        );
        self.database.check_invariants();
        for connection in self.idle_connections.iter().flatten() {
            assert!(connection.batch.deferred_failure.is_none(), "an idle connection has a deferred rollback");
        }
        let mut is_in_transaction = vec![false; self.ledger.record_count() as usize];
        for connection in self.idle_connections.iter().flatten().chain([&self.connection]) {
            check_connection(connection);
            for records in &connection.transaction.pending {
                is_in_transaction[records.first.index()..][..records.record_count as usize].fill(true);
            }
        }
        // A bulk load's records are pending without a transaction, from their acquisition until they are applied.
        let may_have_staged_records = self.step.exit_code.is_none() && self.find_running_bulk_load().is_some();
        for (index, is_in_transaction) in (0..).zip(is_in_transaction) {
            match self.ledger.get_outcome(RecordId::new(index)) {
                RecordOutcome::Pending => {
                    assert!(is_in_transaction || may_have_staged_records, "record {index} is pending in no transaction")
                }
                RecordOutcome::Unread => {
                    assert!(!is_in_transaction, "record {index} is in a transaction but was never sent")
                }
                _ => {}
            }
        }
    }
}

fn check_connection(Connection { id, transaction, batch, .. }: &Connection) {
    let pending_count: u32 = transaction.pending.iter().map(|records| records.record_count).sum();
    assert_eq!(transaction.locked_row_count, pending_count, "{id:?} locks another number of rows than it has written");
    assert!(
        transaction.is_open || batch.deferred_failure.is_some() || pending_count == 0,
        "{id:?} has {pending_count} uncommitted records outside a transaction"
    );
    if transaction.aborted_by.is_some() {
        assert!(transaction.is_open, "{id:?} is aborted outside a transaction");
        assert!(
            pending_count == 0 || !transaction.savepoints.is_empty(),
            "{id:?} has written records in an aborted transaction"
        );
    }
}
