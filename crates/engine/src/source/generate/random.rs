//! Seeded pseudo-random numbers. Only SplitMix64's raw output is used, which is the same in every library release.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Returns a pseudo-random number that depends only on `values`.
#[inline]
pub fn hash_seed(values: &[u64]) -> u64 {
    values.iter().fold(0, |state, value| SplitMix64::seed_from_u64(state ^ value).next_u64())
}

/// Hashes `name` case-insensitively.
pub fn hash_name(name: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(name.to_lowercase().as_bytes())
}

/// Selects `sample_size` indexes below `population_size`, in ascending order and in runs of `run_length` consecutive ones.
///
/// It is a partial Fisher-Yates shuffle, so if `run_length` is 1, a larger sample contains every smaller one.
pub fn sample_indexes(seed: u64, population_size: u32, sample_size: u32, run_length: u32) -> Vec<u32> {
    let run_count = sample_size.div_ceil(run_length);
    // Each run counts as one position during the shuffle, and is expanded afterwards.
    let mut positions: Vec<u32> = (0..population_size - sample_size + run_count).collect();
    for run_index in 0..run_count as usize {
        let swap_index =
            run_index + (hash_seed(&[seed, run_index as u64]) % (positions.len() - run_index) as u64) as usize;
        positions.swap(run_index, swap_index);
    }
    positions.truncate(run_count as usize);
    positions.sort_unstable();
    let run_starts =
        positions.into_iter().zip(0..).map(|(position, run_index)| position + run_index * (run_length - 1));
    run_starts.flat_map(|start| start..start.saturating_add(run_length)).take(sample_size as usize).collect()
}
