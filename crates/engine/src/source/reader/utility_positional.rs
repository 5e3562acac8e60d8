//! The TEXT and UNFORMATTED records of Teradata's load utilities, in which each field has a position and a width.
//!
//! Unlike BTEQ's REPORT format, a record of the wrong length is an error. Fields may overlap or leave gaps.

use std::ops::Range;

use super::vartext::{has_lone_carriage_return, strip_terminator};
use super::{Chunk, MarkedField, ReadError, RecordBuffer, RecordReader};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PositionalSyntax {
    field_ranges: Vec<Range<usize>>,
    /// The end of the last field, and at least 1.
    record_width: usize,
    /// Whether a record is a line. Otherwise the next record starts right after the last field.
    pub(crate) has_terminator: bool,
    /// Whether text after the last field is an extra field, and not an error.
    pub(crate) accepts_extra_text: bool,
    /// Whether positions count characters, and not bytes.
    pub(crate) counts_characters: bool,
    /// Whether the CR of a CRLF stays in the line, as it does on a Unix client.
    pub(crate) keeps_carriage_return: bool,
}

impl PositionalSyntax {
    pub(crate) fn new(field_ranges: Vec<Range<usize>>, has_terminator: bool) -> Self {
        Self {
            record_width: field_ranges.iter().map(|range| range.end).fold(1, usize::max),
            field_ranges,
            has_terminator,
            accepts_extra_text: false,
            counts_characters: false,
            keeps_carriage_return: false,
        }
    }

    /// Returns the byte length of the first `width` positions of `text`, rounded up to a whole character, or `None` if
    /// `text` is shorter.
    fn measure(&self, text: &[u8], width: usize) -> Option<usize> {
        if text.get(..width)?.is_ascii() {
            return Some(width);
        }
        let mut length = 0;
        let mut position = 0;
        while position < width {
            let byte_count = text.get(length)?.leading_ones().clamp(1, 4) as usize;
            length += byte_count;
            position += if self.counts_characters { 1 } else { byte_count };
        }
        (length <= text.len()).then_some(length)
    }

    /// Returns the record that starts at `offset`, with its terminator, or `None` if no complete record does.
    fn get_record<'a>(&self, chunk: Chunk<'a>, offset: usize) -> Option<&'a [u8]> {
        if self.has_terminator {
            return chunk.get_line(offset);
        }
        let remaining = &chunk.bytes[offset..];
        let complete_record = self.measure(remaining, self.record_width).map(|length| &remaining[..length]);
        complete_record.or((chunk.is_last && !remaining.is_empty()).then_some(remaining))
    }

    /// Appends the fields of `content` to `output`, and returns its error.
    fn split_fields(&self, content: &[u8], output: &mut RecordBuffer) -> Option<ReadError> {
        let is_ascii = content.is_ascii();
        let find_offset = |position: usize| {
            if is_ascii {
                position.min(content.len())
            } else {
                self.measure(content, position).unwrap_or(content.len())
            }
        };
        for range in &self.field_ranges {
            output.push_field(&content[find_offset(range.start)..find_offset(range.end)]);
        }
        match self.measure(content, self.record_width).map(|length| &content[length..]) {
            Some([]) => None,
            Some(extra_text) if self.accepts_extra_text => {
                output.push_field(extra_text);
                None
            }
            _ => Some(ReadError::WrongLength),
        }
    }
}

impl RecordReader for PositionalSyntax {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        let mut offset = 0;
        for _ in 0..max_record_count {
            let Some(record) = self.get_record(chunk, offset) else { break };
            let content =
                if self.has_terminator { strip_terminator(record, self.keeps_carriage_return) } else { record };
            let error = self.split_fields(content, output);
            output.finish_record(offset..offset + record.len(), error);
            offset += record.len();
        }
        offset
    }

    fn write_record(&mut self, fields: &[String], _: &[MarkedField], output: &mut Vec<u8>) {
        let mut position = 0;
        for (index, field) in fields.iter().enumerate() {
            let range = self.field_ranges.get(index).cloned().unwrap_or(position..position);
            if range.start < position {
                continue;
            }
            let length = if self.counts_characters { field.chars().count() } else { field.len() };
            output.extend(std::iter::repeat_n(b' ', range.start - position));
            output.extend(field.as_bytes());
            output.extend(std::iter::repeat_n(b' ', range.len().saturating_sub(length)));
            position = range.end;
        }
        output.push(b'\n');
    }

    fn has_multiline_records(&self, bytes: &[u8]) -> bool {
        !self.has_terminator || has_lone_carriage_return(bytes)
    }

    fn skip_line(&mut self, bytes: &[u8]) -> Option<usize> {
        Some(self.get_record(Chunk { bytes, is_last: true }, 0).map_or(0, <[u8]>::len))
    }
}
