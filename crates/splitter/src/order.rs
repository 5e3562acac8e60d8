//! Orders the functions of a chunk so that similar ones, such as instantiations of one generic, share gzip's 32 kB window.

use std::collections::HashMap;

use crate::module::Module;

/// A byte sequence that more functions have is in the window anyway.
const MAX_SHINGLE_FREQUENCY: usize = 64;
/// A function of this size halves the weight of those before it.
const HALF_LIFE_BYTES: f32 = 4_000.0;

/// Repeatedly appends the function that has the most in common, for its size, with those just before it.
pub fn order_by_similarity(module: &Module<'_>, functions: &[usize]) -> Vec<usize> {
    let bodies = Vec::from_iter(functions.iter().map(|&index| module.functions[index].body));
    let mut positions_by_shingle: HashMap<u64, Vec<usize>> = HashMap::new();
    for (position, body) in bodies.iter().enumerate() {
        for shingle in list_shingles(body) {
            positions_by_shingle.entry(shingle).or_default().push(position);
        }
    }
    let mut scores = vec![0_f32; functions.len()];
    let mut remaining = Vec::from_iter(0..functions.len());
    let mut order = Vec::new();
    // Scores are not negative, so their bits have their order.
    while let Some(index) = (0..remaining.len()).max_by_key(|&index| scores[remaining[index]].to_bits()) {
        let position = remaining.swap_remove(index);
        order.push(functions[position]);
        let decay = HALF_LIFE_BYTES / (HALF_LIFE_BYTES + bodies[position].len() as f32);
        remaining.iter().for_each(|&other| scores[other] *= decay);
        for shingle in list_shingles(bodies[position]) {
            let positions = &positions_by_shingle[&shingle];
            if positions.len() <= MAX_SHINGLE_FREQUENCY {
                positions
                    .iter()
                    .for_each(|&other| scores[other] += 1.0 / (positions.len() * bodies[other].len()) as f32);
            }
        }
    }
    order
}

/// The distinct sequences of 8 bytes in `body`.
fn list_shingles(body: &[u8]) -> Vec<u64> {
    let mut shingles = Vec::from_iter(body.array_windows().map(|bytes| u64::from_le_bytes(*bytes)));
    shingles.sort_unstable();
    shingles.dedup();
    shingles
}
