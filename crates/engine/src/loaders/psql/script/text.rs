//! The conversion of a script from the client encoding.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{UTF_8, mem};

use crate::catalog::DatabaseError;
use crate::dialect::postgresql::encoding::PostgresEncoding;
use crate::loaders::common::script_text::ScriptText;

/// The session's settings that change how a script is read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ClientSettings {
    /// `None` if text reaches the server without conversion, as UTF-8.
    pub encoding: Option<&'static PostgresEncoding>,
    /// Whether `standard_conforming_strings` is off, so that a backslash escapes in every string constant.
    pub has_string_escapes: bool,
}

impl ClientSettings {
    pub const NAMES: [&str; 2] = ["client_encoding", "standard_conforming_strings"];

    /// Applies a SET of `name`. A `value` of `None` is the default. Returns the server's error for an unknown encoding.
    pub fn apply_setting(&mut self, name: &str, value: Option<&str>) -> Result<(), DatabaseError> {
        match (name, value) {
            ("client_encoding", None) => self.encoding = None,
            ("client_encoding", Some(value)) => {
                let encoding = PostgresEncoding::find_by_name(value).ok_or_else(|| {
                    DatabaseError::new("22023", format!("invalid value for parameter \"{name}\": \"{value}\""))
                })?;
                self.encoding = Some(encoding).filter(|encoding| !["UTF8", "SQL_ASCII"].contains(&encoding.name));
            }
            ("standard_conforming_strings", _) => {
                self.has_string_escapes = value.and_then(super::variables::parse_boolean) == Some(false)
            }
            _ => {}
        }
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum DecodeError {
    Invalid(DatabaseError),
    /// The conversion from the encoding of this name is not simulated.
    Unsupported(&'static str),
}

impl ClientSettings {
    /// Returns the characters that the server reads for `range` of `script`, with U+FFFD for an invalid byte, and the first error.
    pub fn decode(self, script: &ScriptText, range: Range<usize>) -> (Cow<'_, str>, Option<DecodeError>) {
        if script.is_decoded(range.clone(), self.encoding.is_none()) {
            return (script.text[range].into(), None);
        }
        let bytes = script.get_bytes(range.clone());
        let Some(encoding) = self.encoding else {
            let error = std::str::from_utf8(&bytes).err().map(|error| {
                // The message quotes the bytes that the first one announces, even those of the next token.
                let following = script.get_bytes(range.start..script.text.ceil_char_boundary(range.end + 6));
                build_utf8_error(&following[error.valid_up_to()..])
            });
            return (UTF_8.decode_without_bom_handling(&bytes).0.into_owned().into(), error);
        };
        let (text, error) = decode_legacy_text(&bytes, encoding);
        (text.into(), error)
    }
}

fn build_utf8_error(bytes: &[u8]) -> DecodeError {
    let length = match bytes[0].leading_ones() {
        length @ 2..=4 => length as usize,
        _ => 1,
    };
    let quoted_bytes = Vec::from_iter(bytes.iter().take(length).map(|byte| format!("0x{byte:02x}"))).join(" ");
    let text = format!("invalid byte sequence for encoding \"UTF8\": {quoted_bytes}");
    DecodeError::Invalid(DatabaseError::new("22021", text))
}

fn decode_legacy_text(bytes: &[u8], encoding: &'static PostgresEncoding) -> (String, Option<DecodeError>) {
    let name = encoding.name;
    let Some(standard) = encoding.to_standard() else {
        return (mem::decode_latin1(bytes).into_owned(), (name != "LATIN1").then_some(DecodeError::Unsupported(name)));
    };
    let (text, has_errors) = standard.decode_without_bom_handling(bytes);
    if !standard.is_single_byte() {
        return (text.into_owned(), has_errors.then_some(DecodeError::Unsupported(name)));
    }
    // The Encoding Standard maps the unassigned bytes of a Windows code page to C1 controls.
    let is_unassigned = |character: char| {
        character == char::REPLACEMENT_CHARACTER
            || name.starts_with("WIN") && ('\u{80}'..='\u{9F}').contains(&character)
    };
    let error = text.chars().zip(bytes).find(|(character, _)| is_unassigned(*character)).map(|(_, byte)| {
        let text = format!(
            "character with byte sequence 0x{byte:02x} in encoding \"{name}\" has no equivalent in encoding \"UTF8\""
        );
        DecodeError::Invalid(DatabaseError::new("22P05", text))
    });
    (text.into_owned(), error)
}
