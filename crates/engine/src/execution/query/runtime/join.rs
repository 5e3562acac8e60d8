//! Joins, and the hash index by which they find matching rows.

use std::cell::RefCell;
use std::iter::successors;
use std::rc::Rc;

use super::rows::KeyNumbering;
use super::{BREAK, CONTINUE, Flow, Rows, Runtime, Sink, repeat};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{FullJoin, Join, Lookup};
use crate::types::Value;

/// The buffered input of a [`Lookup`]. The rows of each key form a linked list, in input order.
pub struct HashIndex {
    rows: Rows,
    /// The values of the lookup's parameters when it was built.
    arguments: Vec<Value<'static>>,
    numbering: RefCell<KeyNumbering>,
    /// For each key, its first and last rows.
    lists: Vec<Option<(u32, u32)>>,
    next_rows: Vec<Option<u32>>,
    rows_with_null: Vec<usize>,
}

impl Runtime<'_, '_> {
    fn get_or_build_index(&mut self, lookup: &Lookup) -> Result<Rc<HashIndex>, ExecutionError> {
        let arguments = lookup.parameters.iter().map(|&slot| &self.slots[slot]);
        if let Some(index) = lookup.cache.borrow().as_ref().filter(|index| arguments.clone().eq(&index.arguments)) {
            return Ok(index.clone());
        }
        let mut index = HashIndex {
            rows: self.create_buffer(&lookup.saved_slots),
            arguments: arguments.cloned().collect(),
            numbering: RefCell::default(),
            lists: Vec::new(),
            next_rows: Vec::new(),
            rows_with_null: Vec::new(),
        };
        self.visit_rows(&lookup.input, &mut |runtime| {
            let fingerprint = runtime.hash_keys(&lookup.build_keys)?;
            let row_index = index.rows.len() as u32;
            index.next_rows.push(None);
            if fingerprint.has_null {
                index.rows_with_null.push(row_index as usize);
            } else {
                let key_number = index.numbering.get_mut().get_or_add(&fingerprint);
                index.lists.resize(index.lists.len().max(key_number + 1), None);
                match &mut index.lists[key_number] {
                    Some((_, last)) => index.next_rows[std::mem::replace(last, row_index) as usize] = Some(row_index),
                    list => *list = Some((row_index, row_index)),
                }
            }
            runtime.save_row(&mut index.rows)
        })?;
        Ok(lookup.cache.borrow_mut().insert(index.into()).clone())
    }

    /// Calls `visit` with the index of each row of `index` that the lookup returns for the current probe keys.
    fn visit_matches(
        &mut self,
        lookup: &Lookup,
        index: &HashIndex,
        visit: &mut dyn FnMut(&mut Runtime<'_, '_>, usize) -> Flow,
    ) -> Flow {
        if index.rows.len() == 0 {
            return CONTINUE;
        }
        let fingerprint = self.hash_keys(&lookup.probe_keys)?;
        let mut emit =
            |row_index: usize| self.restore_row(&index.rows, row_index).and_then(|()| visit(self, row_index));
        if fingerprint.has_null {
            return if lookup.returns_unknown { repeat(0..index.rows.len(), emit) } else { CONTINUE };
        }
        let key_number = index.numbering.borrow_mut().get_or_add(&fingerprint);
        let first = index.lists.get(key_number).copied().flatten().map(|(first, _)| first);
        let matches =
            successors(first, |&row_index| index.next_rows[row_index as usize]).map(|row_index| row_index as usize);
        let unknown = if lookup.returns_unknown { &index.rows_with_null[..] } else { &[] };
        repeat(matches.chain(unknown.iter().copied()), &mut emit)
    }

    pub(super) fn look_up(&mut self, lookup: &Lookup, sink: Sink<'_>) -> Flow {
        let index = self.get_or_build_index(lookup)?;
        self.visit_matches(lookup, &index, &mut |runtime, _| sink(runtime))
    }

    /// Reads a common table expression that is computed once. The real database evaluates all of its columns then.
    pub(super) fn read_materialized(&mut self, lookup: &Lookup, sink: Sink<'_>) -> Flow {
        let error_count = self.deferred_errors.len();
        let index = self.get_or_build_index(lookup)?;
        if self.deferred_errors.len() > error_count {
            let mut values = (0..index.rows.len()).flat_map(|row_index| index.rows.get_row(row_index));
            if let Some(error) = values.find_map(|value| self.find_deferred_error(value)) {
                return Err(ExecutionError::Database(error.clone()));
            }
        }
        self.emit_rows(&index.rows, &mut (0..index.rows.len()), sink)
    }

    pub(super) fn join(&mut self, join: &Join, sink: Sink<'_>) -> Flow {
        self.run(&join.left, &mut |runtime| {
            let mut is_matched = false;
            let flow = runtime.run(&join.right, &mut |runtime| {
                is_matched = true;
                sink(runtime)
            });
            match &join.nullable_slots {
                _ if is_matched => flow,
                _ if flow.is_err() => flow.inspect_err(|_| runtime.blame(&join.left_record_slots)),
                Some(slots) => {
                    runtime.clear_slots(slots);
                    sink(runtime)
                }
                None => {
                    runtime.leave_out(&join.left_record_slots, join.clause);
                    CONTINUE
                }
            }
        })
    }

    pub(super) fn join_fully(&mut self, join: &FullJoin, sink: Sink<'_>) -> Flow {
        let index = self.get_or_build_index(&join.right)?;
        let mut is_right_matched = vec![false; index.rows.len()];
        let flow = self.run(&join.left, &mut |runtime| {
            let mut is_matched = false;
            let flow = runtime.visit_matches(&join.right, &index, &mut |runtime, row_index| {
                for condition in &join.conditions {
                    if runtime.test(condition)? != Some(true) {
                        return CONTINUE;
                    }
                }
                is_matched = true;
                is_right_matched[row_index] = true;
                sink(runtime)
            })?;
            if is_matched {
                return Ok(flow);
            }
            runtime.clear_slots(&join.right.saved_slots);
            sink(runtime)
        })?;
        if flow.is_break() {
            return BREAK;
        }
        self.clear_slots(&join.left_slots);
        self.emit_rows(&index.rows, &mut (0..index.rows.len()).filter(|&row_index| !is_right_matched[row_index]), sink)
    }
}
