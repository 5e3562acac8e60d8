//! Sends SQL requests, and sets the status values from their responses.

use dryload_scenario::bteq::has_first_word;

use super::Interpreter;
use crate::catalog::{DatabaseError, FailureRule};
use crate::dialect::teradata::build_abort_failure;
use crate::session::{
    BeginImplicitly, Commit, ExecuteQuery, ExecuteStatement, FailStatement, Interrupt, QueryResponse,
    RollbackToSavepoint, Server, SetSavepoint, StatementOutcome,
};
use crate::sql::{Statement, StatementKind};
use crate::trace::FailureCause;

/// The codes that BTEQ counts as warnings. Any other is an error, of severity 8.
const WARNING_CODES: [u32; 9] = [2580, 2667, 3534, 3666, 3737, 3747, 3803, 3804, 3805];

/// Whether `statement` returns rows, and writes none.
pub fn is_query(statement: &Statement) -> bool {
    ["SELECT", "SEL", "HELP", "SHOW"].iter().any(|word| has_first_word(&statement.text, word))
        || matches!(&statement.kind, StatementKind::Query(query) if query.is_read_only())
}

impl Interpreter {
    /// Raises ERRORLEVEL to the severity of `code`, and returns `code` as a number. An error without a numeric code
    /// counts as 9999, which no script tests for.
    pub(super) fn record_error(&mut self, code: &str) -> u32 {
        let code = code.parse().unwrap_or(9999);
        let default_severity = match code {
            2631 => Some(0),
            _ => WARNING_CODES.contains(&code).then_some(4),
        };
        let severity = self
            .severities
            .get(&Some(code))
            .copied()
            .or(default_severity)
            .or(self.severities.get(&None).copied())
            .unwrap_or(8);
        self.error_level = self.error_level.max(severity);
        code
    }

    pub(super) fn record_last_statement(&mut self, server: &Server<'_>) {
        let outcome = server.trace().statements.last().map(|statement| &statement.result);
        self.error_code = if let Some(Err(message)) = outcome { self.record_error(&message.code) } else { 0 };
        self.activity_count = if let Some(Ok(result)) = outcome { result.row_count } else { 0 };
    }

    /// Sends a request that fails before it runs. A `.REPEAT` does not repeat it.
    pub(super) fn reject_request(
        &mut self,
        text: &str,
        error: DatabaseError,
        server: &mut Server<'_>,
    ) -> Result<(), Interrupt> {
        self.repeat = None;
        if !self.import.mode.autocommits() {
            server.execute(BeginImplicitly)?;
        }
        let failure_rule = self.import.mode.get_sql_mode().transactions().statement_failure;
        server.execute(FailStatement { text, error, failure_rule })?;
        self.record_last_statement(server);
        Ok(())
    }

    /// The statements of one request succeed or fail together.
    pub(super) fn execute_request(
        &mut self,
        statements: &[Statement],
        server: &mut Server<'_>,
    ) -> Result<(), Interrupt> {
        let is_transaction_control = |statement: &Statement| {
            matches!(statement.kind, StatementKind::Begin | StatementKind::Commit | StatementKind::RollBack)
        };
        let needs_implicit_transaction = self.import.mode.autocommits()
            && statements.len() > 1
            && !server.is_in_transaction()
            && !statements.iter().any(is_transaction_control);
        if !self.import.mode.autocommits() || needs_implicit_transaction {
            server.execute(BeginImplicitly)?;
        }
        let savepoint = server.execute(SetSavepoint)?;
        // A request that fails returns none of its answers.
        let mut answers = Vec::new();
        for (index, statement) in statements.iter().enumerate() {
            server.set_script_line(statement.position.line);
            let QueryResponse { outcome, result } = self.execute_statement(statement, server)?;
            let earlier_level = std::mem::take(&mut self.error_level);
            self.record_last_statement(server);
            self.verdict.observe_statement(statement, self.error_code, server);
            self.has_error_besides_records |= self.error_level > 0 && self.verdict.has_failed_probe();
            self.error_level = self.error_level.max(earlier_level);
            if self.severities.get(&Some(self.error_code)) == Some(&0) {
                server.mark_last_error_expected();
            }
            if outcome == StatementOutcome::Failed {
                // An error in ANSI mode leaves the transaction open, but undoes the request's earlier statements.
                if index > 0 && server.is_in_transaction() {
                    let failure = server.record_failure(FailureCause::Statement);
                    server.execute(RollbackToSavepoint(savepoint, failure))?;
                }
                return Ok(());
            }

            answers.extend(is_query(statement).then_some((statement, result)));
        }
        if needs_implicit_transaction {
            server.execute(Commit)?;
        }
        for (query, result) in answers {
            self.output.write_answer(query, result.as_ref(), self.import.quiet, server)?;
        }
        Ok(())
    }

    fn execute_statement(&self, statement: &Statement, server: &mut Server<'_>) -> Result<QueryResponse, Interrupt> {
        let mode = self.import.mode.get_sql_mode();
        if is_query(statement) {
            let max_row_count = self.output.get_max_row_count(statement, self.import.quiet, server);
            return server.execute(ExecuteQuery { statement, mode, max_row_count });
        }
        let outcome = if statement.kind == StatementKind::RollBack {
            let error = build_abort_failure(statement);
            let failure_rule = FailureRule::RollBackTransaction;
            server.execute(FailStatement { text: &statement.text, error, failure_rule })?;
            StatementOutcome::Failed
        } else {
            server.execute(ExecuteStatement(statement, mode))?
        };
        Ok(QueryResponse { outcome, result: None })
    }
}
