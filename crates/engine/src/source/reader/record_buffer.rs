//! The output of a record reader: field data, field offsets and read errors for any number of records.
//!
//! A reader appends the fields of one record and then calls [`RecordBuffer::finish_record`]. Fields after the last
//! finished record are ignored, so a record that a chunk boundary cuts needs no cleanup. The allocations are reused.

use std::ops::Range;

use super::{FieldMarker, Fields, MarkedField, ReadError};

/// Bounds the space that is reserved for field ends, which is one for each byte to split.
const SPLIT_BLOCK_BYTES: usize = 4_096;

#[derive(Debug, Default)]
pub struct RecordBuffer {
    /// The fields' bytes up to `cursor.data_length`, followed by spare capacity.
    data: Vec<u8>,
    /// Each field's end relative to its record's data up to `cursor.field_count`, followed by spare capacity.
    field_ends: Vec<usize>,
    markers: Vec<MarkedField>,
    records: Vec<RecordEntry>,
    /// Where the last finished record ends.
    record_start: Cursor,
    cursor: Cursor,
}

/// A position in `data`, `field_ends` and `markers`.
#[derive(Debug, Clone, Copy, Default)]
struct Cursor {
    data_length: usize,
    field_count: usize,
    marker_count: usize,
}

#[derive(Debug)]
struct RecordEntry {
    byte_range: Range<usize>,
    end: Cursor,
    error: Option<ReadError>,
    /// Whether its reader has dealt with the bytes that are not UTF-8.
    is_escaped: bool,
}

/// One record of a chunk.
pub struct Record<'a> {
    /// The record's position in the chunk, including its terminator.
    pub byte_range: Range<usize>,
    pub fields: Fields<'a>,
}

impl RecordBuffer {
    #[inline]
    pub fn clear(&mut self) {
        self.records.clear();
        self.markers.clear();
        self.record_start = Cursor::default();
        self.cursor = Cursor::default();
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Appends a field to the current record.
    #[inline]
    pub(super) fn push_field(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len(), 1);
        self.data[self.cursor.data_length..][..bytes.len()].copy_from_slice(bytes);
        self.finish_field(bytes.len());
    }

    /// Appends the first `length` bytes of `padded`, which has 16 more, since a copy of fixed length is much faster.
    #[inline(always)]
    pub(super) fn push_padded_field(&mut self, length: usize, padded: &[u8]) {
        let Some(bytes) = padded.first_chunk::<16>().filter(|_| length <= 16) else {
            return self.push_field(&padded[..length]);
        };
        self.reserve(bytes.len(), 1);
        self.data[self.cursor.data_length..][..bytes.len()].copy_from_slice(bytes);
        self.finish_field(length);
    }

    #[inline(always)]
    fn finish_field(&mut self, length: usize) {
        self.field_ends[self.cursor.field_count] = self.cursor.data_length + length - self.record_start.data_length;
        self.advance(length, 1);
    }

    /// Appends an empty field that is not NULL to the current record.
    pub(super) fn push_marked_field(&mut self, marker: FieldMarker) {
        self.markers.push(MarkedField { field_index: self.cursor.field_count - self.record_start.field_count, marker });
        self.cursor.marker_count += 1;
        self.push_field(b"");
    }

    /// Appends the fields of `line`, which end at every `delimiter`, to the current record.
    #[inline]
    pub(super) fn split_fields(&mut self, line: &[u8], delimiter: u8) {
        for block in line.chunks(SPLIT_BLOCK_BYTES) {
            self.reserve(block.len(), block.len());
            let base = self.cursor.data_length - self.record_start.data_length;
            let (data, field_ends) = self.spare_capacity_mut();
            let mut byte_count = 0;
            let mut field_count = 0;
            // Field lengths are unpredictable, so both outputs are always written and only one of them advances.
            for &byte in block {
                data[byte_count] = byte;
                field_ends[field_count] = base + byte_count;
                field_count += usize::from(byte == delimiter);
                byte_count += usize::from(byte != delimiter);
            }
            self.advance(byte_count, field_count);
        }
        self.push_field(b"");
    }

    /// Gives each record that is not UTF-8 in `chunk` a read error, and replaces its fields' invalid bytes with `?`.
    pub fn reject_invalid_utf8(&mut self, chunk: &[u8]) {
        let mut next_start = Cursor::default();
        for record in &mut self.records {
            let start = std::mem::replace(&mut next_start, record.end);
            if record.is_escaped || std::str::from_utf8(&chunk[record.byte_range.clone()]).is_ok() {
                continue;
            }
            // An unclosed quote is detected only at the end of the file, and any other error where its reader found it.
            record.error =
                record.error.filter(|&error| error != ReadError::UnclosedQuote).or(Some(ReadError::InvalidBytes));
            let data = &mut self.data[start.data_length..];
            let mut field_start = 0;
            for &field_end in &self.field_ends[start.field_count..record.end.field_count] {
                while let Err(error) = std::str::from_utf8(&data[field_start..field_end]) {
                    field_start += error.valid_up_to();
                    data[field_start] = b'?';
                }
                field_start = field_end;
            }
        }
    }

    /// Ensures spare capacity for at least `byte_count` bytes and `field_count` fields.
    #[inline]
    pub(super) fn reserve(&mut self, byte_count: usize, field_count: usize) {
        grow_to(&mut self.data, self.cursor.data_length + byte_count);
        grow_to(&mut self.field_ends, self.cursor.field_count + field_count);
    }

    /// The space for field data and field ends, which a parser may fill directly before it calls [`Self::advance`].
    #[inline]
    pub(super) fn spare_capacity_mut(&mut self) -> (&mut [u8], &mut [usize]) {
        (&mut self.data[self.cursor.data_length..], &mut self.field_ends[self.cursor.field_count..])
    }

    /// Adds `byte_count` bytes and `field_count` field ends of the spare capacity to the current record.
    #[inline]
    pub(super) fn advance(&mut self, byte_count: usize, field_count: usize) {
        self.cursor.data_length += byte_count;
        self.cursor.field_count += field_count;
    }

    /// Completes the current record, which was read from `byte_range` of the chunk.
    #[inline]
    pub(super) fn finish_record(&mut self, byte_range: Range<usize>, error: Option<ReadError>) {
        self.records.push(RecordEntry { byte_range, end: self.cursor, error, is_escaped: false });
        self.record_start = self.cursor;
    }

    /// The same for a record whose fields are valid UTF-8 even if its bytes are not.
    pub(super) fn finish_escaped_record(&mut self, byte_range: Range<usize>, error: Option<ReadError>) {
        self.records.push(RecordEntry { byte_range, end: self.cursor, error, is_escaped: true });
        self.record_start = self.cursor;
    }

    /// Iterates over the finished records. UTF-8 is validated once for all of them.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        let data = &self.data[..self.record_start.data_length];
        let text = std::str::from_utf8(data).expect("a reader splits UTF-8 text only at character boundaries");
        let mut next_start = Cursor::default();
        self.records.iter().map(move |RecordEntry { byte_range, end, error, .. }| {
            let start = std::mem::replace(&mut next_start, *end);
            let fields = Fields {
                text: &text[start.data_length..end.data_length],
                ends: &self.field_ends[start.field_count..end.field_count],
                markers: &self.markers[start.marker_count..end.marker_count],
                error: *error,
            };
            Record { byte_range: byte_range.clone(), fields }
        })
    }
}

#[inline]
fn grow_to<T: Clone + Default>(buffer: &mut Vec<T>, min_length: usize) {
    const INITIAL_LENGTH: usize = 256;
    if buffer.len() < min_length {
        buffer.resize(min_length.max(2 * buffer.len()).max(INITIAL_LENGTH), T::default());
    }
}
