//! Splits a single record into fields, or joins fields into a record, in any format.

use super::{Chunk, CsvSyntax, Fields, MarkedField, RecordBuffer, RecordFormat, RecordReader};
use crate::source::ChunkRecord;

/// A reader together with the buffer that [`Fields`] borrows. It is costly to create, so reuse it across records.
#[derive(Debug)]
pub struct RecordCodec {
    reader: Box<dyn RecordReader>,
    buffer: RecordBuffer,
}

impl RecordCodec {
    pub(crate) fn for_format(format: &RecordFormat) -> Self {
        Self { reader: format.create_reader(), buffer: RecordBuffer::default() }
    }

    /// Returns a codec for lenient CSV. If `quote` is `None`, quoting is disabled.
    pub fn for_csv(delimiter: u8, quote: Option<u8>) -> Self {
        Self::for_format(&RecordFormat::LenientCsv(CsvSyntax { delimiter, quote }))
    }

    /// Splits the first record of `bytes`, and returns the offset at which it ends.
    /// Returns `None` if there is no record. A malformed record is split as far as possible.
    pub fn split_record(&mut self, bytes: &[u8]) -> Option<usize> {
        self.buffer.clear();
        let consumed_length = self.reader.split_records(Chunk { bytes, is_last: true }, 1, &mut self.buffer);
        self.buffer.reject_invalid_utf8(bytes);
        (!self.buffer.is_empty()).then_some(consumed_length)
    }

    /// The fields of the record that was last split or set.
    #[inline]
    pub fn fields(&self) -> Fields<'_> {
        self.buffer.iter().next().map_or(Fields::EMPTY, |record| record.fields)
    }

    /// Replaces the current record with `fields`, in which an empty string is NULL.
    pub fn set_fields(&mut self, fields: &[String]) {
        self.set_marked_fields(fields, &[]);
    }

    pub(crate) fn set_marked_fields(&mut self, fields: &[String], markers: &[MarkedField]) {
        self.buffer.clear();
        for (index, field) in fields.iter().enumerate() {
            match MarkedField::find(markers, index) {
                Some(marker) => self.buffer.push_marked_field(marker),
                None => self.buffer.push_field(field.as_bytes()),
            }
        }
        self.buffer.finish_record(0..0, None);
    }

    pub(in crate::source) fn set_chunk_record(&mut self, record: ChunkRecord<'_>) {
        self.buffer.clear();
        for field_index in 0..record.field_count() {
            let (length, padded) = record.get_padded(field_index);
            self.buffer.push_padded_field(length, padded);
        }
        self.buffer.finish_record(0..0, None);
    }

    /// Appends `fields` to `output` as one record, followed by a line feed.
    pub fn write_record(&mut self, fields: &[String], output: &mut Vec<u8>) {
        self.write_marked_record(fields, &[], output);
    }

    pub(crate) fn write_marked_record(&mut self, fields: &[String], markers: &[MarkedField], output: &mut Vec<u8>) {
        self.reader.write_record(fields, markers, output);
    }

    /// Returns `fields` as one record, without a line feed.
    pub fn format_record(&mut self, fields: &[String]) -> String {
        self.format_marked_record(fields, &[])
    }

    pub(crate) fn format_marked_record(&mut self, fields: &[String], markers: &[MarkedField]) -> String {
        let mut line = Vec::new();
        self.write_marked_record(fields, markers, &mut line);
        line.pop();
        String::from_utf8_lossy_owned(line)
    }
}
