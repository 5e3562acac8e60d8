//! How mysql sends a statement that carries records, for a step with keys and for a script alike.

use std::ops::ControlFlow;

use super::DIALECT;
use super::log::Remark;
use crate::execution::{CommandResult, CommandTag};
use crate::session::{
    AnswerStatement, BatchOutcome, Disconnect, ErrorPolicy, Interrupt, LogEvent, Rollback, SendBatch, Server,
    StatementOutcome, StatementStage,
};
use crate::source::RecordFormat;
use crate::sql::TableName;
use crate::trace::{FailureCause, FailureId, Load, LoadId, PositionRange};

pub(super) const ERROR_EXIT_CODE: u8 = 1;

/// How a statement ends for mysql.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Succeeded,
    Failed,
    /// In a script, mysql does not connect again.
    Disconnected,
}

impl From<StatementOutcome> for Outcome {
    fn from(outcome: StatementOutcome) -> Self {
        if outcome == StatementOutcome::Failed { Self::Failed } else { Self::Succeeded }
    }
}

impl Outcome {
    /// Breaks with the exit code if no further statement reaches the server. `is_forced` is the option `--force`.
    #[inline]
    pub fn to_control_flow(self, is_forced: bool) -> ControlFlow<u8> {
        match (self, is_forced) {
            (Self::Succeeded, _) | (Self::Failed, true) => ControlFlow::Continue(()),
            (Self::Disconnected, true) => ControlFlow::Break(0),
            (_, false) => ControlFlow::Break(ERROR_EXIT_CODE),
        }
    }
}

#[inline]
pub(super) fn send_records(
    server: &mut Server<'_>,
    load: LoadId,
    positions: PositionRange,
) -> Result<Outcome, Interrupt> {
    let policy = ErrorPolicy::for_row_statement(server.get_load(load));
    match server.execute(SendBatch { load, positions, policy })? {
        BatchOutcome::Accepted { .. } => Ok(Outcome::Succeeded),
        BatchOutcome::Refused => Ok(Outcome::Failed),
        BatchOutcome::Failed(failure, cause) => handle_failure(server, failure, cause),
    }
}

/// Undoes what a failed statement takes with it besides its own rows.
pub(super) fn handle_failure(
    server: &mut Server<'_>,
    failure: FailureId,
    cause: FailureCause,
) -> Result<Outcome, Interrupt> {
    if matches!(cause, FailureCause::LostReply | FailureCause::Deadlock) {
        server.execute(Rollback(failure))?;
    }
    if cause == FailureCause::LostReply {
        return server.execute(Disconnect).map(|()| Outcome::Disconnected);
    }
    Ok(Outcome::Failed)
}

/// Sends the records of `load` as one LOAD DATA. `text` is the statement, for the log of one that reads no record.
pub(super) fn send_file(server: &mut Server<'_>, load: LoadId, text: &str) -> Result<Outcome, Interrupt> {
    let positions = server.get_load(load).positions();
    if let Some(item) = super::transcoding::find_unchecked_conversion(server.get_load(load)) {
        server.record_unchecked(item);
    }
    if !positions.is_empty() && !is_skipped_entirely(server.get_load(load)) {
        return send_records(server, load, positions);
    }
    let outcome = answer_statement(server, text, Ok(CommandResult { tag: CommandTag::Copy, row_count: 0 }))?;
    if !positions.is_empty() {
        let remark = "IGNORE LINES has skipped the whole file, which lacks the LINES TERMINATED BY.";
        server.execute(LogEvent(Remark(remark.into())))?;
    }
    Ok(outcome)
}

fn is_skipped_entirely(load: &Load) -> bool {
    matches!(&load.prepared.records.source.layout.format, RecordFormat::LoadData(syntax) if syntax.is_skipped_entirely)
}

pub(super) fn answer_statement(
    server: &mut Server<'_>,
    text: &str,
    result: crate::execution::StatementResult,
) -> Result<Outcome, Interrupt> {
    let request = AnswerStatement { text, result, stage: StatementStage::Executor, mode: DIALECT.default_mode() };
    Ok(server.execute(request)?.into())
}

/// Fails the statement `text` if the session cannot write `table`. Returns `None` if it can.
pub(super) fn check_write(
    server: &mut Server<'_>,
    table: &TableName,
    text: &str,
) -> Result<Option<Outcome>, Interrupt> {
    let error = server.database().find_write_error(table);
    error.map(|error| answer_statement(server, text, Err(DIALECT.format_statement_error(&error)))).transpose()
}
