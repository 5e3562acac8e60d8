//! Summarises the values of a file's columns, and infers from that the file's notations and each column's type.
//!
//! A notation holds for the whole file, as the source key that declares it does. The one that gives the most columns a
//! numeric or temporal type is selected, and a column that does not follow it is text.

use super::ReadOptions;
use super::notation::{detect_date_formats, normalize_number, parse_formatted_date};
use crate::dialect::{Dialect, is_strict_temporal};
use crate::types::{DataType, DateFormat, Decimal};

const VARCHAR_LENGTHS: [usize; 8] = [10, 20, 50, 100, 255, 1_000, 4_000, 32_000];
const TIMESTAMP: DataType = DataType::Timestamp { decimals: 6, with_zone: false };

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum NumberNotation {
    /// `1250.50`
    Plain,
    /// `1,250.50`
    ThousandsSeparators,
    /// `1.250,50`
    DecimalComma,
}

/// The maximum digit counts before and after the decimal mark.
type DigitCounts = (usize, u8);

/// A summary of the non-NULL values observed in one column.
#[derive(Clone)]
pub(super) struct ColumnStatistics {
    has_values: bool,
    /// Indexed by [`NumberNotation`]. `None` once a value is not a number in that notation.
    max_digits: [Option<DigitCounts>; 3],
    /// The date and timestamp types that accept every value in ISO notation.
    iso_types: Vec<DataType>,
    /// The other formats that every value is a date in, each with its pattern.
    date_formats: Vec<(String, DateFormat)>,
    /// Whether a value in one of `date_formats` has a time of day.
    has_time: bool,
    min_bytes: usize,
    max_bytes: usize,
    max_chars: usize,
    has_space: bool,
    is_ascii: bool,
}

/// Returns `None` unless `field` is a plain number. A leading zero indicates a code, and a numeric type would drop it.
fn count_digits(field: &str) -> Option<DigitCounts> {
    let integer_part = field.trim_start_matches('-').split('.').next().unwrap_or(field);
    let number = Decimal::parse_plain(field).filter(|_| integer_part.len() == 1 || !integer_part.starts_with('0'))?;
    Some((integer_part.len(), number.scale))
}

impl ColumnStatistics {
    pub fn new() -> Self {
        Self {
            has_values: false,
            max_digits: [Some((1, 0)); 3],
            iso_types: vec![DataType::Date, TIMESTAMP],
            date_formats: Vec::new(),
            has_time: false,
            min_bytes: usize::MAX,
            max_bytes: 0,
            max_chars: 0,
            has_space: false,
            is_ascii: true,
        }
    }

    pub fn observe(&mut self, field: &str) {
        self.is_ascii &= field.is_ascii();
        self.min_bytes = self.min_bytes.min(field.len());
        self.max_bytes = self.max_bytes.max(field.len());
        if field.len() > self.max_chars {
            self.max_chars = self.max_chars.max(field.chars().count());
        }
        if self.max_digits != [None; 3] {
            self.observe_number(field);
        }
        self.observe_date(field);
        self.has_values = true;
    }

    fn observe_number(&mut self, field: &str) {
        let plain_digits = count_digits(field);
        self.has_space |= plain_digits.is_none() && field.contains(' ');
        let count_normalized = |decimal_mark| count_digits(&normalize_number(field, decimal_mark)?);
        let extend = |max_digits: &mut Option<DigitCounts>, count: &dyn Fn() -> Option<DigitCounts>| {
            *max_digits = max_digits.and_then(|max| count().map(|new| (max.0.max(new.0), max.1.max(new.1))));
        };
        let [plain, grouped, decimal_comma] = &mut self.max_digits;
        extend(plain, &|| plain_digits);
        extend(grouped, &|| plain_digits.or_else(|| count_normalized('.')));
        extend(decimal_comma, &|| plain_digits.filter(|(_, scale)| *scale == 0).or_else(|| count_normalized(',')));
    }

    fn observe_date(&mut self, field: &str) {
        let starts_with_year = field.as_bytes().get(4) == Some(&b'-');
        self.iso_types.retain(|data_type| starts_with_year && is_strict_temporal(field, data_type));
        if !self.has_values && count_digits(field).is_none() {
            let parse_pattern = |pattern: String| DateFormat::parse(&pattern).map(|format| (pattern, format));
            self.date_formats.extend(detect_date_formats(field).into_iter().filter_map(parse_pattern));
        }
        // A year of two digits leaves the century open, and `1.2.10` is as likely a version.
        let has_full_year =
            || field.as_bytes().array_windows().any(|year: &[u8; 4]| year.iter().all(u8::is_ascii_digit));
        self.has_time |= !self.date_formats.is_empty() && field.contains(':');
        self.date_formats.retain(|(_, format)| has_full_year() && parse_formatted_date(field, format).is_some());
    }

    fn get_digit_counts(&self, notation: NumberNotation) -> Option<DigitCounts> {
        // Groups of digits that always have one length, such as `555 123 456`, are a telephone or account number.
        let is_code = |scale: u8| scale == 0 && self.has_space && self.min_bytes == self.max_bytes;
        self.max_digits[notation as usize].filter(|&(_, scale)| self.has_values && !is_code(scale))
    }

    fn has_date_format(&self, pattern: &str) -> bool {
        self.date_formats.iter().any(|(candidate, _)| candidate == pattern)
    }

    pub fn has_values(&self) -> bool {
        self.has_values
    }

    /// Whether all values are numbers or dates in some notation.
    pub fn is_typed(&self) -> bool {
        self.has_values && (self.max_digits != [None; 3] || !self.iso_types.is_empty() || !self.date_formats.is_empty())
    }

    /// Returns the narrowest common type that stores every value.
    pub fn infer_type(&self, notations: &Notations, dialect: Dialect) -> String {
        let syntax = dialect.ddl_syntax();
        let is_formatted = notations.date_format.as_deref().is_some_and(|pattern| self.has_date_format(pattern));
        let temporal_type = match is_formatted {
            true => Some(if self.has_time { TIMESTAMP } else { DataType::Date }),
            false => self.iso_types.first().filter(|_| self.has_values).cloned(),
        };
        match (self.get_digit_counts(notations.numbers), temporal_type) {
            (Some((..=9, 0)), _) => "INTEGER".into(),
            (Some((..=18, 0)), _) => "BIGINT".into(),
            (Some((integer_digits, scale)), _) if integer_digits + usize::from(scale) <= 38 => {
                format!("DECIMAL({},{scale})", if integer_digits + usize::from(scale) <= 18 { 18 } else { 38 })
            }
            (_, Some(DataType::Date)) => syntax.iso_date_type.into(),
            (_, Some(data_type)) => data_type.to_string(),
            _ => {
                let counts_bytes = dialect.default_mode().types().measures_text_in_bytes;
                let max_length = if counts_bytes { self.max_bytes } else { self.max_chars };
                let length = VARCHAR_LENGTHS.into_iter().find(|length| *length >= max_length).unwrap_or(max_length);
                match syntax.unicode_attribute.filter(|_| !self.is_ascii) {
                    Some(attribute) => format!("VARCHAR({length}) {attribute}"),
                    None => format!("VARCHAR({length})"),
                }
            }
        }
    }
}

/// How a file writes its numbers and dates.
#[derive(Debug, PartialEq)]
pub struct Notations {
    pub numbers: NumberNotation,
    /// `None` if its dates are in ISO notation, or if it has none.
    pub date_format: Option<String>,
    /// A sentence for each choice that the values do not determine.
    pub(crate) ambiguities: Vec<String>,
}

impl Notations {
    /// Keeps the notations that `options` declares.
    pub(super) fn select(columns: &[ColumnStatistics], delimiter: Option<char>, options: &ReadOptions) -> Self {
        let date_format = options.date_format.clone();
        let mut notations = Self { numbers: NumberNotation::Plain, date_format, ambiguities: Vec::new() };
        if notations.date_format.is_none() {
            notations.select_date_format(columns);
        }
        if options.decimal_comma {
            notations.numbers = NumberNotation::DecimalComma;
        } else if options.thousands_separators {
            notations.numbers = NumberNotation::ThousandsSeparators;
        } else {
            notations.select_number_notation(columns, delimiter);
        }
        notations
    }

    fn select_date_format(&mut self, columns: &[ColumnStatistics]) {
        let mut patterns =
            Vec::from_iter(columns.iter().flat_map(|column| &column.date_formats).map(|(pattern, _)| pattern));
        patterns.sort();
        patterns.dedup();
        retain_best(&mut patterns, |pattern| columns.iter().filter(|column| column.has_date_format(pattern)).count());
        let is_rival = |first: &str, other: &str| {
            columns.iter().any(|column| column.has_date_format(first) && column.has_date_format(other))
        };
        match patterns[..] {
            // Where dates are written with points, the day comes first.
            [first, second, ..] if !first.starts_with("DD.") && is_rival(first, second) => self.ambiguities.push(
                format!("Dates could be {first} or {second}, so they are text. Set `date_format`, and propose again."),
            ),
            _ => self.date_format = patterns.first().map(|pattern| pattern.to_string()),
        }
    }

    fn select_number_notation(&mut self, columns: &[ColumnStatistics], delimiter: Option<char>) {
        use NumberNotation::{DecimalComma, Plain, ThousandsSeparators};
        let mut candidates = vec![Plain, ThousandsSeparators, DecimalComma];
        retain_best(&mut candidates, |&notation| {
            columns.iter().filter(|column| column.get_digit_counts(notation).is_some()).count()
        });
        self.numbers = candidates[0];
        let is_ambiguous = |column: &ColumnStatistics| {
            let digit_counts = column.get_digit_counts(candidates[0]).zip(column.get_digit_counts(DecimalComma));
            digit_counts.is_some_and(|(first, second)| first != second)
        };
        if !candidates.contains(&DecimalComma) || !columns.iter().any(is_ambiguous) {
            return;
        }
        let has_european_dates = self.date_format.as_deref().is_some_and(|pattern| pattern.starts_with("DD."));
        if has_european_dates || (delimiter == Some(';') && self.numbers != Plain) {
            self.numbers = DecimalComma;
        }
        self.ambiguities.push(match self.numbers {
            DecimalComma => {
                "1.250 is read as 1250, and 1,250 as 1.25. If that is wrong, set `thousands_separators` in place of `decimal_comma`, and propose again.".into()
            }
            _ => "1.250 is read as 1.25, and 1,250 as 1250. If that is wrong, set `decimal_comma`, and propose again."
                .into(),
        });
    }
}

/// Retains the candidates with the highest score.
fn retain_best<T>(candidates: &mut Vec<T>, get_score: impl Fn(&T) -> usize) {
    let best_score = candidates.iter().map(&get_score).max();
    candidates.retain(|candidate| Some(get_score(candidate)) == best_score);
}
