//! How psql sends a statement that carries records, for a step with keys and for a script alike.

use std::ops::ControlFlow;

use super::DIALECT;
use crate::execution::{CommandResult, CommandTag};
use crate::loaders::common::copy_data::CopyData;
use crate::loaders::common::postgres_client;
use crate::session::{
    AbortTransaction, AnswerStatement, BatchOutcome, ErrorPolicy, Interrupt, Rollback, SendBatch, Server,
    SingleStatement, StatementOutcome, StatementStage,
};
use crate::sql::Unchecked;
use crate::trace::{FailureCause, LoadId, LoadPosition};

/// The variables that decide what an error does.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Client {
    pub on_error_stop: bool,
    pub on_error_rollback: bool,
}

/// COPY's ON_ERROR, REJECT_LIMIT and LOG_VERBOSITY.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CopyErrorHandling {
    pub ignores_errors: bool,
    pub reject_limit: Option<u32>,
    pub verbosity: LogVerbosity,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LogVerbosity {
    Silent,
    /// One notice counts the skipped records.
    #[default]
    Default,
    /// Each skipped record has a notice too.
    Verbose,
}

/// How a command ends for psql.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Succeeded,
    Failed,
    Disconnected,
}

impl From<StatementOutcome> for Outcome {
    fn from(outcome: StatementOutcome) -> Self {
        if outcome == StatementOutcome::Failed { Self::Failed } else { Self::Succeeded }
    }
}

pub(super) const INSERT_POLICY: ErrorPolicy =
    ErrorPolicy { single_statement: Some(SingleStatement::Insert), ..postgres_client::INSERT_POLICY };

impl Client {
    #[inline]
    pub fn send_batch(self, server: &mut Server<'_>, batch: SendBatch) -> Result<Outcome, Interrupt> {
        let (failure, cause) = match server.execute(batch)? {
            BatchOutcome::Accepted { .. } => return Ok(Outcome::Succeeded),
            BatchOutcome::Refused => return Ok(Outcome::Failed),
            BatchOutcome::Failed(failure, cause) => (failure, cause),
        };
        if cause == FailureCause::LostReply {
            server.execute(Rollback(failure))?;
            return Ok(Outcome::Disconnected);
        }
        if !self.on_error_rollback || self.on_error_stop {
            server.execute(AbortTransaction(failure))?;
        }
        Ok(Outcome::Failed)
    }

    /// Sends the records of `load` as one COPY. `text` is the command, for the log of a COPY without records.
    pub fn send_copy(
        self,
        server: &mut Server<'_>,
        load: LoadId,
        handling: CopyErrorHandling,
        text: &str,
    ) -> Result<Outcome, Interrupt> {
        let data = CopyData::new(server.get_load(load));
        let positions = LoadPosition::new(0).up_to(data.find_end_position());
        if let Some(line_number) = data.syntax.first_truncated_line {
            let reason = format!(
                "Line {line_number} of the data has a NUL byte. psql silently drops the rest of such a line, with its \
                 line feed, and the ledger does not account for those bytes."
            );
            let table = server.get_load(load).definition().name.clone();
            server.record_unchecked(Unchecked::new(reason).with_table(&table));
        }
        if positions.is_empty() {
            let result = Ok(CommandResult { tag: CommandTag::Copy, row_count: 0 });
            let request =
                AnswerStatement { text, result, stage: StatementStage::Executor, mode: DIALECT.default_mode() };
            return Ok(server.execute(request)?.into());
        }
        let max_skip_count = if handling.ignores_errors { handling.reject_limit.unwrap_or(u32::MAX) } else { 0 };
        let policy =
            ErrorPolicy { single_statement: Some(SingleStatement::Copy { max_skip_count }), ..ErrorPolicy::STRICT };
        self.send_batch(server, SendBatch { load, positions, policy })
    }

    /// Breaks with an exit code if psql exits after a command that ends in `outcome`.
    #[inline]
    pub fn handle_outcome(self, outcome: Outcome) -> ControlFlow<u8> {
        match outcome {
            Outcome::Succeeded => ControlFlow::Continue(()),
            Outcome::Failed => postgres_client::handle_error(self.on_error_stop),
            Outcome::Disconnected => ControlFlow::Break(postgres_client::DISCONNECTED_EXIT_CODE),
        }
    }
}
