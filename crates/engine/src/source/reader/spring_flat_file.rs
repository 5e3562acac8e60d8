//! Spring Batch's `FlatFileItemReader` with its default record separator policy and a `DelimitedLineTokenizer`.
//!
//! Each line is a record, even inside quotes, and ends at LF, CRLF or CR. An empty line has no fields, and a line that
//! starts with `#` is a comment. Every quote switches quoting on or off, but a token loses its quotes only if it both
//! starts and ends with one. Trimming is the field set's job, and so the binding's.

use memchr::{memchr, memchr2};

use super::{Chunk, CsvSyntax, MarkedField, ReadError, RecordBuffer, RecordReader};

const COMMENT_PREFIX: u8 = b'#';

#[derive(Debug)]
pub(super) struct SpringFlatFileReader {
    syntax: CsvSyntax,
    /// The text of the quoted token that is being read.
    field: Vec<u8>,
}

/// Returns the first line of `chunk` and its length with its terminator, or `None` if it has no complete line.
#[inline]
fn find_line(chunk: Chunk<'_>) -> Option<(&[u8], usize)> {
    let bytes = chunk.bytes;
    let Some(end) = memchr2(b'\r', b'\n', bytes) else {
        return (chunk.is_last && !bytes.is_empty()).then_some((bytes, bytes.len()));
    };
    match bytes[end..] {
        [b'\r'] if !chunk.is_last => None,
        [b'\r', b'\n', ..] => Some((&bytes[..end], end + 2)),
        _ => Some((&bytes[..end], end + 1)),
    }
}

impl SpringFlatFileReader {
    pub fn new(syntax: CsvSyntax) -> Self {
        Self { syntax, field: Vec::new() }
    }

    /// Splits `line`, which has a `quote`. A delimiter at its very end is one even inside quotes.
    fn split_quoted_line(&mut self, line: &[u8], quote: u8, output: &mut RecordBuffer) {
        let mut is_quoted = false;
        let mut token_start = 0;
        for (offset, &byte) in line.iter().enumerate() {
            is_quoted ^= byte == quote;
            if byte == self.syntax.delimiter && (!is_quoted || offset + 1 == line.len()) {
                self.push_token(&line[token_start..offset], quote, output);
                token_start = offset + 1;
            }
        }
        self.push_token(&line[token_start..], quote, output);
    }

    fn push_token(&mut self, token: &[u8], quote: u8, output: &mut RecordBuffer) {
        let is_visible = |&byte: &u8| byte > b' ';
        let bounds = token.iter().position(is_visible).zip(token.iter().rposition(is_visible));
        let Some((first, last)) =
            bounds.filter(|&(first, last)| first < last && [token[first], token[last]] == [quote; 2])
        else {
            return output.push_field(token);
        };
        self.field.clear();
        let mut content = token[first + 1..last].iter().copied().peekable();
        while let Some(byte) = content.next() {
            self.field.push(byte);
            content.next_if(|&next| byte == quote && next == quote);
        }
        output.push_field(&self.field);
    }
}

impl RecordReader for SpringFlatFileReader {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        let mut offset = 0;
        for _ in 0..max_record_count {
            let Some((line, length)) = find_line(Chunk { bytes: &chunk.bytes[offset..], ..chunk }) else { break };
            match self.syntax.quote.filter(|&quote| memchr(quote, line).is_some()) {
                Some(quote) => self.split_quoted_line(line, quote, output),
                None if line.is_empty() => {}
                None => output.split_fields(line, self.syntax.delimiter),
            }
            let error = line.starts_with(&[COMMENT_PREFIX]).then_some(ReadError::Comment);
            output.finish_record(offset..offset + length, error);
            offset += length;
        }
        offset
    }

    fn write_record(&mut self, fields: &[String], _: &[MarkedField], output: &mut Vec<u8>) {
        let CsvSyntax { delimiter, quote } = self.syntax;
        for (index, field) in fields.iter().map(String::as_bytes).enumerate() {
            output.extend((index > 0).then_some(delimiter));
            let needs_quotes = |&quote: &u8| {
                memchr2(delimiter, quote, field).is_some()
                    || index == 0 && field.starts_with(&[COMMENT_PREFIX])
                    || fields.len() == 1 && field.is_empty()
            };
            super::write_csv_field(field, quote.filter(needs_quotes), output);
        }
        output.push(b'\n');
    }

    fn has_multiline_records(&self, _: &[u8]) -> bool {
        false
    }

    fn skip_line(&mut self, bytes: &[u8]) -> Option<usize> {
        Some(find_line(Chunk { bytes, is_last: true }).map_or(0, |(_, length)| length))
    }
}
