//! Teradata's VARTEXT: a record is a line, and a field ends at every delimiter.
//!
//! There are no quotes or escapes, an empty field is NULL, and an empty line is a record with one field.

use super::{Chunk, MarkedField, RecordBuffer, RecordReader};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct VartextSyntax {
    pub delimiter: u8,
    /// Whether the CR of a CRLF stays in the last field, as it does on a Unix client.
    pub(crate) keeps_carriage_return: bool,
}

/// Removes the line feed from `line`, and a carriage return before it unless `keeps_carriage_return`.
#[inline]
pub(super) fn strip_terminator(line: &[u8], keeps_carriage_return: bool) -> &[u8] {
    match line {
        [content @ .., b'\r', b'\n'] if !keeps_carriage_return => content,
        [content @ .., b'\n'] => content,
        _ => line,
    }
}

impl RecordReader for VartextSyntax {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        let mut offset = 0;
        for _ in 0..max_record_count {
            let Some(line) = chunk.get_line(offset) else { break };
            output.split_fields(strip_terminator(line, self.keeps_carriage_return), self.delimiter);
            output.finish_record(offset..offset + line.len(), None);
            offset += line.len();
        }
        offset
    }

    fn write_record(&mut self, fields: &[String], _: &[MarkedField], output: &mut Vec<u8>) {
        for (index, field) in fields.iter().enumerate() {
            output.extend((index > 0).then_some(self.delimiter));
            output.extend(field.as_bytes());
        }
        output.push(b'\n');
    }

    fn has_multiline_records(&self, bytes: &[u8]) -> bool {
        has_lone_carriage_return(bytes)
    }
}

/// Whether `bytes` has a CR without an LF, which an editor shows as a line break and these readers take for data.
pub(super) fn has_lone_carriage_return(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b'\r', bytes).any(|offset| bytes.get(offset + 1) != Some(&b'\n'))
}
