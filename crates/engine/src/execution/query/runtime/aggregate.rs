//! GROUP BY, by hashing. Groups are returned in the order of their first rows.

use super::accumulator::Accumulator;
use super::rows::KeyNumbering;
use super::{Flow, Runtime, Sink, repeat};
use crate::execution::execute::ExecutionError;
use crate::execution::query::ordering::{compare_rows, sort_indexes};
use crate::execution::query::plan::{Aggregate, Call};
use crate::sql::AggregateFunction;
use crate::types::Value;

/// The state of one call for one group.
#[derive(Default)]
struct CallState {
    accumulator: Accumulator,
    /// For a call with DISTINCT or ORDER BY, each row's sort keys followed by its arguments.
    buffered_rows: Vec<Vec<Value<'static>>>,
}

impl Runtime<'_, '_> {
    pub(super) fn aggregate_rows(&mut self, aggregate: &Aggregate, sink: Sink<'_>) -> Flow {
        let call_count = aggregate.calls.len();
        let mut numbering = KeyNumbering::default();
        let mut first_rows = self.create_buffer(&aggregate.saved_slots);
        let mut first_records = Vec::new();
        let mut states: Vec<CallState> = Vec::new();
        let mut byte_count = 0;
        self.visit_rows(&aggregate.input, &mut |runtime| {
            let fingerprint = runtime.hash_keys(&aggregate.keys);
            let group = numbering.get_or_add(&fingerprint.inspect_err(|_| runtime.blame(&[aggregate.record_slot]))?);
            if let Some(&first_record) = first_records.get(group) {
                runtime.merge_record(aggregate.record_slot, first_record);
            } else {
                first_records.push(runtime.get_record(aggregate.record_slot));
                runtime.save_row(&mut first_rows)?;
                states.resize_with(states.len() + call_count, CallState::default);
                byte_count += (call_count * size_of::<CallState>()) as u64;
            }
            for ((function, call), state) in aggregate.calls.iter().zip(&mut states[group * call_count..]) {
                let result = runtime.add_to_group(*function, call, state);
                byte_count += result.inspect_err(|_| runtime.blame(&[aggregate.record_slot]))?;
            }
            runtime.check_buffer_size(byte_count)
        })?;
        if first_records.is_empty() && aggregate.keys.is_empty() {
            self.clear_slots(&aggregate.saved_slots);
            self.save_row(&mut first_rows)?;
            states.resize_with(call_count, CallState::default);
        }
        let mut states = states.into_iter();
        repeat(0..first_rows.len(), |group| {
            self.restore_row(&first_rows, group)?;
            for ((function, call), state) in aggregate.calls.iter().zip(&mut states) {
                if self.is_used[call.slot] {
                    self.slots[call.slot] = self.finish_group(*function, call, state)?;
                }
            }
            sink(self)
        })
    }

    /// Evaluates the arguments of `call`, of which it has at most three. `None` if its FILTER rejects the row.
    pub(super) fn evaluate_arguments(&mut self, call: &Call) -> Result<Option<[Value<'static>; 3]>, ExecutionError> {
        if let Some(filter) = &call.filter
            && self.test(filter)? != Some(true)
        {
            return Ok(None);
        }
        // COUNT(*) counts this value.
        let mut values = [Value::Boolean(true), Value::Null, Value::Null];
        for (value, argument) in values.iter_mut().zip(&call.arguments) {
            *value = self.evaluate(argument)?;
        }
        Ok(Some(values))
    }

    /// Returns the number of bytes that it has buffered.
    fn add_to_group(
        &mut self,
        function: AggregateFunction,
        call: &Call,
        state: &mut CallState,
    ) -> Result<u64, ExecutionError> {
        let Some(arguments) = self.evaluate_arguments(call)? else { return Ok(0) };
        if !call.is_distinct && call.order_by.is_empty() {
            return self.accumulate(function, call, &mut state.accumulator, &arguments).map(|()| 0);
        }
        let mut row = Vec::with_capacity(call.order_by.len() + call.arguments.len());
        for key in &call.order_by {
            row.push(self.evaluate(&key.scalar)?);
        }
        row.extend(arguments.into_iter().take(call.arguments.len()));
        let byte_count = Value::estimate_row_size(&row) as u64;
        state.buffered_rows.push(row);
        Ok(byte_count)
    }

    fn finish_group(
        &mut self,
        function: AggregateFunction,
        call: &Call,
        state: CallState,
    ) -> Result<Value<'static>, ExecutionError> {
        let CallState { mut accumulator, buffered_rows: rows } = state;
        let key_comparators = call.order_by.iter().map(|key| &key.comparator);
        let comparators = Vec::from_iter(key_comparators.chain(call.is_distinct.then_some(&call.comparator)));
        let compare = |left: usize, right: usize| compare_rows(comparators.iter().copied(), &rows[left], &rows[right]);
        let mut indexes = Vec::from_iter(0..rows.len() as u32);
        sort_indexes(&mut indexes, &compare);
        indexes.dedup_by(|right, left| call.is_distinct && compare(*left as usize, *right as usize).is_eq());
        let sorted_rows = indexes.into_iter().map(|index| &rows[index as usize]);
        if function.is_ordered_set() {
            let fraction = rows.first().and_then(|row| row.get(1)).unwrap_or(&Value::Null);
            let values = Vec::from_iter(sorted_rows.map(|row| &row[0]).filter(|value| !value.is_null()));
            return self.select_ordered_value(function, call, &values, fraction);
        }
        for row in sorted_rows {
            self.accumulate(function, call, &mut accumulator, &row[call.order_by.len()..])?;
        }
        self.compute_result(function, call, &accumulator)
    }

    /// Computes a percentile or the mode of the sorted `values`.
    fn select_ordered_value(
        &self,
        function: AggregateFunction,
        call: &Call,
        values: &[&Value<'static>],
        fraction: &Value<'_>,
    ) -> Result<Value<'static>, ExecutionError> {
        if function == AggregateFunction::Mode {
            let runs = values.chunk_by(|left, right| call.comparator.compare(left, right).is_eq());
            return Ok(runs.rev().max_by_key(|run| run.len()).map_or_default(|run| run[0].clone()));
        }
        if values.is_empty() || fraction.is_null() {
            return Ok(Value::Null);
        }
        let build_error = || ExecutionError::Unsupported(format!("The percentile {fraction} of these values"));
        let fraction = fraction.as_f64().filter(|fraction| (0.0..=1.0).contains(fraction)).ok_or_else(build_error)?;
        if function == AggregateFunction::PercentileDiscrete {
            return Ok(values[((fraction * values.len() as f64).ceil() as usize).saturating_sub(1)].clone());
        }
        let position = fraction * (values.len() - 1) as f64;
        let get_float = |position: f64| values[position as usize].as_f64().ok_or_else(build_error);
        let low = get_float(position.floor())?;
        Ok(Value::Float(low + position.fract() * (get_float(position.ceil())? - low)))
    }
}
