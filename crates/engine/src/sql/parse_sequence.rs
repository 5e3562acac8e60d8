//! The grammar of sequences: their DDL, the options of an identity column, `nextval` and `setval`.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{Expr, SequenceOptions, SequenceReference, SequenceStatement, SetSequenceValue, StatementKind, TableName};
use crate::Result;
use crate::types::Value;

/// The functions that change a sequence or a setting when a query calls them.
pub(super) const FUNCTIONS_WITH_EFFECTS: &[&str] = &["setval (", "nextval (", "set_config ("];

impl Parser<'_> {
    /// Returns `None` if the statement at the cursor is no simulated statement on a sequence.
    pub(super) fn parse_sequence_statement(&mut self) -> Result<Option<StatementKind>> {
        let statement = if self.consume_any(&["CREATE SEQUENCE", "CREATE UNLOGGED SEQUENCE"]) {
            let if_not_exists = self.consume_keywords("IF NOT EXISTS");
            let name = self.parse_table_name()?;
            SequenceStatement::Create { name, if_not_exists, options: self.parse_sequence_options()? }
        } else if self.consume_keywords("ALTER SEQUENCE") {
            let if_exists = self.consume_keywords("IF EXISTS");
            let sequence = SequenceReference::Named(self.parse_table_name()?);
            SequenceStatement::Alter { sequence, if_exists, options: self.parse_sequence_options()? }
        } else if self.consume_keywords("DROP SEQUENCE") {
            let if_exists = self.consume_keywords("IF EXISTS");
            let name = self.parse_table_name()?;
            SequenceStatement::Drop { name, if_exists, cascades: self.parse_drop_behavior() }
        } else if let Some(statement) = self.try_parse_statement(Self::parse_set_value) {
            SequenceStatement::SetValue(statement)
        } else {
            return Ok(None);
        };
        Ok(Some(StatementKind::Sequence(Box::new(statement))))
    }

    /// Parses options up to `)` or the end of the statement. Those that change no value, such as CACHE, are skipped.
    pub(super) fn parse_sequence_options(&mut self) -> Result<SequenceOptions> {
        let mut options = SequenceOptions::default();
        while !self.is_at_statement_end() && !self.peek_any(&[")", "SET GENERATED", ", ALTER", ", ADD", ", DROP"]) {
            self.check_statement_continues()?;
            if self.consume_keywords("AS") {
                options.data_type = Some(self.parse_data_type()?);
            } else if self.consume_any(&["INCREMENT BY", "INCREMENT"]) {
                options.increment = Some(self.parse_sequence_number()?);
            } else if self.consume_any(&["START WITH", "START"]) {
                options.start = Some(self.parse_sequence_number()?);
            } else if self.consume_any(&["RESTART WITH", "RESTART"]) {
                let has_value = matches!(self.peek(), Token::Number(..) | Token::Minus | Token::Plus);
                options.restart = Some(has_value.then(|| self.parse_sequence_number()).transpose()?);
            } else if let Some(has_value) = self.consume_one_of(&[("MINVALUE", true), ("NO MINVALUE", false)]) {
                options.min = Some(has_value.then(|| self.parse_sequence_number()).transpose()?);
            } else if let Some(has_value) = self.consume_one_of(&[("MAXVALUE", true), ("NO MAXVALUE", false)]) {
                options.max = Some(has_value.then(|| self.parse_sequence_number()).transpose()?);
            } else if let Some(cycles) = self.consume_one_of(&[("CYCLE", true), ("NO CYCLE", false)]) {
                options.cycles = Some(cycles);
            } else if self.consume_keywords("SEQUENCE NAME") {
                options.name = Some(self.parse_table_name()?);
            } else if let Some(has_owner) = self.consume_one_of(&[("OWNED BY NONE", false), ("OWNED BY", true)]) {
                options.owner = Some(has_owner.then(|| self.parse_qualified_column()).transpose()?);
            } else {
                self.skip_item()?;
            }
        }
        Ok(options)
    }

    /// A bound beyond 64 bits, as a DECIMAL identity can have, is clamped: no run generates that many values.
    fn parse_sequence_number(&mut self) -> Result<i64> {
        let is_negative = self.consume_one_of(&[("-", true), ("+", false)]) == Some(true);
        let magnitude = match self.peek() {
            Token::Number(digits, _) => digits.trim_end_matches('.').parse::<i128>().ok(),
            _ => None,
        };
        let magnitude = magnitude.ok_or_else(|| self.build_syntax_error("a whole number"))?;
        self.advance();
        Ok(if is_negative { -magnitude } else { magnitude }.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    /// Parses `table.column` or `schema.table.column`.
    pub(super) fn parse_qualified_column(&mut self) -> Result<(TableName, String)> {
        let prefix = self.parse_table_name()?;
        match prefix.schema.clone() {
            Some(_) if self.consume_keywords(".") => Ok((prefix, self.parse_identifier("a column's name")?)),
            Some(name) => Ok((TableName { schema: None, name }, prefix.name)),
            None => Err(self.build_syntax_error("`.` and a column's name")),
        }
    }

    /// Parses a string that holds a name, such as `'public.s'::regclass`, with any parentheses and casts around it.
    pub(super) fn parse_name_literal(&mut self) -> Result<TableName> {
        let mut open_count = 0;
        while self.consume_keywords("(") {
            open_count += 1;
        }
        let error = self.build_syntax_error("a name in single quotes");
        let text = self.parse_string()?;
        let mut parser = Parser::new(&text, self.rules, 1).ok();
        let name = parser.as_mut().and_then(|parser| parser.try_parse_statement(Parser::parse_table_name));
        loop {
            while self.consume_keywords("::") {
                self.parse_table_name()?;
            }
            if open_count == 0 {
                return name.ok_or(error);
            }
            self.expect_keywords(")")?;
            open_count -= 1;
        }
    }

    /// Parses `DEFAULT nextval(…)`. Returns `None`, without moving, at anything else, such as an expression that starts so.
    pub(super) fn parse_sequence_default(&mut self) -> Option<TableName> {
        let start_index = self.token_index;
        self.consume_any(&["DEFAULT NEXTVAL", "DEFAULT pg_catalog . NEXTVAL"]).then_some(())?;
        let name = self.parse_name_literal().ok().filter(|_| !self.peek_any(&["+", "-", "*", "/", "%", "||"]));
        if name.is_none() {
            self.token_index = start_index;
        }
        name
    }

    /// Parses the first argument of `setval` or `nextval`.
    pub(super) fn parse_sequence_reference(&mut self) -> Result<SequenceReference> {
        self.consume_keywords("pg_catalog .");
        if !self.consume_keywords("pg_get_serial_sequence (") {
            return self.parse_name_literal().map(SequenceReference::Named);
        }
        let table = self.parse_name_literal()?;
        self.expect_keywords(",")?;
        let column = self.parse_string()?;
        self.expect_keywords(")")?;
        Ok(SequenceReference::OwnedBy { table, column })
    }

    fn parse_set_value(&mut self) -> Result<SetSequenceValue> {
        self.expect_keywords("SELECT")?;
        self.consume_keywords("pg_catalog .");
        self.expect_keywords("setval (")?;
        let sequence = self.parse_sequence_reference()?;
        self.expect_keywords(",")?;
        self.aggregated_tables = Some(Vec::new());
        let arguments = self.parse_comma_separated(Self::parse_expression);
        let mut tables = self.aggregated_tables.take().unwrap_or_default();
        let mut arguments = arguments?.into_iter();
        self.expect_keywords(")")?;
        if self.consume_keywords("FROM") {
            tables.push(self.parse_table_name()?);
        }
        tables.dedup();
        let value = arguments.next().filter(|_| tables.len() <= 1);
        let value = value.ok_or_else(|| self.build_syntax_error("a value from one table"))?;
        let is_called = arguments.next().unwrap_or(Expr::Literal(Value::Boolean(true)));
        Ok(SetSequenceValue { sequence, value, is_called, table: tables.pop() })
    }

    /// Within the arguments of `setval`, parses `MAX(column)` as the column, and `SELECT x FROM table` as `x`.
    /// Returns `None` for anything else, except that a column outside MAX is an error.
    pub(super) fn parse_aggregate(&mut self) -> Result<Option<Expr>> {
        if self.aggregated_tables.is_none() {
            return Ok(None);
        }
        if self.consume_keywords("MAX") {
            let name = self.parse_parenthesized(|parser| parser.parse_identifier("a column's name"))?;
            return Ok(Some(Expr::Column { name, index: 0 }));
        }
        if self.consume_keywords("SELECT") {
            let expr = self.parse_expression()?;
            self.expect_keywords("FROM")?;
            let table = self.parse_table_name()?;
            self.aggregated_tables.get_or_insert_default().push(table);
            return Ok(Some(expr));
        }
        let is_column = self.peek_ahead(1) != &Token::LParen && !self.peek_any(&["TRUE", "FALSE", "NULL", "CASE"]);
        if is_column { Err(self.build_syntax_error("`MAX`")) } else { Ok(None) }
    }
}
