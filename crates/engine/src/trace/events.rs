//! The list of a run's events, run-length encoded: consecutive requests that all went alike take the space of one.

use std::ops::Range;

use super::repeated_event::RepeatedEvent;
use super::search_hint::SearchHint;
use super::{Event, Failure, RecordResult, TransactionShape};

/// An event's index in the run. A cursor is a plain count of events, and so is not of this type.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventId(u32);

impl EventId {
    #[inline]
    pub fn new(index: u32) -> Self {
        Self(index)
    }

    /// Also the cursor just before this event.
    #[inline]
    pub fn index(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// The events between two cursors.
    pub(crate) fn iter_range(cursors: Range<u32>) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        cursors.map(Self)
    }
}

#[derive(Debug, Default)]
pub struct Events {
    stored: Vec<Event>,
    /// In the order of their first events.
    repeats: Vec<RepeatedEvent>,
    /// The results of the records that did not simply succeed, to which each [`super::Reply::Done`] refers.
    pub(crate) record_results: Vec<RecordResult>,
    /// Unlike the other lists, it is also kept in a run without events.
    pub(crate) failures: Vec<Failure>,
    event_count: u32,
    repeat_hint: SearchHint,
    pub(super) result_hint: SearchHint,
    pub(super) failure_hint: SearchHint,
}

impl Events {
    pub(crate) fn reserve(&mut self, event_count: u32) {
        self.stored.reserve(event_count as usize);
    }

    #[inline]
    pub fn push(&mut self, event: Event) {
        self.stored.push(event);
        self.event_count += 1;
    }

    /// Adds `event_count` events, which are derived from `first` as [`RepeatedEvent`] describes. Their results and their
    /// failures are the entries of `record_results` and `failures` from `first_result` and `first_failure` on.
    #[inline(always)]
    pub(crate) fn push_repeated(
        &mut self,
        first: Event,
        event_count: u32,
        transactions: Option<TransactionShape>,
        [first_result, first_failure]: [usize; 2],
    ) {
        self.repeats.push(RepeatedEvent {
            first: EventId(self.event_count),
            event_count,
            stored_index: self.stored.len() as u32,
            results: first_result as u32..self.record_results.len() as u32,
            failures: first_failure as u32..self.failures.len() as u32,
            transactions,
        });
        self.stored.push(first);
        self.event_count += event_count;
    }

    /// The last event, or the one from which it is derived.
    #[inline]
    pub fn last_mut(&mut self) -> Option<&mut Event> {
        self.stored.last_mut()
    }

    /// `None` past the end, and so always for a run that did not record its events.
    #[inline]
    pub fn get(&self, id: EventId) -> Option<Event> {
        let Some(repeat) =
            self.repeats[..self.repeat_hint.partition_point(&self.repeats, |repeat| repeat.first <= id)].last()
        else {
            return self.stored.get(id.0 as usize).copied();
        };
        let offset = id.0 - repeat.first.0;
        if offset >= repeat.event_count {
            return self.stored.get((repeat.stored_index + 1 + offset - repeat.event_count) as usize).copied();
        }
        Some(repeat.derive_event(self.stored[repeat.stored_index as usize], offset, self))
    }

    /// # Panics
    ///
    /// Where [`Self::get`] returns `None`.
    #[inline]
    pub fn get_recorded(&self, id: EventId) -> Event {
        self.get(id).expect("events are read only from a run that recorded them")
    }

    pub fn iter(&self) -> impl Iterator<Item = Event> {
        EventId::iter_range(0..self.event_count).map(|id| self.get_recorded(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{Attempt, BatchRequest, EventKind, LoadId, LoadPosition, Reply};

    fn build_request_event(number: u32, positions: Range<u32>) -> Event {
        let reply = Reply::Done { first_result: 0, result_count: 0 };
        let request = BatchRequest {
            load: LoadId(0),
            attempt: Attempt::First,
            number,
            start: LoadPosition::new(positions.start),
            end: LoadPosition::new(positions.end),
            reply,
        };
        Event {
            kind: EventKind::Request(request),
            connection: Default::default(),
            transaction_end: None,
            locked_row_count: positions.end,
        }
    }

    #[test]
    fn a_repeated_event_reads_as_one_request_for_each_batch() {
        let mut events = Events::default();
        events.push_repeated(build_request_event(1, 0..10), 3, None, [0, 0]);
        events.push(build_request_event(4, 30..35));

        let expected = [(1, 0..10), (2, 10..20), (3, 20..30), (4, 30..35)]
            .map(|(number, positions)| build_request_event(number, positions));
        assert_eq!(Vec::from_iter(events.iter()), expected);
        assert_eq!(events.get(EventId::new(4)), None);
    }
}
