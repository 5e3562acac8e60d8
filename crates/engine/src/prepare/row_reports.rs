//! The rows of a [`RowStatement`](crate::source::RowStatement), with the warnings that building them raises.

use super::{PreparedSource, ValidationResult};
use crate::catalog::Violation;
use crate::source::RowReport;
use crate::types::{Value, ViolationKind};

impl PreparedSource {
    /// Builds the row of the record at `index` again. A strict statement stops at its first warning.
    pub(crate) fn build_row(&self, index: u32, is_strict: bool) -> (Result<Vec<Value<'static>>, Violation>, RowReport) {
        let table = &self.schema.definition;
        let mut report = RowReport::default();
        let result = self.with_fields(index, |fields| {
            let mut row = vec![Value::Null; table.columns.len()];
            self.binding.build_row(table, fields, is_strict, (&mut row, &mut report))?;
            Ok(row.into_iter().map(Value::into_owned).collect())
        });
        (result, report)
    }

    /// The result of the record at `index` in a strict statement, which rejects what another one adjusts.
    pub fn get_strict_result(&self, index: u32) -> ValidationResult {
        let result = self.validation_result(index);
        if self.binding.is_strict() || !matches!(result, ValidationResult::Coerced | ValidationResult::Warned) {
            return result;
        }
        let (row, report) = self.build_row(index, true);
        let build_count_violation =
            || Violation::new(ViolationKind::FieldCount, self.with_fields(index, |fields| fields.field_count()));
        row.err()
            .or_else(|| report.has_extra_fields.then(build_count_violation))
            .map_or(result, ValidationResult::Invalid)
    }

    /// Returns the value that the record at `index` supplies for the AUTO_INCREMENT column at `column_index`, which is
    /// NULL if it needs a number. `None` if only building the row tells.
    pub(crate) fn read_plain_number(&self, index: u32, column_index: usize) -> Option<Value<'static>> {
        if self.binding.field_indexes[column_index].is_none() {
            return Some(Value::Null);
        }
        let field_index = self.binding.find_direct_field(column_index)?;
        (self.validation_result(index) == ValidationResult::Valid).then_some(())?;
        self.with_fields(index, |fields| match fields.get(field_index) {
            "" => Some(Value::Null),
            text => text.parse().ok().filter(|&number| number > 0).map(Value::Integer),
        })
    }
}
