//! Detects the field widths of a fixed-width file, from the character positions that are blank in every line.

use std::cmp::Reverse;

const SAMPLE_BYTES: usize = 256 << 10;

/// Returns the widths of `field_count` fields, or `None` if the lines of `text` have too few blank positions in common.
///
/// Values with spaces may leave more gaps than there are boundaries. The widest gaps are then taken for those.
pub fn detect_widths(text: &[u8], field_count: usize) -> Option<Vec<u32>> {
    let sample = String::from_utf8_lossy(&text[..text.len().min(SAMPLE_BYTES)]);
    let mut is_occupied = Vec::new();
    for line in sample.lines() {
        for (position, character) in line.trim_end().chars().enumerate() {
            is_occupied.resize(is_occupied.len().max(position + 1), false);
            is_occupied[position] |= character != ' ';
        }
    }
    // The length and the end of each gap that has a field on both sides.
    let mut gaps = Vec::new();
    let mut end = 0;
    for run in is_occupied.chunk_by(bool::eq) {
        end += run.len();
        if !run[0] && end > run.len() {
            gaps.push((run.len(), end));
        }
    }
    if field_count < 2 || gaps.len() < field_count - 1 {
        return None;
    }
    gaps.sort_by_key(|&(length, _)| Reverse(length));
    // A line after the sample may be longer. Its length in bytes is at least that in characters.
    let max_length = text.split(|&byte| byte == b'\n').map(|line| line.trim_ascii_end().len()).max()?;
    let mut boundaries = Vec::from_iter(gaps[..field_count - 1].iter().map(|&(_, end)| end).chain([0, max_length]));
    boundaries.sort();
    Some(boundaries.array_windows().map(|[start, end]| (end - start) as u32).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boundaries_are_at_the_widest_common_gaps() {
        let text = "  1  Ann Lee    7.50\n 22  Bob Ek    12.00\n".as_bytes();
        assert_eq!(detect_widths(text, 3), Some(vec![5, 10, 5]));
        assert_eq!(detect_widths(text, 5), None);
        assert_eq!(detect_widths(b"1,Ann Lee\n2,Bo\n3,Carolyn\n", 2), None);
    }
}
