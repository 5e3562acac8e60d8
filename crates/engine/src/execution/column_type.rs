//! A column's type: the resolution of a user-defined type's name, and ALTER COLUMN … TYPE.

use super::alter_table::Target;
use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Rejection};
use crate::prepare::SchemaCache;
use crate::sql::{
    ColumnSpec, Constraint, Expr, ObjectKind, Strictness, TableName, UserType, UserTypeBinding,
    build_unknown_type_item, is_misspelled_type,
};
use crate::storage::{ObjectId, TableId};
use crate::types::{DataType, ExtendedType};

impl Executor<'_> {
    /// Replaces the name of a user-defined type with its definition in each of `columns`.
    pub(super) fn resolve_column_types(&mut self, columns: &mut [ColumnSpec]) -> Result<(), ExecutionError> {
        for column in columns {
            let DataType::Extended(ExtendedType::Named(type_name)) = column.data_type.get_element_type() else {
                continue;
            };
            let is_array = matches!(column.data_type, DataType::Extended(ExtendedType::Array(_)));
            let name = TableName::from(type_name.clone());
            if let Some(ObjectId(index)) = self.database.resolve_object(ObjectKind::Type, &name, self.strictness) {
                let constraints = Vec::new();
                let object_indexes = vec![index];
                column.user_type = Some(Box::new(UserTypeBinding {
                    name,
                    object_indexes,
                    is_array,
                    constraints,
                    not_null: false,
                    supplies_default: false,
                }));
                self.refresh_user_type(column);
                continue;
            }
            // Each table is also a composite type.
            let is_row_type = self.database.resolve_table(&name, self.strictness).is_ok();
            // An extension, or a statement that is not simulated, may have created it.
            let may_exist = self.database.has_extension() || self.strictness == Strictness::Lenient;
            if !(is_row_type || may_exist && name.schema.is_some() || self.has_skipped_statement()) {
                if !may_exist || is_misspelled_type(&name.name) {
                    return Err(self.build_catalog_error(CatalogError::NoSuchType(column.data_type.to_string())));
                }
                self.database.record_unchecked(build_unknown_type_item(type_name));
            }
            column.may_have_domain = !is_array && !is_row_type;
            column.data_type = DataType::Opaque(column.data_type.to_string());
        }
        Ok(())
    }

    /// Gives `column` the data type, constraints and default that its user-defined type has now.
    pub(super) fn refresh_user_type(&self, column: &mut ColumnSpec) {
        let Some(mut binding) = column.user_type.take() else { return };
        if std::mem::take(&mut binding.supplies_default) {
            column.copy_default(None);
        }
        binding.constraints.clear();
        binding.not_null = false;
        let mut next_index = binding.object_indexes.drain(..).next();
        let mut data_type = DataType::Opaque(binding.name.to_string());
        while let Some(index) = next_index.take() {
            binding.object_indexes.push(index);
            match self.database.object(ObjectId(index)).as_type() {
                Some(UserType::Enum(enumeration)) => data_type = enumeration.clone(),
                Some(UserType::CaseInsensitiveText) => {
                    data_type = DataType::Varchar { length: None };
                    column.is_case_specific = Some(false);
                }
                Some(UserType::Domain { column: base, constraints }) => {
                    let mut constraints = constraints.clone();
                    constraints.sort_by_key(|constraint: &Constraint| constraint.name.clone());
                    binding.constraints.splice(0..0, constraints);
                    binding.not_null |= base.not_null;
                    column.may_have_domain = base.may_have_domain;
                    if !binding.is_array && !column.has_default() && base.has_default() {
                        column.copy_default(Some(base));
                        binding.supplies_default = true;
                    }
                    data_type = base.data_type.clone();
                    let base_type = base.user_type.as_ref().filter(|base_type| !base_type.is_array);
                    next_index = base_type.map(|base_type| base_type.object_indexes[0]);
                }
                _ => {}
            }
        }
        if binding.is_array {
            let has_element_rules =
                std::mem::take(&mut binding.not_null) | !std::mem::take(&mut binding.constraints).is_empty();
            data_type = match data_type {
                DataType::Opaque(_) | DataType::Extended(ExtendedType::Array(_)) => {
                    DataType::Opaque(format!("{}[]", binding.name))
                }
                _ if has_element_rules => DataType::Opaque(format!("{}[]", binding.name)),
                element_type => ExtendedType::Array(element_type.into()).into(),
            };
        }
        column.data_type = data_type;
        column.user_type = Some(binding);
    }

    /// Changes the type of the column `name` to that of `source`. `conversion` is the USING expression.
    pub(super) fn set_column_type(
        &mut self,
        target: Target,
        name: &str,
        source: &ColumnSpec,
        conversion: &Option<Expr>,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        self.check_untyped(target.table_id, "alter column type of")?;
        self.reject_if(self.is_column_inherited(target.table_id, name), Rejection::InheritedColumn, &["alter", name])?;
        self.reject_if(self.omits_children(target), Rejection::MustChangeTypeInChildren, &[name])?;
        let mut source = source.clone();
        self.resolve_column_types(std::slice::from_mut(&mut source))?;
        for table_id in self.list_targets(target) {
            let table_id = self.database.get_latest_version(table_id);
            let index = self.resolve_column(table_id, name)?;
            self.check_outside_partition_key(table_id, index, "alter")?;
            let mut declaration = self.get_definition(table_id).pin_declaration();
            let column = &mut declaration.columns[index];
            if column.user_type.as_ref().is_some_and(|user_type| user_type.supplies_default) {
                column.copy_default(None);
            }
            if !is_assignable(&column.data_type, &source.data_type) && (conversion.is_none() || column.has_default()) {
                let data_type = source.data_type.remove_limits();
                let error = CatalogError::NoAssignmentCast {
                    column: name.to_owned(),
                    data_type,
                    is_default: conversion.is_some(),
                };
                return Err(self.build_catalog_error(error));
            }
            let is_generation_input = self
                .get_definition(table_id)
                .generations
                .iter()
                .any(|(_, expr)| expr.collect_columns().contains(&index));
            self.reject_if(is_generation_input, Rejection::TypeOfGenerationInput, &[])?;
            column.data_type = source.data_type.clone();
            column.user_type = source
                .user_type
                .clone()
                .map(|user_type| UserTypeBinding { supplies_default: false, ..*user_type }.into());
            column.may_have_domain = source.may_have_domain;
            column.is_case_specific = None;
            self.refresh_user_type(column);
            self.record_dependent_views(table_id, name);
            let value = conversion.clone().unwrap_or(Expr::Column { name: name.to_owned(), index });
            let value = self.bind_expr(table_id, &value)?;
            self.convert_table(table_id, declaration, Some((index, value)), schemas)?;
        }
        Ok(())
    }

    /// Fails unless `column` of the table `table_name` has the type of its parent's column.
    pub(super) fn check_same_type(
        &self,
        table_name: &str,
        column: &ColumnSpec,
        parent_column: &ColumnSpec,
    ) -> Result<(), ExecutionError> {
        self.reject_if(
            !have_same_type(column, parent_column),
            Rejection::ChildColumnType,
            &[table_name, &column.sql_name],
        )
    }

    /// The tables with a column whose type is, or is based on, the user-defined type `type_id`.
    pub(super) fn list_tables_using(&self, type_id: ObjectId) -> Vec<TableId> {
        let mut table_ids = self.database.list_database_tables(self.database.get_namespace_id());
        table_ids
            .retain(|&id| self.get_definition(id).declaration.columns.iter().any(|column| uses_type(column, type_id)));
        table_ids
    }
}

pub(super) fn uses_type(column: &ColumnSpec, ObjectId(index): ObjectId) -> bool {
    column.user_type.as_ref().is_some_and(|user_type| user_type.object_indexes.contains(&index))
}

pub(super) fn have_same_type(left: &ColumnSpec, right: &ColumnSpec) -> bool {
    let get_index = |column: &ColumnSpec| column.user_type.as_ref().map(|user_type| user_type.object_indexes[0]);
    let is_opaque = |column: &ColumnSpec| matches!(column.data_type, DataType::Opaque(_));
    get_index(left) == get_index(right) && (left.data_type == right.data_type || is_opaque(left) && is_opaque(right))
}

/// Whether a value of `source` can be stored in a column of `target` without an explicit cast.
fn is_assignable(source: &DataType, target: &DataType) -> bool {
    use DataType::{Date, Extended, Opaque, Time, Timestamp};
    use ExtendedType::{Array, Interval, Json, Jsonb, Money, TimeWithZone};
    match (source, target) {
        (Opaque(_), _) | (_, Opaque(_)) => true,
        (Extended(Array(source)), Extended(Array(target))) => is_assignable(source, target),
        (Date | Timestamp { .. }, Date | Timestamp { .. }) => true,
        (
            Timestamp { .. } | Time { .. } | Extended(TimeWithZone { .. }),
            Time { .. } | Extended(TimeWithZone { .. }),
        ) => true,
        (Time { .. }, Extended(Interval { .. })) | (Extended(Interval { .. }), Time { .. }) => true,
        (Extended(Json | Jsonb), Extended(Json | Jsonb)) => true,
        (Extended(Money), _) if target.is_decimal() => true,
        _ if source.is_number() => target.is_number() || target.is_text() || *target == Extended(Money),
        _ => target.is_text() || source.remove_limits() == target.remove_limits(),
    }
}
