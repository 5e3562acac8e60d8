//! Runs the initial SQL, and then sends one LOAD DATA, or one INSERT for each batch.

use std::ops::ControlFlow;

use super::DIALECT;
use super::client::{self, ERROR_EXIT_CODE, Outcome};
use super::settings::{Method, Mysql};
use crate::loaders::common::{CommitRate, send_statements};
use crate::path;
use crate::session::{Begin, Commit, ExecuteStatement, Interrupt, LoadKind, Server};

impl Mysql {
    pub(super) fn run_load(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let uses_transactions = self.commit_rate != CommitRate::EACH;
        for (key, statements) in self.parse_initial_sql()? {
            if key == "pre_sql" && uses_transactions {
                server.execute(Begin)?;
            }
            for statement in &statements {
                let outcome = server
                    .execute(ExecuteStatement(statement, DIALECT.default_mode()))
                    .map_err(|interrupt| interrupt.with_path_prefix(&path![key]))?;
                if let ControlFlow::Break(exit_code) = Outcome::from(outcome).to_control_flow(self.force) {
                    return Ok(exit_code);
                }
            }
        }
        let Some(load) = self.load.open(server, &self.build_load_spec(), LoadKind::Transactional)? else {
            return Ok(if self.force { 0 } else { ERROR_EXIT_CODE });
        };
        if self.method == Method::Insert {
            let is_empty = server.get_load(load).record_count() == 0;
            if is_empty && server.is_in_transaction() && self.commit_rate.is_commit_due(0, true) {
                server.execute(Commit)?;
            }
            return send_statements(server, load, self.batch_size, self.commit_rate, |server, positions| {
                Ok(client::send_records(server, load, positions)?.to_control_flow(self.force))
            });
        }
        if uses_transactions && !server.is_in_transaction() {
            server.execute(Begin)?;
        }
        if let ControlFlow::Break(exit_code) = client::send_file(server, load, "")?.to_control_flow(self.force) {
            return Ok(exit_code);
        }
        if uses_transactions && self.commit_rate.is_commit_due(1, true) {
            server.execute(Commit)?;
        }
        server.poll_kill().map(|()| 0)
    }
}
