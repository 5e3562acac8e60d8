//! Plans the rows of an INSERT, and its ON CONFLICT clause.

use super::scope::Visibility;
use super::write::{Target, WriteInput};
use super::{Column, Planner};
use crate::catalog::{QueryError, StatementError};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Action, Assignments, Insert, Node, OnConflict, Scalar, WriteClause};
use crate::sql::{self, ConflictTarget, Expr, Insertion, MatchKind, Overriding, TableName, WriteKind};
use crate::storage::TableId;

impl Planner<'_, '_> {
    pub(super) fn plan_insert(
        &mut self,
        target: &Target,
        insertion: &Insertion,
        query: Option<&sql::Query>,
        on_conflict: Option<&sql::OnConflict>,
    ) -> Result<WriteInput, ExecutionError> {
        let (node, record, rows) = match query {
            Some(query) => {
                let plan = self.plan_query(query, false)?;
                let row = plan.columns.iter().map(|column| Some(self.read_slot(column.slot))).collect();
                (plan.node, plan.record, vec![row])
            }
            None => {
                let rows = self.plan_in_scope(Vec::new(), "VALUES", |planner| planner.plan_value_rows(insertion));
                let rows = rows.map_err(|error| self.explain_column_reference(target.table_id, insertion, error))?;
                (Node::Unit, self.add_empty_record(), rows)
            }
        };
        let insert = Insert {
            rows: self.assign_rows(target.table_id, insertion, rows)?,
            on_conflict: on_conflict
                .map(|clause| self.plan_on_conflict(target, clause, query.is_some()))
                .transpose()?,
            discards_duplicates: query.is_some() && self.executor.discards_selected_duplicates(target.table_id),
        };
        let clauses = vec![WriteClause {
            applies_to: MatchKind::SourceOnly,
            condition: None,
            action: Action::Insert(insert.into()),
        }];
        let row_slot = self.add_internal_slot();
        Ok(WriteInput {
            node,
            row_slot,
            source_slot: None,
            assigned_slot: None,
            record,
            source_columns: Vec::new(),
            clauses,
        })
    }

    /// Returns `error`, unless a value reads a column of the row that it is in, which the dialect may allow.
    fn explain_column_reference(
        &self,
        table_id: TableId,
        insertion: &Insertion,
        error: ExecutionError,
    ) -> ExecutionError {
        let mut reads_column = false;
        for expr in insertion.rows.iter().flatten().flatten() {
            expr.walk(&mut |term| {
                reads_column |=
                    matches!(term, Expr::Column { name, .. } if self.executor.resolve_column(table_id, name).is_ok())
            });
        }
        match reads_column && self.executor.sql_mode.tables().writes_row_by_row {
            true => ExecutionError::Unsupported("A column in VALUES".into()),
            false => error,
        }
    }

    pub(super) fn plan_value_rows(
        &mut self,
        insertion: &Insertion,
    ) -> Result<Vec<Vec<Option<Scalar>>>, ExecutionError> {
        let mut plan_value = |value: &Option<Expr>| value.as_ref().map(|expr| self.plan_scalar(expr)).transpose();
        insertion.rows.iter().map(|row| row.iter().map(&mut plan_value).collect()).collect()
    }

    /// Pairs the values of each of `rows` with the columns of `insertion`.
    pub(super) fn assign_rows(
        &mut self,
        table_id: TableId,
        insertion: &Insertion,
        rows: Vec<Vec<Option<Scalar>>>,
    ) -> Result<Vec<Assignments>, ExecutionError> {
        self.executor.database.reach_unchecked(table_id, &[WriteKind::Insert]);
        let column_indexes = self.executor.resolve_column_list(table_id, &insertion.columns)?;
        let definition = self.executor.get_definition(table_id);
        let allows_short_row = insertion.columns.is_empty() && self.executor.sql_mode.tables().allows_short_rows;
        let is_identity = |index: usize| definition.columns[index].identity.is_some();
        let mut assigned_rows = Vec::new();
        for row in rows {
            if row.len() > column_indexes.len() {
                return Err(self.executor.build_statement_error(StatementError::TooManyValues));
            }
            if row.len() < column_indexes.len() && !allows_short_row && !row.is_empty() {
                return Err(self.executor.build_statement_error(StatementError::TooFewValues));
            }
            let mut assignments = Assignments::from_iter(column_indexes.iter().copied().zip(row));
            assignments.retain(|(index, value)| {
                (value.is_some() || self.executor.sql_mode.tables().writes_row_by_row)
                    && !(insertion.overriding == Some(Overriding::UserValue) && is_identity(*index))
            });
            for (column_index, value) in &mut assignments {
                value.iter_mut().try_for_each(|value| self.bind_assignment(table_id, *column_index, value))?;
            }
            let is_supplied = |column_index: usize| {
                assignments.iter().any(|(index, value)| *index == column_index && value.is_some())
                    && !(insertion.overriding.is_some() && is_identity(column_index))
            };
            if let Some(error) = definition.find_identity_error(is_supplied) {
                return Err(ExecutionError::Database(error));
            }
            assigned_rows.push(assignments);
        }
        Ok(assigned_rows)
    }

    fn plan_on_conflict(
        &mut self,
        target: &Target,
        clause: &sql::OnConflict,
        has_query: bool,
    ) -> Result<OnConflict, ExecutionError> {
        if clause.target == ConflictTarget::AnyKey && !clause.assignments.is_empty() {
            return Err(self.build_error(QueryError::ConflictTargetRequired));
        }
        let key_indexes = self.executor.find_conflict_keys(target.table_id, &clause.target)?;
        let existing_slot = self.domains.len();
        let mut columns = self.add_named_columns(target.table_id, &target.name);
        let excluded_slot = self.domains.len();
        let alias = if let ConflictTarget::DuplicateKey(alias) = &clause.target { &alias.name } else { "excluded" };
        columns.extend(self.add_named_columns(target.table_id, &TableName { schema: None, name: alias.into() }));
        if !self.executor.checks_types() {
            // A lenient statement may leave out the qualifier of the table's own column.
            let is_excluded = |column: &&mut Column| column.slot >= excluded_slot;
            columns.iter_mut().filter(is_excluded).for_each(|column| column.visibility = Visibility::Qualified);
        }
        let replaces = clause.target == ConflictTarget::Replace;
        if replaces {
            self.executor.database.reach_unchecked(target.table_id, &[WriteKind::Delete]);
        }
        // The clause can also read the tables of the statement's query, whose columns are not in scope here.
        let may_read_source = matches!(clause.target, ConflictTarget::DuplicateKey(_)) && has_query;
        let planned = self.plan_in_scope(columns, "UPDATE", |planner| {
            let assignments = match clause.assignments.is_empty() {
                true => Assignments::new(),
                false => planner.plan_assignments(target.table_id, &clause.assignments)?,
            };
            let filter = clause.filter.as_ref().map(|filter| planner.plan_condition(filter)).transpose()?;
            Ok(OnConflict {
                key_indexes,
                replaces,
                assignments,
                filter,
                existing_slot,
                excluded_slot,
                line: clause.line,
            })
        });
        planned.map_err(|error| match error {
            ExecutionError::Database(_) if may_read_source => {
                ExecutionError::Unsupported("A column of the query in ON DUPLICATE KEY UPDATE".into())
            }
            error => error,
        })
    }
}
