//! Repairs an invalid record with generated values, to show what the load would do if the record were valid.

use super::list_check_boundaries;
use super::value_range::ValueRange;
use crate::catalog::{TableDefinition, Violation};
use crate::source::Binding;
use crate::types::{Value, ViolationKind};

/// Returns `fields` changed so that `violation` no longer occurs, or `None` if no suitable value is found.
///
/// `value_index` selects the generated values, and should give a key that no other record has. `find_parent_key`
/// returns the key of some parent row for the foreign key at a given index.
pub fn repair_record(
    mut fields: Vec<String>,
    violation: Violation,
    table: &TableDefinition,
    binding: &Binding,
    value_index: u32,
    find_parent_key: impl Fn(usize) -> Option<Vec<Value<'static>>>,
) -> Option<Vec<String>> {
    let original_field_count = fields.len();
    fields.resize(binding.field_count, String::new());
    let set_field = |fields: &mut [String], column_index: usize, value: &Value<'_>| {
        binding.field_indexes[column_index].map(|field_index| {
            binding.format_value(value, &table.columns[column_index].domain, &mut fields[field_index])
        })
    };
    let sample_value =
        |column_index: usize| ValueRange::new(table, column_index).sample_value(value_index.into()).into_owned();
    let column_indexes = table.list_violation_columns(violation);
    match violation.kind {
        ViolationKind::FieldCount => {
            for column_index in (0..table.columns.len()).filter(|&column_index| {
                binding.field_indexes[column_index].is_some_and(|field_index| field_index >= original_field_count)
            }) {
                set_field(&mut fields, column_index, &sample_value(column_index));
            }
        }
        ViolationKind::DuplicateKey => set_field(
            &mut fields,
            *column_indexes.first()?,
            &ValueRange::new(table, column_indexes[0]).get_value(value_index.into()),
        )?,
        ViolationKind::ForeignKey => {
            let key =
                find_parent_key(violation.subject_index()).unwrap_or_else(|| vec![Value::Null; column_indexes.len()]);
            column_indexes
                .iter()
                .zip(&key)
                .try_for_each(|(&column_index, value)| set_field(&mut fields, column_index, value))?;
        }
        ViolationKind::Check => {
            let parse_column = |(column_index, field_index): (usize, &Option<usize>)| {
                let converted = field_index.and_then(|field_index| {
                    binding.parse_field(&fields[field_index], &table.columns[column_index].domain).ok()
                });
                converted.map_or(Value::Null, |(value, _)| value.into_owned())
            };
            let mut row: Vec<_> = binding.field_indexes.iter().enumerate().map(parse_column).collect();
            let column_index = *column_indexes.last()?;
            let satisfies_check = |value: &Value<'static>| {
                row[column_index] = value.clone();
                table.checks[violation.subject_index()].condition.evaluate_condition(&row, table.sql_mode)
                    == Ok(Some(true))
            };
            let value = [sample_value(column_index)]
                .into_iter()
                .chain(list_check_boundaries(table, column_index))
                .find(satisfies_check)?;
            set_field(&mut fields, column_index, &value)?;
        }
        _ => set_field(&mut fields, violation.column_index()?, &sample_value(violation.column_index()?))?,
    }
    Some(fields)
}
