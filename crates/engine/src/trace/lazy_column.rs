//! An integer for each record, in pages that are filled only when they are read.
//!
//! A replay writes long ranges, and the page then shows a few records. Filling every page would take a third of the replay.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::EventSequence;

const PAGE_LENGTH: u32 = if cfg!(test) { 16 } else { 4_096 };
/// More writes than this would cost more than the page's values.
const MAX_DEFERRED_WRITES: usize = PAGE_LENGTH as usize / 32 + 2;

#[derive(Debug, Clone)]
pub(super) enum RangeValues {
    Constant(u32),
    Events(Rc<EventSequence>),
}

#[derive(Debug, Clone)]
pub(super) struct LazyColumn {
    pages: Vec<Page>,
    record_count: u32,
}

#[derive(Debug, Clone, Default)]
struct Page {
    values: OnceCell<Box<[u32]>>,
    /// In order, each with its records. It is empty once there are `values`.
    deferred_writes: RefCell<Vec<(Range<u32>, RangeValues)>>,
}

impl RangeValues {
    /// Writes the values of `records`, which are in one page, to that page.
    #[inline]
    fn write_to_page(&self, records: Range<u32>, page: &mut [u32]) {
        let slots = &mut page[(records.start % PAGE_LENGTH) as usize..][..records.len()];
        match self {
            Self::Constant(value) => slots.fill(*value),
            Self::Events(sequence) => sequence.write_events(records.start, slots),
        }
    }
}

impl LazyColumn {
    /// Every value starts as 0.
    pub fn new(record_count: u32) -> Self {
        Self { pages: vec![Page::default(); record_count.div_ceil(PAGE_LENGTH) as usize], record_count }
    }

    #[inline(always)]
    pub fn get(&self, record: u32) -> u32 {
        let page_index = record / PAGE_LENGTH;
        let values = self.pages[page_index as usize].values.get_or_init(|| self.build_values(page_index));
        values[(record % PAGE_LENGTH) as usize]
    }

    #[inline(always)]
    pub fn set(&mut self, record: u32, value: u32) {
        match self.pages[(record / PAGE_LENGTH) as usize].values.get_mut() {
            Some(values) => values[(record % PAGE_LENGTH) as usize] = value,
            None => self.set_range(record..record + 1, RangeValues::Constant(value)),
        }
    }

    #[inline(never)]
    pub fn set_range(&mut self, mut records: Range<u32>, values: RangeValues) {
        while !records.is_empty() {
            let page_index = records.start / PAGE_LENGTH;
            let part = records.start..records.end.min((page_index + 1) * PAGE_LENGTH);
            records.start = part.end;
            let page = &mut self.pages[page_index as usize];
            if let Some(page_values) = page.values.get_mut() {
                values.write_to_page(part, page_values);
                continue;
            }
            page.deferred_writes.get_mut().push((part, values.clone()));
            if page.deferred_writes.get_mut().len() > MAX_DEFERRED_WRITES {
                self.pages[page_index as usize].values = self.build_values(page_index).into();
            }
        }
    }

    /// Consumes the page's deferred writes.
    #[cold]
    fn build_values(&self, page_index: u32) -> Box<[u32]> {
        let mut page = vec![0; PAGE_LENGTH.min(self.record_count - page_index * PAGE_LENGTH) as usize];
        for (records, values) in self.pages[page_index as usize].deferred_writes.take() {
            values.write_to_page(records, &mut page);
        }
        page.into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::storage::RecordId;
    use crate::trace::EventId;

    const RECORD_COUNT: u32 = 70;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 128,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn it_behaves_like_a_vector(
            operations in prop::collection::vec((0..7_u32, 0..RECORD_COUNT, 0..=RECORD_COUNT, 1..999_u32), 0..30),
        ) {
            let mut column = LazyColumn::new(RECORD_COUNT);
            let mut expected = vec![0; RECORD_COUNT as usize];
            for (kind, start, end, value) in operations {
                let records = start..end.max(start);
                match kind {
                    0 => prop_assert_eq!(column.get(start), expected[start as usize]),
                    1 | 2 => {
                        column.set(start, value);
                        expected[start as usize] = value;
                    }
                    3 | 4 => {
                        column.set_range(records.clone(), RangeValues::Constant(value));
                        records.for_each(|record| expected[record as usize] = value);
                    }
                    _ => {
                        let sequence = EventSequence::new(RecordId::new(start), EventId::new(value), 3);
                        column.set_range(records.clone(), RangeValues::Events(sequence.into()));
                        records.for_each(|record| expected[record as usize] = value + (record - start) / 3);
                    }
                }
            }
            prop_assert_eq!(Vec::from_iter((0..RECORD_COUNT).map(|record| column.get(record))), expected);
        }
    }
}
