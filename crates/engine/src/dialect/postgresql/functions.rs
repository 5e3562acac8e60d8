//! PostgreSQL's own functions and operators. `tests/postgres/functions.rs` compares them with a real server.

use super::input::{convert_time_zone, format_type_name, shift_time_with_zone};
use super::output::format_output;
use crate::sql::evaluate::check_text_size;
use crate::sql::functions::Parameter::{Any, Array, Common, Integer, Json, Number, Output, Temporal, Text};
use crate::sql::functions::{
    Arguments, Compiled, Failure, Formatter, Function, FunctionResult, FunctionRules, ResultType, TextUse, array,
    datetime, json, number, number_template, random, range, regex, text,
};
use crate::sql::is_time_of_day;
use crate::types::{CLOCK_START, DataType, ExtendedType, Value, ViolationKind};

pub static RULES: FunctionRules = FunctionRules {
    tables: &[FUNCTIONS],
    find_formatter,
    format_type_name: Some(format_operand_type),
    has_attribute_casts: false,
    min_literal_bytes: 4,
};

/// For a dialect that has the same functions, but converts operands implicitly.
pub static PERMISSIVE_RULES: FunctionRules = FunctionRules {
    tables: &[FUNCTIONS],
    find_formatter,
    format_type_name: None,
    has_attribute_casts: false,
    min_literal_bytes: 4,
};

const CLOCK_NAMES: &str = "clock_timestamp statement_timestamp transaction_timestamp";

#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    Function::new("btrim", &[Text, Text], ResultType::Text, text::trim::<true, true>).optional(1),
    Function::new("substring", &[Text, Text], ResultType::Text, regex::extract_match::<true>).compiled(regex::compile_search),
    Function::new("substr substring", &[Text, Integer, Integer], ResultType::Text, text::take_substring::<true>).optional(1),
    Function::new("strpos", &[Text, Text], ResultType::Integer, text::find_position::<0, 1>),
    Function::new("octet_length", &[Output], ResultType::Integer, text::count_bytes),
    Function::new("replace", &[Text, Text, Text], ResultType::Text, replace_text).accepting_null(),
    Function::new("translate", &[Text, Text, Text], ResultType::Text, text::translate),
    Function::new("split_part", &[Text, Text, Integer], ResultType::Text, text::split_part),
    Function::new("repeat", &[Text, Integer], ResultType::Text, text::repeat),
    Function::new("starts_with", &[Text, Text], ResultType::Boolean, text::test_prefix),
    Function::new("concat", &[Output], ResultType::Text, text::concatenate).variadic().accepting_null(),
    Function::new("concat_ws", &[Text, Output], ResultType::Text, text::concatenate_with_separator).variadic().accepting_null(),
    Function::new("format", &[Text, Output], ResultType::Text, format_text).optional(1).variadic().accepting_null().compiled(compile_format),
    Function::new("md5", &[Text], ResultType::Text, text::compute_md5),
    Function::new("greatest", &[Common], ResultType::Common, text::select_extreme::<true>).variadic().accepting_null(),
    Function::new("least", &[Common], ResultType::Common, text::select_extreme::<false>).variadic().accepting_null(),
    Function::new("num_nulls", &[Any], ResultType::Integer, count_nulls::<true>).variadic().accepting_null(),
    Function::new("num_nonnulls", &[Any], ResultType::Integer, count_nulls::<false>).variadic().accepting_null(),

    Function::new("~", &[Text, Text], ResultType::Boolean, regex::test_match).compiled(regex::compile_test::<false>),
    Function::new("~*", &[Text, Text], ResultType::Boolean, regex::test_match).compiled(regex::compile_test::<true>),
    Function::new("~similar", &[Text, Text, Text], ResultType::Boolean, regex::test_match).optional(1).compiled(regex::compile_similar),
    Function::new("regexp_like", &[Text, Text, Text], ResultType::Boolean, regex::test_match).optional(1).compiled(regex::compile_test::<false>),
    Function::new("regexp_count", &[Text, Text], ResultType::Integer, regex::count_matches).compiled(regex::compile_search),
    Function::new("regexp_substr", &[Text, Text], ResultType::Text, regex::extract_match::<false>).compiled(regex::compile_search),
    Function::new("regexp_match", &[Text, Text, Text], ResultType::TextArray, regex::extract_groups).optional(1).compiled(regex::compile_search),
    Function::new("regexp_replace", &[Text, Text, Text, Text], ResultType::Text, regex::replace_matches).optional(1).compiled(regex::compile_replacement),

    Function::new("round", &[Number, Integer], ResultType::Rounded, number::round).optional(1),
    Function::new("trunc", &[Number, Integer], ResultType::Rounded, number::truncate).optional(1),
    Function::new("sign", &[Number], ResultType::Inexact, number::get_sign),
    Function::new("sqrt", &[Number], ResultType::Inexact, number::compute_square_root),
    Function::new("power pow ^", &[Number, Number], ResultType::Inexact, number::compute_power).compiled(number::compile_exponent),
    Function::new("to_number", &[Text, Text], ResultType::Decimal, parse_number).compiled(number_template::compile_number_input),
    Function::new("to_char", &[Any, Text], ResultType::Text, number_template::format_with_template).compiled(number_template::compile_output),

    Function::new("extract", &[Text, Temporal], ResultType::Decimal, datetime::extract_decimal).compiled(datetime::compile_field),
    Function::new("date_part", &[Text, Temporal], ResultType::Float, datetime::extract_float).compiled(datetime::compile_field),
    Function::new("date_trunc", &[Text, Temporal], ResultType::Truncated, datetime::truncate_to_field).compiled(datetime::compile_truncation_field),
    Function::new("date", &[Any], ResultType::Date, |arguments| arguments.convert(&arguments.values[0], DataType::Date)),
    Function::new("age", &[Temporal], ResultType::Interval, datetime::compute_age).volatile(),
    Function::new("age", &[Temporal, Temporal], ResultType::Interval, datetime::compute_age),
    Function::new("daterange", &[Any, Any, Text], ResultType::Opaque("daterange"), range::build_date_range).optional(1).accepting_null(),
    Function::new("int4range", &[Integer, Integer, Text], ResultType::Opaque("int4range"), range::build_integer_range::<4>).optional(1).accepting_null(),
    Function::new("int8range", &[Integer, Integer, Text], ResultType::Opaque("int8range"), range::build_integer_range::<8>).optional(1).accepting_null(),
    Function::new("make_date", &[Integer, Integer, Integer], ResultType::Date, datetime::build_date),
    Function::new("make_time", &[Integer, Integer, Number], ResultType::Time, datetime::build_time),
    Function::new("make_timestamp", &[Integer, Integer, Integer, Integer, Integer, Number], ResultType::Timestamp, datetime::build_timestamp_from_fields),
    Function::new("to_date", &[Text, Text], ResultType::Date, parse_date).compiled(number_template::compile_date_input),
    Function::new("to_timestamp", &[Text, Text], ResultType::TimestampWithZone, parse_timestamp).compiled(number_template::compile_date_input),
    Function::new("to_timestamp", &[Number], ResultType::TimestampWithZone, datetime::convert_unix_time),
    Function::new("timezone", &[Any, Temporal], ResultType::OppositeZone, shift_time_zone),
    Function::new(CLOCK_NAMES, &[], ResultType::TimestampWithZone, |_| Ok(Value::Timestamp(CLOCK_START))).volatile(),

    Function::new("random", &[], ResultType::Float, random::generate_float).volatile(),
    Function::new("gen_random_uuid uuid_generate_v4 uuidv4", &[], ResultType::Uuid, random::generate_random_uuid).volatile(),
    Function::new("uuidv7", &[], ResultType::Uuid, random::generate_ordered_uuid).volatile(),

    Function::new("cardinality", &[Array], ResultType::Integer, array::count_elements),
    Function::new("array_ndims", &[Array], ResultType::Integer, array::count_dimensions),
    Function::new("array_length", &[Array, Integer], ResultType::Integer, |arguments| array::measure_dimension(arguments, |_, length| length)),
    Function::new("array_lower", &[Array, Integer], ResultType::Integer, |arguments| array::measure_dimension(arguments, |lower, _| lower)),
    Function::new("array_upper", &[Array, Integer], ResultType::Integer, |arguments| array::measure_dimension(arguments, |lower, length| lower + length - 1)),
    Function::new("string_to_array", &[Text, Text, Text], ResultType::TextArray, array::split_text).optional(1).accepting_null(),
    Function::new("array_to_string", &[Array, Text], ResultType::Text, join_elements),
    Function::new("[]", &[Array, Integer], ResultType::Element, array::get_element),
    Function::new("&&", &[Common, Common], ResultType::Boolean, |arguments| array::contains_elements(&arguments.values[0], &arguments.values[1], false, &arguments)),
    Function::new("@>", &[Common, Common], ResultType::Boolean, test_containment::<0, 1>),
    Function::new("<@", &[Common, Common], ResultType::Boolean, test_containment::<1, 0>),
    Function::new("->", &[Json, Any], ResultType::First, json::extract_member::<false>),
    Function::new("->>", &[Json, Any], ResultType::Text, json::extract_member::<true>),
    Function::new("#>", &[Json, Array], ResultType::First, json::extract_path::<false>),
    Function::new("#>>", &[Json, Array], ResultType::Text, json::extract_path::<true>),
    Function::new("-", &[Json, Any], ResultType::First, json::delete_members),
    Function::new("?", &[Json, Text], ResultType::Boolean, json::test_key),
    Function::new("json_typeof jsonb_typeof", &[Json], ResultType::Text, json::get_type),
    Function::new("json_array_length jsonb_array_length", &[Json], ResultType::Integer, json::count_elements),
];

fn find_formatter(data_type: &DataType, text_use: TextUse) -> Option<Formatter> {
    match data_type {
        DataType::Float { .. } | DataType::Timestamp { with_zone: true, .. } => Some(format_output),
        DataType::Extended(ExtendedType::Money) => Some(format_output),
        DataType::Boolean | DataType::Char { .. } if text_use == TextUse::Output => Some(format_output),
        _ => None,
    }
}

/// The name of `data_type` in an error about a function or an operator, which has no length.
fn format_operand_type(data_type: &DataType) -> String {
    match data_type {
        DataType::Char { .. } => "character".into(),
        DataType::Varchar { length: Some(_) } => "character varying".into(),
        DataType::Time { .. } | DataType::Timestamp { with_zone: false, .. } => {
            format_type_name(data_type) + " without time zone"
        }
        _ => format_type_name(data_type),
    }
}

fn count_nulls<'a, const IS_NULL: bool>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Integer(arguments.values.iter().filter(|value| value.is_null() == IS_NULL).count() as i64))
}

/// Accepts `%s`, `%L` and `%%`, without positions or widths.
/// Where an empty string is NULL, a NULL pattern or replacement stands for the empty string.
fn replace_text<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    if !arguments.rules.types.has_oracle_semantics && arguments.values.iter().any(Value::is_null) {
        return Ok(Value::Null);
    }
    text::replace(arguments)
}

fn compile_format(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    let template = regex::get_constant_text(constants, 0, "")?.replace("%%", "");
    template.split('%').skip(1).all(|after| after.starts_with(['s', 'L'])).then_some(Compiled::Validated)
}

fn format_text<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let template = arguments.take_text(0);
    let mut values = arguments.values[1..].iter();
    let mut characters = template.chars();
    let mut text = String::new();
    while let Some(character) = characters.next() {
        let Some(specifier @ ('s' | 'L')) = (character == '%').then(|| characters.next()).flatten() else {
            text.push(character);
            continue;
        };
        let value = values.next().ok_or_else(|| Failure::from_argument("too few arguments for format()"))?;
        let content = value.to_string();
        text += &match specifier {
            's' => content,
            _ if value.is_null() => "NULL".into(),
            _ => {
                let prefix = if content.contains('\\') { "E" } else { "" };
                format!("{prefix}'{}'", content.replace('\'', "''").replace('\\', "\\\\"))
            }
        };
        check_text_size(text.len())?;
    }
    Ok(Value::from_text(text))
}

fn parse_number<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let template = number_template::get_number_template(&arguments);
    let number = template.extract_number(&text);
    let scale = number.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let precision = (template.count_digits().0 + scale).min(1_000);
    arguments.parse_text(&number, ExtendedType::WideDecimal { precision: precision as u16, scale: scale as i16 })
}

fn parse_date<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let instant = number_template::get_date_template(&arguments).parse_text(&text, false)?;
    let date = instant.is_valid_date().then(|| Value::from_date_of(instant));
    date.ok_or_else(|| Failure::new(ViolationKind::DateOutOfRange, format!("date out of range: \"{text}\"")))
}

fn parse_timestamp<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    datetime::build_timestamp(number_template::get_date_template(&arguments).parse_text(&text, false)?)
}

/// `value AT TIME ZONE zone`: the local time of an instant, or the instant of a local time.
fn shift_time_zone<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let zone = &arguments.values[0];
    let settings = arguments.rules.types.extensions.date_settings;
    let build_zone_error = || Failure::from_argument(format!("time zone \"{zone}\" not recognized"));
    if arguments.get_type(1).is_some_and(is_time_of_day) {
        let time =
            arguments.parse_text(&arguments.values[1].to_string(), ExtendedType::TimeWithZone { decimals: 6 })?;
        return shift_time_with_zone(&time, zone, settings).ok_or_else(build_zone_error);
    }
    let instant = datetime::get_instant(&arguments.values[1])?;
    let is_local = matches!(arguments.get_type(1), Some(DataType::Timestamp { with_zone: false, .. }));
    datetime::build_timestamp(convert_time_zone(instant, zone, is_local, settings).ok_or_else(build_zone_error)?)
}

fn join_elements<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let separator = arguments.take_text(1);
    let array = array::get_array(&arguments.values[0])?;
    check_text_size(array.elements.len().saturating_mul(separator.len()))?;
    let elements = array.elements.iter().filter(|element| !element.is_null());
    Ok(Value::from_text(
        Vec::from_iter(elements.map(|element| format_output(element, &array.element_type))).join(&separator),
    ))
}

fn test_containment<'a, const OUTER: usize, const INNER: usize>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let outer = &arguments.values[OUTER];
    let inner = &arguments.values[INNER];
    match array::get_array(outer) {
        Ok(_) => array::contains_elements(outer, inner, true, &arguments),
        Err(_) => json::contains_document(&outer.to_string(), &inner.to_string(), &arguments),
    }
}
