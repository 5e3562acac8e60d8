//! The delimited text of Teradata's load utilities: VARTEXT with optional quotes, escapes and trimming.
//!
//! A record is always one line. A delimiter may have several bytes, and an empty field is NULL even if it is quoted.

use memchr::memmem;

use super::vartext::{has_lone_carriage_return, strip_terminator};
use super::{Chunk, MarkedField, PlainSyntax, ReadError, RecordBuffer, RecordReader};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DelimitedSyntax {
    /// It must not be empty.
    pub delimiter: String,
    /// An ASCII character that makes the delimiter after it data, in a field without quotes.
    pub delimiter_escape: Option<u8>,
    pub quoting: Option<Quoting>,
    pub trimming: Option<Trimming>,
    /// A record with fewer fields is padded with NULLs to this count.
    pub padded_field_count: usize,
    /// See [`crate::source::ReaderRules::accepts_extra_fields`].
    pub accepts_extra_fields: bool,
    /// See [`crate::source::ReaderRules::truncates_fields`].
    pub truncates_fields: bool,
    /// Whether the CR of a CRLF stays in the last field, as it does on a Unix client.
    pub keeps_carriage_return: bool,
}

/// All characters are ASCII.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Quoting {
    pub open: u8,
    pub close: u8,
    /// It makes a closing quote or itself data. A doubled closing quote is always data.
    pub escape: Option<u8>,
    /// Whether a field that is not empty must be quoted.
    pub is_required: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Trimming {
    pub is_leading: bool,
    pub is_trailing: bool,
    /// The ASCII character to remove.
    pub padding: u8,
}

impl Quoting {
    pub fn new(quote: u8, is_required: bool) -> Self {
        Self { open: quote, close: quote, escape: None, is_required }
    }

    /// Appends the content of the field whose opening quote precedes `text`, and returns the text after its closing quote.
    fn read_field<'a>(self, mut text: &'a [u8], field: &mut Vec<u8>) -> Option<&'a [u8]> {
        loop {
            text = match *text {
                [first, second, ..]
                    if (first == self.close && second == self.close)
                        || (Some(first) == self.escape
                            && first != self.close
                            && [self.close, first].contains(&second)) =>
                {
                    field.push(second);
                    &text[2..]
                }
                [first, ..] if first == self.close => return Some(&text[1..]),
                [first, ..] => {
                    field.push(first);
                    &text[1..]
                }
                [] => return None,
            };
        }
    }
}

impl Trimming {
    fn apply(self, mut field: &[u8]) -> &[u8] {
        while let Some(rest) = field.strip_prefix(&[self.padding]).filter(|_| self.is_leading) {
            field = rest;
        }
        while let Some(rest) = field.strip_suffix(&[self.padding]).filter(|_| self.is_trailing) {
            field = rest;
        }
        field
    }
}

impl DelimitedSyntax {
    /// The syntax without any option.
    pub fn new(delimiter: impl Into<String>) -> Self {
        Self {
            delimiter: delimiter.into(),
            delimiter_escape: None,
            quoting: None,
            trimming: None,
            padded_field_count: 0,
            accepts_extra_fields: false,
            truncates_fields: false,
            keeps_carriage_return: false,
        }
    }

    pub(crate) fn get_delimiter_byte(&self) -> Option<u8> {
        if let [byte] = *self.delimiter.as_bytes() { Some(byte) } else { None }
    }

    pub(super) fn restrict_plain_syntax(&self, plain: PlainSyntax) -> Option<PlainSyntax> {
        let has_plain_quotes = self
            .quoting
            .is_none_or(|quoting| quoting.open == quoting.close && quoting.escape.is_none() && !quoting.is_required);
        (has_plain_quotes && self.trimming.is_none()).then_some(PlainSyntax {
            escape: self.delimiter_escape,
            allows_crlf: !self.keeps_carriage_return,
            ..plain
        })
    }
}

#[derive(Debug)]
pub(super) struct DelimitedReader {
    syntax: DelimitedSyntax,
    finder: memmem::Finder<'static>,
    field: Vec<u8>,
}

impl DelimitedReader {
    pub fn new(syntax: DelimitedSyntax) -> Self {
        Self { finder: memmem::Finder::new(&syntax.delimiter).into_owned(), syntax, field: Vec::new() }
    }

    /// Appends `text` up to its first unescaped delimiter to the field. Returns the text after that delimiter, if any.
    fn read_until_delimiter<'a>(&mut self, mut text: &'a [u8]) -> Option<&'a [u8]> {
        let delimiter = self.syntax.delimiter.as_bytes();
        while let Some(offset) = self.finder.find(text) {
            let content = &text[..offset];
            text = &text[offset + delimiter.len()..];
            let Some(escaped) = self.syntax.delimiter_escape.and_then(|escape| content.strip_suffix(&[escape])) else {
                self.field.extend(content);
                return Some(text);
            };
            self.field.extend(escaped);
            self.field.extend(delimiter);
        }
        self.field.extend(text);
        None
    }

    /// Appends the fields of `line` to `output`, and returns its first error.
    fn split_line(&mut self, line: &[u8], output: &mut RecordBuffer) -> Option<ReadError> {
        let mut error = None;
        let mut field_count = 0;
        let mut remaining = Some(line);
        while let Some(mut text) = remaining {
            self.field.clear();
            let mut unquoted_text_error = None;
            match self.syntax.quoting {
                Some(quoting) if text.first() == Some(&quoting.open) => {
                    let rest = quoting.read_field(&text[1..], &mut self.field);
                    error = error.or(rest.is_none().then_some(ReadError::UnclosedQuote));
                    text = rest.unwrap_or_default();
                    unquoted_text_error = Some(ReadError::TextAfterQuote);
                }
                Some(quoting) if quoting.is_required => unquoted_text_error = Some(ReadError::MissingQuote),
                _ => {}
            }
            let quoted_length = self.field.len();
            remaining = self.read_until_delimiter(text);
            error = error.or(unquoted_text_error.filter(|_| self.field.len() > quoted_length));
            output.push_field(self.syntax.trimming.map_or(&self.field, |trimming| trimming.apply(&self.field)));
            field_count += 1;
        }
        (field_count..self.syntax.padded_field_count).for_each(|_| output.push_field(b""));
        error
    }
}

impl RecordReader for DelimitedReader {
    fn split_records(&mut self, chunk: Chunk<'_>, max_record_count: usize, output: &mut RecordBuffer) -> usize {
        let mut offset = 0;
        for _ in 0..max_record_count {
            let Some(line) = chunk.get_line(offset) else { break };
            let error = self.split_line(strip_terminator(line, self.syntax.keeps_carriage_return), output);
            output.finish_record(offset..offset + line.len(), error);
            offset += line.len();
        }
        offset
    }

    fn write_record(&mut self, fields: &[String], _: &[MarkedField], output: &mut Vec<u8>) {
        let delimiter = &self.syntax.delimiter;
        for (index, field) in fields.iter().enumerate() {
            if index > 0 {
                output.extend(delimiter.as_bytes());
            }
            let needs_quotes = |quoting: &Quoting| {
                quoting.is_required || field.contains(delimiter) || field.as_bytes().first() == Some(&quoting.open)
            };
            if let Some(quoting) = self.syntax.quoting.filter(needs_quotes) {
                output.push(quoting.open);
                for byte in field.bytes() {
                    let is_special = byte == quoting.close || Some(byte) == quoting.escape;
                    output.extend(std::iter::repeat_n(byte, 1 + usize::from(is_special)));
                }
                output.push(quoting.close);
            } else if let Some(escape) = self.syntax.delimiter_escape {
                output.extend(field.replace(delimiter, &format!("{}{delimiter}", char::from(escape))).as_bytes());
            } else {
                output.extend(field.as_bytes());
            }
        }
        output.push(b'\n');
    }

    fn has_multiline_records(&self, bytes: &[u8]) -> bool {
        has_lone_carriage_return(bytes)
    }
}
