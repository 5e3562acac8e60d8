//! The names that an expression can see, and how a column name is resolved.

use std::rc::Rc;

use super::Planner;
use crate::catalog::{CatalogError, QueryError};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Call, FunctionScan, Slot, Subquery, WindowCall};
use crate::sql::{AggregateFunction, Expr, Strictness, TableName, Window, is_same_name};
use crate::storage::TableId;

#[derive(Clone)]
pub struct Column {
    /// The table or alias that qualifies it.
    pub table: Option<Rc<TableName>>,
    pub name: String,
    pub slot: Slot,
    pub visibility: Visibility,
    /// The table and index of the stored column that it passes on unchanged.
    pub origin: Option<(TableId, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Visible,
    /// A column that USING has merged with another. Only a qualified name finds it.
    Qualified,
    /// A system column, which no wildcard includes.
    Named,
}

/// One level of a query: its columns, and the calls that its expressions have made so far.
#[derive(Default)]
pub struct Scope {
    pub columns: Vec<Column>,
    /// The select list's aliases, in a dialect whose other clauses may use them.
    pub aliases: Vec<(String, Expr)>,
    /// The clause being planned, as errors name it.
    pub clause_name: &'static str,
    pub allows_aggregates: bool,
    pub allows_windows: bool,
    pub named_windows: Vec<(String, Window)>,
    /// Each with its syntax tree, so that a repeated expression is computed once and counts as the same expression.
    pub aggregates: Vec<(Expr, AggregateFunction, Call)>,
    pub windows: Vec<(Expr, WindowCall)>,
    pub subqueries: Vec<(Expr, Rc<Subquery>)>,
    pub set_function: Option<FunctionScan>,
}

impl Column {
    pub fn new(name: impl Into<String>, slot: Slot) -> Self {
        Self { table: None, name: name.into(), slot, visibility: Visibility::Visible, origin: None }
    }
}

impl Scope {
    pub fn new(columns: Vec<Column>, clause_name: &'static str) -> Self {
        Self { columns, clause_name, ..Self::default() }
    }
}

impl Planner<'_, '_> {
    pub(super) fn get_scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("an expression is planned inside a scope")
    }

    /// Runs `plan` with `columns` as the innermost scope.
    pub(super) fn plan_in_scope<T>(
        &mut self,
        columns: Vec<Column>,
        clause_name: &'static str,
        plan: impl FnOnce(&mut Self) -> Result<T, ExecutionError>,
    ) -> Result<T, ExecutionError> {
        self.scopes.push(Scope::new(columns, clause_name));
        let result = plan(self);
        self.scopes.pop();
        result
    }

    pub(super) fn is_same_identifier(&self, left: &str, right: &str) -> bool {
        (self.executor.sql_mode.names().matches_identifier)(left, right)
            || (self.executor.strictness == Strictness::Lenient && is_same_name(left, right))
    }

    /// Whether `qualifier` names the table of `column`.
    pub(super) fn is_qualified_by(&self, column: &Column, qualifier: &TableName) -> bool {
        column.table.as_ref().is_some_and(|table| {
            let schemas = table.schema.as_ref().zip(qualifier.schema.as_ref());
            self.is_same_identifier(&table.name, &qualifier.name)
                && schemas.is_none_or(|(left, right)| self.is_same_identifier(left, right))
        })
    }

    /// Finds `name` among `columns`, and fails if several match.
    pub(super) fn find_column<'c>(
        &self,
        columns: &'c [Column],
        qualifier: Option<&TableName>,
        name: &str,
    ) -> Result<Option<&'c Column>, ExecutionError> {
        let mut matches = Vec::from_iter(columns.iter().filter(|column| {
            self.is_same_identifier(&column.name, name)
                && qualifier
                    .map_or(column.visibility != Visibility::Qualified, |table| self.is_qualified_by(column, table))
        }));
        if matches.iter().any(|column| column.name == name) && self.executor.strictness == Strictness::Lenient {
            matches.retain(|column| (self.executor.sql_mode.names().matches_identifier)(&column.name, name));
        }
        match matches[..] {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            _ => Err(self.build_error(QueryError::AmbiguousColumn(name.into()))),
        }
    }

    /// Finds a column in the innermost scope that has it.
    pub(super) fn resolve_column(&self, qualifier: Option<&TableName>, name: &str) -> Result<Column, ExecutionError> {
        let has_table =
            |scope: &Scope, table: &TableName| scope.columns.iter().any(|column| self.is_qualified_by(column, table));
        let mut has_qualifier = false;
        for scope in self.scopes.iter().rev() {
            if let Some(column) = self.find_column(&scope.columns, qualifier, name)? {
                return Ok(column.clone());
            }
            has_qualifier = qualifier.is_some_and(|table| has_table(scope, table));
            if has_qualifier {
                break;
            }
        }
        let as_table = TableName { schema: None, name: name.into() };
        let is_whole_row = qualifier.is_none() && self.scopes.iter().any(|scope| has_table(scope, &as_table));
        let is_built_in = self.rules.built_in_columns.iter().any(|built_in| built_in.eq_ignore_ascii_case(name));
        Err(match qualifier {
            Some(table) if !has_qualifier => self.build_unknown_table_error(table),
            _ if self.reads_catalog => ExecutionError::UnknownCatalogView(format!("The catalog column {name}")),
            // Like a catalog view, it describes the server, so a query that only reads it changes nothing.
            _ if is_built_in && !self.rules.is_strictly_typed => {
                ExecutionError::UnknownCatalogView(format!("The column {name}"))
            }
            _ if is_whole_row || is_built_in => ExecutionError::Unsupported(format!("The column {name}")),
            Some(table) => self.build_error(QueryError::UnknownColumn { table: table.name.clone(), name: name.into() }),
            None => self.executor.build_catalog_error(CatalogError::NoSuchColumnInExpression(name.into())),
        })
    }

    pub(super) fn build_unknown_table_error(&self, table: &TableName) -> ExecutionError {
        if self.rules.joins_unlisted_tables && self.executor.resolve_table(table).is_ok() {
            return ExecutionError::Unsupported(format!("A reference to {table}, which is not in the FROM clause,"));
        }
        self.build_error(QueryError::UnknownTable(table.name.clone()))
    }
}
