//! CREATE, ALTER and DROP for types and domains.
//!
//! A column holds a copy of its type's definition, so a change to the type redefines each table that uses it.

use super::column_type::uses_type;
use super::execute::{ExecutionError, Executor};
use crate::catalog::{CatalogError, Rejection};
use crate::prepare::SchemaCache;
use crate::sql::{Constraint, DOMAIN_VALUE, Expr, ObjectKind, Operator, TableName, TypeChange, Unchecked, UserType};
use crate::storage::{ObjectDefinition, ObjectId};
use crate::types::{DataType, Value};

impl Executor<'_> {
    pub(super) fn create_type(&mut self, name: &TableName, definition: &UserType) -> Result<(), ExecutionError> {
        let sql_name = self.qualify_new_name(name)?;
        let rules = self.sql_mode.names();
        let existing = self
            .database
            .has_object(ObjectKind::Type, &sql_name, rules)
            .then(|| self.resolve_type(&sql_name))
            .transpose()?;
        // A base type is created twice: first as a shell.
        let is_duplicate = existing.is_some_and(|id| self.database.object(id).as_type() != Some(&UserType::Opaque));
        let is_taken = is_duplicate || self.database.has_table(&sql_name, false, rules);
        self.reject_if_strict(is_taken, CatalogError::TypeExists(name.name.clone()))?;
        let mut definition = definition.clone();
        match &mut definition {
            UserType::Composite(columns) => self.resolve_column_types(columns)?,
            UserType::Domain { column, constraints } => {
                self.resolve_column_types(std::slice::from_mut(column))?;
                for constraint in std::mem::take(constraints) {
                    self.check_domain_types(&constraint, &column.data_type)?;
                    self.add_domain_constraint(&name.name, constraints, constraint)?;
                }
            }
            _ => {}
        }
        existing.into_iter().for_each(|id| self.database.change_object(id, |object| object.is_dropped = true));
        self.database.create_object(sql_name, ObjectDefinition::Type(definition), self.sql_mode);
        Ok(())
    }

    pub(super) fn resolve_type(&self, name: &TableName) -> Result<ObjectId, ExecutionError> {
        let type_id = self.database.resolve_object(ObjectKind::Type, name, self.strictness);
        type_id.ok_or_else(|| self.build_catalog_error(CatalogError::NoSuchType(name.to_string())))
    }

    /// Names `constraint` if it has no name, and adds it to the `constraints` of the domain `domain_name`.
    fn add_domain_constraint(
        &self,
        domain_name: &str,
        constraints: &mut Vec<Constraint>,
        mut constraint: Constraint,
    ) -> Result<(), ExecutionError> {
        if let Some(name) =
            constraint.list_column_names().into_iter().find(|name| !name.eq_ignore_ascii_case(DOMAIN_VALUE))
        {
            return Err(self.build_catalog_error(CatalogError::NoSuchColumnInExpression(name)));
        }
        let is_taken = |name: &str| constraints.iter().any(|other| other.has_name(name));
        let name = constraint
            .name
            .get_or_insert_with(|| self.sql_mode.names().generate_name(domain_name, &[], "check", is_taken));
        self.reject_if(is_taken(name), Rejection::DomainConstraintExists, &[name, domain_name])?;
        constraints.push(constraint);
        Ok(())
    }

    pub(super) fn alter_type(
        &mut self,
        name: &TableName,
        change: &TypeChange,
        schemas: &mut SchemaCache,
    ) -> Result<(), ExecutionError> {
        let type_id = match self.resolve_type(name) {
            Err(_) if self.has_skipped_statement() => return Ok(()),
            result => result?,
        };
        let mut definition = self.database.object(type_id).as_type().cloned().unwrap_or(UserType::Opaque);
        self.change_definition(name, &mut definition, change)?;
        self.database.change_object(type_id, |object| object.definition = ObjectDefinition::Type(definition));
        for table_id in self.list_tables_using(type_id) {
            let table_id = self.database.get_latest_version(table_id);
            let mut declaration = self.get_definition(table_id).pin_declaration();
            let mut renamed_columns = Vec::new();
            for (index, column) in
                declaration.columns.iter_mut().enumerate().filter(|(_, column)| uses_type(column, type_id))
            {
                self.refresh_user_type(column);
                if let TypeChange::RenameLabel { label, new_label } = change {
                    column.default.iter_mut().for_each(|default| replace_text(default, label, new_label));
                    renamed_columns.push((
                        index,
                        column.data_type.as_enum().is_some(),
                        build_replacement(index, label, new_label),
                    ));
                }
            }
            let has_rows = self.database.table(table_id).live_row_count() > 0;
            if has_rows && renamed_columns.iter().any(|(_, is_scalar, _)| !is_scalar) {
                self.database.record_unchecked(
                    Unchecked::new("Renaming a label inside arrays is not simulated.").with_table(&declaration.name),
                );
            }
            let mut table_id = self.redefine_table(table_id, declaration.clone(), schemas)?;
            for (index, _, value) in renamed_columns.into_iter().filter(|(_, is_scalar, _)| has_rows && *is_scalar) {
                table_id = self.convert_table(table_id, declaration.clone(), Some((index, value)), schemas)?;
            }
        }
        Ok(())
    }

    fn change_definition(
        &self,
        name: &TableName,
        definition: &mut UserType,
        change: &TypeChange,
    ) -> Result<(), ExecutionError> {
        match (definition, change) {
            (UserType::Enum(data_type), TypeChange::AddLabel { .. } | TypeChange::RenameLabel { .. }) => {
                self.change_labels(data_type, change)
            }
            (_, TypeChange::AddLabel { .. } | TypeChange::RenameLabel { .. }) => {
                Err(self.build_rejection(Rejection::NotAnEnum, &[&name.to_string()]))
            }
            (UserType::Domain { column, .. }, TypeChange::SetDefault(source)) => {
                column.copy_default(Some(source));
                Ok(())
            }
            (UserType::Domain { column, .. }, TypeChange::SetNotNull(not_null)) => {
                column.not_null = *not_null;
                Ok(())
            }
            (UserType::Domain { column, constraints }, TypeChange::AddConstraint(constraint)) => {
                self.check_domain_types(constraint, &column.data_type)?;
                self.add_domain_constraint(&name.name, constraints, constraint.clone())
            }
            (
                UserType::Domain { constraints, .. },
                TypeChange::DropConstraint { name: constraint_name, .. }
                | TypeChange::ValidateConstraint(constraint_name),
            ) => {
                match (constraints.iter().position(|constraint| constraint.has_name(constraint_name)), change) {
                    (Some(index), TypeChange::ValidateConstraint(_)) => {
                        constraints[index].options.is_unvalidated = false
                    }
                    (Some(index), _) => drop(constraints.remove(index)),
                    (None, TypeChange::DropConstraint { if_exists: true, .. }) => {}
                    (None, _) => {
                        return Err(self.build_rejection(
                            Rejection::NoSuchDomainConstraint,
                            &[constraint_name, &name.to_string()],
                        ));
                    }
                }
                Ok(())
            }
            _ => Err(self.build_rejection(Rejection::NotADomain, &[&name.to_string()])),
        }
    }

    fn change_labels(&self, data_type: &mut DataType, change: &TypeChange) -> Result<(), ExecutionError> {
        let Some(enumeration) = data_type.as_enum().cloned() else { return Ok(()) };
        let find_label = |label: &String| {
            enumeration
                .find_label(label)
                .ok_or_else(|| self.build_catalog_error(CatalogError::NoSuchLabel(label.clone())))
        };
        let mut labels = enumeration.labels.clone();
        match change {
            TypeChange::AddLabel { label, if_not_exists, .. } if labels.contains(label) => {
                self.reject_if_strict(!if_not_exists, CatalogError::LabelExists(label.clone()))?;
            }
            TypeChange::AddLabel { label, position: Some((neighbor, offset)), .. } => {
                labels.insert(find_label(neighbor)? + offset, label.clone())
            }
            TypeChange::AddLabel { label, .. } => labels.push(label.clone()),
            TypeChange::RenameLabel { label, new_label } => {
                let index = find_label(label)?;
                self.reject_if_strict(labels.contains(new_label), CatalogError::LabelExists(new_label.clone()))?;
                labels[index] = new_label.clone();
            }
            _ => {}
        }
        *data_type = DataType::from_labels(enumeration.name.clone(), labels);
        Ok(())
    }

    /// Whether a column, a typed table or another type needs `type_id`.
    pub(super) fn is_type_used(&self, type_id: ObjectId) -> bool {
        !self.list_tables_using(type_id).is_empty()
            || !self.list_derived_types(type_id).is_empty()
            || !self.list_typed_tables(type_id).is_empty()
    }

    fn list_typed_tables(&self, ObjectId(index): ObjectId) -> Vec<crate::storage::TableId> {
        let mut table_ids = self.database.list_database_tables(self.database.get_namespace_id());
        table_ids.retain(|&id| self.get_definition(id).declaration.row_type_index == Some(index));
        table_ids
    }

    /// The domains that are based on `type_id`, directly or not.
    fn list_derived_types(&self, type_id: ObjectId) -> Vec<ObjectId> {
        let is_derived =
            |user_type: &UserType| matches!(user_type, UserType::Domain { column, .. } if uses_type(column, type_id));
        self.database
            .iter_objects()
            .filter(|(_, object)| object.as_type().is_some_and(is_derived))
            .map(|(id, _)| id)
            .collect()
    }

    /// Drops a type with its columns, typed tables and domains.
    pub(super) fn drop_type(&mut self, type_id: ObjectId, schemas: &mut SchemaCache) -> Result<(), ExecutionError> {
        self.drop_tables(&self.list_typed_tables(type_id), true, schemas)?;
        for table_id in self.list_tables_using(type_id) {
            loop {
                let table_id = self.database.get_latest_version(table_id);
                let Some(column) =
                    self.get_definition(table_id).declaration.columns.iter().find(|column| uses_type(column, type_id))
                else {
                    break;
                };
                self.remove_column(table_id, &column.sql_name.clone(), true, schemas)?;
            }
        }
        for object_id in self.list_derived_types(type_id).into_iter().chain([type_id]) {
            self.database.change_object(object_id, |object| object.is_dropped = true);
        }
        Ok(())
    }
}

/// A bound expression for the text of the column at `index`, with `new_label` in place of `label`.
fn build_replacement(index: usize, label: &str, new_label: &str) -> Expr {
    let value = Expr::Column { name: String::new(), index };
    let [label, new_label] = [label, new_label].map(|text| Expr::Literal(Value::from_text(text.to_owned())));
    Expr::Apply(
        Operator::Case,
        vec![Expr::compare(crate::sql::Comparison::Equal, value.clone(), label), new_label, value],
    )
}

fn replace_text(expr: &mut Expr, text: &str, new_text: &str) {
    match expr {
        Expr::Literal(Value::Text(literal)) if literal == text => *literal = new_text.to_owned().into(),
        Expr::Apply(_, operands) => operands.iter_mut().for_each(|operand| replace_text(operand, text, new_text)),
        _ => {}
    }
}
