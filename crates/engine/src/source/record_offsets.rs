//! The byte offset at which each record of a source starts, in four bytes each even if the source is larger than 4 GB.

#[derive(Debug, Default)]
pub(super) struct RecordOffsets {
    low_halves: Vec<u32>,
    /// For each multiple of 2^32, the index of the first record at or above it.
    overflow_indexes: Vec<usize>,
}

impl RecordOffsets {
    pub fn with_capacity(record_count: usize) -> Self {
        Self { low_halves: Vec::with_capacity(record_count), ..Self::default() }
    }

    pub fn record_count(&self) -> usize {
        self.low_halves.len()
    }

    /// Appends `offsets`, which must ascend.
    pub fn extend(&mut self, offsets: &[usize]) {
        loop {
            let high_half = self.overflow_indexes.len() as u64;
            let count = offsets.partition_point(|&offset| offset as u64 >> u32::BITS <= high_half);
            if count == offsets.len() {
                break;
            }
            self.overflow_indexes.push(self.low_halves.len() + count);
        }
        self.low_halves.extend(offsets.iter().map(|&offset| offset as u32));
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<usize> {
        let high_half = self.overflow_indexes.partition_point(|&first| first <= index) as u64;
        self.low_halves.get(index).map(|&low_half| (high_half << u32::BITS | u64::from(low_half)) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_above_4_gb_are_restored() {
        let expected = [0, 7, (1 << 32) - 1, 1 << 32, (1 << 32) + 9, (3 << 32) + 1];
        let mut offsets = RecordOffsets::default();
        expected.chunks(2).for_each(|chunk| offsets.extend(chunk));
        assert_eq!(Vec::from_iter((0..).map_while(|index| offsets.get(index))), expected);
    }
}
