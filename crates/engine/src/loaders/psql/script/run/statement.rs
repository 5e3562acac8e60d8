//! Executes SQL: single statements, and requests of several.

use std::rc::Rc;

use super::{CommandResult, Interpreter};
use crate::catalog::{DatabaseError, Rejection, StatementError};
use crate::loaders::psql::DIALECT;
use crate::loaders::psql::client::Outcome;
use crate::loaders::psql::script::event::ScriptEvent;
use crate::loaders::psql::script::parse::parse_statement;
use crate::loaders::psql::script::program::{Command, Line, ResultUse, format_encoding_error};
use crate::loaders::psql::script::variables::VariableValue;
use crate::loaders::psql::script::verification::describe_unverified_statement;
use crate::session::{
    AbortTransaction, AnswerStatement, BeginImplicitly, ExecuteStatement, Interrupt, Rollback, RollbackToSavepoint,
    Server, SetSavepoint, StatementOutcome, StatementStage,
};
use crate::sql::{SavepointCommand, Statement, StatementKind, Strictness, TableName};
use crate::trace::FailureCause;

impl Interpreter<'_, '_> {
    pub(super) fn execute_sql(&mut self, statement: &Statement, result_use: &ResultUse) -> CommandResult {
        match result_use {
            ResultUse::Store(columns) => {
                let (outcome, result) = self.execute_query(statement, super::query::GSET_ROW_COUNT)?;
                self.store_result(outcome, result, columns)
            }
            ResultUse::Execute => self.execute_result(statement),
            ResultUse::SetEncoding(encoding) => self.set_encoding(statement, encoding),
            ResultUse::Print | ResultUse::Discard => self.execute_statement(statement, |server| {
                server.execute(ExecuteStatement(statement, DIALECT.default_mode()))
            }),
        }
    }

    /// Executes `statement`, the SET of `\encoding`. It opens no transaction and leaves the status variables unchanged.
    fn set_encoding(&mut self, statement: &Statement, encoding: &str) -> CommandResult {
        if self.server.is_in_aborted_transaction() {
            self.log_event(ScriptEvent::Warning(format_encoding_error(encoding)))?;
            return Ok(Outcome::Succeeded);
        }
        let outcome = self.server.execute(ExecuteStatement(statement, DIALECT.default_mode()))?;
        self.update_encoding_variable();
        Ok(outcome.into())
    }

    fn update_encoding_variable(&mut self) {
        let encoding = self.get_client_settings().encoding;
        self.set_known_variable("ENCODING", encoding.map_or("UTF8", |encoding| encoding.name));
    }

    /// Executes `text`, a statement that `-1` adds. Its messages name no file, and it sets no status variable.
    pub(super) fn execute_single_transaction_statement(&mut self, text: &str) -> CommandResult {
        let Line { script, first_line, last_line, settings, .. } = &*self.line;
        let mut script = script.derive_script(String::new());
        script.path = None;
        self.line = Rc::new(Line {
            command: Command::Jump(0),
            script: Rc::new(script),
            first_line: *first_line,
            last_line: *last_line,
            settings: *settings,
        });
        let variables = self.variables.clone();
        let outcome = self.execute_internal_statement(text)?;
        self.variables = variables;
        Ok(outcome)
    }

    /// Executes `text`, a statement that psql or the server adds to the script's.
    pub(super) fn execute_internal_statement(&mut self, text: &str) -> CommandResult {
        let Line { script, first_line, last_line, settings, .. } = &*self.line;
        let statement = parse_statement(text, *first_line).expect("an internal statement is valid");
        let command = Command::Sql(Box::new(statement), ResultUse::Discard);
        let line = Line {
            command,
            script: script.clone(),
            first_line: *first_line,
            last_line: *last_line,
            settings: *settings,
        };
        self.execute_line(&Rc::new(line))
    }

    /// Does all that psql and the server do around `statement`, which `send_statement` executes.
    pub(super) fn execute_statement(
        &mut self,
        statement: &Statement,
        send_statement: impl FnOnce(&mut Server<'_>) -> Result<StatementOutcome, Interrupt>,
    ) -> CommandResult {
        if let Some(table) = statement.kind.get_target_table().filter(|table| self.may_be_created_unchecked(table)) {
            return self.report_unknown_table(table);
        }
        let is_in_transaction = self.server.is_in_transaction();
        if let Some(command) = statement.non_transactional_command.filter(|_| is_in_transaction) {
            let error = DatabaseError::new("25001", format!("{command} cannot run inside a transaction block"));
            return self.fail_statement(&statement.text, error, StatementStage::Executor);
        }
        let is_in_block = is_in_transaction && !self.is_transaction_implicit;
        match &statement.kind {
            StatementKind::Begin if is_in_block && !self.server.is_in_aborted_transaction() => {
                self.log_event(ScriptEvent::TransactionInProgress)?
            }
            StatementKind::Commit | StatementKind::RollBack if !is_in_block => {
                self.log_event(ScriptEvent::NoTransaction)?
            }
            StatementKind::Savepoint(command, _) if self.is_transaction_implicit => {
                let error = Rejection::OutsideTransactionBlock.with_arguments(&[command.get_name()]);
                let error = DIALECT.format_statement_error(&StatementError::Catalog(error));
                return self.fail_statement(&statement.text, error, StatementStage::Executor);
            }
            StatementKind::Begin
            | StatementKind::Commit
            | StatementKind::RollBack
            | StatementKind::Savepoint(SavepointCommand::RollBack, _) => {}
            // Even with AUTOCOMMIT off, psql sends no BEGIN before such a command.
            _ if statement.non_transactional_command.is_some() => {}
            _ => self.begin_unless_autocommit()?,
        }
        if !statement.text.is_ascii() || statement.text.contains('\\') {
            self.check_client_settings(|| statement.text.is_ascii());
        }
        let outcome = send_statement(self.server)?;
        self.update_status();
        let last_result = self.server.trace().statements.last().map(|trace| &trace.result);
        let is_skipped =
            matches!(last_result, Some(Ok(result)) if result.tag == crate::execution::CommandTag::Unchecked);
        self.has_unchecked_command |= statement.kind == StatementKind::Unchecked || is_skipped && statement.is_ddl();
        self.insert_loads.note_statement(statement);
        self.is_transaction_implicit &= self.server.is_in_transaction() && statement.kind != StatementKind::Begin;
        if outcome == StatementOutcome::Succeeded {
            self.record_possible_failure(statement);
        }
        if !self.server.is_in_transaction() {
            self.new_tables.clear();
        } else if outcome == StatementOutcome::Succeeded {
            let resolve_table = |name: &TableName| self.server.database().resolve_table(name, Strictness::Strict).ok();
            let depth = self.server.count_savepoints();
            self.new_tables
                .extend(list_emptied_tables(statement).iter().filter_map(resolve_table).map(|table| (table, depth)));
            if matches!(statement.kind, StatementKind::Savepoint(SavepointCommand::RollBack, _)) {
                self.new_tables.retain(|(_, own_depth)| *own_depth < depth);
            } else if matches!(statement.kind, StatementKind::Savepoint(SavepointCommand::Release, _)) {
                self.new_tables.iter_mut().for_each(|(_, own_depth)| *own_depth = depth.min(*own_depth));
            }
        }
        Ok(outcome.into())
    }

    /// Executes `statements` up to the first that fails. Outside a transaction block they are one transaction.
    pub(super) fn execute_request(&mut self, statements: &[Rc<Line>]) -> CommandResult {
        let starts_with_begin = matches!(
            statements.first().map(|line| &line.command),
            Some(Command::Sql(statement, _)) if statement.kind == StatementKind::Begin
        );
        if !starts_with_begin {
            self.begin_unless_autocommit()?;
        }
        // ON_ERROR_ROLLBACK sets one savepoint for the whole request, unless the transaction is already aborted.
        let has_savepoint = self.client.on_error_rollback
            && self.server.is_in_transaction()
            && !self.server.is_in_aborted_transaction();
        let is_savepoint_command = |line: &Rc<Line>| matches!(&line.command, Command::Sql(statement, _) if matches!(statement.kind, StatementKind::Savepoint(..)));
        if has_savepoint && statements.iter().any(is_savepoint_command) {
            return self.report_unchecked(
                "A savepoint in a request of several statements under ON_ERROR_ROLLBACK is not simulated.".into(),
            );
        }
        let savepoint = self.server.execute(SetSavepoint)?;
        let is_autocommit_off = std::mem::take(&mut self.is_autocommit_off);
        let mut outcome = Outcome::Succeeded;
        let mut statements = statements.iter();
        while outcome == Outcome::Succeeded
            && let Some(line) = statements.next()
        {
            self.is_transaction_implicit |= !self.server.is_in_transaction();
            self.server.execute(BeginImplicitly)?;
            outcome = self.execute_line(line)?;
        }
        self.is_autocommit_off = is_autocommit_off;
        let is_implicit = std::mem::take(&mut self.is_transaction_implicit);
        match outcome {
            Outcome::Succeeded if is_implicit => {
                let variables = self.variables.clone();
                outcome = self.execute_internal_statement("COMMIT")?;
                if outcome == Outcome::Succeeded {
                    self.variables = variables;
                }
            }
            Outcome::Failed if self.server.is_in_transaction() => {
                let failure = self.server.record_failure(FailureCause::Statement);
                match (is_implicit, has_savepoint) {
                    (true, _) => self.server.execute(Rollback(failure))?,
                    (false, true) => self.server.execute(RollbackToSavepoint(savepoint, failure))?,
                    (false, false) => self.server.execute(AbortTransaction(failure))?,
                }
            }
            _ => {}
        }
        Ok(outcome)
    }

    /// Records `statement` as unchecked if it may fail on the server, and that failure would change the outcome.
    fn record_possible_failure(&mut self, statement: &Statement) {
        let affects_other_statements = self.client.on_error_stop || self.server.is_in_transaction();
        let database = self.server.database();
        let reason = describe_unverified_statement(statement, database).filter(|_| affects_other_statements);
        if let Some(reason) = reason {
            self.record_caveat(reason);
        }
    }

    pub(super) fn begin_unless_autocommit(&mut self) -> Result<(), Interrupt> {
        if self.is_autocommit_off { self.server.execute(BeginImplicitly) } else { Ok(()) }
    }

    pub(super) fn fail_statement(&mut self, text: &str, error: DatabaseError, stage: StatementStage) -> CommandResult {
        let request = AnswerStatement { text, result: Err(error), stage, mode: DIALECT.default_mode() };
        let outcome = self.server.execute(request)?;
        self.update_status();
        Ok(outcome.into())
    }

    /// Whether `table` is missing here but may exist in the real run. Failing its statement would then invent an error.
    pub(super) fn may_be_created_unchecked(&self, table: &TableName) -> bool {
        self.has_unchecked_command && self.server.database().resolve_table(table, Strictness::Strict).is_err()
    }

    pub(super) fn report_unknown_table(&mut self, table: &TableName) -> CommandResult {
        self.report_unchecked(format!("The table `{table}` exists only if a command that is not simulated creates it."))
    }

    /// Sets the variables that describe the last statement from its trace.
    pub(super) fn update_status(&mut self) {
        let Some(statement) = self.server.trace().statements.last().filter(|_| self.program.reads_status) else {
            return;
        };
        match statement.result.clone() {
            Ok(result) => self.set_success_status(result.row_count),
            Err(error) => self.set_error_status(&error.code, VariableValue::Known(error.text)),
        }
        self.update_encoding_variable();
    }

    /// The same for the last request that carried records, which wrote `row_count` rows if it succeeded.
    pub(super) fn update_batch_status(&mut self, outcome: Outcome, was_aborted: bool, row_count: u32) {
        let trace = self.server.trace();
        match (outcome, trace.events.failures.last()) {
            _ if !self.program.reads_status => {}
            (Outcome::Failed, _) if was_aborted => {
                let error = DIALECT.format_statement_error(&StatementError::TransactionIsAborted);
                self.set_error_status(&error.code, VariableValue::Known(error.text));
            }
            (Outcome::Failed, Some(failure)) => {
                self.set_error_status(&trace.get_error_code(failure.cause), VariableValue::Unknown)
            }
            _ => self.set_success_status(row_count),
        }
    }

    pub(super) fn set_success_status(&mut self, row_count: u32) {
        self.set_known_variable("ERROR", "false");
        self.set_known_variable("SQLSTATE", "00000");
        self.set_known_variable("ROW_COUNT", row_count.to_string());
    }

    pub(super) fn set_error_status(&mut self, code: &str, message: VariableValue) {
        self.set_known_variable("ERROR", "true");
        self.set_known_variable("SQLSTATE", code);
        self.set_known_variable("ROW_COUNT", "0");
        self.set_known_variable("LAST_ERROR_SQLSTATE", code);
        self.variables.set("LAST_ERROR_MESSAGE", message);
    }

    pub(super) fn forget_status(&mut self) {
        ["ERROR", "SQLSTATE", "ROW_COUNT"]
            .into_iter()
            .for_each(|name| self.variables.set(name, VariableValue::Unknown));
    }
}

/// The tables that `statement` creates or truncates.
fn list_emptied_tables(statement: &Statement) -> Vec<TableName> {
    match &statement.kind {
        StatementKind::CreateTable(declaration) => vec![declaration.sql_name.clone()],
        StatementKind::Truncate { tables, .. } => tables.clone(),
        _ => Vec::new(),
    }
}
