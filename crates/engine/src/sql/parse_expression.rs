//! The grammar of expressions: logical operators, then predicates, then binary operators by precedence, then operands.

use sqlparser::tokenizer::Token;

use super::evaluate::replace_empty_text;
use super::parse_predicate::negate_if;
use super::parser::Parser;
use super::{Comparison, Expr, Operator};
use crate::types::{DataType, Domain, Value, WideNumber};
use crate::{Result, limits};

const MAX_TREE_HEIGHT: usize = 4 * limits::MAX_SQL_NESTING;

#[derive(Clone, Copy)]
enum BinaryOperator {
    Native(fn() -> Operator),
    /// A function of the dialect, by name.
    Call(&'static str),
    NegatedCall(&'static str),
    AtTimeZone,
}

/// Each operator with its precedence. A longer phrase precedes its prefix.
const BINARY_OPERATORS: &[(&str, u8, BinaryOperator)] = &[
    ("* *", 4, BinaryOperator::Call("**")),
    ("+", 2, BinaryOperator::Native(|| Operator::Add)),
    ("-", 2, BinaryOperator::Native(|| Operator::Subtract)),
    ("*", 3, BinaryOperator::Native(|| Operator::Multiply)),
    ("/", 3, BinaryOperator::Native(|| Operator::Divide)),
    ("%", 3, BinaryOperator::Native(|| Operator::Modulo)),
    ("MOD", 3, BinaryOperator::Native(|| Operator::Modulo)),
    ("||", 1, BinaryOperator::Native(|| Operator::Concat)),
    ("^", 4, BinaryOperator::Call("^")),
    ("AT TIME ZONE", 5, BinaryOperator::AtTimeZone),
    ("~", 1, BinaryOperator::Call("~")),
    ("~*", 1, BinaryOperator::Call("~*")),
    ("!~", 1, BinaryOperator::NegatedCall("~")),
    ("!~*", 1, BinaryOperator::NegatedCall("~*")),
    ("->", 1, BinaryOperator::Call("->")),
    ("->>", 1, BinaryOperator::Call("->>")),
    ("#>", 1, BinaryOperator::Call("#>")),
    ("#>>", 1, BinaryOperator::Call("#>>")),
    ("@>", 1, BinaryOperator::Call("@>")),
    ("<@", 1, BinaryOperator::Call("<@")),
    ("&&", 1, BinaryOperator::Call("&&")),
    ("? |", 1, BinaryOperator::Call("?|")),
    ("? &", 1, BinaryOperator::Call("?&")),
    ("?", 1, BinaryOperator::Call("?")),
];

/// Valid SQL that can follow an operand, and that is not simulated.
const UNSIMULATED_OPERATORS: &[&str] =
    &["&", "|", "#", "<<", ">>", "@", "@@", "@?", "#-", "^@", "OVERLAPS", "COLLATE", "OPERATOR (", "AT LOCAL"];

/// The collations that order text by code point, as every comparison here does.
const BINARY_COLLATIONS: &[&str] = &["\"C\"", "\"POSIX\"", "\"default\"", "ucs_basic", "\"ucs_basic\"", "pg_c_utf8"];

/// Parses `text`, which is one expression of a script.
pub fn parse_scalar(text: &str, rules: impl Into<&'static super::SqlRules>) -> Result<Expr> {
    let mut parser = Parser::new(text, rules.into(), 1)?;
    parser.strictness = super::Strictness::Strict;
    let expr = parser.parse_expression()?;
    parser.is_at_statement_end().then_some(expr).ok_or_else(|| parser.build_syntax_error("the end of the expression"))
}

impl Parser<'_> {
    pub(crate) fn parse_expression(&mut self) -> Result<Expr> {
        let depth = self.depth;
        self.increment_depth()?;
        let expr = match self.rules.grammar {
            Some(grammar) => (grammar.parse_expression)(self)?,
            None => self.parse_logical_chain("OR", Operator::Or, |parser| {
                parser.parse_logical_chain("AND", Operator::And, Self::parse_negation)
            })?,
        };
        self.depth = depth;
        if let Some(operator) = UNSIMULATED_OPERATORS.iter().find(|operator| self.peek_keywords(operator)) {
            return Err(self.build_unsupported_error(&format!("The operator {}", operator.trim_suffix(" ("))));
        }
        // An operator chain adds levels above its first operand, which `increment_depth` did not count for that
        // operand.
        let height = expr.compute_height();
        if height > MAX_TREE_HEIGHT {
            return Err(self.build_error(format!(
                "This expression is too large: its syntax tree has {height} levels, and the limit is {MAX_TREE_HEIGHT}."
            )));
        }
        // A comparison has rewritten each row that it applies to. One at the top is left to the enclosing expression.
        let Expr::Apply(_, operands) = &expr else { return Ok(expr) };
        let is_row = |operator: &Operator| *operator == Operator::Row;
        if operands.iter().any(|operand| operand.contains_operator(is_row)) {
            return Err(self.build_unsupported_error("This use of a row"));
        }
        Ok(expr)
    }

    fn parse_logical_chain(
        &mut self,
        word: &str,
        operator: Operator,
        parse_operand: fn(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let first = parse_operand(self)?;
        if !self.peek_keywords(word) {
            return Ok(first);
        }
        let mut operands = vec![first];
        while self.consume_keywords(word) {
            operands.push(parse_operand(self)?);
        }
        Ok(Expr::Apply(operator, operands))
    }

    fn parse_negation(&mut self) -> Result<Expr> {
        let mut is_negated = false;
        while self.consume_keywords("NOT") {
            is_negated = !is_negated;
        }
        Ok(negate_if(is_negated, self.parse_predicate()?))
    }

    /// Limits an operand that is about to be duplicated, because nested duplication grows exponentially.
    pub(crate) fn check_term_count(&self, expr: Expr) -> Result<Expr> {
        let term_count = expr.count_terms();
        if term_count > limits::MAX_SQL_NESTING {
            return Err(self.build_error(format!(
                "The operand of this BETWEEN or CASE is too large: it has {term_count} terms, and the limit is {}.",
                limits::MAX_SQL_NESTING
            )));
        }
        Ok(expr)
    }

    /// Parses an expression without a comparison or a logical operator at its top.
    pub(super) fn parse_sum(&mut self) -> Result<Expr> {
        self.parse_binary_chain(1)
    }

    fn peek_binary_operator(&self) -> Option<&'static (&'static str, u8, BinaryOperator)> {
        if matches!(self.peek(), Token::Comma | Token::RParen) || self.peek_keywords("^ =") {
            return None;
        }
        BINARY_OPERATORS.iter().find(|(phrase, ..)| self.peek_keywords(phrase))
    }

    fn parse_binary_chain(&mut self, min_precedence: u8) -> Result<Expr> {
        let depth = self.depth;
        let mut left = self.parse_unary()?;
        while let Some(&(phrase, precedence, operator)) = self.peek_binary_operator()
            && precedence >= min_precedence
        {
            self.expect_keywords(phrase)?;
            self.increment_depth()?;
            let right = self.parse_binary_chain(precedence + 1)?;
            left = self.build_binary(operator, left, right)?;
        }
        self.depth = depth;
        Ok(left)
    }

    fn build_binary(&self, operator: BinaryOperator, left: Expr, right: Expr) -> Result<Expr> {
        Ok(match operator {
            BinaryOperator::Native(build) => Expr::Apply(build(), vec![left, right]),
            BinaryOperator::Call(name) => self.build_call(name, vec![left, right])?,
            BinaryOperator::NegatedCall(name) => self.build_call(name, vec![left, right])?.wrap_in(Operator::Not),
            BinaryOperator::AtTimeZone => self.build_call("timezone", vec![right, left])?,
        })
    }

    fn parse_unary(&mut self) -> Result<Expr> {
        let mut is_negative = false;
        while let Some(is_minus) = self.consume_one_of(&[("-", true), ("+", false)]) {
            is_negative ^= is_minus;
        }
        let primary = self.parse_primary()?;
        // The sign belongs to a number, so that the least integer has its type and an attribute list applies to both.
        let (primary, is_negative) = match primary {
            Expr::Literal(Value::Integer(integer)) if is_negative && !self.peek_keywords("::") => {
                (Expr::Literal(Value::Integer(-integer)), false)
            }
            primary => (primary, is_negative),
        };
        let expr = self.parse_suffixes(primary)?;
        Ok(if is_negative { expr.wrap_in(Operator::Negate) } else { expr })
    }

    fn parse_suffixes(&mut self, mut expr: Expr) -> Result<Expr> {
        loop {
            expr = if self.consume_keywords("::") {
                expr.wrap_in(Operator::Cast(Domain::new(self.parse_data_type()?, self.rules).into()))
            } else if self.consume_keywords("[") {
                let subscript = if self.peek_keywords(":") { None } else { Some(self.parse_expression()?) };
                let subscript = subscript.filter(|_| self.consume_keywords("]") && !self.peek_keywords("["));
                let subscript = subscript.filter(|subscript| !matches!(subscript, Expr::Literal(Value::Text(_))));
                self.build_call(
                    "[]",
                    vec![expr, subscript.ok_or_else(|| self.build_unsupported_error("This subscript"))?],
                )?
            } else if self.is_at_attributes(0) {
                self.parse_attribute_cast(expr)?
            } else if self.consume_binary_collation() {
                expr
            } else {
                return Ok(expr);
            };
            self.increment_depth()?;
        }
    }

    fn consume_binary_collation(&mut self) -> bool {
        let start_index = self.token_index;
        let is_binary = self.consume_any(&["COLLATE pg_catalog .", "COLLATE"]) && self.consume_any(BINARY_COLLATIONS);
        if !is_binary {
            self.token_index = start_index;
        }
        is_binary
    }

    fn parse_primary(&mut self) -> Result<Expr> {
        if let Some(operand) = self.parse_query_operand()? {
            return Ok(operand);
        }
        match self.peek() {
            Token::Number(..) => self.parse_number(),
            // Its type is CHAR, whose trailing spaces a cast to any other text type drops.
            Token::NationalStringLiteral(_) if self.strictness == super::Strictness::Strict => {
                Ok(Expr::Literal(Value::from_text(self.parse_string()?.trim_end_matches(' ').to_owned())))
            }
            Token::SingleQuotedString(_)
            | Token::NationalStringLiteral(_)
            | Token::EscapedStringLiteral(_)
            | Token::DollarQuotedString(_) => {
                Ok(Expr::Literal(replace_empty_text(Value::from_text(self.parse_string()?), self.rules)))
            }
            Token::LParen => {
                let mut fields =
                    self.parse_parenthesized(|parser| parser.parse_comma_separated(Self::parse_expression))?;
                Ok(if fields.len() == 1 { fields.remove(0) } else { Expr::Apply(Operator::Row, fields) })
            }
            Token::Word(_) => self.parse_word(),
            Token::Colon => {
                self.advance();
                Ok(Expr::Column { name: format!(":{}", self.parse_identifier("a variable's name")?), index: 0 })
            }
            Token::HexStringLiteral(_) | Token::UnicodeStringLiteral(_) | Token::Tilde | Token::AtSign => {
                Err(self.build_unsupported_error("This literal or prefix operator"))
            }
            _ => Err(self.build_syntax_error("a value")),
        }
    }

    fn parse_number(&mut self) -> Result<Expr> {
        let Token::Number(digits, _) = self.peek() else { return Err(self.build_syntax_error("a number")) };
        let number = match digits.parse() {
            Ok(integer) => Some(Value::Integer(integer)),
            Err(_) => match self.rules.types.extensions.parse_wide_number.and_then(|parse| parse(digits).ok()) {
                Some(WideNumber::Finite(decimal)) if decimal.to_decimal().is_none() => {
                    decimal.is_storable().then(|| Value::from_wide_number(WideNumber::Finite(decimal)))
                }
                _ => Value::parse_number(digits),
            },
        };
        let number = number.ok_or_else(|| self.build_syntax_error("a number of at most 38 digits"))?;
        self.advance();
        Ok(Expr::Literal(number))
    }

    fn parse_word(&mut self) -> Result<Expr> {
        if let Some(aggregate) = self.parse_aggregate()? {
            return Ok(aggregate);
        }
        let constants = [("NULL", Value::Null), ("TRUE", Value::Boolean(true)), ("FALSE", Value::Boolean(false))];
        if let Some(value) = self.consume_one_of(&constants) {
            return Ok(Expr::Literal(value));
        }
        if self.consume_any(&["USER", "CURRENT_USER", "SESSION_USER", "CURRENT_ROLE"]) {
            return Ok(Expr::Literal(Value::from_text("dryload")));
        }
        if let Some(literal) = self.parse_typed_literal()? {
            return Ok(literal);
        }
        if let Some(clock) = self.parse_clock()? {
            return Ok(clock);
        }
        if self.consume_keywords("ARRAY [") {
            return self.parse_array();
        }
        if self.consume_keywords("CASE") {
            return self.parse_case();
        }
        if self.peek_any(&["SELECT", "SEL", "EXISTS", "INTERVAL"]) {
            return Err(self.build_unsupported_error("This interval or subquery"));
        }
        if self.is_at_call() {
            return self.parse_function();
        }
        let mut name = self.parse_identifier("a column's name")?;
        while self.consume_keywords(".") {
            name = self.parse_identifier("a column's name")?;
        }
        Ok(Expr::Column { name, index: 0 })
    }

    fn parse_clock(&mut self) -> Result<Option<Expr>> {
        let time = DataType::Time { decimals: 6 };
        let instant = DataType::Timestamp { decimals: 6, with_zone: true };
        let clock_functions = [
            ("CURRENT_DATE", DataType::Date),
            ("CURRENT_TIME", time.clone()),
            ("LOCALTIME", time),
            ("CURRENT_TIMESTAMP", instant.clone()),
            ("LOCALTIMESTAMP", DataType::Timestamp { decimals: 6, with_zone: false }),
            ("NOW ( )", instant.clone()),
            ("pg_catalog . NOW ( )", instant),
        ];
        let is_date_keyword = self.rules.has_date_keyword && self.consume_keywords("DATE");
        let data_type = if is_date_keyword { Some(DataType::Date) } else { self.consume_one_of(&clock_functions) };
        // The clock has whole seconds, so a precision changes nothing.
        if data_type.is_some() && self.peek_keywords("(") && !self.is_at_attributes(0) {
            self.skip_item()?;
        }
        Ok(data_type.map(|data_type| Expr::Apply(Operator::Now(data_type), Vec::new())))
    }

    /// Parses the rest of `ARRAY[a, b]`.
    fn parse_array(&mut self) -> Result<Expr> {
        if self.peek_any(&["[", "ARRAY ["]) {
            return Err(self.build_unsupported_error("A nested ARRAY"));
        }
        let elements =
            if self.peek_keywords("]") { Vec::new() } else { self.parse_comma_separated(Self::parse_expression)? };
        self.expect_keywords("]")?;
        Ok(Expr::Apply(Operator::Array, elements))
    }

    pub(crate) fn parse_case(&mut self) -> Result<Expr> {
        let subject = if self.peek_keywords("WHEN") {
            None
        } else {
            Some(self.parse_expression().and_then(|expr| self.check_term_count(expr))?)
        };
        let mut operands = Vec::new();
        while self.consume_keywords("WHEN") {
            let condition = self.parse_expression()?;
            operands.push(match &subject {
                Some(subject) => Expr::compare(Comparison::Equal, subject.clone(), condition),
                None => self.convert_to_condition(condition),
            });
            self.expect_keywords("THEN")?;
            operands.push(self.parse_expression()?);
        }
        operands.push(if self.consume_keywords("ELSE") {
            self.parse_expression()?
        } else {
            Expr::Literal(Value::Null)
        });
        self.expect_keywords("END")?;
        Ok(Expr::Apply(Operator::Case, operands))
    }
}
