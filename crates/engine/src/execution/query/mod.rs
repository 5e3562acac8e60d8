//! The query executor, which runs SELECT, and every write except a plain INSERT … VALUES, for all dialects.
//!
//! `planner` turns a statement into a tree of operators, and `runtime` pushes rows through it. All operators share one
//! row buffer, in which each column of the statement has its own *slot*. A correlated subquery therefore reads the outer
//! row where it is, and an expression is bound and evaluated as for a table's row.
//!
//! ```text
//! INSERT INTO t SELECT s.id, d.name FROM s JOIN d ON d.code = s.code WHERE s.qty > 0
//!
//! Write(t) <- Attribute <- Join <- Filter(s.qty > 0) <- Scan(s)
//!                               <- Scan(d) by its unique key, or Lookup(d.code) <- Scan(d)
//! ```
//!
//! Each row also carries the record that it came from, so the ledger can follow a record through staging tables.
//! Whatever the real database might accept and this module cannot run is [`ExecutionError::Unsupported`].

mod coercion;
mod conflict_target;
mod create_table_as;
mod ordering;
mod plan;
mod planner;
mod runtime;
mod shared_binding;
mod shared_rows;

use std::ops::ControlFlow;

use self::planner::{Plan, Planner, Purpose};
use self::runtime::Runtime;
use super::execute::{CommandTag, ExecutionError, Executor};
use crate::catalog::QueryError;
use crate::sql::{
    Assignment, Condition, Expr, Query, QueryBody, Strictness, TableName, TableReference, Write, WriteBody,
};
use crate::storage::{DEFAULT_DATABASE_SETTING, QueryResult, ResultColumn, TableId};
use crate::types::{DataType, Value, ViolationKind};

impl Executor<'_> {
    pub(super) fn execute_query_statement(&mut self, query: &Query) -> (CommandTag, Result<usize, ExecutionError>) {
        // `setup` and `sql` steps may hold any query, and one that writes nothing cannot affect them.
        if self.strictness == Strictness::Lenient && query.is_read_only() && self.database.result_request.is_none() {
            return (CommandTag::Skip, Ok(0));
        }
        let result = self.execute_query(query);
        let Some(write) = query.as_write() else {
            return match result {
                Err(ExecutionError::UnknownCatalogView(_)) if query.is_read_only() => (CommandTag::Skip, Ok(0)),
                result => (CommandTag::Select, result),
            };
        };
        match &write.body {
            WriteBody::Update { else_insertion: Some(insertion), .. } if matches!(result, Ok(0)) => {
                let body = WriteBody::Insert { insertion: insertion.clone(), query: None, on_conflict: None };
                (
                    CommandTag::Insert,
                    self.execute_write(TableReference::new(write.target.name.clone()), body, query.line),
                )
            }
            WriteBody::Insert { .. } => (CommandTag::Insert, result),
            WriteBody::Update { .. } => (CommandTag::Update, result),
            WriteBody::Delete { .. } => (CommandTag::Delete, result),
            WriteBody::Merge { .. } => (CommandTag::Merge, result),
        }
    }

    /// The one-table UPDATE, or DELETE if there are no `assignments`.
    pub(super) fn change_rows(
        &mut self,
        table: &TableName,
        assignments: Option<&[(String, Expr)]>,
        filter: &Option<Expr>,
        line: u32,
    ) -> Result<usize, ExecutionError> {
        let from = Vec::new();
        let filter = filter.clone().map(|expr| Condition { expr, line });
        let build_assignment =
            |(column, value): &(String, Expr)| Assignment { column: column.clone(), value: Some(value.clone()) };
        let body = match assignments.map(|assignments| assignments.iter().map(build_assignment).collect()) {
            Some(assignments) => WriteBody::Update { assignments, from, filter, else_insertion: None },
            None => WriteBody::Delete { from, filter },
        };
        let parent_id = self.resolve_table(table).ok().filter(|&table_id| self.database.has_inherited_rows(table_id));
        let Some(parent_id) = parent_id else {
            return self.execute_write(TableReference::new(table.clone()), body, line);
        };
        let change_table = |table_id: TableId| {
            let target =
                TableReference { is_only: true, ..TableReference::new(self.database.get_qualified_name(table_id)) };
            (target, body.clone())
        };
        let writes = Vec::from_iter(self.database.list_descendants(parent_id).into_iter().map(change_table));
        writes.into_iter().map(|(target, body)| self.execute_write(target, body, line)).sum()
    }

    /// Returns the error with which the database rejects the read-only `query` before it runs.
    pub(super) fn check_query(&mut self, query: &Query) -> Result<(), ExecutionError> {
        match Planner::new(self, query, Purpose::CountRows).plan_statement(query) {
            Err(error @ ExecutionError::Database(_)) => Err(error),
            _ => Ok(()),
        }
    }

    fn execute_write(&mut self, target: TableReference, body: WriteBody, line: u32) -> Result<usize, ExecutionError> {
        let write = Write { target, body, returning: Vec::new(), ignores_errors: false };
        self.execute_query(&Query::from_body(QueryBody::Write(write.into()), line))
    }

    /// Returns the number of rows that `query` returns or writes, and keeps those that the client has asked for.
    fn execute_query(&mut self, query: &Query) -> Result<usize, ExecutionError> {
        let max_row_count = self.database.result_request.as_ref().map_or(0, |request| request.max_row_count);
        let purpose = if max_row_count > 0 { Purpose::ReturnRows } else { Purpose::CountRows };
        let plan = Planner::new(self, query, purpose).plan_statement(query)?;
        let result = self.run_plan(plan, max_row_count)?;
        let row_count = result.row_count;
        let returns_rows = query.as_write().is_none_or(|write| !write.returning.is_empty());
        if let Some(request) = self.database.result_request.as_mut().filter(|_| returns_rows) {
            request.result = Some(result);
        }
        Ok(row_count)
    }

    /// Runs a read-only `query` for the statement itself, and keeps its first `max_row_count` rows.
    pub(super) fn fetch_rows(&mut self, query: &Query, max_row_count: usize) -> Result<QueryResult, ExecutionError> {
        let plan = Planner::new(self, query, Purpose::ReturnRows).plan_statement(query)?;
        self.run_plan(plan, max_row_count)
    }

    fn run_plan(&mut self, mut plan: Plan, max_row_count: usize) -> Result<QueryResult, ExecutionError> {
        if !self.sql_mode.tables().writes_row_by_row {
            self.share_source_rows(&mut plan)?;
        }
        let plan = &plan;
        let columns = plan.root.columns.iter().zip(&plan.domains).map(|(column, domain)| ResultColumn {
            name: column.name.clone(),
            data_type: domain.as_ref().map_or(DataType::Varchar { length: None }, |domain| domain.data_type.clone()),
            format: domain.as_ref().and_then(crate::sql::FormatPhrase::from_domain),
        });
        let mut result = QueryResult { columns: columns.collect(), rows: Vec::new(), row_count: 0 };
        let mut byte_count = 0;
        let shared_row_count = Runtime::new(self, plan).run_statement(plan, &mut |runtime| {
            if result.row_count < max_row_count {
                let row = plan.outputs.iter().map(|output| runtime.evaluate(output)).collect::<Result<Vec<_>, _>>()?;
                byte_count += Value::estimate_row_size(&row) as u64;
                runtime.check_buffer_size(byte_count)?;
                result.rows.push(row);
            } else {
                plan.outputs.iter().try_for_each(|output| runtime.evaluate(output).map(drop))?;
            }
            result.row_count += 1;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(QueryResult { row_count: result.row_count + shared_row_count, ..result })
    }

    pub(super) fn build_query_error(&self, error: QueryError) -> ExecutionError {
        match (self.sql_mode.queries().format_error)(&error) {
            Some(error) => ExecutionError::Database(error),
            None => ExecutionError::Unsupported("The database's response to an irregular query".into()),
        }
    }

    /// Builds the error for the bound `expr`, whose evaluation over `row` has failed.
    pub(super) fn build_expression_error(&self, expr: &Expr, kind: ViolationKind, row: &[Value<'_>]) -> ExecutionError {
        ExecutionError::Database(self.dialect.format_expression_error(expr, kind, row, self.sql_mode))
    }

    /// Returns `error`, which says that no table is called `name`, unless the real database may have such a relation.
    pub(super) fn explain_missing_table(&self, name: &TableName, error: ExecutionError) -> ExecutionError {
        let default_database = self.database.get_setting(DEFAULT_DATABASE_SETTING).and_then(<[_]>::first);
        let schema = name.schema.as_ref().or(default_database).map(String::as_str);
        if (self.sql_mode.names().is_system_table)(schema, &name.name)
            || self.database.resolve_sequence(name, self.strictness).is_some()
        {
            return ExecutionError::UnknownCatalogView(format!("The system relation {name}"));
        }
        let is_other_relation = self.database.find_view(name, self.strictness).is_some();
        let may_be_created = self.strictness == Strictness::Strict
            && (self.database.has_extension() || !self.database.get_reached_unchecked().is_empty());
        if is_other_relation || may_be_created {
            ExecutionError::Unsupported(format!("The relation {name}"))
        } else if self.sql_mode.declarations().is_some() {
            self.check_schema_exists(name).err().unwrap_or(error)
        } else {
            error
        }
    }

    /// Whether INSERT … SELECT discards a row that equals one of the table's, as it does for a SET table in Teradata mode.
    fn discards_selected_duplicates(&self, table_id: TableId) -> bool {
        let table = self.get_definition(table_id);
        let is_set = table.declaration.is_set.unwrap_or(table.sql_mode.tables().is_set_by_default);
        self.sql_mode.tables().discards_selected_duplicates && is_set && !table.keys.is_empty()
    }
}
