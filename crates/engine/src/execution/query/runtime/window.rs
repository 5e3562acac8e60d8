//! Window functions. The input is buffered once, and sorted for each call.

use std::ops::Range;

use super::accumulator::Accumulator;
use super::sort::SortBuffer;
use super::{Flow, Rows, Runtime, Sink, repeat};
use crate::execution::execute::ExecutionError;
use crate::execution::query::plan::{Node, Slot, WindowCall};
use crate::sql::{CallFunction, Frame, WindowFunction};
use crate::types::Value;

/// The rows of one partition, in order. A *position* is an index into them.
struct Partition<'a> {
    /// The call's arguments for each row, or `None` if its FILTER rejects the row.
    arguments: Vec<&'a Option<[Value<'static>; 3]>>,
    /// The first position of each group of peers, and then the row count.
    group_starts: Vec<usize>,
}

impl Partition<'_> {
    fn get_argument(&self, position: usize, index: usize) -> Value<'static> {
        self.arguments[position].as_ref().map_or_default(|arguments| arguments[index].clone())
    }

    /// The positions in the frame of the row at `position`, which is in the group at `group_index`.
    fn get_frame(&self, frame: Frame, position: usize, group_index: usize) -> Range<usize> {
        let shift = |index: usize, offset: i64, count: usize| {
            (index as i64).saturating_add(offset).clamp(0, count as i64) as usize
        };
        let [start, end] = [frame.start, frame.end.saturating_add(1)].map(|offset| match frame.counts_peer_groups {
            true => self.group_starts[shift(group_index, offset, self.group_starts.len() - 1)],
            false => shift(position, offset, self.arguments.len()),
        });
        start..end.max(start)
    }
}

/// An aggregate of the last frame. The next frame reuses it if it only adds rows.
#[derive(Default)]
struct RunningAggregate {
    frame: Range<usize>,
    accumulator: Accumulator,
    result: Option<Value<'static>>,
}

impl Runtime<'_, '_> {
    pub(super) fn compute_windows(
        &mut self,
        input: &Node,
        saved_slots: &[Slot],
        calls: &[WindowCall],
        sink: Sink<'_>,
    ) -> Flow {
        let mut rows = self.create_buffer(saved_slots);
        self.visit_rows(input, &mut |runtime| runtime.save_row(&mut rows))?;
        let mut order = Vec::new();
        let mut results = Vec::new();
        for call in calls {
            let mut values = vec![Value::Null; rows.len()];
            self.check_buffer_size((size_of_val(&values[..]) * (results.len() + 4)) as u64)?;
            order = self.compute_window(&rows, call, &mut values)?;
            results.push(values);
        }
        repeat(order, |row_index| {
            self.restore_row(&rows, row_index as usize)?;
            for (window, values) in calls.iter().zip(&mut results) {
                self.slots[window.call.slot] = std::mem::take(&mut values[row_index as usize]);
            }
            sink(self)
        })
    }

    /// Writes each row's result to `results`, and returns the rows' indexes in the window's order.
    fn compute_window(
        &mut self,
        rows: &Rows,
        window: &WindowCall,
        results: &mut [Value<'static>],
    ) -> Result<Vec<u32>, ExecutionError> {
        let mut keys = SortBuffer::new(&window.keys);
        let mut arguments = Vec::new();
        for row_index in 0..rows.len() {
            self.restore_row(rows, row_index)?;
            keys.add_row(self)?;
            if !window.call.arguments.is_empty() || matches!(window.function, CallFunction::Aggregate(_)) {
                arguments.push(self.evaluate_arguments(&window.call)?);
            }
        }
        let order = keys.sort();
        let are_equal =
            |left: &u32, right: &u32, key_count| keys.compare(*left as usize, *right as usize, key_count).is_eq();
        for row_indexes in order.chunk_by(|left, right| are_equal(left, right, window.partition_key_count)) {
            let mut group_starts = vec![0];
            for peers in row_indexes.chunk_by(|left, right| are_equal(left, right, window.keys.len())) {
                group_starts.push(group_starts[group_starts.len() - 1] + peers.len());
            }
            let arguments = row_indexes.iter().map(|&index| arguments.get(index as usize).unwrap_or(&None)).collect();
            let partition = Partition { arguments, group_starts };
            let mut running = RunningAggregate::default();
            for (group_index, bounds) in partition.group_starts.windows(2).enumerate() {
                for position in bounds[0]..bounds[1] {
                    results[row_indexes[position] as usize] =
                        self.compute_window_value(window, &partition, position, group_index, &mut running)?;
                }
            }
        }
        Ok(order)
    }

    fn compute_window_value(
        &mut self,
        window: &WindowCall,
        partition: &Partition<'_>,
        position: usize,
        group_index: usize,
        running: &mut RunningAggregate,
    ) -> Result<Value<'static>, ExecutionError> {
        let mut frame = partition.get_frame(window.frame, position, group_index);
        let function = match window.function {
            CallFunction::Window(function) => function,
            CallFunction::Aggregate(function) => {
                if running.frame.start != frame.start {
                    *running = RunningAggregate { frame: frame.start..frame.start, ..RunningAggregate::default() };
                }
                let new_rows = &partition.arguments[running.frame.end..frame.end];
                self.executor.charge_operations(new_rows.len() as u64)?;
                for arguments in new_rows.iter().copied().flatten() {
                    self.accumulate(function, &window.call, &mut running.accumulator, arguments)?;
                    running.result = None;
                }
                running.frame = frame;
                let result = running
                    .result
                    .take()
                    .map_or_else(|| self.compute_result(function, &window.call, &running.accumulator), Ok)?;
                self.executor
                    .charge_operations(Value::estimate_row_size(std::slice::from_ref(&result)) as u64 / 100)?;
                return Ok(running.result.insert(result).clone());
            }
        };
        let row_count = partition.arguments.len();
        let peers = partition.group_starts[group_index]..partition.group_starts[group_index + 1];
        let get_value =
            |position: Option<usize>| position.map_or_default(|position| partition.get_argument(position, 0));
        let get_count = |position: usize, index: usize, minimum: i64| match partition.get_argument(position, index) {
            Value::Null => Ok(None),
            value => value
                .as_integer()
                .filter(|count| *count >= minimum)
                .map(Some)
                .ok_or_else(|| ExecutionError::Unsupported(format!("The argument {value} of a window function"))),
        };
        Ok(match function {
            WindowFunction::RowNumber => Value::Integer(position as i64 + 1),
            WindowFunction::Rank => Value::Integer(peers.start as i64 + 1),
            WindowFunction::DenseRank => Value::Integer(group_index as i64 + 1),
            WindowFunction::PercentRank => Value::Float(peers.start as f64 / (row_count - 1).max(1) as f64),
            WindowFunction::CumulativeDistribution => Value::Float(peers.end as f64 / row_count as f64),
            WindowFunction::Ntile => get_count(0, 0, 1)?
                .map_or_default(|count| Value::Integer(find_tile(position as i64, row_count as i64, count))),
            WindowFunction::FirstValue => get_value(frame.next()),
            WindowFunction::LastValue => get_value(frame.next_back()),
            WindowFunction::NthValue => {
                get_value(get_count(position, 1, 1)?.and_then(|number| frame.nth(usize::try_from(number - 1).ok()?)))
            }
            WindowFunction::Lag | WindowFunction::Lead => {
                let distance =
                    if window.call.arguments.len() > 1 { get_count(position, 1, i32::MIN.into())? } else { Some(1) };
                let Some(distance) = distance else { return Ok(Value::Null) };
                let other = (position as i64).saturating_add(if function == WindowFunction::Lag {
                    -distance
                } else {
                    distance
                });
                let other = usize::try_from(other).ok().filter(|other| *other < row_count);
                if other.is_some() { get_value(other) } else { partition.get_argument(position, 2) }
            }
        })
    }
}

/// The number, from 1, of the tile of the row at `position`. The leading tiles take the rows that do not divide evenly.
fn find_tile(position: i64, row_count: i64, tile_count: i64) -> i64 {
    let small_size = row_count / tile_count;
    let large_tile_count = row_count % tile_count;
    let rows_in_large_tiles = large_tile_count * (small_size + 1);
    1 + match position < rows_in_large_tiles {
        true => position / (small_size + 1),
        false => large_tile_count + (position - rows_in_large_tiles) / small_size,
    }
}
