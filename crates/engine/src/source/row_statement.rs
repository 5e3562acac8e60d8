//! A MySQL statement that writes records row by row: LOAD DATA, or INSERT or REPLACE with rows of constants.

use crate::catalog::{CatalogError, SqlMode, StatementError, TableDefinition};
use crate::sql::{Expr, Strictness};
use crate::types::{DataType, Domain, Value};

/// What a statement does with a record whose unique key the table already has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum DuplicateHandling {
    #[default]
    Fail,
    /// Skips it. This also makes every error in a value a warning.
    Ignore,
    /// Deletes each row that it conflicts with.
    Replace,
    /// Copies its values to the first row that it conflicts with, except for that row's primary key.
    Update,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FieldTarget {
    Column(String),
    /// A user variable, whose name is in lower case and starts with `@`.
    Variable(String),
}

/// The statement as parsed, with unresolved names.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RowStatement {
    /// Whether it is a LOAD DATA.
    pub is_load: bool,
    pub duplicates: DuplicateHandling,
    /// The target of each field. `None` if the source's header or the table decides, as for any other loader.
    pub targets: Option<Vec<FieldTarget>>,
    /// The SET clause. An expression of `None` is DEFAULT.
    pub assignments: Vec<(String, Option<Expr>)>,
    /// The session's value of each variable that SET reads and no field supplies.
    pub session_variables: Vec<(String, Value<'static>)>,
}

/// The statement, bound to a table. The input of its expressions is the row, the fields and then `session_values`.
#[derive(Debug, Clone, PartialEq)]
pub struct RowAssignment {
    pub is_load: bool,
    pub duplicates: DuplicateHandling,
    /// For each field, the index of its column. `None` if it goes to a variable.
    pub(super) field_columns: Vec<Option<usize>>,
    pub(super) assignments: Vec<(usize, Option<Expr>)>,
    pub(super) session_values: Vec<Value<'static>>,
    /// The NOT NULL columns that have neither a default nor a value from the statement.
    pub(super) missing_columns: Vec<usize>,
}

impl RowStatement {
    /// `field_indexes` has the field of each column, out of `field_count`, and applies unless there are `targets`.
    pub(crate) fn bind(
        &self,
        table: &TableDefinition,
        mode: SqlMode,
        (field_indexes, field_count): (&[Option<usize>], usize),
    ) -> Result<RowAssignment, StatementError> {
        let build_error = |name: String| StatementError::NoSuchColumn { table: table.sql_name.clone(), column: name };
        let resolve_column =
            |name: &String| table.resolve_column(name, Strictness::Strict).ok_or_else(|| build_error(name.clone()));
        let resolve_target = |target: &FieldTarget| match target {
            FieldTarget::Column(name) => resolve_column(name).map(Some),
            FieldTarget::Variable(_) => Ok(None),
        };
        let find_column = |field_index: usize| field_indexes.iter().position(|bound| *bound == Some(field_index));
        let field_columns: Vec<Option<usize>> = match &self.targets {
            Some(targets) => targets.iter().map(resolve_target).collect::<Result<_, _>>()?,
            None => (0..field_count).map(find_column).collect(),
        };

        let column_count = table.columns.len();
        let text_domain = Domain::new(DataType::TEXT, mode);
        let resolve_input = |name: &str| {
            let is_target = |target: &FieldTarget| matches!(target, FieldTarget::Variable(other) if other == name);
            let field_index = self.targets.as_deref().unwrap_or_default().iter().rposition(is_target);
            let session_index = self.session_variables.iter().position(|(other, _)| other == name);
            match field_index.or(session_index.map(|index| field_columns.len() + index)) {
                Some(index) => Some((column_count + index, &text_domain)),
                None => {
                    table.resolve_column(name, Strictness::Strict).map(|index| (index, &table.columns[index].domain))
                }
            }
        };
        let mut assignments = Vec::new();
        for (name, expr) in &self.assignments {
            let column_index = resolve_column(name)?;
            let mut expr = expr.clone();
            if let Some(expr) = &mut expr {
                expr.bind_typed(&resolve_input, mode)
                    .map_err(|name| StatementError::Catalog(CatalogError::NoSuchColumnInExpression(name)))?;
            }
            assignments.push((column_index, expr));
        }

        let is_supplied =
            |index: usize| field_columns.contains(&Some(index)) || assignments.iter().any(|(other, _)| *other == index);
        let missing_columns =
            Vec::from_iter((0..column_count).filter(|&index| !is_supplied(index) && table.lacks_default(index)));
        Ok(RowAssignment {
            is_load: self.is_load,
            duplicates: self.duplicates,
            session_values: self.session_variables.iter().map(|(_, value)| value.clone()).collect(),
            field_columns,
            assignments,
            missing_columns,
        })
    }
}

impl RowAssignment {
    pub(crate) fn is_ignoring(&self) -> bool {
        self.duplicates == DuplicateHandling::Ignore
    }

    /// Whether the SET clause assigns the column at `column_index`.
    pub(crate) fn has_assignment(&self, column_index: usize) -> bool {
        self.assignments.iter().any(|(index, _)| *index == column_index)
    }

    /// Whether each column takes its field or its default, and no field is converted without being stored.
    pub(super) fn is_direct(&self, table: &TableDefinition) -> bool {
        let is_stored = |(field_index, column): (usize, &Option<usize>)| {
            column.is_none_or(|index| {
                !table.columns[index].is_generated && self.find_field(index, table.columns.len()) == Some(field_index)
            })
        };
        self.assignments.is_empty() && self.field_columns.iter().enumerate().all(is_stored)
    }

    /// Returns the field that supplies the column at `column_index`. For an expression it is that of its first variable.
    pub(super) fn find_field(&self, column_index: usize, column_count: usize) -> Option<usize> {
        let own_field = self.field_columns.iter().rposition(|column| *column == Some(column_index));
        let Some((_, expr)) = self.assignments.iter().rfind(|(index, _)| *index == column_index) else {
            return own_field;
        };
        let mut fields =
            expr.as_ref()?.collect_columns().into_iter().filter_map(|index| index.checked_sub(column_count));
        fields.find(|&index| index < self.field_columns.len()).or(own_field).or(Some(0))
    }
}

impl TableDefinition {
    /// Whether the column at `column_index` is NOT NULL, and gets no value unless a statement gives it one.
    pub(super) fn lacks_default(&self, column_index: usize) -> bool {
        let column = &self.columns[column_index];
        column.not_null && column.default.is_null() && column.identity.is_none() && !column.is_generated
    }
}
