//! The request for a statement whose rows the loader uses.

use super::request::Request;
use super::{ExecuteStatement, Interrupt, Server, StatementOutcome};
use crate::catalog::SqlMode;
use crate::sql::Statement;
use crate::storage::QueryResult;

/// Runs a statement as [`ExecuteStatement`] does, and keeps the first `max_row_count` rows that it returns.
pub struct ExecuteQuery<'a> {
    pub statement: &'a Statement,
    pub mode: SqlMode,
    pub max_row_count: usize,
}

pub struct QueryResponse {
    pub outcome: StatementOutcome,
    /// `None` if the statement failed, is no query, has no RETURNING clause, or was not evaluated.
    pub result: Option<QueryResult>,
}

impl Request for ExecuteQuery<'_> {
    type Response = QueryResponse;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<QueryResponse, Interrupt> {
        server.database.request_rows(self.max_row_count);
        let outcome = ExecuteStatement(self.statement, self.mode).run(server);
        let result = server.database.take_query_result();
        let outcome = outcome?;
        Ok(QueryResponse { outcome, result: result.filter(|_| outcome == StatementOutcome::Succeeded) })
    }
}
