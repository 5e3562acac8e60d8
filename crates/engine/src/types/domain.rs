//! A column's data type and attributes, and the conversions into it.

use std::borrow::Cow;

use jiff::civil::Time;

use super::date_format::{parse_iso_date, parse_iso_timestamp};
use super::decimal::{Decimal, Numeral, Rounding};
use super::to_upper_case;
use super::{
    AssignmentContext, Collation, DataType, DateFormat, ExtendedType, ExtendedValue, TypeRules, Value, ViolationKind,
    WideNumber, quote_array_element,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Domain {
    pub data_type: DataType,
    pub collation: Collation,
    /// CHARACTER SET LATIN, in a dialect that has it.
    pub is_latin_only: bool,
    /// Whether the length of its text type counts UTF-8 bytes instead of characters.
    pub has_byte_length: bool,
    /// The UPPERCASE attribute: text is stored in upper case.
    pub upper_case: bool,
    pub date_format: Option<DateFormat>,
    /// The digits after `V` in a format such as `99V99`.
    pub implied_decimals: u8,
    /// The FORMAT phrase of a numeric column, which may admit a currency.
    pub number_format: Option<String>,
    pub number_attributes: NumberAttributes,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct NumberAttributes {
    pub is_unsigned: bool,
    /// The precision and scale to which a float is limited and rounded.
    pub float_size: Option<(u8, u8)>,
}

/// The converted value, and whether it was truncated or rounded to fit its column.
pub type ConversionResult<'a> = Result<(Value<'a>, bool), ViolationKind>;

impl Domain {
    /// Returns the name of its type, for a message to the user.
    pub fn format_type(&self, rules: impl Into<&'static TypeRules>) -> String {
        rules.into().assignment.map_or_else(|| self.data_type.to_string(), |rules| (rules.format_type)(self))
    }

    pub fn new(data_type: DataType, rules: impl Into<&'static TypeRules>) -> Self {
        let rules = rules.into();
        let collation = match rules.assignment {
            Some(assignment) => assignment.default_collation,
            None => Collation {
                ignores_case: rules.ignores_case,
                ignores_trailing_blanks: rules.ignores_trailing_blanks || matches!(data_type, DataType::Char { .. }),
                ..Collation::default()
            },
        };
        Self {
            data_type,
            collation,
            is_latin_only: false,
            has_byte_length: rules.measures_text_in_bytes,
            upper_case: false,
            date_format: None,
            implied_decimals: 0,
            number_format: None,
            number_attributes: NumberAttributes::default(),
        }
    }

    /// Applies the parts of a FORMAT `phrase` that affect parsing. The error names the format, if it is not simulated.
    pub(crate) fn set_format(&mut self, phrase: &str) -> Result<(), String> {
        self.number_format = self.data_type.is_number().then(|| phrase.to_owned());
        if self.data_type.is_temporal() {
            let without_zone = phrase.trim_suffix(['Z', 'z']);
            let is_time = matches!(self.data_type, DataType::Time { .. });
            let format = DateFormat::parse(without_zone).filter(|format| is_time || format.has_complete_date());
            self.date_format = Some(format.ok_or_else(|| format!("The format '{phrase}'"))?);
        } else if let Some((_, decimals)) = phrase.split_once(['V', 'v']).filter(|_| self.data_type.is_number()) {
            let repeat_count = decimals.strip_prefix("9(").and_then(|rest| rest.split(')').next()?.parse().ok());
            self.implied_decimals = repeat_count.unwrap_or(decimals.matches('9').count() as u8);
        }
        Ok(())
    }

    /// Converts a field of a record, or a string in SQL.
    pub fn parse_text<'a>(&self, text: &'a str, rules: impl Into<&'static TypeRules>) -> ConversionResult<'a> {
        let rules = rules.into();
        match self.data_type {
            _ if rules.assignment.is_some() => {
                self.assign(Value::from_text(text), rules, AssignmentContext::STRICT, &mut Vec::new())
            }
            _ if text.is_empty() && rules.has_oracle_semantics => Ok((Value::Null, false)),
            DataType::Date if rules.has_oracle_semantics => convert_to_oracle_date(Value::from_text(text), rules),
            DataType::Char { .. } | DataType::Varchar { .. } => {
                if !is_printable_ascii(text.as_bytes()) && !(rules.is_storable_text)(text, self) {
                    return Err(ViolationKind::Untranslatable);
                }
                self.fit_text(text, rules.truncates_long_text)
            }
            DataType::Integer { .. }
            | DataType::Decimal { .. }
            | DataType::AnyDecimal
            | DataType::Extended(ExtendedType::WideDecimal { .. }) => match Decimal::parse_plain(text) {
                Some(plain) if self.is_dialect_independent(plain, text) => self.fit_decimal(plain, rules),
                _ if let Some(parse) = rules.extensions.parse_wide_number.filter(|_| self.data_type.is_decimal()) => {
                    self.fit_wide_number(parse(text)?)
                }
                _ => self.fit_numeral((rules.parse_number)(text, self)?, rules),
            },
            DataType::Float { .. } => Ok((Value::Float((rules.parse_float)(text, self)?), false)),
            DataType::Boolean => Ok((Value::Boolean((rules.parse_boolean)(text)?), false)),
            DataType::Extended(ExtendedType::Enum(ref enumeration)) => {
                enumeration.find_label(text).map(|_| (Value::from_text(text), false)).ok_or(ViolationKind::InvalidValue)
            }
            DataType::Extended(ref extended_type) if let Some(parse) = rules.extensions.parse_extended => {
                parse(text, extended_type, rules)
            }
            DataType::Extended(_) | DataType::Opaque(_) => Ok((Value::from_text(text), false)),
            DataType::Date | DataType::Time { .. } | DataType::Timestamp { .. } => {
                (rules.parse_temporal)(text, self, rules)
            }
        }
    }

    /// The fast path of `parse_text`, for fields that every dialect stores unaltered. `None` if `text` needs the full
    /// conversion.
    #[inline(always)]
    pub fn parse_plain<'a>(&self, text: &'a str) -> Option<Value<'a>> {
        match self.data_type {
            DataType::Char { .. } if text.ends_with(' ') => None,
            DataType::Char { .. } | DataType::Varchar { .. } if !self.upper_case => {
                let fits = self.data_type.max_chars().is_none_or(|max| text.len() <= max as usize);
                (fits && is_printable_ascii(text.as_bytes())).then_some(Value::Text(Cow::Borrowed(text)))
            }
            DataType::Integer { .. } | DataType::Decimal { .. } => {
                let scale = if let DataType::Decimal { scale, .. } = self.data_type { scale } else { 0 };
                let plain = Decimal::parse_plain(text)
                    .filter(|plain| plain.scale == scale && self.is_dialect_independent(*plain, text));
                Some(self.fit_range(Some((plain?, false))).ok()?.0)
            }
            DataType::Date if self.date_format.as_ref().is_none_or(DateFormat::accepts_iso_date) => {
                parse_iso_date(text.as_bytes()).map(Value::Date)
            }
            DataType::Timestamp { with_zone: false, .. } if self.date_format.is_none() => {
                parse_iso_timestamp(text.as_bytes()).map(Value::Timestamp)
            }
            _ => None,
        }
    }

    /// Whether all dialects convert `plain` alike. They differ on `1.5` for an integer, and on implied decimals.
    #[inline(always)]
    fn is_dialect_independent(&self, plain: Decimal, text: &str) -> bool {
        let has_point = plain.scale > 0 || text.ends_with('.');
        if has_point { !matches!(self.data_type, DataType::Integer { .. }) } else { self.implied_decimals == 0 }
    }

    /// Converts the result of an expression.
    pub(crate) fn convert_value<'a>(
        &self,
        value: Value<'a>,
        rules: impl Into<&'static TypeRules>,
    ) -> ConversionResult<'a> {
        let rules: &TypeRules = rules.into();
        let convert_owned =
            |text: &str| self.parse_text(text, rules).map(|(value, is_altered)| (value.into_owned(), is_altered));
        match (&self.data_type, value) {
            (_, Value::Null) => Ok((Value::Null, false)),
            (_, value) if rules.assignment.is_some() => {
                self.assign(value, rules, AssignmentContext::STRICT, &mut Vec::new())
            }
            (DataType::Extended(ExtendedType::Array(_)), Value::Text(text)) => {
                convert_owned(&text).map_err(|kind| self.find_array_syntax_error(&text, rules).unwrap_or(kind))
            }
            (_, Value::Text(Cow::Borrowed(text))) => self.parse_text(text, rules),
            (_, Value::Text(Cow::Owned(text))) => convert_owned(&text),
            (DataType::Char { .. } | DataType::Varchar { .. } | DataType::Opaque(_), other) => {
                convert_owned(&other.to_string())
            }
            (DataType::Extended(_), other) if !self.data_type.is_decimal() => convert_owned(&other.to_string()),
            (_, extended @ Value::Extended(_)) => self.convert_extended_value(&extended, rules),
            (DataType::Date, Value::Date(date)) => Ok((Value::Date(date), false)),
            (DataType::Date, timestamp @ Value::Timestamp(_)) if rules.has_oracle_semantics => {
                convert_to_oracle_date(timestamp, rules)
            }
            (DataType::Date, Value::Timestamp(temporal)) => {
                Ok((Value::Date(temporal.date()), temporal.time() != Time::midnight()))
            }
            (DataType::Date, Value::Integer(number)) if let Some(convert) = rules.convert_integer_to_date => {
                Ok((Value::Date(convert(number)?), false))
            }
            (DataType::Timestamp { .. }, date @ Value::Date(_)) if self.uses_session_zone(rules) => {
                convert_owned(&date.to_string())
            }
            (DataType::Timestamp { .. }, Value::Date(date)) => Ok((Value::Timestamp(date.at(0, 0, 0, 0)), false)),
            (DataType::Timestamp { .. }, temporal @ Value::Timestamp(_))
            | (DataType::Time { .. }, temporal @ Value::Time(_)) => (rules.round_temporal)(&temporal, self, rules),
            (DataType::Time { .. }, Value::Timestamp(temporal)) => {
                self.convert_value(Value::Time(temporal.time()), rules)
            }
            (DataType::Date | DataType::Time { .. } | DataType::Timestamp { .. }, _) => Err(ViolationKind::InvalidDate),
            (DataType::Boolean, Value::Boolean(boolean)) => Ok((Value::Boolean(boolean), false)),
            (DataType::Boolean, _) => Err(ViolationKind::InvalidBoolean),
            (DataType::Float { .. }, other) => {
                Ok((Value::Float(other.as_f64().ok_or(ViolationKind::InvalidNumber)?), false))
            }
            (DataType::Integer { .. }, Value::Float(float)) if rules.extensions.parse_wide_number.is_some() => {
                let integer = Decimal::from_integer(float.round_ties_even() as i128);
                self.fit_range(float.is_finite().then_some((integer, float.fract() != 0.0)))
            }
            // A float keeps 15 significant digits.
            (_, Value::Float(float)) if rules.extensions.parse_wide_number.is_some() => {
                self.fit_wide_number(WideNumber::from_f64(format!("{float:.14e}").parse().unwrap_or(float)))
            }
            (_, Value::Float(float)) => {
                self.fit_numeral(Numeral::parse(&format!("{float:e}")).ok_or(ViolationKind::Overflow)?, rules)
            }
            (_, other) => self.fit_decimal(other.as_decimal().ok_or(ViolationKind::InvalidNumber)?, rules),
        }
    }

    /// In a statement, the whole array literal `text` is parsed before any element's length or precision is checked.
    pub(crate) fn find_array_syntax_error(&self, text: &str, rules: &'static TypeRules) -> Option<ViolationKind> {
        Self::new(self.data_type.find_unlimited_array()?, rules).parse_text(text, rules).err()
    }

    /// Casts `value` to this array of limited text, by casting each element.
    fn cast_elements(&self, value: Value<'_>, rules: &'static TypeRules) -> Result<Value<'static>, ViolationKind> {
        let (converted, _) = Self::new(DataType::TEXT.into_array(), rules).convert_value(value, rules)?;
        let Some(ExtendedValue::Array(array)) = converted.as_extended() else { return Ok(converted.into_owned()) };
        let element_domain = Self::new(self.data_type.get_element_type().clone(), rules);
        let quote_element = |element: &Value<'static>| match element_domain.cast(element.clone(), rules)? {
            Value::Null => Ok("NULL".into()),
            text => Ok(quote_array_element(&text.into_text())),
        };
        let mut items = array.elements.iter().map(quote_element).collect::<Result<Vec<String>, ViolationKind>>()?;
        for &length in array.lengths.iter().rev() {
            items = items.chunks(length as usize).map(|chunk| format!("{{{}}}", chunk.join(","))).collect();
        }
        let bounds = array.text.split('{').next().unwrap_or_default();
        let literal = format!("{bounds}{}", items.first().map_or("{}", String::as_str));
        Ok(self.parse_text(&literal, rules)?.0.into_owned())
    }

    /// Whether a timestamp without an offset is in another time zone than UTC.
    pub(crate) fn uses_session_zone(&self, rules: &TypeRules) -> bool {
        matches!(self.data_type, DataType::Timestamp { with_zone: true, .. })
            && rules.extensions.date_settings.zone_name.is_some()
    }

    /// Converts an extended value to a plain type, or to a decimal type.
    #[cold]
    fn convert_extended_value(&self, value: &Value<'_>, rules: &TypeRules) -> ConversionResult<'static> {
        match self.data_type {
            DataType::Date | DataType::Time { .. } | DataType::Timestamp { .. } => {
                (rules.round_temporal)(value, self, rules)
            }
            DataType::Boolean => Err(ViolationKind::InvalidBoolean),
            DataType::Float { .. } => {
                (rules.parse_float)(&value.to_string(), self).map(|float| (Value::Float(float), false))
            }
            _ => self.fit_wide_number(value.as_wide_number().ok_or(ViolationKind::InvalidNumber)?),
        }
    }

    /// Converts `value` for an explicit CAST, which truncates text without an error in every dialect.
    pub(crate) fn cast<'a>(&self, value: Value<'a>, rules: &'static TypeRules) -> Result<Value<'a>, ViolationKind> {
        if !self.data_type.is_text() || value.is_null() {
            return Ok(match (&self.data_type, value) {
                (DataType::Extended(ExtendedType::Array(element_type)), value)
                    if element_type.max_chars().is_some() =>
                {
                    self.cast_elements(value, rules)?
                }
                (DataType::Time { .. }, value) if value.as_instant().is_some_and(|instant| !instant.is_finite()) => {
                    Value::Null
                }
                (DataType::Boolean, Value::Integer(integer)) => Value::Boolean(integer != 0),
                (DataType::Integer { .. }, Value::Boolean(boolean)) => Value::Integer(boolean.into()),
                (DataType::Integer { .. } | DataType::Decimal { .. }, Value::Date(date))
                    if rules.convert_integer_to_date.is_some() =>
                {
                    let number = (i64::from(date.year()) - 1_900) * 10_000
                        + i64::from(date.month()) * 100
                        + i64::from(date.day());
                    self.convert_value(Value::Integer(number), rules)?.0
                }
                (_, value) => self.convert_value(value, rules)?.0,
            });
        }
        Ok(match value.into_text() {
            Cow::Borrowed(text) => self.fit_text(text, true)?.0,
            Cow::Owned(text) => self.fit_text(&text, true)?.0.into_owned(),
        })
    }

    fn get_scale_and_rounding(&self, rules: &TypeRules) -> (Option<u8>, Rounding) {
        match self.data_type {
            DataType::Decimal { scale, .. } => (Some(scale), rules.decimal_rounding),
            DataType::Integer { .. } => (Some(0), rules.integer_rounding),
            _ => (None, rules.decimal_rounding),
        }
    }

    #[inline]
    fn fit_decimal(&self, decimal: Decimal, rules: &TypeRules) -> ConversionResult<'static> {
        if let DataType::Extended(_) = self.data_type {
            return self.fit_wide_number(WideNumber::Finite(decimal.into()));
        }
        let (scale, rounding) = self.get_scale_and_rounding(rules);
        self.fit_range(decimal.rescale(scale.unwrap_or(decimal.scale), rounding))
    }

    /// Rounds `number` to the scale of this integer or decimal type, and checks its range.
    #[inline(never)]
    pub(crate) fn fit_wide_number(&self, number: WideNumber) -> ConversionResult<'static> {
        let (fitted, is_rounded) = match (&number, self.data_type.get_decimal_size()) {
            (WideNumber::Finite(decimal), None) if !self.data_type.is_decimal() => {
                let (integer, is_rounded) = decimal.round(0);
                return self.fit_range(integer.to_decimal().map(|integer| (integer, is_rounded)));
            }
            (WideNumber::Finite(decimal), Some((precision, scale))) => {
                let (rounded, is_rounded) = decimal.round(scale);
                rounded.is_below_power_of_ten(precision - scale).ok_or(ViolationKind::Overflow)?;
                (WideNumber::Finite(rounded), is_rounded)
            }
            (WideNumber::Finite(decimal), None) if !decimal.is_storable() => return Err(ViolationKind::Overflow),
            (WideNumber::NotANumber, Some(_)) => (number, false),
            (_, None) if self.data_type.is_decimal() => (number, false),
            _ => return Err(ViolationKind::Overflow),
        };
        Ok((Value::from_wide_number(fitted), is_rounded))
    }

    fn fit_numeral(&self, numeral: Numeral, rules: &TypeRules) -> ConversionResult<'static> {
        match self.get_scale_and_rounding(rules) {
            (Some(scale), rounding) => self.fit_range(numeral.round_to_scale(scale, rounding)),
            (None, rounding) => self.fit_range(numeral.round_to_written_scale(rounding)),
        }
    }

    #[inline(always)]
    fn fit_range(&self, scaled: Option<(Decimal, bool)>) -> ConversionResult<'static> {
        let (decimal, is_rounded) = scaled.ok_or(ViolationKind::Overflow)?;
        match self.data_type {
            _ if self.number_attributes.is_unsigned && decimal.units < 0 => Err(ViolationKind::Overflow),
            DataType::Integer { bytes } if self.number_attributes.is_unsigned => match decimal.units >> (8 * bytes) {
                0 => Ok((Value::from_wide_integer(decimal.units), is_rounded)),
                _ => Err(ViolationKind::Overflow),
            },
            DataType::Integer { bytes } => match i64::try_from(decimal.units) {
                Ok(integer) if matches!(integer >> (8 * bytes - 1), 0 | -1) => {
                    Ok((Value::Integer(integer), is_rounded))
                }
                _ => Err(ViolationKind::Overflow),
            },
            DataType::Decimal { precision, .. } if !decimal.fits_precision(precision) => Err(ViolationKind::Overflow),
            _ => Ok((Value::Decimal(decimal), is_rounded)),
        }
    }

    /// The least and the greatest value of an integer type.
    pub(crate) fn find_integer_range(&self) -> Option<(i128, i128)> {
        let DataType::Integer { bytes } = self.data_type else { return None };
        let count = 1_i128 << (8 * bytes);
        Some(if self.number_attributes.is_unsigned { (0, count - 1) } else { (-count / 2, count / 2 - 1) })
    }

    /// Returns the length of `text` in the unit of this domain's declared length.
    pub fn measure_text(&self, text: &str) -> usize {
        if self.has_byte_length { text.len() } else { text.chars().count() }
    }

    /// Returns the byte offset at which `text` exceeds `max_length`, which must be less than its size in bytes.
    fn find_text_end(&self, text: &str, max_length: usize) -> Option<usize> {
        if self.has_byte_length {
            return Some(text.floor_char_boundary(max_length));
        }
        text.char_indices().nth(max_length).map(|(offset, _)| offset)
    }

    #[inline]
    fn fit_text<'a>(&self, full_text: &'a str, allows_truncation: bool) -> ConversionResult<'a> {
        let mut text = full_text;
        let mut is_truncated = false;
        if let Some(max_chars) = self.data_type.max_chars().filter(|&max| full_text.len() > max as usize)
            && let Some(end) = self.find_text_end(full_text, max_chars as usize)
        {
            text = &full_text[..end];
            is_truncated = full_text[end..].bytes().any(|byte| byte != b' ');
            if is_truncated && !allows_truncation {
                return Err(ViolationKind::TooLong);
            }
        }
        if matches!(self.data_type, DataType::Char { .. }) {
            text = text.trim_end_matches(' ');
        }
        Ok((
            Value::Text(if self.upper_case { text.chars().map(to_upper_case).collect() } else { text.into() }),
            is_truncated,
        ))
    }
}

/// Converts `value` to a DATE that has a time of day. At midnight it is a plain date, as the fast paths produce it.
fn convert_to_oracle_date<'a>(value: Value<'a>, rules: &'static TypeRules) -> ConversionResult<'a> {
    let domain = Domain::new(DataType::Timestamp { decimals: 0, with_zone: false }, rules);
    Ok(match domain.convert_value(value, rules)? {
        (Value::Timestamp(timestamp), is_rounded) if timestamp.time() == Time::midnight() => {
            (Value::Date(timestamp.date()), is_rounded)
        }
        other => other,
    })
}

/// Tests four bytes at a time, the last group overlapping, because the exit of a short byte loop is hard to predict.
#[inline(always)]
pub fn is_printable_ascii(bytes: &[u8]) -> bool {
    let is_printable_word = |word: &[u8; 4]| {
        let word = u32::from_le_bytes(*word);
        (word | word.wrapping_sub(0x2020_2020)) & 0x8080_8080 == 0
    };
    match bytes.last_chunk() {
        Some(last) => is_printable_word(last) && bytes.as_chunks().0.iter().all(is_printable_word),
        None => bytes.iter().all(|byte| (b' '..0x80).contains(byte)),
    }
}
