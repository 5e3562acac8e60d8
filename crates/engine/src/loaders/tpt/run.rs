//! What BODS does before the operator starts, and the task that it gives the operator.

use super::FATAL_EXIT_CODE;
use super::event::TptEvent;
use super::settings::{DuplicatePolicy, Operator, Tpt};
use super::state::TptState;
use crate::dialect::teradata::LoadProtocol;
use crate::loaders::common::teradata_load::{BulkTask, ErrorLimit, Import, Marks, Restart, TargetTables, TaskEnd};
use crate::session::{Interrupt, LogEvent, Server};
use crate::sql::TableName;
use crate::storage::Database;

const CONTROL_SESSION_COUNT: u32 = 2;

impl Tpt {
    pub(super) fn run_job(&self, server: &mut Server<'_>) -> Result<u8, Interrupt> {
        let event = self.connect_sessions(server);
        let is_connected = matches!(event, TptEvent::Connected { .. });
        server.execute(LogEvent(event))?;
        let is_complete =
            is_connected && self.build_task(Some(server.database())).run(server)?.end == TaskEnd::Completed;
        Ok(if is_complete { 0 } else { FATAL_EXIT_CODE })
    }

    /// Writes the source to the bulk directory and opens the sessions. Returns the event that says how that went.
    fn connect_sessions(&self, server: &mut Server<'_>) -> TptEvent {
        let file_bytes = if self.restart { 0 } else { server.get_source_byte_count(&self.load.source) };
        let state = server.get_loader_state_mut::<TptState>();
        if self.clear_directory {
            state.directory_bytes = 0;
        }
        if state.directory_capacity.is_some_and(|capacity| state.directory_bytes + file_bytes > capacity) {
            return TptEvent::DirectoryFull { file_bytes };
        }
        state.directory_bytes += file_bytes;
        let load_session_count = if self.max_sessions == 0 { self.amps } else { self.max_sessions.min(self.amps) };
        let session_count = load_session_count.saturating_add(CONTROL_SESSION_COUNT);
        match self.server_sessions.filter(|&free_count| session_count > free_count) {
            Some(free_count) => TptEvent::ServerStalled { session_count, free_count },
            None => TptEvent::Connected { session_count },
        }
    }

    /// The auxiliary tables are named after the target as `database` has it, or else as the step does.
    pub(super) fn build_task(&self, database: Option<&Database>) -> BulkTask {
        let spec = self.build_load_spec();
        let stored_name = database.and_then(|database| {
            Some(database.table(database.find_table(&spec.table_name())?).definition().name.clone())
        });
        let target = stored_name.unwrap_or_else(|| spec.table_name());
        let resolve_name = |configured_name: &Option<String>, suffix: &str| match configured_name {
            Some(configured_name) => TableName::from_setting(configured_name),
            None => TableName { name: format!("{}_{suffix}", target.name), ..target.clone() },
        };
        let tables = TargetTables {
            target: target.clone(),
            work: (self.operator == Operator::Update).then(|| resolve_name(&self.work_table, "WT")),
            errors: resolve_name(&self.error_table, "ET"),
            violations: resolve_name(&self.uv_table, "UV"),
        };
        let task = match self.operator {
            Operator::Load => BulkTask::new(LoadProtocol::FastLoad, "The Load operator", vec![tables]),
            Operator::Update => BulkTask::new(LoadProtocol::MultiLoad, "The Update operator", vec![tables]),
        };
        let marks = Marks::new(self.duplicates == DuplicatePolicy::Mark);
        BulkTask {
            log_table: Some(resolve_name(&self.log_table, "LT")),
            imports: vec![Import::from_settings(&self.load, spec, marks)],
            restart: match (self.restart, self.override_log) {
                (false, _) => Restart::Never,
                (true, false) => Restart::IfLogged,
                (true, true) => Restart::Override,
            },
            error_limit: self.error_limit.map_or_default(ErrorLimit::Reached),
            checkpoint_interval: self.checkpoint,
            has_extended_protocol: self.extended_protocol,
            ..task
        }
    }
}
