//! Lenient CSV, which splits fields at a delimiter with the `csv-core` parser.
//!
//! It accepts more than RFC 4180 does. A record ends with LF, CRLF or CR, and empty lines are skipped. Records may have
//! any number of fields. A quote is special only at the start of a field, or after its leading spaces if it closes the
//! field on the record's first line. A doubled quote inside quotes is one quote. A byte order mark at the start of any
//! record is dropped. The only read error is a quote that never closes.

use csv_core::{QuoteStyle, ReadRecordResult, ReaderBuilder, WriterBuilder};

use super::{Chunk, MarkedField, ReadError, RecordBuffer, RecordReader};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CsvSyntax {
    pub delimiter: u8,
    /// `None` disables quoting.
    pub quote: Option<u8>,
}

impl CsvSyntax {
    /// Returns the first line of `bytes` with each field like ` "7"` turned into `" 7"`, which is how COPY reads it.
    /// The length is unchanged. Returns `None` if no quote in that line follows a space.
    fn enclose_padding(self, bytes: &[u8]) -> Option<Vec<u8>> {
        let quote = self.quote.filter(|_| self.delimiter != b' ')?;
        let line = &bytes[..memchr::memchr2(b'\r', b'\n', bytes).unwrap_or(bytes.len())];
        memchr::memchr_iter(quote, line).find(|&offset| line[..offset].ends_with(b" "))?;
        let mut line = line.to_vec();
        let count_spaces = |bytes: &[u8]| bytes.iter().take_while(|byte| **byte == b' ').count();
        let mut start = line.len() - line.trim_prefix("\u{FEFF}".as_bytes()).len();
        while start < line.len() {
            let opening = start + count_spaces(&line[start..]);
            let mut end = start;
            if line.get(opening) == Some(&quote) {
                let mut quotes = memchr::memchr_iter(quote, &line[opening..]).map(|offset| opening + offset).skip(1);
                let closing = loop {
                    match quotes.next() {
                        Some(offset) if line.get(offset + 1) == Some(&quote) => _ = quotes.next(),
                        other => break other,
                    }
                };
                let ends_field = |offset: usize| {
                    line.get(offset + 1 + count_spaces(&line[offset + 1..])).is_none_or(|byte| *byte == self.delimiter)
                };
                match closing {
                    Some(offset) if opening == start || ends_field(offset) => {
                        line.swap(start, opening);
                        end = offset;
                    }
                    None if opening == start => break,
                    _ => {}
                }
            }
            start = memchr::memchr(self.delimiter, &line[end..]).map_or(line.len(), |length| end + length + 1);
        }
        Some(line)
    }
}

#[derive(Debug)]
pub(super) struct LenientCsvReader {
    syntax: CsvSyntax,
    /// Built on first use, since that is costly and most chunks have only plain records.
    parser: Option<Box<csv_core::Reader>>,
    writer: csv_core::Writer,
}

impl LenientCsvReader {
    pub fn new(syntax: CsvSyntax) -> Self {
        let quote = syntax.quote.unwrap_or(b'"');
        let quote_style = if syntax.quote.is_some() { QuoteStyle::Necessary } else { QuoteStyle::Never };
        Self {
            syntax,
            parser: None,
            writer: WriterBuilder::new().delimiter(syntax.delimiter).quote_style(quote_style).quote(quote).build(),
        }
    }

    #[inline]
    fn get_parser(&mut self) -> &mut csv_core::Reader {
        let CsvSyntax { delimiter, quote } = self.syntax;
        self.parser.get_or_insert_with(|| {
            ReaderBuilder::new()
                .delimiter(delimiter)
                .quoting(quote.is_some())
                .quote(quote.unwrap_or(b'"'))
                .build()
                .into()
        })
    }

    /// Splits the record at the start of `bytes` into fields. Returns its length, or `None` if `bytes` ends first.
    #[inline]
    fn read_record(&mut self, bytes: &[u8], output: &mut RecordBuffer) -> Option<usize> {
        let Some(line) = self.syntax.enclose_padding(bytes) else { return self.parse_bytes(bytes, output) };
        self.parse_bytes(&line, output).or_else(|| Some(line.len() + self.parse_bytes(&bytes[line.len()..], output)?))
    }

    /// Feeds `bytes` to the parser until it completes a record, and returns the number consumed if it does.
    #[inline]
    fn parse_bytes(&mut self, bytes: &[u8], output: &mut RecordBuffer) -> Option<usize> {
        let mut offset = 0;
        while offset < bytes.len() {
            let (data, field_ends) = output.spare_capacity_mut();
            let (result, read_count, written_count, field_count) =
                self.get_parser().read_record(&bytes[offset..], data, field_ends);
            output.advance(written_count, field_count);
            offset += read_count;
            if result == ReadRecordResult::Record {
                return Some(offset);
            }
            output.reserve(1, 1);
        }
        None
    }

    /// Completes the record that is open at the end of the file, if any. `byte_range` is the rest of the chunk.
    #[cold]
    fn finish_last_record(&mut self, byte_range: std::ops::Range<usize>, output: &mut RecordBuffer) {
        output.reserve(1, 1);
        let (data, field_ends) = output.spare_capacity_mut();
        // A line feed ends the record, unless it is inside quotes: then the parser copies it as data.
        let (result, _, written_count, _) = self.get_parser().read_record(b"\n", data, field_ends);
        if result == ReadRecordResult::Record {
            output.advance(0, 1);
            output.finish_record(byte_range, None);
        } else if written_count > 0 {
            // This ends the open field before the line feed, which is not part of the file.
            output.push_field(b"");
            output.finish_record(byte_range, Some(ReadError::UnclosedQuote));
        }
    }
}

impl RecordReader for LenientCsvReader {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        let mut offset = 0;
        for _ in 0..max_record_count {
            offset += chunk.bytes[offset..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            self.get_parser().reset();
            match self.read_record(&chunk.bytes[offset..], output) {
                Some(length) => {
                    output.finish_record(offset..offset + length, None);
                    offset += length;
                }
                None if chunk.is_last => {
                    self.finish_last_record(offset..chunk.bytes.len(), output);
                    return chunk.bytes.len();
                }
                None => break,
            }
        }
        offset
    }

    fn write_record(&mut self, fields: &[String], _: &[MarkedField], output: &mut Vec<u8>) {
        let mut end = output.len();
        // In the worst case, every byte is a quote and is doubled.
        output.resize(end + fields.iter().map(|field| 2 * field.len() + 3).sum::<usize>() + 3, 0);
        for (index, field) in fields.iter().enumerate() {
            if index > 0 {
                end += self.writer.delimiter(&mut output[end..]).1;
            }
            end += self.writer.field(field.as_bytes(), &mut output[end..]).2;
        }
        end += self.writer.terminator(&mut output[end..]).1;
        output.truncate(end);
    }

    fn has_multiline_records(&self, bytes: &[u8]) -> bool {
        let starts_field =
            |offset: usize| offset == 0 || [self.syntax.delimiter, b'\r', b'\n'].contains(&bytes[offset - 1]);
        self.syntax.quote.is_some_and(|quote| memchr::memchr_iter(quote, bytes).any(starts_field))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A record's offset in the file, its fields and its read error.
    type ParsedRecord = (usize, Vec<String>, Option<ReadError>);

    fn create_reader() -> LenientCsvReader {
        LenientCsvReader::new(CsvSyntax { delimiter: b',', quote: Some(b'"') })
    }

    /// Reads `file` as two chunks, of which the first ends at `boundary`.
    fn read_in_two_chunks(file: &str, boundary: usize) -> Vec<ParsedRecord> {
        let mut reader = create_reader();
        let mut buffer = RecordBuffer::default();
        let mut records = Vec::new();
        let mut start = 0;
        for (end, is_last) in [(boundary, false), (file.len(), true)] {
            buffer.clear();
            let chunk = Chunk { bytes: &file.as_bytes()[start..end], is_last };
            let consumed_length = reader.split_records(chunk, usize::MAX, &mut buffer);
            for record in buffer.iter() {
                records.push((start + record.byte_range.start, record.fields.to_vec(), record.fields.error));
            }
            start += consumed_length;
        }
        records
    }

    fn read_fields(file: &str) -> Vec<Vec<String>> {
        read_in_two_chunks(file, 0).into_iter().map(|(_, fields, _)| fields).collect()
    }

    #[test]
    fn quotes_protect_delimiters_line_breaks_and_doubled_quotes() {
        assert_eq!(read_fields("\"a,b\",\"c\nd\",\"e\"\"f\",g\"h\n"), [["a,b", "c\nd", "e\"f", "g\"h"]]);
    }

    #[test]
    fn a_quoted_field_keeps_the_spaces_around_its_quotes() {
        assert_eq!(read_fields(" \"a\",  \"b,\"\"\" ,\"c, \"\"\"\nd\n"), [vec![" a", "  b,\" ", "c, \""], vec!["d"]]);
        assert_eq!(read_fields("1, \"a\",\"b\nc\"\n"), [["1", " a", "b\nc"]]);
        assert_eq!(read_fields("1, \"a\n2, \"b\" c\n"), [["1", " \"a"], ["2", " \"b\" c"]]);
    }

    #[test]
    fn any_line_terminator_ends_a_record_and_empty_lines_are_skipped() {
        assert_eq!(read_fields("a\r\nb\rc\n\n\nd"), [["a"], ["b"], ["c"], ["d"]]);
    }

    #[test]
    fn the_last_record_needs_no_terminator() {
        assert_eq!(read_fields("a,"), [["a", ""]]);
        assert_eq!(read_fields("a,\"b\""), [["a", "b"]]);
    }

    #[test]
    fn an_unclosed_quote_is_a_read_error_of_its_record() {
        let records = read_in_two_chunks("a\nb,\"c\nd", 0);
        assert_eq!(records[0], (0, vec!["a".into()], None));
        assert_eq!(records[1], (2, vec!["b".into(), "c\nd".into()], Some(ReadError::UnclosedQuote)));
    }

    #[test]
    fn records_do_not_depend_on_the_chunk_boundary() {
        let file = "1, \"x,\",\"a\r\n\"\"b\"\r\n\n\u{FEFF}2,Zürich\r3,\"unclosed";
        let expected = read_in_two_chunks(file, 0);
        assert_eq!(expected.len(), 3);
        for boundary in 1..=file.len() {
            assert_eq!(read_in_two_chunks(file, boundary), expected, "boundary {boundary}");
        }
    }

    #[test]
    fn a_written_record_is_read_back_even_if_it_outgrows_the_buffer() {
        let fields = vec!["\"quoted\", with\na line break".to_owned(); 1_000];
        let mut file = Vec::new();
        create_reader().write_record(&fields, &[], &mut file);
        assert_eq!(read_fields(std::str::from_utf8(&file).unwrap()), [fields]);
    }
}
