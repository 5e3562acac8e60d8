//! Random values that are the same in every replay of a scenario.
//!
//! Evaluation takes no mutable state, so the generator is per thread. The database seeds it before each statement and
//! each volatile default, from a counter that is part of its own state.

use std::cell::Cell;

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{Arguments, FunctionResult};
use crate::types::{CLOCK_START, Value};

thread_local! {
    /// The seed, and the number of values drawn since it was set.
    static STATE: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

pub fn set_random_seed(seed: u64) {
    STATE.set((seed, 0));
}

/// Seeds the default of the `row_number`th row of a column. Seeds below 2^28 are left to statements.
pub fn set_default_seed(sequence_index: usize, row_number: i64) {
    set_random_seed((sequence_index as u64 + 1) << 28 | row_number as u64);
}

fn draw_bits() -> u128 {
    let (seed, draw_count) = STATE.get();
    STATE.set((seed, draw_count + 1));
    xxh3_128_with_seed(&[seed.to_le_bytes(), draw_count.to_le_bytes()].concat(), 0)
}

pub fn generate_float<'a>(_: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Float((draw_bits() >> 75) as f64 / (1_u64 << 53) as f64))
}

/// Sets the version and variant fields of RFC 9562.
fn build_uuid(bits: u128, version: u128) -> Value<'static> {
    Value::Uuid(bits & !(0xF << 76 | 0b11 << 62) | version << 76 | 0b10 << 62)
}

pub fn generate_random_uuid<'a>(_: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(build_uuid(draw_bits(), 4))
}

/// The first 48 bits are the virtual clock in Unix milliseconds. The counters follow, so later values sort higher.
pub fn generate_ordered_uuid<'a>(_: Arguments<'a, '_>) -> FunctionResult<'a> {
    let milliseconds = CLOCK_START.duration_since(jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0)).as_millis() as u128;
    let (seed, draw_count) = STATE.get();
    STATE.set((seed, draw_count + 1));
    let counter = u128::from(seed) << 30 | u128::from(draw_count);
    // The counter's bits skip the variant field.
    Ok(build_uuid(milliseconds << 80 | counter >> 62 << 64 | counter & ((1 << 62) - 1), 7))
}
