//! Plans a name in a FROM clause: a common table expression, a table, a view or a catalog view.

use std::cell::RefCell;
use std::rc::Rc;

use super::scope::Visibility;
use super::{Column, Planner, RecordSource, Subplan};
use crate::catalog::{CatalogSnapshot, StatementError, TableAccess, VirtualTable};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Clause, Node, Scan};
use crate::execution::query::runtime::Rows;
use crate::sql::{Alias, Expr, FromItem, Query, QueryBody, Select, SelectItem, SetOperator, TableName, TableReference};
use crate::storage::{DEFAULT_DATABASE_SETTING, TableId};
use crate::types::DataType;

impl Planner<'_, '_> {
    pub(super) fn plan_table(&mut self, table: &TableReference) -> Result<Subplan, ExecutionError> {
        if let Some(plan) = self.plan_cte_reference(&table.name)? {
            return Ok(plan);
        }
        let error = match self.executor.resolve_table(&table.name) {
            Ok(table_id) if !table.is_only && self.executor.database.has_inherited_rows(table_id) => {
                return self.plan_inheritance_scan(table_id);
            }
            Ok(table_id) => return self.plan_scan(table_id),
            Err(error) => error,
        };
        if let Some(plan) = self.plan_view(&table.name) {
            return Ok(plan);
        }
        if let Some(view) = self.read_catalog_view(&table.name) {
            return Ok(self.plan_virtual_table(view));
        }
        Err(self.executor.explain_missing_table(&table.name, error))
    }

    /// Plans the rows of `table_id` and of each table that inherits from it.
    fn plan_inheritance_scan(&mut self, table_id: TableId) -> Result<Subplan, ExecutionError> {
        let database = &*self.executor.database;
        let build_item = |name: &String| SelectItem::Expr {
            expr: Expr::Column { name: name.clone(), index: 0 },
            name: name.clone(),
        };
        let columns = &database.table(table_id).definition().columns;
        let build_select = |table_id: TableId| {
            let table = TableReference { is_only: true, ..TableReference::new(database.get_qualified_name(table_id)) };
            let items = columns.iter().map(|column| build_item(&column.sql_name)).collect();
            QueryBody::Select(
                Select { items, from: vec![FromItem::Table(table)], line: self.line, ..Select::default() }.into(),
            )
        };
        let operands = database.list_descendants(table_id).into_iter().map(build_select).collect();
        let body = QueryBody::SetOperation { operator: SetOperator::Union, keeps_duplicates: true, operands };
        self.plan_detached_query(&Query::from_body(body, self.line))
    }

    /// `None` unless `name` is a view whose query is simulated.
    fn plan_view(&mut self, name: &TableName) -> Option<Subplan> {
        let view = self.executor.database.find_view(name, self.executor.strictness)?;
        let query = self.executor.parse_view_query(view, self.line)?;
        let alias = Alias { name: name.name.clone(), columns: view.columns.clone() };
        let mut plan = self.plan_detached_query(&query).ok()?;
        self.rename_columns(&mut plan.columns, &alias).ok().map(|()| plan)
    }

    /// Plans a query that sees neither the columns nor the common table expressions around it.
    fn plan_detached_query(&mut self, query: &Query) -> Result<Subplan, ExecutionError> {
        let scopes = std::mem::take(&mut self.scopes);
        let ctes = std::mem::take(&mut self.ctes);
        let plan = self.plan_in_scope(Vec::new(), "FROM", |planner| planner.plan_query(query, true));
        self.scopes = scopes;
        self.ctes = ctes;
        plan
    }

    pub(super) fn plan_scan(&mut self, table_id: TableId) -> Result<Subplan, ExecutionError> {
        self.executor.fail_on(self.executor.database.find_lock_error(table_id, false))?;
        match self.executor.database.table(table_id).check_access(TableAccess::Write) {
            Ok(()) => self.tables.push(table_id),
            // A write has checked the access that it needs to its own target.
            Err(_) if self.tables.contains(&table_id) => {}
            Err(error @ StatementError::BeingFastLoaded(_)) => return Err(self.executor.build_statement_error(error)),
            // Whether it can be read depends on the load's phase and on the query's locking modifier.
            Err(_) => return Err(ExecutionError::Unsupported("A query of a table that is being loaded".into())),
        }
        self.executor.database.mark_queried(Some(table_id));
        let mut columns = self.add_table_columns(table_id);
        let first_slot = self.domains.len() - columns.len();
        let row_slot = self.add_internal_slot();
        if let Some(name) = self.rules.row_id_column {
            self.domains[row_slot] = Some(self.build_domain(DataType::Integer { bytes: 8 }));
            columns.push(Column { visibility: Visibility::Named, ..Column::new(name, row_slot) });
        }
        let row_count = self.executor.database.table(table_id).live_row_count();
        let record = RecordSource { slot: self.add_internal_slot(), row_count };
        let scan = Scan {
            table_id,
            first_slot,
            row_slot,
            record_slot: record.slot,
            probes: Vec::new(),
            clause: Clause { name: "query", line: self.line },
            feeds_write: self.feeds_write,
            is_target: false,
            shared_write: None,
        };
        Ok(Subplan { node: Node::Scan(scan.into()), columns, record })
    }

    /// Adds consecutive slots for a row of `table_id`.
    pub(super) fn add_table_columns(&mut self, table_id: TableId) -> Vec<Column> {
        let schema = self.executor.database.table(table_id).schema.clone();
        let columns = schema.definition.columns.iter().enumerate().map(|(index, column)| Column {
            origin: Some((table_id, index)),
            ..Column::new(&column.sql_name, self.add_slot(Some(column.domain.clone())))
        });
        columns.collect()
    }

    fn read_catalog_view(&self, name: &TableName) -> Option<VirtualTable> {
        let database = &*self.executor.database;
        let tables = database.tables().filter(|(_, table)| !table.is_client_side);
        let snapshot = CatalogSnapshot {
            tables: tables.map(|(_, table)| table.definition()).collect(),
            views: database
                .iter_objects()
                .filter(|(_, object)| object.as_view().is_some())
                .map(|(_, view)| &view.sql_name)
                .collect(),
            default_database: database.get_setting(DEFAULT_DATABASE_SETTING).and_then(<[_]>::first).map(String::as_str),
            statement_text: self.executor.statement_text,
        };
        (self.rules.read_catalog_view)(name, &snapshot)
    }

    fn plan_virtual_table(&mut self, table: VirtualTable) -> Subplan {
        self.reads_catalog = true;
        let columns = table.columns.into_iter().map(|(name, domain)| Column::new(name, self.add_slot(Some(domain))));
        let columns = Vec::from_iter(columns);
        let rows = Rows::from_values(columns.iter().map(|column| column.slot).collect(), table.rows);
        Subplan { node: Node::Buffer(Rc::new(RefCell::new(rows.into()))), columns, record: self.add_empty_record() }
    }
}
