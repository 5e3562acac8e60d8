//! A validated part of a source, and its encoding as bytes for a worker of the same build.

use bytemuck::{Pod, cast_slice, pod_collect_to_vec};

use super::ValidationResult;
use super::record_validator::ValidatedPart;
use crate::source::ScannedPart;

/// `None` if its speculative scan failed, in which case merging it scans it again.
pub struct PreparedPart(pub(super) Option<ScannedPart<ValidatedPart>>);

impl PreparedPart {
    /// Appends it to `bytes` as arrays, each after its length in bytes.
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        let Some(ScannedPart { byte_range, record_offsets, output }) = &self.0 else {
            return write_array::<usize>(&[], bytes);
        };
        let mut distinct_results = Vec::new();
        let mut encode_result = |&(index, result): &(u32, ValidationResult)| {
            let code = distinct_results.iter().position(|known| *known == result).unwrap_or_else(|| {
                distinct_results.push(result);
                distinct_results.len() - 1
            });
            [index, code as u32]
        };
        write_array(&[byte_range.start, byte_range.end, output.has_unnumbered_record.into()], bytes);
        write_array(record_offsets, bytes);
        write_array(&output.sizes, bytes);
        write_array(&output.fingerprints, bytes);
        write_array(&Vec::from_iter(output.results.iter().map(&mut encode_result)), bytes);
        write_array(&serde_json::to_vec(&distinct_results).expect("a result is plain data"), bytes);
    }

    /// Reads one part from the start of `bytes`, and advances past it.
    ///
    /// # Panics
    ///
    /// Unless [`Self::encode`] wrote them.
    pub fn decode(bytes: &mut &[u8]) -> Self {
        let [start, end, has_unnumbered_record] = read_array::<usize>(bytes)[..] else { return Self(None) };
        let record_offsets = read_array(bytes);
        let sizes = read_array(bytes);
        let fingerprints = read_array(bytes);
        let coded_results = read_array::<[u32; 2]>(bytes);
        let distinct_results: Vec<ValidationResult> =
            serde_json::from_slice(&read_array::<u8>(bytes)).expect("both workers are one build");
        let results =
            Vec::from_iter(coded_results.into_iter().map(|[index, code]| (index, distinct_results[code as usize])));
        let output = ValidatedPart { results, sizes, fingerprints, has_unnumbered_record: has_unnumbered_record != 0 };
        Self(Some(ScannedPart { byte_range: start..end, record_offsets, output }))
    }
}

fn write_array<T: Pod>(array: &[T], bytes: &mut Vec<u8>) {
    bytes.extend(size_of_val(array).to_ne_bytes());
    bytes.extend_from_slice(cast_slice(array));
}

fn read_array<T: Pod>(bytes: &mut &[u8]) -> Vec<T> {
    let (length, remaining) = bytes.split_first_chunk().expect("an array starts with its length");
    let (array, remaining) = remaining.split_at(usize::from_ne_bytes(*length));
    *bytes = remaining;
    pod_collect_to_vec(array)
}
