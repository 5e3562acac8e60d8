//! Executes the statements in order.

use super::settings::Sql;
use crate::path;
use crate::session::{ExecuteStatement, Interrupt, Server, StatementOutcome};

/// The exit code if any statement fails.
const FAILED_EXIT_CODE: u8 = 8;

impl Sql {
    pub(super) fn run_statements(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let key = path!["sql"];
        let mode = server.dialect().default_mode();
        let mut exit_code = 0;
        for statement in crate::sql::parse(&self.sql, mode).map_err(|error| error.with_path_prefix(&key))? {
            server.set_script_line(statement.position.line);
            let outcome = server
                .execute(ExecuteStatement(&statement, mode))
                .map_err(|interrupt| interrupt.with_path_prefix(&key))?;
            if outcome == StatementOutcome::Failed {
                exit_code = FAILED_EXIT_CODE;
            }
        }
        Ok(exit_code)
    }
}
