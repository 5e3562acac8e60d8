//! A join index: for each record of a parent source, the records of a child source that have the same key.

use std::ops::Range;

use super::{PreparedSource, compute_fingerprint};
use crate::types::Value;

#[derive(Debug)]
pub struct JoinIndex {
    /// The indexes of the child records, sorted by key and then by index.
    child_indexes: Vec<u32>,
    /// For each parent record, its range in `child_indexes`.
    child_ranges: Vec<Range<u32>>,
}

impl JoinIndex {
    /// `parent` and `child` are each a source and the index of its key column. Invalid records are joined too.
    pub fn new(parent: (&PreparedSource, usize), child: (&PreparedSource, usize)) -> Self {
        let (parent_source, parent_column) = parent;
        let (child_source, _) = child;
        let domain = &parent_source.schema.definition.columns[parent_column].domain;
        let mut buffer = Vec::new();
        let mut read_key = |(source, column_index): (&PreparedSource, usize), record_index: u32| {
            let field = source.read_field(record_index, column_index);
            let value =
                source.binding.parse_field(&field, domain).map_or(Value::from_text(field.as_str()), |(value, _)| value);
            buffer.clear();
            value.write_key(domain.collation, &mut buffer);
            (!value.is_null()).then(|| compute_fingerprint(&mut buffer))
        };
        let mut children: Vec<(u128, u32)> =
            (0..child_source.record_count()).filter_map(|index| Some((read_key(child, index)?, index))).collect();
        children.sort_unstable();
        let find_range = |key: u128| {
            let start = children.partition_point(|(child_key, _)| *child_key < key);
            let end = children.partition_point(|(child_key, _)| *child_key <= key);
            start as u32..end as u32
        };
        let child_ranges =
            (0..parent_source.record_count()).map(|index| read_key(parent, index).map_or(0..0, find_range)).collect();
        Self { child_ranges, child_indexes: children.into_iter().map(|(_, index)| index).collect() }
    }

    /// Returns the indexes, in ascending order, of the child records that match the record at `parent_index`.
    pub fn get_child_indexes(&self, parent_index: u32) -> &[u32] {
        let range = &self.child_ranges[parent_index as usize];
        &self.child_indexes[range.start as usize..range.end as usize]
    }
}
