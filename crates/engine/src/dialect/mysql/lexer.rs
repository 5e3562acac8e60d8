//! MySQL's tokens. sqlparser's tokenizer keeps neither the positions nor the version of a `/*!40101 … */` comment's tokens.

use sqlparser::keywords::Keyword;
use sqlparser::tokenizer::{Token, Word};

use crate::sql::SpannedToken;
use crate::types::count_leading_digits;

/// A versioned comment is executed unless it needs a later server than this.
pub const SERVER_VERSION: u32 = 90_600;

/// The spelling of the operator that `||` is under PIPES_AS_CONCAT. No valid statement has this character.
pub const CONCAT_OPERATOR: &str = "\u{1}";

/// A longer symbol precedes its prefix. The parser matches each by its text.
const OPERATORS: &[&str] = &["<=>", "->>", "<>", "!=", "<=", ">=", "<<", ">>", "||", "&&", ":=", "->"];

fn is_identifier_part(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$') || !character.is_ascii()
}

fn measure_word(text: &str) -> usize {
    text.find(|character| !is_identifier_part(character)).unwrap_or(text.len())
}

/// Returns the content of the string or quoted identifier at the start of `text`, and its length with both quotes.
pub fn unquote(text: &str) -> Option<(String, usize)> {
    let mut characters = text.char_indices().peekable();
    let (_, quote) = characters.next()?;
    let mut content = String::new();
    loop {
        match characters.next()? {
            (offset, character) if character == quote && characters.next_if(|&(_, next)| next == quote).is_none() => {
                return Some((content, offset + 1));
            }
            (_, '\\') if quote != '`' => match characters.next()?.1 {
                '0' => content.push('\0'),
                'b' => content.push('\x08'),
                'n' => content.push('\n'),
                'r' => content.push('\r'),
                't' => content.push('\t'),
                'Z' => content.push('\x1A'),
                wildcard @ ('%' | '_') => content.extend(['\\', wildcard]),
                other => content.push(other),
            },
            (_, character) => content.push(character),
        }
    }
}

/// Returns each token with its range of bytes, or else the offset of a quote or comment that is never closed.
pub fn tokenize(text: &str) -> Result<Vec<SpannedToken>, usize> {
    let mut tokens: Vec<SpannedToken> = Vec::new();
    let mut offset = 0;
    let mut is_in_versioned_comment = false;
    while offset < text.len() {
        let rest = &text[offset..];
        let skipped_length = match rest.as_bytes() {
            [b' ' | b'\t'..=b'\r', ..] => 1,
            [b'#', ..] | [b'-', b'-'] | [b'-', b'-', ..=b' ', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'*', b'/', ..] if std::mem::take(&mut is_in_versioned_comment) => 2,
            [b'/', b'*', b'!', ..] if let Some(length) = measure_executed_version(&rest[3..]) => {
                is_in_versioned_comment = true;
                3 + length
            }
            [b'/', b'*', ..] => rest[2..].find("*/").ok_or(offset)? + 4,
            _ => 0,
        };
        if skipped_length > 0 {
            offset += skipped_length;
            continue;
        }
        let previous = tokens.last().filter(|(_, range)| range.end == offset).map(|(token, _)| token);
        let (token, length) = read_token(rest, previous).ok_or(offset)?;
        tokens.push((token, offset..offset + length));
        offset += length;
    }
    Ok(tokens)
}

/// The length of the version at the start of `text`, which may be 0. `None` if it is that of a later server.
fn measure_executed_version(text: &str) -> Option<usize> {
    let length = match count_leading_digits(text) {
        0..=4 => return Some(0),
        6 => 6,
        _ => 5,
    };
    text[..length].parse().is_ok_and(|version: u32| version <= SERVER_VERSION).then_some(length)
}

/// `previous` is the token that ends where `text` starts, if there is one.
fn read_token(text: &str, previous: Option<&Token>) -> Option<(Token, usize)> {
    let build_word = |value: String, quote_style| Token::Word(Word { value, quote_style, keyword: Keyword::NoKeyword });
    let word_length = measure_word(text);
    let is_radix = |radix: u32| word_length > 2 && text[2..word_length].chars().all(|digit| digit.is_digit(radix));
    Some(match text.as_bytes() {
        [b'\'' | b'"', ..] => unquote(text).map(|(content, length)| (Token::SingleQuotedString(content), length))?,
        [b'`', ..] => unquote(text).map(|(content, length)| (build_word(content, Some('`')), length))?,
        [prefix @ (b'n' | b'N' | b'x' | b'X' | b'b' | b'B'), b'\'', ..] => {
            let (content, length) = unquote(&text[1..])?;
            let build_token = match prefix.to_ascii_lowercase() {
                b'n' => Token::NationalStringLiteral,
                b'x' => Token::HexStringLiteral,
                _ => Token::SingleQuotedByteStringLiteral,
            };
            (build_token(content), length + 1)
        }
        [b'0', b'x', ..] if is_radix(16) => {
            (Token::HexStringLiteral(["", "0"][word_length % 2].to_owned() + &text[2..word_length]), word_length)
        }
        [b'0', b'b', ..] if is_radix(2) => {
            (Token::SingleQuotedByteStringLiteral(text[2..word_length].into()), word_length)
        }
        [b'@', b'\'' | b'"' | b'`', ..] => {
            unquote(&text[1..]).map(|(name, length)| (Token::Placeholder(format!("@{name}")), length + 1))?
        }
        [b'@', ..] => {
            let name = text.trim_start_matches('@');
            let length = text.len()
                - name.trim_start_matches(|character| is_identifier_part(character) || character == '.').len();
            (Token::Placeholder(text[..length].into()), length)
        }
        _ if let Some(length) = measure_number(text, previous) => (Token::Number(text[..length].into(), false), length),
        _ if word_length > 0 => (build_word(text[..word_length].into(), None), word_length),
        [b',', ..] => (Token::Comma, 1),
        [b'(', ..] => (Token::LParen, 1),
        [b')', ..] => (Token::RParen, 1),
        [b';', ..] => (Token::SemiColon, 1),
        [b'.', ..] => (Token::Period, 1),
        _ if let Some(operator) = OPERATORS.iter().find(|operator| text.starts_with(**operator)) => {
            (Token::CustomBinaryOperator((*operator).into()), operator.len())
        }
        bytes => (Token::Char(bytes[0].into()), 1),
    })
}

/// `None` if `text` starts with no number. A name may start with digits.
fn measure_number(text: &str, previous: Option<&Token>) -> Option<usize> {
    let integer_length = count_leading_digits(text);
    let is_in_name =
        if integer_length == 0 { matches!(previous, Some(Token::Word(_))) } else { previous == Some(&Token::Period) };
    let fraction_length = text[integer_length..].strip_prefix('.').map(count_leading_digits);
    (!is_in_name && integer_length + fraction_length.unwrap_or(0) > 0).then_some(())?;
    let length = integer_length + fraction_length.map_or(0, |length| length + 1);
    let exponent = text[length..].strip_prefix(['e', 'E']).map(|rest| rest.trim_prefix(['-', '+']));
    match exponent.filter(|digits| count_leading_digits(digits) > 0) {
        Some(digits) => Some(text.len() - digits.len() + count_leading_digits(digits)),
        None => (fraction_length.is_some() || measure_word(text) == length).then_some(length),
    }
}
