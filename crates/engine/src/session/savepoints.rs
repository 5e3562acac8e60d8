//! The savepoints that SQL names. An error undoes only the work since the last one, and ROLLBACK TO then ends the abort.

use super::Server;
use crate::catalog::{Rejection, StatementError};
use crate::sql::SavepointCommand;
use crate::trace::FailureCause;

impl Server<'_> {
    pub(crate) fn count_savepoints(&self) -> usize {
        self.connection.transaction.savepoints.len()
    }

    fn find_savepoint(&self, name: &str) -> Option<usize> {
        self.connection.transaction.savepoints.iter().rposition(|(other, _)| other == name)
    }

    /// Returns the error for `command` on the savepoint `name` in the state of the transaction.
    pub(super) fn check_savepoint_command(&self, command: SavepointCommand, name: &str) -> Result<(), StatementError> {
        let reject =
            |rejection: Rejection, argument: &str| Err(StatementError::Catalog(rejection.with_arguments(&[argument])));
        if !self.is_in_transaction() {
            reject(Rejection::OutsideTransactionBlock, command.get_name())
        } else if self.is_in_aborted_transaction() && command != SavepointCommand::RollBack {
            Err(StatementError::TransactionIsAborted)
        } else if command != SavepointCommand::Define && self.find_savepoint(name).is_none() {
            reject(Rejection::NoSuchSavepoint, name)
        } else {
            Ok(())
        }
    }

    pub(super) fn apply_savepoint_command(&mut self, command: SavepointCommand, name: &str) {
        match (command, self.find_savepoint(name)) {
            (SavepointCommand::Release, Some(index)) => self.connection.transaction.savepoints.truncate(index),
            (SavepointCommand::RollBack, Some(index)) => {
                let transaction = &mut self.connection.transaction;
                transaction.savepoints.truncate(index + 1);
                let position = transaction.savepoints[index].1;
                let failure =
                    transaction.aborted_by.take().unwrap_or_else(|| self.record_failure(FailureCause::Statement));
                self.charge_rollback(position);
                self.roll_back_to(position, failure);
            }
            _ => {
                let position = self.get_undo_position();
                self.connection.transaction.savepoints.push((name.to_owned(), position));
            }
        }
    }

    /// Undoes the work that savepoints have kept in an aborted transaction, which is about to end.
    pub(super) fn discard_savepoints_if_aborted(&mut self) {
        let transaction = &mut self.connection.transaction;
        if let Some(failure) = transaction.aborted_by.filter(|_| !transaction.savepoints.is_empty()) {
            transaction.savepoints.clear();
            self.abort_transaction(failure);
        }
    }
}
