//! The sink for log lines. It counts every line, but formats only those in the requested window.

use std::any::Any;
use std::ops::Range;

pub use dryload_protocol::view::{LogLevel, LogLine};
use jiff::SignedDuration;
use jiff::civil::DateTime;

use super::{Attempt, Event, EventId, EventKind, Load, LoaderEvent, StepTrace, Trace};
use crate::storage::RecordId;
use crate::types::CLOCK_START;

#[derive(Debug, Default)]
pub struct Log {
    pub window: Range<u32>,
    /// The number of the next line, from 0.
    pub(crate) next_line: u32,
    pub lines: Vec<LogLine>,
    pub event: EventId,
    pub(crate) search_record: Option<RecordId>,
    /// The first line about the record that is being searched for.
    pub(crate) found_line: Option<u32>,
}

impl Log {
    #[inline]
    pub(crate) fn write_line(&mut self, level: LogLevel, text: impl FnOnce() -> String) {
        self.write(level, None, text);
    }

    /// Writes each line of a loader's own event, after `prefix`.
    pub(crate) fn write_event(&mut self, level: LogLevel, prefix: &str, event: &dyn LoaderEvent) {
        event.to_string().lines().for_each(|line| self.write_line(level, || format!("{prefix}{line}")));
    }

    /// Repeats a statement as it was typed.
    pub(crate) fn echo_statement(&mut self, statement: &str) {
        let mut lines = statement.lines().peekable();
        while let Some(line) = lines.next() {
            self.write_line(LogLevel::Input, || format!("{line}{}", if lines.peek().is_none() { ";" } else { "" }));
        }
    }

    #[inline]
    pub(crate) fn write_record_line(&mut self, record: RecordId, level: LogLevel, text: impl FnOnce() -> String) {
        if self.search_record == Some(record) {
            self.found_line.get_or_insert(self.next_line);
        }
        self.write(level, Some(record), text);
    }

    #[inline]
    fn write(&mut self, level: LogLevel, record: Option<RecordId>, text: impl FnOnce() -> String) {
        if self.window.contains(&self.next_line) {
            self.lines.push(LogLine {
                text: text(),
                level,
                event: self.event.index(),
                record: record.map(|id| id.index() as u32),
            });
        }
        self.next_line += 1;
    }
}

/// One event with its step and trace, from which a loader formats its log lines.
#[derive(Debug, Clone, Copy)]
pub struct EventContext<'a> {
    pub trace: &'a Trace,
    pub step: usize,
    pub(crate) event_id: EventId,
    event: Event,
}

impl<'a> EventContext<'a> {
    #[inline]
    pub fn new(trace: &'a Trace, step: usize, event_id: EventId) -> Self {
        Self { trace, step, event_id, event: trace.events.get_recorded(event_id) }
    }

    #[inline]
    pub(crate) fn event(&self) -> &Event {
        &self.event
    }

    /// The event as the loader's own type `E`, if it is of that type.
    pub(crate) fn get_loader_event<E: LoaderEvent>(&self) -> Option<&'a E> {
        let EventKind::Loader(id) = self.event.kind else { return None };
        let event: &dyn Any = self.trace.get_loader_event(id);
        event.downcast_ref()
    }

    pub(crate) fn step_counters(&self) -> &'a StepTrace {
        &self.trace.steps[self.step]
    }

    /// The step's first load, unless it never got that far.
    pub(crate) fn find_first_load(&self) -> Option<&'a Load> {
        self.trace.loads.iter().find(|load| load.step == self.step)
    }

    /// The context of the next event. There is one unless this is the step's `Finished`.
    pub(crate) fn get_next(&self) -> Self {
        Self::new(self.trace, self.step, self.event_id.next())
    }

    /// How this request was sent again, if it was.
    pub(crate) fn get_next_attempt(&self) -> Option<Attempt> {
        self.trace
            .get_request(self.event_id.next())
            .map(|next| next.attempt)
            .filter(|attempt| *attempt != Attempt::First)
    }

    pub(crate) fn get_start_time(&self) -> DateTime {
        compute_time_after(&self.trace.steps[..self.step])
    }

    pub(crate) fn get_end_time(&self) -> DateTime {
        compute_time_after(&self.trace.steps[..=self.step])
    }
}

pub fn compute_time_after<'a>(steps: impl IntoIterator<Item = &'a StepTrace>) -> DateTime {
    CLOCK_START.saturating_add(SignedDuration::from_secs(
        steps.into_iter().map(StepTrace::elapsed_seconds).sum::<u64>() as i64,
    ))
}
