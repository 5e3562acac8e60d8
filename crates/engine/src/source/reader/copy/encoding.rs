//! The text that the server receives for a file, and the bytes in it that the server rejects.

use encoding_rs::{Encoding, UTF_8};

use super::{CopySyntax, ReadError};
use crate::Result;
use crate::source::Text;
use crate::source::encoding::INVALID_BYTE;

/// The size of the buffer into which psql reads the lines of a file.
const PSQL_BUFFER_BYTES: usize = 8_192;

impl CopySyntax {
    /// Returns what the server receives of `text`, and notes what is wrong with its bytes.
    pub(in crate::source) fn receive_text(&mut self, text: Text) -> Result<Text> {
        self.has_undefined_bytes = !text.is_valid() && text.encoding().is_single_byte();
        // UTF-16's byte order mark fails the COPY before any NUL is read, and the ledger can then keep every line.
        let fails_at_once = text.encoding() == UTF_8 && matches!(*text.read(0..2), [0xFF, 0xFE] | [0xFE, 0xFF]);
        let Some(first_nul) = text.find_nul().filter(|_| self.is_sent_by_psql && !fails_at_once) else {
            return Ok(text);
        };
        self.first_truncated_line = Some(memchr::memchr_iter(b'\n', &text.read_all()?[..first_nul]).count() as u32 + 1);
        text.filter_bytes(drop_bytes_after_nul)
    }

    /// Returns the offset of the first byte of `bytes` that the server rejects, with its error.
    pub(super) fn find_invalid_byte(&self, bytes: &[u8]) -> Option<(usize, ReadError)> {
        let valid_length = Encoding::utf8_valid_up_to(bytes);
        let offset = memchr::memchr(0, &bytes[..valid_length]).unwrap_or(valid_length);
        let is_undefined = *bytes.get(offset)? == INVALID_BYTE && self.has_undefined_bytes;
        Some((offset, if is_undefined { ReadError::UndefinedByte } else { ReadError::InvalidBytes }))
    }
}

/// psql reads each line as a C string, so it loses the rest of the line from a NUL on, with the line feed.
fn drop_bytes_after_nul(mut bytes: &[u8]) -> Vec<u8> {
    let mut sent = Vec::new();
    let mut buffered_length = 0;
    while !bytes.is_empty() {
        // A line that does not fit in the rest of the buffer is read in several parts.
        let available = &bytes[..bytes.len().min(PSQL_BUFFER_BYTES - 1 - buffered_length)];
        let part = &available[..memchr::memchr(b'\n', available).map_or(available.len(), |offset| offset + 1)];
        let kept_length = memchr::memchr(0, part).unwrap_or(part.len());
        sent.extend(&part[..kept_length]);
        bytes = &bytes[part.len()..];
        buffered_length += kept_length;
        if buffered_length >= PSQL_BUFFER_BYTES - 5 {
            buffered_length = 0;
        }
    }
    sent
}
