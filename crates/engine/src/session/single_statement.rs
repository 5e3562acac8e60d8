//! A batch that is one PostgreSQL statement, whose errors are not found strictly in the order of its records.
//!
//! Foreign keys are checked when the statement ends, so a row may refer to a later one. COPY collects rows in a buffer,
//! and detects a duplicate key only when it flushes that buffer.

use super::{ErrorPolicy, Server};
use crate::catalog::Violation;
use crate::prepare::ValidationResult;
use crate::trace::{FailureCause, LoadPosition, Operation, PositionRange, RecordResult, RecordResultKind};
use crate::types::ViolationKind;

const COPY_BUFFER_ROWS: u32 = 1_000;
const COPY_BUFFER_BYTES: u32 = 65_535;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SingleStatement {
    Insert,
    /// It skips up to `max_skip_count` records whose values cannot be converted.
    Copy {
        max_skip_count: u32,
    },
}

/// The record that fails the statement.
struct RecordError {
    position: LoadPosition,
    violation: Violation,
}

impl Server<'_> {
    pub(super) fn execute_single_statement(&mut self, statement: SingleStatement) -> Result<(), FailureCause> {
        let load = self.connection.batch.load;
        let positions = self.connection.batch.positions.clone();
        let table = self.get_load(load).table;
        let first_row = self.database.table(table).rows().len();
        let is_whole_row = self.get_load(load).is_whole_row;
        let initial_sequences = if is_whole_row { Vec::new() } else { self.database.list_sequence_states(table) };
        self.database.set_foreign_keys_deferred(true);
        let written = match statement {
            SingleStatement::Insert => self.write_records(positions.clone(), first_row, |_| false),
            SingleStatement::Copy { max_skip_count } => {
                let mut unread_positions = positions.clone();
                let written = self.copy_records(&mut unread_positions, max_skip_count, first_row);
                self.trace.get_load_mut(load).copy_read_end = unread_positions.start;
                written
            }
        };
        self.database.set_foreign_keys_deferred(false);
        self.trace.get_load_mut(load).has_exceeded_skip_limit =
            matches!(statement, SingleStatement::Copy { max_skip_count: 1.. })
                && written.as_ref().is_err_and(|error| error.violation.kind.is_skipped_by_copy());
        let find_foreign_key_error = || {
            let (record, violation) = self.database.find_foreign_key_violation(table, first_row)?;
            let position =
                positions.clone().find(|&position| Some(self.get_load(load).get_record_id(position)) == record)?;
            Some(RecordError { position, violation })
        };
        let Some(RecordError { position, violation }) = written.err().or_else(find_foreign_key_error) else {
            return Ok(());
        };
        if !is_whole_row && !violation.kind.is_parse_error() {
            let numbered_positions = positions.start.up_to(position + 1);
            let select_row = |numbered, row| (numbered == position).then_some((position, row));
            let failed_row = self.find_in_numbered_rows(&initial_sequences, numbered_positions, select_row);
            self.trace.get_load_mut(load).numbered_rows.extend(failed_row);
        }
        Err(FailureCause::Record { load, position, statement_number: position - positions.start + 1, violation })
    }

    /// `first_row` is the first row that this statement adds to the table.
    fn write_records(
        &mut self,
        mut positions: PositionRange,
        first_row: usize,
        is_skipped: fn(ViolationKind) -> bool,
    ) -> Result<(), RecordError> {
        loop {
            positions.start += self.write_range(
                self.connection.batch.load,
                positions.clone(),
                self.trace.get_next_event_id(),
                ErrorPolicy::STRICT.is_tolerated,
            );
            let Some(position) = positions.next() else { return Ok(()) };
            match self.write_statement_record(position, first_row) {
                Some(RecordResultKind::Rejected(violation)) if !is_skipped(violation.kind) => {
                    return Err(RecordError { position, violation });
                }
                kind => self.connection.batch.results.extend(kind.map(|kind| RecordResult { position, kind })),
            }
        }
    }

    /// Writes one record, unless it upserts a row that this statement has written already.
    #[inline]
    fn write_statement_record(&mut self, position: LoadPosition, first_row: usize) -> Option<RecordResultKind> {
        let load = self.get_load(self.connection.batch.load);
        let index = load.get_index(position);
        if load.operation == Operation::Upsert
            && let Some(key) = load.definition().find_unique_key()
            && !matches!(load.prepared.validation_result(index), ValidationResult::Invalid(_))
            && self
                .database
                .table(load.table)
                .find_row(key, load.prepared.key_ids(index)[key])
                .is_some_and(|row| row.index() >= first_row)
        {
            return Some(RecordResultKind::Rejected(Violation::new(ViolationKind::UpsertedTwice, key)));
        }
        self.write_record(self.connection.batch.load, position, self.trace.get_next_event_id())
    }

    /// Advances `positions` past each record that it reads.
    fn copy_records(
        &mut self,
        positions: &mut PositionRange,
        mut remaining_skip_count: u32,
        first_row: usize,
    ) -> Result<(), RecordError> {
        let ignores_errors = remaining_skip_count > 0;
        while positions.start < positions.end {
            let load = self.get_load(self.connection.batch.load);
            let buffer_start = positions.start;
            let mut row_count = 0;
            let mut byte_count = 0;
            let mut error = None;
            // The fast path: valid records that fill the buffer by their count, whatever their sizes.
            let full_count = positions.record_count().min(COPY_BUFFER_ROWS);
            if full_count.saturating_mul(load.prepared.max_line_length()) <= COPY_BUFFER_BYTES
                && load.count_valid_records(positions.start.up_to(positions.start + full_count)) == full_count
            {
                positions.start += full_count;
                row_count = full_count;
            }
            while row_count < COPY_BUFFER_ROWS
                && byte_count < COPY_BUFFER_BYTES
                && let Some(position) = positions.next()
            {
                match load.prepared.validation_result(load.get_index(position)) {
                    ValidationResult::Invalid(violation)
                        if violation.kind.is_skipped_by_copy() && remaining_skip_count > 0 =>
                    {
                        remaining_skip_count -= 1
                    }
                    ValidationResult::Invalid(violation) => {
                        error = Some((position, violation));
                        break;
                    }
                    _ => {
                        row_count += 1;
                        byte_count += load.prepared.line_length(load.get_index(position));
                    }
                }
            }
            if let Some((position, violation)) =
                self.find_numbered_violation(buffer_start.up_to(positions.start)).or(error)
            {
                positions.start = position + 1;
                self.discard_identities(buffer_start.up_to(positions.start), ignores_errors);
                return Err(RecordError { position, violation });
            }
            self.write_records(buffer_start.up_to(positions.start), first_row, ViolationKind::is_skipped_by_copy)
                .inspect_err(|error| {
                    self.discard_identities((error.position + 1).up_to(positions.start), ignores_errors)
                })?;
        }
        Ok(())
    }

    /// COPY numbers each row as it reads it, so the unwritten rows of a failed buffer leave a gap in the sequence.
    /// It numbers a record that it skips too.
    fn discard_identities(&mut self, positions: PositionRange, ignores_errors: bool) {
        let is_unnumbered =
            |kind: ViolationKind| kind.is_parse_error() && !(ignores_errors && kind.is_skipped_by_copy());
        let load = self.trace.get_load(self.connection.batch.load);
        for position in positions.filter(|_| !load.is_whole_row) {
            let result = load.prepared.validation_result(load.get_index(position));
            if !matches!(result, ValidationResult::Invalid(violation) if is_unnumbered(violation.kind)) {
                self.database.discard_identities(load.table, |column| {
                    load.prepared.takes_default(load.get_index(position), column)
                });
            }
        }
    }
}
