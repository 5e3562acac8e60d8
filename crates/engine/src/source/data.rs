//! A source's data before it is split, and its text for dryload or for a program that declares an encoding.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::container::{decompress, read_workbook};
use super::encoding::{check_file, find_byte_order_mark, find_encoding};
use super::{FileData, InputEncoding, ReadOptions, Text};
use crate::Result;

#[derive(Debug, Clone)]
pub enum SourceData {
    /// The bytes of a file, or the contents of a gzip file.
    File(FileData),
    /// Typed or generated text. It is characters already, so no encoding applies.
    Inline(Text),
}

/// The text that a file means.
pub(super) struct DecodedData {
    pub text: Text,
    /// Whether a program that is told `text.encoding()` would read the same text. It would not from a workbook.
    pub is_declarable: bool,
}

impl SourceData {
    pub fn from_file(file: &FileData) -> Result<Self> {
        decompress(file).map(Self::File)
    }

    /// Returns `None` for inline text.
    pub fn as_file(&self) -> Option<&FileData> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    /// Returns the text that the data means, which may have malformed bytes.
    pub fn read_text(&self, options: &ReadOptions) -> Result<Text> {
        Ok(self.decode(options)?.text)
    }

    pub(super) fn decode(&self, options: &ReadOptions) -> Result<DecodedData> {
        let file = match self {
            Self::Inline(text) => return Ok(DecodedData { text: text.clone(), is_declarable: true }),
            Self::File(file) => file,
        };
        if let Some(sheet) = read_workbook(file, options.sheet.as_deref())? {
            return Ok(DecodedData { text: sheet.into(), is_declarable: false });
        }
        check_file(file)?;
        let declared = find_encoding(&options.encoding)?;
        let unmarked = find_unmarked_utf16(&file.read(0..4)).filter(|_| declared == UTF_8);
        let text = Text::decode_with_byte_order_mark(file, unmarked.unwrap_or(declared))?;
        Ok(DecodedData { text, is_declarable: unmarked.is_none() })
    }

    /// Returns the text that a program reads if it is told `encoding`. A UTF-8 byte order mark is excluded.
    pub(super) fn decode_as(&self, encoding: InputEncoding) -> Result<Text> {
        let file = match self {
            Self::Inline(text) => return Ok(text.clone()),
            Self::File(file) => file,
        };
        let decode = |encoding: &'static Encoding| {
            let is_utf16 = |encoding| [UTF_16LE, UTF_16BE].contains(&encoding);
            let mark = find_byte_order_mark(file)
                .filter(|&(marked, _)| marked == encoding || is_utf16(marked) && is_utf16(encoding));
            let (encoding, start) = mark.unwrap_or((encoding, 0));
            Text::decode_from(file, start, encoding)
        };
        match encoding {
            InputEncoding::Standard(encoding) => decode(encoding),
            InputEncoding::Latin1 => Text::decode_latin1(file),
            // UTF-8 stays as it is, so that it can be shown as it was meant. The binding splits its characters into bytes.
            InputEncoding::SingleBytes => {
                Some(decode(UTF_8)?).filter(Text::is_valid).map_or_else(|| decode(WINDOWS_1252), Ok)
            }
        }
    }
}

/// Recognizes UTF-16 without a byte order mark by the NUL byte of each of its first characters.
fn find_unmarked_utf16(file: &[u8]) -> Option<&'static Encoding> {
    match file {
        [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
        _ => None,
    }
}
