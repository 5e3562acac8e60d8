//! SET of variables, SELECT … INTO variables, and LOCK TABLES.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{QueryError, StatementError};
use crate::sql::{Expr, Query, QueryBody, Select, SelectItem, TableLock, Unchecked};
use crate::types::Value;

impl Executor<'_> {
    /// Returns `None` if `name` is not that of a variable.
    pub(super) fn read_variable(&self, name: &str) -> Option<Result<Value<'static>, ExecutionError>> {
        let rules = self.sql_mode.variables().filter(|_| name.starts_with('@'))?;
        let value = self.database.get_session_state().variables.get(name).cloned();
        let value =
            value.or_else(|| if name.starts_with("@@") { (rules.find_default)(name) } else { Some(Value::Null) });
        Some(value.ok_or_else(|| ExecutionError::UnknownCatalogView(format!("The variable {name}"))))
    }

    /// Every value is evaluated before the first is assigned, and an invalid one leaves all variables as they are.
    pub(super) fn set_variables(
        &mut self,
        assignments: &[(String, Option<Expr>)],
        line: u32,
    ) -> Result<usize, ExecutionError> {
        let rules = self.sql_mode.variables().expect("only a dialect with variables parses this statement");
        let mut state = self.database.get_session_state().clone();
        for (name, expr) in assignments {
            let value = expr.as_ref().map(|expr| self.evaluate_scalar(expr, line)).transpose()?;
            if !name.starts_with("@@") {
                state.variables.insert(name.clone(), value.unwrap_or_default());
            } else if !(rules.assign)(&mut state, name, value).map_err(ExecutionError::Database)? {
                let reason = format!("This value of the variable {} is not simulated.", name.trim_start_matches('@'));
                self.database.record_unchecked(Unchecked::new(reason).with_line(line));
            }
        }
        *self.database.get_session_state_mut() = state;
        Ok(0)
    }

    fn evaluate_scalar(&mut self, expr: &Expr, line: u32) -> Result<Value<'static>, ExecutionError> {
        let items = vec![SelectItem::Expr { expr: expr.clone(), name: String::new() }];
        let query = Query::from_body(QueryBody::Select(Select { items, line, ..Select::default() }.into()), line);
        Ok(self.fetch_rows(&query, 1)?.rows.concat().pop().unwrap_or_default())
    }

    pub(super) fn select_into_variables(&mut self, query: &Query, names: &[String]) -> Result<usize, ExecutionError> {
        let result = self.fetch_rows(query, 1)?;
        if result.columns.len() != names.len() {
            return Err(self.build_query_error(QueryError::SetOperationColumnCount("INTO")));
        }
        if result.row_count != 1 {
            let error = self.build_query_error(QueryError::IntoRowCount(result.row_count));
            match error {
                ExecutionError::Database(error) if result.row_count == 0 => {
                    crate::sql::warnings::add_warning(|| crate::catalog::Warning::from_error(error));
                }
                error => return Err(error),
            }
        }
        names.iter().zip(result.rows.concat()).for_each(|(name, value)| self.database.set_variable(name, value));
        Ok(result.row_count)
    }

    pub(super) fn lock_tables(&mut self, locks: &[TableLock]) -> Result<usize, ExecutionError> {
        self.database.get_session_state_mut().table_locks.clear();
        let mut resolved_locks = Vec::new();
        for lock in locks {
            let table_id =
                self.resolve_table(&lock.table).map_err(|error| self.explain_missing_table(&lock.table, error))?;
            resolved_locks.push(TableLock { table: self.get_definition(table_id).sql_name.clone(), ..lock.clone() });
        }
        self.database.get_session_state_mut().table_locks = resolved_locks;
        Ok(0)
    }

    pub(super) fn fail_on(&self, error: Option<StatementError>) -> Result<(), ExecutionError> {
        error.map_or(Ok(()), |error| Err(self.build_statement_error(error)))
    }
}
