//! Binary data as text. Each byte that is not part of a UTF-8 sequence is a private-use character.

use std::borrow::Cow;

const ESCAPE_BASE: u32 = 0x10_FF00;
/// The first byte of the UTF-8 sequence of every escaped byte.
const ESCAPE_LEAD_BYTE: u8 = 0xF4;

pub fn escape_byte(byte: u8) -> char {
    char::from_u32(ESCAPE_BASE + u32::from(byte)).expect("the last plane has no surrogates")
}

/// Returns the byte that `character` stands for, if it is an escaped one.
pub fn unescape_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(ESCAPE_BASE).map(|byte| byte as u8)
}

pub fn escape_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().copied().map(escape_byte));
    }
    text
}

pub fn unescape_bytes(text: &str) -> Cow<'_, [u8]> {
    if !text.as_bytes().contains(&ESCAPE_LEAD_BYTE) {
        return text.as_bytes().into();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match unescape_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes.into()
}
