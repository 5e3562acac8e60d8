//! ORDER BY and LIMIT.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use super::{BREAK, CONTINUE, Flow, Runtime, Sink};
use crate::catalog::QueryError;
use crate::execution::execute::ExecutionError;
use crate::execution::query::ordering::{Comparator, compare_rows, sort_indexes};
use crate::execution::query::plan::{Limit, Node, Scalar, Slot, SortKey};
use crate::sql::Unchecked;
use crate::types::Value;

/// The values of some sort keys for each of many rows.
pub struct SortBuffer<'p> {
    keys: &'p [SortKey],
    values: Vec<Value<'static>>,
    row_count: u32,
}

impl<'p> SortBuffer<'p> {
    pub fn new(keys: &'p [SortKey]) -> Self {
        Self { keys, values: Vec::new(), row_count: 0 }
    }

    pub fn add_row(&mut self, runtime: &mut Runtime<'_, '_>) -> Result<(), ExecutionError> {
        for key in self.keys {
            self.values.push(runtime.evaluate(&key.scalar)?);
        }
        self.row_count += 1;
        runtime.check_buffer_size(size_of_val(&self.values[..]) as u64)
    }

    /// Compares two rows by their first `key_count` keys.
    pub fn compare(&self, left: usize, right: usize, key_count: usize) -> Ordering {
        let comparators = self.keys[..key_count].iter().map(|key| -> &Comparator { &key.comparator });
        compare_rows(comparators, &self.values[left * self.keys.len()..], &self.values[right * self.keys.len()..])
    }

    /// Returns the indexes of the rows in order.
    pub fn sort(&self) -> Vec<u32> {
        let mut indexes = Vec::from_iter(0..self.row_count);
        sort_indexes(&mut indexes, &|left, right| self.compare(left, right, self.keys.len()));
        indexes
    }
}

impl Runtime<'_, '_> {
    pub(super) fn sort_rows(&mut self, input: &Node, saved_slots: &[Slot], keys: &[SortKey], sink: Sink<'_>) -> Flow {
        let mut rows = self.create_buffer(saved_slots);
        let mut buffer = SortBuffer::new(keys);
        self.visit_rows(input, &mut |runtime| buffer.add_row(runtime).and_then(|()| runtime.save_row(&mut rows)))?;
        self.emit_rows(&rows, &mut buffer.sort().into_iter().map(|index| index as usize), sink)
    }

    fn evaluate_count(&mut self, count: &Option<Scalar>, clause: &'static str) -> Result<Option<i64>, ExecutionError> {
        match count.as_ref().map(|count| self.evaluate_integer(count)).transpose()?.flatten() {
            Some(..0) => Err(self.executor.build_query_error(QueryError::NegativeCount(clause))),
            count => Ok(count),
        }
    }

    pub(super) fn limit_rows(&mut self, limit: &Limit, sink: Sink<'_>) -> Flow {
        let mut skip_count = self.evaluate_count(&limit.offset, "OFFSET")?.unwrap_or(0);
        let mut remaining_count = self.evaluate_count(&limit.count, "LIMIT")?.unwrap_or(i64::MAX);
        if remaining_count == 0 {
            return CONTINUE;
        }
        let needs_next_row = limit.is_unchecked_sample || !limit.tie_keys.is_empty();
        let mut last_hash = 0;
        let mut flow = ControlFlow::Continue(());
        let input_flow = self.run(&limit.input, &mut |runtime| {
            if skip_count > 0 {
                skip_count -= 1;
                return CONTINUE;
            }
            let hash = runtime.hash_keys(&limit.tie_keys)?.hash;
            if remaining_count == 0 && limit.is_unchecked_sample {
                let item = Unchecked::new("SAMPLE chooses its rows at random, and the first rows stand in for them.");
                runtime.executor.database.record_unchecked(item.with_line(limit.line));
                return BREAK;
            }
            if remaining_count == 0 && hash != last_hash {
                return BREAK;
            }
            last_hash = hash;
            remaining_count = (remaining_count - 1).max(0);
            flow = sink(runtime)?;
            if remaining_count == 0 && !needs_next_row { BREAK } else { Ok(flow) }
        });
        input_flow.map(|_| flow)
    }
}
