//! Applies one record, or a range of valid records, to its table, and notes the result in the ledger.

use super::Server;
use super::row_statement::RowWriter;
use super::transaction::WriteEffect;
use crate::catalog::{Violation, ViolationFilter};
use crate::prepare::ValidationResult;
use crate::storage::{Database, RecordId, Rejection, RejectionPolicy, RowDataRef, RowId};
use crate::trace::{
    EventId, Load, LoadId, LoadPosition, Operation, PositionRange, RecordOutcome, RecordResult, RecordResultKind,
    RowLookup, Selection,
};
use crate::types::ViolationKind;

/// Fewer records are faster to write one by one.
const MIN_RANGE_LENGTH: u32 = 4;
/// A longer range is written in parts, so that its rejections and ledger entries stay in the processor's cache.
pub(super) const MAX_RANGE_LENGTH: u32 = 4_096;

impl Server<'_> {
    /// Makes each update or delete of `load` that matches no row an error.
    pub(crate) fn require_matches(&mut self, load: LoadId) {
        self.trace.get_load_mut(load).requires_match = true;
    }

    /// Returns `None` if the record simply succeeded. `event` is the request that the ledger attributes it to.
    #[inline(always)]
    pub(super) fn write_record(
        &mut self,
        load: LoadId,
        position: LoadPosition,
        event: EventId,
    ) -> Option<RecordResultKind> {
        let load = self.trace.get_load(load);
        let record = load.get_record_id(position);
        let index = load.get_index(position);
        let validation = load.prepared.validation_result(index);
        let result = match validation {
            ValidationResult::Valid
            | ValidationResult::Coerced
            | ValidationResult::Misparsed
            | ValidationResult::Warned
                if load.operation == Operation::Insert && load.is_whole_row =>
            {
                self.database.insert(load.table, RowDataRef::new(load.segment_id, index), Some(record)).map(|()| None)
            }
            _ if let Some(assignment) = &load.prepared.binding.row_assignment => {
                RowWriter { database: &mut self.database, dialect: self.trace.dialect, load, position }
                    .write(assignment)
            }
            _ => apply_operation(&mut self.database, load, position),
        };
        let (outcome, effect) = match result {
            Err(violation) => {
                self.ledger.mark_sent(record, RecordOutcome::Rejected(violation), event);
                return Some(RecordResultKind::Rejected(violation));
            }
            Ok(Some(RecordResultKind::NoMatch)) => (RecordOutcome::Dropped, WriteEffect::NoMatch),
            Ok(_) => {
                (RecordOutcome::Pending, WriteEffect::Written { is_altered: validation == ValidationResult::Coerced })
            }
        };
        self.ledger.mark_sent(record, outcome, event);
        self.connection.transaction.add_pending_records(record, 1, effect);
        result.unwrap_or_default()
    }

    /// Whether `load` is a plain insert of consecutive records, which has a fast path.
    #[inline(always)]
    pub(super) fn can_insert_range(&self, load: LoadId) -> bool {
        let load = self.get_load(load);
        load.operation == Operation::Insert
            && load.is_whole_row
            && matches!(load.selection, Selection::From(_))
            && !self.options.disable_fast_paths
    }

    /// Has the effect of [`Self::write_record`] on the leading positions that simply succeed or have an error that
    /// `is_tolerated` selects, and appends those errors to the batch's results. Returns the number of positions.
    #[inline(always)]
    pub(super) fn write_range(
        &mut self,
        load: LoadId,
        positions: PositionRange,
        event: EventId,
        is_tolerated: ViolationFilter,
    ) -> u32 {
        if positions.record_count() < MIN_RANGE_LENGTH || !self.can_insert_range(load) {
            return 0;
        }
        let load = self.trace.get_load(load);
        let start = positions.start;
        let range = load.get_record_range(start.up_to(positions.end.min(start + MAX_RANGE_LENGTH)));
        match load.prepared.validation_result(range.indexes.start) {
            ValidationResult::Valid => {}
            ValidationResult::Invalid(violation) if is_tolerated(load.definition(), violation) => {}
            _ => return 0,
        }
        let record_count = self.database.insert_range(
            load.table,
            &range,
            1,
            RejectionPolicy { is_tolerated, is_survivable: None },
            &mut self.rejections,
        );
        self.ledger.mark_range_pending(range.first_record, record_count, event);
        self.connection.batch.results.extend(self.rejections.iter().map(|rejection| build_result(start, rejection)));
        self.note_pending_range(range.first_record, record_count);
        record_count
    }

    /// Adds the records that the last range insert accepted to the transaction, and marks the others as rejected.
    #[inline(never)]
    pub(super) fn note_pending_range(&mut self, first_record: RecordId, record_count: u32) {
        let transaction = &mut self.connection.transaction;
        let effect = WriteEffect::Written { is_altered: false };
        let mut run_start = 0;
        for &Rejection { offset, violation, .. } in &self.rejections {
            self.ledger.set_outcome(first_record.offset_by(offset), RecordOutcome::Rejected(violation));
            transaction.add_pending_records(first_record.offset_by(run_start), offset - run_start, effect);
            run_start = offset + 1;
        }
        transaction.add_pending_records(first_record.offset_by(run_start), record_count - run_start, effect);
    }
}

/// Returns the result for `rejection`, of a range that begins at `start`.
#[inline(always)]
pub(super) fn build_result(start: LoadPosition, rejection: &Rejection) -> RecordResult {
    RecordResult { position: start + rejection.offset, kind: RecordResultKind::Rejected(rejection.violation) }
}

#[inline(never)]
fn apply_operation(
    database: &mut Database,
    load: &Load,
    position: LoadPosition,
) -> Result<Option<RecordResultKind>, Violation> {
    let record = Some(load.get_record_id(position));
    let index = load.get_index(position);
    database.add_operations(1);
    if let ValidationResult::Invalid(violation) = load.prepared.validation_result(index)
        && violation.kind.is_parse_error()
    {
        return Err(violation);
    }
    let table = database.table_mut(load.table);
    let unique_match;
    let column_matches;
    let matching_rows = match &load.row_lookup {
        None => &[],
        Some(RowLookup::UniqueKey(key)) => {
            unique_match = table.find_row(*key, load.prepared.key_ids(index)[*key]);
            unique_match.as_slice()
        }
        Some(RowLookup::Columns(columns)) => {
            column_matches = table.find_matching_rows(columns, &load.prepared.read_row(index));
            column_matches.as_slice()
        }
    };
    let selected_rows;
    let matching_rows = if load.prepared.binding.has_row_condition() {
        selected_rows = apply_row_condition(database, load, index, matching_rows)?;
        &selected_rows
    } else {
        matching_rows
    };
    let mut build_change = |row: RowId, record: Option<RecordId>| match load.operation {
        Operation::Delete => Ok((row, None)),
        _ => build_row(database, load, index, Some(row)).map(|data| (row, Some((data, record)))),
    };
    match matching_rows {
        [] if matches!(load.operation, Operation::Update | Operation::Delete) => {
            if load.requires_match {
                return Err(Violation::new(ViolationKind::NoMatch, 0));
            }
            return Ok(Some(RecordResultKind::NoMatch));
        }
        [] => {
            let data = build_row(database, load, index, None)?;
            return database.insert(load.table, data, record).map(|()| None);
        }
        &[row] => {
            let change = build_change(row, record)?;
            database.replace_rows(load.table, &[change])?;
        }
        [first_row, ..] => {
            // Only one row is attributed to the record, which would otherwise count as stored several times.
            let changes = matching_rows.iter().map(|row| build_change(*row, record.filter(|_| row == first_row)));
            let changes = changes.collect::<Result<Vec<_>, Violation>>()?;
            database.replace_rows(load.table, &changes)?;
            load.changed_row_counts.borrow_mut().insert(position, changes.len() as u32);
        }
    }
    Ok((load.operation == Operation::Upsert).then_some(RecordResultKind::Updated))
}

/// The fast path of [`build_row`] for a valid record that lacks only its identity value. Returns `None` for any other.
fn build_numbered_row(
    database: &mut Database,
    load: &Load,
    index: u32,
    old_row: Option<RowId>,
) -> Option<Result<RowDataRef, Violation>> {
    let column_index = load.numbered_column?;
    let record = RowDataRef::new(load.segment_id, index);
    let Some(old_row) = old_row else { return Some(database.number_record(load.table, record, column_index)) };
    let binding = &load.prepared.binding;
    let mut fields = binding.field_indexes.iter().enumerate();
    let keeps_only_identity = fields.all(|(column, field)| field.is_none() == (column == column_index));
    let is_invalid = matches!(load.prepared.validation_result(index), ValidationResult::Invalid(_));
    if !keeps_only_identity || is_invalid || binding.computes_updates() {
        return None;
    }
    let table = database.table_mut(load.table);
    table.store_renumbered_row(record, table.row(old_row).data_ref()).map(Ok)
}

/// Returns those of `rows` that satisfy the rest of the WHERE clause for the record at `index`.
fn apply_row_condition(database: &Database, load: &Load, index: u32, rows: &[RowId]) -> Result<Vec<RowId>, Violation> {
    let table = database.table(load.table);
    let mut selected_rows = Vec::new();
    for &row in rows {
        let values = table.read_values(table.row(row).data_ref());
        if load.prepared.with_fields(index, |record| load.prepared.binding.satisfies_row_condition(record, values))? {
            selected_rows.push(row);
        }
    }
    Ok(selected_rows)
}

/// The record's row. A column without a field keeps the value of `old_row`, or else takes its default or identity.
fn build_row(
    database: &mut Database,
    load: &Load,
    index: u32,
    old_row: Option<RowId>,
) -> Result<RowDataRef, Violation> {
    let binding = &load.prepared.binding;
    let keeps_old_values = old_row.is_some() && (binding.field_indexes.contains(&None) || binding.computes_updates());
    match load.prepared.validation_result(index) {
        ValidationResult::Invalid(violation) if !keeps_old_values => {
            database.discard_identities(load.table, |column| load.prepared.takes_default(index, column));
            return Err(violation);
        }
        _ if load.is_whole_row && !keeps_old_values => return Ok(RowDataRef::new(load.segment_id, index)),
        _ => {}
    }
    if let Some(result) = build_numbered_row(database, load, index, old_row) {
        return result;
    }
    let table = database.table(load.table);
    let mut values = load.prepared.read_row(index);
    match old_row {
        Some(row) if binding.computes_updates() => {
            values = table.read_values(table.row(row).data_ref());
            load.prepared.with_fields(index, |record| binding.apply_update(load.definition(), record, &mut values))?;
        }
        Some(row) if keeps_old_values => {
            let old_values = table.read_values(table.row(row).data_ref());
            for (column, value) in
                old_values.into_iter().enumerate().filter(|(column, _)| binding.field_indexes[*column].is_none())
            {
                values[column] = value;
            }
        }
        Some(_) => {}
        None => {
            database.assign_identities(load.table, &mut values, |column| load.prepared.takes_default(index, column))?
        }
    }
    load.definition().compute_generated_columns(&mut values);
    load.definition().check_row(&values)?;
    Ok(database.store_tuple(load.table, values))
}
