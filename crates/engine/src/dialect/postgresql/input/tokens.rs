//! The tokens and keywords of dates, times and intervals.
//!
//! A token is classified by its shape alone. `Fri, 05-Jan-2024 10:00 +01` has a word, a compound, a clock and a signed
//! number. Whitespace and other punctuation only separate tokens.

use super::{consume_char, consume_digits, consume_integer, consume_while, skip_whitespace};
use crate::types::calendar::{MICROSECONDS_PER_HOUR, MICROSECONDS_PER_MINUTE, MICROSECONDS_PER_SECOND};
use crate::types::{MONTH_NAMES, ViolationKind};

const MAX_TOKENS: usize = 25;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Shape {
    /// Digits with at most one point.
    #[default]
    Number,
    /// Starts with digits and a colon.
    Clock,
    /// Parts joined by punctuation: a date, a zone's name, or a compact time with a negative offset.
    Compound,
    Word,
    /// A sign and digits: a zone's offset, or an amount in an interval.
    Signed,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Token<'a> {
    pub shape: Shape,
    /// The sign of a `Signed` token or of a word, which `text` does not include.
    pub sign: Option<char>,
    pub text: &'a str,
}

pub type TokenBuffer<'a> = [Token<'a>; MAX_TOKENS];

/// Splits `text` into `buffer`. The server rejects text whose tokens, each with a terminator, exceed `max_length` bytes.
pub fn split_tokens<'a, 'b>(
    text: &'a str,
    max_length: usize,
    buffer: &'b mut TokenBuffer<'a>,
) -> Result<&'b [Token<'a>], ViolationKind> {
    let mut rest = text;
    let mut token_count = 0;
    let mut total_length = 0;
    loop {
        skip_whitespace(&mut rest);
        let Some(first) = rest.bytes().next() else { return Ok(&buffer[..token_count]) };
        let slot = buffer.get_mut(token_count).ok_or(ViolationKind::InvalidDate)?;
        if first.is_ascii_punctuation() && !b".+-".contains(&first) {
            rest = &rest[1..];
            continue;
        }
        *slot = consume_token(&mut rest).ok_or(ViolationKind::InvalidDate)?;
        token_count += 1;
        total_length += usize::from(slot.sign.is_some()) + slot.text.len() + 1;
        (total_length <= max_length).ok_or(ViolationKind::InvalidDate)?;
    }
}

fn consume_token<'a>(rest: &mut &'a str) -> Option<Token<'a>> {
    let sign = ['+', '-'].into_iter().find(|&sign| consume_char(rest, sign));
    skip_whitespace(rest);
    let start = *rest;
    let first = start.bytes().next()?;
    let shape = if first.is_ascii_alphabetic() {
        let word = consume_while(rest, |byte| byte.is_ascii_alphabetic());
        let continues = match rest.bytes().next() {
            Some(b'-' | b'/' | b'.') => true,
            Some(b'+' | b'0'..=b'9') => find_keyword(word).is_none(),
            _ => false,
        };
        if continues && sign.is_none() {
            consume_while(rest, |byte| byte.is_ascii_alphanumeric() || b"+-/_.:".contains(&byte));
            Shape::Compound
        } else {
            Shape::Word
        }
    } else if first.is_ascii_digit() && sign.is_some() {
        consume_while(rest, |byte| byte.is_ascii_digit() || b":.-".contains(&byte));
        Shape::Signed
    } else if first.is_ascii_digit() {
        consume_numeric_token(rest)
    } else {
        (sign.is_none() && consume_char(rest, '.')).then(|| consume_digits(rest))?;
        Shape::Number
    };
    Some(Token { shape, sign, text: &start[..start.len() - rest.len()] })
}

fn consume_numeric_token(rest: &mut &str) -> Shape {
    consume_digits(rest);
    match *rest.as_bytes() {
        [b':', ..] => {
            consume_while(rest, |byte| byte.is_ascii_digit() || b":.".contains(&byte));
            Shape::Clock
        }
        [separator @ (b'-' | b'/' | b'.'), b'0'..=b'9', ..] => {
            *rest = &rest[1..];
            consume_digits(rest);
            let has_third_part = rest.starts_with(char::from(separator));
            consume_while(rest, |byte| byte.is_ascii_digit() || byte == separator);
            if separator == b'.' && !has_third_part { Shape::Number } else { Shape::Compound }
        }
        [separator @ (b'-' | b'/' | b'.'), ..] => {
            consume_while(rest, |byte| byte.is_ascii_alphanumeric() || byte == separator);
            Shape::Compound
        }
        _ => Shape::Number,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Month(i64),
    Weekday,
    /// `today` is 0 days from today, and `yesterday` -1.
    RelativeDay(i64),
    Now,
    /// `allballs`, which is 00:00:00 UTC.
    Midnight,
    Epoch,
    Infinity,
    Meridiem {
        is_afternoon: bool,
    },
    Era {
        is_before_christ: bool,
    },
    /// `dst`, which adds an hour to the offset before it.
    DaylightSaving,
    Prefix(Prefix),
    Ignored,
}

/// A keyword that says how the next number is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Prefix {
    Time,
    JulianDay,
    /// A reserved word, such as `doy`, after which no number is valid.
    Unusable,
}

/// Writes the first ten bytes of the ASCII `word`, which are all that the server compares, in lower case to `buffer`.
pub fn fold_word<'a>(word: &str, buffer: &'a mut [u8; 10]) -> &'a str {
    let length = word.len().min(buffer.len());
    buffer.iter_mut().zip(word.bytes()).for_each(|(slot, byte)| *slot = byte.to_ascii_lowercase());
    str::from_utf8(&buffer[..length]).unwrap_or_default()
}

pub fn find_keyword(word: &str) -> Option<Keyword> {
    Some(match fold_word(word, &mut [0; 10]) {
        "t" => Keyword::Prefix(Prefix::Time),
        "j" | "jd" | "julian" => Keyword::Prefix(Prefix::JulianDay),
        "y" | "m" | "d" | "h" | "mm" | "s" | "dow" | "doy" | "isodow" | "isoyear" => Keyword::Prefix(Prefix::Unusable),
        "mon" | "monday" | "tue" | "tues" | "tuesday" | "wed" | "weds" | "wednesday" | "thu" | "thur" | "thurs"
        | "thursday" | "fri" | "friday" | "sat" | "saturday" | "sun" | "sunday" => Keyword::Weekday,
        "yesterday" => Keyword::RelativeDay(-1),
        "today" => Keyword::RelativeDay(0),
        "tomorrow" => Keyword::RelativeDay(1),
        "now" => Keyword::Now,
        "allballs" => Keyword::Midnight,
        "epoch" => Keyword::Epoch,
        "infinity" => Keyword::Infinity,
        folded @ ("am" | "pm") => Keyword::Meridiem { is_afternoon: folded == "pm" },
        folded @ ("ad" | "bc") => Keyword::Era { is_before_christ: folded == "bc" },
        "dst" => Keyword::DaylightSaving,
        "at" | "on" => Keyword::Ignored,
        "sept" => Keyword::Month(9),
        _ => {
            let is_named = |name: &&str| name.eq_ignore_ascii_case(word) || name[..3].eq_ignore_ascii_case(word);
            Keyword::Month(MONTH_NAMES.iter().position(is_named)? as i64 + 1)
        }
    })
}

/// Parses `text`, which is empty or a point and any number of digits.
pub fn parse_fraction(text: &str) -> Result<f64, ViolationKind> {
    match text.strip_prefix('.') {
        _ if matches!(text, "" | ".") => Ok(0.0),
        Some(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => Ok(text.parse().unwrap_or_default()),
        _ => Err(ViolationKind::InvalidDate),
    }
}

/// Parses a fraction of a second, as `parse_fraction` does.
pub fn parse_microseconds(text: &str) -> Result<i64, ViolationKind> {
    Ok((parse_fraction(text)? * 1e6).round_ties_even() as i64)
}

/// A time of day or a duration, as it was written.
#[derive(Debug, Clone, Copy, Default)]
pub struct Clock {
    pub hours: i64,
    pub minutes: i64,
    pub seconds: i64,
    pub microseconds: i64,
}

impl Clock {
    /// Parses `H:M`, `H:M:S` or `M:S.F`. Any part after the first may be empty. With `omits_hours`, two parts are `M:S`.
    pub fn parse(text: &str, omits_hours: bool) -> Result<Self, ViolationKind> {
        let consume_part = |rest: &mut &str| consume_integer::<i32>(rest).ok_or(ViolationKind::DateOutOfRange);
        let mut rest = text;
        let first = consume_integer::<i64>(&mut rest).ok_or(ViolationKind::DateOutOfRange)?;
        consume_char(&mut rest, ':').ok_or(ViolationKind::InvalidDate)?;
        let second = consume_part(&mut rest)?.into();
        let (hours, minutes, seconds) = match consume_char(&mut rest, ':') {
            true => (first, second, consume_part(&mut rest)?.into()),
            false if omits_hours || !rest.is_empty() => (0, first, second),
            false => (first, second, 0),
        };
        let clock = Self { hours, minutes, seconds, microseconds: parse_microseconds(rest)? };
        clock.has_valid_parts().then_some(clock).ok_or(ViolationKind::DateOutOfRange)
    }

    /// The time `microseconds` after midnight.
    pub fn from_microseconds(microseconds: i64) -> Self {
        Self {
            hours: microseconds / MICROSECONDS_PER_HOUR,
            minutes: microseconds / MICROSECONDS_PER_MINUTE % 60,
            seconds: microseconds / MICROSECONDS_PER_SECOND % 60,
            microseconds: microseconds % MICROSECONDS_PER_SECOND,
        }
    }

    /// Second 60 is valid, and carries into the next minute.
    pub fn has_valid_parts(self) -> bool {
        (0..60).contains(&self.minutes) && (0..=60).contains(&self.seconds)
    }

    /// `None` on overflow.
    pub fn to_microseconds(self) -> Option<i64> {
        let within_hour = (self.minutes * 60 + self.seconds) * MICROSECONDS_PER_SECOND + self.microseconds;
        self.hours.checked_mul(MICROSECONDS_PER_HOUR)?.checked_add(within_hour)
    }
}
