//! The event in which each record of consecutive batches was last sent.

use super::EventId;
use crate::storage::RecordId;

#[derive(Debug, Clone)]
pub struct EventSequence {
    pub first_record: RecordId,
    pub first_event: EventId,
    pub batch_size: u32,
    /// After this many batches come `gap` other events, such as a COMMIT and a BEGIN.
    pub batches_per_group: u32,
    pub gap: u32,
    /// From `first_record` and ascending, the records that failed a request, which was then resubmitted without them.
    pub omitted_offsets: Vec<u32>,
}

impl EventSequence {
    /// Returns the sequence with one event for each batch.
    pub fn new(first_record: RecordId, first_event: EventId, batch_size: u32) -> Self {
        Self { first_record, first_event, batch_size, batches_per_group: 1, gap: 0, omitted_offsets: Vec::new() }
    }

    /// Sets `slots` to the indexes of the events of the records from the index `first_record`.
    #[inline(never)]
    pub(super) fn write_events(&self, first_record: u32, mut slots: &mut [u32]) {
        let mut skipped_count = first_record - self.first_record.index() as u32;
        let mut write_event = |event: u32, record_count: u32| {
            let written_count = record_count.saturating_sub(skipped_count) as usize;
            skipped_count = skipped_count.saturating_sub(record_count);
            slots.split_off_mut(..written_count.min(slots.len())).unwrap_or_default().fill(event);
            !slots.is_empty()
        };
        let mut omitted_offsets = &self.omitted_offsets[..];
        let mut event = self.first_event.index();
        let mut offset = 0;
        for batch_in_group in (1..=self.batches_per_group).cycle() {
            let batch_end = offset + self.batch_size;
            let omitted_count = omitted_offsets.iter().take_while(|&&omitted| omitted < batch_end).count();
            let last_event = event + omitted_count as u32;
            for &omitted in omitted_offsets.split_off(..omitted_count).unwrap_or_default() {
                write_event(last_event, omitted - offset);
                write_event(event, 1);
                event += 1;
                offset = omitted + 1;
            }
            if !write_event(last_event, batch_end - offset) {
                break;
            }
            offset = batch_end;
            // A batch whose every record fails it has no request that succeeds.
            event += u32::from(omitted_count < self.batch_size as usize);
            event += if batch_in_group == self.batches_per_group { self.gap } else { 0 };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_events(sequence: &EventSequence, expected: &[u32]) {
        for start in 0..expected.len() {
            for end in start..=expected.len() {
                let mut events = vec![0; end - start];
                sequence.write_events(100 + start as u32, &mut events);
                assert_eq!(events, expected[start..end], "{start}..{end}");
            }
        }
    }

    #[test]
    fn a_gap_follows_each_group() {
        let sequence = EventSequence::new(RecordId::new(100), EventId::new(1), 2);
        assert_events(&EventSequence { batches_per_group: 2, gap: 2, ..sequence }, &[1, 1, 2, 2, 5, 5, 6, 6, 9, 9]);
    }

    #[test]
    fn an_omitted_record_keeps_the_event_that_it_failed() {
        let sequence = EventSequence::new(RecordId::new(100), EventId::new(1), 3);
        let sequence = EventSequence { omitted_offsets: vec![0, 2, 3, 4, 5, 10], ..sequence };
        assert_events(&sequence, &[1, 3, 2, 4, 5, 6, 7, 7, 7, 9, 8, 9]);
    }
}
