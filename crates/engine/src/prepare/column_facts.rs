//! Facts about a prepared source's columns that take a pass over its records, and so are computed once, on demand.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use super::{PreparedSource, ValidationResult};
use crate::types::Value;

#[derive(Debug, Clone, Default)]
pub(super) struct ColumnFacts {
    /// The index of each coerced or misparsed record, ascending, with its first altered column.
    altered_columns: OnceCell<Vec<(u32, Option<u16>)>>,
    has_misparsed_record: OnceCell<bool>,
    /// The results of [`PreparedSource::has_value_in_column`], by its arguments.
    has_value: RefCell<BTreeMap<(usize, bool), bool>>,
}

impl PreparedSource {
    pub fn has_misparsed_record(&self) -> bool {
        let scan =
            || (0..self.record_count()).any(|index| self.validation_result(index) == ValidationResult::Misparsed);
        self.facts.may_have_result(ValidationResult::Misparsed)
            && *self.column_facts.has_misparsed_record.get_or_init(scan)
    }

    /// Returns the index of the first column in which the record at `index` is truncated, rounded or misparsed.
    pub(crate) fn find_altered_column(&self, index: u32) -> Option<usize> {
        let columns = self.column_facts.altered_columns.get_or_init(|| self.list_altered_columns());
        let found = columns.binary_search_by_key(&index, |(index, _)| *index).ok()?;
        columns[found].1.map(usize::from)
    }

    /// Lists the indexes of the columns in which the record at `index` is truncated, rounded or adjusted.
    pub(crate) fn list_coerced_columns(&self, index: u32) -> Vec<usize> {
        let table = &self.schema.definition;
        // A row statement builds the whole row to convert any column.
        if self.binding.row_assignment.is_some() {
            let report = self.build_row(index, self.binding.is_strict()).1;
            return Vec::from_iter((0..table.columns.len()).filter(|column| report.altered_columns.contains(column)));
        }
        self.with_fields(index, |fields| {
            let mut row = vec![Value::Null; table.columns.len()];
            let is_coerced = |&column: &usize| {
                self.binding.convert_columns(table, fields, [column].into_iter(), &mut row) == Ok(true)
            };
            Vec::from_iter((0..table.columns.len()).filter(is_coerced))
        })
    }

    fn list_altered_columns(&self) -> Vec<(u32, Option<u16>)> {
        let table = &self.schema.definition;
        let find_column = |index: u32| {
            let column = match self.validation_result(index) {
                ValidationResult::Coerced => self.list_coerced_columns(index).first().copied(),
                ValidationResult::Misparsed => {
                    self.with_fields(index, |fields| self.binding.find_misparsed_comma(table, fields))
                }
                ValidationResult::Valid | ValidationResult::Warned | ValidationResult::Invalid(_) => return None,
            };
            Some((index, column.map(|column| column as u16)))
        };
        (0..self.record_count()).filter_map(find_column).collect()
    }

    /// Whether any record that can be converted supplies the column at `column_index` with NULL, if `is_null`, or else
    /// with another value.
    pub(crate) fn has_value_in_column(&self, column_index: usize, is_null: bool) -> bool {
        let has_value =
            |index: u32| self.read_row(index).get(column_index).is_some_and(|value| value.is_null() == is_null);
        let scan = || self.binding.field_indexes[column_index].is_some() && (0..self.record_count()).any(has_value);
        *self.column_facts.has_value.borrow_mut().entry((column_index, is_null)).or_insert_with(scan)
    }
}
