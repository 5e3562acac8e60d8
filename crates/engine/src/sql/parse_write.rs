//! The grammar of INSERT, UPDATE, DELETE and MERGE.

use super::parser::Parser;
use super::{
    Alias, Assignment, Condition, ConflictTarget, Expr, FromItem, Insertion, MatchKind, MergeAction, MergeClause,
    OnConflict, Overriding, QueryExpr, TableReference, Write, WriteBody,
};
use crate::Result;

impl Parser<'_> {
    /// Returns `None`, without moving, at any other statement.
    pub(super) fn parse_write(&mut self) -> Result<Option<Write>> {
        if let Some(grammar) = self.rules.grammar {
            return (grammar.parse_write)(self);
        }
        let (target, body) = if self.consume_any(&["INSERT", "INS"]) {
            self.parse_insert()?
        } else if self.consume_any(&["UPDATE", "UPD"]) {
            self.parse_update()?
        } else if self.consume_any(&["DELETE", "DEL"]) {
            self.parse_delete()?
        } else if self.consume_keywords("MERGE") {
            self.parse_merge()?
        } else {
            return Ok(None);
        };
        let returning = match self.consume_keywords("RETURNING") {
            true => self.parse_comma_separated(Self::parse_select_item)?,
            false => Vec::new(),
        };
        Ok(Some(Write { target, body, returning, ignores_errors: false }))
    }

    fn parse_target(&mut self, allows_implicit_alias: bool) -> Result<TableReference> {
        let mut target = self.parse_table_reference()?;
        if self.consume_keywords("AS") || (allows_implicit_alias && self.peek_implicit_alias()) {
            target.alias = Some(Alias { name: self.parse_identifier("an alias")?, columns: Vec::new() });
        }
        Ok(target)
    }

    fn parse_insert(&mut self) -> Result<(TableReference, WriteBody)> {
        if !self.consume_keywords("INTO") {
            self.record_foreign_phrase("INSERT without INTO");
        }
        let target = self.parse_target(false)?;
        let mut insertion = self.parse_insertion_head()?;
        let start_index = self.token_index;
        let mut query = None;
        if self.peek_keywords("VALUES") || !self.peek_query() {
            insertion.rows = self.parse_value_rows()?;
        }
        if insertion.rows.is_empty() || self.peek_any(&["UNION", "EXCEPT", "INTERSECT", "ORDER BY", "LIMIT"]) {
            self.token_index = start_index;
            insertion.rows.clear();
            query = Some(Box::new(self.parse_query()?));
        }
        Ok((target, WriteBody::Insert { insertion, query, on_conflict: self.parse_on_conflict()?.map(Box::new) }))
    }

    /// Parses the column list and the OVERRIDING clause.
    fn parse_insertion_head(&mut self) -> Result<Insertion> {
        let columns = if self.peek_column_list()? { self.parse_column_list()? } else { Vec::new() };
        let overriding = self.consume_one_of(&[
            ("OVERRIDING SYSTEM VALUE", Overriding::SystemValue),
            ("OVERRIDING USER VALUE", Overriding::UserValue),
        ]);
        Ok(Insertion { columns, overriding, rows: Vec::new() })
    }

    /// Whether a column list is next, as opposed to a query or a list of values without the keyword VALUES.
    fn peek_column_list(&mut self) -> Result<bool> {
        if !self.peek_keywords("(") || self.peek_query() {
            return Ok(false);
        }
        let start_index = self.token_index;
        self.skip_item()?;
        let is_followed_by_rows = self.peek_any(&["VALUES", "OVERRIDING"]) || self.peek_query();
        self.token_index = start_index;
        Ok(is_followed_by_rows)
    }

    fn parse_value_rows(&mut self) -> Result<Vec<Vec<Option<Expr>>>> {
        if self.consume_keywords("DEFAULT VALUES") {
            return Ok(vec![Vec::new()]);
        }
        // Teradata allows VALUES to be omitted.
        if !self.consume_keywords("VALUES") {
            self.peek_keywords("(").ok_or_else(|| self.build_syntax_error("`VALUES`"))?;
            self.record_foreign_phrase("INSERT without VALUES");
        }
        let parse_value =
            |parser: &mut Self| if parser.peek_any(&[",", ")"]) { Ok(None) } else { parser.parse_value() };
        self.parse_comma_separated(|parser| {
            parser.parse_parenthesized(|parser| parser.parse_comma_separated(parse_value))
        })
    }

    /// Parses an expression, or the keyword DEFAULT as `None`.
    fn parse_value(&mut self) -> Result<Option<Expr>> {
        if self.consume_keywords("DEFAULT") { Ok(None) } else { self.parse_expression().map(Some) }
    }

    /// Parses the insertion of a MERGE or of an ELSE INSERT, from its column list on.
    fn parse_insertion(&mut self) -> Result<Insertion> {
        let head = self.parse_insertion_head()?;
        Ok(Insertion { rows: self.parse_value_rows()?, ..head })
    }

    fn parse_on_conflict(&mut self) -> Result<Option<OnConflict>> {
        let line = self.position().line;
        if !self.consume_keywords("ON CONFLICT") {
            return Ok(None);
        }
        let target = if self.consume_keywords("ON CONSTRAINT") {
            ConflictTarget::Constraint(self.parse_identifier("a constraint's name")?)
        } else if self.peek_keywords("(") {
            let terms = self.parse_parenthesized(Self::parse_expression_list)?;
            ConflictTarget::Index { terms, predicate: self.parse_condition("WHERE")?.map(|predicate| predicate.expr) }
        } else {
            ConflictTarget::AnyKey
        };
        if self.consume_keywords("DO NOTHING") {
            return Ok(Some(OnConflict { target, assignments: Vec::new(), filter: None, line }));
        }
        self.expect_keywords("DO UPDATE")?;
        let assignments = self.parse_assignments()?;
        let filter = self.parse_condition("WHERE")?.map(|filter| filter.expr);
        Ok(Some(OnConflict { target, assignments, filter, line }))
    }

    fn parse_assignments(&mut self) -> Result<Vec<Assignment>> {
        self.expect_keywords("SET")?;
        Ok(self.parse_comma_separated(Self::parse_assignment)?.concat())
    }

    /// Parses `a = x`, `(a, b) = (x, y)` or `(a, b) = (SELECT …)`.
    fn parse_assignment(&mut self) -> Result<Vec<Assignment>> {
        if !self.peek_keywords("(") {
            let column = self.parse_identifier("a column's name")?;
            if self.peek_any(&[".", "["]) {
                return Err(self.build_unsupported_error("An assignment to a qualified name or an array element"));
            }
            self.expect_keywords("=")?;
            return Ok(vec![Assignment { column, value: self.parse_value()? }]);
        }
        let columns = self.parse_column_list()?;
        let column_count = columns.len();
        self.expect_keywords("=")?;
        let values = if self.peek_parenthesized_query() {
            let query = std::sync::Arc::new(self.parse_parenthesized(Self::parse_query)?);
            let select_column = |column_index| QueryExpr::Scalar { query: query.clone(), column_index, column_count };
            Vec::from_iter((0..column_count).map(|index| Some(select_column(index).apply_to(Vec::new()))))
        } else {
            self.consume_keywords("ROW");
            self.parse_parenthesized(|parser| parser.parse_comma_separated(Self::parse_value))?
        };
        if values.len() != column_count {
            return Err(self.build_error(format!("SET has {column_count} columns and {} values.", values.len())));
        }
        Ok(columns.into_iter().zip(values).map(|(column, value)| Assignment { column, value }).collect())
    }

    fn parse_update(&mut self) -> Result<(TableReference, WriteBody)> {
        let target = self.parse_target(true)?;
        let mut from = Vec::new();
        if self.peek_keywords("FROM") {
            self.record_foreign_phrase("FROM before SET");
            self.advance();
            from = self.parse_from_list()?;
        }
        let assignments = self.parse_assignments()?;
        if from.is_empty() && self.peek_keywords("FROM") {
            self.record_foreign_phrase("FROM after SET");
            self.advance();
            from = self.parse_from_list()?;
        }
        let filter = self.parse_write_filter()?;
        let mut else_insertion = None;
        // Under USING, the INSERT is a statement of its own.
        if !self.is_in_using && self.consume_keywords("ELSE") {
            self.consume_any(&["INSERT", "INS"]).ok_or_else(|| self.build_syntax_error("`INSERT`"))?;
            self.consume_keywords("INTO");
            if !self.parse_table_name()?.matches(&target.name) {
                return Err(self.build_unsupported_error("An ELSE INSERT into another table"));
            }
            else_insertion = Some(self.parse_insertion()?);
        }
        Ok((target, WriteBody::Update { assignments, from, filter, else_insertion }))
    }

    fn parse_delete(&mut self) -> Result<(TableReference, WriteBody)> {
        if !self.consume_keywords("FROM") {
            self.record_foreign_phrase("DELETE without FROM");
        }
        let target = self.parse_target(true)?;
        if self.peek_any(&["FROM", ","]) {
            self.record_foreign_phrase("DELETE without FROM");
        }
        let from = if self.consume_any(&["USING", "FROM", ","]) { self.parse_from_list()? } else { Vec::new() };
        Ok((target, WriteBody::Delete { from, filter: self.parse_write_filter()? }))
    }

    fn parse_write_filter(&mut self) -> Result<Option<Condition>> {
        if self.peek_keywords("WHERE CURRENT OF") {
            return Err(self.build_unsupported_error("A cursor"));
        }
        if self.consume_keywords("ALL") { Ok(None) } else { self.parse_condition("WHERE") }
    }

    fn parse_merge(&mut self) -> Result<(TableReference, WriteBody)> {
        self.consume_keywords("INTO");
        let target = self.parse_target(true)?;
        self.expect_keywords("USING")?;
        let source = self.parse_merge_source()?;
        let condition = self.parse_condition("ON")?.ok_or_else(|| self.build_syntax_error("`ON`"))?;
        let mut clauses = vec![self.parse_merge_clause()?];
        while self.peek_keywords("WHEN") {
            clauses.push(self.parse_merge_clause()?);
        }
        Ok((target, WriteBody::Merge { source, condition, clauses }))
    }

    fn parse_merge_source(&mut self) -> Result<FromItem> {
        // Teradata needs no parentheses around VALUES here.
        if !self.peek_keywords("VALUES (") {
            return self.parse_joined_tables();
        }
        self.record_foreign_phrase("USING VALUES");
        let query = self.parse_query()?.into();
        Ok(FromItem::Derived { query, alias: self.parse_alias()?, is_lateral: false })
    }

    fn parse_merge_clause(&mut self) -> Result<MergeClause> {
        let applies_to = self.consume_one_of(&[
            ("WHEN MATCHED", MatchKind::Both),
            ("WHEN NOT MATCHED BY SOURCE", MatchKind::TargetOnly),
            ("WHEN NOT MATCHED BY TARGET", MatchKind::SourceOnly),
            ("WHEN NOT MATCHED", MatchKind::SourceOnly),
        ]);
        let applies_to = applies_to.ok_or_else(|| self.build_syntax_error("`WHEN MATCHED` or `WHEN NOT MATCHED`"))?;
        let condition = self.parse_condition("AND")?.map(|condition| condition.expr);
        self.expect_keywords("THEN")?;
        let action = if self.consume_keywords("DO NOTHING") {
            MergeAction::Nothing
        } else if applies_to == MatchKind::SourceOnly {
            self.consume_any(&["INSERT", "INS"]).ok_or_else(|| self.build_syntax_error("`INSERT`"))?;
            MergeAction::Insert(self.parse_insertion()?)
        } else if self.consume_any(&["DELETE", "DEL"]) {
            MergeAction::Delete
        } else {
            self.consume_any(&["UPDATE", "UPD"]).ok_or_else(|| self.build_syntax_error("`UPDATE` or `DELETE`"))?;
            MergeAction::Update(self.parse_assignments()?)
        };
        Ok(MergeClause { applies_to, condition, action })
    }
}
