//! A replay, finished or stopped at a cursor, and its log.

use std::cell::OnceCell;
use std::ops::Range;

use super::Plan;
use super::resend::ResendIndex;
use super::staging::StagedRecords;
use crate::session::ServerState;
use crate::storage::{Database, RecordId, TableId};
use crate::trace::{
    EventContext, EventId, EventKind, Load, Log, LogLevel, LogLine, Operation, OutcomeCounts, RecordLedger,
    RecordOutcome, RowCountsByRecord, Trace,
};

/// The log line index has an entry for this many events, so that formatting a window does not start from the first event.
const EVENTS_PER_INDEX_ENTRY: u32 = 64;
const MAX_BUFFERED_LINES: u32 = 1 << 18;
/// A debug build checks the counts of a source up to this size against the tables' rows.
const MAX_VERIFIED_RECORDS: u32 = 1_000;

#[derive(Debug)]
pub struct Run {
    pub plan: Plan,
    pub database: Database,
    pub ledger: RecordLedger,
    pub trace: Trace,
    /// False if it stopped at a cursor.
    pub is_finished: bool,
    pub(crate) staged_records: StagedRecords,
    initial_row_counts: Vec<(TableId, u32)>,
    row_counts: OnceCell<RowCountsByRecord>,
    resend_index: OnceCell<Option<ResendIndex>>,
    outcome_counts: OnceCell<Vec<OutcomeCounts>>,
    log_line_index: OnceCell<Vec<u32>>,
}

impl Run {
    pub(super) fn new(
        plan: Plan,
        state: ServerState,
        is_finished: bool,
        initial_row_counts: Vec<(TableId, u32)>,
    ) -> Self {
        let ServerState { database, mut ledger, mut trace } = state;
        let staged_records = if is_finished {
            super::source_copies::mark_skipped_copies_as_filtered(&plan, &trace, &mut ledger);
            StagedRecords::from_run(&database, &mut ledger, &mut trace)
        } else {
            StagedRecords::default()
        };
        Self {
            plan,
            database,
            ledger,
            trace,
            is_finished,
            staged_records,
            initial_row_counts,
            row_counts: OnceCell::new(),
            resend_index: OnceCell::new(),
            outcome_counts: OnceCell::new(),
            log_line_index: OnceCell::new(),
        }
    }

    pub(crate) fn get_row_counts(&self) -> &RowCountsByRecord {
        self.row_counts.get_or_init(|| {
            RowCountsByRecord::from_database(&self.database, self.plan.resolved.record_count)
                .with_merged_records(self.staged_records.iter_merged_records())
        })
    }

    pub(super) fn get_resend_index(&self) -> Option<&ResendIndex> {
        self.resend_index.get_or_init(|| ResendIndex::build(self)).as_ref()
    }

    pub fn get_outcome_counts(&self, source: usize) -> OutcomeCounts {
        let count_source = |source: usize, is_plain: bool| {
            let outcomes =
                self.iter_outcomes(source).map(|(record, outcome)| (self.get_outcome_record(record), outcome));
            let count_with_rows = || OutcomeCounts::from_outcomes(outcomes.clone(), self.get_row_counts());
            let outcome_counts = match is_plain {
                true => self.ledger.count_outcomes(self.plan.resolved.sources[source].record_range()),
                false => count_with_rows(),
            };
            if cfg!(debug_assertions) && is_plain && outcome_counts.records <= MAX_VERIFIED_RECORDS {
                assert_eq!(outcome_counts, count_with_rows(), "{}", self.plan.scenario.text);
            }
            let (filtered, filtered_unread) = self.count_filtered_records(source);
            OutcomeCounts {
                filtered,
                filtered_unread,
                extra_copies: outcome_counts.extra_copies + self.count_duplicated_by_resend(source),
                ..outcome_counts
            }
        };
        self.outcome_counts.get_or_init(|| {
            let is_plain = !self.has_resent_records()
                && (self.inserts_only_once() || RowCountsByRecord::has_only_single_rows(&self.database));
            (0..self.plan.resolved.sources.len()).map(|source| count_source(source, is_plain)).collect()
        })[source]
    }

    /// Whether the run is a single insert load with no SQL and no fault, which leaves one row for each stored record.
    fn inserts_only_once(&self) -> bool {
        let [load] = &self.trace.loads[..] else { return false };
        let table = self.database.table(load.table);
        load.operation == Operation::Insert
            && !load.definition().declaration.durability.is_temporary()
            // MySQL's REPLACE is an insert that deletes rows.
            && table.live_row_count() as usize == table.rows().len()
            && self.trace.statements.is_empty()
            && self.plan.scenario.steps.iter().all(|step| step.faults.is_empty())
    }

    /// Whether the job leaves `record` out on purpose.
    pub fn is_filtered(&self, record: RecordId) -> bool {
        self.ledger.is_filtered(self.get_outcome_record(record))
    }

    /// Returns the number of filtered records in `source`, and how many of those are unread.
    fn count_filtered_records(&self, source: usize) -> (u32, u32) {
        if !self.ledger.has_filtered_records() {
            return (0, 0);
        }
        let filtered = self.iter_outcomes(source).filter(|(record, _)| self.is_filtered(*record));
        filtered.fold((0, 0), |(total_count, unread_count), (_, outcome)| {
            (total_count + 1, unread_count + u32::from(outcome == RecordOutcome::Unread))
        })
    }

    /// Returns the cursor to use if none is set: just before the end of a simulation that is still open.
    pub fn get_default_cursor(&self) -> Option<u32> {
        self.trace.steps.last().filter(|step| step.is_left_open).map(|_| self.trace.event_count - 1)
    }

    /// A table's rows before step 1.
    pub fn get_initial_row_count(&self, table: TableId) -> u32 {
        self.initial_row_counts.iter().find(|(id, _)| *id == table).map_or(0, |(_, rows)| *rows)
    }

    /// The load that sent a record in this event.
    pub(crate) fn find_load(&self, event: EventId, record: RecordId) -> Option<&Load> {
        let (source, _) = self.plan.resolved.find_source(record);
        let step = self.trace.find_step(event);
        let deciding_load = self.trace.deciding_loads.get(&(record.index(), event)).copied();
        deciding_load
            .or_else(|| Some(self.trace.get_request(event)?.load))
            .map(|load| self.trace.get_load(load))
            .filter(|load| load.source == source)
            .or_else(|| self.trace.loads.iter().find(|load| load.step == step && load.source == source))
    }

    /// Writes the log of the events between two cursors.
    fn write_log(&self, cursors: Range<u32>, log: &mut Log) {
        let mut step = self.trace.find_step(EventId::new(cursors.start));
        for index in EventId::iter_range(cursors) {
            step += usize::from(self.trace.steps.get(step + 1).is_some_and(|next| next.first_event == index));
            log.event = index;
            let context = EventContext::new(&self.trace, step, index);
            if context.step_counters().is_killed && context.event().kind == EventKind::Finished {
                // The shell prints this, since a killed loader prints nothing.
                log.write_line(LogLevel::Error, || "Killed".into());
            } else if !self.trace.is_killed_in_flight(context.event()) {
                self.plan.scenario.steps[step].loader.write_log(context, log);
            }
        }
    }

    fn get_log_line_index(&self) -> &[u32] {
        self.log_line_index.get_or_init(|| {
            let mut log = Log::default();
            let count_lines_before = |first: u32| {
                let line = log.next_line;
                self.write_log(first..self.trace.event_count.min(first + EVENTS_PER_INDEX_ENTRY), &mut log);
                line
            };
            (0..=self.trace.event_count).step_by(EVENTS_PER_INDEX_ENTRY as usize).map(count_lines_before).collect()
        })
    }

    /// How many lines the log has before this cursor.
    pub(crate) fn count_lines_before(&self, cursor: u32) -> u32 {
        let entry = cursor / EVENTS_PER_INDEX_ENTRY;
        let mut log = Log { next_line: self.get_log_line_index()[entry as usize], ..Log::default() };
        self.write_log(entry * EVENTS_PER_INDEX_ENTRY..cursor, &mut log);
        log.next_line
    }

    pub fn format_log_lines(&self, window: Range<u32>) -> Vec<LogLine> {
        let entry = self.get_log_line_index().partition_point(|&line| line <= window.start) - 1;
        let mut log = Log { next_line: self.get_log_line_index()[entry], window, ..Log::default() };
        for event in entry as u32 * EVENTS_PER_INDEX_ENTRY..self.trace.event_count {
            if log.next_line >= log.window.end {
                break;
            }
            self.write_log(event..event + 1, &mut log);
        }
        log.lines
    }

    /// The first log line of `event` that is about `record`, or else the event's first line.
    pub(crate) fn find_log_line(&self, record: RecordId, event: EventId) -> u32 {
        let first = self.count_lines_before(event.index());
        let mut log = Log { next_line: first, search_record: Some(record), ..Log::default() };
        self.write_log(event.index()..event.next().index(), &mut log);
        log.found_line.unwrap_or(first)
    }

    pub fn format_step_log(&self, step: usize) -> Vec<String> {
        self.iter_step_log(step).collect()
    }

    /// Formats a step's log lazily, and holds at most [`MAX_BUFFERED_LINES`] at a time.
    pub fn iter_step_log(&self, step: usize) -> impl Iterator<Item = String> {
        let start = self.trace.steps[step].first_event.index();
        let end = start + self.trace.iter_step_events(step).len() as u32;
        (start..end).step_by(EVENTS_PER_INDEX_ENTRY as usize).flat_map(move |first_event| {
            let mut next_line = Some(0u32);
            // One event can have a line for each record, so the same events are written again for each window.
            let format_window = move || {
                let first_line = next_line?;
                let mut log =
                    Log { window: first_line..first_line.saturating_add(MAX_BUFFERED_LINES), ..Log::default() };
                self.write_log(first_event..end.min(first_event + EVENTS_PER_INDEX_ENTRY), &mut log);
                next_line = (log.next_line > log.window.end).then_some(log.window.end);
                Some(log.lines)
            };
            std::iter::from_fn(format_window).flatten().map(|line| line.text)
        })
    }
}
