//! A Teradata script's statement that computes a row from each record of an imported file.
//!
//! USING or a layout declares a variable for each field. The statement after it assigns expressions over those variables to columns.
//! Binding resolves both against the target table, so that INSERT, UPDATE, DELETE and upsert all become one expression
//! per column, plus a list of SET assignments if an update needs the old row.

use std::borrow::Cow;

use super::encoding::encode;
use super::{Binding, Fields};
use crate::catalog::{SqlMode, TableDefinition, Violation};
use crate::sql::Expr;
use crate::types::{Collation, DataType, Domain, Value, ViolationKind};
use crate::{Position, Result, ScenarioError, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImportFormat {
    /// VARTEXT with this delimiter. It has no quoting.
    Delimited(u8),
    /// REPORT: each variable takes its declared length from the line.
    FixedWidth,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Variable {
    /// The name, including its leading colon.
    pub name: String,
    /// The declared length in bytes.
    pub max_length: u32,
}

/// The request as parsed, with unresolved names.
#[derive(Debug, Clone, PartialEq)]
pub struct ScriptedLoad {
    pub position: Position,
    pub format: ImportFormat,
    pub skipped_line_count: u32,
    pub variables: Vec<Variable>,
    /// The INSERT's column list. If it is empty, `values` has an entry for every column.
    pub columns: Vec<String>,
    pub values: Vec<Option<Expr>>,
    /// The WHERE clause, as equalities between a column and an expression.
    pub key: Vec<(String, Expr)>,
    /// The SET clause.
    pub assignments: Vec<(String, Expr)>,
    /// The terms of the WHERE clause that are not in `key`.
    pub row_condition: Option<Expr>,
    /// Whether the INSERT is `INSERT INTO t.*`: it needs an entry of `columns` for each column, and ignores the others.
    pub inserts_by_name: bool,
    /// Whether a missing table, or a failure of [`Self::bind`], is the job's own error when it runs.
    pub is_checked_at_run_time: bool,
    /// Whether its file is binary, so that the load is simulated only if the job exports that file.
    pub needs_exported_file: bool,
}

/// The request, bound to a table. The input of its expressions is the variables followed by the old row.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnExpressions {
    variables: Vec<Variable>,

    /// For each column, the expression that supplies it.
    pub values: Vec<Option<Expr>>,
    /// The SET clause by column index, or `None` if an update simply stores `values`.
    pub(crate) assignments: Option<Vec<(usize, Expr)>>,
    pub(super) row_condition: Option<Expr>,
}

impl ScriptedLoad {
    /// A statement without variables or clauses.
    pub fn new(position: Position) -> Self {
        Self {
            position,
            format: ImportFormat::FixedWidth,
            skipped_line_count: 0,
            variables: Vec::new(),
            columns: Vec::new(),
            values: Vec::new(),
            key: Vec::new(),
            assignments: Vec::new(),
            row_condition: None,
            inserts_by_name: false,
            is_checked_at_run_time: false,
            needs_exported_file: false,
        }
    }

    pub(crate) fn iter_expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let clause_exprs = self.key.iter_mut().chain(&mut self.assignments).map(|(_, expr)| expr);
        self.values.iter_mut().flatten().chain(clause_exprs).chain(&mut self.row_condition)
    }

    /// Returns the statement with `INSERT INTO t.*` replaced by a column list. A column without a field gets a variable
    /// of its own name, which binding does not find.
    fn expand_wildcard(&self, table: &TableDefinition) -> Self {
        let find_value = |column_index: usize| {
            let index = self.columns.iter().position(|name| table.find_column(name) == Some(column_index));
            let name = format!(":{}", table.columns[column_index].name);
            index.map_or(Some(Expr::Column { name, index: 0 }), |index| self.values[index].clone())
        };
        let values = (0..table.columns.len()).map(find_value).collect();
        Self { columns: Vec::new(), values, inserts_by_name: false, ..self.clone() }
    }

    /// The number of variables and expression terms that are evaluated for each record.
    pub(crate) fn term_count(&self) -> usize {
        let clause_exprs = self.key.iter().chain(&self.assignments).map(|(_, expr)| expr);
        self.variables.len() + self.values.iter().flatten().chain(clause_exprs).map(Expr::count_terms).sum::<usize>()
    }

    pub fn bind(&self, table: &TableDefinition, sql_mode: SqlMode) -> Result<ColumnExpressions> {
        if self.inserts_by_name {
            return self.expand_wildcard(table).bind(table, sql_mode);
        }
        let build_error = |message: String| ScenarioError::with_embedded_position(self.position, message);
        let build_unknown_column_error = |name: &str| {
            build_error(format!(
                "`{}` has no column `{name}`.{}",
                table.name,
                text::format_suggestion(name, table.column_names())
            ))
        };
        let resolve_column = |name: &String| table.find_column(name).ok_or_else(|| build_unknown_column_error(name));
        // `target` is the index of the column that stores the value.
        let bind_expr = |expr: &Expr, target: Option<usize>, allows_columns: bool| {
            let variable_domain = Domain {
                collation: Collation {
                    ignores_case: sql_mode.types().ignores_case,
                    ignores_trailing_blanks: true,
                    ..Collation::default()
                },
                ..Domain::new(DataType::Varchar { length: None }, sql_mode)
            };
            let resolve_name = |name: &str| match self
                .variables
                .iter()
                .position(|variable| (table.sql_mode.names().matches_identifier)(&variable.name, name))
            {
                Some(variable) => Some((variable, &variable_domain)),
                None => table
                    .find_column(name)
                    .filter(|_| allows_columns)
                    .map(|index| (self.variables.len() + index, &table.columns[index].domain)),
            };
            let mut bound = expr.clone();
            let iter_variable_names = || self.variables.iter().map(|variable| variable.name.as_str());
            let expr_type = bound.bind_typed(&resolve_name, sql_mode).map_err(|name| {
                build_error(format!(
                    "USING has no variable `{name}`.{}",
                    text::format_suggestion(&name, iter_variable_names())
                ))
            })?;
            if let Some(column) = target.map(|index| &table.columns[index]) {
                bound.format_for_column(expr_type.data_type.as_ref(), expr_type.format, &column.domain, sql_mode.sql());
            }
            Result::<Expr>::Ok(bound)
        };
        let bind_pairs = |pairs: &[(String, Expr)], allows_columns| {
            pairs
                .iter()
                .map(|(name, expr)| {
                    Ok((resolve_column(name)?, bind_expr(expr, table.find_column(name), allows_columns)?))
                })
                .collect::<Result<Vec<_>>>()
        };
        let key = bind_pairs(&self.key, false)?;
        let assignments = bind_pairs(&self.assignments, true)?;
        let inserted_columns: Vec<usize> = if self.columns.is_empty() {
            (0..table.columns.len()).collect()
        } else {
            self.columns.iter().map(resolve_column).collect::<Result<_>>()?
        };
        if !self.values.is_empty() && inserted_columns.len() != self.values.len() {
            return Err(build_error(format!(
                "This INSERT has {} for {}.",
                text::format_count(self.values.len() as u64, "value"),
                text::format_count(inserted_columns.len() as u64, "column")
            )));
        }
        let mut values = vec![None; table.columns.len()];
        for (&column_index, expr) in inserted_columns.iter().zip(&self.values) {
            values[column_index] = expr.as_ref().map(|expr| bind_expr(expr, Some(column_index), false)).transpose()?;
        }
        let key_columns = Vec::from_iter(key.iter().map(|(column_index, _)| *column_index));
        for (column_index, expr) in key {
            if values[column_index].replace(expr.clone()).is_some_and(|inserted_expr| inserted_expr != expr) {
                return Err(build_error("An upsert must insert the key that it looked for.".into()));
            }
        }
        let mut updated_values = values.clone();
        updated_values
            .iter_mut()
            .enumerate()
            .filter(|(column_index, _)| !key_columns.contains(column_index))
            .for_each(|(_, expr)| *expr = None);
        assignments.iter().for_each(|(column_index, expr)| updated_values[*column_index] = Some(expr.clone()));
        let reads_only_variables = assignments.iter().all(|(column_index, expr)| {
            !key_columns.contains(column_index)
                && expr.collect_columns().iter().all(|&index| index < self.variables.len())
        });
        if reads_only_variables && self.values.is_empty() {
            values = updated_values.clone();
        }
        let replaces_row = assignments.is_empty() || (reads_only_variables && updated_values == values);
        let assignments = (!replaces_row).then_some(assignments);
        let row_condition = self.row_condition.as_ref().map(|expr| bind_expr(expr, None, true)).transpose()?;
        Ok(ColumnExpressions { variables: self.variables.clone(), values, assignments, row_condition })
    }
}

impl ColumnExpressions {
    pub fn field_count(&self) -> usize {
        self.variables.len()
    }

    /// The expressions of an INSERT that stores the variables at `variable_indexes` in its columns.
    pub(super) fn select_variables(&self, variable_indexes: &[Option<usize>]) -> Self {
        let build_value = |index: usize| Expr::Column { name: self.variables[index].name.clone(), index };
        let values = variable_indexes.iter().map(|index| index.map(build_value)).collect();
        Self { variables: self.variables.clone(), values, assignments: None, row_condition: None }
    }

    pub(crate) fn list_variable_lengths(&self) -> Vec<u32> {
        self.variables.iter().map(|variable| variable.max_length).collect()
    }

    pub(crate) fn reads_variable(&self, index: usize) -> bool {
        let assigned = self.assignments.iter().flatten().map(|(_, expr)| expr);
        self.values
            .iter()
            .flatten()
            .chain(assigned)
            .chain(&self.row_condition)
            .any(|expr| expr.collect_columns().contains(&index))
    }

    /// Returns the field that error messages quote for `column_index`: that of its expression's first variable.
    pub(crate) fn find_field_index(&self, column_index: usize) -> Option<usize> {
        let find_first_variable = |expr: &Expr| expr.collect_columns().first().copied().unwrap_or(0);
        self.values[column_index].as_ref().map(find_first_variable)
    }

    /// Returns the variable's name if the expression of `column_index` is a single variable.
    pub fn find_variable(&self, column_index: usize) -> Option<&str> {
        match self.values[column_index].as_ref()? {
            Expr::Column { index, .. } => Some(&self.variables.get(*index)?.name),
            _ => None,
        }
    }

    pub(super) fn get_variable(&self, field_index: usize) -> Option<&Variable> {
        self.variables.get(field_index)
    }

    pub(super) fn has_long_field(&self, record: Fields<'_>, binding: &Binding) -> bool {
        let mut fields = self.variables.iter().zip(record.iter());
        fields.any(|(variable, text)| measure_text(text, binding) > variable.max_length as usize)
    }

    /// Returns the value of each variable for `record`. An empty field is NULL.
    pub(crate) fn read_variables<'a>(
        &self,
        record: Fields<'a>,
        binding: &Binding,
    ) -> Result<Vec<Value<'a>>, Violation> {
        let read_variable = |(index, variable): (usize, &Variable)| {
            let mut text = record.get(index);
            if binding.reader_rules.truncates_fields {
                text = truncate_text(text, variable.max_length as usize, binding);
            }
            if binding.is_null(text) && record.get_marker(index).is_none() {
                Ok(Value::Null)
            } else if measure_text(text, binding) > variable.max_length as usize {
                Err(Violation::new(ViolationKind::FieldTooLong, index))
            } else {
                Ok(Value::Text(binding.alter_in_transit(text).map_or(Cow::Borrowed(text), Cow::Owned)))
            }
        };
        self.variables.iter().enumerate().map(read_variable).collect()
    }
}

/// Returns the length of `text` in the bytes of the file.
#[inline]
fn measure_text(text: &str, binding: &Binding) -> usize {
    match binding.variable_encoding {
        encoding if std::ptr::eq(encoding, encoding_rs::UTF_8) => text.len(),
        encoding if encoding.is_single_byte() => text.chars().count(),
        encoding => encode(text, encoding).len(),
    }
}

/// Returns the longest start of `text` that takes at most `max_length` bytes in the file.
fn truncate_text<'a>(text: &'a str, max_length: usize, binding: &Binding) -> &'a str {
    let mut length = 0;
    let exceeds_limit = |&(offset, character): &(usize, char)| {
        length += measure_text(&text[offset..offset + character.len_utf8()], binding);
        length > max_length
    };
    text.char_indices().find(exceeds_limit).map_or(text, |(offset, _)| &text[..offset])
}

/// Evaluates `expr` over `inputs` for the column at `column_index`. The flag says whether it was truncated or rounded.
pub fn evaluate_for_column(
    expr: &Expr,
    inputs: &[Value<'_>],
    table: &TableDefinition,
    column_index: usize,
    sql_mode: SqlMode,
) -> Result<(Value<'static>, bool), Violation> {
    let converted = expr
        .evaluate(inputs, sql_mode)
        .and_then(|value| table.columns[column_index].domain.convert_value(value, sql_mode));
    converted
        .map(|(value, is_coerced)| (value.into_owned(), is_coerced))
        .map_err(|kind| Violation::new(kind, column_index))
}
