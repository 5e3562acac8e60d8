//! What COPY's messages say about a record with a read error. None of it is needed to split records.

use encoding_rs::UTF_8;

use super::{Chunk, CopyFormat, CopySyntax, ReadError, fields, line};

impl CopySyntax {
    /// Returns the bytes that COPY has read of the record at the start of `bytes` when it has finished that record or
    /// reports `error`. `bytes` must include the whole record.
    pub(crate) fn get_bytes_read<'a>(&self, bytes: &'a [u8], error: Option<ReadError>) -> &'a [u8] {
        let line = line::find_line(self, Chunk { bytes, is_last: true });
        let length = match error {
            Some(ReadError::UnclosedQuote) => Some(bytes.len()),
            Some(ReadError::InvalidBytes | ReadError::UndefinedByte) => {
                self.find_invalid_byte(bytes).map(|(offset, _)| offset)
            }
            _ => line.map(|line| line.error.map_or(line.content_length, |(offset, _)| offset)),
        };
        &bytes[..length.unwrap_or(0)]
    }

    /// Returns up to four bytes from the first that makes the record at the start of `bytes` fail with `error`.
    /// `encoding` is the file's. The result is empty if decoding has not retained those bytes.
    pub(crate) fn find_invalid_bytes(
        &self,
        bytes: &[u8],
        error: ReadError,
        encoding: &'static encoding_rs::Encoding,
    ) -> Vec<u8> {
        let take_invalid_bytes = |bytes: &[u8]| {
            let offset = self.find_invalid_byte(bytes).map_or(bytes.len(), |(offset, _)| offset);
            Vec::from_iter(bytes[offset..].iter().copied().take(4))
        };
        match error {
            ReadError::InvalidBytes => Some(take_invalid_bytes(bytes))
                .filter(|found| encoding == UTF_8 || found.first() == Some(&0))
                .unwrap_or_default(),
            // The file's own byte follows the one that marks it.
            ReadError::UndefinedByte => Vec::from_iter(take_invalid_bytes(bytes).get(1).copied()),
            ReadError::InvalidEscape if self.format == CopyFormat::Text => {
                let mut remaining = self.get_bytes_read(bytes, None);
                loop {
                    let mut value = Vec::new();
                    let length = fields::read_text_field(self.delimiter, remaining, &mut value);
                    match (take_invalid_bytes(&value), remaining.get(length + 1..)) {
                        (found, Some(next_fields)) if found.is_empty() => remaining = next_fields,
                        (found, _) => return found,
                    }
                }
            }
            _ => Vec::new(),
        }
    }
}
