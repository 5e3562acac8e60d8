//! The source's keys that rewrite numbers and dates, and what else changes a field's text.

use super::notation::{
    normalize_number, parse_formatted_date, parse_serial_date, remove_separators, rewrite_date_prefix,
    strip_zero_fraction,
};
use super::{Binding, FileLayout};
use crate::types::{DataType, DateFormat, Domain, Value, ViolationKind};

/// The keys that no derived script has SQL for, and that therefore always rewrite the file.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct FileRewrites {
    thousands_separators: bool,
    zero_fractions: bool,
    serial_dates: bool,
    trim_spaces: bool,
}

impl FileRewrites {
    pub fn from_layout(layout: &FileLayout) -> Self {
        let options = &layout.options;
        let rewrites = Self {
            thousands_separators: options.thousands_separators,
            zero_fractions: options.zero_fractions,
            serial_dates: options.serial_dates,
            trim_spaces: options.trim_spaces,
        };
        // A script converts its values itself.
        if layout.is_scripted { Self::default() } else { rewrites }
    }

    pub fn is_any_enabled(self) -> bool {
        self != Self::default()
    }
}

impl Binding {
    pub(crate) fn has_value_rewrites(&self) -> bool {
        self.decimal_comma || self.date_format.is_some() || self.file_rewrites.is_any_enabled()
    }

    pub(super) fn may_rewrite(&self, data_type: &DataType) -> bool {
        let FileRewrites { thousands_separators, zero_fractions, serial_dates, trim_spaces } = self.file_rewrites;
        trim_spaces
            || data_type.is_number() && (self.decimal_comma || thousands_separators || zero_fractions)
            || data_type.is_temporal() && (self.date_format.is_some() || serial_dates)
    }

    /// Returns the value that a rewrite gives `field` in a column of `domain`, or `None` if it leaves the field as it is.
    pub(super) fn rewrite_value(&self, field: &str, domain: &Domain) -> Result<Option<Value<'static>>, ViolationKind> {
        let original_length = field.len();
        let field = if self.file_rewrites.trim_spaces { field.trim_matches(' ') } else { field };
        if self.is_null(field) {
            return Ok(Some(Value::Null));
        }
        let value = match domain.data_type {
            // The database resolves the zone, whether the field names one or the session's applies.
            DataType::Timestamp { with_zone: true, .. } if self.sql_mode.types().extensions.has_wide_dates => {
                let iso_text = self.date_format.as_ref().and_then(|format| rewrite_date_prefix(field, format));
                iso_text.or_else(|| Some(self.rewrite_date(field)?.to_string())).map(Value::from_text)
            }
            DataType::Date | DataType::Timestamp { .. } => self.rewrite_date(field),
            _ if domain.data_type.is_number() => self.rewrite_number(field, &domain.data_type),
            _ => None,
        };
        // A date that does not match the declared format is unambiguous only if it starts with a four-digit year.
        let is_ambiguous_date = value.is_none()
            && self.date_format.is_some()
            && matches!(domain.data_type, DataType::Date | DataType::Timestamp { .. })
            && field.trim_start().bytes().take_while(u8::is_ascii_digit).count() != 4;
        let trimmed = || (field.len() < original_length).then(|| Value::from_text(field.to_owned()));
        if is_ambiguous_date { Err(ViolationKind::InvalidDate) } else { Ok(value.or_else(trimmed)) }
    }

    /// Returns `field` as the rewritten file has it. Its value is rewritten only if its column's `domain` is given.
    pub(crate) fn rewrite_field(&self, field: &str, domain: Option<&Domain>) -> String {
        if self.is_null(field) {
            // Where an empty field is an empty string, only the marker can stand for NULL.
            return if self.reader_rules.maps_trimmed_strings { field.to_owned() } else { String::new() };
        }
        let field = self.replace_unwritable(field).unwrap_or_else(|| field.to_owned());
        let Some(domain) = domain else { return field };
        match self.rewrite_value(&field, domain) {
            Ok(Some(Value::Null)) => String::new(),
            Ok(Some(value)) => match domain.convert_value(value.clone(), self.sql_mode) {
                Ok((Value::Date(date), _)) if let Some(format) = self.find_column_format(domain) => {
                    let mut text = String::new();
                    format.write_timestamp(date.at(0, 0, 0, 0), &mut text);
                    text
                }
                Ok((date @ Value::Date(_), _)) => date.to_string(),
                _ => value.to_string(),
            },
            // The database would read this date by its own rules, and so store a wrong one or report another error.
            Err(kind) if domain.parse_text(&field, self.sql_mode).err() != Some(kind) => {
                format!("wrong format: {field}")
            }
            Ok(None) | Err(_) => field,
        }
    }

    /// Returns `field` with a space for each character that the cleaned file cannot hold, or `None` if it has none.
    fn replace_unwritable(&self, field: &str) -> Option<String> {
        let characters = self.unwritable_characters.as_slice();
        // Searching for a byte is much faster than searching for a character.
        let is_present = |&character: &char| match character.is_ascii() {
            true => field.bytes().fold(false, |found, byte| found | (byte == character as u8)),
            false => field.contains(character),
        };
        characters.iter().any(is_present).then(|| field.replace(characters, " "))
    }

    /// Returns the text that the database receives for `field`, if that is not the text that the file means.
    #[inline]
    pub(super) fn alter_in_transit(&self, field: &str) -> Option<String> {
        let replaced = self.replace_unwritable(field);
        if self.bytes_as_latin && !field.is_ascii() {
            return Some(replaced.as_deref().unwrap_or(field).bytes().map(char::from).collect());
        }
        replaced.or_else(|| (self.has_replaced_bytes && field.contains('\u{FFFD}')).then(|| field.to_owned()))
    }

    fn rewrite_date(&self, field: &str) -> Option<Value<'static>> {
        let formatted = self.date_format.as_ref().and_then(|format| parse_formatted_date(field, format));
        formatted.or_else(|| self.file_rewrites.serial_dates.then(|| parse_serial_date(field))?).map(Value::Timestamp)
    }

    fn rewrite_number(&self, field: &str, data_type: &DataType) -> Option<Value<'static>> {
        let plain = match self.decimal_comma {
            true => remove_separators(field, ','),
            false if self.file_rewrites.thousands_separators => normalize_number(field, '.'),
            false => None,
        };
        let strips_fraction = self.file_rewrites.zero_fractions && matches!(data_type, DataType::Integer { .. });
        let integer = strips_fraction.then(|| strip_zero_fraction(plain.as_deref().unwrap_or(field))).flatten();
        integer.map(str::to_owned).or(plain).map(Value::from_text)
    }

    /// Returns the format in which the database expects the dates of a column of `domain`, if the column declares one.
    fn find_column_format<'a>(&self, domain: &'a Domain) -> Option<&'a DateFormat> {
        domain.date_format.as_ref().filter(|_| self.sql_mode.types().applies_column_format)
    }

    /// Replaces `field` with text that [`Self::parse_field`] converts back to `value`.
    pub fn format_value(&self, value: &Value<'_>, domain: &Domain, field: &mut String) {
        use std::fmt::Write;
        field.clear();
        let source_format =
            self.date_format.as_ref().filter(|format| format.has_time() || domain.data_type == DataType::Date);
        let column_format = self.find_column_format(domain);
        match (value, source_format.or(column_format), column_format) {
            (Value::Date(date), Some(format), _) => format.write_timestamp(date.at(0, 0, 0, 0), field),
            (Value::Timestamp(timestamp), Some(format), _) => format.write_timestamp(*timestamp, field),
            (Value::Time(time), _, Some(format)) => format.write_timestamp(time.on(2000, 1, 1), field),
            (Value::Decimal(_) | Value::Float(_), ..) if self.decimal_comma => {
                *field = value.to_string().replace('.', ",")
            }
            // Writing to a string cannot fail.
            _ => drop(write!(field, "{value}")),
        }
        if domain.implied_decimals > 0 && matches!(value, Value::Integer(_)) {
            field.push('.');
        }
    }
}
