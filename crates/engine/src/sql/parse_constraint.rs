//! The grammar of the constraints of tables, columns and domains.

use super::parse_unchecked::build_unchecked_constraint;
use super::parser::Parser;
use super::{
    Constraint, ConstraintKind, ConstraintOptions, Deferral, Expr, ForeignKeySpec, IndexSpec, IndexTerm,
    ReferentialAction, Unchecked,
};
use crate::Result;

impl Parser<'_> {
    /// Parses a constraint of `column`, or of the table if that is `None`. Returns `None` if no constraint follows.
    pub(super) fn parse_constraint(&mut self, column: Option<&String>) -> Result<Option<Constraint>> {
        let position = self.position();
        // The caller parses a named NOT NULL, which is an attribute of its column.
        if self.peek_not_null_constraint() {
            return Ok(None);
        }
        let name = self.parse_constraint_name()?;
        let parse_columns =
            |parser: &mut Self| column.map_or_else(|| parser.parse_column_list(), |name| Ok(vec![name.clone()]));
        let demand = if self.consume_keywords("PRIMARY KEY") {
            ConstraintKind::PrimaryKey(parse_columns(self)?)
        } else if self.peek_any(&["EXCLUDE USING", "EXCLUDE ("]) {
            self.skip_element(&[])?;
            build_unchecked_constraint("EXCLUDE")
        } else if self.consume_keywords("UNIQUE NULLS NOT DISTINCT") {
            let terms = parse_columns(self)?.into_iter().map(IndexTerm::from_column).collect();
            let index = IndexSpec { terms, predicate: None, is_unique: true, allows_distinct_nulls: false };
            ConstraintKind::Index { index, is_constraint: true }
        } else if self.consume_any(&["UNIQUE NULLS DISTINCT", "UNIQUE"]) {
            ConstraintKind::Unique(parse_columns(self)?)
        } else if self.peek_keywords("CHECK (") {
            self.advance();
            self.parse_check(column)?
        } else if let Some(name) = column.filter(|_| self.peek_keywords("BETWEEN")) {
            let start_index = self.token_index;
            self.advance();
            let low = self.parse_sum()?;
            self.expect_keywords("AND")?;
            let condition = Expr::between(Expr::Column { name: name.clone(), index: 0 }, low, self.parse_sum()?);
            ConstraintKind::Check {
                condition,
                text: format!("{} {}", super::quote_identifier(name), self.get_text_since(start_index)),
                column: column.cloned(),
            }
        } else if self.consume_keywords("FOREIGN KEY") || (column.is_some() && self.peek_keywords("REFERENCES")) {
            let columns = parse_columns(self)?;
            let is_batch_constraint = self.peek_keywords("REFERENCES WITH CHECK OPTION");
            let foreign_key = ConstraintKind::ForeignKey(self.parse_references(columns)?);
            if is_batch_constraint { build_unchecked_constraint("WITH CHECK OPTION") } else { foreign_key }
        } else if name.is_some() && !(column.is_some() && self.peek_any(&["NULL", "DEFAULT", "GENERATED"])) {
            return Err(self.build_syntax_error("PRIMARY KEY, UNIQUE, CHECK or FOREIGN KEY"));
        } else {
            return Ok(None);
        };
        if demand.unique_columns().is_some() || matches!(demand, ConstraintKind::Index { .. }) {
            // These parameters of the key's index do not affect uniqueness.
            while self.peek_any(&["INCLUDE (", "WITH (", "USING INDEX TABLESPACE"]) {
                self.consume_any(&["INCLUDE", "WITH", "USING INDEX TABLESPACE"]);
                self.skip_item()?;
            }
        }
        Ok(Some(Constraint { name, position, kind: demand, options: self.parse_constraint_options() }))
    }

    pub(super) fn parse_constraint_name(&mut self) -> Result<Option<String>> {
        self.consume_keywords("CONSTRAINT").then(|| self.parse_identifier("a constraint's name")).transpose()
    }

    /// Whether NOT NULL follows, with or without a constraint's name before it.
    pub(super) fn peek_not_null_constraint(&mut self) -> bool {
        let start_index = self.token_index;
        let is_not_null = self.parse_constraint_name().is_ok() && self.peek_keywords("NOT NULL");
        self.token_index = start_index;
        is_not_null
    }

    pub(super) fn parse_constraint_options(&mut self) -> ConstraintOptions {
        let mut options = ConstraintOptions::default();
        loop {
            if self.consume_keywords("INITIALLY DEFERRED") {
                options.deferral = Deferral::InitiallyDeferred;
            } else if self.consume_keywords("DEFERRABLE") {
                options.deferral = options.deferral.max(Deferral::InitiallyImmediate);
            } else if self.consume_keywords("NOT VALID") {
                options.is_unvalidated = true;
            } else if self.consume_keywords("NOT ENFORCED") {
                options.is_unenforced = true;
            } else if self.consume_keywords("NO INHERIT") {
                options.is_uninheritable = true;
            } else if !self.consume_any(&["NOT DEFERRABLE", "INITIALLY IMMEDIATE", "ENFORCED"]) {
                return options;
            }
        }
    }

    fn parse_references(&mut self, columns: Vec<String>) -> Result<ForeignKeySpec> {
        self.expect_keywords("REFERENCES")?;
        self.consume_keywords("WITH CHECK OPTION");
        let enforced = !self.consume_keywords("WITH NO CHECK OPTION");
        let parent = self.parse_table_name()?;
        let parent_columns = if self.peek_keywords("(") { self.parse_column_list()? } else { Vec::new() };
        let mut key = ForeignKeySpec {
            columns,
            parent,
            parent_columns,
            cleared_columns: Vec::new(),
            is_enforced: enforced,
            on_delete: ReferentialAction::NoAction,
            on_update: ReferentialAction::NoAction,
        };
        if self.consume_one_of(&[("MATCH FULL", true), ("MATCH SIMPLE", false)]) == Some(true) && key.columns.len() > 1
        {
            let reason = "MATCH FULL is not simulated, so a foreign key that is partly NULL is accepted.";
            self.record_unchecked(Unchecked::new(reason).limit_to_rows());
        }
        while let Some(is_delete) = self.consume_one_of(&[("ON DELETE", true), ("ON UPDATE", false)]) {
            let action = self.consume_one_of(&[
                ("NO ACTION", ReferentialAction::NoAction),
                ("RESTRICT", ReferentialAction::Restrict),
                ("CASCADE", ReferentialAction::Cascade),
                ("SET NULL", ReferentialAction::SetNull),
                ("SET DEFAULT", ReferentialAction::SetDefault),
            ]);
            let slot = if is_delete { &mut key.on_delete } else { &mut key.on_update };
            *slot = action.ok_or_else(|| self.build_syntax_error("an action such as RESTRICT"))?;
            if is_delete && self.peek_keywords("(") {
                key.cleared_columns = self.parse_column_list()?;
            }
        }
        Ok(key)
    }

    /// Parses the parenthesized condition of a CHECK constraint of `column`, or of the table if that is `None`.
    fn parse_check(&mut self, column: Option<&String>) -> Result<ConstraintKind> {
        let parse_condition = |parser: &mut Self| {
            let start_index = parser.token_index;
            let condition = parser.parse_expression()?;
            Ok(ConstraintKind::Check { condition, text: parser.get_text_since(start_index), column: column.cloned() })
        };
        match self.try_parse_simulated(|parser| parser.parse_parenthesized(parse_condition))? {
            Ok(check) => Ok(check),
            Err(feature) => self.skip_item().map(|()| build_unchecked_constraint(&feature)),
        }
    }
}
