//! SET CONSTRAINTS, and the checks of the constraints that become due when a statement or a transaction ends.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{DatabaseError, Rejection};
use crate::dialect::Dialect;
use crate::sql::{Deferral, Strictness};
use crate::storage::{Database, DeferredViolation, TableId};

impl Database {
    /// Returns the error with which a deferred constraint fails the commit of the current transaction.
    #[inline]
    pub(crate) fn find_commit_error(&mut self, dialect: Dialect) -> Option<DatabaseError> {
        if !self.has_deferrable_constraints {
            return None;
        }
        let sql_mode = self.get_session_mode(dialect.default_mode());
        let mut executor = Executor::outside_statement(self, dialect, sql_mode);
        match executor.check_before_commit() {
            Err(ExecutionError::Database(error)) => Some(error),
            _ => None,
        }
    }
}

impl Executor<'_> {
    pub(super) fn check_before_commit(&mut self) -> Result<(), ExecutionError> {
        self.database.set_transaction_block(false);
        self.check_due_constraints(true)
    }

    pub(super) fn check_due_constraints(&mut self, includes_foreign_keys: bool) -> Result<(), ExecutionError> {
        match self.database.find_deferred_violation(includes_foreign_keys) {
            None => Ok(()),
            Some(DeferredViolation::Reference { table_id, row_id }) => {
                self.check_not_referenced(table_id, row_id, None)
            }
            Some(DeferredViolation::Row { table_id, row_id, violation }) => {
                let data_ref = self.database.table(table_id).row(row_id).data_ref();
                Err(self.build_row_violation_error(table_id, violation, data_ref))
            }
        }
    }

    pub(super) fn set_constraint_modes(&mut self, names: &[String], is_deferred: bool) -> Result<(), ExecutionError> {
        for name in names {
            let table_ids = self.database.list_database_tables(self.database.get_namespace_id());
            let list_deferrals = |&table_id: &TableId| {
                let definition = self.get_definition(table_id);
                let constraints = definition.constraint_names.iter().zip(&definition.declaration.constraints);
                constraints
                    .filter(|(other, _)| other.as_ref() == Some(name))
                    .map(|(_, constraint)| constraint.options.deferral)
            };
            let deferral = table_ids.iter().flat_map(list_deferrals).min();
            self.reject_if(deferral.is_none(), Rejection::NoSuchObject, &["constraint", name])?;
            self.reject_if(
                is_deferred && deferral == Some(Deferral::NotDeferrable),
                Rejection::NotDeferrable,
                &[name],
            )?;
        }
        self.database.set_constraint_modes(names, is_deferred);
        if is_deferred { Ok(()) } else { self.check_due_constraints(true) }
    }

    /// Fails if `table_id` has rows whose deferred checks have not run. `command` names the statement in the error.
    pub(super) fn check_no_pending_checks(&self, table_id: TableId, command: &str) -> Result<(), ExecutionError> {
        let is_rejected = self.strictness == Strictness::Strict && self.database.has_pending_checks(table_id);
        self.reject_if(is_rejected, Rejection::PendingTriggerEvents, &[command, self.get_table_name(table_id)])
    }
}
