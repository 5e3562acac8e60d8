//! Binds a record's fields to a table's columns, and converts one record to one row.
//!
//! Fields are matched to columns by the header's names, by position or by a script's expressions. A field is NULL if it
//! is empty and has no marker, or equals the NULL marker. Otherwise it is parsed with the source's date format or decimal comma, if any, and
//! converted by the column's domain. A column without a field takes its default. Conversion stops at the first violation,
//! in the order in which the simulated database would find it.

use std::sync::Arc;

use super::scripted::evaluate_for_column;
use super::value_rewrite::FileRewrites;
use super::{
    ColumnExpressions, ComputedColumn, FieldMarker, Fields, FileLayout, ReaderRules, RowAssignment, RowReport,
    ScriptColumn,
};
use crate::catalog::{Column, ReadError, SqlMode, TableDefinition, Violation};

use crate::sql::{Expr, Operator, is_same_name};
use crate::types::{ConversionResult, DataType, DateFormat, Domain, Value, ViolationKind};

/// The order in which a record is validated, which determines the violation that is reported if it has several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ValidationOrder {
    /// The field count, and then each column in turn.
    #[default]
    ByColumn,
    /// PostgreSQL's INSERT: lengths and precisions are checked only after all values have been parsed.
    Literals,
    /// PostgreSQL's COPY: a missing field is reported only after the fields before it have been converted.
    Copy,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Binding {
    /// For each column, the index of the field that supplies it.
    pub field_indexes: Vec<Option<usize>>,
    /// The number of fields that a record must have.
    pub field_count: usize,
    pub sql_mode: SqlMode,
    /// Whether the session character set is ASCII, in which each byte of a multibyte character is a separate character.
    pub(crate) bytes_as_latin: bool,
    pub(crate) validation_order: ValidationOrder,
    pub(crate) reader_rules: ReaderRules,
    /// Whether U+FFFD in a field stands for malformed bytes of the file.
    pub(crate) has_replaced_bytes: bool,
    /// The expressions that compute the row, if a script defines them.
    expressions: Option<Arc<ColumnExpressions>>,
    /// Set if a MySQL statement builds the row, which may adjust its values.
    pub(crate) row_assignment: Option<Arc<RowAssignment>>,
    /// Whether that statement fails for a value that it would otherwise adjust, in any row.
    is_strict: bool,
    /// By column, how a query computes it from staged columns. Empty for a load.
    computed: Vec<Option<ComputedColumn>>,
    /// By column, those of `expressions` that are more than a variable.
    script_columns: Vec<Option<ScriptColumn>>,
    null_marker: Option<String>,
    pub(super) date_format: Option<DateFormat>,
    pub(super) decimal_comma: bool,
    pub(super) file_rewrites: FileRewrites,
    drops_trailing_delimiters: bool,
    /// The characters that a field of the cleaned file cannot hold, since its format has no escapes.
    pub(crate) unwritable_characters: Vec<char>,
    /// The encoding in which a script's variables are measured.
    pub(crate) variable_encoding: &'static encoding_rs::Encoding,
}

impl Binding {
    pub fn new(layout: &FileLayout, table: &TableDefinition, sql_mode: SqlMode) -> Self {
        // Without a header, a record has a field for each column that is not generated.
        let mut positions = 0..;
        let field_names = Some(&layout.script_columns).filter(|names| !names.is_empty()).or(layout.header.as_ref());
        let find_field_index = |(index, name): (usize, &str)| match field_names {
            Some(header) => {
                let exact_index = header.iter().position(|field| field == name);
                let is_other_spelling =
                    |field: &String| is_same_name(field, name) && !table.column_names().any(|other| other == field);
                exact_index.or_else(|| header.iter().position(is_other_spelling))
            }
            None if table.columns[index].is_generated => None,
            None => positions.next(),
        };
        Self {
            field_indexes: table.column_names().enumerate().map(find_field_index).collect(),
            field_count: field_names.map_or(table.count_supplied_columns(), Vec::len),
            sql_mode,
            bytes_as_latin: layout.bytes_as_latin,
            validation_order: ValidationOrder::default(),
            reader_rules: ReaderRules::DEFAULT,
            has_replaced_bytes: false,
            expressions: None,
            row_assignment: None,
            is_strict: true,
            computed: Vec::new(),
            script_columns: Vec::new(),
            null_marker: layout.null_marker.clone(),
            date_format: layout.date_format.clone(),
            decimal_comma: layout.decimal_comma,
            file_rewrites: FileRewrites::from_layout(layout),
            drops_trailing_delimiters: layout.drops_trailing_delimiters,
            unwritable_characters: Vec::new(),
            variable_encoding: encoding_rs::UTF_8,
        }
    }

    /// Computes the columns with a script's expressions, instead of matching them by name or position.
    pub fn with_expressions(mut self, expressions: ColumnExpressions) -> Self {
        self.field_indexes =
            (0..self.field_indexes.len()).map(|column_index| expressions.find_field_index(column_index)).collect();
        self.script_columns = expressions.values.iter().map(|expr| ScriptColumn::new(expr.as_ref()?)).collect();
        Self { field_count: expressions.field_count(), expressions: Some(expressions.into()), ..self }
    }

    pub(crate) fn with_row_assignment(self, assignment: RowAssignment, table: &TableDefinition) -> Self {
        let column_count = table.columns.len();
        let find_field =
            |index: usize| assignment.find_field(index, column_count).filter(|_| !table.columns[index].is_generated);
        Self {
            field_indexes: (0..column_count).map(find_field).collect(),
            field_count: assignment.field_columns.len(),
            is_strict: !assignment.is_ignoring()
                && self.sql_mode.write_settings().is_strict(table.is_transactional(), false),
            row_assignment: Some(assignment.into()),
            ..self
        }
    }

    pub(crate) fn is_strict(&self) -> bool {
        self.is_strict
    }

    /// Returns the binding for a table whose columns have the fields at `field_indexes`, unless they are `computed`.
    pub(crate) fn select_fields(
        &self,
        field_indexes: Vec<Option<usize>>,
        computed: Vec<Option<ComputedColumn>>,
    ) -> Self {
        let expressions =
            self.expressions.as_ref().map(|expressions| expressions.select_variables(&field_indexes).into());
        Self {
            field_indexes,
            expressions,
            computed,
            script_columns: Vec::new(),
            row_assignment: None,
            is_strict: true,
            ..self.clone()
        }
    }

    #[inline(always)]
    pub(crate) fn find_computed(&self, column_index: usize) -> Option<&ComputedColumn> {
        self.computed.get(column_index)?.as_ref()
    }

    pub(crate) fn find_script_column(&self, column_index: usize) -> Option<&ScriptColumn> {
        self.script_columns.get(column_index)?.as_ref()
    }

    /// Whether any column is the value of an expression.
    pub(crate) fn computes_columns(&self) -> bool {
        self.computed.iter().any(Option::is_some) || self.script_columns.iter().any(Option::is_some)
    }

    /// Returns the index of the field that supplies `column_index` directly, without an expression.
    pub fn find_direct_field(&self, column_index: usize) -> Option<usize> {
        self.field_indexes[column_index]
            .filter(|_| self.expressions.is_none() || self.find_variable(column_index).is_some())
            .filter(|_| self.find_computed(column_index).is_none())
            .filter(|_| !self.row_assignment.as_ref().is_some_and(|assignment| assignment.has_assignment(column_index)))
    }

    /// Returns the name of the script variable that supplies `column_index` directly.
    pub fn find_variable(&self, column_index: usize) -> Option<&str> {
        self.expressions.as_ref()?.find_variable(column_index)
    }

    /// Returns the script variable that the field at `field_index` is read into.
    pub fn get_variable(&self, field_index: usize) -> Option<&super::Variable> {
        self.expressions.as_ref()?.get_variable(field_index)
    }

    /// Whether any value depends on a record's last field.
    pub(crate) fn reads_last_field(&self) -> bool {
        let last_index = self.field_count.saturating_sub(1);
        match &self.expressions {
            Some(expressions) => expressions.reads_variable(last_index),
            None => self.field_indexes.contains(&Some(last_index)),
        }
    }

    /// Whether an update evaluates SET expressions over the old row, instead of copying the record's values into it.
    pub(crate) fn computes_updates(&self) -> bool {
        self.expressions.as_ref().is_some_and(|expressions| expressions.assignments.is_some())
    }

    /// Whether an update or delete changes only those rows with its key that satisfy a condition.
    pub(crate) fn has_row_condition(&self) -> bool {
        self.expressions.as_ref().is_some_and(|expressions| expressions.row_condition.is_some())
    }

    /// Whether `row` satisfies the part of the script's WHERE clause that is not its key.
    pub(crate) fn satisfies_row_condition(
        &self,
        record: Fields<'_>,
        row: Vec<Value<'static>>,
    ) -> Result<bool, Violation> {
        let Some(expressions) = &self.expressions else { return Ok(true) };
        let Some(condition) = &expressions.row_condition else { return Ok(true) };
        let inputs = [expressions.read_variables(record, self)?, row].concat();
        let is_satisfied = condition.evaluate_condition(&inputs, self.sql_mode);
        is_satisfied.map(|value| value == Some(true)).map_err(|kind| Violation::new(kind, 0))
    }

    /// Returns the value of each of the script's variables for `record`.
    pub(crate) fn read_variables<'a>(&self, record: Fields<'a>) -> Result<Vec<Value<'a>>, Violation> {
        self.expressions.as_ref().map_or(Ok(Vec::new()), |expressions| expressions.read_variables(record, self))
    }

    /// Applies the script's SET clause to `row`.
    pub(crate) fn apply_update(
        &self,
        table: &TableDefinition,
        record: Fields<'_>,
        row: &mut [Value<'static>],
    ) -> Result<(), Violation> {
        let Some(expressions) = &self.expressions else { return Ok(()) };
        let inputs = [expressions.read_variables(record, self)?, row.to_vec()].concat();
        for (column_index, expr) in expressions.assignments.iter().flatten() {
            row[*column_index] = evaluate_for_column(expr, &inputs, table, *column_index, self.sql_mode)?.0;
        }
        Ok(())
    }

    /// Unbinds all columns but `column_indexes`. A DELETE reads only the key.
    pub(crate) fn restrict_to_columns(mut self, column_indexes: &[usize]) -> Self {
        self.field_indexes
            .iter_mut()
            .enumerate()
            .filter(|(column_index, _)| !column_indexes.contains(column_index))
            .for_each(|(_, field)| *field = None);
        self
    }

    /// Whether `other` is equal apart from its SQL mode and validation order. Date settings change valid values, so they
    /// must be equal too.
    pub(crate) fn differs_only_in_mode(&self, other: &Self) -> bool {
        self.sql_mode.date_settings() == other.sql_mode.date_settings()
            && (self.row_assignment.is_none() || self.sql_mode == other.sql_mode)
            && *self == Self { sql_mode: self.sql_mode, validation_order: self.validation_order, ..other.clone() }
    }

    /// Whether a byte-level check of a field that is not empty decides its validity in `column`.
    pub(crate) fn reads_verbatim(&self, column: &Column) -> bool {
        let may_be_null = self.null_marker.is_some() && column.not_null;
        !self.may_rewrite(&column.domain.data_type) && !may_be_null
    }

    /// Whether a field that is not empty or padded is converted for `column` exactly as it is written.
    pub(crate) fn keeps_text(&self, column: &Column) -> bool {
        self.null_marker.is_none() && self.reads_verbatim(column)
    }

    /// Whether `field`, which is not too long, is stored in a text column of `domain` with the characters that it has.
    #[inline]
    pub(crate) fn stores_unicode_intact(&self, field: &str, domain: &Domain) -> bool {
        matches!(domain.data_type, DataType::Char { .. } | DataType::Varchar { .. })
            && self.alter_in_transit(field).is_none()
            && !self.may_be_misread(field)
            && self.reader_rules.trim_field(field).len() == field.len()
            && (self.sql_mode.types().is_storable_text)(field, domain)
    }

    /// Whether [`Self::stores_unicode_intact`] is up to the dialect alone, for a field without a control character.
    pub(crate) fn passes_printable_text(&self, domain: &Domain) -> bool {
        matches!(domain.data_type, DataType::Char { .. } | DataType::Varchar { .. })
            && !(self.bytes_as_latin || self.has_replaced_bytes || self.reader_rules.maps_trimmed_strings)
            && self.unwritable_characters.iter().all(|&character| character < ' ')
    }

    /// Returns the most bytes that each field may have, or `None` if every record needs the full conversion.
    pub(crate) fn list_field_limits(&self, table: &TableDefinition) -> Option<Vec<u32>> {
        self.row_assignment.as_ref().is_none_or(|assignment| assignment.is_direct(table)).then_some(())?;
        let Some(expressions) = &self.expressions else { return Some(Vec::new()) };
        let has_short_encoding =
            self.variable_encoding == encoding_rs::UTF_8 || self.variable_encoding.is_single_byte();
        (has_short_encoding && self.unwritable_characters.is_empty()).then(|| expressions.list_variable_lengths())
    }

    /// Returns the value of `field` in a column of `domain`, if that is certainly stored as it is meant.
    #[inline(always)]
    pub(crate) fn parse_intact<'a>(&self, field: &'a str, domain: &Domain) -> Option<Value<'a>> {
        self.parse_plain(field, domain).or_else(|| self.parse_intact_slowly(field, domain))
    }

    #[inline(never)]
    fn parse_intact_slowly<'a>(&self, field: &'a str, domain: &Domain) -> Option<Value<'a>> {
        let (value, is_altered) = self.parse_field(field, domain).ok()?;
        if self.row_assignment.is_some() && !value.is_null() {
            return self.assign_without_warning(field, domain);
        }
        let may_be_misparsed = self.may_misparse_commas() && domain.data_type.is_number() && field.contains(',');
        (!is_altered && !may_be_misparsed).then_some(value)
    }

    /// The fast path of [`Self::parse_field`]. `None` if `field` needs the full conversion.
    #[inline(always)]
    pub(super) fn parse_plain<'a>(&self, field: &'a str, domain: &Domain) -> Option<Value<'a>> {
        let field = self.reader_rules.trim_field(field);
        let is_plain = !(self.has_value_rewrites() && self.may_rewrite(&domain.data_type)) && !self.is_null(field);
        if is_plain { domain.parse_plain(field) } else { None }
    }

    fn may_misparse_commas(&self) -> bool {
        !self.decimal_comma && self.sql_mode.types().ignores_commas_in_numbers
    }

    /// Converts all columns of `record`.
    pub fn convert_row<'a>(&self, table: &'a TableDefinition, record: Fields<'a>) -> Result<Vec<Value<'a>>, Violation> {
        let mut row = vec![Value::Null; table.columns.len()];
        self.convert_columns(table, record, 0..row.len(), &mut row).map(|_| row)
    }

    /// Converts the columns at `column_indexes` into `row`. Returns whether any value was truncated, rounded or dropped.
    #[inline]
    pub fn convert_columns<'a>(
        &self,
        table: &'a TableDefinition,
        record: Fields<'a>,
        column_indexes: impl Iterator<Item = usize>,
        row: &mut [Value<'a>],
    ) -> Result<bool, Violation> {
        if self.row_assignment.is_some() {
            let mut report = RowReport::default();
            let drops_values = self.convert_with_report(table, record, row, &mut report)?;
            let (column_count, _) = column_indexes.size_hint();
            let is_altered = |index: usize| report.altered_columns.contains(&index);
            return Ok(drops_values && column_count == row.len() || { column_indexes }.any(is_altered));
        }
        if let Some(error) = record.error {
            return Err(error.to_violation());
        }
        if !record.markers.is_empty() && self.find_unexpected_default(table, record).is_some() {
            return Err(ReadError::UnexpectedDefault.to_violation());
        }
        let mut is_any_coerced = false;
        if record.field_count() != self.field_count && self.count_fields(record) != self.field_count {
            let drops_fields = self.reader_rules.accepts_extra_fields && record.field_count() > self.field_count;
            if !self.reader_rules.accepts_any_field_count && !drops_fields {
                let violation = Violation::new(ViolationKind::FieldCount, record.field_count());
                return Err(self.find_first_violation(table, record, violation));
            }
            is_any_coerced = self.drops_values(record);
        }
        let variables =
            self.expressions.as_ref().map(|expressions| expressions.read_variables(record, self)).transpose()?;
        let is_truncated = self.reader_rules.truncates_fields
            && self.expressions.as_ref().is_some_and(|expressions| expressions.has_long_field(record, self));
        is_any_coerced |= is_truncated;

        for index in column_indexes {
            let column = &table.columns[index];
            if let Some(computed) = self.find_computed(index) {
                let value = self.compute_column(computed, &column.domain, record, variables.as_deref());
                row[index] = value.map_err(|kind| Violation::new(kind, index))?;
                continue;
            }
            let field = &self.field_indexes[index];
            let is_direct = variables.is_none()
                || self.find_variable(index).is_some() && self.unwritable_characters.is_empty() && !is_truncated;
            if let Some(value) =
                field.filter(|_| is_direct).and_then(|field| self.parse_plain(record.get(field), &column.domain))
            {
                row[index] = value;
                continue;
            }
            let (value, is_coerced) = match field {
                Some(_) if let Some((expressions, variables)) = self.expressions.as_ref().zip(variables.as_ref()) => {
                    expressions.values[index].as_ref().map_or(Ok((Value::Null, false)), |expr| {
                        let (value, is_coerced) = evaluate_for_column(expr, variables, table, index, self.sql_mode)?;
                        Ok((value, is_coerced || self.reads_altered_field(expr, record)))
                    })?
                }
                Some(field) if record.get_marker(*field) != Some(FieldMarker::Default) => self
                    .convert_field(record, *field, &column.domain)
                    .map_err(|kind| self.find_first_violation(table, record, Violation::new(kind, index)))?,
                _ => (Self::get_default_value(column), false),
            };
            is_any_coerced |= is_coerced;
            row[index] = value;
        }
        table.compute_generated_columns(row);
        Ok(is_any_coerced)
    }

    #[inline(never)]
    fn compute_column(
        &self,
        computed: &ComputedColumn,
        domain: &Domain,
        record: Fields<'_>,
        variables: Option<&[Value<'_>]>,
    ) -> Result<Value<'static>, ViolationKind> {
        let read_input = |field_index: usize, domain: &Domain| {
            self.parse_plain(record.get(field_index), domain).or_else(|| {
                let converted = match variables {
                    Some(values) => domain.convert_value(values[field_index].to_borrowed(), self.sql_mode),
                    None => self.convert_field(record, field_index, domain),
                };
                Some(converted.ok()?.0)
            })
        };
        computed.evaluate(domain, read_input, |value| value.into_owned())
    }

    /// Returns the index of the first column that has the DEFAULT marker in `record`, and no default.
    pub(crate) fn find_unexpected_default(&self, table: &TableDefinition, record: Fields<'_>) -> Option<usize> {
        let default_fields = record.markers.iter().filter(|marked| marked.marker == FieldMarker::Default);
        default_fields
            .filter_map(|marked| self.field_indexes.iter().position(|&bound| bound == Some(marked.field_index)))
            .find(|&index| table.columns[index].default.is_null() && table.columns[index].identity.is_none())
    }

    /// An identity gets a placeholder: the table generates the real value when the row is inserted.
    pub(crate) fn get_default_value(column: &Column) -> Value<'_> {
        let identity = column.identity.filter(|_| column.random_default.is_none());
        identity.map_or_else(|| column.default.to_borrowed(), |identity| Value::Integer(identity.start))
    }

    /// Returns `violation`, or another violation in `record` that the database would find before it.
    #[cold]
    fn find_first_violation(&self, table: &TableDefinition, record: Fields<'_>, violation: Violation) -> Violation {
        let mut conversion_violations =
            self.field_indexes.iter().zip(&table.columns).enumerate().filter_map(|(index, (field, column))| {
                let field = field.filter(|&field| record.get_marker(field) != Some(FieldMarker::Default));
                let kind = self.convert_field(record, field?, &column.domain).err()?;
                let is_literal = matches!(self.validation_order, ValidationOrder::Literals);
                let syntax_error = column.domain.find_array_syntax_error(record.get(field?), self.sql_mode.types());
                Some(Violation::new(syntax_error.filter(|_| is_literal).unwrap_or(kind), index))
            });
        let earlier = match self.validation_order {
            ValidationOrder::Literals if table.exceeds_column_size(violation) => {
                conversion_violations.find(|other| !table.exceeds_column_size(*other))
            }
            // COPY converts fields in the order of its column list.
            ValidationOrder::Copy
                if self.count_fields(record) <= self.field_count || self.reader_rules.accepts_any_field_count =>
            {
                conversion_violations.min_by_key(|other| self.field_indexes[other.subject_index()])
            }
            _ => None,
        };
        earlier.unwrap_or(violation)
    }

    /// Whether `record` has an extra field with a value. A reader that accepts such a record alters it.
    pub fn drops_values(&self, record: Fields<'_>) -> bool {
        record.field_count() > self.field_count && !record.has_only_blanks_after(self.field_count)
    }

    /// Returns the number of fields in `record`, without those that cleaning drops.
    pub(crate) fn count_fields(&self, record: Fields<'_>) -> usize {
        let has_trailing_delimiters = self.drops_trailing_delimiters && record.has_only_blanks_after(self.field_count);
        if has_trailing_delimiters { self.field_count } else { record.field_count() }
    }

    /// Whether `expr` reads a variable whose field the database does not receive as the file means it.
    fn reads_altered_field(&self, expr: &Expr, record: Fields<'_>) -> bool {
        let is_altered = |&index: &usize| self.alter_in_transit(record.get(index)).is_some();
        (!record.is_printable_ascii() || !self.unwritable_characters.is_empty())
            && expr.collect_columns().iter().any(is_altered)
    }

    /// Converts the field at `field_index`, which is not NULL if it is marked as an empty string.
    fn convert_field<'a>(&self, record: Fields<'a>, field_index: usize, domain: &Domain) -> ConversionResult<'a> {
        match record.get_marker(field_index) {
            Some(FieldMarker::EmptyText) if !self.has_empty_null_marker() => domain.parse_text("", self.sql_mode),
            _ => self.parse_field(record.get(field_index), domain),
        }
    }

    #[inline(always)]
    pub(super) fn is_null(&self, field: &str) -> bool {
        field.is_empty() || self.null_marker.as_deref() == Some(field)
    }

    pub(super) fn has_empty_null_marker(&self) -> bool {
        self.null_marker.as_deref() == Some("")
    }

    /// Whether an empty field without a marker is an empty string in a column of `domain`, and not NULL.
    pub(super) fn keeps_empty_string(&self, domain: &Domain) -> bool {
        self.reader_rules.keeps_empty_string(domain, self.null_marker.as_deref())
    }

    /// Converts the text `field` to a value of `domain`.
    pub fn parse_field<'a>(&self, field: &'a str, domain: &Domain) -> ConversionResult<'a> {
        let field = self.reader_rules.trim_field(field);
        if field.is_empty() && self.keeps_empty_string(domain) {
            return domain.parse_text(field, self.sql_mode);
        }
        if self.is_null(field) {
            return Ok((Value::Null, false));
        }
        if let Some(altered) = self.alter_in_transit(field) {
            return domain.convert_value(Value::from_text(altered), self.sql_mode).map(|(value, _)| (value, true));
        }
        if self.has_value_rewrites()
            && let Some(value) = self.rewrite_value(field, domain)?
        {
            return domain.convert_value(value, self.sql_mode);
        }
        domain.parse_text(field, self.sql_mode)
    }

    /// Returns the first column in which Teradata ignores a comma that is no thousands separator, reading 12,50 as 1250.
    #[inline]
    pub(crate) fn find_misparsed_comma(&self, table: &TableDefinition, record: Fields<'_>) -> Option<usize> {
        if !self.may_misparse_commas() || !record.has_comma() {
            return None;
        }
        let has_misplaced_comma = |field: &str| {
            let is_in_fraction = field.split_once('.').is_some_and(|(_, decimals)| decimals.contains(','));
            is_in_fraction
                || field.split(',').skip(1).any(|group| group.bytes().take_while(u8::is_ascii_digit).count() != 3)
        };
        let variables =
            self.expressions.as_ref().map(|expressions| expressions.read_variables(record, self)).transpose().ok()?;
        let is_misparsed = |column_index: usize| {
            match self.expressions.as_ref().zip(variables.as_ref()) {
            None => self.field_indexes[column_index].is_some_and(|field| has_misplaced_comma(record.get(field))),
            Some((expressions, variables)) => expressions.values[column_index].as_ref().is_some_and(|expr| {
                let is_misparsed_variable = |&index: &usize| matches!(variables.get(index), Some(Value::Text(text)) if has_misplaced_comma(text));
                expr.collect_columns().first().is_some_and(is_misparsed_variable)
                    && !expr.contains_operator(can_remove_commas)
            }),
        }
        };
        (0..table.columns.len()).find(|&column_index| {
            table.columns[column_index].domain.data_type.is_number() && is_misparsed(column_index)
        })
    }
}

/// Whether `operator` can remove the commas from a field before it is converted to a number.
fn can_remove_commas(operator: &Operator) -> bool {
    ["oreplace", "otranslate", "regexp_replace", "substr", "strtok", "to_number"]
        .iter()
        .any(|name| operator.is_call_of(name))
}
