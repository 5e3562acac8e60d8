//! Runs the pre-SQL, and then sends one COPY, or one statement for each batch.

use std::ops::ControlFlow;

use super::DIALECT;
use super::client::{Client, INSERT_POLICY};
use super::settings::{Method, Psql};
use crate::loaders::common::{CommitRate, postgres_client, send_statements};
use crate::session::{Begin, Commit, ExecuteStatement, Interrupt, LoadKind, SendBatch, Server, UseStatementSavepoints};
use crate::trace::LoadId;
use crate::{path, sql};

impl Psql {
    pub(super) fn run_load(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let client = Client { on_error_stop: self.on_error_stop, on_error_rollback: self.on_error_rollback };
        server.execute(UseStatementSavepoints(self.on_error_rollback))?;
        if let Some(text) = &self.pre_sql {
            if self.commit_rate != CommitRate::EACH {
                server.execute(Begin)?;
            }
            for statement in sql::parse(text, DIALECT.default_mode())? {
                let outcome = server
                    .execute(ExecuteStatement(&statement, DIALECT.default_mode()))
                    .map_err(|interrupt| interrupt.with_path_prefix(&path!["pre_sql"]))?;
                if let ControlFlow::Break(exit_code) = client.handle_outcome(outcome.into()) {
                    return Ok(exit_code);
                }
            }
        }
        let Some(load) = self.load.open(server, &self.build_load_spec(), LoadKind::Transactional)? else {
            return Ok(if self.on_error_stop { postgres_client::STOPPED_EXIT_CODE } else { 0 });
        };
        if self.method == Method::Copy {
            return self.run_copy(server, client, load);
        }
        let is_empty = server.get_load(load).record_count() == 0;
        if is_empty && server.is_in_transaction() && self.commit_rate.is_commit_due(0, true) {
            server.execute(Commit)?;
        }
        send_statements(server, load, self.batch_size, self.commit_rate, |server, positions| {
            Ok(client.handle_outcome(client.send_batch(server, SendBatch { load, positions, policy: INSERT_POLICY })?))
        })
    }

    fn run_copy(&self, server: &mut Server<'_>, client: Client, load: LoadId) -> Result<u8, Interrupt> {
        let uses_block = self.commit_rate != CommitRate::EACH;
        if uses_block && !server.is_in_transaction() {
            server.execute(Begin)?;
        }
        let outcome = client.send_copy(server, load, self.get_error_handling(), "")?;
        if let ControlFlow::Break(exit_code) = client.handle_outcome(outcome) {
            return Ok(exit_code);
        }
        if uses_block && self.commit_rate.is_commit_due(1, true) {
            server.execute(Commit)?;
        }
        server.poll_kill()?;
        Ok(0)
    }
}
