//! The grammar of CREATE INDEX and DROP INDEX.

use sqlparser::tokenizer::Token;

use super::parser::Parser;
use super::{Alteration, Constraint, ConstraintKind, CreateIndex, Expr, IndexSpec, IndexTerm, Operator, StatementKind};
use crate::Result;

impl Parser<'_> {
    /// Teradata writes `INDEX name (a) ON t`, and PostgreSQL `INDEX name ON t USING btree (a)`.
    pub(super) fn parse_create_index(&mut self, unique: bool) -> Result<StatementKind> {
        let position = self.position();
        self.consume_keywords("CONCURRENTLY");
        let if_not_exists = self.consume_keywords("IF NOT EXISTS");
        let name =
            if self.peek_any(&["(", "ON", "ALL"]) { None } else { Some(self.parse_identifier("an index's name")?) };
        self.consume_keywords("ALL");
        let leading_columns = if self.peek_keywords("(") {
            self.record_foreign_phrase("index columns before ON");
            Some(self.parse_column_list()?)
        } else {
            None
        };
        self.expect_keywords("ON")?;
        let is_only = self.consume_keywords("ONLY");
        let table = self.parse_table_name()?;
        if let Some(columns) = leading_columns {
            let constraint = Constraint::new(name, position, ConstraintKind::SecondaryIndex { columns, unique });
            return Ok(StatementKind::AlterTable {
                table,
                if_exists: false,
                is_only: false,
                changes: vec![Alteration::AddConstraint(constraint)],
            });
        }
        self.record_foreign_phrase("index columns after ON");
        let is_btree = self.consume_keywords("USING btree") || !self.consume_keywords("USING");
        if !is_btree {
            self.advance();
        }
        let index = self.try_parse_statement(|parser| parser.parse_index(unique));
        self.skip_statement()?;
        Ok(StatementKind::CreateIndex(Box::new(CreateIndex {
            name,
            if_not_exists,
            table,
            is_only,
            position,
            is_btree,
            index,
        })))
    }

    /// Parses what follows DROP INDEX, in the form that names no table.
    pub(super) fn parse_named_index_drop(&mut self) -> Result<StatementKind> {
        self.consume_keywords("CONCURRENTLY");
        let if_exists = self.consume_keywords("IF EXISTS");
        let name = self.parse_table_name()?;
        Ok(StatementKind::DropNamedIndex { name, if_exists, cascades: self.parse_drop_behavior() })
    }

    /// Fails if any of the index's expressions is not simulated.
    fn parse_index(&mut self, is_unique: bool) -> Result<IndexSpec> {
        let terms = self.parse_parenthesized(|parser| parser.parse_comma_separated(Self::parse_index_term))?;
        let mut index = IndexSpec { terms, predicate: None, is_unique, allows_distinct_nulls: true };
        loop {
            if self.consume_any(&["INCLUDE", "WITH", "TABLESPACE"]) {
                self.skip_item()?;
            } else if self.consume_keywords("NULLS NOT DISTINCT") {
                index.allows_distinct_nulls = false;
            } else if self.consume_keywords("WHERE") {
                index.predicate = Some(self.parse_expression()?);
            } else if !self.consume_any(&["NULLS DISTINCT", "LOCAL"]) {
                return Ok(index);
            }
        }
    }

    pub(super) fn parse_index_term(&mut self) -> Result<IndexTerm> {
        let start_index = self.token_index;
        let open_count = (0..).take_while(|&lookahead| self.peek_ahead(lookahead) == &Token::LParen).count();
        let function_name = (self.peek_ahead(open_count + 1) == &Token::LParen).then(|| self.peek_spelling(open_count));
        let expr = self.parse_sum()?;
        let text = self.get_text_since(start_index);
        // A collation, an operator class and a sort order make no two values equal.
        while !self.peek_any(&[",", ")"]) && !self.is_at_statement_end() {
            self.skip_item()?;
        }
        Ok(IndexTerm { label: build_label(&expr, function_name), expr, text, prefix_length: None })
    }
}

/// `function_name` is that of the call with which the text of `expr` starts.
fn build_label(expr: &Expr, function_name: Option<String>) -> String {
    use Operator::{Add, And, Case, Cast, Compare, Concat, Divide, IsNull, Modulo, Multiply, Not, Or, Subtract};
    match expr {
        Expr::Column { name, .. } => name.clone(),
        Expr::Apply(Cast(_), operands) => build_label(&operands[0], function_name),
        Expr::Apply(Case, _) => "case".into(),
        Expr::Apply(
            Add | Subtract | Multiply | Divide | Modulo | Concat | Compare(..) | IsNull | And | Or | Not,
            _,
        ) => "expr".into(),
        _ => function_name.map_or("expr".into(), |name| name.to_lowercase()),
    }
}
