//! Text, bytes, ENUM and SET.

use std::borrow::Cow;

use super::number::{WHITESPACE, convert_to_decimal, convert_to_text, format_float, round_to_integer};
use super::{Assignment, AssignmentResult, DATA_TRUNCATED, INCORRECT_VALUE};
use crate::types::{CharacterSet, DataType, Value, ViolationKind, escape_bytes, unescape_byte, unescape_bytes};

/// The most precise spelling of `float` that has at most `length` characters, if there is one.
fn fit_float(float: f64, length: usize) -> Option<String> {
    let spell = |digit_count: usize| {
        let fixed = format_float(float, Some(digit_count));
        let scientific = format!("{:e}", fixed.parse().unwrap_or(float));
        [fixed, scientific]
    };
    let spellings = std::iter::once(format_float(float, None)).chain((1..=17).rev().flat_map(spell));
    spellings.into_iter().find(|text| text.len() <= length)
}

impl Assignment<'_> {
    pub(super) fn store_text<'a>(&mut self, value: Value<'a>) -> AssignmentResult<'a> {
        let max_length = self.domain.data_type.max_chars().map_or(usize::MAX, |length| length as usize);
        let mut text = match value {
            Value::Float(float) if let Some(text) = fit_float(float, max_length) => {
                self.is_altered |= text.parse() != Ok(float);
                text.into()
            }
            value => convert_to_text(value),
        };
        if self.domain.collation.character_set == CharacterSet::Binary {
            let bytes = unescape_bytes(&text);
            if bytes.len() > max_length {
                self.adjust_long_value()?;
                return Ok(Value::from_text(escape_bytes(&bytes[..max_length])));
            }
        } else if text.len() > max_length || !text.is_ascii() {
            self.fit_characters(&mut text, max_length)?;
        }
        if matches!(self.domain.data_type, DataType::Char { .. }) {
            let length = text.trim_end_matches(' ').len();
            truncate_text(&mut text, length);
        }
        Ok(Value::Text(text))
    }

    /// Ends `text` at the column's length or at an invalid byte, and replaces each character that the column lacks.
    fn fit_characters(&mut self, text: &mut Cow<'_, str>, max_length: usize) -> Result<(), ViolationKind> {
        let character_set = self.domain.collation.character_set;
        let counts_bytes = self.domain.has_byte_length && character_set.get_max_character_bytes() > 1;
        let mut length = 0;
        let mut end = text.len();
        let mut is_invalid = false;
        for (offset, character) in text.char_indices() {
            let is_stored = character_set.contains(character);
            length += if counts_bytes && is_stored { character.len_utf8() } else { 1 };
            is_invalid |= !is_stored && length <= max_length;
            if length > max_length || unescape_byte(character).is_some() {
                end = offset;
                break;
            }
        }
        if is_invalid {
            self.adjust(ViolationKind::Untranslatable, INCORRECT_VALUE)?;
            *text = text[..end].replace(|character| !character_set.contains(character), "?").into();
            return Ok(());
        }
        if !text[end..].trim_start_matches(WHITESPACE).is_empty() {
            self.adjust_long_value()?;
        } else if end < text.len() && !matches!(self.domain.data_type, DataType::Char { .. }) {
            self.add_note(DATA_TRUNCATED);
        }
        truncate_text(text, end);
        Ok(())
    }

    pub(super) fn store_padded_bytes(&mut self, value: &Value<'_>, length: usize) -> AssignmentResult<'static> {
        let text = match *value {
            Value::Float(float) if let Some(text) = fit_float(float, length) => text.into(),
            _ => convert_to_text(value.to_borrowed()),
        };
        let mut bytes = unescape_bytes(&text).into_owned();
        if bytes.len() > length {
            self.adjust_long_value()?;
        }
        bytes.resize(length, 0);
        Ok(Value::from_text(escape_bytes(&bytes)))
    }

    fn find_label(&self, text: &str, labels: &[String]) -> Option<usize> {
        let collation = self.domain.collation;
        labels.iter().position(|label| label == text).or_else(|| {
            let folded = collation.fold(text);
            labels.iter().position(|label| collation.fold(label) == folded)
        })
    }

    pub(super) fn store_label(&mut self, value: &Value<'_>, labels: &[String]) -> AssignmentResult<'static> {
        let number = match convert_to_label_number(value) {
            Some(number) => Some(number).filter(|&number| number != 0),
            None => {
                let text = value.to_string();
                let text = text.trim_end_matches(' ');
                let parse_number = || parse_label_number(text).filter(|_| text.len() < 6);
                self.find_label(text, labels).map(|index| index as u64 + 1).or_else(parse_number)
            }
        };
        match number.filter(|&number| number <= labels.len() as u64) {
            Some(0) => Ok(Value::from_text("")),
            Some(number) => Ok(Value::from_text(labels[number as usize - 1].clone())),
            None => self.adjust(ViolationKind::TrailingText, DATA_TRUNCATED).map(|()| Value::from_text("")),
        }
    }

    pub(super) fn store_labels(&mut self, value: &Value<'_>, labels: &[String]) -> AssignmentResult<'static> {
        let all_bits = u64::MAX >> (64 - labels.len());
        let (bits, is_valid) = match convert_to_label_number(value) {
            Some(bits) => (bits & all_bits, bits <= all_bits),
            None => {
                let text = value.to_string();
                let members = text.trim_end_matches(' ').split(',').filter(|_| !text.is_empty());
                let indexes = Vec::from_iter(members.map(|member| self.find_label(member, labels)));
                match indexes.iter().flatten().fold(0, |bits, index| bits | 1 << index) {
                    0 if let Some(bits) = parse_label_number(&text).filter(|&bits| bits <= all_bits) => (bits, true),
                    bits => (bits, !indexes.contains(&None)),
                }
            }
        };
        if !is_valid {
            self.adjust(ViolationKind::TrailingText, DATA_TRUNCATED)?;
        }
        let members = labels.iter().enumerate().filter(|(index, _)| bits >> index & 1 == 1);
        Ok(Value::from_text(Vec::from_iter(members.map(|(_, label)| label.as_str())).join(",")))
    }
}

fn truncate_text(text: &mut Cow<'_, str>, length: usize) {
    match text {
        Cow::Borrowed(borrowed) => *borrowed = &borrowed[..length],
        Cow::Owned(owned) => owned.truncate(length),
    }
}

/// `None` unless `value` is a number, which selects labels by their positions.
fn convert_to_label_number(value: &Value<'_>) -> Option<u64> {
    value.as_f64()?;
    Some(round_to_integer(&convert_to_decimal(value).truncate(0)).0.clamp(i64::MIN.into(), u64::MAX.into()) as u64)
}

fn parse_label_number(text: &str) -> Option<u64> {
    text.trim_start_matches(WHITESPACE).parse().ok()
}
