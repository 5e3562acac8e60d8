//! The server's state, the life cycle of a step, and the one entry point for requests.

use std::any::Any;

use jiff::civil::DateTime;

use super::connection::Connection;
use super::faults::FaultInjector;
use super::request::Request;
use super::{Interrupt, SourceHandle};
use crate::dialect::Dialect;
use crate::prepare::PreparationCache;
use crate::storage::{ConnectionId, Database, Rejection};
use crate::text::format_thousands;
use crate::trace::{
    Event, EventKind, Failure, FailureCause, FailureId, Fault, Load, LoadId, RecordLedger, StepTrace, Trace,
    compute_time_after,
};
use crate::{ScenarioError, limits};

/// The shell's exit code for a process that SIGKILL ended.
pub const KILLED_EXIT_CODE: u8 = 137;

#[derive(Debug, Clone, Copy, Default)]
pub struct RunOptions {
    /// Stop after this many events.
    pub cursor: Option<u32>,
    /// Without events there is no log and no record grid, but counts and outcomes are the same.
    pub skip_events: bool,
    /// Run each request by itself, and each resubmission from its first record. It is the oracle for the fast paths.
    pub disable_fast_paths: bool,
    /// Stop as at a cursor once a batch has lost a good record. The loss is final only if no other load follows.
    pub stop_at_first_loss: bool,
}

pub struct Server<'a> {
    pub(super) database: Database,
    pub(super) ledger: RecordLedger,
    pub(super) trace: Trace,
    pub(super) cache: &'a mut PreparationCache,
    pub(super) options: RunOptions,
    /// The connection on which requests run.
    pub(super) connection: Connection,
    /// All others, by id. The slot of the current connection is empty.
    pub(super) idle_connections: Vec<Option<Connection>>,
    /// The connection that creates a loader's own tables, outside its transaction.
    pub(super) utility_connection: ConnectionId,
    /// Each source as the current step finds it.
    pub(super) sources: Vec<SourceHandle>,
    /// The counters of the current step.
    pub(super) step: StepTrace,
    pub(super) faults: FaultInjector,
    /// A standby takes over as soon as the failed request has been rolled back.
    pub(super) is_switchover_due: bool,
    /// The load that the next `OpenLoad` returns instead of opening one. See `window.rs`.
    pub(super) reopened_load: Option<Load>,
    /// The number of leading records that `first_loss.rs` has found not to be lost.
    pub(super) settled_record_count: u32,
    /// The line of the script command that is running.
    pub(super) script_line: Option<u32>,
    /// Those of the last range insert.
    pub(super) rejections: Vec<Rejection>,
}

/// What a run leaves behind.
pub struct ServerState {
    pub database: Database,
    pub ledger: RecordLedger,
    pub trace: Trace,
}

impl<'a> Server<'a> {
    pub fn new(
        mut database: Database,
        dialect: Dialect,
        record_count: u32,
        cache: &'a mut PreparationCache,
        options: RunOptions,
    ) -> Self {
        let utility_connection = database.connect();
        Self {
            database,
            ledger: RecordLedger::new(record_count),
            trace: Trace::new(dialect),
            cache,
            options,
            connection: Connection::new(ConnectionId::default()),
            idle_connections: vec![None, Some(Connection::new(utility_connection))],
            utility_connection,
            sources: Vec::new(),
            step: StepTrace::default(),
            faults: FaultInjector::default(),
            is_switchover_due: false,
            reopened_load: None,
            settled_record_count: 0,
            script_line: None,
            rejections: Vec::new(),
        }
    }

    pub fn into_state(self) -> ServerState {
        ServerState { database: self.database, ledger: self.ledger, trace: self.trace }
    }

    /// Runs `request` on the current connection.
    ///
    /// # Errors
    ///
    /// An [`Interrupt`] if the run is to stop. A simulated error is no interrupt: it is part of the response.
    #[inline(always)]
    pub fn execute<R: Request>(&mut self, request: R) -> Result<R::Response, Interrupt> {
        if R::STARTS_EVENT {
            self.check_interrupt()?;
        }
        if !R::KEEPS_FAILED_BATCH {
            self.finish_failed_batch();
        }
        let response = request.run(self)?;
        if cfg!(debug_assertions) && self.should_check_invariants() {
            self.check_invariants();
        }
        Ok(response)
    }

    /// Runs one step. `run_loader` returns the loader's exit code. Work that it leaves uncommitted is rolled back.
    pub fn run_step(
        &mut self,
        sources: Vec<SourceHandle>,
        faults: &[Fault],
        run_loader: impl FnOnce(&mut Self) -> Result<u8, Interrupt>,
    ) -> Result<(), Interrupt> {
        self.check_interrupt()?;
        self.sources = sources;
        self.script_line = None;
        self.faults = FaultInjector::new(faults);
        self.connection.uses_statement_savepoints = false;
        self.step = StepTrace { first_event: self.trace.get_next_event_id(), ..StepTrace::default() };
        self.record_event(EventKind::Started);
        let result = match run_loader(self) {
            Ok(exit_code) if !faults.iter().any(Fault::is_at_end) => {
                self.execute(LogOff { exit_code, is_killed: false })
            }
            Ok(_) | Err(Interrupt::Killed) => self.execute(LogOff { exit_code: KILLED_EXIT_CODE, is_killed: true }),
            Err(interrupt) => Err(interrupt),
        };
        self.finish_failed_batch();
        self.trace.steps.push(std::mem::take(&mut self.step));
        result
    }

    #[inline]
    pub fn database(&self) -> &Database {
        &self.database
    }

    #[inline]
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn dialect(&self) -> Dialect {
        self.trace.dialect
    }

    #[inline]
    pub fn get_load(&self, id: LoadId) -> &Load {
        self.trace.get_load(id)
    }

    /// The counters of the current step so far.
    pub(crate) fn get_step_counters(&self) -> &StepTrace {
        &self.step
    }

    /// The index of the current step.
    pub fn get_step_index(&self) -> usize {
        self.trace.steps.len()
    }

    /// The time on the virtual clock.
    pub(crate) fn get_time(&self) -> DateTime {
        compute_time_after(self.trace.steps.iter().chain([&self.step]))
    }

    /// The state of type `T` that a loader keeps across steps and for its views. It starts as `T::default()`.
    pub(crate) fn get_loader_state_mut<T: Any + Default>(&mut self) -> &mut T {
        self.trace.loader_states.get_or_default()
    }

    /// Notes that the step ends only because the scenario does, as an unfinished simulation by hand does.
    pub(crate) fn mark_step_left_open(&mut self) {
        self.step.is_left_open = true;
    }

    /// Spares the event list from growing by doubling, which for a million requests would be most of a replay.
    /// The requests of a plain insert are mostly coalesced, so `load` gets nothing if it is one.
    pub(crate) fn reserve_events(&mut self, load: LoadId, event_count: u32) {
        if !self.options.skip_events && !self.can_insert_range(load) {
            self.trace.events.reserve(event_count);
        }
    }

    /// Records what went wrong in the last event, so that the outcomes of records can refer to it.
    pub fn record_failure(&mut self, cause: FailureCause) -> FailureId {
        let id = self.get_next_failure_id();
        self.trace.events.failures.push(Failure { cause, event: self.trace.get_last_event_id() });
        id
    }

    /// The id that the next call of [`Self::record_failure`] returns.
    pub(super) fn get_next_failure_id(&self) -> FailureId {
        FailureId(self.trace.events.failures.len() as u32)
    }

    #[inline]
    fn check_interrupt(&self) -> Result<(), Interrupt> {
        if Some(self.trace.event_count) == self.options.cursor {
            return Err(Interrupt::Cursor);
        }
        if self.trace.event_count as usize > limits::MAX_EVENTS {
            return Err(self.build_event_limit_error());
        }
        Ok(self.database.check_operation_limit(0)?)
    }

    #[cold]
    fn build_event_limit_error(&self) -> Interrupt {
        let message = format!(
            "The limit on requests, statements and commits in one run is {}, and this scenario reaches {} in step {}. \
             Use fewer records or steps, or a larger pack.",
            format_thousands(limits::MAX_EVENTS as u64),
            format_thousands(self.trace.event_count),
            self.get_step_index() + 1
        );
        ScenarioError::new(message).into()
    }

    #[inline(always)]
    pub(super) fn record_event(&mut self, kind: EventKind) {
        let locked_row_count = self.connection.transaction.locked_row_count;
        self.step.peak_locked_row_count = self.step.peak_locked_row_count.max(locked_row_count);
        self.trace.event_count += 1;
        if !self.options.skip_events {
            self.trace.events.push(Event {
                kind,
                connection: self.connection.id,
                transaction_end: None,
                locked_row_count,
            });
        }
    }
}

/// Ends the step, and rolls back whatever any of its connections left open.
struct LogOff {
    exit_code: u8,
    is_killed: bool,
}

impl Request for LogOff {
    type Response = ();
    const STARTS_EVENT: bool = true;

    fn run(self, server: &mut Server<'_>) -> Result<(), Interrupt> {
        server.record_event(EventKind::Finished);
        server.end_all_sessions(if self.is_killed { FailureCause::Killed } else { FailureCause::NeverCommitted });
        if self.is_killed {
            server.abandon_killed_bulk_load();
        }
        server.step.exit_code = Some(self.exit_code);
        server.step.is_killed = self.is_killed;
        Ok(())
    }
}
