//! The hash by which PostgreSQL assigns a row to a hash partition: Bob Jenkins's lookup3 of each key value, with a
//! fixed seed, on a little-endian server.

use jiff::civil::{Date, Time, date};

use crate::types::Value;

const SEED: u64 = 0x7A5B_2236_7996_DCFD;
/// Dates and timestamps are stored as offsets from this day.
const EPOCH: Date = date(2000, 1, 1);

/// Returns `None` if a value has a type whose hash is not simulated.
pub fn hash_partition_key(key: &[Value<'_>]) -> Option<u64> {
    key.iter().filter(|value| !value.is_null()).try_fold(0, |combined: u64, value| {
        let terms = [hash_value(value)?, 0x49A0_F4DD_15E5_A8E3, combined << 54, combined >> 7];
        Some(combined ^ terms.into_iter().fold(0, u64::wrapping_add))
    })
}

fn hash_value(value: &Value<'_>) -> Option<u64> {
    Some(match value {
        Value::Integer(integer) => hash_integer(*integer),
        Value::Boolean(boolean) => hash_integer((*boolean).into()),
        Value::Date(day) => hash_integer(day.duration_since(EPOCH).as_hours() / 24),
        Value::Timestamp(instant) => {
            hash_integer(instant.duration_since(EPOCH.to_datetime(Time::midnight())).as_micros() as i64)
        }
        Value::Text(text) => hash_bytes(text.as_bytes()),
        Value::Uuid(uuid) => hash_bytes(&uuid.to_be_bytes()),
        _ => return None,
    })
}

/// The upper half is folded in so that an integer has the same hash at every width.
fn hash_integer(integer: i64) -> u64 {
    let upper_half = if integer < 0 { !integer } else { integer } >> 32;
    hash_bytes(&((integer ^ upper_half) as u32).to_le_bytes())
}

fn hash_bytes(bytes: &[u8]) -> u64 {
    let mut state = [0x9E37_79B9_u32.wrapping_add(bytes.len() as u32).wrapping_add(3_923_095); 3];
    add_words(&mut state, [(SEED >> 32) as u32, SEED as u32, 0]);
    mix_state(&mut state);
    let (blocks, tail) = bytes.as_chunks::<12>();
    for block in blocks {
        add_words(&mut state, read_words(block));
        mix_state(&mut state);
    }
    let mut last_block = [0; 12];
    last_block[..tail.len()].copy_from_slice(tail);
    let [first, second, third] = read_words(&last_block);
    add_words(&mut state, [first, second, third << 8]);
    for (round, rotation) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
        let source = state[(round + 1) % 3];
        let target = &mut state[(round + 2) % 3];
        *target = (*target ^ source).wrapping_sub(source.rotate_left(rotation));
    }
    u64::from(state[1]) << 32 | u64::from(state[2])
}

fn read_words(block: &[u8; 12]) -> [u32; 3] {
    std::array::from_fn(|index| u32::from_le_bytes(block.as_chunks().0[index]))
}

fn add_words(state: &mut [u32; 3], words: [u32; 3]) {
    *state = std::array::from_fn(|index| state[index].wrapping_add(words[index]));
}

fn mix_state(state: &mut [u32; 3]) {
    for (round, rotation) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
        let [target, next, source] = [0, 1, 2].map(|offset| (round + offset) % 3);
        state[target] = state[target].wrapping_sub(state[source]) ^ state[source].rotate_left(rotation);
        state[source] = state[source].wrapping_add(state[next]);
    }
}
