//! Finds where a record of COPY ends.

use memchr::{memchr2, memchr3};

use super::{Chunk, CopyFormat, CopySyntax, LineTerminator, ReadError};

pub(super) struct Line {
    /// The length without the terminator.
    pub content_length: usize,
    pub length: usize,
    /// Whether it has a quote or, in the text format, a backslash.
    pub has_escapes: bool,
    /// The first error, after the offset at which COPY detects it.
    pub error: Option<(usize, ReadError)>,
}

/// Returns the record at the start of `chunk`, or `None` if there is none or it may continue in the next chunk.
#[inline]
pub(super) fn find_line(syntax: &CopySyntax, chunk: Chunk<'_>) -> Option<Line> {
    let bytes = chunk.bytes;
    let special_byte = if syntax.format == CopyFormat::Csv { syntax.quote } else { b'\\' };
    let mut line = Line { content_length: bytes.len(), length: bytes.len(), has_escapes: false, error: None };
    let mut offset = 0;
    while let Some(distance) = memchr3(b'\n', b'\r', special_byte, &bytes[offset..]) {
        offset += distance;
        if bytes[offset] != special_byte {
            let terminator = read_terminator(chunk, offset)?;
            let (length, error) = check_terminator(terminator, syntax.line_terminator);
            line.error = line.error.or(error.map(|error| (offset, error)));
            // A carriage return in the middle of a line does not start another record.
            if terminator == LineTerminator::Cr && error.is_some() {
                offset += 1;
                continue;
            }
            return Some(Line { content_length: offset, length: offset + length, ..line });
        }
        line.has_escapes = true;
        offset = match syntax.format {
            CopyFormat::Csv => match find_closing_quote(syntax, chunk, offset + 1) {
                Some(closing_offset) => closing_offset + 1,
                None => return chunk.is_last.then(|| cut_unclosed_line(bytes, offset, line.error)),
            },
            CopyFormat::Text => {
                if bytes.get(offset + 1) == Some(&b'.') && line.error.is_none() {
                    line.error = Some((offset, check_end_marker(syntax, bytes, offset)));
                }
                (offset + 2).min(bytes.len())
            }
        };
    }
    (chunk.is_last && !bytes.is_empty()).then_some(line)
}

/// Returns the error of `line`, or that of an invalid byte which COPY reads before it. `line` starts `bytes`.
#[cold]
pub(super) fn find_first_error(syntax: &CopySyntax, bytes: &[u8], line: &Line) -> Option<ReadError> {
    let read_length = match line.error {
        None => line.content_length,
        // COPY needs the next byte to tell CR from CR LF, and the one after `\.` to tell whether the line ends there.
        Some((offset, ReadError::UnexpectedCarriageReturn))
            if syntax.format == CopyFormat::Csv || syntax.line_terminator == LineTerminator::CrLf =>
        {
            offset + 2
        }
        Some((offset, ReadError::EndMarkerNotAlone)) => offset + 3,
        Some((offset, _)) => offset,
    };
    // A character that starts within `read_length` may end up to three bytes later.
    let invalid_byte = syntax.find_invalid_byte(&bytes[..bytes.len().min(read_length + 3)]);
    invalid_byte.filter(|&(offset, _)| offset < read_length).or(line.error).map(|(_, error)| error)
}

/// Returns the terminator at `offset`, or `None` if that depends on the next chunk.
#[inline]
fn read_terminator(chunk: Chunk<'_>, offset: usize) -> Option<LineTerminator> {
    match chunk.bytes[offset..] {
        [b'\r', b'\n', ..] => Some(LineTerminator::CrLf),
        [b'\r'] if !chunk.is_last => None,
        [b'\r', ..] => Some(LineTerminator::Cr),
        _ => Some(LineTerminator::Lf),
    }
}

/// Returns the number of bytes of `actual` that belong to this record, and the error if `expected` does not allow it.
#[inline]
fn check_terminator(actual: LineTerminator, expected: LineTerminator) -> (usize, Option<ReadError>) {
    let length = if actual == LineTerminator::CrLf { 2 } else { 1 };
    match (actual, expected) {
        _ if actual == expected || expected == LineTerminator::Any => (length, None),
        // The CR ends this record, and the LF is an error in the next.
        (LineTerminator::CrLf, LineTerminator::Cr) => (1, None),
        (LineTerminator::Lf, _) => (length, Some(ReadError::UnexpectedLineFeed)),
        _ => (length, Some(ReadError::UnexpectedCarriageReturn)),
    }
}

/// Returns the offset of the quote that closes the section whose text starts at `offset`.
#[inline]
fn find_closing_quote(syntax: &CopySyntax, chunk: Chunk<'_>, mut offset: usize) -> Option<usize> {
    loop {
        offset += memchr2(syntax.quote, syntax.escape, chunk.bytes.get(offset..)?)?;
        // A doubled quote closes the section and opens another, which leaves the end of the record the same.
        if chunk.bytes[offset] == syntax.quote {
            return Some(offset);
        }
        offset += 2;
    }
}

/// COPY takes the rest of the file for this record. It ends at its own line here, so that the later ones are judged too.
#[cold]
fn cut_unclosed_line(bytes: &[u8], quote_offset: usize, earlier_error: Option<(usize, ReadError)>) -> Line {
    let content_length = memchr2(b'\n', b'\r', &bytes[quote_offset..]).map_or(bytes.len(), |end| quote_offset + end);
    let terminator_length = if bytes[content_length..].starts_with(b"\r\n") { 2 } else { 1 };
    Line {
        content_length,
        length: bytes.len().min(content_length + terminator_length),
        has_escapes: true,
        error: earlier_error.or(Some((bytes.len(), ReadError::UnclosedQuote))),
    }
}

/// Classifies the `\.` at `offset`. If the chunk ends before its terminator does, the caller discards the line.
#[cold]
fn check_end_marker(syntax: &CopySyntax, bytes: &[u8], offset: usize) -> ReadError {
    match (&bytes[offset + 2..], syntax.line_terminator) {
        ([b'\n', ..] | [b'\r', b'\r', ..], LineTerminator::CrLf)
        | ([b'\r', ..], LineTerminator::Lf)
        | ([b'\n', ..], LineTerminator::Cr) => ReadError::EndMarkerTerminator,
        ([b'\r', b'\n', ..], LineTerminator::CrLf) if offset == 0 => ReadError::EndMarker,
        (_, LineTerminator::CrLf) => ReadError::EndMarkerNotAlone,
        ([b'\r' | b'\n', ..], _) if offset == 0 => ReadError::EndMarker,
        _ => ReadError::EndMarkerNotAlone,
    }
}
