//! The fast path of every delimited format: splits *plain* records without copying them.
//!
//! A record is plain if it has the expected number of fields, ends with an allowed terminator, has no control character
//! or escape, and has quotes only around a whole field or doubled within one. All readers agree on such a record, as far as
//! their [`PlainSyntax`] allows it. Any other is left
//! to the format's own reader, which alone defines the rules.
//!
//! SIMD comparisons first list the offset of every byte that is not ordinary text, 64 bytes at a time. Splitting then
//! visits only those offsets:
//!
//! ```text
//! bytes      7,"a,b",x\n
//! offsets     12 4 67 9
//! fields     0..1  3..6  8..9
//! ```

use wide::u8x16;

use crate::source::RecordChunk;

const BLOCK_BYTES: usize = 64;
const SLOTS_PER_GROUP: usize = 6;
const SLOTS_PER_BLOCK: usize = BLOCK_BYTES.next_multiple_of(SLOTS_PER_GROUP);

/// The start and end of a field in its chunk.
pub type FieldBounds = [u32; 2];

/// What a format allows in a plain record.
#[derive(Debug, Clone, Copy)]
pub struct PlainSyntax {
    pub delimiter: u8,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub allows_lf: bool,
    pub allows_crlf: bool,
    /// A bit for each field that may be empty. The top bit is for all later fields. It is 0 if an empty field is not NULL.
    pub empty_field_mask: u64,
    /// The same for fields that consist of two quotes.
    pub empty_quoted_field_mask: u64,
    /// Whether two quotes within quotes are one. Two quotes alone must then be NULL or an empty string.
    pub allows_doubled_quotes: bool,
    /// A word that no plain record contains, since it may stand for NULL.
    pub null_word: Option<&'static [u8]>,
    /// False if the reader trims fields.
    pub allows_padding: bool,
    /// Whether the reader may skip a line or its start: a blank line, a comment or a byte order mark.
    pub skips_some_lines: bool,
}

impl PlainSyntax {
    pub(super) fn new(delimiter: u8, quote: Option<u8>) -> Self {
        Self {
            delimiter,
            quote,
            escape: None,
            allows_lf: true,
            allows_crlf: true,
            empty_field_mask: u64::MAX,
            empty_quoted_field_mask: 0,
            allows_doubled_quotes: false,
            null_word: None,
            allows_padding: true,
            skips_some_lines: false,
        }
    }

    /// Allows an empty string in the fields of `field_mask`, where it is split as NULL is. Returns whether any
    /// record becomes plain by that.
    pub fn allow_empty_text(&mut self, field_mask: u64) -> bool {
        let previous_masks = [self.empty_field_mask, self.empty_quoted_field_mask];
        self.empty_field_mask |= field_mask;
        self.empty_quoted_field_mask |= if self.allows_doubled_quotes { field_mask } else { 0 };
        previous_masks != [self.empty_field_mask, self.empty_quoted_field_mask]
    }
}

#[derive(Debug)]
pub struct PlainSplitter {
    syntax: PlainSyntax,
    /// The offsets of the chunk's delimiters, quotes, escapes and control characters, in ascending order.
    special_offsets: Vec<u32>,
    /// The number of entries of `special_offsets` that are in use.
    special_count: usize,
    /// The index in `special_offsets` from which the next record is searched.
    next_index: usize,
    /// The fields with a doubled quote that await unescaping, as indexes into the chunk's bounds.
    escaped_fields: Vec<usize>,
}

impl PlainSplitter {
    pub fn new(syntax: PlainSyntax) -> Self {
        Self { syntax, special_offsets: Vec::new(), special_count: 0, next_index: 0, escaped_fields: Vec::new() }
    }

    /// Starts on the chunk `bytes`.
    #[inline(never)]
    pub fn index_chunk(&mut self, bytes: &[u8]) {
        let PlainSyntax { delimiter, quote, escape, .. } = self.syntax;
        let special_bytes = [delimiter, quote.unwrap_or(delimiter), escape.unwrap_or(delimiter)].map(u8x16::splat);

        self.next_index = 0;
        let (blocks, remainder) = bytes.as_chunks();
        let mut last_block = [0xFF; BLOCK_BYTES];
        last_block[..remainder.len()].copy_from_slice(remainder);
        let mut special_count = 0;
        for block_index in 0..blocks.len() + 1 {
            let mut mask = find_special_bytes(blocks.get(block_index).unwrap_or(&last_block), special_bytes);
            let block_start = (block_index * BLOCK_BYTES) as u32;
            if self.special_offsets.len() < special_count + SLOTS_PER_BLOCK {
                self.special_offsets.resize(2 * special_count + SLOTS_PER_BLOCK, 0);
            }
            let slots = &mut self.special_offsets[special_count..][..SLOTS_PER_BLOCK];
            special_count += mask.count_ones() as usize;
            // Writing a few entries too many is cheaper than mispredicting the end of the loop.
            for group in slots.as_chunks_mut::<SLOTS_PER_GROUP>().0 {
                for slot in group {
                    // The top bit spares the test for zero, and changes only the spare entries.
                    *slot = block_start + (mask | 1 << 63).trailing_zeros();
                    mask &= mask.wrapping_sub(1);
                }
                if mask == 0 {
                    break;
                }
            }
        }
        self.special_count = special_count;
        if let Some(word) = self.syntax.null_word {
            self.index_word(bytes, word);
        }
    }

    /// Makes the first byte of each `word` in `bytes` special.
    #[inline(never)]
    fn index_word(&mut self, bytes: &[u8], word: &[u8]) {
        let word_offsets = Vec::from_iter(memchr::memmem::find_iter(bytes, word).map(|offset| offset as u32));
        let mut unmoved_count = self.special_count;
        self.special_count += word_offsets.len();
        self.special_offsets.resize(self.special_offsets.len().max(self.special_count), 0);
        for (earlier_count, &offset) in word_offsets.iter().enumerate().rev() {
            let index = self.special_offsets[..unmoved_count].partition_point(|&other| other < offset);
            self.special_offsets.copy_within(index..unmoved_count, index + earlier_count + 1);
            self.special_offsets[index + earlier_count] = offset;
            unmoved_count = index;
        }
    }

    /// Appends the consecutive plain records from `start` to `chunk`, whose text is at `chunk_offset` of its source, and
    /// returns the offset in the chunk after them. `start` must not decrease.
    #[inline(never)]
    pub fn split_records(&mut self, chunk: &mut RecordChunk, chunk_offset: usize, mut start: usize) -> usize {
        while self.next_index < self.special_count && (self.special_offsets[self.next_index] as usize) < start {
            self.next_index += 1;
        }
        let field_count = chunk.field_count;
        chunk.reserve_bounds((self.special_count - self.next_index) / field_count);
        let bytes = chunk.text.as_bytes();
        for fields in chunk.bounds[chunk.offsets.len() * field_count..].chunks_exact_mut(field_count) {
            let Some(next_start) = self.split_fields(bytes, start, fields, chunk.offsets.len()) else { break };
            chunk.offsets.push(chunk_offset + start);
            start = next_start;
        }
        chunk.is_regular.resize(chunk.offsets.len(), true);
        let bounds_count = chunk.offsets.len() * field_count;
        for bounds_index in self.escaped_fields.drain(..).filter(|&index| index < bounds_count) {
            chunk.unescape_field(bounds_index, self.syntax.quote.expect("only a quoted field is escaped"));
        }
        start
    }

    /// Fills `fields` for the record at `start` of the indexed chunk `bytes`, and returns the offset of the next record.
    /// Returns `None` if the record is not plain, or does not end in this chunk.
    #[inline(always)]
    fn split_fields(
        &mut self,
        bytes: &[u8],
        start: usize,
        fields: &mut [FieldBounds],
        record_index: usize,
    ) -> Option<usize> {
        let syntax = self.syntax;
        let first_bounds_index = record_index * fields.len();

        let mut offsets =
            self.special_offsets[self.next_index..self.special_count].iter().map(|&offset| offset as usize);
        let mut field_start = start;
        let mut separator = syntax.delimiter;
        for (field_index, field) in fields.iter_mut().enumerate() {
            if separator != syntax.delimiter {
                return None;
            }
            let mut end = offsets.next()?;
            separator = bytes[end];
            *field = [field_start as u32, end as u32];
            if end == field_start {
                if Some(separator) == syntax.quote {
                    let quote = separator;
                    let mut is_escaped = false;
                    let closing = loop {
                        // A delimiter that is a control character would make the field unprintable.
                        let closing =
                            offsets.find(|&offset| bytes[offset] != syntax.delimiter || syntax.delimiter < b' ')?;
                        end = offsets.next().filter(|&next| bytes[closing] == quote && next == closing + 1)?;
                        separator = bytes[end];
                        if separator != quote || !syntax.allows_doubled_quotes {
                            break closing;
                        }
                        is_escaped = true;
                    };
                    *field = [field_start as u32 + 1, closing as u32];
                    if is_escaped {
                        self.escaped_fields.push(first_bounds_index + field_index);
                    } else if closing == field_start + 1
                        && syntax.empty_quoted_field_mask >> field_index.min(63) & 1 == 0
                    {
                        return None;
                    }
                } else if syntax.empty_field_mask >> field_index.min(63) & 1 == 0 {
                    return None;
                }
            } else if !syntax.allows_padding && (bytes[field_start] == b' ' || bytes[end - 1] == b' ') {
                return None;
            }
            field_start = end + 1;
        }
        let next_start = match separator {
            b'\n' if syntax.allows_lf => field_start,
            b'\r' if syntax.allows_crlf && bytes.get(field_start) == Some(&b'\n') => offsets.next()? + 1,
            _ => return None,
        };
        let [first_start, first_end] = *fields.first()?;
        if syntax.skips_some_lines
            && (first_start == first_end || matches!(bytes[first_start as usize], b' ' | b'#' | 0xEF))
        {
            return None;
        }
        self.next_index = self.special_count - offsets.len();
        Some(next_start)
    }
}

/// Returns a bit for each byte of `block` that is a control character or one of `special_bytes`.
#[inline(always)]
fn find_special_bytes(block: &[u8; BLOCK_BYTES], special_bytes: [u8x16; 3]) -> u64 {
    let mut mask = 0;
    for (lane_index, &lane) in block.as_chunks().0.iter().enumerate() {
        let lane = u8x16::from_array(lane);
        let is_control = lane.min(u8x16::splat(0x1F)).simd_eq(lane);
        let is_special = special_bytes.iter().fold(is_control, |matches, &special| matches | lane.simd_eq(special));
        mask |= u64::from(is_special.to_bitmask()) << (16 * lane_index);
    }
    mask
}
