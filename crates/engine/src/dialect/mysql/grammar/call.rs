//! Function calls, and the forms that only look like one.

use super::data_type::{build_decimal_type, parse_character_set_name, parse_sizes};
use super::expression::{
    PROPOSED_ROW, convert_to_condition, convert_to_value, parse_binary_chain, parse_column_reference,
};
use super::{add_warning, reject_syntax};
use crate::Result;
use crate::dialect::mysql::MODE;
use crate::dialect::mysql::charsets::find_collation;
use crate::dialect::mysql::functions::select_parsing_function;
use crate::sql::parser::Parser;
use crate::sql::{AggregateFunction, Call, CallFunction, Expr, Operator, QueryExpr, TableName};
use crate::types::{DataType, Domain, Value};

const INTERVAL_UNITS: &[&str] = &["MICROSECOND", "SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR"];

/// The built-in functions that only describe the server or the session, and that a query may call without any effect.
const INFORMATION_FUNCTIONS: &[&str] =
    &["version", "database", "schema", "user", "connection_id", "row_count", "found_rows", "format", "sleep"];

fn build_text(text: &str) -> Expr {
    Expr::Literal(Value::from_text(text.to_owned()))
}

fn build_integer(integer: impl Into<i64>) -> Expr {
    Expr::Literal(Value::Integer(integer.into()))
}

/// Parses CURRENT_TIMESTAMP or one of its relatives. Returns `None`, without moving, at anything else.
pub fn parse_clock(parser: &mut Parser<'_>) -> Result<Option<Expr>> {
    let timestamps = ["CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "LOCALTIME", "UTC_TIMESTAMP", "NOW (", "SYSDATE ("];
    let is_timestamp = parser.peek_any(&timestamps);
    let is_time = parser.peek_any(&["CURRENT_TIME", "UTC_TIME", "CURTIME ("]);
    if !is_timestamp && !is_time && !parser.peek_any(&["CURRENT_DATE", "UTC_DATE", "CURDATE ("]) {
        return Ok(None);
    }
    parser.advance();
    let sizes = if parser.consume_keywords("( )") { Vec::new() } else { parse_sizes(parser)? };
    let decimals = sizes.first().map_or(0, |&decimals| decimals.min(6) as u8);
    let data_type = match is_timestamp {
        true => DataType::Timestamp { decimals, with_zone: false },
        false if is_time => DataType::Time { decimals },
        false => DataType::Date,
    };
    Ok(Some(Expr::Apply(Operator::Now(data_type), Vec::new())))
}

fn parse_unit(parser: &mut Parser<'_>) -> Result<&'static str> {
    let unit = INTERVAL_UNITS.iter().find(|unit| parser.consume_keywords(unit));
    unit.copied().ok_or_else(|| parser.build_unsupported_error(&format!("The unit {}", parser.peek())))
}

/// Parses `INTERVAL count unit`, and adds it to `base`.
pub fn parse_interval(parser: &mut Parser<'_>, base: Expr, is_subtracted: bool) -> Result<Expr> {
    parser.expect_keywords("INTERVAL")?;
    let count = parser.parse_expression()?;
    let unit = parse_unit(parser)?;
    build_date_addition(parser, [base, count], unit, is_subtracted)
}

fn build_date_addition(parser: &Parser<'_>, [base, count]: [Expr; 2], unit: &str, is_subtracted: bool) -> Result<Expr> {
    let name = if INTERVAL_UNITS[4..].contains(&unit) { "+days" } else { "+time" };
    parser.build_call(name, vec![base, count, build_text(unit), build_integer(if is_subtracted { -1 } else { 1 })])
}

pub fn convert_to_binary(parser: &Parser<'_>, value: Expr) -> Result<Expr> {
    Ok(parser.build_call("concat", vec![value])?.wrap_in(Operator::WithCollation(find_collation("binary").0)))
}

pub fn parse_call(parser: &mut Parser<'_>) -> Result<Expr> {
    let name = parser.parse_table_name()?.to_string().to_lowercase();
    parser.expect_keywords("(")?;
    let call = match name.as_str() {
        "cast" | "convert" => parse_cast(parser)?,
        "trim" => parse_trim(parser)?,
        "group_concat" if parser.is_in_query => parse_group_concat(parser)?,
        "position" => {
            let needle = parse_binary_chain(parser, 1)?;
            parser.expect_keywords("IN")?;
            let text = parser.parse_expression()?;
            parser.build_call("locate", vec![needle, text])?
        }
        "extract" => {
            let unit = parse_unit(parser)?.to_lowercase();
            parser.expect_keywords("FROM")?;
            let value = parser.parse_expression()?;
            parser.build_call(&unit, vec![value])?
        }
        "date_add" | "date_sub" | "adddate" | "subdate" => {
            let base = parser.parse_expression()?;
            parser.expect_keywords(",")?;
            let is_subtracted = name.contains("sub");
            if parser.peek_keywords("INTERVAL") || name.starts_with("date") {
                parse_interval(parser, base, is_subtracted)?
            } else {
                let count = parser.parse_expression()?;
                build_date_addition(parser, [base, count], "DAY", is_subtracted)?
            }
        }
        "timestampadd" | "timestampdiff" => {
            let unit = parse_unit(parser)?;
            parser.expect_keywords(",")?;
            let Ok([first, second]) = <[Expr; 2]>::try_from(parser.parse_expression_list()?) else {
                return Err(reject_syntax(parser, "two values"));
            };
            match name.as_str() {
                "timestampadd" => build_date_addition(parser, [second, first], unit, false)?,
                _ => parser.build_call(&name, vec![first, second, build_text(unit)])?,
            }
        }
        "values" if parser.is_in_query => {
            let text = "'VALUES function' is deprecated and will be removed in a future release. Please use an alias \
                        (INSERT INTO ... VALUES (...) AS alias) and replace VALUES(col) in the ON DUPLICATE KEY UPDATE clause with alias.col instead";
            add_warning(parser, "1287", text);
            let qualifier = TableName { schema: None, name: PROPOSED_ROW.into() };
            QueryExpr::QualifiedColumn { qualifier, name: parse_column_reference(parser)?.1 }.apply_to(Vec::new())
        }
        _ => parse_plain_call(parser, &name)?,
    };
    parser.consume_keywords(")").then_some(call).ok_or_else(|| match parser.is_at_statement_end() {
        true => parser.build_syntax_error("`)`"),
        false => parser.build_unsupported_error(&format!("This form of {}", name.to_uppercase())),
    })
}

fn parse_plain_call(parser: &mut Parser<'_>, name: &str) -> Result<Expr> {
    let is_rewritten = matches!(name, "if" | "isnull" | "last_insert_id");
    if !is_rewritten && !MODE.sql.functions.has_function(name) {
        // A stored function may write rows.
        parser.calls_unknown_function |= !INFORMATION_FUNCTIONS.contains(&name);
        return Err(parser.build_unsupported_error(&format!("The function {}", name.to_uppercase())));
    }
    let mut arguments = Vec::new();
    while !parser.peek_keywords(")") && (arguments.is_empty() || parser.consume_any(&[",", "FROM", "FOR"])) {
        arguments.push(parser.parse_expression()?);
    }
    Ok(match (name, arguments.len()) {
        ("if", 3) => {
            arguments[0] = convert_to_condition(arguments[0].take());
            Expr::Apply(Operator::Case, arguments)
        }
        ("isnull", 1) => convert_to_value(Expr::Apply(Operator::IsNull, arguments)),
        ("last_insert_id", 0) => Expr::Column { name: "@@last_insert_id".into(), index: 0 },
        ("str_to_date", 2) if let Expr::Literal(Value::Text(format)) = &arguments[1] => {
            parser.build_call(select_parsing_function(format), arguments)?
        }
        ("timestamp" | "time", 2) | ("truncate", 1) | ("ltrim" | "rtrim", 2) => {
            return Err(parser.build_unsupported_error(&format!("This form of {}", name.to_uppercase())));
        }
        _ => parser.build_call(name, arguments)?,
    })
}

fn parse_cast(parser: &mut Parser<'_>) -> Result<Expr> {
    let value = parser.parse_expression()?;
    if parser.consume_keywords("USING") {
        let name = parse_character_set_name(parser)?;
        return if name == "utf8mb4" {
            parser.build_call("concat", vec![value])
        } else {
            Err(parser.build_unsupported_error(&format!("A conversion to {name}")))
        };
    }
    parser.consume_any(&["AS", ","]).ok_or_else(|| parser.build_syntax_error("`AS`"))?;
    if parser.peek_any(&["INT", "INTEGER", "BIGINT", "VARCHAR", "TEXT", "TIMESTAMP", "NUMERIC"]) {
        return Err(reject_syntax(parser, "a type such as SIGNED or CHAR"));
    }
    let type_name = parser.parse_identifier("a type")?.to_ascii_lowercase();
    parser.consume_any(&["INTEGER", "INT", "PRECISION"]);
    let sizes = parse_sizes(parser)?;
    let size = |index: usize, default: u32| build_integer(sizes.get(index).copied().unwrap_or(default));
    let (name, arguments) = match (type_name.as_str(), &sizes[..]) {
        ("binary", []) => return convert_to_binary(parser, value),
        ("signed" | "unsigned" | "double" | "json", []) => (format!("::{type_name}"), vec![value]),
        ("real", []) => ("::double".into(), vec![value]),
        ("char", [] | [_]) => ("::char".into(), vec![value, size(0, u32::MAX)]),
        ("date", []) => ("date".into(), vec![value]),
        ("datetime" | "time", [] | [..=6]) => (format!("::{type_name}"), vec![value, size(0, 0)]),
        ("decimal", [] | [1..=65] | [1..=65, ..=30]) if sizes.get(1) <= sizes.first() => {
            // The outer cast changes no value, and gives the result its type.
            let data_type =
                build_decimal_type(sizes.first().copied().unwrap_or(10), sizes.get(1).copied().unwrap_or(0));
            let call = parser.build_call("::decimal", vec![value, size(0, 10), size(1, 0)])?;
            return Ok(call.wrap_in(Operator::Cast(Domain::new(data_type, &MODE.sql).into())));
        }
        _ => return Err(parser.build_unsupported_error(&format!("This cast to {}", type_name.to_uppercase()))),
    };
    parser.build_call(&name, arguments)
}

fn parse_trim(parser: &mut Parser<'_>) -> Result<Expr> {
    let name = parser.consume_one_of(&[("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")]);
    parser.consume_keywords("FROM");
    let mut arguments = vec![parser.parse_expression()?];
    if parser.consume_keywords("FROM") {
        arguments.insert(0, parser.parse_expression()?);
    }
    parser.build_call(name.unwrap_or("trim"), arguments)
}

fn parse_group_concat(parser: &mut Parser<'_>) -> Result<Expr> {
    let is_distinct = parser.consume_keywords("DISTINCT");
    let parts = parser.parse_expression_list()?;
    let order_by = parser.parse_order_by()?;
    let separator = if parser.consume_keywords("SEPARATOR") { parser.parse_string()? } else { ",".into() };
    let call = Call {
        function: CallFunction::Aggregate(AggregateFunction::StringAgg),
        is_distinct,
        order_by,
        filter: None,
        window: None,
    };
    Ok(QueryExpr::Call(call).apply_to(vec![parser.build_call("concat", parts)?, build_text(&separator)]))
}
