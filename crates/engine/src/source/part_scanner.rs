//! Splits the records that start in one byte range of a source, in chunks.

use std::ops::Range;

use super::chunk::RecordChunk;
use super::reader::{Chunk, PlainSplitter, ReadError, RecordBuffer, RecordReader};
use super::{ByteWindow, Fields, FileLayout, RecordCodec, RecordFormat, Text};
use crate::{Edit, Position, Result, ScenarioError, limits, path};

/// A chunk and its field offsets should stay in the processor's cache until they have been validated.
const CHUNK_BYTES: usize = 32 << 10;
/// Bounds the field offsets of a chunk whose lines are much shorter than the table is wide.
const MAX_CHUNK_FIELDS: usize = 32 << 10;
const RECORDS_PER_READ: usize = 64;
/// How far each end of a part moves to reach the start of a line.
const MAX_ALIGNMENT_BYTES: usize = 16 << 10;
/// How far a scanner reads past its part.
pub(super) const LOOKAHEAD_BYTES: usize = 2 * MAX_ALIGNMENT_BYTES;
/// A part that starts inside quotes may take the rest of the file for one field, so it gives up at this length.
const MAX_SPECULATIVE_RECORD_BYTES: usize = 1 << 20;

pub struct PartScanner<'a> {
    /// Where the next record starts.
    pub(super) offset: usize,
    pub(super) record_offsets: Vec<usize>,
    /// A record that starts here or later belongs to the next part.
    end: usize,
    max_record_bytes: usize,
    field_count: usize,
    records: PartRecords<'a>,
    reader: Box<dyn RecordReader>,
    buffer: RecordBuffer,
}

/// The bytes of a part, from which its records can be split again.
pub struct PartRecords<'a> {
    text: &'a Text,
    layout: &'a FileLayout,
    window: ByteWindow<'a>,
    window_start: usize,
    codec: RecordCodec,
    /// See [`PartScanner::allow_empty_text`].
    empty_text_mask: u64,
}

impl PartRecords<'_> {
    /// Returns the fields of the record at `index` of `chunk`.
    pub fn read_fields(&mut self, chunk: &RecordChunk, index: usize) -> Fields<'_> {
        let record = chunk.get_record(index);
        let is_empty = |field_index: usize| record.get_bytes(field_index).is_empty();
        if chunk.is_regular()[index] && (self.empty_text_mask == 0 || !(0..record.field_count()).any(is_empty)) {
            self.codec.set_chunk_record(record);
        } else {
            self.codec.split_record(&self.window[chunk.offsets[index] - self.window_start..]);
        }
        self.codec.fields()
    }

    fn get_footer_start(&self) -> usize {
        self.text.byte_count() - self.layout.footer_length
    }

    fn extend_window(&mut self, end: usize) {
        let end = end.min(self.get_footer_start());
        if end > self.window_start + self.window.len() {
            self.window = self.text.read_once(self.window_start..end);
        }
    }

    fn get_bytes(&self, range: Range<usize>) -> &[u8] {
        &self.window[range.start - self.window_start..range.end - self.window_start]
    }

    /// Returns the offset after the next line feed from `offset`, or `offset` itself if none is near.
    fn align_to_line(&self, offset: usize) -> usize {
        let bytes = self.get_bytes(offset..self.get_footer_start().min(offset + MAX_ALIGNMENT_BYTES));
        offset + memchr::memchr(b'\n', bytes).map_or(0, |length| length + 1)
    }
}

impl<'a> PartScanner<'a> {
    /// Returns a scanner that assumes that a record starts on the first line in `range`.
    pub(super) fn new(text: &'a Text, layout: &'a FileLayout, field_count: usize, range: Range<usize>) -> Self {
        let window = ByteWindow::Borrowed(&[]);
        let mut records = PartRecords {
            text,
            layout,
            window,
            window_start: range.start,
            codec: layout.create_codec(),
            empty_text_mask: 0,
        };
        records.extend_window(range.end + LOOKAHEAD_BYTES);
        Self {
            offset: if range.start == layout.body_start { range.start } else { records.align_to_line(range.start) },
            record_offsets: Vec::new(),
            end: records.align_to_line(range.end),
            max_record_bytes: MAX_SPECULATIVE_RECORD_BYTES,
            field_count: field_count.max(1),
            records,
            reader: layout.format.create_reader(),
            buffer: RecordBuffer::default(),
        }
    }

    pub(super) fn with_known_start(self, offset: usize) -> Self {
        Self { offset, max_record_bytes: limits::MAX_RECORD_BYTES, ..self }
    }

    /// Keeps a record with an empty string regular if `field_mask` has the bit of that field. A chunk shows the field as
    /// NULL, so the caller must accept both alike.
    pub fn allow_empty_text(&mut self, field_mask: u64) {
        self.records.empty_text_mask = field_mask;
    }

    pub fn visit_chunks(&mut self, mut visit: impl FnMut(&RecordChunk, &mut PartRecords<'_>)) -> Result<()> {
        let mut syntax = self.records.layout.format.get_plain_syntax();
        if !syntax.as_mut().is_some_and(|syntax| syntax.allow_empty_text(self.records.empty_text_mask)) {
            self.records.empty_text_mask = 0;
        }
        let mut splitter = syntax.map(PlainSplitter::new);
        let mut chunk = RecordChunk::new(self.field_count);
        while self.offset < self.end {
            self.fill_chunk(splitter.as_mut(), &mut chunk)?;
            self.record_offsets.extend(&chunk.offsets);
            visit(&chunk, &mut self.records);
        }
        Ok(())
    }

    /// Browsers switch to a function's optimized code only at its next call, so each loop over records is a function
    /// that is called once per chunk.
    #[inline(never)]
    fn fill_chunk(&mut self, splitter: Option<&mut PlainSplitter>, chunk: &mut RecordChunk) -> Result<()> {
        let start = self.offset;
        let bytes = self.records.get_bytes(start..self.end.min(start + CHUNK_BYTES));
        let bytes = &bytes[..memchr::memrchr(b'\n', bytes).map_or(bytes.len(), |offset| offset + 1)];
        let end = start + bytes.len();
        let has_room = |scanner: &Self, chunk: &RecordChunk| {
            scanner.offset < end && chunk.record_count() * chunk.field_count < MAX_CHUNK_FIELDS
        };
        if let Some(splitter) = splitter {
            chunk.reset(get_valid_prefix(bytes));
            splitter.index_chunk(chunk.text.as_bytes());
            loop {
                self.offset = start + splitter.split_records(chunk, start, self.offset - start);
                if !has_room(self, chunk) {
                    break;
                }
                self.read_records(1, chunk)?;
            }
        } else {
            chunk.reset("");
            while has_room(self, chunk) {
                self.read_records(RECORDS_PER_READ, chunk)?;
            }
        }
        chunk.finish();
        Ok(())
    }

    /// Splits up to `max_record_count` records with the format's own reader, and always advances.
    #[inline(never)]
    fn read_records(&mut self, mut max_record_count: usize, output: &mut RecordChunk) -> Result<()> {
        let layout = self.records.layout;
        let footer_start = self.records.get_footer_start();
        let start = self.offset;
        let mut end = self.end.min(start + CHUNK_BYTES);
        let length = loop {
            // The byte after the chunk tells whether a CR at its end is half of a CRLF.
            self.records.extend_window(end + 1);
            let chunk = Chunk { bytes: self.records.get_bytes(start..end), is_last: end == footer_start };
            self.buffer.clear();
            let length = self.reader.split_records(chunk, max_record_count, &mut self.buffer);
            self.buffer.reject_invalid_utf8(chunk.bytes);
            if length > 0 || chunk.is_last {
                break if length > 0 { length } else { chunk.bytes.len() };
            }
            if chunk.bytes.len() >= self.max_record_bytes {
                return Err(self.build_error(start, RECORD_TOO_LONG));
            }
            end = footer_start.min(end.saturating_add(CHUNK_BYTES.max(end - start)));
            // Any further record may belong to the next part.
            max_record_count = 1;
        };
        self.offset += layout.include_line_feed(self.records.get_bytes(start..footer_start.min(end + 1)), length);
        for record in self.buffer.iter().filter(|record| !layout.is_cleaned || !record.fields.is_blank()) {
            let offset = start + record.byte_range.start;
            // No real program stands behind the lenient reader, so there is no error of its own to simulate.
            if record.fields.error == Some(ReadError::UnclosedQuote)
                && matches!(layout.format, RecordFormat::LenientCsv(_))
            {
                return Err(self.build_error(offset, UNCLOSED_QUOTE));
            }
            output.push_record(offset, record.fields);
        }
        Ok(())
    }

    #[cold]
    fn build_error(&self, offset: usize, problem: &str) -> Box<ScenarioError> {
        // The error of a speculative scan is never shown, and finding its line would take a pass over the file.
        let is_shown = self.max_record_bytes == limits::MAX_RECORD_BYTES;
        let line = if is_shown { self.records.text.count_terminators(offset) as u32 + 1 } else { 1 };
        let message =
            format!("The record on line {line} {problem} Close it, or set `quote = \"\"` if quotes are data.");
        ScenarioError::with_embedded_position(Position { line, column: 1 }, message)
            .with_fix("Treat quotes as data", Edit::set(path!["quote"], ""))
    }
}

const UNCLOSED_QUOTE: &str = "opens a quote that is never closed.";
const RECORD_TOO_LONG: &str = "is longer than 1 GB, which is the limit, and so probably has an open quote.";

/// Returns the start of `bytes` up to its first invalid or incomplete character.
fn get_valid_prefix(bytes: &[u8]) -> &str {
    simdutf8::basic::from_utf8(bytes).unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
}
