//! Auto-increment counters.
//!
//! A counter stays above every value that its column has had. No write updates it: it catches up with the table's new rows
//! before it generates a value, and before those rows are rolled back. A load with explicit values thus costs nothing.

use super::{Database, RowDataRef, SequenceState, TableId};
use crate::catalog::{SqlMode, Violation};
use crate::types::{Value, ViolationKind};

const MAX_RESERVATION: i64 = 65_535;

/// The values that one statement has reserved. Those that it does not use leave a gap.
#[derive(Debug, Clone, Copy)]
pub struct Numbering {
    /// The size of the first reservation. Without it, and after it, reservations double.
    row_count: Option<u32>,
    reservation_count: u32,
    /// The rows that the last reservation was made for, and that have not been numbered yet.
    remaining_row_count: i64,
    /// The next value, or 0 before the first reservation.
    next: i64,
    reserved_end: i64,
    /// What `next` becomes if the last row is skipped.
    released_next: i64,
}

impl Numbering {
    /// `row_count` is `None` if the statement does not know its number of rows in advance.
    pub fn new(row_count: Option<u32>) -> Self {
        Self { row_count, reservation_count: 0, remaining_row_count: 0, next: 0, reserved_end: 0, released_next: 0 }
    }

    /// Starts a row that may be skipped before it is numbered.
    pub fn hold_next(&mut self) {
        self.released_next = self.next;
    }

    /// Lets the next row have the value of the last, which was not inserted.
    pub fn release_last(&mut self) {
        self.next = self.released_next;
    }
}

impl SequenceState {
    fn get_next(self) -> i64 {
        self.last_value.saturating_add(self.is_called.into())
    }
}

impl Database {
    /// Advances the table's counter, if it has one, past the rows that were added since the last call.
    pub(crate) fn sync_counter(&mut self, table_id: TableId) {
        let table = self.table(table_id);
        let Some((column_index, sequence_index)) = table.auto_increment else { return };
        let key_index =
            table.definition().keys.iter().position(|key| key.columns == [column_index] && key.expressions.is_none());
        let read_number = |data_ref: RowDataRef| {
            let from_key =
                key_index.and_then(|index| table.schema.find_key_integer(index, table.key_ids(data_ref)[index]));
            from_key.or_else(|| table.read_values(data_ref)[column_index].as_integer())
        };
        let maximum =
            table.rows().iter_from(table.counted_row_count).filter_map(|row| read_number(row.data_ref())).max();
        self.table_mut(table_id).counted_row_count = self.table(table_id).rows().len();
        if let Some(last_value) = maximum.filter(|&number| number >= self.sequences[sequence_index].state.get_next()) {
            self.set_sequence_state(sequence_index, SequenceState { last_value, is_called: true });
        }
    }

    /// Replaces `value`, which is that of the auto-increment column in a statement's next row, if it asks for a number.
    /// Returns whether it did.
    pub(crate) fn number_row(
        &mut self,
        table_id: TableId,
        numbering: &mut Numbering,
        value: &mut Value<'static>,
        mode: SqlMode,
    ) -> Result<bool, Violation> {
        let Some((column_index, sequence_index)) = self.table(table_id).auto_increment else { return Ok(false) };
        let is_generated = value.is_null() || value.is_zero() && mode.write_settings().numbers_zero;
        numbering.released_next = numbering.next;
        if is_generated {
            let domain = &self.table(table_id).definition().columns[column_index].domain;
            let limit = domain.find_integer_range().map_or(i64::MAX, |(_, max)| max.min(i64::MAX.into()) as i64);
            if numbering.next >= numbering.reserved_end || !self.table(table_id).definition().is_transactional() {
                self.reserve_numbers(table_id, sequence_index, numbering, limit);
            }
            (numbering.next <= limit).ok_or(Violation::new(ViolationKind::SequenceExhausted, column_index))?;
            *value = Value::Integer(numbering.next);
            numbering.released_next = numbering.next;
        }
        if let Some(number) = value.as_integer().filter(|&number| numbering.next > 0 && number >= numbering.next) {
            numbering.next = number.saturating_add(1);
        }
        numbering.remaining_row_count = (numbering.remaining_row_count - 1).max(0);
        Ok(is_generated)
    }

    /// A counter stops at `limit`, so that it generates that value again.
    fn reserve_numbers(&mut self, table_id: TableId, sequence_index: usize, numbering: &mut Numbering, limit: i64) {
        self.sync_counter(table_id);
        let next = self.sequences[sequence_index].state.get_next().min(limit);
        if !self.table(table_id).definition().is_transactional() {
            // Such a table reserves nothing.
            numbering.next = next;
            return;
        }
        if numbering.remaining_row_count == 0 {
            numbering.remaining_row_count = match numbering.row_count {
                Some(row_count) if numbering.reservation_count == 0 => row_count.into(),
                _ => MAX_RESERVATION.min(1 << numbering.reservation_count.min(16)),
            };
        }
        numbering.reservation_count += 1;
        numbering.next = numbering.next.max(next);
        numbering.reserved_end = numbering.next.saturating_add(numbering.remaining_row_count);
        self.set_sequence_state(sequence_index, SequenceState { last_value: numbering.reserved_end, is_called: false });
    }
}
