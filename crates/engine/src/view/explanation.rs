//! Explains a record's outcome in a sentence or two, and finds the rule behind it.

use super::RunView;
use crate::catalog::{Violation, explain_violation};
use crate::loaders::RollbackScope;
use crate::rules::{self, Rule};
use crate::runner::Run;
use crate::storage::RecordId;
use crate::text::{format_count, format_thousands, truncate_for_display};
use crate::trace::{EventId, FailureCause, FailureId, LedgerEntry, Load, Operation, RecordOutcome, Reply};
use crate::types::Value;

/// `record 3`, with its source if there are several.
pub(super) fn format_record_name(run: &Run, record: RecordId) -> String {
    let (source, index) = run.plan.resolved.find_source(record);
    let sources = &run.plan.resolved.sources;
    let has_several_sources = sources.iter().filter(|source| source.is_in_ledger).count() > 1;
    format!(
        "record {}{}",
        format_thousands(index + 1),
        if has_several_sources { format!(" of {}", sources[source].name) } else { String::new() }
    )
}

/// The loader's explanation of a failure, with a leading space. Empty if it has none.
pub(super) fn format_failure_explanation(run: &Run, failure: FailureId) -> String {
    let failure = run.trace.get_failure(failure);
    let loader = &run.plan.scenario.steps[run.trace.find_step(failure.event)].loader;
    loader.explain_failure(failure.cause, &run.trace).map_or_default(|explanation| format!(" {explanation}"))
}

impl RunView<'_> {
    /// The load that last sent a record, and the record's index in its source.
    pub(super) fn find_sending_load(&self, record: RecordId) -> Option<(&Load, u32)> {
        let (source, index) = self.full_run.plan.resolved.find_source(record);
        let load = match self.cursor_run.ledger.get_entry(record) {
            LedgerEntry { outcome: RecordOutcome::Unread, .. } => {
                self.full_run.trace.loads.iter().find(|load| load.source == source)
            }
            LedgerEntry { event, .. } => self.full_run.find_load(event, record),
        };
        Some((load?, index))
    }

    pub fn get_record_text(&self, record: RecordId) -> String {
        let (source, index) = self.full_run.plan.resolved.find_source(record);
        self.find_sending_load(record).map(|(load, _)| load.prepared.read_text(index)).unwrap_or_else(|| {
            let records = self.full_run.plan.get_records(0, source);
            records.read_text(index, &mut records.create_codec())
        })
    }

    /// `request 4`, with its step if there are several.
    pub(super) fn format_request_name(&self, event: EventId) -> String {
        let trace = &self.full_run.trace;
        let step = format!("step {}", trace.find_step(event) + 1);
        match trace.get_request(event) {
            Some(request) if trace.steps.len() > 1 => format!("request {} of {step}", format_thousands(request.number)),
            Some(request) => format!("request {}", format_thousands(request.number)),
            None => step,
        }
    }

    pub fn explain_outcome(&self, record: RecordId) -> String {
        let outcome = self.cursor_run.get_outcome_record(record);
        if outcome != record {
            let number = format_thousands(self.full_run.plan.resolved.find_source(record).1 + 1);
            return format!(
                "Record {number} was sent again as {}. {}",
                format_record_name(self.full_run, outcome),
                self.explain_outcome(outcome)
            );
        }
        let entry = self.cursor_run.ledger.get_entry(record);
        let subject = format!("Record {}", format_thousands(self.full_run.plan.resolved.find_source(record).1 + 1));
        if let Some(predicate) = self.explain_staging(record) {
            return format!("{subject} {predicate}");
        }
        let request = self.format_request_name(entry.event);
        let predicate = match (entry.outcome, self.find_sending_load(record)) {
            (RecordOutcome::Unread, _) if !self.cursor_run.is_finished => "has not been sent yet.".into(),
            _ if self.cursor_run.is_filtered(record) => "was left out on purpose: the job does not select it.".into(),
            (RecordOutcome::Unread, Some((load, index))) if load.find_position(index).is_none() => {
                "was never sent: the load skipped it.".into()
            }
            (RecordOutcome::Unread, Some(_)) => "was never sent: the load ended before its turn.".into(),
            (RecordOutcome::Unread, None) | (_, None) => {
                "was never sent: no step got as far as loading its source.".into()
            }
            (RecordOutcome::Pending, Some((load, _))) if load.is_bulk => {
                "has been sent, and waits to be applied.".into()
            }
            (RecordOutcome::Dropped, Some((load, _))) if load.operation == Operation::Insert => {
                "is identical to another row, so it was discarded without a trace.".into()
            }
            (RecordOutcome::Pending, _) => format!("was written in {request}, but its transaction is still open."),
            (RecordOutcome::Stored { .. }, Some((load, index))) => self.explain_stored(record, load, index, &request),
            (RecordOutcome::Rejected(violation), Some((load, index))) => {
                format!("is bad. It {}.", describe_violation(load, index, violation))
            }
            (RecordOutcome::Collateral(failure) | RecordOutcome::RolledBack(failure), _) => {
                format!(
                    "was good. {}{}",
                    self.explain_lost(&entry, failure),
                    format_failure_explanation(self.full_run, failure)
                )
            }
            (RecordOutcome::Dropped, _) => {
                format!("was accepted in {request}, but no row has its key, so it changed nothing.")
            }
        };
        format!("{subject} {predicate}")
    }

    fn explain_stored(&self, record: RecordId, load: &Load, index: u32, request: &str) -> String {
        let verb = match load.operation {
            Operation::Insert | Operation::Upsert => "was stored",
            Operation::Update => "updated its row",
            Operation::Delete => "deleted its row",
        };
        let mut text = format!("{verb} by {request}.");
        match self.full_run.trace.get_request(self.cursor_run.ledger.get_entry(record).event).map(|sent| sent.reply) {
            None | Some(Reply::Done { .. }) => {}
            Some(_) if !load.definition().is_transactional() => {
                text += " That request then failed, and the table has no rollback."
            }
            Some(_) => text += " That request committed, but its reply was lost.",
        }
        if load.prepared.drops_values(index) {
            text += " Its extra fields were dropped.";
        }
        let row = load.prepared.read_row(index);
        let misparsed_field = load
            .prepared
            .with_fields(index, |fields| load.prepared.binding.find_misparsed_comma(load.definition(), fields));
        let altered_values =
            Vec::from_iter(self.cursor_run.database.altered_values.iter().filter(|value| value.record == record));
        for value in &altered_values {
            text += &format!(" Its {} “{}” became “{}”.", value.column_name, value.before, value.after);
        }
        let coerced_columns = load.prepared.list_coerced_columns(index);
        for (column, definition) in load.definition().columns.iter().enumerate().filter(|_| altered_values.is_empty()) {
            let field = load.prepared.read_field(index, column);
            if misparsed_field == Some(column)
                || coerced_columns.contains(&column)
                || load.prepared.binding.parse_field(&field, &definition.domain).is_ok_and(|(_, altered)| altered)
            {
                let stored = row.get(column).map_or_default(Value::to_string);
                text += &format!(
                    " Its {} “{}” became “{}”.",
                    definition.name,
                    truncate_for_display(&field),
                    truncate_for_display(&stored)
                );
            }
        }
        match self.cursor_run.get_row_counts().extra_count(record) {
            0 if self.cursor_run.get_row_counts().is_removed(record) => text + " Its row has since been removed.",
            0 if self.cursor_run.get_row_counts().is_overwritten(record) => {
                text + " A later record with the same key has since overwritten its row."
            }
            0 => text,
            extra => format!("{text} The table holds {} of it.", format_count(extra + 1, "row")),
        }
    }

    fn explain_lost(&self, entry: &LedgerEntry, failure: FailureId) -> String {
        let failure = self.full_run.trace.get_failure(failure);
        let record_request = self.format_request_name(entry.event);
        let failed_request = self.format_request_name(failure.event);
        let is_bulk = self.full_run.trace.is_in_bulk_step(entry.event);
        match (failure.cause, RollbackScope::from_events(entry, &failure)) {
            (FailureCause::Record { load, position, violation, statement_number }, loss) => {
                let load = self.full_run.trace.get_load(load);
                let description = describe_violation(load, load.get_index(position), violation);
                let failed_record =
                    format!("{}, which {description}", format_record_name(self.full_run, load.get_record_id(position)));
                match loss {
                    _ if is_bulk => format!("It was sent but never applied: the job stopped at {failed_record}."),
                    _ if statement_number == 0 => format!("It was never sent: reading stopped at {failed_record}."),
                    RollbackScope::SameRequest => format!("It shared {record_request} with {failed_record}."),
                    RollbackScope::EarlierInTransaction => {
                        format!(
                            "It was accepted in {record_request}, then undone with its transaction when {failed_request} failed on {failed_record}."
                        )
                    }
                    RollbackScope::LaterInTransaction => {
                        format!("Its transaction had already been aborted by {failed_record}.")
                    }
                }
            }
            _ if is_bulk => "It was sent, but the job stopped before it was applied.".into(),
            (FailureCause::Stopped, _) => {
                format!("It was accepted in {record_request}, then rolled back when the job was stopped.")
            }
            (FailureCause::Blocked, _) => {
                format!(
                    "It was accepted in {record_request}, then rolled back because a later component would have hung."
                )
            }
            (FailureCause::ManualRollback, _) => {
                format!("It was accepted in {record_request}, then rolled back by hand.")
            }
            (FailureCause::Killed, RollbackScope::SameRequest) => {
                format!("It was in {record_request}, which was in flight when the client was killed.")
            }
            (FailureCause::Killed, _) => {
                format!("It was accepted in {record_request}, but the client was killed before the next commit.")
            }
            (FailureCause::Escape, _) => {
                format!("It was accepted in {record_request}, but the script ESCAPEd before the next commit.")
            }
            (
                fault @ (FailureCause::Deadlock
                | FailureCause::LostReply
                | FailureCause::DatabaseFull
                | FailureCause::Transient { .. }),
                loss,
            ) => {
                let error_text = match fault {
                    FailureCause::Transient { code, .. } => format!("failed with {code}"),
                    FailureCause::Deadlock => "met a deadlock".into(),
                    FailureCause::LostReply => "was cut off by a restart".into(),
                    _ => "found the database full".into(),
                };
                match loss {
                    RollbackScope::SameRequest => format!("It was in {record_request}, which {error_text}."),
                    RollbackScope::EarlierInTransaction => {
                        format!(
                            "It was accepted in {record_request}, then undone with its transaction when {failed_request} {error_text}."
                        )
                    }
                    RollbackScope::LaterInTransaction => {
                        format!("Its transaction had already been aborted when {failed_request} {error_text}.")
                    }
                }
            }
            (FailureCause::Statement, _) => {
                format!("It was accepted in {record_request}, then undone when an SQL statement ended its transaction.")
            }
            (FailureCause::NeverCommitted, _) => {
                format!("It was accepted in {record_request}, but no commit came, so it was undone at logoff.")
            }
        }
    }

    /// The rule that decided a record's outcome.
    pub(super) fn find_rule(&self, record: RecordId) -> Option<&'static Rule> {
        let entry = self.cursor_run.ledger.get_entry(record);
        let (load, index) = self.find_sending_load(record)?;
        if let Some(rule) = self.full_run.plan.scenario.steps[load.step].loader.find_outcome_rule(entry.outcome) {
            return Some(rule);
        }
        match entry.outcome {
            RecordOutcome::Rejected(violation) => {
                self.full_run.trace.dialect.find_violation_rule(violation, load.definition())
            }
            // No rule of the database explains what the reader dropped.
            RecordOutcome::Stored { is_altered: true } if load.prepared.drops_values(index) => None,
            RecordOutcome::Stored { is_altered: true } => {
                let is_truncated =
                    |(column_index, column): (usize, &crate::catalog::Column)| {
                        column.domain.data_type.max_chars().is_some_and(|max| {
                            load.prepared.read_field(index, column_index).chars().count() > max as usize
                        })
                    };
                self.full_run
                    .trace
                    .dialect
                    .find_coercion_rule(load.definition().columns.iter().enumerate().any(is_truncated))
            }
            fate => {
                let failure = self.full_run.trace.get_failure(fate.failure()?);
                if failure.cause == FailureCause::Killed
                    && RollbackScope::from_events(&entry, &failure) == RollbackScope::SameRequest
                    && !load.is_bulk
                {
                    return Some(&rules::FAULT_KILL_IN_FLIGHT);
                }
                let loader = &self.full_run.plan.scenario.steps[self.full_run.trace.find_step(failure.event)].loader;
                loader.find_failure_rule(failure.cause, RollbackScope::from_events(&entry, &failure))
            }
        }
    }
}

fn describe_violation(load: &Load, index: u32, violation: Violation) -> String {
    explain_violation(violation, load.definition(), &load.prepared.build_violation_context(index, violation))
}
