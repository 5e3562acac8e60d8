//! Consecutive records as a table of field offsets, over which validation runs one column at a time.

use super::Fields;
use super::byte_facts::is_ascii;
use super::reader::FieldBounds;
use crate::types::is_printable_ascii;

/// The bytes after the last field, so that a short field can always be read as one integer.
const PADDING: &str = "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0";

/// A record is *regular* if it has the expected number of fields, no read error and no marked field. The fields of any
/// other record are empty here, and must be read from the source.
#[derive(Debug, Default)]
pub struct RecordChunk {
    pub(super) field_count: usize,
    /// Part of the file, followed by the fields that a reader had to unescape.
    pub(super) text: String,
    /// `field_count` entries for each record, followed by spare ones that save the splitter from growing it.
    pub(super) bounds: Vec<FieldBounds>,
    /// Each record's offset in the source.
    pub(super) offsets: Vec<usize>,
    pub(super) is_regular: Vec<bool>,
    is_ascii: bool,
    has_control_characters: bool,
}

impl RecordChunk {
    pub(super) fn new(field_count: usize) -> Self {
        Self { field_count, ..Self::default() }
    }

    pub(super) fn reset(&mut self, text: &str) {
        self.text.clear();
        self.text.push_str(text);

        self.offsets.clear();
        self.is_regular.clear();
        // A plain record has no control character.
        self.has_control_characters = false;
        self.is_ascii = is_ascii(text.as_bytes());
    }

    /// Appends a record that a reader has split.
    pub(super) fn push_record(&mut self, offset: usize, fields: Fields<'_>) {
        let is_regular =
            fields.field_count() == self.field_count && fields.error.is_none() && fields.markers.is_empty();
        self.reserve_bounds(1);
        let bounds = &mut self.bounds[self.offsets.len() * self.field_count..][..self.field_count];
        self.offsets.push(offset);
        self.is_regular.push(is_regular);
        if !is_regular {
            return bounds.fill([0, 0]);
        }
        if !is_printable_ascii(fields.as_str().as_bytes()) {
            self.is_ascii &= fields.as_str().is_ascii();
            self.has_control_characters |= fields.as_str().bytes().any(|byte| byte < b' ');
        }
        let start = self.text.len();
        self.text.push_str(fields.as_str());
        for (field, range) in bounds.iter_mut().zip(fields.iter_ranges()) {
            *field = [range.start, range.end].map(|offset| (start + offset) as u32);
        }
    }

    /// Replaces each pair of quotes in the field at `bounds_index` of `bounds` with one quote.
    pub(super) fn unescape_field(&mut self, bounds_index: usize, quote: u8) {
        let [mut start, end] = self.bounds[bounds_index].map(|offset| offset as usize);
        let new_start = self.text.len();
        while let Some(length) = self.text.as_bytes()[start..end].iter().position(|&byte| byte == quote) {
            self.text.extend_from_within(start..=start + length);
            start += length + 2;
        }
        self.text.extend_from_within(start..end);
        self.bounds[bounds_index] = [new_start as u32, self.text.len() as u32];
    }

    pub(super) fn reserve_bounds(&mut self, record_count: usize) {
        let min_length = (self.record_count() + record_count) * self.field_count;
        if self.bounds.len() < min_length {
            self.bounds.resize(min_length, [0, 0]);
        }
    }

    pub(super) fn finish(&mut self) {
        self.text.push_str(PADDING);
    }

    pub fn record_count(&self) -> usize {
        self.offsets.len()
    }

    pub fn get_record(&self, index: usize) -> ChunkRecord<'_> {
        ChunkRecord { text: &self.text, bounds: &self.bounds[index * self.field_count..][..self.field_count] }
    }

    pub fn is_regular(&self) -> &[bool] {
        &self.is_regular
    }

    /// Whether every field is certainly printable ASCII.
    #[inline(always)]
    pub fn is_printable_ascii(&self) -> bool {
        self.is_ascii && !self.has_control_characters
    }

    /// Whether any field has a character below U+0020.
    #[inline(always)]
    pub fn has_control_characters(&self) -> bool {
        self.has_control_characters
    }

    #[inline(always)]
    pub fn iter_records(&self) -> impl Iterator<Item = ChunkRecord<'_>> {
        let all_bounds = &self.bounds[..self.record_count() * self.field_count];
        all_bounds.chunks_exact(self.field_count).map(|bounds| ChunkRecord { text: &self.text, bounds })
    }
}

#[derive(Debug, Clone, Copy)]
pub struct ChunkRecord<'a> {
    text: &'a str,
    bounds: &'a [FieldBounds],
}

impl<'a> ChunkRecord<'a> {
    #[inline(always)]
    pub fn get(self, field_index: usize) -> &'a str {
        let [start, end] = self.bounds[field_index];
        &self.text[start as usize..end as usize]
    }

    /// Like [`Self::get`], without the checks for character boundaries.
    #[inline(always)]
    pub fn get_bytes(self, field_index: usize) -> &'a [u8] {
        let [start, end] = self.bounds[field_index];
        &self.text.as_bytes()[start as usize..end as usize]
    }

    #[inline(always)]
    pub fn field_count(self) -> usize {
        self.bounds.len()
    }

    /// Returns the field's length, and the bytes from its start to at least 16 after its end.
    #[inline(always)]
    pub fn get_padded(self, field_index: usize) -> (usize, &'a [u8]) {
        let [start, end] = self.bounds[field_index];
        ((end - start) as usize, &self.text.as_bytes()[start as usize..])
    }

    /// Returns a field of up to 15 bytes as two integers, which are equal only for equal fields.
    #[inline(always)]
    pub fn pack_field(self, field_index: usize) -> Option<[u64; 2]> {
        let [start, end] = self.bounds[field_index];
        let length = u64::from(end - start);
        let words = self.text.as_bytes()[start as usize..].first_chunk::<16>().filter(|_| length < 16)?.as_chunks().0;
        let read_prefix = |word: [u8; 8], byte_count: u64| u64::from_le_bytes(word) & ((1 << (8 * byte_count)) - 1);
        Some(match length.checked_sub(8) {
            None => [read_prefix(words[0], length), length << 56],
            Some(byte_count) => [u64::from_le_bytes(words[0]), read_prefix(words[1], byte_count) | length << 56],
        })
    }

    /// See [`Fields::unquoted_length`].
    #[inline(always)]
    pub fn unquoted_length(self) -> usize {
        self.bounds.iter().fold(0, |length, [start, end]| length + (end - start + 1)) as usize - 1
    }
}
