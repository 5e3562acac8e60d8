//! A running Stream task: its tables, its restart log and its loop over packs.

use std::collections::BTreeMap;

use super::StreamTask;
use super::order::check_record_order;
use crate::catalog::StatementError;
use crate::loaders::common::teradata_load::auxiliary_table::{AuxiliaryTable, TableLayout};
use crate::loaders::common::teradata_load::open_import::{
    OpenImport, Rejection, check_statements, record_hidden_rejections, reject_task,
};
use crate::loaders::common::teradata_load::{LoadEvent, TableStatistics, TaskEnd, TaskOutcome};
use crate::session::{Interrupt, LoadKind, LogEvent, SendValidBatches, Server};
use crate::storage::TableId;
use crate::trace::{LoadId, LoadPosition};

/// The clock is read for a checkpoint only after this many packs, so that valid packs can be sent together.
const PACKS_PER_CLOCK_READING: u32 = 256;

/// By log table, where a restart resumes the unfinished task.
#[derive(Debug, Default)]
struct RestartLogs(BTreeMap<TableId, RestartLog>);

#[derive(Debug, Clone, Default)]
struct RestartLog {
    sources: Vec<String>,
    import_index: usize,
    record_index: u32,
}

pub(super) struct Job<'a> {
    pub task: &'a StreamTask,
    pub error_table: AuxiliaryTable,
    log_table: AuxiliaryTable,
    tables: Vec<(TableId, TableStatistics)>,
    pub rejections: Vec<Rejection<'a>>,
    /// The records of the earlier imports.
    earlier_sent_count: u32,
}

pub(super) fn run_task(task: &StreamTask, server: &mut Server<'_>) -> Result<TaskOutcome, Interrupt> {
    if let Some(end) = check_statements(server, &task.imports)? {
        return Ok(TaskOutcome::from_end(end));
    }
    let mut imports = Vec::new();
    for import in &task.imports {
        let Some(import) = OpenImport::open(server, import, LoadKind::Transactional)? else {
            return Ok(TaskOutcome::from_end(TaskEnd::Rejected));
        };
        imports.push(import);
    }
    let sources = Vec::from_iter(task.imports.iter().map(|import| import.get_source().to_owned()));
    let log_table = server.database().find_table(&task.log_table);
    let stopped_log = log_table.and_then(|id| server.get_loader_state_mut::<RestartLogs>().0.get(&id).cloned());
    let has_error_table = server.database().find_table(&task.error_table).is_some();
    let error = match &stopped_log {
        Some(log) if log.sources != sources => {
            Some(StatementError::Other(format!("The stopped job was reading {}.", log.sources.join(", "))))
        }
        Some(_) => (!has_error_table).then(|| StatementError::NoSuchTable(task.error_table.clone())),
        None if log_table.is_some() && !task.shares_log_table => {
            Some(StatementError::TableExists(task.log_table.clone()))
        }
        None => {
            (has_error_table && !task.appends_errors).then(|| StatementError::TableExists(task.error_table.clone()))
        }
    };
    if let Some(error) = error {
        return reject_task(server, &error).map(TaskOutcome::from_end);
    }
    server.execute(LogEvent(match stopped_log {
        Some(_) => LoadEvent::Restarting,
        None => LoadEvent::Preparing { uses_extended_protocol: false },
    }))?;
    let job = Job {
        task,
        error_table: AuxiliaryTable::open(server, &task.error_table, TableLayout::StreamErrors, None)?,
        log_table: AuxiliaryTable::open(server, &task.log_table, TableLayout::Log, None)?,
        tables: Vec::new(),
        rejections: Vec::new(),
        earlier_sent_count: 0,
    };
    let log = stopped_log.unwrap_or(RestartLog { sources, ..RestartLog::default() });
    server.get_loader_state_mut::<RestartLogs>().0.insert(job.log_table.id, log.clone());
    job.run_imports(server, &imports, &log)
}

impl<'a> Job<'a> {
    fn run_imports(
        mut self,
        server: &mut Server<'_>,
        imports: &[OpenImport<'a>],
        log: &RestartLog,
    ) -> Result<TaskOutcome, Interrupt> {
        let mut outcome = TaskOutcome::default();
        for &load in imports.iter().flat_map(|import| &import.loads) {
            self.get_statistics(server, load);
        }
        for (import_index, import) in imports.iter().enumerate() {
            let mut end = import.end;
            if import_index >= log.import_index {
                let checkpoint = if import_index == log.import_index { log.record_index } else { 0 };
                server.execute(LogEvent(LoadEvent::StreamStarted { checkpoint }))?;
                self.save_progress(server, import_index, checkpoint);
                check_record_order(server, self.task, import_index, import);
                let start = import.find_start(server, checkpoint);
                (end, outcome.end) = self.send_import(server, import_index, import, start)?;
            }
            outcome.imports.push(import.collect_statistics(server, end));
            self.earlier_sent_count += end.offset();
            if outcome.end == TaskEnd::Stopped {
                break;
            }
        }
        record_hidden_rejections(server, &self.rejections);
        outcome.tables = self.tables.iter().map(|(_, statistics)| statistics.clone()).collect();
        let record_count = outcome.sum_imports(|import| import.rejected_count);
        if record_count > 0 && outcome.end == TaskEnd::Completed {
            server.execute(LogEvent(LoadEvent::RecordsNotSent { record_count }))?;
        }
        server.execute(LogEvent(LoadEvent::Finished { protocol: None, outcome: outcome.clone() }))?;
        if outcome.end == TaskEnd::Completed {
            self.clean_up(server)?;
        }
        Ok(outcome)
    }

    fn clean_up(&self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.get_loader_state_mut::<RestartLogs>().0.remove(&self.log_table.id);
        if !self.task.keeps_empty_error_table {
            self.error_table.drop_if_empty(server)?;
        }
        if self.task.shares_log_table { Ok(()) } else { self.log_table.drop_table(server) }
    }

    /// Sends the records from `start` on. Returns the position up to which it has read, and how it ended.
    fn send_import(
        &mut self,
        server: &mut Server<'_>,
        import_index: usize,
        import: &OpenImport<'a>,
        mut start: LoadPosition,
    ) -> Result<(LoadPosition, TaskEnd), Interrupt> {
        let StreamTask { pack, error_limit, .. } = *self.task;
        let load = import.loads[0];
        let may_coalesce = import.has_single_statement() && error_limit.get_min_sent_count().is_none();
        let mut checkpoint_ms = server.get_step_counters().cost.elapsed_ms();
        let mut pack_count = 0;
        server.reserve_events(load, start.up_to(import.end).record_count() / pack + 4);
        while start < import.end {
            if may_coalesce {
                let packs_to_reading = PACKS_PER_CLOCK_READING - 1 - pack_count % PACKS_PER_CLOCK_READING;
                let max_batch_count = packs_to_reading.min((import.end - start - 1) / pack);
                let valid_count =
                    server.execute(SendValidBatches { load, start, batch_size: pack, max_batch_count })?;
                self.get_statistics(server, load).inserted_count += valid_count * pack;
                pack_count += valid_count;
                start += valid_count * pack;
                self.log_request(server, import_index, load, start, self.task.is_robust && valid_count > 0);
            }
            let request = self.read_pack(server, import, start);
            if !self.send_pack(server, import_index, import, &request)? {
                return Ok((request.end, TaskEnd::Stopped));
            }
            start = request.end;
            pack_count += 1;
            let now_ms = server.get_step_counters().cost.elapsed_ms();
            let is_checkpoint_due = pack_count.is_multiple_of(PACKS_PER_CLOCK_READING)
                && self.task.checkpoint_seconds > 0
                && now_ms - checkpoint_ms >= 1000.0 * f64::from(self.task.checkpoint_seconds);
            checkpoint_ms = if is_checkpoint_due { now_ms } else { checkpoint_ms };
            let error_count = self.tables.iter().map(|(_, statistics)| statistics.error_count).sum();
            let is_over_limit = error_limit.stops_task(error_count, self.earlier_sent_count + start.offset());
            self.log_request(
                server,
                import_index,
                load,
                start,
                self.task.is_robust || is_checkpoint_due || is_over_limit,
            );
            if is_over_limit {
                server.execute(LogEvent(LoadEvent::ErrorLimitReached(error_limit)))?;
                return Ok((start, TaskEnd::Stopped));
            }
            server.poll_kill()?;
            if let Some(violation) = request.fatal_reader_error {
                import.stop_at_reader_error(server, start, violation)?;
                return Ok((start + 1, TaskEnd::Stopped));
            }
        }
        Ok((start, TaskEnd::Completed))
    }

    /// If `is_logged`, notes that the records of `load` before `end` need not be sent again.
    fn log_request(
        &self,
        server: &mut Server<'_>,
        import_index: usize,
        load: LoadId,
        end: LoadPosition,
        is_logged: bool,
    ) {
        if is_logged && end > LoadPosition::FIRST {
            self.save_progress(server, import_index, server.get_load(load).get_index(end - 1) + 1);
        }
    }

    fn save_progress(&self, server: &mut Server<'_>, import_index: usize, record_index: u32) {
        let log = server.get_loader_state_mut::<RestartLogs>().0.entry(self.log_table.id).or_default();
        log.import_index = import_index;
        log.record_index = record_index;
    }

    /// The statistics of the table of `load`.
    pub fn get_statistics(&mut self, server: &Server<'_>, load: LoadId) -> &mut TableStatistics {
        let load = server.get_load(load);
        let index = self.tables.iter().position(|(id, _)| *id == load.table).unwrap_or_else(|| {
            let name = load.definition().name.to_string();
            self.tables.push((load.table, TableStatistics { name, ..TableStatistics::default() }));
            self.tables.len() - 1
        });
        &mut self.tables[index].1
    }
}
