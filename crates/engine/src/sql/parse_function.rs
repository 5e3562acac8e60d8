//! The grammar of function calls, and the lookup of a function in the dialect's tables.

use std::sync::Arc;

use sqlparser::tokenizer::Token;

use super::functions::{Call, Function, LENIENT_FUNCTIONS, Parameter};
use super::parser::Parser;
use super::{Comparison, Expr, Operator, SqlRules, Strictness};
use crate::types::Value;
use crate::{Result, text};

/// The schemas in which built-in functions and those of common extensions are installed.
const FUNCTION_SCHEMAS: &[&str] = &["pg_catalog .", "public .", "extensions .", "TD_SYSFNLIB ."];

/// The forms that have a grammar of their own, or that are rewritten.
const SPECIAL_FORMS: &[&str] = &["CAST (", "TRYCAST (", "DECODE (", "NVL2 ("];

/// Evaluates `expr` if it consists of literals. `None` for any other expression, and for one that fails.
fn find_constant(expr: &Expr, rules: &'static SqlRules) -> Option<Value<'static>> {
    let has_other_operator =
        expr.contains_operator(|operator| !matches!(operator, Operator::Cast(_) | Operator::Negate | Operator::Concat));
    (!has_other_operator && expr.collect_columns().is_empty())
        .then(|| expr.evaluate(&[], rules).ok().map(Value::into_owned))?
}

impl Parser<'_> {
    fn iter_functions_named(&self, name: &str) -> impl Iterator<Item = &'static Function> {
        let lenient_functions =
            LENIENT_FUNCTIONS.iter().filter(|_| self.strictness == Strictness::Lenient && self.rules.grammar.is_none());
        self.rules.functions.iter_functions().chain(lenient_functions).filter(move |function| function.has_name(name))
    }

    /// Whether a call is next. Where a cast can look like one, the name must be a function's.
    pub(super) fn is_at_call(&self) -> bool {
        if self.peek_ahead(1) == &Token::Period {
            return self.peek_ahead(3) == &Token::LParen && !self.is_at_attributes(3);
        }
        self.peek_ahead(1) == &Token::LParen
            && (!self.is_at_attributes(1)
                || self.peek_any(SPECIAL_FORMS)
                || self.iter_functions_named(&self.peek_spelling(0)).next().is_some())
    }

    pub(super) fn parse_function(&mut self) -> Result<Expr> {
        self.consume_any(FUNCTION_SCHEMAS);
        let name = self.parse_table_name()?.to_string().to_lowercase();
        let is_standard = matches!(name.as_str(), "cast" | "row");
        let is_extension =
            self.rules.functions.has_attribute_casts && matches!(name.as_str(), "trycast" | "decode" | "nvl2");
        if !is_standard && !is_extension && self.iter_functions_named(&name).next().is_none() {
            return Err(self.build_unsupported_error(&format!("The function {}", name.to_uppercase())));
        }
        self.expect_keywords("(")?;
        let call = match name.as_str() {
            "cast" | "trycast" => self.parse_cast(name == "trycast")?,
            "trim" => self.parse_trim()?,
            "extract" => self.parse_extract()?,
            _ => {
                let arguments = self.parse_arguments(&name)?;
                match name.as_str() {
                    "row" => Expr::Apply(Operator::Row, arguments),
                    "decode" | "nvl2" => self.rewrite_as_case(&name, arguments)?,
                    _ => self.build_call(&name, arguments)?,
                }
            }
        };
        if !self.peek_keywords(")") && matches!(self.peek(), Token::Word(_) | Token::RArrow | Token::Assignment) {
            return Err(self.build_unsupported_error(&format!("This form of {}", name.to_uppercase())));
        }
        self.expect_keywords(")")?;
        Ok(call)
    }

    fn parse_arguments(&mut self, name: &str) -> Result<Vec<Expr>> {
        if self.peek_keywords(")") {
            return Ok(Vec::new());
        }
        let parse_argument = if name == "position" { Self::parse_sum } else { Self::parse_expression };
        let mut arguments = vec![parse_argument(self)?];
        if self.consume_keywords("FOR") {
            let length = parse_argument(self)?;
            let start =
                if self.consume_keywords("FROM") { parse_argument(self)? } else { Expr::Literal(Value::Integer(1)) };
            arguments.extend([start, length]);
        }
        while self.consume_any(&[",", "FROM", "FOR", "IN"]) {
            arguments.push(parse_argument(self)?);
        }
        Ok(arguments)
    }

    /// Builds a call of the function or operator `name`, and compiles its constant arguments.
    pub(crate) fn build_call(&self, name: &str, arguments: Vec<Expr>) -> Result<Expr> {
        let is_operator = !name.starts_with(char::is_alphabetic);
        let describe = || match name {
            "~similar" => "SIMILAR TO".into(),
            _ => format!("{} {}", if is_operator { "operator" } else { "function" }, name.to_uppercase()),
        };
        let constants = Vec::from_iter(arguments.iter().map(|argument| find_constant(argument, self.rules)));
        let candidates =
            Vec::from_iter(self.iter_functions_named(name).filter(|function| function.accepts_count(arguments.len())));
        // Overloads differ in whether the second argument is text. Only a constant can be told apart here.
        let is_text_second = matches!(constants.get(1), Some(Some(Value::Text(_))));
        let matches_second = |function: &&&Function| {
            arguments.len() < 2 || (function.get_parameter(1) == Parameter::Text) == is_text_second
        };
        let Some(&function) = candidates.iter().find(matches_second).or(candidates.first()) else {
            let suffix = if is_operator {
                String::new()
            } else {
                format!(" with {}", text::format_count(arguments.len() as u64, "argument"))
            };
            return Err(self.build_unsupported_error(&format!("The {}{suffix}", describe())));
        };
        if let Some(build_operator) = function.build_operator {
            return Ok(Expr::Apply(build_operator(), arguments));
        }
        let compile = |compile: fn(&[Option<Value<'static>>]) -> Option<_>| {
            let compiled = compile(&constants).map(Arc::new);
            compiled.ok_or_else(|| self.build_unsupported_error(&format!("The {} with these arguments", describe())))
        };
        let compiled = function.compile.map(compile).transpose()?;
        Ok(Expr::Apply(Operator::Call(Call::new(function, name, compiled).into()), arguments))
    }

    /// Rewrites `DECODE(value, search, result, …, default)` and `NVL2(value, if_not_null, if_null)`.
    fn rewrite_as_case(&self, name: &str, mut arguments: Vec<Expr>) -> Result<Expr> {
        if arguments.len() < 3 || name == "nvl2" && arguments.len() > 3 {
            return Err(self.build_error(format!("{} has the wrong number of arguments.", name.to_uppercase())));
        }
        let subject = self.check_term_count(arguments.remove(0))?;
        if name == "nvl2" {
            arguments.insert(0, subject.wrap_in(Operator::IsNull).wrap_in(Operator::Not));
            return Ok(Expr::Apply(Operator::Case, arguments));
        }
        if arguments.len().is_multiple_of(2) {
            arguments.push(Expr::Literal(Value::Null));
        }
        for [search, _] in arguments.as_chunks_mut().0 {
            *search = Expr::compare(Comparison::NotDistinct, subject.clone(), search.take());
        }
        Ok(Expr::Apply(Operator::Case, arguments))
    }

    fn parse_trim(&mut self) -> Result<Expr> {
        let name = self.consume_one_of(&[("BOTH", "trim"), ("LEADING", "ltrim"), ("TRAILING", "rtrim")]);
        self.consume_keywords("FROM");
        let mut arguments = self.parse_comma_separated(Self::parse_expression)?;
        if self.consume_keywords("FROM") {
            arguments.insert(0, self.parse_expression()?);
        }
        self.build_call(name.unwrap_or("trim"), arguments)
    }

    fn parse_extract(&mut self) -> Result<Expr> {
        let field = match self.peek() {
            Token::Word(_) => self.parse_identifier("a field")?,
            _ => self.parse_string()?,
        };
        self.expect_keywords("FROM")?;
        let value = self.parse_expression()?;
        self.build_call("extract", vec![Expr::Literal(Value::from_text(field)), value])
    }
}
