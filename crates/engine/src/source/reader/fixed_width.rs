//! Fixed-width records: a record is a line, from which each field takes its declared width.

use super::vartext::{has_lone_carriage_return, strip_terminator};
use super::{Chunk, MarkedField, RecordBuffer, RecordReader};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FixedWidthSyntax {
    pub(crate) widths: Vec<u32>,
    /// Whether `widths` are in characters, and not in bytes.
    pub(crate) counts_characters: bool,
    /// Whether padding is removed, and text after the last field makes an extra field instead of being ignored.
    pub is_cleaned: bool,
    /// Whether the CR of a CRLF stays in the line, as it does on a Unix client of Teradata.
    pub(crate) keeps_carriage_return: bool,
}

impl FixedWidthSyntax {
    /// Returns the length in bytes of a field of `width` at the start of `line`. A character is never split.
    fn measure_field(&self, line: &[u8], width: usize) -> usize {
        let starts_character = |&offset: &usize| line.get(offset).is_none_or(|byte| byte & 0xC0 != 0x80);
        if self.counts_characters {
            (0..line.len()).filter(starts_character).nth(width).unwrap_or(line.len())
        } else {
            (0..=width.min(line.len())).rfind(starts_character).unwrap_or(0)
        }
    }
}

impl RecordReader for FixedWidthSyntax {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        let mut offset = 0;
        for _ in 0..max_record_count {
            let Some(line) = chunk.get_line(offset) else { break };
            let mut remaining = strip_terminator(line, self.keeps_carriage_return);
            for &width in &self.widths {
                let field;
                (field, remaining) = remaining.split_at(self.measure_field(remaining, width as usize));
                output.push_field(if self.is_cleaned { field.trim_ascii() } else { field });
            }
            if self.is_cleaned && !remaining.trim_ascii().is_empty() {
                output.push_field(remaining.trim_ascii());
            }
            output.finish_record(offset..offset + line.len(), None);
            offset += line.len();
        }
        offset
    }

    fn write_record(&mut self, fields: &[String], _: &[MarkedField], output: &mut Vec<u8>) {
        for (index, field) in fields.iter().enumerate() {
            let length = if self.counts_characters { field.chars().count() } else { field.len() };
            let width = self.widths.get(index).map_or(0, |&width| width as usize);
            output.extend(field.as_bytes());
            output.extend(std::iter::repeat_n(b' ', width.saturating_sub(length)));
        }
        output.push(b'\n');
    }

    fn has_multiline_records(&self, bytes: &[u8]) -> bool {
        has_lone_carriage_return(bytes)
    }
}
