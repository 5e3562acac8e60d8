//! DISTINCT, INTERSECT, EXCEPT and recursion.

use std::rc::Rc;

use super::rows::KeyNumbering;
use super::{BREAK, CONTINUE, Flow, Runtime, Sink};
use crate::execution::query::plan::{Clause, Key, Node, Recursion, SetFilter, Slot};
use crate::types::Value;

impl Runtime<'_, '_> {
    pub(super) fn remove_duplicates(
        &mut self,
        input: &Node,
        keys: &[Key],
        record_slot: Slot,
        clause: Option<Clause>,
        sink: Sink<'_>,
    ) -> Flow {
        let mut numbering = KeyNumbering::default();
        let mut first_records = Vec::new();
        self.run(input, &mut |runtime| {
            let key_number = numbering.get_or_add(&runtime.hash_keys(keys)?);
            match (first_records.get(key_number), clause) {
                (Some(_), Some(clause)) => runtime.leave_out(&[record_slot], clause),
                (Some(&first_record), None) => runtime.merge_record(record_slot, first_record),
                (None, _) => {
                    first_records.push(runtime.get_record(record_slot));
                    return sink(runtime);
                }
            }
            CONTINUE
        })
    }

    pub(super) fn filter_set(&mut self, filter: &SetFilter, sink: Sink<'_>) -> Flow {
        let mut numbering = KeyNumbering::default();
        // For each key, how many rows of the right side are unmatched, and whether the left side has had it.
        let mut states: Vec<(u32, bool)> = Vec::new();
        let was_tracking = self.tracker.set_tracking(false);
        self.visit_rows(&filter.right, &mut |runtime| {
            let key_number = numbering.get_or_add(&runtime.hash_keys(&filter.keys)?);
            states.resize(states.len().max(key_number + 1), (0, false));
            states[key_number].0 += 1;
            Ok(())
        })?;
        self.tracker.set_tracking(was_tracking);
        self.run(&filter.left, &mut |runtime| {
            let key_number = numbering.get_or_add(&runtime.hash_keys(&filter.keys)?);
            states.resize(states.len().max(key_number + 1), (0, false));
            let (right_count, is_repeated) = states[key_number];
            states[key_number] = (right_count.saturating_sub(1), true);
            let is_kept = (right_count > 0) == filter.keeps_matches && (filter.keeps_duplicates || !is_repeated);
            if is_kept { sink(runtime) } else { CONTINUE }
        })
    }

    pub(super) fn iterate_recursion(&mut self, recursion: &Recursion, sink: Sink<'_>) -> Flow {
        let mut numbering = KeyNumbering::default();
        let mut distinct_count = 0;
        let mut input = &recursion.initial;
        loop {
            let mut rows = self.create_buffer(&recursion.slots);
            let flow = self.run(input, &mut |runtime| {
                if !recursion.distinct_keys.is_empty() {
                    if numbering.get_or_add(&runtime.hash_keys(&recursion.distinct_keys)?) < distinct_count {
                        return CONTINUE;
                    }
                    distinct_count += 1;
                }
                runtime.save_row(&mut rows)?;
                sink(runtime)
            })?;
            if flow.is_break() || rows.len() == 0 {
                return if flow.is_break() { BREAK } else { CONTINUE };
            }
            *recursion.working_table.borrow_mut() = Rc::new(rows);
            let iteration = self.slots[recursion.iteration_slot].as_integer().unwrap_or(0);
            self.slots[recursion.iteration_slot] = Value::Integer(iteration + 1);
            self.executor.charge_operations(OPERATIONS_PER_ITERATION)?;
            input = &recursion.step;
        }
    }
}

/// Covers the allocations of an iteration, so that an endless recursion reaches the run's limit in seconds.
const OPERATIONS_PER_ITERATION: u64 = 50;
