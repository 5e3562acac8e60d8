//! A running task: its preliminary and cleanup phases, and the state that the other two share.

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::state::{BulkState, RestartLog, StartedTask};
use super::{BulkTask, Import};
use crate::catalog::{StatementError, Violation};
use crate::dialect::teradata::{LoadLock, LoadProtocol, LockPhase};
use crate::loaders::common::teradata_load::auxiliary_table::{AuxiliaryTable, ErrorCause, RowOrigin, TableLayout};
use crate::loaders::common::teradata_load::import::ImportStatement;
use crate::loaders::common::teradata_load::open_import::{
    OpenImport, Rejection, check_statements, record_hidden_rejections, reject_task,
};
use crate::loaders::common::teradata_load::{LoadEvent, TableStatistics, TaskEnd, TaskOutcome};
use crate::session::{AbandonStaged, Interrupt, LoadKind, LogEvent, Server, SetOutcome, UtilityWrite};
use crate::storage::{Database, TableId};
use crate::trace::{FailureCause, LoadPosition, RecordOutcome};

/// Real blocks are sized in bytes. These are sized so that a small job still has some to step through.
const TARGET_BLOCK_COUNT: u32 = 8;
const BLOCK_SIZE_RANGE: RangeInclusive<u32> = 5..=1_000;

pub(super) struct Job<'a> {
    pub task: &'a BulkTask,
    pub imports: &'a [OpenImport<'a>],
    /// Those of all imports, in order.
    pub statements: Vec<JobStatement<'a>>,
    pub targets: Vec<Target>,
    pub log_table: Option<AuxiliaryTable>,
    pub block_size: u32,
    /// For each import that has started, the position up to which it has been read.
    pub read_ends: Vec<LoadPosition>,
    rejections: Vec<Rejection<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct JobStatement<'a> {
    pub definition: &'a ImportStatement,
    pub origin: RowOrigin,
    /// An index into [`Job::targets`].
    pub target_index: usize,
}

pub(super) struct Target {
    pub id: TableId,
    pub work: Option<AuxiliaryTable>,
    pub errors: AuxiliaryTable,
    pub violations: AuxiliaryTable,
    pub statistics: TableStatistics,
}

pub(super) fn run_task(task: &BulkTask, server: &mut Server<'_>) -> Result<TaskOutcome, Interrupt> {
    let started =
        StartedTask { task: BulkTask { imports: Vec::new(), ..task.clone() }, first_load: server.trace().loads.len() };
    let step = server.get_step_index();
    server.get_loader_state_mut::<BulkState>().started_tasks.insert(step, started);
    let reject =
        |server: &mut Server<'_>, error: StatementError| reject_task(server, &error).map(TaskOutcome::from_end);
    let targets = match task.resolve_targets(server.database()) {
        Ok(targets) => targets,
        Err(error) => return reject(server, error),
    };
    if let Some(end) = check_statements(server, &task.imports)? {
        return Ok(TaskOutcome::from_end(end));
    }
    let plan = plan_imports(task, server, &targets);
    // A refused task opens its loads too, so that its records are shown as not sent.
    let imports = plan.as_ref().map_or(&task.imports, |(imports, _)| imports).clone();
    let mut open_imports = Vec::new();
    for import in &imports {
        let Some(import) = OpenImport::open(server, import, LoadKind::Bulk)? else {
            return Ok(TaskOutcome::from_end(TaskEnd::Rejected));
        };
        open_imports.push(import);
    }
    match plan {
        Ok((_, is_restart)) => Job::start(task, server, &targets, &open_imports, is_restart)?.run_phases(server),
        Err(error) => reject(server, error),
    }
}

/// Returns the imports to run, and whether they restart an earlier task.
fn plan_imports(
    task: &BulkTask,
    server: &Server<'_>,
    targets: &[TableId],
) -> Result<(Vec<Import>, bool), StatementError> {
    if !task.check_locks(server.database(), targets)? {
        return Ok((task.imports.clone(), false));
    }
    let state = server.trace().loader_states.get::<BulkState>();
    let build_mismatch_error = || StatementError::Other("The stopped job had other target tables.".into());
    let log = state.and_then(|state| state.restart_logs.get(&targets[0])).ok_or_else(build_mismatch_error)?;
    let imports = task.merge_imports(log, get_phase(server, targets[0]) != Some(LockPhase::Acquisition))?;
    let mut specs = imports.iter().flat_map(|import| &import.statements).map(|statement| &statement.spec);
    let has_same_targets = log.target_count == targets.len()
        && specs.all(|spec| spec.resolve_table(server.database()).is_ok_and(|table| targets.contains(&table)));
    if has_same_targets { Ok((imports, true)) } else { Err(build_mismatch_error()) }
}

fn get_phase(server: &Server<'_>, target: TableId) -> Option<LockPhase> {
    Some(server.database().table(target).get_persistent_lock::<LoadLock>()?.phase)
}

impl<'a> Job<'a> {
    /// Creates the auxiliary tables and locks the targets, unless `is_restart` finds that done.
    fn start(
        task: &'a BulkTask,
        server: &mut Server<'_>,
        target_ids: &[TableId],
        imports: &'a [OpenImport<'a>],
        is_restart: bool,
    ) -> Result<Self, Interrupt> {
        let uses_extended_protocol =
            target_ids.iter().any(|&id| task.uses_extended_protocol(server.database().table(id).definition()));
        server.execute(LogEvent(match is_restart {
            true => LoadEvent::Restarting,
            false => LoadEvent::Preparing { uses_extended_protocol },
        }))?;
        let (error_layout, violation_layout) = match task.protocol {
            LoadProtocol::FastLoad => (TableLayout::LoadErrors, TableLayout::Target),
            LoadProtocol::MultiLoad => (TableLayout::UpdateErrors, TableLayout::UpdateViolations),
        };
        let mut targets = Vec::new();
        for (names, &id) in task.tables.iter().zip(target_ids) {
            let name = server.database().table(id).definition().name.to_string();
            let mut open = |name, layout| AuxiliaryTable::open(server, name, layout, Some(id));
            targets.push(Target {
                id,
                work: names.work.as_ref().map(|name| open(name, TableLayout::Target)).transpose()?,
                errors: open(&names.errors, error_layout)?,
                violations: open(&names.violations, violation_layout)?,
                statistics: TableStatistics {
                    name,
                    error_table_names: vec![names.errors.to_string(), names.violations.to_string()],
                    ..TableStatistics::default()
                },
            });
        }
        let open_log = |name| AuxiliaryTable::open(server, name, TableLayout::Log, None);
        let log_table = task.log_table.as_ref().map(open_log).transpose()?;
        let mut statements = Vec::new();
        for (import_index, import) in imports.iter().enumerate() {
            for (definition, &load) in import.import.statements.iter().zip(&import.loads) {
                let target_index = target_ids.iter().position(|&id| id == server.get_load(load).table);
                statements.push(JobStatement {
                    definition,
                    origin: RowOrigin::new(load, import_index, definition.sequence_numbers),
                    target_index: target_index.expect("each statement's table was checked to be a target"),
                });
            }
        }
        let record_count = imports.iter().map(|import| import.end.offset()).fold(0, u32::saturating_add);
        let block_size = (record_count / TARGET_BLOCK_COUNT).clamp(*BLOCK_SIZE_RANGE.start(), *BLOCK_SIZE_RANGE.end());
        let read_ends = Vec::new();
        let job = Self { task, imports, statements, targets, log_table, block_size, read_ends, rejections: Vec::new() };
        if !is_restart {
            *job.get_restart_log(server) = RestartLog { target_count: target_ids.len(), ..RestartLog::default() };
            job.set_locks(server, target_ids, |_| Some(LoadLock::new(task.protocol)))?;
        }
        job.get_restart_log(server).imports = imports.iter().map(|import| import.import.clone()).collect();
        Ok(job)
    }

    fn run_phases(mut self, server: &mut Server<'_>) -> Result<TaskOutcome, Interrupt> {
        let is_acquiring = get_phase(server, self.targets[0].id) == Some(LockPhase::Acquisition);
        if is_acquiring && !self.task.imports.is_empty() {
            if let Some(failure) = self.run_acquisition(server)? {
                server.execute(AbandonStaged { failure })?;
                return Ok(self.build_outcome(server, TaskEnd::Stopped));
            }
        } else {
            self.read_ends = self.imports.iter().map(|import| import.end).collect();
        }
        let end = if self.task.pauses { TaskEnd::Paused } else { TaskEnd::Completed };
        if end == TaskEnd::Completed {
            self.run_application(server, is_acquiring)?;
            record_hidden_rejections(server, &self.rejections);
        }
        let outcome = self.build_outcome(server, end);
        let record_count = outcome.sum_imports(|import| import.rejected_count);
        if record_count > 0 {
            server.execute(LogEvent(LoadEvent::RecordsNotSent { record_count }))?;
        }
        server
            .execute(LogEvent(LoadEvent::Finished { protocol: Some(self.task.protocol), outcome: outcome.clone() }))?;
        match end {
            TaskEnd::Paused => self.pause(server, is_acquiring)?,
            _ => self.clean_up(server)?,
        }
        Ok(outcome)
    }

    fn pause(&self, server: &mut Server<'_>, is_acquiring: bool) -> Result<(), Interrupt> {
        if is_acquiring && !self.task.imports.is_empty() {
            self.save_checkpoint(server, self.imports.len(), 0);
            if self.task.protocol == LoadProtocol::FastLoad {
                self.get_restart_log(server).paused_import_count = self.imports.len();
            }
        }
        let failure = server.record_failure(FailureCause::NeverCommitted);
        server.execute(AbandonStaged { failure })
    }

    fn clean_up(&self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        for target in &self.targets {
            target.work.iter().try_for_each(|table| table.drop_table(server))?;
            if !self.task.keeps_empty_error_tables {
                target.errors.drop_if_empty(server)?;
                target.violations.drop_if_empty(server)?;
            }
        }
        self.log_table.iter().filter(|_| !self.task.shares_log_table).try_for_each(|table| table.drop_table(server))?;
        self.set_locks(server, &self.list_target_ids(), |_| None)
    }

    fn build_outcome(&self, server: &Server<'_>, end: TaskEnd) -> TaskOutcome {
        let collect_table = |target: &Target| TableStatistics {
            error_count: target.errors.count_rows(server),
            violation_count: target.violations.count_rows(server),
            ..target.statistics.clone()
        };
        let imports = self.imports.iter().zip(&self.read_ends);
        TaskOutcome {
            end,
            imports: imports.map(|(import, &end)| import.collect_statistics(server, end)).collect(),
            tables: self.targets.iter().map(collect_table).collect(),
            keeps_empty_error_tables: self.task.keeps_empty_error_tables,
        }
    }

    pub fn get_restart_log<'s>(&self, server: &'s mut Server<'_>) -> &'s mut RestartLog {
        server.get_loader_state_mut::<BulkState>().restart_logs.entry(self.targets[0].id).or_default()
    }

    pub fn list_target_ids(&self) -> Vec<TableId> {
        self.targets.iter().map(|target| target.id).collect()
    }

    /// Replaces the lock of each of `tables` with the result of `update`.
    pub fn set_locks(
        &self,
        server: &mut Server<'_>,
        tables: &[TableId],
        update: impl Fn(Option<LoadLock>) -> Option<LoadLock>,
    ) -> Result<(), Interrupt> {
        server.execute(UtilityWrite(|database: &mut Database| {
            for &id in tables {
                let table = database.table_mut(id);
                let lock = update(table.get_persistent_lock::<LoadLock>().copied());
                table.persistent_lock = lock.map(|lock| Rc::new(lock) as _);
            }
        }))
    }

    /// Rejects a record to the error table of `phase`.
    pub fn reject_record(
        &mut self,
        server: &mut Server<'_>,
        phase: LockPhase,
        statement: JobStatement<'a>,
        position: LoadPosition,
        violation: Violation,
    ) -> Result<(), Interrupt> {
        let load = statement.origin.load;
        server.execute(SetOutcome { load, position, outcome: RecordOutcome::Rejected(violation) })?;
        self.rejections.push(Rejection { statement: statement.definition, load, position, violation });
        let target = &mut self.targets[statement.target_index];
        let table = if phase == LockPhase::Acquisition { &mut target.errors } else { &mut target.violations };
        let index = server.get_load(load).get_index(position);
        table.insert_rows(server, statement.origin, Some(ErrorCause::Violation(violation)), [index])
    }
}
