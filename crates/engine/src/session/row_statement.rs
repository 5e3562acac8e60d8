//! A batch that is one MySQL statement, which numbers, checks and writes each row before it reads the next.
//!
//! A record that needs no number, and that can only be inserted or refused, takes the same paths as in any other load.

use super::{ErrorPolicy, Server};
use crate::catalog::{KeyRole, TableDefinition, Violation};
use crate::dialect::Dialect;
use crate::prepare::ValidationResult;
use crate::source::{DuplicateHandling, RowAssignment, RowWarning};
use crate::storage::{Database, Numbering, RecordId, RowDataRef, RowId};
use crate::trace::{FailureCause, Load, LoadPosition, RecordOutcome, RecordResultKind};
use crate::types::{Value, ViolationKind};

type WriteResult = Result<Option<RecordResultKind>, Violation>;

impl ErrorPolicy {
    /// The policy for a statement of `load`, whose binding has a [`RowAssignment`].
    pub(crate) fn for_row_statement(load: &Load) -> Self {
        let assignment = load.get_row_assignment();
        Self {
            // The parser counts the values of every row of an INSERT.
            prechecks: if assignment.is_load {
                &[]
            } else {
                &[|_, violation| violation.kind == ViolationKind::FieldCount]
            },
            is_tolerated: if assignment.is_ignoring() { is_ignorable } else { Self::STRICT.is_tolerated },
            is_row_statement: true,
            ..Self::STRICT
        }
    }
}

/// IGNORE has already turned every error in a value into a warning, except for those that are always errors.
fn is_ignorable(_: &TableDefinition, violation: Violation) -> bool {
    use ViolationKind::{Check, DuplicateKey, ForeignKey, NoPartition};
    matches!(violation.kind, Check | DuplicateKey | ForeignKey | NoPartition)
}

impl Server<'_> {
    /// Writes the records of the open batch before `end`.
    pub(super) fn execute_row_statement(&mut self, end: LoadPosition) -> Result<(), FailureCause> {
        let batch = &mut self.connection.batch;
        let load = self.trace.get_load(batch.load);
        let table = load.table;
        let is_transactional = load.definition().is_transactional();
        let row_count = (!load.get_row_assignment().is_load).then(|| batch.record_count());
        load.numbering.replace(Numbering::new(row_count));
        let policy = batch.policy;
        let full_end = std::mem::replace(&mut batch.positions.end, end);
        let event = self.trace.get_next_event_id();
        let result = self.check_first_record().and_then(|()| self.write_remaining_records(policy, event));
        let batch = &mut self.connection.batch;
        batch.positions.end = full_end;
        if result.is_err() {
            self.trace.get_load_mut(batch.load).results_before_errors.extend(&batch.results);
        }
        if !is_transactional {
            self.keep_writes_since(self.connection.batch.start, table);
            self.connection.batch.start = self.get_undo_position();
        }
        self.database.sync_counter(table);
        result
    }

    /// On a table without transactions, a statement that `fault` interrupts keeps the rows before `position`.
    #[cold]
    pub(super) fn keep_rows_before_fault(&mut self, fault: Option<FailureCause>, position: LoadPosition) {
        let batch = &self.connection.batch;
        if batch.policy.is_row_statement
            && matches!(fault, Some(FailureCause::Killed | FailureCause::DatabaseFull))
            && !self.get_load(batch.load).definition().is_transactional()
        {
            self.execute_row_statement(position.clamp(batch.positions.start, batch.positions.end)).ok();
        }
    }

    /// Fails for a value that is an error only in a statement's first row, and so was adjusted when it was prepared.
    fn check_first_record(&mut self) -> Result<(), FailureCause> {
        let batch = &mut self.connection.batch;
        let load = self.trace.get_load(batch.load);
        let assignment = load.get_row_assignment();
        let Some(position) = batch.positions.clone().next().filter(|_| !assignment.is_ignoring()) else {
            return Ok(());
        };
        let index = load.get_index(position);
        let prepared = &load.prepared;
        if prepared.binding.is_strict() || prepared.validation_result(index) == ValidationResult::Valid {
            return Ok(());
        }
        let (result, report) = prepared.build_row(index, load.is_first_row_strict());
        let is_single_insert = !assignment.is_load && batch.record_count() == 1;
        let null_violation = report.warnings.iter().find_map(|warning| match warning {
            RowWarning::Violation { violation, .. } if violation.kind == ViolationKind::NotNull => Some(*violation),
            _ => None,
        });
        let Some(violation) = null_violation.filter(|_| is_single_insert).or(result.err()) else { return Ok(()) };
        batch.cursor.position = position + 1;
        let event = self.trace.get_next_event_id();
        self.ledger.mark_sent(load.get_record_id(position), RecordOutcome::Rejected(violation), event);
        Err(batch.build_failure_cause(position, violation))
    }
}

/// The writer of one record that may need a number, or that replaces or updates rows.
pub(super) struct RowWriter<'a> {
    pub database: &'a mut Database,
    pub dialect: Dialect,
    pub load: &'a Load,
    pub position: LoadPosition,
}

impl RowWriter<'_> {
    #[inline(never)]
    pub fn write(mut self, assignment: &RowAssignment) -> WriteResult {
        let prepared = &self.load.prepared;
        let index = self.load.get_index(self.position);
        self.load.numbering.borrow_mut().hold_next();
        let ValidationResult::Invalid(violation) = prepared.validation_result(index) else {
            self.check_foreign_keys(RowDataRef::new(self.load.segment_id, index))?;
            let data_ref = self.number_record(index)?;
            return self.write_row(data_ref, Some(self.load.get_record_id(self.position)), assignment.duplicates);
        };
        // Extra fields are detected after the write, so a duplicate key is reported first.
        if violation.kind == ViolationKind::FieldCount
            && violation.subject_index() > prepared.binding.field_count
            && let (Ok(values), report) = prepared.build_row(index, true)
        {
            let unnumbered_row = self.database.store_tuple(self.load.table, values.clone());
            self.check_foreign_keys(unnumbered_row)?;
            let data_ref = self.number_values(index, values, report.needs_number)?;
            self.write_row(data_ref, None, assignment.duplicates)?;
        }
        Err(violation)
    }

    fn check_foreign_keys(&self, data_ref: RowDataRef) -> Result<(), Violation> {
        self.database.find_earlier_violation(self.load.table, data_ref).map_or(Ok(()), Err)
    }

    /// Returns the row of the valid record at `index`, with its AUTO_INCREMENT value.
    fn number_record(&mut self, index: u32) -> Result<RowDataRef, Violation> {
        let Load { prepared, table, segment_id, numbering, .. } = self.load;
        let record = RowDataRef::new(*segment_id, index);
        if prepared.is_whole_row() {
            return Ok(record);
        }
        if let Some(column_index) = self.load.numbered_column
            && Some(column_index) == self.load.definition().find_auto_increment()
            && let Some(mut value) = prepared.read_plain_number(index, column_index)
        {
            let is_explicit = !value.is_null();
            self.database.number_row(*table, &mut numbering.borrow_mut(), &mut value, prepared.binding.sql_mode)?;
            return Ok(if is_explicit {
                record
            } else {
                self.database.store_numbered_record(*table, record, column_index, value)
            });
        }
        let (values, report) = prepared.build_row(index, prepared.binding.is_strict());
        self.number_values(index, values?, report.needs_number)
    }

    fn number_values(
        &mut self,
        index: u32,
        mut values: Vec<Value<'static>>,
        needs_number: bool,
    ) -> Result<RowDataRef, Violation> {
        let Load { prepared, table, numbering, .. } = self.load;
        let auto_increment = self.load.definition().find_auto_increment();
        let takes_default = |column: usize| Some(column) != auto_increment && prepared.takes_default(index, column);
        self.database.assign_identities(*table, &mut values, takes_default)?;
        if let Some(value) = auto_increment.map(|column_index| &mut values[column_index]) {
            if needs_number {
                *value = Value::Null;
            }
            self.database.number_row(*table, &mut numbering.borrow_mut(), value, prepared.binding.sql_mode)?;
        }
        Ok(self.database.store_tuple(*table, values))
    }

    fn write_row(
        &mut self,
        data_ref: RowDataRef,
        record: Option<RecordId>,
        duplicates: DuplicateHandling,
    ) -> WriteResult {
        let table_id = self.load.table;
        let table = self.database.table(table_id);
        let key_ids = table.key_ids(data_ref);
        let find_conflict = |key_index: usize| table.find_row(key_index, key_ids[key_index]);
        let conflict = (0..table.definition().keys.len()).find_map(find_conflict);
        let result = match (conflict, duplicates) {
            (Some(_), DuplicateHandling::Replace) => {
                // Only InnoDB notices that a row is replaced by itself.
                let is_unchanged = self.load.definition().is_transactional()
                    && self.database.is_unchanged_by_replace(table_id, data_ref);
                let mode = self.load.prepared.binding.sql_mode;
                let deleted_count = self.database.delete_conflicting_rows(table_id, data_ref, self.dialect, mode)?;
                self.database.insert(table_id, data_ref, record)?;
                return Ok(self.count_affected_rows(1 + deleted_count - u32::from(is_unchanged)));
            }
            (Some(row_id), DuplicateHandling::Update) => self.update_row(row_id, data_ref, record),
            _ => {
                return self
                    .database
                    .insert(table_id, data_ref, record)
                    .map(|()| None)
                    .inspect_err(|_| self.release_number());
            }
        };
        self.release_number();
        result
    }

    /// Lets the next row take the number of one that was not inserted.
    fn release_number(&self) {
        self.load.numbering.borrow_mut().release_last();
    }

    fn update_row(&mut self, row_id: RowId, data_ref: RowDataRef, record: Option<RecordId>) -> WriteResult {
        let table = self.database.table(self.load.table);
        let old_values = table.read_values(table.row(row_id).data_ref());
        let new_values = table.read_values(data_ref);
        let mut values = old_values.clone();
        self.load.list_updated_columns().into_iter().for_each(|index| values[index] = new_values[index].clone());
        self.load.definition().compute_generated_columns(&mut values);
        self.load.definition().check_row(&values)?;
        let affected_count = if values == old_values { 0 } else { 2 };
        let updated = self.database.store_tuple(self.load.table, values);
        self.database.replace_rows(self.load.table, &[(row_id, Some((updated, record)))])?;
        Ok(self.count_affected_rows(affected_count))
    }

    fn count_affected_rows(&self, row_count: u32) -> Option<RecordResultKind> {
        let mut row_counts = self.load.changed_row_counts.borrow_mut();
        row_counts.extend((row_count != Load::DEFAULT_AFFECTED_ROW_COUNT).then_some((self.position, row_count)));
        Some(RecordResultKind::Updated)
    }
}

impl Load {
    /// The rows that MySQL counts as affected by a record that replaces or updates one, unless `changed_row_counts` has it.
    pub(crate) const DEFAULT_AFFECTED_ROW_COUNT: u32 = 2;

    /// The columns that [`DuplicateHandling::Update`] assigns: those with a field, outside the primary key if any is.
    pub(crate) fn list_updated_columns(&self) -> Vec<usize> {
        let field_indexes = &self.prepared.binding.field_indexes;
        let primary_key = self.definition().keys.iter().find(|key| key.role == KeyRole::Primary);
        let supplied = (0..field_indexes.len()).filter(|&index| field_indexes[index].is_some());
        let (in_key, others): (Vec<_>, Vec<_>) =
            supplied.partition(|index| primary_key.is_some_and(|key| key.columns.contains(index)));
        if others.is_empty() { in_key } else { others }
    }
}
