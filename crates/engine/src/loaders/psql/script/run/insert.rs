//! Executes a run of INSERT statements.
//!
//! A statement whose constants the table's columns read as they would read text is sent as a batch of prepared records.
//! Any other is parsed and executed as SQL, and its rows are attributed to the same records.

use std::ops::Range;

use super::query::GSET_ROW_COUNT;
use super::{CommandResult, Interpreter};
use crate::catalog::TableDefinition;
use crate::loaders::psql::DIALECT;
use crate::loaders::psql::client::{INSERT_POLICY, Outcome};
use crate::loaders::psql::script::copy::ResultSet;
use crate::loaders::psql::script::insert::InsertHeader;
use crate::loaders::psql::script::parse::parse_statement;
use crate::loaders::psql::script::program::{InsertGroup, InsertRun, ResultUse};
use crate::session::{ExecuteInsert, InjectFaults, Rollback, SendBatch, SendValidBatches, StatementStage};
use crate::sql::value_rows::ValueKinds;
use crate::sql::{Statement, Strictness};
use crate::trace::{FailureCause, LoadId, LoadPosition};

impl<'a> Interpreter<'a, '_> {
    pub(super) fn execute_inserts(&mut self, run: &InsertRun) -> CommandResult {
        let group = &self.program.insert_groups[run.group_index];
        let table_name = group.header.get_table_name();
        if self.may_be_created_unchecked(&table_name) {
            self.skip_inserts(run);
            return self.report_unknown_table(&table_name);
        }
        self.begin_unless_autocommit()?;
        self.check_client_settings(|| {
            run.statement_indexes.clone().all(|index| group.statements.get_text(index).is_ascii())
        });
        let load = self.insert_loads.get_or_open(self.server, run.group_index, &group.spec)?;
        let is_read_as_text = |interpreter: &Self, kinds: &[ValueKinds]| {
            load.filter(|&load| {
                can_send_as_records(interpreter.server.get_load(load).definition(), &group.header, kinds)
            })
        };
        let uniform_load = is_read_as_text(self, &run.kinds).filter(|_| run.parsed.is_none());
        let mut indexes = run.statement_indexes.clone();
        let mut outcome = Outcome::Succeeded;
        while outcome == Outcome::Succeeded || outcome == Outcome::Failed && !self.client.on_error_stop {
            if let Some(load) = uniform_load.filter(|_| indexes.len() > 1) {
                indexes.start += self.server.execute(SendValidBatches {
                    load,
                    start: LoadPosition::new(group.statements.list[indexes.start].first_record),
                    batch_size: run.row_count,
                    max_batch_count: indexes.len() as u32 - 1,
                })? as usize;
            }
            let Some(index) = indexes.next() else { break };
            let statement = &group.statements.list[index];
            let records = run.get_records(&group.statements, index);
            let own_load = || is_read_as_text(self, &group.statements.scan_rows(index, |_| {})?.kinds);
            outcome = match (&run.parsed, uniform_load.or_else(|| run.parsed.is_none().then(own_load).flatten())) {
                (Some(parsed), _) => self.execute_parsed_insert(&parsed.0, &parsed.1, group, load, records)?,
                (None, Some(load)) => self.send_records(load, records)?,
                (None, None) => {
                    self.server.set_script_line(statement.first_line);
                    self.set_message_line(statement.message_line);
                    match parse_statement(group.statements.get_text(index), statement.first_line) {
                        Ok(parsed) => self.execute_parsed_insert(&parsed, &ResultUse::Print, group, load, records)?,
                        Err(reason) => {
                            self.server.mark_source_filtered(&group.spec, records);
                            self.report_unchecked(reason)?
                        }
                    }
                }
            };
            self.server.poll_kill()?;
        }
        Ok(outcome)
    }

    pub(super) fn skip_inserts(&mut self, run: &InsertRun) {
        let group = &self.program.insert_groups[run.group_index];
        self.server.mark_source_filtered(&group.spec, run.get_all_records(&group.statements));
    }

    fn send_records(&mut self, load: LoadId, records: Range<u32>) -> CommandResult {
        let was_aborted = self.server.is_in_aborted_transaction();
        let positions = LoadPosition::new(records.start).up_to(LoadPosition::new(records.end));
        let outcome = self.client.send_batch(self.server, SendBatch { load, positions, policy: INSERT_POLICY })?;
        self.update_batch_status(outcome, was_aborted, records.len() as u32);
        Ok(outcome)
    }

    fn execute_parsed_insert(
        &mut self,
        statement: &Statement,
        result_use: &ResultUse,
        group: &'a InsertGroup,
        load: Option<LoadId>,
        records: Range<u32>,
    ) -> CommandResult {
        let positions = LoadPosition::new(records.start).up_to(LoadPosition::new(records.end));
        let fault = match load {
            Some(load) => self.server.execute(InjectFaults { load, positions })?,
            None => None,
        };
        if let Some(error) =
            fault.filter(|fault| *fault != FailureCause::LostReply).and_then(|fault| fault.fault_message(DIALECT))
        {
            return self.fail_statement(&statement.text, error, StatementStage::Executor);
        }
        let mut result = None;
        let mut outcome = self.execute_statement(statement, |server| {
            let max_row_count = if *result_use == ResultUse::Print { 0 } else { GSET_ROW_COUNT };
            let response =
                server.execute(ExecuteInsert { statement, spec: &group.spec, load, records, max_row_count })?;
            result = response.result.map(ResultSet::from);
            Ok(response.outcome)
        })?;
        if let ResultUse::Store(columns) = result_use {
            outcome = self.store_result(outcome, result, columns)?;
        }
        if fault.is_none() {
            return Ok(outcome);
        }
        let failure = self.server.record_failure(FailureCause::LostReply);
        self.server.execute(Rollback(failure))?;
        Ok(Outcome::Disconnected)
    }
}

/// Whether rows with values of `kinds` for the columns of `header` have the same effect as records of text.
fn can_send_as_records(table: &TableDefinition, header: &InsertHeader, kinds: &[ValueKinds]) -> bool {
    let column_indexes = match &header.columns[..] {
        [] => Some(Vec::from_iter(0..table.columns.len())),
        names => names.iter().map(|name| table.resolve_column(name, Strictness::Strict)).collect(),
    };
    let Some(column_indexes) = column_indexes.filter(|indexes| indexes.len() == kinds.len()) else { return false };
    let mut is_supplied = vec![false; table.columns.len()];
    let is_plain = |(&index, kinds): (&usize, &ValueKinds)| {
        let column = &table.columns[index];
        let is_repeated = std::mem::replace(&mut is_supplied[index], true);
        !is_repeated && !column.is_generated && kinds.is_read_as_text(&column.domain.data_type)
    };
    column_indexes.iter().zip(kinds).all(is_plain)
        && (header.overrides_system_value || table.find_identity_error(|index| is_supplied[index]).is_none())
}
