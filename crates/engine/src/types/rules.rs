//! The conversion and comparison rules that a SQL mode supplies.

use jiff::civil::Date;

use super::{
    AssignmentRules, ConversionResult, Domain, ExtendedType, Numeral, Rounding, Value, ViolationKind, WideNumber,
    WriteSettings,
};

/// How one SQL mode converts text to values and compares text.
///
/// The functions are called only for input on which dialects can disagree. Plain integers and decimals and printable
/// ASCII text are converted by `Domain` itself, so every dialect must accept those.
#[derive(Debug, Clone)]
pub struct TypeRules {
    /// Parses text for an integer or decimal column. `Domain` then rounds the result and checks its range.
    pub(crate) parse_number: fn(&str, &Domain) -> Result<Numeral, ViolationKind>,
    pub(crate) parse_float: fn(&str, &Domain) -> Result<f64, ViolationKind>,
    pub(crate) parse_boolean: fn(&str) -> Result<bool, ViolationKind>,
    /// Parses text for a DATE, TIME or TIMESTAMP column.
    pub(crate) parse_temporal: fn(&str, &Domain, &TypeRules) -> ConversionResult<'static>,
    /// Reduces a time or timestamp to the column's fractional digits.
    pub(crate) round_temporal: fn(&Value<'_>, &Domain, &TypeRules) -> ConversionResult<'static>,
    /// `None` if an integer cannot be assigned to a DATE column.
    pub(crate) convert_integer_to_date: Option<fn(i64) -> Result<Date, ViolationKind>>,
    /// Whether the column's character set has every character of the text.
    pub(crate) is_storable_text: fn(&str, &Domain) -> bool,
    /// Whether text that exceeds a column's length is truncated without an error.
    pub truncates_long_text: bool,
    /// Whether text comparison ignores case, unless a column declares otherwise.
    pub(crate) ignores_case: bool,
    /// Whether VARCHAR comparison ignores trailing blanks. CHAR comparison always does.
    pub(crate) ignores_trailing_blanks: bool,
    /// Whether the length of a CHAR or VARCHAR counts UTF-8 bytes. Otherwise it counts characters.
    pub(crate) measures_text_in_bytes: bool,
    /// Whether an empty string is NULL, `||` skips a NULL, and a DATE also holds a time of day in whole seconds.
    pub(crate) has_oracle_semantics: bool,
    /// How a fraction is rounded for an integer column.
    pub(crate) integer_rounding: Rounding,
    /// How excess decimals are rounded for a decimal column and in a quotient.
    pub(crate) decimal_rounding: Rounding,
    /// Whether `parse_temporal` applies the column's FORMAT phrase. Generated data is then written in that format.
    pub(crate) applies_column_format: bool,
    /// Whether `parse_number` skips commas, and so reads `12,50` as 1250. Such values are reported as misparsed.
    pub(crate) ignores_commas_in_numbers: bool,
    /// `None` if a value that does not fit its column is always an error.
    pub(crate) assignment: Option<&'static AssignmentRules>,
    pub(crate) extensions: TypeExtensions,
}

/// The types, values and settings that only some dialects have.
#[derive(Debug, Clone)]
pub struct TypeExtensions {
    /// Parses text for a decimal column, in place of `parse_number`. `None` if numbers are finite and have 38 digits.
    pub parse_wide_number: Option<WideNumberParser>,
    /// `None` if columns of extended types are opaque.
    pub parse_extended: Option<ExtendedParser>,
    /// The families of extended types that are opaque despite `parse_extended`. Only a relaxed mode has any.
    pub text_types: &'static [&'static str],
    /// Whether CREATE TYPE and CREATE DOMAIN exist, so that any name can be a type.
    pub has_user_defined_types: bool,
    /// Whether there are dates outside the years 1 to 9999, infinite dates, and the time 24:00:00.
    pub has_wide_dates: bool,
    /// Whether integer arithmetic overflows at the width of its wider operand. Otherwise at 64 bits.
    pub checks_integer_width: bool,
    pub date_settings: DateSettings,
    pub write_settings: WriteSettings,
}

type WideNumberParser = fn(&str) -> Result<WideNumber, ViolationKind>;
type ExtendedParser = fn(&str, &ExtendedType, &'static TypeRules) -> ConversionResult<'static>;

impl TypeExtensions {
    pub const NONE: Self = Self {
        parse_wide_number: None,
        parse_extended: None,
        text_types: &[],
        has_user_defined_types: false,
        has_wide_dates: false,
        checks_integer_width: false,
        date_settings: DateSettings::DEFAULT,
        write_settings: WriteSettings::DEFAULT,
    };
}

/// The session settings that affect how dates and times are parsed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DateSettings {
    pub(crate) order: DateOrder,
    /// The time zone of text that has no offset. `None` is UTC.
    pub(crate) zone_name: Option<&'static str>,
    /// Whether DATEFORM is ANSIDATE, so that a DATE without a FORMAT is YYYY-MM-DD.
    pub(crate) has_ansi_dates: bool,
}

impl DateSettings {
    pub(crate) const DEFAULT: Self = Self { order: DateOrder::MonthDayYear, zone_name: None, has_ansi_dates: false };
}

/// The order of the parts of an ambiguous date such as `01/02/03`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DateOrder {
    #[default]
    MonthDayYear,
    DayMonthYear,
    YearMonthDay,
}
