//! What one pass over a file's bytes tells: whether it is UTF-8, and its NUL bytes and line terminators.

use std::convert::Infallible;

use memchr::{memchr, memchr_iter, memchr2, memmem};
use serde::{Deserialize, Serialize};
use wide::u8x16;

use super::FileData;
use super::text::BYTE_ORDER_MARK;
use crate::parallel::map_in_order;

/// A block should stay in the processor's cache while it is searched several times.
const BLOCK_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ByteFacts {
    pub first_invalid_utf8: Option<usize>,
    /// A leading byte order mark does not count.
    pub has_non_ascii: bool,
    pub first_nul: Option<usize>,
    /// The number of LFs, and of CRs that no LF follows.
    pub terminator_count: usize,
    pub has_carriage_return: bool,
}

/// The standard library's test takes four bytes at a time in WebAssembly.
#[inline(never)]
pub(super) fn is_ascii(bytes: &[u8]) -> bool {
    let (blocks, remainder) = bytes.as_chunks::<64>();
    let is_ascii_block = |&block: &[u8; 64]| {
        let [a, b, c, d]: [u8x16; 4] = bytemuck::cast(block);
        (a | b | c | d).to_bitmask() == 0
    };
    blocks.iter().all(is_ascii_block) && remainder.is_ascii()
}

impl ByteFacts {
    pub fn collect(file: &FileData) -> Self {
        let mut facts = Self::default();
        let inspect = |block_index: usize| Self::inspect_block(file, block_index * BLOCK_BYTES);
        let Ok(()) = map_in_order::<_, Infallible>(file.byte_count().div_ceil(BLOCK_BYTES), inspect, |block| {
            facts.first_invalid_utf8 = facts.first_invalid_utf8.or(block.first_invalid_utf8);
            facts.has_non_ascii |= block.has_non_ascii;
            facts.first_nul = facts.first_nul.or(block.first_nul);
            facts.terminator_count += block.terminator_count;
            facts.has_carriage_return |= block.has_carriage_return;
            Ok(())
        });
        facts
    }

    #[inline(never)]
    fn inspect_block(file: &FileData, start: usize) -> Self {
        let window = file.read_once(start..start + BLOCK_BYTES + char::MAX_LEN_UTF8);
        let block = &window[..window.len().min(BLOCK_BYTES)];
        let mut facts = Self { terminator_count: memchr_iter(b'\n', block).count(), ..Self::default() };
        if memchr2(0, b'\r', block).is_some() {
            facts.first_nul = memchr(0, block).map(|offset| start + offset);
            let carriage_return_count = memchr_iter(b'\r', block).count();
            let crlf_count = memmem::find_iter(&window[..window.len().min(BLOCK_BYTES + 1)], b"\r\n").count();
            facts.terminator_count += carriage_return_count - crlf_count;
            facts.has_carriage_return = carriage_return_count > 0;
        }
        // A character that straddles two blocks belongs to the first.
        let skip_continuation = |offset: usize| {
            let bytes = window[offset..].iter().take(char::MAX_LEN_UTF8 - 1);
            offset + bytes.take_while(|&byte| byte & 0xC0 == 0x80).count()
        };
        let mark_length = if block.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let first = if start == 0 { mark_length } else { skip_continuation(0) };
        let characters = &window[first..skip_continuation(block.len())];
        facts.has_non_ascii = !is_ascii(characters);
        // The validator that reports no offset is twice as fast.
        if facts.has_non_ascii && simdutf8::basic::from_utf8(characters).is_err() {
            let error = simdutf8::compat::from_utf8(characters).err();
            facts.first_invalid_utf8 = error.map(|error| start + first + error.valid_up_to());
        }
        facts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_do_not_depend_on_where_blocks_are_cut() {
        let samples: [&[u8]; 6] =
            [b"\r\n\r", "é😀".as_bytes(), b"\xF0\x9F\x98", b"\x80\x80\x80\x80", b"\0", b"\xC3\xA9\xA9"];
        for (sample, shift) in samples.into_iter().flat_map(|sample| (0..7).map(move |shift| (sample, shift))) {
            let bytes = [&vec![b'a'; BLOCK_BYTES - shift], sample, b"z"].concat();
            let facts = ByteFacts::collect(&bytes.clone().into());
            assert_eq!(facts.first_invalid_utf8, str::from_utf8(&bytes).err().map(|error| error.valid_up_to()));
            assert_eq!(facts.has_non_ascii, !bytes.is_ascii());
            assert_eq!(facts.first_nul, memchr(0, &bytes));
            assert_eq!(facts.terminator_count + 1, crate::source::lines::find_line_starts(&bytes).count());
        }
    }
}
