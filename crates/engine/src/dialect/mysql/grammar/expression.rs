//! Expressions. A truth value is the integer 0 or 1, and any value can be a condition.
//!
//! A predicate in the place of a value is therefore cast to an integer, and [`convert_to_condition`] removes that cast again.

use sqlparser::tokenizer::Token;

use super::call::{parse_call, parse_clock, parse_interval};
use super::session::parse_variable_name;
use super::{parse_name, parse_word_or_string, reject, reject_syntax};
use crate::Result;
use crate::catalog::DatabaseError;
use crate::dialect::mysql::MODE;
use crate::dialect::mysql::charsets::{find_collation, find_default_collation, select_collation};
use crate::dialect::mysql::conversion::build_binary_literal;
use crate::dialect::mysql::conversion::number::NumberPrefix;
use crate::dialect::mysql::functions::build_truth_test;
use crate::dialect::mysql::lexer::CONCAT_OPERATOR;
use crate::sql::parser::Parser;
use crate::sql::{Comparison, Expr, Operator, QueryExpr, TableName, UNBOUND_COLLATION};
use crate::types::{DataType, Domain, Value, WideNumber, escape_bytes};

/// The alias of the row that `VALUES(column)` reads. No identifier can have this name.
pub const PROPOSED_ROW: &str = "\0proposed";

const TRUTH_TYPE: DataType = DataType::Integer { bytes: 4 };

const COMPARISONS: &[(&str, Comparison)] = &[
    ("=", Comparison::Equal),
    ("<=>", Comparison::NotDistinct),
    ("<>", Comparison::NotEqual),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
];

/// Each operator with its precedence, and the name of its function.
const BINARY_OPERATORS: &[(&str, u8, &str)] = &[
    ("|", 1, "|"),
    ("&", 2, "&"),
    ("<<", 3, "<<"),
    (">>", 3, ">>"),
    ("+", 4, "+"),
    ("-", 4, "-"),
    ("*", 5, "*"),
    ("/", 5, "/"),
    ("%", 5, "%"),
    ("MOD", 5, "%"),
    ("DIV", 5, "//"),
    ("^", 6, "^"),
    (CONCAT_OPERATOR, 7, "concat"),
];

pub fn convert_to_value(predicate: Expr) -> Expr {
    predicate.wrap_in(Operator::Cast(Domain::new(TRUTH_TYPE, &MODE.sql).into()))
}

pub fn convert_to_condition(expr: Expr) -> Expr {
    match expr {
        Expr::Apply(Operator::Cast(domain), mut operands) if domain.data_type == TRUTH_TYPE => operands.remove(0),
        value => build_truth_test(value),
    }
}

fn negate_if(is_negated: bool, predicate: Expr) -> Expr {
    convert_to_value(if is_negated { predicate.wrap_in(Operator::Not) } else { predicate })
}

pub fn parse_expression(parser: &mut Parser<'_>) -> Result<Expr> {
    let expr = parse_logical_chain(parser, &["OR", "||"], Operator::Or, parse_exclusive_or)?;
    if parser.peek_any(&[":=", "SOUNDS LIKE", "MEMBER OF"]) {
        return Err(parser.build_unsupported_error(&format!("The operator {}", parser.peek())));
    }
    Ok(expr)
}

fn parse_logical_chain(
    parser: &mut Parser<'_>,
    words: &[&str],
    operator: Operator,
    parse_operand: fn(&mut Parser<'_>) -> Result<Expr>,
) -> Result<Expr> {
    let first = parse_operand(parser)?;
    if !parser.peek_any(words) {
        return Ok(first);
    }
    let mut operands = vec![convert_to_condition(first)];
    while parser.consume_any(words) {
        operands.push(convert_to_condition(parse_operand(parser)?));
    }
    Ok(convert_to_value(Expr::Apply(operator, operands)))
}

fn parse_exclusive_or(parser: &mut Parser<'_>) -> Result<Expr> {
    let parse_conjunction =
        |parser: &mut Parser<'_>| parse_logical_chain(parser, &["AND", "&&"], Operator::And, parse_negation);
    let mut left = parse_conjunction(parser)?;
    while parser.consume_keywords("XOR") {
        parser.increment_depth()?;
        let right = parse_conjunction(parser)?;
        left = convert_to_value(Expr::compare(
            Comparison::NotEqual,
            convert_to_condition(left),
            convert_to_condition(right),
        ));
    }
    Ok(left)
}

fn parse_negation(parser: &mut Parser<'_>) -> Result<Expr> {
    let mut negation_count = 0;
    while parser.consume_keywords("NOT") {
        negation_count += 1;
    }
    let expr = parse_comparison(parser)?;
    Ok(if negation_count == 0 { expr } else { negate_if(negation_count % 2 == 1, convert_to_condition(expr)) })
}

fn parse_comparison(parser: &mut Parser<'_>) -> Result<Expr> {
    let depth = parser.depth;
    let mut left = parse_predicate(parser)?;
    while !matches!(parser.peek(), Token::Comma | Token::RParen) {
        left = if let Some(predicate) = parser.parse_subquery_predicate(&left)? {
            convert_to_value(predicate)
        } else if let Some(comparison) = parser.consume_one_of(COMPARISONS) {
            let right = parse_predicate(parser)?;
            convert_to_value(parser.build_comparison(comparison, left, right)?)
        } else if let Some(is_negated) = parser.consume_one_of(&[("IS NOT", true), ("IS", false)]) {
            negate_if(is_negated, parse_is_test(parser, left)?)
        } else {
            break;
        };
        parser.increment_depth()?;
    }
    parser.depth = depth;
    Ok(left)
}

fn parse_is_test(parser: &mut Parser<'_>, value: Expr) -> Result<Expr> {
    if parser.consume_any(&["NULL", "UNKNOWN"]) {
        return Ok(value.wrap_in(Operator::IsNull));
    }
    let expected = parser
        .consume_one_of(&[("TRUE", true), ("FALSE", false)])
        .ok_or_else(|| reject_syntax(parser, "NULL, TRUE or FALSE"))?;
    Ok(Expr::compare(Comparison::NotDistinct, convert_to_condition(value), Expr::Literal(Value::Boolean(expected))))
}

fn parse_predicate(parser: &mut Parser<'_>) -> Result<Expr> {
    let value = parse_binary_chain(parser, 1)?;
    if matches!(parser.peek(), Token::Comma | Token::RParen) {
        return Ok(value);
    }
    if parser.peek_any(&["IN", "NOT IN"])
        && let Some(predicate) = parser.parse_subquery_predicate(&value)?
    {
        return Ok(convert_to_value(predicate));
    }
    let is_negated = parser.peek_any(&["NOT IN", "NOT BETWEEN", "NOT LIKE", "NOT REGEXP", "NOT RLIKE"])
        && parser.consume_keywords("NOT");
    let predicate = if parser.consume_keywords("IN") {
        let items = parser.parse_parenthesized(Parser::parse_expression_list)?;
        parser.build_membership(value, items)?
    } else if parser.consume_keywords("BETWEEN") {
        let low = parse_binary_chain(parser, 1)?;
        parser.expect_keywords("AND")?;
        Expr::between(parser.check_term_count(value)?, low, parse_binary_chain(parser, 1)?)
    } else if parser.consume_keywords("LIKE") {
        let mut operands = vec![value, parse_unary(parser)?];
        operands.extend(parser.consume_keywords("ESCAPE").then(|| parse_unary(parser)).transpose()?);
        Expr::Apply(Operator::Like(UNBOUND_COLLATION), operands)
    } else if parser.consume_any(&["REGEXP", "RLIKE"]) {
        let pattern = parse_binary_chain(parser, 1)?;
        convert_to_condition(parser.build_call("regexp_like", vec![value, pattern])?)
    } else {
        return Ok(value);
    };
    Ok(negate_if(is_negated, predicate))
}

pub fn parse_binary_chain(parser: &mut Parser<'_>, min_precedence: u8) -> Result<Expr> {
    let depth = parser.depth;
    let mut left = parse_unary(parser)?;
    while !matches!(parser.peek(), Token::Comma | Token::RParen)
        && let Some(&(symbol, precedence, name)) =
            BINARY_OPERATORS.iter().find(|(symbol, ..)| parser.peek_keywords(symbol))
        && precedence >= min_precedence
    {
        parser.advance();
        parser.increment_depth()?;
        left = if matches!(symbol, "+" | "-") && parser.peek_keywords("INTERVAL") {
            parse_interval(parser, left, symbol == "-")?
        } else {
            let right = parse_binary_chain(parser, precedence + 1)?;
            parser.build_call(name, vec![left, right])?
        };
    }
    parser.depth = depth;
    Ok(left)
}

fn parse_unary(parser: &mut Parser<'_>) -> Result<Expr> {
    let Some(symbol) = ["-", "+", "~", "!", "BINARY"].into_iter().find(|symbol| parser.consume_keywords(symbol)) else {
        return parse_primary(parser).and_then(|expr| parse_suffixes(parser, expr));
    };
    parser.increment_depth()?;
    let operand = parse_unary(parser)?;
    parser.depth -= 1;
    Ok(match (symbol, operand) {
        ("+", operand) => operand,
        ("-", Expr::Literal(Value::Integer(integer))) => Expr::Literal(Value::from_wide_integer(-i128::from(integer))),
        ("!", operand) => negate_if(true, convert_to_condition(operand)),
        ("BINARY", operand) => super::call::convert_to_binary(parser, operand)?,
        (_, operand) => parser.build_call(symbol, vec![operand])?,
    })
}

fn parse_suffixes(parser: &mut Parser<'_>, mut expr: Expr) -> Result<Expr> {
    if let Some(is_unquoted) = parser.consume_one_of(&[("->", false), ("->>", true)]) {
        let path = Expr::Literal(Value::from_text(parser.parse_string()?));
        expr = parser.build_call("json_extract", vec![expr, path])?;
        if is_unquoted {
            expr = parser.build_call("json_unquote", vec![expr])?;
        }
    }
    if !parser.consume_keywords("COLLATE") {
        return Ok(expr);
    }
    let name = parse_word_or_string(parser, "a collation")?;
    match find_collation(
        &select_collation(None, Some(&name)).map_err(|error| reject(parser, error))?.unwrap_or_default(),
    ) {
        (collation, true) => Ok(expr.wrap_in(Operator::WithCollation(collation))),
        _ => Err(parser.build_unsupported_error(&format!("The collation {name}"))),
    }
}

fn parse_primary(parser: &mut Parser<'_>) -> Result<Expr> {
    if let Some(literal) = parse_literal(parser)? {
        return Ok(literal);
    }
    if let Some(name) = parse_variable_name(parser) {
        return Ok(Expr::Column { name, index: 0 });
    }
    let is_qualified = parser.peek_ahead(1) == &Token::Period;
    let is_exists = parser.peek_keywords("EXISTS");
    if !is_qualified && let Some(operand) = parser.parse_query_operand()? {
        return Ok(if is_exists { convert_to_value(operand) } else { operand });
    }
    if parser.peek_query() && parser.peek_keywords("( SELECT") || is_exists {
        return Err(parser.build_unsupported_error("A subquery in this place"));
    }
    if parser.consume_keywords("ROW (") || parser.consume_keywords("(") {
        let mut fields = parser.parse_expression_list()?;
        parser.expect_keywords(")")?;
        return Ok(if fields.len() == 1 { fields.remove(0) } else { Expr::Apply(Operator::Row, fields) });
    }
    if parser.consume_keywords("CASE") {
        return parser.parse_case();
    }
    if let Some(clock) = parse_clock(parser)? {
        return Ok(clock);
    }
    if parser.peek_any(&["INTERVAL", "MATCH", "CURRENT_USER", "{", "?"]) {
        return Err(parser.build_unsupported_error(&format!("This use of {}", parser.peek())));
    }
    if matches!(parser.peek(), Token::Word(_)) && parser.peek_ahead(if is_qualified { 3 } else { 1 }) == &Token::LParen
    {
        return parse_call(parser);
    }
    // The shared grammar of SELECT has no modifiers.
    if parser.peek_spelling(0).to_ascii_uppercase().starts_with("SQL_") && super::is_reserved(&parser.peek_spelling(0))
        || parser.peek_any(&["STRAIGHT_JOIN", "HIGH_PRIORITY", "DISTINCTROW", "SQL_NO_CACHE", "SQL_BUFFER_RESULT"])
    {
        return Err(parser.build_unsupported_error("This modifier of SELECT"));
    }
    Ok(match parse_column_reference(parser)? {
        (Some(qualifier), name) if parser.is_in_query => {
            QueryExpr::QualifiedColumn { qualifier, name }.apply_to(Vec::new())
        }
        (_, name) => Expr::Column { name, index: 0 },
    })
}

/// Returns a column's qualifier and its name.
pub fn parse_column_reference(parser: &mut Parser<'_>) -> Result<(Option<TableName>, String)> {
    if parser.peek_ahead(1) != &Token::Period {
        return Ok((None, parse_name(parser, "a value")?));
    }
    let first = parser.parse_table_name()?;
    Ok(match parser.consume_keywords(".") {
        true => (Some(TableName { schema: None, name: first.name }), parser.parse_identifier("a column's name")?),
        false => (first.schema.map(|name| TableName { schema: None, name }), first.name),
    })
}

/// Parses a constant with an optional sign. Returns `None` at anything else.
pub fn parse_signed_literal(parser: &mut Parser<'_>) -> Result<Option<Expr>> {
    if parser.peek_any(&["-", "+"]) && matches!(parser.peek_ahead(1), Token::Number(..)) {
        parse_unary(parser).map(Some)
    } else {
        parse_literal(parser)
    }
}

/// Returns `None`, without moving, at anything but a constant.
fn parse_literal(parser: &mut Parser<'_>) -> Result<Option<Expr>> {
    let value = match parser.peek() {
        Token::Number(digits, _) if digits.contains(['e', 'E']) => match digits.parse::<f64>() {
            Ok(float) if float.is_finite() => Value::Float(float),
            _ => {
                return Err(reject(
                    parser,
                    DatabaseError::new("1367", format!("Illegal double '{digits}' value found during parsing")),
                ));
            }
        },
        Token::Number(digits, _) => match digits.parse() {
            Ok(integer) => Value::Integer(integer),
            Err(_) => NumberPrefix::parse(digits)
                .map_or_default(|prefix| Value::from_wide_number(WideNumber::Finite(prefix.to_decimal()))),
        },
        Token::SingleQuotedString(_) | Token::NationalStringLiteral(_) => {
            let mut text = parser.parse_string()?;
            while matches!(parser.peek(), Token::SingleQuotedString(_)) {
                text += &parser.parse_string()?;
            }
            return Ok(Some(Expr::Literal(Value::from_text(text))));
        }
        Token::HexStringLiteral(digits)
            if let Some(bytes) = decode_digits(digits, 16).filter(|_| digits.len() % 2 == 0) =>
        {
            build_binary_literal(bytes)
        }
        Token::SingleQuotedByteStringLiteral(digits) if let Some(bytes) = decode_digits(digits, 2) => {
            build_binary_literal(bytes)
        }
        Token::Word(word) if word.quote_style.is_none() => return parse_word_literal(parser),
        _ => return Ok(None),
    };
    parser.advance();
    Ok(Some(Expr::Literal(value)))
}

/// Decodes hexadecimal or binary digits. The first byte may have fewer.
pub fn decode_digits(digits: &str, radix: u32) -> Option<Vec<u8>> {
    let decode_byte =
        |chunk: &[u8]| chunk.iter().try_fold(0, |byte, &digit| Some(byte * radix + char::from(digit).to_digit(radix)?));
    digits.as_bytes().rchunks(8 / radix.ilog2() as usize).rev().map(|chunk| Some(decode_byte(chunk)? as u8)).collect()
}

fn parse_word_literal(parser: &mut Parser<'_>) -> Result<Option<Expr>> {
    if let Some(value) =
        parser.consume_one_of(&[("NULL", Value::Null), ("TRUE", Value::Integer(1)), ("FALSE", Value::Integer(0))])
    {
        return Ok(Some(Expr::Literal(value)));
    }
    let word = parser.peek_spelling(0).to_ascii_lowercase();
    let is_text = matches!(parser.peek_ahead(1), Token::SingleQuotedString(_));
    if is_text && matches!(word.as_str(), "date" | "time" | "timestamp") {
        parser.advance();
        let text = parser.parse_string()?;
        let call = parser.build_call(&word, vec![Expr::Literal(Value::from_text(text.clone()))])?;
        return match crate::sql::evaluate_strictly(|| call.evaluate(&[], &MODE.sql).is_ok()) {
            true => Ok(Some(call)),
            false => Err(reject(
                parser,
                DatabaseError::new(
                    "1525",
                    format!("Incorrect {} value: '{text}'", word.replace("timestamp", "datetime").to_uppercase()),
                ),
            )),
        };
    }
    let is_bytes = matches!(parser.peek_ahead(1), Token::HexStringLiteral(_) | Token::SingleQuotedByteStringLiteral(_));
    let Some(character_set) =
        word.strip_prefix('_').filter(|name| (is_text || is_bytes) && find_default_collation(name).is_ok())
    else {
        return Ok(None);
    };
    parser.advance();
    let Some(Expr::Literal(value)) = parse_literal(parser)? else {
        return Err(parser.build_syntax_error("text in quotes"));
    };
    let text = super::super::conversion::as_bytes(&value).map_or_else(|| value.to_string(), escape_bytes);
    let is_simulated = text.is_ascii() || character_set == "binary" || character_set.starts_with("utf8");
    is_simulated.ok_or_else(|| parser.build_unsupported_error(&format!("Text in {character_set}")))?;
    Ok(Some(Expr::Literal(Value::from_text(text))))
}
