//! The grammar of queries: WITH, set operations, SELECT, ORDER BY and the row limits.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{
    Alias, Condition, Cte, Durability, Expr, IntoClause, Limit, Query, QueryBody, QueryExpr, Select, SelectItem,
    SetOperator, SortKey, TableName,
};
use crate::types::Value;
use crate::{Result, limits};

const QUERY_KEYWORDS: &[&str] = &["SELECT", "WITH", "VALUES (", "TABLE"];

/// The keywords that can follow a parenthesized query inside a larger one.
const QUERY_CONTINUATIONS: &[&str] = &["UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER BY", "LIMIT", "OFFSET", "FETCH"];

/// The words that are no alias without AS, in any dialect.
const RESERVED_WORDS: &str = "AND AS CREATE CROSS DO ELSE END EXCEPT FETCH FOR FROM FULL GROUP HAVING INNER INTERSECT INTO IS \
    JOIN LEFT LIMIT NATURAL NOT OFFSET ON OR ORDER RETURNING RIGHT SELECT SET TABLESAMPLE THEN UNION USING VALUES WHEN WHERE \
    WINDOW WITH ALL";

/// The words that are reserved only in a dialect whose grammar has them.
const DIALECT_KEYWORDS: &[&str] = &["QUALIFY", "MINUS", "SAMPLE"];

/// A query takes far more stack to plan and run than an operator does, so it counts as this many nesting levels.
const LEVELS_PER_QUERY: usize = 4;

impl Parser<'_> {
    /// Whether the dialect has `keyword` and it is next. In another dialect the word is an identifier.
    pub(super) fn peek_dialect_keyword(&self, keyword: &str) -> bool {
        self.peek_keywords(keyword) && !self.rules.foreign_phrases.contains(&keyword)
    }

    pub(super) fn consume_dialect_keyword(&mut self, keyword: &str) -> bool {
        self.peek_dialect_keyword(keyword) && self.consume_keywords(keyword)
    }

    fn peek_query_keyword(&self) -> bool {
        self.peek_any(QUERY_KEYWORDS) || self.peek_dialect_keyword("SEL")
    }

    /// Whether a query is next, after any opening parentheses.
    pub(crate) fn peek_query(&mut self) -> bool {
        let start_index = self.token_index;
        while self.token_index - start_index < limits::MAX_SQL_NESTING && self.consume_keywords("(") {}
        let is_query = self.peek_query_keyword();
        self.token_index = start_index;
        is_query
    }

    /// Whether the parentheses at the cursor hold just a query, unlike those of `((SELECT 1) + 1)`.
    pub(crate) fn peek_parenthesized_query(&mut self) -> bool {
        if !self.peek_keywords("(") || !self.peek_query() {
            return false;
        }
        let start_index = self.token_index;
        let mut inner_index = start_index;
        let is_query = loop {
            inner_index += 1;
            self.token_index = inner_index;
            if !self.peek_keywords("(") {
                break true;
            }
            if self.skip_item().is_err() || !self.peek_keywords(")") {
                break self.peek_any(QUERY_CONTINUATIONS);
            }
        };
        self.token_index = start_index;
        is_query
    }

    pub(crate) fn parse_query(&mut self) -> Result<Query> {
        let depth = self.depth;
        (0..LEVELS_PER_QUERY).try_for_each(|_| self.increment_depth())?;
        let was_in_query = std::mem::replace(&mut self.is_in_query, true);
        let query = self.parse_query_clauses();
        self.is_in_query = was_in_query;
        self.depth = depth;
        query
    }

    fn parse_query_clauses(&mut self) -> Result<Query> {
        let mut is_recursive = false;
        let mut ctes = Vec::new();
        if self.consume_keywords("WITH") {
            is_recursive = self.consume_keywords("RECURSIVE");
            ctes = self.parse_comma_separated(Self::parse_cte)?;
        }
        let line = self.position().line;
        if let Some(write) = self.parse_write()? {
            return Ok(Query { ctes, is_recursive, ..Query::from_body(QueryBody::Write(write.into()), line) });
        }
        let operators =
            [("UNION", SetOperator::Union), ("EXCEPT", SetOperator::Except), ("MINUS", SetOperator::Except)];
        let body = self.parse_set_operations(&operators, |parser| {
            parser.parse_set_operations(&[("INTERSECT", SetOperator::Intersect)], Self::parse_query_term)
        })?;
        let order_by = self.parse_order_by()?;
        let limit = self.parse_limit()?;
        if self.consume_any(&["FOR UPDATE", "FOR NO KEY UPDATE", "FOR SHARE", "FOR KEY SHARE"]) {
            self.consume_any(&["NOWAIT", "SKIP LOCKED"]);
        }
        Ok(Query { ctes, is_recursive, body, order_by, limit, line })
    }

    fn parse_cte(&mut self) -> Result<Cte> {
        // Each one may run inside the next.
        self.increment_depth()?;
        let alias = self.parse_alias_name()?;
        self.expect_keywords("AS")?;
        let is_materialized = self.consume_one_of(&[("MATERIALIZED", true), ("NOT MATERIALIZED", false)]) == Some(true);
        Ok(Cte { alias, query: self.parse_parenthesized(Self::parse_query)?, is_materialized })
    }

    fn parse_set_operations(
        &mut self,
        operators: &[(&str, SetOperator)],
        parse_operand: fn(&mut Self) -> Result<QueryBody>,
    ) -> Result<QueryBody> {
        let mut body = parse_operand(self)?;
        while let Some(operator) = self.consume_one_of(operators) {
            let keeps_duplicates = self.consume_one_of(&[("ALL", true), ("DISTINCT", false)]) == Some(true);
            let operand = parse_operand(self)?;
            match &mut body {
                QueryBody::SetOperation { operator: SetOperator::Union, keeps_duplicates: previous, operands }
                    if operator == SetOperator::Union && *previous == keeps_duplicates =>
                {
                    operands.push(operand)
                }
                _ => {
                    self.increment_depth()?;
                    body = QueryBody::SetOperation { operator, keeps_duplicates, operands: vec![body, operand] };
                }
            }
        }
        Ok(body)
    }

    fn parse_query_term(&mut self) -> Result<QueryBody> {
        let line = self.position().line;
        if self.peek_keywords("(") {
            return Ok(QueryBody::Nested(self.parse_parenthesized(Self::parse_query)?.into()));
        }
        if self.consume_keywords("VALUES") {
            let rows = self.parse_comma_separated(|parser| parser.parse_parenthesized(Self::parse_expression_list))?;
            return Ok(QueryBody::Values(rows));
        }
        if self.consume_keywords("TABLE") {
            return Ok(Query::from_table(self.parse_table_name()?, line).body);
        }
        self.consume_any(&["SELECT", "SEL"]).ok_or_else(|| self.build_syntax_error("`SELECT`"))?;
        let depth = self.depth;
        let select = self.parse_select(line)?;
        self.depth = depth;
        Ok(QueryBody::Select(select.into()))
    }

    pub(crate) fn parse_expression_list(&mut self) -> Result<Vec<Expr>> {
        self.parse_comma_separated(Self::parse_expression)
    }

    fn parse_select(&mut self, line: u32) -> Result<Select> {
        let mut select = Select { line, ..Select::default() };
        if self.consume_keywords("DISTINCT ON") {
            select.distinct = Some(self.parse_parenthesized(Self::parse_expression_list)?);
        } else if self.consume_one_of(&[("DISTINCT", true), ("ALL", false)]) == Some(true) {
            select.distinct = Some(Vec::new());
        }
        if self.consume_dialect_keyword("TOP") {
            select.limit.count = Some(self.parse_row_count()?);
            select.limit.with_ties = self.consume_keywords("WITH TIES");
        }
        if !self.peek_keywords("FROM") {
            select.items = self.parse_comma_separated(Self::parse_select_item)?;
        }
        if self.peek_dialect_keyword("INTO") && self.consume_keywords("INTO") {
            select.into = Some(self.parse_into_clause()?);
        }
        if !(self.rules.grammar.is_some() && self.consume_keywords("FROM DUAL")) && self.consume_keywords("FROM") {
            select.from = self.parse_from_list()?;
        }
        select.filter = self.parse_condition("WHERE")?;
        if self.consume_keywords("GROUP BY") {
            if self.peek_any(&["ROLLUP (", "CUBE (", "GROUPING SETS", "( )"]) {
                return Err(self.build_unsupported_error("A grouping set"));
            }
            for expr in self.parse_expression_list()? {
                select.group_by.extend(expr.into_row_fields());
            }
        }
        select.having = self.parse_condition("HAVING")?;
        if self.consume_keywords("WINDOW") {
            select.windows = self.parse_comma_separated(|parser| {
                let name = parser.parse_identifier("a window's name")?;
                parser.expect_keywords("AS")?;
                Ok((name, parser.parse_parenthesized(Self::parse_window)?))
            })?;
        }
        select.qualify = self.parse_condition("QUALIFY")?;
        if self.consume_keywords("SAMPLE") {
            select.limit = Limit { count: Some(self.parse_row_count()?), is_random: true, ..Limit::default() };
        }
        Ok(select)
    }

    /// Parses the number after TOP or SAMPLE.
    fn parse_row_count(&mut self) -> Result<Expr> {
        let count = self.parse_integer(0..=i64::MAX).ok().filter(|_| !self.peek_any(&["PERCENT", ","]));
        let count = count.ok_or_else(|| self.build_unsupported_error("A TOP or SAMPLE other than one row count"))?;
        Ok(Expr::Literal(Value::Integer(count)))
    }

    fn parse_into_clause(&mut self) -> Result<IntoClause> {
        let choices =
            [("TEMPORARY", Durability::Temporary), ("TEMP", Durability::Temporary), ("UNLOGGED", Durability::Unlogged)];
        let durability =
            if self.peek_spelling(1).eq_ignore_ascii_case("FROM") { None } else { self.consume_one_of(&choices) };
        self.consume_keywords("TABLE");
        let spelling = self.peek_table_spelling();
        Ok(IntoClause {
            spelling,
            name: self.parse_table_name()?,
            durability: durability.unwrap_or(Durability::Ordinary),
        })
    }

    /// Parses `keyword` and its condition, if they are next.
    pub(crate) fn parse_condition(&mut self, keyword: &str) -> Result<Option<Condition>> {
        let line = self.position().line;
        if !self.consume_keywords(keyword) {
            return Ok(None);
        }
        let expr = self.parse_expression()?;
        Ok(Some(Condition { expr: self.convert_to_condition(expr), line }))
    }

    pub(super) fn parse_select_item(&mut self) -> Result<SelectItem> {
        if self.consume_keywords("*") {
            return Ok(SelectItem::Wildcard(None));
        }
        let start_index = self.token_index;
        let mut parts = Vec::new();
        while matches!(self.peek(), Token::Word(_)) && *self.peek_ahead(1) == Token::Period && parts.len() < 2 {
            parts.push(self.parse_identifier("a table's name")?);
            self.advance();
        }
        if let Some(name) = parts.pop().filter(|_| self.consume_keywords("*")) {
            return Ok(SelectItem::Wildcard(Some(TableName { schema: parts.pop(), name })));
        }
        self.token_index = start_index;
        let expr = self.parse_expression()?;
        let name = match self.consume_keywords("AS") || self.peek_implicit_alias() {
            true if self.rules.grammar.is_some() && matches!(self.peek(), Token::SingleQuotedString(_)) => {
                self.parse_string()?
            }
            true => self.parse_identifier("an alias")?,
            false
                if self.rules.grammar.is_some()
                    && !matches!(expr, Expr::Column { .. })
                    && !matches!(expr.as_query_expr(), Some(QueryExpr::QualifiedColumn { .. })) =>
            {
                self.get_text_since(start_index)
            }
            false => self.derive_column_name(start_index, &expr),
        };
        Ok(SelectItem::Expr { expr, name })
    }

    /// Names the select item `expr`, which starts at `start_index`, after its column or function, inside any cast.
    fn derive_column_name(&mut self, start_index: usize, expr: &Expr) -> String {
        match (expr, expr.as_query_expr()) {
            (Expr::Column { name, .. }, _) | (_, Some(QueryExpr::QualifiedColumn { name, .. })) => return name.clone(),
            (_, Some(QueryExpr::Scalar { query, .. }))
                if let QueryBody::Select(select) = &query.body
                    && let [SelectItem::Expr { name, .. }] = &select.items[..] =>
            {
                return name.clone();
            }
            _ => {}
        }
        let end_index = std::mem::replace(&mut self.token_index, start_index);
        while self.consume_any(&["CAST (", "("]) {}
        let mut name = self.parse_identifier("").ok();
        while self.consume_keywords(".") {
            name = self.parse_identifier("").ok();
        }
        let is_case = name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("CASE"));
        if self.token_index < end_index && self.peek_keywords("(") {
            self.skip_item().ok();
        }
        let is_whole_item =
            self.token_index >= end_index || self.peek_any(&["::", "AS", "OVER", "FILTER", "WITHIN", ") ::"]);
        self.token_index = end_index;
        let is_constant = matches!(expr, Expr::Literal(_));
        name.filter(|_| (is_whole_item || is_case) && !is_constant).unwrap_or_else(|| "?column?".into())
    }

    /// Whether an alias without AS is next.
    pub(crate) fn peek_implicit_alias(&self) -> bool {
        let Token::Word(word) = self.peek() else { return false };
        let is_reserved = RESERVED_WORDS.split_whitespace().any(|reserved| reserved.eq_ignore_ascii_case(&word.value))
            || DIALECT_KEYWORDS.iter().any(|keyword| self.peek_dialect_keyword(keyword));
        let is_reserved = self.rules.grammar.map_or(is_reserved, |grammar| (grammar.is_reserved)(&word.value));
        word.quote_style.is_some() || (!is_reserved && self.check_statement_continues().is_ok())
    }

    /// Parses a name and its optional column list.
    pub(super) fn parse_alias_name(&mut self) -> Result<Alias> {
        let name = self.parse_identifier("an alias")?;
        Ok(Alias { name, columns: if self.peek_keywords("(") { self.parse_column_list()? } else { Vec::new() } })
    }

    pub(crate) fn parse_order_by(&mut self) -> Result<Vec<SortKey>> {
        if !self.consume_keywords("ORDER BY") {
            return Ok(Vec::new());
        }
        self.parse_comma_separated(|parser| {
            Ok(SortKey {
                expr: parser.parse_expression()?,
                is_descending: parser.consume_one_of(&[("DESC", true), ("ASC", false)]) == Some(true),
                nulls_first: parser.consume_one_of(&[("NULLS FIRST", true), ("NULLS LAST", false)]),
            })
        })
    }

    fn parse_limit(&mut self) -> Result<Limit> {
        let mut limit = Limit::default();
        loop {
            if limit.count.is_none() && self.consume_keywords("LIMIT") {
                let is_unlimited = self.consume_keywords("ALL");
                limit.count = Some(if is_unlimited { Expr::Literal(Value::Null) } else { self.parse_expression()? });
                if self.rules.grammar.is_some() && self.consume_keywords(",") {
                    limit.offset = limit.count.replace(self.parse_expression()?);
                }
            } else if limit.offset.is_none() && self.consume_keywords("OFFSET") {
                limit.offset = Some(self.parse_expression()?);
                self.consume_any(&["ROWS", "ROW"]);
            } else if limit.count.is_none() && self.consume_any(&["FETCH FIRST", "FETCH NEXT"]) {
                let is_one = self.peek_any(&["ROWS", "ROW"]);
                limit.count = Some(if is_one { Expr::Literal(Value::Integer(1)) } else { self.parse_expression()? });
                self.consume_any(&["ROWS", "ROW"]).ok_or_else(|| self.build_syntax_error("`ROWS`"))?;
                let with_ties = self.consume_one_of(&[("ONLY", false), ("WITH TIES", true)]);
                limit.with_ties = with_ties.ok_or_else(|| self.build_syntax_error("`ONLY` or `WITH TIES`"))?;
            } else {
                return Ok(limit);
            }
        }
    }
}
