//! A source's decoded text, which is read by range and so need not be in memory.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use super::encoding::FileEncoding;
use super::lines::find_line_starts;
use super::{ByteWindow, FileData};
use crate::{Result, limits};

pub(super) const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
/// The size of a sample, and of each block of a pass over the text.
const BLOCK_BYTES: usize = 1 << 20;

/// UTF-8, except where the file was malformed. It shares the file's bytes if they need no decoding.
#[derive(Debug, Clone)]
pub struct Text {
    pub(super) data: FileData,
    /// The length of the byte order mark, if that is excluded.
    pub(super) start: usize,
    pub(super) origin: FileEncoding,
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        let start = text.len() - text.trim_start_matches('\u{FEFF}').len();
        Self { data: text.into_bytes().into(), start, origin: FileEncoding::new(UTF_8) }
    }
}

impl PartialEq for Text {
    /// Compares the bytes, whatever they were decoded from.
    fn eq(&self, other: &Self) -> bool {
        let is_equal_at = |(start, block): (usize, ByteWindow<'_>)| *block == *other.read(start..start + block.len());
        self.byte_count() == other.byte_count()
            && (self.data.is_same_file(&other.data) || self.iter_blocks(0).all(is_equal_at))
    }
}

impl Text {
    pub fn byte_count(&self) -> usize {
        self.data.byte_count() - self.start
    }

    /// Whether it is the bytes of `file`, and not a decoded or repaired copy.
    pub(crate) fn is_read_from(&self, file: &FileData) -> bool {
        self.data.is_same_file(file)
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.origin.encoding
    }

    /// Whether the file had no malformed bytes.
    pub fn is_valid(&self) -> bool {
        self.find_invalid_utf8().is_none()
    }

    pub(super) fn find_invalid_utf8(&self) -> Option<usize> {
        self.data.get_facts().first_invalid_utf8.map(|offset| offset - self.start)
    }

    pub(super) fn find_nul(&self) -> Option<usize> {
        self.data.get_facts().first_nul.map(|offset| offset - self.start)
    }

    pub fn is_ascii(&self) -> bool {
        !self.data.get_facts().has_non_ascii && self.read(0..1).is_ascii()
    }

    pub fn has_carriage_return(&self) -> bool {
        self.data.get_facts().has_carriage_return
    }

    /// Returns the bytes in `range`, or those of them that exist.
    pub fn read(&self, range: Range<usize>) -> ByteWindow<'_> {
        self.data.read(self.start + range.start..range.end.saturating_add(self.start))
    }

    /// See [`FileData::read_once`].
    pub(super) fn read_once(&self, range: Range<usize>) -> ByteWindow<'_> {
        self.data.read_once(self.start + range.start..range.end.saturating_add(self.start))
    }

    /// Returns enough bytes from `start` to detect a layout.
    pub fn read_sample(&self, start: usize) -> ByteWindow<'_> {
        self.read(start..start + BLOCK_BYTES)
    }

    /// Returns enough bytes to detect a footer: the last ones, but none before `start`.
    pub(super) fn read_last_sample(&self, start: usize) -> ByteWindow<'_> {
        self.read(start.max(self.byte_count().saturating_sub(BLOCK_BYTES))..self.byte_count())
    }

    /// Returns the bytes from `start`, extended until `is_enough` accepts them, the text ends or they are too many to hold.
    pub(super) fn read_until(&self, start: usize, mut is_enough: impl FnMut(&[u8]) -> bool) -> ByteWindow<'_> {
        let mut min_length = BLOCK_BYTES;
        loop {
            let window = self.data.read_at_least(self.start + start, min_length);
            if start + window.len() >= self.byte_count()
                || window.len() >= limits::MAX_RECORD_BYTES
                || is_enough(&window)
            {
                return window;
            }
            min_length = 2 * window.len();
        }
    }

    pub fn read_string(&self, range: Range<usize>) -> String {
        String::from_utf8_lossy(&self.read(range)).into_owned()
    }

    /// Fails if the text is too long to hold in memory.
    pub fn read_all(&self) -> Result<&[u8]> {
        Ok(&self.data.read_all()?[self.start..])
    }

    /// Fails if the text is too long to hold in memory.
    pub fn read_to_string(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.read_all()?).into_owned())
    }

    /// Iterates over the text from `start` in blocks, each with its offset. A block ends with a line terminator,
    /// unless it is the last or has none.
    pub fn iter_blocks(&self, mut start: usize) -> impl Iterator<Item = (usize, ByteWindow<'_>)> {
        std::iter::from_fn(move || {
            let window = Some(self.read_sample(start)).filter(|window| !window.is_empty())?;
            // A CR at the end of the window may be half of a CRLF.
            let lines = window.trim_suffix(b"\r");
            let length = match start + window.len() < self.byte_count() {
                true => memchr::memrchr2(b'\n', b'\r', lines).map_or(lines.len(), |offset| offset + 1),
                false => window.len(),
            };
            start += length;
            Some((start - length, window.truncate(length)))
        })
    }

    /// Returns the offset of the first `needle` from `start`. A line terminator can only be at the end of `needle`.
    pub fn find(&self, needle: &[u8], start: usize) -> Option<usize> {
        self.iter_blocks(start).find_map(|(offset, block)| Some(offset + memmem::find(&block, needle)?))
    }

    /// Iterates over offset 0 and the offset after each line terminator.
    pub(super) fn iter_line_starts(&self) -> impl Iterator<Item = usize> {
        let list_starts = |(start, block): (usize, ByteWindow<'_>)| {
            Vec::from_iter(find_line_starts(&block).skip(1).map(|offset| start + offset))
        };
        std::iter::once(0).chain(self.iter_blocks(0).flat_map(list_starts))
    }

    /// Returns the offset after the first `line_count` lines.
    pub fn find_line_offset(&self, line_count: u32) -> usize {
        let line_index = line_count as usize;
        // Listing all lines of a block would cost more than the few that are usually asked for.
        let sample = self.read_sample(0);
        let early_offset = find_line_starts(&sample).nth(line_index).filter(|&offset| offset < sample.len());
        early_offset.or_else(|| self.iter_line_starts().nth(line_index)).unwrap_or(self.byte_count())
    }

    /// Counts the line terminators before `end`.
    pub(super) fn count_terminators(&self, end: usize) -> usize {
        if end == self.byte_count() {
            return self.data.get_facts().terminator_count;
        }
        let blocks = self.iter_blocks(0).take_while(|(start, _)| *start < end);
        blocks.map(|(start, block)| find_line_starts(&block.truncate(end - start)).count() - 1).sum()
    }

    /// Counts the lines that start before `end`.
    pub(super) fn count_lines(&self, end: usize) -> u32 {
        let has_open_line = !matches!(*self.read(end.saturating_sub(1)..end), [] | [b'\r' | b'\n']);
        u32::try_from(self.count_terminators(end) + usize::from(has_open_line)).unwrap_or(u32::MAX)
    }
}
