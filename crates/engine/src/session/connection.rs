//! Connections. Each has its own transaction, and one at a time is the server's current connection.

use super::batch::OpenBatch;
use super::request::Request;
use super::transaction::Transaction;
use super::{Interrupt, Server};
use crate::catalog::{DatabaseError, Rejection, StatementError};
use crate::sql::TableName;
use crate::storage::ConnectionId;
use crate::trace::{FailureCause, LoadId};

#[derive(Debug)]
pub(super) struct Connection {
    pub id: ConnectionId,
    pub transaction: Transaction,
    /// The batch that was last sent.
    pub batch: OpenBatch,
    /// The client sets a savepoint before each statement of a block, and rolls back to it after an error.
    pub uses_statement_savepoints: bool,
}

impl Connection {
    pub fn new(id: ConnectionId) -> Self {
        Self { id, transaction: Transaction::default(), batch: OpenBatch::default(), uses_statement_savepoints: false }
    }
}

/// Opens a connection and makes it the current one.
pub struct Connect;

impl Request for Connect {
    type Response = ConnectionId;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<ConnectionId, Interrupt> {
        let id = server.database.connect();
        server.idle_connections.resize_with(id.index() + 1, || None);
        server.idle_connections[id.index()] = Some(Connection::new(id));
        server.select_connection(id);
        Ok(id)
    }
}

/// Makes an open connection the current one.
pub struct SelectConnection(pub ConnectionId);

impl Request for SelectConnection {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.select_connection(self.0);
        Ok(())
    }
}

/// Ends every connection's session without ending the step. Uncommitted work is rolled back, and temporary tables and
/// settings are discarded.
pub struct Disconnect;

impl Request for Disconnect {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.end_all_sessions(FailureCause::NeverCommitted);
        Ok(())
    }
}

/// Ends every session as [`Disconnect`] does, and starts one in the database with this name. If there is no such
/// database, the response is the server's error and nothing changes.
pub struct ConnectToDatabase<'a>(pub &'a str);

impl Request for ConnectToDatabase<'_> {
    type Response = Result<(), DatabaseError>;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<Self::Response, Interrupt> {
        if server.database.find_database(self.0).is_none() {
            let error = StatementError::Catalog(Rejection::NoSuchDatabase.with_arguments(&[self.0]));
            return Ok(Err(server.dialect().format_statement_error(&error)));
        }
        server.end_all_sessions(FailureCause::NeverCommitted);
        server.database.select_database(self.0);
        Ok(Ok(()))
    }
}

/// Sets whether a savepoint precedes each statement of a block, as under psql's ON_ERROR_ROLLBACK. Each step starts without.
pub struct UseStatementSavepoints(pub bool);

impl Request for UseStatementSavepoints {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.connection.uses_statement_savepoints = self.0;
        Ok(())
    }
}

impl Server<'_> {
    /// Whether writing the load's table would wait for another connection, which in one client is for ever.
    pub fn is_load_blocked(&self, load: LoadId) -> bool {
        self.database.is_locked_by_other(self.get_load(load).table)
    }

    /// Sets the session's DATEFORM, as a client's own command or attribute does. It adds no event.
    pub(crate) fn set_date_form(&mut self, has_ansi_dates: bool) {
        self.database.set_permanent_setting("dateform", has_ansi_dates.then(|| vec!["ANSIDATE".into()]));
    }

    pub(crate) fn has_ansi_dates(&self) -> bool {
        self.database.get_session_mode(self.dialect().default_mode()).date_settings().has_ansi_dates
    }

    pub(crate) fn is_table_blocked(&self, name: &TableName) -> bool {
        self.database.find_table(name).is_some_and(|table| self.database.is_locked_by_other(table))
    }

    /// The current connection must have no deferred rollback, since only the current one can finish it.
    pub(super) fn select_connection(&mut self, id: ConnectionId) {
        if let Some(selected) = self.idle_connections[id.index()].take() {
            let previous = std::mem::replace(&mut self.connection, selected);
            self.database.switch_connection(id);
            let slot = previous.id.index();
            self.idle_connections[slot] = Some(previous);
        }
    }

    pub(super) fn end_all_sessions(&mut self, cause: FailureCause) {
        let failure = self.record_failure(cause);
        self.roll_back_connections(&Vec::from_iter(self.database.connection_ids()), failure);
        for id in self.database.connection_ids() {
            self.select_connection(id);
            self.database.end_session();
        }
        self.select_connection(ConnectionId::default());
    }
}
