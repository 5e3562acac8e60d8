//! Expands the LIKE, OF, INHERITS and PARTITION OF clauses of CREATE TABLE into columns and constraints.

use super::column_type::have_same_type;
use super::execute::{ExecutionError, Executor};
use super::inheritance::{inherit_constraint, is_inheritable};
use crate::catalog::{CatalogError, Rejection, TableAccess};
use crate::sql::{
    BoundSpec, ColumnSpec, Constraint, ConstraintKind, CreateTable, LikeClause, LikeOption, ObjectKind, SequenceSource,
    TableName, UserType,
};
use crate::storage::{ObjectId, TableId};

/// The parents of a new table, and its bound if it is a partition.
pub(super) type Lineage = (Vec<TableId>, Option<BoundSpec>);

impl Executor<'_> {
    pub(super) fn expand_derivation(&mut self, table: &mut CreateTable) -> Result<Lineage, ExecutionError> {
        let derivation = std::mem::take(&mut table.derivation);
        for clause in derivation.like_clauses.iter().rev() {
            self.expand_like_clause(table, clause)?;
        }
        if let Some(name) = &derivation.row_type {
            let type_id = self.resolve_type(name)?;
            table.columns = self
                .list_attributes(type_id)
                .ok_or_else(|| self.build_rejection(Rejection::NotAComposite, &[&name.to_string()]))?;
            table.row_type_index = Some(type_id.0);
        }
        let parent_ids = self.resolve_inheritance_parents(table, &derivation.parents, derivation.bound.is_some())?;
        self.merge_parents(table, &parent_ids, derivation.bound.is_some())?;
        for options in derivation.column_options {
            let column = table.columns.iter_mut().find(|column| column.sql_name == options.sql_name);
            let column = column.ok_or_else(|| {
                self.build_catalog_error(CatalogError::NoSuchColumnInExpression(options.sql_name.clone()))
            })?;
            merge_attributes(column, &options);
        }
        Ok((parent_ids, derivation.bound))
    }

    /// Gives the new table `table_id` the indexes that reject no row of each table that `declaration` is LIKE.
    pub(super) fn copy_plain_indexes(&mut self, table_id: TableId, declaration: &CreateTable) {
        let clauses =
            declaration.derivation.like_clauses.iter().filter(|clause| clause.options.contains(&LikeOption::Indexes));
        let source_ids = clauses.filter_map(|clause| self.resolve_table(&clause.table).ok());
        for index in Vec::from_iter(source_ids.flat_map(|id| self.database.table(id).plain_indexes.clone())) {
            let name = self.generate_index_name(table_id, &Vec::from_iter(index.columns.iter().map(String::as_str)));
            self.database
                .change_plain_indexes(table_id, |indexes| indexes.push(crate::storage::PlainIndex { name, ..index }));
        }
    }

    /// The attributes of a composite type. `None` for another kind of type.
    fn list_attributes(&self, type_id: ObjectId) -> Option<Vec<ColumnSpec>> {
        let Some(UserType::Composite(attributes)) = self.database.object(type_id).as_type() else { return None };
        let mut columns = attributes.clone();
        columns.iter_mut().for_each(|column| self.refresh_user_type(column));
        Some(columns)
    }

    fn expand_like_clause(&mut self, table: &mut CreateTable, clause: &LikeClause) -> Result<(), ExecutionError> {
        let type_id = self.database.resolve_object(ObjectKind::Type, &clause.table, self.strictness);
        if let Some(attributes) = type_id.and_then(|type_id| self.list_attributes(type_id)) {
            table.columns.splice(clause.column_index..clause.column_index, attributes);
            return Ok(());
        }
        let source = self.get_definition(self.resolve_table(&clause.table)?).pin_declaration();
        let includes = |option: LikeOption| clause.options.contains(&option);
        let copy_column = |mut column: ColumnSpec| {
            column.is_inherited = false;
            column.is_not_null_unvalidated = false;
            let option = match column.is_generated {
                true => LikeOption::Generated,
                false if column.is_identity() => LikeOption::Identity,
                false => LikeOption::Defaults,
            };
            if !includes(option) {
                column.copy_default(None);
                column.is_generated = false;
                self.refresh_user_type(&mut column);
            }
            // An identity gets a sequence of its own, whereas a default keeps reading the source's.
            if let Some(identity) = &mut column.identity
                && let SequenceSource::Identity(options) = &mut identity.source
            {
                options.name = None;
                identity.binding = None;
            }
            column
        };
        table.columns.splice(clause.column_index..clause.column_index, source.columns.into_iter().map(copy_column));
        for constraint in source.constraints {
            let option = match constraint.kind {
                ConstraintKind::Check { .. } | ConstraintKind::Unchecked(_) => LikeOption::Constraints,
                ConstraintKind::ForeignKey(_) => continue,
                _ => LikeOption::Indexes,
            };
            if includes(option) {
                let name = constraint.name.filter(|_| option == LikeOption::Constraints);
                let options = &mut table.constraints.push_mut(Constraint { name, ..constraint }).options;
                options.is_inherited = false;
                options.is_unvalidated = false;
            }
        }
        Ok(())
    }

    fn resolve_inheritance_parents(
        &mut self,
        table: &CreateTable,
        names: &[TableName],
        is_partition: bool,
    ) -> Result<Vec<TableId>, ExecutionError> {
        let mut parent_ids = Vec::new();
        for name in names {
            let parent_id = self.lock_table(name, TableAccess::Redefine)?;
            let parent_name = self.get_table_name(parent_id);
            self.reject_if(parent_ids.contains(&parent_id), Rejection::InheritedTwice, &[parent_name])?;
            if is_partition {
                self.reject_if(
                    !self.get_definition(parent_id).is_partitioned(),
                    Rejection::NotPartitioned,
                    &[parent_name],
                )?;
            } else {
                self.reject_if(table.partition_key.is_some(), Rejection::PartitionedChild, &[])?;
                self.check_inheritable(parent_id)?;
            }
            parent_ids.push(parent_id);
        }
        Ok(parent_ids)
    }

    /// Puts the columns and constraints of the parents before those of `table`. Columns of the same name become one.
    fn merge_parents(
        &self,
        table: &mut CreateTable,
        parent_ids: &[TableId],
        is_partition: bool,
    ) -> Result<(), ExecutionError> {
        let mut columns = Vec::new();
        let own_constraints = std::mem::take(&mut table.constraints);
        for &parent_id in parent_ids {
            let parent = self.get_definition(parent_id).pin_declaration();
            self.merge_columns(
                &mut columns,
                parent.columns.iter().map(|column| column.to_inherited(is_partition)).collect(),
            )?;
            for constraint in parent.constraints.iter().filter(|constraint| is_inheritable(constraint, is_partition)) {
                inherit_constraint(table, constraint, is_partition);
            }
        }
        self.merge_columns(&mut columns, std::mem::take(&mut table.columns))?;
        table.columns = columns;
        table
            .constraints
            .retain(|inherited| !own_constraints.iter().any(|own| own.name.is_some() && own.name == inherited.name));
        table.constraints.iter_mut().for_each(|constraint| constraint.options.is_unvalidated = false);
        table.constraints.extend(own_constraints);
        Ok(())
    }

    fn merge_columns(
        &self,
        columns: &mut Vec<ColumnSpec>,
        added_columns: Vec<ColumnSpec>,
    ) -> Result<(), ExecutionError> {
        let earlier_count = columns.len();
        for added in added_columns {
            let Some(column) = columns[..earlier_count].iter_mut().find(|column| column.sql_name == added.sql_name)
            else {
                columns.push(added);
                continue;
            };
            self.reject_if(!have_same_type(column, &added), Rejection::TypeConflict, &[&added.sql_name])?;
            column.is_inherited = added.is_inherited;
            merge_attributes(column, &added);
        }
        Ok(())
    }

    /// Records the parents of the new table `table_id`.
    pub(super) fn link_parents(
        &mut self,
        table_id: TableId,
        (parent_ids, bound): Lineage,
    ) -> Result<(), ExecutionError> {
        if let Some(bound) = bound {
            return self.link_partition(parent_ids[0], table_id, &bound);
        }
        let relation_ids = Vec::from_iter(parent_ids.into_iter().map(|id| self.database.table(id).relation_id));
        if !relation_ids.is_empty() {
            self.database.change_relation_state(table_id, |state| state.parents = relation_ids);
        }
        Ok(())
    }
}

/// Adds the NOT NULL and the default of `source` to `column`.
fn merge_attributes(column: &mut ColumnSpec, source: &ColumnSpec) {
    column.not_null |= source.not_null;
    column.not_null_name = source.not_null_name.clone().or(column.not_null_name.take());
    if source.has_default() && !source.user_type.as_ref().is_some_and(|user_type| user_type.supplies_default) {
        column.copy_default(Some(source));
        column.is_generated = source.is_generated;
    }
}
