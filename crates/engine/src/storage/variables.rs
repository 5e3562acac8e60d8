//! A session's variables and table locks, and the writes that no rollback undoes.

use super::{Database, TableId};
use crate::catalog::{Rejection, SessionState, StatementError};
use crate::sql::{Strictness, TableName};
use crate::types::Value;

impl Database {
    #[inline]
    pub(crate) fn get_session_state(&self) -> &SessionState {
        &self.transactions[self.current_connection.index()].session_state
    }

    pub(crate) fn get_session_state_mut(&mut self) -> &mut SessionState {
        &mut self.current_transaction().session_state
    }

    /// The value that the session has given the variable `name`, which is in lower case and includes its `@`. Otherwise NULL.
    pub(crate) fn get_variable(&self, name: &str) -> Value<'static> {
        self.get_session_state().variables.get(name).cloned().unwrap_or_default()
    }

    pub(crate) fn set_variable(&mut self, name: &str, value: Value<'static>) {
        self.get_session_state_mut().variables.insert(name.to_owned(), value);
    }

    /// The error with which a statement that writes the rows of the table `name` fails before it starts.
    pub(crate) fn find_write_error(&self, name: &TableName) -> Option<StatementError> {
        let table_id = match self.resolve_table(name, Strictness::Strict) {
            Ok(table_id) => table_id,
            Err(error) => return Some(error),
        };
        let definition = self.table(table_id).definition();
        let is_mixed = !definition.is_transactional()
            && !definition.declaration.durability.is_temporary()
            && self.has_uncommitted_rows()
            && self.get_variable("@@sql_log_bin") != Value::Integer(0);
        let mixed_error = is_mixed.then(|| StatementError::Catalog(Rejection::MixedTransaction.with_arguments(&[])));
        self.find_lock_error(table_id, true).or(mixed_error)
    }

    /// The error if LOCK TABLES is in effect, and has not locked `table_id` for this use.
    pub(crate) fn find_lock_error(&self, table_id: TableId, is_write: bool) -> Option<StatementError> {
        let locks = &self.get_session_state().table_locks;
        let definition = self.table(table_id).definition();
        if locks.is_empty() || definition.declaration.durability.is_temporary() {
            return None;
        }
        let own_locks = locks.iter().filter(|lock| lock.table == definition.sql_name);
        let rejection = match own_locks.map(|lock| lock.allows_writes).max() {
            None => Rejection::TableIsNotLocked,
            Some(false) if is_write => Rejection::TableIsReadLocked,
            Some(_) => return None,
        };
        Some(StatementError::Catalog(rejection.with_arguments(&[&definition.sql_name.name])))
    }
}
