//! Reads the fields of one record, byte by byte.

use memchr::memmem;

use super::{LoadDataSyntax, NULL_WORD};
use crate::source::reader::{FieldMarker, ReadError, RecordBuffer};
use crate::types::escape_bytes;

/// By byte, whether it may be more than data.
#[derive(Debug)]
pub(super) struct SpecialBytes([bool; 256]);

impl SpecialBytes {
    pub fn new(syntax: &LoadDataSyntax) -> Self {
        let terminators = [&syntax.field_terminator, &syntax.line_terminator].map(|bytes| bytes.first().copied());
        let mut is_special = std::array::from_fn(|byte| byte >= 0x80);
        for byte in terminators.into_iter().chain([syntax.quote, syntax.escape]).flatten() {
            is_special[usize::from(byte)] = true;
        }
        Self(is_special)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum FieldEnd {
    FieldTerminator,
    /// The line terminator, or the end of the file.
    Line,
}

pub(super) struct Scanner<'a> {
    syntax: &'a LoadDataSyntax,
    special_bytes: &'a SpecialBytes,
    line_terminator: &'a [u8],
    bytes: &'a [u8],
    pub offset: usize,
    /// Whether the result so far depends on `bytes` ending where they do.
    pub has_reached_end: bool,
    error: Option<ReadError>,
}

impl<'a> Scanner<'a> {
    pub fn new(syntax: &'a LoadDataSyntax, special_bytes: &'a SpecialBytes, bytes: &'a [u8]) -> Self {
        let line_terminator = syntax.get_effective_line_terminator();
        Self { syntax, special_bytes, line_terminator, bytes, offset: 0, has_reached_end: false, error: None }
    }

    /// Appends the fields of the next record to `output`, and returns its offset and its error. `None` if there is no
    /// further record. `field` is reused between calls.
    pub fn read_record(
        &mut self,
        field: &mut Vec<u8>,
        output: &mut RecordBuffer,
    ) -> Option<(usize, Option<ReadError>)> {
        let start = self.skip_line_prefix()?;
        self.peek_byte()?;
        let mut unread_fields = None;
        for field_number in 1.. {
            // The server fails in the field that has the error, which therefore stays the record's last.
            let output = if self.error.is_some() { unread_fields.get_or_insert_default() } else { &mut *output };
            if self.read_field(field, output) == FieldEnd::Line {
                break;
            }
            if field_number == self.syntax.field_count {
                let mut discarded_fields = self.error.map(|_| RecordBuffer::default());
                self.read_extra_fields(discarded_fields.as_mut().unwrap_or(output));
                break;
            }
            // A field terminator at the end of the file starts no field.
            if self.peek_byte().is_none() {
                break;
            }
        }
        Some((start, self.error.take()))
    }

    /// Moves past the next LINES STARTING BY, and returns the offset of the line that has it.
    fn skip_line_prefix(&mut self) -> Option<usize> {
        let start = self.offset;
        let prefix = &self.syntax.line_prefix;
        if prefix.is_empty() {
            return Some(start);
        }
        let skipped_length = memmem::find(&self.bytes[start..], prefix)?;
        self.offset += skipped_length + prefix.len();
        Some(start + memchr::memrchr(b'\n', &self.bytes[start..][..skipped_length]).map_or(0, |end| end + 1))
    }

    fn read_field(&mut self, field: &mut Vec<u8>, output: &mut RecordBuffer) -> FieldEnd {
        let syntax = self.syntax;
        let quote = syntax.quote.filter(|&quote| self.consume(&[quote]));
        let mut has_null_escape = false;
        let mut is_closed = false;
        field.clear();
        let end = loop {
            let remaining = &self.bytes[self.offset..];
            let data_length = remaining.iter().take_while(|&&byte| !self.special_bytes.0[usize::from(byte)]).count();
            field.extend_from_slice(&remaining[..data_length]);
            self.offset += data_length;
            let Some(byte) = self.peek_byte() else { break FieldEnd::Line };
            if Some(byte) == syntax.escape {
                let Some(&escaped) = remaining.get(data_length + 1) else {
                    field.push(byte);
                    self.skip_to_end();
                    break FieldEnd::Line;
                };
                // An escape character that is also the quote escapes only itself.
                if syntax.escape != syntax.quote || escaped == byte {
                    self.offset += 1;
                    if self.measure_character(escaped) == 1 {
                        has_null_escape |= escaped == b'N';
                        field.push(unescape_byte(escaped));
                        self.offset += 1;
                    }
                    continue;
                }
            }
            if Some(byte) == quote {
                self.offset += 1;
                if !self.consume(&[byte])
                    && let Some(end) = self.consume_terminator().or_else(|| self.is_at_end().then_some(FieldEnd::Line))
                {
                    is_closed = true;
                    break end;
                }
                field.push(byte);
            } else if let Some(end) = quote.is_none().then(|| self.consume_terminator()).flatten() {
                break end;
            } else {
                self.read_character(byte, field);
            }
        };
        if let Some(quote) = quote.filter(|_| !is_closed) {
            field.insert(0, quote);
        }
        match &field[..] {
            [_] if has_null_escape => output.push_field(b""),
            NULL_WORD if syntax.quote.is_some() && !is_closed => output.push_field(b""),
            bytes => push_text(bytes, output),
        }
        end
    }

    /// Appends the character that starts with `first_byte` to `field`, or only that byte if the sequence is invalid.
    fn read_character(&mut self, first_byte: u8, field: &mut Vec<u8>) {
        let length = self.measure_character(first_byte);
        if length == 0 {
            self.error = Some(ReadError::InvalidBytes);
        }
        let Some(sequence) = self.bytes.get(self.offset..self.offset + length) else {
            // The server drops all that is left of the file if that is shorter than the sequence.
            return self.skip_to_end();
        };
        let length = if length > 1 && str::from_utf8(sequence).is_ok() { length } else { 1 };
        field.extend_from_slice(&self.bytes[self.offset..][..length]);
        self.offset += length;
    }

    /// Returns the length of the sequence that `first_byte` announces, or 0 if no character starts with it.
    fn measure_character(&self, first_byte: u8) -> usize {
        let length = match first_byte {
            _ if self.syntax.max_character_bytes == 1 => 1,
            0..0x80 => 1,
            0xC2..0xF8 => first_byte.leading_ones() as u8,
            _ => 0,
        };
        if length > self.syntax.max_character_bytes { 0 } else { length.into() }
    }

    /// Appends what follows the last expected field. The server warns of it only if a line terminator ends it.
    fn read_extra_fields(&mut self, output: &mut RecordBuffer) {
        let start = self.offset;
        let first_length = self.peek_byte().map_or(1, |byte| self.measure_character(byte).max(1));
        let is_terminated = self.skip_rest_of_line();
        // A broken character whose last byte is the terminator goes unnoticed.
        if is_terminated && self.offset - start == first_length - 1 + self.line_terminator.len() {
            return;
        }
        let mut extra = &self.bytes[start..self.offset - if is_terminated { self.line_terminator.len() } else { 0 }];
        if extra.is_empty() {
            return;
        }
        let terminator = &self.syntax.field_terminator;
        while let Some(length) = memmem::find(extra, terminator) {
            push_text(&extra[..length], output);
            extra = &extra[length + terminator.len()..];
        }
        push_text(extra, output);
        if !is_terminated {
            output.push_marked_field(FieldMarker::EndOfFile);
        }
    }

    /// Moves past the next line terminator, and returns whether there is one. An escape hides a terminator, and so does
    /// the first byte of a sequence, even an invalid one.
    pub fn skip_rest_of_line(&mut self) -> bool {
        if self.line_terminator.is_empty() {
            return false;
        }
        while let Some(first_byte) = self.peek_byte() {
            self.offset += self.measure_character(first_byte).max(1) - 1;
            let is_escape = self.bytes.get(self.offset).copied() == self.syntax.escape;
            if self.offset < self.bytes.len() && !is_escape && self.consume(self.line_terminator) {
                return true;
            }
            let escaped_length = usize::from(is_escape && self.measure_character(first_byte) <= 1);
            self.offset = self.bytes.len().min(self.offset + 1 + escaped_length);
        }
        false
    }

    fn consume_terminator(&mut self) -> Option<FieldEnd> {
        if self.consume(self.line_terminator) {
            return Some(FieldEnd::Line);
        }
        self.consume(&self.syntax.field_terminator).then_some(FieldEnd::FieldTerminator)
    }

    /// Moves past `expected` if it is next and not empty.
    #[inline(always)]
    fn consume(&mut self, expected: &[u8]) -> bool {
        let remaining = &self.bytes[self.offset..];
        let is_prefix = expected.iter().zip(remaining).all(|(left, right)| left == right) && !expected.is_empty();
        let is_match = is_prefix && expected.len() <= remaining.len();
        self.has_reached_end |= is_prefix && !is_match;
        self.offset += if is_match { expected.len() } else { 0 };
        is_match
    }

    #[inline(always)]
    fn peek_byte(&mut self) -> Option<u8> {
        self.has_reached_end |= self.offset == self.bytes.len();
        self.bytes.get(self.offset).copied()
    }

    fn is_at_end(&mut self) -> bool {
        self.peek_byte().is_none()
    }

    fn skip_to_end(&mut self) {
        self.offset = self.bytes.len();
        self.has_reached_end = true;
    }
}

fn push_text(bytes: &[u8], output: &mut RecordBuffer) {
    match bytes {
        [] => output.push_marked_field(FieldMarker::EmptyText),
        _ if bytes.is_ascii() => output.push_field(bytes),
        _ => output.push_field(escape_bytes(bytes).as_bytes()),
    }
}

fn unescape_byte(escaped: u8) -> u8 {
    match escaped {
        b'0' => 0,
        b'b' => 0x08,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'Z' => 0x1A,
        other => other,
    }
}
