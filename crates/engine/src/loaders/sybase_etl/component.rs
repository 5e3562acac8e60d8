//! Runs one component: its pre-SQL, its records, and later its post-SQL.

use super::DIALECT;
use super::event::JobEvent;
use super::plan::{ProjectRef, SqlPhase};
use super::run::{Execution, TaskResult, UncommittedComponent};
use super::settings::Component;
use super::text_file::create_text_file;
use crate::loaders::ComponentStatus;
use crate::session::{
    BatchOutcome, BeginImplicitly, CommitTogether, Connect, ErrorPolicy, ExecuteStatement, Interrupt, LogEvent,
    OpenLoad, Rollback, RollbackToSavepoint, SelectConnection, SendBatch, SendValidBatches, SetSavepoint,
    StatementOutcome,
};
use crate::storage::ConnectionId;
use crate::trace::{FailureCause, LoadId, LoadPosition};
use crate::{KeyPath, sql};

impl Execution<'_, '_> {
    /// Selects the connection of the component at `index`, and opens a transaction on it if the component is transactional.
    fn select_connection(&mut self, project: &ProjectRef<'_>, index: usize) -> Result<ConnectionId, Interrupt> {
        let owner_index = project.first_component_index + if project.settings.shared_connection { 0 } else { index };
        let connection = match self.connections[owner_index] {
            Some(connection) => connection,
            None => self.server.execute(Connect)?,
        };
        self.connections[owner_index] = Some(connection);
        self.server.execute(SelectConnection(connection))?;
        if self.job.transactional && project.settings.transactional && project.settings.components[index].transactional
        {
            self.server.execute(BeginImplicitly)?;
        } else if self.server.is_in_transaction() {
            self.server.execute(CommitTogether(&[connection]))?;
            self.record_transaction_end(connection, ComponentStatus::Committed);
        }
        Ok(connection)
    }

    /// Runs `action` on the connection of the component at `index`. If it fails, only its own writes are rolled back.
    fn run_in_savepoint(
        &mut self,
        project: &ProjectRef<'_>,
        index: usize,
        action: impl FnOnce(&mut Self, ConnectionId) -> Result<TaskResult, Interrupt>,
    ) -> Result<TaskResult, Interrupt> {
        let component_index = project.first_component_index + index;
        let connection = self.select_connection(project, index)?;
        let savepoint = self.server.execute(SetSavepoint)?;
        let outcome = action(self, connection)?;
        let status = match outcome {
            Ok(()) if !self.server.is_in_transaction() => ComponentStatus::Committed,
            Ok(()) => {
                self.uncommitted.push(UncommittedComponent { component_index, connection });
                ComponentStatus::Pending
            }
            Err(failure) => {
                if self.server.is_in_transaction() {
                    self.server.execute(RollbackToSavepoint(savepoint, failure))?;
                }
                match self.server.trace().get_failure(failure).cause {
                    FailureCause::Blocked => ComponentStatus::Hung,
                    FailureCause::Stopped => ComponentStatus::Undone,
                    _ => ComponentStatus::Failed,
                }
            }
        };
        self.set_status(component_index, status);
        Ok(outcome)
    }

    pub(super) fn run_component(&mut self, project: &ProjectRef<'_>, index: usize) -> Result<TaskResult, Interrupt> {
        let (key, component) = project.iter_components().nth(index).expect("the index is of this project's components");
        let spec = component.build_load_spec(&key);
        self.server
            .execute(LogEvent(JobEvent::ComponentStarted { source: spec.source.clone(), table: spec.table.clone() }))?;
        self.set_status(project.first_component_index + index, ComponentStatus::Running);
        self.run_in_savepoint(project, index, |execution, connection| {
            if let failed @ Err(_) = execution.run_sql(component.list_sql(&key, SqlPhase::Pre), connection)? {
                return Ok(failed);
            }
            if component.text_file.is_some() {
                create_text_file(execution.server, &spec)?;
            }
            match execution.server.execute(OpenLoad::new(&spec))? {
                None => Ok(Err(execution.server.record_failure(FailureCause::Statement))),
                Some(load) if execution.server.is_load_blocked(load) => {
                    execution.server.execute(LogEvent(JobEvent::Blocked { table: spec.table.clone() }))?;
                    Ok(Err(execution.server.record_failure(FailureCause::Blocked)))
                }
                Some(load) => {
                    execution.write_records(load, component, project.settings.continue_on_write_errors, connection)
                }
            }
        })
    }

    fn write_records(
        &mut self,
        load: LoadId,
        component: &Component,
        continues_on_error: bool,
        connection: ConnectionId,
    ) -> Result<TaskResult, Interrupt> {
        let record_count = self.server.get_load(load).record_count();
        let batch_size = if component.load_table { record_count.max(1) } else { 1 };
        let policy = if continues_on_error { ErrorPolicy::INDEPENDENT } else { ErrorPolicy::STRICT };
        self.server.reserve_events(load, record_count / batch_size + 2);
        let mut start = LoadPosition::FIRST;
        while start.offset() < record_count {
            start += batch_size
                * self.server.execute(SendValidBatches { load, start, batch_size, max_batch_count: u32::MAX })?;
            let positions = start.up_to(start + batch_size);
            start = positions.end;
            if let BatchOutcome::Failed(failure, cause) = self.server.execute(SendBatch { load, positions, policy })? {
                if matches!(cause, FailureCause::Deadlock | FailureCause::LostReply) {
                    self.server.execute(Rollback(failure))?;
                    self.record_transaction_end(connection, ComponentStatus::Undone);
                }
                return Ok(Err(failure));
            }
            if self.server.poll_stop_request()?.is_break() {
                self.server.execute(LogEvent(JobEvent::Stopped))?;
                return Ok(Err(self.server.record_failure(FailureCause::Stopped)));
            }
        }
        Ok(Ok(()))
    }

    /// With `commits_each`, each component's post-SQL is committed as soon as it has run.
    pub(super) fn run_post_sql(
        &mut self,
        project: &ProjectRef<'_>,
        commits_each: bool,
    ) -> Result<TaskResult, Interrupt> {
        for (index, (key, component)) in project
            .iter_components()
            .enumerate()
            .filter(|(_, (key, component))| !component.list_sql(key, SqlPhase::Post).is_empty())
        {
            let start_index = self.uncommitted.len();
            let outcome = self.run_in_savepoint(project, index, |execution, connection| {
                execution.run_sql(component.list_sql(&key, SqlPhase::Post), connection)
            })?;
            if outcome.is_err() {
                return Ok(outcome);
            }
            if commits_each {
                self.commit_since(start_index)?;
            }
        }
        Ok(Ok(()))
    }

    /// Stops at the first statement that fails.
    fn run_sql(&mut self, texts: Vec<(KeyPath, &String)>, connection: ConnectionId) -> Result<TaskResult, Interrupt> {
        let is_transactional = self.server.is_in_transaction();
        for (key, text) in texts {
            for statement in sql::parse(text, DIALECT.default_mode()).map_err(|error| error.with_path_prefix(&key))? {
                let is_blocked =
                    statement.kind.get_target_table().is_some_and(|table| self.server.is_table_blocked(table));
                let outcome = self
                    .server
                    .execute(ExecuteStatement(&statement, DIALECT.default_mode()))
                    .map_err(|interrupt| interrupt.with_path_prefix(&key))?;
                if outcome == StatementOutcome::Failed {
                    let cause = if is_blocked { FailureCause::Blocked } else { FailureCause::Statement };
                    return Ok(Err(self.server.record_failure(cause)));
                }
                if is_transactional && !self.server.is_in_transaction() {
                    let is_rollback = statement.kind == sql::StatementKind::RollBack;
                    let status = if is_rollback { ComponentStatus::Undone } else { ComponentStatus::Committed };
                    self.record_transaction_end(connection, status);
                    self.server.execute(BeginImplicitly)?;
                }
            }
        }
        Ok(Ok(()))
    }
}
