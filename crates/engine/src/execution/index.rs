//! CREATE INDEX … ON table (…), and DROP INDEX by name. Only an index that can reject a row changes its table's definition.

use super::alter_table::Target;
use super::execute::{ExecutionError, Executor};
use crate::Position;
use crate::catalog::{CatalogError, StatementError, TableAccess, list_plain_columns};
use crate::prepare::SchemaCache;
use crate::sql::{
    Constraint, ConstraintKind, CreateIndex, Durability, Expr, IndexSpec, Strictness, TableName, Unchecked,
};
use crate::storage::{PlainIndex, TableId};

impl Executor<'_> {
    pub(super) fn create_index(
        &mut self,
        statement: &CreateIndex,
        schemas: &mut SchemaCache,
    ) -> Result<usize, ExecutionError> {
        let is_strict = self.strictness == Strictness::Strict;
        let is_unique = statement.index.as_ref().is_some_and(|index| index.is_unique);
        if !is_strict && !is_unique && self.database.find_table(&statement.table).is_none() {
            return Ok(0);
        }
        self.check_schema_exists(&statement.table)?;
        let table_id = self.lock_table(&statement.table, TableAccess::Redefine)?;
        self.check_no_pending_checks(table_id, "CREATE INDEX")?;
        let declaration = &self.get_definition(table_id).declaration;
        if let Some(name) = statement.name.clone() {
            let sql_name = TableName { name, ..declaration.sql_name.clone() };
            match self.is_relation_name_taken(&sql_name, declaration.durability == Durability::Temporary) {
                true if statement.if_not_exists => return Ok(0),
                true if is_strict => return Err(self.build_statement_error(StatementError::TableExists(sql_name))),
                _ => {}
            }
        }
        if let Some(index) = statement.index.as_ref().filter(|index| statement.is_btree && !index.is_unique) {
            self.add_btree_columns(table_id, index, statement.position)?;
        }
        match &statement.index {
            Some(index) if index.is_unique || index.can_fail() => {
                let kind = ConstraintKind::Index { index: index.clone(), is_constraint: false };
                let constraint = Constraint::new(statement.name.clone(), statement.position, kind);
                self.add_constraint(Target { table_id, is_only: statement.is_only }, constraint, schemas)?;
                return Ok(0);
            }
            Some(index) if is_strict => {
                index.iter_expressions().try_for_each(|expr| self.bind_expr(table_id, expr).map(drop))?;
            }
            Some(_) => {}
            None => {
                let item = Unchecked::new("An expression of this index is not simulated, and it could reject a row.");
                let item = item.with_table(&statement.table).with_line(statement.position.line);
                self.database.record_unchecked(item.limit_to_rows());
            }
        }
        let terms = statement.index.iter().flat_map(|index| &index.terms);
        let labels = Vec::from_iter(terms.map(|term| term.label.as_str()));
        let name = statement.name.clone().unwrap_or_else(|| self.generate_index_name(table_id, &labels));
        let mut columns = Vec::new();
        for expr in statement.index.iter().flat_map(IndexSpec::iter_expressions) {
            expr.clone().visit_column_names(&mut |name| columns.push(name.clone()));
        }
        let is_complete_btree =
            statement.is_btree && statement.index.as_ref().is_some_and(|index| index.predicate.is_none());
        self.database
            .change_plain_indexes(table_id, |indexes| indexes.push(PlainIndex { name, columns, is_complete_btree }));
        Ok(0)
    }

    pub(super) fn generate_index_name(&self, table_id: TableId, labels: &[&str]) -> String {
        let table = self.database.table(table_id);
        let is_taken = |name: &str| table.iter_index_names().any(|other| other == name);
        self.sql_mode.names().generate_name(&table.definition().sql_name.name, labels, "idx", is_taken)
    }

    /// Checks the columns of a non-unique B-tree `index`, and keeps them so that its entries can be measured.
    fn add_btree_columns(
        &mut self,
        table_id: TableId,
        index: &IndexSpec,
        position: Position,
    ) -> Result<(), ExecutionError> {
        let terms = Vec::from_iter(index.terms.iter().filter_map(|term| self.bind_expr(table_id, &term.expr).ok()));
        let result =
            self.get_definition(table_id).check_orderable(list_plain_columns(&terms), position, self.strictness);
        if let Some(item) = result.map_err(|error| self.build_definition_error(error))? {
            self.database.record_unchecked(item);
        }
        let columns = terms.iter().flat_map(Expr::collect_columns).collect();
        self.database.table_mut(table_id).plain_index_columns.push(columns);
        Ok(())
    }

    pub(super) fn drop_named_index(
        &mut self,
        name: &TableName,
        if_exists: bool,
        cascades: bool,
        schemas: &mut SchemaCache,
    ) -> Result<usize, ExecutionError> {
        let Some((table_id, name)) = self.database.resolve_index(name, self.strictness) else {
            return if if_exists {
                Ok(0)
            } else {
                Err(self.build_catalog_error(CatalogError::NoSuchIndex(name.name.clone())))
            };
        };
        self.lock_table_by_id(table_id, TableAccess::Redefine)?;
        let table = self.get_definition(table_id).pin_declaration();
        let Some(constraint) = table.constraints.iter().find(|constraint| constraint.has_name(&name)) else {
            self.database.change_plain_indexes(table_id, |indexes| indexes.retain(|index| index.name != name));
            return Ok(0);
        };
        if constraint.options.is_inherited
            || !matches!(constraint.kind, ConstraintKind::Index { is_constraint: false, .. })
        {
            return Err(self.build_catalog_error(CatalogError::IndexOfConstraint { table: table.sql_name.name, name }));
        }
        self.remove_constraint(Target { table_id, is_only: false }, constraint, cascades, schemas).map(|()| 0)
    }
}
