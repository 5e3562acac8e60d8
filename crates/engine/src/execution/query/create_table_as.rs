//! The query of CREATE TABLE … AS and SELECT … INTO.

use super::coercion::is_unknown_type;
use super::plan::{Action, Insert, Node, Write, WriteClause};
use super::planner::{Plan, Planner, Purpose};
use crate::Position;
use crate::catalog::CatalogError;
use crate::execution::execute::{ExecutionError, Executor};
use crate::sql::{ColumnSpec, CreateTableSource, MatchKind};
use crate::storage::TableId;
use crate::types::DataType;

/// A query that is planned before its table is created, since that table may hide one that the query reads.
pub struct PlannedSource<'a> {
    source: &'a CreateTableSource,
    plan: Plan,
    /// The columns of the query's result.
    pub columns: Vec<ColumnSpec>,
}

impl Executor<'_> {
    pub(in crate::execution) fn plan_table_source<'a>(
        &mut self,
        source: &'a CreateTableSource,
        position: Position,
    ) -> Result<PlannedSource<'a>, ExecutionError> {
        let plan = Planner::new(self, &source.query, Purpose::FillTable).plan_statement(&source.query)?;
        let mut columns = Vec::new();
        for (index, (column, domain)) in plan.root.columns.iter().zip(&plan.domains).enumerate() {
            let data_type =
                domain.as_ref().map_or(DataType::Varchar { length: None }, |domain| domain.data_type.clone());
            if is_unknown_type(&data_type) {
                return Err(ExecutionError::Unsupported(format!("The type of the column {}", column.name)));
            }
            let name = source.column_names.get(index).unwrap_or(&column.name).clone();
            let is_repeated = columns.iter().any(|other: &ColumnSpec| other.sql_name == name);
            self.reject_if_strict(is_repeated, CatalogError::DuplicateColumn(name.clone()))?;
            let mut spec = ColumnSpec::new(name, data_type, position);
            if let Some((table_id, column_index)) = column.origin
                && let Some(stored) = self.get_definition(table_id).declaration.columns.get(column_index)
            {
                spec.is_case_specific = stored.is_case_specific;
                spec.is_unicode = stored.is_unicode;
                spec.has_character_length = stored.has_character_length;
                spec.upper_case = stored.upper_case;
                spec.format = stored.format.clone();
                if stored.sql_name == spec.sql_name {
                    spec.name = stored.name.clone();
                }
            }
            columns.push(spec);
        }
        if source.column_names.len() > columns.len() {
            return Err(ExecutionError::Unsupported("A column list that is longer than its query's".into()));
        }
        Ok(PlannedSource { source, plan, columns })
    }

    /// Inserts the rows of `planned` into the new table `table_id`, and returns their number.
    pub(in crate::execution) fn fill_table(
        &mut self,
        table_id: TableId,
        planned: PlannedSource<'_>,
    ) -> Result<usize, ExecutionError> {
        if !planned.source.with_data {
            return Ok(0);
        }
        let line = planned.source.query.line;
        let mut plan = planned.plan;
        let row = std::mem::take(&mut plan.outputs).into_iter().map(Some).enumerate().collect();
        let insert = Insert {
            rows: vec![row],
            on_conflict: None,
            discards_duplicates: self.discards_selected_duplicates(table_id),
        };
        plan.tables.push(table_id);
        plan.target = Some(table_id);
        plan.is_used.push(true);
        plan.root.node = Node::Write(Box::new(Write {
            input: plan.root.node,
            table_id,
            command: "INSERT",
            row_slot: plan.is_used.len() - 1,
            source_slot: None,
            record_slot: plan.root.record.slot,
            clauses: vec![WriteClause {
                applies_to: MatchKind::SourceOnly,
                condition: None,
                action: Action::Insert(insert.into()),
            }],
            rejects_repeated_update: false,
            assigned_slot: None,
            ignores_errors: false,
            replaces_record: false,
            adds_derived_rows: false,
            returning_slot: None,
            returned_record_slot: plan.root.record.slot,
            line,
        }));
        Ok(self.run_plan(plan, 0)?.row_count)
    }
}
