//! Reslots values with pseudonyms that depend only on their shape and on the order in which they first appear.
//!
//! Equal values get equal pseudonyms and distinct values distinct ones, so that keys still match and still conflict. A
//! pseudonym keeps the length and the punctuation of its value, and the narrowest integer type that holds it.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use jiff::civil::{DateTime, datetime};

const FIRST_TIMESTAMP: DateTime = datetime(2001, 1, 1, 0, 0, 0, 0);
/// These tell nothing but a type's own spelling.
const KEPT_WORDS: [&str; 12] = ["t", "f", "true", "false", "y", "n", "yes", "no", "null", "\\n", "now", "infinity"];
/// The first magnitudes that BYTEINT, SMALLINT, INTEGER and BIGINT cannot hold.
const TYPE_BOUNDS: [u128; 4] = [1 << 7, 1 << 15, 1 << 31, 1 << 63];

#[derive(Default)]
pub(super) struct Pseudonyms {
    by_value: BTreeMap<String, String>,
    /// For each shape, the number of distinct values so far.
    counts: BTreeMap<String, u128>,
}

impl Pseudonyms {
    pub fn get_or_create(&mut self, value: &str) -> String {
        if KEPT_WORDS.iter().any(|word| word.eq_ignore_ascii_case(value)) {
            return value.to_owned();
        }
        if let Some(pseudonym) = self.by_value.get(value) {
            return pseudonym.clone();
        }
        let pseudonym = self
            .create_for_number(value)
            .or_else(|| self.create_for_date(value))
            .unwrap_or_else(|| self.create_for_text(value));
        self.by_value.insert(value.to_owned(), pseudonym.clone());
        pseudonym
    }

    fn take_index(&mut self, shape: &str) -> u128 {
        let count = self.counts.entry(shape.to_owned()).or_default();
        std::mem::replace(count, *count + 1)
    }

    fn create_for_number(&mut self, value: &str) -> Option<String> {
        let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        if let Some((integer, fraction)) = value.split_once('.') {
            let digit = if fraction.bytes().all(|byte| byte == b'0') { "0" } else { "1" };
            return (is_digits(integer) && is_digits(fraction))
                .then(|| format!("{}.{}", self.get_or_create(integer), digit.repeat(fraction.len())));
        }
        let number: u128 =
            value.parse().ok().filter(|_| is_digits(value) && (value == "0" || !value.starts_with('0')))?;
        let Some(exponent) = number.checked_ilog10() else { return Some("0".into()) };
        let start = TYPE_BOUNDS.into_iter().filter(|bound| *bound <= number).fold(10_u128.pow(exponent), u128::max);
        Some((start + self.take_index(&start.to_string())).to_string())
    }

    /// A valid ISO date advances by a day for each value, and a timestamp by a minute. An invalid one becomes nines.
    fn create_for_date(&mut self, value: &str) -> Option<String> {
        let has_shape = |shape: &str| {
            let is_match = |(byte, expected): (u8, u8)| {
                if expected == b'9' { byte.is_ascii_digit() } else { expected == b' ' || byte == expected }
            };
            value.len() >= shape.len() && value.bytes().zip(shape.bytes()).all(is_match)
        };
        let shape = ["9999-99-99 99:99", "9999-99-99"].into_iter().find(|shape| has_shape(shape))?;
        let (prefix, suffix) = value.split_at_checked(shape.len())?;
        let is_plain = |byte: u8| byte.is_ascii_digit() || b":.+-Z ".contains(&byte);
        (suffix.bytes().all(is_plain) && prefix.as_bytes().get(10).is_none_or(|byte| b" T".contains(byte)))
            .then_some(())?;
        if prefix.parse::<DateTime>().is_err() {
            return Some(value.replace(|character: char| character.is_ascii_digit(), "9"));
        }
        let step = SignedDuration::from_mins(if shape.contains(':') { 1 } else { 24 * 60 });
        let timestamp = FIRST_TIMESTAMP.checked_add(step * self.take_index(shape) as i32).ok()?.to_string();
        let timestamp = timestamp[..shape.len()].replace('T', prefix.get(10..11).unwrap_or_default());
        Some(timestamp + &suffix.replace(|character: char| character.is_ascii_digit(), "0"))
    }

    /// Ones form a valid date or time in any order of fields. The index is added to the letters, or else to the longest
    /// run of digits, which in a date is the year.
    fn create_for_text(&mut self, value: &str) -> String {
        let is_hexadecimal = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        if let Some((prefix @ ("\\" | "\\\\"), digits)) = value.split_once('x')
            && is_hexadecimal(digits)
        {
            return format!("{prefix}x{}", "0".repeat(digits.len()));
        }
        let is_uuid = value.len() == 36 && is_hexadecimal(value);
        let mask_character = |character: char| match character {
            _ if character.is_ascii_digit() && !is_uuid => b'1',
            _ if character.is_ascii() && !character.is_ascii_alphanumeric() => character as u8,
            _ => b'a',
        };
        let mut bytes = Vec::from_iter(value.chars().map(mask_character));
        let mut index = self.take_index(&String::from_utf8_lossy(&bytes));
        let (slots, alphabet): (Vec<&mut u8>, &[u8]) = if bytes.contains(&b'a') {
            let alphabet = if is_uuid { "abcdef" } else { "abcdefghijklmnopqrstuvwxyz" };
            (bytes.iter_mut().filter(|byte| **byte == b'a').collect(), alphabet.as_bytes())
        } else {
            let run = bytes.split_mut(|byte| !byte.is_ascii_digit()).rev().max_by_key(|run| run.len());
            (run.into_iter().flatten().collect(), b"1234567890")
        };
        for byte in slots.into_iter().rev() {
            *byte = alphabet[(index % alphabet.len() as u128) as usize];
            index /= alphabet.len() as u128;
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
