//! MySQL's operators and functions. An argument that does not convert raises a warning, which a strict write makes an error.

mod coercion;
mod date_format;
mod datetime;
mod json;
mod number;
mod text;

pub use coercion::RULES as COERCION;
pub use date_format::select_parsing_function;

use super::conversion::number::format_float;
use crate::sql::functions::Parameter::{Any, Common, Text};
use crate::sql::functions::{Call, Formatter, Function, FunctionRules, ResultType, TextUse, random, text as shared};
use crate::sql::{Expr, Operator};
use crate::types::{DataType, Value};

pub static RULES: FunctionRules = FunctionRules {
    tables: &[FUNCTIONS],
    find_formatter,
    format_type_name: None,
    has_attribute_casts: false,
    min_literal_bytes: 4,
};

const BIGINT: DataType = DataType::Integer { bytes: 8 };
const DATETIME: DataType = DataType::Timestamp { decimals: 0, with_zone: false };

static TRUTH_TEST: Function = Function::new("?", &[Any], ResultType::Boolean, number::test_truth);

/// Builds the condition that `value` is not zero.
pub fn build_truth_test(value: Expr) -> Expr {
    value.wrap_in(Operator::Call(Call::new(&TRUTH_TEST, "?", None).into()))
}

#[rustfmt::skip]
const FUNCTIONS: &[Function] = {
    use ResultType::{Date, Decimal, Float, Integer, Time, Timestamp};
    const TEXT: ResultType = ResultType::Text;
    &[
        Function::new("+", &[Any, Any], Decimal, |arguments| number::apply_operator(arguments, Operator::Add)).typed(number::infer_sum_type),
        Function::new("-", &[Any, Any], Decimal, |arguments| number::apply_operator(arguments, Operator::Subtract)).typed(number::infer_sum_type),
        Function::new("*", &[Any, Any], Decimal, |arguments| number::apply_operator(arguments, Operator::Multiply)).typed(number::infer_sum_type),
        Function::new("/", &[Any, Any], Decimal, |arguments| number::apply_operator(arguments, Operator::Divide)).typed(number::infer_quotient_type),
        Function::new("% mod", &[Any, Any], Decimal, |arguments| number::apply_operator(arguments, Operator::Modulo)).typed(number::infer_sum_type),
        Function::new("//", &[Any, Any], Integer, number::divide_to_integer).typed(|_| Some(BIGINT)),
        Function::new("-", &[Any], Decimal, number::negate).typed(number::infer_sum_type),
        Function::new("abs", &[Any], Decimal, number::get_absolute_value).typed(number::infer_sum_type),
        Function::new("| & ^ << >> ~", &[Any, Any], Decimal, number::apply_bit_operator).optional(1),
        Function::new("round truncate", &[Any, Any], Decimal, number::round).optional(1).typed(|types| number::infer_sum_type(&types[..1])),
        Function::new("ceil ceiling floor", &[Any], Decimal, number::round_to_integer).typed(number::infer_sum_type),
        Function::new("sign", &[Any], Integer, number::get_sign),
        Function::new("pow power", &[Any, Any], Float, number::apply_float_function),
        Function::new("sqrt exp", &[Any], Float, number::apply_float_function),
        Function::new("greatest least", &[Common, Common], ResultType::Common, number::select_extreme).variadic(),
        Function::new("rand", &[], Float, random::generate_float).volatile(),
        Function::new("::signed ::unsigned", &[Any], Integer, number::cast_to_integer).typed(|_| Some(BIGINT)),
        Function::new("::decimal", &[Any, Any, Any], Decimal, number::cast_to_decimal),
        Function::new("::double", &[Any], Float, number::cast_to_double),
        Function::new("::single", &[Any], Float, |arguments| Ok(Value::Float((arguments.values[0].as_f64().unwrap_or_default() as f32).into()))),
        Function::from_operator("ifnull", &[Any, Any], || Operator::Coalesce),

        Function::new("::char", &[Text, Any], TEXT, text::cast_to_text),
        Function::new("concat", &[Text], TEXT, shared::concatenate).variadic(),
        Function::new("concat_ws", &[Text, Text], TEXT, shared::concatenate_with_separator).variadic().accepting_null(),
        Function::new("length octet_length", &[Text], Integer, text::count_bytes),
        Function::new("ucase", &[Text], TEXT, shared::convert_to_upper_case),
        Function::new("lcase", &[Text], TEXT, shared::convert_to_lower_case),
        Function::new("trim ltrim rtrim", &[Text, Text], TEXT, text::trim).optional(1),
        Function::new("lpad rpad", &[Text, Any, Text], TEXT, text::pad),
        Function::new("left right", &[Text, Any], TEXT, text::take_end),
        Function::new("substring substr mid", &[Text, Any, Any], TEXT, text::take_substring).optional(1),
        Function::new("substring_index", &[Text, Text, Any], TEXT, text::take_before_delimiter),
        Function::new("replace", &[Text, Text, Text], TEXT, shared::replace),
        Function::new("locate", &[Text, Text, Any], Integer, text::find_position).optional(1),
        Function::new("instr", &[Text, Text], Integer, text::find_position),
        Function::new("find_in_set", &[Text, Text], Integer, text::find_in_set),
        Function::new("elt", &[Any, Text], TEXT, text::select_by_index).variadic().accepting_null(),
        Function::new("repeat", &[Text, Any], TEXT, text::repeat),
        Function::new("ascii", &[Text], Integer, text::get_first_byte),
        Function::new("char", &[Any], TEXT, text::build_from_codes).variadic().accepting_null(),
        Function::new("hex", &[Any], TEXT, text::encode_hexadecimal),
        Function::new("unhex", &[Text], TEXT, text::decode_hexadecimal),
        Function::new("uuid", &[], TEXT, |arguments| Ok(Value::from_text(random::generate_random_uuid(arguments)?.to_string()))).volatile(),
        Function::new("regexp_like", &[Text, Text], Integer, text::test_pattern).compiled(text::compile_test),
        Function::new("regexp_substr", &[Text, Text], TEXT, text::extract_match).compiled(text::compile_search),
        Function::new("regexp_replace", &[Text, Text, Text], TEXT, text::replace_matches).compiled(text::compile_search),

        Function::new("date", &[Any], Date, datetime::cast_to_date),
        Function::new("timestamp ::datetime", &[Any, Any], Timestamp, datetime::cast_to_datetime).optional(1).typed(|_| Some(DATETIME)),
        Function::new("time ::time", &[Any, Any], Time, datetime::cast_to_time).optional(1).typed(|_| Some(DataType::Time { decimals: 0 })),
        Function::new("year quarter month day dayofmonth", &[Any], Integer, datetime::extract_date_part),
        Function::new("dayofweek weekday dayofyear to_days", &[Any], Integer, datetime::extract_calendar_part),
        Function::new("hour minute second microsecond", &[Any], Integer, datetime::extract_time_part),
        Function::new("last_day", &[Any], Date, datetime::get_last_day),
        Function::new("+days", &[Any, Any, Any, Any], Timestamp, datetime::add_interval).typed(|types| datetime::infer_sum_type(types, false)),
        Function::new("+time", &[Any, Any, Any, Any], Timestamp, datetime::add_interval).typed(|types| datetime::infer_sum_type(types, true)),
        Function::new("datediff", &[Any, Any], Integer, datetime::count_days_between),
        Function::new("timestampdiff", &[Any, Any, Any], Integer, datetime::count_units_between).typed(|_| Some(BIGINT)),
        Function::new("unix_timestamp", &[Any], Integer, datetime::convert_to_unix_time).optional(1).typed(|_| Some(BIGINT)),
        Function::new("from_unixtime", &[Any], Timestamp, datetime::convert_from_unix_time).typed(|_| Some(DATETIME)),
        Function::new("date_format", &[Any, Text], TEXT, date_format::format_date).compiled(date_format::compile_format),
        Function::new("dayname monthname", &[Any], TEXT, date_format::format_date),
        Function::new("str_to_date", &[Text, Text], Timestamp, date_format::parse_date).compiled(date_format::compile_format).typed(|_| Some(DATETIME)),
        Function::new("::str_to_date", &[Text, Text], Date, date_format::parse_date).compiled(date_format::compile_format),
        Function::new("::str_to_time", &[Text, Text], Time, date_format::parse_date).compiled(date_format::compile_format).typed(|_| Some(DataType::Time { decimals: 0 })),

        Function::new("json_valid", &[Any], Integer, json::test_validity),
        Function::new("::json", &[Any], TEXT, json::cast_to_json).typed(json::infer_document_type),
        Function::new("json_extract", &[Text, Text], TEXT, json::extract_member).compiled(json::compile_path).typed(json::infer_document_type),
        Function::new("json_unquote", &[Text], TEXT, json::unquote),
        Function::new("json_length", &[Text], Integer, json::count_members),
        Function::new("json_array json_object", &[Any], TEXT, json::build_document).optional(1).variadic().accepting_null().typed(json::infer_document_type),
    ]
};

fn find_formatter(data_type: &DataType, _: TextUse) -> Option<Formatter> {
    match data_type {
        DataType::Float { .. } | DataType::Time { .. } | DataType::Timestamp { .. } => Some(format_value),
        _ => None,
    }
}

/// Writes a float with the digits of its type, and a time with all of its type's fractional digits.
fn format_value(value: &Value<'_>, data_type: &DataType) -> String {
    match (value, data_type) {
        (Value::Float(float), _) => format_float(*float, (*data_type == DataType::Float { bytes: 4 }).then_some(6)),
        (_, DataType::Time { decimals } | DataType::Timestamp { decimals, .. })
            if !matches!(value, Value::Text(_) | Value::Date(_)) =>
        {
            let text = value.to_string();
            let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
            let width = if fraction.len() > usize::from(*decimals) { 6 } else { usize::from(*decimals) };
            if width == 0 { text.clone() } else { format!("{whole}.{fraction:0<width$}") }
        }
        _ => value.to_string(),
    }
}
