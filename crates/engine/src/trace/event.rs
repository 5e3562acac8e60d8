//! The events of a run, in order. A cursor is a number of events.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{
    CostCounters, EventId, Events, InjectedFault, Load, LoadId, LoadPosition, LoaderEvent, LoaderEventId, LoaderStates,
    Node, PositionRange, SqlState,
};
use crate::catalog::{DatabaseError, Violation};
use crate::dialect::Dialect;
use crate::execution::StatementResult;
use crate::storage::ConnectionId;

#[derive(Debug)]
pub struct Trace {
    pub dialect: Dialect,
    /// Empty if the replay was asked to skip events. `event_count` is set either way.
    pub events: Events,
    pub event_count: u32,
    pub steps: Vec<StepTrace>,
    pub loads: Vec<Load>,
    pub injected_faults: Vec<InjectedFault>,
    pub statements: Vec<StatementTrace>,
    /// In ascending order of events. Empty if the replay was asked to skip events.
    pub(crate) script_positions: Vec<ScriptPosition>,
    /// By record index and event, the load that gave a record its outcome, where one event holds several loads.
    pub(crate) deciding_loads: BTreeMap<(usize, EventId), LoadId>,
    pub(super) loader_events: Vec<Box<dyn LoaderEvent>>,
    pub(crate) loader_states: LoaderStates,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct StepTrace {
    pub(crate) first_event: EventId,
    /// `None` while the step is still running.
    pub exit_code: Option<u8>,
    pub(crate) is_killed: bool,
    /// Whether its exit code would be non-zero even if no record were rejected.
    pub(crate) is_exit_independent_of_records: bool,
    /// A simulation by hand that has not been ended.
    pub(crate) is_left_open: bool,
    /// The number of distinct records sent.
    pub sent_count: u32,
    pub accepted_count: u32,
    pub request_count: u32,
    pub commit_count: u32,
    pub retry_count: u32,
    /// The most rows that were locked at one time.
    pub peak_locked_row_count: u32,
    pub cost: CostCounters,
    /// The first error that the loader itself reported.
    pub(crate) client_error: Option<Box<ClientError>>,
}

/// The command of a script that causes the events from `first_event` on.
#[derive(Debug)]
pub(crate) struct ScriptPosition {
    pub first_event: u32,
    pub step: usize,
    pub file: Option<std::rc::Rc<str>>,
    pub line: u32,
}

/// An error in a script that the loader detects without the database.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ClientError {
    pub message: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Event {
    pub kind: EventKind,
    pub(crate) connection: ConnectionId,
    /// Set if a transaction ended here.
    pub transaction_end: Option<TransactionEnd>,
    /// The rows that its transaction had locked, before any ending.
    pub(crate) locked_row_count: u32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EventKind {
    Started,
    Begin,
    Request(BatchRequest),
    /// A block of a bulk load reached its table. The count includes the records that were rejected or discarded.
    Applied {
        record_count: u32,
    },
    /// ET or COMMIT. Without an ending, there was no transaction to end.
    Commit,
    /// An index into [`Trace::statements`].
    Statement(u32),
    Loader(LoaderEventId),
    Finished,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TransactionEnd {
    Committed,
    RolledBack,
}

/// One submission of a batch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BatchRequest {
    pub load: LoadId,
    pub attempt: Attempt,
    /// Within its step, from 1.
    pub number: u32,
    pub start: LoadPosition,
    pub end: LoadPosition,
    pub reply: Reply,
}

impl BatchRequest {
    /// Positions in the load, omitted records included.
    pub fn positions(&self) -> PositionRange {
        self.start.up_to(self.end)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attempt {
    First,
    /// The same records again, after a fault.
    Resent,
    /// The same batch without the record that failed it.
    ResubmittedWithoutRecord,
    /// Some of the records of a batch that failed.
    SubBatch,
    /// Run again by the database, without the client knowing.
    RetriedOnServer,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply {
    /// The range is of the trace's record results.
    Done {
        first_result: u32,
        result_count: u32,
    },
    Failed(FailureId),
    /// Not run, since that failure had aborted its transaction.
    Refused(FailureId),
}

/// A record of a successful request that did not simply succeed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RecordResult {
    pub position: LoadPosition,
    pub kind: RecordResultKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum RecordResultKind {
    Omitted,
    Rejected(Violation),
    /// An update or a delete that found no row.
    NoMatch,
    /// An upsert that found its row.
    Updated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FailureId(pub u32);

/// Something that failed a request or undid a transaction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Failure {
    pub cause: FailureCause,
    pub event: EventId,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FailureCause {
    /// `statement_number` is the record's position in the request as it was sent, from 1.
    /// It is 0 if the client rejected the record without sending it.
    Record {
        load: LoadId,
        position: LoadPosition,
        statement_number: u32,
        violation: Violation,
    },
    /// A failed SQL statement, or a ROLLBACK.
    Statement,
    NeverCommitted,
    Killed,
    Deadlock,
    LostReply,
    DatabaseFull,
    Transient {
        code: SqlState,
        node: Node,
    },
    Escape,
    Stopped,
    /// Two connections of one job needed the same table.
    Blocked,
    ManualRollback,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StatementTrace {
    pub text: String,
    pub result: StatementResult,
    /// Empty in a dialect whose warnings are not simulated.
    pub warnings: Vec<crate::catalog::Warning>,
    pub insert_counters: Option<crate::execution::InsertCounters>,
    /// Whether the job expects its error, if it has one. Such an error does not fail the verdict.
    pub(crate) is_error_expected: bool,
    pub(crate) step: usize,
    /// The file of its script. Set only if it failed.
    pub(crate) file: Option<String>,
    /// The line of its command in that script.
    pub(crate) line: Option<u32>,
}

impl Trace {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            events: Events::default(),
            event_count: 0,
            steps: Vec::new(),
            loads: Vec::new(),
            injected_faults: Vec::new(),
            statements: Vec::new(),
            script_positions: Vec::new(),
            deciding_loads: BTreeMap::new(),
            loader_events: Vec::new(),
            loader_states: LoaderStates::default(),
        }
    }

    #[inline]
    pub fn get_load(&self, id: LoadId) -> &Load {
        &self.loads[usize::from(id.0)]
    }

    #[inline]
    pub(crate) fn get_load_mut(&mut self, id: LoadId) -> &mut Load {
        &mut self.loads[usize::from(id.0)]
    }

    pub fn get_failure(&self, id: FailureId) -> Failure {
        self.events.failures[id.0 as usize]
    }

    /// The error that the database gave for a cause, if it gave one.
    pub(crate) fn build_error(&self, cause: FailureCause) -> Option<DatabaseError> {
        match cause {
            FailureCause::Record { load, position, violation, statement_number }
                if self.get_load(load).prepared.binding.row_assignment.is_some() =>
            {
                Some(self.get_load(load).build_row_error(self.dialect, position, violation, statement_number))
            }
            FailureCause::Record { load, position, violation, .. } => {
                Some(self.get_load(load).build_error(self.dialect, position, violation))
            }
            fault => fault.fault_message(self.dialect),
        }
    }

    /// Only the error's code, which is cheaper because no record has to be read.
    pub fn get_error_code(&self, cause: FailureCause) -> Cow<'static, str> {
        match cause {
            FailureCause::Record { load, .. } if self.get_load(load).has_exceeded_skip_limit => "22P02".into(),
            FailureCause::Record { load, violation, .. } => self.get_load(load).get_error_code(self.dialect, violation),
            fault => fault.fault_message(self.dialect).map_or_default(|message| message.code),
        }
    }

    /// Whether this event belongs to a bulk load, whose replies say nothing of what is stored.
    pub(crate) fn is_in_bulk_step(&self, event: EventId) -> bool {
        self.loads.iter().any(|load| load.is_bulk && load.step == self.find_step(event))
    }

    pub(crate) fn find_step(&self, event: EventId) -> usize {
        self.steps.partition_point(|step| step.first_event <= event).saturating_sub(1)
    }

    pub fn iter_step_events(
        &self,
        step: usize,
    ) -> impl DoubleEndedIterator<Item = EventId> + ExactSizeIterator + Clone + use<> {
        let end = self.steps.get(step + 1).map_or(self.event_count, |next| next.first_event.index());
        EventId::iter_range(self.steps[step].first_event.index()..end)
    }

    /// The id that the next event gets.
    #[inline]
    pub(crate) fn get_next_event_id(&self) -> EventId {
        EventId::new(self.event_count)
    }

    /// There must be one.
    pub(crate) fn get_last_event_id(&self) -> EventId {
        EventId::new(self.event_count - 1)
    }

    pub fn get_request(&self, event: EventId) -> Option<BatchRequest> {
        match self.events.get(event)?.kind {
            EventKind::Request(request) => Some(request),
            _ => None,
        }
    }

    /// Whether the client was killed while this event's request was in flight, and so saw no reply.
    pub(crate) fn is_killed_in_flight(&self, event: &Event) -> bool {
        matches!(event.kind, EventKind::Request(BatchRequest { reply: Reply::Failed(failure), .. })
            if self.get_failure(failure).cause == FailureCause::Killed)
    }

    /// Each position of a successful request, with its result unless it simply succeeded.
    pub(crate) fn iter_record_results(
        &self,
        request: &BatchRequest,
    ) -> impl Iterator<Item = (LoadPosition, Option<RecordResultKind>)> {
        let mut results = self.get_record_results(request).iter().peekable();
        request.positions().map(move |position| {
            (position, results.next_if(|result| result.position == position).map(|result| result.kind))
        })
    }

    /// How many records a successful request rejected individually.
    pub fn count_rejections(&self, request: &BatchRequest) -> usize {
        self.get_record_results(request)
            .iter()
            .filter(|result| matches!(result.kind, RecordResultKind::Rejected(_)))
            .count()
    }

    pub(crate) fn get_record_results(&self, request: &BatchRequest) -> &[RecordResult] {
        match request.reply {
            Reply::Done { first_result: first_exception, result_count: exceptions } => {
                &self.events.record_results[first_exception as usize..][..exceptions as usize]
            }
            _ => &[],
        }
    }
}

impl StepTrace {
    /// The counts of what has happened since an earlier state of the same step.
    pub(crate) fn subtract(&self, earlier: &Self) -> Self {
        let work = CostCounters {
            waited_ms: (self.cost.elapsed_ms() - earlier.cost.elapsed_ms()) as u64,
            ..CostCounters::default()
        };
        Self {
            sent_count: self.sent_count - earlier.sent_count,
            accepted_count: self.accepted_count - earlier.accepted_count,
            request_count: self.request_count - earlier.request_count,
            cost: work,
            ..self.clone()
        }
    }

    /// Its length on the virtual clock, rounded up to whole seconds and at least 1.
    pub(crate) fn elapsed_seconds(&self) -> u64 {
        (self.cost.elapsed_ms() / 1000.0).ceil().max(1.0) as u64
    }

    pub fn rejected_count(&self) -> u32 {
        self.sent_count - self.accepted_count
    }
}
