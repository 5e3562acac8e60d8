//! The requests that send SQL without records.

use super::request::Request;
use super::{Interrupt, Server};
use crate::catalog::{BeginRule, DdlRule, FailureRule, StatementError};
use crate::catalog::{DatabaseError, Rejection, SqlMode, Warning};
use crate::execution::{CommandTag, StatementResult};
use crate::limits;
use crate::sql::{CreateTable, SavepointCommand, Statement, StatementKind, collect_warnings};
use crate::storage::TableId;
use crate::trace::{EventKind, FailureCause, StatementTrace};

/// Running and logging a statement costs about this many row writes.
const STATEMENT_COST: u64 = 100;

/// Runs one statement in the given SQL mode. Outside a transaction, it commits by itself.
pub struct ExecuteStatement<'a>(pub &'a Statement, pub SqlMode);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StatementOutcome {
    Succeeded,
    Failed,
}

impl Request for ExecuteStatement<'_> {
    type Response = StatementOutcome;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<StatementOutcome, Interrupt> {
        let Self(statement, mode) = self;
        let dialect = server.dialect();
        if matches!(statement.kind, StatementKind::Commit | StatementKind::RollBack) {
            server.discard_savepoints_if_aborted();
        }
        let commits_first = mode.transactions().ddl == DdlRule::CommitsFirst && server.commits_implicitly(statement);
        if commits_first && server.is_in_transaction() {
            server.commit_transaction();
        }
        server.database.insert_counters = None;
        let first_altered_index = server.database.altered_values.len();
        let (result, warnings) = collect_warnings(|| match server.check_transaction_state(&statement.kind, mode) {
            Err(error) => Ok(Err(dialect.format_statement_error(&error))),
            Ok(()) => server.database.execute(statement, dialect, mode, &mut server.cache.schemas),
        });
        let mut result = result?;
        if result.is_err() && server.database.find_nontransactional_target(statement, mode, false).is_none() {
            server.database.altered_values.truncate(first_altered_index);
        }
        let end = server.database.create_savepoint();
        let altered_records =
            server.database.altered_values[first_altered_index..].iter().map(|value| (end, value.record));
        server.connection.transaction.altered_records.extend(altered_records);
        if let (Ok(command), StatementKind::Commit, Some(_)) =
            (&mut result, &statement.kind, server.connection.transaction.aborted_by)
        {
            command.tag = CommandTag::RollBack;
        }
        let outcome = if result.is_ok() { StatementOutcome::Succeeded } else { StatementOutcome::Failed };
        server.note_kept_changes();
        server.record_statement(statement.text.clone(), result);
        if let Some(trace) = server.trace.statements.last_mut().filter(|_| mode.variables().is_some()) {
            trace.warnings = [&statement.warnings[..], &warnings].concat();
            trace.insert_counters = server.database.insert_counters.take();
            if statement.kind == StatementKind::RollBack && server.connection.transaction.has_kept_writes {
                let error = StatementError::Catalog(Rejection::IncompleteRollback.with_arguments(&[]));
                trace.warnings.push(Warning::from_error(dialect.format_statement_error(&error)));
            }
        }
        if outcome == StatementOutcome::Failed && server.database.drops_missing_object(statement, mode) {
            server.mark_last_error_expected();
        }
        match outcome {
            StatementOutcome::Succeeded if commits_first && statement.kind != StatementKind::Begin => {
                server.commit_transaction()
            }
            StatementOutcome::Succeeded => server.update_transaction_after_success(statement, mode),
            // A deferred constraint has failed, which ends the transaction.
            StatementOutcome::Failed if statement.kind == StatementKind::Commit => server.roll_back_for_statement(),
            StatementOutcome::Failed => server.update_transaction_after_error(mode.transactions().statement_failure),
        }
        Ok(outcome)
    }
}

/// Sends a statement that the database answers with `error` instead of running it.
pub struct FailStatement<'a> {
    pub text: &'a str,
    pub error: DatabaseError,
    pub failure_rule: FailureRule,
}

impl Request for FailStatement<'_> {
    type Response = ();
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.record_statement(self.text.to_owned(), Err(self.error));
        server.update_transaction_after_error(self.failure_rule);
        Ok(())
    }
}

/// Runs a statement that changes nothing, and whose result the loader has determined: a COPY that fails before its first
/// record, or has none.
pub struct AnswerStatement<'a> {
    pub text: &'a str,
    pub result: StatementResult,
    pub stage: StatementStage,
    pub mode: SqlMode,
}

/// The last stage that a statement reaches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StatementStage {
    /// It is never sent, so its error does not affect the transaction.
    Client,
    /// A syntax error is reported even in an aborted transaction.
    Parser,
    Executor,
}

impl Request for AnswerStatement<'_> {
    type Response = StatementOutcome;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<StatementOutcome, Interrupt> {
        let result = match self.stage == StatementStage::Executor && server.is_in_aborted_transaction() {
            true => Err(server.dialect().format_statement_error(&StatementError::TransactionIsAborted)),
            false => self.result,
        };
        let has_failed = result.is_err();
        server.record_statement(self.text.to_owned(), result);
        if has_failed && self.stage != StatementStage::Client {
            server.update_transaction_after_error(self.mode.transactions().statement_failure);
        }
        Ok(if has_failed { StatementOutcome::Failed } else { StatementOutcome::Succeeded })
    }
}

/// Creates a table of the loader's own and commits that, without touching the open transaction.
pub struct CreateUtilityTable<'a>(pub &'a CreateTable);

impl Request for CreateUtilityTable<'_> {
    type Response = TableId;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<TableId, Interrupt> {
        let previous = server.database.switch_connection(server.utility_connection);
        let created = server.database.create_table(self.0, server.dialect().default_mode(), &mut server.cache.schemas);
        server.database.commit();
        server.database.switch_connection(previous);
        Ok(created.map_err(|error| error.explanation)?)
    }
}

/// The same for a table that models an output of the client, which SQL cannot name.
pub struct CreateClientTable<'a>(pub &'a CreateTable);

impl Request for CreateClientTable<'_> {
    type Response = ();
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        let table_id = server.execute(CreateUtilityTable(self.0))?;
        server.database.table_mut(table_id).is_client_side = true;
        Ok(())
    }
}

/// Records the error with which the database refuses a step before it has sent anything.
pub struct RejectStep<'a>(pub &'a StatementError);

impl Request for RejectStep<'_> {
    type Response = ();
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.record_statement(String::new(), Err(server.dialect().format_statement_error(self.0)));
        Ok(())
    }
}

impl Server<'_> {
    /// Whether `statement` ends the open transaction, under [`DdlRule::CommitsFirst`].
    fn commits_implicitly(&self, statement: &Statement) -> bool {
        let is_temporary =
            statement.text.split_whitespace().nth(1).is_some_and(|word| word.eq_ignore_ascii_case("TEMPORARY"));
        match &statement.kind {
            StatementKind::Begin => true,
            StatementKind::LockTables(locks) => {
                !locks.is_empty() || !self.database.get_session_state().table_locks.is_empty()
            }
            StatementKind::Rejected { waiver: None, .. } => false,
            _ => statement.is_ddl() && !is_temporary || statement.is_truncate(),
        }
    }

    fn check_transaction_state(&self, action: &StatementKind, mode: SqlMode) -> Result<(), StatementError> {
        let transaction = &self.connection.transaction;
        let rules = mode.transactions();
        let error = match action {
            // Outside a transaction, such a savepoint ends with its own statement.
            StatementKind::Savepoint(SavepointCommand::Define, _) if rules.ddl == DdlRule::CommitsFirst => None,
            StatementKind::Savepoint(command, name) => return self.check_savepoint_command(*command, name),
            StatementKind::Begin if let BeginRule::Rejected(error) = &rules.begin => Some(error),
            StatementKind::Commit if !transaction.is_open => rules.commit_without_transaction.as_ref(),
            StatementKind::Commit | StatementKind::RollBack => None,
            _ if transaction.aborted_by.is_some() => Some(&StatementError::TransactionIsAborted),
            _ if transaction.has_ddl
                && let DdlRule::MustEndTransaction(error) = &rules.ddl =>
            {
                Some(error)
            }
            _ => None,
        };
        error.cloned().map_or(Ok(()), Err)
    }

    fn update_transaction_after_success(&mut self, statement: &Statement, mode: SqlMode) {
        self.drop_unwritten_records();
        let rules = mode.transactions();
        let transaction = &mut self.connection.transaction;
        match &statement.kind {
            // Where BEGIN nests, only the outermost COMMIT commits.
            StatementKind::Begin if rules.begin == BeginRule::Nested && transaction.is_open => {
                transaction.nesting_depth += 1
            }
            StatementKind::Commit if transaction.nesting_depth > 0 => transaction.nesting_depth -= 1,
            StatementKind::Begin => {
                transaction.is_open = true;
                self.database.get_session_state_mut().table_locks.clear();
            }
            StatementKind::SetVariables(_)
                if transaction.is_autocommit_off != self.database.get_session_state().is_autocommit_off =>
            {
                transaction.is_autocommit_off = !transaction.is_autocommit_off;
                transaction.is_open = true;
                if !transaction.is_autocommit_off {
                    self.commit_transaction();
                }
            }
            StatementKind::Savepoint(command, name) if transaction.is_open => {
                self.apply_savepoint_command(*command, name)
            }
            StatementKind::Commit if transaction.aborted_by.is_none() => self.commit_transaction(),
            StatementKind::Commit | StatementKind::RollBack => self.roll_back_for_statement(),
            _ if !transaction.is_open
                || (rules.ddl == DdlRule::Commits && (statement.is_ddl() || statement.is_truncate())) =>
            {
                self.commit_transaction()
            }
            _ => transaction.has_ddl |= statement.is_ddl(),
        }
    }

    fn update_transaction_after_error(&mut self, failure_rule: FailureRule) {
        match failure_rule {
            _ if !self.is_in_transaction() => self.roll_back_for_statement(),
            FailureRule::RollBackTransaction => self.roll_back_for_statement(),
            FailureRule::AbortTransaction if !self.connection.uses_statement_savepoints => {
                let failure = self.record_failure(FailureCause::Statement);
                self.abort_transaction(failure);
            }
            FailureRule::AbortTransaction | FailureRule::RollBackStatement => {}
        }
    }

    fn roll_back_for_statement(&mut self) {
        let failure = self.record_failure(FailureCause::Statement);
        self.roll_back_transaction(failure);
    }

    fn record_statement(&mut self, text: String, outcome: StatementResult) {
        self.step.cost.round_trip_count += 1;
        self.database.add_operations(STATEMENT_COST + (text.len() / limits::BYTES_PER_OPERATION) as u64);
        self.add_statement_trace(text, outcome);
        self.record_event(EventKind::Statement(self.trace.statements.len() as u32 - 1));
    }

    pub(super) fn add_statement_trace(&mut self, text: String, outcome: StatementResult) {
        let file = self.database.get_script_file().filter(|_| outcome.is_err()).map(str::to_owned);
        let line = self.script_line;
        let step = self.get_step_index();
        self.trace.statements.push(StatementTrace {
            text,
            result: outcome,
            warnings: Vec::new(),
            insert_counters: None,
            is_error_expected: false,
            step,
            file,
            line,
        });
    }
}
