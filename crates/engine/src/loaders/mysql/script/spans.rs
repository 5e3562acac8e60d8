//! Measures the strings and comments of a script without tokenizing it.

/// Returns the length of the string or identifier whose quote starts `bytes`, or `None` if it is not closed. A doubled
/// quote ends one and starts another.
#[inline]
pub fn measure_quoted(bytes: &[u8], has_escapes: bool) -> Option<usize> {
    let quote = bytes[0];
    let escape = if has_escapes && quote != b'`' { b'\\' } else { quote };
    let mut length = 1;
    loop {
        length += memchr::memchr2(quote, escape, bytes.get(length..)?)?;
        if bytes[length] == quote {
            return Some(length + 1);
        }
        length += 2;
    }
}

/// The length of the first line of `bytes`, without its line feed.
pub fn measure_line(bytes: &[u8]) -> usize {
    memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

#[inline]
pub fn starts_line_comment(bytes: &[u8]) -> bool {
    matches!(bytes, [b'#', ..] | [b'-', b'-'] | [b'-', b'-', b' ' | b'\t'..=b'\r', ..])
}

/// Returns the length of the block comment at the start of `bytes`. The server executes `/*! */`, so that is none.
#[inline]
pub fn measure_block_comment(bytes: &[u8]) -> Option<usize> {
    let content = bytes.strip_prefix(b"/*").filter(|content| !content.starts_with(b"!"))?;
    Some(memchr::memmem::find(content, b"*/").map_or(bytes.len(), |length| length + 4))
}

/// Returns the length of the whitespace and the comments at the start of `bytes`.
#[inline]
pub fn measure_blanks(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        let rest = &bytes[length..];
        length += match rest {
            [first, ..] if is_blank(*first) => 1,
            [b'#' | b'-', ..] if starts_line_comment(rest) => measure_line(rest),
            [b'/', ..] if let Some(comment_length) = measure_block_comment(rest) => comment_length,
            _ => return length,
        };
    }
}
