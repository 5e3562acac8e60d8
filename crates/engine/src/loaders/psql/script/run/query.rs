//! The commands that use the rows of a query: `\gset` and `\gexec`.

use super::{CommandResult, Interpreter};
use crate::loaders::psql::DIALECT;
use crate::loaders::psql::client::Outcome;
use crate::loaders::psql::script::copy::ResultSet;
use crate::loaders::psql::script::event::ScriptEvent;
use crate::loaders::psql::script::parse::parse_at_run_time;
use crate::loaders::psql::script::variables::{ColumnVariables, VariableValue, check_assignment, is_control_variable};
use crate::session::{ExecuteQuery, Interrupt};
use crate::sql::Statement;

/// `\gset` needs a second row only to reject it.
pub(super) const GSET_ROW_COUNT: usize = 2;

impl Interpreter<'_, '_> {
    /// Executes `statement`, and returns up to `max_row_count` of its rows if those are simulated.
    pub(super) fn execute_query(
        &mut self,
        statement: &Statement,
        max_row_count: usize,
    ) -> Result<(Outcome, Option<ResultSet>), Interrupt> {
        let mut result = None;
        let outcome = self.execute_statement(statement, |server| {
            let response = server.execute(ExecuteQuery { statement, mode: DIALECT.default_mode(), max_row_count })?;
            result = response.result.map(ResultSet::from);
            Ok(response.outcome)
        })?;
        Ok((outcome, result))
    }

    /// `\gset`, for a statement that has ended in `outcome` and returned `result`.
    pub(super) fn store_result(
        &mut self,
        outcome: Outcome,
        result: Option<ResultSet>,
        columns: &ColumnVariables,
    ) -> CommandResult {
        let Some(ResultSet { column_names, rows }) = result else {
            if outcome == Outcome::Succeeded {
                self.variables.forget_columns(columns);
            }
            return Ok(outcome);
        };
        let row = match <[_; 1]>::try_from(rows) {
            Ok([row]) => row,
            Err(rows) if rows.is_empty() => return self.reject_result("no rows returned for \\gset"),
            Err(_) => return self.reject_result("more than one row returned for \\gset"),
        };
        for (column_name, value) in column_names.iter().zip(row) {
            let name = format!("{}{column_name}", columns.prefix);
            if is_control_variable(&name) {
                let message = format!("warning: attempt to \\gset into specially treated variable \"{name}\" ignored");
                self.log_event(ScriptEvent::Warning(message))?;
                continue;
            }
            match check_assignment(&name, value.map_or(VariableValue::Unset, VariableValue::Known)) {
                Ok(value) => self.variables.set(&name, value),
                Err(message) => return self.reject_result(&message),
            }
        }
        Ok(outcome)
    }

    fn reject_result(&mut self, message: &str) -> CommandResult {
        self.set_error_status("", VariableValue::Known(String::new()));
        self.fail_in_client(message)
    }

    /// `\gexec`
    pub(super) fn execute_result(&mut self, statement: &Statement) -> CommandResult {
        let line = self.line.clone();
        let (outcome, result) = self.execute_query(statement, usize::MAX)?;
        let Some(result) = result else {
            return match outcome {
                Outcome::Succeeded => {
                    self.report_unchecked("The statements that this `\\gexec` runs are not known.".into())
                }
                _ => Ok(outcome),
            };
        };
        let row_count = result.rows.len() as u32;
        let mut lines = Vec::new();
        for text in result.rows.into_iter().flatten().flatten() {
            lines.extend(parse_at_run_time(text, &line, None)?);
        }
        let outcome = self.execute_lines(&lines)?;
        // psql sets the status variables last, from the query's own result, which has no error fields.
        match outcome {
            Outcome::Failed => self.set_error_status("", VariableValue::Known(String::new())),
            _ if *self.variables.get("ERROR") == VariableValue::Unknown => {}
            _ => self.set_success_status(row_count),
        }
        Ok(outcome)
    }
}
