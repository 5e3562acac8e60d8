//! Decodes a file's bytes to UTF-8 text, and retains what is needed to encode them again.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::text::BYTE_ORDER_MARK;
use super::{FileData, SourceData, Text};
use crate::{Edit, Position, Result, ScenarioError, path, text};

/// Stands for a malformed sequence of another encoding in the decoded text. No UTF-8 has this byte.
pub(super) const INVALID_BYTE: u8 = 0xFF;

/// The encoding of the file that a text was decoded from.
#[derive(Debug, Clone)]
pub(super) struct FileEncoding {
    pub encoding: &'static Encoding,
    pub has_byte_order_mark: bool,
    /// Whether the text has U+FFFD in place of malformed bytes of the file.
    pub has_replaced_bytes: bool,
    /// The file itself, if encoding its text again may not reproduce it: Shift-JIS, for one, has two codes for some
    /// characters. Valid Unicode and the single-byte encodings round-trip.
    pub file: Option<FileData>,
}

impl FileEncoding {
    pub fn new(encoding: &'static Encoding) -> Self {
        Self { encoding, has_byte_order_mark: false, has_replaced_bytes: false, file: None }
    }
}

impl Text {
    /// Decodes a file that dryload itself must understand, such as DDL. Malformed bytes are an error.
    pub fn decode(file: &FileData, encoding_label: &str) -> Result<Self> {
        check_file(file)?;
        Self::decode_with_byte_order_mark(file, find_encoding(encoding_label)?)?.require_valid()
    }

    /// Decodes `file` with the encoding that its byte order mark names, or else with `encoding`.
    pub(super) fn decode_with_byte_order_mark(file: &FileData, encoding: &'static Encoding) -> Result<Self> {
        let (encoding, start) = find_byte_order_mark(file).unwrap_or((encoding, 0));
        Self::decode_from(file, start, encoding)
    }

    /// Decodes the bytes of `file` after a byte order mark of length `start`.
    pub(super) fn decode_from(file: &FileData, start: usize, encoding: &'static Encoding) -> Result<Self> {
        let origin = FileEncoding { has_byte_order_mark: start > 0, ..FileEncoding::new(encoding) };
        let mut undecoded = Self { data: file.clone(), start, origin };
        if encoding == UTF_8 || encoding.is_ascii_compatible() && undecoded.is_ascii() {
            return Ok(undecoded);
        }
        let (text, had_errors) = encoding.decode_without_bom_handling(&file.read_all()?[start..]);
        let is_utf16 = [UTF_16LE, UTF_16BE].contains(&encoding);
        undecoded.origin.file = (!is_utf16 && (had_errors || !encoding.is_single_byte())).then(|| file.clone());
        Ok(undecoded.with_bytes(match had_errors {
            true => Vec::from_iter(text.split(char::REPLACEMENT_CHARACTER).map(str::as_bytes)).join(&INVALID_BYTE),
            false => text.into_owned().into_bytes(),
        }))
    }

    pub(super) fn decode_latin1(file: &FileData) -> Result<Self> {
        let mut undecoded = Self { data: file.clone(), start: 0, origin: FileEncoding::new(WINDOWS_1252) };
        if undecoded.is_ascii() {
            return Ok(undecoded);
        }
        undecoded.origin.file = Some(file.clone());
        Ok(undecoded.with_bytes(encoding_rs::mem::decode_latin1(file.read_all()?).into_owned().into_bytes()))
    }

    fn with_bytes(self, bytes: Vec<u8>) -> Self {
        Self { data: bytes.into(), start: 0, ..self }
    }

    /// Makes a byte order mark part of the text, as it is for a program that does not look for one.
    pub(super) fn keep_byte_order_mark(mut self) -> Result<Self> {
        if std::mem::take(&mut self.origin.has_byte_order_mark) && self.start == 0 {
            let bytes = [BYTE_ORDER_MARK, self.read_all()?].concat();
            return Ok(self.with_bytes(bytes));
        }
        Ok(Self { start: 0, ..self })
    }

    /// Decodes `data` again if it has a byte to which its single-byte encoding assigns no character. That includes the
    /// bytes that the Encoding Standard maps to C1 controls in a Windows code page. Each becomes [`INVALID_BYTE`]
    /// and is followed by itself if `keeps_bytes`, so that an error can quote it.
    pub(super) fn reject_unassigned_bytes(mut self, data: &SourceData, keeps_bytes: bool) -> Result<Self> {
        let encoding = self.encoding();
        let (SourceData::File(file), true) = (data, encoding.is_single_byte() && !self.is_ascii()) else {
            return Ok(self);
        };
        let is_undefined = |character: char| {
            character == char::REPLACEMENT_CHARACTER
                || encoding.name().starts_with("windows") && ('\u{80}'..='\u{9F}').contains(&character)
        };
        let all_bytes = Vec::from_iter(0..=u8::MAX);
        let characters = Vec::from_iter(encoding.decode_without_bom_handling(&all_bytes).0.chars());
        let is_undefined_byte = Vec::from_iter(characters.iter().map(|&character| is_undefined(character)));
        let file_bytes = file.read_all()?;
        if !file_bytes.iter().any(|&byte| is_undefined_byte[usize::from(byte)]) {
            return Ok(self);
        }
        let mut buffer = Vec::with_capacity(file_bytes.len());
        for &byte in file_bytes {
            match is_undefined_byte[usize::from(byte)] {
                true => buffer.extend([INVALID_BYTE].into_iter().chain(keeps_bytes.then_some(byte))),
                false => buffer.extend(characters[usize::from(byte)].encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        self.origin.file = Some(file.clone());
        Ok(self.with_bytes(buffer))
    }

    /// Applies `filter`, which may remove whole lines and line ends, to the text and to its file.
    pub(super) fn filter_bytes(mut self, filter: fn(&[u8]) -> Vec<u8>) -> Result<Self> {
        if let Some(file) = &mut self.origin.file {
            *file = filter(file.read_all()?).into();
        }
        let bytes = filter(self.read_all()?);
        Ok(self.with_bytes(bytes))
    }

    /// Replaces each malformed sequence with U+FFFD.
    pub(super) fn replace_invalid_bytes(mut self) -> Result<Self> {
        if self.is_valid() {
            return Ok(self);
        }
        self.origin.has_replaced_bytes = true;
        let bytes = self.read_to_string()?.into_bytes();
        Ok(self.with_bytes(bytes))
    }

    pub(crate) fn has_replaced_bytes(&self) -> bool {
        self.origin.has_replaced_bytes
    }

    /// Returns an error that names the line of the first malformed bytes, if there are any.
    pub fn require_valid(self) -> Result<Self> {
        let Some(offset) = self.find_invalid_utf8() else { return Ok(self) };
        let line = self.count_terminators(offset) as u32 + 1;
        let column = self.read_string(self.find_line_offset(line - 1)..offset).chars().count() as u32 + 1;
        let name = self.encoding().name();
        let message =
            format!("Line {line} is not valid {name}. Set `encoding` to the file's own, such as \"windows-1252\".");
        let error = ScenarioError::with_embedded_position(Position { line, column }, message);
        Err(error.with_fix("Read it as windows-1252", Edit::set(path!["encoding"], "windows-1252")))
    }
}

/// Returns the encoding that the byte order mark of `file` names, and the length of that mark.
pub(super) fn find_byte_order_mark(file: &FileData) -> Option<(&'static Encoding, usize)> {
    Encoding::for_bom(&file.read(0..BYTE_ORDER_MARK.len()))
}

/// Returns `text` in `encoding`.
pub(crate) fn encode<'a>(text: &'a str, encoding: &'static Encoding) -> Cow<'a, [u8]> {
    // encoding_rs reads UTF-16 but does not write it.
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        encoding.encode(text).0
    }
}

pub(super) fn find_encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        let label = text::truncate_for_display(label);
        let message = format!("`{label}` is not an encoding. Try UTF-8, UTF-16 or windows-1252.");
        ScenarioError::with_path(path!["encoding"], message)
    })
}

/// Rejects a file that has the magic number of a binary format that is often mistaken for text.
pub(super) fn check_file(file: &FileData) -> Result<()> {
    let formats: [(&[u8], &str); 5] = [
        (b"PK\x03\x04", "a zip archive. Unpack it"),
        (b"\xD0\xCF\x11\xE0", "an Excel 97 workbook. Save it as .xlsx or CSV"),
        (b"\x1F\x8B", "compressed with gzip. Unpack it"),
        (b"PAR1", "a Parquet file. Export it as CSV"),
        (b"%PDF-", "a PDF. Export its data as CSV"),
    ];
    match formats.iter().find(|(signature, _)| *file.read(0..signature.len()) == **signature) {
        Some((_, description)) => {
            Err(ScenarioError::new(format!("This is not delimited text: it is {description} first.")))
        }
        None => Ok(()),
    }
}
