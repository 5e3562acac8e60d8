//! Finds B-tree entries that may exceed the dialect's size limit. Whether one does depends on how well it compresses.

use super::Table;
use crate::sql::Unchecked;
use crate::types::{DataType, ExtendedType, Value};

/// An upper bound on an entry's header, and on each value's length prefix and padding.
const OVERHEAD_BYTES: usize = 8;
/// An upper bound on the size of a value of a fixed-size type.
const FIXED_VALUE_BYTES: usize = 24;
/// An upper bound on the ratio of the stored size of a JSONB value or an array to the length of its text.
const STRUCTURE_EXPANSION: usize = 8;

impl Table {
    /// Returns an item if a row that was written or loaded has an index entry that is too long uncompressed.
    pub(crate) fn find_long_index_entry(&self) -> Option<Unchecked> {
        let definition = self.definition();
        let max_bytes = definition.sql_mode.tables().max_index_entry_bytes?;
        let mut indexes = definition.keys.iter().map(|key| &key.columns).chain(&self.plain_index_columns);
        let columns = indexes.find(|columns| self.has_long_entry(columns, max_bytes))?;
        let reason = format!(
            "An index entry for ({}) may exceed {max_bytes} bytes. The database then rejects it unless it compresses, which is not simulated.",
            definition.join_column_names(columns.iter().copied())
        );
        Some(Unchecked::new(reason).with_table(&definition.name))
    }

    fn has_long_entry(&self, columns: &[usize], max_entry_bytes: usize) -> bool {
        let get_type = |column: usize| &self.definition().columns[column].domain.data_type;
        let max_bytes = max_entry_bytes.saturating_sub(OVERHEAD_BYTES * (columns.len() + 1));
        let declared_bytes = columns.iter().map(|&column| get_max_size(get_type(column))).sum::<Option<usize>>();
        if declared_bytes.is_some_and(|bytes| bytes <= max_bytes) {
            return false;
        }
        let measure_value = |column: usize, value: &Value<'_>| match value {
            Value::Text(text) => text.len(),
            Value::Extended(_) => value.to_string().len() * get_expansion(get_type(column)),
            _ => FIXED_VALUE_BYTES,
        };
        let is_long = |row: &[Value<'_>]| {
            columns.iter().filter_map(|&column| Some(measure_value(column, row.get(column)?))).sum::<usize>()
                > max_bytes
        };
        let expansion = columns.iter().map(|&column| get_expansion(get_type(column))).max().unwrap_or(1);
        let min_record_size = (max_bytes.saturating_sub(FIXED_VALUE_BYTES * columns.len()) / expansion) as u32;
        let (segments, tuples) = self.row_data.get_segments_and_tuples();
        tuples.iter_long_tuples(min_record_size as usize).any(|row| is_long(&row))
            || segments.iter().any(|prepared| {
                // A computed value may be longer than its record.
                let may_grow = |&column: &usize| {
                    prepared.binding.find_computed(column).is_some_and(|computed| !computed.keeps_plain_field)
                };
                let min_record_size = if columns.iter().any(may_grow) { 0 } else { min_record_size };
                prepared.max_record_size() > min_record_size
                    && (0..prepared.record_count()).any(|index| {
                        prepared.record_size(index) > min_record_size && is_long(&prepared.read_row(index))
                    })
            })
    }
}

/// Returns the most bytes that a value of `data_type` takes. `None` if it is unlimited.
fn get_max_size(data_type: &DataType) -> Option<usize> {
    use ExtendedType::{Array, Bytea, Jsonb, VaryingBit};
    match data_type {
        _ if data_type.is_text() => data_type.max_chars().map(|length| length as usize * char::MAX_LEN_UTF8),
        DataType::Opaque(_) | DataType::Extended(Array(_) | Bytea | Jsonb | VaryingBit { .. }) => None,
        _ => Some(FIXED_VALUE_BYTES),
    }
}

fn get_expansion(data_type: &DataType) -> usize {
    if matches!(data_type, DataType::Extended(ExtendedType::Jsonb | ExtendedType::Array(_))) {
        STRUCTURE_EXPANSION
    } else {
        1
    }
}
