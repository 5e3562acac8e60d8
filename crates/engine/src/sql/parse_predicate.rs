//! The grammar of predicates: comparisons, IS, BETWEEN, IN, pattern matches, ANY and ALL, and their forms on rows.
//!
//! What follows a first operand has a method of its own, which keeps the stack frames of nested expressions small.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{Comparison, Expr, Operator, UNBOUND_COLLATION};
use crate::Result;
use crate::types::Value;

pub(super) const COMPARISONS: [(&str, Comparison); 15] = [
    ("=", Comparison::Equal),
    ("<>", Comparison::NotEqual),
    ("!=", Comparison::NotEqual),
    ("^ =", Comparison::NotEqual),
    ("NOT =", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
    ("EQ", Comparison::Equal),
    ("NE", Comparison::NotEqual),
    ("LT", Comparison::Less),
    ("LE", Comparison::LessOrEqual),
    ("GT", Comparison::Greater),
    ("GE", Comparison::GreaterOrEqual),
];

/// Each spelling of LIKE, with whether it ignores case and whether it is negated. pg_dump writes the symbols.
const LIKE_OPERATORS: [(&str, (bool, bool)); 8] = [
    ("LIKE", (false, false)),
    ("NOT LIKE", (false, true)),
    ("ILIKE", (true, false)),
    ("NOT ILIKE", (true, true)),
    ("~~", (false, false)),
    ("!~~", (false, true)),
    ("~~*", (true, false)),
    ("!~~*", (true, true)),
];

/// Each quantifier, with whether it is ALL.
const QUANTIFIERS: [(&str, bool); 3] = [("ANY (", false), ("SOME (", false), ("ALL (", true)];

pub(super) fn negate_if(is_negated: bool, condition: Expr) -> Expr {
    if is_negated { condition.wrap_in(Operator::Not) } else { condition }
}

/// Returns the elements of `ARRAY[…]`, each under the casts that pg_dump writes around the whole array.
fn list_array_elements(array: &Expr) -> Option<Vec<Expr>> {
    match array {
        Expr::Apply(Operator::Array, elements) => Some(elements.clone()),
        Expr::Apply(Operator::Cast(domain), operands) => {
            let mut domain = domain.clone();
            domain.data_type = domain.data_type.get_element_type().clone();
            let elements = list_array_elements(&operands[0])?;
            Some(elements.into_iter().map(|element| element.wrap_in(Operator::Cast(domain.clone()))).collect())
        }
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn parse_predicate(&mut self) -> Result<Expr> {
        let depth = self.depth;
        let mut value = self.parse_comparison()?;
        while self.peek_any(&["IS", "ISNULL", "NOTNULL"]) {
            self.increment_depth()?;
            value = self.parse_is_test(value)?;
        }
        self.depth = depth;
        Ok(value)
    }

    fn parse_is_test(&mut self, value: Expr) -> Result<Expr> {
        let null_tests = [
            ("IS NULL", false),
            ("ISNULL", false),
            ("IS UNKNOWN", false),
            ("IS NOT NULL", true),
            ("NOTNULL", true),
            ("IS NOT UNKNOWN", true),
        ];
        if let Some(is_negated) = self.consume_one_of(&null_tests) {
            let test = |value: Expr| negate_if(is_negated, value.wrap_in(Operator::IsNull));
            return Ok(match value {
                Expr::Apply(Operator::Row, fields) => {
                    Expr::Apply(Operator::And, fields.into_iter().map(test).collect())
                }
                value => test(value),
            });
        }
        self.expect_keywords("IS")?;
        let is_negated = self.consume_keywords("NOT");
        if let Some(expected) = self.consume_one_of(&[("TRUE", true), ("FALSE", false)]) {
            return Ok(negate_if(
                is_negated,
                Expr::compare(Comparison::NotDistinct, value, Expr::Literal(Value::Boolean(expected))),
            ));
        }
        self.consume_keywords("DISTINCT FROM").ok_or_else(|| self.build_unsupported_error("This form of IS"))?;
        let other = self.parse_comparison()?;
        Ok(negate_if(!is_negated, self.build_comparison(Comparison::NotDistinct, value, other)?))
    }

    fn parse_comparison(&mut self) -> Result<Expr> {
        self.parse_membership().and_then(|left| self.parse_comparison_suffix(left))
    }

    fn parse_comparison_suffix(&mut self, left: Expr) -> Result<Expr> {
        let Some(comparison) = self.consume_one_of(&COMPARISONS) else { return Ok(left) };
        let Some(is_all) = self.consume_one_of(&QUANTIFIERS) else {
            let right = self.parse_membership()?;
            return self.build_comparison(comparison, left, right);
        };
        // ALL holds unless the opposite comparison holds for some element.
        let comparison = if is_all { comparison.negate() } else { comparison };
        let any = match self.parse_quantified_items()? {
            Ok(items) if comparison == Comparison::Equal => self.build_membership(left, items)?,
            Ok(items) => {
                self.build_disjunction(left, items, |left, item| self.build_comparison(comparison, left, item))?
            }
            Err(array) => Expr::Apply(Operator::CompareAny(comparison, UNBOUND_COLLATION), vec![left, array]),
        };
        Ok(negate_if(is_all, any))
    }

    /// Parses the rest of `ANY (`. Returns its items if they are written out, and otherwise the array.
    fn parse_quantified_items(&mut self) -> Result<std::result::Result<Vec<Expr>, Expr>> {
        let mut items = self.parse_comma_separated(Self::parse_expression)?;
        self.expect_keywords(")")?;
        Ok(match items.as_slice() {
            [array] if let Some(elements) = list_array_elements(array) => Ok(elements),
            [_] if self.rules.types.extensions.parse_extended.is_some() => Err(items.remove(0)),
            _ => Ok(items),
        })
    }

    fn parse_membership(&mut self) -> Result<Expr> {
        self.parse_sum().and_then(|value| self.parse_membership_suffix(value))
    }

    fn parse_membership_suffix(&mut self, value: Expr) -> Result<Expr> {
        if matches!(self.peek(), Token::Comma | Token::RParen) {
            return Ok(value);
        }
        if let Some(predicate) = self.parse_subquery_predicate(&value)? {
            return Ok(predicate);
        }
        if let Some((ignores_case, is_negated)) = self.consume_one_of(&LIKE_OPERATORS) {
            return self.parse_like(value, ignores_case, is_negated);
        }
        let is_negated = self.peek_any(&["NOT BETWEEN", "NOT IN", "NOT SIMILAR"]) && self.consume_keywords("NOT");
        let predicate = if self.consume_keywords("BETWEEN") {
            self.parse_between(value)?
        } else if self.consume_keywords("IN") {
            let items = match self.peek() {
                Token::LParen => {
                    self.parse_parenthesized(|parser| parser.parse_comma_separated(Self::parse_expression))?
                }
                _ if self.rules.functions.has_attribute_casts => vec![self.parse_sum()?],
                _ => return Err(self.build_syntax_error("`(`")),
            };
            self.build_membership(value, items)?
        } else if self.consume_keywords("SIMILAR TO") {
            let mut arguments = vec![value, self.parse_sum()?];
            arguments.extend(self.parse_escape()?);
            self.build_call("~similar", arguments)?
        } else {
            value
        };
        Ok(negate_if(is_negated, predicate))
    }

    fn parse_between(&mut self, value: Expr) -> Result<Expr> {
        let is_symmetric = self.consume_one_of(&[("SYMMETRIC", true), ("ASYMMETRIC", false)]) == Some(true);
        let value = self.check_term_count(value)?;
        let low = self.parse_sum()?;
        self.expect_keywords("AND")?;
        let high = self.parse_sum()?;
        if !is_symmetric {
            return Ok(Expr::between(value, low, high));
        }
        let reversed =
            Expr::between(value.clone(), self.check_term_count(high.clone())?, self.check_term_count(low.clone())?);
        Ok(Expr::Apply(Operator::Or, vec![Expr::between(value, low, high), reversed]))
    }

    fn parse_escape(&mut self) -> Result<Option<Expr>> {
        self.consume_keywords("ESCAPE").then(|| self.parse_sum()).transpose()
    }

    fn parse_like(&mut self, value: Expr, ignores_case: bool, is_negated: bool) -> Result<Expr> {
        let quantifier = self.consume_one_of(&QUANTIFIERS);
        let patterns = match quantifier {
            Some(_) => {
                self.parse_quantified_items()?.map_err(|_| self.build_unsupported_error("LIKE with this array"))?
            }
            None => vec![self.parse_sum()?],
        };
        let escape = self.parse_escape()?.map(|escape| self.check_term_count(escape)).transpose()?;
        let is_all = quantifier == Some(true);
        let build_match = |value: Expr, pattern: Expr| {
            let value = if ignores_case { value.wrap_in(Operator::Collate { ignores_case }) } else { value };
            let operands = [value, pattern].into_iter().chain(escape.clone()).collect();
            Ok(negate_if(is_negated != is_all, Expr::Apply(Operator::Like(UNBOUND_COLLATION), operands)))
        };
        Ok(negate_if(is_all, self.build_disjunction(value, patterns, build_match)?))
    }

    /// Builds the OR of `build_test` for `value` and each of `items`.
    fn build_disjunction(
        &self,
        value: Expr,
        mut items: Vec<Expr>,
        build_test: impl Fn(Expr, Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        if items.len() == 1 {
            return build_test(value, items.remove(0));
        }
        let value = self.check_term_count(value)?;
        Ok(Expr::Apply(
            Operator::Or,
            items.into_iter().map(|item| build_test(value.clone(), item)).collect::<Result<_>>()?,
        ))
    }

    pub(crate) fn build_membership(&self, value: Expr, items: Vec<Expr>) -> Result<Expr> {
        if matches!(value, Expr::Apply(Operator::Row, _)) {
            return self
                .build_disjunction(value, items, |row, item| self.build_comparison(Comparison::Equal, row, item));
        }
        Ok(Expr::Apply(Operator::In(UNBOUND_COLLATION), [value].into_iter().chain(items).collect()))
    }

    /// Rewrites a comparison of two rows as comparisons of their fields. The first pair that differs decides.
    pub(crate) fn build_comparison(&self, comparison: Comparison, left: Expr, right: Expr) -> Result<Expr> {
        let (Expr::Apply(Operator::Row, left_fields), Expr::Apply(Operator::Row, right_fields)) = (&left, &right)
        else {
            return Ok(Expr::compare(comparison, left, right));
        };
        if left_fields.len() != right_fields.len() {
            return Err(self.build_error(format!(
                "These rows have {} and {} values.",
                left_fields.len(),
                right_fields.len()
            )));
        }
        let pairs = left_fields.iter().cloned().zip(right_fields.iter().cloned());
        let strict_comparison = match comparison {
            Comparison::Less | Comparison::LessOrEqual => Comparison::Less,
            Comparison::Greater | Comparison::GreaterOrEqual => Comparison::Greater,
            _ => {
                let operator = if comparison == Comparison::NotEqual { Operator::Or } else { Operator::And };
                return Ok(Expr::Apply(
                    operator,
                    pairs.map(|(left, right)| Expr::compare(comparison, left, right)).collect(),
                ));
            }
        };
        let mut result = None;
        for (left, right) in pairs.rev() {
            result = Some(match result {
                None => Expr::compare(comparison, left, right),
                Some(rest) => {
                    let equality =
                        self.check_term_count(Expr::compare(Comparison::Equal, left.clone(), right.clone()))?;
                    let tie = Expr::Apply(Operator::And, vec![equality, self.check_term_count(rest)?]);
                    Expr::Apply(Operator::Or, vec![Expr::compare(strict_comparison, left, right), tie])
                }
            });
        }
        result.ok_or_else(|| self.build_unsupported_error("An empty row"))
    }
}
