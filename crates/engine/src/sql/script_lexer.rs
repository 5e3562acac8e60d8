//! PostgreSQL's lexical rules, as far as splitting a script, parsing COPY and scanning rows of constants need them.
//!
//! The SQL parser's tokenizer cannot be used: it reads a whole text at once, but the arguments of a meta-command and
//! the inline data of a COPY are not SQL, so the caller must be able to move the offset past them.

#[derive(Debug, Clone, PartialEq)]
pub enum TokenKind {
    /// A keyword or an unquoted identifier.
    Word,
    QuotedIdentifier(String),
    /// The value of a string constant. An escape sequence can make it invalid UTF-8.
    String(Vec<u8>),
    Number,
    Symbol,
    /// A string, identifier or comment that the text does not close, named as in the server's error.
    Unterminated(&'static str),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    /// Whether the token is the keyword or symbol `text`, ignoring case.
    pub fn matches(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }
}

/// Yields the tokens of `text` from `offset` on, without whitespace and comments.
#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    pub offset: usize,
    /// Whether a backslash escapes in a string constant without the prefix E too.
    has_escapes: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, has_escapes: false }
    }

    pub fn with_escapes(self, has_escapes: bool) -> Self {
        Self { has_escapes, ..self }
    }

    pub fn get_remaining_text(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn peek_matches(&self, text: &str) -> bool {
        self.clone().next().is_some_and(|token| token.matches(text))
    }

    /// Consumes the next token if it is the keyword or symbol `text`.
    pub fn consume(&mut self, text: &str) -> bool {
        self.peek_matches(text) && self.next().is_some()
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.offset += measure_blanks(self.get_remaining_text().as_bytes());
        let start = self.offset;
        let text = self.get_remaining_text();
        let (kind, length) = match text.as_bytes() {
            [] => return None,
            [b'/', b'*', ..] => (TokenKind::Unterminated("/* comment"), text.len()),
            _ => scan_token(text, self.has_escapes),
        };
        self.offset += length;
        Some(Token { kind, text: &text[..length], start })
    }
}

/// Returns the length of the whitespace and the closed comments at the start of `bytes`.
#[inline]
pub fn measure_blanks(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        let rest = &bytes[length..];
        length += match rest {
            [b' ' | b'\t'..=b'\r', ..] => 1,
            [b'-', b'-', ..] => memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', ..] if let Some(comment_length) = measure_block_comment(rest) => comment_length,
            _ => return length,
        };
    }
}

pub fn is_identifier_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || !byte.is_ascii()
}

/// Returns the kind and the length in bytes of the token at the start of `text`.
fn scan_token(text: &str, has_escapes: bool) -> (TokenKind, usize) {
    let count_bytes = |is_part: fn(u8) -> bool| text.bytes().take_while(|&byte| is_part(byte)).count();
    let scan_string = |prefix_length: usize| match unquote(&text[prefix_length..], has_escapes || prefix_length > 0) {
        Some((value, length)) => (TokenKind::String(value), prefix_length + length),
        None => (TokenKind::Unterminated("quoted string"), text.len()),
    };
    match text.as_bytes() {
        [b'\'', ..] => scan_string(0),
        [b'E' | b'e', b'\'', ..] => scan_string(1),
        [b'"', ..] => match unquote(text, false) {
            Some((name, length)) => (TokenKind::QuotedIdentifier(String::from_utf8_lossy(&name).into()), length),
            None => (TokenKind::Unterminated("quoted identifier"), text.len()),
        },
        [b'$', ..] if let Some(tag) = find_dollar_tag(text) => match text[tag.len()..].split_once(tag) {
            Some((value, _)) => (TokenKind::String(value.into()), value.len() + 2 * tag.len()),
            None => (TokenKind::Unterminated("dollar-quoted string"), text.len()),
        },
        [b':', b':' | b'=', ..] => (TokenKind::Symbol, 2),
        [b'0'..=b'9', ..] => (TokenKind::Number, count_bytes(|byte| byte.is_ascii_digit() || b"._".contains(&byte))),
        [first, ..] if is_identifier_start(*first) => {
            (TokenKind::Word, count_bytes(|byte| is_identifier_start(byte) || byte.is_ascii_digit() || byte == b'$'))
        }
        _ => (TokenKind::Symbol, 1),
    }
}

/// Returns the length of the comment at the start of `bytes`, or `None` if it is not closed. Comments nest.
fn measure_block_comment(bytes: &[u8]) -> Option<usize> {
    let mut depth = 0;
    let mut length = 0;
    while length == 0 || depth > 0 {
        let (depth_change, step) = match bytes.get(length..length + 2)? {
            b"/*" => (1, 2),
            b"*/" => (-1, 2),
            _ => (0, 1),
        };
        depth += depth_change;
        length += step;
    }
    Some(length)
}

/// Returns the `$tag$` at the start of `text`.
fn find_dollar_tag(text: &str) -> Option<&str> {
    let name_length = text[1..].bytes().take_while(|&byte| is_identifier_start(byte) || byte.is_ascii_digit()).count();
    let tag = text.get(..name_length + 2)?;
    (tag.ends_with('$') && !tag.as_bytes()[1].is_ascii_digit()).then_some(tag)
}

/// Decodes the text that the first byte of `text` quotes, in which a doubled quote is one quote. Returns the value and
/// the length with both quotes, or `None` if there is no closing quote.
pub fn unquote(text: &str, has_escapes: bool) -> Option<(Vec<u8>, usize)> {
    let (&quote, mut rest) = text.as_bytes().split_first()?;
    let mut value = Vec::new();
    loop {
        rest = match rest {
            [] => return None,
            [first, second, tail @ ..] if *first == quote && *second == quote => {
                value.push(quote);
                tail
            }
            [first, tail @ ..] if *first == quote => return Some((value, text.len() - tail.len())),
            [b'\\', tail @ ..] if has_escapes => &tail[decode_escape(tail, &mut value)?..],
            [byte, tail @ ..] => {
                value.push(*byte);
                tail
            }
        };
    }
}

/// Appends the value of the escape sequence whose backslash precedes `bytes`, and returns its length in `bytes`.
fn decode_escape(bytes: &[u8], value: &mut Vec<u8>) -> Option<usize> {
    let parse_digits = |start: usize, max_count: usize, radix: u32| {
        let digits = bytes[start..].iter().take(max_count).map_while(|&byte| char::from(byte).to_digit(radix));
        digits.fold((0, start), |(number, end), digit| (number * radix + digit, end + 1))
    };
    let (byte, length) = match bytes {
        [] => return None,
        [b'0'..=b'7', ..] => parse_digits(0, 3, 8),
        [b'x', digit, ..] if digit.is_ascii_hexdigit() => parse_digits(1, 2, 16),
        [marker @ (b'u' | b'U'), ..] => {
            let (code_point, length) = parse_digits(1, if *marker == b'u' { 4 } else { 8 }, 16);
            value.extend(char::from_u32(code_point).unwrap_or_default().encode_utf8(&mut [0; 4]).bytes());
            return Some(length);
        }
        // The control characters from backspace to carriage return are consecutive.
        [letter, ..] => match b"btnvfr".iter().position(|candidate| candidate == letter) {
            Some(index) => (8 + index as u32, 1),
            None => (u32::from(*letter), 1),
        },
    };
    value.push(byte as u8);
    Some(length)
}
