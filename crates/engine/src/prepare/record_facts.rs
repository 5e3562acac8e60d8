//! Each record's validation result and size, in three bytes. The rare values that do not fit are kept in maps.

use std::collections::BTreeMap;

use wide::u8x16;

use super::ValidationResult;

const VALID_CODE: u8 = 0;
const OVERFLOW_CODE: u8 = u8::MAX;
const OVERFLOW_SIZE: u16 = u16::MAX;

#[derive(Debug, Clone)]
pub(super) struct RecordFacts {
    /// For each record, an index into `distinct_results`.
    result_codes: Vec<u8>,
    distinct_results: Vec<ValidationResult>,
    overflow_results: BTreeMap<u32, ValidationResult>,
    sizes: Vec<u16>,
    overflow_sizes: BTreeMap<u32, u32>,
}

impl RecordFacts {
    pub fn with_capacity(record_count: usize) -> Self {
        Self {
            result_codes: Vec::with_capacity(record_count),
            distinct_results: vec![ValidationResult::Valid],
            overflow_results: BTreeMap::new(),
            sizes: Vec::with_capacity(record_count),
            overflow_sizes: BTreeMap::new(),
        }
    }

    pub fn record_count(&self) -> u32 {
        self.result_codes.len() as u32
    }

    /// Appends a valid record for each of `sizes`.
    pub fn append_valid(&mut self, sizes: &[u32]) {
        let first_index = self.record_count();
        self.result_codes.resize(self.result_codes.len() + sizes.len(), VALID_CODE);
        self.sizes.extend(sizes.iter().map(|&size| size.min(OVERFLOW_SIZE.into()) as u16));
        if sizes.iter().copied().max() >= Some(OVERFLOW_SIZE.into()) {
            (first_index..).zip(sizes).for_each(|(index, &size)| self.set_size(index, size));
        }
    }

    #[inline]
    pub fn set_result(&mut self, index: u32, result: ValidationResult) {
        let code =
            self.distinct_results.iter().position(|known| *known == result).unwrap_or(self.distinct_results.len());
        if code == usize::from(OVERFLOW_CODE) {
            self.overflow_results.insert(index, result);
        } else if code == self.distinct_results.len() {
            self.distinct_results.push(result);
        }
        self.result_codes[index as usize] = code as u8;
    }

    pub fn set_size(&mut self, index: u32, size: u32) {
        self.sizes[index as usize] = u16::try_from(size).unwrap_or(OVERFLOW_SIZE);
        if size >= OVERFLOW_SIZE.into() {
            self.overflow_sizes.insert(index, size);
        } else {
            self.overflow_sizes.remove(&index);
        }
    }

    #[inline]
    pub fn get_result(&self, index: u32) -> ValidationResult {
        let known = self.distinct_results.get(usize::from(self.result_codes[index as usize]));
        known.copied().unwrap_or_else(|| self.get_overflow_result(index))
    }

    #[cold]
    fn get_overflow_result(&self, index: u32) -> ValidationResult {
        self.overflow_results[&index]
    }

    /// False only if no record has `result`.
    pub fn may_have_result(&self, result: ValidationResult) -> bool {
        self.distinct_results.contains(&result) || !self.overflow_results.is_empty()
    }

    #[inline]
    pub fn get_size(&self, index: u32) -> u32 {
        match self.sizes[index as usize] {
            OVERFLOW_SIZE => self.overflow_sizes[&index],
            size => size.into(),
        }
    }

    pub fn find_max_size(&self) -> u32 {
        self.overflow_sizes
            .values()
            .copied()
            .max()
            .or_else(|| self.sizes.iter().copied().max().map(u32::from))
            .unwrap_or(0)
    }

    /// Returns a bit for each record that is valid.
    pub fn build_valid_bits(&self) -> Vec<u64> {
        (0..self.result_codes.len()).step_by(64).map(|first_index| self.find_code(first_index, VALID_CODE)).collect()
    }

    /// See [`super::PreparedSource::find_same_results`].
    #[inline]
    pub fn find_same_results(&self, first_index: u32, offset: u32) -> u64 {
        match self.result_codes[(first_index + offset) as usize] {
            OVERFLOW_CODE => 1 << offset,
            code => self.find_code(first_index as usize, code),
        }
    }

    /// Returns a bit for each of the 64 records from `first_index` that exists and has `code`.
    #[inline(never)]
    fn find_code(&self, first_index: usize, code: u8) -> u64 {
        let codes = &self.result_codes[first_index..];
        let Some(block) = codes.first_chunk::<64>() else {
            return codes.iter().rfold(0, |mask, &other| mask << 1 | u64::from(other == code));
        };
        let lanes = block.as_chunks().0.iter().map(|&lane| u8x16::from_array(lane));
        lanes.rfold(0, |mask, lane| mask << 16 | u64::from(lane.simd_eq(u8x16::splat(code)).to_bitmask()))
    }

    /// Counts the consecutive valid records from `first_index`, up to `max_count`.
    #[inline]
    pub fn count_valid(&self, first_index: u32, max_count: u32) -> u32 {
        let mut count = 0;
        while count < max_count {
            let valid_count = self.find_code((first_index + count) as usize, VALID_CODE).trailing_ones();
            count += valid_count;
            if valid_count < u64::BITS {
                break;
            }
        }
        count.min(max_count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Violation;
    use crate::types::ViolationKind;

    #[test]
    fn values_that_do_not_fit_are_restored() {
        let build_result =
            |index: u32| ValidationResult::Invalid(Violation::new(ViolationKind::TooLong, index as usize));
        let sizes = Vec::from_iter((0..400).map(|index| 65_500 + index));
        let mut facts = RecordFacts::with_capacity(0);
        facts.append_valid(&sizes);
        (11..400).for_each(|index| facts.set_result(index, build_result(index)));
        assert!((11..400).all(|index| facts.get_result(index) == build_result(index)));
        assert_eq!(Vec::from_iter((0..400).map(|index| facts.get_size(index))), sizes);
        assert_eq!(facts.find_max_size(), 65_899);
        assert_eq!([facts.count_valid(1, 399), facts.count_valid(1, 9)], [10, 9]);
    }
}
