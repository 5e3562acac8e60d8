//! The grammar of the expressions that belong to queries: subqueries, qualified columns, aggregates and
//! windows.

use std::ops::RangeInclusive;

use sqlparser::tokenizer::Token;

use super::parse_predicate::{COMPARISONS, negate_if};
use super::parser::Parser;
use super::{
    AggregateFunction as Aggregate, Alias, Call, CallFunction, Comparison, Expr, Frame, FromItem, Operator, Query,
    QueryBody, QueryExpr, Select, SelectItem, SetFunction, TableName, Window, WindowFunction,
};
use crate::Result;
use crate::types::Value;

/// Each aggregate function's name and argument count.
const AGGREGATE_FUNCTIONS: &[(&str, Aggregate, usize)] = &[
    ("COUNT", Aggregate::Count, 1),
    ("SUM", Aggregate::Sum, 1),
    ("AVG", Aggregate::Average, 1),
    ("MIN", Aggregate::Min, 1),
    ("MAX", Aggregate::Max, 1),
    ("BOOL_AND", Aggregate::BoolAnd, 1),
    ("EVERY", Aggregate::BoolAnd, 1),
    ("BOOL_OR", Aggregate::BoolOr, 1),
    ("ANY_VALUE", Aggregate::AnyValue, 1),
    ("STRING_AGG", Aggregate::StringAgg, 2),
    ("ARRAY_AGG", Aggregate::ArrayAgg, 1),
    ("VARIANCE", Aggregate::Variance { is_sample: true }, 1),
    ("VAR_SAMP", Aggregate::Variance { is_sample: true }, 1),
    ("VAR_POP", Aggregate::Variance { is_sample: false }, 1),
    ("STDDEV", Aggregate::StandardDeviation { is_sample: true }, 1),
    ("STDDEV_SAMP", Aggregate::StandardDeviation { is_sample: true }, 1),
    ("STDDEV_POP", Aggregate::StandardDeviation { is_sample: false }, 1),
    ("PERCENTILE_CONT", Aggregate::PercentileContinuous, 1),
    ("PERCENTILE_DISC", Aggregate::PercentileDiscrete, 1),
    ("MODE", Aggregate::Mode, 0),
];

const WINDOW_FUNCTIONS: &[(&str, WindowFunction, RangeInclusive<usize>)] = &[
    ("ROW_NUMBER", WindowFunction::RowNumber, 0..=0),
    ("RANK", WindowFunction::Rank, 0..=0),
    ("DENSE_RANK", WindowFunction::DenseRank, 0..=0),
    ("PERCENT_RANK", WindowFunction::PercentRank, 0..=0),
    ("CUME_DIST", WindowFunction::CumulativeDistribution, 0..=0),
    ("NTILE", WindowFunction::Ntile, 1..=1),
    ("LAG", WindowFunction::Lag, 1..=3),
    ("LEAD", WindowFunction::Lead, 1..=3),
    ("FIRST_VALUE", WindowFunction::FirstValue, 1..=1),
    ("LAST_VALUE", WindowFunction::LastValue, 1..=1),
    ("NTH_VALUE", WindowFunction::NthValue, 2..=2),
];

impl Parser<'_> {
    /// Parses an operand that only a query can evaluate. Returns `None`, without moving, at any other.
    pub(crate) fn parse_query_operand(&mut self) -> Result<Option<Expr>> {
        if !self.is_in_query {
            return Ok(None);
        }
        if self.peek_parenthesized_query() {
            let query = self.parse_parenthesized(Self::parse_query)?.into();
            return Ok(Some(QueryExpr::Scalar { query, column_index: 0, column_count: 1 }.apply_to(Vec::new())));
        }
        if self.peek_keywords("EXISTS (") {
            self.advance();
            return Ok(Some(QueryExpr::Exists(self.parse_parenthesized(Self::parse_query)?).apply_to(Vec::new())));
        }
        if self.peek_keywords("ARRAY (") {
            return self.parse_array_query().map(Some);
        }
        if self.peek_keywords("NEXTVAL (") && !self.is_in_using {
            self.advance();
            let sequence = self.parse_parenthesized(Self::parse_sequence_reference);
            let sequence = sequence.map_err(|_| self.build_unsupported_error("This call of nextval"))?;
            return Ok(Some(QueryExpr::NextValue(sequence).apply_to(Vec::new())));
        }
        if let Some((function, arguments)) = self.parse_set_function()? {
            return Ok(Some(QueryExpr::SetFunction(function).apply_to(arguments)));
        }
        match (self.peek(), self.peek_ahead(1)) {
            (Token::Word(_), Token::LParen) => self.parse_aggregate_call(),
            (Token::Word(_), Token::Period) if !self.is_at_call() => self.parse_column_reference().map(Some),
            _ => Ok(None),
        }
    }

    /// Parses `ARRAY(query)` as the `array_agg` of the query's rows, or else an empty array.
    fn parse_array_query(&mut self) -> Result<Expr> {
        self.advance();
        let query = self.parse_parenthesized(Self::parse_query)?;
        let line = query.line;
        let name = String::from("array");
        let function = CallFunction::Aggregate(Aggregate::ArrayAgg);
        let call = Call { function, is_distinct: false, order_by: Vec::new(), filter: None, window: None };
        let expr = QueryExpr::Call(call).apply_to(vec![Expr::Column { name: name.clone(), index: 0 }]);
        let alias = Some(Alias { name: name.clone(), columns: vec![name.clone()] });
        let from = vec![FromItem::Derived { query: query.into(), alias, is_lateral: false }];
        let select = Select { items: vec![SelectItem::Expr { expr, name }], from, line, ..Select::default() };
        let query = Query::from_body(QueryBody::Select(select.into()), line).into();
        let array = QueryExpr::Scalar { query, column_index: 0, column_count: 1 }.apply_to(Vec::new());
        Ok(Expr::Apply(Operator::Coalesce, vec![array, Expr::Literal(Value::from_text("{}"))]))
    }

    fn parse_column_reference(&mut self) -> Result<Expr> {
        let mut parts = vec![self.parse_identifier("a table's name")?];
        while self.consume_keywords(".") {
            parts.push(self.parse_identifier("a column's name")?);
        }
        let name = parts.pop().unwrap_or_default();
        let qualifier = TableName { name: parts.pop().unwrap_or_default(), schema: parts.pop() };
        Ok(QueryExpr::QualifiedColumn { qualifier, name }.apply_to(Vec::new()))
    }

    pub(super) fn parse_set_function(&mut self) -> Result<Option<(SetFunction, Vec<Expr>)>> {
        let functions = [("GENERATE_SERIES (", SetFunction::GenerateSeries), ("UNNEST (", SetFunction::Unnest)];
        let Some(function) = self.consume_one_of(&functions) else { return Ok(None) };
        let arguments = self.parse_expression_list()?;
        self.expect_keywords(")")?;
        Ok(Some((function, arguments)))
    }

    fn parse_aggregate_call(&mut self) -> Result<Option<Expr>> {
        let aggregate = AGGREGATE_FUNCTIONS.iter().find(|(name, ..)| self.peek_dialect_keyword(name));
        let window_function = WINDOW_FUNCTIONS.iter().find(|(name, ..)| self.peek_keywords(name));
        let (name, function, argument_counts) = match (aggregate, window_function) {
            (Some(&(name, function, count)), _) => (name, CallFunction::Aggregate(function), count..=count),
            (_, Some((name, function, counts))) => (*name, CallFunction::Window(*function), counts.clone()),
            _ => return Ok(None),
        };
        self.advance();
        self.advance();
        let is_distinct = self.consume_one_of(&[("DISTINCT", true), ("ALL", false)]) == Some(true);
        let counts_rows = function == CallFunction::Aggregate(Aggregate::Count) && self.consume_keywords("*");
        let arguments = if self.peek_keywords(")") { Vec::new() } else { self.parse_expression_list()? };
        let mut order_by = self.parse_order_by()?;
        self.expect_keywords(")")?;
        let is_ordered_set = self.consume_keywords("WITHIN GROUP");
        if is_ordered_set {
            order_by = self.parse_parenthesized(Self::parse_order_by)?;
        }
        let filter = match self.peek_keywords("FILTER ( WHERE") && self.consume_keywords("FILTER") {
            true => self.parse_parenthesized(|parser| parser.parse_condition("WHERE"))?.map(|filter| filter.expr),
            false => None,
        };
        let window = match self.consume_keywords("OVER") {
            true if self.peek_keywords("(") => Some(self.parse_parenthesized(Self::parse_window)?),
            true => Some(Window { base: Some(self.parse_identifier("a window's name")?), ..Window::default() }),
            false => None,
        };
        let has_valid_clauses = match function {
            CallFunction::Window(_) => window.is_some() && filter.is_none() && !is_distinct && order_by.is_empty(),
            CallFunction::Aggregate(
                Aggregate::PercentileContinuous | Aggregate::PercentileDiscrete | Aggregate::Mode,
            ) => is_ordered_set && order_by.len() == 1 && window.is_none() && !is_distinct,
            CallFunction::Aggregate(_) => {
                !is_ordered_set && (window.is_none() || (order_by.is_empty() && !is_distinct))
            }
        };
        if !has_valid_clauses || !(counts_rows || argument_counts.contains(&arguments.len())) {
            return Err(self.build_unsupported_error(&format!("This form of {name}")));
        }
        Ok(Some(QueryExpr::Call(Call { function, is_distinct, order_by, filter, window }).apply_to(arguments)))
    }

    /// Parses a window's definition, inside its parentheses.
    pub(super) fn parse_window(&mut self) -> Result<Window> {
        let mut window = Window::default();
        if !self.peek_any(&["PARTITION BY", "ORDER BY", "ROWS", "RANGE", "GROUPS", ")"]) {
            window.base = Some(self.parse_identifier("a window's name")?);
        }
        if self.consume_keywords("PARTITION BY") {
            window.partition_by = self.parse_expression_list()?;
        }
        window.order_by = self.parse_order_by()?;
        let is_range = self.peek_keywords("RANGE");
        if let Some(counts_peer_groups) = self.consume_one_of(&[("ROWS", false), ("RANGE", true), ("GROUPS", true)]) {
            let has_end = self.consume_keywords("BETWEEN");
            let start = self.parse_frame_bound(is_range)?;
            let end =
                if has_end { self.expect_keywords("AND").and_then(|()| self.parse_frame_bound(is_range))? } else { 0 };
            if start == i64::MAX || end == i64::MIN || start.signum() > end.signum() {
                return Err(self.build_unsupported_error("A frame that starts after its end"));
            }
            window.frame = Some(Frame { counts_peer_groups, start, end });
        }
        Ok(window)
    }

    fn parse_frame_bound(&mut self, is_range: bool) -> Result<i64> {
        let bounds = [("UNBOUNDED PRECEDING", i64::MIN), ("CURRENT ROW", 0), ("UNBOUNDED FOLLOWING", i64::MAX)];
        if let Some(offset) = self.consume_one_of(&bounds) {
            return Ok(offset);
        }
        if is_range {
            return Err(self.build_unsupported_error("A RANGE frame with an offset"));
        }
        let distance = self.parse_integer(0..=i32::MAX.into())?;
        let sign = self.consume_one_of(&[("PRECEDING", -1), ("FOLLOWING", 1)]);
        Ok(distance * sign.ok_or_else(|| self.build_syntax_error("`PRECEDING` or `FOLLOWING`"))?)
    }

    /// Parses the rest of a predicate that compares `value` with a subquery's rows. Returns `None`, without moving, at
    /// any other.
    pub(crate) fn parse_subquery_predicate(&mut self, value: &Expr) -> Result<Option<Expr>> {
        let start_index = self.token_index;
        let memberships = [("IN", (Comparison::Equal, false)), ("NOT IN", (Comparison::Equal, true))];
        let quantified = self.consume_one_of(&memberships).or_else(|| {
            let comparison = self.consume_one_of(&COMPARISONS)?;
            let is_all = self.consume_one_of(&[("ANY", false), ("SOME", false), ("ALL", true)])?;
            Some((if is_all { comparison.negate() } else { comparison }, is_all))
        });
        let Some((comparison, is_negated)) = quantified.filter(|_| self.peek_parenthesized_query()) else {
            self.token_index = start_index;
            return Ok(None);
        };
        let query = self.parse_parenthesized(Self::parse_query)?;
        Ok(Some(negate_if(is_negated, QueryExpr::Any { comparison, query }.apply_to(value.clone().into_row_fields()))))
    }
}

impl Expr {
    /// The fields of a row value. Any other expression is its own only field.
    pub(super) fn into_row_fields(self) -> Vec<Self> {
        match self {
            Self::Apply(Operator::Row, fields) => fields,
            other => vec![other],
        }
    }
}
