//! Teradata's own functions, and its conversion of values to text.

use crate::sql::Operator;
use crate::sql::functions::Parameter::{Any, Common, Integer, Number, Temporal, Text};
use crate::sql::functions::datetime::Field;
use crate::sql::functions::{
    Arguments, Compiled, Formatter, Function, FunctionResult, FunctionRules, ResultType, TextUse, datetime, number,
    number_template, regex, text,
};
use crate::types::calendar::{CalendarDate, Instant, MICROSECONDS_PER_DAY};
use crate::types::{DataType, Decimal, Interval, Numeral, Rounding, Value, ViolationKind};

pub static RULES: FunctionRules = FunctionRules {
    tables: &[FUNCTIONS],
    find_formatter,
    format_type_name: None,
    has_attribute_casts: true,
    min_literal_bytes: 1,
};

#[rustfmt::skip]
const FUNCTIONS: &[Function] = &[
    Function::from_operator("nvl", &[Any, Any], || Operator::Coalesce),
    Function::new("zeroifnull", &[Number], ResultType::First, replace_null_with_zero).accepting_null(),
    Function::new("nullifzero", &[Number], ResultType::First, replace_zero_with_null),
    Function::new("greatest", &[Common], ResultType::Common, text::select_extreme::<true>).variadic(),
    Function::new("least", &[Common], ResultType::Common, text::select_extreme::<false>).variadic(),

    Function::new("characters character chars char", &[Text], ResultType::Integer, text::count_characters),
    Function::new("index", &[Text, Text], ResultType::Integer, text::find_position::<0, 1>),
    Function::new("instr", &[Text, Text, Integer, Integer], ResultType::Integer, find_occurrence).optional(2),
    Function::new("oreplace", &[Text, Text, Text], ResultType::Text, text::replace).optional(1).accepting_null(),
    Function::new("otranslate", &[Text, Text, Text], ResultType::Text, text::translate).accepting_null(),
    Function::new("strtok", &[Text, Text, Integer], ResultType::Text, extract_token).optional(2),
    Function::new("regexp_similar", &[Text, Text, Text], ResultType::Integer, test_whole_match).optional(1).compiled(compile_whole_match),
    Function::new("regexp_substr", &[Text, Text, Integer, Integer, Text], ResultType::Text, extract_match).optional(3).compiled(compile_search::<4>),
    Function::new("regexp_instr", &[Text, Text, Integer, Integer, Integer, Text], ResultType::Integer, find_match).optional(4).compiled(compile_search::<5>),
    Function::new("regexp_replace", &[Text, Text, Text, Integer, Integer, Text], ResultType::Text, replace_matches).optional(4).accepting_null().compiled(compile_search::<5>),

    Function::new("round", &[Number, Integer], ResultType::Rounded, number::round).optional(1),
    Function::new("trunc", &[Any, Text], ResultType::Date, truncate_date).compiled(compile_date_unit),
    Function::new("trunc", &[Number, Integer], ResultType::First, truncate_number_or_date).optional(1),
    Function::new("sign", &[Number], ResultType::Rounded, number::get_sign),
    Function::new("sqrt", &[Number], ResultType::Float, |arguments| compute_with_float(arguments, number::compute_square_root)),
    Function::new("power **", &[Number, Number], ResultType::Float, |arguments| compute_with_float(arguments, number::compute_power)).compiled(number::compile_exponent),
    Function::new("to_number", &[Text], ResultType::Decimal, parse_number),
    Function::new("to_number", &[Text, Text], ResultType::Decimal, parse_number).compiled(number_template::compile_number_input),
    Function::new("to_char", &[Any, Text], ResultType::Text, number_template::format_with_template).compiled(number_template::compile_output),

    Function::new("to_date", &[Text, Text], ResultType::Date, parse_temporal::<false>).optional(1).compiled(number_template::compile_date_input),
    Function::new("to_timestamp", &[Text, Text], ResultType::Timestamp, parse_temporal::<true>).compiled(number_template::compile_date_input),
    Function::new("add_months", &[Any, Integer], ResultType::First, add_months),
    Function::new("last_day", &[Any], ResultType::Date, find_last_day),
    Function::new("months_between", &[Temporal, Temporal], ResultType::Decimal, count_months_between),
];

fn find_formatter(data_type: &DataType, text_use: TextUse) -> Option<Formatter> {
    match data_type {
        DataType::Char { .. } => Some(pad_text),
        DataType::Date => Some(format_date),
        DataType::Decimal { .. } if text_use == TextUse::Cast => Some(format_decimal),
        DataType::Integer { .. } | DataType::Decimal { .. } if text_use != TextUse::Cast => Some(justify_number),
        _ => None,
    }
}

/// A CHAR value keeps its padding in every expression.
fn pad_text(value: &Value<'_>, data_type: &DataType) -> String {
    let text = value.to_string();
    let padding_length = (data_type.max_chars().unwrap_or(0) as usize).saturating_sub(text.chars().count());
    text + &" ".repeat(padding_length)
}

/// A DATE's default format is YY/MM/DD.
fn format_date(value: &Value<'_>, _: &DataType) -> String {
    let Value::Date(date) = value else { return value.to_string() };
    format!("{:02}/{:02}/{:02}", date.year() % 100, date.month(), date.day())
}

/// A DECIMAL's default format always has a point, and no zero before it.
fn format_decimal(value: &Value<'_>, _: &DataType) -> String {
    let text = value.to_string();
    let unsigned = text.trim_prefix('-');
    let sign = &text[..text.len() - unsigned.len()];
    format!("{sign}{}{}", unsigned.trim_start_matches('0'), if text.contains('.') { "" } else { "." })
}

/// An implicit conversion right-justifies a number in the width of its type's default format.
pub(super) fn justify_number(value: &Value<'_>, data_type: &DataType) -> String {
    let (text, width) = match *data_type {
        DataType::Decimal { precision, .. } => (format_decimal(value, data_type), usize::from(precision) + 2),
        DataType::Integer { bytes } => (value.to_string(), [4, 6, 11, 20][bytes.ilog2() as usize]),
        _ => (value.to_string(), 0),
    };
    format!("{text:>width$}")
}

fn replace_null_with_zero<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    match (arguments.take(0), arguments.get_type(0).filter(|data_type| data_type.is_number())) {
        (Value::Null, Some(data_type)) => arguments.convert(&Value::Integer(0), data_type.clone()),
        (Value::Null, None) => Ok(Value::Integer(0)),
        (value, _) => Ok(value),
    }
}

fn replace_zero_with_null<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Some(arguments.take(0)).filter(|value| !value.is_zero()).unwrap_or_default())
}

fn build_argument_error() -> ViolationKind {
    ViolationKind::InvalidArgument(crate::types::ArgumentError::Value)
}

/// The zero-based form of the positive argument at `index`, which defaults to 1.
fn get_ordinal(arguments: &Arguments<'_, '_>, index: usize) -> Result<usize, ViolationKind> {
    usize::try_from(arguments.get_integer(index).unwrap_or(1).saturating_sub(1)).map_err(|_| build_argument_error())
}

/// `STRTOK(text, delimiters, number)`. Consecutive delimiters count as one.
fn extract_token<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let delimiters = arguments.take_text_or(1, " ");
    let mut tokens = text.split(|character| delimiters.contains(character)).filter(|token| !token.is_empty());
    Ok(tokens.nth(get_ordinal(&arguments, 2)?).map_or_default(|token| Value::from_text(token.to_owned())))
}

/// `INSTR(text, needle, position, occurrence)`. A negative position searches backwards from the end.
fn find_occurrence<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let needle = arguments.take_text(1);
    let start = arguments.get_integer(2).unwrap_or(1);
    let skipped_count = get_ordinal(&arguments, 3)?;
    let matches = (1..).zip(text.char_indices()).filter(|(_, (offset, _))| text[*offset..].starts_with(&*needle));
    let positions = Vec::from_iter(matches.map(|(position, _)| position));
    let last_position = text::count_chars(&text) + 1 + start.min(0);
    let position = match start {
        0 => None,
        1.. => positions.into_iter().filter(|position| *position >= start).nth(skipped_count),
        _ => positions.into_iter().rev().filter(|position| *position <= last_position).nth(skipped_count),
    };
    Ok(Value::Integer(position.unwrap_or(0)))
}

fn compile_whole_match(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    let pattern = format!("^(?:{})$", regex::get_constant_text(constants, 1, "")?);
    regex::compile_pattern(&pattern, regex::get_constant_text(constants, 2, "")?, "ic", false)
}

/// Teradata's patterns are Perl's, so the first match in priority order is the right one.
fn compile_search<const FLAGS_INDEX: usize>(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    let flags = regex::get_constant_text(constants, FLAGS_INDEX, "")?;
    regex::compile_pattern(regex::get_constant_text(constants, 1, "")?, flags, "ic", false)
}

fn test_whole_match<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    Ok(Value::Integer((regex::test_match(arguments)? == Value::Boolean(true)).into()))
}

/// The byte range of the match that the position and occurrence arguments select.
fn select_match(text: &str, arguments: &Arguments<'_, '_>) -> Result<Option<std::ops::Range<usize>>, ViolationKind> {
    let start = text::find_offset(text, get_ordinal(arguments, 2)? as i64);
    let selected = regex::get_pattern(arguments).regex.find_iter(&text[start..]).nth(get_ordinal(arguments, 3)?);
    Ok(selected.map(|selected| start + selected.start()..start + selected.end()))
}

fn extract_match<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    Ok(select_match(&text, &arguments)?.map_or_default(|range| Value::from_text(text[range].to_owned())))
}

fn find_match<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let is_after_match = arguments.get_integer(4) == Some(1);
    let offset = select_match(&text, &arguments)?.map(|range| if is_after_match { range.end } else { range.start });
    Ok(Value::Integer(offset.map_or(0, |offset| text::count_chars(&text[..offset]) + 1)))
}

/// The occurrence 0, which is the default, replaces every match.
fn replace_matches<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    if arguments.values[0].is_null() {
        return Ok(Value::Null);
    }
    let text = arguments.take_text(0);
    let replacement = arguments.take_text(2);
    let (before, searched) = text.split_at(text::find_offset(&text, get_ordinal(&arguments, 3)? as i64));
    let (skipped_count, replaced_count) = match arguments.get_integer(4) {
        None | Some(0) => (0, usize::MAX),
        Some(_) => (get_ordinal(&arguments, 4)?, 1),
    };
    let matches = regex::iter_matches(&regex::get_pattern(&arguments).regex, searched);
    let replaced = regex::substitute_matches(searched, matches.skip(skipped_count).take(replaced_count), &replacement)?;
    Ok(Value::from_text(format!("{before}{replaced}")))
}

fn compute_with_float<'a, 'b>(
    arguments: Arguments<'a, 'b>,
    compute: fn(Arguments<'a, 'b>) -> FunctionResult<'a>,
) -> FunctionResult<'a> {
    arguments.values[0] = arguments.convert(&arguments.values[0], DataType::Float { bytes: 8 })?;
    compute(arguments)
}

/// Text that is no number gives NULL.
fn parse_number<'a>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let digits = match arguments.get_compiled() {
        Compiled::NumberTemplate(template) => template.matches_exactly(&text).then(|| text.replace([',', '$'], "")),
        _ => Some(text.into_owned()),
    };
    let number =
        digits.and_then(|digits| Numeral::parse(digits.trim_matches(' '))?.round_to_written_scale(Rounding::HalfEven));
    Ok(number.map_or_default(|(decimal, _)| Value::Decimal(decimal.normalize())))
}

/// Returns `instant` as a timestamp or a date. It must be in the years 1 to 9999.
fn build_temporal(instant: Instant, has_time: bool) -> FunctionResult<'static> {
    let timestamp = instant.to_datetime().ok_or(ViolationKind::InvalidDate)?;
    Ok(if has_time { Value::Timestamp(timestamp) } else { Value::Date(timestamp.date()) })
}

fn parse_temporal<'a, const HAS_TIME: bool>(mut arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let text = arguments.take_text(0);
    let instant = number_template::get_date_template(&arguments).parse_text(&text, true);
    build_temporal(instant.map_err(|_| ViolationKind::InvalidDate)?, HAS_TIME)
}

/// The first argument, which is converted to a date unless it is a timestamp.
fn read_instant(arguments: &Arguments<'_, '_>) -> FunctionResult<'static, Instant> {
    match arguments.values[0].as_instant() {
        Some(instant) => Ok(instant),
        None => Ok(datetime::get_instant(&arguments.convert(&arguments.values[0], DataType::Date)?)?),
    }
}

/// The day is kept unless the new month is too short, so the end of a month need not stay one.
fn add_months<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let months = arguments.get_integer(1).unwrap_or(0).try_into().map_err(|_| ViolationKind::InvalidDate)?;
    let sum = Interval { months, ..Interval::default() }.add_to(read_instant(&arguments)?);
    build_temporal(sum.ok_or(ViolationKind::InvalidDate)?, matches!(arguments.values[0], Value::Timestamp(_)))
}

fn find_last_day<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let (day_number, _) = read_instant(&arguments)?.split_day();
    let date = CalendarDate::from_day_number(day_number);
    build_temporal(Instant::new(day_number + i64::from(datetime::count_days_in_month(date) - date.day), 0), false)
}

/// A whole number for equal days and for two ends of months. Otherwise the rest is a fraction of 31 days.
fn count_months_between<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let (end_day, end_time) = datetime::get_instant(&arguments.values[0])?.split_day();
    let (start_day, start_time) = datetime::get_instant(&arguments.values[1])?.split_day();
    let [end, start] = [end_day, start_day].map(CalendarDate::from_day_number);
    let month_count = (end.year - start.year) * 12 + i64::from(end.month - start.month);
    if end.day == start.day || [end, start].iter().all(|date| date.day == datetime::count_days_in_month(*date)) {
        return Ok(Value::Decimal(Decimal::from_integer(month_count)));
    }
    let length = Instant::new(month_count * 31 + i64::from(end.day - start.day), end_time - start_time);
    let month_length = Decimal::from_integer(31 * MICROSECONDS_PER_DAY);
    let months = Decimal::from_integer(length.0).divide(month_length, 30, Rounding::HalfEven);
    Ok(Value::Decimal(months.ok_or(ViolationKind::Overflow)?.normalize()))
}

fn compile_date_unit(constants: &[Option<Value<'static>>]) -> Option<Compiled> {
    Some(Compiled::Field(match regex::get_constant_text(constants, 1, "")?.to_ascii_uppercase().as_str() {
        "YYYY" | "YEAR" | "YY" | "Y" => Field::Year,
        "Q" => Field::Quarter,
        "MONTH" | "MON" | "MM" | "RM" => Field::Month,
        "IW" => Field::Week,
        "DDD" | "DD" | "J" => Field::Day,
        _ => return None,
    }))
}

fn truncate_date<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    let field = if let Compiled::Field(field) = arguments.get_compiled() { *field } else { Field::Day };
    build_temporal(datetime::truncate_instant(read_instant(&arguments)?, field), false)
}

fn truncate_number_or_date<'a>(arguments: Arguments<'a, '_>) -> FunctionResult<'a> {
    if arguments.values[0].as_instant().is_some() { truncate_date(arguments) } else { number::truncate(arguments) }
}
