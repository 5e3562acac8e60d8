//! Writes some of a source's records as a file, byte for byte as the source's file has them.

use std::io;
use std::ops::Range;

use encoding_rs::{ISO_2022_JP, UTF_8};
use memchr::memchr2_iter;

use super::encoding::encode;
use super::{Records, Text};

/// ISO-2022-JP's escape sequence for the character set in which a file starts.
const ASCII_ESCAPE: &[u8] = b"\x1B(B";
const CHUNK_BYTES: usize = 64 << 10;

impl Records {
    /// Returns the title lines, the header and the records at `indexes`, which must ascend, in the source's encoding.
    pub fn extract(&self, indexes: impl IntoIterator<Item = u32>) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_extract(indexes, &mut bytes).expect("a Vec accepts any write");
        bytes
    }

    /// Writes what [`Self::extract`] returns, in chunks.
    pub fn write_extract(&self, indexes: impl IntoIterator<Item = u32>, output: &mut dyn io::Write) -> io::Result<()> {
        let source = &self.source;
        let mut codec = self.create_codec();
        let mut writer = ExtractWriter::new(&source.text);
        writer.copy_lines(source.get_header_range());
        for index in indexes {
            if writer.output.len() >= CHUNK_BYTES {
                output.write_all(&writer.output)?;
                writer.output.clear();
            }
            let range = source.get_record_range(index, &mut codec);
            if self.find_mutation(index).is_none() {
                writer.copy_lines(range);
                continue;
            }
            let original = source.text.read_string(range);
            let terminator = &original[original.trim_end_matches(['\r', '\n']).len()..];
            writer.encode(&(self.read_text(index, &mut codec) + terminator));
        }
        output.write_all(&writer.output)
    }
}

struct ExtractWriter<'a> {
    text: &'a Text,
    output: Vec<u8>,
    /// The start of the same line in the decoded text and in the file.
    text_offset: usize,
    file_offset: usize,
    /// For ISO-2022-JP, the escape sequence in effect at `file_offset` and at the end of `output`.
    file_escape: &'a [u8],
    output_escape: &'a [u8],
}

impl<'a> ExtractWriter<'a> {
    fn new(text: &'a Text) -> Self {
        let mut writer = Self {
            text,
            output: Vec::new(),
            text_offset: 0,
            file_offset: 0,
            file_escape: ASCII_ESCAPE,
            output_escape: ASCII_ESCAPE,
        };
        if text.origin.has_byte_order_mark {
            writer.encode("\u{FEFF}");
        }
        writer
    }

    fn encode(&mut self, text: &str) {
        self.append(&encode(text, self.text.encoding()), ASCII_ESCAPE);
        self.output_escape = ASCII_ESCAPE;
    }

    /// Appends the file's bytes for `range`, which is whole lines of the decoded text.
    fn copy_lines(&mut self, range: Range<usize>) {
        let text = self.text;
        if text.encoding() == UTF_8 {
            return self.output.extend(&*text.read(range));
        }
        // A file that was decoded is in memory already.
        let file = text.origin.file.as_ref().and_then(|file| file.read_all().ok());
        let Some(file) = file else { return self.encode(&text.read_string(range)) };
        self.advance(file, range.start);
        let initial_escape = self.file_escape;
        let lines = self.advance(file, range.end);
        self.append(lines, initial_escape);
        self.output_escape = self.file_escape;
    }

    /// Appends `bytes`, which assume that `initial_escape` is in effect.
    fn append(&mut self, bytes: &[u8], initial_escape: &[u8]) {
        if self.output_escape != initial_escape && !bytes.starts_with(b"\x1B") {
            self.output.extend(initial_escape);
        }
        self.output.extend(bytes);
    }

    /// Moves to `text_offset`, and returns the bytes of `file` that were consumed.
    ///
    /// No multibyte encoding but UTF-16 uses CR or LF within a character, so the file and the text have the same line terminators.
    fn advance(&mut self, file: &'a [u8], text_offset: usize) -> &'a [u8] {
        let terminator_count = memchr2_iter(b'\r', b'\n', &self.text.read(self.text_offset..text_offset)).count();
        let remaining = &file[self.file_offset..];
        let length = match terminator_count.checked_sub(1) {
            _ if text_offset == self.text.byte_count() => remaining.len(),
            Some(last) => memchr2_iter(b'\r', b'\n', remaining).nth(last).map_or(remaining.len(), |offset| offset + 1),
            None => 0,
        };
        let consumed = &remaining[..length];
        if self.text.origin.encoding == ISO_2022_JP {
            self.file_escape = consumed.windows(3).rfind(|bytes| bytes[0] == 0x1B).unwrap_or(self.file_escape);
        }
        self.text_offset = text_offset;
        self.file_offset += length;
        consumed
    }
}
