//! Sends one statement for each batch, and runs the coordinator's retry loop on one that fails.

use std::ops::ControlFlow;

use super::event::ExportFilesDeleted;
use super::retry::BACKOFF_STEP_MS;
use super::settings::{Gsql, Method};
use crate::loaders::common::{postgres_client, send_statements};
use crate::session::{
    AbortTransaction, BatchOutcome, ErrorPolicy, Interrupt, LoadKind, LogEvent, ReportSuccess, RetryOnServer, Rollback,
    SendBatch, Server, UtilityWrite,
};
use crate::storage::Database;
use crate::trace::{FailureCause, LoadId, PositionRange};

impl Gsql {
    pub(super) fn run_load(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        server.execute(UtilityWrite(|database: &mut Database| {
            database.set_logs_all_tables(self.max_query_retry_times > 0)
        }))?;
        let Some(load) = self.load.open(server, &self.build_load_spec(), LoadKind::Transactional)? else {
            return Ok(if self.on_error_stop { postgres_client::STOPPED_EXIT_CODE } else { 0 });
        };
        let table = server.get_load(load).table;
        if self.method == Method::GdsExport && server.database().table(table).live_row_count() > 0 {
            server.execute(LogEvent(ExportFilesDeleted))?;
            server.execute(UtilityWrite(|database: &mut Database| {
                database.try_lock_table(table);
                database.delete_where(table, |_| true);
            }))?;
        }
        let batch_size =
            if self.method.sends_batches() { self.batch_size } else { server.get_load(load).record_count().max(1) };
        send_statements(server, load, batch_size, self.commit_rate, |server, batch| {
            self.send_statement(server, load, batch)
        })
    }

    /// Breaks with an exit code if gsql exits after this statement.
    #[inline]
    fn send_statement(
        &self,
        server: &mut Server<'_>,
        load: LoadId,
        batch: PositionRange,
    ) -> Result<ControlFlow<u8>, Interrupt> {
        let policy = if self.method == Method::Insert { postgres_client::INSERT_POLICY } else { ErrorPolicy::STRICT };
        let mut outcome = server.execute(SendBatch { load, positions: batch, policy })?;
        let mut retry_count = 0;
        while let BatchOutcome::Failed(failure, cause) = outcome {
            if cause == FailureCause::LostReply {
                server.execute(Rollback(failure))?;
                return Ok(ControlFlow::Break(postgres_client::DISCONNECTED_EXIT_CODE));
            }
            if self.catches(cause) {
                server.execute(ReportSuccess)?;
                break;
            }
            if retry_count == self.max_query_retry_times
                || self.find_restriction(cause, &server.trace().get_error_code(cause)).is_some()
            {
                server.execute(AbortTransaction(failure))?;
                return Ok(postgres_client::handle_error(self.on_error_stop));
            }
            retry_count += 1;
            outcome = server.execute(RetryOnServer { wait_ms: BACKOFF_STEP_MS * u64::from(retry_count) })?;
        }
        Ok(ControlFlow::Continue(()))
    }
}
