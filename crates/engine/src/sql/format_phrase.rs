//! Writes a date or a number as text under Teradata's FORMAT phrase.

use crate::types::{DataType, DateFormat, Domain, Rounding, Value};

/// The longest phrase that is simulated, after its repetitions are written out.
const MAX_POSITION_COUNT: usize = 100;

#[derive(Debug, Clone, PartialEq)]
pub enum FormatPhrase {
    Date(DateFormat),
    /// The characters `9`, `Z`, `-`, `,` and `.`, one for each position of the result.
    Number(String),
}

pub const ISO_DATE_PHRASE: &str = "YYYY-MM-DD";

impl FormatPhrase {
    /// `None` if `phrase` is not simulated.
    pub fn parse(phrase: &str) -> Option<Self> {
        let date_format = || DateFormat::parse(phrase).filter(|_| phrase.contains(char::is_alphabetic)).map(Self::Date);
        expand_number_phrase(phrase).map(Self::Number).or_else(date_format)
    }

    /// The format that a column or a cast declares, if it is simulated.
    pub fn from_domain(domain: &Domain) -> Option<Self> {
        let number_format = || expand_number_phrase(domain.number_format.as_ref()?).map(Self::Number);
        domain.date_format.clone().map(Self::Date).or_else(number_format)
    }

    /// Makes this the format of `domain`, if it is one for that type.
    pub fn assign_to(self, domain: &mut Domain) {
        match self {
            Self::Number(positions) if domain.data_type.is_number() => domain.number_format = Some(positions),
            Self::Date(format) if !domain.data_type.is_number() => domain.date_format = Some(format),
            _ => {}
        }
    }

    /// `None` if `value` is of another kind than the format.
    pub fn format_value(&self, value: &Value<'_>, data_type: Option<&DataType>) -> Option<String> {
        match (self, value) {
            (Self::Number(positions), Value::Float(float)) => {
                format_number(positions, &Value::parse_number(&format!("{float:e}"))?)
            }
            (Self::Number(positions), _) => format_number(positions, value),
            (Self::Date(format), _) => {
                let timestamp = match value {
                    Value::Time(time) => jiff::civil::Date::ZERO.to_datetime(*time),
                    _ => value.as_instant()?.to_datetime()?,
                };
                let decimals = match data_type {
                    Some(DataType::Time { decimals } | DataType::Timestamp { decimals, .. }) => *decimals,
                    _ => 6,
                };
                Some(format.format_for_display(timestamp, decimals))
            }
        }
    }
}

/// Writes out repetitions such as `9(5)`.
fn expand_number_phrase(phrase: &str) -> Option<String> {
    let phrase = phrase.to_ascii_uppercase();
    let mut rest = phrase.as_str();
    let mut positions = String::new();
    while let Some(after) = rest.strip_prefix(['9', 'Z', '-', ',', '.']) {
        let repetition = after.strip_prefix('(').and_then(|count| count.split_once(')'));
        let count = repetition.map_or(Some(1), |(count, _)| count.parse::<u8>().ok())?;
        positions += &rest[..1].repeat(count.into());
        rest = repetition.map_or(after, |(_, after)| after);
    }
    let (integer, fraction) = positions.split_once('.').unwrap_or((&positions, ""));
    let is_valid = rest.is_empty()
        && (1..=MAX_POSITION_COUNT).contains(&positions.len())
        && !integer.trim_start_matches(['-', ',']).contains('-')
        && fraction.chars().all(|position| position == '9');
    is_valid.then_some(positions)
}

/// A number with too many digits is written as asterisks. Without a `-` in the phrase, it has no sign.
fn format_number(positions: &str, value: &Value<'_>) -> Option<String> {
    let (integer_positions, fraction_positions) = positions.split_once('.').unwrap_or((positions, ""));
    let (decimal, _) = value.as_decimal()?.rescale(fraction_positions.len().min(38) as u8, Rounding::HalfEven)?;
    let text = decimal.to_string();
    let (integer, fraction) = text.trim_prefix('-').split_once('.').unwrap_or((text.trim_prefix('-'), ""));
    let mut digits = integer.trim_start_matches('0').chars().rev().peekable();
    let mut sign = (decimal.units < 0).then_some('-');
    let mut reversed = Vec::new();
    for (index, position) in integer_positions.char_indices().rev() {
        reversed.push(match position {
            ',' if digits.peek().is_some() || integer_positions[..index].contains('9') => ',',
            '9' => digits.next().unwrap_or('0'),
            'Z' => digits.next().unwrap_or(' '),
            '-' if index > 0
                && let Some(digit) = digits.next() =>
            {
                digit
            }
            _ if integer_positions[..=index].ends_with('-') || integer_positions[..=index].ends_with("-,") => {
                sign.take().unwrap_or(' ')
            }
            _ => ' ',
        });
    }
    let point = if positions.contains('.') { "." } else { "" };
    Some(match digits.next() {
        Some(_) => "*".repeat(positions.len()),
        None => format!("{}{point}{fraction}", String::from_iter(reversed.iter().rev())),
    })
}
