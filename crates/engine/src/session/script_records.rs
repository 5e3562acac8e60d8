//! The requests with which a script sends or selects records by SQL.

use std::collections::BTreeMap;
use std::ops::Range;

use super::request::Request;
use super::transaction::WriteEffect;
use super::{ExecuteQuery, Interrupt, LoadSpec, QueryResponse, Server, StatementOutcome};
use crate::execution::CommandTag;
use crate::prepare::ValidationResult;
use crate::source::FileData;
use crate::sql::{Expr, Statement};
use crate::storage::{RecordId, TableId};
use crate::trace::{FailureCause, LoadId, LoadPosition, RecordOutcome, Selection};

/// A loader state: by source, the first data that the run has written to a file that a later load reads.
#[derive(Debug, Default)]
pub struct WrittenFiles(pub BTreeMap<String, FileData>);

/// Executes an INSERT … VALUES whose rows are the records at `records` of the source of `spec`.
pub struct ExecuteInsert<'a> {
    pub statement: &'a Statement,
    pub spec: &'a LoadSpec,
    /// The load of those records, if their table exists.
    pub load: Option<LoadId>,
    pub records: Range<u32>,
    /// The most rows of a RETURNING clause to keep.
    pub max_row_count: usize,
}

impl Request for ExecuteInsert<'_> {
    type Response = QueryResponse;
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<QueryResponse, Interrupt> {
        let first_record = RecordId::new(server.get_source(self.spec).first_record + self.records.start);
        let record_count = self.records.len() as u32;
        let event = server.trace.get_next_event_id();
        let start = server.get_undo_position();
        // The records are pending first, since the statement may commit by itself.
        let aborted_by = server.connection.transaction.aborted_by;
        let outcome = aborted_by.map_or(RecordOutcome::Pending, |failure| {
            RecordOutcome::from_failure(failure, server.trace.get_failure(failure).cause)
        });
        server.ledger.mark_range_pending(first_record, record_count, event);
        server.ledger.set_outcome_range(first_record, record_count, outcome);
        if aborted_by.is_none() {
            let effect = WriteEffect::Written { is_altered: false };
            server.connection.transaction.add_pending_records(first_record, record_count, effect);
        }
        server.database.first_values_record = Some(first_record);
        let kept_table = server.database.find_nontransactional_target(self.statement, self.spec.mode, false);
        let kept_table = kept_table.map(|table_id| (table_id, server.database.table(table_id).rows().len()));
        let request =
            ExecuteQuery { statement: self.statement, mode: self.spec.mode, max_row_count: self.max_row_count };
        let response = request.run(server);
        server.database.first_values_record = None;
        let unwritten_count = std::mem::take(&mut server.database.unwritten_values_records).len() as u32;
        // A violation names a constraint of the table's current version, which the source's first load may not have.
        let skipped_records = server.database.skipped_values_records.drain(..);
        server
            .trace
            .deciding_loads
            .extend(skipped_records.filter_map(|(record, _)| Some(((record.index(), event), self.load?))));
        let response = response?;
        server.step.sent_count += record_count;
        server.step.request_count += 1;
        if response.outcome == StatementOutcome::Succeeded {
            server.step.accepted_count += record_count - unwritten_count;
        } else if server.is_in_transaction() && !server.is_in_aborted_transaction() {
            let failure = server.record_failure(FailureCause::Statement);
            server.roll_back_to(start, failure);
        }
        if let Some((table_id, first_row_index)) = kept_table {
            if response.outcome == StatementOutcome::Succeeded {
                server.keep_writes_since(start, table_id);
            } else {
                server.mark_rows_stored(table_id, first_row_index);
            }
        }
        if let Some(id) = self.load {
            let load = server.trace.get_load_mut(id);
            load.sent_end = load.sent_end.max(LoadPosition::new(self.records.end));
        }
        Ok(response)
    }
}

/// Leaves the records out of a new load for whose row `condition` is not true, as COPY's WHERE does. `condition` is
/// bound to the table. The error says why the result may differ from the server's.
pub struct FilterLoad<'a> {
    pub load: LoadId,
    pub condition: &'a Expr,
}

impl Request for FilterLoad<'_> {
    type Response = Result<(), &'static str>;
    const STARTS_EVENT: bool = false;

    fn run(self, server: &mut Server<'_>) -> Result<Self::Response, Interrupt> {
        let load = server.get_load(self.load);
        let prepared = &load.prepared;
        let mut result = Ok(());
        let mut is_selected = |&index: &u32| match prepared.validation_result(index) {
            // A record is converted before the condition is evaluated.
            ValidationResult::Invalid(violation) if violation.kind.is_parse_error() => true,
            _ => match self.condition.evaluate_condition(&prepared.read_row(index), prepared.binding.sql_mode) {
                Ok(is_true) => is_true == Some(true),
                Err(_) => {
                    result = Err("The WHERE clause of this COPY fails for a record, which is not simulated.");
                    true
                }
            },
        };
        let (selected, omitted): (Vec<u32>, Vec<u32>) =
            load.positions().map(|position| load.get_index(position)).partition(&mut is_selected);
        if !load.is_whole_row {
            result = Err("The WHERE clause of this COPY is simulated without the generated values of its records.");
        }
        server.database.add_operations(u64::from(load.record_count()));
        server.disarm_unreached_faults(self.load);
        server.trace.get_load_mut(self.load).selection = Selection::Listed(selected);
        server.mark_filtered(self.load, omitted);
        server.arm_faults(self.load);
        Ok(result)
    }
}

impl Server<'_> {
    /// Marks the records of the rows from `first_row_index` on as stored. A failed statement has left them in `table_id`.
    fn mark_rows_stored(&mut self, table_id: TableId, first_row_index: usize) {
        let altered_values = &self.database.altered_values;
        let altered_indexes =
            std::collections::BTreeSet::from_iter(altered_values.iter().map(|value| value.record.index()));
        for record in self.database.table(table_id).rows().iter_from(first_row_index).filter_map(|row| row.record) {
            self.ledger
                .set_outcome(record, RecordOutcome::Stored { is_altered: altered_indexes.contains(&record.index()) });
        }
    }

    /// Takes the records that an ON CONFLICT clause has left out of the pending records of [`ExecuteInsert`].
    pub(super) fn drop_unwritten_records(&mut self) {
        let transaction = &mut self.connection.transaction;
        let Some(pending) = transaction.pending.pop_if(|_| !self.database.unwritten_values_records.is_empty()) else {
            return;
        };
        transaction.locked_row_count -= pending.record_count;
        let mut start = pending.first;
        for &record in &self.database.unwritten_values_records {
            transaction.add_pending_records(start, (record.index() - start.index()) as u32, pending.effect);
            start = record.offset_by(1);
            let skipped_records = &self.database.skipped_values_records;
            if let Ok(index) = skipped_records.binary_search_by_key(&record.index(), |(skipped, _)| skipped.index()) {
                self.ledger.set_outcome(record, RecordOutcome::Rejected(skipped_records[index].1));
            } else {
                self.ledger.set_outcome(record, RecordOutcome::Dropped);
                self.ledger.mark_filtered(record);
            }
        }
        let end = pending.first.offset_by(pending.record_count);
        transaction.add_pending_records(start, (end.index() - start.index()) as u32, pending.effect);
    }

    /// Marks the records at `indexes` of the source of `spec` as left out on purpose. `indexes` may exceed the source.
    pub(crate) fn mark_source_filtered(&mut self, spec: &LoadSpec, indexes: Range<u32>) {
        let source = self.get_source(spec);
        let first_record = source.first_record;
        for index in indexes.start..indexes.end.min(source.records.record_count()) {
            self.ledger.mark_filtered(RecordId::new(first_record + index));
        }
    }

    /// Whether `name` is a source whose data the run itself writes.
    pub(crate) fn has_written_source(&self, name: &str) -> bool {
        self.sources.iter().any(|source| source.name == name && source.embedded_data.is_some())
    }

    /// Replaces the command tag of the last statement, which the loader has sent in another form than its script's.
    pub(crate) fn set_last_command_tag(&mut self, tag: CommandTag) {
        if let Some(Ok(result)) = self.trace.statements.last_mut().map(|statement| &mut statement.result) {
            result.tag = tag;
        }
    }
}
