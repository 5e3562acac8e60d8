//! Builds the row of one record as MySQL does: it stores each field in turn, and then applies the SET clause.
//!
//! A value that does not fit is an error in a strict statement. In any other it is adjusted, with a warning.

use super::row_statement::RowAssignment;
use super::{Binding, FieldMarker, Fields};
use crate::catalog::{TableDefinition, Violation, Warning};
use crate::sql::{self, Expr};
use crate::types::{
    AssignmentContext, CLOCK_START, Condition, DataType, Domain, Value, ViolationKind, WarningLevel, unescape_byte,
};

/// One warning or note, from which its message can be formatted.
#[derive(Debug, Clone)]
pub enum RowWarning {
    /// Storing `text` in a column raised `condition`.
    Conversion {
        column_index: usize,
        condition: Condition,
        text: String,
    },
    /// What a strict statement would fail with. `is_load` selects LOAD DATA's own wording.
    Violation {
        violation: Violation,
        is_load: bool,
    },
    Evaluation(Warning),
}

/// All that is known of a row besides its values.
#[derive(Debug, Default)]
pub struct RowReport {
    pub warnings: Vec<RowWarning>,
    /// The columns whose values are not what the record means.
    pub altered_columns: Vec<usize>,
    /// The NOT NULL columns whose field is NULL. The server reports them only after the SET clause.
    pub null_columns: Vec<usize>,
    /// The columns for which the record is too short.
    pub fieldless_columns: Vec<usize>,
    /// Whether the server warns of extra fields. It does so after it has written the row.
    pub has_extra_fields: bool,
    /// Whether the AUTO_INCREMENT column needs a generated value. The row has a placeholder for it.
    pub needs_number: bool,
    /// The text of the value that failed the record.
    pub rejected_text: Option<String>,
    /// The warning that failed the record, if a strict statement raised it in an expression.
    pub evaluation_error: Option<Warning>,
}

struct RowBuilder<'a, 'b> {
    binding: &'b Binding,
    assignment: &'b RowAssignment,
    table: &'a TableDefinition,
    is_strict: bool,
    row: &'b mut [Value<'a>],
    report: &'b mut RowReport,
    auto_increment: Option<usize>,
}

impl Binding {
    /// Writes the values of `record` to `row`. Extra fields are no error here, but only part of `report`.
    pub(crate) fn build_row<'a>(
        &self,
        table: &'a TableDefinition,
        record: Fields<'a>,
        is_strict: bool,
        (row, report): (&mut [Value<'a>], &mut RowReport),
    ) -> Result<(), Violation> {
        let assignment = self.row_assignment.as_deref().expect("the binding is of a row statement");
        // The server stores the fields before the one that it cannot read.
        let field_count =
            if record.error.is_some() { record.field_count().saturating_sub(1) } else { self.count_fields(record) };
        if !assignment.is_load && field_count != self.field_count && record.error.is_none() {
            return Err(Violation::new(ViolationKind::FieldCount, field_count));
        }
        let is_last_line = record.get_marker(field_count.saturating_sub(1)) == Some(FieldMarker::EndOfFile);
        report.has_extra_fields = field_count > self.field_count && !is_last_line;
        row.iter_mut().zip(&table.columns).for_each(|(value, column)| *value = Self::get_default_value(column));
        let auto_increment = table.find_auto_increment();
        report.needs_number = auto_increment.is_some();
        RowBuilder { binding: self, assignment, table, is_strict, row, report, auto_increment }
            .build(record, field_count)
    }

    /// Builds the row as the statement does any but its first. Returns whether it drops extra fields that have values.
    pub(crate) fn convert_with_report<'a>(
        &self,
        table: &'a TableDefinition,
        record: Fields<'a>,
        row: &mut [Value<'a>],
        report: &mut RowReport,
    ) -> Result<bool, Violation> {
        self.build_row(table, record, self.is_strict(), (row, report))?;
        if report.has_extra_fields && self.is_strict() {
            table.check_row(row)?;
            return Err(Violation::new(ViolationKind::FieldCount, record.field_count()));
        }
        Ok(self.drops_values(record))
    }

    /// Returns the value of `field` in a column of `domain`, if it is stored unaltered and without even a note.
    pub(super) fn assign_without_warning<'a>(&self, field: &'a str, domain: &Domain) -> Option<Value<'a>> {
        let is_field = self.row_assignment.as_ref()?.is_load;
        let context = AssignmentContext { is_strict: true, is_ignoring: false, is_field };
        let mut conditions = Vec::new();
        let text = self.read_rewritten_text(field, domain);
        let (value, is_altered) = domain.assign(text, self.sql_mode, context, &mut conditions).ok()?;
        (!is_altered && conditions.is_empty() && !self.may_be_misread(field)).then_some(value)
    }

    /// Whether LOAD DATA seems to have taken a line end for part of `field`: the CR of a CRLF, or one after an open quote.
    #[inline]
    pub(crate) fn may_be_misread(&self, field: &str) -> bool {
        self.row_assignment.as_ref().is_some_and(|assignment| assignment.is_load)
            && (field.ends_with('\r') || field.contains("\"\r\n") || field.starts_with('"') && field.contains('\n'))
    }

    /// Returns `field` as the file has it after the source's `date_format` or `decimal_comma` is applied.
    fn read_rewritten_text<'a>(&self, field: &'a str, domain: &Domain) -> Value<'a> {
        match self.has_value_rewrites() {
            true => Value::from_text(self.rewrite_field(field, Some(domain))),
            false => Value::from_text(field),
        }
    }

    /// Returns the text of the field at `field_index`, or `None` if it is NULL or missing.
    fn read_text<'a>(&self, record: Fields<'a>, field_index: usize) -> Option<&'a str> {
        let text = record.get(field_index);
        let is_empty_text =
            record.get_marker(field_index) == Some(FieldMarker::EmptyText) && !self.has_empty_null_marker();
        (is_empty_text || !self.is_null(text)).then_some(text)
    }
}

impl<'a> RowBuilder<'a, '_> {
    fn build(&mut self, record: Fields<'a>, field_count: usize) -> Result<(), Violation> {
        let assignment = self.assignment;
        assignment.missing_columns.iter().for_each(|&column_index| self.store_zero(column_index));
        let columns =
            assignment.field_columns.iter().enumerate().filter_map(|(index, column)| Some((index, (*column)?)));
        let mut result = Ok(());
        for (field_index, column_index) in columns.clone().filter(|(index, _)| *index < field_count) {
            let rejected_text = self.report.rejected_text.take();
            result = result.and(self.store_field(record, field_index, column_index));
            self.report.rejected_text = rejected_text.or(self.report.rejected_text.take());
            // LOAD DATA stores the remaining fields, with their warnings, before it fails.
            if !assignment.is_load {
                result?;
            }
        }
        result?;
        if let Some(error) = record.error {
            let text = record.get(field_count);
            self.report.rejected_text =
                text.split(|character| unescape_byte(character).is_some()).next().map(str::to_owned);
            return Err(error.to_violation());
        }
        for (_, column_index) in columns.filter(|(index, _)| *index >= field_count) {
            self.raise(ViolationKind::FieldCount, field_count, true)?;
            self.report.fieldless_columns.push(column_index);
            self.reset_column(column_index);
        }
        if !assignment.assignments.is_empty() {
            self.apply_set_clause(record)?;
        }
        let mut null_columns = std::mem::take(&mut self.report.null_columns);
        for (column_index, _) in &assignment.assignments {
            if null_columns.extract_if(.., |index| index == column_index).count() > 0 {
                self.raise(ViolationKind::NotNull, *column_index, false)?;
            }
        }
        for &column_index in &null_columns {
            self.raise(ViolationKind::NotNull, column_index, true)?;
        }
        self.report.null_columns = null_columns;
        // LOAD DATA stores the zero value without a warning.
        for &column_index in assignment.missing_columns.iter().filter(|_| !assignment.is_load) {
            self.raise(ViolationKind::MissingValue, column_index, false)?;
        }
        self.table.compute_generated_columns(self.row);
        Ok(())
    }

    fn store_field(&mut self, record: Fields<'a>, field_index: usize, column_index: usize) -> Result<(), Violation> {
        let column = &self.table.columns[column_index];
        let Some(text) = self.binding.read_text(record, field_index) else {
            if self.assignment.is_load && column.not_null && Some(column_index) != self.auto_increment {
                self.report.null_columns.extend((!self.is_timestamp(column_index)).then_some(column_index));
                self.reset_column(column_index);
                return Ok(());
            }
            return self.store_value(Value::Null, column_index, false);
        };
        if let Some(value) = self.binding.parse_plain(text, &column.domain) {
            self.set_value(value, column_index);
            return Ok(());
        }
        let is_last_field = field_index + 1 == record.field_count();
        if self.binding.may_be_misread(text) && (is_last_field || !text.ends_with('\r')) {
            self.report.altered_columns.push(column_index);
        }
        self.store_value(self.binding.read_rewritten_text(text, &column.domain), column_index, self.assignment.is_load)
    }

    fn apply_set_clause(&mut self, record: Fields<'a>) -> Result<(), Violation> {
        let assignment = self.assignment;
        let read_variable = |index: usize| self.binding.read_text(record, index).map_or(Value::Null, Value::from_text);
        let variables =
            (0..self.binding.field_count).map(read_variable).chain(assignment.session_values.iter().cloned());
        let mut inputs = Vec::from_iter(self.row.iter().cloned().chain(variables));
        for (column_index, expr) in &assignment.assignments {
            let column_index = *column_index;
            match expr {
                Some(expr) => {
                    let earlier_count = self.report.warnings.len();
                    let value = self.evaluate(expr, &inputs).map_err(|kind| Violation::new(kind, column_index))?;
                    self.report
                        .altered_columns
                        .extend((self.report.warnings.len() > earlier_count).then_some(column_index));
                    self.store_value(value, column_index, false)?;
                }
                None if self.table.lacks_default(column_index) => {
                    self.raise(ViolationKind::MissingValue, column_index, false)?;
                    self.store_zero(column_index);
                }
                None => {
                    self.row[column_index] = Binding::get_default_value(&self.table.columns[column_index]);
                    self.report.needs_number |= Some(column_index) == self.auto_increment;
                }
            }
            inputs[column_index] = self.row[column_index].clone();
        }
        Ok(())
    }

    fn evaluate(&mut self, expr: &Expr, inputs: &[Value<'_>]) -> Result<Value<'static>, ViolationKind> {
        let evaluate = || expr.evaluate(inputs, self.binding.sql_mode).map(Value::into_owned);
        let (result, warnings) = sql::collect_warnings(evaluate);
        if self.is_strict
            && !warnings.is_empty()
            && let Err(kind) = sql::evaluate_strictly(evaluate)
        {
            self.report.evaluation_error = warnings.into_iter().find(|warning| warning.level == WarningLevel::Warning);
            return Err(kind);
        }
        self.report.warnings.extend(warnings.into_iter().map(RowWarning::Evaluation));
        result
    }

    /// `is_field` tells that `value` is the text of a file's field.
    fn store_value(&mut self, value: Value<'a>, column_index: usize, is_field: bool) -> Result<(), Violation> {
        let column = &self.table.columns[column_index];
        if value.is_null() && column.not_null && Some(column_index) != self.auto_increment {
            self.raise(ViolationKind::NotNull, column_index, false)?;
            self.store_zero(column_index);
            return Ok(());
        }
        let context =
            AssignmentContext { is_strict: self.is_strict, is_ignoring: self.assignment.is_ignoring(), is_field };
        let mut conditions = Vec::new();
        let result = column.assign(value.clone(), self.binding.sql_mode, context, &mut conditions);
        let build_warning = |condition| RowWarning::Conversion { column_index, condition, text: value.to_string() };
        self.report.warnings.extend(conditions.into_iter().map(build_warning));
        let (stored, is_altered) = result.map_err(|kind| {
            self.report.rejected_text = Some(value.to_string());
            Violation::new(kind, column_index)
        })?;
        self.report.altered_columns.extend(is_altered.then_some(column_index));
        self.set_value(stored, column_index);
        Ok(())
    }

    fn set_value(&mut self, value: Value<'a>, column_index: usize) {
        self.row[column_index] = value;
        if Some(column_index) == self.auto_increment {
            let value = &mut self.row[column_index];
            let numbers_zero = self.binding.sql_mode.write_settings().numbers_zero;
            self.report.needs_number = value.is_null() || numbers_zero && value.as_f64() == Some(0.0);
            if self.report.needs_number {
                *value = Binding::get_default_value(&self.table.columns[column_index]);
            }
        }
    }

    /// Gives a column without a usable field its zero value, and not its DEFAULT, unless that is NULL.
    fn reset_column(&mut self, column_index: usize) {
        let column = &self.table.columns[column_index];
        self.report.altered_columns.push(column_index);
        let value = match &column.default {
            _ if Some(column_index) == self.auto_increment => Value::Null,
            _ if column.not_null && self.is_timestamp(column_index) => Value::Timestamp(CLOCK_START),
            Value::Null if !column.not_null => Value::Null,
            _ => column.domain.get_zero_value(self.binding.sql_mode),
        };
        self.set_value(value, column_index);
    }

    fn store_zero(&mut self, column_index: usize) {
        self.report.altered_columns.push(column_index);
        self.row[column_index] = self.table.columns[column_index].domain.get_zero_value(self.binding.sql_mode);
    }

    fn is_timestamp(&self, column_index: usize) -> bool {
        matches!(self.table.columns[column_index].domain.data_type, DataType::Timestamp { with_zone: true, .. })
    }

    /// Fails a strict statement with a violation of `kind`, and adds a warning to any other.
    fn raise(&mut self, kind: ViolationKind, subject_index: usize, is_load: bool) -> Result<(), Violation> {
        let violation = Violation::new(kind, subject_index);
        (!self.is_strict).ok_or(violation)?;
        self.report.warnings.push(RowWarning::Violation { violation, is_load });
        Ok(())
    }
}
