//! A binary search that starts where the last one ended, since events are mostly read in order.

use std::cell::Cell;

/// How far past the last result a search looks before it takes the whole list.
const NEAR_LENGTH: usize = 15;

#[derive(Debug, Default)]
pub(super) struct SearchHint(Cell<usize>);

impl SearchHint {
    /// Has the result of [`slice::partition_point`].
    #[inline(always)]
    pub fn partition_point<T>(&self, items: &[T], is_before: impl Fn(&T) -> bool) -> usize {
        let start = self.0.get().min(items.len());
        let is_ahead = items[..start].last().is_none_or(&is_before);
        let near_count = items[start..].iter().take(NEAR_LENGTH).take_while(|item| is_before(item)).count();
        self.0.set(if is_ahead && near_count < NEAR_LENGTH {
            start + near_count
        } else {
            items.partition_point(is_before)
        });
        self.0.get()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_does_not_depend_on_the_last_search() {
        let items = Vec::from_iter(0..40);
        let hint = SearchHint::default();
        for (length, bound) in [(40, 3), (40, 3), (40, 17), (40, 32), (40, 50), (40, 9), (5, 7), (0, 1), (40, 0)] {
            assert_eq!(hint.partition_point(&items[..length], |&item| item < bound), bound.min(length));
        }
    }
}
