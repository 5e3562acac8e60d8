//! Executes COPY FROM and COPY TO.

use super::{CommandResult, Interpreter};
use crate::catalog::{CatalogError, DatabaseError, StatementError};
use crate::execution::CommandTag;
use crate::loaders::common::script_files::is_absolute_path;
use crate::loaders::describe_case_mismatch;
use crate::loaders::psql::DIALECT;
use crate::loaders::psql::client::Outcome;
use crate::loaders::psql::script::copy::{
    CopyFrom, CopyInput, CopyLoad, CopyTo, Header, find_header_mismatch, resolve_columns, write_copy_data,
};
use crate::loaders::psql::script::state::ScriptState;
use crate::session::{FilterLoad, OpenLoad, StatementStage, WrittenFiles};
use crate::source::FileData;
use crate::sql::{Strictness, TableName, Unchecked};
use crate::storage::TableId;
use crate::text::get_file_name;

impl Interpreter<'_, '_> {
    pub(super) fn execute_copy_from(&mut self, copy: &CopyFrom) -> CommandResult {
        if self.may_be_created_unchecked(&copy.table) {
            self.skip_copy(copy);
            return self.report_unknown_table(&copy.table);
        }
        self.begin_unless_autocommit()?;
        self.check_client_settings(|| copy.text.is_ascii());
        let bound = self.resolve_table(&copy.table).and_then(|table| {
            let definition = self.server.database().table(table).definition();
            let filter = copy.filter.as_ref().map(|filter| {
                let mode = self.server.database().get_session_mode(DIALECT.default_mode());
                definition.bind_with_strictness(filter, mode, Strictness::Strict).map(|(bound, _)| bound).map_err(
                    |name| {
                        DIALECT.format_statement_error(&StatementError::Catalog(
                            CatalogError::NoSuchColumnInExpression(name),
                        ))
                    },
                )
            });
            Ok((table, filter.transpose()?, copy.bind(definition)?))
        });
        let (table, filter, copy_load) = match bound {
            Ok(bound) => bound,
            Err(error) => return self.fail_statement(&copy.text, error, StatementStage::Executor),
        };
        if let CopyInput::File { path, is_read_by_server } = &copy.input {
            if !self.has_current_data(path, copy_load) {
                self.skip_copy(copy);
                return self.report_unchecked(format!("What the job has written to `{path}` is not known."));
            }
            self.check_path(path, *is_read_by_server, copy_load);
        }
        if let (CopyInput::Inline { last_line }, false) = (&copy.input, self.server.is_in_aborted_transaction()) {
            self.set_message_line(*last_line);
        }
        // ON_ERROR_ROLLBACK runs each statement in a subtransaction of its own.
        if copy_load.options.is_frozen
            && (self.client.on_error_rollback || !self.new_tables.contains(&(table, self.server.count_savepoints())))
        {
            let text = "cannot perform COPY FREEZE because the table was not created or truncated in the current subtransaction";
            return self.fail_statement(&copy.text, DatabaseError::new("55000", text), StatementStage::Executor);
        }
        let Some(load) = self.server.execute(OpenLoad::new(&copy_load.spec))? else { return Ok(Outcome::Failed) };
        if let Some(encoding) = copy_load.find_unsupported_encoding()
            && !self.server.get_load(load).prepared.records.source.text.is_ascii()
        {
            let reason = format!("The conversion from the encoding {encoding} is not simulated.");
            self.server
                .record_unchecked(Unchecked::new(reason).with_table(&copy.table).with_line(self.line.first_line));
        }
        if copy_load.options.header == Header::Match
            && let Some(error) = find_header_mismatch(self.server.get_load(load))
        {
            self.server.disarm_unreached_faults(load);
            return self.fail_statement(&copy.text, error, StatementStage::Executor);
        }
        if let Some(condition) = &filter
            && let Err(reason) = self.server.execute(FilterLoad { load, condition })?
        {
            self.record_caveat(reason.into());
        }
        let was_aborted = self.server.is_in_aborted_transaction();
        let accepted_count = self.server.get_step_counters().accepted_count;
        let outcome = self.client.send_copy(self.server, load, copy_load.options.error_handling, &copy.text)?;
        self.update_batch_status(outcome, was_aborted, self.server.get_step_counters().accepted_count - accepted_count);
        self.server.poll_kill()?;
        Ok(outcome)
    }

    pub(super) fn skip_copy(&mut self, copy: &CopyFrom) {
        if let Ok(load) = &copy.load {
            self.server.mark_source_filtered(&load.spec, 0..u32::MAX);
        }
    }

    fn resolve_table(&self, name: &TableName) -> Result<TableId, DatabaseError> {
        let result = self.server.database().resolve_table(name, Strictness::Strict);
        result.map_err(|error| DIALECT.format_statement_error(&error))
    }

    /// Whether the source of `load` has what the file at `path` has now, if the job writes that file.
    fn has_current_data(&self, path: &str, load: &CopyLoad) -> bool {
        let planned = self.server.get_source(&load.spec).embedded_data.as_ref().map(|data| &data.bytes);
        let state = self.server.trace().loader_states.get::<ScriptState>();
        match state.and_then(|state| state.written_files.get(get_file_name(path))) {
            Some(written) => written.is_some() && written.as_ref() == planned,
            None => planned.is_none(),
        }
    }

    /// Records an unchecked item if a real client or server on Linux may not find the file at `path`.
    fn check_path(&mut self, path: &str, is_read_by_server: bool, load: &CopyLoad) {
        let file = self.server.get_source(&load.spec).file.as_deref();
        if let Some(reason) = file.and_then(|file| describe_case_mismatch(path, file)) {
            self.record_caveat(reason);
        }
        if is_read_by_server && !is_absolute_path(path) {
            self.record_caveat(format!(
                "The server looks for `{path}` in its data directory, and not in the job's. Use `\\copy` or an absolute path."
            ));
        }
    }

    pub(super) fn execute_copy_to(&mut self, copy: &CopyTo) -> CommandResult {
        if let Some((name, columns)) = &copy.table {
            if self.may_be_created_unchecked(name) {
                self.write_file(copy, None);
                return self.report_unknown_table(name);
            }
            self.begin_unless_autocommit()?;
            let result = self.resolve_table(name);
            let result =
                result.and_then(|table| resolve_columns(columns, self.server.database().table(table).definition()));
            if let Err(error) = result {
                return self.fail_statement(&copy.text, error, StatementStage::Executor);
            }
        }
        let options = match &copy.options {
            Ok(options) => options,
            Err(error) => {
                self.begin_unless_autocommit()?;
                return self.fail_statement(&copy.text, error.clone(), StatementStage::Executor);
            }
        };
        let is_read_later = copy.output.as_ref().is_some_and(|(_, source)| self.server.has_written_source(source));
        let max_row_count = if is_read_later { usize::MAX } else { 0 };
        let (outcome, mut result) = self.execute_query(&copy.query, max_row_count)?;
        if outcome != Outcome::Succeeded {
            return Ok(outcome);
        }
        self.server.set_last_command_tag(CommandTag::Copy);
        if let (Some((name, columns)), Some(result)) = (&copy.table, &mut result)
            && let (true, Ok(table)) = (columns.is_empty(), self.resolve_table(name))
        {
            let definition = self.server.database().table(table).definition();
            result.retain_columns(|index| !definition.columns[index].is_generated);
        }
        let result = result.filter(|_| is_read_later);
        self.write_file(copy, result.and_then(|result| write_copy_data(&result, options)));
        Ok(outcome)
    }

    /// `bytes` is `None` if what `copy` writes is not known.
    fn write_file(&mut self, copy: &CopyTo, bytes: Option<Vec<u8>>) {
        let Some((file_name, source)) = &copy.output else { return };
        let bytes = bytes.map(FileData::from);
        if let Some(bytes) = &bytes {
            self.server.get_loader_state_mut::<WrittenFiles>().0.entry(source.clone()).or_insert_with(|| bytes.clone());
        }
        self.server.get_loader_state_mut::<ScriptState>().written_files.insert(file_name.clone(), bytes);
    }
}
