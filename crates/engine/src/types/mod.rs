//! SQL values and data types, and the conversion of text and values to a column's type.
//!
//! Every value enters a column through its [`Domain`]. A conversion has one of three results: the exact value, a value
//! that was truncated or rounded to fit, or a `ViolationKind`. Where databases differ, `Domain` reads the [`TypeRules`]
//! of the session's SQL mode.
//!
//! Conversion is the hottest loop of a run, so it has three tiers:
//!
//! | Tier | Accepts | Builds a value |
//! |---|---|---|
//! | `FastTypeCheck::accepts` | Fields that certainly fit, in every dialect | No |
//! | `Domain::parse_plain` | The same kind of field | Yes |
//! | `Domain::parse_text` | Everything, by the mode's rules | Yes |
//!
//! The first two tiers never reject: they either agree with the third or defer to it.

mod assignment;
pub(crate) mod calendar;
mod collation;
mod data_type;
mod date_format;
mod decimal;
mod domain;
mod escaped_bytes;
mod extended_type;
mod extended_value;
mod fast_check;
mod interval;
mod rules;
mod value;
mod violation_kind;
mod wide_number;
mod zone_data;

pub use assignment::{AssignmentContext, Condition, StrictTables, WarningLevel, WriteSettings};
pub use collation::Collation;
pub use data_type::DataType;
pub use date_format::DateFormat;
pub use domain::{Domain, is_printable_ascii};
pub use escaped_bytes::{escape_byte, escape_bytes, unescape_byte, unescape_bytes};
pub use extended_type::ExtendedType;
pub use fast_check::FastTypeCheck;
pub use value::Value;
pub use violation_kind::{ArgumentError, ViolationKind};
pub use zone_data::set_zone_provider;

pub(crate) use assignment::AssignmentRules;
pub(crate) use calendar::{CLOCK_START, add_days, count_days_between};
pub(crate) use collation::{CharacterSet, Weights, to_upper_case};
pub(crate) use date_format::{MONTH_NAMES, consume_number, count_leading_digits, parse_iso_date};
pub(crate) use decimal::{Decimal, Numeral, Rounding};
pub(crate) use domain::{ConversionResult, NumberAttributes};
pub(crate) use extended_type::{EnumType, TypeName};
pub(crate) use extended_value::{Array, ExtendedValue, quote_array_element};
pub(crate) use interval::{Interval, IntervalField};
pub(crate) use rules::{DateOrder, DateSettings, TypeExtensions, TypeRules};
pub(crate) use value::{END_OF_TEXT, parse_uuid, write_date_key, write_integer_key, write_timestamp_key};
pub(crate) use violation_kind::extended_type_violation;
pub(crate) use wide_number::{WideDecimal, WideNumber};
pub(crate) use zone_data::read_zone_data;
